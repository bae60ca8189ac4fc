"""Answers in files: what `solve` wrote, or a student's own JSON or spreadsheet."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from graphplan.errors import InvalidModelError
from graphplan.formats.files import decode, load, reading, suffix_of
from graphplan.formats.jsontext import parse_json
from graphplan.formats.names import write_name
from graphplan.formats.numerals import read_number
from graphplan.formats.sheet import read_rows

_BY_STEP = "it has a policy for each step; give one for all steps."
_JSON_FORMS = (
    "an answer is what solve wrote, a list of states or of actions, or {state: action}, where an "
    "action may be {action: probability}."
)


class Written(NamedTuple):
    """An answer whose names are still text: a policy, a list of steps, or a whole plan."""

    policy: list[tuple[str, Any]] | None = None
    steps: list[str] | None = None
    """Either the states or the actions of a path."""
    states: Sequence[str] = ()
    actions: Sequence[str] = ()
    cost: float | None = None
    discount: Any = None
    """The discount at which a policy says that it was found."""

    def decisions(self) -> list[tuple[str, Any]]:
        """Each state with its action. A whole plan is a policy for the states along it."""
        pairs = list(zip(self.states, self.actions, strict=False)) or self.policy
        if pairs is None:
            raise InvalidModelError(
                "this needs a policy, not a path: STATE=ACTION pairs, or a file with both."
            )
        return pairs


def read_answer_file(path: Path) -> Written:
    """The answer in a JSON file or a spreadsheet."""
    with reading(path):
        text = decode(load(path))
        if suffix_of(path) == ".json":
            return _from_json(parse_json(text))
        return _from_sheet(read_rows(text, _is_header))


def _from_json(data: Any) -> Written:
    match data:
        case {"cost": cost, "states": list(states), "actions": list(actions)}:
            return Written(None, None, _words(states), _words(actions), _cost(str(cost)))
        case {"kind": "solution", "steps": list()}:
            raise InvalidModelError(_BY_STEP)
        case {"policy": dict(policy), "values": dict(), "discount": discount}:
            return _from_json(policy)._replace(discount=discount)
        case dict():
            decisions = [d if isinstance(d, dict) else _words([d])[0] for d in data.values()]
            return Written(policy=list(zip(data, decisions, strict=True)))
        case list():
            return Written(steps=_words(data))
    raise InvalidModelError(_JSON_FORMS)


def _words(names: list[Any]) -> list[str]:
    return [write_name(_with_tuples(name)) for name in names]


def _with_tuples(value: Any) -> Any:
    if isinstance(value, dict):
        raise InvalidModelError(_JSON_FORMS)
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value


def _from_sheet(rows: list[list[str]]) -> Written:
    columns = _columns(rows)
    if "step" in columns and "value" in columns:
        raise InvalidModelError(_BY_STEP)
    states, actions, costs = map(columns.get, ("state", "action", "cumulated cost"))
    if states is None or actions is None:
        return Written(steps=list(filter(None, states or actions or ())))
    if costs is not None:
        cost = _cost(costs[-1] if costs else "inf")
        return Written(None, None, states, list(filter(None, actions)), cost)
    return Written(policy=[pair for pair in zip(states, actions, strict=True) if pair[1]])


def _header(cell: str) -> str:
    name = cell.strip().lower().removesuffix("s")
    return {"zustand": "state", "aktion": "action"}.get(name, name)


def _is_header(cells: list[str]) -> bool:
    return not {"state", "action"}.isdisjoint(map(_header, cells))


def _columns(rows: list[list[str]]) -> dict[str, list[str]]:
    if not rows or not _is_header(rows[0]):
        raise InvalidModelError("an answer needs a column headed 'state' or 'action', or both.")
    return {
        _header(head): [row[place].strip() if place < len(row) else "" for row in rows[1:]]
        for place, head in enumerate(rows[0])
    }


def _cost(text: str) -> float:
    if math.isnan(cost := read_number(text, "," if "," in text else ".")):
        raise InvalidModelError(f"the cost of the path is {text!r}, not a number.")
    return cost
