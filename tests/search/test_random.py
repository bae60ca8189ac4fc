"""Seeded random graphs against NetworkX, through the lazy loop and through the kernels."""

import math
import random
from fractions import Fraction
from itertools import pairwise

import networkx as nx
import pytest

import graphplan as gp
from graphplan.engine import dijkstra
from graphplan.engine.edges import edges_of
from graphplan.search.on_arrays import _from_both_ends, best_first, costs_to_goal
from tests.search.models import Listed, assert_walks, cycle_costs, graph_of, least_cost, random_case

COSTS = {
    "whole": lambda rng: rng.randint(1, 20),
    "often free": lambda rng: rng.choice([0, 0, 1, 2]),
    "all free": lambda rng: 0,
    "real": lambda rng: rng.random(),
    "widely spread": lambda rng: 10 ** rng.uniform(-12, 12),
    "one huge": lambda rng: 1e300 if rng.random() < 0.02 else rng.random(),
    "some closed": lambda rng: rng.choice([0.5, 3, math.inf]),
}


def by_kernel(packed):
    return best_first(gp.load(packed), packed)


@pytest.fixture(params=["interpreted", "compiled"])
def kernels(request, monkeypatch):
    monkeypatch.setenv("GRAPHPLAN_KERNELS", request.param)


def assert_optimal(plan, case, expected):
    assert plan.cost == pytest.approx(expected, rel=1e-12, abs=1e-15)
    if expected < math.inf:
        assert_walks(plan, *case)
    else:
        assert tuple(plan) == (math.inf, [], [])


@pytest.mark.parametrize("costs", COSTS)
def test_the_best_first_loop(costs):
    for seed in range(40):
        case = random_case(seed, COSTS[costs])
        expected = least_cost(*case)
        for model in (Listed(*case), graph_of(*case)):
            assert_optimal(gp.uniform_cost_search(model), case, expected)
            fewest, deep = gp.breadth_first_search(model), gp.depth_first_search(model)
            for plan in (fewest, deep, gp.greedy_search(model, lambda state: state % 3)):
                assert_optimal(plan, case, plan.cost if expected < math.inf else math.inf)
            assert (len(fewest.states) or math.inf) == least_cost(*case, weight=lambda *_: 1)


@pytest.mark.parametrize("costs", COSTS)
def test_the_bucket_kernel(costs, kernels, monkeypatch):
    monkeypatch.setattr(dijkstra, "MOST_BUCKETS", 64)
    for seed in range(25):
        case = random_case(seed, COSTS[costs], most_states=60)
        plan = by_kernel(gp.pack(graph_of(*case)))
        assert_optimal(plan, case, least_cost(*case))


@pytest.mark.parametrize("costs", COSTS)
def test_the_bucket_kernel_from_both_ends(costs, kernels, monkeypatch):
    monkeypatch.setattr(dijkstra, "MOST_BUCKETS", 64)
    for seed in range(40):
        edges, start, (goal, *_) = random_case(seed, COSTS[costs], most_states=60)
        packed = gp.pack(graph_of(*(case := (edges, start, [goal]))))
        forward = dijkstra.Dijkstra(edges_of(packed), [packed.start], packed.is_end, None)
        forward.advance(0)
        plan = _from_both_ends(gp.load(packed), packed, forward)
        assert_optimal(plan, case, least_cost(*case))
        assert len(set(plan.states)) == len(plan.states)


def test_solve_meets_halfway_in_a_packed_small_world_but_not_on_a_grid(monkeypatch):
    monkeypatch.setattr("graphplan.engine.thresholds.FIRST_LOOK", 50)
    rng, world = random.Random(0), nx.gnm_random_graph(1_500, 7_000, seed=0, directed=True)
    nx.set_edge_attributes(world, {edge: rng.randint(0, 9) for edge in world.edges}, "cost")
    packed, true = gp.pack(world), nx.single_source_dijkstra_path_length(world, 0, weight="cost")
    for goal in list(true)[-5:]:
        plan = gp.solve(packed, start=0, goal=goal)
        assert (plan.method, plan.cost) == ("bidirectional_search", true[goal])
        assert nx.path_weight(world, plan.states, "cost") == plan.cost
    assert gp.uniform_cost_search(packed, start=0, goal=goal).method == "uniform_cost_search"
    assert gp.solve(packed, start=0, goal=goal, weight=None).cost == nx.shortest_path_length(
        world, 0, goal
    )
    grid = gp.pack(nx.grid_2d_graph(40, 40), weight=None)
    assert gp.solve(grid, start=(0, 0), goal=(39, 39)).method == "uniform_cost_search"


