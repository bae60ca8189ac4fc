"""`graphplan convert`."""

from pathlib import Path
from typing import Annotated

import graphplan as gp
from graphplan.cli.flags import argument
from graphplan.cli.output import flag
from graphplan.cli.source import Source
from graphplan.cli.targets import check_targets
from graphplan.cli.waiting import working
from graphplan.errors import InvalidModelError
from graphplan.formats.files import suffix_of
from graphplan.formats.registry import FORMATS

_WRITTEN = {suffix: e.name for e in FORMATS.values() if e.write for suffix in e.suffixes}
_FILE = f"The file to write: {', '.join(_WRITTEN)}, also with .gz or .xz."


def convert(
    source: Source,
    file: Annotated[Path, argument(_FILE, "FILE")],
    format: Annotated[
        str | None, flag("The format, if the suffix does not tell.", "FORMAT")
    ] = None,
) -> None:
    """Write a model as JSON, GraphML or CSV.

    Try: graphplan convert isle isle.graphml
    """
    check_targets([file], [source.file])
    if format and _WRITTEN.get(suffix_of(file), format) != format:
        raise InvalidModelError(f"--format {format} does not fit the name {file}.")
    loaded = source.load()
    with working("writing"):
        gp.write(loaded.model, file, format=format, **loaded.options)
