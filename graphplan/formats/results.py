"""Plans, solutions and the results of studies, as strict JSON or as CSV."""

import json
import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import fields, is_dataclass
from functools import lru_cache
from itertools import compress
from numbers import Integral

import numpy as np

from graphplan.formats.delimited import csv_text
from graphplan.formats.names import cell_text, distinct_texts, write_name
from graphplan.mdp.mappings import Policy
from graphplan.model.result import Result
from graphplan.text import Table, Tabular, format_name, printable
from graphplan.text.cells import raw_value


def write_result_json(result: Tabular | Table) -> str:
    """A result as strict JSON, on one line."""
    return json.dumps(json_data(result), allow_nan=False) + "\n"


def json_data(value: object) -> object:
    """A value in JSON's terms. Keys, infinities, fractions and a user's objects become text.

    >>> json_data({(0, 1): [(2, 3), -math.inf]})
    {'(0, 1)': [[2, 3], '-inf']}
    """
    if isinstance(value, float):
        return float(value) + 0.0 if math.isfinite(value) else str(value)
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, np.ndarray | np.generic):
        return json_data(value.tolist())
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, list | tuple):
        return list(map(json_data, value))
    if isinstance(value, Mapping):
        return dict(zip(_keys(value), map(json_data, value.values()), strict=True))
    if isinstance(value, Result):
        return json_data(value.as_data())
    if isinstance(value, Table):
        rows = [list(map(raw_value, row)) for row in value.rows]
        return json_data({"headers": value.headers, "rows": rows})
    if is_dataclass(value) and type(value).__module__.startswith("graphplan."):
        # What a result leaves out of its repr is bulk, such as the solution behind each row.
        return {f.name: json_data(getattr(value, f.name)) for f in fields(value) if f.repr}
    return format_name(value)


def _keys(mapping: Mapping[Hashable, object]) -> Iterable[str]:
    """Keys as they are printed, or in quotes where that would confuse 1 with "1"."""
    if isinstance(mapping, Policy):  # It lacks the end states, but must be spelt like the values.
        mdp = mapping.mdp
        return compress(distinct_texts(mdp.states, format_name, repr), (~mdp.is_end).tolist())
    return distinct_texts(mapping, format_name, repr)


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


def _cell(value: object) -> str:
    return "" if value is None else printable(cell_text(value))
