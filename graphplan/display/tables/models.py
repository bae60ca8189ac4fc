"""The tables of a model: a row for each edge, or its grid as the map that it is."""

from bisect import bisect_right
from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache
from itertools import chain
from math import inf

import numpy as np
from numpy.typing import NDArray

from graphplan.core.grid import Terrain, is_pair
from graphplan.core.numbers import Number, as_fraction
from graphplan.display.edges import by_choice, leaving
from graphplan.engine.packed import CHAIN_ACTION, PackedGraph
from graphplan.engine.rows import Indices
from graphplan.errors import InvalidModelError
from graphplan.model.grids import Grid
from graphplan.model.problem import Problem
from graphplan.model.result import Highlights, Result
from graphplan.text import (
    AnswerKey,
    Box,
    LazyRows,
    Table,
    action_cell,
    as_amount,
    as_cell,
    counted,
    format_name,
    listing,
    printable,
)

HOLDS = {"cost": "costs", "probability": "probabilities", "reward": "rewards"}
"""The kind of answer in each column of numbers, by the name that `blank=` has for it."""
USUAL_SHAPE = (40, 16)
"""A larger grid than this is listed, unless the user asks for the grid."""
LARGEST_SHAPE = (200, 200)
TINTS = {Terrain.SWAMP: "green", Terrain.PIT: "red", Terrain.WATER: "blue"}


def model_table(problem: Problem, exact: bool) -> Table:
    """Every edge of a model. Only the rows that are shown are read."""
    packed, headers = problem.arrays, _headers(problem)
    first_edges: Sequence[int] | Indices = range(packed.edge_count)
    if problem.kind != "search":
        mdp = problem.as_mdp()
        first_edges = mdp.outcome_start
        if list(mdp.actions[:2]) == [CHAIN_ACTION]:
            headers.remove("action")
            if not mdp.edge_rewards().any():
                headers.remove("reward")
    edges_of = lru_cache(1)(packed.edges_of)

    def row(edge: int) -> list[object]:
        choice = bisect_right(first_edges, edge) - 1
        target, numbers = edges_of(choice)[edge - int(first_edges[choice])]
        names = map(as_cell, (*packed.name_choice(choice), packed.states[target]))
        cells = dict(zip(("state", "action", "next state"), names, strict=True))
        cells |= {name: exactly(number) for name, number in numbers.items()} if exact else numbers
        return [cells[header] for header in headers]

    return _edge_table(headers, LazyRows(packed.edge_count, row), _model_summary(packed))


def symbol_table(problem: Problem) -> Table:
    """Every edge of a model some of whose numbers are symbols, such as "1-p"."""
    graph, rows = problem.graph, []
    for state in graph:
        for edge in chain.from_iterable(by_choice(leaving(graph, state)).values()):
            numbers = [edge.amount] if problem.kind == "search" else [edge.probability, edge.amount]
            rows.append([*map(as_cell, (state, edge.action, edge.target)), *numbers])
    summary = f"{counted(len(graph), 'state')}, {counted(len(rows), 'edge')}"
    return _edge_table(_headers(problem), rows, summary)


def _headers(problem: Problem) -> list[str]:
    numbers = ["cost"] if problem.kind == "search" else ["probability", "reward"]
    return ["state", "action", "next state", *numbers]


def _edge_table(headers: list[str], rows: Sequence[Sequence[object]], summary: str) -> AnswerKey:
    return AnswerKey(headers, rows, summary, holds=[HOLDS.get(header, "") for header in headers])


def exactly(number: Number) -> Number:
    """A finite number as a fraction."""
    return as_fraction(number) if -inf < number < inf else number


def _model_summary(packed: PackedGraph) -> str:
    parts = [f"{counted(packed.state_count, 'state')}, {counted(packed.edge_count, 'edge')}"]
    if packed.start is not None:
        parts.append(f"starts at {listing([packed.states[packed.start]])}")
    ends = np.flatnonzero(packed.is_end)
    if len(ends):
        more = f" and {len(ends) - 5:,} more" if len(ends) > 5 else ""
        parts.append(f"ends at {listing(packed.states.take(ends[:5]))}{more}")
    return printable("; ".join(parts))


def grid_table(
    problem: Problem, result: Result | None, listed: Table, forced: bool
) -> Table | None:
    """The grid with a result's highlights in its cells, or None unless it is a small grid."""
    grid = asked_grid(problem) if forced else _small_grid(problem, forced=False)
    if grid is None:
        return None
    # Exploring from the start cannot tell a wall from a cell that lies behind the goal.
    is_unsure = problem.kind == "search" and problem.is_explored and grid.found_by != "model"
    shown = Highlights() if result is None else result.highlights()
    # A table begins at (0, 0).
    terrain = np.pad(
        grid.terrain, [(side, 0) for side in grid.corner], constant_values=Terrain.WALL
    )
    return _filled(problem, terrain, shown, listed.summary, "unreached" if is_unsure else "wall")


def asked_grid(problem: Problem) -> Grid:
    """The grid of a model that the user asks to see as one."""
    if grid := _small_grid(problem, forced=True):
        return grid
    raise InvalidModelError(
        "a grid table needs a model whose states are (row, col) cells, on at most "
        f"{LARGEST_SHAPE[0]} rows and {LARGEST_SHAPE[1]} columns. Use the list, or draw the grid."
    )


def _small_grid(problem: Problem, forced: bool) -> Grid | None:
    """The problem's grid, if a table can show it. No more is explored than a table could hold."""
    largest = LARGEST_SHAPE if forced else USUAL_SHAPE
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
    return grid


def _filled(
    problem: Problem, terrain: NDArray[np.uint8], shown: Highlights, summary: str, wall: str
) -> Table:
    (rows, cols), path = terrain.shape, shown.path
    start, ends = problem.start, set(problem.states.take(np.flatnonzero(problem.outline.is_end)))
    if path:
        start, ends = path[0], ends if path[-1] in ends else {path[-1]}
    contents, remark = _contents(problem, shown)

    def box(cell: tuple[int, int]) -> Box:
        kind = Terrain(terrain[cell])
        marks = ["start"] if cell == start else []
        if cell in ends and kind != Terrain.GOAL:
            marks.append("end")
        if kind != Terrain.OPEN:
            marks.append(wall if kind == Terrain.WALL else kind.name.lower())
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
) -> tuple[list[tuple[str, str, Mapping[Hashable, object]]], str]:
    """Each line of the cells, with its meaning and its kind of answer; and a remark on them all."""
    lines: list[tuple[str, str, Mapping[Hashable, object]]] = []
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


def _chosen(packed: PackedGraph, state: Hashable, action: object) -> str:
    """The probabilities of a policy that picks at random would make each cell a line long."""
    chances = list(action.values()) if isinstance(action, Mapping) else []
    is_uniform = len(set(chances)) == 1 < len(chances) == len(packed.choices(packed.number(state)))
    return "random" if is_uniform else format_name(action_cell(action))


def _menus(packed: PackedGraph) -> dict[Hashable, str]:
    return {
        state: " ".join(format_name(packed.action_of(choice)) for choice in packed.choices(number))
        for number, state in enumerate(packed.states)
        if not packed.is_end[number]
    }
