"""`Marks`: each student's answers, verdicts and points, what to look at, and their feedback."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Literal, NamedTuple

from graphplan.errors import InvalidModelError, Option
from graphplan.exam.answers import Verdict, is_blank
from graphplan.exam.blocks import AnswerLine, Block, Page, Phrasebook, Section
from graphplan.exam.columns import Columns, is_variant
from graphplan.exam.pages import Printer, write_together
from graphplan.formats.files import FilePath
from graphplan.model.result import Result
from graphplan.search.conventions import MEANINGS
from graphplan.study.messages import Message
from graphplan.text import Phrase, Table, as_cell, counted, format_number, listing
from graphplan.text.tables import data_frame

if TYPE_CHECKING:
    from pandas import DataFrame

LONGEST_QUOTE = 500


class Doubt(NamedTuple):
    """Something that a person must look at: one answer, or with no row a whole column."""

    row: int | None
    """Of the answers, counted from 1."""
    student: object
    part: str
    answer: str
    reason: str


class Marked(NamedTuple):
    """One student's answer to one part."""

    answer: str
    verdict: Verdict
    most: float
    """The points that it could earn."""
    right: str
    """A right answer, where a paper gives one."""

    @property
    def points(self) -> float:
        return self.verdict.share * self.most


@dataclass(frozen=True, repr=False)
class Marks(Result):
    """Each student's answers, with their verdicts and points."""

    students: Columns
    """The columns that are no questions, such as names, by their headers."""
    verdicts: dict[str, list[Verdict]] = field(repr=False)
    """By part, with one verdict for each row."""
    shares: dict[str, list[float]]
    """By part, how much of each answer is right."""
    totals: list[float]
    """Each student's share of all the points."""
    mistakes: list[str | None]
    """Each student's first mistake."""
    points: list[float]
    """Each student's points, or NaN if the row names no variant. Without a paper, a part has 1."""
    scripts: list[dict[str, Marked]] = field(repr=False)
    """Each student's marked answers, by part."""
    doubts: list[Doubt]
    """The rows of `review`."""
    title: str | None = field(default=None, repr=False)
    """That of the paper, if there is one."""
    wording: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def review(self) -> "DataFrame":
        """What a person must look at: answers that cannot be read, and columns left unmarked."""
        return data_frame(self.review_table().columns())

    def review_table(self) -> Table:
        """The same as a table."""
        return Table(Doubt._fields, self.doubts)

    def as_table(self) -> Table:
        columns: list[tuple[str, list[object]]] = [
            (header, list(map(as_cell, cells))) for header, cells in self.students.items()
        ]
        if self.title is None:
            columns += [(part, list(shares)) for part, shares in self.shares.items()]
            columns += [("total", _known(self.totals)), ("first mistake", list(self.mistakes))]
        else:
            columns.append(("points", _known([round(points, 6) for points in self.points])))
            for part in self.shares:
                marked = [script.get(part) for script in self.scripts]
                columns.append((part, [each and each.answer for each in marked]))
                columns.append((f"{part} points", [m and round(m.points, 6) for m in marked]))
        headers, cells = zip(*columns, strict=True)
        return Table(headers, list(zip(*cells, strict=True)), self._summary())

    def _summary(self) -> str:
        right = sum(mistake is None for mistake in self.mistakes)
        summary = f"{right:,} of {counted(len(self.mistakes), 'student')} with everything right"
        scores = self.totals if self.title is None else self.points
        if known := [score for score in scores if not math.isnan(score)]:
            summary += f", and a mean of {format_number(fmean(known), 2)}"
        if unmarked := [header for header in [*self.students][1:] if not is_variant(header)]:
            summary += f"\nnot marked: {listing(unmarked, 10)}"
        if self.doubts:
            count = counted(len(self.doubts), "item")
            return Message(f"{summary}\n{count} to look at, in ", Option("review", python="review"))
        return summary

    def write_feedback(
        self,
        folder: FilePath,
        format: Literal["html", "md", "tex"] = "html",
        *,
        template: FilePath | None = None,
    ) -> list[Path]:
        """Write a page for each student, with every answer, its points and its first mistake.

        Parameters
        ----------
        folder : str or path
            It is made if need be. Each file is named after its row and the student.
        format : {"html", "md", "tex"}
        template : str or path, optional
            A Jinja template of your own, as for `Paper.write`.

        Returns
        -------
        list of Path
        """
        folder, say = Path(folder).expanduser(), Phrasebook(self.wording)
        printer = Printer(Path(f"page.{format}"), template, say)
        digits = len(str(len(self.scripts)))
        for row in range(len(self.scripts)):
            student = student_in(self.students, row)
            name = re.sub(r"[\W_]+", "-", f"{row + 1:0{digits}} {student}")[:60].strip("-")
            printer.print(folder / f"{name}.{format}", [self._feedback(row, say)])
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InvalidModelError(f"cannot make {folder}: {error.strerror}.") from error
        write_together(printer.files, folder)
        return list(printer.files)

    def _feedback(self, row: int, say: Phrasebook) -> Page:
        def score(points: float, most: float) -> Phrase:
            return say("score", points=f"{round(points, 2):g}", most=f"{round(most, 2):g}")

        def blocks(marked: Marked) -> Iterator[Block]:
            yield AnswerLine(say("your_answer"), marked.answer[:LONGEST_QUOTE] or "–")
            if marked.right and not marked.verdict:
                yield AnswerLine(say("right_answer"), marked.right)
            yield _in_plain_words(marked.verdict)
            if marked.verdict.kind == "unreadable":
                yield say("to_review")

        script = self.scripts[row]
        parts = [Section(k, list(blocks(m)), score(m.points, m.most)) for k, m in script.items()]
        title = Phrase.join(": ", filter(None, [self.title, say("feedback")]))
        total = score(self.points[row], sum(marked.most for marked in script.values()))
        student = str(student_in(self.students, row))
        return Page(title, student, "", [total if script else say("to_review")], parts)


def student_in(students: Columns, row: int) -> object:
    """A row's cell in the first column that is headed like a name, else in the first of all."""
    headers = _naming(students) or [header for header in students if not is_variant(header)]
    return "" if not headers or is_blank(cell := students[headers[0]][row]) else cell


def repeated_students(students: Columns) -> Iterator[Doubt]:
    """A form keeps every submission, and only a person can say which one counts."""
    rows: dict[tuple[str, ...], int] = {}
    for row, cells in enumerate(zip(*map(students.__getitem__, _naming(students)), strict=True)):
        first = rows.setdefault(tuple(str(cell).strip().casefold() for cell in cells), row)
        if first != row and not all(map(is_blank, cells)):
            reason = f"row {first + 1} names the same student. Both rows are marked."
            yield Doubt(row + 1, student_in(students, row), "", "", reason)


def _naming(students: Columns) -> list[str]:
    """The headers of the columns that say who a student is."""
    return [h for h in students if re.search(r"student|name|\bid\b|mail", h, re.IGNORECASE)]


def _known(numbers: list[float]) -> list[object]:
    return [None if math.isnan(number) else number for number in numbers]


def _in_plain_words(verdict: Verdict) -> str:
    """A verdict's message with a rule in place of each keyword, which a student does not know."""

    def words(part: object) -> str:
        if not isinstance(part, Option):
            return str(part)
        if part.name == "in_place":
            return "the rule that a sweep uses its own new values"
        return f"the rule that {MEANINGS[part.name][str(part.value)]}"

    text = "".join(map(words, getattr(verdict.message, "args", [verdict.message])))
    return text[:1].upper() + text[1:]
