"""What a table's columns mean, by name or by position, and whether it is a square matrix."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from graphplan.errors import InvalidModelError, LimitError, Option
from graphplan.formats.edges import distribution_total
from graphplan.formats.files import Part, advice
from graphplan.formats.numerals import has_number, read_number
from graphplan.formats.sheets import (
    HEAD_ROWS,
    SECOND_TABLE,
    Column,
    FrameSheet,
    Header,
    Sheet,
    factorize,
    usual_width,
)
from graphplan.text import listing

Columns: TypeAlias = str | Mapping[str, str] | Sequence[str | None]
Places: TypeAlias = dict[str, list[int]]
"""For each role, the columns that may have it."""

MOST_COLUMNS = 1_000
ENDS = {"state", "next_state"}
AMOUNTS = {"cost", "probability", "reward", "count"}
USUAL_ORDER: dict[int, list[str | None]] = {
    3: ["state", "next_state", "cost"],
    5: ["state", "action", "next_state", "probability", "reward"],
}
"""The columns of a table that has no header."""
_THINGS = "state node nodeid vertex city town station stop place name id"


def _spellings(sides: str, marks: str) -> str:
    """Names such as `from`, `fromnode`, `nodefrom`, `node1` and `nodea`."""
    things = _THINGS.split()
    pairs = [f"{side}{thing} {thing}{side}" for side in sides.split() for thing in things]
    return " ".join([sides, *pairs, *(thing + mark for thing in things for mark in marks)])


ALIASES = {
    "state": _spellings("from source src origin start current", "1a")
    + " state s u tail idstatefrom obs observation",
    "next_state": _spellings("to target dst dest destination end next new", "2b")
    + " sprime stateprime snext nexts v head idstateto successor nextobs nextobservation",
    "action": "action a act idaction actionid move decision choice",
    "probability": "probability probabilities prob proba p pr chance likelihood",
    "count": "count counts frequency freq occurrences",
    "reward": "reward rewards r payoff profit gain",
    "cost": "cost costs weight w distance dist length km kms kilometres kilometers metres meters "
    "miles time duration hours minutes mins seconds price fare",
    "one_way": "oneway directed isdirected",
    "two_way": "twoway bidirectional bothways undirected",
    "type": "type",
    "key": "key",
    "from_start": "fromstart",
    "to_end": "toend togoal terminated terminal isterminal done isdone",
}
"""The headers of each role, in lower case and without spaces or punctuation."""
GERMAN = {
    "state": "von zustand quelle startort startknoten ausgangszustand",
    "next_state": "nach ziel zielort zielknoten folgezustand zielzustand nächsterzustand",
    "action": "aktion entscheidung massnahme",
    "probability": "wahrscheinlichkeit übergangswahrscheinlichkeit",
    "count": "anzahl häufigkeit",
    "reward": "belohnung ertrag gewinn",
    "cost": "kosten gewicht entfernung distanz länge zeit fahrzeit dauer minuten preis",
}
ROLES = {
    name: role for role, names in (*ALIASES.items(), *GERMAN.items()) for name in names.split()
}
USUAL_ROLES = frozenset({*ALIASES, "from", "to", "source", "target", "next", "weight"})
FILLER = re.compile(
    "edge|arc|step|travel|road|total|transition|trans|immediate|expected|in"
    "|m|s|h|mi|min|sec|eur|usd|gbp"
)
"""A word that says nothing new in a header, as in `travel_time_min`."""


def role_of(name: str) -> str | None:
    """What a column with this name holds, if the name is known.

    >>> [role_of(name) for name in ("Next State", "s'", "Distance (km)", "cost_per_km")]
    ['next_state', 'next_state', 'cost', None]
    """
    words = _words(name)
    if "".join(words) in ROLES:
        return ROLES["".join(words)]
    roles = {ROLES.get(word) for word in words if not FILLER.fullmatch(word)}
    return roles.pop() if len(roles) == 1 and roles < AMOUNTS else None


def is_german(names: list[str]) -> bool:
    """Whether a header has any of the German names."""
    german = " ".join(GERMAN.values()).split()
    return any("".join(_words(name)) in german for name in names)


def _words(name: str) -> list[str]:
    """A header's words, without its case, its punctuation and the unit in its brackets."""
    bare = re.sub(r"(?<=\S)\s*[(\[].*", "", name[:200])
    return re.findall(r"[^\W_]+", re.sub("['\u2019\u2032]$", " prime", bare).casefold())


def place_of(name: object, cells: list[str]) -> int | None:
    """The column with this name: as it is written, or else as it is spelt."""
    for spelling in (str.strip, _words):
        places = [at for at, cell in enumerate(cells) if spelling(cell) == spelling(str(name))]
        if len(places) == 1:
            return places[0]
    return None


