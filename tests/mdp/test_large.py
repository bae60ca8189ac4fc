"""Models too large for brute force, built so that their answers are known anyway."""

import pickle
import random
from fractions import Fraction
from functools import cache, partial
from math import inf

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog

import graphplan as gp
from tests.mdp.brute_force import UNDEFINED, best_values
from tests.mdp.test_random import mapped, random_mdp

SOLVERS = [gp.solve, gp.value_iteration, gp.policy_iteration]


@pytest.fixture(params=["interpreted", "compiled"])
def kernels(request, monkeypatch):
    monkeypatch.setenv("GRAPHPLAN_KERNELS", request.param)


def assert_solved(solver, model, expected, **options):
    """The values are within their own bound and the tolerance, and the policy earns them."""
    solution = solver(model, **options)
    earned = gp.evaluate_policy(model, solution, **options)
    for state, value in expected.items():
        assert solution.values[state] == pytest.approx(value, rel=1e-6, abs=1e-6)
        if abs(value) < inf:
            assert earned[state] == pytest.approx(value, rel=2e-6, abs=2e-6)
            assert abs(solution.values[state] - value) <= solution.error_bound + 1e-9 * abs(value)
    return solution


@cache
def side_by_side(seed, discount, must_end, count=200):
    """Many tiny MDPs as one, with their states shuffled together."""
    rng = random.Random(seed)
    states, expected = [], {}
    for part in range(count):
        mdp = random_mdp(rng)
        rewards = [r for s in mdp for row in mdp[s].values() for _, r in row.values()]
        best, _ = best_values(mdp, discount, must_end)
        if best != UNDEFINED and max(map(abs, rewards)) < 10:
            expected |= {(part, state): float(value) for state, value in best.items()}
            for state, actions in mapped(mdp, lambda p, r: (float(p), float(r))).items():
                rows = {a: {(part, t): x for t, x in row.items()} for a, row in actions.items()}
                states.append(((part, state), rows))
    rng.shuffle(states)
    return dict(states), expected


@pytest.mark.parametrize(
    ("discount", "must_end"), [(1, False), (1, True), (Fraction(9, 10), False)]
)
def test_tiny_models_side_by_side(discount, must_end, kernels):
    model, expected = side_by_side(1, discount, must_end)
    for solver in SOLVERS:
        assert_solved(solver, model, expected, discount=discount, must_end=must_end)


def by_linear_program(model, discount):
    """The least values that no action can beat, from HiGHS."""
    transitions, rewards, states, _ = gp.to_arrays(model)
    own = sparse.eye_array(transitions.shape[1], format="csr")[states]
    ends = gp.pack(model).is_end
    result = linprog(
        np.ones(len(ends)),
        discount * transitions - own,
        -rewards,
        bounds=[(0, 0) if is_end else (None, None) for is_end in ends],
    )
    return dict(zip(gp.pack(model).states, result.x, strict=True))


def isle(side, fail):
    swamps = np.argwhere(np.random.default_rng(0).random((side, side)) < 0.3)
    return gp.MDPSwampIsle(side, side, (side - 1, side - 1), swamps, fail)


@pytest.mark.parametrize(
    ("model", "discount"),
    [
        (isle(35, 0.2), 1),
        (isle(35, 0.7), 1),
        (isle(35, 0.2), 0.99),
        (gp.GridWorld(35, 35, 0.04, (0, 34), [(1, 34)], rules="textbook"), 1),
        (gp.MDPMagicTram(1, 1500, 0.3), 1),
        (gp.InventoryMDP(), 0.99),
        (gp.RandomMDP(300, 3, 3), 0.999),
    ],
)
def test_agrees_with_a_linear_program(model, discount):
    expected = by_linear_program(model, discount)
    for solver in SOLVERS:
        found = solver(model, discount).values
        assert dict(found) == pytest.approx(expected, rel=1e-6, abs=1e-6)


