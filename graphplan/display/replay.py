"""What a result picks out at each step of its trace."""

import re
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import singledispatch
from typing import Any

import numpy as np

from graphplan.core.options import Query
from graphplan.core.validation import check_integer
from graphplan.display.options import Options
from graphplan.display.scene.shapes import Label, Scene
from graphplan.display.scene.text import amount_text, number_text, shared_fields, without_fields
from graphplan.display.scene.theme import ACCENT, NAME_SIZE
from graphplan.display.tables.working import Lookahead
from graphplan.errors import InvalidModelError, LimitError, Option
from graphplan.formats.names import find_state
from graphplan.mdp.mappings import Policy, Values
from graphplan.mdp.solution import Schedule, Solution
from graphplan.model.problem import Problem
from graphplan.model.result import Choice, Highlights, Result, Role
from graphplan.search.given_order import expanded_in
from graphplan.search.plan import CAPTIONS, Plan
from graphplan.search.traces import Call, SearchNode, frontiers
from graphplan.study.results import paired
from graphplan.text import name_of, printable

MOST_FRAMES = 300


def list_frontier(scene: Scene, marks: Highlights, options: Options) -> None:
    """Add a column to the right of a scene, with as many of the waiting paths as have room."""
    if marks.frontier is None:
        return
    bounds, theme = scene.bounds(0), scene.theme
    most = max(int(bounds.size.imag / 12) - 2, 5)
    listed = marks.frontier if len(marks.frontier) <= most + 1 else marks.frontier[:most]
    texts = []
    for state, value in listed:
        name = name_of(without_fields(state) if shared_fields([state]) else state)
        name = printable((options.node_labels.of_state(state) or name).replace("\n", " "))
        texts.append(f"{name}: {options.value_text(value)}")
    if rest := len(marks.frontier) - len(listed):
        texts.append(f"and {rest:,} more")
    lines = [theme.text("frontier", NAME_SIZE, ACCENT), *map(theme.text, texts or ["empty"])]
    for row, line in enumerate(lines):
        scene.labels.append(Label.beside(bounds.high + 14 - 12j * row, 1 - 1j, line))


def traced_result(
    model: object, result: object, order: Iterable[Hashable] | None, query: Query
) -> tuple[Problem, Result | None]:
    """The problem and the result to replay. A list of states is an order of expansion."""
    if order is None and isinstance(result, list):
        order, result = result, None
    problem, traced = paired(model, result, query)
    if order is None:
        return problem, traced
    if isinstance(order, str):  # Commas part the states, unless they are inside brackets.
        words = re.split(r",(?![^()]*\))", order)
        order = [word.strip() for word in (words if words[1:] else re.split("->?", order))]
    states = list(order) if isinstance(order, Iterable) else []
    if traced is not None or not states or problem.kind != "search":
        raise InvalidModelError(
            Option("order"), " takes some states of a search problem, in place of a result."
        )
    return problem, expanded_in([find_state(problem, state) for state in states], problem.space())


def steps_of(result: Result | None) -> Sequence[Any]:
    """A result's steps, or the error that says how to get them."""
    trace = getattr(result, "steps", None) or getattr(
        getattr(result, "traced", None), "trace", None
    )
    if not trace:
        raise InvalidModelError(
            "the result has no steps to show. Solve with ", Option("trace", True), "."
        )
    if isinstance(trace[0], Call):
        raise InvalidModelError(
            "dynamic programming keeps no frontier to show in steps. draw_tree shows its calls."
        )
    return list(trace)


def chosen_steps(
    result: Result | None, frames: int | Iterable[int] | None, usual: int
) -> list[int]:
    """The numbers, from 1, of the steps to show: those listed, or so many from first to last.

    By default there are `usual` many, or all of a trace that is at most twice as long.
    """
    total = len(steps_of(result))
    if isinstance(frames, Iterable):
        numbers = list(frames)
        if not numbers:
            raise InvalidModelError("frames is empty; it must list some steps, from 1.")
        for number in numbers:
            check_integer("an entry of frames", number, 1)
        if max(numbers) > total:
            raise InvalidModelError(f"frames asks for step {max(numbers)}; there are {total}.")
    else:
        count = (total if total <= 2 * usual else usual) if frames is None else frames
        check_integer("frames", count, 1)
        count = min(count, total)
        # Values change most in the first sweeps, so those are sampled most densely.
        power = 1 if isinstance(result, Plan) else 4
        skipped = np.linspace(1, 0, count)[::-1] ** power * (total - count)
        numbers = (np.arange(1, count + 1) + skipped.round().astype(int)).tolist()
    if len(numbers) > MOST_FRAMES:
        raise LimitError(f"{len(numbers):,} steps is too many to draw; the most is {MOST_FRAMES}.")
    return sorted(set(numbers))


