"""Figures as files."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from xml.etree import ElementTree

import matplotlib
import networkx as nx
import pytest
from PIL import Image
from pygraphviz import AGraph

import graphplan as gp
from tests.display.measuring import ROOT
from tests.support import built_in, need_tex, typeset

ODD = ["$5", "$a$", "a_b", "50%", "<b>", "é", "x^2 & {y}", 'a "b"', "c\\d", "λ→β"]
SCRIPT = """
import matplotlib, graphplan as gp

# Reading the settings in the usual way would choose a backend.
before = list(dict.items(matplotlib.rcParams))
places = [frozenset(word) for word in ("ab", "cd", "ef")]
model = {a: {name: {b: (1, -1)} for name, b in zip("xyz", places)} for a in places[:2]}
model[places[2]] = {}
solution = gp.value_iteration(model, sweeps=2, trace=True)
ax = gp.draw(model, solution)
for suffix in ("png", "svg", "pdf", "tex", "dot"):
    gp.save_figure(ax, f"graph.{suffix}")
isle = gp.MDPSwampIsle(2, 2, (0, 0))
gp.save_figure(gp.draw_grid(isle, gp.solve(isle)), "grid.svg")
gp.animate(model, solution).save("sweeps.gif")
gp.find_layout(model, layout="neato").save("layout.json")
assert list(dict.items(matplotlib.rcParams)) == before
"""
NO_PYPLOT = "import sys; assert 'matplotlib.pyplot' not in sys.modules"


@cache
def odd_figure():
    graph = nx.DiGraph([(a, b, {"action": f"[{a}]", "cost": 1}) for a, b in pairwise(ODD)])
    return gp.draw(graph, title="$5 or $6")


def test_files_are_the_same_in_every_process_and_nothing_else_changes(tmp_path, monkeypatch):
    here, there = tmp_path / "here", tmp_path / "there"
    for folder in (here, there):
        folder.mkdir()
    monkeypatch.chdir(here)
    exec(SCRIPT, {})
    seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    environment = os.environ | {"PYTHONHASHSEED": seed, "DISPLAY": ""}
    command = [sys.executable, "-c", SCRIPT + NO_PYPLOT]
    done = subprocess.run(command, cwd=there, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Fontconfig" not in done.stderr
    runs = [{path.name: path.read_bytes() for path in folder.iterdir()} for folder in (here, there)]
    assert len(runs[0]) == 8
    assert runs[0] == runs[1]


def test_odd_labels_stay_text_in_svg(tmp_path):
    gp.save_figure(odd_figure(), tmp_path / "odd.svg")
    texts = {element.text for element in ElementTree.parse(tmp_path / "odd.svg").iter()}
    assert {*ODD, "$5 or $6", "[<b>]: 1"} <= texts


def test_graphviz_reads_the_dot_file(tmp_path):
    gp.save_figure(odd_figure(), tmp_path / "odd.dot")
    graph = AGraph(string=(tmp_path / "odd.dot").read_text(encoding="utf-8"))
    rendered = ElementTree.fromstring(graph.draw(format="svg", prog="dot"))
    assert {*ODD, "$5 or $6"} <= {element.text for element in rendered.iter()}
    assert graph.number_of_edges() == len(ODD) - 1


def test_dot_says_what_the_line_styles_mean(tmp_path):
    gp.save_figure(gp.draw(built_in("tram")), tmp_path / "tram.dot")
    assert r"solid: walk\ndashed: tram" in (tmp_path / "tram.dot").read_text()


def test_tikz_has_escaped_text_and_edges_that_follow_their_nodes(tmp_path):
    gp.save_figure(odd_figure(), tmp_path / "odd.tikz")
    source = (tmp_path / "odd.tikz").read_text(encoding="utf-8")
    assert all(text in source for text in (r"\$5", r"a\_b", r"50\%", r"\textless{}b"))
    assert source.count("] (n0.") == 1


def test_every_kind_of_figure_becomes_tikz_that_compiles_under_spanish_babel(tmp_path):
    isle, line = built_in("isle-mdp"), gp.MagicTramProblem(1, 30)
    figures = [odd_figure(), gp.draw_grid(isle, gp.solve(isle)), gp.draw(line, gp.solve(line))]
    figures.append(gp.draw(nx.DiGraph(["ab", "ba", "bc"]), theme="dark", title="$s_0$", math=True))
    for number, figure in enumerate(figures):
        gp.save_figure(figure, tmp_path / f"{number}.tikz")
    inputs = r"\input{0.tikz}\input{1.tikz}\input{2.tikz}\input{3.tikz}"
    preamble = r"\usepackage[spanish]{babel}\usepackage{tikz}\usetikzlibrary{arrows.meta,bending}"
    typeset(inputs, tmp_path, preamble, ["tikz.sty", "spanish.ldf"])


def compiled(path):
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", path.name]
    return subprocess.run(
        command, cwd=path.parent, capture_output=True, text=True, errors="replace"
    )


def test_a_tex_document_compiles_without_lmodern_and_stops_at_a_letter_it_cannot_set(tmp_path):
    need_tex("tikz.sty", "standalone.cls")
    path = tmp_path / "figure.tex"
    gp.save_figure(gp.draw(nx.DiGraph([("s′", "∅")])), path)  # noqa: RUF001
    source = path.read_text(encoding="utf-8").replace("lmodern", "notinstalled")
    path.write_text(source, encoding="utf-8")
    assert compiled(path).returncode == 0
    gp.save_figure(gp.draw(nx.DiGraph([("Київ", "b")])), path)
    assert "Unicode character" in compiled(path).stdout
    assert r"\tracinglostchars=3" in path.read_text(encoding="utf-8")


@pytest.mark.filterwarnings("ignore:Glyph")
def test_a_letter_that_the_font_lacks_is_an_error_and_not_a_box(tmp_path):
    ax = gp.draw(nx.DiGraph([("東京", "b")]))
    with pytest.raises(gp.InvalidModelError, match=r"the font lacks '京', '東'.*SVG"):
        gp.save_figure(ax, tmp_path / "map.pdf")
    gp.save_figure(ax, tmp_path / "map.svg")
    assert "東京" in (tmp_path / "map.svg").read_text(encoding="utf-8")


def test_threads_write_the_same_file_and_leave_the_settings_alone(tmp_path):
    def saved(number):
        gp.save_figure(
            gp.draw(gp.stay_or_quit(), title="$x$", math=True), tmp_path / f"{number}.svg"
        )
        return (tmp_path / f"{number}.svg").read_bytes()

    before = list(dict.items(matplotlib.rcParams))
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(saved, range(8)))) == 1
    assert list(dict.items(matplotlib.rcParams)) == before


@pytest.mark.parametrize("suffix", ["png", "pdf", "svg"])
def test_the_pgf_backend_never_gets_our_text(suffix, tmp_path):
    from matplotlib.backends.backend_pgf import FigureCanvasPgf

    ax = gp.draw(nx.DiGraph([("R&D", "$5")]))
    gp.save_figure(ax, usual := tmp_path / f"usual.{suffix}")
    FigureCanvasPgf(ax.figure)
    gp.save_figure(ax, tmp_path / f"pgf.{suffix}")
    assert (tmp_path / f"pgf.{suffix}").read_bytes() == usual.read_bytes()


def test_control_characters_are_spelt_out_in_the_svg_of_a_chart(tmp_path):
    def model(pay):
        return {"s\x01": {"a\x02": {"e": (1, pay)}, "b": {"e": (1, 0.5)}}, "e": {}}

    for study in (gp.sweep(model, [0, 1], name="p\x03"), gp.simulate(model(1), {"s\x01": "b"})):
        gp.save_figure(gp.draw(study, title="t\x04"), tmp_path / "chart.svg")
        texts = " ".join(ElementTree.parse(tmp_path / "chart.svg").getroot().itertext())
        assert r"s\x01" in texts and r"t\x04" in texts


def test_a_trace_is_saved_as_pages_as_a_slider_and_as_overlays(tmp_path):
    tram = gp.MagicTramProblem(2, 5)
    plan = gp.uniform_cost_search(tram, trace=True)
    animation, count = gp.animate(tram, plan, theme="slides,dark"), len(plan.trace)
    for suffix in ("pdf", "html", "tex"):
        animation.save(tmp_path / f"steps.{suffix}")
    assert b"/Count %d" % count in (tmp_path / "steps.pdf").read_bytes()
    page = (tmp_path / "steps.html").read_text()
    assert (page.count("<img"), f'max="{count}"' in page, "http" in page) == (count, True, False)
    need_tex("beamer.cls")
    assert f"({count} pages" in compiled(tmp_path / "steps.tex").stdout


@pytest.mark.parametrize(
    "name", [r"$s_\text{in}$", r"$\mathbb{R}$", r"$\boldsymbol{x} \leqslant 1$"]
)
def test_a_tex_document_loads_what_its_mathematics_needs(name, tmp_path):
    need_tex("tikz.sty", "standalone.cls")
    gp.save_figure(gp.draw([(name, "b", 1)], math=True), tmp_path / "figure.tex")
    assert compiled(tmp_path / "figure.tex").returncode == 0


@pytest.mark.parametrize("beamer_theme", ["default", "Madrid"])
def test_slides_fit_a_titled_frame_by_the_manuals_recipe(beamer_theme, tmp_path):
    need_tex("beamer.cls")
    manual = (ROOT / "docs" / "figures.md").read_text(encoding="utf-8")
    [recipe] = re.findall(r"```latex\n(.*?)```", manual, re.DOTALL)
    plan = gp.a_star(gp.RomaniaProblem(), trace=True)
    gp.animate(plan, frames=2, theme="slides", frontier=True).save(tmp_path / "steps.tikz")
    source = recipe.replace(r"\begin{document}", rf"\usetheme{{{beamer_theme}}}\begin{{document}}")
    (tmp_path / "talk.tex").write_text(source)
    log = compiled(tmp_path / "talk.tex").stdout
    assert "(2 pages" in log
    assert "Overfull" not in log


def test_dpi_sets_the_pixels(tmp_path):
    ax = gp.draw(gp.stay_or_quit(), size=(4, 2.5))
    gp.save_figure(ax, tmp_path / "game.png", dpi=300)
    assert Image.open(tmp_path / "game.png").size == (1200, 750)
    plan = gp.uniform_cost_search(gp.MagicTramProblem(2, 4), trace=True)
    gp.animate(plan, size=(4, 3)).save(tmp_path / "steps.gif", dpi=50)
    assert Image.open(tmp_path / "steps.gif").size == (200, 150)
    with pytest.raises(gp.LimitError, match=r"pixels\. Lower dpi="):
        gp.save_figure(ax, tmp_path / "game.png", dpi=9000)
    for dpi in (0, "300", float("nan")):
        with pytest.raises(gp.InvalidModelError, match="dpi is"):
            gp.save_figure(ax, tmp_path / "game.png", dpi=dpi)


@pytest.mark.parametrize(
    ("make", "name", "message"),
    [
        (lambda: gp.draw(gp.stay_or_quit()), "a.docx", r"\.png, \.svg"),
        (lambda: gp.draw(gp.stay_or_quit()), "a.gif", "animate makes"),
        (lambda: gp.draw_grid(built_in("isle")), "a.dot", "save a grid as"),
        (lambda: gp.draw(gp.simulate(gp.stay_or_quit(), {"in": "quit"})), "a.tex", "PDF, SVG"),
        (gp.stay_or_quit, "a.svg", r"save_figure\(draw"),
    ],
)
def test_a_refused_figure_leaves_the_old_file_alone(make, name, message, tmp_path):
    (tmp_path / name).write_text("old")
    with pytest.raises(gp.InvalidModelError, match=message):
        gp.save_figure(make(), tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_graphviz_draws_chance_nodes_without_a_warning(tmp_path, capfd):
    pygraphviz = pytest.importorskip("pygraphviz")
    gp.save_figure(gp.draw(gp.stay_or_quit()), tmp_path / "game.dot")
    assert b"<svg" in pygraphviz.AGraph(str(tmp_path / "game.dot")).draw(format="svg", prog="nop2")
    assert "too small" not in capfd.readouterr().err


def as_dot(ax, tmp_path):
    gp.save_figure(ax, tmp_path / "a.dot")
    return AGraph(string=(tmp_path / "a.dot").read_text(encoding="utf-8"))


def test_dot_keeps_the_titles_of_panels_and_the_frontier(tmp_path, capfd):
    plan = gp.uniform_cost_search(gp.MagicTramProblem(2, 5), trace=True)
    graph = as_dot(gp.draw_steps(plan, frames=[1], frontier=True, title="Trams"), tmp_path)
    texts = [node.attr["label"] for node in graph if node.attr["color"] == "none"]
    assert texts == ["frontier", "3: 1", "4: 2", "step 1: expand 2"]
    assert graph.graph_attr["label"].startswith("Trams")
    graph.draw(format="svg", prog="nop2")
    assert capfd.readouterr().err == ""


def test_dot_names_the_dots_of_a_large_model_and_says_what_their_colours_mean(tmp_path):
    values = {stop: stop for stop in range(2, 61)}
    ax = gp.draw(gp.MagicTramProblem(2, 60), values=values, node_labels={30: "market"})
    graph = as_dot(ax, tmp_path)
    assert {node.attr["label"] for node in graph} - {"", r"\N"} == {"2", "market", "60"}
    assert graph.graph_attr["label"].endswith("colours: value, from 2 to 60")


def test_dot_is_as_large_as_the_text_of_its_theme(tmp_path):
    themes = gp.Theme(text_size=8), gp.Theme(text_size=16)
    graphs = [as_dot(gp.draw(gp.stay_or_quit(), theme=theme), tmp_path) for theme in themes]
    usual, double = (graph.get_node("n0") for graph in graphs)
    assert float(double.attr["width"]) == pytest.approx(2 * float(usual.attr["width"]), abs=0.002)
    assert (usual.attr["fontsize"], double.attr["fontsize"]) == ("9", "18")


@pytest.mark.parametrize("looks", [{"size": (4, 3)}, {"theme": "slides"}, {"math": True}])
def test_dot_holds_the_states_and_arrows_of_any_look(looks, tmp_path):
    gp.save_figure(gp.draw(gp.stay_or_quit(), **looks), tmp_path / "a.dot")
    source = (tmp_path / "a.dot").read_text()
    assert 'tooltip="in"' in source and 'tooltip="out"' in source
    assert source.count(" -> ") == 5  # Two actions and three outcomes.


@pytest.mark.parametrize("name", ["a.dot", "a.tikz"])
def test_source_code_has_no_dpi(name, tmp_path):
    with pytest.raises(gp.InvalidModelError, match="Leave out dpi="):
        gp.save_figure(gp.draw(gp.stay_or_quit()), tmp_path / name, dpi=300)
