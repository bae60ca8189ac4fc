"""Make a `Result` of whatever may be shown, and pair it with the problem to show it on.

This is the one place that knows what students return, and what a bare dict may mean.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import inf
from operator import itemgetter
from typing import Any, TypeAlias, cast

from graphplan.core.numbers import Number, is_number, plain_number
from graphplan.core.options import Query
from graphplan.core.protocols import Action
from graphplan.core.public import SHARED_DOCS
from graphplan.core.states import MAX_STATES, check_hashable
from graphplan.errors import (
    CycleError,
    InvalidModelError,
    NegativeCycleError,
    NoAnswerError,
    Option,
    UndefinedValueError,
    joined,
)
from graphplan.model.assignment import Assignment, ResultMapping
from graphplan.model.loading import asked_alike, problem_of
from graphplan.model.problem import Problem
from graphplan.model.result import NO_PROBLEM, Highlights, Result, check_states, mismatch
from graphplan.model.spaces import Move
from graphplan.search.plan import Plan, check_path
from graphplan.text import (
    Table,
    as_cell,
    format_number,
    name_of,
    printable,
)

Shown: TypeAlias = Result | NoAnswerError | Mapping[Any, Any] | tuple[Any, ...] | list[Any]
"""A result, an error that says why there is none, a policy, values, or a student's own answer."""


SHARED_DOCS["$subject"] = """
    model : Model
        It can be left out before a result, which carries its own problem.
"""
SHARED_DOCS["$policy_and_values"] = """
    policy, values : mapping, optional
        A policy, values or both, in place of `result`. They say which a dict of numbers is.
"""


@dataclass(frozen=True, eq=False, repr=False)
class CycleFound(Result):
    """The cycle that stopped an algorithm."""

    error: CycleError

    @property
    def _closed(self) -> list[Hashable]:
        return [*self.error.cycle, *self.error.cycle[:1]]

    @property
    def _steps(self) -> list[tuple[Hashable, Action, Hashable]]:
        return list(zip(self._closed, self.error.actions, self._closed[1:], strict=False))

    def as_table(self) -> Table:
        rows = [list(map(as_cell, step)) for step in self._steps]
        return Table(["state", "action", "next state"], rows, printable(str(self.error)))

    def highlights(self) -> Highlights:
        caption = "negative cycle" if isinstance(self.error, NegativeCycleError) else "cycle"
        if len(self.error.cycle) <= 4:
            caption += f": {' → '.join(map(name_of, self._closed))}"
        return replace(
            Highlights.of_witness(self.error.cycle, self._steps, caption), path=self._closed
        )

    def check_on(self, problem: Problem) -> None:
        if problem.kind == "search":
            check_path(problem, self._closed, self.error.actions)


@dataclass(frozen=True, eq=False, repr=False)
class NoValueFound(Result):
    """The states whose total reward has no value."""

    error: UndefinedValueError

    def as_table(self) -> Table:
        rows = [[as_cell(state)] for state in self.error.states]
        return Table(["state"], rows, printable(str(self.error)))

    def highlights(self) -> Highlights:
        return Highlights.of_witness(self.error.states, (), "no defined value")


def carried_result(shown: object) -> Result | None:
    """Whatever graphplan itself returned or raised, as a result with its own problem."""
    match shown:
        case Result():
            return shown
        case ResultMapping():
            return shown.as_result()
        case CycleError():
            return CycleFound(shown, problem=cast(Problem, shown.problem or NO_PROBLEM))
        case UndefinedValueError():
            return NoValueFound(shown, problem=cast(Problem, shown.problem or NO_PROBLEM))
    return None


def as_result(shown: object, problem: Problem) -> Result:
    """Anything that may be shown, as a result. What has no problem of its own gets this one."""
    if (result := carried_result(shown)) is not None:
        return result
    match shown:
        case Mapping() if _holds_actions(shown, problem):
            return _checked(Assignment(policy=shown, problem=problem))
        case Mapping():
            return _checked(Assignment(values=shown, problem=problem))
        case (Mapping() as policy, Mapping() as values):
            return _checked(Assignment(policy, values, problem=problem))
        case (cost, [*states], [*actions]) if is_number(cost) and len(actions) == len(states[1:]):
            return _plan_through(problem, states, actions, plain_number(cost))
        case [_, *_]:
            return _plan_through(problem, list(shown))
    raise InvalidModelError(
        f"{type(shown).__name__} is not a result. Pass what a solver or a study returned or "
        "raised, (cost, states, actions), a list of states, (policy, values), or one of those two."
    )


