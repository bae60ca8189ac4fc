"""The packed form: a model's graph as compressed rows, which is what the solvers read."""

from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from graphplan.core.grid import Terrain, is_cell
from graphplan.core.numbers import Number
from graphplan.core.options import NO_QUERY, Query
from graphplan.core.states import unknown_state
from graphplan.core.validation import describe_choice
from graphplan.engine.labels import Labels
from graphplan.engine.rows import Floats, Indices, Integers, Mask, frozen, lengths_of
from graphplan.engine.scenery import Scenery
from graphplan.errors import InvalidModelError

CHAIN_ACTION = "go"
"""The one action of a Markov chain, which has no choices to make."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PackedGraph:
    """A validated, read-only model: states have choices, and choices have outcomes.

    `pack` makes one, and it is a `PackedSearch` or a `PackedMDP`. Arrays speak in numbers:
    `states[s]` and `actions[action[c]]` give back the user's names.
    """

    states: Labels
    actions: Sequence[Any]
    choice_start: Indices
    """State `s` has the choices `choice_start[s]:choice_start[s + 1]`."""
    action: Indices
    """The action of each choice."""
    target: Indices
    """The next state of each edge."""
    is_end: Mask
    start: int | None = None
    start_distribution: Floats | None = None
    """The probability of starting in each state, where the start is random."""
    has_goals: bool = False
    """Whether goals were named, even if none of them is among the states."""
    scenery: Scenery = field(default_factory=Scenery)
    discount: Number = 1.0
    is_chain: bool = False
    """Whether the model was given as a Markov chain, with no actions."""
    query: Query = NO_QUERY
    """What was asked of the model that these arrays were read from."""

    def __post_init__(self) -> None:
        self._freeze(np.uint32, "choice_start", "action", "target")
        self._freeze(np.bool_, "is_end")
        self._freeze(np.float64, "start_distribution")

    def _freeze(self, dtype: type[np.generic], *names: str) -> None:
        for name in names:
            if getattr(self, name) is not None:
                object.__setattr__(self, name, frozen(getattr(self, name), dtype))

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self.__post_init__()  # Pickle hands arrays back writable.

    def __repr__(self) -> str:
        kind = type(self).__name__
        return f"<{kind} with {self.state_count:,} states and {self.edge_count:,} edges>"

    @property
    def state_count(self) -> int:
        return len(self.is_end)

    @property
    def edge_count(self) -> int:
        return len(self.target)

    def number(self, state: Hashable, role: str = "state") -> int:
        """The number of a state, or an error that calls it by its role."""
        number = self.states.find(state)
        if number is None:
            terrain = self.scenery.terrain
            if (
                terrain is not None
                and is_cell(state, *terrain.shape)
                and terrain[state] == Terrain.WALL
            ):
                raise InvalidModelError(f"the {role} {state!r} is a wall. Choose an open cell.")
            raise unknown_state(state, role, self.states)
        return number

    def aimed(self, start: Hashable, goals: Iterable[Any] | None) -> Self:
        """The same arrays with another start or other goals, quickly enough for many queries."""
        copy = object.__new__(type(self))
        vars(copy).update(vars(self))
        if goals is not None:
            vars(copy)["is_end"] = is_end = np.zeros(self.state_count, bool)
            for goal in goals:
                is_end[self.number(goal, "goal")] = True
            is_end.setflags(write=False)
            vars(copy)["has_goals"] = True
            has_estimates = self.scenery.estimates is not None
            if has_estimates and self.is_end.any() and (self.is_end != is_end).any():
                vars(copy)["scenery"] = replace(self.scenery, estimates=None)  # Aimed elsewhere.
        if start is not None:
            vars(copy).update(start=self.number(start, "start"), start_distribution=None)
        return copy

    def choices(self, number: int) -> range:
        """The choices of the state with this number."""
        return range(self.choice_start[number], self.choice_start[number + 1])

    def action_of(self, choice: int) -> Any:
        """The user's name for the action of a choice."""
        return self.actions[int(self.action[choice])]

    def actions_of(self, choices: Integers) -> list[Any]:
        """The user's names for the actions of these choices."""
        numbers = self.action[choices]
        if isinstance(self.actions, Labels):
            return self.actions.take(numbers)
        return list(map(self.actions.__getitem__, numbers.tolist()))

    def name_choice(self, choice: int) -> tuple[Any, Any]:
        """The state and the action of a choice."""
        state = bisect_right(self.choice_start, choice) - 1
        return self.states[state], self.action_of(choice)

    def describe(self, choice: int) -> str:
        """A choice in the user's own names, for a message."""
        return describe_choice(*self.name_choice(choice))

    def edges(self) -> Iterator[tuple[Any, Any, dict[str, Any]]]:
        """Every edge as `(state, next_state, attributes)`, in the graph schema."""
        names = list(self.states)
        for number, state in enumerate(names):
            for choice in self.choices(number):
                for target, numbers in self.edges_of(choice):
                    yield state, names[target], {"action": self.action_of(choice), **numbers}

    @property
    def edge_start(self) -> Indices:
        """Where each state's edges start, whichever choices they belong to."""
        raise NotImplementedError

    def edges_of(self, choice: int) -> list[tuple[int, dict[str, Number]]]:
        """The next state's number and the named numbers of each of a choice's edges."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PackedSearch(PackedGraph):
    """A search problem, in which each choice is one edge.

    Edges out of a goal are kept for questions about other goals, and solvers must not follow them.
    An edge of infinite cost is closed.
    """

    cost: Floats
    cost_summary: tuple[float, float, float] = None  # type: ignore[assignment]
    """The least, mean and greatest cost, or bounds on them. By default they come from `cost`."""
    heuristic: Callable[[Any, Any], float] | None = None
    """A lower bound on the cost from one state to another, if the model knows one."""
    key: Sequence[Any] | None = None
    """Each edge's key in the multigraph that it came from."""
    as_given: Sequence[Any] | None = None
    """The costs as they were given, where some are ints or fractions."""
    fits_floats: bool = True
    """False if sums of `cost` could rank paths otherwise than exact sums, so kernels must not."""
    is_bare: bool = False
    """True if nothing names the numbers as costs, so that they may yet be probabilities."""
    is_cut_off: bool = False
    """True if a goal has moves that were left out, which the way to another goal may need."""
    derived: dict[str, Any] = field(default_factory=dict, init=False)
    """What has been worked out from the edges alone, and so serves every start and goal."""

    @property
    def knows_its_goals(self) -> bool:
        return self.has_goals or bool(self.is_end.any())

    def own_costs(self) -> Sequence[Any]:
        """The cost of each edge, in the user's own numbers."""
        return self.cost.data if self.as_given is None else self.as_given

    def __post_init__(self) -> None:
        super().__post_init__()
        self._freeze(np.float64, "cost")
        if self.cost_summary is None:
            cost = self.cost if len(self.cost) else np.zeros(1)
            with np.errstate(over="ignore", invalid="ignore"):
                summary = float(cost.min()), float(cost.mean()), float(cost.max())
            object.__setattr__(self, "cost_summary", summary)

    @property
    def edge_start(self) -> Indices:
        return self.choice_start

    def edges_of(self, choice: int) -> list[tuple[int, dict[str, Number]]]:
        return [(self.target.item(choice), {"cost": self.own_costs()[choice]})]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PackedMDP(PackedGraph):
    """A Markov decision process.

    End states, and only they, have no choices. A state's choices are in the sorted order of their
    actions. A choice's outcomes differ in target or reward, and have positive probabilities that
    sum to 1.
    """

    outcome_start: Indices
    """Choice `c` has the edges `outcome_start[c]:outcome_start[c + 1]`."""
    probability: Floats
    reward: Floats
    """The expected reward of each choice."""
    outcome_reward: Floats | None = None
    """The reward of each edge, or None where it depends on the choice alone."""
    reward_size: Floats | None = None
    """The expected absolute reward of each choice, which sets the rounding error of `reward`."""
    as_given: NDArray[np.object_] | None = None
    """Each edge's `(probability, reward)`, kept where floats would lose exact numbers."""
    as_costs: PackedSearch | None = None
    """For bare numbers that only look like a chain's, the search problem that they may yet be."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._freeze(np.uint32, "outcome_start")
        self._freeze(np.float64, "probability", "reward", "outcome_reward", "reward_size")

    def outcomes(self, choice: int) -> slice:
        """The edges of a choice."""
        return slice(int(self.outcome_start[choice]), int(self.outcome_start[choice + 1]))

    def edge_rewards(self) -> Floats:
        """The reward of each edge."""
        if self.outcome_reward is not None:
            return self.outcome_reward
        return np.repeat(self.reward, lengths_of(self.outcome_start))

    def own_numbers(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """The probability and the reward of each edge, with exact numbers as they were given."""
        if self.as_given is None:
            return self.probability, self.edge_rewards()
        return self.as_given[:, 0], self.as_given[:, 1]

    @property
    def edge_start(self) -> Indices:
        return self.outcome_start[self.choice_start]

    def branches(self, choice: int) -> list[tuple[int, Number, Number]]:
        """The next state's number, the probability and the reward of a choice's outcomes."""
        edges = self.outcomes(choice)
        if self.as_given is not None:
            chances, rewards = self.as_given[edges].T.tolist()
        elif self.outcome_reward is not None:
            chances, rewards = self.probability[edges].tolist(), self.outcome_reward[edges].tolist()
        else:
            chances = self.probability[edges].tolist()
            rewards = [self.reward.item(choice)] * len(chances)
        return list(zip(self.target[edges].tolist(), chances, rewards, strict=True))

    def edges_of(self, choice: int) -> list[tuple[int, dict[str, Number]]]:
        return [(to, {"probability": p, "reward": r}) for to, p, r in self.branches(choice)]
