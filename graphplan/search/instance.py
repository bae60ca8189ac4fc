"""A search instance: a start, a goal test and each state's successors, from any model."""

import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, cached_property
from itertools import islice
from math import inf, isfinite
from operator import itemgetter
from typing import Any, TypeAlias, cast

import networkx as nx
import numpy as np

from graphplan.engine import thresholds
from graphplan.engine.dispatch import Model, is_for_engine, read_model, recognised
from graphplan.engine.edges import first_negative_edge
from graphplan.engine.loader import as_floats, exact_numbers, pack_transitions, sums_fit_floats
from graphplan.engine.packed import PackedGraph, PackedSearch
from graphplan.engine.rows import group_by_state, owners
from graphplan.errors import InvalidModelError, Option
from graphplan.model import schema
from graphplan.model.explore import (
    action_sorter,
    lists_its_states,
    start_and_goal_test,
    state_limit,
)
from graphplan.model.limits import MAX_STATES, MOST_STATES
from graphplan.model.mistakes import OUTCOME, bad_outcome, has_method, note_state
from graphplan.model.numbers import EPSILON, LARGEST_EXACT, Number, plain_number
from graphplan.model.options import ModelOptions, Weight
from graphplan.model.transitions import Attributes, StateGraph
from graphplan.model.validation import checked_cost, describe_choice
from graphplan.search.plan import Plan, overflow
from graphplan.text import format_number

Move: TypeAlias = tuple[Any, Any, Number]
"""An action, the next state and the cost. A cost of `inf` closes the way."""
Edges: TypeAlias = Callable[[Any], Collection[tuple[Any, Any]]]
"""From a state to each neighbour, with the edge to it: `(action, cost)`, or a graph's own dict."""


class Instance:
    """What a search sees of a graph, a class or packed arrays. `search_instance` makes one."""

    start: Any
    is_goal: Callable[[Any], Any]
    edges: Edges
    reversed_edges: Edges
    """The edges into a state, without negative costs. A class has none."""
    cost: Any = 1
    """Where an edge has its cost, as in `edge[cost]`."""
    states: Iterable[Any] = ()
    """All the states, if they are known beforehand."""
    goals: list[Any] | None
    """The goals, unless only a class's own test knows them."""
    model: Any
    options: ModelOptions
    """With `model`, what the instance was made from."""
    max_states: int = sys.maxsize
    least_cost: Number = -inf
    """No cost is lower."""
    fits_floats = True
    """False if floats would round the sums of the costs, which are then fractions or long ints."""
    arrays: PackedSearch | None = None
    """The arrays, if the instance is for the engine."""

    def action(self, edge: Any, target: Any) -> Any:
        """The action of an edge. Without one, it is named after its target."""
        action = edge[0] if type(edge) is tuple else edge.get("action")
        return target if action is None else action

    def successors(self, state: Any) -> list[Move]:
        """The action, the next state and the cost of each of a state's edges."""
        return [(self.action(edge, to), to, edge[self.cost]) for to, edge in self.edges(state)]

    def open_moves(self, state: Any) -> list[Move]:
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

    def negative_move(self) -> tuple[Any, Move] | None:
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

    def keyed_moves(self, state: Any, target: Any) -> list[tuple[Any, Any, Number]]:
        """On a multigraph, the key, action and cost of each edge between two states."""
        return []

    def plan(self, path: Sequence[Move] | None, method: str, **work: Any) -> Plan:
        """The plan whose steps are `(action, state, cumulated cost)`, or with None, no path."""
        if path is None:
            return Plan(inf, [], [], [], method, **work)
        actions, states, costs = map(list, zip((None, self.start, 0), *path, strict=True))
        costs[0] = type(costs[-1])()
        if isinstance(costs[-1], float) and not isfinite(costs[-1]):
            raise overflow()
        keys = []
        for state, (action, target, cost), before in zip(states, path, costs, strict=False):
            if not (parallel := self.keyed_moves(state, target)):
                break
            misses = [(a != action, abs(before + c - cost)) for _, a, c in parallel]
            keys.append(parallel[misses.index(min(misses))][0])
        return Plan(costs[-1], states, actions[1:], costs, method, keys=keys or None, **work)


