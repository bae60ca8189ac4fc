"""Values that a user gives: a warm start, and what states are worth at a horizon."""

import math
from fractions import Fraction
from functools import cache

import numpy as np
import pytest

import graphplan as gp

GAME = {"in": {"stay": {"in": (0.75, 4), "out": (0.25, 4)}, "quit": {"out": (1, 10)}}, "out": {}}


def grid(side):
    rewards = np.full((side, side), -0.04)
    rewards[0, -1] = 1
    return gp.from_grid(rewards=rewards, ends=[(0, side - 1)], slip=0.2)


def queue(size=1500, cost=1.0):
    """A walk along a line, which is too large to be solved by elimination alone."""

    def step(state, speed, shock):
        return np.clip(state.length + shock - speed, 0, size - 1), -state.length / 99 - cost * speed

    return gp.from_dynamics({"length": range(size)}, range(4), {0: 0.3, 1: 0.3, 40: 0.4}, step)


def test_a_warm_start_keeps_the_quickest_method_and_spares_work():
    earlier, cold = gp.solve(queue(), 0.99), gp.solve(queue(cost=1.01), 0.99)
    warm = gp.solve(queue(cost=1.01), 0.99, initial_values=earlier.values)
    assert warm.method in ("modified_policy_iteration", "policy_iteration")
    assert warm.values.array == pytest.approx(cold.values.array, rel=2e-6)
    assert warm.backups < cold.backups


@pytest.mark.parametrize("guess", [0, 1e6, -1e6, 1e300, -1e300])
@pytest.mark.parametrize("discount", [0.9, 1])
@pytest.mark.parametrize("minimize", [False, True])
def test_no_initial_values_change_the_answer(guess, discount, minimize):
    for model in (gp.pack(GAME), gp.pack(grid(20))):
        live = model.states.take(np.flatnonzero(~model.is_end))
        values = dict(zip(live, guess * np.random.default_rng(0).random(len(live)), strict=True))
        cold = gp.solve(model, discount, minimize=minimize)
        warm = gp.solve(model, discount, minimize=minimize, initial_values=values)
        assert warm.values.array == pytest.approx(cold.values.array, rel=2e-6, abs=2e-6)


def test_the_values_of_another_model_serve_where_they_fit():
    cold = gp.solve(queue(30), 0.9).values
    for size in (20, 40):
        earlier = gp.solve(queue(size), 0.9).values
        assert gp.solve(queue(30), 0.9, initial_values=earlier).values == pytest.approx(cold)
    endless = gp.solve({"in": {"stay": {"in": (1, 1)}}}).values
    assert endless["in"] == math.inf
    assert gp.solve(GAME, initial_values=endless).values["in"] == pytest.approx(16)
    with pytest.raises(gp.InvalidModelError, match="'inn' is not a state"):
        gp.solve(GAME, initial_values={"inn": 3})


def test_sweeps_from_initial_values_are_still_the_textbooks():
    assert gp.solve(GAME, initial_values={"in": 12}, sweeps=1).values["in"] == 13


@pytest.mark.parametrize(
    ("model", "keywords"),
    [
        (GAME, {}),
        (GAME, {"exact": True}),
        (GAME, {"horizon": 2}),
        (grid(3), {"discount": 0.9}),
        (grid(40), {"discount": 0.9}),
        (gp.MagicTramProblem(1, 9), {}),
        (gp.MagicTramProblem(1, 9), {"discount": 0.9}),
    ],
)
def test_what_method_reports_can_be_passed_back(model, keywords):
    found = gp.solve(model, **keywords)
    again = gp.solve(model, method=found.method, **keywords)
    assert again.method == found.method
    for ours, theirs in zip(again, found, strict=True):
        assert ours == pytest.approx(theirs)


def test_a_named_method_says_what_finished_its_job():
    found = gp.solve(grid(3), 0.9, method="topological_value_iteration")
    assert (found.method, found.finished_by) == ("topological_value_iteration", "policy_iteration")
    assert gp.solve(GAME, method="mpi").method == "modified_policy_iteration"


@pytest.mark.parametrize("size", [6, 400])
@pytest.mark.parametrize("best", [max, min])
def test_terminal_values_against_a_recursion(size, best):
    terminal = {(k,): k * k % 7 for k in range(0, size, 2)}

    @cache
    def value(length, left):
        if not left:
            return terminal.get((length,), 0)
        shocks = {0: 0.3, 1: 0.3, 40: 0.4}.items()
        return best(
            sum(0.9 * p * value(min(max(length + k - a, 0), size - 1), left - 1) for k, p in shocks)
            - (length / 99 + a)
            for a in range(4)
        )

    found = gp.solve(queue(size), 0.9, horizon=3, terminal_values=terminal, minimize=best is min)
    assert found.values == pytest.approx({(k,): value(k, 3) for k in range(size)})
    low, high = gp.simulate(queue(size), found, confidence=0.9999).interval
    assert low <= value(0, 3) <= high


def test_the_best_values_are_a_fixed_point_of_any_horizon():
    best = gp.solve(queue(), 0.9).values
    found = gp.backward_induction(queue(), 4, 0.9, terminal_values=best)
    assert found.values.array == pytest.approx(best.array, rel=2e-6)


def test_terminal_values_are_exact_and_shown():
    found = gp.backward_induction(GAME, 1, terminal_values={"in": Fraction(28, 3)}, exact=True)
    assert (found.values["in"], found.policy["in"]) == (11, "stay")
    assert "28/3" in gp.table(found, show="backups")
    assert "28/3" in "".join(text.get_text() for text in gp.draw_tree(found).texts)


def test_an_episode_is_paid_where_its_steps_run_out():
    played = gp.simulate(GAME, {"in": "stay"}, 0.5, horizon=2, terminal_values={"in": 100})
    assert set(played.returns) == {4, 4 + 2, 4 + 2 + 25}
    assert played.stopped == 0


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"terminal_values": {"in": 1}}, "Say how many there are with horizon="),
        ({"terminal_values": {"out": 1}, "horizon": 2}, "an end state is always worth 0"),
        ({"terminal_values": {"inn": 1}, "horizon": 2}, "terminal values' state 'inn'"),
        ({"terminal_values": {"in": math.nan}, "horizon": 2}, "must be a finite number"),
        ({"terminal_values": [1, 0], "horizon": 2}, r"must be \{state: value\}"),
    ],
)
def test_bad_terminal_values(keywords, message):
    with pytest.raises(gp.InvalidModelError, match=message):
        gp.solve(GAME, **keywords)
    with pytest.raises(gp.InvalidModelError, match=message):
        gp.simulate(GAME, {"in": "stay"}, **keywords)


def test_a_sweep_starts_each_solve_from_the_last():
    swept = gp.sweep(lambda cost: queue(cost=cost), [1, 1.01], discount=0.99, max_solves=0)
    cold = gp.solve(queue(cost=1.01), 0.99)
    assert swept.results[1].values.array == pytest.approx(cold.values.array, rel=2e-6)
    assert swept.results[1].backups < cold.backups


def test_a_sweep_over_a_horizon_finds_where_the_first_action_changes():
    # Staying for the one step earns 4 + discount × 0.75 × 16, and quitting 10.
    swept = gp.sweep(GAME, [0, 1], horizon=1, terminal_values={"in": 16})
    assert swept.values == [10, 16]
    assert [(c.parameter, c.after) for c in swept.changes] == [
        (pytest.approx(0.5, abs=1e-4), "stay")
    ]
    with pytest.raises(gp.InvalidModelError, match="horizon="):
        gp.sweep(GAME, [0, 1], terminal_values={"in": 16})
