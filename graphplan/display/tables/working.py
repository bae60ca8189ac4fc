"""The working behind an MDP's values: Q-values, Bellman backups and a policy's linear equations."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache, singledispatch
from math import isclose
from typing import NamedTuple

import numpy as np

from graphplan.core.numbers import Number, as_fraction
from graphplan.core.protocols import Action
from graphplan.core.validation import Branch, check_discount
from graphplan.display.tables.models import exactly
from graphplan.display.tables.steps import trace_of
from graphplan.engine.packed import PackedMDP
from graphplan.errors import InvalidModelError, Option
from graphplan.mdp import evaluate_policy
from graphplan.mdp.bellman import q_values
from graphplan.mdp.solution import Solution
from graphplan.model.assignment import Assignment
from graphplan.model.result import Result
from graphplan.text import (
    AnswerKey,
    LazyRows,
    Phrase,
    Symbol,
    Table,
    action_cell,
    as_amount,
    as_cell,
    format_name,
    format_number,
)

MOST_ACTIONS = 8
"""Up to this many actions get a column of Q-values each. More get a row each."""
LARGEST_DENOMINATOR = 1_000
"""A probability such as 2/3 is written as that fraction, and not as a long decimal."""
AnyPolicy = Mapping[Hashable, object]
"""Each state's action, or the probabilities of its actions."""


@dataclass(frozen=True)
class Lookahead:
    """One round of Bellman backups: a look one step ahead from each state, on some values."""

    mdp: PackedMDP
    values: Mapping[Hashable, Number]
    discount: Number
    minimize: bool
    exact: bool
    policy: AnyPolicy | None = None
    """The policy to follow, in place of the best actions."""
    updated: Mapping[Hashable, Number] | None = None
    """In a sweep in place, the new values, which each state reads for those before it."""
    solution: Solution | None = None
    """What knows the Q-values and the best actions, where these are more than sums and maxima."""
    has_rewards: bool = True
    """False where the values are chances of reaching a goal."""

    @classmethod
    def on(cls, solution: Solution, values: Mapping[Hashable, Number]) -> "Lookahead":
        """The backups on some values, for the question that a solution answers."""
        is_exact = not solution.is_rounded
        discount = as_fraction(solution.discount) if is_exact else solution.discount
        has_rewards = solution.question != "probability"
        return cls(
            solution.mdp, values, discount, solution.minimize, is_exact, has_rewards=has_rewards
        )

    def _number(self, number: Number) -> Number:
        return exactly(number) if self.exact else number

    def value(self, target: Hashable, state: Hashable) -> Number:
        """The value of a next state, as the backup of a state reads it."""
        values, number = self.values, self.mdp.number
        if self.updated is not None and number(target) < number(state):
            values = self.updated
        if target not in values and not self.mdp.is_end[number(target)]:
            raise InvalidModelError(f"the values have none for state {target!r}.")
        return self._number(values.get(target, 0))

    def choices(self, state: Hashable) -> dict[Action, list[Branch]]:
        """The actions of a state, each with its next states, probabilities and rewards."""
        mdp, number = self.mdp, self._number
        return {
            mdp.action_of(choice): [
                (mdp.states[to], number(p), number(reward) if self.has_rewards else 0)
                for to, p, reward in mdp.branches(choice)
            ]
            for choice in mdp.choices(mdp.number(state))
        }

    def q_values(self, state: Hashable) -> dict[Action, Number]:
        """The Q-value of each action of a state."""
        if self.solution is not None:
            return self.solution.qualities(state)
        actions = self.choices(state)
        ahead = {
            target: self.value(target, state) if self.discount else 0  # Even if it is infinite.
            for outcomes in actions.values()
            for target, _, _ in outcomes
        }
        return q_values(actions, ahead, self.discount)

    def best_actions(self, state: Hashable) -> list[Action]:
        """Those whose Q-values are best, but for rounding."""
        if self.solution is not None:
            return self.solution.optimal_actions(state)
        q = self.q_values(state)
        best = (min if self.minimize else max)(q.values(), default=0)
        if self.exact:
            return [action for action in q if q[action] == best]
        return [action for action in q if isclose(q[action], best, rel_tol=1e-12)]

    def mix(self, state: Hashable) -> dict[Action, Number]:
        """The probability of each action that the policy takes in a state."""
        if self.policy is None or state not in self.policy:
            raise InvalidModelError(f"the policy has no action for state {state!r}.")
        chosen = self.policy[state]
        mix = chosen if isinstance(chosen, Mapping) else {chosen: 1}
        return {action: self._number(p) for action, p in mix.items() if p}

    def expectation(self, outcomes: list[Branch], ahead: Callable[[Hashable], object]) -> Phrase:
        """The sum over an action's outcomes, with `ahead(target)` for the value of each."""
        if not self.has_rewards:
            return self.weighted([(p, ahead(target)) for target, p, _ in outcomes], ("", ""))
        discount = [] if self.discount == 1 else [self.given(self.discount), " · "]
        terms = [
            (p, Phrase.of(self.given(reward), " + ", *discount, ahead(target)))
            for target, p, reward in outcomes
        ]
        return self.weighted(terms, ("(", ")"))

    def weighted(self, terms: Sequence[tuple[Number, object]], brackets: tuple[str, str]) -> Phrase:
        """A sum of terms with their probabilities, of which a certain one needs none."""
        if [p for p, _ in terms] == [1]:
            return Phrase.of(terms[0][1])
        left, right = brackets
        return Phrase.join(
            " + ", (Phrase.of(self.given(p), f" · {left}", x, right) for p, x in terms)
        )

    def given(self, number: Number) -> object:
        """One of the model's own numbers, which is not rounded with the values."""
        fraction = as_fraction(number)
        is_short = float(format_number(float(number))) == float(number)
        if fraction.denominator == 1:
            return int(fraction)
        is_simple = not is_short and fraction.denominator <= LARGEST_DENOMINATOR
        if self.exact or isinstance(number, Fraction) or is_simple:
            return as_cell(fraction)
        return as_cell(float(format_number(float(number))))


