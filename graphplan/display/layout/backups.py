"""Lay an MDP out as a backup diagram for each state: its actions, and then their outcomes.

The next states are drawn again as leaves, so no edges cross, however many of them there are.
"""

import numpy as np

from graphplan.display.layout.saved import Layout, as_pair
from graphplan.display.scene.geometry import Curve, fit
from graphplan.display.wording import Wording

FAN, STUB = 15.0, 8.0
"""The width in which edges fan out, and how much line is seen on either side of a label."""
GAP, GUTTER = 3.0, 18.0
"""The room between two leaves, and between two trees."""


def backup_layout(words: Wording, page: complex, spread: float) -> Layout:
    """The trees from left to right, in as many columns as suit the page."""
    diagram, boxes, rooms = words.diagram, words.boxes, words.rooms
    count = len(diagram.excerpt.states)
    half = max(box.half.real for box in boxes[:count]), max(box.half.real for box in boxes[count:])
    runs = {"action": 0.0, "outcome": 0.0}
    children: list[list[int]] = [[] for _ in boxes]
    for link, room in zip(diagram.links, rooms, strict=True):
        runs[link.kind] = max(runs[link.kind], 2 * (room.real + STUB * spread))
        children[link.source].append(link.target)
    chance_x = half[0] + FAN + runs["action"] + STUB
    leaf_x = chance_x + FAN + runs["outcome"] + STUB
    row = 2 * max(each.imag for each in [*rooms, *(box.half for box in boxes[count:])])

    points, trees, heights = np.zeros(len(boxes), complex), [], np.zeros(count)
    for state in range(count):
        tree, depth = [state], 0.0
        for chance in children[state]:
            for leaf in sorted(children[chance], key=diagram.leaves.__getitem__):
                points[leaf] = complex(leaf_x + boxes[leaf].half.real, -depth)
                depth += row + GAP * spread
            points[chance] = complex(chance_x, points[children[chance]].imag.mean())
            tree, depth = [*tree, chance, *children[chance]], depth + GAP
        heights[state] = max(depth, boxes[state].size.imag) + GUTTER / 2
        points[tree[1:]] += 0.5j * (depth - row - 2 * GAP)
        trees.append(tree)

    width, most = half[0] + leaf_x + 2 * half[1] + GUTTER, -1.0
    for columns in range(count, 0, -1):
        tried = ((heights.cumsum() - 0.6 * heights) * columns / heights.sum()).astype(int)
        size = complex(columns * width - GUTTER, np.bincount(tried, heights).max())
        if (scale := min(fit(size, page), 0.92)) > most:
            most, column = scale, tried
    for state, tree in enumerate(trees):
        above = heights[:state][column[:state] == column[state]].sum()
        points[tree] += complex(column[state] * width, -above - heights[state] / 2)

    layout = Layout(dict(zip(diagram.vertices, map(as_pair, points), strict=True)), kind="flow")
    for link in diagram.links:
        start, end = points[link.source], points[link.target] - boxes[link.target].half.real
        knee = complex(start.real + FAN + (half[0] if link.kind == "action" else 3), end.imag)
        fan = [start, start + 0.4 * (knee - start), knee - 0.6 * FAN]
        curve = Curve(np.append(fan, Curve.line(knee, end).controls))
        curve = curve.outside(boxes[link.source]._replace(centre=start), None)
        layout.routes[link.key] = list(map(as_pair, curve.controls))
        layout.labels[link.key] = as_pair((knee + end - STUB) / 2)
    return layout
