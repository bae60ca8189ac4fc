"""Markov decision processes beside Storm, QuantEcon and mdpsolver."""

import json
import lzma
from functools import partial
from pathlib import Path

from benchmarks import _mdp_models as models
from benchmarks import _mdp_peers as peers
from benchmarks.harness import Row, Side

import graphplan as gp

ITERATIVE = ("TOPOLOGICAL", "OPTIMISTIC_VALUE_ITERATION", "SOUND_VALUE_ITERATION")
MODIFIED = ("modified_policy_iteration",)


def rows(data):
    slippery = partial(models.isle, fail=0.7)
    yield Row("isle MDP, fail 0.2", partial(undiscounted, models.isle, ITERATIVE), 90_000, target=3)
    yield Row("isle MDP, fail 0.7", partial(undiscounted, slippery, ITERATIVE), 10_000, target=2)
    yield Row("tram MDP", partial(undiscounted, models.tram, ITERATIVE), 1_000_000, target=10)
    yield Row("isle MDP, discount 0.99", discounted_isle, 90_000, target=2, tolerance=2e-6)
    yield Row("random MDP × 5 × 10, discount 0.99", random, 100_000, target=2, tolerance=2e-6)
    yield Row("inventory × 60 × 40, discount 0.99", inventory, 1_001, target=2, tolerance=2e-6)
    for query in json.loads((data / "drn" / "expected.json").read_text()) if data else ():
        name = (
            f"{query['file'].removesuffix('.drn.xz')}, {query['direction']} {query['reward_model']}"
        )
        setup = partial(drn, data / "drn" / query["file"], query)
        yield Row(
            name, setup, target=4, group="DRN queries", expected=query["value"], tolerance=2e-6
        )


def undiscounted(make, methods, size):
    mdp = gp.pack(make(size))
    yield Side("graphplan", lambda: gp.solve(mdp), lambda solution: solution.values.array[0])
    yield from peers.storm(peers.write_drn(mdp, "model.drn"), 'Rmin=? [F "goal"]', methods, -1)


def discounted(mdp):
    return Side("graphplan", lambda: gp.solve(mdp, discount=0.99), lambda found: found.values.array)


def discounted_isle(size):
    mdp = gp.pack(models.isle(size))
    yield discounted(mdp)
    yield from peers.quantecon(mdp, 0.99, MODIFIED)


def random(size):
    mdp = gp.pack(gp.RandomMDP(size, 5, 10))
    yield discounted(mdp)
    yield from peers.quantecon(mdp, 0.99, MODIFIED)
    yield from peers.mdpsolver(mdp, 0.99)


def inventory(size):
    mdp = gp.pack(gp.InventoryMDP(size - 1, 59, 39, delivery_cost=20, holding_cost=0.1))
    yield discounted(mdp)
    yield from peers.quantecon(mdp, 0.99, (*MODIFIED, "policy_iteration"))
    yield from peers.mdpsolver(mdp, 0.99)


def drn(path, query):
    goal, reward, direction = query["goal_label"], query["reward_model"], query["direction"]
    mdp = gp.read(path, goal=goal, reward=reward)
    solve = partial(gp.solve, mdp, minimize=direction == "min", must_end=True)
    yield Side("graphplan", solve, lambda solution: solution.values[0])
    Path("model.drn").write_bytes(lzma.decompress(path.read_bytes()))
    yield from peers.storm("model.drn", f'R{{"{reward}"}}{direction}=? [F "{goal}"]', ITERATIVE)
