"""A job of a study, its stages, and its failure."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import Literal, TypeAlias, TypeVar

from graphplan.errors import GraphPlanError
from graphplan.study.messages import Message

T = TypeVar("T")

Stages: TypeAlias = Generator[float | None, None, T]
"""Work that yields the most seconds that its next stage may take, and returns its result."""
Job: TypeAlias = Callable[[], Stages[T]]


@dataclass(frozen=True)
class Failure:
    """Why a job has no result. It is text, since not every exception can be pickled."""

    reason: Message
    status: Literal["error", "timeout"] = "error"
    is_the_jobs_own: bool = True
    """False if the job was lost or never began, so that it is worth trying again."""

    @classmethod
    def of(cls, error: BaseException, is_the_jobs_own: bool = True) -> "Failure":
        if isinstance(error, GraphPlanError):
            reason = Message(*error.args)
        else:
            reason = Message(f"{type(error).__name__}: {error}".removesuffix(": "))
        return cls(reason, "error", is_the_jobs_own)

    @classmethod
    def after(cls, seconds: float) -> "Failure":
        return cls(Message(f"it was stopped after {seconds:g} s"), "timeout")


def attempt(function: Callable[[], T]) -> T | Failure:
    """What a function returns, or its failure. Ctrl-C still stops the whole study."""
    try:
        return function()
    except (Exception, SystemExit) as error:
        return Failure.of(error)


def without_limits(job: Job[T]) -> T | Failure:
    """Run a job in this process, where nothing can stop it."""

    def finish() -> T:
        stages = job()
        while True:
            try:
                next(stages)
            except StopIteration as end:
                result: T = end.value
                return result

    return attempt(finish)
