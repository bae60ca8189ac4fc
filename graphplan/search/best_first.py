"""Uniform cost search, A* and greedy search: always expand the path that looks best.

Uniform cost search (Dijkstra's algorithm) ranks a path by its cost g. A* ranks it by f = g + h,
where h estimates the cost still ahead. Greedy search ranks it by h alone.
"""

from collections.abc import Callable, Iterable
from heapq import heappop, heappush
from math import inf
from typing import Any, NamedTuple, TypeAlias

from graphplan.engine.dispatch import Model
from graphplan.model.limits import too_many_states
from graphplan.model.numbers import Number, differ_by_rounding
from graphplan.model.options import Weight, WeightOption, model_options, public
from graphplan.search import on_arrays
from graphplan.search.conventions import DEFAULT, Convention, GoalTest, Prune, Ties
from graphplan.search.frontier import Strategy, frontier_search
from graphplan.search.heuristics import Heuristic, chosen_heuristic
from graphplan.search.instance import Instance, Move, check_sums, search_instance
from graphplan.search.plan import Plan

Node: TypeAlias = tuple[Number, Number, int, Any, Number, Any, Any]
"""A path: its f, h and age, by which it sorts, its last state, g and edge, and the node before."""


class Searched(NamedTuple):
    """Where a search ended, and what it took."""

    goal: Node | None
    reached: dict[Any, Number]
    order: list[Any]
    generated: int
    largest_frontier: int


def best_first(problem: Instance, h: Callable[[Any], Number] | None = None) -> Searched:
    """Expand the path of least g + h until it ends in a goal. Without h, this is uniform cost."""
    start, is_goal, edges_from, cost = problem.start, problem.is_goal, problem.edges, problem.cost
    reached: dict[Any, Number] = {start: 0}  # The least cost known for each state.
    frontier: list[Node] = [(h(start) if h else 0, 0, 0, start, 0, None, None)]
    closed, order, generated, age, largest = set(), [], 0, 0, 1
    while frontier:
        _, _, _, state, so_far, _, _ = node = heappop(frontier)
        if so_far > reached[state]:  # A cheaper path to this state has been found since.
            continue
        closed.add(state)
        order.append(state)
        if is_goal(state):
            return Searched(node, reached, order, generated, largest)
        for successor, edge in (edges := edges_from(state)):
            if (g := so_far + edge[cost]) >= (known := reached.get(successor, inf)):
                continue
            if h and known < inf and successor in closed:
                if differ_by_rounding(g, known):
                    continue  # A cheaper path reopens an expanded state, but rounding must not.
                closed.remove(successor)
            estimate = h(successor) if h else 0
            if (f := g + estimate) < inf:
                reached[successor], age = g, age + 1
                heappush(frontier, (f, estimate, age, successor, g, edge, node))
        generated += len(edges)
        if len(reached) - len(closed) > largest:
            largest = len(reached) - len(closed)
        if len(reached) > problem.max_states:
            raise too_many_states(problem.max_states, state)
    return Searched(None, reached, order, generated, largest)


def path_to(node: Node, problem: Instance) -> list[Move]:
    """The steps from the start to a node. Nodes point back, as copying paths would be quadratic."""
    steps = []
    _, _, _, state, g, edge, parent = node
    while parent is not None:
        steps.append((problem.action(edge, state), state, g))
        _, _, _, state, g, edge, parent = parent
    return steps[::-1]


UNIFORM_COST = Strategy("uniform_cost_search", lambda node: node.g, reopens=True)
A_STAR = Strategy("a_star", lambda node: node.g + node.h, reopens=True)
GREEDY = Strategy("greedy_search", lambda node: node.h)


def cheapest_plan(
    problem: Instance,
    h: Callable[[Any], Number] | None = None,
    convention: Convention = DEFAULT,
    trace: bool = False,
) -> Plan:
    """Run uniform cost search or A*: by the loop above, unless the case calls for another."""
    strategy = A_STAR if h else UNIFORM_COST
    problem.refuse_negative_costs(strategy.name)
    if trace or convention != DEFAULT:
        return frontier_search(problem, strategy, h, convention, trace)
    if problem.arrays is not None and not h:
        return on_arrays.uniform_cost_search(problem.arrays)
    goal, reached, order, generated, largest = best_first(problem, h)
    if goal is None:
        check_sums(reached.values(), problem)
    return problem.plan(
        goal and path_to(goal, problem),
        strategy.name,
        expanded=len(order),
        generated=generated,
        largest_frontier=largest,
        order=order,
        convention=convention,
    )


