"""The bare numbers of an MDP as the kernels take them, and the Bellman operator on them.

The numbers are floats, or fractions in object arrays.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, ParamSpec, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from graphplan.core.numbers import EPSILON, Number, as_fraction, simplest_between
from graphplan.engine.kernels import UNSIGNED, Kernel, helper, in_parts, signed
from graphplan.engine.packed import PackedMDP
from graphplan.engine.rows import (
    Floats,
    Indices,
    Integers,
    Mask,
    frozen,
    lengths_of,
    owners,
    starts_from,
)
from graphplan.errors import LimitError, Option

P = ParamSpec("P")
R = TypeVar("R")
Numbers: TypeAlias = NDArray[Any]
"""Floats, or fractions in an object array. NumPy's types have no arithmetic for the pair."""
MOST_EDGES = 50_000
"""The most in fractions."""
MOST_EFFORT = 10_000_000
"""The most operations in one solve, those on long fractions counting several times."""
SLOP = Fraction(1, 2**51)
"""A sum of floats may miss 1 by this much."""


class Process(NamedTuple):
    """An MDP whose reward is to be maximised. A state with no choices is worth 0."""

    choice_start: Indices
    outcome_start: Indices
    target: Indices
    probability: Numbers
    reward: Numbers
    reward_size: Numbers
    """Each reward is uncertain by a few roundings of the absolute value of this."""
    discount: Number
    leak: Number
    """One minus the discount, without the cancellation that would blur 1 - 0.999999."""

    @property
    def state_count(self) -> int:
        return len(self.choice_start) - 1

    @property
    def is_end(self) -> Mask:
        return np.equal(self.choice_start[1:], self.choice_start[:-1])

    @property
    def is_exact(self) -> bool:
        return bool(self.reward.dtype == object)

    @property
    def edge_start(self) -> Indices:
        """Where each state's edges start, whichever choices they belong to."""
        return self.outcome_start.take(self.choice_start)

    def run(self, kernel: Kernel[P, R], passes: float = 1) -> Callable[P, R]:
        """The form of a kernel that suits these numbers."""
        return kernel.interpreted if self.is_exact else kernel.sized(len(self.target), passes)

    def zeros(self, size: int | None = None) -> Numbers:
        """A zero of the right kind for each state."""
        return np.full(self.state_count if size is None else size, self.leak * 0, self.reward.dtype)

    def paying(self, reward: Numbers, size: Numbers | None = None) -> "Process":
        """The same process with other rewards."""
        reward = frozen(reward, self.probability.dtype.type)
        size = reward if size is None else frozen(size, self.probability.dtype.type)
        return self._replace(reward=reward, reward_size=size)

    def regroup(
        self, choices: Integers, owner: Integers, number: Integers | None, state_count: int
    ) -> tuple["Process", Integers]:
        """A process of these choices, given to these owners, and which old choice each new one is.

        Each target `t` becomes `number[t]`. The choice after the last stands for stopping: a free
        move into the state after the last.
        """
        choices = frozen(choices[np.argsort(owner, kind="stable")], np.int64)
        lengths = np.append(lengths_of(self.outcome_start), np.uint32(1))[choices]
        counts = np.bincount(owner, minlength=state_count)
        starts, reward = starts_from(lengths), self.zeros(len(choices))
        copy = self._replace(
            choice_start=starts_from(counts),
            outcome_start=starts,
            target=np.empty(starts[-1], np.uint32),
            probability=np.empty(starts[-1], self.reward.dtype),
            reward=reward,
            reward_size=reward if self.reward_size is self.reward else reward.copy(),
        )
        number = np.arange(self.state_count + 1) if number is None else number
        self.run(_copy_choices)(self, choices, frozen(number, np.uint32), copy)
        return copy.sealed(), choices

    def restrict(self, allowed: Mask) -> "Process":
        """The process with only the allowed choices."""
        owner = owners(self.choice_start)[allowed]
        return self.regroup(np.flatnonzero(allowed), owner, None, self.state_count)[0]

    def sealed(self) -> "Process":
        """The process with read-only arrays, so that each kernel is compiled only once."""
        sealed = self._replace(
            choice_start=frozen(self.choice_start, np.uint32),
            outcome_start=frozen(self.outcome_start, np.uint32),
            target=frozen(self.target, np.uint32),
            probability=frozen(self.probability, self.probability.dtype.type),
        )
        size = None if self.reward_size is self.reward else self.reward_size
        return sealed.paying(self.reward, size)

    def expect(self, per_edge: Numbers) -> Numbers:
        """The expectation of something over the outcomes of each choice."""
        return np.add.reduceat(self.probability * per_edge, self.outcome_start[:-1])

    def shaped(self, potential: Numbers) -> "Process":
        """The process whose values are these values minus a potential.

        Its rewards are the advantages of the choices over the potential. They are summed from
        differences between states, which stay accurate where the potential is large but level.
        """
        advantage, size = np.empty((2, len(self.reward)), self.reward.dtype)
        shape = partial(self.run(_shape), self, potential.copy(), advantage, size)
        in_parts(shape, self.state_count, len(self.target))
        return self.paying(advantage, size)