class GraphInstance(Instance):
    """A NetworkX graph, read in place. Unless it is `unchecked`, each cost is read once first."""

    def __init__(self, graph: "nx.Graph[Any]", options: ModelOptions, unchecked: bool = False):
        self.start = schema.start_of(graph, options.get("start"))
        self.goals = schema.goals_of(graph, options.get("goals"))
        self.is_goal = set(self.goals or ()).__contains__
        self._graph, self._is_multigraph = graph, graph.is_multigraph()
        # Rows are quicker to read from a dict, which takes a pass over the nodes to make.
        self._adjacency: Any = graph.adj if unchecked else dict(graph.adjacency())
        self.states, self._unchecked, self.least_cost = self._adjacency, unchecked, 0
        self._weight: Any = options.get("weight", Weight.DEFAULT)
        is_default = self._weight is Weight.DEFAULT
        if is_default:  # One edge nearly always tells, and reading the costs confirms it.
            self._weight = schema.cost_attribute(list(islice(self._edges(), 1)))
        rival = "cost" if is_default and self._weight != "cost" else None
        self._is_plain = isinstance(self._weight, str) and (unchecked or self._are_plain(rival))
        if not self._is_plain and is_default:
            self._weight = schema.cost_attribute(list(self._edges()))
        self._cost = schema.cost_function(self._weight, graph)
        self.cost = self._weight if self._is_plain else 1
        self.edges = self._reader(self._adjacency, self._cost)
        if not (self._is_plain or unchecked or self._weight is None):
            self._check_costs()

    @cached_property
    def reversed_edges(self) -> Edges:  # type: ignore[override]
        rows, graph = self._adjacency, cast("nx.DiGraph[Any]", self._graph)
        if graph.is_directed():
            rows = graph.pred if self._unchecked else dict(graph.reverse(copy=False).adjacency())
        edges = self._reader(rows, lambda state, before, *edge: self._cost(before, state, *edge))
        return edges if self.least_cost >= 0 else _not_negative(edges)

    def keyed_moves(self, state: Any, target: Any) -> list[tuple[Any, Any, Number]]:
        bundle = self._adjacency[state][target].items() if self._is_multigraph else ()
        return [
            (key, schema.action_of(e, target), plain_number(self._cost(state, target, key, e)))
            for key, e in bundle
        ]

    def _edges(self) -> Iterator[Attributes]:
        return schema.edges_in(self._adjacency.values(), self._is_multigraph)

    def _keyed(self, row: Mapping[Any, Any]) -> list[tuple[Any, Any, Attributes]]:
        """The target, key and attributes of each edge in a row of the adjacency."""
        if self._is_multigraph:
            return [(to, key, edge) for to, bundle in row.items() for key, edge in bundle.items()]
        return [(to, None, edge) for to, edge in row.items()]

    def _reader(self, rows: Any, cost: Callable[..., Any]) -> Edges:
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
        name, rows = self._weight, self._adjacency.values()
        if self._is_multigraph:
            rows = (bundle for row in rows for bundle in row.values())
        try:
            costs = [None if rival in e else e[name] for row in rows for e in row.values()]
            with np.errstate(all="ignore"):
                total = sum(costs)  # type: ignore[arg-type]
        except (KeyError, TypeError, ArithmeticError):
            return False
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
        self.fits_floats = sums_fit_floats(floats, exact_numbers(costs))
        self.least_cost = min(floats.tolist() if self.fits_floats else costs, default=0)


def _not_negative(edges: Edges) -> Edges:
    return lambda state: [(to, edge) for to, edge in edges(state) if edge[1] >= 0]


class ClassInstance(Instance):
    """A problem class, whose states are made only when a search meets them."""

    def __init__(self, problem: Any, options: ModelOptions):
        self._problem, self.goals = problem, options.get("goals")
        self.start, self._is_end = start_and_goal_test(problem, options.get("start"), self.goals)
        self.max_states = state_limit(problem, options.get("max_states") or MAX_STATES)
        self._in_order, self._refuser = action_sorter(), ""
        self._sound_cost: Number = 0
        """The last cost that was checked. Most problems give the very same number every time."""

    def refuse_negative_costs(self, method: str) -> None:
        """The states may be endless, so only the costs that a search meets can be refused."""
        self._refuser, self._sound_cost = method, 0

    def is_goal(self, state: Any) -> Any:
        try:
            return self._is_end(state)
        except Exception as error:
            note_state(error, state, self.start)
            raise

    def edges(self, state: Any) -> list[tuple[Any, Any]]:
        moves, outcome_of = [], self._problem.outcome_from_state_and_action
        try:
            for action in self._in_order(state, self._problem.actions_from_state(state)):
                outcome = outcome_of(state, action)
                try:
                    target, cost = outcome
                    hash(target)
                except (TypeError, ValueError):
                    raise bad_outcome(state, action, outcome) from None
                if cost is not self._sound_cost or type(outcome) is not tuple:
                    cost = self._sound_cost = self._checked_cost(state, action, outcome)
                moves.append((target, (action, cost)))
        except Exception as error:
            note_state(error, state, self.start)
            raise
        return moves

    def _checked_cost(self, state: Any, action: Any, outcome: Any) -> Number:
        if isinstance(outcome, set):  # It unpacks, but in the order of its hashes.
            raise bad_outcome(state, action, outcome)
        target, cost = outcome
        if (type(cost) is float or type(cost) is int) and 0 <= cost <= _MODEST:
            return cost
        cost = checked_cost(state, action, cost)
        if type(cost) is Fraction or (type(cost) is int and cost > _MODEST):
            self.fits_floats = False
        if cost < 0 and self._refuser:
            raise _negative_cost(self._refuser, state, (action, target, cost))
        return cost


