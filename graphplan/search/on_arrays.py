"""Hand a large search to the engine, and put its answer in the user's own names."""

import math
from collections.abc import Callable
from functools import partial
from itertools import accumulate

import numpy as np

from graphplan.engine import thresholds
from graphplan.engine.dijkstra import EXPANDED, LARGEST_SUM, SEEN, Dijkstra, meeting_path
from graphplan.engine.edges import (
    Edges,
    can_reach,
    edges_along,
    edges_from,
    edges_into,
    edges_of,
    follow,
    nearest,
    on_cycles,
    only,
    reach,
    reversed_edges,
    shortest_cycle,
    size_of,
    strong_components,
)
from graphplan.engine.kernels import in_parts
from graphplan.engine.negative_costs import CheapestPaths, relax, sums_along
from graphplan.engine.packed import PackedSearch
from graphplan.engine.rows import Floats, Indices, Integers, frozen
from graphplan.engine.ruler import MOST_WHOLE, Ruler, ruler_of
from graphplan.engine.stencil import stencil_of, steps_along
from graphplan.errors import CycleError, NegativeCycleError
from graphplan.model.problem import Problem
from graphplan.search.plan import Cycle, Plan, negative_cycle, overflow

NEARLY_EVEN = 1.5
"""If the mean cost is over this many times the least, a distance is too weak an estimate."""
SEARCHED_AT_ONCE = 20_000_000
"""A second thread is given about half this many edges, so that it ends soon after Ctrl-C."""


def quickest_search(problem: Problem, graph: PackedSearch) -> Plan:
    """What `solve` runs where no cost is negative.

    On a grid of nearly even costs that is A*. It searches from both ends where the frontier keeps
    pace with the expanded states, as in a small world. On a map that would save nothing.
    """
    least, mean, most = graph.cost_summary
    if stencil_of(graph) is not None:
        is_even = mean < NEARLY_EVEN * least and most * graph.state_count < MOST_WHOLE
        return best_first(problem, graph, ruler_of(graph) if is_even else None)
    search = _from_the_start(graph)
    if not search.advance(thresholds.FIRST_LOOK + graph.state_count / 2):
        is_widening = 2 * search.counts[EXPANDED] < search.counts[SEEN] < graph.state_count / 2
        if is_widening and least >= 0 and np.count_nonzero(graph.is_end) == 1:
            return _from_both_ends(problem, graph, search)
    return _plan_found(problem, graph, search, "uniform_cost_search")


def best_first(problem: Problem, graph: PackedSearch, ruler: Ruler | None = None) -> Plan:
    """The twin of uniform cost search or, with a ruler, of A*. No cost may be negative."""
    method = "uniform_cost_search" if ruler is None else "a_star"
    if (stencil := stencil_of(graph)) is None:
        return _plan_found(problem, graph, _from_the_start(graph, ruler), method)
    assert graph.start is not None
    cells, is_goal = stencil.cells, np.zeros(len(stencil.open_steps), bool)
    is_goal[cells[np.flatnonzero(graph.is_end)]] = True
    start, summary = cells[[graph.start]], graph.cost_summary
    search = Dijkstra(stencil, start, frozen(is_goal, np.bool_), summary, ruler)
    goal, *work = search.finished().counts.tolist()[:SEEN]
    path = search.path_to(goal)
    return plan_along(
        problem, graph, None if path is None else cells.searchsorted(path), method, *work
    )


def bidirectional_search(problem: Problem, graph: PackedSearch) -> Plan:
    """The start's side has the first turn, which ends a near search. No cost may be negative."""
    search = _from_the_start(graph)
    if search.advance(graph.state_count):
        return _plan_found(problem, graph, search, "bidirectional_search")
    return _from_both_ends(problem, graph, search)


def _from_the_start(graph: PackedSearch, ruler: Ruler | None = None) -> Dijkstra:
    assert graph.start is not None
    return Dijkstra(edges_of(graph), [graph.start], graph.is_end, graph.cost_summary, ruler)


