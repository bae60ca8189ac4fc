"""IDA*: depth-first searches that cut off each path whose f = g + h exceeds a growing bound.

Each round raises the bound to the least f that was cut off, so the first goal found is a cheapest
one. Only the current path and the children of its states are kept.
"""

import sys
from collections.abc import Collection, Hashable, Iterator
from itertools import count
from math import inf
from typing import TypeAlias, Unpack

from graphplan.core.numbers import Number, differ_by_rounding
from graphplan.core.options import ModelOptions
from graphplan.core.public import public
from graphplan.errors import InvalidModelError, Option
from graphplan.model.estimates import Estimate
from graphplan.model.loading import Model, to_search
from graphplan.model.spaces import Edge, Path, StateSpace
from graphplan.search.conventions import Convention, GoalTest, Prune, Ties
from graphplan.search.frontier import TreeLimits
from graphplan.search.heuristics import Heuristic, chosen_heuristic
from graphplan.search.plan import Plan, check_sums
from graphplan.search.traces import SearchNode, SearchStep

MOST_LISTED = 10_000
"""An untraced plan lists no longer an order, which would take the memory that IDA* saves."""
MANY_STATES = 10_000
"""A search that meets fewer over half a million paths is going round in circles, and is stopped.
One that meets more is what IDA* is for, and has no limit."""


Node: TypeAlias = tuple[Hashable, Number, Number, int, Path]
"""A state with its g, h, depth and path. A tuple is quickest to make."""


def expansions(
    space: StateSpace, h: Estimate, convention: Convention
) -> Iterator[tuple[Node, Collection[tuple[Hashable, Edge]], list[Node], Number]]:
    """Each node that is expanded, up to a goal, with its edges, the stack and the bound."""
    edges_from, is_goal, cost = space.edges, space.is_goal, space.cost
    limit, may_revisit = convention.depth_limit, convention.prune == "none"
    is_sorted, tests_early = convention.ties != "oldest", convention.goal_test == "generate"
    bound = h(space.start)
    while bound < inf:
        stack: list[Node] = [(space.start, 0, h(space.start), 0, None)]
        on_path: dict[Hashable, None] = {}
        next_bound: Number = inf
        while stack:
            state, so_far, _, depth, path = node = stack.pop()
            if is_goal(state):
                yield node, (), stack, bound
                return
            if not may_revisit:
                while len(on_path) > depth:
                    on_path.popitem()
                on_path[state] = None
            edges, top = edges_from(state) if depth != limit else (), len(stack)
            if is_sorted:
                edges = sorted(edges, key=lambda pair: convention.key(pair[0]))
            for successor, edge in edges:
                if successor in on_path or (g := so_far + edge[cost]) == inf:
                    continue
                f = g + (estimate := h(successor))
                if tests_early and f < inf and is_goal(successor):
                    stack.append((successor, g, estimate, depth + 1, (path, edge, successor)))
                    break
                if f <= bound or (f < next_bound and differ_by_rounding(f, bound)):
                    stack.insert(top, (successor, g, estimate, depth + 1, (path, edge, successor)))
                elif f < next_bound:
                    next_bound = f
            yield node, edges, stack, bound
        bound = next_bound


class Recorder:
    """Turns the expansions into the steps of a trace, which also show the children cut off."""

    def __init__(self, space: StateSpace, h: Estimate, convention: Convention):
        self._space, self._h, self._limit, self._ages = space, h, convention.depth_limit, count()
        self._tests_early = convention.goal_test == "generate"
        self._waiting: list[SearchNode] = []
        """The twin of each node on the stack."""

    def step(
        self, node: Node, edges: Collection[tuple[Hashable, Edge]], stack: list[Node], bound: Number
    ) -> SearchStep:
        """The step for the next expansion."""
        space, (state, _, h, depth, _) = self._space, node
        parent = self._waiting.pop() if depth else SearchNode(state, 0, h, priority=h)
        parent.fate, step = "expanded", SearchStep(parent, depth_limit=self._limit, bound=bound)
        kept, twins = stack[len(self._waiting) :], dict[tuple[Hashable, int], SearchNode]()
        for state, edge in edges:
            if (cost := edge[space.cost]) < inf:
                g, h, action = parent.g + cost, self._h(state), space.action(edge, state)
                child = SearchNode(state, g, h, action, parent, depth + 1, cost, g + h)
                child.place, child.fate = (-child.depth, next(self._ages)), "pruned"
                step.children.append(twins.setdefault((state, id(edge)), child))
                if self._tests_early and h < inf and space.is_goal(state):
                    break
        for *_, path in kept:
            assert path is not None
            _, edge, state = path
            self._waiting.append(twins[state, id(edge)])
            self._waiting[-1].fate = "waiting"
        return step


