"""JSON files: graphplan's stored form, NetworkX's node-link data, or a nested mapping.

The stored form has a model's names once, its edges as columns, and a version. Every error points
at its place in the text.
"""

import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from itertools import count, repeat
from numbers import Integral
from typing import Any, TypeAlias, TypeGuard, TypeVar

import numpy as np
from numpy.typing import NDArray

from graphplan.core.grid import Terrain
from graphplan.core.numbers import Number, is_number, plain_number
from graphplan.core.options import Weight, WeightOption
from graphplan.core.protocols import Action
from graphplan.core.sorting import stable_sorted
from graphplan.core.validation import check_discount
from graphplan.engine.labels import ListLabels, numbered
from graphplan.engine.packed import PackedGraph, PackedMDP, PackedSearch
from graphplan.engine.process import Numbers
from graphplan.engine.rows import Integers, owners
from graphplan.engine.scenery import HINTS, Scenery
from graphplan.engine.view import Attributes
from graphplan.errors import InvalidModelError, Option
from graphplan.formats.edges import EdgeList, edge_columns, edge_keys, refuse_for_mdp
from graphplan.formats.files import (
    MOST_DEPTH,
    ErrorAt,
    File,
    Part,
    advice,
    error_in,
    quoted,
    too_deep,
)
from graphplan.formats.names import with_tuples
from graphplan.formats.nested import unnamed_columns
from graphplan.formats.networks import Edge, Network
from graphplan.formats.numerals import as_numbers, has_long_decimal, read_decimal
from graphplan.model.bare import guessed_chain
from graphplan.model.loading import pack
from graphplan.model.schema import Graph

Item = TypeVar("Item")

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
    if rows and all(map(_lists_neighbours, rows)):
        return _neighbours(data, error).graph(weight, undirected)
    refuse_for_mdp(weight, undirected)
    return _mapping(data, error)


def _lists_neighbours(row: object) -> bool:
    if isinstance(row, dict):
        return not any(isinstance(cost, dict | list) for cost in row.values())
    return isinstance(row, list) and all(
        isinstance(entry, str)
        or (type(entry) is list and len(entry) == 2 and type(entry[0]) is str)
        for entry in row
    )


def _neighbours(data: dict[str, Any], error: ErrorAt) -> Network:
    """A search problem: each state maps to `{next_state: cost}`, to such pairs, or to names."""
    edges = [
        Edge(state, entry, {})
        if isinstance(entry, str)
        else Edge(state, entry[0], {"cost": entry[1]})
        for state, row in data.items()
        for entry in (row.items() if isinstance(row, dict) else row or ())
    ]
    nodes = dict.fromkeys([*data, *(edge.target for edge in edges)])
    return Network(
        {"bare": True},
        [(node, {}) for node in nodes],
        edges,
        lambda _, k, *message: error(edges[k][:2], *message),
    )


def _mapping(data: dict[str, object], error: ErrorAt) -> PackedMDP:
    """The course's nested mapping. States and actions are text, as JSON's keys are."""
    states = numbered(list(data))
    actions: dict[str, int] = defaultdict(count().__next__)
    heads: list[int] = []
    targets: list[str] = []
    pairs: list[object] = []

    def other() -> tuple[Part, ...]:
        return "Otherwise ", *unnamed_columns(data).args

    for number, (state, choices) in enumerate(data.items()):
        if not isinstance(choices, dict):
            raise error((state,), f"expected {MAPPING}, with {{}} for an end state. ", *other())
        for action, outcomes in choices.items():
            if not isinstance(outcomes, dict) or not outcomes:
                raise error(
                    (state, action), "expected {next_state: [probability, reward]}. ", *other()
                )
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


def _pairs_of_numbers(pairs: list[object]) -> Numbers:
    """A row for each pair, with NaN for whatever is not a pair or not a number."""
    cells = [c for p in pairs for c in (p if type(p) is list and len(p) == 2 else (None, None))]
    return as_numbers(cells).reshape(-1, 2)


