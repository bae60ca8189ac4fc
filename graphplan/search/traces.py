"""The steps of a search: the nodes of its tree, or the calls of a recursion."""

from bisect import bisect_left, insort
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, Literal, NamedTuple

from graphplan.core.numbers import Number
from graphplan.core.protocols import Action
from graphplan.model.spaces import Move


@dataclass(slots=True, eq=False)
class SearchNode:
    """A node of the search tree: a path, known by its last state and the path before that."""

    state: Hashable
    g: Number
    """The cost of the path."""
    h: Number | None = None
    """The estimate of the cost ahead, in a search that has a heuristic."""
    action: Action = None
    parent: "SearchNode | None" = field(default=None, repr=False)
    depth: int = 0
    step_cost: Number = field(default=0, repr=False)
    """The cost of the last step."""
    priority: Number = 0
    """What the frontier is ordered by, such as f = g + h for A*."""
    place: tuple[Any, ...] = field(default=(), repr=False)
    """The priority and the tie-breaks. The least is taken first."""
    fate: Literal["waiting", "expanded", "pruned", "replaced"] = "waiting"
    """By the end of the search. A replaced path waited until another to its state beat it."""

    def lineage(self) -> list["SearchNode"]:
        """The nodes of the path, from the start."""
        nodes = [self]
        while nodes[-1].parent is not None:
            nodes.append(nodes[-1].parent)
        return nodes[::-1]

    def moves(self) -> list[Move]:
        """The action, the next state and the cost of each step from the start."""
        return [(node.action, node.state, node.step_cost) for node in self.lineage()[1:]]

    def __getstate__(self) -> Any:
        # Pickle would recurse along a deep path. A step restores its children's parent instead.
        return None, {name: getattr(self, name) for name in self.__slots__} | {"parent": None}


@dataclass(frozen=True)
class SearchStep:
    """One expansion: the node taken off the frontier, and what became of its children."""

    node: SearchNode
    children: list[SearchNode] = field(default_factory=list)
    replaced: list[SearchNode] = field(default_factory=list)
    """The nodes that left the frontier in this step without being expanded."""
    depth_limit: int | None = None
    bound: Number | None = None
    """In IDA*, the greatest f that this round expands."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        for child in self.children:
            child.parent = self.node

    @property
    def state(self) -> Hashable:
        return self.node.state

    @property
    def cost(self) -> Number:
        return self.node.g

    @property
    def estimate(self) -> Number | None:
        return self.node.h

    @property
    def updates(self) -> dict[Hashable, tuple[Number, Action, Number]]:
        """The states put on the frontier, with `(cost, action, priority)` for each."""
        kept = (child for child in self.children if child.fate != "pruned")
        return {child.state: (child.g, child.action, child.priority) for child in kept}

    def as_data(self) -> dict[str, object]:
        """What JSON holds."""
        return {"state": self.state, "cost": self.cost, "updates": self.updates, **vars(self)}


def frontiers(trace: Sequence[SearchStep]) -> Iterator[list[SearchNode]]:
    """The frontier after each step, next to be taken first. It is one list, changed in place."""
    frontier: list[SearchNode] = []
    place = attrgetter("place")
    for step in trace:
        if step.node.depth == 0:  # Iterative deepening starts afresh.
            frontier[:] = [step.node]
        for child in step.children:
            if child.fate != "pruned":
                insort(frontier, child, key=place)
        for node in [step.node, *step.replaced]:
            del frontier[bisect_left(frontier, node.place, key=place)]
        yield frontier


class Call(NamedTuple):
    """One call of the memoised recursion that dynamic programming stands for."""

    state: Hashable
    caller: int | None
    """The place in the trace of the call that made this one."""
    action: Action
    cost: Number
    """The cost of the action that leads here from the caller's state."""
    future_cost: Number
    """What the call returns."""
    kind: Literal["computed", "goal", "cached"]

    def as_data(self) -> dict[str, object]:
        """What JSON holds."""
        return self._asdict()
