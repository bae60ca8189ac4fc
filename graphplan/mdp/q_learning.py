"""Q-learning and SARSA: temporal-difference control, as in chapter 6 of Sutton and Barto.

Both keep a table `q` with an entry for each choice, which is a state with one of its actions. They
act ε-greedily, and after each step move that entry towards a target:

    Q(S, A) ← Q(S, A) + α [R + γ max Q(S', ·) − Q(S, A)]      Q-learning
    Q(S, A) ← Q(S, A) + α [R + γ Q(S', A') − Q(S, A)]         SARSA

The loops and their helpers come first, and the public functions follow.
"""  # noqa: RUF002

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from math import sqrt
from typing import Annotated, ClassVar, NamedTuple, TypedDict, Unpack

import numpy as np

from graphplan.core.numbers import Number
from graphplan.core.options import ModelOptions, Settings
from graphplan.core.protocols import Action
from graphplan.core.public import SHARED_DOCS, Default, public, with_defaults
from graphplan.core.validation import check_probability
from graphplan.engine.kernels import Kernel, helper
from graphplan.engine.packed import PackedMDP
from graphplan.engine.process import Numbers, last_marked
from graphplan.engine.rows import Floats, Indices, Integers, owners
from graphplan.errors import InvalidModelError, LimitError, Option, UndefinedValueError
from graphplan.mdp.episodes import (
    CHOICE,
    EPISODE,
    Episodes,
    Log,
    Start,
    World,
    check_episodes,
    current_state,
    play,
    record_step,
    span_of,
    start_name,
    take_step,
    useful_steps,
)
from graphplan.mdp.policies import following, policy_weights
from graphplan.mdp.proof import best_solution
from graphplan.mdp.solution import PolicyResult
from graphplan.model.loading import Model, to_solve
from graphplan.model.result import Highlights
from graphplan.text import format_number

DECAYING = -1.0
"""In place of a learning rate or an exploration rate: let it fall with experience."""
RATE_HALF_LIFE = 20.0
"""The decaying learning rate is 1 on the first try of an action, and halves in this many more."""
BOLD_VISITS = 16.0
"""Decaying exploration is total for this many visits to a state, then falls as 1 / √visits."""
MAX_STEPS = 10_000
"""A learner loses nothing by a stopped episode, since each target allows for what lies ahead."""


class Agent(NamedTuple):
    """A table of Q-values, and how it is learned."""

    q: Floats
    tries: Floats
    """How often each choice has been taken."""
    visits: Floats
    """How often a choice has been made in each state."""
    estimates: Floats
    """After each episode, the best Q-value in its start."""
    sign: float
    """-1 to minimise."""
    alpha: float
    epsilon: float


@Kernel
def q_learning_steps(world: World, log: Log, agent: Agent, noise: Floats) -> None:
    """Off-policy: the target is the best action in the next state, whichever will be taken."""
    for draw in range(0, len(noise), 3):
        choice = _epsilon_greedy(world, agent, current_state(log), noise[draw])
        successor, reward = take_step(world, choice, noise[draw + 1])
        future = 0.0 if world.is_terminal[successor] else _max_q(world, agent, successor)
        _update(agent, choice, agent.sign * reward + world.discount * future)
        if _record_learning(world, log, agent, successor, reward):
            return


@Kernel
def sarsa_steps(world: World, log: Log, agent: Agent, noise: Floats) -> None:
    """On-policy: the target is the action that will be taken next, which the cursor keeps."""
    for draw in range(0, len(noise), 3):
        if log.lengths[log.cursor[EPISODE]] == 0:
            log.cursor[CHOICE] = _epsilon_greedy(world, agent, current_state(log), noise[draw])
        choice, future = log.cursor[CHOICE], 0.0
        successor, reward = take_step(world, choice, noise[draw + 1])
        if not world.is_terminal[successor]:
            log.cursor[CHOICE] = _epsilon_greedy(world, agent, successor, noise[draw + 2])
            future = agent.q[log.cursor[CHOICE]]
        _update(agent, choice, agent.sign * reward + world.discount * future)
        if _record_learning(world, log, agent, successor, reward):
            return


@helper
def _update(agent: Agent, choice: int, target: float) -> None:
    alpha = agent.alpha
    if alpha == DECAYING:
        alpha = RATE_HALF_LIFE / (RATE_HALF_LIFE + agent.tries[choice])
    agent.tries[choice] += 1
    agent.q[choice] += alpha * (target - agent.q[choice])


