import csv
import gzip
import json
from pathlib import Path

import pytest

import graphplan as gp
from graphplan.cli.commands import COMMANDS
from tests.support import built_in, contents


@pytest.mark.parametrize("command", COMMANDS)
def test_help(shell, command):
    assert ("--output" if command == "paper" else "--set") in shell.text(f"{command} --help")


def test_no_arguments_list_the_commands(shell):
    listed = shell.text("")
    assert all(command in listed for command in COMMANDS)
    assert shell.text("--version") == f"graphplan {gp.__version__}\n"


@pytest.mark.parametrize("format", ["text", "markdown", "latex", "html"])
def test_solve_prints_the_librarys_table(shell, format):
    isle = built_in("isle")
    expected = gp.table(isle, gp.solve(isle), format)
    assert shell.text(f"solve isle --format {format}") == expected + "\n"


def test_solver_options(shell):
    assert shell.json("solve tram-mdp --set fail_probability=0.4 --exact")["values"]["2"] == "-25/3"
    assert shell.json("solve game --sweeps 2")["values"]["in"] == pytest.approx(11)
    assert shell.json("solve game --minimize")["policy"] == {"in": "quit"}
    assert shell.json("solve game --discount 1/2 --method pi")["policy"] == {"in": "quit"}
    assert len(shell.json("solve game --horizon 3")["steps"]) == 3
    assert shell.json("solve romania --heuristic own")["expanded"] == 6
    assert shell.json("solve jugs.py:classic --heuristic jugs.py:zero")["method"] == "a_star"


def test_infinite_values_are_strict_json(shell):
    solved = shell.json("solve gridworld --set rules=continuing --set step_cost=-1 --discount 1")
    assert set(solved["values"].values()) == {"inf"}


def test_steps(shell):
    assert "frontier" in shell.text("solve tram --steps")
    first = shell.json("solve tram --steps")["trace"][0]
    assert (first["state"], first["cost"], first["updates"]["3"]) == (2, 0, [1, "walk", 1])
    assert shell.json("solve tram --method dp --steps")["trace"][0]["future_cost"] == 6
    trace = shell.json("solve game --sweeps 2 --steps")["trace"]
    assert [step["values"]["in"] for step in trace] == pytest.approx([10, 11])
    assert shell.text("solve game --sweeps 2 --steps --format csv").splitlines() == [
        "sweep,in,out,largest change",
        "0,0.0,0.0,",
        "1,10.0,0.0,10.0",
        "2,11.0,0.0,1.0",
    ]


def test_a_file_gets_every_row_in_the_format_of_its_suffix(shell):
    for name in ("all.txt", "all.md", "all.csv", "all.json"):
        assert shell.text(f"solve tram-mdp --set destination=1200 --sweeps 1 -o {name}") == ""
    assert len(json.loads(Path("all.json").read_text())["values"]) == 1199
    assert len(Path("all.csv").read_text().splitlines()) == 1 + 1199
    assert Path("all.md").read_text().count("\n|") == 1 + 1199
    assert "..." not in Path("all.txt").read_text()


def test_a_study_goes_into_a_spreadsheet_with_text_as_text(shell):
    Path("odd.json").write_text(json.dumps({"=1+1": {"go": {"end": [1, -3]}}, "end": {}}))
    shell.text("simulate odd.json -o out.csv")
    _, row = csv.reader(Path("out.csv").read_text(encoding="utf-8-sig").splitlines())
    assert (row[0], float(row[1])) == ("'=1+1", -3)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("solve roads.csv --start A --goal C --weight km -o roads.csv", "also reads"),
        ("convert roads.csv ./roads.csv --weight km", "also reads"),
        ("solve jugs.py:classic -o jugs.py", "also reads"),
        ("solve tram --heuristic roads.csv -o roads.csv", "also reads"),
        ("solve tram --heuristic jugs.py:zero -o jugs.py --format text", "also reads"),
        ("mark tram roads.csv -o roads.csv", "also reads"),
        ("solve tram -o key.tex --draw key.tex", "also writes"),
        ("solve tram -o nowhere/plan.txt", "no folder nowhere"),
        ("solve tram --draw tram.bmp", ".svg"),
        ("solve tram -o plan.xlsx", ".csv"),
        ("solve tram -o plan.txt.gz", ".csv"),
        ("solve tram -o roads.csv --format json", "does not fit"),
        ("solve tram -o roads.csv --max-rows 2", "every row"),
        ("solve tram -o .", "a folder"),
        ("solve tram --draw tram.gif", "graphplan draw"),
        ("explain tram -o roads.csv", "json"),
        ("convert tram roads.csv --format json", "does not fit"),
        ("solve game --discount 2 -o roads.csv", "discount"),
    ],
)
def test_no_file_is_harmed(shell, line, words):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert words in shell.error(line)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_table_shows_a_model_unsolved(shell):
    assert shell.text("table game") == gp.table(built_in("game")) + "\n"
    Path("game.json").write_text(shell.text("table game --format json"))
    assert contents(gp.read("game.json")) == contents(built_in("game"))


