"""Ordinary models that are hard in floats: frozen lakes, ageing machines and huge penalties."""

import pickle
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog

import graphplan as gp
from tests.mdp.brute_force import Chain
from tests.mdp.test_long_run import from_rows, given, is_near, posed


def lake(side, holes, slip, seed):
    """A walker slips to either side. Entering the last cell pays 1, and a hole ends the walk."""
    is_end = np.random.default_rng(seed).random(side * side) < holes
    is_end[0], is_end[-1] = False, True
    moves = [(-1, 0), (0, 1), (1, 0), (0, -1)]

    def outcomes(cell, action):
        chances = {}
        for turn, p in (-1, slip / 2), (0, 1 - slip), (1, slip / 2):
            row, col = np.clip(np.add(divmod(cell, side), moves[(action + turn) % 4]), 0, side - 1)
            chances[int(row * side + col)] = chances.get(row * side + col, 0) + p
        return {t: (p, int(t == side * side - 1)) for t, p in chances.items()}

    cells = range(side * side)
    return {c: {} if is_end[c] else {a: outcomes(c, a) for a in range(4)} for c in cells}


def fewest_steps(model, actions):
    """The least expected steps from state 0 by these actions, from a linear program."""
    rows = []
    for state in model:
        for action in actions(state) if model[state] else ():
            rows.append(row := np.eye(1, len(model), state)[0])
            for target, (p, _) in model[state][action].items():
                row[target] -= p
    bounds = [(0, None if model[state] else 0) for state in model]
    return -linprog(-np.eye(1, len(model))[0], rows, np.ones(len(rows)), bounds=bounds).fun


QUESTIONS = {
    "solve": gp.solve,
    "must_end": lambda model: gp.solve(model, must_end=True),
    "value_iteration": gp.value_iteration,
    "policy_iteration": gp.policy_iteration,
    "reach_probability": lambda model: gp.reach_probability(model, goal=len(model) - 1),
    "average_reward": gp.average_reward,
}


@pytest.mark.parametrize("question", QUESTIONS)
def test_of_free_ties_the_policy_takes_those_that_arrive_soonest(question):
    """The last of the tied actions would take many millions of steps."""
    model = lake(9, 0.03, 0.2, seed=0)
    found = pickle.loads(pickle.dumps(QUESTIONS[question](model)))
    steps = gp.markov_chain(model, found.policy).expected_steps[0]
    best = gp.solve(model, exact=True)
    assert steps == pytest.approx(fewest_steps(model, best.optimal_actions), rel=1e-6)
    assert steps < 100
    assert gp.evaluate_policy(model, found.policy)[0] == pytest.approx(best.values[0], abs=1e-6)


def test_ties_that_are_not_free_or_are_equally_quick_go_to_the_last_action():
    def fork(toll):
        ways = {"direct": {"end": (1, 2 * toll + 5)}, "round": {"via": (1, toll)}}
        return {"s": ways, "via": {"on": {"end": (1, toll + 5)}}, "end": {}}

    assert gp.solve(fork(-1)).policy["s"] == "round"
    assert gp.solve(fork(0)).policy["s"] == "direct"
    assert gp.solve(fork(0)).optimal_actions("s") == ["direct", "round"]
    twins = {"s": {"a": {"end": (1, 0)}, "b": {"end": (1, 0)}}, "end": {}}
    assert gp.solve(twins).policy["s"] == "b"


@pytest.mark.parametrize(
    "shape", [(25, 0.2, 0.01, 2), (16, 0.2, 0.001, 2), (25, 0.3, 0.001, 0)], ids=str
)
def test_a_lake_that_seldom_slips_is_proven_in_floats(shape, monkeypatch):
    """The best policy waits for several slips in a row, which takes over 1e9 steps."""
    model = lake(*shape)
    with monkeypatch.context() as patch:
        patch.setattr("graphplan.engine.optimum.UNASKED_EFFORT", 0)
        found = gp.solve(model)
    earned = gp.evaluate_policy(model, found)
    assert earned.array == pytest.approx(found.values.array, abs=1e-6)
    if len(model) < 300:
        exact = gp.solve(model, exact=True).values.array.astype(float)
        assert abs(found.values.array - exact).max() <= found.error_bound <= 5e-7


