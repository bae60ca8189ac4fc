"""The road map of Romania."""

import pytest

import graphplan as gp
from tests.support import contents


def test_the_textbook_route():
    plan = gp.solve(gp.RomaniaProblem())
    assert plan.states == ["Arad", "Sibiu", "Rimnicu Vilcea", "Pitesti", "Bucharest"]
    assert plan.cost == 418


def test_the_whole_map_is_kept_and_agrees_with_exploring():
    graph = gp.to_graph(gp.RomaniaProblem())
    assert (len(graph), graph.number_of_edges()) == (20, 46)
    explored = type("Explored", (gp.RomaniaProblem,), {})()
    assert contents(graph, goals=[]) == contents(explored, goals=[])


def test_an_unknown_city():
    with pytest.raises(gp.InvalidModelError, match="destination 'Paris' is not on the map"):
        gp.RomaniaProblem(destination="Paris")
