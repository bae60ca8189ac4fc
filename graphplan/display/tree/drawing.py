"""`draw_tree`: choose the tree that a result stands for, and fit it to the page."""

from dataclasses import replace
from functools import singledispatch
from typing import TYPE_CHECKING, Unpack

from graphplan.core.options import Query
from graphplan.core.public import public
from graphplan.core.validation import check_integer
from graphplan.display.graph.excerpt import MOST_STATES
from graphplan.display.options import DrawTreeOptions, Options
from graphplan.display.scene.legend import Entry, captioned
from graphplan.display.scene.shapes import Scene
from graphplan.display.tree.expectimax import expectimax_tree
from graphplan.display.tree.layout import fitted
from graphplan.display.tree.nodes import Tree
from graphplan.display.tree.recursion import endless_recursion, recursion_tree
from graphplan.display.tree.search import search_tree
from graphplan.errors import InvalidModelError, Option
from graphplan.mdp.solution import Schedule
from graphplan.model.loading import Model
from graphplan.model.problem import Problem
from graphplan.model.result import Result
from graphplan.search.plan import Plan
from graphplan.search.traces import Call
from graphplan.study.results import CycleFound, Shown, paired

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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
    legend : bool, default True
        Show the key. A tree that is cut says so all the same.
    digits : int, default 3
        The significant digits of a value.
    decimals : int, optional
        Give every value this many decimals, in place of `digits`.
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
    is_rooted = isinstance(model if result is None else result, Schedule)
    query = looks.query._replace(start=None) if is_rooted else looks.query
    scene = tree_scene(*paired(model, result, query), looks, depth, pruned)
    from graphplan.display.render.painter import paint  # Only now is matplotlib needed.

    return paint(scene, looks.ax)


def tree_scene(
    problem: Problem,
    result: Result | None,
    options: Options,
    depth: int | None = None,
    pruned: bool | None = None,
) -> Scene:
    """The figure that `draw_tree` paints."""
    if depth is not None:
        check_integer("depth", depth, 1)
    names = (
        options.node_labels or options.node_colors or any(b.values for b in options.blank.values())
    )
    if names and problem.fits(MOST_STATES):  # A vast problem cannot list its states.
        options.check_names(problem.graph)
    options, tried = replace(options, query=problem.query.updated(options.query)), []
    for tree in _trees(result, problem, options, pruned):
        tried.append((tree, figure := fitted(tree, options.theme, options.page, depth)))
        if not figure.is_cut or depth is not None:
            break
    tree, figure = max(reversed(tried), key=lambda each: (not each[1].is_cut, each[1].depth))
    entries = [*figure.entries, *map(Entry, tree.notes)] if options.legend else []
    rounds = f", after {figure.roots} of {len(tree.roots)} rounds" * (
        figure.roots < len(tree.roots)
    )
    entries += [Entry(f"the tree is cut at depth {figure.depth}{rounds}")] * figure.is_cut
    return captioned(figure.scene, entries, options.title)


@singledispatch
def _trees(
    result: Result | None, problem: Problem, options: Options, pruned: bool | None
) -> list[Tree]:
    """A result's tree, and perhaps smaller ones in case that does not fit."""
    raise _no_tree()


@_trees.register
def _of_a_schedule(
    schedule: Schedule, problem: Problem, options: Options, pruned: bool | None
) -> list[Tree]:
    return [expectimax_tree(problem, schedule, options)]


@_trees.register
def _of_a_cycle(
    found: CycleFound, problem: Problem, options: Options, pruned: bool | None
) -> list[Tree]:
    if problem.start is None:
        problem = problem.asked(Query(found.error.cycle[0]))
    return [endless_recursion(problem.space(), found.error, options)]


@_trees.register
def _of_a_plan(plan: Plan, problem: Problem, options: Options, pruned: bool | None) -> list[Tree]:
    if not plan.trace:
        raise _no_tree()
    if plan and not problem.is_end_state(plan.states[-1]):  # Another form had another goal.
        problem = problem.asked(Query(goals=plan.states[-1:]))
    space = problem.space()
    if isinstance(plan.trace[0], Call):
        return [recursion_tree(space, plan, options)]
    ways = (True, False) if pruned is None else (pruned,)
    shapes = (False, True) if options.page.real > options.page.imag else (False,)
    return [search_tree(space, plan, options, way, flat) for way in ways for flat in shapes]


def _no_tree() -> InvalidModelError:
    return InvalidModelError(
        "a tree needs a search or dynamic programming with ",
        Option("trace", True),
        ", or an MDP solved with ",
        Option("horizon"),
        ".",
    )
