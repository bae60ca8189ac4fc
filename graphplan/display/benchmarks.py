"""The plots of a benchmark: cactus, scaling and scatter."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from graphplan.core.numbers import is_number
from graphplan.display.charts import check_chart_options
from graphplan.display.options import Options
from graphplan.display.plotting import Chart, LegendItem, sized
from graphplan.display.scene.theme import ACCENT, ALERT, DASHES, MARKERS, MUTED, THIN
from graphplan.errors import InvalidModelError, Option
from graphplan.study.benchmark import Benchmark, Mean, Measure
from graphplan.text import listing

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis

NAMES = {"seconds": "seconds", "expanded": "states expanded", "edges": "edges looked at"}
MOST_MARKERS = 12

Amounts = dict[str, dict[Hashable, float]]
"""For each method, its measure on each model that it solved."""


def draw_benchmark(runs: Benchmark, view: str, measure: Measure, options: Options) -> "Axes":
    """One of the `VIEWS` of the runs that were solved."""
    check_chart_options(options)
    for name, given, choices in (("view", view, VIEWS), ("measure", measure, NAMES)):
        if given not in choices:
            rule = f" is not for a benchmark, which has {listing(list(choices))}."
            raise InvalidModelError(Option(name, given), rule)
    amounts = {method: runs.measured(method, measure) for method in runs.methods}
    if not any(amounts.values()):
        raise InvalidModelError(
            f"no solved run of this benchmark has {NAMES[measure]} to show. See its table."
        )
    return sized(partial(VIEWS[view], runs, amounts, measure), options)


def draw_cactus(runs: Benchmark, amounts: Amounts, measure: Measure, options: Options) -> "Axes":
    """How many models each method solves within each amount of time or work."""
    chart, entries = Chart(options), list[LegendItem]()
    ax, total = chart.ax, len(runs.references)
    most = max(amount for own in amounts.values() for amount in own.values())
    for place, (method, own) in enumerate(amounts.items()):
        ordered = sorted(own.values())
        # A line rises from 0 at its first model, and stays level after its last.
        x, y = [*ordered[:1], *ordered, most], [0, *range(1, len(own) + 1), len(own)]
        marked = np.unique(np.linspace(1, len(own), min(len(own), MOST_MARKERS // 2), dtype=int))
        look = _look(chart, place)
        look.update(drawstyle="steps-post", markevery=marked.tolist())
        [line] = ax.plot(*((x, y) if own else ([], [])), **look)
        entries.append((line, _legend_name(chart, runs, method, own)))
    ax.set_xscale("log")
    _plain_ticks(ax.xaxis)
    ax.set_ylim(0, 1.04 * total)
    ax.locator_params(axis="y", integer=True)
    chart.label(NAMES[measure], f"models solved, of {total:,}", options.title)
    chart.legend(entries)
    return ax


def draw_scaling(runs: Benchmark, amounts: Amounts, measure: Measure, options: Options) -> "Axes":
    """Each run against its model's size, and a line through the geometric means of each size."""
    size_name, sizes = _sizes(runs)
    chart, entries = Chart(options), list[LegendItem]()
    ax, models = chart.ax, defaultdict(list)
    for name, size in sorted(sizes.items(), key=lambda pair: pair[1]):
        models[size].append(name)
    is_any_unsolved = False
    for place, (method, own) in enumerate(amounts.items()):
        look = _look(chart, place)
        dots = np.array([(sizes[name], own[name]) for name in sizes if name in own]).reshape(-1, 2)
        ax.plot(*dots.T, ".", color=look["color"], markersize=look["markersize"], alpha=0.4, mew=0)
        # A mean of only the models that were solved would flatter, so the line leaves a gap.
        means = [
            Mean.of([own[name] for name in names]).mean if own.keys() >= set(names) else np.nan
            for names in models.values()
        ]
        every = len(means) // (2 * MOST_MARKERS) + 1
        [line] = ax.plot(list(models), means, markevery=every, **look)
        entries.append((line, _legend_name(chart, runs, method, own)))
        solved = runs.measured(method, "seconds")
        if unsolved := sorted({size for name, size in sizes.items() if name not in solved}):
            look.update(linestyle="none", fillstyle="full", transform=ax.get_xaxis_transform())
            ax.plot(unsolved, [0.97] * len(unsolved), **look)
            is_any_unsolved = True
    ax.set_yscale("log")
    _plain_ticks(ax.yaxis)
    if is_any_unsolved:
        ax.margins(y=0.15)
        [mark] = ax.plot([], [], "o", **chart.stroke(MUTED, dash="none"))
        entries.append((mark, "not solved (at the top)"))
    if min(models) > 0 and max(models) >= 10 * min(models):
        ax.set_xscale("log")
        _plain_ticks(ax.xaxis)
    elif all(size == round(size) for size in models):
        ax.locator_params(axis="x", integer=True)
    chart.label(size_name, NAMES[measure], options.title)
    chart.legend(entries)
    return ax


