"""Models as people hold them give the answers of the same model written out."""

import math
import re
from collections import namedtuple
from fractions import Fraction
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest

import graphplan as gp

ROADS = {"farm": {"mill": 2, "port": 9}, "mill": {"port": 3}}
TRIP = {"start": "farm", "goal": "port"}


@pytest.mark.parametrize(
    "model",
    [
        ROADS,
        {u: list(row.items()) for u, row in ROADS.items()},
        {u: [[v, cost] for v, cost in row.items()] for u, row in ROADS.items()},
        {u: set(row.items()) for u, row in ROADS.items()},
        {u: {v: {"weight": cost} for v, cost in row.items()} for u, row in ROADS.items()},
        [(u, v, cost) for u, row in ROADS.items() for v, cost in row.items()],
        {"port": {}, **ROADS},
    ],
)
def test_dicts_and_lists_of_edges(model):
    plan = gp.solve(model, **TRIP)
    assert (plan.cost, plan.states) == (5, ["farm", "mill", "port"])
    assert gp.check(model, plan, **TRIP)
    assert gp.explain(model, **TRIP).state_count == 3
    assert gp.compare(model, **TRIP).optimum == 5
    assert gp.value_iteration(model, minimize=True, **TRIP).values["farm"] == 5
    assert "mill" in gp.table(model, plan)
    assert gp.draw(model, plan).figure


def test_cells_are_not_taken_for_a_state_and_a_cost():
    bare = {(0, 0): [(0, 1)], (0, 1): [(1, 1)], (1, 1): []}
    assert gp.solve(bare, start=(0, 0), goal=(1, 1), weight=None).cost == 2
    priced = {(0, 0): [((0, 1), 4)], (0, 1): [((1, 1), 5)]}
    assert gp.solve(priced, start=(0, 0), goal=(1, 1)).cost == 9


class Doubling:
    """From 1 to 12, in the style of aima-python's third edition."""

    initial, goal = 1, 12

    def actions(self, state):
        return ["add", "double"]

    def result(self, state, action):
        return state + 1 if action == "add" else 2 * state

    def goal_test(self, state):
        return state == self.goal

    def path_cost(self, so_far, state, action, next_state):
        return so_far + (1 if action == "add" else 2)

    def h(self, node):
        return 0 if node.state <= self.goal else float("inf")


class FourthEdition:
    initial, result, h, goal = 1, Doubling.result, Doubling.h, 12

    def actions(self, state):
        return ["add", "double"] if state < 12 else []

    def is_goal(self, state):
        return state == 12

    def action_cost(self, state, action, next_state):
        return 1 if action == "add" else 2


class Transport:
    def startState(self):
        return 1

    def isEnd(self, state):
        return state == 12

    def succAndCost(self, state):
        moves = [("walk", state + 1, 1), ("tram", 2 * state, 2)]
        return [move for move in moves if move[1] <= 12]


@pytest.mark.parametrize("problem", [Doubling(), FourthEdition(), Transport()])
def test_search_classes_of_other_courses(problem):
    plan = gp.uniform_cost_search(problem)
    assert (plan.cost, plan.states) == (6, [1, 2, 3, 6, 12])
    if hasattr(problem, "h"):
        assert gp.a_star(problem) == plan
    if not isinstance(problem, Doubling):
        assert gp.solve(problem).cost == gp.compare(problem).optimum == 6
        assert gp.check(problem, plan)
        assert gp.draw(problem, plan).figure


class Dice:
    def startState(self):
        return "in"

    def actions(self, state):
        return ["stay", "quit"]

    def succProbReward(self, state, action):
        if state == "end":
            return []
        third = Fraction(1, 3)
        return (
            [("in", third, 3), ("in", third, 5), ("end", third, 4)]
            if action == "stay"
            else [("end", 1, 3)]
        )

    def discount(self):
        return Fraction(1, 2)


