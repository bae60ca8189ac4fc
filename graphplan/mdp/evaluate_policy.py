"""Policy evaluation: what each state is worth when a given policy is followed."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from graphplan.engine.dispatch import Model, pack_mdp
from graphplan.mdp.bellman import bellman_of
from graphplan.mdp.mappings import Policy, Values
from graphplan.mdp.policies import following, policy_weights
from graphplan.mdp.proof import best_solution
from graphplan.mdp.solution import Iterate, Solution
from graphplan.mdp.value_iteration import sweep_from
from graphplan.model.adapters import own_discount
from graphplan.model.numbers import Number
from graphplan.model.options import Weight, WeightOption, model_options, public
from graphplan.model.settings import Settings


class Evaluation(Values):
    """The values of `policy` after sweeps. `solution` has them with their greedy policy."""

    def __init__(self, solution: Solution, policy: Mapping[Any, Any]):
        super().__init__(solution.mdp.states, solution.values.array)
        self.solution, self.policy = solution, policy

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return Evaluation, (self.solution, self.policy)

    @property
    def trace(self) -> list[Iterate] | None:
        return self.solution.trace


@public
def evaluate_policy(
    model: Model,
    policy: Mapping[Any, Any] | Solution,
    discount: Number | None = None,
    tolerance: float = 1e-6,
    *,
    minimize: bool = False,
    must_end: bool = False,
    exact: bool = False,
    sweeps: int | None = None,
    in_place: bool = False,
    initial_values: Mapping[Any, Number] | None = None,
    trace: bool = False,
    start: Any = None,
    goal: Any = None,
    goals: Iterable[Any] | None = None,
    weight: WeightOption = Weight.DEFAULT,
    max_states: int | None = None,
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
    settings = Settings(own_discount(model, discount), tolerance, minimize, must_end, exact)
    mdp = pack_mdp(model, minimize, **model_options(start, goal, goals, weight, max_states))
    chain = following(mdp, policy_weights(mdp, policy), exact)
    if sweeps is None and initial_values is None and not (in_place or trace):
        return best_solution(chain, settings).values
    # With one choice in each state, value iteration's sweeps are those of policy evaluation.
    swept = sweep_from(bellman_of(chain, settings, {}), initial_values, sweeps, in_place, trace)
    whole = bellman_of(mdp, settings, {})

    def greedy(values: Values) -> Any:
        return whole.greedy(whole.from_array(values.array))

    steps = swept.trace and [
        replace(step, policy=Policy(mdp, whole.policy(greedy(step.values)))) for step in swept.trace
    ]
    tied = greedy(swept.values)
    fields = {"_ties": tied, "_improper_ties": None, "trace": steps}
    solution = replace(
        swept, policy=Policy(mdp, whole.policy(tied)), method="evaluate_policy", **fields
    )
    return Evaluation(solution, policy.policy if isinstance(policy, Solution) else policy)
