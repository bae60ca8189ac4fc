"""The axes of a chart in a theme, with its labels and its legend."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from graphplan.display.render.canvas import backgrounds_of, new_figure, shown_as_figure
from graphplan.display.scene.style import INK, LABEL_SIZE, NAME_SIZE, TITLE_SIZE
from graphplan.display.scene.theme import Theme
from graphplan.text import name_of, printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def chart_figure(theme: Theme, height: float) -> "Figure":
    """A new figure that is about this many inches high on paper."""
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    width = min(6.0 * theme.scale, theme.page[0])
    size = theme.page if theme.fill_page else (width, height * theme.scale)
    margin = 0.25 if theme.fill_page else 3 / 72
    layout = ConstrainedLayoutEngine(w_pad=margin, h_pad=margin / (1 + theme.fill_page))
    return new_figure(*size, layout=layout, facecolor=theme.paper)


class Chart:
    """An Axes, with methods that take the colours and sizes of a scene and keep text as text."""

    def __init__(self, theme: Theme, ax: "Axes | None" = None, height: float = 3.6):
        self.theme, scale = theme, theme.scale
        ax = ax or chart_figure(theme, height).add_subplot(facecolor=theme.paper)
        self.ax = shown_as_figure(ax)
        inside, around = backgrounds_of(ax)
        if theme.ink_on(inside) != INK:
            ax.set_facecolor(theme.paper)
        self._ink = theme.color(theme.ink_on(around))
        ax.spines[["top", "right"]].set_visible(False)
        ax.spines[["left", "bottom"]].set(color=theme.muted, linewidth=0.8 * scale)
        font: Any = {"labelsize": LABEL_SIZE * scale, "labelfontfamily": theme.font}
        ax.tick_params(which="both", color=theme.muted, labelcolor=self._ink, **font)
        ax.grid(color=theme.faint, linewidth=0.6 * scale)
        ax.set_axisbelow(True)

    def stroke(self, color: str, width: float = 1.5, dash: str = "-", dot: float = 4) -> Any:
        """The keywords of a line."""
        sizes = {"linewidth": width * self.theme.scale, "markersize": dot * self.theme.scale}
        return {"color": self.theme.color(color), "linestyle": dash, **sizes}

    def write(self, artist: Any, text: str, size: float = LABEL_SIZE, inside: bool = False) -> None:
        """Give its words to a matplotlib Text, which lies around the Axes or `inside` it."""
        font, lines = self.theme.typeface, list(map(printable, text.split("\n")))
        for line in lines:
            font.width(line)  # A faulty formula is refused now, and not as the figure is saved.
        source, keywords = font.for_matplotlib("\n".join(lines), size * self.theme.scale)
        artist.set(text=source, color=self.theme.ink if inside else self._ink, **keywords)

    def label(self, x: str, y: str, title: str | None = None) -> None:
        """Name the axes and the chart."""
        self.write(self.ax.xaxis.label, x, NAME_SIZE)
        self.write(self.ax.yaxis.label, y, NAME_SIZE)
        if title:
            lines = self.theme.typeface.wrap(str(title), 72, even=False)
            self.write(self.ax.title, "\n".join(lines), TITLE_SIZE)

    def name_ticks(self, axis: Any, places: Iterable[float], names: Sequence[str]) -> None:
        spelt = [self.theme.typeface.for_matplotlib(name, LABEL_SIZE)[0] for name in names]
        axis.set_ticks(list(places), spelt)
        for artist, name in zip(axis.get_ticklabels(), names, strict=True):
            self.write(artist, name)

    def legend(
        self, entries: Sequence[tuple[Any, str]], columns: int = 3, inside: bool = False
    ) -> None:
        """A legend under the chart, where it hides nothing, or else `inside` it."""
        from matplotlib.transforms import ScaledTranslation

        ax, scale = self.ax, self.theme.scale
        below = ax.transAxes + ScaledTranslation(0, -0.45 * scale, ax.figure.dpi_scale_trans)
        place: Any = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": below}
        legend = ax.legend(
            [handle for handle, _ in entries],
            [""] * len(entries),  # Matplotlib would drop a name that begins with an underscore.
            **({} if inside else place | {"borderaxespad": 0}),
            ncols=columns,
            frameon=False,
            fontsize=LABEL_SIZE * scale,
            handlelength=2.6,
        )
        for text, (_, name) in zip(legend.get_texts(), entries, strict=True):
            self.write(text, name, inside=inside)

    def short_name(self, item: Any, most: int = 28) -> str:
        """A state, an action or a method on one line of about this many characters at most."""
        name = printable(name_of(item).replace("\n", " "))
        return name if self.theme.typeface.length(name) <= most else name[: most - 1] + "…"
