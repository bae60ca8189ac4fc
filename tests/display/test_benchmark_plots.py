import io

import numpy as np
import pytest

import graphplan as gp
from tests.study.test_suites import made_up

RUNS = made_up({"$a_1$": [4, 1, 16, 50], "_b": [2, 3, 5, None]})


def legend(ax):
    return [text.get_text().replace("\\", "") for text in ax.get_legend().get_texts()]


def test_a_cactus_counts_the_models_solved_within_each_time():
    ax = gp.draw(RUNS)
    assert ax.lines[0].get_xydata().tolist() == [[1, 0], [1, 1], [4, 2], [16, 3], [50, 4], [50, 4]]
    assert ax.lines[1].get_xydata()[-2:].tolist() == [[5, 3], [50, 3]]
    assert legend(ax) == ["$a_1$", "_b"]
    assert gp.draw(RUNS, measure="expanded").lines[0].get_xdata()[0] == 10


def test_a_legend_gives_our_methods_their_titles():
    runs = made_up({"uniform_cost_search": [4, 1], "my_search": [2, 3]})
    assert legend(gp.draw(runs)) == ["uniform cost search", "my_search"]


def test_a_scaling_line_has_a_gap_and_a_mark_where_a_model_is_unsolved():
    ax = gp.draw(RUNS.only("_b"), view="scaling")
    _, line, top, _ = ax.lines
    np.testing.assert_array_equal(line.get_xydata(), [[0, 2], [1, 3], [2, 5], [3, np.nan]])
    assert list(top.get_xdata()) == [3]
    assert "not solved" in legend(ax)[-1]


def test_a_scatter_plot_puts_what_is_unsolved_beyond_all_the_rest():
    _, solved, unsolved, _ = gp.draw(RUNS, view="scatter").lines
    assert solved.get_xydata().tolist() == [[4, 2], [1, 3], [16, 5]]
    [(x, y)] = unsolved.get_xydata()
    assert x == 50 < y


@pytest.mark.parametrize("view", ["cactus", "scaling", "scatter"])
def test_each_plot_fits_a_column(view):
    figure = gp.draw(RUNS, view=view, size=(3.3, 2.6)).figure
    figure.savefig(io.BytesIO(), format="png", dpi=figure.dpi)
    used = figure.get_tightbbox()
    assert figure.get_size_inches().tolist() == [3.3, 2.6]
    assert min(used.x0, used.y0, 3.3 - used.x1, 2.6 - used.y1) >= 0


@pytest.mark.parametrize(
    ("shown", "keywords", "message"),
    [
        (RUNS.only("_b"), {"view": "scatter"}, "of two methods"),
        (RUNS, {"view": "policy"}, "cactus"),
        (RUNS, {"measure": "edges"}, "no solved run"),
        (RUNS, {"measure": "time"}, "seconds"),
        (RUNS, {"layout": "dot"}, "not a chart"),
        (made_up({"a": [1]}), {"view": "scaling"}, "different sizes"),
        (gp.stay_or_quit(), {"view": "cactus"}, "view"),
        (gp.stay_or_quit(), {"measure": "edges"}, "a benchmark"),
    ],
)
def test_bad_input(shown, keywords, message):
    with pytest.raises(gp.InvalidModelError, match=message):
        gp.draw(shown, **keywords)


def test_no_solver_of_your_own_is_left_out_of_the_error_curves():
    extra = {"timid": lambda mdp: ({"in": "quit"}, {"in": 10}), "crash": lambda mdp: 1 / 0}
    ax = gp.draw(gp.compare(gp.stay_or_quit(), methods=["vi", "sarsa"], extra=extra))
    sweeps, learner, timid, *_ = ax.lines
    assert (sweeps.get_drawstyle(), learner.get_linestyle()) == ("steps-post", "None")
    assert list(timid.get_ydata()) == pytest.approx([3])
    assert {"timid (work not counted)", "crash (not drawn: error)"} <= set(legend(ax))


@pytest.mark.parametrize("times", [[0.00035, 0.00082], [0.00011, 0.00046], [0.0102, 0.0107]])
def test_the_numbers_of_a_short_logarithmic_axis_stand_apart(times):
    ax = gp.draw(made_up({"a": times}), size=(3.3, 2.5))
    ax.figure.draw_without_rendering()
    low, high = ax.get_xlim()
    shown = [text for text in ax.get_xticklabels() if low <= text.get_position()[0] <= high]
    boxes = [text.get_window_extent().padded(3) for text in shown]
    assert len(boxes) > 1
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