def test_a_cs221_mdp_brings_its_own_discount():
    assert gp.solve(Dice(), exact=True).values == {"in": 6, "end": 0}
    assert gp.value_iteration(Dice()).values["in"] == pytest.approx(6)
    assert gp.solve(Dice(), 1, exact=True).values["in"] == 12
    assert gp.compare(Dice()).optimum == pytest.approx(6)


class Countdown:
    starting = 3

    def actions_from_state(self, state):
        return {"try"}

    def outcomes_from_state_and_action(self, state, action):
        return {state - 1: (0.5, -1), state: (0.5, -1), state + 1: (0, 0)}

    def is_end_state(self, state):
        return state == 0


def test_an_mdp_without_states_is_explored_from_its_start():
    assert gp.solve(Countdown()).values == {3: -6, 2: -4, 1: -2, 0: 0}
    with pytest.raises(gp.LimitError, match="more than 50 states"):
        gp.solve(Countdown(), start=-1, max_states=50)


def test_probabilities_alone_are_a_markov_chain():
    weather = {"sun": {"sun": 0.9, "rain": 0.1}, "rain": {"sun": 0.5, "rain": 0.5}}
    graph = nx.DiGraph((u, v, {"probability": p}) for u in weather for v, p in weather[u].items())
    for model in (weather, graph):
        edges = gp.to_graph(model).edges(data=True)
        assert {(u, v): (e["action"], e["probability"], e["reward"]) for u, v, e in edges} == {
            (u, v): ("go", p, 0) for u in weather for v, p in weather[u].items()
        }


def test_an_mdp_with_costs_is_not_solved_as_a_search():
    graph = nx.DiGraph([("a", to, {"action": "try", "probability": 0.5, "cost": 1}) for to in "ab"])
    with pytest.raises(gp.InvalidModelError, match="name the costs 'reward'"):
        gp.solve(graph, start="a", goal="b")


@pytest.mark.parametrize("kind", [nx.DiGraph, nx.MultiDiGraph, nx.Graph])
def test_weight_may_be_a_function_as_in_networkx(kind):
    graph = kind((u, v, {"km": km}) for u in ROADS for v, km in ROADS[u].items())

    def hours(u, v, edge):
        km = min(e["km"] for e in edge.values()) if graph.is_multigraph() else edge["km"]
        return None if "mill" in (u, v) else km / 2

    expected = nx.dijkstra_path_length(graph, "farm", "port", weight=hours)
    assert gp.solve(graph, weight=hours, **TRIP).cost == expected == 4.5
    assert gp.solve(gp.pack(graph, weight=hours), **TRIP).cost == expected


def test_any_other_object_gets_the_list_of_forms():
    with pytest.raises(gp.InvalidModelError, match=r"NetworkX graph.*aima-python.*CS221"):
        gp.solve(object())


def aima(**members):
    """The roads as a problem of aima-python, with some members added."""
    usual = {
        "initial": "farm",
        "actions": lambda state: list(ROADS.get(state, ())),
        "result": lambda state, action: action,
        "goal_test": lambda state: state == "port",
    }
    return SimpleNamespace(**usual | members)


@pytest.mark.parametrize("search", [gp.a_star, gp.greedy_search, gp.ida_star, gp.solve])
def test_an_h_that_is_infinite_from_the_start_says_nothing(search):
    problem = aima(path_cost=lambda c, u, _, v: c + ROADS[u][v], h=lambda node: math.inf)
    assert search(problem).cost == 5


@pytest.mark.parametrize(
    "total",
    [
        max,
        lambda c, w: 2 * c + w,
        lambda c, w: c + c + w,
        lambda c, w: c + w + (c == 2),
        lambda c, w: w,
    ],
)
def test_a_path_cost_must_only_add(total):
    with pytest.raises(gp.InvalidModelError, match="Define action_cost"):
        gp.solve(aima(path_cost=lambda c, u, _, v: total(c, ROADS[u][v])))


@pytest.mark.parametrize("number", [int, np.float32, Fraction])
def test_a_path_cost_may_add_any_number(number):
    assert gp.solve(aima(path_cost=lambda c, u, _, v: number(ROADS[u][v]) + c + 1 - 1)).cost == 5


