"""Read values as people type them on a command line."""

import ast
import math
import re
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

from graphplan.core.numbers import as_fraction
from graphplan.errors import InvalidModelError, LimitError
from graphplan.study.sweep import MOST_VALUES

_WORDS = {"true": True, "false": False, "none": None, "inf": math.inf, "-inf": -math.inf}


def read_value(text: str) -> Any:
    """A Python literal, a fraction, a percentage, or else the text itself.

    >>> [read_value(text) for text in ("13", "1/4", "20%", "2,3", "[(1, 1)]", "true", "Arad")]
    [13, 0.25, 0.2, (2, 3), [(1, 1)], True, 'Arad']
    """
    text = text.strip()
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    try:
        return ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        pass
    try:
        return read_number(text) if "/" in text or text.endswith("%") else text
    except ValueError:
        return text


def read_number(text: str) -> float:
    """A number, also as `2/3` or `20%`."""
    try:
        if text.endswith("%"):
            return float(f"{text[:-1]}e-2")
        above, _, below = text.partition("/")
        return float(above) / float(below) if "/" in text else float(text)
    except (ValueError, ZeroDivisionError):
        raise ValueError(f"{text!r} is not a number, such as 0.9 or 2/3") from None


def read_pairs(texts: Iterable[str] | None, flag: str, shape: str) -> list[tuple[str, str]]:
    """The two sides of each `left=right`."""
    pairs = []
    for text in texts or ():
        left, equals, right = text.partition("=")
        if not equals or not left.strip():
            raise InvalidModelError(f"{flag} takes {shape}, not {text!r}.")
        pairs.append((left.strip(), right))
    return pairs


def read_list(texts: Iterable[str] | None) -> list[str]:
    """The words of an option that may be repeated, or given once with commas."""
    return [word.strip() for text in texts or () for word in text.split(",") if word.strip()]


def split_at_commas(text: str) -> list[str]:
    """The parts of a list, in which a tuple has its brackets.

    >>> split_at_commas("(0, 1),S")
    ['(0, 1)', 'S']
    """
    return re.findall(r"(?:\([^()]*\)|[^,])+", text)


def read_values(texts: list[str]) -> list[Any]:
    """Values, among which `first:last:step` stands for a range with both of its ends.

    >>> read_values(["0:0.3:0.1", "1/2", "2:4"])
    [0.0, 0.1, 0.2, 0.3, 0.5, 2, 3, 4]
    """
    texts = split_at_commas(texts[0]) if len(texts) == 1 else texts
    return [v for text in texts for v in (_range(text) if ":" in text else [read_value(text)])]


def _range(text: str) -> list[Any]:
    parts = [read_value(part) for part in text.split(":")]
    are_finite = all(type(part) in (int, float) and math.isfinite(part) for part in parts)
    if len(parts) > 3 or not are_finite:
        raise InvalidModelError(f"a range is first:last:step, as in 0:1:0.1, not {text!r}.")
    first, last, *step = map(as_fraction, parts)  # In floats, three steps of 0.1 miss 0.3.
    are_whole = all(isinstance(part, int) for part in parts)
    if not step and not (are_whole and abs(last - first) > 1):
        raise InvalidModelError(f"the range {text} needs a step, as in {text}:0.1.")
    stride = abs(step[0] if step else Fraction(1)) * (1 if last >= first else -1)
    if not stride or (last - first) / stride >= MOST_VALUES:
        raise LimitError(f"the range {text} has more than {MOST_VALUES:,} values. Widen its step.")
    kind = int if are_whole else float
    return [kind(first + k * stride) for k in range((last - first) // stride + 1)]
