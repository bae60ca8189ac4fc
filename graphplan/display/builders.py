"""From a model and its results to a figure builder: one layout, on which each becomes a scene."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from typing import TYPE_CHECKING, Protocol

from graphplan.core.grid import Terrain, is_pair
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
    is_tangle,
    make_diagram,
    unfolded,
)
from graphplan.display.graphs import LabelledGraph, Sketch
from graphplan.display.heatmap import HeatMap
from graphplan.display.layout.arranging import Source, is_free, read_source
from graphplan.display.layout.positions import (
    MOST_LABELLED_STOPS,
    Positions,
    own_positions,
    projected,
)
from graphplan.display.layout.saved import Layout
from graphplan.display.options import GRAPH_ONLY, GRID_ONLY, HeuristicOption, Options, check_choice
from graphplan.display.replay import list_frontier
from graphplan.display.scene.geometry import Rect, fit
from graphplan.display.scene.shapes import COLOR_BAR, Entry, Scene, Shading, captioned
from graphplan.display.scene.text import amount_text, number_text
from graphplan.display.sizing import figure_of
from graphplan.engine.view import StateGraph
from graphplan.errors import InvalidModelError, Option
from graphplan.model.grids import MOST_CELLS
from graphplan.model.problem import Problem
from graphplan.model.result import Highlights, Result
from graphplan.search.plan import Plan
from graphplan.study.results import paired

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CLASS_SIZED_EDGES = 60
MOST_LABELLED_STATES = 50
MOST_LABELLED_LINKS = 200
"""Past these, labels give way to a legend."""
MOST_CHANCE_NODES = 16
"""More than this, and more than two for each state, would hide the states among them."""
MOST_LABELLED_PANELS = 4
"""More results than this lose their labels, if they could not be read on one page."""
LEAST_SCALE = 0.6
"""Edges lose their labels rather than shrink further to fit an Axes or a page of panels."""
FRONTIER_WIDTH = 90
GUTTER = 16 + 14j


class Builder(Protocol):
    """A model laid out once."""

    shading: Shading | None
    is_labelled: bool
    """Whether it writes the numbers of every edge."""

    def scene(self, marks: Highlights) -> tuple[Scene, list[Entry]]:
        """The figure with one result shown, and its legend."""
        ...


def prepare(
    problem: Problem,
    results: Sequence[Result | None],
    options: Options,
    *,
    grid: bool | None,
    steps: Sequence[Highlights] = (),
    across: int = 0,
) -> tuple[Builder, list[Highlights]]:
    """Lay a problem out, with room for `across` panels in a row, and read what to show on it.

    That is each of the results, or some `steps` of the first. Frames have no `across`.
    """
    check_choice("view", options.view, (None, "full", "policy", "axis"))
    if options.measure:
        raise InvalidModelError(Option("measure"), " is for drawing a benchmark.")
    if not problem.has_numbers:  # It can be drawn as it is, though solving needs `weight=None`.
        problem = problem.asked(Query(weight=None))
    options, first = replace(options, query=problem.query), results[0]
    final = [Highlights() if result is None else result.highlights() for result in results]
    if grid is None:
        grid = bool(options.given(GRID_ONLY))
        if not grid and not options.given(GRAPH_ONLY):
            grid = _is_maze(problem) or (bool(steps or across) and _suits_cells(problem, final))
    if misplaced := options.given(GRAPH_ONLY if grid else GRID_ONLY):
        kinds = "nodes and edges, not of a grid" if grid else "a grid, not of nodes and edges"
        raise InvalidModelError(Option(misplaced[0]), f" is for a figure of {kinds}.")
    sources = zip(steps or final, cycle(results))
    shown = [_as_asked(marks, result, problem, options) for marks, result in sources]
    if first is not None:
        problem = first.shown_on(problem, MOST_CELLS if grid and problem.size else MOST_STATES)
    left_out = ""
    if grid and not options.at:
        check_cell_count(problem.size or 0)
    elif not grid and options.view != "axis":
        problem, left_out = drawable(problem, final, options)
    options.check_names(problem.graph)
    goals = goal_reached(problem, final)
    if steps and steps[0].frontier is not None:
        options = replace(options, reserved=options.reserved + FRONTIER_WIDTH * max(across, 1))
    page = _panel(options, len(shown), across, has_bar=grid)
    if grid:
        return HeatMap(Cells.of(problem, goals, options), shown, options, page), shown
    if options.view == "axis" or _suits_an_axis(problem.graph, shown[0], options):
        return AxisPlot(problem.graph, shown, options, page), shown
    excerpt = replace(choose_excerpt(problem, shown[-1], options, goals), note=left_out)
    source = read_source(options.layout, excerpt) or projected(own_positions(excerpt), problem)
    if getattr(source, "kind", None) == "line":  # Lines go one above the other.
        page = _panel(options, len(shown), min(across, 1), has_bar=False)
    if diagram := _labelled_diagram(excerpt, source, options):
        # A class-sized figure that can grow keeps its labels, however much room they take.
        least_scale = 0.5 if len(excerpt.edges) > CLASS_SIZED_EDGES else 0
        if options.ax is not None and len(shown) == 1:
            tightened = min(fit(options.theme.room - 24j, page), 1)
            least_scale = LEAST_SCALE / min(options.theme.scale, 1) * tightened
        labelled = LabelledGraph(diagram, shown, options, source, page, least_scale)
        if steps or len(shown) <= MOST_LABELLED_PANELS:
            return labelled, shown
        # Many results side by side show where each went, for which dots will do.
        page = complex(page.real, options.page.imag / math.ceil(len(shown) / max(across, 1)) - 24)
        if labelled.scale_on(page) >= LEAST_SCALE or isinstance(source, Layout):
            return labelled, shown
    return Sketch(make_diagram(excerpt, False, is_sketch=True), shown, options, source, page), shown


def _panel(options: Options, count: int, across: int, has_bar: bool) -> complex:
    """The room for one of some panels. They share one colour bar."""
    page = options.page
    if across and options.is_bounded:
        width = page.real + (across - 1) * (COLOR_BAR if has_bar else 0)
        height = page.imag / math.ceil(count / across) - 16
        return complex(max(width / across, 30), max(height, 30))
    if across > 1:
        return complex(max((page.real + COLOR_BAR / 2) / across, 150), page.imag)
    return page


def _as_asked(
    marks: Highlights, result: Result | None, problem: Problem, options: Options
) -> Highlights:
    """A copy of some highlights, with the estimates that were asked for and no blanked answer."""
    marks = replace(marks if options.q_values else _with_bias(marks))
    if (given := options.heuristic) is True and isinstance(result, Plan):
        given = result.heuristic or True
    if given is not None and given is not False:
        marks.estimate = _estimator(problem, given)
    if options.hides("values", "policy"):  # "No path" or "step 2: expand Arad" would tell.
        marks.note, marks.title, marks.frontier = "", marks.title.partition(":")[0], None
    marks.note = marks.note or problem.reading
    return marks


def _with_bias(marks: Highlights) -> Highlights:
    """Where every state has the same gain, only the bias tells them apart."""
    if not marks.bias or not marks.values:
        return marks
    low, high = min(marks.values.values()), max(marks.values.values())
    if high - low > 1e-6 * max(abs(low), abs(high), 1e-6):
        return marks
    note = f"{marks.value_name} {number_text(high, 4)} in every state"
    return replace(marks, values=marks.bias, value_name="bias", bias=None, note=note)


def _is_maze(problem: Problem) -> bool:
    """Whether it was given as cells, or is a grid with walls or too many cells for nodes."""
    if problem.size is None or problem.size > MOST_CELLS:
        return False
    first = next(iter(problem.listed_states or ()), problem.example_state)
    # Any other vast model is refused before it is read.
    if not (is_pair(first) or problem.size <= MOST_STATES) or (grid := problem.grid) is None:
        return False
    needs_cells = grid.terrain.size > MOST_LABELLED_STATES or Terrain.WALL in grid.terrain
    return problem.outline.scenery.is_raster or (grid.found_by == "model" and needs_cells)


def _suits_cells(problem: Problem, shown: Sequence[Highlights]) -> bool:
    """Cells suit those grids whose edges would be a tangle in a panel: an MDP's, or a large one."""
    if problem.size is None or problem.size > MOST_CELLS or (grid := problem.grid) is None:
        return False
    is_solved = any((marks.values or marks.policy) and not marks.states for marks in shown)
    if grid.found_by == "model":
        return is_solved or problem.kind != "search" or grid.terrain.size > 20
    return is_solved and grid.found_by != "positions" and problem.size > 5


