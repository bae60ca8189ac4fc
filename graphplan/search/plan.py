"""The result of a search, and the errors that say why there is none."""

import math
import sys
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from math import inf, isfinite
from typing import Any, ClassVar, NamedTuple

import networkx as nx

from graphplan.core.numbers import EPSILON, Number
from graphplan.core.protocols import Action
from graphplan.engine import thresholds
from graphplan.errors import InvalidModelError, LimitError, NegativeCycleError, Option
from graphplan.model.estimates import Estimate
from graphplan.model.problem import Problem
from graphplan.model.result import Choice, Highlights, Result, Role, check_states, mismatch
from graphplan.model.spaces import Move, StateSpace
from graphplan.search.conventions import Convention
from graphplan.search.traces import SearchStep
from graphplan.text import (
    AnswerKey,
    LazyRows,
    Table,
    as_cell,
    counted,
    format_name,
    format_number,
    listing,
)

SHOWN_STEPS = 8
MOST_CHECKED = 20_000
"""Of a longer path, this many steps are checked, so that showing it stays quicker than solving."""
CAPTIONS = {
    Role.ALERT: "being expanded",
    Role.SETTLED: "settled",
    Role.FRONTIER: "frontier",
    Role.TREE: "best way so far",
    Role.ANSWER: "plan",
}


class Cycle(NamedTuple):
    """Each state once. `actions[i]` leaves `states[i]`, and the last leads back to the first."""

    states: list[Hashable]
    actions: list[Action]

    def __str__(self) -> str:
        steps = zip(self.states[:SHOWN_STEPS], self.actions, strict=False)
        # Edges that are merely named after their targets need no label.
        arrow = "-> " if self.actions == [*self.states[1:], self.states[0]] else "-{}-> "
        shown = "".join(f"{format_name(s)} {arrow.format(format_name(a))}" for s, a in steps)
        hidden = len(self.states) - SHOWN_STEPS
        gap = f"... {hidden:,} more ... -> " if hidden > 0 else ""
        return shown + gap + format_name(self.states[0])


@dataclass(frozen=True)
class GivenHeuristic:
    """The heuristic that a search was given. It may be a lambda, so a pickle leaves it behind."""

    function: Estimate | None = None

    def __call__(self, state: Hashable) -> Number | None:
        if self.function is None:
            raise InvalidModelError(
                "a plan that was pickled or deep-copied no longer has the heuristic that found it. "
                "Pass that again as ",
                Option("heuristic"),
                ".",
            )
        try:
            return self.function(state)
        except InvalidModelError:  # It need have no estimate for a state that was never met.
            return None

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return GivenHeuristic, ()


