"""Run a job in a process that can be killed, so that a timeout or a crash costs only that job.

Pebble stops and replaces the process. Loky starts it, without forking this one and without running
the user's script again. Each thread that has a job borrows a process of its own, here or on an
executor's worker, and so all the stages of a job meet the same memory.
"""

import multiprocessing
import os
import pickle
import signal
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from threading import Lock, Thread, Timer

import cloudpickle
from loky.backend import get_context
from pebble import ProcessExpired, ProcessPool

from graphplan.study.messages import Message
from graphplan.study.stages import Failure, Stages, attempt

IDLE_SECONDS = 3.0
"""An executor's worker is not told when a study ends, so it ends a process that is idle so long."""
POLL_SECONDS = 0.2


class Worker:
    """One process, which serves one study."""

    def __init__(self, study: str):
        self.study = study
        self.idle_timer: Timer | None = None
        """Runs while it has no job."""
        self.pool = ProcessPool(
            max_workers=1,
            initializer=_begin,
            initargs=(os.getpid(), sys.stdout is sys.stderr),
            context=get_context("loky"),
        )

    def run(self, job: bytes) -> bytes:
        """The pickled outcome of a pickled job."""
        reply, limit = self._call(_first_stage, (job,), None), None
        while not isinstance(reply, bytes):
            limit = reply
            reply = self._call(_next_stage, (), limit)
        return reply

    def _call(
        self,
        stage: Callable[..., bytes | float | None],
        args: tuple[bytes, ...],
        limit: float | None,
    ) -> bytes | float | None:
        future = self.pool.schedule(stage, args, timeout=limit)
        while not wait([future], POLL_SECONDS).done:
            if not self.pool.active:
                raise RuntimeError("the worker was stopped")
        try:
            return future.result()
        except TimeoutError:
            return pickle.dumps(Failure.after(limit or 0))
        except ProcessExpired as error:
            return pickle.dumps(Failure(_cause_of_death(error.exitcode)))


def _cause_of_death(code: int) -> Message:
    if code >= 0:
        return Message(f"its process ended with status {code}")
    if code == -9:
        return Message("its process was killed, as happens when memory runs out")
    return Message(f"its process crashed: {signal.strsignal(-code)}")


_workers: list[Worker] = []
_ended_studies: set[str] = set()
_lock = Lock()


def run_isolated(study: str, job: bytes) -> bytes:
    """The pickled outcome of a pickled job, from an idle process of the study or a new one."""
    with _lock:
        if study in _ended_studies:
            raise RuntimeError("the study was stopped")
        worker = next((w for w in _workers if w.study == study and w.idle_timer), None)
        if worker is not None and worker.idle_timer is not None:
            worker.idle_timer.cancel()
            worker.idle_timer = None
        if worker is None or not worker.pool.active:
            _workers.append(worker := Worker(study))
            with _starting():
                worker.pool.schedule(int)
    try:
        return worker.run(job)
    finally:
        with _lock:
            worker.idle_timer = Timer(IDLE_SECONDS, _end, [lambda w: w is worker and w.idle_timer])
            worker.idle_timer.daemon = True
            worker.idle_timer.start()


def end_study(study: str) -> None:
    """Stop a study's processes, also in the middle of a job."""
    _ended_studies.add(study)
    _end(lambda worker: worker.study == study)


def _end(is_over: Callable[[Worker], object]) -> None:
    with _lock:
        ended = list(filter(is_over, _workers))
        for worker in ended:
            _workers.remove(worker)
            worker.pool.stop()  # type: ignore[no-untyped-call]
    for worker in ended:
        worker.pool.join()


@contextmanager
def _starting() -> Iterator[None]:
    """Let this process have children, and keep Ctrl-C from them while they load."""
    # Dask's workers are daemons, which may have none for fear of orphans. `_begin` sees to those.
    multiprocessing.current_process().daemon = False
    if sys.platform == "win32":
        yield
        return
    from multiprocessing import resource_tracker

    from loky.backend import resource_tracker as lokys_tracker

    resource_tracker.ensure_running()  # Starting either tracker would unblock the signal.
    lokys_tracker.ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


# The rest runs in the worker's process.

_stages: list[Stages[object]] = []
"""The job in hand."""


def _begin(parent: int, prints_on_stderr: bool) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # A handler would wait for compiled code.
    if prints_on_stderr:
        sys.stdout = sys.stderr
    Thread(target=_end_with, args=[parent], daemon=True).start()


def _end_with(parent: int) -> None:
    """An endless run must not outlive a study that was killed."""
    while sys.platform == "win32" or os.getppid() == parent:
        time.sleep(POLL_SECONDS)
    os._exit(1)


def _first_stage(job: bytes) -> bytes | float | None:
    try:
        _stages[:] = [pickle.loads(job)()]
    except Exception as error:
        return pickle.dumps(Failure.of(error, is_the_jobs_own=False))
    return _next_stage()


def _next_stage() -> bytes | float | None:
    """The limit of the stage after this one, or else the pickled outcome."""
    try:
        return next(_stages[0])
    except StopIteration as end:
        outcome = end.value
    except BaseException as error:
        outcome = Failure.of(error)
    finally:
        sys.stdout.flush()  # The process is killed in the end.
    pickled = attempt(lambda: bytes(cloudpickle.dumps(outcome)))
    return pickle.dumps(pickled) if isinstance(pickled, Failure) else pickled
