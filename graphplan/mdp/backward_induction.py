"""Backward induction: with k steps left, the values are one backup of those with k - 1 left."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, Unpack

import numpy as np

from graphplan.core.numbers import Number
from graphplan.core.options import ModelOptions, Settings
from graphplan.core.public import public
from graphplan.core.validation import check_integer
from graphplan.errors import InvalidModelError, LimitError, Option
from graphplan.mdp.bellman import Bellman, bellman_of
from graphplan.mdp.solution import Schedule, Solution
from graphplan.model.loading import Model, to_solve


def stages(
    bellman: Bellman, terminal_values: Mapping[Any, Number] | None = None
) -> Iterator[Solution]:
    """The solution with 0, 1, 2, ... steps left."""
    values, left = bellman.initial(terminal_values, "terminal"), 0
    error: Number = 0
    tied, ahead = np.ones(len(bellman.mdp.action), bool), values
    while True:
        yield bellman.solution(
            values,
            tied,
            error_bound=error,
            iterations=left,
            backups=left * bellman.mdp.edge_count,
            method="backward_induction",
            step_name="step",
            _ahead=bellman.to_array(ahead),
        )
        ahead, left = values, left + 1
        values, tied = bellman.backup(ahead), bellman.greedy(ahead)
        error = bellman.process.discount * error + bellman.rounding(ahead)


@public
def backward_induction(
    model: Model,
    horizon: int,
    discount: Number | None = None,
    *,
    terminal_values: Mapping[Any, Number] | None = None,
    minimize: bool = False,
    exact: bool = False,
    **options: Unpack[ModelOptions],
) -> Schedule:
    """The best policy for each step, when at most `horizon` steps are left.

    Parameters
    ----------
    model : Model
        An MDP, or a search problem to be read as one.
    horizon : int
    discount : number, optional
        By default the model's own, else 1.
    terminal_values : mapping, optional
        What each state is worth when the steps run out. States that are left out are worth 0.
    minimize : bool, default False
        Read rewards as costs.
    exact : bool, default False
        Give the values as fractions.
    $model_options

    Returns
    -------
    Schedule

    Raises
    ------
    LimitError
        If the steps would not fit in memory.

    Examples
    --------
    >>> from graphplan import stay_or_quit
    >>> backward_induction(stay_or_quit(), horizon=3).policies
    [{'in': 'stay'}, {'in': 'stay'}, {'in': 'quit'}]
    """
    problem = to_solve(model, options)
    discount = problem.discount if discount is None else discount
    bellman = bellman_of(problem, Settings(discount, minimize=minimize, exact=exact))
    return schedule_of(bellman, horizon, terminal_values)


def schedule_of(
    bellman: Bellman, horizon: int, terminal_values: Mapping[Any, Number] | None = None
) -> Schedule:
    """The stages up to a horizon, with the most steps left first."""
    check_integer("the horizon", horizon, 0)
    bellman.check_room(horizon, "steps")
    solutions = list(islice(stages(bellman, terminal_values), horizon + 1))
    if not bellman.settings.exact and not np.isfinite(solutions[-1].value_array).all():
        raise LimitError("the values are too large for floats. Rescale the rewards.")
    return Schedule(
        **solutions[-1].parts(), steps=solutions[:0:-1], terminal_values=solutions[0].values
    )


def check_horizon(horizon: int | None, terminal_values: object, least: int = 1) -> None:
    """Refuse too short a horizon, and terminal values where the steps never run out."""
    if horizon is not None:
        check_integer("the horizon", horizon, least)
    elif terminal_values is not None:
        reason = (
            " says what the states are worth when the steps run out. Say how many there are with "
        )
        raise InvalidModelError(Option("terminal_values"), reason, Option("horizon"), ".")
