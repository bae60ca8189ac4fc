"""The graph schema: what the attributes of a user's NetworkX graph mean, and how they are read.

A graph is read through its public mappings, so that views and subclasses work. Nothing is cached
on it, because the user may edit it and solve again. Passes over all edges go through `map` and
`chain`, which keep the loop out of Python.
"""

import math
from array import array
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, chain, compress, count, pairwise, repeat
from operator import contains, itemgetter, methodcaller
from typing import Any, TypeAlias

import networkx as nx
import numpy as np

from graphplan.core.numbers import Number, is_number
from graphplan.core.options import Query, Weight, WeightOption
from graphplan.core.states import check_hashable, unknown_state
from graphplan.core.validation import check_discount, checked_start_distribution
from graphplan.engine.packed import CHAIN_ACTION
from graphplan.engine.rows import Floats
from graphplan.engine.scenery import Scenery, position, read_scenery
from graphplan.engine.view import START_PROBABILITY, Attributes
from graphplan.errors import InvalidModelError, Option
from graphplan.model.transitions import Transitions
from graphplan.text import listing

Graph: TypeAlias = "nx.Graph[Any]"
Row: TypeAlias = Mapping[Hashable, Any]
"""A node's neighbours, each with its edge's attributes, or in a multigraph with those by key."""

MDP_ATTRIBUTES = frozenset({"probability", "reward"})
BATCH = 1024
"""Passes go over this many nodes at a time, which stay in the processor's cache for the next."""


def is_mdp(graph: Graph, weight: WeightOption = Weight.DEFAULT) -> bool:
    """Whether a graph's edges are outcomes. A road with a cost may well have a `reward` too."""
    if weight is not Weight.DEFAULT:
        return False
    edge = _first_edge(graph)
    found, has_cost = MDP_ATTRIBUTES.intersection(edge), "cost" in edge or "weight" in edge
    if has_cost and found == {"probability"}:
        _refuse_costs_of_outcomes(graph)
    return found == MDP_ATTRIBUTES or (bool(found) and not has_cost)


def _refuse_costs_of_outcomes(graph: Graph) -> None:
    """Refuse an MDP with costs, which a search would solve as if it could pick the outcomes."""
    chances: dict[tuple[Hashable, Hashable], list[Any]] = defaultdict(list)
    for state, _, edge in graph.edges(data=True):
        chances[state, edge.get("action")].append(edge.get("probability"))
    rows = chances.values()
    is_random = any(len(row) > 1 for row in rows)
    if is_random and all(all(map(is_number, r)) and abs(sum(r) - 1) < 1e-3 for r in rows):
        raise InvalidModelError(
            "the edges have costs, and probabilities that sum to 1. For an MDP, name the costs "
            "'reward' and pass ",
            Option("minimize", True),
            ". For a path that ignores the probabilities, name the cost attribute with ",
            Option("weight"),
            ".",
        )


def edges_in(rows: Iterable[Row], is_multigraph: bool) -> Iterator[Attributes]:
    """The attributes of each edge in some rows of a graph's adjacency."""
    edges = _values(rows)
    return _values(edges) if is_multigraph else edges


def _values(mappings: Iterable[Row]) -> Iterator[Any]:
    return chain.from_iterable(map(methodcaller("values"), mappings))


def start_of(graph: Graph, start: Hashable) -> Hashable:
    """The start that was asked for, else the node that is marked as one, else None."""
    if start is not None:
        _check_nodes(graph, [start], "start")
        return start
    marked = _marked(graph, "start", "start")
    if len(marked) > 1:
        message = f"the states {listing(marked)} are all marked as the start. Mark one, or pass "
        raise InvalidModelError(message, Option("start"), ".")
    return marked[0] if marked else None


def goals_of(graph: Graph, goals: Collection[Hashable] | None) -> list[Hashable] | None:
    """The goals that were asked for, else the nodes marked `end`. None if neither says any."""
    if goals is not None:
        _check_nodes(graph, goals, "goal")
        return list(goals)
    marked = _marked(graph, "end", "goal")
    return marked if marked or graph.graph.get("has_goals") else None


