"""The loop-free paths in order of cost, by Yen's algorithm.

Once a path is found, any other leaves it at some state, by a move that no path found so far makes
there. Each such branch is searched by A*, with the future costs as its heuristic. All the branches
share one frontier, so that none is searched further than its turn requires.
"""

import sys
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from heapq import heappop, heappush
from itertools import count, islice, pairwise
from math import fabs, inf
from typing import Unpack, overload

from graphplan.core.numbers import Number, differ_by_rounding
from graphplan.core.options import ModelOptions
from graphplan.core.public import public
from graphplan.core.validation import check_integer
from graphplan.errors import LimitError, Option, answering
from graphplan.model.estimates import Estimate
from graphplan.model.loading import Model, to_search
from graphplan.model.problem import Problem
from graphplan.model.result import Highlights, Result, Role
from graphplan.model.spaces import Move, StateSpace
from graphplan.search import on_arrays
from graphplan.search.costs import least_costs
from graphplan.search.plan import Plan
from graphplan.search.traces import SearchNode
from graphplan.text import LazyRows, Table, counted, format_name

MOST_TIES = 1_000
"""Across an open grid, more paths tie than could ever be listed."""


@dataclass
class Branch:
    """The paths that follow a known one for `depth` steps, and then make no `taken` move."""

    places: Mapping[Hashable, int]
    """The depth of each state on the known path."""
    depth: int
    taken: list[Move]
    closed: set[Hashable] = field(default_factory=set)
    is_solved: bool = False


def loop_free_paths(space: StateSpace, future: Estimate, most: Number) -> Iterator[SearchNode]:
    """Each path to a goal. Its `g` is what it costs beyond the cheapest, up to `most`."""
    frontier: list[tuple[Number, Number, int, SearchNode, Branch]] = []
    ages, moves_from = count(0, -1), cache(lambda state: _with_excess(space, future, state))

    def expand(node: SearchNode, branch: Branch) -> None:
        for move, excess, ahead in moves_from(node.state):
            action, state, cost = move
            is_loop = branch.places.get(state, inf) <= branch.depth or state in branch.closed
            is_taken = node.depth == branch.depth and move in branch.taken
            if not (is_loop or is_taken) and node.g + excess <= most:
                child = SearchNode(
                    state, node.g + excess, ahead, action, node, node.depth + 1, cost
                )
                heappush(frontier, (child.g, ahead, next(ages), child, branch))

    frontier.append((0, 0, 0, SearchNode(space.start, 0), Branch({}, 0, [])))
    while frontier:
        *_, node, branch = heappop(frontier)
        if branch.is_solved or node.state in branch.closed:
            continue
        branch.closed.add(node.state)
        if not space.is_goal(node.state):
            expand(node, branch)
            continue
        yield node
        branch.is_solved, path = True, node.lineage()
        places = {step.state: step.depth for step in path}
        for fork, after in pairwise(path[branch.depth :]):
            taken = [(after.action, after.state, after.step_cost)]
            taken += branch.taken if fork.depth == branch.depth else []
            expand(fork, Branch(places, fork.depth, taken))


def _with_excess(
    space: StateSpace, future: Estimate, state: Hashable
) -> list[tuple[Move, Number, Number]]:
    """Each move that leads to a goal, with what it costs beyond the best, and the cost after it."""
    least, found = future(state), []
    for move in dict.fromkeys(space.open_moves(state)):
        if (ahead := future(move[1])) < inf:
            excess, size = move[2] + ahead - least, fabs(move[2]) + fabs(ahead)
            is_rounding = isinstance(excess, float) and differ_by_rounding(size + excess, size)
            found.append((move, 0 if is_rounding else excess, ahead))
    return found


def _future_costs(space: StateSpace) -> Estimate:
    if (arrays := space.arrays) is not None:
        costs = on_arrays.costs_to_goal(arrays, from_anywhere=space.least_cost >= 0)
        return cache(lambda state: costs.item(arrays.number(state)))
    graph = space.reachable_graph()
    return least_costs(graph, list(filter(space.is_goal, graph)), backward=True).__getitem__


