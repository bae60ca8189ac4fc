"""Grids: their `(row, col)` cells, and what lies on each."""

from collections.abc import Iterable
from enum import IntEnum
from numbers import Integral
from typing import TypeGuard

import numpy as np
from numpy.typing import NDArray

from graphplan.errors import InvalidModelError

Cell = tuple[int, int]
WHOLE = int | np.integer


class Terrain(IntEnum):
    """What lies on a grid cell. A node's `terrain` attribute holds the name in lower case."""

    OPEN = 0
    WALL = 1
    SWAMP = 2
    PIT = 3
    GOAL = 4
    WATER = 5
    CLIFF = 6


def is_cell(label: object, rows: int, cols: int) -> TypeGuard[Cell]:
    """Whether a name is a `(row, col)` on a grid of this size."""
    return bool(
        isinstance(label, tuple)
        and len(label) == 2
        and isinstance(label[0], WHOLE)
        and isinstance(label[1], WHOLE)
        and 0 <= label[0] < rows
        and 0 <= label[1] < cols
    )


def checked_cell(name: str, value: object, rows: int, cols: int) -> Cell:
    """A `(row, col)` on the grid, as a tuple of plain integers."""
    cell = tuple(value) if isinstance(value, list | np.ndarray) else value
    if not is_cell(cell, rows, cols):
        raise InvalidModelError(
            f"{name} {value!r} is not on the {rows} × {cols} grid, whose cells are (row, col) "
            f"from (0, 0) to ({rows - 1}, {cols - 1})."
        )
    return int(cell[0]), int(cell[1])


def checked_cells(name: str, cells: object, rows: int, cols: int) -> NDArray[np.bool_]:
    """A grid that is true at each of the cells."""
    marked = np.zeros((rows, cols), bool)
    if cells is None:
        return marked
    if not isinstance(cells, Iterable):
        raise InvalidModelError(f"{name} is {cells!r}; it must be a list of (row, col) cells.")
    listed = list(cells)
    try:
        table = np.array(listed)
    except ValueError:
        table = np.empty(0)
    is_table = table.dtype.kind in "iu" and table.shape[1:] == (2,)
    if not (is_table and ((table >= 0) & (table < (rows, cols))).all()):
        table = np.array([checked_cell(f"in {name},", cell, rows, cols) for cell in listed], int)
    marked[tuple(table.reshape(-1, 2).T)] = True
    return marked


def is_pair(name: object) -> TypeGuard[Cell]:
    """Whether a state could be a `(row, col)`."""
    return isinstance(name, tuple) and len(name) == 2 and all(map(is_index, name))


def is_index(name: object) -> bool:
    """Whether a state is a whole number that could be a coordinate."""
    return isinstance(name, Integral) and not isinstance(name, bool) and abs(int(name)) < 2**50