def _check_nodes(graph: Graph, nodes: Iterable[Hashable], role: str) -> None:
    for node in nodes:
        if node not in graph:
            raise unknown_state(node, role, graph)


def _nodes(graph: Graph) -> Iterator[Attributes]:
    return map(itemgetter(1), graph.nodes(data=True))


def _marked(graph: Graph, name: str, option: str) -> list[Hashable]:
    """The nodes with a mark. The text "False", or a table's NaN, must not count as true."""
    marks = list(map(methodcaller("get", name), _nodes(graph)))
    nodes = map(itemgetter(0), graph.nodes(data=True))
    if all(map((None, False, True).__contains__, marks)):
        return list(compress(nodes, marks))
    node, mark = next(
        pair for pair in zip(nodes, marks, strict=True) if pair[1] not in (None, 0, 1)
    )
    raise InvalidModelError(
        f"the attribute {name!r} of node {node!r} is {mark!r}; it must be True or False. "
        "If it means something else, pass ",
        Option(option),
        ".",
    )


def cost_attribute(edges: Sequence[Attributes]) -> str:
    """The attribute that holds the costs, unless `weight=` says otherwise."""
    has_cost = any(map(contains, edges, repeat("cost")))
    return "weight" if not has_cost and any(map(contains, edges, repeat("weight"))) else "cost"


def cost_function(
    weight: WeightOption, graph: Graph
) -> Callable[[Hashable, Hashable, Hashable, Attributes], object]:
    """The cost of an edge, given its two nodes, its key and its attributes."""
    if weight is None:
        return lambda *_: 1
    if not callable(weight):
        return lambda state, target, key, edge: _attribute(state, target, edge, weight)
    is_multigraph = graph.is_multigraph()

    def cost(state: Hashable, target: Hashable, key: Hashable, edge: Attributes) -> object:
        # NetworkX shows such a function all parallel edges by key, and takes None for "closed".
        found = weight(state, target, {key: edge} if is_multigraph else edge)
        return math.inf if found is None else found

    return cost


def _attribute(state: Hashable, target: Hashable, edge: Attributes, name: Any) -> object:
    if name in edge:
        return edge[name]
    has = f"It has {listing(list(edge))}. " if edge else ""
    message = f"the edge from {state!r} to {target!r} has no {name!r}. {has}"
    if name in MDP_ATTRIBUTES:
        raise InvalidModelError(f"{message}Every edge of an MDP needs a probability and a reward.")
    raise InvalidModelError(
        f"{message}Name the cost attribute with ",
        Option("weight"),
        ", or pass ",
        Option("weight", None),
        " to count steps.",
    )


def action_of(edge: Attributes, target: Hashable) -> Hashable:
    """An edge's action. Without one, it is named after its target."""
    action = edge.get("action")
    return target if action is None else action


def has_bare_numbers(graph: Graph, weight: WeightOption) -> bool:
    """Whether nothing names a graph's numbers as costs: they are a `weight`, or marked `bare`."""
    if weight is not Weight.DEFAULT or graph.graph.get("kind") == "search":
        return False
    first = _first_edge(graph)
    return bool(graph.graph.get("bare")) or ("weight" in first and "cost" not in first)


def _first_edge(graph: Graph) -> Attributes:
    rows = map(itemgetter(1), graph.adjacency())
    return next(edges_in(rows, graph.is_multigraph()), {})


def discount_of(graph: Graph) -> Number:
    """The discount that an MDP's graph carries, else 1."""
    discount: Number = graph.graph.get("discount", 1.0)
    check_discount(discount)
    return discount


def estimates_of(graph: Graph, query: Query) -> dict[Hashable, Number] | None:
    """Each node's `h`, or 0 without one. They are for the graph's own goals and costs alone."""
    if not any(map(contains, _nodes(graph), repeat("h"))):
        return None
    if query.weight is not Weight.DEFAULT:
        usual = [name for name in ("cost", "weight") if name in _first_edge(graph)]
        if query.weight is None or usual[:1] not in ([], [query.weight]):
            return None
    if query.goals is not None:
        marked = {node for node, hints in graph.nodes(data=True) if hints.get("end") in (True, 1)}
        if marked and marked != set(query.goals):
            return None
    return dict(graph.nodes(data="h", default=0))


