"""What every chart shares: its figure and size, its text in the theme's font, and its legend."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from graphplan.display.options import Options
from graphplan.display.render.canvas import backgrounds_of, discard, new_figure, shown_as_figure
from graphplan.display.scene.theme import (
    INK,
    LABEL_SIZE,
    NAME_SIZE,
    TITLE_SIZE,
)
from graphplan.display.sizing import check_size
from graphplan.text import name_of, printable

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.container import Container
    from matplotlib.figure import Figure
    from matplotlib.text import Text

LegendItem: TypeAlias = tuple["Artist | Container", str]
LEAST_PLOT = 90 + 55j


def chart_figure(options: Options, height: float) -> "Figure":
    """A new figure of the size that was asked for, or else about this many inches high on paper."""
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    theme = options.theme
    width = min(6.0 * theme.scale, theme.page[0])
    size = theme.page if theme.fill_page else (width, height * theme.scale)
    across, up = (0.25, 0.125) if theme.fill_page and not options.size else (3 / 72, 3 / 72)
    layout = ConstrainedLayoutEngine(w_pad=across, h_pad=up)
    return new_figure(*size, layout=layout, facecolor=theme.paper)


class Chart:
    """An Axes, with methods that take the colours and sizes of a scene and keep text as text."""

    def __init__(self, options: Options, height: float = 3.6, ax: "Axes | None" = None):
        """It is drawn in `ax`, else in the user's own Axes, else in a new figure."""
        self.theme, self._options = options.theme, options
        theme, scale = options.theme, options.theme.scale
        ax = ax or options.ax or chart_figure(options, height).add_subplot(facecolor=theme.paper)
        self.ax = shown_as_figure(ax)
        whole = np.array((options.ax or ax.figure).bbox.size) * 72 / ax.figure.dpi
        self.width, self._height = whole - (25 if options.ax else 50) * scale
        """About the points that the plot will have, once its axes are labelled."""
        inside, around = backgrounds_of(ax)
        if theme.ink_on(inside) != INK:
            ax.set_facecolor(theme.paper)
        self._ink = theme.color(theme.ink_on(around))
        ax.spines[["top", "right"]].set_visible(False)
        ax.spines[["left", "bottom"]].set(color=theme.muted, linewidth=0.8 * scale)
        ax.tick_params(which="both", color=theme.muted, labelcolor=self._ink)
        if not options.follows_rc:
            ax.tick_params(which="both", labelsize=LABEL_SIZE * scale, labelfontfamily=theme.font)
        ax.grid(color=theme.faint, linewidth=0.6 * scale)
        ax.set_axisbelow(True)

    def stroke(self, color: str, width: float = 1.5, dash: str = "-", dot: float = 4) -> Any:
        """The keywords of a line."""
        sizes = {"linewidth": width * self.theme.scale, "markersize": dot * self.theme.scale}
        return {"color": self.theme.color(color), "linestyle": dash, **sizes}

    def write(
        self,
        artist: "Text",
        text: str,
        size: float = LABEL_SIZE,
        inside: bool = False,
        room: float = math.inf,
    ) -> None:
        """Give its words to a Text around the Axes or `inside` it, in lines of `room` points."""
        font = self.theme.typeface
        size = float(artist.get_fontsize()) if self._options.follows_rc else size * self.theme.scale
        # Measuring refuses a faulty formula now, and not as the figure is saved.
        source, keywords = font.for_matplotlib("\n".join(font.wrap_to(text, room, size)), size)
        artist.set(text=source, color=self.theme.ink if inside else self._ink, **keywords)

    def label(self, x: str, y: str, title: str | None = None) -> None:
        """Name the axes and the chart."""
        width, height = self.width, 0.8 * self._height  # A legend may take the rest.
        if self._options.ax:
            width, height = self.width + 25, self._height + 10
        self.write(self.ax.xaxis.label, x, NAME_SIZE, room=width)
        self.write(self.ax.yaxis.label, y, NAME_SIZE, room=height)
        if title:
            self.write(self.ax.title, str(title), TITLE_SIZE, room=width)

    def name_ticks(self, axis: "Axis", places: Iterable[float], names: Sequence[str]) -> None:
        spelt = [self.theme.typeface.for_matplotlib(name, LABEL_SIZE)[0] for name in names]
        axis.set_ticks(list(places), spelt)
        for artist, name in zip(axis.get_ticklabels(), names, strict=True):
            self.write(artist, name)

    def legend(self, entries: Sequence[LegendItem], columns: int = 3, inside: bool = False) -> None:
        """A legend under the chart, or `inside` it. In the user's Axes it goes above the data."""
        from matplotlib import rcParams
        from matplotlib.font_manager import FontProperties
        from matplotlib.transforms import ScaledTranslation

        ax, options, scale = self.ax, self._options, self.theme.scale
        if not options.legend:
            return
        size, place = LABEL_SIZE * scale, dict[str, Any](frameon=False, handlelength=2.6)
        if options.follows_rc:
            size = FontProperties(size=rcParams["legend.fontsize"]).get_size_in_points()
        if options.is_bounded:
            place |= {"handlelength": 2, "labelspacing": 0.25, "columnspacing": 1}
        if options.ax:
            inside = True
            place |= {"loc": "upper right", "borderaxespad": 0.2, "frameon": True}
            place |= {"facecolor": ax.get_facecolor(), "edgecolor": "none", "framealpha": 1}
        elif not inside:
            drop = (0.3 + 0.15 * len(ax.get_xlabel().split("\n"))) * scale
            below = ax.transAxes + ScaledTranslation(0, -drop, ax.figure.dpi_scale_trans)
            place |= {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": below}
            place["borderaxespad"] = 0
        # Matplotlib would drop a name that begins with an underscore, so the names come later.
        handles, blanks = [handle for handle, _ in entries], [""] * len(entries)
        sizes = [share * size for share in (1, 0.85, 0.7, 0.6)] if options.ax else [size]
        for size, count in product(sizes, range(columns, 0, -1)):
            legend = ax.legend(handles, blanks, ncols=count, fontsize=size, **place)
            for text, (_, name) in zip(legend.get_texts(), entries, strict=True):
                self.write(text, name, size / scale, inside, self.width - 4 * size)
            width, height = np.array(legend.get_window_extent().size) * 72 / ax.figure.dpi
            if width <= self.width and (not options.ax or height <= 0.42 * self._height):
                break
        if options.ax:
            legend.set_in_layout(False)
            top = 1 / (1 - min(height / self._height + 0.02, 0.6))
            ax.set_ylim(*(ax.transAxes - ax.transData).transform([(0, 0), (0, top)])[:, 1])

    def short_name(self, item: object, most: int = 28) -> str:
        """A state, an action or a method on one line of about this many characters at most."""
        name = printable(name_of(item).replace("\n", " "))
        return name if self.theme.typeface.length(name) <= most else name[: most - 1] + "…"


def sized(draw: Callable[[Options], "Axes"], options: Options) -> "Axes":
    """A chart, unless the size that was asked for leaves its plots no room."""

    def measure(options: Options) -> complex:
        ax = draw(options)
        discard(ax)
        return _least_size(ax, options.theme.scale)

    if options.size:
        check_size(measure(options), measure, options)
    return draw(options)


def _least_size(ax: "Axes", scale: float) -> complex:
    """The room for the text around each plot of a figure, and for the smallest useful plots."""
    width = height = 0.0
    for each in ax.figure.axes:
        whole, points = each.get_tightbbox() or each.bbox, 72 / ax.figure.dpi / scale
        width = max(width, (whole.width - each.bbox.width) * points + LEAST_PLOT.real)
        plot = max(each.yaxis.label.get_window_extent().height * points, LEAST_PLOT.imag)
        height += (whole.height - each.bbox.height) * points + plot
    return complex(width, height)
