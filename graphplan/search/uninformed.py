"""Breadth-first, depth-first and iterative deepening search, which count steps, not costs."""

from collections.abc import Hashable
from dataclasses import replace
from itertools import count
from typing import Unpack

from graphplan.core.public import public
from graphplan.errors import LimitError, Option
from graphplan.model.loading import Model, to_search
from graphplan.model.spaces import StateSpace
from graphplan.search.conventions import (
    Convention,
    SearchOptions,
    convention_of,
)
from graphplan.search.frontier import Strategy, frontier_search
from graphplan.search.plan import Plan

# Taking the shallowest path first makes the frontier a queue, and the deepest first a stack.
BREADTH_FIRST = Strategy("breadth_first_search", lambda node: node.depth, by_depth=True)
DEPTH_FIRST = Strategy("depth_first_search", lambda node: -node.depth, by_depth=True)
DEEPENING = DEPTH_FIRST._replace(deepens=True)


def deepen(space: StateSpace, convention: Convention, trace: bool) -> Plan:
    """Search depth first to a limit of 0, 1, 2, ... steps, until a goal is within it."""
    rounds: list[Plan] = []
    paths = 0
    for limit in count():
        depths: dict[Hashable, int] = {}
        limited = replace(convention, depth_limit=limit)
        rounds.append(frontier_search(space, DEEPENING, None, limited, trace, depths))
        # If no state needs all of these steps, no state needs more.
        if rounds[-1] or limit == convention.depth_limit or limit not in depths.values():
            break
        if (paths := paths + rounds[-1].generated) > space.max_states:
            raise LimitError(
                f"iterative_deepening_search has made more than {space.max_states:,} paths, up "
                f"to a depth of {limit:,}, and the problem may be endless. Set ",
                Option("depth_limit"),
                ", or raise the limit with ",
                Option("max_states"),
                ".",
            )
    return replace(
        rounds[-1],
        method="iterative_deepening_search",
        convention=convention,
        expanded=sum(plan.expanded for plan in rounds),
        generated=sum(plan.generated for plan in rounds),
        largest_frontier=max(plan.largest_frontier for plan in rounds),
        order=[state for plan in rounds for state in plan.order or ()],
        trace=[step for plan in rounds for step in plan.trace or ()] if trace else None,
    )


@public
def breadth_first_search(model: Model, **options: Unpack[SearchOptions]) -> Plan:
    """A path with the fewest steps, by always expanding the path that has waited longest.

    Parameters
    ----------
    model : Model
        A search problem. A class is explored lazily.
    $convention
    $model_options

    Returns
    -------
    Plan

    Raises
    ------
    LimitError
        If the search passes `max_states`, or would never end.

    Examples
    --------
    >>> from graphplan import RomaniaProblem
    >>> breadth_first_search(RomaniaProblem()).states
    ['Arad', 'Sibiu', 'Fagaras', 'Bucharest']
    """
    convention, space = convention_of(options), to_search(model, options).space()
    return frontier_search(space, BREADTH_FIRST, None, convention, options.get("trace", False))


@public
def depth_first_search(model: Model, **options: Unpack[SearchOptions]) -> Plan:
    """Some path, by always expanding the deepest path, and each state's first action first.

    Parameters
    ----------
    model : Model
        A search problem. A class is explored lazily.
    $convention
    $model_options

    Returns
    -------
    Plan

    Raises
    ------
    LimitError
        If the search passes `max_states`, or would never end.

    Examples
    --------
    >>> from graphplan import MagicTramProblem
    >>> depth_first_search(MagicTramProblem(2, 9)).states
    [2, 4, 8, 9]
    """
    convention, space = convention_of(options), to_search(model, options).space()
    return frontier_search(space, DEPTH_FIRST, None, convention, options.get("trace", False))


@public
def iterative_deepening_search(model: Model, **options: Unpack[SearchOptions]) -> Plan:
    """A path with the fewest steps, by depth-first searches with a growing depth limit.

    Parameters
    ----------
    model : Model
        A search problem. A class is explored lazily.
    $convention
    $model_options

    Returns
    -------
    Plan
        Its order, trace and counts cover all the rounds.

    Raises
    ------
    LimitError
        If the search passes `max_states`, or would never end.

    Examples
    --------
    >>> from graphplan import MagicTramProblem
    >>> iterative_deepening_search(MagicTramProblem(2, 6)).order
    [2, 2, 4, 3, 2, 4, 5, 3, 6]
    """
    convention, space = convention_of(options), to_search(model, options).space()
    return deepen(space, convention, options.get("trace", False))
