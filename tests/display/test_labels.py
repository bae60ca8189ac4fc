"""No label can be misread, and nothing is left out unless the figure says so."""

import random
import re
import shutil
import subprocess
from functools import cache
from itertools import permutations

import networkx as nx
import numpy as np
import pytest

import graphplan as gp
from graphplan.display.render.painter import scenes_on
from tests.display.measuring import ROOT, faults, shapes, texts_of
from tests.display.test_draw import edges, nodes, places, words
from tests.display.test_textbook import Ring

THREE_STATES = {
    "low": {"rest": {"low": (0.5, 0), "high": (0.5, 0)}, "work": {"high": (1, 0)}},
    "mid": {
        "rest": {"low": (0.6, 4), "mid": (0.1, 0), "high": (0.3, 0)},
        "work": {"mid": (0.9, 0), "high": (0.1, 0)},
    },
    "high": {
        "rest": {"low": (0.2, 0), "high": (0.8, 0)},
        "work": {"low": (0.25, -2), "mid": (0.25, 0), "high": (0.5, 0)},
    },
}
SEEDS = range(100, 120)


def random_mdp(seed):
    rng = random.Random(seed)
    states = ["low", "mid", "high", "top"][: rng.choice([3, 4])]

    def outcomes():
        chances = rng.choice([[1], [0.5, 0.5], [0.9, 0.1], [0.6, 0.3, 0.1], [0.25, 0.25, 0.5]])
        pairs = [(chance, rng.choice([0, 0, 0, 4, -2, 10])) for chance in chances]
        return dict(zip(rng.sample(states, len(pairs)), pairs, strict=True))

    return {state: {"rest": outcomes(), "work": outcomes()} for state in states}


def random_digraph(seed):
    rng = random.Random(seed)
    names = "ABCDEFGHI"[: rng.randint(5, 9)]
    pairs = rng.sample(list(permutations(names, 2)), 2 * len(names) + 1)
    return nx.DiGraph((*pair, {"cost": rng.randint(1, 20)}) for pair in pairs)


def random_planar(seed):
    rng = random.Random(seed)
    pairs, graph = list(permutations("ABCDEFGHIJKLMNO"[: 8 + seed % 8], 2)), nx.DiGraph()
    for pair in rng.sample(pairs, 16 + 2 * (seed % 8)):
        if nx.is_planar(nx.Graph([*graph.edges, pair])):
            graph.add_edge(*pair, cost=rng.randint(1, 20))
    return graph


def links_of(ax):
    return [edge for edge in scenes_on([ax])[0].edges if edge.ends]


@cache
def drawn(make, seed):
    return links_of(gp.draw(make(seed)))


def unclear(links):
    """The labels that are neither on their own edge alone, nor twice as near to it as to others."""
    found = []
    for link in (link for link in links if link.label):
        gaps = {other: link.label.box.distance(other.curve.points).min() for other in links}
        own = gaps.pop(link)
        if min(gaps.values()) <= max(2 * own, 0):
            found.append(words(link.label))
    return found


def has_crossing(links):
    """The joints are moved along each curve, as a symmetric crossing would lie on two of them."""
    lines = [link.curve.points for link in links]
    lines = [np.r_[line[0], 0.7 * line[:-1] + 0.3 * line[1:], line[-1]] for line in lines]
    starts = np.concatenate([line[:-1] for line in lines])[:, np.newaxis]
    ends = np.concatenate([line[1:] for line in lines])[:, np.newaxis]
    sides = [((point.T - starts) * np.conj(ends - starts)).imag for point in (starts, ends)]
    straddles = sides[0] * sides[1] < -1e-9
    return (straddles & straddles.T).any()


def have_merged(links):
    """Whether an arrowhead's tip touches the last stretch of another edge."""
    return any(
        np.abs(first.curve.points[-1] - second.curve.points[-6:]).min() < 3
        for first, second in permutations(links, 2)
        if first.ends[1] is second.ends[1]
    )


