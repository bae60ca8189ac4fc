"""`table`: choose the table that suits a model and a result, leave blanks, and write it out."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, Literal, Self, Unpack

from graphplan.core.options import ModelOptions, Query
from graphplan.core.public import public
from graphplan.core.validation import check_integer
from graphplan.display.options import BlankOption
from graphplan.display.tables.models import HOLDS, grid_table, model_table, symbol_table
from graphplan.display.tables.steps import step_table
from graphplan.display.tables.working import WORKING, WorkingOptions, working_table
from graphplan.errors import InvalidModelError, Option
from graphplan.model.loading import Model
from graphplan.model.problem import Problem
from graphplan.model.result import Result
from graphplan.study.results import Shown, paired
from graphplan.text import (
    AnswerKey,
    Blank,
    Box,
    LazyRows,
    Phrase,
    Table,
    Tabular,
    format_name,
    listing,
    suggestion,
)

MAX_ROWS = 1_000
MOST_DECIMALS = 100

_HOLDS = HOLDS | {"action": "policy", "value": "values", "estimate": "values"}
"""The kind of answer under each usual header, by the name that `blank=` has for it in figures."""


class TableText(str, Tabular):
    """A table as text. It shows as a table in a notebook, and gains colour on a terminal."""

    _table: Table
    _format: str
    _render: Callable[..., str]
    _may_color: bool

    @classmethod
    def of(cls, table: Table, format: str, color: bool, **style: Any) -> Self:
        render: Callable[..., str] = partial(table.render, **style)
        text = cls(render(format))
        text._table, text._format, text._render = table, format, render
        text._may_color = color and format == "text"
        return text

    def as_table(self) -> Table:
        return self._table

    def __str__(self) -> str:
        is_colored = self._may_color and _terminal_takes_color()
        return self._render(color=True) if is_colored else super().__str__()

    def __format__(self, spec: str) -> str:
        return format(super().__str__(), spec)

    def __reduce__(self) -> tuple[object, ...]:
        return str, (super().__str__(),)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(super().__str__())  # A notebook would show one long quoted line.

    def _repr_html_(self) -> Any:
        return self._render("html") if self._format in ("text", "html") else None

    def _repr_markdown_(self) -> str | None:
        return super().__str__() if self._format == "markdown" else None


@public
def table(
    model: "Model | Shown",
    result: Shown | None = None,
    format: str = "text",
    *,
    policy: Mapping[Any, Any] | None = None,
    values: Mapping[Any, Any] | None = None,
    show: Literal["q_values", "backups", "equations"] | None = None,
    steps: bool = False,
    grid: bool | None = None,
    discount: float | Fraction | None = None,
    minimize: bool = False,
    exact: bool = False,
    decimals: int | None = None,
    blank: BlankOption = None,
    headers: Sequence[str] | Mapping[str, str] | None = None,
    footer: bool | None = None,
    math: bool = False,
    pick: Any = ...,
    max_rows: int | None = MAX_ROWS,
    color: bool = True,
    **options: Unpack[ModelOptions],
) -> TableText:
    """A model, a result on it, or the working behind that result, as a table.

    Parameters
    ----------
    $subject
    result : optional
        A result, or an error that names states. Or your own answer, as for `draw`.
    format : {"text", "markdown", "latex", "html"}
        How to write the table.
    $policy_and_values
    show : {"q_values", "backups", "equations"}, optional
        An MDP's working: its Q-values, each Bellman backup with its numbers put in, or the linear
        equations of the policy.
    steps : bool
        List the steps of the algorithm.
    grid : bool, optional
        Whether to show (row, col) states as a grid. By default a small grid is shown so.
    discount, minimize : optional
        The question that the working answers, for a policy or values that do not bring their own.
    exact : bool
        Write a model's numbers and its working as fractions. An exact solution's always are.
    decimals : int, optional
        Round values to this many decimals, and not to six significant digits.
    blank : bool, str, list or dict, optional
        What to leave for the reader: True for every answer, or headers, or kinds such as "values"
        and "policy". A dict gives each the states, steps or edges concerned.
    headers : list or dict, optional
        Your own headers: one for each column, or `{usual: own}`.
    footer : bool, optional
        Whether to give the solver's summary under the table. By default yes, unless it has blanks.
    math : bool
        Set text between dollars as mathematics.
    pick : action, list of actions or None, optional
        Whose rows to pick out. By default the problem's `picked_actions`.
    max_rows : int or None, default 1,000
        A longer table leaves out its middle and says so. None keeps every row.
    color : bool
        Whether printing it on a terminal adds colour. The text itself holds no colour codes.
    $model_options

    Returns
    -------
    TableText
        A `str`, with `to_frame` for its raw rows.

    Raises
    ------
    InvalidModelError
        If the result is another model's, or has no such table.

    Examples
    --------
    >>> import graphplan as gp
    >>> print(table(gp.stay_or_quit(), {"in": 10, "out": 0}, show="backups"))
    state    backup
    -------  -------------------------------------------------
    in       Q(in, quit) = 10 + 0 = 10
    in       Q(in, stay) = 2/3 · (4 + 10) + 1/3 · (5 + 0) = 11
    in       V(in) = max(10, 11) = 11
    """
    for name, count, least in ("max_rows", max_rows, 1), ("decimals", decimals, 0):
        if count is not None:
            check_integer(name, count, least)
    if decimals is not None and decimals > MOST_DECIMALS:
        raise InvalidModelError(Option("decimals"), f" can be at most {MOST_DECIMALS}.")
    if isinstance(result, str):
        raise InvalidModelError(
            "str is not a result. The format is the third argument, or format=."
        )
    problem, result = paired(model, result, Query.of(options), policy, values)
    solution = None if result is None else result.traced
    if exact and solution is not None and solution.is_rounded:
        raise InvalidModelError("these values are floats. Solve with ", Option("exact", True), ".")
    if show is not None and show not in WORKING:
        raise InvalidModelError(Option("show", show), f" is none of {listing(list(WORKING))}.")
    if show is not None and grid:
        raise InvalidModelError(Option("show"), " gives a list. Leave out ", Option("grid"), ".")
    if show is not None:
        chosen = working_table(result, WorkingOptions(show, steps, discount, minimize, exact))
    elif steps:
        chosen = step_table(solution, bool(grid))
    else:
        chosen = _choose(problem, result, grid, exact)
    has_blanks = blank is not None and blank is not False
    if has_blanks:
        chosen = with_blanks(chosen, blank)
    elif "action" in chosen.headers and not chosen.picked:
        chosen = _picking(chosen, list(problem.picked_actions) if pick is ... else pick)
    if footer is False or (footer is None and has_blanks):
        chosen = replace(chosen, summary="")
    if headers is not None:
        chosen = replace(chosen, headers=_own_headers(chosen.headers, headers))
    return TableText.of(chosen, format, color, max_rows=max_rows, decimals=decimals, math=math)


def _choose(problem: Problem, result: Result | None, grid: bool | None, exact: bool) -> Table:
    if result is not None and not result.is_stationary and not grid:
        return step_table(result)
    if result is not None:
        listed = result.as_key()
        if not result.suits_a_grid:
            return listed
    else:
        try:
            listed = model_table(problem, exact)
        except InvalidModelError:  # Arrays hold no symbols. Any other fault is raised again.
            return symbol_table(problem)
    chosen = (grid is not False and grid_table(problem, result, listed, bool(grid))) or listed
    if result is None and problem.reading:
        return replace(chosen, key="\n".join(filter(None, [chosen.key, problem.reading])))
    return chosen


def _picking(table: Table, actions: object) -> Table:
    listed = actions if isinstance(actions, list | set) else [actions]
    names = {format_name(action) for action in listed if action is not None}
    column = table.headers.index("action")
    return replace(table, picked=lambda row: format_name(row[column]) in names) if names else table


def _own_headers(usual: Sequence[object], own: Sequence[str] | Mapping[str, str]) -> list[object]:
    names = list(map(format_name, usual))
    if isinstance(own, Mapping):
        renamed = {format_name(name): header for name, header in own.items()}
        if renamed.keys() <= set(names):
            return list(map(renamed.get, names, usual))
    elif isinstance(own, list | tuple) and len(own) == len(usual):
        return list(own)
    raise InvalidModelError(
        Option("headers"),
        f" takes one header for each column, or new names for some. The columns are "
        f"{listing(names, 20)}.",
    )


def _terminal_takes_color() -> bool:
    is_terminal = sys.stdout is not None and sys.stdout.isatty()
    return is_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def with_blanks(table: Table, blank: BlankOption) -> Table:
    """The table with lines to write on. It picks nothing out, which would give answers away."""
    usual = [_HOLDS.get(str(header), "") for header in table.headers]
    holds = table.holds if isinstance(table, AnswerKey) else usual
    names = [{*kinds.split()} for kinds in holds]
    for column, header in zip(names, () if table.ruled else table.headers, strict=False):
        column.add(format_name(header))
    asked = _asked(blank, holds, {name for column in names for name in column})
    given_rows = table.given_rows if isinstance(table, AnswerKey) else 0
    _check_keys(table, [key for keys in asked.values() for key in keys or ()])

    def blanked(cells: Sequence[object], keys: set[str]) -> list[object]:
        hidden = {name for name, chosen in asked.items() if chosen is None or chosen & keys}
        return [
            _blank(c) if hidden & column else c for c, column in zip(cells, names, strict=False)
        ]

    def row(number: int) -> Sequence[object]:
        cells = table.rows[number]
        if not table.ruled:
            return cells if number < given_rows else blanked(cells, _keys(table, cells))
        return [
            Box(blanked(cell.lines, {str((number, col))}), False, cell.tint) if col >= 0 else cell
            for col, cell in enumerate(cells, -1)
        ]

    return replace(table, rows=LazyRows(len(table.rows), row), picked=())


def _asked(blank: object, holds: Sequence[str], known: set[str]) -> dict[str, set[str] | None]:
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


def _keys(table: Table, cells: Sequence[object]) -> set[str]:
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
    if missing:
        raise InvalidModelError(
            f"this table has no row or cell {min(missing)} for ", Option("blank"), "."
        )


def _blank(cell: object) -> object:
    if isinstance(cell, Phrase):
        return Phrase.of(*cell.parts[: cell.given], Blank.of(cell.room))
    return None if cell is None else Blank.of()
