"""LAO* and LRTDP against the brute-force solver, and on models too large to list."""

import pickle
import random
from collections import Counter
from fractions import Fraction
from math import inf

import pytest

import graphplan as gp
from graphplan.mdp import lazy
from tests.mdp.brute_force import UNDEFINED, Chain, best_values, graph_reach
from tests.mdp.test_random import mapped, random_mdp
from tests.support import built_in

both = pytest.mark.parametrize("solver", [gp.lao_star, gp.lrtdp])


class Unlisted:
    """A mapping as a class that does not list its states."""

    def __init__(self, mapping, starting):
        self.mapping, self.starting = mapping, starting

    def actions_from_state(self, state):
        return set(self.mapping[state])

    def outcomes_from_state_and_action(self, state, action):
        return self.mapping[state][action]

    def is_end_state(self, state):
        return not self.mapping[state]


class Plain:
    """A million cells each way, on which one move in five fails and stays put."""

    def __init__(self, starting, prize=0):
        self.starting, self.prize, self.asked = starting, prize, Counter()

    @property
    def states(self):
        raise AssertionError("there are too many to list")

    def actions_from_state(self, state):
        self.asked[state] += 1
        moves = (0, 1), (1, 0), (0, -1), (-1, 0)
        return {m for m in moves if all(0 <= x + d < 10**6 for x, d in zip(state, m, strict=True))}

    def outcomes_from_state_and_action(self, state, action):
        target = state[0] + action[0], state[1] + action[1]
        return {target: (0.8, -1 + self.prize * self.is_end_state(target)), state: (0.2, -1)}

    def is_end_state(self, state):
        return state == (500, 500)


def manhattan(state):
    return -abs(state[0] - 500) - abs(state[1] - 500)


@both
def test_random_mdps(solver):
    kinds = set()
    for seed in range(100):
        rng = random.Random(seed)
        mdp = random_mdp(rng)
        mdp = {state: mdp[state] for state in graph_reach(mdp)[0] | {0}}
        discount, exact = rng.choice([1, 1, Fraction(9, 10)]), rng.random() < 0.3
        must_end, sign = discount == 1 and rng.random() < 0.3, rng.choice([1, -1])
        best, _ = best_values(mdp, discount, must_end)
        heuristic = None
        if best != UNDEFINED and rng.random() < 0.7:
            heuristic = {s: sign * (best[s] + rng.choice([0, 0, 1, 50])) for s in mdp}
        given = mapped(mdp, lambda p, r: (p, sign * r))  # noqa: B023
        model = rng.choice([Unlisted(given, 0), given])
        options = {"discount": discount, "exact": exact, "must_end": must_end, "start": 0}
        try:
            policy, values = solver(model, heuristic, minimize=sign < 0, **options)
        except gp.UndefinedValueError:
            assert best == UNDEFINED, seed
            kinds.add("undefined")
            continue
        if best == UNDEFINED:  # The part that has no value was never met.
            continue
        kinds.add("finite" if abs(best[0]) < inf else "infinite")
        close = (lambda x: x) if exact else lambda x: pytest.approx(x, rel=1e-6, abs=1e-6)
        assert {s: sign * v for s, v in values.items()} == close({s: best[s] for s in values}), seed
        if abs(best[0]) < inf:
            chain = Chain({s: mdp[s] for s in values}, policy)
            assert chain.values(discount, must_end)[0] == close(best[0]), seed
    assert kinds == {"finite", "infinite", "undefined"}


@both
@pytest.mark.parametrize("discount", [1, 0.95])
def test_larger_mdps_agree_with_solve(solver, discount):
    for seed in range(3):
        rng = random.Random(seed)

        def outcomes(state):
            targets = {min(max(state + rng.randint(-4, 6), 0), 60) for _ in range(2)}  # noqa: B023
            return dict.fromkeys(targets, (1 / len(targets), -rng.choice([0, 0, 1, 5])))  # noqa: B023

        mdp = {s: {a: outcomes(s) for a in "abc"} for s in range(60)} | {60: {}}
        true = gp.solve(mdp, discount).values
        values = solver(Unlisted(mdp, 0), discount=discount).values
        assert values.copy() == pytest.approx({s: true[s] for s in values}, rel=2e-6, abs=1e-6)


@both
def test_a_vast_grid(solver):
    plain = Plain((495, 507))
    solution = solver(plain, manhattan)
    assert solution.values[495, 507] == pytest.approx(-12 / 0.8)
    assert (solution.method, len(solution.values)) == (solver.__name__, 13)
    assert set(solution.values) < set(solution.touched)
    assert max(plain.asked.values()) == 1
    assert len(plain.asked) < len(solution.touched) == solution.explored.state_count < 300
    assert f"{len(solution.touched)} states touched" in repr(solution)
    assert pickle.loads(pickle.dumps(solution)).touched == solution.touched