def far_chance_nodes(links):
    states = {end for link in links for end in link.ends if end.name}
    return [
        words(link.label)
        for link in links
        if not link.ends[1].lines
        if min(states, key=lambda s: abs(s.box.centre - link.ends[1].box.centre)) != link.ends[0]
    ]


@pytest.mark.parametrize("make", [random_mdp, random_digraph])
def test_in_19_figures_of_20_every_label_is_clear_and_no_edges_merge(make):
    assert sum(not unclear(drawn(make, seed)) for seed in SEEDS) >= 19
    assert sum(not have_merged(drawn(make, seed)) for seed in SEEDS) >= 19


def test_chance_nodes_lie_nearest_to_their_own_states():
    assert sum(len(far_chance_nodes(drawn(random_mdp, seed))) for seed in SEEDS) <= 3


@pytest.mark.parametrize("seed", [*range(8), 31])
def test_a_small_planar_graph_has_no_crossing(seed):
    assert not has_crossing(drawn(random_planar, seed))


def test_two_edges_do_not_cross_at_their_very_middles():
    river = nx.Graph()
    nx.add_path(river, ["FWGC|", "WC|FG", "FWC|G", "C|FWG", "FGC|W", "G|FWC", "FG|WC", "|FWGC"])
    nx.add_path(river, ["FWC|G", "W|FGC", "FWG|C", "G|FWC"])
    ax = gp.draw(gp.solve(river, start="FWGC|", goal="|FWGC", weight=None))
    assert not has_crossing(links_of(ax))


def test_the_measures_notice_faults():
    square = {"a": (0, 0), "b": (1, 0), "c": (1.2, 1), "d": (0, 0.7)}
    graph = nx.DiGraph([("a", "c", {"cost": 1}), ("b", "d", {"cost": 2})])
    links = links_of(gp.draw(graph, layout=square, edge_bends=dict.fromkeys(graph.edges, 0)))
    assert has_crossing(links)
    links[0].label.centre = links[1].curve.points[3]
    assert unclear(links) == ["1"]


def test_the_textbooks_three_states_can_be_handed_out():
    ax = gp.draw(THREE_STATES)
    links = links_of(ax)
    assert faults(ax) == unclear(links) == far_chance_nodes(links) == []
    assert not has_crossing(links)
    assert {(None, "low", "0.6, +4"), (None, "mid", "0.1"), (None, "high", "")} <= set(edges(ax))
    assert texts_of(ax).count("probability 1 and reward 0 unless shown") == 1


def test_a_label_on_its_edge_has_a_gap_in_every_renderer(tmp_path):
    graph = nx.MultiDiGraph([("a", "b", {"action": name}) for name in ("11", "22", "33")])
    ax = gp.draw(graph, edge_bends={("a", "b", str(11 * k)): 30 * k - 60 for k in (1, 2, 3)})
    [on_edge] = [k for k in links_of(ax) if k.label.box.distance(k.curve.points).min() < 0]
    assert (words(on_edge.label), len(shapes(ax, "edges")), faults(ax)) == ("22", 4, [])
    gp.save_figure(ax, tmp_path / "a.tikz")
    assert re.findall(r"node\[words, fill.*\{(.*)\}", (tmp_path / "a.tikz").read_text()) == ["22"]
    gp.save_figure(ax, tmp_path / "a.dot")
    assert re.findall(r'label="(\d+)".*pos="[^"]*;', (tmp_path / "a.dot").read_text()) == ["22"]
    if shutil.which("neato"):
        subprocess.run(["neato", "-n2", tmp_path / "a.dot"], check=True, capture_output=True)


def test_each_action_stands_beside_its_probability():
    walk = {1: {0: {0: (0.7, 0), 2: (0.3, 2)}, 1: {0: (0.3, 0), 2: (0.7, 2)}}, 0: {}, 2: {}}
    lines = [[line.text for line in link.label.lines] for link in links_of(gp.draw(walk))]
    assert lines == [
        ["action 0: 0.7", "action 1: 0.3"],
        ["action 1: 0.7", "action 0: 0.3", "reward +2"],
    ]
    dotted = gp.draw(walk, chance_nodes=True)
    assert "to a dot: action; from it: probability, reward" in texts_of(dotted)


