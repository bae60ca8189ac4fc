"""Put each label beside its own edge, clear of every node, edge and other label."""

from collections.abc import Mapping, Sequence

import numpy as np

from graphplan.display.layout.routing import Routes
from graphplan.display.scene.geometry import Box, Points, distance_to_box, reach_of_box, unit
from graphplan.model.rows import Floats

_ALONG = np.array([0.5, 0.43, 0.57, 0.36, 0.64, 0.28, 0.72, 0.2, 0.8, 0.12, 0.88])
_GAPS = np.array([2.6, 4.8, 8.0])
_FAR_GAPS = np.array([2.6, 4.8, 8, 13, 20, 30, 45, 65, 90])
_UNCLEAR = 1e3
"""The penalty of a label that touches an edge, or could be taken for that of another."""
_OVERLAP = 1e6


def place_labels(
    routes: Routes,
    boxes: Sequence[Box],
    rooms: Sequence[complex],
    hints: Mapping[int, complex],
    is_line: bool,
    insist: bool,
) -> dict[int, complex] | None:
    """The centre of each link's label, or None if one has no good place and we need not insist.

    Labels on short edges choose first. One that finds no place goes first in the next round.
    """
    labeller = _Labeller(routes, boxes, rooms, {**hints, **routes.label_spots}, is_line, insist)
    order = [k for k, room in enumerate(rooms) if room]
    order.sort(key=lambda k: (k not in routes.label_spots, len(routes.curves[k].points)))
    for _ in range(4):
        centres, stuck = labeller.place(order)
        if stuck is None:
            return centres
        if stuck == order[0]:
            break
        order.sort(key=lambda k: k != stuck)
    return None


class _Labeller:
    def __init__(
        self,
        routes: Routes,
        boxes: Sequence[Box],
        rooms: Sequence[complex],
        hints: Mapping[int, complex],
        is_line: bool,
        insist: bool,
    ):
        self._curves, self._rooms, self._hints = routes.curves, rooms, hints
        self._is_line, self._insist = is_line, insist
        # Along a line, labels keep to one side: below, away from the arcs, unless loops are there.
        self._usual_side = -1j if is_line and not routes.label_spots else 0.3 + 1j
        curves = [*routes.curves, *filter(None, [routes.start_arrow])]
        samples = [curve.points for curve in curves] or [np.zeros(0, complex)]
        self._points = np.concatenate(samples)
        self._owners = np.repeat(np.arange(len(samples)), list(map(len, samples)))
        # An arrowhead is wider than its shaft.
        self._girths = np.concatenate([2.0 * (np.arange(len(s))[::-1] < 4) for s in samples])
        self._centres, self._halves, self._radii = map(np.array, zip(*boxes, strict=True))
        self._options: dict[int, tuple[Points, Floats]] = {}

    def place(self, order: Sequence[int]) -> tuple[dict[int, complex], int | None]:
        """Give each label its best free spot in turn, up to the first that has none."""
        centres: dict[int, complex] = {}
        for k in order:
            if k not in self._options:
                self._options[k] = self._rated_spots(k)
            spots, penalty = self._options[k]
            offsets = spots[:, np.newaxis] - np.array(list(centres.values()), complex)
            halves = np.array([self._rooms[other] for other in centres], complex) + self._rooms[k]
            gaps = distance_to_box(offsets, halves + 1.5).min(axis=1, initial=99.0)
            penalty = penalty + _OVERLAP * (gaps < 0.5) + 2 * np.maximum(5 - gaps, 0)
            best = int(np.argmin(penalty))
            if penalty[best] >= _UNCLEAR and not self._insist:
                return centres, k
            centres[k] = complex(spots[best])
        return centres, None

    def _spots(self, k: int) -> tuple[Points, Floats]:
        """Spots on both sides of an edge. The middle and the outside of a bend are liked best."""
        points, gaps = self._curves[k].points, _FAR_GAPS if self._insist else _GAPS
        times, counts = _ALONG * (len(points) - 1), np.arange(len(points))
        anchors = np.interp(times, counts, points)
        normals = 1j * unit(
            np.interp(times + 1, counts, points) - np.interp(times - 1, counts, points)
        )
        bulge = anchors[0] - (points[0] + points[-1]) / 2
        liked = bulge if abs(bulge) > 1 else self._usual_side
        side = 1 if (normals[0] * np.conj(liked)).real >= 0 else -1
        normals = np.multiply.outer([side, -side], normals)
        reach = np.add.outer(gaps, reach_of_box(self._rooms[k], normals))
        dislike = np.add.outer(
            2 * gaps, np.add.outer([0, 16 if self._is_line else 5], 28 * np.abs(_ALONG - 0.5))
        )
        spots, penalty = (anchors + normals * reach).ravel(), dislike.ravel()
        if k in self._hints:
            return np.append(spots, self._hints[k]), np.append(penalty, 3.0)
        return spots, penalty

    def _rated_spots(self, k: int) -> tuple[Points, Floats]:
        """The spots, with penalties for all that is in their way but other labels."""
        (spots, penalty), room = self._spots(k), self._rooms[k]
        area = Box.around(spots, 10)
        offsets = self._points - area.centre
        reach = area.half + room
        near = (np.abs(offsets.real) < reach.real) & (np.abs(offsets.imag) < reach.imag)
        own, foreign = (
            self._distances(spots, room, np.flatnonzero(near & mask))
            for mask in (self._owners == k, self._owners != k)
        )
        offsets = spots[:, np.newaxis] - self._centres
        nodes = distance_to_box(offsets, self._halves + room, self._radii).min(axis=1)
        penalty += _OVERLAP * (nodes < 1) + 1.5 * np.maximum(4 - nodes, 0)
        penalty += _UNCLEAR * (
            (own < 1.7) * 3 + (own > 9) + (foreign < own + 1.2) + (foreign < 1) * 3
        )
        return spots, penalty + 2.5 * np.maximum(own + 7 - foreign, 0)

    def _distances(self, spots: Points, room: complex, samples: np.ndarray) -> Floats:
        """The distance from a label at each spot to the nearest of these samples of edges."""
        points, girths = self._points[samples], self._girths[samples]
        across = np.abs(np.subtract.outer(spots.real, points.real)) - room.real
        up = np.abs(np.subtract.outer(spots.imag, points.imag)) - room.imag
        gaps = np.sqrt(np.maximum(across, 0) ** 2 + np.maximum(up, 0) ** 2) - girths
        distances: Floats = gaps.min(axis=1, initial=99.0)
        return distances
