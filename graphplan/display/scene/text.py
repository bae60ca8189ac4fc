"""The words and numbers on a figure, and how much room they take."""

import math
import re
import textwrap
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from string import ascii_uppercase
from threading import RLock
from typing import Any, NamedTuple
from unicodedata import east_asian_width

from graphplan.display.scene.style import INK, LABEL_SIZE, LEADING
from graphplan.errors import InvalidModelError, Option
from graphplan.text import format_number, name_of, printable, split_math

TYPESETTING = RLock()
"""Held while matplotlib sets text or writes a file. Its parser and its settings are global."""
BLANK = "___"
"""What stands for a number that the reader is to fill in."""


def key_of(item: Any) -> str:
    """As `name_of`, with strings quoted, so that `1` and `"1"` differ."""
    return repr(str(item)) if isinstance(item, str) else name_of(item)


def abbreviations(names: Mapping[Any, str]) -> dict[Any, str]:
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


def number_text(number: Any, digits: int = 6, decimals: int | None = None) -> str:
    """A number with a true minus sign. Its whole part is never rounded below a billion.

    >>> number_text(-25 / 3, 3), number_text(Fraction(-25, 3)), number_text(12345.6, 3)
    ('−8.33', '−25/3', '12346')
    """
    if decimals is not None and abs(number) < 1e15:
        return format_number(number, decimals).replace("-", "−")
    if isinstance(number, Fraction) and len(str(number)) <= 12:
        return str(number).replace("-", "−")
    number = float(number) + 0.0
    whole = 10 ** (digits - 1) <= abs(number) < 1e9
    text = f"{number:.0f}" if whole else f"{number:.{digits}g}"
    return re.sub(r"e\+?(-?)0*", r"e\1", text).replace("-", "−").replace("inf", "∞")


def amount_text(number: Any) -> str:
    """A probability, cost or reward: a short decimal, else a simple fraction, else rounded.

    A symbol, such as `"1-p"`, stays as it is.

    >>> amount_text(0.25), amount_text(2 / 3), amount_text(0.123456), amount_text(1 - 1e-9)
    ('0.25', '2/3', '0.1235', '0.999999999')
    """
    if isinstance(number, str):
        return printable(number)
    given, number = number, float(number)
    if not math.isfinite(number) or math.isclose(round(number, 3), number, rel_tol=1e-12):
        return number_text(number, 7)
    fraction = given if isinstance(given, Fraction) else Fraction(number).limit_denominator(100)
    if 1 < fraction.denominator < 10_000 and math.isclose(fraction, number, rel_tol=1e-9):
        return number_text(fraction)
    # Rounding must not make a leak look like a certainty.
    return number_text(number, 12 if 0.9999 < number < 1 else 4)


class Font(NamedTuple):
    """How text is set: in which family, and whether dollars enclose mathematics."""

    family: str = "DejaVu Sans"
    math: bool = False

    @property
    def exists(self) -> bool:
        from matplotlib.font_manager import FontProperties, findfont

        try:
            return bool(findfont(FontProperties(family=[self.family]), fallback_to_default=False))
        except ValueError:
            return False

    @property
    def kind(self) -> str:
        """Which of "serif", "monospace" and "sans-serif" it is, for TeX to choose its own."""
        from matplotlib import rcParamsDefault

        name = self.family.lower()
        if "mono" in name or self.family in rcParamsDefault["font.monospace"]:
            return "monospace"
        is_serif = re.search(r"(?<!sans[- ])serif|roman|times", name)
        return "serif" if is_serif or self.family in rcParamsDefault["font.serif"] else "sans-serif"

    def parts(self, text: str) -> list[tuple[str, bool]]:
        """The pieces of a text, and whether each is a formula."""
        return split_math(text) if self.math else [(text, False)]

    def for_matplotlib(self, text: str, size: float) -> tuple[str, dict[str, Any]]:
        """A text as matplotlib takes it, and the keywords that keep `$5` and `a_b` as they are."""
        parts = self.parts(text)
        has_math = any(is_math for _, is_math in parts)
        if has_math:
            text = "".join(f"${p}$" if is_math else p.replace("$", r"\$") for p, is_math in parts)
        keywords = {"parse_math": has_math, "usetex": False}
        return text, {"fontproperties": _properties(self, size), **keywords}

    def width(self, text: str, size: float = LABEL_SIZE) -> float:
        """The width in points of one line, as matplotlib sets it."""
        return _width(self, text, size)

    def length(self, text: str) -> int:
        """About how many characters wide a line is."""
        return len(self._outlined(text)[0])

    def wrap(self, text: str, width: int, even: bool = True) -> list[str]:
        """Lines of at most about `width` characters, broken at spaces outside formulas.

        With `even`, they are of about equal length.
        """
        lines = []
        for whole in map(printable, text.split("\n")):
            line, formulas = self._outlined(whole)
            count = math.ceil(len(line) / width)
            if count <= 1:
                lines.append(whole)
                continue
            longest = max(map(len, line.split()), default=1)
            most = max(math.ceil(len(line) / count) + 3, min(longest, 2 * width)) if even else width
            broken = textwrap.wrap(line, most, break_on_hyphens=not even)
            lines += [part.translate(formulas) for part in broken]
        return lines or [""]

    def _outlined(self, text: str) -> tuple[str, dict[int, str]]:
        """The text with each formula as one word of about its width, and how to put them back."""
        pieces, formulas = [], {ord("\0"): ""}
        for part, is_math in self.parts(text):
            if is_math:
                formulas[code := 0xF0000 + len(formulas)] = f"${part}$"  # A private character.
                part = chr(code).ljust(len(re.sub(r"\\[a-zA-Z]+(?!\w)|\w", "x", part)) // 2, "\0")
            pieces.append(part)
        return "".join(pieces), formulas


@lru_cache(maxsize=64)
def _properties(font: Font, size: float) -> Any:
    from matplotlib.font_manager import FontProperties

    families = [*dict.fromkeys([font.family, Font().family, "sans-serif"])]
    formulas = "dejavuserif" if font.kind == "serif" else "dejavusans"
    return FontProperties(
        family=families, style="normal", weight="normal", size=size, math_fontfamily=formulas
    )


@lru_cache(maxsize=8192)
def _width(font: Font, text: str, size: float) -> float:
    from matplotlib.textpath import text_to_path

    source, keywords = font.for_matplotlib(text, size)
    try:
        with TYPESETTING:
            width, _, _ = text_to_path.get_text_width_height_descent(
                source, keywords["fontproperties"], keywords["parse_math"]
            )
    except ValueError as error:
        reason = str(error).strip().splitlines()[-1].partition(": ")[2].partition("  (at char")[0]
        raise InvalidModelError(
            f"cannot set '{text}' as mathematics: {reason}. Correct it, or leave out ",
            Option("math", True),
            ".",
        ) from None
    # Where this machine lacks a Chinese or Japanese font, the reader of an SVG may have one.
    return max(float(width), size * sum(east_asian_width(letter) == "W" for letter in text))


class Line(NamedTuple):
    """One line of text. `Theme.text` makes one in the theme's font."""

    text: str
    size: float = LABEL_SIZE
    color: str = INK
    font: Font = Font()


def half_size(lines: Sequence[Line]) -> complex:
    """Half the width and height of stacked lines."""
    width = max((line.font.width(line.text, line.size) for line in lines), default=0)
    return complex(width, sum(line.size for line in lines) * LEADING) / 2
