"""Tables with a row for each step: of a search, of an iteration, or up to a horizon."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import singledispatch
from itertools import islice
from operator import attrgetter
from typing import Any, TypeAlias

import numpy as np

from graphplan.core.numbers import Number
from graphplan.core.protocols import Action
from graphplan.display.scene.text import shared_fields, without_fields
from graphplan.display.tables.models import asked_grid
from graphplan.errors import InvalidModelError, Option
from graphplan.mdp.solution import Schedule, Solution
from graphplan.model.loading import load
from graphplan.model.result import Result
from graphplan.search.plan import Plan
from graphplan.search.traces import Call, SearchNode, SearchStep, frontiers
from graphplan.text import AnswerKey, LazyRows, Phrase, Table, as_cell, format_name, printable

Stage: TypeAlias = tuple[Mapping[Hashable, Number], Mapping[Hashable, Action]]
"""The values and the policy after a step."""

LISTED = 12
"""A cell names this many states of the frontier, the closed set or a path, and counts the rest."""
MOST_COLUMNS = 16
"""Up to this many states get a column each. More get a row each, at every step."""


@singledispatch
def step_table(result: Result | None, grid: bool = False) -> Table:
    """The trace of a search, or of value or policy iteration, which may be one grid a step."""
    raise no_trace()


@step_table.register
def _of_a_schedule(schedule: Schedule, grid: bool = False) -> Table:
    steps = [(step.values, step.policy) for step in schedule.steps]
    return _by_step(schedule, "step", steps, {"steps left": range(len(steps), 0, -1)}, grid)


@step_table.register
def _of_a_plan(plan: Plan, grid: bool = False) -> Table:
    trace = trace_of(plan)
    if grid:
        raise InvalidModelError("the steps of a search are a list, or a figure, not a grid.")
    table = _call_table(trace) if isinstance(trace[0], Call) else _search_table(plan, trace)
    return replace(table, summary=plan.as_table().summary)


@step_table.register
def _of_a_solution(solution: Solution, grid: bool = False) -> Table:
    trace = trace_of(solution)
    initial: list[Stage] = [] if solution.initial is None else [(solution.initial, {})]
    steps = [(step.values, {} if initial else step.policy) for step in trace]
    changes = [*[None] * len(initial), *(step.change for step in trace)]
    return _by_step(
        solution, solution.step_name, initial + steps, {"largest change": changes}, grid
    )


def trace_of(result: Plan | Solution) -> list[Any]:
    """The trace of a result, which must have one."""
    if result.trace is None:
        raise no_trace()
    return result.trace


def no_trace() -> InvalidModelError:
    """The error for a table or a figure of steps that were not kept."""
    message = "the result has no steps to show. Solve with "
    return InvalidModelError(message, Option("trace", True), ".")


def _search_table(plan: Plan, trace: list[SearchStep]) -> Table:
    """Each expansion, with the frontier after it, and the closed set or in a tree the path."""
    nodes = [node for step in trace for node in (step.node, *step.children)]
    fields = shared_fields(node.state for node in nodes)
    is_tree = plan.convention is not None and plan.convention.prune in ("path", "none")
    limits = {"bound": attrgetter("bound")} if trace[0].bound is not None else {}
    if trace[0].depth_limit != trace[-1].depth_limit:
        limits["limit"] = attrgetter("depth_limit")
    numbers: dict[str, Callable[[SearchNode], object]] = {"g": attrgetter("g")}
    if trace[0].estimate is not None:
        numbers["h"] = attrgetter("h")
        if any(node.priority != node.h for node in nodes):
            numbers["f"] = attrgetter("priority")
    is_sum, ranking = ranks_by_sum(trace), list(numbers)[-1]
    heads = [(frontier[:LISTED], len(frontier)) for frontier in frontiers(trace)]
    closed = [] if is_tree else list(_closed_sets(trace))

    def short(state: Hashable) -> Hashable:
        return without_fields(state) if fields else state

    def path(node: SearchNode) -> str:
        names, earlier = list[str](), node
        while len(names) < min(node.depth + 1, LISTED):
            names.append(format_name(short(earlier.state)))
            earlier = earlier.parent or earlier
        if node.depth >= LISTED:
            names.append("...")
        return "-".join(reversed(names))

    def entry(node: SearchNode) -> Phrase:
        name = path(node) if is_tree else format_name(short(node.state))
        terms = [node.g, " + ", node.h, " = "] if is_sum else []
        return Phrase.of(f"{name}: ", *terms, numbers[ranking](node))

    def row(number: int) -> list[object]:
        step, (head, size) = trace[number], heads[number]
        more = f" and {size - len(head):,} more" if size > len(head) else ""
        frontier = replace(Phrase.of(Phrase.join(", ", map(entry, head)), more), room=30)
        if is_tree:
            last = path(step.node)
        else:
            newest, size = closed[number]
            earlier = [f"{size - len(newest):,} earlier"] if size > len(newest) else []
            last = ", ".join([*earlier, *(format_name(short(state)) for state in newest)])
        amounts = [number_of(step.node) for number_of in numbers.values()]
        bounds = [limit(step) for limit in limits.values()]
        state = as_cell(short(step.state))
        return [number + 1, *bounds, state, *amounts, frontier, Phrase.of(last)]

    reopens = plan.method == "iterative_deepening_search" and not is_tree
    entries, last = ("path", "path") if is_tree else ("state", "closed")
    key = [
        f"the frontier is in the order it would be taken, as {entries}: "
        + ("g + h = f" if is_sum else ranking),
        plan.convention.sentence(has_estimates="h" in numbers) if plan.convention else "",
        "a path of fewer steps reopens a closed state" if reopens else "",
        printable(f"states: {fields}") if fields else "",
    ]
    return AnswerKey(
        ["step", *limits, "state", *numbers, "frontier", last],
        LazyRows(len(trace), row),
        key="\n".join(key),
        holds=["", *[""] * len(limits), "order", *["costs"] * len(numbers), "frontier", last],
    )


def ranks_by_sum(trace: Sequence[SearchStep]) -> bool:
    """Whether a search orders its frontier by g + h, and so not by h alone."""
    nodes = [node for step in trace for node in step.children]
    is_sum = all(node.h is not None and node.priority == node.g + node.h for node in nodes)
    return is_sum and any(node.g for node in nodes)


def _closed_sets(trace: Sequence[SearchStep]) -> Iterator[tuple[list[Hashable], int]]:
    """The newest states of the closed set after each step, and its size."""
    closed: dict[Hashable, None] = {}
    for step in trace:
        if step.node.depth == 0:  # A deepening search starts afresh.
            closed.clear()
        closed[step.state] = None
        for reopened in step.updates:
            closed.pop(reopened, None)
        yield list(islice(reversed(closed), LISTED))[::-1], len(closed)


def _call_table(calls: list[Call]) -> Table:
    """The calls of the memoised recursion, in the order in which they are made."""

    def row(number: int) -> list[object]:
        state, caller, action, cost, future_cost, kind = calls[number]
        asked = [None] * 3 if caller is None else [caller + 1, as_cell(action), cost]
        return [number + 1, as_cell(state), *asked, future_cost, kind]

    return AnswerKey(
        ["call", "state", "called by", "action", "cost", "future cost", "answer"],
        LazyRows(len(calls), row),
        holds=["", "", "", "", "", "values costs", "answer"],
    )


def _by_step(
    result: Solution,
    unit: str,
    steps: Sequence[Stage],
    extra: Mapping[str, Sequence[object]],
    grid: bool,
) -> Table:
    """The values and any policy of each step, with `extra` columns. Sweeps count from V₀."""
    states, first = result.mdp.states, int(result.initial is None)
    has_policy = any(policy for _, policy in steps)

    def cell(number: int, state: Hashable) -> object:
        values, policy = steps[number]
        value = values[state]
        return Phrase.of(f"{format_name(policy[state])}: ", value) if state in policy else value

    def extras(number: int) -> list[object]:
        return [column[number] for column in extra.values()]

    def wide_row(number: int) -> list[object]:
        return [number + first, *(cell(number, state) for state in states), *extras(number)]

    def long_row(place: int) -> list[object]:
        number, state = place // len(states), states[place % len(states)]
        values, policy = steps[number]
        action = [as_cell(policy.get(state))] if has_policy else []
        return [number + first, as_cell(state), *action, values[state], *extras(number)]

    def grid_row(place: int) -> list[object]:
        number, row = divmod(place, height)
        cells = [cell(number, (row, c)) if (row, c) in states else None for c in range(width)]
        once = [None] * len(extra) if row else extras(number)
        return [None if row else number + first, row, *cells, *once]

    answers = "policy values" if has_policy else "values"
    row: Callable[[int], list[object]]
    if grid:
        cells = asked_grid(load(result.mdp) if result.problem.size is None else result.problem)
        height, width = np.add(cells.corner, cells.shape).tolist()
        row, columns = grid_row, [("row", ""), *((str(col), answers) for col in range(width))]
    elif len(states) <= MOST_COLUMNS:
        height, row, columns = 1, wide_row, [(format_name(state), answers) for state in states]
    else:
        height, row = len(states), long_row
        action = [("action", "policy")] if has_policy else []
        columns = [("state", ""), *action, ("value", "values")]
    columns += [(name, "" if isinstance(extra[name], range) else "values") for name in extra]
    return AnswerKey(
        [unit, *(header for header, _ in columns)],
        LazyRows(len(steps) * height, row),
        result.summary_of_steps(),
        holds=["", *(kinds for _, kinds in columns)],
        given_rows=0 if first else height,
    )