@pytest.mark.parametrize("back", [0, 0.1], ids=["one way", "with short moves back"])
def test_one_long_move_in_a_chain_needs_little_memory(back):
    """A machine ages step by step, and a rare shock ages a new one by 2,400 steps."""
    size = 40_000

    def outcomes(s):
        shocked = np.where(s == 0, 2_400, s)
        return [[((s + 1) % size, 0.8 - back), (s - 1, back), (shocked, 0.2)]]

    ageing = from_rows(size, outcomes, lambda s: [s / size])
    gp.stationary_distribution(ageing)  # Libraries and kernels are loaded by now.
    tracemalloc.start()
    shares = gp.stationary_distribution(ageing).array
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 300e6
    assert shares @ gp.to_arrays(ageing)[0] == pytest.approx(shares, rel=1e-9)


def test_a_band_that_fills_its_room_goes_to_the_sparse_solver(monkeypatch):
    monkeypatch.setattr("graphplan.engine.elimination.MOST_ENTRIES", 0)
    monkeypatch.setattr("graphplan.engine.elimination.WIDEST", 0)
    chain = from_rows(1_500, lambda s: [[(s + 30, 0.03), (s - 1, 0.97)]], lambda s: [s])
    shares = gp.stationary_distribution(chain).array
    assert shares @ gp.to_arrays(chain)[0] == pytest.approx(shares, abs=1e-12)


def test_an_ageing_machine_that_may_fail_at_any_age_has_a_policy():
    size = 40_000
    ages = np.arange(size + 1)
    older = sparse.eye_array(size + 1, format="csr")[np.minimum(ages + 1, size - 1)]
    failed, new = (sparse.eye_array(size + 1, format="csr")[0 * ages + t] for t in (size, 0))
    rewards = np.column_stack([np.where(ages < size, -ages, -1e6), np.full(size + 1, -50)])
    machine = gp.from_arrays([(1 - 1e-6) * older + 1e-6 * failed, new], rewards, form="mdptoolbox")
    policy = gp.solve(machine).policy
    # Renewing at age k costs (50 + k (k - 1) / 2) / (k + 1) a step, which is least at 9 or 10.
    assert [policy[age] for age in (0, 8, 10, size - 1, size)] == [0, 0, 1, 1, 1]


@pytest.mark.parametrize("penalty", [1e9, 1e12, 1e18])
@pytest.mark.parametrize("size", [1_000, 3_000])
def test_a_huge_penalty_that_is_never_paid_leaves_the_gain(size, penalty):
    def queue(full):
        def outcomes(s):
            return [[(s + 1, 0.3), (s - 1, mu), (s, 0.7 - mu)] for mu in (0.2, 0.35, 0.5)]

        def costs(s):
            return [s + 10 * speed**2 + full * (s == size - 1) for speed in range(3)]

        return from_rows(size, outcomes, costs)

    plain, found = (gp.average_reward(queue(full), minimize=True) for full in (0, penalty))
    assert abs(found.values[0] - plain.values[0]) <= found.error_bound + plain.error_bound < 1e-6
    assert gp.solve(queue(penalty), minimize=True).policy[5] == plain.policy[5]


def test_the_gain_of_a_given_policy_agrees_with_brute_force():
    for seed in range(60):
        rng, mdp, sign, exact = posed(seed)
        policy = {state: rng.choice(list(mdp[state])) for state in mdp if mdp[state]}
        true, options = Chain(mdp, policy), {"minimize": sign < 0, "exact": exact}
        found = gp.average_reward(given(mdp, exact, sign), policy=policy, **options)
        bias = {s: Fraction(h) for s, h in true.bias().items()}
        assert found.policy == policy
        assert is_near({s: sign * g for s, g in found.values.items()}, true.gains(), exact)
        floor = max(1, *map(abs, bias.values()))
        assert is_near({s: sign * h for s, h in found.bias.items()}, bias, exact, floor)


def test_the_gain_of_a_randomised_policy():
    machine = {
        "new": {"run": {"worn": (1, 10)}},
        "worn": {"run": {"worn": (1, 3)}, "replace": {"new": (1, -2)}},
    }
    policy = {"new": "run", "worn": {"run": 0.25, "replace": 0.75}}
    found = gp.solve(machine, method="average", policy=policy, exact=True)
    # The machine is worn for 4 steps in 7, in which it earns -3/4 on average.
    assert found.values["new"] == Fraction(3 * 10 - 3, 7)
    assert found.bias["new"] - found.bias["worn"] == 10 - found.values["new"]
    kept = gp.average_reward(machine, policy={"new": "run", "worn": "run"})
    assert kept.qualities("worn") == {"replace": 2, "run": 0}
    with pytest.raises(TypeError, match="method='average'"):
        gp.solve(machine, policy=policy)
    with pytest.raises(gp.InvalidModelError, match="no action for 'new'"):
        gp.average_reward(machine, policy={"worn": "run"})


