import random
import subprocess

import networkx as nx
import pytest

import graphplan as gp
from graphplan.display.render.painter import scenes_on
from graphplan.search.conventions import Convention
from graphplan.search.frontier import Strategy, frontier_search
from tests.display.measuring import faults, texts_of
from tests.support import built_in, need_tex

ISLE, TRAM, GAME, ROMANIA = map(built_in, ["isle", "tram", "game", "romania"])


def cycle_of(model, **options):
    with pytest.raises(gp.CycleError) as caught:
        gp.dynamic_programming(model, **options)
    return caught.value


def outline(ax):
    """Each edge down the tree, as the texts of its two nodes and its label."""
    [scene] = scenes_on([ax])

    def words(shape):
        return " | ".join(line.text for line in shape.lines) if shape else ""

    edges = [edge for edge in scene.edges if edge.ends and not edge.head]
    return {(words(e.ends[0]), words(e.label), words(e.ends[1])): e for e in edges}


def numbered(ax):
    """The names of the nodes in the order of the circles that stand at their top left."""
    [scene] = scenes_on([ax])
    circles = [node for node in scene.nodes if (node.name or "").startswith("step ")]
    others = [node for node in scene.nodes if node.name and node not in circles]
    circles.sort(key=lambda circle: int(circle.lines[0].text))
    return [
        min(others, key=lambda node: abs(node.box.border(1j) - circle.box.centre)).name
        for circle in circles
    ]


def test_a_star_shows_its_numbers_its_order_and_its_path():
    ax = gp.draw_tree(ROMANIA, gp.a_star(ROMANIA, trace=True))
    edges = outline(ax)
    assert numbered(ax) == ["Arad", "Sibiu", "Rimnicu Vilcea", "Fagaras", "Pitesti", "Bucharest"]
    sibiu = "Sibiu | f = 393 | 140 + 253"
    assert edges["Arad | f = 366 | 0 + 366", "140", sibiu].color == "accent"
    assert edges[sibiu, "140", "Arad | f = 646 | 280 + 366"].dash == ":"
    assert sum(int(key[1]) for key, edge in edges.items() if edge.color == "accent") == 418
    assert len(edges) == 15
    assert faults(ax) == []


def test_the_isle_descends_until_it_asks_for_a_state_that_waits():
    ax = gp.draw_tree(ISLE, cycle_of(ISLE))
    assert numbered(ax) == ["(0, 0)", "(1, 0)", "(0, 0)"]
    assert ("(1, 0) | waits for (0, 0)", "N | 1", "(0, 0) | not in the cache") in outline(ax)
    [back] = [edge for edge in scenes_on([ax])[0].edges if edge.head]
    assert [node.name for node in back.ends] == ["(0, 0)", "(0, 0)"]
    assert faults(ax) == []


@pytest.mark.parametrize(("edges", "calls"), [("SA AB BC CB CG", "SABCB"), ("SS SG", "SS")])
def test_the_calls_lead_from_the_start_to_the_cycle(edges, calls):
    graph, ends = nx.DiGraph(map(tuple, edges.split())), {"start": "S", "goal": "G", "weight": None}
    ax = gp.draw_tree(graph, cycle_of(graph, **ends), **ends)
    assert numbered(ax) == list(calls)
    assert faults(ax) == []


def test_the_recursion_tree_is_that_of_real_memoised_recursion():
    calls, hits, cache = [], [], {}

    def future_cost(stop):
        calls.append(str(stop))
        if stop in cache:
            hits.append(str(stop))
            return cache[stop]
        moves = [(to, cost) for to, cost in [(2 * stop, 2), (stop + 1, 1)] if to <= 13]
        cache[stop] = min((cost + future_cost(to) for to, cost in moves), default=0)
        return cache[stop]

    future_cost(2)
    ax = gp.draw_tree(TRAM, gp.dynamic_programming(TRAM, trace=True))
    nodes = [node for node in scenes_on([ax])[0].nodes if (node.name or "").isdigit()]
    assert numbered(ax) == calls
    assert sorted(node.name for node in nodes if node.fill == "settled") == sorted(hits)
    assert all(node.lines[1].text == f"returns {cache[int(node.name)]}" for node in nodes)
    assert faults(ax) == []


def test_expectimax_backs_values_up_from_the_horizon():
    ax = gp.draw_tree(GAME, gp.backward_induction(GAME, 2, exact=True))
    assert {key: edge.color == "accent" for key, edge in outline(ax).items()} == {
        ("in | 11", "quit", "10"): False,
        ("in | 11", "stay", "11"): True,
        ("10", "1 | +10", "out | 0"): False,
        ("11", "2/3 | +4", "in | 10"): False,
        ("11", "1/3 | +5", "out | 0"): False,
        ("in | 10", "quit", "10"): True,
        ("in | 10", "stay", "13/3"): False,
        ("13/3", "2/3 | +4", "in | 0"): False,
        ("13/3", "1/3 | +5", "out | 0"): False,
    }
    assert faults(ax) == []


