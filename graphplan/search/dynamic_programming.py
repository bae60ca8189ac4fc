"""Dynamic programming: work out each state's future cost once those of its successors are known.

    future_cost(s) = 0 if s is a goal, else the least of cost(s, a) + future_cost(successor(s, a))

Memoised recursion finishes the states in reverse topological order. Taking them in that order
needs no recursion, and a graph that has no such order has a cycle.
"""

from collections.abc import Hashable
from math import inf
from typing import Literal, Unpack

import networkx as nx

from graphplan.core.numbers import Number
from graphplan.core.options import ModelOptions
from graphplan.core.protocols import Action
from graphplan.core.public import public
from graphplan.engine.view import StateGraph
from graphplan.errors import CycleError, Option, answering
from graphplan.model.loading import Model, to_search
from graphplan.model.spaces import Move, StateSpace
from graphplan.search import on_arrays
from graphplan.search.plan import Cycle, Plan, overflow
from graphplan.search.traces import Call
from graphplan.text import format_name


def fill_table(
    space: StateSpace, graph: StateGraph
) -> tuple[dict[Hashable, Number], dict[Hashable, Move]]:
    """Each state's future cost, and the first move of a path that costs no more."""
    future_cost: dict[Hashable, Number] = {}
    best_move: dict[Hashable, Move] = {}
    for state in reversed(list(nx.topological_sort(graph))):
        future_cost[state] = 0 if space.is_goal(state) else inf  # A goal has no edges here.
        for _, successor, edge in graph.out_edges(state, data=True):
            if edge["cost"] + future_cost[successor] < future_cost[state]:
                future_cost[state] = edge["cost"] + future_cost[successor]
                best_move[state] = edge["action"], successor, edge["cost"]
    return future_cost, best_move


def follow(best_move: dict[Hashable, Move], state: Hashable) -> list[Move]:
    """The best moves from a state to a goal."""
    moves = []
    while state in best_move:
        moves.append(best_move[state])
        _, state, _ = best_move[state]
    return moves


@public
def dynamic_programming(
    model: Model, *, trace: bool = False, **options: Unpack[ModelOptions]
) -> Plan:
    """The cheapest path where the start can reach no cycle, in linear time. Costs may be negative.

    Parameters
    ----------
    model : Model
        A search problem with finitely many states.
    trace : bool, default False
        Keep in the plan's `trace` each `Call` that memoised recursion would make.
    $model_options

    Returns
    -------
    Plan

    Raises
    ------
    CycleError
        If the start can reach a cycle. The error names one.

    Examples
    --------
    >>> from graphplan import MagicTramProblem
    >>> cost, states, actions = dynamic_programming(MagicTramProblem(2, 13))
    >>> cost, states
    (6.0, [2, 3, 6, 12, 13])
    """
    problem = to_search(model, options)
    with answering(problem):
        return plan_in_topological_order(problem.space(in_full=True), trace)


def plan_in_topological_order(space: StateSpace, trace: bool = False) -> Plan:
    """As `dynamic_programming`, on a state space."""
    if space.arrays is not None and not trace:
        return on_arrays.dynamic_programming(space.problem, space.arrays, _cycle_error)
    graph = space.reachable_graph()
    if not nx.is_directed_acyclic_graph(graph):
        raise _cycle_error(nearest_cycle(graph))
    future_cost, best_move = fill_table(space, graph)
    has_path = future_cost[space.start] < inf
    if not has_path and any(map(space.is_goal, graph)):
        raise overflow()  # A goal can be reached, so only the sum made the cost infinite.
    return Plan.along(
        space,
        follow(best_move, space.start) if has_path else None,
        "dynamic_programming",
        expanded=len(graph),
        generated=graph.number_of_edges(),
        trace=trace_of_calls(graph, space, future_cost) if trace else None,
    )


def nearest_cycle(graph: StateGraph) -> Cycle:
    """A shortest cycle through the first of the graph's states that is on any."""
    parts = [part for part in nx.strongly_connected_components(graph) if len(part) > 1]
    cyclic = set(nx.nodes_with_selfloops(graph)).union(*parts)
    state = next(state for state in graph if state in cyclic)
    ways_back = nx.shortest_path(graph, target=state)
    # Ties go to the last action, as they do in a policy.
    onward = [ways_back[successor] for successor in graph[state] if successor in ways_back]
    return cycle_through(graph, [state, *min(reversed(onward), key=len)[:-1]])


def cycle_through(graph: StateGraph, states: list[Hashable]) -> Cycle:
    """The cycle through these states, by its cheapest edges."""
    parallel = (graph[a][b].values() for a, b in zip(states, [*states[1:], states[0]], strict=True))
    return Cycle(states, [min(edges, key=lambda e: e["cost"])["action"] for edges in parallel])


def trace_of_calls(
    graph: StateGraph, space: StateSpace, future_cost: dict[Hashable, Number]
) -> list[Call]:
    """The calls of the memoised recursion on a graph without cycles, in the order they are made."""
    calls: list[Call] = []
    cache: set[Hashable] = set()
    stack: list[tuple[int | None, Action, Hashable, Number]] = [(None, None, space.start, 0)]
    while stack:
        caller, action, state, cost = stack.pop()
        kind: Literal["cached", "goal", "computed"]
        kind = "cached" if state in cache else "goal" if space.is_goal(state) else "computed"
        if kind == "computed":
            edges = reversed(list(graph.out_edges(state, data=True)))
            stack += [(len(calls), edge["action"], to, edge["cost"]) for _, to, edge in edges]
        cache.add(state)
        calls.append(Call(state, caller, action, cost, future_cost[state], kind))
    return calls


def _cycle_error(cycle: Cycle) -> CycleError:
    first, *others = map(format_name, cycle.states[:3])
    if not others:
        waiting = "itself, so it is never cached"
    elif len(others) == 1:
        waiting = f"the cost from {others[0]}, which waits on {first}, so neither is ever cached"
    else:
        waiting = f"the cost from {others[0]}, and so on back to {first}, so none is ever cached"
    return CycleError(
        f"dynamic programming needs a graph without cycles, but {cycle}. The cost from {first} "
        f"waits on {waiting}. Use ",
        Option("method", "uniform_cost_search", "uniform_cost_search"),
        ", or ",
        Option("draw", python="draw(error)"),
        " to see it.",
        cycle=cycle.states,
        actions=cycle.actions,
    )
