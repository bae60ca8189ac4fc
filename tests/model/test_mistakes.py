"""A beginner's usual mistakes are named, and code that merely looks odd still works."""

from enum import Enum
from functools import cache

import networkx as nx
import pytest

import graphplan as gp

TRAM, GAME = gp.MagicTramProblem(2, 13), gp.stay_or_quit()
OUTCOME, OUTCOMES = "outcome_from_state_and_action", "outcomes_from_state_and_action"
LAZY_AND_PACKED = pytest.mark.parametrize("search", [gp.uniform_cost_search, gp.solve])


def stairs(*bases, without=None, **changes):
    members = {
        "starting": 0,
        "actions_from_state": lambda self, state: {"up"} if state < 3 else set(),
        OUTCOME: lambda self, state, action: (state + 1, 1),
        "is_end_state": lambda self, state: state == 3,
    }
    members.pop(without, None)
    return type("Stairs", bases, members | changes)()


def up(self, state, action):
    return state + 1, 1


@LAZY_AND_PACKED
@pytest.mark.parametrize(
    ("problem", "message"),
    [
        (stairs(is_end_state=lambda state: True), r"def is_end_state\(self, state\)"),
        (stairs(**{OUTCOME: lambda state, action: 1}), r"\(self, state, action\)"),
        (stairs(**{OUTCOME: lambda self, state, action: None}), "`return` missing"),
        (stairs(actions_from_state=lambda self, state: None), "`return` missing"),
        (stairs(**{OUTCOME: lambda self, state, action: {state + 1, 7}}), "returned {1, 7}"),
        (stairs(gp.StateProblem, without="is_end_state", is_end=up), "`is_end` misspelt"),
        (stairs(without=OUTCOME, outcome_from_state=up), "`outcome_from_state` misspelt"),
        (stairs(without=OUTCOME, **{OUTCOMES: up}), "without an s"),
        (stairs(without="starting", states={0}), "with an s"),
        (stairs(without="starting", start=0), "`start` misspelt"),
        (stairs(starting=lambda self: 0), "needs @property"),
        (gp.stay_or_quit, "call it"),
        (gp.GridEnv(3, 4, 0.4, (0, 3)), r"its \.world"),
        (gp.solve(TRAM), "it is a result"),
    ],
)
def test_a_wrong_class_is_explained(search, problem, message):
    with pytest.raises(gp.InvalidModelError, match=message):
        search(problem)


@LAZY_AND_PACKED
@pytest.mark.parametrize(
    "changes",
    [
        {"is_end_state": staticmethod(lambda state: state == 3)},
        {"is_end_state": lambda self, state: True if state == 3 else None},
        {"is_end_state": lambda self, *states, verbose=False: states == (3,)},
        {OUTCOME: cache(up)},
        {OUTCOME: lambda self, state, action: [state + 1, 1]},
    ],
)
def test_an_unusual_class_still_works(search, changes):
    assert search(stairs(**changes)).cost == 3


@LAZY_AND_PACKED
@pytest.mark.parametrize("method", ["is_end_state", "actions_from_state"])
def test_an_error_in_the_users_code_names_the_state(search, method):
    members = {
        "starting": (5, 5),
        "actions_from_state": lambda self, state: {"up"},
        OUTCOME: lambda self, state, action: (state[0] + 1, state[1]),  # The cost is forgotten.
        method: lambda self, state: state[0] == 9 if method == "is_end_state" else {state[0]},
    }
    with pytest.raises(TypeError) as caught:
        search(stairs(**members))
    [note] = caught.value.__notes__
    assert "the state 6. That is unlike the start, (5, 5)" in note


@LAZY_AND_PACKED
def test_no_path_says_where_the_search_went(search):
    swapped = stairs(**{OUTCOME: lambda self, state, action: (1.5, state + 1)})
    assert repr(search(swapped)).endswith("the search reached only 0, 1.5")
    assert repr(search(TRAM, start=3, goal=2)).endswith(" and 3 more")