def test_actions_that_share_their_targets_each_get_one_chance_node():
    world = built_in("gridworld")
    ax = gp.draw_tree(world, gp.backward_induction(world, 1), depth=2)
    outcomes = {}
    for edge in scenes_on([ax])[0].edges:
        if edge.ends and edge.ends[0].name is None:
            outcomes.setdefault(edge.ends[0], []).append(float(edge.label.lines[0].text))
    assert list(map(sum, outcomes.values())) == pytest.approx([1] * 4)


def test_a_plan_brings_its_own_goal_and_its_bounds():
    ax = gp.draw_tree(ROMANIA, gp.ida_star(ROMANIA, trace=True), depth=2)
    assert [t for t in texts_of(ax) if "≤" in t] == ["f ≤ 366", "f ≤ 393", "f ≤ 413"]
    assert "the tree is cut at depth 2, and shows 3 of 6 rounds" in texts_of(ax)
    ax = gp.draw_tree(TRAM, gp.dynamic_programming(TRAM, goal=5, trace=True))
    assert {node.name for node in scenes_on([ax])[0].nodes if node.double} == {"5", None}


def test_an_expectimax_tree_can_be_rooted_anywhere():
    tram = gp.MDPMagicTram(2, 8, 0.2)
    ax = gp.draw_tree(tram, gp.backward_induction(tram, 1), start=7, decimals=2)
    assert ("7 | −1.00", "walk", "−1.00") in outline(ax)


def test_iterative_deepening_has_a_tree_for_each_limit():
    tram = gp.MagicTramProblem(2, 6)
    plan = gp.iterative_deepening_search(tram, trace=True)
    ax = gp.draw_tree(tram, plan)
    assert [t for t in texts_of(ax) if t.startswith("limit")] == ["limit 0", "limit 1", "limit 2"]
    assert numbered(ax) == list(map(str, plan.order))


@pytest.mark.parametrize("seed", range(4))
def test_nothing_overlaps_in_random_trees(seed):
    rng = random.Random(seed)
    graph = nx.gnm_random_graph(10, 26, seed, directed=True)
    for edge in graph.edges.values():
        edge.update(cost=rng.choice([1, 2.5, 130]), action=rng.choice(["a", "take the long way"]))
    graph = nx.relabel_nodes(graph, {n: f"{'long name ' * (n % 3)}{n}" for n in range(1, 9)})
    method = ["ucs", "bfs", "dfs", "ids"][seed % 4]
    plan = gp.solve(graph, method=method, prune="closed", trace=True, start=0, goal=9)
    assert faults(gp.draw_tree(graph, plan, start=0, goal=9)) == []


class Endless:
    starting = 1

    def actions_from_state(self, state):
        return {"left", "right"}

    def outcome_from_state_and_action(self, state, action):
        return 2 * state + (action == "right"), 1

    def is_end_state(self, state):
        return state == 3000


def test_a_large_tree_is_cut_to_the_page_and_says_so():
    world, line = built_in("gridworld"), gp.MagicTramProblem(1, 200)
    for model, result, theme in [
        (Endless(), gp.breadth_first_search(Endless(), trace=True), "paper"),
        (line, gp.dynamic_programming(line, trace=True), "paper"),
        (world, gp.backward_induction(world, 20), "slides"),
    ]:
        ax = gp.draw_tree(model, result, legend=False, theme=theme)
        assert texts_of(ax)[-1].startswith("the tree is cut at depth")
        assert all(ax.figure.get_size_inches() * 7 / 8 <= gp.Theme.of(theme).page)


def test_depth_and_pruned_choose_what_is_shown():
    plan = gp.a_star(ROMANIA, trace=True)
    ax = gp.draw_tree(ROMANIA, plan, depth=1)
    assert len(outline(ax)) == 3 and "the tree is cut at depth 1" in texts_of(ax)
    assert "cut" not in " ".join(texts_of(gp.draw_tree(ROMANIA, plan, depth=4)))
    ax = gp.draw_tree(ROMANIA, plan, pruned=False)
    assert len(outline(ax)) == 10 and "pruned paths left out" in texts_of(ax)
    with pytest.raises(gp.LimitError, match="Lower depth="):
        gp.draw_tree(Endless(), gp.breadth_first_search(Endless(), trace=True), depth=11)


