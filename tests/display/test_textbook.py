"""The figures that every course redraws, checked against the books' numbers."""

import math

import networkx as nx
import numpy as np
import pytest

import graphplan as gp
from graphplan.display.render.painter import scenes_on
from graphplan.display.scene.theme import ACCENT
from tests.display.measuring import GALLERY, SCRIPT, texts_of
from tests.display.test_draw import edges, nodes, words
from tests.display.test_grids import arrows
from tests.support import built_in

MOVES = SCRIPT["MOVES"]
WAYS = {"up": 1j, "down": -1j, "left": -1, "right": 1}


def in_cell(ax, row, col):
    """The texts in a cell, from the top down."""
    found = [t for t in ax.texts if np.round(t.get_position()).tolist() == [col, row]]
    return [text.get_text() for text in sorted(found, key=lambda t: t.get_position()[::-1])]


def test_the_4_by_3_world_has_its_rewards_utilities_and_q_values():
    ax = GALLERY["4x3-rewards.svg"]()
    assert [in_cell(ax, row, 3) for row in range(3)] == [["+1"], ["−1"], []]
    notes = {
        "reward for leaving a cell: −0.04 unless shown",
        "a move goes 0.8 ahead, 0.1 left, 0.1 right",
    }
    assert notes <= set(texts_of(ax))
    assert [in_cell(ax, row, -1) for row in range(3)] == [["3"], ["2"], ["1"]]
    ax = GALLERY["4x3-utilities.svg"]()
    assert [in_cell(ax, 0, col) for col in range(3)] == [["0.812"], ["0.868"], ["0.918"]]
    assert in_cell(ax, 1, 2) == ["0.660"]
    assert in_cell(GALLERY["4x3-q-values.svg"](), 1, 2) == ["0.66", "0.64", "−0.69", "0.42"]


@pytest.mark.parametrize("in_place", [False, True])
def test_a_sweep_shows_the_q_values_that_it_computed(in_place):
    world = gp.GridWorld(2, 2, 0.04, (0, 1), rules="textbook")
    sweeps = gp.value_iteration(world, sweeps=2, in_place=in_place, trace=True)
    ax = gp.draw_steps(world, sweeps, frames=[2], q_values=True, decimals=2)
    [scene], values = scenes_on([ax]), sweeps.trace[1].values
    for row, col in ((0, 0), (1, 0), (1, 1)):
        near = (k for k in scene.labels if abs(k.centre / 80 - complex(col, -row)) < 0.5)
        shown = [float(words(label).replace("−", "-")) for label in near]
        assert (len(shown), max(shown)) == (4, round(values[row, col], 2))
    # After one plain sweep, no neighbour of the far corner is better than another.
    moves = [e for e in scene.edges if e.head and abs(e.curve.controls[0] + 80j) < 40]
    assert len(moves) == (1 if in_place else 4)


class Ring:
    starting = 0

    def actions_from_state(self, state):
        return {"on"}

    def outcome_from_state_and_action(self, state, action):
        return (state + 1) % 4, 1

    def is_end_state(self, state):
        return state == 2


def test_the_vacuum_world_keeps_its_goals_edges():
    assert edges(GALLERY["vacuum.svg"]()).total() == 24
    drawn = (gp.draw(Ring(), keep_goal_edges=keep) for keep in (False, True))
    assert [edges(ax).total() for ax in drawn] == [2, 4]


def test_the_steps_of_a_star_show_f():
    shown = nodes(GALLERY["romania-slide.svg"]())
    assert words(shown["Bucharest"]) == "Bucharest 450=450+0"
    assert words(shown["Pitesti"]) == "Pitesti 417=317+100"
    assert words(shown["Arad"]) == "Arad 366=0+366"
    model = gp.RomaniaProblem()
    ax = gp.draw_steps(model, gp.greedy_search(model, trace=True), frames=[2])
    assert words(nodes(ax)["Fagaras"]) == "Fagaras 176"
    assert "in each state: its estimate h" in texts_of(ax)


def test_a_short_trace_shows_every_step():
    tram = gp.MagicTramProblem(1, 7, tram_cost=9)
    ax = gp.draw_steps(tram, gp.uniform_cost_search(tram, trace=True))
    assert sum(text.startswith("step ") for text in texts_of(ax)) == 7