@helper
def _max_q(world: World, agent: Agent, state: int) -> float:
    first, end = span_of(world.choice_start, state)
    best: float = agent.q[first]
    for choice in range(first + 1, end):
        best = max(best, agent.q[choice])
    return best


@helper
def _epsilon_greedy(world: World, agent: Agent, state: int, chance: float) -> int:
    """Any choice with probability ε, and otherwise a best one, with ties broken at random."""
    first, end = span_of(world.choice_start, state)
    agent.visits[state] += 1
    epsilon = agent.epsilon
    if epsilon == DECAYING:
        epsilon = min(1.0, sqrt(BOLD_VISITS / agent.visits[state]))
    # On either side of ε, the random number is stretched back over 0 to 1 and used again.
    if chance < epsilon:
        return min(first + int(chance / epsilon * (end - first)), end - 1)
    best, ties, chosen = _max_q(world, agent, state), 0, first
    for choice in range(first, end):
        ties += agent.q[choice] == best
    wanted = int((chance - epsilon) / (1 - epsilon) * ties)
    for choice in range(first, end):
        if agent.q[choice] == best and wanted >= 0:
            chosen, wanted = choice, wanted - 1
    return chosen


@helper
def _record_learning(world: World, log: Log, agent: Agent, successor: int, reward: float) -> bool:
    episode = log.cursor[EPISODE]
    is_finished = record_step(world, log, successor, reward)
    if log.cursor[EPISODE] != episode:
        agent.estimates[episode] = _max_q(world, agent, log.starts[episode] + 0)
    return is_finished


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Learning(Episodes, PolicyResult):
    """What a learner came to believe, and how it fared. It unpacks as `policy, values`.

    The `values` are its own estimates, which are 0 where it has never been, and the `policy` takes
    the action with the best learned Q-value.
    """

    method: str
    estimates: Floats
    """After each episode, the estimated value of its start."""
    choice_qualities: Floats
    visits: Integers
    """How often the learner acted in each state, in the order of `values`."""
    _first: Start
    converged: ClassVar[bool] = False
    suits_a_grid: ClassVar[bool] = False

    @property
    def backups(self) -> int:
        """The work done, as steps sampled."""
        return int(self.lengths.sum())

    @cached_property
    def policy_value(self) -> float | None:
        """What `policy` really earns from the start. None if that has no provable value."""
        return self._worth(following(self.mdp, policy_weights(self.mdp, self.policy)))

    @cached_property
    def optimum(self) -> float | None:
        """What the best policy earns from the start. None if that has no provable value."""
        return self._worth(self.mdp)

    def _worth(self, mdp: PackedMDP) -> float | None:
        try:
            best = best_solution(self.problem, mdp, Settings(self.discount, minimize=self.minimize))
        except (LimitError, UndefinedValueError):
            return None
        return self._first.expected(best.value_array)

    def qualities(self, state: Hashable) -> dict[Action, float]:
        """The learned Q-value of each action in a state."""
        choices = self.mdp.choices(self.mdp.number(state))
        return {self.mdp.action_of(each): self.choice_qualities.item(each) for each in choices}

    @cached_property
    def _numbers(self) -> dict[str, Numbers]:
        return {"estimate": self.value_array, "visits": self.visits}

    def _summary(self) -> str:
        earned, best = (
            "undefined or unknown" if value is None else format_number(value)
            for value in (self.policy_value, self.optimum)
        )
        return (
            f"{self.method}, {super()._summary()}\n"
            f"from {start_name(self.start)} this policy is worth {earned}, "
            f"and the optimum is {best}"
        )

    def as_data(self) -> dict[str, object]:
        played = "episodes", "stopped", "start", "discount", "max_steps"
        learned = "method", "minimize", "policy", "values", "policy_value", "optimum"
        return {name: getattr(self, name) for name in (*played, *learned)}

    def highlights(self) -> Highlights:
        return replace(super().highlights(), q_values=self.qualities, discount=self.discount)


class _Training(TypedDict, total=False):
    episodes: Annotated[int, Default(5000)]
    max_steps: int | None
    learning_rate: float | None
    exploration: float | None
    random_starts: Annotated[bool, Default(False)]
    minimize: Annotated[bool, Default(False)]
    seed: Annotated[int | None, Default(0)]


class LearningOptions(_Training, ModelOptions, total=False):
    """The keywords of `q_learning` and `sarsa`."""


