"""Packed arrays as a read-only NetworkX graph, whose rows are made when they are asked for."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import cached_property, partial
from itertools import count
from typing import Any, TypeAlias, TypeVar

import networkx as nx
import numpy as np

from graphplan.engine.labels import Labels
from graphplan.engine.packed import PackedGraph, PackedSearch
from graphplan.engine.rows import Integers, group_by_state, owners

Item = TypeVar("Item")
Attributes: TypeAlias = dict[str, Any]
Row: TypeAlias = dict[Hashable, dict[Hashable, Attributes]]
"""A state's neighbours, each with its parallel edges by key."""
StateGraph: TypeAlias = "nx.MultiDiGraph[Hashable]"

START_PROBABILITY = "start_probability"


class _ByState(Mapping[Hashable, Item]):
    def __init__(self, states: Labels, item: Callable[[int], Item]):
        self._states, self._item = states, item

    def __getitem__(self, state: Hashable) -> Item:
        if (number := self._states.find(state)) is None:
            raise KeyError(state)
        return self._item(number)

    def __contains__(self, state: object) -> bool:
        return state in self._states

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._states)

    def __len__(self) -> int:
        return len(self._states)


class ArrayView(nx.MultiDiGraph):  # type: ignore[type-arg]
    """The graph of a packed model, with no copy of its edges. `copy()` gives an ordinary graph."""

    _packed: PackedGraph

    @classmethod
    def of(cls, packed: PackedGraph) -> "ArrayView":
        view = cls(**graph_attributes(packed))
        view._packed = packed
        # These are where NetworkX's own views put their mappings.
        successors = _ByState(packed.states, view._successors)
        vars(view).update(
            _node=_ByState(packed.states, partial(node_attributes, packed)),
            _succ=successors,
            _adj=successors,
            _pred=_ByState(packed.states, view._predecessors),
        )
        nx.freeze(view)
        return view

    def __reduce__(self) -> str | tuple[Any, ...]:
        return (ArrayView.of, (self._packed,)) if self._is_view else super().__reduce__()

    @property
    def _is_view(self) -> bool:
        """NetworkX makes its copies and subgraphs of the same class, and fills them as usual."""
        return hasattr(self, "_packed")

    def number_of_edges(self, u: Hashable = None, v: Hashable = None) -> int:
        if u is None and self._is_view:
            return self._packed.edge_count
        return super().number_of_edges(u, v)

    def _successors(self, number: int) -> Row:
        packed, row = self._packed, Row()
        for choice in packed.choices(number):
            action = packed.action_of(choice)
            for target, numbers in packed.edges_of(choice):
                parallel = row.setdefault(packed.states[target], {})
                key = action
                if key in parallel:  # Parallel edges may share a name, and neither may be lost.
                    key = next(k for k in count(len(parallel)) if k not in parallel)
                parallel[key] = {"action": action, **numbers}
        return row

    def _predecessors(self, number: int) -> Row:
        sources, starts = self._sources
        states, state = self._packed.states, self._packed.states[number]
        before = np.unique(sources[starts[number] : starts[number + 1]]).tolist()
        return {states[source]: self._successors(source)[state] for source in before}

    @cached_property
    def _sources(self) -> tuple[Integers, Integers]:
        """The state that each edge leaves, in the order of the edges' targets."""
        order, starts = group_by_state(self._packed.target, self._packed.state_count)
        return owners(self._packed.edge_start)[order], starts


def graph_attributes(packed: PackedGraph) -> Attributes:
    """What the graph schema keeps on the graph itself."""
    attributes: Attributes = {}
    if packed.scenery.terrain is not None:
        attributes["rows"], attributes["cols"] = packed.scenery.terrain.shape
    if packed.is_chain:
        attributes["kind"] = "chain"
    if packed.discount != 1:
        attributes["discount"] = packed.discount
    if isinstance(packed, PackedSearch) and packed.has_goals and not packed.is_end.any():
        attributes["has_goals"] = True
    return attributes


def node_attributes(packed: PackedGraph, number: int) -> Attributes:
    """What the graph schema keeps on a node."""
    node: Attributes = {"start": number == packed.start, "end": packed.is_end.item(number)}
    if packed.start_distribution is not None and packed.start_distribution[number]:
        node[START_PROBABILITY] = packed.start_distribution.item(number)
    return node | packed.scenery.node_attributes(number, packed.states[number])
