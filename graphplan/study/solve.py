"""`solve`: the quickest way to a proven answer, or the method that is asked for."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

import networkx as nx

from graphplan.engine import thresholds
from graphplan.engine.dispatch import Model, pack_mdp, recognised
from graphplan.engine.packed import PackedGraph, PackedMDP
from graphplan.errors import CycleError, InvalidModelError, LimitError, Option, OptionError
from graphplan.mdp.proof import best_solution
from graphplan.mdp.solution import Solution
from graphplan.model.adapters import own_discount
from graphplan.model.mistakes import OUTCOME, has_method
from graphplan.model.numbers import Number
from graphplan.model.options import (
    ModelOptions,
    Weight,
    WeightOption,
    model_options,
    public,
    unknown_option,
)
from graphplan.model.schema import is_mdp
from graphplan.model.settings import Settings, check_discount
from graphplan.search.bellman_ford import plan_by_relaxation
from graphplan.search.best_first import cheapest_plan
from graphplan.search.bidirectional import meet
from graphplan.search.conventions import Convention, GoalTest, Prune, Ties
from graphplan.search.dynamic_programming import plan_in_topological_order
from graphplan.search.heuristics import Heuristic
from graphplan.search.instance import (
    GraphInstance,
    Instance,
    has_no_negative_costs,
    search_instance,
)
from graphplan.search.on_arrays import uniform_cost_search
from graphplan.search.plan import Plan
from graphplan.study.methods import METHODS, OBJECTIVE, Method, find_method


@public
def solve(
    model: Model,
    discount: Number | None = None,
    tolerance: float | None = None,
    *,
    method: str | Callable[..., Any] | None = None,
    minimize: bool = False,
    must_end: bool = False,
    exact: bool = False,
    heuristic: Heuristic | None = None,
    horizon: int | None = None,
    ties: Ties | None = None,
    prune: Prune | None = None,
    goal_test: GoalTest | None = None,
    depth_limit: int | None = None,
    sweeps: int | None = None,
    in_place: bool = False,
    initial_values: Mapping[Any, Number] | None = None,
    initial_policy: Mapping[Any, Any] | None = None,
    rounds: int | None = None,
    seed: int | None = None,
    trace: bool = False,
    start: Any = None,
    goal: Any = None,
    goals: Iterable[Any] | None = None,
    weight: WeightOption = Weight.DEFAULT,
    max_states: int | None = None,
    **method_options: Any,
) -> Plan | Solution:
    """The cheapest path of a search problem, or the best policy of an MDP.

    Parameters
    ----------
    model : Model
        A search problem with a discount below 1 or a horizon is read as an MDP.
    method : str, optional
        An algorithm's name or short name. By default it is the quickest that is sure to be right
        and that has all the options given.
    $objective
    heuristic : function or mapping, optional
        Each state's estimated cost to a goal, for A*. For an MDP, a bound as in `lao_star`.
    horizon : int, optional
        The number of steps, for backward induction.
    sweeps, in_place, initial_values : optional
        As in `value_iteration`.
    initial_policy, rounds : optional
        As in `policy_iteration`.
    seed : int, optional
        As in `lrtdp`.
    $convention
    $model_options
    **method_options
        Any further keywords of the named `method`.

    Returns
    -------
    Plan or Solution
        Its `method` names what ran.

    Raises
    ------
    InvalidModelError
        If the model is malformed, or the method does not take one of the options.
    NegativeCycleError, UndefinedValueError
        If there is no answer.
    LimitError
        If the model is too large, or its values cannot be proven.

    Examples
    --------
    >>> from graphplan import MagicTramProblem, stay_or_quit
    >>> solve(MagicTramProblem(2, 13)).cost
    6.0
    >>> solve(stay_or_quit(), discount=0.5).policy
    {'in': 'quit'}
    """
    given = {
        name: value
        for name, value in locals().items()
        if value is not None and value is not False and name in _METHOD_OPTIONS
    }
    for name in method_options:
        if not any(other.takes(name) for other in METHODS.values()):
            raise unknown_option(name, [*_METHOD_OPTIONS, *ModelOptions.__annotations__, "method"])
    given |= method_options
    if discount is not None:
        if isinstance(model, nx.Graph) and discount in model and tolerance in model:
            # NetworkX's own searches take their two nodes in these places.
            named = Option("start", discount), ", ", Option("goal", tolerance)
            raise InvalidModelError("the start and the goal are passed by name: ", *named, ".")
        check_discount(discount)
    options = model_options(start, goal, goals, weight, max_states)
    if method is not None:
        return _run(find_method(method), model, given, options)
    known, rest = recognised(model, options)
    if is_search(known, rest) and given.get("discount", 1) == 1 and horizon is None:
        return _solve_search(known, given, rest)
    if given.keys() <= set(OBJECTIVE):
        settings = Settings(**given | {"discount": own_discount(model, discount)})
        return best_solution(pack_mdp(known, minimize, **rest), settings)
    return _run(_first_with(given, "mdp"), model, given, options)


_METHOD_OPTIONS = frozenset(name for method in METHODS.values() for name in method.options)


def is_search(model: Any, options: ModelOptions) -> bool:
    if isinstance(model, PackedGraph):
        return not isinstance(model, PackedMDP)
    if isinstance(model, nx.Graph):
        return not is_mdp(model, options.get("weight", Weight.DEFAULT))
    return has_method(model, OUTCOME)


def _solve_search(model: Model, given: dict[str, Any], options: ModelOptions) -> Plan | Solution:
    if "heuristic" in given or has_no_negative_costs(model, options):
        return _run(METHODS["a_star"], model, given, options)
    has_options = given and not all(_is_moot(name, given[name], "search") for name in given)
    is_graph = isinstance(model, nx.Graph)
    two_way = is_graph and len(model) >= thresholds.TWO_WAY  # type: ignore[arg-type]

    def run(name: str, quickest: Callable[[Instance], Plan]) -> Plan | Solution:
        """Without options, the instance at hand spares reading the model again."""
        return _run(METHODS[name], model, given, options) if has_options else quickest(problem)

    problem = _surveyed(model, options)
    if problem.negative_move() is None:
        if (arrays := problem.arrays) is not None:
            return run("uniform_cost_search", lambda _: uniform_cost_search(arrays, may_meet=True))
        two_way = two_way and isinstance(problem, GraphInstance)
        return run("uniform_cost_search", meet if two_way else cheapest_plan)
    if is_graph and problem.arrays is None:
        problem = search_instance(model, options, in_full=True)
    with suppress(CycleError):
        return run("dynamic_programming", plan_in_topological_order)
    return run("bellman_ford", plan_by_relaxation)


def _surveyed(model: Model, options: ModelOptions) -> Instance:
    """The instance with all its costs known."""
    try:
        return search_instance(model, options, in_full=True, trial=meet)
    except LimitError as error:
        if hasattr(model, "state_count"):
            raise
        raise LimitError(
            *error.args,
            " solve looks at every state, in case a cost is negative; the methods "
            "uniform_cost_search and a_star look only as far as they need.",
        ) from None


def _first_with(given: Mapping[str, Any], kind: str) -> Method:
    """The first method of a kind that has all the options, or else the most of them."""
    candidates = [m for m in METHODS.values() if m.kind == kind and given.keys() >= set(m.requires)]
    asked = [name for name, value in given.items() if not _is_moot(name, value, kind)]
    return max(candidates, key=lambda method: (len(method.requires), sum(map(method.takes, asked))))


def _is_moot(name: str, value: Any, kind: str) -> bool:
    """An exact answer meets any tolerance, and a search minimises its costs undiscounted."""
    return (
        name == "tolerance"
        or (name == "discount" and value == 1)
        or (name, kind) == ("minimize", "search")
    )


def _run(
    method: Method, model: Model, given: Mapping[str, Any], options: ModelOptions
) -> Plan | Solution:
    """Call a method, refusing any option that it would not honour."""
    for name, value in given.items():
        if not method.takes(name) and not _is_moot(name, value, method.kind):
            others = ", ".join(other.name for other in METHODS.values() if other.takes(name))
            why = ", as it has no frontier of paths" * (name in Convention.__annotations__)
            refusal = f"the method {method.name} does not take "
            raise OptionError(refusal, Option(name), f"{why}. It is an option of {others}.")
    for name in method.requires:
        if name not in given:
            raise InvalidModelError(f"{method.name} needs ", Option(name), ".")
    taken = {name: value for name, value in given.items() if method.takes(name)}
    return method.function(model, **taken, **options)