_MODEST = LARGEST_EXACT // MOST_STATES
"""No path of such costs adds up to more than floats can count."""


class PackedInstance(Instance):
    """Packed arrays, which the engine searches whole and other searches read state by state."""

    def __init__(self, packed: PackedSearch):
        self.packed, self.states = packed, packed.states
        self.least_cost, self.fits_floats = packed.cost_summary[0], packed.fits_floats
        self.arrays = packed if packed.fits_floats and is_for_engine(packed) else None

    @cached_property
    def start(self) -> Any:
        return None if self.packed.start is None else self.packed.states[self.packed.start]

    @cached_property
    def goals(self) -> list[Any] | None:  # type: ignore[override]
        packed = self.packed
        return packed.states.take(packed.is_end.nonzero()[0]) if packed.knows_its_goals else None

    @cached_property
    def is_goal(self) -> Callable[[Any], Any]:  # type: ignore[override]
        return set(self.goals or ()).__contains__

    @cached_property
    def edges(self) -> Edges:  # type: ignore[override]
        packed, numbers = self.packed, dict[Any, int]()
        first, target, cost = packed.choice_start.data, packed.target.data, packed.own_costs()
        action, actions = packed.action.data, packed.actions
        # Names are made a page at a time, since making one alone costs as much as fifty.
        page = cache(lambda number: packed.states[number << 6 : (number + 1) << 6])
        is_unnamed = actions is packed.states

        def edges(state: Any) -> list[tuple[Any, Any]]:
            number, moves = numbers.get(state), []
            number = packed.number(state) if number is None else number
            for edge in range(first[number], first[number + 1]):
                to = target[edge]
                numbers[name := page(to >> 6)[to & 63]] = to
                moves.append((name, (None if is_unnamed else actions[action[edge]], cost[edge])))
            return moves

        return edges

    @cached_property
    def reversed_edges(self) -> Edges:  # type: ignore[override]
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
        return _not_negative(PackedInstance(backward).edges)

    def negative_move(self) -> tuple[Any, Move] | None:
        packed = self.packed
        if (edge := first_negative_edge(packed)) is None:
            return None
        state, action = packed.name_choice(edge)
        return state, (action, packed.states[packed.target.item(edge)], packed.own_costs()[edge])

    def keyed_moves(self, state: Any, target: Any) -> list[tuple[Any, Any, Number]]:
        if (keys := self.packed.key) is None:
            return []
        edges = zip(
            self.packed.choices(self.packed.number(state)), self.successors(state), strict=True
        )
        return [(keys[edge], action, cost) for edge, (action, to, cost) in edges if to == target]


def search_instance(
    model: Model,
    options: ModelOptions,
    *,
    in_full: bool = False,
    in_place: bool = False,
    trial: Callable[[Instance], Any] | None = None,
) -> Instance:
    """A model as a search instance, which must have a start and goals. See `partial_instance`."""
    instance = partial_instance(model, options, in_full=in_full, in_place=in_place, trial=trial)
    if missing := what_is_missing(instance):
        raise missing
    return instance


