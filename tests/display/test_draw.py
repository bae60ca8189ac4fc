"""What a figure of nodes and edges says."""

import itertools
import json
from collections import Counter
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from matplotlib.colors import to_hex

import graphplan as gp
from graphplan.display.render.painter import scenes_on
from graphplan.display.scene.theme import ACCENT, ALERT, PAPER, TIE
from tests.display.measuring import collection, faults, texts_of
from tests.support import built_in

GAME, TRAM, ISLE = gp.stay_or_quit(), gp.MagicTramProblem(2, 8), built_in("isle")
WALK = {s: {"bet": {s - 1: (0.6, 0), s + 1: (0.4, s)}} for s in range(1, 12)} | {0: {}, 12: {}}


def nodes(ax):
    return {node.name: node for node in scenes_on([ax])[0].nodes if node.name is not None}


def edges(ax, color=None):
    """The ends and the label of each edge. A chance node has the name None."""
    return Counter(
        (*(end.name for end in edge.ends), words(edge.label))
        for edge in scenes_on([ax])[0].edges
        if edge.ends and color in (None, edge.color)
    )


def words(shape):
    return " ".join(line.text for line in shape.lines) if shape else ""


def places(ax):
    return {name: node.box for name, node in nodes(ax).items()}


class Endless:
    starting = 0

    def actions_from_state(self, state):
        return {"up", "down"}

    def outcome_from_state_and_action(self, state, action):
        return state + (1 if action == "up" else -1), 1

    def is_end_state(self, state):
        return state == 3


def test_the_tram_is_a_line_and_both_ways_from_stop_1_are_drawn():
    ax = gp.draw(gp.MagicTramProblem(1, 4))
    walks = [(str(stop), str(stop + 1), "walk 1") for stop in (1, 2, 3)]
    assert edges(ax) == Counter([*walks, ("1", "2", "tram 2"), ("2", "4", "tram 2")])
    centres = np.array([box.centre for box in places(ax).values()])
    assert np.ptp(centres.imag) == 0
    assert [name for name, node in nodes(ax).items() if node.double] == ["4"]


def test_the_isle_shows_each_cost_on_its_own_arrow_and_dearer_ones_thicker():
    ax = gp.draw(ISLE)
    costs = gp.to_graph(ISLE).edges(data="cost")
    assert edges(ax) == Counter((str(a), str(b), f"{cost:g}") for a, b, cost in costs)
    widths = {words(edge.label): edge.width for edge in scenes_on([ax])[0].edges}
    assert widths["20"] > 2 * widths["1"]
    green = {name for name, node in nodes(ax).items() if node.fill == "swamp"}
    assert green == set(map(str, ISLE.swamp_spots))


def test_a_plan_is_picked_out():
    ax = gp.draw(TRAM, gp.solve(TRAM))
    assert set(edges(ax, ACCENT)) == {("2", "4", "tram 2"), ("4", "8", "tram 2")}
    assert gp.Theme().accent in map(to_hex, collection(ax, "edges").get_edgecolors())


def test_of_parallel_roads_the_cheap_one_is_picked_out_and_in_its_direction():
    graph = nx.MultiGraph([("a", "b", {"cost": 5}), ("a", "b", {"cost": 2})])
    ax = gp.draw(graph, gp.solve(graph, start="b", goal="a"))
    assert edges(ax).total() == 2
    assert list(edges(ax, ACCENT)) == [("b", "a", "2")]


def test_a_two_way_road_is_one_line_and_a_graph_without_costs_shows_none():
    graph = nx.florentine_families_graph()
    ax = gp.draw(graph, gp.solve(graph, start="Pazzi", goal="Medici", weight=None))
    assert edges(ax).total() == graph.number_of_edges()
    assert set(edges(ax, ACCENT)) == {("Pazzi", "Salviati", ""), ("Salviati", "Medici", "")}
    graph.edges["Pazzi", "Salviati"]["cost"] = 3
    with pytest.raises(gp.InvalidModelError, match="cost"):
        gp.draw(graph)


def test_the_game_has_chance_nodes_or_compact_edges():
    solution = gp.solve(GAME)
    ax = gp.draw(GAME, solution)
    staying = {("in", None, "stay"), (None, "in", "2/3, +4"), (None, "out", "1/3, +5")}
    assert set(edges(ax, ACCENT)) == staying
    assert words(nodes(ax)["in"]) == "in 13"
    assert set(edges(gp.draw(GAME, solution, chance_nodes=False))) == {
        ("in", "in", "stay: 2/3, +4"),
        ("in", "out", "stay: 1/3, +5"),
        ("in", "out", "quit: +10"),
    }


