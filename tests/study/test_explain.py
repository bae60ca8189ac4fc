"""`explain` finds what is there, with true witnesses, and its advice holds."""

import math
import pickle
import random

import networkx as nx
import numpy as np
import pytest

import graphplan as gp
from graphplan.study.methods import METHODS
from tests.search.models import Listed, graph_of, least_cost, random_case
from tests.support import built_in, load_cases

SEARCH_KINDS = {
    "cycle_cannot_reach_goal": {"cycle", "dead end"},
    "dead_end": {"dead end"},
    "goal_ends_the_path": set(),
    "goal_unreachable": {"no path", "dead end", "unreachable"},
    "negative_cycle": {"negative cycle", "negative cost", "cycle"},
    "negative_cycle_cannot_reach_goal": {"negative cost", "cycle", "dead end"},
    "negative_edge_dag": {"negative cost"},
    "self_loops": {"cycle", "free loop"},
    "several_goals": {"unreachable"},
}
SEARCHES = [name for name, method in METHODS.items() if method.kind == "search"]
MDP_CASES = {name: case for name, case in load_cases("mdp").items() if "invalid" not in name}


def kinds(explanation):
    return {finding.kind for finding in explanation.findings}


@pytest.mark.parametrize("name", SEARCH_KINDS)
def test_search_findings(name):
    case = load_cases("search")[name]
    assert (
        kinds(gp.explain(graph_of(case["edges"], case["start"], case["goals"])))
        == (SEARCH_KINDS[name])
    )


def test_the_isle():
    found = gp.explain(built_in("isle"))
    assert found.summary == "A search problem with 12 states, 32 edges and 1 goal."
    assert found.find("cycle").choices == [((0, 0), "S"), ((1, 0), "N")]
    assert [row.method for row in found.methods if not row.applies] == ["dynamic_programming"]
    assert "(0, 0) -S-> (1, 0) -N-> (0, 0)" in repr(found)
    assert "-S-&gt;" in found._repr_html_()
    assert pickle.loads(pickle.dumps(found)) == found


def test_costs_that_cancel_are_a_free_loop():
    edges = [("s", "x", "a", 0.3), ("a", "y", "b", -0.1), ("b", "z", "s", -0.2), ("s", "e", "g", 0)]
    assert gp.explain(Listed(edges, "s", ["g"])).find("free loop").states == ["s", "a", "b"]


def test_a_graph_without_start_or_goal_is_still_explained():
    found = gp.explain(nx.cycle_graph(3, nx.DiGraph), weight=None)
    assert kinds(found) == {"incomplete", "cycle"}
    assert not any(row.applies for row in found.methods if row.method in SEARCHES)


def test_a_method_applies_exactly_when_it_runs():
    for seed in range(40):
        costs = [-1, 1, 2, 3, 5, 9, math.inf]
        model = gp.pack(graph_of(*random_case(seed, lambda rng, costs=costs: rng.choice(costs))))
        for row in gp.explain(model).methods:
            if METHODS[row.method].question != "total":
                continue
            try:
                gp.solve(model, method=row.method)
            except gp.GraphPlanError:
                assert not row.applies, (seed, row)
            else:
                assert row.applies, (seed, row)


def test_heuristics_against_their_definitions():
    seen = set()
    for seed in range(80):
        edges, start, goals = case = random_case(seed, lambda rng: rng.randint(0, 9))
        rng, problem = random.Random(seed), Listed(*case)
        truth = {state: least_cost(edges, state, goals) for state in gp.pack(problem).states}
        guess = {s: cost + rng.choice([0, 0, 0, 0, -4, 1]) for s, cost in truth.items()}
        over = {state for state in truth if guess[state] > truth[state]}
        live = [edge for edge in edges if edge[0] in truth and edge[0] not in goals]
        drops = {(u, action) for u, action, v, cost in live if guess[u] > cost + guess[v]}
        found = gp.explain(graph_of(edges, start, goals), heuristic=guess)
        assert set(getattr(found.find("inadmissible"), "states", ())) == over
        assert set(getattr(found.find("inconsistent"), "choices", ())) == drops
        assert bool(found.find("admissible")) == (not over)
        assert bool(found.find("consistent")) == (not over and not drops)
        assert (found.find("inconsistent") or found.find("consistent")).estimates == guess
        seen.add((bool(over), bool(drops)))
    assert len(seen) == 4


def test_an_overestimate_is_named():
    found = gp.explain(gp.RomaniaProblem(), heuristic=lambda city: 999 * (city == "Pitesti"))
    assert "999 for 'Pitesti', whose cheapest path to a goal costs 101" in repr(found)
    assert not found.methods[1].applies


@pytest.mark.parametrize("name", [name for name in MDP_CASES if MDP_CASES[name]["discount"] == 1])
def test_mdp_findings_match_the_known_values(name):
    case = MDP_CASES[name]
    found = gp.explain(case["mdp"])
    assert ("undefined" in kinds(found)) == ("error" in case)
    if "values" in case:
        values = list(map(float, case["values"].values()))
        for kind, value in (("endless reward", math.inf), ("endless cost", -math.inf)):
            assert getattr(found.find(kind), "count", 0) == values.count(value)
    for finding in found.findings:
        assert finding.states
        assert all(action in case["mdp"][state] for state, action in finding.choices)


