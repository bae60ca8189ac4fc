"""Turn a table into an exercise, by leaving its answers blank."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from graphplan.errors import InvalidModelError, Option
from graphplan.text import (
    AnswerKey,
    Blank,
    Box,
    LazyRows,
    Phrase,
    Table,
    format_name,
    listing,
    suggestion,
)

Blanks: TypeAlias = bool | str | Iterable[str] | Mapping[str, Any] | None

_HOLDS = {
    "action": "policy",
    "value": "values",
    "estimate": "values",
    "cost": "costs",
    "probability": "probabilities",
    "reward": "rewards",
}
"""The kind of answer under each usual header, by the name that `blank=` has for it in figures."""


def with_blanks(table: Table, blank: Blanks) -> Table:
    """The table with lines to write on. It picks nothing out, which would give answers away."""
    usual = [_HOLDS.get(str(header), "") for header in table.headers]
    holds = table.holds if isinstance(table, AnswerKey) else usual
    names = [{*kinds.split()} for kinds in holds]
    for column, header in zip(names, () if table.ruled else table.headers, strict=False):
        column.add(format_name(header))
    asked = _asked(blank, holds, {name for column in names for name in column})
    given_rows = table.given_rows if isinstance(table, AnswerKey) else 0
    _check_keys(table, [key for keys in asked.values() for key in keys or ()])

    def blanked(cells: Sequence[Any], keys: set[str]) -> list[Any]:
        hidden = {name for name, chosen in asked.items() if chosen is None or chosen & keys}
        return [
            _blank(c) if hidden & column else c for c, column in zip(cells, names, strict=False)
        ]

    def row(number: int) -> Sequence[Any]:
        cells = table.rows[number]
        if not table.ruled:
            return cells if number < given_rows else blanked(cells, _keys(table, cells))
        return [
            Box(blanked(cell.lines, {str((number, col))}), False, cell.tint) if col >= 0 else cell
            for col, cell in enumerate(cells, -1)
        ]

    return replace(table, rows=LazyRows(len(table.rows), row), picked=())


def _asked(blank: Any, holds: Sequence[str], known: set[str]) -> dict[str, set[str] | None]:
    """For each kind of answer or header, the rows to leave blank, or None for all."""
    if blank is True:
        blank = " ".join(holds).split() or sorted(known)
    if isinstance(blank, str) or not isinstance(blank, Iterable):
        blank = [blank]
    asked: dict[str, set[str] | None] = {}
    for name, keys in (blank if isinstance(blank, Mapping) else dict.fromkeys(blank, True)).items():
        if format_name(name) not in known:
            choices = (
                f"{suggestion(str(name), known)} It has {listing(sorted(known), 16) or 'none'}."
            )
            raise InvalidModelError(
                f"this table has no {name!r} for ", Option("blank"), f".{choices}"
            )
        if isinstance(keys, str) or not isinstance(keys, bool | Iterable):
            keys = [keys]
        if keys is not False:
            asked[format_name(name)] = None if keys is True else set(map(format_name, keys))
    return asked


def _keys(table: Table, cells: Sequence[Any]) -> set[str]:
    """The names of a row: its first cell, and for an edge also what a figure calls that."""
    keys = [cells[0]]
    if "next state" in table.headers:
        target = cells[table.headers.index("next state")]
        keys += [(cells[0], target), (cells[0], target, cells[1])]
    return set(map(format_name, keys))


def _check_keys(table: Table, keys: list[str]) -> None:
    """A misspelt state would leave its answer on the sheet."""
    missing = set(keys)
    for number, cells in enumerate(table.rows if keys else ()):
        on_grid = {str((number, col)) for col in range(len(cells) - 1)}
        missing -= on_grid if table.ruled else _keys(table, cells)
    for key in sorted(missing):
        raise InvalidModelError(f"this table has no row or cell {key} for ", Option("blank"), ".")


def _blank(cell: Any) -> Any:
    if isinstance(cell, Phrase):
        return Phrase.of(*cell.parts[: cell.given], Blank.of(cell.room))
    return None if cell is None else Blank.of()
