"""Where the nodes go: the model's own positions or springs, spaced to hold the labels."""

import math
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from graphplan.core.grid import is_index, is_pair
from graphplan.display.diagram import Diagram, Excerpt
from graphplan.display.layout.graphviz import neato_points
from graphplan.display.layout.routing import START_ARROW
from graphplan.display.scene.geometry import Points, Rect, fit, reach_of_box, unit
from graphplan.display.scene.theme import MARGIN
from graphplan.display.wording import Wording
from graphplan.engine.rows import Floats, Integers, Mask
from graphplan.model.problem import Problem

AIR = 0.45
"""How much larger a spring layout is made for each crossing that an edge has."""
FEW_LINKS, ROOMY = 12, 1.35
"""A figure of so few links is made this much larger than it must be, if the page has room."""
MARGINS = 2 * MARGIN * (1 + 1j) + START_ARROW
REACHES = (2.0, 1.1, 0.5)
"""How far a node may move in each pass, in edge lengths."""
LEAST_GAIN = 0.25
"""A smaller gain is not worth the loss of the springs' symmetry."""
_TURNS = np.arange(28)
_SPIRAL = np.sqrt(_TURNS / _TURNS[-1]) * np.exp(2.4j * _TURNS)
"""Points spread evenly over a disc, as a sunflower's seeds are. The first is the centre."""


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
    pairs = sorted({(places[edge.state], places[edge.target]) for edge in excerpt.edges})
    edges = np.array([pair for pair in pairs if pair[0] != pair[1]], int).reshape(-1, 2)
    hints = excerpt.nodes.values()
    points = np.array([complex(hint.get("x", np.nan), hint.get("y", 0)) for hint in hints])
    if not _mostly_known(points):
        points = _as_cells(names, edges)
    if _mostly_known(points):
        return classified(_completed(points, edges))
    points = _as_stops(names, edges)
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


def joined_pairs(diagram: Diagram) -> Integers:
    """One row for each two vertices with a link between them."""
    pairs = {tuple(sorted((k.source, k.target))) for k in diagram.links if not k.is_loop}
    return np.array(sorted(pairs), np.intp).reshape(-1, 2)


def spring_points(diagram: Diagram, attempt: int = 0) -> Points:
    """The least tangled of a few neato layouts, lying level with its start to the left."""
    count, pairs = len(diagram.vertices), joined_pairs(diagram)
    best, fewest = np.zeros(count, complex), math.inf
    for seed in range(4 if len(pairs) <= 40 and not attempt else 1):
        points = neato_points(count, pairs.tolist(), seed + 1 + 4 * attempt)
        crossings = _crossings(points[pairs]) if len(pairs) <= 40 else 0
        if crossings < fewest:
            best, fewest = points - points.mean(), crossings
        if not crossings:
            break
    level: Points = best * np.exp(-0.5j * np.angle((best**2).sum()))
    return -level if level[diagram.excerpt.start or 0].real > 0 else level


def folded(points: Points, columns: int) -> Positions:
    """A long string of states in rows that run to and fro."""
    row, place = np.divmod(np.argsort(np.argsort(points.real)), columns)
    return Positions(np.where(row % 2, columns - 1 - place, place) - 1j * row, "rows")


def ringed(words: Wording, page: complex) -> Points:
    """The vertices in order round a circle, in which no straight edge meets a third node."""
    count, room = len(words.boxes), _room(words, page)
    pitch = 2 * max(abs(box.half) for box in words.boxes)
    radius = max(min(room.real, room.imag) / 2, pitch / (2 * math.sin(math.pi / max(count, 2))))
    ring: Points = 1j * radius * np.exp(-2j * np.pi * (np.arange(count) + 0.5) / count)
    return ring


def sprung(words: Wording, points: Points, page: complex) -> Points:
    """Scale a spring layout to hold its labels, and clear up its crossings and near misses."""
    pairs = joined_pairs(words.diagram)
    room, crossings = _room(words, page), _crossings(points[pairs])
    crowding = 1 + AIR * min(crossings / max(len(pairs), 1), 1.5)
    points = points * _map_scale(words, points, fit(Rect.around(points).size, room)) * crowding
    if crossings:
        halves = np.array([box.half for box in words.boxes])
        rooms = _rooms_between(words)[*pairs.T]
        lengths = 1.15 * crowding * _needed(halves[pairs].sum(axis=1), rooms, 2 + 1j)
        points = untangled(
            _page_shaped(points, room), pairs, (halves.real + halves.imag) / 2, lengths
        )
    return _relaxed(words, points, 1, 0)


