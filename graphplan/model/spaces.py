"""The state space that a search walks: a start, a goal test, and each state's edges.

A `Problem` makes one for each search. It reads a graph in place, a class as far as it is asked, or
packed arrays, and it is dropped with the search, so that a plan keeps no copy of a large graph.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, cached_property
from itertools import islice
from math import inf
from operator import itemgetter
from typing import TYPE_CHECKING, Any, TypeAlias, cast

import networkx as nx
import numpy as np

from graphplan.core.numbers import LARGEST_EXACT, Number, plain_number
from graphplan.core.options import Weight, WeightOption
from graphplan.core.protocols import Action
from graphplan.core.states import MOST_STATES
from graphplan.core.validation import checked_cost, describe_choice
from graphplan.engine import thresholds
from graphplan.engine.edges import first_negative_edge
from graphplan.engine.packed import PackedGraph, PackedSearch
from graphplan.engine.packing import as_floats, exact_numbers, sums_fit_floats
from graphplan.engine.rows import group_by_state, owners
from graphplan.engine.view import Attributes, StateGraph
from graphplan.errors import InvalidModelError, Option
from graphplan.model import schema
from graphplan.model.classes import ClassReader
from graphplan.model.mistakes import bad_outcome, note_state
from graphplan.model.schema import Graph
from graphplan.model.transitions import Transitions
from graphplan.text import format_number

if TYPE_CHECKING:
    from graphplan.model.problem import Problem

Move: TypeAlias = tuple[Action, Hashable, Number]
"""An action, the next state and the cost. A cost of `inf` closes the way."""
Edge: TypeAlias = Any
"""`(action, cost)`, or a graph's own dict of attributes. `edge[space.cost]` is the cost of both."""
Neighbours: TypeAlias = Callable[[Hashable], Collection[tuple[Hashable, Edge]]]
Path: TypeAlias = "tuple[Path, Edge, Hashable] | None"
"""The path before, the last edge and the last state. Copying whole paths would be quadratic."""


class StateSpace:
    """What a search sees of a problem."""

    problem: Problem
    is_goal: Callable[[Hashable], bool]
    edges: Neighbours
    """Each neighbour of a state, with the edge to it."""
    reversed_edges: Neighbours
    """The edges into a state, without negative costs. A class has none."""
    cost: int | str = 1
    """Where an edge has its cost, as in `edge[cost]`."""
    states: Collection[Hashable] = ()
    """All the states, if they are known beforehand."""
    max_states: int = sys.maxsize
    least_cost: Number = -inf
    """No cost is lower."""
    fits_floats = True
    """False if floats would round the sums of the costs, which are then fractions or long ints."""
    is_trusted = False
    """Whether it is a built-in problem whose answers and own heuristic need no checks."""
    suits_both_ends = False
    """Whether searching from both ends is likely to be quicker."""
    arrays: PackedSearch | None = None
    """The arrays, if the space is large enough for the engine."""

    @property
    def start(self) -> Hashable:
        return self.problem.start

    def action(self, edge: Edge, target: Hashable) -> Action:
        """The action of an edge. Without one, it is named after its target."""
        action = edge[0] if type(edge) is tuple else edge.get("action")
        return target if action is None else action

    def successors(self, state: Hashable) -> list[Move]:
        """The action, the next state and the cost of each of a state's edges."""
        return [(self.action(edge, to), to, edge[self.cost]) for to, edge in self.edges(state)]

    def moves_along(self, path: Path) -> list[Move]:
        """The moves of a path, from the start."""
        moves = []
        while path is not None:
            path, edge, state = path
            moves.append((self.action(edge, state), state, edge[self.cost]))
        return moves[::-1]

    def open_moves(self, state: Hashable) -> list[Move]:
        """The moves that a path can make. It ends at the first goal that it meets."""
        return [] if self.is_goal(state) else [m for m in self.successors(state) if m[2] < inf]

    def reachable_graph(self) -> StateGraph:
        """All that a path from the start can meet, with the states in breadth-first order."""
        graph: StateGraph = nx.MultiDiGraph()
        graph.add_node(self.start)
        for state in (queue := [self.start]):
            for action, target, cost in self.open_moves(state):
                if target not in graph:
                    queue.append(target)
                graph.add_edge(state, target, action=action, cost=cost)
        return graph

    def negative_move(self) -> tuple[Hashable, Move] | None:
        """A state and one of its moves at a negative cost, if the start can reach one."""
        if self.least_cost < 0:
            for state, target, edge in self.reachable_graph().edges(data=True):
                if edge["cost"] < 0:
                    return state, (edge["action"], target, edge["cost"])
        return None

    def refuse_negative_costs(self, method: str) -> None:
        """A search that stops early would miss a negative cost, so look for one beforehand."""
        if found := self.negative_move():
            raise _negative_cost(method, *found)

    def remember_little(self) -> None:
        """Ask a class again, rather than keep all its answers."""

    def keyed_moves(
        self, state: Hashable, target: Hashable
    ) -> list[tuple[Hashable, Action, Number]]:
        """On a multigraph, the key, action and cost of each edge between two states."""
        return []


