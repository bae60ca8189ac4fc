"""From rows as people save them to columns of names or numbers, whatever they mean.

Workbooks and DataFrames are such rows too. Each distinct cell is parsed once.
"""

import re
import sys
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import dropwhile, islice
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import NDArray

from graphplan.core.numbers import LARGEST_EXACT
from graphplan.engine.labels import Labels, ListLabels, RangeLabels
from graphplan.engine.process import Numbers
from graphplan.engine.rows import Integers, Mask
from graphplan.errors import InvalidModelError, Option
from graphplan.formats.files import ErrorAt, Part, advice, error_at, quoted
from graphplan.formats.names import MISSING, SPOILT, are_plain, read_name
from graphplan.formats.numerals import (
    UsualMark,
    as_number,
    as_numbers,
    decimal_mark,
    has_number,
    joined_numbers,
    read_numbers,
    readings,
)

if TYPE_CHECKING:
    from pandas import DataFrame, Index

WHOLE_NUMBER = re.compile("|0|[1-9][0-9]{0,17}")
UNCALCULATED = "#FORMULA!"
"""Stands for a workbook's formula whose value is not stored."""


@dataclass(frozen=True, eq=False)
class Column:
    """A column's cells: text, or the numbers and objects of a source that has types."""

    name: str
    place: int
    cells: NDArray[Any]
    rows: "Index[int]"
    """The number of each cell's row in its sheet."""
    error_at: ErrorAt

    def only(self, chosen: Mask) -> "Column":
        """The column of some of the rows."""
        if chosen.all():
            return self
        return replace(self, cells=self.cells[chosen], rows=self.rows[chosen])

    @cached_property
    def distinct(self) -> tuple[Integers, list[Hashable]]:
        """The code of each row, and the cell for each code."""
        codes, cells = factorize(self.cells)
        return codes, [cell.strip() if isinstance(cell, str) else cell for cell in cells]

    def each(self, read: Callable[[Hashable], object], dtype: type = object) -> NDArray[Any]:
        """What a function makes of each row's cell."""
        codes, cells = self.distinct
        return np.fromiter(map(read, cells), dtype, len(cells))[codes]

    def where(self, test: Callable[[str], object]) -> Mask:
        """Whether the text of each row's cell passes a test."""
        return self.each(lambda cell: bool(test(str(cell))), bool)

    def equals(self, text: str) -> Mask:
        """Whether each row's cell says this."""
        if self.cells.dtype.kind not in "fiu":
            return self.where(text.__eq__)
        return np.asarray(self.cells == as_number(text) if text else self.cells != self.cells)

    def is_numeric(self) -> bool:
        """Whether the first rows have numbers here, and nothing else."""
        return {bool(readings(t)) for t in map(text_of, self.cells[:50]) if t} == {True}

    def numbers(self, mark: str | None, unit: str = "") -> Numbers:
        """Each row's number, or NaN. A number that does not end in the `unit` gets it added."""
        cells = self.cells
        if cells.dtype.kind in "fiu" and not unit:
            is_rounded = cells.dtype.kind != "f" and np.abs(cells).max(initial=0) >= LARGEST_EXACT
            return cells.astype(object if is_rounded else float, copy=False)
        codes, values = self.distinct
        texts = [v and v.removesuffix(unit) + unit for v in values if isinstance(v, str)]
        others = [f"{v}{unit}" if unit else v for v in values if not isinstance(v, str)]
        place = np.argsort(np.argsort([not isinstance(v, str) for v in values], kind="stable"))
        # Beside a plain number, whose unit is unknown, 1:20 is no duration.
        beside = ["0"] if any(map(text_of, others)) else []
        read = read_numbers(texts + beside, mark)[: len(texts)]
        return joined_numbers([read, as_numbers(others)])[place][codes]

    def checked_numbers(
        self, mark: str | None, least: float, most: float, rule: str = "a number"
    ) -> Numbers:
        """Each row's number, which must lie in the range that `rule` describes."""
        numbers = self.numbers(mark, "%" if most < 2 and "%" in self.name else "")
        floats = numbers.astype(float, copy=False)
        if (is_wrong := ~((floats >= least) & (floats <= most))).any():
            meanings = readings(text_of(self.cells[is_wrong.argmax()]))
            if mark is None and len(set(meanings.values())) > 1:
                ways = [advice(f"{meanings[m]:.15g} with {{}}", Option("decimal", m)) for m in ".,"]
                how = "that is ", *ways[0], " and ", *ways[1], ". Pass the one that is meant"
                self.check(is_wrong, *how)
            self.check(is_wrong, f"it must be {rule}")
        return numbers

    def error(self, row: int, *message: Part) -> InvalidModelError:
        """An error at one of the cells."""
        return self.error_at(int(self.rows[row]), self.place + 1, *message)

    def check(self, is_wrong: Mask, *fault: Part) -> None:
        """Refuse the first of the rows that is wrong, and show its cell."""
        if is_wrong.any():
            row = int(is_wrong.argmax())
            shown = quoted(text) if (text := text_of(self.cells[row])) else "empty"
            name = quoted(self.name) if self.name else "this cell"
            if text == UNCALCULATED:
                shown = "a formula that was never calculated"
                fault = ("open the workbook in a spreadsheet program, and save it",)
            raise self.error(row, f"{name} is {shown}; ", *fault, ".")


