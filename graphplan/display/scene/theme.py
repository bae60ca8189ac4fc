"""The look of a figure: its colours, its font, the size of its text and the shape of its page.

In a scene, a colour is the name of a field of `Theme`, or else `#rrggbb`. Lengths are in points on
paper, and a theme with larger text enlarges the whole scene. So only the renderers need to know the
theme's values.
"""

import json
import math
import os
import re
import textwrap
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any, Final, NamedTuple, TypeAlias
from unicodedata import east_asian_width

import numpy as np

from graphplan.core.numbers import is_number
from graphplan.errors import InvalidModelError, Option
from graphplan.text import listing, printable, split_math, suggestion

if TYPE_CHECKING:
    from matplotlib.colors import Colormap
    from matplotlib.font_manager import FontProperties

PAPER, INK, LINE, MUTED, FAINT = "paper", "ink", "line", "muted", "faint"
ACCENT, ACCENT_TINT, TIE = "accent", "accent_tint", "tie"
ALERT, ALERT_TINT = "alert", "alert_tint"
SETTLED, FRONTIER = "settled", "frontier"
TERRAINS = ("swamp", "pit", "water", "cliff", "wall")

MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
DASHES: Final = ("-", "--", ":")
DASH_NAMES = dict(zip(DASHES, ("solid", "dashed", "dotted"), strict=True))

TITLE_SIZE = 10.0
NAME_SIZE = 9.0
LABEL_SIZE = 8.0
LEGIBLE = 7 / LABEL_SIZE
"""How far a figure can be scaled down to fit a page."""
MOST_ENLARGED = 1.4
"""A small scene on a large page is centred, and not blown up past this."""
LEADING = 1.25
"""The height of a line of text, in font sizes."""

THIN = 0.9
THICK = 2.4
HALO = 4.5
"""How much wider than an edge the band behind it is."""
MARGIN = 6.0
LARGEST_PAGE = 200
TYPESETTING = RLock()
"""Held while matplotlib sets text or writes a file. Its parser and its settings are global."""
ThemeOption: TypeAlias = "Theme | str | os.PathLike[str] | None"

NAMED: dict[str, dict[str, object]] = {
    "paper": {},
    "slides": {"text_size": 16.0, "page": (40 / 3, 7.5), "fill_page": True},
    "dark": {
        "paper": "#16191f", "ink": "#f2f2f2", "line": "#c4c8cf", "muted": "#8b919b",
        "faint": "#353a44", "accent": "#56b4e9", "accent_tint": "#173f5c", "tie": "#3579a3",
        "alert": "#ff9147", "alert_tint": "#5c2f10", "settled": "#4b505a", "frontier": "#665c14",
        "swamp": "#1d6b50", "pit": "#8f4a17", "water": "#1f5a80", "cliff": "#7a4a66",
        "wall": "#858b95",
        "series": (
            "#56b4e9", "#ff9147", "#2fd0a0", "#e39ac4", "#f0e442", "#a79bff", "#f2f2f2", "#8b919b"
        ),
    },
    "grey": {
        "accent": "#000000", "accent_tint": "#e6e6e6", "tie": "#999999", "alert": "#333333",
        "alert_tint": "#808080", "line": "#666666", "frontier": "#f5f5f5", "swamp": "#b0b0b0",
        "pit": "#8c8c8c", "water": "#d9d9d9", "cliff": "#a0a0a0",
        "series": ("#000000", "#777777", "#444444", "#aaaaaa"),
        "colormap": ("#666666", "#fafafa"),
    },
}  # fmt: skip
"""What each named theme changes. They change different fields, so that they can be combined."""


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

    def wrap_to(self, text: str, points: float, size: float) -> list[str]:
        """Lines that are at most so wide, unless that is less than a short word."""
        count = len(printable(text)) + 1
        while True:
            lines = self.wrap(text, count, even=False)
            widest = max(self.width(line, size) for line in lines)
            if widest <= points or count <= 12:
                return lines
            count = max(min(count - 1, int(max(map(self.length, lines)) * points / widest)), 12)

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
def _properties(font: Font, size: float) -> "FontProperties":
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


