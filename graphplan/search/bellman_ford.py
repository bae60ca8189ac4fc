"""Bellman-Ford: relax every edge, round after round, until no state gets any cheaper.

It allows both cycles and negative costs. If the rounds never end, the edges that last improved each
state come to form a cycle, and only a negative cycle can do that.
"""

from collections.abc import Collection, Hashable
from fractions import Fraction
from itertools import count
from math import inf
from typing import NamedTuple, TypeAlias, Unpack

import networkx as nx

from graphplan.core.numbers import COST_ROUNDING, Number
from graphplan.core.options import ModelOptions
from graphplan.core.protocols import Action
from graphplan.core.public import public
from graphplan.engine.view import StateGraph
from graphplan.errors import answering
from graphplan.model.loading import Model, to_search
from graphplan.model.spaces import StateSpace
from graphplan.search import on_arrays
from graphplan.search.plan import Cycle, Plan, negative_cycle

LastEdges: TypeAlias = dict[Hashable, tuple[Hashable, Action, Number]]
"""For each state, the state before it, the action, and its cost."""


class PathTree(NamedTuple):
    """The cheapest paths from the sources, as each state's last edge, and what they took."""

    cost: dict[Hashable, Number]
    last_edge: LastEdges
    rounds: int
    cycle: list[Hashable] | None = None
    """The states of a negative cycle, if one was found."""


def relax(graph: StateGraph, sources: Collection[Hashable]) -> PathTree:
    """Run Bellman-Ford from states that cost 0."""
    edges = [(u, v, _exact(edge["cost"]), edge) for u, v, edge in graph.edges(data=True)]
    cost: dict[Hashable, Number] = dict.fromkeys(sources, 0)
    last_edge: LastEdges = {}
    for rounds in count(1):
        has_improved = False
        for state, successor, step_cost, edge in edges:
            if state in cost and cost[state] + step_cost < cost.get(successor, inf):
                cost[successor], has_improved = cost[state] + step_cost, True
                last_edge[successor] = state, edge["action"], edge["cost"]
        if not has_improved:
            break
        if rounds.bit_count() == 1:  # Looking only now and then adds little to the rounds.
            tree = last_edges_graph(last_edge)
            if not nx.is_directed_acyclic_graph(tree):
                return PathTree(cost, last_edge, rounds, [edge[0] for edge in nx.find_cycle(tree)])
    return PathTree(cost, last_edge, rounds)


def last_edges_graph(last_edge: LastEdges) -> "nx.DiGraph[Hashable]":
    """The edges that last improved each state. They form a forest, unless a cycle is negative."""
    return nx.DiGraph([(before, state) for state, (before, _, _) in last_edge.items()])


def _exact(cost: Number) -> Number:
    """A cost that adds up exactly. A float is raised a hair, or 0.3 - 0.1 - 0.2 would gain."""
    if not isinstance(cost, float):
        return cost
    return int(cost) if cost.is_integer() else Fraction(cost + abs(cost) * COST_ROUNDING)


@public
def bellman_ford(model: Model, **options: Unpack[ModelOptions]) -> Plan:
    """The cheapest path, whatever the costs.

    Parameters
    ----------
    model : Model
        A search problem with finitely many states.
    $model_options

    Returns
    -------
    Plan

    Raises
    ------
    NegativeCycleError
        If a negative cycle lies between the start and a goal.

    Examples
    --------
    >>> bellman_ford([("s", "g", 2), ("s", "a", 5), ("a", "g", -4)], start="s", goal="g").states
    ['s', 'a', 'g']
    """
    problem = to_search(model, options)
    with answering(problem):
        return plan_by_relaxation(problem.space(in_full=True))


def plan_by_relaxation(space: StateSpace) -> Plan:
    """As `bellman_ford`, on a state space."""
    if space.arrays is not None:
        return on_arrays.bellman_ford(space.problem, space.arrays)
    graph = space.reachable_graph()
    ends = list(filter(space.is_goal, graph))
    # A cycle from which no goal can be reached does no harm.
    hopeful = set().union(*nx.bfs_layers(graph.reverse(copy=False), ends))
    graph.remove_nodes_from([state for state in graph if state not in hopeful])
    cost, last_edge, rounds, cycle = relax(graph, [space.start])
    if cycle:
        nearest = cycle.index(next(filter(set(cycle).__contains__, graph)))
        states = cycle[nearest:] + cycle[:nearest]
        _, actions, costs = zip(*map(last_edge.__getitem__, [*states[1:], states[0]]), strict=True)
        raise negative_cycle(Cycle(states, list(actions)), sum(costs))
    work = {"expanded": rounds * len(graph), "generated": rounds * graph.number_of_edges()}
    if not ends:
        return Plan.along(space, None, "bellman_ford", **work)
    states = [min(ends, key=cost.__getitem__)]
    while states[-1] in last_edge:
        states.append(last_edge[states[-1]][0])
    path = [(last_edge[state][1], state, last_edge[state][2]) for state in states[-2::-1]]
    return Plan.along(space, path, "bellman_ford", **work)
