"""The words around a chart."""

import textwrap
from typing import TYPE_CHECKING, Any

from graphplan.display.scene.style import LABEL_SIZE, NAME_SIZE, PLAIN, TITLE_SIZE
from graphplan.display.scene.wording import name_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def label_axes(ax: "Axes", x: str, y: str, title: str | None = None) -> None:
    """Name the axes, keeping the user's text as text."""
    ax.set_xlabel(x, fontsize=NAME_SIZE, **PLAIN)
    ax.set_ylabel(y, fontsize=NAME_SIZE, **PLAIN)
    if title:
        ax.set_title(textwrap.fill(title, 72), fontsize=TITLE_SIZE, **PLAIN)


def add_legend(ax: "Axes", entries: list[tuple[Any, str]], columns: int = 3) -> None:
    """A legend under the chart, where it hides nothing."""
    from matplotlib.transforms import ScaledTranslation

    below_labels = ScaledTranslation(0, -0.45, ax.figure.dpi_scale_trans)
    legend = ax.legend(
        [handle for handle, _ in entries],
        [""] * len(entries),  # Matplotlib would drop a name that begins with an underscore.
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=ax.transAxes + below_labels,
        borderaxespad=0,
        ncols=columns,
        frameon=False,
        fontsize=LABEL_SIZE,
        handlelength=2.6,
    )
    for text, (_, name) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=name, **PLAIN)


def short_name(item: Any, most: int = 28) -> str:
    """A state, an action or a method on one line of at most this many characters."""
    name = name_of(item).replace("\n", " ")
    return name if len(name) <= most else name[: most - 1] + "…"
