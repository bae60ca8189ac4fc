"""The slippery grid world, as a simulator."""

import random
from collections.abc import Collection
from typing import NamedTuple

from graphplan.core.grid import Cell, Terrain
from graphplan.core.numbers import Number
from graphplan.errors import InvalidModelError
from graphplan.problems.gridworld import GridWorld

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
