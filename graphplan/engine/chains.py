"""Markov chains on arrays: recurrent classes, periods, long-run shares and absorption.

A chain is a process with one choice in each state that is not an end.
"""

import math
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np

from graphplan.core.numbers import EPSILON
from graphplan.engine import thresholds
from graphplan.engine.backup import q_values_of
from graphplan.engine.edges import edges_from, steps_from
from graphplan.engine.elimination import SLIGHTEST_LEAK, Budget, Elimination, elimination
from graphplan.engine.kernels import Kernel, in_parts
from graphplan.engine.process import Numbers, Process
from graphplan.engine.rows import Floats, Indices, Integers, Mask, lengths_of, owners
from graphplan.engine.strong_components import strong_components

RARELY = 1e3
"""An anchor that is visited this many times less than another state gives way to that one."""
MOST_MOVES = 4
STRIDE, PACE = 8, 0.3
"""The power method goes on for as long as a stride of steps shrinks the change to this share."""


class Estimate(NamedTuple):
    """Numbers, and a bound on the sum of their errors."""

    numbers: Numbers
    error: float


def reduce_by(operation: np.ufunc, group: Integers, numbers: Numbers, initial: Any) -> Numbers:
    """For each state, the sum, least or greatest of the numbers of all the states in its group."""
    if not group.any():
        return np.full(len(group), operation.reduce(numbers), numbers.dtype)
    reduced = np.full(len(group), initial, numbers.dtype)
    operation.at(reduced, group, numbers)
    return reduced[group]


def best_of_each(group: Integers, merit: Numbers, among: Mask) -> Mask:
    """In each group, one of the marked states with the greatest merit."""
    merit = np.where(among, merit, -math.inf)
    states = np.flatnonzero(among & ~(merit < reduce_by(np.maximum, group, merit, -math.inf)))
    is_best = np.zeros(len(group), bool)
    is_best[states[np.unique(group[states], return_index=True)[1]]] = True
    return is_best


