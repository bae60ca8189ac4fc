"""Find each link a curve that keeps clear of nodes and other links, and a place for its label."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from graphplan.display.diagram import Link
from graphplan.display.scene.geometry import (
    STEP,
    Curve,
    Points,
    Rect,
    arc_controls,
    bezier_weights,
    distance_to_box,
    reach_of_box,
    unit,
)
from graphplan.engine.rows import Floats, Integers

CLEARANCE = 3.5
"""The least distance between an edge and a node that it does not join."""
COMFORT = 11.0
"""The distance that it keeps where it can."""
START_ARROW = 15.0
LONGEST_SHARED = 18.0
"""For how far two edges may run together, as they do at a shallow crossing."""
_BENDS = np.array([0, *(s * b for b in (0.06, 0.12, 0.18, 0.25, 0.33, 0.42) for s in (1, -1))])
_TWISTS = np.array([-0.45, -0.28, -0.12, 0.12, 0.28, 0.45])
_TURNS = np.exp(2j * np.pi * np.arange(16) / 16)
UNCLEAR = 1e3
"""The penalty of a label that touches an edge, or could be taken for that of another."""
NEARBY = 10.0
"""Edges further than this from a label make no difference to it."""
OVERLAP = 1e6
"""The penalty of a label on a node or on another label."""


@dataclass
class Routes:
    """The curve of each link, from border to border."""

    curves: list[Curve]
    start_arrow: Curve | None
    label_spots: dict[int, complex] = field(default_factory=dict)
    """Where room was kept for a link's label."""


def _usual_heights(
    links: Sequence[Link], boxes: Sequence[Rect], rooms: Sequence[complex], is_line: bool
) -> dict[int, float]:
    """How far to its left each link would bulge if only its own pair of nodes existed."""
    pairs: dict[tuple[int, int], list[int]] = defaultdict(list)
    for k, link in enumerate(links):
        if not link.is_loop:
            pairs[min(link.source, link.target), max(link.source, link.target)].append(k)
    uses = Counter(link.edges[0].action for link in links)
    stops = [box.centre for box in boxes]
    heights = {}
    for (first, second), group in pairs.items():
        chord = boxes[second].centre - boxes[first].centre
        gap = 2 * max(reach_of_box(rooms[k], 1j * unit(chord)) for k in group) + 9
        group.sort(key=lambda k: (links[k].source == first, -uses[links[k].edges[0].action]))
        one_way = len({links[k].source for k in group}) == 1
        ends = sorted(boxes[end].centre.real for end in (first, second))
        on_line = is_line and chord.imag == 0
        level = (stop.real for stop in stops if stop.imag == stops[first].imag)
        skips = on_line and any(ends[0] < stop < ends[1] for stop in level)
        for place, k in enumerate(group):
            if skips:
                heights[k] = 0.2 * abs(chord) + boxes[first].half.imag + 3 + place * gap
            elif on_line and one_way:
                heights[k] = place * (gap + 4)
            else:
                pitch = min(0.24 * abs(chord), 24) if len(group) == 2 else max(gap, 16) + 4
                pitch = max(pitch, 0.12 * abs(chord))
                height = (place - (len(group) - 1) / 2) * pitch
                heights[k] = height if links[k].source == first else -height
    return heights


