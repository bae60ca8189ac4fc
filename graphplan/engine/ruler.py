"""Estimates from positions: the distance to a goal, at the lowest price that any edge pays for it.

That is a consistent lower bound whatever the units, for any way of measuring distance. The greater
of two such bounds is one too.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from graphplan.engine.edges import Edges, edges_of
from graphplan.engine.grids import Octile
from graphplan.engine.kernels import UNSIGNED, Kernel, helper
from graphplan.engine.packed import PackedSearch
from graphplan.engine.rows import Floats, frozen
from graphplan.engine.scenery import cells_of
from graphplan.engine.stencil import stencil_of
from graphplan.problems.isle import Manhattan

ROUNDING = 1e-14
"""Estimates are floats, so A* takes two costs that differ by this share for the same."""
MOST_WHOLE = 0.1 / ROUNDING
"""Beyond this it might take two whole numbers for the same."""


class Prices(NamedTuple):
    """Each state's position, and what a unit of distance costs at the least."""

    x: Floats
    y: Floats
    longer: float
    """Along the axis on which two positions differ more."""
    shorter: float
    """Along the other axis, in addition. It equals `longer` for the Manhattan distance."""
    straight: float
    """On the straight line."""
    cols: int = 0
    """On a stencil, the width of the grid. A cell's number then gives its position."""


class Ruler(NamedTuple):
    """Measures from any state to the box around the goals."""

    prices: Prices
    left: float
    right: float
    bottom: float
    top: float


@helper
def _position(prices: Prices, state: Any) -> tuple[Any, Any]:
    """Where a state is, or each of an array of states."""
    if prices.cols:
        row = state // (prices.cols & UNSIGNED)
        return 1.0 * row, 1.0 * (state - row * prices.cols)
    return prices.x[state], prices.y[state]


@helper
def estimate(ruler: Ruler | None, state: int) -> float:
    """A lower bound on the cost from a state to a goal. With no ruler it is 0."""
    if ruler is None:
        return 0.0
    prices = ruler.prices
    x, y = _position(prices, state)
    across, up = (
        max(ruler.left - x, x - ruler.right, 0.0),
        max(ruler.bottom - y, y - ruler.top, 0.0),
    )
    bound: float = prices.longer * max(across, up) + prices.shorter * min(across, up)
    if prices.straight:
        return max(bound, prices.straight * math.sqrt(across * across + up * up))
    return bound


def ruler_of(graph: PackedSearch) -> Ruler | None:
    """The graph's own heuristic in the form that a kernel takes, if it is a distance."""
    goals = np.flatnonzero(graph.is_end)
    if graph.scenery.estimates is not None or not len(goals) or not (prices := prices_of(graph)):
        return None
    if graph.as_given is not None and graph.cost_summary[2] * graph.state_count > MOST_WHOLE:
        return None
    stencil = stencil_of(graph)
    x, y = _position(prices, goals if stencil is None else stencil.cells[goals])
    return Ruler(prices, *map(float, (x.min(), x.max(), y.min(), y.max())))


def prices_of(graph: PackedSearch) -> Prices | None:
    """None unless every state has a position. They are kept for the next question."""
    if "prices" not in graph.derived:
        graph.derived["prices"] = _prices(graph)
    prices: Prices | None = graph.derived["prices"]
    return prices


def _prices(graph: PackedSearch) -> Prices | None:
    stencil = stencil_of(graph)
    places, cols = (_places(graph), 0) if stencil is None else (np.empty((2, 0)), stencil.cols)
    if graph.cost_summary[0] < 0 or places is None:
        return None
    x, y = (frozen(np.ascontiguousarray(along), np.float64) for along in places)
    match graph.heuristic:
        case Manhattan(step_cost):
            return Prices(x, y, step_cost, step_cost, 0.0, cols)
        case Octile(step_cost):
            return Prices(x, y, step_cost, step_cost * (math.sqrt(2) - 1), 0.0, cols)
        case None:
            found = _least_prices.sized(graph.edge_count)(edges_of(graph), x, y)
            by_blocks, straight = (price if price < math.inf else 0.0 for price in found)
            return Prices(x, y, by_blocks, by_blocks, straight)
    return None


def _places(graph: PackedSearch) -> tuple[Floats, ...] | None:
    positions, terrain = graph.scenery.positions, graph.scenery.terrain
    if positions is not None and np.isfinite(positions).all():
        return tuple(positions.T)
    if terrain is None or (cells := cells_of(graph.states, terrain.shape)).min() < 0:
        return None
    rows = cells // terrain.shape[1]
    return rows.astype(float), (cells - rows * terrain.shape[1]).astype(float)


@Kernel
def _least_prices(edges: Edges, x: Floats, y: Floats) -> tuple[float, float]:
    """The least cost for a unit of Manhattan distance, and for one of straight line."""
    by_blocks = straight = math.inf
    for state in range(len(x)):
        for edge in range(edges.first[state], edges.first[state + 1]):
            target, cost = edges.target[edge], edges.cost[edge]
            across, up = abs(x[target] - x[state]), abs(y[target] - y[state])
            length = math.sqrt(across * across + up * up)
            if length > 0:
                by_blocks = min(by_blocks, cost / (across + up))
                straight = min(straight, cost / length)
    return by_blocks, straight
