"""Read a model as a grid: which cell each state is, which way each action points, what it pays."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from graphplan.core.grid import Terrain, is_index, is_pair
from graphplan.core.numbers import Number
from graphplan.core.protocols import Action
from graphplan.display.edges import Amount, ModelEdge, by_choice, leaving
from graphplan.display.options import Options
from graphplan.display.scene.text import amount_text
from graphplan.engine.packed import PackedGraph
from graphplan.engine.rows import Floats
from graphplan.engine.view import StateGraph
from graphplan.errors import InvalidModelError, LimitError, Option
from graphplan.mdp.mappings import Values
from graphplan.model.grids import MOST_CELLS, Grid
from graphplan.model.problem import Problem
from graphplan.model.slices import fields_of, slice_of
from graphplan.text import name_of

Scalar = TypeVar("Scalar", bound=np.generic)
SAMPLE = 400
"""What the actions do is read from about this many states."""
WAYS = {
    1j: "↑ n north u up ^", 1: "→ e east r right >", -1j: "↓ s south d down v",
    -1: "← w west l left <", 1 + 1j: "↗ ne northeast", -1 + 1j: "↖ nw northwest",
    1 - 1j: "↘ se southeast", -1 - 1j: "↙ sw southwest",
}  # fmt: skip
"""The names of each direction."""
_NAMED = {name: complex(way) for way, names in WAYS.items() for name in names.split()}


def named_direction(action: Action) -> complex | None:
    """The direction that an action is named after, if any."""
    name = action.name if isinstance(action, Enum) else action
    return _NAMED.get(name.lower()) if isinstance(name, str) else None


def check_cell_count(cells: int) -> None:
    """Refuse a grid with more cells than a picture has pixels."""
    if cells > MOST_CELLS:
        raise LimitError(
            f"the grid has {cells:,} cells, and a figure holds at most {MOST_CELLS:,}. Draw a part "
            "of it as nodes and edges, with ",
            Option("around"),
            ".",
        )


@dataclass(frozen=True)
class Cells:
    """The grid under a model."""

    model: StateGraph
    shape: PackedGraph
    """The model's states, start and ends as arrays."""
    grid: Grid
    is_mdp: bool
    is_flipped: bool = False
    """Whether its first row is drawn at the bottom."""

    @classmethod
    def of(cls, problem: Problem, goals: list[Hashable] | None, options: Options) -> "Cells":
        """The grid of a problem or a slice of its states, perhaps with other goals."""
        shape, is_asked = problem.outline.aimed(None, goals), options.given(("x", "y", "at"))
        grid = None if is_asked else problem.grid
        if is_asked or (grid is None and fields_of(shape)):
            grid = slice_of(shape, options.x, options.y, options.at or {})
        if grid is None:
            raise InvalidModelError(
                f"a grid needs (row, col) states, on at most {MOST_CELLS:,} cells, and those of "
                f"this model look like {problem.states[:1]}. Draw it as nodes and edges."
            )
        check_cell_count(grid.terrain.size)
        return cls(problem.graph, shape, grid, problem.kind != "search")

    def flipped(self) -> "Cells":
        """The same grid with its first row at the bottom."""
        rows, cols = self.grid.shape
        row, col = np.divmod(self.grid.cells, cols)
        places = np.where(row < 0, -1, (rows - 1 - row) * cols + col)
        grid = replace(self.grid, terrain=self.grid.terrain[::-1], cells=places)
        return replace(self, grid=grid, is_flipped=True)

    def point(self, state: Hashable) -> complex | None:
        """Where a state lies, in cells to the right of and up from the top left one."""
        row, col = divmod(int(self.grid.cells[self.shape.number(state)]), self.grid.shape[1])
        return None if row < 0 else complex(col, -row)

    def spread(self, by_state: NDArray[Scalar], otherwise: object) -> NDArray[Scalar]:
        """An array by state, as one by cell."""
        # The spare last entry takes the states that are no cell.
        flat = np.full(self.grid.terrain.size + 1, otherwise, by_state.dtype)
        flat[self.grid.cells] = by_state
        return flat[:-1].reshape(self.grid.shape)

    def by_cell(self, numbers: Mapping[Hashable, Number]) -> Floats:
        """Numbers by the user's states, as an array by cell with NaN elsewhere."""
        states = self.shape.states
        if isinstance(numbers, Values) and numbers.states is states:
            return self.spread(numbers.array.astype(float, copy=False), np.nan)
        by_state = np.full(len(states), np.nan)
        if len(numbers) > len(states) / 10:  # One pass then beats many look-ups.
            known = dict(numbers.items())
            by_state[:] = [known.get(state, np.nan) for state in states]
        else:
            by_state[list(map(self.shape.number, numbers))] = list(numbers.values())
        return self.spread(by_state, np.nan)

    def direction(self, state: Hashable, action: Action) -> complex:
        """The way that an action points, and 0 for one that is no direction.

        It is the action's own way, and not where a wind or a slip takes it.
        """
        if action in self.directions:
            return self.directions[action]
        is_step = self._are_actions_targets and action in self.shape.states
        return self._step(state, action) if is_step else 0

    @cached_property
    def directions(self) -> dict[Action, complex]:
        """The way that each action points, if it points the same way in every cell."""
        actions = list(self.shape.actions)
        named = {action: way for action in actions if (way := named_direction(action))}
        # A lone letter may stand for anything, as S does for "suck".
        named = {a: way for a, way in named.items() if len(str(a)) > 1 or -way in named.values()}
        if named and self.grid.found_by == "model":
            return named
        if self._are_actions_targets:
            return {}
        if not self.grid.fields and all(
            is_pair(action) and max(map(abs, action)) <= 1 for action in actions
        ):
            return {action: complex(action[1], -action[0]) for action in actions if any(action)}
        # Numbers say nothing of their ways, and on a user's own grid "up" may be a larger row.
        observed = self._observed() if named or all(map(is_index, actions)) else {}
        is_compass = {1, 1j, -1, -1j} <= {*observed.values()} or self.grid.shape[0] == 1
        is_known = is_compass and len({*observed.values()}) == len(observed) > 1
        if is_known and (not named or named.keys() == observed.keys()):
            return observed
        return {} if self.grid.fields else named  # A field need not grow the way that "up" goes.

    @property
    def directions_key(self) -> str:
        """Which arrow is which action, unless their names tell."""
        if all(is_pair(a) or named_direction(a) == way for a, way in self.directions.items()):
            return ""
        named = sorted((name_of(action), WAYS[way][0]) for action, way in self.directions.items())
        return ", ".join(f"{name} is {arrow}" for name, arrow in named)

    @cached_property
    def _sample(self) -> list[list[ModelEdge]]:
        """The outcomes of each action, in a sample of the cells. A dense model has no moves."""
        shape = self.shape
        if shape.edge_count > 100 * shape.state_count:
            return []
        numbers = np.flatnonzero((self.grid.cells >= 0) & ~shape.is_end)
        states = shape.states.take(numbers[:: len(numbers) // SAMPLE | 1])
        edges = (edge for state in states for edge in leaving(self.model, state))
        return list(by_choice(edges).values())

    @cached_property
    def _are_actions_targets(self) -> bool:
        return bool(self._sample) and all(e.action == e.target for es in self._sample for e in es)

    def _step(self, state: Hashable, target: Hashable) -> complex:
        """The way to a neighbouring cell, and 0 for any other state."""
        here, there = self.point(state), self.point(target)
        return 0 if here is None or there is None or abs(there - here) > 1.5 else there - here

    def _observed(self) -> dict[Action, complex]:
        """Where the actions lead on average, if each does so alike in nearly all free cells."""
        seen: dict[Action, Counter[complex]] = defaultdict(Counter)
        for edges in self._sample:
            steps = [self._step(edge.state, edge.target) for edge in edges]
            if all(steps):
                mean = sum(edge.chance * step for edge, step in zip(edges, steps, strict=True))
                seen[edges[0].action][complex(np.round(mean / (abs(mean) or 1)))] += 1
        usual = {action: max(ways, key=ways.__getitem__) for action, ways in seen.items()}
        is_clear = all(way and seen[a][way] >= 0.8 * seen[a].total() for a, way in usual.items())
        return usual if is_clear else {}

    @cached_property
    def has_unseen_costs(self) -> bool:
        """Whether steps differ in cost, with no terrain to show it."""
        is_plain = np.isin(self.grid.terrain, (Terrain.OPEN, Terrain.WALL, Terrain.GOAL)).all()
        return bool(is_plain) and len({edges[0].amount for edges in self._sample}) > 1

    def slips(self) -> str:
        """Where a move can take you, in words, as far as that is the same for every move."""
        words = {1: "ahead", 1j: "left", -1j: "right", -1: "back"}
        spreads = []
        for edges in self._sample:
            way = self.directions.get(edges[0].action)
            turns = [self._step(edge.state, edge.target) / (way or 1) for edge in edges]
            if way and all(turns):
                spreads.append(
                    {t: amount_text(e.probability) for t, e in zip(turns, edges, strict=True)}
                )
        shared = [
            f"{spreads[0][turn]} {word}"
            for turn, word in words.items()
            if spreads and turn in spreads[0] and len({spread.get(turn) for spread in spreads}) == 1
        ]
        if shared in ([], ["1 ahead"]):
            return ""
        is_whole = all(len(spread) == len(shared) for spread in spreads)
        text = f"a move goes {', '.join(shared)}"
        return text if is_whole else f"{text}, and else another way"

    def amounts(self, noun: str) -> tuple[dict[Hashable, Amount], list[str]]:
        """The rewards or costs that belong to single cells, and notes that give all the others."""
        is_cell = self.grid.cells >= 0
        states = self.shape.states.take(np.flatnonzero(is_cell))
        ongoing = self.shape.states.take(np.flatnonzero(is_cell & ~self.shape.is_end))
        edges = [edge for state in ongoing for edge in leaving(self.model, state)]
        moving = [edge for edge in edges if edge.target != edge.state]
        bumps = {edge.amount for edge in edges if edge.target == edge.state}
        for counted in (edges, moving) if len(bumps) == 1 else (edges,):
            for verb, end in (("leaving", "state"), ("entering", "target")):
                if own := _amounts_by(counted, end):
                    [(usual, uses)] = Counter(own.values()).most_common(1)
                    notes = [f"{noun} for {verb} a cell"]
                    if uses > len(own) / 2:
                        own = {state: amount for state, amount in own.items() if amount != usual}
                        notes[0] += f": {amount_text(usual)}" + (" unless shown" if own else "")
                    if counted is moving:
                        notes.append(f"for staying in it: {amount_text(bumps.pop())}")
                    return own, notes
        hints = {state: self.model.nodes[state].get("reward") for state in states}
        own = {state: reward for state, reward in hints.items() if reward is not None}
        others = {edge.amount for edge in edges} - {*own.values()}
        if not 0 < len(others) < 4:
            return own, []
        listed = " or ".join(sorted(map(amount_text, others)))
        return own, [f"{noun} of {'other' if own else 'all'} steps: {listed}"]

    def route(self, policy: Mapping[Hashable, object]) -> list[Hashable]:
        """A policy's likeliest way from the start, until it ends or comes round again."""
        if self.shape.start is None:
            raise InvalidModelError("a policy's route needs a start. Pass ", Option("start"), ".")
        visited = {(state := self.shape.states[self.shape.start]): None}
        while state in policy:
            chosen = policy[state]
            action = max(chosen, key=chosen.__getitem__) if isinstance(chosen, Mapping) else chosen
            edges = [edge for edge in leaving(self.model, state) if edge.action == action]
            if not edges:
                break
            state = max(edges, key=lambda edge: (edge.target != edge.state, edge.chance)).target
            if state in visited:
                return [*visited, state]
            visited[state] = None
        return list(visited)

    def points(self, states: Sequence[Hashable]) -> NDArray[np.complex128]:
        """The places of those states that are cells."""
        return np.array([p for p in map(self.point, states) if p is not None], complex)


def _amounts_by(edges: Iterable[ModelEdge], end: str) -> dict[Hashable, Amount]:
    """The amount of the edges at each state, or nothing unless it depends on that state alone."""
    amounts: dict[Hashable, Amount] = {}
    is_own = all(amounts.setdefault(getattr(e, end), e.amount) == e.amount for e in edges)
    return amounts if is_own else {}
