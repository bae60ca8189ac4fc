"""Average reward, reach probabilities, chains and linear programs against brute force."""

import random
from fractions import Fraction
from functools import reduce
from math import gcd, inf

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog

import graphplan as gp
from graphplan.engine.elimination import Budget
from tests.mdp.brute_force import UNDEFINED, Chain, best_values, policies
from tests.mdp.test_random import REWARDS, mapped


def random_mdp(rng, most_actions=3):
    """Many moves are certain, so that periodic chains and several classes are common."""
    states = list(range(rng.randint(1, 5)))
    ends = ["end", "pit"][: rng.choice([0, 0, 1, 2])]
    rewards, weights = rng.choice(REWARDS), rng.choice([[1], [1, 2, 3], [1, 10**6 - 1]])
    is_forward = rng.random() < 0.4

    def outcomes(state):
        offered = (states[state - state % 2 :] if is_forward else states) + ends
        targets = rng.sample(offered, min(rng.choice([1, 1, 1, 2, 3]), len(offered)))
        shares, reward = [rng.choice(weights) for _ in targets], rng.choice(rewards)
        return {t: (Fraction(n, sum(shares)), reward) for t, n in zip(targets, shares, strict=True)}

    counts = {s: min(rng.choice([1, 1, 2, 2, 3]), most_actions) for s in states}
    mdp = {s: {a: outcomes(s) for a in "abc"[: counts[s]]} for s in states}
    return mdp | {end: {} for end in ends}


def posed(seed, most_actions=3):
    rng = random.Random(seed)
    return rng, random_mdp(rng, most_actions), rng.choice([1, -1]), rng.random() < 0.3


def given(mdp, exact, sign=1):
    return mapped(mdp, lambda p, r: (p, sign * r) if exact else (float(p), float(sign * r)))


def is_near(found, true, exact, floor=1):
    """Whether two mappings agree: exactly in fractions, and else to the default tolerance."""
    if exact:
        return all(type(found[s]) is Fraction and found[s] == true[s] for s in true)
    return all(abs(found[s] - true[s]) <= 1e-6 * max(abs(true[s]), floor) for s in true)


def check_average(seed):
    _, mdp, sign, exact = posed(seed)
    chains = [Chain(mdp, policy) for policy in policies(mdp)]
    gains = [chain.gains() for chain in chains]
    best = {s: max(g[s] for g in gains) for s in mdp}
    found = gp.average_reward(given(mdp, exact, sign), minimize=sign < 0, exact=exact)
    largest = max(abs(r) for s in mdp for row in mdp[s].values() for _, r in row.values())
    own, floor = Chain(mdp, found.policy), min(1, largest)
    assert is_near({s: sign * g for s, g in found.values.items()}, best, exact, floor)
    assert all(abs(sign * Fraction(found.values[s]) - best[s]) <= found.error_bound for s in mdp)
    assert is_near({s: Fraction(g) for s, g in own.gains().items()}, best, exact, floor)
    bias = {s: sign * h for s, h in found.bias.items()}
    assert is_near(bias, own.bias(), exact, max(largest, *map(abs, bias.values())))
    if exact:
        biases = [c.bias() for c, g in zip(chains, gains, strict=True) if g == best]
        assert bias == {s: max(h[s] for h in biases) for s in mdp}
        for state in found.policy:
            q = found.qualities(state)
            assert max(sign * x for x in q.values()) == bias[state]
            assert found.optimal_actions(state) == [a for a in q if q[a] == found.bias[state]]
    return "multichain" if len(set(best.values())) > 1 else "one gain"


