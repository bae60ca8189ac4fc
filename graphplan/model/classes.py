"""The one reader of a problem class. Exploring a class in full is a loop over it."""

from collections.abc import (
    Callable,
    Collection,
    Container,
    Hashable,
    Iterable,
    Mapping,
    Sequence,
    Set,
)
from dataclasses import replace
from functools import cached_property, partial
from itertools import count, islice
from typing import Any, TypeAlias, TypeVar

from graphplan.core.numbers import Number
from graphplan.core.options import Query
from graphplan.core.protocols import Action, MDPFromMapping
from graphplan.core.sorting import stable_sorted
from graphplan.core.states import (
    MAX_STATES,
    MOST_STATES,
    check_hashable,
    check_size,
    too_many_states,
    unknown_state,
)
from graphplan.core.validation import ARITHMETIC, Branch, checked_outcomes
from graphplan.engine.scenery import Scenery, read_scenery
from graphplan.engine.view import Attributes
from graphplan.errors import InvalidModelError
from graphplan.model.bare import NEARLY_ONE
from graphplan.model.mistakes import (
    OUTCOME,
    OUTCOMES,
    bad_actions,
    bad_outcome,
    bad_outcomes,
    bad_states,
    check_methods,
    has_method,
    note_state,
    own_start,
)
from graphplan.model.transitions import Transitions

Reply: TypeAlias = tuple[Sequence[Action], list[Any]]
"""A state's actions, and what the class returned for each. An MDP's outcomes are listed items."""

MOST_REMEMBERED = 1_024
"""A reader remembers its answers for up to this many states, which is a class-sized problem.
A larger one is explored in one pass, and remembering it would take more memory than a search."""
LITTLE = 32
"""As much for IDA*, whose point is that it keeps next to nothing."""


_AS_KEY: dict[type, type] = {set: frozenset, frozenset: frozenset, list: tuple, tuple: tuple}


Answer = TypeVar("Answer")


def _remembering(
    ask: Callable[[Hashable], Answer], memory: dict[Hashable, Answer], most: int
) -> Callable[[Hashable], Answer]:
    """`ask` with a memory, which is given up once there prove to be more than `most` states."""

    def remembered(state: Hashable) -> Answer:
        if len(memory) > most:
            return ask(state)
        if state not in memory:
            memory[state] = ask(state)
        return memory[state]

    return remembered


