"""Solve at more values of a parameter, until each change of the best policy is pinned down."""

import math
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from itertools import pairwise
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np

from graphplan.study.changes import Change, Numbering, Ranking, Snapshot, list_changes
from graphplan.study.jobs import Failure

PRECISION = 1e-4
"""Changes are located this closely, or to this share of a range shorter than 1."""
SCAN = 32
"""Where solves are cheap, no gap is left wider than one part in this many of the range, since a
change that is undone within a gap leaves no sign at its ends."""
ROUGH_GAP = 1 / 7
"""Changes too many to pin down are still interpolated in gaps no wider than this share."""
EDGE_BUDGET, FEWEST_SOLVES, MOST_SOLVES = 50_000_000, 32, 20_000

Rank: TypeAlias = Callable[[Sequence[Any]], Generator[Ranking | Failure, None, None]]
"""Solves the model at each of these values."""


def affordable_solves(edges: int) -> int:
    """The default for `max_solves`."""
    return min(max(EDGE_BUDGET // max(edges, 1), FEWEST_SOLVES), MOST_SOLVES)


def is_quantity(value: Any) -> bool:
    """Whether a parameter lies on the number line, unlike a name or a truth value."""
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def locate_changes(
    solved: Sequence[tuple[Any, Snapshot]],
    numbering: Numbering,
    rank: Rank,
    max_solves: int,
    may_give_up: bool,
) -> tuple[list[Change], bool]:
    """The changes between the solved values, and whether `max_solves` was enough to refine them.

    If it `may_give_up`, it stops as soon as they are plainly too many for that.
    """
    if not all(is_quantity(value) for value, _ in solved):
        return list_changes([v for v, _ in solved], [s for _, s in solved], numbering, False), True
    known = {int(v) if isinstance(v, Integral) else float(v): s for v, s in solved}
    if len(known) < 2:
        return [], True
    failed: set[float] = set()

    def solve_at(values: Sequence[float]) -> None:
        with closing(rank(values)) as rankings:  # So that Ctrl-C cancels the jobs still waiting.
            for value, ranking in zip(values, rankings, strict=True):
                if isinstance(ranking, Failure):
                    failed.add(value)
                else:
                    known[value] = numbering.snapshot(ranking)

    is_real = not all(isinstance(value, int) for value in known)
    left = max_solves
    # Whole numbers may be prices or sizes. Prices leave the model's shape alone, and can be halved.
    if not is_real and len({id(snapshot.keys) for snapshot in known.values()}) == 1:
        solve_at([min(known) + 0.5][:left])
        is_real, left = not failed, left - 1
    should_scan = max_solves >= 10 * SCAN
    while (values := _next_values(known, failed, is_real, should_scan)) and left > 0:
        if may_give_up and _is_hopeless(known, is_real, left, max_solves):
            break
        solve_at(values[:left])
        left -= len(values)
    ordered = sorted(known)
    return list_changes(ordered, [known[v] for v in ordered], numbering, is_real), not values


def _is_hopeless(known: Mapping[float, Snapshot], is_real: bool, left: int, most: int) -> bool:
    """Whether there are more changes than solves, in too many gaps to narrow them all."""
    ordered = sorted(known)
    span, changes, needed = ordered[-1] - ordered[0], 0, 0.0
    finest = _finest_gap(span) if is_real else 1
    for low, high in pairwise(ordered):
        if lost := known[low].lost_by(known[high]):
            if high - low > ROUGH_GAP * span:
                return False
            changes, needed = changes + lost, needed + max(math.log2((high - low) / finest), 0)
    return changes > most and needed > left


def _finest_gap(span: float) -> float:
    return PRECISION * min(span, 1)


def _next_values(
    known: Mapping[float, Snapshot], failed: set[float], is_real: bool, should_scan: bool
) -> list[float]:
    """A value inside each gap that is still too wide, the widest gap first."""
    ordered = sorted(known)
    span = ordered[-1] - ordered[0]
    wanted = []
    for low, high in pairwise(ordered):
        if is_real and high - low <= _finest_gap(span):
            continue
        # A tie at one end is looked into as well: the other action may lead just beside it.
        differs = not np.array_equal(known[low].best(), known[high].best())
        if differs or (should_scan and high - low > span / SCAN):
            inside = (low + share * (high - low) for share in (0.5, 0.25, 0.75))
            tries = (value if is_real else round(value) for value in inside)
            fresh = [value for value in tries if low < value < high and value not in failed]
            wanted += [(low - high, value) for value in fresh[:1]]
    return [value for _, value in sorted(wanted)]
