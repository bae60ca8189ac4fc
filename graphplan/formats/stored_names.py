"""States and actions in the stored JSON form, which come back equal to what they were."""

import math
from fractions import Fraction
from numbers import Integral
from typing import Any

import numpy as np

from graphplan.errors import InvalidModelError
from graphplan.formats.files import MOST_DEPTH, quoted, too_deep
from graphplan.model.ordering import stable_sorted

DECODERS: dict[str, Any] = {
    "float": float,
    "fraction": lambda pair: Fraction(*map(int.__index__, pair)),
    "bytes": bytes.fromhex,
    "frozenset": lambda parts: frozenset(map(decode_name, parts)),
}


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
