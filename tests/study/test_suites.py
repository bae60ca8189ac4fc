import ctypes
import itertools
import json
import math
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
from dataclasses import dataclass
from enum import Enum
from fractions import Fraction
from functools import partial
from pathlib import Path

import networkx as nx
import pytest
from scipy import stats

import graphplan as gp
from graphplan.study.fingerprints import fingerprint
from graphplan.study.jobs import Runner
from graphplan.study.judges import Reference
from tests.support import built_in

TRAMS = {stops: gp.MagicTramProblem(2, stops) for stops in (13, 30, 50)}
GAME = gp.stay_or_quit()
VERSION_1 = Path(__file__).parent / "files" / "runs-version-1.jsonl"
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals")


def walk(tram):
    return list(range(tram.starting, tram.destination + 1))


def test_each_answer_is_verified_and_each_failure_costs_one_run():
    lock = threading.Lock()
    methods = {
        "crash": lambda tram: ctypes.string_at(0),
        "ucs": "ucs",
        "walk": walk,
        "boast": lambda tram: (1, walk(tram), ["walk"] * 11),
        "fly": lambda tram: [2, 13],
        "give up": lambda tram: None,
        "raise": lambda tram: 1 / 0,
        "exit": lambda tram: sys.exit("enough"),
        "hog": lambda tram: bytearray(2**62),
        "locked": lambda tram: lock and walk(tram),
        "wrong kind": "vi",
    }
    runs = gp.benchmark({"tram": TRAMS[13], "broken": lambda: gp.MagicTramProblem(0, "x")}, methods)
    frame = runs.to_frame().set_index(["model", "method"])
    assert list(frame) == ["status", "value", "gap", "expanded", "edges", "seconds", "note"]
    expected = ["error", "solved", "solved", "wrong", "wrong", "wrong", *["error"] * 5]
    assert frame.status["tram"].tolist() == expected
    assert set(frame.status["broken"]) == {"error"}
    plan = gp.uniform_cost_search(TRAMS[13])
    assert frame.loc["tram", "ucs"].tolist()[1:5] == [6, 0, plan.expanded, plan.generated]
    assert runs["tram", "walk"].gap == 5
    notes = frame.note["tram"]
    assert "its process" in notes["crash"]
    assert notes["fly"] == "at step 1, no action leads from 2 to 13."
    assert notes["give up"] == "it found no path, but one exists"
    assert (notes["hog"], notes["exit"]) == ("MemoryError", "SystemExit: enough")
    assert "cannot be sent" in notes["locked"]
    assert pickle.loads(pickle.dumps(runs)) == runs


def test_policies_are_verified():
    methods = {
        "vi": "vi",
        "timid": lambda mdp: ({"in": "quit"}, {"in": 10}),
        "boast": lambda mdp: ({"in": "quit"}, {"in": 13}),
        "cheat": lambda mdp: ({"in": "rob"}, {"in": 13}),
        "early": partial(gp.value_iteration, sweeps=2),
    }
    runs = gp.benchmark({"game": GAME}, methods, jobs=1)
    assert [run.status for run in runs] == ["solved", "solved", "wrong", "wrong", "solved"]
    assert [run.gap for run in runs] == pytest.approx([0, 3, 0, 0, 2], abs=1e-4)
    assert "the value 13, but its policy earns 10" in runs["game", "boast"].error
    assert dict(runs.as_table().columns())["suboptimal"] == [0, 1, 0, 0, 0]


def test_a_timeout_stops_a_loop_that_never_returns_to_python():
    [run] = gp.benchmark({"t": TRAMS[13]}, [lambda tram: sum(itertools.count())], timeout=0.2)
    assert (run.status, run.value, run.seconds) == ("timeout", None, None)


def test_a_limit_covers_one_stage_and_the_next_job_goes_on():
    def endless():
        yield 0.05
        sum(itertools.count())

    def slow_to_prepare():
        yield None
        threading.Event().wait(0.3)
        return "done"

    with Runner(None, 1, isolates=True) as runner:
        outcomes = dict(runner.run([endless, slow_to_prepare], lambda done: None))
    assert (outcomes[0].status, outcomes[1]) == ("timeout", "done")


def test_classes_made_in_a_function_reach_the_workers():
    Place = Enum("Place", "HOME WORK")

    @dataclass(frozen=True)
    class Commute:
        starting = Place.HOME

        def is_end_state(self, state):
            return state is Place.WORK

        def actions_from_state(self, state):
            return ["bus"]

        def outcome_from_state_and_action(self, state, action):
            return Place.WORK, Fraction(1, 3)

    [run] = gp.benchmark({"commute": Commute}, {"mine": lambda problem: list(Place)})
    assert (run.status, run.value, run.gap) == ("solved", Fraction(1, 3), 0)


