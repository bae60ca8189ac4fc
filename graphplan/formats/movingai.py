"""Grid maps of the Moving AI Lab, walked in eight directions without cutting corners."""

import math
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from graphplan.core.grid import Cell, Terrain
from graphplan.core.states import check_size
from graphplan.engine.grids import neighbours
from graphplan.engine.labels import CellLabels
from graphplan.engine.packed import PackedSearch
from graphplan.engine.rows import Mask, starts_from
from graphplan.engine.scenery import Scenery
from graphplan.formats.files import File, check_count, error_at
from graphplan.formats.grids import read_terrain

HEADER = re.compile(
    r"\s*+type\s+octile\s+(?=(?:width\s+\d+\s+)?height\s+(?P<rows>\d{1,30})\s)"
    r"(?=(?:height\s+\d+\s+)?width\s+(?P<cols>\d{1,30})\s)(?:\w+\s+\d+\s+){2}map[ \t]*(?:\n|$)",
    re.IGNORECASE,
)
SYMBOLS = {
    **dict.fromkeys(".G", Terrain.OPEN),
    **dict.fromkeys("@OT", Terrain.WALL),
    "S": Terrain.SWAMP,
    "W": Terrain.WATER,
}
STEPS = {
    "E": (0, 1),
    "N": (-1, 0),
    "NE": (-1, 1),
    "NW": (-1, -1),
    "S": (1, 0),
    "SE": (1, 1),
    "SW": (1, -1),
    "W": (0, -1),
}


@dataclass(frozen=True)
class Octile:
    """The distance between two cells with nothing in the way."""

    def __call__(self, cell: Cell, goal: Cell) -> float:
        rows, cols = abs(cell[0] - goal[0]), abs(cell[1] - goal[1])
        return max(rows, cols) + (math.sqrt(2) - 1) * min(rows, cols)


def read_map(file: File) -> PackedSearch:
    """A search problem on `(row, col)` cells, where a step costs its length."""
    terrain = _terrain(file.text)
    is_state = terrain != Terrain.WALL
    is_open = _legal_steps(terrain)[is_state]
    action = np.tile(np.arange(len(STEPS), dtype=np.uint8), len(is_open))[is_open.ravel()]
    return PackedSearch(
        states=CellLabels(is_state),
        actions=list(STEPS),
        choice_start=starts_from(np.count_nonzero(is_open, axis=1)),
        action=action.astype(np.uint32),
        target=neighbours(is_state, STEPS)[is_open],
        cost=np.array([math.hypot(*step) for step in STEPS.values()])[action],
        is_end=np.zeros(len(is_open), bool),
        scenery=Scenery(terrain),
        heuristic=Octile(),
    )


def _terrain(text: str) -> NDArray[np.uint8]:
    header = HEADER.match(text)
    if header is None:
        raise error_at(1, 1, "expected the lines 'type octile', 'height N', 'width N' and 'map'.")
    rows, cols = int(header["rows"]), int(header["cols"])
    check_size("the map's header", rows * cols, len(STEPS) * rows * cols)
    lines = enumerate(text[header.end() :].split("\n"), text.count("\n", 0, header.end()) + 1)
    drawn = [(number, line.rstrip()) for number, line in lines if line.strip()]
    check_count(text, "rows", rows, len(drawn))
    return read_terrain(drawn, cols, SYMBOLS, lambda _: [f"A map is made of {' '.join(SYMBOLS)}."])


def _legal_steps(terrain: NDArray[np.uint8]) -> Mask:
    """Whether each cell (row, col) can take each step."""
    rows, cols = terrain.shape
    padded = np.pad(terrain, 1, constant_values=Terrain.WALL)

    def beside(down: int, right: int) -> NDArray[np.uint8]:
        return padded[1 + down : 1 + down + rows, 1 + right : 1 + right + cols]

    def can_cross(here: NDArray[np.uint8], there: NDArray[np.uint8]) -> Mask:
        """Water can be left for land, but entered only from water."""
        is_dry = there != np.uint8(Terrain.WATER)
        legal: Mask = (there != np.uint8(Terrain.WALL)) & (is_dry | (here == there))
        return legal

    is_legal = np.ones((rows, cols, len(STEPS)), bool)
    for place, (down, right) in enumerate(STEPS.values()):
        # A diagonal needs both ways around its corner. For a straight step these are the step.
        for corner in (beside(down, 0), beside(0, right)):
            legal = can_cross(terrain, corner) & can_cross(corner, beside(down, right))
            is_legal[:, :, place] &= legal
    return is_legal
