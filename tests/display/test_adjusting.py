"""Notes, slices, frontiers and orders of expansion, and what a figure shows without being told."""

from dataclasses import dataclass
from enum import Enum
from itertools import product
from typing import NamedTuple

import numpy as np
import pytest

import graphplan as gp
from graphplan.display.render.painter import scenes_on
from tests.display.measuring import faults, random_model, texts_of
from tests.support import built_in

ROMANIA, MAZE = gp.RomaniaProblem(), ["A..#", ".#..", "...B"]
WORLD = gp.GridWorld(3, 4, 0.04, (0, 3), [(1, 3)], [(1, 1)], rules="textbook")
Sky = Enum("Sky", "SUNNY CLOUDY")


class Battery(NamedTuple):
    hour: int
    price: float
    charge: int


@dataclass(frozen=True)
class Shop:
    stock: int
    sky: Sky
    is_open: bool


BATTERY = {
    Battery(*state): {"sell": {"done": (1, 100 * state[0] + state[1] * state[2])}}
    for state in product(range(2), (2.5, 0.5, 4), range(1, 3))
} | {"done": {}}


def words_of(frame):
    return [line.text for label in frame.all_labels() for line in label.lines]


@pytest.mark.parametrize("seed", [1, 2, 3, 5, 9])
def test_notes_hide_nothing(seed):
    model = random_model(seed)
    first, second = list(model)[:2]
    ax = gp.draw(model, notes={first: "look here", second: "$5 & more"})
    assert {"look here", "$5 & more"} <= {*texts_of(ax)}
    assert [fault for fault in faults(ax) if "look" in fault or "$5" in fault] == []


def test_a_note_points_to_its_state_in_every_renderer(tmp_path):
    ax = gp.draw(ROMANIA, notes={"Sibiu": "50% & rising"})
    [scene] = scenes_on([ax])
    [line] = [edge for edge in scene.edges if edge.ends and edge.ends[0].name is None]
    assert line.ends[1].name == "Sibiu"
    for suffix, text in {"tikz": r"50\% \& rising", "dot": "50% &amp; rising"}.items():
        gp.save_figure(ax, tmp_path / f"map.{suffix}")
        assert text in (tmp_path / f"map.{suffix}").read_text()
    assert "pit!" in texts_of(gp.draw_grid(WORLD, notes={(1, 3): "pit!"}))
    with pytest.raises(gp.InvalidModelError, match="notes entry 'Paris' is not a state"):
        gp.draw(ROMANIA, notes={"Paris": "far"})


def test_a_slice_has_the_values_of_its_states_with_the_axes_in_order():
    ax = gp.draw_grid(gp.solve(BATTERY), x="price", y="charge", at={"hour": 1})
    assert ax.images[0].get_array().tolist() == [[101, 105, 108], [100.5, 102.5, 104]]
    places = {text.get_text(): text.get_position() for text in ax.texts}
    assert places["0.5"][0] < places["2.5"][0] < places["4"][0]
    assert [round(places[charge][1]) for charge in "12"] == [1, 2]
    assert {"price", "charge", "hour = 1"} <= places.keys()
    assert faults(ax, edges=False) == []
    down = gp.draw_grid(gp.solve(BATTERY), x="charge", at={"hour": 1}, origin="top")
    assert down.images[0].get_array().tolist() == [[100.5, 101], [102.5, 105], [104, 108]]


def test_a_slice_of_dataclasses_marks_the_states_that_are_missing():
    states = [Shop(*parts) for parts in product(range(3), Sky, (True, False))][:-2]
    model = {s: {"go": {"done": (1, s.stock + 10 * s.sky.value)}} for s in states} | {"done": {}}
    ax = gp.draw_grid(gp.solve(model), x="stock", y="sky", at={"is_open": True})
    assert ax.images[0].get_array().tolist() == [[20, 21, None], [10, 11, 12]]
    assert {"SUNNY", "CLOUDY", "no such state"} <= {*texts_of(ax)}
    assert "sky = SUNNY" in texts_of(gp.draw_grid(model, at={"sky": "SUNNY"}))


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({}, "Name two with x= and y="),
        ({"x": "price", "y": "charge"}, r"as with at=\{'hour': 0\}"),
        ({"x": "prize", "y": "charge"}, "Did you mean price"),
        ({"x": "price", "y": "price"}, "named twice"),
        ({"at": {"hour": 7}}, "no state has hour = 7. It can be 0, 1"),
        ({"at": "hour"}, "must be a dict"),
    ],
)
def test_a_faulty_slice_is_named(keywords, message):
    with pytest.raises(gp.InvalidModelError, match=message):
        gp.draw_grid(BATTERY, **keywords)


