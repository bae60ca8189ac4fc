"""The heuristic that a model's data gives: a table, a bound between two states, or positions."""

import math
from collections.abc import Callable, Hashable
from typing import Any, TypeAlias

import numpy as np

from graphplan.core.numbers import Number
from graphplan.engine.packed import PackedGraph, PackedSearch
from graphplan.engine.rows import Floats, Mask
from graphplan.engine.ruler import prices_of

Estimate: TypeAlias = Callable[[Any], Number]
"""A function from a state to an estimate. It may give its parameter any type."""


def estimate_in(packed: PackedGraph) -> Estimate | None:
    """Each state's `h`, or else a lower bound on its cost to a goal, if the arrays give one."""
    if (table := packed.scenery.estimates) is not None:
        return lambda state: table[packed.number(state)]
    if not isinstance(packed, PackedSearch) or not packed.knows_its_goals:
        return None
    if packed.heuristic is None:
        return _from_positions(packed)
    return to_nearest(packed.heuristic, packed.states.take(np.flatnonzero(packed.is_end)))


def to_nearest(between: Callable[[Any, Any], float], goals: list[Hashable]) -> Estimate:
    """A bound between two states, as one from a state to the nearest goal."""
    if len(goals) == 1:
        return lambda state: between(state, goals[0])
    return lambda state: min((between(state, goal) for goal in goals), default=math.inf)


def _from_positions(graph: PackedSearch) -> Estimate | None:
    """The distance to the nearest goal, in blocks or on the straight line, at its least price."""
    if (prices := prices_of(graph)) is None:
        return None
    places, estimates = np.column_stack([prices.x, prices.y]), np.zeros(graph.state_count)
    for norm, price in ((1, prices.longer), (2, prices.straight)):
        if price:
            estimates = np.maximum(estimates, price * _distances(places, graph.is_end, norm))
    return lambda state: estimates.item(graph.number(state))


def _distances(places: Floats, is_goal: Mask, norm: int) -> Floats:
    """The distance from each place to the nearest goal."""
    goals = places[is_goal]
    if len(goals) > 32:
        from scipy.spatial import KDTree

        return np.asarray(KDTree(goals).query(places, p=norm)[0])
    distances = np.full(len(places), math.inf)
    for goal in goals:
        np.minimum(distances, np.linalg.norm(places - goal, norm, axis=1), out=distances)
    return distances
