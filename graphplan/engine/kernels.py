"""Run a hot loop interpreted on small inputs, and through Numba on large ones.

A kernel is a plain function over one-dimensional arrays, scalars and named tuples of them.
Interpreted, it receives memoryviews, whose items are Python numbers: three times as fast as NumPy
scalars, and free of their wrap-around. So a kernel only indexes its arguments and takes their
`len`, allocates nothing, and never divides by zero. Numba compiles once for each mix of dtypes and
read-only flags, so callers keep those the same from call to call.

`GRAPHPLAN_KERNELS=compiled` or `=interpreted` in the environment forces one form, for tests.
"""

import inspect
import logging
import os
from collections.abc import Callable
from contextlib import suppress
from contextvars import Context, copy_context
from functools import cache
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Lock, Thread
from time import perf_counter
from typing import TYPE_CHECKING, Generic, ParamSpec, TypeAlias, TypeVar, cast
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from graphplan.engine import thresholds
from graphplan.engine.rows import Floats, Indices

if TYPE_CHECKING:
    from numba.core.base import BaseContext
    from numba.core.dispatcher import Dispatcher
    from numba.core.event import Listener
    from numba.core.typing import Signature

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., object])
_Outcome: TypeAlias = tuple[object, Exception | None]
_Job: TypeAlias = tuple[Context, Callable[[], object], SimpleQueue[_Outcome]]

IDLE_SECONDS = 0.1
UNSIGNED = 2**32 - 1
"""Masking an index with this shows Numba that it is not negative, which spares it a check."""

log = logging.getLogger("graphplan.kernels")
_helpers: list[Callable[..., object]] = []
_unregistered_helpers: list[Callable[..., object]] = []
_lock = Lock()
"""Guards the time spent interpreting, and the helpers while they are being registered."""
_idle_threads: list[SimpleQueue[_Job]] = []
if hasattr(os, "register_at_fork"):  # A forked process has none of them.
    os.register_at_fork(after_in_child=_idle_threads.clear)


def helper(function: F) -> F:
    """Mark a function that kernels call."""
    _helpers.append(function)
    _unregistered_helpers.append(function)
    return function


@helper
def signed(index: int) -> int:
    """An index fit for arithmetic. Numba's `int` leaves it unsigned, which mixes into floats."""
    return int(index + 0)


@helper
def heap_push(heap: Indices, size: int, item: int, keys: Floats | None) -> None:
    """Add an item to a binary heap of so many, ordered by their `keys` or else by themselves."""
    place = size
    while place and _precedes(item, heap[((place - 1) >> 1) & UNSIGNED], keys):
        heap[place & UNSIGNED] = heap[((place - 1) >> 1) & UNSIGNED]
        place = (place - 1) >> 1
    heap[place & UNSIGNED] = item


@helper
def heap_pop(heap: Indices, size: int, keys: Floats | None) -> int:
    """Remove the least item from a heap of so many."""
    least: int = heap[0]
    last, place, child = heap[(size - 1) & UNSIGNED], 0, 1
    while child < size - 1:
        child += _precedes(heap[(child + 1) & UNSIGNED], heap[child & UNSIGNED], keys)
        if not _precedes(heap[child & UNSIGNED], last, keys):
            break
        heap[place & UNSIGNED] = heap[child & UNSIGNED]
        place, child = child, 2 * child + 1
    heap[place & UNSIGNED] = last
    return least


@helper
def _precedes(one: int, other: int, keys: Floats | None) -> bool:
    if keys is None:
        return one < other
    return bool(keys[one] < keys[other])


def prefetch(array: NDArray[np.generic], index: int) -> None:
    """Have the processor start loading an item, which need not exist. Interpreted, do nothing."""


class Kernel(Generic[P, R]):
    """Decorate a hot loop. Call it as `loop.sized(edges)(arguments)`."""

    seconds_interpreted = 0.0
    """The time that all kernels have spent interpreted, on models that are not class-sized."""

    def __init__(self, function: Callable[P, R]):
        self.function, self.__doc__ = function, function.__doc__
        self._dispatcher: Dispatcher | None = None

    @staticmethod
    def stop_interpreting() -> None:
        """From here on, compile every job that is not class-sized."""
        _charge(thresholds.WORTH_COMPILING)

    def sized(self, edges: int, passes: float = 1) -> Callable[P, R]:
        """The form that suits so many passes over so many edges. Both give the same numbers."""
        if forced := os.environ.get("GRAPHPLAN_KERNELS"):
            return self.compiled if forced == "compiled" else self.interpreted
        if edges < thresholds.CLASS_SIZED:
            return self.interpreted
        if Kernel.seconds_interpreted < thresholds.WORTH_COMPILING:
            if edges * passes < thresholds.LARGE:
                return self._timed
            Kernel.stop_interpreting()
        return self.compiled

    def _timed(self, *args: P.args, **kwargs: P.kwargs) -> R:
        began = perf_counter()
        result = self.interpreted(*args, **kwargs)
        _charge(perf_counter() - began)
        return result

    def interpreted(self, *args: P.args, **kwargs: P.kwargs) -> R:
        """Run the loop as plain Python."""
        function: Callable[..., R] = self.function
        return function(*map(_viewed, args), **kwargs)

    def compiled(self, *args: P.args, **kwargs: P.kwargs) -> R:
        """Run the loop as machine code, from Numba's cache where that can be used."""
        try:
            loop: Callable[P, R] = self._dispatcher or self._load(cache=True)
            return loop(*args, **kwargs)
        except Exception:
            # A kernel raises nothing itself, so it has not run: the cache is missing, full or torn.
            if self._dispatcher is not None:
                with suppress(Exception):
                    self._dispatcher.recompile()  # This empties a torn cache, for the next process.
            return self._load(cache=False)(*args, **kwargs)

    def _load(self, cache: bool) -> Callable[P, R]:
        from numba import njit
        from numba.core.event import install_listener
        from numba.extending import register_jitable

        # Kernels allocate nothing, so they can do without counting references to their arrays.
        options = {"error_model": "numpy", "_nrt": False}
        if cache:
            # Numba notices edits only to a kernel's own file, but keeps a cache for each name.
            sources = b"".join(map(Path.read_bytes, sorted(_helper_files(self.function))))
            self.function.__qualname__ = f"{self.function.__name__}_{crc32(sources):08x}"
        with _lock:
            _teach_prefetch()
            while _unregistered_helpers:
                register_jitable(forceinline=True, **options)(_unregistered_helpers.pop())
            self._dispatcher = dispatcher = njit(cache=cache, nogil=True, **options)(self.function)

        def first_call(*args: P.args, **kwargs: P.kwargs) -> R:
            with install_listener("numba:compile", _compile_notice()):
                return dispatcher(*args, **kwargs)  # type: ignore[no-any-return]

        return first_call