@pytest.mark.parametrize(
    ("call", "option"),
    [
        (gp.value_iteration, "sweeps"),
        (gp.solve, "sweeps"),
        (lambda model, **count: gp.evaluate_policy(model, {"in": "stay"}, **count), "sweeps"),
        (gp.policy_iteration, "rounds"),
        (gp.backward_induction, "horizon"),
        (gp.reach_probability, "horizon"),
        (gp.q_learning, "episodes"),
        (lambda model, **count: gp.simulate(model, {"in": "stay"}, **count), "episodes"),
    ],
)
def test_a_count_that_nobody_could_wait_for_is_refused(call, option):
    with pytest.raises(gp.LimitError, match="1,000,000,000,000"):
        call(gp.stay_or_quit(), **{option: 10**12})


def test_the_most_sweeps_are_fewer_on_a_large_model_and_in_fractions():
    with pytest.raises(gp.LimitError, match="Leave out sweeps"):
        gp.value_iteration(gp.RandomMDP(30_000, 5, 10), 0.9, sweeps=10**7)
    with pytest.raises(gp.LimitError, match="Leave out sweeps"):
        gp.value_iteration(gp.stay_or_quit(), sweeps=10**6, exact=True)
    with pytest.raises(gp.LimitError, match="the most for this model"):
        gp.backward_induction(gp.stay_or_quit(), 500_000, exact=True)


def test_a_refused_chance_of_arriving_offers_a_horizon(monkeypatch):
    monkeypatch.setattr("graphplan.engine.optimum._Attempt.in_floats", lambda *given: None)
    monkeypatch.setattr("graphplan.engine.optimum.UNASKED_EFFORT", 0)
    model = lake(6, 0.25, 0.2, seed=2)
    with pytest.raises(gp.LimitError, match="horizon=1000") as refusal:
        gp.reach_probability(model, goal=35)
    [advice] = refusal.value.options
    assert 0 < gp.reach_probability(model, goal=35, horizon=advice.value).values[0] < 1


def test_endless_episodes_of_a_length_that_nobody_could_wait_for_are_refused():
    shop = gp.InventoryMDP()
    with pytest.raises(gp.LimitError, match="no episode of this model ends"):
        gp.simulate(shop, gp.solve(shop, 0.9), horizon=10**12)
    with pytest.raises(gp.LimitError, match="no episode of this model ends"):
        gp.q_learning(shop, discount=0.9, max_steps=10**12)
    assert gp.simulate(gp.stay_or_quit(), {"in": "quit"}, max_steps=10**12).mean == 10


def test_a_pendulum_that_can_avoid_a_state_for_ages_has_its_least_chance():
    """Most chances are all but 0, and differ from each other by many powers of ten."""
    side = 50

    def outcomes(s):
        angle, speed = 2 * np.pi * (s // side) / side, 16 * (s % side) / (side - 1) - 8
        for torque in range(-2, 3):
            later = np.clip(speed + 0.05 * (15 * np.sin(angle) + 3 * torque), -8, 7.999999)
            i, di = np.divmod((angle + 0.05 * later) / (2 * np.pi) * side, 1)
            j, dj = np.divmod((later + 8) / 16 * (side - 1), 1)
            corners = [
                (u, w, a * b)
                for u, a in enumerate([1 - di, di])
                for w, b in enumerate([1 - dj, dj])
            ]
            yield sum(
                sparse.csr_array(
                    (p, (s, ((i + u) % side * side + j + w).astype(int))), (len(s),) * 2
                )
                for u, w, p in corners
            )

    moves, goal = list(outcomes(np.arange(side * side))), 1_666
    pendulum = gp.from_arrays(moves, np.ones((side * side, 5)), form="mdptoolbox")
    found = gp.reach_probability(pendulum, goal=goal, minimize=True)
    soon = gp.reach_probability(pendulum, goal=goal, minimize=True, horizon=200)
    assert found.values.array == pytest.approx(soon.values.array, abs=1e-6)
