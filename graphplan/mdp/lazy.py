"""An MDP that is asked about one state at a time, with an optimistic estimate of each value."""

from collections.abc import Callable
from math import inf
from typing import Any, TypeAlias

import numpy as np

from graphplan.engine.dispatch import Model, pack_mdp, recognised
from graphplan.engine.packed import PackedMDP
from graphplan.errors import InvalidModelError, LimitError, Option
from graphplan.model.adapters import own_discount
from graphplan.model.explore import action_sorter, check_ends
from graphplan.model.limits import MAX_STATES
from graphplan.model.mistakes import (
    OUTCOME,
    OUTCOMES,
    bad_outcomes,
    check_methods,
    has_method,
    no_actions,
    note_state,
)
from graphplan.model.numbers import Number
from graphplan.model.options import ModelOptions
from graphplan.model.protocols import MDPFromMapping
from graphplan.model.settings import Settings
from graphplan.model.validation import ARITHMETIC, Branch, checked_outcomes
from graphplan.search.heuristics import Heuristic, checked_heuristic
from graphplan.search.instance import ClassInstance

Choices: TypeAlias = dict[Any, list[Branch]]
"""Each action's outcomes: the next state, its probability and the reward."""

SURVEYED = 100_000
"""Without a heuristic a class is read first, to learn its greatest reward. An endless one is
refused after this many states, which take a few seconds."""


class LazyMDP:
    """What LAO* and LRTDP see of a model. Only a class is never read in full."""

    starts: list[Any]
    is_end: Callable[[Any], Any]
    _offered: Callable[[Any], Choices]

    def __init__(
        self, model: Model, heuristic: Heuristic | None, settings: Settings, options: ModelOptions
    ):
        self.settings, self.sign = settings, -1 if settings.minimize else 1
        self.max_states: float = options.get("max_states") or MAX_STATES
        # A model's own heuristic is for its own goals and discount. A search's is not a value.
        is_own_question = "goals" not in options and settings.discount == own_discount(model, None)
        model, options = recognised(model, options)
        if heuristic is None and is_own_question and has_method(model, OUTCOMES):
            heuristic = getattr(model, "heuristic", None)
        is_listed = isinstance(model, MDPFromMapping) or "weight" in options
        is_listed |= heuristic is None and hasattr(model, "state_count")
        packed = None
        if has_method(model, OUTCOMES) and not is_listed:
            self._read_class(model, options)
        elif has_method(model, OUTCOME) and not is_listed:
            self._read_search(ClassInstance(model, options))
        else:
            self._read_packed(packed := pack_mdp(model, settings.minimize, **options))
        if heuristic is None:
            if packed is None:
                most = self._survey(options.get("max_states") or SURVEYED)
            else:
                most = (self.sign * packed.reward).max(initial=0)
            bound = self.sign * _greatest_total(most, settings.discount)
            self.estimate: Callable[[Any], Number] = lambda state: bound
        else:
            self.estimate = checked_heuristic(heuristic)

    def choices(self, state: Any) -> Choices:
        """The actions of a state that is not an end state, with their outcomes."""
        if not (choices := self._offered(state)):
            raise no_actions(state)
        return choices

    def _read_class(self, problem: Any, options: ModelOptions) -> None:
        own = getattr(problem, "starting", getattr(problem, "starting_point", None))
        if (start := options.get("start", own)) is None:
            raise _no_start()
        goals = options.get("goals")
        check_methods(problem, OUTCOMES, has_goals=goals is not None)
        check_ends(problem, start, goals)
        self.is_end = problem.is_end_state if goals is None else set(goals).__contains__
        in_order, outcomes_of = action_sorter(), problem.outcomes_from_state_and_action

        def offered(state: Any) -> Choices:
            try:
                actions = in_order(state, problem.actions_from_state(state))
                return {a: _branches(state, a, outcomes_of(state, a)) for a in actions}
            except Exception as error:
                note_state(error, state)
                raise

        self.starts, self._offered = [start], offered

    def _read_search(self, problem: ClassInstance) -> None:
        def offered(state: Any) -> Choices:
            return {a: [(to, 1, -self.sign * cost)] for a, to, cost in problem.open_moves(state)}

        self.starts, self.is_end, self._offered = [problem.start], problem.is_goal, offered

    def _read_packed(self, mdp: PackedMDP) -> None:
        if mdp.start_distribution is not None:
            self.starts = mdp.states.take(np.flatnonzero(mdp.start_distribution))
        elif mdp.start is not None:
            self.starts = [mdp.states[mdp.start]]
        else:
            raise _no_start()
        probability, reward = mdp.own_numbers()

        def branches(edges: slice) -> list[Branch]:
            numbers = probability[edges].tolist(), reward[edges].tolist()
            return list(zip(mdp.states.take(mdp.target[edges]), *numbers, strict=True))

        def offered(state: Any) -> Choices:
            choices = mdp.choices(mdp.number(state))
            return {mdp.action_of(choice): branches(mdp.outcomes(choice)) for choice in choices}

        self.is_end, self._offered = lambda state: mdp.is_end[mdp.number(state)], offered
        self.max_states = inf

    def _survey(self, limit: int) -> Number:
        """The greatest gain of any action. One state left unread could hold a prize."""
        states, seen, most = list(self.starts), set(self.starts), 0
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
            for outcomes in () if self.is_end(state) else self.choices(state).values():
                expected = 0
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


def _branches(state: Any, action: Any, outcomes: Any) -> list[Branch]:
    """A class's outcomes. Only those that are not plainly sound get the full check."""
    branches, total, is_plain = [], 0, True
    try:
        for successor, (probability, reward) in outcomes.items():
            branches.append((successor, probability, reward))
            if type(probability) in _PLAIN and type(reward) in _PLAIN:
                total += probability
                is_plain = is_plain and probability > 0 and -1e300 < reward < 1e300
            else:
                is_plain = False
    except (AttributeError, TypeError, ValueError):
        raise bad_outcomes(state, action, outcomes, None) from None
    is_plain = is_plain and abs(total - 1) <= ARITHMETIC
    return branches if is_plain else checked_outcomes(state, action, branches)


_PLAIN = float, int


def _no_start() -> InvalidModelError:
    return InvalidModelError(
        "this method explores from the start, and the model has none. Pass ", Option("start"), "."
    )
