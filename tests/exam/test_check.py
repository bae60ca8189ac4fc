"""`check` accepts every tie, and otherwise names the first wrong step and what it costs."""

import json
import math
import pickle
import random
from fractions import Fraction
from functools import partial
from itertools import pairwise, product
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphplan as gp
from tests.search.models import FORMS, Counting, Listed, least_cost, random_case
from tests.support import built_in, load_cases

ISLE, TRAM, GAME = built_in("isle"), built_in("tram"), gp.stay_or_quit()
TRAM_MDP = built_in("tram-mdp", fail_probability=0)
BEST = dict(gp.solve(TRAM_MDP).policy)
EXAM = json.loads((Path(__file__).parents[1] / "cases" / "exam.json").read_text())
CASES = {name: case for name, case in load_cases("search").items() if "cost" in case}


@pytest.mark.parametrize("form", ["protocol", "graph"])
@pytest.mark.parametrize("name", CASES)
def test_every_optimal_path_is_accepted(name, form):
    case = CASES[name]
    model = FORMS[form](case["edges"], case["start"], case["goals"])
    assert gp.check(model, gp.solve(model))
    for path in case["optimal_paths"]:
        assert gp.check(model, path["states"])
        assert gp.check(model, path["actions"])
        assert gp.check(model, (case["cost"], path["states"], path["actions"]))


def test_random_walks_against_networkx():
    wrong = 0
    for seed in range(120):
        edges, state, goals = case = random_case(seed, lambda rng: rng.randint(0, 4))
        rng, walk = random.Random(seed), []
        while state not in goals and len(walk) < 6:
            if not (offered := [edge for edge in edges if edge[0] == state]):
                break
            walk.append(rng.choice(offered))
            state = walk[-1][2]
        if least_cost(*case) == math.inf:
            continue
        ahead = {s: least_cost(edges, s, goals) for s in {0, *(edge[2] for edge in walk)}}
        losses = [(k, c + ahead[v] - ahead[u]) for k, (u, _, v, c) in enumerate(walk, 1)]
        unfinished = (None, 0) if state in goals else (len(walk) + 1, math.inf)
        expected = next(((step, loss) for step, loss in losses if loss > 0), unfinished)
        verdict = gp.check(Listed(*case), [edge[1] for edge in walk])
        assert (verdict.step, verdict.loss) == expected, seed
        assert verdict.optimal == (expected[0] is None)
        wrong += not verdict
    assert wrong > 20


def test_a_wrong_step():
    verdict = gp.check(ISLE, "EESSE")
    assert (verdict.step, verdict.state, verdict.action, verdict.better) == (1, (0, 0), "E", ["S"])
    assert (verdict.loss, verdict.achieved, verdict.best) == (2, 62, 24)
    assert verdict.choices == [((0, 0), "E")]
    assert repr(verdict) == (
        "not optimal: step 1, 'E' in (0, 0), costs 2 more than 'S'. "
        "The path costs 62, and the cheapest path costs 24."
    )


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ([3, 6, 12, 13], "begins at 3, not at 2"),
        ([2, 3, 7], "at step 2, no action leads from 3 to 7"),
        ([2, 3, 6], "after 2 steps the path stops at 6"),
        ([], "after 0 steps the path stops at 2"),
        (["walk", "bus"], "'bus' is not an action in 3, whose actions are 'tram', 'walk'"),
        (["bus"], "'bus' is not an action in 2"),
        (["walk", "tram", "tram", "walk", "walk"], "goes on past the goal 13"),
        ((1, [2, 3], ["tram"]), "action 'tram' does not lead from 2 to 3"),
        ((5, *list(gp.solve(TRAM))[1:]), "gives its cost as 5"),
        ((math.inf, [], []), "The cheapest path costs 6"),
    ],
)
def test_answers_that_are_no_path(answer, message):
    verdict = gp.check(TRAM, answer)
    assert not verdict
    assert message in verdict.message


def test_actions_that_are_named_after_states():
    cities = ["Arad", "Sibiu", "Rimnicu Vilcea", "Pitesti", "Bucharest"]
    assert gp.check(gp.RomaniaProblem(), cities)
    assert gp.check(gp.RomaniaProblem(), cities[1:])
    assert gp.check(gp.RomaniaProblem(), ["Arad", "Sibiu", "Fagaras", "Bucharest"]).loss == 32


