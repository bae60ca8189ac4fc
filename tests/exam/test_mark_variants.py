"""Marking students who each had a model of their own, and a round of policy iteration."""

import networkx as nx
import pytest

import graphplan as gp
from graphplan.exam.variants import variants_of
from tests.support import built_in

ROBOT = {
    "high": {"search": {"high": (0.6, 4), "low": (0.4, 4)}, "wait": {"high": (1, 1)}},
    "low": {
        "search": {"low": (0.5, 4), "high": (0.5, -6)},
        "wait": {"low": (1, 1)},
        "recharge": {"high": (1, 0)},
    },
}
WAIT = {"high": "wait", "low": "wait"}


def test_a_variant_does_not_depend_on_how_many_follow():
    graph = gp.to_graph(built_in("game"))
    few, many = (variants_of(graph, number, 0, False) for number in (40, 200))
    assert all(map(nx.utils.graphs_equal, few, many))


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"variant": [1, 2]}, {}, "several variants. Mark them by the JSON file"),
        ({"variant": [1, 2]}, {"variants": 2}, "unexpected keyword argument 'variants'"),
        ({"improved policy": ["2=walk"] * 2}, {}, "needs policy="),
    ],
)
def test_nobody_is_marked_by_a_guess(columns, options, message):
    with pytest.raises(gp.InvalidModelError, match=message):
        gp.mark(built_in("tram"), {"cost": [6, 6], **columns}, **options)


def test_an_improved_policy_is_greedy_and_need_not_be_the_best():
    # Waiting is worth 10. Then Q is 13 or 10 when high, and 8, 10 or 9 when low.
    given = ["high: search; low: wait", "high=search; low=recharge", "high=search", "what"]
    marks = gp.mark(ROBOT, {"Improved policy": given}, 0.9, policy=WAIT)
    assert marks.totals == [1, 0.5, 0.5, 0]
    assert "best Q-value is 10, of 'wait', and the policy takes 'recharge'" in marks.mistakes[1]
    entries = {"improved policy(high)": ["wait", "search"], "improved policy(low)": ["search"] * 2}
    assert gp.mark(ROBOT, entries, 0.9, policy=WAIT, minimize=True).totals == [1, 0.5]