def _checked(result: Result) -> Result:
    result.check_on(result.problem)
    return result


def _holds_actions(mapping: Mapping[Any, Any], problem: Problem) -> bool:
    """Whether a dict is a policy. Numbers are values, unless each is also the name of an action."""
    if not all(map(is_number, mapping.values())):
        return True
    if not mapping or not problem.fits(MAX_STATES):
        return False
    # The value 2.0 is not the action 2.
    actions = {(action, isinstance(action, float)) for action in problem.outline.actions}
    if all((entry, isinstance(entry, float)) in actions for entry in mapping.values()):
        raise InvalidModelError(
            "this model's actions are numbers, so the dict may be a policy or values. Pass it as ",
            *joined(" or ", [Option("policy"), Option("values")]),
            ".",
        )
    return False


def _plan_through(
    problem: Problem,
    states: list[Hashable],
    actions: Sequence[Action] | None = None,
    cost: Number | None = None,
) -> Plan:
    """The plan that a student wrote down."""
    problem = problem.read_as("search")
    if problem.kind != "search":
        raise mismatch("it is a path, and the model's actions have random outcomes")
    if not states:
        return Plan(inf, [], [], [], problem=problem)
    for state in states:
        check_hashable(state, "the state")
    check_states(problem, states)
    goals = states[-1:] if problem.missing("goal") else None
    space = problem.asked(Query(states[0], goals)).space()
    try:
        plan = Plan.along(space, moves_along(space.successors, states, actions))
    except WrongStepError as error:
        raise mismatch(str(error).removesuffix(".")) from None
    if cost is not None and not math.isclose(cost, plan.cost, rel_tol=1e-9):
        raise InvalidModelError(
            f"the path costs {format_number(plan.cost)} on this model, not {format_number(cost)}. "
            "To show it all the same, pass its states alone."
        )
    return plan


class WrongStepError(InvalidModelError):
    """A path takes a step that the model does not have."""


def moves_along(
    moves_from: Callable[[Hashable], Iterable[Move]],
    states: Sequence[Hashable],
    actions: Sequence[Action] | None,
) -> list[Move]:
    """The moves of a path. Of parallel edges that fit, it takes the cheapest."""
    moves = []
    for step, (state, target) in enumerate(pairwise(states)):
        fitting = [move for move in moves_from(state) if move[1] == target]
        fault = "no action leads"
        if actions is not None:  # An action is `(name, next_state)` if its name leads to several.
            fitting = [move for move in fitting if actions[step] in (move[0], move[:2])]
            fault = f"the action {actions[step]!r} does not lead"
        if not fitting:
            raise WrongStepError(f"at step {step + 1}, {fault} from {state!r} to {target!r}.")
        moves.append(min(fitting, key=itemgetter(2)))
    return moves


def paired(
    model: object,
    shown: object,
    query: Query,
    policy: Mapping[Any, Any] | None = None,
    values: Mapping[Any, Any] | None = None,
) -> tuple[Problem, Result | None]:
    """The problem and the result that a table's or a figure's arguments stand for.

    A result may stand alone, in place of its model. One of another model is refused.
    """
    if shown is None and (alone := carried_result(model)) is not None:
        model, shown = alone.problem, alone
    elif carried_result(model) is not None:
        raise InvalidModelError(
            "a result stands alone, or after its model, which comes first, as in draw(result) or "
            "draw(model, result)."
        )
    if policy is not None or values is not None:
        if shown is not None:
            either = joined(" and ", [Option("policy"), Option("values")])
            raise InvalidModelError(*either, " stand in place of a result. Pass one or the other.")
        shown = policy or {}, values or {}
    if shown is None:
        return problem_of(model, query), None
    if (result := carried_result(shown)) is None:
        result = as_result(shown, problem_of(model, query))
        return result.problem, result
    own = result.problem
    if model is None or own.is_of(model):
        problem = own.asked(query)
    elif isinstance(result, Assignment) and result.swept is None:  # These may come from anywhere.
        problem = problem_of(model, query)
    else:
        problem = asked_alike(model, own, query)
    if problem is own:
        return own, result
    result.check_on(problem)
    own.check_unchanged(model)
    return problem, replace(result, problem=problem) if isinstance(result, Assignment) else result
