"""Pack grids of any terrain straight to arrays. The isle, the grid world and map files use this."""

import math
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from graphplan.core.grid import Cell, Terrain
from graphplan.core.numbers import Number
from graphplan.engine.kernels import Kernel
from graphplan.engine.labels import CellLabels
from graphplan.engine.packed import PackedGraph, PackedMDP, PackedSearch
from graphplan.engine.packing import checked_mdp
from graphplan.engine.rows import Floats, Indices, Mask, lengths_of, starts_from
from graphplan.engine.scenery import Scenery
from graphplan.engine.stencil import PackedGrid, stencil_for
from graphplan.problems.gridworld import DONE, STEPS, Rules
from graphplan.problems.isle import COMPASS, Manhattan, slip_chances

BLOCKED = np.uint32(2**32 - 1)
EIGHT_STEPS = {
    "E": (0, 1),
    "N": (-1, 0),
    "NE": (-1, 1),
    "NW": (-1, -1),
    "S": (1, 0),
    "SE": (1, 1),
    "SW": (1, -1),
    "W": (0, -1),
}


@dataclass(frozen=True)
class Octile:
    """As `Manhattan`, where a diagonal step is allowed and costs √2 times as much."""

    step_cost: float = 1.0

    def __call__(self, cell: Cell, goal: Cell) -> float:
        rows, cols = abs(cell[0] - goal[0]), abs(cell[1] - goal[1])
        return self.step_cost * (max(rows, cols) + (math.sqrt(2) - 1) * min(rows, cols))


def neighbours(is_state: Mask, steps: Mapping[str, Cell]) -> Indices:
    """For each state (row) and step (column), the state stepped to, or `BLOCKED`."""
    rows, cols = is_state.shape
    number = np.full((rows + 2, cols + 2), BLOCKED)
    count = np.count_nonzero(is_state)
    number[1:-1, 1:-1][is_state] = np.arange(count, dtype=np.uint32)
    table: Indices = np.empty((rows, cols, len(steps)), np.uint32)
    for place, (down, right) in enumerate(steps.values()):
        table[:, :, place] = number[1 + down : 1 + down + rows, 1 + right : 1 + right + cols]
    table = table.reshape(rows * cols, len(steps))
    return table if count == rows * cols else table.compress(is_state.ravel(), axis=0)


def walking_grid(
    terrain: NDArray[np.uint8], leaving_cost: Floats, start: Cell | None, goals: list[Cell]
) -> PackedSearch:
    """A grid walked by compass steps, each at the `leaving_cost` of the cell that it leaves."""
    is_state = terrain != Terrain.WALL
    states = CellLabels(is_state)
    table = neighbours(is_state, COMPASS)
    is_end = np.zeros(len(states), bool)
    is_end[[states.index(goal) for goal in goals]] = True
    table[is_end] = BLOCKED
    is_open = table != BLOCKED
    degree = np.bitwise_count(is_open.view(np.uint32)).ravel()  # Four flags to a word.
    cost = leaving_cost[is_state]
    return PackedSearch(
        states=states,
        actions=list(COMPASS),
        choice_start=starts_from(degree),
        action=np.tile(np.arange(4, dtype=np.uint32), len(states))[is_open.ravel()],
        target=table.ravel()[is_open.ravel()],
        cost=np.repeat(cost, degree),
        is_end=is_end,
        start=None if start is None else states.index(start),
        scenery=Scenery(terrain),
        heuristic=Manhattan(float(cost.min())) if cost.min() >= 0 else None,
    )


def stepping_grid(
    scenery: Scenery, entering_cost: Floats, steps: Mapping[str, Cell], cut_corners: bool = False
) -> PackedSearch:
    """A grid on which a step costs its length times the `entering_cost` of the cell it enters."""
    terrain = scenery.terrain
    assert terrain is not None
    states = CellLabels(terrain != Terrain.WALL.value)
    stencil = stencil_for(terrain, states.cells, entering_cost, list(steps.values()), cut_corners)
    costs = stencil.entering_cost.take(states.cells) if len(states) else np.zeros(1)
    with np.errstate(over="ignore", invalid="ignore"):
        least, most = float(costs.min()), float(costs.max() * max(stencil.length))
        mean = float(costs.mean() * np.mean(stencil.length))
    distance, unlisted = Octile if len(steps) > 4 else Manhattan, np.empty(0, np.uint32)
    price = min(least, sys.float_info.max / (2 * terrain.size))  # An estimate of inf means no path.
    grid = PackedGrid(
        states=states,
        actions=list(steps),
        choice_start=unlisted,
        action=unlisted,
        target=unlisted,
        cost=np.empty(0),
        cost_summary=(least, mean, most),
        is_end=np.zeros(len(states), bool),
        scenery=scenery,
        heuristic=distance(price) if least >= 0 else None,
    )
    grid.defer_to(stencil)
    if least < 0 or mean + most == math.inf:  # Searches must see which edges have such costs.
        return replace(grid, cost_summary=None)  # type: ignore[arg-type]
    return grid


