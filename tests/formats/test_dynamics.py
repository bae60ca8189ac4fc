"""`from_dynamics`, against the same rules called on one state, action and event at a time."""

import itertools
import pickle
import subprocess
import sys
import tracemalloc
from collections import defaultdict, namedtuple

import numpy as np
import pytest

import graphplan as gp
from graphplan.engine import labels
from graphplan.formats import dynamics

DEMAND = {0: 0.2, 1: 0.5, 2: 0.3}


def shop_step(state, order, demand):
    sold = np.minimum(state.stock, demand)
    return (np.minimum(state.stock - sold + state.due, 4), order), 5 * sold - 2 * order


def shop(**changes):
    rules = {"states": {"stock": range(5), "due": range(3)}, "actions": range(3)}
    return gp.from_dynamics(**rules | {"events": DEMAND, "step": shop_step} | changes)


def one_by_one(states, actions, events, step, allowed=None, is_end=None, probability=None):
    """`{(state, action, next_state, reward): probability}`, by plain loops."""
    edges, named = defaultdict(float), namedtuple("named", states)
    for state in map(named._make, itertools.product(*states.values())):
        for action, event in itertools.product(actions, events):
            if (is_end and is_end(state)) or (allowed and not allowed(state, action)):
                continue
            if chance := probability(state, action, event) if probability else events[event]:
                fields, reward = step(state, action, event)
                edges[state, action, tuple(np.array(f).item() for f in fields), reward] += chance
    return edges


def edges_of(mdp):
    edges = {(s, e["action"], t, e["reward"]): e["probability"] for s, t, e in mdp.edges()}
    assert len(edges) == mdp.edge_count
    return edges


@pytest.mark.parametrize("seed", range(30))
def test_random_rules_give_the_edges_of_plain_loops(seed, monkeypatch):
    random = np.random.default_rng(seed)
    monkeypatch.setattr(dynamics, "BATCH", int(random.choice([1, 20, 10_000])))
    monkeypatch.setattr(dynamics, "MANY_EVENTS", int(random.choice([1, 9])))
    xs, ys = np.arange(-1, 3), random.permutation([2, 5, 6])
    size = 4, 7, 3, 5
    to_x, to_y = random.choice(xs[:2] if seed % 2 else xs, size), random.choice(ys, size)
    pays = random.integers(-1, 2, size) * (random.random((4, 7, 1, 1)) < 0.3)
    chances = random.random(size) * (random.random(size) < 0.7) + [0.1, 0, 0, 0, 0]
    chances /= chances.sum(axis=3, keepdims=True)
    can, ends = random.random(size[:3]) < 0.7, random.random(size[:2]) < 0.2
    can[:, :, 1] = True

    def step(state, action, event):
        at = state.x, state.y, action, event
        return (to_x[at], to_y[at]), pays[at]

    rules = {"states": {"x": xs, "y": ys}, "actions": [2, 0, 1], "step": step}
    rules["events"] = dict(enumerate(chances[0, 0, 0]))
    if seed % 3:
        rules |= {"events": range(5), "probability": lambda s, a, e: chances[s.x, s.y, a, e]}
    if seed % 5:
        rules |= {"allowed": lambda s, a: can[s.x, s.y, a], "is_end": lambda s: ends[s.x, s.y]}
    mdp, expected = gp.from_dynamics(**rules), one_by_one(**rules)
    assert edges_of(mdp) == pytest.approx(expected)
    means = defaultdict(float)
    for (state, action, _, reward), chance in expected.items():
        means[state, action] += chance * reward
    found = {mdp.name_choice(choice): reward for choice, reward in enumerate(mdp.reward)}
    assert found == pytest.approx(means)


def test_the_same_state_at_another_reward_is_another_outcome():
    pays = np.array([1.0, 0.0, 1.0, -0.0])
    events = dict.fromkeys(range(4), 0.25)
    mdp = gp.from_dynamics({"x": [0]}, ["bet"], events, lambda s, a, e: (0, pays[e]))
    assert edges_of(mdp) == {((0,), "bet", (0,), 1): 0.5, ((0,), "bet", (0,), 0): 0.5}