class OccupancyGrid:
    """How close each spot of the figure is to the curves drawn so far, from 0 to `ON`."""

    ON = 6
    _AROUND = np.array([(x, y) for x in range(-3, 4) for y in range(-3, 4)])
    _RINGS = ((1, 3.2), (3, 2.3), (ON, 1.1))

    def __init__(self, area: Rect):
        self._low = area.low
        self._curves: list[Points] = []
        self._visited: list[Integers] = []
        self._step = max(STEP, abs(area.size) / 4000)
        shape = int(area.size.real / self._step) + 8, int(area.size.imag / self._step) + 8
        self._cells = np.zeros(shape, np.uint8)
        lengths = np.hypot(*self._AROUND.T)
        self._rings = [
            (level, self._AROUND[lengths <= most] @ (shape[1], 1)) for level, most in self._RINGS
        ]

    def _places(self, points: Points) -> Integers:
        columns, rows = self._cells.shape
        offsets = (points - self._low) / self._step
        across = np.minimum(np.maximum(offsets.real, 3), columns - 4).astype(np.intp)
        return across * rows + np.minimum(np.maximum(offsets.imag, 3), rows - 4).astype(np.intp)

    def at(self, points: Points) -> Floats:
        """The closeness at each point."""
        return self._cells.ravel()[self._places(points)].astype(float)

    def runs_along(self, points: Points) -> bool:
        """Whether a curve lies on another for longer than a crossing takes."""
        most = min(LONGEST_SHARED / STEP, len(points) / 2)
        suspects = points[self.at(points) > 1]
        if len(suspects) <= most:
            return False
        others = np.concatenate(self._curves)
        is_touched = np.zeros(self._cells.size, bool)
        is_touched[np.add.outer(self._places(suspects), self._rings[1][1])] = True
        near = is_touched[np.concatenate(self._visited)].nonzero()[0]
        owners = np.repeat(np.arange(len(self._curves)), list(map(len, self._curves)))
        mine, theirs = np.nonzero(np.abs(np.subtract.outer(suspects, others[near])) < 1.7)
        touches = np.unique(owners[near[theirs]] * len(suspects) + mine)
        return bool(np.bincount(touches // len(suspects), minlength=1).max() > most)

    def add(self, points: Points) -> None:
        """Record a curve."""
        self._curves.append(points)
        cells, places = self._cells.ravel(), self._places(points)
        self._visited.append(places)
        for level, offsets in self._rings:
            around = np.add.outer(places, offsets)
            cells[around] = np.maximum(cells[around], level)


class Router:
    """Takes links one at a time, and gives each the least crowded of a few candidate curves."""

    def __init__(
        self,
        links: Sequence[Link],
        boxes: Sequence[Rect],
        rooms: Sequence[complex],
        kept: Mapping[int, complex],
        is_line: bool,
    ):
        """`kept` holds the places of labels, which all links but their own must go round."""
        self._links, self._boxes, self._rooms, self._is_line = links, boxes, rooms, is_line
        obstacles = [*boxes, *(Rect(spot, rooms[k]).grown(2) for k, spot in kept.items())]
        self._centres, self._halves, self._radii = map(np.array, zip(*obstacles, strict=True))
        self._reaches = 2 * (np.abs(self._halves) + COMFORT)
        self._own = [[link.source, link.target] for link in links]
        for obstacle, k in enumerate(kept, len(boxes)):
            self._own[k].append(obstacle)
        self._area = Rect.around(self._centres)
        self._lengths = [abs(boxes[k.target].centre - boxes[k.source].centre) for k in links]
        self._occupied = OccupancyGrid(self._area.grown(0.45 * max(self._lengths, default=0) + 100))
        self._faults = 0

    def route(self, given: Mapping[int, Curve], start: int | None, insist: bool) -> Routes | None:
        """Keep the given curves that still fit, then route short links first and loops last.

        Unless we insist, give up when a link would touch a foreign node or run along another.
        """
        between = (k for k in given if not self._links[k].is_loop)
        curves = {k: curve for k in between if (curve := self._adopt(k, given[k]))}
        heights = _usual_heights(self._links, self._boxes, self._rooms, self._is_line)
        for k in sorted(heights.keys() - curves.keys(), key=lambda k: (self._lengths[k], k)):
            curves[k] = self._arc(k, heights[k])
            if self._faults and not insist:
                return None
        arrow = None if start is None else self._start_arrow(start)
        spots = {}
        for k, link in enumerate(self._links):
            if link.is_loop:
                curves[k], spots[k] = self._loop(k)
        if self._faults and not insist:
            return None
        return Routes([curves[k] for k in range(len(curves))], arrow, spots)

    def _clearances(self, points: Points, *own: int) -> Floats:
        """The distance from each row of points to the nearest node that is not its own."""
        # The points lie in an ellipse about their first and last, which rules most nodes out.
        # That saves a tenth of the time that a crowded figure takes.
        first, last = points.flat[0], points.flat[-1]
        detour = (np.abs(points - first) + np.abs(points - last)).max()
        near = np.abs(self._centres - first) + np.abs(self._centres - last) < detour + self._reaches
        near[list(own)] = False
        offsets = points[..., np.newaxis] - self._centres[near]
        distances = distance_to_box(offsets, self._halves[near], self._radii[near])
        clearances: Floats = distances.min(axis=(-2, -1), initial=99.0)
        return clearances

    def _crowding(self, points: Points, *own: int) -> Floats:
        """The penalty of each row of points for coming near foreign nodes."""
        clearances = self._clearances(points, *own)
        is_touching = clearances < CLEARANCE + 0.5
        penalty: Floats = np.maximum(COMFORT - clearances, 0) * 5 + 1000 * is_touching
        return penalty

    def _is_clear(self, curve: Curve, *own: int, by: float = CLEARANCE) -> bool:
        is_apart = bool(self._clearances(curve.points, *own) >= by)
        return is_apart and not self._occupied.runs_along(curve.points)

    def _take(self, curve: Curve, is_clear: bool = True) -> Curve:
        self._faults += not is_clear
        self._occupied.add(curve.points)
        return curve

    def _ends(self, k: int) -> tuple[Rect, Rect]:
        return self._boxes[self._links[k].source], self._boxes[self._links[k].target]

    def _adopt(self, k: int, curve: Curve) -> Curve | None:
        """A given curve with its ends on the borders, or None if it no longer fits."""
        for end, box in zip((0, -1), self._ends(k), strict=True):
            tip = complex(curve.controls[end])
            shift = box.border(unit(tip - box.centre)) - tip
            if abs(shift) > 10:
                return None
            if abs(shift) > 0.2:
                curve = Curve(curve.controls.copy())
                curve.controls[slice(-2, None) if end else slice(2)] += shift
        return self._take(curve) if self._is_clear(curve, *self._own[k]) else None

    def _arc(self, k: int, usual: float) -> Curve:
        """The plain curve if nothing is near, else the best even arc, else the best winding one."""
        source, target = self._ends(k)
        if not usual:
            heading = unit(target.centre - source.centre)
            line = Curve.line(source.border(heading), target.border(-heading))
            is_alone = self._occupied.at(line.points[[0, -1]]).max() < 2
            if is_alone and self._is_clear(line, *self._own[k], by=8):
                return self._take(line)
        for twists in (np.zeros(1), _TWISTS):
            for controls in self._candidates(k, usual, twists)[: 4 * len(twists)]:
                curve = Curve(controls).outside(source, target)
                if self._is_clear(curve, *self._own[k]):
                    return self._take(curve)
        plain = Curve(arc_controls(source.centre, target.centre, usual))
        return self._take(plain.outside(source, target), is_clear=False)

    def _candidates(self, k: int, usual: float, twists: Floats) -> list[Points]:
        """Curves that miss foreign nodes, by how they trade bending against crossing."""
        (source, target), length = self._ends(k), self._lengths[k]
        on_line = self._is_line and source.centre.imag == target.centre.imag
        bends = _BENDS[_BENDS >= 0] if on_line and usual > 0 else _BENDS
        lean = 0.12 if on_line and usual > source.half.imag else 0.27
        bends, twists = np.repeat(bends, len(twists)), np.tile(twists, len(bends))
        controls = arc_controls(source.centre, target.centre, usual + bends * length, lean)
        controls += np.outer(twists, [0, 1j, -1j, 0]) * (target.centre - source.centre)
        points = controls @ bezier_weights(min(int(length / 2.5) + 8, 200))
        margin = np.minimum(source.distance(points), target.distance(points))
        # Crowding at a border counts most, since arrowheads would merge there.
        lengths = np.abs(np.diff(points, append=points[:, -1:])) / STEP
        weights = lengths * (margin > 0) * (1 + 2 * (margin < 9))
        penalty = (self._occupied.at(points) * weights).sum(axis=1)
        penalty += (450 if on_line else 130) * np.abs(bends) + 12 * (bends != 0)
        penalty += 400 * bends**2 + 100 * np.abs(twists)
        crowding = self._crowding(points[:, ::2], *self._own[k])
        penalty += crowding
        return [
            controls[best] for best in np.argsort(penalty, kind="stable") if crowding[best] < 1000
        ]

    def _start_arrow(self, vertex: int) -> Curve:
        """A short arrow into a node, from the left if that side is free."""
        box = self._boxes[vertex]
        tips = np.array([box.border(turn) for turn in _TURNS])
        points = tips[:, np.newaxis] + np.outer(_TURNS, np.linspace(1, START_ARROW + 6, 10))
        penalty = 3 * self._occupied.at(points).sum(axis=1) + self._crowding(points, vertex)
        best = np.argmin(penalty + 4 * _TURNS.real - _TURNS.imag / 4 + np.arange(16) % 2)
        arrow = Curve.line(tips[best] + START_ARROW * _TURNS[best], tips[best])
        return self._take(arrow, self._is_clear(arrow, vertex))

    def _loop(self, k: int) -> tuple[Curve, complex]:
        """A round loop on a node's freest side, and the place for its label."""
        (box, _), room, own, radius = self._ends(k), self._rooms[k], self._own[k], 8.0
        middles = np.array([box.border(turn) for turn in _TURNS]) + 0.65 * radius * _TURNS
        rims = middles[:, np.newaxis] + radius * _TURNS
        spots = middles + _TURNS * (radius + 2.5 + reach_of_box(room, _TURNS))
        across, up = np.meshgrid(np.linspace(-1, 1, 7), np.linspace(-1, 1, 3))
        label = (across * room.real + 1j * up * room.imag).ravel()
        labels = spots[:, np.newaxis] + label
        penalty = 3 * (self._occupied.at(rims) * (box.distance(rims) > 0)).sum(axis=1)
        penalty += self._crowding(rims, *own) + self._crowding(labels, *own) / 4
        penalty += (
            self._occupied.at(labels).sum(axis=1) + np.arange(16) % 2 + (np.arange(16) % 4 > 0)
        )
        outward = -1j if self._is_line else unit(box.centre - self._area.centre) + 0.5j
        best = np.argmin(penalty - 4 * (_TURNS * np.conj(outward)).real)
        circle = Rect.circle(0, radius).outline()
        quarters = np.append(circle[:-1].reshape(4, 6)[:, :3], circle[-1])[::-1]
        curve = Curve(middles[best] - _TURNS[best] * quarters).outside(box, box)
        self._take(curve, self._is_clear(curve, *own))
        self._occupied.add(labels[best])
        return curve, complex(spots[best])


class LabelSearch(NamedTuple):
    """Where to look for a label's place: shares of the way along its edge, and gaps beside it."""

    along: Floats
    gaps: Floats


QUICK = LabelSearch(np.array([0.5, 0.42, 0.58, 0.33, 0.67, 0.22, 0.78]), np.array([2.6, 5.0]))
THOROUGH = LabelSearch(np.linspace(0.06, 0.94, 27), np.array([2.4, 5.5]))
DESPERATE = LabelSearch(
    np.linspace(0.06, 0.94, 15), np.array([2.4, 4.5, 8, 13, 20, 30, 45, 65, 90])
)


class PlacedLabels(NamedTuple):
    """The centre of each link's label, and the links among them whose place is not clear."""

    centres: dict[int, complex]
    stuck: list[int]


class Labeller:
    """Finds places for the labels of one set of routes."""

    def __init__(
        self,
        routes: Routes,
        boxes: Sequence[Rect],
        rooms: Sequence[complex],
        hints: Mapping[int, complex],
        is_line: bool,
    ):
        self._curves, self._rooms, self._is_line = routes.curves, rooms, is_line
        self._loops, self._hints = routes.label_spots, {**hints, **routes.label_spots}
        # Along a line, labels keep to one side: below, away from the arcs, unless loops are there.
        self._usual_side = -1j if is_line and not routes.label_spots else 0.3 + 1j
        curves = [*routes.curves, *filter(None, [routes.start_arrow])]
        samples = [np.append(curve.points, _barbs(curve.points)) for curve in curves]
        self._points = np.concatenate([[], *samples]).astype(np.complex64)
        self._owners = np.repeat(np.arange(len(samples)), list(map(len, samples)))
        self._centres, self._halves, self._radii = map(np.array, zip(*boxes, strict=True))

    def place(self, most_stuck: int | None) -> PlacedLabels:
        """Stop once more than so many labels are stuck, or with None place them all somehow.

        Labels on short edges choose first.
        """
        order = [k for k, room in enumerate(self._rooms) if room]
        order.sort(key=lambda k: (k not in self._loops, len(self._curves[k].points)))
        labels = PlacedLabels({}, [])
        taken, rooms = np.zeros(len(order), complex), np.array([self._rooms[k] for k in order])
        for count, k in enumerate(order):
            for search in (QUICK, THOROUGH, DESPERATE)[: 3 if most_stuck is None else 2]:
                spots, penalty = self._rate(k, search)
                offsets = spots[:, np.newaxis] - taken[:count]
                gaps = distance_to_box(offsets, rooms[:count] + rooms[count] + 1.5)
                gaps = gaps.min(axis=1, initial=99.0)
                penalty = penalty + OVERLAP * (gaps < 0.5) + 2 * np.maximum(5 - gaps, 0)
                if penalty.min() < UNCLEAR:
                    break
            else:
                labels.stuck.append(k)
            taken[count] = labels.centres[k] = complex(spots[penalty.argmin()])
            if most_stuck is not None and len(labels.stuck) > most_stuck:
                break
        return labels

    def _spots(self, k: int, search: LabelSearch) -> tuple[Points, Floats]:
        """Spots on both sides of an edge. The middle and the outside of a bend are liked best."""
        points = self._curves[k].points
        times, counts = search.along * (len(points) - 1), np.arange(len(points))
        before, anchors, after = np.interp(np.add.outer([-1, 0, 1], times), counts, points)
        chord = points[-1] - points[0]
        bulge = ((points[len(points) // 2] - points[0]) * np.conj(unit(chord))).imag
        leftwards = bulge if abs(bulge) > 1 else (1j * chord * np.conj(self._usual_side)).real
        sides = [1j, -1j] if leftwards >= 0 else [-1j, 1j]
        normals = np.multiply.outer(sides, unit(after - before))
        reach = np.add.outer(search.gaps, reach_of_box(self._rooms[k], normals))
        dislike = np.add.outer([0, 16 if self._is_line else 5], 28 * np.abs(search.along - 0.5))
        spots, penalty = anchors + normals * reach, np.add.outer(2 * search.gaps, dislike)
        if k in self._hints:
            return np.append(spots, self._hints[k]), np.append(penalty, 3.0)
        return spots.ravel(), penalty.ravel()

    def _rate(self, k: int, search: LabelSearch) -> tuple[Points, Floats]:
        """The spots, with penalties for all that is in their way but other labels."""
        (spots, penalty), room = self._spots(k, search), self._rooms[k]
        area = Rect.around(spots, NEARBY)
        offsets, reach = self._points - area.centre, area.half + room
        near = ((abs(offsets.real) < reach.real) & (abs(offsets.imag) < reach.imag)).nonzero()[0]
        is_own = self._owners[near] == k
        own, foreign = (
            _distances(spots, room, self._points[near[mask]]) for mask in (is_own, ~is_own)
        )
        offsets = spots[:, np.newaxis] - self._centres
        nodes = distance_to_box(offsets, self._halves + room, self._radii).min(axis=1)
        penalty += OVERLAP * (nodes < 1) + 1.5 * np.maximum(4 - nodes, 0)
        penalty += UNCLEAR * ((own < 2) * 5 + (own > 9) + (foreign < own + 1.2) + (foreign < 1) * 3)
        return spots, penalty + 2.5 * np.maximum(own + 7 - foreign, 0)


def _barbs(points: Points) -> Points:
    """The back corners of an arrowhead, which is wider than its shaft."""
    barbs: Points = points[-1] + unit(points[-1] - points[-2]) * np.array([-6 + 2.2j, -6 - 2.2j])
    return barbs


def _distances(spots: Points, room: complex, points: Points) -> Floats:
    """The distance from a label at each spot to the nearest of these points."""
    # Single precision and no copies save a sixth of the time that a crowded figure takes.
    spots, half = spots.astype(np.complex64), np.complex64(room)
    squares = []
    for part in (np.real, np.imag):
        gaps = np.subtract.outer(part(points).copy(), part(spots).copy())
        np.subtract(np.abs(gaps, out=gaps), part(half), out=gaps)
        squares.append(np.square(gaps.clip(0, 99, out=gaps), out=gaps))
    distances: Floats = np.sqrt(np.add(squares[0], squares[1], out=gaps).min(axis=0, initial=9999))
    return distances