def test_a_dict_is_drawn_as_values_unless_its_numbers_are_actions():
    model = {"s": {1: {"end": (1, 5)}, 2: {"end": (1, 7)}}, "end": {}}
    assert words(nodes(gp.draw(model, {"s": 7, "end": 0}))["s"]) == "s 7"
    assert ("s", None, "2") in edges(gp.draw(model, policy={"s": 2}), ACCENT)


def test_rewards_that_were_minimised_are_called_costs():
    texts = texts_of(gp.draw(GAME, gp.solve(GAME, minimize=True)))
    assert {"edges: probability, cost", "in each state: its cost"} <= set(texts)


def test_a_model_comes_before_its_result():
    with pytest.raises(gp.InvalidModelError, match=r"draw\(model, result\)"):
        gp.draw(gp.solve(GAME), GAME)


def test_ties_and_exact_values_are_shown():
    model = gp.MDPMagicTram(2, 4, 0)
    assert len(edges(gp.draw(model, gp.solve(model)), TIE)) > 0
    model = gp.MDPMagicTram(2, 13, 0.4)
    assert words(nodes(gp.draw(model, gp.solve(model, exact=True)))["2"]) == "2 −25/3"


def test_a_crowded_figure_moves_what_repeats_to_the_legend():
    ax = gp.draw(gp.MDPMagicTram(2, 13, 0.4))
    assert {"walk, reward −1", "tram, reward −2"} <= set(texts_of(ax))
    assert {label for *_, label in edges(ax)} == {"", "0.4", "0.6"}
    ax = gp.draw(built_in("gridworld"))
    assert {"reward −0.4 unless shown", "U = up"} <= set(texts_of(ax))
    assert ("(0, 2)", "(0, 3)", "R: 0.8 D,U: 0.1 reward +1") in edges(ax)


def test_a_name_too_long_for_a_node_goes_to_the_legend():
    name = " ".join(["very"] * 30)
    ax = gp.draw(nx.DiGraph([(name, "b")]), weight=None)
    assert words(nodes(ax)[name]) == "1"
    assert f"1 = {name}" in " ".join(texts_of(ax))
    assert faults(ax) == []


def test_states_that_print_alike_stay_apart():
    ax = gp.draw(nx.DiGraph([(1, "1"), ("1", "x"), ("x", 1)]), weight=None)
    assert texts_of(ax) == ["1", "'1'", "x"]


def test_a_cycle_error_and_a_verdict_are_drawn():
    with pytest.raises(gp.CycleError) as caught:
        gp.dynamic_programming(ISLE)
    cycle = {("(0, 0)", "(1, 0)", "1"), ("(1, 0)", "(0, 0)", "1")}
    assert set(edges(gp.draw(ISLE, caught.value), ALERT)) == cycle
    verdict = gp.check(TRAM, [2, 3, 4, 5, 6, 7, 8])
    assert list(edges(gp.draw(TRAM, verdict), ALERT)) == [("4", "5", "walk 1")]


def test_every_finding_of_explain_has_a_witness_that_is_drawn():
    graph = nx.DiGraph()
    costs = [("s", "a", 1), ("a", "s", -3), ("a", "g", 1), ("s", "dead", 1), ("lost", "g", 1)]
    graph.add_weighted_edges_from(costs, "cost")
    nx.set_node_attributes(graph, {"s": {"start": True}, "g": {"end": True}})
    mdp = {
        "s": {"idle": {"s": (1, 0)}, "toss": {"up": (0.5, 0), "down": (0.5, 0)}},
        "up": {"go": {"up": (1, 1)}},
        "down": {"go": {"down": (1, -1)}},
    }
    for model in (graph, mdp):
        findings = [finding for finding in gp.explain(model).findings if finding.states]
        assert len(findings) >= 3
        for finding in findings:
            ax = gp.draw(model, finding)
            marked = {name for name, node in nodes(ax).items() if node.color == ALERT}
            assert marked == set(finding.states)
            assert finding.kind in texts_of(ax)
            assert bool(edges(ax, ALERT)) == bool(finding.choices)
    assert "negative cycle" in texts_of(gp.draw(graph, gp.explain(graph)))


def test_the_policy_view_names_each_action_in_its_state():
    model = built_in("isle-mdp", fail_probability=0.2)
    solution = gp.solve(model)
    ax = gp.draw(model, solution, view="policy")
    assert words(nodes(ax)["(0, 0)"]) == "(0, 0) −38.8 S"
    outcomes = [model.outcomes_from_state_and_action(*pair) for pair in solution.policy.items()]
    assert edges(ax).total() == sum(map(len, outcomes))


