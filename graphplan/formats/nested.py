"""Nested dicts and lists as a table, with a row for each way from the root to a leaf."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Set
from functools import partial
from itertools import product
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard

from graphplan.core.numbers import is_number
from graphplan.core.sorting import stable_sorted
from graphplan.errors import InvalidModelError, Option
from graphplan.formats.files import MOST_DEPTH, Part, advice, quoted, too_deep
from graphplan.formats.headers import AMOUNTS, Columns, read_columns_option, role_of
from graphplan.formats.names import with_tuples
from graphplan.model.adapters import member_with_edges
from graphplan.model.bare import NEARLY_ONE
from graphplan.text import listing

if TYPE_CHECKING:
    from pandas import DataFrame

Row: TypeAlias = tuple[Any, ...]
NESTING = Mapping, list, tuple, Set


def are_records(value: object) -> TypeGuard[Sequence[Mapping[str, object]]]:
    """Whether this is a list of dicts that name their cells, which is a table with a header."""
    return isinstance(value, list | tuple) and bool(value) and all(map(_has_names, value))


def _has_names(item: object) -> bool:
    return isinstance(item, Mapping) and all(isinstance(key, str) for key in item)


def as_frame(value: object, columns: Columns | None, rewards: object = None) -> "DataFrame":
    """The table that a value holds. Unless it is a list of records, `columns` lists its roles.

    If `rewards` are a mapping, they make one more column.
    """
    import pandas as pd

    roles = read_columns_option(columns)
    if isinstance(roles, dict):
        if not are_records(value):
            raise unnamed_columns(value)
        records = [{name: with_tuples(cell) for name, cell in row.items()} for row in value]
        return pd.DataFrame(records, dtype=object)
    if not (rows := rows_of(value, len(roles))):
        raise unnamed_columns(value)
    if wrong := [row for row in rows if len(row) != len(roles)] or _unspread(rows[0], roles):
        message = f" names {len(roles)} cells, but the row {quoted(wrong[0])} has {len(wrong[0])}."
        raise InvalidModelError(Option("columns", columns), message)
    frame = pd.DataFrame(rows, columns=[role or "_" for role in roles], dtype=object)
    if isinstance(rewards, Mapping):
        if "reward" in roles:
            raise InvalidModelError(
                "the rows have their rewards. Leave out ", Option("reward"), "."
            )
        keys = frame[[role for role in ("state", "action", "next_state") if role in roles]]
        paid = _looked_up(rewards, list(keys.itertuples(index=False, name=None)))
        frame["reward"] = pd.Series(paid, dtype=object)
    return frame


def _unspread(row: Row, roles: list[str | None]) -> list[Row]:
    """The row as it should be, if too few columns have left a whole record as its next state."""
    cells = dict(zip(roles, row, strict=True))
    target = cells.get("next_state")
    is_record = type(target) is tuple and type(cells.get("state")) is not tuple and len(row) < 3
    return [(row[0], *cells["next_state"])] if is_record else []


def _looked_up(rewards: Mapping[Hashable, object], steps: list[Row]) -> list[object]:
    """The reward of each step: that of its state, of its action or of its outcome, else 0."""
    starts = {step[:size] for step in steps for size in (1, 2)}
    states = {state for step in steps for state in (step[0], step[-1])}
    paid: dict[Row, object] = {}

    def collect(keys: Row, entry: object) -> None:
        if isinstance(entry, Mapping) and len(keys) < 3:
            for key, inner in entry.items():
                is_several = type(key) is tuple and not keys and key not in states
                collect(key if is_several else (*keys, key), inner)
        elif entry == 0 or (keys[:2] in starts and set(keys[2:]) <= states and is_number(entry)):
            paid[keys] = entry
        else:
            message = (
                f" has {quoted(entry)} under {quoted(keys)}. It must have numbers under a state "
                "that is left, under that and an action, or under those and a next state."
            )
            raise InvalidModelError(Option("reward"), message)

    collect((), rewards)
    return [next((paid[s[:k]] for k in (3, 2, 1) if s[:k] in paid), 0) for s in steps]


def unnamed_columns(value: object) -> InvalidModelError:
    """The error for a value whose shape does not say what its cells are."""
    if not (rows := rows_of(value)):
        return InvalidModelError("the model has no edges.")
    message: list[Part] = [
        f"this {type(value).__name__} is read as a table, whose first row is {quoted(rows[0])}. "
        "Pass it to read, and name those cells in order with ",
        Option("columns"),
        ". The names are state, action, next_state, cost, probability, reward and done, parted by "
        "commas, and _ skips a cell.",
    ]
    if isinstance(value, Mapping):
        if len(rows[0]) == 4 and is_number(rows[0][-1]):
            message.append(" Or write each outcome of an MDP as next_state: (probability, reward).")
        message += advice(" Rewards in a dict of their own go in as {}.", Option("reward"))
        if not all(map(_is_nested, value.values())) and (key := member_with_edges(value)):
            message.append(f" If the key {key!r} holds the whole model, pass its value alone.")
    if isinstance(value, list | tuple) and len(rows) == len(value) and is_number(rows[0][0]):
        how = " Pass a square matrix as a NumPy array, and a grid's cells to from_grid as {} or {}."
        message += advice(how, *(Option(n, python=f"{n}=") for n in ("costs", "rewards")))
    elif _has_rows_of_chances(value):
        message.append(
            " If each list holds the probabilities of all the states, pass "
            "from_arrays(transitions, rewards), with the states' names in order as states=."
        )
    return InvalidModelError(*message)


def _has_rows_of_chances(value: object) -> bool:
    """Whether the first list of numbers in a value sums to 1."""
    if isinstance(value, list) and value and all(map(is_number, value)):
        return bool(abs(sum(value) - 1) < NEARLY_ONE)
    items = value.values() if isinstance(value, Mapping) else value
    return isinstance(items, Iterable) and _has_rows_of_chances(
        next(filter(_is_nested, items), None)
    )


def rows_of(value: object, width: int | None = None) -> list[Row]:
    """The rows. A tuple is spread over several cells, unless it is the name of a state."""
    rows = list(_ways(value, 0, {}))
    if _lists_names([row[-1] for row in rows]):
        rows = [(*row[:-1], name) for row in rows for name in row[-1]]
    while len(lengths := set(map(len, rows))) == 1 and lengths != {width}:
        columns = list(zip(*rows, strict=True))
        tuples = [k for k, column in enumerate(columns) if all(type(c) is tuple for c in column)]
        # A state stands in two columns: where it is left, and where it is entered.
        cells = list(map(set, columns))
        lone = [k for k in tuples if sum(not cells[k].isdisjoint(other) for other in cells) == 1]
        if not (spread := lone or (tuples if width and len(columns) < width else [])):
            break
        if width and len(columns) + sum(len(rows[0][k]) - 1 for k in spread) > width:
            spread = spread[-1:]  # An action may be a tuple too.
        parts = ([cell if k in spread else (cell,) for k, cell in enumerate(row)] for row in rows)
        rows = [sum(row, ()) for row in parts]
    return rows


def _lists_names(leaves: list[Any]) -> bool:
    """Whether the leaves are lists of names of one type, whose lengths differ as no records' do."""
    if any(type(leaf) is not tuple for leaf in leaves) or len(set(map(len, leaves))) < 2:
        return False
    return {type(name) for leaf in leaves for name in leaf} in ({str}, {int})


