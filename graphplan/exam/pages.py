"""Pages through a Jinja template, as LaTeX, HTML or Markdown, and files that change together."""

import base64
import html
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import cache, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote

from graphplan.display.render.tikz import tikz_picture
from graphplan.display.saving import save_figure
from graphplan.display.scene.shapes import Scene
from graphplan.errors import InvalidModelError, Option
from graphplan.exam.blocks import KINDS, TEMPLATES, Markup, Page, Phrasebook, Picture
from graphplan.formats.files import FilePath, replacing
from graphplan.text import (
    Blank,
    Phrase,
    Symbol,
    escape_latex,
    escape_markdown,
    glyph_guard,
    printable,
    split_math,
)

if TYPE_CHECKING:
    from jinja2 import Environment


class PageFormat(NamedTuple):
    """How a format writes text, in which dollars may enclose mathematics, and a blank."""

    suffix: str
    escape: Callable[[str, bool], str]
    blank: Callable[[int], str]
    delimiters: tuple[str, str, str, str, str, str] = "{%", "%}", "{{", "}}", "{#", "#}"
    """Of a template's statements, expressions and comments. Braces mean too much to LaTeX."""


@lru_cache(maxsize=1024)
def _mathml(formula: str) -> str:
    from latex2mathml.converter import convert

    try:
        return convert(formula.replace("<", r"\lt ").replace(">", r"\gt "))
    except Exception:  # The library's errors have no common base.
        raise InvalidModelError(f"cannot set '{formula}' as mathematics. Correct it.") from None


def _escape_html(text: str, math: bool) -> str:
    pieces = split_math(printable(text)) if math else [(printable(text), False)]
    return "".join(_mathml(piece) if is_math else html.escape(piece) for piece, is_math in pieces)


LATEX = PageFormat(
    ".tex",
    escape_latex,
    lambda size: rf"\rule[-2pt]{{{size * 5}pt}}{{0.4pt}}",
    ("((*", "*))", "(((", ")))", "((#", "#))"),
)
HTML = PageFormat(
    ".html", _escape_html, lambda size: f'<span class="blank" style="width: {size * 5}pt"></span>'
)
MARKDOWN = PageFormat(".md", escape_markdown, lambda size: r"\_" * min(size, 20))
FORMATS = {".tex": LATEX, ".html": HTML, ".htm": HTML, ".md": MARKDOWN, ".markdown": MARKDOWN}
OWN = "(the template)"


def page_format(path: Path) -> PageFormat:
    """The format that a file's suffix names."""
    if path.suffix.lower() not in FORMATS:
        raise InvalidModelError(
            f"cannot write a paper as {path}. End its name in .tex, .md or .html. "
            "For a PDF, compile the .tex with pdflatex."
        )
    return FORMATS[path.suffix.lower()]