def _page_shaped(points: Points, room: complex) -> Points:
    """Turn and stretch a layout that is too wide or too tall towards the shape of its room."""
    size = Rect.around(points, 1).size
    if fit(size, room) >= 1:
        return points
    if fit(1j * size.conjugate(), room) > 1.1 * fit(size, room):
        points, size = -1j * points, 1j * size.conjugate()
    stretch = np.clip(np.sqrt(room.real / room.imag * size.imag / size.real), 0.8, 1.25)
    shaped: Points = points.real * stretch + 1j * points.imag / stretch
    return shaped


def _crossings(segments: Points) -> int:
    return int(crosses(segments[:, 0], segments[:, 1], segments).sum()) // 2


def _room(words: Wording, page: complex) -> complex:
    """The part of a page that is left for the centres of the nodes."""
    room = page - MARGINS - 2 * max((box.half for box in words.boxes), key=abs)
    return complex(max(room.real, 20), max(room.imag, 20))


def _rooms_between(words: Wording) -> Points:
    """The largest label between each two vertices, and NaN where no link joins them."""
    rooms = np.full((len(words.boxes),) * 2, np.nan, complex)
    labelled = zip(words.diagram.links, words.rooms, strict=True)
    for link, room in sorted(labelled, key=lambda pair: abs(pair[1])):
        rooms[link.source, link.target] = rooms[link.target, link.source] = room
    return rooms


def spaced(words: Wording, given: Positions, page: complex, spread: float) -> Points:
    """Scale the positions. On a map, also move nodes off each other."""
    points = given.points - Rect.around(given.points).centre
    filling = fit(Rect.around(points).size, _room(words, page))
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
    return points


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
        _needed(words.boxes[k.source].half + words.boxes[k.target].half, room, chord) / abs(chord)
        for k, room in zip(words.diagram.links, words.rooms, strict=True)
        if max(k.source, k.target) < len(points)
        if (chord := points[k.target] - points[k.source])
    ]
    wanted = 1.25 * float(np.quantile(needs, 0.8)) if needs else 0
    if len(joined_pairs(words.diagram)) < len(needs) <= FEW_LINKS:
        wanted *= ROOMY  # Pairs of arcs bulge, and push their labels together.
    density = 45 * math.sqrt(len(points)) / max(abs(Rect.around(points).size), 1e-300)
    return max(min(wanted, filling), 1.5 * density) if np.any(points) else 1


def _needed(halves: Points | complex, rooms: Points | complex, chords: Points | complex) -> Floats:
    """How far apart two nodes must be for an arrow and its label to go between them."""
    along = unit(chords)
    needed: Floats = _touching(halves, along) + np.maximum(2 * reach_of_box(rooms, along) + 8, 22)
    return needed


def _touching(halves: Points | complex, along: Points | complex) -> Floats:
    """The distance in a direction at which two boxes touch, given the sum of their halves."""
    distance: Floats = 1 / (
        np.maximum(np.abs(along.real) / halves.real, np.abs(along.imag) / halves.imag) + 1e-9
    )
    return distance


def _with_chance_nodes(diagram: Diagram, points: Points) -> Points:
    """Put each chance node that has no place part of the way to its outcomes, and aside."""
    places = diagram.excerpt.places
    actions = [k for k in diagram.links if k.kind == "action" and k.target >= len(points)]
    chances = []
    for link in actions:
        here = points[link.source]
        drift = sum(edge.chance * (points[places[edge.target]] - here) for edge in link.edges)
        is_plain = len(link.edges) == 1 and abs(drift) < 200
        chances.append(here + (drift * (0.45 if is_plain else 0.4 + 0.3j) if drift else -50j))
    return np.append(points, chances)


