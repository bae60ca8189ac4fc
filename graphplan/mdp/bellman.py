"""The Bellman backup, which every MDP algorithm repeats.

    Q(s, a) = sum over s' of  p(s' | s, a) × (reward(s, a, s') + discount × V(s'))
    new V(s) = the best Q(s, a), or 0 at an end state

A class-sized MDP is backed up on its graph, and a large one on the engine's arrays.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from graphplan.core.numbers import EPSILON, Number, plain_number
from graphplan.core.options import Settings
from graphplan.core.protocols import Action
from graphplan.core.public import public
from graphplan.core.sorting import stable_sorted
from graphplan.core.validation import check_discount, describe_choice
from graphplan.engine.backup import BackupSweeps, Rule, q_values_of
from graphplan.engine.labels import numbered
from graphplan.engine.packed import PackedMDP
from graphplan.engine.process import Numbers, best_choices, exact_edges, last_marked, numbers_of
from graphplan.engine.rows import Indices, Mask
from graphplan.engine.view import StateGraph
from graphplan.errors import InvalidModelError, LimitError
from graphplan.mdp.mappings import given_values
from graphplan.mdp.solution import Iterate, PolicyResult, Solution
from graphplan.model.loading import Model, to_solve
from graphplan.model.problem import Choices, Problem
from graphplan.model.spaces import is_large
from graphplan.model.transitions import Transitions

TIE = 1e-13
"""Q-values that differ by less than this share of their terms differ only by rounding."""
MOST_KEPT_VALUES = 200_000_000
"""A trace or a schedule holds at most this many values, each step counting as 200 more."""
MOST_VISITS, MOST_EXACT_VISITS = 10**13, 10**9
"""Sweeps that visit more edges than this, in floats and in fractions, take many hours."""
MOST_DIGITS = 20_000
"""So do sweeps whose fractions may grow longer than this."""


def actions_in(graph: StateGraph, state: Hashable) -> Choices:
    """The edges out of a state, by action. Sweeps read them often, so they are listed once."""
    actions: Choices = defaultdict(list)
    for _, successor, edge in graph.out_edges(state, data=True):
        actions[edge["action"]].append((successor, edge["probability"], edge["reward"]))
    return {action: actions[action] for action in stable_sorted(actions)}


def q_values(
    actions: Choices, values: Mapping[Hashable, Number], discount: Number
) -> dict[Action, Number]:
    """What each action earns now, plus the discounted value of where it leads."""
    q = {}
    for action, outcomes in actions.items():
        now: Number = 0
        later: Number = 0
        for successor, probability, reward in outcomes:
            now += probability * reward
            later += probability * values[successor]
        q[action] = now + discount * later
    return q


def backup(
    actions: Mapping[Hashable, Choices],
    values: Mapping[Hashable, Number],
    discount: Number,
    best: Callable[..., Number] = max,
    in_place: bool = False,
) -> dict[Hashable, Number]:
    """One sweep over all the states. `in_place`, a state sees the new values before it."""
    updated = dict(values)
    for state in actions:
        if q := q_values(actions[state], updated if in_place else values, discount):
            updated[state] = best(q.values())  # An end state has no actions, and stays at 0.
    return updated


class Bellman:
    """One MDP's backup, so that each algorithm is one loop over a dict or an array of values."""

    def __init__(self, problem: Problem, mdp: PackedMDP, settings: Settings):
        self.problem, self.mdp, self.settings = problem, mdp, settings
        self.sign = -1 if settings.minimize else 1
        self.process = numbers_of(mdp, settings.discount, settings.minimize, exact=settings.exact)
        """The engine's numbers, whose rewards are always to be maximised."""
        self.visited = 0
        """The edges that `backup` has looked at. On arrays it skips actions that cannot be best."""

    def backup(self, values: Any, in_place: bool = False) -> Any:
        """The values after one sweep."""
        raise NotImplementedError

    def choice_q_values(self, values: Any) -> Numbers:
        """The Q-value of each of the packed model's choices."""
        raise NotImplementedError

    def to_array(self, values: Any) -> Numbers:
        raise NotImplementedError

    def from_array(self, array: Numbers) -> Any:
        raise NotImplementedError

    def initial(self, given: Mapping[Any, Any] | None = None, role: str = "initial") -> Any:
        """The values to start from: 0, except where given."""
        return self.from_array(given_values(self.mdp, given, role, self.settings.exact))

    def greedy(self, values: Any, tie: float = TIE) -> Mask:
        """The choices that tie for the best Q-value."""
        q = self.choice_q_values(values)
        tie = 0 if self.settings.exact else tie
        return best_choices(self.process, -q if self.settings.minimize else q, tie)

    def policy(self, choices: Mask) -> Indices:
        """Each state's last marked choice."""
        return last_marked(self.mdp.choice_start, choices)

    def rounding(self, values: Any) -> Number:
        """A bound on the rounding error of one sweep from these values."""
        if self.settings.exact:
            return 0
        terms = int(np.diff(self.mdp.outcome_start).max(initial=0)) + 4
        largest = abs(self.mdp.edge_rewards()).max(initial=0) + abs(self.to_array(values)).max()
        return terms * EPSILON * float(largest)

    def iterate(self, before: Numbers, values: Numbers, policy: Indices, backups: int) -> Iterate:
        """One step of a trace."""
        moved = values != before
        change = np.abs(values[moved] - before[moved]).max(initial=0)
        change = change if self.settings.exact else float(change)
        return Iterate(
            problem=self.problem,
            mdp=self.mdp,
            value_array=values,
            _choices=policy,
            discount=self.settings.discount,
            minimize=self.settings.minimize,
            change=change,
            backups=backups,
        )

    def solution(self, values: Any, tied: Mask, **fields: Any) -> Solution:
        """Values that nothing has proven, with the policy of the last tied choices."""
        array, policy = self.to_array(values), self.policy(tied)
        return Solution.of(
            self.mdp, self.settings, array, policy, problem=self.problem, _ties=tied, **fields
        )

    @cached_property
    def most_backups(self) -> int:
        """How many sweeps can be waited for. Fractions grow longer with each."""
        edges = max(self.mdp.edge_count, 1)
        if not self.settings.exact:
            return MOST_VISITS // edges
        factors = self.process.discount * self.process.probability
        digits = math.log10(max((factor.denominator for factor in factors), default=1))
        return min(MOST_EXACT_VISITS // edges, int(MOST_DIGITS / max(digits, EPSILON)))

    def check_room(self, count: int, unit: str) -> None:
        """Refuse to keep more steps than memory holds, or than can be waited for."""
        most = min(MOST_KEPT_VALUES // (self.mdp.state_count + 200), self.most_backups)
        if count > most:
            raise LimitError(
                f"keeping {count:,} {unit} of {self.mdp.state_count:,} states takes too much "
                f"memory or time; the most for this model is {most:,}."
            )


class GraphBellman(Bellman):
    """The backup on a NetworkX graph, in the user's own states."""

    def __init__(self, problem: Problem, mdp: PackedMDP, settings: Settings, graph: StateGraph):
        super().__init__(problem, mdp, settings)
        self.graph, self.best = graph, min if settings.minimize else max
        self.actions = {state: actions_in(graph, state) for state in graph}

    def backup(
        self, values: dict[Hashable, Number], in_place: bool = False
    ) -> dict[Hashable, Number]:
        self.visited += self.mdp.edge_count
        return backup(self.actions, values, self.process.discount, self.best, in_place)

    def choice_q_values(self, values: dict[Hashable, Number]) -> Numbers:
        discount = self.process.discount
        q = {state: q_values(self.actions[state], values, discount) for state in self.graph}
        return np.array([q[s][action] for s, action in self._choices], self.process.reward.dtype)

    def tied_actions(self, state: Hashable, q: Mapping[Action, Number], tie: float) -> list[Action]:
        """The actions that miss the best Q-value by at most this share of their terms."""
        best = max((self.sign * value for value in q.values() if value == value), default=-math.inf)
        tied = []
        for action, outcomes in self.actions[state].items():
            now = sum(probability * reward for _, probability, reward in outcomes)
            terms = math.fabs(q[action]) + 2 * math.fabs(now)
            margin = 0 if self.settings.exact or terms == math.inf else tie * terms
            if best == -math.inf or self.sign * q[action] + margin >= best:
                tied.append(action)
        return tied

    def choices_of(self, policy: Mapping[Hashable, Action]) -> Indices:
        """A policy in the numbers of the packed model."""
        choices = np.zeros(self.mdp.state_count, np.uint32)
        choices[~self.mdp.is_end] = [self._choices[pair] for pair in policy.items()]
        return choices

    @cached_property
    def _choices(self) -> dict[tuple[Hashable, Action], int]:
        return numbered(list(map(self.mdp.name_choice, range(len(self.mdp.action)))))

    def to_array(self, values: dict[Hashable, Number]) -> Numbers:
        return np.array(list(values.values()), self.process.reward.dtype)

    def from_array(self, array: Numbers) -> dict[Hashable, Number]:
        return dict(zip(self.graph, array.tolist(), strict=True))


class PackedBellman(Bellman):
    """The same backup by the engine's kernel."""

    _latest: Numbers | None = None

    def backup(self, values: Numbers, in_place: bool = False) -> Numbers:
        if values is not self._latest:  # What the sweeps know of the best actions no longer holds.
            self._backups = self._fresh(
                self.mdp.choice_start[:-1], Rule(0 * self.process.leak, in_place)
            )
        before = self._signed(values).copy() if in_place else self._signed(values)
        after = before if in_place else np.empty_like(before)
        self.visited += self._backups.sweep(before, after, in_turn=in_place).visited
        self._latest = self._signed(after)
        return self._latest

    def policies(
        self, policy: Indices, evaluate: Callable[[Indices], Numbers], tie: float
    ) -> Iterator[tuple[Indices, Numbers]]:
        """Policy iteration, in which one sweep of the kernel improves every state."""
        while True:
            yield policy, (values := evaluate(policy))
            backups = self._fresh(policy, Rule(0 if self.settings.exact else tie))
            backups.sweep(self._signed(values), np.empty_like(values))
            if np.array_equal(backups.policy, policy):
                return
            policy = backups.policy

    def _fresh(self, policy: Indices, rule: Rule) -> BackupSweeps:
        return BackupSweeps(
            self.process, np.arange(len(policy), dtype=np.uint32), policy.copy(), rule
        )

    def choice_q_values(self, values: Numbers) -> Numbers:
        return self._signed(q_values_of(self.process, self._signed(values)))

    def _signed(self, values: Numbers) -> Numbers:
        return 0 - values if self.settings.minimize else values

    def to_array(self, values: Numbers) -> Numbers:
        return values.view()

    def from_array(self, array: Numbers) -> Numbers:
        return array.copy()


def bellman_of(problem: Problem, settings: Settings, mdp: PackedMDP | None = None) -> Bellman:
    """The backup that suits the size of a problem, or of an `mdp` that was made from it."""
    is_own = mdp is None and problem.kind != "search"
    mdp = mdp or problem.as_mdp(settings.minimize)
    if is_large(mdp):
        return PackedBellman(problem, mdp, settings)
    if is_own and not settings.exact and not problem.is_large:
        return GraphBellman(problem, mdp, settings, problem.graph)
    found = Transitions.of(mdp)
    if settings.exact:  # Each float becomes the fraction that it stands for.
        found.probability, found.reward = map(list, exact_edges(mdp))
    return GraphBellman(problem, mdp, settings, found.graph())


@public
def qualities_from_state(
    mdp: Model,
    state: Hashable,
    values: Mapping[Any, Any] | PolicyResult,
    discount: Number | None = None,
) -> set[tuple[Number, Action]]:
    """The Q-values of one state, as the course writes them.

    Parameters
    ----------
    mdp : Model
    state : state
    values : mapping or Solution
        What the next states are worth.
    discount : number, optional
        By default that of the `Solution`, else the model's own, else 1.

    Returns
    -------
    set of (Q-value, action)

    Raises
    ------
    InvalidModelError
        If the values leave out a next state.

    Examples
    --------
    >>> from graphplan import stay_or_quit
    >>> sorted(qualities_from_state(stay_or_quit(), "in", {"in": 10, "out": 0}))
    [(10.0, 'quit'), (11.0, 'stay')]
    """
    problem = to_solve(mdp, {})
    own = problem.discount
    if isinstance(values, PolicyResult):
        own, values = values.discount, values.values
    check_discount(discount := own if discount is None else discount)
    if isinstance(state, Mapping) or not hasattr(values, "__getitem__"):
        raise InvalidModelError("the arguments are (mdp, state, {state: value}, discount).")
    actions = problem.choices(state)
    ahead = {}
    for action, outcomes in actions.items():
        for successor, _, _ in outcomes:
            try:
                ahead[successor] = plain_number(values[successor]) if discount else 0
            except KeyError:
                choice = describe_choice(state, action)
                message = f"the values leave out {successor!r}, where {choice} may lead."
                raise InvalidModelError(message) from None
    return {(q, action) for action, q in q_values(actions, ahead, plain_number(discount)).items()}