def _from_the_goals(graph: PackedSearch) -> Dijkstra:
    return Dijkstra(edges_into(graph), np.flatnonzero(graph.is_end), None, graph.cost_summary)


def _plan_found(problem: Problem, graph: PackedSearch, search: Dijkstra, method: str) -> Plan:
    goal, *work = search.finished().counts.tolist()[:SEEN]
    return plan_along(problem, graph, search.path_to(goal), method, *work)


def _from_both_ends(problem: Problem, graph: PackedSearch, forward: Dijkstra) -> Plan:
    path = meeting_path(forward, backward := _from_the_goals(graph))
    if path is not None:  # Over free edges it may pass one goal on its way to another.
        path = path[: graph.is_end[path].argmax() + 1]
    work = (forward.counts + backward.counts).tolist()[EXPANDED:SEEN]
    return plan_along(problem, graph, path, "bidirectional_search", *work)


def dynamic_programming(
    problem: Problem, graph: PackedSearch, refusal: Callable[[Cycle], CycleError]
) -> Plan:
    """Without cycles, the engine relaxes each edge once, in topological order."""
    assert graph.start is not None
    _refuse_overflow(graph)
    steps, _, edges = reach(graph)
    components = strong_components(edges.first, edges.target)
    if (is_cyclic := on_cycles(edges, components)).any():
        raise refusal(named_cycle(graph, shortest_cycle(edges, nearest(is_cyclic, steps))))
    return _to_cheapest_goal(
        problem, graph, relax(edges, graph.start, components), "dynamic_programming"
    )


def bellman_ford(problem: Problem, graph: PackedSearch) -> Plan:
    """The engine relaxes one component after another, so only cycles cost repeated passes."""
    assert graph.start is not None
    _refuse_overflow(graph)
    steps, _, edges = reach(graph)
    found = relax(_on_the_way(edges, graph), graph.start)
    if found.cycle is not None:
        raise _negative_cycle(graph, found.cycle, steps)
    return _to_cheapest_goal(problem, graph, found, "bellman_ford")


def costs_to_goal(graph: PackedSearch, from_anywhere: bool = False) -> Floats:
    """The least cost to a goal from each state that the start can reach, and `inf` elsewhere.

    With no start, every state counts. It raises `NegativeCycleError` as `bellman_ford` does.

    >>> from graphplan import MagicTramProblem, pack
    >>> costs_to_goal(pack(MagicTramProblem(2, 6))).tolist()
    [3.0, 2.0, 2.0, 1.0, 0.0]
    """
    if from_anywhere and graph.cost_summary[0] >= 0:
        _refuse_overflow(graph)
        return _from_the_goals(graph).finished().cost
    steps, _, edges = reach(graph, from_anywhere)
    if edges.cost.min(initial=0) < 0:
        edges = _on_the_way(edges, graph)
    # The edges are turned around, and one more state has a free edge to each goal.
    (first, target, cost), goals = reversed_edges(edges), np.flatnonzero(graph.is_end)
    first = np.append(first, len(target) + len(goals))
    back = edges_from(first, np.append(target, goals), np.append(cost, np.zeros(len(goals))))
    return _least_costs(graph, back, graph.state_count, steps, backward=True)[:-1]


def costs_from_start(graph: PackedSearch) -> Floats:
    """The least cost from the start to each state, by paths that may pass goals."""
    assert graph.start is not None
    steps, _, edges = reach(graph.aimed(None, ()))
    return _least_costs(graph, edges, graph.start, steps, backward=False)


