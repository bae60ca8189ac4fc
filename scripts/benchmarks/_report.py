"""Measurements as Markdown: one table of the rows with a peer, then one for each other topic."""

import os
import platform
import re
import textwrap
from importlib.metadata import distributions
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from benchmarks.harness import Measurement, Row

from graphplan.text import Table

PACKAGES = ("numpy", "scipy", "numba", "networkx")
PEERS = {"Storm": "stormpy"}
"""The packages of those peers whose names do not begin with that of their package."""
STEEP = 20
"""Ten times the size is flagged if it takes more than this many times as long."""


class Result(NamedTuple):
    """A row as measured, and again at 10 times the size if it asks for that."""

    topic: str
    row: Row
    found: Measurement
    larger: Measurement | None = None

    @property
    def faults(self):
        larger = self.larger.faults if self.larger else []
        return self.found.faults + [f"at 10×, {fault}" for fault in larger]

    @property
    def peer(self):
        """The name of the fastest peer."""
        return min(self.found.peers, key=self.found.peers.get, default=None)

    @property
    def ratio(self):
        """The fastest peer's time over graphplan's. A wrong answer has none."""
        is_fair = self.peer and not self.found.faults
        return self.found.peers[self.peer] / self.found.seconds if is_fair else None


def preamble(results, settings):
    """A paragraph on the hardware, the software and the method."""
    peers = {re.match(r"\w*", name)[0] for result in results for name in result.found.peers}
    wanted = [*PACKAGES, *sorted(PEERS.get(peer, peer.lower()) for peer in peers)]
    installed = {package.name.lower(): package.version for package in distributions()}
    versions = [f"{name} {installed[name]}" for name in dict.fromkeys(wanted) if name in installed]
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    text = (
        f"{_processor()}, {os.cpu_count()} cores, {memory:.0f} GiB, {platform.system()}. "
        f"Python {platform.python_version()}, {', '.join(versions)}. Each row runs in a process of "
        "its own, where the sides take turns and their answers are compared. Times are warm "
        "medians. A ratio is the fastest peer's time over graphplan's. Memory is the peak of the "
        "whole process, with the model built and before any peer is loaded."
    )
    if settings.scale != 1:
        text += f" Large sizes are scaled by {settings.scale:g}."
    if not settings.data:
        text += " Rows on public files are left out, for want of `--data`."
    return textwrap.fill(text, 100)


def _processor():
    description = Path("/proc/cpuinfo")
    name = description.exists() and re.search(r"model name\s*: (.+)", description.read_text())
    return name[1] if name else platform.machine()


def report(results):
    """The tables. A group is one row beside the peers, and has its members in a table below."""
    first = "Beside the fastest peers"
    tables = {first: []}
    for result in results:
        row = result.row
        if row.group and row.group not in tables:
            members = [other for other in results if other.row.group == row.group]
            tables[first].append(_group_cells(row, members))
        title = row.group or (first if row.target or result.peer else result.topic)
        tables.setdefault(title, []).append(_cells(result))
    return "\n\n".join(f"### {title}\n\n{_table(rows)}" for title, rows in tables.items() if rows)


def progress_line(result):
    """A row on one line."""
    return " | ".join(filter(None, _cells(result).values()))


def _table(rows):
    columns = dict.fromkeys(name for row in sorted(rows, key=len, reverse=True) for name in row)
    headers = [name for name in columns if any(row.get(name) for row in rows)]
    return Table(headers, [[row.get(name) for name in headers] for row in rows]).render("markdown")


def _cells(result):
    _, row, found, larger = result
    grew = larger and larger.seconds and found.seconds
    notes = [f"FAILED: {fault}" for fault in result.faults] + found.notes
    if grew and larger.seconds > STEEP * found.seconds:
        notes.append("grows faster than the size")
    memory = _megabytes(found.memory)
    if row.memory_target and found.memory:
        is_met = found.memory <= row.memory_target
        memory += f" (limit {_megabytes(row.memory_target)}, {'met' if is_met else 'over'})"
    return {
        "workload": row.name,
        "size": found.size and f"{found.size:,} {row.unit}",
        "graphplan": _time(found.seconds),
        "fastest peer": result.peer,
        "its time": _time(found.peers.get(result.peer)),
        "ratio": result.ratio and _times(result.ratio),
        "target": None if row.group else _verdict(result.ratio, row.target),
        "peak memory": memory,
        "time at 10×": grew and _grown(_time, found.seconds, larger.seconds),
        "memory at 10×": grew and _grown(_megabytes, found.memory, larger.memory),
        "notes": "; ".join(notes),
    }


def _group_cells(row, members):
    cells = {"workload": f"{row.group}, geometric mean of {len(members)}"}
    if missing := [member for member in members if not member.ratio]:
        notes = f"{len(missing)} of them without a ratio"
        return cells | {"target": _verdict(None, row.target), "notes": notes}
    ours = [member.found.seconds for member in members]
    theirs = [member.found.peers[member.peer] for member in members]
    ratio = geometric_mean(member.ratio for member in members)
    loss = max(our - their for our, their in zip(ours, theirs, strict=True))
    return cells | {
        "graphplan": _time(geometric_mean(ours)),
        "fastest peer": ", ".join(sorted({member.peer.partition(",")[0] for member in members})),
        "its time": _time(geometric_mean(theirs)),
        "ratio": _times(ratio),
        "target": _verdict(ratio, row.target),
        "peak memory": _megabytes(max(member.found.memory for member in members)),
        "notes": f"the peer wins by at most {_time(loss)}" if loss > 0 else "the peer wins none",
    }


def _verdict(ratio, target):
    if target is None:
        return None
    return f"{target:g}×" + ("" if ratio is None else ", met" if ratio >= target else ", short")


def _grown(write, before, after):
    return f"{write(after)} ({_times(after / before)})"


def _times(ratio):
    return f"{ratio:,.0f}×" if ratio >= 100 else f"{ratio:.3g}×"


def _time(seconds):
    if seconds is None:
        return None
    return f"{seconds:.3g} s" if seconds >= 0.1 else f"{seconds * 1000:.3g} ms"


def _megabytes(size):
    return size and f"{size / 1e6:,.0f} MB"
