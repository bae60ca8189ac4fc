"""The figure of a model whose states are numbers: value and action against the state."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import cast

import numpy as np

from graphplan.core.numbers import Number, is_number
from graphplan.core.sorting import stable_sorted
from graphplan.display.options import Options
from graphplan.display.scene.geometry import Curve, Points, Rect
from graphplan.display.scene.shapes import Entry, Node, Scene, Shading, Stroke, ticks_of
from graphplan.display.scene.theme import ACCENT, FAINT, LINE, MUTED, NAME_SIZE, PAPER, TIE
from graphplan.engine.view import StateGraph
from graphplan.errors import InvalidModelError, Option
from graphplan.model.result import Highlights, Role
from graphplan.text import name_of

MOST_POINTS = 1_000
"""Of more states, an even sample is shown, with some at which the action changes."""
MOST_DOTS = 40
"""Up to this many values are marked on their curve."""
MOST_ROWS = 20
"""Of more actions that are no numbers, only some are named."""


def numeric_states(model: StateGraph) -> list[Number]:
    """The states in order, if all but a few ends such as "done" are numbers. Else none."""
    numbers, others = [], 0
    for state in model.nodes:
        if is_number(state):
            numbers.append(cast(Number, state))
        elif (others := others + 1) > 3:
            return []
    return sorted(numbers) if len(numbers) > others else []


class AxisPlot:
    """Two plots over the states, with one scale for any of several results."""

    shading: Shading | None = None
    is_labelled = False

    def __init__(
        self, model: StateGraph, shown: Sequence[Highlights], options: Options, page: complex
    ):
        states, self._options = numeric_states(model), options
        if not states or not any(marks.values or marks.policy for marks in shown):
            raise InvalidModelError(
                Option("view", "axis"),
                " needs states that are numbers, and a solution, a policy or values.",
            )
        if options.notes:
            raise InvalidModelError(Option("notes"), " needs nodes or cells to point to.")
        chosen = {states[k] for k in np.linspace(0, len(states) - 1, MOST_POINTS, dtype=int)}
        if len(states) > MOST_POINTS:
            chosen |= _turning_points(shown[-1].policy or {})
        self._states = [state for state in states if state in chosen]
        self._is_sample = len(self._states) < len(states)
        self._ends = {state for state in self._states if model.nodes[state]["end"]}
        self._across = _range_of(self._states)
        self._values = _range_of(value for marks in shown for _, value in self._valued(marks))
        actions = {a for marks in shown for s in self._states for a in marks.roles_of_actions(s)}
        self._rows = [] if all(map(is_number, actions)) else stable_sorted(actions)
        self._actions = _range_of(range(len(self._rows)) if self._rows else actions)
        self._has_actions, width = bool(actions), min(max(page.real - 60, 80), 400)
        height = min(0.33 * width, (page.imag - 70) / (1 + bool(actions)))
        self._size = complex(width, max(height, 36))

    def _valued(self, marks: Highlights) -> list[tuple[Number, Number]]:
        """An end is worth 0 by convention, which would only put a spike in the curve."""
        values = marks.values or {}
        return [(s, values[s]) for s in self._states if s in values and s not in self._ends]

    def scene(self, marks: Highlights) -> tuple[Scene, list[Entry]]:
        """The figure with one result shown, and its legend."""
        scene, entries = Scene(self._options.theme), list[Entry]()
        box = Rect(self._size / 2, self._size / 2)
        if marks.values:
            entries += self._plot_values(scene, box, marks)
        if self._has_actions:
            box = box._replace(centre=box.centre - 1j * (box.size.imag + 36))
            entries += self._plot_actions(scene, box, marks)
        scene.write(complex(box.centre.real, box.low.imag - 16), -1j, "state", NAME_SIZE)
        if self._is_sample:
            entries.append(Entry("a sample of the states", is_vital=True))
        return scene, [*entries, Entry(marks.note)] if marks.note else entries

    def _plot_values(self, scene: Scene, box: Rect, marks: Highlights) -> list[Entry]:
        ticks = ticks_of(*self._values, max(box.size.imag / 22, 3))
        self._draw_axes(scene, box, self._values, ticks, marks.value_name)
        is_blank = self._options.blanks("values").of_state
        pairs = [(state, value) for state, value in self._valued(marks) if not is_blank(state)]
        points = self._placed(box, self._values, pairs)
        is_finite = np.isfinite(points)
        for part in np.split(points, np.flatnonzero(~is_finite)):
            if len(part := part[np.isfinite(part)]) > 1:
                scene.edges.append(Stroke(Curve.through(part), ACCENT, 1.4, head=0))
        for point in points[is_finite] if len(points) <= MOST_DOTS else ():
            scene.nodes.append(Node(Rect.circle(point, 2), fill=ACCENT, color=None))
        return [] if is_finite.all() else [Entry("infinite values left out", is_vital=True)]

    def _plot_actions(self, scene: Scene, box: Rect, marks: Highlights) -> list[Entry]:
        ticks = ticks_of(*self._actions, max(box.size.imag / 22, 3), integer=True)
        if self._rows:
            named = range(0, len(self._rows), len(self._rows) // MOST_ROWS + 1)
            ticks = {row: name_of(self._rows[row]) for row in named}
        self._draw_axes(scene, box, self._actions, ticks, "action")
        radius = min(max(0.42 * box.size.real / len(self._states), 0.8), 2.6)
        is_blank, entries = self._options.blanks("policy").of_state, []
        roles = {s: marks.roles_of_actions(s) for s in self._states if not is_blank(s)}
        for role, color, fill in ((Role.TIE, TIE, PAPER), (Role.ANSWER, ACCENT, ACCENT)):
            pairs = [
                (state, self._rows.index(action) if self._rows else action)
                for state, own in roles.items()
                for action in own
                if own[action] is role
            ]
            for point in self._placed(box, self._actions, pairs):
                scene.nodes.append(Node(Rect.circle(point, radius), (), fill, color, 0.7))
            if pairs:
                entries.append(Entry(marks.captions[role], "node", color, fill))
        return entries[::-1]

    def _placed(self, box: Rect, heights: tuple[float, float], pairs: Sequence[object]) -> Points:
        x, y = np.array(pairs, float).reshape(-1, 2).T
        x, y = (x - self._across[0]) / np.ptp(self._across), (y - heights[0]) / np.ptp(heights)
        y[~np.isfinite(y)] = np.nan
        placed: Points = box.low + x * box.size.real + 1j * y * box.size.imag
        return placed

    def _draw_axes(
        self,
        scene: Scene,
        box: Rect,
        heights: tuple[float, float],
        ticks: Mapping[float, str],
        name: str,
    ) -> None:
        (left, right), corner = self._across, box.low + 1j * box.size.imag
        for height, text in ticks.items():
            start, end = self._placed(box, heights, [(left, height), (right, height)])
            scene.rule(start, end, FAINT)
            scene.write(start - 4, -1, text, color=LINE)
        is_whole = all(state == round(state) for state in self._states)
        for tick, text in ticks_of(left, right, box.size.real / 45, integer=is_whole).items():
            [point] = self._placed(box, heights, [(tick, heights[0])])
            scene.rule(point, point - 2.5j, MUTED)
            scene.write(point - 4j, -1j, text, color=LINE)
        scene.rule(box.low, corner, MUTED)
        scene.rule(box.low, box.low + box.size.real, MUTED)
        scene.write(corner + 4j, 1j, name, NAME_SIZE)


def _turning_points(policy: Mapping[Number, object]) -> set[Number]:
    """Some of the states at which the action changes. An even sample could miss a rare action."""
    states = [after[0] for before, after in pairwise(policy.items()) if before[1] != after[1]]
    return set(states[:: len(states) // MOST_POINTS + 1])


def _range_of(numbers: Iterable[object]) -> tuple[float, float]:
    """The ends of an axis that holds the finite numbers, with a margin."""
    array = np.fromiter(numbers, float)
    low, high = (end(array[np.isfinite(array)].tolist(), default=0.0) for end in (min, max))
    margin = 0.03 * (high - low) or max(abs(low), 1) / 2
    return low - margin, high + margin
