"""Make matplotlib figures without choosing a backend or changing `rcParams`."""

import sys
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from graphplan.display.scene.shapes import Scene
from graphplan.display.scene.theme import LABEL_SIZE, NAME_SIZE, Theme
from graphplan.errors import InvalidModelError, Option

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def painted(scene: Scene, ax: "Axes | None" = None, *, detached: bool = False) -> "Axes":
    """`paint`, for modules that must not load matplotlib until there is something to show."""
    from graphplan.display.render.painter import paint

    return paint(scene, ax, detached=detached)


def new_figure(width: float, height: float, detached: bool = False, **keywords: Any) -> "Figure":
    """A figure in inches, which pyplot knows of if it could be shown and is not `detached`.

    A script that has not imported pyplot gets a detached figure, so it never starts a window
    system, and its figures are freed like any other object.
    """
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    if _may_be_shown() and not detached:
        from matplotlib import pyplot

        return pyplot.figure(figsize=(width, height), **keywords)
    figure = Figure(figsize=(width, height), **keywords)
    FigureCanvasAgg(figure)
    return figure


def discard(ax: "Axes") -> None:
    """Make pyplot forget a figure, if it knows of it."""
    if ax.figure.canvas.manager:
        import_module("matplotlib.pyplot").close(ax.figure)


def _may_be_shown() -> bool:
    ipython = sys.modules.get("IPython")
    in_notebook = ipython is not None and ipython.get_ipython() is not None
    return in_notebook or "matplotlib.pyplot" in sys.modules or hasattr(sys, "ps1")


def shown_as_figure(ax: "Axes") -> "Axes":
    """Make an Axes stand for its figure as a cell's result, in place of the text `<Axes: >`."""
    vars(ax)["_ipython_display_"] = partial(_display, ax)
    return ax


def _display(ax: "Axes") -> None:
    from matplotlib._pylab_helpers import Gcf

    figure = ax.figure.figure
    if figure.canvas.manager not in Gcf.get_all_fig_managers():  # Else pyplot shows it.
        import_module("IPython.display").display(figure)


def check_axes(ax: object, size: object) -> None:
    """Refuse an `ax=` that is not one matplotlib Axes, or that comes with a `size=`."""
    from matplotlib.axes import Axes

    if not isinstance(ax, Axes):
        raise InvalidModelError(
            Option("ax"),
            f" takes one matplotlib Axes, as from plt.subplots(), not {type(ax).__name__}.",
        )
    if size is not None:
        raise InvalidModelError(
            Option("size"), " is for a new figure. With ", Option("ax"), ", size your own."
        )


def inches_of(ax: "Axes") -> tuple[float, float]:
    """The width and height of an Axes, once its figure's layout has placed it."""
    if engine := ax.figure.figure.get_layout_engine():
        engine.execute(ax.figure.figure)
    box = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
    return box.width / ax.figure.dpi, box.height / ax.figure.dpi


def theme_of(ax: "Axes") -> Theme:
    """The theme that is legible on an Axes, with names in the font and size of `rcParams`."""
    from matplotlib.font_manager import FontProperties

    font = FontProperties()
    size = font.get_size_in_points() * LABEL_SIZE / NAME_SIZE
    return Theme.of(Theme.on(*backgrounds_of(ax)), font=font.get_name(), text_size=size)


def backgrounds_of(ax: "Axes") -> tuple[str, str]:
    """The colour inside an Axes, and that around it. What is transparent shows what is behind."""
    from matplotlib.colors import to_hex, to_rgba

    layers = ax.figure.figure, ax.figure, ax
    seen = ["#ffffff"]
    for color in (to_rgba(layer.get_facecolor()) for layer in layers):
        seen.append(to_hex(color) if color[3] > 0.5 else seen[-1])
    return seen[-1], seen[-2]
