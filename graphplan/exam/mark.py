"""`mark` judges a table of answers, with a row for each student."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from statistics import fmean
from typing import Any, Unpack

from graphplan.core.numbers import Number
from graphplan.core.public import public
from graphplan.errors import InvalidModelError, Option
from graphplan.exam.answers import (
    UNKNOWN,
    UnreadableError,
    is_blank,
    is_near,
    read_number,
    read_pairs,
)
from graphplan.exam.check import CheckOptions, Judge
from graphplan.exam.exercises import HeuristicKind
from graphplan.exam.variants import ModelOrKind, Variant, check_variants, numbered_variants
from graphplan.exam.verdict import Verdict
from graphplan.model.loading import to_solve
from graphplan.model.result import Result
from graphplan.search.heuristics import Heuristic
from graphplan.study.messages import Message
from graphplan.study.methods import find_method
from graphplan.text import Table, as_cell, counted, format_number, listing

IMPROVED = "improved policy"


@dataclass(frozen=True, repr=False)
class Marks(Result):
    """Each student's verdict on each question."""

    students: dict[str, list[Any]]
    """The columns that are no questions, such as names, by their headers."""
    verdicts: dict[str, list[Verdict]] = field(repr=False)
    """By question, with one verdict for each row."""
    shares: dict[str, list[float]]
    """By question, how much of each answer is right."""
    totals: list[float]
    """Each student's mean share."""
    mistakes: list[str | None]
    """Each student's first mistake."""

    def as_table(self) -> Table:
        columns = [*self.students.values(), *self.shares.values(), self.totals, self.mistakes]
        rows = [list(row) for row in zip(*columns, strict=True)]
        for row in rows:
            row[: len(self.students)] = map(as_cell, row[: len(self.students)])
        right = sum(mistake is None for mistake in self.mistakes)
        summary = f"{right:,} of {counted(len(rows), 'student')} with everything right"
        summary += f", and a mean of {format_number(fmean(self.totals), 2)}" if rows else ""
        if unmarked := [header for header in [*self.students][1:] if not _is_variant(header)]:
            summary += f"\nnot marked: {listing(unmarked, 10)}"
        return Table([*self.students, *self.shares, "total", "first mistake"], rows, summary)


@public
def mark(
    model: ModelOrKind,
    answers: Any,
    discount: Number | None = None,
    tolerance: float = 1e-6,
    *,
    variants: int | None = None,
    seed: int = 0,
    heuristic: Heuristic | HeuristicKind | None = None,
    **options: Unpack[CheckOptions],
) -> Marks:
    """Mark a table of answers, with a row for each student, as `check` would.

    Parameters
    ----------
    model : Model, "search" or "mdp"
        A model, or the kind of random exercise, as it was given to `worksheet`.
    answers : DataFrame, mapping of columns, or list of rows as mappings
        The headers name the questions: `path`, `order` or `cost`, each also with a method as in
        `dfs order`; `policy`, `improved policy` or `values`, with cells like "in = 13; out = 0"; or
        one entry each, as in `V(in)`, `Q(in, stay)` and `policy(in)`. Others are carried along.
    variants : int, optional
        How many variants the worksheet has. Each row is then marked by the one whose number is in
        its column `variant`.
    seed : int, default 0
        The seed of the worksheet.
    $question
    $model_options

    Returns
    -------
    Marks
        The share that is right for each student and question, and each student's first mistake.

    Raises
    ------
    InvalidModelError
        If no column is a question, or a row names no variant. A faulty answer is never an error.

    Examples
    --------
    >>> from graphplan import MagicTramProblem
    >>> sheet = {"student": ["a", "b"], "path": ["2-3-6", "2-4-5-6"], "cost": [3, 4]}
    >>> mark(MagicTramProblem(2, 6), sheet).totals
    [1.0, 0.0]
    """
    columns = _columns(answers)
    check_variants(variants, seed)
    numbers = _variant_numbers(columns, variants)
    by_row: dict[int, dict[str, Verdict]] = {}
    if variants is None and not isinstance(model, str):
        made = {1: Variant(model, to_solve(model, options), heuristic)}
    else:
        asked, minimize = dict.fromkeys(numbers or [1]), options.get("minimize", False)
        made = numbered_variants(model, heuristic, asked, seed, discount, minimize, options)
    for number, variant in made.items():
        question = Judge.of(variant.problem, discount, tolerance, variant.heuristic, options)
        rows = [row for row, own in enumerate(numbers) if own == number]
        part = {header: [cells[row] for row in rows] for header, cells in columns.items()}
        judged, carried = _judged(question, part)
        for verdict in {id(each): each for column in judged.values() for each in column}.values():
            object.__setattr__(verdict, "problem", variant.problem)  # Nothing else has seen it yet.
        for place, row in enumerate(rows):
            by_row[row] = {name: column[place] for name, column in judged.items()}
    by_student = [by_row[row] for row in range(len(numbers))]
    verdicts = {name: [row[name] for row in by_student] for name in judged}
    return Marks(
        {header: columns[header] for header in carried},
        verdicts,
        {name: [verdict.share for verdict in column] for name, column in verdicts.items()},
        [round(fmean(verdict.share for verdict in row.values()), 12) for row in by_student],
        list(map(_first_mistake, by_student)),
        problem=next(iter(made.values())).problem,
    )