def test_explain(shell):
    kinds = [finding["kind"] for finding in shell.json("explain isle")["findings"]]
    assert "cycle" in kinds
    assert "inadmissible" in shell.text("explain jugs.py:classic --heuristic jugs.py:three")


@pytest.mark.parametrize(
    ("line", "is_optimal"),
    [
        ("tram walk tram tram walk", True),
        ("tram 2,3,6,12,13", True),
        ("tram 2 4 5 6 12 13", False),
        ("isle S,S,E,E,E", True),
        ("isle 0,0 1,0 2,0 2,1 2,2 2,3", True),
        ("isle (0,0),(1,0),(2,0),(2,1),(2,2),(2,3)", True),
        ("isle E E E S S", False),
        ("tram 2=Walk 3=tram 6=tram 12=walk", True),
        ("tram 2=walk 3=tram 6=tram", False),
        ("tram --set destination=6 2=walk 3=tram 4=walk 5=walk", True),
        ("tram --set destination=6 2=walk 3=walk 4=walk 5=walk", False),
        ("game in=stay", True),
        ("game in=quit", False),
        ("game in=quit --discount 0.5", True),
        ("roads.csv A B C --start A --goal C --weight minutes", True),
    ],
)
def test_check_a_typed_answer(shell, line, is_optimal):
    assert shell.json(f"check {line}", status=0 if is_optimal else 3)["optimal"] is is_optimal


@pytest.mark.parametrize("suffix", ["json", "csv", "tsv"])
@pytest.mark.parametrize("name", ["tram", "isle", "romania", "gridworld", "inventory"])
def test_check_accepts_what_solve_wrote(shell, name, suffix):
    shell.text(f"solve {name} -o answer.{suffix}")
    assert shell.json(f"check {name} answer.{suffix}")["optimal"]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("answer.csv", b"\xef\xbb\xbfState;Action\r\n in ; quit \r\n\r\n"),
        ("answer.json", b'{"in": "quit"}'),
        ("answer.json", b'{"in": {"quit": 0.5, "stay": 0.5}}'),
    ],
)
def test_check_a_students_file(shell, name, data):
    Path(name).write_bytes(data)
    assert shell.json(f"check game {name}", status=3)["better"] == ["stay"]


@pytest.mark.parametrize("suffix", ["json", "csv"])
def test_an_answer_keeps_names_apart_that_print_alike(shell, suffix):
    Path("alike.py").write_text(
        'mdp = {1: {1: {"1": (1, 0)}, "1": {"1": (1, 5)}}, '
        '"1": {1: {0: (1, 5)}, "1": {0: (1, 0)}}, 0: {}}'
    )
    shell.text(f"solve alike.py:mdp -o answer.{suffix}")
    assert shell.json(f"check alike.py:mdp answer.{suffix}")["optimal"]


def test_a_path_in_an_endless_problem_of_the_users_own_objects(shell):
    Path("count.py").write_text(
        "from enum import Enum\n"
        "from fractions import Fraction\n"
        "Move = Enum('Move', 'UP DOUBLE')\n"
        "class Count:\n"
        "    starting = Fraction(1, 2)\n"
        "    def actions_from_state(self, state): return set(Move)\n"
        "    def is_end_state(self, state): return state == 3\n"
        "    def outcome_from_state_and_action(self, state, action):\n"
        "        return (state + 1 if action is Move.UP else 2 * state), 1\n"
    )
    line = "check count.py:Count --max-states 500"
    assert shell.json(f"{line} UP Move.DOUBLE")["optimal"]
    assert shell.json(f"{line} 1/2 1 2 3", status=3)["step"] == 1


