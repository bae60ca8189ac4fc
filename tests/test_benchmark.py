"""The benchmark checks its answers and reports what it measured. Nothing here depends on a time."""

import math
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest


@pytest.fixture
def modules(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent.parent / "scripts")
    harness = import_module("benchmarks.harness")
    return harness, import_module("benchmarks._report")


@pytest.mark.parametrize(
    ("theirs", "agrees"),
    [
        ([1e9 + 1, -math.inf], True),
        ([1.1e9, -math.inf], False),
        ([1e9, math.inf], False),
        ([1e9, math.nan], False),
        ([1e9], False),
    ],
)
def test_answers_are_compared(modules, theirs, agrees):
    harness, _ = modules

    def setup():
        yield harness.Side("graphplan", lambda: [1e9, -math.inf], list)
        yield harness.Side("peer", lambda: theirs, list)

    found = harness.measure(harness.Row("row", setup), None, seconds=0)
    assert found.faults == ([] if agrees else ["the answers of graphplan and peer differ"])


def test_the_table_has_ratios_to_the_fastest_peer(modules):
    harness, report = modules

    def result(name, ours, peers, faults=(), **more):
        found = harness.Measurement(None, ours, peers, 50_000_000, list(faults))
        return report.Result("Topic", harness.Row(name, None, **more), found)

    text = report.report(
        [
            result("quick", 1, {"slow": 9, "fast": 3}, target=2),
            result("wrong", 1, {"fast": 3}, ["differ"], target=2),
            result("lost", 1, {"Storm, sound": 0.5}, target=4, group="queries"),
            result("won", 1, {"Storm, sound": 8}, target=4, group="queries"),
            result("alone", 1, {}),
        ]
    )
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines()]
    assert ["quick", "1 s", "fast", "3 s", "3×", "2×, met", "50 MB", ""] in rows
    assert ["wrong", "1 s", "fast", "3 s", "", "2×", "50 MB", "FAILED: differ"] in rows
    mean = ["1 s", "Storm", "2 s", "2×", "4×, short", "50 MB", "the peer wins by at most 0.5 s"]
    assert ["queries, geometric mean of 2", *mean] in rows
    assert ["alone", "1 s", "50 MB"] in rows


CRASHING = """'''Crashes.'''
import os, signal
from benchmarks.harness import Row, Side

def die():
    os.kill(os.getpid(), signal.SIGKILL)

def peers():
    yield Side("graphplan", list)
    yield Side("Killed peer", die)
    yield Side("sound peer", list)
    raise ValueError("no such model")

def ours():
    yield Side("graphplan", die)

def rows(data):
    return [Row("peers", peers), Row("ours", ours)]
"""


def test_a_peer_that_crashes_is_reported_and_our_time_is_kept(tmp_path):
    scripts = shutil.copytree(Path(__file__).parent.parent / "scripts", tmp_path / "scripts")
    (scripts / "benchmarks" / "crashing.py").write_text(CRASHING)
    line = [sys.executable, scripts / "benchmark.py", "crashing", "--seconds", "0"]
    done = subprocess.run(line, capture_output=True, text=True)
    rows = [[cell.strip() for cell in row.split("|")[1:-1]] for row in done.stdout.splitlines()]
    peers, ours = (next(row for row in rows if row[:1] == [name]) for name in ("peers", "ours"))
    assert peers[1].endswith(" ms")
    assert peers[2] == "sound peer"
    assert peers[-1].startswith("Killed peer crashed: Killed")
    assert peers[-1].endswith("; the set-up of peer 3 crashed: ValueError: no such model")
    assert ours[-1].startswith("FAILED: Killed")
