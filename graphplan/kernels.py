"""Run a hot loop interpreted on small inputs, and through Numba on large ones.

A kernel is a plain function over one-dimensional arrays, scalars and named tuples of them.
Interpreted, it receives memoryviews, whose items are Python numbers: three times as fast as NumPy
scalars, and free of their wrap-around. So a kernel only indexes its arguments and takes their
`len`, allocates nothing, and never divides by zero. Its helpers live in its own file, because Numba's cache does not
notice edits elsewhere. Numba compiles once for each mix of dtypes and read-only flags, so callers
keep those the same from call to call.
"""

import logging
import os
from collections.abc import Callable
from functools import cached_property
from time import perf_counter
from typing import Any, Generic, ParamSpec, TypeVar

import numpy as np

P = ParamSpec("P")
R = TypeVar("R")
F = TypeVar("F", bound=Callable[..., Any])

CLASS_SIZED = 1_000
"""Kernels are always interpreted on fewer edges than this."""
LARGE = 200_000
"""Kernels are always compiled from this many edges on."""
LOADING_SECONDS = 0.4
"""In between, they are interpreted until that has cost about as much as loading Numba does."""

log = logging.getLogger("graphplan.kernels")
_unregistered_helpers: list[Callable[..., Any]] = []


def helper(function: F) -> F:
    """Mark a function that kernels in the same file call."""
    _unregistered_helpers.append(function)
    return function


@helper
def signed(index: Any) -> int:
    """An index fit for arithmetic. Numba's `int` leaves it unsigned, which mixes into floats."""
    return int(index + 0)


class Kernel(Generic[P, R]):
    """Decorate a hot loop. Call it as `loop.sized(edges)(arguments)`."""

    seconds_interpreted = 0.0

    def __init__(self, function: Callable[P, R]):
        self.function = function
        self.__doc__ = function.__doc__

    def sized(self, edges: int) -> Callable[P, R]:
        """The form of the loop that suits a job on this many edges."""
        forced = os.environ.get("GRAPHPLAN_KERNELS")
        if forced:
            return self.compiled if forced == "compiled" else self.interpreted
        if edges < CLASS_SIZED:
            return self.interpreted
        if edges >= LARGE or Kernel.seconds_interpreted >= LOADING_SECONDS:
            Kernel.seconds_interpreted = LOADING_SECONDS  # Numba is paid for from here on.
            return self.compiled
        return self._interpreted_on_the_clock

    def interpreted(self, *args: P.args, **kwargs: P.kwargs) -> R:
        """Run the loop as plain Python."""
        function: Callable[..., R] = self.function
        return function(*map(_viewed, args), **kwargs)

    def _interpreted_on_the_clock(self, *args: P.args, **kwargs: P.kwargs) -> R:
        began = perf_counter()
        result = self.interpreted(*args, **kwargs)
        Kernel.seconds_interpreted += perf_counter() - began
        return result

    @cached_property
    def compiled(self) -> Callable[P, R]:
        """The loop as machine code, from Numba's cache where one can be kept."""
        import numba
        from numba.extending import register_jitable

        # Kernels allocate nothing, so they can do without counting references to their arrays.
        options = {"error_model": "numpy", "_nrt": False}
        while _unregistered_helpers:
            register_jitable(forceinline=True, **options)(_unregistered_helpers.pop())
        options |= {"nogil": True, "no_cfunc_wrapper": True}
        try:
            dispatcher = numba.njit(cache=True, **options)(self.function)
        except RuntimeError:  # No cache folder is writable.
            dispatcher = numba.njit(**options)(self.function)

        def first_call(*args: Any) -> R:
            from numba.core import event

            with event.install_listener("numba:compile", _compile_notice()):
                result: R = dispatcher(*args)
            self.__dict__["compiled"] = dispatcher
            return result

        run: Callable[..., R] = first_call
        return run


def _compile_notice() -> Any:
    """A Numba listener that logs each compilation, which the command line shows."""
    from numba.core.event import Listener

    class Notice(Listener):  # type: ignore[misc]
        def on_start(self, event: Any) -> None:
            log.info("compiling the fast solvers, once for this installation")

        def on_end(self, event: Any) -> None:
            pass

    return Notice()


def _viewed(argument: Any) -> Any:
    if isinstance(argument, np.ndarray):
        return argument if argument.dtype == object else argument.data
    if isinstance(argument, tuple) and hasattr(argument, "_make"):
        return argument._make(map(_viewed, argument))
    return argument
