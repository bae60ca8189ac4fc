"""A figure has the size that was asked for, and keeps to the Axes that it is given."""

import io

import matplotlib
import networkx as nx
import numpy as np
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread
from matplotlib.text import Text

import graphplan as gp
from graphplan.display.render.painter import scenes_on
from tests.display.measuring import faults, random_model
from tests.support import built_in

GAME, ISLE, ROMANIA = gp.stay_or_quit(), built_in("isle-mdp"), gp.RomaniaProblem()
TRAM = gp.MagicTramProblem(2, 8)
TRACED = gp.uniform_cost_search(TRAM, trace=True)
DIAGRAMS = {
    "graph": lambda **looks: gp.draw(gp.solve(GAME), **looks),
    "map": lambda **looks: gp.draw(gp.solve(ROMANIA), **looks),
    "grid": lambda **looks: gp.draw_grid(gp.solve(ISLE), **looks),
    "axis": lambda **looks: gp.draw(gp.solve(gp.MDPMagicTram(2, 13, 0.2)), view="axis", **looks),
    "tree": lambda **looks: gp.draw_tree(gp.a_star(ROMANIA, trace=True), **looks),
    "steps": lambda **looks: gp.draw_steps(TRACED, frames=2, **looks),
    "beside": lambda **looks: gp.draw_side_by_side(dict.fromkeys("ab", gp.solve(TRAM)), **looks),
}
CHARTS = {
    "returns": lambda **looks: gp.draw(gp.simulate(GAME, {"in": "stay"}, episodes=50), **looks),
    "learning": lambda **looks: gp.draw(gp.q_learning(GAME, episodes=50), **looks),
    "errors": lambda **looks: gp.draw(gp.compare(GAME, methods=["vi", "pi", "lao"]), **looks),
    "work": lambda **looks: gp.draw(gp.compare(TRAM, methods=["dp", "bf"]), **looks),
    "sweeps": lambda **looks: gp.draw_convergence(gp.value_iteration(GAME, trace=True), **looks),
}


def at_or_above(draw, size):
    """The figure and its size, after following the error's advice if there is any."""
    try:
        return draw(size=size), size
    except gp.LimitError as error:
        [advice] = error.options
    assert advice.value[0] >= size[0]
    assert advice.value[1] >= size[1]
    return draw(size=advice.value), advice.value


def sizes_of(ax):
    ax.figure.draw_without_rendering()
    return {round(text.get_fontsize(), 3) for text in ax.findobj(Text) if text.get_text()}


@pytest.mark.parametrize("asked", [(3.3, 2.5), (6.5, 4), (0.5, 0.5)])
@pytest.mark.parametrize("kind", DIAGRAMS | CHARTS)
def test_the_size_is_exact_and_text_has_the_themes_size(kind, asked):
    ax, size = at_or_above((DIAGRAMS | CHARTS)[kind], asked)
    assert size == asked or asked != (6.5, 4)
    assert ax.figure.get_size_inches() == pytest.approx(size)
    assert sizes_of(ax) <= {8, 9, 10}
    if kind in DIAGRAMS:
        assert faults(ax, edges=kind in ("graph", "map")) == []
    else:
        used = ax.figure.get_tightbbox()
        assert 0 <= used.x0 < used.x1 <= size[0]
        assert 0 <= used.y0 < used.y1 <= size[1]


@pytest.mark.parametrize("seed", [2, 14])
def test_the_size_that_the_error_names_works(seed):
    ax, size = at_or_above(lambda size: gp.draw(random_model(seed), size=size), (2, 1))
    assert ax.figure.get_size_inches() == pytest.approx(size)
    assert faults(ax) == []


def test_every_frame_and_the_saved_layout_keep_to_the_size():
    steps = gp.animate(TRACED, size=(4, 2.5), theme="dark")
    assert {frame.page()[0].size for frame in steps.frames} == {complex(288, 180)}
    layout = gp.find_layout(GAME, size=(3, 2))
    again = gp.draw(GAME, layout=layout, size=(3, 2))
    first = gp.draw(GAME, size=(3, 2))
    assert np.allclose(*([text.get_position() for text in ax.texts] for ax in (first, again)))


