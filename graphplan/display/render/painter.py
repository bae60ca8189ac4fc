"""Render a scene with matplotlib. Importing this module loads matplotlib."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D

from graphplan.display.render.canvas import check_axes, new_figure
from graphplan.display.scene.geometry import Box, Points, fit
from graphplan.display.scene.shapes import RING, Edge, Node, Raster, Scene
from graphplan.display.scene.style import HALO, PAPER, PLAIN
from graphplan.display.scene.wording import font

MOST_ENLARGED = 1.4
"""A small scene in large axes is centred, and not blown up past this."""
MOST_BLOCKS = 150
"""Up to this many cells a side are saved as blocks of pixels. Many SVG and PDF viewers would blur
an image with one pixel for each."""


class Painting(Artist):
    """The scene on an Axes. It keeps text and lines in proportion when the Axes is resized.

    matplotlib scales positions with the Axes but not fonts, which would undo the layout's care.
    """

    def __init__(self, scene: Scene, ax: Axes):
        super().__init__()
        self.scene = scene
        self.set_zorder(-np.inf)  # It must act before the others are drawn.
        self.set_in_layout(False)
        self._ax, self._scale = ax, 1.0
        self._texts: list[Text] = []
        self._collections: list[PathCollection] = []
        ax.add_artist(self)
        for raster in scene.rasters:
            self._add_raster(raster)
        self._add_edges(scene.edges)
        self._add_nodes(scene.nodes)
        self._add_labels()

    def draw(self, renderer: Any) -> None:
        self.rescale()

    def rescale(self) -> None:
        """Bring fonts and line widths to the scale at which the Axes now shows the scene."""
        (left, _), (right, _) = self._ax.transData.transform([(0, 0), (1, 0)])
        scale = abs(right - left) * 72 / self._ax.figure.dpi / self.scene.unit.real
        change = round(scale / self._scale, 3)
        if change in (0, 1):
            return
        self._scale *= change
        for text in self._texts:
            text.set_fontsize(float(text.get_fontsize()) * change)
        for collection in self._collections:
            collection.set_linewidth(list(np.multiply(collection.get_linewidth(), change)))

    def in_data(self, point: complex) -> tuple[float, float]:
        """A point of the scene in the Axes' data coordinates."""
        return point.real / self.scene.unit.real, point.imag / self.scene.unit.imag

    def _add_raster(self, raster: Raster) -> None:
        (left, bottom), (right, top) = self.in_data(raster.box.low), self.in_data(raster.box.high)
        self._ax.imshow(
            raster.cells,
            cmap=raster.colormap,
            vmin=raster.limits[0],
            vmax=raster.limits[1],
            extent=(left, right, bottom, top),
            origin="upper",
            interpolation="nearest" if max(raster.cells.shape[:2]) <= MOST_BLOCKS else "none",
            interpolation_stage="data",
        )

    def _add_edges(self, edges: Sequence[Edge]) -> None:
        haloed = [edge for edge in edges if edge.halo]
        self._add_paths(
            "halos",
            [_bezier(edge.curve.controls) for edge in haloed],
            edgecolors=[edge.halo for edge in haloed],
            linewidths=[edge.width + HALO for edge in haloed],
        )
        parts = [(edge, *edge.shaft_and_head()) for edge in edges]
        self._add_paths(
            "edges",
            [_bezier(shaft.controls) for _, shaft, _ in parts],
            edgecolors=[edge.color for edge in edges],
            linewidths=[edge.width for edge in edges],
            linestyles=[edge.dash for edge in edges],
        )
        heads = [(edge, head) for edge, _, head in parts if head is not None]
        self._add_paths(
            "arrowheads",
            [Path(_pairs(np.append(head, head[0])), closed=True) for _, head in heads],
            facecolors=[edge.color for edge, _ in heads],
            linewidths=0,
        )

    def _add_nodes(self, nodes: Sequence[Node]) -> None:
        self._add_paths(
            "nodes",
            [_outline(node.box) for node in nodes],
            facecolors=[node.fill or "none" for node in nodes],
            edgecolors=[node.color or "none" for node in nodes],
            linewidths=[node.width for node in nodes],
            linestyles=[node.dash for node in nodes],
        )
        ends = [node for node in nodes if node.double]
        self._add_paths(
            "rings",
            [_outline(node.box.grown(-RING)) for node in ends],
            edgecolors=[node.color for node in ends],
            linewidths=0.9,
        )

    def _add_paths(self, name: str, paths: list[Path], **looks: Any) -> None:
        if not paths:
            return
        unit = self.scene.unit
        looks = {"facecolors": "none", "edgecolors": "none", "linestyles": "-", **looks}
        if len(set(looks["linestyles"])) == 1:
            looks["linestyles"] = looks["linestyles"][0]
        collection = PathCollection(paths, gid=name, zorder=1, joinstyle="round", **looks)
        collection.set_transform(
            Affine2D().scale(1 / unit.real, 1 / unit.imag) + self._ax.transData
        )
        collection.set_snap(False)
        self._ax.add_collection(collection, autolim=False)
        self._collections.append(collection)

    def _add_labels(self) -> None:
        for label in self.scene.all_labels():
            for point, line in label.baselines():
                text = Text(
                    *self.in_data(point),
                    line.text,
                    color=line.color,
                    fontproperties=font(line.size),
                    horizontalalignment="center",
                    verticalalignment="baseline",
                    in_layout=False,
                    **PLAIN,
                )
                self._ax.add_artist(text)
                self._texts.append(text)


def paint(scene: Scene, ax: Axes | None = None) -> Axes:
    """Show a scene in a new figure of its own size, or fitted into the given Axes."""
    bounds = scene.bounds()
    if ax is None:
        ax = filling_axes(new_figure(bounds.size.real / 72, bounds.size.imag / 72, facecolor=PAPER))
    else:
        spare = fit(bounds.size, room_in(ax)) / MOST_ENLARGED
        bounds = Box(bounds.centre, bounds.half * max(spare, 1))
    painting = Painting(scene, ax)
    (left, bottom), (right, top) = painting.in_data(bounds.low), painting.in_data(bounds.high)
    ax.set_axis_off()
    ax.set(xlim=(left, right), ylim=(bottom, top))
    ax.set_aspect("equal", adjustable="box")
    ax.apply_aspect()
    painting.rescale()
    return ax


def filling_axes(figure: Figure) -> Axes:
    """Axes that cover a whole figure."""
    figure.set_layout_engine("none")
    return figure.add_axes((0, 0, 1, 1))


def room_in(ax: Axes) -> complex:
    """The width and height of an Axes, in points."""
    check_axes(ax)
    box = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
    return complex(box.width, box.height) * 72 / ax.figure.dpi


def scenes_on(axes: Sequence[Axes]) -> list[Scene]:
    """The scenes that were painted on these axes."""
    return [artist.scene for ax in axes for artist in ax.artists if isinstance(artist, Painting)]


def _pairs(points: Points) -> Any:
    return np.ascontiguousarray(points).view(float).reshape(-1, 2)


def _bezier(controls: Points) -> Path:
    codes = np.full(len(controls), Path.CURVE4)
    codes[0] = Path.MOVETO
    return Path(_pairs(controls), codes)


def _outline(box: Box) -> Path:
    controls = box.outline()
    codes = [Path.MOVETO, *[Path.CURVE4] * (len(controls) - 1), Path.CLOSEPOLY]
    return Path(_pairs(np.append(controls, controls[0])), codes)
