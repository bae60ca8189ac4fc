"""Evaluate a policy by solving its linear equations: on a budget, or at any price."""

import math
from typing import NamedTuple

import numpy as np

from graphplan.engine.elimination import Budget, elimination
from graphplan.engine.kernels import Kernel, helper, signed
from graphplan.engine.policy_evaluation import Chain, Rows
from graphplan.engine.process import Process, Work, chain_of
from graphplan.engine.rows import Floats, Indices

SWEEPS_PER_SPAN = 15
"""What a few LU decompositions cost, for each place between neighbours in the order."""
MOST_FILL = 32
"""Elimination keeps at most this many times the entries that it began with."""


class _Row(NamedTuple):
    """The row being eliminated: its weights by column, and the columns on each side of its own."""

    weight: Floats
    mark: Indices
    earlier: Indices
    later: Indices


def eliminated(chain: Chain, sweeps: float) -> Floats | None:
    """A policy's values by Gaussian elimination, unless that costs more than so many sweeps.

    It costs a few where the states lie on a line or a tree, or where few edges run against their
    order. Each pivot is a sum and never a difference (Grassmann, Taksar and Heyman), so the values
    keep their digits however rarely the policy ends.
    """
    size, budget = chain.process.state_count, int(sweeps * chain.size)
    room = min(budget, MOST_FILL * chain.size) + size
    (start, column), weight = np.empty((2, room + 1), np.uint32), np.empty(room)
    upper = Rows(start, start, column, weight, *np.empty((2, size)))
    row = _Row(np.empty(size), *np.zeros((3, size), np.uint32))
    is_solved = chain.process.run(_eliminate)(chain.rows, upper, row, budget)
    return upper.constant.take(chain.order.places) if is_solved else None


@Kernel
def _eliminate(rows: Rows, upper: Rows, row: _Row, budget: int) -> bool:
    """Express each state by later ones alone, in `upper`. Then its constants become the values."""
    size, spent, filled = len(rows.constant), 0, 0
    for state in range(size):
        upper.start[state], constant, deficit = filled, rows.constant[state], rows.deficit[state]
        waiting, later = _add(rows, rows.start[state], rows.end[state], 1.0, row, state, 0, 0)
        while waiting:
            first = 0
            for place in range(1, waiting):
                first = place if row.earlier[place] < row.earlier[first] else first
            other, waiting = row.earlier[first], waiting - 1
            row.earlier[first], share = row.earlier[waiting], row.weight[other]
            constant += share * upper.constant[other]
            deficit += share * upper.deficit[other]
            low, high = upper.start[other], upper.start[other + 1]
            spent += 1 + waiting + signed(high) - low
            waiting, later = _add(upper, low, high, share, row, state, waiting, later)
        pivot = deficit
        for place in range(later):
            pivot += row.weight[row.later[place]]
        # The first rows tell whether the budget will last.
        if (
            not pivot > 0
            or spent > budget * (state / size + 0.05)
            or filled + later > len(upper.weight)
        ):
            return False
        upper.constant[state], upper.deficit[state] = constant / pivot, deficit / pivot
        for place in range(later):
            upper.column[filled] = row.later[place]
            upper.weight[filled] = row.weight[row.later[place]] / pivot
            filled += 1
        upper.start[state + 1] = filled
    for state in range(size - 1, -1, -1):
        for entry in range(upper.start[state], upper.start[state + 1]):
            upper.constant[state] += upper.weight[entry] * upper.constant[upper.column[entry]]
    return True


@helper
def _add(
    rows: Rows, low: int, high: int, share: float, row: _Row, state: int, waiting: int, later: int
) -> tuple[int, int]:
    """Add a share of some entries to a state's row, and count its earlier and later columns."""
    for entry in range(low, high):
        column = rows.column[entry]
        if row.mark[column] != state + 1:
            row.mark[column], row.weight[column] = state + 1, 0.0
            if column < state:
                row.earlier[waiting], waiting = column, waiting + 1
            elif column > state:
                row.later[later], later = column, later + 1
        row.weight[column] += share * rows.weight[entry]
    return waiting, later


def solved(process: Process, policy: Indices, work: Work) -> Floats:
    """A policy's values by whichever of the general methods suits its equations."""
    chain, reward = chain_of(process, policy), np.zeros(process.state_count)
    reward[~chain.is_end] = chain.reward
    budget = Budget(lu_is_sparse=work.lu_is_sparse)
    values = elimination(chain, chain.is_end, budget).totals(reward)
    work.lu_is_sparse = budget.lu_is_sparse
    return values


def solving_cost(chain: Chain, if_it_fills: float) -> float:
    """About how many sweeps a few such solves cost, from how far apart neighbours are."""
    rows, size = chain.rows, chain.process.state_count
    has_entries = np.flatnonzero(rows.end > rows.start[:-1])
    span = np.median(abs(has_entries - rows.column[rows.start[has_entries]].astype(int)))
    return SWEEPS_PER_SPAN * span if span <= 2 * math.sqrt(size) else if_it_fills  # As on a grid.
