"""A table's columns as names or as numbers. Each distinct cell is parsed once."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphplan.core.numbers import LARGEST_EXACT
from graphplan.engine.labels import Labels, ListLabels, RangeLabels
from graphplan.engine.rows import Integers, Mask
from graphplan.errors import InvalidModelError, Option
from graphplan.formats.files import Part, advice, quoted
from graphplan.formats.names import MISSING, SPOILT, are_plain, read_name
from graphplan.formats.numerals import as_number, as_numbers, joined_numbers, read_numbers, readings

WHOLE_NUMBER = re.compile("|0|[1-9][0-9]{0,17}")


@dataclass(frozen=True, eq=False)
class Column:
    """A column's cells: text, or the numbers and objects of a source that has types."""

    name: str
    place: int
    cells: NDArray[Any]
    rows: Any
    """The number of each cell's row in its sheet."""
    error_at: Callable[..., InvalidModelError]

    def only(self, chosen: Mask) -> "Column":
        """The column of some of the rows."""
        if chosen.all():
            return self
        return replace(self, cells=self.cells[chosen], rows=self.rows[chosen])

    @cached_property
    def distinct(self) -> tuple[Integers, list[Any]]:
        """The code of each row, and the cell for each code."""
        codes, cells = factorize(self.cells)
        return codes, [cell.strip() if isinstance(cell, str) else cell for cell in cells]

    def each(self, read: Callable[[Any], Any], dtype: Any = object) -> NDArray[Any]:
        """What a function makes of each row's cell."""
        codes, cells = self.distinct
        return np.fromiter(map(read, cells), dtype, len(cells))[codes]

    def where(self, test: Callable[[str], Any]) -> Mask:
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

    def numbers(self, mark: str | None, unit: str = "") -> NDArray[Any]:
        """Each row's number, or NaN. A number that does not end in the `unit` gets it added."""
        cells = self.cells
        if cells.dtype.kind in "fiu" and not unit:
            is_rounded = cells.dtype.kind != "f" and np.abs(cells).max(initial=0) >= LARGEST_EXACT
            return cells.astype(object if is_rounded else float, copy=False)
        codes, values = self.distinct
        texts = [v and v.removesuffix(unit) + unit for v in values if isinstance(v, str)]
        others = [f"{v}{unit}" if unit else v for v in values if not isinstance(v, str)]
        place = np.argsort(np.argsort([not isinstance(v, str) for v in values], kind="stable"))
        return joined_numbers([read_numbers(texts, mark), as_numbers(others)])[place][codes]

    def checked_numbers(
        self, mark: str | None, least: float, most: float, rule: str = "a number"
    ) -> NDArray[Any]:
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
            raise self.error(row, f"{name} is {shown}; ", *fault, ".")


def text_of(cell: Any) -> str:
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
        # Beside a column of numbers, even a DataFrame's text "3" is the state 3.
        read = _read_names(names, columns, is_own and is_text)
        names = [name for name in dict.fromkeys(read) if name is not None]
        labels = ListLabels(sorted(names) if set(map(type, names)) == {int} else names)
        numbers = [-1 if name is None else labels.find(name) for name in read]
        return labels, np.array(numbers)[codes].reshape(len(columns), -1)
    return ListLabels(names), codes.reshape(len(columns), -1)


def name_in(cell: Any, is_own: bool) -> Any:
    """The name in a cell, or None if it is empty. Text that `is_own` is not read as a spelling."""
    if isinstance(cell, str):
        return (cell.strip() if is_own else read_name(cell)) if cell.strip() else None
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def _read_names(cells: list[Any], columns: Sequence[Column], is_own: bool) -> list[Any]:
    """The name in each cell. Refuse a cell that has lost its name, or that may be a comment."""
    texts = [] if is_own else [cell.strip() for cell in cells if isinstance(cell, str)]
    if len(texts) == len(cells) and all(map(WHOLE_NUMBER.fullmatch, texts)):
        return [int(text) if text else None for text in texts]
    marked = [text for text in texts if not text.isalnum()]
    faults = [(p.fullmatch, fault) for p, fault in SPOILT.items() if any(map(p.fullmatch, marked))]
    words = {text for text in texts if text.strip(" -.0123456789")}
    if words and words <= MISSING and len(words) < len(cells):
        fault = "among numbers, that is a missing value. If it is a name, put ' before it"
        faults.append((words.__contains__, fault))  # type: ignore[arg-type]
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