def _relaxed(words: Wording, points: Points, spread: float, pinned: int) -> Points:
    """Push apart, a little at a time, whatever is too close."""
    count, rooms = len(points), _rooms_between(words)
    halves = np.array([box.half for box in words.boxes])
    both = np.add.outer(halves, halves)
    points = points.copy()
    points[pinned:] += 0.01 * np.exp(2.4j * np.arange(pinned, count))  # This parts equal points.
    for _ in range(60):
        chords = np.subtract.outer(points, points)
        along = unit(chords)
        needed = np.fmax(_needed(both, rooms, chords), _touching(both, along) + 14)
        lack = np.maximum(needed * spread**0.5 - np.abs(chords), 0)
        push = 0.35 * (np.minimum(lack, 30) * along).sum(axis=1)
        push[:pinned] = 0
        points += push
        if np.abs(push).max() < 0.3:
            break
    return points


def crosses(starts: Points, ends: Points, others: Points) -> Mask:
    """Whether each segment crosses each of the others, which are rows of two points."""
    starts, chords = starts[..., np.newaxis], np.conj(ends - starts)[..., np.newaxis]
    first, second = others[:, 0] - starts, others[:, 1] - starts
    sides = (first * chords).imag, (second * chords).imag
    turn = (np.conj(first) * second).imag
    # Segments that share an end do not cross, whichever way the rounding falls.
    straddles = sides[0] * sides[1] < -1e-5 * np.abs(chords) ** 4
    is_across: Mask = straddles & (turn * (turn + sides[0] - sides[1]) < 0)
    return is_across


def untangled(points: Points, pairs: Integers, radii: Floats, lengths: Floats) -> Points:
    """Better places in the same bounds, given each node's size and each pair's best distance.

    Springs pack the well-connected nodes into a knot and leave the corners of the page empty. So
    one node at a time moves to a clearer place. This is a greedy form of Davidson and Harel's
    method, whose cost counts what makes a figure hard to read.
    """
    points, area, usual = points.copy(), Rect.around(points), float(np.median(lengths))
    costs = [_Cost(vertex, pairs, radii, lengths, 0.42 * usual) for vertex in range(len(points))]
    for reach in REACHES:
        before = points.copy()
        for vertex, cost in enumerate(costs):
            spots = points[vertex] + usual * reach * _SPIRAL * np.exp(1j * (vertex + reach))
            spots = spots[area.distance(spots) < 1]
            penalty = cost(spots, points)
            if penalty.min() < penalty[0] - LEAST_GAIN:
                points[vertex] = spots[penalty.argmin()]
        if np.array_equal(before, points):
            break
    return points


class _Cost:
    """How badly one node would sit at each of some spots. A crossing costs 1."""

    def __init__(self, vertex: int, pairs: Integers, radii: Floats, lengths: Floats, air: float):
        is_own = (pairs == vertex).any(axis=1)
        self._neighbours, self._lengths = pairs[is_own].sum(axis=1) - vertex, lengths[is_own]
        self._pairs, self._others = pairs[~is_own], np.delete(np.arange(len(radii)), vertex)
        self._radius, self._air = float(radii[vertex]), air
        self._radii = radii[self._others].astype(np.float32)
        self._is_foreign = self._neighbours[:, np.newaxis] != self._others

    def __call__(self, spots: Points, points: Points) -> Floats:
        spots, points = spots.astype(np.complex64), points.astype(np.complex64)  # For speed.
        here, ends = spots[:, np.newaxis], points[self._neighbours]
        edges, nodes = points[self._pairs], points[self._others]
        stretch = np.abs(ends - here) / self._lengths - 1
        to_nodes = np.abs(nodes - here) - self._radii - self._radius
        to_edges = _distances(here, edges[:, 0], edges[:, 1]) - self._radius
        passing = _distances(nodes, here[..., np.newaxis], ends[:, np.newaxis]) - self._radii
        cost: Floats = (
            crosses(here, ends, edges).sum(axis=(1, 2))
            + (np.where(stretch < 0, 14, 0.22) * stretch**2).sum(axis=1)
            + 6 * self._lack(to_nodes / 1.3).sum(axis=1)
            + 2.5 * self._lack(to_edges).sum(axis=1)
            + 2.5 * (self._lack(passing) * self._is_foreign).sum(axis=(1, 2))
        )
        return cost

    def _lack(self, gaps: Floats) -> Floats:
        return np.maximum(1 - gaps / self._air, 0) ** 2


def _distances(points: Points, starts: Points, ends: Points) -> Floats:
    """From points to segments."""
    chords, offsets = ends - starts + 1e-9, points - starts
    shares = np.minimum(np.maximum((offsets * (1 / chords)).real, 0), 1)
    distances: Floats = np.abs(offsets - shares * chords)
    return distances
