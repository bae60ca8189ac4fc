"""Numbers as people type them: `2/3`, `80%`, `0,5`, `1 200`, `$4.50` and `1:20`.

A number is a float, unless that would change it. Then it is an `int` or a `Fraction`.
"""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from itertools import compress
from typing import Literal, TypeAlias, cast

import numpy as np

from graphplan.core.numbers import LARGEST_EXACT, Number, as_fraction, is_number
from graphplan.engine.process import Numbers

UsualMark: TypeAlias = Literal[".", ",", None]
"""The decimal mark of the programs that save a table as this one is saved, if they agree."""

SHORT = 19
"""Text up to this long is within the 17 digits that a float is printed with."""
MARKS = (".", ",")
SIGNS = str.maketrans({"−": "-", "–": "-", "∞": "inf", "\xa0": " ", "\u202f": " ", "\u2019": "'"})
SHAPES = str.maketrans("23456789", "11111111")
FRACTION = re.compile(r"([-+]?[0-9]{1,300}) */ *([0-9]{1,300})")
CURRENCY = re.compile(r"^([-+]?)[$€£¥] *|[$€£¥]$")
DEBIT = re.compile(r"([$€£¥]?) *\(([^-+()]*)\)")
NO_MONEY = re.compile(r"[$€£¥] *-|- *[$€£¥]")
"""A spreadsheet's accounting format puts a loss in brackets, and writes 0 as a dash."""
CLOCK = re.compile(r"[0-9]{1,9}(?::[0-5][0-9]){1,2}")
ROUND_GROUP = re.compile(r"\.[0-9]{2}0(?![0-9])")
GROUPS = re.compile(r"\.[0-9]{3}\.")
NUMBER = {
    mark: re.compile(
        rf"(?P<whole>[-+]?(?:[1-9][0-9]{{0,2}}(?:[{other} '][0-9]{{3}})++|[0-9]*+))"
        rf"(?:[{mark}](?P<part>[0-9]*+))?(?:[eE](?P<power>[-+]?[0-9]{{1,4}}))? *+(?P<percent>%?)"
    )
    for mark, other in (MARKS, MARKS[::-1])
}


def read_decimal(text: str) -> Number:
    """As `float`, but exact where the text says more than a float's own digits.

    >>> read_decimal("0.10000000000000001"), read_decimal("1000000000000000001")
    (0.1, 1000000000000000001)
    """
    number = float(text)
    is_short = len(text) <= SHORT and abs(number) < LARGEST_EXACT
    if is_short or not 0 < abs(number) < math.inf:
        return number
    if text == repr(number) or text == f"{number:.18e}":  # As Python and `numpy.savetxt` print it.
        return number
    typed = Decimal(text)
    _, digits, exponent = typed.as_tuple()
    if exponent == 0 and abs(number) >= LARGEST_EXACT:
        return int(typed)
    is_printed_float = typed in (Decimal(repr(number)), Decimal(f"{number:.{len(digits) - 1}e}"))
    return number if is_printed_float else Fraction(typed)


def has_long_decimal(data: bytes, mark: str = ".") -> bool:
    """Whether a text has a number of over 17 digits, which a library's parser would round.

    >>> has_long_decimal(b"0.00012345678901234567"), has_long_decimal(b"1.23456789012345678")
    (False, True)
    """
    for piece in _pieces(data):
        digits = np.frombuffer(piece.replace(mark.encode(), b""), np.uint8) - np.uint8(ord("0"))
        is_run = digits < 10
        for step in (1, 2, 4, 8, 2):  # Each step lengthens the run that starts here, up to 18.
            is_run = is_run[:-step] & is_run[step:]
        if (is_run & (digits[: len(is_run)] > 0)).any():
            return True
    return False


