"""The long run: a chain's recurrent classes and shares, and the best gain in an end component.

A chain is a process with one choice in each state that is not an end.
"""

import math
from collections import deque
from functools import cached_property, reduce
from itertools import islice
from typing import NamedTuple

import numpy as np

from graphplan.core.numbers import EPSILON
from graphplan.engine import thresholds
from graphplan.engine.backup import q_values_of
from graphplan.engine.edges import edges_from, steps_from, strong_components
from graphplan.engine.elimination import NARROW, SLIGHTEST_LEAK, Budget, Elimination, elimination
from graphplan.engine.kernels import Kernel, in_parts
from graphplan.engine.modified_policy_iteration import ModifiedPolicyIteration, improving
from graphplan.engine.ordering import Order, best_order, by_component, nearness
from graphplan.engine.process import (
    Numbers,
    Process,
    Work,
    best_choices,
    chain_of,
    last_marked,
    rounding_of,
)
from graphplan.engine.reachability import ChoiceGraph
from graphplan.engine.rows import Floats, Indices, Integers, Mask, lengths_of, owners

RARELY = 1e3
"""An anchor that is visited this many times less than another state gives way to that one."""
MOST_MOVES = 4
STRIDE, PACE = 8, 0.3
"""The power method goes on for as long as a stride of steps shrinks the change to this share."""
SWEEPS, PATIENCE = 6, 4
"""Each improvement is followed by this many sweeps, for as long as this many improvements halve the
distance between the bounds. A chain that mixes more slowly is quicker to solve for."""
SLIGHT_LEAK = 1e-4
"""Sweeps still converge under this discount, and its best policy is nearly that of the long run."""
ROUGHLY, MOST_IMPROVEMENTS = 1e-6, 1_000
"""Those sweeps stop at this relative change, or after so many improvements."""
LEVEL = 1e-9
"""Far less than the means of random values differ by, in any two parts of a model."""
LONG, AGES = 1e4, 1e8
"""Over so many steps the rounding of a gain adds up: enough to hide a tie, and to blur a bias."""
ROUNDING = 1e-12
"""Advantages that differ by less than this share of their terms tie."""


class Estimate(NamedTuple):
    """Numbers, and a bound on the sum of their errors."""

    numbers: Numbers
    error: float


def reduce_by(operation: np.ufunc, group: Integers, numbers: Numbers, initial: float) -> Numbers:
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
        self._matrix, self._is_end, self._zeros = _full_matrix(chain), chain.is_end, chain.zeros()
        self._widest = int(lengths_of(chain.outcome_start).max(initial=0)) + 4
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
        shares, change = self._normalised(self.is_recurrent.astype(float)), math.inf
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
                to_anchor = np.where(anchors, 0.0, 2 * taken / least)
                return Estimate(shares, self._error(shares, to_anchor))
        return None

    def _expect(self, values: Floats) -> Floats:
        """The expected value one step later."""
        if self._matrix is not None:
            return self._matrix @ values
        ahead, free = values.copy(), self.chain.paying(np.zeros(len(self.chain.reward)))
        ahead[~self._is_end] = q_values_of(free, values)
        return ahead

    def _imbalance(self, flow: Floats, entry: Floats | float = 0.0) -> Floats:
        """The most by which each state's arrivals can differ from its departures."""
        arrivals = self.step(flow) + entry
        terms: Integers | int = self._widest + len(flow)
        if self._matrix is None:
            terms = self._widest + np.bincount(self.chain.target, minlength=len(flow))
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


class Round(NamedTuple):
    """Relative values, the policy that is greedy for them, and the bounds that they prove."""

    gain: Numbers
    """For each state, the gain of its component."""
    error: Numbers
    """Both the best gain and the policy's are this near to `gain`."""
    values: Numbers
    shaped: Process
    """The process with the advantages as its rewards."""
    policy: Indices
    only_ties: bool = True
    """Whether the choices that it changed were ahead by so little that they tie."""


def doubt_of(shaped: Process) -> Floats:
    """The most by which rounding has put each advantage off."""
    terms = lengths_of(shaped.outcome_start) + 4
    return np.asarray(2 * EPSILON * terms * abs(shaped.reward_size))


