"""Models as people hold them give the right result, at once or by following one message."""

import json
import math
import random
import runpy
import shutil
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import graphplan as gp
from tests.support import CASES, contents

FORMS = CASES / "forms"
held = SimpleNamespace(**runpy.run_path(str(FORMS / "models.py")))
TRIP = {"start": "Farm", "goal": "Port"}


def refused(call, *arguments, **options):
    with pytest.raises(gp.InvalidModelError) as caught:
        call(*arguments, **options)
    return caught.value


def advised(error, name):
    """The values that an error suggests for an option."""
    return [option.value for option in error.options if option.name == name]


@pytest.mark.parametrize(
    "model", [held.SimpleaiStyle(), held.SimpleaiWithInitial(), held.BerkeleySearch()]
)
def test_search_classes(model):
    assert gp.solve(model).cost == gp.uniform_cost_search(model).cost == 5


def test_the_graph_of_aima():
    assert gp.solve(held.AimaGraph(), start="farm", goal="port").cost == 5


def test_mdp_classes():
    berkeley, aima = gp.solve(held.BerkeleyMDP(), 0.5), gp.solve(held.AimaMDP())
    assert (berkeley.values["in"], berkeley.policy["in"]) == (pytest.approx(6), "stay")
    assert (aima.values["in"], aima.policy["in"]) == (pytest.approx(4), "quit")
    assert aima.values["out"] == pytest.approx(6)


def test_tables_of_gymnasium():
    as_lists = [list(actions.values()) for actions in held.gym_table.values()]
    for model in (held.gym_table, as_lists, SimpleNamespace(P=held.gym_table)):
        assert gp.solve(model, 0.5).values[0] == pytest.approx(6)
    named = {"in": {"quit": [(1.0, "out", 5, True)]}, "out": {}}
    assert gp.solve(named).values == {"in": 5, "out": 0}


def test_environments_of_gymnasium_and_their_goals():
    make = pytest.importorskip("gymnasium").make
    assert gp.solve(make("FrozenLake-v1")).values[0] == pytest.approx(14 / 17)
    cliff = make("CliffWalking-v1")
    for model in (cliff, cliff.unwrapped.P, gp.from_gymnasium(cliff)):
        assert gp.reach_probability(model, goal=47).values[36] == 1
        assert gp.solve(model).values[36] == pytest.approx(-13)
    assert "has no table" in str(refused(gp.solve, make("CartPole-v1")))


def test_a_terminating_step_back_to_the_start_does_not_make_it_an_end():
    table = {0: {0: [(1.0, 1, 1, False)]}, 1: {0: [(1.0, 0, 2, True)]}}
    for model in (table, SimpleNamespace(P=table, isd=[1, 0])):
        assert gp.solve(model).values[0] == 3


def test_the_discrete_dp_of_quantecon():
    """The example in QuantEcon's own manual, from Puterman's book, in both of its forms."""
    DiscreteDP = pytest.importorskip("quantecon.markov").DiscreteDP
    dense = DiscreteDP([[5, 10], [-1, -np.inf]], [[(0.5, 0.5), (0, 1)], [(0, 1), (0, 1)]], 0.95)
    pairs = DiscreteDP([5, 10, -1], [(0.5, 0.5), (0, 1), (0, 1)], 0.95, [0, 0, 1], [0, 1, 0])
    for model in (dense, pairs):
        assert gp.solve(model).values == pytest.approx({0: -60 / 7, 1: -20})


def test_outcomes_as_a_list():
    assert "an end state maps to {}" in str(refused(gp.solve, held.outcome_lists, 0.5))
    assert gp.solve(held.outcome_lists | {"out": {}}, 0.5).values["in"] == pytest.approx(6)
    bet = {"in": {"bet": [("out", 0.25, 8), ("out", 0.75, 0)]}, "out": {}}
    assert gp.solve(bet).values["in"] == 2


def test_probabilities_that_come_first_are_not_taken_for_states():
    error = refused(gp.solve, {0: {"go": [(1.0, 1, 5)]}, 1: {}})
    assert "(0, 'go', 1.0, 1, 5)" in str(error)