def test_the_bucket_kernel_pauses_and_goes_on(monkeypatch):
    monkeypatch.setenv("GRAPHPLAN_KERNELS", "interpreted")
    rng, graph = random.Random(0), nx.grid_2d_graph(10, 10)
    costs = {edge: COSTS["widely spread"](rng) for edge in graph.edges}
    nx.set_edge_attributes(graph, costs, "cost")
    packed = gp.pack(graph, start=(0, 0), goal=(9, 9))
    monkeypatch.setattr(dijkstra, "WORK_PER_CALL", 1)
    found = dict(zip(packed.states, costs_to_goal(packed), strict=True))
    assert found == nx.single_source_dijkstra_path_length(graph, (9, 9), weight="cost")


def test_the_bucket_kernel_bounds_its_repeats(kernels):
    # One dear edge puts all else in one bucket, where the path of most steps is the cheapest.
    edges = [(u, v, v, 2 * (v - u) - 1) for u in range(60) for v in range(u + 1, 60)]
    plan = by_kernel(gp.pack(graph_of([*edges, (0, "dear", 59, 1e15)], 0, [59])))
    assert plan.cost == 59
    assert plan.generated < 3 * len(edges)


def test_the_twins_count_the_same_work(kernels):
    rng = random.Random(0)
    graph = nx.grid_2d_graph(25, 25)
    nx.set_edge_attributes(graph, {edge: rng.uniform(1, 9) for edge in graph.edges}, "cost")
    packed = gp.pack(graph, start=(0, 0), goal=(20, 20))
    by_kernel, by_loop = gp.solve(packed), gp.solve(packed, trace=True)
    assert by_kernel == by_loop
    for count in ("expanded", "generated", "largest_frontier"):
        assert getattr(by_kernel, count) == pytest.approx(getattr(by_loop, count), rel=0.15)


def test_a_star_with_admissible_but_inconsistent_heuristics():
    reopened = 0
    for seed in range(150):
        edges, _, goals = case = random_case(seed, COSTS["whole"], most_states=12)
        rng = random.Random(seed)
        guess = {s: min(least_cost(edges, s, goals), 99) * rng.choice([0, 1]) for s in range(12)}
        guess |= dict.fromkeys(goals[:1], -5)
        plan = gp.a_star(Listed(*case), guess, trace=True)
        assert_optimal(plan, case, least_cost(*case))
        reopened += len({step.state for step in plan.trace}) < plan.expanded
    assert reopened


def check_negative_costs(seed, padding):
    # Tenths are exact for the reference and rounded for the solver, and often sum to 0.
    exact, *ends = random_case(seed, lambda rng: Fraction(rng.randint(-3, 6), 10))
    case = [(u, action, v, float(cost)) for u, action, v, cost in exact], *ends
    model, expected = gp.pack(graph_of(*case, padding=padding)), least_cost(exact, *ends)
    if expected > -math.inf:
        assert_optimal(gp.bellman_ford(model), case, expected)
        assert_optimal(gp.solve(model), case, expected)
        assert costs_to_goal(model)[model.start] == pytest.approx(expected, abs=1e-13)
        return
    for search in (gp.bellman_ford, costs_to_goal):
        with pytest.raises(gp.NegativeCycleError) as caught:
            search(model)
        assert sum(cycle_costs(caught.value, exact)) < 0


def test_negative_costs_by_networkx():
    for seed in range(200):
        check_negative_costs(seed, padding=0)


