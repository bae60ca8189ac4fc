"""A model's transitions as they were read, and the NetworkX graph that they make."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, TypeAlias

import networkx as nx

from graphplan.errors import InvalidModelError
from graphplan.model.grid import is_cell
from graphplan.model.mistakes import check_hashable, no_actions
from graphplan.model.sorting import stable_sorted
from graphplan.model.validation import checked_cost, checked_outcomes

StateGraph: TypeAlias = "nx.MultiDiGraph[Any]"
Attributes: TypeAlias = dict[str, Any]

HINTS = ("label", "color", "terrain", "reward")
"""The node attributes, besides positions, that stay with a model."""
START_PROBABILITY = "start_probability"


@dataclass(kw_only=True)
class Transitions:
    """What a class or a graph says, in columns and not yet validated.

    States have choices, and choices have edges: one in a search problem, and one for each outcome
    in an MDP. Columns are cheap to fill, so reading need not know whether the model will be small
    enough for `graph`, or is to be packed.
    """

    states: list[Any]
    numbers: dict[Any, int]
    """The place of each state in `states`, by which the columns name it."""
    start: int | None
    start_distribution: Sequence[float] | None = None
    """The probability of starting in each state, where the start is random."""
    ends: Sequence[int]
    has_goals: bool = True
    """False for a search that was never told its goals, unlike one that cannot reach them."""
    choice_start: Sequence[int]
    """State `s` has the choices `choice_start[s]:choice_start[s + 1]`."""
    action: Sequence[Any]
    outcome_start: Sequence[int] | None = None
    """In an MDP, choice `c` has the edges `outcome_start[c]:outcome_start[c + 1]`."""
    target: Sequence[int]
    cost: Sequence[Any] = ()
    probability: Sequence[Any] = ()
    reward: Sequence[Any] = ()
    key: Sequence[Any] | None = None
    """Each edge's key in the multigraph that it came from."""
    edge_hints: Sequence[Attributes] | None = None
    node_hints: Callable[[], Iterable[Attributes]] | None = None
    graph_hints: Attributes = field(default_factory=dict)
    picked_actions: tuple[Any, ...] = ()
    heuristic: Callable[[Any, Any], Any] | None = None

    def name_choice(self, choice: int) -> tuple[Any, Any]:
        """The state and the action of a choice."""
        return self.states[bisect_right(self.choice_start, choice) - 1], self.action[choice]

    def graph(self, symbols: bool = False) -> StateGraph:
        """The validated graph, in the user's own states and numbers. `symbols` lets text pass."""
        graph: StateGraph = nx.MultiDiGraph(**self.graph_hints)
        if self.has_goals and not self.ends and self.outcome_start is None:
            graph.graph["has_goals"] = True
        self._add_states(graph)
        for action in self.action:
            check_hashable(action, "the action")
        add_choices = self._add_moves if self.outcome_start is None else self._add_outcomes
        for state, choices in zip(self.states, pairwise(self.choice_start), strict=True):
            add_choices(graph, state, range(*choices), symbols)
        return graph

    def _add_states(self, graph: StateGraph) -> None:
        ends, size = set(self.ends), grid_shape(self.graph_hints)
        all_hints = self.node_hints() if self.node_hints else [{}] * len(self.states)
        for number, (state, hints) in enumerate(zip(self.states, all_hints, strict=True)):
            node: dict[str, Any] = {"start": number == self.start, "end": number in ends}
            if self.start_distribution and self.start_distribution[number]:
                node[START_PROBABILITY] = self.start_distribution[number]
            place = position(state, hints)
            if place is None and size and is_cell(state, *size):
                place = float(state[1]), float(-state[0])
            if place is not None:
                node["x"], node["y"] = place
            graph.add_node(state, **node, **{name: hints[name] for name in HINTS if name in hints})

    def _add_moves(self, graph: StateGraph, state: Any, edges: range, symbols: bool) -> None:
        for edge in edges:
            action, target, cost = (
                self.action[edge],
                self.states[self.target[edge]],
                self.cost[edge],
            )
            if not (symbols and isinstance(cost, str)):
                cost = checked_cost(state, action, cost)
            key = action if self.key is None or action != target else self.key[edge]
            _add_edge(graph, state, target, key, action=action, cost=cost, **self._label(edge))

    def _add_outcomes(self, graph: StateGraph, state: Any, choices: range, symbols: bool) -> None:
        assert self.outcome_start is not None
        if graph.nodes[state]["end"]:
            return
        if not choices:
            raise no_actions(state)
        choice_of = {self.action[choice]: choice for choice in choices}
        for action in stable_sorted(choice_of):
            edges = range(*self.outcome_start[choice_of[action] : choice_of[action] + 2])
            outcomes = [
                (self.states[self.target[e]], self.probability[e], self.reward[e]) for e in edges
            ]
            labels = {self.states[self.target[edge]]: self._label(edge) for edge in edges}
            if not (symbols and any(isinstance(x, str) for row in outcomes for x in row[1:])):
                outcomes = checked_outcomes(state, action, outcomes)
            for target, probability, reward in outcomes:
                numbers = {"probability": probability, "reward": reward, **labels[target]}
                _add_edge(graph, state, target, action, action=action, **numbers)

    def _label(self, edge: int) -> Attributes:
        hints = self.edge_hints[edge] if self.edge_hints else {}
        return {"label": hints["label"]} if "label" in hints else {}


def _add_edge(graph: StateGraph, state: Any, target: Any, key: Any, **attributes: Any) -> None:
    # Parallel edges may share a name, and neither may be lost.
    graph.add_edge(state, target, None if graph.has_edge(state, target, key) else key, **attributes)


def grid_shape(graph_hints: Attributes) -> tuple[int, int] | None:
    """The rows and columns that a graph's attributes give, if it is a grid."""
    size: Any = graph_hints.get("rows"), graph_hints.get("cols")
    return size if all(isinstance(side, int) and side > 0 for side in size) else None


def position(state: Any, hints: Mapping[str, Any]) -> tuple[float, float] | None:
    """A state's two coordinates, also from text (OSMnx, Graphviz) and from a point in space."""
    place = (hints["x"], hints["y"]) if "x" in hints and "y" in hints else hints.get("pos")
    if place is None:
        return None
    try:
        x, y, *_ = place.rstrip("!").split(",") if isinstance(place, str) else place
        return float(x), float(y)
    except (TypeError, ValueError):
        raise InvalidModelError(
            f"state {state!r} has the position {place!r}; it must be two numbers."
        ) from None
