import re
import subprocess
from fractions import Fraction
from html.parser import HTMLParser

import networkx as nx
import pytest

import graphplan as gp
from tests.support import built_in, need_tex

GAME, TRAM = built_in("game"), built_in("tram")


def written(model, path, **options):
    [made] = gp.worksheet(model, path, **options)
    return made.sheet.read_text(encoding="utf-8"), made.key.read_text(encoding="utf-8")


def answers(key, prompt):
    """What a LaTeX key gives after each of these prompts."""
    found = re.findall(rf"\\textbf{{{re.escape(prompt)}}} (.*)", key)
    return [answer.replace(r" $\rightarrow$ ", "-") for answer in found]


def compile_tex(path):
    need_tex("adjustbox.sty", "longtable.sty", "needspace.sty", "tikz.sty", "booktabs.sty")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", path.name]
    done = subprocess.run(command, cwd=path.parent, capture_output=True)
    assert done.returncode == 0 and b"Overfull" not in done.stdout, done.stdout[-1500:]


def test_the_key_has_the_answers_and_the_sheet_none(tmp_path):
    sheet, key = written(built_in("romania"), tmp_path / "a.tex", questions="greedy, astar")
    assert answers(key, "Cost:") == ["450", "418"]
    assert answers(key, "Path:")[0] == "Arad-Sibiu-Fagaras-Bucharest"
    assert answers(key, "Order of expansion:")[1] == (
        "Arad, Sibiu, Rimnicu Vilcea, Fagaras, Pitesti, Bucharest"
    )
    assert "h = 366" in sheet and sheet.count(r"\textbf{Cost:} \hrulefill") == 2
    assert not re.search(r"\b(418|450)\b|gpaccent", re.sub(r"\([-\d.,]+\)", "", sheet))


def test_the_course_question_is_answered_for_the_tram_and_the_isle(tmp_path):
    tram, isle = (
        written(built_in(name), tmp_path / "a.tex", questions=["dp"]) for name in ("tram", "isle")
    )
    assert answers(tram[1], "Path:") == ["2-3-6-12-13"] and "cache hit" in tram[1]
    assert answers(isle[1], "Does it return?")[0].startswith("no. In the calls (0, 0)-")
    assert "In the calls" not in isle[0]


def test_an_mdp_is_worked_in_fractions_if_they_are_simple(tmp_path):
    sheet, key = written(GAME, tmp_path / "game.md")
    assert "$Q$(in, stay) = 1/3 · (5 + 0) + 2/3 · (4 + 10) = 11" in key
    assert "| in | 10 | 11 | stay |" in key and "| in | stay | 13 |" in key
    assert "Give exact answers" in sheet and not re.search(r"\b1[13]\b", sheet)
    for text, folder in (sheet, "game-figures"), (key, "game-key-figures"):
        links = re.findall(r"!\[.*\]\((.*)\)", text)
        assert sorted(links) == sorted(f"{folder}/{f.name}" for f in (tmp_path / folder).iterdir())


def test_only_answers_are_rounded_and_a_grid_lists_its_outcomes(tmp_path):
    isle = built_in("isle-mdp", fail_probability=0.2)
    sheet, key = written(isle, tmp_path / "isle.tex", questions="solution")
    assert "to 2 decimal places" in sheet and "1/15" in sheet
    assert "(0, 1): 0.8, $-$1; (1, 0): 0.2, $-$1" in sheet
    assert "38.80" in key and "38.80" not in sheet


def test_what_a_figure_cannot_show_is_listed(tmp_path):
    tram, h = gp.MagicTramProblem(1, 30), dict.fromkeys(range(1, 30), 1) | {30: 0}
    sheet, _ = written(tram, tmp_path / "a.tex", questions="heuristic", heuristic=h)
    assert "15 & tram & 30 & 2" in sheet and "$h$(29) = 1; $h$(30) = 0" in sheet


def test_the_sheet_states_the_convention_that_the_key_follows(tmp_path):
    graph = nx.DiGraph()
    graph.add_weighted_edges_from([("S", "B", 1), ("S", "A", 1), ("A", "G", 1), ("B", "G", 1)])
    asked = {"questions": "ucs", "start": "S", "goal": "G"}
    sheet, key = written(graph, tmp_path / "a.tex", **asked)
    assert "in the order of the table" in sheet and "S & B, A" in sheet
    assert answers(key, "Order of expansion:") == ["S, B, A, G"]
    sheet, key = written(graph, tmp_path / "a.tex", ties="alphabetical", prune="closed", **asked)
    assert "first in alphabetical order" in sheet and "expanded at most once" in sheet
    assert answers(key, "Order of expansion:") == ["S, A, B, G"]


@pytest.mark.parametrize("model", ["search", TRAM])
def test_each_variant_has_its_own_model_and_key(model, tmp_path):
    made = gp.worksheet(model, tmp_path / "quiz.tex", variants=4, seed=3, questions="ucs")
    assert [each.key.name for each in made] == [f"quiz-{n}-key.tex" for n in "1234"]
    assert len({tuple(each.model.edges(data="cost")) for each in made}) == 4
    for each in made:
        ends = ("S", "G") if model == "search" else (2, 13)
        least = nx.shortest_path_length(each.model, *ends, weight="cost")
        assert list(map(Fraction, answers(each.key.read_text(), "Cost:"))) == [least]
    both = gp.worksheet(
        model, tmp_path / "all.tex", variants=4, seed=3, questions="ucs", combined=True
    )
    assert {each.key.name for each in both} == {"all-key.tex"}
    assert answers(both[0].key.read_text(), "Path:") == [
        answers(each.key.read_text(), "Path:")[0] for each in made
    ]


