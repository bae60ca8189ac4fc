"""What is refused at first has one way forward, and following it gives the right answer."""

from fractions import Fraction
from types import SimpleNamespace

import gymnasium
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphplan as gp

DAYS = {"sun": {"sun": 27, "rain": 3}, "rain": {"sun": 3, "rain": 7}}
VISITS = ",home,shop,buy,quit\nhome,0,3,0,1\nshop,1,0,1,2\nbuy,0,0,0,0\nquit,0,0,0,0\n"


@pytest.mark.parametrize(
    ("model", "first"),
    [
        (DAYS, "sun"),
        (pd.DataFrame(DAYS).T, "sun"),
        (nx.DiGraph({u: {v: {"weight": n} for v, n in DAYS[u].items()} for u in DAYS}), "sun"),
        (np.array([[27, 3], [3, 7]]), 0),
        (np.array([[90.0, 10.0], [30.0, 70.0]]), 0),
        (np.array([[0.891, 0.099], [0.3, 0.7]]), 0),
    ],
)
def test_counts_percentages_and_rounded_rows_are_divided_by_their_sums(model, first):
    with pytest.raises(gp.InvalidModelError, match="normalize=True"):
        gp.stationary_distribution(model)
    shares = gp.stationary_distribution(gp.read(model, normalize=True))
    assert shares[first] == pytest.approx(0.3 / (0.1 + 0.3))


def test_a_matrix_of_counts_must_name_its_ends_and_stays_exact(tmp_path):
    (path := tmp_path / "visits.csv").write_text(VISITS)
    with pytest.raises(gp.InvalidModelError, match=r"ends=\['buy', 'quit'\]"):
        gp.read(path, normalize=True)
    chain = gp.read(path, normalize=True, ends=["quit"], goal="buy", start="home")
    assert gp.load(chain).start == "home"
    assert gp.to_graph(chain)["shop"]["quit"]["go"]["probability"] == Fraction(1, 2)
    # home = 3/4 shop, and shop = 1/4 home + 1/4.
    assert gp.reach_probability(chain, goal="buy").values["home"] == pytest.approx(3 / 13)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"a": {"a": 2, "b": -1}, "b": {"a": 1}}, "row of 'a' has the number"),
        ({"a": {"a": 2, "b": np.inf}, "b": {"a": 1}}, "row of 'a' has the number"),
        ({"a": {"a": 0, "b": 0}, "b": {"a": 1}}, "no row leaves 'a'"),
        (gp.stay_or_quit(), "has its probabilities"),
    ],
)
def test_what_cannot_be_normalized_is_refused(model, message):
    with pytest.raises(gp.InvalidModelError, match=message):
        gp.read(model, normalize=True)


@pytest.fixture
def taxi():
    return gymnasium.make(next(name for name in gymnasium.registry if name.startswith("Taxi")))


def test_taxi_reaches_a_numbered_goal(taxi):
    # In state 16 the passenger is aboard at the destination, and dropping off leads to state 0.
    assert gp.solve(taxi, goal=0).values[16] == pytest.approx(20)
    chances = gp.reach_probability(taxi, goal=0).values
    assert (chances[16], chances[17]) == (1, 0)  # In state 17 the destination is another.


@pytest.mark.parametrize("read", [gp.from_gymnasium, gp.load, gp.pack, gp.to_graph])
def test_a_goal_whose_ways_in_were_led_to_done_is_refused(taxi, read):
    with pytest.raises(gp.InvalidModelError, match="goal=0 with the environment"):
        gp.reach_probability(read(taxi), goal=0)
    assert gp.reach_probability(read(taxi), goal="done").values[16] == 1


@pytest.mark.parametrize("name", ["taxi.json", "taxi.graphml"])
def test_such_a_goal_is_refused_in_a_file_too(taxi, name, tmp_path):
    gp.write(gp.pack(taxi), path := tmp_path / name)
    with pytest.raises(gp.InvalidModelError, match="goal=0 with the environment"):
        gp.reach_probability(gp.read(path), goal=0)
    with pytest.raises(gp.InvalidModelError, match="goal=0 with the environment"):
        gp.reach_probability(gp.read(path, goal=0))
    assert gp.reach_probability(gp.read(path), goal="done").values[16] == 1


def test_a_value_that_holds_a_model_says_which_member_it_is():
    members = {"size": 3, "edges": [(0, 1, 2), (1, 2, 3)], "seen": {}, "heights": [0, 0, 0]}
    with pytest.raises(gp.InvalidModelError, match="If the key 'edges' holds"):
        gp.solve(members, start=0, goal=2)
    with pytest.raises(gp.InvalidModelError, match="If its attribute `edges` holds"):
        gp.solve(SimpleNamespace(**members), start=0, goal=2)
    assert gp.solve(members["edges"], start=0, goal=2).cost == 5


