"""Plain graphs on arrays: what can be reached, cycles, strong components, and paths."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from graphplan.engine.kernels import Kernel
from graphplan.engine.packed import PackedSearch
from graphplan.engine.rows import (
    Floats,
    Indices,
    Integers,
    Mask,
    frozen,
    keep_items,
    lengths_of,
    owners,
)

NOWHERE = 2**32 - 1
"""In place of a state's number, or of a number of steps: there is none."""
_NO_COSTS = frozen([], np.float64)
FINISHED = 2**32 - 1
"""In Tarjan's algorithm, the `low` of a state whose component is complete. It lowers no other."""


class Edges(NamedTuple):
    """State `s` has the edges `first[s]:first[s + 1]`."""

    first: Indices
    target: Indices
    cost: Floats


def edges_from(first: ArrayLike, target: ArrayLike, cost: ArrayLike) -> Edges:
    """Edges with the types that the kernels are compiled for."""
    return Edges(frozen(first, np.uint32), frozen(target, np.uint32), frozen(cost, np.float64))


def edges_of(graph: PackedSearch) -> Edges:
    """All the edges of a packed graph."""
    return Edges(graph.choice_start, graph.target, graph.cost)


def edges_into(graph: PackedSearch) -> Edges:
    """All the edges turned around. They stay with the graph, for the next question."""
    if "reversed" not in graph.derived:
        graph.derived["reversed"] = reversed_edges(edges_of(graph))
    return edges_from(*graph.derived["reversed"])  # Pickle hands arrays back writable.


def size_of(edges: Edges) -> int:
    """The states and the edges together: the work of one pass."""
    return len(edges.first) + len(edges.target)


def only(edges: Edges, keep: Mask) -> Edges:
    """The marked edges. States keep their numbers."""
    if keep.all():
        return edges
    return edges_from(keep_items(edges.first, keep), edges.target[keep], edges.cost[keep])


def leaving(edges: Edges, states: Mask) -> Mask:
    """Marks the edges that leave the marked states."""
    return np.repeat(states, lengths_of(edges.first))


def reversed_edges(edges: Edges) -> Edges:
    """Every edge turned around."""
    return edges_from(*transposed(edges.first, edges.target, len(edges.first) - 1, edges.cost))


def transposed(
    first: Indices, target: Indices, size: int, cost: Floats = _NO_COSTS
) -> tuple[Indices, Indices, Floats]:
    """For each of so many targets, the rows that have it, with the costs if there are any."""
    into_start, into = np.zeros(size + 2, np.uint32), np.empty(len(target), np.uint32)
    into_cost = np.empty(len(cost))
    _transpose.sized(len(target))(first, target, cost, into_start, into, into_cost)
    return into_start[:-1], into, into_cost


@Kernel
def _transpose(
    first: Indices,
    target: Indices,
    cost: Floats,
    into_start: Indices,
    into: Indices,
    into_cost: Floats,
) -> None:
    """Sort the edges by target, by counting. `into_start` has a spare last place."""
    for edge in range(len(target)):
        into_start[target[edge] + 2] += 1
    for state in range(2, len(into_start)):
        into_start[state] += into_start[state - 1]
    for row in range(len(first) - 1):
        for edge in range(first[row], first[row + 1]):
            place = into_start[target[edge] + 1]
            into[place], into_start[target[edge] + 1] = row, place + 1
            if len(cost):
                into_cost[place] = cost[edge]


class Reach(NamedTuple):
    """What a path from the start can meet. It ends at the first goal, and takes no closed edge."""

    steps: Indices
    """The fewest steps to each state, or `NOWHERE`."""
    is_usable: Mask
    """Marks, among all edges, those that such a path can take."""
    edges: Edges
    """Those edges alone."""


def open_edges(graph: PackedSearch) -> Mask:
    """Marks the edges that are not closed, and do not leave a goal."""
    return leaving(edges_of(graph), ~graph.is_end) & (graph.cost < np.inf)


