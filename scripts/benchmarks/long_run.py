"""Average reward, reach probabilities and stationary distributions."""

import lzma
from dataclasses import replace
from functools import partial
from math import isqrt
from pathlib import Path

import numpy as np
from benchmarks import _families as families
from benchmarks import _mdp_peers as peers
from benchmarks.families import packed
from benchmarks.harness import Row, Side, in_time
from scipy import sparse

import graphplan as gp

SOUND = ("TOPOLOGICAL", "OPTIMISTIC_VALUE_ITERATION")
DRN_GOALS = {
    "consensus.2-K16": "all_coins_equal_1",
    "consensus.4-K4": "all_coins_equal_1",
    "csma.2-2": "collision_max_backoff",
    "firewire.false-d36": "done",
    "resource-gathering-15": "success",
    "wlan.3": "goal",
}


def rows(data):
    for name, make in [("queue", queue), ("inventory", inventory), ("random MDP × 5 × 10", random)]:
        setup = partial(average, make)
        yield Row(f"average reward, {name}", setup, 100_000, target=2, tolerance=3e-6)
        if make is not random:  # At this size the peers finish, so the answers are compared.
            yield Row(f"average reward, short {name}", setup, 1_000, target=2, tolerance=3e-6)
    for name, make in GRIDS.items():
        setup = partial(beside_a_discount, make)
        yield Row(f"average reward job, {name}", setup, 100_000, target=1 / 5)
    yield Row("average reward job, a given policy", given_policy, 100_000, tolerance=3e-6)
    reach = {"target": 2, "group": "reach probabilities", "tolerance": 2e-6}
    for size in (64, 900, 10_000):
        yield Row("reach probability, lake", lake, size, **reach)
    for name, goal in DRN_GOALS.items() if data else ():
        for direction in ("max", "min"):
            setup = partial(drn, data / "drn" / f"{name}.drn.xz", goal, direction)
            yield Row(f"reach probability, {name}, {direction}", setup, **reach)
    yield Row("stationary distribution, dense", dense_chain, 1_000, target=1, tolerance=1e-9)
    for name, make, method in [("queue", queue, by_lu), ("random", random, by_arnoldi)]:
        setup = partial(sparse_chain, make, method)
        yield Row(f"stationary distribution, {name}", setup, 100_000, target=2, tolerance=1e-9)


def queue(size):
    return packed(*families.queue(size, speeds=4, holding=1))


def inventory(size):
    return gp.pack(gp.InventoryMDP(size - 1, 5, 4))


def random(size):
    return gp.pack(gp.RandomMDP(size, 5, 10))


def average(make, size):
    mdp = make(size)
    yield Side("graphplan", lambda: gp.average_reward(mdp), lambda found: found.values.array[0])
    [solver] = peers.mdpsolver(mdp, 0.99, criterion="average")  # It ignores the discount.

    def gain(result):
        """mdpsolver gives relative values, which one more backup raises by the gain."""
        values = solver.answer(result)
        ahead = np.add.reduceat(mdp.probability * values[mdp.target], mdp.outcome_start[:-1])
        return (mdp.reward + ahead)[mdp.choices(0)].max() - values[0]

    drn_file = peers.write_drn(mdp, "model.drn")
    [storm] = peers.storm(drn_file, "Rmin=? [LRA]", ["TOPOLOGICAL"], -1)
    # Both are tried first, as a process cannot fork once mdpsolver has started its threads.
    yield from [in_time(replace(solver, answer=gain)), in_time(storm)]


def terrain(size):
    """A slippery grid with a random reward in each cell, and no end."""
    side = isqrt(size)
    row, col = np.divmod(np.arange(side * side)[:, None], side)
    down, right = np.array([[-1, 0, 1, 0], [0, 1, 0, -1]])
    row, col = np.clip(row + down, 0, side - 1), np.clip(col + right, 0, side - 1)
    state, action = families.pairs(side * side, 4)
    turns = {-1: 0.1, 0: 0.8, 1: 0.1}
    steps = [((row * side + col)[state, (action + turn) % 4], p) for turn, p in turns.items()]
    rewards = np.random.default_rng(0).random(side * side)[state]
    return packed(*families.assemble(state, steps, rewards, side * side))


