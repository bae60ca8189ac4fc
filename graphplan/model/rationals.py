"""Read floats as the fractions that people meant by them."""

import math
from fractions import Fraction
from functools import lru_cache
from typing import Any


def as_fraction(number: Any) -> Fraction:
    """An exact number as it is, and a float as the simplest fraction that rounds to it.

    >>> as_fraction(2 / 3), as_fraction(0.1), as_fraction(1e-9)
    (Fraction(2, 3), Fraction(1, 10), Fraction(1, 1000000000))
    """
    if hasattr(number, "denominator"):
        return Fraction(int(number.numerator), int(number.denominator))
    return _read_float(float(number))


@lru_cache(maxsize=4096)
def _read_float(number: float) -> Fraction:
    if number.is_integer():
        return Fraction(repr(number))
    exact = Fraction(number)
    below, above = (Fraction(math.nextafter(number, side)) for side in (-math.inf, math.inf))
    simplest = simplest_between((below + exact) / 2, (exact + above) / 2)
    # Many denominators round to a tiny float such as 1e-20, and the typed one is the shortest.
    typed = Fraction(repr(number))
    digits = len(repr(abs(number)).partition("e")[0].replace(".", "").strip("0"))
    is_shorter = digits < len(f"{abs(simplest.numerator)}{simplest.denominator}") - 8
    return typed if is_shorter or float(simplest) != number else simplest


def simplest_between(low: Fraction, high: Fraction) -> Fraction:
    """The fraction with the smallest denominator from `low` to `high`, by continued fractions."""
    if high < 0:
        return -simplest_between(-high, -low)
    if math.ceil(low) <= high:
        return Fraction(max(math.ceil(low), 0))
    whole = math.floor(low)
    return whole + 1 / simplest_between(1 / (high - whole), 1 / (low - whole))