def text_of(cell: object) -> str:
    """A cell without its padding. A missing one is empty."""
    return "" if cell is None or (isinstance(cell, float) and cell != cell) else str(cell).strip()


def factorize(cells: NDArray[Any], in_order: bool = False) -> tuple[Integers, list[Any]]:
    """A code for each cell, and the cell for each code. A missing cell is empty text."""
    import pandas as pd

    try:
        codes, distinct = pd.factorize(cells, sort=in_order)
    except TypeError:  # A DataFrame's cells may be lists.
        codes, distinct = pd.factorize(np.array(list(map(str, cells)), object))
    if codes.min(initial=0) >= 0:
        return codes, distinct.tolist()
    return np.where(codes < 0, len(distinct), codes), [*distinct.tolist(), ""]


def numbered_names(columns: Sequence[Column], is_own: bool) -> tuple[Labels, Integers]:
    """The names in some columns, and for each column each row's number, or -1 if it is empty.

    Names are in order of appearance, or of size if they are all whole numbers.
    """
    kinds = {column.cells.dtype for column in columns}
    cells = np.concatenate([c.cells for c in columns], dtype=None if len(kinds) == 1 else object)
    is_whole = cells.dtype.kind == "i"
    if is_whole and (size := int(cells.max()) - (first := int(cells.min())) + 1) <= len(cells):
        is_used = np.zeros(size, bool)
        is_used[places := cells - np.int64(first)] = True
        if is_used.all():
            return RangeLabels(size, first), places.reshape(len(columns), -1)
    codes, names = factorize(cells, in_order=is_whole)
    is_text = set(map(type, names)) == {str}
    if not (is_whole or (is_text and are_plain(names))):
        # Beside a column of numbers, a DataFrame's column of text has the state 3 as "3".
        read = _read_names(names, columns, is_own and (is_text or any(map(_mixes_types, columns))))
        names = [name for name in dict.fromkeys(read) if name is not None]
        labels = ListLabels(sorted(names) if set(map(type, names)) == {int} else names)
        numbers = [-1 if name is None else labels.find(name) for name in read]
        return labels, np.array(numbers)[codes].reshape(len(columns), -1)
    return ListLabels(names), codes.reshape(len(columns), -1)


def _mixes_types(column: Column) -> bool:
    return len({isinstance(cell, str) for cell in column.distinct[1] if cell != ""}) > 1


