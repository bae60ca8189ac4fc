"""The Bellman backup, which every MDP algorithm repeats.

    Q(s, a) = sum over s' of  p(s' | s, a) × (reward(s, a, s') + discount × V(s'))
    new V(s) = the best Q(s, a), or 0 at an end state

A class-sized MDP is backed up on its graph, and a large one on the engine's arrays.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from graphplan.engine.backup import BackupSweeps, Rule, q_values_of
from graphplan.engine.dispatch import Model, load_mdp, pack_mdp, recognised
from graphplan.engine.loader import unpack
from graphplan.engine.packed import PackedMDP
from graphplan.engine.process import Numbers, best_choices, exact_edges, last_marked, numbers_of
from graphplan.engine.rows import Indices, Mask
from graphplan.errors import InvalidModelError, LimitError
from graphplan.mdp.mappings import Policy, Values
from graphplan.mdp.solution import Iterate, Solution
from graphplan.model.explore import explore_state
from graphplan.model.mistakes import OUTCOMES, has_method
from graphplan.model.numbers import EPSILON, Number, as_fraction, is_number, plain_number
from graphplan.model.options import ModelOptions, public
from graphplan.model.protocols import Action
from graphplan.model.settings import Settings, check_discount
from graphplan.model.transitions import StateGraph
from graphplan.model.validation import describe_choice

Actions: TypeAlias = dict[Action, list[tuple[Any, Number, Number]]]
"""A state's actions, each with its outcomes: the next state, the probability and the reward."""

TIE = 1e-13
"""Q-values that differ by less than this share of their terms differ only by rounding."""
MOST_KEPT_VALUES = 200_000_000
"""A trace or a schedule holds at most this many values, each step counting as 200 more."""


def actions_in(graph: StateGraph, state: Any) -> Actions:
    """The edges out of a state, by action. Sweeps read them often, so they are listed once."""
    actions: Actions = defaultdict(list)
    for _, successor, edge in graph.out_edges(state, data=True):
        actions[edge["action"]].append((successor, edge["probability"], edge["reward"]))
    return actions


def q_values(
    actions: Actions, values: Mapping[Any, Number], discount: Number
) -> dict[Action, Number]:
    """What each action earns now, plus the discounted value of where it leads."""
    q = {}
    for action, outcomes in actions.items():
        now = later = 0
        for successor, probability, reward in outcomes:
            now += probability * reward
            later += probability * values[successor]
        q[action] = now + discount * later
    return q


def backup(
    actions: Mapping[Any, Actions],
    values: Mapping[Any, Number],
    discount: Number,
    best: Callable[..., Number] = max,
    in_place: bool = False,
) -> dict[Any, Number]:
    """One sweep over all the states. `in_place`, a state sees the new values before it."""
    updated = dict(values)
    for state in actions:
        if q := q_values(actions[state], updated if in_place else values, discount):
            updated[state] = best(q.values())  # An end state has no actions, and stays at 0.
    return updated


class Bellman:
    """One MDP's backup, so that each algorithm is one loop over a dict or an array of values."""

    def __init__(self, mdp: PackedMDP, settings: Settings):
        self.mdp, self.settings, self.sign = mdp, settings, -1 if settings.minimize else 1
        self.process = numbers_of(mdp, settings.discount, settings.minimize, exact=settings.exact)
        """The engine's numbers, whose rewards are always to be maximised."""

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

    def initial(self, given: Mapping[Any, Any] | None = None) -> Any:
        """The values to start from: 0, except where given."""
        array = self.process.zeros()
        if not isinstance(given, Mapping | None):
            raise InvalidModelError(
                f"the initial values are {given!r}; they must be {{state: value}}."
            )
        for state, value in (given or {}).items():
            number = self.mdp.number(state, "initial values' state")
            if not is_number(value) or not math.isfinite(value):
                raise InvalidModelError(
                    f"the initial value of {state!r} is {value!r}; it must be a finite number."
                )
            if value and self.mdp.is_end[number]:
                raise InvalidModelError(
                    f"the initial value of {state!r} is {value}, but an end state is always worth "
                    "0. Put its worth in the rewards of the actions that lead there."
                )
            array[number] = as_fraction(value) if self.settings.exact else value
        return self.from_array(array)

    def greedy(self, values: Any, tie: float = TIE) -> Mask:
        """The choices that tie for the best Q-value."""
        q = self.choice_q_values(values)
        tie = 0 if self.settings.exact else tie
        return best_choices(self.process, -q if self.settings.minimize else q, tie)

    def improved(self, policy: Indices, values: Any, tie: float) -> Indices:
        """The greedy policy, but with each state's own choice wherever that ties for the best."""
        is_best = self.greedy(values, tie)
        is_kept = self.mdp.is_end | np.append(is_best, True)[policy]
        return np.where(is_kept, policy, self.policy(is_best))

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
        return Iterate(Values(self.mdp.states, values), Policy(self.mdp, policy), change, backups)

    def solution(self, values: Any, tied: Mask, **fields: Any) -> Solution:
        """Values that nothing has proven, with the policy of the last tied choices."""
        array, policy = self.to_array(values), self.policy(tied)
        return Solution.of(self.mdp, self.settings, array, policy, _ties=tied, **fields)

    def check_room(self, count: int, unit: str) -> None:
        """Refuse to keep more steps than memory holds."""
        most = MOST_KEPT_VALUES // (self.mdp.state_count + 200)
        if count > most:
            raise LimitError(
                f"keeping {count:,} {unit} of {self.mdp.state_count:,} states takes too much "
                f"memory; the most for this model is {most:,}."
            )


