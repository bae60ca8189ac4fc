"""The best-first loop: take the most promising state off the frontier, and add its successors."""

from collections.abc import Callable
from heapq import heappop, heappush, heappushpop
from itertools import islice
from math import inf, isfinite
from typing import Any, Final, NamedTuple, TypeAlias

from graphplan.model.limits import too_many_states
from graphplan.model.mistakes import bad_outcome
from graphplan.search.plan import Plan, SearchStep, overflow
from graphplan.search.spaces import Space

ROUNDING = 1e-14
"""An expanded state is taken up again only for a saving of more than this share of its cost."""

Node: TypeAlias = tuple[float, float, int, Any, float, float, Any, Any]
"""The end of a path: priority, estimate, serial number, state, cost, rank, parent node, action.

So ties go to the state that seems nearest to a goal, and then to the oldest. A node points to its
parent, since copying each path would make the search quadratic.
"""
PRIORITY: Final = 0
ESTIMATE: Final = 1
SERIAL: Final = 2
RANK: Final = 5
PARENT: Final = 6


class Strategy(NamedTuple):
    """What tells the searches apart. Of two paths to a state, that of lower rank is kept."""

    name: str
    rank_per_step: int = 0
    """What each step adds to a path's rank, or 0 for the step's cost."""
    rank_counts: bool = True
    """Whether the priority is the rank plus the estimate, or the estimate alone."""

    @property
    def is_optimal(self) -> bool:
        return self.rank_counts and not self.rank_per_step


def best_first(
    space: Space, strategy: Strategy, estimate: Callable[[Any], float] | None, trace: bool
) -> Plan:
    """Search until a goal comes off the frontier."""
    start, is_goal, moves, _, _, max_states = space
    rank_per_step, rank_counts, reopens = *strategy[1:], strategy.is_optimal
    ahead = estimate(start) if estimate else 0.0
    node: Node = (ahead, ahead, 0, start, 0.0, 0.0, None, None)
    # The frontier is a set of serial numbers, which are quicker to look up than most states.
    frontier, best = {0}, {start: node}
    # The best of the latest children is often the next to be taken, so it stays out of the heap.
    heap: list[Node] = []
    favourite: Node | None = node
    steps: list[SearchStep] | None = [] if trace else None
    expanded, generated, largest = 0, 0, 1
    while frontier:
        node, favourite = heappushpop(heap, favourite) if favourite else heappop(heap), None
        _, _, serial, state, cost, rank, _, _ = node
        if serial not in frontier:  # A better path to the state has replaced this one.
            continue
        frontier.remove(serial)
        expanded += 1
        if steps is not None:
            updates: dict[Any, tuple[float, Any, float]] = {}
            steps.append(SearchStep(space.name(state), cost, updates))
        if is_goal(state):
            return Plan(*_path(space, node), strategy.name, expanded, generated, largest, steps)
        for action, target, step_cost in moves(state):
            generated += 1
            total = cost + step_cost
            new_rank = rank + rank_per_step if rank_per_step else total
            try:
                rival = best.get(target)
            except TypeError:
                raise bad_outcome(state, action, (target, step_cost)) from None
            if (rival and new_rank >= rival[RANK]) or step_cost == inf:
                continue
            if not rival:
                ahead = estimate(target) if estimate else 0.0
            elif rival[SERIAL] in frontier or (reopens and new_rank < rival[RANK] * (1 - ROUNDING)):
                # An inconsistent heuristic can lead A* to a cheaper way to an expanded state.
                frontier.discard(rival[SERIAL])
                ahead = rival[ESTIMATE]
            else:
                continue
            # No cost ahead is below 0, and a goal with such an estimate would come off too early.
            priority = (new_rank + ahead if ahead > 0.0 else new_rank) if rank_counts else ahead
            best[target] = child = priority, ahead, generated, target, total, new_rank, node, action
            if ahead == inf:
                continue
            frontier.add(generated)
            if steps is not None:
                updates[space.name(target)] = total, space.action_name(action), priority
            if not favourite:
                favourite = child
            elif priority < favourite[PRIORITY]:
                heappush(heap, favourite)
                favourite = child
            else:
                heappush(heap, child)
        if len(frontier) > largest:
            largest = len(frontier)
        if len(best) > max_states:
            raise too_many_states(max_states, space.name(state))
    reached = [] if estimate else list(map(space.name, islice(best, 8)))
    return Plan(inf, [], [], [], strategy.name, expanded, generated, largest, steps, reached)


def _path(space: Space, last: Node) -> tuple[float, list[Any], list[Any], list[float]]:
    """The cost, states, actions and cumulated costs of the path that ends in a node."""
    nodes = [last]
    while nodes[-1][PARENT] is not None:
        nodes.append(nodes[-1][PARENT])
    _, _, _, states, costs, _, _, actions = zip(*reversed(nodes), strict=True)
    if not isfinite(costs[-1]):
        raise overflow()
    names, action_names = map(space.name, states), map(space.action_name, actions[1:])
    return costs[-1], list(names), list(action_names), list(costs)
