"""How fast methods get there: the sweeps of one solver, and the work of several."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from graphplan.core.public import public
from graphplan.display.builders import side_by_side
from graphplan.display.charts.chart import Chart
from graphplan.display.options import Options, chosen_theme
from graphplan.display.scene.style import ACCENT, ALERT, DASHES, MARKERS, MUTED, THIN
from graphplan.display.scene.text import number_text
from graphplan.display.scene.theme import ThemeOption
from graphplan.errors import InvalidModelError, LimitError, Option
from graphplan.mdp.solution import Solution
from graphplan.study import Comparison

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_MARKERS = 12
_NOTHING = "no method of this comparison has work to show. Its table gives the reasons."


@public
def draw_convergence(
    solution: Solution,
    *,
    ax: "Axes | None" = None,
    theme: ThemeOption = None,
    math: bool = False,
    title: str | None = None,
) -> "Axes":
    """Plot the largest change in each sweep, and beside it the largest true error.

    The two can be far apart, which is why a small change is no reason to stop.

    Parameters
    ----------
    solution : Solution
        One that was solved with `trace=True`.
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
    solution = getattr(solution, "solution", solution)  # An evaluation holds its sweeps so.
    if not isinstance(solution, Solution) or not solution.trace:
        raise InvalidModelError(
            "a convergence plot needs a solution with its sweeps. Solve with ",
            Option("trace", True),
            ".",
        )
    chart = Chart(chosen_theme(theme, math, ax), ax)
    series = [("largest change", [float(step.change) for step in solution.trace], ACCENT, "o", "-")]
    if solution.converged:
        final = solution.values.array.astype(float)
        is_finite = np.isfinite(final)
        errors = [
            np.abs(step.values.array[is_finite].astype(float) - final[is_finite]).max(initial=0)
            for step in solution.trace
        ]
        series.append(("largest error", errors, ALERT, "s", "--"))
    sweeps, entries = np.arange(1, len(solution.trace) + 1), []
    for name, numbers, color, marker, dash in series:
        look = chart.stroke(color, 1.3, dash, 3) | {"markevery": len(sweeps) // 40 + 1}
        entries.append((chart.ax.plot(sweeps, numbers, marker=marker, **look)[0], name))
    if any(0 < number < np.inf for _, numbers, *_ in series for number in numbers):
        chart.ax.set_yscale("log", nonpositive="mask")
    chart.ax.locator_params(axis="x", integer=True)
    chart.label(solution.step_name, "", title)
    chart.legend(entries)
    return chart.ax


def draw_comparison(model: Any, comparison: Comparison, options: Options) -> "Axes":
    """What each search explored, else its work as a bar. For an MDP, each method's error."""
    from graphplan.display.render.painter import paint

    if comparison.kind == "mdp":
        return _draw_errors(comparison, options)
    panels = {
        f"{run.method}\ncost {number_text(run.value)}, {run.result.expanded:,} expanded": run.result
        for run in comparison
        if getattr(run.result, "trace", None)
    }
    if model is not None and panels:
        try:
            return paint(side_by_side(model, panels, options), options.ax)
        except LimitError:
            pass
    return _draw_work(comparison, options)


def _draw_work(comparison: Comparison, options: Options) -> "Axes":
    runs = [run for run in comparison if run.work is not None]
    if not runs:
        raise InvalidModelError(_NOTHING)
    chart = Chart(options.theme, options.ax, 0.32 * len(runs) + 0.9)
    ax = chart.ax
    for row, run in enumerate(runs):
        bar = ax.barh(
            row, run.work or 0, 0.65, color=chart.theme.color(ALERT if run.gap else ACCENT)
        )
        excess = f" ({number_text(run.gap, 4)} too much)" if run.gap else ""
        note = f"{run.work:,} edges, cost {number_text(run.value)}{excess}"
        chart.write(ax.bar_label(bar, [note], padding=3)[0], note, inside=True)
    chart.name_ticks(ax.yaxis, range(len(runs)), [chart.short_name(run.method) for run in runs])
    ax.set_ylim(len(runs) - 0.5, -0.5)
    ax.grid(False, axis="y")
    chart.label("edges looked at", "", options.title)
    return ax


def _draw_errors(comparison: Comparison, options: Options) -> "Axes":
    curves = {
        run.method: [(max(work, 1), error) for work, error in run.curve if math.isfinite(error)]
        for run in comparison
    }
    curves = {method: curve for method, curve in curves.items() if curve}
    if not curves:
        raise InvalidModelError(_NOTHING)
    chart = Chart(options.theme, options.ax, 4.0)
    # A logarithmic axis has no 0, and the reference values are no more exact than this anyway.
    floor = max(error for curve in curves.values() for _, error in curve) * 1e-9 or 1e-9
    floor = 10.0 ** math.floor(math.log10(floor))
    entries = []
    for place, (method, curve) in enumerate(curves.items()):
        dash = DASHES[place % len(DASHES)] if len(curve) > 1 else "none"
        [line] = chart.ax.loglog(
            [work for work, _ in curve],
            [max(error, floor) for _, error in curve],
            marker=MARKERS[place % len(MARKERS)],
            fillstyle="none",  # Methods often end on the same point.
            markevery=None if len(curve) <= MOST_MARKERS else [0, -1],
            **chart.stroke(chart.theme.nth_color(place), dash=dash, dot=7),
        )
        entries.append((line, chart.short_name(method, 20)))
    if any(error <= floor for curve in curves.values() for _, error in curve):
        line = chart.ax.axhline(floor, zorder=1, **chart.stroke(MUTED, THIN))
        entries.append((line, f"{number_text(floor)} or less"))
    chart.label("edges looked at, or steps sampled", "largest error in a value", options.title)
    chart.legend(entries, columns=4)
    return chart.ax
