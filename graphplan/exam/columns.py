"""Which column of a table of answers holds which part: by a paper's headers, or by a model's."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from os import PathLike
from string import ascii_lowercase
from typing import Any, Literal, TypeAlias

from graphplan.errors import InvalidModelError, Option
from graphplan.exam.answers import UNKNOWN, as_pairs, is_blank
from graphplan.exam.checking import Judge
from graphplan.exam.parts import CellJudge, Exercise, Part, headed_parts, short_name
from graphplan.formats.answers import read_answers
from graphplan.study.methods import find_method
from graphplan.text import listing, method_title, suggestion

Columns: TypeAlias = dict[str, list[Any]]
"""The cells of a table, by their headers."""
Source: TypeAlias = dict[str, str]
"""The headers that a part is read from. Each has the entry that it holds, or "" for all of it."""

RENAMING = Option("column", python="columns=")
"""The command's `--columns` is for the table of a model."""
IMPROVED = "improved policy"
ENTRIES = {"v": "values", "q": "Q-values", "pi": "policy", "π": "policy"}
"""The part that a column such as `V(in)` is an entry of."""
_ENTRY = re.compile(r"([^(]*+)(\(.*\))\s*")
_HAS_ENTRIES = re.compile(r"(values|policy|costs|V\d+)$")
_ANSWER_HEADER = re.compile(
    r"^\W*(?:q(?:uestion)?\W*)?\d"
    r"|(?<![a-z])(?:path|order|costs?|values?|policy|answer|response)(?![a-z])"
    r"|^\W*(?:v|q|pi|π)[*\d_]*\s*\(",
    re.IGNORECASE,
)
_ANSWER_CELL = re.compile(r"→|->|\w *= *-?\w|^\w(?:[-, ]+\w){2,}$")


def read_columns(answers: object, renamed: Mapping[str, str] | None) -> Columns:
    """A table of any form, with the headers that `columns=` gives it."""
    columns = _columns(read_answers(answers) if isinstance(answers, str | PathLike) else answers)
    names = {header: header for header in columns}
    for header, name in (renamed or {}).items():
        if header not in columns:
            raise InvalidModelError(
                RENAMING,
                f" maps a header of the answers to a part, and they have no {header!r}."
                f"{suggestion(str(header), columns)} They have {listing(list(columns), 12)}.",
            )
        names[header] = str(name)
    if len(set(names.values())) < len(names):
        raise InvalidModelError(RENAMING, " gives two columns one header.")
    return {names[header]: cells for header, cells in columns.items()}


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
        "the answers must be a table with some rows, whose headers differ: a file, a DataFrame, "
        "{header: cells} or a list of {header: cell}."
    )


def is_variant(header: str) -> bool:
    return header.strip().lower() == "variant"


def variant_cells(columns: Columns) -> list[Any] | None:
    return next((cells for header, cells in columns.items() if is_variant(header)), None)


def looks_like_answers(header: str, cells: Sequence[object]) -> bool:
    texts = [str(cell)[:200] for cell in cells if isinstance(cell, str) and cell.strip()]
    shaped = sum(bool(_ANSWER_CELL.search(text)) for text in texts)
    return bool(_ANSWER_HEADER.search(header)) or shaped > len(texts) / 2


def cell_of(source: Source, columns: Columns, row: int) -> object:
    """A student's answer to a part: one cell, or `{entry: cell}`. A number is taken as typed."""
    cells = {entry: _typed(columns[header][row]) for header, entry in source.items()}
    return cells.get("", cells)


def _typed(cell: object) -> object:
    if isinstance(cell, Iterable):
        return cell
    return "" if is_blank(cell) else str(cell).removesuffix(".0")


def _add(sources: dict[str, Source], part: str, header: str, entry: str = "") -> None:
    """Refuse a second column for one answer, since either might be the one that was meant."""
    source = sources.setdefault(part, {})
    for other, its_entry in source.items():
        if not (entry and its_entry) or _spelling(entry) == _spelling(its_entry):
            raise InvalidModelError(
                f"the columns {other!r} and {header!r} both answer {part!r}. Rename one, as with ",
                RENAMING,
                ".",
            )
    source[header] = entry


def _spelling(header: str) -> str:
    """A header without its case and punctuation, or the word before a question's number."""
    header = re.sub(r"(?i)^\s*q(?:uestion)?[\s.]*(?=\d)", "", header)
    return re.sub(r"[^\w,-]+|_|(?<=[^\W\d])-", "", header.casefold().replace("a*", "astar"))


