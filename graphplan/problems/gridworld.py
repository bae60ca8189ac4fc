"""The slippery grid world, as an MDP and as a simulator."""

import random
from collections.abc import Collection, Container, Hashable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import (
    Any,
    ClassVar,
    Literal,
    NamedTuple,
    get_args,
)

import numpy as np
from numpy.typing import NDArray

from graphplan.core.grid import Cell, Terrain, checked_cell, checked_cells
from graphplan.core.numbers import Number, split
from graphplan.core.protocols import Outcomes
from graphplan.core.states import check_size
from graphplan.core.validation import check_finite, check_integer, check_probability
from graphplan.errors import InvalidModelError, Option, joined

Rules = Literal["episodic", "continuing", "textbook"]

STEPS = {"up": (-1, 0), "left": (0, -1), "down": (1, 0), "right": (0, 1)}
"""In turning order, so that an action's sides are its neighbours in the list."""
REWARDS: dict[int, float] = {Terrain.GOAL: 1.0, Terrain.PIT: -1.0}
DONE = "done"


def added_end_state(states: Container[Hashable]) -> str:
    """The name for an end state that is added to these: "done", unless that is taken."""
    name = DONE
    while name in states:
        name += "_"
    return name


def turns_under(noise: Number) -> list[tuple[int, Number]]:
    """How far a move may turn from the meant direction, with the probability of that."""
    meant, aside = split(noise, 2)
    return [(turn, chance) for turn, chance in ((0, meant), (1, aside), (-1, aside)) if chance]


@dataclass(frozen=True)
class GridWorld:
    """A grid on which a move goes as meant, or with the probability `noise` to one of its sides.

    A cell's reward is +1 at the goal, -1 in a pit and `-step_cost` elsewhere. `exits` maps
    cells to rewards of their own, and `goal` may then be left out. The `rules` are:

    - `"episodic"`: a step pays for the cell entered, and the goal and the exits end the episode;
    - `"continuing"`: a step pays for the cell left, and nothing ends, so it needs no goal;
    - `"textbook"`: a step pays for the cell left. The goal, the pits and the exits offer only
      `"exit"`, which leads to the end state `"done"`.

    >>> GridWorld(3, 4, 0.4, goal=(0, 3)).outcomes_from_state_and_action((2, 0), "left")
    {(2, 0): (0.9, -0.4), (1, 0): (0.1, -0.4)}
    """

    rows: int
    cols: int
    step_cost: float
    goal: Cell | None = None
    pits: Collection[Cell] | None = None
    obstacles: Collection[Cell] | None = None
    _: KW_ONLY
    rules: Rules = "episodic"
    noise: float = 0.2
    exits: Mapping[Cell, float] | None = None
    terrain: NDArray[np.uint8] = field(init=False, repr=False, compare=False)
    actions: ClassVar[list[str]] = list(STEPS)

    def __post_init__(self) -> None:
        check_integer("rows", self.rows, 1)
        check_integer("cols", self.cols, 1)
        cells = int(self.rows) * int(self.cols)
        check_size(f"a {self.rows:,} × {self.cols:,} grid world", cells, 12 * cells)
        check_finite(step_cost=self.step_cost)
        if self.rules not in get_args(Rules):
            raise InvalidModelError(
                f"rules is {self.rules!r}; it must be one of {get_args(Rules)}."
            )
        check_probability("noise", self.noise)
        if self.goal is None and not self.exits and self.rules != "continuing":
            raise InvalidModelError(
                "a grid world needs a cell to end in. Pass ",
                *joined(" or ", [Option("goal"), Option("exits")]),
                ". For a task that never ends, pass ",
                Option("rules", "continuing"),
                ".",
            )
        if self.goal is not None:
            object.__setattr__(self, "goal", checked_cell("goal", self.goal, *self.grid_shape))
        if not isinstance(self.exits, Mapping | None):
            raise InvalidModelError(f"exits is {self.exits!r}; it must be {{(row, col): reward}}.")
        object.__setattr__(self, "terrain", self._laid_out())

    def _laid_out(self) -> NDArray[np.uint8]:
        terrain = np.zeros((self.rows, self.cols), np.uint8)
        for name, cells, kind in (
            ("goal", self.goal and [self.goal], Terrain.GOAL),
            ("pits", self.pits, Terrain.PIT),
            ("obstacles", self.obstacles, Terrain.WALL),
        ):
            marked = checked_cells(name, cells, self.rows, self.cols)
            if len(taken := np.argwhere(marked & (terrain != Terrain.OPEN))):
                row, col = taken[0]
                other = Terrain(terrain[row, col]).name.lower()
                raise InvalidModelError(
                    f"({row}, {col}) is in {name}, but it is already a {other}."
                )
            terrain[marked] = kind
        for cell, reward in (self.exits or {}).items():
            check_finite(**{f"the reward of the exit {cell}": reward})
            if terrain[checked_cell("the exit", cell, *self.grid_shape)] == Terrain.WALL:
                raise InvalidModelError(f"the exit {cell} cannot be an obstacle.")
            terrain[cell] = Terrain.PIT if reward < 0 else Terrain.GOAL
        if terrain[self.starting] == Terrain.WALL:
            raise InvalidModelError(f"the start {self.starting} cannot be an obstacle.")
        return terrain

    @property
    def starting(self) -> Cell:
        """The bottom left cell."""
        return self.rows - 1, 0

    @property
    def states(self) -> set[Cell | str]:
        cells = set[Any](map(tuple, np.argwhere(self.terrain != Terrain.WALL).tolist()))
        return cells | {DONE} if self.rules == "textbook" else cells

    @property
    def grid_shape(self) -> tuple[int, int]:
        return int(self.rows), int(self.cols)

    @cached_property
    def turns(self) -> list[tuple[int, Number]]:
        return turns_under(self.noise)

    def reward(self, cell: Cell) -> Number:
        """The reward of a cell."""
        if self.exits and cell in self.exits:
            return self.exits[cell]
        return REWARDS.get(self.terrain.item(cell), 0 - self.step_cost)

    def drawing_hints(self, state: Any) -> dict[str, object]:
        if state == DONE:
            return {}
        terrain = {"terrain": Terrain(kind).name.lower()} if (kind := self.terrain[state]) else {}
        return {"reward": self.reward(state), **terrain}

    def is_end_state(self, state: Cell | str) -> bool:
        if self.rules != "episodic":
            return state == DONE
        return state == self.goal or state in (self.exits or ())

    def actions_from_state(self, state: Any) -> set[str]:
        if self.is_end_state(state):
            return set()
        return {"exit"} if self.rules == "textbook" and self.terrain[state] else set(STEPS)

    def outcomes_from_state_and_action(self, state: Any, action: str) -> Outcomes[Any]:
        if action == "exit" and self.rules == "textbook":
            return {DONE: (1.0, self.reward(state))}
        if action not in STEPS:
            raise InvalidModelError(f"the actions are {self.actions}, not {action!r}.")
        chances: dict[Cell, float] = {}
        for turn, chance in self.turns:
            cell = self._step(state, self.actions[(self.actions.index(action) + turn) % 4])
            chances[cell] = chances.get(cell, 0) + chance
        return {
            cell: (chance, self.reward(cell if self.rules == "episodic" else state))
            for cell, chance in chances.items()
        }

    def _step(self, cell: Cell, direction: str) -> Cell:
        row, col = cell[0] + STEPS[direction][0], cell[1] + STEPS[direction][1]
        is_inside = 0 <= row < self.rows and 0 <= col < self.cols
        return (row, col) if is_inside and self.terrain[row, col] != Terrain.WALL else cell


