"""Models and results as CSV, in which a name stays text and a number stays a number."""

import csv
import io
import re
import warnings
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphplan.engine.packed import PackedGraph, PackedSearch
from graphplan.engine.rows import lengths_of, owners
from graphplan.formats.edges import edge_columns, edge_keys
from graphplan.formats.names import cell_text, distinct_texts, write_name
from graphplan.formats.numerals import written_number
from graphplan.text import Table, Tabular, printable


def write_csv(packed: PackedGraph, delimiter: str = ",") -> str:
    """A row for each edge, and one for each state that no edge touches."""
    if packed.discount != 1:
        advice = "Pass it again when you solve the file, or write JSON or GraphML, which keep it."
        warnings.warn(
            f"a table has no place for the discount {packed.discount}. {advice}", stacklevel=2
        )
    choice, numbers = edge_columns(packed)
    source = owners(packed.choice_start)[choice]
    states = np.array(distinct_texts(packed.states, write_name), object)
    columns = {"state": states[source]}
    if packed.actions is not packed.states:
        actions = np.array(distinct_texts(packed.actions, write_name), object)
        columns["action"] = actions[packed.action[choice]]
    columns["next_state"] = states[packed.target]
    if keys := edge_keys(packed):
        columns["key"] = np.array(["" if key is None else write_name(key) for key in keys], object)
    for name, cells in numbers.items():
        is_exact = cells.dtype == object
        columns[name] = np.array(list(map(written_number, cells)), object) if is_exact else cells
    starts: Any = packed.start_distribution
    if starts is None:
        starts = (np.arange(packed.state_count) == packed.start).astype(int)
    is_left, is_entered = lengths_of(packed.choice_start) > 0, np.zeros(packed.state_count, bool)
    is_entered[packed.target] = True
    is_goal = packed.is_end & isinstance(packed, PackedSearch)  # An MDP's ends have no rows.
    lone = np.flatnonzero(~is_left & ((starts > 0) | ~is_entered) | is_goal & ~is_entered)
    blanks = np.full(len(lone), "", object)
    columns = {name: np.append(cells.astype(object), blanks) for name, cells in columns.items()}
    columns["state"][len(source) :] = states[lone]
    if starts.any():
        columns["from_start"] = starts[np.append(source, lone)]
    if is_goal.any() or len(lone):
        columns["to_end"] = packed.is_end[np.append(packed.target, lone)].astype(int)
    if delimiter == "\t":
        columns |= {name: _unmistakable(columns[name]) for name in numbers}
    rows = zip(*(cells.tolist() for cells in columns.values()), strict=True)
    return csv_text(list(columns), rows, delimiter)


def _unmistakable(numbers: NDArray[Any]) -> NDArray[Any]:
    """Among tabs, 1.125 could be taken for 1125. One number with a further 0 settles it for all."""
    for place, number in enumerate(numbers):
        if re.fullmatch(r"-?[1-9][0-9]{0,2}\.[0-9]{3}", str(number)):
            numbers[place] = f"{number}0"
            break
    return numbers


def write_result_csv(result: Tabular | Table, delimiter: str = ",") -> str:
    """Every row of a result's table. A schedule has the rows of each of its steps."""
    if isinstance(result, Tabular) and result.can_be_read_back and (own := result.as_columns()):
        rows = zip(*(_spelt(name, cells) for name, cells in own.items()), strict=True)
        return csv_text(list(own), rows, delimiter)
    table = result if isinstance(result, Table) else result.as_table()
    names, cells = zip(*table.columns(), strict=True)
    rows = zip(*(map(_cell, column) for column in cells), strict=True)
    return csv_text(list(map(_cell, names)), rows, delimiter)


def _spelt(header: str, cells: Iterable[object]) -> Iterable[object]:
    """A column of a plan or a solution, with names spelt so that `read_policy` knows them."""
    if header == "state":
        return map(write_name, cells)
    if header in ("action", "key"):
        spell = lru_cache(None, typed=True)(write_name)  # A policy has few different actions.
        return (None if name is None else spell(name) for name in cells)
    return (cells + 0).tolist() if isinstance(cells, np.ndarray) else cells  # No -0.0.


def _cell(value: Any) -> str:
    return "" if value is None else printable(cell_text(value))


def csv_text(headers: Sequence[str], rows: Iterable[Iterable[Any]], delimiter: str) -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    writer.writerow(headers)
    writer.writerows(rows)
    return text.getvalue()
