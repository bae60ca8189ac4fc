"""Lay rows out in each format. Each escapes the raw values, so that a user's text stays text."""

import html
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from numbers import Real
from operator import itemgetter
from typing import Any, NamedTuple

from graphplan.text.words import escape_latex, format_name, format_number, printable

GAP = "..."
LATEX_WIDTH = 80
"""About how many characters fit across a page."""

_TINTS = {"green": (32, "#009e73"), "red": (31, "#d55e00"), "blue": (34, "#0072b2")}
_MARKDOWN = str.maketrans({mark: "\\" + mark for mark in "\\`*_[]<>|&$~"})


class Box(NamedTuple):
    """A cell of several lines, which may be picked out or tinted green, red or blue."""

    lines: Sequence[Any]
    picked: bool = False
    tint: str | None = None

    def __str__(self) -> str:
        return " ".join(filter(None, map(_text, self.lines)))


class Sheet(NamedTuple):
    """What is left of a table to lay out, once it is abridged."""

    headers: Sequence[Any]
    rows: list[Sequence[Any]]
    picked: list[bool]
    notes: list[str]
    ruled: bool
    color: bool

    def alignments(self) -> list[str]:
        """Columns of numbers go to the right."""
        if self.ruled:
            return ["center"] * len(self.headers)
        kinds = [{type(cell) for cell in column if not _is_blank(cell)} for column in self.columns]
        is_numeric = [all(issubclass(kind, Real) for kind in column) for column in kinds]
        return ["right" if numeric else "left" for numeric in is_numeric]

    @property
    def columns(self) -> Iterable[Sequence[Any]]:
        return (list(map(itemgetter(k), self.rows)) for k in range(len(self.headers)))

    def cells(self, write: Callable[[list[str], bool, str | None], str]) -> list[list[str]]:
        """The headers and then the rows, each cell as `write(lines, picked, tint)` has it."""
        return [
            [
                write(list(map(_text, cell.lines)), picked or cell.picked, cell.tint)
                if isinstance(cell, Box)
                else write([_text(cell)], picked, None)
                for cell in row
            ]
            for row, picked in zip([self.headers, *self.rows], [False, *self.picked], strict=True)
        ]

    def tabulated(self, cells: list[list[str]], style: str) -> str:
        from tabulate import tabulate

        alignments = self.alignments()
        return tabulate(cells[1:], cells[0], style, disable_numparse=True, colalign=alignments)


def _is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and cell in ("", GAP))


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return format_number(cell)
    return "" if cell is None else printable(format_name(cell))


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def _simple_lines(sheet: Sheet) -> list[str] | None:
    """What tabulate would print, a column at a time, which a million rows need to be quick.

    It serves only cells of one line in ASCII, whose width is their length.
    """
    columns = []
    for header, cells, side in zip(sheet.headers, sheet.columns, sheet.alignments(), strict=True):
        head, texts = _text(header), list(map(str.strip, map(_text, cells)))
        if Box in map(type, cells) or not (head + "".join(texts)).isascii():
            return None
        width = max(len(head) + 2, max(map(len, texts)))
        pad = str.rjust if side == "right" else str.ljust
        columns.append(map(pad, [head, "-" * width, *texts], repeat(width)))
    return list(map(str.rstrip, map("  ".join, zip(*columns, strict=True))))


def _tabulated_lines(sheet: Sheet) -> list[str]:
    def write(lines: list[str], picked: bool, tint: str | None) -> str:
        if sheet.color and (picked or tint):
            code = f"{int(picked)};{_TINTS[tint or 'blue'][0]}"
            lines = [line and f"\x1b[{code}m{line}\x1b[0m" for line in lines]
        return "\n".join(lines)

    return sheet.tabulated(sheet.cells(write), "grid" if sheet.ruled else "simple").split("\n")


def _plain(sheet: Sheet) -> str:
    is_simple = sheet.rows and not (sheet.ruled or sheet.color)
    lines = (is_simple and _simple_lines(sheet)) or (_tabulated_lines(sheet) if sheet.rows else [])
    if any(sheet.picked):  # A star picks a row out where there is no colour, too.
        stars = zip([False, False, *sheet.picked], lines, strict=True)
        lines = [("* " if picked else "  ") + line for picked, line in stars]
    return _paragraphs("\n".join(lines), "\n".join(map(printable, sheet.notes)))