@pytest.mark.parametrize(
    ("value", "first_row", "columns"),
    [
        (held.pair_keys, "('in', 'stay', 1.0, 'in', 3)", "s,a,p,next_state,r"),
        ({"in": {"stay": ("in", 3), "quit": ("out", 5)}}, "('in', 'stay', 'in', 3)", "s,a,to,r"),
        ({("in", "stay", "in"): (1, 3), ("in", "quit", "out"): (1, 5)}, "1, 3)", "s,a,to,p,r"),
        ([("in", "stay", "in", 1, 3), ("in", "quit", "out", 1, 5)], "1, 3)", "s,a,to,p,r"),
        ([[[(1.0, 0, 3)], [(1.0, 1, 5)]], []], "(0, 0, 1.0, 0, 3)", "s,a,p,to,r"),
        (
            {
                "in": {
                    "stay": {"in": {"prob": 1, "reward": 3}},
                    "quit": {"out": {"reward": 5, "prob": 1}},
                }
            },
            "('in', 'stay', 'in', 1, 3)",
            "s,a,to,p,r",
        ),
        (
            {"in": [{"do": "stay", "to": "in", "pay": 3}, {"pay": 5, "to": "out", "do": "quit"}]},
            "('in', 'stay', 'in', 3)",
            "s,a,to,r",
        ),
        (
            {((0, 0), "stay"): [(1.0, (0, 0), 3)], ((0, 0), "quit"): [(1.0, (0, 1), 5)]},
            "((0, 0), 'stay', 1.0, (0, 0), 3)",
            "s,a,p,to,r",
        ),
        (
            {(0, 0): {(0, 0): [(1.0, (0, 0), 3)], (0, 1): [(1.0, (0, 1), 5)]}},
            "((0, 0), (0, 0), 1.0, (0, 0), 3)",
            "s,a,p,to,r",
        ),
    ],
)
def test_any_other_nesting_is_a_table(value, first_row, columns):
    error = refused(gp.solve, value, 0.5)
    assert first_row in str(error) and advised(error, "columns")
    mdp = gp.read(value, columns=columns)
    assert gp.solve(mdp, 0.5).values[mdp.states[0]] == pytest.approx(6)


def test_nested_search_problems():
    trip = {"start": "farm", "goal": "port"}
    assert "('farm', 4, 2, 'mill')" in str(refused(gp.solve, held.estimate_and_edges, **trip))
    assert gp.solve(gp.read(held.estimate_and_edges, columns="from,_,cost,to"), **trip).cost == 5
    by_pair = {(u, v): cost for u, row in held.TOLLS.items() for v, cost in row.items()}
    assert gp.solve(gp.read(by_pair, columns="from,to,cost"), **trip).cost == 5
    records = [{"from": u, "to": v, "km": km} for (u, v), km in by_pair.items()]
    assert gp.solve(records, **trip).cost == 5
    assert "names 4 cells" in str(refused(gp.read, by_pair, columns="from,to,cost,_"))


@pytest.mark.parametrize("seed", range(10))
def test_a_nesting_and_an_order_of_cells_do_not_change_the_model(seed):
    chance = random.Random(seed)
    states = [0, 1, 2] if seed % 2 else [(0, 0), (0, 1), (1, 1)]
    mapping = {
        s: {a: {t: (0.5, chance.randint(0, 2)) for t in chance.sample(states, 2)} for a in (0, 1)}
        for s in states
    }
    roles = chance.sample(["to", "p", "r"], 3)
    by_pair = {
        (s, a): [
            tuple({"to": t, "p": p, "r": r}[role] for role in roles) for t, (p, r) in row.items()
        ]
        for s, actions in mapping.items()
        for a, row in actions.items()
    }
    assert contents(gp.read(by_pair, columns=["s", "a", *roles])) == contents(mapping)


def test_rows_of_probabilities_go_to_from_arrays():
    for rows in (held.pair_rows, held.none_transitions):
        assert "from_arrays(transitions, rewards)" in str(refused(gp.solve, rows, 0.5))
    assert advised(refused(gp.from_arrays, held.pair_rows, held.pair_rewards), "states")
    named = gp.from_arrays(held.pair_rows, held.pair_rewards, states=["in", "out"])
    assert gp.solve(named, 0.5).values == pytest.approx({"in": 6, "out": 0})
    numbered = gp.from_arrays(held.none_transitions, held.none_rewards)
    assert gp.solve(numbered, 0.5).values[0] == pytest.approx(6)


def test_json_records_and_nestings(read, refusal):
    assert gp.solve(gp.read(FORMS / "mdp_records.json")).values["in"] == pytest.approx(6)
    text = '{"0": {"stay": [[1, 0, 3]], "quit": [[1, 1, 5]]}}'
    assert "columns=" in refusal("game.json", text)
    game = read("game.json", text, columns="s,a,p,to,r")
    assert gp.solve(game, 0.5).values == pytest.approx({0: 6, 1: 0})
    text = '{"directed": false, "transitions": [{"from": "a", "to": "b", "cost": 1}]}'
    assert "'directed', which would be ignored" in refusal("roads.json", text)
    roads = read("roads.json", text, sheet="transitions", undirected=True)
    assert gp.solve(roads, start="b", goal="a").cost == 1