@dataclass(frozen=True, kw_only=True)
class Theme:
    """Colours, font, size of text and shape of page, for every kind of figure.

    A colour is anything that matplotlib takes for one. The defaults are Okabe and Ito's, which
    readers with any common colour blindness can tell apart.

    Examples
    --------
    >>> theme = Theme.of("slides", "dark", accent="gold")
    >>> theme.text_size, theme.accent
    (16.0, '#ffd700')
    """

    paper: str = "#ffffff"
    ink: str = "#1a1a1a"
    line: str = "#4d4d4d"
    muted: str = "#8c8c8c"
    faint: str = "#e6e6e6"
    """The grid lines of a chart."""
    accent: str = "#0072b2"
    """The answer: a plan or a policy."""
    accent_tint: str = "#d6e9f7"
    tie: str = "#56b4e9"
    """What is as good as the answer."""
    alert: str = "#d55e00"
    """What needs attention: a cycle, a mistake, the state being expanded."""
    alert_tint: str = "#fbdcc4"
    settled: str = "#c4c4c4"
    frontier: str = "#fdf3b8"
    swamp: str = "#8fd0b5"
    pit: str = "#e8a06c"
    water: str = "#9fd3f2"
    cliff: str = "#d9a9c4"
    wall: str = "#3b3b3b"
    series: Sequence[str] = (
        "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#1a1a1a", "#8c8c8c"
    )  # fmt: skip
    """The colours of several curves, routes or actions."""
    colormap: str | Sequence[str] = (
        "#2354a3", "#1e86bb", "#39adc3", "#73c8bd", "#bbe4b5", "#eaf7b1", "#fcfed1"
    )  # fmt: skip
    """For values: the name of one of matplotlib's, or colours from lowest to highest."""
    diverging: str | Sequence[str] = (
        "#b35806", "#f1a340", "#fee0b6", "#f7f7f7", "#d1e5f0", "#67a9cf", "#2166ac"
    )  # fmt: skip
    """For values of both signs, with 0 in the middle, unless only `colormap` is changed."""
    font: str = "DejaVu Sans"
    """The default ships with matplotlib, so that text measures the same on every machine."""
    math: bool = False
    """Whether what stands between dollars is set as mathematics."""
    text_size: float = LABEL_SIZE
    """The points of the smallest text. Fitting the page may shrink all by up to an eighth."""
    page: tuple[float, float] = (6.5, 8.5)
    """The width and height in inches that a figure tries to keep within."""
    fill_page: bool = False
    """Whether a figure has the shape of the page, as a slide must, and not that of its content."""

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if value is not field.default:  # So the default theme does not load matplotlib.
                object.__setattr__(self, field.name, _checked(field.name, value, field.default))

    @classmethod
    def of(cls, *sources: ThemeOption, **changes: object) -> "Theme":
        """Combine themes, each changing those before it.

        Parameters
        ----------
        *sources : Theme, str or path
            A theme, a file of one, or "paper", "slides", "dark" or "grey". Commas may join names.
        **changes
            Values for single fields.

        Raises
        ------
        InvalidModelError
            If a name, a file or a value is wrong.
        """
        settings: dict[str, Any] = {}
        for source in sources:
            settings |= _settings_of(source)
        settings |= changes
        known = [field.name for field in fields(cls)]
        if unknown := settings.keys() - known:
            name = min(unknown)
            raise InvalidModelError(f"a theme has no {name!r}.{suggestion(name, known)}")
        return cls(**settings)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Theme":
        """Read a TOML or JSON file of fields, in which `base` may name the themes to start from."""
        try:
            text = Path(path).expanduser().read_text(encoding="utf-8-sig")
            settings = (json if Path(path).suffix.lower() == ".json" else tomllib).loads(text)
            if not isinstance(settings, dict):
                raise ValueError("it must list fields by name")
            return cls.of(**_named(str(settings.pop("base", "paper"))) | settings)
        except OSError as error:
            reason = error.strerror
        except (ValueError, RecursionError) as error:
            reason = str(error).rstrip(".")
        raise InvalidModelError(f"cannot read the theme {os.fspath(path)}: {reason}.")

    @classmethod
    def on(cls, *grounds: str) -> "Theme":
        """The default theme for the first of some backgrounds that is dark, else for the last."""
        dark = [ground for ground in grounds if _lightness(ground) < 110]
        return cls.of("dark", paper=dark[0]) if dark else cls(paper=grounds[-1])

    @property
    def scale(self) -> float:
        """How much larger than on paper a figure is."""
        return self.text_size / LABEL_SIZE

    @property
    def room(self) -> complex:
        """The width and height of the page, in the points of a scene."""
        return complex(*self.page) * 72 / self.scale

    @cached_property
    def typeface(self) -> Font:
        return Font(self.font, self.math)

    def text(self, text: str, size: float = LABEL_SIZE, color: str = INK) -> Line:
        """A line of text in this theme's font."""
        return Line(text, size, color, self.typeface)

    def color(self, color: str | None) -> str:
        """A scene's colour as `#rrggbb`, or "none"."""
        return "none" if color is None else color if color[0] == "#" else getattr(self, color)

    def nth_color(self, place: int) -> str:
        """A colour of the series, which repeats."""
        return self.series[place % len(self.series)]

    def mix(self, first: str, second: str, share: float = 0.5) -> str:
        """A colour with this share of a second one."""
        pairs = zip(*(bytes.fromhex(self.color(c)[1:]) for c in (first, second)), strict=True)
        return "#" + bytes(round(a + share * (b - a)) for a, b in pairs).hex()

    def ink_on(self, fill: str | None) -> str:
        """The colour for text on this ground."""
        is_light = _lightness(self.color(fill or PAPER)) > 125
        return INK if is_light == (_lightness(self.ink) < _lightness(self.paper)) else PAPER

    def shades(self, low: float, high: float) -> "Colormap":
        """The matplotlib colour map for a range. On a diverging one, equal sizes are as dark."""
        from matplotlib.colors import ListedColormap

        most = max(-low, high)
        is_wanted = self.colormap == Theme.colormap or self.diverging != Theme.diverging
        if not is_wanted or min(-low, high) <= 1e-6 * most:
            return _colormap(self.colormap)
        return ListedColormap(
            _colormap(self.diverging)(0.5 + np.linspace(low, high, 256) / most / 2)
        )


