"""Uniform cost search, A* and greedy search: always expand the path that looks best.

Uniform cost search (Dijkstra's algorithm) ranks a path by its cost g. A* ranks it by f = g + h,
where h estimates the cost still ahead. Greedy search ranks it by h alone.

As in NetworkX, `edges(state)` gives each neighbour with the edge to it, which costs `edge[cost]`.
"""

from collections.abc import Collection, Hashable, Iterator
from functools import partial
from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import Unpack

from graphplan.core.numbers import Number, differ_by_rounding
from graphplan.core.public import public
from graphplan.core.states import too_many_states
from graphplan.engine.ruler import ruler_of
from graphplan.model.estimates import Estimate
from graphplan.model.loading import Model, to_search
from graphplan.model.spaces import Edge, Neighbours, Path, StateSpace
from graphplan.search import on_arrays
from graphplan.search.conventions import DEFAULT, Convention, SearchOptions, convention_of
from graphplan.search.frontier import Strategy, frontier_search
from graphplan.search.heuristics import Heuristic, chosen_heuristic
from graphplan.search.plan import Plan, check_sums


class Reached:
    """What a search knows so far: the least cost of each state met, and those it has expanded."""

    def __init__(self, start: Hashable):
        self.start = start
        self.cost_to: dict[Hashable, Number] = {start: 0}
        self.closed: set[Hashable] = set()


def uniform_cost(
    reached: Reached, edges: Neighbours, cost: int | str
) -> Iterator[tuple[Hashable, Path]]:
    """Each state with its path as it is expanded: the cheapest first, and of equals the older.

    The caller, `until_a_goal`, tests each for a goal.
    """
    cost_to, closed, age = reached.cost_to, reached.closed, count()
    frontier: list[tuple[Number, int, Hashable, Path]] = [(0, next(age), reached.start, None)]
    while frontier:
        so_far, _, state, path = heappop(frontier)
        if state in closed:  # A cheaper path to it came off the frontier before.
            continue
        closed.add(state)
        yield state, path
        for successor, edge in edges(state):
            g = so_far + edge[cost]
            if g < cost_to.get(successor, inf):
                cost_to[successor] = g
                heappush(frontier, (g, next(age), successor, (path, edge, successor)))


def least_f_first(
    reached: Reached, edges: Neighbours, cost: int | str, h: Estimate
) -> Iterator[tuple[Hashable, Path]]:
    """A*: the same by f = g + h, and then by h. A cheaper path reopens an expanded state."""
    cost_to, closed, age = reached.cost_to, reached.closed, count()
    frontier: list[tuple[Number, Number, int, Number, Hashable, Path]]
    frontier = [(h(reached.start), 0, next(age), 0, reached.start, None)]
    while frontier:
        _, _, _, so_far, state, path = heappop(frontier)
        if so_far > cost_to[state]:  # A cheaper path to it has been found since.
            continue
        closed.add(state)
        yield state, path
        for successor, edge in edges(state):
            g, known = so_far + edge[cost], cost_to.get(successor, inf)
            if g >= known:
                continue
            if known < inf and successor in closed:
                if differ_by_rounding(g, known):  # Rounding alone must not reopen a state.
                    continue
                closed.remove(successor)
            estimate = h(successor)
            if (f := g + estimate) < inf:
                cost_to[successor] = g
                heappush(frontier, (f, estimate, next(age), g, successor, (path, edge, successor)))


def until_a_goal(space: StateSpace, h: Estimate | None, method: str) -> Plan:
    """Run one of the two until it expands a goal, and count its work."""
    reached, edges_from, is_goal = Reached(space.start), space.edges, space.is_goal
    cost_to, closed, max_states = reached.cost_to, reached.closed, space.max_states
    order, generated, largest, moves = [], 0, 1, None

    def edges(state: Hashable) -> "Collection[tuple[Hashable, Edge]]":
        nonlocal generated
        generated += len(found := edges_from(state))
        return found

    search = partial(least_f_first, h=h) if h else uniform_cost
    for state, path in search(reached, edges, space.cost):
        order.append(state)
        met = len(cost_to)
        frontier_size = met - len(closed) + 1  # With the state that was just taken.
        if frontier_size > largest:
            largest = frontier_size
        if met > max_states:
            raise too_many_states(max_states, state)
        if is_goal(state):
            moves = space.moves_along(path)
            break
    else:
        check_sums(cost_to.values(), space)
    work = {"expanded": len(order), "generated": generated, "largest_frontier": largest}
    return Plan.along(space, moves, method, order=order, convention=DEFAULT, **work)


UNIFORM_COST = Strategy("uniform_cost_search", lambda node: node.g, reopens=True)
A_STAR = Strategy("a_star", lambda node: node.g + (node.h or 0), reopens=True)
GREEDY = Strategy("greedy_search", lambda node: node.h or 0)


def cheapest_plan(
    space: StateSpace,
    h: Estimate | None = None,
    convention: Convention = DEFAULT,
    trace: bool = False,
) -> Plan:
    """Run uniform cost search or A*: by the loops above, unless the case calls for another.

    No cost may be negative.
    """
    strategy = A_STAR if h else UNIFORM_COST
    if trace or convention != DEFAULT:
        return frontier_search(space, strategy, h, convention, trace)
    if space.arrays is not None and not h:
        return on_arrays.best_first(space.problem, space.arrays)
    return until_a_goal(space, h, strategy.name)


@public
def uniform_cost_search(model: Model, **options: Unpack[SearchOptions]) -> Plan:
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
    convention, trace = convention_of(options), options.get("trace", False)
    problem = to_search(model, options)
    space = problem.space_for_dijkstra() if convention == DEFAULT and not trace else problem.space()
    space.refuse_negative_costs(UNIFORM_COST.name)
    return cheapest_plan(space, None, convention, trace)


@public
def a_star(
    model: Model, heuristic: Heuristic | None = None, **options: Unpack[SearchOptions]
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
    convention, trace = convention_of(options), options.get("trace", False)
    problem = to_search(model, options)
    if heuristic is None and convention == DEFAULT and not trace:
        arrays = problem.arrays_to_measure()
        if arrays is not None and (ruler := ruler_of(arrays)):
            return on_arrays.best_first(problem, arrays, ruler)
    space = problem.space()
    space.refuse_negative_costs(A_STAR.name)
    h = chosen_heuristic(heuristic, space, least=0.0)
    plan = cheapest_plan(space, h, convention, trace)
    return plan if heuristic is None else plan.found_with(h)


@public
def greedy_search(
    model: Model, heuristic: Heuristic | None = None, **options: Unpack[SearchOptions]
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
    convention, space = convention_of(options), to_search(model, options).space()
    h = chosen_heuristic(heuristic, space)
    plan = frontier_search(space, GREEDY, h, convention, options.get("trace", False))
    return plan if heuristic is None else plan.found_with(h)