def partial_instance(
    model: Model,
    options: ModelOptions,
    *,
    in_full: bool = False,
    in_place: bool = False,
    trial: Callable[[Instance], Any] | None = None,
) -> Instance:
    """A model as a search instance. A graph is read in place, and a class explored lazily.

    An algorithm that needs all the states `in_full` gets arrays if the model is large, unless it
    reads a graph `in_place`. One that the engine's Dijkstra can stand in for passes itself as a
    `trial`: a very large graph is then packed, unless the search proves to be short.
    """
    model, options = recognised(model, options)
    weight = options.get("weight", Weight.DEFAULT)
    instance: Instance
    if isinstance(model, PackedGraph):
        instance = _read_in_full(model, options)
    elif isinstance(model, nx.Graph):
        if schema.is_mdp(model, weight):
            raise _not_a_search()
        if trial:
            is_large = is_for_engine(model, one_pass=True) and not _is_short(trial, model, options)
        else:
            is_large = in_full and not in_place and is_for_engine(model)
        instance = _read_in_full(model, options) if is_large else GraphInstance(model, options)
    elif has_method(model, OUTCOME) and weight in (Weight.DEFAULT, "cost"):
        is_lazy = not in_full and not lists_its_states(model)
        instance = ClassInstance(model, options) if is_lazy else _read_in_full(model, options)
    else:
        instance = _read_in_full(model, options)
    instance.model, instance.options = model, options
    return instance


def _is_short(
    search: Callable[[Instance], Any], graph: "nx.Graph[Any]", options: ModelOptions
) -> bool:
    """Whether a search ends within a small share of a graph. It takes the costs on trust."""
    instance = GraphInstance(graph, options, unchecked=True)
    allowed = iter(range(int(len(graph) * thresholds.SHORT_SEARCH)))

    def rationed(edges: Edges) -> Edges:
        return lambda state: (next(allowed), edges(state))[1]

    instance.edges = rationed(instance.edges)
    instance.reversed_edges = rationed(instance.reversed_edges)
    try:
        search(instance)
    except Exception:  # The ration is spent, or a cost is faulty, which packing will report.
        return False
    return True


def _read_in_full(model: Model, options: ModelOptions) -> Instance:
    found = read_model(model, options)
    if isinstance(found, PackedSearch):
        return PackedInstance(found)
    if isinstance(found, PackedGraph) or found.outcome_start is not None:
        raise _not_a_search()
    if not is_for_engine(found):
        return GraphInstance(found.graph(), {})
    packed = pack_transitions(found, for_one_search=True)
    assert isinstance(packed, PackedSearch)
    return PackedInstance(packed)


def what_is_missing(instance: Instance, *roles: str) -> InvalidModelError | None:
    """The error for a graph that has no start or no goal, or that lacks one of these roles."""
    if isinstance(instance, PackedInstance):  # Naming its goals would slow every short query.
        has = {"start": instance.packed.start is not None, "goal": instance.packed.knows_its_goals}
    else:
        knows_goals = instance.goals is not None or isinstance(instance, ClassInstance)
        has = {"start": instance.start is not None, "goal": knows_goals}
    missing = [role for role in roles or has if not has[role]]
    if not missing:
        return None
    passing = [part for role in missing for part in (" and ", Option(role))][1:]
    marks = " and ".join(repr(role.replace("goal", "end")) for role in missing)
    nodes = "nodes with the attributes" if missing[1:] else "a node with the attribute"
    is_graph = isinstance(getattr(instance, "model", None), nx.Graph)
    return InvalidModelError(
        f"the {'graph' if is_graph else 'model'} has no {' and no '.join(missing)}. Pass ",
        *passing,
        f", or mark {nodes} {marks}." if is_graph else ".",
    )


def _not_a_search() -> InvalidModelError:
    return InvalidModelError(
        "this model is an MDP, whose actions have random outcomes, so no fixed path solves it. "
        "Its answer is a policy, {state: action}. Use solve or value_iteration."
    )


def _negative_cost(method: str, state: Any, move: Move) -> InvalidModelError:
    return InvalidModelError(
        f"{method} cannot take negative costs, but {describe_choice(state, move[0])} leads to "
        f"{move[1]!r} at a cost of {format_number(move[2])}. Use solve or ",
        Option("method", "bellman_ford", "bellman_ford"),
        ".",
    )


def check_sums(costs: Iterable[Number], instance: Instance) -> None:
    """Before saying that there is no path, make sure that no sum of finite costs overflowed."""
    if max(costs) > sys.float_info.max * EPSILON / 4:  # A lower cost would be lost in rounding.
        graph = instance.reachable_graph()
        if any(map(instance.is_goal, graph)):
            raise overflow()


def has_no_negative_costs(model: Any, options: ModelOptions) -> bool:
    """Whether A* is known to be right on a problem, so that it need not be explored in full.

    Its class must itself say so with a `least_cost` of at least 0, since a subclass may change the
    costs, and it must have a heuristic for the goals in question.
    """
    least_cost = vars(type(model)).get("least_cost")
    if not isinstance(least_cost, int | float) or least_cost < 0 or "weight" in options:
        return False
    return hasattr(model, "heuristic_between" if "goals" in options else "heuristic")
