"""Policy iteration: evaluate a policy, make it greedy for its own values, and repeat.

Each round is at least as good in every state, and there are finitely many policies, so it ends.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeAlias, Unpack

import numpy as np

from graphplan.core.numbers import Number
from graphplan.core.options import MDPOptions
from graphplan.core.protocols import Action
from graphplan.core.public import public
from graphplan.core.validation import check_repeats
from graphplan.engine.modified_policy_iteration import PolicyValues
from graphplan.engine.ordering import policy_towards_the_end
from graphplan.engine.process import Numbers, Work
from graphplan.engine.reachability import is_proper
from graphplan.engine.rows import Indices
from graphplan.errors import InvalidModelError, LimitError, Option, UndefinedValueError
from graphplan.mdp.bellman import Bellman, GraphBellman, PackedBellman, bellman_of, q_values
from graphplan.mdp.mappings import Policy, warm_start
from graphplan.mdp.policies import following, policy_weights
from graphplan.mdp.proof import Proof, best_solution
from graphplan.mdp.solution import Iterate, Solution
from graphplan.mdp.value_iteration import residual_bound
from graphplan.model.loading import Model, objective

STRICT_GAIN = 1e-12
"""A smaller relative gain may be the rounding of an evaluation."""
MOST_ROUNDS = 500
"""A policy that still changes after this many is moving by one state a round."""


PolicyDict: TypeAlias = dict[Hashable, Action]
ValueDict: TypeAlias = dict[Hashable, Number]


def policies(
    bellman: GraphBellman, policy: PolicyDict, evaluate: Callable[[PolicyDict], ValueDict]
) -> Iterator[tuple[PolicyDict, ValueDict]]:
    """Each policy with its values, until no action is better."""
    while True:
        values = evaluate(policy)
        yield policy, values
        improved = {s: best_action(bellman, s, values, keep=policy[s]) for s in policy}
        if improved == policy:
            return
        policy = improved


def best_action(bellman: GraphBellman, state: Hashable, values: ValueDict, keep: Action) -> Action:
    """The action of the best Q-value. One changes only for a strict gain, so ties cannot cycle."""
    q = q_values(bellman.actions[state], values, bellman.process.discount)
    tied = bellman.tied_actions(state, q, STRICT_GAIN)
    return keep if keep in tied else tied[-1]


def rounds_of(bellman: Bellman, policy: Indices, work: Work) -> Iterator[tuple[Indices, Numbers]]:
    """The rounds, by number: those of `policies`, or for a large model the engine's."""
    equations, mdp = PolicyValues(bellman.process, work), bellman.mdp

    def values_of(choices: Indices) -> Numbers:
        """Solves V(s) = Q(s, policy(s)). If the policy may never end, some may be infinite."""
        if is_proper(bellman.process, choices):
            return np.asarray(equations.of(choices) * bellman.sign + 0)
        chain = following(mdp, policy_weights(mdp, Policy(mdp, choices)), bellman.settings.exact)
        return best_solution(bellman.problem, chain, bellman.settings).value_array

    if isinstance(bellman, PackedBellman):
        return bellman.policies(policy, values_of, STRICT_GAIN)
    assert isinstance(bellman, GraphBellman)

    def evaluate(decisions: PolicyDict) -> ValueDict:
        return bellman.from_array(values_of(bellman.choices_of(decisions)))

    named = policies(bellman, Policy(mdp, policy).copy(), evaluate)
    return (
        (bellman.choices_of(decisions), bellman.to_array(values)) for decisions, values in named
    )


