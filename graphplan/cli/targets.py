"""Checks on the files that a command is to write, made before the work is done."""

import os
from pathlib import Path

from graphplan.errors import InvalidModelError


def check_targets(targets: list[Path | None], inputs: list[Path | None]) -> None:
    """Refuse a folder, a file in a missing one, or one that the command also reads or writes."""
    taken = {os.path.realpath(path.expanduser()): "reads" for path in inputs if path}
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
