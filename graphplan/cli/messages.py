"""What the command says on stderr: errors in a few lines, warnings, and that it is compiling."""

import io
import logging
import os
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from graphplan.cli.usercode import place_in_user_code
from graphplan.errors import GraphPlanError
from graphplan.text import printable

FAILED, NOT_OPTIMAL, INTERRUPTED = 1, 3, 130
LONGEST_MESSAGE = 2_000

_FLAGS = "start|goals?|weight|columns|reward|undirected|discount|tolerance|minimize|must_end|exact"
_FLAGS += "|sweeps|in_place|horizon|method|heuristic|max_states|max_steps|episodes|view|around"
_FLAGS += "|radius|layout|blank|encoding|confidence|learning_rate|exploration|seed|max_solves"
_SETTINGS = "decimal|legend|rules|fail_probability|walking_cost|swamp_cost|pit_cost|step_cost"
_QUOTED = r"""(?<!\w)(?:'[^']*'|"[^"]*")|\w+\([^()]*=[^()]*\)"""
_PHRASES = {
    "max_states= (--max-states on the command line)": "--max-states",
    "draw(problem, error)": "--draw FILE",
}


@dataclass
class Ending:
    status: int = 0


@contextmanager
def plain_messages() -> Iterator[Ending]:
    """Turn whatever ends a command into an exit status and a few lines, with no traceback."""
    ending, notice = Ending(), _CompilingNotice()
    log = logging.getLogger("graphplan.kernels")
    level = log.level
    log.addHandler(notice)
    log.setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            yield ending
    except SystemExit as stop:
        if isinstance(stop.code, str):
            say(stop.code)
        ending.status = stop.code if isinstance(stop.code, int) else FAILED * bool(stop.code)
    except KeyboardInterrupt:
        ending.status = INTERRUPTED
    except Exception as error:
        if os.environ.get("GRAPHPLAN_TRACEBACK"):
            raise
        say(f"error: {describe(error)}")
        ending.status = FAILED
    finally:
        log.removeHandler(notice)
        log.setLevel(level)


def say(message: str) -> None:
    """Write a message on stderr."""
    if len(message) > LONGEST_MESSAGE:
        message = f"{message[: LONGEST_MESSAGE // 2]} ... {message[-LONGEST_MESSAGE // 2 :]}"
    print("graphplan:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)


def describe(error: Exception) -> str:
    """An error in the words of the command line, with its place if the user's own file has it."""
    place = place_in_user_code(error)
    if isinstance(error, GraphPlanError):
        return f"{place}: {error}" if place else with_flags(str(error))
    message = f"{type(error).__name__}: {error.msg if isinstance(error, SyntaxError) else error}"
    if place:
        return f"{place}: {message}"
    if isinstance(error, MemoryError):
        return "out of memory. Use a smaller model."
    if isinstance(error, OSError) and error.strerror:
        return ": ".join(map(str, filter(None, [error.filename, error.strerror])))
    return f"{message}\nThis was not foreseen. GRAPHPLAN_TRACEBACK=1 shows where it happened."


def with_flags(message: str) -> str:
    """A message with Python's keywords spelt as options. The user's own names stay as they are.

    >>> with_flags("'goal=' is no cost. Name one with weight=, or pass weight=None or exact=True.")
    "'goal=' is no cost. Name one with --weight, or pass --weight None or --exact."
    """

    def reword(found: re.Match[str]) -> str:
        if found["setting"]:
            return f"--set {found[0]}"
        if found["flag"]:
            flag = found["flag"].replace("_", "-").replace("goals", "goal")
            return f"--{flag}" + " " * (found["value"] is not None)
        return found[0]

    for phrase, words in _PHRASES.items():
        message = message.replace(phrase, words)
    keyword = rf"\b(?P<flag>{_FLAGS})=(?:True\b|(?P<value>(?=[^\s,.;:)])))?"
    return re.sub(
        rf"{_QUOTED}|(?<!--set )(?:{keyword}|\b(?P<setting>{_SETTINGS})=)", reword, message
    )


def _show_warning(message: Warning | str, *details: Any, **more: Any) -> None:
    say(f"warning: {message}")


class _CompilingNotice(logging.Handler):
    """Says once that kernels are being compiled, however many they are."""

    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())
        self.setLevel(logging.WARNING)