class WorkingOptions(NamedTuple):
    """What working to show, in the keywords of `table`."""

    show: str
    steps: bool
    discount: Number | None
    minimize: bool
    exact: bool
    evaluated: AnyPolicy | None = None
    """The user's policy, where a solution is the sweeps that evaluated it."""


@singledispatch
def working_table(result: Result | None, asked: WorkingOptions) -> Table:
    """The working of a solution or of each of its steps, or that on a user's policy or values."""
    raise _needs("an MDP's solution, policy or values")


def _needs(needed: str) -> InvalidModelError:
    advice = f" needs {needed}. A search problem is solved as an MDP with "
    return InvalidModelError(Option("show"), advice, Option("method", "value_iteration"), ".")


@working_table.register
def _of_a_solution(solution: Solution, asked: WorkingOptions) -> Table:
    show, steps, evaluated = asked.show, asked.steps, asked.evaluated
    if asked.discount not in (None, solution.discount) or asked.minimize > solution.minimize:
        raise InvalidModelError("a solution brings its own question. Pass only its values.")
    if solution.question == "average" and show != "q_values":
        advice = " does not suit a gain, which is no sum of rewards. Use "
        raise InvalidModelError(Option("show", show), advice, Option("show", "q_values"), ".")
    if steps and solution.is_stationary and not trace_of(solution):
        raise InvalidModelError("the solver made no step, so there is no working to show.")
    if show == "equations":
        rounds = _policies(solution, steps, evaluated)
    elif steps or not solution.is_stationary:
        rounds = [replace(each, policy=evaluated) for each in rounds_of(solution)]
    else:
        known = solution if solution.converged and evaluated is None else None
        final = Lookahead.on(solution, solution.values)
        rounds = [replace(final, solution=known, policy=evaluated)]
    tables = map(WORKING[show], rounds)
    whole = _by_step(solution.step_name, list(tables)) if steps else next(tables)
    key = "actions that lead out of these states are left out" if solution.is_partial else ""
    summary = solution.summary_of_steps() if steps else solution.as_table().summary
    return replace(whole, key=key, summary=summary)


