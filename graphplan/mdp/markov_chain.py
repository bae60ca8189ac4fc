"""Markov chains: where a model without choices, or one that follows a policy, spends its time.

A recurrent class is a set of states that all reach each other and that the chain never leaves. In
each, one distribution has share(s') = sum over s of share(s) × p(s' | s). From any start, the
long-run shares are those of the classes, each weighted by the chance of ending up in it.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Unpack

import numpy as np

from graphplan.core.numbers import Number, as_fraction
from graphplan.core.options import ModelOptions, Settings
from graphplan.core.public import SHARED_DOCS, public
from graphplan.engine.elimination import Budget
from graphplan.engine.long_run import Estimate, Recurrence
from graphplan.engine.packed import PackedMDP
from graphplan.engine.process import Numbers, Process, numbers_of, process_of
from graphplan.engine.rows import Integers, lengths_of
from graphplan.engine.subproblems import best_totals, floats_then_fractions
from graphplan.errors import InvalidModelError, LimitError, Option
from graphplan.mdp.episodes import has_a_start
from graphplan.mdp.mappings import Values
from graphplan.mdp.policies import following, policy_weights
from graphplan.mdp.solution import Solution
from graphplan.model.loading import Model, with_probabilities
from graphplan.model.result import Result
from graphplan.text import LazyRows, Table, as_cell, counted, listing


@dataclass(frozen=True, eq=False, repr=False)
class MarkovChain(Result):
    """The structure of a chain, as `markov_chain` returns it. Each part is found when asked for.

    An end state is a recurrent class of its own.
    """

    mdp: PackedMDP
    """The chain, as a model with one choice in each state."""
    settings: Settings

    @cached_property
    def _recurrence(self) -> Recurrence:
        return Recurrence(process_of(self.mdp), Budget())

    @cached_property
    def class_numbers(self) -> list[Integers]:
        """As `recurrent_classes`, in the numbers of the states of `mdp`."""
        return self._recurrence.classes()

    @cached_property
    def recurrent_classes(self) -> list[list[Hashable]]:
        """The sets of states that all reach each other, and that are never left."""
        return [self.mdp.states.take(numbers) for numbers in self.class_numbers]

    @cached_property
    def transient(self) -> list[Hashable]:
        """The states that the chain sooner or later leaves for good."""
        return self.mdp.states.take(np.flatnonzero(~self._recurrence.is_recurrent))

    @cached_property
    def periods(self) -> list[int]:
        """For each class, the number of steps of which every return takes a multiple."""
        return self._by_class(self._recurrence.periods())

    @cached_property
    def expected_steps(self) -> Values:
        """From each state, the mean number of steps until the chain is in a recurrent class."""
        chain = numbers_of(self.mdp, 1, exact=self.settings.exact)
        chain = chain.restrict(~self._recurrence.is_recurrent[~self.mdp.is_end])
        counting = chain.paying(chain.zeros(len(chain.reward)) + 1)
        instead = Option("exact", True)
        steps = best_totals(counting, self.settings.tolerance, Budget(), instead).answer.values
        return Values(self.mdp.states, steps, self.problem, "expected steps").for_users()

    def absorption(self, start: Hashable = None) -> list[Number]:
        """For each class, the probability of ending up in it from a state, or from the start."""
        return self._by_class(self._proven(lambda found: self._absorption(found, start)))

    def stationary_distribution(self, start: Hashable = None) -> Values:
        """The long-run share of the time in each state, from a state or from the start."""

        def mixture(found: Recurrence) -> Estimate:
            chances, shares = self._absorption(found, start), found.shares(tolerance)
            return Estimate(chances.numbers * shares.numbers, chances.error + shares.error)

        tolerance = self.settings.tolerance / 2
        return Values(self.mdp.states, self._proven(mixture), self.problem, "share").for_users()

    def _absorption(self, found: Recurrence, start: Hashable) -> Estimate:
        entry = start_weights(self.mdp, found.chain, start)
        if entry is None and len(classes := self.class_numbers) > 1:
            firsts = [self.mdp.states[int(numbers[0])] for numbers in classes]
            raise InvalidModelError(
                f"the chain has {len(classes):,} recurrent classes, those of {listing(firsts)}, so "
                "where it ends up depends on where it starts. Pass ",
                Option("start"),
                ".",
            )
        return found.absorption(found.chain.zeros() if entry is None else entry)

    def _proven(self, estimate: Callable[[Recurrence], Estimate]) -> Numbers:
        def attempt(chain: Process) -> Numbers:
            found = estimate(Recurrence(chain, work) if chain.is_exact else self._recurrence)
            if not found.error <= self.settings.tolerance:
                message = (
                    "could not prove the probabilities to within the tolerance "
                    f"{self.settings.tolerance:g}: some states are too slow to reach from others."
                )
                enough = Option("tolerance", 10 ** np.ceil(np.log10(4 * found.error)).item())
                if found.error < 0.01:
                    raise LimitError(message, " Use a larger tolerance, such as ", enough, ".")
                raise LimitError(message)
            return found.numbers if self.settings.exact else found.numbers.astype(float)

        work = Budget()
        return floats_then_fractions(attempt, self.mdp, self.settings, work)

    def _by_class(self, by_state: Numbers) -> list[Any]:
        return [by_state.item(numbers[0]) for numbers in self.class_numbers]

    def as_table(self) -> Table:
        classes = self.class_numbers
        extra = [self.absorption()] if has_a_start(self.mdp) else []

        def row(place: int) -> Sequence[object]:
            states = as_cell(listing(self.recurrent_classes[place]))
            return states, self.periods[place], *(column[place] for column in extra)

        headers = ["recurrent class", "period"] + ["probability"] * len(extra)
        transient = int(np.count_nonzero(~self._recurrence.is_recurrent))
        return Table(headers, LazyRows(len(classes), row), counted(transient, "transient state"))


def start_weights(mdp: PackedMDP, process: Process, start: Hashable = None) -> Numbers | None:
    """The probability of starting in each state, or None if neither `start` nor the model says."""
    number = mdp.start if start is None else mdp.number(start, "start")
    if number is not None:
        return np.asarray(process.zeros() + (np.arange(mdp.state_count) == number))
    if mdp.start_distribution is None or not process.is_exact:
        return mdp.start_distribution
    weights = np.array([as_fraction(weight) for weight in mdp.start_distribution], object)
    return np.asarray(weights / weights.sum())


SHARED_DOCS["$chain"] = """
    model : Model
        A Markov chain, such as a matrix whose rows sum to 1, or an MDP with a `policy`.
    policy : mapping or Solution, optional
        Each state's action, or `{action: probability}`.
    tolerance : float, default 1e-6
        The most that the errors of a distribution add up to.
    exact : bool, default False
        Give the numbers as fractions, without any error.