@helper
def bellman(process: Process, choice: int, ahead: Number) -> Number:
    """The Bellman operator: a choice's worth, if what comes next is expected to be worth `ahead`.

    The helpers below differ only in how they add up that expectation.
    """
    reward: Number = process.reward[choice]
    return reward + process.discount * ahead


@helper
def q_value(process: Process, values: Numbers, choice: int) -> Number:
    """A choice's Q-value, as the textbook has it."""
    first, last = process.outcome_start[choice], process.outcome_start[choice + 1]
    ahead = row_product(process.probability, process.target, values, first, last, process.leak * 0)
    return bellman(process, choice, ahead)


@helper
def row_product(
    weight: Numbers, column: Indices, x: Numbers, first: int, last: int, total: Number
) -> Number:
    """Add `weight[i] × x[column[i]]` to a total, for each `i` from `first` up to `last`.

    The terms go in pairs, which do not wait for each other. Numba's `fastmath` would do the same,
    but in an order that the interpreted form does not share.
    """
    i, end = signed(first), signed(last)
    while i + 3 < end:
        total += _pair(weight, column, x, i) + _pair(weight, column, x, i + 2)
        i += 4
    if i + 1 < end:
        total += _pair(weight, column, x, i)
        i += 2
    if i < end:
        total += weight[i & UNSIGNED] * x[column[i & UNSIGNED]]
    return total


@helper
def _pair(weight: Numbers, column: Indices, x: Numbers, i: int) -> Number:
    one, other = i & UNSIGNED, (i + 1) & UNSIGNED
    total: Number = weight[one] * x[column[one]] + weight[other] * x[column[other]]
    return total


@helper
def q_value_elsewhere(
    process: Process, values: Numbers, errors: Floats | None, state: int, choice: int
) -> tuple[Number, Number, Number, bool]:
    """A Q-value without its self-loop's term, its error, its mass, and whether it has a self-loop.

    Divided by the mass, it is the worth of making the choice until it leads elsewhere. That spares
    the sweeps that a self-loop would take. The error is 0 unless the values' `errors` are given.
    """
    edge, last = signed(process.outcome_start[choice]), process.outcome_start[choice + 1]
    ahead = moving = process.leak * 0
    size, inherited, operations, stays = 0.0, 0.0, 4.0, False
    while edge < last:
        target, probability = process.target[edge & UNSIGNED], process.probability[edge & UNSIGNED]
        if target == state:
            stays = True
        else:
            ahead += probability * values[target]
            moving += probability
            if errors is not None:
                size += probability * abs(values[target])
                inherited += probability * errors[target]
                operations += 1
        edge += 1
    error = 0.0
    if errors is not None:
        size = abs(process.reward_size[choice]) + process.discount * size
        error = operations * EPSILON * size + process.discount * inherited
    return bellman(process, choice, ahead), error, process.leak + process.discount * moving, stays


@helper
def mass_of(process: Process, state: int, choice: int) -> Number:
    """A choice's mass: 1 - discount × its chance of staying put, found without subtracting."""
    moving = 0.0
    for edge in range(process.outcome_start[choice], process.outcome_start[choice + 1]):
        moving += process.probability[edge] if process.target[edge] != state else 0.0
    return process.leak + process.discount * moving


@helper
def rise_of(process: Process, values: Numbers, state: int, choice: int) -> tuple[Number, Number]:
    """How far the values are expected to rise in one step, and the size of the terms of that."""
    own = values[state]
    rise = size = process.leak * 0
    for edge in range(process.outcome_start[choice], process.outcome_start[choice + 1]):
        step = process.probability[edge] * (values[process.target[edge]] - own)
        rise += step
        size += abs(step)
    return rise, size


@helper
def advantage_of(
    process: Process, values: Numbers, state: int, choice: int
) -> tuple[Number, Number]:
    """A choice's Q-value minus its state's value, and the size of the terms of that.

    Summing differences makes self-loops vanish, and keeps slowly leaking cycles accurate.
    """
    rise, size = rise_of(process, values, state, choice)
    leaked = process.leak * values[state]
    size = abs(process.reward_size[choice]) + process.discount * size + abs(leaked)
    return bellman(process, choice, rise) - leaked, size


@helper
def rounding_of(process: Process, choice: int, unit: float, size: Number) -> Number:
    """The most that a sum over a choice's outcomes is off, if each operation is off by `unit`."""
    operations = signed(process.outcome_start[choice + 1]) - signed(process.outcome_start[choice])
    return (operations + 4) * unit * size


@Kernel
def _shape(
    process: Process, values: Numbers, advantage: Numbers, size: Numbers, first: int, last: int
) -> None:
    for state in range(first, last):
        for choice in range(process.choice_start[state], process.choice_start[state + 1]):
            advantage[choice], size[choice] = advantage_of(process, values, state, choice)


