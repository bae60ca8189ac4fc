"""Run the jobs of a study: in this process, on this machine's cores, or on an executor."""

import pickle
import sys
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from queue import Empty, SimpleQueue
from types import ModuleType
from typing import Self, TypeVar
from uuid import uuid4

from graphplan.core.public import SHARED_DOCS
from graphplan.core.validation import check_integer
from graphplan.errors import InvalidModelError, Option
from graphplan.study.messages import Message, named
from graphplan.study.stages import Failure, Job, attempt, without_limits

T = TypeVar("T")

MOST_WAITING, MOST_WAITING_BYTES = 4096, 2**27
"""An executor holds at most so many jobs at a time, and no more bytes of them once it has two."""

SHARED_DOCS["$executor"] = """
    executor : concurrent.futures.Executor, optional
        Where the work is done instead, such as a Dask client's `get_executor()`.
"""
SHARED_DOCS["$study"] = """
    discount : number, optional
        What a reward one step later is worth. By default the model's own, else 1.
    tolerance : float, default 1e-6
        The largest relative error that an MDP's solvers may leave.
    minimize : bool, default False
        Read rewards as costs.
    must_end : bool, default False
        Consider only the policies that end for certain.
"""


def cores() -> int:
    """How many cores this process may use. Two threads of one core count once."""
    from loky import cpu_count

    return int(min(cpu_count(), cpu_count(only_physical_cores=True)))


class Runner:
    """Where a study's jobs run. One that `isolates` them can stop a job, and outlives a crash."""

    def __init__(self, executor: Executor | None, jobs: int | None, isolates: bool = False):
        if jobs is not None:
            check_integer("jobs", jobs, 1)
        if executor is not None and not isinstance(executor, Executor):
            raise InvalidModelError(
                named("executor"),
                f" is {executor!r}; it must be a concurrent.futures.Executor, such as "
                "ProcessPoolExecutor(4) or a Dask client's get_executor().",
            )
        if executor is not None and jobs not in (None, 1):
            raise InvalidModelError(
                "an executor has its own workers, so leave out ", Option("jobs")
            )
        self._executor, self._study, self._most_waiting = executor, uuid4().hex, MOST_WAITING
        self._isolates, self._threads = isolates, None
        if executor is None and (isolates or jobs != 1):
            count = min(jobs or cores(), cores())
            self._executor = self._threads = ThreadPoolExecutor(count)
            self._isolates, self._most_waiting = True, 2 * count

    @property
    def is_serial(self) -> bool:
        """Whether each job is made only after the one before it has ended."""
        return self._executor is None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._threads is not None:
            self._threads.shutdown(wait=False, cancel_futures=True)
        if self._isolates:
            from graphplan.study.workers import end_study

            end_study(self._study)

    def run(
        self, jobs: Iterable[Job[T] | Failure], advance: Callable[[int], None]
    ) -> Generator[tuple[int, T | Failure], None, None]:
        """Each job's place and outcome, as it ends. A `Failure` in place of a job is passed on."""
        if self._executor is None:
            for place, job in enumerate(jobs):
                yield place, job if isinstance(job, Failure) else without_limits(job)
                advance(1)
            return
        with closing(self._run_on(self._executor, jobs)) as outcomes:
            for outcome in outcomes:
                yield outcome
                advance(1)

    def _run_on(
        self, executor: Executor, jobs: Iterable[Job[T] | Failure]
    ) -> Generator[tuple[int, T | Failure], None, None]:
        import cloudpickle

        from graphplan.study.workers import run_isolated

        _send_scripts_by_value()
        run = partial(run_isolated, self._study) if self._isolates else _run_pickled
        waiting: dict[Future[bytes], tuple[int, int]] = {}
        done: SimpleQueue[Future[bytes]] = SimpleQueue()
        held = 0

        def collect() -> tuple[int, T | Failure]:
            nonlocal held
            place, size = waiting.pop(future := _next_in(done))
            held -= size
            try:
                return place, pickle.loads(future.result())
            except Exception as error:  # A job catches its own errors, so this is the executor's.
                return place, Failure.of(error, is_the_jobs_own=False)

        try:
            for place, job in enumerate(jobs):
                if isinstance(job, Failure):
                    yield place, job
                elif isinstance(sent := attempt(partial(cloudpickle.dumps, job)), Failure):
                    yield place, _unsent(sent) if self._isolates else without_limits(job)
                elif isinstance(future := attempt(partial(executor.submit, run, sent)), Failure):
                    yield place, Failure(future.reason, is_the_jobs_own=False)
                else:
                    waiting[future], held = (place, len(sent)), held + len(sent)
                    future.add_done_callback(done.put)
                while not done.empty() or self._is_full(len(waiting), held):
                    yield collect()
            while waiting:
                yield collect()
        finally:
            for unfinished in waiting:
                unfinished.cancel()

    def _is_full(self, jobs: int, size: int) -> bool:
        least = 2 if self._threads is None else self._most_waiting // 2
        return jobs >= self._most_waiting or (jobs >= least and size > MOST_WAITING_BYTES)


def _next_in(done: SimpleQueue[T]) -> T:
    """One long wait would miss a Ctrl-C that reached another thread."""
    while True:
        with suppress(Empty):
            return done.get(timeout=0.1)


def _run_pickled(job: bytes) -> bytes:
    import cloudpickle

    return bytes(cloudpickle.dumps(without_limits(pickle.loads(job))))


def _unsent(failure: Failure) -> Failure:
    advice = ". Make such an object inside the function that uses it."
    reason = Message("it cannot be sent to another process: ", failure.reason, advice)
    return Failure(reason, is_the_jobs_own=False)


def _send_scripts_by_value() -> None:
    """A worker cannot import a module that was not itself imported, such as `file.py:name`."""
    import cloudpickle

    for name, module in list(sys.modules.items()):
        if type(module) is ModuleType and module.__spec__ is None and module.__name__ == name:
            cloudpickle.register_pickle_by_value(module)
