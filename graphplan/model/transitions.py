"""A model's transitions as they were read, and the graph and the arrays that they make."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import count, pairwise
from typing import Any

import networkx as nx
import numpy as np

from graphplan.core.numbers import Number
from graphplan.core.protocols import Action
from graphplan.core.sorting import stable_sorted
from graphplan.core.states import check_hashable, no_actions
from graphplan.core.validation import checked_cost, checked_outcomes
from graphplan.engine.labels import ListLabels, numbered
from graphplan.engine.packed import PackedGraph, PackedMDP, PackedSearch
from graphplan.engine.packing import checked_mdp, checked_search
from graphplan.engine.rows import Indices
from graphplan.engine.scenery import Scenery
from graphplan.engine.view import Attributes, StateGraph, graph_attributes, node_attributes


@dataclass(kw_only=True)
class Transitions:
    """What a class or a graph says, in columns and not yet validated.

    States have choices, and choices have edges: one in a search problem, and one for each outcome
    in an MDP. Columns are cheap to fill, so reading need not know whether the model will be small
    enough for `graph`, or is to be `packed`.
    """

    states: list[Hashable]
    numbers: dict[Hashable, int]
    """The place of each state in `states`, by which the columns name it."""
    start: int | None
    start_distribution: Sequence[float] | None = None
    """The probability of starting in each state, where the start is random."""
    ends: Sequence[int]
    has_goals: bool = True
    """False for a search that was never told its goals, unlike one that cannot reach them."""
    choice_start: Sequence[int]
    """State `s` has the choices `choice_start[s]:choice_start[s + 1]`."""
    action: Sequence[Action]
    outcome_start: Sequence[int] | None = None
    """In an MDP, choice `c` has the edges `outcome_start[c]:outcome_start[c + 1]`."""
    target: Sequence[int]
    cost: Sequence[Any] = ()
    probability: Sequence[Any] = ()
    reward: Sequence[Any] = ()
    key: Sequence[Hashable] | None = None
    """Each edge's key in the multigraph that it came from."""
    edge_hints: Sequence[Attributes] | None = None
    read_scenery: Callable[[], Scenery] = Scenery
    """Hints take a pass over the states, which one large search can do without."""
    heuristic: Callable[[Any, Any], float] | None = None
    discount: Number = 1.0
    is_chain: bool = False
    is_bare: bool = False

    @classmethod
    def of(cls, packed: PackedGraph) -> "Transitions":
        """A packed model in its own names and numbers."""
        states = list(packed.states)
        found = cls(
            states=states,
            numbers=numbered(states),
            start=packed.start,
            ends=np.flatnonzero(packed.is_end).tolist(),
            choice_start=packed.choice_start.tolist(),
            action=packed.actions_of(np.arange(len(packed.action))),
            target=packed.target.tolist(),
            read_scenery=lambda: packed.scenery,
            discount=packed.discount,
            is_chain=packed.is_chain,
        )
        if packed.start_distribution is not None:
            found.start_distribution = packed.start_distribution.tolist()
        if isinstance(packed, PackedMDP):
            found.outcome_start = packed.outcome_start.tolist()
            found.probability, found.reward = (column.tolist() for column in packed.own_numbers())
        elif isinstance(packed, PackedSearch):
            found.cost, found.key = packed.own_costs(), packed.key
            found.has_goals = packed.knows_its_goals
        return found

    @cached_property
    def outline(self) -> PackedGraph:
        """The states, choices, targets and hints as arrays, whatever the numbers are."""
        return self._outline(*_numbered_actions(self.action), self.read_scenery())

    def packed(self) -> PackedGraph:
        """The validated arrays."""
        if self.outcome_start is not None:
            return checked_mdp(self.outline, self.outcome_start, self.probability, self.reward)
        return self._with_costs(self.outline, None if self.key is None else list(self.key))

    def packed_for_one_search(self) -> PackedSearch:
        """Arrays that have no hints, and name actions and keys on demand."""
        choices = np.arange(len(self.action), dtype=np.uint32)
        return self._with_costs(self._outline(self.action, choices, Scenery()), self.key)

    def _with_costs(self, shape: PackedGraph, key: Sequence[Hashable] | None) -> PackedSearch:
        search = checked_search(shape, self.cost)
        return replace(search, key=key, heuristic=self.heuristic, is_bare=self.is_bare)

    def _outline(self, actions: Sequence[Action], action: Indices, scenery: Scenery) -> PackedGraph:
        is_end, chances = np.zeros(len(self.states), bool), self.start_distribution
        is_end[list(self.ends)] = True
        return PackedGraph(
            states=ListLabels(self.states, self.numbers),
            actions=actions,
            choice_start=np.asarray(self.choice_start, np.uint32),
            action=action,
            target=np.asarray(self.target, np.uint32),
            is_end=is_end,
            start=self.start,
            start_distribution=np.array(chances) if chances else None,
            has_goals=self.has_goals,
            scenery=scenery,
            discount=self.discount,
            is_chain=self.is_chain,
        )

    def graph(self, symbols: bool = False) -> StateGraph:
        """The validated graph, in the user's own numbers. One to be shown may hold `symbols`."""
        graph: StateGraph = nx.MultiDiGraph(**graph_attributes(self.outline))
        if self.has_goals and not self.ends and self.outcome_start is None:
            graph.graph["has_goals"] = True
        nodes = map(partial(node_attributes, self.outline), range(len(self.states)))
        graph.add_nodes_from(zip(self.states, nodes, strict=True))
        add_choices = self._add_moves if self.outcome_start is None else self._add_outcomes
        for state, choices in zip(self.states, pairwise(self.choice_start), strict=True):
            add_choices(graph, state, range(*choices), symbols)
        return graph

    def graph_for_one_search(self) -> StateGraph:
        """The validated moves of a search problem, without the hints."""
        graph: StateGraph = nx.MultiDiGraph()
        graph.add_nodes_from(self.states)
        for state, choices in zip(self.states, pairwise(self.choice_start), strict=True):
            self._add_moves(graph, state, range(*choices), symbols=True)
        return graph

    def _add_moves(self, graph: StateGraph, state: Hashable, edges: range, symbols: bool) -> None:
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

    def _add_outcomes(
        self, graph: StateGraph, state: Hashable, choices: range, symbols: bool
    ) -> None:
        assert self.outcome_start is not None
        if graph.nodes[state]["end"]:
            return
        if not choices and not symbols:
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


def _add_edge(
    graph: StateGraph, state: Hashable, target: Hashable, key: Hashable, **attributes: object
) -> None:
    # Parallel edges may share a name, and neither may be lost.
    graph.add_edge(state, target, None if graph.has_edge(state, target, key) else key, **attributes)


def _numbered_actions(names: Sequence[Action]) -> tuple[list[Action], Indices]:
    numbers: dict[Action, int] = defaultdict(count().__next__)
    try:
        action = array("I", list(map(numbers.__getitem__, names)))
    except TypeError:
        for name in names:
            check_hashable(name, "the action")
        raise
    return list(numbers), np.asarray(action)
