"""The best-first loop: take the most promising state off the frontier, and add its successors."""

from collections.abc import Callable
from heapq import heappop, heappush
from math import inf
from typing import Any, NamedTuple, TypeAlias

from graphplan.model.explore import bad_outcome
from graphplan.model.limits import too_many_states
from graphplan.search.plan import Plan, SearchStep
from graphplan.search.spaces import Space

ROUNDING = 1e-14
"""An expanded state is taken up again only for a saving of more than this share of its cost."""

Node: TypeAlias = tuple[float, float, int, Any, float, float, Any, Any]
"""The end of a path: priority, estimate, serial number, state, cost, rank, parent node, action.

So ties go to the state that seems nearest to a goal, and then to the oldest. A node points to its
parent, since copying each path would make the search quadratic.
"""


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
    heap, frontier, best_rank = [node], {start: node}, {start: 0.0}
    steps: list[SearchStep] | None = [] if trace else None
    expanded, generated, largest = 0, 0, 1
    while heap:
        node = heappop(heap)
        _, _, _, state, cost, rank, _, _ = node
        if frontier.get(state) is not node:  # A better path to the state has replaced this one.
            continue
        del frontier[state]
        expanded += 1
        if steps is not None:
            updates: dict[Any, tuple[float, Any, float]] = {}
            steps.append(SearchStep(space.name(state), cost, updates))
        if is_goal(state):
            return Plan(*_path(space, node), strategy.name, expanded, generated, largest, steps)
        # With an inconsistent heuristic, A* can find a cheaper way to a state that it has expanded.
        best_rank[state] = rank - rank * ROUNDING if reopens else -inf
        for action, target, step_cost in moves(state):
            generated += 1
            total = cost + step_cost
            new_rank = rank + rank_per_step if rank_per_step else total
            try:
                if new_rank >= best_rank.get(target, inf) or total == inf:
                    continue
            except TypeError:
                raise bad_outcome(state, action, (target, step_cost)) from None
            best_rank[target] = new_rank
            ahead = estimate(target) if estimate else 0.0
            if ahead == inf:
                continue
            # No cost ahead is below 0, and a goal with such an estimate would come off too early.
            priority = (new_rank + ahead if ahead > 0 else new_rank) if rank_counts else ahead
            child = (priority, ahead, generated, target, total, new_rank, node, action)
            frontier[target] = child
            heappush(heap, child)
            if steps is not None:
                updates[space.name(target)] = total, space.action_name(action), priority
        if len(frontier) > largest:
            largest = len(frontier)
        if len(best_rank) > max_states:
            raise too_many_states(max_states)
    return Plan(inf, [], [], [], strategy.name, expanded, generated, largest, steps)


def _path(space: Space, last: Node) -> tuple[float, list[Any], list[Any], list[float]]:
    """The cost, states, actions and cumulated costs of the path that ends in a node."""
    nodes = [last]
    while nodes[-1][6] is not None:
        nodes.append(nodes[-1][6])
    _, _, _, states, costs, _, _, actions = zip(*reversed(nodes), strict=True)
    names, action_names = map(space.name, states), map(space.action_name, actions[1:])
    return costs[-1], list(names), list(action_names), list(costs)
