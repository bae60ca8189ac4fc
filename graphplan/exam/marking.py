"""`mark`: judge a table of answers, with a row for each student, by a paper or by a model."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from os import PathLike
from typing import Any, Unpack

from graphplan.core.numbers import Number
from graphplan.core.public import given_options, public
from graphplan.errors import InvalidModelError, Option
from graphplan.exam.answers import UNKNOWN, UnreadableError, Verdict, is_blank, typed_number
from graphplan.exam.checking import CheckOptions, Judge
from graphplan.exam.columns import (
    RENAMING,
    Columns,
    Source,
    cell_of,
    is_variant,
    looks_like_answers,
    model_parts,
    paper_sources,
    read_columns,
    variant_cells,
)
from graphplan.exam.marks import Doubt, Marked, Marks, repeated_students, student_in
from graphplan.exam.paper import Paper
from graphplan.exam.parts import Part, headed_parts, headers_of
from graphplan.exam.stored import StoredPaper, read_paper
from graphplan.formats.files import FilePath
from graphplan.model.loading import Model
from graphplan.search.heuristics import Heuristic
from graphplan.study.messages import Message
from graphplan.text import listing

NO_ANSWER = Verdict("incomplete", "there is no answer.")
NO_COLUMN = Verdict("incomplete", "the answers have no column for it.")
NOT_ASKED = Verdict("incomplete", "this variant does not ask it.")
AS_THE_KEY = Verdict("right", "it is the key's answer.")
AMBIGUOUS = Verdict("unreadable", "the model's names cannot be told apart in text.")
TOLERANCE = 1e-6


class Marker:
    """Marks the answers to one variant. Many students write the same, which is judged once."""

    def __init__(self, parts: Mapping[str, Part]):
        self.parts = parts
        self._seen: dict[tuple[str, str], Marked] = {}
        self._can_read = cache(self._reads_its_key)

    def marked(self, header: str, cell: object) -> Marked:
        key = header, repr(cell)
        if key not in self._seen:
            part = self.parts[header]
            verdict = _verdict(part, cell)
            if not verdict and _as_text(cell) and not self._can_read(header):
                verdict = AS_THE_KEY if cell == part.answer else AMBIGUOUS
            verdict = replace(verdict, problem=part.problem)
            self._seen[key] = Marked(_as_text(cell), verdict, part.points, part.answer)
        return self._seen[key]

    def _reads_its_key(self, header: str) -> bool:
        """False where names cannot be told apart as text, as 1 and "1" cannot."""
        part = self.parts[header]
        return not part.answer or bool(_verdict(part, part.answer))


def _verdict(part: Part, cell: object) -> Verdict:
    if cell is None:
        return NO_COLUMN
    if not _as_text(cell) and not isinstance(cell, list | tuple):
        return NO_ANSWER
    if part.answer and isinstance(cell, Mapping):
        # A blank entry may be for a state that only another variant has.
        cell = {entry: item for entry, item in cell.items() if not is_blank(item)}
    try:
        return part.judge(cell)
    except UnreadableError as error:
        return Verdict("unreadable", Message(*error.args))


def _as_text(cell: object) -> str:
    if isinstance(cell, Mapping):
        return "; ".join(f"{entry} = {item}" for entry, item in cell.items() if not is_blank(item))
    return "" if cell is None else str(cell).strip()


@public
def mark(
    model: "Paper | FilePath | Model",
    answers: Any,
    discount: Number | None = None,
    tolerance: float = TOLERANCE,
    *,
    columns: Mapping[str, str] | None = None,
    heuristic: Heuristic | bool | None = None,
    **options: Unpack[CheckOptions],
) -> Marks:
    """Mark a table of answers, with a row for each student, as `check` would.

    Parameters
    ----------
    model : Paper, path or Model
        A paper, or the JSON file beside its sheets, which holds all the rules. Or a model, with the
        keywords of `check`.
    answers : path, DataFrame, mapping of columns, or list of rows as mappings
        For a paper, the headers are those of `Paper.answers`. For a model they name the questions:
        `path`, `order` or `cost`, each also with a method as in `dfs order`; `policy`,
        `improved policy` or `values`, with cells like "in = 13; out = 0"; or one entry each, as in
        `V(in)`, `Q(in, stay)` and `policy(in)`. Others are carried along.
    columns : mapping, optional
        A new header for some of the table's own, as in `{"Response 1": "1 order"}`.
    $question
    $model_options

    Returns
    -------
    Marks
        Each student's `points`, the verdicts, and in `review` what a person must look at.

    Raises
    ------
    InvalidModelError
        If no column is a question, or two are the same one. A faulty answer is never an error.

    Examples
    --------
    >>> from graphplan import MagicTramProblem
    >>> sheet = {"student": ["a", "b"], "path": ["2-3-6", "2-4-5-6"], "cost": [3, 4]}
    >>> mark(MagicTramProblem(2, 6), sheet).totals
    [1.0, 0.0]
    """
    if isinstance(model, Paper | str | PathLike):
        given = {"discount": discount, "heuristic": heuristic, **options}
        given |= {"tolerance": None if tolerance == TOLERANCE else tolerance}
        if named := list(given_options(given)):
            raise InvalidModelError(
                "a paper holds its own rules. Leave out ", Option(named[0]), "."
            )
        paper = model.stored if isinstance(model, Paper) else read_paper(model)
        return _by_paper(paper, read_columns(answers, columns))
    table = read_columns(answers, columns)
    numbers = _variant_numbers(table, None)
    judge = Judge(model, discount, tolerance, heuristic, options)
    parts, sources = model_parts(judge, table)
    if not sources:
        raise InvalidModelError(
            f"none of the columns {listing(list(table), 8)} is a question. Head them path, order, "
            "cost, policy or values, or as in 'dfs order', 'V(state)' or 'Q(state, action)'."
        )
    return replace(_marks(table, sources, [parts], numbers), problem=judge.problem)


def _by_paper(paper: StoredPaper, table: Columns) -> Marks:
    variants = list(map(headed_parts, paper.variants))
    if not (sources := paper_sources(paper.variants, table)):
        raise InvalidModelError(
            f"none of the columns {listing(list(table), 8)} is a part of the paper, which has "
            f"{listing(list(variants[0]), 40)}. Give them those headers with ",
            RENAMING,
            ".",
        )
    is_one = len(variants) == 1 and variant_cells(table) is None
    numbers = _variant_numbers(table, None if is_one else len(variants))
    marks = _marks(table, sources, variants, numbers)
    problem = paper.variants[0][0].problem
    return replace(marks, title=paper.title, wording=paper.wording, problem=problem)


def _variant_numbers(table: Columns, variants: int | None) -> list[int | None]:
    """The variant that each row answers, or None if its cell names none."""
    cells = variant_cells(table)
    if variants is None:
        if len({str(cell) for cell in cells or () if not is_blank(cell)}) > 1:
            raise InvalidModelError(
                "the answers are to several variants. Mark them by the JSON file that is written "
                "beside the sheets. If all share a model, rename 'variant'."
            )
        return [1] * len(next(iter(table.values())))
    if cells is None:
        raise InvalidModelError(
            "the table needs a column 'variant', with the number on each student's sheet. If it "
            "has another header, rename it with ",
            RENAMING,
            ".",
        )

    def number_in(cell: object) -> int | None:
        if is_blank(cell) and variants == 1:
            return 1
        text = re.sub(r"^\s*(?:[^\W\d]+\W*|# *)(?=\d)", "", str(cell))  # As in "Variant 3".
        number = typed_number(text)
        return int(number) if number is not UNKNOWN and number in range(1, variants + 1) else None

    return list(map(number_in, cells))


def _marks(
    table: Columns,
    sources: Mapping[str, Source],
    variants: Sequence[Mapping[str, Part]],
    numbers: Sequence[int | None],
) -> Marks:
    read = {header for source in sources.values() for header in source}
    students = {header: cells for header, cells in table.items() if header not in read}
    headers, markers = headers_of(variants), list(map(Marker, variants))
    scripts: list[dict[str, Marked]] = [{} for _ in numbers]
    for row, number in enumerate(numbers):
        if number is None:
            continue
        for header in variants[number - 1]:
            cell = cell_of(sources[header], table, row) if header in sources else None
            scripts[row][header] = markers[number - 1].marked(header, cell)
    points = [_total([marked.points for marked in script.values()]) for script in scripts]
    most = [_total([marked.most for marked in script.values()]) for script in scripts]
    return Marks(
        students,
        {h: [s[h].verdict if h in s else NOT_ASKED for s in scripts] for h in headers},
        {h: [s[h].verdict.share if h in s else math.nan for s in scripts] for h in headers},
        [round(got / full, 12) if full else 0.0 for got, full in zip(points, most, strict=True)],
        list(map(_first_mistake, scripts)),
        points,
        scripts,
        _doubts(students, [header for header in headers if header not in sources], scripts),
    )


def _total(points: list[float]) -> float:
    return round(math.fsum(points), 12) if points else math.nan


def _doubts(students: Columns, missing: list[str], scripts: list[dict[str, Marked]]) -> list[Doubt]:
    doubts = [
        Doubt(None, "", part, "", "no column answers this part, so it earns nothing.")
        for part in missing
    ]
    for header, cells in students.items():
        if not is_variant(header) and looks_like_answers(header, cells):
            example = next((str(cell) for cell in cells if not is_blank(cell)), "")
            reason = "this column looks like answers, and was not marked."
            doubts.append(Doubt(None, "", header, example, reason))
    variants = variant_cells(students) or []
    for row, script in enumerate(scripts):
        unread = [
            (part, marked.answer, marked.verdict.message)
            for part, marked in script.items()
            if marked.verdict.kind == "unreadable"
        ]
        if not script:
            reason = "the paper has no such variant, so the row has no points."
            unread = [("variant", _as_text(variants[row]), reason)]
        doubts += [Doubt(row + 1, student_in(students, row), *each) for each in unread]
    return [*doubts, *repeated_students(students)]


def _first_mistake(script: dict[str, Marked]) -> str | None:
    if not script:
        return "the row names no variant."
    wrong = ((name, marked.verdict) for name, marked in script.items() if not marked.verdict)
    return next((Message(f"{name}, {v.headline}: ", v.message) for name, v in wrong), None)
