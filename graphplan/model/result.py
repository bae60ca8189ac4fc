"""`Result`: what every answer says of itself. Tables, figures and files use only this."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from enum import IntEnum, auto
from itertools import chain
from typing import Any, ClassVar, NamedTuple

from graphplan.core.numbers import Number
from graphplan.core.protocols import Action
from graphplan.errors import InvalidModelError, Option
from graphplan.model.forms import AbsentProblem
from graphplan.model.problem import Problem
from graphplan.text import Table, Tabular


class Role(IntEnum):
    """Why a state or an edge stands out. Later roles are drawn over earlier ones."""

    SETTLED = auto()
    FRONTIER = auto()
    TREE = auto()
    TIE = auto()
    ANSWER = auto()
    ALERT = auto()


class Choice(NamedTuple):
    """An action in a state. A step of a path also has a target, and a cost to tell which road."""

    state: Hashable
    action: Action
    target: Hashable = ...
    cost: float | None = None


@dataclass
class Highlights:
    """What a result picks out on its problem. States and actions are the user's own names."""

    states: dict[Hashable, Role] = field(default_factory=dict)
    choices: dict[Choice, Role] = field(default_factory=dict)
    path: Sequence[Hashable] = ()
    """The states of a plan or a cycle, in order."""
    path_costs: Sequence[Number] | None = None
    """Of a plan, the cost on arriving at each of those states."""
    policy: Mapping[Any, Any] | None = None
    best_actions: Callable[[Hashable], Sequence[Action]] | None = None
    q_values: Callable[[Hashable], Mapping[Action, Number]] | None = None
    greedy: Callable[[Hashable], Sequence[Action]] | None = None
    """The actions with the best `q_values`, where the policy is one sweep ahead of those."""
    values: Mapping[Any, Any] | None = None
    value_name: str = "value"
    bias: Mapping[Hashable, Number] | None = None
    amount_name: str = "reward"
    """What the amounts on the edges of an MDP are."""
    terms: Mapping[Hashable, tuple[Number, Number | None]] = field(default_factory=dict)
    """Where a value is a sum, its g and its h."""
    estimate: Callable[[Hashable], Number | None] = lambda state: None
    """The heuristic to write at a state, if any."""
    discount: float = 1.0
    captions: dict[Role, str] = field(default_factory=dict)
    """What each role means, for a legend."""
    frontier: Sequence[tuple[Hashable, Number]] | None = None
    """At a step of a search, the states that wait, next first, each with its value."""
    note: str = ""
    title: str = ""
    cost: Number | None = None

    @classmethod
    def of_policy(
        cls,
        policy: Mapping[Any, Any] | None,
        values: Mapping[Any, Any] | None,
        minimize: bool = False,
    ) -> "Highlights":
        """A policy, values or both."""
        return cls(
            policy=policy,
            values=values,
            value_name="cost" if minimize else "value",
            amount_name="cost" if minimize else "reward",
            captions={Role.ANSWER: "policy", Role.TIE: "equally good"},
        )

    @classmethod
    def of_witness(
        cls, states: Iterable[Hashable], choices: Iterable[Sequence[Any]], caption: str
    ) -> "Highlights":
        """The states and choices that show a fault."""
        picked = {Choice(*choice): Role.ALERT for choice in choices}
        return cls(dict.fromkeys(states, Role.ALERT), picked, captions={Role.ALERT: caption})

    def roles_of_actions(self, state: Hashable) -> dict[Action, Role]:
        """The policy's actions in a state, and those that are as good."""
        if self.policy is None or state not in self.policy:
            return {}
        chosen = self.policy[state]
        taken = [a for a in chosen if chosen[a]] if isinstance(chosen, Mapping) else [chosen]
        ties = self.best_actions(state) if self.best_actions else ()
        return dict.fromkeys(ties, Role.TIE) | dict.fromkeys(taken, Role.ANSWER)


NO_PROBLEM = AbsentProblem(
    "search",
    InvalidModelError("this result was not made from a model, so pass the model before it."),
)
"""The problem of a result that was made by hand."""


@dataclass(frozen=True, eq=False, repr=False)
class Result(Tabular):
    """An answer, with the problem that it answers.

    A new kind of result subclasses this and writes `as_table`, and `highlights` if there is
    anything to draw. `table`, `draw`, `write` and the command line then take it as it is.
    """

    problem: Problem = field(kw_only=True, default=NO_PROBLEM, repr=False, compare=False)
    """The model that was asked, with its start, goals and costs."""

    suits_a_grid: ClassVar[bool] = False
    """Whether its table, on a small grid, is the grid with its highlights in the cells."""
    is_stationary: ClassVar[bool] = True
    """False if it has a policy for each step, as under a horizon, and not one for all."""
    is_partial: ClassVar[bool] = False
    """True if it answers only for the states that its policy can reach."""

    @property
    def traced(self) -> "Result":
        """The result that holds the steps which led to this one."""
        return self

    @property
    def is_rounded(self) -> bool:
        """Whether it was solved in floats, so that no table can give it as exact fractions."""
        return False

    def as_key(self) -> Table:
        """The rows that `table` shows: those of `as_table`, with whatever an answer key adds."""
        return self.as_table()

    def as_data(self) -> Mapping[str, object]:
        """What JSON holds. The fields that are left out of a dataclass's repr are bulk."""
        return {each.name: getattr(self, each.name) for each in fields(self) if each.repr}

    def trace_as_data(self) -> Iterable[object] | None:
        """What JSON holds of each step of the algorithm, or None if it kept no trace."""
        return None

    def highlights(self) -> Highlights:
        """What a figure, or a table of a grid, picks out."""
        return Highlights()

    def shown_on(self, problem: Problem, most_states: int) -> Problem:
        """What a figure of so many states shows of the problem: by default, all of it."""
        return problem

    def check_on(self, problem: Problem) -> None:
        """Refuse a problem that this is not an answer to, as when it is shown on another model."""
        shown = self.highlights()
        check_states(problem, chain(shown.states, shown.policy or (), shown.values or ()))


def check_states(problem: Problem, states: Iterable[Hashable]) -> None:
    """Refuse a result that names a state which a problem does not have."""
    for state in states:
        if not problem.may_have(state):
            raise mismatch(f"{state!r} is not one of its states")


def mismatch(reason: str) -> InvalidModelError:
    """The error for the result of another model."""
    return InvalidModelError(
        f"the result does not belong to this model: {reason}. Pass the model that was solved, "
        "with the same ",
        Option("start"),
        ", ",
        Option("goal"),
        " and ",
        Option("weight"),
        ".",
    )
