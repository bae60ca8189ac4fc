"""Where a command's result goes, and in which format."""

import os
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import graphplan as gp
from graphplan.cli import usercode
from graphplan.cli.flags import Flag
from graphplan.cli.keywords import Keywords, Loaded, keywords_of
from graphplan.cli.process import running, say, working
from graphplan.display.charts import chart_in
from graphplan.display.saving import STILL, check_suffix
from graphplan.display.tables.choose import MAX_ROWS
from graphplan.errors import InvalidModelError, LimitError, Option
from graphplan.formats.files import suffix_of, write_atomically
from graphplan.formats.registry import text_of
from graphplan.model.problem import Problem
from graphplan.model.result import Result
from graphplan.study.results import Shown, as_result
from graphplan.text import FORMATS as TABLE_FORMATS
from graphplan.text import LazyRows, Table

TERMINAL_ROWS = 60
SUFFIXES = {
    ".txt": "text", ".md": "markdown", ".tex": "latex", ".html": "html",
    ".json": "json", ".csv": "csv", ".tsv": "tsv",
}  # fmt: skip
_MAX_ROWS = (
    f"Abridge a table to N rows. By default {TERMINAL_ROWS} on a terminal, {MAX_ROWS:,} in a pipe "
    "and all in an --output file."
)

_FORMAT = "text (the default), markdown, latex, html, json, csv or tsv."
_DRAW = "Also save a figure: .svg, .png, .pdf, .tex (TikZ) or .dot."
_STYLE = "decimals blank headers footer math"

flag = partial(Flag, section="Output")


