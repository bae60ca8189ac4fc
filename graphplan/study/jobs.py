"""Run and time the jobs of a study, here or on an executor, each with its own failure."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from dataclasses import dataclass
from pickle import PicklingError
from time import perf_counter
from typing import TypeAlias, TypeVar

from graphplan.engine import thresholds
from graphplan.engine.kernels import Kernel
from graphplan.errors import GraphPlanError, InvalidModelError
from graphplan.study.messages import Message, named

T = TypeVar("T")

IN_FLIGHT = max(64, 4 * (os.cpu_count() or 1))
"""How many jobs an executor holds at a time. Each has a model, so more would fill the memory."""
MOST_WARM_UPS, BRIEF_SECONDS = 2, 0.02


@dataclass(frozen=True)
class Failure:
    """Why a job has no result. It is text, since not every exception can be pickled."""

    reason: Message


Job: TypeAlias = Callable[[], T]


def attempt(job: Job[T]) -> T | Failure:
    """The result of a job, or its failure. Ctrl-C still stops the whole study."""
    try:
        return job()
    except Exception as error:
        return _failure(error)


def _failure(error: BaseException) -> Failure:
    if isinstance(error, GraphPlanError):
        return Failure(Message(*error.args))
    return Failure(Message(f"{type(error).__name__}: {error}".removesuffix(": ")))


def run_jobs(
    jobs: Iterable[Job[T] | Failure], executor: Executor | None, advance: Callable[[int], None]
) -> Iterator[T | Failure]:
    """The outcome of each job, in order. A `Failure` in place of a job is passed on."""
    if executor is not None and not callable(getattr(executor, "submit", None)):
        raise InvalidModelError(
            named("executor"),
            f" is {executor!r}; it must be a concurrent.futures.Executor, such as "
            "ProcessPoolExecutor(4) or a Dask client's get_executor(pure=False).",
        )
    for outcome in map(_run_here, jobs) if executor is None else _run_on(executor, jobs):
        advance(1)
        yield outcome


def _run_here(job: Job[T] | Failure) -> T | Failure:
    return job if isinstance(job, Failure) else attempt(job)


def _run_on(executor: Executor, jobs: Iterable[Job[T] | Failure]) -> Iterator[T | Failure]:
    waiting: deque[tuple[Job[T] | Failure, Future[T | Failure]]] = deque()
    try:
        for job in jobs:
            waiting.append((job, _submit(executor, job)))
            if len(waiting) == IN_FLIGHT:
                yield _collect(*waiting.popleft())
        while waiting:
            yield _collect(*waiting.popleft())
    finally:
        for _, future in waiting:
            future.cancel()


def _submit(executor: Executor, job: Job[T] | Failure) -> Future[T | Failure]:
    future: Future[T | Failure] = Future()
    try:
        if not isinstance(job, Failure):
            return executor.submit(attempt, job)
        future.set_result(job)
    except Exception as error:
        future.set_exception(error)
    return future


def _collect(job: Job[T] | Failure, future: Future[T | Failure]) -> T | Failure:
    """A job catches its own errors, so any error here comes from the executor."""
    try:
        return future.result()
    except (PicklingError, AttributeError, TypeError):  # How pickle refuses, a lambda for one.
        return _run_here(job)
    except Exception as error:
        return _failure(error)


def timed(function: Callable[[], T]) -> tuple[T, float]:
    """A function's result and its seconds. A user's function may remember its answers, so this
    one call is all that it gets."""
    began = perf_counter()
    return function(), perf_counter() - began


def best_time(solver: Callable[[], T], edges: int) -> tuple[T, float]:
    """As `timed`, for a call that imported and compiled nothing, or the best of three if brief."""
    if edges >= thresholds.CLASS_SIZED:
        # Left alone, the kernels would turn to Numba part-way, and favour the later methods.
        Kernel.stop_interpreting()
    for _ in range(MOST_WARM_UPS + 1):
        modules = len(sys.modules)
        with _compilations() as events:
            result, seconds = timed(solver)
        if not events and len(sys.modules) == modules:
            break
    if seconds < BRIEF_SECONDS:
        seconds = min(seconds, timed(solver)[1], timed(solver)[1])
    return result, seconds


@contextmanager
def _compilations() -> Iterator[Sized]:
    """A list that grows whenever Numba compiles a function or loads one from its cache."""
    if "numba" not in sys.modules:
        yield []
        return
    from numba.core.event import install_recorder

    with install_recorder("numba:compiler_lock") as recorder:
        yield recorder.buffer