class ClassReader:
    """Calls a class's methods, and remembers the answers, so that it asks nothing twice."""

    def __init__(self, model: Any):
        self.model, self.is_search = model, has_method(model, OUTCOME)
        self._menus: dict[Collection[Action], Sequence[Action]] = {}
        self._most = MOST_REMEMBERED
        self._ends: dict[Hashable, bool] = {}
        self._replies: dict[Hashable, Reply] = {}

    def frugal(self) -> "ClassReader":
        """A reader that shares this one's memory, and adds `LITTLE` to it."""
        other = ClassReader(self.model)
        other._ends, other._replies = self._ends, self._replies
        other._most = min(len(self._ends) + LITTLE, self._most)
        return other

    @cached_property
    def is_end(self) -> Callable[[Hashable], bool]:
        """Whether the class says that a state is an end state."""
        return _remembering(self.model.is_end_state, self._ends, self._most)

    @cached_property
    def ask(self) -> Callable[[Hashable], Reply]:
        """A state's actions in an order that never changes, and the outcomes of each."""
        model, menus, is_search = self.model, self._menus, self.is_search
        offered_in, outcome_of = (
            model.actions_from_state,
            getattr(model, OUTCOME if is_search else OUTCOMES),
        )

        def ask(state: Hashable) -> Reply:
            offered, outcomes = offered_in(state), []
            try:
                menu = menus[_AS_KEY[type(offered)](offered)]
            except (KeyError, TypeError):
                menu = self._in_order(state, offered)
            for action in menu:
                given = outcome_of(state, action)
                outcomes.append(given if is_search else _listed(state, action, given))
            return menu, outcomes

        return _remembering(ask, self._replies, self._most)

    def _in_order(self, state: Hashable, offered: object) -> Sequence[Action]:
        """A set is sorted, since its own order depends on the process. Others keep their own."""
        if isinstance(offered, str) or not isinstance(offered, Iterable):
            raise bad_actions(state, offered)
        key = frozenset(offered) if isinstance(offered, Set) else tuple(offered)
        check_hashable(key, f"one of the actions in state {state!r},")
        if key not in self._menus:  # Few states differ in their actions.
            is_set = isinstance(key, frozenset)
            self._menus[key] = stable_sorted(key) if is_set else list(dict.fromkeys(key))
        return self._menus[key]

    def goal_test(self, query: Query) -> Callable[[Hashable], bool]:
        """Where paths or episodes end: at the goals that were named, or where the class says."""
        if query.goals is None:
            return self.is_end
        goals = set(query.goals)
        if query.keeps_ends and not self.is_search and has_method(self.model, "is_end_state"):
            return lambda state: state in goals or self.is_end(state)
        return goals.__contains__

    def start(self, query: Query) -> Hashable:
        """The start that was asked for, else the class's own. An MDP may have none."""
        if query.start is not None:
            return query.start
        if self.is_search:
            return own_start(self.model)
        return getattr(self.model, "starting", getattr(self.model, "starting_point", None))

    def check(self, query: Query) -> None:
        """Refuse a class that lacks a method, and a start or a goal that cannot be its state."""
        model, start = self.model, self.start(query)
        check_methods(model, OUTCOME if self.is_search else OUTCOMES, query.goals is not None)
        for role, state in [("start", start), *(("goal", goal) for goal in query.goals or ())]:
            check_hashable(state, f"the {role}")
            if state is not None and not self.may_have(state):
                own = [getattr(model, name, None) for name in ("starting", "destination")]
                raise unknown_state(state, role, [each for each in own if each is not None])

    def may_have(self, state: Hashable) -> bool:
        """False if the class can tell, without being explored, that it has no such state."""
        if isinstance(self.model, MDPFromMapping):
            return state in self.model.mapping
        return not hasattr(self.model, "has_state") or bool(self.model.has_state(state))

    def state_limit(self, query: Query) -> int:
        """How far the class may be explored. One that knows its size has no limit of its own."""
        if not hasattr(self.model, "state_count"):
            return query.max_states or MAX_STATES
        check_size(type(self.model).__name__, self.model.state_count)
        return MOST_STATES

    def lists_its_states(self, query: Query) -> bool:
        """Whether the class says what all its states are, also those that no path meets."""
        if self.is_search:
            return hasattr(self.model, "state_count") and hasattr(type(self.model), "states")
        return "states" in dir(self.model) or self.start(query) is None

    def listed_states(self, limit: int) -> dict[Hashable, int]:
        """The number of each state that the class lists."""
        model = self.model
        if type(model) is MDPFromMapping:
            listed: object = _mapping_states(model.mapping)
        else:
            listed = model.states if "states" in dir(model) else None
        if not isinstance(listed, Iterable):
            raise bad_states(model, listed)
        if isinstance(listed, Collection):
            check_size(type(model).__name__, len(listed))
            states = stable_sorted(listed) if isinstance(listed, set | frozenset) else list(listed)
        else:
            most = getattr(model, "state_count", limit)
            states = list(islice(listed, most + 1))
            if len(states) > most:
                raise too_many_states(most, states[-1])
        try:
            numbers = dict(zip(states, count()))
        except TypeError:
            for state in states:
                check_hashable(state, "the state")
            raise
        if not numbers:
            raise InvalidModelError("the model has no states.")
        return numbers if len(numbers) == len(states) else dict(zip(numbers, count()))

    def scenery(self, states: list[Hashable], query: Query) -> Scenery:
        """What the class says about the look of its states, and estimates that are data."""
        model = self.model
        hints: Iterable[Attributes] = ()
        if hasattr(model, "drawing_hints"):
            hints = map(model.drawing_hints, states)
        elif (swamps := getattr(model, "swamp_spots", None)) is not None:  # As the course has it.
            swamps = {tuple(cell) for cell in swamps if isinstance(cell, Iterable)}
            hints = ({"terrain": "swamp"} if state in swamps else {} for state in states)
        scenery = read_scenery(states, hints, getattr(model, "grid_shape", None))
        table = getattr(model, "heuristic", None)
        if isinstance(table, Mapping) and query.goals is None and query.weight is not None:
            scenery = replace(scenery, estimates=[table.get(state, 0) for state in states])
        return replace(scenery, picked_actions=tuple(getattr(model, "picked_actions", None) or ()))


