"""Pack grids of any terrain straight to arrays. The isle, the grid world and map files use this."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from graphplan.core.grid import Cell, Terrain
from graphplan.engine.kernels import Kernel
from graphplan.engine.labels import CellLabels
from graphplan.engine.packed import PackedMDP, PackedSearch
from graphplan.engine.rows import Floats, Indices, Mask, lengths_of, starts_from
from graphplan.engine.scenery import Scenery
from graphplan.problems.isle import COMPASS, Manhattan, slip_chances

BLOCKED = np.uint32(2**32 - 1)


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
