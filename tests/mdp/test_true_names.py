"""The named algorithms run on a graph of the user's own states, and do what their names say."""

import inspect
from fractions import Fraction
from math import inf

import networkx as nx
import pytest

import graphplan as gp
from graphplan.mdp import bellman, proof
from graphplan.search import best_first, dynamic_programming
from graphplan.study.methods import METHODS, Method
from tests.mdp.test_teaching import by_hand
from tests.support import built_in

GAME, ISLE = gp.stay_or_quit(), built_in("isle-mdp", fail_probability=0.2)
MODEL_KEYWORDS = {"start", "goal", "goals", "weight", "max_states", "kind"}


@pytest.fixture(params=["graph", "arrays"])
def tier(request, monkeypatch):
    if request.param == "arrays":
        monkeypatch.setattr("graphplan.mdp.bellman.is_large", lambda mdp: True)


@pytest.mark.parametrize("name", ["game", "tram-mdp", "isle-mdp", "gridworld"])
def test_the_courses_mdps_are_swept_on_a_graph_of_their_own_states(name, monkeypatch):
    graphs, backup = [], bellman.GraphBellman.backup
    monkeypatch.setattr(
        bellman.GraphBellman,
        "backup",
        lambda self, *a: graphs.append(self.graph) or backup(self, *a),
    )
    problem = built_in(name)
    assert gp.value_iteration(problem, 0.9).iterations == len(graphs)
    assert type(graphs[0]) is nx.MultiDiGraph
    assert set(graphs[0]) == problem.states


@pytest.mark.parametrize("name", ["tram", "isle", "romania"])
def test_the_courses_searches_read_a_graph_of_their_own_states(name, monkeypatch):
    rows, adjacency = [], nx.MultiDiGraph.adjacency
    monkeypatch.setattr(nx.MultiDiGraph, "adjacency", lambda g: rows.append(set(g)) or adjacency(g))
    problem = built_in(name)
    assert gp.uniform_cost_search(problem).order[0] == problem.starting
    assert rows[-1] == problem.states


def test_each_algorithm_is_in_the_file_of_its_name():
    assert gp.uniform_cost_search.__module__ == best_first.__name__
    for function in (dynamic_programming, gp.value_iteration, gp.policy_iteration, gp.bellman_ford):
        assert function.__module__.endswith(f".{function.__name__}")


@pytest.mark.parametrize("method", [None, "ucs", "dp", "bf", "vi", "pi"])
def test_a_changed_rule_changes_the_answer(method, monkeypatch):
    rule = gp.MagicTramProblem.outcome_from_state_and_action

    def free_rides(self, state, action):
        return rule(self, state, action)[0], int(action == "walk")

    monkeypatch.setattr(gp.MagicTramProblem, "outcome_from_state_and_action", free_rides)
    result = gp.solve(built_in("tram"), method=method, minimize=True)
    assert (result.cost if isinstance(result, gp.Plan) else result.values[2]) == 2


def test_iterations_are_the_textbooks_sweeps_and_grow_as_the_tolerance_tightens(tier):
    mapping = {
        s: {a: ISLE.outcomes_from_state_and_action(s, a) for a in ISLE.actions_from_state(s)}
        for s in sorted(ISLE.states)
    }
    true, counts = gp.solve(ISLE, exact=True).values, []
    for tolerance in (1e-2, 1e-4, 1e-6, 1e-10):
        found = gp.value_iteration(ISLE, tolerance=tolerance)
        assert (found.method, found.finished_by) == ("value_iteration", None)
        assert dict(found.values) == pytest.approx(by_hand(mapping, 1, found.iterations), rel=1e-13)
        assert max(abs(found.values[s] - true[s]) for s in true) <= found.error_bound
        assert all(abs(found.values[s] - true[s]) <= tolerance * abs(true[s]) for s in true)
        traced = gp.value_iteration(ISLE, tolerance=tolerance, trace=True)
        assert len(traced.trace) == traced.iterations == found.iterations
        counts.append(found.iterations)
    assert counts == sorted(set(counts))


@pytest.mark.parametrize(
    ("model", "value"),
    [
        ({"a": {"go": {"a": (1 - 1e-9, 0), "b": (1e-9, 1)}}, "b": {}}, 1),
        ({"a": {"wait": {"a": (1, 1)}}}, inf),
        (
            {
                "a": {"wait": {"a": (1, 0)}, "go": {"b": (1, 1)}},
                "b": {"pay": {"c": (1, -3)}},
                "c": {},
            },
            0,
        ),
    ],
    ids=["leak", "infinite", "wrong fixed point"],
)
def test_what_finishes_for_the_sweeps_is_named(model, value, tier):
    found = gp.value_iteration(model, trace=True)
    assert (found.method, found.values["a"]) == ("value_iteration", pytest.approx(value))
    assert found.finished_by in ("policy_iteration", "topological_value_iteration")
    assert found.trace[-1].values == found.values


