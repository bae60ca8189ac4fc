"""Keep a figure to the size that was asked for, or to that of the Axes that it goes in."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from graphplan.display.options import Options
from graphplan.display.render.canvas import painted
from graphplan.display.scene.geometry import Rect, fit
from graphplan.display.scene.shapes import Scene
from graphplan.display.scene.theme import LARGEST_PAGE, MARGIN
from graphplan.errors import LimitError, Option

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Build = Callable[[Options], list[Scene]]
"""What makes a figure's scene, or an animation's frames, with legend and title."""
ATTEMPTS, HOPELESS = 4, 0.5
"""How often a layout is tried, and the least share of the page that it is given."""


def figure_of(build: Callable[[Options], Scene], options: Options) -> "Axes":
    """One scene, framed and painted."""
    [scene] = framed(lambda each: [build(each)], options)
    return painted(scene, options.ax)


def framed(build: Build, options: Options) -> list[Scene]:
    """The scenes, which fill the given size with their text at the theme's size."""
    if not options.is_bounded:
        return build(options)
    scenes, _ = _tightest(build, options)
    if options.size is not None:
        check_size(_size_of(scenes), lambda other: _size_of(_tightest(build, other)[0]), options)
    for scene in scenes:
        page = Rect(scene.bounds().centre, options.theme.room / 2).grown(-MARGIN)
        scene.extent += [page.low, page.high]
    return scenes


def _tightest(build: Build, options: Options) -> tuple[list[Scene], complex]:
    """The scenes that fit best, and the room that was kept from their layout.

    A legend's height is known only after the layout, so what overflows gets less room.
    """
    room, reserved, tried = options.theme.room, options.reserved, []
    if options.blank:  # An exercise has the layout of its answer, whose legend is longer.
        _, reserved = _tightest(build, replace(options, blank={}))
    for _ in range(ATTEMPTS):
        tried.append((scenes := build(replace(options, reserved=reserved)), reserved))
        excess = _size_of(scenes) - room
        width = excess.real + 0.04 * room.real if excess.real > 0 else 0
        height = excess.imag + 0.04 * room.imag if excess.imag > 0 else 0
        reserved += complex(width, height)
        if not (width or height) or fit(room, room - reserved) < HOPELESS:
            break
    return max(tried, key=lambda attempt: fit(_size_of(attempt[0]), room))


def _size_of(scenes: list[Scene]) -> complex:
    return scenes[0].bounds().size


def check_size(needed: complex, measure: Callable[[Options], complex], options: Options) -> None:
    """Refuse a size that is less than the figure needs, and name one that has been tried."""
    asked = options.theme
    while fit(needed, (theme := options.theme).room) < 1:
        inches = needed * theme.scale / 72
        width, height = (
            side if wanted < side else math.floor(10 * wanted + 1.01) / 10
            for side, wanted in zip(theme.page, (inches.real, inches.imag), strict=True)
        )
        if max(width, height) > LARGEST_PAGE:
            raise LimitError("the figure fits no page. Leave out ", Option("size"), ".")
        options = options.filling((width, height))
        needed = measure(options)
    if theme is not asked:
        raise LimitError(
            f"with text of {asked.text_size:g} pt, the figure does not fit in "
            f"{asked.page[0]:g} by {asked.page[1]:g} inches. It fits with ",
            Option("size", theme.page),
            ".",
        )