@dataclass(frozen=True, eq=False, repr=False)
class Plan(Result):
    """A path from the start to a goal. It acts as the tuple `cost, states, actions`.

    With no path it is falsy, and unpacks as `inf, [], []`.

    >>> Plan(3, ["home", "work"], ["bus"], [0, 3])
    state    action      cumulated cost
    -------  --------  ----------------
    home     bus                      0
    work                              3
    <BLANKLINE>
    cost 3 in 1 step
    """

    cost: Number
    states: list[Hashable]
    actions: list[Action]
    costs: list[Number]
    """The cumulated cost on arriving at each of the states, from 0 at the start."""
    method: str = ""
    expanded: int = 0
    """How many times a state was taken up, the goal included."""
    generated: int = 0
    """How many edges were looked at."""
    largest_frontier: int = 0
    """The most paths that waited at once. It is 0 for a method that keeps no frontier."""
    trace: list[Any] | None = None
    """With `trace=True`, each `SearchStep` or, from dynamic programming, each `Call`."""
    can_be_read_back: ClassVar[bool] = True
    order: list[Hashable] | None = None
    """The states as they were taken up, the goal included. A search on arrays leaves it None."""
    convention: Convention | None = None
    keys: list[Hashable] | None = None
    """On a multigraph, the key of the edge that each step takes."""
    heuristic: GivenHeuristic | None = None
    """The heuristic that the search used, unless that was the model's own."""

    suits_a_grid: ClassVar[bool] = True

    @classmethod
    def along(
        cls, space: StateSpace, moves: Sequence[Move] | None, method: str = "", **work: Any
    ) -> "Plan":
        """The plan that makes these moves from the start or, with None, says there is no path."""
        if moves is None:
            return cls(inf, [], [], [], method, problem=space.problem, **work)
        states = [space.start, *(target for _, target, _ in moves)]
        costs: list[Number] = list(accumulate((cost for _, _, cost in moves), initial=0))
        costs[0] = type(costs[-1])()
        if isinstance(costs[-1], float) and not isfinite(costs[-1]):
            raise overflow()
        keys = []
        for state, (action, target, cost) in zip(states, moves, strict=False):
            if not (parallel := space.keyed_moves(state, target)):
                break
            misses = [(name != action, abs(amount - cost)) for _, name, amount in parallel]
            keys.append(parallel[misses.index(min(misses))][0])
        actions = [action for action, _, _ in moves]
        return cls(
            costs[-1],
            states,
            actions,
            costs,
            method,
            keys=keys or None,
            problem=space.problem,
            **work,
        )

    def found_with(self, heuristic: Estimate) -> "Plan":
        """The same plan, which remembers a heuristic for figures to show."""
        return replace(self, heuristic=GivenHeuristic(heuristic))

    def __iter__(self) -> Iterator[Any]:
        return iter((self.cost, self.states, self.actions))

    def __getitem__(self, place: int | slice) -> Any:
        return tuple(self)[place]

    def __eq__(self, other: object) -> bool:
        return tuple(self) == tuple(other) if isinstance(other, Plan | tuple) else NotImplemented

    def __bool__(self) -> bool:
        return bool(self.states)

    @property
    def edges(self) -> list[tuple[Hashable, ...]]:
        """The path's edges as NetworkX names them, so that `graph.edges[edge]` has their data."""
        keys = [] if self.keys is None else [self.keys]
        return list(zip(self.states, self.states[1:], *keys, strict=False))

    @property
    def reached(self) -> list[Hashable]:
        """With no path, the first few states that the search met, which often show why."""
        return [] if self else list(dict.fromkeys(self.order or ()))[:SHOWN_STEPS]

    def as_columns(self) -> dict[str, Sequence[object]]:
        """One row for each state of the path, with the edges' keys where they tell more."""
        last = [None] if self else []
        columns: dict[str, Sequence[object]] = {"state": self.states, "action": self.actions + last}
        pairs = zip(self.keys or (), self.actions, strict=False)
        if self.keys and any(key not in (0, action) for key, action in pairs):
            columns["key"] = self.keys + last
        return columns | {"cumulated cost": self.costs}

    def as_table(self) -> Table:
        columns = self.as_columns()
        *names, costs = columns.values()

        def row(step: int) -> list[object]:
            return [*(as_cell(column[step]) for column in names), costs[step]]

        holds = ["path", *["policy"] * (len(names) - 1), "costs"]
        rows = LazyRows(len(self.states), row)
        return AnswerKey(list(columns), rows, self._summary(), holds=holds)

    def as_data(self) -> dict[str, object]:
        names = "method cost states actions keys costs order expanded generated largest_frontier"
        return {"kind": "plan"} | {name: getattr(self, name) for name in names.split()}

    def trace_as_data(self) -> Iterable[object] | None:
        return None if self.trace is None else (step.as_data() for step in self.trace)

    def highlights(self) -> Highlights:
        """The path, over what the search explored if it kept a trace."""
        shown = Highlights(path=self.states, path_costs=self.costs, cost=self.cost)
        shown.captions, shown.note = CAPTIONS, "" if self else "no path"
        for step in self.trace or ():
            shown.states[step.state] = Role.SETTLED
            if isinstance(step, SearchStep):
                shown.states |= dict.fromkeys(step.updates, Role.FRONTIER)
        shown.states |= dict.fromkeys(self.states, Role.ANSWER)
        steps = zip(pairwise(self.states), self.actions, pairwise(self.costs), strict=True)
        for (state, target), action, (before, after) in steps:
            shown.choices[Choice(state, action, target, float(after - before))] = Role.ANSWER
        return shown

    def check_on(self, problem: Problem) -> None:
        check_path(problem, self.states, self.actions, self.costs)

    def _summary(self) -> str:
        work = f" ({self.method}, {self.expanded:,} expanded)" if self.method else ""
        if self:
            return f"cost {format_number(self.cost)} in {counted(len(self.actions), 'step')}{work}"
        limit = self.convention.depth_limit if self.convention else None
        within = "" if limit is None else f" within {counted(limit, 'step')}"
        if reached := self.reached if limit is None else None:
            more = len(set(self.order or ())) - len(reached)
            work += f"\nthe search reached only {listing(reached, len(reached))}"
            work += f" and {more:,} more" if more > 0 else ""
            if _is_blocked_by_direction(self.problem):
                work += "\nthere is one if edges go both ways: read a file with undirected=True"
                work += ", or --undirected"
        return f"no path leads to a goal{within}{work}"


