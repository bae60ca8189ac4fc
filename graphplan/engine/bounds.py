"""Prove how near approximate values are to the best ones.

Take values V and weights W. If no choice's Q-value under V + high × W exceeds that vector, no
policy earns more than it. If W falls along every tied choice, policies made of them end, and if
their Q-values under V + low × W reach that vector, they earn at least as much. Both conditions are
linear in `low` and `high`, so one pass over the edges finds the best pair, allowing for rounding.
The pass is the whole proof: V and W may come from anywhere.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from graphplan.core.numbers import EPSILON
from graphplan.engine.kernels import Kernel, helper, in_parts, row_product, signed
from graphplan.engine.process import Process
from graphplan.engine.rows import Floats, Indices, Mask

FAR = 1e-5
"""Relative to the largest value and reward. It dwarfs the rounding of a plain sum."""


class Bracket(NamedTuple):
    """The best values, and those of every policy of `tied` choices, lie within `error`."""

    values: Floats
    error: Floats
    tied: Mask
    least_gap: float
    """How near a choice comes to the best without being tied."""


def bracket(
    process: Process, values: Floats, policy: Indices, weights: Floats, tie: float
) -> Bracket | None:
    """Enclose the best values, or return None if these weights prove nothing."""
    tied = np.empty(len(process.reward), bool)

    def enclose(far: float) -> tuple[float, float, float]:
        check = partial(process.run(_bracket), process, values, policy, weights, tie, far, tied)
        lows, highs, mosts, gaps = np.array(in_parts(check, len(values), len(process.target))).T
        low = lows.min() if highs.max() <= mosts.min() else math.nan
        return low, highs.max(), min(gaps.min(), far)

    # A choice that is far behind stays behind for any likely `high`, which spares most of the work.
    size, heaviest = float(np.abs(values).max()), float(weights.max())
    far = FAR * (size + max(process.reward_size.max(), -process.reward_size.min()))
    low, high, gap = enclose(far)
    if abs(high) * heaviest > far / 4:
        low, high, gap = enclose(math.inf)
    if not (math.isfinite(low) and math.isfinite(high)):
        return None
    if low <= 0 <= high:  # Leave values alone that may well be exact.
        return Bracket(values, max(high, -low) * weights, tied, gap)
    middle = values + (low + high) / 2 * weights
    return Bracket(middle, abs(high - low) / 2 * weights + EPSILON * np.abs(middle), tied, gap)


def slack_process(
    process: Process, values: Floats, policy: Indices, tie: float, goal: float, floor: float
) -> Process:
    """A process whose values make good weights: they add up the error along the best choices."""
    reward = np.empty(len(process.reward))
    process.run(_slack)(process, values, policy, tie, goal, floor, reward)
    return process.paying(reward)


@helper
def _advantage(
    process: Process, values: Floats, state: int, choice: int, tie: float
) -> tuple[float, float, float, float]:
    """A choice's Q-value minus its state's value, the rounding error of that, the margin within
    which it counts as a tie, and the chance that the choice leads elsewhere.

    Summing differences makes self-loops vanish, and keeps slowly leaking cycles accurate.
    """
    own = values[state]
    rise = size = moving = 0.0
    first, last = process.outcome_start[choice], process.outcome_start[choice + 1]
    for edge in range(first, last):
        target, probability = process.target[edge], process.probability[edge]
        step = probability * (values[target] - own)
        rise += step
        size += abs(step)
        moving += probability if target != state else 0.0
    advantage = process.reward[choice] + process.discount * rise - process.leak * own
    size = abs(process.reward_size[choice]) + process.discount * size + process.leak * abs(own)
    mass = process.leak + process.discount * moving
    rounding = (signed(last) - first + 4) * EPSILON * size
    return advantage, rounding, tie * (size + mass * abs(own)), mass


@helper
def _fall(process: Process, weights: Floats, state: int, choice: int) -> tuple[float, float]:
    """How far the weight is expected to fall in one step: at least, and at most."""
    own = weights[state]
    fall = size = 0.0
    first, last = process.outcome_start[choice], process.outcome_start[choice + 1]
    for edge in range(first, last):
        step = process.probability[edge] * (own - weights[process.target[edge]])
        fall += step
        size += abs(step)
    fall = process.discount * fall + process.leak * own
    rounding = (signed(last) - first + 4) * EPSILON * (size + process.leak * own)
    return fall - rounding, fall + rounding


@Kernel
def _bracket(
    process: Process,
    values: Floats,
    policy: Indices,
    weights: Floats,
    tie: float,
    far: float,
    tied: Mask,
    first_state: int,
    last_state: int,
) -> tuple[float, float, float, float]:
    """The greatest `low`, the least and greatest `high`, and the least gap among these states."""
    low, high, gap = math.inf, -math.inf, math.inf
    least, most = -math.inf, math.inf  # What choices along which the weight may rise allow `high`.
    for state in range(first_state, last_state):
        first, last = process.choice_start[state], process.choice_start[state + 1]
        if first == last:
            continue
        chosen, _, chosen_margin, chosen_mass = _advantage(
            process, values, state, policy[state], tie
        )
        for choice in range(first, last):
            begin, end = process.outcome_start[choice], process.outcome_start[choice + 1]
            ahead = row_product(process.probability, process.target, values, begin, end, 0.0)
            behind = values[state] - process.reward[choice] - process.discount * ahead
            if behind > far and choice != policy[state]:
                tied[choice] = False
                continue
            advantage, rounding, margin, mass = _advantage(process, values, state, choice, tie)
            # An error in the state's own value shows in an advantage in proportion to its mass.
            par = chosen * mass / chosen_mass if mass < chosen_mass else chosen
            is_tied = mass > 0 and advantage >= par - min(margin, chosen_margin) - rounding
            tied[choice] = is_tied
            gap = gap if is_tied else min(gap, par - advantage)
            slowest, fastest = _fall(process, weights, state, choice)
            upper, lower = advantage + rounding, advantage - rounding
            if slowest > 0:
                high = max(high, upper / (slowest if upper > 0 else fastest))
                if is_tied:
                    low = min(low, lower / (slowest if lower < 0 else fastest))
            elif is_tied or not upper <= 0:
                return math.nan, math.nan, math.nan, 0.0
            else:
                most = min(most, upper / slowest) if slowest else most
                least = max(least, upper / fastest) if fastest > 0 else least
        if not tied[policy[state]]:
            return math.nan, math.nan, math.nan, 0.0
    return low, max(high, least), most, gap


@Kernel
def _slack(
    process: Process,
    values: Floats,
    policy: Indices,
    tie: float,
    goal: float,
    floor: float,
    reward: Floats,
) -> None:
    for state in range(len(values)):
        for choice in range(process.choice_start[state], process.choice_start[state + 1]):
            advantage, rounding, margin, mass = _advantage(process, values, state, choice, tie)
            error = goal * mass * max(abs(values[state]), floor) + rounding
            is_near = choice == policy[state] or advantage >= -2 * error - margin
            reward[choice] = error + abs(advantage) if is_near and mass else advantage / 4