def reach(graph: PackedSearch, from_anywhere: bool = False) -> Reach:
    """What the start can reach. With no start, every state counts as one."""
    edges, is_open = edges_of(graph), open_edges(graph)
    if graph.start is None or from_anywhere:
        return Reach(np.zeros(graph.state_count, np.uint32), is_open, only(edges, is_open))
    steps = steps_from(only(edges, is_open), np.array([graph.start]))
    is_usable = is_open & leaving(edges, steps != NOWHERE)
    return Reach(steps, is_usable, only(edges, is_usable))


def first_negative_edge(graph: PackedSearch) -> int | None:
    """An edge of negative cost that a path from the start can take."""
    if graph.cost_summary[0] >= 0:
        return None
    is_negative = (graph.cost < 0) & reach(graph).is_usable
    return int(is_negative.argmax()) if is_negative.any() else None


def can_reach(edges: Edges, states: Mask) -> Mask:
    """Marks the states from which the edges lead to a marked state."""
    return np.asarray(steps_from(reversed_edges(edges), np.flatnonzero(states)) != NOWHERE)


def steps_from(edges: Edges, sources: Integers) -> Indices:
    """The fewest steps from any of the sources to each state, or `NOWHERE`."""
    steps = np.full(len(edges.first) - 1, NOWHERE, np.uint32)
    queue, way = np.empty((2, len(steps)), np.uint32)
    steps[sources], queue[: len(sources)] = 0, sources
    # Here a link is its own end: the number of the state that it leads to.
    ends, allowed = frozen(np.arange(len(steps)), np.uint32), np.ones(len(steps), bool)
    search = breadth_first.sized(size_of(edges))
    search(edges.first, edges.target, ends, allowed, steps, way, queue, len(sources))
    return steps


@Kernel
def breadth_first(
    first: Indices,
    links: Indices,
    end: Indices,
    allowed: Mask,
    steps: Indices,
    way: Indices,
    queue: Indices,
    queued: int,
) -> int:
    """Search from the states at the head of the queue, and return how many it then holds.

    State `s` has the links `links[first[s]:first[s + 1]]`, each of which leads to `end[link]`. A
    state that is met gets its number of `steps`, and as its `way` the link that led to it.
    """
    taken = 0
    while taken < queued:
        state = queue[taken]
        taken += 1
        for place in range(first[state], first[state + 1]):
            link = links[place]
            if steps[end[link]] == NOWHERE and allowed[link]:
                steps[end[link]], way[end[link]], queue[queued] = steps[state] + 1, link, end[link]
                queued += 1
    return queued


def on_cycles(edges: Edges, components: tuple[Indices, Indices] | None = None) -> Mask:
    """Marks the states that can come back to themselves."""
    order, starts = components or strong_components(edges.first, edges.target)
    is_cyclic = np.zeros(len(order), bool)
    is_cyclic[order] = np.repeat(lengths_of(starts) > 1, lengths_of(starts))
    is_cyclic[edges.target[edges.target == owners(edges.first)]] = True
    return is_cyclic


def nearest(states: Mask, steps: Indices) -> int:
    """The marked state that is the fewest steps away."""
    marked = np.flatnonzero(states)
    return int(marked[steps[marked].argmin()])


def shortest_cycle(edges: Edges, state: int) -> Indices:
    """The states of a shortest cycle through a state that is on one, starting there."""
    steps_back = steps_from(reversed_edges(edges), np.array([state])).astype(np.int64)
    successors = edges.target[edges.first[state] : edges.first[state + 1]]
    onward = np.full(len(steps_back), NOWHERE, np.uint32)
    source = owners(edges.first)
    is_closer = steps_back[edges.target] == steps_back[source] - 1
    onward[source[is_closer]] = edges.target[is_closer]
    # Ties go to the last action, as they do in a policy.
    second = successors[::-1][steps_back[successors[::-1]].argmin()]
    return np.roll(follow(onward, int(second)), 1)