def test_rounding_is_a_tie_and_one_in_a_billion_is_not():
    def check(direct, path):
        edges = [("s", "a", 0.1), ("a", "g", 0.2), ("s", "g", direct)]
        graph = nx.DiGraph((u, v, {"cost": cost}) for u, v, cost in edges)
        return gp.check(graph, list(path), start="s", goal="g")

    assert check(0.3, "sag")
    assert check(0.3, "sg")
    assert not check(0.3 + 1e-9, "sg")


def test_problems_too_large_to_explore():
    verdict = gp.check(Counting(6), [1, 2, 4, 5, 6], max_states=300)
    assert (verdict.step, verdict.better, verdict.loss) == (2, ["add"], 1)
    puzzle = gp.SlidingPuzzle((*range(1, 15), 0, 15))
    assert gp.check(puzzle, ["right"])
    assert gp.check(puzzle, ["up", "down", "right"]).loss == 2


def test_tied_policies_are_accepted():
    isle = built_in("isle-mdp")
    policy = dict(gp.solve(isle).policy)
    for one, other in product(["E", "S", {"E": 0.5, "S": 0.5}], repeat=2):
        assert gp.check(isle, policy | {(0, 2): one, (1, 1): other})
    verdict = gp.check(isle, policy | {(1, 3): "N"})
    assert (verdict.state, verdict.action, verdict.better) == ((1, 3), "N", ["S"])
    assert (verdict.loss, verdict.achieved) == (pytest.approx(21), -math.inf)


def test_the_first_wrong_action_on_the_way_is_named():
    tram = built_in("tram-mdp")
    policy = dict(gp.solve(tram).policy) | {4: "tram", 6: "walk"}
    assert gp.check(tram, policy).state == 6


def test_tied_actions_that_never_collect():
    mdp = {
        "s": {"in": {"a": (1, 0)}},
        "a": {"on": {"b": (1, 0)}},
        "b": {"back": {"a": (1, 0)}, "exit": {"end": (1, 5)}},
        "end": {},
    }
    verdict = gp.check(mdp, {"s": "in", "a": "on", "b": "back"})
    assert (verdict.state, verdict.better, verdict.loss) == ("b", ["exit"], pytest.approx(5))
    assert verdict.choices == [("a", "on"), ("b", "back")]
    assert gp.check(mdp, {"s": "in", "a": "on", "b": {"back": 0.9, "exit": 0.1}})


def test_settings_change_the_verdict():
    assert not gp.check(GAME, {"in": "quit"})
    assert gp.check(GAME, {"in": "quit"}, 0.5)
    assert gp.check(GAME, {"in": "quit"}, minimize=True)
    assert gp.check(GAME, gp.solve(GAME, 0.5))
    assert not gp.check(GAME, gp.solve(GAME, 0.5), 1)
    toll = {"a": {"wait": {"a": (1, 0)}, "pay": {"end": (1, -1)}}, "end": {}}
    assert gp.check(toll, {"a": "wait"})
    assert not gp.check(toll, {"a": "wait"}, must_end=True)


def endless_gains(mdp, policy, best):
    """The reward per step, as the limit of a vanishing discount, wherever the total is infinite."""
    values = gp.evaluate_policy(mdp, policy, 1 - 1e-6)
    return [1e-6 * values[state] for state, value in best.items() if math.isinf(value)]


def test_policies_against_the_known_values():
    for name, case in load_cases("mdp").items():
        menus = {state: list(actions) for state, actions in case["mdp"].items() if actions}
        if "values" not in case or math.prod(map(len, menus.values())) > 8:
            continue
        mdp, best = gp.pack(case["mdp"]), {s: float(v) for s, v in case["values"].items()}
        policies = [dict(zip(menus, picks, strict=True)) for picks in product(*menus.values())]
        totals = [dict(gp.evaluate_policy(mdp, policy, case["discount"])) for policy in policies]
        earns = [earned == pytest.approx(best, rel=1e-5, abs=1e-20) for earned in totals]
        gains = [endless_gains(mdp, policy, best) for policy in policies]
        most = np.max([gain for gain, does in zip(gains, earns, strict=True) if does], axis=0)
        for policy, does_earn, gain in zip(policies, earns, gains, strict=True):
            verdict = gp.check(mdp, policy, case["discount"])
            assert verdict.optimal == (does_earn and np.allclose(gain, most, 1e-3, 1e-12)), name
            assert verdict or (verdict.loss > 0 and verdict.action not in verdict.better), name


