"""Marks that a lecturer can trust: every key earns all the points, and nothing else does."""

import math
import pickle
import random
import re
from fractions import Fraction
from itertools import product
from pathlib import Path
from time import process_time

import pandas as pd
import pytest

import graphplan as gp
from graphplan.exam.parts import headed_parts
from graphplan.exam.stored import paper_text
from tests.support import built_in

GAME = gp.stay_or_quit()
ROADS = [
    ("S", "A", 10), ("S", "B", 3), ("S", "C", 8), ("A", "D", 10), ("B", "A", 4), ("B", "E", 13),
    ("C", "F", 7), ("D", "G", 10), ("E", "G", 9), ("F", "G", 4),
]  # fmt: skip
ENDS = {"start": "S", "goal": "G"}
ROBOT = {
    "high": {"search": {"high": (0.6, 4), "low": (0.4, 4)}, "wait": {"high": (1, 1)}},
    "low": {
        "search": {"low": (0.5, 4), "high": (0.5, -6)},
        "wait": {"low": (1, 1)},
        "recharge": {"high": (1, 0)},
    },
    "off": {"wait": {"off": (1, 0)}},
}
CONVENTIONS = [
    {"ties": ties, "prune": prune, "goal_test": goal_test}
    for ties, prune, goal_test in product(
        ["oldest", "alphabetical", "path"],
        ["dominated", "closed", "path", "none"],
        ["expand", "generate"],
    )
]
CONVENTIONS += [{"ties": lambda state: -ord(state)}, {"depth_limit": 1}, {"depth_limit": 3}]


def changed(header, answer, rng):
    """Answers that differ from the right one in one place."""
    yield ""
    if header.endswith(("order", "path")):
        states = re.split(", | → ", answer)
        if answer == "there is none":
            yield "S"
            return
        # Without its start, a path is still right as a list of actions.
        place = rng.randrange(header.endswith("path"), len(states))
        yield ", ".join(states[:place] + states[place + 1 :])
        yield ", ".join([*states, "S"])
    elif answer in ("yes", "no"):
        yield "yes" if answer == "no" else "no"
    elif answer == "there is none":
        yield "0"
    elif header.endswith(("policy", "action")):
        if not header.endswith("action"):
            yield answer.partition("; ")[2]
        yield from [other for other in [answer.replace("safe", "risky", 1)] if other != answer]
    else:
        number = rng.choice(list(re.finditer(r"(?:^|(?<== ))-?[\d./]+", answer)))
        other = Fraction(number[0]) + Fraction(1, 50)
        yield f"{answer[: number.start()]}{other}{answer[number.end() :]}"


def assert_only_the_key_earns_all(paper, most, folder, ties_exist=False):
    (folder / "paper.json").write_text(paper_text(paper.stored))
    keys, rng, rows = paper.answers().to_dict("records"), random.Random(0), []
    for key in keys:
        for header, answer in list(key.items())[1:]:
            for other in changed(header, answer, rng) if answer else ():
                if not (ties_exist and header.endswith(("improved policy", "action")) and other):
                    rows.append(key | {header: other, "changed": header})
    for variant in paper.stored.variants:
        assert all(part.judge(part.answer) for part in headed_parts(variant).values())
    marks = gp.mark(folder / "paper.json", keys + rows)
    assert marks.points[: len(keys)] == pytest.approx([most] * len(keys)), marks.mistakes
    for row, script in zip(rows, marks.scripts[len(keys) :], strict=True):
        lost = [header for header, marked in script.items() if marked.points < marked.most]
        assert lost == [row["changed"]], row[row["changed"]]


