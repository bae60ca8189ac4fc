"""How the names and numbers on a figure are spelt."""

import math
import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import fields, is_dataclass
from fractions import Fraction
from string import ascii_uppercase

from graphplan.core.numbers import Number
from graphplan.text import format_number, name_of, printable

BLANK = "___"
"""What stands for a number that the reader is to fill in."""


def key_of(item: object) -> str:
    """As `name_of`, with strings quoted, so that `1` and `"1"` differ."""
    return repr(str(item)) if isinstance(item, str) else name_of(item)


def abbreviations(names: Mapping[Hashable, str]) -> dict[Hashable, str]:
    """Short codes for names: first letters if they differ, else initials, else the alphabet.

    >>> abbreviations({1: "fill A", 2: "fill B"})
    {1: 'fA', 2: 'fB'}
    """
    items = sorted(names, key=names.__getitem__)
    ways = (
        [names[item][:1].upper() for item in items],
        ["".join(re.findall(r"(?<![^\W_])[^\W_]", names[item]))[:3] for item in items],
        [f"{ascii_uppercase[k % 26]}{k // 26 or ''}" for k in range(len(items))],
    )
    codes = next(way for way in ways if len({c for c in way if c[:1].isalpha()}) == len(way))
    return dict(zip(items, codes, strict=True))


def number_text(number: Number, digits: int = 6, decimals: int | None = None) -> str:
    """A number with a true minus sign. Its whole part is never rounded below a billion.

    >>> number_text(-25 / 3, 3), number_text(Fraction(-25, 3)), number_text(12345.6, 3)
    ('−8.33', '−25/3', '12346')
    """
    if decimals is not None and -1e15 < number < 1e15:
        return format_number(number, decimals).replace("-", "−")
    if isinstance(number, Fraction) and len(str(number)) <= 12:
        return str(number).replace("-", "−")
    # Equal values may differ in their last bits, so whatever is that near a half is rounded up.
    number = float(number) + 0.0
    number = number * (1 + 0.1 ** (digits + 9)) if abs(number) < 1e300 else number
    whole = 10 ** (digits - 1) <= abs(number) < 1e9
    text = f"{number:.0f}" if whole else f"{number:.{digits}g}"
    return re.sub(r"e\+?(-?)0*", r"e\1", text).replace("-", "−").replace("inf", "∞")


def amount_text(number: Number | str, signed: bool = False) -> str:
    """A probability, cost or reward: a short decimal, else a simple fraction, else rounded.

    A symbol, such as `"1-p"`, stays as it is. A reward is `signed`, to tell it from a probability.

    >>> amount_text(0.25), amount_text(2 / 3), amount_text(0.123456), amount_text(1 - 1e-9)
    ('0.25', '2/3', '0.1235', '0.999999999')
    """
    if isinstance(number, str):
        return printable(number)
    if signed and number > 0:
        return f"+{amount_text(number)}"
    given, number = number, float(number)
    if not math.isfinite(number) or math.isclose(round(number, 3), number, rel_tol=1e-12):
        return number_text(number, 7)
    fraction = given if isinstance(given, Fraction) else Fraction(number).limit_denominator(100)
    if 1 < fraction.denominator < 10_000 and math.isclose(fraction, number, rel_tol=1e-9):
        return number_text(fraction)
    # Rounding must not make a leak look like a certainty.
    return number_text(number, 12 if 0.9999 < number < 1 else 4)


def one_notation(numbers: Iterable[Number | str]) -> dict[Number | str, str]:
    """A text for each number: all fractions if one must be and all are simple, else all decimals.

    >>> list(one_notation([1 / 3, 0.5]).values()), list(one_notation([1 / 3, 0.402]).values())
    (['1/3', '1/2'], ['0.3333', '0.402'])
    """
    texts = {number: amount_text(number) for number in numbers}
    broken = {n: text for n, text in texts.items() if not isinstance(n, str) and float(n) % 1 > 0}
    fractions = [n for n, text in broken.items() if "/" in text]
    simple = {n: Fraction(float(n)).limit_denominator(20) for n in broken if n not in fractions}
    if fractions and all(math.isclose(n, fraction) for n, fraction in simple.items()):
        return texts | {n: number_text(fraction) for n, fraction in simple.items()}
    return texts | {n: number_text(float(n), 4) for n in fractions}


def shared_fields(states: Iterable[Hashable]) -> str:
    """The fields of states that are all records of one type, to give once; else nothing.

    >>> from collections import namedtuple
    >>> Jugs = namedtuple("Jugs", "small large")
    >>> shared_fields([Jugs(0, 0), Jugs(3, 0)]), without_fields(Jugs(3, 0))
    ('(small, large)', (3, 0))
    """
    kinds = {(type(state), tuple(_shown_fields(state))) for state in states}
    if len(kinds) != 1:
        return ""
    _, names = kinds.pop()
    return f"({', '.join(names)})" if len(names) > 1 else "".join(names)


def without_fields(state: Hashable) -> Hashable:
    """A record as a plain tuple, or as its only value. Any other state stays as it is."""
    values = tuple(_shown_fields(state).values())
    return values[0] if len(values) == 1 else values or state


def _shown_fields(state: Hashable) -> dict[str, Hashable]:
    """A record's fields, unless its author has chosen how it prints."""
    if is_dataclass(state):
        shown = {field.name: getattr(state, field.name) for field in fields(state) if field.repr}
    else:
        shown = state._asdict() if isinstance(state, tuple) and hasattr(state, "_asdict") else {}
    listed = ", ".join(f"{name}={part!r}" for name, part in shown.items())
    usual = f"{type(state).__name__}({listed})", str(tuple(shown.values()))
    return shown if shown and str(state).endswith(usual) else {}
