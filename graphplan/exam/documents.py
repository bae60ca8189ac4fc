"""Pages of text, tables and figures, as a whole LaTeX, Markdown or HTML document."""

import base64
import html
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import ClassVar, NamedTuple, TypeAlias
from urllib.parse import quote

from graphplan.display.render.tikz import PREAMBLE, tikz_picture
from graphplan.display.saving import save_figure
from graphplan.display.scene.shapes import Scene
from graphplan.errors import InvalidModelError
from graphplan.text import Table, escape_latex, escape_markdown, glyph_guard, printable

LONG_TABLE = 16
"""A table with more rows may break across pages. A shorter one shrinks if it is too wide."""


class Heading(NamedTuple):
    text: str
    level: int = 2
    starts_page: bool = False


class AnswerLine(NamedTuple):
    """What is asked for, with a line to write on or, in a key, the answer."""

    prompt: str
    text: str | None = None


class Figure(NamedTuple):
    scene: Scene
    description: str


class Room(NamedTuple):
    """Empty space to work in."""

    centimetres: float


Block: TypeAlias = str | Heading | AnswerLine | Table | Figure | Room


@dataclass
class Document:
    """A file in the making. A subclass says how its format writes each kind of block."""

    path: Path
    decimals: int | None
    math: bool

    format: ClassVar[str]
    page_break: ClassVar[str]
    new_page: ClassVar[str] = ""
    no_break: ClassVar[str] = ""

    def files(self, title: str, parts: Sequence[Sequence[Block]]) -> dict[Path, str | bytes]:
        """The document, with each part on a new page, and any files that it refers to."""
        self._beside: dict[Path, str | bytes] = {}
        pages = ["\n\n".join(filter(None, self._written(blocks))) for blocks in parts]
        body = f"\n\n{self.page_break}\n\n".join(pages)
        return {**self._beside, self.path: self.whole(title, body)}

    def _written(self, blocks: Sequence[Block]) -> Iterator[str]:
        for before, block in zip([None, *blocks], blocks, strict=False):
            if isinstance(before, str) and isinstance(block, Table | Figure):
                yield self.no_break
            match block:
                case Heading(text, level, starts_page):
                    if starts_page:
                        yield self.new_page
                    yield self.heading(self.text(text), level)
                case AnswerLine(prompt, text):
                    yield self.answer(self.text(prompt), text and self.text(text))
                case Figure(scene, description):
                    yield self.figure(scene, description)
                case Room(centimetres):
                    yield self.room(centimetres)
                case Table():
                    bare = replace(block, summary="", key="")
                    code = bare.render(self.format, decimals=self.decimals, math=self.math)
                    yield self.table(code, len(block.rows))
                    yield from map(self.note, filter(None, block.key.split("\n")))
                case _:
                    yield self.paragraph(block)

    def text(self, text: str) -> str:
        """Escape a user's text. Headings and answers get theirs already escaped."""
        raise NotImplementedError

    def heading(self, text: str, level: int) -> str:
        raise NotImplementedError

    def answer(self, prompt: str, text: str | None) -> str:
        raise NotImplementedError

    def figure(self, scene: Scene, description: str) -> str:
        raise NotImplementedError

    def paragraph(self, text: str) -> str:
        return self.text(text)

    def note(self, text: str) -> str:
        return self.paragraph(text)

    def room(self, centimetres: float) -> str:
        return ""

    def table(self, code: str, rows: int) -> str:
        return code

    def whole(self, title: str, body: str) -> str:
        return body + "\n"