def test_cells_with_numbers_go_to_from_grid():
    trip = {"start": (0, 0), "goal": (0, 2)}
    for cells in (held.cost_grid, held.cost_grid_ints, held.cost_grid_ints.tolist()):
        assert "from_grid" in str(refused(gp.solve, cells, **trip))
    assert gp.solve(gp.from_grid(costs=held.cost_grid), **trip).cost == 6
    assert gp.solve(gp.from_grid(costs=held.cost_grid_ints, wall=0), **trip).cost == 6
    for cells in (held.reward_rows, held.reward_array):
        assert "from_grid" in str(refused(gp.solve, cells, 0.5))
    rows = gp.solve(gp.from_grid(rewards=held.reward_rows), 0.5)
    assert rows.values[rows.problem.start] == pytest.approx(0.25)
    array = gp.from_grid(rewards=held.reward_array, ends=[(0, 2), (1, 2)])
    assert gp.solve(array, 0.5).values[0, 0] == pytest.approx(0.1)


def test_mazes():
    trip = {"start": (0, 0), "goal": (2, 0)}
    [legend] = advised(refused(gp.solve, held.walkable_ones, **trip), "legend")
    assert gp.solve(gp.read(held.walkable_ones, legend=legend), **trip).cost == 6
    assert gp.solve(gp.read(FORMS / "maze_size_first.txt")).cost == 4
    legends = advised(refused(gp.read, stars := FORMS / "maze_stars_open.txt"), "legend")
    assert [gp.solve(gp.read(stars, legend=legend)).cost for legend in legends] == [math.inf, 6]


def test_edge_lists_with_more_than_edges():
    roads = gp.read(FORMS / "closing_line.txt", **TRIP)
    estimates = gp.read_heuristic(FORMS / "closing_line_h.txt", roads)
    assert estimates == {"Farm": 4, "Mill": 3, "Port": 0}
    assert gp.a_star(roads, estimates).cost == 5
    assert gp.solve(gp.read(FORMS / "matrix_id_column.csv"), **TRIP).cost == 5
    wide = gp.read(FORMS / "roads_five_columns.txt", columns="from,to,cost,_,_")
    assert gp.solve(wide, **TRIP).cost == 5
    assert gp.solve(gp.read(FORMS / "counts_edges_first.txt"), start=0, goal=2).cost == 5


def test_no_path_says_when_the_direction_is_to_blame():
    back = {"start": "Port", "goal": "Farm"}
    plan = gp.solve(gp.read(path := FORMS / "roads_listed_once.csv"), **back)
    assert not plan and "undirected=True" in str(plan)
    assert gp.solve(gp.read(path, undirected=True), **back).cost == 5
    assert "undirected" not in str(gp.solve([("Port", "a", 2), ("b", "Farm", 2)], **back))


def test_a_matrix_whose_sides_differ(refusal):
    [name] = advised(refused(gp.read, path := FORMS / "chain_unequal_sides.csv"), "format")
    chain = gp.markov_chain(gp.read(path, format=name))
    assert chain.expected_steps["door"] == pytest.approx(2.5)
    misspelt = "town,Farm,Mill\nFarm,0,2\nMil,2,0\n"
    assert "'Mil'" in refusal("towns.csv", misspelt, format="matrix")


def test_python_in_a_text_file(tmp_path):
    assert "python_dict.py:roads" in str(refused(gp.read, FORMS / "python_dict.txt"))
    module = shutil.copy(FORMS / "python_dict.txt", tmp_path / "python_dict.py")
    assert gp.solve(runpy.run_path(module)["roads"], weight=None, **TRIP).cost == 2


def test_a_frame_keeps_a_number_and_its_text_apart():
    frame = pd.DataFrame({"from": ["a", 1, "1"], "to": [1, "1", "b"], "cost": [1, 5, 1]})
    assert gp.solve(frame, start="a", goal="b").states == ["a", 1, "1", "b"]
    parsed = pd.DataFrame({"from": [1, 2], "to": ["2", "end"], "cost": [1, 5]})
    assert gp.solve(parsed, start=1, goal="end").cost == 6


COUNTS = """state,action,next_state,count,reward
up,run,up,2,3
up,run,failed,1,0
up,sell,sold,4,5
"""


def test_counts_need_their_ends_named(read):
    [ends] = advised(refused(read, "counts.csv", COUNTS), "ends")
    assert ends == ["failed", "sold"]
    assert gp.solve(read("counts.csv", COUNTS, ends=ends), exact=True).values["up"] == 6
    assert "'failed'" in str(refused(read, "counts.csv", COUNTS, ends=["sold"]))
    assert "Remove those rows" in str(
        refused(read, "c.csv", COUNTS.replace(",4,", ",0,"), ends=ends)
    )


