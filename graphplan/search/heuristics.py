"""Estimates of the cost to a goal: a heuristic, checked as a search calls it."""

import inspect
import math
import reprlib
from collections.abc import Hashable, Mapping
from typing import Any, TypeAlias

from graphplan.core.numbers import Number, as_fraction, is_number, plain_number
from graphplan.errors import InvalidModelError, Option
from graphplan.model.estimates import Estimate
from graphplan.model.spaces import StateSpace

Heuristic: TypeAlias = Estimate | Mapping[Any, Number]


def chosen_heuristic(
    heuristic: Heuristic | None, space: StateSpace, least: Number = -math.inf
) -> Estimate:
    """The user's heuristic, or else the model's own, as a function that returns plain numbers.

    A* raises estimates to a `least` of 0. No cost ahead is lower, and a goal with a negative
    estimate would leave the frontier too early.
    """
    if heuristic is not None:
        return checked_heuristic(heuristic, least, space)
    if (own := space.problem.heuristic) is None:
        which = "" if space.problem.query.goals is None else " for this goal"
        raise InvalidModelError(
            f"the model has no heuristic{which}. Pass ",
            Option("heuristic"),
            ", a function from a state to a lower bound on its cost to a goal.",
        )
    return own if space.is_trusted else checked_heuristic(own, least, space)


def checked_heuristic(
    heuristic: Heuristic, least: Number = -math.inf, space: StateSpace | None = None
) -> Estimate:
    """A heuristic as a function whose numbers add to a problem's costs without spoiling them."""
    if hasattr(heuristic, "to_dict") and not callable(heuristic):  # Such as a pandas Series.
        heuristic = heuristic.to_dict()
    function = _looked_up(heuristic) if isinstance(heuristic, Mapping) else _callable(heuristic)
    costs = space or StateSpace

    def estimate(state: Hashable) -> Number:
        value: Number = function(state)
        if (costs.fits_floats if type(value) is float else type(value) is int) and value >= least:
            return value
        if not is_number(value) or value != value:
            raise InvalidModelError(
                f"the heuristic gives {value!r} for state {state!r}; it must give a number."
            )
        number = max(plain_number(value), least)
        # Adding a float would round a sum of exact costs.
        return number if costs.fits_floats or abs(number) == math.inf else as_fraction(number)

    return estimate


def _looked_up(table: Mapping[Hashable, Number]) -> Estimate:
    def look_up(state: Hashable) -> Number:
        try:
            return table[state]
        except KeyError:
            raise InvalidModelError(f"the heuristic has no entry for state {state!r}.") from None

    return look_up


def _callable(heuristic: Estimate) -> Estimate:
    try:
        inspect.signature(heuristic).bind("state")
    except ValueError:  # Some built-in functions do not tell their signature.
        pass
    except TypeError:
        name = getattr(heuristic, "__name__", None) or reprlib.repr(heuristic)
        raise InvalidModelError(
            f"the heuristic {name} must be a function of one argument, the state, "
            "or a mapping from states to estimates."
        ) from None
    return heuristic
