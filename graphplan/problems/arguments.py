"""Checks on the arguments of the built-in problems."""

import math
import reprlib
from collections.abc import Iterable
from typing import Any

import numpy as np

from graphplan.errors import InvalidModelError
from graphplan.model.labels import is_cell
from graphplan.model.validation import is_number

Cell = tuple[int, int]


def check_integer(name: str, value: Any, least: int | None = None) -> None:
    """Refuse anything but a whole number of at least `least`."""
    if not isinstance(value, int | np.integer) or isinstance(value, bool):
        raise InvalidModelError(f"{name} is {value!r}; it must be a whole number.")
    if least is not None and value < least:
        raise InvalidModelError(f"{name} is {value}; it must be at least {least}.")


def check_finite(**numbers: Any) -> None:
    """Refuse anything but finite numbers."""
    for name, value in numbers.items():
        if not is_number(value) or not math.isfinite(value):
            raise InvalidModelError(f"{name} is {value!r}; it must be a finite number.")


def check_probability(name: str, value: Any) -> None:
    """Refuse anything but a number from 0 to 1."""
    if not is_number(value) or not 0 <= value <= 1:
        raise InvalidModelError(
            f"{name} is {reprlib.repr(value)}; it must be a number from 0 to 1."
        )


def checked_cell(name: str, value: Any, rows: int, cols: int) -> Cell:
    """A `(row, col)` on the grid, as a tuple of plain integers."""
    cell = tuple(value) if isinstance(value, list | np.ndarray) else value
    if not is_cell(cell, rows, cols):
        raise InvalidModelError(
            f"{name} {value!r} is not on the {rows} × {cols} grid, whose cells are (row, col) "
            f"from (0, 0) to ({rows - 1}, {cols - 1})."
        )
    return int(cell[0]), int(cell[1])


def checked_cells(name: str, cells: Any, rows: int, cols: int) -> np.ndarray[Any, Any]:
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