def test_a_log_is_its_counts(read):
    counts = pd.DataFrame(
        [row.split(",") for row in COUNTS.split()[1:]], columns=[*"sa", "to", "n", "r"]
    )
    steps = counts.loc[counts.index.repeat(counts.pop("n").astype(int))].reset_index(drop=True)
    assert advised(refused(gp.solve, steps), "log") == [True]
    expected = contents(read("counts.csv", COUNTS, ends=["failed", "sold"]))
    assert contents(gp.read(steps, log=True, ends=["failed", "sold"])) == expected
    assert contents(gp.read(steps.assign(done=steps["to"] != "up"), log=True)) == expected


def test_counts_of_a_chain_and_of_a_road(read):
    chain = read("days.csv", "from,to,count\nsun,sun,9\nsun,rain,1\nrain,sun,2\nrain,rain,2\n")
    assert gp.stationary_distribution(chain)["sun"] == pytest.approx(Fraction(5, 6))
    road = read("road.csv", "from,to,km,count\nFarm,Port,5,120\n")
    assert gp.solve(road, **TRIP).cost == 5


CHANCES = {"in": {"stay": {"in": 0.5, "out": 0.5}, "quit": {"out": 1}}}


@pytest.mark.parametrize(
    ("rewards", "worth"),
    [
        ({"in": 1, "out": 0}, 2),
        ({"in": {"stay": 3, "quit": 5}}, 6),
        ({("in", "stay"): 3, ("in", "quit"): 7}, 7),
        ({"in": {"stay": {"in": 8}, "quit": 5}}, 8),
        ({("in", "stay", "out"): 9, ("in", "quit", "in"): 99}, 9),
    ],
)
def test_rewards_in_a_dict_of_their_own(rewards, worth):
    assert advised(refused(gp.solve, CHANCES), "reward")
    mdp = gp.read(CHANCES, columns="s,a,to,p", reward=rewards)
    assert gp.solve(mdp).values["in"] == pytest.approx(worth)


@pytest.mark.parametrize(
    "rewards", [{"out": 1}, {"in": {"Stay": 1}}, {"in": {"stay": {"away": 1}}}, {"in": [1, 2]}]
)
def test_a_reward_that_no_step_would_earn_is_refused(rewards):
    assert "It must have numbers" in str(
        refused(gp.read, CHANCES, columns="s,a,to,p", reward=rewards)
    )


def test_lists_of_neighbours(read):
    names = {"Farm": ["Mill", "Inn"], "Mill": ["Port"], "Inn": None}
    pairs = {"Farm": [["Mill", 1], ["Port", 9]], "Mill": [["Port", 1]], "Port": None}
    for model in (
        names,
        read("a.json", json.dumps(names)),
        gp.read(names, columns="u,v", weight=None),
    ):
        assert gp.solve(model, weight=None, **TRIP).cost == 2
    assert (
        gp.solve(pairs, **TRIP).cost
        == gp.solve(read("b.json", json.dumps(pairs)), **TRIP).cost
        == 2
    )
    assert "has 3" in str(refused(gp.read, pairs, columns="u,v", weight=None))


def test_states_may_be_floats_that_sum_to_one():
    belief = {0.5: {"look": [(0.25, 0.5, 2), (0.75, 0.5, 4)]}, 0.25: {}, 0.75: {}}
    assert gp.solve(belief).values[0.5] == 3
    assert "not hashable" in str(refused(gp.solve, {0: {"go": [([1], 1, 0)]}}))


def test_the_usual_order_of_five_columns_is_named_when_it_does_not_fit():
    assert advised(refused(gp.read, FORMS / "roads_five_columns.txt"), "columns")


def test_a_matrix_under_a_title_or_in_capitals(read):
    sides = read("a.csv", "Tolls\n\nto,Mill,Port\nFarm,2,9\nMill,,3\n", format="matrix")
    ids = read("b.csv", "NO,TOWN,FARM,PORT\n2,Port,5,\n1,Farm,,5\n")
    assert gp.solve(sides, **TRIP).cost == gp.solve(ids, **TRIP).cost == 5


def test_outcomes_without_rewards_are_told_their_form():
    with pytest.raises(gp.InvalidModelError, match=r"next_state: \(probability, reward\)"):
        gp.solve({"a": {"go": {"a": 0.5, "b": 0.5}}, "b": {}})
    assert gp.solve({"a": {"go": {"a": (0.5, 1), "b": (0.5, 1)}}, "b": {}}).values["a"] == 2