SHARED_DOCS["$learning_options"] = """
    model : model
        An MDP, or a search problem. The learner only samples steps from it.
    discount : float, optional
        What a reward one step later is worth. By default the model's own, else 1.
    episodes : int, default 5,000
        How many episodes to learn from.
    max_steps : int, optional
        Where an episode is stopped. By default 10,000, or once the discount has fallen to 1e-9.
    learning_rate : float, optional
        A constant step size. By default 20 / (20 + n), after n tries of the action in the state.
    exploration : float, optional
        A constant ε. By default 4 / √n and at most 1, on the n-th visit to the state.
    random_starts : bool, default False
        Begin each episode in any state that is not an end state.
    minimize : bool, default False
        Read rewards as costs.
    seed : int or None, default 0
        Fixes the outcome. None draws a new one.
"""


@public
def q_learning(
    model: Model, discount: Number | None = None, **options: Unpack[LearningOptions]
) -> Learning:
    """Learn the Q-values of the best policy, while exploring.

    Parameters
    ----------
    $learning_options
    $model_options

    Returns
    -------
    Learning
        The greedy policy and the estimates, beside what that policy and the best one really earn.

    Raises
    ------
    InvalidModelError
        If the model or an option is malformed.

    Examples
    --------
    >>> from graphplan import stay_or_quit
    >>> learned = q_learning(stay_or_quit())
    >>> learned.policy, round(learned.policy_value, 3), round(learned.optimum, 3)
    ({'in': 'stay'}, 13.0, 13.0)
    """
    return _learn("q_learning", q_learning_steps, model, discount, options)


@public
def sarsa(
    model: Model, discount: Number | None = None, **options: Unpack[LearningOptions]
) -> Learning:
    """Learn the Q-values of the policy being followed, exploration included.

    Parameters
    ----------
    $learning_options
    $model_options

    Returns
    -------
    Learning
        As from `q_learning`.

    Raises
    ------
    InvalidModelError
        If the model or an option is malformed.

    Examples
    --------
    >>> from graphplan import stay_or_quit
    >>> sarsa(stay_or_quit()).policy
    {'in': 'stay'}
    """
    return _learn("sarsa", sarsa_steps, model, discount, options)


LEARNERS = {"q_learning": q_learning, "sarsa": sarsa}


def _learn(
    method: str,
    loop: Kernel[..., None],
    model: Model,
    discount: Number | None,
    options: LearningOptions,
) -> Learning:
    problem, given = to_solve(model, options), with_defaults(options, LearningOptions)
    if given["random_starts"] and given["start"] is not None:
        either = Option("start"), " or ", Option("random_starts", True)
        raise InvalidModelError("pass ", *either, ", not both.")
    discount = problem.discount if discount is None else discount
    episodes, max_steps, minimize = given["episodes"], given["max_steps"], given["minimize"]
    check_episodes(episodes, discount, given["seed"])
    mdp = problem.as_mdp(minimize)
    agent = Agent(
        q=np.zeros(len(mdp.action)),
        tries=np.zeros(len(mdp.action)),
        visits=np.zeros(mdp.state_count),
        estimates=np.zeros(episodes),
        sign=-1.0 if minimize else 1.0,
        alpha=_rate("learning_rate", given["learning_rate"]),
        epsilon=_rate("exploration", given["exploration"]),
    )
    if max_steps is None:
        max_steps = min(MAX_STEPS, useful_steps(discount))
    world = World.of(mdp, mdp.is_end, discount, max_steps)
    first = Start.of(mdp, anywhere=given["random_starts"])
    played = play(problem, loop, 3, world, agent, first, episodes, given["seed"])
    choices, values = _greedy(mdp, agent.q)
    return Learning(
        **vars(played),
        method=method,
        mdp=mdp,
        value_array=agent.sign * values + 0.0,
        _choices=choices,
        minimize=minimize,
        estimates=agent.sign * agent.estimates + 0.0,
        choice_qualities=agent.sign * agent.q + 0.0,
        visits=np.bincount(owners(mdp.choice_start), agent.tries, mdp.state_count).astype(np.int64),
        _first=first,
    )


def _rate(name: str, rate: float | None) -> float:
    if rate is None:
        return DECAYING
    check_probability(name, rate)
    return float(rate)


def _greedy(mdp: PackedMDP, q: Floats) -> tuple[Indices, Floats]:
    """The last of the best choices in each state, and its Q-value."""
    values = np.zeros(mdp.state_count)
    values[~mdp.is_end] = np.maximum.reduceat(q, mdp.choice_start[:-1][~mdp.is_end])
    is_beaten = q < values[owners(mdp.choice_start)]
    return last_marked(mdp.choice_start, ~is_beaten), values
