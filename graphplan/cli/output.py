"""Where a command's result goes, and in which format."""

import json
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, TextIO

import graphplan as gp
from graphplan.cli.flags import section
from graphplan.cli.messages import say
from graphplan.cli.source import Loaded, Source
from graphplan.cli.targets import check_targets, suffix_of
from graphplan.cli.waiting import working
from graphplan.display.saving import check_suffix
from graphplan.display.tables.choose import MAX_ROWS
from graphplan.display.tables.steps import step_table
from graphplan.errors import InvalidModelError
from graphplan.formats.atomic import write_atomically
from graphplan.formats.files import COMPRESSIONS
from graphplan.formats.registry import FORMATS as FILE_FORMATS
from graphplan.formats.results import json_data, result_data
from graphplan.text import FORMATS as TABLE_FORMATS

TERMINAL_ROWS = 60
SUFFIXES = {
    ".txt": "text", ".md": "markdown", ".tex": "latex", ".html": "html",
    ".json": "json", ".csv": "csv", ".tsv": "tsv",
}  # fmt: skip
_MAX_ROWS = (
    f"Abridge a table to N rows. By default {TERMINAL_ROWS} on a terminal, {MAX_ROWS:,} in a pipe "
    "and all in an --output file."
)

flag = section("Output")
Draw = Annotated[
    Path | None, flag("Also save a figure: .svg, .png, .pdf, .tex (TikZ) or .dot.", "FILE")
]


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
        with working("writing"):
            if format in TABLE_FORMATS:
                layout |= {"max_rows": self._most_rows(), **loaded.options}
                text = gp.table(loaded.model, result, format, **layout)
            else:
                text = _as_data(loaded, result, format, layout.get("steps", False))
        self._write(text)
        if getattr(text, "is_abridged", False) and self.max_rows is None:
            say("the table is abridged. --max-rows all prints it whole, and -o FILE saves it.")
        if figure is not None:
            save_drawing(loaded, result, figure, bool(layout.get("grid")))

    def _chosen_format(self) -> str:
        suffix = suffix_of(self.output) if self.output else ""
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

    def _write(self, text: str) -> None:
        end = "" if text.endswith("\n") else "\n"
        if self.output is None:
            with redirect_stdout(self.stream):  # A table takes colour if stdout is a terminal.
                print(text, end=end, flush=True)
            return
        data, compression = (text + end).encode(), COMPRESSIONS.get(self.output.suffix.lower())
        write_atomically(self.output, compression.compress(data) if compression else data)


def save_drawing(loaded: Loaded, result: Any, file: Path, grid: bool = False) -> None:
    """Save the figure that `--draw` asks for."""
    with working("drawing"):
        draw = gp.draw_grid if grid else gp.draw
        gp.save_figure(draw(loaded.model, result, **loaded.options), file)


def _as_data(loaded: Loaded, result: Any, format: str, steps: bool) -> str:
    """A result, or else the model, with every row and every digit."""
    entry = FILE_FORMATS[format]
    assert entry.write and entry.write_result
    if result is None:
        return entry.write(loaded.packed().model)
    if steps and format == "json" and result.trace is not None:
        return json.dumps(result_data(result) | {"trace": json_data(result.trace)}, allow_nan=False)
    if format != "json" and isinstance(result, gp.Explanation | gp.Verdict):
        raise InvalidModelError(f"this report has no rows for {format}. Use text or json.")
    return entry.write_result(step_table(result) if steps and format != "json" else result)
