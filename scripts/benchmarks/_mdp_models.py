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


def walk(states):
    """A walk on a line that one may lean either way, or quit. Some steps gain, and no loop does."""
    rewards = np.random.default_rng(0).uniform(-1, 0.1, (states, 2)).tolist()
    mapping = {"end": {}}
    for place, amounts in enumerate(rewards):
        up, down = min(place + 1, states - 1), max(place - 1, 0)
        mapping[place] = {"quit": {"end": (1, -3)}} | {
            lean: {up: (chance, reward), down: (1 - chance, reward)}
            for lean, chance, reward in zip(("back", "on"), (0.4, 0.6), amounts, strict=True)
        }
    return mapping


def frozen_lake(states):
    """Gymnasium's slippery lake with a hole in one cell of ten, where a walker can linger."""
    import gymnasium
    from gymnasium.envs.toy_text.frozen_lake import generate_random_map

    rows = generate_random_map(isqrt(states), 0.9, seed=1)
    return gp.from_gymnasium(gymnasium.make("FrozenLake-v1", desc=rows))