def _ways(value: Any, depth: int, fields: dict[int, list[str]]) -> Iterator[Row]:
    """The keys and the leaves on each way down. The cells of a record are one tuple."""
    if depth > MOST_DEPTH:
        raise too_deep()
    value = value.tolist() if hasattr(value, "tolist") else value
    deeper = partial(_ways, depth=depth + 1, fields=fields)
    if value is None:  # It stands for no edges, or for an action that a state lacks.
        return
    if not isinstance(value, NESTING):
        yield (value,)
    elif _is_record(value):
        cells = _in_order(value, depth, fields) if isinstance(value, Mapping) else value
        ways = ([(with_tuples(cell),)] if _is_cell(cell) else deeper(cell) for cell in cells)
        yield from ((sum(way, ()),) for way in product(*ways))
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield from ((key, *way) for way in deeper(item))
    else:
        for place, item in enumerate(stable_sorted(value) if isinstance(value, Set) else value):
            if _has_names(item) and all(map(_is_cell, item.values())):
                item = _in_order(item, depth + 1, fields)
            # In a list of lists of records, the place is a state or an action.
            key = (place,) if _is_nested(item) and not _is_record(item) else ()
            yield from ((*key, *way) for way in deeper(item))


def _in_order(
    record: Mapping[str, object], depth: int, fields: dict[int, list[str]]
) -> list[object]:
    """A record's cells, in the order of the `fields` of the first record at that depth."""
    names = fields.setdefault(depth, list(record))
    if record.keys() != set(names):
        message = f"the record {quoted(record)} must have the keys of the first, {listing(names)}."
        raise InvalidModelError(message)
    return [record[name] for name in names]


def _is_record(value: object) -> bool:
    """Whether the items are the cells of one row, and not alternatives that each lead to rows."""
    if isinstance(value, Mapping):
        names = (key for key in value if isinstance(key, str) and key[1:])
        is_named = any(role_of(name) in AMOUNTS for name in names) or {*value} == {"p", "r"}
        return is_named and all(map(_is_cell, value.values()))
    items = value if isinstance(value, list | tuple) else ()
    return any(item is not None and not _is_nested(item) for item in items)


def _is_nested(item: object) -> bool:
    return isinstance(item, NESTING) or bool(getattr(item, "ndim", 0))


def _is_cell(item: object) -> bool:
    """Whether an item of a record is a number or a name, such as `"Arad"` or `(0, 1)`."""
    if isinstance(item, tuple):
        return all(_is_cell(part) and not isinstance(part, list) for part in item)
    if isinstance(item, list):  # JSON has no tuples.
        return bool(item) and all(type(part) is int for part in item)
    return not _is_nested(item)