def test_a_file_does_not_choose_its_own_question(shell):
    shell.text("solve game --discount 0.5 -o answer.json")
    ran = shell.run("check game answer.json")
    assert ran.status == 3 and "found at discount 0.5, not at 1" in ran.err
    assert shell.run("check game answer.json --discount 0.5").err == ""
    Path("path.csv").write_text("My path\nstate,action,cumulated cost\n2,walk,0\n3,,2\n")
    assert "gives its cost as 2" in shell.run("check tram path.csv --goal 3").out


def test_a_compressed_result_is_read_back(shell):
    shell.text("solve isle-mdp -o policy.csv.gz")
    assert gzip.decompress(Path("policy.csv.gz").read_bytes()).startswith(b"state,action,value")
    assert shell.json("check isle-mdp policy.csv.gz")["optimal"]


def test_an_answer_that_cannot_be_read(shell):
    assert "is a policy" in shell.error("check game stay")
    assert "twice" in shell.error("check game in=stay in=quit")
    assert "missing.json" in shell.error("check game missing.json")
    assert "'state'" in shell.error("check game roads.csv")
    Path("cut.json").write_text('{"in": ')
    assert "line 1" in shell.error("check game cut.json")


@pytest.mark.parametrize("suffix", ["json", "graphml", "csv"])
def test_convert_keeps_the_answer(shell, suffix):
    assert shell.text(f"convert tram tram.{suffix}") == ""
    assert shell.json(f"solve tram.{suffix} --start 2 --goal 13")["cost"] == 6


@pytest.mark.parametrize("suffix", ["json", "graphml", "csv"])
@pytest.mark.parametrize("model", ["gridworld", "inventory", "random-mdp"])
def test_convert_keeps_a_built_ins_discount(shell, model, suffix):
    shell.text(f"convert {model} model.{suffix}")
    own, stored = shell.json(f"solve {model}"), shell.json(f"solve model.{suffix}")
    assert stored["discount"] == own["discount"] < 1
    assert stored["values"] == pytest.approx(own["values"])


def test_compare_takes_the_users_own_function(shell):
    runs = shell.json("compare jugs.py:classic --method ucs,dp --extra jugs.py:mine")["runs"]
    assert {run["method"]: run["value"] for run in runs} == {
        "uniform_cost_search": 6,
        "dynamic_programming": None,
        "mine": 6,
    }


def test_sweep_finds_where_the_tram_stops_paying(shell):
    changes = shell.json("sweep tram-mdp fail_probability 0:1:0.1")["changes"]
    found = [(change["state"], change["parameter"]) for change in changes]
    assert found == [(3, pytest.approx(1 / 3, abs=1e-4)), (6, pytest.approx(2 / 3, abs=1e-4))]


def test_sweep_over_the_discount(shell):
    (change,) = shell.json("sweep game discount 0.5 1")["changes"]
    assert change["parameter"] == pytest.approx(0.85, abs=1e-4)  # 13/3 + 2/3 × 0.85 × 10 = 10


@pytest.mark.parametrize("values", ["-1:1:1", "-1 0 1", "-1,0,1"])
def test_sweep_takes_negative_values(shell, values):
    assert shell.json(f"sweep gridworld step_cost {values} --max-solves 0")["parameters"] == [
        -1,
        0,
        1,
    ]


def test_a_note_is_one_cell_in_a_spreadsheet(shell):
    _, row = csv.reader(shell.text("compare isle --method dp --format csv").splitlines())
    assert row[-1].startswith("dynamic programming needs a graph without cycles, but (0, 0)")


def test_a_failing_point_keeps_its_row_but_a_wrong_name_is_an_error(shell):
    assert "starting 2 > destination 1" in shell.text("sweep tram destination 1 13")
    assert "no argument 'stops'" in shell.error("sweep tram stops 1 13")
    assert "needs a step" in shell.error("sweep tram-mdp fail_probability 0:1")
    assert "100,000" in shell.error("sweep tram-mdp fail_probability 0:1:1e-9")


