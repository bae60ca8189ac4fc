"""The functions that draw a model. Their keywords are described, and checked, in `options`."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

from graphplan.core.numbers import is_number
from graphplan.core.public import public
from graphplan.display.builders import (
    frames_of,
    panels_across,
    prepare,
    sheet,
    side_by_side,
    single,
)
from graphplan.display.charts import chart_in
from graphplan.display.graphs import LabelledGraph, Sketch
from graphplan.display.layout.saved import Layout
from graphplan.display.layout.tidy import tree_scene
from graphplan.display.options import (
    DrawGridOptions,
    DrawOptions,
    DrawTreeOptions,
    FrameOptions,
    LayoutOptions,
    Options,
    PanelOptions,
)
from graphplan.display.replay import steps_shown, traced_result
from graphplan.display.saving import Animation
from graphplan.display.scene.shapes import Scene
from graphplan.display.sizing import figure_of, framed
from graphplan.errors import InvalidModelError
from graphplan.model.loading import Model
from graphplan.model.problem import Problem
from graphplan.model.result import Result
from graphplan.study.results import Shown, carried_result, paired
from graphplan.text import method_title

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@public
def draw(
    model: "Model | Shown",
    result: Shown | None = None,
    *,
    policy: Mapping[Any, Any] | None = None,
    values: Mapping[Any, Any] | None = None,
    **options: Unpack[DrawOptions],
) -> "Axes":
    """Draw a model as nodes and edges, with a result picked out on it. A maze is drawn as cells.

    Parameters
    ----------
    $subject
    result : optional
        A result, a `CycleError` or an `UndefinedValueError`. Or your own answer: a list of states,
        `(cost, states, actions)`, `(policy, values)` or one of those two. The result of a study is
        drawn as its chart, and so is a list of learners' results, or a dict of such lists by name.
    $policy_and_values
    measure : {"seconds", "expanded", "edges"}, optional
        What the plot of a benchmark shows. By default seconds.
    $axes
    $figure_options
    $graph_options
    $model_options

    $drawn

    Examples
    --------
    >>> import graphplan as gp
    >>> tram = gp.MagicTramProblem(2, 8)
    >>> ax = gp.draw(tram, gp.solve(tram))
    >>> [text.get_text() for text in ax.texts][-3:]
    ['start', 'goal', 'plan, cost 4']
    """
    looks = Options.read(options)
    if chart := chart_in(model) if result is None else chart_in(result, model):
        return chart(looks)
    return _draw_one(*paired(model, result, looks.query, policy, values), looks, grid=None)


def _draw_one(problem: Problem, result: Result | None, looks: Options, grid: bool | None) -> "Axes":
    def build(looks: Options) -> Scene:
        builder, [marks] = prepare(problem, [result], looks, grid=grid)
        return single(builder, marks, looks)

    return figure_of(build, looks)


@public
def draw_grid(
    model: "Model | Shown",
    result: Shown | None = None,
    *,
    policy: Mapping[Any, Any] | None = None,
    values: Mapping[Any, Any] | None = None,
    **options: Unpack[DrawGridOptions],
) -> "Axes":
    """Draw `(row, col)` states, or a slice of states with named fields, as cells.

    The Axes' data coordinates are `(col, row)`.

    Parameters
    ----------
    $subject
    result : optional
        As for `draw`.
    $policy_and_values
    $axes
    $figure_options
    $grid_options
    $model_options

    $drawn

    Examples
    --------
    >>> import graphplan as gp
    >>> world = gp.GridWorld(3, 4, 0.04, (0, 3), [(1, 3)], [(1, 1)], rules="textbook")
    >>> ax = gp.draw_grid(world, gp.solve(world))
    >>> round(float(ax.images[0].get_array()[2, 0]), 4)
    0.7053
    """
    looks = Options.read(options)
    return _draw_one(*paired(model, result, looks.query, policy, values), looks, grid=True)


@public
def draw_steps(
    model: "Model | Shown",
    result: Shown | None = None,
    *,
    frames: int | Iterable[int] | None = None,
    order: Iterable[Hashable] | None = None,
    frontier: bool = False,
    per_row: int | None = None,
    grid: bool | None = None,
    **options: Unpack[PanelOptions],
) -> "Axes":
    """Draw the steps of an algorithm as panels.

    Parameters
    ----------
    $subject
    result : Plan or Solution
        One that was solved with `trace=True`.
    frames : int or list of int, optional
        How many steps to show, or their numbers from 1. By default all of up to 12, and else 6.
    $steps
    per_row : int, optional
        How many panels go in a row.
    $cells
    $axes
    $figure_options
    $graph_options
    $grid_options
    $model_options

    $drawn

    Examples
    --------
    >>> import graphplan as gp
    >>> tram = gp.MagicTramProblem(2, 8)
    >>> ax = gp.draw_steps(tram, gp.uniform_cost_search(tram, trace=True), frames=[1, 2])
    >>> [text.get_text() for text in ax.texts if text.get_text().startswith("step")]
    ['step 1: expand 2', 'step 2: expand 3']
    """
    looks = Options.read(options)
    problem, traced = traced_result(model, result, order, looks.query)
    steps = steps_shown(traced, frames, 6, frontier)
    across = panels_across(len(steps), per_row, looks)

    def build(looks: Options) -> Scene:
        builder, shown = prepare(problem, [traced], looks, grid=grid, steps=steps, across=across)
        return sheet(builder, shown, per_row, looks)

    return figure_of(build, looks)


@public
def draw_side_by_side(
    model: "Model | Mapping[str, Shown]",
    results: Mapping[str, Shown] | None = None,
    *,
    per_row: int | None = None,
    grid: bool | None = None,
    **options: Unpack[PanelOptions],
) -> "Axes":
    """Draw several results of one model as panels on one layout.

    Parameters
    ----------
    $subject
    results : dict
        Each panel's result, by its title.
    per_row : int, optional
        How many panels go in a row.
    $cells
    $axes
    $figure_options
    $graph_options
    $grid_options
    $model_options

    $drawn

    Examples
    --------
    >>> import graphplan as gp
    >>> tram = gp.MagicTramProblem(2, 8)
    >>> plans = {"cheapest": gp.solve(tram), "deepest": gp.depth_first_search(tram)}
    >>> "cheapest" in [text.get_text() for text in gp.draw_side_by_side(tram, plans).texts]
    True
    """
    looks, panels = Options.read(options), model if results is None else results
    if not isinstance(panels, Mapping) or not panels:
        raise InvalidModelError("pass the results as a dict from each panel's title to its result.")
    return side_by_side(None if results is None else model, panels, looks, per_row, grid)


@public
def animate(
    model: "Model | Shown",
    result: Shown | None = None,
    *,
    seconds: float = 0.8,
    frames: int | Iterable[int] | None = None,
    order: Iterable[Hashable] | None = None,
    frontier: bool = False,
    grid: bool | None = None,
    **options: Unpack[FrameOptions],
) -> Animation:
    """Make a frame of each step of an algorithm, for a GIF, slides or a page with a slider.

    Parameters
    ----------
    $subject
    result : Plan or Solution
        One that was solved with `trace=True`.
    seconds : float, default 0.8
        How long a GIF shows each step.
    frames : int or list of int, optional
        How many steps to show, or their numbers from 1. By default all of up to 80, and else 40.
    $steps
    $cells
    $figure_options
    $graph_options
    $grid_options
    $model_options

    Returns
    -------
    Animation
        It plays in a notebook, and `save_figure` writes it.

    Raises
    ------
    InvalidModelError, LimitError
        As `draw` does.

    Examples
    --------
    >>> import graphplan as gp
    >>> tram = gp.MagicTramProblem(2, 8)
    >>> gp.animate(tram, gp.uniform_cost_search(tram, trace=True), frames=3)
    <Animation of 3 frames>
    """
    looks = Options.read(options)
    problem, traced = traced_result(model, result, order, looks.query)
    steps = steps_shown(traced, frames, 40, frontier)
    if not is_number(seconds) or not 0.02 <= seconds <= 60:
        raise InvalidModelError(f"seconds is {seconds!r}; it must be a number from 0.02 to 60.")

    def build(looks: Options) -> list[Scene]:
        builder, shown = prepare(problem, [traced], looks, grid=grid, steps=steps)
        return frames_of(builder, shown, looks)

    name = method_title(getattr(traced.traced, "method", "") or "steps")
    return Animation(framed(build, looks), float(seconds), name[0].upper() + name[1:])


@public
def find_layout(
    model: "Model | Shown",
    result: Shown | None = None,
    *,
    policy: Mapping[Any, Any] | None = None,
    values: Mapping[Any, Any] | None = None,
    **options: Unpack[LayoutOptions],
) -> Layout:
    """The layout of nodes that `draw` would use, to save, edit and pass back as `layout=`.

    Parameters
    ----------
    $subject
    result : optional
        As for `draw`.
    $policy_and_values
    $figure_options
    $graph_options
    $model_options

    Returns
    -------
    Layout

    Raises
    ------
    InvalidModelError, LimitError
        As `draw` does.

    Examples
    --------
    >>> import graphplan as gp
    >>> layout = gp.find_layout(gp.MagicTramProblem(2, 8))
    >>> layout[2] < layout[3]
    True
    """
    looks = Options.read(options)
    looks = replace(looks, view="full" if looks.view in (None, "axis") else looks.view)
    problem, shown = paired(model, result, looks.query, policy, values)
    layouts: dict[Scene, Layout] = {}

    def build(looks: Options) -> list[Scene]:
        builder, [marks] = prepare(problem, [shown], looks, grid=False)
        assert isinstance(builder, LabelledGraph | Sketch)
        scene = single(builder, marks, looks)
        layouts[scene] = builder.layout
        return [scene]

    return layouts[framed(build, looks)[0]]


@public
def draw_tree(
    model: "Model | Shown",
    result: Shown | None = None,
    *,
    depth: int | None = None,
    pruned: bool | None = None,
    **options: Unpack[DrawTreeOptions],
) -> "Axes":
    """Draw a search tree, a recursion tree or an expectimax tree, from the top down.

    Parameters
    ----------
    $subject
    result : Plan, Schedule or CycleError
        A search or `dynamic_programming` with `trace=True`, the error that the latter raised, or
        what `backward_induction` returned.
    depth : int, optional
        How many levels to draw below the root, by default all that fit the page. A step of an
        expectimax tree has two.
    pruned : bool, optional
        Whether to draw the paths that a search pruned. By default yes, if they all fit the page.
    $axes
    $theme_options
    $number_options
    blank : bool, str, list or dict, optional
        Leave out any of costs, probabilities, values and policy, for the reader to find. Policy
        covers the path, the order and what was pruned. True is values and policy. A dict chooses
        the edges or states for each.
    node_labels : dict, optional
        A state's own label.
    node_colors : dict, optional
        A state's colour.
    $model_options

    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    InvalidModelError
        If the result has no tree, or is that of another model.
    LimitError
        If `depth` would show over 1,000 nodes.

    Examples
    --------
    >>> import graphplan as gp
    >>> game = gp.stay_or_quit()
    >>> ax = gp.draw_tree(game, gp.backward_induction(game, horizon=2))
    >>> [text.get_text() for text in ax.texts][:4]
    ['in', '11', '10', '11']
    """
    looks = Options.read(options)
    # A schedule covers every state, so `start` only says where its tree is rooted.
    carried = carried_result(model if result is None else result)
    is_rooted = carried is not None and not carried.is_stationary
    query = looks.query._replace(start=None) if is_rooted else looks.query
    problem, shown = paired(model, result, query)
    return figure_of(lambda looks: tree_scene(problem, shown, looks, depth, pruned), looks)
