"""`solve` picks a method that is right, and passes on only what that method honours."""

import pytest

import graphplan as gp
from graphplan.study.methods import METHODS, find_method
from tests.search.models import Counting, Listed
from tests.support import built_in

TRAM, GAME = built_in("tram"), gp.stay_or_quit()
REFUND = [("s", "direct", "g", 2), ("s", "detour", "a", 5), ("a", "refund", "g", -4)]


@pytest.mark.parametrize(
    ("model", "keywords", "method", "cost"),
    [
        (TRAM, {}, "uniform_cost_search", 6),
        (TRAM, {"discount": 1.0, "tolerance": 1e-9, "exact": False}, "uniform_cost_search", 6),
        (TRAM, {"heuristic": lambda stop: 0}, "a_star", 6),
        (TRAM, {"method": "dp"}, "dynamic_programming", 6),
        (Listed(REFUND, "s", ["g"]), {}, "dynamic_programming", 1),
        (Listed([*REFUND, ("a", "back", "s", 1)], "s", ["g"]), {}, "bellman_ford", 1),
        (gp.SlidingPuzzle((1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 0, 11, 13, 14, 15, 12)), {}, "a_star", 2),
    ],
)
def test_the_method_for_a_search(model, keywords, method, cost):
    plan = gp.solve(model, **keywords)
    assert (plan.method, plan.cost) == (method, cost)


def test_a_subclass_may_bring_negative_costs():
    class Refunded(gp.SlidingPuzzle):
        def outcome_from_state_and_action(self, state, action):
            return super().outcome_from_state_and_action(state, action)[0], -1

    with pytest.raises(gp.NegativeCycleError):
        gp.solve(Refunded((0, 3, 2, 1)))


def test_mdps():
    assert gp.solve(GAME).values["in"] == pytest.approx(13)
    assert gp.solve(GAME, 0).values["in"] == 10
    assert gp.solve(GAME, horizon=2).values["in"] == pytest.approx(11)
    assert gp.solve(GAME, sweeps=0).values["in"] == 0
    assert gp.solve(GAME.mapping, method="pi", exact=True, minimize=True).values["in"] == 10


def test_an_mdp_graph_keeps_its_look():
    solution = gp.solve(gp.to_graph(built_in("isle-mdp")))
    assert solution.values[0, 0] == pytest.approx(-24)
    assert solution.mdp.scenery.terrain.shape == (3, 4)


def test_a_search_problem_as_an_mdp():
    assert gp.solve(TRAM, method="vi").values[2] == pytest.approx(-6)
    assert gp.solve(TRAM, 0.5).values[11] == pytest.approx(-1.5)


def test_an_mdp_is_explored_once():
    asked = []

    class Watched(gp.MDPFromMapping):
        def actions_from_state(self, state):
            asked.append(state)
            return super().actions_from_state(state)

    gp.solve(Watched(GAME.mapping))
    assert asked == ["in"]


def test_every_name_of_a_method():
    for name, method in METHODS.items():
        for spelling in (name, name.replace("_", "-"), method.short, getattr(gp, name)):
            assert find_method(spelling) is method


@pytest.mark.parametrize(
    ("model", "keywords", "message"),
    [
        (TRAM, {"method": "magic"}, "no method 'magic'. The methods are uniform_cost_search, "),
        (TRAM, {"method": "dp", "ties": "path"}, "does not take ties=, as it has no frontier"),
        (TRAM, {"method": "ucs", "discount": 0.9}, "does not take discount="),
        (TRAM, {"must_end": True}, "It is an option of value_iteration"),
        (TRAM, {"gaol": 5}, "argument 'gaol'. Did you mean goal"),
        (GAME, {"method": "horizon"}, "needs horizon="),
        (GAME, {"discount": 2}, "the discount is 2"),
        (GAME, {"method": "bfs"}, "is an MDP"),
    ],
)
def test_bad_requests(model, keywords, message):
    with pytest.raises(gp.InvalidModelError, match=message):
        gp.solve(model, **keywords)


def test_an_endless_problem_points_to_the_lazy_searches():
    with pytest.raises(gp.LimitError, match=r"max_states=.*uniform_cost_search and a_star"):
        gp.solve(Counting(9), max_states=100)


TOLLS = {"farm": {"mill": 2, "port": 9}, "mill": {"port": 3}, "port": {}}


@pytest.mark.parametrize("form", [gp.load, gp.pack, gp.to_graph])
def test_a_heuristic_that_loses_the_cheapest_path_is_refused(form):
    model, guess = form(TOLLS, start="farm", goal="port"), {"farm": 0, "mill": 50, "port": 0}
    with pytest.raises(gp.InvalidModelError, match=r"gives 50 for 'mill', whose .* costs 3\."):
        gp.solve(model, heuristic=guess)
    for asked in ({"method": "a_star"}, {"trace": True}, {"prune": "closed"}):
        assert gp.solve(model, heuristic=guess, **asked).cost == 9
    assert gp.solve(model, heuristic=guess | {"mill": 4}).cost == 5


def test_a_class_whose_heuristic_rules_out_the_only_path_is_refused():
    with pytest.raises(gp.InvalidModelError, match="for 3,"):
        gp.solve(gp.MagicTramProblem(2, 3), heuristic={2: 0, 3: float("inf")})
