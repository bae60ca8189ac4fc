"""The quickest way to an MDP's proven answer: analyse the graph, reduce, solve, prove, expand."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from graphplan.core.numbers import EPSILON, as_fraction
from graphplan.core.options import Settings
from graphplan.engine import thresholds
from graphplan.engine.analysis import Analysis, analyse
from graphplan.engine.certified import (
    Accuracy,
    Proven,
    solve_certified,
    solve_chain,
    solve_nearly_acyclic,
)
from graphplan.engine.labels import Labels
from graphplan.engine.modified_policy_iteration import improving
from graphplan.engine.ordering import Order, best_order, by_component
from graphplan.engine.packed import PackedMDP
from graphplan.engine.process import MOST_EFFORT, Numbers, Process, Work, last_marked
from graphplan.engine.reachability import ChoiceGraph, make_proper
from graphplan.engine.reduction import ImproperTies, Reduction
from graphplan.engine.rows import Floats, Indices, Mask, owners
from graphplan.errors import LimitError, Option, UndefinedValueError
from graphplan.text import listing

TOPOLOGICAL, MODIFIED = "topological_value_iteration", "modified_policy_iteration"
LOOSEST = 1e-3
"""A refusal offers no tolerance much larger than this."""
UNASKED_EFFORT = 3_000_000
"""Fractions that nobody asked for get a few seconds, so that a refusal comes soon."""
TOLLS = {
    1e-12: (1e-11, 1e-9),
    1e-14: (1e-12, 1e-10, 1e-8),
    1e-16: (1e-14, 1e-12),
    1e-18: (0.0, 1e-14),
    1e-21: (0.0, 1e-14),
    1e-24: (0.0, 1e-14),
}
"""Each toll, and how close merged values may be. Both are relative. Larger ones make the two proofs
easier, and smaller ones the gap narrower. Each solve starts from the values of the one before."""


class Optimum(NamedTuple):
    """A proven answer, in the user's sign. No value is off by more than half the tolerance."""

    answer: Proven
    improper_ties: ImproperTies | None
    method: str
    finished_by: str | None
    work: Work

    @property
    def shows_every_tie(self) -> bool:
        """Whether solving to the last digit could show no more."""
        is_small = len(self.answer.values) <= thresholds.EVERY_TIE
        return is_small or not self.answer.error_bound or self.finished_by == "bounding_mdps"


def find_optimum(
    numbers: Callable[..., Process],
    settings: Settings,
    states: Labels,
    guess: Numbers | None = None,
    every_tie: bool = False,
    first: str | None = None,
) -> Optimum:
    """Solve in floats with a proven bound or, if asked or if floats prove nothing, in fractions.

    `numbers(exact=)` gives the process either way. A good `guess` at the values leaves little to do
    but the proof. `first` is the method to try first, where the model and guess are not to decide.
    """
    attempt = _Attempt(states, settings, guess, first)
    if settings.exact:
        return attempt.in_fractions(numbers(exact=True))
    process = numbers(exact=False)
    with np.errstate(all="ignore"):  # An overflow shows as a failed proof.
        optimum = attempt.in_floats(process, every_tie or len(states) <= thresholds.EVERY_TIE)
    proven = attempt.work.proven_tolerance
    if optimum is None and proven < LOOSEST and len(process.target) >= thresholds.CLASS_SIZED:
        raise _unproven(settings, proven)  # A larger tolerance is far cheaper than fractions.
    attempt.work.fraction_operations = MOST_EFFORT - UNASKED_EFFORT
    try:
        return optimum or attempt.in_fractions(numbers(exact=True))
    except (LimitError, OverflowError):
        raise _unproven(settings, proven) from None


