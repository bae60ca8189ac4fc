"""The edges of a problem's graph, in the user's own names and numbers."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

from graphplan.core.protocols import Action
from graphplan.display.scene.text import amount_text
from graphplan.engine.view import StateGraph
from graphplan.model.result import Choice, Highlights, Role


@dataclass(eq=False, slots=True)
class Transition:
    """One edge. Its probability and its amount may be symbols, such as `"1-p"`."""

    state: Any
    action: Any
    target: Any
    probability: Any
    amount: Any
    """The cost in a search problem, and the reward in an MDP."""
    label: Any = None

    @property
    def chance(self) -> float:
        """The probability as a number. A symbol counts as an even chance."""
        return 0.5 if isinstance(self.probability, str) else float(self.probability)

    @property
    def size(self) -> float:
        """The amount as a number, and NaN for a symbol."""
        return math.nan if isinstance(self.amount, str) else float(self.amount)


def leaving(model: StateGraph, state: Any) -> list[Transition]:
    """The edges out of a state."""
    return [
        Transition(
            state,
            edge["action"],
            target,
            edge.get("probability", 1),
            edge.get("cost", edge.get("reward")),
            edge.get("label"),
        )
        for _, target, edge in model.out_edges(state, data=True)
    ]


def by_choice(edges: Iterable[Transition]) -> dict[tuple[Any, Any], list[Transition]]:
    """Edges by their state and action."""
    choices: dict[tuple[Any, Any], list[Transition]] = {}
    for edge in edges:
        choices.setdefault((edge.state, edge.action), []).append(edge)
    return choices


def roles_of_edges(
    shown: Highlights, edges: Iterable[Transition], is_mdp: bool
) -> dict[Transition, Role]:
    """Those of some edges that stand out."""
    named: dict[tuple[Hashable, Action], list[Transition]] = defaultdict(list)
    for edge in edges:
        named[edge.state, edge.action].append(edge)
        if not is_mdp:  # A policy tells roads of one name apart by their targets.
            named[edge.state, (edge.action, edge.target)].append(edge)
    moves = dict(shown.choices)
    for state in dict.fromkeys(state for state, _ in named) if shown.policy else ():
        moves |= {Choice(state, a): role for a, role in shown.roles_of_actions(state).items()}
    roles: dict[Transition, Role] = {}
    for move, role in moves.items():
        found = [e for e in named.get(move[:2], ()) if move.target in (..., e.target)]
        if not is_mdp:  # Of parallel roads, the one with the move's cost, else the cheapest.
            found.sort(key=lambda e: e.size if move.cost is None else abs(e.size - move.cost))
            found = list({edge.target: edge for edge in reversed(found)}.values())
        roles |= dict.fromkeys(found, role)
    return roles


def caption_of(shown: Highlights, role: Role, with_cost: bool) -> str:
    """What a role means, for the legend."""
    if role is Role.ANSWER and shown.cost is not None and with_cost:
        return f"{shown.captions[role]}, cost {amount_text(shown.cost)}"
    return shown.captions[role]
