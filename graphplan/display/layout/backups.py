"""Lay an MDP out as a backup diagram for each state: its actions, and then their outcomes.

The next states are drawn again as leaves, so no edges cross, however many of them there are.
"""

from itertools import cycle

import numpy as np

from graphplan.display.layout.positions import layout_of
from graphplan.display.layout.saved import Layout, as_pair
from graphplan.display.scene.geometry import Curve, Points, fit
from graphplan.display.wording import Wording
from graphplan.engine.rows import Floats

FAN, STUB = 15.0, 8.0
"""The least width in which edges fan out, and how much line is seen on either side of a label."""
GAP, GUTTER = 3.0, 18.0
"""The room between two leaves, and between two columns of trees."""


def backup_layout(words: Wording, page: complex, spread: float) -> Layout:
    """Each tree from left to right, with its labels on the level parts of its edges."""
    diagram, boxes, count = words.diagram, words.boxes, len(words.names)
    levels = {"action": 0.0, "outcome": 0.0}
    children: list[list[int]] = [[] for _ in boxes]
    for link, room in zip(diagram.links, words.rooms, strict=True):
        levels[link.kind] = max(levels[link.kind], 2 * room.real + 3 * STUB * spread)
        children[link.source].append(link.target)
    halves = np.array([box.half for box in boxes])
    row = 2 * np.append(words.rooms, halves[count:]).imag.max() + GAP * spread

    points, heights = np.zeros(len(boxes), complex), np.zeros(count)
    roots = np.arange(len(boxes))
    for state in range(count):
        depth = 0.0
        for chance in children[state]:
            leaves = sorted(children[chance], key=diagram.leaves.__getitem__)
            points[leaves] = -1j * (depth + row * np.arange(len(leaves)))
            points[chance], roots[[chance, *leaves]] = points[leaves].mean(), state
            depth += row * len(leaves) + GAP
        points[state] = -0.5j * (depth - row - GAP)
        heights[state] = max(depth, boxes[state].size.imag) + GUTTER / 2
    points -= points[roots]

    # A tall fan needs more width, or its edges would lie on each other.
    radius = halves[:count].real.max()
    fans = {"action": radius + max(FAN, heights.max() / 12), "outcome": FAN + GAP}
    for link in diagram.links:  # An action comes before its outcomes.
        left = points[link.source].real + fans[link.kind] + levels[link.kind]
        points[link.target] += left + halves[link.target].real
    width = radius + (points + halves).real.max() + GUTTER
    points += _in_columns(heights, width, page)[roots]

    layout = layout_of(diagram, points, "flow")
    for link in diagram.links:
        start, end = points[link.source], points[link.target] - halves[link.target].real
        knee = complex(start.real + fans[link.kind], end.imag)
        fan = [start, start + 0.4 * (knee - start), knee - 0.6 * FAN]
        curve = Curve(np.append(fan, Curve.line(knee, end).controls))
        curve = curve.outside(boxes[link.source]._replace(centre=start), None)
        layout.routes[link.key] = list(map(as_pair, curve.controls))
        layout.labels[link.key] = as_pair((knee + end - STUB) / 2)
    return layout


def _in_columns(heights: Floats, width: float, page: complex) -> Points:
    """A place for each root, row by row, in as many columns as suit the page."""
    tried = []
    for columns in range(1, len(heights) + 1):
        roots, depths = [], np.zeros(columns)
        for column, height in zip(cycle(range(columns)), heights):
            roots.append(complex(column * width, -depths[column] - height / 2))
            depths[column] += height
        scale = fit(complex(columns * width - GUTTER, depths.max()), page)
        tried.append((min(scale, 0.92), columns, roots))
    return np.array(max(tried)[2])
