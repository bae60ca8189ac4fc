"""Tables of raw values, abridged before anything is formatted."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from typing import Any

from graphplan.errors import InvalidModelError
from graphplan.text.layouts import FORMATS, GAP, LAYOUTS, Sheet
from graphplan.text.words import listing

SHOWN_ROWS = 30
"""A result that is printed or displayed shows at most this many rows."""


@dataclass(frozen=True)
class LazyRows(Sequence[Any]):
    """Rows that are made when asked for, so that an abridged table costs only what it shows."""

    size: int
    row: Callable[[int], Sequence[Any]]

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, place: Any) -> Any:
        chosen = range(self.size)[place]
        return list(map(self.row, chosen)) if isinstance(chosen, range) else self.row(chosen)


@dataclass(frozen=True)
class Table:
    """Headers, rows of raw values, a summary to go under them, and the rows to pick out.

    >>> print(Table(["state", "value"], [("in", 13.0), ("out", 0.0)], "2 states").render())
    state      value
    -------  -------
    in            13
    out            0
    <BLANKLINE>
    2 states
    """

    headers: Sequence[Any]
    rows: Sequence[Sequence[Any]]
    summary: str = ""
    picked: Container[int] = ()
    ruled: bool = False
    """Whether to draw a line around every cell, as on a map."""

    def render(self, format: str = "text", max_rows: int | None = None, color: bool = False) -> str:
        """The table in a format. Past `max_rows` it leaves out the middle, and says so."""
        if format not in FORMATS:
            raise InvalidModelError(f"format is {format!r}; it must be one of {listing(FORMATS)}.")
        places = _abridged(len(self.rows), max_rows)
        rows = [[GAP] * len(self.headers) if k is None else self.rows[k] for k in places]
        notes = self.summary.splitlines()
        if None in places:
            notes.append(f"{len(rows) - 1:,} of {len(self.rows):,} rows shown")
        picked = [k is not None and k in self.picked for k in places]
        sheet = Sheet(self.headers, rows, picked, notes, self.ruled, color)
        return LAYOUTS[format](sheet)


class Tabular:
    """A result that prints as a short table, and shows as one in a notebook."""

    def as_table(self) -> Table:
        """The result's headers, rows and summary."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return self.as_table().render("text", SHOWN_ROWS)

    def _repr_html_(self) -> str:
        return self.as_table().render("html", SHOWN_ROWS)


def _abridged(count: int, most: int | None) -> list[int | None]:
    """The places to show out of `count`: all, or the first and last with None for the gap."""
    if most is None or count <= most:
        return list(range(count))
    return [*range(most - most // 2), None, *range(count - most // 2, count)]
