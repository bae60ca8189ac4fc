"""Heat maps, panels of steps and animations."""

import io
import math
from itertools import pairwise

import networkx as nx
import numpy as np
import pytest
from PIL import Image

import graphplan as gp
from graphplan.display.render.painter import scenes_on
from graphplan.display.scene.theme import ACCENT, ALERT, FRONTIER, SETTLED
from tests.display.measuring import faults, shapes, texts_of
from tests.support import built_in

WAYS = {"N": 1j, "S": -1j, "E": 1, "W": -1}
TRAM, GAME = gp.MagicTramProblem(2, 8), gp.stay_or_quit()


def arrows(ax):
    """The directions of the arrows that start in each cell."""
    [scene], found = scenes_on([ax]), {}
    rows = round(max(node.box.size.imag for node in scene.nodes) / scene.unit.real)
    for edge in scene.edges:
        tail, tip = edge.curve.controls[[0, -1]] / scene.unit.real
        if edge.head and round(-tail.imag) < rows:
            way = np.round((tip - tail) / abs(tip - tail), 3)
            found.setdefault((round(-tail.imag), round(tail.real)), set()).add(way)
    return found


def test_cells_hold_the_values_and_every_best_action():
    model = built_in("isle-mdp")
    solution = gp.solve(model)
    ax = gp.draw_grid(model, solution)
    shaded = ax.images[0].get_array()
    assert {cell: shaded[cell] for cell in model.states} == solution.values
    best = {cell: {WAYS[a] for a in solution.optimal_actions(cell)} for cell in solution.policy}
    assert arrows(ax) == best
    assert best[0, 2] == {1, -1j}
    assert {"swamp", "value", "−24"} <= set(texts_of(ax))


def test_a_path_runs_from_cell_to_cell():
    model = built_in("isle")
    plan = gp.solve(model)
    steps = zip(plan.states, plan.actions, strict=False)
    assert arrows(gp.draw_grid(model, plan)) == {cell: {WAYS[action]} for cell, action in steps}


def test_a_path_over_small_cells_is_one_line_from_start_to_goal():
    model = gp.SwampIsleProblem(60, 60, (0, 0), (59, 40), [(row, 20) for row in range(50)])
    plan = gp.solve(model)
    ax = gp.draw_grid(model, plan)
    [line] = [line for line in shapes(ax, "edges") if np.ptp(line[:, 1]) > 100]
    cells = ax.transData.inverted().transform(line * ax.figure.dpi / 72)[:, ::-1]
    assert cells[[0, -1]] == pytest.approx(np.array([(0, 0), (59, 40)]), abs=0.01)
    assert np.abs(np.diff(cells, axis=0)).sum() == pytest.approx(len(plan.actions), abs=0.1)


def test_arrows_of_unnamed_actions_are_not_turned_by_a_cliff():
    def outcome(row, col):
        cell = min(max(row, 0), 3), min(max(col, 0), 11)
        return {(3, 0): (1, -100)} if cell[0] == 3 and 0 < cell[1] < 11 else {cell: (1, -1)}

    ways = [1j, 1, -1j, -1]
    model = {
        (row, col): {k: outcome(row - int(w.imag), col + int(w.real)) for k, w in enumerate(ways)}
        for row, col in np.ndindex(4, 12)
    } | {(3, 11): {}}
    solution = gp.solve(model)
    best = {cell: {ways[k] for k in solution.optimal_actions(cell)} for cell in solution.policy}
    assert arrows(gp.draw_grid(model, solution)) == best


def test_an_action_that_goes_another_way_in_each_cell_is_written():
    tour = [(0, 0), (0, 1), (0, 2), (1, 2), (1, 1), (1, 0)]
    model = {a: {"next": {b: (1, -1)}} for a, b in pairwise(tour)} | {(1, 0): {}}
    ax = gp.draw_grid(model, gp.solve(model))
    assert (arrows(ax), texts_of(ax).count("next")) == ({}, 5)


def test_a_users_own_grid_with_a_hole():
    graph = nx.grid_2d_graph(3, 3)
    graph.remove_node((1, 1))
    ax = gp.draw_grid(graph, gp.solve(graph, start=(0, 1), goal=(2, 1), weight=None), weight=None)
    assert np.argwhere(ax.images[0].get_array()[..., 3]).tolist() == [[1, 1]]
    assert {"wall", "start", "goal", "plan, cost 4"} <= set(texts_of(ax))


def test_infinite_values_have_a_colour_of_their_own():
    world = gp.GridWorld(1, 4, 0.1, (0, 3), obstacles=[(0, 1)])
    solution = gp.solve(world)
    assert solution.values[0, 0] == -math.inf
    ax = gp.draw_grid(world, solution)
    assert texts_of(ax).count("−∞") == 2
    assert np.isfinite(ax.images[0].get_clim()).all()


def test_a_blank_grid_gives_nothing_away():
    model = built_in("isle-mdp")
    ax = gp.draw_grid(model, gp.solve(model), blank=["values", "policy"])
    assert texts_of(ax).count("___") == 12
    assert not arrows(ax)
    assert "value" not in texts_of(ax)


def test_a_large_grid_has_few_shapes():
    model = gp.MDPSwampIsle(400, 400, (0, 0))
    packed = gp.pack(model)
    ax = gp.draw_grid(packed, {(200, 200): "N"})
    [scene] = scenes_on([ax])
    assert len(scene.edges) + len(scene.nodes) < 1000
    assert faults(ax, edges=False) == []