@both
def test_a_class_too_large_to_read_needs_a_heuristic(solver, monkeypatch):
    monkeypatch.setattr(lazy, "SURVEYED", 50)
    with pytest.raises(gp.LimitError, match=r"over 50 states.*heuristic=.*0 everywhere.*max_st"):
        solver(Plain((497, 500)))
    assert solver(Plain((497, 500)), lambda state: 0).values[497, 500] == pytest.approx(-3.75)
    solution = solver(Plain((497, 500), prize=10), lambda state: manhattan(state) + 10)
    assert solution.values[497, 500] == pytest.approx(6.25)


@both
def test_a_far_prize_is_never_missed(solver, monkeypatch):
    line = {s: {"on": {s + 1: (1, -1)}, "quit": {"end": (1, 0)}} for s in range(6_000)}
    far = Unlisted(line | {6_000: {"cash": {"end": (1, 10**6)}}, "end": {}}, 0)
    monkeypatch.setattr(lazy, "SURVEYED", 5_000)
    with pytest.raises(gp.LimitError):
        solver(far)
    assert solver(far, max_states=7_000).values[0] == 994_000


@both
def test_a_prize_behind_a_dear_step_is_found(solver):
    mdp = {"s": {"out": {"end": (1, -1)}, "on": {"far": (1, -5)}}, "end": {}}
    mdp["far"] = {"cash": {"end": (1, 100)}}
    assert solver(Unlisted(mdp, "s")).values["s"] == 95


@both
def test_dead_ends_and_free_loops(solver):
    mdp = {"s": {"risk": {"end": (0.99, -1), "pit": (0.01, -1)}}, "end": {}}
    mdp["pit"] = {"wait": {"pit": (1, -1e-9)}}
    assert solver(Unlisted(mdp, "s")).values["s"] == -inf
    mdp["s"] |= {"safe": {"end": (1, -50)}}
    assert solver(Unlisted(mdp, "s")).values == {"s": -50, "end": 0}
    mdp["s"] |= {"idle": {"s": (1, 0)}}
    assert solver(Unlisted(mdp, "s"), lambda state: 9).values == {"s": 0}
    assert solver(Unlisted(mdp, "s"), must_end=True).policy == {"s": "safe"}


@both
def test_a_corridor_of_free_loops_takes_few_solves(solver, monkeypatch):
    from graphplan.mdp import envelope

    solves, solve = [], envelope.best_solution
    monkeypatch.setattr(envelope, "best_solution", lambda *a: solves.append(a) or solve(*a))
    mdp = {s: {"on": {s + 1: (1, s == 199)}, "wait": {s: (1, 0)}} for s in range(200)} | {200: {}}
    assert solver(Unlisted(mdp, 0), lambda state: 1).values[0] == 1
    assert len(solves) < 20


@both
def test_every_form_of_model(solver):
    isle = built_in("isle-mdp", fail_probability=0.2)
    for model in (isle, gp.to_graph(isle), gp.pack(isle)):
        assert solver(model, start=(0, 0)).values[0, 0] == pytest.approx(-38.8, abs=0.05)
    assert solver(gp.stay_or_quit(), start="in").values["in"] == pytest.approx(13)
    assert solver(built_in("tram"), lambda stop: 0, minimize=True).values[2] == 6
    assert gp.solve(built_in("tram"), method=solver.__name__).values[2] == -6
    assert gp.solve(Plain((499, 500)), heuristic=manhattan).method == "lao_star"


@both
@pytest.mark.parametrize(
    ("model", "heuristic", "message"),
    [
        (gp.stay_or_quit(), None, "has none. Pass start="),
        (Plain((499, 500)), lambda state: -9, "gives -9 for .*but a policy gets -1.25"),
        (Plain((499, 500)), lambda state: "far", "it must give a number"),
        (Unlisted({0: {"a": {0: (0.5, -1)}}}, 0), lambda state: 0, "must sum to 1"),
        (Unlisted({0: {"a": (0, -1)}}, 0), lambda state: 0, "must be {next_state"),
    ],
)
def test_bad_input(solver, model, heuristic, message):
    with pytest.raises(gp.InvalidModelError, match=message):
        solver(model, heuristic)


@both
def test_the_limit(solver):
    with pytest.raises(gp.LimitError, match="more than 50 states"):
        solver(Plain((0, 0)), manhattan, max_states=50)
