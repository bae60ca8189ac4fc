"""The look of a figure: its colours, its font, the size of its text and the shape of its page."""

import json
import os
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

from graphplan.core.numbers import is_number
from graphplan.display.scene.style import INK, LABEL_SIZE, PAPER
from graphplan.display.scene.text import Font, Line
from graphplan.errors import InvalidModelError
from graphplan.text import listing, suggestion

ThemeOption: TypeAlias = "Theme | str | os.PathLike[str] | None"

NAMED: dict[str, dict[str, Any]] = {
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
    font: str = "DejaVu Sans"
    """The default ships with matplotlib, so that text measures the same on every machine."""
    math: bool = False
    """Whether what stands between dollars is set as mathematics."""
    text_size: float = LABEL_SIZE
    """The points of the smallest text. Everything else keeps in proportion."""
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
    def of(cls, *sources: ThemeOption, **changes: Any) -> "Theme":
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
        for name in sorted(settings.keys() - known):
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

    @cached_property
    def shades(self) -> Any:
        """The matplotlib colour map."""
        from matplotlib import colormaps
        from matplotlib.colors import LinearSegmentedColormap

        if isinstance(self.colormap, str):
            return colormaps[self.colormap]
        return LinearSegmentedColormap.from_list("graphplan", list(self.colormap))


def _settings_of(source: ThemeOption) -> Mapping[str, Any]:
    if isinstance(source, os.PathLike) or (isinstance(source, str) and "." in source):
        source = Theme.load(source)
    if isinstance(source, Theme):
        changed = (f.name for f in fields(source) if getattr(source, f.name) != f.default)
        return {name: getattr(source, name) for name in changed}
    return {} if source is None else _named(source)


def _named(names: Any) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for name in map(str.strip, str(names).split(",")):
        if name not in NAMED:
            raise InvalidModelError(
                f"there is no theme {name!r}. Use a Theme, a .toml or .json file of one, or any of "
                f"{listing(list(NAMED))} joined by commas.{suggestion(name, NAMED)}"
            )
        settings |= NAMED[name]
    return settings


def _checked(name: str, value: Any, default: Any) -> Any:
    from matplotlib import colormaps

    def is_size(size: Any, most: float) -> bool:
        return is_number(size) and 1 <= size <= most

    where, is_list = f"the theme's {name}", isinstance(value, list | tuple)
    if name == "font":
        is_right, rule = isinstance(value, str) and Font(value).exists, "an installed font"
    elif name == "text_size":
        is_right, rule = is_size(value, 200), "from 1 to 200 points"
    elif name == "page":
        is_right = is_list and len(value) == 2 and all(is_size(side, 200) for side in value)
        rule = "a width and a height, from 1 to 200 inches"
    elif isinstance(default, bool):
        is_right, rule = isinstance(value, bool), "true or false"
    elif isinstance(default, str):
        return checked_color(value, where)
    elif is_list and len(value) > (name == "colormap"):
        return tuple(checked_color(color, f"an entry of {where}") for color in value)
    else:
        is_right = name == "colormap" and isinstance(value, str) and value in colormaps
        rule = "a list of colours" + ", or the name of a colour map" * (name == "colormap")
    if not is_right:
        raise InvalidModelError(f"{where} is {value!r}; it must be {rule}.")
    return tuple(value) if is_list else value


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
