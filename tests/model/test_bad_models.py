"""Each way to get a model wrong is named in the user's own terms."""

from math import nan
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest

import graphplan as gp


def game(**outcomes):
    return {"in": {"stay": outcomes}, "out": {}}


def search(**changes):
    methods = {
        "starting": 0,
        "actions_from_state": lambda state: {"up"},
        "outcome_from_state_and_action": lambda state, action: (state + 1, 1),
        "is_end_state": lambda state: state == 3,
    }
    return SimpleNamespace(**methods | changes)


def leading_to(outcome):
    return search(outcome_from_state_and_action=lambda state, action: outcome)


def mdp(**changes):
    methods = {
        "states": {0, 1},
        "actions_from_state": lambda state: {"up"},
        "outcomes_from_state_and_action": lambda state, action: {1: (1, 0)},
        "is_end_state": lambda state: state == 1,
    }
    return SimpleNamespace(**methods | changes)


def road(**attributes):
    return nx.DiGraph([("a", "b", attributes)])


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (game(**{"in": (0.6, 4), "out": (0.3, 5)}), r"'stay' in state 'in' .* 0.6 \+ 0.3 = 0.9"),
        (game(**{"in": (1.5, 4), "out": (-0.5, 5)}), "outcome 'out' of action 'stay'.* -0.5"),
        (game(out=(nan, 1)), "probability of outcome 'out'.* nan"),
        (game(out=(1, nan)), "reward of outcome 'out'.* nan"),
        (game(out=("1", 1)), "is '1'; it must be a number"),
        (game(away=(1, 1)), "'away'"),
        (game(out=1), "'stay'.*probability, reward"),
        (game(), "'stay' in state 'in' has no outcomes"),
        ({"in": ["stay"]}, "'in'"),
        ({}, "no states"),
        (mdp(actions_from_state=lambda state: set()), "state 0 has no actions"),
        (mdp(states=lambda: {0, 1}), "@property"),
        (mdp(states=[[0], [1]]), r"\[0\].*hashable"),
        (mdp(outcomes_from_state_and_action=lambda state, action: [(1.0, 1, 0)]), "'up'"),
        (search(actions_from_state=lambda state: None), r"actions_from_state\(0\) returned None"),
        (search(actions_from_state=lambda state: "up"), "a set of actions"),
        (search(starting=None), "start="),
        (search(starting=[0]), r"\[0\].*hashable"),
        (leading_to(3), r"\(0, 'up'\) returned 3"),
        (leading_to(([3], 1)), r"\[3\].*hashable"),
        (leading_to((3, nan)), "cost of action 'up' in state 0 is nan"),
        (leading_to((3, None)), "cost of action 'up' in state 0 is None"),
        (road(km=3), "from 'a' to 'b' has no 'cost'. It has 'km'"),
        (road(cost="3"), "is '3'; it must be a number"),
        (road(reward=1), "has no 'probability'"),
        (gp.MagicTramProblem, "is a class"),
        ("roads.csv", r"read\('roads.csv'\)"),
        (3, "int is not a model"),
    ],
)
def test_bad_model(model, message):
    for convert in (gp.pack, gp.to_graph):
        with pytest.raises(gp.InvalidModelError, match=message):
            convert(model)


@pytest.mark.parametrize("model", [road(cost=1), gp.MagicTramProblem(2, 5), gp.stay_or_quit()])
@pytest.mark.parametrize("role", ["start", "goal"])
def test_unknown_start_or_goal(model, role):
    for form in (model, gp.pack(model)):
        with pytest.raises(gp.InvalidModelError, match=f"the {role} 'z' is not a state"):
            gp.pack(form, **{role: "z"})


@pytest.mark.parametrize("third", [0.333333, float(np.float32(1 / 3))])
def test_rounded_probabilities_are_rescaled(third):
    model = {"in": {"go": dict.fromkeys("abc", (third, 3))}, "a": {}, "b": {}, "c": {}}
    assert gp.pack(model).probability.tolist() == pytest.approx([1 / 3] * 3, rel=1e-15)


def test_an_endless_problem_meets_the_limit():
    endless = search(is_end_state=lambda state: False)
    with pytest.raises(gp.LimitError, match=r"more than 500 states.*max_states="):
        gp.solve(endless, max_states=500)


def test_a_model_that_states_its_size_has_no_such_limit():
    assert gp.solve(search(state_count=4), max_states=2).cost == 3


def test_a_size_that_cannot_fit_is_refused_at_once():
    with pytest.raises(gp.LimitError, match="1,000,000 × 1,000,000 isle"):
        gp.MDPSwampIsle(10**6, 10**6, (0, 0))
