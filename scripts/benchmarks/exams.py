"""Setting an exam for 30 variants should take under 10 s, and marking 3,000 students under 3 s."""

import random
import re
from functools import partial
from pathlib import Path

import pandas as pd
from benchmarks.harness import Row, Side, command

import graphplan as gp
from graphplan.problems.catalogue import BUILT_INS


def rows(data):
    yield Row("job: set a paper of three questions in 30 variants", set_a_paper)
    for students in (30, 3_000):
        yield Row("job: mark a class on that paper", mark_a_class, students, "students")
        yield Row("job: mark it by command", mark_by_command, students, "students")
    for count in (1, 30):
        yield Row("job: set it by command", set_by_command, count, "variants")
    for kind, suffix in ("search", "tex"), ("mdp", "tex"), ("search", "html"):
        yield Row(f"30 {kind} sheets and keys, as .{suffix}", partial(variants, kind, suffix))
    yield Row("30 variants of the isle, as .tex", isle_variants)
    yield Row("30 search sheets and keys, in a new process", from_the_start)
    yield Row("the tree of A* on Romania", search_tree)
    yield Row("the tree of a long search, cut to a page", long_search, 10_000, growth=True)


def midterm():
    questions = [
        gp.Question(gp.RomaniaProblem(), "astar", points=6, text="A courier drives to Bucharest."),
        gp.Question("search", "dfs, ucs", points=4, states=10, cycles=True),
        gp.Question(gp.stay_or_quit(), "vi", points=5, sweeps=2),
    ]
    return gp.Paper(questions, title="Mid-term", variants=30, ties="alphabetical")


def set_a_paper():
    yield Side("graphplan", lambda: midterm().write("midterm.tex"))


MIDTERM = """
title = "Mid-term"
variants = {variants}
ties = "alphabetical"
question = [
    {{model = "romania", questions = "astar", points = 6, text = "A courier drives to Bucharest."}},
    {{model = "search", questions = "dfs, ucs", points = 4, states = 10, cycles = true}},
    {{model = "game", questions = "vi", points = 5, sweeps = 2}},
]
"""


def set_by_command(variants):
    Path("midterm.toml").write_text(MIDTERM.format(variants=variants))
    yield Side("graphplan", command("-m", "graphplan", "paper", "midterm.toml", "-o", "paper.tex"))


def mark_a_class(students):
    yield Side("graphplan", partial(gp.mark, *sat_by(students)))


def mark_by_command(students):
    stored, answers = sat_by(students)
    pd.DataFrame(answers).to_csv("answers.csv", index=False)
    yield Side("graphplan", command("-m", "graphplan", "mark", stored, "answers.csv"))


def sat_by(students):
    """The stored paper and its answers. Three in ten have a slip, and some cannot be read."""
    paper, rng = midterm(), random.Random(0)
    stored, keys = paper.write("midterm.tex", combined=True)[-1], paper.answers().to_dict("records")

    def attempt(answer):
        if not isinstance(answer, str) or rng.random() > 0.3:
            return answer
        if answer[-1].isdigit():
            return f"{answer}.{rng.randrange(1, 100)}"
        states = re.split(", | → ", answer)
        states.insert(rng.randrange(len(states)), states.pop(rng.randrange(len(states))))
        return rng.choice([" ", "-", ", ", " to ", " ? "]).join(states)

    rows = [{k: attempt(x) for k, x in rng.choice(keys).items()} for _ in range(students)]
    return stored, rows


def variants(model, suffix):
    yield Side("graphplan", partial(gp.worksheet, model, f"sheet.{suffix}", variants=30))


def isle_variants():
    return variants(BUILT_INS["isle"](), "tex")


def from_the_start():
    line = "worksheet search --variants 30 -o sheet.tex"
    yield Side("graphplan", command("-m", "graphplan", *line.split()))


def search_tree():
    romania = gp.RomaniaProblem()
    yield Side("graphplan", partial(gp.draw_tree, romania, gp.a_star(romania, trace=True)))


def long_search(size):
    tram = gp.MagicTramProblem(1, size)
    yield Side("graphplan", partial(gp.draw_tree, tram, gp.breadth_first_search(tram, trace=True)))