def test_a_heuristic_is_written_at_each_state_and_at_a_witness():
    tram = gp.MagicTramProblem(2, 4)
    for heuristic in (lambda stop: 4 - stop, {2: 2, 3: 1, 4: 0}):
        shown = nodes(gp.draw(tram, heuristic=heuristic)).values()
        assert list(map(words, shown)) == ["2 h = 2", "3 h = 1", "4 h = 0"]
    assert words(nodes(gp.draw(gp.RomaniaProblem(), heuristic=True))["Arad"]) == "Arad h = 366"
    witness = nodes(GALLERY["inconsistent.svg"]())
    assert (words(witness["A"]), words(witness["C"])) == ("A h = 4", "C h = 1")


def test_the_5_by_5_world_has_its_values_and_labels():
    ax = GALLERY["5x5.svg"]()
    assert [in_cell(ax, 0, col)[-1] for col in range(5)] == ["22.0", "24.4", "22.0", "19.4", "17.5"]
    assert in_cell(ax, 0, 1)[0] == "A +10"
    assert arrows(ax)[0, 1] == set(WAYS.values())


def test_the_slips_of_the_isle_are_given_as_far_as_they_are_alike():
    ax = gp.draw_grid(built_in("isle-mdp", fail_probability=0.2))
    assert "a move goes 0.8 ahead, and else another way" in texts_of(ax)


def test_the_random_policy_is_evaluated_sweep_by_sweep():
    ax = GALLERY["4x4-evaluation.svg"]()
    assert ax.images[1].get_array()[0].tolist() == pytest.approx([0, -1.75, -2, -2])
    assert ax.images[-2].get_array()[0].tolist() == pytest.approx([0, -14, -20, -22], abs=0.01)
    assert not arrows(ax)


def test_the_gambler_is_drawn_against_his_coins():
    ax = GALLERY["gambler.svg"]()
    [scene] = scenes_on([ax])
    [curve] = [edge.curve.controls[::3] for edge in scene.edges if edge.color == ACCENT]
    heights = {words(label): label.centre.imag for label in scene.labels}
    assert (len(curve), curve[49].imag) == (99, pytest.approx(heights["0.4"]))
    assert {"state", "value", "action", "equally good"} <= set(texts_of(ax))


def test_named_actions_on_an_axis():
    tram = gp.MDPMagicTram(2, 5000, 0.2)  # Only about ten of its stops take the tram.
    assert {"tram", "walk"} <= set(texts_of(gp.draw(tram, gp.solve(tram), view="axis")))
    with pytest.raises(gp.InvalidModelError, match="states that are numbers"):
        gp.draw(gp.stay_or_quit(), {"in": "stay"}, view="axis")


def test_the_cliff_and_the_wind_have_their_routes():
    texts = set(texts_of(GALLERY["cliff-routes.svg"]()))
    assert {"cliff", "Q-learning, 13 steps", "SARSA, 17 steps"} <= texts
    assert "wall" not in texts
    assert "route, 15 steps" in texts_of(GALLERY["windy.svg"]())


def test_a_route_counts_the_steps_that_it_draws_and_not_the_exit():
    world = gp.GridWorld(3, 4, 0.04, (0, 3), [(1, 3)], [(1, 1)], rules="textbook")
    assert "route, 5 steps" in texts_of(gp.draw_grid(gp.solve(world), trajectory=True))


def test_a_route_can_be_listed_and_a_policy_that_circles_says_so():
    isle = built_in("isle-mdp")
    assert "route, 2 steps" in texts_of(gp.draw_grid(isle, trajectory=[(0, 0), (0, 1), (1, 1)]))
    ax = gp.draw_grid(isle, trajectory={(0, 0): "E", (0, 1): "W"}, start=(0, 0))
    assert "route, goes in circles" in texts_of(ax)
    with pytest.raises(gp.InvalidModelError, match=r"\(9, 9\)"):
        gp.draw_grid(isle, trajectory=[(0, 0), (9, 9)])