class GraphSpace(StateSpace):
    """A NetworkX graph, read in place. Each cost is read once first, to catch a negative one."""

    def __init__(self, problem: Problem, graph: Graph, weight: WeightOption = Weight.DEFAULT):
        self.problem, self.is_goal = problem, set(problem.goals or ()).__contains__
        self._graph, self._is_multigraph = graph, graph.is_multigraph()
        self._adjacency = dict(graph.adjacency())  # Rows are quicker to read from a dict.
        self.states, self.least_cost = self._adjacency, 0
        self.all_costs: Sequence[Number] = ()
        self.total_cost: object = None
        self._weight: Any = weight
        is_default = weight is Weight.DEFAULT
        if is_default:  # One edge nearly always tells, and reading the costs confirms it.
            self._weight = schema.cost_attribute(list(islice(self._edges(), 1)))
        rival = "cost" if is_default and self._weight != "cost" else None
        self._is_plain = isinstance(self._weight, str) and self._are_plain(rival)
        if not self._is_plain and is_default:
            self._weight = schema.cost_attribute(list(self._edges()))
        self._cost = schema.cost_function(self._weight, graph)
        self.cost = self._weight if self._is_plain else 1
        self.edges = self._reader(self._adjacency, self._cost)
        if not (self._is_plain or self._weight is None):
            self._check_costs()

    @cached_property
    def reversed_edges(self) -> Neighbours:  # type: ignore[override]
        rows, graph = self._adjacency, cast("nx.DiGraph[Any]", self._graph)
        if graph.is_directed():
            rows = dict(graph.reverse(copy=False).adjacency())
        edges = self._reader(rows, lambda state, before, *edge: self._cost(before, state, *edge))
        return edges if self.least_cost >= 0 else _not_negative(edges)

    def keyed_moves(
        self, state: Hashable, target: Hashable
    ) -> list[tuple[Hashable, Action, Number]]:
        bundle = self._adjacency[state][target].items() if self._is_multigraph else ()
        return [
            (key, schema.action_of(e, target), plain_number(self._cost(state, target, key, e)))
            for key, e in bundle
        ]

    def _edges(self) -> Iterator[Attributes]:
        return schema.edges_in(self._adjacency.values(), self._is_multigraph)

    def _keyed(self, row: Mapping[Any, Any]) -> list[tuple[Hashable, Hashable, Attributes]]:
        """The target, key and attributes of each edge in a row of the adjacency."""
        if self._is_multigraph:
            return [(to, key, edge) for to, bundle in row.items() for key, edge in bundle.items()]
        return [(to, None, edge) for to, edge in row.items()]

    def _reader(self, rows: Any, cost: Callable[..., Any]) -> Neighbours:
        if not self._is_plain:
            return lambda state: [
                (to, (edge.get("action"), plain_number(cost(state, to, key, edge))))
                for to, key, edge in self._keyed(rows[state])
            ]
        if self._is_multigraph:
            return lambda state: [(to, e) for to, es in rows[state].items() for e in es.values()]
        return lambda state: rows[state].items()

    def _are_plain(self, rival: str | None) -> bool:
        """Whether every cost is a modest int or float of at least 0, and no edge has a rival.

        Their sum tells at once: text fails to add, and NaN or another type shows in the total.
        """
        name = self._weight
        rows: Iterable[Mapping[Hashable, Any]] = self._adjacency.values()
        if self._is_multigraph:
            rows = (bundle for row in rows for bundle in row.values())
        try:
            costs = [None if rival in e else e[name] for row in rows for e in row.values()]
            with np.errstate(all="ignore"):
                total = sum(costs)  # type: ignore[arg-type]
        except (KeyError, TypeError, ArithmeticError):
            return False
        self.all_costs, self.total_cost = costs, total  # type: ignore[assignment]
        is_modest = type(total) in (int, float) and total < LARGEST_EXACT
        return is_modest and min(costs, default=0) >= 0  # type: ignore[type-var,operator]

    def _check_costs(self) -> None:
        """Refuse what is no cost, and note the least."""
        rows = self._adjacency.items()
        try:
            costs = list(map(itemgetter(self._weight), self._edges()))
        except KeyError:
            costs = [self._cost(state, *edge) for state, row in rows for edge in self._keyed(row)]
        floats = as_floats(costs)
        if not floats.min(initial=0) > -inf:
            edges = ((state, *edge) for state, row in rows for edge in self._keyed(row))
            for (state, target, _, edge), cost in zip(edges, costs, strict=True):
                checked_cost(state, schema.action_of(edge, target), cost)
        self.all_costs, self.fits_floats = costs, sums_fit_floats(floats, exact_numbers(costs))
        with np.errstate(over="ignore"):
            self.total_cost = floats.sum(where=floats < inf)
        self.least_cost = min(floats.tolist() if self.fits_floats else costs, default=0)


