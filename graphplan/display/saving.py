"""Save figures and animations, all at once and with the same bytes on every run."""

import base64
import html
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING, Any

from graphplan.core.numbers import is_number
from graphplan.core.public import public
from graphplan.display.render.canvas import painted
from graphplan.display.render.dot import dot_source
from graphplan.display.render.tikz import tikz_document, tikz_picture
from graphplan.display.scene.shapes import Scene
from graphplan.display.scene.theme import TYPESETTING
from graphplan.errors import InvalidModelError, LimitError, Option
from graphplan.formats.files import FilePath, write_atomically
from graphplan.text import counted, listing, printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from PIL.Image import Image

DPI, MOST_PIXELS = 200, 8_000
GIF_DPI, MOST_GIF_PIXELS = 120, 1_600
"""The resolution is lowered to keep each side within so many pixels."""
MOST_ASKED_PIXELS = 100_000_000
LAST_FRAME = 3
"""How many times as long as the others the last frame of a GIF stays."""
SETTINGS: dict[Any, Any] = {
    "svg.hashsalt": "graphplan",  # Else the ids in an SVG are random.
    "svg.fonttype": "none",
    "svg.image_inline": True,
    "pdf.fonttype": 42,
    "text.hinting": "no_hinting",  # Else text in few pixels is wider than it was measured.
    "savefig.bbox": "standard",
    "savefig.facecolor": "auto",
}
"""In force only while a file is written. Text stays text, which can be searched and edited."""
PRINTERS: dict[str, dict[str, Any]] = {
    ".png": {"backend": "agg", "metadata": {"Software": None}},
    ".svg": {"backend": "svg", "metadata": {"Date": None, "Creator": None}},
    ".pdf": {"backend": "pdf", "metadata": dict.fromkeys(["CreationDate", "Creator", "Producer"])},
}
"""Each names its backend, because the user's own may be pgf, which would hand our text to TeX."""
STILL = (*PRINTERS, ".tex", ".tikz", ".dot", ".gv")
MOVING = (".gif", ".html", ".pdf", ".tex", ".tikz")


@dataclass(frozen=True, repr=False)
class Animation:
    """The steps of a trace, as frames of one size. `animate` makes one. It plays in a notebook."""

    frames: list[Scene]
    seconds: float
    name: str = "Steps"
    """The algorithm, for the title of a page."""

    def __repr__(self) -> str:
        return f"<Animation of {counted(len(self.frames), 'frame')}>"

    def _repr_html_(self) -> str:
        return _image("gif", self.gif, "The steps of the algorithm")

    def save(self, path: FilePath, *, transparent: bool = False, dpi: float | None = None) -> None:
        """As `save_figure`."""
        save_figure(self, path, transparent=transparent, dpi=dpi)

    @cached_property
    def gif(self) -> bytes:
        """The bytes of a GIF that loops."""
        return _gif(self, None)


@public
def save_figure(
    figure: "Axes | Figure | Animation",
    path: FilePath,
    *,
    transparent: bool = False,
    dpi: float | None = None,
) -> None:
    """Save a figure or an animation in the format that the file's suffix names.

    Parameters
    ----------
    figure : Axes, Figure or Animation
        What `draw`, `animate` or their kin returned, or any matplotlib figure.
    path : str or path
        A figure can be `.png`, `.svg` or `.pdf`, and that of a model also `.tex` (a document),
        `.tikz` (the picture alone) or `.dot`. An animation can be `.gif`, `.html` (a slider),
        `.pdf` (a page for each step), `.tex` (a beamer frame) or `.tikz` (its overlays alone).
    transparent : bool, default False
        Leave out the background.
    dpi : float, optional
        The pixels to an inch. By default 200, or 120 in a GIF, and fewer for a large figure.

    Raises
    ------
    InvalidModelError
        If the format cannot hold the figure or its text, or the file cannot be written.
    LimitError
        If the figure has too many shapes for TeX, or too many pixels at this `dpi`.

    Examples
    --------
    >>> import graphplan as gp, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     gp.save_figure(gp.draw(gp.stay_or_quit()), f"{folder}/game.tikz")
    """
    from matplotlib.axes import Axes
    from matplotlib.figure import FigureBase

    if not isinstance(figure, Axes | FigureBase | Animation):
        raise InvalidModelError(
            f"save_figure takes what draw or animate returned, not a {type(figure).__name__}: "
            "save_figure(draw(model), path)."
        )
    suffix = check_suffix(path)
    if suffix not in (MOVING if isinstance(figure, Animation) else STILL):
        raise InvalidModelError(
            f"cannot write {path}: a figure is saved as {', '.join(STILL)}, and an animation as "
            f"{', '.join(MOVING)}. animate makes an animation of a trace, and draw_steps a figure."
        )
    if suffix == ".gif" and transparent:
        raise InvalidModelError(f"cannot write {path}: a GIF cannot be transparent.")
    if dpi is not None and not (is_number(dpi) and 10 <= dpi <= 10_000):
        raise InvalidModelError(f"dpi is {dpi!r}; it must be a number from 10 to 10,000.")
    if dpi is not None and suffix in (".tex", ".tikz", ".dot", ".gv"):
        raise InvalidModelError(
            f"cannot write {path}: it has no pixels. Leave out ", Option("dpi"), "."
        )
    write_atomically(path, _contents(figure, suffix, transparent, dpi))


def check_suffix(path: FilePath) -> str:
    """The suffix of a figure's file in lower case, or an error that lists the known ones."""
    suffix = Path(path).suffix.lower()
    if suffix not in STILL + MOVING:
        raise InvalidModelError(
            f"cannot tell a figure's format from the name {path}. End it in one of "
            f"{', '.join(dict.fromkeys(STILL + MOVING))}."
        )
    return suffix


