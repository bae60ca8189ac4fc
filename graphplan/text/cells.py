"""What a cell of a table can hold, besides None, a number and text."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple, Self

from graphplan.text.words import format_name, format_number, printable

FRACTIONAL = (float, Fraction, Decimal)
"""The numbers that may be rounded. A whole number alone may as well be a count or a name."""


class Name(str):
    """A state or an action that is a number, and must not be rounded like one."""

    value: object


def as_cell(name: object) -> object:
    """A state or an action as a cell."""
    if not isinstance(name, FRACTIONAL):
        return name
    cell = Name(name)
    cell.value = name
    return cell


def as_amount(number: object) -> object:
    """A cost or a value as a cell, which `decimals=` applies to even if it is whole."""
    return Fraction(number) if type(number) is int else number


class Symbol(str):
    """A formula in TeX, such as `V`, which a paper sets as mathematics."""


class Blank(str):
    """A line to write an answer on."""

    @classmethod
    def of(cls, width: int = 6) -> Self:
        return cls("_" * width)


@dataclass(frozen=True)
class Phrase:
    """Text with numbers in it, which the table rounds and sets like those that stand alone.

    >>> print(Phrase.of("V = ", Phrase.join(" + ", [1 / 3, 4])))
    V = 0.333333 + 4
    """

    parts: tuple[object, ...]
    """Text and numbers. A name goes in as text."""
    given: int = 0
    """How many of the parts stay when it is left blank."""
    room: int = 10
    """How many characters its blank then has room for."""

    @classmethod
    def of(cls, *parts: object) -> Self:
        return cls(tuple(x for p in parts for x in (p.parts if isinstance(p, Phrase) else [p])))

    @classmethod
    def join(cls, separator: str, items: Iterable[object]) -> Self:
        return cls.of(*[part for item in items for part in (separator, item)][1:])

    def __str__(self) -> str:
        return cell_text(self)


class Box(NamedTuple):
    """A cell of several lines, which may be picked out or tinted green, red or blue."""

    lines: Sequence[object]
    picked: bool = False
    tint: str | None = None

    def __str__(self) -> str:
        return " ".join(filter(None, map(cell_text, self.lines)))


def cell_text(cell: object, decimals: int | None = None) -> str:
    """A cell as one line of plain text."""
    if type(cell) in (str, int):  # The commonest cells, and testing for a `Fraction` is slow.
        return printable(str(cell))
    if isinstance(cell, FRACTIONAL):
        return format_number(cell, decimals)
    if isinstance(cell, Phrase):
        return "".join(cell_text(part, decimals) for part in cell.parts)
    return "" if cell is None else printable(format_name(cell))


def raw_value(cell: object) -> object:
    """What a cell stands for, in a data frame or a file."""
    if isinstance(cell, Name):
        return cell.value
    if isinstance(cell, Blank):
        return None
    return str(cell) if isinstance(cell, Box | Phrase) else cell


def raw_values(cells: list[object]) -> list[object]:
    """The same for a column, which mostly needs no change."""
    is_raw = {Name, Blank, Box, Phrase}.isdisjoint(map(type, cells))
    return cells if is_raw else list(map(raw_value, cells))


def action_cell(action: object) -> object:
    """An action, or the mix of actions in a randomised policy."""
    if not isinstance(action, Mapping):
        return as_cell(action)
    return Phrase.join(", ", (Phrase.of(f"{format_name(a)}: ", p) for a, p in action.items()))
