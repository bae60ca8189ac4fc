"""The general search over a frontier of paths, under any convention and with a trace if asked.

A strategy says which path to take next, and a convention which paths to keep.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import Any, NamedTuple

from graphplan.core.numbers import Number, differ_by_rounding
from graphplan.core.states import MAX_STATES, too_many_states
from graphplan.errors import LimitError, Option
from graphplan.model.estimates import Estimate
from graphplan.model.spaces import StateSpace
from graphplan.search.conventions import Convention
from graphplan.search.plan import Cycle, Plan
from graphplan.search.traces import SearchNode, SearchStep

LONGEST_STALL = 1_000_000
"""Tree search gives up once its paths since the last new state have this many steps in all."""
MOST_WATCHED = 10_000
"""It tells new states from this many first ones, so that the watch takes next to no memory."""


class Strategy(NamedTuple):
    """What tells the searches apart."""

    name: str
    priority: Callable[[SearchNode], Number]
    """Of a node. The frontier gives up the least first."""
    by_depth: bool = False
    """Whether priorities count steps. Ties are then settled by the order of the successors."""
    reopens: bool = False
    """Whether a cheaper path to an expanded state is expanded too."""
    deepens: bool = False
    """Whether a path of fewer steps reopens even a closed state, as it can go further."""


class Frontier:
    """The paths that wait to be expanded, kept as a strategy and a convention say."""

    def __init__(self, strategy: Strategy, convention: Convention):
        self.strategy, self.convention, self.size = strategy, convention, 0
        self._queue: list[tuple[Any, Any, int, SearchNode]] = []
        self._ages = count()
        self._paths: dict[Hashable, list[SearchNode]] = defaultdict(list)
        """For each state, the paths to it that a new one is compared with."""

    def add(self, node: SearchNode, replaced: list[SearchNode]) -> None:
        """Put a path on the frontier unless it is pruned, and list those that it replaces."""
        node.priority = self.strategy.priority(node)
        node.place = place = node.priority, self._tie_break(node), next(self._ages)
        if (node.h == inf and node.depth) or self._is_pruned(node):
            node.fate = "pruned"
            return
        if self.convention.prune == "dominated":
            rivals = self._paths[node.state]
            for rival in [rival for rival in rivals if self._dominates(node, rival)]:
                rivals.remove(rival)
                self._drop(rival, replaced)
        if self.convention.prune in ("dominated", "closed"):
            self._paths[node.state].append(node)
        heappush(self._queue, (*place, node))
        self.size += 1

    def take(self, replaced: list[SearchNode]) -> SearchNode:
        """The next path to expand."""
        while (node := heappop(self._queue)[-1]).fate != "waiting":
            pass
        node.fate, self.size = "expanded", self.size - 1
        if self.convention.prune == "closed":
            rivals = self._paths[node.state]
            for rival in rivals:
                if self._closes(node, rival):
                    self._drop(rival, replaced)
            rivals[:] = [node, *(rival for rival in rivals if rival.fate == "waiting")]
        return node

    def _drop(self, node: SearchNode, replaced: list[SearchNode]) -> None:
        if node.fate == "waiting":
            node.fate, self.size = "replaced", self.size - 1
            replaced.append(node)

    def _tie_break(self, node: SearchNode) -> Any:
        if self.strategy.by_depth or self.convention.ties == "oldest":
            return node.h or 0
        if self.convention.ties == "path":
            return (*(node.parent.place[1] if node.parent else ()), self.convention.key(node.state))
        return self.convention.key(node.state)

    def _is_pruned(self, node: SearchNode) -> bool:
        match self.convention.prune:
            case "dominated":
                return any(self._dominates(old, node) for old in self._paths.get(node.state, ()))
            case "closed":
                return any(self._closes(old, node) for old in self._paths.get(node.state, ())[:1])
            case "path":
                return any(earlier.state == node.state for earlier in node.lineage()[:-1])
        return False

    def _closes(self, one: SearchNode, other: SearchNode) -> bool:
        """Whether one path has closed its state to another."""
        is_shorter = self.strategy.deepens and other.depth < one.depth
        return one.fate == "expanded" and not is_shorter

    def _dominates(self, one: SearchNode, other: SearchNode) -> bool:
        """Whether one path makes another to the same state needless."""
        strategy, is_limited = self.strategy, self.convention.depth_limit is not None
        if is_limited and one.depth > other.depth:  # The shorter path can still go further.
            return False
        if one.fate == "expanded" and (not strategy.reopens or differ_by_rounding(one.g, other.g)):
            return True
        if strategy.by_depth:
            return is_limited or one.place < other.place
        return bool(one.g < other.g or (one.g == other.g and one.place < other.place))


def expansions(space: StateSpace, frontier: Frontier, h: Estimate | None) -> Iterator[SearchStep]:
    """Take one path after another off the frontier, add its children, and end with a goal."""
    convention = frontier.convention
    limit, tests_early = convention.depth_limit, convention.goal_test == "generate"
    frontier.add(SearchNode(space.start, 0, h and h(space.start)), [])
    while frontier.size:
        replaced: list[SearchNode] = []
        node = frontier.take(replaced)
        step = SearchStep(node, [], replaced, limit)
        if space.is_goal(node.state):
            yield step
            return
        moves = space.successors(node.state) if node.depth != limit else []
        moves = convention.in_order(moves) if frontier.strategy.by_depth else moves
        for action, state, cost in moves:
            if cost < inf:
                child = SearchNode(
                    state, node.g + cost, h and h(state), action, node, node.depth + 1, cost
                )
                step.children.append(child)
                frontier.add(child, replaced)
                if tests_early and child.fate == "waiting" and space.is_goal(state):
                    child.fate = "expanded"
                    yield from (step, SearchStep(child, [], [], limit))
                    return
        yield step


def frontier_search(
    space: StateSpace,
    strategy: Strategy,
    h: Estimate | None,
    convention: Convention,
    trace: bool,
    depths: dict[Hashable, int] | None = None,
) -> Plan:
    """The plan that the expansions lead to. `depths` receives the least depth of each state."""
    frontier, depths = Frontier(strategy, convention), {} if depths is None else depths
    limits = TreeLimits(strategy.name, space, convention)
    steps, order, largest = [], [], 1
    for step in expansions(space, frontier, h):
        limits.check(step)
        node, largest = step.node, max(largest, frontier.size)
        depths[node.state] = min(node.depth, depths.get(node.state, node.depth))
        order.append(node.state)
        if trace:
            steps.append(step)
        if not limits.apply and len(depths) + frontier.size > space.max_states:
            raise too_many_states(space.max_states, node.state)
    return Plan.along(
        space,
        node.moves() if space.is_goal(node.state) else None,
        strategy.name,
        expanded=len(order),
        generated=limits.paths,
        largest_frontier=largest,
        trace=steps if trace else None,
        order=order,
        convention=convention,
    )


class TreeLimits:
    """Stops a search that keeps many paths to a state, once it loops or has made too many."""

    def __init__(self, method: str, space: StateSpace, convention: Convention):
        self.method, self.paths, self.apply = method, 0, convention.prune in ("path", "none")
        self.most_paths = space.problem.query.max_states or MAX_STATES
        self._can_loop = convention.prune == "none" and convention.depth_limit is None
        self._seen: set[Hashable] = set()
        self._stall = 0

    def check_count(self, paths: int) -> None:
        """Refuse too many paths."""
        if self.apply and paths > self.most_paths:
            raise LimitError(
                f"{self.method} has made more than {self.most_paths:,} paths, as it keeps no "
                "table of the states that it has met. Raise the limit with ",
                Option("max_states"),
                ", or use a search with ",
                Option("prune", "dominated"),
                ".",
            )

    def check(self, step: SearchStep) -> None:
        """Count a step's paths, and look for a loop."""
        self.paths += len(step.children)
        self.check_count(self.paths)
        if self._can_loop:
            self._stall = self._stall + step.node.depth if step.state in self._seen else 0
            if len(self._seen) < MOST_WATCHED:
                self._seen.add(step.state)
            if self._stall > LONGEST_STALL:
                self._refuse_loop(step.node.lineage())
                self._stall = 0  # A path without a loop may yet lead somewhere.

    def _refuse_loop(self, nodes: list[SearchNode]) -> None:
        places: dict[Hashable, int] = {}
        for place, node in enumerate(nodes):
            if (first := places.setdefault(node.state, place)) < place:
                states = [each.state for each in nodes[first:place]]
                cycle = Cycle(states, [each.action for each in nodes[first + 1 : place + 1]])
                raise LimitError(
                    f"{self.method} prunes nothing, and keeps going round {cycle} without meeting "
                    "a new state. Pass ",
                    Option("prune", "path"),
                    ", or set ",
                    Option("depth_limit"),
                    ".",
                )