def _listed(state: Hashable, action: Action, outcomes: Any) -> list[Any]:
    """A copy of an action's outcomes, since a class may fill the same dict for the next."""
    if hasattr(outcomes, "items"):
        return [*outcomes.items()]
    try:
        listed = [(target, (probability, reward)) for target, probability, reward in outcomes]
    except (TypeError, ValueError):
        raise bad_outcomes(state, action, outcomes, None) from None
    if listed and type(listed[0][0]) is float and starts_with_chances(state, listed):
        raise bad_outcomes(state, action, outcomes, None)
    return listed


def starts_with_chances(state: Hashable, listed: list[Any]) -> bool:
    """Whether outcomes have their probabilities first, where a 1.0 would pass for the state 1."""
    if isinstance(state, float) or any(isinstance(second, float) for _, (second, _) in listed):
        return False
    firsts = [first for first, _ in listed]
    return all(isinstance(first, float) for first in firsts) and abs(sum(firsts) - 1) < NEARLY_ONE


def _mapping_states(mapping: Mapping[Hashable, object]) -> list[Hashable]:
    for state, actions in mapping.items():
        if not isinstance(actions, Mapping):
            raise InvalidModelError(
                f"state {state!r} maps to {actions!r}; it must map to "
                "{action: {next_state: (probability, reward)}}, or to {} if it is an end state."
            )
    return list(mapping)


def explore_search(
    reader: ClassReader, query: Query, within: Container[Hashable] | None = None
) -> Transitions:
    """Every state that the class lists, or that the start can reach without passing a goal.

    With `within`, only those states have their actions.
    """
    start, is_goal, ask = reader.start(query), reader.goal_test(query), reader.ask
    is_listed = within is None and reader.lists_its_states(query)
    limit = reader.state_limit(query) if within is None else MOST_STATES
    numbers = reader.listed_states(limit) if is_listed else {}
    numbers.setdefault(start, len(numbers))
    states, passes_goals = list(numbers), is_listed or query.passes_goals
    choice_start, actions, targets, costs, ends = [0], list[Action](), [], list[object](), []
    try:
        for state in states:  # The list grows as new states are met.
            if is_end := is_goal(state):
                ends.append(numbers[state])
            if (passes_goals or not is_end) and (within is None or state in within):
                menu, outcomes = ask(state)
                actions += menu
                for outcome in outcomes:
                    try:
                        target, cost = outcome
                        number = numbers.get(target)
                    except (TypeError, ValueError):
                        raise bad_outcome(state, actions[len(costs)], outcome) from None
                    if type(outcome) is set:  # It unpacks, but in the order of its hashes.
                        raise bad_outcome(state, actions[len(costs)], outcome)
                    if number is None:
                        number = numbers[target] = len(states)
                        states.append(target)
                        if number >= limit:
                            raise too_many_states(limit, target)
                    targets.append(number)
                    costs.append(cost)
            choice_start.append(len(actions))
    except Exception as error:
        note_state(error, state, start)
        raise
    refuse_none(numbers)
    counts_steps = query.weight is None
    knows_bounds = is_listed and not counts_steps
    return Transitions(
        states=states,
        numbers=numbers,
        start=numbers[start],
        ends=ends,
        choice_start=choice_start,
        action=actions,
        target=targets,
        cost=[1] * len(costs) if counts_steps else costs,
        read_scenery=partial(reader.scenery, states, query),
        heuristic=getattr(reader.model, "heuristic_between", None) if knows_bounds else None,
    )


