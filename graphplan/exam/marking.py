"""`check` judges one answer, and `mark` a table of them, with a row for each student."""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from os import PathLike
from statistics import fmean
from typing import Annotated, Any, TypeAlias, TypedDict, Unpack

from graphplan.core.numbers import Number
from graphplan.core.options import ModelOptions, Settings
from graphplan.core.public import SHARED_DOCS, Default, public, with_defaults
from graphplan.core.validation import check_integer
from graphplan.errors import InvalidModelError, Option
from graphplan.exam.answers import (
    UNKNOWN,
    UnreadableError,
    Verdict,
    is_blank,
    is_near,
    read_number,
    read_pairs,
)
from graphplan.exam.exercises import HeuristicKind, ModelOrKind, check_variants, numbered_variants
from graphplan.exam.search_key import SearchKey
from graphplan.exam.value_key import ValueKey
from graphplan.mdp import Learning, PartialSolution, Solution
from graphplan.model.loading import Model, to_solve
from graphplan.model.problem import Problem
from graphplan.model.result import Result
from graphplan.search.conventions import GoalTest, Prune, Ties
from graphplan.search.heuristics import Heuristic
from graphplan.study.messages import Message, named
from graphplan.study.methods import Method, find_method
from graphplan.study.results import is_policy_and_values
from graphplan.text import Table, as_cell, counted, format_number, listing


class _Asking(TypedDict, total=False):
    method: str | None
    ties: Ties | None
    prune: Prune | None
    goal_test: GoalTest | None
    depth_limit: int | None
    decimals: int | None
    policy: Mapping[Any, Any] | None
    sweeps: int | None
    in_place: Annotated[bool, Default(False)]
    initial_values: Mapping[Any, Number] | None
    horizon: int | None
    minimize: Annotated[bool, Default(False)]
    must_end: Annotated[bool, Default(False)]


class CheckOptions(_Asking, ModelOptions, total=False):
    """The keywords with which `check` and `mark` say what was asked."""


SHARED_DOCS["$question"] = """
    discount : number, optional
        What a reward one step later is worth. By default 1, or that of a `Solution`.
    tolerance : float, default 1e-6
        The relative error that a value or a policy's earnings may have.
    method : str, optional
        The search whose order of expansion or own path is asked for. Without one, any cheapest
        path is right, and an order is that of uniform cost search, or of A* given a heuristic.
    heuristic : function or mapping, optional
        Each state's estimated cost to a goal, for the method.
    ties : {"oldest", "alphabetical", "path"} or function, optional
        Which of equal priorities the method takes first, as in `uniform_cost_search`.
    prune : {"dominated", "closed", "path", "none"}, optional
        Which paths the method drops.
    goal_test : {"expand", "generate"}, optional
        When the method recognises a goal.
    depth_limit : int, optional
        The most steps in any of the method's paths.
    decimals : int, optional
        How many decimals of each value must be right. By default as many as were typed in text,
        and otherwise all that `tolerance` asks for.
    policy : mapping, optional
        The policy whose values are asked for, in place of the best one's.
    sweeps : int, optional
        Ask for the values after this many sweeps.
    in_place : bool, default False
        Those sweeps let each state see the new values of the states before it.
    initial_values : mapping, optional
        The values before the first sweep.
    horizon : int, optional
        Ask for the values with this many steps left.
    minimize : bool, default False
        Read rewards as costs.
    must_end : bool, default False
        Consider only the policies that end for certain.
"""


@dataclass(frozen=True)
class Judge:
    """A problem and what is asked of it, with an answer key for each kind of answer."""

    problem: Problem
    settings: Settings
    method: str | None
    of_search: dict[str, object]
    of_values: dict[str, object]
    decimals: int | None

    @classmethod
    def of(
        cls,
        problem: Problem,
        discount: Number | None,
        tolerance: float,
        heuristic: Heuristic | bool | None,
        options: CheckOptions,
    ) -> "Judge":
        """The judge of what the keywords of `check` or `mark` ask."""
        given = with_defaults(options, CheckOptions)
        given["heuristic"] = heuristic

        def picked(*names: str) -> dict[str, object]:
            return {n: given[n] for n in names if given[n] is not None and given[n] is not False}

        if given["decimals"] is not None:
            check_integer("decimals", given["decimals"], 0)
        discount = problem.discount if discount is None else discount
        return cls(
            problem,
            Settings(discount, tolerance, given["minimize"], given["must_end"]),
            given["method"],
            picked("heuristic", "ties", "prune", "goal_test", "depth_limit"),
            picked("policy", "sweeps", "in_place", "initial_values", "horizon"),
            given["decimals"],
        )

    @cached_property
    def search_key(self) -> SearchKey:
        return SearchKey(self.problem, self.of_search)

    @cached_property
    def value_key(self) -> ValueKey:
        return ValueKey(self.problem, self.settings, self.of_values, self.is_as_mdp)

    @property
    def is_as_mdp(self) -> bool:
        """Whether the options would have a search problem read as an MDP."""
        return bool(self.settings.discount != 1 or self.settings.must_end or self.of_values)

    @cached_property
    def has_paths(self) -> bool:
        """Whether answers are paths from a start, where a loop is no answer."""
        is_search = self.problem.kind == "search" and not self.is_as_mdp
        return is_search and self.problem.start is not None

    def search_method(self) -> Method:
        default = "a_star" if "heuristic" in self.of_search else "uniform_cost_search"
        return find_method(self.method or default)

    def judge(self, answer: object) -> Verdict:
        """The verdict on a path or a policy."""
        if isinstance(answer, str):
            answer = read_pairs(answer) or answer
        if isinstance(answer, Mapping):
            if not self.has_paths or any(isinstance(action, Mapping) for action in answer.values()):
                return self.value_key.judge_policy(answer)
        elif self.is_as_mdp:
            raise InvalidModelError(
                named("discount"),
                ", ",
                named("must_end"),
                " and their like belong to a policy, which maps each state to an action, and this "
                "answer is a path.",
            )
        return self.search_key.judge_path(answer, self.search_method() if self.method else None)


