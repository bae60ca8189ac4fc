"""Slips in a table's names, which would join two states or split one without a sign."""

from collections.abc import Sequence
from typing import Any

from graphplan.formats.files import quoted, warn_of
from graphplan.formats.names import ROUNDED, read_name
from graphplan.formats.sheet import Column


def check_names(names: Sequence[Any], *columns: Column) -> None:
    """Refuse ids that a spreadsheet rounded, and warn of a name that is typed in two ways."""
    words = [name for name in names if isinstance(name, str) and len(name) > 1]  # `a` is not `A`.
    joined = "\0".join(words)  # One long text is searched and folded far quicker than many.
    if "E+" in joined:
        for column in columns:
            column.check(
                column.spread([bool(ROUNDED.fullmatch(text)) for text in column.texts]),
                "a spreadsheet has rounded this id, so that several may now be one. Format the "
                "column as text or as whole numbers, and save it again from the workbook",
            )
    if len(set(_folded(joined).split("\0"))) < len(words):
        _warn_of_twins(words, columns)


def _folded(word: str) -> str:
    return " ".join(word.lower().split())


def _warn_of_twins(words: list[str], columns: Sequence[Column]) -> None:
    first: dict[str, str] = {}
    twin = next((word for word in words if first.setdefault(_folded(word), word) != word), None)
    if twin is None:
        return
    message = (
        f"{quoted(twin)} and {quoted(first[_folded(twin)])} differ only in case or spacing, and "
        "are read as two names. If they are one, spell them alike."
    )
    for column in columns:
        is_twin = column.spread([read_name(text) == twin for text in column.texts])
        if is_twin.any():
            warn_of(column.error(int(is_twin.argmax()), message))
            return
