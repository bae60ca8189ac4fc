"""A paper states the rules that its key follows, looks typeset, and prints whole."""

import os
import random
import re
import shutil
import subprocess
from dataclasses import dataclass
from fractions import Fraction
from itertools import count, product
from pathlib import Path
from typing import NamedTuple

import networkx as nx
import pytest

import graphplan as gp
from graphplan.exam.blocks import Phrasebook
from graphplan.exam.rules import common_rules, rules_of
from tests.support import built_in, need_tex

GAME, ENDS = gp.stay_or_quit(), {"start": "S", "goal": "G"}
ROADS = [("S", "B", 1), ("S", "A", 1), ("A", "G", 2), ("B", "G", 2)]


def compiled(path):
    """The number of pages."""
    need_tex("adjustbox.sty", "booktabs.sty", "longtable.sty", "needspace.sty", "tikz.sty")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", path.name]
    done = subprocess.run(command, cwd=path.parent, capture_output=True)
    assert done.returncode == 0 and b"Overfull" not in done.stdout, done.stdout[-1500:]
    return int(re.search(rb"\((\d+) page", done.stdout.replace(b"\n", b""))[1])


def obey(sheet, graph, h, limit):
    """The order and the path of a student who knows only what the sheet says."""
    if "Search in rounds" not in sheet:
        return one_round(sheet, graph, h, limit)
    assert "starts afresh" in sheet and "no state needs that many steps" in sheet
    order, steps = [], nx.shortest_path_length(graph, "S").values()
    for depth in count():
        expanded, path = one_round(sheet, graph, h, depth)
        order += expanded
        if path or depth == limit or depth not in steps:
            break
    return order, path


def one_round(sheet, graph, h, limit):
    def successors(state):
        moves = [(target, edge["cost"]) for target, edge in graph[state].items()]
        return sorted(moves) if "generated in alphabetical order" in sheet else moves

    def rank(path):
        states, g, age = path
        ahead = h[states[-1]]
        priorities = {
            "frontier longest": age,
            "the deepest path": -len(states),
            "least cost g": g,
            "least h": ahead,
            "least f": g + ahead,
        }
        ties = {"the lower h": ahead, "last state comes": states[-1], "state by state": states}
        return [*(x for words, x in (priorities | ties).items() if words in sheet), age]

    def beats(one, other):
        if "no more steps" in sheet:
            return len(one[0]) <= len(other[0])
        if "for the sake of one with more steps" in sheet and len(one[0]) > len(other[0]):
            return False
        if one in expanded and "that was expanded before" in sheet:
            return True
        if "keep the cheaper" in sheet:
            return (one[1], rank(one)) < (other[1], rank(other))
        return ("generated before" in sheet or "taken first" in sheet) and rank(one) < rank(other)

    ages, frontier, expanded = count(1), [(["S"], 0, 0)], []
    while frontier:
        frontier.remove(path := min(frontier, key=rank))
        states, g, _ = path
        earlier = [len(old[0]) for old in expanded if old[0][-1] == states[-1]]
        is_reopened = "in fewer steps" in sheet and all(len(states) < n for n in earlier)
        if "at most once" in sheet and earlier and not is_reopened:
            continue
        expanded.append(path)
        if states[-1] == "G":
            return [each[0][-1] for each in expanded], states
        for target, cost in successors(states[-1]) if len(states) - 1 != limit else ():
            new = [*states, target], g + cost, next(ages)
            rivals = [old for old in frontier + expanded if old[0][-1] == target]
            if ("its own states" in sheet and target in states) or any(
                beats(old, new) for old in rivals
            ):
                continue
            frontier = [old for old in frontier if old not in rivals or not beats(new, old)]
            frontier.append(new)
            if target == "G" and "as soon as it adds a goal" in sheet:
                return [*(each[0][-1] for each in expanded), "G"], new[0]
    return [each[0][-1] for each in expanded], []


