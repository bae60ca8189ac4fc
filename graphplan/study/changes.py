"""Compare the best actions of a series of models, and locate their changes by bisection.

A state changes its action only when it has to: when none of the actions that have been best ever
since its last change is best any longer. So a tie, at a point or over a range, is not a change.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from numbers import Integral, Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from graphplan.core.protocols import Action
from graphplan.engine.labels import Labels, ListLabels
from graphplan.engine.rows import Floats, Indices, Mask, owners
from graphplan.mdp.solution import Solution
from graphplan.text import format_name

Keys: TypeAlias = NDArray[np.int64]
"""Choices as `state * ACTIONS + action`, numbered alike in all the models, in rising order."""
Series: TypeAlias = Sequence[tuple[Any, "Snapshot"]]
"""Values of the parameter in order, each with the best actions there."""

ACTIONS = 2**32
DECIMALS, SIGNIFICANT = 4, 3
"""A change is located to this many decimals, or more in a range shorter than 1, and to at least
this many significant digits."""
FINEST = 1e-15
"""A change at 0 has no significant digit, so its gap is left at this share of the range."""
SCAN = 32
"""Where solves are cheap, no gap is left wider than one part in this many of the range, since a
change that is undone within a gap leaves no sign at its ends."""
ROUGH_GAP = 1 / 7
"""Changes too many to pin down are still interpolated in gaps no wider than this share."""


@dataclass(frozen=True)
class Change:
    """As the parameter rises past `parameter`, the best action in `state` changes."""

    parameter: Any
    state: Hashable
    before: Action
    after: Action
    within: float = 0.0
    """The most by which `parameter` can be off."""
    between: tuple[Any, Any] = field(default=(None, None), compare=False)
    """The solved values on either side."""


class Ranking(NamedTuple):
    """How good each choice of one model is, in that model's own numbering."""

    states: Labels
    actions: Sequence[Action]
    choice_start: Indices
    action: Indices
    regret: Floats
    """How much worse each choice is than the best of its state: exactly 0 for a best one."""

    @classmethod
    def of(cls, solution: Solution) -> "Ranking":
        mdp = solution.mdp
        values = solution.value_array[owners(mdp.choice_start)]
        with np.errstate(invalid="ignore"):
            regret = np.nan_to_num(abs(values - solution.choice_qualities), False, np.inf, np.inf)
        # A free wait is not optimal. It would tie throughout, and so hide every change.
        is_best = solution.optimal_choices
        regret = np.where(is_best, 0.0, np.maximum(regret, np.finfo(float).tiny))
        return cls(mdp.states, mdp.actions, mdp.choice_start, mdp.action, regret)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A `Ranking` in the numbering that all the models share."""

    keys: Keys
    regret: Floats

    @cached_property
    def best(self) -> Keys:
        return np.compress(self.regret == 0, self.keys)

    def lost_by(self, other: "Snapshot") -> int:
        """How many of the best choices here are not among the best there."""
        return int(np.count_nonzero(~_is_among(self.best, other.best)))

    def regret_of(self, keys: Keys) -> Floats:
        """Infinite for a choice that is not on offer."""
        if not len(self.keys):
            return np.full(len(keys), np.inf)
        found = self.regret.take(self.keys.searchsorted(keys), mode="clip")
        return np.where(_is_among(keys, self.keys), found, np.inf)


class Numbering:
    """Numbers states and actions by name, since models may differ in them or in their order."""

    def __init__(self) -> None:
        self.states: dict[Hashable, int] = {}
        self.actions: dict[Action, int] = {}
        self._last_states: Labels = ListLabels([])
        self._last_numbers: Keys = np.empty(0, np.int64)
        self._last_keys: Keys = np.empty(0, np.int64)

    def snapshot(self, ranking: Ranking) -> Snapshot:
        if not ranking.states.is_same_as(self._last_states):  # Most models have the same states.
            self._last_states = ranking.states
            self._last_numbers = _numbers(ranking.states[:], self.states)
        state = self._last_numbers[owners(ranking.choice_start)]
        keys = state * ACTIONS + _numbers(ranking.actions, self.actions)[ranking.action]
        regret = ranking.regret
        if not (keys[1:] > keys[:-1]).all():
            # Of parallel edges that share an action's name, the best one counts.
            order = np.lexsort((regret, keys))
            keys, firsts = np.unique(keys[order], return_index=True)
            regret = regret[order[firsts]]
        if not np.array_equal(keys, self._last_keys):  # Most models can share one array.
            self._last_keys = keys
        return Snapshot(self._last_keys, regret)

    def acts(self, snapshot: Snapshot, state: Hashable) -> bool:
        """Whether a state has any choice in a snapshot."""
        first = self.states[state] * ACTIONS
        return bool(np.diff(snapshot.keys.searchsorted([first, first + ACTIONS])).item())


def _numbers(names: Iterable[Hashable], known: dict[Hashable, int]) -> Keys:
    return np.array([known.setdefault(name, len(known)) for name in names], np.int64)


def _given_up(snapshots: Sequence[Snapshot]) -> Iterator[Keys]:
    """For each gap between snapshots, one choice of each state that must change there.

    One more item follows: the choice that each state ends with.
    """
    held = snapshots[0].best
    for snapshot in snapshots[1:]:
        best = snapshot.best
        stays = _is_among(held, best) | ~_is_among(held // ACTIONS, best // ACTIONS)
        kept, dropped = held[stays], held[~stays]
        yield _last_of_each_state(dropped[~_is_among(dropped // ACTIONS, kept // ACTIONS)])
        fresh = best[~_is_among(best // ACTIONS, kept // ACTIONS)]
        held = np.sort(np.concatenate([kept, fresh]), kind="stable")
    yield _last_of_each_state(held)


def changes_by_gap(series: Series, numbering: Numbering, is_real: bool) -> list[list[Change]]:
    """The changes between each two points. A real parameter is interpolated, and any other is the
    first to differ."""
    if not series:
        return []
    states, actions = list(numbering.states), list(numbering.actions)
    *given_up, final = _given_up([snapshot for _, snapshot in series])
    # Going backwards, each state's next action is the one that it will later give up.
    upcoming = np.zeros(len(states), np.int64)
    upcoming[final // ACTIONS] = final
    found = []
    gaps = list(zip(given_up, pairwise(series), strict=True))
    for before, ((low, left), (high, right)) in reversed(gaps):
        after = upcoming[before // ACTIONS]
        upcoming[before // ACTIONS] = before
        if is_real:
            crossing = _crossing(low, high, left.regret_of(after), right.regret_of(before))
            order = np.argsort(crossing, kind="stable")
            before, after, places = before[order], after[order], crossing[order].tolist()
            margins = [max(place - low, high - place) for place in places]
        else:
            skipped = high - low - 1 if type(low) is type(high) is int else 0
            places, margins = [high] * len(before), [max(skipped, 0)] * len(before)
        rows = zip(places, before.tolist(), after.tolist(), margins, strict=True)
        names = [
            (at, states[old // ACTIONS], actions[old % ACTIONS], actions[new % ACTIONS], within)
            for at, old, new, within in rows
        ]
        found.append([Change(*named, between=(low, high)) for named in names])
    return found[::-1]


def _crossing(low: float, high: float, lead: Floats, lag: Floats) -> Floats:
    """Where a lead at `low` turns into a lag at `high`, if it does so in a straight line."""
    with np.errstate(invalid="ignore"):
        share = np.where(np.isfinite(lead + lag), lead / (lead + lag), 0.5)
    # Further digits would be noise, and would shuffle the changes that coincide.
    decimals = 1 - math.floor(math.log10(high - low))
    return np.clip(np.round(low + share * (high - low), decimals), low, high)


def _is_among(items: Keys, ordered: Keys) -> Mask:
    if not len(ordered):
        return np.zeros(len(items), bool)
    return np.asarray(ordered.take(ordered.searchsorted(items), mode="clip") == items)


def _last_of_each_state(keys: Keys) -> Keys:
    return np.compress(np.diff(keys // ACTIONS, append=-1) != 0, keys)


def is_quantity(value: object) -> bool:
    """Whether a parameter lies on the number line, unlike a name or a truth value."""
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def bisect_gaps(
    series: Series,
    solve_at: Callable[[Sequence[float]], Sequence[Snapshot | None]],
    max_solves: int,
    may_give_up: bool,
) -> tuple[Series, bool, bool]:
    """Solve at more values, until each change is pinned down.

    Returns all the solved points in rising order, whether the parameter is a real number, and
    whether `max_solves` was enough. If it `may_give_up`, it stops once that is plainly too few.
    It also stops if `solve_at` answers for fewer values than it was given.
    """
    known = {int(v) if isinstance(v, Integral) else float(v): s for v, s in series}
    if len(known) < 2:
        return list(known.items()), False, True
    failed: set[float] = set()

    def add(values: Sequence[float]) -> bool:
        snapshots = solve_at(values)
        for value, snapshot in zip(values, snapshots, strict=False):
            if snapshot is None:
                failed.add(value)
            else:
                known[value] = snapshot
        return len(snapshots) == len(values)

    is_real, left = not all(isinstance(value, int) for value in known), max_solves
    # Whole numbers may be prices or sizes. Prices leave the model's shape alone, and can be halved.
    if not is_real and len({id(snapshot.keys) for snapshot in known.values()}) == 1:
        if left > 0 and not add([min(known) + 0.5]):
            left = 0
        is_real, left = not failed, left - 1
    should_scan = max_solves >= 10 * SCAN
    while (values := _next_values(known, failed, is_real, should_scan)) and left > 0:
        if may_give_up and _is_hopeless(known, is_real, left, max_solves):
            break
        if not add(values[:left]):
            break
        left -= len(values)
    return [(value, known[value]) for value in sorted(known)], is_real, not values


def _next_values(
    known: Mapping[float, Snapshot], failed: set[float], is_real: bool, should_scan: bool
) -> list[float]:
    """A value inside each gap that is still too wide, the widest gap first."""
    ordered = sorted(known)
    span, wanted = ordered[-1] - ordered[0], []
    for low, high in pairwise(ordered):
        is_wide = should_scan and high - low > span / SCAN
        # A tie at one end is looked into as well, since the other action may lead just beside it.
        is_open = high - low > FINEST * span and not np.array_equal(
            known[low].best, known[high].best
        )
        if is_open and is_real:
            # Where a tie ends depends on the tolerance, so it is not followed to small digits.
            is_strict = known[low].lost_by(known[high]) > 0 < known[high].lost_by(known[low])
            is_open = _agreed(low, high, _places(low, high, span, is_strict)) is None
        if is_wide or is_open:
            inside = (low + share * (high - low) for share in (0.5, 0.25, 0.75))
            tries = (value if is_real else round(value) for value in inside)
            fresh = [value for value in tries if low < value < high and value not in failed]
            wanted += [(low - high, value) for value in fresh[:1]]
    return [value for _, value in sorted(wanted)]


def _is_hopeless(known: Mapping[float, Snapshot], is_real: bool, left: int, most: int) -> bool:
    """Whether there are more changes than solves, in too many gaps to narrow them all."""
    ordered = sorted(known)
    span, changes, needed = ordered[-1] - ordered[0], 0, 0.0
    finest = 10.0**-DECIMALS * min(span, 1) if is_real else 1
    for low, high in pairwise(ordered):
        if lost := known[low].lost_by(known[high]):
            if high - low > ROUGH_GAP * span:
                return False
            changes, needed = changes + lost, needed + max(math.log2((high - low) / finest), 0)
    return changes > most and needed > left


def _places(low: float, high: float, span: float, significant: bool) -> int:
    """The decimals wanted of a change. Near 0 it may take more to give `SIGNIFICANT` digits."""
    places = DECIMALS - round(math.log10(min(span, 1)))
    leading = math.floor(math.log10(max(abs(low), abs(high))))
    return max(places, SIGNIFICANT - 1 - leading) if significant else places


def _agreed(low: float, high: float, places: int) -> float | None:
    """What both ends of a gap round to. One more decimal settles a change on a rounding border."""
    agreed = (round(low, k) for k in (places, places + 1) if round(low, k) == round(high, k))
    return next(agreed, None)


def written_place(change: Change, span: float) -> str:
    """Where a change lies, in no digit that the bisection has not established."""
    if not change.within:
        return format_name(change.parameter)
    low, high = change.between
    for significant in (True, False):
        if (agreed := _agreed(low, high, _places(low, high, span, significant))) is not None:
            return f"{agreed + 0.0:.15g}"
    scale = 10.0 ** (1 - math.floor(math.log10(high - low)))
    return (
        f"between {math.floor(low * scale) / scale:.15g} and {math.ceil(high * scale) / scale:.15g}"
    )
