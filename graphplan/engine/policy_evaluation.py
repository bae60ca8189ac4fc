"""One policy's Markov chain, and its values: by extrapolated sweeps, or by a linear solve."""

import math
from functools import partial

import numpy as np

from graphplan.engine import thresholds
from graphplan.engine.elimination import Budget, elimination
from graphplan.engine.kernels import UNSIGNED, Kernel, in_parts, signed
from graphplan.engine.ordering import Order
from graphplan.engine.process import Process, Work, chain_of, mass_of, row_product
from graphplan.engine.rows import Floats, Indices, Integers, lengths_of, starts_from
from graphplan.engine.triangles import SparseEquations, solve_on_budget

STRIDES = 6
"""How many earlier changes an extrapolation mixes."""
TRUSTED = 0.5
"""An extrapolation is taken only if it promises to leave at most this share of the change."""
SWEEPS_PER_SPAN = 15
"""What a few LU decompositions cost, for each place between neighbours in the order."""
MOST_FILL = 32
"""Elimination keeps at most this many times the entries that it began with."""
FEW_ENTRIES = 4_000_000
"""They take 50 MB."""


class Chain:
    """A policy's Markov chain. Self-loops are divided out, and the discount is multiplied in.

    Its rows are numbered in the order of the sweeps, which then read memory front to back. Each has
    room for its state's longest choice, so that a change of policy rewrites only those that differ.
    """

    def __init__(self, process: Process, order: Order):
        self.process, self.order, size = process, order, process.state_count
        room, is_live = np.zeros(size, np.uint32), ~process.is_end
        lengths, firsts = lengths_of(process.outcome_start), process.choice_start[:-1][is_live]
        room[is_live] = np.maximum.reduceat(lengths, firsts)
        start = starts_from(room.take(order.states))
        entries = np.zeros(start[-1], np.uint32), np.zeros(start[-1])
        self.rows = SparseEquations(
            start, start[:-1].copy(), *entries, np.zeros(size), np.ones(size)
        )
        self.sweeps = 0
        self.size = size
        """The work of one sweep."""
        self._followed = np.full(size, len(process.reward) + 1, np.uint32)

    def follow(self, policy: Indices) -> None:
        """Become the chain of this policy."""
        changed = np.flatnonzero(policy != self._followed)
        self._followed[:], work = policy, len(changed) * len(self.rows.column) // len(policy)
        arguments = self.process, self.order.places, policy, changed, self.rows
        extract = partial(self.process.run(_extract), *arguments)
        self.size += sum(in_parts(extract, len(changed), 3 * work))

    def stays_put(self, steps: float) -> bool:
        """Whether a choice of this discounted chain repeats for so many steps, on average."""
        is_sticky = self.rows.deficit > steps * self.process.leak
        return bool(np.count_nonzero(is_sticky) > np.count_nonzero(self.process.is_end))

    def approach(
        self, values: Floats, stride: int, enough: float, extrapolate: bool
    ) -> tuple[float, tuple[float, float]]:
        """Sweep for a few strides, or until a sweep would change the values by less than `enough`.

        A slow chain is slow in only a few directions, and the changes from stride to stride show
        which. Where a mix of the changes nearly cancels, the same mix of the iterates is near the
        limit (reduced rank extrapolation). Sweeping the changes, not the values, keeps their digits
        when they are tiny. Returns the norm of the change to come, and the least and greatest move.
        """
        cancel, changes = self.process.run(_cancel), np.empty((STRIDES, len(values)))
        factor, (products, mix) = np.empty(STRIDES**2), np.empty((2, STRIDES))
        x, share = values.take(self.order.states), 1.0
        for step in range(STRIDES):
            kept = step + 1
            if step == 0:
                changes[0] = x
                self._sweep(changes[0], stride, paid=1.0)
                changes[0] -= x
            else:
                changes[step] = changes[step - 1]
                self._sweep(changes[step], stride, paid=0.0)
            products[:kept] = np.einsum("ij,j", changes[:kept], changes[step])  # BLAS would vary.
            plain, left = math.sqrt(products[step]) / stride, cancel(products, step, factor, mix)
            if not enough < plain < np.inf:
                break
            if extrapolate and left < TRUSTED and (left * plain <= enough or kept == STRIDES):
                share = left
                break
        # Values that are too high lure the policy into circles, and take long to sink, unless
        # the chain mixes within a few sweeps.
        caution = 0.0 if self.order.is_mixed and stride <= 2 else 2 * share
        jumps = mix[:kept] - mix[:kept].cumsum() if share < 1 else np.zeros(kept)
        move = self.process.run(_move)
        return share * plain, move(changes.ravel(), jumps, caution, self.order.states, values)

    def _sweep(self, x: Floats, times: int, paid: float) -> None:
        """Where the order hardly matters, two halves go at once and see each other's old values."""
        sweep, size = partial(self.process.run(_sweep), self.rows, paid), len(x)
        self.sweeps += times
        if self.size < thresholds.WORTH_A_THREAD or not self.order.is_mixed:
            sweep(x, 0, size, times)
            return
        late = np.empty_like(x)

        def sweep_half(first: int, last: int) -> None:
            sweep(late if first else x, first, last, 1)

        for _ in range(times):
            late[:] = x
            in_parts(sweep_half, size, self.size)
            x[size // 2 :] = late[size // 2 :]


@Kernel
def _cancel(products: Floats, new: int, factor: Floats, mix: Floats) -> float:
    """Find the weights, summing to 1, of the shortest mix of some vectors, by Cholesky's method.

    Each call adds the `products` of a `new` vector with all so far to their `factor`. Returns the
    length of the mix, relative to that vector.
    """
    row = new * STRIDES
    for j in range(new + 1):
        entry = products[j]
        if j == new:
            entry *= 1 + 1e-14  # The vectors may be all but parallel.
        for k in range(j):
            entry -= factor[row + k] * factor[j * STRIDES + k]
        if j == new:
            factor[row + j] = math.sqrt(entry) if entry > 0 else math.nan
        else:
            factor[row + j] = entry / factor[j * STRIDES + j]
    total = 0.0
    for i in range(new + 1):
        mix[i] = 1.0
        for j in range(i):
            mix[i] -= factor[i * STRIDES + j] * mix[j]
        mix[i] /= factor[i * STRIDES + i]
        total += mix[i] * mix[i]
    if not total * products[new] > 0:
        return 1.0
    for i in range(new, -1, -1):
        mix[i] /= total
        for j in range(i + 1, new + 1):
            mix[i] -= factor[j * STRIDES + i] * mix[j]
        mix[i] /= factor[i * STRIDES + i]
    return 1 / math.sqrt(total * products[new])


@Kernel
def _move(
    changes: Floats, jumps: Floats, caution: float, states: Indices, values: Floats
) -> tuple[float, float]:
    """Add the changes and a mix of them to the values. Returns the least and the greatest move."""
    least, most = math.inf, -math.inf
    for row in range(len(states)):
        move = jump = 0.0
        for step in range(len(jumps)):
            move += changes[step * len(states) + row]
            jump += changes[step * len(states) + row] * jumps[step]
        move += jump - caution * max(jump, 0.0)
        values[states[row]] += move
        least, most = move if move < least else least, move if move > most else most
    return least, most


@Kernel
def _extract(
    process: Process,
    places: Indices,
    policy: Indices,
    states: Integers,
    rows: SparseEquations,
    first: int,
    last: int,
) -> int:
    """Rewrite the rows of some states, and return by how many entries they grew."""
    start, end, column, weight, constant, deficit = rows
    grown = 0
    for place in range(first, last):
        state = states[place] & UNSIGNED
        row, choice = places[state], policy[state]
        if start[row] == start[row + 1]:
            continue
        mass, entry = mass_of(process, state, choice), signed(start[row])
        scale = 1 / mass if mass else 0.0
        for edge in range(process.outcome_start[choice], process.outcome_start[choice + 1]):
            column[entry & UNSIGNED] = places[process.target[edge]]
            weight[entry & UNSIGNED] = process.probability[edge] * (process.discount * scale)
            entry += process.target[edge] != state
        grown, end[row] = grown + entry - end[row], entry
        constant[row], deficit[row] = process.reward[choice] * scale, process.leak * scale
    return grown


@Kernel
def _sweep(
    rows: SparseEquations, paid: float, x: Floats, first: int, last: int, times: int
) -> None:
    start, end, column, weight, constant, _ = rows
    for _ in range(times):
        for place in range(first, last):
            row = place & UNSIGNED
            x[row] = row_product(weight, column, x, start[row], end[row], paid * constant[row])


def eliminated(chain: Chain, sweeps: float, is_frugal: bool = False) -> Floats | None:
    """A policy's values by elimination without subtraction, unless it costs over so many sweeps.

    It costs a few where the states lie on a line or a tree, or where few edges run against their
    order. If it `is_frugal`, a large chain gets only the room that a narrow band needs.
    """
    budget = int(sweeps * chain.size)
    room = min(budget, MOST_FILL * chain.size) + chain.process.state_count
    if is_frugal:
        room = min(room, max(chain.size // 2, FEW_ENTRIES))
    values = solve_on_budget(chain.rows, budget, room, len(chain.process.target))
    return None if values is None else values.take(chain.order.places)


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
