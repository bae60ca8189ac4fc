"""The JSON form to store a model in: its names once, its edges as columns, and a version."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphplan.core.grid import Terrain
from graphplan.core.numbers import Number, is_number, plain_number
from graphplan.core.options import Weight
from graphplan.core.sorting import stable_sorted
from graphplan.core.validation import check_discount
from graphplan.engine.labels import ListLabels, numbered
from graphplan.engine.packed import PackedGraph, PackedMDP, PackedSearch
from graphplan.engine.rows import Integers, owners
from graphplan.engine.scenery import HINTS, Scenery
from graphplan.errors import InvalidModelError
from graphplan.formats.edges import EdgeList, edge_columns, edge_keys, refuse_for_mdp
from graphplan.formats.files import MOST_DEPTH, quoted, too_deep
from graphplan.formats.jsontext import ErrorByPath
from graphplan.model.bare import guessed_chain

FORMAT, VERSION = "graphplan", 2
SINCE_VERSION_2 = {"discount", "is_chain", "bare", "estimates"}
"""A model that has none of these is stored as version 1, which every release reads rightly."""
DECODERS: dict[str, Any] = {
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


def stored_data(packed: PackedGraph) -> dict[str, Any]:
    """The stored form as JSON data. States and actions are referred to by their place."""
    if isinstance(packed, PackedMDP) and packed.as_costs is not None:
        return stored_data(packed.as_costs) | {"bare": "chain"}
    choice, numbers = edge_columns(packed)
    data: dict[str, Any] = {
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


def _encoded(numbers: NDArray[Any]) -> list[Any]:
    if numbers.dtype == object:
        return [encode_name(n if hasattr(n, "denominator") else float(n)) for n in numbers]
    listed: list[Any] = numbers.tolist()
    return listed if np.isfinite(numbers).all() else list(map(encode_name, listed))


def _looks(scenery: Scenery) -> dict[str, Any]:
    data: dict[str, Any] = {}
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


def _hint(value: Any) -> Any:
    """A label or a key of any type is only ever shown as text, so it need not stop the writing."""
    try:
        return encode_name(tuple(value) if isinstance(value, list | np.ndarray) else value)
    except InvalidModelError:
        return str(value)


def read_stored(data: dict[str, Any], error: ErrorByPath, undirected: bool) -> PackedGraph:
    """The model in a stored form of this or any earlier version."""
    version = data.get("version")
    if type(version) is not int or not 1 <= version <= VERSION:
        message = (
            f"the format version is {quoted(version)}, and this graphplan reads up to {VERSION}"
        )
        raise error(("version",), f"{message}. Upgrade graphplan to read a later one.")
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

    data: dict[str, Any]
    error: ErrorByPath

    def edges(self) -> EdgeList:
        states = self._names("states")
        source = self._places("source", len(states))
        target = self._places("target", len(states), len(source))
        actions: Any = states
        action, start = target, self.data.get("start")
        if "actions" in self.data or "action" in self.data:
            actions = list(self._names("actions"))
            action = self._places("action", len(actions), len(source))
        if start is not None and not _is_place(start, len(states)):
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

    def numbers(self, key: str, count: int) -> NDArray[Any]:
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

    def _each(self, key: str, read: Callable[[Any], Any], what: str) -> list[Any]:
        found: list[Any] = []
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


def _is_place(item: Any, limit: int) -> bool:
    return type(item) is int and 0 <= item < limit


def _number(item: Any) -> Any:
    number = decode_name(item)
    if type(number) not in (int, float, Fraction) or math.isnan(number):
        raise ValueError(item)
    return number


def _position(item: Any) -> tuple[float, float]:
    x, y = (math.nan, math.nan) if item is None else map(_number, item)
    return float(x), float(y)


def _terrain_row(row: list[int]) -> NDArray[np.uint8]:
    if max(row) >= len(Terrain):
        raise ValueError(row)
    return np.frombuffer(bytes(row), np.uint8)


def _hints(pair: Any, states: int) -> tuple[int, dict[str, Any]]:
    state, hints = pair
    if not _is_place(state, states):
        raise ValueError(pair)
    return state, {key: decode_name(value) for key, value in hints.items() if key in HINTS}


def encode_name(name: Any, depth: int = 4) -> Any:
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


def decode_name(data: Any) -> Any:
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
