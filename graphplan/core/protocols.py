"""The vocabulary of the course, and the two protocols that a problem class can follow.

A class follows a protocol by having its methods; inheriting is optional. The manual's page on
models lists the optional members, such as `heuristic` and `drawing_hints`. A parameter that takes
an action is `Any`, so that a class may give its own actions any type.
"""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeAlias, TypeVar

from graphplan.core.numbers import Number

State = TypeVar("State", bound=Hashable)
Action: TypeAlias = Hashable
Cost: TypeAlias = Number
Reward: TypeAlias = Number
Probability: TypeAlias = Number
Outcome: TypeAlias = tuple[State, Cost]
Outcomes: TypeAlias = Mapping[State, tuple[Probability, Reward]]
StatePath: TypeAlias = list[State]
ActionPath: TypeAlias = list[Action]
AnyOutcomes: TypeAlias = Outcomes[State] | Sequence[tuple[State, Probability, Reward]]
"""In a list, a next state may repeat."""
MDPMapping: TypeAlias = Mapping[State, Mapping[Any, AnyOutcomes[State]]]
PolicyMapping: TypeAlias = Mapping[State, Action]
ValuesMapping: TypeAlias = Mapping[State, Number]


class StateProblem(Protocol[State]):
    """A search problem: each action has one outcome, at a cost."""

    # Real properties here would stop a dataclass that inherits from setting its fields.
    if TYPE_CHECKING:

        @property
        def starting(self) -> State: ...

        @property
        def destination(self) -> State: ...

    def actions_from_state(self, state: State) -> Collection[Action]:
        """The actions on offer in a state."""

    def outcome_from_state_and_action(self, state: State, action: Any) -> Outcome[State]:
        """The next state, and the cost of getting there."""

    def is_end_state(self, state: State) -> bool:
        """Whether a state is a goal. This alone decides, never `destination`."""


class MDPProblem(Protocol[State]):
    """A Markov decision process: each action has random outcomes, with rewards."""

    if TYPE_CHECKING:

        @property
        def states(self) -> Collection[State]: ...

    def actions_from_state(self, state: State) -> Collection[Action]:
        """The actions on offer in a state."""

    def outcomes_from_state_and_action(self, state: State, action: Any) -> AnyOutcomes[State]:
        """`{next_state: (probability, reward)}`, or a list of such triples."""

    def is_end_state(self, state: State) -> bool:
        """Whether the process ends in a state."""


@dataclass(frozen=True)
class MDPFromMapping(Generic[State]):
    """An MDP written as `{state: {action: {next_state: (probability, reward)}}}`.

    A state that maps to `{}` is an end state.

    >>> MDPFromMapping({"in": {"quit": {"out": (1, 10)}}, "out": {}}).is_end_state("out")
    True
    """

    mapping: MDPMapping[State]

    @property
    def states(self) -> set[State]:
        return set(self.mapping)

    def actions_from_state(self, state: State) -> set[Action]:
        return set(self.mapping[state])

    def outcomes_from_state_and_action(self, state: State, action: Action) -> AnyOutcomes[State]:
        return self.mapping[state][action]

    def is_end_state(self, state: State) -> bool:
        return not self.mapping[state]
