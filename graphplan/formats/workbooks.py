"""The sheets of Excel and OpenDocument workbooks. Only the cells that are filled are kept.

A percentage or a time becomes the text that it shows, and so means what it would in a CSV file.
"""

import io
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, time, timedelta
from decimal import Decimal
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, TypeAlias
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

import numpy as np

from graphplan.errors import GraphPlanError, InvalidModelError, LimitError, Option
from graphplan.formats.files import check_expansion
from graphplan.formats.sheets import UNCALCULATED, IsHeader, Sheet, text_of
from graphplan.text import listing

if TYPE_CHECKING:
    from pandas import DataFrame

Cells: TypeAlias = dict[tuple[int, int], object]
"""By row and column, both from 1."""

MOST_CELLS = 25_000_000
MOST_COLUMNS = 1000
"""Only a square matrix is wider."""
LITERALS = re.compile(r'"[^"]*"|\\.|\[[^]hms][^]]*\]')
"""The parts of a number format that say nothing of the number."""


class SparseSheet(Sheet):
    """Scattered cells, which fill a frame only if this is the sheet that is read."""

    def __init__(self, cells: Cells):
        self.rows: dict[int, dict[int, object]] = defaultdict(dict)
        for (row, column), value in cells.items():
            if text := text_of(value):
                self.rows[row][column] = value if type(value) in (int, float) else text

    def records(self) -> Iterator[tuple[int, Sequence[object]]]:
        for row, cells in self.rows.items():
            yield row, [cells.get(column, "") for column in range(1, max(cells) + 1)]

    @cached_property
    def frame(self) -> "DataFrame":  # type: ignore[override]
        import pandas as pd

        width, row = max(((max(cells), row) for row, cells in self.rows.items()), default=(1, 1))
        if width > MOST_COLUMNS + len(self.rows) or width * len(self.rows) > MOST_CELLS:
            raise self.error(row, width, "this cell lies too far out for a table. Delete it.")
        table = np.full((len(self.rows), width), "", object)
        for line, (_, cells) in zip(table, self.records(), strict=True):
            line[: len(cells)] = cells
        return pd.DataFrame(table, list(self.rows), dtype=object)


def chosen_sheet(data: bytes, is_header: IsHeader, wanted: str | int | None) -> Sheet:
    """The sheet of a workbook that is asked for, or the only one that can be meant."""
    sheets = {name: SparseSheet(cells) for name, cells in _workbook(data).items()}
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


def _workbook(data: bytes) -> dict[str, Cells]:
    try:
        with ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings(action="ignore"):
            check_expansion(len(data), sum(member.file_size for member in archive.infolist()))
            if "content.xml" in archive.namelist():
                tables = ElementTree.fromstring(archive.read("content.xml")).iter(f"{TABLE}table")
                return {table.get(f"{TABLE}name", ""): _open_document(table) for table in tables}
            books = (archive.read(name) for name in archive.namelist() if "workbook" in name)
            return _excel(data, any(b'fullCalcOnLoad="1"' in book for book in books))
    except BadZipFile:
        raise InvalidModelError("the workbook is damaged or truncated.") from None
    except GraphPlanError:
        raise
    except Exception as error:  # The readers raise whatever the damage leads to.
        raise InvalidModelError(f"this is not a readable workbook ({error}).") from error


def _excel(data: bytes, awaits_calculation: bool) -> dict[str, Cells]:
    """A program that cannot calculate stores no value for a formula, or else 0 and that flag."""
    from openpyxl import load_workbook

    sheets: dict[str, Cells] = {}
    for data_only in (False, True):
        for sheet in load_workbook(io.BytesIO(data), True, data_only=data_only).worksheets:
            cells = sheets.setdefault(sheet.title, {})
            if data_only and UNCALCULATED not in cells.values():
                continue
            sheet.reset_dimensions()  # Else every row is as wide as the widest.
            for cell in (cell for row in sheet.iter_rows() for cell in row):
                if cell.value is None and cell.data_type == "n":
                    continue
                if cell.data_type == "f":
                    cells[cell.row, cell.column] = UNCALCULATED
                elif not (data_only and awaits_calculation and cell.value == 0):
                    cells[cell.row, cell.column] = _as_shown(cell.value, cell.number_format)
    return sheets


def _as_shown(value: object, form: str) -> object:
    if isinstance(value, time):
        value = datetime.combine(datetime.min, value) - datetime.min
    if isinstance(value, timedelta):
        form = LITERALS.sub("", form.lower())
        minutes, seconds = divmod(value.total_seconds(), 60)
        if "h" not in form:
            return f"{minutes:.0f}:{seconds:02g}"
        clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}"
        return f"{clock}:{seconds:02g}" if seconds or "s" in form else clock
    if type(value) in (int, float) and "%" in form and "%" in LITERALS.sub("", form):
        text = f"{Decimal(repr(value)).scaleb(2):f}"
        return f"{text}0%" if text[-4:-3] == "." else f"{text}%"  # 1.234 might be a thousand.
    return int(value) if isinstance(value, float) and value.is_integer() else value


TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"


def _open_document(table: ElementTree.Element) -> Cells:
    """A row or a cell may stand for many that are alike."""
    cells: Cells = {}
    rows = range(1, 1)
    for row in table.iter(f"{TABLE}table-row"):
        rows = range(rows.stop, rows.stop + int(row.get(f"{TABLE}number-rows-repeated", 1)))
        columns = range(1, 1)
        for cell in row:
            count = int(cell.get(f"{TABLE}number-columns-repeated", 1))
            columns = range(columns.stop, columns.stop + count)
            if text_of(value := _open_document_value(cell)):
                if len(cells) + len(rows) * count > MOST_CELLS:
                    raise LimitError(f"a sheet has more than {MOST_CELLS:,} cells, the limit.")
                cells.update(dict.fromkeys(product(rows, columns), value))
    return cells


def _open_document_value(cell: ElementTree.Element) -> object:
    for spaces in cell.iterfind(".//{*}s"):
        spaces.text = " "
    lines = cell.findall("{*}p")
    shown = "\n".join("".join(line.itertext()) for line in lines)
    kind, number = cell.get(f"{OFFICE}value-type"), cell.get(f"{OFFICE}value")
    if f"{TABLE}formula" in cell.attrib:
        if not (lines or kind):
            return UNCALCULATED
        if shown.startswith(("#", "Err:")):  # Its stored value may well be 0.
            return "#ERROR!"
    if number and kind in ("float", "currency", "percentage"):
        return _as_shown(float(number), "%" if kind == "percentage" else "")
    if kind in ("boolean", "date"):  # A date that shows as 1/2 is no fraction.
        return cell.get(f"{OFFICE}{kind}-value", "").title()
    return shown
