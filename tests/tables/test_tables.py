import pickle
import re
import sys
from dataclasses import dataclass
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest

import graphplan as gp
from graphplan.text import FORMATS
from tests.support import built_in


def rows(model, result=None, **keywords):
    """The cells of a table, from its Markdown."""
    lines = gp.table(model, result, "markdown", **keywords).splitlines()
    cells = [[cell.strip() for cell in line[1:-1].split("|")] for line in lines if line[:1] == "|"]
    return [cells[0], *cells[2:]]


def grid(model, result=None, **keywords):
    """The lines of each cell of a grid table."""
    head, *body = rows(model, result, **keywords)
    assert head == ["", *map(str, range(len(head) - 1))]
    return {
        (row, col): re.sub(r"[\\*]", "", cell).split("<br>")
        for row, cells in enumerate(body)
        for col, cell in enumerate(cells[1:])
    }


@dataclass(frozen=True)
class Marsh:
    """A user's own isle, with a rock at (0, 1)."""

    starting = (0, 0)
    swamp_spots = ((1, 1),)
    size: float = 3

    def actions_from_state(self, state):
        steps = {"down": (state[0] + 1, state[1]), "right": (state[0], state[1] + 1)}
        return {a for a, cell in steps.items() if max(cell) < self.size and cell != (0, 1)}

    def outcome_from_state_and_action(self, state, action):
        cell = state[0] + (action == "down"), state[1] + (action == "right")
        return cell, 9 if state in self.swamp_spots else 1

    def is_end_state(self, state):
        return state == (2, 2)


def test_the_trams_path_has_its_rides_picked_out():
    tram = built_in("tram")
    assert rows(tram, gp.solve(tram)) == [
        ["state", "action", "cumulated cost"],
        ["2", "walk", "0"],
        ["**3**", "**tram**", "**1**"],
        ["**6**", "**tram**", "**3**"],
        ["12", "walk", "5"],
        ["13", "", "6"],
    ]
    assert rows(tram, gp.solve(tram), pick="walk")[1][1] == "**walk**"
    assert "*" not in gp.table(tram, gp.solve(tram), pick=None)


def test_the_trams_policy():
    tram = built_in("tram-mdp", fail_probability=0.4)
    table = rows(tram, gp.solve(tram, exact=True))
    assert table[:2] == [["state", "action", "value"], ["2", "walk", str(Fraction(-25, 3))]]
    assert table[-1] == ["13", "", "0"]


def test_the_isles_path_lies_on_its_grid():
    isle = built_in("isle")
    cells = grid(isle, gp.solve(isle))
    assert cells[0, 0] == ["start", "S", "0"]
    assert cells[2, 2] == ["swamp", "E", "4"]
    assert cells[2, 3] == ["end", "24"]
    assert (cells[0, 1], cells[0, 2]) == (["."], ["swamp"])
    assert rows(isle, gp.solve(isle), grid=False)[1] == ["(0, 0)", "S", "0"]


def test_the_grid_follows_the_plans_own_start_and_goal():
    isle = built_in("isle")
    cells = grid(isle, gp.solve(isle, start=(1, 0), goal=(0, 1)))
    marks = {cell: lines[0] for cell, lines in cells.items() if lines[0] not in (".", "swamp")}
    assert marks == {(1, 0): "start", (0, 1): "end"}


def test_the_isles_policy_shows_the_last_of_tied_actions():
    isle = built_in("isle-mdp")
    cells = grid(isle, gp.solve(isle))
    assert cells[0, 0] == [".", "E S", "[S]", "-24"]
    assert cells[1, 1] == ["swamp", "E N S W", "[S]", "-41"]
    assert cells[2, 3] == ["end", "0"]


def test_the_textbook_world_leaves_out_its_done_state():
    world = built_in("gridworld", rules="textbook", step_cost=0.04)
    cells = grid(world, gp.solve(world))
    assert len(cells) == 12
    assert (cells[1, 1], cells[1, 3]) == (["wall"], ["pit", "exit", "[exit]", "-1"])
    assert float(cells[2, 0][-1]) == pytest.approx(0.7053, abs=1e-4)


