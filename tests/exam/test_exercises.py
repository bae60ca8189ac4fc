"""Each promise of a random exercise, against plain code that knows nothing of the library."""

import os
import subprocess
import sys
from collections import Counter
from fractions import Fraction
from itertools import combinations, pairwise, product

import networkx as nx
import numpy as np
import pytest

import graphplan as gp
from graphplan.exam.variants import variants_of
from tests.support import built_in

SEEDS = int(os.environ.get("GRAPHPLAN_SEEDS", "8"))
"""Set the variable to some hundreds after changing how exercises are drawn."""


def cost(graph, path):
    return sum(graph[a][b]["cost"] for a, b in pairwise(path))


def search(graph, priority, prune, may_tie=False):
    """A search over whole paths, which fails if any two on the frontier tie."""
    frontier, closed, best = [("S",)], set(), {"S": 0}
    while True:
        frontier.sort(key=priority)
        assert may_tie or len(set(map(priority, frontier))) == len(frontier)
        path = frontier.pop(0)
        if path[-1] == "G":
            return path
        closed.add(path[-1])
        for state in sorted(graph[path[-1]]):
            longer = (*path, state)
            if state in path:
                continue
            if prune == "dominated":
                if cost(graph, longer) >= best.get(state, 999):
                    continue
                best[state] = cost(graph, longer)
                frontier = [other for other in frontier if other[-1] != state]
            frontier.append(longer)
        if prune == "closed":
            frontier = [other for other in frontier if other[-1] not in closed]


def cross(a, b, c, d):
    def side(p, q, r):
        return ((q - p).conjugate() * (r - p)).imag

    return side(a, b, c) * side(a, b, d) < 0 and side(c, d, a) * side(c, d, b) < 0