def grid_world(
    terrain: NDArray[np.uint8],
    reward: Floats,
    turns: Sequence[tuple[int, Number]],
    rules: Rules,
    ends: Sequence[Cell] = (),
) -> PackedMDP:
    """A `GridWorld` with a `reward` for each cell. The `ends` are those of episodic rules."""
    is_state = terrain != Terrain.WALL
    exits = (terrain[is_state] != Terrain.OPEN) & (rules == "textbook")
    states, count = CellLabels(is_state, (DONE,) if exits.any() else ()), len(exits)
    stepped = neighbours(is_state, STEPS)
    stepped = np.where(stepped == BLOCKED, np.arange(count, dtype=np.uint32)[:, None], stepped)
    # Every cell gets the four moves and an exit, in sorted order, and keeps those on offer.
    actions = sorted([*STEPS, "exit"])
    target = np.full((count, len(actions), len(turns)), count, np.uint32)
    for meant, action in enumerate(STEPS):
        target[:, actions.index(action)] = stepped[:, [(meant + turn) % 4 for turn, _ in turns]]
    is_end = np.arange(len(states)) == count
    is_end[[states.index(end) for end in ends]] = True
    on_offer = exits[:, np.newaxis] == (np.array(actions) == "exit")
    on_offer[is_end[:count]] = False
    state, action_number = np.nonzero(on_offer)
    shape = PackedGraph(
        states=states,
        actions=actions,
        choice_start=starts_from(np.bincount(state, minlength=len(states))),
        action=action_number.astype(np.uint32),
        target=target[on_offer].ravel(),
        is_end=is_end,
        scenery=Scenery(terrain),
    )
    paid_for = shape.target if rules == "episodic" else np.repeat(state, len(turns))
    probability = np.tile([float(chance) for _, chance in turns], len(state))
    outcome_start = np.arange(len(state) + 1) * len(turns)
    return checked_mdp(shape, outcome_start, probability, reward[is_state][paid_for])


def slippery_grid(grid: PackedSearch, fail_probability: float) -> PackedMDP:
    """A walking grid on which a failed step takes any of the other open directions."""
    degree = lengths_of(grid.choice_start)
    meant, other = np.array([slip_chances(fail_probability, count) for count in range(5)], float).T
    outcomes = ((meant > 0) + (other > 0) * np.arange(-1, 4)).astype(np.uint8)
    outcome_start = starts_from(np.repeat(outcomes[degree], degree))
    target, probability = np.empty(outcome_start[-1], np.uint32), np.empty(outcome_start[-1])
    slip = _slip.sized(len(target))
    slip(grid.choice_start, grid.target, meant.copy(), other.copy(), target, probability)
    return PackedMDP(
        states=grid.states,
        actions=grid.actions,
        choice_start=grid.choice_start,
        action=grid.action,
        is_end=grid.is_end,
        start=grid.start,
        scenery=grid.scenery,
        outcome_start=outcome_start,
        target=target,
        probability=probability,
        reward=0 - grid.cost,
    )


@Kernel
def _slip(
    first: Indices, step: Indices, meant: Floats, other: Floats, target: Indices, chance: Floats
) -> None:
    """Fill in the outcomes. NumPy's temporaries would take more memory than the whole MDP."""
    edge = 0
    for state in range(len(first) - 1):
        degree = first[state + 1] - first[state]
        for choice in range(first[state], first[state + 1]):
            for taken in range(first[state], first[state + 1]):
                probability = meant[degree] if taken == choice else other[degree]
                if probability > 0:
                    target[edge], chance[edge] = step[taken], probability
                    edge += 1
