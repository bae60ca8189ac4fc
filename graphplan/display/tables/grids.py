"""A model whose states are `(row, col)` cells, as the map that it is."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphplan.core.grid import Terrain, is_pair
from graphplan.engine.packed import PackedGraph
from graphplan.errors import InvalidModelError
from graphplan.model.problem import Problem
from graphplan.model.result import Highlights, Result
from graphplan.text import AnswerKey, Box, Table, action_cell, as_amount, format_name, printable

USUAL_SHAPE = (40, 16)
"""A larger grid than this is listed, unless the user asks for the grid."""
LARGEST_SHAPE = (200, 200)
TINTS = {Terrain.SWAMP: "green", Terrain.PIT: "red", Terrain.WATER: "blue"}


def grid_table(
    problem: Problem, result: Result | None, listed: Table, forced: bool
) -> Table | None:
    """The grid with a result's highlights in its cells, or None unless it is a small grid."""
    terrain = _terrain(problem, LARGEST_SHAPE if forced else USUAL_SHAPE, forced)
    if terrain is None:
        if forced:
            raise _no_grid()
        return None
    # Exploring from the start cannot tell a wall from a cell that lies behind the goal.
    is_unsure = (
        problem.kind == "search" and problem.is_explored and problem.outline.scenery.terrain is None
    )
    shown = Highlights() if result is None else result.highlights()
    return _filled(problem, terrain, shown, listed.summary, "unreached" if is_unsure else "wall")


def grid_shape(problem: Problem) -> tuple[int, ...]:
    """The rows and columns of a model that the user asks to see as a grid."""
    terrain = _terrain(problem, LARGEST_SHAPE, forced=True)
    if terrain is None:
        raise _no_grid()
    return terrain.shape


def _no_grid() -> InvalidModelError:
    return InvalidModelError(
        "a grid table needs a model whose states are (row, col) cells, on at most "
        f"{LARGEST_SHAPE[0]} rows and {LARGEST_SHAPE[1]} columns. Use the list, or draw the grid."
    )


def _terrain(problem: Problem, largest: tuple[int, int], forced: bool) -> NDArray[np.uint8] | None:
    """What lies on each cell from (0, 0) on, if a table can show it."""
    if problem.start is not None and not is_pair(problem.start):
        return None
    if problem.size is None and problem.kind != "search" and not forced:
        return None  # An MDP that was solved only in part may be too large even to list its states.
    if not problem.fits(largest[0] * largest[1] + 1) or (grid := problem.grid) is None:
        return None
    is_named = grid.is_map or (forced and grid.found_by == "names")
    if not is_named or min(grid.corner) < 0 or (np.add(grid.corner, grid.shape) > largest).any():
        return None
    if grid.found_by != "model" and not problem.outline.is_end[grid.cells < 0].all():
        return None
    return np.pad(grid.terrain, [(side, 0) for side in grid.corner], constant_values=Terrain.WALL)


def _filled(
    problem: Problem, terrain: NDArray[np.uint8], shown: Highlights, summary: str, wall: str
) -> Table:
    packed, (rows, cols) = problem.outline, terrain.shape
    start = None if packed.start is None else packed.states[packed.start]
    ends = set(packed.states.take(np.flatnonzero(packed.is_end)))
    path = shown.path
    if path:
        start, ends = path[0], ends if path[-1] in ends else {path[-1]}
    contents, remark = _contents(problem, shown)

    def box(cell: tuple[int, int]) -> Box:
        kind = Terrain(terrain[cell])
        marks = ["start"] * (cell == start) + ["end"] * (cell in ends and kind != Terrain.GOAL)
        marks += [wall if kind == Terrain.WALL else kind.name.lower()] * (kind != Terrain.OPEN)
        # Off the path a line is empty but there, or the blanks of an exercise would trace the path.
        absent = "" if path and kind != Terrain.WALL else None
        lines = [" ".join(marks) or ".", *(line.get(cell, absent) for _, _, line in contents)]
        return Box(lines, cell in on_path, TINTS.get(kind))

    on_path = set(path)
    boxes = [[row, *(box((row, col)) for col in range(cols))] for row in range(rows)]
    meanings = ", ".join(["what lies there", *(meaning for meaning, _, _ in contents)])
    return AnswerKey(
        ["", *range(cols)],
        boxes,
        summary,
        ruled=True,
        key=printable(f"each cell shows {meanings}{remark}"),
        holds=["", *(kind for _, kind, _ in contents)],
    )


def _contents(
    problem: Problem, shown: Highlights
) -> tuple[list[tuple[str, str, Mapping[Any, Any]]], str]:
    """Each line of the cells, with its meaning and its kind of answer; and a remark on them all."""
    lines: list[tuple[str, str, Mapping[Any, Any]]] = []
    packed = problem.outline
    if shown.path_costs is not None:
        taken = {step.state: action_cell(step.action) for step in shown.choices}
        costs = dict(zip(shown.path, map(as_amount, shown.path_costs), strict=True))
        lines = [("the action taken", "policy", taken), ("the cumulated cost", "costs", costs)]
        return lines if shown.path else [], ""
    menus, remark = _menus(packed), ""
    if len(set(menus.values())) == 1 and len(menus) > 1:
        remark = f"; the actions are {next(iter(menus.values()))}"
    elif problem.kind != "search" or packed.actions is not packed.states:
        lines.append(("the actions on offer", "", menus))
    if shown.policy:
        chosen = {state: f"[{_chosen(packed, state, a)}]" for state, a in shown.policy.items()}
        lines.append(("[the action taken]", "policy", chosen))
    for name, numbers in (shown.value_name, shown.values), ("bias", shown.bias):
        if numbers:
            amounts = {state: as_amount(number) for state, number in numbers.items()}
            lines.append((f"the {name}", "values", amounts))
    return lines, remark


def _chosen(packed: PackedGraph, state: Any, action: Any) -> str:
    """The probabilities of a policy that picks at random would make each cell a line long."""
    chances = list(action.values()) if isinstance(action, Mapping) else []
    is_uniform = len(set(chances)) == 1 < len(chances) == len(packed.choices(packed.number(state)))
    return "random" if is_uniform else format_name(action_cell(action))


def _menus(packed: PackedGraph) -> dict[Any, str]:
    return {
        state: " ".join(format_name(packed.action_of(choice)) for choice in packed.choices(number))
        for number, state in enumerate(packed.states)
        if not packed.is_end[number]
    }
