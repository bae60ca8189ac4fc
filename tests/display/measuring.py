"""Measure what matplotlib really renders, knowing nothing of how it was laid out."""

import pathlib
import random
import runpy
from functools import cache
from itertools import combinations

import networkx as nx
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.path import Path
from matplotlib.transforms import Bbox

DPI = 288
"""Four pixels to a point, so that hinting does not blur the measurements."""
ROOT = pathlib.Path(__file__).parents[2]
SCRIPT = runpy.run_path(str(ROOT / "scripts" / "make_figures.py"))
GALLERY = {name: cache(make) for name, make in SCRIPT["FIGURES"].items()}
"""Each figure is made once, for all the tests that look at it."""


def texts_of(ax):
    return [text.get_text() for text in ax.texts]


def collection(ax, name):
    return next((found for found in ax.collections if found.get_gid() == name), None)


def shapes(ax, name):
    """The outlines in one of the Axes' collections, as polylines in points."""
    found = collection(ax, name)
    if found is None:
        return []
    transform, scale = found.get_transform(), 72 / ax.figure.dpi
    polygons = (path.to_polygons(transform, closed_only=False) for path in found.get_paths())
    return [part * scale for parts in polygons for part in parts]


def sampled(polyline):
    """A point for each point of length."""
    points = polyline @ (1, 1j)
    along = np.append(0, np.abs(np.diff(points)).cumsum())
    return np.interp(np.arange(0, along[-1] + 0.01), along, points)


def faults(ax, width=None, edges=True):
    """Everything that a lecturer would object to, with the figure `width` inches wide if given."""
    figure = ax.figure
    if width is not None:
        figure.set_size_inches(figure.get_size_inches() * width / figure.get_figwidth())
    figure.set_dpi(DPI)
    FigureCanvasAgg(figure)
    # Drawing settles all sizes. It would also resample the images and set each text a second time.
    slow = [*ax.texts, *ax.images]
    for artist in slow:
        artist.set_visible(False)
    figure.draw_without_rendering()
    for artist in slow:
        artist.set_visible(True)
    texts = [text for text in ax.texts if text.get_text()]
    boxes = [Bbox(text.get_window_extent().get_points() * 72 / DPI) for text in texts]
    labels = list(zip((text.get_text() for text in texts), boxes, strict=True))
    nodes = [Path(outline) for outline in shapes(ax, "nodes")]
    lines = [sampled(line) for line in shapes(ax, "edges")]
    found = [f"{t.get_text()!r} is under 7 pt" for t in texts if t.get_fontsize() < 6.995]
    found += [f"{text.get_text()!r} is tilted" for text in texts if text.get_rotation()]
    found += [
        f"{a!r} overlaps {b!r}" for (a, x), (b, y) in combinations(labels, 2) if x.overlaps(y)
    ]
    found += _clipped(ax, boxes, nodes)
    if edges:
        found += _labels_on_nodes(labels, nodes) + _labels_on_edges(labels, lines)
        found += _edges_through_nodes(lines, nodes) + _edges_on_edges(lines)
    return found


def _clipped(ax, boxes, nodes):
    frame = Bbox(Bbox.intersection(ax.bbox, ax.figure.bbox).get_points() * 72 / DPI)
    corners = [box.get_points() for box in boxes] + [node.vertices for node in nodes]
    points = np.concatenate(corners + shapes(ax, "edges") + shapes(ax, "arrowheads"))
    return ["clipped"] * bool((points < frame.p0 + 1).any() or (points > frame.p1 - 1).any())


def _labels_on_nodes(labels, nodes):
    """A label is wholly inside its own node, and so never on any outline."""
    extents = [Bbox([node.vertices.min(axis=0), node.vertices.max(axis=0)]) for node in nodes]
    return [
        f"{text!r} is on a node"
        for text, box in labels
        for node, extent in zip(nodes, extents, strict=True)
        if extent.overlaps(box) and node.intersects_bbox(box.padded(-0.5), filled=False)
    ]


def _labels_on_edges(labels, lines):
    points = np.concatenate([[], *lines])
    x, y = points.real, points.imag
    return [
        f"an edge crosses {text!r}"
        for text, box in labels
        if ((box.x0 < x) & (x < box.x1) & (box.y0 < y) & (y < box.y1)).any()
    ]


def _edges_through_nodes(lines, nodes):
    inner = np.concatenate([[], *(line[2:-2] for line in lines)])
    points = np.column_stack([inner.real, inner.imag])
    return ["an edge crosses a node" for node in nodes if node.contains_points(points).any()]


def _edges_on_edges(lines):
    """Edges may cross, but not stay within a line's width for 20 points, or half their length."""
    found = []
    extents = [
        (p.real.min() - 1, p.real.max() + 1, p.imag.min() - 1, p.imag.max() + 1) for p in lines
    ]
    for (first, a), (second, b) in combinations(zip(lines, extents, strict=True), 2):
        if a[0] < b[1] and b[0] < a[1] and a[2] < b[3] and b[2] < a[3]:
            shared = np.count_nonzero(np.abs(np.subtract.outer(first, second)).min(axis=1) < 1.1)
            if shared > min(20, len(first) / 2 + 2, len(second) / 2 + 2):
                found.append("two edges lie on each other")
    return found


def random_model(seed):
    """Up to 25 states and 60 edges: a flow, a road map, an MDP, or one with positions."""
    rng = random.Random(seed)
    kind, count = seed % 5, rng.randint(3, 25)
    edges = rng.randint(count, min(60, 4 * count))
    spell = rng.choice([lambda n: n, lambda n: f"s{n}", lambda n: f"{'Long' * (n % 3)} town {n}"])
    states = [spell(number) for number in range(count)]
    if kind == 2:
        return _random_mdp(rng, states, edges)
    graph = nx.Graph() if kind == 1 else nx.MultiDiGraph()
    for state in states:
        graph.add_node(state, start=state == states[0], end=state == states[-1])
        if kind >= 3:
            cell = divmod(states.index(state), 5)
            graph.nodes[state]["pos"] = (rng.random(), rng.random()) if kind == 3 else cell
    for _ in range(edges // 2 if kind == 1 else edges):
        action = {} if kind == 1 else {"action": rng.choice(["go", "jump", "wait"])}
        graph.add_edge(rng.choice(states), rng.choice(states), cost=rng.randint(1, 30), **action)
    return graph


def _random_mdp(rng, states, edges):
    model = {state: {} for state in states}
    while edges > 0:
        chances = rng.choice([[1], [0.5, 0.5], [2 / 3, 1 / 3], [0.7, 0.2, 0.1]][:edges])
        targets = rng.sample(states, len(chances))
        actions = model[rng.choice(states[:-1])]
        outcomes = [(chance, rng.randint(-9, 9)) for chance in chances]
        actions[f"a{len(actions)}"] = dict(zip(targets, outcomes, strict=True))
        edges -= len(chances)
    return model