@public
def policy_iteration(
    model: Model,
    discount: Number | None = None,
    tolerance: float = 1e-6,
    *,
    initial_policy: Mapping[Any, Any] | None = None,
    initial_values: Mapping[Any, Number] | None = None,
    rounds: int | None = None,
    trace: bool = False,
    **options: Unpack[MDPOptions],
) -> Solution:
    """The best policy and its values, by evaluating and improving until the policy is stable.

    Parameters
    ----------
    model : Model
        An MDP, or a search problem to be read as one.
    $objective
    initial_policy : mapping, optional
        An action for each state. By default it is a policy that heads for the end states.
    initial_values : mapping, optional
        In place of `initial_policy`, start from the policy that is greedy for these values.
    rounds : int, optional
        Stop after evaluating and improving this many times, with the last policy's values and the
        improved policy, and prove nothing.
    trace : bool, default False
        Keep each policy with its values in the solution's `trace`.
    $model_options

    Returns
    -------
    Solution
        Its `iterations` counts the evaluations. If the last is not optimal, as where a free loop
        hides a gain, `finished_by` names what got there.

    Raises
    ------
    UndefinedValueError
        If the total reward has no value.
    LimitError
        If the values cannot be proven.

    Examples
    --------
    >>> from graphplan import stay_or_quit
    >>> tuple(policy_iteration(stay_or_quit(), initial_policy={"in": "quit"}, rounds=1))
    ({'in': 'stay'}, {'in': 10.0, 'out': 0.0})
    """
    check_repeats("rounds", rounds, 1)
    bellman = bellman_of(*objective(model, discount, tolerance, options))
    policy, values = _first_policy(bellman, initial_policy, initial_values), bellman.process.zeros()
    count, steps, work = 0, list[Iterate](), Work()
    try:
        with np.errstate(all="ignore"):
            for policy, new_values in rounds_of(bellman, policy, work):  # noqa: B020
                if trace:
                    bellman.check_room(count, "policies")
                    steps.append(bellman.iterate(values, new_values, policy, work.backups))
                has_stalled = count and not _has_gained(bellman, values, new_values)
                count, values = count + 1, new_values
                # Stop early if only rounding changes the values. The proof finishes the job.
                if count == rounds or (not rounds and (has_stalled or count == MOST_ROUNDS)):
                    break
                work.backups += bellman.mdp.edge_count  # For the improvement.
    except (LimitError, UndefinedValueError):
        if rounds is not None:  # Otherwise the proof finishes for a policy that has no value.
            raise
    fields: dict[str, Any] = {"method": "policy_iteration", "step_name": "policy"}
    fields |= {"iterations": count, "backups": work.backups, "trace": steps if trace else None}
    if rounds is None:
        return Proof(bellman).conclude(values, **fields)
    own = bellman.from_array(values)
    tied = bellman.greedy(own, STRICT_GAIN)
    is_kept = bellman.mdp.is_end | np.append(tied, True)[policy]
    improved = np.where(is_kept, policy, bellman.policy(tied))
    fields |= {"error_bound": residual_bound(bellman, own), "converged": False}
    return replace(bellman.solution(own, tied, **fields), _choices=improved)


def _first_policy(
    bellman: Bellman, given: Mapping[Any, Any] | None, values: Mapping[Any, Number] | None
) -> Indices:
    if values is not None:
        if given is not None:
            either = Option("initial_policy"), " or ", Option("initial_values")
            raise InvalidModelError("pass ", *either, ", but not both.")
        guess = np.nan_to_num(warm_start(bellman.mdp, values).astype(float), posinf=0, neginf=0)
        return bellman.policy(bellman.greedy(bellman.from_array(guess)))
    if given is None:
        return policy_towards_the_end(bellman.process)
    weights = policy_weights(bellman.mdp, given)
    if ((weights > 0) & (weights < 1)).any():
        rule = " must give one action in each state. For a randomised policy, use evaluate_policy."
        raise InvalidModelError(Option("initial_policy", python="initial_policy"), rule)
    return bellman.policy(weights > 0)


def _has_gained(bellman: Bellman, before: Numbers, after: Numbers) -> bool:
    """Whether a round did better beyond doubt. If not, rounding has taken over."""
    gain, noise = bellman.sign * (after - before), 0 if bellman.settings.exact else STRICT_GAIN / 10
    size = np.where(abs(before) == np.inf, 0, abs(before))
    return bool((gain > noise * size).any() and not (gain < -1e-6 * size.max()).any())
