"""Names and numbers as words, and rows as a table in plain text, Markdown, LaTeX or HTML."""

from graphplan.text.cells import Blank, Box, Phrase, Symbol, action_cell, as_amount, as_cell
from graphplan.text.latex import escape_latex, glyph_guard
from graphplan.text.tables import FORMATS, AnswerKey, LazyRows, Table, Tabular, escape_markdown
from graphplan.text.words import (
    counted,
    format_name,
    format_number,
    listing,
    method_title,
    misspelling,
    name_of,
    printable,
    split_math,
    suggestion,
)

__all__ = [
    "FORMATS",
    "AnswerKey",
    "Blank",
    "Box",
    "LazyRows",
    "Phrase",
    "Symbol",
    "Table",
    "Tabular",
    "action_cell",
    "as_amount",
    "as_cell",
    "counted",
    "escape_latex",
    "escape_markdown",
    "format_name",
    "format_number",
    "glyph_guard",
    "listing",
    "method_title",
    "misspelling",
    "name_of",
    "printable",
    "split_math",
    "suggestion",
]
