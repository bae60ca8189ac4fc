"""An order for any hashable values that is the same in every process."""

import dataclasses
from collections.abc import Iterable, Mapping, Set
from enum import Enum
from numbers import Real
from operator import lt
from typing import Any, TypeVar

T = TypeVar("T")


def stable_sorted(items: Iterable[T]) -> list[T]:
    """Sort values that need not be comparable, without looking at hashes or addresses.

    >>> stable_sorted({"b", 10, (1, "a"), 2})
    [2, 10, 'b', (1, 'a')]
    """
    ordered: list[Any] = list(items)
    try:
        ordered.sort()
        # Sets sort without complaint, but by inclusion, which leaves most pairs unordered.
        if all(map(lt, ordered, ordered[1:])):
            return ordered
    except TypeError:
        pass
    return sorted(ordered, key=sort_key)


def sort_key(item: Any, depth: int = 8) -> tuple[Any, ...]:
    """Group by kind, then compare by content. The depth stops objects that refer to each other."""
    kind = type(item).__qualname__
    if isinstance(item, Real):
        return (0, item)
    if isinstance(item, str):
        return (1, item)
    if isinstance(item, Enum):
        return (2, kind, item.name)
    if depth == 0:
        return (3, kind)
    if isinstance(item, tuple | list):
        return (4, [sort_key(part, depth - 1) for part in item])
    if isinstance(item, Set | Mapping):
        parts = item.items() if isinstance(item, Mapping) else item
        return (5, sorted(sort_key(part, depth - 1) for part in parts))
    if dataclasses.is_dataclass(item):
        fields = [getattr(item, field.name) for field in dataclasses.fields(item)]
        return (6, kind, sort_key(fields, depth - 1))
    if repr(item) == object.__repr__(item):
        return (6, kind, sort_key(item.__getstate__(), depth // 2))
    return (7, kind, repr(item))
