"""`graphplan convert`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import graphplan as gp
from graphplan.cli.output import Written, check_targets, flag
from graphplan.cli.source import Source

_FILE = "A .json, .graphml, .csv or .tsv file, or one of these with .gz or .xz."


def convert(
    source: Source,
    file: Annotated[Path, Argument(metavar="FILE", help=_FILE, show_default=False)],
    written: Written,
    to: Annotated[str | None, flag("The format, if the suffix does not tell.", "FORMAT")] = None,
) -> None:
    """Write a model as JSON, GraphML or CSV."""
    check_targets(source, [file])
    loaded = source.load()
    gp.write(loaded.model, file, format=to, **loaded.options)
    written.confirm(file=str(file))
