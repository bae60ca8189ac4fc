"""The `graphplan` command: thin commands over the public API, one module each."""

import gc
import sys
from collections.abc import Sequence

from graphplan.cli import usercode
from graphplan.cli.app import run
from graphplan.cli.interrupts import exit_at_once, stop_on_ctrl_c
from graphplan.cli.messages import INTERRUPTED, exit_status


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line, by default the process's own, and return its exit status."""
    usercode.loaded.clear()
    if arguments is not None:
        return exit_status(lambda: run(list(arguments)))
    gc.freeze()  # Looking through the imported modules, also on exit, outlasts a small solve.
    stop_on_ctrl_c()
    status = main(sys.argv[1:])
    return exit_at_once() if status == INTERRUPTED else status
