"""JSON files: graphplan's stored form, NetworkX's node-link data, or a nested mapping."""

from collections import defaultdict
from functools import partial
from itertools import count, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphplan.core.options import Weight, WeightOption
from graphplan.engine.labels import ListLabels, numbered
from graphplan.engine.packed import PackedGraph, PackedMDP
from graphplan.formats.edges import EdgeList, refuse_for_mdp
from graphplan.formats.files import File, quoted
from graphplan.formats.jsontext import ErrorByPath, error_by_path, parse_json
from graphplan.formats.names import with_tuples
from graphplan.formats.networks import Edge, Network
from graphplan.formats.numerals import as_numbers
from graphplan.formats.stored import FORMAT, read_stored
from graphplan.model.loading import pack
from graphplan.model.schema import Graph

TUPLES = frozenset({"id", "source", "target", "action", "key", "pos", "color"})
"""What node-link data has lists for, where its graph had tuples."""
MAPPING = "{state: {action: {next_state: [probability, reward]}}}"


def read_json(
    file: File, *, weight: WeightOption = Weight.DEFAULT, undirected: bool = False
) -> "PackedGraph | Graph":
    """The model in a JSON file of any of the three forms, which its top level tells apart."""
    data, error = parse_json(file.text), partial(error_by_path, file.text)
    if not isinstance(data, dict) or not data:
        raise error((), f"expected an object: {MAPPING}, node-link data or graphplan's own form.")
    if data.get("format") == FORMAT:
        return pack(read_stored(data, error, undirected), weight=weight)
    if isinstance(data.get("nodes"), list):
        return _node_link(data, error).graph(weight, undirected)
    if data.get("kind") in ("plan", "solution"):
        raise error(("kind",), f"this is a {data['kind']}, not a model.")
    rows = [row for row in data.values() if row]
    if rows and all(
        isinstance(row, dict) and not any(isinstance(c, dict) for c in row.values()) for row in rows
    ):
        return _neighbours(data, error).graph(weight, undirected)
    refuse_for_mdp(weight, undirected)
    return _mapping(data, error)


def _neighbours(data: dict[str, Any], error: ErrorByPath) -> Network:
    """The search problem `{state: {next_state: cost}}`."""
    edges = [Edge(u, v, {"cost": c}) for u, row in data.items() for v, c in (row or {}).items()]
    nodes = dict.fromkeys([*data, *(edge.target for edge in edges)])
    return Network(
        {"bare": True},
        [(node, {}) for node in nodes],
        edges,
        lambda _, k, *message: error(edges[k][:2], *message),
    )


def _mapping(data: dict[str, Any], error: ErrorByPath) -> PackedMDP:
    """The course's nested mapping. States and actions are text, as JSON's keys are."""
    states = numbered(list(data))
    actions: dict[str, int] = defaultdict(count().__next__)
    heads: list[int] = []
    targets: list[str] = []
    pairs: list[Any] = []
    for number, (state, choices) in enumerate(data.items()):
        if not isinstance(choices, dict):
            raise error((state,), f"expected {MAPPING}, with {{}} for an end state.")
        for action, outcomes in choices.items():
            if not isinstance(outcomes, dict) or not outcomes:
                raise error((state, action), "expected {next_state: [probability, reward]}.")
            heads += number, actions[action], len(outcomes)
            targets += outcomes
            pairs += outcomes.values()
    by_choice = np.array(heads, np.intp).reshape(-1, 3)
    source, action_of = np.repeat(by_choice[:, :2], by_choice[:, 2], axis=0).T
    target_of = np.fromiter(map(states.get, targets, repeat(-1)), np.intp, len(targets))
    is_end = np.array([not choices for choices in data.values()])
    edges = EdgeList(
        ListLabels(list(data), states), list(actions), source, action_of, target_of, is_end
    )

    def choice_of(edge: int) -> tuple[str, str]:
        return edges.states[source[edge]], edges.actions[action_of[edge]]

    numbers = _pairs_of_numbers(pairs)
    is_wrong = (target_of < 0) | ~np.isfinite(numbers.astype(float)).all(axis=1)
    if is_wrong.any():
        edge = int(is_wrong.argmax())
        message = f"expected [probability, reward], not {quoted(pairs[edge])}."
        if target_of[edge] < 0:
            message = f"{quoted(targets[edge])} is not a state. List an end state with {{}}."
        raise error((*choice_of(edge), targets[edge]), message)
    return edges.mdp(
        numbers[:, 0], numbers[:, 1], lambda k, *message: error(choice_of(k), *message)
    )


def _pairs_of_numbers(pairs: list[Any]) -> NDArray[Any]:
    """A row for each pair, with NaN for whatever is not a pair or not a number."""
    cells = [c for p in pairs for c in (p if type(p) is list and len(p) == 2 else (None, None))]
    return as_numbers(cells).reshape(-1, 2)


def _node_link(data: dict[str, Any], error: ErrorByPath) -> Network:
    """As `nx.node_link_graph`, which would keep only one of two parallel edges, in silence."""
    links = "edges" if "edges" in data else "links"
    if not isinstance(data.get(links), list):
        raise error((links,), "node-link data needs a list of 'edges' or 'links'.")
    if not isinstance(data.get("directed", False), bool):
        raise error(("directed",), "'directed' must be true or false.")
    keys = {"node": "nodes", "edge": links}

    def items(kind: str, *names: str) -> list[dict[str, Any]]:
        for place, item in enumerate(data[keys[kind]]):
            if not isinstance(item, dict) or not item.keys() >= {*names}:
                needs = f" with {' and '.join(map(repr, names))}" if names else ""
                raise error((keys[kind], place), f"each {kind} must be an object{needs}.")
            if list in map(type, item.values()):
                for name in TUPLES.intersection(item):
                    item[name] = with_tuples(item[name])
        return list(data[keys[kind]])

    nodes, edges = items("node"), items("edge", "source", "target")
    return Network(
        dict(data["graph"]) if isinstance(data.get("graph"), dict) else {},
        [(node.pop("id", place), node) for place, node in enumerate(nodes)],
        [Edge(e.pop("source"), e.pop("target"), e, data.get("directed", False)) for e in edges],
        lambda kind, place, *message: error((keys[kind], place), *message),
    )