def _contents(drawn: Any, suffix: str, transparent: bool, dpi: float | None) -> str | bytes:
    from graphplan.display.render.painter import scenes_on

    if isinstance(drawn, Animation):
        scenes = drawn.frames
        if suffix == ".gif":
            return drawn.gif if dpi is None else _gif(drawn, dpi)
        if suffix in (".pdf", ".html"):
            return (_pages if suffix == ".pdf" else _slider)(drawn, transparent, dpi)
    elif suffix in PRINTERS:
        while drawn.figure is not drawn:
            drawn = drawn.figure
        return _printed(drawn, suffix, transparent, dpi)
    elif len(scenes := scenes_on(drawn.axes if isinstance(drawn.axes, list) else [drawn])) != 1:
        raise InvalidModelError(
            "TikZ and DOT hold one figure of a model: pass the Axes that draw returned. "
            "Save anything else as PDF, SVG or PNG."
        )
    if suffix in (".tex", ".tikz"):
        return (tikz_document if suffix == ".tex" else tikz_picture)(scenes, transparent)
    return dot_source(scenes[0], transparent)


@contextmanager
def _settings() -> Iterator[None]:
    """Unlike `rc_context`, this puts back only our own keys, whatever other threads have set."""
    from matplotlib import rcParams

    with TYPESETTING:
        before = {name: rcParams[name] for name in SETTINGS}
        rcParams.update(SETTINGS)
        try:
            yield
        finally:
            rcParams.update(before)


def _checked_dpi(figure: "Figure", suffix: str, asked: float | None) -> float:
    """The dpi of a figure that can be printed: as asked, or else the usual one for its size."""
    if suffix != ".svg":
        _check_glyphs(figure)
    usual, most_pixels = (GIF_DPI, MOST_GIF_PIXELS) if suffix == ".gif" else (DPI, MOST_PIXELS)
    width, height = map(float, figure.get_size_inches())
    if asked is not None and width * height * asked**2 > MOST_ASKED_PIXELS:
        size = f"the figure would have over {MOST_ASKED_PIXELS:,} pixels. Lower "
        raise LimitError(size, Option("dpi"), ".")
    return float(asked or min(usual, most_pixels / max(width, height)))


def _printed(figure: "Figure", suffix: str, transparent: bool, dpi: float | None) -> bytes:
    file, keywords = io.BytesIO(), PRINTERS[suffix] | {"transparent": transparent}
    with _settings():
        figure.savefig(file, format=suffix[1:], dpi=_checked_dpi(figure, suffix, dpi), **keywords)
    return file.getvalue()


def _check_glyphs(figure: "Figure") -> None:
    """matplotlib would only warn, and print a box in place of each letter that its fonts lack."""
    from matplotlib.font_manager import FontProperties, findfont, get_font
    from matplotlib.text import Text

    for text in figure.findobj(Text):
        missing = {letter for letter in text.get_text() if not letter.isascii()}
        if not missing or text.get_usetex():
            continue
        for family in text.get_fontfamily():
            font = get_font(findfont(FontProperties(family=[family])))
            missing = {letter for letter in missing if not font.get_char_index(ord(letter))}
        if missing:
            raise InvalidModelError(
                f"the font lacks {listing(sorted(missing))}, in {text.get_text()!r}. Use a theme "
                "whose font has them, or save as SVG, whose viewer chooses one."
            )


def _figures(scenes: Sequence[Scene]) -> Iterator["Figure"]:
    return (painted(scene, detached=True).figure.figure for scene in scenes)


def _gif(animation: Animation, dpi: float | None) -> bytes:
    first, *rest = (_pixels(figure, dpi) for figure in _figures(animation.frames))
    durations = [1000 * animation.seconds] * len(rest) + [1000 * animation.seconds * LAST_FRAME]
    file = io.BytesIO()
    first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return file.getvalue()


def _pixels(figure: "Figure", dpi: float | None) -> "Image":
    from PIL import Image

    figure.set_dpi(_checked_dpi(figure, ".gif", dpi))
    canvas: Any = figure.canvas
    with _settings():
        pixels, shape = canvas.print_to_buffer()
    picture = Image.frombytes("RGBA", shape, pixels).convert("RGB")
    return picture.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)


def _pages(animation: Animation, transparent: bool, dpi: float | None) -> bytes:
    from matplotlib.backends.backend_pdf import PdfPages

    file = io.BytesIO()
    with _settings(), PdfPages(file, metadata=PRINTERS[".pdf"]["metadata"]) as pages:
        for figure in _figures(animation.frames):
            pages.savefig(figure, dpi=_checked_dpi(figure, ".pdf", dpi), transparent=transparent)
    return file.getvalue()


def _slider(animation: Animation, transparent: bool, dpi: float | None) -> str:
    theme = animation.frames[0].theme
    images = [
        _image("svg+xml", _printed(figure, ".svg", transparent, dpi), f"Step {number}")
        for number, figure in enumerate(_figures(animation.frames), 1)
    ]
    return Template(files(__package__).joinpath("slider.html").read_text("utf-8")).substitute(
        vars(theme) | ({"paper": "none"} if transparent else {}),
        title=html.escape(printable(animation.name)),
        images="\n".join(images),
        count=len(images),
        milliseconds=round(1000 * animation.seconds),
    )


def _image(kind: str, data: bytes, description: str) -> str:
    source = f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
    return f'<img src="{source}" alt="{description}">'
