"""Problems that a lecturer writes, on an exercise sheet and its answer key."""

import base64
import io
import re
from collections import namedtuple
from dataclasses import dataclass

import networkx as nx
import numpy as np
import pytest
from PIL import Image

import graphplan as gp
from graphplan.display.render.painter import scenes_on
from tests.display.measuring import faults, texts_of
from tests.support import built_in


def jugs(make=lambda *state: state):
    """The 3 and 4 litre jugs with all six actions, and 2 litres wanted in the large one."""

    class Jugs:
        starting = make(0, 0)

        def moves(self, state):
            a, b = contents[state]
            right, left = min(a, 4 - b), min(b, 3 - a)
            after = {"fill A": (3, b), "fill B": (a, 4), "empty A": (0, b), "empty B": (a, 0)}
            after |= {"pour A→B": (a - right, b + right), "pour B→A": (a + left, b - left)}
            return {action: make(*pair) for action, pair in after.items() if pair != (a, b)}

        def actions_from_state(self, state):
            return set(self.moves(state))

        def outcome_from_state_and_action(self, state, action):
            return self.moves(state)[action], 1

        def is_end_state(self, state):
            return contents[state][1] == 2

    contents = {make(a, b): (a, b) for a in range(4) for b in range(5)}
    return Jugs()


def gambler(target):
    return {
        coins: {
            stake: {coins + stake: (0.4, int(coins + stake == target)), coins - stake: (0.6, 0)}
            for stake in range(1, min(coins, target - coins) + 1)
        }
        for coins in range(target + 1)
    }


@dataclass(frozen=True)
class Litres:
    small: int
    large: int


class Spelt(Litres):
    def __str__(self):
        return f"{self.small}|{self.large}"


def page_faults(ax):
    return faults(ax, width=min(ax.figure.get_figwidth(), 6.5))


def test_the_jugs_fit_a_page_with_their_actions_in_words():
    ax = gp.draw(jugs())
    assert page_faults(ax) == []
    assert {"pour A→B", "every step has cost 1"} <= set(texts_of(ax))


def test_a_shared_cost_stays_out_of_the_legend_of_an_exercise():
    line = nx.path_graph(15, nx.DiGraph)
    nx.set_edge_attributes(line, {edge: {"action": "go", "cost": 1} for edge in line.edges})
    assert "every step has cost 1" in texts_of(gp.draw(line))
    assert not [text for text in texts_of(gp.draw(line, blank="costs")) if "cost" in text]


def test_the_gambler_has_no_swarm_of_chance_nodes():
    ax = gp.draw(gambler(10), gp.solve(gambler(10)), layout="neato")
    assert "edges: action, probability, reward" in texts_of(ax)
    assert len([edge for edge in scenes_on([ax])[0].edges if edge.ends]) == 2 * 25


def inventory(most=3):
    """A shop orders some units, and then sells up to two."""
    model = {stock: {} for stock in range(most + 1)}
    for stock, orders in model.items():
        for held in range(stock, most + 1):
            outcomes = orders[held - stock] = {}
            for demand, chance in enumerate((0.25, 0.5, 0.25)):
                left = max(held - demand, 0)
                before, _ = outcomes.get(left, (0, 0))
                outcomes[left] = before + chance, 8 * (held - left) - 2 * held + stock + 0.5
    return model


@pytest.mark.parametrize("model", [inventory(), inventory(5), gambler(10)])
def test_a_tangled_mdp_is_a_tree_for_each_state_with_all_its_outcomes(model):
    ax = gp.draw(model, gp.solve(model, 0.9))
    assert page_faults(ax) == []
    assert "a tree for each state, with the next states as its leaves" in texts_of(ax)
    links, read = [edge for edge in scenes_on([ax])[0].edges if edge.ends], {}
    actions = {link.ends[1]: link for link in links if link.ends[0].name}
    for link in (link for link in links if link.ends[0] in actions):
        action, [leaf] = actions[link.ends[0]], link.ends[1].lines
        numbers = [float(n) for n in link.label.lines[0].text.replace("−", "-").split(",")]
        key = int(action.ends[0].name), int(action.label.lines[0].text), int(leaf.text)
        read[key] = numbers
    expected = {
        (state, action, target): [chance] * (chance < 1) + [reward] * (reward != 0)
        for state, choices in model.items()
        for action, outcomes in choices.items()
        for target, (chance, reward) in outcomes.items()
    }
    assert read == expected