def positions_of(graph: Graph) -> Floats | None:
    """Each node's position, if all have one."""
    places = map(position, graph, _nodes(graph))
    numbers = np.fromiter(chain.from_iterable(filter(None, places)), float)
    return numbers.reshape(-1, 2) if len(numbers) == 2 * len(graph) else None


def _scenery_of(graph: Graph, states: list[Hashable], query: Query) -> Scenery:
    size = graph.graph.get("rows", 0), graph.graph.get("cols", 0)
    is_grid = all(isinstance(side, int) and side > 0 for side in size)
    estimates = estimates_of(graph, query)
    return replace(
        read_scenery(states, map(graph.nodes.__getitem__, states), size if is_grid else None),
        picked_actions=tuple(graph.graph.get("picked_actions", ())),
        estimates=None if estimates is None else [estimates[state] for state in states],
    )


def read_graph(graph: Graph, query: Query) -> Transitions:
    """The transitions of a user's graph: an MDP's if its edges are outcomes, else a search's."""
    start, goals, weight = start_of(graph, query.start), goals_of(graph, query.goals), query.weight
    states = list(graph)
    numbers = dict(zip(states, count()))
    choice_start, target, edges, rows = _edge_columns(graph, states, numbers)
    found = Transitions(
        states=states,
        numbers=numbers,
        start=numbers.get(start),
        ends=[numbers[goal] for goal in goals or ()],
        has_goals=goals is not None,
        choice_start=choice_start,
        action=_OnDemand(
            len(edges),
            lambda edge: action_of(edges[edge], states[target[edge]]),
            lambda: map(action_of, edges, map(states.__getitem__, target)),
        ),
        target=target,
        key=_keys(rows, choice_start) if graph.is_multigraph() else None,
        edge_hints=edges,
        read_scenery=lambda: _scenery_of(graph, states, query),
    )
    if not is_mdp(graph, weight):
        name = cost_attribute(edges) if weight is Weight.DEFAULT else weight
        found.cost = _column(found, edges, name, cost_function(name, graph))
        found.is_bare = query.kind is None and has_bare_numbers(graph, weight)
        return found
    _gather_outcomes(found, edges)
    if not found.ends or query.keeps_ends:
        # With no marks, the process ends where it has no way on, as in a mapping.
        own = [numbers[end] for end in goals_of(graph, None) or ()] if query.keeps_ends else []
        rows_of = enumerate(pairwise(found.choice_start))
        own = own or [number for number, (first, last) in rows_of if first == last]
        found.ends = [*found.ends, *own]
    if start is None:
        found.start_distribution = _random_start(graph, states)
    found.discount = discount_of(graph)
    is_said = graph.graph.get("kind") == "chain" or not any(map(contains, edges, repeat("action")))
    found.is_chain = is_said and set(found.action) == {CHAIN_ACTION}
    return found


def _random_start(graph: Graph, states: list[Hashable]) -> list[float] | None:
    if not any(map(contains, _nodes(graph), repeat(START_PROBABILITY))):
        return None
    return checked_start_distribution([graph.nodes[s].get(START_PROBABILITY, 0) for s in states])


def _edge_columns(
    graph: Graph, states: list[Hashable], numbers: dict[Hashable, int]
) -> tuple[Sequence[int], Sequence[int], list[Attributes], list[Row]]:
    """Where each state's edges start, each edge's target and attributes, and each state's row."""
    rows: list[Any] = list(map(itemgetter(1), graph.adjacency()))
    if list(map(itemgetter(0), graph.adjacency())) != states:  # A view may list them differently.
        rows = list(map(dict(graph.adjacency()).__getitem__, states))
    is_multigraph = graph.is_multigraph()
    keyed: object = next(_values(rows), {}) if is_multigraph else {}  # One factory makes them all.
    if {type(keyed), *map(type, rows)} != {dict}:
        rows = [_plain(row, is_multigraph) for row in rows]
    lengths, targets, edges = [0], array("I"), list[Attributes]()
    for first in range(0, len(rows), BATCH):
        batch = rows[first : first + BATCH]
        names, found = chain.from_iterable(batch), _plain_values(batch)
        sizes: Iterable[int] = map(len, batch)
        if is_multigraph:
            bundles, found = found, _plain_values(found)
            if len(found) > len(bundles):  # A neighbour counts once for each parallel edge.
                names = chain.from_iterable(map(repeat, names, map(len, bundles)))
                sizes = (sum(map(len, row.values())) for row in batch)
        lengths += sizes
        targets.fromlist(list(map(numbers.__getitem__, names)))
        edges += found
    return array("I", accumulate(lengths)), targets, edges, rows


