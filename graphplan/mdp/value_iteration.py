"""Value iteration: back up every state, again and again, until the values are near enough.

    V_0(s) = 0
    V_k+1(s) = max over a of  sum over s' of  p(s' | s, a) × (reward(s, a, s') + discount × V_k(s'))

The second line is `backup`, in bellman.py, and `iterates` repeats it.

The sweeps stop by Russell and Norvig's rule. If the last one changed no value by more than δ, then
none is off by more than δ × discount / (1 - discount). At discount 1 the rate at which δ shrinks
stands in for the discount. That is evidence and no proof, so the engine proves the values
afterwards. Sutton and Barto's sweeps are those of `in_place=True`.
"""

import math
from collections.abc import Iterator, Mapping
from itertools import islice, pairwise
from typing import Any, Unpack, cast

import numpy as np

from graphplan.core.numbers import EPSILON, Number
from graphplan.core.options import MDPOptions
from graphplan.core.public import public
from graphplan.core.validation import check_repeats
from graphplan.engine.analysis import diagnose
from graphplan.engine.optimum import reward_floor
from graphplan.engine.process import Numbers
from graphplan.errors import InvalidModelError, Option
from graphplan.mdp.bellman import Bellman, GraphBellman, bellman_of
from graphplan.mdp.mappings import Values
from graphplan.mdp.proof import Proof
from graphplan.mdp.solution import Iterate, Solution
from graphplan.model.loading import Model, objective

MOST_SWEEPS = 200_000
"""Enough for a discount of 0.9999."""
PATIENCE = 1_000
"""How many sweeps the pace is measured over."""


def iterates(bellman: Bellman, values: Any, in_place: bool) -> Iterator[Any]:
    """V_0, V_1, V_2 and so on, for ever."""
    while True:
        yield values
        values = bellman.backup(values, in_place)


class StoppingRule:
    """What the sweeps themselves show of their error, which should be within half the tolerance."""

    def __init__(self, bellman: Bellman):
        self.discount = float(bellman.process.discount)
        self.leak = float(bellman.process.leak)  # 1 - discount, without its rounding.
        self.relative_error = bellman.settings.tolerance / 2
        self.floor, self.live = reward_floor(bellman.mdp), np.flatnonzero(~bellman.mdp.is_end)
        self._changing = self._smallest = int(self.live[0]) if len(self.live) else 0
        self._changes: dict[int, float] = {}

    def allowed(self, value: Number) -> float:
        """The largest change of a sweep that keeps a value's error within the tolerance."""
        error = self.relative_error * max(abs(float(value)), self.floor)
        return error * self.leak / max(self.discount, EPSILON) if self.leak else error

    def change(self, sweep: int, before: Numbers, after: Numbers) -> float:
        """The largest change of a sweep. It is 0 once floats can show no more."""
        changes, sizes = abs(after - before).astype(float), abs(after).astype(float)
        self._changing = int(changes.argmax())
        self._smallest = int(self.live[sizes[self.live].argmin()]) if len(self.live) else 0
        is_noise = not (changes > 2 * EPSILON * sizes).any()
        self._changes[sweep] = 0.0 if is_noise else float(changes[self._changing])
        return self._changes[sweep]

    def is_enough(self, sweep: int, before: Numbers, after: Numbers) -> bool:
        """Whether the rule says to stop. Two states mostly tell, which spares a pass over all."""
        moved, noise = after[self._changing] - before[self._changing], after[self._changing]
        if abs(moved) > max(self.allowed(after[self._smallest]), 2 * EPSILON * abs(noise)):
            return False
        change, allowed = self.change(sweep, before, after), self.allowed(after[self._smallest])
        if change == 0 or self.leak:
            return change <= allowed
        earlier = self._changes.get(sweep - 1, 0.0)
        # The same rule, with change / earlier in place of the discount.
        return change <= allowed and change * change <= allowed * (earlier - change)

    def is_in_reach(self, sweep: int, before: Numbers, after: Numbers, most: int) -> bool:
        """Whether the changes have lately shrunk fast enough to get there in `most` sweeps."""
        change, earlier = self.change(sweep, before, after), self._changes.get(sweep - PATIENCE + 1)
        rate = min(change / earlier, 1.0) if earlier else 1.0
        return change * math.pow(rate, (most - sweep) / PATIENCE) <= self.allowed(
            after[self._smallest]
        )


def until_settled(iterates: Iterator[Any], bellman: Bellman, proof: Proof) -> Iterator[Any]:
    """Pass iterates on until their own changes say that they are near enough, or never will be."""
    rule, most = StoppingRule(bellman), _most_sweeps(bellman)
    yield (values := next(iterates))
    after = bellman.to_array(values)
    for sweep, values in enumerate(islice(iterates, most), 1):
        yield values
        before, after = after, bellman.to_array(values)
        if rule.is_enough(sweep, before, after):
            if proof.is_near(after) or not rule.change(sweep, before, after):
                return
            rule.relative_error /= 4  # The evidence misled, so ask more of it.
        elif sweep == PATIENCE // 10 and _is_endless(bellman):
            return
        elif sweep % PATIENCE == 1:
            rule.change(sweep, before, after)
        elif sweep % PATIENCE == 0:
            is_slow = not rule.is_in_reach(sweep, before, after, most)
            if is_slow and proof.rules_out(before, after, most - sweep):
                return


