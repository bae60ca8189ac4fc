"""From rows as people save them to columns, whatever they mean. Workbooks and DataFrames too."""

import io
import re
import sys
import warnings
import zipfile
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from itertools import dropwhile, islice
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from graphplan.engine.rows import Mask
from graphplan.errors import InvalidModelError, Option
from graphplan.formats.columns import Column, text_of
from graphplan.formats.files import Part, check_expansion, error_at, quoted
from graphplan.formats.numerals import UsualMark, decimal_mark, has_number
from graphplan.text import listing

HEAD_ROWS = 50
"""The header must be among this many rows."""
SECOND_TABLE = "a second table starts here. Keep only one table in the file."

Record: TypeAlias = tuple[int, list[Any]]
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

    def __init__(self, frame: Any):
        self.frame = frame

    def records(self) -> Iterator[Record]:
        """Every row, with its cells still padded."""
        return ((row, cells) for row, *cells in self.frame.itertuples())

    def below(self, header: Header, names: Collection[int], numbers: Collection[int]) -> Any:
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
        columns = [Column(titles[k], k, _cells(frame[k]), rows, self.error) for k in frame]
        is_skipped = _rows_like(columns, [""] * len(titles)) | self._comments(columns, width, names)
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
        known = {cell for cells in later for cell in cells if str(cell).startswith("# ")}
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

    def __init__(self, frame: Any):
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

    def records(self) -> Iterator[Record]:
        if self.is_labelled:
            yield 1, self.labels
        yield from super().records()

    def below(self, header: Header, names: Collection[int], numbers: Collection[int]) -> Any:
        frame = super().below(header, names, numbers)
        if self.is_square and len(header.names) > len(self.labels):  # The index names the rows.
            frame = frame.rename(columns=lambda place: place + 1)
            frame[0] = np.fromiter(self.index, object)
        return frame

    def error(self, row: int, column: int, *message: Part) -> InvalidModelError:
        labels = self.index[row - 2 : row - 1].tolist() if row > 1 else []
        return InvalidModelError(*(f"row {label!r}: " for label in labels), *message)


def is_frame(source: Any) -> bool:
    """Whether this is a DataFrame. If pandas is not loaded, nobody has made one."""
    return isinstance(source, getattr(sys.modules.get("pandas"), "DataFrame", ()))


def worksheet(data: bytes, is_header: IsHeader, wanted: str | int | None) -> Sheet:
    """The sheet of a workbook that is asked for, or the only one that can be meant."""
    sheets = _workbook(data)
    if wanted is not None:
        by_name = {str(k): sheet for k, sheet in enumerate(sheets.values())} | sheets
        if str(wanted) not in by_name:
            known = listing(list(sheets), 12)
            raise InvalidModelError(f"there is no sheet {wanted!r}. The sheets are {known}.")
        return by_name[str(wanted)]
    filled = [name for name, sheet in sheets.items() if sheet.head]
    tables = [name for name in filled if sheets[name].find_header(is_header)] or filled
    if not tables:
        raise InvalidModelError("the table is empty.")
    if len(tables) > 1:
        message = f"the sheets {listing(tables, 12)} could each hold the table. Choose one, as in "
        raise InvalidModelError(message, Option("sheet", tables[0]), ".")
    return sheets[tables[0]]


def _workbook(data: bytes) -> dict[str, Sheet]:
    import pandas as pd

    def cell(value: Any) -> Any:
        if value != value:  # pandas gives NaN for a formula's error, and "" for an empty cell.
            return "#ERROR!"
        return value if type(value) in (int, float) else text_of(value)

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_expansion(len(data), sum(member.file_size for member in archive.infolist()))
    except zipfile.BadZipFile:
        raise InvalidModelError("the workbook is damaged or truncated.") from None
    try:
        with warnings.catch_warnings(action="ignore"):  # They are about styles and extensions.
            book = pd.read_excel(io.BytesIO(data), None, header=None, dtype=object, na_filter=False)
    except Exception as error:  # The readers raise whatever the damage leads to.
        raise InvalidModelError(f"this is not a readable workbook ({error}).") from error
    read = np.frompyfunc(cell, 1, 1)
    return {
        str(name): Sheet(pd.DataFrame(read(frame.to_numpy()), frame.index + 1, dtype=object))
        for name, frame in book.items()
    }