def test_policies_that_cannot_be_played():
    assert "takes 'run' in 'in', whose actions are" in gp.check(GAME, {"in": "run"}).message
    assert "has no action in 'in'" in gp.check(GAME, {}).message


@pytest.mark.parametrize(
    ("model", "answer", "keywords", "message"),
    [
        (TRAM, 6, {}, "must be a Plan, a list of states or of actions"),
        (TRAM, (6, [2, 3], []), {}, "one action for each state"),
        (TRAM, [2, 3], {"discount": 0.9}, "belong to a policy"),
        (GAME, ["stay"], {}, "is an MDP"),
        (GAME, {"inn": "stay"}, {}, "'inn' is not a state"),
        (GAME, {"in": {"stay": 0.5}}, {}, "must sum to 1"),
    ],
)
def test_bad_answers(model, answer, keywords, message):
    with pytest.raises(gp.InvalidModelError, match=message):
        gp.check(model, answer, **keywords)


def weighted(*edges):
    graph = nx.MultiDiGraph()
    graph.add_weighted_edges_from(edges)
    return gp.pack(graph, start="s", goal="g")


def test_whole_costs_are_compared_exactly():
    model = weighted(("s", "g", 10**15), ("s", "a", 10**15), ("a", "g", 1))
    assert gp.check(model, ["s", "g"])
    assert gp.check(model, ["s", "a", "g"]).loss == 1


def test_a_mapping_in_a_search_is_judged_by_its_path():
    model = weighted(("s", "a", 0), ("a", "s", 0), ("a", "g", 5), ("a", "g", 1), ("s", "x", 1))
    assert gp.check(model, {"s": "a", "a": "g"})
    assert "back at 's'" in gp.check(model, {"s": "a", "a": "s"}).message
    assert "stops at 'a'" in gp.check(model, {"s": "a"}).message
    assert "'b' is not an action" in gp.check(model, {"s": "b"}).message
    assert gp.check(model, {"s": "x"}).better == ["a"]


def test_a_path_may_come_through_json_or_numpy():
    isle = gp.SwampIsleProblem(2, 2, (0, 0), (1, 1))
    cost, states, actions = plan = gp.solve(isle)
    assert gp.check(isle, np.array(states))
    assert gp.check(isle, json.loads(json.dumps(tuple(plan))))
    assert gp.check(isle, (cost, tuple(states), tuple(actions)))


def test_no_path_has_no_finite_cost():
    model = weighted(("g", "s", 1))
    assert gp.check(model, (math.inf, [], []))
    assert "gives its cost as 3" in gp.check(model, (3, [], [])).message


def test_what_was_learned_is_checked_at_its_own_discount():
    game = gp.stay_or_quit()
    learned = gp.q_learning(game, 0.5, episodes=200)
    assert learned.policy == {"in": "quit"}
    assert gp.check(game, learned)
    assert not gp.check(game, learned, 1)


def test_a_policy_too_bad_to_value_still_has_a_first_wrong_step():
    isle = gp.MDPSwampIsle(20, 20, (19, 19), fail_probability=0.1)
    away = {(row, col): "N" if row else "W" if col else "S" for row, col in isle.states}
    verdict, solution = gp.check(isle, away, start=(5, 5)), gp.solve(isle)
    assert (bool(verdict), verdict.state, verdict.action) == (False, (5, 5), "N")
    assert verdict.loss == pytest.approx(
        solution.values[5, 5] - solution.qualities((5, 5))["N"], 1e-3
    )


def test_a_randomised_loop_is_blamed_on_a_state_with_a_choice():
    mdp = {
        "a": {"on": {"b": (1, 1)}},
        "b": {"gain": {"a": (1, 1)}, "pay": {"a": (1, -9)}},
    }
    verdict = gp.check(mdp, {"a": "on", "b": {"gain": 0.5, "pay": 0.5}})
    assert (verdict.state, verdict.action, verdict.better) == ("b", "pay", ["gain"])


