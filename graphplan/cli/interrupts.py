"""Make Ctrl-C end the process at once, whatever it is doing.

A `KeyboardInterrupt` alone is not enough. Numba's compiler can swallow one, and on its way out
Python waits for the workers of `--jobs`, which cannot be stopped while the pool is listening.
"""

import multiprocessing
import os
import signal
import sys
from threading import Timer
from typing import Any, NoReturn

from graphplan.cli.messages import INTERRUPTED

GRACE_SECONDS = 0.5
"""How long the command has to erase its progress bar and its temporary files."""
_SHOW_CURSOR = b"\x1b[?25h\n"


def stop_on_ctrl_c() -> None:
    """Take over Ctrl-C, unless the process was told to ignore it, as a background job is."""
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, _interrupt)


def _interrupt(*_: Any) -> NoReturn:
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
        worker.kill()
    os._exit(INTERRUPTED)
