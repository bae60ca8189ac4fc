"""DataFrames, matrices and mazes, given straight to functions that take a model."""

from fractions import Fraction

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import graphplan as gp

COSTS = np.array([[0, 2, 9], [np.inf, 0, 3], [np.nan, 0, 0]])
CHAIN = np.array([[0.75, 0.25], [0.5, 0.5]])
LINES = pd.DataFrame(
    [("a", "b", "road", 5, 1), ("a", "b", "rail", 3, 9), ("b", "c", "road", 2, 1)],
    columns=["from", "to", "mode", "minutes", "fare"],
)


@pytest.mark.parametrize(
    "matrix",
    [
        COSTS,
        np.ma.masked_invalid(COSTS),
        sparse.coo_matrix(COSTS),
        sparse.csr_array(COSTS),
        pd.DataFrame(COSTS),
    ],
)
def test_a_square_matrix_holds_costs(matrix):
    assert list(gp.solve(matrix, start=0, goal=2))[:2] == [5, [0, 1, 2]]
    assert gp.solve(matrix, start=0, goal=2, weight=None).cost == 1
    assert not gp.solve(matrix, start=2, goal=0)


@pytest.mark.parametrize("convert", [np.array, sparse.csr_array, pd.DataFrame])
def test_rows_that_sum_to_one_are_shown_as_a_chain_and_searched_as_costs(convert):
    edge = gp.to_graph(convert(CHAIN))[0][1]["go"]
    assert edge == {"action": "go", "probability": 0.25, "reward": 0}
    assert gp.uniform_cost_search(convert(CHAIN), start=0, goal=1).cost == 0.25
    assert gp.solve(convert(CHAIN), start=0, goal=1, kind="search").cost == 0.25


def test_a_matrix_keeps_exact_numbers():
    big = np.array([[0, 10**18, 10**18 + 50], [0, 0, 1], [0, 0, 0]])
    assert gp.solve(big, start=0, goal=2).cost == 10**18 + 1
    assert gp.solve(np.array([[0, Fraction(1, 3)], [0, 0]]), start=0, goal=1).cost == Fraction(1, 3)


def test_a_frame_of_transitions_is_an_mdp():
    frame = nx.to_pandas_edgelist(gp.to_graph(gp.stay_or_quit()))
    assert gp.solve(frame).values["in"] == pytest.approx(13)


@pytest.mark.parametrize("suffix", ["json", "csv", "graphml"])
def test_a_plan_tells_which_parallel_edge_it_took(tmp_path, suffix):
    assert gp.solve(LINES, start="a", goal="c", weight="fare").keys == ["road", "road"]
    gp.write(LINES, tmp_path / f"a.{suffix}", weight="minutes")
    assert gp.solve(gp.read(tmp_path / f"a.{suffix}", start="a", goal="c")).keys == ["rail", "road"]


def test_osmnx_keys_lead_back_to_the_rows_of_a_route():
    streets = LINES.drop(columns="mode").assign(key=[0, 1, 0]).set_index(["from", "to", "key"])
    plan = gp.solve(streets, start="a", goal="c", weight="minutes")
    assert (
        streets.loc[list(zip(plan.states, plan.states[1:], plan.keys, strict=False))].fare.sum()
        == 10
    )


@pytest.mark.parametrize(
    ("maze", "ends"),
    [
        (["A..", "##.", "B.."], {}),
        ([list("S.."), list("##."), list("G..")], {}),
        ([[0, 0, 0], [1, 1, 0], [0, 0, 0]], {"start": (0, 0), "goal": (2, 0)}),
        (np.array([[0, 0, 0], [1, 1, 0], [0, 0, 0]]), {"start": (0, 0), "goal": (2, 0)}),
    ],
)
def test_a_list_of_rows_is_a_maze(maze, ends):
    assert gp.solve(maze, **ends).cost == 6


def test_edges_between_states_named_like_symbols_are_no_maze():
    assert gp.solve([["S", "A", 1], ["A", "G", 0]], start="S", goal="G").states == ["S", "A", "G"]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (np.ones((4, 3)), "square"),
        (np.ones((2, 2, 2)), "from_arrays"),
        (LINES.set_axis(list("vwxyz"), axis=1), r"read\(\)"),
        (LINES, "weight="),
        (pd.DataFrame(), "empty"),
    ],
)
def test_what_does_not_fit_is_refused(model, message):
    with pytest.raises(gp.InvalidModelError, match=message):
        gp.pack(model)