@pytest.mark.parametrize("unit", [10**18, Fraction(10**20, 3)])
@pytest.mark.parametrize("filler", [0, 1200])
def test_exact_costs_are_compared_exactly(unit, filler):
    roads = [("s", "g", unit + 50), ("s", "a", unit), ("a", "g", 1)]
    roads += [(k, k + 1, 1) for k in range(filler)]
    check = partial(gp.check, roads, start="s", goal="g")
    assert check("s-a-g")
    assert check("s-g").loss == 49
    assert check((unit + 2, ["s", "a", "g"], ["a", "g"])).kind == "wrong"
    assert check(values={"s": unit + 1})
    assert not check(values={"s": unit})


@pytest.mark.parametrize(
    ("model", "answer", "kind", "share"),
    [
        (TRAM, "2 3 6 12 13", "optimal", 1),
        (TRAM, "2 3 6 7 8 9 10 11 12 13", "suboptimal", 2 / 9),
        (TRAM, "2 3 7", "illegal", 1 / 2),
        (TRAM, "2 4 9", "illegal", 0),
        (TRAM, "2 3 6", "incomplete", 2 / 3),
        (TRAM, "2 3 six", "unreadable", 0),
        (TRAM, "walk bus", "unreadable", 0),
        (TRAM, "no idea", "unreadable", 0),
        (ISLE, "N", "illegal", 0),
        (GAME, "in=Stay", "optimal", 1),
        (GAME, {"in": "quit"}, "suboptimal", 0),
        (GAME, {"in": "run"}, "unreadable", 0),
        (GAME, {"in": ""}, "incomplete", 0),
        (TRAM_MDP, BEST | {12: "tram"}, "illegal", 10 / 11),
        (TRAM_MDP, BEST | {6: "walk", 3: "walk"}, "suboptimal", 9 / 11),
    ],
)
def test_kinds_of_mistake_are_told_apart(model, answer, kind, share):
    verdict = gp.check(model, answer)
    assert (verdict.kind, verdict.share) == (kind, pytest.approx(share))
    assert repr(verdict).startswith(kind.replace("sub", "not "))
    assert verdict.to_frame()["kind"].tolist() == [kind]


@pytest.mark.parametrize("separator", ["-", " → ", "->", " => ", ", ", " ", ";", " – ", ">"])
@pytest.mark.parametrize(
    "names",
    [
        "SADG",
        ["New York", "Aix-en-Provence", "York", "s'"],
        [(0, 0), (0, -1), (10, 1)],
        [1, 10, 1.5, 0],
    ],
)
def test_a_path_is_read_as_people_write_it(names, separator):
    roads = [(one, other, 1) for one, other in pairwise(names)]
    check = partial(gp.check, roads, start=names[0], goal=names[-1])
    text = separator.join(map(str, names))
    assert check(text) and check(text.lower()) and check(order=text) and check(text.split())
    assert check(str(list(names)))
    assert not check(separator.join(map(str, names[::2])))


def test_names_that_look_like_separators_or_like_each_other():
    assert gp.check([("S", "A", 1), ("A", "G", 1)], "SAG", start="S", goal="G")
    roads = [("s", "a", 1), ("s", "A", 5), ("a", "g", 1), ("A", "g", 1)]
    assert [bool(gp.check(roads, p, start="s", goal="g")) for p in ("s-a-g", "s-A-g")] == [
        True,
        False,
    ]
    roads = [("s", "A", 1), ("A", "a", 1), ("A", "g", 1)]
    assert gp.check(roads, "s-a-g", start="s", goal="g").kind == "illegal"
    assert not gp.check(roads, {"s": "A", "a": "g"}, start="s", goal="g")
    assert gp.check(ISLE, "0,0=S; 1,0=s; (2, 0)=E; 2,1=E; 2,2=E")
    assert gp.check(TRAM, [2, {3: 1}]).kind == "unreadable"
    arrows = Listed([(0, "→", -1, 1), (0, "↓", 1, 1), (-1, "→", 2, 1), (1, "↓", 2, 9)], 0, [2])
    assert (
        gp.check(arrows, "→ →") and gp.check(arrows, "0 -> -1 -> 2") and gp.check(arrows, "0--1-2")
    )
    assert gp.check(arrows, "0-1-2").kind == "suboptimal"
    assert gp.check(Counting(4), order="1, 2, 3, 4", method="bfs", ties="path", max_states=300)


