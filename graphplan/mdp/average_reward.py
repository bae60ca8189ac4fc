"""Average reward: the best long-run reward per step, for tasks that never end.

The gain g and the bias h solve the multichain optimality equations (Puterman, chapter 9):

    g(s) = max over a of  sum over s' of  p(s' | s, a) × g(s')
    g(s) + h(s) = max over those a of  reward(s, a) + sum over s' of  p(s' | s, a) × h(s')

Every policy ends up inside one of the maximal end components, and all states of a component have
the same best gain. So policy iteration finds that of each, and what is left is to choose in which
to settle. Nothing here iterates a chain until it converges, which a periodic one never would.
"""

from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, Unpack
from zlib import crc32

import numpy as np

from graphplan.core.numbers import EPSILON
from graphplan.core.options import ModelOptions, Settings
from graphplan.core.public import public
from graphplan.engine import thresholds
from graphplan.engine.arrival import soonest
from graphplan.engine.backup import FINEST_CHANGE
from graphplan.engine.certified import Accuracy
from graphplan.engine.edges import strong_components
from graphplan.engine.elimination import Budget
from graphplan.engine.long_run import Components, Recurrence, Round, doubt_of
from graphplan.engine.optimum import reward_floor, too_precise
from graphplan.engine.process import Numbers, Process, chain_of, last_marked, process_of
from graphplan.engine.reachability import ChoiceGraph, EndComponents, end_components
from graphplan.engine.rows import Indices, Mask, any_in_row, lengths_of, starts_from
from graphplan.engine.subproblems import among, best_stopping, floats_then_fractions
from graphplan.errors import LimitError, Option
from graphplan.mdp.mappings import Values
from graphplan.mdp.policies import following, policy_weights
from graphplan.mdp.solution import Solution
from graphplan.model.loading import Model, to_solve

MOST_ROUNDS = 500
"""A policy that still changes after this many is moving by a few states a round."""
MOST_LOOKS = 20
"""Looking ahead is not sure to improve a policy, so after this many rounds plain ones take over."""


def rounds(components: Components, policy: Indices, looks_ahead: bool = False) -> Iterator[Round]:
    """Howard's policy iteration, in all components at once, until a policy comes again."""
    seen = set[int]()
    while crc32(policy.data) not in seen:
        seen.add(crc32(policy.data))
        gain, values, advantages = components.evaluate(policy)
        seen.add(crc32(policy.data))
        yield (latest := components.improve(policy, gain, values, advantages))
        policy = components.look_ahead(latest, policy) if looks_ahead else latest.policy.copy()


def last_round(components: Components, policy: Indices) -> Round:
    """Where policy iteration from this policy comes to."""
    return deque(islice(rounds(components, policy), MOST_ROUNDS), maxlen=1)[0]


class Staying(NamedTuple):
    """The best way to stay for ever in each end component. Outside them, all its numbers are 0."""

    inside: Mask
    """The choices that stay in a component."""
    leader: Indices
    """The state that stands for each state's component."""
    is_member: Mask
    gain: Numbers
    error: Numbers
    values: Numbers
    """With `gain`, these solve the second equation for the choices inside."""
    lag: Numbers
    """What each choice inside loses in that equation."""
    policy: Indices
    solved: Recurrence | None
    """The equations of the last policy that was solved for."""
    is_solved: Mask
    """Its choices."""

    @property
    def is_one_component(self) -> bool:
        return bool(self.is_member.all() and (self.leader == self.leader[0]).all())


def best_staying(
    process: Process, accuracy: Accuracy, work: Budget, earlier: Staying | None = None
) -> Staying:
    """Solve each maximal end component on its own.

    A question that follows an `earlier` one starts from its last policy, and asks only for gains.
    """
    solved, is_solved = None, np.zeros(len(process.reward), bool)
    inside, leader = _maximal_end_components(process, bool(earlier and earlier.is_one_component))
    is_member, choices = any_in_row(process.choice_start, inside), np.flatnonzero(inside)
    gain, error, values = (process.zeros() for _ in range(3))
    lag, policy = process.zeros(len(inside)), np.zeros_like(leader)
    if len(choices):
        is_whole = inside.all() and is_member.all()
        own = process if is_whole else among(process, choices, is_member, has_end=False)
        group, first = starts_from(is_member)[leader[is_member]], None
        components = Components(own, group, work, earlier.solved if earlier else None)
        if earlier and np.count_nonzero(earlier.is_solved[choices]) == own.state_count:
            first = last_marked(own.choice_start, earlier.is_solved[choices])
        found = _converged(components, accuracy, first, wants_bias=earlier is None)
        solved, is_solved[choices[components.evaluated]] = components.solved, True
        gain[is_member], error[is_member], values[is_member] = found.gain, found.error, found.values
        lag[choices] = components.lag(found, _absolute(accuracy))
        policy[is_member] = choices[found.policy]
    is_zero = abs(gain) <= error  # Else rounding would decide between two gains of 0.
    error[is_zero], gain[is_zero] = (error + abs(gain))[is_zero], process.leak
    return Staying(inside, leader, is_member, gain, error, values, lag, policy, solved, is_solved)