def read_columns_option(columns: Columns | None) -> dict[str, str] | list[str | None]:
    """The `columns=` option as a column's name for each role, or as a role for each column."""
    given: Any = columns or {}
    if isinstance(given, str):
        parts = [part.partition("=") for part in given.split(",")]
        given = {role: name for role, _, name in parts} if "=" in given else given.split(",")
    if not isinstance(columns or given, Mapping | Sequence):
        rule = " must map roles to headers, or list the roles."
        raise InvalidModelError(Option("columns", given), rule)
    is_mapping = hasattr(given, "items")
    if is_mapping and {*map(str, given.values())} <= USUAL_ROLES and not {*given} <= USUAL_ROLES:
        given = {role: name for name, role in given.items()}  # As pandas renames columns.
    roles = [role_of(str(name or "")) for name in given]
    for name, role in zip(given, roles, strict=True):
        if role is None and (is_mapping or str(name or "").strip(" _")):
            known = ", ".join(ALIASES)
            raise InvalidModelError(Option("columns"), f" has {name!r}; its roles are {known}.")
        if role and roles.count(role) > 1:
            raise InvalidModelError(Option("columns"), f" names two columns as the {role}.")
    if not is_mapping:
        return roles
    return dict(zip(filter(None, roles), map(str, given.values()), strict=True))


def candidates(cells: list[str], named: Mapping[str, str]) -> Places:
    """For each role, the columns that may have it. `named` overrides the usual names."""
    chosen = {role: place_of(name, cells) for role, name in named.items()}
    found = {role: [place] for role, place in chosen.items() if place is not None}
    for place, role in enumerate(map(role_of, cells)):
        if role and role not in named and place not in chosen.values():
            found.setdefault(role, []).append(place)
    return found


def is_edge_header(cells: list[str], named: Mapping[str, str]) -> bool:
    """Whether a row names the columns that an edge leads from and to."""
    # States may be called `s` and `v`, so a row with a number is an edge, unless we are told.
    is_edge = ENDS.isdisjoint(named) and has_number([c for c in cells if c not in named.values()])
    return not is_edge and candidates(cells, named).keys() >= ENDS


def find_roles(
    sheet: Sheet, columns: dict[str, str] | list[str | None], named: Mapping[str, str]
) -> tuple[Header, Places]:
    """The header, and the columns that may have each role. `named` adds to `columns`."""
    if max((len(cells) for _, cells in sheet.head), default=0) > MOST_COLUMNS:
        raise LimitError(f"the table has more than {MOST_COLUMNS:,} columns, which is the limit.")
    if isinstance(columns, dict):
        wanted = columns | dict(named)
        if header := sheet.find_header(lambda cells: is_edge_header(cells, wanted)):
            return header, _by_name(sheet, header, wanted)
    rows = sheet.body or sheet.head
    if re.fullmatch(r"\d+\n\d+", "\n".join(rows[0][1])) and usual_width(rows[1:]) > 2:
        rows = rows[1:]  # It counts the nodes and edges.
    first = Header(*rows[0])
    roles = columns if isinstance(columns, list) else _usual_roles(sheet, first, bool(columns))
    if not columns and len(first.names) < (width := usual_width(rows)):
        raise sheet.error(
            first.row,
            1,
            f"this row has {len(first.names)} cells, but most have {width}. If it only counts "
            "them, put '# ' before it, or pass ",
            Option("format", "prism"),
            " for a file of PRISM.",
        )
    header, places = _by_position(sheet, first, roles, usual_width(rows))
    for role, name in named.items():
        if (place := place_of(name, header.names)) is None:
            cause = "" if header.is_written else "the table has no header, so "
            raise header_error(sheet, header, f"{cause}no single column is called {name!r}.")
        places[role] = [place]
    return header, places


def _by_name(sheet: Sheet, header: Header, named: Mapping[str, str]) -> Places:
    """As `candidates`, for a header that must have the named columns and leave no doubt."""
    # A title, a date or a note may stand above the header, but not rows of data.
    above = [cells for row, cells in sheet.body if row < header.row]
    if sum(len(cells) >= len(header.names) > 2 and has_number(cells) for cells in above) > 1:
        raise sheet.error(header.row, 1, SECOND_TABLE)
    found = candidates(header.names, named)
    if missing := [name for role, name in named.items() if role not in found]:
        raise header_error(sheet, header, f"no single column is called {missing[0]!r}.")
    for role, places in found.items():
        if role != "cost" and len(places) > 1:
            names = [header.names[place] for place in places]
            raise sheet.error(
                header.row,
                places[1] + 1,
                f"{listing(names)} could each be the {role}. Choose one, as in ",
                Option("columns", f"{role}={names[0]}"),
                ".",
            )
    return found


