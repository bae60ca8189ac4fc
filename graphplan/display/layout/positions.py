"""Where the nodes go: the model's own positions, spaced to hold the labels."""

import math
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import networkx as nx
import numpy as np

from graphplan.core.grid import is_index, is_pair
from graphplan.display.diagram import Diagram, Excerpt
from graphplan.display.layout.routing import START_ARROW
from graphplan.display.layout.saved import Layout, as_pair
from graphplan.display.scene.geometry import Points, Rect, fit, reach_of_box, unit
from graphplan.display.scene.theme import MARGIN
from graphplan.display.wording import Wording
from graphplan.engine.rows import Floats, Integers
from graphplan.model.problem import Problem

FEW_LINKS, ROOMY = 12, 1.35
"""A figure of so few links is made this much larger than it must be, if the page has room."""
MOST_LABELLED_STOPS = 25
"""More states than this on a line become dots."""
MARGINS = 2 * MARGIN * (1 + 1j) + START_ARROW


class Positions(NamedTuple):
    """A point for each state of an excerpt, in any unit."""

    points: Points
    kind: str
    """`"line"`, `"grid"`, `"map"`, or `"rows"` for a folded line."""
    is_guess: bool = False
    """Whether they come from the states' names, and so may give way to a better layout."""


def own_positions(excerpt: Excerpt) -> Positions | None:
    """The model's hints, else a grid of `(row, col)` states, else a line of integer ones."""
    places, names = excerpt.places, excerpt.states
    pairs = {(places[e.state], places[e.target]) for e in excerpt.edges if e.state != e.target}
    edges = np.array(sorted(pairs), int).reshape(-1, 2)
    hints = excerpt.nodes.values()
    points = np.array([complex(hint.get("x", np.nan), hint.get("y", 0)) for hint in hints])
    if not _mostly_known(points):
        points = _as_cells(names, edges)
    if _mostly_known(points):
        return classified(_completed(points, edges))
    points = _as_stops(names, edges)
    if not _mostly_known(points) and excerpt.is_mdp and 4 < len(names) <= MOST_LABELLED_STOPS:
        graph = nx.Graph(pairs)  # A corridor is a line, whatever its states are called.
        if len(graph) == len(names) and nx.is_tree(graph) and nx.degree_histogram(graph)[1] == 2:
            walk = nx.dfs_preorder_nodes(graph, min(sorted(graph), key=lambda v: len(graph[v])))
            points = np.argsort(list(walk)).astype(complex)
    if _mostly_known(points):
        return classified(_completed(points, edges))._replace(is_guess=True)
    return None


def projected(positions: Positions | None, problem: Problem) -> Positions | None:
    """Undo the stretch of longitudes and latitudes, which OSMnx marks with a graph's `crs`."""
    if positions is None or not problem.is_geographic:
        return positions
    points = positions.points.copy()
    points.real *= np.cos(np.radians(points.imag.mean()))
    return Positions(points, "map")


def classified(points: Points) -> Positions:
    """Tell lines and grids from maps. A line's stops are spaced evenly, whatever their gaps."""
    if np.ptp(points.imag) == 0 and len(set(points.real)) == len(points):
        return Positions(np.argsort(np.argsort(points.real)).astype(complex), "line")
    is_whole = np.array_equal(points, points.round()) and len(set(points)) == len(points)
    cells = (np.ptp(points.real) + 1) * (np.ptp(points.imag) + 1)
    return Positions(points, "grid" if is_whole and cells <= 8 * len(points) else "map")


def _mostly_known(points: Points) -> bool:
    known = points[np.isfinite(points)]
    return len(known) >= 0.75 * len(points) > 0 and (len(set(known)) > 1 or len(points) == 1)


def _as_cells(names: Sequence[Hashable], edges: Integers) -> Points:
    """Pairs are cells if edges join neighbours. The contents of two water jugs are not."""
    points = np.array([complex(s[1], -s[0]) if is_pair(s) else np.nan for s in names], complex)
    lengths = np.abs(points[edges[:, 0]] - points[edges[:, 1]])
    is_grid = np.count_nonzero(lengths < 1.5) >= 0.85 * np.count_nonzero(np.isfinite(lengths))
    return points if is_grid else points * np.nan


def _as_stops(names: Sequence[Any], edges: Integers) -> Points:
    """Integers are stops on a line if each leads to the next, and few edges skip ahead."""
    points = np.array([float(s) if is_index(s) else np.nan for s in names], complex)
    spans = (points[edges[:, 1]] - points[edges[:, 0]]).real
    joined = {frozenset(edge) for edge in edges[np.abs(spans) == 1].tolist()}
    stops, skips = np.count_nonzero(np.isfinite(points)), spans[np.abs(spans) > 1]
    is_road_map = len(skips) > 0 and sorted(edges.tolist()) == sorted(edges[:, ::-1].tolist())
    is_line = len(joined) == stops - 1 and len(skips) <= stops and not is_road_map
    return points if is_line else points * np.nan


