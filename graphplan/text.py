"""Rows and headers as a table in plain text, Markdown, LaTeX or HTML.

Callers hand over raw values. Each format escapes them here, so that a user's text stays text.
"""

import html
import re
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, fields, is_dataclass
from numbers import Real
from typing import Any, NamedTuple

from graphplan.errors import InvalidModelError

SHOWN_ROWS = 30
"""A result that is printed or displayed shows at most this many rows."""
GAP = "..."

_TINTS = {"green": (32, "#009e73"), "red": (31, "#d55e00"), "blue": (34, "#0072b2")}
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_MARKDOWN = str.maketrans({mark: "\\" + mark for mark in "\\`*_[]<>|&$~"})
_LATEX = str.maketrans(
    {mark: "\\" + mark for mark in "&%$#_{}"}
    | {mark: "{" + mark + "}" for mark in "[]*"}  # After `\\`, these would be read as its options.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}"}
    | {'"': r"\texttt{\char34}", "−": "$-$", "∞": r"$\infty$", "≤": r"$\le$", "≥": r"$\ge$"}
)


def format_number(number: Any) -> str:
    """A number as people write it: six significant digits, and fractions as fractions.

    >>> format_number(25 / 3), format_number(-0.0), format_number(12345678.0)
    ('8.33333', '0', '12345678')
    """
    if not isinstance(number, float):
        return str(number)
    return f"{number:.0f}" if 1e5 <= abs(number) < 1e15 else f"{number + 0.0:.6g}"


def format_name(name: Any) -> str:
    """A state or an action as text, the same in every process.

    >>> format_name("in"), format_name((frozenset("ba"), 1))
    ('in', "({'a', 'b'}, 1)")
    """
    if type(name) is tuple:
        return f"({', '.join(map(_quoted, name))}{',' * (len(name) == 1)})"
    if isinstance(name, set | frozenset):
        return "{" + ", ".join(sorted(map(_quoted, name), key=lambda text: (len(text), text))) + "}"
    text = str(name)
    if "frozenset({" in text:  # Python lists a set in the order of its hashes.
        parts = [getattr(name, f.name) for f in fields(name)] if is_dataclass(name) else name
        for part in parts if isinstance(parts, list | tuple) else ():
            text = text.replace(repr(part), _quoted(part))
    return text


def _quoted(part: Any) -> str:
    return repr(str(part)) if isinstance(part, str) else format_name(part)


