"""`simulate`: Monte Carlo evaluation of a policy, from seeded episodes."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Unpack, cast

import numpy as np

from graphplan.core.numbers import Number, is_number
from graphplan.core.options import ModelOptions
from graphplan.core.public import public
from graphplan.core.validation import check_integer
from graphplan.engine.edges import NOWHERE, can_reach, steps_from
from graphplan.engine.kernels import Kernel
from graphplan.engine.packed import PackedMDP
from graphplan.engine.process import last_marked
from graphplan.engine.rows import Floats, Indices, Mask, any_in_row, frozen
from graphplan.errors import InvalidModelError, LimitError, Option
from graphplan.mdp.backward_induction import check_horizon
from graphplan.mdp.episodes import (
    Episodes,
    Start,
    World,
    check_episodes,
    play,
    rollout_steps,
    schedule_steps,
    useful_steps,
)
from graphplan.mdp.mappings import Values, given_values
from graphplan.mdp.policies import policy_weights
from graphplan.mdp.solution import Schedule
from graphplan.model.loading import Model, to_solve
from graphplan.model.problem import Problem
from graphplan.study.findings import moves_of
from graphplan.study.messages import named
from graphplan.study.results import Shown, as_result
from graphplan.text import Table, as_cell, counted, format_number, listing

USUAL_EPISODES, FEWEST_EPISODES, ENOUGH_STEPS = 1_000, 10, 200_000_000
"""Unless a number is asked for, long episodes are fewer: a few seconds' worth."""
LONGEST_EPISODE = 100_000_000
"""Unless `max_steps` is given, an episode that gets this long is an error, since cutting it short
would bias the mean."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Simulation(Episodes):
    """The returns of a policy, episode by episode and on average."""

    mean: float
    interval: tuple[float, float]
    """Student's confidence interval for the mean."""
    confidence: float

    def as_table(self) -> Table:
        cells = {
            "start": "random" if self.start is None else as_cell(self.start),
            "mean return": self.mean,
            f"{format_number(100 * self.confidence)}% from": self.interval[0],
            "to": self.interval[1],
            "least": float(self.returns.min()),
            "greatest": float(self.returns.max()),
            "mean steps": float(self.lengths.mean()),
        }
        if self.stopped:  # As a column too, since a CSV file has no summary.
            cells["stopped"] = self.stopped
        return Table(list(cells), [list(cells.values())], self._summary())

    def as_columns(self) -> dict[str, object]:
        return {"return": self.returns, "steps": self.lengths, "truncated": self.truncated}


@public
def simulate(
    model: Model,
    policy: Shown,
    discount: Number | None = None,
    *,
    episodes: int | None = None,
    max_steps: int | None = None,
    horizon: int | None = None,
    terminal_values: Mapping[Any, Number] | None = None,
    seed: int | None = 0,
    confidence: float = 0.95,
    **options: Unpack[ModelOptions],
) -> Simulation:
    """Estimate what a policy earns from the start, by playing it.

    Parameters
    ----------
    model : model
        An MDP, or a search problem.
    policy : mapping, Solution, Schedule, Learning or Plan
        Each state's action, or `{action: probability}`. It may leave out states that it never
        reaches. A `Schedule` is played step by step, and brings its horizon and terminal values.
    discount : float, optional
        What a reward one step later is worth. By default that of a `Solution` or `Learning`, or 1.
    episodes : int, optional
        How many to play. By default 1,000, or as few as 10 once they have taken 200,000,000 steps.
    max_steps : int, optional
        Where an episode is stopped, with what it has earned. By default it goes on until nothing
        is left to earn.
    horizon : int, optional
        The number of steps, where the problem itself has so many.
    terminal_values : mapping, optional
        What each state pays if the steps run out there. States that are left out pay 0.
    seed : int or None, default 0
        Fixes the outcome. None draws a new one.
    confidence : float, default 0.95
        The level of the interval.
    $model_options

    Returns
    -------
    Simulation
        The mean return with its confidence interval, and each episode's return and length.

    Raises
    ------
    LimitError
        If `max_steps` is not given, and an episode may earn for ever or passes 100,000,000 steps.

    Examples
    --------
    >>> from graphplan import stay_or_quit
    >>> low, high = simulate(stay_or_quit(), {"in": "stay"}).interval
    >>> low < 13 < high
    True
    """
    problem = to_solve(model, options)
    if discount is None:  # A result brings the discount that it was found at.
        discount = getattr(policy, "discount", problem.discount)
    count = USUAL_EPISODES if episodes is None else episodes
    check_episodes(count, discount, seed)
    if not is_number(confidence) or not 0 < confidence < 1:
        rule = f" is {confidence!r}; it must be between 0 and 1."
        raise InvalidModelError(named("confidence"), rule)
    mdp = problem.as_mdp(getattr(policy, "minimize", False))
    schedule = cast(Schedule, policy) if not getattr(policy, "is_stationary", True) else None
    if horizon is None and max_steps is None and schedule is not None:
        horizon = len(schedule.steps)
    steps, first = _steps(horizon, max_steps, terminal_values), Start.of(mdp)
    loop: Kernel[..., None]
    agent: Floats | Indices
    if schedule is None:
        weights = policy_weights(mdp, _as_mapping(policy, problem), partial=True)
        is_terminal = _terminal_states(mdp, weights > 0, first, steps is None and discount == 1)
        loop, draws, agent = rollout_steps, 2, frozen(weights, np.float64)
    else:
        loop, draws, agent = schedule_steps, 1, _choices_by_step(mdp, schedule, steps)
        is_terminal = mdp.is_end
        if terminal_values is None and steps == len(schedule.steps):
            terminal_values = _own_terminal_values(schedule)
    limit = min(useful_steps(discount), LONGEST_EPISODE) if steps is None else steps
    must_not_stop = steps is None and limit < useful_steps(discount)

    def is_enough(done: int, stopped: int, steps: int) -> bool:
        has_played_long = episodes is None and done >= FEWEST_EPISODES and steps >= ENOUGH_STEPS
        return has_played_long or (must_not_stop and stopped > 0)

    world = World.of(mdp, is_terminal, discount, limit)
    if terminal_values is not None:
        paid = given_values(mdp, terminal_values, "terminal")
        world = world._replace(terminal_values=frozen(paid, np.float64))
    played = play(problem, loop, draws, world, agent, first, count, seed, is_enough)
    if must_not_stop and played.stopped:
        raise _too_long(f"an episode was still going after {limit:,} steps")
    if horizon is not None or terminal_values is not None:  # Then no episode was cut short.
        played = replace(played, truncated=np.zeros_like(played.truncated), stopped=0)
    mean, margin = _mean_and_margin(played.returns, float(confidence))
    interval = mean - margin, mean + margin
    return Simulation(**vars(played), mean=mean, interval=interval, confidence=float(confidence))


