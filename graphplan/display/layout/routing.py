"""Find each link a curve that keeps clear of foreign nodes and of the other links."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from graphplan.display.content.diagram import Link
from graphplan.display.scene.geometry import (
    STEP,
    Box,
    Curve,
    Points,
    arc_controls,
    bezier_weights,
    distance_to_box,
    reach_of_box,
    unit,
)
from graphplan.model.rows import Floats, Integers

CLEARANCE = 3.5
"""The least distance between an edge and a node that it does not join."""
LONGEST_SHARED = 18.0
"""For how far two edges may run together, as they do at a shallow crossing."""
START_ARROW = 15.0
_BENDS = np.array([0, *(s * b for b in (0.06, 0.12, 0.18, 0.25, 0.33, 0.42) for s in (1, -1))])
_TWISTS = np.array([-0.45, -0.28, -0.12, 0.12, 0.28, 0.45])
_TURNS = np.exp(2j * np.pi * np.arange(16) / 16)


class Traffic:
    """How close each spot of the figure is to the curves drawn so far, from 0 to `ON`."""

    ON = 6
    _AROUND = np.array([(x, y) for x in range(-3, 4) for y in range(-3, 4)])
    _RINGS = ((1, 3.2), (3, 2.3), (ON, 1.1))

    def __init__(self, area: Box):
        self._low = area.low
        self._curves: list[Points] = []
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
        area = Box.around(suspects, 2)
        others = np.concatenate(self._curves)
        owners = np.repeat(np.arange(len(self._curves)), list(map(len, self._curves)))
        near = np.flatnonzero(area.distance(others) < 0)
        near = near[np.isin(self._places(others[near]), self._footprint(suspects))]
        mine, theirs = np.nonzero(np.abs(np.subtract.outer(suspects, others[near])) < 1.7)
        touches = np.unique(owners[near[theirs]] * len(suspects) + mine)
        return bool(np.bincount(touches // len(suspects), minlength=1).max() > most)

    def _footprint(self, points: Points) -> Integers:
        return np.add.outer(self._places(points), self._rings[1][1])

    def add(self, points: Points) -> None:
        """Record a curve."""
        self._curves.append(points)
        cells, places = self._cells.ravel(), self._places(points)
        for level, offsets in self._rings:
            around = np.add.outer(places, offsets)
            cells[around] = np.maximum(cells[around], level)


@dataclass
class Routes:
    """The curve of each link, from border to border."""

    curves: list[Curve]
    start_arrow: Curve | None
    label_spots: dict[int, complex] = field(default_factory=dict)
    """Where room was kept for a link's label."""


def route_links(
    links: Sequence[Link],
    boxes: Sequence[Box],
    rooms: Sequence[complex],
    given: Mapping[int, Curve],
    start: int | None,
    is_line: bool,
    insist: bool,
) -> Routes | None:
    """Keep the given curves that still fit, then route short links first and loops last.

    Unless we insist, give up when a link would touch a foreign node or run along another.
    """
    router = _Router(links, boxes, is_line)
    curves = {k: curve for k in given if (curve := router.adopt(links[k], given[k])) is not None}
    heights = _usual_heights(links, boxes, rooms, is_line)
    for k in sorted(heights.keys() - curves.keys(), key=lambda k: (router.length(links[k]), k)):
        curves[k] = router.arc(links[k], heights[k])
        if router.faults and not insist:
            return None
    arrow = None if start is None else router.start_arrow(start)
    spots = {}
    for k, link in enumerate(links):
        if link.is_loop:
            curves[k], spots[k] = router.loop(link.source, rooms[k])
    if router.faults and not insist:
        return None
    return Routes([curves[k] for k in range(len(links))], arrow, spots)


