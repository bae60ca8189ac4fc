"""Cheapest paths from one state where costs may be negative, or a cycle that shows there are none.

In floats 0.3 - 0.1 - 0.2 is negative, and a free loop would look like an endless gain. So each
cost that may have been rounded is first raised by a few units in its last place, and these costs
are then added up without any further rounding that could matter.

The tree of cheapest paths is kept as a list in preorder. When a state gets cheaper, those below it
leave the tree and are not expanded until the saving reaches them (Tarjan's subtree disassembly).
That spares the passes which a bad order would waste, and shows a negative cycle as it closes.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphplan.core.numbers import COST_ROUNDING, LARGEST_EXACT
from graphplan.engine.edges import NOWHERE, Edges, edges_from, follow, size_of, strong_components
from graphplan.engine.kernels import Kernel, helper
from graphplan.engine.rows import Floats, Indices, Mask, owners

# Where the kernel keeps its counts between calls.
EXPANDED, GENERATED, COMPONENT, FRONT, QUEUED, CYCLE = range(6)
WORK_PER_CALL = 2_000_000
"""The kernel returns after this many edges, so that Python can notice Ctrl-C."""


class CheapestPaths(NamedTuple):
    """The cost of reaching each state and the state before it, unless there is a `cycle`."""

    cost: Floats
    parent: Indices
    expanded: int
    generated: int
    cycle: Indices | None = None


def relax(
    edges: Edges, source: int, components: tuple[Indices, Indices] | None = None
) -> CheapestPaths:
    """Run Bellman-Ford. Every edge must be open, and within reach of the source."""
    is_exact = (edges.cost == np.round(edges.cost)) & (np.abs(edges.cost) < LARGEST_EXACT)
    raised = edges.cost + np.where(is_exact, 0, np.abs(edges.cost) * COST_ROUNDING)
    edges = edges_from(edges.first, edges.target, raised)
    order, starts = components or strong_components(edges.first, edges.target)
    return _by_component(edges, source, order, starts)


def sums_along(edges: Edges, parent: Indices) -> Floats:
    """What each state's path in a tree truly costs, as the sums of `relax` are a hair too high."""
    is_root, in_tree = parent == NOWHERE, parent[edges.target] == owners(edges.first)
    total, above = np.where(is_root, 0, math.inf), np.where(is_root, np.arange(len(parent)), parent)
    np.minimum.at(total, edges.target[in_tree], edges.cost[in_tree])
    while not is_root[above].all():  # Each round doubles the steps that a state has summed.
        total, above = total + total[above], above[above]
    return total


class _Frontier(NamedTuple):
    """A state's cost is `high + low`, which has twice the digits of one float."""

    high: Floats
    low: Floats
    parent: Indices
    component: Indices
    is_queued: Mask
    queue: Indices
    depth: Indices
    """In the tree, from 1 at the source. It is 0 outside the tree."""
    following: Indices
    preceding: Indices


def _by_component(edges: Edges, source: int, order: Indices, starts: Indices) -> CheapestPaths:
    """One component after another, so that only cycles cost repeated passes."""
    size = len(order)
    component, queue, depth, following, preceding = np.zeros((5, size), np.uint32)
    component[order] = owners(starts)
    costs, parent = np.full(size, math.inf), np.full(size, NOWHERE, np.uint32)
    costs[source], depth[source], following[source], preceding[source] = 0, 1, source, source
    tree = depth, following, preceding
    work = _Frontier(costs, np.zeros(size), parent, component, np.zeros(size, bool), queue, *tree)
    counts = np.zeros(CYCLE + 1, np.int64)
    counts[COMPONENT], counts[CYCLE] = len(starts) - 1, NOWHERE
    while not _relax.sized(size_of(edges))(edges, order, starts, work, counts):
        pass
    cycle = None
    if (closing := int(counts[CYCLE])) != NOWHERE:
        last, parent[closing] = int(parent[closing]), NOWHERE
        cycle = follow(parent, last)[::-1]
    return CheapestPaths(costs, parent, int(counts[EXPANDED]), int(counts[GENERATED]), cycle)


@Kernel
def _relax(
    edges: Edges,
    order: Indices,
    starts: Indices,
    work: _Frontier,
    counts: NDArray[np.int64],
) -> bool:
    """Go on for a while, and say whether the costs are final or a cycle has closed."""
    pause = counts[GENERATED] + WORK_PER_CALL
    while counts[GENERATED] < pause:
        if counts[QUEUED]:
            state = work.queue[counts[FRONT]]
            counts[FRONT] = (counts[FRONT] + 1) % len(work.queue)
            counts[QUEUED] -= 1
            work.is_queued[state] = False
            if work.depth[state] and not _expand(edges, state, work, counts):
                return True
        elif counts[COMPONENT]:  # Components are listed after those that they lead to.
            counts[COMPONENT] -= 1
            for place in range(starts[counts[COMPONENT]], starts[counts[COMPONENT] + 1]):
                if work.high[order[place]] < math.inf:
                    _enqueue(order[place], work, counts)
        else:
            return True
    return False


@helper
def _expand(edges: Edges, state: int, work: _Frontier, counts: NDArray[np.int64]) -> bool:
    """Relax a state's edges, and say whether there is still no negative cycle."""
    counts[EXPANDED] += 1
    high, low = work.high[state], work.low[state]
    for edge in range(edges.first[state], edges.first[state + 1]):
        counts[GENERATED] += 1
        target, cost = edges.target[edge], edges.cost[edge]
        rough = high + cost
        lost = (high - (rough - (rough - high))) + (cost - (rough - high)) + low  # Knuth's two-sum.
        saving = (work.high[target] - rough) + (work.low[target] - lost)
        is_cheaper = saving > (abs(high) + abs(cost)) * 1e-29
        if is_cheaper:
            work.high[target] = rough + lost
            work.low[target] = lost - (work.high[target] - rough)
        # A saving may be too small to count further down, and the subtree must come back even so.
        if is_cheaper or (not work.depth[target] and work.parent[target] == state):
            _take_apart(target, work)
            work.parent[target] = state
            if not work.depth[state]:  # It was below the target.
                counts[CYCLE] = target
                return False
            after = work.following[state]
            work.following[state] = work.preceding[after] = target
            work.following[target], work.preceding[target] = after, state
            work.depth[target] = work.depth[state] + 1
            if work.component[target] == work.component[state] and not work.is_queued[target]:
                _enqueue(target, work, counts)
    return True


@helper
def _take_apart(state: int, work: _Frontier) -> None:
    """Remove a state and those below it from the tree."""
    depth = work.depth[state]
    if depth:
        before, after = work.preceding[state], work.following[state]
        work.depth[state] = 0
        while work.depth[after] > depth:
            work.depth[after] = 0
            after = work.following[after]
        work.following[before], work.preceding[after] = after, before


@helper
def _enqueue(state: int, work: _Frontier, counts: NDArray[np.int64]) -> None:
    work.queue[(counts[FRONT] + counts[QUEUED]) % len(work.queue)] = state
    work.is_queued[state] = True
    counts[QUEUED] += 1
