"""Sweeps of the Bellman backup on arrays: over all states, or one component after another."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from graphplan.core.numbers import EPSILON, Number
from graphplan.engine import thresholds
from graphplan.engine.kernels import (
    UNSIGNED,
    Kernel,
    helper,
    in_parts,
    interruptibly,
    prefetch,
    signed,
)
from graphplan.engine.ordering import Order
from graphplan.engine.process import Numbers, Process, q_value, q_value_elsewhere
from graphplan.engine.rows import Floats, Indices, Mask

FINEST_CHANGE = 16 * EPSILON
"""A relative change that rounding alone can cause."""
LARGEST_COMPONENT = 20_000
MOST_SWEEPS = 150
"""A component that is larger or slower than this is left to modified policy iteration."""
TANGLE = 1_000
"""So is a larger one than this, if it is most of the process and has many ways back."""
STEADY = 0.01
"""An extrapolation is taken if it is sure to about this share."""
USUAL_SWEEPS = 30
AHEAD = 8
"""Work on so many states takes as long as one load from memory."""


@helper
def _q_value_of_leaving(process: Process, values: Numbers, state: int, choice: int) -> Number:
    """The worth of making a choice until it leads elsewhere.

    A choice that never does is left to the graph analysis.
    """
    worth, _, mass, stays = q_value_elsewhere(process, values, None, state, choice)
    if not stays:
        return worth
    # The reciprocal does not wait for the values, as a division would.
    return worth * (1 / mass) if mass else -math.inf


def q_values_of(process: Process, values: Numbers) -> Numbers:
    """The Q-value of each choice, if the next states are worth these values."""
    q_values = np.empty_like(process.reward)
    fill = partial(process.run(_fill_q_values), process, values.copy(), q_values)
    in_parts(fill, len(q_values), len(process.target))
    return q_values


@Kernel
def _fill_q_values(process: Process, values: Numbers, q: Numbers, first: int, last: int) -> None:
    for choice in range(first, last):
        q[choice] = q_value(process, values, choice & UNSIGNED)


class Rule(NamedTuple):
    """How a sweep goes."""

    noise: Number
    """A state keeps its choice unless another beats it by this share, so ties cannot cycle."""
    in_place: bool = False
    """Whether a state sees the new values of those before it."""
    solves_loops: bool = False
    floor: float = 0.0
    """A smaller value counts as this large, for its relative change. At 0, none is measured."""
    is_scattered: bool = False
    """Whether the order jumps about in memory."""


class Changes(NamedTuple):
    """What a sweep did to the values."""

    change: float
    """The largest relative change."""
    squares: float
    visited: int


class BackupSweeps:
    """Sweeps over some states that improve a policy in place.

    No choice gains more on another than the spread of the changes to the values. So until that
    has used up the lead of a state's choice, its rivals need no look (Hastings' test).
    """

    def __init__(self, process: Process, states: Indices, policy: Indices, rule: Rule):
        self.process, self.states, self.policy, self.rule = process, states, policy, rule
        self.lead = np.zeros(len(states))
        self._spread = 0.0

    def note_move(self, least: float, most: float) -> None:
        """Allow for a change to the values since the last sweep."""
        if self.rule.in_place or self.rule.solves_loops:  # Then a change to all is not neutral.
            least, most = min(least, 0.0), max(most, 0.0)
        self._spread += math.inf if self.process.is_exact else most - least

    def sweep(self, values: Numbers, updated: Numbers, in_turn: bool = False) -> Changes:
        """Back up each state from `values` into `updated`, which must be the same if in place.

        Unless `in_turn`, a large sweep goes in two halves that see each other's old values.
        """
        process, size = self.process, len(self.states)
        edges = 0 if in_turn else len(process.target)
        is_split = self.rule.in_place and edges >= thresholds.WORTH_A_THREAD
        early, late = (values.copy(), values.copy()) if is_split else (values, values)
        spread, self._spread = self._spread, 0.0

        def back_up(first: int, last: int) -> tuple[float, float, float, float, int]:
            own = self.states[first:last], self.lead[first:last], late if first else early
            return process.run(_back_up)(process, *own, updated, self.policy, self.rule, spread)

        change, squares, least, most, visited = zip(*in_parts(back_up, size, edges), strict=True)
        self.note_move(min(least), max(most))
        return Changes(max(change), sum(squares), sum(visited))


@Kernel
def _back_up(
    process: Process,
    states: Indices,
    lead: Floats,
    known: Numbers,
    updated: Numbers,
    policy: Indices,
    rule: Rule,
    spread: float,
) -> tuple[float, float, float, float, int]:
    change, squares, least, most, visited = 0.0, 0.0, math.inf, -math.inf, 0
    for place in range(len(states)):
        if rule.is_scattered and place + 3 * AHEAD < len(states):
            _fetch_ahead(process, states, known, policy, place, lead[place + AHEAD] > spread)
        state, kept = states[place], policy[states[place]]
        first, last = process.choice_start[state], process.choice_start[state + 1]
        has_rivals = not lead[place] > spread
        if not has_rivals and first != last:
            first, last = kept, kept + 1
        best: Number = -math.inf
        winner, second, current = kept, best, best
        for choice in range(first, last):
            if rule.solves_loops:
                q = _q_value_of_leaving(process, known, state, choice & UNSIGNED)
            else:
                q = q_value(process, known, choice & UNSIGNED)
            # Which choice wins is a coin toss, so these are selections and not branches.
            winner = choice & UNSIGNED if q >= best else winner
            current = q if choice == kept else current
            loser = best if q > best else q
            second = loser if loser > second else second
            best = q if q > best else best
        visited += signed(process.outcome_start[last]) - process.outcome_start[first]
        if first == last:
            current = process.leak * 0
        elif best > current and (
            best - current > rule.noise * min(abs(best) + abs(process.reward[winner]), 1e300)
        ):
            current, policy[state] = best, winner
        lead[place] = current - second if has_rivals else lead[place] - spread
        step = float(current - known[state])
        least, most = step if step < least else least, step if step > most else most
        if rule.floor:
            squares += step * step
            size = abs(float(current))
            size = size if size > rule.floor else rule.floor
            change = abs(step) / size if abs(step) / size > change else change
        updated[state] = current
        if rule.in_place:
            known[state] = current
    return change, squares, least, most, visited


@helper
def _fetch_ahead(
    process: Process, states: Indices, known: Numbers, policy: Indices, place: int, is_settled: bool
) -> None:
    """Start loading what later states need. Each load waits on the last, so they go in stages."""
    far, near = states[place + 3 * AHEAD], states[place + AHEAD]
    prefetch(process.choice_start, far)
    prefetch(policy, far)
    prefetch(known, far)
    soon = states[place + 2 * AHEAD]
    choice = policy[soon] if is_settled else process.choice_start[soon]
    prefetch(process.outcome_start, choice)
    prefetch(process.reward, choice)
    edge = process.outcome_start[policy[near] if is_settled else process.choice_start[near]]
    for offset in (0, 3) if is_settled else (0, 15):
        prefetch(process.target, edge + offset)
        prefetch(process.probability, edge + offset)
    prefetch(process.probability, edge + (0 if is_settled else 8))


def pessimistic_value(process: Process) -> float:
    """A start below the likely values, from which the policies that end look best."""
    steps = min(process.state_count, 1 / process.leak) if process.leak else process.state_count
    return float(process.reward.min(initial=0)) * steps


class Workspace(NamedTuple):
    """What `solve_in_turn` fills in. `errors` covers the best values and every tied policy."""

    values: Floats
    errors: Floats
    policy: Indices
    tied: Mask
    q_values: Floats
    q_errors: Floats
    """Scratch, with `q_values`, for the choices of one state."""


def solve_in_turn(
    process: Process, order: Order, tolerance: float, tie: float, floor: float
) -> tuple[Workspace, float, int, int] | None:
    """Solve one component after another, carrying a bound on the error along.

    This is topological value iteration, with a few sweeps wherever there is a cycle. Returns the
    values, their largest error, the most sweeps of any component and the edges visited, or None if
    a component is slow, needs the graph analysis, or leaves the error above the tolerance.
    """
    size, widest = process.state_count, int(np.diff(process.choice_start).max())
    in_cycles = size + 1 - len(order.component_start)
    largest = int(np.diff(order.component_start).max()) if in_cycles > TANGLE else 0
    is_dominant = largest > max(TANGLE, size / 2)
    if largest > LARGEST_COMPONENT or (is_dominant and order.flow.feedback > largest / 20):
        return None
    found = Workspace(
        np.empty(size),
        np.empty(size),
        np.zeros(size, np.uint32),
        np.empty(len(process.reward), bool),
        np.empty(widest),
        np.empty(widest),
    )
    start = pessimistic_value(process) if in_cycles else 0.0
    # Errors add up from component to component, so each gets its share of the tolerance.
    share = tolerance / 2000 / max(in_cycles, 1)
    components = order.states, order.component_start
    arguments = process, *components, found, start, share, tolerance, tie, floor
    solve = partial(process.run(_solve_in_turn, 3 + USUAL_SWEEPS * in_cycles / size), *arguments)
    error, sweeps, visited = interruptibly(solve) if in_cycles > thresholds.LARGE else solve()
    return (found, error, sweeps, visited + len(process.target)) if error < math.inf else None


@Kernel
def _solve_in_turn(
    process: Process,
    order: Indices,
    component_start: Indices,
    found: Workspace,
    start: float,
    share: float,
    tolerance: float,
    tie: float,
    floor: float,
) -> tuple[float, int, int]:
    values, errors = found.values, found.errors
    largest, most_sweeps, visited = 0.0, 1, 0
    for component in range(len(component_start) - 1):
        first, last = signed(component_start[component]), signed(component_start[component + 1])
        is_cycle, goal, sweeps = last - first > 1, max(share * (last - first), FINEST_CHANGE), 0
        if is_cycle:
            for place in range(first, last):
                values[order[place]], errors[order[place]] = start, 0.0
            sweeps, edges = _settle(process, order, first, last, values, errors, goal, floor)
            for place in range(first, last):
                errors[order[place]] = 0.0
            most_sweeps, visited = max(most_sweeps, sweeps), visited + edges
        # In a cycle the errors lean on each other. They are raised, with some slack, until each
        # strictly exceeds what its successors need, which also shows that tied policies end.
        is_proven = False
        while not is_proven:
            is_proven, sweeps = True, sweeps + 1
            for place in range(first, last):
                state = order[place]
                best, error = _assess(process, found, state, tie, floor)
                scale = max(abs(best), floor)
                if is_cycle:
                    error = (error + abs(best - values[state])) * (1 + FINEST_CHANGE)
                    if error < errors[state]:
                        continue
                    is_proven, error = False, error + goal * scale
                else:
                    values[state] = best
                if sweeps > MOST_SWEEPS or not error <= tolerance * scale < math.inf:
                    return math.inf, 0, 0
                errors[state], largest = error, max(largest, error)
    return largest, most_sweeps, visited


@helper
def _settle(
    process: Process,
    order: Indices,
    first: int,
    last: int,
    values: Floats,
    steps: Floats,
    goal: float,
    floor: float,
) -> tuple[int, int]:
    """Sweep a component until it hardly changes, giving up early if that would take too long.

    Once the steps shrink by a steady ratio, the rest of their series is added at once (Aitken).
    """
    earlier, visited, ratio, before = math.inf, 0, -1.0, 0.0
    for sweeps in range(1, MOST_SWEEPS):
        change, is_settled, along, squares = 0.0, True, 0.0, 0.0
        for place in range(first, last):
            state, best = order[place], -math.inf
            low, high = process.choice_start[state], process.choice_start[state + 1]
            for choice in range(low, high):
                q = float(_q_value_of_leaving(process, values, state, choice))
                best = q if q > best else best
            visited += signed(process.outcome_start[high]) - process.outcome_start[low]
            step = best - values[state]
            along, squares = along + step * steps[state], squares + step * step
            change, values[state], steps[state] = max(change, abs(step)), best, step
            is_settled &= abs(step) <= goal * max(abs(best), floor)
        if is_settled:
            return sweeps, visited
        last_ratio, ratio, before = ratio, along / before if before > 0 else -1.0, squares
        if ratio > 0 and abs(ratio - last_ratio) < STEADY * (1 - ratio):
            for place in range(first, last):
                values[order[place]] += steps[order[place]] * (ratio / (1 - ratio))
            before = 0.0
        if sweeps % 10 == 1:
            if change > earlier / 4:
                break
            earlier = change
    return MOST_SWEEPS, visited


@helper
def _assess(
    process: Process, found: Workspace, state: int, tie: float, floor: float
) -> tuple[float, float]:
    """A state's best Q-value and the error of that. Notes its tied choices, and picks the last."""
    first, last = signed(process.choice_start[state]), signed(process.choice_start[state + 1])
    best = 0.0 if first == last else -math.inf
    for choice in range(first, last):
        worth, off, mass, _ = q_value_elsewhere(process, found.values, found.errors, state, choice)
        if mass:
            q, q_error = float(worth / mass), float(off / mass)
        elif process.reward[choice] >= 0:
            return math.nan, math.inf
        else:
            q, q_error = -math.inf, 0.0
        found.q_values[choice - first], found.q_errors[choice - first] = q, q_error
        best = max(best, q)
    error = 0.0
    for choice in range(first, last):
        behind, q_error = best - found.q_values[choice - first], found.q_errors[choice - first]
        is_tied = found.tied[choice] = behind <= min(2 * q_error, tie * floor) + tie * abs(best)
        if is_tied:
            found.policy[state] = choice
        error = max(error, q_error + behind if is_tied else q_error - behind)
    return best, error