@pytest.mark.parametrize(
    ("model", "result", "answers"),
    [
        (ROMANIA, lambda: gp.a_star(ROMANIA, trace=True), ["418", "393", "pruned", "path"]),
        (TRAM, lambda: gp.dynamic_programming(TRAM, trace=True), ["returns 6", "hit", "path"]),
        (GAME, lambda: gp.backward_induction(GAME, 2), ["11", "13/3", "best"]),
        (ISLE, lambda: cycle_of(ISLE), ["for (1, 0)", "cycle", "cache"]),
    ],
)
def test_a_blank_tree_gives_nothing_away(model, result, answers):
    key, sheet = (gp.draw_tree(model, result(), blank=blank) for blank in (False, True))
    assert all(answer in " ".join(texts_of(key)) for answer in answers)
    assert not any(answer in " ".join(texts_of(sheet)) for answer in answers)
    assert not {"accent", "alert"} & {edge.color for edge in scenes_on([sheet])[0].edges}


def test_blanks_labels_and_colours_can_be_chosen_by_state():
    plan = gp.a_star(ROMANIA, trace=True)
    chosen = {"values": ["Zerind"], "costs": [("Arad", "Zerind")]}
    ax = gp.draw_tree(ROMANIA, plan, blank=chosen, node_labels={"Arad": "$s_0$"}, math=True)
    assert ("$s_0$ | f = 366 | 0 + 366", "___", "Zerind | f = ___ | ___ + 374") in outline(ax)
    with pytest.raises(gp.InvalidModelError, match="Zerid"):
        gp.draw_tree(ROMANIA, plan, node_colors={"Zerid": "red"})


def test_a_result_without_a_tree_or_of_another_model_is_refused():
    for model, result in (TRAM, gp.solve(TRAM)), (GAME, gp.solve(GAME)), (TRAM, None):
        with pytest.raises(gp.InvalidModelError, match=r"trace=True.*horizon="):
            gp.draw_tree(model, result)
    for result in gp.a_star(ROMANIA, trace=True), cycle_of(ISLE), gp.backward_induction(GAME, 1):
        with pytest.raises(gp.InvalidModelError, match="does not belong"):
            gp.draw_tree(TRAM, result)


def test_a_tree_is_saved_as_dot_and_tikz(tmp_path):
    import pygraphviz

    ax = gp.draw_tree(ISLE, cycle_of(ISLE))
    gp.save_figure(ax, tmp_path / "tree.dot")
    assert pygraphviz.AGraph(str(tmp_path / "tree.dot")).number_of_edges() == 6
    gp.save_figure(ax, tmp_path / "tree.tex")
    need_tex("standalone.cls", "tikz.sty")
    command = ["pdflatex", "-interaction=nonstopmode", "tree.tex"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0


def test_a_slide_shows_a_deep_search_down_to_its_goal():
    roads = [("S", "A", 2), ("S", "B", 5), ("B", "C", 2), ("B", "G", 9), ("C", "G", 3)]
    h, ends = {"S": 7, "A": 6, "B": 2, "C": 3, "G": 0}, {"start": "S", "goal": "G"}
    ax = gp.draw_tree(roads, gp.a_star(roads, h, trace=True, **ends), theme="slides", **ends)
    assert ("C: 7 + 3 = 10", "3", "G: 10 + 0 = 10") in outline(ax)
    assert not any("is cut" in text for text in texts_of(ax))
    assert faults(ax) == []


def test_f_is_the_priority_of_a_strategy_of_ones_own():
    weighted = Strategy("weighted_a_star", lambda node: node.g + 2 * node.h, reopens=True)
    problem = gp.load(ROMANIA).space()
    plan = frontier_search(problem, weighted, ROMANIA.heuristic, Convention(), trace=True)
    root, sibiu = "Arad | f = 732 | g = 0, h = 366", "Sibiu | f = 646 | g = 140, h = 253"
    edges = outline(gp.draw_tree(ROMANIA, plan))
    assert (root, "140", sibiu) in edges
    assert (sibiu, "140", "Arad | f = 1012 | g = 280, h = 366") in edges


@pytest.mark.parametrize(
    ("chance", "exact", "expected", "absent"),
    [
        (1 / 3, False, {"1/3", "1/2", "+1/2", "7/6"}, "."),
        (0.2, True, {"1/5", "1/2", "+1/2", "4/5"}, "."),
        (0.2, False, {"0.2", "0.5", "+0.5", "0.8"}, "/"),
    ],
)
def test_an_expectimax_tree_has_one_notation(chance, exact, expected, absent):
    safe = {"won": (0.5, 0.5), "lost": (0.5, 0)}
    risky = {"won": (chance, 3), "lost": (1 - chance, 0.25)}
    model = {"in": {"safe": safe, "risky": risky}, "won": {}, "lost": {}}
    texts = set(texts_of(gp.draw_tree(gp.backward_induction(model, 1, exact=exact))))
    assert expected <= texts
    assert not [text for text in texts if absent in text]