def name_in(cell: Hashable, is_own: bool) -> Hashable:
    """The name in a cell, or None if it is empty. Text that `is_own` is not read as a spelling."""
    if isinstance(cell, str):
        return (cell.strip() if is_own else read_name(cell)) if cell.strip() else None
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def _read_names(cells: list[Hashable], columns: Sequence[Column], is_own: bool) -> list[Hashable]:
    """The name in each cell. Refuse a cell that has lost its name, or that may be a comment."""
    texts = [] if is_own else [cell.strip() for cell in cells if isinstance(cell, str)]
    if len(texts) == len(cells) and all(map(WHOLE_NUMBER.fullmatch, texts)):
        return [int(text) if text else None for text in texts]
    marked = [text for text in texts if not text.isalnum()]
    faults: list[tuple[Callable[[str], object], str]]
    faults = [(p.fullmatch, fault) for p, fault in SPOILT.items() if any(map(p.fullmatch, marked))]
    words = {text for text in texts if text.strip(" -.0123456789")}
    if words and words <= MISSING and len(words) < len(cells):
        fault = "among numbers, that is a missing value. If it is a name, put ' before it"
        faults.append((words.__contains__, fault))
    for test, fault in faults:
        for column in columns:
            column.check(column.where(test), fault)
    if len(columns) == 2 and any(text.startswith("#") for text in marked):
        source, target = (column.where(lambda text: text.startswith("#")) for column in columns)
        fault = "write '# ' with a space for a comment, and an apostrophe before '#' for a state"
        columns[0].check(source & ~target.any(), fault)
    return [name_in(cell, is_own) for cell in cells]


def check_for_twins(names: Labels, columns: Sequence[Column], numbers: Integers) -> None:
    """Refuse a name that is typed in two ways. Single letters may well differ in case."""
    listed = names[:] if isinstance(names, ListLabels) else []
    words = [name for name in listed if type(name) is str and len(name) > 1]
    joined = "\0".join(words)  # One long text is folded far quicker than many.
    if (folded := " ".join(joined.lower().split())) == joined:
        return
    first: dict[str, str] = {}
    for word, plain in zip(words, folded.split("\0"), strict=False):
        if (twin := first.setdefault(plain, word)) != word:
            how = f"it differs from {quoted(twin)} only in case or spacing. Spell them alike, or "
            for column, is_word in zip(columns, numbers == names.index(word), strict=True):
                column.check(is_word, how, "keep them apart with ", Option("match_case", True))


HEAD_ROWS = 50
"""The header must be among this many rows."""
CLOSING_LINE = re.compile("(END OF (INPUT|FILE|DATA)|EOF) *", re.IGNORECASE)
SECOND_TABLE = "a second table starts here. Keep only one table in the file."

Record: TypeAlias = tuple[int, list[str]]
"""A row's number, from 1, and its cells."""
IsHeader: TypeAlias = Callable[[list[str]], bool]


class Header(NamedTuple):
    """The names of the columns of a table whose data starts after `row`."""

    row: int
    names: list[str]
    is_written: bool = True


def is_comment(cells: list[str]) -> bool:
    """Whether a row starts with `#` and a space, or is one cell that starts with `#`."""
    return cells[0][:1] == "#" and not (cells[0].lstrip("#")[:1].strip() and any(cells[1:]))


def usual_width(rows: list[Record]) -> int:
    """The number of cells in most rows. Of two such numbers, the later is the data's."""
    widths = Counter(len(cells) for _, cells in reversed(rows))
    return max(widths, key=widths.__getitem__, default=0)


