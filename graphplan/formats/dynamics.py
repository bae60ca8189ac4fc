"""`from_dynamics`: an MDP from its dimensions and one step, which works on whole arrays.

The step is called on a batch of choices at a time. Its arguments have three axes, for the event,
the action and the state, so that what depends on only some of them is computed only once.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from graphplan.core.numbers import is_number
from graphplan.core.public import public
from graphplan.core.sorting import stable_sorted
from graphplan.core.states import MOST_EDGES, check_size, no_actions
from graphplan.core.validation import check_probability, checked_outcomes, sum_to_one
from graphplan.engine.kernels import started
from graphplan.engine.labels import ProductLabels, state_class
from graphplan.engine.outcomes import Batch, OutcomeWriter
from graphplan.engine.packed import PackedGraph, PackedMDP
from graphplan.engine.rows import Floats, Integers, Mask, lengths_of, starts_from
from graphplan.errors import InvalidModelError, LimitError, Option
from graphplan.formats.dimensions import Argument, Array, Dimension, listed_values, taken
from graphplan.text.progress import progress

BATCH = 300_000
"""The arrays of so many outcomes stay in the processor's cache, and hide the cost of a call. A
smaller model takes down to a tenth as many, so that they are small beside its own arrays."""
MANY_EVENTS = 7
"""With so many, the events are the last axis, which keeps a choice's outcomes together in memory.
With fewer the states are, since NumPy is slow along a short last axis."""


@public
def from_dynamics(
    states: Mapping[str, Iterable[Hashable]],
    actions: Iterable[Hashable],
    events: Mapping[Any, float] | Iterable[Hashable],
    step: Callable[[Any, Any, Any], tuple[Any, ArrayLike]],
    *,
    allowed: Callable[[Any, Any], ArrayLike] | None = None,
    is_end: Callable[[Any], ArrayLike] | None = None,
    probability: Callable[[Any, Any, Any], ArrayLike] | None = None,
) -> PackedMDP:
    """An MDP from the dimensions of its states and a step that is written in NumPy.

    Each function is given arrays that broadcast together, and is called many times, on a part of
    the model each time. A state is a named tuple with an array for each dimension. Actions or
    events that are tuples come as a tuple of arrays. The step is never asked about an end state,
    or about an action that is not allowed. A float that differs from one of a dimension's values
    only by rounding counts as that value.

    Parameters
    ----------
    states : mapping
        Each dimension's name and values. The states are named tuples over their product, the last
        dimension changing fastest.
    actions : iterable
    events : mapping or iterable
        What chance can do in one step, as `{event: probability}`. Beside `probability`, the events
        alone.
    step : function
        `step(state, action, event)` returns `(next_state, reward)`. The next state is a tuple with
        a value for each dimension.
    allowed : function, optional
        `allowed(state, action)` is true where the action can be taken. By default it always can.
    is_end : function, optional
        `is_end(state)` is true in the end states. By default there are none.
    probability : function, optional
        `probability(state, action, event)`, where the chances depend on the state or the action.

    Returns
    -------
    PackedMDP
        Events that lead to the same state with the same reward are one outcome.

    Raises
    ------
    InvalidModelError
        If a possible next state is outside the dimensions, or probabilities do not sum to 1.
    LimitError
        If the allowed state-action pairs times the events are more than 500,000,000.

    Examples
    --------
    >>> def step(state, order, demand):
    ...     sold = np.minimum(state.stock, demand)
    ...     return (np.minimum(state.stock - sold + state.due, 50), order), 5 * sold - 2 * order
    >>> states = {"stock": range(51), "due": range(11)}
    >>> shop = from_dynamics(states, range(11), {0: 0.2, 1: 0.5, 2: 0.3}, step)
    >>> shop, shop.states[12]
    (<PackedMDP with 561 states and 18,150 edges>, State(stock=1, due=1))
    """
    dynamics = _Dynamics(states, actions, events, step, probability)
    shape = dynamics.outline(allowed, is_end)
    writer = OutcomeWriter(shape, len(shape.action) * len(dynamics.events.values))
    with progress("building", len(shape.action)) as advance:
        stepped = ((choices, dynamics.outcomes(choices)) for choices in dynamics.batches(shape))
        latest = next(stepped, None)
        while latest is not None:
            choices, batch = latest
            # Another thread stores one batch, while the user's rules work on the next in this one.
            stored = started(partial(writer.add, batch))
            latest = next(stepped, None)
            if (faulty := stored()) is not None:
                dynamics.refuse(shape, choices, batch, faulty)
            advance(len(batch.first))
    return writer.finished()


class _Choices(NamedTuple):
    """A batch of consecutive choices. The numbers broadcast to (1, actions, states)."""

    first: int
    state: Integers
    action: Integers


class _Dynamics:
    """The user's rules, and the arrays that they are asked about."""

    def __init__(
        self,
        states: object,
        actions: object,
        events: object,
        step: Callable[..., object],
        probability: Callable[..., object] | None,
    ):
        if not isinstance(states, Mapping) or not states:
            example = Option("states", {"stock": range(10)})
            raise InvalidModelError("name each dimension of the states, as in ", example, ".")
        self.dimensions = [Dimension(name, values) for name, values in states.items()]
        self.states = ProductLabels({each.name: each.values for each in self.dimensions})
        check_size("the model", math.prod(self.states.shape))
        self.actions = Argument(stable_sorted(listed_values(actions, "actions")))
        self.step, self.probability = step, probability
        if isinstance(events, Mapping) == (probability is not None):
            raise InvalidModelError(
                "give the probabilities once: either as events={event: probability}, or as a list "
                "of events with the function ",
                Option("probability"),
                ".",
            )
        if isinstance(events, Mapping):
            self.chances = self._latest_chances = _checked_chances(events)
            events = [event for event in events if events[event]]
        self.events = Argument(listed_values(events, "events"))
        self._every_event = np.arange(len(self.events.values)).reshape(-1, 1, 1)
        self._every_action = np.arange(len(self.actions.values)).reshape(1, -1, 1)

    def outline(
        self, allowed: Callable[..., object] | None, is_end: Callable[..., object] | None
    ) -> PackedGraph:
        """The states with their choices."""
        count, actions = len(self.states), len(self.actions.values)
        ends = np.zeros(count, bool)
        if is_end is not None:
            for part in _parts(np.arange(count), BATCH):
                ends[part] = _truths(_asked(is_end, self._state(part)), "is_end", part.shape)
        live = np.flatnonzero(~ends)
        lengths, kept = np.zeros(count, np.uint32), [np.zeros(0, np.uint32)]
        if allowed is None:
            self._check_size(len(live) * actions)
            lengths[live], kept = actions, [np.tile(np.arange(actions, dtype=np.uint32), len(live))]
        else:
            check_size("the model", count, len(live) * actions)
            choices = 0
            for part in _parts(live, 1 + BATCH // actions):
                given = _asked(allowed, self._state(part), self.actions.at(self._every_action))
                is_allowed = _truths(given, "allowed", (1, actions, part.size))[0]
                lengths[part] = is_allowed.sum(axis=0)
                numbers = np.broadcast_to(np.arange(actions, dtype=np.uint32), is_allowed.T.shape)
                kept.append(numbers[is_allowed.T])
                choices += len(kept[-1])
                self._check_size(choices)
        if (is_stuck := (lengths == 0) & ~ends).any():
            raise no_actions(self.states[int(is_stuck.argmax())])
        return PackedGraph(
            states=self.states,
            actions=self.actions.values,
            choice_start=starts_from(lengths),
            action=np.concatenate(kept),
            target=np.zeros(0, np.uint32),
            is_end=ends,
        )

    def _check_size(self, choices: int) -> None:
        events = len(self.events.values)
        if choices * events > MOST_EDGES:
            raise LimitError(
                f"the model has at least {choices:,} state-action pairs, with {events:,} events "
                f"each; graphplan holds at most {MOST_EDGES:,} outcomes. Use fewer values, or rule "
                "actions out with ",
                Option("allowed"),
                ".",
            )

    def batches(self, shape: PackedGraph) -> Iterator[_Choices]:
        """All the choices. The rules are never asked about an action that is not allowed."""
        live, starts = np.flatnonzero(~shape.is_end), shape.choice_start
        lengths, edges = lengths_of(starts), len(shape.action) * len(self.events.values)
        size = min(max(edges // 20, BATCH // 10), BATCH)
        for part in _parts(live, 1 + size * len(live) // max(edges, 1)):
            first, last = int(starts[part.item(0)]), int(starts[part.item(-1) + 1])
            if last - first == part.size * len(self.actions.values):
                yield _Choices(first, part, self._every_action)
            else:
                state = part.repeat(lengths[part.ravel()], axis=2)
                yield _Choices(first, state, shape.action[first:last].reshape(state.shape))

    def outcomes(self, choices: _Choices) -> Batch:
        """What the rules say of these choices."""
        arguments, shape = self._arguments(choices)
        fields, reward = self._stepped(arguments, shape)
        target = self._numbered(fields, shape)
        if self.probability is None:
            chances = self._fixed_chances(shape)
        else:
            given = _asked(self.probability, *arguments)
            chances = _numbers(given, "probability", shape).flatten()
        # `flatten` copies, in case the rules use the same array again for the next batch.
        by_state = self._turned(reward).T
        by_edge = by_state.strides[2] != 0  # Else it is broadcast along the events.
        paid = reward.flatten() if by_edge else by_state[:, :, 0].flatten()
        states, actions, events = by_state.shape
        first, stride = np.arange(states * actions, dtype=np.uint32), 1
        if events < MANY_EVENTS:
            first, stride = first.reshape(actions, states).T.ravel(), len(first)
        else:
            first *= np.uint32(events)
        return Batch.of(first, np.full_like(first, events), target, chances, paid, stride, by_edge)

    def _numbered(self, fields: list[Array], shape: tuple[int, ...]) -> Integers:
        """The number of each next state. One outside the dimensions is past the last."""
        count, parts, stride = len(self.states), [], 1
        for dimension, field in zip(self.dimensions[::-1], fields[::-1], strict=True):
            parts.append(dimension.places_of(field, outside=count) * stride)
            stride *= len(dimension.values)
        *smaller, largest = sorted(parts, key=np.size)
        rest, most = (np.minimum(term, count).astype(np.uint32) for term in (sum(smaller), largest))
        return np.add(rest, most, out=np.empty(shape, np.uint32)).ravel()

    def _fixed_chances(self, shape: tuple[int, ...]) -> Floats:
        """Most batches have the shape of the one before, and share its array."""
        if self._latest_chances.shape != shape:
            self._latest_chances = np.broadcast_to(self._turned(self.chances), shape).copy()
        return self._latest_chances.ravel()

    def _arguments(self, choices: _Choices) -> tuple[tuple[Any, Any, Any], tuple[int, ...]]:
        """The state, the action and the event, and the shape that they broadcast to."""
        state, action, event = map(self._turned, (choices.state, choices.action, self._every_event))
        shape = np.broadcast_shapes(state.shape, action.shape, event.shape)
        return (self._state(state), self.actions.at(action), self.events.at(event)), shape

    def _turned(self, array: Array) -> Array:
        """From the axes (event, action, state) to those that the rules get, or back."""
        return array if len(self.events.values) < MANY_EVENTS else array.T

    def _state(self, numbers: Integers) -> Any:
        fields = []
        for dimension in reversed(self.dimensions):
            before = numbers // len(dimension.values)  # Several times as fast as `divmod`.
            fields.append(taken(dimension.array, numbers - before * len(dimension.values)))
            numbers = before
        return state_class(tuple(self.states.dimensions))(*reversed(fields))

    def _stepped(
        self, arguments: tuple[Any, Any, Any], shape: tuple[int, ...]
    ) -> tuple[list[Array], Floats]:
        """Each field of the next state, and the reward."""
        names, answer = list(self.states.dimensions), _asked(self.step, *arguments)
        if not isinstance(answer, tuple | list) or len(answer) != 2:
            raise InvalidModelError("step must return the pair (next_state, reward).")
        fields, reward = answer
        fields = fields._asdict() if hasattr(fields, "_asdict") else fields
        if isinstance(fields, Mapping) and fields.keys() == set(names):
            fields = [fields[name] for name in names]
        elif len(names) == 1 and not isinstance(fields, tuple | list | Mapping):
            fields = [fields]
        if not isinstance(fields, tuple | list) or len(fields) != len(names):
            raise InvalidModelError(
                "step must return (next_state, reward), where the next state is the tuple "
                f"({', '.join(names)}{',' if len(names) == 1 else ''})."
            )
        pairs = zip(fields, names, strict=True)
        arrays = [_fitting(field, f"the next {name} from step", shape) for field, name in pairs]
        return arrays, _numbers(reward, "the reward from step", shape)

    def refuse(self, shape: PackedGraph, choices: _Choices, batch: Batch, place: int) -> NoReturn:
        """Say what is wrong with the outcomes of a choice, and for which event."""
        choice, outcomes = shape.describe(choices.first + place), batch.outcomes(place)
        for event, (target, chance, reward) in enumerate(outcomes):
            where = f"{choice}, with the event {self.events.values[event]!r},"
            if not chance >= 0:
                raise InvalidModelError(
                    f"{where} has the probability {chance:g}; it must be from 0 to 1."
                )
            if chance and target >= len(self.states):
                edge = int(batch.first[place]) + event * batch.stride
                raise InvalidModelError(f"{where} {self._way_out(choices, edge)}")
            if chance and not math.isfinite(reward):
                advice = ". To rule an action out, pass ", Option("allowed"), "."
                fault = f"{where} has the reward {reward}; it must be a finite number"
                raise InvalidModelError(fault, *advice)
        chances = [(event, chance, 0) for event, (_, chance, _) in enumerate(outcomes)]
        checked_outcomes(*shape.name_choice(choices.first + place), chances)
        raise InvalidModelError(f"the probabilities of {choice} must sum to 1.")

    def _way_out(self, choices: _Choices, edge: int) -> str:
        """How an edge leaves the dimensions."""
        arguments, shape = self._arguments(choices)
        fields, _ = self._stepped(arguments, shape)
        for dimension, field in zip(self.dimensions, fields, strict=True):
            value = np.broadcast_to(field, shape).flat[edge : edge + 1]
            if dimension.places_of(value, outside=-1).item() < 0:
                return (
                    f"leads to {dimension.name}={value.item()!r}, which is not among the values of "
                    f"that dimension: {dimension.describe()}. Add the value, or keep the step from "
                    "leading there."
                )
        return "leads outside the dimensions."


def _checked_chances(events: Mapping[Hashable, float]) -> Floats:
    """The probabilities of the events that can happen, along the first axis."""
    for event, chance in events.items():
        check_probability(f"the probability of the event {event!r}", chance)
    chances = np.array([chance for chance in events.values() if chance], float)
    if not (len(chances) and sum_to_one(np.zeros(1, int), chances)[0]):
        raise InvalidModelError(
            f"the probabilities of the events sum to {chances.sum():.12g}; they must sum to 1. If "
            "a distribution was cut short, give what is left to its last event."
        )
    total = math.fsum(chances)
    return (chances if total == 1 else chances / total).reshape(-1, 1, 1)


def _parts(numbers: Integers, size: int) -> Iterator[Integers]:
    """So many of the numbers at a time, along the last of three axes."""
    for first in range(0, len(numbers), size):
        yield numbers[first : first + size].reshape(1, 1, -1)


def _asked(rule: Callable[..., object], *arguments: object) -> object:
    """What a rule says. Most errors in one come from writing it for a single state."""
    if not callable(rule):
        rules = "step, allowed, is_end and probability"
        raise InvalidModelError(f"{rules} must be functions, not {type(rule).__name__}.")
    try:
        return rule(*arguments)
    except (TypeError, ValueError) as error:
        error.add_note(
            "from_dynamics gives its functions whole arrays, which are read-only. Write "
            "np.minimum for min, np.where for if, & and | for and and or, and keep a table in a "
            "NumPy array. Read a dimension as state.name."
        )
        raise


def _fitting(given: object, what: str, shape: Sequence[int]) -> Array:
    """What a rule returned, if it broadcasts to the shape of the rule's arguments."""
    try:
        array = np.asarray(given)
        np.broadcast_to(array, shape)
        if array.ndim not in (0, len(shape)) and array.size > 1:  # It would fit by chance alone.
            raise ValueError
    except ValueError:
        raise InvalidModelError(
            f"{what} does not have the shape of the arguments. Compute it from them element by "
            "element, and look a table up by index, as in prices[state.hour]."
        ) from None
    return array


def _numbers(given: object, what: str, shape: Sequence[int]) -> Floats:
    array = _fitting(given, what, shape)
    if array.dtype.kind not in "biuf" and not all(map(is_number, array.ravel().tolist())):
        raise InvalidModelError(f"{what} must be numbers, not {array.ravel()[:1].item()!r}.")
    return np.broadcast_to(array.astype(float, copy=False), shape)


def _truths(given: object, what: str, shape: Sequence[int]) -> Mask:
    array = _fitting(given, f"the answer of {what}", shape)
    if array.dtype != bool:
        first = array.ravel()[:1].item()
        raise InvalidModelError(f"{what} must return True or False, not {first!r}.")
    return np.broadcast_to(array, shape)
