"""The positions that a model gives its states, or that their names imply."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from graphplan.core.grid import is_index, is_pair
from graphplan.display.graph.excerpt import Excerpt
from graphplan.display.scene.geometry import Points
from graphplan.model.problem import Problem


class Positions(NamedTuple):
    """A point for each state of an excerpt, in any unit."""

    points: Points
    kind: str
    """`"line"`, `"grid"`, `"map"`, or `"rows"` for a folded line."""
    is_guess: bool = False
    """Whether they come from the states' names, and so may give way to a better layout."""


def own_positions(excerpt: Excerpt) -> Positions | None:
    """The model's hints, else a grid of `(row, col)` states, else a line of integer ones."""
    places, names = excerpt.places, excerpt.states
    pairs = sorted({(places[edge.state], places[edge.target]) for edge in excerpt.edges})
    edges = np.array([pair for pair in pairs if pair[0] != pair[1]], int).reshape(-1, 2)
    hints = excerpt.nodes.values()
    points = np.array([complex(hint.get("x", np.nan), hint.get("y", 0)) for hint in hints])
    if not _mostly_known(points):
        points = _as_cells(names, edges)
    if _mostly_known(points):
        return classified(_completed(points, edges))
    points = _as_stops(names, edges)
    if _mostly_known(points):
        return classified(_completed(points, edges))._replace(is_guess=True)
    return None


def projected(positions: Positions | None, problem: Problem) -> Positions | None:
    """Undo the stretch of longitudes and latitudes, which OSMnx marks with a graph's `crs`."""
    if positions is None or not problem.is_geographic:
        return positions
    points = positions.points.copy()
    points.real *= np.cos(np.radians(points.imag.mean()))
    return Positions(points, "map")


def classified(points: Points) -> Positions:
    """Tell lines and grids from maps. A line's stops are spaced evenly, whatever their gaps."""
    if np.ptp(points.imag) == 0 and len(set(points.real)) == len(points):
        return Positions(np.argsort(np.argsort(points.real)).astype(complex), "line")
    is_whole = np.array_equal(points, points.round()) and len(set(points)) == len(points)
    cells = (np.ptp(points.real) + 1) * (np.ptp(points.imag) + 1)
    return Positions(points, "grid" if is_whole and cells <= 8 * len(points) else "map")


def _mostly_known(points: Points) -> bool:
    known = points[np.isfinite(points)]
    return len(known) >= 0.75 * len(points) > 0 and (len(set(known)) > 1 or len(points) == 1)


def _as_cells(names: Sequence[Any], edges: Any) -> Points:
    """Pairs are cells if edges join neighbours. The contents of two water jugs are not."""
    points = np.array([complex(s[1], -s[0]) if is_pair(s) else np.nan for s in names], complex)
    lengths = np.abs(points[edges[:, 0]] - points[edges[:, 1]])
    is_grid = np.count_nonzero(lengths < 1.5) >= 0.85 * np.count_nonzero(np.isfinite(lengths))
    return points if is_grid else points * np.nan


def _as_stops(names: Sequence[Any], edges: Any) -> Points:
    """Integers are stops on a line if each leads to the next, and few edges skip ahead."""
    points = np.array([float(s) if is_index(s) else np.nan for s in names], complex)
    spans = (points[edges[:, 1]] - points[edges[:, 0]]).real
    joined = {frozenset(edge) for edge in edges[np.abs(spans) == 1].tolist()}
    stops, skips = np.count_nonzero(np.isfinite(points)), spans[np.abs(spans) > 1]
    is_road_map = len(skips) > 0 and sorted(edges.tolist()) == sorted(edges[:, ::-1].tolist())
    is_line = len(joined) == stops - 1 and len(skips) <= stops and not is_road_map
    return points if is_line else points * np.nan


def _completed(points: Points, edges: Any) -> Points:
    """Put states without a place, such as a final `"done"`, to the right of their neighbours."""
    known = points[np.isfinite(points)]
    extent = max(np.ptp(known.real), np.ptp(known.imag))
    is_whole = np.array_equal(known, known.round()) and extent <= len(known)
    pitch = 1.0 if is_whole else extent / np.sqrt(len(known))
    points = points.copy()
    for place in np.flatnonzero(~np.isfinite(points)):
        others = points[np.concatenate([edges[edges[:, 0] == place], edges[edges[:, 1] == place]])]
        others = others[np.isfinite(others)]
        height = (others if len(others) else known).imag.mean()
        point = complex(known.real.max() + pitch, round(height) if is_whole else height)
        while np.any(np.abs(points - point) < pitch / 2):
            point += pitch
        points[place] = point
    return points
