"""The keywords that many functions take: where to start and end, and what to optimise."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from enum import Enum
from typing import Annotated, Any, Literal, NamedTuple, TypeAlias, TypedDict, get_args

from graphplan.core.numbers import Number, is_number
from graphplan.core.public import SHARED_DOCS, Default
from graphplan.core.states import MOST_STATES
from graphplan.core.validation import check_discount
from graphplan.errors import InvalidModelError, Option
from graphplan.text import listing

FINEST_TOLERANCE = 1e-15

Kind: TypeAlias = Literal["search", "mdp", "chain"]


class Weight(Enum):
    """The default of `weight=`: the attribute `cost`, else `weight`."""

    DEFAULT = "default"

    def __repr__(self) -> str:
        return "<'cost' or 'weight'>"


WeightOption: TypeAlias = str | Callable[[Any, Any, Any], Any] | Weight | None


class ModelOptions(TypedDict, total=False):
    """The keywords of every function that takes a model."""

    start: Hashable
    goal: Hashable
    goals: Iterable[Hashable] | None
    weight: Annotated[WeightOption, Default(Weight.DEFAULT)]
    max_states: int | None
    kind: Kind | None


SHARED_DOCS["$model_options"] = """
    start, goal : state, optional
        Where to start and end, in place of the model's own start and end states.
    goals : iterable of states, optional
        Several goals, in place of `goal`.
    weight : str, function or None, optional
        A graph's cost attribute: by default `cost`, else `weight`. A function gets an edge's
        two nodes and its attributes, as in NetworkX. None counts steps.
    max_states : int, default 1,000,000
        How far to explore a problem of unknown size.
    kind : {"search", "mdp", "chain"}, optional
        What bare numbers are, such as those of a matrix: a search's costs, or else probabilities.
"""


class Query(NamedTuple):
    """`ModelOptions`, checked: what is asked of a model, where that is not what it says itself."""

    start: Hashable = None
    goals: list[Hashable] | None = None
    weight: WeightOption = Weight.DEFAULT
    max_states: int | None = None
    kind: Kind | None = None
    keeps_ends: bool = False
    """Whether an MDP's own end states stay ends, beside the goals."""
    passes_goals: bool = False
    """Whether a search problem's class is explored beyond its goals."""

    @classmethod
    def of(cls, options: ModelOptions) -> "Query":
        """The query among a function's keywords."""
        goals = _listed_goals(options.get("goal"), options.get("goals"))
        max_states, kind = options.get("max_states"), options.get("kind")
        if max_states is not None:
            if not is_number(max_states) or not max_states >= 1:
                rule = f" is {max_states!r}; it must be a number of at least 1."
                raise InvalidModelError(Option("max_states", python="max_states"), rule)
            max_states = int(min(max_states, MOST_STATES))
        if kind is not None and kind not in get_args(Kind):
            rule = f" is unknown. It must be one of {listing(get_args(Kind))}."
            raise InvalidModelError(Option("kind", kind), rule)
        weight = options.get("weight", Weight.DEFAULT)
        return cls(options.get("start"), goals, weight, max_states, kind)

    def updated(self, later: "Query") -> "Query":
        """This query, with whatever a later one says in its place."""
        parts = zip(self, later, NO_QUERY, strict=True)
        return Query._make([old if new is unsaid else new for old, new, unsaid in parts])


NO_QUERY = Query()


def reusable(options: ModelOptions) -> ModelOptions:
    """The same options, checked, for many models. An iterator of goals would serve one alone."""
    goals = Query.of(options).goals
    return options if options.get("goals") is None else {**options, "goals": goals}


def _listed_goals(goal: object, goals: Iterable[Hashable] | None) -> list[Hashable] | None:
    if goals is None:
        if isinstance(goal, list | set):
            raise InvalidModelError(
                f"the goal must be one state, and {goal!r} is not hashable. Pass ",
                Option("goals"),
                " for several states, or write the one state as a tuple.",
            )
        return None if goal is None else [goal]
    if goal is not None:
        raise InvalidModelError(
            "pass ",
            Option("goal"),
            " for one state or ",
            Option("goals"),
            " for several, not both.",
        )
    if isinstance(goals, str) or not isinstance(goals, Iterable):
        raise InvalidModelError(
            Option("goals"), " takes several states; for one, pass ", Option("goal", goals), "."
        )
    return list(goals)


class _Objective(TypedDict, total=False):
    minimize: Annotated[bool, Default(False)]
    must_end: Annotated[bool, Default(False)]
    exact: Annotated[bool, Default(False)]


class MDPOptions(_Objective, ModelOptions, total=False):
    """The keywords of every solver of a total reward."""


SHARED_DOCS["$objective"] = """
    discount : number, optional
        What a reward one step later is worth, from 0 to 1. By default the model's own, else 1.
    tolerance : float, default 1e-6
        The largest relative error in any value.
    minimize : bool, default False
        Read rewards as costs. A search problem keeps its costs.
    must_end : bool, default False
        Consider only the policies that end for certain.
    exact : bool, default False
        Give the values as fractions, without any error.
"""


@dataclass(frozen=True)
class Settings:
    """What is to be optimised, and how precisely."""

    discount: Number = 1.0
    tolerance: float = 1e-6
    minimize: bool = False
    must_end: bool = False
    exact: bool = False

    def __post_init__(self) -> None:
        check_discount(self.discount)
        if not (is_number(self.tolerance) and self.tolerance >= FINEST_TOLERANCE):
            raise InvalidModelError(
                f"the tolerance is {self.tolerance!r}; it must be a number of at least "
                f"{FINEST_TOLERANCE}. For values without any error, pass ",
                Option("exact", True),
                ".",
            )
        if self.must_end and self.discount != 1:
            raise InvalidModelError(
                Option("must_end", True, "must_end"),
                f" needs discount 1, not {self.discount}: a discount already limits how "
                "far ahead rewards count.",
            )
