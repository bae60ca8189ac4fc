"""Find the grid that a model's states lie on. Tables, figures and exercises all use this one."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from graphplan.core.grid import Cell, is_pair
from graphplan.engine import thresholds
from graphplan.engine.packed import PackedGraph
from graphplan.engine.scenery import cells_of, terrain_under

MOST_CELLS = 2_048**2
"""No grid is made up for states that lie further apart than this allows."""
MOSTLY = 0.75
"""This share of the states must be cells. The others, such as "done", lie outside the grid."""


@dataclass(frozen=True, eq=False)
class Grid:
    """The cells of a model, with row 0 at the top."""

    terrain: NDArray[np.uint8]
    """The `Terrain` of each cell. One that is not a state is a wall."""
    cells: NDArray[np.intp]
    """`row * cols + col` for each state, and -1 for a state that is no cell."""
    corner: Cell = (0, 0)
    """The model's own name for the top left cell."""
    found_by: Literal["model", "steps", "names", "positions", "fields"] = "model"
    """The model says that it is a grid; its `(row, col)` states step to their neighbours; they are
    merely such pairs, as the levels of two jugs are; the states have whole positions; or it is
    a slice through their named fields."""
    fields: tuple[str, str] | None = None
    """Of a slice, the fields that go across and up."""
    names: tuple[Sequence[str], Sequence[str]] = (), ()
    """The names of the rows and of the columns, where they are not numbered."""

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and columns."""
        return self.terrain.shape[0], self.terrain.shape[1]

    @property
    def is_map(self) -> bool:
        """Whether it is shown as a grid without being asked."""
        return self.found_by in ("model", "steps")


def find_grid(
    shape: PackedGraph, edges: Callable[[], Iterable[tuple[Hashable, Hashable]]]
) -> Grid | None:
    """The model's own grid, else that of its `(row, col)` states or its whole positions."""
    scenery, states = shape.scenery, shape.states
    if scenery.terrain is not None:
        return Grid(scenery.terrain, cells_of(states, scenery.terrain.shape))
    places = np.array([s if is_pair(s) else (np.nan, np.nan) for s in states], float)
    are_named = not np.isnan(places).all()
    if not are_named and scenery.positions is not None:
        places = scenery.positions[:, ::-1] * (-1, 1)
    is_cell = (places == places.round()).all(axis=-1)
    if np.count_nonzero(is_cell) < max(MOSTLY * shape.state_count, 1):
        return None
    top, left = map(int, corner := places[is_cell].min(axis=0))
    rows, cols = map(int, places[is_cell].max(axis=0) - corner + 1)
    if rows * cols > MOST_CELLS:
        return None
    cells = np.where(is_cell, (places - corner) @ (cols, 1), -1).astype(np.intp)
    terrain = terrain_under(cells, scenery.hints, (rows, cols))
    if not are_named:
        return Grid(terrain, cells, (top, left), "positions")
    are_short = all(
        abs(here[0] - there[0]) <= 1 and abs(here[1] - there[1]) <= 1
        for here, there in islice(edges(), thresholds.SHORT_CUT)
        if is_pair(here) and is_pair(there)
    )
    return Grid(terrain, cells, (top, left), "steps" if are_short else "names")
