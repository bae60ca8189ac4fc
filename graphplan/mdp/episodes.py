"""Seeded episodes: where they start, what is kept of them, and the driver of a sampling loop.

A sampling loop takes a block of random numbers, plays until the block or the episodes run out, and
can be called again to go on. NumPy draws the numbers and every step uses the same count of them,
so a seed gives the same episodes whatever the size of the blocks, interpreted or compiled.
"""

import math
import sys
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from graphplan.core.numbers import Number
from graphplan.core.validation import check_integer, check_probability
from graphplan.engine.kernels import Kernel, helper
from graphplan.engine.packed import PackedGraph, PackedMDP
from graphplan.engine.process import Numbers
from graphplan.engine.rows import Floats, Indices, Integers, Mask, frozen
from graphplan.errors import LimitError, Option
from graphplan.model.problem import Problem
from graphplan.model.result import Result
from graphplan.text import counted, format_name, format_number, printable
from graphplan.text.progress import progress

Counts: TypeAlias = NDArray[np.int64]

MOST_EPISODES = 100_000_000
MOST_STEPS = 1_000_000_000
NEGLIGIBLE = 1e-9
"""By default an episode is stopped once the discount has fallen to this."""
CLASS_SIZED_STEPS = 50_000
"""A job of fewer steps never loads Numba, however often it is run."""
FIRST_BLOCK, LARGEST_BLOCK = 2**9, 2**15
"""Steps between two looks at the progress bar and at Ctrl-C."""
EPISODE, STATE, CHOICE = range(3)
"""The places in `Log.cursor`."""


class Start(NamedTuple):
    """The distribution of the first state."""

    numbers: Integers
    probability: Floats | None
    """None if the states are equally likely."""
    state: Hashable
    """The first state itself, or None if it is drawn at random."""

    @classmethod
    def of(cls, model: PackedGraph, anywhere: bool = False) -> "Start":
        """The model's start, else its start distribution, else its first state that is no end."""
        if anywhere and not model.is_end.all():
            return cls(np.flatnonzero(~model.is_end), None, None)
        distribution = model.start_distribution
        if model.start is None and distribution is not None:
            return cls(np.flatnonzero(distribution), distribution[distribution > 0], None)
        number = int(model.is_end.argmin()) if model.start is None else model.start
        return cls(np.array([number]), None, model.states[number])

    def expected(self, values: Numbers) -> float | None:
        """The mean of the states' values, or None if infinities cancel."""
        with np.errstate(invalid="ignore"):
            mean = float(np.average(values[self.numbers], weights=self.probability))
        return None if math.isnan(mean) else mean


def has_a_start(model: PackedGraph) -> bool:
    """Whether the model itself says where it starts, be it at random."""
    return model.start is not None or model.start_distribution is not None


def start_name(state: Hashable) -> str:
    """The `state` of a `Start`, for a sentence."""
    return "a random state" if state is None else printable(format_name(state))


class World(NamedTuple):
    """The arrays of a `PackedMDP` that sampling reads, and the rules of an episode."""

    choice_start: Indices
    outcome_start: Indices
    target: Indices
    probability: Floats
    reward: Floats
    """By edge if `rewards_vary`, else by choice."""
    rewards_vary: bool
    is_terminal: Mask
    discount: float
    max_steps: int
    terminal_values: Floats
    """What each state pays if the steps run out there. Empty if none pays."""

    @classmethod
    def of(cls, mdp: PackedMDP, is_terminal: Mask, discount: Number, max_steps: int) -> "World":
        check_integer("max_steps", max_steps, 1)
        if max_steps > MOST_STEPS and not is_terminal.any():
            raise LimitError(
                f"no episode of this model ends, so each would take {max_steps:,} steps, which is "
                f"too long. Allow at most {MOST_STEPS:,}."
            )
        return cls(
            mdp.choice_start,
            mdp.outcome_start,
            mdp.target,
            mdp.probability,
            mdp.reward if mdp.outcome_reward is None else mdp.outcome_reward,
            mdp.outcome_reward is not None,
            frozen(is_terminal, np.bool_),
            float(discount),
            min(int(max_steps), sys.maxsize),
            frozen([], np.float64),
        )