def _steps(horizon: int | None, max_steps: int | None, terminal_values: object) -> int | None:
    """The most steps of an episode, if any are named."""
    if max_steps is None:
        check_horizon(horizon, terminal_values)
        return horizon
    if horizon is not None:
        either = Option("horizon"), " or ", Option("max_steps")
        raise InvalidModelError("pass ", *either, ", not both.")
    check_integer("max_steps", max_steps, 1)
    return max_steps


def _choices_by_step(mdp: PackedMDP, schedule: Schedule, steps: int | None) -> Indices:
    """Each state's choice at the first step, then at the second, and so on."""
    if steps is not None and steps > len(schedule.steps):
        raise InvalidModelError(
            f"the schedule has a policy for {counted(len(schedule.steps), 'step')}, not for "
            f"{steps:,}. Solve with ",
            Option("horizon", steps),
            ".",
        )
    made = (policy_weights(mdp, step.policy) > 0 for step in schedule.steps[:steps])
    return frozen(np.concatenate([last_marked(mdp.choice_start, m) for m in made]), np.uint32)


def _own_terminal_values(schedule: Schedule) -> Values | None:
    """Those of `reach_probability` are chances, which no episode is paid."""
    is_paid = schedule.question == "total" and schedule.terminal_values.array.any()
    return schedule.terminal_values if is_paid else None


def _as_mapping(policy: Shown, problem: Problem) -> Mapping[Hashable, object]:
    if isinstance(policy, Mapping):
        return policy
    shown = as_result(policy, problem).highlights()
    if shown.policy is not None:
        return shown.policy
    return {step.state: step.action for step in shown.choices}


def _terminal_states(mdp: PackedMDP, is_made: Mask, start: Start, is_unlimited: bool) -> Mask:
    """The states in which an episode is over, once the policy is known to get there."""
    is_left_out = ~mdp.is_end & ~any_in_row(mdp.choice_start, is_made)
    if not (is_unlimited or is_left_out.any()):
        return mdp.is_end
    moves = moves_of(mdp, is_made)
    is_reached = steps_from(moves, start.numbers) != NOWHERE
    if missing := mdp.states.take(np.flatnonzero(is_left_out & is_reached)):
        source = "the start" if start.state is None else repr(start.state)
        raise InvalidModelError(
            f"the policy has no action for {listing(missing)}, which it can reach from {source}."
        )
    is_trapped = is_reached & ~can_reach(moves, mdp.is_end)
    if not (is_unlimited and is_trapped.any()):
        return mdp.is_end
    # Where nothing more is paid, an episode is as good as over.
    is_paid = is_made & any_in_row(mdp.outcome_start, mdp.edge_rewards() != 0)
    pays = any_in_row(mdp.choice_start, is_paid)
    is_terminal: Mask = mdp.is_end | (is_trapped & ~can_reach(moves, pays))
    if endless := mdp.states.take(np.flatnonzero(is_reached & ~can_reach(moves, is_terminal))):
        raise _too_long(f"from {listing(endless)} the policy never ends and rewards keep coming")
    return is_terminal


def _too_long(reason: str) -> LimitError:
    return LimitError(
        f"{reason}, so the mean return would depend on where episodes are cut. Pass ",
        Option("max_steps", 1000),
        " for the return of that many steps, or ",
        Option("discount", 0.99),
        ".",
    )


def _mean_and_margin(returns: Floats, confidence: float) -> tuple[float, float]:
    from scipy.special import stdtrit

    count, least = len(returns), float(returns.min())
    spread = float(returns.max()) - least
    if not spread:
        return least, 0.0 if count > 1 else math.inf
    scaled = (returns - least) / spread  # Squares of very large or small returns would not fit.
    quantile = stdtrit(count - 1, (1 + confidence) / 2)
    return float(returns.mean()), float(quantile * spread * scaled.std(ddof=1) / math.sqrt(count))