def test_a_member_that_would_be_ignored_is_refused():
    with pytest.raises(
        gp.InvalidModelError, match=r"(?s)toll_cost would be ignored.*class Wrapper"
    ):
        gp.solve(aima(toll_cost=lambda u, v: ROADS[u][v]))
    with pytest.raises(gp.InvalidModelError, match=r"does not take \(state, action, next_state\)"):
        gp.solve(aima(cost=lambda u, v: ROADS[u][v]))


def test_the_wrapper_in_the_error_works_once_it_is_filled_in():
    with pytest.raises(gp.InvalidModelError) as caught:
        gp.solve(SimpleNamespace(neighbours_of=ROADS.get))
    code = re.search(r"(?s)class Wrapper.*False\.", str(caught.value))[0]
    for blank in (
        "'farm'",
        "list(ROADS[state])",
        "action, ROADS[state][action]",
        "state == 'port'",
    ):
        code = code.replace("...", blank, 1)
    exec(code, names := {"ROADS": ROADS})
    assert gp.solve(names["Wrapper"]()).cost == 5


Step, Chance = (
    namedtuple("Step", "action cost state"),
    namedtuple("Chance", "action prob reward state"),
)


@pytest.mark.parametrize(
    "members",
    [
        {"startState": lambda: 0, "isEnd": bool, "successorsAndCosts": lambda s: [("go", 1, 5)]},
        {"start_state": lambda: 0, "is_end": bool, "succ_and_cost": lambda s: [("go", 1, 5)]},
        {"start_state": lambda: 0, "is_end": bool, "successors": lambda s: [Step("go", 5, 1)]},
        {
            "start_node": lambda: 0,
            "is_goal": bool,
            "neighbors": lambda s: [SimpleNamespace(to_node=1, cost=5, action="go")],
        },
        {
            "get_start_state": lambda: 0,
            "is_goal_state": bool,
            "get_successors": lambda s: [(1, "go", 5)],
        },
    ],
)
def test_other_spellings_of_a_search(members):
    assert tuple(gp.solve(SimpleNamespace(**members))) == (5, [0, 1], ["go"])


@pytest.mark.parametrize(
    "members",
    [
        {
            "actions": lambda s: ["go"],
            "succAndProbReward": lambda s, a: [] if s else [(0, 0.5, 3), (1, 0.5, 3)],
        },
        {
            "is_end": bool,
            "successors": lambda s: [Chance("go", 0.5, 3, 0), Chance("go", 0.5, 3, 1)],
        },
    ],
)
def test_other_spellings_of_an_mdp(members):
    mdp = SimpleNamespace(start_state=lambda: 0, discount=lambda: 0.5, **members)
    assert gp.solve(mdp).values == pytest.approx({0: 4, 1: 0})


@pytest.mark.parametrize(
    "members",
    [
        {"actions": ["go"], "P": lambda s, a: {0: 0.5, 1: 0.5}, "R": lambda s, a: 4 - 4 * s},
        {
            "get_actions": lambda s: ["go"],
            "get_transitions": lambda s, a: [(0, 0.5), (1, 0.5)],
            "get_reward": lambda s, a, to: 4 - 4 * s,
        },
    ],
)
def test_mdps_whose_rewards_have_a_method_of_their_own(members):
    mdp = SimpleNamespace(states=[0, 1], discount_factor=0.5, **members)
    assert gp.solve(mdp).values == pytest.approx({0: 6, 1: 2})


def test_a_class_with_neighbours_needs_their_costs():
    assert gp.solve(SimpleNamespace(get_neighbors=lambda u: ROADS[u].items()), **TRIP).cost == 5
    cells = SimpleNamespace(get_neighbors=lambda cell: [(0, 1)])
    with pytest.raises(gp.InvalidModelError, match=r"gave \(0, 1\) in place of \(state, cost\)"):
        gp.solve(cells, start=(0, 0), goal=(0, 1))
