"""Square tables: a matrix with the names of its states above it, beside it or nowhere."""

import math
import sys
from collections.abc import Hashable
from difflib import get_close_matches
from typing import TYPE_CHECKING

import numpy as np

from graphplan.core.options import Weight, WeightOption
from graphplan.engine.labels import numbered
from graphplan.engine.packed import PackedGraph
from graphplan.engine.process import Numbers
from graphplan.errors import Option
from graphplan.formats.arrays import from_matrix
from graphplan.formats.delimited import open_sheet
from graphplan.formats.files import File
from graphplan.formats.headers import NO_EDGE, is_numbering, matrix_header
from graphplan.formats.names import read_name
from graphplan.formats.numerals import has_number, joined_numbers
from graphplan.formats.sheets import Column, FrameSheet, Header, Sheet, is_comment, text_of

if TYPE_CHECKING:
    from pandas import DataFrame


def read_matrix(
    source: "File | DataFrame",
    *,
    goals: list[Hashable] | None = None,
    weight: WeightOption = Weight.DEFAULT,
    undirected: bool = False,
    decimal: str | None = None,
    delimiter: str | None = None,
    sheet: str | int | None = None,
) -> PackedGraph:
    """A table that is said to be a matrix. Its two sides need not name the same states."""
    rows = open_sheet(source, lambda _: False, delimiter, sheet, decimal)
    return matrix_model(rows, matrix_header(rows) or _header(rows), goals, weight, undirected, True)


def _header(rows: Sheet) -> Header:
    """The header of a matrix that does not have the same names above it and beside it."""
    (row, top), *below = rows.body or rows.head
    beside = [cells[0] for _, cells in below]
    if beside and NO_EDGE.isdisjoint(beside) and not has_number(beside + top[1:]):
        return Header(row, ["", *top[1:]])
    records = [texts for _, cells in rows.records() if any(texts := list(map(text_of, cells)))]
    records = [cells for cells in records if not is_comment(cells)]
    size = len(records)  # A row may leave out its last cells, so the rows give the size.
    row, top = next(record for record in rows.head if not is_comment(record[1]))
    if len(top) == size - 1 and all(top) and (is_numbering(top) or not has_number(top)):
        return Header(row, top)
    if max(map(len, records)) < size:
        raise rows.error(row, 1, f"the matrix has {size:,} rows, but not as many columns.")
    return Header(row - 1, [*map(str, range(size))], False)


def matrix_model(
    sheet: Sheet,
    header: Header,
    goals: list[Hashable] | None,
    weight: WeightOption,
    undirected: bool,
    sides_may_differ: bool = False,
) -> PackedGraph:
    """The model of a matrix. Of its first columns that have no name, the last names the rows."""
    margin = next((place for place, name in enumerate(header.names) if name), 0)
    columns = sheet.columns(header, range(max(margin, 1)), range(margin, len(header.names)))
    beside, columns = columns[margin - 1] if margin else None, columns[margin:]
    height, width = len(columns[0].cells), len(columns)
    if height != width and not (beside and sides_may_differ):
        message = f"the matrix has {width:,} columns, but {height:,} rows."
        raise sheet.error(header.row + 1, 1, message)
    states = [read_name(column.name) for column in columns]
    if isinstance(sheet, FrameSheet) and header.row <= 1:
        states = sheet.labels[-width:]
    mark, cells = sheet.decimal_mark(columns), []
    sheet.check_lengths(columns, ())
    is_given = np.array([~column.where(NO_EDGE.__contains__) for column in columns])
    for column, chosen in zip(columns, is_given, strict=True):
        cells.append(column.only(chosen).checked_numbers(mark, -sys.float_info.max, math.inf))
    table = np.zeros((height, width), (numbers := joined_numbers(cells)).dtype)
    table.T[is_given] = numbers
    if not undirected:
        _refuse_mileage_chart(columns, table)
    if beside:
        order = _place_rows(beside, [c.name.strip() for c in columns], states, sides_may_differ)
        table, given = np.zeros((len(states), len(states)), table.dtype), table
        table[order, :width] = given
    return from_matrix(table, states, goals=goals, weight=weight, undirected=undirected)


def _refuse_mileage_chart(columns: list[Column], table: Numbers) -> None:
    """A road atlas gives each distance once, below the diagonal, and means it both ways."""
    if not table.shape[0] == table.shape[1] > 2 or np.triu(table).any():
        return
    is_empty = np.array([column.where(lambda text: not text) for column in columns]).T
    is_below = np.tri(len(table), k=-1, dtype=bool)
    if is_empty[is_below.T].all() and not is_empty[is_below].any():
        raise columns[1].error(
            0,
            "only the cells below the diagonal are filled. If each goes both ways, pass ",
            Option("undirected", True),
            ". Otherwise write 0 in the empty cells.",
        )


def _place_rows(
    beside: Column, above: list[str], states: list[Hashable], sides_may_differ: bool
) -> list[int]:
    """The state of each row, in any order or capitals. A row with a new name adds a state."""
    rows = list(map(text_of, beside.cells))
    exact, folded = numbered(above), numbered([name.casefold() for name in above])
    order = [exact.get(row, folded.get(row.casefold(), -1)) for row in rows]
    unmatched = [above[place] for place in set(range(len(above))).difference(order)]
    for k, row in enumerate(rows):
        is_new = order[k] < 0 and sides_may_differ and row and rows.count(row) == 1
        if is_new and not get_close_matches(row, unmatched, 1, 0.8):  # Else it is a misspelling.
            order[k] = len(states)
            states.append(read_name(row))
        elif order[k] >= 0 and row not in exact:
            states[order[k]] = read_name(row)
    places = np.array(order)
    is_wrong = (places < 0) | (np.bincount(places + 1)[places + 1] > 1)
    how = (". If the sides are meant to differ, pass ", Option("format", "matrix"))
    rule = "each column's name must head exactly one row"
    beside.check(is_wrong, rule, *(() if sides_may_differ else how))
    return order