def test_jobs_give_the_serial_result_on_a_users_class(shell):
    line = "sweep jugs.py:Jugs wanted 1 2 3 --set small=3"
    assert shell.json(f"{line} --jobs 2") == shell.json(line)


def test_simulate(shell):
    low, high = shell.json("simulate game --episodes 4000 --confidence 0.999")["interval"]
    assert low < 13 < high
    assert shell.json("simulate game in=quit")["mean"] == 10
    assert shell.json("simulate tram")["mean"] == -6
    shell.text("solve tram -o plan.csv")
    assert shell.json("simulate tram plan.csv")["mean"] == -6
    assert shell.json("simulate gridworld --episodes 10")["discount"] == 0.8


@pytest.mark.parametrize("method", ["q-learning", "sarsa"])
def test_learn(shell, method):
    learnt = shell.json(f"learn game --method {method} --discount 0.5 --episodes 300")
    assert learnt["policy"] == {"in": "quit"}


def test_a_search_follows_the_courses_convention(shell):
    Path("exam.csv").write_text("from,to,cost\nS,B,1\nS,A,1\nA,G,2\nB,G,2\n")
    Path("h.txt").write_text("S 3\nA 2\nB 1\nG 0\n")
    exam = "exam.csv --start S --goal G"
    assert shell.json(f"solve {exam} --ties alphabetical")["states"] == ["S", "A", "G"]
    assert shell.json(f"solve {exam} --heuristic h.txt")["states"] == ["S", "B", "G"]
    steps = shell.text(f"solve {exam} --steps --heuristic", "S=3; A=2; B=1; G=0")
    assert "B: 1 + 1 = 2, A: 1 + 2 = 3" in steps
    assert shell.json(f"check {exam} --order S-A-B-G --ties alphabetical")["optimal"]
    assert "right under --ties alphabetical" in shell.run(f"check {exam} --order S-A-B-G").out


def test_start_here_and_do_one_step(shell):
    assert shell.json("solve game --sweeps 1 --initial-values in=10")["values"]["in"] == 11
    improved = shell.json("solve game --initial-policy in=quit --rounds 1")
    assert (improved["policy"], improved["values"]["in"]) == ({"in": "stay"}, 10)
    assert "(5 + 0) = 11" in shell.text("table game --values in=10 --show backups")
    assert "STATE=NUMBER" in shell.error("solve game --sweeps 1 --initial-values in=ten")


def test_evaluate(shell):
    assert shell.json("evaluate game random --exact")["values"] == {"in": "43/4", "out": "0"}
    assert "V(in) = 10 + V(out)" in shell.text("evaluate game in=quit --show equations")
    swept = shell.text("evaluate game in=stay --sweeps 1 --steps --exact --format csv")
    assert swept.splitlines()[1:] == ["0,0,0,", "1,13/3,0,13/3"]
    assert shell.text("evaluate game in=quit --draw values.dot --format csv").count("10.0") == 1


def test_future_costs_are_a_heuristic_that_goes_straight_to_the_goal(shell):
    shell.text("costs romania -o perfect.csv")
    assert shell.json("solve romania --heuristic perfect.csv")["expanded"] == 5
    assert shell.json("costs romania --past")["values"]["Bucharest"] == 418


def test_distances_and_paths(shell):
    found = shell.json("distances romania --source Arad --target Craiova --target Iasi")
    assert (found["targets"], found["costs"]) == (["Craiova", "Iasi"], [[366, 737]])
    assert [plan["cost"] for plan in shell.json("paths romania -k 3")["plans"]] == [418, 450, 575]
    assert "1 path" in shell.text("paths romania")


def test_check_judges_values_too(shell):
    Path("claim.csv").write_text("state,action,value\nin,stay,999\n")
    assert shell.json("check game claim.csv", status=3)["kind"] == "wrong"
    assert shell.json("check game --values in=11.7 --sweeps 3 --decimals 1")["optimal"]