@LAZY_AND_PACKED
def test_states_that_are_never_equal_are_blamed_for_an_endless_problem(search):
    class Spot:
        pass

    members = {"actions_from_state": lambda *_: {"up"}, OUTCOME: lambda *_: (Spot(), 1)}
    with pytest.raises(gp.LimitError, match="No two Spot objects are equal"):
        search(stairs(starting=Spot(), **members), max_states=50)


def test_a_class_that_was_defined_again_is_blamed():
    old, new = Enum("Room", "HALL DOOR"), Enum("Room", "HALL DOOR")
    model = {old.HALL: {"go": {old.DOOR: (1, 1)}}, old.DOOR: {}}
    with pytest.raises(gp.InvalidModelError, match="Room has been defined twice"):
        gp.solve(model).optimal_actions(new.HALL)
    path = nx.path_graph(old)
    verdict = gp.check(path, list(new), start=old.HALL, goal=old.DOOR, weight=None)
    assert "defined twice" in verdict.message


@pytest.mark.parametrize(
    ("outcomes", "ending"),
    [
        ({"in": (4, 2 / 3), "out": (5, 1 / 3)}, "(probability, reward)."),
        ({"out": (-1, 1)}, "(probability, reward)."),
        ({"out": (0, 1)}, "(probability, reward)."),
        ({"in": (33, 4), "out": (66, 5)}, "divide them by 100."),
        ({"in": (0.6, 0.5), "out": (0.3, 0.5)}, "they must sum to 1."),
    ],
)
def test_wrong_probabilities_get_a_guess_only_if_the_numbers_tell(outcomes, ending):
    with pytest.raises(gp.InvalidModelError) as caught:
        gp.solve({"in": {"stay": outcomes}, "out": {}})
    assert str(caught.value).endswith(ending)


@pytest.mark.parametrize("solver", [gp.solve, gp.value_iteration])
@pytest.mark.parametrize(
    ("typed", "meant"),
    [("convergence_limit", "tolerance"), ("gamma", "discount"), ("strat", "start")],
)
def test_an_unknown_keyword_gets_the_nearest(solver, typed, meant):
    with pytest.raises(TypeError, match=f"Did you mean {meant}") as caught:
        solver(GAME, **{typed: 0.5})
    assert isinstance(caught.value, gp.InvalidModelError)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gp.solve(nx.path_graph(4), 0, 3), "start=0, goal=3"),
        (lambda: gp.solve(TRAM, goal=[12, 13]), "goals= for several"),
        (lambda: gp.solve(TRAM, start="2"), "look like 2, 13"),
        (lambda: gp.check(TRAM, (6, [2, 3, 6, 12, 13])), "cost, states, actions"),
        (lambda: gp.solve(stairs(), max_states="5"), "max_states is '5'"),
        (lambda: gp.solve(TRAM, weight="km"), "no such attributes"),
        (lambda: gp.explain(GAME).find("cycles"), "The kinds are 'cycle'"),
        (lambda: gp.check(GAME, "policy.csv"), "read_policy"),
    ],
)
def test_a_wrong_call_is_explained(call, message):
    with pytest.raises(gp.InvalidModelError, match=message):
        call()


def test_a_plan_acts_as_the_courses_tuple():
    plan = gp.solve(TRAM)
    assert (plan[0], plan[-1], plan[:2]) == (6, plan.actions, (6, [2, 3, 6, 12, 13]))
    assert plan == (6, [2, 3, 6, 12, 13], ["walk", "tram", "tram", "walk"])
    assert plan != (7, plan.states, plan.actions)


def test_a_cycle_of_edges_without_actions_is_written_with_plain_arrows():
    with pytest.raises(gp.CycleError, match="0 -> 1 -> 0"):
        gp.dynamic_programming(nx.path_graph(3), start=0, goal=2, weight=None)
