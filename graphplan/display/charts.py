"""Charts of studies: how fast methods converge, simulated episodes, learners and sweeps."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from numpy.typing import ArrayLike

from graphplan.core.protocols import Action
from graphplan.core.public import public
from graphplan.display.benchmarks import draw_benchmark
from graphplan.display.builders import side_by_side
from graphplan.display.options import ChartOptions, Options
from graphplan.display.plotting import MOST_MARKERS, Chart, Look, chart_figure, sized
from graphplan.display.scene.text import amount_text, number_text
from graphplan.display.scene.theme import ACCENT, ALERT, INK, MUTED, PAPER, THIN
from graphplan.engine.rows import Floats
from graphplan.errors import InvalidModelError, LimitError, Option
from graphplan.mdp.episodes import start_name
from graphplan.mdp.q_learning import LEARNERS, Learning
from graphplan.mdp.solution import Solution
from graphplan.study.benchmark import Benchmark
from graphplan.study.changes import Change, is_quantity
from graphplan.study.compare import Comparison
from graphplan.study.entrants import built_in_entrants
from graphplan.study.results import carried_result
from graphplan.study.simulate import Simulation
from graphplan.study.sweep import Sweep
from graphplan.text import counted, method_title

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

_NOTHING = "no method of this comparison has work to show. Its table gives the reasons."
MOST_BINS, MOST_POINTS, WINDOWS = 50, 1000, 50
MOST_STRIPS, MOST_DOTS, MOST_NAMES = 14, 60, 12
STRIP, STRIP_ROOM = 0.24, 260
"""The height of a strip in inches, and the points of its width that names may take."""
HATCHES = ("", "////", "....", "\\\\\\\\", "xxxx", "----", "||||", "++++")
Learners = dict[Hashable, list[Learning]]
"""The runs of each learner, by its name."""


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
    is_many = isinstance(solution, Mapping | list | tuple) and carried_result(solution) is None
    given: Any = solution if is_many else [solution]
    listed = given.values() if isinstance(given, Mapping) else given
    results = map(carried_result, listed)
    runs: list[Any] = [None if result is None else result.traced for result in results]
    if not runs or not all(isinstance(run, Solution) and run.trace for run in runs):
        raise InvalidModelError(
            "a convergence plot needs the sweeps of an MDP. For those, or for the steps of a "
            "search, solve with ",
            Option("trace", True),
            ".",
        )
    names = list(map(str, given)) if isinstance(given, Mapping) else _names_of(runs)
    return sized(_draw_convergence, dict(zip(names, runs, strict=True)), Options.read(options))


def _names_of(runs: Sequence[Solution]) -> list[str]:
    """Each run's method, with its discount or else its number if that does not tell them apart."""
    names = [method_title("in_place_sweeps" if run.in_place else run.method) for run in runs]
    if len(set(names)) == len(runs):
        return names
    pairs = zip(names, runs, strict=True)
    discounted = [f"{name}, discount {number_text(run.discount)}" for name, run in pairs]
    if len(set(discounted)) == len(runs):
        return discounted
    return [f"{name}, run {number}" for number, name in enumerate(names, 1)]


def _draw_convergence(runs: Mapping[str, Solution], options: Options) -> "Axes":
    """The legend names the runs, or the two lines of a lone run."""
    chart, is_alone, sizes = Chart(options), len(runs) == 1, list[float]()
    for place, (name, run) in enumerate(runs.items()):
        trace = run.trace or []
        steps, every = np.arange(1, len(trace) + 1), len(trace) // 40 + 1
        changes = [float(step.change) for step in trace]
        name = "largest change" if is_alone else chart.short_name(name, 40)
        chart.plot(steps, changes, chart.series(place, 3.5), name, linestyle="-", markevery=every)
        sizes += changes
        if run.converged:  # Else the true values are not known.
            look, name = chart.series(1 if is_alone else place, 3.5), "largest error"
            look |= {"linestyle": "--", "markevery": every}
            chart.plot(steps, errors := _errors_of(run), look, name if is_alone else "")
            sizes += errors
    _scale_for(chart.ax, sizes)
    chart.ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    measure = "largest change"
    if any(run.converged for run in runs.values()):
        measure = "largest change and error" if is_alone else "change (solid) and error (dashed)"
    unit = " or ".join(dict.fromkeys(run.step_name for run in runs.values()))
    return chart.finish(unit, measure, options.title)


