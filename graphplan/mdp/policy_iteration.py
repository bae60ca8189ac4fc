"""Policy iteration: evaluate a policy, make it greedy for its own values, and repeat.

Each round is at least as good in every state, and there are finitely many policies, so it ends.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from graphplan.engine.dispatch import Model
from graphplan.engine.modified_policy_iteration import PolicyValues
from graphplan.engine.ordering import policy_towards_the_end
from graphplan.engine.process import Numbers, Work
from graphplan.engine.reachability import is_proper
from graphplan.engine.rows import Indices
from graphplan.errors import InvalidModelError, LimitError, Option, UndefinedValueError
from graphplan.mdp.bellman import Bellman, bellman_of
from graphplan.mdp.policies import following, policy_weights
from graphplan.mdp.proof import Proof, best_solution
from graphplan.mdp.solution import Iterate, Solution
from graphplan.mdp.value_iteration import residual_bound
from graphplan.model.adapters import own_discount
from graphplan.model.numbers import Number
from graphplan.model.options import Weight, WeightOption, model_options, public
from graphplan.model.settings import Settings
from graphplan.model.validation import check_integer

STRICT_GAIN = 1e-12
"""A smaller relative gain may be the rounding of an evaluation."""
MOST_ROUNDS = 500
"""A policy that still changes after this many is moving by one state a round."""


def policies(bellman: Bellman, policy: Indices, work: Work) -> Iterator[tuple[Indices, Numbers]]:
    """Each policy with its values, until one is greedy for them."""
    equations = PolicyValues(bellman.process, work)
    while True:
        values = evaluate(bellman, policy, equations)
        yield policy, values
        improved = improve(bellman, policy, values)
        work.backups += bellman.mdp.edge_count
        if np.array_equal(improved, policy):
            return
        policy = improved


def evaluate(bellman: Bellman, policy: Indices, equations: PolicyValues) -> Numbers:
    """Solve V(s) = Q(s, policy(s)). If the policy may never end, some values may be infinite."""
    process, mdp = bellman.process, bellman.mdp
    if is_proper(process, policy):
        return np.asarray(equations.of(policy) * bellman.sign + 0)
    weights = np.zeros(len(mdp.action))
    weights[policy[~mdp.is_end]] = 1
    chain = following(mdp, weights, bellman.settings.exact)
    return best_solution(chain, bellman.settings).values.array


def improve(bellman: Bellman, policy: Indices, values: Numbers) -> Indices:
    """The greedy policy. An action changes only for a strict gain, so ties cannot cycle."""
    return bellman.improved(policy, bellman.from_array(values), STRICT_GAIN)


@public
def policy_iteration(
    model: Model,
    discount: Number | None = None,
    tolerance: float = 1e-6,
    *,
    minimize: bool = False,
    must_end: bool = False,
    exact: bool = False,
    initial_policy: Mapping[Any, Any] | None = None,
    rounds: int | None = None,
    trace: bool = False,
    start: Any = None,
    goal: Any = None,
    goals: Iterable[Any] | None = None,
    weight: WeightOption = Weight.DEFAULT,
    max_states: int | None = None,
) -> Solution:
    """The best policy and its values, by evaluating and improving until the policy is stable.

    Parameters
    ----------
    model : Model
        An MDP, or a search problem to be read as one.
    $objective
    initial_policy : mapping, optional
        An action for each state. By default it is a policy that heads for the end states.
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
    settings = Settings(own_discount(model, discount), tolerance, minimize, must_end, exact)
    bellman = bellman_of(model, settings, model_options(start, goal, goals, weight, max_states))
    if rounds is not None:
        check_integer("rounds", rounds, 1)
    policy, values = _first_policy(bellman, initial_policy), bellman.process.zeros()
    count, steps, work = 0, list[Iterate](), Work()
    # A policy on the way may have no value. The proof then finishes, if there is to be one.
    with (
        suppress(*(LimitError, UndefinedValueError) * (rounds is None)),
        np.errstate(all="ignore"),
    ):
        for policy, later in policies(bellman, policy, work):  # noqa: B020
            if trace:
                bellman.check_room(count, "policies")
                steps.append(bellman.iterate(values, later, policy, work.backups))
            has_stalled = count and not _has_gained(bellman, values, later)
            count, values = count + 1, later
            if count == rounds or (not rounds and (has_stalled or count == MOST_ROUNDS)):
                break
    fields: dict[str, Any] = {"method": "policy_iteration", "step_name": "policy"}
    fields |= {"iterations": count, "backups": work.backups, "trace": steps if trace else None}
    if rounds is None:
        return Proof(bellman, values).conclude(values, **fields)
    own = bellman.from_array(values)
    fields |= {"error_bound": residual_bound(bellman, own), "converged": False}
    tied, improved = bellman.greedy(own, STRICT_GAIN), improve(bellman, policy, values)
    return Solution.of(bellman.mdp, settings, values, improved, _ties=tied, **fields)


def _first_policy(bellman: Bellman, given: Mapping[Any, Any] | None) -> Indices:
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
