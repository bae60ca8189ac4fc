"""Colours and sizes. Lengths are in points.

The colours are Okabe and Ito's, which readers with any common colour blindness can tell apart.
Each meaning also has a width, a dash or a lightness of its own, so that it survives grey print.
"""

from typing import Any, Final

INK = "#1a1a1a"
LINE = "#4d4d4d"
MUTED = "#8c8c8c"
PAPER = "#ffffff"
ACCENT = "#0072b2"
"""The answer: a plan or a policy."""
SKY = "#56b4e9"
"""What is as good as the answer."""
ALERT = "#d55e00"
"""What needs attention: a cycle, a mistake, the state being expanded."""
ACCENT_TINT = "#d6e9f7"
ALERT_TINT = "#fbdcc4"
SETTLED = "#c4c4c4"
FRONTIER = "#fdf3b8"
BRIGHT = "#f0e442"
"""The frontier, where it is only a few pixels wide."""
TERRAIN = {"swamp": "#8fd0b5", "pit": "#e8a06c", "water": "#9fd3f2", "wall": "#3b3b3b"}

SERIES = (ACCENT, ALERT, "#009e73", "#cc79a7", "#e69f00", SKY, INK, MUTED)
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
DASHES: Final = ("-", "--", ":")
DASH_NAMES = dict(zip(DASHES, ("solid", "dashed", "dotted"), strict=True))

FONT = ["DejaVu Sans", "sans-serif"]
"""The first ships with matplotlib, so text measures the same on every machine."""
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
"""Keywords for matplotlib text that keep `$5` and `a_b` as they are."""
TITLE_SIZE = 10.0
NAME_SIZE = 9.0
LABEL_SIZE = 8.0
SMALLEST_SIZE = 7.0
LEADING = 1.25
"""The height of a line of text, in font sizes."""

THIN = 0.9
THICK = 2.4
HALO = 4.5
"""How much wider than an edge the band behind it is."""
MARGIN = 6.0
PAGE = complex(6.5 * 72, 8.5 * 72)
"""The width and height of the text on a page."""
