"""Square tables: costs or probabilities from the state of each row to that of each column."""

import math
import sys
from typing import Any

import numpy as np

from graphplan.core.options import Weight, WeightOption
from graphplan.engine.labels import numbered
from graphplan.engine.packed import PackedGraph
from graphplan.formats.arrays import from_matrix
from graphplan.formats.columns import text_of
from graphplan.formats.delimited import open_sheet
from graphplan.formats.names import read_name
from graphplan.formats.numerals import has_number, joined_numbers, read_number
from graphplan.formats.sheets import HEAD_ROWS, FrameSheet, Header, Sheet, is_comment, usual_width

NO_EDGE = {"", "-", "–", "—", "x", "X", "NA", "nan", "NaN"}
"""What people put in a matrix for no edge, besides 0 and infinity."""


def read_matrix(
    source: Any,
    *,
    goals: list[Any] | None = None,
    weight: WeightOption = Weight.DEFAULT,
    undirected: bool = False,
    decimal: str | None = None,
    delimiter: str | None = None,
    sheet: str | int | None = None,
) -> PackedGraph:
    """A square table, with names on both sides, above it or nowhere."""
    rows = open_sheet(source, lambda _: False, delimiter, sheet, decimal)
    header = matrix_header(rows)
    if header is None:
        # A row may leave out its last cells, so the number of rows gives the size.
        records = [texts for _, cells in rows.records() if any(texts := list(map(text_of, cells)))]
        size = sum(not is_comment(cells) for cells in records)
        row, top = next(record for record in rows.head if not is_comment(record[1]))
        if len(top) == size - 1 and all(top) and (_counts(top) or not has_number(top)):
            header = Header(row, top)
        elif max(map(len, records)) < size:
            raise rows.error(row, 1, f"the matrix has {size:,} rows, but not as many columns.")
        else:
            header = Header(row - 1, [*map(str, range(size))], False)
    return matrix_model(rows, header, goals, weight, undirected)


def matrix_header(sheet: Sheet) -> Header | None:
    """The header of a matrix with the same names above it and beside it, with an empty corner."""
    if isinstance(sheet, FrameSheet) and sheet.is_square:
        # Three or five unlabelled columns may hold edges, and are then read as a bare table is.
        is_clear = sheet.is_labelled or len(sheet.frame) not in (3, 5)
        is_clear = is_clear or looks_like_matrix([cells for _, cells in sheet.head])
        return Header(1, ["", *map(str, sheet.labels)]) if is_clear else None
    if len(sheet.body) < 3:
        return None
    (row, top), *rows = sheet.body
    beside = [cells[0].casefold() for _, cells in rows]
    names = top if top[0].casefold() in beside and usual_width(rows) > len(top) else top[1:]
    shared = {name.casefold() for name in names}.intersection(beside)
    if not top[0] and not has_number(names):  # Here a slip in a name is reported as such.
        return Header(row, top) if 2 * len(shared) >= len(beside) else None
    is_whole = len(beside) == len(names) or len(sheet.head) == HEAD_ROWS
    is_matrix = is_whole and len(shared) == len(beside)
    if has_number(names) and names is not top:
        # A bare symmetric matrix has the same numbers above and beside, and so may three edges.
        is_corner_apart = top[0] != "".join(rows[0][1][1:2]) and not has_number(top[:1])
        is_matrix &= is_corner_apart or (_counts(names) and not top[0])
        is_matrix &= len(names) > 2 or not top[0]
    return Header(row, ["", *names]) if is_matrix else None


def _counts(names: list[str]) -> bool:
    return any(names == [str(k + first) for k in range(len(names))] for first in (0, 1))


def matrix_model(
    sheet: Sheet, header: Header, goals: list[Any] | None, weight: WeightOption, undirected: bool
) -> PackedGraph:
    """The model of a square table. If its first column has no name, that names the rows."""
    has_row_names = not header.names[0]
    columns = sheet.columns(header, [0], range(1 if has_row_names else 0, len(header.names)))
    beside = columns.pop(0) if has_row_names else None
    size = len(columns)
    if len(columns[0].cells) != size:
        message = f"the matrix has {size:,} columns, but {len(columns[0].cells):,} rows."
        raise sheet.error(header.row + 1, 1, message)
    states = [read_name(column.name) for column in columns]
    if isinstance(sheet, FrameSheet) and header.row <= 1:
        states = sheet.labels[-size:]
    mark, cells = sheet.decimal_mark(columns), []
    sheet.check_lengths(columns, ())
    is_given = np.array([~column.where(NO_EDGE.__contains__) for column in columns])
    for column, chosen in zip(columns, is_given, strict=True):
        cells.append(column.only(chosen).checked_numbers(mark, -sys.float_info.max, math.inf))
    square = np.zeros((size, size), (numbers := joined_numbers(cells)).dtype)
    square.T[is_given] = numbers
    if beside:  # The rows may be in another order than the columns, or in other capitals.
        rows = list(map(text_of, beside.cells))
        names = [column.name.strip() for column in columns]
        exact, folded = numbered(names), numbered([name.casefold() for name in names])
        order = np.array([exact.get(row, folded.get(row.casefold(), -1)) for row in rows])
        is_repeated = np.bincount(order + 1)[order + 1] > 1
        beside.check((order < 0) | is_repeated, "each column's name must head exactly one row")
        square = square[np.argsort(order)]
        for row, place in zip(rows, order.tolist(), strict=True):
            states[place] = states[place] if row in exact else read_name(row)
    return from_matrix(square, states, goals=goals, weight=weight, undirected=undirected)


def looks_like_matrix(rows: list[list[str]]) -> bool:
    """Whether a table is square, and symmetric, stochastic or without a diagonal."""
    size = len(rows)
    if size < 3 or max(map(len, rows)) != size:
        return False
    padded = [(row + [""] * size)[:size] for row in rows]
    square = np.array(
        [[0 if c in NO_EDGE else read_number(c, ".") for c in r] for r in padded], float
    )
    return not np.isnan(square).any() and bool(
        np.isin(square.diagonal(), (0, math.inf)).all()
        or (square == square.T).all()
        or any(np.allclose(square.sum(k), total, 0.02) for k in (0, 1) for total in (1, 100))
        or (square[:, 0] != square[:, 0].round()).any()
    )