def made_up(seconds):
    runs = [
        gp.Run(model=model, method=method, status="timeout")
        if time is None
        else gp.Run(model=model, method=method, seconds=time, expanded=int(10 * time))
        for method, times in seconds.items()
        for model, time in enumerate(times)
    ]
    references = {run.model: Reference("search") for run in runs}
    return gp.Benchmark(methods=list(seconds), runs=runs, timeout=60, references=references)


def test_means_are_geometric_and_over_the_models_that_all_solved():
    runs = made_up({"a": [1, 4, 16, 50], "b_&": [2, 2, 2, None], "never": [None] * 4})
    logs = [math.log(x) for x in (1, 4, 16)]
    low, high = map(math.exp, stats.ttest_1samp(logs, 0).confidence_interval(0.95))
    assert runs.common == [0, 1, 2]
    assert runs.mean("a") == pytest.approx((4, low, high))
    assert runs.mean("never") is None
    assert list(map(list, runs.as_table().rows)) == [
        ["a", 4, 0, 40, "1.28 to 1252", 4, "0.128 to 125"],
        ["b_&", 3, 1, 20, "20 to 20", 2, "2 to 2"],
        ["never", 0, 4, None, None, None, None],
    ]
    for format, name in {"latex": r"b\_\&", "html": "b_&amp;", "markdown": "b\\_"}.items():
        assert name in gp.table(runs, format=format)
    assert "no means" in repr(made_up({"a": [1, None], "b": [None, 1]}))


def stored_suite():
    closed = nx.DiGraph([("s", "a", {"cost": 1})])
    closed.add_node("g", end=True)
    thirds = nx.DiGraph([("s", "g", {"cost": Fraction(1, 3)})])
    thirds.nodes["g"]["end"] = True
    closed.nodes["s"]["start"] = thirds.nodes["s"]["start"] = True
    models = {"romania": built_in("romania"), "closed": closed, "thirds": thirds, 7: GAME}
    return models, {"ucs": "ucs", "greedy": partial(gp.greedy_search), "vi": "vi"}


def test_a_file_of_version_1_is_resumed_with_nothing_run(tmp_path):
    file = Path(shutil.copy(VERSION_1, tmp_path))
    runs = gp.benchmark(*stored_suite(), timeout=600, resume=file)
    assert file.read_bytes() == VERSION_1.read_bytes()
    assert (runs["romania", "greedy"].value, runs["romania", "greedy"].gap) == (450, 32)
    assert (runs["closed", "ucs"].status, runs["closed", "ucs"].value) == ("solved", math.inf)
    assert runs["thirds", "ucs"].value == Fraction(1, 3)
    assert runs[7, "vi"].value == pytest.approx(13)
    assert "no heuristic" in runs["thirds", "greedy"].error


def test_a_torn_line_and_new_methods_are_all_that_is_run(tmp_path):
    file = tmp_path / "runs.jsonl"
    first = gp.benchmark(TRAMS, ["ucs", walk], resume=file, jobs=1)
    kept = file.read_text().splitlines(keepends=True)[:-1]
    file.write_text(file.read_text()[:-20])
    second = gp.benchmark(TRAMS, ["ucs", walk, "dfs"], resume=file, jobs=1)
    lines = file.read_text().splitlines(keepends=True)
    assert lines[: len(kept)] == kept
    added = [(line["model"], line["method"]) for line in map(json.loads, lines[len(kept) :])]
    assert sorted(added) == [("13", "dfs"), ("30", "dfs"), ("50", "dfs"), ("50", "walk")]
    assert second.only("ucs") == first.only("ucs")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"timeout": 5}, "was made with timeout=600"),
        ({"discount": 0.5}, "another discount"),
        ({"start": "Sibiu"}, "another start"),
        ({"models": {"tram": TRAMS[13]}}, "not among these models"),
        ({"models": stored_suite()[0] | {"romania": TRAMS[13]}}, "'romania', which has changed"),
        ({"methods": {"ucs": "bfs"}}, "'ucs', which has changed"),
        ({"text": lambda text: text.replace('"version": 1', '"version": 2')}, "later graphplan"),
        ({"text": lambda text: text.replace('"status"', "status", 1)}, "damaged in line"),
        ({"text": lambda text: "my notes"}, "not the file of a benchmark"),
        ({"text": lambda text: "[1]\n"}, "not the file of a benchmark"),
    ],
)
def test_another_studys_file_is_refused_and_left_alone(tmp_path, change, message):
    file, change = tmp_path / "runs.jsonl", dict(change)
    file.write_text(text := change.pop("text", str)(VERSION_1.read_text()))
    models, methods = stored_suite()
    keywords = {"models": models, "methods": methods, "timeout": 600} | change
    with pytest.raises(gp.InvalidModelError, match=message):
        gp.benchmark(**keywords, resume=file)
    assert file.read_text() == text


