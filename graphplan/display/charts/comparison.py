"""The figure of a comparison: what each search explored, or each MDP method's error."""

import math
from typing import TYPE_CHECKING, Any

from graphplan.display.charts.dressing import add_legend, label_axes, short_name
from graphplan.display.render.canvas import chart_axes
from graphplan.display.scene.style import (
    ACCENT,
    ALERT,
    DASHES,
    LABEL_SIZE,
    MARKERS,
    MUTED,
    PLAIN,
    SERIES,
    THIN,
)
from graphplan.display.scene.wording import number_text
from graphplan.errors import InvalidModelError, LimitError
from graphplan.study import Comparison

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_MARKERS = 12


def draw_comparison(
    model: Any, comparison: Comparison, ax: "Axes | None", title: str | None, options: Any
) -> "Axes":
    """Searches that cannot be drawn on their model have their work drawn as bars instead."""
    if comparison.kind == "mdp":
        return _draw_errors(comparison, ax, title)
    panels = {
        f"{run.method}\ncost {number_text(run.value)}, {run.result.expanded:,} expanded": run.result
        for run in comparison
        if getattr(run.result, "trace", None)
    }
    if model is not None and panels:
        from graphplan.display import draw_side_by_side

        try:
            return draw_side_by_side(model, panels, ax=ax, title=title, **options)
        except LimitError:
            pass
    return _draw_work(comparison, ax, title)


def _draw_work(comparison: Comparison, ax: "Axes | None", title: str | None) -> "Axes":
    runs = [run for run in comparison if run.work is not None]
    if not runs:
        raise _nothing_to_draw()
    ax = chart_axes(ax, (6.0, 0.32 * len(runs) + 0.9))
    for row, run in enumerate(runs):
        bar = ax.barh(row, run.work or 0, 0.65, color=ALERT if run.gap else ACCENT)
        excess = f" ({number_text(run.gap, 4)} too much)" if run.gap else ""
        note = f"{run.work:,} edges, cost {number_text(run.value)}{excess}"
        ax.bar_label(bar, [note], padding=3, fontsize=LABEL_SIZE)
    ax.set_yticks(range(len(runs)), [short_name(run.method) for run in runs], **PLAIN)
    ax.set_ylim(len(runs) - 0.5, -0.5)
    ax.grid(False, axis="y")
    label_axes(ax, "edges looked at", "", title)
    return ax


def _draw_errors(comparison: Comparison, ax: "Axes | None", title: str | None) -> "Axes":
    curves = {
        run.method: [(max(work, 1), error) for work, error in run.curve if math.isfinite(error)]
        for run in comparison
    }
    curves = {method: curve for method, curve in curves.items() if curve}
    if not curves:
        raise _nothing_to_draw()
    ax = chart_axes(ax, (6.0, 4.0))
    # A logarithmic axis has no 0, and errors that small are beyond the yardstick anyway.
    floor = max(error for curve in curves.values() for _, error in curve) * 1e-9 or 1e-9
    floor = 10.0 ** math.floor(math.log10(floor))
    entries = []
    for place, (method, curve) in enumerate(curves.items()):
        [line] = ax.loglog(
            [work for work, _ in curve],
            [max(error, floor) for _, error in curve],
            color=SERIES[place % len(SERIES)],
            linestyle=DASHES[place % len(DASHES)] if len(curve) > 1 else "none",
            marker=MARKERS[place % len(MARKERS)],
            markersize=7,
            fillstyle="none",  # Methods often end on the same point.
            markevery=None if len(curve) <= MOST_MARKERS else [0, -1],
        )
        entries.append((line, short_name(method, 20)))
    if any(error <= floor for curve in curves.values() for _, error in curve):
        line = ax.axhline(floor, color=MUTED, linewidth=THIN, zorder=1)
        entries.append((line, f"{number_text(floor)} or less"))
    label_axes(ax, "edges looked at, or steps sampled", "largest error in a value", title)
    add_legend(ax, entries, columns=4)
    return ax


def _nothing_to_draw() -> InvalidModelError:
    return InvalidModelError(
        "no method of this comparison has work to show. Its table gives the reasons."
    )
