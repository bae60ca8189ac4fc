"""Lay rows out in each format. Each escapes the raw values, so that a user's text stays text."""

import html
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from numbers import Number
from operator import itemgetter
from typing import Any, NamedTuple

from graphplan.text.cells import Blank, Box, Name, Phrase, cell_text
from graphplan.text.latex import escape_latex, glyph_guard
from graphplan.text.words import printable, split_math

GAP = "..."
LATEX_WIDTH, COLUMN_GAP = 68, 2.6
"""About how many characters fit across a page, and in the gap between two columns."""
SMALL_WIDTH, SMALL_GAP = 78, 1.9
"""The same in the smaller type of a wide table."""
LONGEST_WORD = 12

_TINTS = {"green": (32, "#009e73"), "red": (31, "#d55e00"), "blue": (34, "#0072b2")}
_MARKDOWN = str.maketrans({mark: "\\" + mark for mark in "\\`*_[]<>|&$~^"})
_OPENS_A_BLOCK = re.compile(r"^(\d+(?=[.)])|(?=[-+#=:]))")
"""Where a backslash keeps a line from being a list, a heading or a rule in Markdown."""


class Sheet(NamedTuple):
    """What is left of a table to lay out, once it is abridged."""

    headers: Sequence[Any]
    rows: list[Sequence[Any]]
    picked: list[bool]
    notes: list[str]
    ruled: bool
    color: bool
    decimals: int | None
    math: bool

    @property
    def columns(self) -> Iterable[Sequence[Any]]:
        return (list(map(itemgetter(k), self.rows)) for k in range(len(self.headers)))

    def alignments(self) -> list[str]:
        """Columns of numbers go to the right."""
        if self.ruled:
            return ["center"] * len(self.headers)
        kinds = [{type(cell) for cell in column if not _is_empty(cell)} for column in self.columns]
        is_numeric = [all(issubclass(kind, Number) for kind in column) for column in kinds]
        return ["right" if numeric else "left" for numeric in is_numeric]

    def texts(self, cells: Iterable[Any]) -> list[str]:
        return list(map(cell_text, cells, repeat(self.decimals)))

    def cells(self, write: Callable[[Sequence[Any], bool, str | None], str]) -> list[list[str]]:
        """The headers and then the rows, each cell as `write(lines, picked, tint)` has it."""
        return [
            [
                write(cell.lines, picked or cell.picked, cell.tint)
                if isinstance(cell, Box)
                else write([cell], picked, None)
                for cell in row
            ]
            for row, picked in zip([self.headers, *self.rows], [False, *self.picked], strict=True)
        ]

    def tabulated(self, cells: list[list[str]], style: str) -> str:
        from tabulate import tabulate

        alignments = self.alignments()
        return tabulate(cells[1:], cells[0], style, disable_numparse=True, colalign=alignments)


def _is_empty(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and (cell in ("", GAP) or type(cell) is Blank))


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def _simple_lines(sheet: Sheet) -> list[str] | None:
    """What tabulate would print, a column at a time, which a million rows need to be quick.

    It serves only cells of one line in ASCII, whose width is their length.
    """
    columns = []
    for header, cells, side in zip(sheet.headers, sheet.columns, sheet.alignments(), strict=True):
        head, texts = cell_text(header), list(map(str.strip, sheet.texts(cells)))
        if Box in map(type, cells) or not (head + "".join(texts)).isascii():
            return None
        width = max(len(head) + 2, max(map(len, texts)))
        pad = str.rjust if side == "right" else str.ljust
        columns.append(map(pad, [head, "-" * width, *texts], repeat(width)))
    return list(map(str.rstrip, map("  ".join, zip(*columns, strict=True))))


def _tabulated_lines(sheet: Sheet) -> list[str]:
    def write(cells: Sequence[Any], picked: bool, tint: str | None) -> str:
        lines = sheet.texts(cells)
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


def escape_markdown(text: str, math: bool = False) -> str:
    r"""Text that Markdown shows as it is inside a line. With `math`, dollars enclose mathematics.

    >>> print(escape_markdown("a_b | $s_0$", math=True))
    a\_b \| $s_0$
    """
    if not math:
        return printable(text).translate(_MARKDOWN)
    # A bar would end a cell, and a tag would be live wherever the reader knows no mathematics.
    safe = str.maketrans({"|": r"\vert ", "<": r"\lt ", ">": r"\gt "})
    parts = split_math(printable(text))
    return "".join(f"${p.translate(safe).strip()}$" if m else escape_markdown(p) for p, m in parts)


def _markdown(sheet: Sheet) -> str:
    def write(cells: Sequence[Any], picked: bool, tint: str | None) -> str:
        lines = filter(None, sheet.texts(cells))
        text = "<br>".join(escape_markdown(line, sheet.math) for line in lines).strip()
        return f"**{text}**" if picked and text else text

    notes = (escape_markdown(note, sheet.math).strip() for note in sheet.notes)
    footer = "  \n".join(_OPENS_A_BLOCK.sub(r"\1\\", note) for note in notes)
    return _paragraphs(sheet.tabulated(sheet.cells(write), "pipe") if sheet.rows else "", footer)


