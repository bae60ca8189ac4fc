"""Answers as students type them into a form, and the sentences of a grid world's sheet."""

import numpy as np
import pytest

import graphplan as gp

TOWNS = [
    ("a_b", "50%", 2), ("a_b", "St. Mary's", 5), ("50%", "St. Mary's", 2), ("50%", "Ö", 6),
    ("St. Mary's", "Ö", 2), ("St. Mary's", "New York", 7), ("Ö", "New York", 3),
]  # fmt: skip
ENDS = {"start": "a_b", "goal": "New York"}
TOO_HIGH = {"a_b": 7, "50%": 60, "St. Mary's": 4, "Ö": 2, "New York": 0}
CHOICES = {
    "A": {"safe": {"end": (1, 9)}, "risky": {"B": (1, 4)}},
    "B": {"safe": {"end": (1, 6)}, "risky": {"end": (1, 1)}},
    "end": {},
}


@pytest.fixture(scope="module")
def paper():
    questions = [
        gp.Question(TOWNS, "ucs", **ENDS),
        gp.Question(TOWNS, "heuristic", heuristic=TOO_HIGH, **ENDS),
        gp.Question(CHOICES, "solution"),
        gp.Question(gp.stay_or_quit(), "vi"),
    ]
    return gp.Paper(questions)


def verdict_on(paper, part, answer):
    return gp.mark(paper, {part: [answer]}).verdicts[part][0]


@pytest.mark.parametrize(
    ("part", "answer"),
    [
        ("1 order", "“a_b, 50%, St. Mary\N{RIGHT SINGLE QUOTATION MARK}s, Ö, New York”"),
        ("1 order", "a_b 50% st marys ö new york"),
        ("1 order", "1. a_b 2. 50% 3. St. Mary's 4. Ö 5. New York"),
        ("1 order", "a_b(0), 50%(2), St. Mary's (g=4), Ö(6), New York(9)"),
        ("1 path", "The path is a_b, 50%, St. Mary's, Ö, New York."),
        ("1 path", "a_b > 50% > St. Mary's > Ö > New York (2+2+2+3=9)"),
        ("1 cost", "9 (2+2+2+3)"),
        ("1 cost", "it is 9"),
        ("2 costs", "h*(a_b)=9, h*(50%)=7, h*(St. Mary's)=5, h*(Ö)=3"),
        ("2 admissible", "It is not admissible"),
        ("2 consistent", "inconsistent"),
        ("3 values", "A=10 B=6"),
        ("3 values", "{A: 10, B: 6}"),
        ("3 values", "V^*(A) = 4+6 = 10 and V^*(B) = 6"),
        ("3 policy", "A->risky, B->safe"),
        ("3 policy", "π(A) = Risky, π(B) = Safe."),
        ("4 V2", "V2 = 11"),
        ("4 V2", "3 + 8 = 11"),
    ],
)
def test_a_right_answer_is_right_however_it_is_typed(paper, part, answer):
    assert verdict_on(paper, part, answer)
    wrong = answer.replace("9", "8").replace("6", "5").replace("11", "12").replace("50%", "Ö", 1)
    wrong = wrong.replace("afe", "isky").replace("not ", "").replace("incon", "con")
    assert not verdict_on(paper, part, wrong)


@pytest.mark.parametrize("answer", ["No idea", "not sure", "no clue", "no?"])
def test_a_shrug_is_not_a_no(paper, answer):
    verdict = verdict_on(paper, "2 admissible", answer)
    assert (verdict.kind, verdict.share) == ("unreadable", 0)


def test_a_misspelt_state_costs_one_place_until_it_is_reviewed(paper):
    verdict = verdict_on(paper, "1 order", "a_b, 50%, St. Mry's, Ö, New York")
    assert (verdict.kind, verdict.share, verdict.step) == ("unreadable", 0.8, 3)


def test_arrows_in_a_path_make_no_policy():
    roads = [("Old Town", "New Town", 1), ("New Town", "Far End", 1)]
    assert gp.check(roads, "Old Town → New Town → Far End", start="Old Town", goal="Far End")


