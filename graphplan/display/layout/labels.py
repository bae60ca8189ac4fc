"""Find each label a place in which it cannot be taken for that of another edge.

That is beside its edge, and over twice as far from any other, or else on it, in a gap in the line.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from graphplan.display.layout.routing import Routes
from graphplan.display.scene.geometry import STEP, Points, Rect, distance_to_box, reach_of_box, unit
from graphplan.engine.rows import Floats

QUICK, THOROUGH = np.array([0.5, 0.42, 0.58, 0.33, 0.67, 0.25, 0.75]), np.linspace(0.08, 0.92, 29)
"""Where to look for a label's place, as shares of the way along its edge."""
GAPS = (2.6, 5.0)
"""How far from its edge a label may stand."""
NEARBY = 16.0
"""Edges further than this from a label make no difference to it."""
ON_EDGE = 22.0
"""The penalty of a label on its edge. One beside it, far from the middle, has about as much."""
UNCLEAR = 1e3
"""That of a label that touches another edge, or could be taken for its label."""
OVERLAP = 1e6
"""That of a label on a node or on another label."""

Centres = dict[int, complex]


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
        self.stuck: Centres = {}
        """The labels whose place is not clear."""
        self._curves, self._rooms, self._is_line = routes.curves, rooms, is_line
        self._loops, self._hints = routes.label_spots, {**hints, **routes.label_spots}
        # Along a line, labels keep to one side: below, away from the arcs, unless loops are there.
        self._usual_side = -1j if is_line and not routes.label_spots else 0.3 + 1j
        curves = [*routes.curves, *filter(None, [routes.start_arrow])]
        samples = [np.append(curve.points, _barbs(curve.points)) for curve in curves]
        self._points = np.concatenate([[], *samples]).astype(np.complex64)
        self._owners = np.repeat(np.arange(len(samples)), list(map(len, samples)))
        self._centres, self._halves, self._radii = map(np.array, zip(*boxes, strict=True))

    def place(self, shares: Mapping[int, float], most_stuck: float) -> Centres:
        """The centre of each link's label. It stops once more than so many are stuck.

        Those whose share of the way the user has chosen go first, and then those on short edges.
        """
        order = [k for k, room in enumerate(self._rooms) if room]
        order.sort(
            key=lambda k: (k not in shares, k not in self._loops, len(self._curves[k].points))
        )
        taken, rooms = np.zeros(len(order), complex), np.array([self._rooms[k] for k in order])
        for count, k in enumerate(order):
            for along in [np.array([shares[k]])] if k in shares else (QUICK, THOROUGH):
                spots, penalty = self._spots(k, along)
                offsets = spots[:, np.newaxis] - taken[:count]
                gaps = distance_to_box(offsets, rooms[:count] + rooms[count] + 1.5)
                gaps = gaps.min(axis=1, initial=99.0)
                penalty += OVERLAP * (gaps < 0.5) + 3 * np.maximum(6 - gaps, 0)
                penalty += self._confusion(k, spots)
                if penalty.min() < UNCLEAR:
                    break
            taken[count] = spots[penalty.argmin()]
            if penalty.min() >= UNCLEAR:
                self.stuck[k] = complex(taken[count])
            if len(self.stuck) > most_stuck:
                break
        return dict(zip(order, taken.tolist(), strict=True))

    def _spots(self, k: int, along: Floats) -> tuple[Points, Floats]:
        """Spots beside an edge and on it. The middle and the outside of a bend are liked best."""
        points = self._curves[k].points
        times, counts = along * (len(points) - 1), np.arange(len(points))
        before, anchors, after = np.interp(np.add.outer([-1, 0, 1], times), counts, points)
        chord = points[-1] - points[0]
        bulge = ((points[len(points) // 2] - points[0]) * np.conj(unit(chord))).imag
        leftwards = bulge if abs(bulge) > 1 else (1j * chord * np.conj(self._usual_side)).real
        outwards = unit(after - before) * (1j if leftwards >= 0 else -1j)
        sides, gaps = np.array([1, 1, -1, -1, 0]), np.array([*GAPS, *GAPS, 0])
        reach = np.add.outer(gaps, reach_of_box(self._rooms[k], outwards))
        spots = anchors + np.outer(sides, outwards) * reach
        dislike = 2 * gaps + (sides < 0) * (16 if self._is_line else 5) + (sides == 0) * ON_EDGE
        penalty = np.add.outer(dislike, 28 * np.abs(along - 0.5))
        if k in self._hints and len(along) > 1:
            return np.append(spots, self._hints[k]), np.append(penalty, -10.0)
        return spots.ravel(), penalty.ravel()

    def _confusion(self, k: int, spots: Points) -> Floats:
        """The penalty of each spot for the nodes and edges around it."""
        room, points = self._rooms[k], self._curves[k].points
        area = Rect.around(spots, NEARBY)
        offsets, reach = self._points - area.centre, area.half + room
        is_near = (abs(offsets.real) < reach.real) & (abs(offsets.imag) < reach.imag)
        others = self._points[is_near & (self._owners != k)]
        foreign = _distances(spots, room, others).min(axis=0, initial=99)
        to_own = _distances(spots, room, np.append(points, _barbs(points)))
        own = to_own[:-2].min(axis=0)
        # A line must be seen to go into a label on it, and to come out again before its arrowhead.
        is_in_gap = (own == 0) & (np.minimum(to_own[:3].min(0), to_own[-8:].min(0)) > 1)
        is_in_gap &= np.abs(spots[:, np.newaxis] - points).min(axis=1) < STEP
        is_beside = (to_own.min(axis=0) >= 1.8) & (own < 7)
        lead = foreign - np.where(is_in_gap, 1.8, 2 * own + 2)
        offsets = spots[:, np.newaxis] - self._centres
        nodes = distance_to_box(offsets, self._halves + room, self._radii).min(axis=1)
        penalty: Floats = OVERLAP * (nodes < 1) + 1.5 * np.maximum(4 - nodes, 0)
        penalty += UNCLEAR * (5 * ~(is_in_gap | is_beside) + (lead < 0) + 3 * (foreign < 1))
        penalty += 2.5 * np.maximum(np.where(is_in_gap, 4.5, 7.5) - lead, 0)
        return penalty


def _barbs(points: Points) -> Points:
    """The back corners of an arrowhead, which is wider than its shaft."""
    barbs: Points = points[-1] + unit(points[-1] - points[-2]) * np.array([-6 + 2.2j, -6 - 2.2j])
    return barbs


def _distances(spots: Points, room: complex, points: Points) -> Floats:
    """The distance from each point to a label at each spot."""
    offsets = np.subtract.outer(points.astype(np.complex64), spots.astype(np.complex64))
    distances: Floats = np.maximum(distance_to_box(offsets, room), 0)
    return distances
