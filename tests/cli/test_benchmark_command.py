import json
from pathlib import Path

import pytest

import graphplan as gp

MINE = """
from enum import Enum
Move = Enum("Move", "ON")
class Line:
    starting = 0
    def __init__(self, length): self.length = length
    def is_end_state(self, state): return state == self.length
    def actions_from_state(self, state): return [Move.ON]
    def outcome_from_state_and_action(self, state, action): return state + 1, 2
def onward(line):
    print("mine")
    return 2 * line.length, list(range(line.length + 1)), [Move.ON] * line.length
"""


def test_ranges_of_settings_and_a_function_of_your_own(shell):
    Path("mine.py").write_text(MINE)
    line = "benchmark mine.py:Line --set length=2:6:2 --method ucs,mine.py:onward --resume runs"
    runs = shell.json(line)["runs"]
    assert [(run["model"], run["method"], run["status"], run["value"]) for run in runs] == [
        (f"mine.py:Line length={length}", method, "solved", 2 * length)
        for length in (2, 4, 6)
        for method in ("ucs", "onward")
    ]
    assert "3 models" in shell.text(f"{line} --draw plot.svg --view scaling")
    assert Path("plot.svg").exists()
    assert "mine.py:Line length=6,onward,solved,12,0," in shell.text(f"{line} --format csv")
    assert len(Path("runs").read_text().splitlines()) == 1 + 3 * 3


def test_a_scenario_file_and_a_data_file(shell):
    Path("tiny.map").write_text("type octile\nheight 2\nwidth 3\nmap\n...\n.@.\n")
    rows = ["0\tmaps/tiny.map\t3\t2\t0\t1\t2\t1\t4", "0\tmaps/tiny.map\t3\t2\t0\t0\t2\t0\t2"]
    Path("tiny.map.scen").write_text("\n".join(["version 1", *rows]))
    gp.write(gp.RomaniaProblem(), "romania.json")
    line = "benchmark tiny.map.scen romania.json --method astar --resume runs"
    assert [run["value"] for run in shell.json(line)["runs"]] == [4, 2, 418]
    gp.write(gp.MagicTramProblem(2, 13), "romania.json")
    assert "'romania.json', which has changed" in shell.run(line).err
    assert json.loads(Path("runs").read_text().splitlines()[0])["version"] == 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("tram --method ucs --set stops=1:9", "no argument 'stops'"),
        ("tram --method ucs --view scatter --draw a.svg", "exactly two"),
        ("tram --method ucs --view cactus", "--draw"),
        ("tram --method ucs --timeout 0", "--timeout"),
        ("tram --method ucs --resume a.csv -o a.csv", "also writes"),
        ("game gridworld --method vi", "give --discount"),
        ("missing.scen --method ucs", "missing.scen"),
        ("missing.csv --method ucs", "missing.csv"),
    ],
)
def test_a_slip_is_refused_before_any_run(shell, line, message):
    assert message in shell.run(f"benchmark {line}").err
