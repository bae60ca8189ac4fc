"""Thousands of tiny random MDPs against the brute-force solver."""

import random
import sys
from fractions import Fraction
from math import inf

import pytest

import graphplan as gp
from graphplan.engine import optimum
from graphplan.engine.optimum import solve_between_bounds
from tests.mdp.brute_force import UNDEFINED, Chain, best_values

KINDS = {"finite", "infinite", "undefined"}
REWARDS = [
    [0, 0, 0, 1, -1],
    [-1, -2, 0],
    [0, 0, 0, 0, 1],
    [-3, -2, -1, 1, 2],
    [Fraction(3, 10), Fraction(-1, 10), Fraction(-2, 10), 0],
    [-(10**9), 10**9, -1, Fraction(-1, 10**6), 0],
]


def random_mdp(rng):
    states = list(range(rng.randint(1, 4)))
    ends = ["end"] if rng.random() < 0.85 else []
    rewards = rng.choice(REWARDS)
    weights = rng.choice([[1], [1, 2, 3], [1, 2, 3], [1, 10**6 - 1]])

    def outcomes():
        targets = rng.sample(states + ends, min(rng.choice([1, 1, 2, 3]), len(states + ends)))
        shares = [rng.choice(weights) for _ in targets]
        reward = rng.choice(rewards)
        return {
            t: (Fraction(share, sum(shares)), reward if rng.random() < 0.8 else rng.choice(rewards))
            for t, share in zip(targets, shares, strict=True)
        }

    mdp = {s: {a: outcomes() for a in "abc"[: rng.choice([1, 2, 2, 3])]} for s in states}
    return mdp | {end: {} for end in ends}


def mapped(mdp, change):
    return {
        s: {a: {t: change(p, r) for t, (p, r) in row.items()} for a, row in actions.items()}
        for s, actions in mdp.items()
    }


def check_one(seed, ties=True):
    rng = random.Random(seed)
    mdp = random_mdp(rng)
    discount = rng.choice([1] * 7 + [0, Fraction(9, 10), Fraction(999_999, 10**6)])
    must_end = discount == 1 and rng.random() < 0.3
    sign, exact = rng.choice([1, 1, -1]), rng.random() < 0.15
    solver = rng.choice([gp.solve, gp.solve, gp.value_iteration, gp.policy_iteration])
    tolerance = rng.choice([1e-6, 1e-6, 1e-12])
    model = mapped(mdp, lambda p, r: (p, sign * r) if exact else (float(p), float(sign * r)))
    options = {"minimize": sign < 0, "must_end": must_end, "exact": exact}

    best, worths = best_values(mdp, discount, must_end)
    if best == UNDEFINED:
        with pytest.raises(gp.UndefinedValueError):
            solver(model, float(discount), tolerance, **options)
        return "undefined"
    solution = solver(model, float(discount), tolerance, **options)
    earned = Chain(mdp, solution.policy).values(discount, must_end)
    floor = min(1, max(abs(r) for s in mdp for row in mdp[s].values() for _, r in row.values()))
    for state, value in best.items():
        found = sign * solution.values[state]
        if abs(value) == inf:
            assert found == value
            assert must_end or earned[state] == value
            continue
        allowed = 0 if exact else tolerance * max(abs(value), floor)
        assert abs(Fraction(found) - value) <= min(allowed, solution.error_bound)
        assert abs(earned[state] - value) <= allowed
    optimal = [policy for policy, values in worths if values == best]
    endless = set() if must_end else {s for s in best if abs(best[s]) == inf}
    if endless:
        gains = [Chain(mdp, policy).gains() for policy in optimal]
        most, own = (
            {s: max(g[s] for g in gains) for s in endless},
            Chain(mdp, solution.policy).gains(),
        )
        assert all(
            most[s] - own[s] <= (0 if exact else 1e-6 * max(abs(most[s]), floor)) for s in endless
        )
    if ties and not (must_end and inf in best.values()):
        for state in solution.policy:
            listed, true = set(solution.optimal_actions(state)), {p[state] for p in optimal}
            # Floats may also list an action that is worse by less than they can tell.
            if state not in endless:
                assert listed == true if exact else listed >= true
            for action in solution.preferred_actions(state) if state in endless else ():
                other = Chain(mdp, solution.policy | {state: action})
                assert other.values()[state] == best[state]
                assert other.gains()[state] == pytest.approx(
                    most[state], rel=2e-6, abs=2e-6 * floor
                )
            choices = solution.mdp.choices(solution.mdp.number(state))
            assert listed == {
                solution.mdp.action_of(c) for c in choices if solution.optimal_choices[c]
            }
    return "infinite" if {inf, -inf} & set(best.values()) else "finite"


def kinds_met(seeds, **options):
    kinds = set()
    for seed in seeds:
        try:
            kinds.add(check_one(seed, **options))
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
    return kinds


@pytest.fixture(autouse=True)
def little_patience(monkeypatch):
    """Many of these models are made to defeat sweeps, which need not be watched for long."""
    monkeypatch.setattr(sys.modules["graphplan.mdp.value_iteration"], "PATIENCE", 40)
    monkeypatch.setattr(sys.modules["graphplan.mdp.value_iteration"], "MOST_SWEEPS", 400)


def test_the_graph_agrees_with_brute_force():
    assert kinds_met([*range(1200), 7242]) == KINDS


def test_the_arrays_agree_with_brute_force(monkeypatch):
    monkeypatch.setattr("graphplan.mdp.bellman.is_large", lambda mdp: True)
    assert kinds_met([*range(2100, 2400), 7242, *range(300)]) == KINDS


def test_the_bounding_mdps_agree_with_brute_force(monkeypatch):
    """They are tried when the first proof fails, as it does here by force."""
    reached, solve_certified = [], optimum.solve_certified

    def unless_first(*arguments, refine=True, guess=None):
        return solve_certified(*arguments) if refine else None

    def counted(*arguments):
        reached.append(answer := solve_between_bounds(*arguments))
        return answer

    monkeypatch.setattr("graphplan.engine.thresholds.DENSE", 0)
    monkeypatch.setattr(optimum, "solve_certified", unless_first)
    monkeypatch.setattr(optimum, "solve_between_bounds", counted)
    assert kinds_met(range(3000, 3400), ties=False) == KINDS
    assert sum(answer is not None for answer in reached) > 20


def test_methods_for_large_models_agree_too(monkeypatch):
    """The same check with the sweeps, extrapolation and sparse solves that large models get."""
    for name in ("EVERY_TIE", "DENSE", "EXACT_LOOPS"):
        monkeypatch.setattr(f"graphplan.engine.thresholds.{name}", 0)
    monkeypatch.setattr("graphplan.engine.modified_policy_iteration.USUAL_SOLVES", 0)
    assert kinds_met([*range(5400, 5900), 21736], ties=False) == KINDS


@pytest.mark.parametrize("many_edges", [0, 1_000])
def test_sweeps_in_two_halves_agree_too(monkeypatch, many_edges):
    """On arrays and on two threads, as a well-mixed model and as an ordered one."""
    monkeypatch.setattr("graphplan.mdp.bellman.is_large", lambda mdp: True)
    for name in ("EVERY_TIE", "DENSE", "WORTH_A_THREAD"):
        monkeypatch.setattr(f"graphplan.engine.thresholds.{name}", 0)
    monkeypatch.setattr("graphplan.engine.ordering.MANY_EDGES", many_edges)
    assert kinds_met([*range(5400, 5520), 7242, 21736], ties=False) == KINDS