def _sizes(runs: Benchmark) -> tuple[str, dict[Hashable, float]]:
    """The models' names if they are numbers, else their states, else their least costs."""
    best = runs.references
    candidates: dict[str, dict[Hashable, Any]] = {
        "size": {name: name for name in best},
        "states": {name: best[name].states for name in best},
        "least cost": {n: best[n].optimum if best[n].kind != "mdp" else None for n in best},
    }
    known = {
        label: {n: float(size) for n, size in sizes.items() if is_number(size) and size < np.inf}
        for label, sizes in candidates.items()
    }
    varied = [label for label in known if len(set(known[label].values())) > 1]
    if not varied:
        raise InvalidModelError(
            "a scaling plot needs models of different sizes. Give them numbers as their names."
        )
    label = max(varied, key=lambda label: len(known[label]))
    left_out = len(best) - len(known[label])
    return f"{label} (unknown for {left_out:,} more)" if left_out else label, known[label]


def draw_scatter(runs: Benchmark, amounts: Amounts, measure: Measure, options: Options) -> "Axes":
    """One point for each model. Below the diagonal, the second method did better."""
    if len(amounts) != 2:
        raise InvalidModelError(
            f"a scatter plot is of two methods, and this benchmark has {len(amounts)}. "
            "Run two, or in Python draw runs.only(first, second)."
        )
    for method, own in amounts.items():
        if len(own) < len(runs.measured(method, "seconds")):
            raise InvalidModelError(f"{method} has no count of {NAMES[measure]}.")
    (x_name, across), (y_name, up) = amounts.items()
    everything = [*across.values(), *up.values()]
    low, high = min(everything) / 1.5, max(everything) * 1.5
    beyond = high * (high / low) ** 0.05
    points = np.array([(across.get(n, beyond), up.get(n, beyond)) for n in runs.references])
    is_solved = (points < beyond).all(axis=1)
    chart = Chart(options, 4.2)
    ax = chart.ax
    ax.plot([low, high], [low, high], **chart.stroke(MUTED, THIN))
    ax.loglog(*points[is_solved].T, "o", fillstyle="none", **chart.stroke(ACCENT, dash="none"))
    if not is_solved.all():
        [crosses] = ax.plot(*points[~is_solved].T, "x", **chart.stroke(ALERT, dash="none"))
        ax.plot([low, high, high], [high, high, low], **chart.stroke(MUTED, THIN, ":"))
        high = beyond**2 / high
    ax.set(xlim=(low, high), ylim=(low, high), aspect="equal")
    _plain_ticks(ax.xaxis, ax.yaxis)
    x_label, y_label = (f"{chart.short_name(m)}: {measure}" for m in (x_name, y_name))
    chart.label(x_label, y_label, options.title)
    if not is_solved.all():
        chart.legend([(crosses, "not solved (beyond the dotted line)")])
    return ax


VIEWS: dict[str, Callable[[Benchmark, Amounts, Measure, Options], "Axes"]] = {
    "cactus": draw_cactus,
    "scaling": draw_scaling,
    "scatter": draw_scatter,
}


def _look(chart: Chart, place: int) -> dict[str, Any]:
    """A method's colour, dashes and marker, which tell it apart in grey as well."""
    stroke = chart.stroke(chart.theme.nth_color(place), 1.3, DASHES[place % len(DASHES)], 4.5)
    return {**stroke, "marker": MARKERS[place % len(MARKERS)], "fillstyle": "none"}


def _legend_name(chart: Chart, runs: Benchmark, method: str, own: dict[Hashable, float]) -> str:
    solved = len(runs.measured(method, "seconds"))
    note = " (solved none)" if not solved else " (not counted)" if len(own) < solved else ""
    return chart.short_name(method) + note


def _plain_ticks(*axes: "Axis") -> None:
    """On a logarithmic axis, write 0.01 and 100, and over a short range 200 and 500 too."""
    from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

    for axis in axes:
        low, high = axis.get_view_interval()
        if high < 30 * low:
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        if (low > 1e-4 and high < 1e5) or high < 30 * low:
            axis.set_major_formatter(StrMethodFormatter("{x:,g}"))
        axis.set_minor_formatter(NullFormatter())
