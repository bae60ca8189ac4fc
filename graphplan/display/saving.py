"""Save figures, all at once and with the same bytes on every run."""

import io
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphplan.display.animation import Animation
from graphplan.display.render.dot import dot_source
from graphplan.display.render.tikz import tikz_document, tikz_picture
from graphplan.display.scene.shapes import Scene
from graphplan.errors import InvalidModelError
from graphplan.formats.atomic import FilePath, write_atomically

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

DPI = 200
MOST_PIXELS = 8_000
"""A PNG's resolution is lowered to keep each side within this."""
SETTINGS: dict[Any, Any] = {
    "svg.hashsalt": "graphplan",  # Else the ids in an SVG are random.
    "svg.fonttype": "none",
    "svg.image_inline": True,
    "pdf.fonttype": 42,
    "savefig.bbox": "standard",
    "savefig.facecolor": "auto",
}
"""In force only while a file is written. Text stays text, which can be searched and edited."""


def _printed(format: str, metadata: dict[str, None], drawn: Any) -> bytes:
    from matplotlib import rc_context

    figure = drawn
    while figure.figure is not figure:
        figure = figure.figure
    file = io.BytesIO()
    dpi = min(DPI, MOST_PIXELS / max(figure.get_size_inches()))
    with rc_context(SETTINGS):
        figure.savefig(file, format=format, dpi=dpi, metadata=metadata)
    return file.getvalue()


def _rendered(render: Callable[[Scene], str], drawn: Any) -> str:
    from graphplan.display.render.painter import scenes_on

    scenes = scenes_on(drawn.axes if isinstance(drawn.axes, list) else [drawn])
    if len(scenes) != 1:
        raise InvalidModelError(
            "TikZ and DOT hold one figure of a model: pass the Axes that draw returned. "
            "Save anything else as PDF, SVG or PNG."
        )
    return render(scenes[0])


WRITERS: dict[str, Callable[[Any], str | bytes]] = {
    ".png": partial(_printed, "png", {"Software": None}),
    ".svg": partial(_printed, "svg", {"Date": None, "Creator": None}),
    ".pdf": partial(_printed, "pdf", {"CreationDate": None, "Creator": None, "Producer": None}),
    ".tex": partial(_rendered, tikz_document),
    ".tikz": partial(_rendered, tikz_picture),
    ".dot": partial(_rendered, dot_source),
    ".gv": partial(_rendered, dot_source),
    ".gif": lambda animation: animation.gif,
}


def check_suffix(path: FilePath) -> str:
    """The suffix of a figure's file in lower case, or an error that lists the known ones."""
    suffix = Path(path).suffix.lower()
    if suffix not in WRITERS:
        raise InvalidModelError(
            f"cannot tell a figure's format from the name {path}. End it in one of "
            f"{', '.join(WRITERS)}."
        )
    return suffix


def save_figure(figure: "Axes | Figure | Animation", path: FilePath) -> None:
    """Save a figure in the format that the file's suffix names.

    Any matplotlib figure can be `.png`, `.svg` or `.pdf`. That of a model can also be `.tex` (a
    document), `.tikz` (the picture alone) or `.dot`. An animation is a `.gif`.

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
    if isinstance(figure, Animation) != (suffix == ".gif"):
        raise InvalidModelError(
            f"cannot write {path}: an animation is saved as .gif, and nothing else is. "
            "animate makes an animation of a trace, and draw_steps a still figure of it."
        )
    write_atomically(path, WRITERS[suffix](figure))
