"""Charts of studies: how fast methods converge, simulated episodes, learners and sweeps."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import fields
from functools import partial
from itertools import pairwise
from operator import add
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from graphplan.core.protocols import Action
from graphplan.core.public import public
from graphplan.display.builders import side_by_side
from graphplan.display.options import ChartOptions, Options
from graphplan.display.plotting import Chart, LegendItem, chart_figure, sized
from graphplan.display.scene.text import number_text
from graphplan.display.scene.theme import (
    ACCENT,
    ALERT,
    DASHES,
    INK,
    MARKERS,
    MUTED,
    PAPER,
    THIN,
)
from graphplan.engine.rows import Floats
from graphplan.errors import InvalidModelError, LimitError, Option
from graphplan.mdp.episodes import start_name
from graphplan.mdp.q_learning import LEARNERS, Learning
from graphplan.mdp.solution import Solution
from graphplan.study.changes import Change, is_quantity
from graphplan.study.compare import Comparison
from graphplan.study.entrants import built_in_entrants
from graphplan.study.simulate import Simulation
from graphplan.study.sweep import Sweep
from graphplan.text import counted, method_title

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

MOST_MARKERS = 12
_NOTHING = "no method of this comparison has work to show. Its table gives the reasons."
MOST_BINS, MOST_POINTS, WINDOWS = 50, 1000, 50
MOST_STRIPS, MOST_DOTS, MOST_NAMES = 14, 60, 12
STRIP, STRIP_ROOM = 0.24, 260
"""The height of a strip in inches, and the points of its width that names may take."""
HATCHES = ("", "////", "....", "\\\\\\\\", "xxxx", "----", "||||", "++++")


@public
def draw_convergence(
    solution: Solution | Sequence[Solution] | Mapping[str, Solution],
    **options: Unpack[ChartOptions],
) -> "Axes":
    """Plot the largest change in each sweep, and beside it the largest true error.

    The two can be far apart, which is why a small change is no reason to stop.

    Parameters
    ----------
    solution : Solution, list or dict
        One that was solved with `trace=True`, or several, or a dict of them by name.
    $axes
    $theme_options

    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    InvalidModelError
        If the solution has no trace.

    Examples
    --------
    >>> import graphplan as gp
    >>> ax = gp.draw_convergence(gp.value_iteration(gp.stay_or_quit(), sweeps=3, trace=True))
    >>> ax.lines[0].get_ydata().round(2).tolist()
    [10.0, 1.0, 0.67]
    """
    given = solution if isinstance(solution, Mapping | list | tuple) else [solution]
    listed = given.values() if isinstance(given, Mapping) else given
    runs: list[Any] = [getattr(run, "traced", run) for run in listed]
    if not runs or not all(isinstance(run, Solution) and run.trace for run in runs):
        raise InvalidModelError(
            "a convergence plot needs the sweeps of an MDP. For those, or for the steps of a "
            "search, solve with ",
            Option("trace", True),
            ".",
        )
    names = list(map(str, given)) if isinstance(given, Mapping) else _names_of(runs)
    named = dict(zip(names, runs, strict=True))
    return sized(partial(_draw_convergence, named), Options.read(options))


def _names_of(runs: Sequence[Solution]) -> list[str]:
    """Each run's method, with its discount or else its number if that does not tell them apart."""
    names = [method_title("in_place_sweeps" if run.in_place else run.method) for run in runs]
    discounts = [f", discount {number_text(run.discount)}" for run in runs]
    numbers = [f", run {place + 1}" for place in range(len(runs))]
    ways = (list(map(add, names, ends)) for ends in ([""] * len(runs), discounts, numbers))
    return next(way for way in ways if len(set(way)) == len(runs))