def follow(pointer: Indices, state: int) -> Indices:
    """A state, the one that it points to, and so on up to one that points `NOWHERE`."""
    chain = np.empty(len(pointer), np.uint32)
    return chain[: _follow.sized(len(pointer))(pointer, state, chain)]


def edges_along(edges: Edges, states: Integers) -> Indices:
    """The cheapest edge from each of the states to the next."""
    chosen = np.empty(len(states) - 1, np.uint32)
    _choose_edges.sized(size_of(edges))(edges, states.astype(np.uint32), chosen)
    return chosen


@Kernel
def _follow(pointer: Indices, state: int, chain: Indices) -> int:
    length = 0
    while state != NOWHERE and length < len(chain):
        chain[length] = state
        state = pointer[state]
        length += 1
    return length


@Kernel
def _choose_edges(edges: Edges, states: Indices, chosen: Indices) -> None:
    for step in range(len(chosen)):
        least = math.inf
        for edge in range(edges.first[states[step]], edges.first[states[step] + 1]):
            if edges.target[edge] == states[step + 1] and edges.cost[edge] < least:
                chosen[step], least = edge, edges.cost[edge]


def strong_components(edge_start: Indices, target: Indices) -> tuple[Indices, Indices]:
    """The states grouped by component, and where each group starts.

    Every component comes after those it can reach. So a graph without cycles has one state in
    each, in reverse topological order.

    Within one, states are in depth-first finishing order, which SciPy does not give.
    """
    size = len(edge_start) - 1
    order, starts, path, resume, entered, waiting = np.empty((6, size + 1), np.uint32)
    count = _tarjan.sized(len(target) + size)(
        frozen(edge_start, np.uint32),
        frozen(target, np.uint32),
        np.zeros(size, np.uint32),
        order,
        starts,
        path,
        resume,
        entered,
        waiting,
    )
    return order[:size].copy(), starts[: count + 1].copy()  # Views would keep all six alive.


@Kernel
def _tarjan(
    edge_start: Indices,
    target: Indices,
    low: Indices,
    order: Indices,
    starts: Indices,
    path: Indices,
    resume: Indices,
    entered: Indices,
    waiting: Indices,
) -> int:
    """Tarjan's algorithm without recursion. Fills `order` and `starts`, and counts the components.

    `low[s]` is 0 before the visit of `s`, then the earliest visit known to be reachable from it.
    `path`, `resume` and `entered` are the call stack, and `waiting` holds the states that have
    returned but whose component is still open.
    """
    clock = placed = count = waiters = 0
    starts[0] = 0
    # Edges tend to point to later states, so starting from the last keeps the stack shallow.
    for root in range(len(low) - 1, -1, -1):
        if low[root]:
            continue
        clock += 1
        depth, state, edge, visit = 0, root, int(edge_start[root]), clock
        low[state] = visit
        while True:
            lowest, end = low[state], edge_start[state + 1]
            while edge < end and low[target[edge]]:
                lowest = min(lowest, low[target[edge]])
                edge += 1
            low[state] = lowest
            if edge < end:
                path[depth], resume[depth], entered[depth] = state, edge, visit
                depth, clock = depth + 1, clock + 1
                state = int(target[edge])
                edge, visit = int(edge_start[state]), clock
                low[state] = visit
                continue
            waiting[waiters] = state
            waiters += 1
            if lowest == visit:
                top = waiters
                while waiters and low[waiting[waiters - 1]] >= visit:
                    waiters -= 1
                for place in range(waiters, top):
                    order[placed], low[waiting[place]] = waiting[place], FINISHED
                    placed += 1
                count += 1
                starts[count] = placed
            if depth == 0:
                break
            depth -= 1
            state, edge = int(path[depth]), int(resume[depth])
            visit = int(entered[depth])
    return count
