"""Total-reward problems that other questions come down to, handed to the engine's solver."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from graphplan.core.numbers import Number
from graphplan.core.options import FINEST_TOLERANCE, Settings
from graphplan.engine.labels import RangeLabels
from graphplan.engine.optimum import UNASKED_EFFORT, Optimum, find_optimum
from graphplan.engine.packed import PackedMDP
from graphplan.engine.process import MOST_EFFORT, Numbers, Process, Work, as_exact, numbers_of
from graphplan.engine.rows import Indices, Integers, Mask, owners
from graphplan.errors import LimitError, Option

R = TypeVar("R")

MOST_RETRIED_EDGES = 10_000
"""In a larger model, fractions would take many seconds only to grow too long."""


def among(process: Process, choices: Integers, states: Mask, has_end: bool = True) -> Process:
    """Some states and some of their choices, numbered afresh. A last state stands for the rest."""
    count = int(np.count_nonzero(states))
    number = np.where(states, np.cumsum(states) - 1, count)
    owner = number[owners(process.choice_start)[choices]]
    return process.regroup(choices, owner, number, count + 1 if has_end else count)[0]


def best_totals(
    process: Process,
    tolerance: float,
    work: Work,
    instead: Option,
    must_end: bool = False,
    every_tie: bool = False,
) -> Optimum:
    """The proven best total rewards of an undiscounted process.

    The user asked for no total, so a refusal offers `instead` in place of a discount.
    """

    def numbers(exact: bool) -> Process:
        return as_exact(process) if exact and not process.is_exact else process

    settings = Settings(1, max(tolerance, FINEST_TOLERANCE), False, must_end, process.is_exact)
    try:
        found = find_optimum(
            numbers, settings, RangeLabels(process.state_count), every_tie=every_tie
        )
    except LimitError as refusal:
        if all(option.name != "discount" for option in refusal.options):
            raise
        reason = "could not prove the answer: it depends on more steps than floats can count. "
        raise LimitError(reason + "Solve with ", instead, ".") from None
    work.rounds += found.work.rounds
    work.backups += found.work.backups
    return found


class Stopping(NamedTuple):
    """The answer to an optimal stopping problem."""

    values: Numbers
    error: Number
    stops: Mask
    """The states in which it is best to stop."""
    policy: Indices
    """The choice in each of the others."""
    tied: Mask


def best_stopping(
    process: Process, allowed: Mask, can_stop: Mask, prize: Numbers, tolerance: float, work: Work
) -> Stopping:
    """The best total from the allowed choices, when one must end, or stop for a state's prize."""
    size, stop = process.state_count, len(process.reward)
    kept, stoppers = np.flatnonzero(allowed), np.flatnonzero(can_stop)
    owner: Integers = np.append(owners(process.choice_start)[kept], stoppers)
    choices = np.append(kept, np.full(len(stoppers), stop))
    game, origin = process.regroup(choices, owner, None, size + 1)
    is_stop, reward, sizes = origin == stop, game.reward.copy(), game.reward_size.copy()
    reward[is_stop] = sizes[is_stop] = prize[stoppers]
    instead = Option("discount", 0.9999)
    answer = best_totals(game.paying(reward, sizes), tolerance, work, instead, must_end=True).answer
    stops, tied = np.zeros(size, bool), np.zeros(stop, bool)
    stops[stoppers], tied[kept] = answer.tied[is_stop], answer.tied[~is_stop]
    policy = np.append(origin, 0).take(answer.policy[:-1], mode="clip").astype(np.uint32)
    stops |= can_stop & (policy == stop)
    return Stopping(answer.values[:-1], answer.error_bound, stops, policy, tied)


def floats_then_fractions(
    solve: Callable[[Process], R], mdp: PackedMDP, settings: Settings, work: Work
) -> R:
    """Solve in floats or, if asked or if floats prove nothing, in fractions."""

    def attempt(exact: bool) -> R:
        with np.errstate(all="ignore"):  # An overflow shows as a failed proof.
            return solve(numbers_of(mdp, settings.discount, settings.minimize, exact=exact))

    try:
        return attempt(settings.exact)
    except LimitError as refusal:
        if settings.exact or mdp.edge_count > MOST_RETRIED_EDGES:
            raise
        work.fraction_operations = MOST_EFFORT - UNASKED_EFFORT
        try:
            return attempt(exact=True)
        except (LimitError, OverflowError):
            raise refusal from None
