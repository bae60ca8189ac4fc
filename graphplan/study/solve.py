"""`solve`: the quickest way to a proven answer, or the method that is asked for."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, TypedDict, Unpack, cast, overload

from graphplan.core.numbers import Number, differ_by_rounding
from graphplan.core.options import MDPOptions, ModelOptions, Settings
from graphplan.core.public import Default, extensible, given_options, unknown_option
from graphplan.core.validation import check_discount
from graphplan.engine import thresholds
from graphplan.errors import (
    CycleError,
    InvalidModelError,
    LimitError,
    Option,
    OptionError,
    answering,
)
from graphplan.mdp.backward_induction import check_horizon
from graphplan.mdp.quickest import quickest_solution
from graphplan.mdp.solution import Solution
from graphplan.model.loading import MDPModel, Model, SearchModel, are_nodes_of, to_solve
from graphplan.model.problem import Problem
from graphplan.model.spaces import StateSpace
from graphplan.search.bellman_ford import plan_by_relaxation
from graphplan.search.best_first import cheapest_plan
from graphplan.search.bidirectional import meet
from graphplan.search.conventions import Convention, GoalTest, Prune, Ties
from graphplan.search.dynamic_programming import plan_in_topological_order
from graphplan.search.heuristics import Heuristic, checked_heuristic
from graphplan.search.on_arrays import quickest_search
from graphplan.search.plan import Plan
from graphplan.study.methods import METHODS, OBJECTIVE, Method, find_method
from graphplan.text import format_number


class _ForAPath(TypedDict, total=False):
    heuristic: Heuristic | None
    ties: Ties | None
    prune: Prune | None
    goal_test: GoalTest | None
    depth_limit: int | None
    trace: Annotated[bool, Default(False)]


class _ForAPolicy(TypedDict, total=False):
    method: str | Callable[..., Plan | Solution] | None
    horizon: int | None
    terminal_values: Mapping[Any, Number] | None
    sweeps: int | None
    in_place: Annotated[bool, Default(False)]
    initial_values: Mapping[Any, Number] | None
    initial_policy: Mapping[Any, Any] | None
    rounds: int | None
    seed: int | None


class PathOptions(_ForAPath, ModelOptions, total=False):
    """The keywords with which `solve` finds a path in a search problem."""


class SolveOptions(_ForAPolicy, _ForAPath, MDPOptions, total=False):
    """All the keywords of `solve`."""


@overload
def solve(
    model: Problem,
    discount: Number | None = None,
    tolerance: float | None = None,
    **options: Unpack[SolveOptions],
) -> Plan | Solution: ...
@overload
def solve(
    model: MDPModel,
    discount: Number | None = None,
    tolerance: float | None = None,
    **options: Unpack[SolveOptions],
) -> Solution: ...
@overload
def solve(model: SearchModel, **options: Unpack[PathOptions]) -> Plan: ...
@overload
def solve(
    model: Model,
    discount: Number | None = None,
    tolerance: float | None = None,
    **options: Unpack[SolveOptions],
) -> Plan | Solution: ...
@extensible
def solve(
    model: Model,
    discount: Number | None = None,
    tolerance: float | None = None,
    **options: Unpack[SolveOptions],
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
    terminal_values : mapping, optional
        As in `backward_induction`.
    initial_values : mapping, optional
        A warm start, such as the `values` of a similar model. It changes only the time taken.
    sweeps, in_place : optional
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
    given: dict[str, Any] = {"discount": discount, "tolerance": tolerance, **options}
    asked = cast(ModelOptions, {name: given.pop(name) for name in options.keys() & _OF_THE_MODEL})
    method = given.pop("method", None)
    for name in given:
        if name not in _OWN and not any(other.takes(name) for other in METHODS.values()):
            raise unknown_option(name, [*_OWN, *_OF_THE_MODEL])
    given = given_options(given)
    if discount is not None:
        if tolerance is not None and are_nodes_of(model, discount, tolerance):
            # NetworkX's own searches take their two nodes in these places.
            named = Option("start", discount), ", ", Option("goal", tolerance)
            raise InvalidModelError("the start and the goal are passed by name: ", *named, ".")
        check_discount(discount)
    check_horizon(given.get("horizon"), given.get("terminal_values"), least=0)
    if method is not None:
        return _run(find_method(method), model, given, asked)
    problem = to_solve(model, asked)
    if problem.kind == "search" and given.get("discount", 1) == 1 and "horizon" not in given:
        return _solve_search(problem.with_both_ends(), given)
    if given.keys() <= {*OBJECTIVE, "initial_values"}:
        initial_values = given.pop("initial_values", None)
        settings = replace(Settings(problem.discount), **given)
        return quickest_solution(problem, settings, initial_values)
    return _run(_first_with(given, "mdp"), problem, given, {})


_OF_THE_MODEL = ModelOptions.__annotations__.keys()
_OWN = {"discount", "tolerance", *SolveOptions.__annotations__}


def _solve_search(problem: Problem, given: Mapping[str, Any]) -> Plan | Solution:
    asked = {name for name in given if not _is_moot(name, given[name], "search")}
    if "heuristic" in given or problem.vouches_for_its_costs:
        plan = _run(METHODS["a_star"], problem, given, {})
        if asked == {"heuristic"} and problem.fits(thresholds.CLASS_SIZED):
            _refuse_if_misled(cast(Plan, plan), given["heuristic"])
        return plan

    space = _surveyed(problem)
    if space.negative_move() is None:
        if asked:
            return _run(METHODS["uniform_cost_search"], problem, given, {})
        if space.arrays is not None:
            return quickest_search(problem, space.arrays)
        return meet(space) if space.suits_both_ends else cheapest_plan(space)

    def run(name: str, quickest: Callable[[StateSpace], Plan]) -> Plan | Solution:
        """Without options, the space at hand spares reading the costs again."""
        return _run(METHODS[name], problem, given, {}) if asked else quickest(space)

    if space.arrays is None:
        space = problem.space(in_full=True)
    with answering(problem):
        with suppress(CycleError):
            return run("dynamic_programming", plan_in_topological_order)
        return run("bellman_ford", plan_by_relaxation)


def _refuse_if_misled(plan: Plan, heuristic: Heuristic) -> None:
    """If A* missed a cheaper path, then the heuristic overestimates somewhere along that path."""
    space = plan.problem.space()
    space.refuse_negative_costs(plan.method)
    best, h = cheapest_plan(space), checked_heuristic(heuristic)
    if best.cost >= plan.cost or (plan and differ_by_rounding(best.cost, plan.cost)):
        return
    ahead = {state: best.cost - g for state, g in zip(best.states, best.costs, strict=True)}
    state = max(best.states[1:] or best.states, key=lambda state: h(state) - ahead[state])
    raise InvalidModelError(
        f"the heuristic gives {format_number(h(state))} for {state!r}, whose cheapest path to a "
        f"goal costs {format_number(ahead[state])}. So A* misses the cheapest path. Lower the "
        "estimate or leave out ",
        Option("heuristic"),
        ". To see what A* finds all the same, pass ",
        Option("method", "a_star"),
        ".",
    )


def _surveyed(problem: Problem) -> StateSpace:
    """The state space, with all its costs known."""
    try:
        return problem.space_for_dijkstra(both_ways=True)
    except LimitError as error:
        if problem.size is not None:
            raise
        raise LimitError(
            *error.args,
            " solve looks at every state, in case a cost is negative; the methods "
            "uniform_cost_search and a_star look only as far as they need.",
        ) from None


def _first_with(given: Mapping[str, Any], kind: str) -> Method:
    """The first method of a kind that has all the options, or else the most of them."""
    if "policy" in given:  # Its gain is not what one would expect without asking for it.
        average = Option("method", "average")
        reason = " is for the reward per step, with "
        raise OptionError(
            Option("policy"), reason, average, ". For its total, evaluate the policy."
        )
    candidates = [m for m in METHODS.values() if m.kind == kind and given.keys() >= set(m.requires)]
    asked = [name for name, value in given.items() if not _is_moot(name, value, kind)]
    return max(candidates, key=lambda method: (len(method.requires), sum(map(method.takes, asked))))


def _is_moot(name: str, value: object, kind: str) -> bool:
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
            why = ", as it has no frontier of paths" if name in Convention.__annotations__ else ""
            refusal = f"the method {method.name} does not take "
            raise OptionError(refusal, Option(name), f"{why}. It is an option of {others}.")
    for name in method.requires:
        if name not in given:
            raise InvalidModelError(f"{method.name} needs ", Option(name), ".")
    taken = {name: value for name, value in given.items() if method.takes(name)}
    return method.function(model, **taken, **options)