def _usual_heights(
    links: Sequence[Link], boxes: Sequence[Box], rooms: Sequence[complex], is_line: bool
) -> dict[int, float]:
    """How far to its left each link would bulge if only its own pair of nodes existed."""
    pairs: dict[tuple[int, int], list[int]] = defaultdict(list)
    for k, link in enumerate(links):
        if not link.is_loop:
            pairs[min(link.source, link.target), max(link.source, link.target)].append(k)
    uses = Counter(link.steps[0].action for link in links)
    stops = sorted(box.centre.real for box in boxes)
    heights = {}
    for (first, second), group in pairs.items():
        chord = boxes[second].centre - boxes[first].centre
        gap = 2 * max(reach_of_box(rooms[k], 1j * unit(chord)) for k in group) + 9
        group.sort(key=lambda k: (links[k].source == first, -uses[links[k].steps[0].action]))
        one_way = len({links[k].source for k in group}) == 1
        ends = sorted(boxes[end].centre.real for end in (first, second))
        skips = is_line and any(ends[0] < stop < ends[1] for stop in stops)
        for place, k in enumerate(group):
            if skips:
                heights[k] = 0.2 * abs(chord) + boxes[first].half.imag + 3 + place * gap
            elif is_line and one_way:
                heights[k] = place * (gap + 4)
            else:
                pitch = min(0.24 * abs(chord), 24) if len(group) == 2 else max(gap, 16) + 4
                pitch = max(pitch, 0.12 * abs(chord))
                height = (place - (len(group) - 1) / 2) * pitch
                heights[k] = height if links[k].source == first else -height
    return heights


