"""The words and numbers on a figure, and how much room they take."""

import math
import re
import textwrap
from fractions import Fraction
from functools import lru_cache
from typing import Any
from unicodedata import east_asian_width

from graphplan.display.scene.style import FONT
from graphplan.text import format_name, printable

BLANK = "___"
"""What stands for a number that the reader is to fill in."""


def name_of(item: Any) -> str:
    """A state or an action as text, the same in every process.

    >>> name_of("Arad"), name_of((0, 1)), name_of(frozenset("ba"))
    ('Arad', '(0, 1)', "{'a', 'b'}")
    """
    text = format_name(item)
    return (
        text if isinstance(item, str) else re.sub(r"<(?:\S+\.)?(\w+) object at \w+>", r"\1", text)
    )


def key_of(item: Any) -> str:
    """As `name_of`, with strings quoted, so that `1` and `"1"` differ."""
    return repr(str(item)) if isinstance(item, str) else name_of(item)


def number_text(number: Any, digits: int = 6) -> str:
    """A number with a true minus sign. Its whole part is never rounded below a billion.

    >>> number_text(-25 / 3, 3), number_text(Fraction(-25, 3)), number_text(12345.6, 3)
    ('−8.33', '−25/3', '12346')
    """
    if isinstance(number, Fraction) and len(str(number)) <= 12:
        return str(number).replace("-", "−")
    number = float(number) + 0.0
    whole = 10 ** (digits - 1) <= abs(number) < 1e9
    text = f"{number:.0f}" if whole else f"{number:.{digits}g}"
    return re.sub(r"e\+?(-?)0*", r"e\1", text).replace("-", "−").replace("inf", "∞")


def amount_text(number: float) -> str:
    """A probability, cost or reward: a short decimal, else a simple fraction, else rounded.

    >>> amount_text(0.25), amount_text(2 / 3), amount_text(0.123456), amount_text(1 - 1e-9)
    ('0.25', '2/3', '0.1235', '0.999999999')
    """
    if not math.isfinite(number) or math.isclose(round(number, 3), number, rel_tol=1e-12):
        return number_text(number, 7)
    fraction = Fraction(number).limit_denominator(100)
    if fraction.denominator > 1 and math.isclose(fraction, number, rel_tol=1e-9):
        return number_text(fraction)
    # Rounding must not make a leak look like a certainty.
    return number_text(number, 12 if 0.9999 < number < 1 else 4)


def wrapped(text: str, width: int) -> list[str]:
    """Lines of about equal length, broken at spaces where the text is wider than `width`."""
    lines = []
    for line in map(printable, text.split("\n")):
        count = math.ceil(len(line) / width)
        if count <= 1:
            lines.append(line)
            continue
        longest = max(map(len, line.split()), default=1)
        even = max(math.ceil(len(line) / count) + 3, min(longest, 2 * width))
        lines += textwrap.wrap(line, even, break_on_hyphens=False)
    return lines or [""]


@lru_cache(maxsize=16)
def font(size: float) -> Any:
    """The font in which text is both measured and drawn."""
    from matplotlib.font_manager import FontProperties

    return FontProperties(family=FONT, size=size, weight="normal", style="normal")


@lru_cache(maxsize=8192)
def text_width(text: str, size: float) -> float:
    """The width in points of one line, as matplotlib sets it."""
    from matplotlib.textpath import text_to_path

    width, _, _ = text_to_path.get_text_width_height_descent(text, font(size), ismath=False)
    # Where this machine lacks a Chinese or Japanese font, the reader of an SVG may have one.
    return max(float(width), size * sum(east_asian_width(letter) == "W" for letter in text))
