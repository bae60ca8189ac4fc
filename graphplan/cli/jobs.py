"""The pool of processes behind `--jobs`."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from graphplan.cli import usercode
from graphplan.cli.messages import announce_compiling
from graphplan.cli.solving import flag

Jobs = Annotated[int, flag("How many processes to work in, up to one for each core.", "N", min=1)]

_TRACKER_WARNINGS = "ignore::UserWarning:multiprocessing.resource_tracker"
"""After Ctrl-C that process removes the pool's locks, and need not say so."""


@contextmanager
def executor_for(jobs: int) -> Iterator[Executor | None]:
    """A pool that knows the user's files, or None for one job."""
    if jobs == 1:
        yield None
        return
    jobs = min(jobs, os.cpu_count() or 1)
    os.environ.setdefault("PYTHONWARNINGS", _TRACKER_WARNINGS)
    # A forked worker can inherit a lock that the progress bar's thread holds.
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(jobs, context, _start, (list(usercode.loaded), context.Lock()))
    # Workers that start now inherit this, and so leave Ctrl-C to us even while they load.
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    for _ in range(jobs):
        pool.submit(int)
    signal.signal(signal.SIGINT, handler)
    yield pool
    pool.shutdown()  # Not on Ctrl-C, which must not wait for the jobs that are running.


def _start(files: list[Path], notice_lock: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.stdout = sys.stderr
    announce_compiling(notice_lock)
    for path in files:
        usercode.load(path)