def paper_sources(
    variants: Sequence[Sequence[Exercise]], headers: Iterable[str]
) -> dict[str, Source]:
    """By the header that `Paper.answers` has for each part. `2a path` and `2 A* path` do too."""
    known: dict[str, str] = {}
    for variant in variants:
        usual = iter(headed_parts(variant))
        for number, exercise in enumerate(variant, 1):
            for letter, (task, parts) in zip(ascii_lowercase, exercise.parts.items(), strict=False):
                for part in parts:
                    header = next(usual)
                    if _spelling(header) in known:
                        continue
                    names = [part.name, *(k for k, name in ENTRIES.items() if name == part.name)]
                    tasks = letter, task, short_name(task), method_title(task)
                    starts = [f"{number}{each}" for each in tasks]
                    starts += [str(number)] if len(exercise.tasks) == 1 else []
                    if len(variant) == 1:  # The only question needs no number.
                        starts += [start[1:] for start in starts]
                    known |= {_spelling(s + name): header for s in starts for name in names}
    sources: dict[str, Source] = {}
    for header in headers:
        entry = _ENTRY.fullmatch(header)
        if part_header := known.get(_spelling(header)):
            _add(sources, part_header, header)
        elif entry and _HAS_ENTRIES.search(whole := known.get(_spelling(entry[1]), "")):
            _add(sources, whole, header, entry[2])
    return sources


def model_parts(judge: Judge, headers: Iterable[str]) -> tuple[dict[str, Part], dict[str, Source]]:
    """The questions about a model that some headers ask, and the headers of each."""
    parts: dict[str, Part] = {}
    sources: dict[str, Source] = {}
    for header in sorted(headers, key=lambda header: "(" in header):
        whole = _judge_of_column(judge, header)
        if found := (header, whole, "") if whole else _entry_of_column(judge, header):
            name, its_judge, entry = found
            parts[name] = Part(name, "", its_judge, judge.problem)
            _add(sources, name, header, entry)
    return parts, sources


def _judge_of_column(judge: Judge, header: str) -> CellJudge | None:
    """What judges the cells under a header such as `path` or `A* order`, if it is one."""
    if re.sub(r"[\W_]+", " ", header.lower()).strip() == IMPROVED:
        return _improvement(judge)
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
        return partial(judge.search_key.judge_order, method=method or judge.search_method())
    if what == "cost":
        if method is None and judge.method:
            method = judge.search_method()
        return partial(judge.search_key.judge_cost, method=method, decimals=judge.decimals)
    if what.endswith("values"):
        kind: Literal["V", "Q"] = "V" if what == "values" else "Q"
        return partial(judge.value_key.judge_values, decimals=judge.decimals, whole=kind)
    if method:
        return partial(judge.search_key.judge_path, method=method)
    return lambda cell: judge.judge(
        cell if judge.has_paths else as_pairs(cell, "a policy", "action")
    )


def _entry_of_column(judge: Judge, header: str) -> tuple[str, CellJudge, str] | None:
    """The part, judge and entry of a column such as `V(in)`. `V2(in)` is after two steps."""
    pattern = rf"(v|q|{IMPROVED}|policy|pi|π)[*_]*(\d{{0,4}})\s*(\(.*\))"
    if not (found := re.fullmatch(pattern, header.strip(), re.IGNORECASE)):
        return None
    letter, steps, entry = found[1].lower(), found[2], found[3]
    key, name = judge.value_key, ENTRIES.get(letter, letter)
    if (key.subject(entry).action is UNKNOWN) == (letter == "q"):
        needs = "a state and an action" if letter == "q" else "a state alone"
        raise InvalidModelError(f"the header {header!r} must name {needs}.")
    if name == IMPROVED:
        return name, _improvement(judge), entry
    if name == "policy":
        return name, judge.judge, entry
    if steps:
        name = f"{letter.upper()}{int(steps)}"
        key = key.changed(**{"horizon" if "horizon" in key.keywords else "sweeps": int(steps)})
    return name, partial(key.judge_values, decimals=judge.decimals), entry


def _improvement(judge: Judge) -> CellJudge:
    if "policy" not in judge.of_values:
        rule = ", the policy that was to be improved."
        raise InvalidModelError(f"the column {IMPROVED!r} needs ", Option("policy"), rule)
    return judge.value_key.judge_improvement