@pytest.mark.parametrize(
    ("kind", "verdicts"), [("admissible", ["yes", "no,"]), ("inadmissible", ["no,", "no,"])]
)
def test_the_heuristic_is_judged(kind, verdicts, tmp_path):
    _, key = written("search", tmp_path / "a.tex", heuristic=kind, questions="heuristic")
    assert [
        answers(key, asked)[0][:3] for asked in ("Is $h$ admissible?", "Is $h$ consistent?")
    ] == verdicts


def test_questions_that_do_not_suit_are_left_out(tmp_path):
    graph = nx.DiGraph()
    graph.add_weighted_edges_from([("S", "A", -1), ("A", "G", 1)])
    sheet, _ = written(graph, tmp_path / "a.tex", start="S", goal="G")
    titles = re.findall(r"textbf{\(\w\) (\w+)", sheet)
    assert titles == ["Breadth", "Depth", "Dynamic"]


ODD = "<b>50% & $5 #_\\input{x}"


def odd_model():
    return {ODD: {"<i>": {ODD: (0.5, 1), "end": (0.5, 2)}, "*b*": {"end": (1, 1)}}, "end": {}}


def test_text_stays_text_in_html(tmp_path):
    class Page(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.add(tag)
            assert dict(attributes).get("src", "data:").startswith("data:")

        def handle_data(self, data):
            texts.append(data)

    for page in written(odd_model(), tmp_path / "a.html", title=ODD, intro=ODD, questions="pi"):
        tags, texts = set(), []
        Page().feed(page)
        assert "img" in tags and not tags & {"b", "i"} and texts.count(ODD) >= 3


def test_sheets_and_keys_compile(tmp_path):
    [odd] = gp.worksheet(odd_model(), tmp_path / "odd.tex", title=ODD, intro=ODD, sweeps=6)
    assert "longtable}{" in odd.key.read_text()
    for path in odd.sheet, odd.key:
        compile_tex(path)


@pytest.mark.parametrize(
    ("model", "name", "options", "message"),
    [
        (TRAM, "a.pdf", {}, "compile the .tex"),
        (TRAM, "no/a.md", {"questions": "ucs"}, "there is no folder"),
        (TRAM, "a.tex", {"questions": "astr"}, "Did you mean astar"),
        (TRAM, "a.tex", {"questions": []}, "at least one"),
        (TRAM, "a.tex", {"questions": "astar"}, "Pass heuristic="),
        (TRAM, "a.tex", {"sweeps": 3}, "uses sweeps="),
        (TRAM, "a.tex", {"variants": 0}, "at least 1"),
        (TRAM, "a.tex", {"variants": 10**6}, "at most 1,000"),
        (GAME, "a.tex", {"ties": "path"}, "uses ties="),
        (GAME, "a.tex", {"questions": "vi,bfs"}, "is an MDP"),
        ("maze", "a.tex", {}, "kinds of exercise"),
        (gp.MagicTramProblem(1, 500), "a.tex", {}, "up to 50 states"),
    ],
)
def test_bad_input_writes_nothing(model, name, options, message, tmp_path):
    with pytest.raises(gp.GraphPlanError, match=message):
        gp.worksheet(model, tmp_path / name, **options)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (built_in("romania"), {}),
        (built_in("romania"), {"heuristic": lambda city: len(city) % 9}),
    ],
)
def test_the_stored_paper_has_the_variants_that_the_keys_answer(tmp_path, model, options):
    options = {"variants": 2, "seed": 4, **options}
    made = gp.worksheet(model, tmp_path / "a.tex", questions="astar", **options)
    keys = [each.key.read_text(encoding="utf-8") for each in made][::-1]
    sheet = {"Variant": ["02", 1.0]}
    for header, prompt in {"A* order": "Order of expansion:", "A* cost": "Cost:"}.items():
        sheet[header] = [answers(key, prompt)[0] for key in keys]
    sheet = dict(zip(["Variant", "1 order", "1 cost"], sheet.values(), strict=True))
    assert gp.mark(tmp_path / "a.json", sheet).shares["1 order"] == [1, 1]
    assert gp.mark(tmp_path / "a.json", sheet).shares["1 cost"] == [1, 1]
    assert gp.mark(tmp_path / "a.json", sheet | {"Variant": [1, 2]}).shares["1 cost"] == [0, 0]


def test_a_key_names_the_edge_that_shows_a_heuristic_inconsistent(tmp_path):
    roads, h = [("S", "A", 1), ("A", "G", 5)], {"S": 6.0, "A": 2.0, "G": 0.0}
    options = {"start": "S", "goal": "G", "heuristic": h}
    _, key = written(roads, tmp_path / "a.tex", questions="astar, heuristic", **options)
    assert "6.0 &" not in key and "$h$(S) = 6 is more than 1 + $h$(A) = 3" in key


def test_a_file_without_estimates_gets_the_questions_that_need_none(tmp_path):
    (tmp_path / "roads.csv").write_text("from,to,cost\nS,A,2\nA,G,3\nS,G,7\n")
    _, key = written(gp.read(tmp_path / "roads.csv", start="S", goal="G"), tmp_path / "a.tex")
    assert answers(key, "Cost:") == ["7", "5", "5", "5"] and "A*" not in key


@pytest.mark.parametrize("prune", ["dominated", "closed", "none"])
def test_a_sheet_states_the_rule_that_decides_between_paths_to_one_state(tmp_path, prune):
    roads = [("S", "B", 1), ("B", "G", 4), ("B", "C", 2), ("C", "G", 2)]
    options = {"start": "S", "goal": "G", "ties": "alphabetical", "prune": prune}
    sheet, key = written(roads, tmp_path / "a.tex", questions="ucs", **options)
    assert "then the one that was generated first" in sheet and answers(key, "Path:") == ["S-B-G"]