def ring(size, leak):
    model = {state: {"go": {(state + 1) % size: (1, -1)}} for state in range(size)}
    model |= {0: {"go": {1: (1 - leak, -1), "end": (leak, -1)}}, "end": {}}
    return model, {0: -(size * (1 - leak) + leak) / leak}, {}


def fair_walk(size):
    """Reflected at 0, it takes size × (size + 1) steps to get across."""
    model = {s: {"go": {max(s - 1, 0): (0.5, -1), s + 1: (0.5, -1)}} for s in range(size)}
    return model | {size: {}}, {0: -size * (size + 1)}, {}


def two_ladders(height):
    """Haddad and Monmege's chain, on which sweeps seem to have converged at 0."""
    model = {"win": {}, "lose": {}, 0: {"go": {("win", 1): (0.7, 0), ("lose", 1): (0.3, 0)}}}
    for side in ("win", "lose"):
        for rung in range(1, height + 1):
            up = (side, rung + 1) if rung < height else side
            model[side, rung] = {"go": {0: (0.5, 0), up: (0.5, int(up == "win"))}}
    return model, {0: 0.7}, {}


def idle_gambler(size):
    """A fair bet beside a free wait in every state."""
    model = {0: {}, size: {}}
    for s in range(1, size):
        bet = {s - 1: (0.5, 0), s + 1: (0.5, int(s + 1 == size))}
        model[s] = {"bet": bet, "wait": {s: (1, 0)}}
    return model, {s: s / size for s in range(size)}, {}


