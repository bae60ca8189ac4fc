"""A progress bar for long work on a terminal, and silence otherwise."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from multiprocessing import parent_process
from threading import Lock
from time import monotonic
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

QUIET_SECONDS = 0.5
"""Work that is over this soon shows no bar, and does not pay for importing Rich."""

_terminal = Lock()
"""Held by the outermost piece of work, so that a study and its parts do not both draw a bar."""


@contextmanager
def progress(description: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with each number of units done. The bar is erased at the end."""
    is_watched = parent_process() is None and sys.stderr is not None and sys.stderr.isatty()
    if not (is_watched and _terminal.acquire(blocking=False)):
        yield lambda units: None
        return
    with ExitStack() as stack:
        stack.callback(_terminal.release)
        began, done = monotonic(), 0
        bar: Progress | None = None

        def advance(units: int) -> None:
            nonlocal bar, done
            done += units
            if bar is not None:
                bar.update(bar.task_ids[0], completed=done)
            elif monotonic() - began >= QUIET_SECONDS:
                bar = stack.enter_context(_new_bar(description, total, done))

        yield advance


def _new_bar(description: str, total: int | None, done: int) -> "Progress":
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    # Left to itself, Rich would send what the user's own code prints to the bar's stream.
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    bar.add_task(escape(description), total=total, completed=done)
    return bar
