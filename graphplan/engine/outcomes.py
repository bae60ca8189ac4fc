"""Check, merge and store the outcomes of an MDP's choices, a batch of choices at a time.

Each edge is read once and written once, straight into the finished arrays. So packing needs little
more memory than its result.
"""

import math
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from graphplan.core.numbers import EPSILON
from graphplan.core.validation import sum_to_one
from graphplan.engine.kernels import UNSIGNED, Kernel, helper, in_parts, signed
from graphplan.engine.packed import PackedGraph, PackedMDP
from graphplan.engine.rows import Floats, Indices, Integers, frozen, lengths_of, owners, starts_from

SLOTS_PER_OUTCOME = 16
"""In a hash table this empty, an outcome seldom finds its slot taken."""
MINUS_ZERO = -(2**63)
"""The bits of -0.0, which is the same reward as 0.0."""
SCATTER = 1_640_531_527
"""The multiplier of Fibonacci hashing, small enough that no product outgrows 64 bits."""


class Batch(NamedTuple):
    """Choice `c` has `length[c]` outcomes, which lie `stride` apart from `first[c]` on."""

    first: Indices
    length: Indices
    stride: int
    target: Indices
    probability: Floats
    reward: Floats
    """By edge if `by_edge`, else by choice."""
    by_edge: bool
    reward_key: NDArray[np.int64]
    """Equal just where the rewards are. Fractions may differ where floats do not."""

    @classmethod
    def of(
        cls,
        first: ArrayLike,
        length: ArrayLike,
        target: ArrayLike,
        probability: ArrayLike,
        reward: ArrayLike,
        stride: int = 1,
        by_edge: bool = True,
    ) -> Self:
        rewards = frozen(reward, np.float64)
        return cls(
            frozen(first, np.uint32),
            frozen(length, np.uint32),
            stride,
            frozen(target, np.uint32),
            frozen(probability, np.float64),
            rewards,
            by_edge,
            rewards.view(np.int64),
        )

    def part(self, choices: Integers | slice) -> Self:
        """Some of the choices, in any order."""
        first, length = (frozen(column[choices], np.uint32) for column in (self.first, self.length))
        if self.by_edge:
            return self._replace(first=first, length=length)
        return self.of(
            first, length, self.target, self.probability, self.reward[choices], self.stride, False
        )

    def edges(self, choices: Integers) -> Integers:
        """The edges of these choices, one choice after another."""
        starts = starts_from(self.length[choices])
        row = owners(starts)
        return self.first[choices][row] + self.stride * (np.arange(starts[-1]) - starts[row])

    def outcomes(self, choice: int) -> list[tuple[int, float, float]]:
        """The next state's number, the probability and the reward of a choice's outcomes."""
        edges = self.edges(np.array([choice]))
        reward = self.reward[edges if self.by_edge else np.full(len(edges), choice)]
        columns = self.target[edges], self.probability[edges], reward
        return list(zip(*(column.tolist() for column in columns), strict=True))


class _Merged(NamedTuple):
    """Where the kernel writes: by choice of a batch, and then by edge of the whole model."""

    end: Indices
    """Where each choice's edges end."""
    total: Floats
    """Each choice's probabilities as given, added up. NaN if an outcome is faulty."""
    expected: Floats
    size: Floats
    target: Indices
    probability: Floats
    reward: Floats


class _Seen(NamedTuple):
    """The outcomes of one choice so far."""

    slots: Indices
    """A hash table of their edges, counted from 1. Those of earlier choices count as empty."""
    shift: int
    reward_key: NDArray[np.int64]


class OutcomeWriter:
    """Gives the choices of an outline their outcomes, in order. The outline's `target` is unread.

    Repeated outcomes are merged, impossible ones dropped, and rounded probabilities rescaled.
    """

    def __init__(self, shape: PackedGraph, most_edges: int):
        self._shape, choices = shape, len(shape.action)
        self._starts = np.zeros(choices + 1, np.uint32)
        # Memory that is never written is never taken, so room for the most costs nothing.
        self._target, self._probability = np.empty(most_edges, np.uint32), np.empty(most_edges)
        self._expected, self._size, self._reward = np.empty(choices), np.empty(0), np.empty(0)
        self._by_choice: list[slice] = []
        """The batches that wrote no reward for each edge."""
        self._written, self._rewards_vary = 0, False

    def add(self, batch: Batch) -> int | None:
        """Store the next choices, or return the place in the batch of the first faulty one."""
        choices = slice(self._written, self._written + len(batch.first))
        if not batch.by_edge:
            self._by_choice.append(choices)
        elif not len(self._size):
            self._size, self._reward = map(np.empty_like, (self._expected, self._probability))
        by_choice = self._starts[1:][choices], np.empty(len(batch.first)), self._expected[choices]
        by_edge = self._target, self._probability, self._reward
        merged = _Merged(*by_choice, self._size[choices], *by_edge)
        self._rewards_vary |= self._merge(batch, merged, int(self._starts[choices.start]))
        self._written = choices.stop
        off = np.flatnonzero(~(np.abs(merged.total - 1) <= EPSILON * batch.length))
        return _first_faulty(batch, off, merged.total[off]) if len(off) else None

    def _merge(self, batch: Batch, merged: _Merged, begin: int) -> bool:
        """A second half starts where the first could end at most, and then moves up to it."""
        kernel, longest = _merge_choices.sized(len(self._target)), int(batch.length.max())
        bits = min((SLOTS_PER_OUTCOME * longest).bit_length(), 31)

        def merge(first: int, last: int) -> tuple[slice, int, bool]:
            seen = _Seen(np.zeros(2**bits, np.uint32), 32 - bits, np.empty(longest, np.int64))
            start = begin + int(batch.length[:first].sum())
            varies = kernel(batch, first, last, start, self._shape.state_count, seen, merged)
            return slice(first, last), start, varies

        parts = in_parts(merge, len(batch.first), int(batch.length.sum()))
        for choices, start, _ in parts[1:]:
            if choices.start and (gap := start - int(merged.end[choices.start - 1])):
                end = int(merged.end[-1])
                for column in (merged.target, merged.probability, merged.reward):
                    if column is not merged.reward or batch.by_edge:
                        column[start - gap : end - gap] = column[start:end]
                merged.end[choices] -= np.uint32(gap)
        return any(varies for _, _, varies in parts)

    def finished(self) -> PackedMDP:
        """The MDP, once every choice has its outcomes."""
        edges, reward, size = int(self._starts[-1]), None, None
        self._target.resize(edges, refcheck=False)
        self._probability.resize(edges, refcheck=False)
        if self._rewards_vary:
            reward = self._reward
            reward.resize(edges, refcheck=False)
            for choices in self._by_choice:
                starts, paid = (
                    self._starts[choices.start : choices.stop + 1],
                    self._expected[choices],
                )
                reward[starts[0] : starts[-1]] = paid.repeat(lengths_of(starts))
                self._size[choices] = np.abs(paid)
            size = self._size if reward.min() < 0 < reward.max() else None
        return PackedMDP(
            **vars(replace(self._shape, target=self._target)),
            outcome_start=self._starts,
            probability=self._probability,
            reward=self._expected,
            outcome_reward=reward,
            reward_size=size,
        )