def test_a_river_stays_level_and_its_loops_keep_apart_from_its_arcs():
    river = {
        k: {
            "left": {max(k - 1, 0): (1, 5 * (k == 0))},
            "right": [
                (max(k - 1, 0), 0.1, 0),
                (k, 0.6, 0),
                (min(k + 1, 5), 0.3, 10_000 * (k == 5)),
            ],
        }
        for k in range(6)
    }
    ax = gp.draw(river)
    assert len({node.box.centre.imag for node in nodes(ax).values()}) == 1
    tips = [link.curve.controls[end] for link in links_of(ax) for end in (0, -1)]
    assert min(abs(a - b) for a, b in permutations(tips, 2)) > 4
    assert not has_crossing(links_of(ax))


def test_ranks_whose_edges_cross_have_room_around_their_labels():
    legs = "AB2 AC4 AD3 BE7 BF4 BG6 CE3 CF2 CG4 DE4 DF1 DG5 EH1 EI4 FH6 FI3 GH3 GI3 HJ3 IJ4"
    links = links_of(gp.draw([(u, v, int(cost)) for u, v, cost in legs.split()], start="A"))
    gaps = [a.label.box.distance(b.curve.points).min() for a, b in permutations(links, 2)]
    assert min(gaps) > 5


@pytest.mark.parametrize("kind", [nx.DiGraph, nx.Graph])
def test_a_tree_hangs_from_its_root_with_each_parent_over_its_children(kind):
    ax = gp.draw(nx.balanced_tree(2, 3, kind))
    at = {int(name): node.box.centre for name, node in nodes(ax).items()}
    for parent in range(7):
        left, right = at[2 * parent + 1], at[2 * parent + 2]
        assert left.real < at[parent].real == pytest.approx((left + right).real / 2)
        assert left.imag == right.imag < at[parent].imag
    assert faults(ax) == []


def test_a_chain_has_no_policy_to_pick_out():
    chain = {"a": {"won": 0.25, "lost": 0.75}, "won": {"won": 1}, "lost": {"lost": 1}}
    ax = gp.draw(gp.reach_probability(chain, goal="won"))
    assert {link.color for link in links_of(ax)} == {"line"}
    assert "policy" not in texts_of(ax)
    assert "in each state: its probability of reaching a goal" in texts_of(ax)


def test_values_that_differ_in_their_last_bits_are_rounded_alike():
    values = {2: 1 / 32 - 1e-17, 3: 1 / 32, 4: 1 / 32 + 1e-17, 5: -5 / 16, 6: 0.03124999}
    shown = nodes(gp.draw(gp.MagicTramProblem(2, 6), values=values)).values()
    assert [node.lines[-1].text for node in shown] == [*["0.0313"] * 3, "−0.313", "0.0312"]


def test_a_figure_has_one_notation():
    mixed = gp.read(ROOT / "tests" / "cases" / "forms" / "chain_mixed_labels.csv")
    assert {label for *_, label in edges(gp.draw(mixed))} == {"0.1507", "0.8493", "0.402", "0.598"}
    thirds = {
        "a": {"go": {"a": (1 / 3, 0), "b": (2 / 3, 0)}},
        "b": {"go": dict.fromkeys("ab", (0.5, 0))},
    }
    assert {label for *_, label in edges(gp.draw(thirds))} == {"1/3", "2/3", "1/2"}


def test_without_a_legend_nothing_is_abbreviated():
    ax = gp.draw(gp.MagicTramProblem(2, 13), legend=False)
    assert {(link.dash, words(link.label)) for link in links_of(ax)} == {
        ("-", "walk 1"),
        ("-", "tram 2"),
    }
    assert (None, "high", "1, 0") in edges(gp.draw(THREE_STATES, legend=False))
    notes = texts_of(gp.draw(gp.MagicTramProblem(2, 101), legend=False))
    assert "100 states and 148 edges, labels left out" in notes
    assert "goal" not in notes