def _latex(sheet: Sheet) -> str:
    def write(cells: Sequence[Any], picked: bool, tint: str | None) -> str:
        lines = list(filter(None, (_latex_line(cell, sheet) for cell in cells)))
        if picked:
            lines = list(map(_latex_bold, lines))
        stack = r"\begin{tabular}{@{}c@{}}" + r" \\ ".join(lines) + r"\end{tabular}"
        return stack if len(lines) > 1 else "".join(lines)

    code = " \\\\\n".join(escape_latex(note, sheet.math) for note in sheet.notes)
    if sheet.rows:
        kinds, is_wide = _latex_columns(sheet)
        # `\raggedright` takes over `\\`, so a row that ends in such a cell ends by another name.
        opens = [r"\raggedright " if kind.startswith("p") else "" for kind in kinds]
        end = r" \tabularnewline" if opens[-1] else r" \\"
        head, *rows = (" & ".join(map(str.__add__, opens, row)) + end for row in sheet.cells(write))
        bar, rule = ("|", "\n\\hline\n") if sheet.ruled else ("", "\n")
        columns = bar + "".join(kind + bar for kind in kinds)
        parts = [rf"\begin{{tabular}}{{{columns}}}", head, rule.join(rows), r"\end{tabular}"]
        body = "\n\\hline\n".join(parts)
        body = rf"{{\footnotesize\setlength{{\tabcolsep}}{{4pt}}{body}}}" if is_wide else body
        code = _paragraphs(body, code and "\\smallskip\\noindent\n" + code)
    return glyph_guard(code) + code


def _latex_bold(line: str) -> str:
    return rf"\textbf{{\boldmath {line}}}" if "$" in line else rf"\textbf{{{line}}}"


def _latex_columns(sheet: Sheet) -> tuple[list[str], bool]:
    """The columns, and whether they need small type. If that is not enough, long text wraps.

    Each such column gets room for its longest word, and a share of what is left.
    """
    kinds, widths, words = [side[0] for side in sheet.alignments()], [], {}
    for k, cells in enumerate(sheet.columns):
        texts = sheet.texts([sheet.headers[k], *cells])
        widths.append(max(map(len, texts)))
        if kinds[k] == "l" and widths[k] > LONGEST_WORD:
            words[k] = min(max(map(len, " ".join(texts).split())), LONGEST_WORD)
    room = SMALL_WIDTH - SMALL_GAP * len(kinds)
    if sum(widths) > room:
        spare = max(room - sum(words.get(k, width) for k, width in enumerate(widths)), 0)
        for k, word in words.items():
            share = (widths[k] - word) / sum(widths[j] - words[j] for j in words)
            kinds[k] = rf"p{{{(word + spare * share) / SMALL_WIDTH:.2f}\linewidth}}"
    return kinds, sum(widths) + COLUMN_GAP * len(kinds) > LATEX_WIDTH


def _latex_line(cell: Any, sheet: Sheet) -> str:
    if isinstance(cell, Phrase):
        return "".join(_latex_line(part, sheet) for part in cell.parts)
    if isinstance(cell, Blank):
        width = f"{len(cell) / 2:g}em minus {len(cell) / 3:.1f}em"  # It shrinks to fit its column.
        return rf"\rule{{0pt}}{{3ex}}\nobreak\leaders\hrule\hskip {width}\null"
    text = cell_text(cell, sheet.decimals)
    if isinstance(cell, int | float | Number | Name):
        # The digits stay text, whose point no language changes.
        sign, size = ("$-$", text[1:]) if text.startswith("-") else ("", text)
        return sign + size.replace("inf", r"$\infty$")
    return escape_latex(text, sheet.math)


def _html(sheet: Sheet) -> str:
    def write(cells: Sequence[Any], picked: bool, tint: str | None) -> str:
        text = "<br>".join(html.escape(line) for line in sheet.texts(cells) if line)
        text = f"<strong>{text}</strong>" if picked and text else text
        return f'<div style="background: {_TINTS[tint][1]}33">{text}</div>' if tint else text

    def row(tag: str, cells: list[str]) -> str:
        pairs = zip(styles, cells, strict=True)
        return f"<tr>{''.join(f'<{tag}{style}>{cell}</{tag}>' for style, cell in pairs)}</tr>"

    # The classes keep a notebook from reading the text between two dollars as mathematics.
    classes = "graphplan" if sheet.math else "graphplan tex2jax_ignore mathjax_ignore"
    parts = [f'<div class="{classes}">']
    if sheet.rows:
        border = "; border: 1px solid gray" if sheet.ruled else ""
        styles = [f' style="text-align: {side}{border}"' for side in sheet.alignments()]
        head, *rows = sheet.cells(write)
        parts += ['<table style="border-collapse: collapse">', f"<thead>{row('th', head)}</thead>"]
        parts += ["<tbody>", *(row("td", cells) for cells in rows), "</tbody>", "</table>"]
    if sheet.notes:
        parts.append(f"<p>{'<br>'.join(html.escape(printable(n)) for n in sheet.notes)}</p>")
    return "\n".join([*parts, "</div>"])


LAYOUTS = {"text": _plain, "markdown": _markdown, "latex": _latex, "html": _html}
FORMATS = tuple(LAYOUTS)