def _first_faulty(batch: Batch, choices: Integers, total: Floats) -> int | None:
    """Of some choices whose probabilities miss 1, the first for which rounding is not the cause."""
    is_sound = total > 0
    if is_sound.any():
        firsts = starts_from(batch.length[choices[is_sound]])[:-1]
        is_sound[is_sound] = sum_to_one(firsts, batch.probability[batch.edges(choices[is_sound])])
    return None if is_sound.all() else int(choices[is_sound.argmin()])


@Kernel
def _merge_choices(
    batch: Batch, first: int, last: int, end: int, state_count: int, seen: _Seen, merged: _Merged
) -> bool:
    """Write the distinct outcomes of these choices from `end` on, and say if any's rewards vary."""
    varies = False
    for number in range(first, last):
        choice, begin, total = number & UNSIGNED, end, 0.0
        for k in range(batch.length[choice]):
            edge = (batch.first[choice] + k * batch.stride) & UNSIGNED
            chance, target = batch.probability[edge], batch.target[edge]
            if chance == 0:
                continue
            total += chance if chance > 0 and target < state_count else math.nan
            key = batch.reward_key[edge] if batch.by_edge else 0
            key = 0 if key == MINUS_ZERO else key
            place = _place_of(target, key, begin, end, seen, merged) & UNSIGNED
            if place < end:
                merged.probability[place] += chance
                continue
            merged.target[place], merged.probability[place] = target, chance
            if batch.by_edge:
                merged.reward[place] = batch.reward[edge]
            end += 1
        if total > 0 and abs(total - 1) > EPSILON * batch.length[choice]:
            for place in range(begin, end):
                merged.probability[place & UNSIGNED] /= total
        if batch.by_edge:
            varies |= _expect(merged, choice, begin, end)
        else:
            merged.expected[choice] = batch.reward[choice]
        merged.end[choice] = end
        merged.total[choice] = total if abs(merged.expected[choice]) < math.inf else math.nan
    return varies


@helper
def _place_of(target: int, key: int, begin: int, end: int, seen: _Seen, merged: _Merged) -> int:
    """Where an outcome is among the edges from `begin` up to `end`, or `end` if it is new."""
    mixed = signed(target) + (key >> 32) * 31 + (key & UNSIGNED)
    slot = (((mixed & UNSIGNED) * SCATTER) & UNSIGNED) >> seen.shift
    while seen.slots[slot & UNSIGNED] > begin:
        place = signed(seen.slots[slot & UNSIGNED]) - 1
        is_paid_alike = seen.reward_key[(place - begin) & UNSIGNED] == key
        if is_paid_alike and merged.target[place & UNSIGNED] == target:
            return place
        slot = (slot + 1) & (len(seen.slots) - 1)
    seen.slots[slot & UNSIGNED], seen.reward_key[(end - begin) & UNSIGNED] = end + 1, key
    return end


@helper
def _expect(merged: _Merged, choice: int, begin: int, end: int) -> bool:
    """Write a choice's expected reward and its size, and say whether its rewards differ."""
    first = merged.reward[begin & UNSIGNED] if begin < end else 0.0
    mean, size, varies = 0.0, 0.0, False
    for place in range(begin, end):
        term = merged.probability[place & UNSIGNED] * merged.reward[place & UNSIGNED]
        mean, size = mean + term, size + abs(term)
        varies |= merged.reward[place & UNSIGNED] != first
    if not varies:
        mean, size = first, abs(first)
    elif abs(mean) <= 4 * EPSILON * size < math.inf:
        mean = 0.0  # A fair bet must not round to a gain: repeated, it would be endless.
    merged.expected[choice], merged.size[choice] = mean, size
    return varies