@dataclass(frozen=True, eq=False, repr=False)
class Plans(Result, Sequence[Plan]):
    """Several plans, the cheapest first. It acts as a list of them, and prints as a table."""

    plans: list[Plan]

    @overload
    def __getitem__(self, place: int) -> Plan: ...
    @overload
    def __getitem__(self, place: slice) -> list[Plan]: ...
    def __getitem__(self, place: int | slice) -> Plan | list[Plan]:
        return self.plans[place]

    def __len__(self) -> int:
        return len(self.plans)

    def as_columns(self) -> dict[str, Sequence[object]]:
        names = "cost", "states", "actions"
        return {name: [getattr(plan, name) for plan in self] for name in names}

    def as_table(self) -> Table:
        """The actions are shown only where the states do not tell the plans apart."""
        shows_actions = len({tuple(plan.states) for plan in self}) < len(self)

        def row(place: int) -> list[object]:
            cost, states, actions = self[place]
            cells = [place + 1, cost, " -> ".join(map(format_name, states))]
            return [*cells, ", ".join(map(format_name, actions))] if shows_actions else cells

        headers = ["rank", "cost", "path", "actions"] if shows_actions else ["rank", "cost", "path"]
        summary = counted(len(self), "path") if self else "no path leads to a goal"
        return Table(headers, LazyRows(len(self), row), summary)

    def as_data(self) -> dict[str, object]:
        names = "cost", "states", "actions", "keys", "costs"
        return {"kind": "plans", "plans": [{n: getattr(plan, n) for n in names} for plan in self]}

    def highlights(self) -> Highlights:
        """The first plan, over the others."""
        if not self:
            return Highlights(note="no path")
        shown = self[0].highlights()
        for other in (plan.highlights() for plan in self[1:]):
            shown.choices = dict.fromkeys(other.choices, Role.TIE) | shown.choices
        shown.captions = {Role.ANSWER: "first path", Role.TIE: "other paths"}
        return shown

    def check_on(self, problem: Problem) -> None:
        for plan in self:
            plan.check_on(problem)


@public
def cheapest_paths(model: Model, k: int | None = None, **options: Unpack[ModelOptions]) -> Plans:
    """The paths that visit no state twice, in order of cost: the first `k`, or all that tie.

    Parameters
    ----------
    model : Model
        A search problem with finitely many states. Parallel edges make different paths, if they
        differ in action or cost.
    k : int, optional
        How many paths to find at most. By default, all that cost as little as the cheapest.
    $model_options

    Returns
    -------
    Plans
        A sequence of plans, which is empty if there is no path.

    Raises
    ------
    NegativeCycleError
        If a negative cycle lies between the start and a goal.
    LimitError
        If `k` is not given, and more than 1,000 paths tie.

    Examples
    --------
    >>> roads = {"home": {"work": 9, "park": 2}, "park": {"work": 4}}
    >>> [(plan.cost, plan.states) for plan in cheapest_paths(roads, 5, start="home", goal="work")]
    [(6, ['home', 'park', 'work']), (9, ['home', 'work'])]
    """
    if k is not None:
        check_integer("the number of paths", k, 1)
    problem = to_search(model, options)
    space = problem.space(in_full=True)
    with answering(problem):
        paths = loop_free_paths(space, _future_costs(space), 0 if k is None else inf)
    found = list(islice(paths, MOST_TIES + 1 if k is None else min(k, sys.maxsize)))
    if k is None and len(found) > MOST_TIES:
        message = (
            f"more than {MOST_TIES:,} paths tie for the least cost. Say how many to find, as in "
        )
        raise LimitError(message, Option("k", 10), ".")
    plans = [Plan.along(space, path.moves(), "cheapest_paths") for path in found]
    return Plans(sorted(plans, key=lambda plan: plan.cost), problem=problem)
