"""Figures as files."""

import os
import shutil
import subprocess
import sys
from itertools import pairwise
from xml.etree import ElementTree

import networkx as nx
import pytest
from pygraphviz import AGraph

import graphplan as gp
from tests.support import built_in

ODD = ["$5", "$a$", "a_b", "50%", "<b>", "é", "x^2 & {y}", 'a "b"', "c\\d", "λ→β"]
SCRIPT = """
import sys, matplotlib, graphplan as gp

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
assert "matplotlib.pyplot" not in sys.modules
"""


def odd_figure():
    graph = nx.DiGraph([(a, b, {"action": f"[{a}]", "cost": 1}) for a, b in pairwise(ODD)])
    return gp.draw(graph, title="$5 or $6")


def test_files_are_the_same_in_every_process_and_nothing_else_changes(tmp_path):
    runs = []
    for seed in "12":
        (folder := tmp_path / seed).mkdir()
        environment = os.environ | {"PYTHONHASHSEED": seed, "DISPLAY": ""}
        command = [sys.executable, "-c", SCRIPT]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        assert "Fontconfig" not in done.stderr
        runs.append({path.name: path.read_bytes() for path in folder.iterdir()})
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


def test_every_kind_of_figure_becomes_tikz_that_compiles(tmp_path):
    isle, line = built_in("isle-mdp"), gp.MagicTramProblem(1, 30)
    figures = [odd_figure(), gp.draw_grid(isle, gp.solve(isle)), gp.draw(line, gp.solve(line))]
    for number, figure in enumerate(figures):
        gp.save_figure(figure, tmp_path / f"{number}.tikz")
    gp.save_figure(gp.draw(built_in("isle"), gp.solve(built_in("isle"))), tmp_path / "all.tex")
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed")
    source = (tmp_path / "all.tex").read_text(encoding="utf-8")
    inputs = r"\input{0.tikz}\input{1.tikz}\input{2.tikz}\end{document}"
    (tmp_path / "all.tex").write_text(source.replace(r"\end{document}", inputs), encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout[-800:]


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
