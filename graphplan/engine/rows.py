"""Index arithmetic on compressed rows, where row `i` spans `starts[i]:starts[i + 1]`."""

from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Indices: TypeAlias = NDArray[np.uint32]
Integers: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
Item = TypeVar("Item", bound=np.generic)


def frozen(values: ArrayLike, dtype: type[Item]) -> NDArray[Item]:
    """A read-only contiguous array, copied only where the type or the layout differs."""
    array: NDArray[Item] = np.asarray(values, dtype, "C")
    array = array.view() if array.flags.aligned else array.copy()
    array.flags.writeable = False
    return array


def starts_from(lengths: ArrayLike) -> Indices:
    """The starts of rows with these lengths."""
    lengths = np.asarray(lengths)
    starts = np.zeros(len(lengths) + 1, np.uint32)
    np.cumsum(lengths, out=starts[1:], dtype=np.uint32)
    return starts


def lengths_of(starts: Integers) -> Integers:
    """The length of each row."""
    return starts[1:] - starts[:-1]


def owners(starts: Integers) -> Indices:
    """The row that each item belongs to."""
    return np.repeat(np.arange(len(starts) - 1, dtype=np.uint32), lengths_of(starts))


def take_rows(starts: Integers, rows: Integers) -> tuple[Indices, Integers]:
    """The starts of a selection of rows, and where its items were before."""
    lengths = lengths_of(starts)[rows]
    new_starts = starts_from(lengths)
    shift = starts[rows].astype(np.int64) - new_starts[:-1]
    return new_starts, np.repeat(shift, lengths) + np.arange(new_starts[-1])


def keep_items(starts: Integers, keep: Mask) -> Indices:
    """The starts of the same rows, once only the marked items are left."""
    return starts_from(keep).take(starts)


def any_in_row(starts: Integers, marked: Mask) -> Mask:
    """Whether each row has a marked item."""
    return lengths_of(keep_items(starts, marked)) > 0


def rises_in_rows(starts: Integers, items: Integers) -> bool:
    """Whether each item is larger than the one before it in its row."""
    rises = np.ones(len(items) + 1, bool)
    rises[1:-1] = items[1:] > items[:-1]
    rises[starts] = True
    return bool(rises.all())


def group_by_state(source: Integers, state_count: int) -> tuple[Integers, Integers]:
    """For choices listed in any order: the order that groups them by state, and the row starts."""
    lengths = np.bincount(source, minlength=state_count)
    return np.argsort(source, kind="stable"), starts_from(lengths)
