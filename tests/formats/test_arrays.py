"""Arrays and Gymnasium, against value iteration on the arrays and tables themselves."""

import tracemalloc

import gymnasium
import numpy as np
import pytest
from scipy import sparse

import graphplan as gp
from tests.support import built_in, contents

RANDOM = np.random.default_rng(0)
P = RANDOM.random((3, 4, 4)) * (RANDOM.random((3, 4, 4)) < 0.6) + np.eye(4)[::-1]
P /= P.sum(axis=2, keepdims=True)
BY_EDGE = RANDOM.normal(size=P.shape)
R = (P * BY_EDGE).sum(axis=2).T
ACTION, STATE = np.divmod(np.arange(12), 4)
MATRICES = [sparse.csr_matrix(matrix) for matrix in P]


def values_of(model, discount=0.9):
    return gp.solve(model, discount=discount, tolerance=1e-9).values.array


def iterated(transitions, rewards):
    values = np.zeros(len(rewards))
    for _ in range(400):
        values = (rewards.T + 0.9 * np.array([p @ values for p in transitions])).max(axis=0)
    return values


@pytest.mark.parametrize(
    "arguments",
    [
        (P, R),
        (P.tolist(), R.tolist()),
        (P, BY_EDGE),
        (P.astype(np.float32), sparse.csr_array(R)),
        (MATRICES, [sparse.coo_matrix(matrix) for matrix in BY_EDGE]),
        (np.fromiter(MATRICES, object), tuple(BY_EDGE)),
        (sparse.coo_array(P), R),
        (P.reshape(12, 4), R.T.ravel(), STATE, ACTION),
        (sparse.vstack(MATRICES).tolil(), R.T.ravel(), STATE.tolist(), 10 * ACTION),
    ],
)
def test_every_form_of_arrays_has_the_same_values(arguments):
    assert values_of(gp.from_arrays(*arguments)) == pytest.approx(iterated(P, R), abs=1e-5)


def test_a_reward_for_each_state_serves_all_its_actions():
    assert values_of(gp.from_arrays(P, R[:, 0])) == pytest.approx(iterated(P, R[:, [0, 0, 0]]))


def test_putermans_example_in_both_forms():
    rows = gp.from_arrays([(0.5, 0.5), (0, 1), (0, 1)], [5, 10, -1], [0, 0, 1], [0, 1, 0])
    ruled_out = gp.from_arrays([[(0.5, 0.5), (0, 1)], [(0, 1), (0, 0)]], [[5, 10], [-1, -np.inf]])
    assert contents(rows) == contents(ruled_out)
    assert values_of(rows, 0.95) == pytest.approx([-60 / 7, -20])


@pytest.mark.parametrize("name", ["game", "tram-mdp", "isle-mdp", "gridworld", "tram"])
def test_arrays_of_a_model_have_its_values_and_its_ends(name):
    packed = gp.pack(built_in(name))
    expected = gp.value_iteration(packed, discount=0.9, tolerance=1e-9).values.array
    assert iterated(*gp.to_arrays(packed, "mdptoolbox")) == pytest.approx(expected)
    for form in ("quantecon", "mdptoolbox"):
        back = gp.from_arrays(*gp.to_arrays(packed, form))
        assert values_of(back) == pytest.approx(expected)
        assert back.is_end.tolist() == packed.is_end.tolist()


def test_sparse_stays_sparse_and_the_users_arrays_stay_theirs():
    size = 50_000
    ring = sparse.csr_array((np.ones(size), np.roll(np.arange(size), 1), np.arange(size + 1)))
    tracemalloc.start()
    try:
        mdp = gp.from_arrays([ring, ring.T], [ring, ring])
        matrices, _ = gp.to_arrays(mdp, "mdptoolbox")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 1000 * size
    assert (matrices[0] != ring).nnz == 0
    ring.data[:] = 0
    assert mdp.probability.min() == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((P[:, :2], R), r"shape \(3, 2, 4\)"),
        ((P, R.T), r"must be \(4, 3\)"),
        ((P[0], R), "state_indices"),
        (([], []), "square"),
        (([P[0], P[1, :3]], R), "differ in shape"),
        ((P * 0.9, R), "action 0 in state 0 have probabilities"),
        (([[[0.5]]], [0]), "sum to 1"),
        (([[[0]]], [0]), "no outcomes"),
        ((P, R * np.nan), "finite"),
        ((P * 1j, R), "real numbers"),
        ((P[0], R[:, 0], [0, 1, 2, 3]), "action_indices is missing"),
        ((P[0], R[:, 0], [0, 1, 2, 4], [0] * 4), r"state_indices\[3\] is 4"),
        ((P[0], R[:, 0], [0, 1, 2, 2], [0] * 4), "action 0 in state 2 has two rows"),
        ((P[0], R[:, 0], [0, 1, 2, 2], [0, 0, 0, 1]), "state 3 has no actions"),
    ],
)
def test_faulty_arrays_are_refused(arguments, message):
    with pytest.raises(gp.InvalidModelError, match=message):
        gp.from_arrays(*arguments)