@working_table.register
def _of_an_assignment(given: Assignment, asked: WorkingOptions) -> Table:
    if given.swept is not None:
        return working_table(given.swept, asked._replace(evaluated=given.policy or None))
    if asked.steps:
        raise _needs("the steps of an MDP's solver")
    discount = given.problem.discount if asked.discount is None else asked.discount
    check_discount(discount)
    mdp, policy, values = given.problem.as_mdp(asked.minimize), given.policy, given.values or {}
    if (show := asked.show) == "equations" and not policy:
        raise InvalidModelError(Option("show", show), " needs a policy, and these are values.")
    exact = asked.exact or Fraction in {type(discount), *map(type, values.values())}
    values = values or evaluate_policy(mdp, policy or {}, discount, exact=exact)
    discount = as_fraction(discount) if exact else discount
    backups = Lookahead(mdp, values, discount, asked.minimize, exact, policy or None)
    return WORKING[show](backups)


def rounds_of(solution: Solution) -> list[Lookahead]:
    """The backups that each step of a solver made."""
    rounds = [Lookahead.on(solution, values) for values in solution.values_ahead()]
    if not solution.in_place:
        return rounds
    steps = zip(rounds, solution.trace or (), strict=True)
    return [replace(backups, updated=step.values) for backups, step in steps]


def _policies(solution: Solution, steps: bool, evaluated: AnyPolicy | None) -> list[Lookahead]:
    """The policies whose equations a solver solved, with their values."""
    if solution.trace and solution.initial is None and (steps or not solution.converged):
        solved = solution.trace[0 if steps else -1 :]
        return [replace(Lookahead.on(solution, step.values), policy=step.policy) for step in solved]
    if steps or not solution.converged or not solution.is_stationary:
        raise InvalidModelError(
            "these values are not those of one policy, so they solve no equations. For the "
            "equations of each policy, pass ",
            Option("method", "policy_iteration"),
            " and ",
            Option("trace", True),
            ".",
        )
    return [replace(Lookahead.on(solution, solution.values), policy=evaluated or solution.policy)]


def q_value_table(backups: Lookahead) -> AnswerKey:
    """The Q-values by state and action, and the best actions."""
    mdp = backups.mdp
    numbers = np.flatnonzero(~mdp.is_end)
    actions = [mdp.actions[k] for k in dict.fromkeys(mdp.action[:10_000].tolist())]

    @lru_cache(1)
    def answers(state: Hashable) -> tuple[dict[Action, Number], list[Action]]:
        return backups.q_values(state), backups.best_actions(state)

    def wide_row(place: int) -> list[object]:
        q, best = answers(state := mdp.states[numbers.item(place)])
        names = as_cell(best[0]) if len(best) == 1 else ", ".join(map(format_name, best))
        return [as_cell(state), *map(q.get, actions), names]

    def long_row(choice: int) -> list[object]:
        state, action = mdp.name_choice(choice)
        q, best = answers(state)
        return [as_cell(state), as_cell(action), q[action], "yes" if action in best else ""]

    if len(actions) <= MOST_ACTIONS and len(actions) == len(np.unique(mdp.action)):
        headers = ["state", *(f"Q({format_name(action)})" for action in actions), "best"]
        holds = ["", *["values"] * len(actions), "policy"]
        return AnswerKey(headers, LazyRows(len(numbers), wide_row), holds=holds)
    rows = LazyRows(len(mdp.action), long_row)
    return AnswerKey(
        ["state", "action", "Q-value", "best"], rows, holds=["", "", "values", "policy"]
    )