def _node_link(data: dict[str, Any], error: ErrorAt) -> Network:
    """As `nx.node_link_graph`, which would keep only one of two parallel edges, in silence."""
    links = "edges" if "edges" in data else "links"
    if not isinstance(data.get(links), list):
        raise error((links,), "node-link data needs a list of 'edges' or 'links'.")
    if not isinstance(data.get("directed", False), bool):
        raise error(("directed",), "'directed' must be true or false.")
    keys = {"node": "nodes", "edge": links}

    def items(kind: str, *names: str) -> list[Attributes]:
        for place, item in enumerate(data[keys[kind]]):
            if not isinstance(item, dict) or not item.keys() >= {*names}:
                needs = f" with {' and '.join(map(repr, names))}" if names else ""
                how = advice(
                    " To read the edges as a table pass {}, with {} if they go both ways.",
                    Option("sheet", links),
                    Option("undirected", True),
                )
                raise error((keys[kind], place), f"each {kind} must be an object{needs}.", *how)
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


KeyPath: TypeAlias = tuple[str | int, ...]
"""The keys and list places that lead to a value."""

STRING = r'"(?:[^"\\]++|\\.)*+"?'
TOKEN = re.compile(rf"({STRING})\s*+:|{STRING}|[\[\]{{}}]|[^\s,\[\]{{}}]++")
NOT_OUTLINE = bytes(set(range(256)) - set(b"[]{}:"))


def parse_json(text: str) -> object:
    """The data of a JSON text, in which no object may have a key twice."""
    keys, sizes = checked_outline(text).count(b":"), []

    def counted(found: dict[str, object]) -> dict[str, object]:
        sizes.append(len(found))
        return found

    read_float = read_decimal if has_long_decimal(text.encode()) else float
    try:
        data = json.loads(text, object_hook=counted, parse_float=read_float)
    except json.JSONDecodeError as error:
        if not text.strip():
            raise InvalidModelError("the file is empty.") from None
        is_cut = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        cause = "the file is truncated" if is_cut else "this is not valid JSON"
        raise error_in(text, error.pos, f"{cause} ({error.msg.removesuffix(' at')}).") from None
    except ValueError:
        raise InvalidModelError("the file has a number with thousands of digits.") from None
    if sum(sizes) < keys:
        raise _repeated_key(text)
    return data


def error_by_path(text: str, path: KeyPath, *message: Part) -> InvalidModelError:
    """An error at a value of a valid JSON text, or at the nearest one that holds it."""
    offset = 0
    for found, start in _values(text):
        if found == path[: len(found)]:
            offset = start
            if found == path:
                break
    return error_in(text, offset, *message)


def checked_outline(text: str) -> bytes:
    """The brackets and colons outside strings. Refuse brackets that nest too deeply to parse."""
    outline = re.sub(STRING, "", text).encode().translate(None, NOT_OUTLINE)
    codes = np.frombuffer(outline.replace(b":", b""), np.uint8)
    opens = (codes == ord("[")) | (codes == ord("{"))
    if np.cumsum(2 * opens.view(np.int8) - 1, dtype=np.int32).max(initial=0) > MOST_DEPTH:
        raise too_deep()
    return outline


def _repeated_key(text: str) -> InvalidModelError:
    first_at: dict[KeyPath, int] = {}
    path, start = next(pair for pair in _values(text) if first_at.setdefault(*pair) != pair[1])
    message = f"the key {quoted(path[-1])} is repeated, and only one of its values could be kept."
    return error_in(text, start, message)


def _values(text: str) -> Iterator[tuple[KeyPath, int]]:
    """The path of each value in a JSON text, and where it starts."""
    path: list[str | int] = []
    for token in TOKEN.finditer(text):
        if token[1]:
            path[-1] = json.loads(token[1])
        elif token[0] in ("]", "}"):
            path.pop()
        else:
            if path and isinstance(path[-1], int):
                path[-1] += 1
            yield tuple(path), token.start()
            if token[0] in ("[", "{"):
                path.append(-1)


