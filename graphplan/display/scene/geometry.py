"""Plane geometry. A point is a complex number, in points, with y upwards."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from graphplan.engine.rows import Floats, Mask

Points: TypeAlias = NDArray[np.complex128]
STEP = 2.0
"""How far apart the samples of a curve lie."""
_KAPPA = 0.5523
"""A Bézier curve with handles this long, in radii, is a quarter circle."""


def distance_to_box(
    offset: Points | complex, half: Points | complex, radius: Floats | float = 0.0
) -> Floats:
    """How far points at `offset` from a rounded box's centre lie outside it; negative inside."""
    across = np.abs(offset.real) - half.real + radius
    up = np.abs(offset.imag) - half.imag + radius
    outside = np.sqrt(np.maximum(across, 0) ** 2 + np.maximum(up, 0) ** 2)
    distance: Floats = outside + np.minimum(np.maximum(across, up), 0) - radius
    return distance


def reach_of_box(half: Points | complex, direction: Points | complex) -> Any:
    """How far a box extends from its centre along a unit direction."""
    return np.abs(direction.real) * half.real + np.abs(direction.imag) * half.imag


class Rect(NamedTuple):
    """A level rectangle with round corners. A circle is one too."""

    centre: complex
    half: complex
    """Half the width and half the height."""
    radius: float = 0.0

    @classmethod
    def around(cls, points: Iterable[complex] | Points, margin: float = 0.0) -> "Rect":
        """The smallest box that holds the points, and a margin."""
        array = np.asarray(points if isinstance(points, np.ndarray) else list(points), complex)
        low = complex(array.real.min(), array.imag.min())
        high = complex(array.real.max(), array.imag.max())
        return cls((low + high) / 2, (high - low) / 2 + margin * (1 + 1j))

    @classmethod
    def circle(cls, centre: complex, radius: float) -> "Rect":
        return cls(centre, radius * (1 + 1j), radius)

    @property
    def low(self) -> complex:
        return self.centre - self.half

    @property
    def high(self) -> complex:
        return self.centre + self.half

    @property
    def size(self) -> complex:
        return 2 * self.half

    @property
    def is_circle(self) -> bool:
        return bool(self.radius == self.half.real == self.half.imag)

    def distance(self, points: Points | complex) -> Floats:
        """How far each point lies outside."""
        return distance_to_box(points - self.centre, self.half, self.radius)

    def grown(self, by: float) -> "Rect":
        """The same shape, with its outline moved outwards."""
        return Rect(self.centre, self.half + by * (1 + 1j), self.radius and self.radius + by)

    def border(self, direction: complex) -> complex:
        """Where a ray from the centre, in a unit direction, leaves the box."""
        ray = complex(abs(direction.real), abs(direction.imag))
        length = fit(ray, self.half)
        corner = self.half - self.radius * (1 + 1j)
        if length * ray.real > corner.real and length * ray.imag > corner.imag:
            seen = corner * ray.conjugate()  # The ray meets the circle about this point.
            length = seen.real + math.sqrt(max(self.radius**2 - seen.imag**2, 0))
        return self.centre + length * direction

    def outline(self) -> Points:
        """The control points of the outline, as a closed chain of cubic Bézier curves."""
        return self.centre + _outline(self.half, self.radius)


@lru_cache(maxsize=256)
def _outline(half: complex, radius: float) -> Points:
    inner = half - radius * (1 + 1j)
    corner = radius * np.array([1, 1 + _KAPPA * 1j, _KAPPA + 1j, 1j])
    centres = (inner, -inner.conjugate(), -inner, inner.conjugate())
    arcs = [centre + corner * 1j**turn for turn, centre in enumerate(centres)]
    sides = [[arc[-1], after[0]] for arc, after in zip(arcs, [*arcs[1:], arcs[0]], strict=True)]
    parts: list[ArrayLike] = [part for pair in zip(arcs, sides, strict=True) for part in pair]
    return np.concatenate([*parts, arcs[0][:1]])


def fit(size: complex, room: complex) -> float:
    """By how much something of this size can be scaled and still be in the room."""
    return min(room.real / max(size.real, 1e-9), room.imag / max(size.imag, 1e-9))


def unit(vector: Any) -> Any:
    """The direction of a vector, and 0 for none."""
    return vector / (abs(vector) + 1e-12)


def crosses(segments: Points, others: Points) -> Mask:
    """Whether each segment crosses each of the others. A segment is a row of two points."""
    starts = segments[..., :1]
    chords = np.conj(segments[..., 1:] - starts)
    first, second = (others[..., np.newaxis, :, end] - starts for end in (0, 1))
    sides = (first * chords).imag, (second * chords).imag
    turn = (np.conj(first) * second).imag
    # Segments that share an end do not cross, whichever way the rounding falls.
    straddles = sides[0] * sides[1] < -1e-5 * np.abs(chords) ** 4
    is_across: Mask = straddles & (turn * (turn + sides[0] - sides[1]) < 0)
    return is_across