def _draw_convergence(runs: Mapping[str, Solution], options: Options) -> "Axes":
    chart, entries, is_positive = Chart(options), list[LegendItem](), False
    for place, (name, run) in enumerate(runs.items()):
        for kind, (measure, sizes) in enumerate(_changes_and_errors(run).items()):
            style = place if len(runs) > 1 else kind
            look = chart.stroke(chart.theme.nth_color(style), 1.3, DASHES[kind], 3)
            look |= {"marker": MARKERS[style % len(MARKERS)], "markevery": len(sizes) // 40 + 1}
            [line] = chart.ax.plot(np.arange(1, len(sizes) + 1), sizes, **look)
            is_positive = is_positive or any(0 < size < math.inf for size in sizes)
            if len(runs) == 1 or kind == 0:
                entries.append((line, chart.short_name(name, 40) if len(runs) > 1 else measure))
    if is_positive:
        chart.ax.set_yscale("log", nonpositive="mask")
    chart.ax.locator_params(axis="x", integer=True)
    both = " (solid) and error (dashed)" if any(run.converged for run in runs.values()) else ""
    steps = " or ".join(dict.fromkeys(run.step_name for run in runs.values()))
    chart.label(steps, f"largest change{both}" if len(runs) > 1 else "", options.title)
    chart.legend(entries)
    return chart.ax


def _changes_and_errors(run: Solution) -> dict[str, list[float]]:
    """The errors are known only if the run converged."""
    trace = run.trace or []
    series = {"largest change": [float(step.change) for step in trace]}
    if run.converged:
        final = run.finest_values.astype(float)
        is_finite = np.isfinite(final)
        errors = (step.values.array[is_finite].astype(float) - final[is_finite] for step in trace)
        series["largest error"] = [np.abs(error).max(initial=0) for error in errors]
    return series


def draw_comparison(model: object, comparison: Comparison, options: Options) -> "Axes":
    """What each search explored, else its work as a bar. For an MDP, each method's error."""
    if comparison.kind == "mdp":
        return sized(partial(_draw_errors, comparison), options)
    panels = {
        f"{method_title(run.method)}\ncost {number_text(run.value)}, "
        f"{run.result.expanded:,} expanded": run.result
        for run in comparison
        if run.value is not None and getattr(run.result, "trace", None)
    }
    if model is not None and panels:
        try:
            return side_by_side(model, panels, options)
        except LimitError as error:
            if any(option.name == "size" for option in error.options):
                raise
    return sized(partial(_draw_work, comparison), options)


def _draw_work(comparison: Comparison, options: Options) -> "Axes":
    runs = [run for run in comparison if run.work is not None]
    if not runs:
        raise InvalidModelError(_NOTHING)
    chart = Chart(options, 0.32 * len(runs) + 0.9)
    ax = chart.ax
    briefs, notes = [], []
    for run in runs:
        name, cost = chart.short_name(method_title(run.method)), number_text(run.value or 0)
        excess = f" ({number_text(run.gap, 4)} too much)" if run.gap else ""
        briefs.append(f"{name}: cost {cost}")
        notes.append(f"{name}: {run.work:,} edges, cost {cost}{excess}")
    is_roomy = max(map(chart.theme.typeface.width, notes)) * chart.theme.scale < chart.width
    for row, (run, note) in enumerate(zip(runs, notes if is_roomy else briefs, strict=True)):
        color = chart.theme.mix(PAPER, ALERT if run.gap else ACCENT, 0.3)
        ax.barh(row, run.work or 0, 0.75, color=color)
        text = ax.annotate("", (0, row), (3, 0), textcoords="offset points", va="center_baseline")
        text.set(in_layout=False, fontsize="small")
        chart.write(text, note, inside=True)
    ax.set_yticks([])
    ax.set_ylim(len(runs) - 0.5, -0.5)
    chart.label("edges looked at", "", options.title)
    return ax


def _draw_errors(comparison: Comparison, options: Options) -> "Axes":
    """Values keep their error until the next sweep ends, so a curve is a staircase.

    A learner's error moves between the points where it was measured, so those are not joined.
    """
    runs = [run for run in comparison if run.gap is not None]
    errors = [error for run in runs for _, error in run.curve or [(0, float(run.gap or 0))]]
    if not any(map(math.isfinite, errors)):
        raise InvalidModelError(_NOTHING)
    chart = Chart(options, 4.0)
    ax = chart.ax
    ax.set(xscale="log", yscale="log")
    # A logarithmic axis has no 0, and the reference values are no more exact than this anyway.
    floor = max(max(filter(math.isfinite, errors)) * 1e-9, comparison.error_bound) or 1e-9
    floor = 10.0 ** math.floor(math.log10(floor))
    entries = []
    for place, run in enumerate(runs):
        name = chart.short_name(method_title(run.method), 24)
        color, dash = chart.theme.nth_color(place), DASHES[place % len(DASHES)]
        if run.curve:
            work, error = np.array(run.curve).T
            is_joined = len(work) > 1 and run.method not in LEARNERS
            [line] = ax.plot(
                np.maximum(work, 1),
                np.maximum(error, floor),
                drawstyle="steps-post" if is_joined else "default",
                marker=MARKERS[place % len(MARKERS)],
                fillstyle="none",  # Methods often end on the same point.
                markevery=[0, -1] if is_joined and len(work) > MOST_MARKERS else None,
                **chart.stroke(color, 1.3, dash if is_joined else "none", dot=6),
            )
        else:  # It has no place along the axis, so it is marked at the edge.
            edge = {"transform": ax.get_yaxis_transform(), "clip_on": False}
            look = chart.stroke(color, dash="none", dot=7) | edge
            [line] = ax.plot([1], [max(float(run.gap or 0), floor)], marker="<", **look)
            name += " (work not counted)"
        entries.append((line, name if run.status == "solved" else f"{name} ({run.status})"))
    if min(errors) <= floor:
        line = ax.axhline(floor, zorder=1, **chart.stroke(MUTED, THIN))
        entries.append((line, f"{number_text(floor)} or less"))
    for run in comparison:
        if run.gap is None and run.method not in built_in_entrants():
            name = f"{chart.short_name(run.method, 24)} (not drawn: {run.status})"
            entries.append((ax.plot([], [], linestyle="none")[0], name))
    chart.label("edges looked at, or steps sampled", "largest error in a value", options.title)
    chart.legend(entries, columns=4)
    return ax


def draw_simulation(simulation: Simulation, options: Options) -> "Axes":
    """The returns as a histogram, with their mean and its confidence interval."""
    chart = Chart(options)
    ax = chart.ax
    returns, stopped = simulation.returns, simulation.truncated
    edges = _bin_edges(returns)
    entries: list[LegendItem] = []
    below = np.zeros(len(edges) - 1)
    theme, late = chart.theme, f"stopped at step {simulation.max_steps:,}"
    for chosen, name, fill, stroke, hatch in (
        (~stopped, "ended", theme.accent_tint, theme.accent, ""),
        (stopped, late, theme.alert_tint, theme.alert, "////"),
    ):
        if chosen.any():
            counts = np.histogram(returns[chosen], edges)[0]
            used = counts > 0
            sizes = counts[used], np.diff(edges)[used], below[used]
            bars = ax.bar(
                edges[:-1][used],
                *sizes,
                align="edge",
                facecolor=fill,
                edgecolor=stroke,
                hatch=hatch,
                linewidth=0.6,
            )
            entries.append((bars, f"{name} ({int(chosen.sum()):,})"))
            below += counts
    mean = ax.axvline(simulation.mean, **chart.stroke(INK, 1.2))
    entries.append((mean, f"mean {number_text(simulation.mean, 4)}"))
    low, high = simulation.interval
    if 0 < high - low < math.inf:
        band = ax.axvspan(low, high, color=chart.theme.muted, alpha=0.4, linewidth=0)
        level = number_text(100 * simulation.confidence)
        entries.append(
            (band, f"{level}% interval, {number_text(low, 4)} to {number_text(high, 4)}")
        )
    if len(edges) == 2:
        ax.margins(x=5)
    ax.locator_params(axis="y", integer=True)
    chart.label(f"return from {_start_of(simulation, chart)}", "episodes", options.title)
    chart.legend(entries, columns=2 if len(entries) == 4 else 3)
    return ax


def _bin_edges(returns: Floats) -> Floats:
    """Bins that each cover equally many possible returns, which are often evenly spaced."""
    least, span = returns.min(), np.ptp(returns)
    if span <= 1e-9 * abs(least):
        half = abs(least) / 20 or 0.5
        return np.array([least - half, least + half])
    gaps = np.diff(np.unique(np.round((returns - least) / span, 9)))
    spacing = span * gaps.min()
    bins = min(MOST_BINS, max(10, 2 * math.isqrt(len(returns))))
    width = spacing * math.ceil(span / bins / spacing)
    count = math.floor((span + spacing / 2) / width) + 1
    return np.asarray(least - spacing / 2 + width * np.arange(count + 1))


def draw_learning(learning: Learning, options: Options) -> "Axes":
    """What the learner earned and what it expected, episode by episode, against the optimum."""
    chart = Chart(options)
    ax = chart.ax
    window = max(1, len(learning.returns) // WINDOWS)
    shown = np.unique(np.linspace(0, len(learning.returns) - 1, MOST_POINTS).astype(int))
    earned = _running_mean(learning.returns, window)[shown]
    expected = _running_mean(learning.estimates, window if learning.start is None else 1)[shown]
    dot = "o" if len(shown) == 1 else None
    [first] = ax.plot(shown + 1, earned, marker=dot, **chart.stroke(ALERT, THIN))
    [second] = ax.plot(shown + 1, expected, marker=dot, **chart.stroke(ACCENT, 2))
    entries: list[LegendItem] = [
        (first, f"return while exploring (mean of {window:,})" if window > 1 else "return"),
        (second, "the learner's estimate"),
    ]
    levels = []
    for level, name, color, dashes in (
        (learning.optimum, "exact optimum", INK, "--"),
        (learning.policy_value, "the final policy is worth", MUTED, ":"),
    ):
        if level is not None and math.isfinite(level):
            line = ax.axhline(level, **chart.stroke(color, 1.2, dashes))
            entries.append((line, f"{name} {number_text(level, 4)}"))
            levels.append(level)
    _focus(ax, [earned[len(shown) // 50 :], expected, levels])
    title = method_title(learning.method) if options.title is None else options.title
    chart.label("episode", f"value from {_start_of(learning, chart)}", title)
    chart.legend(entries, columns=2)
    return ax


def draw_learners(learners: Mapping[Hashable, Sequence[Learning]], options: Options) -> "Axes":
    """Each learner's returns as the mean over its runs, in a band of one standard error."""
    chart = Chart(options)
    ax, first = chart.ax, next(iter(learners.values()))[0]
    lengths = {name: min(len(run.returns) for run in runs) for name, runs in learners.items()}
    window = max(1, min(lengths.values()) // WINDOWS)
    entries, settled = list[LegendItem](), list[ArrayLike]()
    for place, (name, runs) in enumerate(learners.items()):
        shown = np.unique(np.linspace(0, lengths[name] - 1, MOST_POINTS).astype(int))
        curves = np.array([_running_mean(run.returns, window)[shown] for run in runs])
        mean, color = curves.mean(axis=0), chart.theme.nth_color(place)
        [line] = ax.plot(shown + 1, mean, **chart.stroke(color, 1.4, DASHES[place % len(DASHES)]))
        if len(runs) > 1:
            error = curves.std(axis=0, ddof=1) / math.sqrt(len(runs))
            ax.fill_between(shown + 1, mean - error, mean + error, color=color, alpha=0.2, lw=0)
        entries.append((line, f"{chart.short_name(name)}, {counted(len(runs), 'run')}"))
        settled.append(mean[len(shown) // 12 :])
    optima = {run.optimum for runs in learners.values() for run in runs}
    if len(optima) == 1 and first.optimum is not None and math.isfinite(first.optimum):
        line = ax.axhline(first.optimum, **chart.stroke(INK, THIN, "-."))
        entries.append((line, f"exact optimum {number_text(first.optimum, 4)}"))
        settled.append([first.optimum])
    _focus(ax, settled)
    smoothed = f" (mean of {window:,})" if window > 1 else ""
    chart.label("episode", f"return while exploring{smoothed}", options.title)
    chart.legend(entries)
    return ax


def _focus(ax: "Axes", settled: Sequence[ArrayLike]) -> None:
    """The first, aimless episodes can be so bad that they would flatten all the rest."""
    heights = np.concatenate(settled)
    if margin := np.ptp(heights) / 15:
        ax.set_ylim(heights.min() - margin, heights.max() + margin)
    ax.locator_params(axis="x", integer=True)


def _start_of(played: Learning | Simulation, chart: Chart) -> str:
    name = chart.short_name(start_name(played.start))
    return name if played.start is None else f"state {name}"


def _running_mean(numbers: Floats, window: int) -> Floats:
    """The mean of the last `window` numbers, or of as many as there have been."""
    totals = np.append(0, np.cumsum(numbers))
    ends = np.arange(1, len(numbers) + 1)
    starts = np.maximum(ends - window, 0)
    return np.asarray((totals[ends] - totals[starts]) / (ends - starts))


def draw_sweep(sweep: Sweep, options: Options) -> "Axes":
    """On axes of the user's own, only the value is drawn, with a line at each change."""
    states = sweep.changing_states(MOST_STRIPS)
    ax, lower, theme = options.ax, None, options.theme
    if ax is None and sweep.changes:
        heights = [2.4, 1.2 if states is None else STRIP * len(states) + 0.1]
        figure = chart_figure(options, sum(heights) + 0.8)
        ax, below = figure.subplots(
            2, sharex=True, height_ratios=heights, subplot_kw={"facecolor": theme.paper}
        )
        lower = Chart(options, ax=below)
    chart = Chart(options, ax=ax)
    ax, name = chart.ax, chart.short_name(sweep.name, 60)
    ax.use_sticky_edges = False
    ax.margins(x=0.02)
    is_numeric = sweep.is_numeric
    place: Callable[[object], float] = _number if is_numeric else sweep.parameters.index
    places = np.array([place(parameter) for parameter in sweep.parameters], float)
    # A name has no values in between, so its change is drawn half-way from the name before.
    half = 0 if is_numeric else 0.5
    moments = [place(change.parameter) - half for change in sweep.changes]
    _draw_values(chart, sweep, places, is_numeric)
    chart.label("" if lower else name, chart.short_name(sweep.measure, 40), options.title)
    if states is not None:
        for moment in sorted(set(moments)):
            ax.axvline(moment, **chart.stroke(MUTED, THIN, ":"))
    solved = places[[error is None for error in sweep.errors]]
    ends = solved.min(initial=math.inf) - half, solved.max(initial=-math.inf) + half
    if lower and states is None:
        lower.ax.hist(moments, 50, range=ends, color=theme.accent)
        lower.label(name, "changes of action")
    elif lower and states:
        _draw_strips(lower, states, list(zip(moments, sweep.changes, strict=True)), ends)
        lower.label(name, "best in")
    if not is_numeric:
        every, named = math.ceil(len(places) / MOST_NAMES), lower or chart
        names = [chart.short_name(p, 72 // len(places[::every])) for p in sweep.parameters[::every]]
        named.name_ticks(named.ax.xaxis, places[::every], names)
    elif all(isinstance(parameter, int) for parameter in sweep.parameters):
        ax.locator_params(axis="x", integer=True)
    return ax


def _number(parameter: Any) -> float:
    return float(parameter) if is_quantity(parameter) else math.nan


def _draw_values(chart: Chart, sweep: Sweep, places: Floats, is_numeric: bool) -> None:
    values = np.array([math.nan if value is None else value for value in sweep.values], float)
    ax = chart.ax
    # The line goes through every point that was solved, also those that located the changes.
    solved = np.array(sweep.curve, float).reshape(-1, 2)
    solved[np.isinf(solved)] = math.nan
    ax.plot(*solved.T, **chart.stroke(ACCENT))
    if len(values) <= MOST_DOTS or not is_numeric:
        heights = np.where(np.isfinite(values), values, math.nan)
        ax.plot(places, heights, marker="o", **chart.stroke(ACCENT, dash="none"))
    # What has no height is marked at the edge, so that it is not silently left out.
    entries = []
    for is_off, height, marker, name in (
        (np.isnan(values), 0.04, "x", "failed"),
        (np.isneginf(values), 0.04, "v", number_text(-math.inf)),
        (np.isposinf(values), 0.96, "^", number_text(math.inf)),
    ):
        if is_off.any():
            look = chart.stroke(ALERT, dash="none", dot=6) | {"transform": ax.get_xaxis_transform()}
            heights = np.full(is_off.sum(), height)
            entries.append((ax.plot(places[is_off], heights, marker=marker, **look)[0], name))
    if entries:
        chart.legend(entries, inside=True)


def _draw_strips(
    chart: Chart,
    states: list[Hashable],
    changes: list[tuple[float, Change]],
    ends: tuple[float, float],
) -> None:
    """One strip for each state, cut where its action changes."""
    ax, theme = chart.ax, chart.theme
    actions: dict[Action, int] = {}
    unnamed: dict[Action, Artist] = {}
    for row, state in enumerate(states):
        own = [(moment, change) for moment, change in changes if change.state == state]
        cuts = pairwise([ends[0], *(moment for moment, _ in own), ends[1]])
        taken = [own[0][1].before, *(change.after for _, change in own)]
        for (left, right), action in zip(cuts, taken, strict=True):
            place, name = actions.setdefault(action, len(actions)), chart.short_name(action)
            tint = theme.mix(PAPER, theme.nth_color(place), 0.3)
            [bar] = ax.barh(row, right - left, 0.8, left, color=tint, edgecolor=theme.ink, lw=0.5)
            if theme.typeface.width(name) < (right - left) / (ends[1] - ends[0]) * STRIP_ROOM:
                middle = (left + right) / 2, row
                chart.write(
                    ax.text(*middle, "", ha="center", va="center_baseline"), name, inside=True
                )
            elif right > left:
                bar.set_hatch(HATCHES[place % len(HATCHES)])
                unnamed[action] = bar
    chart.name_ticks(ax.yaxis, range(len(states)), [chart.short_name(s, 20) for s in states])
    ax.set_ylim(len(states) - 0.5, -0.5)
    ax.use_sticky_edges = False
    ax.margins(x=0.02)
    ax.grid(False)
    if unnamed:
        chart.legend([(bar, chart.short_name(action, 16)) for action, bar in unnamed.items()], 4)


class Learners(dict[Hashable, list[Learning]]):
    """The runs of each learner, by its name."""


CHARTS: dict[type, Callable[[Any, Options], "Axes"]] = {
    Learners: draw_learners,
    Learning: draw_learning,
    Simulation: draw_simulation,
    Sweep: draw_sweep,
}
"""How to draw each kind of result that is a chart, and is not picked out on its problem."""


def chart_in(shown: object) -> object | None:
    """What has a chart: a study's result, or a list of learners' runs or a dict of such lists."""
    if type(shown) in (*CHARTS, Comparison):
        return shown
    named = Learners()
    if type(shown) not in (dict, list, tuple):
        return None
    for name, runs in shown.items() if isinstance(shown, dict) else [(None, shown)]:
        for run in runs if isinstance(runs, list | tuple) else [runs]:
            if not isinstance(run, Learning):
                return None
            named.setdefault(method_title(run.method) if name is None else name, []).append(run)
    return named or None


def draw_chart(result: object, model: object, options: Options) -> "Axes":
    """The chart of a result. Only a comparison of searches looks at the model and its options."""
    if isinstance(result, Comparison):
        return draw_comparison(model, result, options)
    check_chart_options(options)
    return sized(partial(CHARTS[type(result)], result), options)


def check_chart_options(options: Options) -> None:
    """Refuse the keywords that only a figure of a model has."""
    taken = ("query", "follows_rc", "reserved", *ChartOptions.__annotations__)
    if others := options.given(each.name for each in fields(options) if each.name not in taken):
        raise InvalidModelError(Option(others[0]), " is for drawing a model, not a chart.")
