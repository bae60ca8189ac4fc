"""Take models as people hold them. Each adapter turns one form into a graph or a problem class."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence, Set, Sized
from typing import Any, Literal, NamedTuple, TypeGuard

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
from graphplan.model.classes import refuse_none, starts_with_chances
from graphplan.model.courses import CourseReading, from_course
from graphplan.model.mistakes import OUTCOME, OUTCOMES, has_method, not_a_model
from graphplan.model.schema import Graph, read_graph


class Adapter(NamedTuple):
    """One form of model: how to name it, tell it, and turn it into a form that graphplan reads."""

    description: str
    accepts: Callable[[object], bool]
    convert: Callable[[Any, Query], object]


_ADAPTERS: list[Adapter] = []


def register_adapter(
    description: str,
    accepts: Callable[[object], bool],
    convert: Callable[[Any, Query], object],
    is_last_resort: bool = False,
) -> None:
    """Let every function take one more form of model. `convert` deals with the option `weight`."""
    _ADAPTERS.insert(
        0 if is_last_resort else len(_ADAPTERS), Adapter(description, accepts, convert)
    )


def adapted(model: object, query: Query) -> object:
    """A model as a NetworkX graph, a packed graph or an object that follows a protocol."""
    if isinstance(model, nx.Graph) or has_method(model, OUTCOME) or has_method(model, OUTCOMES):
        return model
    for adapter in reversed(_ADAPTERS):  # Later ones are more particular.
        if adapter.accepts(model):
            return adapter.convert(model, query)
    forms = [adapter.description for adapter in _ADAPTERS]
    raise not_a_model(model, forms, member_with_edges(getattr(model, "__dict__", {})))


def member_with_edges(members: Mapping[str, object]) -> str | None:
    """The name of the only member that is a graph, a mapping of edges or a list of them."""
    names = [
        name
        for name, member in members.items()
        if (isinstance(member, nx.Graph) or _held_in(member) or _is_edge_list(member)) and member
    ]
    return names[0] if len(names) == 1 else None


def _held_in(model: object) -> Literal["neighbours", "outcomes"] | None:
    """What a mapping holds for each state, by the shape of its first row."""
    if not isinstance(model, Mapping):
        return None
    rows = (row for row in model.values() if row is not None)
    row = next((row for row in rows if not isinstance(row, Sized) or len(row)), None)
    if row is None:
        are_ends = all(isinstance(row, Mapping) for row in model.values())
        return "outcomes" if are_ends else "neighbours"
    if isinstance(row, Sequence | Set) and not isinstance(row, str):
        fits = all(_is_neighbour(entry, next(iter(model))) for entry in row)
        return "neighbours" if fits else None
    if not isinstance(row, Mapping):
        return None
    entry = next(iter(row.values()))
    if isinstance(entry, Mapping):
        if _is_attributes(entry):
            return "neighbours"
        return "outcomes" if all(map(_is_pair, entry.values())) else None
    if isinstance(entry, list | tuple):
        return "outcomes" if _are_outcomes(entry, next(iter(model))) else None
    return None if isinstance(entry, str) and entry in model else "neighbours"


def _are_outcomes(entries: Sequence[object], state: Hashable) -> bool:
    """Whether these can be `(next_state, probability, reward)`."""
    triples = [e for e in entries if isinstance(e, tuple | list) and len(e) == 3]
    if len(triples) < len(entries) or not all(is_number(second) for _, second, _ in triples):
        return False
    return not starts_with_chances(state, [(first, rest) for first, *rest in triples])


def _is_pair(entry: object) -> TypeGuard[Sequence[object]]:
    return isinstance(entry, tuple | list) and len(entry) == 2


def _is_neighbour(entry: object, state: Hashable) -> bool:
    """Whether an entry can be `(next_state, cost)`, or a next state of the same kind as `state`."""
    if _is_pair(entry) and is_number(entry[1]):
        return not (isinstance(state, str) and is_number(entry[0]))
    if _is_pair(entry) and not isinstance(state, tuple):  # The cost may be a symbol.
        return isinstance(entry[1], str | Mapping) and is_number(entry[0]) == is_number(state)
    if isinstance(entry, tuple):
        return isinstance(state, tuple) and len(entry) in (2, len(state))
    return isinstance(entry, Hashable) and not (isinstance(state, tuple) and is_number(entry))


def _is_attributes(entry: Mapping[Hashable, object]) -> bool:
    """Whether these are an edge's attributes. With a target among them, they are an action's."""
    has_number = any(is_number(entry.get(name)) for name in ("cost", "weight", "probability"))
    return has_number and entry.keys().isdisjoint({"to", "next", "next_state", "target", "state"})


def _from_neighbours(mapping: Mapping[Hashable, object], query: Query) -> "Graph | PackedGraph":
    edges: list[tuple[object, ...]] = []
    for state, row in mapping.items():
        if isinstance(row, Mapping):
            edges += [(state, *entry) for entry in row.items()]
        elif isinstance(row, Sequence | Set) and not isinstance(row, str):
            entries = stable_sorted(row) if isinstance(row, Set) else row
            edges += [(state, *_neighbour(mapping, entry)) for entry in entries]
        elif row is not None:
            raise InvalidModelError(
                f"state {state!r} maps to {row!r}; it must map to {{next_state: cost}}, to "
                "[(next_state, cost)], or to {action: {next_state: (probability, reward)}}."
            )
    return _graph_of(mapping, edges, query)


def _neighbour(mapping: Mapping[Hashable, object], entry: object) -> Sequence[object]:
    """A next state with its cost, or a bare one. A cell such as (0, 1) only looks like a pair."""
    if not _is_pair(entry):
        return [entry]
    check_hashable(entry[0], "the next state")
    starts_with_a_state = entry[0] in mapping or isinstance(entry[0], tuple)
    has_cells = isinstance(next(iter(mapping)), tuple)
    return [entry] if has_cells and not starts_with_a_state else entry


def _is_edge_list(model: object) -> bool:
    """Whether these are pairs or triples of two states and a cost. Square lists may be a matrix."""
    if not (isinstance(model, list | tuple | Set) and model):
        return False
    if not all(isinstance(edge, tuple | list) and len(edge) in (2, 3) for edge in model):
        return False
    first = next(iter(model))
    is_square = all(type(edge) is list and len(edge) == len(model) for edge in model)
    if is_square and all(is_number(cell) for edge in model for cell in edge):
        return False
    # In a list of each state's list of (next_state, cost), no row has a cost of its own.
    is_nested = type(first) is list and all(isinstance(cell, tuple | list) for cell in first)
    return not is_nested or (len(first) == 2 and type(first[0]) is tuple)


def _from_edge_list(edges: Collection[Sequence[object]], query: Query) -> "Graph | PackedGraph":
    return _graph_of((), stable_sorted(edges) if isinstance(edges, Set) else edges, query)


def _graph_of(
    states: Iterable[Hashable], edges: Collection[Sequence[Any]], query: Query
) -> "Graph | PackedGraph":
    """The graph of edges `(u, v, number)`, or the chain that those bare numbers seem to make."""
    graph: StateGraph = nx.MultiDiGraph()
    graph.add_nodes_from(states)
    rows: dict[Hashable, list[object]] = defaultdict(list)
    for state, target, *rest in edges:
        for node in (state, target):
            check_hashable(node, "the state")
        refuse_none((state, target))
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
    "a mapping {state: {next_state: cost}} or {state: [(next_state, cost)]}",
    lambda model: _held_in(model) == "neighbours",
    _from_neighbours,
)
register_adapter(
    "a mapping {state: {action: {next_state: (probability, reward)}}}",
    lambda model: _held_in(model) == "outcomes",
    lambda mapping, _: MDPFromMapping(mapping),
)
register_adapter("a list of (state, next_state, cost)", _is_edge_list, _from_edge_list)
register_adapter(
    "an aima-python Graph",
    lambda model: isinstance(getattr(model, "graph_dict", None), Mapping),
    lambda graph, query: _from_neighbours(graph.graph_dict, query),
)
register_adapter(
    "a class in the style of aima-python, AIPython, simpleai, Berkeley's CS188 or Stanford's CS221",
    lambda model: CourseReading(model).style is not None,
    lambda model, _: from_course(model),
)