class Recurrence:
    """The recurrent classes of a chain, and the share of its time that each gives to each state.

    An end state is a class of its own. A class has one anchor, and the shares are the expected
    visits between two returns to it.
    """

    def __init__(self, chain: Process, work: Budget, likely: Numbers | None = None):
        """`likely` guesses at the shares, which spares solves."""
        self.chain, self.work, self._likely = chain, work, likely
        self._matrix = _full_matrix(chain)
        self.group = np.zeros(chain.state_count, int)
        """Each state's strongly connected component."""
        self.is_recurrent = np.ones(chain.state_count, bool)
        if self._matrix is not None:
            return
        order, starts = strong_components(chain.edge_start, chain.target)
        if len(starts) > 2:
            self.group[order] = owners(starts)
            source = np.repeat(self.group, lengths_of(chain.edge_start))
            self.is_recurrent[source[source != self.group[chain.target]]] = False
            self.is_recurrent = self.is_recurrent[self.group]

    def classes(self) -> list[Integers]:
        """The states of each class, in the order of their first states."""
        states = np.flatnonzero(self.is_recurrent)
        first = reduce_by(np.minimum, self.group, np.arange(len(self.group)), len(self.group))
        states = states[np.argsort(first[states], kind="stable")]
        return np.split(states, np.flatnonzero(np.diff(first[states])) + 1)

    def periods(self) -> Integers:
        """For each recurrent state, the greatest common divisor of the lengths of its cycles."""
        chain, source = self.chain, owners(self.chain.edge_start)
        roots = best_of_each(self.group, np.zeros(chain.state_count), self.is_recurrent)
        depth = self.steps_from(np.flatnonzero(roots)).astype(int)
        periods = np.zeros(chain.state_count, int)
        np.gcd.at(periods, self.group[source], depth[source] + 1 - depth[chain.target])
        return np.maximum(periods[self.group], 1)

    def steps_from(self, sources: Integers) -> Indices:
        """The fewest steps from these states to each, or `NOWHERE`."""
        chain = self.chain
        free = np.zeros(len(chain.target))
        return steps_from(edges_from(chain.edge_start, chain.target, free), sources)

    def step(self, shares: Numbers) -> Numbers:
        """Where these shares are one step later. An end state keeps its own."""
        if self._matrix is not None:
            return np.asarray(shares @ self._matrix)
        later = np.where(self._is_end, shares, self._zeros)

        def step(first: int, last: int) -> Numbers:
            own = self.chain.zeros() if first else later
            self.chain.run(_step)(self.chain, shares, own, first, last)
            return own

        return reduce(np.add, in_parts(step, len(shares), len(self.chain.target)))

    @cached_property
    def _is_end(self) -> Mask:
        return self.chain.is_end

    @cached_property
    def _zeros(self) -> Numbers:
        return self.chain.zeros()

    @cached_property
    def anchored(self) -> tuple[Mask, Elimination, Numbers]:
        """The anchors, the equations of the chain that stops at them, and the shares.

        Totals up to a rare anchor are huge and lose their digits, so each is a frequent state.
        """
        visits = self.step(self._zeros + 1) if self._likely is None else self._likely
        for _ in range(MOST_MOVES):
            anchors = best_of_each(self.group, visits, self.is_recurrent)
            equations = elimination(self.chain, anchors, self.work)
            visits = equations.visits(self.step(self._zeros + anchors)) + anchors
            if self.chain.is_exact or visits.max() <= RARELY:
                break
        return anchors, equations, self._normalised(visits)

    def _normalised(self, weights: Numbers) -> Numbers:
        total = reduce_by(np.add, self.group, weights, 0)
        return np.where(self.is_recurrent, weights / np.where(total == 0, 1, total), self._zeros)

    def shares(self, tolerance: float) -> Estimate:
        """Each class's stationary distribution."""
        if self.chain.state_count > thresholds.DENSE and not self.chain.is_exact:
            found = self._by_power_method()
            if found is not None and found.error <= tolerance:
                return found
        anchors, equations, shares = self.anchored
        if self.chain.is_exact:
            return Estimate(shares, 0.0)
        steps = np.where(self.is_recurrent, equations.totals(np.ones(len(shares))), 0)
        error = 2 * equations.relative_error + 4 * SLIGHTEST_LEAK * float(steps.max())
        if error <= tolerance:
            return Estimate(shares, error)
        # If `steps` falls by `fall` or more at each step, then `steps / fall` bounds the true ones.
        ahead, rounding = self._expect(steps), 2 * EPSILON * self._widest * steps
        fall = (steps - ahead - rounding)[self.is_recurrent & ~anchors].min(initial=1)
        return Estimate(shares, self._error(shares, steps / fall) if fall > 0 else math.inf)

    def _by_power_method(self) -> Estimate | None:
        """Step until nothing changes, if the chain forgets its start quickly enough."""
        shares, change = self._normalised(self.is_recurrent * 1.0), math.inf
        steps = 0
        while True:
            before, shares, steps = shares, self.step(shares), steps + 1
            if (latest := float(abs(shares - before).sum())) <= 1e-13 * shares.sum():
                break
            if steps % STRIDE == 1:
                if not latest < PACE * change:
                    self._likely = shares
                    return None
                change = latest
        # If all states are at the anchor with a chance of `least` after k steps, then they take at
        # most k / least steps to get there (Doeblin).
        shares = self._normalised(shares)
        anchors = best_of_each(self.group, shares, self.is_recurrent)
        chance = anchors.astype(np.float64)
        for taken in range(1, 2 * steps + STRIDE):
            chance = self._expect(chance)
            least = chance[self.is_recurrent].min()
            if least > shares[anchors].min() / 100:
                return Estimate(shares, self._error(shares, ~anchors * (2 * taken / least)))
        return None

    def _expect(self, values: Floats) -> Floats:
        """The expected value one step later."""
        if self._matrix is not None:
            return self._matrix @ values
        ahead, free = values.copy(), self.chain.paying(np.zeros(len(self.chain.reward)))
        ahead[~self._is_end] = q_values_of(free, values)
        return ahead

    @cached_property
    def _widest(self) -> int:
        return int(lengths_of(self.chain.outcome_start).max(initial=0)) + 4

    def _imbalance(self, flow: Floats, entry: Floats | float = 0.0) -> Floats:
        """The most by which each state's arrivals can differ from its departures."""
        arrivals = self.step(flow) + entry
        terms = self._widest + (
            np.bincount(self.chain.target, minlength=len(flow))
            if self._matrix is None
            else len(flow)
        )
        return np.asarray(abs(arrivals - flow) + EPSILON * terms * (arrivals + flow))

    def _error(self, shares: Floats, steps: Floats) -> float:
        """An imbalance misplaces its mass only until that reaches the anchor, in `steps`."""
        misplaced = reduce_by(np.add, self.group, self._imbalance(shares) * steps, 0)
        return 2 * float(misplaced.max()) + EPSILON * len(shares)

    def absorption(self, entry: Numbers) -> Estimate:
        """For each recurrent state, the chance that the chain ends up in its class."""
        arrivals, error = entry, 0.0
        ends = np.flatnonzero(self.is_recurrent)
        if (self.group[ends] == self.group[ends[0]]).all():
            return Estimate(self._zeros + self.is_recurrent, 0.0)
        if entry[~self.is_recurrent].any():
            equations = elimination(self.chain, self.is_recurrent, self.work)
            visits = equations.visits(entry)
            arrivals = entry + self.step(visits)
            if not self.chain.is_exact:
                # Each imbalance is mass that was lost or made up on the way to some class.
                by_balance = self._imbalance(visits, entry)[~self.is_recurrent].sum()
                error = min(by_balance, equations.relative_error + SLIGHTEST_LEAK * visits.sum())
        arrivals = np.where(self.is_recurrent, arrivals, self._zeros)
        return Estimate(reduce_by(np.add, self.group, arrivals, 0), error)


def _full_matrix(chain: Process) -> Floats | None:
    """The probabilities, if every state leads to every state. BLAS is far quicker on those."""
    size = chain.state_count
    if size > thresholds.DENSE and len(chain.target) == size**2 and not chain.is_exact:
        in_order = chain.target.reshape(size, size) == np.arange(size, dtype=np.uint32)
        if in_order.all() and (lengths_of(chain.edge_start) == size).all():
            return chain.probability.reshape(size, size)
    return None


@Kernel
def _step(chain: Process, shares: Numbers, later: Numbers, first: int, last: int) -> None:
    for state in range(first, last):
        share, begin = shares[state], chain.outcome_start[chain.choice_start[state]]
        if share:
            for edge in range(begin, chain.outcome_start[chain.choice_start[state + 1]]):
                later[chain.target[edge]] += share * chain.probability[edge]
