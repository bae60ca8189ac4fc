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
from graphplan.model.loading import Model, with_costs
from graphplan.model.problem import Problem
from graphplan.model.spaces import Edge, StateSpace
from graphplan.search import on_arrays
from graphplan.search.bellman_ford import relax
from graphplan.search.best_first import Reached, uniform_cost
from graphplan.search.dynamic_programming import cycle_through
from graphplan.search.plan import negative_cycle


class Costs(dict[Hashable, Number]):
    """Each state's least cost, as a dict that knows its `problem`."""

    problem: Problem
    measure: str
    """Either "future cost" or "past cost"."""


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
        elif is_backward:
            array = on_arrays.costs_to_goal(space.arrays, from_anywhere=True)
            costs = Costs(zip(space.states, array.tolist(), strict=True))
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
    """Search from a new state that leads to each source for free."""
    origin, searched = object(), graph.reverse() if backward else graph.copy()
    searched.add_node(origin)
    searched.add_edges_from((origin, source, {"action": None, "cost": 0}) for source in sources)
    if all(edge["cost"] >= 0 for edge in searched.edges.values()):
        reached = Reached(origin)

        def edges(state: Hashable) -> list[tuple[Hashable, Edge]]:
            return [(to, edge) for _, to, edge in searched.out_edges(state, data=True)]

        costs = {state: reached.cost_to[state] for state, _ in uniform_cost(reached, edges, "cost")}
        return {state: costs.get(state, inf) for state in graph}
    _, last_edge, _, cycle = relax(searched, [origin])
    if cycle:
        total = sum(last_edge[state][2] for state in cycle)
        raise negative_cycle(cycle_through(graph, cycle[::-1] if backward else cycle), total)
    costs = {origin: 0}  # The exact sums of `relax` are a hair too high where costs are floats.
    for before, state in (
        nx.bfs_edges(nx.DiGraph((e[0], s) for s, e in last_edge.items()), origin)
        if last_edge
        else ()
    ):
        costs[state] = costs[before] + last_edge[state][2]
    return {state: costs.get(state, inf) for state in graph}