def backup_table(backups: Lookahead) -> AnswerKey:
    """Each Q-value with its numbers put in, and after a state's actions its new value."""
    mdp = backups.mdp
    counts = np.diff(mdp.choice_start.astype(np.int64))
    if backups.policy is not None:
        ongoing = mdp.states.take(np.flatnonzero(~mdp.is_end))
        counts[~mdp.is_end] = [len(backups.mix(state)) for state in ongoing]
    starts = np.append(0, np.cumsum(counts + (counts > 0)))

    @lru_cache(1)
    def lines(state: Hashable) -> list[Phrase]:
        name, q = format_name(state), backups.q_values(state)
        mix = None if backups.policy is None else backups.mix(state)
        found = [
            _equation(
                Phrase.of(Symbol("Q"), f"({name}, {format_name(action)})"),
                backups.expectation(outcomes, lambda target: _term(backups.value(target, state))),
                as_amount(q[action]),
            )
            for action, outcomes in backups.choices(state).items()
            if action in (mix or q)
        ]
        if mix is None:
            best = min if backups.minimize else max
            listed = Phrase.join(", ", map(as_amount, q.values()))
            formula, value = Phrase.of(f"{best.__name__}(", listed, ")"), best(q.values())
        else:
            terms = (Phrase.of(backups.given(p), " · ", _term(q[a])) for a, p in mix.items())
            formula, value = Phrase.join(" + ", terms), sum(p * q[a] for a, p in mix.items())
        sides = [formula, as_amount(value)] if len(found) > 1 else [as_amount(value)]
        return [*found, _equation(_value_of(state), *sides)]

    def row(place: int) -> list[object]:
        number = int(starts.searchsorted(place, "right")) - 1
        return [as_cell(mdp.states[number]), lines(mdp.states[number])[place - starts[number]]]

    return AnswerKey(["state", "backup"], LazyRows(int(starts[-1]), row), holds=["", "values"])


def equation_table(backups: Lookahead) -> AnswerKey:
    """The linear equation of each state under the policy, and its solution."""
    mdp = backups.mdp

    def row(number: int) -> list[object]:
        state = mdp.states[number]
        value = backups.value(state, state)
        if mdp.is_end[number]:
            return [as_cell(state), None, f"{_value_of(state)} = {format_number(value)}", value]
        mix, choices = backups.mix(state), backups.choices(state)
        terms = [(p, backups.expectation(choices[action], _value_of)) for action, p in mix.items()]
        action = action_cell(mix if len(mix) > 1 else next(iter(mix)))
        equation = _equation(_value_of(state), backups.weighted(terms, ("[", "]")))
        return [as_cell(state), action, equation, value]

    headers = ["state", "action", "equation", "cost" if backups.minimize else "value"]
    return AnswerKey(headers, LazyRows(mdp.state_count, row), holds=["", "", "equations", "values"])


def _by_step(name: str, tables: Sequence[AnswerKey]) -> Table:
    """The working of several steps as one table, with the step's number in the first column."""
    first = tables[0]
    size = len(first.rows)
    rows = LazyRows(
        len(tables) * size, lambda k: [k // size + 1, *tables[k // size].rows[k % size]]
    )
    return replace(first, headers=[name, *first.headers], rows=rows, holds=["", *first.holds])


def _value_of(state: Hashable) -> Phrase:
    return Phrase.of(Symbol("V"), f"({format_name(state)})")


def _equation(left: Phrase, *sides: object) -> Phrase:
    return replace(Phrase.join(" = ", [left, *sides]), given=len(left.parts) + 1, room=24)


def _term(value: Number) -> object:
    return Phrase.of("(", as_amount(value), ")") if value < 0 else as_amount(value)


WORKING: dict[str, Callable[[Lookahead], AnswerKey]] = {
    "q_values": q_value_table,
    "backups": backup_table,
    "equations": equation_table,
}
