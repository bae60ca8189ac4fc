"""The manual as a site: sphinx-build -W docs build/manual"""

import sys
from pathlib import Path

from numpydoc.xref import DEFAULT_LINKS

import graphplan

sys.path.insert(0, str(Path(__file__).parent / "extensions"))

project = "graphplan"
release = graphplan.__version__

extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "numpydoc",
    "sphinx.ext.viewcode",
    "markdown_pages",
    "api_reference",
    "figure_code",
]

myst_heading_anchors = 3
# Typographic quotes and dashes would turn the flags in docstrings into something else.
smartquotes = False

# Docstrings mark code with single backticks, and give their types in words.
default_role = "literal"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
autodoc_inherit_docstrings = False
numpydoc_show_class_members = False
numpydoc_xref_param_type = True
# Only graphplan's own types become links, since Python's would need the network.
numpydoc_xref_aliases = {word: word for word in DEFAULT_LINKS}
numpydoc_xref_aliases |= {
    name: f"graphplan.{name}" for name in graphplan.__all__ if name[0].isupper()
}
numpydoc_xref_ignore = "all"
add_module_names = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"graphplan {release}"
html_static_path = ["manual.css"]
html_css_files = ["manual.css"]
html_search_scorer = str(Path(__file__).parent / "extensions" / "scorer.js")
html_show_copyright = False
html_copy_source = False