@pytest.mark.parametrize("kind", ["consistent", "admissible", "inadmissible"])
def test_a_search_exercise_keeps_its_promises(kind):
    seen = set()
    for seed in range(SEEDS):
        states, cycles = [8, 7, 10, 14][seed % 4], seed % 3 == 2
        graph = gp.random_exercise("search", seed, heuristic=kind, states=states, cycles=cycles)
        assert (len(graph), graph.number_of_edges()) == (states, 3 * states // 2)
        seen.add(tuple(graph.edges(data="cost")))
        check_search_exercise(graph, kind, cycles)
    assert len(seen) == seed + 1


def test_searches_differ_in_their_answers_and_not_in_their_length():
    graphs = [gp.random_exercise("search", seed) for seed in range(100)]
    plans = {m: [gp.solve(graph, method=m) for graph in graphs] for m in ("bfs", "dfs", "astar")}
    for found in plans.values():
        assert max(Counter(tuple(plan.states) for plan in found).values()) <= 5
        assert max(Counter(tuple(plan.order) for plan in found).values()) <= 5
    assert all(len(plan.order) > len(plan.states) for plan in plans["dfs"])
    assert {plan.expanded for plan in plans["astar"]} <= {5, 6, 7}
    assert max(cost for graph in graphs for *_, cost in graph.edges(data="cost")) == 12
    pictures = {frozenset((node["x"], node["y"]) for node in g.nodes.values()) for g in graphs}
    assert len(pictures) >= 25


def check_search_exercise(graph, kind, cycles):
    h = dict(graph.nodes(data="h"))
    assert {type(n) for n in [*h.values(), *(c for *_, c in graph.edges(data="cost"))]} == {int}
    assert nx.is_directed_acyclic_graph(graph) != cycles
    assert nx.descendants(graph, "S") | {"S"} == set(graph) > nx.ancestors(graph, "G") | {"G"}
    place = {state: complex(node["x"], node["y"]) for state, node in graph.nodes.items()}
    assert not any(cross(*map(place.get, a + b)) for a, b in combinations(graph.edges, 2))

    least = nx.shortest_path_length(graph, target="G", weight="cost")
    assert all(h[s] <= least[s] for s in least) == (kind != "inadmissible")
    assert all(h[a] <= c + h[b] for a, b, c in graph.edges(data="cost")) == (kind == "consistent")
    for prune in ("dominated", "closed", "path" if cycles else "none"):
        cheapest = search(graph, lambda p: cost(graph, p), prune)
        greedy = search(graph, lambda p: h[p[-1]], prune)
        informed = search(graph, lambda p: cost(graph, p) + h[p[-1]], prune)
        blind = [
            tuple(method(graph, prune=prune, ties="alphabetical").states)
            for method in (gp.breadth_first_search, gp.depth_first_search)
        ]
        assert len({cheapest, greedy, *blind}) == 4
        assert cost(graph, cheapest) == least["S"]
        is_misled = kind == "inadmissible" or (kind, prune) == ("admissible", "closed")
        assert (cost(graph, informed) > least["S"]) == is_misled
        assert tuple(gp.a_star(graph, prune=prune).states) == informed


@pytest.mark.parametrize("discount", [None, 0.5, 0.9, Fraction(3, 4)])
def test_an_mdp_exercise_has_round_numbers_and_one_best_policy(discount):
    gamma = float(discount or 1)
    for seed in range(SEEDS):
        size = 2 + seed % 5
        graph = gp.random_exercise("mdp", seed, discount=discount, states=size + 1)
        assert {type(reward) for *_, reward in graph.edges(data="reward")} == {int}
        moves = {action: np.zeros((size, size + 1)) for action in ("safe", "risky")}
        pays = {action: np.zeros(size) for action in moves}
        for state, target, edge in graph.edges(data=True):
            row, column = map(list(graph).index, (state, target))
            moves[edge["action"]][row, column] += edge["probability"]
            pays[edge["action"]][row] += edge["probability"] * edge["reward"]
        values = {}
        for policy in product(moves, repeat=size):
            chain = np.array([moves[action][row] for row, action in enumerate(policy)])
            assert np.allclose(chain.sum(axis=1), 1)
            assert max(abs(np.linalg.eigvals(chain[:, :size]))) < 0.999
            paid = [pays[action][row] for row, action in enumerate(policy)]
            values[policy] = np.linalg.solve(np.eye(size) - gamma * chain[:, :size], paid)
        best = np.max(list(values.values()), axis=0)
        [policy] = [policy for policy, own in values.items() if np.allclose(own, best)]
        assert set(policy) == {"safe", "risky"}
        q = np.array([pays[action] + gamma * moves[action][:, :size] @ best for action in moves])
        assert np.allclose(q, q.round())
        assert np.allclose(gp.solve(graph).values.array[:size], best)  # It keeps its discount.


def test_mdps_differ_in_shape():
    shapes = {frozenset(gp.random_exercise("mdp", seed).edges) for seed in range(50)}
    assert len(shapes) >= 30


@pytest.mark.parametrize("states", range(5, 17))
def test_a_grid_has_two_exits_and_one_best_policy(states):
    graph = gp.random_exercise("grid", states, states=states, discount=0.9)
    problem = gp.load(graph)
    assert len(graph) == states and problem.grid.is_map and len(problem.goals) == 2
    assert nx.descendants(graph, problem.start) | {problem.start} == set(graph)
    values = dict.fromkeys(graph, 0.0)
    for _ in range(300):
        q = {state: Counter() for state in graph if state not in problem.goals}
        for state, target, edge in graph.edges(data=True):
            worth = edge["reward"] + 0.9 * values[target]
            q[state][edge["action"]] += edge["probability"] * worth
        values |= {state: max(q[state].values()) for state in q}
    for state, action in gp.solve(graph).policy.items():
        (best, first), (_, second) = q[state].most_common(2)
        assert best == action and first > second + 1e-9


def test_a_seed_gives_the_same_exercise_in_any_process():
    code = (
        "import graphplan as gp\n"
        "for g in map(gp.random_exercise, ['search', 'mdp']): print(g.nodes.data(), g.edges.data())"
    )
    environment = os.environ | {"PYTHONHASHSEED": "5"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    graphs = map(gp.random_exercise, ["search", "mdp"])
    assert printed.splitlines() == [f"{g.nodes.data()} {g.edges.data()}" for g in graphs]


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("maze", {}, "'grid', and not 'maze'"),
        ("search", {"seed": 1.5}, "whole number"),
        ("search", {"heuristic": "good"}, "one of 'consistent'"),
        ("search", {"discount": 0.5}, "does not take discount="),
        ("mdp", {"heuristic": "consistent"}, "does not take heuristic="),
        ("mdp", {"discount": 0.937}, "no round numbers"),
        ("grid", {"cycles": True}, "does not take cycles="),
        ("search", {"states": 500}, "has 7 to 14 states"),
        ("mdp", {"discount": 0}, "no round numbers"),
    ],
)
def test_bad_options(kind, options, message):
    with pytest.raises(gp.InvalidModelError, match=message):
        gp.random_exercise(kind, **options)