def make(name, **options):
    """The newest version of an environment."""
    ids = [id for id in gymnasium.registry if id.startswith(f"{name}-v")]
    return gymnasium.make(max(ids), **options)


@pytest.mark.parametrize(
    ("name", "worth"), [("FrozenLake", 14 / 17), ("CliffWalking", -13), ("Taxi", 7.93)]
)
def test_the_start_of_each_toy_text_environment_has_its_known_worth(name, worth):
    env = make(name)
    mdp, starts = gp.from_gymnasium(env), env.unwrapped.initial_state_distrib
    values = gp.solve(mdp).values
    assert sum(p * values[s] for s, p in enumerate(starts) if p) == pytest.approx(worth, abs=1e-5)
    assert mdp.start == (None if name == "Taxi" else starts.argmax())


@pytest.mark.parametrize("name", ["FrozenLake8x8", "CliffWalkingSlippery", "Taxi"])
def test_every_state_satisfies_gymnasiums_own_bellman_equation(name):
    env = make(name)
    values = gp.solve(gp.from_gymnasium(env), discount=0.99, tolerance=1e-9).values
    for state, actions in env.unwrapped.P.items():
        best = max(
            sum(p * (reward + 0.99 * values[to] * (not ends)) for p, to, reward, ends in outcomes)
            for outcomes in actions.values()
        )
        is_goal_of_cliff = name.startswith("Cliff") and state == 47  # No episode goes on from it.
        assert values[state] == pytest.approx(0 if is_goal_of_cliff else best, abs=1e-5)


def test_a_policy_drives_the_environment_itself():
    env = make("CliffWalking")
    policy, (state, _) = gp.solve(gp.from_gymnasium(env)).policy, env.reset(seed=0)
    for _ in range(13):
        state, _, terminated, *_ = env.step(policy[state])
    assert terminated


def test_a_lake_keeps_its_states_and_its_map():
    graph = gp.to_graph(gp.from_gymnasium(make("FrozenLake")))
    assert list(graph) == list(range(16))
    assert graph.nodes[7] == {"start": False, "end": True, "x": 3, "y": -1, "terrain": "pit"}


@pytest.mark.parametrize(
    ("env", "message"),
    [
        (make("Blackjack"), "no table of transitions"),
        ("Taxi", "gymnasium.make"),
        (make("Taxi", fickle_passenger=True), "fickle"),
        ({0: {0: [(1, 0)]}}, "P must be"),
        ({0: {0: [(1, 3, 0, False)]}}, "leads to 3"),
        ({0: {0: [(0.5, 0, 1, False)]}}, "sum to 1"),
    ],
)
def test_what_has_no_sound_table_is_refused(env, message):
    with pytest.raises(gp.InvalidModelError, match=message):
        gp.from_gymnasium(env)


def test_quantecons_dense_form_is_told_by_its_shape_or_must_be_named():
    assert values_of(gp.from_arrays(P.swapaxes(0, 1), R)) == pytest.approx(iterated(P, R))
    square, rewards = np.concatenate([P, P[:1] @ P[1]]), np.column_stack([R, R[::-1, 0]])
    with pytest.raises(gp.InvalidModelError, match="form='quantecon_dense'"):
        gp.from_arrays(square, rewards)
    for form, array in (("mdptoolbox", square), ("quantecon_dense", square.swapaxes(0, 1))):
        mdp = gp.from_arrays(array, rewards, form=form)
        assert values_of(mdp) == pytest.approx(iterated(square, rewards))