FORMAT, VERSION = "graphplan", 2
SINCE_VERSION_2 = {"discount", "is_chain", "bare", "estimates"}
"""A model that has none of these is stored as version 1, which every release reads rightly."""
DECODERS: dict[str, Callable[..., Hashable]] = {
    "float": float,
    "fraction": lambda pair: Fraction(*map(int.__index__, pair)),
    "bytes": bytes.fromhex,
    "frozenset": lambda parts: frozenset(map(decode_name, parts)),
}


def write_stored(packed: PackedGraph) -> str:
    """The stored form as strict JSON, with a line for each part."""
    parts = stored_data(packed).items()
    lines = [f'"{key}": {json.dumps(part, allow_nan=False)}' for key, part in parts]
    return "{\n " + ",\n ".join(lines) + "\n}\n"


def stored_data(packed: PackedGraph) -> dict[str, object]:
    """The stored form as JSON data. States and actions are referred to by their place."""
    if isinstance(packed, PackedMDP) and packed.as_costs is not None:
        return stored_data(packed.as_costs) | {"bare": "chain"}
    choice, numbers = edge_columns(packed)
    data: dict[str, object] = {
        "format": FORMAT,
        "version": VERSION,
        "kind": "mdp" if isinstance(packed, PackedMDP) else "search",
        "states": list(map(encode_name, packed.states)),
        "start": packed.start,
        "ends": np.flatnonzero(packed.is_end).tolist(),
        "source": owners(packed.choice_start)[choice].tolist(),
        "target": packed.target.tolist(),
    }
    if packed.start_distribution is not None:
        data["start_distribution"] = packed.start_distribution.tolist()
    if packed.has_goals and not data["ends"]:
        data["has_goals"] = True
    if keys := edge_keys(packed):
        data["key"] = list(map(_hint, keys))
    if packed.actions is not packed.states:
        data["actions"] = list(map(encode_name, packed.actions))
        data["action"] = packed.action[choice].tolist()
    if packed.discount != 1:
        data["discount"] = encode_name(plain_number(packed.discount))
    if packed.is_chain:
        data["is_chain"] = True
    if isinstance(packed, PackedSearch) and packed.is_bare:
        data["bare"] = "search"
    data |= {key: _encoded(column) for key, column in numbers.items()} | _looks(packed.scenery)
    return data | {"version": 1} if SINCE_VERSION_2.isdisjoint(data) else data


def _encoded(numbers: Numbers) -> list[object]:
    if numbers.dtype == object:
        return [encode_name(n if hasattr(n, "denominator") else float(n)) for n in numbers]
    listed: list[object] = numbers.tolist()
    return listed if np.isfinite(numbers).all() else list(map(encode_name, listed))


def _looks(scenery: Scenery) -> dict[str, object]:
    data: dict[str, object] = {}
    if scenery.terrain is not None:
        data["terrain"] = scenery.terrain.tolist()
    if scenery.positions is not None:
        places = scenery.positions.tolist()
        data["positions"] = [xy if all(map(math.isfinite, xy)) else None for xy in places]
    if scenery.estimates is not None and all(map(is_number, scenery.estimates)):
        data["estimates"] = [encode_name(plain_number(h)) for h in scenery.estimates]
    if scenery.picked_actions:
        data["picked_actions"] = list(map(_hint, scenery.picked_actions))
    if scenery.hints:
        data["hints"] = [
            [int(state), {key: _hint(value) for key, value in hints.items()}]
            for state, hints in scenery.hints.items()
        ]
    return data


def _hint(value: object) -> object:
    """A label or a key of any type is only ever shown as text, so it need not stop the writing."""
    try:
        return encode_name(tuple(value) if isinstance(value, list | np.ndarray) else value)
    except InvalidModelError:
        return str(value)


def check_version(data: dict[str, object], latest: int, error: Callable[[str], Exception]) -> None:
    """Refuse a stored form that a later release wrote."""
    if type(version := data.get("version")) is not int or not 1 <= version <= latest:
        raise error(
            f"the format version is {quoted(version)}, and this graphplan reads up to {latest}. "
            "Upgrade graphplan to read a later one."
        )