@public
def check(
    model: Model,
    answer: Any = None,
    discount: Number | None = None,
    tolerance: float = 1e-6,
    *,
    order: Iterable[Hashable] | str | None = None,
    values: Mapping[Any, Any] | str | None = None,
    heuristic: Heuristic | None = None,
    **options: Unpack[CheckOptions],
) -> Verdict:
    """Judge a path, a policy, an order of expansion or some values. Every tie is accepted.

    Parameters
    ----------
    model : Model
    answer : optional
        A path: a `Plan`, a list of states or of actions, or text such as "S-A-G". Or a policy: a
        `Solution`, or each state's action or `{action: probability}`. Of `(cost, states, actions)`
        and `(policy, values)`, every part is judged.
    order : list or str, optional
        The states in their order of expansion, the goal included.
    values : mapping or str, optional
        Some states' values or least costs, or Q-values by `(state, action)`. Text reads "a=1; b=2".
    $question
    $model_options

    Returns
    -------
    Verdict
        It is falsy unless all is right, and then has the first mistake and the share that is right.

    Raises
    ------
    InvalidModelError
        If the model, an option or the form of the answer is malformed.

    Examples
    --------
    >>> from graphplan import MagicTramProblem, stay_or_quit
    >>> bool(check(MagicTramProblem(1, 4), "1 → 2 → 4"))
    True
    >>> verdict = check(stay_or_quit(), {"in": "quit"})
    >>> verdict.state, verdict.better, round(verdict.loss, 3)
    ('in', ['stay'], 3.0)
    >>> check(stay_or_quit(), values={"in": 11.6}, sweeps=3, decimals=1)
    wrong: V(in) is 11.7, not 11.6. 0 of 1 value right to 1 decimal.
    """
    _refuse_other_forms(answer, order, values)
    is_solved = isinstance(answer, Solution | Learning)
    if is_solved:
        discount = answer.discount if discount is None else discount
        options["minimize"] = options.get("minimize") or answer.minimize
        options["must_end"] = options.get("must_end") or getattr(answer, "must_end", False)
    elif is_policy_and_values(answer):
        answer, values = answer[0], answer[1] if values is None else values
    if values is None and (values := getattr(answer, "claimed_values", None) or None):
        answer = answer or None  # A file may hold nothing but values.
    problem, verdicts = to_solve(model, options), []
    question = Judge.of(problem, discount, tolerance, heuristic, options)
    if isinstance(answer, PartialSolution):
        verdicts.append(question.value_key.judge_partial_policy(answer.policy))
    elif is_solved:
        verdicts.append(question.value_key.judge_policy(answer.policy))
    elif answer is not None:
        verdicts.append(question.judge(answer))
    if order is not None:
        verdicts.append(question.search_key.judge_order(order, question.search_method()))
    if values is not None:
        verdicts.append(question.value_key.judge_values(values, question.decimals))
    if all(verdicts):
        message = "; ".join(verdict.message[:-1] for verdict in verdicts) + "."
        return replace(verdicts[0], message=message, problem=problem)
    first_wrong = next(verdict for verdict in verdicts if not verdict)
    return replace(first_wrong, share=fmean(verdict.share for verdict in verdicts), problem=problem)


def _refuse_other_forms(answer: object, order: object, values: object) -> None:
    if answer is None and order is None and values is None:
        others = Option("order"), " or ", Option("values")
        raise InvalidModelError("there is nothing to check. Give an answer, ", *others, ".")
    if isinstance(answer, PathLike) or (
        isinstance(answer, str) and answer.endswith((".csv", ".tsv", ".json"))
    ):
        raise InvalidModelError(f"to check a file, pass read_policy({str(answer)!r}, model).")
    if isinstance(answer, Result) and not answer.is_stationary:
        raise InvalidModelError("check takes one policy for all steps, not one for each step.")


