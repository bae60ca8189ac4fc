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
from graphplan.engine.kernels import UNSIGNED, Kernel, helper, signed
from graphplan.engine.packed import PackedGraph, PackedMDP
from graphplan.engine.rows import Floats, Indices, Integers, frozen, lengths_of, owners, starts_from

BATCH = 2**16
"""So many edges stay in the processor's cache, and are enough to hide the cost of a call."""
SCATTER = 1_640_531_527
"""The multiplier of Fibonacci hashing, small enough that no product outgrows 64 bits."""


class Batch(NamedTuple):
    """Choice `c` has `count[c]` outcomes, which lie `stride` apart from `first[c]` on."""

    first: Indices
    count: Indices
    stride: int
    target: Indices
    probability: Floats
    reward: Floats
    """By edge if `by_edge`, else by choice."""
    by_edge: bool
    reward_key: NDArray[np.int64]
    """Equal just where the rewards are. Two fractions may differ although their floats do not."""

    @classmethod
    def of(
        cls,
        first: ArrayLike,
        count: ArrayLike,
        target: ArrayLike,
        probability: ArrayLike,
        reward: ArrayLike,
        stride: int = 1,
        by_edge: bool = True,
    ) -> Self:
        rewards = frozen(reward, np.float64)
        return cls(
            frozen(first, np.uint32),
            frozen(count, np.uint32),
            stride,
            frozen(target, np.uint32),
            frozen(probability, np.float64),
            rewards,
            by_edge,
            rewards.view(np.int64),
        )

    def part(self, choices: Integers | slice) -> Self:
        """Some of the choices, in any order."""
        first, count = (frozen(column[choices], np.uint32) for column in (self.first, self.count))
        if self.by_edge:
            return self._replace(first=first, count=count)
        return self.of(
            first, count, self.target, self.probability, self.reward[choices], self.stride, False
        )

    def edges(self, choices: Integers) -> Integers:
        """The edges of these choices, one choice after another."""
        starts = starts_from(self.count[choices])
        row = owners(starts)
        return self.first[choices][row] + self.stride * (np.arange(starts[-1]) - starts[row])

    def outcomes(self, choice: int) -> list[tuple[int, float, float]]:
        """The next state's number, the probability and the reward of a choice's outcomes."""
        edges = self.edges(np.array([choice]))
        reward = self.reward[edges if self.by_edge else np.full(len(edges), choice)]
        columns = self.target[edges], self.probability[edges], reward
        return list(zip(*(column.tolist() for column in columns), strict=True))


class _Merged(NamedTuple):
    """Where the kernel writes a batch. Its edges are numbered from 0."""

    end: Indices
    """Where each choice's edges end."""
    total: Floats
    """Each choice's probabilities as given, added up. NaN if an outcome is faulty."""
    expected: Floats
    size: Floats
    target: Indices
    probability: Floats
    reward: Floats
    reward_key: NDArray[np.int64]


class OutcomeWriter:
    """Gives the choices of an outline their outcomes, in order. The outline's `target` is unread.

    Repeated outcomes are merged, impossible ones dropped, and rounded probabilities rescaled.
    """

    def __init__(self, shape: PackedGraph, most_edges: int):
        self._shape, self._most_edges, choices = shape, most_edges, len(shape.action)
        self._starts = np.zeros(choices + 1, np.uint32)
        self._expected = np.empty(choices)
        # Memory that is never written is never taken, so room for the most costs nothing.
        self._target, self._probability = np.empty(most_edges, np.uint32), np.empty(most_edges)
        self._reward: Floats | None = None
        self._size: Floats | None = None
        self._written = 0

    def add(self, batch: Batch) -> int | None:
        """Store the next choices, or return the place in the batch of the first faulty one."""
        choices = slice(self._written, self._written + len(batch.first))
        begin, room = int(self._starts[choices.start]), int(batch.count.sum())
        merged = _Merged(
            end=self._starts[1:][choices],
            total=np.empty(len(batch.first)),
            expected=self._expected[choices],
            size=np.empty(len(batch.first)),
            target=self._target[begin:],
            probability=self._probability[begin:],
            reward=np.empty(room),
            reward_key=np.empty(room, np.int64),
        )
        bits = min((4 * int(batch.count.max())).bit_length(), 31)
        slots = np.zeros(2**bits, np.uint32)
        merge = _merge_batch.sized(self._most_edges)
        varies = merge(batch, self._shape.state_count, slots, 32 - bits, merged)
        off = np.flatnonzero(~(np.abs(merged.total - 1) <= EPSILON * batch.count))
        if len(off) and (faulty := _first_faulty(batch, off, merged.total[off])) is not None:
            return faulty
        if varies or self._reward is not None:
            self._keep_rewards(choices, begin, merged)
        merged.end[:] += np.uint32(begin)
        self._written = choices.stop
        return None

    def _keep_rewards(self, choices: slice, begin: int, merged: _Merged) -> None:
        """Rewards are kept by edge only once some choice has several."""
        if self._reward is None or self._size is None:
            self._reward, self._size = np.empty(self._most_edges), np.empty_like(self._expected)
            earlier = self._expected[: choices.start]
            self._reward[:begin] = earlier.repeat(lengths_of(self._starts[: choices.start + 1]))
            self._size[: choices.start] = np.abs(earlier)
        count = int(merged.end[-1])
        self._reward[begin : begin + count] = merged.reward[:count]
        self._size[choices] = merged.size

    def finished(self) -> PackedMDP:
        """The MDP, once every choice has its outcomes."""
        for column in (self._target, self._probability, self._reward):
            if column is not None:
                column.resize(int(self._starts[-1]), refcheck=False)
        has_both_signs = self._reward is not None and self._reward.min() < 0 < self._reward.max()
        return PackedMDP(
            **vars(replace(self._shape, target=self._target)),
            outcome_start=self._starts,
            probability=self._probability,
            reward=self._expected,
            outcome_reward=self._reward,
            reward_size=self._size if has_both_signs else None,
        )


