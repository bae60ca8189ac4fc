"""From a model and its results to a figure builder: one layout, on which each becomes a scene."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Protocol

from graphplan.core.numbers import Number, is_number
from graphplan.core.options import Query
from graphplan.core.validation import check_integer
from graphplan.display.axis import AxisPlot, numeric_states
from graphplan.display.cells import Cells, check_cell_count
from graphplan.display.diagram import (
    MOST_STATES,
    Diagram,
    Excerpt,
    choose_excerpt,
    drawable,
    goal_reached,
    make_diagram,
)
from graphplan.display.graphs import LabelledGraph, Sketch
from graphplan.display.heatmap import HeatMap
from graphplan.display.layout.arranging import Source, read_source
from graphplan.display.layout.positions import Positions, own_positions, projected
from graphplan.display.layout.saved import Layout
from graphplan.display.options import GRAPH_ONLY, GRID_ONLY, Options
from graphplan.display.replay import replay
from graphplan.display.scene.geometry import Rect, fit
from graphplan.display.scene.shapes import COLOR_BAR, Entry, Scene, Shading, captioned
from graphplan.display.scene.text import amount_text
from graphplan.engine.view import StateGraph
from graphplan.errors import InvalidModelError, Option
from graphplan.model.grids import MOST_CELLS
from graphplan.model.problem import Problem
from graphplan.model.result import Highlights, Result
from graphplan.study.results import paired

CLASS_SIZED_EDGES = 60
MOST_LABELLED_STATES = 50
MOST_LABELLED_LINKS = 200
MOST_LABELLED_STOPS = 25
"""Past these, labels give way to a legend. The last is for states on a line."""
MOST_CHANCE_NODES = 16
"""More than this, and more than two for each state, would hide the states among them."""
MOST_LABELLED_PANELS = 4
"""More results than this lose their labels, if they could not be read on one page."""
GUTTER = 16 + 14j


class Builder(Protocol):
    """A model laid out once."""

    shading: Shading | None

    def scene(self, marks: Highlights) -> tuple[Scene, list[Entry]]:
        """The figure with one result shown, and its legend."""
        ...


def prepare(
    problem: Problem,
    results: Sequence[Result | None],
    options: Options,
    *,
    grid: bool | None,
    steps: Sequence[int] = (),
    across: int = 1,
) -> tuple[Builder, list[Highlights]]:
    """Lay a problem out, with room for `across` panels in a row, and read what to show on it.

    That is each of the results, or some `steps` of the first.
    """
    if not problem.has_numbers:  # It can be drawn as it is, though solving needs `weight=None`.
        problem = problem.asked(Query(weight=None))
    options, first = replace(options, query=problem.query), results[0]
    if grid is None:
        is_open = not options.given(GRAPH_ONLY)
        grid = bool(options.given(GRID_ONLY)) or (is_open and _suits_cells(problem, results))
    if misplaced := options.given(GRAPH_ONLY if grid else GRID_ONLY):
        kinds = "nodes and edges, not of a grid" if grid else "a grid, not of nodes and edges"
        raise InvalidModelError(Option(misplaced[0]), f" is for a figure of {kinds}.")
    final = [Highlights() if result is None else result.highlights() for result in results]
    shown = list(replay(first, steps)) if steps and first is not None else final
    if options.heuristic is not None and options.heuristic is not False:
        estimate = _estimator(problem, options)
        shown = [replace(marks, estimate=estimate) for marks in shown]
    if options.hides("values", "policy"):  # "No path" or "step 2: expand Arad" would tell.
        shown = [replace(marks, note="", title=marks.title.partition(":")[0]) for marks in shown]
    for marks in shown:
        marks.note = marks.note or problem.reading
    if first is not None:
        problem = first.shown_on(problem, MOST_CELLS if grid and problem.size else MOST_STATES)
    if grid:
        check_cell_count(problem.size or 0)
    elif options.view != "axis":
        problem = drawable(problem, final, options)
    options.check_names(problem.graph)
    page, goals = options.page, goal_reached(problem, final)
    if across > 1:
        page = complex(max((page.real + COLOR_BAR / 2) / across, 150), page.imag)
    if grid:
        return HeatMap(
            Cells.of(problem, goals), problem.kind != "search", shown, options, page
        ), shown
    if options.view == "axis" or _suits_an_axis(problem.graph, shown[0], options):
        return AxisPlot(problem.graph, shown, options, page), shown
    excerpt = choose_excerpt(problem, shown[-1], options, goals)
    source = read_source(options.layout, excerpt) or projected(own_positions(excerpt), problem)
    if getattr(source, "kind", None) == "line":  # Lines go one above the other.
        page = options.page
    if diagram := _labelled_diagram(excerpt, source, options):
        # A class-sized figure that can grow keeps its labels, however much room they take.
        least_scale = 0.5 if len(excerpt.edges) > CLASS_SIZED_EDGES else 0
        least_scale = least_scale if options.ax is None or len(shown) > 1 else 0.6
        labelled = LabelledGraph(diagram, shown, options, source, page, least_scale)
        if steps or len(shown) <= MOST_LABELLED_PANELS:
            return labelled, shown
        # Many results side by side show where each went, for which dots will do.
        page = complex(page.real, options.page.imag / math.ceil(len(shown) / across) - 24)
        if labelled.scale_on(page) >= 0.6 or isinstance(source, Layout):
            return labelled, shown
    return Sketch(make_diagram(excerpt, False, is_sketch=True), shown, options, source, page), shown


def _suits_cells(problem: Problem, results: Sequence[Result | None]) -> bool:
    """Cells suit those grids whose edges would be a tangle in a panel: an MDP's, or a large one."""
    if problem.size is None or problem.size > MOST_CELLS or (grid := problem.grid) is None:
        return False
    is_solved = any(
        result is not None and result.traced.highlights().q_values for result in results
    )
    if grid.found_by == "model":
        return is_solved or problem.kind != "search" or grid.terrain.size > 20
    return is_solved and grid.found_by != "positions" and problem.size > 5


