"""How a command finds its model, and what it says when it cannot."""

import re
import shlex
from pathlib import Path

import pytest

from graphplan.cli.flags import read_values
from graphplan.problems.catalogue import BUILT_INS


@pytest.mark.parametrize(
    ("line", "cost"),
    [
        ("tram", 6),
        ("tram --set destination=101", 13),
        ("tram --start 6 --goal 12 --goal 7", 1),
        ("isle", 24),
        ("isle --start 0,1", 25),
        ("isle --set swamp_spots=[] --set starting=(1,1)", 3),
        ("isle --set nb_rows=10 --set nb_cols=10", 18),
        ("isle --set nb-cols=2", 3),
        ("isle --set swamp_spots=0,0", 24),
        ("romania --goal Sibiu", 140),
        ("romania --weight none", 3),
        ("jugs.py:classic", 6),
        ("jugs.py:Jugs --set small=2", 2),
        ("jugs.py:classic --goal 0,3", 2),
        ("roads.csv --start A --goal C --weight km", 8),
        ("roads.csv --start A --goal C --weight none", 1),
        ("roads.csv --start C --goal A --weight minutes --undirected", 2),
        ("roads.csv --start C --goal A --weight km", "inf"),
        ("roads.csv --start C --goal A --columns from=to,to=from,cost=km", 8),
    ],
)
def test_models_and_their_options(shell, line, cost):
    assert shell.json(f"solve {line}")["cost"] == cost


@pytest.mark.parametrize("name", sorted(BUILT_INS.keys() - {"puzzle"}))
def test_every_built_in_is_solved(shell, name):
    assert shell.json(f"solve {name}")["kind"] in ("plan", "solution")


def test_the_grid_world_has_the_courses_discount_unless_told_otherwise(shell):
    assert shell.json("solve gridworld")["values"]["(2, 0)"] == pytest.approx(-1.0558, abs=1e-4)
    textbook = shell.json("solve gridworld --set rules=textbook --set step_cost=0.04 --discount 1")
    assert textbook["values"]["(2, 0)"] == pytest.approx(0.7053, abs=1e-4)
    assert shell.json("solve gridworld --discount 0")["discount"] == 0


@pytest.mark.parametrize("name", ["isle", "isle-mdp", "gridworld"])
def test_any_size_of_a_grid_works(shell, name):
    rows, cols = (key for key in BUILT_INS[name].keywords if key.endswith(("rows", "cols")))
    for height in (1, 2, 3, 5):
        for width in (1, 2, 4, 6):
            assert shell.json(f"solve {name} --set {rows}={height} --set {cols}={width}")


def test_a_users_function_takes_settings_and_its_prints_stay_out_of_the_json(shell):
    assert shell.json("solve jugs.py:coin --set chance=3/4")["values"]["in"] == pytest.approx(1.5)
    assert "loading the jugs" in shell.run("solve jugs.py:classic").err


def test_a_file_named_like_a_standard_module_hides_nothing(shell):
    Path("random.py").write_text(Path("jugs.py").read_text())
    assert shell.json("solve random.py:classic")["cost"] == 6


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("trams", "Did you mean tram?"),
        ("tram --set destinaton=3", "Did you mean destination?"),
        ("tram --set destination", "NAME=VALUE"),
        ("tram --set destination=1", "starting 2 > destination 1"),
        ("tram --start 99", "the start 99 is not a state"),
        ("tram --undirected", "--undirected is for data files"),
        ("tram --method magic", "uniform_cost_search"),
        ("tram --method ucs --exact", "does not take --exact"),
        ("tram --heuristic manhattan", "takes 'own', a table"),
        ("isle --method dp", "(0, 0)"),
        ("isle --set nb_rows=1000000 --set nb_cols=1000000", "at most"),
        ("game --discount 2", "discount"),
        ("tram --method bf --steps", "does not take --steps"),
        ("gridworld --must-end", "--must-end needs discount 1"),
        ("jugs:Jugs", "file.py:name"),
        ("missing.csv", "missing.csv"),
        ("missing.py:x", "there is no file 'missing.py'"),
        ("jugs.py", "'Jugs', 'Broken', 'classic'"),
        ("jugs.py:Jug", "has no 'Jug'"),
        ("jugs.py:Jugs", "needs --set small=VALUE"),
        ("jugs.py:classic --set small=1", "nothing to set"),
        ("jugs.py:classic --max-states 3", "--max-states"),
        ("jugs.py:Broken --set small=3", "jugs.py, line 28, in is_end_state: IndexError"),
        ("roads.csv --weight km", "--start"),
    ],
)
def test_errors_are_a_few_lines(shell, line, words):
    assert words in shell.error(f"solve {line}")


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("x = 1\ndef f(:\n", "bad.py, line 2: SyntaxError"),
        ("\n\nimport no_such_module\n", "bad.py, line 3: ModuleNotFoundError"),
        ("import graphplan\nx = graphplan.MagicTramProblem(2, 1)", "bad.py, line 2: starting 2"),
        ("raise SystemExit(0)", "bad.py, line 1: SystemExit"),
        ("x = 3", "int is not a model"),
    ],
)
def test_a_fault_in_the_users_file_is_placed(shell, code, words):
    Path("bad.py").write_text(code)
    assert words in shell.error("solve bad.py:x")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("solve game --discount high", "'high' is not a number"),
        ("solve game --sweeps many", "whole number"),
        ("solve tram destination=20", "--set destination=20"),
        ("solve", "MODEL"),
        ("tram", "The commands are solve"),
    ],
)
def test_misuse_has_status_2(shell, line, words):
    ran = shell.run(line)
    assert ran.status == 2 and words in ran.err and "--help" in ran.err


def test_ranges_hit_their_ends_exactly():
    assert read_values(["0:1:0.1"]) == [k / 10 for k in range(11)]
    assert read_values(["1:0:1/3"]) == [1, 2 / 3, 1 / 3, 0]
    assert read_values(["10:30:10", "textbook"]) == [10, 20, 30, "textbook"]


def test_a_dict_of_costs_has_the_states_that_only_its_edges_name(shell):
    Path("roads.py").write_text("roads = {'a': {'b': 1, 'c': 5}, 'b': {'c': 1}}")
    assert shell.json("solve roads.py:roads --start a --goal c")["cost"] == 2


@pytest.mark.parametrize(
    ("name", "text", "line", "advice", "cost"),
    [
        ("square.csv", "0,1,5\n0,0,1\n0,0,0\n", "--start 0 --goal 2", r"--from \w+", 2),
        ("maze.txt", "S.o\n..G\n", "", r"--set \S+(?<![.,])", 3),
    ],
)
def test_advice_works_when_it_is_pasted(shell, name, text, line, advice, cost):
    Path(name).write_text(text)
    pasted = shlex.split(re.search(advice, shell.error(f"solve {name} {line}"))[0])
    assert shell.json(f"solve {name} {line}", *pasted)["cost"] == cost


def test_nested_values_and_logs_take_a_readers_options(shell, tmp_path):
    (tmp_path / "held.py").write_text("game = {('in', 'quit'): [(1.0, 'out', 5)]}")
    assert "--columns" in shell.error("solve held.py:game")
    assert shell.json("solve held.py:game --columns s,a,p,to,r")["values"]["in"] == 5
    (tmp_path / "seen.csv").write_text("state,action,next_state,reward\n1,go,2,4\n1,go,2,6\n")
    assert "--end 2" in shell.error("solve seen.csv --log")
    assert shell.json("solve seen.csv --log --end 2")["values"]["1"] == 5
