"""Check a built site's pages, links and anchors: python scripts/check_site.py FOLDER"""

import sys
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

DOCS = Path(__file__).parent.parent / "docs"


class Page(HTMLParser):
    """The anchors, the links and the text of one page."""

    def __init__(self, file):
        super().__init__()
        self.anchors, self.links, self.text = set(), set(), ""
        self.feed(file.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        for name, value in attributes:
            if name == "id":
                self.anchors.add(value)
            elif name in ("href", "src") and value:
                self.links.add(value)

    def handle_data(self, data):
        self.text += data


def faults(site):
    pages = {file.resolve(): Page(file) for file in site.rglob("*.html")}
    for source in sorted(DOCS.glob("*.md")):
        # Sphinx writes pages of its own, such as search.html, over a chapter of the same name.
        built = pages.get((site / source.with_suffix(".html").name).resolve())
        lines = source.read_text(encoding="utf-8").splitlines()
        sections = [line[3:].replace("`", "") for line in lines if line.startswith("## ")]
        if built is None or not all(section in built.text for section in sections):
            yield f"{source.name} is not on the site, or not whole"
    for file, page in pages.items():
        for link in map(urlsplit, sorted(page.links)):
            if link.scheme or link.netloc:
                continue
            target = (file.parent / unquote(link.path)).resolve() if link.path else file
            anchor = unquote(link.fragment)
            if not target.exists():
                yield f"{file.name} links to {link.path}, which is missing"
            elif anchor and target in pages and anchor not in pages[target].anchors:
                yield f"{file.name} links to {link.geturl()}, which is no anchor"


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]))) or None)