def _is_endless(bellman: Bellman) -> bool:
    """Whether the graph shows that some value is infinite or undefined, so sweeps never settle."""
    if bellman.process.leak:
        return False
    found = diagnose(bellman.mdp, bellman.settings.minimize)
    return bool((found.gains | found.loses | found.undefined).any())


def _most_sweeps(bellman: Bellman) -> int:
    """Fewer in plain Python, so that they take no more than a few seconds."""
    edges = max(bellman.mdp.edge_count, 1)
    if bellman.settings.exact:  # The fractions grow longer with each sweep.
        return min(PATIENCE, max(100_000 // edges, 1))
    return (
        min(MOST_SWEEPS, 20_000_000 // edges) if isinstance(bellman, GraphBellman) else MOST_SWEEPS
    )


@public
def value_iteration(
    model: Model,
    discount: Number | None = None,
    tolerance: float = 1e-6,
    *,
    sweeps: int | None = None,
    in_place: bool = False,
    initial_values: Mapping[Any, Number] | None = None,
    trace: bool = False,
    **options: Unpack[MDPOptions],
) -> Solution:
    """The best policy and its values, by sweeps that stop on their own evidence, then proven.

    Parameters
    ----------
    model : Model
        An MDP, or a search problem to be read as one.
    $objective
    sweeps : int, optional
        Stop after this many, with the policy that is greedy for those values, and prove nothing.
    in_place : bool, default False
        Let each state see the new values of the states before it (Gauss-Seidel).
    initial_values : mapping, optional
        The values before the first sweep. States that are left out start at 0.
    trace : bool, default False
        Keep each sweep's values in the solution's `trace`.
    $model_options

    Returns
    -------
    Solution
        Its `iterations` counts the sweeps. If they cannot get there, `finished_by` names what did.

    Raises
    ------
    UndefinedValueError
        If the total reward has no value.
    LimitError
        If the values cannot be proven.

    Examples
    --------
    >>> from graphplan import stay_or_quit
    >>> solution = value_iteration(stay_or_quit())
    >>> solution.policy, round(solution.values["in"], 4), solution.iterations
    ({'in': 'stay'}, 13.0, 34)
    >>> value_iteration(stay_or_quit(), sweeps=2).values
    {'in': 11.0, 'out': 0.0}
    """
    check_repeats("sweeps", sweeps, 0)
    bellman = bellman_of(*objective(model, discount, tolerance, options))
    return sweep_from(bellman, initial_values, sweeps, in_place, trace)


def sweep_from(
    bellman: Bellman,
    initial_values: Mapping[Any, Number] | None,
    sweeps: int | None,
    in_place: bool,
    trace: bool,
) -> Solution:
    """Run the iterates to their end, keep them if asked, and make a solution of the last."""
    first = bellman.initial(initial_values)
    stream, proof = iterates(bellman, first, in_place), None
    if sweeps is None:
        stream = until_settled(stream, bellman, proof := Proof(bellman))
    else:
        _check_sweeps(bellman, sweeps, trace)
        stream = islice(stream, sweeps + 1)
    values, count, steps = first, 0, list[Iterate]()
    with np.errstate(all="ignore"):  # An overflow shows as a failed proof.
        for count, (before, values) in enumerate(pairwise(stream), 1):
            if trace:
                bellman.check_room(count, "sweeps")
                arrays = bellman.to_array(before), bellman.to_array(values)
                policy = bellman.policy(bellman.greedy(values))
                steps.append(bellman.iterate(*arrays, policy, bellman.visited))
    fields: dict[str, Any] = {
        "method": "value_iteration",
        "iterations": count,
        "in_place": in_place,
        "backups": bellman.visited,
        "initial": Values(bellman.mdp.states, bellman.to_array(first), bellman.problem).for_users(),
        "trace": steps if trace else None,
    }
    if proof is not None:
        return proof.conclude(bellman.to_array(values), **fields)
    bound = residual_bound(bellman, values)
    return bellman.solution(
        values, bellman.greedy(values), error_bound=bound, converged=False, **fields
    )


def residual_bound(bellman: Bellman, values: Any) -> Number:
    """How far any values can be off: the change of one more sweep, over 1 - discount."""
    if not bellman.process.leak:
        return math.inf
    change = abs(bellman.to_array(bellman.backup(values)) - bellman.to_array(values)).max()
    return cast(Number, (change + bellman.rounding(values)) / bellman.process.leak)


def _check_sweeps(bellman: Bellman, sweeps: int, trace: bool) -> None:
    check_repeats("sweeps", sweeps, 0, bellman.most_backups)
    if bellman.settings.must_end:
        must_end = Option("must_end", True, "must_end")
        raise InvalidModelError(must_end, " has no meaning for a fixed number of sweeps.")
    if trace:
        bellman.check_room(sweeps, "sweeps")
