"""The whole job, from the rules of a large model to its policy."""

from collections import namedtuple
from functools import partial

import numpy as np
from benchmarks._mdp_peers import TOLERANCE
from benchmarks._rules import MODELS
from benchmarks.harness import Row, Side
from scipy.sparse import csr_matrix

import graphplan as gp
from graphplan.engine.kernels import Kernel

WARM = "lost sales", "savings", "storage"
"""The models that are solved again. The two largest would double the time of this topic."""


def rows(data):
    def each(names, title, setup, target):
        for name in names:
            rules, size, discount = MODELS[name]
            job = partial(setup, rules, discount)
            yield Row(f"{title}, {name}", job, size, target=target, tolerance=4e-6)

    yield from each(MODELS, "rules to policy", rules_to_policy, 2)
    yield from each(MODELS, "from_arrays beside one solve", packing, 1)
    yield from each(WARM, "warm start beside a cold solve", beside_cold, 1.5)
    yield from each(WARM, "warm start beside QuantEcon's", beside_warm, 2)


def fluent_arrays(states, actions, events, step, allowed=None, probability=None):
    """QuantEcon's arrays, as a fluent user of NumPy would build them.

    Each dimension has an axis of its own, so nothing is computed twice. The sparse rows are written
    directly, with no sorting and no checks. Repeated next states stay, since merging them takes
    longer than it saves.
    """
    sizes = [len(values) for values in states.values()]
    shape = *sizes, len(actions), len(events)
    *fields, action, place = np.ix_(*(np.arange(size, dtype=np.int32) for size in shape))
    state = namedtuple("State", states)(*fields)
    action = np.array(actions, np.int32)[action]
    event = np.array(list(events), np.int32).T[..., place]
    if probability is None:
        chance = np.array(list(events.values()))[place]
    else:
        chance = probability(state, action, event)
    after, reward = step(state, action, event)
    reward = reward[..., 0] if reward.shape[-1] == 1 else (chance * reward).sum(axis=-1)
    target = after[0]
    for field, size in zip(after[1:], sizes[1:], strict=True):
        target = target * size + field
    target, chance = (np.broadcast_to(a, shape).reshape(-1, len(events)) for a in (target, chance))
    reward = np.broadcast_to(reward, shape[:-1]).ravel()
    if allowed is None:
        pairs = np.arange(len(reward))
    else:
        pairs = np.flatnonzero(np.broadcast_to(allowed(state, action)[..., 0], shape[:-1]))
        target, chance, reward = (a.take(pairs, axis=0) for a in (target, chance, reward))
    starts = np.arange(0, target.size + 1, len(events), dtype=np.int32)
    matrix = csr_matrix((chance.ravel(), target.ravel(), starts), (len(pairs), np.prod(sizes)))
    return matrix, reward.astype(float, copy=False), *np.divmod(pairs, len(actions))


def discrete_dp(rules, discount):
    from quantecon.markov import DiscreteDP

    transitions, rewards, states, actions = fluent_arrays(**rules)
    return DiscreteDP(rewards, transitions, discount, states, actions)


def best_values(problem, start=None):
    """By QuantEcon's quickest method on these models. Its values are within half of epsilon."""
    return problem.solve("mpi", start, epsilon=2 * TOLERANCE, max_iter=100_000).v


def values(solution):
    return solution.values.array


def array_bytes(solution):
    return sum(part.nbytes for part in vars(solution.mdp).values() if isinstance(part, np.ndarray))


def rules_to_policy(rules, discount, size):
    Kernel.stop_interpreting()  # A small job loads Numba, whose memory counts as Python's own.
    gp.solve(gp.from_dynamics(**rules(size // 30)), discount)
    given = rules(size)
    yield Side(
        "graphplan",
        lambda: gp.solve(gp.from_dynamics(**given), discount),
        values,
        array_bytes=array_bytes,
    )
    name = "QuantEcon, on arrays from NumPy"
    yield Side(name, lambda: best_values(discrete_dp(given, discount)), np.asarray)


def packing(rules, discount, size):
    arrays = fluent_arrays(**rules(size))
    yield Side("graphplan", lambda: gp.from_arrays(*arrays))
    mdp = gp.from_arrays(*arrays)
    yield Side("one solve", lambda: gp.solve(mdp, discount))


def after_a_change(rules, discount, size):
    """A model in which one cost has risen by 1%, and the values from before."""
    earlier = gp.solve(gp.from_dynamics(**rules(size)), discount).values
    mdp = gp.from_dynamics(**rules(size, 1.01))
    return (
        mdp,
        earlier,
        Side("graphplan", lambda: gp.solve(mdp, discount, initial_values=earlier), values),
    )


def beside_cold(rules, discount, size):
    mdp, _, warm = after_a_change(rules, discount, size)
    yield warm
    yield Side("a cold solve", lambda: gp.solve(mdp, discount), values)


def beside_warm(rules, discount, size):
    _, earlier, warm = after_a_change(rules, discount, size)
    yield warm
    problem = discrete_dp(rules(size, 1.01), discount)
    yield Side(
        "QuantEcon, from the same values", lambda: best_values(problem, earlier.array), np.asarray
    )
