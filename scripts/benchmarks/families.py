"""Standard MDP families beside QuantEcon and Storm."""

from dataclasses import replace
from functools import partial

import numpy as np
from benchmarks import _mdp_peers as peers
from benchmarks._families import DISCOUNTED, UNDISCOUNTED
from benchmarks.harness import Row, Side, in_time
from benchmarks.mdps import ITERATIVE, MODIFIED

import graphplan as gp

TAKES_MINUTES = {
    "value_iteration": {"bus engine", "put option"},
    "policy_iteration": {"mountain car", "machines", "garnet", "taxi"},
}
"""The families on which QuantEcon's method of that name takes too long to repeat."""


def rows(data):
    row = partial(Row, target=3, group="solve on the families", tolerance=4e-6)
    for name, (make, discount) in DISCOUNTED.items():
        is_slow = name in TAKES_MINUTES["policy_iteration"]
        methods = MODIFIED if is_slow else (*MODIFIED, "policy_iteration")
        setup = partial(discounted, make, discount, gp.solve, methods)
        yield row(f"solve {name}, {discount}", setup)
    for name, make in UNDISCOUNTED.items():
        yield row(f"solve {name}, 1", partial(undiscounted, make, is_reach=name == "lake"))
    for solver in (gp.value_iteration, gp.policy_iteration):
        method = solver.__name__
        for name, (make, discount) in DISCOUNTED.items():
            if name not in TAKES_MINUTES[method]:
                setup = partial(discounted, make, discount, solver, [method])
                yield row(f"{method} on {name}", setup, target=2, group=f"{method} on the families")


def packed(state, transitions, rewards):
    action = np.arange(len(state)) - np.searchsorted(state, state)
    return gp.from_arrays(transitions, rewards, state, action)


def discounted(make, discount, solver, methods):
    mdp = packed(*make())
    yield Side("graphplan", lambda: solver(mdp, discount), lambda found: found.values.array)
    yield from peers.quantecon(mdp, discount, methods)


def undiscounted(make, is_reach):
    mdp = packed(*make())
    mdp = gp.pack(mdp, goal=mdp.state_count - 1)
    yield Side("graphplan", lambda: gp.solve(mdp), lambda found: found.values.array[0])
    # Storm takes no negative rewards, and `write_drn` writes their opposites.
    if is_reach:  # Storm's total reward is infinite where a policy can stay for ever.
        written, query, sign, goals = mdp, "Pmax", 1, {mdp.state_count - 2}
    elif mdp.reward.max() > 0:
        written, query, sign, goals = replace(mdp, reward=-mdp.reward), "Rmax", 1, None
    else:
        written, query, sign, goals = mdp, "Rmin", -1, None
    path = peers.write_drn(written, "model.drn", goals)
    yield from map(in_time, peers.storm(path, f'{query}=? [F "goal"]', ITERATIVE[:2], sign))
