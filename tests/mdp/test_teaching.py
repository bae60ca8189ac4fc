"""The textbook's sweeps, finite horizons, fractions, and following a given policy."""

import pickle
import random
from fractions import Fraction
from math import inf

import pytest

import graphplan as gp
from tests.mdp.brute_force import UNDEFINED, Chain
from tests.mdp.test_random import random_mdp
from tests.support import built_in

GAME = gp.stay_or_quit()


def quality(row, values, discount):
    return sum(p * (r + discount * values[t]) for t, (p, r) in row.items())


def by_hand(mdp, discount, sweeps, in_place=False, best=max):
    values = dict.fromkeys(mdp, 0)
    for _ in range(sweeps):
        source = values if in_place else dict(values)
        for state, actions in mdp.items():
            values[state] = best(
                (quality(r, source, discount) for r in actions.values()), default=0
            )
    return values


@pytest.mark.parametrize("seed", range(60))
def test_sweeps_are_the_textbooks(seed):
    rng = random.Random(seed)
    mdp, discount, sweeps = random_mdp(rng), rng.choice([1, Fraction(1, 2)]), rng.randrange(5)
    in_place, minimize = rng.random() < 0.5, rng.random() < 0.5
    options = {"sweeps": sweeps, "in_place": in_place, "minimize": minimize}
    iterates = [by_hand(mdp, discount, k, in_place, min if minimize else max) for k in range(5)]
    solution = gp.value_iteration(mdp, discount, exact=True, trace=True, **options)
    assert solution.values == iterates[sweeps]
    assert not solution.converged
    assert [step.values for step in solution.trace] == iterates[1 : sweeps + 1]
    for step, before in zip(solution.trace, iterates, strict=False):
        assert step.change == max(abs(step.values[s] - before[s]) for s in mdp)
    in_floats = gp.value_iteration(mdp, discount, **options).values
    assert dict(in_floats) == pytest.approx(iterates[sweeps], abs=1e-6)


@pytest.mark.parametrize("seed", range(40))
def test_backward_induction_has_the_best_action_for_each_step(seed):
    mdp = random_mdp(random.Random(seed))
    schedule = gp.backward_induction(mdp, 4, Fraction(9, 10), exact=True)
    assert schedule.values == by_hand(mdp, Fraction(9, 10), 4)
    for step, policy in enumerate(schedule.policies):
        now, ahead = (by_hand(mdp, Fraction(9, 10), left - step) for left in (4, 3))
        for state, action in policy.items():
            assert quality(mdp[state][action], ahead, Fraction(9, 10)) == now[state]


def test_a_trace_runs_to_the_solution():
    solution = gp.value_iteration(GAME, trace=True)
    assert [step.values["in"] for step in solution.trace[:2]] == [10, pytest.approx(11)]
    assert solution.trace[-1].values["in"] == pytest.approx(13, rel=1e-6)
    assert solution.iterations == len(solution.trace)


def test_policy_iteration_traces_policies_with_their_own_values():
    isle = built_in("isle-mdp", fail_probability=0.2)
    solution = gp.policy_iteration(isle, trace=True)
    for step in solution.trace:
        assert dict(step.values) == pytest.approx(dict(gp.evaluate_policy(isle, step.policy)))
    assert dict(solution.trace[-1].values) == pytest.approx(dict(solution.values))


def test_exact_values_read_floats_as_they_were_meant():
    assert gp.solve(gp.MDPMagicTram(2, 13, 0.4), exact=True).values[2] == Fraction(-25, 3)
    leak = {"a": {"go": {"a": (1 - 1e-9, 0.1), "b": (1e-9, 0.1)}}, "b": {}}
    assert gp.solve(leak, exact=True).values["a"] == 10**8


def test_exact_has_a_limit():
    with pytest.raises(gp.LimitError, match="exact=True"):
        gp.solve(gp.MDPMagicTram(1, 100_000), exact=True)


@pytest.mark.parametrize("seed", range(150))
def test_a_randomised_policy_is_worth_what_its_mixture_is(seed):
    rng = random.Random(seed)
    mdp, discount = random_mdp(rng), rng.choice([1, 1, Fraction(4, 5)])
    policy = {s: dict.fromkeys(mdp[s], Fraction(1, len(mdp[s]))) for s in mdp if mdp[s]}
    mixture = {s: {} for s in mdp}
    for state, shares in policy.items():
        reward = sum(quality(mdp[state][a], dict.fromkeys(mdp, 0), 0) * shares[a] for a in shares)
        chance = {t: sum(mdp[state][a].get(t, [0])[0] * shares[a] for a in shares) for t in mdp}
        mixture[state]["mix"] = {t: (p, reward) for t, p in chance.items()}
    expected = Chain(mixture, dict.fromkeys(policy, "mix")).values(discount)
    if UNDEFINED in expected.values():
        with pytest.raises(gp.UndefinedValueError):
            gp.evaluate_policy(mdp, policy, discount)
    else:
        assert gp.evaluate_policy(mdp, policy, discount, exact=True) == expected
        assert dict(gp.evaluate_policy(mdp, policy, discount)) == pytest.approx(expected, abs=1e-6)