@pytest.mark.parametrize("suffix", [".tikz", ".dot"])
def test_the_trees_of_a_tangled_mdp_come_back_from_a_saved_layout(suffix, tmp_path):
    gp.find_layout(inventory()).save(tmp_path / "layout.json")
    first, again = tmp_path / f"first{suffix}", tmp_path / f"again{suffix}"
    gp.save_figure(gp.draw(inventory()), first)
    gp.save_figure(gp.draw(inventory(), layout=tmp_path / "layout.json"), again)
    assert first.read_text(encoding="utf-8") == again.read_text(encoding="utf-8")


def test_a_tangled_mdp_stays_one_graph_if_chance_nodes_are_asked_for():
    [scene] = scenes_on([gp.draw(inventory(), chance_nodes=True)])
    assert len([node for node in scene.nodes if node.lines]) == 4


def test_the_legend_of_a_policy_lists_only_what_its_edges_say():
    ax = gp.draw(gp.solve(inventory(), 0.9), view="policy")
    assert "edges: probability, reward" in texts_of(ax)


def test_most_edges_of_the_karate_club_are_straight():
    ax = gp.draw(nx.karate_club_graph())
    assert page_faults(ax) == []
    curves = [edge.curve.points for edge in scenes_on([ax])[0].edges if edge.ends]
    detours = [abs(np.diff(points)).sum() / abs(points[-1] - points[0]) for points in curves]
    assert sum(detour < 1.001 for detour in detours) >= 70


def test_a_map_keeps_the_towns_beyond_its_goal():
    roads = nx.path_graph(["Aby", "Bray", "Cobh", "Deal"])

    class Trip:
        starting = "Aby"

        def actions_from_state(self, town):
            return set(roads[town])

        def outcome_from_state_and_action(self, town, road):
            return road, 1

        def is_end_state(self, town):
            return town == "Bray"

    for ax in (gp.draw(Trip()), gp.draw(gp.uniform_cost_search(Trip(), trace=True))):
        assert set(roads) <= set(texts_of(ax))
        assert not [text for text in texts_of(ax) if "left out" in text]


def test_a_model_too_dense_for_labels_keeps_to_a_page_and_names_its_policy():
    solution = gp.solve(gambler(16))
    ax = gp.draw(gambler(16), solution)
    assert max(ax.figure.get_size_inches()) < 8.5
    named = [node for node in scenes_on([ax])[0].nodes if len(node.lines) == 3]
    assert {int(node.name): int(node.lines[2].text) for node in named} == solution.policy


@pytest.mark.parametrize("record", [Litres, namedtuple("Litres", "small large")])
def test_the_fields_of_records_are_named_once(record):
    plan = gp.uniform_cost_search(jugs(record), trace=True)
    ax = gp.draw_steps(jugs(record), plan, frames=[1], view="policy")
    texts = texts_of(ax)
    assert {"(0, 0)", "states: (small, large)", "step 1: expand (0, 0)"} <= set(texts)
    steps = gp.table(plan, steps=True)
    assert "(3, 0): 1, (0, 4): 1" in steps
    assert steps.count("small") == 1


def test_a_record_that_spells_itself_is_left_alone():
    texts = texts_of(gp.draw(jugs(Spelt), around=Spelt(0, 0)))
    assert "3|0" in texts
    assert not [text for text in texts if "small" in text]


def test_a_key_names_the_equally_good_actions():
    model = {"s": {a: {"end": (1, pay)} for a, pay in zip("abcd", (2, 1, 2, 2), strict=True)}}
    assert gp.table(gp.solve(model | {"end": {}})).endswith("equally good: a or c in state s")
    assert "equally" not in gp.table(gp.solve(gp.stay_or_quit()))


