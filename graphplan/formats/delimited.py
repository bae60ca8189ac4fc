"""Delimited text: its first rows show the delimiter, and pandas parses the data."""

import ast
import codecs
import csv
import io
import re
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from graphplan.core.numbers import LARGEST_EXACT
from graphplan.engine.rows import Integers
from graphplan.errors import InvalidModelError, Option
from graphplan.formats.files import File, Part, advice, error_at, quoted
from graphplan.formats.numerals import (
    decimal_mark,
    has_long_decimal,
    has_number,
    has_padded_integer,
    shown_marks,
)
from graphplan.formats.sheets import (
    Column,
    FrameSheet,
    Header,
    IsHeader,
    Record,
    Sheet,
    is_comment,
)
from graphplan.formats.workbooks import chosen_sheet

if TYPE_CHECKING:
    from _csv import Reader

    from pandas import DataFrame, Series

DELIMITERS = ";\t|, "
"""In order of trust: a comma may be a decimal mark, and a space may be part of a name."""
DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
DIGITS = re.compile(r"[0-9]+(\.[0-9]+)?")
THOUSANDS = re.compile(r"([0-9]{3}|0)([.,][0-9]+)?")
EDGE_WITH_DICT = re.compile(
    r"\s*(\(.*?\)|[^\s,]++)[ \t,]++(\(.*?\)|[^\s,]++)[ \t,]++(\{(?:'.*)?\})\s*"
)


def open_sheet(
    source: "File | DataFrame",
    is_header: IsHeader,
    delimiter: str | None = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
) -> Sheet:
    """The rows of a `File` or a DataFrame. `is_header` helps to find the delimiter or the sheet."""
    if decimal not in (None, ".", ","):
        raise InvalidModelError(Option("decimal", decimal), " must be '.' or ','.")
    rows = _rows(source, is_header, delimiter, sheet)
    if not rows.body and not rows.find_header(is_header):
        raise InvalidModelError("the table is empty.")
    rows.decimal = decimal
    return rows


def _rows(
    source: "File | DataFrame", is_header: IsHeader, delimiter: str | None, sheet: str | int | None
) -> Sheet:
    if not isinstance(source, File):
        return FrameSheet(source)
    if source.data.startswith(b"PK\3\4"):
        return chosen_sheet(source.data, is_header, sheet)
    if sheet is not None:
        raise InvalidModelError("this is text, and has no sheets. Leave out ", Option("sheet"), ".")
    if _has_dicts(source):
        return _edges_with_dicts(source.text)
    if delimiter is None:
        return _split(source, is_header)
    gap = DELIMITER_NAMES.get(delimiter, delimiter)
    if not isinstance(gap, str) or len(gap) != 1 or gap in '"\n\r':
        rule = " must be one character, 'tab' or 'space'."
        raise InvalidModelError(Option("delimiter", delimiter), rule)
    return TextSheet(source, gap)


def _split(file: File, is_header: IsHeader) -> Sheet:
    """Split at the delimiter that gives a header, or else rows with a number, or else any cells."""

    def most(sheet: Sheet, test: Callable[[list[str]], bool]) -> bool:
        # A cell that ends with a comma was split at the padding after its real delimiter.
        rows = [cells for _, cells in sheet.head if not is_comment(cells)]
        return 2 * sum(test(c) and not c[0].endswith((",", ";")) for c in rows) > len(rows)

    sheets = [TextSheet(file, delimiter) for delimiter in DELIMITERS]
    headed = []
    for place, sheet in enumerate(sheets):
        if header := sheet.find_header(lambda cells: len(cells) > 1 and is_header(cells)):
            unsplit = sum(len(cells) < 2 for row, cells in sheet.head if row > header.row)
            rank = sheet.delimiter == " ", unsplit, header.row, -len(header.names)
            headed.append((rank, place))
    if headed:
        return sheets[min(headed)[1]]
    split = [sheet for sheet in sheets if most(sheet, lambda cells: len(cells) > 1)]
    numeric = [s for s in split if most(s, lambda cells: len(cells) > 2 and has_number(cells))]
    chosen = next(iter(numeric or split), TextSheet(file, ","))
    if chosen.delimiter == " " and chosen is not split[0]:
        raise InvalidModelError(
            f"the cells may be parted by spaces or by {split[0].delimiter!r}. Pass ",
            *advice(
                "{} or {}.", Option("delimiter", split[0].delimiter), Option("delimiter", "space")
            ),
        )
    return chosen


def _has_dicts(file: File) -> bool:
    lines = (line for line in io.BytesIO(file.utf8) if line.strip()[:1] not in b"#")
    first = next(lines, b"").decode().rstrip()
    return first.endswith("}") and EDGE_WITH_DICT.fullmatch(first) is not None


