"""The forms in which a `Problem` holds its model: a class, a NetworkX graph or packed arrays.

This is the only place that knows them apart.
"""

import pickle
from collections.abc import Callable, Collection, Container, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import is_dataclass, replace
from functools import cached_property
from itertools import islice
from operator import itemgetter
from typing import Any, NoReturn, cast

import networkx as nx
import numpy as np

from graphplan.core.numbers import Number, is_number
from graphplan.core.options import NO_QUERY, Kind, Query, Weight, WeightOption
from graphplan.core.protocols import Action, MDPFromMapping
from graphplan.core.states import unknown_state
from graphplan.engine import thresholds
from graphplan.engine.packed import PackedGraph, PackedMDP, PackedSearch
from graphplan.engine.packing import aimed
from graphplan.engine.scenery import Scenery
from graphplan.engine.short_cuts import short_cut
from graphplan.errors import InvalidModelError, LimitError, Option, joined
from graphplan.model import schema
from graphplan.model.adapters import adapted
from graphplan.model.bare import as_chain, guessed_chain, row_total
from graphplan.model.classes import (
    ClassReader,
    branches_of,
    explore_mdp,
    explore_search,
)
from graphplan.model.courses import CourseMDP
from graphplan.model.estimates import Estimate, estimate_in, to_nearest
from graphplan.model.mistakes import note_state
from graphplan.model.problem import Choices, Problem
from graphplan.model.schema import Graph
from graphplan.model.spaces import ClassSpace, GraphSpace, PackedSpace, StateSpace
from graphplan.model.transitions import Transitions
from graphplan.problems.isle import MDPSwampIsle, SwampIsleProblem

MOST_COMPARED = 1_000
"""So many costs of a graph are kept with a plan, to notice an edit. Of more, a sample is."""


class _ReadOnce(Problem):
    """What the forms do alike, and that takes one of them to do."""

    def read_as(self, kind: Kind) -> Problem:
        if not self.is_bare:
            return self
        if kind == "search":
            return self._named_as_costs
        return ChainProblem(self, kind)

    @cached_property
    def _named_as_costs(self) -> Problem:
        named = object.__new__(type(self))
        vars(named).update(vars(self), is_bare=False, query=self.query._replace(kind="search"))
        return named

    def __reduce__(self) -> str | tuple[object, ...]:
        """A problem pickles as its arrays, which hold none of the user's functions."""
        try:
            return PackedProblem, (portable(self), NO_QUERY)
        except InvalidModelError as error:  # Its results still pickle, and show their own rows.
            return AbsentProblem, (self.kind, error)


def portable(problem: Problem) -> PackedGraph:
    """A problem's arrays, with a heuristic of the user's own as a table."""
    packed = packed_with_query(problem)
    estimate = problem._given_heuristic if isinstance(problem, _MayBringAHeuristic) else None
    if estimate is None:
        return packed
    scenery = replace(packed.scenery, estimates=list(map(estimate, packed.states)))
    if isinstance(packed, PackedSearch):
        return replace(packed, scenery=scenery, heuristic=None)
    return replace(packed, scenery=scenery)


def packed_with_query(problem: Problem) -> PackedGraph:
    """A problem's arrays, which remember what was asked of it. A function is left behind."""
    packed, query = problem.arrays, problem.query
    if callable(query.weight):
        query = query._replace(weight=Weight.DEFAULT)
    if isinstance(problem, ClassProblem) and problem.has_moves_left_out:
        return replace(cast(PackedSearch, packed), query=query, is_cut_off=True)
    if isinstance(packed, PackedSearch) and packed.is_bare != problem.is_bare:
        return replace(packed, query=query, is_bare=problem.is_bare)
    return packed if query == packed.query else replace(packed, query=query)


