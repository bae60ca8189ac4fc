"""The pool of processes behind `--jobs`."""

import multiprocessing
import signal
import sys
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from graphplan.cli import usercode
from graphplan.cli.solving import flag

Jobs = Annotated[int, flag("How many processes to work in. By default 1.", "N", min=1, max=256)]


@contextmanager
def executor_for(jobs: int) -> Iterator[Executor | None]:
    """A pool that knows the user's files and stops at once on Ctrl-C, or None for one job."""
    if jobs == 1:
        yield None
        return
    # A forked worker can inherit a lock that the progress bar's thread holds.
    context, others = multiprocessing.get_context("spawn"), multiprocessing.active_children()
    with ProcessPoolExecutor(jobs, context, _start_worker, (list(usercode.loaded),)) as pool:
        try:
            yield pool
        except BaseException:
            for worker in set(multiprocessing.active_children()) - set(others):
                worker.terminate()
            raise


def _start_worker(files: list[Path]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr
    for path in files:
        usercode.load(path)
