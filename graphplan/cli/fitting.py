"""Settings for a built-in grid, made to fit together so that each can be given alone."""

from collections.abc import Mapping
from typing import Any


def fitted(usual: Mapping[str, Any], settings: dict[str, Any]) -> dict[str, Any]:
    """The settings, with the cells that the user left alone made to fit the grid's size.

    A start or a goal keeps to its corner, and swamps, pits and obstacles off the grid are dropped.
    One cell will do for a list of them.

    >>> usual = {"rows": 3, "cols": 4, "goal": (0, 3), "pits": ((1, 3),), "walls": ((1, 1),)}
    >>> fitted(usual, {"cols": 2, "walls": (2, 1)})
    {'goal': (0, 1), 'pits': (), 'cols': 2, 'walls': [(2, 1)]}
    """
    cells = {name: value for name, value in usual.items() if _is_cell(value)}
    lists = {n: value for n, value in usual.items() if isinstance(value, tuple) and n not in cells}
    settings = {n: [x] if n in lists and _is_cell(x) else x for n, x in settings.items()}
    sides = [name for name in usual if name.endswith(("rows", "cols"))]
    old, new = [usual[n] for n in sides], [settings.get(n, usual[n]) for n in sides]
    if old == new or not all(type(side) is int and side > 0 for side in new):
        return settings
    moved = {name: tuple(map(_moved, cell, old, new)) for name, cell in cells.items()}
    kept = {n: tuple(c for c in lists[n] if c[0] < new[0] and c[1] < new[1]) for n in lists}
    return {n: x for n, x in (moved | kept).items() if n not in settings} | settings


def _is_cell(value: Any) -> bool:
    return isinstance(value, tuple) and list(map(type, value)) == [int, int]


def _moved(place: int, old_side: int, new_side: int) -> int:
    return new_side - 1 if place == old_side - 1 else place
