"""Make matplotlib figures without choosing a backend or changing `rcParams`."""

import sys
from typing import TYPE_CHECKING, Any

from graphplan.display.scene.style import LABEL_SIZE, MUTED
from graphplan.errors import InvalidModelError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def new_figure(width: float, height: float, **keywords: Any) -> "Figure":
    """A figure of this size in inches, which pyplot knows of wherever it could be shown.

    A script that has not imported pyplot gets a detached figure, so it never starts a window
    system, and its figures are freed like any other object.
    """
    if not _may_be_shown():
        return detached_figure(width, height, **keywords)
    from matplotlib import pyplot

    return pyplot.figure(figsize=(width, height), **keywords)


def detached_figure(width: float, height: float, **keywords: Any) -> "Figure":
    """A figure that pyplot does not know of, so that it never shows by itself."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    figure = Figure(figsize=(width, height), **keywords)
    FigureCanvasAgg(figure)
    return figure


def _may_be_shown() -> bool:
    ipython = sys.modules.get("IPython")
    in_notebook = ipython is not None and ipython.get_ipython() is not None
    return in_notebook or "matplotlib.pyplot" in sys.modules or hasattr(sys, "ps1")


def check_axes(ax: Any) -> None:
    """Refuse an `ax=` that is not one matplotlib Axes."""
    from matplotlib.axes import Axes

    if not isinstance(ax, Axes):
        raise InvalidModelError(
            f"ax= takes one matplotlib Axes, as from plt.subplots(), not {type(ax).__name__}."
        )


def chart_axes(ax: "Axes | None" = None, size: tuple[float, float] = (6.0, 3.6)) -> "Axes":
    """The given axes, or new ones of this size in inches, dressed for a chart."""
    if ax is None:
        ax = new_figure(*size, layout="constrained").add_subplot()
    check_axes(ax)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(MUTED)
    ax.tick_params(which="both", labelsize=LABEL_SIZE, color=MUTED)
    ax.grid(color="#e6e6e6", linewidth=0.6)
    ax.set_axisbelow(True)
    return ax