class GraphBellman(Bellman):
    """The backup on a NetworkX graph, in the user's own states."""

    def __init__(self, graph: StateGraph, mdp: PackedMDP, settings: Settings):
        super().__init__(mdp, settings)
        self.graph, self.best = graph, min if settings.minimize else max
        self.actions = {state: actions_in(graph, state) for state in graph}

    def backup(self, values: dict[Any, Number], in_place: bool = False) -> dict[Any, Number]:
        return backup(self.actions, values, self.process.discount, self.best, in_place)

    def choice_q_values(self, values: dict[Any, Number]) -> Numbers:
        discount = self.process.discount
        q = {state: q_values(self.actions[state], values, discount) for state in self.graph}
        return np.array([q[s][action] for s, action in self._choices], self.process.reward.dtype)

    @cached_property
    def _choices(self) -> list[tuple[Any, Action]]:
        return list(map(self.mdp.name_choice, range(len(self.mdp.action))))

    def to_array(self, values: dict[Any, Number]) -> Numbers:
        return np.array(list(values.values()), self.process.reward.dtype)

    def from_array(self, array: Numbers) -> dict[Any, Number]:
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
        self._backups.sweep(before, after, in_turn=in_place)
        self._latest = self._signed(after)
        return self._latest

    def improved(self, policy: Indices, values: Numbers, tie: float) -> Indices:
        backups = self._fresh(policy, Rule(0 if self.settings.exact else tie))
        backups.sweep(self._signed(values), np.empty_like(values))
        return backups.policy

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


def bellman_of(model: Model, settings: Settings, options: ModelOptions) -> Bellman:
    """The backup that suits a model's size."""
    graph, mdp = load_mdp(model, options, settings.minimize)
    if graph is None:
        return PackedBellman(mdp, settings)
    if settings.exact:  # Each float becomes the fraction that it stands for.
        found = unpack(mdp)
        found.probability, found.reward = map(list, exact_edges(mdp))
        graph = found.graph()
    return GraphBellman(graph, mdp, settings)


@public
def qualities_from_state(
    mdp: Model, state: Any, values: Mapping[Any, Any] | Solution, discount: Number = 1.0
) -> set[tuple[Number, Action]]:
    """The Q-values of one state, as the course writes them.

    Parameters
    ----------
    mdp : Model
    state : state
    values : mapping or Solution
        What the next states are worth.
    discount : number, default 1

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
    check_discount(discount)
    if isinstance(values, Solution):
        values = values.values
    if isinstance(state, Mapping) or not hasattr(values, "__getitem__"):
        raise InvalidModelError("the arguments are (mdp, state, {state: value}, discount).")
    problem, _ = recognised(mdp, {})
    # Students call this in a loop over the states, so a problem is asked about this one alone.
    if has_method(problem, OUTCOMES):
        actions = actions_in(explore_state(problem, state).graph(), state)
    else:
        actions = _packed_actions(pack_mdp(problem), state)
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


def _packed_actions(mdp: PackedMDP, state: Any) -> Actions:
    actions, numbers = {}, mdp.own_numbers()
    for choice in mdp.choices(mdp.number(state)):
        edges = mdp.outcomes(choice)
        columns = mdp.states.take(mdp.target[edges]), *(each[edges].tolist() for each in numbers)
        actions[mdp.action_of(choice)] = list(zip(*columns, strict=True))
    return actions