def _leaking(process: Process, leak: float) -> Process:
    return process._replace(discount=1 - leak, leak=leak)


def _moves_alike(one: Process, other: Process) -> bool:
    parts = "outcome_start", "target", "probability"
    return all(np.array_equal(getattr(one, part), getattr(other, part)) for part in parts)


class Components:
    """A process that consists of end components alone, which `group` tells apart.

    For any values h, call r + P h - h a choice's advantage. Along any path the h cancel, so a
    policy's gain is the long-run mean of its advantages. In a component, no policy gains more than
    the greatest advantage, and a policy gains at least the least of its own (Odoni's bounds). That
    is the whole proof: h may come from anywhere.
    """

    def __init__(
        self, process: Process, group: Integers, work: Budget, solved: Recurrence | None = None
    ):
        self.process, self.group, self.work = process, group.astype(int), work
        self.solved = solved
        """The latest chain. Its equations serve again, whatever the rewards."""
        self.evaluated = np.zeros(0, np.uint32)
        """The policy of that chain, if it was evaluated here."""
        self._everywhere = np.ones(len(group), bool)
        self._likely: Numbers | None = None
        self._anchors = ~self._everywhere

    @cached_property
    def _graph(self) -> ChoiceGraph:
        return ChoiceGraph(self.process)

    @cached_property
    def _order(self) -> Order:
        return best_order(by_component(self.process), self._graph)

    @cached_property
    def is_wide(self) -> bool:
        """Whether many moves are long in both directions, as on a grid, so that solves are dear."""
        process = self.process
        if process.is_exact or process.state_count <= thresholds.EVERY_TIE:
            return False
        edges = np.random.default_rng(0).integers(len(process.target), size=1_000)
        sources = np.searchsorted(process.edge_start, edges.astype(np.uint32), "right") - 1
        back, ahead = np.quantile(process.target[edges] - sources, [0.1, 0.9])
        return bool(-back * ahead > NARROW)

    def first_policy(self) -> Indices:
        """Head for the best reward in each component.

        Taking the best reward at hand can drift far from it, into states that take ages to leave.
        Where solves are dear, the best policy under a slight discount spares most of them.
        """
        process, graph = self.process, self._graph
        if self.is_wide and len(process.reward) >= 2 * process.state_count:
            floor = float(np.median(abs(process.reward)) or np.ptp(process.reward) or 1)
            # Good states are frequent, so the values serve as a guess at the shares.
            self._likely, policy = self._far_sighted(process, None, floor)
            return policy
        policy = last_marked(process.choice_start, best_choices(process, process.reward))
        if len(process.reward) > process.state_count:
            prizes = best_of_each(self.group, process.reward[policy], self._everywhere)
            self._head_for(prizes, graph.choices_of(policy, prizes), policy)
        return policy

    def _far_sighted(
        self, process: Process, policy: Indices | None, floor: float
    ) -> tuple[Floats, Indices]:
        """Values and a policy under a slight discount, as far as sweeps alone get."""
        leak = min(SLIGHT_LEAK, 10 / process.state_count)
        leaking, order = _leaking(process, leak), self._order
        least = (process.reward if policy is None else process.reward[policy]).min()
        start = np.full(process.state_count, least / leak)
        solver = ModifiedPolicyIteration(
            leaking, order, floor, Work(), start, policy, most_solves=0
        )
        solver.converge(ROUGHLY, MOST_IMPROVEMENTS)
        self.work.backups += solver.work.backups
        return solver.values, solver.policy

    def _head_for(self, targets: Mask, kept: Mask, policy: Indices) -> None:
        """Send every state to the targets, leaving alone those that `kept` choices take there."""
        graph, process = self._graph, self.process
        on_course = graph.attract(targets, kept)
        is_nearest = best_choices(process, nearness(process, graph, targets))
        nearest = last_marked(process.choice_start, is_nearest)
        policy[~on_course] = nearest[~on_course]
        on_course = graph.attract(targets, graph.choices_of(policy, self._everywhere))
        graph.attract(on_course, graph.all_choices(), policy)

    def evaluate(self, policy: Indices) -> tuple[Numbers, Numbers, Process]:
        """A policy's gain, its relative values, and the advantages over those.

        If it has several recurrent classes in a component, it is first sent to the best, in place.
        """
        process = self.process
        while True:
            moves = chain_of(process, policy)
            if self.solved is None or not _moves_alike(moves, self.solved.chain):
                self.solved = Recurrence(moves, self.work, self._likely)
            chain = self.solved
            anchors, equations, self._likely = chain.anchored
            reward = process.reward[policy]
            gain = reduce_by(np.add, chain.group, self._likely * reward, 0)
            if not process.is_exact:
                # An improvement closes a new class only if that gains more, if by less than shows.
                is_old = reduce_by(np.maximum, chain.group, self._anchors, False)
                gain[is_old] -= ROUNDING * abs(gain[is_old])
            best = best_of_each(self.group, gain, anchors)
            if np.array_equal(best, anchors):
                break
            self._head_for(best, self._graph.choices_of(policy, self._everywhere), policy)
        self._anchors, self.evaluated = anchors, policy.copy()
        return self._refined(equations, policy, passes=1 if process.is_exact else 2)

    def _refined(
        self, equations: Elimination, policy: Indices, passes: int
    ) -> tuple[Numbers, Numbers, Process]:
        """Advantages are summed from differences, so each pass regains digits of large values."""
        shaped, values = self.process, self.process.zeros()
        for _ in range(passes):
            reward = shaped.reward[policy]
            gain = reduce_by(np.add, self.group, self._likely * reward, 0)
            correction = equations.totals(reward - gain)
            shaped, values = self._advantages(shaped, correction), values + correction
        return gain, values, shaped

    def lingers(self, found: Round) -> bool:
        """Whether the latest policy stays long away from its anchor, at all but the same gain."""
        assert self.solved is not None
        steps = abs(self.solved.anchored[1].totals(np.ones(len(self.group))))
        slight = steps * abs(found.shaped.reward_size[found.policy]) / math.sqrt(LONG)
        return bool(steps.max() > AGES or (abs(found.values) < slight)[steps > LONG].any())

    def levelled(self, found: Round) -> Round:
        """The answer for distant regions of equal gain, or the one `found` if they are unequal.

        Between such regions a policy takes ages to cross, in which the rounding of the gain sets
        their values far apart. The slightest discount keeps them level, and has the policy stay in
        each. Further passes then take the discount out again.
        """
        process, policy = self.process, found.policy.copy()
        excess = process.reward - np.repeat(found.gain, lengths_of(process.choice_start))
        leaking = _leaking(process.paying(excess), 1 / AGES)
        deque(islice(improving(leaking, policy, Work(), noise=10 / AGES), MOST_IMPROVEMENTS), 0)
        for _ in range(MOST_MOVES):
            equations = elimination(chain_of(leaking, policy), ~self._everywhere, self.work)
            level = self.improve(policy, *self._refined(equations, policy, passes=3))
            left = abs(level.shaped.reward[policy] - level.gain).max()
            if level.only_ties:
                break
            policy = level.policy
        are_equal = left <= ROUNDING * abs(level.shaped.reward_size[policy]).max()
        has_cycled = not found.only_ties and level.error.max() < found.error.max()
        return level if are_equal or has_cycled else found

    def improve(self, policy: Indices, gain: Numbers, values: Numbers, shaped: Process) -> Round:
        """Take the greatest advantage in each state, unless it leads by no more than rounding."""
        improved, lower, upper = self._greedy(shaped, policy)
        error = np.maximum(upper, gain) - np.minimum(lower, gain)
        lead = shaped.reward[improved] - shaped.reward[policy]
        only_ties = bool((lead <= ROUNDING * abs(shaped.reward_size[policy])).all())
        return Round(gain, error, values, shaped, improved, only_ties)

    def look_ahead(self, found: Round, evaluated: Indices) -> Indices:
        """A policy that collects the most advantage over many steps, and not only in the next.

        An improvement shows only to a state's neighbours, so on a grid each step of its way would
        take a linear solve.
        """
        shaped, doubt = found.shaped, doubt_of(found.shaped)
        own = np.repeat((shaped.reward + doubt)[evaluated], lengths_of(shaped.choice_start))
        lead = shaped.reward - doubt - own
        lead[evaluated] = 0
        return self._far_sighted(shaped.paying(lead), found.policy, float(lead.max()) or 1.0)[1]

    def _greedy(self, shaped: Process, policy: Indices) -> tuple[Indices, Numbers, Numbers]:
        policy, lower, upper = policy.copy(), shaped.zeros(), shaped.zeros()
        shaped.run(_improve)(shaped, 0 if shaped.is_exact else 2 * EPSILON, policy, lower, upper)
        self.work.rounds += 1
        lower = reduce_by(np.minimum, self.group, lower, math.inf)
        return policy, lower, reduce_by(np.maximum, self.group, upper, -math.inf)

    def _advantages(self, process: Process, values: Numbers) -> Process:
        self.work.backups += len(process.target)
        return process.shaped(values)

    def by_sweeps(self, accuracy: float) -> Round | None:
        """Modified policy iteration to the last digits, or None if the model mixes too slowly."""
        process = self.process
        values, policy = process.zeros(), process.choice_start[:-1]
        widths = [math.inf] * PATIENCE
        rounding = 16 * EPSILON * (int(lengths_of(process.outcome_start).max()) + 4)
        shaped = process
        while True:
            policy, lower, upper = self._greedy(shaped, policy)
            chain = chain_of(process, policy)
            width, size = float((upper - lower).max()), abs(shaped.reward_size[policy]).max()
            if width <= min(accuracy, rounding * size):
                found = Round((lower + upper) / 2, upper - lower, values, shaped, policy)
                return found if self._mixes_quickly(chain) else None
            if not width < widths[-PATIENCE] / 2:
                return None
            widths.append(width)
            values = self._swept(chain, (lower + upper) / 2, values)
            shaped = self._advantages(process, values)

    def _swept(self, chain: Process, gain: Floats, values: Floats) -> Floats:
        chain = chain.paying(chain.reward - gain)
        for _ in range(SWEEPS):
            values = q_values_of(chain, values)
        self.work.backups += SWEEPS * len(chain.target)
        return values

    def _mixes_quickly(self, chain: Process) -> bool:
        """Whether sweeps level random values. Between parts that hardly meet a step would stay,
        and there the least advantage adds up to a large error in the values."""
        values, spans = np.random.default_rng(0).random(len(self.group)), [math.inf] * PATIENCE
        while True:
            span = (reduce_by(np.maximum, self.group, values, -math.inf) - values).max()
            if not LEVEL < span < spans[-PATIENCE] / 2:
                return bool(span <= LEVEL)
            spans.append(span)
            values = self._swept(chain, chain.reward, values)

    def lag(self, found: Round, accuracy: float) -> Numbers:
        """How far each choice's advantage is behind the policy's: 0 for a tie, else negative."""
        shaped, lengths = found.shaped, lengths_of(self.process.choice_start)
        lag = shaped.reward - np.repeat(shaped.reward[found.policy], lengths)
        if shaped.is_exact:
            return np.asarray(lag)
        size = np.repeat(abs(shaped.reward_size[found.policy]), lengths)
        margin = np.minimum(ROUNDING * (size + abs(shaped.reward_size)), accuracy)
        return np.where(lag < -margin, lag, 0.0)


@Kernel
def _improve(
    shaped: Process, noise: float, policy: Indices, lower: Numbers, upper: Numbers
) -> None:
    """Also bounds the chosen advantage from below and all from above, allowing for rounding."""
    for state in range(len(policy)):
        first, last = shaped.choice_start[state], shaped.choice_start[state + 1]
        kept, winner = policy[state], first
        most = least = kept_least = kept_most = -math.inf
        for choice in range(first, last):
            rounding = rounding_of(shaped, choice, noise, abs(shaped.reward_size[choice]))
            low, high = shaped.reward[choice] - rounding, shaped.reward[choice] + rounding
            most = max(most, high)
            if low >= least:
                least, winner = low, choice
            if choice == kept:
                kept_least, kept_most = low, high
        if least > kept_most:
            policy[state], kept_least = winner, least
        lower[state], upper[state] = kept_least, most