def _absolute(accuracy: Accuracy) -> float:
    """A difference between gains that no tolerance would notice."""
    return accuracy.tolerance * accuracy.floor / 8


def _converged(
    components: Components, accuracy: Accuracy, first: Indices | None, wants_bias: bool
) -> Round:
    """The very best policy. A gain that is near enough can hide a bias that is far off."""
    process = components.process
    is_large = process.state_count > thresholds.EVERY_TIE and not process.is_exact
    if first is None:
        if is_large and (swept := components.by_sweeps(_absolute(accuracy))):
            return swept
        first = components.first_policy()
    found = _iterated(components, first, _absolute(accuracy), wants_bias)
    if process.is_exact:
        return found
    if wants_bias and (not found.only_ties or components.lingers(found)):
        with suppress(LimitError):  # The gains may be proven without it.
            found = components.levelled(found)
    is_sharp = _reached(found, accuracy.floor) <= accuracy.tolerance
    return found if is_sharp else _sharpened(components, found)


def _iterated(components: Components, policy: Indices, enough: float, wants_bias: bool) -> Round:
    """Policy iteration. Where solves are dear, it looks ahead, and spends none on breaking ties."""
    if components.is_wide:
        for found in islice(rounds(components, policy, looks_ahead=True), MOST_LOOKS):
            if found.error.max() <= enough and (found.only_ties or not wants_bias):
                return found
        policy = found.policy.copy()
    return last_round(components, policy)


def _sharpened(components: Components, found: Round) -> Round:
    """Bounds in which a state's rounding counts only as often as the state is visited.

    Odoni's bounds take the worst state, and a huge penalty is uncertain even if it is never paid.
    So each advantage is moved up, and then down, by all that it can be off, and gets its own gain.
    """
    shaped, doubt = found.shaped, doubt_of(found.shaped)
    above = shaped.paying(shaped.reward + doubt)
    below = chain_of(shaped.paying(shaped.reward - doubt), found.policy)
    group, work, solved = components.group, components.work, components.solved
    upper = last_round(Components(above, group, work, solved), found.policy.copy())
    lower = last_round(Components(below, group, work, solved), below.choice_start[:-1].copy())
    most, least = upper.gain + upper.error, lower.gain - lower.error
    error = np.maximum(most, found.gain) - np.minimum(least, found.gain)
    return found._replace(error=np.fmin(error, found.error))


class LongRun(NamedTuple):
    """A solution of both equations, a policy that earns it, and the choices that tie in both."""

    gain: Numbers
    error_bound: Any
    bias: Numbers
    policy: Indices
    tied: Mask
    keeps_gain: Mask
    """The choices that tie in the first equation."""


def best_long_run(process: Process, accuracy: Accuracy, work: Budget) -> LongRun:
    """The best gains, proven, and of the policies that earn them the one with the best bias."""
    tolerance, stay = accuracy.tolerance / 4, best_staying(process, accuracy, work)
    error = _proven_error(stay, accuracy)

    # The first equation: travel, at no reward, to the component in which to settle for its gain.
    gain, keeps_gain, settles = stay.gain, np.ones(len(stay.inside), bool), stay.is_member
    if np.ptp(gain[settles | process.is_end]):
        free = process.paying(process.zeros(len(keeps_gain)))
        travel = best_stopping(free, keeps_gain, stay.is_member, gain, tolerance, work)
        keeps_gain, settles = travel.tied | stay.inside, travel.stops
        gain, error = np.where(settles, gain, travel.values), error + travel.error
    elif not stay.is_one_component:
        gain = process.zeros() + gain[settles | process.is_end][0]

    # The bias of a policy averages 0 in the long run. So of the ways to keep the gain for ever, the
    # best has the least mean of the relative values, which is again a question of average reward.
    lengths = lengths_of(process.choice_start)
    loops = stay.inside & (stay.lag == 0) & np.repeat(settles, lengths)
    looping = process.paying(np.repeat(0 - stay.values, lengths)).restrict(loops)
    offset = best_staying(looping, accuracy, work, stay._replace(is_solved=stay.is_solved[loops]))
    settled = np.append(np.flatnonzero(loops), 0).take(offset.policy, mode="clip").astype(np.uint32)
    if stay.is_one_component and offset.is_one_component:
        return LongRun(gain, error, stay.values + offset.gain, settled, loops, keeps_gain)

    # The second equation: collect the most, over and above the gain, on the way to such a loop.
    shaped = process.shaped(stay.values)
    inside = stay.lag + np.repeat(np.minimum(stay.gain - gain, 0), lengths)
    extra = np.where(stay.inside, inside, shaped.reward - np.repeat(gain, lengths))
    way = best_stopping(
        process.paying(extra), keeps_gain, offset.is_member, offset.gain, tolerance, work
    )
    policy = np.where(way.stops, settled, way.policy)
    return LongRun(gain, error, stay.values + way.values, policy, way.tied, keeps_gain)


