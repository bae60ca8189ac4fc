"""Let plain Markdown, which reads well in a repository, serve as the site's pages too."""

import re
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx

SAVED_FILE = re.compile(r'^```(\w+) title="([^"]+)"$', re.MULTILINE)
SECTION = re.compile(r"^## (.+)\n((?:(?!## ).*\n)*)", re.MULTILINE)
LISTED_PAGE = re.compile(r"^\| \[([^]]+)\]\(([\w/-]+)\.md\)", re.MULTILINE)
CHANGELOG = "generated/changelog.md"


def captioned(fence: re.Match[str]) -> str:
    """The opening of a block that shows the name of its file. Pygments knows no CSV."""
    language = "text" if fence[1] == "csv" else fence[1]
    return f"```{{code-block}} {language}\n:caption: {fence[2]}\n"


def sidebar(index: str) -> str:
    """A part of the sidebar for each section of the index, with the pages that its table lists."""
    parts = []
    for heading, section in SECTION.findall(index):
        if pages := [f"{title} <{page}>\n" for title, page in LISTED_PAGE.findall(section)]:
            parts.append(
                f"\n```{{toctree}}\n:hidden:\n:caption: {heading}\n\n{''.join(pages)}```\n"
            )
    return "".join(parts)


def adapt_page(app: Sphinx, name: str, source: list[str]) -> None:
    source[0] = SAVED_FILE.sub(captioned, source[0])
    source[0] = source[0].replace("](../CHANGELOG.md", f"]({CHANGELOG}")
    if name == app.config.root_doc:
        source[0] += sidebar(source[0])


def include_changelog(app: Sphinx) -> None:
    page = Path(app.srcdir, CHANGELOG)
    page.parent.mkdir(exist_ok=True)
    page.write_text("```{include} ../../CHANGELOG.md\n:relative-docs: docs/\n```\n")


def link_figures(app: Sphinx, document: nodes.document, name: str) -> None:
    """Link each figure to its own file, which a phone can enlarge."""
    for image in list(document.findall(nodes.image)):
        file = f"_images/{app.env.images[image['uri']][1]}"
        link = nodes.reference(refuri="../" * name.count("/") + file)
        image.replace_self(link)
        link += image


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", include_changelog)
    app.connect("source-read", adapt_page)
    app.connect("doctree-resolved", link_figures)