def test_a_slice_needs_named_fields():
    with pytest.raises(gp.InvalidModelError, match="need states with named fields"):
        gp.draw_grid(WORLD, x="row", y="col")


def test_the_frontier_is_listed_in_its_order():
    plan = gp.a_star(ROMANIA, trace=True)
    words = words_of(gp.animate(plan, frontier=True).frames[1])
    first = words.index("frontier") + 1
    assert words[first : first + 5] == [
        *("Rimnicu Vilcea: 413", "Fagaras: 415", "Timisoara: 447", "Zerind: 449", "Oradea: 671")
    ]
    assert faults(gp.draw_steps(plan, frames=[4], frontier=True, theme="slides")) == []
    assert "Zerind: 449" not in words_of(gp.animate(plan, frontier=True, blank=True).frames[1])
    with pytest.raises(gp.InvalidModelError, match="needs the steps of a search"):
        gp.animate(gp.value_iteration(WORLD, trace=True), frontier=True)


def test_the_order_of_uniform_cost_search_gives_its_frames():
    plan = gp.uniform_cost_search(ROMANIA, trace=True)
    ours, given = gp.animate(plan), gp.animate(ROMANIA, order=plan.order)
    assert list(map(words_of, given.frames)) == list(map(words_of, ours.frames))


@pytest.mark.parametrize(
    "order", ["Arad-Sibiu-Fagaras-Bucharest", "Arad, Sibiu, Fagaras, Bucharest"]
)
def test_a_students_order_need_not_be_the_best(order):
    frames = gp.animate(ROMANIA, order=order).frames
    assert "step 4: reach Bucharest, cost 450" in words_of(frames[-1])
    assert len(gp.animate(ROMANIA, ["Arad", "Zerind", "Timisoara", "Arad"]).frames) == 4


@pytest.mark.parametrize(
    ("order", "message"),
    [
        (["Arad", "Fagaras"], "step 2 of order= is 'Fagaras', which no path has reached.*'Sibiu'"),
        (["Sibiu"], "must begin at 'Arad'"),
        (["Arad", "Paris"], "'Paris' is not a state"),
        ([], "takes some states"),
    ],
)
def test_an_impossible_order_is_refused(order, message):
    with pytest.raises(gp.InvalidModelError, match=message):
        gp.animate(ROMANIA, order=order)


def test_a_maze_is_drawn_as_cells_and_the_isle_as_a_graph():
    assert "wall" in texts_of(gp.draw(gp.solve(MAZE)))
    assert "(0, 0)" in texts_of(gp.draw(MAZE, view="full"))
    assert "(0, 0)" in texts_of(gp.draw(built_in("isle")))


def test_the_maps_of_gymnasium_are_drawn_as_cells():
    make = pytest.importorskip("gymnasium").make
    for name, terrain in ("FrozenLake-v1", "pit"), ("CliffWalking-v1", "cliff"):
        assert {terrain, "best actions"} <= {*texts_of(gp.draw(gp.solve(make(name), 0.99)))}
    assert "15" in texts_of(gp.draw(make("FrozenLake-v1"), view="full"))


def test_a_route_keeps_clear_of_the_costs_in_its_cells():
    plan = gp.solve(gp.from_grid(costs=10 + np.eye(12)), start=(0, 0), goal=(11, 0))
    [scene] = scenes_on([gp.draw(plan)])
    arrows = [edge.curve.points for edge in scene.edges if edge.head]
    assert len(arrows) == 12  # One is in the legend.
    assert all(label.box.distance(arrow).min() > 2 for label in scene.labels for arrow in arrows)


