"""The `graphplan` command: thin commands over the public API, one module each."""

import sys
from collections.abc import Sequence

from graphplan.cli.messages import plain_messages


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line, by default the process's own, and return its exit status."""
    with plain_messages() as ending:
        from graphplan.cli.app import run

        run(list(sys.argv[1:] if arguments is None else arguments))
    return ending.status
