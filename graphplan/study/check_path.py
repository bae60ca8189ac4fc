"""Check a path: walk it, then find the first step after which the best total is higher."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable, Set
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from graphplan.errors import InvalidModelError, LimitError
from graphplan.model.convert import Model, ModelOptions, read_options
from graphplan.model.packed import PackedSearch
from graphplan.model.validation import EPSILON, is_number
from graphplan.search.bellman import costs_to_goal
from graphplan.search.best_first import a_star, uniform_cost_search
from graphplan.search.plan import Plan
from graphplan.search.posing import needs_no_survey, pose, pose_packed
from graphplan.search.spaces import Move, Space, space_of
from graphplan.study.findings import Verdict
from graphplan.text import counted, format_number, listing

UNSAID: Any = object()
"""The action of a step that is given by its next state alone, or the other way round."""


class Judge(NamedTuple):
    """A search, and the least cost to a goal from each of its states."""

    space: Space
    cost_ahead: Callable[[Any], float]


class Walk(NamedTuple):
    """As much of an answer as can be walked, and what stops the rest."""

    states: list[Any]
    moves: list[Move]
    obstacle: str | None


def check_path(model: Model, answer: Any, options: ModelOptions) -> Verdict:
    """The verdict on a `Plan`, a `(cost, states, actions)`, or a list of states or of actions."""
    judge = _judge(model, options)
    claimed, walk = _read(judge.space, answer)
    best = judge.cost_ahead(judge.space.start)
    if best == math.inf and not walk.moves and not walk.obstacle:
        return Verdict(True, "no path leads to a goal.", achieved=best, best=best)
    costs = np.cumsum([0.0, *(cost for _, _, cost in walk.moves)]).tolist()
    size = math.fsum(abs(cost) for _, _, cost in walk.moves) + abs(best)
    limit = best + (512 + len(costs)) * EPSILON * size  # Any more is not rounding.
    is_complete = walk.obstacle is None and judge.space.is_goal(walk.states[-1])
    achieved = costs[-1] if is_complete else math.inf
    if is_complete and achieved <= limit:
        return _on_claim(claimed, achieved, limit - best)
    # The cost so far plus the least cost ahead never falls, so bisection finds where it rises.
    step = bisect_left(
        range(len(costs)), True, key=lambda k: costs[k] + judge.cost_ahead(walk.states[k]) > limit
    )
    if step < len(costs):
        verdict = _wrong_step(judge, walk, step, limit - best)
    else:
        verdict = _unfinished(judge, walk, limit - best)
    total = f"The path costs {format_number(achieved)}, and the" if is_complete else "The"
    least = f"{total} cheapest path costs {format_number(best)}."
    least = least if best < math.inf else "No path leads to a goal."
    return replace(verdict, message=f"{verdict.message} {least}", achieved=achieved, best=best)


def _judge(model: Model, options: ModelOptions) -> Judge:
    """Costs from one pass back from the goals, or from a search each where that is too much."""
    options = {**options, "goal": None, "goals": read_options(options)[1]}
    posed, search = pose(model, options), a_star
    if not needs_no_survey(model, options):
        try:
            graph = posed if isinstance(posed, PackedSearch) else pose_packed(model, options)
            return Judge(space_of(graph), costs_to_goal(graph).item)
        except LimitError:
            search = uniform_cost_search  # type: ignore[assignment]

    def cost_ahead(state: Any) -> float:
        from_there: ModelOptions = {**options, "start": state}
        return search(model, **from_there).cost

    return Judge(space_of(posed), cache(cost_ahead))


def _read(space: Space, answer: Any) -> tuple[Any, Walk]:
    """The cost that an answer claims, if it does, and its steps."""
    if not isinstance(answer, Iterable) or isinstance(answer, Set):
        raise InvalidModelError(
            f"the answer is a {type(answer).__name__}; it must be a Plan, a list of states or of "
            "actions, or a policy that maps each state to an action."
        )
    items = list(answer)
    if isinstance(answer, Plan | tuple) and [type(item) for item in items[1:]] == [list, list]:
        claimed, states, actions = items
        if not is_number(claimed) or len(actions) != max(len(states) - 1, 0):
            raise InvalidModelError(
                "an answer (cost, states, actions) needs a number, and one action for each state "
                "but the last."
            )
        return claimed, _walk_states(space, states, actions) if states else _walk(space, [])
    items = [tuple(item) if isinstance(item, list) else item for item in items]
    by_actions = _walk(space, [(action, UNSAID) for action in items])
    if not items:
        return None, by_actions
    by_states = _walk_states(space, items, [UNSAID] * (len(items) - 1))
    # Where actions are named after states a list may be either, so take the reading that works.
    begins = items[0] == space.name(space.start)
    looks_alike = begins or type(items[0]) is type(space.name(space.start)) is not str
    readings = [by_states, by_actions] if looks_alike else [by_actions, by_states]
    return None, max(readings, key=lambda walk: _progress(space, walk, walk is by_states))


def _progress(space: Space, walk: Walk, is_by_states: bool) -> tuple[bool, int]:
    """Whether a reading of a list gets to a goal, and how many of the items it explains."""
    is_complete = walk.obstacle is None and bool(space.is_goal(walk.states[-1]))
    return is_complete, len(walk.moves) + (is_by_states and bool(walk.moves))


def _walk_states(space: Space, states: list[Any], actions: list[Any]) -> Walk:
    if states[0] != (start := space.name(space.start)):
        return Walk([space.start], [], f"the path begins at {states[0]!r}, not at {start!r}.")
    return _walk(space, list(zip(actions, states[1:], strict=True)))


def _walk(space: Space, steps: list[tuple[Any, Any]]) -> Walk:
    """Take each `(action, next state)`, by the cheapest move that fits."""
    states: list[Any] = [space.start]
    taken: list[Move] = []
    for action, target in steps:
        state = states[-1]
        if space.is_goal(state):
            return Walk(states, taken, f"the path goes on past the goal {space.name(state)!r}.")
        offered = _open_moves(space, state)
        fitting = [
            move
            for move in offered
            if (action is UNSAID or space.action_name(move[0]) == action)
            and (target is UNSAID or space.name(move[1]) == target)
        ]
        if not fitting:
            return Walk(states, taken, _no_such_move(space, state, offered, action, target))
        taken.append(min(fitting, key=lambda move: move[2]))
        states.append(taken[-1][1])
    return Walk(states, taken, None)


def _open_moves(space: Space, state: Any) -> list[Move]:
    moves = () if space.is_goal(state) else space.moves(state)
    return [move for move in moves if move[2] < math.inf]


def _no_such_move(space: Space, state: Any, offered: list[Move], action: Any, target: Any) -> str:
    name, actions = space.name(state), [space.action_name(move[0]) for move in offered]
    if action is UNSAID:
        return f"no action leads from {name!r} to {target!r}."
    if action in actions:
        return f"action {action!r} does not lead from {name!r} to {target!r}."
    on_offer = f"whose actions are {listing(actions, 8)}" if actions else "which has none"
    return f"{action!r} is not an action in {name!r}, {on_offer}."


def _on_claim(claimed: Any, cost: float, rounding: float) -> Verdict:
    message = f"the path costs {format_number(cost)}, and none is cheaper"
    if claimed is None or math.isclose(claimed, cost, rel_tol=1e-9, abs_tol=rounding):
        return Verdict(True, f"{message}.", achieved=cost, best=cost)
    message += f", but the answer gives its cost as {format_number(claimed)}."
    return Verdict(False, message, achieved=cost, best=cost)


def _wrong_step(judge: Judge, walk: Walk, step: int, rounding: float) -> Verdict:
    space, state, (choice, target, cost) = judge.space, walk.states[step - 1], walk.moves[step - 1]
    name, action = space.name(state), space.action_name(choice)
    better = _best_actions(judge, state, rounding)
    loss = cost + judge.cost_ahead(target) - judge.cost_ahead(state)
    harm = (
        f"costs {format_number(loss)} more than" if loss < math.inf else "reaches no goal, unlike"
    )
    message = f"step {step}, {action!r} in {name!r}, {harm} {' or '.join(map(repr, better[:3]))}."
    witness = [name, space.name(target)], [(name, action)]
    return Verdict(False, message, step, name, action, better, loss, None, None, *witness)


def _unfinished(judge: Judge, walk: Walk, rounding: float) -> Verdict:
    state, step = walk.states[-1], len(walk.states)
    name = judge.space.name(state)
    if walk.obstacle:
        message = f"at step {step}, {walk.obstacle}"
    else:
        message = f"after {counted(step - 1, 'step')} the path stops at {name!r}, short of a goal."
    better = _best_actions(judge, state, rounding)
    return Verdict(False, message, step, name, None, better, math.inf, states=[name])


def _best_actions(judge: Judge, state: Any, rounding: float) -> list[Any]:
    least, best = judge.cost_ahead(state), []
    for action, target, cost in _open_moves(judge.space, state) if least < math.inf else ():
        # In an endless space, a search from a state that leads nowhere runs into its limit.
        with suppress(LimitError):
            if cost + judge.cost_ahead(target) <= least + rounding:
                best.append(judge.space.action_name(action))
    return best
