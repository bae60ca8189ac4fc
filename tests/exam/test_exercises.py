"""Each promise of a random exercise, against plain code that knows nothing of the library."""

import os
import subprocess
import sys
from fractions import Fraction
from itertools import combinations, pairwise, product

import networkx as nx
import numpy as np
import pytest

import graphplan as gp
from graphplan.exam.exercises import variants_of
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
        graph = gp.random_exercise("search", seed, heuristic=kind)
        seen.add(tuple(graph.edges(data="cost")))
        check_search_exercise(graph, kind)
    assert len(seen) == seed + 1


def check_search_exercise(graph, kind):
    h = dict(graph.nodes(data="h"))
    assert {type(n) for n in [*h.values(), *(c for *_, c in graph.edges(data="cost"))]} == {int}
    assert nx.is_directed_acyclic_graph(graph)
    assert nx.descendants(graph, "S") | {"S"} == nx.ancestors(graph, "G") | {"G"} == set(graph)
    place = {state: complex(node["x"], node["y"]) for state, node in graph.nodes.items()}
    assert not any(cross(*map(place.get, a + b)) for a, b in combinations(graph.edges, 2))

    least = nx.shortest_path_length(graph, target="G", weight="cost")
    assert all(h[s] <= least[s] for s in graph) == (kind != "inadmissible")
    assert all(h[a] <= c + h[b] for a, b, c in graph.edges(data="cost")) == (kind == "consistent")
    for prune in ("dominated", "closed", "none"):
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
        graph = gp.random_exercise("mdp", seed, discount=discount)
        assert {type(reward) for *_, reward in graph.edges(data="reward")} == {int}
        moves = {action: np.zeros((3, 4)) for action in ("safe", "risky")}
        pays = {action: np.zeros(3) for action in moves}
        for state, target, edge in graph.edges(data=True):
            row, column = map(list(graph).index, (state, target))
            moves[edge["action"]][row, column] += edge["probability"]
            pays[edge["action"]][row] += edge["probability"] * edge["reward"]
        values = {}
        for policy in product(moves, repeat=3):
            chain = np.array([moves[action][row] for row, action in enumerate(policy)])
            assert np.allclose(chain.sum(axis=1), 1)
            assert max(abs(np.linalg.eigvals(chain[:, :3]))) < 0.999
            paid = [pays[action][row] for row, action in enumerate(policy)]
            values[policy] = np.linalg.solve(np.eye(3) - gamma * chain[:, :3], paid)
        best = np.max(list(values.values()), axis=0)
        [policy] = [policy for policy, own in values.items() if np.allclose(own, best)]
        assert set(policy) == {"safe", "risky"}
        q = np.array([pays[action] + gamma * moves[action][:, :3] @ best for action in moves])
        assert np.allclose(q, q.round())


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
        ("maze", {}, "'search' and 'mdp', not of 'maze'"),
        ("search", {"seed": 1.5}, "whole number"),
        ("search", {"heuristic": "good"}, "one of 'consistent'"),
        ("search", {"discount": 0.5}, "does not take discount="),
        ("mdp", {"heuristic": "consistent"}, "does not take heuristic="),
        ("mdp", {"discount": 0.937}, "no round numbers"),
        ("mdp", {"discount": 0}, "no round numbers"),
    ],
)
def test_bad_options(kind, options, message):
    with pytest.raises(gp.InvalidModelError, match=message):
        gp.random_exercise(kind, **options)


@pytest.mark.parametrize("name", ["tram", "romania", "game"])
def test_variants_differ_only_in_their_numbers(name):
    graph = gp.to_graph(built_in(name))
    amount, sign = ("reward", -1) if name == "game" else ("cost", 1)
    variants = variants_of(graph, 30, 0, False)
    assert len({tuple(variant.edges(data=amount)) for variant in variants}) == 30
    for variant in variants:
        assert list(variant.edges) == list(graph.edges)
        for key, edge in variant.edges.items():
            assert sign * edge[amount] >= sign * graph.edges[key][amount]
            if name == "romania" and variant.has_edge(key[1], key[0]):
                assert variant[key[1]][key[0]][key[0]]["cost"] == edge["cost"]