@public
def average_reward(
    model: Model,
    *,
    policy: Mapping[Any, Any] | Solution | None = None,
    tolerance: float = 1e-6,
    minimize: bool = False,
    exact: bool = False,
    **options: Unpack[ModelOptions],
) -> Solution:
    """Each state's best long-run reward per step, with a policy that earns it.

    Parameters
    ----------
    model : Model
        An MDP or a Markov chain. An end state earns 0 for ever.
    policy : mapping or Solution, optional
        Give the gains of this policy instead: each state's action, or `{action: probability}`.
    tolerance : float, default 1e-6
        The largest relative error in any value.
    minimize : bool, default False
        Read rewards as costs. A search problem keeps its costs.
    exact : bool, default False
        Give the values as fractions, without any error.
    $model_options

    Returns
    -------
    Solution
        Its `values` are the gains. Its `bias` is what each state earns in all, beyond its gain,
        and has a long-run mean of 0. An action's quality is its reward, less the gain, plus the
        bias ahead, or `-inf` if it gives up gain.

    Raises
    ------
    InvalidModelError
        If the policy leaves out a state, or takes an action that is not on offer.
    LimitError
        If the gains cannot be proven.

    Examples
    --------
    >>> machine = {
    ...     "new": {"run": {"worn": (1, 10)}},
    ...     "worn": {"run": {"worn": (1, 3)}, "replace": {"new": (1, -2)}},
    ... }
    >>> solution = average_reward(machine)
    >>> solution.policy["worn"], solution.values, solution.bias
    ('replace', {'new': 4.0, 'worn': 4.0}, {'new': 3.0, 'worn': -3.0})
    >>> average_reward(machine, policy={"new": "run", "worn": "run"}).values
    {'new': 3.0, 'worn': 3.0}
    """
    settings, work = Settings(1, tolerance, minimize, exact=exact), Budget()
    problem = to_solve(model, options)
    mdp = problem.as_mdp(minimize)
    accuracy = Accuracy(tolerance, reward_floor(mdp))
    weights = None if policy is None else policy_weights(mdp, policy)
    asked = mdp if weights is None else following(mdp, weights, exact)
    found = floats_then_fractions(lambda p: best_long_run(p, accuracy, work), asked, settings, work)
    if weights is not None and np.isin(weights, (0, 1)).all():
        found = _among_all_choices(found, process_of(mdp), weights > 0)
    else:  # A mixture is none of the model's actions, so the result has those of its chain.
        mdp = asked
    gain, bias = (0 - x if minimize else x + 0 for x in (found.gain, found.bias))
    error = found.error_bound
    if not exact:
        gain, bias = gain.astype(float), bias.astype(float)
        error = float(error) + EPSILON * float(abs(gain).max())
    return Solution.of(
        mdp,
        settings,
        gain,
        partial(soonest, process_of(mdp), found.policy, found.tied, None),
        problem=problem,
        bias=Values(mdp.states, bias, problem, "bias").for_users(),
        question="average",
        method="average_reward",
        step_name="policy",
        error_bound=error,
        iterations=max(work.rounds, 1),
        backups=work.backups,
        _ties=found.tied,
        _keeps_gain=found.keeps_gain,
    )


def _among_all_choices(found: LongRun, process: Process, chosen: Mask) -> LongRun:
    """The long run of a policy's chain, in terms of the model's own choices."""
    gain = found.gain.astype(float)
    change = process.paying(np.zeros(len(chosen))).shaped(gain).reward
    keeps_gain = change >= -2 * float(found.error_bound) - FINEST_CHANGE * abs(gain).max()
    policy = last_marked(process.choice_start, chosen)
    return found._replace(policy=policy, tied=chosen, keeps_gain=keeps_gain | chosen)


def _maximal_end_components(process: Process, may_widen: bool) -> EndComponents:
    """Most tasks that never end are one component, which a single pass shows.

    Without end states, all lead to a sole component. Widened to them, it fits earlier equations.
    """
    graph = ChoiceGraph(process)
    if len(strong_components(process.edge_start, process.target)[1]) > 2:
        found = end_components(graph, graph.all_choices())
        if not may_widen or np.ptp(found.leader[graph.owner[found.inside]]):
            return found
    return EndComponents(graph.all_choices(), np.zeros(graph.state_count, np.uint32))


def _reached(found: Round | Staying, floor: float) -> float:
    """The finest tolerance that any mixture of the gains is within."""
    gain, error = found.gain.astype(float), found.error.astype(float)
    may_cancel = gain.min() < 0 < gain.max()
    scale = floor if may_cancel else np.maximum(abs(gain) - error, floor)
    return 4 * float((error / scale).max())


def _proven_error(stay: Staying, accuracy: Accuracy) -> Any:
    """The largest error of a component's gain, if any mixture of the gains is within tolerance."""
    reached = _reached(stay, accuracy.floor)
    if reached <= accuracy.tolerance and not (stay.error.dtype == object and stay.error.any()):
        return stay.error.max()
    message = f"could not prove the gains to within the tolerance {accuracy.tolerance:g}: "
    if accuracy.tolerance < reached < 0.01:
        raise too_precise(message, 2 * reached)
    reason = "some states are too slow to reach from others. Solve for a discounted total, with "
    raise LimitError(message + reason, Option("discount", 0.9999), ".")