def _scale_for(ax: "Axes", sizes: Sequence[float]) -> None:
    """Sizes that span a wide range get a logarithmic axis, which has a place for 0 if need be."""
    positive = [size for size in sizes if 0 < size < math.inf]
    if not positive or max(positive) < 30 * min(positive):
        return
    if 0 in sizes:
        ax.set_yscale("symlog", linthresh=10.0 ** math.floor(math.log10(min(positive))))
    else:
        ax.set_yscale("log")


def _errors_of(run: Solution) -> list[float]:
    """After each step, the largest distance from a true value that is finite."""
    final = run.finest_values.astype(float)
    is_finite = np.isfinite(final)
    steps = (step.values.array[is_finite].astype(float) for step in run.trace or ())
    return [np.abs(values - final[is_finite]).max(initial=0) for values in steps]


def draw_comparison(model: object, comparison: Comparison, options: Options) -> "Axes":
    """What each search explored, else its work as a bar. For an MDP, each method's error."""
    if comparison.kind == "mdp":
        return sized(_draw_errors, comparison, options)
    panels = {
        f"{method_title(run.method)}\ncost {amount_text(run.value)}, "
        f"{run.result.expanded:,} expanded": run.result
        for run in comparison
        if run.value is not None and getattr(run.result, "trace", None)
    }
    if panels:
        try:
            return side_by_side(comparison.problem if model is None else model, panels, options)
        except LimitError as error:
            if any(option.name == "size" for option in error.options):
                raise
    return sized(_draw_work, comparison, options)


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
    return chart.finish("edges looked at", "", options.title)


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
    for place, run in enumerate(runs):
        name, look = chart.short_name(method_title(run.method), 24), chart.series(place, dot=6)
        name += "" if run.curve else " (work not counted)"
        name += "" if run.status == "solved" else f" ({run.status})"
        work, error = np.array(run.curve or [(1, run.gap)], float).T
        if not run.curve:  # It has no place along the axis, so it is marked at the edge.
            look |= {"transform": ax.get_yaxis_transform(), "clip_on": False, "marker": "<"}
        if len(work) == 1 or run.method in LEARNERS:
            look["linestyle"] = "none"
        else:
            look["drawstyle"] = "steps-post"
            look["markevery"] = [0, -1] if len(work) > MOST_MARKERS else None
        chart.plot(np.maximum(work, 1), np.maximum(error, floor), look, name)
    if min(errors) <= floor:
        line = ax.axhline(floor, zorder=1, **chart.stroke(MUTED, THIN))
        chart.entries.append((line, f"{number_text(floor)} or less"))
    for run in comparison:
        if run.gap is None and run.method not in built_in_entrants():
            name = f"{chart.short_name(run.method, 24)} (not drawn: {run.status})"
            chart.plot([], [], {"linestyle": "none"}, name)
    work_name = "edges looked at, or steps sampled"
    return chart.finish(work_name, "largest error in a value", options.title)


