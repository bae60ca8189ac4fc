"""Setting an exam for 30 variants should take under 10 s, and marking 3,000 students under 3 s."""

import random
import re
from functools import partial

from benchmarks.harness import Row, Side, command

import graphplan as gp
from graphplan.problems.catalogue import BUILT_INS


def rows(data):
    yield Row("job: set a paper of three questions in 30 variants", set_a_paper)
    yield Row("job: mark a class on that paper", mark_a_class, 3_000, "students")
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


def mark_a_class(students):
    """Three answers in ten have a slip of their own, and some of those cannot be read."""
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
    yield Side("graphplan", partial(gp.mark, stored, rows))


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