@pytest.mark.parametrize("case", EXAM)
def test_orders_and_paths_of_the_exam_cases(case):
    check = partial(gp.check, case["edges"], start="S", goal="G", heuristic=case["heuristic"])
    rng = random.Random(0)
    for key in rng.sample(case["answers"], 5):
        asked = {name: key[name] for name in key.keys() - {"order", "path", "cost"}}
        assert check(key["path"], order=key["order"], **asked), key
        for other in case["answers"]:
            if other["method"] == key["method"] and other["order"] != key["order"]:
                verdict = check(order=other["order"], **asked)
                assert verdict.kind == "another convention", (key, other)
                assert check(order=other["order"], **asked | verdict.convention)
                break


def test_a_wrong_order_has_a_first_mistake_and_a_share():
    roads = [("S", "A", 1), ("S", "B", 2), ("A", "G", 5), ("B", "G", 1)]
    check = partial(gp.check, roads, start="S", goal="G")
    verdict = check(order="S B A G")
    assert (verdict.step, verdict.state, verdict.better, verdict.share) == (2, "B", ["A"], 0.75)
    kinds = [check(order=order).kind for order in ("SABG", "SAB", "SA", "SAXG", "SABGG")]
    assert kinds == ["right", "another convention", "incomplete", "unreadable", "wrong"]
    assert check("S-A-G", method="dfs").kind == "right"
    assert "returns S -> B -> G" in check("S-A-G", method="ucs").message
    with pytest.raises(gp.InvalidModelError, match="no order"):
        check(order="SABG", method="bf")


@pytest.mark.parametrize(
    ("values", "keywords", "kind"),
    [
        ({"in": 13, "out": 0}, {}, "right"),
        ({"in": 12.99}, {}, "wrong"),
        ({"in": 12.96}, {"decimals": 1}, "right"),
        ({"in": 12.94}, {"decimals": 1}, "wrong"),
        ({"in": -13}, {}, "another convention"),
        ({"in": "lots"}, {}, "unreadable"),
        ({"in": None}, {}, "incomplete"),
        ({}, {}, "incomplete"),
        ({"in": "11,67"}, {"sweeps": 3}, "right"),
        ({"in": "11 2/3"}, {"horizon": 3}, "right"),
        ({"in": "12"}, {"sweeps": 3}, "wrong"),
        ({"in": 11}, {"sweeps": 1, "initial_values": {"in": 10}}, "right"),
        ({("in", "stay"): 13, "Q(in, quit)": 10, "V*(in)": 13}, {}, "right"),
        ({"in": {"stay": 13, "quit": 13}}, {}, "wrong"),
        ({"in": 10, ("in", "stay"): 11}, {"policy": {"in": "quit"}}, "right"),
        ({"in": 10, ("in", "stay"): 7.67}, {"discount": 0.5, "decimals": 2}, "right"),
    ],
)
def test_values_and_q_values(values, keywords, kind):
    assert gp.check(GAME, values=values, **keywords).kind == kind


def test_least_costs_and_sweeps_in_place():
    verdict = gp.check(TRAM, values={2: 6, 3: 5, 6: 4, (6, "walk"): 7})
    assert (verdict.state, verdict.achieved, verdict.best, verdict.share) == (6, 4, 3, 0.75)
    chain = {"b": {"go": {"end": (1, 8)}}, "a": {"go": {"b": (1, 1)}}, "end": {}}
    assert gp.check(chain, values={"a": 9, "b": 8}, sweeps=1).convention == {"in_place": True}
    half = {"a": {"go": {"end": (1, 0.125)}}, "end": {}}
    assert all(gp.check(half, values={"a": v}, decimals=2) for v in (0.12, 0.13))


@pytest.mark.parametrize(("value", "is_right"), [("999", False), ("13", True), ("13.00", True)])
def test_the_value_column_of_a_file_is_marked(tmp_path, value, is_right):
    (tmp_path / "answer.csv").write_text(f"state,action,value\nin,stay,{value}\n")
    assert bool(gp.check(GAME, gp.read_policy(tmp_path / "answer.csv", GAME))) == is_right