SCRIPT = """
import time
import graphplan as gp
def mine(tram):
    print(tram.destination, flush=True)
    while tram.destination == 12 and open("mode").read() == "stuck":
        time.sleep(0.01)
    return gp.solve(tram)
trams = {stops: gp.MagicTramProblem(2, stops) for stops in range(10, 14)}
print([run.gap for run in gp.benchmark(trams, [mine], resume="runs.jsonl", jobs=1)])
"""


@posix_only
@pytest.mark.parametrize("blow", ["SIGINT", "SIGKILL"])
def test_a_script_that_is_stopped_repeats_nothing(tmp_path, blow):
    (tmp_path / "study.py").write_text(SCRIPT)
    (tmp_path / "mode").write_text("stuck")
    environment = os.environ | {"PYTHONPATH": str(Path(gp.__file__).parent.parent)}
    how = {"cwd": tmp_path, "env": environment, "text": True, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "study.py"], stdout=subprocess.PIPE, **how) as study:
        assert [study.stdout.readline() for _ in range(3)] == ["10\n", "11\n", "12\n"]
        while (tmp_path / "runs.jsonl").read_text().count("\n") < 6:
            threading.Event().wait(0.01)
        study.send_signal(getattr(signal, blow))
        assert study.stdout.read() == ""  # It ends only once the worker has gone too.
    (tmp_path / "mode").write_text("free")
    assert subprocess.check_output([sys.executable, "study.py"], **how) == "12\n13\n[0, 0, 0, 0]\n"


def test_a_fingerprint_tells_what_matters_and_no_more():
    def scaled(factor):
        return lambda state: factor * state

    def roads(cost):
        return nx.DiGraph([("s", "g", {"cost": cost})])

    things = [
        *(scaled(1), scaled(2), lambda state: state + 1, lambda state: state + 2),
        *(partial(gp.a_star, heuristic=scaled(k)) for k in (1, 2)),
        *(roads(1), roads(2), gp.pack(roads(1)), gp.pack(roads(2))),
        *(gp.load(roads(1), start="s", goal=goal) for goal in "sg"),
        *TRAMS.values(),
    ]
    assert len(set(map(fingerprint, things))) == len(things)
    for make in (gp.SlidingPuzzle, gp.stay_or_quit, lambda: gp.pack(built_in("isle-mdp"))):
        gp.load(used := make()).fits(100), gp.load(used).heuristic
        if gp.load(used).kind == "mdp":
            gp.table(gp.solve(used))
        assert fingerprint(used) == fingerprint(make())


def test_a_fingerprint_is_the_same_in_every_process():
    code = """
import graphplan as gp, pandas as pd
from graphplan.study.fingerprints import fingerprint
class Mine:
    def __init__(self): self.names, self.me = {"a", "b", "c", "d"}, self
    def ends(self, state): return state in {"w", "x", "y", "z"}
frame = pd.DataFrame({"from": ["a"], "to": ["b"], "cost": [1.5]})
print(fingerprint([Mine(), Mine().ends, frame, gp.pack(gp.RomaniaProblem()), object()]))
"""
    printed = {
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": k}
        )
        for k in "12"
    }
    assert len(printed) == 1


@pytest.mark.parametrize(
    ("models", "methods", "keywords", "message"),
    [
        ([TRAMS[13]], ["ucs"], {}, "must be a dict"),
        ({1: GAME, "1": GAME}, ["vi"], {}, "both written 1"),
        (TRAMS, [], {}, "is empty"),
        (TRAMS, ["a_stra"], {}, "a_star"),
        (TRAMS, ["average"], {}, "another question"),
        (TRAMS, ["ucs"], {"timeout": 0}, "seconds above 0"),
        (TRAMS, ["ucs"], {"jobs": 0}, "jobs"),
        (TRAMS, ["ucs"], {"executor": 4}, "Executor"),
        (TRAMS, ["ucs"], {"discount": 2}, "discount"),
    ],
)
def test_bad_input(models, methods, keywords, message):
    with pytest.raises(gp.InvalidModelError, match=message):
        gp.benchmark(models, methods, **keywords)