def test_a_policy_that_circles_is_worth_minus_infinity():
    isle = gp.MDPSwampIsle(1, 3, (0, 2))
    assert gp.evaluate_policy(isle, {(0, 0): "E", (0, 1): "W"})[0, 0] == -inf


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ({}, "no action for 'in'"),
        ({"in": "run"}, "takes 'run' in state 'in', whose actions are"),
        ({"on": "stay"}, "'on' is not a state"),
        ({"in": {"stay": 0.5}}, "sum to 0.5"),
        ({"in": {"stay": 1.5, "quit": -0.5}}, "from 0 to 1"),
        ({"in": ["stay"]}, "give one action"),
        (["stay"], "must map each state"),
    ],
)
def test_bad_policies(policy, message):
    with pytest.raises(gp.InvalidModelError, match=message):
        gp.evaluate_policy(GAME, policy)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"discount": 1.1}, "discount is 1.1"),
        ({"discount": float("nan")}, "discount is nan"),
        ({"discount": "0.9"}, "discount is '0.9'"),
        ({"tolerance": 0}, "exact=True"),
        ({"must_end": True, "discount": 0.9}, "needs discount 1"),
        ({"initial_values": {"out": 1}}, "an end state is always worth 0"),
        ({"initial_values": {"on": 1}}, "'on' is not a state"),
        ({"sweeps": -1}, "at least 0"),
        ({"sweeps": 1.5}, "whole number"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(gp.InvalidModelError, match=message):
        gp.value_iteration(GAME, **options)


@pytest.mark.parametrize("form", [lambda m: m, lambda m: m.mapping, gp.pack, gp.to_graph])
def test_qualities(form):
    found = gp.qualities_from_state(form(GAME), "in", {"in": 0, "out": 0}, 1)
    assert sorted(found) == [(pytest.approx(13 / 3), "stay"), (10, "quit")]
    assert gp.qualities_from_state(form(GAME), "out", {}, 1) == set()
    assert gp.solve(form(GAME)).qualities("in") == pytest.approx({"quit": 10, "stay": 13})


@pytest.mark.parametrize("options", [{}, {"exact": True}, {"trace": True}])
def test_a_solution_pickles_and_stays_read_only(options):
    wait = {"a": {"wait": {"a": (1, 0)}, "go": {"b": (1, 1)}}, "b": {}}
    copy = pickle.loads(pickle.dumps(gp.value_iteration(wait, **options)))
    assert list(copy) == [{"a": "go"}, {"a": 1, "b": 0}]
    assert copy.optimal_actions("a") == ["go"]
    with pytest.raises(ValueError, match="read-only"):
        copy.values.array[0] = 2


def test_a_solution_serves_as_the_courses_pair_of_dicts():
    solution = gp.solve(GAME, exact=True)
    assert (solution[0], solution[1]) == ({"in": "stay"}, {"in": 13, "out": 0})
    assert solution.policy | {"in": "quit"} == {"in": "quit"}
    assert type(solution.values.copy()) is dict
    assert repr(solution.policy.values()) == "['stay']"
    assert (13, "stay") in gp.qualities_from_state(GAME, "in", solution)


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda: gp.solve(GAME)["in"], TypeError, r"solution.values\['in'\]"),
        (lambda: gp.solve(GAME).policy["out"], KeyError, "end state"),
        (lambda: gp.qualities_from_state(GAME, {"in": 0}, "in"), ValueError, "the arguments are"),
        (lambda: gp.ucs_states_and_actions_with_paths, AttributeError, "uniform_cost_search"),
    ],
)
def test_usual_mistakes(mistake, error, message):
    with pytest.raises(error, match=message):
        mistake()


def test_infinite_values_point_to_their_cause():
    assert "infinite in 1 state; explain" in str(gp.solve({"a": {"wait": {"a": (1, 1)}}}))


def test_qualities_are_at_the_discount_of_the_solution_or_else_of_the_model():
    rules = {"in": {"wait": {"in": (1, 1)}, "quit": {"out": (1, 3)}}, "out": {}}
    solution = gp.solve(rules, 0.5)
    assert gp.qualities_from_state(rules, "in", solution) == {(2.5, "wait"), (3, "quit")}
    graph = gp.to_graph(rules)
    graph.graph["discount"] = 0.25
    assert (1.75, "wait") in gp.qualities_from_state(graph, "in", solution.values)
    assert (4, "wait") in gp.qualities_from_state(graph, "in", solution, 1)
