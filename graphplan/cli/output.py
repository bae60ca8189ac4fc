"""Where a command's result goes, and in which format."""

import os
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import graphplan as gp
from graphplan.cli import usercode
from graphplan.cli.answers import Loaded
from graphplan.cli.flags import Flag
from graphplan.cli.keywords import Keywords, keywords_of
from graphplan.cli.messages import running, say, working
from graphplan.display.charts import chart_in
from graphplan.display.saving import STILL, check_suffix
from graphplan.display.tables.choose import MAX_ROWS
from graphplan.errors import InvalidModelError, LimitError, Option
from graphplan.formats.files import suffix_of, write_atomically
from graphplan.formats.registry import text_of
from graphplan.model.problem import Problem
from graphplan.model.result import Result
from graphplan.search.traces import Call
from graphplan.study.results import as_result, carried_result
from graphplan.text import FORMATS as TABLE_FORMATS
from graphplan.text import LazyRows, Table, Tabular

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
        if self._chosen_format() in TABLE_FORMATS:
            self._most_rows()
        elif self.max_rows not in (None, "all"):
            raise InvalidModelError(f"{self._chosen_format()} has every row; leave out --max-rows.")
        else:
            for name in self.style.without(self.looks.flags if self.draw else ()).given:
                advice = f" shapes a table for reading, and {self._chosen_format()} is plain data."
                raise InvalidModelError(Option(name), advice)

    def report(self, loaded: Loaded, result: Any, **layout: Any) -> None:
        """Give a result and then its figure, so that no refused figure loses it.

        `layout` has keywords of `table`.
        """
        result = None if result is None else as_result(result, loaded.problem)
        format, layout = self._chosen_format(), layout | self.style.read(loaded)
        if format in TABLE_FORMATS:
            self._tabulate(loaded, result, format, layout)
        else:
            self._export(loaded, result, format, layout)
        self.save_drawing(loaded, result, bool(layout.get("grid")))

    def save_drawing(self, loaded: Loaded, result: Any, grid: bool = False) -> None:
        """Save the figure that `--draw` asks for. A grid too large for nodes is drawn as cells."""
        if self.draw is None:
            return
        problem = _problem_of(loaded, carried_result(result))
        with working("drawing"):
            looks = self.looks.without([] if chart_in(result) is None else ["decimals"]).read(
                loaded
            )
            try:
                figure = (gp.draw_grid if grid else gp.draw)(problem, result, **looks)
            except LimitError:
                if grid or problem.size is None or not (problem.grid and problem.grid.is_map):
                    raise
                figure = gp.draw_grid(problem, result, **looks)
            gp.save_figure(figure, self.draw)

    def _chosen_format(self) -> str:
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

    def _tabulate(self, loaded: Loaded, result: Any, format: str, layout: dict[str, Any]) -> None:
        if result is not None and not result.suits_a_grid:
            result = _Spelt(result, problem=result.problem)
        with working("tabulating"):
            most = self._most_rows()
            text = gp.table(_problem_of(loaded, result), result, format, max_rows=most, **layout)
        if self.output:
            write_atomically(self.output, text + "\n")
            return
        with redirect_stdout(running().stdout):  # A table takes colour if stdout is a terminal.
            print(text, flush=True)
        if self.max_rows is None and most and len(text.as_table().rows) > most:
            say("the table is abridged. --max-rows all prints it whole, and -o FILE saves it.")

    def _export(self, loaded: Loaded, result: Any, format: str, layout: dict[str, Any]) -> None:
        """Give a result, or else the model, with every row and every digit."""
        if format != "json" and isinstance(result, gp.Explanation):
            raise InvalidModelError(f"an explanation does not fit in {format}. Use text or json.")
        has_steps = layout.get("steps") and not isinstance(result, gp.Schedule)
        with working("writing"):
            if layout.get("show") or (format != "json" and has_steps):
                listed: Any = layout | {"grid": False, "max_rows": 1}
                result = gp.table(_problem_of(loaded, result), result, **listed).as_table()
            elif result is None:
                result = gp.pack(loaded.problem)
            elif has_steps:
                result = _Traced(result, list(map(_step_data, result.traced.trace)))
            if self.output:
                gp.write(result, self.output, format=format)
                return
            text = text_of(result, format)
        print(text, end="", file=running().stdout, flush=True)


def _problem_of(loaded: Loaded, result: Result | None) -> Problem:
    return loaded.problem if result is None else result.problem


def _step_data(step: Any) -> Any:
    """A step of a trace with its parts by name."""
    if isinstance(step, gp.SearchStep):
        return {"state": step.state, "cost": step.cost, "updates": step.updates, **vars(step)}
    return step._asdict() if isinstance(step, Call) else step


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
class _Spelt(Result):
    """The table of a study, with the options that its notes name as flags."""

    result: Result

    def as_table(self) -> Table:
        def spelt(cell: Any) -> Any:
            return running().spell(cell.args) if isinstance(cell, gp.Message) else cell

        table = self.result.as_table()
        rows = LazyRows(len(table.rows), lambda number: list(map(spelt, table.rows[number])))
        return replace(table, rows=rows, summary=spelt(table.summary))


@dataclass(frozen=True, repr=False)
class _Traced(Tabular):
    """A result with its steps, for JSON."""

    result: Any
    trace: Any