"""


@public
def markov_chain(
    model: Model,
    policy: Mapping[Any, Any] | Solution | None = None,
    *,
    tolerance: float = 1e-6,
    exact: bool = False,
    **options: Unpack[ModelOptions],
) -> MarkovChain:
    """A chain's recurrent classes, periods, absorption probabilities and expected steps.

    Parameters
    ----------
    $chain
    $model_options

    Returns
    -------
    MarkovChain

    Raises
    ------
    InvalidModelError
        If the model has choices and no policy makes them.

    Examples
    --------
    >>> ruin = np.array([[1, 0, 0, 0], [0.5, 0, 0.5, 0], [0, 0.5, 0, 0.5], [0, 0, 0, 1]])
    >>> chain = markov_chain(ruin, exact=True)
    >>> chain.recurrent_classes, chain.absorption(1), chain.expected_steps[1]
    ([[0], [3]], [Fraction(2, 3), Fraction(1, 3)], Fraction(2, 1))
    """
    settings = Settings(1, tolerance, exact=exact)
    # A policy chooses among actions, so bare numbers are then the costs of those.
    problem = with_probabilities(model, options, "chain" if policy is None else "search")
    mdp = problem.as_mdp()
    if policy is not None:
        chain = following(mdp, policy_weights(mdp, policy), settings.exact)
        return MarkovChain(chain, settings, problem=problem)
    if (has_choice := lengths_of(mdp.choice_start) > 1).any():
        number = int(has_choice.argmax())
        actions = listing([mdp.action_of(choice) for choice in mdp.choices(number)])
        raise InvalidModelError(
            f"the model is not a Markov chain: state {mdp.states[number]!r} has the actions "
            f"{actions}. Pass ",
            Option("policy"),
            " to say which to take.",
        )
    return MarkovChain(mdp, settings, problem=problem)


@public
def stationary_distribution(
    model: Model,
    policy: Mapping[Any, Any] | Solution | None = None,
    *,
    tolerance: float = 1e-6,
    exact: bool = False,
    **options: Unpack[ModelOptions],
) -> Values:
    """The long-run share of the time in each state. Where that is not unique, it is from the start.

    Parameters
    ----------
    $chain
    $model_options

    Returns
    -------
    Values
        A read-only `{state: share}`. A periodic chain has these shares on average over time.

    Raises
    ------
    InvalidModelError
        If a policy or a start is needed and missing.
    LimitError
        If the shares cannot be proven.

    Examples
    --------
    >>> stationary_distribution(np.array([[0.9, 0.1], [0.5, 0.5]]), exact=True)
    {0: Fraction(5, 6), 1: Fraction(1, 6)}
    """
    chain = markov_chain(model, policy, tolerance=tolerance, exact=exact, **options)
    return chain.stationary_distribution()
