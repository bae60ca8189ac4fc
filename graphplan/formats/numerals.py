"""Numbers as people type them: `2/3`, `80%`, `0,5`, `1 200` and `$4.50`."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from graphplan.model.rows import Floats
from graphplan.model.validation import is_number

MARKS = (".", ",")
SIGNS = str.maketrans({"−": "-", "–": "-", "∞": "inf", "\xa0": " ", "\u202f": " ", "\u2019": "'"})
FRACTION = re.compile(r"([-+]?[0-9]{1,300}) */ *([0-9]{1,300})")
CURRENCY = re.compile(r"^([-+]?)[$€£¥] *|[$€£¥]$")
NUMBER = {
    mark: re.compile(
        rf"(?P<whole>[-+]?(?:[1-9][0-9]{{0,2}}(?:[{other} '][0-9]{{3}})++|[0-9]*+))"
        rf"(?:[{mark}](?P<part>[0-9]*+))?(?:[eE](?P<power>[-+]?[0-9]{{1,4}}))? *+(?P<percent>%?)"
    )
    for mark, other in (MARKS, MARKS[::-1])
}


def read_number(text: str, mark: str | None = None) -> float:
    """The number that text stands for, or NaN. Without a decimal `mark`, it must be clear.

    >>> read_number("80%"), read_number("1/4"), read_number("0,5"), read_number("1.200", ",")
    (0.8, 0.25, 0.5, 1200.0)
    >>> read_number("1.200")
    nan
    """
    found = readings(text)
    if mark in found:
        return found[mark]
    return next(iter(found.values())) if len(set(found.values())) == 1 else math.nan


def readings(text: str) -> dict[str, float]:
    """What text stands for with each decimal mark that gives it a meaning."""
    text = CURRENCY.sub(r"\1", text.translate(SIGNS).strip()).strip()
    if text.lower().lstrip("+-") in ("inf", "infinity") and text[1] not in "+-":
        return dict.fromkeys(MARKS, float(text))
    if (fraction := FRACTION.fullmatch(text)) and int(fraction[2]):
        return dict.fromkeys(MARKS, int(fraction[1]) / int(fraction[2]))
    found = {}
    for mark, pattern in NUMBER.items():
        if (match := pattern.fullmatch(text)) and (match["whole"].strip("+-") or match["part"]):
            power = int(match["power"] or 0) - 2 * bool(match["percent"])
            whole = re.sub("[.,' ]", "", match["whole"])
            found[mark] = float(f"{whole}.{match['part'] or 0}e{power}")
    return found


def decimal_mark(texts: Sequence[str], delimiter: str) -> str | None:
    """The decimal mark of a table with these numbers, if it shows one and only one.

    Semicolons come from where the comma is the mark, so there `1.200` alone shows nothing.
    """
    if delimiter != ";" and not any("," in text for text in texts):
        return "."
    shown = {mark for found in map(readings, texts) if len(found) == 1 for mark in found}
    return shown.pop() if len(shown) == 1 else None


def read_numbers(texts: Sequence[str], mark: str | None) -> Floats:
    """`read_number` for each of the texts."""
    if mark == ".":
        try:
            return np.fromiter(map(float, texts), float, len(texts))
        except ValueError:
            pass
    return np.array([read_number(text, mark) for text in texts], float)


def as_number(value: Any) -> float:
    """A number from JSON or XML, which may be text but has no decimal comma. NaN if it is none."""
    if isinstance(value, str):
        return math.nan if "," in value else read_number(value, ".")
    return float(value) if is_number(value) and not isinstance(value, bool) else math.nan
