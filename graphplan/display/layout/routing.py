"""Find each link a curve that keeps clear of nodes and other links."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from graphplan.display.diagram import Link
from graphplan.display.scene.geometry import (
    STEP,
    Curve,
    Points,
    Rect,
    arc_controls,
    bezier_weights,
    crosses,
    distance_to_box,
    reach_of_box,
    unit,
)
from graphplan.engine.rows import Floats

CLEARANCE = 3.5
"""The least distance between an edge and a node that it does not join."""
COMFORT = 11.0
"""The distance that it keeps where it can."""
APART = 6.0
"""How far apart edges meet a state, which is more than the width of an arrowhead."""
START_ARROW = 15.0
RETURN = 15.0
"""How far an outcome bulges, to either side, on its way back past its own straight action."""
LONGEST_SHARED = 22.0
"""For how far two edges may run together, as they do at a shallow crossing."""
_STOPS = np.array([0.02, 0.07, 0.16, 0.3, 0.5, 0.7, 0.84, 0.93, 0.98])
"""Where a curve is cut into segments. Most crossings that can be avoided are near its ends."""
CROSSING = 600.0
"""The penalty of a needless crossing, which is more than that of any bend."""
_BENDS = np.array([0, *(s * b for b in (0.06, 0.12, 0.18, 0.25, 0.33, 0.42) for s in (1, -1))])
_TWISTS = np.array([-0.45, -0.28, -0.12, 0.12, 0.28, 0.45])
_AROUND = STEP * np.array([0, 1, -1, 1j, -1j])
_TURNS = np.exp(2j * np.pi * np.arange(16) / 16)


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
            elif any(links[each].kind == "action" for each in group):
                heights[k] = 0 if links[k].kind == "action" else RETURN
            elif on_line and one_way:
                heights[k] = place * (gap + 4)
            else:
                pitch = min(0.24 * abs(chord), 24) if len(group) == 2 else max(gap, 16) + 4
                pitch = max(pitch, 0.12 * abs(chord))
                height = (place - (len(group) - 1) / 2) * pitch
                heights[k] = height if links[k].source == first else -height
    return heights


def _in_pieces(points: Points) -> Points:
    """Each row of points as a few segments."""
    stops = (_STOPS * (points.shape[-1] - 1)).round().astype(int)
    return points[..., np.column_stack([stops[:-1], stops[1:]])]


def _cells(points: Points) -> list[complex]:
    """The cell of a fine grid in which each point lies."""
    cells: list[complex] = (points.ravel() / STEP).round().tolist()
    return cells


def _parted(arms: Points, box: Rect) -> dict[int, complex]:
    """New places for those ends that are too close on a border, in the order in which edges come.

    Each arm is an edge's end, and a point a little way along it.
    """
    rim = Curve(box.outline()).points
    # A place on the border is counted in samples of it, and comes round again after the last.
    count, places = len(rim) - 1, np.abs(arms[..., np.newaxis] - rim[:-1]).argmin(axis=-1)
    tips, elbows = places.T
    # Elbows that are nearest to the same sample are told apart by their side of it.
    order = np.lexsort((((arms[:, 1] - box.centre) / (rim[elbows] - box.centre)).imag, elbows))
    before = (elbows + (tips - elbows + count / 2) % count - count / 2)[order]
    after, least = before.copy(), min(APART / STEP, 0.9 * count / len(arms))
    for _ in range(12):
        lack = np.maximum(least - np.diff(after, append=after[0] + count), 0)
        if lack.max() < 0.2:
            break
        after += (np.roll(lack, 1) - lack) / 2
    moved = np.interp(np.clip(after, before - 3, before + 3) % count, np.arange(count + 1), rim)
    return dict(zip(order[after != before], moved[after != before], strict=True))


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
        self._area = Rect.around(self._centres)
        self._lengths = [abs(boxes[k.target].centre - boxes[k.source].centre) for k in links]
        self._owners: dict[complex, Curve] = {}
        """The last curve through or next to each cell of a grid."""
        self._faults = 0
        ends = self._centres[np.array(self._own, int).reshape(-1, 2)]
        for obstacle, k in enumerate(kept, len(boxes)):
            self._own[k].append(obstacle)
        self._straight_crossings = crosses(ends, ends)
        self._pieces = _in_pieces(ends[:, :1] + np.diff(ends) * np.linspace(0, 1, 101))
        """Each link as a few segments: straight until it is routed, so that none blocks it."""

    def route(
        self,
        given: Mapping[int, Curve],
        bends: Mapping[int, float],
        start: int | None,
        insist: bool,
    ) -> Routes | None:
        """Take the user's bends and the given curves that fit, then short links first, loops last.

        Unless we insist, give up when a link would touch a foreign node or run along another.
        """
        between = [k for k, link in enumerate(self._links) if not link.is_loop]
        curves = {k: self._bent(k, bends[k]) for k in between if k in bends}
        offered = [k for k in between if k in given and k not in bends]
        curves |= {k: curve for k in offered if (curve := self._adopt(k, given[k]))}
        heights = _usual_heights(self._links, self._boxes, self._rooms, self._is_line)
        for k, curve in curves.items():
            self._pieces[k] = _in_pieces(curve.points)
        for k in sorted(heights.keys() - curves.keys(), key=lambda k: (self._lengths[k], k)):
            curves[k] = self._arc(k, heights[k])
            self._pieces[k] = _in_pieces(curves[k].points)
            if self._faults and not insist:
                return None
        arrow = None if start is None else self._start_arrow(start)
        spots = {}
        for k, link in enumerate(self._links):
            if link.is_loop:
                curves[k], spots[k] = self._loop(k, bends.get(k))
        if self._faults and not insist:
            return None
        for vertex in range(len(self._boxes)):
            self._part(vertex, curves)
        return Routes([curves[k] for k in range(len(curves))], arrow, spots)

    def _part(self, vertex: int, curves: dict[int, Curve]) -> None:
        """Slide the ends of edges apart on a state's border, so that no two merge."""
        box, links = self._boxes[vertex], self._links
        arrows = [k for k in curves if not links[k].back]
        ends = [(k, 0) for k in arrows if links[k].source == vertex and links[k].kind != "outcome"]
        ends += [(k, -1) for k in arrows if links[k].target == vertex and links[k].kind != "action"]
        arms = [curves[k].points[:: end or 1].take([0, 6], mode="clip") for k, end in ends]
        for place, point in _parted(np.array(arms), box).items() if len(ends) > 1 else ():
            k, end = ends[place]
            moved = curves[k].ending_at(end, point)
            is_outside = box.distance(moved.points).min() > -0.3
            if is_outside and self._clearances(moved.points, *self._own[k]) > CLEARANCE / 2:
                curves[k] = moved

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

    def _closeness(self, points: Points) -> Floats:
        """The penalty of each point for lying on what has been drawn."""
        is_taken = map(self._owners.__contains__, _cells(points))
        return np.where(list(is_taken), 8.0, 0.0).reshape(points.shape)

    def _is_clear(self, curve: Curve, *own: int, by: float = CLEARANCE) -> bool:
        """Whether it misses foreign nodes, and meets no curve for longer than a crossing takes."""
        met = Counter(filter(None, map(self._owners.get, _cells(curve.points))))
        is_apart = max(met.values(), default=0) <= min(LONGEST_SHARED / STEP, len(curve.points) / 2)
        return is_apart and bool(self._clearances(curve.points, *own) >= by)

    def _take(self, curve: Curve, is_clear: bool = True) -> Curve:
        self._faults += not is_clear
        self._owners |= dict.fromkeys(_cells(np.add.outer(curve.points, _AROUND)), curve)
        return curve

    def _ends(self, k: int) -> tuple[Rect, Rect]:
        return self._boxes[self._links[k].source], self._boxes[self._links[k].target]

    def _bent(self, k: int, degrees: float) -> Curve:
        """The curve of TikZ's `bend left`."""
        source, target = self._ends(k)
        handle, turn = 0.39 * (target.centre - source.centre), np.exp(1j * np.radians(degrees))
        handles = source.centre + handle * turn, target.centre - handle / turn
        curve = Curve(np.array([source.centre, *handles, target.centre]))
        return self._take(curve.outside(source, target))

    def _adopt(self, k: int, curve: Curve) -> Curve | None:
        """A given curve with its ends on the borders, or None if it no longer fits."""
        for end, box in zip((0, -1), self._ends(k), strict=True):
            tip = complex(curve.controls[end])
            border = box.border(unit(tip - box.centre))
            if abs(border - tip) > 10:
                return None
            if abs(border - tip) > 0.2:
                curve = curve.ending_at(end, border)
        is_clear = self._clearances(curve.points, *self._own[k]) >= CLEARANCE
        return self._take(curve) if is_clear else None

    def _arc(self, k: int, usual: float) -> Curve:
        """A straight line if nothing is near, else the best even arc, else the best winding one."""
        source, target = self._ends(k)
        if not usual:
            heading = unit(target.centre - source.centre)
            line = Curve.line(source.border(heading), target.border(-heading))
            if self._is_clear(line, *self._own[k], by=6):
                return self._take(line)
        for twists in (np.zeros(1), _TWISTS):
            for controls in self._candidates(k, usual, twists)[: 6 * len(twists)]:
                curve = Curve(controls).outside(source, target)
                if self._is_clear(curve, *self._own[k]):
                    return self._take(curve)
        plain = Curve(arc_controls(source.centre, target.centre, usual))
        return self._take(plain.outside(source, target), is_clear=False)

    def _candidates(self, k: int, usual: float, twists: Floats) -> list[Points]:
        """Curves that miss foreign nodes, by how they trade bending against crossing."""
        (source, target), length = self._ends(k), self._lengths[k]
        on_line = self._is_line and source.centre.imag == target.centre.imag
        is_return = self._links[k].kind == "outcome" and usual > 0
        bends = _BENDS[_BENDS >= 0] if is_return or (on_line and usual > 0) else _BENDS
        lean = 0.12 if on_line and usual > source.half.imag else 0.27
        bends, twists = np.repeat(bends, len(twists)), np.tile(twists, len(bends))
        heights = usual + bends * length
        if is_return:
            heights, lean = np.append(heights, -heights), 0.22
            bends, twists = np.tile(bends, 2), np.tile(twists, 2)
        controls = arc_controls(source.centre, target.centre, heights, lean)
        controls += np.outer(twists, [0, 1j, -1j, 0]) * (target.centre - source.centre)
        points = controls @ bezier_weights(min(int(length / 2.5) + 8, 200))
        penalty = (450 if on_line else 130) * np.abs(bends) + 12 * (bends != 0)
        penalty += 400 * bends**2 + 100 * np.abs(twists)
        crowding = self._crowding(points[:, ::2], *self._own[k])
        if not (misses := crowding < 1000).any():
            return []
        points, penalty = points[misses], (penalty + crowding)[misses]
        is_outside = np.minimum(source.distance(points), target.distance(points)) > 0
        penalty += 0.5 * (self._closeness(points) * is_outside).sum(axis=1)
        order = np.argsort(penalty + self._crossings(k, points), kind="stable")
        return list(controls[misses][order])

    def _crossings(self, k: int, points: Points) -> Floats:
        """The penalty of each row of points for crossing links, if straight lines would not."""
        if self._straight_crossings[k].any():
            return np.zeros(len(points))
        area, pieces = Rect.around(points.ravel()), np.delete(self._pieces, k, 0).reshape(-1, 2)
        near = pieces[area.distance(pieces.mean(axis=1)) < np.abs(np.diff(pieces)[:, 0])]
        penalty: Floats = CROSSING * crosses(_in_pieces(points), near).sum(axis=(1, 2))
        return penalty

    def _start_arrow(self, vertex: int) -> Curve:
        """A short arrow into a node, from the left if that side is free."""
        box = self._boxes[vertex]
        tips = np.array([box.border(turn) for turn in _TURNS])
        points = tips[:, np.newaxis] + np.outer(_TURNS, np.linspace(1, START_ARROW + 6, 10))
        penalty = 3 * self._closeness(points).sum(axis=1) + self._crowding(points, vertex)
        best = np.argmin(penalty + 4 * _TURNS.real - _TURNS.imag / 4 + np.arange(16) % 2)
        arrow = Curve.line(tips[best] + START_ARROW * _TURNS[best], tips[best])
        return self._take(arrow, self._is_clear(arrow, vertex))

    def _loop(self, k: int, degrees: float | None) -> tuple[Curve, complex]:
        """A round loop on the side asked for, else the freest, and the place for its label."""
        (box, _), room, own, radius = self._ends(k), self._rooms[k], self._own[k], 8.0
        turns = _TURNS * np.exp(1j * np.radians(degrees or 0))
        middles = np.array([box.border(turn) for turn in turns]) + 0.65 * radius * turns
        rims = middles[:, np.newaxis] + radius * turns
        spots = middles + turns * (radius + 2.5 + reach_of_box(room, turns))
        across, up = np.meshgrid(np.linspace(-1, 1, 7), np.linspace(-1, 1, 3))
        label = (across * room.real + 1j * up * room.imag).ravel()
        labels = spots[:, np.newaxis] + label
        penalty = 3 * (self._closeness(rims) * (box.distance(rims) > 0)).sum(axis=1)
        penalty += self._crowding(rims, *own) + self._crowding(labels, *own) / 4
        penalty += self._closeness(labels).sum(axis=1) + np.arange(16) % 2 + (np.arange(16) % 4 > 0)
        outward = -1j if self._is_line else unit(box.centre - self._area.centre) + 0.5j
        best = int(np.argmin(penalty - 4 * (turns * np.conj(outward)).real))
        best = best if degrees is None else 0
        circle = Rect.circle(0, radius).outline()
        quarters = np.append(circle[:-1].reshape(4, 6)[:, :3], circle[-1])[::-1]
        curve = Curve(middles[best] - turns[best] * quarters).outside(box, box)
        self._take(curve, self._is_clear(curve, *own))
        self._owners |= dict.fromkeys(_cells(np.add.outer(labels[best], _AROUND)), curve)
        return curve, complex(spots[best])
