"""Answers and estimates in files: what `solve` wrote, or a student's own JSON or spreadsheet."""

import math
from collections.abc import Hashable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeAlias, TypeVar, Unpack

from graphplan.core.numbers import Number
from graphplan.core.options import ModelOptions
from graphplan.core.public import public
from graphplan.core.states import unknown_state
from graphplan.engine.packed import PackedGraph
from graphplan.errors import InvalidModelError
from graphplan.formats.delimited import open_sheet
from graphplan.formats.files import File, FilePath, quoted, reading, suffix_of
from graphplan.formats.headers import role_of
from graphplan.formats.jsonfiles import parse_json
from graphplan.formats.names import find_state, name_reader, with_tuples, write_name
from graphplan.formats.numerals import as_number, has_number, read_number
from graphplan.formats.sheets import Column, Header, Sheet, text_of, usual_width
from graphplan.model.loading import Model, load, pack
from graphplan.model.problem import Problem

Item = TypeVar("Item")
Decision: TypeAlias = str | dict[str, object]
"""An action, or `{action: probability}`."""

BY_STEP = "it has a policy for each step; give one for all steps."
JSON_FORMS = (
    "an answer is what solve wrote, a list of states or of actions, or {state: action}, where an "
    "action may be {action: probability}."
)
OTHER_HEADERS = {"zustand": "state", "aktion": "action", "wert": "value"}
VALUE_HEADERS = ("value", "v", "future cost", "cost", "estimate")
ESTIMATE_HEADERS = {"h", "h(n)", "h(s)", "heuristic", "estimate", "sld", "heuristik", "schätzung"}


class Written(NamedTuple):
    """An answer whose names are still text: a policy, a list of steps, or a whole plan."""

    policy: Sequence[tuple[str, Decision]] | None = None
    steps: list[str] | None = None
    """Either the states or the actions of a path."""
    states: Sequence[str] = ()
    actions: Sequence[str] = ()
    cost: Number | None = None
    discount: object = None
    """The discount at which a policy says that it was found."""
    values: list[tuple[str, str]] | None = None
    """Each state with the value that is claimed for it, as typed, since its decimals count."""

    def decisions(self) -> Sequence[tuple[str, Decision]]:
        """Each state with its action. A whole plan is a policy for the states along it."""
        pairs = list(zip(self.states, self.actions, strict=False)) or self.policy
        if pairs is None:
            raise InvalidModelError(
                "this needs a policy, not a path: STATE=ACTION pairs, or a file with both."
            )
        return pairs


class ClaimedPolicy(dict[Hashable, object]):
    """A policy from a file that also gave values, which `check` then judges too."""

    claimed_values: dict[Hashable, str]


@public
def read_policy(
    path: FilePath,
    model: Model,
    *,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | int | None = None,
    **options: Unpack[ModelOptions],
) -> Mapping[Any, Any]:
    """Read a policy from a table or a JSON file, as `write` saves a solution or a plan.

    Parameters
    ----------
    path : str or path
        A table with the columns `state` and `action`, or JSON.
    model : model
        Names are matched with its own, so states of any class come back as they were.
    $file_options
    $model_options

    Returns
    -------
    mapping
        Each state's action. The file's values, if any, are in its attribute `claimed_values`.

    Raises
    ------
    InvalidModelError
        If the file has no policy, or names a state twice or one that the model lacks.

    Examples
    --------
    >>> from graphplan import stay_or_quit
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "policy.csv")
    ...     _ = path.write_text("State;Action\\nin;Quit\\n")
    ...     read_policy(path, stay_or_quit())
    {'in': 'quit'}
    """
    written = read_answer_file(path, encoding, delimiter, sheet)
    packed = pack(model, **options)
    with reading(path):
        policy = policy_of(written.decisions(), packed)
        if not written.values:
            return policy
        claimed = ClaimedPolicy(policy)
        claimed.claimed_values = _by_state(written.values, load(packed))
        return claimed