def _edges_with_dicts(text: str) -> Sheet:
    """The lines `u v {'weight': 2}` of `nx.write_edgelist`, with a column for each attribute."""
    import pandas as pd

    edges = {}
    for line, typed in enumerate(text.split("\n"), 1):
        if typed.strip()[:1] not in "#":
            match: Any = EDGE_WITH_DICT.fullmatch(re.sub(r"np\.\w+\(([^()]*)\)", r"\1", typed))
            try:
                edges[line] = match[1], match[2], dict(ast.literal_eval(match[3]))
            except (TypeError, ValueError, SyntaxError, RecursionError, MemoryError):
                raise error_at(line, 1, "expected an edge such as a b {'weight': 2}.") from None
    names = list(dict.fromkeys(name for *_, data in edges.values() for name in data))
    rows = [[u, v, *(data.get(name, "") for name in names)] for u, v, data in edges.values()]
    return Sheet(pd.DataFrame([["from", "to", *names], *rows], [0, *edges], dtype=object))


def looks_like_table(file: File) -> bool:
    """Whether most of a text's rows have several cells, of which one is a number or a word."""
    for delimiter in DELIMITERS:
        rows = [cells for _, cells in TextSheet(file, delimiter).body]
        fits = [len(c) > 1 and (has_number(c) or all(map(str.isalnum, c))) for c in rows]
        if 2 * sum(fits) > len(rows) and any(len(cell) > 1 or cell.isdigit() for cell in rows[-1]):
            return True
    return _has_dicts(file)