@pytest.mark.parametrize("seed", range(len(CONVENTIONS)))
def test_every_search_key_earns_all_the_points_and_no_other_answer_does(seed, tmp_path):
    rules = CONVENTIONS[seed]
    kind = ["consistent", "admissible", "inadmissible"][seed % 3]
    cycles = seed % 2 == 1 and rules.get("prune") != "none"
    asked = "bfs, dfs, ids, ucs, greedy, astar, heuristic, dp"
    question = gp.Question("search", asked, points=8, heuristic=kind, cycles=cycles)
    assert_only_the_key_earns_all(gp.Paper([question], seed=seed, **rules), 8, tmp_path)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("mdp", {}),
        ("mdp", {"discount": 0.9, "sweeps": 3, "horizon": 3}),
        ("mdp", {"minimize": True, "decimals": 2}),
        ("grid", {"discount": 0.5}),
        (GAME, {"sweeps": 4}),
        (ROBOT, {"discount": Fraction(9, 10)}),
        (built_in("tram"), {"discount": 0.9}),
    ],
)
def test_every_mdp_key_earns_all_the_points_and_no_other_answer_does(model, options, tmp_path):
    paper = gp.Paper([gp.Question(model, points=4, **options)], variants=3)
    assert_only_the_key_earns_all(paper, 4, tmp_path, ties_exist=True)


def test_each_variants_own_first_policy_is_marked():
    paper = gp.Paper([gp.Question("mdp", "pi", points=3)], variants=12)
    firsts = {str(variant[0].rules["initial_policy"]) for variant in paper.stored.variants}
    assert len(firsts) > 1 and gp.mark(paper, paper.answers()).points == [3] * 12


def test_each_sweep_is_a_question_of_its_own():
    for options in {}, {"sweeps": 2}:
        marks = gp.mark(GAME, {"V1(in)": [99, 10], "V2(in)": [11, 11]}, **options)
        assert marks.shares == {"V1": [0, 1], "V2": [1, 1]}
    paper = gp.Paper([gp.Question(GAME, "vi", points=4)])
    assert gp.mark(paper, {"1 V1(in)": [99], "1 V2(in)": [11]}).points == [2]
    for model, table in (GAME, {"V(in)": [1], "v*(in)": [13]}), (paper, {"1 V1": [1], "V1": [10]}):
        with pytest.raises(gp.InvalidModelError, match="both answer"):
            gp.mark(model, table)


def test_q_values_must_be_whole_and_are_no_values():
    one = "Q(off, wait) = 0"
    assert gp.mark(ROBOT, {"Q-values": [one]}, 0.5).totals == pytest.approx([1 / 6])
    marks = gp.mark(GAME, {"values": ["Q(in, stay) = 13", "in = 1; out = 0", "in = 1; IN = 13"]})
    assert marks.totals == [0, 0, 0] and marks.review["row"].tolist() == [1, 3]


def test_where_no_path_exists_only_saying_so_is_right():
    roads = [("S", "A", 1), ("G", "S", 1)]
    given = ["there is none", "No path.", "S", "S-A"]
    for header in "path", "bfs path":
        assert gp.mark(roads, {header: given}, **ENDS).totals == [1, 1, 0, 0]
    assert gp.mark(roads, {"cost": ["there is none", "inf", "0"]}, **ENDS).totals == [1, 1, 0]
    assert gp.check(ROADS, "there is none", **ENDS).kind == "wrong"
    paper = gp.Paper([gp.Question(roads, "ucs, dp", **ENDS)], wording={"none": "kein Weg"})
    assert paper.answers()["1 ucs path"][0] == "kein Weg"
    assert gp.mark(paper, paper.answers()).totals == [1]


@pytest.mark.parametrize(
    ("header", "answer", "share"),
    [
        ("path", "S-C-F-G (cost 19)", 1),
        ("path", "S-C-F-G, cost = 19", 1),
        ("path", "SCFG (19)", 1),
        ("path", "Path: S to C to F to G", 1),
        ("ucs path", "path = S, then C, then F, then G with a total cost of 19.", 1),
        ("path", "S-C-F-G (cost 18)", 0.5),
        ("cost", "cost = 19", 1),
        ("cost", "8+7+4=19", 1),
        ("cost", "Cost 19", 1),
        ("cost", "8+7+4=18", 0),
        ("order", "Order: S, B, A, C, F, E, D, G", 1),
        ("order", "B A C F E D G", 7 / 8),
        ("order", "S A B C F E D G", 7 / 8),
        ("order", "S B B A C F E D G", 8 / 9),
        ("order", "A B C D E F G S", 3 / 8),
    ],
)
def test_answers_are_read_as_students_write_them(header, answer, share):
    marks = gp.mark(ROADS, {header: [answer]}, **ENDS)
    assert marks.totals == pytest.approx([share]) and marks.review.empty