@public
def read_heuristic(
    path: FilePath,
    model: Model,
    *,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
) -> dict[Hashable, Number]:
    """Read a table of estimates, for `heuristic=`.

    Parameters
    ----------
    path : str or path
        A table with a state and a number in each row, with or without a header, or a JSON object.
    model : model
        Names are matched with its own.
    $file_options
    decimal : {".", ","}, optional
        The decimal mark, where the numbers do not show it.

    Returns
    -------
    dict
        Each state's estimate of the cost to a goal.

    Raises
    ------
    InvalidModelError
        If an estimate is no number, or a state is named twice or is not the model's.

    Examples
    --------
    >>> from graphplan import MagicTramProblem
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "estimates.txt")
    ...     _ = path.write_text("1 2.5\\n2 0\\n")
    ...     read_heuristic(path, MagicTramProblem(1, 2))
    {1: 2.5, 2: 0.0}
    """
    with reading(path):
        file = File(path, encoding)
        if suffix_of(file.path) == ".json":
            return _by_state(_estimates_in_json(parse_json(file.text)), load(model))
        rows = open_sheet(file, _is_estimate_header, delimiter, sheet, decimal)
        header = rows.find_header(_is_estimate_header)
        if header is None:
            row, first = rows.body[0]
            is_data = has_number(first[1:]) or any(c[0] == first[0] for _, c in rows.body[1:])
            header = (
                Header(row - 1, ["state", "estimate"], False) if is_data else Header(row, first)
            )
        columns = _all_columns(rows, header)
        numbers = [c for c in columns if c.name.casefold() in ESTIMATE_HEADERS]
        names = [c for c in columns if c.name and c not in numbers] or columns[:1]
        states = (
            [c for c in names if role_of(c.name) == "state"]
            or [c for c in names if len(c.cells) and not has_number([text_of(c.cells[0])])][:1]
            or names[:1]
        )
        numbers = numbers or [c for c in names if c not in states]
        if len(numbers) != 1 or not len(numbers[0].cells):
            raise InvalidModelError(
                "expected rows with a state and one estimate, such as 'Arad 366'."
            )
        estimates = numbers[0].checked_numbers(rows.decimal_mark(numbers), -math.inf, math.inf)
        return _by_state(list(zip(_texts(states[0]), estimates.tolist(), strict=True)), load(model))


def _is_estimate_header(cells: list[str]) -> bool:
    is_named = any(cell.casefold() in ESTIMATE_HEADERS for cell in cells[1:])
    return is_named and not has_number(cells)


def _estimates_in_json(data: object) -> list[tuple[str, Number]]:
    if not isinstance(data, dict) or any(math.isnan(as_number(h)) for h in data.values()):
        raise InvalidModelError("expected {state: estimate}, with a number for each state.")
    return [(state, as_number(estimate)) for state, estimate in data.items()]


@public
def read_answers(
    path: FilePath,
    *,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | int | None = None,
) -> list[dict[str, str]]:
    """Read a table with a row for each student, as text.

    Parameters
    ----------
    path : str or path
        Delimited text or a workbook, whose first row below any title is its header.
    $file_options

    Returns
    -------
    list of dict
        Each row's cells under their headers, without padding.

    Raises
    ------
    InvalidModelError
        If the table is empty, has a header twice, or has cells that no header covers.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "class.csv")
    ...     _ = path.write_text("student;path\\n007;S, A, G\\n")
    ...     read_answers(path)
    [{'student': '007', 'path': 'S, A, G'}]
    """
    with reading(path):
        rows = open_sheet(
            File(path, encoding), lambda cells: not has_number(cells), delimiter, sheet
        )
        width = usual_width(body := rows.body or rows.head)
        header = Header(*next(row for row in body if len(row[1]) >= width))
        if repeated := [name for name in header.names if header.names.count(name) > 1]:
            raise rows.error(header.row, 1, f"two columns are headed {quoted(repeated[0])}.")
        cells = map(_texts, _all_columns(rows, header))
        return [dict(zip(header.names, row, strict=True)) for row in zip(*cells, strict=True)]


def read_answer_file(
    path: FilePath,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | int | None = None,
) -> Written:
    """The answer in a JSON file or a table."""
    with reading(path):
        file = File(path, encoding)
        if suffix_of(file.path) == ".json":
            return _from_json(parse_json(file.text))
        rows = open_sheet(file, _is_header, delimiter, sheet)
        header = rows.find_header(_is_header)
        if header is None:
            raise InvalidModelError("an answer needs a column headed 'state' or 'action', or both.")
        roles = list(map(_role, header.names))
        columns = _all_columns(rows, header)
        return _from_columns({role: _texts(c) for role, c in zip(roles, columns, strict=True)})


