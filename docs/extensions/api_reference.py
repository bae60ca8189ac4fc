"""A page of docstrings for each layer, and a link to it wherever the manual names a public name."""

import inspect
import re
from pathlib import Path
from typing import Any, TypeVar

from docutils import nodes
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx

import graphplan
from graphplan.text import Tabular

TITLES = {
    "core": "Protocols and types",
    "model": "Problems and results",
    "engine": "Packed models",
    "problems": "Built-in problems",
    "search": "Searches",
    "mdp": "MDP solvers",
    "study": "Solving and studies",
    "formats": "Files and arrays",
    "display": "Tables and figures",
    "exam": "Exercises and exams",
    "errors": "Errors",
}
PUBLIC = [getattr(graphplan, name) for name in graphplan.__all__]
CALL = re.compile(r"(?:gp\.)?(\w+)(?:\(.*\))?", re.DOTALL)


def is_foreign(value: Any) -> bool:
    """Whether it is defined outside graphplan, as what a type alias stands for is."""
    is_definition = inspect.isclass(value) or inspect.isfunction(value)
    return not (is_definition and value.__module__.startswith("graphplan."))


def entry(name: str) -> str:
    """The directive that describes a public name."""
    value = getattr(graphplan, name)
    if isinstance(value, TypeVar):
        return f".. py:data:: {name}\n   :value: any {value.__bound__.__name__}\n"
    if is_foreign(value):
        meaning = re.sub(r"[~']|(?:[a-z_]+\.)+", "", inspect.formatannotation(value))
        return f".. py:data:: {name}\n   :value: {meaning}\n"
    if inspect.isfunction(value):
        return f".. autofunction:: {name}\n"

    # What a class gets from a public base is listed there, and what it gets from Python nowhere.
    public_bases = [base for base in value.__mro__[1:] if base.__name__ in graphplan.__all__]
    elsewhere = [base for base in value.__mro__ if is_foreign(base)]
    elsewhere += [ancestor for base in public_bases for ancestor in base.__mro__]
    options = [
        ":members:",
        ":exclude-members: as_table, as_columns",
        f":inherited-members: {', '.join(base.__name__ for base in elsewhere)}",
    ]
    if public_bases:
        options.append(":show-inheritance:")
    if name not in graphplan.problems.__all__:  # A problem's fields stand in its signature.
        options.append(":undoc-members:")
    is_only_returned = issubclass(value, Tabular | graphplan.PackedGraph)
    return (
        "\n   ".join([f".. autoclass:: {name}{'()' if is_only_returned else ''}", *options]) + "\n"
    )


def write_pages(app: Sphinx) -> None:
    folder = Path(app.srcdir, "generated")
    folder.mkdir(exist_ok=True)
    for layer, title in TITLES.items():
        names = getattr(graphplan, layer).__all__
        functions_first = sorted(names, key=lambda name: (name[0].isupper(), name))
        heading = f"{title}\n{'=' * len(title)}\n\n.. currentmodule:: graphplan\n"
        page = "\n".join([heading, *map(entry, functions_first)])
        (folder / f"{layer}.rst").write_text(page, encoding="utf-8")


def list_pages(app: Sphinx, name: str, source: list[str]) -> None:
    if name == "api":
        pages = "".join(f"generated/{layer}\n" for layer in TITLES)
        source[0] += f"\n```{{toctree}}\n:hidden:\n\n{pages}```\n"


def link_names(app: Sphinx, document: nodes.document) -> None:
    """Link each piece of code that is a public name, or a call of one, to its docstring."""
    if app.env.docname == "cli":  # There, `solve` and `draw` are commands.
        return
    for code in list(document.findall(nodes.literal)):
        call = CALL.fullmatch(code.astext())
        if call and call[1] in graphplan.__all__ and isinstance(code.parent, nodes.paragraph):
            target = f"graphplan.{call[1]}"
            link = pending_xref("", refdomain="py", reftype="obj", reftarget=target, refwarn=True)
            code.replace_self(link)
            link += code


def link_files(app: Sphinx, document: nodes.document, name: str) -> None:
    """Link a name such as `search/best_first.py` to its source, where the site has that."""
    shown = {value.__module__ for value in PUBLIC if not is_foreign(value)}
    for code in list(document.findall(nodes.literal)):
        file = f"graphplan/{code.astext()}"
        if file.endswith(".py") and (page := file.removesuffix(".py")).replace("/", ".") in shown:
            link = nodes.reference(refuri=app.builder.get_relative_uri(name, f"_modules/{page}"))
            code.replace_self(link)
            link += code


def drop_missing_sources(app: Sphinx, environment: Any) -> None:
    """The index of sources would link to modules that have none, such as `builtins`."""
    modules = environment._viewcode_modules
    environment._viewcode_modules = {name: entry for name, entry in modules.items() if entry}


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", write_pages)
    app.connect("source-read", list_pages)
    app.connect("doctree-read", link_names)
    app.connect("doctree-resolved", link_files)
    app.connect("env-updated", drop_missing_sources)