def _helper_files(function: Callable[..., object]) -> set[Path]:
    """The files of the helpers that a function's module imports, and of those that they import."""
    files: set[Path] = set()
    names = function.__globals__
    for other in _helpers:
        if other.__module__ != function.__module__ and names.get(other.__name__) is other:
            files |= {Path(inspect.getfile(other))} | _helper_files(other)
    return files


def _charge(seconds: float) -> None:
    with _lock:
        Kernel.seconds_interpreted += seconds


def interruptibly(work: Callable[[], R]) -> R:
    """Do a long native job in a thread of its own, so that Ctrl-C need not wait for it."""
    return started(work)()


def in_parts(work: Callable[[int, int], R], count: int, edges: int) -> list[R]:
    """Call `work(first, last)` on the range up to `count`: if it is large, on both halves at once.

    Neither half may read what the other writes. Then no result depends on the threads' timing.
    """
    if edges < thresholds.WORTH_A_THREAD:
        return [work(0, count)]
    later = started(lambda: work(count // 2, count))
    return [work(0, count // 2), later()]


def started(work: Callable[[], R]) -> Callable[[], R]:
    """Hand a job to an idle thread or a new one, and return the function that waits for it."""
    try:
        jobs = _idle_threads.pop()
    except IndexError:
        jobs = SimpleQueue()
        Thread(target=_serve, args=[jobs], daemon=True).start()
    outcome: SimpleQueue[_Outcome] = SimpleQueue()
    jobs.put((copy_context(), work, outcome))  # The context carries NumPy's error settings along.

    def result() -> R:
        value, error = outcome.get()
        if error:
            raise error
        return cast(R, value)

    return result


def _serve(jobs: SimpleQueue[_Job]) -> None:
    """Stay for a while after each job. Starting a thread takes as long as 50,000 edges."""
    while True:
        try:
            context, work, outcome = jobs.get(timeout=IDLE_SECONDS)
        except Empty:
            try:
                _idle_threads.remove(jobs)
            except ValueError:  # Somebody has just taken this thread.
                continue
            return
        done: _Outcome
        try:
            done = context.run(work), None
        except Exception as error:
            done = None, error
        _idle_threads.append(jobs)
        outcome.put(done)
        del work, done  # They may hold a whole model.


def _viewed(argument: object) -> object:
    if isinstance(argument, np.ndarray):
        return argument if argument.dtype == object else argument.data
    if isinstance(argument, tuple) and hasattr(argument, "_make"):
        return argument._make(map(_viewed, argument))
    return argument


@cache
def _teach_prefetch() -> None:
    """Have Numba turn a call of `prefetch` into the processor's instruction."""
    from llvmlite import ir  # type: ignore[import-untyped]
    from numba import types
    from numba.extending import lower_builtin, type_callable

    def lower(
        context: "BaseContext", builder: ir.IRBuilder, signature: "Signature", args: list[ir.Value]
    ) -> ir.Value:
        array = context.make_array(signature.args[0])(context, builder, args[0])
        index = context.cast(builder, args[1], signature.args[1], types.intp)
        address = builder.bitcast(builder.gep(array.data, [index]), ir.IntType(8).as_pointer())
        hints = [ir.IntType(32)(hint) for hint in (0, 3, 1)]  # To read, to keep close by, as data.
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in (address, *hints)])
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind), [address, *hints]
        )
        return context.get_dummy_value()

    type_callable(prefetch)(lambda context: lambda array, index: types.none)
    lower_builtin(prefetch, types.Array, types.Integer)(lower)


def _compile_notice() -> "Listener":
    """A Numba listener that logs each compilation, which the command line shows."""
    from numba.core.event import Listener

    class Notice(Listener):  # type: ignore[misc]
        def on_start(self, event: object) -> None:
            log.info("compiling the fast solvers, once for this installation")

        def on_end(self, event: object) -> None:
            pass

    return Notice()