def _suits_an_axis(model: StateGraph, marks: Highlights, options: Options) -> bool:
    """Whether values or a policy on numbered states would be lost in a ball of edges."""
    is_ball = model.number_of_edges() > max(MOST_LABELLED_LINKS, 3 * len(model.nodes))
    is_ball = is_ball or len(model.nodes) > MOST_STATES
    if options.given((*GRAPH_ONLY, "notes")) or not (marks.values or marks.policy) or not is_ball:
        return False
    states = numeric_states(model)
    is_map = len({model.nodes[state].get("y") for state in states[:: len(states) // 50 + 1]}) > 1
    return bool(states) and not marks.states and not is_map


def _estimator(problem: Problem, given: HeuristicOption) -> Callable[[Hashable], Number | None]:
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
    if asked is None and is_tangle(excerpt):
        trees = unfolded(excerpt)
        is_saved = isinstance(source, Layout) and trees.vertices[-1] in source.positions
        if is_saved or is_free(source):
            return trees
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


def titled_scenes(
    builder: Builder, shown: Sequence[Highlights], options: Options
) -> tuple[list[Scene], list[Entry]]:
    """A scene for each frame, all with the same bounds, and the legend that they share."""
    scenes, legends = zip(*map(builder.scene, shown), strict=True)
    _equalise(scenes)
    for scene, marks in zip(scenes, shown, strict=True):
        list_frontier(scene, marks, options)
    _equalise(scenes)
    for scene, marks in zip(scenes, shown, strict=True):
        captioned(scene, (), marks.title)
    _equalise(scenes)
    return list(scenes), [entry for legend in legends for entry in legend]


def frames_of(builder: Builder, shown: Sequence[Highlights], options: Options) -> list[Scene]:
    """The whole figure of each step."""
    scenes, entries = titled_scenes(builder, shown, options)
    return [finished(builder, scene, entries, options) for scene in scenes]


def _equalise(scenes: Sequence[Scene]) -> None:
    boxes = [scene.bounds(0) for scene in scenes]
    common = Rect.around([corner for box in boxes for corner in (box.low, box.high)])
    for scene in scenes:
        scene.extent = [common.low, common.high]


def panels_across(count: int, per_row: int | None, options: Options) -> int:
    """How many panels a row should have room for."""
    if per_row is not None:
        check_integer("per_row", per_row, 1)
    width, height = options.theme.page
    usual = math.ceil(math.sqrt(count * width / height / 1.4)) if options.is_bounded else 2
    return per_row or min(count, usual)


def sheet(
    builder: Builder, shown: Sequence[Highlights], per_row: int | None, options: Options
) -> Scene:
    """One scene with a panel for each of the marks."""
    panels, entries = titled_scenes(builder, shown, options)
    cell, count = panels[0].bounds(0).size + GUTTER, len(panels)

    def merit(per_row: int) -> tuple[float, int, int]:
        """To fit the page counts most, then to leave few gaps, then to be wide."""
        size = complex(per_row * cell.real, math.ceil(count / per_row) * cell.imag)
        scale = fit(size, options.page)
        score = min(scale, 1) if options.is_bounded else round(min(scale, 0.9), 1)
        return score, -(-count % per_row), per_row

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
) -> "Axes":
    """A figure with a panel for each result, under its title."""
    across = panels_across(len(results), per_row, options)
    first, *others = results.values()
    subject = (first, None) if model is None else (model, first)
    problem, first = paired(*subject, options.query)
    model = problem if model is None else model
    listed = [first, *(paired(model, each, options.query)[1] for each in others)]

    def build(options: Options) -> Scene:
        builder, shown = prepare(problem, listed, options, grid=grid, across=across)
        for title, marks in zip(results, shown, strict=True):
            marks.title = str(title)
            # The panels share a legend, so what differs between them goes in their titles.
            remark = marks.note or ("" if marks.cost is None else f"cost {amount_text(marks.cost)}")
            if remark and remark not in marks.title and not options.blank:
                marks.title += f"\n{remark}"
            marks.cost, marks.note = None, ""
        return sheet(builder, shown, per_row, options)

    return figure_of(build, options)
