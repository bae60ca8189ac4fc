"""Plans, solutions and the results of studies, as strict JSON data."""

import json
import math
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from itertools import compress
from numbers import Integral
from typing import Any

import numpy as np

from graphplan.formats.names import distinct_texts
from graphplan.mdp.mappings import Policy
from graphplan.model.result import Result
from graphplan.text import Table, format_name
from graphplan.text.cells import raw_value


def write_result_json(result: Any) -> str:
    """A result as strict JSON, on one line."""
    return json.dumps(json_data(result), allow_nan=False) + "\n"


def json_data(value: Any) -> Any:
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


def _keys(mapping: Mapping[Any, Any]) -> Iterable[str]:
    """Keys as they are printed, or in quotes where that would confuse 1 with "1"."""
    if isinstance(mapping, Policy):  # It lacks the end states, but must be spelt like the values.
        mdp = mapping.mdp
        return compress(distinct_texts(mdp.states, format_name, repr), (~mdp.is_end).tolist())
    return distinct_texts(mapping, format_name, repr)
