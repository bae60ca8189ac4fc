"""Checks on the numbers that a user gives: arguments, costs, and the outcomes of an action."""

import math
import reprlib
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from graphplan.core.numbers import EPSILON, Number, is_number, plain_number
from graphplan.errors import InvalidModelError, LimitError, Option

Branch: TypeAlias = tuple[Hashable, Number, Number]
"""One outcome of an action: the next state, its probability and the reward."""

SUM_TOLERANCE = 1e-5
"""Probabilities never miss 1 by more than this, however they were rounded."""
ARITHMETIC = 64 * EPSILON
"""What computing a probability in floats can put it off by."""
MOST_REPEATS = 10_000_000
"""So many sweeps take minutes on the smallest model."""


def check_integer(name: str, value: object, least: int | None = None) -> None:
    """Refuse anything but a whole number of at least `least`."""
    if not isinstance(value, int | np.integer) or isinstance(value, bool):
        raise InvalidModelError(f"{name} is {value!r}; it must be a whole number.")
    if least is not None and value < least:
        raise InvalidModelError(f"{name} is {value}; it must be at least {least}.")


def check_repeats(name: str, count: int | None, least: int, most: int = MOST_REPEATS) -> None:
    """Refuse a number of sweeps or rounds that nobody could wait for."""
    if count is None:
        return
    check_integer(name, count, least)
    if count > most:
        option = Option(name, python=name)
        reason = f" is {count:,}, which would take too long; the most is {most:,}. Leave out "
        raise LimitError(option, reason, option, " to go on until the values are proven.")


def check_finite(**numbers: Any) -> None:
    """Refuse anything but finite numbers."""
    for name, value in numbers.items():
        if not is_number(value) or not math.isfinite(value):
            raise InvalidModelError(f"{name} is {value!r}; it must be a finite number.")


def check_probability(name: str, value: Any) -> None:
    """Refuse anything but a number from 0 to 1."""
    if not is_number(value) or not 0 <= plain_number(value) <= 1:
        raise InvalidModelError(
            f"{name} is {reprlib.repr(value)}; it must be a number from 0 to 1."
        )


def checked_start_distribution(chances: Sequence[Any]) -> list[float]:
    """Each state's probability of being the first, rescaled if rounding explains their miss."""
    for chance in chances:
        check_probability("a start probability", chance)
    numbers = np.array(chances, float)
    if not (numbers.any() and sum_to_one(np.zeros(1, int), numbers[numbers > 0])):
        total = numbers.sum()
        raise InvalidModelError(f"the start probabilities sum to {total:.12g}; they must sum to 1.")
    return list((numbers / numbers.sum()).tolist())


def describe_choice(state: Hashable, action: Hashable) -> str:
    """An action in a state, for a message."""
    return f"action {action!r} in state {state!r}"


def checked_cost(state: Hashable, action: Hashable, cost: Any) -> Number:
    """The cost of an action as a plain number. It may be `inf`, which closes the edge."""
    if (type(cost) is float or type(cost) is int) and -1e300 < cost < 1e300:
        return cost
    number = _checked_number(cost, f"the cost of {describe_choice(state, action)}")
    if not number > -math.inf:
        raise InvalidModelError(
            f"the cost of {describe_choice(state, action)} is {cost}; it must be a number above "
            "-inf."
        )
    return number


def _checked_number(value: Any, what: str) -> Number:
    if not is_number(value):
        is_symbol = isinstance(value, str) and any(map(str.isalpha, value))
        hint = " A symbol can be drawn and listed, but not solved with." if is_symbol else ""
        raise InvalidModelError(f"{what} is {value!r}; it must be a number.{hint}")
    return plain_number(value)


def checked_outcomes(state: Hashable, action: Hashable, outcomes: Iterable[Branch]) -> list[Branch]:
    """The outcomes of an action in plain numbers, with probabilities that sum to 1.

    Impossible outcomes are dropped, and those with the same next state and reward are merged.

    >>> checked_outcomes("in", "stay", [("in", 0.5, 4), ("in", 0.5, 4), ("out", 0, 5)])
    [('in', 1.0, 4)]
    """
    choice, rows = describe_choice(state, action), []
    for target, probability, reward in outcomes:
        if type(probability) is not float or type(reward) not in (int, float):
            where = f"outcome {target!r} of {choice}"
            probability = _checked_number(probability, f"the probability of {where}")
            reward = _checked_number(reward, f"the reward of {where}")
        rows.append((target, probability, reward))
    if not rows:
        raise InvalidModelError(f"{choice} has no outcomes; it needs at least one.")
    total = _checked_total(choice, rows)
    merged: dict[tuple[Any, Number], Number] = {}
    for target, probability, reward in rows:
        if probability:
            merged[target, reward] = merged.get((target, reward), 0) + probability
    is_off = math.fabs(total - 1) > EPSILON * len(rows)
    return [(target, p / total if is_off else p, reward) for (target, reward), p in merged.items()]


