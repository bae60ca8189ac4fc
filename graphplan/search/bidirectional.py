"""Bidirectional search: uniform cost search from the start and back from the goals, in turns.

The first state that both sides reach need not lie on a cheapest path. They go on until their
cheapest open paths together cost as much as the best meeting so far.
"""

from collections.abc import Hashable, Iterable, Iterator
from heapq import heappop, heappush
from math import inf
from typing import Unpack

from graphplan.core.numbers import Number
from graphplan.core.options import ModelOptions
from graphplan.core.public import public
from graphplan.model.loading import Model, to_search
from graphplan.model.spaces import Edge, Neighbours, StateSpace
from graphplan.search import on_arrays
from graphplan.search.plan import Plan, check_sums


class Side:
    """One of the two searches."""

    def __init__(self, sources: Iterable[Hashable], edges: Neighbours):
        self.edges, self.parent = edges, dict[Hashable, tuple[Hashable, Edge]]()
        self.reached: dict[Hashable, Number] = dict.fromkeys(sources, 0)
        self.queue: list[tuple[Number, int, Hashable]] = [
            (0, age, state) for age, state in enumerate(self.reached, -len(self.reached))
        ]

    def way_back(self, state: Hashable) -> Iterator[tuple[Hashable, Hashable, Edge]]:
        """Each state on the way to this side's source, with the next and the edge between them."""
        while state in self.parent:
            before, edge = self.parent[state]
            yield state, before, edge
            state = before


def meet(space: StateSpace) -> Plan:
    """Expand the side with the smaller frontier, until no cheaper meeting is possible."""
    space.refuse_negative_costs("bidirectional_search")
    forward = Side([space.start], space.edges)
    backward = Side(space.problem.goals or (), space.reversed_edges)
    best, meeting = (0 if space.is_goal(space.start) else inf), space.start
    ahead, behind, order, generated, largest = forward.queue, backward.queue, [], 0, 0
    cost = space.cost
    while ahead and behind and ahead[0][0] + behind[0][0] < best:
        side, other = (forward, backward) if len(ahead) <= len(behind) else (backward, forward)
        queue, reached, opposite = side.queue, side.reached, other.reached
        so_far, _, state = heappop(queue)
        if so_far > reached[state]:  # A cheaper path to this state has been expanded already.
            continue
        order.append(state)
        for neighbour, edge in side.edges(state):
            generated += 1
            if (g := so_far + edge[cost]) < reached.get(neighbour, inf):
                reached[neighbour], side.parent[neighbour] = g, (state, edge)
                heappush(queue, (g, generated, neighbour))
                if neighbour in opposite and g + opposite[neighbour] < best:
                    best, meeting = g + opposite[neighbour], neighbour
        if len(ahead) + len(behind) > largest:
            largest = len(ahead) + len(behind)
    work = {"expanded": len(order), "generated": generated, "largest_frontier": largest}
    if best == inf:
        check_sums([*forward.reached.values(), *backward.reached.values()], space)
        # Only if the start's side ran out do its states show why there is no path.
        shut_in = None if ahead else list(forward.reached)
        return Plan.along(space, None, "bidirectional_search", order=shut_in, **work)
    steps = [(edge, state) for state, _, edge in forward.way_back(meeting)][::-1]
    steps += [(edge, state) for _, state, edge in backward.way_back(meeting)]
    path = [(space.action(edge, state), state, edge[cost]) for edge, state in steps]
    return Plan.along(space, path, "bidirectional_search", order=order, **work)


@public
def bidirectional_search(model: Model, **options: Unpack[ModelOptions]) -> Plan:
    """The cheapest path, by searching from both ends until the searches meet.

    Parameters
    ----------
    model : Model
        A search problem with finitely many states. A class is explored in full first, since it
        does not say what leads to a state.
    $model_options

    Returns
    -------
    Plan
        Its `order` has the states of both sides, as they were expanded, or is None on arrays.

    Raises
    ------
    InvalidModelError
        If a cost is negative.

    Examples
    --------
    >>> from graphplan import RomaniaProblem
    >>> bidirectional_search(RomaniaProblem()).states
    ['Arad', 'Sibiu', 'Rimnicu Vilcea', 'Pitesti', 'Bucharest']
    """
    space = to_search(model, options).space_for_dijkstra(both_ways=True)
    if space.arrays is not None and space.least_cost >= 0:
        return on_arrays.bidirectional_search(space.problem, space.arrays)
    return meet(space)