def grid_world(size):
    side = isqrt(size)
    pit = side // 2, side // 2
    return gp.pack(gp.GridWorld(side, side, 0.04, (0, side - 1), [pit], rules="continuing"))


def tandem(size):
    return packed(*families.tandem(isqrt(size)))


GRIDS = {"grid world": grid_world, "grid of random rewards": terrain, "tandem queues": tandem}


def beside_a_discount(make, size):
    """The two answer different questions, so only their times are compared."""
    mdp = make(size)
    yield Side("graphplan", lambda: gp.average_reward(mdp).choices)
    yield Side("solve at discount 0.999", lambda: gp.solve(mdp, 0.999).choices)


def given_policy(size):
    """The gain of the policy that is best at discount 0.9, beside that from its shares."""
    mdp = queue(size)
    policy = gp.solve(mdp, 0.9)
    yield Side("graphplan", lambda: gp.average_reward(mdp, policy=policy), lambda s: s.values[0])
    lu = by_lu(gp.to_arrays(mdp)[0][policy.choices])
    yield replace(lu, answer=lambda shares: shares @ mdp.reward[policy.choices])


def lake(size):
    """A slippery lake with a hole in one cell of ten, to be crossed from corner to corner."""
    mdp, goal = packed(*families.lake(isqrt(size), holes=0.1)), isqrt(size) ** 2 - 1
    yield Side("graphplan", lambda: gp.reach_probability(mdp, goal=goal), lambda s: s.values[0])
    path = peers.write_drn(mdp, "model.drn", goals={goal})
    yield from map(in_time, peers.storm(path, 'Pmax=? [F "goal"]', SOUND))


def drn(path, goal, direction):
    Path("model.drn").write_bytes(lzma.decompress(path.read_bytes()))
    rewards = Path("model.drn").read_text().partition("@reward_models")[2].split()[0]
    mdp = gp.read(path, goal=goal, reward=rewards)
    solve = partial(gp.reach_probability, mdp, minimize=direction == "min")
    yield Side("graphplan", solve, lambda solution: solution.values[0])
    yield from peers.storm("model.drn", f'P{direction}=? [F "{goal}"]', SOUND)


def shares(matrix):
    chain = gp.pack(matrix)
    return Side("graphplan", lambda: gp.stationary_distribution(chain), np.asarray)


def by_arnoldi(matrix):
    from scipy.sparse.linalg import eigs

    def run():
        vector = eigs(matrix.T, k=1, v0=np.ones(matrix.shape[0]), tol=1e-10)[1][:, 0].real
        return vector / vector.sum()

    return Side("SciPy, eigs", run, np.asarray)


def by_lu(matrix):
    from scipy.sparse.linalg import spsolve

    def run():
        balance = (sparse.eye_array(matrix.shape[0]) - matrix.T).tocsc()
        vector = np.append(1, spsolve(balance[1:, 1:], -balance[1:, [0]].toarray()))
        return vector / vector.sum()

    return Side("SciPy, spsolve", run, np.asarray)


def dense_chain(size):
    matrix = np.random.default_rng(0).dirichlet(np.ones(size), size)
    yield shares(matrix)
    yield by_arnoldi(matrix)
    from scipy.linalg import solve

    def by_lapack():
        return solve(np.eye(size) - matrix.T + 1, np.ones(size))

    yield Side("SciPy, solve", by_lapack, np.asarray)
    from quantecon.markov import gth_solve

    yield Side("QuantEcon", lambda: gth_solve(matrix), np.asarray)
    from pydtmc import MarkovChain

    yield Side("PyDTMC", lambda: MarkovChain(matrix).pi[0], np.asarray)


def sparse_chain(make, method, size):
    """The chain of each state's last action. The other peers would make its matrix dense."""
    mdp = make(size)
    matrix = gp.to_arrays(mdp)[0][mdp.choice_start[1:] - 1]
    yield shares(matrix)
    yield method(matrix)