@pytest.mark.parametrize("discount", [0.5, 0.9, 0.99])
def test_sweeps_stop_by_the_usual_rule_before_anything_is_solved(discount, tier, monkeypatch):
    shop = gp.InventoryMDP(4, 2, 2)
    mapping = {
        s: {a: shop.outcomes_from_state_and_action(s, a) for a in shop.actions_from_state(s)}
        for s in sorted(shop.states)
    }
    values, sweeps = dict.fromkeys(mapping, 0), 0
    while True:
        before, sweeps = values, sweeps + 1
        values = {
            s: max(
                sum(p * (r + discount * before[t]) for t, (p, r) in o.items()) for o in row.values()
            )
            for s, row in mapping.items()
        }
        error = 1e-6 * max(min(map(abs, values.values())), 1)
        if max(abs(values[s] - before[s]) for s in values) <= error * (1 - discount) / (
            2 * discount
        ):
            break
    guesses, find_optimum = [], proof.find_optimum
    monkeypatch.setattr(proof, "find_optimum", lambda *a: guesses.append(a[3]) or find_optimum(*a))
    found = gp.value_iteration(shop, discount)
    assert (found.iterations, found.finished_by) == (sweeps, None)
    assert [guess.tolist() for guess in guesses] == [list(found.values.values())]


def test_policy_iteration_names_what_finds_the_free_loop_that_it_misses(tier):
    model = {"a": {"wait": {"a": (1, 0)}, "pay": {"b": (1, -5)}}, "b": {}}
    found = gp.policy_iteration(model)
    assert (found.values["a"], found.iterations, bool(found.finished_by)) == (0, 1, True)
    assert gp.policy_iteration(model, must_end=True).finished_by is None


def test_one_step_from_a_given_place(tier):
    swept = gp.value_iteration(GAME, initial_values={"in": 10}, sweeps=1, exact=True)
    assert (swept.initial["in"], swept.values["in"]) == (10, 11)
    improved = gp.policy_iteration(GAME, initial_policy={"in": "quit"}, rounds=1, exact=True)
    assert (improved.values["in"], improved.policy, improved.converged) == (
        10,
        {"in": "stay"},
        False,
    )
    whole = gp.policy_iteration(GAME, initial_policy={"in": "quit"}, trace=True, exact=True)
    assert [(step.policy["in"], step.values["in"]) for step in whole.trace] == [
        ("quit", 10),
        ("stay", 13),
    ]
    mixed = gp.evaluate_policy(
        GAME, {"in": {"stay": 0.5, "quit": 0.5}}, sweeps=2, trace=True, exact=True
    )
    first = Fraction(43, 6)
    assert [step.values["in"] for step in mixed.trace] == [first, first + first / 3]


@pytest.mark.parametrize("solver", [gp.value_iteration, gp.policy_iteration])
def test_minimising_a_search_problem_keeps_its_costs(solver, tier):
    tram = built_in("tram")
    assert solver(tram, minimize=True).values[2] == pytest.approx(6)
    assert solver(tram).values[2] == pytest.approx(-6)
    assert gp.backward_induction(tram, 20, minimize=True).values[2] == 6
    assert gp.evaluate_policy(tram, solver(tram), minimize=True)[2] == 6
    assert gp.solve(tram, 0.5, minimize=True).values[11] == 1.5


@pytest.mark.parametrize("method", METHODS.values(), ids=list(METHODS))
def test_a_method_takes_the_keywords_of_a_model_and_its_own(method):
    keywords = list(inspect.signature(method.function).parameters)[1:]
    assert set(keywords) == MODEL_KEYWORDS | set(method.options)
    assert MODEL_KEYWORDS.isdisjoint(method.options)


def test_solve_hands_a_registered_method_its_own_keyword(monkeypatch):
    def weighted_a_star(model, heuristic=None, *, factor=1, **options):
        return gp.a_star(model, lambda state: factor * model.heuristic(state), **options)

    method = Method(weighted_a_star, "wastar", "search", "some path")
    monkeypatch.setitem(METHODS, method.name, method)
    costs = [gp.solve(built_in("romania"), method="wastar", factor=f).cost for f in (1, 5)]
    assert costs == [418, 450]
    with pytest.raises(gp.InvalidModelError, match="It is an option of weighted_a_star"):
        gp.solve(built_in("romania"), factor=2)


@pytest.mark.parametrize("name", [n for n in gp.__all__ if inspect.isfunction(getattr(gp, n))])
def test_a_public_function_shows_and_describes_its_keywords(name):
    function = getattr(gp, name)
    parameters = inspect.signature(function).parameters
    assert function is gp.solve or not any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    described = function.__doc__.partition("Parameters\n")[2]
    assert [name for name in parameters if name not in described] == []


def test_each_evaluation_of_a_policy_counts_as_work(tier):
    work = [step.backups for step in gp.policy_iteration(ISLE, trace=True).trace]
    assert work[0] >= len(ISLE.states)
    assert work == sorted(set(work))


@pytest.mark.parametrize("exact", [False, True])
def test_the_method_of_a_warm_start_can_be_passed_back_with_its_values(exact):
    tram = gp.MDPMagicTram(1, 12, 0.3)
    asked = {"initial_values": gp.solve(gp.MDPMagicTram(1, 12, 0.31)).values, "exact": exact}
    warm = gp.solve(tram, **asked)
    again = gp.solve(tram, method=warm.method, **asked)
    assert again.method == warm.method
    assert again.values == pytest.approx(gp.solve(tram).values)


def test_policy_iteration_starts_from_the_policy_that_is_greedy_for_initial_values():
    game = gp.stay_or_quit()
    for guess, action in (0, "quit"), (100, "stay"):
        solution = gp.policy_iteration(game, initial_values={"in": guess}, trace=True)
        assert solution.trace[0].policy == {"in": action}
    with pytest.raises(gp.InvalidModelError, match="not both"):
        gp.policy_iteration(game, initial_values={"in": 0}, initial_policy={"in": "quit"})
