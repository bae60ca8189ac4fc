"""What a lecturer would object to, measured on what matplotlib renders."""

import networkx as nx
import numpy as np
import pytest
from matplotlib.figure import Figure

import graphplan as gp
from graphplan.display.layout import graphviz
from graphplan.display.render.painter import scenes_on
from graphplan.display.scene.geometry import Rect
from tests.display.measuring import GALLERY, ROOT, faults, random_model, texts_of
from tests.support import built_in

CHARTS = {"convergence", "compare-mdp", "sweep", "returns", "learning", "cliff-curves"}
SLOW = {"car-rental"}
DRAWINGS = [name for name in GALLERY if name.endswith(".svg") and name[:-4] not in CHARTS | SLOW]


def solved(model, *settings, **options):
    return gp.draw(model, gp.solve(model, *settings), **options)


def test_the_gallery_shows_exactly_the_figures_that_the_script_makes():
    page = (ROOT / "docs" / "gallery.md").read_text(encoding="utf-8")
    assert {path.name for path in (ROOT / "docs" / "images").glob("*.*")} == set(GALLERY)
    assert [name for name in GALLERY if f"(images/{name})" not in page] == []


@pytest.mark.parametrize("name", DRAWINGS)
def test_the_gallery_is_clean_and_legible_on_a_page(name):
    [ax] = GALLERY[name]().figure.axes
    theme = scenes_on([ax])[0].theme
    width = min(ax.figure.get_figwidth(), theme.page[0])
    has_cells = not any(edge.ends for edge in scenes_on([ax])[0].edges)
    assert faults(ax, width=width, edges=not has_cells) == []
    assert min(text.get_fontsize() for text in ax.texts) > 6.99 * theme.scale


@pytest.mark.parametrize(
    ("name", "settings", "discount"),
    [("tram-mdp", {"fail_probability": 0.4}, 1), ("isle-mdp", {}, 1), ("gridworld", {}, 0.8)],
)
def test_the_other_course_models_are_legible_on_a_page(name, settings, discount):
    assert faults(solved(built_in(name, **settings), discount, view="full"), width=6.5) == []


@pytest.mark.parametrize("seed", range(10, 20))
def test_random_models_are_clean_at_their_own_size(seed):
    ax = gp.draw(random_model(seed))
    assert faults(ax) == []
    assert "edge labels left out" not in texts_of(ax)


def test_the_measure_notices_faults():
    graph = nx.DiGraph([("a", "b")])
    ax = gp.draw(graph, weight=None)
    ax.text(*ax.texts[0].get_position(), "over", size=5)
    ax.text(1e4, 0, "outside")
    assert {"'over' is under 7 pt", "'a' overlaps 'over'", "clipped"} <= set(faults(ax))


def test_a_dense_random_graph_fits_a_page():
    graph = nx.gnm_random_graph(25, 60, seed=1, directed=True)
    nx.set_edge_attributes(graph, {edge: sum(edge) for edge in graph.edges}, "cost")
    ax = gp.draw(graph)
    assert faults(ax, width=min(ax.figure.get_figwidth(), 6.5)) == []


def test_a_figure_keeps_to_the_axes_it_is_given():
    figure = Figure((10, 4))
    left, right = figure.subplots(1, 2)
    assert solved(gp.stay_or_quit(), ax=left) is left
    assert faults(left) == []
    assert figure.get_size_inches().tolist() == [10, 4]
    assert not right.has_data()


@pytest.mark.parametrize("shared", [{"sharex": True}, {"sharex": True, "sharey": True}])
def test_a_second_drawing_on_shared_axes_does_not_crop_the_first(shared):
    axes = Figure((18, 5)).subplots(1, 3, **shared)
    solved(built_in("isle"), ax=axes[0])
    solved(gp.stay_or_quit(), ax=axes[1])
    gp.draw_grid(built_in("isle"), ax=axes[2])
    assert [faults(ax, edges=not ax.images) for ax in axes] == [[], [], []]


def test_dot_is_not_given_more_long_edges_than_it_can_place_quickly(monkeypatch):
    graph, given = nx.path_graph(200, nx.DiGraph), []
    graph.add_edges_from((a, a + 50 + k) for a in range(130) for k in range(3))
    laid_out = graphviz._laid_out
    monkeypatch.setattr(graphviz, "_laid_out", lambda *job: given.extend(job[1]) or laid_out(*job))
    ax = gp.draw(graph, layout="dot")
    assert sum("->" in line for line in given) == 199 + graphviz.MOST_CROSSED_RANKS // 49
    assert sum(bool(edge.ends) for edge in scenes_on([ax])[0].edges) == graph.size()


def test_text_shrinks_with_the_figure():
    ax = solved(built_in("isle"))
    assert [fault for fault in faults(ax, width=2) if "under 7 pt" not in fault] == []


def test_labels_that_would_be_specks_in_the_given_axes_are_left_out():
    ax = gp.draw(random_model(35), ax=Figure((3.5, 3.5)).add_subplot())
    assert "edge labels left out" in texts_of(ax)


@pytest.mark.parametrize("box", [Rect(1j, 9 + 9j, 9), Rect(5, 30 + 8j, 7), Rect(0, 3 + 20j)])
def test_a_ray_leaves_a_box_on_its_outline(box):
    borders = np.array([box.border(way) for way in np.exp(2j * np.pi * np.arange(48) / 48)])
    assert box.distance(borders) == pytest.approx(0, abs=1e-9)
