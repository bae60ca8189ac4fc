"""What the graph says about an undiscounted MDP: which values are infinite, or undefined.

That depends on the sign of the best mean reward that staying in each end component earns. The
signs of the rewards mostly tell, and a component with both signs is played as a `StoppingGame`.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from graphplan.core.numbers import EPSILON, Number
from graphplan.engine import thresholds
from graphplan.engine.backup import FINEST_CHANGE
from graphplan.engine.modified_policy_iteration import (
    MOST_SOLVES,
    ModifiedPolicyIteration,
    improving,
)
from graphplan.engine.ordering import best_order, by_component
from graphplan.engine.packed import PackedMDP
from graphplan.engine.process import (
    MOST_EFFORT,
    Numbers,
    Process,
    Work,
    as_exact,
    process_of,
)
from graphplan.engine.reachability import (
    ChoiceGraph,
    EndComponents,
    cut_traps,
    end_components,
    surely_reaching,
)
from graphplan.engine.rows import Indices, Integers, Mask, lengths_of
from graphplan.errors import LimitError, Option

INPUT_NOISE = Fraction(1, 2**50)
FLOAT_NOISE = 1e-11
"""A mean this small beside the values around it is zero: for fractions of floats, and floats."""
SLIGHT_LEAK, FEW_ROUNDS = 1e-7, 8
BONUSES, MOST_ROUNDS = (1e-4, 1e-7), 200
EFFORT = 1_000_000
"""The operations on fractions that a game in floats may take, so that a refusal comes soon."""
LARGEST_VALUE = 1e7
"""Beside values that many times the rewards, floats cannot tell a small mean from zero."""


@dataclass(frozen=True)
class Analysis:
    """Masks are over states, except `safe`."""

    gains: Mask
    """Worth `inf`, by following `policy`."""
    policy: Indices
    loses: Mask
    """Worth `-inf`."""
    safe: Mask
    """The choices that cannot lead to a state that loses."""
    zero_gain: EndComponents
    """The loops of mean 0, in which moving from s to t earns `bias[s] - bias[t]`."""
    bias: Numbers
    oscillating: EndComponents
    """Those of them with rewards other than 0, whose running total never settles."""
    undefined: Mask
    """Can reach endless gain only by risking endless loss."""
    in_gaining_loop: Mask
    worthless: Mask
    """Worth exactly 0, though not end states: no gain lies ahead, and all costs can be avoided."""

    @property
    def changes_nothing(self) -> bool:
        return not any(
            m.any() for m in (self.gains, self.loses, self.worthless, self.zero_gain.inside)
        )


def analyse(
    process: Process, graph: ChoiceGraph, must_end: bool, in_cycles: Mask | None = None
) -> Analysis:
    """Find the infinite values, the loops of mean 0 and, given `in_cycles`, worthless states."""
    if must_end:
        loses = ~surely_reaching(graph, process.is_end)
        safe = _avoiding(graph, loses)
        found = find_gains(process, graph, safe)
    else:
        found = find_gains(process, graph, graph.all_choices())
        havens = process.is_end | found.gaining
        if found.zero_gain.inside.any():
            havens |= graph.states_with(found.zero_gain.inside)
        loses = ~surely_reaching(graph, havens)
        safe = _avoiding(graph, loses)
    gains = undefined = found.gaining
    if gains.any():
        gains = graph.attract(found.gaining, safe, found.policy)
        undefined = graph.attract(gains, safe if must_end else graph.all_choices()) & ~gains
    oscillating = found.zero_gain
    if oscillating.inside.any():
        oscillating = oscillating.containing(graph, np.asarray(process.reward != 0, bool))
    return Analysis(
        gains,
        found.policy,
        loses,
        safe,
        found.zero_gain,
        found.bias,
        oscillating,
        undefined,
        found.gaining,
        _worthless(process, graph, must_end, in_cycles),
    )


def _worthless(
    process: Process, graph: ChoiceGraph, must_end: bool, in_cycles: Mask | None
) -> Mask:
    """No sweeps could prove these values where a free policy can take ages to end, in cycles."""
    is_end, is_free = process.is_end, np.asarray(process.reward == 0, bool)
    if in_cycles is None or not is_free.any():
        return np.zeros_like(is_end)
    if (is_gain := process.reward > 0).any():
        is_free &= ~graph.attract(graph.states_with(is_gain), graph.all_choices())[graph.owner]
    if must_end:
        worthless = surely_reaching(graph, is_end, is_free) & ~is_end
    else:
        worthless = ~cut_traps(graph.links, is_free, suspects=~is_end, safe=is_end) & ~is_end
    return worthless if (worthless & in_cycles).any() else np.zeros_like(is_end)


def _avoiding(graph: ChoiceGraph, states: Mask) -> Mask:
    """The choices that neither start nor can arrive in these states."""
    return ~(graph.may_enter(states) | states[graph.owner]) if states.any() else graph.all_choices()


@dataclass(frozen=True)
class Diagnosis:
    """An MDP at discount 1. Masks are over states, and each loop is an array of its choices."""

    can_end: Mask
    gains: Mask
    loses: Mask
    undefined: Mask
    free_loops: list[Integers]
    gaining_loops: list[Integers]
    losing_loops: list[Integers]
    oscillating_loops: list[Integers]


def diagnose(mdp: PackedMDP, minimize: bool = False) -> Diagnosis:
    """All that `analyse` finds, with the loops that cause it."""
    process = process_of(mdp, minimize=minimize)
    graph = ChoiceGraph(process)
    found = analyse(process, graph, must_end=False)
    loops = end_components(graph, graph.all_choices())
    paying = graph.choices_of(found.policy, found.in_gaining_loop)
    not_losing = loops.containing(graph, paying | found.zero_gain.inside).inside
    undefined = found.undefined | graph.states_with(found.oscillating.inside)
    return Diagnosis(
        can_end=surely_reaching(graph, mdp.is_end),
        gains=found.gains & ~undefined,
        loses=found.loses & ~undefined,
        undefined=undefined,
        free_loops=end_components(graph, process.reward == 0).split(graph),
        gaining_loops=end_components(graph, paying).split(graph),
        losing_loops=loops.containing(graph, ~not_losing).split(graph),
        oscillating_loops=found.oscillating.split(graph),
    )


class Gains(NamedTuple):
    """The end components that do not lose."""

    gaining: Mask
    """The states of the components whose best mean reward is positive."""
    policy: Indices
    """In those states, choices that stay and gain."""
    zero_gain: EndComponents
    """Elsewhere, the largest components in which every policy that stays has mean 0."""
    bias: Numbers
    """In those, moving from s to t earns `bias[s] - bias[t]`, whatever the way."""


def find_gains(process: Process, graph: ChoiceGraph, allowed: Mask) -> Gains:
    """Look at the signs of the rewards first, and compute only where a component has both."""
    is_positive, is_negative = process.reward > 0, process.reward < 0
    gaining, policy = np.zeros(graph.state_count, bool), np.zeros(graph.state_count, np.uint32)
    if not is_positive.any():
        free = end_components(graph, allowed & ~is_negative)
        return Gains(gaining, policy, free, process.zeros())
    loops = end_components(graph, allowed)
    if not loops.inside.any():
        return Gains(gaining, policy, loops, process.zeros())

    sure = end_components(graph, loops.inside & ~is_negative).containing(graph, is_positive)
    paying = np.flatnonzero(sure.inside & is_positive)
    gaining[graph.owner[paying]], policy[graph.owner[paying]] = True, paying
    gaining = graph.attract(gaining, sure.inside, policy)

    decided = loops.containing(graph, sure.inside).inside
    mixed = loops.containing(graph, is_positive).inside & ~decided
    has_zero_gain, bias = loops.inside & ~is_positive & ~is_negative, process.zeros()
    if mixed.any():
        game = StoppingGame(process, graph, mixed)
        game.play()
        game.note_gains(gaining, policy)
        has_zero_gain, bias = has_zero_gain & ~mixed | game.zero_gain_choices(), game.bias()
    gaining = graph.attract(gaining, loops.inside, policy)
    zero_gain = end_components(graph, has_zero_gain & ~gaining[graph.owner])
    return Gains(gaining, policy, zero_gain, bias)


class StoppingGame:
    """The states of the `mixed` choices, numbered from 0, each with a last choice that stops.

    Policy iteration starts from a policy that stops, and changes a choice only for a strict gain.
    If it comes to a policy that never stops, that policy has a positive mean. If not, it ends with
    values that no choice can beat, and the mean is 0 only along choices that match them.
    """

    def __init__(self, process: Process, graph: ChoiceGraph, mixed: Mask):
        self._original, self._states = process, np.flatnonzero(graph.states_with(mixed))
        count = len(self._states)
        number = np.full(graph.state_count + 1, count, np.uint32)
        number[self._states] = np.arange(count)
        owner: Integers = np.append(number[graph.owner[mixed]], np.arange(count))
        choices = np.r_[np.flatnonzero(mixed), np.full(count, graph.choice_count)]
        game, self._origin = process.regroup(choices, owner, number, count + 1)
        self._game, self._graph, self._is_live = game, ChoiceGraph(game), ~game.is_end
        self._stop = game.choice_start[1:] - 1
        self._gaining, self._way_to_gain = np.zeros(count + 1, bool), self._stop.copy()
        self._work = Work()
        self._noise: Number = 0 if game.is_exact else FLOAT_NOISE

    def play(self) -> None:
        """Find the components that gain, and the best values of the others."""
        if self._game.is_exact:
            self._iterate(self._stop.copy())
        elif len(self._states) <= thresholds.EXACT_LOOPS or not self._decide_in_floats():
            self._work.fraction_operations = MOST_EFFORT - EFFORT
            try:
                self._game, self._noise = as_exact(self._game), INPUT_NOISE
                self._iterate(self._stop.copy())
            except LimitError:
                raise _undecided() from None

    def note_gains(self, gaining: Mask, policy: Indices) -> None:
        """Mark states of the original that gain endlessly, with choices that keep among them."""
        states = self._states[self._gaining[:-1]]
        gaining[states], policy[states] = True, self._origin[self._way_to_gain[self._gaining]]

    def bias(self) -> Numbers:
        """The best values, for the states of the original."""
        bias = self._original.zeros()
        bias[self._states] = self._values[:-1]
        return bias

    def zero_gain_choices(self) -> Mask:
        """The choices of the original that match the best values."""
        advantage, margin = self._advantages(self._values)
        matches = np.zeros(len(self._original.reward) + 1, bool)
        matches[self._origin] = advantage >= -margin
        return matches[:-1]

    def _rehearse(self) -> Indices:
        """Play under a slight discount, and return a policy that stops.

        This settles the clear gains. Undiscounted, their values would grow beyond what floats can
        compare before any policy was endless.
        """
        game = self._game._replace(discount=1 - SLIGHT_LEAK, leak=SLIGHT_LEAK)
        size, order = float(np.abs(game.reward).max()), best_order(by_component(game), self._graph)
        solver = ModifiedPolicyIteration(game, order, size, Work(), game.zeros())
        for rounds in (FEW_ROUNDS, math.inf):  # Any gain decides its component, not only the best.
            solver.converge(SLIGHT_LEAK / 100, rounds)
            chosen = solver.policy.copy()
            advantage, margin = self._advantages(solver.values)
            is_gain = (advantage > margin).take(chosen, mode="clip") & self._is_live
            self._retire(self._keeping_to(is_gain, chosen), chosen)
            if self._graph.attract(self._gaining, self._graph.all_choices())[:-1].all():
                break
        return np.where(self._keeping_to(self._is_live, chosen), self._stop, chosen)

    def _decide_in_floats(self) -> bool:
        try:
            is_decided = self._iterate(self._rehearse())
        except LimitError:
            is_decided = False
        return is_decided or self._prove_losses()

    def _prove_losses(self) -> bool:
        """Whether all that is undecided loses, however large the values.

        Find the best values with a bonus for each step. If every step then falls short of them
        without it, so does every loop.
        """
        game, is_play = self._game, self._origin < len(self._original.reward)
        size, order = float(np.abs(game.reward).max()), best_order(by_component(game), self._graph)
        for bonus in BONUSES:
            paid = game.paying(game.reward + bonus * size * is_play)
            solver = ModifiedPolicyIteration(paid, order, size, Work(), game.zeros(), self._stop)
            solver.converge(FINEST_CHANGE, MOST_ROUNDS)
            shaped, terms = game.shaped(solver.values), lengths_of(game.outcome_start) + 4
            if (shaped.reward + EPSILON * terms * shaped.reward_size < 0)[is_play].all():
                self._values, self._noise = solver.values, 0
                return True
        return False

    def _iterate(self, chosen: Indices) -> bool:
        """Policy iteration from a policy that stops. False if floats cannot follow it."""
        rounds = 0
        while True:
            size = abs(self._game.reward).max()
            for values in improving(self._game, chosen, self._work, self._noise):
                self._values = values
                if not (self._game.is_exact or self._values.max() <= LARGEST_VALUE * size):
                    return False
                rounds += 1
                if rounds > MOST_SOLVES:
                    raise _undecided()
            endless = self._keeping_to(self._is_live, chosen)
            if not endless.any():
                return True
            self._retire(endless, chosen)

    def _keeping_to(self, states: Mask, chosen: Indices) -> Mask:
        """The states from which a policy never leaves these states."""
        return ~self._graph.attract(~states, self._graph.choices_of(chosen, self._is_live))

    def _retire(self, gaining: Mask, chosen: Indices) -> None:
        """Note states that gain. Their whole components are decided, and stop from now on."""
        if gaining.any():
            self._gaining |= gaining
            self._way_to_gain[gaining] = chosen[gaining]
            leaving = self._graph.attract(gaining, self._graph.all_choices())
            is_play = leaving[self._graph.owner] & (self._origin < len(self._original.reward))
            reward = self._game.reward
            self._game = self._game.paying(np.where(is_play, -abs(reward).max(), reward))
            chosen[leaving] = self._stop[leaving]

    def _advantages(self, values: Numbers) -> tuple[Numbers, Numbers]:
        """Each choice's Q-value minus its state's value, and how much of that may be noise."""
        game, owner = self._game, self._graph.owner
        shaped = game.shaped(values)
        moved = game.expect(game.target != np.repeat(owner, lengths_of(game.outcome_start)))
        return shaped.reward, 4 * self._noise * (shaped.reward_size + moved * abs(values[owner]))


def _undecided() -> LimitError:
    return LimitError(
        "could not decide whether the loops of this model gain or lose in the long run. "
        "Use a discount below 1, such as ",
        Option("discount", 0.999999),
        ".",
    )