SYMBOLS = {Terrain.OPEN: ".", Terrain.WALL: "#", Terrain.PIT: "P", Terrain.GOAL: "G"}


class Transition(NamedTuple):
    """One step of an episode."""

    state: Cell
    action: str
    next_state: Cell
    reward: Number
    termination: bool


class GridEnv:
    """Step through the episodic `GridWorld`, which is the attribute `world`.

    >>> env = GridEnv(2, 3, 0.4, goal=(0, 2), pits=[(1, 2)], seed=1)
    >>> env.step("up").next_state
    (0, 0)
    >>> env.render()
    A . G
    . . P
    """

    def __init__(
        self,
        rows: int,
        cols: int,
        step_cost: float,
        goal: Cell,
        pits: Collection[Cell] | None = None,
        obstacles: Collection[Cell] | None = None,
        *,
        seed: int | None = None,
    ):
        self.world = GridWorld(rows, cols, step_cost, goal, pits, obstacles)
        self.rows, self.cols, self.step_cost, self.goal = rows, cols, step_cost, self.world.goal
        self.pits, self.obstacles, self.seed = pits, obstacles, seed
        self.actions = list(self.world.actions)
        self.current_state = self.world.starting
        self._random = random.Random(seed)

    @property
    def reward(self) -> float:
        """The reward of the current cell."""
        return float(self.world.reward(self.current_state))

    @property
    def termination(self) -> bool:
        """Whether the episode is over."""
        return self.world.is_end_state(self.current_state)

    def reset(self) -> Cell:
        """Go back to the start, and return it."""
        self.current_state = self.world.starting
        return self.current_state

    def step(self, action: str) -> Transition:
        """Try to move one cell."""
        if self.termination:
            raise InvalidModelError("the episode is over; call reset() before the next step.")
        state = self.current_state
        outcomes = self.world.outcomes_from_state_and_action(state, action)
        chances = [chance for chance, _ in outcomes.values()]
        [self.current_state] = self._random.choices(list(outcomes), chances)
        reward = outcomes[self.current_state][1]
        return Transition(state, action, self.current_state, reward, self.termination)

    def render(self) -> None:
        """Print the agent (A), the goal (G), the pits (P) and the obstacles (#)."""
        symbols = [[SYMBOLS[kind] for kind in row] for row in self.world.terrain.tolist()]
        symbols[self.current_state[0]][self.current_state[1]] = "A"
        print("\n".join(" ".join(row) for row in symbols))