def has_padded_integer(data: bytes) -> bool:
    """Whether any cell starts with a plus, or with a zero and another digit."""
    for piece in _pieces(data):
        codes = np.frombuffer(piece, np.uint8)
        is_digit, before = codes - np.uint8(ord("0")) < 10, codes[:-2]
        is_first = ~is_digit[:-2] & (before != ord(".")) & (before != ord("-"))  # Not in 1e-05.
        if (is_first & (codes[1:-1] == ord("0")) & is_digit[2:]).any():
            return True
    is_first_padded = re.match(b"0[0-9]", data) is not None
    return is_first_padded or (b"+" in data and data.count(b"+") > data.count(b"e+"))


def _pieces(data: bytes) -> Iterator[bytes]:
    """Overlapping pieces, each of which stays in the processor's cache."""
    return (data[first : first + (1 << 17) + 32] for first in range(0, len(data), 1 << 17))


def read_number(text: str, mark: str | None = None) -> Number:
    """The number that text stands for, or NaN. Without a decimal `mark`, it must be clear.

    >>> read_number("80%"), read_number("1/4"), read_number("0,5"), read_number("1.200", ",")
    (0.8, Fraction(1, 4), 0.5, 1200.0)
    >>> read_number("1.200")
    nan
    """
    found = readings(text)
    if mark in found:
        return found[mark]
    return next(iter(found.values())) if len(set(found.values())) == 1 else math.nan


def readings(text: str) -> dict[str, Number]:
    """What text stands for with each decimal mark that gives it a meaning."""
    text = text.translate(SIGNS).strip()
    if NO_MONEY.fullmatch(text):
        return dict.fromkeys(MARKS, 0.0)
    if debit := DEBIT.fullmatch(text):
        text = f"-{debit[1]}{debit[2].strip()}"
    text = CURRENCY.sub(r"\1", text).strip()
    if text.lower().lstrip("+-") in ("inf", "infinity") and text[1] not in "+-":
        return dict.fromkeys(MARKS, float(text))
    if (fraction := FRACTION.fullmatch(text)) and int(fraction[2]):
        return dict.fromkeys(MARKS, Fraction(int(fraction[1]), int(fraction[2])))
    found = {}
    for mark, pattern in NUMBER.items():
        if (match := pattern.fullmatch(text)) and (match["whole"].strip("+-") or match["part"]):
            power = int(match["power"] or 0) - (2 if match["percent"] else 0)
            whole = re.sub("[.,' ]", "", match["whole"])
            found[mark] = read_decimal(f"{whole}.{match['part'] or ''}e{power}")
    return found


def has_number(texts: Sequence[str]) -> bool:
    """Whether any of the texts is a number."""
    return any(map(readings, texts))


def decimal_mark(texts: Sequence[str], usual: UsualMark) -> str | None:
    """The decimal mark of a table with these numbers, if it is clear.

    `1.200` shows nothing by itself. It is not taken for 1.2 where the comma is usual, nor where it
    looks like grouping: what writes 1.2 as `1.200` does not write `140` beside it.

    >>> [decimal_mark(texts, ".") for texts in (["1.414", "1"], ["1.200", "140"], ["1.200.000"])]
    ['.', None, ',']
    """
    joined = "\n".join(texts)
    if "," in joined or GROUPS.search(joined):
        shown = set(shown_marks(texts))
        return shown.pop() if len(shown) == 1 else None
    if "." not in joined or any(shown_marks(texts)):
        return "."
    whole = [text for text in texts if text and "." not in text]
    round_groups = len(ROUND_GROUP.findall(joined))
    looks_grouped = bool(round_groups and whole)
    if usual is None:
        looks_grouped |= 2 * round_groups > len(texts) or any(len(text) > 1 for text in whole)
    return None if usual == "," or looks_grouped else "."


def shown_marks(texts: Sequence[str]) -> Iterator[str]:
    """The marks of the numbers that have a meaning with only one."""
    shapes: set[str] = set()
    for text in texts:
        # Whether a mark fits depends on where the digits are, and a large table has few shapes.
        if (shape := text.translate(SHAPES)) not in shapes:
            shapes.add(shape)
            if len(found := readings(shape)) == 1:
                yield from found