@public
def ida_star(
    model: Model,
    heuristic: Heuristic | None = None,
    *,
    ties: Ties = "oldest",
    prune: Prune = "path",
    goal_test: GoalTest = "expand",
    depth_limit: int | None = None,
    trace: bool = False,
    **options: Unpack[ModelOptions],
) -> Plan:
    """The cheapest path in memory linear in its length, by iterative deepening on g + h.

    Parameters
    ----------
    model : Model
        A search problem. A class is explored lazily.
    heuristic : function or mapping, optional
        Each state's estimated cost to a goal, by default the model's own. If it is admissible, the
        path is a cheapest one.
    prune : {"path", "none"}, default "path"
        Whether a path that revisits one of its own states is dropped.
    ties, goal_test, depth_limit, trace : optional
        As in `depth_first_search`.
    $model_options

    Returns
    -------
    Plan
        Its order, trace and counts cover all the rounds.

    Raises
    ------
    InvalidModelError
        If a cost is negative, there is no heuristic, or `prune` would need a table of states.
    LimitError
        If the search makes more paths than a given `max_states`, or a million among few states.

    Examples
    --------
    >>> from graphplan import RomaniaProblem
    >>> plan = ida_star(RomaniaProblem(), trace=True)
    >>> plan.cost, sorted({step.bound for step in plan.trace})
    (418.0, [366.0, 393.0, 413.0, 415.0, 417.0, 418.0])
    """
    convention = Convention(ties, prune, goal_test, depth_limit)
    if prune not in ("path", "none"):
        raise InvalidModelError(
            "ida_star remembers only the current path, and ",
            Option("prune", prune),
            " needs every state that was met. Pass ",
            Option("prune", "path"),
            ", or use ",
            Option("method", "a_star", "a_star"),
            ".",
        )
    space = to_search(model, options).space()
    space.refuse_negative_costs("ida_star")
    space.remember_little()
    h, limits = chosen_heuristic(heuristic, space, 0), TreeLimits("ida_star", space, convention)
    recorder = Recorder(space, h, convention) if trace or prune == "none" else None
    may_go_on, met = not trace and space.problem.query.max_states is None, set[int]()
    watched_from = limits.most_paths // 2
    steps, order, expanded, generated, largest = [], [], 0, 0, 1
    node: Node | None = None
    bound: Number = 0
    for node, edges, stack, bound in expansions(space, h, convention):
        expanded += 1
        generated += len(edges)
        if len(stack) > largest:
            largest = len(stack)
        if trace or expanded <= MOST_LISTED:
            order.append(node[0])
        if recorder:
            limits.check(step := recorder.step(node, edges, stack, bound))
            if trace:
                steps.append(step)
        if generated > watched_from:
            limits.check_count(generated)
            if may_go_on:
                met.add(hash(node[0]))
            if len(met) > MANY_STATES:
                watched_from = limits.most_paths = sys.maxsize
    moves = space.moves_along(node[-1]) if node and space.is_goal(node[0]) else None
    if moves is None:
        check_sums([bound], space)
    plan = Plan.along(
        space,
        moves,
        "ida_star",
        expanded=expanded,
        generated=generated,
        largest_frontier=largest,
        trace=steps if trace else None,
        order=order if len(order) == expanded else None,
        convention=convention,
    )
    return plan if heuristic is None else plan.found_with(h)
