"""Dijkstra's loop on arrays, with a ring of buckets for its frontier (Dial's algorithm).

Bucket `k` holds the states that cost from `k` to `k + 1` widths, and no edge reaches around the
ring. A whole bucket is expanded at once, in short loops with few branches, so that the processor
can wait for many states' edges at a time. An edge cheaper than one width can improve a state that
was just expanded, which is then expanded again. When such repeats pass a fixed share of the work,
the bucket goes through a heap instead, so the search never takes more than O(edges × log states).
Prefetching and unsigned indices each save over a tenth of the time on large grids and road maps.

A* is the same loop with a `Ruler`. An entry then waits under its cost plus its estimate.
On a grid the loop can read a `Stencil` in place of edges, and its states are then the cells.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from graphplan.engine import thresholds
from graphplan.engine.edges import NOWHERE, Edges, edges_from, follow
from graphplan.engine.kernels import UNSIGNED, Kernel, heap_pop, heap_push, helper, prefetch, signed
from graphplan.engine.rows import Floats, Indices, Integers, Mask, frozen
from graphplan.engine.ruler import ROUNDING, Ruler, estimate
from graphplan.engine.stencil import Stencil, take_step

BUCKETS_PER_MEAN_EDGE = 4
"""Narrower buckets cause fewer repeats, but make smaller batches and more empty buckets. With
more edges than this to a state, the cheapest are that much cheaper, and buckets narrow to match."""
MANY_EDGES = 16
"""Few of so many edges improve anything, so testing each at once beats listing it for later."""
MOST_BUCKETS = 2**16
LARGEST_SUM = 1e307
"""A few sums of costs of this size can be added without overflow."""
NEWEST = 16
"""A* expands only so many of a bucket's entries at once, the newest. Among paths that tie it then
presses on toward the goal, rather than trying them all."""
WORK_PER_CALL = 2_000_000
"""The kernel returns after this many edges and buckets, so that Python can notice Ctrl-C."""
WORTH_A_CALL = 2_000
"""Looking at so many edges takes as long as calling the kernel."""
Summary: TypeAlias = tuple[float, float, float]
_NO_EDGES = edges_from([], [], [])

# Where the search keeps its counts between calls of the kernel.
GOAL, EXPANDED, GENERATED, LARGEST, SEEN, REPEATED, BUCKET, QUEUED, HEAPED, SPARE, MADE = range(11)


class _States(NamedTuple):
    best: Floats
    parent: Indices
    is_goal: Mask
    is_expanded: Mask


class _Queue(NamedTuple):
    """Entries, numbered from 1, in linked lists: one for each bucket, and one of spare entries."""

    head: Indices
    link: Indices
    state: Indices
    cost: Floats
    key: Floats
    """The cost plus the estimate. With no ruler it is the very array `cost`."""
    heap: Indices
    least_key: float
    per_width: float
    most_taken: int


class _Batch(NamedTuple):
    """The edges out of one bucket. `chosen` holds its states, and then the edges that improve."""

    chosen: Indices
    source: Indices
    target: Indices
    cost: Floats


class Dijkstra:
    """A search from some states, which can pause. No edge that can be reached may be negative.

    `cost_summary` is the least, mean and greatest cost, where they are already known. With a
    `ruler` there is just one source.
    """

    def __init__(
        self,
        edges: Edges | Stencil,
        sources: Sequence[int] | Integers,
        is_goal: Mask | None,
        cost_summary: Summary | None,
        ruler: Ruler | None = None,
    ):
        self._graph: tuple[Edges, Stencil | None]
        if isinstance(edges, Stencil):
            self._graph, size = (_NO_EDGES, edges), len(edges.open_steps)
            self._edge_count, degree = edges.edge_count, edges.edge_count / (len(edges.cells) + 1)
        else:
            self._graph, size = (edges, None), len(edges.first) - 1
            self._edge_count, degree = len(edges.target), len(edges.target) / (size + 1)
        self.counts = np.zeros(MADE + 1, np.int64)
        summary = _of_open_edges(self._graph[0], cost_summary)
        if summary[2] * size > LARGEST_SUM:  # A cost plus its estimate might fit no bucket.
            ruler = None
        self._sources, self._ruler = np.array(sources, np.uint32), ruler
        self._width, buckets = _ring(summary, degree, is_guided=ruler is not None)
        room, index = self._edge_count + len(sources) + 1, np.uint32
        self.cost, self.parent = np.empty(size), np.empty(size, index)
        is_goal = frozen(np.zeros(size, bool), np.bool_) if is_goal is None else is_goal
        self._states = _States(self.cost, self.parent, is_goal, np.zeros(size, bool))
        # Repeats and all, the search looks at each edge four times at most, on average. Spare
        # entries are used again, so little of this memory is ever touched.
        (link, state, heap), costs = np.empty((3, 4 * room), index), np.empty(4 * room)
        keys, least = costs, 0.0
        if ruler is not None:
            keys, least = np.empty(4 * room), float(estimate(ruler, sources[0]))
        head, numbers = np.zeros(buckets, index), np.empty((3, room), index)
        # Where many edges fit in one bucket, the newest entries would stray far from the cheapest.
        most = NEWEST if ruler and self._width < 2 * summary[0] else len(link)
        self._queue = _Queue(head, link, state, costs, keys, heap, least, 1 / self._width, most)
        self._batch = _Batch(numbers[0], numbers[1], numbers[2], np.empty(room))

    def advance(self, work: float) -> bool:
        """Look at about so many more edges, and say whether the search is over."""
        search, work = _search.sized(self._edge_count), min(work, WORK_PER_CALL)
        given = *self._graph, self._sources, self._ruler
        return search(*given, self._states, self._queue, self._batch, self.counts, int(work) + 1)

    def costs_to(self, targets: Integers) -> Floats:
        """Go on until the least cost of each of these states is known."""
        least_work = thresholds.FIRST_LOOK + len(targets)
        while not self.advance(least_work + self.counts[GENERATED] / 4):
            if self.cost[targets].max(initial=0) < self.radius:
                break
        return self.cost[targets]

    def finished(self) -> "Dijkstra":
        """Go on until the cheapest goal is known, and with it the cost of all that is cheaper."""
        while not self.advance(math.inf):
            pass
        return self

    @property
    def radius(self) -> float:
        """Every state that costs less has been expanded, whatever the rounding."""
        return self.counts.item(BUCKET) * self._width * (1 - 1e-15)

    def path_to(self, state: int) -> Indices | None:
        """The cheapest known path from the source."""
        return None if state == NOWHERE else follow(self.parent, state)[::-1]


def meeting_path(forward: Dijkstra, backward: Dijkstra) -> Indices | None:
    """Let two searches take turns, until together they reach as far as the best path costs.

    The forward one must have begun.
    """
    total = np.empty(size := len(forward.cost))
    least_turn = size / 10 + min(size, WORTH_A_CALL)
    while True:
        side = min(backward, forward, key=lambda search: search.counts[GENERATED])
        is_over = side.advance(side.counts[GENERATED] / 2 + least_turn)
        with np.errstate(over="ignore"):
            meeting = int(np.add(forward.cost, backward.cost, out=total).argmin())
        if is_over or forward.radius + backward.radius >= total[meeting]:
            break
    if total[meeting] == math.inf:
        return None
    there, onward = follow(forward.parent, meeting)[::-1], follow(backward.parent, meeting)
    # Over free edges the two halves may cross before they meet.
    is_onward = np.zeros(size, bool)
    is_onward[onward] = True
    first = int(is_onward[there].argmax())
    return np.append(there[:first], onward[(onward == there[first]).argmax() :])


def _of_open_edges(edges: Edges, summary: Summary | None) -> Summary:
    """The summary of the costs that a search can take, which are finite and not negative."""
    if summary is not None and summary[0] >= 0 and summary[1] < math.inf:
        return summary
    costs = edges.cost[(edges.cost >= 0) & (edges.cost < math.inf)]
    most = float(costs.max(initial=0))
    return float(costs.min(initial=most)), float((costs / max(len(costs), 1)).sum()), most


def _ring(summary: Summary, degree: float, is_guided: bool) -> tuple[float, int]:
    """The width of a bucket, and the number of buckets, which is a power of two."""
    least, mean, most = summary
    per_mean = max(BUCKETS_PER_MEAN_EDGE, degree)
    if is_guided:  # With the estimate, an edge adds anything from nothing to twice its cost.
        least, most = 0, 2 * most
    width = max(least, mean / per_mean, most / (MOST_BUCKETS - 3), 1e-300)
    return width, 1 << (int(most / width) + 2).bit_length()


@Kernel
def _search(
    edges: Edges,
    stencil: Stencil | None,
    sources: Indices,
    ruler: Ruler | None,
    states: _States,
    queue: _Queue,
    batch: _Batch,
    counts: NDArray[np.int64],
    work: int,
) -> bool:
    """Go on with the search from where `counts` says that it paused, and say if it is over."""
    if not counts[SEEN]:
        for state in range(len(states.best)):
            states.best[state], states.parent[state] = math.inf, NOWHERE
        for entry in range(1, len(sources) + 1):
            source = sources[entry - 1]
            states.best[source] = queue.cost[entry] = 0.0
            queue.link[entry], queue.state[entry] = entry - 1, source
            queue.key[entry] = queue.least_key
        counts[LARGEST] = counts[SEEN] = counts[QUEUED] = counts[MADE] = len(sources)
        counts[GOAL], queue.head[0] = NOWHERE, len(sources)
    pause = counts[GENERATED] + counts[BUCKET] + work
    while counts[QUEUED] and counts[GENERATED] + counts[BUCKET] < pause:
        bucket = counts[BUCKET] & (len(queue.head) - 1)
        entries, queue.head[bucket] = int(queue.head[bucket]), 0
        if entries or counts[HEAPED]:
            if counts[HEAPED] or 4 * counts[REPEATED] > counts[GENERATED]:
                entries = _only_the_cheapest(queue, entries, counts)
            taken, queue.head[bucket] = _take(queue, entries, states, batch.chosen, counts)
            if stencil is not None:
                _prefetch_cells(stencil, states, batch, taken)
            listed = _expand(edges, stencil, states, batch, taken, counts)
            improved = _improve(ruler, states, batch, listed)
            if stencil is None:
                _prefetch_states(edges, states, batch, improved)
            _put(edges, stencil, ruler, states, queue, batch, improved, counts)
            counts[LARGEST] = max(counts[LARGEST], counts[SEEN] - counts[EXPANDED])
        elif counts[GOAL] == NOWHERE:
            counts[BUCKET] += 1
        else:  # A cheaper goal could only have been in the same bucket.
            counts[QUEUED] = 0
    return not counts[QUEUED]


@helper
def _take(
    queue: _Queue, entry: int, states: _States, taken: Indices, counts: NDArray[np.int64]
) -> tuple[int, int]:
    """Spend the first entries of a list. Note the cheapest goal, and gather the states to expand.

    It returns their number, and the rest of the list.
    """
    size, spare, spent = 0, counts[SPARE], 0
    bound = math.inf if counts[GOAL] == NOWHERE else states.best[counts[GOAL]]
    while entry and spent < queue.most_taken:
        entry &= UNSIGNED
        state, cost = queue.state[entry], queue.cost[entry]
        if states.is_goal[state] and cost < bound:
            counts[EXPANDED] += counts[GOAL] == NOWHERE
            counts[GOAL], bound = state, states.best[state]
        taken[size & UNSIGNED] = state
        size += (cost == states.best[state]) & (queue.key[entry] < bound)
        following = queue.link[entry]
        queue.link[entry], spare = spare, entry
        entry, spent = following, spent + 1
    counts[SPARE] = spare
    counts[QUEUED] -= spent
    return size, entry


@helper
def _expand(
    edges: Edges,
    stencil: Stencil | None,
    states: _States,
    batch: _Batch,
    size: int,
    counts: NDArray[np.int64],
) -> int:
    """List the edges of the chosen states, each with the cost of arriving by it, and count them."""
    listed = generated = repeated = new = 0
    for place in range(size):
        state = batch.chosen[place]
        if stencil is None:
            listed, degree = _list_edges(edges, state, states.best, batch, listed)
        else:
            listed, degree = _list_steps(stencil, state, states.best, batch, listed)
        generated += degree
        if states.is_expanded[state]:
            repeated += degree
        else:
            states.is_expanded[state], new = True, new + 1
    counts[GENERATED] += generated
    counts[REPEATED] += repeated
    counts[EXPANDED] += new
    return listed


@helper
def _list_edges(
    edges: Edges, state: int, best: Floats, batch: _Batch, listed: int
) -> tuple[int, int]:
    """Add a state's edges to so many in the batch. Return the new count, and the state's degree."""
    cost, first, last = best[state], edges.first[state], edges.first[state + 1]
    degree = signed(last) - signed(first)
    for edge in range(first, last):
        slot, target, total = listed & UNSIGNED, edges.target[edge], cost + edges.cost[edge]
        if degree < MANY_EDGES or total < best[target]:
            batch.source[slot], batch.target[slot], batch.cost[slot] = state, target, total
            prefetch(best, target)
            listed += 1
    return listed, degree


@helper
def _list_steps(
    stencil: Stencil, cell: int, best: Floats, batch: _Batch, listed: int
) -> tuple[int, int]:
    """The same for a cell. Its neighbours are at hand, so only the steps that improve are kept."""
    cost, degree = best[cell], 0
    for step in range(len(stencil.length)):
        slot, (target, price) = listed & UNSIGNED, take_step(stencil, cell, step)
        is_cheaper = cost + price < best[target]
        batch.source[slot], batch.target[slot], batch.cost[slot] = cell, target, cost + price
        listed += is_cheaper
        degree += target != cell
    return listed, degree


@helper
def _improve(ruler: Ruler | None, states: _States, batch: _Batch, listed: int) -> int:
    """Relax the listed edges. Choose those that make their target cheaper, and count them."""
    improved = 0
    for slot in range(listed):
        target, cost = batch.target[slot], batch.cost[slot]
        known = states.best[target]
        if ruler is not None:  # Rounding alone must not reopen a state.
            cost = cost if cost < known * (1 - ROUNDING) else known
        # Writing every time and counting only improvements spares a branch that is a coin toss.
        states.best[target], batch.chosen[improved & UNSIGNED] = min(known, cost), slot
        improved += cost < known
    return improved


@helper
def _prefetch_states(edges: Edges, states: _States, batch: _Batch, improved: int) -> None:
    for place in range(improved):
        target = batch.target[batch.chosen[place]]
        prefetch(edges.first, target)
        prefetch(states.parent, target)
        prefetch(states.is_goal, target)
        prefetch(states.is_expanded, target)


@helper
def _prefetch_cells(stencil: Stencil, states: _States, batch: _Batch, taken: int) -> None:
    for place in range(taken):
        cell = signed(batch.chosen[place])
        prefetch(stencil.open_steps, cell)
        for beside in cell - stencil.cols, cell + stencil.cols:
            prefetch(stencil.entering_cost, beside)
            prefetch(states.best, beside)


@helper
def _put(
    edges: Edges,
    stencil: Stencil | None,
    ruler: Ruler | None,
    states: _States,
    queue: _Queue,
    batch: _Batch,
    improved: int,
    counts: NDArray[np.int64],
) -> None:
    """Give each improved state its parent, and an entry in its bucket."""
    spare, current, seen = counts[SPARE], counts[BUCKET], 0
    for place in range(improved):
        slot = batch.chosen[place]
        state, cost = batch.target[slot], batch.cost[slot]
        seen += states.parent[state] == NOWHERE
        states.parent[state] = batch.source[slot]
        if spare:
            entry, spare = spare & UNSIGNED, queue.link[spare & UNSIGNED]
        else:
            counts[MADE] = entry = (counts[MADE] + 1) & UNSIGNED
        key = cost + estimate(ruler, state)
        bucket = max(int((key - queue.least_key) * queue.per_width), current)
        bucket = bucket & (len(queue.head) - 1) & UNSIGNED
        queue.state[entry], queue.cost[entry], queue.key[entry] = state, cost, key
        queue.link[entry], queue.head[bucket] = queue.head[bucket], entry
        if stencil is None:  # Its edges have time to arrive while it waits.
            first = edges.first[state]
            prefetch(edges.target, first)
            prefetch(edges.cost, first)
            prefetch(edges.cost, first + 3)
    counts[SPARE] = spare
    counts[SEEN] += seen
    counts[QUEUED] += improved


@helper
def _only_the_cheapest(queue: _Queue, entry: int, counts: NDArray[np.int64]) -> int:
    """Move a list of entries to the heap, and return the heap's cheapest as a list of one."""
    size = counts[HEAPED]
    while entry:
        heap_push(queue.heap, size, entry, queue.key)
        entry, size = queue.link[entry], size + 1
    cheapest = heap_pop(queue.heap, size, queue.key)
    counts[HEAPED], queue.link[cheapest] = size - 1, 0
    return int(cheapest)
