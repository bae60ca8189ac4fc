import csv
from pathlib import Path

import pytest

PAPER = """
title = "Quiz"
variants = 2
ties = "alphabetical"
wording = { key = "Solutions" }

[[question]]
model = "roads.csv"
start = "S"
goal = "G"
questions = "astar"
heuristic = { S = 4, A = 3, G = 0 }
layout = { S = [0, 0], A = [1, 1], G = [2, 0] }
points = 3

[[question]]
model = "game"
questions = ["pi"]
initial_policy = { in = "stay" }
markup = "<em>Dice</em>"
vary = false

[[question]]
model = "own.py:tram"
questions = "ucs"
"""


@pytest.fixture
def described(shell):
    Path("exam").mkdir()
    Path("exam/roads.csv").write_text("from,to,cost\nS,A,2\nA,G,3\nS,G,7\n")
    code = "import graphplan as gp\ndef tram(seed): return gp.MagicTramProblem(1, 4 + seed % 2)\n"
    Path("exam/own.py").write_text(code)
    return Path("exam/quiz.toml")


def test_a_toml_file_sets_a_paper_that_a_forms_export_is_marked_by(shell, described):
    described.write_text(PAPER)
    files = shell.text("paper exam/quiz.toml -o quiz.md --answers right.csv").split()
    assert files == ["quiz-1.md", "quiz-1-key.md", "quiz-2.md", "quiz-2-key.md", "quiz.json"]
    assert "<em>Dice</em>" in Path(files[0]).read_text()
    assert "Solutions" in Path(files[1]).read_text()
    right = Path("right.csv").read_text()
    assert "in = 13" in right
    Path("form.csv").write_text(right.replace("1 cost", "Price?").replace("in = 13", "?", 1))
    shell.text(
        "mark quiz.json form.csv --column Price?=1_cost -o marks.csv --review review.csv "
        "--feedback pages"
    )
    marks, review = (
        list(csv.DictReader(Path(name).read_text().splitlines()))
        for name in ("marks.csv", "review.csv")
    )
    assert [float(row["points"]) for row in marks] == pytest.approx([5 - 1 / 3, 5])
    assert [(row["row"], row["part"]) for row in review] == [("1", "2 values")]
    assert len(list(Path("pages").iterdir())) == 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("points = 3", "pionts = 3", "question 1: there is no key 'pionts'. Did you mean points?"),
        ("points = 3", "points = ", "not valid TOML"),
        ("vary = false", 'vary = "no"', "question 2: vary cannot be 'no'"),
        ('model = "game"', "", "question 2: it needs a model"),
        ("heuristic = { S = 4, A = 3, G = 0 }", "", "need estimates. Pass heuristic."),
    ],
)
def test_a_mistake_in_the_file_is_named(shell, described, old, new, message):
    described.write_text(PAPER.replace(old, new))
    done = shell.run("paper exam/quiz.toml -o quiz.md")
    assert done.status and message in " ".join(done.err.split())
