"""The process of a command: what it says on stderr, its status, its workers, and Ctrl-C.

A `KeyboardInterrupt` alone does not end it. Numba's compiler can swallow one, and on its way out
Python waits for the threads that watch the workers.
"""

import io
import logging
import multiprocessing
import os
import signal
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from threading import Timer
from time import monotonic
from typing import NamedTuple, NoReturn, TextIO, cast

from click import UsageError, get_current_context

from graphplan.cli import usercode
from graphplan.engine.kernels import log
from graphplan.errors import GraphPlanError
from graphplan.text import printable
from graphplan.text.progress import QUIET_SECONDS

FAILED, MISUSED, NOT_OPTIMAL, INTERRUPTED, PIPE_CLOSED = 1, 2, 3, 130, 141
LONGEST_MESSAGE = 2_000


class Running(NamedTuple):
    """What a command needs while it runs."""

    stdout: TextIO
    """The true stdout, for the result. Whatever else is printed meanwhile goes to stderr."""
    spell: Callable[[Sequence[object]], str]
    """The parts of a message as text, with the options that it names as the command's flags."""
    inputs: list[str]
    """The text of its arguments, any of which may name a file that it reads."""


def running() -> Running:
    """The command that is running."""
    return cast(Running, get_current_context().obj)


def exit_status(command: Callable[[], int]) -> int:
    """Run a command, and turn whatever ends it into a status and a few lines, with no traceback."""
    try:
        with _plain_messages():
            return command()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # Python flushes stdout once more as it exits, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
    except UsageError as error:
        page = error.ctx.command_path if error.ctx else "graphplan"
        say(f"error: {error.format_message()}\nSee: {page} --help")
        return MISUSED
    except (Exception, SystemExit) as error:  # A user's file may exit, with nothing solved.
        if os.environ.get("GRAPHPLAN_TRACEBACK"):
            raise
        say(f"error: {describe(error)}")
        return FAILED


@contextmanager
def _plain_messages() -> Iterator[None]:
    level, notice = log.level, _Notice()
    log.addHandler(notice)
    log.setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A file or a pipe gets UTF-8, as from `-o`, since a code page would lose names.
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            yield
    finally:
        log.removeHandler(notice)
        log.setLevel(level)


def say(message: str) -> None:
    """Write a message on stderr."""
    if len(message) > LONGEST_MESSAGE:
        message = f"{message[: LONGEST_MESSAGE // 2]} ... {message[-LONGEST_MESSAGE // 2 :]}"
    print("graphplan:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)


def describe(error: BaseException) -> str:
    """An error in a line or two, with its place if the user's own file has it."""
    place = usercode.place_in_user_code(error)
    if isinstance(error, GraphPlanError):
        return f"{place}: {error}" if place else str(error)
    message = f"{type(error).__name__}: {error.msg if isinstance(error, SyntaxError) else error}"
    if place:
        return "\n".join([f"{place}: {message}", *getattr(error, "__notes__", ())])
    if isinstance(error, MemoryError):
        return "out of memory. Use a smaller model."
    if isinstance(error, OSError) and error.strerror:
        return ": ".join(map(str, filter(None, [error.filename, error.strerror])))
    return f"{message}\nThis was not foreseen. GRAPHPLAN_TRACEBACK=1 shows where it happened."


def _show_warning(message: Warning | str, *details: object, **more: object) -> None:
    say(f"warning: {message}")


class _Notice(logging.Handler):
    """Says once that kernels are being compiled."""

    is_said = False

    def emit(self, record: logging.LogRecord) -> None:
        if not self.is_said:
            self.is_said = True
            say(record.getMessage())


@contextmanager
def working(description: str) -> Iterator[None]:
    """Show a spinner and the time taken, once the work proves long. It is erased at the end."""
    if not sys.stderr.isatty():
        yield
        return
    with ExitStack() as stack:
        timer = Timer(QUIET_SECONDS, _spin, (stack, description, monotonic()))
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()


def _spin(stack: ExitStack, description: str, began: float) -> None:
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    columns = SpinnerColumn(), description, TimeElapsedColumn()
    spinner = Progress(*columns, console=Console(stderr=True), transient=True, get_time=monotonic)
    spinner.add_task(description, total=None)
    spinner.tasks[0].start_time = began
    stack.enter_context(spinner)


GRACE_SECONDS = 0.5
"""How long the command has to erase its progress bar and its temporary files."""
_SHOW_CURSOR = b"\x1b[?25h\n"
_TRACKER_WARNINGS = "ignore:resource_tracker"
"""After Ctrl-C that process removes the workers' locks, and need not say so."""


def stop_on_ctrl_c() -> None:
    """Take over Ctrl-C, unless the process was told to ignore it, as a background job is."""
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, _interrupt)
        os.environ.setdefault("PYTHONWARNINGS", _TRACKER_WARNINGS)


def _interrupt(*_: object) -> NoReturn:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.unraisablehook = lambda swallowed: None
    Timer(GRACE_SECONDS, _give_up).start()
    raise KeyboardInterrupt


def _give_up() -> NoReturn:
    if os.isatty(2):
        os.write(2, _SHOW_CURSOR)
    exit_at_once()


def exit_at_once() -> NoReturn:
    """End the process and its workers, as interrupted."""
    for worker in multiprocessing.active_children():
        worker.terminate()
    os._exit(INTERRUPTED)