def cashing_out(size):
    """A fair bet beside a concave offer, which is best taken only below one threshold."""
    offer = 0.1 * np.sqrt(np.arange(size) / size)
    model = {0: {}, size: {}}
    for s in range(1, size):
        bet = {s - 1: (0.5, 0), s + 1: (0.5, int(s + 1 == size))}
        model[s] = {"accept": {0: (1, offer[s])}, "bet": bet}
    low, middle = np.arange(size // 2), size // 2
    best = (offer[low] + (1 - offer[low]) * (middle - low) / (size - low)).max()
    return model, {middle: best}, {}


def hills(side, bonus, **options):
    """Walking downhill pays what walking uphill costs, and each step adds a bonus."""
    height = np.random.default_rng(0).random((side, side)) * 10
    model = {cell: {} for cell in np.ndindex(side, side)}
    for row, col in list(model)[1:]:
        for cell in {(row + 1, col), (row - 1, col), (row, col + 1), (row, col - 1)} & model.keys():
            model[row, col][cell] = {cell: (1, height[row, col] - height[cell] + bonus)}
    worth = {cell: height[cell] - height[0, 0] + bonus * sum(cell) for cell in list(model)[1:]}
    if bonus > 0:
        worth = dict.fromkeys(worth, inf)
    return model, worth, options


def clusters(count, size, leak=1e-5):
    """Well-mixed groups that rarely change, and pay their own number: one slow mode each."""
    rng, model = random.Random(0), {}
    for group, member in np.ndindex(count, size):
        outcomes = {(group, t): ((1 - leak) / 4, group) for t in rng.sample(range(size), 4)}
        outcomes[(group + 1) % count, rng.randrange(size)] = (leak, group)
        model[group, member] = {"go": outcomes}
    discount = 1 - leak
    moves = (1 - leak) * np.eye(count) + leak * np.roll(np.eye(count), 1, axis=1)
    values = np.linalg.solve(np.eye(count) - discount * moves, np.arange(count))
    return model, {(group, 0): values[group] for group in range(count)}, {"discount": discount}


HARD = {
    "leak 1e-12": lambda: ring(2, 1e-12),
    "long ring": lambda: ring(20_000, 1e-9),
    "fair walk": lambda: fair_walk(5000),
    "ladders": lambda: two_ladders(60),
    "idle gambler": lambda: idle_gambler(3000),
    "cashing out": lambda: cashing_out(6000),
    "losing hills": lambda: hills(30, -0.01),
    "gaining hills": lambda: hills(30, 1e-6),
    "level hills": lambda: hills(30, 0, must_end=True),
    "clusters": lambda: clusters(12, 300),
}


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("name", HARD)
def test_hard_kinds(name, solver):
    model, expected, options = HARD[name]()
    assert_solved(solver, gp.pack(model), expected, **options)


def test_a_large_level_loop_is_undefined():
    with pytest.raises(gp.UndefinedValueError, match="never settles"):
        gp.solve(hills(30, 0, must_end=True)[0])


def test_a_prize_that_can_be_kept_up_is_endless_on_a_slippery_grid():
    world = gp.GridWorld(60, 60, 0.4, (0, 59), [(1, 59)], rules="continuing")
    assert set(gp.solve(world).values.values()) == {inf}


def test_a_discount_near_one_needs_no_linear_solve_on_a_well_mixed_model():
    solution = gp.solve(gp.RandomMDP(5000, 5, 10), discount=0.999999)
    assert (solution.method, solution.finished_by) == ("modified_policy_iteration", None)
    assert solution.error_bound <= 1e-6 * solution.values.array.min()


@pytest.mark.parametrize(
    "model",
    [isle(250, 0.18125), gp.GridWorld(250, 250, 0.04, (0, 249), [(1, 249)], rules="textbook")],
)
def test_extrapolation_does_not_overshoot_on_a_grid(model):
    solution = gp.solve(model)
    assert solution.backups < 200 * solution.mdp.edge_count
    assert (solution.method, solution.finished_by) == ("modified_policy_iteration", None)


def test_what_ran_is_reported():
    assert gp.solve(fair_walk(5000)[0]).method == "policy_iteration"
    slow = gp.solve(gp.MDPSwampIsle(60, 60, (0, 0), fail_probability=0.75))
    assert (slow.method, slow.finished_by) == ("modified_policy_iteration", "policy_iteration")


def test_waiting_is_listed_only_where_it_can_be_kept_up():
    """On a free corridor with a prize at one end, stepping back would put it off forever."""
    size = 2000
    model = {s: {"back": {max(s - 1, 0): (1, 0)}, "on": {s + 1: (1, 0)}} for s in range(size)}
    solution = gp.solve(model | {size: {"take": {"end": (1, 1)}}, "end": {}})
    assert solution.optimal_choices.sum() == size + 1
    assert solution.optimal_actions(size // 2) == ["on"]


@pytest.mark.parametrize("side", [20, 50])
def test_a_walker_who_can_linger_for_ages_is_solved_in_floats(side):
    """With free steps among pits, the safest policies take over 1e15 steps."""
    is_pit = np.random.default_rng(0).random((side, side)) < 0.1
    is_pit[0, -1] = False
    world = gp.GridWorld(side, side, 0, (0, side - 1), np.argwhere(is_pit), rules="textbook")
    solution = gp.solve(world)
    assert solution.method == "modified_policy_iteration"
    earned = gp.evaluate_policy(world, solution)
    assert earned.array == pytest.approx(solution.values.array, abs=1e-6)
    if side == 20:
        exact = gp.solve(world, exact=True).values.array.astype(float)
        assert np.abs(solution.values.array - exact).max() <= solution.error_bound < 1e-6


def test_two_threads_give_the_values_that_plain_sweeps_reach():
    mdp = gp.pack(gp.RandomMDP(10_000, 5, 10))
    solution, swept = gp.solve(mdp, 0.9), gp.value_iteration(mdp, 0.9, sweeps=300)
    assert np.abs(solution.values.array - swept.values.array).max() <= solution.error_bound + 1e-12
    assert solution.values.array.tolist() == gp.solve(mdp, 0.9).values.array.tolist()


@pytest.mark.parametrize("must_end", [False, True])
def test_values_that_the_graph_shows_to_be_zero_need_no_sweeps(must_end):
    """Whoever minimises on a frozen lake falls into a hole, but may drift for ages before."""
    holes = np.argwhere(np.random.default_rng(1).random((70, 70)) < 0.1)
    exits = {tuple(hole): 0 for hole in holes.tolist()} | {(0, 69): 1}
    lake = gp.GridWorld(70, 70, 0, exits=exits, noise=2 / 3)
    solution = gp.solve(lake, minimize=True, must_end=must_end)
    assert set(solution.values.values()) == {0}
    assert solution.backups < 5 * solution.mdp.edge_count
    assert set(gp.evaluate_policy(lake, solution, must_end=must_end).values()) == {0}


def test_a_policy_that_takes_ages_to_end_is_valued_to_the_tolerance():
    """Against a drift of 4 to 1, a crossing takes about 4 ** size steps."""
    size, back = 300, Fraction(4, 5)
    model = {s: {"on": {max(s - 1, 0): (0.8, -1), s + 1: (0.2, -1)}} for s in range(size)}
    steps = [1 / (1 - back)]
    while len(steps) < size:
        steps.append((1 + back * steps[-1]) / (1 - back))
    solution = gp.solve(model | {size: {}})
    assert abs(solution.values[0] + sum(steps)) <= solution.error_bound <= 1e-6 * sum(steps)


def test_a_chain_too_large_for_fractions_is_proven_by_its_elimination():
    """A slight drift over 30,000 states makes a crossing take over 1e57 steps."""
    size, back = 30_000, 0.501
    model = {s: {"on": {max(s - 1, 0): (back, -1), s + 1: (0.499, -1)}} for s in range(size)}
    steps = [1 / 0.499]
    while len(steps) < size:
        steps.append((1 + back * steps[-1]) / 0.499)
    assert gp.solve(model | {size: {}}).values[0] == pytest.approx(-sum(steps), rel=1e-6)


def test_the_advice_of_a_refusal_works():
    model = gp.pack(gp.RandomMDP(5000, 5, 10))
    with pytest.raises(gp.LimitError, match="larger tolerance") as refusal:
        gp.solve(model, 0.99, tolerance=1e-15)
    [advice] = refusal.value.options
    assert gp.solve(model, 0.99, **{advice.name: advice.value}).error_bound < 1e-9


@pytest.mark.parametrize("solver", [gp.solve, gp.value_iteration, gp.policy_iteration])
@pytest.mark.parametrize("discount", [1, 0.99])
def test_a_large_model_shows_every_tie(solver, discount):
    """By symmetry, east and south are equally good on the diagonal, and nowhere else."""
    solution = solver(gp.MDPSwampIsle(40, 40, (39, 39), (), 0.2), discount)
    solution = pickle.loads(pickle.dumps(solution))
    assert all(solution.optimal_actions((k, k)) == ["E", "S"] for k in range(39))
    assert solution.optimal_actions((30, 38)) == ["S"]


def test_a_sweep_of_a_large_model_takes_no_tie_for_a_change():
    swept = gp.sweep(partial(gp.MDPSwampIsle, 40, 40, (39, 39), ()), [0.2, 0.21], max_solves=8)
    assert [change for change in swept.changes if change.state[0] == change.state[1]] == []


@pytest.mark.parametrize("minimize", [False, True])
@pytest.mark.parametrize("discount", [0.95, 1])
def test_sweeps_that_skip_beaten_actions_give_the_textbooks_iterates(discount, minimize):
    rng = np.random.default_rng(1)
    moves, rewards = rng.dirichlet(np.full(40, 0.1), (40, 6)), rng.normal(size=(40, 6))
    model = gp.from_arrays(moves, rewards, form="quantecon_dense")
    found = gp.value_iteration(model, discount, minimize=minimize, sweeps=150, trace=True)
    values = np.zeros(40)
    for step in found.trace:
        values = (np.min if minimize else np.max)(rewards + discount * moves @ values, axis=1)
        assert step.values.array == pytest.approx(values, rel=1e-12)


def test_a_loop_is_seen_to_lose_beside_values_far_above_its_rewards():
    """A fair walk earns 1 in the first third and pays 1 elsewhere, until the walker quits.

    Its values are two parabolas, and it quits where their slope is back to 0.
    """
    third = 4_000

    def actions(s):
        steps = min(s + 1, 3 * third - 1), max(s - 1, 0)
        return {"go": dict.fromkeys(steps, (0.5, 1 if s < third else -1)), "quit": {"end": (1, 0)}}

    solution = gp.solve({s: actions(s) for s in range(3 * third)} | {"end": {}})
    assert solution.values[0] == pytest.approx(2 * third**2, rel=1e-6)
    assert (solution.policy[2 * third - 9], solution.policy[2 * third + 9]) == ("go", "quit")


def random_rows(size, actions, seed, stays=(0,)):
    """Three random outcomes for each action, after it has stayed put with one of these chances."""
    rng, choices = np.random.default_rng(seed), np.arange(size * actions)
    stay = rng.choice(stays, len(choices))
    targets = np.r_[choices // actions, rng.integers(size, size=3 * len(choices))]
    chances = np.r_[stay, np.tile((1 - stay) / 3, 3)]
    moves = sparse.csr_array((chances, (np.tile(choices, 4), targets)), (len(choices), size))
    return moves, -rng.random(len(choices)), *np.divmod(choices, actions)


def assert_solves_bellmans_equation(solution, moves, rewards, discount, tolerance):
    values = solution.values.array
    best = (rewards + discount * (moves @ values)).reshape(len(values), -1).max(axis=1)
    assert values == pytest.approx(best, rel=tolerance)


def test_a_well_mixed_model_with_uneven_self_loops_takes_few_rounds():
    moves, rewards, *pairs = random_rows(3_000, 4, 0, stays=(0, 0.5, 0.999, 1 - 1e-6))
    solution = gp.solve(gp.from_arrays(moves, rewards, *pairs), 0.999999)
    assert solution.iterations < 40
    assert_solves_bellmans_equation(solution, moves, rewards, 0.999999, 1e-9)


@pytest.mark.parametrize("solver", SOLVERS)
def test_huge_penalties_do_not_hide_the_small_values(solver):
    for seed in range(3):
        moves, rewards, *pairs = random_rows(3_000, 4, seed)
        rewards[np.random.default_rng(seed).random(len(rewards)) < 0.1] = -1e12
        rewards[:4] = -1e12
        solution = solver(gp.from_arrays(moves, rewards, *pairs), 0.9)
        assert_solves_bellmans_equation(solution, moves, rewards, 0.9, 2e-6)


def test_a_loss_that_a_long_horizon_repeats_is_no_tie():
    """One action earns about a millionth less, which is a trillionth of the values."""

    def actions(s):
        return {"best": {(s + 1) % 1500: (1, 2)}, "worse": {(s + 7) % 1500: (1, 2 - 1.5e-6)}}

    solution = gp.solve({s: actions(s) for s in range(1500)}, 0.999999)
    assert solution.values.array == pytest.approx(2e6, rel=1e-9)
    assert solution.optimal_actions(0) == ["best"]


def test_a_large_chance_of_arriving_shows_every_tie():
    """The grid is symmetric about its diagonal, and each step risks a fall."""

    def moves(cell):
        steps = {"E": (0, 1), "S": (1, 0), "W": (0, -1), "N": (-1, 0)}
        to = {a: tuple(np.clip(np.add(cell, d), 0, 39).tolist()) for a, d in steps.items()}
        return {
            a: {"fallen": (0.01, 0)}
            | {t: (0.69 * (t == to[a]) + 0.075 * [*to.values()].count(t), 0) for t in to.values()}
            for a in steps
        }

    model = {cell: moves(cell) for cell in np.ndindex(40, 40)} | {(39, 39): {}, "fallen": {}}
    solution = gp.reach_probability(model, goal=(39, 39))
    assert all(solution.optimal_actions((k, k)) == ["E", "S"] for k in range(39))
