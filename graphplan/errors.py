"""The errors that graphplan raises. Each says what is wrong, where, and what to do."""

import linecache
import traceback
from collections.abc import Iterable
from typing import Any

__all__ = [
    "CycleError",
    "GraphPlanError",
    "InvalidModelError",
    "LimitError",
    "NegativeCycleError",
    "UndefinedValueError",
]


class GraphPlanError(Exception):
    """The base of every error that graphplan raises on purpose."""

    def _render_traceback_(self) -> list[str]:
        """What IPython and Jupyter show: the user's own lines, and none of the library's."""
        lines = []
        for frame, number in traceback.walk_tb(self.__traceback__):
            package = frame.f_globals.get("__name__", "").partition(".")[0]
            if package not in ("graphplan", "IPython", "contextlib", "functools"):
                code = frame.f_code
                place = f"line {number}" + f", in {code.co_name}" * (code.co_name != "<module>")
                lines.append(f"{place}: {linecache.getline(code.co_filename, number).strip()}")
        return [*lines, f"{type(self).__name__}: {self}", *getattr(self, "__notes__", ())]


class InvalidModelError(GraphPlanError, ValueError):
    """A model, a file or an option is malformed."""


class OptionError(InvalidModelError, TypeError):
    """A function has no such keyword, which to Python is a `TypeError`."""


class CycleError(GraphPlanError):
    """A cycle stops the algorithm.

    `cycle` lists each of its states once. `actions[i]` leads from `cycle[i]` to the next state,
    and the last action leads back to the first state.
    """

    def __init__(self, message: str, cycle: Iterable[Any] = (), actions: Iterable[Any] = ()):
        super().__init__(message)
        self.cycle = list(cycle)
        self.actions = list(actions)


class NegativeCycleError(CycleError):
    """A cycle of negative cost lies between the start and a goal, so no path is cheapest."""


class UndefinedValueError(GraphPlanError):
    """The expected total reward from `states` has no value, not even an infinite one."""

    def __init__(self, message: str, states: Iterable[Any] = ()):
        super().__init__(message)
        self.states = list(states)


class LimitError(GraphPlanError):
    """The job passes a stated limit of size, work or precision."""
