"""The swamp isle: walk across a grid on which leaving a swamp is dear."""

from collections.abc import Collection, Iterator
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Self

import numpy as np
from numpy.typing import NDArray

from graphplan.core.grid import Cell, Terrain, checked_cell, checked_cells, is_cell
from graphplan.core.numbers import Number, split
from graphplan.core.protocols import Outcome, Outcomes
from graphplan.core.states import check_size
from graphplan.core.validation import check_finite, check_integer, check_probability
from graphplan.errors import InvalidModelError

COURSE_SWAMPS = ((0, 2), (0, 3), (1, 1), (1, 2), (2, 2))

COMPASS = {"E": (0, 1), "N": (-1, 0), "S": (1, 0), "W": (0, -1)}
"""The step of each action as `(rows, cols)`, in sorted order."""


@dataclass(frozen=True)
class Manhattan:
    """A lower bound on the cost between two cells, where every step costs at least `step_cost`."""

    step_cost: float

    def __call__(self, cell: Cell, goal: Cell) -> float:
        return self.step_cost * (abs(cell[0] - goal[0]) + abs(cell[1] - goal[1]))


def slip_chances(fail_probability: Number, directions: int) -> tuple[Number, Number]:
    """The chance of going as meant, and of going in each one of the other directions."""
    return split(fail_probability, directions - 1) if directions > 1 else (1.0, 0.0)


class _Isle:
    """What the search problem and the MDP share: the grid, its swamps and the steps."""

    nb_rows: int
    nb_cols: int
    destination: Cell
    swamp_spots: Collection[Cell]
    walking_cost: float
    swamp_cost: float
    is_swamp: NDArray[np.bool_]

    def _check(self, *cells: str) -> None:
        check_integer("nb_rows", self.nb_rows, 1)
        check_integer("nb_cols", self.nb_cols, 1)
        check_size(f"a {self.nb_rows:,} × {self.nb_cols:,} isle", self.state_count)
        check_finite(walking_cost=self.walking_cost, swamp_cost=self.swamp_cost)
        size = self.nb_rows, self.nb_cols
        for name in cells:
            object.__setattr__(self, name, checked_cell(name, getattr(self, name), *size))
        if isinstance(self.swamp_spots, Iterator):
            object.__setattr__(self, "swamp_spots", tuple(self.swamp_spots))
        object.__setattr__(self, "is_swamp", checked_cells("swamp_spots", self.swamp_spots, *size))

    @property
    def state_count(self) -> int:
        return int(self.nb_rows) * int(self.nb_cols)

    @property
    def states(self) -> set[Cell]:
        return set(product(range(self.nb_rows), range(self.nb_cols)))

    @property
    def grid_shape(self) -> tuple[int, int]:
        return int(self.nb_rows), int(self.nb_cols)

    @property
    def terrain(self) -> NDArray[np.uint8]:
        return self.is_swamp * np.uint8(Terrain.SWAMP)

    def drawing_hints(self, state: Cell) -> dict[str, str]:
        return {"terrain": "swamp"} if self.is_swamp[state] else {}

    def has_state(self, state: object) -> bool:
        return is_cell(state, self.nb_rows, self.nb_cols)

    def is_end_state(self, state: Cell) -> bool:
        return state == self.destination

    def without_destination(self) -> Self:
        """The isle for other goals, on which the destination can be left like any other cell."""
        isle = copy(self)
        object.__setattr__(isle, "destination", None)
        return isle

    def actions_from_state(self, state: Cell) -> set[str]:
        if state == self.destination:
            return set()
        row, col = state
        return {
            action
            for action, (down, right) in COMPASS.items()
            if 0 <= row + down < self.nb_rows and 0 <= col + right < self.nb_cols
        }

    def _move(self, state: Cell, action: str) -> Outcome[Cell]:
        if action not in COMPASS:
            raise InvalidModelError(f"the actions are 'N', 'E', 'S' and 'W', not {action!r}.")
        down, right = COMPASS[action]
        cost = self.swamp_cost if self.is_swamp[state] else self.walking_cost
        return (state[0] + down, state[1] + right), cost


@dataclass(frozen=True)
class SwampIsleProblem(_Isle):
    """Walk `"N"`, `"E"`, `"S"` and `"W"` between `(row, col)` cells, row 0 at the top.

    >>> isle = SwampIsleProblem(3, 4, (0, 0), (2, 3), swamp_spots=[(1, 1)])
    >>> isle.outcome_from_state_and_action((1, 1), "E")
    ((1, 2), 20.0)
    """

    nb_rows: int
    nb_cols: int
    starting: Cell
    destination: Cell
    swamp_spots: Collection[Cell] = ()
    walking_cost: float = 1.0
    swamp_cost: float = 20.0

    def __post_init__(self) -> None:
        self._check("starting", "destination")

    def outcome_from_state_and_action(self, state: Cell, action: str) -> Outcome[Cell]:
        return self._move(state, action)

    def heuristic(self, state: Cell) -> float:
        """The cost of the way to the destination if every step were as cheap as can be."""
        return self.heuristic_between(state, self.destination)

    def heuristic_between(self, state: Cell, goal: Cell) -> float:
        """The cost of the way between two cells if every step were as cheap as can be."""
        return Manhattan(min(self.walking_cost, self.swamp_cost))(state, goal)


@dataclass(frozen=True)
class MDPSwampIsle(_Isle):
    """The isle where a failed step takes one of the other available directions.

    >>> MDPSwampIsle(3, 4, (2, 3), fail_probability=0.2).outcomes_from_state_and_action((0, 0), "S")
    {(0, 1): (0.2, -1.0), (1, 0): (0.8, -1.0)}
    """

    nb_rows: int
    nb_cols: int
    end_point: Cell
    swamp_spots: Collection[Cell] = ()
    fail_probability: float = 0.0
    walking_cost: float = 1.0
    swamp_cost: float = 20.0

    def __post_init__(self) -> None:
        self._check("end_point")
        object.__setattr__(self, "destination", self.end_point)
        check_probability("fail_probability", self.fail_probability)

    @cached_property
    def _chances(self) -> list[tuple[Number, Number]]:
        return [slip_chances(self.fail_probability, count) for count in range(5)]

    def outcomes_from_state_and_action(self, state: Cell, action: str) -> Outcomes[Cell]:
        directions = sorted(self.actions_from_state(state))
        meant, other = self._chances[len(directions)]
        outcomes = {}
        for direction in directions:
            if chance := meant if direction == action else other:
                cell, cost = self._move(state, direction)
                outcomes[cell] = (chance, -cost)
        return outcomes