@lru_cache(maxsize=512)
def bezier_weights(count: int) -> Floats:
    """The weights of a cubic's four control points at `count` even times."""
    time = np.linspace(0, 1, count)
    rest = 1 - time
    return np.array([rest**3, 3 * rest**2 * time, 3 * rest * time**2, time**3])


def arc_controls(
    start: complex, end: complex, height: Floats | float, lean: float = 0.27
) -> Points:
    """The control points of arcs that bulge to the left by each `height`.

    A smaller `lean` makes an arc leave its ends more steeply.
    """
    along = np.array([0, lean, 1 - lean, 1]) * (end - start)
    aside = np.multiply.outer(height, [0, 4 / 3, 4 / 3, 0]) * 1j * unit(end - start)
    controls: Points = start + along + aside
    return controls


@dataclass(frozen=True, eq=False)
class Curve:
    """A chain of cubic Bézier curves: a start, then three control points for each."""

    controls: Points

    @classmethod
    def line(cls, start: complex, end: complex) -> "Curve":
        """A straight segment."""
        return cls(start + np.array([0, 1 / 3, 2 / 3, 1], complex) * (end - start))

    @classmethod
    def through(cls, points: Points) -> "Curve":
        """Straight segments from point to point."""
        return cls(np.repeat(points, 3)[1:-1])

    @cached_property
    def _samples(self) -> tuple[Floats, Points]:
        """Times, which count the cubics, and the points then reached, evenly spaced."""
        count = len(self.controls) // 3
        cubics = self.controls[3 * np.arange(count)[:, np.newaxis] + np.arange(4)]
        dense = np.append((cubics @ bezier_weights(25))[:, :-1], self.controls[-1])
        along = np.append(0, np.abs(dense[1:] - dense[:-1]).cumsum())
        even = np.arange(int(along[-1] / STEP) + 2.0)
        even *= along[-1] / even[-1]
        return np.interp(even, along, np.arange(len(dense)) / 24), np.interp(even, along, dense)

    @property
    def points(self) -> Points:
        """Points along the curve, at most `STEP` apart."""
        return self._samples[1]

    @property
    def rough_points(self) -> Points:
        """Enough points to tell the curve's extent, at little cost."""
        return self.controls @ bezier_weights(17) if len(self.controls) == 4 else self.points

    def reversed(self) -> "Curve":
        """The same curve from its other end."""
        return Curve(self.controls[::-1])

    def ending_at(self, end: int, point: complex) -> "Curve":
        """The curve with its start (0) or its end (-1) moved, and the handle there with it."""
        controls = self.controls.copy()
        controls[slice(-2, None) if end else slice(2)] += point - controls[end]
        return Curve(controls)

    def outside(self, first: Rect | None, last: Rect | None) -> "Curve":
        """The part from where the curve leaves one box to where it enters another."""
        times, points = self._samples
        begin = times[0] if first is None else _exit_time(times, first.distance(points))
        end = times[-1] if last is None else _exit_time(times[::-1], last.distance(points[::-1]))
        return self._between(float(begin), float(end)) if begin < end else self

    def around(self, box: Rect) -> list["Curve"]:
        """The parts before and after a box that it passes through, and else the whole."""
        distances = box.distance(self.points)
        if distances.min() >= 0 or min(distances[0], distances[-1]) <= 0:
            return [self]
        times = self._samples[0]
        enters, leaves = _exit_time(times, -distances), _exit_time(times[::-1], -distances[::-1])
        return [self._between(0, enters), self._between(leaves, float(times[-1]))]

    def _between(self, begin: float, end: float) -> "Curve":
        first, last = int(begin), min(int(end), len(self.controls) // 3 - 1)
        controls = self.controls[3 * first : 3 * last + 4].tolist()
        controls[-4:] = _first_part(controls[-4:], end - last)
        skipped = (begin - first) / (end - last if first == last else 1)
        controls[:4] = _first_part(controls[3::-1], 1 - skipped)[::-1]
        return Curve(np.array(controls))


def _exit_time(times: Floats, distances: Floats) -> float:
    after = int(np.argmax(distances > 0))
    if after == 0:
        return float(times[0])
    share = distances[after] / (distances[after] - distances[after - 1])
    return float(times[after] + share * (times[after - 1] - times[after]))


def _first_part(cubic: list[complex], time: float) -> list[complex]:
    """A cubic up to a time, by de Casteljau's construction."""
    part = []
    while cubic:
        part.append(cubic[0])
        cubic = [a + time * (b - a) for a, b in pairwise(cubic)]
    return part