def test_a_table_of_searches_is_marked():
    roads = [("S", "B", 1), ("S", "A", 1), ("A", "G", 1), ("B", "G", 5)]
    rows = [
        {"id": 7, "path": "S-A-G", "UCS order": "S A B G", "dfs": "S → A → G", "cost": 2},
        {"id": 8, "path": "S-B-G", "UCS order": "S B A G", "dfs": "?", "cost": "six"},
        {"id": 9, "cost": "2.0"},
    ]
    for table in (rows, pd.DataFrame(rows), pd.DataFrame(rows).convert_dtypes()):
        marks = gp.mark(roads, table, start="S", goal="G", ties="alphabetical")
        assert marks.to_frame().iloc[:, :-1].to_numpy().tolist() == [
            [7, 1, 1, 1, 1, 1], [8, 0, 0.75, 0, 0, 0.1875], [9, 0, 0, 0, 1, 0.25],
        ]  # fmt: skip
        kinds = [column[1].kind for column in marks.verdicts.values()]
        assert kinds == ["suboptimal", "another convention", "unreadable", "unreadable"]
    assert marks.mistakes[::2] == [None, "path, incomplete: there is no answer."]
    assert pickle.loads(pickle.dumps(marks)) == marks


def test_a_table_of_policies_and_values_is_marked():
    columns = {
        "name": ["=1+1", "b", "c"],
        "V(in)": ["13", "10", ""],
        "Q(in, stay)": ["13,0", "13", "x"],
        "Q(in,quit)": ["10", "11", "10"],
        "π(in)": ["stay", "quit", "fly"],
        "all values": ["", "", ""],
        "Policy": ["in: stay", "inn=stay", "stay"],
    }
    marks = gp.mark(GAME, columns)
    assert marks.shares == {
        "Policy": [1, 0, 0], "values": [1, 0, 0], "Q-values": [1, 0.5, 0.5], "policy": [1, 0, 0],
    }  # fmt: skip
    assert "not marked: 'all values'" in repr(marks)
    assert gp.mark(TRAM_MDP, {"values": ["2 = -6; 3 = -5"]}).totals == pytest.approx([2 / 11])
    for table, message in ((["a"], "must be a table"), ({"name": ["a"]}, "none of the columns")):
        with pytest.raises(gp.InvalidModelError, match=message):
            gp.mark(GAME, table)


@pytest.mark.parametrize("minimize", [False, True])
@pytest.mark.parametrize("pay", [(1, 5), (-5, -1)])
def test_infinite_values_are_judged_by_the_long_run_average(pay, minimize):
    low, high = pay[::-1] if minimize else pay
    loop = {"s": {"low": {"s": (1, low)}, "high": {"s": (1, high)}}}
    verdict = gp.check(loop, {"s": "low"}, minimize=minimize)
    assert (verdict.kind, verdict.better, verdict.loss) == (
        "suboptimal",
        ["high"],
        pytest.approx(4),
    )
    assert gp.check(loop, {"s": "high"}, minimize=minimize)
    assert gp.check(loop, gp.solve(loop, minimize=minimize))


def test_a_reward_paid_once_does_not_count_beside_an_endless_one():
    fork = {
        "s": {"rich": {"t": (1, 9)}, "poor": {"t": (1, 0)}},
        "t": {"left": {"a": (1, 99)}, "right": {"b": (1, 0)}},
        "a": {"earn": {"a": (1, 1)}},
        "b": {"earn": {"b": (1, 5)}},
    }
    policy = {"s": "poor", "t": "right", "a": "earn", "b": "earn"}
    assert gp.check(fork, policy)
    verdict = gp.check(fork, policy | {"t": "left"}, start="s")
    assert (verdict.state, verdict.achieved, verdict.best) == (
        "t",
        pytest.approx(1),
        pytest.approx(5),
    )


def test_a_policy_from_the_start_is_judged_where_it_goes():
    found = gp.lao_star(TRAM_MDP)
    assert len(found.policy) < len(BEST)
    assert gp.check(TRAM_MDP, found)
    assert gp.check(built_in("tram-mdp", fail_probability=0.5), found).state == 3