def test_an_exercise_says_what_to_fill_in():
    game = gp.stay_or_quit()
    ax = gp.draw(game, gp.solve(game, discount=0.9), blank="values")
    assert "in each state: its value at discount 0.9" in texts_of(ax)


@pytest.mark.parametrize("grid", [False, True])
def test_the_titles_of_an_exercise_give_nothing_away(grid):
    isle = built_in("isle")
    plan = gp.uniform_cost_search(isle, trace=True)
    ax = gp.draw_steps(isle, plan, frames=[2], grid=grid, blank=["values", "policy"])
    assert [text for text in texts_of(ax) if "step " in text] == ["step 2"]


def test_only_the_last_step_tells_the_cost():
    tram = gp.MagicTramProblem(2, 8)
    ax = gp.draw_steps(tram, gp.uniform_cost_search(tram, trace=True))
    assert [text for text in texts_of(ax) if "cost 4" in text] == ["step 6: reach 8, cost 4"]


def test_an_exercise_does_not_say_that_there_is_no_path():
    graph, ends = nx.DiGraph([("b", "a")]), {"start": "a", "goal": "b", "weight": None}
    plan = gp.solve(graph, **ends)
    assert "no path" in texts_of(gp.draw(graph, plan, **ends))
    assert "no path" not in texts_of(gp.draw(graph, plan, blank="policy", **ends))


def test_a_policy_view_cannot_leave_the_policy_blank():
    game = gp.stay_or_quit()
    with pytest.raises(gp.InvalidModelError, match="only the answer's edges"):
        gp.draw(game, gp.solve(game), view="policy", blank="policy")


def test_each_cost_on_a_grid_has_a_width_that_can_be_told_apart():
    graph = nx.DiGraph()
    ring = [(0, 0), (0, 1), (1, 1), (1, 0)]
    graph.add_weighted_edges_from(zip(ring, ring[1:], (1, 20, 100), strict=False))
    widths = sorted(edge.width for edge in scenes_on([gp.draw(graph)])[0].edges if edge.ends)
    assert widths[1] - widths[0] > 0.5 < widths[2] - widths[1]


def test_the_cells_of_a_small_heat_map_do_not_rely_on_the_viewer_to_stay_sharp(tmp_path):
    isle = built_in("isle-mdp")
    gp.save_figure(gp.draw_grid(isle, gp.solve(isle)), tmp_path / "isle.svg")
    cells = re.search(r'base64,([^"]+)', (tmp_path / "isle.svg").read_text(encoding="utf-8"))[1]
    assert Image.open(io.BytesIO(base64.b64decode(cells))).width > 4 * 100


@pytest.mark.parametrize("show", [gp.table, gp.draw])
@pytest.mark.parametrize("form", [lambda model: model, gp.pack, gp.to_graph])
def test_a_plan_goes_after_its_own_model(show, form):
    short, plan = form(gp.MagicTramProblem(2, 8)), gp.solve(gp.MagicTramProblem(2, 13))
    with pytest.raises(gp.InvalidModelError, match="does not belong to this model"):
        show(short, plan)
    with pytest.raises(gp.InvalidModelError, match="model, which comes first"):
        show(plan, short)


@pytest.mark.parametrize(
    ("dimensions", "expected"),
    [
        ({"stock": range(2)}, {"0", "1", "states: stock"}),
        ({"stock": range(2), "due": [0]}, {"(0, 0)", "(1, 0)", "states: (stock, due)"}),
    ],
)
def test_a_figure_names_the_dimensions_of_its_states(dimensions, expected):
    shop = gp.from_dynamics(
        dimensions, ["swap"], {0: 1}, lambda state, *_: ((1 - state.stock, *state[1:]), 5)
    )
    assert expected <= set(texts_of(gp.draw(shop)))


def test_only_a_search_with_a_heuristic_speaks_of_estimates():
    roads = gp.RomaniaProblem()
    blind, led = (gp.solve(roads, method=name, trace=True) for name in ("ucs", "astar"))
    assert "ties go to the older path;" in gp.table(blind, steps=True)
    assert "ties go to the lower estimate, then the older path;" in gp.table(led, steps=True)