IMPROVED = "improved policy"
Columns: TypeAlias = dict[str, list[object]]
"""The cells of a table, by their headers."""


@dataclass(frozen=True, repr=False)
class Marks(Result):
    """Each student's verdict on each question."""

    students: Columns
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
    asked = None if variants is None else dict.fromkeys(numbers or [1])
    minimize = options.get("minimize", False)
    made = numbered_variants(model, heuristic, asked, seed, discount, minimize, options)
    for number, variant in made.items():
        question = Judge.of(variant.problem, discount, tolerance, variant.heuristic, options)
        rows = [row for row, own in enumerate(numbers) if own == number]
        part = {header: [cells[row] for row in rows] for header, cells in columns.items()}
        judged, carried = _judged(question, part)
        for place, row in enumerate(rows):
            by_row[row] = {
                name: replace(column[place], problem=variant.problem)
                for name, column in judged.items()
            }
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


def _variant_numbers(columns: Columns, variants: int | None) -> list[int]:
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


def _judged(question: Judge, columns: Columns) -> tuple[dict[str, list[Verdict]], list[str]]:
    """The verdicts on each question, and the headers that are none."""
    verdicts: dict[str, list[Verdict]] = {}
    entries: dict[str, dict[Hashable, list[object]]] = {}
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
        if name == "policy":
            judge = question.judge
        elif name == IMPROVED:
            judge = partial(_on_improvement, question)
        else:
            judge = partial(question.value_key.judge_values, decimals=question.decimals)
        verdicts[name] = list(map(judge, rows))
    if not verdicts:
        raise InvalidModelError(
            f"none of the columns {listing(list(columns), 8)} is a question. Head them path, "
            "order, cost, policy or values, or as in "
            "'dfs order', 'V(state)' or 'Q(state, action)'."
        )
    return verdicts, carried


def _columns(answers: Any) -> Columns:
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


def _judge_of_column(question: Judge, header: str) -> Callable[[object], Verdict] | None:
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
        if method is None and question.method:
            method = question.search_method()
        return partial(_on_cost, question, method)
    if what.endswith("values"):
        return partial(question.value_key.judge_values, decimals=question.decimals, is_whole=True)
    if method:
        return partial(question.search_key.judge_path, method=method)
    return partial(_on_answer, question)


def _entry_of_column(question: Judge, header: str) -> tuple[str, Hashable] | None:
    """The question that a column such as `V(in)` is part of, and its key there."""
    found = re.fullmatch(
        rf"(v|q|{IMPROVED}|policy|pi|π)[*\d_]*\s*(\(.*\))", header.strip(), re.IGNORECASE
    )
    if not found:
        return None
    state, action = question.value_key.subject(found[2])
    name = {"v": "values", "q": "Q-values", IMPROVED: IMPROVED}.get(found[1].lower(), "policy")
    return name, state if action is UNKNOWN else (state, action)


def _on_cell(judge: Callable[[object], Verdict], cell: object) -> Verdict:
    if not isinstance(cell, list | tuple | Mapping) and is_blank(cell):
        return Verdict("incomplete", "there is no answer.")
    try:
        return judge(cell if isinstance(cell, Iterable) else str(cell))
    except UnreadableError as error:
        return Verdict("unreadable", Message(*error.args))


def _on_answer(question: Judge, cell: object) -> Verdict:
    return question.judge(cell if question.has_paths else _as_policy(cell))


def _on_improvement(question: Judge, cell: object) -> Verdict:
    if "policy" not in question.of_values:
        rule = ", the policy that was to be improved."
        raise InvalidModelError(f"the column {IMPROVED!r} needs ", Option("policy"), rule)
    return question.value_key.judge_improvement(_as_policy(cell))


def _as_policy(cell: object) -> Any:
    if isinstance(cell, str) and not read_pairs(cell):
        raise UnreadableError(f"{cell!r} is not a policy, as in 'state = action; state = action'.")
    return read_pairs(cell) if isinstance(cell, str) else cell


def _on_cost(question: Judge, method: Method | None, cell: object) -> Verdict:
    key, (given, typed) = question.search_key, read_number(cell)
    true = key.plan(method).cost if method else key.cost_ahead(key.problem.start)
    if given is UNKNOWN:
        raise UnreadableError(f"{cell!r} is not a number.")
    places = (typed or None) if question.decimals is None else question.decimals
    message = f"the cost is {format_number(true, places)}"
    if is_near(given, true, places, 1e-12 * abs(true) if isinstance(true, float) else 0):
        return Verdict("right", f"{message}.", achieved=given, best=true)
    return Verdict("wrong", f"{message}, not {cell}.", achieved=given, best=true)


def _first_mistake(verdicts: dict[str, Verdict]) -> str | None:
    wrong = ((name, verdict) for name, verdict in verdicts.items() if not verdict)
    return next((Message(f"{name}, {v.headline}: ", v.message) for name, v in wrong), None)
