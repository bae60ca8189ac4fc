"""Seeded random MDPs, for comparing solvers on a model with no structure to exploit."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from graphplan.core.protocols import Outcomes
from graphplan.core.states import check_size
from graphplan.core.validation import check_integer
from graphplan.errors import InvalidModelError


@dataclass(frozen=True)
class RandomMDP:
    """States and actions numbered from 0, each action leading to `nb_outcomes` random states.

    An action pays a reward from -1 to 1. No state is an end, so solve it with a discount.

    >>> len(RandomMDP(100, 5, 10, seed=1).outcomes_from_state_and_action(0, 4))
    10
    """

    nb_states: int = 8
    nb_actions: int = 2
    nb_outcomes: int = 2
    seed: int = 0
    starting: ClassVar[int] = 0

    def __post_init__(self) -> None:
        for name in ("nb_states", "nb_actions", "nb_outcomes"):
            check_integer(name, getattr(self, name), 1)
        check_integer("seed", self.seed, 0)
        if self.nb_outcomes > self.nb_states:
            raise InvalidModelError(
                f"nb_outcomes is {self.nb_outcomes}, but there are only {self.nb_states} states."
            )
        edges = self.state_count * int(self.nb_actions) * int(self.nb_outcomes)
        check_size("the random MDP", self.state_count, edges)

    @property
    def state_count(self) -> int:
        return int(self.nb_states)

    @property
    def states(self) -> set[int]:
        return set(range(self.nb_states))

    def is_end_state(self, state: int) -> bool:
        return False

    def actions_from_state(self, state: int) -> set[int]:
        return set(range(self.nb_actions))

    def outcomes_from_state_and_action(self, state: int, action: int) -> Outcomes[int]:
        targets, probabilities, reward = (
            column[state * self.nb_actions + action].tolist() for column in self._drawn
        )
        return {t: (p, reward) for t, p in zip(targets, probabilities, strict=True)}

    @cached_property
    def _drawn(self) -> tuple[NDArray[np.uint32], NDArray[np.float64], NDArray[np.float64]]:
        return self.draw()

    def draw(self) -> tuple[NDArray[np.uint32], NDArray[np.float64], NDArray[np.float64]]:
        """For each state and action in turn: the next states, their probabilities, the reward."""
        rng = np.random.default_rng(self.seed)
        choices, width = self.nb_states * self.nb_actions, self.nb_outcomes
        # Sorted draws, each moved up by its own place, are distinct without any redrawing.
        target = rng.integers(self.nb_states - width + 1, size=(choices, width), dtype=np.uint32)
        target.sort(axis=1)
        target += np.arange(width, dtype=np.uint32)
        # Small whole odds make probabilities that a figure can show as fractions.
        probability = rng.integers(1, 9, (choices, width), dtype=np.uint8).astype(np.float64)
        probability /= np.einsum("ij->i", probability)[:, np.newaxis]
        return target, probability, rng.integers(-100, 101, choices) / 100