class _MayBringAHeuristic(_ReadOnce):
    """A class or a graph, whose `heuristic` or `heuristic_between` is the user's own."""

    source: Any

    @property
    def has_a_given_heuristic(self) -> bool:
        return self._given_heuristic is not None or super().has_a_given_heuristic

    @cached_property
    def _given_heuristic(self) -> Estimate | None:
        model, query = self.source, self.query
        if query.weight not in (Weight.DEFAULT, "cost"):
            return None
        # A model's `heuristic` aims at its own goals, and would overestimate the way to others.
        own = getattr(model, "heuristic", None) if query.goals is None else None
        if callable(own):
            return cast(Estimate, own)
        if isinstance(own, Mapping):
            return lambda state: own.get(state, 0)
        between = getattr(model, "heuristic_between", None)
        if between is None or self.kind != "search" or (query.goals is None and self.size is None):
            return None
        return to_nearest(between, self.goals or [])


class ClassProblem(_MayBringAHeuristic):
    """An object that follows a protocol. It is explored no further than the questions need."""

    def __init__(self, reader: ClassReader, query: Query, origin: object):
        _refuse_weight(query.weight, reader.is_search)
        replaces_ends = query.goals is not None and (reader.is_search or not query.keeps_ends)
        if replaces_ends and type(reader.model) in (SwampIsleProblem, MDPSwampIsle):
            reader = ClassReader(reader.model.without_destination())
        self._reader, self.source, self._origin, self.query = reader, reader.model, origin, query

    @cached_property
    def _checked(self) -> ClassReader:
        self._reader.check(self.query)
        return self._reader

    @property
    def kind(self) -> Kind:
        return "search" if self._reader.is_search else "mdp"

    @cached_property
    def start(self) -> Hashable:
        return self._checked.start(self.query)

    @cached_property
    def goals(self) -> list[Hashable] | None:
        if self.query.goals is not None and not self.query.keeps_ends:
            return self.query.goals
        if isinstance(found := self._contents, PackedGraph):
            return super().goals
        return [found.states[end] for end in found.ends]

    @property
    def _knows_its_goals(self) -> bool:
        return True

    @property
    def destination(self) -> Hashable:
        if self.query.goals is None and hasattr(self.source, "destination"):
            return cast(Hashable, self.source.destination)
        return super().destination

    @cached_property
    def is_end_state(self) -> Callable[[Hashable], bool]:
        return self._checked.goal_test(self.query)

    @cached_property
    def discount(self) -> Number:
        return self.source.discount if isinstance(self.source, CourseMDP) else 1.0

    @cached_property
    def heuristic(self) -> Estimate | None:
        if self._given_heuristic is None and self.kind == "search" and self._is_finite:
            return estimate_in(self.arrays)
        return self._given_heuristic

    @property
    def _is_finite(self) -> bool:
        return hasattr(self.source, "state_count") or isinstance(self.source, MDPFromMapping)

    @property
    def vouches_for_its_costs(self) -> bool:  # type: ignore[override]
        # The class must itself say so, since a subclass may change the costs.
        least = vars(type(self.source)).get("least_cost")
        return is_number(least) and least >= 0 and self._given_heuristic is not None

    @property
    def size(self) -> int | None:
        if self._is_read:
            return len(self._contents.states)
        if isinstance(self.source, MDPFromMapping):
            return len(self.source.mapping)
        return cast(int | None, getattr(self.source, "state_count", None))

    @property
    def is_explored(self) -> bool:  # type: ignore[override]
        return not self._reader.lists_its_states(self.query)

    @property
    def has_moves_left_out(self) -> bool:
        """Whether a search's class offers moves from a goal at which the exploring stopped."""
        if self.kind != "search":
            return False
        packed, onward = self.arrays, self._with(Query(goals=[]))._reader
        dead_ends = (end for end in np.flatnonzero(packed.is_end) if not packed.choices(int(end)))
        try:
            return any(onward.ask(packed.states[int(end)])[0] for end in dead_ends)
        except Exception:  # A class need not answer about its goals. Then nothing lies beyond them.
            return False

    def hints(self, state: Hashable) -> Mapping[str, Any]:
        hints = getattr(self.source, "drawing_hints", None)
        return {} if hints is None else cast(Mapping[str, Any], hints(state))

    @property
    def picked_actions(self) -> Collection[Action]:
        return getattr(self.source, "picked_actions", None) or ()

    def may_have(self, state: Hashable) -> bool:
        return state in self.states if self._is_read else self._reader.may_have(state)

    @property
    def listed_states(self) -> Collection[Hashable] | None:
        return None if self._reader.is_search else self.states

    @property
    def example_state(self) -> Hashable:
        return getattr(self.source, "starting", None)

    def allows(self, state: Hashable) -> bool:
        return self._reader.may_have(state)

    def is_of(self, model: object) -> bool:
        if model is self or (model is self._origin and not isinstance(model, Mapping)):
            return True
        with suppress(ValueError):  # Fields that are arrays do not compare.
            is_alike = is_dataclass(model) and type(model) is type(self._origin)
            return (
                is_alike
                and type(model).__module__.startswith("graphplan.")
                and model == self._origin
            )
        return False

    def _with(self, query: Query) -> "ClassProblem":
        return ClassProblem(self._reader, self.query.updated(query), self._origin)

    def _read(self) -> Transitions | PackedGraph:
        return self._explored(self.query)

    def _explored(self, query: Query) -> Transitions | PackedGraph:
        reader = self._checked
        if (packed := short_cut(self.source, query)) is not None:
            return packed
        if reader.is_search:
            return explore_search(reader, query)
        return explore_mdp(reader, query, self.discount)

    def fits(self, most_states: int) -> bool:
        if self.size is None:
            limit = min(most_states, self.query.max_states or most_states)
            try:
                self._contents = self._explored(self.query._replace(max_states=limit))
            except LimitError:
                return False
        return cast(int, self.size) <= most_states

    def part(self, states: Container[Hashable], start: Hashable = None) -> Problem:
        found = explore_search(self._checked, self.query.updated(Query(start)), states)
        return PackedProblem(replace(found.packed(), start=found.numbers.get(self.start)), NO_QUERY)

    def _space(self, in_full: bool) -> StateSpace:
        reader = self._checked
        needs_all = in_full or self.query.weight is None or reader.lists_its_states(self.query)
        if not (needs_all or self._is_read):
            return ClassSpace(self, reader)
        found = self._contents
        if isinstance(found, PackedGraph):
            return super()._space(in_full)
        if self.is_large:
            return PackedSpace(self, self._for_searching)
        return GraphSpace(self, self._graph_for_searching)

    def arrays_to_measure(self) -> PackedSearch | None:
        arrays = self.space().arrays  # Only a built-in's short cut has its heuristic in its arrays.
        return arrays if arrays is not None and arrays.heuristic is not None else None

    @cached_property
    def _for_searching(self) -> PackedSearch:
        return cast(Transitions, self._contents).packed_for_one_search()

    @cached_property
    def _graph_for_searching(self) -> Graph:
        return cast(Transitions, self._contents).graph_for_one_search()

    def choices(self, state: Hashable, minimize: bool = False) -> Choices:
        if self._is_read and self.is_large:
            return super().choices(state, minimize)
        if not self._checked.may_have(state):
            raise unknown_state(state, "state")
        if self._reader.is_search:
            sign, moves = 1 if minimize else -1, self._lazy_space.open_moves(state)
            return {action: [(target, 1, sign * cost)] for action, target, cost in moves}
        try:
            menu, outcomes = ((), []) if self.is_end_state(state) else self._reader.ask(state)
        except Exception as error:
            note_state(error, state)
            raise
        return {a: branches_of(state, a, given) for a, given in zip(menu, outcomes, strict=True)}

    def check_first_state(self) -> None:
        if self.start is not None:
            self.choices(self.start)

    @cached_property
    def _lazy_space(self) -> StateSpace:
        return self.space() if self.query.weight is None else ClassSpace(self, self._checked)

    def __reduce__(self) -> str | tuple[object, ...]:
        """One that has not been read in full pickles as its class, if that can be pickled."""
        if self._is_read:
            return super().__reduce__()
        try:
            pickle.dumps(self._origin)
        except (pickle.PicklingError, AttributeError, TypeError):
            if self.kind == "search" and self.fits(thresholds.CLASS_SIZED):
                return super().__reduce__()
            reason = (
                f"the class {type(self._origin).__name__} could not be pickled with this result."
            )
            return AbsentProblem, (self.kind, InvalidModelError(f"{reason} Pass the model again."))
        return ClassProblem.of, (self._origin, self.query)

    @classmethod
    def of(cls, model: object, query: Query) -> "ClassProblem":
        return cls(ClassReader(adapted(model, query)), query, model)