class _Attempt:
    """One question about one MDP."""

    def __init__(
        self, states: Labels, settings: Settings, guess: Numbers | None, first: str | None
    ):
        self.states, self.settings, self.guess, self.first = states, settings, guess, first
        self.work = Work()
        self.reduction: Reduction | None = None
        self.is_bounded = False

    def in_floats(self, process: Process, to_last_digit: bool) -> Optimum | None:
        tolerance, floor = self.settings.tolerance, reward_floor(process)
        accuracy = Accuracy(tolerance, floor, to_last_digit=to_last_digit, leak=float(process.leak))
        order = by_component(process)
        usual = TOPOLOGICAL if self.guess is None or order.is_acyclic else MODIFIED
        is_in_turn = (self.first or usual) == TOPOLOGICAL
        if is_in_turn and (answer := solve_nearly_acyclic(process, order, accuracy, self.work)):
            return self._optimum(answer, TOPOLOGICAL)
        reduced, graph = self._reduce(process, order)
        if reduced is not process:
            order, is_in_turn = by_component(reduced), self._is_unbiased and self.first != MODIFIED
            if is_in_turn and (answer := solve_nearly_acyclic(reduced, order, accuracy, self.work)):
                return self._optimum(answer, TOPOLOGICAL)
        order = best_order(order, graph)
        del graph  # Its reversed edges are large.
        solve = self._solve_reduced if self._is_unbiased else self._solve_biased
        answer = solve(reduced, order, accuracy)
        if answer is None:
            return None
        if self.is_bounded:
            return self._optimum(answer, MODIFIED, "bounding_mdps")
        if not self.work.used_sweeps:
            return self._optimum(answer, "policy_iteration")
        finished_by = "policy_iteration" if self.work.gave_up_sweeps else None
        return self._optimum(answer, MODIFIED, finished_by)

    @property
    def _is_unbiased(self) -> bool:
        return self.reduction is None or not self.reduction.bias.any()

    def _solve_reduced(self, reduced: Process, order: Order, accuracy: Accuracy) -> Proven | None:
        """Where free steps may make a policy linger, bounding MDPs are likelier than refinement."""
        may_linger = reduced.state_count > thresholds.DENSE and not reduced.reward.all()
        guess, sign = self.guess, -1 if self.settings.minimize else 1
        guess = None if guess is None else sign * np.nan_to_num(guess, posinf=0, neginf=0)
        answer = solve_certified(
            reduced, order, accuracy, self.work, refine=not may_linger, guess=guess
        )
        answer = answer or solve_chain(reduced, order, accuracy)
        if answer is None and may_linger:
            proven = self.work.proven_tolerance
            answer = solve_between_bounds(reduced, order, accuracy, self.work)
            self.is_bounded = answer is not None
            if answer is None and self.work.proven_tolerance == proven:
                answer = solve_certified(reduced, order, accuracy, self.work)
        return answer

    def _solve_biased(self, reduced: Process, order: Order, accuracy: Accuracy) -> Proven | None:
        """A value in a loop may be much nearer to 0 than that of the state that stands for it."""
        assert self.reduction is not None
        bias = self.reduction.bias
        stricter = accuracy._replace(tolerance=accuracy.tolerance / 1000)
        answer = solve_certified(reduced, order, stricter, self.work, bias)
        if answer is None:
            return None
        least = np.abs(self.reduction.expand_values(answer.values))[self.reduction.in_loop].min()
        error = answer.error_bound + 8 * EPSILON * float(np.abs(bias).max())
        is_accurate = 2 * error <= accuracy.tolerance * max(least, accuracy.floor)
        return answer._replace(error_bound=error) if is_accurate else None

    def in_fractions(self, process: Process) -> Optimum:
        """Policy iteration, which stops only when no choice beats the policy's own values."""
        process, _ = self._reduce(process)
        policy = process.choice_start[:-1].copy()
        make_proper(process, policy)
        for latest in improving(process, policy, self.work, noise=0):
            values = latest
            self.work.rounds += 1
            self.work.backups += len(process.target)
        tied = np.asarray(process.shaped(values).reward == 0, bool)
        values = values if self.reduction is None else values + self.reduction.bias
        answer = Proven(values, last_marked(process.choice_start, tied), tied, as_fraction(0))
        return self._optimum(answer, "policy_iteration")

    def _reduce(self, process: Process, order: Order | None = None) -> tuple[Process, ChoiceGraph]:
        """The process itself if it has one fixed point already, else its reduction."""
        graph, self.reduction = ChoiceGraph(process), None
        if process.leak or (order and process.reward.max() < 0 and order.flow.can_end):
            return process, graph
        found = analyse(
            process, graph, self.settings.must_end, order.in_cycles() if order else None
        )
        if found.changes_nothing:
            return process, graph
        if not self.settings.must_end:
            _refuse_undefined(self.states, graph, found)
        self.reduction = Reduction(process, graph, found, self.settings.must_end)
        return self.reduction.process, ChoiceGraph(self.reduction.process)

    def _optimum(self, answer: Proven, method: str, finished_by: str | None = None) -> Optimum:
        improper_ties = None
        if self.reduction is not None:
            answer, improper_ties = self.reduction.expand(answer)
        values = 0 - answer.values if self.settings.minimize else answer.values
        error = answer.error_bound
        if values.dtype == object and not self.settings.exact:
            values = values.astype(float)
            error = EPSILON * float(np.abs(values[np.isfinite(values)]).max(initial=0))
        answer = answer._replace(values=values, error_bound=error)
        return Optimum(answer, improper_ties, method, finished_by, self.work)


def reward_floor(mdp: PackedMDP | Process) -> float:
    """The smaller of 1 and the largest absolute reward: below it, errors count as absolute."""
    if np.abs(mdp.reward[:64]).max(initial=0) >= 1:  # Usually settled without reading them all.
        return 1.0
    return min(1.0, float(max(mdp.reward.max(initial=0), -mdp.reward.min(initial=0)))) or 1.0


def too_precise(message: str, enough: float) -> LimitError:
    """A refusal that offers the next power of ten above a tolerance that is `enough`."""
    reason = "floats cannot hold them so precisely. Use a larger tolerance, such as "
    larger = Option("tolerance", 10.0 ** math.ceil(math.log10(enough)))
    return LimitError(message + reason, larger, ".")