def read_stored(data: dict[str, object], error: ErrorAt, undirected: bool) -> PackedGraph:
    """The model in a stored form of this or any earlier version."""
    check_version(data, VERSION, partial(error, ("version",)))
    if data.get("kind") not in ("search", "mdp"):
        raise error(("kind",), "'kind' must be 'search' or 'mdp'.")
    parts = Parts(data, error)
    edges = parts.edges()
    count = len(edges.source)
    if data["kind"] == "search":
        search = edges.search(parts.numbers("cost", count), undirected)
        search = replace(search, is_bare="bare" in data)
        return guessed_chain(search) if data.get("bare") == "chain" else search
    refuse_for_mdp(Weight.DEFAULT, undirected)
    return edges.mdp(
        parts.numbers("probability", count),
        parts.numbers("reward", count),
        lambda edge, *message: error(("probability", edge), *message),
    )


@dataclass(frozen=True)
class Parts:
    """Reads the parts of a stored form, trusting none of them."""

    data: dict[str, object]
    error: ErrorAt

    def edges(self) -> EdgeList:
        states = self._names("states")
        source = self._places("source", len(states))
        target = self._places("target", len(states), len(source))
        actions: Sequence[Action] = states
        action, start = target, self.data.get("start")
        if "actions" in self.data or "action" in self.data:
            actions = list(self._names("actions"))
            action = self._places("action", len(actions), len(source))
        if not (start is None or _is_place(start, len(states))):
            raise self.error(("start",), "'start' must be the place of a state, or null.")
        is_end = np.zeros(len(states), bool)
        is_end[self._places("ends", len(states))] = True
        key = chances = None
        if "key" in self.data:
            self._list("key", len(source))
            key = np.fromiter(self._each("key", decode_name, "a name"), object)
        if "start_distribution" in self.data:
            chances = self.numbers("start_distribution", len(states)).astype(float)
            if not (chances.min(initial=0) >= 0 and math.isclose(chances.sum(), 1, abs_tol=1e-6)):
                raise self.error(("start_distribution",), "its probabilities must sum to 1.")
        return EdgeList(
            states=states,
            actions=actions,
            source=source,
            action=action,
            target=target,
            is_end=is_end,
            start=start,
            start_distribution=chances,
            has_goals=self.data.get("has_goals") is True,
            key=key,
            discount=self._discount(),
            is_chain=self.data.get("is_chain") is True,
            scenery=self._scenery(len(states)),
        )

    def _discount(self) -> Number:
        try:
            discount: Number = _number(self.data.get("discount", 1.0))
            check_discount(discount)
        except (TypeError, ValueError):
            raise self.error(("discount",), "'discount' must be a number from 0 to 1.") from None
        return discount

    def numbers(self, key: str, count: int) -> Numbers:
        """A column of floats, or of Python's numbers if some are exact."""
        items = self._list(key, count)
        if set(map(type, items)) <= {float}:
            return np.array(items, float)
        return np.array(self._each(key, _number, "a number"), object)

    def _list(self, key: str, length: int | None = None) -> list[Any]:
        items = self.data.get(key)
        if not isinstance(items, list) or length not in (None, len(items)):
            size = "" if length is None else f" of {length:,} items"
            raise self.error((key,), f"{key!r} must be a list{size}.")
        return items

    def _each(self, key: str, read: Callable[[Any], Item], what: str) -> list[Item]:
        found: list[Item] = []
        items = self._list(key)
        try:
            found += map(read, items)
        except (AttributeError, OverflowError, TypeError, ValueError):
            message = f"{key!r} has {quoted(items[len(found)])}; expected {what}."
            raise self.error((key, len(found)), message) from None
        return found

    def _names(self, key: str) -> ListLabels:
        names = self._each(key, decode_name, "a name")
        numbers = numbered(names)
        if len(numbers) < len(names) or (key == "states" and None in numbers):
            place = next(k for k, name in enumerate(names) if numbers[name] != k or name is None)
            raise self.error((key, place), f"{quoted(names[place])} is repeated or is no name.")
        return ListLabels(names, numbers)

    def _places(self, key: str, limit: int, length: int | None = None) -> Integers:
        items = self._list(key, length)
        if set(map(type, items)) - {int} or (items and not 0 <= min(items) <= max(items) < limit):
            place = next(k for k, item in enumerate(items) if not _is_place(item, limit))
            message = f"{key!r} has {quoted(items[place])}; expected a place from 0 to {limit - 1}."
            raise self.error((key, place), message)
        return np.array(items, np.intp)

    def _scenery(self, states: int) -> Scenery:
        found: dict[str, Any] = {}
        if "terrain" in self.data:
            rows = self._each("terrain", _terrain_row, f"a row of numbers below {len(Terrain)}")
            if len(set(map(len, rows))) != 1:
                raise self.error(("terrain",), "'terrain' must have rows, all of one length.")
            found["terrain"] = np.array(rows)
        if "positions" in self.data:
            self._list("positions", states)
            found["positions"] = np.array(self._each("positions", _position, "[x, y] or null"))
        if "estimates" in self.data:
            found["estimates"] = self.numbers("estimates", states).tolist()
        if "picked_actions" in self.data:
            found["picked_actions"] = tuple(self._each("picked_actions", decode_name, "a name"))
        if "hints" in self.data:
            found["hints"] = dict(self._each("hints", lambda pair: _hints(pair, states), "hints"))
        return Scenery(**found)