def check_reach(seed):
    rng, mdp, sign, exact = posed(seed)
    goals = rng.sample(list(mdp), rng.randint(1, min(2, len(mdp))))
    ended = mdp | {goal: {} for goal in goals}
    chances = [(policy, Chain(ended, policy).reaching(goals)) for policy in policies(ended)]
    best = {s: sign * max(sign * p[s] for _, p in chances) for s in mdp}
    options = {"goals": goals, "minimize": sign < 0, "exact": exact}
    found = gp.reach_probability(given(mdp, exact), **options)
    assert is_near(found.values, best, exact)
    assert all(found.values[s] == best[s] for s in mdp if best[s] in (0, 1))
    earned = Chain(ended, found.policy).reaching(goals)
    assert is_near({s: Fraction(p) for s, p in earned.items()}, best, exact)
    for state in found.policy if exact else ():
        true = {policy[state] for policy, p in chances if p == best}
        assert set(found.optimal_actions(state)) == true
        assert found.qualities(state)[found.policy[state]] == best[state]

    horizon, within = rng.randint(0, 4), {s: int(s in goals) for s in mdp}
    for _ in range(horizon):
        ahead = {
            s: [sign * sum(p * within[t] for t, (p, _) in row.items()) for row in ended[s].values()]
            for s in mdp
        }
        within = {s: sign * max(ahead[s]) if ahead[s] else within[s] for s in mdp}
    schedule = gp.reach_probability(given(mdp, exact), horizon=horizon, **options)
    assert is_near(schedule.values, within, exact) and len(schedule.steps) == horizon
    return "open" if set(best.values()) - {0, 1} else "decided"


def period(chain, state):
    returns, now = [], {state}
    for steps in range(1, 26):
        now = {t for s in now for t in chain.p[s] or [s]}
        returns += [steps] * (state in now)
    return reduce(gcd, returns)


def check_chain(seed):
    rng, mdp, _, exact = posed(seed)
    policy, start = rng.choice(policies(mdp)), rng.choice(list(mdp))
    true = Chain(mdp, policy)
    found = gp.markov_chain(given(mdp, exact), policy, exact=exact)
    classes = list(map(frozenset, found.recurrent_classes))
    assert set(classes) == set(true.classes())
    assert set(found.transient) == set(mdp).difference(*classes)
    assert found.periods == [period(true, c[0]) for c in found.recurrent_classes]
    steps = true.until({s: 0 for c in classes for s in c}, dict.fromkeys(mdp, 1))
    assert is_near(found.expected_steps, steps, exact)
    chances = {k: true.reaching(c)[start] for k, c in enumerate(classes)}
    assert is_near(found.absorption(start), chances, exact)
    shares = {s: true.long_run({t: int(t == s) for t in mdp})[start] for s in mdp}
    options = {"start": start, "exact": exact}
    assert is_near(gp.stationary_distribution(given(mdp, exact), policy, **options), shares, exact)
    return "periodic" if max(found.periods) > 1 else "multichain" if classes[1:] else "plain"


def check_program(seed):
    rng, mdp, sign, exact = posed(seed, most_actions=2)
    discount = rng.choice([1, Fraction(1, 2), Fraction(9, 10)])
    best, _ = best_values(mdp, discount)
    model, options = given(mdp, exact, sign), {"minimize": sign < 0, "exact": exact, "start": 0}
    if best == UNDEFINED:
        with pytest.raises(gp.UndefinedValueError):
            gp.linear_programming(model, discount, **options)
        return "undefined"
    found = gp.linear_programming(model, discount, **options)
    finite = {s: value for s, value in best.items() if abs(value) != inf}
    assert is_near({s: sign * v for s, v in found.values.items()}, finite, exact)
    assert all(sign * found.values[s] == best[s] for s in best.keys() - finite)
    times = found.occupancy
    assert all(found.policy[s] == a for (s, a), x in times.items() if x)
    for state in found.policy:
        entering = [x * mdp[s][a][state][0] for (s, a), x in times.items() if state in mdp[s][a]]
        leaving = sum(times[state, action] for action in mdp[state])
        assert leaving == pytest.approx((state == 0) + discount * sum(entering), rel=1e-9)
    return "finished" if found.finished_by else "own"


@pytest.mark.parametrize(
    ("check", "count", "kinds"),
    [
        (check_average, 150, {"multichain", "one gain"}),
        (check_reach, 100, {"open", "decided"}),
        (check_chain, 100, {"periodic", "multichain", "plain"}),
        (check_program, 40, {"undefined", "finished", "own"}),
    ],
)
def test_agrees_with_brute_force(check, count, kinds):
    met = set()
    for seed in range(count):
        try:
            met.add(check(seed))
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
    assert met == kinds


def from_rows(size, outcomes, reward):
    """An MDP whose actions are `outcomes(states)`: each a list of (target, probability)."""
    states = np.arange(size)
    matrices = [
        sum(
            p * sparse.eye_array(size, format="csr")[np.clip(target, 0, size - 1)]
            for target, p in action
        )
        for action in outcomes(states)
    ]
    return gp.from_arrays(matrices, np.column_stack(reward(states)), form="mdptoolbox")