def _variant_numbers(columns: dict[str, list[Any]], variants: int | None) -> list[int]:
    """The variant that each row answers."""
    cells = next((cells for header, cells in columns.items() if _is_variant(header)), None)
    if variants is None:
        if len({str(cell) for cell in cells or () if not is_blank(cell)}) > 1:
            raise InvalidModelError(
                "the answers are to several variants. Pass the ",
                Option("variants"),
                " and the ",
                Option("seed"),
                " that the worksheet was given. If all share a model, rename 'variant'.",
            )
        return [1] * len(next(iter(columns.values())))
    if cells is None:
        rule = " needs a column 'variant', with the number on each student's sheet."
        raise InvalidModelError(Option("variants"), rule)
    numbers = [read_number(cell)[0] for cell in cells]
    for row, (cell, number) in enumerate(zip(cells, numbers, strict=True), 1):
        if number is UNKNOWN or number not in range(1, variants + 1):
            found = "no variant" if is_blank(cell) else f"the variant {cell!r}"
            raise InvalidModelError(
                f"row {row} of the answers has {found}; it must be from 1 to {variants}."
            )
    return list(map(int, numbers))


def _is_variant(header: str) -> bool:
    return header.strip().lower() == "variant"


def _judged(
    question: Judge, columns: dict[str, list[Any]]
) -> tuple[dict[str, list[Verdict]], list[str]]:
    """The verdicts on each question, and the headers that are none."""
    verdicts: dict[str, list[Verdict]] = {}
    entries: dict[str, dict[Any, list[Any]]] = {}
    carried = []
    for header, cells in columns.items():
        if judge := _judge_of_column(question, header):
            verdicts[header] = [_on_cell(judge, cell) for cell in cells]
        elif entry := _entry_of_column(question, header):
            entries.setdefault(entry[0], {})[entry[1]] = cells
        else:
            carried.append(header)
    for name, group in entries.items():
        rows = [dict(zip(group, row, strict=True)) for row in zip(*group.values(), strict=True)]
        judge = partial(question.value_key.judge_values, decimals=question.decimals)
        judges: dict[str, Any] = {
            "policy": question.judge,
            IMPROVED: partial(_on_improvement, question),
        }
        verdicts[name] = list(map(judges.get(name, judge), rows))
    if not verdicts:
        raise InvalidModelError(
            f"none of the columns {listing(list(columns), 8)} is a question. Head them path, "
            "order, cost, policy or values, or as in "
            "'dfs order', 'V(state)' or 'Q(state, action)'."
        )
    return verdicts, carried


def _columns(answers: Any) -> dict[str, list[Any]]:
    if hasattr(answers, "notna"):  # pandas has several kinds of blank.
        answers = answers.astype(object).where(answers.notna(), None)
    with suppress(TypeError, AttributeError):
        if hasattr(answers, "items"):
            pairs = [(str(header), cells) for header, cells in answers.items()]
        else:
            rows = list(answers)
            headers = dict.fromkeys(header for row in rows for header in row)
            pairs = [(str(header), [row.get(header) for row in rows]) for header in headers]
        columns = {header: list(cells) for header, cells in pairs if not isinstance(cells, str)}
        if len(columns) == len(pairs) and len(set(map(len, columns.values()))) == 1:
            return columns
    raise InvalidModelError(
        "the answers must be a table whose headers differ: a DataFrame, {header: cells} or a list "
        "of {header: cell}. For a file, pass read_answers(path)."
    )