def test_a_users_own_grid():
    cells = grid(Marsh(), gp.solve(Marsh()))
    assert cells[1, 0] == [".", "down", "1"]
    assert cells[1, 1] == ["swamp"]
    assert cells[2, 2] == ["end", "4"]
    assert cells[0, 1] == cells[0, 2] == ["unreached"]


def test_an_endless_grid_is_listed():
    endless = Marsh(size=float("inf"))
    assert rows(endless, gp.uniform_cost_search(endless))[-1] == ["(2, 2)", "", "4"]


def test_pairs_that_are_not_neighbours_are_no_grid():
    jugs = nx.DiGraph([((0, 0), (4, 0)), ((4, 0), (1, 3))])
    plan = gp.solve(jugs, start=(0, 0), goal=(1, 3), weight=None)
    assert rows(jugs, plan)[0] == ["state", "action", "cumulated cost"]
    assert grid(jugs, plan, grid=True)[4, 0] == [".", "(1, 3)", "1"]


def test_a_model_alone_lists_every_edge():
    assert rows(built_in("game")) == [
        ["state", "action", "next state", "probability", "reward"],
        ["in", "quit", "out", "1", "10"],
        ["in", "stay", "in", "0.666667", "4"],
        ["in", "stay", "out", "0.333333", "5"],
    ]
    assert rows(gp.MagicTramProblem(1, 2), pick=None)[1:] == [
        ["1", "tram", "2", "2"],
        ["1", "walk", "2", "1"],
    ]
    assert grid(built_in("isle"))[0, 0] == ["start", "E S"]


def test_plain_policies_and_values_are_told_apart():
    mdp = {"a": {0: {"b": (1, 1)}, 1: {"b": (1, 0)}}, "b": {}}
    assert rows(mdp, None, policy={"a": 1})[:2] == [["state", "action"], ["a", "1"]]
    assert (
        rows(mdp, {"a": 1.0})[0]
        == rows(mdp, None, values={"a": 1, "b": 0})[0]
        == ["state", "value"]
    )
    assert rows(mdp, {"a": {0: 0.25, 1: 0.75}})[1] == ["a", "0: 0.25, 1: 0.75"]
    assert rows(mdp, tuple(gp.solve(mdp))) == rows(mdp, gp.solve(mdp))
    with pytest.raises(gp.InvalidModelError, match="'c' is not one of its states"):
        gp.table(mdp, {"c": "go"})


def test_the_steps_of_a_search_show_the_frontier():
    graph = nx.DiGraph()
    graph.add_weighted_edges_from([("s", "a", 1), ("s", "b", 5), ("a", "b", 1), ("b", "g", 1)])
    plan = gp.uniform_cost_search(graph, start="s", goal="g", trace=True)
    assert rows(graph, plan, steps=True)[1:] == [
        ["1", "s", "0", "a: 1, b: 5", "s"],
        ["2", "a", "1", "b: 2", "s, a"],
        ["3", "b", "2", "g: 3", "s, a, b"],
        ["4", "g", "3", "", "s, a, b, g"],
    ]
    estimates = {"s": 3, "a": 2, "b": 1, "g": 0}
    plan = gp.a_star(graph, estimates, start="s", goal="g", trace=True)
    assert rows(graph, plan, steps=True)[:2] == [
        ["step", "state", "g", "h", "f", "frontier", "closed"],
        ["1", "s", "0", "3", "3", "a: 1 + 2 = 3, b: 5 + 1 = 6", "s"],
    ]
    plan = gp.greedy_search(graph, estimates, start="s", goal="g", trace=True)
    assert rows(graph, plan, steps=True)[1] == ["1", "s", "0", "3", "b: 1, a: 2", "s"]
    plan = gp.uniform_cost_search(graph, start="s", goal="g", prune="none", trace=True)
    assert rows(graph, plan, steps=True)[2] == ["2", "a", "1", "s-a-b: 2, s-b: 5", "s-a"]
    assert "no path is pruned" in gp.table(graph, plan, steps=True, blank=True)


