"""A figure as plain geometry, with its title, legend and colour bar.

matplotlib, TikZ and DOT each render it in their own way.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphplan.display.scene.geometry import Curve, Points, Rect, fit, unit
from graphplan.display.scene.text import number_text
from graphplan.display.scene.theme import (
    DASH_NAMES,
    INK,
    LABEL_SIZE,
    LEADING,
    LEGIBLE,
    LINE,
    MARGIN,
    MOST_ENLARGED,
    PAPER,
    THIN,
    TITLE_SIZE,
    Line,
    Theme,
    half_size,
)
from graphplan.engine.rows import Floats

RING = 2.4
"""How far inside its outline an end state has its second one."""
GAP = 1.0
"""How far before a label its line breaks off."""
ROW = 13.0
NARROWEST = 230.0
COLOR_BAR = 52.0
"""About how much width a colour bar takes."""


@dataclass(eq=False)
class Label:
    """Level lines of text, centred on a point."""

    centre: complex
    lines: Sequence[Line]

    @property
    def box(self) -> Rect:
        return Rect(self.centre, half_size(self.lines))

    def baselines(self) -> Iterator[tuple[complex, Line]]:
        """Each line, with the middle of its baseline."""
        top = self.centre + 0.5j * LEADING * sum(line.size for line in self.lines)
        for line in self.lines:
            yield top - 1j * (LEADING / 2 + 0.34) * line.size, line
            top -= 1j * LEADING * line.size


@dataclass(eq=False)
class Node:
    """A shape with text in it: a state, a chance node, or a sample in a legend."""

    box: Rect
    lines: Sequence[Line] = ()
    fill: str | None = PAPER
    color: str | None = LINE
    width: float = THIN
    dash: str = "-"
    double: bool = False
    name: str | None = None
    """The state that it stands for, if any."""


@dataclass(eq=False)
class Stroke:
    """A curve, perhaps with arrowheads and a label."""

    curve: Curve
    color: str = LINE
    width: float = THIN
    dash: str = "-"
    head: float = 1.0
    """The size of the arrowhead at its end, 0 for none."""
    halo: str | None = None
    """The colour of a broad band behind it."""
    label: Label | None = None
    ends: tuple[Node, Node] | None = None
    into: Node | None = None
    """The start state, if this is the arrow that marks it."""
    tail: str | None = None
    """The colour of a second arrowhead, at its start."""

    def shown_parts(self, curve: Curve) -> list[Curve]:
        """Its curve or its shaft, with a gap where the label sits on it."""
        return curve.around(self.label.box.grown(GAP)) if self.label else [curve]

    def shaft_and_heads(self) -> tuple[Curve, list[tuple[Points, str]]]:
        """The curve between its arrowheads, and the corners and colour of each, the last first."""
        shaft, heads = self.curve, []
        if self.head:
            shaft, corners = _arrow(shaft, self.head * (4.6 + 1.3 * self.width))
            heads.append((corners, self.color))
        if self.head and self.tail:
            backwards, corners = _arrow(shaft.reversed(), self.head * (4.6 + 1.3 * THIN))
            shaft = backwards.reversed()
            heads.append((corners, self.tail))
        return shaft, heads


def _arrow(curve: Curve, length: float) -> tuple[Curve, Points]:
    tip = complex(curve.controls[-1])
    shaft = curve.outside(None, Rect.circle(tip, 0.75 * length))
    heading = unit(tip - shaft.controls[0 if shaft is curve else -1])
    return shaft, tip + length * heading * np.array([0, -1 + 0.4j, -0.8, -1 - 0.4j])


@dataclass(eq=False)
class Polygon:
    """A filled shape with straight sides, under the edges."""

    corners: Points
    fill: str


@dataclass(eq=False)
class Raster:
    """A block of coloured cells, row 0 at the top.

    `cells` holds numbers, which the theme shades between `limits`, or else RGBA bytes.
    """

    box: Rect
    cells: Floats | NDArray[np.uint8]
    limits: tuple[float, float] | None = None


@dataclass(eq=False)
class Scene:
    """Everything in a figure, from the bottom layer to the top."""

    theme: Theme = field(default_factory=Theme)
    rasters: list[Raster] = field(default_factory=list)
    polygons: list[Polygon] = field(default_factory=list)
    edges: list[Stroke] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    extent: list[complex] = field(default_factory=list)
    """Points that the figure must include, so that related figures come out the same size."""
    unit: complex = 1 + 1j
    """The points in one data unit of the axes, across and up."""
    caption: list[str] = field(default_factory=list)
    """The title, legend and colour bar in words alone, for a format that cannot draw them."""
    captioned: list[Label] = field(default_factory=list)
    """Those of the labels that the caption stands for."""

    def write(
        self, point: complex, side: complex, text: str, size: float = LABEL_SIZE, color: str = INK
    ) -> None:
        """Add a line that touches a point, and lies to its right (1), below it (-1j) and so on."""
        lines = [self.theme.text(text, size, color)]
        half = half_size(lines)
        centre = point + complex(side.real * half.real, side.imag * half.imag)
        self.labels.append(Label(centre, lines))

    def rule(self, start: complex, end: complex, color: str = LINE, width: float = 0.6) -> None:
        """Add a plain straight line."""
        self.edges.append(Stroke(Curve.line(start, end), color, width, head=0))

    def all_labels(self) -> Iterator[Label]:
        """The text of nodes and edges, and the text that stands alone."""
        yield from (Label(node.box.centre, node.lines) for node in self.nodes if node.lines)
        yield from (edge.label for edge in self.edges if edge.label)
        yield from self.labels

    def bounds(self, margin: float = MARGIN) -> Rect:
        """The box around everything."""
        shapes: list[Node | Raster | Label] = [*self.nodes, *self.rasters, *self.all_labels()]
        boxes = [shape.box for shape in shapes]
        corners = [*self.extent, *(box.low for box in boxes), *(box.high for box in boxes)]
        curves = [edge.curve.rough_points for edge in self.edges]
        return Rect.around(np.concatenate([np.array(corners or [0j]), *curves]), margin)

    def page(self) -> tuple[Rect, float]:
        """The part of the plane that the figure shows, and how much it is enlarged."""
        bounds, theme = self.bounds(), self.theme
        zoom = min(fit(bounds.size, theme.room), MOST_ENLARGED)
        if not theme.fill_page:  # It shrinks onto the page, if its text is then still legible.
            return bounds, theme.scale * (zoom if LEGIBLE <= zoom < 1 else 1)
        # What is too large for legible text gets a larger page of the same shape.
        return Rect(bounds.centre, theme.room / zoom / 2), theme.scale * max(zoom, LEGIBLE)

    def include(self, other: "Scene", shift: complex = 0) -> None:
        """Move another scene by `shift`, and take over its parts."""
        shapes: list[Node | Raster] = [*other.nodes, *other.rasters]
        for shape in shapes:
            shape.box = shape.box._replace(centre=shape.box.centre + shift)
        for edge in other.edges:
            edge.curve = Curve(edge.curve.controls + shift)
        for polygon in other.polygons:
            polygon.corners = polygon.corners + shift
        for label in [*other.labels, *(edge.label for edge in other.edges if edge.label)]:
            label.centre += shift
        self.rasters += other.rasters
        self.polygons += other.polygons
        self.edges += other.edges
        self.nodes += other.nodes
        self.labels += other.labels
        self.extent += [point + shift for point in other.extent]


class Entry(NamedTuple):
    """A sample of something in the figure, with what it means. A note has no sample."""

    text: str
    sample: Literal["note", "node", "cell", "start", "arrow", "line"] = "note"
    color: str | None = LINE
    fill: str | None = PAPER
    width: float = THIN
    dash: str = "-"
    double: bool = False
    halo: str | None = None
    is_vital: bool = False
    """Whether it tells what is left out or abbreviated, and so stays when the legend goes."""


def captioned(scene: Scene, entries: Iterable[Entry], title: object = None) -> Scene:
    """The scene with a legend and a title added."""
    bounds, theme = scene.bounds(0), scene.theme
    width = max(bounds.size.real, theme.room.real - 2 * MARGIN if theme.fill_page else NARROWEST)
    top = complex(bounds.centre.real, bounds.low.imag - 9)
    ordered = sorted(dict.fromkeys(entries), key=lambda entry: entry.sample == "note")
    scene.caption[:0] = filter(None, [str(title or ""), *map(_in_words, ordered)])
    others = len(scene.labels)
    for row in _rows([_item(entry, width, theme) for entry in ordered], width):
        sizes = [item.bounds(0) for item in row]
        left = top - (sum(size.size.real + 13 for size in sizes) - 13) / 2
        height = max(ROW, *(size.size.imag + 2 for size in sizes))
        for item, size in zip(row, sizes, strict=True):
            scene.include(item, left - size.low.real - 0.5j * height)
            left += size.size.real + 13
        top -= 1j * height
    if title is not None and str(title):
        lines = _paragraph(str(title), width, TITLE_SIZE, theme)
        centre = complex(bounds.centre.real, bounds.high.imag + 6 + half_size(lines).imag)
        scene.labels.append(Label(centre, lines))
    scene.captioned += scene.labels[others:]
    return scene


def _in_words(entry: Entry) -> str:
    """A note, or what a line style stands for. Other samples cannot be put in words."""
    if entry.sample == "arrow" and entry.color == LINE:
        return f"{DASH_NAMES[entry.dash]}: {entry.text}"
    return entry.text if entry.sample == "note" else ""


def _paragraph(text: str, width: float, size: float, theme: Theme) -> list[Line]:
    return [theme.text(line, size) for line in theme.typeface.wrap_to(text, width, size)]


def _item(entry: Entry, width: float, theme: Theme) -> Scene:
    """A sample that ends at the origin, and its text after it."""
    room = width if entry.sample == "note" else width - 24
    lines = _paragraph(entry.text, room, LABEL_SIZE, theme)
    item = Scene(labels=[Label(4 + half_size(lines).real, lines)])
    if entry.sample in ("node", "cell", "start"):
        box = Rect(-5, 5 + 5j, 0 if entry.sample == "cell" else 5)
        look = entry.fill, entry.color, min(entry.width, 1.6), entry.dash, entry.double
        item.nodes.append(Node(box, (), *look))
    if entry.sample == "start":
        item.edges.append(Stroke(Curve.line(-20, -10), head=0.8))
    if entry.sample in ("arrow", "line"):
        head = 0.9 if entry.sample == "arrow" else 0.0
        look_ = entry.color or LINE, entry.width, entry.dash, head, entry.halo
        item.edges.append(Stroke(Curve.line(-20, 0), *look_))
    return item


def _rows(items: list[Scene], width: float) -> list[list[Scene]]:
    rows: list[list[Scene]] = []
    free = 0.0
    for item in items:
        needed = item.bounds(0).size.real
        if needed > free:
            rows.append([])
            free = width
        rows[-1].append(item)
        free -= needed + 13
    return rows


@dataclass(frozen=True)
class Shading:
    """The range of numbers that the theme's colour map covers, and what they are."""

    low: float
    high: float
    name: str
    is_whole: bool = False
    """Whether only whole numbers occur, so that the bar shows no others."""

    @classmethod
    def of(cls, arrays: Iterable[Floats], name: str) -> "Shading | None":
        """The shading that covers all the finite numbers, if there are any."""
        ends = [
            end(array, where=np.isfinite(array), initial=initial)
            for array in arrays
            for end, initial in ((np.min, np.inf), (np.max, -np.inf))
        ]
        finite = [float(end) for end in ends if np.isfinite(end)]
        if not finite:
            return None
        low, high = min(finite), max(finite)
        margin = (abs(low) or 1) / 2 if high - low <= 1e-9 * abs(low) else 0
        return cls(low - margin, high + margin, name)

    def colors(self, numbers: Floats, theme: Theme) -> list[str]:
        """The colour of each number, as `#rrggbb`."""
        shades = theme.shades(self.low, self.high)
        shares = np.clip((numbers - self.low) / (self.high - self.low), 0, 1)
        return ["#" + bytes(color[:3]).hex() for color in shades(shares, bytes=True)]

    def raster(self, box: Rect, numbers: Floats) -> Raster:
        """A block of cells in these colours."""
        return Raster(box, numbers, (self.low, self.high))

    def add_bar(self, scene: Scene) -> None:
        """Put a colour bar to the right of a scene."""
        bounds, others = scene.bounds(0), len(scene.labels)
        height = min(max(bounds.size.imag - 34, 60), 200)
        box = Rect(complex(bounds.high.real + 19, bounds.centre.imag - 7), complex(5, height / 2))
        scene.rasters.append(self.raster(box, np.linspace(self.high, self.low, 64)[:, np.newaxis]))
        scene.nodes.append(Node(box, fill=None, width=0.6))
        scene.write(box.high - 10 + 6j, 1 + 1j, self.name)
        for tick, text in ticks_of(self.low, self.high, min(height / 20, 6), self.is_whole).items():
            point = box.low + 10 + 1j * height * (tick - self.low) / (self.high - self.low)
            scene.rule(point, point + 2.5)
            scene.write(point + 4.5, 1, text)
        low, high = number_text(self.low, 3), number_text(self.high, 3)
        scene.caption.append(f"colours: {self.name}, from {low} to {high}")
        scene.captioned += scene.labels[others:]


def map_room(page: complex, has_bar: bool, margin: float) -> complex:
    """The part of a page for a map or a grid: a square at most, less a margin and a colour bar."""
    width, height = page.real - COLOR_BAR if has_bar else page.real, min(page.imag, page.real)
    return complex(max(width - margin, 40), max(height - margin, 40))


def ticks_of(low: float, high: float, most: float, integer: bool = False) -> dict[float, str]:
    """Round numbers in a range, which cut it into at most so many parts, with their texts."""
    from matplotlib.ticker import MaxNLocator

    least = 1 if integer else 2  # One number alone gives no scale.
    locator = MaxNLocator(
        max(int(most), 1), steps=[1, 2, 5, 10], integer=integer, min_n_ticks=least
    )
    slack = 1e-9 * (high - low)
    ticks = (0 if abs(tick) <= slack else float(tick) for tick in locator.tick_values(low, high))
    return {tick: number_text(tick, 10) for tick in ticks if low - slack <= tick <= high + slack}