def cost_table(graph: PackedSearch, sources: Integers, targets: Integers) -> Floats:
    """The least cost from each source (row) to each target (column), by paths that may pass goals.

    It searches from each of the fewer, and only as far as the others.
    """
    _refuse_overflow(graph)
    if graph.cost_summary[0] < 0:
        rows = [
            costs_from_start(graph.aimed(name, None))[targets]
            for name in graph.states.take(sources)
        ]
        return np.reshape(rows, (len(sources), len(targets)))
    table, edges = np.empty((len(sources), len(targets))), edges_of(graph)
    lines = table
    if len(targets) < len(sources):
        lines, edges, sources, targets = table.T, edges_into(graph), targets, sources

    def fill(done: int, first: int, last: int) -> None:
        for k in range(done + first, done + last):
            lines[k] = Dijkstra(edges, [sources[k]], None, graph.cost_summary).costs_to(targets)

    step = max(2, SEARCHED_AT_ONCE // size_of(edges))
    for done in range(0, len(sources), step):
        count = min(step, len(sources) - done)
        in_parts(partial(fill, done), count, count * len(edges.target))
    return table


def _least_costs(
    graph: PackedSearch, edges: Edges, source: int, steps: Indices, backward: bool
) -> Floats:
    _refuse_overflow(graph)
    if edges.cost.min(initial=0) >= 0:
        return Dijkstra(edges, [source], None, None).finished().cost
    found = relax(edges, source)
    if found.cycle is not None:
        raise _negative_cycle(graph, found.cycle[::-1] if backward else found.cycle, steps)
    return np.where(found.cost < math.inf, sums_along(edges, found.parent), math.inf)


def plan_along(
    problem: Problem,
    graph: PackedSearch,
    states: Integers | None,
    method: str,
    expanded: int,
    generated: int,
    largest_frontier: int = 0,
) -> Plan:
    """The plan through the states with these numbers, or the one that says there is no path."""
    work = method, expanded, generated, largest_frontier
    if states is None:
        _refuse_overflow(graph)
        return Plan(math.inf, [], [], [], *work, problem=problem)
    if (stencil := stencil_of(graph)) is None:
        chosen = edges_along(edges_of(graph), states)
        edges, actions = chosen.tolist(), graph.actions_of(chosen)
        prices = list(map(graph.own_costs().__getitem__, edges))
        keys = None if graph.key is None else list(map(graph.key.__getitem__, edges))
    else:
        steps, prices = (each.tolist() for each in steps_along(stencil, states))
        actions, keys = list(map(graph.actions.__getitem__, steps)), None
    costs = list(accumulate(prices, initial=0))
    costs[0] = type(costs[-1])()
    return Plan(
        costs[-1],
        graph.states.take(states),
        actions,
        costs,
        *work,
        keys=keys,
        problem=problem,
    )


def named_cycle(graph: PackedSearch, states: Integers) -> Cycle:
    """The cycle through the states with these numbers, by its cheapest edges."""
    chosen = edges_along(edges_of(graph), np.append(states, states[0]))
    return Cycle(graph.states.take(states), graph.actions_of(chosen))


def _to_cheapest_goal(
    problem: Problem, graph: PackedSearch, found: CheapestPaths, method: str
) -> Plan:
    goal_costs = np.where(graph.is_end, found.cost, math.inf)
    goal = int(goal_costs.argmin())
    path = follow(found.parent, goal)[::-1] if goal_costs[goal] < math.inf else None
    return plan_along(problem, graph, path, method, found.expanded, found.generated)


def _on_the_way(edges: Edges, graph: PackedSearch) -> Edges:
    """The edges after which a goal can still be reached. A cycle elsewhere does no harm."""
    return only(edges, can_reach(edges, graph.is_end)[edges.target])


def _negative_cycle(graph: PackedSearch, states: Indices, steps: Indices) -> NegativeCycleError:
    states = np.roll(states, -int(steps[states].argmin()))
    total = math.fsum(graph.cost[edges_along(edges_of(graph), np.append(states, states[0]))])
    return negative_cycle(named_cycle(graph, states), total)


def _refuse_overflow(graph: PackedSearch) -> None:
    """Refuse costs so large that sums along paths, and their differences, may overflow."""
    least, _, most = graph.cost_summary
    if max(-least, most) * graph.edge_count > LARGEST_SUM:
        with np.errstate(over="ignore"):
            if np.abs(graph.cost).sum(where=graph.cost < np.inf) > LARGEST_SUM:
                raise overflow()
