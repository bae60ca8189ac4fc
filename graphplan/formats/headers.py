"""Find the table in a CSV file: its header, what each column means, and which rows hold edges."""

from collections import Counter
from collections.abc import Iterator, Mapping

from graphplan.errors import InvalidModelError, LimitError
from graphplan.formats.files import MOST_COLUMNS, error_at, quoted
from graphplan.formats.numerals import readings
from graphplan.formats.roles import assign_roles, candidates, header_error, place_of, role_of
from graphplan.formats.sheet import (
    Header,
    Record,
    find_header,
    head,
    is_comment,
    likely_delimiter,
    records,
)

ENDS = {"state", "next_state"}
USUAL_ORDER: dict[int, list[str | None]] = {
    3: ["state", "next_state", "cost"],
    5: ["state", "action", "next_state", "probability", "reward"],
}
"""The columns of a table that has no header."""
SECOND_TABLE = "a second table starts here. Keep only the table of edges in the file."


def find_table(
    text: str, columns: dict[str, str] | list[str | None], named: Mapping[str, str]
) -> tuple[Header, dict[str, list[int]]]:
    """The header, and the columns that may have each role. `named` adds to `columns`."""
    if isinstance(columns, dict):
        wanted = columns | dict(named)
        header = find_header(text, lambda cells: _is_header(cells, wanted))
        if header is not None:
            _check_title(text, header)
            return header, assign_roles(header, wanted)
    header, width = _first_row(text)
    if isinstance(columns, list):
        return _with_named(*_by_position(text, header, columns, width), named)
    if list(map(role_of, header.cells[:2])) == ["state", "action"] and len(header.cells) < 4:
        raise header_error(
            header,
            "with no next state, this is a policy and not a model. Give it to read_policy, or to "
            "the commands check and simulate, together with its model.",
        )
    usual = USUAL_ORDER.get(len(header.cells))
    is_edge = _has_number(header.cells) or (usual and not _is_foreign_header(text, header, usual))
    if columns or not is_edge:
        raise header_error(
            header,
            "no row names the columns that an edge leads from and to. Name them, as in "
            "columns='from=Origin,to=Dest', or give all in order, as in columns='from,to,cost'.",
        )
    return _with_named(*_by_position(text, header, _usual_order(text, header), width), named)


def has_edge_header(text: str) -> bool:
    """Whether one of a text's first rows names the columns that an edge leads from and to."""
    return find_header(text, lambda cells: _is_header(cells, {})) is not None


def _with_named(
    header: Header, places: dict[str, list[int]], named: Mapping[str, str]
) -> tuple[Header, dict[str, list[int]]]:
    for role, name in named.items():
        if (place := place_of(name, header.cells)) is None:
            cause = "" if header.is_written else "the table has no header, so "
            raise header_error(header, f"{cause}no single column is called {name!r}.")
        places[role] = [place]
    return header, places


def _is_header(cells: list[str], named: Mapping[str, str]) -> bool:
    # States may be called `s` and `v`, so a row with a number is an edge, unless we are told.
    is_edge = ENDS.isdisjoint(named) and _has_number([c for c in cells if c not in named.values()])
    return not is_edge and candidates(cells, named).keys() >= ENDS


def _has_number(cells: list[str]) -> bool:
    return any(map(readings, cells))


def _check_title(text: str, header: Header) -> None:
    """A title, a date or a note may stand above the header, but not rows of data."""
    above = [cells for line, cells in head(text, header.delimiter) if line < header.line]
    if sum(len(cells) >= len(header.cells) > 2 and _has_number(cells) for cells in above) > 1:
        raise error_at(header.line, 1, SECOND_TABLE)


def _first_row(text: str) -> tuple[Header, int]:
    """The first row below any title, and the width of most rows."""
    delimiter = likely_delimiter(text)
    rows = [(line, cells) for line, cells in head(text, delimiter) if not is_comment(cells)]
    if not rows:
        list(records(text, delimiter))  # It may have stopped at a row that cannot be split.
        raise InvalidModelError("the file is empty.")
    width = Counter(len(cells) for _, cells in rows).most_common(1)[0][0]
    line, cells = next(row for row in rows if sum(map(bool, row[1])) > 1 or len(row[1]) == width)
    return Header(delimiter, line, cells), width


