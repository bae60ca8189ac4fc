"""What a strict type checker makes of a user's program."""

import re
from pathlib import Path

import pytest

PROGRAM = """
import networkx as nx
import graphplan as gp

class Mine:
    starting = 1
    def actions_from_state(self, state: int) -> set[str]: return {"on"}
    def outcome_from_state_and_action(self, state: int, action: str) -> tuple[int, float]:
        return state + 1, 1.0
    def is_end_state(self, state: int) -> bool: return state == 3

def guess(state: int) -> float: return 0.0

gp.solve(gp.stay_or_quit()).policy
gp.solve({"in": {"quit": {"out": (1, 10)}}, "out": {}}, 0.9, exact=True).values["in"]
gp.solve(Mine(), heuristic=guess).cost + 1
gp.a_star(nx.path_graph(3), {0: 2, 1: 1, 2: 0}, start=0, goal=2, weight=None).states
gp.draw(gp.solve(gp.load(Mine())), theme="slides")
gp.solve(42)  # wrong
gp.solve(Mine()).policy  # wrong
gp.solve(gp.stay_or_quit()).cost  # wrong
gp.value_iteration(gp.stay_or_quit(), "0.9")  # wrong
gp.a_star(Mine(), prune="all")  # wrong
gp.draw(Mine(), them="slides")  # wrong
"""


def test_mypy_accepts_right_calls_and_rejects_wrong_ones(tmp_path, monkeypatch):
    api = pytest.importorskip("mypy.api")
    monkeypatch.chdir(Path(__file__).parent.parent)
    (program := tmp_path / "program.py").write_text(PROGRAM)
    report, _, _ = api.run(["--strict", str(program)])
    rejected = {int(number) for number in re.findall(r"program\.py:(\d+): error", report)}
    lines = enumerate(PROGRAM.split("\n"), 1)
    assert rejected == {number for number, line in lines if line.endswith("# wrong")}, report