def test_a_reopened_state_leaves_the_closed_set():
    graph = nx.DiGraph()
    graph.add_weighted_edges_from([("s", "a", 1), ("s", "b", 3), ("a", "b", 1), ("b", "g", 5)])
    plan = gp.a_star(graph, {"s": 0, "a": 4, "b": 0, "g": 0}, start="s", goal="g", trace=True)
    closed = gp.table(plan, steps=True).to_frame()["closed"].tolist()
    assert closed == ["s", "s, b", "s, a", "s, a, b", "s, a, b, g"]


def test_the_rounds_of_iterative_deepening_start_afresh():
    plan = gp.iterative_deepening_search(gp.MagicTramProblem(2, 4), trace=True)
    frame = gp.table(plan, steps=True).to_frame()
    assert frame["limit"].tolist() == [0, 1, 1]
    assert frame["closed"].tolist() == ["2", "2", "2, 4"]


def test_the_calls_of_dynamic_programming():
    plan = gp.dynamic_programming(gp.MagicTramProblem(2, 4), trace=True)
    frame = gp.table(plan, steps=True).to_frame()
    assert frame["future cost"].tolist() == [{2: 2, 3: 1, 4: 0}[s] for s in frame["state"]]
    assert sorted(frame["answer"]) == ["cached", "computed", "computed", "goal"]


def test_a_model_may_have_symbols_for_numbers():
    robot = {"high": {"search": {"high": (r"$\alpha$", "r"), "low": ("1-p", 2)}}, "low": {}}
    assert rows(robot)[2] == ["high", "search", "low", "1-p", "2"]
    assert r"& $\alpha$ & r" in gp.table(robot, format="latex", math=True)
    with pytest.raises(gp.InvalidModelError, match="sum to 1"):
        gp.table({"high": {"search": {"low": (0.5, 2)}}, "low": {}})


@pytest.mark.parametrize(
    "search",
    [
        "uniform_cost_search",
        "a_star",
        "greedy_search",
        "breadth_first_search",
        "depth_first_search",
    ],
)
@pytest.mark.parametrize("name", ["isle", "romania"])
def test_the_head_of_the_frontier_is_the_next_state_taken(name, search):
    model = built_in(name)
    _, *steps = rows(model, getattr(gp, search)(model, trace=True), steps=True)
    assert [step[-2].partition(":")[0] for step in steps[:-1]] == [step[1] for step in steps[1:]]


def test_a_long_frontier_shows_its_cheapest_states():
    graph = nx.gnm_random_graph(60, 400, seed=0, directed=True)
    costs = np.random.default_rng(0).permutation(400) + 1.0
    nx.set_edge_attributes(graph, dict(zip(graph.edges, costs**1.5, strict=True)), "cost")
    graph.add_node(60)
    plan = gp.uniform_cost_search(graph, start=0, goal=60, trace=True)
    lines, frontier = gp.table(plan, steps=True).splitlines()[2:], {}
    for step, line in zip(plan.trace, lines, strict=False):
        frontier.pop(step.state, None)
        frontier |= {state: cost for state, (cost, _, _) in step.updates.items()}
        shown = list(map(int, re.findall(r"(\d+):", line)))
        assert shown == sorted(frontier, key=frontier.get)[:12]
    assert "more" in lines[10]


def test_the_sweeps_of_value_iteration():
    game = built_in("game")
    assert rows(game, gp.value_iteration(game, sweeps=2, trace=True), steps=True) == [
        ["sweep", "in", "out", "largest change"],
        ["0", "0", "0", ""],
        ["1", "10", "0", "10"],
        ["2", "11", "0", "1"],
    ]


