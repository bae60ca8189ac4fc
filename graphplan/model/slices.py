"""A grid through states with named fields: two fields are its axes, and the others are fixed."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from enum import Enum
from operator import attrgetter

import numpy as np

from graphplan.core.grid import is_index
from graphplan.core.numbers import is_number
from graphplan.engine.packed import PackedGraph
from graphplan.engine.scenery import terrain_under
from graphplan.errors import InvalidModelError, LimitError, Option
from graphplan.model.grids import MOST_CELLS, Grid
from graphplan.text import listing, name_of, suggestion


def field_names(state: Hashable) -> tuple[str, ...]:
    """Those of a dataclass or a named tuple, and none for any other state."""
    if is_dataclass(state):
        return tuple(field.name for field in fields(state))
    return getattr(state, "_fields", ())


def fields_of(shape: PackedGraph) -> tuple[str, ...]:
    """The fields of a model's states. A few, such as "done", may have none."""
    first = shape.states.take(np.arange(min(shape.state_count, 5)))
    return next(filter(None, map(field_names, first)), ())


def slice_of(shape: PackedGraph, x: str | None, y: str | None, at: Mapping[str, object]) -> Grid:
    """The states whose fields are as in `at`, with a column for each `x` and a row for each `y`."""
    names = fields_of(shape)
    x, y = _axes(names, x, y, at)
    kinds = {type(state): state for state in shape.states}
    records = {kind for kind, state in kinds.items() if field_names(state) == names}
    chosen = {n: state for n, state in enumerate(shape.states) if type(state) in records}
    for name, value in at.items():
        chosen = _fixed(chosen, name, value)
    for name in names:
        values = _values_of(chosen, name)
        if name not in (x, y) and len(values) > 1:
            raise InvalidModelError(
                f"several states share a cell, since {name} can be any of {_listed(values)}. "
                "Choose one, as with ",
                Option("at", {**at, name: _typed(values[0])}),
                ".",
            )
    rows, cols = _values_of(chosen, y), _values_of(chosen, x)
    if len(rows) * len(cols) > MOST_CELLS:
        raise LimitError(f"{x} and {y} make over {MOST_CELLS:,} cells, which no figure holds.")
    row_of, col_of = ({value: k for k, value in enumerate(axis)} for axis in (rows, cols))
    cells = np.full(shape.state_count, -1, np.intp)
    places = map(attrgetter(y, x), chosen.values())
    cells[list(chosen)] = [row_of[row] * len(cols) + col_of[col] for row, col in places]
    terrain = terrain_under(cells, shape.scenery.hints, (len(rows), len(cols)))
    (top, row_names), (left, col_names) = _numbering(rows), _numbering(cols)
    return Grid(terrain, cells, (top, left), "fields", (x, y), (row_names, col_names))


def _axes(
    names: Sequence[str], x: str | None, y: str | None, at: Mapping[str, object]
) -> tuple[str, str]:
    """The two fields that were named, or else those that are not fixed."""
    if not names:
        raise InvalidModelError(
            Option("x"), ", ", Option("y"), " and ", Option("at"),
            " need states with named fields, such as named tuples or dataclasses.",
        )  # fmt: skip
    named = [name for name in (x, y, *at) if name is not None]
    for name in named:
        if name not in names:
            known = f"They have {listing(names)}.{suggestion(str(name), names)}"
            raise InvalidModelError(f"the states have no field {name!r}. {known}")
        if named.count(name) > 1:
            raise InvalidModelError(f"the field {name!r} is named twice. Give it one role.")
    free = [name for name in names if name not in named]
    if (x is None or y is None) and len(free) != [x, y].count(None):
        raise InvalidModelError(
            f"the states have the fields {listing(names)}. Name two with ",
            Option("x"), " and ", Option("y"), ", and fix the others with ", Option("at"), ".",
        )  # fmt: skip
    return x or free[0], y or free[-1]


def _fixed(states: Mapping[int, Hashable], name: str, wanted: object) -> dict[int, Hashable]:
    """The states with this value in a field. A value may be given by its name, as it is typed."""
    values = _values_of(states, name)
    matches = [v for v in values if v == wanted] or [
        v for v in values if label_of(v) == str(wanted)
    ]
    if not matches:
        raise InvalidModelError(f"no state has {name} = {wanted!r}. It can be {_listed(values)}.")
    return {n: state for n, state in states.items() if getattr(state, name) == matches[0]}


def _values_of(states: Mapping[int, Hashable], name: str) -> list[Hashable]:
    """Numbers in increasing order, and anything else in the order of the model."""
    values = list(dict.fromkeys(map(attrgetter(name), states.values())))
    return sorted(values) if all(map(is_number, values)) else values


def _numbering(values: Sequence[Hashable]) -> tuple[int, list[str]]:
    """The first of consecutive whole numbers, or else a name for each value."""
    numbers = np.array(values) if all(map(is_index, values)) else np.empty(0)
    if numbers.size and (np.diff(numbers) == 1).all():
        return int(numbers[0]), []
    return 0, list(map(label_of, values))


def label_of(value: object) -> str:
    """A field's value as text."""
    return value.name if isinstance(value, Enum) else name_of(value)


def _typed(value: object) -> object:
    return value.name if isinstance(value, Enum) else value


def _listed(values: Sequence[Hashable]) -> str:
    return listing(list(map(_typed, values)))