def _not_negative(edges: Neighbours) -> Neighbours:
    return lambda state: [(to, edge) for to, edge in edges(state) if edge[1] >= 0]


class ClassSpace(StateSpace):
    """A problem class, whose states are made only when a search meets them."""

    def __init__(self, problem: Problem, reader: ClassReader):
        self.problem, self._is_goal = problem, reader.goal_test(problem.query)
        self._reader, self._refuser = reader, ""
        self._sound_cost: Number = 0
        """The last cost that was checked. Most problems give the very same number every time."""
        model, goals = reader.model, problem.query.goals
        self.is_trusted = "_short_cut_edges" in vars(type(model))
        if self.is_trusted:
            ends = {model.destination} if goals is None else set(goals)
            vars(self).update(edges=model._short_cut_edges, is_goal=ends.__contains__)

    @cached_property
    def max_states(self) -> int:  # type: ignore[override]
        return self._reader.state_limit(self.problem.query)

    def refuse_negative_costs(self, method: str) -> None:
        """The states may be endless, so only the costs that a search meets can be refused."""
        self._refuser, self._sound_cost = method, 0

    def remember_little(self) -> None:
        self._reader = self._reader.frugal()
        self._is_goal = self._reader.goal_test(self.problem.query)

    def is_goal(self, state: Hashable) -> bool:
        try:
            return self._is_goal(state)
        except Exception as error:
            note_state(error, state, self.start)
            raise

    def edges(self, state: Hashable) -> list[tuple[Hashable, Edge]]:
        try:
            menu, outcomes = self._reader.ask(state)
        except Exception as error:
            note_state(error, state, self.start)
            raise
        edges: list[tuple[Hashable, Edge]] = []
        for outcome in outcomes:
            action = menu[len(edges)]
            try:
                target, cost = outcome
                hash(target)
            except (TypeError, ValueError):
                raise bad_outcome(state, action, outcome) from None
            if cost is not self._sound_cost or type(outcome) is not tuple:
                cost = self._sound_cost = self._checked_cost(state, action, outcome)
            edges.append((target, (action, cost)))
        return edges

    def _checked_cost(self, state: Hashable, action: Action, outcome: Any) -> Number:
        if isinstance(outcome, set):  # It unpacks, but in the order of its hashes.
            raise bad_outcome(state, action, outcome)
        target, given = outcome
        if (type(given) is float or type(given) is int) and 0 <= given <= _MODEST:
            return given
        cost = checked_cost(state, action, given)
        if type(cost) is Fraction or (type(cost) is int and cost > _MODEST):
            self.fits_floats = False
        if cost < 0 and self._refuser:
            raise _negative_cost(self._refuser, state, (action, target, cost))
        return cost


