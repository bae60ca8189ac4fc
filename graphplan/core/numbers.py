"""A user's numbers: which are numbers at all, and which fraction a float stands for."""

import math
import sys
from array import array
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from numbers import Integral, Rational
from typing import Any, TypeAlias, cast

Number: TypeAlias = float | Fraction
"""An `int`, a `float` or a `Fraction`. To a type checker, an `int` is a `float`."""

EPSILON = sys.float_info.epsilon
LARGEST_EXACT = 2**53
"""Floats hold every whole number up to this one."""
COST_ROUNDING = 2.0**-48
"""A cycle of floats is negative only if its cost is below minus this share of its costs' sizes."""


def is_number(value: Any) -> bool:
    """Whether a value is a real number that fits a float."""
    try:
        array("d", [value])  # Unlike `float`, this refuses text.
    except (TypeError, ValueError, OverflowError):
        return False
    return True


def plain_number(number: Any) -> Number:
    """The same number as an `int`, a `float` or a `Fraction`.

    NumPy's small types would overflow or lose digits in a sum, and a `Decimal` does not add to a
    float.

    >>> plain_number(Decimal("0.1")), plain_number(True)
    (Fraction(1, 10), 1)
    """
    if type(number) in (float, int, Fraction):
        return cast(Number, number)
    if isinstance(number, Integral):
        return int(number)
    if isinstance(number, Rational):
        return Fraction(int(number.numerator), int(number.denominator))
    return Fraction(number) if isinstance(number, Decimal) and number.is_finite() else float(number)


def differ_by_rounding(one: Number, other: Number) -> bool:
    """Whether two sums of floats are the same but for the order in which they were added."""
    return isinstance(one - other, float) and math.fabs(one - other) <= 1e-14 * math.fabs(other)


def as_fraction(number: Any) -> Fraction:
    """An exact number as it is, and a float as the shortest fraction or decimal that rounds to it.

    >>> as_fraction(2 / 3), as_fraction(0.1), as_fraction(0.699999999)
    (Fraction(2, 3), Fraction(1, 10), Fraction(699999999, 1000000000))
    """
    number = plain_number(number)
    return _read_float(number) if isinstance(number, float) else Fraction(number)


@lru_cache(maxsize=4096)
def _read_float(number: float) -> Fraction:
    typed = Fraction(repr(number))
    if number.is_integer():
        return typed
    exact = Fraction(number)
    below, above = (Fraction(math.nextafter(number, side)) for side in (-math.inf, math.inf))
    simplest = simplest_between((below + exact) / 2, (exact + above) / 2)
    digits = len(repr(abs(number)).partition("e")[0].replace(".", "").strip("0"))
    is_shorter = len(f"{abs(simplest.numerator)}{simplest.denominator}") < digits
    return simplest if is_shorter and float(simplest) == number else typed


def split(probability: Any, shares: int = 1) -> tuple[Number, Number]:
    """One minus a probability, and one of its equal shares. In floats, 1 - 0.7 is not 0.3."""
    exact = as_fraction(probability)
    kind = Fraction if isinstance(plain_number(probability), Fraction) else float
    return kind(1 - exact), kind(exact / shares)


def simplest_between(low: Fraction, high: Fraction) -> Fraction:
    """The fraction with the smallest denominator from `low` to `high`, by continued fractions."""
    if high < 0:
        return -simplest_between(-high, -low)
    if math.ceil(low) <= high:
        return Fraction(max(math.ceil(low), 0))
    whole = math.floor(low)
    return whole + 1 / simplest_between(1 / (high - whole), 1 / (low - whole))