def test_mark_a_class(shell):
    Path("class.csv").write_text("student,path\nfirst,2-3-6-12-13\nsecond,2-4-5-6-12-13\n")
    rows = list(csv.DictReader(shell.text("mark tram class.csv --format csv").splitlines()))
    assert [(row["student"], float(row["total"])) for row in rows] == [("first", 1), ("second", 0)]


def test_mark_the_variants_of_a_file_and_of_a_random_exercise(shell):
    Path("roads.csv").write_text("from,to,cost\nS,A,2\nA,G,3\nS,G,7\n")
    for exam in "roads.csv --start S --goal G", "search --heuristic inadmissible":
        exam += " --variants 2 --seed 5"
        shell.text(f"worksheet {exam} --questions ucs -o quiz.tex")
        keys = [Path(f"quiz-{number}-key.tex").read_text() for number in (1, 2)]
        one, two = (key.split("Cost:} ")[1].split()[0] for key in keys)
        assert one != two
        Path("class.csv").write_text(f"name,variant,cost\na,2,{two}\nb,1,{one}\nc,2,{one}\n")
        table = shell.text("mark quiz.json class.csv --format csv")
        points = [float(row["points"]) for row in csv.DictReader(table.splitlines())]
        assert points == pytest.approx([1 / 3, 1 / 3, 0])
    assert "JSON file" in shell.run("mark search class.csv").err


def test_the_goals_of_reach_leave_a_files_other_ends_as_they_are(shell):
    Path("bet.json").write_text(
        '{"in": {"bet": {"won": [0.4, 0], "lost": [0.6, 0]}}, "won": {}, "lost": {}}'
    )
    assert shell.json("solve bet.json --method reach --goal won")["values"]["in"] == 0.4
    assert "0.4 · 1 + 0.6 · 0 = 0.4" in shell.text(
        "solve bet.json --method reach --goal won --show backups"
    )
    assert shell.json("solve inventory --method average")["method"] == "average_reward"


def test_stationary(shell):
    Path("weather.csv").write_text(
        "from,to,probability\nsun,sun,.9\nsun,rain,.1\nrain,sun,.5\nrain,rain,.5\n"
    )
    assert shell.json("stationary weather.csv --exact")["values"] == {"sun": "5/6", "rain": "1/6"}


def test_a_random_exercise_is_a_model_for_every_command(shell):
    exercise = gp.random_exercise("search", 3, heuristic="admissible")
    shell.text("convert search x.json --set seed=3 --set heuristic=admissible --estimates h.csv")
    solved = shell.json("solve x.json --heuristic h.csv --prune closed")
    assert (
        solved["states"] == gp.a_star(exercise, prune="closed").states != gp.solve(exercise).states
    )
    assert shell.json("solve mdp --set discount=1/2")["discount"] == 0.5


def test_worksheets_are_those_of_the_library(shell):
    line = "worksheet search -o quiz.md --variants 2 --questions ucs,astar --heuristic admissible"
    assert shell.text(line).split() == ["quiz-1.md", "quiz-1-key.md", "quiz-2.md", "quiz-2-key.md"]
    Path("own").mkdir()
    gp.worksheet("search", "own/quiz.md", seed=1, questions="astar", heuristic="admissible")
    steps = [line for line in Path("own/quiz-key.md").read_text().splitlines() if line[:1] == "|"]
    assert steps and set(steps) <= set(Path("quiz-2-key.md").read_text().splitlines())
    assert shell.run("worksheet game").status == 2


def test_a_policy_found_at_the_models_own_discount_gets_no_warning(shell):
    shell.text("solve mdp --set discount=0.5 -o policy.json")
    shell.text("convert mdp model.json --set discount=0.5")
    assert "warning" not in shell.run("check model.json policy.json").err
    assert "found at discount 0.5" in shell.run("check model.json policy.json --discount 0.9").err


@pytest.mark.parametrize(("flags", "mean"), [("", -6), ("--minimize", 6)])
def test_a_simulated_search_keeps_its_costs_when_they_are_minimised(shell, flags, mean):
    table = shell.text(f"simulate tram --episodes 3 --format csv {flags}")
    assert float(next(csv.DictReader(table.splitlines()))["mean return"]) == mean
