"""One policy's Markov chain, and its evaluation by extrapolated sweeps."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from graphplan.engine import thresholds
from graphplan.engine.kernels import (
    AHEAD,
    UNSIGNED,
    Kernel,
    in_parts,
    prefetch,
    row_product,
    signed,
)
from graphplan.engine.ordering import Order
from graphplan.engine.process import Process
from graphplan.engine.rows import Floats, Indices, starts_from

STRIDES = 6
"""How many earlier changes an extrapolation mixes."""
TRUSTED = 0.5
"""An extrapolation is taken only if it promises to leave at most this share of the change."""


class Rows(NamedTuple):
    """The equations `x = constant + matrix @ x`, where row `i` is `start[i]:end[i]`."""

    start: Indices
    end: Indices
    column: Indices
    weight: Floats
    constant: Floats
    deficit: Floats
    """What each row's weights lack of 1, worked out without subtracting them."""

    @classmethod
    def with_room(cls, room: Indices) -> "Rows":
        start, size = starts_from(room), len(room)
        entries = np.zeros(start[-1], np.uint32), np.zeros(start[-1])
        return cls(start, start[:-1].copy(), *entries, np.zeros(size), np.ones(size))


class Chain:
    """A policy's Markov chain. Self-loops are divided out, and the discount is multiplied in.

    Its rows are numbered in the order of the sweeps, which then read memory front to back. Each has
    room for its state's longest choice, so that a change of policy rewrites only those that differ.
    """

    def __init__(self, process: Process, order: Order):
        self.process, self.order, self._places = process, order, order.places
        self._to_rows, self.to_states = order.states.astype(np.intp), self._places.astype(np.intp)
        """Taking these from an array by row gives it by state."""
        size = process.state_count
        process.run(_longest_choices)(process, room := np.zeros(size, np.uint32))
        self.rows = Rows.with_room(room.take(self._to_rows))
        self.sweeps = 0
        self.size = size
        """The work of one sweep."""
        self._followed = np.full(size, len(process.reward), np.uint32)
        self._changes = np.empty((STRIDES, size))

    def follow(self, policy: Indices) -> None:
        """Become the chain of this policy."""
        arguments = self.process, self.order.states, self._places, policy, self._followed, self.rows
        extract = partial(self.process.run(_extract), *arguments)
        self.size += sum(in_parts(extract, len(policy), len(self.rows.column)))

    def approach(
        self, values: Floats, stride: int, enough: float, extrapolate: bool
    ) -> tuple[Floats, float]:
        """Sweep for a few strides, or until a sweep would change the values by less than `enough`.

        A slow chain is slow in only a few directions, and the changes from stride to stride show
        which. Where a mix of the changes nearly cancels, the same mix of the iterates is near the
        limit (reduced rank extrapolation). Sweeping the changes, not the values, keeps their digits
        when they are tiny. Returns what to add to the values, and the norm of the change to come.
        """
        cancel = self.process.run(_cancel)
        changes, gram, mix = self._changes, np.empty((STRIDES, STRIDES)), np.empty(STRIDES)
        x, jump = values.take(self._to_rows), 0.0
        for step in range(STRIDES):
            changes[step], kept = changes[step - 1] if step else x, step + 1
            self._sweep(changes[step], stride, paid=float(not step))
            if not step:
                changes[0] -= x
            gram[step, :kept] = np.einsum("ij,j", changes[:kept], changes[step])  # BLAS would vary.
            left = plain = math.sqrt(gram[step, step]) / stride
            if not enough < plain < np.inf:
                break
            if extrapolate and step:
                share = cancel(gram.copy().ravel(), kept, mix)
                if share < TRUSTED and (share * plain <= enough or kept == STRIDES):
                    jump, left = (
                        np.einsum("i,ij", -mix[:step].cumsum(), changes[1:kept]),
                        share * plain,
                    )
                    # Values that are too high lure the policy into circles, and take long to sink.
                    jump -= 0 if self.order.is_mixed else 2 * share * np.maximum(jump, 0)
                    break
        return (changes[:kept].sum(0) + jump).take(self.to_states), left

    def _sweep(self, x: Floats, times: int, paid: float) -> None:
        """Where the order hardly matters, two halves go at once and see each other's old values."""
        sweep, size = partial(self.process.run(_sweep), self.rows, paid), len(x)
        self.sweeps += times
        if self.size < thresholds.WORTH_A_THREAD or not self.order.is_mixed:
            sweep(x, 0, size, times)
            return
        for _ in range(times):
            own = x, x.copy()
            in_parts(lambda first, last: sweep(own[first > 0], first, last, 1), size, self.size)  # noqa: B023
            x[size // 2 :] = own[1][size // 2 :]


@Kernel
def _cancel(gram: Floats, count: int, mix: Floats) -> float:
    """Find the weights, summing to 1, of the shortest mix of some vectors, given their products.

    Returns the length of that mix, relative to the last vector. This is Cholesky's method.
    """
    last, total = gram[(count - 1) * (STRIDES + 1)], 0.0
    for i in range(count):
        row, mix[i] = i * STRIDES, 1.0
        gram[row + i] *= 1 + 1e-14  # The vectors may be all but parallel.
        for j in range(i + 1):
            for k in range(j):
                gram[row + j] -= gram[row + k] * gram[j * STRIDES + k]
            if j < i:
                gram[row + j] /= gram[j * STRIDES + j]
                mix[i] -= gram[row + j] * mix[j]
        if not gram[row + i] > 0:
            return 1.0
        gram[row + i] = math.sqrt(gram[row + i])
        mix[i] /= gram[row + i]
        total += mix[i] * mix[i]
    if not total * last > 0:
        return 1.0
    for i in range(count - 1, -1, -1):
        mix[i] /= total
        for j in range(i + 1, count):
            mix[i] -= gram[j * STRIDES + i] * mix[j]
        mix[i] /= gram[i * STRIDES + i]
    return 1 / math.sqrt(total * last)


@Kernel
def _longest_choices(process: Process, room: Indices) -> None:
    for state in range(len(room)):
        longest = room[state]
        for choice in range(process.choice_start[state], process.choice_start[state + 1]):
            longest = max(
                longest, process.outcome_start[choice + 1] - process.outcome_start[choice]
            )
        room[state] = longest


@Kernel
def _extract(
    process: Process,
    states: Indices,
    places: Indices,
    policy: Indices,
    followed: Indices,
    rows: Rows,
    first: int,
    last: int,
) -> int:
    """Rewrite the rows whose choice has changed, and return by how many entries they grew."""
    start, end, column, weight, constant, deficit = rows
    grown = 0
    for row in range(first, last):
        if row + 2 * AHEAD < last:
            near, far = policy[states[row + AHEAD]], policy[states[row + 2 * AHEAD]]
            prefetch(process.outcome_start, far)
            if near != followed[row + AHEAD]:
                prefetch(process.reward, near)
                prefetch(process.target, process.outcome_start[near])
                prefetch(process.probability, process.outcome_start[near])
        state, entry, moving = states[row], signed(start[row]), 0.0
        choice = policy[state]
        if choice == followed[row] or entry == start[row + 1]:
            continue
        low, high = signed(process.outcome_start[choice]), process.outcome_start[choice + 1]
        while low < high:
            target, probability = (
                process.target[low & UNSIGNED],
                process.probability[low & UNSIGNED],
            )
            column[entry & UNSIGNED] = places[target]
            weight[entry & UNSIGNED] = process.discount * probability
            moving += probability if target != state else 0.0
            entry, low = entry + (target != state), low + 1
        mass = process.leak + process.discount * moving
        scale = 1 / mass if mass else 0.0
        grown += entry - end[row]
        followed[row], end[row] = choice, entry
        constant[row], deficit[row] = process.reward[choice] * scale, process.leak * scale
        while entry > start[row]:
            entry -= 1
            weight[entry & UNSIGNED] *= scale
    return grown


@Kernel
def _sweep(rows: Rows, paid: float, x: Floats, first: int, last: int, times: int) -> None:
    start, end, column, weight, constant, _ = rows
    for _ in range(times):
        for place in range(first, last):
            row = place & UNSIGNED
            x[row] = row_product(weight, column, x, start[row], end[row], paid * constant[row])