def test_loops_in_an_mdp():
    mdp = {
        "a": {"wait": {"a": (1, 0)}, "go": {"b": (1, 0)}, "quit": {"end": (1, 1)}},
        "b": {"spin": {"b": (1, 1)}},
        "end": {},
    }
    found = gp.explain(mdp, start="b")
    assert found.find("free loop").choices == [("a", "wait")]
    assert found.find("endless reward").choices == [("b", "spin")]
    assert found.find("dead end").states == ["b"]
    assert found.find("unreachable").states == ["a", "end"]
    assert "'b' is inf" in gp.explain(mdp, minimize=True).find("endless cost").message
    with pytest.raises(gp.InvalidModelError, match="this is an MDP"):
        gp.explain(mdp, heuristic=True)


def test_a_large_model_is_abridged():
    found = gp.explain(nx.cycle_graph(3000, nx.DiGraph), start=0, goals=[], weight=None)
    assert (found.find("dead end").count, len(found.find("dead end").states)) == (3000, 1000)
    assert len(repr(found)) < 2000


def test_a_closed_edge_does_not_rule_out_value_iteration():
    roads = [("s", "g", math.inf), ("s", "a", 1), ("a", "g", 1)]
    advice = {row.method: row.applies for row in gp.explain(roads, start="s", goal="g").methods}
    assert advice["value_iteration"]
    assert gp.value_iteration(roads, start="s", goal="g").values["s"] == -2


def test_every_edge_that_breaks_consistency_is_listed():
    roads = [("S", "A", 1), ("S", "B", 2), ("A", "G", 9), ("B", "G", 9), ("B", "A", 1)]
    found = gp.explain(roads, start="S", goal="G", heuristic={"S": 9, "A": 1, "B": 4, "G": 0})
    assert found.as_table().summary.split("\n")[1:6] == [
        "admissible: the heuristic overestimates in none of the 4 states.",
        "inconsistent: the heuristic drops by more than the cost on 3 edges:",
        "  S -> A: h(S) = 9 > 1 + 1 = cost + h(A)",
        "  S -> B: h(S) = 9 > 2 + 4 = cost + h(B)",
        "  B -> A: h(B) = 4 > 1 + 1 = cost + h(A)",
    ]
    assert found.find("inconsistent").to_frame()["state"].tolist() == ["S", "S", "B"]
    assert len(found.to_frame()) == len(METHODS)


def test_a_heuristic_too_high_by_one_in_a_large_whole_number():
    found = gp.explain(
        [("s", "g", 10**14)], start="s", goal="g", heuristic={"s": 10**14 + 1, "g": 0}
    )
    assert found.find("inadmissible").states == ["s"]


def test_a_markov_chain():
    # State 0 stays with 1/2, so it is left after 2 steps, and for the pair 1 time in 5.
    rows = [[0.5, 0.1, 0, 0.4], [0, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 1]]
    found = gp.explain(np.array(rows))
    assert found.as_table().summary.split("\n")[:6] == [
        "A Markov chain with 4 states and 6 edges.",
        "recurrent class: {1, 2} has period 2.",
        "recurrent class: {3} is absorbing.",
        "transient: the chain sooner or later leaves 0 for good.",
        "absorption: the probability of ending up in each class, "
        "from 0: 0.2 for {1, 2}, 0.8 for {3}",
        "expected steps: the mean number of steps to a recurrent class, from 0: 2",
    ]
    assert found.chain.periods == [2, 1]
    assert pickle.loads(pickle.dumps(found)) == found
    assert kinds(gp.explain(np.full((3, 3), 1 / 3))) == {"recurrent class"}


def test_the_chain_that_a_policy_makes():
    for policy, steps in (({"in": "stay"}, 3), ({"in": {"stay": 0.5, "quit": 0.5}}, 1.5)):
        found = gp.explain(gp.stay_or_quit(), policy=policy)
        assert found.find("expected steps").message.endswith(f"from in: {steps}")
        assert found.find("recurrent class").states == ["out"]
    assert gp.explain(gp.stay_or_quit()).chain is None


def test_a_search_from_the_start_needs_one():
    assert gp.Advice("lao_star", False, "needs a start") in gp.explain(gp.stay_or_quit()).methods
    assert all(
        row.applies
        for row in gp.explain(gp.stay_or_quit(), start="in").methods
        if row.method not in SEARCHES
    )


def test_a_models_own_discount_gives_every_state_a_value():
    graph = gp.to_graph({"a": {"go": {"b": (1, 1)}}, "b": {"go": {"a": (1, -1)}}})
    refused = gp.Advice("value_iteration", False, "some values are undefined at discount 1")
    assert refused in gp.explain(graph).methods
    graph.graph["discount"] = 0.5
    assert gp.Advice("value_iteration", True, "finds a best policy") in gp.explain(graph).methods
    assert gp.value_iteration(graph).values["a"] == pytest.approx(2 / 3)
