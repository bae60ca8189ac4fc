"""The errors that graphplan raises. Each says what is wrong, where, and what to do."""

import linecache
import traceback
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

__all__ = [
    "CycleError",
    "GraphPlanError",
    "InvalidModelError",
    "LimitError",
    "NegativeCycleError",
    "NoAnswerError",
    "Option",
    "OptionError",
    "UndefinedValueError",
]


@dataclass(frozen=True)
class Option:
    """An option that a message names. It is data, so that the command line can spell it as a flag.

    >>> print(Option("goal"), Option("exact", True), Option("weight", None))
    goal= exact=True weight=None
    """

    name: str
    value: object = ...
    """The value that is suggested, or `...` for none in particular."""
    python: str = ""
    """How Python spells it, where that is not `name=value`."""

    def __str__(self) -> str:
        return self.python or f"{self.name}={'' if self.value is ... else repr(self.value)}"


class GraphPlanError(Exception):
    """The base of every error that graphplan raises on purpose.

    Its `args` are the parts of its message: text, and an `Option` wherever it names one.

    >>> error = GraphPlanError("the graph has no goal. Pass ", Option("goal"), ".")
    >>> str(error), [option.name for option in error.options]
    ('the graph has no goal. Pass goal=.', ['goal'])
    """

    def __str__(self) -> str:
        return "".join(map(str, self.args))

    @property
    def options(self) -> list[Option]:
        """The options that the message names."""
        return [part for part in self.args if isinstance(part, Option)]

    def _render_traceback_(self) -> list[str]:
        """What IPython and Jupyter show: the user's own lines, and none of the library's."""
        lines = []
        for frame, number in traceback.walk_tb(self.__traceback__):
            package = frame.f_globals.get("__name__", "").partition(".")[0]
            if package not in ("graphplan", "IPython", "contextlib", "functools"):
                code = frame.f_code
                place = f"line {number}"
                if code.co_name != "<module>":
                    place += f", in {code.co_name}"
                lines.append(f"{place}: {linecache.getline(code.co_filename, number).strip()}")
        return [*lines, f"{type(self).__name__}: {self}", *getattr(self, "__notes__", ())]


class InvalidModelError(GraphPlanError, ValueError):
    """A model, a file or an option is malformed."""


class OptionError(InvalidModelError, TypeError):
    """A function has no such keyword, which to Python is a `TypeError`."""


class NoAnswerError(GraphPlanError):
    """A model is sound, but the question has no answer. `draw(error)` shows why."""

    problem: object = None
    """The `Problem` that was asked."""


class CycleError(NoAnswerError):
    """A cycle stops the algorithm.

    `cycle` lists each of its states once. `actions[i]` leads from `cycle[i]` to the next state,
    and the last action leads back to the first state.
    """

    def __init__(
        self,
        *message: str | Option,
        cycle: Iterable[Hashable] = (),
        actions: Iterable[Hashable] = (),
    ):
        super().__init__(*message)
        self.cycle = list(cycle)
        self.actions = list(actions)


class NegativeCycleError(CycleError):
    """A cycle of negative cost lies between the start and a goal, so no path is cheapest."""


class UndefinedValueError(NoAnswerError):
    """The expected total reward from `states` has no value, not even an infinite one."""

    def __init__(self, *message: str | Option, states: Iterable[Hashable] = ()):
        super().__init__(*message)
        self.states = list(states)


class LimitError(GraphPlanError):
    """The job passes a stated limit of size, work or precision."""


def joined(separator: str, parts: Iterable[str | Option]) -> list[str | Option]:
    """The parts of a message, with a separator between each two.

    >>> str(GraphPlanError("Pass ", *joined(" or ", [Option("goal"), Option("goals")])))
    'Pass goal= or goals='
    """
    return [each for part in parts for each in (separator, part)][1:]


@contextmanager
def answering(problem: object) -> Iterator[None]:
    """Let an error that says why there is no answer carry the problem that was asked."""
    try:
        yield
    except NoAnswerError as error:
        error.problem = problem
        raise
