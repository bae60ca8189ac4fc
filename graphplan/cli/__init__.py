"""The `graphplan` command: thin commands over the public API."""

import gc
import sys
from collections.abc import Sequence

from graphplan.cli import usercode
from graphplan.cli.app import run
from graphplan.cli.process import INTERRUPTED, exit_at_once, exit_status, stop_on_ctrl_c


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line, by default the process's own, and return its exit status."""
    usercode.loaded.clear()
    if arguments is not None:
        return exit_status(lambda: run(list(arguments)))
    gc.freeze()  # The modules live to the end, so the collector need not look at them again.
    stop_on_ctrl_c()
    status = main(sys.argv[1:])
    return exit_at_once() if status == INTERRUPTED else status