def _suits_an_axis(model: StateGraph, marks: Highlights, options: Options) -> bool:
    """Whether values or a policy on numbered states would be lost in a ball of edges."""
    is_ball = model.number_of_edges() > max(MOST_LABELLED_LINKS, 3 * len(model.nodes))
    is_ball = is_ball or len(model.nodes) > MOST_STATES
    if options.given(GRAPH_ONLY) or not (marks.values or marks.policy) or not is_ball:
        return False
    states = numeric_states(model)
    is_map = len({model.nodes[state].get("y") for state in states[:: len(states) // 50 + 1]}) > 1
    return bool(states) and not marks.states and not is_map


def _estimator(problem: Problem, options: Options) -> Callable[[Hashable], Number | None]:
    given = options.heuristic
    if given is True and (given := problem.heuristic) is None:
        raise InvalidModelError(
            "the model has no heuristic. Pass one as ", Option("heuristic"), "."
        )
    function = given.get if isinstance(given, Mapping) else given
    if not callable(function):
        raise InvalidModelError(f"heuristic is {given!r}; it must be a function, a dict or True.")

    def estimate(state: Hashable) -> Number | None:
        value: Number | None = function(state)
        if value is not None and not is_number(value):
            raise InvalidModelError(
                f"the heuristic gives {value!r} for state {state!r}; it must give a number."
            )
        return value

    return estimate


def _labelled_diagram(excerpt: Excerpt, source: Source, options: Options) -> Diagram | None:
    """The diagram as asked for, else one without chance nodes, if it is small enough to label."""
    is_line = isinstance(source, Layout | Positions) and source.kind == "line"
    if len(excerpt.states) > (MOST_LABELLED_STOPS if is_line else MOST_LABELLED_STATES):
        return None
    asked = options.chance_nodes
    for chance_nodes in (_chance_nodes(excerpt, source) if asked is None else asked, False):
        diagram = make_diagram(excerpt, chance_nodes)
        if len(diagram.links) <= MOST_LABELLED_LINKS:
            return diagram
    return None


def _chance_nodes(excerpt: Excerpt, source: Source) -> bool | None:
    """True for all actions, None for those that need one. Fixed places leave them no room."""
    if isinstance(source, Layout):
        for way in (True, None):
            if all(key in source.positions for key in make_diagram(excerpt, way).vertices):
                return way
        return False
    random = len({(edge.state, edge.action) for edge in excerpt.edges if edge.chance < 1})
    is_swarm = random > max(MOST_CHANCE_NODES, 2 * len(excerpt.states))
    return False if is_swarm or excerpt.is_chain or isinstance(source, Positions) else None


def finished(builder: Builder, scene: Scene, entries: Sequence[Entry], options: Options) -> Scene:
    """A scene with its colour bar, legend and title."""
    if builder.shading:
        builder.shading.add_bar(scene)
    return captioned(scene, [e for e in entries if options.legend or e.is_vital], options.title)


def single(builder: Builder, marks: Highlights, options: Options) -> Scene:
    """The whole figure of one result."""
    return finished(builder, *builder.scene(marks), options)


def titled_scenes(builder: Builder, shown: Sequence[Highlights]) -> tuple[list[Scene], list[Entry]]:
    """A scene for each frame, all with the same bounds, and the legend that they share."""
    scenes, legends = zip(*map(builder.scene, shown), strict=True)
    _equalise(scenes)
    for scene, marks in zip(scenes, shown, strict=True):
        captioned(scene, (), marks.title)
    _equalise(scenes)
    return list(scenes), [entry for legend in legends for entry in legend]


def _equalise(scenes: Sequence[Scene]) -> None:
    boxes = [scene.bounds(0) for scene in scenes]
    common = Rect.around([corner for box in boxes for corner in (box.low, box.high)])
    for scene in scenes:
        scene.extent = [common.low, common.high]


def panels_across(count: int, per_row: int | None) -> int:
    """How many panels a row should have room for."""
    if per_row is not None:
        check_integer("per_row", per_row, 1)
    return per_row or min(count, 2)


def sheet(
    builder: Builder, shown: Sequence[Highlights], per_row: int | None, options: Options
) -> Scene:
    """One scene with a panel for each of the marks."""
    panels, entries = titled_scenes(builder, shown)
    cell, count = panels[0].bounds(0).size + GUTTER, len(panels)

    def merit(per_row: int) -> tuple[float, int, int]:
        """To fit the page counts most, then to leave few gaps, then to be wide."""
        size = complex(per_row * cell.real, math.ceil(count / per_row) * cell.imag)
        return round(min(fit(size, options.page), 0.9), 1), -(-count % per_row), per_row

    per_row, whole = per_row or max(range(1, count + 1), key=merit), Scene(options.theme)
    for place, panel in enumerate(panels):
        row, column = divmod(place, per_row)
        whole.include(panel, complex(column * cell.real, -row * cell.imag))
    return finished(builder, whole, entries, options)


def side_by_side(
    model: object,
    results: Mapping[str, object],
    options: Options,
    per_row: int | None = None,
    grid: bool | None = None,
) -> Scene:
    """One scene with a panel for each result, under its title."""
    across = panels_across(len(results), per_row)
    first, *others = results.values()
    problem, first = (
        paired(first, None, options.query) if model is None else paired(model, first, options.query)
    )
    listed = [
        first,
        *(paired(problem if model is None else model, each, options.query)[1] for each in others),
    ]
    builder, shown = prepare(problem, listed, options, grid=grid, across=across)
    for title, marks in zip(results, shown, strict=True):
        marks.title = str(title)
        # The panels share a legend, so what differs between them goes in their titles.
        remark = marks.note or (marks.cost is not None and f"cost {amount_text(marks.cost)}")
        if remark and "cost" not in marks.title and not options.blank:
            marks.title += f"\n{remark}"
        marks.cost, marks.note = None, ""
    return sheet(builder, shown, per_row, options)