_MODEST = LARGEST_EXACT // MOST_STATES
"""No path of such costs adds up to more than floats can count."""


class PackedSpace(StateSpace):
    """Packed arrays, which the engine searches whole and other searches read state by state."""

    def __init__(self, problem: Problem, packed: PackedSearch):
        self.problem, self.packed, self.states = problem, packed, packed.states
        self.least_cost, self.fits_floats = packed.cost_summary[0], packed.fits_floats
        self.arrays = packed if packed.fits_floats and is_large(packed) else None

    @cached_property
    def is_goal(self) -> Callable[[Hashable], bool]:  # type: ignore[override]
        return set(self.packed.states.take(self.packed.is_end.nonzero()[0])).__contains__

    @cached_property
    def edges(self) -> Neighbours:  # type: ignore[override]
        packed, numbers = self.packed, dict[Hashable, int]()
        first, target, cost = packed.choice_start.data, packed.target.data, packed.own_costs()
        action, actions = packed.action.data, packed.actions
        # Names are made a page at a time, since making one alone costs as much as fifty.
        page = cache(lambda number: packed.states[number << 6 : (number + 1) << 6])
        is_unnamed = actions is packed.states

        def edges(state: Hashable) -> list[tuple[Hashable, Edge]]:
            number, moves = numbers.get(state), []
            number = packed.number(state) if number is None else number
            for edge in range(first[number], first[number + 1]):
                to = target[edge]
                numbers[name := page(to >> 6)[to & 63]] = to
                moves.append((name, (None if is_unnamed else actions[action[edge]], cost[edge])))
            return moves

        return edges

    @cached_property
    def reversed_edges(self) -> Neighbours:  # type: ignore[override]
        packed = self.packed
        order, first = group_by_state(packed.target, packed.state_count)
        backward = replace(
            packed,
            choice_start=first.astype(np.uint32),
            target=owners(packed.choice_start)[order],
            action=packed.action[order],
            cost=packed.cost[order],
            as_given=packed.as_given and [packed.as_given[edge] for edge in order.tolist()],
        )
        return _not_negative(PackedSpace(self.problem, backward).edges)

    def negative_move(self) -> tuple[Hashable, Move] | None:
        packed = self.packed
        if (edge := first_negative_edge(packed)) is None:
            return None
        state, action = packed.name_choice(edge)
        return state, (action, packed.states[packed.target.item(edge)], packed.own_costs()[edge])

    def keyed_moves(
        self, state: Hashable, target: Hashable
    ) -> list[tuple[Hashable, Action, Number]]:
        if (keys := self.packed.key) is None:
            return []
        edges = zip(
            self.packed.choices(self.packed.number(state)), self.successors(state), strict=True
        )
        return [(keys[edge], action, cost) for edge, (action, to, cost) in edges if to == target]


def is_large(model: PackedGraph | Transitions) -> bool:
    """Whether a model is too large for its graph, and so goes to the engine."""
    if isinstance(model, PackedSearch):  # A grid can count its edges without listing them.
        return model.edge_count + model.state_count >= thresholds.CLASS_SIZED
    return len(model.target) + len(model.choice_start) > thresholds.CLASS_SIZED


def _negative_cost(method: str, state: Hashable, move: Move) -> InvalidModelError:
    return InvalidModelError(
        f"{method} cannot take negative costs, but {describe_choice(state, move[0])} leads to "
        f"{move[1]!r} at a cost of {format_number(move[2])}. Use ",
        Option("method", "bellman_ford", "bellman_ford"),
        ", or solve with no method or heuristic.",
    )
