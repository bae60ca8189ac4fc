"""Charts of the results of studies, which `draw` turns to."""

from collections.abc import Callable, Hashable
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from graphplan.display.charts.convergence import draw_comparison, draw_convergence
from graphplan.display.charts.episodes import draw_learners, draw_learning, draw_simulation
from graphplan.display.charts.sweep import draw_sweep
from graphplan.display.options import Options
from graphplan.errors import InvalidModelError, Option
from graphplan.mdp.q_learning import Learning
from graphplan.study.compare import Comparison
from graphplan.study.simulate import Simulation
from graphplan.study.sweep import Sweep

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["chart_in", "draw_chart", "draw_convergence"]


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
            named.setdefault(run.method if name is None else name, []).append(run)
    return named or None


def draw_chart(result: object, model: object, options: Options) -> "Axes":
    """The chart of a result. Only a comparison of searches looks at the model and its options."""
    if isinstance(result, Comparison):
        return draw_comparison(model, result, options)
    taken = ("query", "theme", "ax", "title")
    if others := options.given(each.name for each in fields(options) if each.name not in taken):
        raise InvalidModelError(Option(others[0]), " is for drawing a model, not a chart.")
    return CHARTS[type(result)](result, options)