def test_a_more_exact_number_never_scores_less():
    given = [11.67, "11.67", "11,67", 11.668, "11.666", "11.667", 11.6667, "35/3", 35 / 3]
    assert gp.mark(GAME, {"V(in)": given}, sweeps=3).totals == [1] * len(given)
    assert gp.check(GAME, values={"in": 11.67}, sweeps=3)
    numbers = [round(11.6 + k / 1000, 3) for k in range(130)]
    for decimals in None, 1, 2:
        totals = gp.mark(GAME, {"V(in)": numbers}, sweeps=3, decimals=decimals).totals
        nearest_first = sorted(zip(numbers, totals, strict=True), key=lambda p: abs(p[0] - 35 / 3))
        assert [total for _, total in nearest_first] == sorted(totals, reverse=True)
        assert {*totals} == {0, 1}


def test_no_answer_stops_the_class_and_none_is_a_silent_zero():
    paper = gp.Paper([gp.Question(ROADS, "ucs", **ENDS), gp.Question(GAME, "pi")], variants=2)
    key = paper.answers().iloc[0].to_dict()
    odd = ["1e999", "in = 1e999", "in=" + "()" * 25 + "=", "(" * 25, "9" * 5000, "= " * 5000, "?"]
    rows = [key | {header: text} for header in list(key)[1:] for text in odd]
    rows += [key | {"variant": number} for number in ("", None, 3, "x")]
    rows += [key | {"variant": number} for number in ("01", 1.0, "Variant 1")]
    began = process_time()
    marks = gp.mark(paper, rows)
    assert process_time() - began < 5 and marks.points[-3:] == [2, 2, 2]
    assert all(map(math.isnan, marks.points[-7:-3]))
    assert marks.review["row"].tolist() == list(range(1, len(rows) - 2))


def test_a_forms_export_is_marked_as_it_is(tmp_path):
    paper = gp.Paper([gp.Question(ROADS, "bfs, ucs", points=6, **ENDS)], title="Quiz")
    form = pd.DataFrame(
        {
            "Timestamp": ["2027-01-02 10:00", "2027-01-02 10:01"],
            "Name": ["<b>A</b>", "../B"],
            "Which path does UCS find?": ["S-C-F-G", "S-B-E-G"],
            "1b order": ["S B A C F E D G", "S B A C F E G"],
            "1 uniform cost search cost": [19, "dunno"],
            "And BFS?": ["S-A-D-G", "S-A-D-G"],
        }
    )
    marks = gp.mark(paper, form, columns={"Which path does UCS find?": "1 ucs path"})
    assert marks.points == [3, 7 / 8]
    assert marks.review["part"].tolist() == [
        *("1 bfs order", "1 bfs path", "1 bfs cost", "And BFS?", "1 ucs cost")
    ]
    row = marks.to_frame().iloc[1]
    assert (row["1 ucs order"], row["1 ucs order points"]) == ("S B A C F E G", 7 / 8)
    assert pickle.loads(pickle.dumps(marks)).points == marks.points
    first, second = marks.write_feedback(tmp_path / "feedback")
    assert [first.name, second.name] == ["1-b-A-b.html", "2-B.html"]
    assert "<b>" not in first.read_text() and "3 of 6 points" in first.read_text()
    page = second.read_text()
    assert "The 7th state that uniform cost search expands is D, not G." in page
    assert "S → C → F → G" in page and "a person will look" in page and "uniform_cost" not in page
    with pytest.raises(gp.InvalidModelError, match="Did you mean Name"):
        gp.mark(paper, form, columns={"name": "1 ucs path"})
    with pytest.raises(gp.InvalidModelError, match=r"holds its own rules\. Leave out ties="):
        gp.mark(paper, form, ties="path")


