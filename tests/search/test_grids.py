"""Searches that read a grid's stencil, beside NetworkX on edges that are listed one by one."""

import math
import pickle
from dataclasses import replace
from functools import partial
from itertools import product

import networkx as nx
import numpy as np
import pytest

import graphplan as gp
from graphplan.engine import stencil, thresholds

COSTS = {
    "even": lambda rng, shape: np.ones(shape),
    "nearly even": lambda rng, shape: rng.uniform(1, 1.5, shape),
    "often free": lambda rng, shape: rng.integers(0, 3, shape).astype(float),
    "all free": lambda rng, shape: np.zeros(shape),
    "log-normal": lambda rng, shape: rng.lognormal(0, 4, shape),
}


@pytest.fixture(params=["interpreted", "compiled"])
def kernels(request, monkeypatch):
    monkeypatch.setenv("GRAPHPLAN_KERNELS", request.param)
    monkeypatch.setattr(thresholds, "CLASS_SIZED", 1)


def graph_of(costs, moves, cut_corners):
    graph = nx.DiGraph()
    graph.add_nodes_from(map(tuple, np.argwhere(np.isfinite(costs)).tolist()))
    for (row, col), down, right in product(list(graph), (-1, 0, 1), (-1, 0, 1)):
        there, length = (row + down, col + right), math.hypot(down, right)
        is_clear = cut_corners or ((row + down, col) in graph and (row, col + right) in graph)
        if there in graph and (length == 1 or (length > 1 and moves == 8 and is_clear)):
            action = {-1: "N", 0: "", 1: "S"}[down] + {-1: "W", 0: "", 1: "E"}[right]
            graph.add_edge((row, col), there, cost=costs[there] * length, action=action)
    return graph


@pytest.mark.parametrize("kind", COSTS)
@pytest.mark.parametrize(("moves", "cut_corners"), [(4, False), (8, False), (8, True)])
def test_paths_and_edges_agree_with_networkx(kind, moves, cut_corners, kernels):
    rng = np.random.default_rng(0)
    shapes = (1, 1), (1, 9), (9, 1), (9, 2), (2, 9), (7, 3), (17, 23)
    for shape, walls in product(shapes, (0, 0.35)):
        costs = np.where(rng.random(shape) < walls, np.inf, COSTS[kind](rng, shape))
        costs[0, 0] = min(costs[0, 0], 1)
        costs = costs.T  # Its memory then runs column by column.
        graph = graph_of(costs, moves, cut_corners)
        grid = gp.from_grid(costs=costs, moves=moves, cut_corners=cut_corners)
        for goal_count in 1, 1, 3:
            start, *goals = grid.states.take(rng.integers(len(graph), size=1 + goal_count))
            known = nx.single_source_dijkstra_path_length(graph, start, weight="cost")
            least = min(known.get(goal, math.inf) for goal in goals)
            for search in gp.solve, gp.uniform_cost_search, gp.a_star, gp.bidirectional_search:
                plan = search(grid, start=start, goals=goals)
                assert plan.cost == pytest.approx(least, rel=1e-12)
                if plan:
                    assert plan.states[0] == start and plan.states[-1] in goals
                    assert nx.path_weight(graph, plan.states, "cost") == plan.cost
                    assert plan.actions == [graph.edges[edge]["action"] for edge in plan.edges]
        assert list(grid.edges()) == sorted(
            graph.edges(data=True),
            key=lambda edge: (edge[0], grid.actions.index(edge[2]["action"])),
        )


def test_a_path_is_found_without_listing_the_edges(monkeypatch):
    monkeypatch.delattr(stencil, "_listed")
    grid = gp.from_grid(costs=np.ones((60, 60)), start=(0, 0), goal=(59, 59))
    assert gp.uniform_cost_search(grid).cost == 118
    plan = gp.solve(grid)  # Every cell lies on a cheapest path, and few are tried.
    assert (plan.method, plan.cost) == ("a_star", 118) and plan.expanded < 1_800


def test_a_grid_keeps_its_own_costs():
    costs = np.ones((30, 30))
    grid = gp.from_grid(costs=costs, start=(0, 0), goal=(29, 29))
    costs *= 5
    assert gp.solve(grid).cost == gp.solve(pickle.loads(pickle.dumps(grid))).cost == 58
    assert gp.solve(replace(grid, cost=2 * grid.cost, cost_summary=None)).cost == 116


def test_negative_and_huge_costs_on_a_large_grid_are_refused():
    costs, ends = np.ones((30, 30)), {"start": (0, 0), "goal": (29, 29)}
    with pytest.raises(gp.LimitError, match="add up"):
        gp.solve(gp.from_grid(costs=costs * 1e308, moves=8), **ends)
    costs[20, 3] = -0.5
    assert gp.solve(gp.from_grid(costs=costs), **ends).cost == 56.5
    with pytest.raises(gp.InvalidModelError, match="negative"):
        gp.uniform_cost_search(gp.from_grid(costs=costs), **ends)


@pytest.mark.parametrize("moves", [4, 8])
def test_a_star_goes_round_cells_that_cost_the_largest_float(moves, kernels):
    costs = np.ones((6, 6))
    costs[:5, 3] = np.inf
    graph = graph_of(costs, moves, cut_corners=True)
    least = nx.dijkstra_path_length(graph, (0, 0), (0, 5), "cost")
    grid = gp.from_grid(costs=np.nan_to_num(costs), moves=moves)
    assert gp.a_star(grid, start=(0, 0), goal=(0, 5)).cost == pytest.approx(least)


@pytest.mark.parametrize("search", [gp.a_star, partial(gp.a_star, trace=True), gp.ida_star])
def test_a_path_too_dear_for_a_float_is_not_called_missing(search, kernels):
    grid = gp.from_grid(costs=np.full((1, 40), 1e307), start=(0, 0))
    assert search(grid, goal=(0, 1)).cost == 1e307
    with pytest.raises(gp.GraphPlanError, match="limit of a float"):
        search(grid, goal=(0, 39))
