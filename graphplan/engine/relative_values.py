"""Gains and relative values inside end components: evaluate them, improve on them, bound them.

For any values h, call r + P h - h a choice's advantage. Along any path the h cancel, so a policy's
gain is the long-run mean of its advantages. In a component, no policy gains more than the greatest
advantage, and a policy gains at least the least of its own (Odoni's bounds). That is the whole
proof: h may come from anywhere.
"""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from graphplan.core.numbers import EPSILON
from graphplan.engine.backup import q_values_of
from graphplan.engine.chains import Recurrence, best_of_each, reduce_by
from graphplan.engine.elimination import Budget
from graphplan.engine.kernels import Kernel, signed
from graphplan.engine.ordering import nearness
from graphplan.engine.process import Numbers, Process, best_choices, chain_of, last_marked
from graphplan.engine.reachability import ChoiceGraph
from graphplan.engine.rows import Floats, Indices, Integers, Mask, lengths_of

SWEEPS, PATIENCE = 6, 4
"""Each improvement is followed by this many sweeps, for as long as this many improvements halve the
distance between the bounds. A chain that mixes more slowly is quicker to solve for."""
LEVEL = 1e-9
"""Far less than the means of random values differ by, in any two parts of a model."""
ROUNDING = 1e-12
"""Advantages that differ by less than this share of their terms tie."""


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


class Components:
    """A process that consists of end components alone, which `group` tells apart."""

    def __init__(self, process: Process, group: Integers, work: Budget):
        self.process, self.group, self.work = process, group.astype(int), work
        self._everywhere = np.ones(len(group), bool)
        self._likely: Numbers | None = None
        self._anchors = ~self._everywhere

    @cached_property
    def _graph(self) -> ChoiceGraph:
        return ChoiceGraph(self.process)

    def first_policy(self) -> Indices:
        """Head for the best reward in each component.

        Taking the best reward at hand can drift far from it, into states that take ages to leave.
        """
        process, graph = self.process, self._graph
        policy = last_marked(process.choice_start, best_choices(process, process.reward))
        if len(process.reward) > process.state_count:
            prizes = best_of_each(self.group, process.reward[policy], self._everywhere)
            self._head_for(prizes, graph.choices_of(policy, prizes), policy)
        return policy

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
            chain = Recurrence(chain_of(process, policy), self.work, self._likely)
            anchors, equations, self._likely = chain.anchored
            reward = process.reward[policy]
            gain = reduce_by(np.add, chain.group, self._likely * reward, 0)
            if not process.is_exact:
                # An improvement closes a new class only if that gains more, if by less than shows.
                is_old = reduce_by(np.add, chain.group, self._anchors * 1, 0) > 0
                gain -= ROUNDING * abs(gain) * is_old
            best = best_of_each(self.group, gain, anchors)
            if np.array_equal(best, anchors):
                break
            self._head_for(best, self._graph.choices_of(policy, self._everywhere), policy)
        # Advantages are summed from differences, so a second pass over them recovers the digits
        # that large values cannot hold.
        shaped, values, self._anchors = process, process.zeros(), anchors
        for _ in range(1 if process.is_exact else 2):
            reward = shaped.reward[policy]
            gain = reduce_by(np.add, self.group, self._likely * reward, 0)
            correction = equations.totals(reward - gain)
            shaped, values = self._advantages(shaped, correction), values + correction
        return gain, values, shaped

    def improve(self, policy: Indices, gain: Numbers, values: Numbers, shaped: Process) -> Round:
        """Take the greatest advantage in each state, unless it leads by no more than rounding."""
        policy, lower, upper = self._greedy(shaped, policy)
        return Round(
            gain, np.maximum(upper, gain) - np.minimum(lower, gain), values, shaped, policy
        )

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
def _improve(shaped: Process, noise: Any, policy: Indices, lower: Numbers, upper: Numbers) -> None:
    """Also bounds the chosen advantage from below and all from above, allowing for rounding."""
    for state in range(len(policy)):
        first, last = shaped.choice_start[state], shaped.choice_start[state + 1]
        kept, winner = policy[state], first
        most = least = kept_least = kept_most = -math.inf
        for choice in range(first, last):
            terms = signed(shaped.outcome_start[choice + 1]) - shaped.outcome_start[choice] + 4
            rounding = noise * terms * abs(shaped.reward_size[choice])
            low, high = shaped.reward[choice] - rounding, shaped.reward[choice] + rounding
            most = max(most, high)
            if low >= least:
                least, winner = low, choice
            if choice == kept:
                kept_least, kept_most = low, high
        if least > kept_most:
            policy[state], kept_least = winner, least
        lower[state], upper[state] = kept_least, most
