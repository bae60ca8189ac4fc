"""The order of each search, its statistics and traces, lazy exploring, and heuristics."""

import math
import pickle
import random
from decimal import Decimal
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest

import graphplan as gp
from tests.search.models import Counting, Listed, graph_of
from tests.support import built_in

ROMANIA = gp.RomaniaProblem()
SEARCHES = [
    gp.uniform_cost_search,
    gp.a_star,
    gp.greedy_search,
    gp.breadth_first_search,
    gp.depth_first_search,
]


def order(plan):
    return [step.state for step in plan.trace]


def test_a_star_as_in_the_textbook():
    plan = gp.a_star(ROMANIA, trace=True)
    assert order(plan) == ["Arad", "Sibiu", "Rimnicu Vilcea", "Fagaras", "Pitesti", "Bucharest"]
    assert plan.trace[3].updates == {"Bucharest": (450, "Bucharest", 450)}
    assert plan.trace[4].updates == {"Bucharest": (418, "Bucharest", 418)}
    assert (plan.expanded, plan.generated, plan.largest_frontier) == (6, 15, 6)


def test_depth_first_goes_as_recursion_would():
    for seed in range(30):
        graph = nx.gnm_random_graph(12, 30, seed, directed=True)
        plan = gp.depth_first_search(graph, start=0, goals=[], weight=None, trace=True)
        assert order(plan) == list(nx.dfs_preorder_nodes(graph, 0))
        plan = gp.breadth_first_search(graph, start=0, goals=[], weight=None, trace=True)
        assert order(plan) == list(nx.bfs_tree(graph, 0))


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("model", [built_in("isle"), gp.SlidingPuzzle((0, 3, 2, 1))])
def test_replaying_a_trace_gives_the_statistics(search, model):
    plan = search(model, trace=True)
    frontier, largest = {model.starting: (0.0, None, 0)}, 1
    for step in plan.trace:
        assert frontier[step.state][2] == min(priority for _, _, priority in frontier.values())
        assert frontier.pop(step.state)[0] == step.cost
        frontier |= step.updates
        largest = max(largest, len(frontier))
    assert (len(plan.trace), largest) == (plan.expanded, plan.largest_frontier)
    assert plan == search(model) == pickle.loads(pickle.dumps(plan))
    assert search(model).trace is None


def test_an_endless_space_is_searched_lazily():
    assert gp.uniform_cost_search(Counting(100)).states[-5:] == [12, 24, 25, 50, 100]
    assert gp.breadth_first_search(Counting(100), start=50).actions == ["double"]
    assert gp.a_star(Counting(0), lambda state: 0, goal=8).cost == 5
    with pytest.raises(gp.LimitError, match="more than 500 states"):
        gp.uniform_cost_search(Counting(0), max_states=500)


@pytest.mark.parametrize("cost", [2, Fraction(2), Decimal(2), np.float32(2), np.int64(2)])
def test_any_kind_of_number_is_a_cost(cost):
    plan = gp.uniform_cost_search(Listed([("s", "go", "a", cost), ("a", "go", "g", 0.1)], "s", "g"))
    assert (plan.cost, type(plan.cost)) == (2.1, float)


@pytest.mark.parametrize("search", [gp.uniform_cost_search, gp.depth_first_search, gp.solve])
@pytest.mark.parametrize(
    ("outcome", "message"),
    [
        ((2, math.nan), "cost of action 'add' in state 1 is nan"),
        ((2, -math.inf), "cost of action 'add' in state 1 is -inf"),
        ((2, "3"), "cost of action 'add' in state 1 is '3'"),
        ((2, None), "cost of action 'add' in state 1 is None"),
        (2, r"returned 2; it must return \(next_state, cost\)"),
        (([2], 1), r"the next state \[2\] is not hashable"),
    ],
)
def test_bad_outcomes_are_named(search, outcome, message):
    problem = Counting(2)
    problem.outcome_from_state_and_action = lambda state, action: outcome
    with pytest.raises(gp.InvalidModelError, match=message):
        search(problem)


@pytest.mark.parametrize("form", [Listed, graph_of])
def test_a_negative_edge_is_named(form):
    model = form([("s", "go", "a", 1), ("a", "refund", "g", -4)], "s", ["g"])
    with pytest.raises(gp.InvalidModelError, match="'refund' in state 'a' leads to 'g' at a cost"):
        gp.uniform_cost_search(model)
    assert gp.breadth_first_search(model).cost == -3


