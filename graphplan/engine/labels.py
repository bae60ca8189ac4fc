"""The user's own names for states, numbered from 0."""

import math
from abc import abstractmethod
from collections import namedtuple
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from numbers import Integral
from operator import eq
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphplan.core.grid import is_cell


class Labels(Sequence[Any]):
    """A sequence of distinct names that finds a name's number in constant time."""

    @abstractmethod
    def find(self, label: Any) -> int | None:
        """The number of a name, or None."""

    @abstractmethod
    def take(self, numbers: NDArray[np.integer[Any]]) -> list[Any]:
        """The names with these numbers."""

    def __getitem__(self, number: Any) -> Any:
        chosen = range(len(self))[number]
        if isinstance(chosen, range):
            return self.take(np.arange(chosen.start, chosen.stop, chosen.step))
        return self.take(np.array([chosen]))[0]

    def __iter__(self) -> Iterator[Any]:
        for first in range(0, len(self), 4096):
            yield from self[first : first + 4096]

    def __contains__(self, label: object) -> bool:
        return self.find(label) is not None

    def index(self, value: Any, start: int = 0, stop: int | None = None) -> int:
        number = self.find(value)
        if number is None:
            raise ValueError(f"{value!r} is not a state")
        return number

    def is_same_as(self, other: "Labels") -> bool:
        """Whether both have the same names in the same order."""
        if self is other or (type(self) is type(other) and self._rule() == other._rule()):
            return True
        return len(self) == len(other) and all(map(eq, self, other))

    @abstractmethod
    def _rule(self) -> object:
        """What the names are made from, which is quicker to compare than they are."""

    def fields(self) -> dict[str, NDArray[Any]]:
        """If the names are over dimensions, an array of each one's values."""
        return {}


class ListLabels(Labels):
    """Any hashable names."""

    def __init__(self, names: list[Any], numbers: dict[Any, int] | None = None):
        self._names = names
        if numbers is not None:
            self._numbers = numbers

    @cached_property
    def _numbers(self) -> dict[Any, int]:
        return numbered(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __getitem__(self, number: Any) -> Any:
        return self._names[number]

    def find(self, label: Any) -> int | None:
        try:
            return self._numbers.get(label)
        except TypeError:
            return None

    def take(self, numbers: NDArray[np.integer[Any]]) -> list[Any]:
        return list(map(self._names.__getitem__, numbers.tolist()))

    def _rule(self) -> object:
        return self._names


class RangeLabels(Labels):
    """`count` consecutive integers from `first`, then any `extra` names."""

    def __init__(self, count: int, first: int = 0, extra: tuple[str, ...] = ()):
        self._count, self._first, self._extra = count, first, extra

    def __len__(self) -> int:
        return self._count + len(self._extra)

    def find(self, label: Any) -> int | None:
        if isinstance(label, str):
            return self._count + self._extra.index(label) if label in self._extra else None
        is_whole = type(label) is int or isinstance(label, Integral)  # The first test is quicker.
        if is_whole and 0 <= int(label) - self._first < self._count:
            return int(label) - self._first
        return None

    def take(self, numbers: NDArray[np.integer[Any]]) -> list[Any]:
        count, first = self._count, self._first
        return [first + n if n < count else self._extra[n - count] for n in numbers.tolist()]

    def _rule(self) -> object:
        return vars(self)


class CellLabels(Labels):
    """The `(row, col)` cells where `is_state` holds, row by row, then any `extra` names."""

    def __init__(self, is_state: NDArray[np.bool_], extra: tuple[str, ...] = ()):
        self.shape: tuple[int, int] = is_state.shape
        self.cells = np.flatnonzero(is_state)
        """`row * cols + col` for each cell."""
        self._extra = extra

    def __len__(self) -> int:
        return len(self.cells) + len(self._extra)

    def find(self, label: Any) -> int | None:
        if isinstance(label, str):
            return len(self.cells) + self._extra.index(label) if label in self._extra else None
        if not is_cell(label, *self.shape):
            return None
        cell = int(label[0]) * self.shape[1] + int(label[1])
        number = int(self.cells.searchsorted(cell))
        return number if number < len(self.cells) and self.cells[number] == cell else None

    def take(self, numbers: NDArray[np.integer[Any]]) -> list[Any]:
        rows, cols = np.divmod(self.cells.take(numbers, mode="clip"), self.shape[1])
        names: list[Any] = list(zip(rows.tolist(), cols.tolist(), strict=True))
        for place in np.flatnonzero(numbers >= len(self.cells)) if self._extra else ():
            names[place] = self._extra[numbers[place] - len(self.cells)]
        return names

    def _rule(self) -> object:
        return self.shape, self.cells.tobytes(), self._extra


class ProductLabels(Labels):
    """Named tuples over the product of some dimensions, the last one changing fastest.

    >>> states = ProductLabels({"stock": [0, 1, 2], "shop": ["shut", "open"]})
    >>> states[3], states.find((2, "shut"))
    (State(stock=1, shop='open'), 4)
    """

    def __init__(self, dimensions: Mapping[str, list[Hashable]]):
        self.dimensions = dict(dimensions)
        """The values of each field."""
        self.shape = tuple(map(len, dimensions.values()))

    @cached_property
    def _labels(self) -> list[ListLabels]:
        return list(map(ListLabels, self.dimensions.values()))

    def __len__(self) -> int:
        return math.prod(self.shape)

    def find(self, label: Any) -> int | None:
        if not isinstance(label, tuple) or len(label) != len(self.shape):
            return None
        number = 0
        for field, value in zip(self._labels, label, strict=True):
            place = field.find(value)
            if place is None:
                return None
            number = number * len(field) + place
        return number

    def take(self, numbers: NDArray[np.integer[Any]]) -> list[Any]:
        places = np.unravel_index(numbers, self.shape)
        fields = map(ListLabels.take, self._labels, places)
        return list(map(state_class(tuple(self.dimensions)), *fields))

    def _rule(self) -> object:
        return list(self.dimensions.values())

    def fields(self) -> dict[str, NDArray[Any]]:
        places = np.unravel_index(np.arange(len(self)), self.shape)
        pairs = zip(self.dimensions.items(), places, strict=True)
        return {name: as_array(values)[place] for (name, values), place in pairs}


@cache
def state_class(fields: tuple[str, ...]) -> Any:
    """The named tuple with these fields. It pickles, although no module has it by name.

    Its `str` is that of a plain tuple, which fits in a figure and can be read back from a file.
    """

    def reduce(state: tuple[Hashable, ...]) -> tuple[object, ...]:
        return _named_state, (fields, tuple(state))

    plain = namedtuple("State", fields)  # type: ignore[misc]
    members = {"__slots__": (), "__reduce__": reduce, "__str__": tuple.__repr__}
    return type("State", (plain,), members)


def _named_state(fields: tuple[str, ...], values: tuple[Hashable, ...]) -> object:
    return state_class(fields)(*values)


def as_array(names: Sequence[Hashable]) -> NDArray[Any]:
    """Names as an array: of numbers or of text if they all are, and else of the objects."""
    kinds = set(map(type, names))
    if kinds <= {bool, int, float} or kinds == {str}:
        return np.array(names)
    return np.fromiter(names, object, len(names))


def numbered(names: Sequence[Any]) -> dict[Any, int]:
    """Map each name to its place."""
    return dict(zip(names, range(len(names)), strict=True))