def _plain(row: Row, is_multigraph: bool) -> dict[Hashable, Any]:
    """Plain dicts. A view's `len` counts hidden edges, and a subclass may have its own order."""
    if not is_multigraph:
        return {target: row[target] for target in row}
    return {target: keyed for target in row if (keyed := _plain(row[target], False))}


def _plain_values(mappings: list[dict[Hashable, Any]]) -> list[Any]:
    return list(chain.from_iterable(map(dict.values, mappings)))


class _OnDemand(Sequence[Hashable]):
    """A column that is read only when asked: a search needs just the few entries on its path."""

    def __init__(
        self, size: int, one: Callable[[int], Hashable], every: Callable[[], Iterator[Hashable]]
    ):
        self._size, self._one, self._every = size, one, every

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, edge: Any) -> Any:
        return self._one(edge)

    def __iter__(self) -> Iterator[Hashable]:
        return self._every()


def _keys(rows: list[Row], choice_start: Sequence[int]) -> Sequence[Hashable]:
    """The key of each edge of a multigraph."""

    def keys_in(some: list[Row]) -> Iterator[Hashable]:
        return chain.from_iterable(_values(some))

    def key(edge: int) -> Hashable:
        state = bisect_right(choice_start, edge) - 1
        return list(keys_in([rows[state]]))[edge - choice_start[state]]

    return _OnDemand(choice_start[-1], key, lambda: keys_in(rows))


def _column(
    found: Transitions, edges: list[Attributes], name: object, read: Callable[..., object]
) -> list[Any]:
    """One number for each edge. The slow way takes functions, and names an edge at fault."""
    if name is None:
        return [1] * len(edges)
    if not callable(name):
        try:
            return list(map(itemgetter(name), edges))
        except KeyError:
            pass
    states, keys = found.states, found.key or repeat(None)
    sources = (states[bisect_right(found.choice_start, edge) - 1] for edge in range(len(edges)))
    return list(map(read, sources, map(states.__getitem__, found.target), keys, edges))


def _gather_outcomes(found: Transitions, edges: list[Attributes]) -> None:
    """Make one choice of the edges that share a state and an action."""

    def column(name: str) -> list[Any]:
        return _column(found, edges, name, lambda u, v, _, edge: _attribute(u, v, edge, name))

    probability, has_rewards = column("probability"), any(map(contains, edges, repeat("reward")))
    reward = column("reward") if has_rewards else [0] * len(edges)
    names = [edge.get("action") for edge in edges]
    # Certain edges with rewards are choices, each named after its target. Others are a chain's.
    are_choices = has_rewards and all(
        chance == 1 for chance, name in zip(probability, names, strict=True) if name is None
    )
    order: list[int] = []
    choice_start, outcome_start, actions = [0], [0], list[Hashable]()
    for first, last in pairwise(found.choice_start):
        outcomes = defaultdict(list)
        for edge in range(first, last):
            if (name := names[edge]) is None:
                name = found.action[edge] if are_choices else CHAIN_ACTION
            try:
                outcomes[name].append(edge)
            except TypeError:
                check_hashable(name, "the action")
        for group in outcomes.values():
            order += group
            outcome_start.append(len(order))
        actions += outcomes
        choice_start.append(len(actions))
    found.choice_start, found.action, found.outcome_start = choice_start, actions, outcome_start
    found.has_goals, found.key = True, None
    old: list[Any] = [found.target, probability, reward, edges]
    found.target, found.probability, found.reward, found.edge_hints = (
        list(map(values.__getitem__, order)) for values in old
    )
