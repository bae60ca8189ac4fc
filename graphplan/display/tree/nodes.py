"""A tree as words and styles, before it has places. Only the part that is shown is ever built."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from graphplan.display.graph.diagram import is_implied
from graphplan.display.graph.styling import EDGE_STYLES, NODE_STYLES
from graphplan.display.options import Options
from graphplan.display.records import shared_fields, without_fields
from graphplan.display.scene.legend import Entry
from graphplan.display.scene.style import MUTED
from graphplan.display.scene.text import BLANK, amount_text
from graphplan.display.transitions import Transition
from graphplan.model.problem import Problem
from graphplan.model.result import Role
from graphplan.text import name_of

PLAIN_NODE, PLAIN_EDGE = Entry("", "node"), Entry("", "line")
FADED_NODE, FADED_EDGE = Entry("", "node", MUTED, dash=":"), Entry("", "line", MUTED, dash=":")


def node_look(role: Role, meaning: str = "") -> Entry:
    """The look that a role has in every figure."""
    return NODE_STYLES[role]._replace(text=meaning)


def edge_look(role: Role, meaning: str = "") -> Entry:
    color, width = EDGE_STYLES[role]
    return Entry(meaning, "line", color, width=width)


@dataclass(eq=False, kw_only=True)
class TreeNode:
    """A node, with the edge from its parent. A look that has a text goes in the legend."""

    name: str | None = None
    """None for a chance node."""
    lines: Sequence[str] = ()
    look: Entry = PLAIN_NODE
    fill: str | None = None
    """The user's own colour."""
    end: str = ""
    """What the legend calls it, if it is a goal or an end state."""
    step: str = ""
    """Its number in the order of the algorithm."""
    edge_lines: Sequence[str] = ()
    edge_look: Entry = PLAIN_EDGE
    repeats: "TreeNode | None" = None
    """The ancestor from which all this would start again."""
    grow: Callable[[], Iterable["TreeNode"]] = tuple

    @cached_property
    def children(self) -> list["TreeNode"]:
        return list(self.grow())


@dataclass(frozen=True)
class Tree:
    """One root, or one for each round of a search that starts afresh with a higher limit."""

    roots: Sequence[TreeNode]
    notes: Sequence[str]
    titles: Sequence[str] = ()
    hangs_left: bool = False
    """Whether a node stands over its first child, and not over the middle of them all."""
    is_flat: bool = False
    """Whether a node's name and numbers share one line, so that more levels fit a low page."""

    def levels(self, depth: int, most: int) -> list[list[list[TreeNode]]] | None:
        """For each root, its nodes level by level down to a depth. None if there are too many."""
        found = []
        for root in self.roots[: depth + 1]:
            found.append(levels := [[root]])
            while len(levels) <= depth and (row := [c for n in levels[-1] for c in n.children]):
                levels.append(row)
                if (most := most - len(row)) < 0:
                    return None
        return found


class Words:
    """A model's states and numbers as the options would have them written, or left blank."""

    def __init__(self, problem: Problem, start: Any, options: Options):
        self._problem, self._options = problem, options
        self._fields = shared_fields([start])
        self.notes = [f"states: {self._fields}"] if self._fields else []

    def name(self, state: Any) -> str:
        if (given := self._options.node_labels.of_state(state)) is not None:
            return str(given)
        hints = self._problem.hints(state)
        is_short = self._fields and shared_fields([state]) == self._fields
        return str(hints.get("label", name_of(without_fields(state) if is_short else state)))

    def node(self, state: Any, **fields: Any) -> TreeNode:
        fill = self._options.node_colors.of_state(state)
        return TreeNode(name=self.name(state), fill=fill, **fields)

    def value(self, state: Any, number: Any) -> str:
        return BLANK if self.hides("values", state) else self._options.value_text(number)

    def hides(self, kind: str, state: Any) -> bool:
        return bool(self._options.blanks(kind).of_state(state))

    def on_edge(self, kind: str, edge: Transition, text: str) -> str:
        return BLANK if self._options.blanks(kind).of_edges([edge]) else text

    def move(self, state: Any, action: Any, target: Any, cost: Any) -> list[str]:
        """The label of a step of a search problem: its action and its cost, where they tell."""
        edge = Transition(state, action, target, 1, cost)
        lines = [] if action is None or is_implied(edge) else [name_of(action)]
        return lines + [self.on_edge("costs", edge, amount_text(cost))] * self._options.has_costs
