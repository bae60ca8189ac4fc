"""The Bellman backup that the solvers sweep with, in which self-loops are solved in closed form."""

import math
from typing import Any

import numpy as np

from graphplan.kernels import Kernel, helper
from graphplan.mdp.process import Numbers, Process
from graphplan.model.rows import Floats, Indices, Mask
from graphplan.model.validation import EPSILON

SMALL_COMPONENT = 256
REPEATS = 20
"""A small component is swept up to this many times in a row, before those that wait on it."""


@helper
def _quality(process: Process, values: Numbers, state: int, choice: int) -> Any:
    """The worth of making a choice until it leads elsewhere.

    Solving q = r + discount × (stay × q + the rest) for q spares the sweeps that a self-loop would
    take. A choice that never leads elsewhere is left to the graph analysis.
    """
    ahead = moving = process.leak * 0
    for edge in range(process.outcome_start[choice], process.outcome_start[choice + 1]):
        target = process.target[edge]
        if target != state:
            ahead += process.probability[edge] * values[target]
            moving += process.probability[edge]
    mass = process.leak + process.discount * moving
    return (process.reward[choice] + process.discount * ahead) / mass if mass else -math.inf


@Kernel
def improve(
    process: Process,
    order: Indices,
    component_start: Indices,
    values: Numbers,
    policy: Indices,
    floor: float,
    goal: float,
    noise: Any,
) -> tuple[float, int]:
    """Back up every state in place, component by component, and keep the best choices.

    A state keeps its choice unless another beats it by a relative `noise`, so ties cannot cycle.
    Returns the largest relative change in any component's last sweep, and the edges visited.
    """
    largest, visited = 0.0, 0
    for component in range(len(component_start) - 1):
        first, last = int(component_start[component]), int(component_start[component + 1])
        change = 0.0
        for _ in range(REPEATS if 1 < last - first <= SMALL_COMPONENT else 1):
            change = 0.0
            for place in range(first, last):
                state = order[place]
                low, high = process.choice_start[state], process.choice_start[state + 1]
                if low == high:
                    continue
                best = current = -math.inf
                winner = policy[state]
                for choice in range(low, high):
                    quality = _quality(process, values, state, choice)
                    if choice == policy[state]:
                        current = quality
                    if quality > best:
                        best, winner = quality, choice
                if best - current > noise * (abs(best) + abs(process.reward[winner])):
                    current, policy[state] = best, winner
                change = max(change, abs(current - values[state]) / max(abs(current), floor))
                values[state] = current
                visited += int(process.outcome_start[high]) - int(process.outcome_start[low])
            if change <= goal:
                break
        if last - first > 1 or goal < 0:  # A lone state is as settled as its successors.
            largest = max(largest, change)
    return largest, visited


def solve_acyclic(
    process: Process, order: Indices, tie: float, floor: float
) -> tuple[Floats, Indices, Mask, float, float]:
    """Solve a process whose only cycles are self-loops, in one pass from the last state back.

    Returns the values, the policy, the tied choices, and bounds on the absolute and the relative
    error. Those are infinite if a self-loop needs the graph analysis.
    """
    values, errors = np.empty((2, process.state_count))
    policy, tied = np.zeros(process.state_count, np.uint32), np.empty(len(process.reward), bool)
    widest = int(np.diff(process.choice_start).max())
    qualities, doubts = np.empty((2, widest))
    absolute, relative = process.run(_solve_acyclic)(
        process, order, tie, floor, values, errors, policy, tied, qualities, doubts
    )
    return values, policy, tied, absolute, relative


@Kernel
def _solve_acyclic(
    process: Process,
    order: Indices,
    tie: float,
    floor: float,
    values: Floats,
    errors: Floats,
    policy: Indices,
    tied: Mask,
    qualities: Floats,
    doubts: Floats,
) -> tuple[float, float]:
    """Carries a bound on each state's error along, which covers every policy of tied choices."""
    absolute = relative = 0.0
    for place in range(len(order)):
        state = order[place]
        low, high = int(process.choice_start[state]), int(process.choice_start[state + 1])
        best = 0.0 if low == high else -math.inf
        for choice in range(low, high):
            ahead = moving = size = inherited = 0.0
            terms = 4.0
            for edge in range(process.outcome_start[choice], process.outcome_start[choice + 1]):
                target, probability = process.target[edge], process.probability[edge]
                if target != state:
                    ahead += probability * values[target]
                    size += probability * abs(values[target])
                    inherited += probability * errors[target]
                    moving, terms = moving + probability, terms + 1
            mass = process.leak + process.discount * moving
            if not mass:
                return math.inf, math.inf
            size = abs(process.reward_size[choice]) + process.discount * size
            quality = (process.reward[choice] + process.discount * ahead) / mass
            qualities[choice - low] = quality
            doubts[choice - low] = (terms * EPSILON * size + process.discount * inherited) / mass
            best = max(best, quality)
        error = 0.0
        for choice in range(low, high):
            behind, doubt = best - qualities[choice - low], doubts[choice - low]
            tied[choice] = behind <= min(2 * doubt, tie * floor) + tie * abs(best)
            if tied[choice]:
                policy[state] = choice
            error = max(error, doubt + behind if tied[choice] else doubt - behind)
        if not abs(best) < math.inf:
            return math.inf, math.inf
        values[state], errors[state] = best, error
        absolute = max(absolute, error)
        if error > relative * max(abs(best), floor):
            relative = error / max(abs(best), floor)
    return absolute, relative