def _first_faulty(batch: Batch, choices: Integers, total: Floats) -> int | None:
    """Of some choices whose probabilities miss 1, the first for which rounding is not the cause."""
    is_sound = total > 0
    if is_sound.any():
        firsts = starts_from(batch.count[choices[is_sound]])[:-1]
        is_sound[is_sound] = sum_to_one(firsts, batch.probability[batch.edges(choices[is_sound])])
    return None if is_sound.all() else int(choices[is_sound.argmin()])


@Kernel
def _merge_batch(
    batch: Batch, state_count: int, slots: Indices, shift: int, merged: _Merged
) -> bool:
    """Write each choice's distinct outcomes, and say whether any choice has several rewards."""
    end, varies = 0, False
    for choice in range(len(batch.first)):
        begin, total = end, 0.0
        edge = signed(batch.first[choice]) - batch.stride
        for _ in range(batch.count[choice]):
            edge += batch.stride
            chance, target = batch.probability[edge & UNSIGNED], batch.target[edge & UNSIGNED]
            if chance == 0:
                continue
            paid = (edge if batch.by_edge else choice) & UNSIGNED
            reward, key = batch.reward[paid], batch.reward_key[paid]
            is_sound = chance > 0 and target < state_count and abs(reward) < math.inf
            total += chance if is_sound else math.nan
            key = 0 if key == -(2**63) else key  # The bits of -0.0.
            place = _place_of(target, key, begin, end, slots, shift, merged) & UNSIGNED
            if place < end:
                merged.probability[place] += chance
            else:
                merged.target[place], merged.probability[place] = target, chance
                merged.reward[place], merged.reward_key[place] = reward, key
                end += 1
        merged.end[choice], merged.total[choice] = end, total
        if total > 0:
            if abs(total - 1) > EPSILON * batch.count[choice]:
                for place in range(begin, end):
                    merged.probability[place & UNSIGNED] /= total
            varies |= _expect(merged, choice, begin, end)
    return varies


@helper
def _place_of(
    target: int, key: int, begin: int, end: int, slots: Indices, shift: int, merged: _Merged
) -> int:
    """Where an outcome is among those from `begin` up to `end`, or `end` if it is new.

    `slots` is a hash table of places, counted from 1. Those of earlier choices count as empty.
    """
    mixed = signed(target) + (key >> 32) * 31 + (key & UNSIGNED)
    slot = (((mixed & UNSIGNED) * SCATTER) & UNSIGNED) >> shift
    while slots[slot & UNSIGNED] > begin:
        place = (signed(slots[slot & UNSIGNED]) - 1) & UNSIGNED
        if merged.target[place] == target and merged.reward_key[place] == key:
            return place
        slot = (slot + 1) & (len(slots) - 1)
    slots[slot & UNSIGNED] = end + 1
    return end


@helper
def _expect(merged: _Merged, choice: int, begin: int, end: int) -> bool:
    """Write a choice's expected reward and its size, and say whether its rewards differ."""
    first = merged.reward[begin & UNSIGNED]
    mean, size, varies = 0.0, 0.0, False
    for place in range(begin, end):
        term = merged.probability[place & UNSIGNED] * merged.reward[place & UNSIGNED]
        mean, size = mean + term, size + abs(term)
        varies |= merged.reward[place & UNSIGNED] != first
    if not varies:
        mean, size = first, abs(first)
    elif abs(mean) <= 4 * EPSILON * size:
        mean = 0.0  # A fair bet must not round to a gain: repeated, it would be endless.
    merged.expected[choice], merged.size[choice] = mean, size
    return varies