class Printer:
    """Turns pages into the contents of files, which it gathers in `files`."""

    def __init__(self, path: Path, template: FilePath | None, say: Phrasebook, math: bool = False):
        self.format = format = page_format(path)
        self.math, self.language = math, str(say("language"))
        self.files: dict[Path, str | bytes] = {}
        self._path, self._figures = path, 0
        self._svg, self._tikz = lru_cache(64)(_svg), lru_cache(64)(lambda s: tikz_picture([s]))
        self._text = cache(format.escape)
        self._template = TEMPLATES / f"{template or 'paper'}{format.suffix}"
        if template is not None and (Path(template).suffix or not self._template.is_file()):
            self._template = Path(template).expanduser()
        if not self._template.is_file():
            names = ", ".join(sorted(file.stem for file in TEMPLATES.glob(f"*{format.suffix}")))
            rule = f" is no file, and for {format.suffix} the built-in ones are {names}."
            raise InvalidModelError(Option("template", str(template)), rule)
        self._environment = self._new_environment()

    def print(self, path: Path, pages: Sequence[Page]) -> None:
        from jinja2 import TemplateError

        self._path, self._figures = path, 0
        try:
            template = self._environment.get_template(OWN)
            text = template.render(pages=pages, language=self.language)
        except TemplateError as error:
            line = f", line {error.lineno}" if hasattr(error, "lineno") else ""
            raise InvalidModelError(f"{self._template}{line}: {error!r}.") from error
        text = re.sub(r"\n{3,}", "\n\n", text).strip() + "\n"
        self.files[path] = glyph_guard(text) + text if self.format is LATEX else text

    def _new_environment(self) -> "Environment":
        import jinja2

        # The user's own template has a name of its own, so it may extend one that is called alike.
        own = jinja2.FunctionLoader(
            lambda name: self._template.read_text("utf-8") if name == OWN else None
        )
        others = jinja2.FileSystemLoader([TEMPLATES, self._template.parent])
        environment = jinja2.Environment(
            *self.format.delimiters,
            loader=jinja2.ChoiceLoader([own, others]),
            autoescape=True,
            finalize=self._inline,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
        )
        environment.tests |= {name: _is_a(kind) for name, kind in KINDS.items()}
        environment.filters |= {
            "tikz": lambda figure: Markup(self._tikz(figure.scene).rstrip()),
            "embedded": self._embedded,
            "linked": self._linked,
            "paragraph": self._paragraph,
            "half": _in_halves,
        }
        return environment

    def _inline(self, value: object) -> Markup:
        """Whatever a template prints goes through this, so that text stays text."""
        if hasattr(value, "__html__"):
            return Markup(value.__html__())
        if isinstance(value, Phrase):
            return Markup("".join(map(self._inline, value.parts)))
        if isinstance(value, Blank):
            return Markup(self.format.blank(len(value)))
        if isinstance(value, Symbol):
            return Markup(self._text(f"${value}$", True))
        return Markup(self._text(str(value), self.math))

    def _paragraph(self, value: object) -> Markup:
        """In Markdown, a backslash keeps text from opening a list, a heading or a rule."""
        if hasattr(value, "__html__"):
            return self._inline(value)
        return Markup(re.sub(r"^(\d+(?=[.)])|(?=[-+#=:]))", r"\1\\", self._inline(value)))

    def _embedded(self, figure: Picture) -> Markup:
        data = base64.b64encode(self._svg(figure.scene)).decode()
        return Markup(f"data:image/svg+xml;base64,{data}")

    def _linked(self, figure: Picture) -> Markup:
        """The figures go in a folder named after the file, so that a sheet's hold no answers."""
        self._figures += 1
        name = f"{self._path.stem}-figures/{self._figures}.svg"
        self.files[self._path.parent / name] = self._svg(figure.scene)
        return Markup(quote(name))


def _is_a(kind: type) -> Callable[[object], bool]:
    return lambda block: isinstance(block, kind)


def _in_halves(points: float) -> Markup:
    """Points as the exam class can add them up."""
    if points % 1 == 0.5:
        return Markup(rf"{int(points) or ''}\half")
    return Markup(f"{points:g}")


def _svg(scene: Scene) -> bytes:
    from graphplan.display.render.painter import paint

    with TemporaryDirectory() as folder:
        save_figure(paint(scene, detached=True), path := Path(folder, "figure.svg"))
        return path.read_bytes()


def write_together(files: Mapping[Path, str | bytes], folder: Path) -> None:
    """Replace all the files in a folder and its subfolders, or else none of them."""
    before: dict[Path, bytes | None] = {}
    made = []
    try:
        with ExitStack() as stack:  # No file is replaced until all are written.
            for path, contents in files.items():
                if path.parent != folder and not path.parent.exists():
                    with suppress(OSError):  # Writing the file then says what is wrong.
                        path.parent.mkdir()
                        made.append(path.parent)
                temporary = stack.enter_context(replacing(path))
                if path.is_file() or not path.exists():
                    before[path] = path.read_bytes() if path.exists() else None
                temporary.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    except BaseException:
        for path, old in before.items():
            with suppress(OSError):
                if old is None:
                    path.unlink()
                elif path.read_bytes() != old:
                    path.write_bytes(old)
        for subfolder in made:
            with suppress(OSError):
                subfolder.rmdir()
        raise