def test_names_that_text_cannot_tell_apart_go_to_a_person():
    paper = gp.Paper([gp.Question([(1, "1", 1), ("1", 2, 1)], "ucs", start=1, goal=2)])
    marks = gp.mark(paper, {"order": ["1, 1, 2", "1 1 2"], "path": ["1-1-2"] * 2, "cost": [2, 2]})
    assert marks.totals[0] == 1 and marks.review["row"].tolist() == [2]


def test_small_values_are_not_rounded_away():
    paper = gp.Paper([gp.Question({"a": {"x": {"end": (1, 0.000012)}}, "end": {}}, "solution")])
    assert gp.mark(paper, {"values": ["0.000012", "0"]}).shares["1 values"] == [1, 0]


def test_the_usual_slips_in_values_are_named():
    assert gp.check(GAME, values={"in": 11}, sweeps=2, discount=0.9).convention == {"discount": 1}
    # With 0.9 (r + V), the first sweep gives 9, and the second 0.9 (13/3 + 2/3 · 9) = 9.3.
    verdict = gp.check(GAME, values={"in": 9.3}, sweeps=2, discount=0.9)
    assert verdict.kind == "another convention" and "reward is discounted" in verdict.message
    assert gp.check(GAME, values={"in": 9.4}, sweeps=2, discount=0.9).kind == "wrong"


STORED = Path(__file__).parent / "files" / "paper-version-1.json"


def test_a_paper_of_version_1_is_still_marked():
    """The answers are those of the models in the file, which no seed makes again."""
    answers = {
        "variant": [1, 1],
        "1 order": ["S B A C F E D G", "S A B C F E D G"],
        "1 path": ["S C F G"] * 2,
        "1 cost": [19, 19],
        "2 vi V1": [10, 10],
        "2 vi V2": ["31/3", 11],
        "2 pi values": [10, 10],
        "2 pi Q-values": ["Q(in, quit) = 10; Q(in, stay) = 10.33"] * 2,
        "2 pi improved policy": ["stay", "stay"],
    }
    assert gp.mark(STORED, answers).points == [12, 12 - 2 / 8 - 1.5]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1, "title"', '"version": 2, "title"', "Upgrade graphplan"),
        ("graphplan paper", "graphplan", "not a stored paper"),
        ('"tasks"', '"jobs"', "damaged"),
        ('"uniform_cost_search"', '"guess"', "damaged"),
        ('"target"', '"aim"', "damaged"),
    ],
)
def test_a_damaged_paper_is_refused(old, new, message, tmp_path):
    (tmp_path / "paper.json").write_text(STORED.read_text().replace(old, new))
    with pytest.raises(gp.InvalidModelError, match=message):
        gp.mark(tmp_path / "paper.json", {"1 cost": [19]})


def test_answers_given_before_the_paper_are_refused_as_such(tmp_path):
    (tmp_path / "answers.csv").write_text("student,1 cost\nfirst,19\n")
    with pytest.raises(gp.InvalidModelError, match=r"answers\.csv.*first, and then the answers"):
        gp.mark(tmp_path / "answers.csv", STORED)


def test_a_saved_total_has_as_many_decimals_as_its_parts(tmp_path):
    paper = gp.Paper([gp.Question(ROADS, "ucs", points=1, **ENDS)])
    gp.write(gp.mark(paper, {"1 order": [""], "1 path": [""], "1 cost": [19]}), tmp_path / "a.csv")
    saved = pd.read_csv(tmp_path / "a.csv")
    assert saved["points"][0] == saved["1 cost points"][0] == 0.333333


def test_one_right_value_is_called_the_value():
    assert gp.check(GAME, values={"in": 13}).message == "the value is right."
