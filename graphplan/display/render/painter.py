"""Render a scene with matplotlib. Importing this module loads matplotlib."""

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D

from graphplan.display.render.canvas import backgrounds_of, new_figure, shown_as_figure
from graphplan.display.scene.geometry import Curve, Points, Rect
from graphplan.display.scene.shapes import RING, Node, Raster, Scene, Stroke
from graphplan.display.scene.theme import HALO, PAPER
from graphplan.engine.rows import Floats

MOST_BLOCKS = 150
"""Up to this many cells a side are saved as blocks of pixels. Many SVG and PDF viewers would blur
an image with one pixel for each."""


class Painting(Artist):
    """The scene on an Axes. It keeps text and lines in proportion when the Axes is resized.

    matplotlib scales positions with the Axes but not fonts, which would undo the layout's care.
    """

    def __init__(self, scene: Scene, ax: Axes, page: Rect, largest: float):
        super().__init__()
        self.scene, self._color = scene, scene.theme.color
        self.set_zorder(-np.inf)  # It must act before the others are drawn.
        self.set_in_layout(False)
        self._ax, self._scale, self._largest = ax, 1.0, largest
        self._texts: list[Text] = []
        self._collections: list[PathCollection] = []
        self._to_data = _fitted(ax, page, scene.unit)
        ax.add_artist(self)
        if scene.theme.paper != backgrounds_of(ax)[1]:
            self._add_paths("background", [_outline(page)], [PAPER], zorder=-1)
        for raster in scene.rasters:
            self._add_raster(raster)
        shapes = [_polygon(polygon.corners) for polygon in scene.polygons]
        self._add_paths("polygons", shapes, [polygon.fill for polygon in scene.polygons])
        self._add_edges(scene.edges)
        self._add_nodes(scene.nodes)
        self._add_labels()

    def draw(self, renderer: object) -> None:
        self.rescale()

    def rescale(self) -> None:
        """Bring fonts and line widths to the scale at which the Axes now shows the scene."""
        (left, _), (right, _) = (self._to_data + self._ax.transData).transform([(0, 0), (1, 0)])
        scale = min(abs(right - left) * 72 / self._ax.figure.dpi, self._largest)
        change = round(scale / self._scale, 9)
        if change in (0, 1):
            return
        self._scale *= change
        for text in self._texts:
            text.set_fontsize(float(text.get_fontsize()) * change)
        for collection in self._collections:
            collection.set_linewidth(list(np.multiply(collection.get_linewidth(), change)))

    def _add_raster(self, raster: Raster) -> None:
        corners = _pairs(np.array([raster.box.low, raster.box.high]))
        (left, bottom), (right, top) = self._to_data.transform(corners)
        low, high = raster.limits or (0, 1)
        self._ax.imshow(
            raster.cells,
            cmap=self.scene.theme.shades(low, high),
            vmin=low,
            vmax=high,
            extent=(left, right, bottom, top),
            origin="upper",
            aspect=self._ax.get_aspect(),
            interpolation="nearest" if max(raster.cells.shape[:2]) <= MOST_BLOCKS else "none",
            interpolation_stage="data",
        )

    def _add_edges(self, edges: Sequence[Stroke]) -> None:
        haloed = [edge for edge in edges if edge.halo]
        self._add_paths(
            "halos",
            [_broken(edge, edge.curve) for edge in haloed],
            strokes=[edge.halo for edge in haloed],
            linewidths=[edge.width + HALO for edge in haloed],
        )
        parts = [edge.shaft_and_heads() for edge in edges]
        self._add_paths(
            "edges",
            [_broken(edge, shaft) for edge, (shaft, _) in zip(edges, parts, strict=True)],
            strokes=[edge.color for edge in edges],
            dashes=[edge.dash for edge in edges],
            linewidths=[edge.width for edge in edges],
        )
        heads = [head for _, own in parts for head in own]
        shapes = [_polygon(corners) for corners, _ in heads]
        self._add_paths("arrowheads", shapes, [color for _, color in heads])

    def _add_nodes(self, nodes: Sequence[Node]) -> None:
        self._add_paths(
            "nodes",
            [_outline(node.box) for node in nodes],
            fills=[node.fill for node in nodes],
            strokes=[node.color for node in nodes],
            dashes=[node.dash for node in nodes],
            linewidths=[node.width for node in nodes],
        )
        ends = [node for node in nodes if node.double]
        rings = [_outline(node.box.grown(-RING)) for node in ends]
        self._add_paths("rings", rings, strokes=[node.color for node in ends], linewidths=[0.9])

    def _add_paths(
        self,
        name: str,
        paths: list[Path],
        fills: Sequence[str | None] = (None,),
        strokes: Sequence[str | None] = (None,),
        dashes: Sequence[str] = "-",
        linewidths: Sequence[float] = (0,),
        zorder: float = 1,
    ) -> None:
        if not paths:
            return
        collection = PathCollection(
            paths,
            gid=name,
            zorder=zorder,
            joinstyle="round",
            facecolors=list(map(self._color, fills)),
            edgecolors=list(map(self._color, strokes)),
            linestyles=dashes if len(set(dashes)) > 1 else dashes[0],
            linewidths=linewidths,
        )
        collection.set_transform(self._to_data + self._ax.transData)
        collection.set_snap(False)
        self._ax.add_collection(collection, autolim=False)
        self._collections.append(collection)

    def _add_labels(self) -> None:
        for label in self.scene.all_labels():
            for point, line in label.baselines():
                x, y = self._to_data.transform((point.real, point.imag))
                source, font = line.font.for_matplotlib(line.text, line.size)
                color = self._color(line.color)
                text = Text(x, y, source, color=color, ha="center", va="baseline", **font)
                text.set_in_layout(False)
                self._ax.add_artist(text)
                self._texts.append(text)