def test_what_is_no_grid_or_too_large_is_refused():
    with pytest.raises(gp.InvalidModelError, match=r"needs \(row, col\) states"):
        gp.draw_grid(GAME)
    with pytest.raises(gp.InvalidModelError, match="not of a grid"):
        gp.draw_side_by_side(built_in("isle"), {"": None}, grid=True, view="policy")
    with pytest.raises(gp.LimitError, match="around="):
        gp.draw_grid(gp.MDPSwampIsle(3000, 3000, (0, 0)))


def test_a_step_shows_the_settled_states_the_frontier_and_the_best_costs():
    ax = gp.draw_steps(TRAM, gp.uniform_cost_search(TRAM, trace=True), frames=[2])
    nodes = {node.name: node for node in scenes_on([ax])[0].nodes if node.name}
    costs = {name: node.lines[1].text for name, node in nodes.items() if len(node.lines) > 1}
    assert costs == {"2": "0", "3": "1", "4": "2", "6": "3"}
    assert [nodes[name].fill for name in "246"] == [SETTLED, FRONTIER, FRONTIER]
    assert nodes["3"].color == ALERT


def test_sweeps_show_the_textbook_iterates():
    ax = gp.draw_steps(GAME, gp.value_iteration(GAME, sweeps=3, trace=True))
    nodes = [node for node in scenes_on([ax])[0].nodes if node.name == "in"]
    assert [node.lines[1].text for node in nodes] == ["10", "11", "11.7"]


def test_a_finite_horizon_shows_a_policy_for_each_step():
    ax = gp.draw_steps(GAME, gp.backward_induction(GAME, 2), per_row=1)
    edges = scenes_on([ax])[0].edges
    taken = [
        e.label.lines[0].text for e in edges if e.color == ACCENT and e.ends and e.ends[0].name
    ]
    assert taken == ["stay", "quit"]


def test_each_step_of_a_finite_horizon_shows_its_ties():
    schedule = gp.backward_induction(built_in("isle-mdp"), 3)
    last = schedule.steps[-1]
    best = [action for cell in last.policy for action in last.optimal_actions(cell)]
    [scene] = scenes_on([gp.draw_steps(schedule, frames=[3], legend=False)])
    assert sum(edge.head > 0 for edge in scene.edges) == len(best) > len(last.policy)


def test_each_panel_gives_its_cost_whatever_its_title():
    plans = {"uniform cost search": gp.solve(TRAM), "mine, cost 6": [2, 3, 4, 5, 6, 7, 8]}
    words = " ".join(texts_of(gp.draw_side_by_side(TRAM, plans)))
    assert "uniform cost search cost 4" in words
    assert words.count("cost 6") == 1


def test_the_colour_bar_is_named_after_the_panel_that_has_values():
    solution = gp.solve(built_in("isle-mdp"))
    texts = texts_of(gp.draw_side_by_side({"policy alone": solution.policy, "both": solution}))
    assert "value" in texts
    assert "action" not in texts


def test_without_a_legend_a_grid_still_explains_its_abbreviations():
    actions = ["water the plants", "harvest the plants"]
    model = {cell: {a: {cell: (1, cell[0])} for a in actions} for cell in np.ndindex(2, 2)}
    ax = gp.draw_grid(model, dict.fromkeys(model, actions[0]), legend=False)
    assert "W = water the plants" in texts_of(ax)


def test_an_axis_gives_the_gain_beside_the_bias():
    ring = {n: {"on": {(n + 1) % 4: (1, n)}} for n in range(4)}
    texts = texts_of(gp.draw(gp.average_reward(ring), view="axis"))
    assert {"bias", "gain 1.5 in every state"} <= set(texts)


def test_an_animation_has_a_frame_for_each_step_and_plays_in_a_notebook():
    plan = gp.uniform_cost_search(TRAM, trace=True)
    animation = gp.animate(TRAM, plan, seconds=0.5)
    gif = Image.open(io.BytesIO(animation.gif))
    assert (gif.n_frames, gif.info["duration"]) == (len(plan.trace), 500)
    assert len({frame.bounds() for frame in animation.frames}) == 1
    assert animation._repr_html_().startswith('<img src="data:image/gif;base64,')


@pytest.mark.parametrize("frames", [0, [], [0], [99], "all", 1.5])
def test_bad_frames_are_named(frames):
    with pytest.raises(gp.InvalidModelError, match="frames"):
        gp.draw_steps(TRAM, gp.uniform_cost_search(TRAM, trace=True), frames=frames)


@pytest.mark.parametrize("show", [gp.draw_steps, gp.animate, lambda _, r: gp.draw_convergence(r)])
def test_a_result_without_a_trace_says_how_to_get_one(show):
    with pytest.raises(gp.InvalidModelError, match="trace=True"):
        show(GAME, gp.solve(GAME))


def test_the_convergence_plot_shows_changes_and_true_errors():
    changes, errors = gp.draw_convergence(gp.value_iteration(GAME, trace=True)).lines
    assert changes.get_ydata()[:3] == pytest.approx([10, 1, 2 / 3])
    assert errors.get_ydata()[:3] == pytest.approx([3, 2, 4 / 3], abs=1e-4)


def test_the_last_arrow_of_a_plan_stops_at_the_ring_of_the_goal():
    [scene] = scenes_on([gp.draw(gp.solve(["A#.", "..B"]))])
    [ring] = [node.box for node in scene.nodes if node.double and node.box.radius > 5]
    gaps = [ring.distance(edge.curve.controls[-1]) for edge in scene.edges if edge.head == 1]
    assert min(gaps) == pytest.approx(1, abs=0.05)


def test_a_grid_of_values_names_their_discount():
    world = gp.GridWorld(2, 2, 0.04, (0, 1))
    assert "discount 0.9" in texts_of(gp.draw_grid(gp.solve(world, discount=0.9)))
