"""IDA*: depth-first searches that cut off each path whose f = g + h exceeds a growing bound.

Each round raises the bound to the least f that was cut off, so the first goal found is a cheapest
one. Only the current path and the children of its states are kept.
"""

from collections.abc import Hashable, Iterator
from itertools import count
from math import inf
from typing import Unpack

from graphplan.core.numbers import Number, differ_by_rounding
from graphplan.core.options import ModelOptions
from graphplan.core.public import public
from graphplan.errors import InvalidModelError, Option
from graphplan.model.estimates import Estimate
from graphplan.model.loading import Model, to_search
from graphplan.model.spaces import StateSpace
from graphplan.search.conventions import Convention, GoalTest, Prune, Ties
from graphplan.search.frontier import TreeLimits
from graphplan.search.heuristics import Heuristic, chosen_heuristic
from graphplan.search.plan import Plan
from graphplan.search.traces import SearchNode, SearchStep

MOST_LISTED = 10_000
"""An untraced plan lists no longer an order, which would take the memory that IDA* saves."""


def rounds(space: StateSpace, h: Estimate, convention: Convention) -> Iterator[SearchStep]:
    """The expansions of one bounded search after another, up to that of a goal."""
    bound, limit, ages = h(space.start), convention.depth_limit, count()
    while bound < inf:
        stack = [SearchNode(space.start, 0, h(space.start), priority=h(space.start))]
        path: list[Hashable] = []
        next_bound: Number = inf
        while stack:
            node = stack.pop()
            path[node.depth :] = [node.state]
            step = SearchStep(node, depth_limit=limit, bound=bound)
            node.fate = "expanded"
            if space.is_goal(node.state):
                yield step
                return
            moves = space.open_moves(node.state) if node.depth != limit else []
            for action, state, cost in convention.in_order(moves):
                child = SearchNode(
                    state, node.g + cost, h(state), action, node, node.depth + 1, cost
                )
                child.priority, child.place = child.g + (child.h or 0), (-child.depth, next(ages))
                step.children.append(child)
                if child.h == inf or (convention.prune == "path" and state in path):
                    child.fate = "pruned"
                elif convention.goal_test == "generate" and space.is_goal(state):
                    child.fate = "expanded"
                    yield from (step, SearchStep(child, depth_limit=limit, bound=bound))
                    return
                elif child.priority > bound and not differ_by_rounding(child.priority, bound):
                    child.fate, next_bound = "pruned", min(next_bound, child.priority)
            stack += [child for child in reversed(step.children) if child.fate == "waiting"]
            yield step
        bound = next_bound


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
        If the search makes more paths than `max_states`, or would never end.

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
    steps, order, expanded, waiting, largest, node = [], [], 0, 0, 1, None
    for step in rounds(space, h, convention):
        limits.check(step)
        node, expanded = step.node, expanded + 1
        waiting += sum(child.fate != "pruned" for child in step.children) - (node.depth > 0)
        largest = max(largest, waiting)
        if trace or expanded <= MOST_LISTED:
            order.append(node.state)
        if trace:
            steps.append(step)
    return Plan.along(
        space,
        node.moves() if node and space.is_goal(node.state) else None,
        "ida_star",
        expanded=expanded,
        generated=limits.paths,
        largest_frontier=largest,
        trace=steps if trace else None,
        order=order if len(order) == expanded else None,
        convention=convention,
    )