class Sheet:
    """Rows with titles, comments and repeated headers among them, in a frame by row number."""

    delimiter = ""
    decimal: str | None = None
    """The decimal mark, if the user gave one."""
    usual_mark: UsualMark = None
    is_square = False
    """Whether it is a DataFrame with the same labels above it and beside it."""
    has_own_names = False
    """Whether text is a name as it stands, rather than the spelling of one."""

    def __init__(self, frame: "DataFrame"):
        self.frame = frame

    def records(self) -> Iterator[tuple[int, Sequence[object]]]:
        """Every row, with its cells still padded."""
        return ((row, cells) for row, *cells in self.frame.itertuples())

    def below(
        self, header: Header, names: Collection[int], numbers: Collection[int]
    ) -> "DataFrame":
        """The frame of the rows under a header."""
        return self.frame.loc[header.row + 1 :]

    def error(self, row: int, column: int, *message: Part) -> InvalidModelError:
        """An error at a cell."""
        return error_at(row, column, *message)

    @cached_property
    def head(self) -> list[Record]:
        """The first rows that are not empty, as bare text and without their empty last cells."""
        rows = ((k, list(dropwhile("".__eq__, map(text_of, c[::-1])))) for k, c in self.records())
        return list(islice(((row, cells[::-1]) for row, cells in rows if cells), HEAD_ROWS))

    @cached_property
    def body(self) -> list[Record]:
        """The head without comments, and from below any title."""
        rows = [row for row in self.head if not is_comment(row[1])]
        width = usual_width(rows)
        return list(dropwhile(lambda row: sum(map(bool, row[1])) < min(width, 2), rows))

    def find_header(self, is_header: IsHeader) -> Header | None:
        """The first row that names the columns."""
        for row, cells in self.head:
            below = [record for record in self.body if record[0] > row]
            width, is_remark, names = usual_width(below), is_comment(cells), cells
            if is_remark and len(cells) != width:  # NumPy writes any header after `# `.
                names = re.split(r"[,;\s]+", " ".join(cells).lstrip("# "))
            if self._has_row_names(row, len(names), below):
                names = ["", *names]
            if (is_remark or self.delimiter == " ") and below and len(names) != width:
                continue  # A sentence may well have the words "from" and "to".
            if not names[0].endswith((",", ";")) and is_header(names):
                return Header(row, names)
        return None

    def _has_row_names(self, row: int, width: int, below: list[Record]) -> bool:
        return False

    def check_lengths(self, columns: list[Column], numbers: Collection[int]) -> None:
        """Only text can have rows of unequal length."""

    def columns(
        self, header: Header, names: Collection[int], numbers: Collection[int] = ()
    ) -> list[Column]:
        """The columns of data. `names` and `numbers` are the places of those that hold such."""
        frame, width = self.below(header, names, numbers), len(header.names)
        frame = frame.reindex(columns=range(max(width, frame.shape[1])))
        if frame[0].hasnans:  # Without its empty rows, a column may be all whole numbers again.
            frame = frame.dropna(how="all")
        titles, rows = header.names + [""] * (frame.shape[1] - width), frame.index
        columns = [
            Column(titles[k], k, _cells(frame[k]), rows, self.error) for k in range(len(titles))
        ]
        is_skipped = _rows_like(columns, [""] * len(titles)) | self._comments(columns, width, names)
        if len(is_skipped):
            last_row = " ".join(text_of(column.cells[-1]) for column in columns)
            is_skipped[-1] |= bool(CLOSING_LINE.fullmatch(last_row))
        if header.is_written:  # Where two files were joined, the header comes again.
            is_skipped |= _rows_like(columns, titles)
        columns = [column.only(~is_skipped) for column in columns]
        for column in columns[width:]:
            if (is_filled := ~column.equals("")).any():
                row = int(is_filled.argmax())
                raise column.error(
                    row,
                    f"{quoted(text_of(column.cells[row]))} lies outside the "
                    f"table's {width} columns. Give it a header, or put quotes around a cell that "
                    'holds the delimiter, as in "0,5" or "(0, 1)".',
                )
        return columns[:width]

    def _comments(self, columns: list[Column], width: int, names: Collection[int]) -> Mask:
        """The comments. A row that looks like one is data if its first cell is a name."""
        first, found = columns[0], np.zeros(len(columns[0].cells), bool)
        if first.cells.dtype != object or self.has_own_names:
            return found
        initials = first.cells.astype("U1")
        rows = np.flatnonzero(initials == "#").tolist()
        if not rows:
            return found
        is_data = (initials != "#") & ~first.equals("")
        later = (columns[k].distinct[1] for k in names if k)
        known = {str(cell) for cells in later for cell in cells if str(cell).startswith("# ")}
        for row in rows:
            cells = [text_of(column.cells[row]) for column in columns]
            found[row] = is_comment(cells) and cells[0] not in known
            if found[row] and len(texts := list(filter(None, cells))) >= max(width, 3):
                if self.delimiter != " " and not has_number(texts) and is_data[:row].any():
                    raise first.error(row, SECOND_TABLE)
                if known:
                    message = f"this may be a comment, or a state like {quoted(min(known))}."
                    raise first.error(row, f"{message} Delete it, or put ' before the state.")
        return found

    def decimal_mark(self, columns: Sequence[Column]) -> str | None:
        """The one mark that serves all these columns, if it is given or clear."""
        texts = [cell for column in columns for cell in self._spellings(column)]
        return self.decimal or decimal_mark(texts, self.usual_mark)

    def _spellings(self, column: Column) -> list[str]:
        cells = column.distinct[1] if column.cells.dtype == object else []
        return [cell for cell in cells if isinstance(cell, str)]


