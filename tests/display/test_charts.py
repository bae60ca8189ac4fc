import io
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

import graphplan as gp
from tests.support import built_in

GAME = gp.stay_or_quit()
ODD = r"$\nope$"


def tram(fail):
    return gp.MDPMagicTram(2, 13, fail)


def odd_model(p=0.0):
    return {ODD: {"_a": {"end": (1, 0.99)}, ODD: {"end": (1, p)}}, "end": {}}


def texts(ax):
    return [text.get_text() for text in ax.figure.findobj(Text)]


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_the_histogram_counts_every_episode_and_sets_the_stopped_ones_apart():
    played = gp.simulate(GAME, {"in": "stay"}, max_steps=3)
    ax = gp.draw(GAME, played)
    ended, stopped = ([bar.get_height() for bar in bars] for bars in ax.containers)
    assert ended == [np.sum(played.returns == total) for total in (5, 9, 13)]
    assert stopped == [played.truncated.sum()]
    assert ax.lines[0].get_xdata()[0] == played.mean
    assert legend(ax)[1].startswith("stopped at step 3")


@pytest.mark.parametrize("episodes", [1, 2, 300])
@pytest.mark.parametrize("scale", [0, 1e-12, 1e12])
def test_histograms_of_any_returns(episodes, scale):
    model = {"s": {"go": {"s": (0.7, scale), "end": (0.3, -scale)}}, "end": {}}
    ax = gp.draw(gp.simulate(model, {"s": "go"}, 0.9, episodes=episodes))
    assert sum(bar.get_height() for bar in ax.containers[0]) == episodes


def test_the_learning_curve_is_drawn_against_the_optimum():
    learned = gp.q_learning(GAME, episodes=200)
    earned, expected, optimum, _ = gp.draw(GAME, learned).lines
    assert earned.get_ydata()[-1] == pytest.approx(learned.returns[-4:].mean())
    assert expected.get_ydata() == pytest.approx(learned.estimates)
    assert optimum.get_ydata()[0] == pytest.approx(13)


def test_several_learners_share_a_chart_averaged_over_their_runs():
    runs = [learn(GAME, episodes=20, seed=s) for learn in (gp.q_learning, gp.sarsa) for s in (1, 2)]
    ax = gp.draw(runs)
    assert legend(ax) == ["Q-learning, 2 runs", "SARSA, 2 runs", "exact optimum 13"]
    assert ax.lines[1].get_ydata() == pytest.approx((runs[2].returns + runs[3].returns) / 2)
    assert legend(gp.draw(GAME, {"mine": runs[0]}))[0] == "mine, 1 run"


def test_a_sweep_shows_the_values_and_where_each_action_is_best():
    ax = gp.draw(tram, gp.sweep(tram, [1, 0, 0.2, 2]))
    curve, values, failed, *changes = ax.lines
    assert values.get_ydata()[:3] == pytest.approx([-11, -6, -7])
    fails, heights = curve.get_xydata()[:-1].T
    assert len(fails) > 10
    assert heights == pytest.approx([gp.solve(tram(fail)).values[2] for fail in fails], abs=1e-3)
    assert list(failed.get_xdata()) == [2]
    assert [line.get_xdata()[0] for line in changes] == pytest.approx([1 / 3, 2 / 3], abs=1e-4)
    strips = ax.figure.axes[1]
    widths = [bar.get_width() for bar in strips.patches]
    assert widths == pytest.approx([1 / 3, 2 / 3, 2 / 3, 1 / 3], abs=1e-4)
    assert [text.get_text() for text in strips.texts] == ["tram", "walk"] * 2


def test_a_value_that_is_no_number_is_left_off_the_axis():
    result = gp.sweep(tram, [0, "half", 1])
    assert [row[2] for row in result.as_table().rows] == ["tram", None, "walk"]
    assert len(gp.draw(result).figure.axes[1].patches) == 4
    assert legend(gp.draw(gp.sweep(tram, [2]))) == ["failed"]


def test_a_sweep_with_many_changing_states_counts_them():
    def make(p):
        many = {k: {"a": {"end": (1, (k + 0.5) / 20)}, "b": {"end": (1, p)}} for k in range(20)}
        return {**many, "end": {}}

    ax = gp.draw(gp.sweep(make, [0.0, 1.0], max_solves=0))
    assert sum(bar.get_height() for bar in ax.figure.axes[1].patches) == 20


def test_searches_are_drawn_side_by_side_on_the_model():
    isle = built_in("isle")
    ax = gp.draw(isle, gp.compare(isle, methods=["ucs", "dp", "greedy"]))
    words = " ".join(texts(ax))
    assert "uniform cost search" in words
    assert "cost 43, 6 expanded" in words
    assert "dynamic programming" not in words


def test_a_comparison_needs_no_model_and_refuses_another():
    comparison = gp.compare(built_in("isle"), methods=["ucs", "greedy"])
    assert texts(gp.draw(comparison)) == texts(gp.draw(built_in("isle"), comparison))
    with pytest.raises(gp.InvalidModelError, match="does not belong to this model"):
        gp.draw(gp.RomaniaProblem(), comparison)


