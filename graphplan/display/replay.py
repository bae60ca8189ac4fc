"""What a result picks out at each step of its trace."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from functools import partial, singledispatch

import numpy as np

from graphplan.core.options import Query
from graphplan.core.validation import check_integer
from graphplan.display.options import Options
from graphplan.display.scene.shapes import Scene
from graphplan.display.scene.text import amount_text, number_text, shared_fields, without_fields
from graphplan.display.scene.theme import ACCENT, NAME_SIZE
from graphplan.display.tables.steps import no_trace, ranks_by_sum
from graphplan.display.tables.working import rounds_of
from graphplan.errors import InvalidModelError, LimitError, Option
from graphplan.formats.names import find_state
from graphplan.mdp.solution import Schedule, Solution
from graphplan.model.assignment import Assignment
from graphplan.model.problem import Problem
from graphplan.model.result import Choice, Highlights, Result, Role
from graphplan.search.given_order import expanded_in
from graphplan.search.plan import CAPTIONS, Plan
from graphplan.search.traces import Call, SearchNode, frontiers
from graphplan.study.results import paired
from graphplan.text import name_of, printable

MOST_FRAMES = 300
EARLY = 4
"""Values change most in the first sweeps, so those are sampled most densely, by this power."""
Frames = int | Iterable[int] | None
Choose = Callable[[int, int], list[int]]


def list_frontier(scene: Scene, marks: Highlights, options: Options) -> None:
    """Add a column to the right of a scene, with as many of the waiting paths as have room."""
    if marks.frontier is None:
        return
    bounds = scene.bounds(0)
    most = max(int(bounds.size.imag / 12) - 2, 5)
    listed = marks.frontier if len(marks.frontier) <= most + 1 else marks.frontier[:most]
    texts = []
    for state, value in listed:
        name = name_of(without_fields(state) if shared_fields([state]) else state)
        name = printable((options.node_labels.of_state(state) or name).replace("\n", " "))
        texts.append(f"{name}: {options.value_text(value)}")
    if rest := len(marks.frontier) - len(listed):
        texts.append(f"and {rest:,} more")
    scene.write(bounds.high + 14, 1 - 1j, "frontier", NAME_SIZE, ACCENT)
    for row, text in enumerate(texts or ["empty"], 1):
        scene.write(bounds.high + 14 - 12j * row, 1 - 1j, text)


def traced_result(
    model: object, result: object, order: Iterable[Hashable] | None, query: Query
) -> tuple[Problem, Result]:
    """The problem and the result to replay. A list of states is an order of expansion."""
    if order is None and isinstance(result, list):
        order, result = result, None
    problem, traced = paired(model, result, query)
    if order is None:
        if traced is None:
            raise no_trace()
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


def steps_shown(result: Result, frames: Frames, usual: int, frontier: bool) -> list[Highlights]:
    """The highlights after some steps of a result, each with a title."""
    steps = list(replay(result, partial(_chosen_steps, frames, usual)))
    if frontier and steps[0].frontier is None:
        raise InvalidModelError(Option("frontier", True), " needs the steps of a search.")
    return steps if frontier else [replace(marks, frontier=None) for marks in steps]


def _chosen_steps(frames: Frames, usual: int, total: int, power: int) -> list[int]:
    """The numbers, from 1, of the steps to show: those listed, or so many from first to last.

    By default there are `usual` many, or all of a trace that is at most twice as long. They are
    evenly spaced with a `power` of 1, and with a higher one they crowd at the start.
    """
    if not total:
        raise no_trace()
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
        skipped = np.linspace(1, 0, count)[::-1] ** power * (total - count)
        numbers = (np.arange(1, count + 1) + skipped.round().astype(int)).tolist()
    if len(numbers) > MOST_FRAMES:
        raise LimitError(f"{len(numbers):,} steps is too many to draw; the most is {MOST_FRAMES}.")
    return sorted(set(numbers))


@singledispatch
def replay(result: Result | None, choose: Choose) -> Iterator[Highlights]:
    """The highlights after each of the chosen steps."""
    raise no_trace()


@replay.register
def _replay_evaluation(evaluation: Assignment, choose: Choose) -> Iterator[Highlights]:
    """It follows the user's policy, and not the greedy one of each sweep."""
    return (replace(marks, policy=None) for marks in replay(evaluation.swept, choose))


@replay.register
def _replay_schedule(schedule: Schedule, choose: Choose) -> Iterator[Highlights]:
    total = len(schedule.steps)
    for number in choose(total, EARLY):
        yield replace(schedule.steps[number - 1].highlights(), title=f"step {number} of {total}")


@replay.register
def _replay_solution(solution: Solution, choose: Choose) -> Iterator[Highlights]:
    """The Q-values are those that a sweep computed, or those of a round's own policy."""
    trace, rounds = solution.trace or [], rounds_of(solution)
    for number in choose(len(trace), EARLY):
        step, backups = trace[number - 1], rounds[number - 1]
        yield replace(
            step.highlights(),
            title=f"{solution.step_name} {number}: change {number_text(step.change, 2)}",
            value_name=solution.value_name,
            discount=float(solution.discount),
            q_values=backups.q_values,
            greedy=None if solution.initial is None else backups.best_actions,
        )


@replay.register
def _replay_search(plan: Plan, choose: Choose) -> Iterator[Highlights]:
    numbers = choose(len(plan.trace or ()), 1)
    trace = (plan.trace or [])[: max(numbers)]
    if isinstance(trace[0], Call):
        raise InvalidModelError(
            "dynamic programming keeps no frontier to show in steps. draw_tree shows its calls."
        )
    fields, settled = shared_fields(step.state for step in trace), dict[Hashable, SearchNode]()
    is_informed, is_sum = trace[0].estimate is not None, ranks_by_sum(trace)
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