@singledispatch
def replay(result: Result, numbers: Sequence[int]) -> Iterator[Highlights]:
    """The highlights after each of these steps, with a title. By default they are an MDP's."""
    solution, trace = result.traced, steps_of(result)
    assert isinstance(solution, Solution)
    for number in numbers:
        step = trace[number - 1]
        # An evaluation follows the user's policy, and not the greedy one of each sweep.
        shown = _at_a_step(solution, step.policy if solution is result else None, step.values)
        shown.title = f"{solution.step_name} {number}: change {number_text(step.change, 2)}"
        _add_q_values(shown, solution, number)
        yield shown


@replay.register
def _replay_schedule(schedule: Schedule, numbers: Sequence[int]) -> Iterator[Highlights]:
    for number in numbers:
        step = schedule.steps[number - 1]
        title = f"step {number} of {len(schedule.steps)}"
        yield replace(
            _at_a_step(schedule, step.policy, step.values), title=title, q_values=step.qualities
        )


def _at_a_step(solution: Solution, policy: Policy | None, values: Values) -> Highlights:
    shown = Highlights.of_policy(policy, values, solution.minimize)
    return replace(shown, value_name=solution.value_name, discount=float(solution.discount))


def _add_q_values(marks: Highlights, solution: Solution, number: int) -> None:
    """Those that a sweep computed from the values before it, or those of a round's own policy."""
    trace, place = steps_of(solution), solution.mdp.number
    backups = Lookahead.on(solution, trace[number - 1].values)
    if solution.initial is not None:
        before = trace[number - 2].values if number > 1 else solution.initial
        updated = backups.values if solution.in_place else None
        backups = replace(backups, values=before, updated=updated)
        marks.greedy = lambda state: backups.best(place(state), backups.q_values(place(state)))[0]
    marks.q_values = lambda state: backups.q_values(place(state))


@replay.register
def _replay_search(plan: Plan, numbers: Sequence[int]) -> Iterator[Highlights]:
    trace = steps_of(plan)[: max(numbers)]
    fields, settled = shared_fields(step.state for step in trace), dict[Hashable, SearchNode]()
    is_informed = trace[0].estimate is not None
    is_sum = is_informed and all(n.priority == n.g + n.h for s in trace for n in s.children)
    for number, (step, frontier) in enumerate(zip(trace, frontiers(trace), strict=True), 1):
        if step.node.depth == 0:  # Iterative deepening starts afresh.
            settled.clear()
        settled[step.state] = step.node
        if number not in numbers:
            continue
        # Of several paths to a state, the one that will be taken first is shown.
        waiting = {
            n.state: n for n in frontier[::-1] if n.state not in settled or n.g < settled[n.state].g
        }
        nodes = settled | waiting
        name = name_of(without_fields(step.state) if fields else step.state)
        if number == len(plan.trace or ()) and plan:
            # All frames share a legend, in which the cost would be told before it is found.
            verb = "reach" if step.state == plan.states[-1] else "expand"
            title = f"step {number}: {verb} {name}, cost {amount_text(plan.cost)}"
            marks = replace(plan.highlights(), title=title, cost=None)
        else:
            roles = dict.fromkeys(settled, Role.SETTLED) | dict.fromkeys(waiting, Role.FRONTIER)
            marks = Highlights(roles | {step.state: Role.ALERT}, captions=CAPTIONS)
            marks.title = f"step {number}: expand {name}"
            marks.choices = {
                Choice(n.parent.state, n.action, n.state, float(n.g - n.parent.g)): Role.TREE
                for n in nodes.values()
                if n.parent
            }
        marks.frontier = [(n.state, n.priority if is_informed else n.g) for n in frontier]
        marks.values = {s: n.priority if is_informed else n.g for s, n in nodes.items()}
        marks.value_name = "estimate h" if is_informed else "best cost so far"
        if is_sum:
            marks.terms, marks.value_name = {s: (n.g, n.h) for s, n in nodes.items()}, "f = g + h"
        yield marks