@pytest.mark.parametrize("spell", [str, str.upper, lambda name: name[0], MOVES.get])
def test_an_arrow_shows_the_action_and_not_where_the_wind_takes_it(spell):
    def blown(row, col):
        return {(min(max(row - 2 * (col > 0), 0), 4), min(max(col, 0), 3)): (1, -1)}

    model = {
        (row, col): {spell(name): blown(row + r, col + c) for name, (r, c) in MOVES.items()}
        for row, col in np.ndindex(5, 4)
    }
    for name, way in WAYS.items():
        ax = gp.draw_grid(model, dict.fromkeys(model, spell(name)))
        assert arrows(ax) == {cell: {way} for cell in model}


@pytest.mark.parametrize("origin", ["top", "bottom"])
def test_numbers_of_cars_are_written_and_not_drawn_as_arrows(origin):
    def after(first, second, moved):
        return {(min(max(first - moved, 0), 3), min(max(second + moved - 1, 0), 3)): (1, 0)}

    model = {cars: {m: after(*cars, m) for m in (-1, 0, 1)} for cars in np.ndindex(4, 4)}
    policy = {(a, b): int(np.sign(a - b)) for a, b in model}
    ax = gp.draw_grid(model, policy=policy, origin=origin)
    assert not arrows(ax)
    assert [in_cell(ax, *cell) for cell in ((0, 3), (1, 1), (3, 0))] == [["−1"], ["0"], ["1"]]
    assert ax.yaxis_inverted() == (origin == "top")


def test_the_recycling_robot_keeps_its_symbols():
    assert ("low", "high", r"search: $1-\beta$, −3") in edges(GALLERY["recycling-robot.svg"]())
    assert ("a", "b", "c") in edges(gp.draw(nx.DiGraph([("a", "b", {"cost": "c"})])))


def test_a_chain_has_an_arrow_and_a_probability_for_each_edge():
    ax = GALLERY["weather.svg"]()
    assert edges(ax).total() == 9
    assert {("sunny", "sunny", "0.7"), ("rainy", "cloudy", "0.3")} <= set(edges(ax))
    assert set(texts_of(ax)) - {label for *_, label in edges(ax)} == {
        *nodes(ax),
        "Tomorrow's weather",
    }
    paid = {"a": {"go": {"a": (0.5, 0), "b": (0.5, 3)}}, "b": {"go": {"a": (1, 0)}}}
    assert {label for *_, label in edges(gp.draw(paid))} == {"0.5", "0.5, +3", ""}
    assert "probability 1 and reward 0 unless shown" in texts_of(gp.draw(paid))


def test_an_edges_own_label_is_honoured():
    graph = nx.DiGraph([("a", "b", {"cost": 1, "label": "ferry"}), ("b", "a", {"cost": 1})])
    assert set(edges(gp.draw(graph))) == {("a", "b", "ferry"), ("b", "a", "1")}


def test_opposite_edges_of_a_digraph_show_that_they_run_both_ways():
    graph = nx.DiGraph(["ab", "ba"])
    assert "both ways" in texts_of(gp.draw(graph))
    assert "both ways" not in texts_of(gp.draw(graph.to_undirected()))
    graph.add_edge("b", "c")
    drawn = scenes_on([gp.draw(graph)])[0].edges
    assert [len(edge.shaft_and_heads()[1]) for edge in drawn] == [2, 1]


def test_a_large_road_map_names_its_start_and_goal():
    roads = nx.random_geometric_graph(400, 0.085, seed=1)
    start, goal = (
        min(roads, key=lambda n: math.dist(roads.nodes[n]["pos"], (x, 0.5))) for x in (0.3, 0.7)
    )
    plan = gp.solve(roads, start=start, goal=goal, weight=None)
    assert {str(start), str(goal)} <= set(texts_of(gp.draw(roads, plan)))


def test_results_of_a_grid_mdp_go_side_by_side_as_grids():
    model = SCRIPT["grid_mdp"](3, 3, lambda cell, ahead: (ahead, -1), [(0, 0)])
    for grid in (model, built_in("isle-mdp")):
        ax = gp.draw_side_by_side(grid, {"near": gp.solve(grid, 0.5), "far": gp.solve(grid)})
        assert not nodes(ax)