@pytest.mark.parametrize("form", [lambda graph: graph, lambda graph: gp.pack(graph)])
@pytest.mark.parametrize("search", [*SEARCHES, gp.solve, gp.dynamic_programming, gp.bellman_ford])
def test_a_graph_needs_a_start_and_a_goal(search, form):
    model = form(nx.DiGraph([("a", "b", {"cost": 1})]))
    for options, message in [
        ({}, "no start and no goal"),
        ({"start": "a"}, r"no goal\. Pass goal="),
        ({"goal": "a"}, r"no start\. Pass start="),
        ({"start": "a", "goal": "z"}, "the goal 'z' is not a state"),
    ]:
        with pytest.raises(gp.InvalidModelError, match=message):
            search(model, **options)


def test_a_search_refuses_an_mdp():
    with pytest.raises(gp.InvalidModelError, match="is an MDP"):
        gp.uniform_cost_search(gp.stay_or_quit())


def test_goals_may_be_an_iterator():
    for model in (Listed([(2, "go", 6, 3)], 2, []), built_in("tram")):
        for search in (gp.solve, gp.uniform_cost_search, gp.bellman_ford):
            assert search(model, goals=iter([6, 9])).cost == 3


def test_a_start_outside_the_short_cut():
    assert gp.solve(gp.MagicTramProblem(5, 13), start=2).cost == 6
    assert gp.solve(gp.MagicTramProblem(2, 13), weight=None).cost == 4


@pytest.mark.parametrize(
    ("heuristic", "message"),
    [
        (lambda state: math.nan, "gives nan for state 'Arad'"),
        (lambda state: None if state == "Sibiu" else 0, "gives None for state 'Sibiu'"),
        (lambda state: "5", "gives '5' for state 'Arad'"),
        ({"Arad": 1}, "no entry for state 'Sibiu'"),
        (lambda state, goal: 0, "must be a function of one argument"),
        ("manhattan", "must be a function of one argument"),
    ],
)
def test_bad_heuristics_are_named(heuristic, message):
    for search in (gp.a_star, gp.greedy_search):
        with pytest.raises(gp.InvalidModelError, match=message):
            search(ROMANIA, heuristic)


def test_a_heuristic_for_one_goal_is_not_used_for_another():
    problem = Counting(9)
    with pytest.raises(gp.InvalidModelError, match=r"has no heuristic\. Pass heuristic="):
        gp.a_star(problem)
    problem.heuristic = lambda state: math.inf if state > 9 else 0
    assert gp.a_star(problem).cost == 6
    with pytest.raises(gp.InvalidModelError, match="has no heuristic for this goal"):
        gp.a_star(problem, goal=12)


@pytest.mark.parametrize(
    "model",
    [
        ROMANIA,
        gp.to_graph(ROMANIA),
        built_in("isle"),
        gp.to_graph(built_in("isle")),
        gp.SwampIsleProblem(1, 6, (0, 2), (0, 5), [(0, 1)]),
        gp.SlidingPuzzle((0, 3, 2, 1)),
        gp.MagicTramProblem(1, 20),
    ],
    ids=lambda model: type(model).__name__,
)
def test_own_heuristics_suit_any_goals(model):
    states, rng = list(gp.pack(model).states), random.Random(0)
    for goals in [*([state] for state in states), rng.sample(states, 3), None]:
        assert gp.a_star(model, goals=goals).cost == gp.solve(model, goals=goals, method="bf").cost
        assert gp.explain(model, heuristic=True, goals=goals).find("consistent")


@pytest.mark.parametrize("goal_count", [1, 40])
def test_positions_in_any_unit_give_a_heuristic(goal_count):
    graph = nx.random_geometric_graph(120, 0.2, seed=1)
    for u, v, edge in graph.edges(data=True):
        edge["cost"] = 1e-3 * math.dist(graph.nodes[u]["pos"], graph.nodes[v]["pos"])
    start, *goals = sorted(graph, key=lambda node: graph.nodes[node]["pos"])
    options = {"start": start, "goals": goals[-goal_count:]}
    guided, blind = gp.a_star(graph, **options), gp.uniform_cost_search(graph, **options)
    assert guided.cost == pytest.approx(blind.cost)
    assert guided.expanded < blind.expanded / 2
    del graph.nodes[start]["pos"]
    assert gp.load(graph, **options).heuristic is None


def test_plans_print_briefly_and_as_text():
    long = gp.solve(nx.path_graph(500), start=0, goal=499, weight=None)
    assert len(repr(long).splitlines()) < 40
    assert "cost 499 in 499 steps" in repr(long)
    assert "no path" in repr(gp.solve(Listed([], "s", [])))
    assert "&lt;b&gt;" in gp.solve(Listed([("s", "<b>", "g", 1)], "s", ["g"]))._repr_html_()