def _unproven(settings: Settings, proven: float) -> LimitError:
    """The refusal, with a tolerance only if a proof has reached it."""
    message = f"could not prove the values to within the tolerance {settings.tolerance:g}: "
    if settings.tolerance < proven < LOOSEST:
        return too_precise(message, 4 * proven)
    if settings.discount > 0.999999:
        reason = "they add up over more steps than floats can count. Use a discount, such as "
        discount, must_end = Option("discount", 0.999999), Option("must_end", True)
        if settings.must_end:
            return LimitError(message + reason, discount, ", and leave out ", must_end, ".")
        return LimitError(message + reason, discount, ".")
    return LimitError(message + "they are too large for floats. Rescale the rewards.")


def _refuse_undefined(labels: Labels, graph: ChoiceGraph, found: Analysis) -> None:
    def refuse(states: Mask, reason: str) -> None:
        if states.any():
            names = labels.take(np.flatnonzero(states))
            raise UndefinedValueError(
                f"the total reward from {listing(names)} is undefined: {reason}. Use a discount "
                "below 1, or ",
                Option("must_end", True),
                " to consider only the policies that end.",
                states=names,
            )

    if found.oscillating.inside.any():
        reason = "gains and losses can cancel round a cycle, so the running total never settles"
        refuse(graph.states_with(found.oscillating.inside), reason)
    refuse(found.undefined, "endless gain can be reached only at the risk of endless loss")


def solve_between_bounds(
    process: Process, order: Order, accuracy: Accuracy, work: Work
) -> Proven | None:
    """Prove the values of a process in which a policy can linger, all but free, for ages.

    On a large frozen lake a careful walker can stay safe for 1e20 steps, and a proof that allows
    for one rounding in each step proves nothing. So the values are enclosed by those of two
    bounding MDPs in which nobody lingers. The lower has a tiny toll on every step. In the upper,
    states of all but equal value are merged, so that moving among them takes no steps.

    Returns the policy of the lower and values between the two, or None if they are far apart.
    """
    finer = accuracy._replace(tolerance=accuracy.tolerance / 4, finds_ties=False)
    above, proven = np.full(process.state_count, np.inf), work.proven_tolerance
    guess, work.gave_up_sweeps = work.unproven_values, True  # Where a policy lingers, so do sweeps.
    for toll, closenesses in TOLLS.items():
        charged = process.paying(process.reward - toll * accuracy.floor, process.reward_size)
        lower = solve_certified(charged, order, finer, work, guess=guess)
        if lower is None:
            continue
        guess = lower.values
        below = lower.values - np.where(process.is_end, 0.0, float(lower.error_bound))
        for closeness in closenesses:
            merged = _merged_values(process, lower.values, closeness, finer, work)
            above = np.minimum(above, merged)
            values, error = (above + below) / 2, (above - below) / 2
            if (excess := accuracy.excess(values, error)) <= 1:
                return Proven(values, lower.policy, lower.tied, float(error.max()))
            proven = min(proven, excess * accuracy.tolerance)
            if np.isfinite(merged).all():  # Merging more states would only widen the gap.
                break
    work.proven_tolerance = proven  # The bounding MDPs' own proofs say nothing of this one.
    return None


def _leaders(process: Process, values: Floats, closeness: float, floor: float) -> Indices:
    """For each state, the one that stands for all those of about its value."""
    live = np.flatnonzero(~process.is_end)
    ranked = live[np.argsort(values[live], kind="stable")]
    size = np.maximum(np.abs(values[ranked[1:]]), floor)
    is_first = np.append(True, np.diff(values[ranked]) > closeness * size)
    leader = np.arange(process.state_count, dtype=np.uint32)
    leader[ranked] = ranked[is_first][np.cumsum(is_first) - 1]
    return leader


def _merged_values(
    process: Process, values: Floats, closeness: float, accuracy: Accuracy, work: Work
) -> Floats:
    """An upper bound on each value: a merged state has the choices of all its members."""
    unknown = np.full(process.state_count, np.inf)
    leader = _leaders(process, values, closeness, accuracy.floor)
    choices, owner = np.arange(len(process.reward)), leader[owners(process.choice_start)]
    merged, _ = process.regroup(choices, owner, leader, process.state_count)
    graph, reduction = ChoiceGraph(merged), None
    if not process.leak:
        found = analyse(merged, graph, must_end=True)
        if found.gains.any() or found.oscillating.inside.any():
            return unknown
        reduction = Reduction(merged, graph, found, must_end=True)
        merged, graph = reduction.process, ChoiceGraph(reduction.process)
    answer = solve_certified(
        merged, best_order(by_component(merged), graph), accuracy, work, guess=values
    )
    if answer is None:
        return unknown
    values = answer.values if reduction is None else reduction.expand_values(answer.values)
    return np.asarray(values[leader] + np.where(process.is_end, 0.0, float(answer.error_bound)))