def _markdown(sheet: Sheet) -> str:
    def write(lines: list[str], picked: bool, tint: str | None) -> str:
        text = "<br>".join(line.translate(_MARKDOWN) for line in lines if line).strip()
        return f"**{text}**" if picked and text else text

    notes = "  \n".join(printable(note).strip().translate(_MARKDOWN) for note in sheet.notes)
    return _paragraphs(sheet.tabulated(sheet.cells(write), "pipe") if sheet.rows else "", notes)


def _latex(sheet: Sheet) -> str:
    def write(lines: list[str], picked: bool, tint: str | None) -> str:
        lines = [_latex_line(line, picked) for line in lines if line]
        stack = r"\begin{tabular}{@{}c@{}}" + r" \\ ".join(lines) + r"\end{tabular}"
        return stack if len(lines) > 1 else "".join(lines)

    notes = " \\\\\n".join(escape_latex(note) for note in sheet.notes if note.strip())
    if not sheet.rows:
        return notes
    head, *rows = (" & ".join(row) + r" \\" for row in sheet.cells(write))
    bar, rule = ("|", "\n\\hline\n") if sheet.ruled else ("", "\n")
    columns = bar + "".join(column + bar for column in _latex_columns(sheet))
    parts = [rf"\begin{{tabular}}{{{columns}}}", head, rule.join(rows), r"\end{tabular}"]
    return _paragraphs("\n\\hline\n".join(parts), notes and "\\smallskip\\noindent\n" + notes)


def _latex_columns(sheet: Sheet) -> list[str]:
    """A long last column of text wraps, where it would run off the page."""
    columns = [side[0] for side in sheet.alignments()]
    if columns[-1] == "l":
        widths = [max(map(len, map(_text, cells))) + 2 for cells in sheet.columns]
        if sum(widths) > LATEX_WIDTH and widths[-1] > LATEX_WIDTH / 3:
            columns[-1] = r"p{0.5\linewidth}"
    return columns


def _latex_line(line: str, picked: bool) -> str:
    if re.fullmatch(r"-?inf|-[\d./]+", line):  # A hyphen is no minus sign.
        line = "$" + line.replace("inf", r"\infty") + "$"
        return rf"{{\boldmath{line}}}" if picked else line
    return rf"\textbf{{{escape_latex(line)}}}" if picked else escape_latex(line)


def _html(sheet: Sheet) -> str:
    def write(lines: list[str], picked: bool, tint: str | None) -> str:
        text = "<br>".join(html.escape(line) for line in lines if line)
        text = f"<strong>{text}</strong>" if picked and text else text
        return f'<div style="background: {_TINTS[tint][1]}33">{text}</div>' if tint else text

    def row(tag: str, cells: list[str]) -> str:
        pairs = zip(styles, cells, strict=True)
        return f"<tr>{''.join(f'<{tag}{style}>{cell}</{tag}>' for style, cell in pairs)}</tr>"

    # The classes keep a notebook from reading the text between two dollars as mathematics.
    parts = ['<div class="graphplan tex2jax_ignore mathjax_ignore">']
    if sheet.rows:
        border = "; border: 1px solid gray" * sheet.ruled
        styles = [f' style="text-align: {side}{border}"' for side in sheet.alignments()]
        head, *rows = sheet.cells(write)
        parts += ['<table style="border-collapse: collapse">', f"<thead>{row('th', head)}</thead>"]
        parts += ["<tbody>", *(row("td", cells) for cells in rows), "</tbody>", "</table>"]
    if sheet.notes:
        parts.append(f"<p>{'<br>'.join(html.escape(printable(n)) for n in sheet.notes)}</p>")
    return "\n".join([*parts, "</div>"])


LAYOUTS = {"text": _plain, "markdown": _markdown, "latex": _latex, "html": _html}
FORMATS = tuple(LAYOUTS)