def paint(scene: Scene, ax: Axes | None = None, *, detached: bool = False) -> Axes:
    """Show a scene in a new figure of its own size, or in the given Axes, where text never grows.

    A `detached` figure is never shown by pyplot.
    """
    page, zoom = scene.page()
    largest = np.inf if ax is None else scene.theme.scale
    if ax is None:
        size, paper = page.size * zoom / 72, scene.theme.paper
        figure = new_figure(size.real, size.imag, detached, facecolor=paper, layout="none")
        ax = figure.add_axes((0, 0, 1, 1))
    ax.set_axis_off()
    painting = Painting(scene, ax, page, largest)
    ax.apply_aspect()
    painting.rescale()
    return shown_as_figure(ax)


def _fitted(ax: Axes, page: Rect, unit: complex) -> Affine2D:
    """Make an Axes show a page, and return the transform from the scene to its data.

    Limits that are shared with an earlier drawing stay, since changing them would crop that one.
    """
    scales, shifts = [], []
    for part, shared, get_limits, set_limits in (
        (np.real, ax.get_shared_x_axes(), ax.get_xlim, ax.set_xlim),
        (np.imag, ax.get_shared_y_axes(), ax.get_ylim, ax.set_ylim),
    ):
        low, high = part(page.low), part(page.high)
        is_taken = scenes_on([other for other in shared.get_siblings(ax) if other is not ax])
        first, last = get_limits() if is_taken else (low / part(unit), high / part(unit))
        set_limits(first, last)
        scales.append((last - first) / (high - low))
        shifts.append(first - scales[-1] * low)
    ax.set_aspect(abs(scales[0] / scales[1]), adjustable="box")
    return Affine2D().scale(*scales).translate(*shifts)


def scenes_on(axes: Sequence[Axes]) -> list[Scene]:
    """The scenes that were painted on these axes."""
    return [artist.scene for ax in axes for artist in ax.artists if isinstance(artist, Painting)]


def _pairs(points: Points) -> Floats:
    return np.ascontiguousarray(points).view(float).reshape(-1, 2)


def _polygon(corners: Points) -> Path:
    return Path(_pairs(np.append(corners, corners[0])), closed=True)


def _broken(edge: Stroke, curve: Curve) -> Path:
    return Path.make_compound_path(*(_bezier(part.controls) for part in edge.shown_parts(curve)))


def _bezier(controls: Points) -> Path:
    codes = np.full(len(controls), Path.CURVE4)
    codes[0] = Path.MOVETO
    return Path(_pairs(controls), codes)


def _outline(box: Rect) -> Path:
    controls = box.outline()
    codes = [Path.MOVETO, *[Path.CURVE4] * (len(controls) - 1), Path.CLOSEPOLY]
    return Path(_pairs(np.append(controls, controls[0])), codes)