@pytest.mark.parametrize("form", ["mdptoolbox", "quantecon_dense"])
def test_an_action_that_a_state_lacks_is_never_best_and_does_not_come_back(form):
    packed = gp.pack(built_in("isle-mdp"))
    transitions, rewards = gp.to_arrays(packed, form)
    names = {"states": packed.states, "actions": packed.actions}
    assert contents(gp.from_arrays(transitions, rewards, **names))[1] == contents(packed)[1]
    if form == "mdptoolbox":
        assert np.isfinite(rewards).all()
        values = iterated(transitions, rewards)
        best = (rewards.T + 0.9 * np.array([p @ values for p in transitions])).argmax(axis=0)
        policy = {packed.states[s]: packed.actions[best[s]] for s in np.flatnonzero(~packed.is_end)}
        assert gp.check(packed, policy, discount=0.9)


def test_a_matrix_takes_names_and_a_chain_takes_rewards():
    chain = gp.from_arrays([[0.5, 0.5], [0, 1]], [1, 0], states=np.array(["in", "out"]))
    assert gp.solve(chain).values == pytest.approx({"in": 2, "out": 0})
    roads = gp.from_arrays([[0, 1], [1, 0]], states="ab", form="costs")
    assert gp.solve(roads, start="a", goal="b").cost == 1
    with pytest.raises(gp.InvalidModelError, match="4 states"):
        gp.from_arrays(P, R, states="aabc")


@pytest.mark.parametrize("suffix", ["json", "csv", "tsv", "graphml"])
def test_taxi_keeps_its_random_start_also_in_a_graph_and_a_file(tmp_path, suffix):
    gp.write(gp.to_graph(gp.from_gymnasium(make("Taxi"))), tmp_path / f"taxi.{suffix}")
    taxi = gp.pack(gp.read(tmp_path / f"taxi.{suffix}"))
    assert taxi.start_distribution @ gp.solve(taxi).values.array == pytest.approx(7.93)


def test_outcomes_with_one_target_keep_their_own_rewards():
    assert set(gp.from_gymnasium(make("CliffWalkingSlippery")).edge_rewards()) == {-1, -100}


def test_a_random_start_is_checked_and_gives_way_to_a_named_one(tmp_path):
    rows = "state,next_state,reward,from_start\na,b,1,{}\na,c,5,{}\nb,c,2,{}\n"
    (path := tmp_path / "game.csv").write_text(rows.format("25%", "", "3/4"))
    graph = gp.to_graph(gp.read(path))
    assert dict(graph.nodes(data="start_probability")) == {"a": 0.25, "b": 0.75, "c": None}
    assert gp.simulate(graph, gp.solve(graph), start="a").mean == 5
    for cells, fault in [((0.25, 0.25, 0.5), "sum to 0.75"), ((0.25, 0.5, 0.5), "differs")]:
        path.write_text(rows.format(*cells))
        with pytest.raises(gp.InvalidModelError, match=fault):
            gp.read(path)
    graph.nodes["a"]["start_probability"] = "often"
    with pytest.raises(gp.InvalidModelError, match="start probability is 'often'"):
        gp.solve(graph)


@pytest.mark.parametrize("by_edge", [False, True])
def test_a_large_matrix_with_repeats_and_zeros_in_shuffled_rows(by_edge):
    from scipy.sparse import csr_array

    random, states, width = np.random.default_rng(0), 70_000, 8
    state, action = np.divmod(random.permutation(2 * states), 2)
    target = (state[:, None] + random.integers(1, 6, (2 * states, width))) % states
    chance = random.permuted(np.tile([0, 0, 1, 1, 1, 1, 2, 2], (2 * states, 1)) / 8, axis=1)
    given = chance.ravel(), target.ravel(), np.arange(0, target.size + 1, width)
    matrix = csr_array(given, (2 * states, states))
    order = np.lexsort((action, state))
    expected = matrix[order]
    expected.sum_duplicates()
    expected.eliminate_zeros()
    if by_edge:  # Each edge pays the number of its next state.
        pays = expected.copy()
        pays.data = pays.indices.astype(float)
        mdp = gp.from_arrays([matrix[order[k::2]] for k in (0, 1)], [pays[k::2] for k in (0, 1)])
        assert (mdp.outcome_reward == mdp.target).all()
        assert mdp.reward == pytest.approx(expected @ np.arange(states))
    else:
        mdp = gp.from_arrays(matrix, 2.0 * state + action, state, action)
        assert (mdp.reward == np.arange(2 * states)).all()
    assert mdp.edge_count == expected.nnz
    assert (gp.to_arrays(mdp)[0] != expected).nnz == 0
    assert (matrix.indices == target.ravel()).all()