def gain_by_linear_program(mdp):
    """The least g with g + h(s) >= reward + P h, which is the gain of a communicating MDP."""
    moves, rewards, states, _ = gp.to_arrays(mdp)
    own = sparse.eye_array(mdp.state_count, format="csr")[states]
    rows = sparse.hstack([-np.ones((len(rewards), 1)), moves - own])
    return linprog(np.eye(1, mdp.state_count + 1)[0], rows, -rewards, bounds=(None, None)).fun


def renewal(size):
    """A machine that wears until it is renewed, so that the first states are hubs."""

    def outcomes(s):
        return [[(age, 0.4), (age + 1, 0.5), (age + 2, 0.1)] for age in (s, 0 * s)]

    return from_rows(size, outcomes, lambda s: [-2 * s / size, np.full(size, -10.0)])


def torus(side):
    """A periodic walk whose moves are long in any order of the states."""

    def outcomes(s):
        row, col = np.divmod(s, side)
        across, down = row * side + (col + 1) % side, (row + 1) % side * side + col
        return [[(across, p), (down, 1 - p)] for p in (0.3, 0.8)]

    return from_rows(side * side, outcomes, lambda s: [np.sin(s), np.cos(s)])


@pytest.mark.parametrize(
    ("make", "patches"),
    [
        (lambda: renewal(400), {}),
        (lambda: torus(14), {}),
        (lambda: torus(14), {"SMALL": -100}),
        (lambda: gp.pack(gp.RandomMDP(210, 2, 5)), {}),
        (lambda: gp.pack(gp.RandomMDP(210, 1, 210)), {}),
    ],
    ids=["hubs", "sparse LU", "Krylov", "sweeps", "full matrix"],
)
def test_each_way_to_solve_a_large_model(make, patches, monkeypatch):
    monkeypatch.setattr("graphplan.engine.thresholds.EVERY_TIE", 0)
    for name, value in ({"SMALL": 100, "NARROW": 20} | patches).items():
        monkeypatch.setattr(f"graphplan.engine.elimination.{name}", value)
    mdp = make()
    found, true = gp.average_reward(mdp), gain_by_linear_program(mdp)
    assert found.values.array == pytest.approx(true, abs=1e-6)
    shares = gp.stationary_distribution(mdp, found).array
    moves = gp.to_arrays(mdp)[0][found.policy.choices]
    assert shares @ moves == pytest.approx(shares, abs=1e-12) and shares.sum() == pytest.approx(1)
    assert shares @ mdp.reward[found.policy.choices] == pytest.approx(true, abs=1e-6)
    assert shares @ found.bias.array == pytest.approx(0, abs=1e-6)


def slippery_grid(reward):
    rows, cols = reward.shape
    row, col = np.divmod(np.arange(reward.size), cols)
    moves = [(-1, 0), (0, 1), (1, 0), (0, -1)]
    ahead = [np.clip(row + a, 0, rows - 1) * cols + np.clip(col + b, 0, cols - 1) for a, b in moves]

    def outcomes(s):
        return [[(ahead[a], 0.8), (ahead[a - 1], 0.1), (ahead[a - 3], 0.1)] for a in range(4)]

    return from_rows(reward.size, outcomes, lambda s: [reward.ravel()] * 4)


@pytest.mark.parametrize("is_symmetric", [False, True])
def test_a_wide_grid_takes_few_linear_solves(is_symmetric, monkeypatch):
    """Looking ahead comes to the gain and the bias of plain policy iteration."""
    noise = np.random.default_rng(0).random((56, 56))
    peak = 9 * np.diag(np.arange(56) == 20)
    grid = slippery_grid(noise + noise.T + peak if is_symmetric else noise)
    found = gp.average_reward(grid)
    monkeypatch.setattr("graphplan.engine.long_run.NARROW", inf)
    plain = gp.average_reward(grid)
    assert found.values.array == pytest.approx(plain.values.array, rel=1e-11)
    assert found.bias.array == pytest.approx(plain.bias.array, abs=1e-8)
    assert found.iterations < plain.iterations