def test_text_floats_tuples_and_other_values():
    def step(state, move, event):
        (rise, turn), (gust, _) = move, event
        level = np.minimum(state.level + rise * gust, 0.7)
        return state._replace(level=level, way=np.where(turn, "up", "down")), level

    states = {"level": [k / 10 for k in range(8)], "way": ["up", "down"], "tag": [None, (1, 2)]}
    mdp = gp.from_dynamics(states, [(0.1, True), (0.2, False)], {(1, "a"): 1}, step)
    assert 0.1 + 0.2 != 0.3
    assert ((0.1, "up", None), (0.2, False), (0.3, "down", None), 0.1 + 0.2) in edges_of(mdp)
    assert ((0.7, "down", (1, 2)), (0.1, True), (0.7, "up", (1, 2)), 0.7) in edges_of(mdp)


def test_small_integers_do_not_overflow():
    states = {"x": np.arange(200, dtype=np.uint8)}
    mdp = gp.from_dynamics(states, [0], {0: 1}, lambda s, a, e: ({"x": s.x}, s.x * s.x))
    assert mdp.reward[-1] == 199**2


def test_the_step_is_asked_only_about_what_is_allowed():
    fares = np.arange(3.0)
    mdp = gp.from_dynamics(
        {"x": range(4)},
        range(4),
        {0: 1},
        lambda s, a, e: (s.x + a, fares[s.x] + fares[s.x + a - 1]),
        allowed=lambda s, a: (a > 0) & (s.x + a < 4),
        is_end=lambda s: s.x == 3,
    )
    assert gp.solve(mdp).values == {(0,): 6, (1,): 6, (2,): 4, (3,): 0}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"step": lambda s, a, e: ((s.stock - e, a), 0)},
            r"action 0 in state State\(stock=0, due=0\), with the event 1, leads to stock=-1, "
            "which is not among the values of that dimension: 0, 1, 2, 3, 4",
        ),
        ({"step": lambda s, a, e: ((0, a + e), 0)}, "action 1 .* event 2, leads to due=3"),
        ({"step": lambda s, a, e: ((s.stock / 2, a), 0)}, "stock=1, due=0.* to stock=0.5"),
        ({"step": lambda s, a, e: ((np.nan, a), 0)}, "leads to stock=nan"),
        ({"step": lambda s, a, e: (("a", a), 0)}, "leads to stock='a'"),
        ({"step": lambda s, a, e: (s, np.where(a == 2, -np.inf, 0))}, "action 2 .*-inf.*allowed"),
        ({"step": lambda s, a, e: (s, None)}, "must be numbers, not None"),
        ({"step": lambda s, a, e: (s, [1, 2, 3])}, "reward from step does not have the shape"),
        ({"step": lambda s, a, e: (s.stock, a, 0)}, r"the pair \(next_state, reward\)"),
        ({"step": lambda s, a, e: (s.stock, 0)}, r"the tuple \(stock, due\)"),
        ({"events": {0: 0.5, 1: 0.4}}, "events sum to 0.9"),
        ({"events": {0: 1.5, 1: -0.5}}, "probability of the event 0 is 1.5"),
        ({"events": [0, 1]}, "give the probabilities once"),
        ({"probability": lambda s, a, e: 1 / 3}, "give the probabilities once"),
        (
            {"events": [0, 1], "probability": lambda s, a, e: 0.5 - 0.1 * (s.due == 2)},
            r"action 0 in state State\(stock=0, due=2\) have probabilities 0.4 \+ 0.4 = 0.8",
        ),
        (
            {"events": [0, 1], "probability": lambda s, a, e: 1.5 - 2 * e},
            "the event 1, has the probability -0.5",
        ),
        ({"allowed": lambda s, a: a < s.stock}, r"State\(stock=0, due=0\) has no actions"),
        ({"allowed": lambda s, a: a}, "allowed must return True or False, not 0"),
        ({"states": {"stock": 5}}, r"Pass range\(5\)"),
        ({"states": range(5)}, "name each dimension"),
        ({"states": {"in stock": [1]}}, "cannot be called 'in stock'"),
        ({"states": {"stock": [1, 2, 1]}}, "has the value 1 twice"),
        ({"actions": []}, "actions has no values"),
    ],
)
@pytest.mark.parametrize("many_events", [1, 9])
def test_errors_are_in_the_users_terms(changes, message, many_events, monkeypatch):
    monkeypatch.setattr(dynamics, "MANY_EVENTS", many_events)
    with pytest.raises(gp.InvalidModelError, match=message):
        shop(**changes)


