"""The working behind an MDP's values: Q-values, Bellman backups and a policy's linear equations."""

from bisect import bisect_right
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from math import isclose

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
from graphplan.mdp.solution import Schedule, Solution
from graphplan.model.assignment import Assignment
from graphplan.model.problem import Problem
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
    listing,
)

MOST_ACTIONS = 8
"""Up to this many actions get a column of Q-values each. More get a row each."""
LARGEST_DENOMINATOR = 1_000
"""A probability such as 2/3 is written as that fraction, and not as a long decimal."""


@dataclass(frozen=True)
class Lookahead:
    """One round of Bellman backups: a look one step ahead from each state, on some values."""

    mdp: PackedMDP
    values: Mapping[Hashable, Number]
    discount: Number
    minimize: bool
    exact: bool
    policy: Mapping[Hashable, object] | None = None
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
        is_exact = solution.value_array.dtype == object
        discount = as_fraction(solution.discount) if is_exact else solution.discount
        has_rewards = solution.question != "probability"
        return cls(
            solution.mdp, values, discount, solution.minimize, is_exact, has_rewards=has_rewards
        )

    def outcomes(self, choice: int) -> list[Branch]:
        """The next state, the probability and the reward of each outcome."""
        return [
            (self.mdp.states[to], self._number(p), self._number(reward) if self.has_rewards else 0)
            for to, p, reward in self.mdp.branches(choice)
        ]

    def _number(self, number: Number) -> Number:
        return exactly(number) if self.exact else number

    def value(self, state: Hashable, number: int) -> Number:
        """The value of a next state, as the backup of the state with this number reads it."""
        values = self.values
        if self.updated is not None and self.mdp.number(state) < number:
            values = self.updated
        if state not in values and not self.mdp.is_end[self.mdp.number(state)]:
            raise InvalidModelError(f"the values have none for state {state!r}.")
        return self._number(values.get(state, 0))

    def q_values(self, number: int) -> dict[Action, Number]:
        """The Q-value of each action of a state."""
        if self.solution is not None:
            return self.solution.qualities(self.mdp.states[number])
        actions = {self.mdp.action_of(c): self.outcomes(c) for c in self.mdp.choices(number)}
        ahead = {
            target: self.value(target, number) if self.discount else 0  # Even if it is infinite.
            for outcomes in actions.values()
            for target, _, _ in outcomes
        }
        return q_values(actions, ahead, self.discount)

    def best(self, number: int, q: Mapping[Action, Number]) -> tuple[list[Action], Number]:
        """The best actions of a state, and its new value."""
        value = (min if self.minimize else max)(q.values(), default=0)
        if self.solution is not None:
            return self.solution.optimal_actions(self.mdp.states[number]), value
        slack = 0 if self.exact else 1e-12
        tied = [a for a in q if q[a] == value or (slack and isclose(q[a], value, rel_tol=slack))]
        return tied, value

    def mix(self, number: int) -> dict[Action, Number]:
        """The probability of each action that the policy takes in a state."""
        state = self.mdp.states[number]
        if self.policy is None or state not in self.policy:
            raise InvalidModelError(f"the policy has no action for state {state!r}.")
        chosen = self.policy[state]
        mix = chosen if isinstance(chosen, Mapping) else {chosen: 1}
        return {action: as_fraction(p) if self.exact else p for action, p in mix.items() if p}

    def expectation(self, choice: int, ahead: Callable[[Hashable], object]) -> Phrase:
        """The sum over a choice's outcomes, with `ahead(target)` for the value of each."""
        if not self.has_rewards:
            terms = [(p, ahead(target)) for target, p, _ in self.outcomes(choice)]
            return self.weighted(terms, ("", ""))
        discount = [] if self.discount == 1 else [self.given(self.discount), " · "]
        terms = [
            (p, Phrase.of(self.given(reward), " + ", *discount, ahead(target)))
            for target, p, reward in self.outcomes(choice)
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
        if (
            self.exact
            or isinstance(number, Fraction)
            or (not is_short and fraction.denominator <= LARGEST_DENOMINATOR)
        ):
            return as_cell(fraction)
        return as_cell(float(format_number(float(number))))


def working_table(
    problem: Problem,
    result: Result | None,
    show: str,
    steps: bool,
    discount: Number | None,
    minimize: bool,
    exact: bool,
) -> Table:
    """The working of a solution or of each of its steps, or that on a user's policy or values."""
    if show not in WORKING:
        raise InvalidModelError(Option("show", show), f" is none of {listing(list(WORKING))}.")
    evaluated = None
    if result is not None and result.traced is not result:  # Sweeps evaluated a user's policy.
        result, evaluated = result.traced, result.highlights().policy
    if isinstance(result, Solution):
        if discount not in (None, result.discount) or minimize > result.minimize:
            raise InvalidModelError("a solution brings its own question. Pass only its values.")
        if result.question == "average" and show != "q_values":
            advice = " does not suit a gain, which is no sum of rewards. Use "
            raise InvalidModelError(Option("show", show), advice, Option("show", "q_values"), ".")
        rounds = _rounds(result, steps) if steps or not result.is_stationary else []
        if show == "equations":
            rounds = _policies(result, steps, evaluated)
        elif not rounds:
            known = result if result.converged and evaluated is None else None
            rounds = [replace(Lookahead.on(result, result.values), solution=known)]
        if evaluated is not None and show == "backups":
            rounds = [replace(each, policy=evaluated) for each in rounds]
        tables = list(map(WORKING[show], rounds))
        whole = _by_step(result.step_name, tables) if steps else tables[0]
        if result.is_partial:
            whole = replace(whole, key="actions that lead out of these states are left out")
        return replace(
            whole, summary=result.summary_of_steps() if steps else result.as_table().summary
        )
    if steps or not isinstance(result, Assignment):
        needed = "the steps of an MDP's solver" if steps else "an MDP's solution, policy or values"
        advice = f" needs {needed}. A search problem is solved as an MDP with "
        raise InvalidModelError(Option("show"), advice, Option("method", "value_iteration"), ".")
    discount = problem.discount if discount is None else discount
    check_discount(discount)
    mdp = problem.as_mdp(minimize)
    policy, values = result.policy or {}, result.values or {}
    if show == "equations" and not policy:
        raise InvalidModelError(Option("show", show), " needs a policy, and these are values.")
    exact = exact or Fraction in {type(discount), *map(type, values.values())}
    values = values or evaluate_policy(mdp, policy, discount, exact=exact)
    followed = policy if policy and show != "q_values" else None
    discount = as_fraction(discount) if exact else discount
    return WORKING[show](Lookahead(mdp, values, discount, minimize, exact, followed))


def _rounds(solution: Solution, steps: bool) -> list[Lookahead]:
    """The backups that each step of a solver made. A schedule without `steps` has its first."""
    if isinstance(solution, Schedule):
        later = [*(step.values for step in solution.steps[1:]), solution.terminal_values]
        return [Lookahead.on(solution, values) for values in later[: None if steps else 1]]
    values = [step.values for step in trace_of(solution)]
    if not values:
        raise InvalidModelError("the solver made no step, so there is no working to show.")
    if solution.initial is None:  # A policy is improved on its own values.
        return [Lookahead.on(solution, own) for own in values]
    return [
        replace(Lookahead.on(solution, before), updated=after if solution.in_place else None)
        for before, after in pairwise([solution.initial, *values])
    ]


def _policies(
    solution: Solution, steps: bool, evaluated: Mapping[Hashable, object] | None
) -> list[Lookahead]:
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
    def answers(number: int) -> tuple[dict[Action, Number], list[Action]]:
        q = backups.q_values(number)
        return q, backups.best(number, q)[0]

    def wide_row(place: int) -> list[object]:
        q, best = answers(numbers.item(place))
        names = as_cell(best[0]) if len(best) == 1 else ", ".join(map(format_name, best))
        return [as_cell(mdp.states[numbers.item(place)]), *map(q.get, actions), names]

    def long_row(choice: int) -> list[object]:
        number, action = bisect_right(mdp.choice_start, choice) - 1, mdp.action_of(choice)
        q, best = answers(number)
        return [
            as_cell(mdp.states[number]),
            as_cell(action),
            q[action],
            "yes" if action in best else "",
        ]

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
        counts[~mdp.is_end] = [len(backups.mix(n)) for n in np.flatnonzero(~mdp.is_end).tolist()]
    starts = np.append(0, np.cumsum(counts + (counts > 0)))

    @lru_cache(1)
    def lines(number: int) -> list[Phrase]:
        name, q = format_name(mdp.states[number]), backups.q_values(number)
        mix = None if backups.policy is None else backups.mix(number)
        found = [
            _equation(
                Phrase.of(Symbol("Q"), f"({name}, {format_name(action)})"),
                backups.expectation(choice, lambda target: _term(backups.value(target, number))),
                as_amount(q[action]),
            )
            for choice in mdp.choices(number)
            if (action := mdp.action_of(choice)) in (mix or q)
        ]
        if mix is None:
            listed = Phrase.join(", ", map(as_amount, q.values()))
            formula = Phrase.of("min(" if backups.minimize else "max(", listed, ")")
            value = backups.best(number, q)[1]
        else:
            terms = (Phrase.of(backups.given(p), " · ", _term(q[a])) for a, p in mix.items())
            formula, value = Phrase.join(" + ", terms), sum(p * q[a] for a, p in mix.items())
        sides = [formula, as_amount(value)] if len(found) > 1 else [as_amount(value)]
        return [*found, _equation(_value_of(mdp.states[number]), *sides)]

    def row(place: int) -> list[object]:
        number = int(starts.searchsorted(place, "right")) - 1
        return [as_cell(mdp.states[number]), lines(number)[place - starts[number]]]

    return AnswerKey(["state", "backup"], LazyRows(int(starts[-1]), row), holds=["", "values"])


def equation_table(backups: Lookahead) -> AnswerKey:
    """The linear equation of each state under the policy, and its solution."""
    mdp = backups.mdp

    def row(number: int) -> list[object]:
        state = mdp.states[number]
        value = backups.value(state, number)
        if mdp.is_end[number]:
            return [as_cell(state), None, f"{_value_of(state)} = {format_number(value)}", value]
        mix = backups.mix(number)
        choices = {mdp.action_of(choice): choice for choice in mdp.choices(number)}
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