class Log(NamedTuple):
    """One entry for each episode, and where play stopped."""

    starts: Indices
    returns: Floats
    lengths: Counts
    truncated: Mask
    cursor: Counts
    weight: Floats
    """One item: the discount on the next reward."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Episodes(Result):
    """What happened in each of a number of episodes."""

    returns: Floats = field(repr=False)
    """The discounted total reward."""
    lengths: Counts = field(repr=False)
    """The number of steps."""
    truncated: Mask = field(repr=False)
    """Whether the episode was stopped at `max_steps`, short of an end state."""
    episodes: int
    stopped: int
    """How many episodes are `truncated`."""
    start: Hashable
    """The state in which episodes began, or None if it was drawn at random."""
    discount: float
    max_steps: int

    def _summary(self) -> str:
        played = (
            f"{counted(self.episodes, 'episode')} and {counted(int(self.lengths.sum()), 'step')} "
            f"at discount {format_number(self.discount)}"
        )
        if not self.stopped:
            return played
        is_harmless = self.max_steps >= useful_steps(self.discount)
        effect = "the discount leaves nothing to add" if is_harmless else "their returns stop there"
        return (
            f"{played}\n{self.stopped:,} of {self.episodes:,} hit the limit of "
            f"{counted(self.max_steps, 'step')}; {effect}"
        )


def useful_steps(discount: Number) -> int:
    """The steps after which the discount leaves nothing to gain."""
    if discount == 1:
        return sys.maxsize
    return max(100, math.ceil(math.log(NEGLIGIBLE, discount)) if discount else 0)


def check_episodes(episodes: int, discount: Number, seed: int | None) -> None:
    """Refuse settings that make no sense, or a log that would not fit."""
    check_probability("the discount", discount)
    check_integer("episodes", episodes, 1)
    if seed is not None:
        check_integer("seed", seed, 0)
    if episodes > MOST_EPISODES:
        limit = f" is {episodes:,}; at most {MOST_EPISODES:,} are kept at a time."
        raise LimitError(Option("episodes", python="episodes"), limit)


def play(
    problem: Problem,
    loop: Kernel[..., None],
    draws_per_step: int,
    world: World,
    agent: object,
    start: Start,
    episodes: int,
    seed: int | None,
    is_enough: Callable[[int, int, int], bool] = lambda done, stopped, steps: False,
) -> Episodes:
    """Feed a sampling loop until the episodes are played, or their counts so far are enough."""
    random = np.random.default_rng(seed)
    starts = random.choice(start.numbers.astype(np.uint32), episodes, p=start.probability)
    log = Log(
        starts=starts,
        returns=np.zeros(episodes),
        lengths=np.zeros(episodes, np.int64),
        truncated=np.zeros(episodes, bool),
        cursor=np.zeros(3, np.int64),
        weight=np.ones(1),
    )
    # An episode that starts in a terminal state is over before it begins.
    log.cursor[EPISODE] = done = int(np.append(world.is_terminal[starts], False).argmin())
    stopped, steps, block = 0, 0, FIRST_BLOCK
    with progress("episodes", episodes) as advance:
        while done < episodes and not is_enough(done, stopped, steps):
            noise = random.random(block * draws_per_step)
            loop.sized(_job_size(steps, done, episodes))(world, log, agent, noise)
            before, done = done, int(log.cursor[EPISODE])
            advance(done - before)
            stopped += int(log.truncated[before:done].sum())
            steps, block = steps + block, min(2 * block, LARGEST_BLOCK)
    return Episodes(
        problem=problem,
        returns=log.returns[:done],
        lengths=log.lengths[:done],
        truncated=log.truncated[:done],
        episodes=done,
        stopped=stopped,
        start=start.state,
        discount=world.discount,
        max_steps=world.max_steps,
    )


def _job_size(steps: int, done: int, episodes: int) -> int:
    """The size by which a `Kernel` chooses its form, from the pace so far."""
    # A learner's first episodes are its longest, so the forecast is trusted only by degrees.
    forecast = min(steps * episodes // (done + 1), 16 * steps)
    return 0 if forecast < CLASS_SIZED_STEPS and "numba" not in sys.modules else forecast // 2


@Kernel
def rollout_steps(world: World, log: Log, policy: Floats, noise: Floats) -> None:
    """For `simulate`: follow a policy, given as the probability of each choice."""
    for draw in range(0, len(noise), 2):
        choice = _sample(policy, world.choice_start, current_state(log), noise[draw])
        successor, reward = take_step(world, choice, noise[draw + 1])
        if record_step(world, log, successor, reward):
            return


@Kernel
def schedule_steps(world: World, log: Log, choices: Indices, noise: Floats) -> None:
    """The same for a policy for each step, given as each state's choice, step after step."""
    for draw in range(len(noise)):
        first = log.lengths[log.cursor[EPISODE]] * len(world.is_terminal)
        successor, reward = take_step(world, choices[first + current_state(log)], noise[draw])
        if record_step(world, log, successor, reward):
            return


@helper
def take_step(world: World, choice: int, chance: float) -> tuple[int, float]:
    """The next state and the reward."""
    edge = _sample(world.probability, world.outcome_start, choice, chance)
    return world.target[edge] + 0, world.reward[edge if world.rewards_vary else choice]


@helper
def _sample(probability: Floats, row_start: Indices, row: int, chance: float) -> int:
    """The item of a row on which a number from 0 to 1 falls."""
    first, end = span_of(row_start, row)
    item = first
    while item < end - 1 and chance >= probability[item]:
        chance -= probability[item]
        item += 1
    while item > first and probability[item] == 0:  # Rounding ran past the last possible item.
        item -= 1
    return item


@helper
def span_of(row_start: Indices, row: int) -> tuple[int, int]:
    """Adding 0 makes Numba's integers signed. It would mix the two kinds into floats."""
    return row_start[row] + 0, row_start[row + 1] + 0


@helper
def current_state(log: Log) -> int:
    episode = log.cursor[EPISODE]
    return int(log.cursor[STATE] if log.lengths[episode] else log.starts[episode] + 0)


@helper
def record_step(world: World, log: Log, successor: int, reward: float) -> bool:
    """Add a step to the episode, or go on to the next one. Say whether all have been played."""
    episode = log.cursor[EPISODE]
    log.returns[episode] += log.weight[0] * reward
    log.lengths[episode] += 1
    log.cursor[STATE] = successor
    log.weight[0] *= world.discount
    if world.is_terminal[successor] or log.lengths[episode] == world.max_steps:
        log.truncated[episode] = not world.is_terminal[successor]
        if len(world.terminal_values):
            log.returns[episode] += log.weight[0] * world.terminal_values[successor]
        episode += 1
        while episode < len(log.starts) and world.is_terminal[log.starts[episode]]:
            episode += 1
        log.cursor[EPISODE], log.weight[0] = episode, 1.0
    return bool(episode == len(log.starts))