def _cells(series: Any) -> NDArray[Any]:
    """A column in NumPy's types. Whole numbers with gaps become objects, as floats would round."""
    kind = series.dtype.kind
    if kind == "f":
        return np.asarray(series.to_numpy(float, na_value=np.nan))
    if isinstance(series.dtype, np.dtype) and kind in "iubO":
        return np.asarray(series)
    is_whole = kind == "i" and not series.hasnans
    return np.asarray(series.to_numpy(int) if is_whole else series.to_numpy(object, na_value=None))


def _rows_like(columns: list[Column], texts: list[str]) -> Mask:
    """The rows with just these cells. Columns of numbers go first, and mostly rule all out."""
    is_like = np.ones(len(columns[0].cells), bool)
    for column in sorted(columns, key=lambda column: column.cells.dtype.kind == "O"):
        if is_like.any():
            is_like[is_like] = column.only(is_like).equals(texts[column.place])
    return is_like


class FrameSheet(Sheet):
    """A user's DataFrame, whose labels are its first row unless they only count the columns."""

    has_own_names = True

    def __init__(self, frame: "DataFrame"):
        import pandas as pd

        labels = list(map(str, frame))
        self.is_square = len(labels) > 0 and sorted(map(str, frame.index)) == sorted(labels)
        if not self.is_square and any(n is not None and n not in frame for n in frame.index.names):
            frame = frame.dropna(how="all").reset_index()  # OSMnx keeps u, v and key there.
        self.labels, self.index = list(frame), frame.index
        self.is_labelled = self.labels != list(range(frame.shape[1]))
        rows, places = range(2, len(frame) + 2), range(frame.shape[1])
        cells = {place: _cells(frame.iloc[:, place]) for place in places}
        self.frame = pd.DataFrame({k: pd.Series(c, rows, c.dtype) for k, c in cells.items()})

    def records(self) -> Iterator[tuple[int, Sequence[object]]]:
        if self.is_labelled:
            yield 1, self.labels
        yield from super().records()

    def below(
        self, header: Header, names: Collection[int], numbers: Collection[int]
    ) -> "DataFrame":
        frame = super().below(header, names, numbers)
        if self.is_square and len(header.names) > len(self.labels):  # The index names the rows.
            frame = frame.rename(columns=lambda place: place + 1)
            frame[0] = np.fromiter(self.index, object)
        return frame

    def error(self, row: int, column: int, *message: Part) -> InvalidModelError:
        labels = self.index[row - 2 : row - 1].tolist() if row > 1 else []
        return InvalidModelError(*(f"row {label!r}: " for label in labels), *message)


def is_frame(source: object) -> "TypeGuard[DataFrame]":
    """Whether this is a DataFrame. If pandas is not loaded, nobody has made one."""
    return isinstance(source, getattr(sys.modules.get("pandas"), "DataFrame", ()))
