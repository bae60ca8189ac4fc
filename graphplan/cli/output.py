"""Where a command's result goes, and in which format."""

import sys
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, TextIO

import graphplan as gp
from graphplan.cli.flags import Section
from graphplan.cli.messages import say
from graphplan.cli.source import Loaded, Source
from graphplan.cli.targets import check_targets
from graphplan.cli.waiting import working
from graphplan.display.saving import check_suffix
from graphplan.display.tables.choose import MAX_ROWS
from graphplan.display.tables.steps import step_table
from graphplan.errors import InvalidModelError, LimitError
from graphplan.formats.atomic import write_atomically
from graphplan.formats.files import suffix_of
from graphplan.formats.registry import FORMATS as FILE_FORMATS
from graphplan.text import FORMATS as TABLE_FORMATS
from graphplan.text import Table, Tabular

TERMINAL_ROWS = 60
SUFFIXES = {
    ".txt": "text", ".md": "markdown", ".tex": "latex", ".html": "html",
    ".json": "json", ".csv": "csv", ".tsv": "tsv",
}  # fmt: skip
_MAX_ROWS = (
    f"Abridge a table to N rows. By default {TERMINAL_ROWS} on a terminal, {MAX_ROWS:,} in a pipe "
    "and all in an --output file."
)

flag = Section("Output")
Draw = Annotated[
    Path | None, flag("Also save a figure: .svg, .png, .pdf, .tex (TikZ) or .dot.", "FILE")
]
Grid = Annotated[
    bool | None, flag("Show (row, col) states as a grid, or not.", None, "--grid/--no-grid")
]
Pick = Annotated[str, flag("The action whose rows are picked out. By default tram.", "ACTION")]


@dataclass(frozen=True)
class Output:
    """The options with which every command gives its result."""

    format: Annotated[
        Literal["text", "markdown", "latex", "html", "json", "csv", "tsv"] | None,
        flag("text (the default), markdown, latex, html, json, csv or tsv.", "FORMAT"),
    ] = None
    output: Annotated[
        Path | None, flag("Write to a file, in the format of its suffix.", "FILE", "--output", "-o")
    ] = None
    max_rows: Annotated[str | None, flag(_MAX_ROWS, "N|all")] = None
    stream: TextIO = field(default_factory=lambda: sys.stdout, init=False)
    """The true stdout. While a command runs, whatever else is printed goes to stderr."""

    def check(self, source: Source, figure: Path | None, *inputs: Path | None) -> None:
        """Refuse, before the work is done, what could not or must not be written."""
        check_targets([self.output, figure], [source.file, *inputs])
        if figure is not None and check_suffix(figure) == ".gif":
            raise InvalidModelError(f"for an animation, use: graphplan draw MODEL {figure}")
        if self._chosen_format() in TABLE_FORMATS:
            self._most_rows()
        elif self.max_rows not in (None, "all"):
            raise InvalidModelError(f"{self._chosen_format()} has every row; leave out --max-rows.")

    def report(self, loaded: Loaded, result: Any, figure: Path | None, **layout: Any) -> None:
        """Give a result and then its figure, so that no refused figure loses it.

        `layout` has keywords of `table`.
        """
        format = self._chosen_format()
        if format in TABLE_FORMATS:
            self._tabulate(loaded, result, format, layout)
        else:
            self._export(loaded, result, format, layout.get("steps", False))
        if figure is not None:
            save_drawing(loaded, result, figure, bool(layout.get("grid")))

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
            return None if self.output else TERMINAL_ROWS if self.stream.isatty() else MAX_ROWS
        if self.max_rows.lower() in ("all", "none"):
            return None
        if not self.max_rows.isdecimal() or not int(self.max_rows):
            raise InvalidModelError(f"--max-rows takes a count or 'all', not {self.max_rows!r}.")
        return int(self.max_rows)

    def _tabulate(self, loaded: Loaded, result: Any, format: str, layout: dict[str, Any]) -> None:
        with working("tabulating"):
            keywords = {"max_rows": self._most_rows(), **layout, **loaded.options}
            text = gp.table(loaded.model, result, format, **keywords)
        if self.output:
            write_atomically(self.output, text + "\n")
            return
        with redirect_stdout(self.stream):  # A table takes colour if stdout is a terminal.
            print(text, flush=True)
        if getattr(text, "is_abridged", False) and self.max_rows is None:
            say("the table is abridged. --max-rows all prints it whole, and -o FILE saves it.")

    def _export(self, loaded: Loaded, result: Any, format: str, steps: bool) -> None:
        """Give a result, or else the model, with every row and every digit."""
        if format != "json" and isinstance(result, gp.Explanation):
            raise InvalidModelError(f"an explanation does not fit in {format}. Use text or json.")
        with working("writing"):
            if result is None:
                result = loaded.packed().model
            elif steps and not isinstance(result, gp.Schedule):
                result = _Traced(result, result.trace)
            if self.output:
                gp.write(result, self.output, format=format)
                return
            entry = FILE_FORMATS[format]
            write: Any = entry.write if isinstance(result, gp.PackedGraph) else entry.write_result
            text = write(result)
        print(text, end="", file=self.stream, flush=True)


def save_drawing(loaded: Loaded, result: Any, file: Path, grid: bool = False) -> None:
    """Save the figure that `--draw` asks for. A grid too large for nodes is drawn as cells."""
    with working("drawing"):
        try:
            figure = (gp.draw_grid if grid else gp.draw)(loaded.model, result, **loaded.options)
        except LimitError as error:
            packed = loaded.packed().model
            if grid or packed.scenery.terrain is None:
                raise LimitError(f"{error} These are options of graphplan draw.") from None
            figure = gp.draw_grid(packed, result)
        gp.save_figure(figure, file)


@dataclass(frozen=True, repr=False)
class _Traced(Tabular):
    """A result with its steps: both in JSON, and the steps alone in a spreadsheet."""

    result: Any
    trace: Any

    def as_table(self) -> Table:
        return step_table(self.result)
