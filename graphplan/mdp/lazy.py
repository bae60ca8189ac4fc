"""An MDP that is asked about one state at a time, with an optimistic estimate of each value."""

from collections.abc import Hashable
from math import inf

import numpy as np

from graphplan.core.numbers import Number
from graphplan.core.options import Settings
from graphplan.core.states import MAX_STATES, no_actions
from graphplan.errors import InvalidModelError, LimitError, Option
from graphplan.model.problem import Choices, Problem
from graphplan.search.heuristics import Heuristic, checked_heuristic

SURVEYED = 100_000
"""Without a heuristic a class is read first, to learn its greatest reward. An endless one is
refused after this many states, which take a few seconds."""


class LazyMDP:
    """What LAO* and LRTDP see of a problem. A class of unknown size is never read in full."""

    def __init__(self, problem: Problem, settings: Settings, heuristic: Heuristic | None):
        self.problem, self.settings, self.sign = problem, settings, -1 if settings.minimize else 1
        self.starts, self.is_end = _starts_of(problem), problem.is_end_state
        self.max_states = problem.query.max_states or (MAX_STATES if problem.size is None else inf)
        self._surveyed: dict[Hashable, Choices] = {}
        # A model's own heuristic is for its own discount, and a search's is not a value.
        if heuristic is None and problem.kind != "search" and settings.discount == problem.discount:
            heuristic = problem.heuristic
        if heuristic is not None:
            self.estimate = checked_heuristic(heuristic)
            return
        if problem.size is None:
            most = self._survey(problem.query.max_states or SURVEYED)
        else:
            most = (self.sign * problem.as_mdp(settings.minimize).reward).max(initial=0)
        bound = self.sign * _greatest_total(most, settings.discount)
        self.estimate = lambda state: bound

    def choices(self, state: Hashable) -> Choices:
        """The actions of a state that is not an end state, with their outcomes."""
        choices = self._surveyed.get(state) or self.problem.choices(state, self.settings.minimize)
        if not choices:
            raise no_actions(state)
        return choices

    def _survey(self, limit: int) -> Number:
        """The greatest gain of any action. One state left unread could hold a prize."""
        states, seen = list(self.starts), set(self.starts)
        most: Number = 0
        for state in states:
            if len(states) > limit:
                raise LimitError(
                    f"the start reaches over {limit:,} states, and nothing bounds what the others "
                    "are worth. Pass ",
                    Option("heuristic"),
                    ", a function from a state to an optimistic bound on its value. If no action "
                    "ever gains, it may give 0 everywhere. To read more states instead, raise ",
                    Option("max_states"),
                    ".",
                )
            self._surveyed[state] = {} if self.is_end(state) else self.choices(state)
            for outcomes in self._surveyed[state].values():
                expected: Number = 0
                for successor, probability, reward in outcomes:
                    expected += probability * reward
                    if successor not in seen:
                        seen.add(successor)
                        states.append(successor)
                most = max(most, self.sign * expected)
        return most


def _greatest_total(gain: Number, discount: Number) -> Number:
    """A bound on what steps add up to if none gains more than this, with room for rounding."""
    if gain <= 0:
        return 0
    return float(gain) / float(1 - discount) * (1 + 1e-6) if discount < 1 else inf


def _starts_of(problem: Problem) -> list[Hashable]:
    if problem.start is not None:
        return [problem.start]
    chances = None if problem.size is None else problem.outline.start_distribution
    if chances is None:
        reason = "this method explores from the start, and the model has none. Pass "
        raise InvalidModelError(reason, Option("start"), ".")
    return problem.states.take(np.flatnonzero(chances))
