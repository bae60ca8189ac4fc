"""Arrays with a number for each cell of a grid: the costs of a map, or a grid world's rewards."""

import math
from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from graphplan.core.grid import Cell, Terrain, checked_cells
from graphplan.core.numbers import is_number
from graphplan.core.public import public
from graphplan.core.states import check_size
from graphplan.core.validation import check_probability
from graphplan.engine import thresholds
from graphplan.engine.grids import EIGHT_STEPS, grid_world, stepping_grid
from graphplan.engine.packed import PackedGraph, PackedMDP, PackedSearch
from graphplan.engine.rows import Floats, Mask
from graphplan.engine.scenery import Scenery
from graphplan.errors import InvalidModelError, Option
from graphplan.formats.files import advice
from graphplan.formats.grids import open_cell
from graphplan.problems.gridworld import turns_under
from graphplan.problems.isle import COMPASS

SYMBOLS = {" ": 0.0, "S": 0.0, "#": math.nan, "None": math.nan}
"""What Berkeley's and aima-python's grid worlds have among their rewards."""


@public
def from_grid(
    *,
    costs: ArrayLike | None = None,
    moves: Literal[4, 8] = 4,
    cut_corners: bool = False,
    rewards: ArrayLike | None = None,
    ends: Iterable[Cell] | Mask | None = None,
    slip: float = 0,
    wall: float | None = None,
    start: Hashable = None,
    goal: Hashable = None,
) -> PackedGraph:
    """A search problem or a grid world on `(row, col)` cells, from a number for each cell.

    Parameters
    ----------
    costs : 2-D array, optional
        The cost of entering each cell. An infinite one, or NaN, is a wall.
    moves : {4, 8}, default 4
        With 8 there are diagonal steps, which cost √2 times as much.
    cut_corners : bool, default False
        Let a diagonal step pass beside a wall.
    rewards : 2-D array, optional
        In place of `costs`, the reward of each step from a cell. NaN, None and "#" are walls.
        " " is a reward of 0, as is "S", the start.
    ends : iterable of cells, or array of bool, optional
        The cells whose only action is "exit", which pays their reward and leads to "done".
        Among rewards with " ", they are by default the cells with numbers.
    slip : float, default 0
        The probability that a move among `rewards` goes to one of its two sides.
    wall : number, optional
        One more number that stands for a wall, such as 0.
    start, goal : cell, optional
        Where to start, and with `costs` where to end. Any question may name others.

    Returns
    -------
    PackedSearch, or PackedMDP for rewards

    Raises
    ------
    InvalidModelError
        If the array is no grid of numbers, or if whole costs include 0 and `wall` is not given.

    Examples
    --------
    >>> from graphplan import solve
    >>> solve(from_grid(costs=[[1, 9, 1], [1, 2, 1]]), start=(0, 0), goal=(0, 2)).cost
    5.0
    """
    if costs is not None and rewards is None and ends is None and not slip:
        search = _search(costs, wall, moves, cut_corners)
        terrain = search.scenery.terrain
        assert terrain is not None
        first = None if start is None else open_cell("start", start, terrain)
        return search.aimed(first, None if goal is None else [open_cell("goal", goal, terrain)])
    if rewards is not None and costs is None and goal is None and moves == 4 and not cut_corners:
        return _world(rewards, wall, ends, slip, start)
    names = "costs", "moves", "goal", "rewards", "ends", "slip"
    how = "pass either {}, perhaps with {} and {}, or {}, perhaps with {} and {}."
    raise InvalidModelError(*advice(how, *map(Option, names)))


def _search(costs: ArrayLike, wall: float | None, moves: int, cut_corners: bool) -> PackedSearch:
    if moves not in (4, 8):
        raise InvalidModelError(Option("moves", moves), " must be 4 or 8.")
    numbers, terrain = _numbers("costs", costs, wall, moves)
    # Whole numbers cannot be infinite, so other libraries mark their walls with 0 or less.
    if wall is None and _are_whole(costs) and (least := numbers.min()) <= 0:
        how = f"some cells are {least:g}. Pass {{}} if they are walls, or {{}} if that is a cost."
        ways = Option("wall", int(least)), Option("wall", math.inf, "wall=math.inf")
        raise InvalidModelError(*advice(how, *ways))
    # Only a figure of its edges can show what the diagonal steps cost.
    scenery, steps = Scenery(terrain, is_raster=moves == 4), COMPASS if moves == 4 else EIGHT_STEPS
    return stepping_grid(scenery, numbers, steps, cut_corners)