@pytest.mark.parametrize("name", ["tram", "romania", "game"])
def test_variants_differ_only_in_their_numbers(name):
    graph = gp.to_graph(built_in(name))
    amount = "reward" if name == "game" else "cost"
    variants = variants_of(graph, 30, 0, False)
    assert len({tuple(variant.edges(data=amount)) for variant in variants}) == 30
    for variant in variants:
        assert list(variant.edges) == list(graph.edges)
        for key, edge in variant.edges.items():
            assert edge[amount] >= graph.edges[key][amount]
            if name == "romania" and variant.has_edge(key[1], key[0]):
                assert variant[key[1]][key[0]][key[0]]["cost"] == edge["cost"]


def roads(**h):
    graph = nx.DiGraph()
    edges = ["SA1", "SB2", "AC1", "BC1", "CG4", "AD2", "DG5"]
    graph.add_edges_from((a, b, {"cost": int(cost)}) for a, b, cost in edges)
    nx.set_node_attributes(graph, dict.fromkeys(graph, 0) | h, "h")
    return gp.to_graph(graph, start="S", goal="G")


@pytest.mark.parametrize("shuffle_names", [False, True])
@pytest.mark.parametrize(
    ("h", "verdicts"),
    [({"A": 1}, (True, True)), ({"A": 2}, (True, False)), ({"A": 6}, (False, False))],
)
def test_variants_keep_the_verdicts_on_a_heuristic(h, verdicts, shuffle_names):
    for variant in variants_of(roads(**h), 20, 0, False, shuffle_names):
        estimate = dict(variant.nodes(data="h"))
        least = nx.shortest_path_length(variant, target="G", weight="cost")
        is_admissible = all(estimate[state] <= least[state] for state in variant)
        edges = variant.edges(data="cost")
        is_consistent = all(estimate[a] <= cost + estimate[b] for a, b, cost in edges)
        assert (is_admissible, is_consistent) == verdicts


def test_shuffled_names_change_the_answer_of_breadth_first_search():
    graph = roads()
    variants = variants_of(graph, 20, 0, False, shuffle_names=True)
    assert all(nx.is_isomorphic(variant, graph) for variant in variants)
    plans = [gp.breadth_first_search(variant) for variant in variants]
    assert all(plan.actions == plan.states[1:] for plan in plans)
    assert len({tuple(plan.order) for plan in plans}) >= 8
    with pytest.raises(gp.InvalidModelError, match="does not suit a grid"):
        variants_of(gp.to_graph(built_in("isle")), 2, 0, False, shuffle_names=True)


@pytest.mark.parametrize(
    "rewards", [(1, -1, -0.04), (2, 1, 1), (3, -1, 0), (Fraction(1, 3), -2, 1)]
)
def test_variants_keep_the_signs_of_rewards(rewards):
    win, lose, wait = rewards
    actions = {"bet": {"won": (0.5, win), "lost": (0.5, lose)}, "wait": {"in": (1, wait)}}
    graph = gp.to_graph({"in": actions, "won": {}, "lost": {}})
    amounts = [[r for *_, r in v.edges(data="reward")] for v in variants_of(graph, 40, 0, False)]
    assert len(set(map(tuple, amounts))) == 40
    signs = [np.sign(reward) for *_, reward in graph.edges(data="reward")]
    assert all(list(map(np.sign, own)) == signs for own in amounts)