def _is_place(item: object, limit: int) -> TypeGuard[int]:
    return type(item) is int and 0 <= item < limit


def _number(item: object) -> Number:
    number = decode_name(item)
    if not isinstance(number, int | float | Fraction) or type(number) is bool or math.isnan(number):
        raise ValueError(item)
    return number


def _position(item: list[object] | None) -> tuple[float, float]:
    x, y = (math.nan, math.nan) if item is None else map(_number, item)
    return float(x), float(y)


def _terrain_row(row: list[int]) -> NDArray[np.uint8]:
    if max(row) >= len(Terrain):
        raise ValueError(row)
    return np.frombuffer(bytes(row), np.uint8)


def _hints(pair: Any, states: int) -> tuple[int, Attributes]:
    state, hints = pair
    if not _is_place(state, states):
        raise ValueError(pair)
    return state, {key: decode_name(value) for key, value in hints.items() if key in HINTS}


def encode_name(name: object, depth: int = 4) -> object:
    """A tuple becomes a list, and what JSON lacks an object with one key.

    >>> encode_name((1, "a", frozenset({2}), Fraction(1, 3)))
    [1, 'a', {'frozenset': [2]}, {'fraction': [1, 3]}]
    """
    if name is None or type(name) in (str, int, bool):
        return name
    if depth >= MOST_DEPTH - 2:
        raise too_deep()
    if isinstance(name, tuple):
        return [encode_name(part, depth + 1) for part in name]
    if isinstance(name, np.generic) and not isinstance(name.item(), np.generic):
        return encode_name(name.item(), depth)
    if isinstance(name, str):
        return str.__str__(name)
    if isinstance(name, Integral):
        return int(name)
    if isinstance(name, float):
        return float(name) if math.isfinite(name) else {"float": repr(name)}
    if isinstance(name, Fraction):
        return {"fraction": [name.numerator, name.denominator]}
    if isinstance(name, bytes):
        return {"bytes": name.hex()}
    if isinstance(name, frozenset):
        return {"frozenset": [encode_name(part, depth + 2) for part in stable_sorted(name)]}
    raise InvalidModelError(
        f"{quoted(name)} is a {type(name).__name__}, which only your own code could bring back. "
        "JSON stores text, numbers, tuples and frozensets; CSV and GraphML write any name as text."
    )


def decode_name(data: object) -> Hashable:
    """The name that `encode_name` wrote. Raises ValueError."""
    if isinstance(data, list):
        return tuple(map(decode_name, data))
    if not isinstance(data, dict):
        return data
    try:
        ((kind, value),) = data.items()
        return DECODERS[kind](value)
    except (ArithmeticError, KeyError, TypeError) as error:
        raise ValueError(data) from error