class Latex(Document):
    """One file with its figures in TikZ, which pdflatex compiles as it is."""

    format, page_break = "latex", r"\clearpage\setcounter{page}{1}"
    new_page, no_break = r"\clearpage", r"\nopagebreak"
    HEAD = rf"""\documentclass[11pt]{{article}}
\usepackage[a4paper, margin=2cm]{{geometry}}
\usepackage{{adjustbox, longtable, needspace, tikz}}
{PREAMBLE}\renewcommand{{\familydefault}}{{\sfdefault}}
\setlength{{\parindent}}{{0pt}}
\setlength{{\parskip}}{{1ex}}
\setcounter{{LTchunksize}}{{2000}} % So that one run aligns a long table.
\raggedright\raggedbottom
\newenvironment{{fitted}} % Unlike center, it leaves page breaks to what stands around it.
  {{\centering\begin{{adjustbox}}{{max size={{\linewidth}}{{0.9\textheight}}, margin=0pt 1.5ex}}}}
  {{\end{{adjustbox}}\par}}
\newcommand{{\answerline}}[1]{{\nopagebreak\rule{{0pt}}{{4ex}}\textbf{{#1}} \hrulefill\null\par}}
"""

    def text(self, text: str) -> str:
        return escape_latex(text, self.math)

    def heading(self, text: str, level: int) -> str:
        return f"\\Needspace{{8\\baselineskip}}\\{'sub' * (level - 1)}section*{{{text}}}"

    def answer(self, prompt: str, text: str | None) -> str:
        return rf"\answerline{{{prompt}}}" if text is None else rf"\textbf{{{prompt}}} {text}"

    def figure(self, scene: Scene, description: str) -> str:
        return f"\\begin{{fitted}}%\n{tikz_picture([scene]).rstrip()}%\n\\end{{fitted}}"

    def note(self, text: str) -> str:
        return rf"\nopagebreak{{\small {self.text(text)}\par}}"

    def room(self, centimetres: float) -> str:
        return rf"\nopagebreak\vspace{{{centimetres:g}cm}}\nopagebreak"

    def table(self, code: str, rows: int) -> str:
        if rows <= LONG_TABLE:
            return f"\\begin{{fitted}}%\n{code}%\n\\end{{fitted}}"
        # Only the outermost changes, since a cell of several lines is a `tabular` too.
        return "{longtable}".join(
            code.replace("{tabular}", "{longtable}", 1).rsplit("{tabular}", 1)
        )

    def whole(self, title: str, body: str) -> str:
        return f"{self.HEAD}{glyph_guard(body)}\\begin{{document}}\n\n{body}\n\n\\end{{document}}\n"


class Markdown(Document):
    """The figures go in a folder named after the file, so that a sheet's hold no answers."""

    format, page_break = "markdown", "---"

    def text(self, text: str) -> str:
        return escape_markdown(text, self.math)

    def heading(self, text: str, level: int) -> str:
        return f"{'#' * level} {text}"

    def paragraph(self, text: str) -> str:
        # A table's summary is kept from turning into a list or a heading.
        return Table([], [], text).render(self.format, math=self.math)

    def answer(self, prompt: str, text: str | None) -> str:
        return f"**{prompt}** {self.text('_' * 30) if text is None else text}"

    def figure(self, scene: Scene, description: str) -> str:
        name = f"{self.path.stem}-figures/{len(self._beside) + 1}.svg"
        self._beside[self.path.parent / name] = _svg(scene)
        return f"![{self.text(description)}]({quote(name)})"


class Html(Document):
    """One file with its figures inside, which needs no network."""

    format, page_break = "html", '<hr style="break-after: page">'
    STYLE = """body { max-width: 48em; margin: 2em auto; padding: 0 1em; font-family: sans-serif }
h1, h2 { break-after: avoid }
img, table { margin: 1em auto; break-inside: avoid }
img { display: block; max-width: 100% }
th, td { padding: 0.25em 0.6em }
thead, tbody { border-top: 1px solid; border-bottom: 1px solid }
.graphplan { overflow-x: auto }
.line { border-bottom: 1px solid; padding-top: 0.8em }"""

    def text(self, text: str) -> str:
        return html.escape(printable(text))

    def heading(self, text: str, level: int) -> str:
        return f"<h{level}>{text}</h{level}>"

    def paragraph(self, text: str) -> str:
        return f"<p>{self.text(text)}</p>"

    def note(self, text: str) -> str:
        return f"<p><small>{self.text(text)}</small></p>"

    def answer(self, prompt: str, text: str | None) -> str:
        bold = f"<strong>{prompt}</strong>"
        return f'<p class="line">{bold}</p>' if text is None else f"<p>{bold} {text}</p>"

    def figure(self, scene: Scene, description: str) -> str:
        source = "data:image/svg+xml;base64," + base64.b64encode(_svg(scene)).decode()
        return f'<img src="{source}" alt="{self.text(description)}">'

    def room(self, centimetres: float) -> str:
        return f'<div style="height: {centimetres:g}cm"></div>'

    def whole(self, title: str, body: str) -> str:
        return f"""<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>{self.text(title)}</title>
<style>
{self.STYLE}
</style>
{body}
</html>
"""


@lru_cache(maxsize=1)  # A key begins with the figure of its sheet.
def _svg(scene: Scene) -> bytes:
    from graphplan.display.render.painter import paint

    with TemporaryDirectory() as folder:
        save_figure(paint(scene, detached=True), path := Path(folder, "figure.svg"))
        return path.read_bytes()


DOCUMENTS: dict[str, type[Document]] = {
    ".tex": Latex,
    ".md": Markdown,
    ".markdown": Markdown,
    ".html": Html,
    ".htm": Html,
}


def kind_of_document(path: Path) -> type[Document]:
    """The format that a file's suffix names."""
    if path.suffix.lower() not in DOCUMENTS:
        raise InvalidModelError(
            f"cannot write a worksheet as {path}. End its name in .tex, .md or .html. "
            "For a PDF, compile the .tex with pdflatex."
        )
    return DOCUMENTS[path.suffix.lower()]