def _colormap(given: str | Sequence[str]) -> "Colormap":
    from matplotlib import colormaps
    from matplotlib.colors import LinearSegmentedColormap

    if isinstance(given, str):
        return colormaps[given]
    return LinearSegmentedColormap.from_list("graphplan", list(given))


def _settings_of(source: ThemeOption) -> Mapping[str, object]:
    if isinstance(source, os.PathLike) or (isinstance(source, str) and "." in source):
        source = Theme.load(source)
    if isinstance(source, Theme):
        changed = (f.name for f in fields(source) if getattr(source, f.name) != f.default)
        return {name: getattr(source, name) for name in changed}
    return {} if source is None else _named(source)


def _named(names: object) -> dict[str, object]:
    settings: dict[str, object] = {}
    for name in map(str.strip, str(names).split(",")):
        if name not in NAMED:
            raise InvalidModelError(
                f"there is no theme {name!r}. Use a Theme, a .toml or .json file of one, or any of "
                f"{listing(list(NAMED))} joined by commas.{suggestion(name, NAMED)}"
            )
        settings |= NAMED[name]
    return settings


def _checked(name: str, value: Any, default: object) -> object:
    from matplotlib import colormaps

    where, is_list = f"the theme's {name}", isinstance(value, list | tuple)
    is_map = name in ("colormap", "diverging")
    if name == "font":
        is_right, rule = isinstance(value, str) and Font(value).exists, "an installed font"
    elif name == "text_size":
        is_right, rule = is_number(value) and 1 <= value <= 200, "from 1 to 200 points"
    elif name == "page":
        return checked_page(value, where)
    elif isinstance(default, bool):
        is_right, rule = isinstance(value, bool), "true or false"
    elif isinstance(default, str):
        return checked_color(value, where)
    elif is_list and len(value) >= (2 if is_map else 1):
        return tuple(checked_color(color, f"an entry of {where}") for color in value)
    else:
        is_right = is_map and isinstance(value, str) and value in colormaps
        rule = "a list of colours" + (", or the name of a colour map" if is_map else "")
    if not is_right:
        raise InvalidModelError(f"{where} is {value!r}; it must be {rule}.")
    return value


def checked_page(size: object, where: str) -> tuple[float, float]:
    """A width and a height in inches."""
    listed = size.tolist() if isinstance(size, np.ndarray) else size
    sides = listed if isinstance(listed, list | tuple) else ()
    if len(sides) != 2 or not all(is_number(s) and 0 < s <= LARGEST_PAGE for s in sides):
        raise InvalidModelError(
            f"{where} is {size!r}; it must be a width and a height, as (3.3, 2.5), of up to "
            f"{LARGEST_PAGE} inches."
        )
    return float(sides[0]), float(sides[1])


def checked_color(color: Any, where: str) -> str:
    """Any matplotlib colour, as `#rrggbb`."""
    from matplotlib.colors import is_color_like, to_hex

    if not is_color_like(color):
        raise InvalidModelError(
            f"{where} is {color!r}; it must be a colour, as 'red' or '#0072b2'."
        )
    return to_hex(color)


def _lightness(color: str) -> float:
    red, green, blue = bytes.fromhex(color[1:])
    return 0.299 * red + 0.587 * green + 0.114 * blue
