"""Names and numbers as words, and rows as a table in plain text, Markdown, LaTeX or HTML."""

from graphplan.text.layouts import FORMATS, Box
from graphplan.text.spelling import misspelling, suggestion
from graphplan.text.tables import LazyRows, Table, Tabular
from graphplan.text.words import (
    as_cell,
    counted,
    escape_latex,
    format_name,
    format_number,
    listing,
    printable,
)

__all__ = [
    "FORMATS",
    "Box",
    "LazyRows",
    "Table",
    "Tabular",
    "as_cell",
    "counted",
    "escape_latex",
    "format_name",
    "format_number",
    "listing",
    "misspelling",
    "printable",
    "suggestion",
]
