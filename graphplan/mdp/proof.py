"""Prove the iterates of a textbook algorithm, by the engine's bounds on the true values."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from graphplan.engine.optimum import find_optimum, reward_floor
from graphplan.engine.packed import PackedMDP
from graphplan.engine.process import Numbers
from graphplan.mdp.bellman import Bellman, GraphBellman
from graphplan.mdp.infinite_values import BestAverage
from graphplan.mdp.mappings import Values
from graphplan.mdp.solution import Iterate, Solution
from graphplan.model.numbers import EPSILON
from graphplan.model.settings import Settings

MOST_SWEEPS = 200_000
"""Enough for a discount of 0.9999."""
PATIENCE = 1_000
"""How many sweeps the pace is measured over."""


def best_solution(
    mdp: PackedMDP, settings: Settings, guess: Numbers | None = None, every_tie: bool = False
) -> Solution:
    """The proven solution, by the engine's quickest way."""
    answer, improper_ties, method, finished_by, work = found = find_optimum(
        mdp, settings, guess, every_tie
    )
    average = BestAverage(answer, mdp, settings)
    solve_finer = partial(best_solution, mdp, settings, answer.values, every_tie=True)
    return Solution.of(
        mdp,
        settings,
        answer.values,
        average.policy,
        error_bound=answer.error_bound,
        iterations=max(work.rounds, 1),
        backups=work.backups,
        method=method,
        finished_by=finished_by,
        _ties=average.ties,
        _improper_ties=improper_ties,
        _solve_finer=None if every_tie or found.shows_every_tie else solve_finer,
    )


class Proof:
    """An interval for each true value, and the test of whether values are near enough to all."""

    def __init__(self, bellman: Bellman, guess: Numbers | None = None):
        self.bellman, self.best = bellman, best_solution(bellman.mdp, bellman.settings, guess)
        self._is_finite = abs(self.best.values.array) != math.inf
        self._middle = self.best.values.array[self._is_finite].astype(float)
        floor, tolerance = reward_floor(bellman.mdp), bellman.settings.tolerance
        half = tolerance / 2 * np.maximum(abs(self._middle), floor)
        self._radius = np.minimum(float(self.best.error_bound), half)
        self._allowed = tolerance * np.maximum(abs(self._middle) - self._radius, floor)
        self._finite = np.flatnonzero(self._is_finite)
        self._suspect = 0
        self._range = [-math.inf, math.inf]

    def errors(self, values: Numbers) -> Numbers:
        """The most that each finite value can be off."""
        errors = abs(values[self._is_finite].astype(float) - self._middle) + self._radius
        return np.where(errors == errors, errors, math.inf)

    def excess(self, values: Numbers) -> float:
        """By how much the errors exceed the tolerance, added up over the states."""
        excess = self.errors(values) - self._allowed
        if len(excess):
            place = excess.argmax()
            self._suspect = int(self._finite[place])
            self._range = [float(self._middle[place] + s * self._allowed[place]) for s in (-1, 1)]
        return float(np.maximum(excess, 0).sum())

    def is_near(self, values: Numbers) -> bool:
        """Whether all finite values are within the tolerance. The last to fail is tried first."""
        least, most = self._range
        return least <= values[self._suspect] <= most and not self.excess(values)

    def until_near(self, iterates: Iterator[Any]) -> Iterator[Any]:
        """Pass iterates on, up to the first within the tolerance or until none will be."""
        yield (values := next(iterates))
        before, most = self.bellman.to_array(values), _most_sweeps(self.bellman)
        excess = self.excess(before)
        for count, values in enumerate(islice(iterates, most), 1):
            yield values
            after = self.bellman.to_array(values)
            if self.is_near(after):
                return
            if after[self._suspect] == before[self._suspect] and (after == before).all():
                return  # This is a wrong fixed point.
            if count % PATIENCE == 0:
                # Sweeps only ever slow down, so give up if even their present pace is too slow.
                earlier, excess = excess, self.excess(after)
                if not (earlier - excess) / PATIENCE * (most - count) > excess:
                    return
            before = after

    def conclude(self, values: Numbers, trace: list[Iterate] | None, **fields: Any) -> Solution:
        """The solution with an algorithm's own values if they are proven, else the engine's."""
        best, true = self.best, self.best.values.array
        must_match = ~self._is_finite | self.bellman.settings.exact
        if self.is_near(values) and (values[must_match] == true[must_match]).all():
            error = self.errors(values).max(initial=0) * (1 + 4 * EPSILON)
            is_same = (values == true).all()
            fields |= {"error_bound": best.error_bound if is_same else float(error)}
            own = Values(best.mdp.states, values)
            return replace(best, values=own, finished_by=None, trace=trace, **fields)
        fields["backups"] += best.backups
        if trace is not None:
            trace.append(self.bellman.iterate(values, true, best.policy.choices, fields["backups"]))
        return replace(best, finished_by=best.finished_by or best.method, trace=trace, **fields)


def _most_sweeps(bellman: Bellman) -> int:
    """Fewer in plain Python, so that they take no more than a few seconds."""
    edges = max(bellman.mdp.edge_count, 1)
    if bellman.settings.exact:  # The fractions grow longer with each sweep.
        return min(PATIENCE, max(100_000 // edges, 1))
    return (
        min(MOST_SWEEPS, 20_000_000 // edges) if isinstance(bellman, GraphBellman) else MOST_SWEEPS
    )