def test_negative_costs_by_kernel(kernels):
    for seed in range(50):
        check_negative_costs(seed, padding=1000)


@pytest.mark.parametrize("padding", [0, 1000])
@pytest.mark.parametrize("fare", [0, 1e6, 1e22])
def test_rounding_neither_makes_nor_hides_a_negative_cycle(fare, padding, kernels):
    def ring(*costs):
        steps = zip(pairwise("abca"), costs, strict=True)
        edges = [("s", "in", "a", fare), *((u, v, v, cost) for (u, v), cost in steps)]
        return graph_of([*edges, ("a", "wait", "a", 0), ("a", "out", "g", 1)], "s", "g", padding)

    for costs in ((0.3, -0.1, -0.2), (-0.1, -0.2, 0.3), (-0.2, 0.3, -0.1)):
        assert gp.bellman_ford(ring(*costs)).states == ["s", "a", "g"]
    with pytest.raises(gp.NegativeCycleError, match="a -> b -> c -> a costs -"):
        gp.bellman_ford(ring(0.3, -0.1, -0.2 - (1e-12 if fare < 1e9 else 1e-3)))


@pytest.mark.parametrize("padding", [0, 1000])
def test_dynamic_programming(padding, kernels):
    for seed in range(30):
        case = random_case(seed, lambda rng: rng.uniform(-5, 5), acyclic=True)
        plan = gp.dynamic_programming(graph_of(*case, padding=padding))
        assert_optimal(plan, case, least_cost(*case))


@pytest.mark.parametrize("padding", [0, 1000])
def test_the_named_cycle_is_the_shortest_through_the_nearest_state(padding):
    for seed in range(60):
        edges, start, goals = case = random_case(seed, COSTS["whole"])
        graph = graph_of([edge for edge in edges if edge[0] not in goals], start, goals)
        steps = nx.shortest_path_length(graph, start)
        cycles = list(nx.simple_cycles(nx.DiGraph(graph.subgraph(steps))))
        if cycles:
            with pytest.raises(gp.CycleError) as caught:
                gp.dynamic_programming(graph_of(*case, padding=padding))
            first, length = caught.value.cycle[0], len(cycle_costs(caught.value, edges))
            assert steps[first] == min(steps[state] for cycle in cycles for state in cycle)
            assert length == min(len(cycle) for cycle in cycles if first in cycle)


def test_bellman_ford_on_a_badly_ordered_chain(kernels):
    edges = [("s", link, link, 0) for link in reversed(range(500))]
    edges += [(link, "on", link + 1, -1) for link in range(500)]
    edges += [(link + 1, "back", link, 2) for link in range(500)]
    plan = gp.bellman_ford(graph_of(edges, "s", [500]))
    assert plan.cost == -500
    assert plan.generated < 4 * len(edges)


def test_bellman_ford_on_larger_graphs_without_negative_cycles(kernels):
    for seed in range(10):
        edges, *ends = random_case(seed, lambda rng: rng.random(), most_states=150)
        height = [random.Random(seed + state).uniform(0, 9) for state in range(150)]
        case = [(u, a, v, cost + height[v] - height[u]) for u, a, v, cost in edges], *ends
        assert_optimal(gp.bellman_ford(graph_of(*case, padding=1000)), case, least_cost(*case))


def test_the_bucket_kernel_on_dense_graphs(kernels):
    for costs in COSTS.values():
        rng = random.Random(0)
        edges = [(u, v, v, costs(rng)) for u in range(30) for v in range(rng.choice([5, 30]))]
        case = [*edges, (0, "far", 29, 1e13)], 0, [29]
        assert_optimal(by_kernel(gp.pack(graph_of(*case))), case, least_cost(*case))


def test_bellman_ford_passes_once_over_what_has_no_cycles():
    edges = [(u, v, v, -1) for u in range(60) for v in range(59, u, -1)]
    plan = gp.bellman_ford(graph_of(edges, 0, [59]))
    assert (plan.cost, plan.generated) == (-59, len(edges))