def _usual_order(text: str, first: Header) -> list[str | None]:
    rows = [cells for line, cells in head(text, first.delimiter) if line >= first.line]
    for line, cells in head(text, first.delimiter):
        if line > first.line and _starts_table(cells, len(first.cells)):
            raise error_at(line, 1, SECOND_TABLE)
    # In a list of places, such as `Arad,46.2,21.3`, the second cell is no name like the first.
    kinds = {_has_number(cells[:1]) == _has_number(cells[1:2]) for cells in rows}
    if len(first.cells) == 5 or (len(first.cells) == 3 and True in kinds):
        return USUAL_ORDER[len(first.cells)]
    raise error_at(
        first.line,
        1,
        f"the table has no header, and the meaning of its {len(first.cells)} columns is not "
        "clear. Add a header, or give them in order, as in columns='from,action,to,cost' or "
        "columns='state,action,next_state,probability'.",
    )


def _by_position(
    text: str, first: Header, roles: list[str | None], width: int
) -> tuple[Header, dict[str, list[int]]]:
    """A table whose columns have these roles in order, whether or not it has a header."""
    places = {role: [place] for place, role in enumerate(roles) if role}
    if not places.keys() >= ENDS or len(roles) > max(width, len(first.cells)):
        raise InvalidModelError(
            f"columns= must place the state and the next_state among the table's {width} columns."
        )
    names = [role or "" for role in roles] + [""] * (width - len(roles))
    if _is_foreign_header(text, first, roles):
        return first._replace(cells=first.cells + names[len(first.cells) :]), places
    return Header(first.delimiter, first.line - 1, names, is_written=False), places


def _is_foreign_header(text: str, first: Header, roles: list[str | None]) -> bool:
    """Whether a row has words where the numbers go, and no state that a later row has."""
    cells = dict(zip(roles, first.cells, strict=False))
    numbers = [cells[role] for role in cells.keys() & {"cost", "probability", "reward"}]
    later = {cell for line, row in head(text, first.delimiter) if line > first.line for cell in row}
    if _has_number(numbers) or any(cells.get(role) in later for role in ENDS):
        return False
    return bool(numbers) or all(map(role_of, first.cells))


def edge_rows(text: str, header: Header) -> Iterator[Record]:
    """The rows under a header, without comments, each with a cell for every column."""
    width, last_line, has_begun = len(header.cells), text.count("\n") + 1, False
    if width > MOST_COLUMNS:
        raise LimitError(f"the table has {width:,} columns; the limit is {MOST_COLUMNS:,}.")
    for record in records(text, header.delimiter):
        line, cells = record
        if line <= header.line:
            continue
        if "#" in cells[0] and is_comment(cells):
            if has_begun and _starts_table(cells, width):
                raise error_at(line, 1, SECOND_TABLE)
            continue
        if header.cells[-1] in cells[-1] and _repeats(cells, header):
            continue
        if len(cells) != width:
            _check_width(record, width, is_unfinished=line == last_line)
            cells += [""] * (width - len(cells))
        has_begun = True
        yield record


def _starts_table(cells: list[str], width: int) -> bool:
    """Whether a row is a header in the form of a comment."""
    return is_comment(cells) and sum(map(bool, cells)) >= max(width, 3) and not _has_number(cells)


def _repeats(cells: list[str], header: Header) -> bool:
    """Whether a row is the header again, as where two files were joined."""
    return header.is_written and [cell.strip() for cell in cells] == header.cells


def _check_width(record: Record, width: int, is_unfinished: bool) -> None:
    line, cells = record
    if len(cells) < width and is_unfinished:
        message = f"the last row has {len(cells)} of {width} cells: the file may be truncated."
        raise error_at(line, len(cells), f"{message} If it is whole, add a line end.")
    for place, cell in enumerate(cells[width:], width):
        if cell.strip():
            raise error_at(
                line,
                place + 1,
                f"{quoted(cell.strip())} lies outside the table's {width} columns. Give it a "
                'header, or put quotes around a cell that holds a comma, as in "0,5" or "(0, 1)".',
            )
