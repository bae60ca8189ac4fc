"""Reading a user's graph: marks, costs, parallel edges, and sums too large for a float."""

import math
import random

import networkx as nx
import numpy as np
import pytest

import graphplan as gp
from graphplan.model import schema
from tests.search.models import FORMS


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_batches_keep_every_edge_in_its_place(kind, monkeypatch):
    monkeypatch.setattr(schema, "BATCH", 4)
    rng, graph = random.Random(0), kind()
    graph.add_weighted_edges_from((rng.randrange(30), rng.randrange(30), n) for n in range(100))
    for view in (graph, graph.subgraph(range(20)), graph.subgraph([])):
        found = [(u, v, edge["cost"]) for u, v, edge in gp.pack(view).edges()]
        assert sorted(found) == sorted(view.to_directed().edges(data="weight"))


@pytest.mark.parametrize("mark", ["False", math.nan, 1987, [1]])
@pytest.mark.parametrize("name", ["start", "end"])
def test_a_mark_must_be_true_or_false(name, mark):
    graph = nx.path_graph("abc")
    graph.add_nodes_from([("a", {"start": np.True_}), ("c", {"end": 1}), ("b", {name: mark})])
    with pytest.raises(gp.InvalidModelError, match=f"attribute '{name}' of node 'b'"):
        gp.solve(graph, weight=None)
    assert gp.solve(graph, start="a", goal="c", weight=None).cost == 2


def test_a_road_with_a_reward_is_not_an_mdp():
    graph = nx.DiGraph([("a", "b", {"cost": 3, "reward": 10})])
    assert gp.solve(graph, start="a", goal="b").cost == 3


@pytest.mark.parametrize(
    ("cost", "message"), [("3", "is '3'"), (None, "is None"), (10**400, "is 1")]
)
def test_a_bad_cost_is_named(cost, message):
    graph = nx.DiGraph([("a", "b", {"cost": 1}), ("b", "c", {"cost": cost})])
    with pytest.raises(gp.InvalidModelError, match=f"action 'c' in state 'b' {message}"):
        gp.solve(graph, start="a", goal="c")


def test_a_query_leaves_a_packed_graph_as_it_was():
    packed = gp.pack(nx.path_graph("abc"), start="a", goal="c", weight=None)
    assert gp.solve(packed, start="c", goal="b").states == ["c", "b"]
    assert gp.solve(packed).states == ["a", "b", "c"]
    assert not gp.pack(packed, goal="b").is_end.flags.writeable


@pytest.mark.parametrize("form", FORMS)
def test_a_sum_that_overflows_is_not_taken_for_no_path(form):
    edges = [("s", "on", "a", 1e308), ("a", "on", "g", 1e308)]
    model = FORMS[form](edges, "s", ["g"])
    for method in ("ucs", "bfs", "dp", "bf"):
        with pytest.raises(gp.LimitError, match="limit of a float"):
            gp.solve(model, method=method)
    for ask in (gp.cheapest_paths, gp.future_costs, gp.past_costs, gp.distances):
        with pytest.raises(gp.LimitError, match="limit of a float"):
            ask(model)
    with pytest.raises(gp.LimitError, match="limit of a float"):
        gp.ida_star(model, lambda state: 0)
    assert gp.solve(FORMS[form]([*edges, ("s", "by", "g", 2)], "s", ["g"])).cost == 2