def _are_whole(costs: ArrayLike) -> bool:
    """Whether the type of the numbers is whole. pandas hands its nullable ones over as objects."""
    cells = np.asarray(costs)
    return np.asarray(cells.tolist() if cells.dtype == object else cells).dtype.kind in "biu"


def _world(
    rewards: ArrayLike,
    wall: float | None,
    ends: Iterable[Cell] | Mask | None,
    slip: float,
    start: Hashable,
) -> PackedMDP:
    check_probability("slip", slip)
    cells = np.asanyarray(rewards, None if isinstance(rewards, np.ndarray) else object)
    if cells.dtype == object and cells.ndim == 2:
        if start is None and (cells == "S").any():
            start = tuple(np.argwhere(cells == "S")[0])
        if ends is None and (cells == " ").any():
            ends = np.vectorize(lambda cell: str(cell) not in SYMBOLS)(cells)
        cells = np.frompyfunc(lambda cell: SYMBOLS.get(str(cell), cell), 1, 1)(cells)
    numbers, terrain = _numbers("rewards", cells, wall, 12)
    if (numbers[terrain == Terrain.WALL] == math.inf).any() and wall != math.inf:
        how = "a reward is inf. Make it finite, or pass {} if it stands for a wall."
        raise InvalidModelError(*advice(how, Option("wall", math.inf, "wall=math.inf")))
    with suppress(ValueError):  # Cells of different lengths are refused below.
        if (mask := np.asarray(ends)).dtype == bool and mask.shape == terrain.shape:
            ends = np.argwhere(mask)
    is_exit = checked_cells("ends", ends, *terrain.shape)
    for cell in np.argwhere(is_exit):
        open_cell("end", cell, terrain)
    terrain[is_exit] = np.where(numbers[is_exit] < 0, Terrain.PIT, Terrain.GOAL)
    world = grid_world(terrain, numbers, turns_under(slip), "textbook")
    if terrain.size < thresholds.CLASS_SIZED:  # A figure of it can write each reward in its cell.
        shown = enumerate(numbers[terrain != Terrain.WALL].tolist())
        hints = {state: {"reward": reward} for state, reward in shown}
        world = replace(world, scenery=replace(world.scenery, hints=hints, is_raster=True))
    return world if start is None else world.aimed(open_cell("start", start, terrain), None)


def _numbers(
    name: str, given: ArrayLike, wall: float | None, edges_per_cell: int
) -> tuple[Floats, NDArray[np.uint8]]:
    """Each cell's number, and whether it is open or a wall. A masked cell is a wall too."""
    try:
        if np.iscomplexobj(given):  # NumPy would drop the imaginary parts.
            raise TypeError
        numbers: Floats = np.ma.filled(np.ma.array(given, float, copy=True), math.nan)
    except (TypeError, ValueError, OverflowError):
        numbers = np.empty(0)
    if numbers.ndim != 2:
        raise InvalidModelError(Option(name), " must be numbers, in rows of one length.")
    check_size("the grid", numbers.size, edges_per_cell * numbers.size)
    is_wall = ~np.isfinite(numbers)
    if wall is not None:
        if not is_number(wall):
            raise InvalidModelError(Option("wall", wall), " must be one number.")
        # The cells are compared in their own precision: 0.1 in 32 bits is not 0.1 in 64.
        own = np.asarray(given)
        with np.errstate(over="ignore"):
            is_wall |= (own if own.dtype.kind == "f" else numbers) == float(wall)
    if is_wall.all():
        raise InvalidModelError("the grid is nothing but walls.")
    return np.asarray(numbers), is_wall * np.uint8(Terrain.WALL)