def test_an_impossible_event_may_lead_anywhere():
    def step(state, action, event):
        return state.x - event, np.where(event > state.x, np.nan, 1)

    def probability(state, action, event):
        return np.where(state.x == 0, event == 0, 0.5)

    mdp = gp.from_dynamics({"x": range(2)}, [0], [0, 1], step, probability=probability)
    assert (mdp.target.tolist(), mdp.probability.tolist()) == ([0, 1, 0], [1, 0.5, 0.5])


@pytest.mark.parametrize(
    "changes",
    [
        {"states": dict.fromkeys("abcdefgh", range(1000))},
        {"states": {"a": range(10**12)}},
        {"states": {"a": range(1000), "b": range(1000)}, "actions": range(1000)},
    ],
)
def test_too_large_a_model_is_refused_before_any_step(changes):
    with pytest.raises(gp.LimitError):
        shop(step=None, **changes)


def test_states_are_named_tuples_that_pickle_into_another_process():
    solution = gp.solve(shop(), 0.9)
    assert list(solution.values) == list(itertools.product(range(5), range(3)))
    code = "import pickle, sys; print(list(pickle.load(sys.stdin.buffer).policy)[5].due)"
    done = subprocess.run(
        [sys.executable, "-c", code], input=pickle.dumps(solution), capture_output=True, check=True
    )
    assert done.stdout.strip() == b"2"


def test_a_frame_has_a_column_for_each_dimension():
    solution = gp.solve(shop(), 0.9)
    frame = solution.to_frame()
    assert list(frame) == ["stock", "due", "action", "value"]
    assert frame.set_index(["stock", "due"])["value"].to_dict() == solution.values
    steps = gp.solve(shop(), horizon=2).to_frame()
    assert steps.iloc[20, :3].to_dict() == {"step": 2, "stock": 1, "due": 2}
    assert list(gp.q_learning(shop(), 0.5, episodes=1).to_frame())[:2] == ["stock", "due"]
    clash = gp.from_dynamics({"value": [7]}, [0], {0: 1}, lambda s, a, e: (s, 1))
    assert gp.solve(clash, 0.5).to_frame().iloc[0].to_dict() == pytest.approx(
        {"state.value": 7, "action": 0, "value": 2}
    )


def test_a_policy_and_a_model_come_back_from_files(tmp_path):
    solution = gp.solve(shop(), 0.9)
    gp.write(solution, tmp_path / "policy.csv")
    assert gp.read_policy(tmp_path / "policy.csv", shop()) == solution.policy
    for name in ("shop.json", "shop.csv"):
        gp.write(shop(), tmp_path / name)
        assert gp.solve(gp.read(tmp_path / name), 0.9).values == pytest.approx(solution.values)


def test_a_small_one_has_a_graph_and_a_figure():
    small = shop(states={"stock": range(5), "due": [0]}, actions=[0])
    assert gp.to_graph(small).number_of_edges() == small.edge_count == 12
    assert "(4, 0)" in [text.get_text() for text in gp.draw(gp.solve(small, 0.9)).texts]