class GraphProblem(_MayBringAHeuristic):
    """A NetworkX graph, which is searched in place. Nothing is kept on it, as it may be edited."""

    def __init__(self, graph: Graph, query: Query):
        self._graph = self.source = graph
        self.query, self._is_mdp = query, schema.is_mdp(graph, query.weight)
        self.is_bare = not self._is_mdp and schema.has_bare_numbers(graph, query.weight)
        self._searched: tuple[bool, object] | None = None
        """Whether the last search packed the graph, and a fingerprint of the costs that it read."""

    @property
    def kind(self) -> Kind:
        if not self._is_mdp:
            return "search"
        return "chain" if self._contents.is_chain else "mdp"

    @cached_property
    def start(self) -> Hashable:
        return schema.start_of(self._graph, self.query.start)

    @cached_property
    def goals(self) -> list[Hashable] | None:
        return super().goals if self._is_mdp else schema.goals_of(self._graph, self.query.goals)

    @cached_property
    def discount(self) -> Number:
        return schema.discount_of(self._graph) if self._is_mdp else 1.0

    @cached_property
    def heuristic(self) -> Estimate | None:
        if self._given_heuristic is not None:
            return self._given_heuristic
        if (estimates := schema.estimates_of(self._graph, self.query)) is not None:
            return estimates.__getitem__
        if self._is_mdp:
            return None
        if self._is_read or len(self._graph) < thresholds.CLASS_SIZED:
            return estimate_in(self.arrays)
        return estimate_in(self._read().packed())  # A plan keeps no copy of a large graph.

    @property
    def size(self) -> int:
        return len(self._contents.states if self._is_read else self._graph)

    def fits(self, most_states: int) -> bool:
        return self.size <= most_states

    @property
    def is_undirected(self) -> bool:  # type: ignore[override]
        return not self._graph.is_directed()

    @property
    def is_geographic(self) -> bool:  # type: ignore[override]
        return str(self._graph.graph.get("crs")).lower() == "epsg:4326"

    @property
    def has_numbers(self) -> bool:  # type: ignore[override]
        names = "cost", "weight", "probability", "reward"
        has_some = (not edge.keys().isdisjoint(names) for *_, edge in self._graph.edges(data=True))
        return any(has_some) or nx.is_empty(self._graph)

    def hints(self, state: Hashable) -> Mapping[str, Any]:
        return self._graph.nodes.get(state, {})

    @property
    def picked_actions(self) -> Collection[Action]:
        return tuple(self._graph.graph.get("picked_actions", ()))

    def may_have(self, state: Hashable) -> bool:
        return state in self._graph

    @property
    def listed_states(self) -> Collection[Hashable]:
        return self._graph

    def row_totals(self) -> Iterator[tuple[int, float]]:
        is_multigraph = self._graph.is_multigraph()
        for _, row in self._graph.adjacency():
            edges = schema.edges_in([row], is_multigraph)
            yield row_total([edge.get("cost", edge.get("weight")) for edge in edges])

    def _with(self, query: Query) -> Problem:
        return GraphProblem(self._graph, self.query.updated(query))

    def _read(self) -> Transitions:
        self.check_unchanged(self._graph)
        found = schema.read_graph(self._graph, self.query)
        if self._is_mdp:  # The user may edit the graph before the hints are first asked for.
            found.outline  # noqa: B018
        return found

    def _lacks(self, roles: Sequence[str]) -> InvalidModelError:
        marks = " and ".join(repr("end" if role == "goal" else role) for role in roles)
        nodes = "nodes with the attributes" if roles[1:] else "a node with the attribute"
        return InvalidModelError(
            f"the graph has no {' and no '.join(roles)}. Pass ",
            *joined(" and ", map(Option, roles)),
            f", or mark {nodes} {marks}.",
        )

    def _space(self, in_full: bool) -> StateSpace:
        room = thresholds.CLASS_SIZED - len(self._graph)
        return self._searching(in_full and (room <= 0 or self._graph.number_of_edges() >= room))

    def space_for_dijkstra(self, both_ways: bool = False) -> StateSpace:
        """Packing visits each edge once, as a search would, so it pays only for a long one."""
        if self._is_mdp or len(self._graph) < thresholds.LARGE_GRAPH or self._is_near(both_ways):
            return self.space()
        return self._searching(is_packed=True)

    def arrays_to_measure(self) -> PackedSearch | None:
        graph = self._graph
        if len(graph) < thresholds.CLASS_SIZED or self._given_heuristic or self._is_mdp:
            return None
        if schema.estimates_of(graph, self.query) is not None:
            return None
        positions = schema.positions_of(graph)
        arrays = None if positions is None else self._searching(is_packed=True).arrays
        return arrays and replace(arrays, scenery=Scenery(positions=positions))

    def _is_near(self, both_ways: bool) -> bool:
        """Whether few states lie between the start and a goal, counting steps and not costs."""
        graph, goals = self._graph, self.goals or []
        most = int(len(graph) * thresholds.SHORT_SEARCH)

        def ball(centre: Hashable, is_backward: bool) -> set[Hashable]:
            edges = nx.bfs_edges(graph, centre, reverse=is_backward and graph.is_directed())
            return {centre, *map(itemgetter(1), islice(edges, most))}

        ahead = ball(self.start, False)
        behind = ball(goals[0], True) if both_ways and len(goals) == 1 else goals
        return len(ahead) <= most or not ahead.isdisjoint(behind)

    def _searching(self, is_packed: bool) -> StateSpace:
        space, fingerprint = self._space_now(is_packed)
        if self._searched is not None and self._searched[0] == is_packed:
            _refuse_change(self._searched[1], fingerprint)
        self._searched = is_packed, fingerprint
        return space

    def _space_now(self, is_packed: bool) -> tuple[StateSpace, object]:
        if is_packed:
            found = schema.read_graph(self._graph, self.query)
            packed = found.packed_for_one_search()
            return PackedSpace(self, packed), _fingerprint(found.cost, packed.cost_summary)
        space = GraphSpace(self, self._graph, self.query.weight)
        space.suits_both_ends = len(self._graph) >= thresholds.TWO_WAY
        return space, _fingerprint(space.all_costs, space.total_cost)

    def check_unchanged(self, model: object) -> None:
        if model is self._graph and self._searched is not None:
            is_packed, fingerprint = self._searched
            _refuse_change(fingerprint, self._space_now(is_packed)[1])


