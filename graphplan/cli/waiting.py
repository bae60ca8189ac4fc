"""A sign of life on a terminal, for long work that has no progress bar of its own."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Timer
from time import monotonic

from graphplan.study.progress import QUIET_SECONDS


@contextmanager
def working(description: str) -> Iterator[None]:
    """Show a spinner and the time taken, once the work proves long. It is erased at the end."""
    if not sys.stderr.isatty():
        yield
        return
    with ExitStack() as stack:
        timer = Timer(QUIET_SECONDS, _spin, (stack, description, monotonic()))
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()


def _spin(stack: ExitStack, description: str, began: float) -> None:
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    columns = SpinnerColumn(), description, TimeElapsedColumn()
    spinner = Progress(*columns, console=Console(stderr=True), transient=True, get_time=monotonic)
    spinner.add_task(description, total=None)
    spinner.tasks[0].start_time = began
    stack.enter_context(spinner)