@pytest.mark.parametrize("seed", range(4))
def test_at_one_size_an_exercise_has_the_layout_of_its_answer(seed):
    plan = gp.a_star(gp.random_exercise("search", seed), trace=True)
    answer, size = at_or_above(lambda size: gp.draw(plan, size=size), (3.3, 2.2))
    scenes = scenes_on([answer, gp.draw(plan, size=size, blank=True)])
    places = [[node.box.centre for node in scene.nodes if node.name] for scene in scenes]
    assert places[0] == places[1]


@pytest.mark.parametrize("size", [3, (3,), (0, 2), (3, "2"), (float("nan"), 1), (201, 1), "3x2"])
def test_a_faulty_size_is_refused(size):
    with pytest.raises(gp.InvalidModelError, match=r"size is .* a width and a height"):
        gp.draw(GAME, size=size)


def test_a_size_does_not_go_with_axes():
    with pytest.raises(gp.InvalidModelError, match="size= is for a new figure"):
        gp.draw(GAME, size=(3, 2), ax=Figure().add_subplot())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("points", [7, 10])
def test_four_charts_share_a_figure_under_constrained_layout(points):
    with matplotlib.rc_context({"font.size": points, "font.family": "serif"}):
        figure = Figure((7, 5), layout="constrained")
        for ax, draw in zip(figure.subplots(2, 2).flat, CHARTS.values(), strict=False):
            draw(ax=ax)
        figure.savefig(io.BytesIO(), format="png")
    for ax in figure.axes:
        assert ax.bbox.width > 2.5 * figure.dpi
        assert ax.bbox.height > 1.6 * figure.dpi
        assert ax.xaxis.label.get_fontsize() == ax.get_xticklabels()[0].get_fontsize() == points
        assert ax.xaxis.label.get_fontname() == "DejaVu Serif"
        if legend := ax.get_legend():
            assert all(ax.bbox.contains(*point) for point in legend.get_window_extent().corners())


@pytest.mark.parametrize("kind", ["graph", "grid", "tree"])
def test_text_in_the_users_axes_follows_rcparams_and_never_grows(kind):
    with matplotlib.rc_context({"font.size": 6.75}):
        ax = DIAGRAMS[kind](ax=Figure((9, 8)).add_subplot())
    ax.figure.set_size_inches(18, 16)
    assert sizes_of(ax) <= {6, 6.75}


@pytest.mark.parametrize("kind", CHARTS)
def test_a_chart_can_do_without_its_legend(kind):
    assert CHARTS[kind](legend=False).get_legend() is None


def test_a_size_that_leaves_no_room_beside_the_frontier_is_refused_with_one_that_does():
    animation, size = at_or_above(lambda size: gp.animate(TRACED, frontier=True, size=size), (1, 1))
    assert animation.frames[0].page()[0].size == pytest.approx(72 * complex(*size))


def test_the_size_that_is_named_has_room_for_the_names_on_a_charts_bars():
    comparison = gp.compare(TRAM, methods=["dp", "bf", "bi"], extra={"mine": gp.solve})
    ax, _ = at_or_above(lambda size: gp.draw(comparison, size=size), (0.5, 0.5))
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert len(boxes) > 3
    assert all(box.x1 <= ax.bbox.x1 and box.count_overlaps(boxes) == 1 for box in boxes)


def test_the_size_may_be_that_of_another_figure():
    size = Figure(figsize=(4, 3)).get_size_inches()
    assert gp.draw(GAME, size=size).figure.get_size_inches() == pytest.approx((4, 3))


def test_text_is_as_wide_in_few_pixels_as_in_many(tmp_path):
    figure = Figure(figsize=(6, 1))
    figure.text(0, 0.5, "in each state: its value at discount 0.9, and its action", fontsize=8)
    ends = []
    for dpi in 80, 400:
        gp.save_figure(figure, tmp_path / "text.png", dpi=dpi)
        is_inked = (imread(tmp_path / "text.png") < 0.9).any(axis=(0, 2))
        ends.append(np.flatnonzero(is_inked)[-1] / dpi)
    assert ends[0] == pytest.approx(ends[1], rel=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_a_graph_of_40_nodes_fits_the_page_by_default(seed):
    graph = nx.gnm_random_graph(40, 80, seed=seed, directed=seed % 2)
    nx.set_edge_attributes(graph, {edge: k + 1 for k, edge in enumerate(graph.edges)}, "cost")
    ax = gp.draw(graph)
    assert (ax.figure.get_size_inches() <= (6.5 + 1e-9, 8.5 + 1e-9)).all()
    assert len(ax.texts) == 40 + 80
    assert faults(ax) == []
