"""Press a layout into a page that cannot grow."""

from graphplan.display.layout.arranging import Arrangement, fitted, layout_of, points_of
from graphplan.display.scene.geometry import Points, Rect
from graphplan.display.scene.theme import MARGIN

LEAST_SHARE = 0.5
"""No side is pressed to less than this share of its length."""


def squeezed(placed: Arrangement, page: complex, may_turn: bool) -> Arrangement:
    """The nodes closer together, or else also turned, if that fits better with all still clear."""
    points = points_of(placed.words.diagram, placed.layout)
    around = placed.bounds.grown(MARGIN).size - Rect.around(points).size
    room = page - around
    for way in (points, -1j * points) if may_turn else (points,):
        if LEAST_SHARE < placed.scale_on(page) < 1 and (found := _pressed(placed, way, room)):
            placed = max(placed, found, key=lambda each: each.scale_on(page))
    return placed


def _pressed(placed: Arrangement, points: Points, room: complex) -> Arrangement | None:
    diagram, kind, size = placed.words.diagram, placed.layout.kind, Rect.around(points, 1).size
    across, up = max(room.real / size.real, LEAST_SHARE), max(room.imag / size.imag, LEAST_SHARE)
    if kind == "grid":
        across = up = min(across, up)

    def spread_by(spread: float) -> Points:
        share = spread**0.4  # The usual steps would pass over the narrow range that fits.
        x, y = points.real * min(across * share, 1.2), points.imag * min(up * share, 1.2)
        return (x + 1j * y).astype(complex)

    found = fitted(
        placed.words, lambda spread: layout_of(diagram, spread_by(spread), kind), room, 0
    )
    return None if found is None or found.layout.crowded else found