def _judge_of_column(question: Judge, header: str) -> Callable[[Any], Verdict] | None:
    """What judges the cells under a header such as `path` or `A* order`, if it is one."""
    if re.sub(r"[\W_]+", " ", header.lower()).strip() == IMPROVED:
        return partial(_on_improvement, question)
    words = re.sub(r"of expansion|expansion", "", header.lower())
    found = re.search(
        r"(?<![a-z])(path|answer|order|cost|policy|q[-_ ]?values|values)(?![a-z])", words
    )
    rest = re.sub(r"[\s_:()-]+", "_", words.replace(found[0], "", 1) if found else words).strip("_")
    method, what = None, found[0] if found else "path"
    with suppress(InvalidModelError):
        method = find_method(rest.replace("uniform_cost", "ucs").replace("ucs_search", "ucs"))
    if not (method or (found and not rest)) or (method and method.kind != "search"):
        return None
    if what == "order":
        return partial(question.search_key.judge_order, method=method or question.search_method())
    if what == "cost":
        return partial(_on_cost, question, method or (question.method and question.search_method()))
    if what.endswith("values"):
        return partial(question.value_key.judge_values, decimals=question.decimals, is_whole=True)
    if method:
        return partial(question.search_key.judge_path, method=method)
    return partial(_on_answer, question)


def _entry_of_column(question: Judge, header: str) -> tuple[str, Any] | None:
    """The question that a column such as `V(in)` is part of, and its key there."""
    found = re.fullmatch(
        rf"(v|q|{IMPROVED}|policy|pi|π)[*\d_]*\s*(\(.*\))", header.strip(), re.IGNORECASE
    )
    if not found:
        return None
    state, action = question.value_key.subject(found[2])
    name = {"v": "values", "q": "Q-values", IMPROVED: IMPROVED}.get(found[1].lower(), "policy")
    return name, state if action is UNKNOWN else (state, action)


def _on_cell(judge: Callable[[Any], Verdict], cell: Any) -> Verdict:
    if not isinstance(cell, list | tuple | Mapping) and is_blank(cell):
        return Verdict("incomplete", "there is no answer.")
    try:
        return judge(cell if isinstance(cell, Iterable) else str(cell))
    except UnreadableError as error:
        return Verdict("unreadable", Message(*error.args))


def _on_answer(question: Judge, cell: Any) -> Verdict:
    return question.judge(cell if question.has_paths else _as_policy(cell))


def _on_improvement(question: Judge, cell: Any) -> Verdict:
    if "policy" not in question.of_values:
        rule = ", the policy that was to be improved."
        raise InvalidModelError(f"the column {IMPROVED!r} needs ", Option("policy"), rule)
    return question.value_key.judge_improvement(_as_policy(cell))


def _as_policy(cell: Any) -> Any:
    if isinstance(cell, str) and not read_pairs(cell):
        raise UnreadableError(f"{cell!r} is not a policy, as in 'state = action; state = action'.")
    return read_pairs(cell) if isinstance(cell, str) else cell


def _on_cost(question: Judge, method: Any, cell: Any) -> Verdict:
    key, (given, typed) = question.search_key, read_number(cell)
    true = key.plan(method).cost if method else key.cost_ahead(key.problem.start)
    if given is UNKNOWN:
        raise UnreadableError(f"{cell!r} is not a number.")
    places = (typed or None) if question.decimals is None else question.decimals
    message, numbers = (
        f"the cost is {format_number(true, places)}",
        {"achieved": given, "best": true},
    )
    if is_near(given, true, places, 1e-12 * abs(true) if isinstance(true, float) else 0):
        return Verdict("right", f"{message}.", **numbers)
    return Verdict("wrong", f"{message}, not {cell}.", **numbers)


def _first_mistake(verdicts: dict[str, Verdict]) -> str | None:
    wrong = ((name, verdict) for name, verdict in verdicts.items() if not verdict)
    return next((Message(f"{name}, {v.headline}: ", v.message) for name, v in wrong), None)