@pytest.mark.parametrize("ties", ["oldest", "alphabetical", "path"])
@pytest.mark.parametrize("prune", ["dominated", "closed", "path", "none"])
def test_a_student_who_obeys_the_sheet_has_the_keys_answer(ties, prune):
    say, rng = Phrasebook(), random.Random(f"{ties} {prune}")
    for goal_test, limit, _ in product(["expand", "generate"], [None, 3], range(4)):
        pairs = [(u, v) for u, v in product("SABCD", "ABCDG") if u != v and rng.random() < 0.5]
        pairs = [(u, v) for u, v in pairs if prune != "none" or u == "S" or u < v]
        rng.shuffle(pairs := [*pairs, ("S", "C"), ("D", "G")])
        graph = nx.DiGraph((u, v, {"cost": rng.randint(1, 2)}) for u, v in pairs)
        h = {state: rng.randint(0, 4) for state in graph} | {"G": 0}
        rules = {"ties": ties, "prune": prune, "goal_test": goal_test, "depth_limit": limit}
        question = gp.Question(graph, "bfs,dfs,ids,ucs,greedy,astar", heuristic=h, **rules, **ENDS)
        [[exercise]] = gp.Paper([question]).stored.variants
        common = " ".join(map(str, next(common_rules(exercise, say)).rules))
        for search, plan in exercise.plans.items():
            sheet = f"{common} {rules_of(search, exercise, say)}"
            assert obey(sheet, graph, h, limit) == (plan.order, plan.states), (sheet, pairs)


def test_the_calls_of_dp_follow_the_stated_order(tmp_path):
    for ties, first in ("oldest", "B"), ("alphabetical", "A"):
        paper = gp.Paper([gp.Question(ROADS, "dp", ties=ties, **ENDS)])
        assert paper.stored.variants[0][0].recursion.trace[1].state == first
        loops = gp.Question([*ROADS, ("A", "S", 1), ("B", "S", 1)], "dp", ties=ties, **ENDS)
        _, key, _ = gp.Paper([loops]).write(tmp_path / "a.md")
        assert f"In the calls S → {first} → S," in key.read_text()


def midterm(**options):
    h = {"S": 3, "A": 2, "B": 1, "G": 0}
    questions = [
        gp.Question(ROADS, "astar", points=6, text="50% & <b>", heuristic=h, **ENDS),
        gp.Question("search", "dfs, ucs", points=4, states=10, cycles=True),
        gp.Question(GAME, "vi", points=2.5, sweeps=2, title="Dice"),
    ]
    return gp.Paper(questions, title="Mid-term", ties="alphabetical", **options)


def test_a_paper_is_written_and_marked(tmp_path):
    paper = midterm(variants=2)
    files = paper.write(tmp_path / "mid.tex")
    names = ["mid-1.tex", "mid-1-key.tex", "mid-2.tex", "mid-2-key.tex", "mid.json"]
    assert [file.name for file in files] == names
    answers = paper.answers()
    assert list(answers)[:5] == ["variant", "1 order", "1 path", "1 cost", "2 dfs order"]
    for cost, models in zip(answers["2 ucs cost"], paper.models, strict=True):
        assert len(models[1]) == 10
        assert int(cost) == nx.shortest_path_length(models[1], "S", "G", weight="cost")
    assert gp.mark(files[-1], answers).points == gp.mark(paper, answers).points == [12.5, 12.5]
    sheet = files[0].read_text()
    assert r"50\% \& \textless{}b" in sheet and r"$\gamma$ = 1" in sheet and "Name:" in sheet
    assert r"\toprule" in sheet and "2.5 points" in sheet and "Question 3: Dice" in sheet


def test_a_function_of_a_seed_and_a_fixed_model():
    questions = [
        gp.Question(lambda seed: gp.MagicTramProblem(1, 5 + seed), "ucs"),
        gp.Question(GAME, "solution", vary=False),
        gp.Question(built_in("romania"), "astar", shuffle_names=True),
    ]
    paper = gp.Paper(questions, variants=3, seed=1)
    answers = paper.answers()
    assert [path.split()[-1] for path in answers["1 path"]] == ["6", "7", "8"]
    assert set(answers["2 values"]) == {"in = 13"} and len(set(answers["3 path"])) == 3
    assert gp.mark(paper, answers).totals == [1, 1, 1]