def test_a_neighbourhood_of_a_large_or_endless_model():
    ax = gp.draw(gp.MagicTramProblem(1, 30_000), around=100)
    assert set(nodes(ax)) == {"50", "99", "100", "101", "200"}
    ax = gp.draw(Endless(), around=10, radius=2, max_states=50)
    assert set(nodes(ax)) == {"8", "9", "10", "11", "12"}
    plan = gp.uniform_cost_search(Endless())
    assert set(nodes(gp.draw(Endless(), plan, view="policy", max_states=50))) == set("0123")


def test_past_a_readable_size_labels_give_way_to_a_legend():
    model = gp.MagicTramProblem(2, 101)
    ax = gp.draw(model, gp.solve(model))
    assert "100 states and 148 edges, labels left out" in texts_of(ax)
    assert edges(ax, ACCENT).total() == len(gp.solve(model).actions)
    assert faults(ax, edges=False) == []


@pytest.mark.parametrize("layout", ["dot", "neato"])
def test_a_large_graph_without_positions(layout):
    tree = nx.balanced_tree(2, 5)
    ax = gp.draw(tree, layout=layout)
    assert len({box.centre for box in places(ax).values()}) == len(tree)


@pytest.mark.parametrize(
    "model",
    [
        gp.MagicTramProblem(1, 10**7),
        gp.MDPSwampIsle(1000, 1000, (0, 0)),
        nx.relabel_nodes(nx.star_graph(600), str),
        Endless(),
    ],
)
def test_past_the_limit_the_views_are_named(model):
    options = {"weight": None} if isinstance(model, nx.Graph) else {"max_states": 100}
    with pytest.raises(gp.LimitError, match=r"around=.*view='policy'.*draw_grid"):
        gp.draw(model, view="full", **options)


@pytest.mark.parametrize("model", [GAME, ISLE, built_in("tram"), gp.MDPMagicTram(2, 8, 0.3)])
def test_an_exercise_has_the_layout_of_its_answer_and_gives_nothing_away(model):
    result = gp.solve(model)
    exercise = gp.draw(model, result, blank=["costs", "probabilities", "values", "policy"])
    assert places(exercise) == places(gp.draw(model, result))
    assert not edges(exercise, ACCENT)
    said = set(texts_of(exercise)) - set(nodes(exercise))
    assert [text for text in said if any(map(str.isdigit, text))] == []
    assert len({edge.width for edge in scenes_on([exercise])[0].edges if edge.ends}) == 1


def test_single_costs_and_values_can_be_blank():
    ax = gp.draw(TRAM, blank={"costs": [(2, 4)]})
    assert [edge for edge in edges(ax) if "___" in edge[2]] == [("2", "4", "tram ___")]
    ax = gp.draw(GAME, gp.solve(GAME), blank={"values": ["in"]})
    assert list(map(words, nodes(ax).values())) == ["in ___", "out 0"]


def test_a_blank_cost_is_not_given_by_the_legend():
    ax = gp.draw(gp.MDPMagicTram(2, 13, 0.4), blank={"costs": [(2, 3)]})
    assert ("2", "3", "___") in edges(ax)
    assert "walk, reward −1" not in texts_of(ax)


def test_overrides():
    ax = gp.draw(
        gp.MagicTramProblem(1, 4),
        node_labels={1: "home"},
        node_colors={2: "black"},
        node_widths={2: 3},
        edge_labels={(1, 2, "tram"): "express"},
        edge_colors={(1, 2): "red"},
        edge_widths={(3, 4): 5},
    )
    assert words(nodes(ax)["1"]) == "home"
    assert (nodes(ax)["2"].fill, nodes(ax)["2"].width) == ("#000000", 3)
    assert nodes(ax)["2"].lines[0].color == PAPER
    assert set(edges(ax, "#ff0000")) == {("1", "2", "express"), ("1", "2", "walk 1")}
    assert list(collection(ax, "edges").get_linewidths()).count(5) == 1


@pytest.mark.parametrize(
    "model", [GAME, ISLE, WALK, gp.RomaniaProblem(), gp.MagicTramProblem(1, 40)]
)
def test_a_saved_layout_gives_the_same_figure(model, tmp_path):
    gp.find_layout(model).save(tmp_path / "layout.json")
    gp.save_figure(gp.draw(model), tmp_path / "first.tikz")
    gp.save_figure(gp.draw(model, layout=tmp_path / "layout.json"), tmp_path / "again.tikz")
    assert (tmp_path / "first.tikz").read_text() == (tmp_path / "again.tikz").read_text()


