"""Load a model of any form as a `Problem`. Nothing above this asks which form it came in."""

from collections.abc import Mapping, Set
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, Unpack

import networkx as nx
from numpy.typing import NDArray

from graphplan.core.numbers import Number
from graphplan.core.options import NO_QUERY, Kind, MDPOptions, ModelOptions, Query, Settings, Weight
from graphplan.core.protocols import MDPMapping
from graphplan.core.public import public
from graphplan.engine.packed import PackedGraph, PackedMDP, PackedSearch
from graphplan.engine.view import StateGraph
from graphplan.model.adapters import adapted
from graphplan.model.bare import look_like_chances, refuse_to_guess
from graphplan.model.classes import ClassReader
from graphplan.model.forms import (
    ChainProblem,
    ClassProblem,
    GraphProblem,
    PackedProblem,
    packed_with_query,
)
from graphplan.model.mistakes import OUTCOME, has_method
from graphplan.model.problem import Problem
from graphplan.model.schema import Graph

if TYPE_CHECKING:
    from pandas import DataFrame
    from scipy.sparse import sparray, spmatrix


class _AimaStyle(Protocol):
    def actions(self, state: Any, /) -> object: ...
    def result(self, state: Any, action: Any, /) -> object: ...


class _CS221Search(Protocol):
    def succAndCost(self, state: Any, /) -> object: ...


class _CS221MDP(Protocol):
    def succProbReward(self, state: Any, action: Any, /) -> object: ...


class _BerkeleyStyle(Protocol):
    def getStartState(self) -> object: ...


class _Environment(Protocol):
    @property
    def unwrapped(self) -> object: ...


class _SearchClass(Protocol):
    def outcome_from_state_and_action(self, state: Any, action: Any, /) -> object: ...


class _MDPClass(Protocol):
    def outcomes_from_state_and_action(self, state: Any, action: Any, /) -> object: ...


SearchModel: TypeAlias = _SearchClass | _AimaStyle | _CS221Search | PackedSearch
"""The forms that a type checker can tell are search problems."""
MDPModel: TypeAlias = _MDPClass | _CS221MDP | PackedMDP | MDPMapping[Any]
"""The forms that a type checker can tell are MDPs."""
_Others: TypeAlias = _BerkeleyStyle | _Environment
Data: TypeAlias = "Mapping[Any, Any] | list[Any] | tuple[Any, ...] | Set[Any] | Matrix"
Matrix: TypeAlias = "NDArray[Any] | DataFrame | sparray | spmatrix"
Model: TypeAlias = "SearchModel | MDPModel | Problem | PackedGraph | Graph | Data | _Others"
"""Any form that the manual's page on models lists."""


def problem_of(model: object, query: Query) -> Problem:
    """A model as a problem. Bare numbers stay bare, unless the query says what they are."""
    if isinstance(model, Problem):
        return model.asked(query)
    origin, kind, query = model, query.kind, query._replace(kind=None)
    if not isinstance(model, PackedGraph):
        model = adapted(model, query)
        if isinstance(model, PackedGraph) and query.weight is not None:
            query = query._replace(weight=Weight.DEFAULT)  # The adapter has read those costs.
        if isinstance(model, PackedMDP) and query.goals is not None:
            query = query._replace(keeps_ends=True)  # It has no steps out of its own end states.
    problem: Problem
    if isinstance(model, PackedMDP) and model.as_costs is not None:
        problem = ChainProblem(PackedProblem(model.as_costs, NO_QUERY), guess=model).asked(query)
    elif isinstance(model, PackedGraph):
        problem = PackedProblem(model, query)
    elif isinstance(model, nx.Graph):
        problem = GraphProblem(model, query)
        if problem.is_bare and kind is None and model.graph.get("kind") in ("chain", "mdp"):
            kind = model.graph["kind"]
    else:
        problem = ClassProblem(ClassReader(model), query, origin)
    return problem if kind is None else problem.asked(Query(kind=kind))


