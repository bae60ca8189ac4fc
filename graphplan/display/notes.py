"""Put the user's notes where a scene has room for them, each with a line to its state."""

from collections.abc import Iterable
from operator import itemgetter

import numpy as np

from graphplan.display.scene.geometry import Curve, Rect, distance_to_box, reach_of_box, unit
from graphplan.display.scene.shapes import Node, Scene, Stroke
from graphplan.display.scene.theme import ALERT, half_size

WAYS = np.exp(2j * np.pi * (np.arange(24) + 6) / 24)
"""The directions in which a note may lie. Straight up is the first choice."""


def add_notes(scene: Scene, notes: Iterable[tuple[Node, str]]) -> None:
    """Add each text that is not empty to the scene, and join it to its node."""
    theme = scene.theme
    for node, text in filter(itemgetter(1), notes):
        lines = [theme.text(line, color=ALERT) for line in theme.typeface.wrap(text, 22)]
        note = Node(_place(scene, node.box, half_size(lines) + 2 + 1j), lines, None, None)
        way = unit(node.box.centre - note.box.centre)
        curve = Curve.line(note.box.border(way), node.box.border(-way))
        ends = (note, node) if node in scene.nodes else None
        scene.nodes.append(note)
        scene.edges.append(Stroke(curve, ALERT, 0.6, head=0.6, ends=ends))


def _place(scene: Scene, target: Rect, half: complex) -> Rect:
    """The nearest box that hides nothing. Crossings, and a larger figure, count as distance."""
    boxes = [node.box for node in scene.nodes] + [label.box for label in scene.all_labels()]
    others = [box for box in boxes if box.distance(target.centre) > 0]
    blocks = [*others, *(raster.box for raster in scene.rasters), target]
    centres, halves, _ = map(np.array, zip(*blocks, strict=True))
    strokes = np.concatenate([[], *(edge.curve.points for edge in scene.edges)])
    bounds = scene.bounds(0)
    best, least, gap = target, np.inf, 11
    while gap < least:
        for way in WAYS:
            box = Rect(target.border(way) + way * (gap + reach_of_box(half, way)), half)
            is_clear = distance_to_box(box.centre - centres, halves + half).min() > 1
            if is_clear and (box.distance(strokes) > 2).all():
                line = np.linspace(target.border(way) + way, box.border(-way), gap // 2)
                inside = distance_to_box(np.subtract.outer(line, centres), halves)[:, : len(others)]
                near = np.abs(np.subtract.outer(line, strokes)) < 2.5
                wider = Rect.around([bounds.low, bounds.high, box.low, box.high]).size - bounds.size
                cost = gap + 80 * (inside < 1).sum() + 4 * near.any(axis=1).sum()
                if (cost := cost + (2 if scene.theme.fill_page else 0.2) * abs(wider)) < least:
                    best, least = box, cost
        gap += 7 + gap // 8
    return best
