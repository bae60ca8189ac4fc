"""The `graphplan` command: thin commands over the public API, one module each."""

import gc
import sys
from collections.abc import Sequence

from graphplan.cli import usercode
from graphplan.cli.app import run
from graphplan.cli.messages import exit_status


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line, by default the process's own, and return its exit status."""
    if arguments is None:
        arguments = sys.argv[1:]
        gc.freeze()  # Looking through the imported modules, also on exit, outlasts a small solve.
    usercode.loaded.clear()
    return exit_status(lambda: run(list(arguments)))
