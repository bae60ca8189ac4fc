"""Tables of raw values, abridged before anything is formatted."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from graphplan.errors import InvalidModelError, Option
from graphplan.text.cells import FRACTIONAL, as_amount, raw_values
from graphplan.text.layouts import FORMATS, GAP, LAYOUTS, Sheet
from graphplan.text.words import listing

if TYPE_CHECKING:
    from pandas import DataFrame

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

    def __iter__(self) -> Iterator[Any]:
        return map(self.row, range(self.size))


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
    picked: Container[int] | Callable[[Sequence[Any]], bool] = ()
    """The numbers of the rows to pick out, or a test of a row."""
    ruled: bool = False
    """Whether to draw a line around every cell, as on a map."""
    key: str = ""
    """How to read the table. Unlike the summary, it gives no answer away."""

    def render(
        self,
        format: str = "text",
        max_rows: int | None = None,
        color: bool = False,
        *,
        decimals: int | None = None,
        math: bool = False,
    ) -> str:
        """The table in a format. Past `max_rows` it leaves out the middle, and says so."""
        if format not in FORMATS:
            rule = f" is not a format of tables, which are {listing(FORMATS)}."
            raise InvalidModelError(Option("format", format), rule)
        places = _abridged(len(self.rows), max_rows)
        rows = [[GAP] * len(self.headers) if k is None else self.rows[k] for k in places]
        notes = [note for note in f"{self.summary}\n{self.key}".split("\n") if note.strip()]
        if None in places:
            notes.append(f"{len(rows) - 1:,} of {len(self.rows):,} rows shown")
        picked = [
            k is not None and (self.picked(row) if callable(self.picked) else k in self.picked)
            for k, row in zip(places, rows, strict=True)
        ]
        if decimals is not None:
            rows = _with_like_numbers(rows)
        sheet = Sheet(self.headers, rows, picked, notes, self.ruled, color, decimals, math)
        return LAYOUTS[format](sheet)

    def columns(self) -> list[tuple[Any, list[Any]]]:
        """Each header with the raw values under it. A table that is only a summary gives that."""
        if not self.headers:
            return [("summary", self.summary.split("\n"))]
        rows = list(self.rows)
        return [(h, raw_values([row[k] for row in rows])) for k, h in enumerate(self.headers)]


class Tabular:
    """A result that prints as a short table, shows as one in a notebook, and converts to pandas."""

    can_be_read_back: ClassVar[bool] = False
    """Whether its CSV holds `as_columns`, with names spelt so that `read_policy` knows them."""

    def as_table(self) -> Table:
        """The result's headers, rows and summary."""
        raise NotImplementedError

    def as_columns(self) -> Mapping[str, Any] | None:
        """Lists or arrays by header for `to_frame`, where the table's rows are too few or slow."""
        return None

    def to_frame(self) -> "DataFrame":
        """Every row as a pandas DataFrame, with the model's own states and unrounded numbers."""
        columns = self.as_columns()
        return data_frame(self.as_table().columns() if columns is None else columns.items())

    def __repr__(self) -> str:
        return self.as_table().render("text", SHOWN_ROWS)

    def _repr_html_(self) -> str:
        return self.as_table().render("html", SHOWN_ROWS)


def data_frame(columns: Iterable[tuple[Any, Any]]) -> "DataFrame":
    """Headers and their values as a DataFrame. Two headers may be the same."""
    import pandas as pd

    def series(values: Any) -> "pd.Series[Any]":
        if getattr(values, "dtype", object) != object:  # noqa: E721
            return pd.Series(values)
        cells = pd.Series(values, dtype=object)
        # pandas would turn whole numbers into floats for the sake of one that is missing.
        if pd.api.types.infer_dtype(cells) == "integer" and cells.hasnans:
            return cells
        return cells.infer_objects()

    headers, values = zip(*columns, strict=True)
    return pd.DataFrame(dict(enumerate(map(series, values)))).set_axis(list(headers), axis=1)


def _with_like_numbers(rows: list[Sequence[Any]]) -> list[Sequence[Any]]:
    """Whole numbers get decimals too, in a column whose other numbers will have them."""
    rounded = {k for row in rows for k, cell in enumerate(row) if isinstance(cell, FRACTIONAL)}
    return [[as_amount(cell) if k in rounded else cell for k, cell in enumerate(r)] for r in rows]


def _abridged(count: int, most: int | None) -> list[int | None]:
    """The places to show out of `count`: all, or the first and last with None for the gap."""
    if most is None or count <= most:
        return list(range(count))
    return [*range(most - most // 2), None, *range(count - most // 2, count)]


@dataclass(frozen=True, kw_only=True)
class AnswerKey(Table):
    """A table that says which of its cells are answers."""

    holds: Sequence[str]
    """The kinds of answer in each column, or in each line of a grid's cell; "" if it is given."""
    given_rows: int = 0
    """How many rows belong to the question, as V₀ does."""