def _fingerprint(costs: Sequence[Number], summary: object) -> object:
    """All of a class-sized graph's costs, or a sample of more, with a summary of them all."""
    return len(costs), repr(summary), costs[:: len(costs) // MOST_COMPARED + 1]


def _refuse_change(before: object, now: object) -> None:
    if before != now:
        raise InvalidModelError(
            "the graph's edges have changed since it was searched, so the result does not belong "
            "to it any more. Solve it again, or edit a copy of the graph."
        )


class PackedProblem(_ReadOnce):
    """Packed arrays, which every other start and goal shares."""

    def __init__(self, packed: PackedGraph, query: Query):
        if query.weight == packed.query.weight:  # These costs are the ones that were packed.
            query = query._replace(weight=Weight.DEFAULT)
        is_search = isinstance(packed, PackedSearch)
        _refuse_weight(query.weight, is_search)
        self._packed, self._asked = packed, query
        self.query = query if packed.query is NO_QUERY else packed.query.updated(query)
        self.is_bare = getattr(packed, "is_bare", False) and query.weight is Weight.DEFAULT

    def _read(self) -> PackedGraph:
        return aimed(self._packed, self._asked)

    @cached_property
    def arrays(self) -> PackedGraph:
        return cast(PackedGraph, self._contents)

    @property
    def kind(self) -> Kind:
        if isinstance(self._packed, PackedSearch):
            return "search"
        return "chain" if self._packed.is_chain else "mdp"

    @property
    def outline(self) -> PackedGraph:
        return self.arrays

    @property
    def _knows_its_goals(self) -> bool:  # Naming the goals would slow every short search.
        return self.arrays.has_goals or bool(self.arrays.is_end.any())

    def is_of(self, model: object) -> bool:
        return model is self or model is self._packed

    def _with(self, query: Query) -> Problem:
        return PackedProblem(self._packed, self._asked.updated(query))


class ChainProblem(_ReadOnce):
    """Bare numbers, read as the probabilities of a Markov chain.

    As a `guess`, they only look like a chain's, and the next question may still take them as costs.
    """

    def __init__(self, bare: Problem, kind: Kind = "chain", guess: PackedMDP | None = None):
        self._bare, self._kind, self.is_bare = bare, kind, guess is not None
        self.query = bare.query if self.is_bare else bare.query._replace(kind=kind)
        if guess is not None:
            self._contents = guess

    @property
    def kind(self) -> Kind:
        return self._kind

    @property
    def size(self) -> int | None:
        return self._bare.size

    def _read(self) -> PackedGraph:
        return replace(as_chain(self._bare.arrays), is_chain=self._kind == "chain")

    def _with(self, query: Query) -> Problem:
        bare = self._bare.asked(query)
        if not self.is_bare:
            return ChainProblem(bare, self._kind)
        guess = guessed_chain(bare.arrays) if bare.query.goals is None else None
        return ChainProblem(bare, guess=guess) if isinstance(guess, PackedMDP) else bare

    def read_as(self, kind: Kind) -> Problem:
        if not self.is_bare:
            return self
        if kind != "chain":
            return self._bare.read_as(kind)
        named = ChainProblem(self._bare)
        named._contents = replace(cast(PackedMDP, self._contents), as_costs=None)  # Read already.
        return named


class AbsentProblem(Problem):
    """Stands for a problem that a result does not have, as where it could not be pickled."""

    def __init__(self, kind: Kind, error: InvalidModelError):
        self._kind, self._error, self.query = kind, error, NO_QUERY

    @property
    def kind(self) -> Kind:
        return self._kind

    @property
    def size(self) -> None:
        return None

    @cached_property
    def start(self) -> Hashable:
        return None

    @property
    def picked_actions(self) -> Collection[Action]:
        return ()

    def fits(self, most_states: int) -> bool:
        return False

    def _read(self) -> NoReturn:
        raise self._error

    def _with(self, query: Query) -> Problem:
        return self


def _refuse_weight(weight: WeightOption, is_search: bool) -> None:
    """Of a model that is not a graph, `weight` can ask only for its steps to be counted."""
    if weight is not Weight.DEFAULT and not (is_search and weight in (None, "cost")):
        raise InvalidModelError(
            Option("weight", weight),
            " says how to read the costs on a graph's edges, and this model has no such "
            "attributes. Leave it out.",
        )