def _all_columns(rows: Sheet, header: Header) -> list[Column]:
    """The columns as they were typed."""
    columns = rows.columns(header, range(len(header.names)))
    if len(columns[0].cells):
        rows.check_lengths(columns, ())
    return columns


def _texts(column: Column) -> list[str]:
    return list(map(text_of, column.cells.tolist()))


def _role(cell: str) -> str:
    name = cell.lower().removesuffix("s")
    return OTHER_HEADERS.get(name, name)


def _is_header(cells: list[str]) -> bool:
    return not {"state", "action"}.isdisjoint(map(_role, cells))


def _from_columns(columns: dict[str, list[str]]) -> Written:
    if "step" in columns and "value" in columns:
        raise InvalidModelError(BY_STEP)
    states, actions, costs = map(columns.get, ("state", "action", "cumulated cost"))
    if states is not None and actions is not None and costs is not None:
        cost = _cost(costs[-1] if costs else "inf")
        return Written(states=states, actions=list(filter(None, actions)), cost=cost)
    values = next((columns[name] for name in VALUE_HEADERS if name in columns), None)
    if states is None or (actions is None and values is None):
        return Written(steps=list(filter(None, states or actions or ())))
    policy, claimed = (
        [p for p in zip(states, c or (), strict=False) if p[1]] for c in (actions, values)
    )
    return Written(policy=policy, values=claimed or None)


def _from_json(data: object) -> Written:
    match data:
        case {"cost": cost, "states": list(states), "actions": list(actions)}:
            return Written(states=_words(states), actions=_words(actions), cost=_cost(str(cost)))
        case {"kind": "solution", "steps": list()}:
            raise InvalidModelError(BY_STEP)
        case {"policy": dict(policy), "values": dict(values), **rest}:
            claimed = [(state, str(value)) for state, value in values.items()]
            return _from_json(policy)._replace(discount=rest.get("discount"), values=claimed)
        case dict():
            words = iter(_words([d for d in data.values() if not isinstance(d, dict)]))
            decisions = [d if isinstance(d, dict) else next(words) for d in data.values()]
            return Written(policy=list(zip(data, decisions, strict=True)))
        case list():
            return Written(steps=_words(data))
    raise InvalidModelError(JSON_FORMS)


def _words(names: Sequence[object]) -> list[str]:
    if any(isinstance(name, dict) for name in names):
        raise InvalidModelError(JSON_FORMS)
    spell = cache(write_name)  # A policy has few different actions.
    return [spell(n) if isinstance(n, str) else write_name(with_tuples(n)) for n in names]


def _cost(text: str) -> Number:
    if math.isnan(cost := read_number(text, "," if "," in text else ".")):
        raise InvalidModelError(f"the cost of the path is {text!r}, not a number.")
    return cost


def _by_state(pairs: Sequence[tuple[str, Item]], problem: Problem) -> dict[Hashable, Item]:
    """Each pair's item under the state that its text spells. An endless model is not explored."""
    states = problem.listed_states
    # Most names are written as `str` has them, and are then found all at once.
    printed = {str(state): state for state in states or ()}
    items = dict(pairs)
    are_distinct = len(printed) == len(states or ()) and len(items) == len(pairs)
    if are_distinct and items.keys() <= printed.keys():
        return dict(zip(map(printed.__getitem__, items), items.values(), strict=True))
    read, found = name_reader(states or ()), {}
    for text, item in pairs:
        state = find_state(problem, text) if states is None else read(text)
        if states is not None and state not in states:
            raise unknown_state(state, "state", states)
        if state in found:
            raise InvalidModelError(f"the state {state!r} is named twice.")
        found[state] = item
    return found


def policy_of(pairs: Sequence[tuple[str, Decision]], model: PackedGraph) -> dict[Hashable, object]:
    """The policy that pairs of a state and an action, or `{action: probability}`, spell."""
    action_of = cache(name_reader(model.actions))
    return {
        state: {action_of(action): chance for action, chance in decision.items()}
        if isinstance(decision, dict)
        else action_of(decision)
        for state, decision in _by_state(pairs, load(model)).items()
    }