def _completed(points: Points, edges: Integers) -> Points:
    """Put states without a place, such as a final `"done"`, to the right of their neighbours."""
    known = points[np.isfinite(points)]
    extent = max(np.ptp(known.real), np.ptp(known.imag))
    is_whole = np.array_equal(known, known.round()) and extent <= len(known)
    pitch = 1.0 if is_whole else extent / np.sqrt(len(known))
    points = points.copy()
    for place in np.flatnonzero(~np.isfinite(points)):
        others = points[np.concatenate([edges[edges[:, 0] == place], edges[edges[:, 1] == place]])]
        others = others[np.isfinite(others)]
        height = (others if len(others) else known).imag.mean()
        point = complex(known.real.max() + pitch, round(height) if is_whole else height)
        while np.any(np.abs(points - point) < pitch / 2):
            point += pitch
        points[place] = point
    return points


def layout_of(diagram: Diagram, points: Points, kind: str) -> Layout:
    """The layout that puts each vertex at its point."""
    return Layout(dict(zip(diagram.vertices, map(as_pair, points), strict=True)), kind=kind)


def joined_pairs(diagram: Diagram) -> Integers:
    """One row for each two vertices with a link between them."""
    pairs = {tuple(sorted((k.source, k.target))) for k in diagram.links if not k.is_loop}
    return np.array(sorted(pairs), np.intp).reshape(-1, 2)


def folded(points: Points, columns: int) -> Positions:
    """A long string of states in rows that run to and fro."""
    row, place = np.divmod(np.argsort(np.argsort(points.real)), columns)
    return Positions(np.where(row % 2, columns - 1 - place, place) - 1j * row, "rows")


def hung(words: Wording) -> Points | None:
    """A search problem that is a tree, from its root down, with each parent over its children."""
    diagram, graph = words.diagram, nx.empty_graph(len(words.boxes), nx.DiGraph)
    graph.add_edges_from((link.source, link.target) for link in diagram.links)
    graph.add_edges_from((link.target, link.source) for link in diagram.links if link.back)
    root = diagram.excerpt.start or next((v for v, edges in graph.in_degree if not edges), 0)
    tree = nx.bfs_tree(graph, root)
    upwards = list(nx.dfs_postorder_nodes(tree, root))
    leaves = [vertex for vertex in upwards if not tree[vertex]]
    is_tree = len(tree) == len(graph) == len(diagram.links) + 1
    if diagram.excerpt.is_mdp or not is_tree or len(leaves) < 3:
        return None
    node = 2 * Rect.around([0, *(box.half for box in words.boxes)]).size
    label = 2 * Rect.around([0, *words.rooms]).size
    points = np.zeros(len(tree), complex)
    points[leaves] = np.arange(len(leaves)) * (max(node.real, label.real) + 12)
    for vertex in upwards:
        below = points.real[list(tree[vertex]) or [vertex]]
        drop = nx.shortest_path_length(tree, root, vertex) * (node.imag + label.imag + 28)
        points[vertex] = complex((below[0] + below[-1]) / 2, -drop)
    return points


def ringed(words: Wording, page: complex) -> Points:
    """The vertices in order round a circle, in which no straight edge meets a third node."""
    count, room = len(words.boxes), room_for(words, page)
    pitch = 2 * max(abs(box.half) for box in words.boxes)
    radius = max(min(room.real / 2, room.imag / 2, 25 * count), pitch * count / 6)
    ring: Points = 1j * radius * np.exp(-2j * np.pi * (np.arange(count) + 0.5) / count)
    return ring


def room_for(words: Wording, page: complex) -> complex:
    """The part of a page that is left for the centres of the nodes."""
    room = page - MARGINS - 2 * max((box.half for box in words.boxes), key=abs)
    return complex(max(room.real, 20), max(room.imag, 20))


def rooms_between(words: Wording) -> Points:
    """The largest label between each two vertices, and NaN where no link joins them."""
    rooms = np.full((len(words.boxes),) * 2, np.nan, complex)
    labelled = zip(words.diagram.links, words.rooms, strict=True)
    for link, room in sorted(labelled, key=lambda pair: abs(pair[1])):
        rooms[link.source, link.target] = rooms[link.target, link.source] = room
    return rooms


