from collections import namedtuple
from dataclasses import dataclass

import networkx as nx
import pytest

import graphplan as gp
from tests.support import built_in

Pair = namedtuple("Pair", "a b")


@dataclass(frozen=True)
class Level:
    stock: int


STATES = [Pair(0, 1), Level(3), 1, "1", "=x", (2, "b")]
MODEL = {
    state: {"sell": {"end": (1, k % 2)}, 7: {"end": (1, 0.5)}} for k, state in enumerate(STATES)
} | {"end": {}}
BEST = dict(zip(STATES, [7, "sell"] * 3, strict=True))


@pytest.mark.parametrize("name", ["a.csv", "a.tsv.gz", "a.json"])
def test_a_policy_comes_back_in_the_models_own_names(tmp_path, name):
    gp.write(gp.solve(MODEL), tmp_path / name)
    policy = gp.read_policy(tmp_path / name, MODEL)
    assert policy == BEST
    assert list(map(type, policy)) == list(map(type, STATES))
    assert gp.check(MODEL, policy)


def test_rows_may_be_sorted_and_edited(tmp_path):
    gp.write(gp.solve(MODEL), path := tmp_path / "a.csv")
    head, *rows = path.read_text().splitlines()
    for order in (rows, rows[::-1]):
        for typed, action in (("Sell", "sell"), ("burn", "burn")):
            path.write_text("\n".join([head, *order]).replace("=3),sell", f"=3),{typed}"))
            assert gp.read_policy(path, MODEL) == BEST | {Level(3): action}


def test_a_plan_is_a_policy_along_its_path(tmp_path):
    tram = gp.MagicTramProblem(1, 4)
    gp.write(gp.solve(tram), path := tmp_path / "a.csv")
    assert gp.check(tram, gp.read_policy(path, tram))


def test_a_policy_for_another_model_or_in_place_of_one_is_refused(tmp_path):
    gp.write(gp.solve(MODEL), path := tmp_path / "a.csv")
    with pytest.raises(gp.InvalidModelError, match=r"a\.csv: .*Pair"):
        gp.read_policy(path, gp.stay_or_quit())
    with pytest.raises(gp.InvalidModelError, match="read_policy"):
        gp.read(path)


def test_a_column_of_values_is_kept_as_it_was_typed(tmp_path):
    (path := tmp_path / "a.csv").write_text("state,action,value\nin,stay,13.00\nout,,0\n")
    policy = gp.read_policy(path, gp.stay_or_quit())
    assert (policy, policy.claimed_values) == ({"in": "stay"}, {"in": "13.00", "out": "0"})


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "Stadt;Luftlinie\nArad;366,5\nrimnicu vilcea;193\n"),
        ("a.csv", "Estimates\nid,h(n),city\n1,366.5,Arad\n2,193,Rimnicu Vilcea\n"),
        ("a.txt", '# straight lines\nArad 366.5\n"Rimnicu Vilcea" 193\n'),
        ("a.json", '{"Arad": 366.5, "Rimnicu Vilcea": 193}'),
    ],
)
def test_estimates_come_back_under_the_models_own_names(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    estimates = gp.read_heuristic(tmp_path / name, gp.pack(built_in("romania")))
    assert estimates == {"Arad": 366.5, "Rimnicu Vilcea": 193}


@pytest.mark.parametrize(
    ("text", "message"),
    [("Arad 1\nArad 2\n", "twice"), ("Paris 1\n", "'Paris'"), ("Arad 1\nSibiu far\n", "line 2")],
)
def test_faulty_estimates_are_refused(tmp_path, text, message):
    (tmp_path / "a.txt").write_text(text)
    with pytest.raises(gp.InvalidModelError, match=message):
        gp.read_heuristic(tmp_path / "a.txt", built_in("romania"))


def test_students_answers_stay_text(tmp_path):
    (path := tmp_path / "a.csv").write_text("Quiz, week two\nid;path;cost\n007;1, 2, 4;3\n8;1, 4\n")
    assert gp.read_answers(path) == [
        {"id": "007", "path": "1, 2, 4", "cost": "3"},
        {"id": "8", "path": "1, 4", "cost": ""},
    ]


def test_a_plan_over_parallel_edges_is_written_with_their_keys(tmp_path):
    graph = nx.MultiDiGraph([("a", "b", "road", {"cost": 5}), ("a", "b", "rail", {"cost": 3})])
    gp.write(gp.solve(graph, start="a", goal="b"), tmp_path / "a.csv")
    rows = (tmp_path / "a.csv").read_text().splitlines()
    assert rows == ["state,action,key,cumulated cost", "a,b,rail,0", "b,,,3"]


def test_an_estimate_may_be_for_a_state_that_is_only_a_target(tmp_path):
    (tmp_path / "a.txt").write_text("a 2\nb 0\n")
    assert gp.read_heuristic(tmp_path / "a.txt", {"a": {"b": 2}}) == {"a": 2, "b": 0}


def test_estimates_may_name_a_state_before_the_start_even_once_the_problem_is_explored(tmp_path):
    tram = gp.load(gp.MagicTramProblem(2, 5))
    assert 1 not in tram.states
    (tmp_path / "h.txt").write_text("1 3\n2 2\n")
    assert gp.read_heuristic(tmp_path / "h.txt", tram) == {1: 3, 2: 2}