def test_cells_do_not_lose_their_costs_unsaid():
    costs = np.arange(1.0, 401).reshape(20, 20)
    costs[1, 1] = np.inf
    assert {"21", "43"} <= {*texts_of(gp.draw(gp.from_grid(costs=costs[:3, :3])))}
    assert "costs left out" in texts_of(gp.draw(gp.from_grid(costs=costs)))


def test_an_average_reward_grid_shows_the_bias():
    ring = {(0, c): {"on": {(0, (c + 1) % 3): (1, 6 * (c == 0))}} for c in range(3)}
    ax = gp.draw_grid(gp.average_reward(ring))
    assert ax.images[0].get_array()[0].tolist() == pytest.approx([2, -2, 0])
    assert {"bias", "gain 2 in every state"} <= {*texts_of(ax)}
    ring[0, 3] = {"on": {(0, 3): (1, 5)}}
    ax = gp.draw_grid(gp.average_reward(ring))
    assert ax.images[0].get_array()[0].tolist() == pytest.approx([2, 2, 2, 5])
    assert "b −2" in texts_of(ax)


def test_values_of_both_signs_get_a_diverging_scale():
    def colors(numbers, **looks):
        values = dict(zip([(0, 0), (0, 1), (0, 2)], numbers, strict=True))
        image = gp.draw_grid(WORLD, values=values, **looks).images[0]
        return image.to_rgba(np.array(numbers))[:, :3]

    negative, zero, positive = colors([-1.0, 0.0, 9.0])
    assert negative[0] > negative[2]
    assert zero.min() > 0.95
    assert positive[0] < positive[2]
    assert colors([0.0, 1.0, 9.0])[0].min() < 0.3
    assert np.ptp(colors([-1.0, 0.0, 9.0], theme="grey"), axis=1).max() < 0.01


def test_a_slice_of_a_model_from_dynamics():
    def step(state, order, demand):
        sold = np.minimum(state.stock, demand)
        stock = np.minimum(state.stock - sold + state.due, 5)
        return (stock, order, 1 - state.day), 5 * sold - 2 * order

    fields = {"stock": range(6), "due": range(3), "day": range(2)}
    shop = gp.from_dynamics(states=fields, actions=range(3), events={0: 0.5, 2: 0.5}, step=step)
    solution = gp.solve(shop, 0.9)
    shades = gp.draw_grid(solution, x="stock", y="due", at={"day": 1}).images[0].get_array()
    assert shades.tolist() == [[solution.values[s, due, 1] for s in range(6)] for due in (2, 1, 0)]


def texts_of_a_policy(rows, cols, actions):
    def step(state, action, _):
        return state, -abs(action - (state.col - cols / 2))

    model = gp.from_dynamics({"row": range(rows), "col": range(cols)}, actions, {0: 1}, step)
    return {*texts_of(gp.draw_grid(model, policy=gp.solve(model, 0.5).policy, x="col", y="row"))}


def test_the_bar_of_whole_actions_has_only_whole_numbers():
    assert "0.5" not in texts_of_a_policy(4, 6, [-1, 0, 1])
    assert "0.5" in texts_of_a_policy(4, 6, [-1, 0.25, 1])


def test_a_flat_grid_numbers_several_of_its_rows():
    assert {"5", "15"} <= texts_of_a_policy(24, 101, [-1, 0, 1])


def test_slices_of_a_policy_share_a_scale_and_need_no_sample_of_numbers():
    dimensions = {"day": range(2), "stock": range(90), "due": range(60)}
    model = gp.from_dynamics(dimensions, range(-2, 3), {0: 1}, lambda state, *_: (tuple(state), 0))
    policy = {state: state.stock % 3 * (1 if state.day else -1) for state in model.states}
    for day in (0, 1):
        ax = gp.draw_grid(model, policy=policy, at={"day": day})
        assert ax.images[0].get_clim() == (-2, 2)
        assert not any("sample" in text for text in texts_of(ax))