def _is_blocked_by_direction(problem: Problem) -> bool:
    """Whether a class-sized list of edges has a path to a goal only against their direction."""
    try:
        if problem.is_explored or not problem.fits(thresholds.CLASS_SIZED):
            return False
        edges = problem.graph.edges(data=True)
    except InvalidModelError:  # The graph has been edited since the search.
        return False
    if any(edge["action"] != target for _, target, edge in edges):  # An action has no way back.
        return False
    start, goals = problem.start, set(problem.goals or ())
    graph = nx.DiGraph([(start, start), *((u, v) for u, v, e in edges if e["cost"] != math.inf)])
    joined = nx.node_connected_component(graph.to_undirected(), start)
    return goals.isdisjoint(nx.descendants(graph, start)) and not goals.isdisjoint(joined)


def check_path(
    problem: Problem,
    states: Sequence[Hashable],
    actions: Sequence[Action],
    costs: Sequence[Number] | None = None,
) -> None:
    """Refuse a path that cannot be walked on a problem, or not at these cumulated costs."""
    if problem.kind != "search":
        raise mismatch("it is a path, and the model's actions have random outcomes")
    check_states(problem, [*states[:1], *states[-1:]])
    space = problem.space()
    for step in range(0, len(actions), len(actions) // MOST_CHECKED + 1):
        state, action, target = states[step], actions[step], states[step + 1]
        moves = space.successors(state) if problem.may_have(state) else []
        offered = [cost for name, to, cost in moves if (name, to) == (action, target)]
        if not offered:
            raise mismatch(f"the action {action!r} does not lead from {state!r} to {target!r}")
        if costs is not None:
            before, after = float(costs[step]), float(costs[step + 1])
            slack = 1e-9 * max(abs(before), abs(after))
            if all(abs(before + cost - after) > slack for cost in offered):
                cost = format_number(costs[step + 1] - costs[step])
                raise mismatch(f"the step from {state!r} to {target!r} does not cost {cost}")


def check_sums(costs: Iterable[Number], space: StateSpace) -> None:
    """Before saying that there is no path, make sure that no sum of finite costs overflowed."""
    may_overflow = max(costs) > sys.float_info.max * EPSILON / 4  # Less would be lost in rounding.
    if may_overflow and any(map(space.is_goal, space.reachable_graph())):
        raise overflow()


def overflow() -> LimitError:
    """The error for finite costs whose sum is not, which must not pass for having no path."""
    return LimitError(
        "the costs add up to more than 1e307, near the limit of a float. Use larger units, and "
        "a cost of inf for an edge that is closed."
    )


def negative_cycle(cycle: Cycle, cost: Number) -> NegativeCycleError:
    """The error for a cycle that makes every path beatable."""
    return NegativeCycleError(
        f"no path is cheapest, because the negative cycle {cycle} costs {format_number(cost)} and "
        "can be repeated at will. Check its costs, or use ",
        Option("draw", python="draw(error)"),
        " to see it.",
        cycle=cycle.states,
        actions=cycle.actions,
    )
