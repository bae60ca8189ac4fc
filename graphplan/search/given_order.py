"""The trace of a search that expands states in an order that someone wrote down."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import count

from graphplan.errors import InvalidModelError, Option
from graphplan.model.spaces import StateSpace
from graphplan.search.plan import Plan
from graphplan.search.traces import SearchNode, SearchStep
from graphplan.text import listing

METHOD = "a given order of expansion"


def expanded_in(order: Sequence[Hashable], space: StateSpace) -> Plan:
    """Expand each state by the cheapest path to it that has been generated and not yet expanded."""
    serial, trace = count(), list[SearchStep]()
    waiting: dict[Hashable, list[SearchNode]] = defaultdict(list)
    best: dict[Hashable, SearchNode] = {}
    for number, state in enumerate(order, 1):
        if state == space.start and (number == 1 or not waiting[state]):
            # If no path leads back to the start, it begins afresh, as iterative deepening does.
            best = {state: SearchNode(state, 0, place=(0, next(serial)))}
            waiting = defaultdict(list, {state: [best[state]]})
        if not waiting[state]:
            raise _not_generated(number, state, space, [s for s in waiting if waiting[s]])
        node = min(waiting[state], key=lambda each: each.place)
        waiting[state].remove(node)
        node.fate = "expanded"
        trace.append(step := SearchStep(node))
        for action, target, cost in space.open_moves(state):
            g = node.g + cost
            child = SearchNode(target, g, None, action, node, node.depth + 1, cost, g)
            child.place = g, next(serial)
            step.children.append(child)
            waiting[target].append(child)
            if target in best and best[target].g <= g:
                child.fate = "pruned"
            else:
                best[target] = child
    moves = trace[-1].node.moves() if space.is_goal(order[-1]) else None
    return Plan.along(space, moves, METHOD, trace=trace, order=list(order))


def _not_generated(
    number: int, state: Hashable, space: StateSpace, waiting: list[Hashable]
) -> InvalidModelError:
    choices = f"one of {listing(waiting)}" if waiting else "nothing"
    rule = f"it must begin at {space.start!r}" if number == 1 else f"it could be {choices}"
    return InvalidModelError(
        f"step {number} of ", Option("order"), f" is {state!r}, which no path has reached; {rule}."
    )