def _usual_roles(sheet: Sheet, first: Header, is_named: bool) -> list[str | None]:
    """The roles in a table whose first row names neither end of an edge."""
    if list(map(role_of, first.names[:2])) == ["state", "action"] and len(first.names) < 4:
        raise header_error(
            sheet,
            first,
            "with no next state, this is a policy and not a model. Give it to read_policy, or to "
            "the commands check and simulate, together with its model.",
        )
    usual = USUAL_ORDER.get(len(first.names))
    is_data = has_number(first.names) or (usual and not _is_unknown_header(sheet, first, usual))
    if is_named or not is_data:
        raise header_error(
            sheet,
            first,
            "no row names the columns that an edge leads from and to. Name them, as in ",
            *advice(
                "{}, or give all in order, as in {}. For a square table pass {}.",
                Option("columns", "from=Origin,to=Dest"),
                Option("columns", "from,to,cost"),
                Option("format", "matrix"),
            ),
        )
    if usual is None:
        raise _unclear_columns(sheet, first.row, len(first.names))
    return usual


def _unclear_columns(sheet: Sheet, row: int, width: int) -> InvalidModelError:
    """The error for a table with no header that is not in a usual order."""
    roles = {2: "from,to", 3: "from,to,cost"}.get(width, "from,action,to,cost")
    return sheet.error(
        row,
        1,
        f"the table has no header, and the meaning of its {width} columns is not clear. Add a "
        "header, or give them in order, as in ",
        *advice(
            "{}. For a square table pass {}, and for a maze {}.",
            Option("columns", roles),
            Option("format", "matrix"),
            Option("format", "grid"),
        ),
    )


def _by_position(
    sheet: Sheet, first: Header, roles: list[str | None], width: int
) -> tuple[Header, Places]:
    """A table whose columns have these roles in order, whether or not it has a header."""
    places = {role: [place] for place, role in enumerate(roles) if role}
    if not places.keys() >= ENDS or len(roles) > max(width, len(first.names)):
        rule = f" must place the state and the next_state among the table's {width} columns."
        raise InvalidModelError(Option("columns"), rule)
    names = [role or "" for role in roles] + [""] * (width - len(roles))
    if _is_unknown_header(sheet, first, roles):
        return Header(first.row, first.names + names[len(first.names) :]), places
    return Header(first.row - 1, names, is_written=False), places


def _is_unknown_header(sheet: Sheet, first: Header, roles: list[str | None]) -> bool:
    """Whether a row has words where the numbers go, and no state that a later row has."""
    if sheet.has_own_names:
        return first.row == 1
    cells = dict(zip(roles, first.names, strict=False))
    numbers = [cells[role] for role in cells.keys() & AMOUNTS]
    later = {cell for row, cells in sheet.head if row > first.row for cell in cells}
    if has_number(numbers) or any(cells.get(role) in later for role in ENDS):
        return False
    return bool(numbers) or all(map(role_of, first.names))


def check_bare_table(sheet: Sheet, header: Header, cells: list[Column], is_described: bool) -> None:
    """With no header, refuse what may be something else than a list of edges."""
    rows = [texts for row, texts in sheet.body if row > header.row]
    row, size = next(row for row, _ in sheet.body if row > header.row), len(cells[0].cells)
    if above := [row for row in sheet.body if row[0] <= header.row]:
        nodes, promised = map(int, above[-1][1])
        is_swapped = size == nodes and promised == _count_of_names(cells, 0)
        if size not in (promised, 2 * promised) and not is_swapped:
            message = f"this line counts {promised:,} edges, but there are {size:,}"
            raise sheet.error(above[-1][0], 2, f"{message}: the file may be truncated.")
    elif len(cells) <= 3 and all(map(str.isdecimal, rows[0])) and size > 2:
        nodes, *rest = map(int, rows[0])
        is_counted = rest[0] == size - 1 and nodes == _count_of_names(cells, 1)
        if rest == [nodes, size - 1] or is_counted:
            message = "this line may be an edge, or may count the nodes and edges."
            raise sheet.error(row, 1, f"{message} Put '# ' before it, or a header above it.")
    if is_described:
        return
    if (
        (sheet.is_square and has_number(rows[0][:1]))
        or looks_like_matrix(rows)
        or looks_like_matrix(rows[1:])
    ):
        raise sheet.error(
            row,
            1,
            *advice(
                "this may be a square matrix or a list of edges. Pass {} or {}.",
                Option("format", "matrix"),
                Option("columns", ",".join(header.names)),
            ),
        )
    if (
        rows[0] == list("01234")[: len(cells)]
        and rows[1:]
        and not any(has_number(r[:1]) for r in rows[1:])
    ):
        message = "this may be an edge, or the numbers that pandas gives to columns."
        raise sheet.error(row, 1, f"{message} Replace it with a header, or put one above it.")
    # The ends of an edge look alike. In places, as `Arad,46.2,21.3` or `1 565.0 575.0`, they don't.
    kinds = ([(has_number([cell]), cell.isdecimal()) for cell in row[:2]] for row in rows)
    if len(cells) == 3 and all(kind[:1] != kind[1:] for kind in kinds):
        raise _unclear_columns(sheet, row, 3)
    last = cells[-1].numbers(sheet.decimal_mark(cells[-1:])) if len(cells) == 3 else None
    if last is not None and distribution_total(factorize(cells[0].cells)[0], last) == 1:
        ways = (Option("columns", f"from,to,{role}") for role in ("probability", "cost"))
        how = advice("this column sums to 1 over the targets of each state. Pass {} or {}.", *ways)
        raise sheet.error(row, 3, *how)


