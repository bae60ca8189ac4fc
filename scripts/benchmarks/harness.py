"""What a benchmark topic is made of, and how one of its rows is measured.

A topic is a module in this folder with a function `rows(data)`, which yields `Row`s.
"""

import gc
import multiprocessing
import os
import resource
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

import numpy as np

from graphplan.engine.kernels import Kernel

FEWEST_ROUNDS, MOST_ROUNDS = 3, 200
"""A ratio rests on at least three rounds. A row with no peer may end after one."""
OUTCLASSED, BRIEF = 3, 0.1
"""A peer that takes 3 times as long as another, and over 0.1 s, is timed only once."""
MOST_MEMORY = 2
"""A run may take so many times the memory of its finished arrays."""
PATIENCE = 5
"""The seconds after which a peer that may never finish is stopped."""


@dataclass(frozen=True)
class Side:
    """One contestant. `run` is timed, and `answer` turns its result into what is compared."""

    name: str
    run: Callable[[], Any]
    answer: Callable[[Any], Any] | None = None
    work: float = 1
    """How much one run does, such as its steps, where the sides do different amounts."""
    array_bytes: Callable[[Any], int] | None = None
    """The size of the arrays in a result, against which the memory of a run is then measured."""


@dataclass(frozen=True)
class Row:
    """One workload. `setup(size)` yields graphplan's `Side`, and then each peer's."""

    name: str
    setup: Callable[..., Iterator[Side]]
    size: int | None = None
    unit: str = "states"
    target: float | None = None
    """The least ratio of the fastest peer's time to graphplan's."""
    growth: bool = False
    """Whether to measure again at 10 times the size."""
    group: str | None = None
    """Rows of one group meet their target together, in geometric mean."""
    expected: Any = None
    tolerance: float = 1e-6
    memory_target: float | None = None
    """The most bytes that graphplan may take."""


@dataclass
class Measurement:
    """The median seconds of graphplan and of each peer, and graphplan's peak memory in bytes."""

    size: int | None
    seconds: float | None = None
    peers: dict[str, float] = field(default_factory=dict)
    memory: int | None = None
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def command(*arguments):
    """A `run` that starts a new Python with these arguments, and returns what it prints.

    It keeps bytecode in the working folder, so that a checkout starts as an installed package does.
    """
    environment = os.environ | {
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(Path("bytecode").resolve()),
    }

    def run():
        line = [sys.executable, *arguments]
        done = subprocess.run(line, capture_output=True, text=True, env=environment)
        if done.returncode:
            raise RuntimeError(done.stderr.strip())
        return done.stdout

    return run


def finishes(side):
    """Whether a copy of this process can run the side within `PATIENCE`, if only to crash."""

    def run():
        signal.alarm(2 * PATIENCE)  # It must not outlive a row that is itself stopped.
        side.run()

    process = multiprocessing.get_context("fork").Process(target=run)
    process.start()
    process.join(PATIENCE)
    has_ended = process.exitcode is not None
    process.kill()
    process.join()
    return has_ended


def in_time(side):
    """A peer as it is if it finishes, and else one that is stopped, which understates the ratio."""
    stopped = Side(f"{side.name}, stopped after {PATIENCE} s", lambda: finishes(side))
    return side if finishes(side) else stopped


def measure(row, size, seconds, with_peers=True, crashed=(), announce=lambda name: None):
    """Warm each side up and check its answer, then time them in turn for about `seconds`.

    `announce` hears which peer is about to run, or None for graphplan, so that a crash can be put
    down to the right side. The peers that have `crashed` in an earlier try are left out.
    """
    Kernel.stop_interpreting()  # As in a process that has already solved a large model.
    found = Measurement(size)
    contestants = row.setup() if size is None else row.setup(size)
    sides = [next(contestants)]
    if sides[0].array_bytes:
        found.notes.append(_memory_beside_arrays(sides[0]))
    answer = _warm_answer(sides[0])
    found.memory = _peak_memory()  # No peer is loaded yet.
    if row.expected is not None and not agree(answer, row.expected, row.tolerance):
        found.faults.append("graphplan's answer is not the expected one")
    try:
        for peer in _peers(contestants, crashed, announce) if with_peers else ():
            theirs = _warm_answer(peer)
            if peer.answer and sides[0].answer and not agree(answer, theirs, row.tolerance):
                found.faults.append(f"the answers of graphplan and {peer.name} differ")
            sides.append(peer)
    except ModuleNotFoundError as error:
        found.notes.append(f"{error.name} is not installed")
    found.seconds, *times = _interleaved(sides, seconds, announce)
    for peer, time in zip(sides[1:], times, strict=True):
        found.peers[peer.name] = time * sides[0].work / peer.work
    return found


def _peers(contestants, crashed, announce):
    """A crash in setting a peer up ends the generator, so it loses the later peers too."""
    for place in count(1):
        if (stage := f"the set-up of peer {place}") in crashed:
            return
        announce(stage)
        if (peer := next(contestants, None)) is None:
            return
        if peer.name not in crashed:
            announce(peer.name)
            yield peer


def _memory_beside_arrays(side):
    before = _peak_memory()
    arrays = side.array_bytes(side.run())
    ratio = (_peak_memory() - before) / arrays
    verdict = "met" if ratio <= MOST_MEMORY else "over"
    return f"memory grew by {ratio:.2f}× the arrays (limit {MOST_MEMORY}×, {verdict})"


def agree(ours, theirs, tolerance):
    """Whether numbers agree to `tolerance × max(|number|, 1)`, or other answers are equal."""
    try:
        ours, theirs = np.asarray(ours, float), np.asarray(theirs, float)
    except (TypeError, ValueError):
        return ours == theirs
    if ours.shape != theirs.shape:
        return False
    with np.errstate(invalid="ignore"):
        error = abs(ours - theirs) / np.maximum(abs(theirs), 1)
    return bool(((ours == theirs) | (error <= tolerance)).all())


def _warm_answer(side):
    result = side.run()
    return side.answer(result) if side.answer else result


def _interleaved(sides, seconds, announce):
    """Each side's median time. Taking turns spreads a busy moment over all of them."""

    def timed(k):
        announce(sides[k].name if k else None)
        return _timed(sides[k])

    gc.collect()
    deadline = perf_counter() + seconds
    times = [[timed(k)] for k in range(len(sides))]
    paces = [taken[0] / side.work for side, taken in zip(sides, times, strict=True)]
    slowest = OUTCLASSED * min(paces[1:], default=0)
    racing = [k for k, pace in enumerate(paces) if k == 0 or pace <= slowest or pace < BRIEF]
    fewest = FEWEST_ROUNDS if len(sides) > 1 else 1
    for finished in range(1, MOST_ROUNDS):
        if finished >= fewest and perf_counter() > deadline:
            break
        for k in racing:
            times[k].append(timed(k))
    return [median(taken) for taken in times]


def _timed(side):
    began = perf_counter()
    result = side.run()
    seconds = perf_counter() - began
    del result  # Freeing it is not part of anyone's time.
    return seconds


def _peak_memory():
    """The most bytes that this process, or a command that it started, has held."""
    whose = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
    peak = max(resource.getrusage(who).ru_maxrss for who in whose)
    return peak if sys.platform == "darwin" else peak * 1024