def test_a_forms_export_is_marked_and_a_second_submission_is_reviewed():
    paper = gp.Paper([gp.Question(TOWNS, "ucs, bfs", points=6, **ENDS)], variants=2)
    first, second = paper.answers()["1 ucs cost"]
    form = {
        "Timestamp": ["10:00", "10:01", "10:02"],
        "First name": ["x", "x", "x"],
        "Student ID": [101, 102, 101],
        "Variant": ["Variant 1", "#2", "01"],
        "Q1a: cost": [first, second, 0],
    }
    marks = gp.mark(paper, form)
    assert marks.points == [1, 1, 0]
    [doubt] = [doubt for doubt in marks.doubts if doubt.row]
    assert doubt.row == 3 and "row 1" in doubt.reason


def test_advice_on_headers_names_the_commands_own_flag(paper):
    with pytest.raises(gp.InvalidModelError, match=r"headers with columns=\.") as caught:
        gp.mark(paper, {"Response 1": ["9"]})
    assert [option.name for option in caught.value.options] == ["column"]


def sheet_of(model, folder, **options):
    sheet, *_ = gp.Paper([gp.Question(model, "vi", **options)]).write(folder / "grid.md")
    return sheet.read_text(encoding="utf-8")


def test_a_grid_worlds_rules_are_stated_in_words(tmp_path):
    world = gp.GridWorld(2, 3, 2, exits={(0, 2): 10, (1, 2): -5}, noise=0.4)
    sheet = sheet_of(world, tmp_path)
    assert "probability 0.6, and at right angles to that with probability 0.2 for each" in sheet
    assert "the cell in which it ends. The reward is 10 in (0, 2). The reward is −5 in" in sheet
    assert "In every other cell it is −2." in sheet and "reaching (0, 2) or (1, 2)." in sheet
    assert "outcomes" not in sheet and "outcomes" in sheet_of(world, tmp_path, transitions=True)
    rewards = np.array([[-1, -1, 10], [-1, np.nan, -1]])
    sheet = sheet_of(gp.from_grid(rewards=rewards, ends=[(0, 2)], slip=0), tmp_path)
    assert "always goes as intended" in sheet and "in which it begins" in sheet
    assert "In (0, 2) the only action is exit" in sheet


@pytest.mark.parametrize("change", ["reward", "target"])
def test_a_grid_world_with_one_odd_transition_gets_the_table(tmp_path, change):
    graph = gp.to_graph(gp.GridWorld(2, 3, 2, goal=(0, 2), noise=0))
    [(key, edge)] = graph[1, 0][0, 0].items()
    if change == "reward":
        edge["reward"] = 7
    else:
        graph.remove_edge((1, 0), (0, 0), key)
        graph.add_edge((1, 0), (0, 1), key, **edge)
    sheet = sheet_of(graph, tmp_path)
    assert "outcomes" in sheet and "as intended" not in sheet


def test_a_chain_without_rewards_is_refused():
    weather = {"sun": {"sun": 0.9, "rain": 0.1}, "rain": {"sun": 0.5, "rain": 0.5}}
    with pytest.raises(gp.InvalidModelError, match="Markov chain without rewards"):
        gp.Paper([gp.Question(weather, kind="chain")])


@pytest.mark.parametrize(
    ("true", "typed", "is_right"),
    [
        *((1200, typed, True) for typed in ("1,200", "1.200", "1 200", "700 + 500 = 1,200")),
        *((1234567.5, typed, True) for typed in ("1,234,567.5", "1.234.567,5")),
        *((1.2, typed, True) for typed in ("1,200", "1.200")),
        *((1200, typed, False) for typed in ("1,2", "1,20", "1,201", "12,00")),
    ],
)
def test_thousands_may_be_grouped(true, typed, is_right):
    answers = {"cost": [typed], "path": [f"S-G (cost {typed})"], "V(S)": [typed]}
    marks = gp.mark([("S", "G", true)], answers, start="S", goal="G")
    assert [bool(marks.verdicts[part][0]) for part in ("cost", "values")] == [is_right] * 2
    assert " " in typed or bool(marks.verdicts["path"][0]) == is_right


def test_two_actions_for_one_state_go_to_review():
    marks = gp.mark(gp.stay_or_quit(), {"policy": ["in = quit; π(in) = stay"]})
    assert marks.points == [0]
    assert [doubt.reason for doubt in marks.doubts] == ["it gives two actions for 'in'."]