@Kernel
def _copy_choices(process: Process, choices: Integers, number: Indices, copy: Process) -> None:
    for new in range(len(choices)):
        old, entry = choices[new] & UNSIGNED, signed(copy.outcome_start[new])
        if old == len(process.reward):
            copy.target[entry] = number[len(process.choice_start) - 1]
            copy.probability[entry] = process.leak * 0 + 1
            continue
        copy.reward_size[new], copy.reward[new] = process.reward_size[old], process.reward[old]
        for edge in range(process.outcome_start[old], process.outcome_start[old + 1]):
            copy.target[entry & UNSIGNED] = number[process.target[edge]]
            copy.probability[entry & UNSIGNED] = process.probability[edge]
            entry += 1


@dataclass
class Work:
    """What a solve has cost so far, and what it has come to."""

    rounds: int = 0
    backups: int = 0
    """The edges visited."""
    fraction_operations: int = 0
    used_sweeps: bool = False
    gave_up_sweeps: bool = False
    lu_is_sparse: bool = False
    proven_tolerance: float = math.inf
    """The finest tolerance that a proof has reached, which a refusal can offer."""
    unproven_values: Numbers | None = None
    """Where the last attempt that proved nothing left off."""


def process_of(mdp: PackedMDP, discount: Number = 1, minimize: bool = False) -> Process:
    """The floats of a packed MDP."""
    reward = frozen(0 - mdp.reward, np.float64) if minimize else mdp.reward
    return Process(
        mdp.choice_start,
        mdp.outcome_start,
        mdp.target,
        mdp.probability,
        reward,
        reward if mdp.reward_size is None else mdp.reward_size,
        float(discount),
        0.0 if discount == 1 else float(1 - as_fraction(discount)),
    )


def last_marked(choice_start: Indices, marked: Mask) -> Indices:
    """The last marked choice of each state. It means nothing for a state that has none."""
    last = np.zeros(len(choice_start) - 1, np.uint32)
    _find_last.sized(len(marked))(frozen(choice_start, np.uint32), frozen(marked, np.bool_), last)
    return last


@Kernel
def _find_last(choice_start: Indices, marked: Mask, last: Indices) -> None:
    for state in range(len(last)):
        for choice in range(choice_start[state], choice_start[state + 1]):
            last[state] = choice if marked[choice] else last[state]


def best_choices(process: Process, q_values: Numbers, tie: float = 0.0) -> Mask:
    """The choices whose Q-value is short of their state's best by at most a share of its terms."""
    is_best = np.empty(len(q_values), np.bool_)
    process.run(_mark_best)(process, frozen(q_values, q_values.dtype.type), tie, is_best)
    return is_best


@Kernel
def _mark_best(process: Process, q_values: Numbers, tie: float, is_best: Mask) -> None:
    for state in range(len(process.choice_start) - 1):
        first, last = process.choice_start[state], process.choice_start[state + 1]
        best = -math.inf  # A Q-value that is not a number counts as this.
        for choice in range(first, last):
            best = q_values[choice] if q_values[choice] > best else best
        for choice in range(first, last):
            own = q_values[choice]
            margin = tie * (abs(own) + 2 * abs(process.reward[choice])) if tie else 0
            is_best[choice] = best == -math.inf or own == best or own + margin >= best


def chain_of(process: Process, policy: Indices) -> Process:
    """The chain that follows a policy."""
    live = np.flatnonzero(~process.is_end)
    if len(live) == len(process.reward):  # No state has a second choice.
        return process
    return process.regroup(policy[live], live, None, process.state_count)[0]


def exact_edges(mdp: PackedMDP) -> tuple[Numbers, Numbers]:
    """The probability and the reward of each edge, as fractions."""
    probability, reward = mdp.own_numbers()
    return _distributions(mdp.outcome_start, probability), _fractions(reward)


def numbers_of(mdp: PackedMDP, discount: Number, minimize: bool = False, *, exact: bool) -> Process:
    """A packed MDP's numbers, as floats or as fractions."""
    if not exact:
        return process_of(mdp, discount, minimize)
    probability, reward = exact_edges(mdp)
    process = _in_fractions(process_of(mdp), probability, discount)
    expected = process.expect(reward)
    return process.paying(-expected if minimize else expected)


def as_exact(process: Process) -> Process:
    """A process with each float read as the fraction that it stands for."""
    probability = _distributions(process.outcome_start, process.probability)
    return _in_fractions(process, probability, process.discount).paying(_fractions(process.reward))


def _in_fractions(process: Process, probability: Numbers, discount: Number) -> Process:
    discount = as_fraction(discount)
    return process._replace(probability=probability, discount=discount, leak=1 - discount)


def _distributions(outcome_start: Indices, probability: Numbers) -> Numbers:
    if len(probability) > MOST_EDGES:
        reason = f"exact arithmetic takes at most {MOST_EDGES:,} edges, and this model has "
        raise LimitError(f"{reason}{len(probability):,}. Leave out ", Option("exact", True), ".")
    rows = (probability[first:last] for first, last in pairwise(outcome_start.tolist()))
    return np.array([p for row in rows for p in _distribution(row)], object)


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
