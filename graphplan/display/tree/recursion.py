"""The recursion tree: a node for each call that memoised dynamic programming makes."""

from collections import defaultdict
from typing import Any

from graphplan.display.options import Options
from graphplan.display.scene.text import BLANK
from graphplan.display.tree.nodes import (
    FADED_EDGE,
    FADED_NODE,
    Tree,
    TreeNode,
    Words,
    edge_look,
    node_look,
)
from graphplan.errors import CycleError
from graphplan.model.result import Role, mismatch
from graphplan.model.spaces import Move, StateSpace
from graphplan.search.plan import Plan
from graphplan.search.traces import Call


def recursion_tree(space: StateSpace, plan: Plan, options: Options) -> Tree:
    """The calls of a traced `dynamic_programming`, each with what it returns."""
    calls: list[Call] = plan.trace or []
    words = Words(space.problem, space.start, options)
    made_by: dict[int | None, list[int]] = defaultdict(list)
    for place, call in enumerate(calls):
        made_by[call.caller].append(place)
    # Where the path meets a cache hit, it goes on from the call that filled the cache.
    steps = set(zip(plan.states, plan.actions, plan.states[1:], strict=False))

    def drawn(place: int) -> TreeNode:
        call = calls[place]
        made = words.node(
            call.state,
            lines=[f"returns {words.value(call.state, call.future_cost)}"],
            end="goal" * bool(space.is_goal(call.state)),
            step=BLANK,
            grow=lambda: map(drawn, made_by[place]),
        )
        is_best = call.caller is None and bool(plan)
        if call.caller is not None:
            caller = calls[call.caller]
            made.edge_lines = words.move(caller.state, call.action, call.state, call.cost)
            is_best = (caller.state, call.action, call.state) in steps and (
                caller.future_cost == call.cost + call.future_cost
            )
        if not words.hides("policy", call.state):
            made.step = str(place + 1)
            if is_best:
                made.look = node_look(Role.ANSWER)
                made.edge_look = edge_look(Role.ANSWER, "cheapest path")
            if call.kind == "cached":
                made.look = node_look(Role.SETTLED, "cache hit")
        return made

    notes = ["circles: the order of the calls", "a call returns its future cost"]
    return Tree([drawn(0)], notes + words.notes)


def endless_recursion(space: StateSpace, error: CycleError, options: Options) -> Tree:
    """The calls on the way into a cycle and round it, until one asks for a state that waits."""
    words = Words(space.problem, space.start, options)
    descent = _descent(space, error)
    states = [space.start, *(target for _, target, _ in descent)]
    calls: dict[int, TreeNode] = {}

    def call(depth: int) -> TreeNode:
        state = states[depth]
        made = calls[depth] = words.node(state, step=str(depth + 1), grow=lambda: asked(depth))
        if depth:
            made.edge_lines = words.move(states[depth - 1], *descent[depth - 1])
        if words.hides("policy", state):
            made.name, made.lines = BLANK if depth else made.name, [f"waits for {BLANK}"]
        elif depth < len(descent):
            name = words.name(states[depth + 1])
            made.lines = ["waits for " + ("its first call" if "\n" in name else name)]
            made.look = node_look(Role.FRONTIER, "has not returned, so is not cached")
        else:
            made.lines, made.look = ["not in the cache"], node_look(Role.ALERT)
            made.repeats = calls[states.index(state)]
        if depth > states.index(states[-1]) and not options.hides("policy"):
            made.edge_look = edge_look(Role.ALERT, "the cycle")
        return made

    def asked(depth: int) -> list[TreeNode]:
        if depth == len(descent):
            return []
        others = list(space.open_moves(states[depth]))
        others.remove(descent[depth])
        return [call(depth + 1), *(unmade(states[depth], move) for move in others)]

    def unmade(state: Any, move: Move) -> TreeNode:
        return words.node(
            move[1],
            look=FADED_NODE._replace(text="never gets its turn"),
            end="goal" * bool(space.is_goal(move[1])),
            edge_lines=words.move(state, *move),
            edge_look=FADED_EDGE,
        )

    return Tree([call(0)], ["circles: the order of the calls", *words.notes], hangs_left=True)


def _descent(space: StateSpace, error: CycleError) -> list[Move]:
    """The fewest moves from the start to the cycle, and then those that go round it."""
    onward = zip(error.actions, [*error.cycle[1:], *error.cycle[:1]], strict=True)
    steps = dict(zip(error.cycle, onward, strict=True))
    came_by: dict[Any, tuple[Any, Move] | None] = {space.start: None}
    for entry in (queue := [space.start]):
        if entry in steps:
            break
        for move in space.open_moves(entry):
            if move[1] not in came_by:
                came_by[move[1]] = entry, move
                queue.append(move[1])
    else:
        raise mismatch("the start cannot reach its cycle")
    moves, state = [], entry
    while (last := came_by[state]) is not None:
        state = last[0]
        moves.append(last[1])
    moves.reverse()
    for _ in steps:
        offered = [move for move in space.open_moves(entry) if move[:2] == steps[entry]]
        if not offered:
            raise mismatch(f"the recursion ends at {entry!r}")
        moves.append(min(offered, key=lambda move: move[2]))
        entry = steps[entry][1]
    return moves