def _checked_total(choice: str, rows: Sequence[Branch]) -> Number:
    _, chances, rewards = zip(*rows, strict=True)
    for target, probability, reward in rows:
        if not probability >= 0:
            fault = f"probability of outcome {target!r} of {choice} is {float(probability):g}"
            rule = "from 0 to 1"
        elif not is_number(reward) or not math.isfinite(reward):
            fault = f"reward of outcome {target!r} of {choice} is {reward}"
            rule = "a finite number"
        else:
            continue
        raise InvalidModelError(f"the {fault}; it must be {rule}.{_likely_slip(chances, rewards)}")
    total = sum(chances)
    if abs(total - 1) <= ARITHMETIC or sum_to_one(np.array([0]), np.array(chances, float))[0]:
        return total
    digits = 7 if abs(total - 1) > SUM_TOLERANCE else 15
    terms = [f"{float(chance):.{digits}g}" for chance in chances[:9]]
    written = " + ".join(terms if len(terms) < 9 else [*terms[:8], "..."])
    equation = f"{written} = {float(total):.{digits}g}" if len(terms) > 1 else written
    hint = _likely_slip(chances, rewards)
    if abs(total - 1) <= SUM_TOLERANCE:
        hint = " Rounding does not explain the difference."
        hint += " Is an outcome missing?" if total < 1 else ""
    raise InvalidModelError(
        f"the outcomes of {choice} have probabilities {equation}; they must sum to 1.{hint}"
    )


def _likely_slip(chances: Sequence[Number], rewards: Sequence[Number]) -> str:
    """A sentence on how one action's probabilities came to be wrong, if their numbers tell."""
    total = sum(chances)
    if not 0 < total <= 1 and min(rewards) > 0 and 0.98 <= sum(rewards) <= 1.02:
        return " Are the pairs swapped? Each must be (probability, reward)."
    if min(chances) >= 0 and 98.5 <= total <= 101.5:
        return " If these are percentages, divide them by 100."
    return ""


def sum_to_one(firsts: NDArray[Any], probability: NDArray[np.float64]) -> NDArray[np.bool_]:
    """For rows of probabilities that begin at `firsts`: whether rounding explains all they miss.

    A small miss that it does not explain is a lost outcome, such as a rare failure. Rescaling would
    then change the answer without bound.

    >>> sum_to_one(np.array([0, 3]), np.array([0.333333, 0.333333, 0.333333, 0.999999])).tolist()
    [True, False]
    """
    lengths = np.diff(firsts, append=len(probability)).astype(np.intp)
    miss = np.abs(np.add.reduceat(probability, firsts) - 1)
    is_explained: NDArray[np.bool_] = miss <= ARITHMETIC * lengths
    for allowance in (_decimal_rounding, _single_precision_rounding):
        rows = ~is_explained & (miss <= SUM_TOLERANCE + EPSILON)
        if rows.any():
            allowed = allowance(probability[np.repeat(rows, lengths)], lengths[rows])
            is_explained[rows] = miss[rows] + 4 * EPSILON < allowed
    return is_explained


def _decimal_rounding(
    probability: NDArray[np.float64], lengths: NDArray[np.intp]
) -> NDArray[np.float64]:
    """How far off a row can be that was rounded, or cut, to the digits that it shows."""
    firsts = np.cumsum(lengths) - lengths
    exponent, digits = _shown_digits(probability)
    decimals = digits - 1 - exponent
    # The row was written to a number of significant digits, or to a number of decimals.
    most_digits = np.repeat(np.maximum.reduceat(digits, firsts), lengths)
    most_decimals = np.repeat(np.maximum.reduceat(decimals, firsts), lengths)
    place = np.minimum(most_digits - 1 - exponent, most_decimals)
    unit = 10.0**-place
    rounded, cut = (np.add.reduceat(u, firsts) for u in (unit / 2, unit * (decimals == place)))
    return np.asarray(np.maximum(rounded, cut))


def _single_precision_rounding(
    probability: NDArray[np.float64], lengths: NDArray[np.intp]
) -> NDArray[np.float64]:
    """How far off a row of float32 numbers can be, also after it was printed. For others, 0."""
    firsts, single = np.cumsum(lengths) - lengths, probability.astype(np.float32)
    is_single = single == probability
    is_single[~is_single] = single[~is_single].astype(str).astype(float) == probability[~is_single]
    is_long = np.maximum.reduceat(_shown_digits(probability)[1], firsts) >= 8
    is_row = np.logical_and.reduceat(is_single, firsts) & is_long & (lengths > 1)
    return np.where(is_row, lengths * 2.0**-23, 0.0)


def _shown_digits(numbers: NDArray[np.float64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each number's decimal exponent, and how many of its first 15 digits are needed."""
    numbers = np.where(numbers > 1e-290, numbers, 0.1)
    exponent = np.floor(np.log10(numbers))
    mantissa = np.rint(numbers * 10.0 ** (14 - exponent)).astype(np.int64)
    digits = np.full(len(numbers), 15)
    for zeros in (8, 4, 2, 1):
        shorter, rest = np.divmod(mantissa, 10**zeros)
        mantissa, digits = np.where(rest, mantissa, shorter), digits - zeros * (rest == 0)
    return exponent.astype(np.int64), digits


def check_discount(discount: Any) -> None:
    """Refuse a discount outside [0, 1]."""
    check_probability("the discount", discount)