@pytest.mark.parametrize("size", [30, 41, 100, 1200])
def test_each_of_two_distant_regions_of_equal_gain_is_stayed_in(size):
    """Both ends of a line pay 1. Each is held for 8 steps in 9, and is 5/36 ahead of that."""

    def outcomes(s):
        return [[(s + way, 0.9), (s - way, 0.1)] for way in (-1, 1)]

    found = gp.average_reward(from_rows(size, outcomes, lambda s: [s % (size - 1) == 0] * 2))
    assert found.values.array == pytest.approx(8 / 9)
    assert [found.bias[0], found.bias[size - 1]] == pytest.approx([5 / 36] * 2, abs=1e-6)
    assert [found.policy[size // 2 - 2], found.policy[size // 2 + 2]] == [0, 1]


@pytest.mark.parametrize("less", [1e-5, 1e-9])
@pytest.mark.parametrize("policy", [None, {s: s // 22 for s in range(44)}], ids=["best", "given"])
def test_distant_regions_of_nearly_equal_gain_are_told_apart(less, policy):
    def outcomes(s):
        return [[(s + way, 0.9), (s - way, 0.1)] for way in (-1, 1)]

    line = from_rows(44, outcomes, lambda s: [(s == 0) + (1 - less) * (s == 43)] * 2)
    true = gp.average_reward(line, policy=policy, exact=True).bias.array.astype(float)
    found = gp.average_reward(line, policy=policy).bias.array
    assert found == pytest.approx(true, abs=1e-5 * abs(true).max())


@pytest.mark.parametrize("shape", [(4, 30), (20, 20), (36, 40)])
def test_a_grid_that_is_its_own_mirror_image_has_such_a_bias(shape):
    noise = np.random.default_rng(0).random(shape)
    found = gp.average_reward(slippery_grid(noise + noise[:, ::-1]))
    bias = found.bias.array.reshape(shape)
    assert bias == pytest.approx(bias[:, ::-1], abs=1e-6)


def test_a_long_queue_has_its_closed_form():
    """Its biases are too large for floats to show the gain, and its end too rare to represent."""

    def outcomes(s):
        return [[(s + 1, 0.3), (s - 1, serves), (s, 0.7 - serves)] for serves in (0.1, 0.6)]

    queue = from_rows(60_000, outcomes, lambda s: [s, s])
    found = gp.average_reward(queue, minimize=True, tolerance=1e-8)
    assert found.values.array == pytest.approx(1, rel=1e-8)
    assert gp.stationary_distribution(queue, found).array[:30] == pytest.approx(0.5 ** np.r_[1:31])
    assert gp.solve(queue, minimize=True).policy[50_000] == 1


def test_parts_that_hardly_communicate_keep_their_shares():
    """Two wells of equal depth, with a chance of 1e-48 of crossing."""
    up = np.r_[np.full(50, 0.1), 0.5, np.full(50, 0.9)]
    matrix = np.diag(up[:-1], 1) + np.diag(1 - up[1:], -1) + np.diag(np.r_[0.9, [0] * 99, 0.9])
    shares = gp.stationary_distribution(matrix)
    assert [shares[0], shares[100]] == pytest.approx([4 / 9, 4 / 9], rel=1e-12)


def test_hubs_that_hardly_communicate_keep_their_shares():
    """Two hubs each start a line anywhere, and its states go on or return. Crossing is rare."""
    half, rare = 10_000, 1e-30
    line, ones = np.arange(1, half), np.ones(half - 1)
    rows, columns = np.r_[0 * line, line, line], np.r_[line, 0 * line, (line + 1) % half]
    part = sparse.csr_array((np.r_[ones / (half - 1), ones / 2, ones / 2], (rows, columns)))
    crossing = sparse.csr_array(([rare, 3 * rare], ([0, half], [half, 0])), (2 * half, 2 * half))
    shares = gp.stationary_distribution(sparse.block_diag([part, part]) + crossing).array
    assert [shares[:half].sum(), shares[half:].sum()] == pytest.approx([0.75, 0.25], rel=1e-9)


@pytest.mark.parametrize("solver", [gp.solve, gp.value_iteration, gp.policy_iteration])
@pytest.mark.parametrize("minimize", [False, True])
def test_an_infinite_total_takes_the_best_average(solver, minimize):
    model = {"s": {"a": {"s": (1, 1)}, "b": {"s": (1, 5)}, "c": {"s": (1, 2)}}}
    found, best = solver(model, minimize=minimize), "a" if minimize else "b"
    assert (found.values["s"], found.policy["s"], found.preferred_actions("s")) == (
        inf,
        best,
        [best],
    )
    assert found.optimal_actions("s") == (["a", "b", "c"] if minimize else ["b"])
    assert "average_reward" in str(found)


def test_a_better_average_is_not_worth_a_risk_of_endless_loss():
    loops = {name: {"on": {name: (1, r)}} for name, r in [("rich", 100), ("poor", -1), ("ok", 1)]}
    model = {"s": {"bet": {"rich": (0.5, 0), "poor": (0.5, 0)}, "bank": {"ok": (1, 0)}}} | loops
    assert (gp.solve(model).policy["s"], gp.average_reward(model).policy["s"]) == ("bank", "bet")


def test_an_infinite_total_stands_when_the_average_is_out_of_reach(monkeypatch):
    monkeypatch.setattr("graphplan.mdp.infinite_values.Budget", lambda: Budget(operations=-1))
    monkeypatch.setattr("graphplan.engine.subproblems.MOST_RETRIED_EDGES", 0)
    policy, values = gp.solve({"s": {"earn": {"s": (1, 1)}, "idle": {"s": (1, 0)}}})
    assert values["s"] == inf
    with pytest.raises(gp.LimitError, match=r"best average is unknown.*discount=0.9999"):
        policy["s"]


@pytest.mark.parametrize("leak", [1e-5, 1e-7, 1e-10])
@pytest.mark.parametrize("more", [0, 1e-8])
def test_the_bias_of_parts_that_hardly_meet(leak, more):
    """Each half mixes at once, and the second pays a little more."""
    half, steps = 600, np.random.default_rng(0).integers(600, size=(600, 6))

    def outcomes(s):
        within = [(s // half * half + t, (1 - leak) / 6) for t in steps[s % half].T]
        return [[*within, ((s + half) % (2 * half), leak)]]

    found = gp.average_reward(from_rows(2 * half, outcomes, lambda s: [more * (s >= half)]))
    assert found.bias.array == pytest.approx(
        np.repeat([-1, 1], half) * more / (4 * leak), rel=1e-6, abs=1e-6
    )


def test_each_method_runs_through_solve():
    game = gp.stay_or_quit()
    assert gp.solve(game, method="average").bias["in"] == pytest.approx(13)
    assert gp.solve(game, method="lp").occupancy["in", "stay"] == pytest.approx(3)
    assert gp.solve(game, method="reach", horizon=2, minimize=True).values["in"] == pytest.approx(
        5 / 9
    )
    assert list(gp.solve(game, method="average").to_frame()) == ["state", "action", "gain", "bias"]


def test_advice_can_be_followed():
    two = np.eye(2)
    with pytest.raises(gp.InvalidModelError, match=r"2 recurrent classes.*start="):
        gp.stationary_distribution(two)
    assert gp.stationary_distribution(two, start=1) == {0: 0, 1: 1}
    shop = gp.InventoryMDP()
    with pytest.raises(gp.InvalidModelError, match=r"not a Markov chain.*policy="):
        gp.stationary_distribution(shop)
    with pytest.raises(gp.InvalidModelError, match=r"no end state to reach.*goal="):
        gp.reach_probability(shop)
    assert gp.reach_probability(shop, goal=10).values[0] == 1
    large = gp.pack(gp.InventoryMDP(400))
    with pytest.raises(gp.LimitError, match="larger tolerance") as refusal:
        gp.average_reward(large, tolerance=1e-15)
    assert gp.average_reward(large, tolerance=refusal.value.options[0].value).error_bound < 1e-6


def test_rounding_does_not_decide_between_gains_of_zero():
    cycle = {k: {"on": {(k + 1) % 3: (1, reward)}} for k, reward in enumerate([0.1, 0.2, -0.3])}
    found = gp.average_reward(
        {"s": {"circle": {0: (1, 0)}, "cash": {"end": (1, 9)}}, "end": {}} | cycle
    )
    assert (found.policy["s"], found.values["s"], found.bias["s"]) == ("cash", 0, 9)


def test_a_schedule_has_a_row_for_each_step_and_state():
    frame = gp.backward_induction(gp.stay_or_quit(), 2).to_frame()
    rows = frame[frame.state == "in"].to_numpy().tolist()
    assert rows == [[1, "in", "stay", pytest.approx(11)], [2, "in", "quit", 10]]
    assert gp.reach_probability(gp.stay_or_quit(), horizon=0).to_frame().shape == (0, 4)
