"""Rows and headers as a text or HTML table."""

from collections.abc import Iterable, Sequence
from typing import Any


def format_number(number: Any) -> str:
    """A number as people write it: six significant digits, and fractions as fractions."""
    return f"{number + 0.0:.6g}" if isinstance(number, float) else str(number)


def listing(items: Sequence[Any], most: int = 5) -> str:
    """The first few items, for a message."""
    shown = ", ".join(repr(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def render(headers: Sequence[str], rows: Iterable[Sequence[Any]], format: str = "text") -> str:
    """Lay out a table as `text` or `html`."""
    from tabulate import tabulate

    cells = [[format_number(cell) for cell in row] for row in rows]
    style = {"text": "simple", "html": "html"}[format]
    return str(tabulate(cells, headers, style, disable_numparse=True))
