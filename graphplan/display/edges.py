"""A problem's edges in the user's own names and numbers, and how a result stands out on them."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from graphplan.core.numbers import Number
from graphplan.core.protocols import Action
from graphplan.display.scene.shapes import Entry, Stroke
from graphplan.display.scene.text import amount_text
from graphplan.display.scene.theme import (
    ACCENT,
    ACCENT_TINT,
    ALERT,
    ALERT_TINT,
    FRONTIER,
    INK,
    LINE,
    MUTED,
    SETTLED,
    THICK,
    TIE,
)
from graphplan.engine.view import StateGraph
from graphplan.model.result import Choice, Highlights, Role

Amount: TypeAlias = Number | str
"""One of a model's numbers, or a symbol that stands for it, such as `"1-p"`."""

EDGE_STYLES = {
    Role.TREE: (ACCENT, 1.7),
    Role.TIE: (TIE, 1.7),
    Role.ANSWER: (ACCENT, THICK),
    Role.ALERT: (ALERT, THICK),
}
NODE_STYLES = {
    Role.SETTLED: Entry("", "node", LINE, SETTLED),
    Role.FRONTIER: Entry("", "node", INK, FRONTIER, 1.3, "--"),
    Role.ANSWER: Entry("", "node", ACCENT, ACCENT_TINT, 1.6),
    Role.ALERT: Entry("", "node", ALERT, ALERT_TINT, 2.0),
}
"""Each role has a width or a dash of its own, so that it survives grey print."""


@dataclass(eq=False, slots=True)
class ModelEdge:
    """One edge of a problem's graph."""

    state: Hashable
    action: Action
    target: Hashable
    probability: Amount
    amount: Amount
    """The cost in a search problem, and the reward in an MDP."""
    label: object = None

    @property
    def chance(self) -> float:
        """The probability as a number. A symbol counts as an even chance."""
        return 0.5 if isinstance(self.probability, str) else float(self.probability)

    @property
    def size(self) -> float:
        """The amount as a number, and NaN for a symbol."""
        return math.nan if isinstance(self.amount, str) else float(self.amount)


def leaving(model: StateGraph, state: Hashable) -> list[ModelEdge]:
    """The edges out of a state."""
    return [
        ModelEdge(
            state,
            edge["action"],
            target,
            edge.get("probability", 1),
            edge["cost"] if "cost" in edge else edge["reward"],
            edge.get("label"),
        )
        for _, target, edge in model.out_edges(state, data=True)
    ]


def by_choice(edges: Iterable[ModelEdge]) -> dict[tuple[Hashable, Action], list[ModelEdge]]:
    """Edges by their state and action."""
    choices: dict[tuple[Hashable, Action], list[ModelEdge]] = {}
    for edge in edges:
        choices.setdefault((edge.state, edge.action), []).append(edge)
    return choices


def roles_of_edges(
    shown: Highlights, edges: Sequence[ModelEdge], is_mdp: bool
) -> dict[ModelEdge, Role]:
    """Those of some edges that stand out."""
    named = by_choice(edges)
    if not is_mdp:  # A policy tells roads of one name apart by their targets.
        for edge in edges:
            named.setdefault((edge.state, (edge.action, edge.target)), []).append(edge)
    moves = dict(shown.choices)
    for state in dict.fromkeys(state for state, _ in named) if shown.policy else ():
        moves |= {Choice(state, a): role for a, role in shown.roles_of_actions(state).items()}
    roles: dict[ModelEdge, Role] = {}
    for move, role in moves.items():
        found = [e for e in named.get(move[:2], ()) if move.target in (..., e.target)]
        if not is_mdp:  # Of parallel roads, the one with the move's cost, else the cheapest.
            found.sort(key=lambda e: e.size if move.cost is None else abs(e.size - move.cost))
            found = list({edge.target: edge for edge in reversed(found)}.values())
        roles |= dict.fromkeys(found, role)
    return roles


def value_note(value_name: str, discount: Number) -> str:
    """What the numbers in the states are, for the legend."""
    meaning = "probability of reaching a goal" if value_name == "probability" else value_name
    note = f"in each state: its {meaning}"
    return note if discount == 1 else f"{note} at discount {amount_text(discount)}"


def caption_of(shown: Highlights, role: Role, with_cost: bool) -> str:
    """What a role means, for the legend."""
    if role is Role.ANSWER and shown.cost is not None and with_cost:
        return f"{shown.captions[role]}, cost {amount_text(shown.cost)}"
    return shown.captions[role]


def picked_last(edges: Sequence[Stroke]) -> list[Stroke]:
    """The edges in drawing order, with those that stand out on top."""
    return sorted(edges, key=lambda edge: edge.color not in (LINE, MUTED))