def test_states_beyond_the_goal_are_said_to_be_left_out():
    class Fussy(Ring):
        def actions_from_state(self, state):
            return {0: {"on"}, 1: {"on"}}[state]

    note = "states beyond the goal left out"
    assert note in texts_of(gp.draw(Ring(), legend=False))
    assert note not in texts_of(gp.draw(Ring(), keep_goal_edges=True))
    assert list(nodes(gp.draw(Fussy()))) == ["0", "1", "2"]


@pytest.mark.parametrize("search", [gp.breadth_first_search, gp.iterative_deepening_search])
def test_a_cut_tree_keeps_the_path_to_its_goal(search):
    plan = search(nx.balanced_tree(2, 6, nx.DiGraph), start=0, goal=126, weight=None, trace=True)
    ax = gp.draw_tree(plan)
    assert any(text.startswith("the tree is cut") for text in texts_of(ax))
    assert nodes(ax)["126"].double
    assert faults(ax) == []
    if search is gp.breadth_first_search:
        assert set(map(str, plan.states)) <= set(nodes(ax))


def test_a_path_too_long_for_the_page_is_abridged():
    plan = gp.uniform_cost_search(nx.path_graph(60), start=0, goal=59, weight=None, trace=True)
    [(above, label)] = [(a, label) for a, b, label in edges(gp.draw_tree(plan)) if b == "59"]
    assert label == f"{59 - int(above)} more steps"


@pytest.mark.parametrize(("edge", "side"), [(("a", "b"), 1), (("b", "a"), -1)])
def test_bends_and_label_positions_go_by_the_way_that_the_edge_is_named(edge, side, tmp_path):
    graph, layout = nx.Graph([("a", "b", {"cost": 7})]), gp.Layout()
    layout["a"], layout["b"] = (0, 0), (200, 0)
    ax = gp.draw(graph, layout=layout, edge_bends={edge: 30}, edge_label_positions={edge: 0.2})
    [link] = links_of(ax)
    assert link.curve.points[len(link.curve.points) // 2] == pytest.approx(100 + side * 29j, abs=2)
    assert link.label.centre.real == pytest.approx(100 - side * 57, abs=5)
    gp.save_figure(ax, tmp_path / "a.tikz")
    drawing = re.search(
        r"controls \(.*?,(.*?)\).*words\] at \((.*?),", (tmp_path / "a.tikz").read_text()
    )
    assert float(drawing[1]) * side > 30
    assert float(drawing[2]) == pytest.approx(link.label.centre.real, abs=0.1)


def test_a_bend_moves_no_node_and_turns_a_loop():
    game = gp.stay_or_quit()
    ax = gp.draw(
        game, chance_nodes=False, edge_bends={("in", "in"): -90, ("in", "out", "quit"): 60}
    )
    assert places(ax) == places(gp.draw(game, chance_nodes=False))
    [loop] = [link for link in links_of(ax) if link.ends[0] is link.ends[1]]
    way = loop.curve.points.mean() - loop.ends[0].box.centre
    assert np.angle(way, deg=True) == pytest.approx(-90, abs=3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"edge_bends": {(2, 3): "left"}}, "an angle in degrees"),
        ({"edge_bends": {(2, 5): 30}}, "not an edge"),
        ({"edge_label_positions": {(2, 3): 50}}, "from 0 to 1"),
    ],
)
def test_bad_adjustments_are_named(options, message):
    with pytest.raises(gp.InvalidModelError, match=message):
        gp.draw(gp.MagicTramProblem(2, 8), **options)


def test_a_corridor_is_a_line_whatever_its_states_are_called():
    rooms = ["hall", "den", "bath", "yard", "attic"]
    walk = {"attic": {}, "hall": {}}
    for left, room, right in zip(rooms, rooms[1:], rooms[2:], strict=False):
        walk[room] = {a: {left: (p, 0), right: (1 - p, 0)} for a, p in (("L", 0.75), ("R", 0.25))}
    at = {name: node.box.centre for name, node in nodes(gp.draw(walk)).items()}
    assert len({point.imag for point in at.values()}) == 1
    assert sorted(at, key=lambda name: at[name].real) in (rooms, rooms[::-1])
