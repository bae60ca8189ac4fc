"""Large MDPs of the kinds that the benchmarks time."""

from math import isqrt

import numpy as np

import graphplan as gp


def isle(states, fail=0.2, seed=0):
    """A square isle, 30% swamp, that ends in a corner."""
    side = isqrt(states)
    swamps = np.argwhere(np.random.default_rng(seed).random((side, side)) < 0.3)
    return gp.MDPSwampIsle(side, side, (side - 1, side - 1), swamps, fail)


def tram(stops):
    return gp.MDPMagicTram(1, stops, 0.2)


def chain(states, idle=1):
    """A fair walk between ruin and a prize of 1, with a free loop of `idle` states at each step.

    It is the hardest kind for the analysis, as each round can peel off only one loop.
    """
    steps = states // idle
    mapping = {"ruin": {}, "prize": {}}
    for step in range(steps):
        down = (step - 1, 0) if step else "ruin"
        up, prize = ((step + 1, 0), 0) if step + 1 < steps else ("prize", 1)
        for place in range(idle):
            mapping[step, place] = {"idle": {(step, (place + 1) % idle): (1, 0)}}
        mapping[step, 0]["bet"] = {down: (0.5, 0), up: (0.5, prize)}
    return mapping
