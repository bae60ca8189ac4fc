"""The least cost of every state at once: from the start, or to a goal."""

from collections.abc import Collection, Hashable
from math import inf
from typing import Literal, Unpack

import networkx as nx

from graphplan.core.numbers import Number
from graphplan.core.options import ModelOptions
from graphplan.core.public import public
from graphplan.engine.view import StateGraph
from graphplan.errors import answering
from graphplan.model.assignment import ResultMapping
from graphplan.model.loading import Model, with_costs
from graphplan.model.problem import Problem
from graphplan.model.spaces import Edge, StateSpace
from graphplan.search import on_arrays
from graphplan.search.bellman_ford import PathTree, last_edges_graph, relax
from graphplan.search.best_first import Reached, uniform_cost
from graphplan.search.dynamic_programming import cycle_through
from graphplan.search.plan import negative_cycle, overflow


class Costs(dict[Hashable, Number], ResultMapping):
    """Each state's least cost, as a dict that knows its `problem`."""


@public
def future_costs(model: Model, **options: Unpack[ModelOptions]) -> Costs:
    """Each state's least cost to a goal, which is the perfect heuristic.

    Parameters
    ----------
    model : Model
        A search problem with finitely many states. A graph needs no start.
    $model_options

    Returns
    -------
    dict
        With `inf` for a state that leads to no goal.

    Raises
    ------
    NegativeCycleError
        If a negative cycle leads on to a goal.

    Examples
    --------
    >>> from graphplan import MagicTramProblem
    >>> future_costs(MagicTramProblem(2, 6))
    {2: 3.0, 3: 2.0, 4: 2.0, 5: 1.0, 6: 0}
    """
    return _all_costs(with_costs(model, options), "goal")


@public
def past_costs(model: Model, **options: Unpack[ModelOptions]) -> Costs:
    """Each state's least cost from the start, which is the table that Dijkstra's algorithm fills.

    Parameters
    ----------
    model : Model
        A search problem with finitely many states. A graph needs no goal, and its paths go on past
        any that it has.
    $model_options

    Returns
    -------
    dict
        With `inf` for a state that cannot be reached.

    Raises
    ------
    NegativeCycleError
        If the start can reach a negative cycle.

    Examples
    --------
    >>> past_costs({"a": {"b": 1, "c": 5}, "b": {"c": 2}}, start="a")
    {'a': 0, 'b': 1, 'c': 3}
    """
    return _all_costs(with_costs(model, options), "start")


def _all_costs(problem: Problem, end: Literal["start", "goal"]) -> Costs:
    """The least costs to a goal, or from the start."""
    space, is_backward = problem.space(in_full=True), end == "goal"
    if missing := problem.missing(end):
        raise missing
    with answering(problem):
        if space.arrays is None:
            sources = (problem.goals or []) if is_backward else [space.start]
            costs = Costs(least_costs(whole_graph(space, not is_backward), sources, is_backward))
        else:
            if is_backward:
                array = on_arrays.costs_to_goal(space.arrays, from_anywhere=True)
            else:
                array = on_arrays.costs_from_start(space.arrays)
            costs = Costs(zip(space.states, array.tolist(), strict=True))
    costs.problem, costs.measure = problem, "future cost" if is_backward else "past cost"
    return costs


def whole_graph(space: StateSpace, past_goals: bool) -> StateGraph:
    """Every state and open edge, whether or not the start can reach it."""
    graph: StateGraph = nx.MultiDiGraph()
    graph.add_nodes_from(space.states)
    for state in space.states:
        moves = space.successors(state) if past_goals else space.open_moves(state)
        graph.add_edges_from((state, to, {"action": a, "cost": c}) for a, to, c in moves if c < inf)
    return graph


def least_costs(
    graph: StateGraph, sources: Collection[Hashable], backward: bool
) -> dict[Hashable, Number]:
    """The least cost of each state from the nearest source or, `backward`, to it."""
    searched = graph.reverse(copy=False) if backward else graph
    if all(edge["cost"] >= 0 for edge in graph.edges.values()):
        costs = _by_uniform_cost(searched, sources)
    else:
        tree = relax(searched, sources)
        if tree.cycle:
            states = tree.cycle[::-1] if backward else tree.cycle
            total = sum(tree.last_edge[state][2] for state in tree.cycle)
            raise negative_cycle(cycle_through(graph, states), total)
        costs = _sums_along(tree)
    if any(abs(costs.get(to, inf)) == inf for state in costs for to in searched[state]):
        raise overflow()  # An edge leads there, so only the sum made the cost infinite.
    return {state: costs.get(state, inf) for state in graph}


def _by_uniform_cost(graph: StateGraph, sources: Collection[Hashable]) -> dict[Hashable, Number]:
    """Search from a new state that leads to each source for free."""
    origin = object()

    def edges(state: Hashable) -> list[tuple[Hashable, Edge]]:
        if state is origin:
            return [(source, {"cost": 0}) for source in sources]
        return [(to, edge) for to, parallel in graph[state].items() for edge in parallel.values()]

    reached = Reached(origin)
    expanded = (state for state, _ in uniform_cost(reached, edges, "cost"))
    return {state: reached.cost_to[state] for state in expanded if state is not origin}


def _sums_along(tree: PathTree) -> dict[Hashable, Number]:
    """What each path truly costs, as the sums of `relax` are a hair too high for floats."""
    costs: dict[Hashable, Number] = dict.fromkeys(tree.cost, 0)
    for state in nx.topological_sort(last_edges_graph(tree.last_edge)):
        if state in tree.last_edge:
            before, _, cost = tree.last_edge[state]
            costs[state] = costs[before] + cost
    return costs