class _Router:
    """Takes links one at a time, and gives each the least crowded of a few candidate curves."""

    def __init__(self, links: Sequence[Link], boxes: Sequence[Box], is_line: bool):
        self._boxes, self._is_line, self.faults = boxes, is_line, 0
        self._centres, self._halves, self._radii = map(np.array, zip(*boxes, strict=True))
        self._area = Box.around(self._centres)
        longest = max(map(self.length, links), default=0)
        self._traffic = Traffic(self._area.grown(0.45 * longest + 100))

    def length(self, link: Link) -> float:
        return abs(self._boxes[link.target].centre - self._boxes[link.source].centre)

    def _clearances(self, points: Points, *own: int) -> Floats:
        """The distance from each row of points to the nearest node that is not its own."""
        area = Box.around(points.ravel(), 14)
        near = distance_to_box(self._centres - area.centre, self._halves + area.half) < 0
        near[list(own)] = False
        offsets = points[..., np.newaxis] - self._centres[near]
        distances = distance_to_box(offsets, self._halves[near], self._radii[near])
        clearances: Floats = distances.min(axis=(-2, -1), initial=99.0)
        return clearances

    def _crowding(self, points: Points, *own: int) -> Floats:
        """The penalty of each row of points for coming near foreign nodes."""
        clearances = self._clearances(points, *own)
        return np.maximum(11 - clearances, 0) * 5 + 1000 * (clearances < CLEARANCE + 0.5)

    def _is_faulty(self, curve: Curve, *own: int) -> bool:
        is_clear = self._clearances(curve.points, *own) >= CLEARANCE
        return not is_clear or self._traffic.runs_along(curve.points)

    def _take(self, curve: Curve, *own: int) -> Curve:
        self.faults += self._is_faulty(curve, *own)
        self._traffic.add(curve.points)
        return curve

    def adopt(self, link: Link, curve: Curve) -> Curve | None:
        """A given curve with its ends on the borders, or None if it no longer fits."""
        controls = curve.controls.copy()
        for end, box in ((0, self._boxes[link.source]), (-1, self._boxes[link.target])):
            if abs(box.distance(controls[end])) > 8:
                return None
            shift = box.border(unit(controls[end] - box.centre)) - controls[end]
            controls[slice(-2, None) if end else slice(2)] += shift
        curve = Curve(controls)
        if link.is_loop or self._is_faulty(curve, link.source, link.target):
            return None
        self._traffic.add(curve.points)
        return curve

    def arc(self, link: Link, usual: float) -> Curve:
        """The best even arc that is clear, else the best lopsided or winding one."""
        source, target = self._boxes[link.source], self._boxes[link.target]
        for twists in (np.zeros(1), _TWISTS):
            for controls in self._candidates(link, usual, twists)[: 4 * len(twists)]:
                curve = Curve(controls).outside(source, target)
                if not self._is_faulty(curve, link.source, link.target):
                    self._traffic.add(curve.points)
                    return curve
        self.faults += 1
        return Curve(arc_controls(source.centre, target.centre, usual)).outside(source, target)

    def _candidates(self, link: Link, usual: float, twists: Floats) -> list[Points]:
        """Curves that miss foreign nodes, by how they trade bending against crossing."""
        source, target = self._boxes[link.source], self._boxes[link.target]
        length = self.length(link)
        on_line = self._is_line and source.centre.imag == target.centre.imag
        bends = _BENDS[_BENDS >= 0] if on_line and usual > 0 else _BENDS
        lean = 0.12 if on_line and usual > source.half.imag else 0.27
        bends, twists = np.repeat(bends, len(twists)), np.tile(twists, len(bends))
        controls = arc_controls(source.centre, target.centre, usual + bends * length, lean)
        controls += np.outer(twists, [0, 1j, -1j, 0]) * (target.centre - source.centre)
        points = controls @ bezier_weights(min(int(length / 2.5) + 8, 200))
        margin = np.minimum(source.distance(points), target.distance(points))
        # Crowding at a border counts most, since arrowheads would merge there.
        weights = np.abs(np.gradient(points, axis=1)) / STEP * (margin > 0) * (1 + 2 * (margin < 9))
        penalty = (self._traffic.at(points) * weights).sum(axis=1)
        penalty += (450 if on_line else 130) * np.abs(bends) + 12 * (bends != 0)
        penalty += 400 * bends**2 + 100 * np.abs(twists)
        crowding = self._crowding(points[:, ::2], link.source, link.target)
        penalty += crowding
        return [
            controls[best] for best in np.argsort(penalty, kind="stable") if crowding[best] < 1000
        ]

    def start_arrow(self, vertex: int) -> Curve:
        """A short arrow into a node, from the left if that side is free."""
        box = self._boxes[vertex]
        tips = np.array([box.border(turn) for turn in _TURNS])
        points = tips[:, np.newaxis] + np.outer(_TURNS, np.linspace(1, START_ARROW + 6, 10))
        penalty = 3 * self._traffic.at(points).sum(axis=1) + self._crowding(points, vertex)
        best = np.argmin(penalty + 4 * _TURNS.real - _TURNS.imag / 4 + np.arange(16) % 2)
        return self._take(Curve.line(tips[best] + START_ARROW * _TURNS[best], tips[best]), vertex)

    def loop(self, vertex: int, room: complex) -> tuple[Curve, complex]:
        """A round loop on a node's freest side, and the place for its label."""
        box, radius = self._boxes[vertex], 8.0
        middles = np.array([box.border(turn) for turn in _TURNS]) + 0.65 * radius * _TURNS
        rims = middles[:, np.newaxis] + radius * _TURNS
        spots = middles + _TURNS * (radius + 2.5 + reach_of_box(room, _TURNS))
        across, up = np.meshgrid(np.linspace(-1, 1, 7), np.linspace(-1, 1, 3))
        label = (across * room.real + 1j * up * room.imag).ravel()
        labels = spots[:, np.newaxis] + label
        penalty = 3 * (self._traffic.at(rims) * (box.distance(rims) > 0)).sum(axis=1)
        penalty += self._crowding(rims, vertex) + self._crowding(labels, vertex) / 4
        penalty += (
            self._traffic.at(labels).sum(axis=1) + np.arange(16) % 2 + (np.arange(16) % 4 > 0)
        )
        outward = -1j if self._is_line else unit(box.centre - self._area.centre) + 0.5j
        best = np.argmin(penalty - 4 * (_TURNS * np.conj(outward)).real)
        circle = Box(0, radius * (1 + 1j), radius).outline()
        quarters = np.append(circle[:-1].reshape(4, 6)[:, :3], circle[-1])[::-1]
        curve = self._take(Curve(middles[best] - _TURNS[best] * quarters).outside(box, box), vertex)
        self._traffic.add(labels[best])
        return curve, complex(spots[best])