def test_sweeps_as_grids():
    world = built_in("gridworld")
    swept = gp.value_iteration(world, 0.8, sweeps=2, trace=True)
    lines = gp.table(world, swept, "markdown", steps=True, grid=True).splitlines()
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines[5:11]]
    assert rows[0] == ["1", "0", "-0.4", "-0.4", "0.72", "0", "0.72"]
    assert rows[4] == ["", "1", "-0.72", "", "0.0216", "0.6808", ""]


def test_a_notebook_shows_each_format_as_such():
    from IPython.core.formatters import DisplayFormatter

    game = built_in("game")
    for format in ("html", "markdown"):
        text = gp.table(game, format=format)
        assert DisplayFormatter().format(text)[0][f"text/{format}"] == text
    shown = {"text/plain": gp.table(game), "text/html": gp.table(game, format="html")}
    assert DisplayFormatter().format(gp.table(game))[0] == shown
    assert isinstance(gp.table(game), str)


def test_many_states_get_a_row_each_at_every_sweep():
    tram = gp.MDPMagicTram(1, 20)
    table = rows(tram, gp.value_iteration(tram, sweeps=2, trace=True), steps=True)
    assert len(table) == 1 + 3 * 20
    assert table[-2] == ["2", "19", "-1", "1"]


def test_a_schedule_has_a_row_for_each_step():
    game = built_in("game")
    assert rows(game, gp.backward_induction(game, 2)) == [
        ["step", "in", "out", "steps left"],
        ["1", "stay: 11", "0", "2"],
        ["2", "quit: 10", "0", "1"],
    ]


def test_a_cycle_is_listed_with_its_reason():
    isle = built_in("isle")
    with pytest.raises(gp.CycleError) as caught:
        gp.dynamic_programming(isle)
    _, first, second = rows(isle, caught.value)
    assert (first[0], first[2]) == (second[2], second[0]) and first[0] == "(0, 0)"
    assert "cached" in gp.table(isle, caught.value)


@pytest.mark.parametrize("format", FORMATS)
def test_the_results_of_studies(format):
    game = built_in("game")
    swept = gp.sweep(game, [0.5, 1.0])
    for result in (gp.explain(game), gp.check(game, {"in": "quit"}), swept):
        whole = result.as_table().render(format)
        assert gp.table(game, result, format) == gp.table(result, format=format) == whole


def test_a_long_table_says_that_it_is_abridged():
    tram = gp.MDPMagicTram(1, 1200)
    solution = gp.value_iteration(tram, sweeps=1)
    assert gp.table(tram, solution).endswith("1,000 of 1,200 rows shown")
    assert len(rows(tram, solution, max_rows=None)) == 1 + 1200


def test_color_shows_on_a_terminal_only(monkeypatch, capsys):
    tram = built_in("tram")
    text, markdown = (gp.table(tram, gp.solve(tram), format) for format in ("text", "markdown"))
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm")
    assert "\x1b" not in str(text)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "\x1b[" in str(text)
    assert "\x1b" not in f"{text}" + text + str(markdown) + str(pickle.loads(pickle.dumps(text)))
    monkeypatch.setenv("NO_COLOR", "1")
    assert str(text) == text


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"result": "markdown"}, "format="),
        ({"format": "pdf"}, "'latex'"),
        ({"steps": True}, "trace=True"),
        ({"grid": True}, r"\(row, col\)"),
        ({"max_rows": 0}, "at least 1"),
    ],
)
def test_bad_input(keywords, words):
    with pytest.raises(gp.InvalidModelError, match=words):
        gp.table(built_in("tram"), **keywords)


def test_a_chain_has_no_actions_and_no_rewards_of_zero():
    assert rows(np.array([[0.5, 0.5], [1, 0]]))[:2] == [
        ["state", "next state", "probability"],
        ["0", "0", "0.5"],
    ]


def test_a_solution_from_the_start_leaves_the_rest_of_the_grid_empty():
    isle = built_in("isle-mdp")
    cells = grid(isle, gp.lao_star(isle, start=(2, 1)))
    assert (cells[2, 1], cells[0, 0]) == (["start", "E N W", "[E]", "-21"], [".", "E S"])