def read_numbers(texts: Sequence[str], mark: str | None) -> Numbers:
    """`read_number` for each of the texts, unless they are all durations of one form.

    >>> read_numbers(["0:25", "1:20"], ".").tolist()
    [25.0, 80.0]
    """
    given = [text for text in texts if text not in ("", "inf")]
    if len(given) < len(texts):  # These would keep all the others from being parsed at once.
        numbers = iter(read_numbers(given, mark).tolist())
        gaps = {"": math.nan, "inf": math.inf}
        return number_array([gaps[text] if text in gaps else next(numbers) for text in texts])
    with suppress(ValueError):
        if mark == ".":
            return plain_numbers(texts)
        if mark == "," and not any("." in text for text in texts):
            return plain_numbers([text.replace(",", ".") for text in texts])
    if all(map(CLOCK.fullmatch, texts)) and len({text.count(":") for text in texts}) == 1:
        return np.array(list(map(_duration, texts)), float)
    return number_array([read_number(text, mark) for text in texts])


def _duration(text: str) -> int:
    """`h:mm` in minutes, and `m:ss` or `h:mm:ss` in seconds."""
    return sum(int(part) * 60**place for place, part in enumerate(reversed(text.split(":"))))


def plain_numbers(texts: Sequence[str]) -> Numbers:
    """Finite decimals and fractions, as programs write them. Raises ValueError."""
    with suppress(ValueError):  # Most columns need no look at each number.
        floats = np.fromiter(map(float, texts), float, len(texts))
        long = compress(texts, map(SHORT.__lt__, map(len, texts)))
        kinds = map(type, map(read_decimal, long))
        if (np.abs(floats) < LARGEST_EXACT).all() and set(kinds) <= {float}:
            return floats
    try:
        numbers = [Fraction(text) if "/" in text else read_decimal(text) for text in texts]
        if np.isfinite(np.array(numbers, float)).all():
            return number_array(numbers)
    except ArithmeticError:
        pass
    raise ValueError(texts)


def as_number(value: object) -> Number:
    """A number from JSON or XML, which may be text but has no decimal comma. NaN if it is none."""
    if type(value) is float or (type(value) is int and abs(value) < LARGEST_EXACT):
        return value
    if isinstance(value, str):
        return math.nan if "," in value else read_number(value, ".")
    is_real = is_number(value) and not isinstance(value, bool | np.bool_)
    return cast(Number, value) if is_real else math.nan


def as_numbers(values: Sequence[object]) -> Numbers:
    """`as_number` for each of the values, as a `number_array`."""
    are_plain = set(map(type, values)) <= {float}
    return np.array(values, float) if are_plain else number_array(list(map(as_number, values)))


def number_array(numbers: Sequence[Number]) -> Numbers:
    """An array of floats if that changes no number, and else of Python's own numbers."""
    floats, kinds = np.array(numbers, float), set(map(type, numbers))
    is_rounded = int in kinds and (np.abs(floats[np.isfinite(floats)]) >= LARGEST_EXACT).any()
    if not is_rounded and kinds.isdisjoint((Fraction, Decimal)):
        return floats
    # A whole number stays one, since adding a float to a fraction gives a float.
    return np.array([int(n) if type(n) is float and n.is_integer() else n for n in numbers], object)


def joined_numbers(parts: Sequence[Numbers]) -> Numbers:
    """Several results of `number_array`, one after the other."""
    joined = np.concatenate(parts)
    return number_array(joined.tolist()) if joined.dtype == object else joined


def sum_of(first: Numbers, second: Numbers) -> Numbers:
    """The sums of two results of `number_array`, item by item."""
    total: Numbers = joined_numbers([first, second]).reshape(2, -1).sum(axis=0)
    return total


def written_number(number: Number) -> float | str:
    """A float if reading that gives the number back, and else its exact text.

    >>> written_number(Fraction(2, 3)), written_number(10**18 + 1)
    (0.6666666666666666, '1000000000000000001')
    """
    if isinstance(number, float) or as_fraction(float(number)) == number:
        return float(number)
    return str(number)
