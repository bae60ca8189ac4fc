"""What every chart shares: its figure and size, its text in the theme's font, and its legend."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields
from itertools import product
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from graphplan.display.options import ChartOptions, Options
from graphplan.display.render.canvas import backgrounds_of, discard, new_figure, shown_as_figure
from graphplan.display.scene.theme import DASHES, INK, LABEL_SIZE, MARKERS, NAME_SIZE, TITLE_SIZE
from graphplan.display.sizing import check_size
from graphplan.errors import InvalidModelError, Option
from graphplan.text import name_of, printable

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.container import Container
    from matplotlib.figure import Figure
    from matplotlib.text import Text

Data = TypeVar("Data")
Look: TypeAlias = dict[str, Any]
"""The keywords of a matplotlib line."""
MOST_COLUMNS, MOST_MARKERS = 4, 12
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
        self.entries: list[tuple[Artist | Container, str]] = []
        """What the legend names."""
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

    def stroke(self, color: str, width: float = 1.5, dash: str = "-", dot: float = 4) -> Look:
        """A line in one of the theme's colours, and at its scale."""
        sizes = {"linewidth": width * self.theme.scale, "markersize": dot * self.theme.scale}
        return {"color": self.theme.color(color), "linestyle": dash, **sizes}

    def series(self, place: int, dot: float = 4.5) -> Look:
        """One of several lines, told apart in grey too. Hollow markers show what they cover."""
        stroke = self.stroke(self.theme.nth_color(place), 1.3, DASHES[place % len(DASHES)], dot)
        return stroke | {"marker": MARKERS[place % len(MARKERS)], "fillstyle": "none"}

    def plot(self, x: ArrayLike, y: ArrayLike, look: Look, name: str = "", **more: Any) -> None:
        """Draw a line, and list it in the legend if it has a name."""
        [line] = self.ax.plot(x, y, **look | more)
        if name:
            self.entries.append((line, name))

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

    def finish(self, x: str, y: str, title: str | None) -> "Axes":
        """Name the axes and the chart, and add the legend."""
        width, height = self.width, 0.8 * self._height  # A legend may take the rest.
        if self._options.ax:
            width, height = self.width + 25, self._height + 10
        for axis, name, room in (self.ax.xaxis, x, width), (self.ax.yaxis, y, height):
            self.write(axis.label, name, NAME_SIZE, room=room)
            if axis.get_scale() == "log":
                _plain_ticks(axis)
        if title:
            self.write(self.ax.title, str(title), TITLE_SIZE, room=width)
        if self.entries and self._options.legend:
            self._add_legend()
        return self.ax

    def name_ticks(self, axis: "Axis", places: Iterable[float], names: Sequence[str]) -> None:
        spelt = [self.theme.typeface.for_matplotlib(name, LABEL_SIZE)[0] for name in names]
        axis.set_ticks(list(places), spelt)
        for artist, name in zip(axis.get_ticklabels(), names, strict=True):
            self.write(artist, name)

    def _add_legend(self) -> None:
        """It goes under the chart. In the user's own Axes it goes inside, above the data."""
        from matplotlib import rcParams
        from matplotlib.font_manager import FontProperties
        from matplotlib.transforms import ScaledTranslation

        ax, options, scale = self.ax, self._options, self.theme.scale
        size, place = LABEL_SIZE * scale, dict[str, Any](frameon=False, handlelength=2.6)
        if options.follows_rc:
            size = FontProperties(size=rcParams["legend.fontsize"]).get_size_in_points()
        if options.is_bounded:
            place |= {"handlelength": 2, "labelspacing": 0.25, "columnspacing": 1}
        if options.ax:
            place |= {"loc": "upper right", "borderaxespad": 0.2, "frameon": True}
            place |= {"facecolor": ax.get_facecolor(), "edgecolor": "none", "framealpha": 1}
        else:
            drop = (0.3 + 0.15 * len(ax.get_xlabel().split("\n"))) * scale
            below = ax.transAxes + ScaledTranslation(0, -drop, ax.figure.dpi_scale_trans)
            place |= {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": below}
            place["borderaxespad"] = 0
        # Matplotlib would drop a name that begins with an underscore, so the names come later.
        handles, blanks = [handle for handle, _ in self.entries], [""] * len(self.entries)
        sizes = [share * size for share in (1, 0.85, 0.7, 0.6)] if options.ax else [size]
        for size, count in product(sizes, range(MOST_COLUMNS, 0, -1)):
            legend = ax.legend(handles, blanks, ncols=count, fontsize=size, **place)
            for text, (_, name) in zip(legend.get_texts(), self.entries, strict=True):
                self.write(text, name, size / scale, bool(options.ax), self.width - 4 * size)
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


def _plain_ticks(axis: "Axis") -> None:
    """On a logarithmic axis, write 0.01 and 100, and over a short range 200 and 500 too."""
    from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

    low, high = axis.get_view_interval()
    if high < 5 * low:  # Even steps crowd together at the top, so there are few.
        axis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
    elif high < 30 * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    if (low > 1e-4 and high < 1e5) or high < 30 * low:
        axis.set_major_formatter("{x:,g}")
    axis.set_minor_formatter(NullFormatter())


def sized(draw: Callable[[Data, Options], "Axes"], data: Data, options: Options) -> "Axes":
    """A chart, unless the size that was asked for leaves its plots no room."""
    taken = ("query", "follows_rc", "reserved", *ChartOptions.__annotations__)
    if others := options.given(each.name for each in fields(options) if each.name not in taken):
        raise InvalidModelError(Option(others[0]), " is for drawing a model, not a chart.")

    def measure(options: Options) -> complex:
        ax = draw(data, options)
        discard(ax)
        return _least_size(ax, options.theme.scale)

    if options.size:
        check_size(measure(options), measure, options)
    return draw(data, options)


def _least_size(ax: "Axes", scale: float) -> complex:
    """The room for the text around each plot of a figure, and for the smallest useful plots."""
    width = height = 0.0
    for each in ax.figure.axes:
        whole, points = each.get_tightbbox() or each.bbox, 72 / ax.figure.dpi / scale
        # The names on a chart's bars stand one below the other, inside the plot.
        rows = [text.get_window_extent() for text in each.texts if not text.get_in_layout()]
        across = max([LEAST_PLOT.real, *(row.width * points + 12 for row in rows)])
        up = max(each.yaxis.label.get_window_extent().height, 1.5 * sum(r.height for r in rows))
        width = max(width, (whole.width - each.bbox.width) * points + across)
        height += (whole.height - each.bbox.height) * points + max(up * points, LEAST_PLOT.imag)
    return complex(width, height)
