"""The magic tram: from stop s, walk to s + 1 or ride to s × factor."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphplan.core.numbers import Number, split
from graphplan.core.protocols import Outcome, Outcomes
from graphplan.core.states import check_size
from graphplan.core.validation import check_finite, check_integer, check_probability
from graphplan.errors import InvalidModelError


class _TramLine:
    """What the search problem and the MDP share: the stops, and where each action leads."""

    starting: int
    destination: int
    tram_factor: int
    tram_cost: float
    walk_cost: float
    picked_actions = ("tram",)

    def _check(self) -> None:
        check_integer("starting", self.starting)
        check_integer("destination", self.destination)
        check_integer("tram_factor", self.tram_factor, 1)
        check_finite(tram_cost=self.tram_cost, walk_cost=self.walk_cost)
        if self.starting <= 0:
            raise InvalidModelError(f"starting {self.starting} <= 0")
        if self.starting > self.destination:
            raise InvalidModelError(f"starting {self.starting} > destination {self.destination}")
        check_size("the tram line", self.state_count)

    @property
    def state_count(self) -> int:
        return self.destination - self.starting + 1

    @property
    def states(self) -> set[int]:
        return set(range(self.starting, self.destination + 1))

    def has_state(self, state: object) -> bool:
        return isinstance(state, int | np.integer) and bool(1 <= state <= self.destination)

    def actions_from_state(self, state: int) -> set[str]:
        if state >= self.destination:
            return set()
        return {"walk", "tram"} if state * self.tram_factor <= self.destination else {"walk"}

    def is_end_state(self, state: int) -> bool:
        return state == self.destination

    def drawing_hints(self, state: int) -> dict[str, float]:
        return {"x": float(state), "y": 0.0}

    def _move(self, state: int, action: str) -> Outcome[int]:
        if action == "walk":
            return state + 1, self.walk_cost
        if action == "tram":
            return state * self.tram_factor, self.tram_cost
        raise InvalidModelError(f"the actions are 'walk' and 'tram', not {action!r}.")


@dataclass(frozen=True)
class MagicTramProblem(_TramLine):
    """Get from stop `starting` to stop `destination` by `"walk"` and `"tram"`.

    >>> MagicTramProblem(2, 13).outcome_from_state_and_action(3, "tram")
    (6, 2.0)
    """

    starting: int
    destination: int
    tram_factor: int = 2
    tram_cost: float = 2.0
    walk_cost: float = 1.0

    def __post_init__(self) -> None:
        self._check()

    def outcome_from_state_and_action(self, state: int, action: str) -> Outcome[int]:
        return self._move(state, action)


@dataclass(frozen=True)
class MDPMagicTram(_TramLine):
    """The tram line where a ride can fail, which leaves you in place and is still paid for.

    >>> MDPMagicTram(2, 13, 0.2).outcomes_from_state_and_action(3, "tram")
    {6: (0.8, -2.0), 3: (0.2, -2.0)}
    """

    starting_point: int
    destination: int
    fail_probability: float = 0.0
    tram_factor: int = 2
    tram_cost: float = 2.0
    walk_cost: float = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "starting", self.starting_point)
        self._check()
        check_probability("fail_probability", self.fail_probability)

    @cached_property
    def success_probability(self) -> Number:
        return split(self.fail_probability)[0]

    def outcomes_from_state_and_action(self, state: int, action: str) -> Outcomes[int]:
        target, cost = self._move(state, action)
        if action == "walk" or target == state:
            return {target: (1.0, -cost)}
        chances = {target: self.success_probability, state: self.fail_probability}
        return {stop: (chance, -cost) for stop, chance in chances.items() if chance}