def explore_mdp(reader: ClassReader, query: Query, discount: Number) -> Transitions:
    """Every state that an MDP lists or, if it lists none, that its start can reach."""
    start, is_end, ask = reader.start(query), reader.goal_test(query), reader.ask
    limit, is_listed = reader.state_limit(query), reader.lists_its_states(query)
    numbers = reader.listed_states(limit) if is_listed else {start: 0}
    states = list(numbers)
    choice_start, outcome_start, actions, ends = [0], [0], list[Action](), []
    targets, probabilities, rewards = [], [], []

    def meet(target: Hashable) -> int:
        if is_listed:
            raise KeyError(target)
        if len(states) >= limit:
            raise too_many_states(limit, target)
        states.append(target)
        return numbers.setdefault(target, len(numbers))

    try:
        for number, state in enumerate(states):
            if is_end(state):
                ends.append(number)
            else:
                menu, answers = ask(state)
                actions += menu
                for outcomes in answers:
                    try:
                        for target, (probability, reward) in outcomes:
                            known = numbers.get(target)
                            if known is None and not is_listed and probability == 0:
                                continue
                            targets.append(meet(target) if known is None else known)
                            probabilities.append(probability)
                            rewards.append(reward)
                    except (KeyError, TypeError, ValueError):
                        action, listed = (
                            actions[len(outcome_start) - 1],
                            numbers if is_listed else None,
                        )
                        raise bad_outcomes(state, action, _as_dict(outcomes), listed) from None
                    outcome_start.append(len(targets))
            choice_start.append(len(actions))
    except Exception as error:
        note_state(error, state)
        raise
    for role, state in [("start", start), *(("goal", goal) for goal in query.goals or ())]:
        if state is not None and state not in numbers:
            raise unknown_state(state, role, states)
    refuse_none(numbers)
    return Transitions(
        states=states,
        numbers=numbers,
        start=numbers.get(start),
        ends=ends,
        choice_start=choice_start,
        action=actions,
        outcome_start=outcome_start,
        target=targets,
        probability=probabilities,
        reward=rewards,
        read_scenery=partial(reader.scenery, states, query),
        discount=discount,
    )


def _as_dict(outcomes: list[Any]) -> dict[Hashable, object]:
    for target, _ in outcomes:
        check_hashable(target, "the next state")
    return dict(outcomes)


def refuse_none(states: Container[Hashable]) -> None:
    """Refuse `None` as a state."""
    if None in states:
        raise InvalidModelError("None cannot be a state, since NetworkX has no such node.")


def branches_of(state: Hashable, action: Action, outcomes: list[Any]) -> list[Branch]:
    """An action's outcomes. Only those that are not plainly sound get the full check."""
    branches, total, is_plain = [], 0, True
    try:
        for successor, (probability, reward) in outcomes:
            hash(successor)
            branches.append((successor, probability, reward))
            if type(probability) in _PLAIN and type(reward) in _PLAIN:
                total += probability
                is_plain = is_plain and probability > 0 and -1e300 < reward < 1e300
            else:
                is_plain = False
    except (TypeError, ValueError):
        raise bad_outcomes(state, action, _as_dict(outcomes), None) from None
    is_plain = is_plain and abs(total - 1) <= ARITHMETIC
    return branches if is_plain else checked_outcomes(state, action, branches)


_PLAIN = float, int
