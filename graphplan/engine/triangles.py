"""Gaussian elimination without subtraction, and substitution in the triangles that it leaves.

Each pivot is the sum of the chances of leaving a state, and not 1 minus that of staying (Grassmann,
Taksar and Heyman). So no digit is lost, however rarely a chain stops.
"""

import math
from typing import NamedTuple

import numpy as np

from graphplan.engine.kernels import UNSIGNED, Kernel, heap_pop, heap_push, helper, signed
from graphplan.engine.rows import Floats, Indices, Integers

NEGLIGIBLE = 1e-300
"""Smaller chances are dropped in the long run, because processors are slow with them."""


class SparseEquations(NamedTuple):
    """The equations `x = constant + matrix @ x`, where row `i` is `start[i]:end[i]`."""

    start: Indices
    end: Indices
    column: Indices
    weight: Floats
    constant: Floats
    deficit: Floats
    """What each row's weights lack of 1, worked out without subtracting them."""


class Triangle(NamedTuple):
    """The matrix `diagonal - weights`, in compressed rows. An empty `diagonal` stands for ones."""

    start: Indices
    column: Indices
    weight: Floats
    diagonal: Floats


class Factors(NamedTuple):
    """A matrix as the product of two triangles, in which its rows and columns have other places."""

    lower: Triangle
    upper: Triangle
    row_place: Integers
    column_place: Integers
    edges: int
    """The size that decides whether the kernel is compiled."""

    def solved(self, given: Floats, is_transposed: bool, negligible: float = 0.0) -> Floats:
        """The `x` that the matrix, or its transpose, turns into `given`."""
        lower, upper, rows, columns, edges = self
        if is_transposed:
            lower, upper, rows, columns = upper, lower, columns, rows
        x, substitute = np.empty(len(given)), _substitute.sized(edges)
        x[rows] = given
        substitute(lower, x, is_transposed, False, negligible)
        substitute(upper, x, is_transposed, True, negligible)
        return x[columns]


def solve_on_budget(rows: SparseEquations, budget: float, room: int, edges: int) -> Floats | None:
    """The solution, unless it takes more operations than `budget` or more entries than `room`."""
    upper = _upper_triangle(rows, None, budget, room, edges)
    if upper is None:
        return None
    triangle, x = upper
    _substitute.sized(edges)(triangle, x, False, True, 0.0)
    return x


def factorised(
    rows: SparseEquations, order: Integers, lower_room: int, upper_room: int, edges: int
) -> Factors | None:
    """The factors of `1 - matrix`, whose rows are those of the states in `order`, if they fit."""
    lower = Triangle(*_empty_rows(len(order), lower_room), np.empty(len(order)))
    upper = _upper_triangle(rows, lower, math.inf, upper_room, edges)
    if upper is None:
        return None
    place = np.empty_like(order)
    place[order] = np.arange(len(order))
    return Factors(lower, upper[0], place, place, edges)


def _empty_rows(size: int, room: int) -> tuple[Indices, Indices, Floats]:
    room = min(room, UNSIGNED)
    return np.zeros(size + 1, np.uint32), np.empty(room, np.uint32), np.empty(room)


def _upper_triangle(
    rows: SparseEquations, lower: Triangle | None, budget: float, room: int, edges: int
) -> tuple[Triangle, Floats] | None:
    """The equations once each has only later states, and their constants."""
    size = len(rows.constant)
    start, column, weight = _empty_rows(size, room)
    upper = SparseEquations(start, start[1:], column, weight, np.empty(size), np.empty(size))
    row = _OpenRow(np.empty(size), *np.zeros((3, size), np.uint32))
    if not _eliminate.sized(edges)(rows, upper, lower, row, float(budget)):
        return None
    return Triangle(start, column, weight, np.empty(0)), upper.constant


class _OpenRow(NamedTuple):
    """The row being eliminated: its weights by column, and the columns on each side of its own."""

    weight: Floats
    mark: Indices
    """For each column, 1 + the last row that had it."""
    earlier: Indices
    """A heap, with the first column on top."""
    later: Indices


@Kernel
def _eliminate(
    rows: SparseEquations,
    upper: SparseEquations,
    lower: Triangle | None,
    row: _OpenRow,
    budget: float,
) -> bool:
    """Express each state by later ones alone, in `upper`, and note in `lower` how that was done."""
    size, spent, filled, noted = len(rows.constant), 0, 0, 0
    for state in range(size):
        constant, deficit = rows.constant[state], rows.deficit[state]
        waiting, later = _add(rows, state, 1.0, row, state, 0, 0)
        while waiting:
            other = heap_pop(row.earlier, waiting, None)
            waiting -= 1
            share = row.weight[other]
            if lower is not None:
                if share < NEGLIGIBLE:
                    continue
                if noted == len(lower.weight):
                    return False
                lower.column[noted & UNSIGNED], lower.weight[noted & UNSIGNED] = other, share
                noted += 1
            constant += share * upper.constant[other]
            deficit += share * upper.deficit[other]
            spent += 1 + waiting + signed(upper.end[other]) - upper.start[other]
            waiting, later = _add(upper, other, share, row, state, waiting, later)
        pivot = deficit
        for place in range(later):
            pivot += row.weight[row.later[place]]
        is_too_dear = spent > budget * (state / size + 0.05)  # The first rows tell if it will last.
        if not pivot > 0 or is_too_dear or filled + later > len(upper.weight):
            return False
        upper.constant[state], upper.deficit[state] = constant / pivot, deficit / pivot
        for place in range(later):
            upper.column[filled & UNSIGNED] = row.later[place]
            upper.weight[filled & UNSIGNED] = row.weight[row.later[place]] / pivot
            filled += 1
        upper.start[state + 1] = filled
        if lower is not None:
            lower.start[state + 1], lower.diagonal[state] = noted, pivot
    return True


@helper
def _add(
    rows: SparseEquations,
    other: int,
    share: float,
    row: _OpenRow,
    state: int,
    waiting: int,
    later: int,
) -> tuple[int, int]:
    """Add a share of another row to a state's, and count its earlier and later columns."""
    for entry in range(rows.start[other], rows.end[other]):
        column = rows.column[entry]
        if row.mark[column] != state + 1:
            row.mark[column], row.weight[column] = state + 1, 0.0
            if column < state:
                heap_push(row.earlier, waiting, column, None)
                waiting += 1
            elif column > state:
                row.later[later & UNSIGNED] = column
                later += 1
        row.weight[column] += share * rows.weight[entry]
    return waiting, later


@Kernel
def _substitute(
    triangle: Triangle, x: Floats, is_transposed: bool, is_backward: bool, negligible: float
) -> None:
    """Solve in place. A weight on the diagonal, where SciPy lists one, has no effect."""
    start, column, weight, diagonal = triangle
    for step in range(len(x)):
        row = (len(x) - 1 - step if is_backward else step) & UNSIGNED
        own, x[row] = x[row], 0.0
        if not is_transposed:
            for entry in range(start[row], start[row + 1]):
                own += weight[entry] * x[column[entry]]
        if abs(own) < negligible:
            continue
        if len(diagonal):
            own /= diagonal[row]
        if is_transposed:
            for entry in range(start[row], start[row + 1]):
                x[column[entry]] += weight[entry] * own
        x[row] = own