def test_a_large_one_makes_no_states_and_takes_little_more_memory_than_its_arrays(monkeypatch):
    def step(state, action, event):
        return ((state.x + action + event) % 400, state.y), -np.abs(state.x - action)

    def job(rows):
        mdp = gp.from_dynamics({"x": range(400), "y": range(rows)}, range(5), DEMAND, step)
        return mdp, gp.solve(mdp, 0.9)

    job(50)  # Compiling takes memory too.
    monkeypatch.setattr(labels.ProductLabels, "take", None)
    tracemalloc.start()
    mdp, solution = job(300)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * sum(a.nbytes for a in vars(mdp).values() if isinstance(a, np.ndarray))
    assert len(solution.to_frame()) == 120_000


@pytest.mark.parametrize(
    "step",
    [
        lambda s, a, e: ((min(s.stock, e), a), 0),
        lambda s, a, e: (s, [3, 1, 2][a]),
        lambda s, a, e: (s, np.add(a, 1, out=a)),
    ],
)
def test_a_step_that_is_written_for_one_state_gets_advice(step):
    with pytest.raises((TypeError, ValueError), match="gives its functions whole arrays"):
        shop(step=step)


def test_every_state_may_be_an_end():
    assert set(gp.solve(shop(is_end=lambda state: True)).values.values()) == {0}


@pytest.mark.parametrize("way", [1, -1], ids=["counting up", "counting down"])
def test_states_that_count_the_hours_are_swept_in_their_own_order(way):
    """One sweep then carries the values through a whole day, and not just one hour."""

    def step(state, bought, shock):
        price, charge = np.clip(state.price + shock, 0, 9), np.clip(state.charge + bought, 0, 11)
        paid = (charge - state.charge) * (state.price + state.hour)
        return ((state.hour + way) % 24, price, charge), -paid

    states = {"hour": range(24), "price": range(10), "charge": range(12)}
    battery = gp.from_dynamics(states, range(-5, 6), {-1: 0.3, 0: 0.4, 1: 0.3}, step)
    found = gp.solve(battery, 0.99)
    moves, rewards, _, _ = gp.to_arrays(battery)
    best = (rewards + 0.99 * moves @ found.values.array).reshape(-1, 11).max(axis=1)
    assert found.values.array == pytest.approx(best, rel=1e-6 * (1 - 0.99))
    assert found.backups < 10 * battery.edge_count


def test_whole_numbers_too_large_for_floats_are_told_apart():
    big = 2**60
    model = gp.from_dynamics(
        {"x": [big, big + 1, big + 3]}, ["go"], {0: 1}, lambda s, a, e: (big + 3, s.x - big)
    )
    assert list(gp.solve(model, discount=0.5).values.values()) == pytest.approx([3, 4, 6])


@pytest.mark.parametrize("stray", [3, 3.0])
def test_one_huge_value_does_not_let_a_stray_one_pass(stray):
    with pytest.raises(gp.InvalidModelError, match="leads to x=3"):
        gp.from_dynamics({"x": [0, 1, 10**16]}, ["go"], {0: 1}, lambda s, a, e: (stray, 0))


def test_a_step_in_single_precision_differs_only_by_rounding():
    def step(state, action, event):
        return np.minimum(state.x.astype(np.float32) + np.float32(0.1), 0.3), state.x

    model = gp.from_dynamics({"x": [0.1, 0.2, 0.3]}, ["go"], {0: 1}, step)
    assert list(gp.solve(model, discount=0.5).values.values()) == pytest.approx([0.35, 0.5, 0.6])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"step": None}, "must be functions, not NoneType"),
        ({"is_end": [(0, 0)]}, "must be functions, not list"),
        ({"step": lambda state, order, demand: (state, 1j)}, "must be numbers"),
        ({"actions": range(10**20)}, "at most 10,000,000 values"),
    ],
)
def test_rules_of_the_wrong_kind_are_refused(changes, message):
    with pytest.raises(gp.GraphPlanError, match=message):
        shop(**changes)