class Cell(NamedTuple):
    x: int
    y: int


@dataclass(frozen=True)
class Room:
    floor: int
    wing: str


@pytest.mark.parametrize(
    "states", [[Cell(0, k) for k in range(3)], [Room(k, "a") for k in range(3)]]
)
def test_states_of_the_users_own_classes_are_stored(states, tmp_path):
    graph = nx.DiGraph()
    nx.add_path(graph, states, cost=1)
    layout = {state: (k, k % 2) for k, state in enumerate(states)}
    question = gp.Question(graph, "bfs", start=states[0], goal=states[2], layout=layout, ties=repr)
    paper = gp.Paper([question])
    assert gp.mark(paper.write(tmp_path / "a.tex")[-1], paper.answers()).totals == [1]


def test_a_decimal_that_ends_is_no_fraction(tmp_path):
    model = {"a": {"go": {"end": (1, Fraction(2419, 125))}}, "end": {}}
    _, key, _ = gp.Paper([gp.Question(model)]).write(tmp_path / "a.tex")
    assert "19.352" in key.read_text() and "2419" not in key.read_text()


def test_a_grid_world_is_answered_on_grids_and_long_tables_repeat_their_headers(tmp_path):
    sheet, key, _ = gp.Paper([gp.Question("grid", "vi")]).write(tmp_path / "a.tex")
    assert re.findall(r"multicolumn{\d+}{c}{\$(V.*)\$}", sheet.read_text()) == ["V_{1}", "V_{2}"]
    assert r"\endhead" in key.read_text() and compiled(key)


def test_q_values_that_do_not_fit_across_get_a_row_each(tmp_path):
    actions = {f"a_long_action_{n}": {"end": (1, 1234.5 + n)} for n in range(8)}
    _, key, _ = gp.Paper([gp.Question({"a": actions, "end": {}}, "pi")]).write(tmp_path / "a.tex")
    assert r"a & a\_long\_action\_6 & 1240.5" in key.read_text() and compiled(key)


def test_a_key_for_four_searches_takes_three_pages(tmp_path):
    [made] = gp.worksheet("search", tmp_path / "a.tex", questions="bfs, dfs, ucs, astar")
    assert compiled(made.key) <= 3


def test_the_exam_class_and_a_fragment_compile(tmp_path):
    need_tex("exam.cls")
    paper = midterm()
    sheet = paper.write(tmp_path / "a.tex", template="exam")[0]
    assert r"\question[2\half]" in sheet.read_text() and compiled(sheet)
    quarter = gp.Paper([gp.Question(GAME, "vi", points=2.25)])
    assert compiled(quarter.write(tmp_path / "b.tex", template="exam")[0])
    paper.write(tmp_path / "part.tex", template="fragment")
    (tmp_path / "own.tex").write_text(
        r"\documentclass{article}\usepackage[a4paper, margin=2cm]{geometry}"
        r"\usepackage{adjustbox, array, booktabs, longtable, needspace, tikz}"
        r"\usetikzlibrary{arrows.meta,bending}\begin{document}\input{part}\end{document}"
    )
    assert compiled(tmp_path / "own.tex")


def test_a_template_a_translation_and_markup_of_ones_own(tmp_path):
    own = tmp_path / "paper.tex"
    own.write_text(
        r'((* extends "paper.tex" *))((* block packages *))\usepackage{xy}((* endblock *))'
    )
    wording = {"question": "Aufgabe {number}", "points": "{count} P. (100%)"}
    question = gp.Question(GAME, "vi", points=1, text=gp.Markup(r"\emph{Hi}"))
    paper = gp.Paper([question], wording=wording)
    sheet = paper.write(tmp_path / "a.tex", template=own)[0].read_text()
    for expected in r"\usepackage{xy}", "Aufgabe 1", r"1 P. (100\%)", r"\emph{Hi}":
        assert expected in sheet
    own.write_text("((( pages[0].titel )))")
    with pytest.raises(gp.InvalidModelError, match="titel"):
        paper.write(tmp_path / "a.tex", template=own)
    for wrong, message in ({"questoin": ""}, "mean question"), ({"key": "{x}"}, "fill in {x}"):
        with pytest.raises(gp.InvalidModelError, match=re.escape(message)):
            gp.Paper([question], wording=wrong)