def _count_of_names(cells: list[Column], first_row: int) -> int:
    return len(factorize(np.concatenate([column.cells[first_row:] for column in cells[:2]]))[1])


def header_error(sheet: Sheet, header: Header, *message: Part) -> InvalidModelError:
    """An error about the columns, which lists them."""
    names = listing([name for name in header.names if name], 12)
    return sheet.error(max(header.row, 1), 1, *message, f" The columns are {names}.")


NO_EDGE = {"", "-", "–", "—", "x", "X", "NA", "nan", "NaN"}
"""What people put in a matrix for no edge, besides 0 and infinity."""


def matrix_header(sheet: Sheet) -> Header | None:
    """The header of a matrix with the same names above it and beside it, with an empty corner."""
    if isinstance(sheet, FrameSheet) and sheet.is_square:
        # Three or five unlabelled columns may hold edges, and are then read as a bare table is.
        is_clear = sheet.is_labelled or len(sheet.frame) not in (3, 5)
        is_clear = is_clear or looks_like_matrix([cells for _, cells in sheet.head])
        return Header(1, ["", *map(str, sheet.labels)]) if is_clear else None
    if len(sheet.body) < 3:
        return None
    (row, top), *rows = sheet.body
    seconds = sorted("".join(cells[1:2]).casefold() for _, cells in rows)
    has_ids = seconds == sorted(name.casefold() for name in top[2 : len(rows) + 2])
    if has_ids and not has_number(seconds):  # A column of ids comes before the names.
        return Header(row, ["", "", *top[2:]])
    beside = [cells[0].casefold() for _, cells in rows]
    names = top if top[0].casefold() in beside and usual_width(rows) > len(top) else top[1:]
    shared = {name.casefold() for name in names}.intersection(beside)
    if not top[0] and not has_number(names):  # Here a slip in a name is reported as such.
        return Header(row, top) if 2 * len(shared) >= len(beside) else None
    is_whole = len(beside) == len(names) or len(sheet.head) == HEAD_ROWS
    is_matrix = is_whole and len(shared) == len(beside)
    if has_number(names) and names is not top:
        # A bare symmetric matrix has the same numbers above and beside, and so may three edges.
        is_corner_apart = top[0] != "".join(rows[0][1][1:2]) and not has_number(top[:1])
        is_matrix &= is_corner_apart or (is_numbering(names) and not top[0])
        is_matrix &= len(names) > 2 or not top[0]
    return Header(row, ["", *names]) if is_matrix else None


def is_numbering(names: list[str]) -> bool:
    """Whether names only count the columns, from 0 or from 1."""
    return any(names == [str(k + first) for k in range(len(names))] for first in (0, 1))


def looks_like_matrix(rows: list[list[str]]) -> bool:
    """Whether a table is square, and symmetric, stochastic or without a diagonal."""
    size = len(rows)
    if size < 3 or max(map(len, rows)) != size:
        return False
    padded = [(row + [""] * size)[:size] for row in rows]
    square = np.array(
        [[0 if c in NO_EDGE else read_number(c, ".") for c in r] for r in padded], float
    )
    return not np.isnan(square).any() and bool(
        np.isin(square.diagonal(), (0, math.inf)).all()
        or (square == square.T).all()
        or any(np.allclose(square.sum(k), total, 0.02) for k in (0, 1) for total in (1, 100))
        or (square[:, 0] != square[:, 0].round()).any()
    )