def test_a_layout_that_release_0_1_0_saved_still_places_nodes_and_labels():
    path = Path(__file__).parent / "files" / "game_layout_0.1.0.json"
    stored, scene = json.loads(path.read_text()), scenes_on([gp.draw(GAME, layout=path)])[0]
    centres = {node.box.centre for node in scene.nodes}
    assert centres >= {complex(*place) for place in stored["positions"].values()}
    [stay] = [edge for edge in scene.edges if words(edge.label) == "stay"]
    assert stay.label.centre == complex(*stored["labels"]["'in' -> 'in' / 'stay'"])


def test_an_edited_layout_moves_the_node_and_its_edges():
    layout = gp.find_layout(GAME)
    layout["out"] = (260, -40)
    ax = gp.draw(GAME, layout=layout)
    assert places(ax)["out"].centre == 260 - 40j
    assert faults(ax) == []


def test_longitudes_are_shortened_away_from_the_equator():
    graph = nx.cycle_graph("abc")
    graph.graph["crs"] = "epsg:4326"
    nx.set_node_attributes(graph, {"a": (10, 60), "b": (10.02, 60), "c": (10, 60.01)}, "pos")
    a, b, c = (box.centre for box in places(gp.draw(graph)).values())
    assert (c - a) / (b - a) == pytest.approx(1j, abs=0.01)


def test_positions_are_kept_up_to_scale():
    graph, where = nx.cycle_graph("abc"), {"a": (0, 0), "b": (4.5, 0), "c": (0, 3.5)}
    given = gp.draw(graph, weight=None, layout=where)
    nx.set_node_attributes(graph, where, "pos")
    for ax in (given, gp.draw(graph, weight=None)):
        a, b, c = (box.centre for box in places(ax).values())
        assert (c - a) / (b - a) == pytest.approx(3.5j / 4.5, abs=0.01)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"view": "all"}, "must be 'full', 'policy' or 'axis'"),
        ({"view": "policy"}, "needs a plan or a solution"),
        ({"around": 99}, "99"),
        ({"around": 3, "radius": 0}, "radius"),
        ({"radius": 2}, "goes with around="),
        ({"blank": "cost"}, "it may list 'costs'"),
        ({"blank": {"costs": [(2, 5)]}}, "not an edge"),
        ({"node_colors": {2: "reddish"}}, "must be a colour"),
        ({"node_colors": "red"}, "must be a dict"),
        ({"node_labels": {1: "x"}}, "node_labels"),
        ({"edge_widths": {(2, 3): -1}}, "must be a width"),
        ({"layout": "sfdp"}, "'dot' or 'neato'"),
        ({"layout": {2: (0, 0)}}, "the position of 3"),
        ({"layout": gp.Layout()}, "no position for 2"),
        ({"ax": "left"}, "one matplotlib Axes"),
        ({"result": "plan"}, "str is not a result"),
        ({"result": gp.solve(gp.MagicTramProblem(2, 13))}, "does not belong to this model"),
        ({"result": {2: "fly"}}, "'fly' in state 2 is not on offer"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(gp.InvalidModelError, match=message):
        gp.draw(TRAM, **options)


@pytest.mark.parametrize(
    "change", [{"graphplan_layout": 2}, {"positions": {"2": [1]}}, {"routes": {"x": []}}]
)
def test_a_spoilt_layout_file_is_named(change, tmp_path):
    path = tmp_path / "layout.json"
    path.write_text(json.dumps({"graphplan_layout": 1} | change))
    with pytest.raises(gp.InvalidModelError, match=r"layout\.json"):
        gp.draw(TRAM, layout=path)


@pytest.mark.parametrize(
    ("links", "layout"),
    list(
        itertools.product(
            [[], [("a", "a")] * 2, [("a", "b")] * 3 + [("b", "a")], [("b", "c"), ("d", "e")]],
            [None, "neato", "dot"],
        )
    ),
)
def test_tiny_and_disconnected_graphs(links, layout):
    graph = nx.MultiDiGraph([(*link, {"cost": cost}) for cost, link in enumerate(links)])
    graph.add_node("a")
    ax = gp.draw(graph, layout=layout)
    assert edges(ax).total() == len(links)
    assert faults(ax) == []


def test_the_outcomes_on_a_small_slippery_grid_share_their_arrows():
    assert edges(gp.draw(gp.MDPSwampIsle(2, 2, (1, 1), [(0, 1)], 0.2))).total() == 6
