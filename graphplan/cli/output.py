"""Where a command's result goes, and in which format."""

import csv
import io
import json
import os
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, TextIO

import graphplan as gp
from graphplan.cli.flags import section
from graphplan.cli.messages import say
from graphplan.cli.source import Loaded, Source
from graphplan.display.saving import check_suffix
from graphplan.errors import InvalidModelError
from graphplan.formats.atomic import write_atomically
from graphplan.formats.names import cell_text
from graphplan.formats.results import json_data, result_data
from graphplan.text import Tabular

TERMINAL_ROWS = 60
SUFFIXES = {".md": "markdown", ".tex": "latex", ".html": "html", ".htm": "html", ".json": "json"}
SHEETS = {".csv": "excel", ".tsv": "excel-tab"}

flag = section("Output")
Draw = Annotated[
    Path | None, flag("Also save a figure: .svg, .png, .pdf, .tex (TikZ) or .dot.", "FILE")
]
Receipt = Annotated[
    Literal["text", "json"] | None, flag("With json, print what was written.", "text|json")
]


@dataclass(frozen=True)
class Output:
    """The options with which every command gives its result."""

    format: Annotated[
        Literal["text", "markdown", "latex", "html", "json"] | None,
        flag("text, markdown, latex, html or json. By default text.", "FORMAT"),
    ] = None
    output: Annotated[
        Path | None,
        flag("Write to a .txt, .md, .tex, .html, .json or .csv file.", "FILE", "--output", "-o"),
    ] = None
    all_rows: Annotated[bool, flag("Do not abridge a table on a terminal.", None, "--all")] = False
    stream: TextIO = field(default_factory=lambda: sys.stdout, init=False)
    """The true stdout. While a command runs, whatever else is printed goes to stderr."""

    def check(self, source: Source, figure: Path | None = None, *inputs: Path | None) -> None:
        """Refuse, before the work is done, files that could not or must not be written."""
        if figure is not None:
            check_suffix(figure)
        check_targets(source, [self.output, figure], *inputs)

    def report(self, loaded: Loaded, result: Any, figure: Path | None, **layout: Any) -> None:
        """Show a result, and then save its figure, so that no refused figure loses it."""
        self.show(loaded, result, **layout)
        if figure is not None:
            gp.save_figure(gp.draw(loaded.model, result, **loaded.options), figure)

    def show(self, loaded: Loaded, result: Any, **layout: Any) -> None:
        """Print a result, or write it to the output file. `layout` has keywords of `table`."""
        suffix = self.output.suffix.lower() if self.output else ""
        format = self.format or SUFFIXES.get(suffix, "text")
        if self.output and suffix in SHEETS and not self.format:
            _write_sheet(loaded, result, self.output, layout)
        elif format == "json":
            self.write(json_text(result_as_data(result, layout.get("steps", False))))
        else:
            is_abridged = not (self.output or self.all_rows) and self.stream.isatty()
            most = TERMINAL_ROWS if is_abridged else None
            text = gp.table(loaded.model, result, format, max_rows=most, **layout, **loaded.options)
            self.write(text)
            if is_abridged and "rows shown" in text[-40:]:
                say("--all prints every row, and --output FILE saves them.")

    def write(self, text: str) -> None:
        """Print text, or write it to the output file."""
        if self.output:
            write_atomically(self.output, text + "\n")
        else:
            with redirect_stdout(self.stream):
                print(text, flush=True)


@dataclass(frozen=True)
class Written:
    """The one output option of a command whose result is a file."""

    format: Receipt = None
    stream: TextIO = field(default_factory=lambda: sys.stdout, init=False)

    def confirm(self, **receipt: Any) -> None:
        """Tell a script what was written. Otherwise success is silent."""
        if self.format == "json":
            print(json_text(json_data(receipt)), file=self.stream, flush=True)


def check_targets(source: Source, targets: list[Path | None], *inputs: Path | None) -> None:
    """Refuse a file in a missing folder, or one that the command also reads or writes."""
    read = [Path(source.file)] if source.file else []
    taken = {os.path.realpath(path): "reads" for path in [*read, *inputs] if path}
    for target in filter(None, targets):
        real = os.path.realpath(target)
        if real in taken:
            raise InvalidModelError(
                f"cannot write {target}, which this command also {taken[real]}. Use another name."
            )
        if not target.expanduser().parent.is_dir():
            raise InvalidModelError(f"cannot write {target}: there is no folder {target.parent}.")
        taken[real] = "writes"


def json_text(data: Any) -> str:
    """Strict JSON, on one line."""
    return json.dumps(data, allow_nan=False)


def result_as_data(result: Any, with_steps: bool = False) -> Any:
    """Any result as strict JSON data."""
    if not isinstance(result, gp.Plan | gp.Solution):
        return json_data(result.as_data() if hasattr(result, "as_data") else result)
    trace = {"trace": json_data(result.trace)} if with_steps else {}
    return result_data(result) | trace


def _write_sheet(loaded: Loaded, result: Any, path: Path, layout: dict[str, Any]) -> None:
    from graphplan.display.tables.steps import step_table

    if not layout.get("steps") and (result is None or isinstance(result, gp.Plan | gp.Solution)):
        gp.write(*((loaded.model, path) if result is None else (result, path)))
        return
    assert isinstance(result, Tabular)
    table = step_table(result) if layout.get("steps") else result.as_table()
    sheet = io.StringIO()
    writer = csv.writer(sheet, SHEETS[path.suffix.lower()])
    for row in (table.headers, *table.rows):
        writer.writerow("" if cell is None else cell_text(cell) for cell in row)
    write_atomically(path, sheet.getvalue())