@dataclass(frozen=True, kw_only=True)
class Output:
    """The options with which every command gives its result."""

    format: Annotated[
        Literal["text", "markdown", "latex", "html", "json", "csv", "tsv"] | None,
        flag(_FORMAT, "FORMAT"),
    ] = None
    output: Annotated[
        Path | None, flag("Write to a file, in the format of its suffix.", names=("--output", "-o"))
    ] = None
    max_rows: Annotated[str | None, flag(_MAX_ROWS, "N|all")] = None
    draw: Annotated[Path | None, flag(_DRAW)] = None
    style: Annotated[Keywords, keywords_of("Table", gp.table, only=_STYLE)]
    looks: Annotated[Keywords, keywords_of("Output", gp.draw, only="theme math decimals")]

    def check(self) -> None:
        """Refuse, before the work is done, what could not or must not be written."""
        check_targets(self.output, self.draw)
        if self.draw is not None and check_suffix(self.draw) not in STILL:
            raise InvalidModelError(f"for an animation, use: graphplan draw MODEL {self.draw}")
        if "theme" in self.looks.given and self.draw is None:
            raise InvalidModelError("--theme is for the figure of --draw FILE.")
        if self.chosen_format() in TABLE_FORMATS:
            self._most_rows()
        elif self.max_rows not in (None, "all"):
            raise InvalidModelError(f"{self.chosen_format()} has every row; leave out --max-rows.")
        elif styles := self.style.without(self.looks.flags if self.draw else ()).given:
            advice = f" shapes a table for reading, and {self.chosen_format()} is plain data."
            raise InvalidModelError(Option(next(iter(styles))), advice)

    def report(self, loaded: Loaded, shown: Shown | None, **layout: object) -> None:
        """Give a result, or else the model, and then its figure, so that a refusal loses only that.

        `layout` has keywords of `table`.
        """
        result = None if shown is None else as_result(shown, loaded.problem)
        problem = loaded.problem if result is None else result.problem
        format, layout = self.chosen_format(), layout | self.style.read(loaded)
        if format in TABLE_FORMATS:
            self._tabulate(problem, result, format, layout)
        else:
            self._export(problem, result, format, layout)
        self.save_drawing(problem, result, bool(layout.get("grid")))

    def save_drawing(self, problem: Problem, result: Result | None, grid: bool = False) -> None:
        """Save the figure that `--draw` asks for. A grid too large for nodes is drawn as cells."""
        if self.draw is None:
            return
        looks = self.looks.without([] if chart_in(result) is None else ["decimals"]).given
        with working("drawing"):
            try:
                figure = (gp.draw_grid if grid else gp.draw)(problem, result, **looks)
            except LimitError:
                if grid or problem.size is None or not (problem.grid and problem.grid.is_map):
                    raise
                figure = gp.draw_grid(problem, result, **looks)
            gp.save_figure(figure, self.draw)

    def chosen_format(self) -> str:
        """The format that `--format` names, or else the suffix of `--output`."""
        suffix = suffix_of(self.output) if self.output else ""
        if self.output and SUFFIXES.get(suffix) in TABLE_FORMATS:
            suffix = self.output.suffix.lower()  # Only data is compressed.
        implied = SUFFIXES.get(suffix)
        if suffix and not (implied or self.format):
            raise InvalidModelError(
                f"cannot tell a format from the name {self.output}. End it in one of "
                f"{', '.join(SUFFIXES)}, or give --format. For a figure, use --draw."
            )
        if self.format and implied not in (None, "text", self.format):
            raise InvalidModelError(f"--format {self.format} does not fit the name {self.output}.")
        return self.format or implied or "text"

    def _most_rows(self) -> int | None:
        if self.max_rows is None:
            return None if self.output else TERMINAL_ROWS if running().stdout.isatty() else MAX_ROWS
        if self.max_rows.lower() in ("all", "none"):
            return None
        if not self.max_rows.isdecimal() or not int(self.max_rows):
            raise InvalidModelError(f"--max-rows takes a count or 'all', not {self.max_rows!r}.")
        return int(self.max_rows)

    def _tabulate(
        self, problem: Problem, result: Result | None, format: str, layout: dict[str, Any]
    ) -> None:
        if result is not None and not result.suits_a_grid:
            result = _WithFlags(result, problem=problem)
        with working("tabulating"):
            most = self._most_rows()
            text = gp.table(problem, result, format, max_rows=most, **layout)
        if self.output:
            write_atomically(self.output, text + "\n")
            return
        with redirect_stdout(running().stdout):  # A table takes colour if stdout is a terminal.
            print(text, flush=True)
        if self.max_rows is None and most and len(text.as_table().rows) > most:
            say("the table is abridged. --max-rows all prints it whole, and -o FILE saves it.")

    def _export(
        self, problem: Problem, result: Result | None, format: str, layout: dict[str, Any]
    ) -> None:
        """Give a result, or else the model, with every row and every digit."""
        steps = (
            result.traced.trace_as_data() if result is not None and layout.get("steps") else None
        )
        with working("writing"):
            data: Any = result
            if layout.get("show") or (steps is not None and format != "json"):
                listed: dict[str, Any] = layout | {"grid": False, "max_rows": 1}
                data = gp.table(problem, result, **listed).as_table()
            elif result is None:
                data = gp.pack(problem)
            elif steps is not None:
                data = _WithTrace(result, list(steps), problem=problem)
            if self.output:
                gp.write(data, self.output, format=format)
                return
            text = text_of(data, format)
        print(text, end="", file=running().stdout, flush=True)


def check_targets(*targets: Path | None) -> None:
    """Refuse a folder, a file in a missing one, or one that the command also reads or writes."""
    files = (usercode.split(x)[0] if usercode.is_reference(x) else x for x in running().inputs)
    read = filter(os.path.isfile, map(os.path.expanduser, files))
    taken = dict.fromkeys(map(os.path.realpath, read), "reads")
    for target in filter(None, targets):
        real = Path(os.path.realpath(target.expanduser()))
        if use := taken.get(str(real)):
            raise InvalidModelError(
                f"cannot write {target}, which this command also {use}. Use another name."
            )
        if real.is_dir():
            raise InvalidModelError(f"cannot write {target}: it is a folder. Name a file in it.")
        if not real.parent.is_dir():
            raise InvalidModelError(f"cannot write {target}: there is no folder {target.parent}.")
        taken[str(real)] = "writes"


@dataclass(frozen=True, repr=False)
class _WithFlags(Result):
    """The table of a study, with the options that its notes name as flags."""

    result: Result

    def as_table(self) -> Table:
        def spelt(cell: str) -> str:
            return running().spell(cell.args) if isinstance(cell, gp.Message) else cell

        table = self.result.as_table()
        rows = LazyRows(len(table.rows), lambda number: list(map(spelt, table.rows[number])))
        return replace(table, rows=rows, summary=spelt(table.summary))


@dataclass(frozen=True, repr=False)
class _WithTrace(Result):
    """A result with its steps, for JSON."""

    result: Result
    trace: list[object]
