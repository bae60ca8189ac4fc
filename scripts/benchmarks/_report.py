"""Measurements as Markdown tables."""

import os
import platform
from importlib.metadata import version
from itertools import groupby
from statistics import geometric_mean

from graphplan.text import Table


def machine():
    """One line on the hardware and the software."""
    packages = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", "networkx"))
    return (
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}, {packages}. Times are warm medians. A ratio is the "
        "fastest peer's time over graphplan's. Memory is the peak of the whole process, with the "
        "model built and before any peer is loaded."
    )


def report(results):
    """The table of `(row, measurement, measurement at 10 times the size)` triples."""
    lines = [_cells(*result) for result in results]
    headers = [name for name in lines[0] if any(line[name] for line in lines)]
    rows = [[line[name] for name in headers] for line in lines]
    groups = groupby(results, key=lambda result: result[0].group)
    summary = "\n".join(_group_summary(name, list(members)) for name, members in groups if name)
    return Table(headers, rows, summary).render("markdown")


def _cells(row, found, larger):
    peer = min(found.peers, key=found.peers.get, default=None)
    ratio = peer and found.peers[peer] / found.seconds
    grew = larger and larger.seconds and found.seconds
    faults = found.faults + [f"at 10×, {fault}" for fault in (larger.faults if larger else ())]
    memory = _megabytes(found.memory)
    if row.memory_target and found.memory:
        memory += f" (limit {_megabytes(row.memory_target)}: "
        memory += "met)" if found.memory <= row.memory_target else "over)"
    return {
        "workload": row.name,
        "size": found.size and f"{found.size:,} {row.unit}",
        "graphplan": _time(found.seconds),
        "fastest peer": peer and f"{peer}, {_time(found.peers[peer])}",
        "ratio": ratio and _times(ratio),
        "target": None if row.group else _verdict(ratio, row.target),
        "peak memory": memory,
        "time at 10×": grew and _grown(_time, found.seconds, larger.seconds),
        "memory at 10×": grew and _grown(_megabytes, found.memory, larger.memory),
        "notes": "; ".join([f"FAILED: {fault}" for fault in faults] + found.notes),
    }


def _group_summary(name, members):
    pairs = [(found.seconds, min(found.peers.values())) for _, found, _ in members if found.peers]
    if len(pairs) < len(members):
        return f"{name}: only {len(pairs)} of {len(members)} rows have a ratio."
    ratio = geometric_mean(theirs / ours for ours, theirs in pairs)
    loss = max(ours - theirs for ours, theirs in pairs)
    target = _verdict(ratio, members[0][0].target) or "none"
    worst = f"A peer wins by at most {_time(loss)}." if loss > 0 else "No peer wins a row."
    return f"{name}: {_times(ratio)} in geometric mean; target {target}. {worst}"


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