@pytest.mark.parametrize("failing", ["write_bytes", "replace"])
def test_a_failed_write_leaves_every_file_as_it_was(failing, tmp_path, monkeypatch):
    gp.worksheet(GAME, tmp_path / "a.tex", questions="vi")
    before, real = {file: file.read_bytes() for file in tmp_path.iterdir()}, getattr(Path, failing)

    def full_disk(path, *arguments):
        if path.name == "a-key.tex" and path.parent != tmp_path:
            raise OSError(28, "No space left on device")
        return real(path, *arguments)

    monkeypatch.setattr(Path, failing, full_disk)
    with pytest.raises(gp.InvalidModelError, match=r"a-key\.tex: No space"):
        gp.worksheet(GAME, tmp_path / "a.tex", questions="pi")
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_a_model_of_the_same_name_is_not_overwritten(tmp_path):
    gp.write(GAME, model := tmp_path / "game.json")
    before = model.read_bytes()
    files = gp.Paper([gp.Question(gp.read(model), "vi")]).write(tmp_path / "game.tex")
    assert files[-1].name == "game-paper.json" and model.read_bytes() == before


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: gp.Paper([GAME]), "a list of questions"),
        (lambda: gp.Question(GAME, points=-1), "at least 0"),
        (lambda: gp.Question(GAME, states=4), "model of its own"),
        (lambda: gp.Question(GAME, sweep=4), "Did you mean sweeps"),
        (lambda: gp.Paper([gp.Question(GAME)], ties="path"), "uses ties="),
        (lambda: gp.Paper([gp.Question(GAME), gp.Question(ROADS)]), "question 2: .* no start"),
    ],
)
def test_bad_input(make, message):
    with pytest.raises(gp.InvalidModelError, match=message):
        make()


def printed(page):
    """The text of each page that Chromium prints."""
    browser = shutil.which("chromium") or shutil.which("chromium-browser")
    if not browser or not shutil.which("pdftotext"):
        pytest.skip("needs Chromium and pdftotext")
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
        "--disable-background-networking",
        "--disable-component-update",
        "--no-pdf-header-footer",
    ]
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    pdf, profile = page.with_suffix(".pdf"), page.parent / "profile"
    command = [
        browser,
        *flags,
        f"--user-data-dir={profile}",
        f"--print-to-pdf={pdf}",
        page.as_uri(),
    ]
    subprocess.run(command, capture_output=True, check=True, timeout=120)
    text = subprocess.run(["pdftotext", "-layout", pdf, "-"], capture_output=True, check=True)
    return text.stdout.decode().split("\f")[:-1]


def test_html_prints_whole_in_a_browser(tmp_path):
    actions = {f"go{n}": {"end": (1, 1234.5 + n)} for n in range(8)}
    wide = {"a": actions, "b": actions, "c": actions, "end": {}}
    questions = [
        gp.Question(built_in("romania"), "bfs, ucs, greedy, astar"),
        gp.Question(wide, "solution"),
    ]
    _, key, _ = gp.Paper(questions).write(tmp_path / "a.html")
    pages = printed(key)
    for page in pages:  # Each tree's legend is under its own heading, and before the next.
        marks = re.findall(r"\([a-d]\) \w|circles: the order", page)
        assert "".join("T" if mark[0] == "c" else "H" for mark in marks) == "HT" * (len(marks) // 2)
    whole = " ".join("".join(pages).split())
    assert whole.count("circles: the order") == 4 and whole.count("1240.5 1241.5") == 3