def listing(items: Sequence[Any], most: int = 5) -> str:
    """The first few items, for a message."""
    shown = ", ".join(map(_quoted, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def as_cell(name: Any) -> Any:
    """A state or an action as a cell. A float is a name here, which must not be rounded."""
    return format_name(name) if isinstance(name, float) else name


def counted(count: int, noun: str) -> str:
    """A count with its noun, such as `1 state` or `1,200 states`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def printable(text: str) -> str:
    """Text with its control characters spelt out, so that they move no cursor and break no row."""
    return text if text.isprintable() else _CONTROL.sub(lambda mark: repr(mark[0])[1:-1], text)


def escape_latex(text: str) -> str:
    r"""Text that LaTeX prints as it is.

    >>> print(escape_latex("50% of $5"))
    50\% of \$5
    """
    return re.sub(r"([-'])(?=\1)", r"\1{}", printable(text).translate(_LATEX))


class Box(NamedTuple):
    """A cell of several lines, which may be picked out or tinted green, red or blue."""

    lines: Sequence[Any]
    picked: bool = False
    tint: str | None = None


@dataclass(frozen=True)
class LazyRows(Sequence[Any]):
    """Rows that are made when asked for, so that an abridged table costs only what it shows."""

    size: int
    row: Callable[[int], Sequence[Any]]

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, place: Any) -> Any:
        chosen = range(self.size)[place]
        return list(map(self.row, chosen)) if isinstance(chosen, range) else self.row(chosen)


@dataclass(frozen=True)
class Table:
    """Headers, rows of raw values, a summary to go under them, and the rows to pick out.

    >>> print(Table(["state", "value"], [("in", 13.0), ("out", 0.0)], "2 states").render())
    state      value
    -------  -------
    in            13
    out            0
    <BLANKLINE>
    2 states
    """

    headers: Sequence[Any]
    rows: Sequence[Sequence[Any]]
    summary: str = ""
    picked: Container[int] = ()
    ruled: bool = False
    """Whether to draw a line around every cell, as on a map."""

    def render(self, format: str = "text", max_rows: int | None = None, color: bool = False) -> str:
        """The table in a format. Past `max_rows` it leaves out the middle, and says so."""
        if format not in FORMATS:
            raise InvalidModelError(f"format is {format!r}; it must be one of {listing(FORMATS)}.")
        places = abridged(len(self.rows), max_rows)
        rows = [[GAP] * len(self.headers) if k is None else self.rows[k] for k in places]
        notes = self.summary.splitlines()
        if None in places:
            notes.append(f"{len(rows) - 1:,} of {len(self.rows):,} rows shown")
        picked = [k is not None and k in self.picked for k in places]
        sheet = _Sheet(self.headers, rows, picked, notes, self.ruled, color)
        return _LAYOUTS[format](sheet)


class Tabular:
    """A result that prints as a short table, and shows as one in a notebook."""

    def as_table(self) -> Table:
        """The result's headers, rows and summary."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return self.as_table().render("text", SHOWN_ROWS)

    def _repr_html_(self) -> str:
        return self.as_table().render("html", SHOWN_ROWS)


def render(headers: Sequence[str], rows: Iterable[Sequence[Any]], format: str = "text") -> str:
    """Lay out all of the rows in one of the `FORMATS`."""
    return Table(headers, list(rows)).render(format)


def abridged(count: int, most: int | None) -> list[int | None]:
    """The places to show out of `count`: all, or the first and last with None for the gap."""
    if most is None or count <= most:
        return list(range(count))
    return [*range(most - most // 2), None, *range(count - most // 2, count)]


class _Sheet(NamedTuple):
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
        kinds = [{type(cell) for cell in column if not _is_blank(cell)} for column in self._columns]
        is_numeric = [all(issubclass(kind, Real) for kind in column) for column in kinds]
        return ["right" if numeric else "left" for numeric in is_numeric]

    @property
    def _columns(self) -> Iterable[Sequence[Any]]:
        return zip(*self.rows, strict=True)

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


def _plain(sheet: _Sheet) -> str:
    def write(lines: list[str], picked: bool, tint: str | None) -> str:
        if sheet.color and (picked or tint):
            code = f"{int(picked)};{_TINTS[tint or 'blue'][0]}"
            lines = [line and f"\x1b[{code}m{line}\x1b[0m" for line in lines]
        return "\n".join(lines)

    body = sheet.rows and sheet.tabulated(sheet.cells(write), "grid" if sheet.ruled else "simple")
    lines = body.split("\n") if body else []
    if any(sheet.picked):  # A star picks a row out where there is no colour, too.
        stars = zip([False, False, *sheet.picked], lines, strict=True)
        lines = [("* " if picked else "  ") + line for picked, line in stars]
    return _paragraphs("\n".join(lines), "\n".join(map(printable, sheet.notes)))


def _markdown(sheet: _Sheet) -> str:
    def write(lines: list[str], picked: bool, tint: str | None) -> str:
        text = "<br>".join(line.translate(_MARKDOWN) for line in lines if line).strip()
        return f"**{text}**" if picked and text else text

    notes = "  \n".join(printable(note).strip().translate(_MARKDOWN) for note in sheet.notes)
    return _paragraphs(sheet.tabulated(sheet.cells(write), "pipe") if sheet.rows else "", notes)


def _latex(sheet: _Sheet) -> str:
    def write(lines: list[str], picked: bool, tint: str | None) -> str:
        lines = [_latex_line(line, picked) for line in lines if line]
        stack = r"\begin{tabular}{@{}c@{}}" + r" \\ ".join(lines) + r"\end{tabular}"
        return stack if len(lines) > 1 else "".join(lines)

    notes = " \\\\\n".join(escape_latex(note) for note in sheet.notes if note.strip())
    if not sheet.rows:
        return notes
    head, *rows = (" & ".join(row) + r" \\" for row in sheet.cells(write))
    bar, rule = ("|", "\n\\hline\n") if sheet.ruled else ("", "\n")
    columns = bar + "".join(side[0] + bar for side in sheet.alignments())
    parts = [rf"\begin{{tabular}}{{{columns}}}", head, rule.join(rows), r"\end{tabular}"]
    return _paragraphs("\n\\hline\n".join(parts), notes and "\\smallskip\\noindent\n" + notes)


def _latex_line(line: str, picked: bool) -> str:
    if re.fullmatch(r"-?inf|-[\d./]+", line):  # A hyphen is no minus sign.
        line = "$" + line.replace("inf", r"\infty") + "$"
        return rf"{{\boldmath{line}}}" if picked else line
    return rf"\textbf{{{escape_latex(line)}}}" if picked else escape_latex(line)


def _html(sheet: _Sheet) -> str:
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


_LAYOUTS = {"text": _plain, "markdown": _markdown, "latex": _latex, "html": _html}
FORMATS = tuple(_LAYOUTS)