class TextSheet(Sheet):
    """Delimited text."""

    def __init__(self, file: File, delimiter: str):
        self.file, self.delimiter = file, delimiter
        # Where the comma is the decimal mark, Excel parts cells with semicolons. Tabs serve both.
        self.usual_mark = "," if delimiter == ";" else None if delimiter == "\t" else "."

    def _unpadded(self, data: bytes) -> bytes:
        """With spaces as the only padding, since the parsers look past no other for a quote."""
        data = data if self.delimiter == "\t" else data.replace(b"\t", b" ")
        if data.isascii():
            return data
        data = data.replace(codecs.BOM_UTF8, b"")  # Each of several joined files has brought one.
        return re.sub(b'\xc2\xa0(?=(?: |\xc2\xa0){0,9}")', b" ", data)

    def _reader(self) -> "Reader":
        lines = (self._unpadded(line).decode() for line in io.BytesIO(self.file.utf8))
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)

    def records(self) -> Iterator[Record]:
        try:
            yield from enumerate(self._reader(), 1)
        except csv.Error:
            message = "a quote is left open, or a cell is longer than"
            raise InvalidModelError(f"{message} {csv.field_size_limit():,} characters.") from None

    def _lines_above(self, row: int) -> int:
        """The lines that the rows before this one take, as a cell in quotes may take several."""
        reader = self._reader()
        return max((reader.line_num for _ in islice(reader, max(row - 1, 0))), default=0)

    def _text_from(self, row: int) -> bytes:
        stream = io.BytesIO(self.file.utf8)
        return self.file.utf8[sum(map(len, islice(stream, self._lines_above(row)))) :]

    def error(self, row: int, column: int, *message: Part) -> InvalidModelError:
        return error_at(self._lines_above(row) + 1, column, *message)

    def _has_row_names(self, row: int, width: int, below: list[Record]) -> bool:
        """Whether each row starts with R's name for it, which has no header."""
        if not below or any(len(cells) != width + 1 for _, cells in below):
            return False
        firsts = [cells[0] for _, cells in below]
        is_quoted = all(self._text_from(k).startswith(b'"') for k in (row, below[0][0]))
        is_counted = firsts == [str(k + 1) for k in range(len(below))]
        if self.delimiter == ",":  # The extra cell might come from a decimal comma.
            return is_quoted and is_counted
        return is_counted or (is_quoted and len(set(firsts)) == len(firsts))

    def _first_cells(self, place: int, row: int) -> list[str]:
        return [cells[place] for k, cells in self.body if k >= row and place < len(cells)]

    def _spellings(self, column: Column) -> list[str]:
        """Of a column that pandas has made numbers of, the head shows how they were written."""
        is_text = column.cells.dtype == object or not len(column.rows)
        first = [] if is_text else self._first_cells(column.place, column.rows[0])
        return first + super()._spellings(column)

    def below(
        self, header: Header, names: Collection[int], numbers: Collection[int]
    ) -> "DataFrame":
        """pandas makes numbers of what columns it can. Where that may lose anything, text stays."""
        data = self._unpadded(self._text_from(header.row + 1))
        if b"#" in data:  # A comment that can be no row would still turn the columns into text.
            gap = re.escape(self.delimiter.strip(" "))
            data = re.sub(rf'(?m)\n# [^{gap}"\n]*+$'.encode(), b"\n", data)
        firsts = [self._first_cells(place, header.row + 1) for place in range(len(header.names))]
        amounts = [cell for place in numbers for cell in firsts[place]]
        mark = self.decimal or decimal_mark(amounts, self.usual_mark) or "."
        texts = [k for k in names if not all(map(str.isdigit, firsts[k]))]
        frame = self._parsed(data, header, texts, mark)
        kinds = {
            place: frame[place].dtype.kind for place in range(frame.shape[1]) if place not in texts
        }
        wrong = [k for k, kind in kinds.items() if kind not in ("i" if k in names else "if")]
        if any(kinds.get(place) == "i" for place in names) and has_padded_integer(data):
            wrong += names  # 7, +7 and 007 are different names.
        # A float must have been parsed with the right mark, and must hold all the digits.
        if floats := [place for place in numbers if kinds.get(place) == "f"]:
            is_clear = self.decimal or set(shown_marks(amounts)) == {mark}
            sizes = (np.abs(frame[place].to_numpy(float, na_value=0)) for place in floats)
            is_large = any(s[s >= LARGEST_EXACT].min(initial=np.inf) < np.inf for s in sizes)
            if (mark.encode() in data and not is_clear) or is_large or has_long_decimal(data, mark):
                wrong += floats
        wrong = [k for k in wrong if k not in texts and not _is_text(frame[k])]
        return self._parsed(data, header, texts + wrong, mark) if wrong else frame

    def _parsed(self, data: bytes, header: Header, texts: list[int], mark: str) -> "DataFrame":
        import pandas as pd

        how: dict[str, Any] = {"float_precision": "round_trip"} if pd.__version__ < "3.1" else {}
        how |= {"sep": r"\s+" if self.delimiter == " " else self.delimiter, "decimal": mark}
        how |= {"skipinitialspace": True, "skip_blank_lines": False, "keep_default_na": False}
        # Whole numbers stay so beside empty cells.
        how |= {"na_values": "", "dtype_backend": "numpy_nullable"}

        def parse(width: int) -> "DataFrame":
            types, stream = dict.fromkeys(texts, object), io.BytesIO(data)
            with warnings.catch_warnings(action="ignore"):  # A column may mix its types.
                table: DataFrame = pd.read_csv(stream, names=range(width), dtype=types, **how)
            return table

        # pandas would take the extra cells of a long first row for an index.
        first_rows = islice(self._reader(), header.row, header.row + 1)
        try:
            frame = parse(max([len(header.names), *map(len, first_rows)]))
        except pd.errors.ParserError as error:  # A later row is longer, or a quote is open.
            if "EOF inside" in str(error):
                message = "a quote is left open, or the file is truncated."
                raise self.error(len(self._lengths), 1, message) from None
            frame = parse(int(self._lengths.max()))
        if b'"' in data and data.count(b"\n", 0, -1) >= len(frame):
            self._check_quotes()
        return frame.set_axis(range(header.row + 1, header.row + 1 + len(frame)))

    @cached_property
    def _lengths(self) -> Integers:
        """The number of cells in each row, which pandas does not tell."""
        return np.fromiter((len(cells) for _, cells in self.records()), int)

    def _check_quotes(self) -> None:
        """Refuse a cell of several lines that look like rows."""
        gap = self.delimiter
        for row, cells in ((k, cells) for k, cells in self.records() if "\n" in "".join(cells)):
            parts = [part.split(gap) for part in gap.join(cells).split("\n") if part.strip()]
            edges = sum(len(part) >= max(len(cells) - 1, 3) and has_number(part) for part in parts)
            if edges > 1 or all(len(part) >= len(cells) > 1 for part in parts):
                raise self.error(
                    row,
                    next(k for k, cell in enumerate(cells, 1) if "\n" in cell),
                    "the quote in this cell is closed on a later line, which would swallow the "
                    "rows between. Remove it, or write out what a ditto mark stands for.",
                )

    def check_lengths(self, columns: list[Column], numbers: Collection[int]) -> None:
        """A row may leave out its last cells, unless that could hide a split or a cut number."""
        width, rows = len(columns), columns[0].rows
        if not (is_short := columns[-1].equals("")).any():
            return
        is_open = is_short[-1] and not self.file.utf8.endswith(b"\n")
        if is_open and rows[-1] == len(self._lengths) and (size := self._lengths[-1]) < width:
            message = f"the last row has {size} of {width} cells: the file may be truncated."
            raise self.error(rows[-1], size, f"{message} If it is whole, add a line end.")
        rest_of_number = DIGITS if self.delimiter == "," else THOUSANDS
        for place in (place for place in numbers if place + 1 < width):
            if (is_digits := columns[place + 1].where(rest_of_number.fullmatch)).any():
                lengths = self._lengths[rows - 1]
                shortest = lengths[lengths > max(numbers)].min(initial=width)
                if (is_doubtful := is_digits & (lengths > shortest)).any():
                    k = int(is_doubtful.argmax())
                    _, cells = next(islice(self.records(), rows[k] - 1, None))
                    pair = quoted(self.delimiter.join(cells[place : place + 2]))
                    raise columns[place].error(
                        k,
                        f"this row has {lengths[k]} cells and others have {shortest}, so {pair} "
                        "may be one number or two. Put quotes around such a number, or give every "
                        "row all its cells.",
                    )


def _is_text(cells: "Series") -> bool:
    import pandas as pd

    return pd.api.types.infer_dtype(cells) == "string"


def csv_text(headers: Sequence[str], rows: Iterable[Iterable[object]], delimiter: str) -> str:
    """Rows as delimited text. None is an empty cell."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    writer.writerow(headers)
    writer.writerows(rows)
    return text.getvalue()