@pytest.mark.parametrize(
    "options", [{"costs": [[1, 9, 1], [1, 2, 1]]}, {"rewards": [[0, 0, 1]], "ends": [(0, 2)]}]
)
def test_a_small_array_with_no_walls_is_drawn_as_cells(options):
    model = gp.from_grid(**options)
    drawn, cells = ([t.get_text() for t in draw(model).texts] for draw in (gp.draw, gp.draw_grid))
    assert drawn == cells != []


def test_a_mileage_chart_is_not_read_one_way(tmp_path):
    (path := tmp_path / "miles.csv").write_text(",a,b,c\na,0,,\nb,9,0,\nc,1,2,0\n")
    frame = pd.read_csv(path, index_col=0)
    for chart in (path, frame):
        with pytest.raises(gp.InvalidModelError, match="undirected=True"):
            gp.read(chart)
        assert gp.solve(gp.read(chart, undirected=True), start="b", goal="a").cost == 2 + 1
    with pytest.raises(gp.InvalidModelError, match=r"go to read\(\)"):
        gp.load(frame)
    assert gp.solve(frame.fillna(0), start="b", goal="a").cost == 9


@pytest.mark.parametrize(
    "name", ["terminal", "goal_states", "endStates", "is_goal", "is_terminal_state", "get_gamma"]
)
def test_a_member_that_would_change_the_answer_is_not_ignored(name):
    members = {
        "startState": lambda: 0,
        "actions": lambda state: ["go"],
        "succProbReward": lambda state, action: [(1, 1.0, 3)] if state == 0 else [],
        "blend_states": None,
    }
    assert gp.solve(SimpleNamespace(**members)).values[0] == 3
    with pytest.raises(gp.InvalidModelError, match=f"its member {name} would be ignored"):
        gp.solve(SimpleNamespace(**members, **{name: lambda *_: 1}))


@pytest.mark.parametrize("header", ["two_way", "Bidirectional"])
def test_a_column_says_which_edges_go_both_ways(tmp_path, header):
    (path := tmp_path / "roads.csv").write_text(
        f"from,to,cost,{header}\na,b,1,yes\nb,c,2,yes\nc,a,9,no\nd,a,1,no\n"
    )
    graph = gp.to_graph(gp.read(path))
    assert gp.solve(graph, start="c", goal="a").cost == 2 + 1
    assert not graph.has_edge("a", "d")


def test_json_edges_under_other_names_are_read_as_a_table(tmp_path):
    (path := tmp_path / "network.json").write_text(
        '{"nodes": [{"id": "a"}, {"id": "b"}], "edges": [{"from": "a", "to": "b", "cost": 4}]}'
    )
    with pytest.raises(gp.InvalidModelError, match="sheet='edges'"):
        gp.read(path)
    assert gp.solve(gp.read(path, sheet="edges"), start="a", goal="b").cost == 4


def test_minus_one_for_no_edge_is_refused():
    matrix = np.array([[0, 2, -1], [2, 0, 3], [9, 3, 0]])
    with pytest.raises(gp.InvalidModelError, match="If -1 means no edge"):
        gp.solve(matrix, start=0, goal=2)
    assert gp.solve(np.maximum(matrix, 0), start=0, goal=2).cost == 5
    assert gp.solve(np.triu(matrix), start=0, goal=2).cost == -1  # Here 0 is the mark.


@pytest.mark.parametrize(("header", "second"), [("discount", "0.5"), ("Gamma", "")])
def test_a_table_keeps_its_discount(tmp_path, header, second):
    rows = f"state,action,next,probability,reward,{header}\nin,stay,in,1,3,0.5\nin,quit,out,1,5,"
    (path := tmp_path / "game.csv").write_text(f"{rows}{second}\n")
    assert gp.solve(gp.read(path)).values["in"] == pytest.approx(6)
    path.write_text(f"{rows}0.9\n")
    with pytest.raises(gp.InvalidModelError, match="one discount"):
        gp.read(path)


def test_a_search_class_with_a_weight_is_not_solved_without_it():
    line = SimpleNamespace(
        initial=0,
        actions=lambda state: [1],
        result=lambda state, action: state + action,
        goal_test=lambda state: state == 2,
        weight=lambda state, action: 5,
    )
    with pytest.raises(gp.InvalidModelError, match="weight would be ignored"):
        gp.solve(line)


def test_records_in_json_keep_their_discount(tmp_path):
    rows = '[{"state": "a", "next": "a", "probability": 1, "reward": 3, "discount": 0.5}]'
    (path := tmp_path / "loop.json").write_text(rows)
    assert gp.solve(gp.read(path)).values["a"] == pytest.approx(6)
    path.write_text(f'{{"gamma": 0.9, "transitions": {rows}}}')
    with pytest.raises(gp.InvalidModelError, match="another discount"):
        gp.read(path)