def asked_alike(model: object, other: Problem, query: Query) -> Problem:
    """A model under the start, goals and costs that were asked of another problem, unless these."""
    carried = other.query._replace(kind=None, max_states=None)
    has_attributes = not (isinstance(model, PackedGraph) or has_method(model, OUTCOME))
    if carried.weight is not None and not has_attributes:
        carried = carried._replace(weight=Weight.DEFAULT)
    problem = problem_of(model, carried.updated(query))
    return problem if other.is_bare else problem.read_as(other.kind)


def with_costs(model: Model, options: ModelOptions) -> Problem:
    """A model for a named search, to which bare numbers are costs."""
    return problem_of(model, Query.of(options)).read_as("search")


def to_search(model: Model, options: ModelOptions) -> Problem:
    """As `with_costs`, for a search that needs a start and goals."""
    return with_costs(model, options).with_both_ends()


def with_probabilities(model: Model, options: ModelOptions, bare: Kind = "chain") -> Problem:
    """A model for a question about chances, whose goals come on top of its own end states."""
    problem = problem_of(model, Query.of(options))
    if problem.query.goals is not None and (problem.is_bare or problem.kind != "search"):
        problem = problem.asked(Query(keeps_ends=True))
    return problem.read_as(bare)


def to_solve(model: Model, options: ModelOptions) -> Problem:
    """A model to optimise. Bare numbers are costs, and are refused if they may as well not be."""
    problem = problem_of(model, Query.of(options))
    costs = problem.read_as("search")
    if problem.is_bare and look_like_chances(costs.row_totals()):
        raise refuse_to_guess()
    return costs


@public
def load(model: Model, **options: Unpack[ModelOptions]) -> Problem:
    """A model of any form as a `Problem`, which is read once however often it is used.

    Parameters
    ----------
    model : Model
    $model_options

    Returns
    -------
    Problem

    Raises
    ------
    InvalidModelError
        If it is no model, or an option does not suit it. Other faults show when they are met.

    Examples
    --------
    >>> from graphplan import MagicTramProblem, solve
    >>> tram = load(MagicTramProblem(2, 13))
    >>> tram.kind, tram.start, tram.goals, solve(tram).problem is tram
    ('search', 2, [13], True)
    """
    return problem_of(model, Query.of(options))


@public
def to_graph(
    model: Model, *, keep_goal_edges: bool = False, **options: Unpack[ModelOptions]
) -> StateGraph:
    """A model as a new NetworkX graph, in its own states and numbers.

    Parameters
    ----------
    model : Model
    keep_goal_edges : bool, default False
        Explore a search problem's class beyond its goals too.
    $model_options

    Returns
    -------
    networkx.MultiDiGraph
        Keyed by action. It may be edited, and solved again.

    Raises
    ------
    InvalidModelError
        If the model is malformed.

    Examples
    --------
    >>> graph = to_graph({"in": {"quit": {"out": (1, 10)}}, "out": {}})
    >>> graph["in"]["out"]["quit"]
    {'action': 'quit', 'probability': 1, 'reward': 10}
    """
    return problem_of(model, Query.of(options)._replace(passes_goals=keep_goal_edges)).new_graph()


@public
def pack(model: Model, **options: Unpack[ModelOptions]) -> PackedGraph:
    """A model as read-only arrays, to ask it many questions cheaply.

    Parameters
    ----------
    model : Model
    $model_options

    Returns
    -------
    PackedSearch or PackedMDP

    Raises
    ------
    InvalidModelError
        If the model is malformed.

    Examples
    --------
    >>> pack(nx.path_graph("abc"), start="a", goal="c", weight=None)
    <PackedSearch with 3 states and 4 edges>
    """
    return packed_with_query(problem_of(model, Query.of(options)))


def objective(
    model: Model, discount: Number | None, tolerance: float, options: MDPOptions
) -> tuple[Problem, Settings]:
    """A model's problem, and what to optimise on it. The discount is by default its own."""
    problem = to_solve(model, options)
    return problem, Settings(
        problem.discount if discount is None else discount,
        tolerance,
        options.get("minimize", False),
        options.get("must_end", False),
        options.get("exact", False),
    )


def are_nodes_of(model: object, *states: object) -> bool:
    """Whether a model is a NetworkX graph with these nodes."""
    return isinstance(model, nx.Graph) and all(state in model for state in states)
