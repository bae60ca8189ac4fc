"""The commands that set exercises and judge the answers."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, cast

import graphplan as gp
from graphplan.cli.flags import Flag, argument
from graphplan.cli.keywords import (
    Keywords,
    Loaded,
    keywords_of,
    read_answer,
    read_heuristic,
)
from graphplan.cli.models import Source
from graphplan.cli.output import Output, check_targets, flag
from graphplan.cli.papers import read_description
from graphplan.cli.process import NOT_OPTIMAL, running, say, working
from graphplan.errors import InvalidModelError
from graphplan.exam.random_exercises import ExerciseKind
from graphplan.exam.stored import is_paper
from graphplan.model.problem import Problem
from graphplan.text import FORMATS as TABLE_FORMATS
from graphplan.text import counted

_ANSWER = "A path, as S-A-G or its states or actions; a policy as STATE=ACTION pairs; or a file."
_SHEET = "A table with a row for each student, and columns such as path, order, V(in) or policy."
_SHEET_FILE = "The sheet, as .tex, .md or .html. The key's name has -key added."
_SHEET_HEURISTIC = "As for solve, or none. For search: consistent, admissible or inadmissible."
_COLUMN = "The part that a column holds, as 'Response 1=1 order'. Repeat for more."


@dataclass(frozen=True, kw_only=True)
class MarksOutput(Output):
    """Here `--decimals` belongs to the question, and not to the table."""

    style: Annotated[Keywords, keywords_of("Table", gp.table, only="blank headers footer math")]


def check(
    source: Source,
    keywords: Annotated[Keywords, keywords_of("Question", gp.check, omit="answer")],
    output: MarksOutput,
    answer: Annotated[list[str] | None, argument(_ANSWER, "[ANSWER]...")] = None,
) -> int:
    """Judge a path, a policy, an order of expansion or values. The exit status is 3 if it is wrong.

    Try: graphplan check tram walk tram tram walk
    """
    loaded = source.load()
    with working("checking"):
        given = keywords.read(loaded)
        discount = given.get("discount", loaded.problem.discount)
        answered = read_answer(answer, float(discount), loaded) if answer else {}
        verdict = gp.check(loaded.problem, **answered | given)
    output.report(loaded, verdict)
    return 0 if verdict else NOT_OPTIMAL


def mark(
    source: Source,
    file: Annotated[str, argument(_SHEET, "FILE")],
    keywords: Annotated[
        Keywords, keywords_of("Question", gp.mark, omit="answers heuristic columns")
    ],
    output: MarksOutput,
    heuristic: Annotated[str | None, Flag(_SHEET_HEURISTIC, "NAME", section="Question")] = None,
    column: Annotated[list[str] | None, Flag(_COLUMN, "HEADER=PART", section="Question")] = None,
    review: Annotated[Path | None, flag("Also save what a person must look at, as CSV.")] = None,
    feedback: Annotated[Path | None, flag("Also write a page for each student.", "FOLDER")] = None,
) -> None:
    """Mark a table of answers, with a row for each student, by a paper's JSON file or a model.

    Try: graphplan mark midterm.json answers.csv -o marks.csv
    """
    check_targets(output.output, review)
    renamed = {h: p.strip() for h, _, p in (text.rpartition("=") for text in column or ())}
    model: str | Problem = source.model
    given: dict[str, Any] = {**keywords.given, "heuristic": heuristic}
    given |= {"start": source.start, "goal": source.goal, "weight": source.weight}  # To be refused.
    if source.is_random:
        raise InvalidModelError("mark a random exercise by the JSON file beside its sheets.")
    if not is_paper(source.model):
        loaded = source.load()
        model, given = loaded.problem, keywords.read(loaded)
        given["heuristic"] = heuristic and heuristic != "none" and read_heuristic(heuristic, loaded)
    with working("marking"):
        marks = gp.mark(model, file, columns=renamed, **given)
    output.report(Loaded(marks.problem, {}), marks)
    if review is not None:
        gp.write(marks.review_table(), review)
    elif marks.doubts and (output.output or output.chosen_format() not in TABLE_FORMATS):
        say(f"a person must look at {counted(len(marks.doubts), 'item')}. See --review FILE.")
    if feedback is not None:
        with working("writing"):
            marks.write_feedback(feedback)


def paper(
    file: Annotated[str, argument("The paper's title, rules and questions, as TOML.", "FILE")],
    output: Annotated[Path, flag(_SHEET_FILE, names=("--output", "-o"))],
    answers: Annotated[Path | None, flag("Also save the right answers, as CSV.")] = None,
) -> None:
    """Write the sheets and keys of a paper that a TOML file describes, and the file to mark by.

    Try: graphplan paper midterm.toml -o midterm.tex
    """
    check_targets(output, answers)
    with working("writing"):
        made, keywords = read_description(Path(file))
        files = made.write(output, **keywords)
        if answers is not None:
            gp.write(made.answer_table(), answers)
    print(*files, sep="\n", file=running().stdout)


def worksheet(
    source: Source,
    keywords: Annotated[Keywords, keywords_of("Worksheet", gp.worksheet, omit="path heuristic")],
    output: Annotated[Path, Flag(_SHEET_FILE, names=("--output", "-o"), section="Worksheet")],
    heuristic: Annotated[str | None, Flag(_SHEET_HEURISTIC, "NAME", section="Worksheet")] = None,
) -> None:
    """Write an exercise sheet and its worked key. The models search, mdp and grid are random ones.

    Try: graphplan worksheet search -o quiz.tex --variants 3
    """
    check_targets(output, output.with_stem(f"{output.stem}-key"))
    loaded = source.load()
    given = keywords.read(loaded)
    model = cast(ExerciseKind, source.model) if source.is_random else loaded.problem
    if heuristic == "none":
        given["heuristic"] = False
    elif heuristic is not None:
        given["heuristic"] = heuristic if source.is_random else read_heuristic(heuristic, loaded)
    with working("writing"):
        made = gp.worksheet(model, output, **given, **loaded.options)
    for file in dict.fromkeys(file for each in made for file in (each.sheet, each.key)):
        print(file, file=running().stdout)