def test_all_searches_of_a_map_fit_a_page():
    ax = gp.draw(gp.RomaniaProblem(), gp.compare(gp.RomaniaProblem()))
    assert (ax.figure.get_size_inches() * 7 / 8 < (6.5, 8.5)).all()
    assert texts(ax).count("Arad") > 4


def test_searches_on_a_large_model_are_drawn_as_their_work(monkeypatch):
    monkeypatch.setattr(sys.modules["graphplan.study.trials"], "MOST_TRACED_STATES", 5)
    comparison = gp.compare(built_in("isle"))
    ax = gp.draw(built_in("isle"), comparison)
    assert [bar.get_width() for bar in ax.patches] == [r.work for r in comparison if not r.error]


def test_mdp_methods_are_drawn_as_error_against_work():
    ax = gp.draw(GAME, gp.compare(GAME, methods=["in_place_sweeps", "vi", "horizon"]))
    assert legend(ax)[:2] == ["in-place sweeps", "value iteration"]
    assert ax.lines[0].get_xydata()[:2] == pytest.approx(np.array([[3, 3], [6, 2]]))
    with pytest.raises(gp.InvalidModelError, match="no method"):
        gp.draw(GAME, gp.compare(GAME, methods=["horizon"]))


@pytest.mark.parametrize(
    "study",
    [
        lambda: gp.simulate(odd_model(), {ODD: "_a"}),
        lambda: gp.sarsa(odd_model(), episodes=1),
        lambda: gp.sweep(odd_model, [0, 1], name=ODD),
        lambda: gp.sweep(lambda name: odd_model(len(name)), ["", ODD]),
        lambda: gp.compare(odd_model(), methods=["vi"], extra={f"_{ODD}": gp.value_iteration}),
    ],
)
def test_names_stay_text_and_inside_the_figure(study):
    ax = gp.draw(study(), title=ODD)
    ax.figure.savefig(io.BytesIO(), format="png", dpi=ax.figure.dpi)
    assert sum(ODD in text for text in texts(ax)) >= 2
    used, (width, height) = ax.figure.get_tightbbox(), ax.figure.get_size_inches()
    assert 0 <= used.x0 < used.x1 <= width
    assert 0 <= used.y0 < used.y1 <= height


def test_a_chart_keeps_to_the_axes_it_is_given():
    figure = Figure()
    left, right = figure.subplots(1, 2)
    assert gp.draw(tram, gp.sweep(tram, [0, 1]), ax=left) is left
    assert figure.axes == [left, right]
    assert not right.has_data()
    with pytest.raises(gp.InvalidModelError, match="view= is for drawing a model"):
        gp.draw(GAME, gp.simulate(GAME, {"in": "quit"}), view="policy")


def test_several_runs_share_a_convergence_plot():
    slow, quick = (gp.value_iteration(GAME, discount, trace=True) for discount in (1, 0.9))
    rounds = gp.policy_iteration(GAME, trace=True)
    ax = gp.draw_convergence({"slow": slow, "$1 a round": rounds})
    assert legend(ax) == ["slow", "$1 a round"]
    assert ax.lines[0].get_ydata()[:3] == pytest.approx([10, 1, 2 / 3])
    assert ax.lines[1].get_ydata()[:3] == pytest.approx([3, 2, 4 / 3], abs=1e-4)
    assert len(ax.lines[2].get_ydata()) == len(rounds.trace)
    assert legend(gp.draw_convergence([slow, rounds])) == ["value iteration", "policy iteration"]
    assert legend(gp.draw_convergence([slow, quick]))[1] == "value iteration, discount 0.9"
    assert legend(gp.draw_convergence([slow, slow]))[1] == "value iteration, run 2"
    for faulty in ([], [slow, gp.solve(GAME)], {"plan": gp.solve(built_in("isle"))}):
        with pytest.raises(gp.InvalidModelError, match="trace=True"):
            gp.draw_convergence(faulty)


def test_the_error_of_each_sweep_is_measured_against_the_true_values():
    axes = gp.draw_convergence(gp.value_iteration(gp.stay_or_quit(), trace=True))
    errors = list(axes.lines[1].get_ydata())
    assert errors == pytest.approx([3 * (2 / 3) ** sweep for sweep in range(len(errors))], rel=1e-6)


@pytest.mark.parametrize("others", [[], [gp.value_iteration(GAME, trace=True)]])
def test_the_last_sweep_is_seen_although_it_changes_nothing(others):
    ax = gp.draw_convergence([gp.value_iteration(gp.MagicTramProblem(2, 9), trace=True), *others])
    last = ax.lines[0].get_xydata()[-1]
    assert (last[1], ax.get_yscale()) == (0, "symlog" if others else "linear")
    ax.figure.draw_without_rendering()
    assert ax.bbox.contains(*ax.transData.transform(last))


def test_the_sweeps_that_evaluate_a_policy_have_a_convergence_plot():
    values = gp.evaluate_policy(GAME, {"in": "stay"}, sweeps=3, trace=True)
    changes = gp.draw_convergence(values).lines[0].get_ydata()
    assert changes == pytest.approx([13 / 3 * (2 / 3) ** sweep for sweep in range(3)])
