"""Exact arithmetic: read a model's numbers as fractions, and evaluate a policy in them."""

import heapq
from fractions import Fraction
from itertools import pairwise
from typing import Any

import numpy as np

from graphplan.core.numbers import as_fraction, simplest_between
from graphplan.engine.packed import PackedMDP
from graphplan.engine.process import Numbers, Process, Work, process_of
from graphplan.engine.rows import Indices, lengths_of
from graphplan.errors import LimitError, Option

MOST_EDGES = 50_000
MOST_EFFORT = 10_000_000
"""The most operations in one solve, those on long fractions counting several times."""
SLOP = Fraction(1, 2**51)


def _spend(work: Work, operations: int, *numbers: Fraction) -> None:
    """Count operations on fractions as long as these, which can grow with no bound in sight."""
    words = max(number.denominator for number in numbers).bit_length() // 400
    work.fraction_operations += operations * (1 + words) ** 2
    if work.fraction_operations > MOST_EFFORT:
        reason = "the exact values of this model are fractions too long to work with. Leave out "
        raise LimitError(reason, Option("exact", True), ", or use a smaller model.")


def exact_edges(mdp: PackedMDP) -> tuple[Numbers, Numbers]:
    """The probability and the reward of each edge, as fractions."""
    if mdp.edge_count > MOST_EDGES:
        raise LimitError(
            f"exact arithmetic takes at most {MOST_EDGES:,} edges, and this model has "
            f"{mdp.edge_count:,}. Leave out ",
            Option("exact", True),
            ".",
        )
    probability, reward = mdp.own_numbers()
    return _distributions(mdp.outcome_start, probability), _fractions(reward)


def exact_process(mdp: PackedMDP, discount: Any, minimize: bool) -> Process:
    """The fractions of a packed MDP."""
    probability, reward = exact_edges(mdp)
    process = _in_fractions(process_of(mdp), probability, discount)
    return process.paying(process.expect(reward) * (-1 if minimize else 1))


def numbers_of(mdp: PackedMDP, discount: Any, minimize: bool = False, *, exact: bool) -> Process:
    """A packed MDP's numbers, as floats or as fractions."""
    return exact_process(mdp, discount, minimize) if exact else process_of(mdp, discount, minimize)


def as_exact(process: Process) -> Process:
    """A process with each float read as the fraction that it stands for."""
    probability = _distributions(process.outcome_start, process.probability)
    return _in_fractions(process, probability, process.discount).paying(_fractions(process.reward))


def _in_fractions(process: Process, probability: Numbers, discount: Any) -> Process:
    discount = as_fraction(discount)
    return process._replace(probability=probability, discount=discount, leak=1 - discount)


def _distributions(outcome_start: Indices, probability: Numbers) -> Numbers:
    rows = pairwise(outcome_start.tolist())
    return np.array([p for row in rows for p in _distribution(probability[slice(*row)])], object)


def _fractions(numbers: Numbers) -> Numbers:
    return np.array([as_fraction(number) for number in numbers], object)


def _distribution(numbers: Numbers) -> list[Fraction]:
    """Probabilities that sum to exactly 1, seeing through float sums such as 1 - 0.7."""
    read = [as_fraction(number) for number in numbers]
    if sum(read) == 1:
        return read
    near = [simplest_between(p * (1 - 2 * SLOP), p * (1 + 2 * SLOP)) for p in read]
    if sum(near) == 1:
        return near
    missing = 1 - sum(read, Fraction())
    if abs(missing) <= SLOP:  # Beside the largest probability it is nothing, unlike the smallest.
        read[read.index(max(read))] += missing
    total = sum(read)
    return [p / total for p in read]


def evaluate_exactly(process: Process, policy: Indices, work: Work) -> Numbers:
    """The values of a policy that ends, by eliminating one state after another."""
    live = np.flatnonzero(~process.is_end).tolist()
    constant = {state: process.reward[policy[state]] for state in live}
    rows: dict[int, dict[int, Fraction]] = {state: {} for state in live}
    users: dict[int, set[int]] = {state: set() for state in live}
    for state, row in rows.items():
        for edge in range(*process.outcome_start[policy[state] : policy[state] + 2]):
            if (target := int(process.target[edge])) in rows:
                row[target] = row.get(target, 0) + process.discount * process.probability[edge]
                users[target].add(state)
    values = process.zeros()
    edges = lengths_of(process.edge_start).tolist()  # The next improvement will look at these.
    for state in reversed(_eliminate(rows, constant, users, work)):
        values[state] = constant[state] + sum(p * values[t] for t, p in rows[state].items())
        _spend(work, len(rows[state]) + edges[state], values[state])
    return values


def _eliminate(
    rows: dict[int, dict[int, Fraction]],
    constant: dict[int, Fraction],
    users: dict[int, set[int]],
    work: Work,
) -> list[int]:
    """Substitute each equation into those that use it, cheapest first, and return the order."""
    queue = [(0, state) for state in rows]
    order = []
    while queue:
        expected, state = heapq.heappop(queue)
        row = rows[state]
        if (cost := len(row) * len(users[state])) > expected:
            heapq.heappush(queue, (cost, state))
            continue
        order.append(state)
        users[state].discard(state)
        mass = 1 - row.pop(state, Fraction(0))
        constant[state] /= mass
        for target in row:
            row[target] /= mass
            users[target].discard(state)
        for user in users[state]:
            share = rows[user].pop(state)
            constant[user] += share * constant[state]
            for target, probability in row.items():
                rows[user][target] = rows[user].get(target, 0) + share * probability
                users[target].add(user)
            _spend(work, len(row) + 1, share, constant[user])
    return order
