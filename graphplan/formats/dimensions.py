"""The states, actions and events of `from_dynamics`: from names to arrays, and back to numbers."""

from collections.abc import Hashable, Iterable, Mapping, Sequence, Set, Sized
from itertools import islice
from keyword import iskeyword
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from graphplan.core.sorting import stable_sorted
from graphplan.core.states import check_hashable
from graphplan.engine.labels import ListLabels, as_array, numbered
from graphplan.engine.rows import Integers
from graphplan.errors import InvalidModelError, LimitError

Array: TypeAlias = NDArray[Any]

MOST_VALUES = 10_000_000
"""The most values of one dimension, and the most actions or events."""
ROUNDING = 1e-9
"""A float stands for a value if it misses it by less than this share of the gap between values."""


def listed_values(given: object, what: str) -> list[Hashable]:
    """The distinct values of a dimension, or the actions or the events, as Python's own."""
    if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
        example = f"range({given})" if type(given) is int else "a range or a list"
        raise InvalidModelError(f"{what} must be a list of values, not {given!r}. Pass {example}.")
    if isinstance(given, range):
        given = given[: MOST_VALUES + 1]  # `len` overflows on a huge one.
    is_too_long = isinstance(given, Sized) and len(given) > MOST_VALUES
    values = [] if is_too_long else list(islice(given, MOST_VALUES + 1))
    if not set(map(type, values)) <= {int, float, str}:
        values = list(map(_plain, values))
    if is_too_long or len(values) > MOST_VALUES:
        raise LimitError(f"{what} can have at most {MOST_VALUES:,} values.")
    if not values:
        raise InvalidModelError(f"{what} has no values; it needs at least one.")
    check_hashable(values[0], f"in {what}, the value")
    try:
        numbers = numbered(values)
    except TypeError:
        raise InvalidModelError(f"{what} has a value that is not hashable.") from None
    if len(numbers) < len(values):
        twice = next(value for place, value in enumerate(values) if numbers[value] != place)
        raise InvalidModelError(f"{what} has the value {twice!r} twice.")
    return stable_sorted(values) if isinstance(given, Set) else values


def _plain(value: Any) -> Any:
    """NumPy's small integers would overflow in a step, and its arrays are not hashable."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray) or type(value) in (tuple, list):
        return tuple(map(_plain, value))
    return value


def taken(values: Array, places: Integers) -> Array:
    """The values in these places, read-only, so that one rule cannot change what another sees."""
    array = values.take(places)
    array.flags.writeable = False
    return array


class Argument:
    """Values as a step takes them: one array or, if the values are tuples, a tuple of arrays."""

    def __init__(self, values: Sequence[Any]):
        self.values, first = values, values[0]
        is_tuple = isinstance(first, tuple)
        self._parts: list[Argument] | None = None
        if is_tuple and all(isinstance(v, tuple) and len(v) == len(first) for v in values):
            self._parts = list(map(Argument, zip(*values, strict=True)))
        self.array = as_array(values)

    def at(self, places: Integers) -> Any:
        """The values in these places, in the shape of `places`."""
        if self._parts is None:
            return taken(self.array, places)
        make = getattr(self.values[0], "_make", tuple)
        return make(part.at(places) for part in self._parts)


def _can_be_a_field(name: str) -> bool:
    return name.isidentifier() and not iskeyword(name) and not name.startswith("_")


class Dimension:
    """One field of the states, with the values that it can have."""

    def __init__(self, name: object, values: object):
        if not isinstance(name, str) or not _can_be_a_field(name):
            raise InvalidModelError(
                f"a dimension cannot be called {name!r}, since a step reads it as state.name. Use "
                "letters, digits and underscores, beginning with a letter, and no Python keyword."
            )
        self.name, self.values = name, listed_values(values, f"the dimension {name!r}")
        self.array, self._labels = as_array(self.values), ListLabels(self.values)
        self._is_numeric = self.array.dtype.kind in "bif"
        if self._is_numeric and not np.isfinite(self.array).all():
            raise InvalidModelError(f"the values of the dimension {name!r} must be finite.")
        self._counts_up = self.array.dtype.kind == "i" and (np.diff(self.array) == 1).all()
        if self.array.dtype != object:
            self._order = np.argsort(self.array)
            self._sorted = self.array[self._order]

    def places_of(self, given: Array, outside: int) -> Integers:
        """The place of each given value among this dimension's, or `outside` if it has none."""
        kind = given.dtype.kind
        if self._counts_up and kind in "biu":
            places: Integers = np.subtract(given, self.array[0], dtype=np.int64, casting="unsafe")
            as_unsigned = np.asarray(places).view(np.uint64)  # Negative places become huge.
            if as_unsigned.max() < len(self.values):
                return places
            return np.where(as_unsigned < len(self.values), places, outside)
        if kind == self.array.dtype.kind and kind in "iU":
            places = self._order.take(self._sorted.searchsorted(given), mode="clip")
            return np.where(self.array[places] == given, places, outside)
        if self._is_numeric and kind in "biuf":
            return self._nearest(given, outside)
        found = map(self._labels.find, given.ravel().tolist())
        return np.reshape([outside if place is None else place for place in found], given.shape)

    def _nearest(self, given: Array, outside: int) -> Integers:
        """In floats 0.1 + 0.2 is not 0.3, and yet it means no other value."""
        values = self._sorted.astype(float, copy=False)
        gaps = np.diff(values)
        epsilon = float(np.finfo(given.dtype).eps) if given.dtype.kind == "f" else 0
        margin = ROUNDING * (gaps.min() if len(gaps) else abs(values[0]))
        rounding = 4 * epsilon * np.abs(values[[0, -1]]).max()
        margin += min(rounding, gaps.min(initial=np.inf) / 100)
        places = self._order[(values[:-1] + gaps / 2).searchsorted(given)]
        miss = np.abs(np.subtract(self.array[places], given, dtype=float))
        return np.where(miss <= margin, places, outside)

    def describe(self) -> str:
        """The values, for a message."""
        values = list(map(repr, self.values[:3] + self.values[3:][-3:]))
        return ", ".join(values if len(self.values) <= 6 else [*values[:3], "...", values[-1]])