def draw_simulation(simulation: Simulation, options: Options) -> "Axes":
    """The returns as a histogram, with their mean and its confidence interval."""
    chart, returns, stopped = Chart(options), simulation.returns, simulation.truncated
    ax, theme, edges = chart.ax, chart.theme, _bin_edges(returns)
    below = np.zeros(len(edges) - 1)
    late = f"stopped at step {simulation.max_steps:,}"
    for chosen, name, fill, stroke, hatch in (
        (~stopped, "ended", theme.accent_tint, theme.accent, ""),
        (stopped, late, theme.alert_tint, theme.alert, "////"),
    ):
        counts = np.histogram(returns[chosen], edges)[0]
        if (used := counts > 0).any():
            sizes = edges[:-1][used], counts[used], np.diff(edges)[used], below[used]
            bars = ax.bar(*sizes, align="edge", fc=fill, ec=stroke, hatch=hatch, linewidth=0.6)
            chart.entries.append((bars, f"{name} ({counts.sum():,})"))
        below += counts
    mean = ax.axvline(simulation.mean, **chart.stroke(INK, 1.2))
    chart.entries.append((mean, f"mean {number_text(simulation.mean, 4)}"))
    low, high = simulation.interval
    if 0 < high - low < math.inf:
        band = ax.axvspan(low, high, color=theme.muted, alpha=0.4, linewidth=0)
        level = number_text(100 * simulation.confidence)
        name = f"{level}% interval, {number_text(low, 4)} to {number_text(high, 4)}"
        chart.entries.append((band, name))
    if len(edges) == 2:
        ax.margins(x=5)
    ax.locator_params(axis="y", integer=True)
    return chart.finish(f"return from {_start_of(simulation, chart)}", "episodes", options.title)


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
    chart, window = Chart(options), max(1, learning.episodes // WINDOWS)
    name = f"return while exploring (mean of {window:,})" if window > 1 else "return"
    earned = _plot_mean(chart, [learning.returns], window, chart.stroke(ALERT, THIN), name)
    window = window if learning.start is None else 1  # A random start makes estimates jump.
    name = "the learner's estimate"
    expected = _plot_mean(chart, [learning.estimates], window, chart.stroke(ACCENT, 2), name)
    best = _plot_level(chart, learning.optimum, "exact optimum", INK, "--")
    final = _plot_level(chart, learning.policy_value, "the final policy is worth", MUTED, ":")
    _focus(chart.ax, [earned[len(earned) // 50 :], expected, best, final])
    title = method_title(learning.method) if options.title is None else options.title
    return chart.finish("episode", f"value from {_start_of(learning, chart)}", title)


def draw_learners(learners: Learners, options: Options) -> "Axes":
    """Each learner's returns as the mean over its runs."""
    chart, settled = Chart(options), list[ArrayLike]()
    all_runs = [run for runs in learners.values() for run in runs]
    window = max(1, min(run.episodes for run in all_runs) // WINDOWS)
    for place, (learner, runs) in enumerate(learners.items()):
        name = f"{chart.short_name(learner)}, {counted(len(runs), 'run')}"
        mean = _plot_mean(chart, [run.returns for run in runs], window, chart.series(place), name)
        settled.append(mean[len(mean) // 12 :])
    if len({run.optimum for run in all_runs}) == 1:
        settled.append(_plot_level(chart, all_runs[0].optimum, "exact optimum", INK, "-."))
    _focus(chart.ax, settled)
    smoothed = f" (mean of {window:,})" if window > 1 else ""
    return chart.finish("episode", f"return while exploring{smoothed}", options.title)


def _plot_mean(chart: Chart, runs: Sequence[Floats], window: int, look: Look, name: str) -> Floats:
    """The mean of the last `window` episodes of some runs, in a band of one standard error."""
    ends = np.unique(np.linspace(1, min(map(len, runs)), MOST_POINTS).astype(int))
    starts = np.maximum(ends - window, 0)
    totals = (np.append(0, np.cumsum(run)) for run in runs)
    curves = np.array([(total[ends] - total[starts]) / (ends - starts) for total in totals])
    mean: Floats = curves.mean(axis=0)
    chart.plot(ends, mean, look, name, marker="o" if len(ends) == 1 else None)
    if len(runs) > 1:
        error = curves.std(axis=0, ddof=1) / math.sqrt(len(runs))
        band = mean - error, mean + error
        chart.ax.fill_between(ends, *band, color=look["color"], alpha=0.2, linewidth=0)
    return mean


def _plot_level(chart: Chart, level: float | None, name: str, color: str, dash: str) -> list[float]:
    """A level line, if its height is known and finite. It returns the heights that it drew."""
    if level is None or not math.isfinite(level):
        return []
    line = chart.ax.axhline(level, **chart.stroke(color, 1.2, dash))
    chart.entries.append((line, f"{name} {number_text(level, 4)}"))
    return [level]


def _focus(ax: "Axes", settled: Sequence[ArrayLike]) -> None:
    """The first, aimless episodes can be so bad that they would flatten all the rest."""
    heights = np.concatenate(settled)
    if margin := np.ptp(heights) / 15:
        ax.set_ylim(heights.min() - margin, heights.max() + margin)
    ax.locator_params(axis="x", integer=True)


def _start_of(played: Learning | Simulation, chart: Chart) -> str:
    name = chart.short_name(start_name(played.start))
    if played.start is None:
        return name
    return f"state '{name}'" if isinstance(played.start, str) else f"state {name}"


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
    if states is not None:
        for moment in sorted(set(moments)):
            ax.axvline(moment, **chart.stroke(MUTED, THIN, ":"))
    solved = places[[error is None for error in sweep.errors]]
    ends = solved.min(initial=math.inf) - half, solved.max(initial=-math.inf) + half
    if lower and states is None:
        lower.ax.hist(moments, 50, range=ends, color=theme.accent)
    elif lower and states:
        _draw_strips(lower, states, list(zip(moments, sweep.changes, strict=True)), ends)
    if not is_numeric:
        every, named = math.ceil(len(places) / MOST_NAMES), lower or chart
        names = [chart.short_name(p, 72 // len(places[::every])) for p in sweep.parameters[::every]]
        named.name_ticks(named.ax.xaxis, places[::every], names)
    elif all(isinstance(parameter, int) for parameter in sweep.parameters):
        ax.locator_params(axis="x", integer=True)
    if lower:  # It has the legend of both.
        lower.entries, chart.entries = chart.entries + lower.entries, []
        lower.finish(name, "changes of action" if states is None else "best in", None)
    return chart.finish("" if lower else name, chart.short_name(sweep.measure, 40), options.title)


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
    for is_off, height, marker, name in (
        (np.isnan(values), 0.04, "x", "failed"),
        (np.isneginf(values), 0.04, "v", number_text(-math.inf)),
        (np.isposinf(values), 0.96, "^", number_text(math.inf)),
    ):
        if is_off.any():
            look = chart.stroke(ALERT, dash="none", dot=6) | {"transform": ax.get_xaxis_transform()}
            chart.plot(places[is_off], np.full(is_off.sum(), height), look, name, marker=marker)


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
    chart.entries += [(bar, chart.short_name(action, 16)) for action, bar in unnamed.items()]


def chart_in(shown: object, model: object = None) -> Callable[[Options], "Axes"] | None:
    """What draws a study's result, or learners' runs. Anything else is picked out on a model."""
    charts: dict[type, Callable[..., Axes]] = {
        Benchmark: draw_benchmark,
        Comparison: partial(draw_comparison, model),
        Learning: partial(sized, draw_learning),
        Simulation: partial(sized, draw_simulation),
        Sweep: partial(sized, draw_sweep),
    }
    if type(shown) in charts:
        return partial(charts[type(shown)], shown)
    if isinstance(shown, dict | list | tuple) and (learners := _learners_in(shown)):
        return partial(sized, draw_learners, learners)
    return None


def _learners_in(shown: Mapping[Hashable, object] | Sequence[object]) -> Learners:
    """The runs in a list, or in a dict of such lists. There are none if it holds anything else."""
    named: Learners = {}
    for name, runs in shown.items() if isinstance(shown, Mapping) else [(None, shown)]:
        for run in runs if isinstance(runs, list | tuple) else [runs]:
            if not isinstance(run, Learning):
                return {}
            named.setdefault(method_title(run.method) if name is None else name, []).append(run)
    return named
