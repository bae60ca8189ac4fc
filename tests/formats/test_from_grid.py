"""Arrays of cell costs and of rewards, against NetworkX and the built-in grid world."""

import math

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphplan as gp


def by_hand(costs, moves, cut_corners):
    cells = {cell for cell in np.ndindex(costs.shape) if math.isfinite(costs[cell])}
    graph = nx.DiGraph()
    graph.add_nodes_from(cells)
    for here in cells:
        for there in cells:
            length = math.dist(here, there)
            is_clear = cut_corners or {(here[0], there[1]), (there[0], here[1])} <= cells
            if length == 1 or (moves == 8 and 1 < length < 1.5 and is_clear):
                graph.add_edge(here, there, weight=length * costs[there])
    return graph


@pytest.mark.parametrize(("moves", "cut_corners"), [(4, False), (8, False), (8, True)])
@pytest.mark.parametrize("seed", range(5))
def test_least_costs_are_those_of_networkx(seed, moves, cut_corners):
    random = np.random.default_rng(seed)
    costs = np.where(random.random((6, 7)) < 0.25, np.inf, random.uniform(0.2, 3, (6, 7)))
    costs[0, 0] = 1
    graph = by_hand(costs, moves, cut_corners)
    least = nx.single_source_dijkstra_path_length(graph, (0, 0))
    grid = gp.from_grid(costs=costs, moves=moves, cut_corners=cut_corners, start=(0, 0))
    for goal in graph:
        for search in (gp.solve, gp.a_star):
            assert search(grid, goal=goal).cost == pytest.approx(least.get(goal, math.inf))


def test_a_whole_cost_of_zero_must_be_called_a_wall_or_a_cost():
    costs, trip = [[1, 0, 1], [1, 1, 1]], {"start": (0, 0), "goal": (0, 2)}
    with pytest.raises(gp.InvalidModelError, match=r"wall=0 .* wall=math.inf"):
        gp.from_grid(costs=costs)
    assert gp.solve(gp.from_grid(costs=costs, wall=0, **trip)).cost == 4
    assert gp.solve(gp.from_grid(costs=np.ma.masked_equal(costs, 0), **trip)).cost == 4
    assert gp.solve(gp.from_grid(costs=costs, wall=math.inf, **trip)).cost == 1


def test_the_grid_world_of_russell_and_norvig():
    rewards = [[-0.04, -0.04, -0.04, 1], [-0.04, None, -0.04, -1], [-0.04] * 4]
    published = {(0, 0): 0.812, (0, 2): 0.918, (1, 2): 0.660, (2, 0): 0.705, (2, 3): 0.388}
    for cells, ends in [
        (rewards, [(0, 3), (1, 3)]),
        (np.array(rewards, float), np.abs(np.array(rewards, float)) == 1),
    ]:
        values = gp.solve(gp.from_grid(rewards=cells, ends=ends, slip=0.2)).values
        assert {cell: round(values[cell], 3) for cell in published} == published


def test_a_grid_world_with_no_ends_goes_on():
    assert gp.solve(gp.from_grid(rewards=[[0, 1]]), 0.5).values == pytest.approx(
        {(0, 0): 1, (0, 1): 2}
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "pass either"),
        ({"costs": [[1]], "slip": 0.1}, "pass either"),
        ({"costs": [[1, 2], [1]]}, "rows of one length"),
        ({"rewards": [[1, 2], [1]]}, "rows of one length"),
        ({"rewards": [[1, "x"]]}, "must be numbers"),
        ({"costs": [[1, 10**400]]}, "must be numbers"),
        ({"costs": np.array([[1, 2j]])}, "must be numbers"),
        ({"costs": pd.DataFrame([[1, 0], [1, 1]], dtype="Int64")}, "some cells are 0"),
        ({"costs": [[1, 0]], "wall": "0"}, "must be one number"),
        ({"costs": [[1, 0], [9, 1]], "wall": [0, 9]}, "must be one number"),
        ({"costs": [[1]], "moves": 6}, "4 or 8"),
        ({"costs": [[math.inf]]}, "nothing but walls"),
        ({"costs": [[1, math.inf]], "goal": (0, 1)}, r"goal \(0, 1\) is a wall"),
        ({"rewards": [[1, None]], "ends": [(0, 1)]}, r"end \(0, 1\) is a wall"),
        ({"rewards": [[1, 2]], "ends": [(1, 1)]}, "not on the 1 × 2 grid"),
        ({"rewards": [[1, 2]], "slip": 2}, "from 0 to 1"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(gp.InvalidModelError, match=message):
        gp.from_grid(**options)


def test_the_ends_may_be_lists_of_truth_values():
    world = gp.from_grid(rewards=[[-1, -1, 5]], ends=[[False, False, True]])
    assert gp.solve(world).values[0, 0] == 3


def test_an_infinite_reward_is_a_wall_only_if_that_is_said():
    rules = {"rewards": [[-1, np.inf, 5]], "ends": [(0, 2)]}
    with pytest.raises(gp.InvalidModelError, match=r"wall=math\.inf"):
        gp.from_grid(**rules)
    assert (0, 1) not in gp.from_grid(**rules, wall=np.inf).states


@pytest.mark.parametrize("name", ["costs", "rewards"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("wall", [0.1, -9999.9, -3.4028235e38, np.float64(1e20)])
def test_a_wall_is_found_in_the_arrays_own_precision(name, dtype, wall):
    grid = gp.from_grid(**{name: np.array([[1, wall, 2]], dtype)}, wall=wall)
    assert list(grid.states) == [(0, 0), (0, 2)]
