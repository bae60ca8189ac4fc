"""Prove the iterates of a textbook algorithm, by the engine's bounds on the true values."""

import math
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from graphplan.core.numbers import EPSILON
from graphplan.core.options import Settings
from graphplan.engine.optimum import find_optimum, reward_floor
from graphplan.engine.packed import PackedMDP
from graphplan.engine.process import Numbers, numbers_of
from graphplan.engine.rows import Floats, Mask
from graphplan.errors import answering
from graphplan.mdp.bellman import Bellman
from graphplan.mdp.infinite_values import BestAverage
from graphplan.mdp.solution import Iterate, Solution
from graphplan.model.problem import Problem
from graphplan.model.result import NO_PROBLEM


def best_solution(
    problem: Problem,
    mdp: PackedMDP,
    settings: Settings,
    guess: Numbers | None = None,
    every_tie: bool = False,
    first: str | None = None,
) -> Solution:
    """The proven solution of an MDP that a problem gives, by the engine's quickest way."""
    numbers = partial(numbers_of, mdp, settings.discount, settings.minimize)
    with answering(problem):
        found = find_optimum(numbers, settings, mdp.states, guess, every_tie, first)
    answer, improper_ties, method, finished_by, work = found
    average = BestAverage(answer, mdp, settings)
    solve_finer = partial(best_solution, NO_PROBLEM, mdp, settings, answer.values, every_tie=True)
    return Solution.of(
        mdp,
        settings,
        answer.values,
        average.policy,
        problem=problem,
        error_bound=answer.error_bound,
        iterations=max(work.rounds, 1),
        backups=work.backups,
        method=method,
        finished_by=finished_by,
        _ties=average.ties,
        _improper_ties=improper_ties,
        _solve_finer=None if every_tie or found.shows_every_tie else solve_finer,
    )


class Bounds(NamedTuple):
    """An interval around each finite true value, and the error that the tolerance allows there."""

    best: Solution
    is_finite: Mask
    middle: Floats
    radius: Floats
    allowed: Floats

    @classmethod
    def near(cls, guess: Numbers, bellman: Bellman) -> "Bounds":
        """The engine starts from the values that it is to prove."""
        best = best_solution(bellman.problem, bellman.mdp, bellman.settings, guess)
        is_finite = abs(best.value_array) != math.inf
        middle = best.value_array[is_finite].astype(float)
        floor, tolerance = reward_floor(bellman.mdp), bellman.settings.tolerance
        radius = np.minimum(float(best.error_bound), tolerance / 2 * np.maximum(abs(middle), floor))
        allowed = tolerance * np.maximum(abs(middle) - radius, floor)
        return cls(best, is_finite, middle, radius, allowed)

    def errors(self, values: Numbers) -> Floats:
        """The most that each finite value can be off."""
        errors = abs(values[self.is_finite].astype(float) - self.middle) + self.radius
        return np.where(errors == errors, errors, math.inf)

    def excess(self, values: Numbers) -> float:
        """By how much the errors exceed the tolerance, added up over the states."""
        return float(np.maximum(self.errors(values) - self.allowed, 0).sum())


class Proof:
    """Judges the values that an algorithm has come to. Nothing is solved before it is asked."""

    def __init__(self, bellman: Bellman):
        self.bellman = bellman
        self._found: Bounds | None = None

    def _bounds(self, values: Numbers) -> Bounds:
        self._found = self._found or Bounds.near(values, self.bellman)
        return self._found

    def is_near(self, values: Numbers) -> bool:
        """Whether all finite values are within the tolerance."""
        return not self._bounds(values).excess(values)

    def rules_out(self, before: Numbers, after: Numbers, sweeps: int) -> bool:
        """Whether so many more sweeps would be in vain. They only ever slow down."""
        bounds = self._bounds(after)
        if not (excess := bounds.excess(after)):
            return not bounds.is_finite.all()
        return not (bounds.excess(before) - excess) * sweeps > excess

    def conclude(self, values: Numbers, trace: list[Iterate] | None, **fields: Any) -> Solution:
        """The solution with an algorithm's own values if they are proven, else the engine's."""
        bounds = self._bounds(values)
        best, true = bounds.best, bounds.best.value_array
        must_match = ~bounds.is_finite | self.bellman.settings.exact
        if self.is_near(values) and (values[must_match] == true[must_match]).all():
            error = bounds.errors(values).max(initial=0) * (1 + 4 * EPSILON)
            is_same = (values == true).all()
            fields |= {"error_bound": best.error_bound if is_same else float(error)}
            fields["_solve_finer"] = best._solve_finer or partial(replace, best)
            return replace(best, value_array=values, finished_by=None, trace=trace, **fields)
        fields["backups"] += best.backups
        if trace is not None:
            trace.append(self.bellman.iterate(values, true, best.choices, fields["backups"]))
        return replace(best, finished_by=best.finished_by or best.method, trace=trace, **fields)
