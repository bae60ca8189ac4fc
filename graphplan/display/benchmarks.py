"""The plots of a benchmark: cactus, scaling and scatter."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from graphplan.core.numbers import is_number
from graphplan.display.options import Options, check_choice
from graphplan.display.plotting import MOST_MARKERS, Chart, sized
from graphplan.display.scene.theme import ACCENT, ALERT, MUTED, THIN
from graphplan.errors import InvalidModelError
from graphplan.study.benchmark import Benchmark, Mean, Measure
from graphplan.text import method_title

if TYPE_CHECKING:
    from matplotlib.axes import Axes

NAMES = {"seconds": "seconds", "expanded": "states expanded", "edges": "edges looked at"}

Amounts = dict[str, dict[Hashable, float]]
"""For each method, its measure on each model that it solved."""


def draw_benchmark(runs: Benchmark, options: Options) -> "Axes":
    """One of the `VIEWS` of the runs that were solved."""
    view, measure = options.view or "cactus", options.measure or "seconds"
    check_choice("view", view, tuple(VIEWS))
    amounts = {method: runs.measured(method, measure) for method in runs.methods}
    if not any(amounts.values()):
        raise InvalidModelError(
            f"no solved run of this benchmark has {NAMES[measure]} to show. See its table."
        )
    looks = replace(options, view=None, measure=None)
    return sized(partial(VIEWS[view], runs, amounts), measure, looks)


def draw_cactus(runs: Benchmark, amounts: Amounts, measure: Measure, options: Options) -> "Axes":
    """How many models each method solves within each amount of time or work."""
    chart = Chart(options)
    ax, total = chart.ax, len(runs.references)
    most = max(amount for own in amounts.values() for amount in own.values())
    for place, (method, own) in enumerate(amounts.items()):
        ordered = sorted(own.values())
        # A line rises from 0 at its first model, and stays level after its last.
        x, y = [*ordered[:1], *ordered, most], [0, *range(1, len(own) + 1), len(own)]
        marked = np.unique(np.linspace(1, len(own), min(len(own), MOST_MARKERS // 2), dtype=int))
        look = chart.series(place) | {"drawstyle": "steps-post", "markevery": marked.tolist()}
        chart.plot(x if own else [], y if own else [], look, _legend_name(chart, runs, method, own))
    ax.set(xscale="log", ylim=(0, 1.04 * total))
    ax.locator_params(axis="y", integer=True)
    return chart.finish(NAMES[measure], f"models solved, of {total:,}", options.title)


def draw_scaling(runs: Benchmark, amounts: Amounts, measure: Measure, options: Options) -> "Axes":
    """Each run against its model's size, and a line through the geometric means of each size."""
    size_name, sizes = _sizes(runs)
    chart = Chart(options)
    ax, models = chart.ax, defaultdict(list)
    for name, size in sorted(sizes.items(), key=lambda pair: pair[1]):
        models[size].append(name)
    is_any_unsolved = False
    for place, (method, own) in enumerate(amounts.items()):
        look = chart.series(place)
        dots = np.array([(sizes[name], own[name]) for name in sizes if name in own]).reshape(-1, 2)
        ax.plot(*dots.T, ".", color=look["color"], markersize=look["markersize"], alpha=0.4, mew=0)
        # A mean of only the models that were solved would flatter, so the line leaves a gap.
        means = [
            Mean.of([own[name] for name in names]).mean if own.keys() >= set(names) else np.nan
            for names in models.values()
        ]
        every = len(means) // (2 * MOST_MARKERS) + 1
        name = _legend_name(chart, runs, method, own)
        chart.plot(list(models), means, look, name, markevery=every)
        solved = runs.measured(method, "seconds")
        if unsolved := sorted({size for name, size in sizes.items() if name not in solved}):
            look.update(linestyle="none", fillstyle="full", transform=ax.get_xaxis_transform())
            ax.plot(unsolved, [0.97] * len(unsolved), **look)
            is_any_unsolved = True
    ax.set_yscale("log")
    if is_any_unsolved:
        ax.margins(y=0.15)
        chart.plot([], [], chart.stroke(MUTED, dash=""), "not solved (at the top)", marker="o")
    if min(models) > 0 and max(models) >= 10 * min(models):
        ax.set_xscale("log")
    elif all(size == round(size) for size in models):
        ax.locator_params(axis="x", integer=True)
    return chart.finish(size_name, NAMES[measure], options.title)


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
        x, y = points[~is_solved].T
        name = "not solved (beyond the dotted line)"
        chart.plot(x, y, chart.stroke(ALERT, dash="none"), name, marker="x")
        ax.plot([low, high, high], [high, high, low], **chart.stroke(MUTED, THIN, ":"))
        high = beyond**2 / high
    ax.set(xlim=(low, high), ylim=(low, high), aspect="equal")
    x_label, y_label = (f"{chart.short_name(method_title(m))}: {measure}" for m in (x_name, y_name))
    return chart.finish(x_label, y_label, options.title)


VIEWS = {"cactus": draw_cactus, "scaling": draw_scaling, "scatter": draw_scatter}


def _legend_name(chart: Chart, runs: Benchmark, method: str, own: dict[Hashable, float]) -> str:
    solved = len(runs.measured(method, "seconds"))
    note = " (solved none)" if not solved else " (not counted)" if len(own) < solved else ""
    return chart.short_name(method_title(method)) + note
