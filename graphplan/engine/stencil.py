"""A grid's edges as a stencil: the same few steps from every cell, some of them closed.

Listing a grid's edges takes as long as searching it. So Dijkstra's loop reads the stencil, and the
edges are listed only when something else asks for them.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphplan.core.grid import Cell, Terrain
from graphplan.engine.kernels import UNSIGNED, Kernel, helper, signed
from graphplan.engine.packed import PackedSearch
from graphplan.engine.rows import Floats, Indices, Integers, frozen

EDGE_ARRAYS = "choice_start", "action", "target", "cost"


class Stencil(NamedTuple):
    """Cells are numbered row by row, the walls included."""

    open_steps: NDArray[np.uint8]
    """For each cell, a bit for each step that can be taken from it."""
    entering_cost: Floats
    offset: NDArray[np.int32]
    """At `8 * open_steps + step`, how far a step moves among the cells, or 0 if it is closed."""
    length: tuple[float, ...]
    """Of each step. Numba unrolls a loop over a tuple."""
    cells: NDArray[np.intp]
    """The cell of each state."""
    cols: int
    edge_count: int


@helper
def take_step(stencil: Stencil, cell: int, step: int) -> tuple[int, float]:
    """The cell that a step leads to, and its cost. A closed step stays where it is."""
    offset = stencil.offset[(8 * stencil.open_steps[cell] + step) & UNSIGNED]
    there = (signed(cell) + offset) & UNSIGNED
    return there, stencil.entering_cost[there] * stencil.length[step]


def stencil_for(
    terrain: NDArray[np.uint8],
    cells: NDArray[np.intp],
    entering_cost: Floats,
    steps: Sequence[Cell],
    cut_corners: bool,
) -> Stencil:
    """The stencil of up to eight steps, each `(down, right)`."""
    cols, open_steps = terrain.shape[1], _open_steps(terrain, steps, cut_corners)
    offset = np.zeros((256, 8), np.int32)
    for place, (down, right) in enumerate(steps):
        offset[:, place] = (np.arange(256) >> place & 1) * (down * cols + right)
    length = tuple(math.hypot(*step) for step in steps)
    count = int(np.bitwise_count(open_steps).sum(dtype=np.uint32))
    return Stencil(open_steps, entering_cost.ravel(), offset.ravel(), length, cells, cols, count)


def _open_steps(
    terrain: NDArray[np.uint8], steps: Sequence[Cell], cut_corners: bool
) -> NDArray[np.uint8]:
    """Water can be left for land, but entered only from water.

    So water counts as higher than land, a wall as higher still, and no step climbs.
    """
    rows, cols = terrain.shape
    is_wall = terrain == Terrain.WALL.value
    heights = np.pad((terrain == Terrain.WATER.value) + is_wall * np.uint8(2), 1, constant_values=2)

    def height(down: int, right: int) -> NDArray[np.uint8]:
        return heights[1 + down : 1 + down + rows, 1 + right : 1 + right + cols]

    here, bits = height(0, 0), np.zeros(terrain.shape, np.uint8)
    for place, (down, right) in enumerate(steps):
        is_open = here >= (there := height(down, right))
        if down and right and not cut_corners:  # It needs both ways around its corner.
            for corner in height(down, 0), height(0, right):
                is_open &= (here >= corner) & (corner >= there)
        bits |= is_open.view(np.uint8) * np.uint8(1 << place)
    bits *= ~is_wall
    return bits.ravel()


def steps_along(stencil: Stencil, states: Integers) -> tuple[Integers, Floats]:
    """The step from each of the states to the next, and its cost."""
    cells = stencil.cells[states]
    here, there = cells[:-1], cells[1:]
    offsets = stencil.offset.reshape(-1, 8).take(stencil.open_steps[here], axis=0)
    steps = (there - here == offsets.T).argmax(axis=0)
    return steps, stencil.entering_cost[there] * np.array(stencil.length)[steps]


def stencil_of(graph: PackedSearch) -> Stencil | None:
    """A grid's stencil, whose costs are finite and not negative. `replace` leaves it behind."""
    stencil: Stencil | None = graph.derived.get("stencil")
    return stencil


class PackedGrid(PackedSearch):
    """A search problem that lists its edges when they are first asked for."""

    def defer_to(self, stencil: Stencil) -> None:
        """Drop the arrays of edges, for which the stencil now stands."""
        self.derived["stencil"] = stencil
        for name in EDGE_ARRAYS:
            del vars(self)[name]

    def __getattr__(self, name: str) -> NDArray[np.generic]:
        if name not in EDGE_ARRAYS:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        if "edges" not in self.derived:
            self.derived["edges"] = _listed(self.derived["stencil"])
        array = self.derived["edges"][EDGE_ARRAYS.index(name)]
        vars(self)[name] = array = frozen(array, array.dtype)
        return array

    @property
    def edge_count(self) -> int:
        stencil = stencil_of(self)
        return super().edge_count if stencil is None else stencil.edge_count


def _listed(stencil: Stencil) -> tuple[Indices, Indices, Indices, Floats]:
    size, room = len(stencil.cells), stencil.edge_count + 1
    number, first = np.empty(len(stencil.open_steps), np.uint32), np.zeros(size + 1, np.uint32)
    number[stencil.cells] = np.arange(size, dtype=np.uint32)
    (action, target), cost = np.empty((2, room), np.uint32), np.empty(room)
    _list_steps.sized(room)(stencil, number, first, action, target, cost)
    return first, action[:-1], target[:-1], cost[:-1]


@Kernel
def _list_steps(
    stencil: Stencil,
    number: Indices,
    first: Indices,
    action: Indices,
    target: Indices,
    cost: Floats,
) -> None:
    """Fill in the edges. A closed step is written over, so the arrays have a spare last place."""
    count = 0
    for state in range(len(stencil.cells)):
        cell = stencil.cells[state] & UNSIGNED
        for step in range(len(stencil.length)):
            edge = count & UNSIGNED
            there, cost[edge] = take_step(stencil, cell, step)
            action[edge], target[edge] = step, number[there]
            count += there != cell
        first[state + 1] = count