def spaced(words: Wording, given: Positions, page: complex, spread: float) -> Layout:
    """Scale the positions. On a map, also move nodes off each other."""
    points = given.points - Rect.around(given.points).centre
    filling = fit(Rect.around(points).size, room_for(words, page))
    if given.kind == "map":
        points = points * _map_scale(words, points, filling)
    else:
        least, pleasant = _pitches(words, points, given.kind)
        pitch = max(least, min(pleasant, filling))
        rise = _row_pitch(words) if given.kind == "rows" else pitch
        points = (points.real * pitch + 1j * points.imag * rise).astype(complex)
    has_chance = len(points) < len(words.boxes)
    points = _with_chance_nodes(words.diagram, points * spread * (1.5 if has_chance else 1))
    if given.kind == "map" or has_chance:
        pinned = 0 if given.kind == "map" else len(given.points)
        points = _relaxed(words, points, spread, pinned)
    return layout_of(words.diagram, points, given.kind)


def _pitches(words: Wording, points: Points, given_kind: str) -> tuple[float, float]:
    """The least distance between neighbours on a line or a grid, and a pleasant one."""
    boxes, is_line = words.boxes, given_kind == "line"
    width = 2 * sorted(box.half.real for box in boxes)[-min(2, len(boxes))]
    widest = (width + 2 * max(box.half.real for box in boxes)) / 2
    rooms = [
        room.real
        for link, room in zip(words.diagram.links, words.rooms, strict=True)
        if link.kind != "direct" or abs(points[link.source] - points[link.target]) == 1
    ]
    label = 2 * max(rooms, default=0)
    if is_line:
        return widest + max(label + 1, 12), widest + max(label + 16, 38)
    if given_kind == "rows":
        return widest + label + 16, widest + label + 50
    return max(widest + 28, 2 * label + 26), max(widest + 52, 2 * label + 36)


def _row_pitch(words: Wording) -> float:
    """The distance between the rows of a folded line, which holds the labels of both."""
    node = 2 * max(box.half.imag for box in words.boxes)
    label = 2 * max(room.imag for room in words.rooms)
    loop = 20 if any(link.is_loop for link in words.diagram.links) else 0
    return node + max(2 * label + 16, 40) + loop


def _map_scale(words: Wording, points: Points, filling: float) -> float:
    """Enough for most edges to hold their labels, but no more than fills the page."""
    needs = [
        needed(words.boxes[k.source].half + words.boxes[k.target].half, room, chord) / abs(chord)
        for k, room in zip(words.diagram.links, words.rooms, strict=True)
        if max(k.source, k.target) < len(points)
        if (chord := points[k.target] - points[k.source])
    ]
    wanted = 1.25 * float(np.quantile(needs, 0.8)) if needs else 0
    if len(joined_pairs(words.diagram)) < len(needs) <= FEW_LINKS:
        wanted *= ROOMY  # Pairs of arcs bulge, and push their labels together.
    density = 45 * math.sqrt(len(points)) / max(abs(Rect.around(points).size), 1e-300)
    return max(min(wanted, filling), 1.5 * density) if np.any(points) else 1


def needed(halves: Points | complex, rooms: Points | complex, chords: Points | complex) -> Floats:
    """How far apart two nodes must be for an arrow and its label to go between them."""
    along = unit(chords)
    length: Floats = _touching(halves, along) + np.maximum(2 * reach_of_box(rooms, along) + 8, 22)
    return length


def _touching(halves: Points | complex, along: Points | complex) -> Floats:
    """The distance in a direction at which two boxes touch, given the sum of their halves."""
    distance: Floats = 1 / (
        np.maximum(np.abs(along.real) / halves.real, np.abs(along.imag) / halves.imag) + 1e-9
    )
    return distance


def _with_chance_nodes(diagram: Diagram, points: Points) -> Points:
    """Put each chance node part of the way to its outcomes, and aside."""
    places = diagram.excerpt.places
    chances = []
    for link in (link for link in diagram.links if link.kind == "action"):
        here = points[link.source]
        drift = sum(edge.chance * (points[places[edge.target]] - here) for edge in link.edges)
        is_plain = len(link.edges) == 1 and abs(drift) < 200
        chances.append(here + (drift * (0.45 if is_plain else 0.4 + 0.3j) if drift else -50j))
    return np.append(points, chances)


def _relaxed(words: Wording, points: Points, spread: float, pinned: int) -> Points:
    """Push apart, a little at a time, whatever is too close."""
    count, rooms = len(points), rooms_between(words)
    halves = np.array([box.half for box in words.boxes])
    both = np.add.outer(halves, halves)
    points = points.copy()
    points[pinned:] += 0.01 * np.exp(2.4j * np.arange(pinned, count))  # This parts equal points.
    for _ in range(60):
        chords = np.subtract.outer(points, points)
        along = unit(chords)
        least = np.fmax(needed(both, rooms, chords), _touching(both, along) + 14)
        lack = np.maximum(least * spread**0.5 - np.abs(chords), 0)
        push = 0.35 * (np.minimum(lack, 30) * along).sum(axis=1)
        push[:pinned] = 0
        points += push
        if np.abs(push).max() < 0.3:
            break
    return points
