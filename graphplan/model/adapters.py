"""Take models as people hold them. Each adapter turns one form into a graph or a problem class."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from typing import Any, NamedTuple

import networkx as nx

from graphplan.core.numbers import is_number
from graphplan.core.options import NO_QUERY, Query, Weight
from graphplan.core.protocols import MDPFromMapping
from graphplan.core.sorting import stable_sorted
from graphplan.core.states import check_hashable
from graphplan.engine.packed import PackedGraph
from graphplan.engine.view import StateGraph
from graphplan.errors import InvalidModelError
from graphplan.model.bare import guessed_chain, look_like_chances, row_total
from graphplan.model.courses import fitting_style, from_course
from graphplan.model.mistakes import OUTCOME, OUTCOMES, has_method, not_a_model
from graphplan.model.schema import Graph, read_graph


class Adapter(NamedTuple):
    """One form of model: how to name it, tell it, and turn it into a form that graphplan reads."""

    description: str
    accepts: Callable[[Any], bool]
    convert: Callable[[Any, Query], Any]


_ADAPTERS: list[Adapter] = []


def register_adapter(
    description: str, accepts: Callable[[Any], bool], convert: Callable[[Any, Query], Any]
) -> None:
    """Let every function take one more form of model. `convert` deals with the option `weight`."""
    _ADAPTERS.append(Adapter(description, accepts, convert))


def adapted(model: Any, query: Query) -> Any:
    """A model as a NetworkX graph, a packed graph or an object that follows a protocol."""
    if isinstance(model, nx.Graph) or has_method(model, OUTCOME) or has_method(model, OUTCOMES):
        return model
    for adapter in reversed(_ADAPTERS):  # Later ones are more particular.
        if adapter.accepts(model):
            return adapter.convert(model, query)
    raise not_a_model(model, [adapter.description for adapter in _ADAPTERS])


def _from_mapping(mapping: Mapping[Any, Any], query: Query) -> Any:
    """An MDP if actions map to outcomes, and otherwise the graph of each state's neighbours."""
    for row in mapping.values():
        if not isinstance(row, Mapping):
            return _from_neighbours(mapping, query)
        for entry in row.values():
            is_outcomes = isinstance(entry, Mapping) and not _is_attributes(entry)
            return MDPFromMapping(mapping) if is_outcomes else _from_neighbours(mapping, query)
    return MDPFromMapping(mapping)


def _is_attributes(entry: Mapping[Any, Any]) -> bool:
    return any(is_number(entry.get(name)) for name in ("cost", "weight", "probability"))


def _from_neighbours(mapping: Mapping[Any, Any], query: Query) -> Any:
    edges: list[tuple[Any, ...]] = []
    for state, row in mapping.items():
        if isinstance(row, Mapping):
            edges += [(state, *entry) for entry in row.items()]
        elif isinstance(row, Sequence | Set) and not isinstance(row, str):
            entries = stable_sorted(row) if isinstance(row, Set) else row
            edges += [(state, *_neighbour(mapping, entry)) for entry in entries]
        else:
            raise InvalidModelError(
                f"state {state!r} maps to {row!r}; it must map to {{next_state: cost}}, to "
                "[(next_state, cost)], or to {action: {next_state: (probability, reward)}}."
            )
    return _graph_of(mapping, edges, query)


def _neighbour(mapping: Mapping[Any, Any], entry: Any) -> Sequence[Any]:
    """A next state with its cost, or a bare one. A cell such as (0, 1) only looks like a pair."""
    is_pair = isinstance(entry, tuple | list) and len(entry) == 2
    if is_pair:
        check_hashable(entry[0], "the next state")
    is_cell = is_pair and entry[0] not in mapping and isinstance(next(iter(mapping)), tuple)
    return entry if is_pair and not (is_cell and not isinstance(entry[0], tuple)) else [entry]


def _is_edge_list(model: Any) -> bool:
    is_list = isinstance(model, list | tuple | Set) and bool(model)
    return is_list and all(isinstance(edge, tuple | list) for edge in model)


def _from_edge_list(edges: Any, query: Query) -> Any:
    edges = stable_sorted(edges) if isinstance(edges, Set) else edges
    for edge in edges:
        if len(edge) not in (2, 3):
            raise InvalidModelError(
                f"the edge {edge!r} must be (state, next_state, cost). If this is a matrix, pass "
                "it as a NumPy array."
            )
    is_square = all(len(edge) == len(edges) and all(map(is_number, edge)) for edge in edges)
    if is_square and all(isinstance(edge, list) for edge in edges):
        raise InvalidModelError(
            f"{edges!r} may be a matrix or a list of edges. Pass a matrix as a NumPy array, and "
            "write edges as tuples."
        )
    return _graph_of((), edges, query)


def _graph_of(
    states: Iterable[Hashable], edges: Sequence[Sequence[Any]], query: Query
) -> "Graph | PackedGraph":
    """The graph of edges `(u, v, number)`, or the chain that those bare numbers seem to make."""
    graph: StateGraph = nx.MultiDiGraph()
    graph.add_nodes_from(states)
    rows: dict[Hashable, list[Any]] = defaultdict(list)
    for state, target, *rest in edges:
        for node in (state, target):
            check_hashable(node, "the state")
            if node is None:
                raise InvalidModelError("None cannot be a state, since NetworkX has no such node.")
        if rest and not isinstance(rest[0], Mapping):
            rows[state].append(rest[0])
            rest = [{"cost": rest[0]}]
        graph.add_edges_from([(state, target, dict(*rest))])
    if sum(map(len, rows.values())) < len(edges) or not edges:
        return graph
    graph.graph["bare"] = True
    is_open = query.goals is None and query.weight is Weight.DEFAULT
    if is_open and look_like_chances(map(row_total, rows.values())):
        return guessed_chain(read_graph(graph, NO_QUERY).packed())
    return graph


register_adapter(
    "a mapping {state: {next_state: cost}}, {state: [(next_state, cost)]} or "
    "{state: {action: {next_state: (probability, reward)}}}",
    lambda model: isinstance(model, Mapping),
    _from_mapping,
)
register_adapter("a list of (state, next_state, cost)", _is_edge_list, _from_edge_list)
register_adapter(
    "an aima-python Graph",
    lambda model: isinstance(getattr(model, "graph_dict", None), Mapping),
    lambda graph, query: _from_neighbours(graph.graph_dict, query),
)
register_adapter(
    "a class in the style of aima-python, Berkeley's CS188, simpleai or Stanford's CS221",
    lambda model: fitting_style(model) is not None,
    lambda model, _: from_course(model),
)
