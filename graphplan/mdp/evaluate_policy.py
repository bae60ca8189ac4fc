"""Policy evaluation: what each state is worth when a given policy is followed."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack

from graphplan.core.numbers import Number
from graphplan.core.options import MDPOptions
from graphplan.core.public import public
from graphplan.core.validation import check_repeats
from graphplan.engine.rows import Mask
from graphplan.mdp.bellman import bellman_of
from graphplan.mdp.mappings import Values
from graphplan.mdp.policies import following, policy_in, policy_weights
from graphplan.mdp.proof import best_solution
from graphplan.mdp.solution import Iterate, PolicyResult, Solution
from graphplan.mdp.value_iteration import sweep_from
from graphplan.model.assignment import Assignment
from graphplan.model.loading import Model, objective


class Evaluation(Values):
    """The values of `policy` after sweeps. `solution` has them with their greedy policy."""

    def __init__(self, solution: Solution, policy: Mapping[Any, Any]):
        super().__init__(solution.mdp.states, solution.value_array, solution.problem)
        self.solution, self.policy = solution, policy

    @property
    def trace(self) -> list[Iterate] | None:
        return self.solution.trace

    def as_result(self) -> Assignment:
        return Assignment(self.policy, self, swept=self.solution, problem=self.problem)


@public
def evaluate_policy(
    model: Model,
    policy: Mapping[Any, Any] | Solution,
    discount: Number | None = None,
    tolerance: float = 1e-6,
    *,
    sweeps: int | None = None,
    in_place: bool = False,
    initial_values: Mapping[Any, Number] | None = None,
    trace: bool = False,
    **options: Unpack[MDPOptions],
) -> Values:
    """What each state is worth under a policy, which may be infinite.

    Parameters
    ----------
    model : Model
    policy : mapping or Solution
        Each state's action, or `{action: probability}`.
    $objective
    sweeps, in_place, initial_values, trace : optional
        With any of these it is iterative policy evaluation. They are as in `value_iteration`.
    $model_options

    Returns
    -------
    Values
        After sweeps it is an `Evaluation`, which has the `trace`.

    Raises
    ------
    InvalidModelError
        If the policy leaves out a state, or takes an action that is not on offer.
    UndefinedValueError
        If the policy's total reward has no value.

    Examples
    --------
    >>> from graphplan import stay_or_quit
    >>> evaluate_policy(stay_or_quit(), {"in": {"stay": 0.5, "quit": 0.5}}, exact=True)["in"]
    Fraction(43, 4)
    >>> evaluate_policy(stay_or_quit(), {"in": "stay"}, sweeps=1, exact=True)["in"]
    Fraction(13, 3)
    """
    check_repeats("sweeps", sweeps, 0)
    problem, settings = objective(model, discount, tolerance, options)
    mdp = problem.as_mdp(settings.minimize)
    chain = following(mdp, policy_weights(mdp, policy), settings.exact)
    if sweeps is None and initial_values is None and not (in_place or trace):
        return Values(
            mdp.states, best_solution(problem, chain, settings).value_array, problem
        ).for_users()
    # With one choice in each state, value iteration's sweeps are those of policy evaluation.
    swept = sweep_from(
        bellman_of(problem, settings, chain), initial_values, sweeps, in_place, trace
    )
    whole = bellman_of(problem, settings)

    def greedy(step: PolicyResult) -> Mask:
        return whole.greedy(whole.from_array(step.value_array))

    steps = swept.trace and [
        replace(step, mdp=mdp, _choices=whole.policy(greedy(step))) for step in swept.trace
    ]
    tied = greedy(swept)
    solution = replace(
        swept,
        mdp=mdp,
        _choices=whole.policy(tied),
        _ties=tied,
        _improper_ties=None,
        method="evaluate_policy",
        trace=steps,
    )
    return Evaluation(solution, policy_in(policy)).for_users()
