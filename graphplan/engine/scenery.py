"""What a model says beside its edges: positions, terrain, other drawing hints, and estimates."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphplan.core.grid import Terrain, is_cell
from graphplan.core.numbers import Number
from graphplan.core.protocols import Action
from graphplan.core.states import check_size
from graphplan.engine.labels import CellLabels
from graphplan.errors import InvalidModelError

HINTS = ("label", "color", "terrain", "reward", "cut_off")
"""The node attributes, besides positions, that stay with a model. A state is `cut_off` if the
steps that end an episode in it were led to an added end state instead."""


@dataclass(frozen=True, eq=False)
class Scenery:
    """Hints by state number. No answer depends on them, unless a heuristic is asked for."""

    terrain: NDArray[np.uint8] | None = None
    """For a grid, the `Terrain` of each cell. Cell `(row, col)` lies at x = col, y = -row."""
    positions: NDArray[np.float64] | None = None
    """One `(x, y)` row for each state, NaN where it has none."""
    hints: Mapping[int, Mapping[str, Any]] = field(default_factory=dict)
    picked_actions: tuple[Action, ...] = ()
    """The actions that a table picks out."""
    estimates: Sequence[Number] | None = None
    """Each state's `h`, which is for the model's own goals and costs."""
    is_raster: bool = False
    """Whether the model was given cell by cell, and so is drawn as cells."""

    def node_attributes(self, number: int, state: Hashable) -> dict[str, Any]:
        """The hints of one state, as the graph schema spells them."""
        attributes: dict[str, Any] = {}
        if self.terrain is not None and is_cell(state, *self.terrain.shape):
            attributes.update(x=float(state[1]), y=float(-state[0]))
            if kind := self.terrain[state]:
                attributes["terrain"] = Terrain(kind).name.lower()
        if self.positions is not None and not math.isnan(self.positions.item(number, 0)):
            attributes["x"], attributes["y"] = self.positions[number].tolist()
        if self.estimates is not None:
            attributes["h"] = self.estimates[number]
        attributes.update(self.hints.get(number, ()))
        return attributes


def read_scenery(
    states: Sequence[Hashable],
    attributes: Iterable[Mapping[str, Any]],
    shape: tuple[int, int] | None = None,
) -> Scenery:
    """Collect the hints among each state's attributes. `shape` is the size of a grid."""
    positions = np.full((len(states), 2), np.nan)
    hints = {}
    for number, given in enumerate(attributes):
        if (place := position(states[number], given)) is not None:
            positions[number] = place
        if not given.keys().isdisjoint(HINTS):
            hints[number] = {name: given[name] for name in HINTS if name in given}
    terrain = None if shape is None else terrain_under(cells_of(states, shape), hints, shape)
    return Scenery(terrain, None if np.isnan(positions).all() else positions, hints)


def cells_of(states: Sequence[Hashable], shape: tuple[int, ...]) -> NDArray[np.intp]:
    """On a grid, `row * cols + col` for each state, and -1 for a state that is not a cell."""
    if isinstance(states, CellLabels):
        return np.append(states.cells, np.full(len(states) - len(states.cells), -1))
    rows, cols = shape
    return np.array([s[0] * cols + s[1] if is_cell(s, rows, cols) else -1 for s in states], np.intp)


def terrain_under(
    cells: NDArray[np.intp], hints: Mapping[int, Mapping[str, Any]], shape: tuple[int, int]
) -> NDArray[np.uint8]:
    """A grid on which every cell that is not a state is a wall."""
    check_size("the grid", shape[0] * shape[1])
    terrain = np.full(shape[0] * shape[1], Terrain.WALL, np.uint8)
    terrain[cells[cells >= 0]] = Terrain.OPEN
    for number, given in hints.items():
        if cells[number] >= 0:
            name = str(given.get("terrain")).upper()
            terrain[cells[number]] = Terrain.__members__.get(name, Terrain.OPEN)
    return terrain.reshape(shape)


def position(state: Hashable, hints: Mapping[str, Any]) -> tuple[float, float] | None:
    """A state's two coordinates, also from text (OSMnx, Graphviz) and from a point in space."""
    place = (hints["x"], hints["y"]) if "x" in hints and "y" in hints else hints.get("pos")
    if place is None:
        return None
    try:
        x, y, *_ = place.rstrip("!").split(",") if isinstance(place, str) else place
        return float(x), float(y)
    except (TypeError, ValueError):
        raise InvalidModelError(
            f"state {state!r} has the position {place!r}; it must be two numbers."
        ) from None