@public
def uniform_cost_search(
    model: Model,
    *,
    ties: Ties = "oldest",
    prune: Prune = "dominated",
    goal_test: GoalTest = "expand",
    depth_limit: int | None = None,
    trace: bool = False,
    start: Any = None,
    goal: Any = None,
    goals: Iterable[Any] | None = None,
    weight: WeightOption = Weight.DEFAULT,
    max_states: int | None = None,
) -> Plan:
    """The cheapest path, by always expanding the cheapest path so far.

    Parameters
    ----------
    model : Model
        A search problem. A class is explored lazily, so it may have infinitely many states.
    $convention
    $model_options

    Returns
    -------
    Plan

    Raises
    ------
    InvalidModelError
        If a cost is negative, or the model is malformed.
    LimitError
        If the search passes `max_states`, or would never end.

    Examples
    --------
    >>> from graphplan import MagicTramProblem
    >>> cost, states, actions = uniform_cost_search(MagicTramProblem(2, 13))
    >>> cost, actions
    (6.0, ['walk', 'tram', 'tram', 'walk'])
    """
    convention = Convention(ties, prune, goal_test, depth_limit)
    options = model_options(start, goal, goals, weight, max_states)
    is_plain = convention == DEFAULT and not trace
    problem = search_instance(model, options, trial=best_first if is_plain else None)
    return cheapest_plan(problem, None, convention, trace)


@public
def a_star(
    model: Model,
    heuristic: Heuristic | None = None,
    *,
    ties: Ties = "oldest",
    prune: Prune = "dominated",
    goal_test: GoalTest = "expand",
    depth_limit: int | None = None,
    trace: bool = False,
    start: Any = None,
    goal: Any = None,
    goals: Iterable[Any] | None = None,
    weight: WeightOption = Weight.DEFAULT,
    max_states: int | None = None,
) -> Plan:
    """The cheapest path, by always expanding the path whose cost plus estimate is least.

    Parameters
    ----------
    model : Model
        A search problem. A class is explored lazily.
    heuristic : function or mapping, optional
        Each state's estimated cost to a goal, by default the model's own. If it is admissible, the
        path is a cheapest one. It need not be consistent.
    $convention
    $model_options

    Returns
    -------
    Plan

    Raises
    ------
    InvalidModelError
        If a cost is negative, or there is no heuristic.
    LimitError
        If the search passes `max_states`, or would never end.

    Examples
    --------
    >>> from graphplan import RomaniaProblem
    >>> plan = a_star(RomaniaProblem())
    >>> plan.cost, plan.order[:3]
    (418.0, ['Arad', 'Sibiu', 'Rimnicu Vilcea'])
    """
    convention = Convention(ties, prune, goal_test, depth_limit)
    problem = search_instance(model, model_options(start, goal, goals, weight, max_states))
    return cheapest_plan(
        problem, chosen_heuristic(heuristic, problem, least=0.0), convention, trace
    )


@public
def greedy_search(
    model: Model,
    heuristic: Heuristic | None = None,
    *,
    ties: Ties = "oldest",
    prune: Prune = "dominated",
    goal_test: GoalTest = "expand",
    depth_limit: int | None = None,
    trace: bool = False,
    start: Any = None,
    goal: Any = None,
    goals: Iterable[Any] | None = None,
    weight: WeightOption = Weight.DEFAULT,
    max_states: int | None = None,
) -> Plan:
    """Some path, by always expanding the state that seems nearest to a goal.

    Parameters
    ----------
    model : Model
        A search problem. A class is explored lazily.
    heuristic : function or mapping, optional
        Each state's estimated cost to a goal, by default the model's own.
    $convention
    $model_options

    Returns
    -------
    Plan

    Raises
    ------
    InvalidModelError
        If there is no heuristic.
    LimitError
        If the search passes `max_states`, or would never end.

    Examples
    --------
    >>> from graphplan import RomaniaProblem
    >>> greedy_search(RomaniaProblem()).states
    ['Arad', 'Sibiu', 'Fagaras', 'Bucharest']
    """
    convention = Convention(ties, prune, goal_test, depth_limit)
    problem = search_instance(model, model_options(start, goal, goals, weight, max_states))
    return frontier_search(problem, GREEDY, chosen_heuristic(heuristic, problem), convention, trace)
