"""Tables of raw values, abridged before anything is formatted, and their layout in each format.

Each layout escapes the raw values, so that a user's text stays text.
"""

import html
import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import repeat
from numbers import Number
from operator import itemgetter
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from graphplan.errors import InvalidModelError, Option
from graphplan.text.cells import (
    FRACTIONAL,
    Blank,
    Box,
    Name,
    Phrase,
    as_amount,
    cell_text,
    raw_values,
)
from graphplan.text.latex import escape_latex, glyph_guard
from graphplan.text.words import listing, printable, split_math

if TYPE_CHECKING:
    from pandas import DataFrame

SHOWN_ROWS = 30
"""A result that is printed or displayed shows at most this many rows."""


@dataclass(frozen=True)
class LazyRows(Sequence[Sequence[object]]):
    """Rows that are made when asked for, so that an abridged table costs only what it shows."""

    size: int
    row: Callable[[int], Sequence[object]]

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, place: Any) -> Any:
        chosen = range(self.size)[place]
        return list(map(self.row, chosen)) if isinstance(chosen, range) else self.row(chosen)

    def __iter__(self) -> Iterator[Sequence[object]]:
        return map(self.row, range(self.size))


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

    headers: Sequence[object]
    rows: Sequence[Sequence[Any]]
    summary: str = ""
    picked: Container[int] | Callable[[Sequence[Any]], bool] = ()
    """The numbers of the rows to pick out, or a test of a row."""
    ruled: bool = False
    """Whether to draw a line around every cell, as on a map."""
    key: str = ""
    """How to read the table. Unlike the summary, it gives no answer away."""

    def render(
        self,
        format: str = "text",
        max_rows: int | None = None,
        color: bool = False,
        *,
        decimals: int | None = None,
        math: bool = False,
    ) -> str:
        """The table in a format. Past `max_rows` it leaves out the middle, and says so."""
        if format not in FORMATS:
            rule = f" is not a format of tables, which are {listing(FORMATS)}."
            raise InvalidModelError(Option("format", format), rule)
        places = _abridged(len(self.rows), max_rows)
        rows = [[GAP] * len(self.headers) if k is None else self.rows[k] for k in places]
        notes = [note for note in f"{self.summary}\n{self.key}".split("\n") if note.strip()]
        if None in places:
            notes.append(f"{len(rows) - 1:,} of {len(self.rows):,} rows shown")
        picked = [
            k is not None and (self.picked(row) if callable(self.picked) else k in self.picked)
            for k, row in zip(places, rows, strict=True)
        ]
        if decimals is not None:
            rows = _with_like_numbers(rows)
        shown = ShownTable(self.headers, rows, picked, notes, self.ruled, color, decimals, math)
        return LAYOUTS[format](shown)

    def columns(self) -> list[tuple[object, Sequence[object]]]:
        """Each header with the raw values under it. A table that is only a summary gives that."""
        if not self.headers:
            return [("summary", self.summary.split("\n"))]
        rows = list(self.rows)
        return [(h, raw_values([row[k] for row in rows])) for k, h in enumerate(self.headers)]


class Tabular:
    """A result that prints as a short table, shows as one in a notebook, and converts to pandas."""

    can_be_read_back: ClassVar[bool] = False
    """Whether its CSV holds `as_columns`, with names spelt so that `read_policy` knows them."""

    def as_table(self) -> Table:
        """The result's headers, rows and summary."""
        raise NotImplementedError

    def as_columns(self) -> Mapping[str, Any] | None:
        """Lists or arrays by header for `to_frame`, where the table's rows are too few or slow."""
        return None

    def to_frame(self) -> "DataFrame":
        """Every row as a pandas DataFrame, with the model's own states and unrounded numbers."""
        columns = self.as_columns()
        return data_frame(self.as_table().columns() if columns is None else columns.items())

    def __repr__(self) -> str:
        return self.as_table().render("text", SHOWN_ROWS)

    def _repr_html_(self) -> str:
        return self.as_table().render("html", SHOWN_ROWS)


def data_frame(columns: Iterable[tuple[object, Iterable[object]]]) -> "DataFrame":
    """Headers and their values as a DataFrame. Two headers may be the same."""
    import pandas as pd

    def series(values: Any) -> "pd.Series":
        if getattr(values, "dtype", object) != object:  # noqa: E721
            return pd.Series(values)
        cells = pd.Series(values, dtype=object)
        # pandas would turn whole numbers into floats for the sake of one that is missing.
        if pd.api.types.infer_dtype(cells) == "integer" and cells.hasnans:
            return cells
        return cells.infer_objects()

    headers, values = zip(*columns, strict=True)
    return pd.DataFrame(dict(enumerate(map(series, values)))).set_axis(list(headers), axis=1)


def _with_like_numbers(rows: list[Sequence[object]]) -> list[Sequence[object]]:
    """Whole numbers get decimals too, in a column whose other numbers will have them."""
    rounded = {k for row in rows for k, cell in enumerate(row) if isinstance(cell, FRACTIONAL)}
    return [[as_amount(cell) if k in rounded else cell for k, cell in enumerate(r)] for r in rows]


def _abridged(count: int, most: int | None) -> list[int | None]:
    """The places to show out of `count`: all, or the first and last with None for the gap."""
    if most is None or count <= most:
        return list(range(count))
    return [*range(most - most // 2), None, *range(count - most // 2, count)]


@dataclass(frozen=True, kw_only=True)
class AnswerKey(Table):
    """A table that says which of its cells are answers."""

    holds: Sequence[str]
    """The kinds of answer in each column, or in each line of a grid's cell; "" if it is given."""
    given_rows: int = 0
    """How many rows belong to the question, as V₀ does."""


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


class ShownTable(NamedTuple):
    """What is left of a table to lay out, once it is abridged."""

    headers: Sequence[object]
    rows: list[Sequence[object]]
    picked: list[bool]
    notes: list[str]
    ruled: bool
    color: bool
    decimals: int | None
    math: bool

    @property
    def columns(self) -> Iterable[Sequence[object]]:
        return (list(map(itemgetter(k), self.rows)) for k in range(len(self.headers)))

    def alignments(self) -> list[str]:
        """Columns of numbers go to the right."""
        if self.ruled:
            return ["center"] * len(self.headers)
        kinds = [{type(cell) for cell in column if not _is_empty(cell)} for column in self.columns]
        is_numeric = [all(issubclass(kind, Number) for kind in column) for column in kinds]
        return ["right" if numeric else "left" for numeric in is_numeric]

    def texts(self, cells: Iterable[object]) -> list[str]:
        return list(map(cell_text, cells, repeat(self.decimals)))

    def cells(self, write: Callable[[Sequence[object], bool, str | None], str]) -> list[list[str]]:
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


def _is_empty(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and (cell in ("", GAP) or type(cell) is Blank))


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def _simple_lines(shown: ShownTable) -> list[str] | None:
    """What tabulate would print, a column at a time, which a million rows need to be quick.

    It serves only cells of one line in ASCII, whose width is their length.
    """
    columns = []
    for header, cells, side in zip(shown.headers, shown.columns, shown.alignments(), strict=True):
        head, texts = cell_text(header), list(map(str.strip, shown.texts(cells)))
        if Box in map(type, cells) or not (head + "".join(texts)).isascii():
            return None
        width = max(len(head) + 2, max(map(len, texts)))
        pad = str.rjust if side == "right" else str.ljust
        columns.append(map(pad, [head, "-" * width, *texts], repeat(width)))
    return list(map(str.rstrip, map("  ".join, zip(*columns, strict=True))))


def _tabulated_lines(shown: ShownTable) -> list[str]:
    def write(cells: Sequence[object], picked: bool, tint: str | None) -> str:
        lines = shown.texts(cells)
        if shown.color and (picked or tint):
            code = f"{int(picked)};{_TINTS[tint or 'blue'][0]}"
            lines = [line and f"\x1b[{code}m{line}\x1b[0m" for line in lines]
        return "\n".join(lines)

    return shown.tabulated(shown.cells(write), "grid" if shown.ruled else "simple").split("\n")


def _plain(shown: ShownTable) -> str:
    is_simple = shown.rows and not (shown.ruled or shown.color)
    lines = (is_simple and _simple_lines(shown)) or (_tabulated_lines(shown) if shown.rows else [])
    if any(shown.picked):  # A star picks a row out where there is no colour, too.
        stars = zip([False, False, *shown.picked], lines, strict=True)
        lines = [("* " if picked else "  ") + line for picked, line in stars]
    return _paragraphs("\n".join(lines), "\n".join(map(printable, shown.notes)))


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


def _markdown(shown: ShownTable) -> str:
    def write(cells: Sequence[object], picked: bool, tint: str | None) -> str:
        lines = filter(None, shown.texts(cells))
        text = "<br>".join(escape_markdown(line, shown.math) for line in lines).strip()
        return f"**{text}**" if picked and text else text

    notes = (escape_markdown(note, shown.math).strip() for note in shown.notes)
    footer = "  \n".join(_OPENS_A_BLOCK.sub(r"\1\\", note) for note in notes)
    return _paragraphs(shown.tabulated(shown.cells(write), "pipe") if shown.rows else "", footer)


def _latex(shown: ShownTable) -> str:
    def write(cells: Sequence[object], picked: bool, tint: str | None) -> str:
        lines = list(filter(None, (_latex_line(cell, shown) for cell in cells)))
        if picked:
            lines = list(map(_latex_bold, lines))
        stack = r"\begin{tabular}{@{}c@{}}" + r" \\ ".join(lines) + r"\end{tabular}"
        return stack if len(lines) > 1 else "".join(lines)

    code = " \\\\\n".join(escape_latex(note, shown.math) for note in shown.notes)
    if shown.rows:
        kinds, is_wide = _latex_columns(shown)
        # `\raggedright` takes over `\\`, so a row that ends in such a cell ends by another name.
        opens = [r"\raggedright " if kind.startswith("p") else "" for kind in kinds]
        end = r" \tabularnewline" if opens[-1] else r" \\"
        head, *rows = (" & ".join(map(str.__add__, opens, row)) + end for row in shown.cells(write))
        bar, rule = ("|", "\n\\hline\n") if shown.ruled else ("", "\n")
        columns = bar + "".join(kind + bar for kind in kinds)
        parts = [rf"\begin{{tabular}}{{{columns}}}", head, rule.join(rows), r"\end{tabular}"]
        body = "\n\\hline\n".join(parts)
        body = rf"{{\footnotesize\setlength{{\tabcolsep}}{{4pt}}{body}}}" if is_wide else body
        code = _paragraphs(body, code and "\\smallskip\\noindent\n" + code)
    return glyph_guard(code) + code


def _latex_bold(line: str) -> str:
    return rf"\textbf{{\boldmath {line}}}" if "$" in line else rf"\textbf{{{line}}}"


def _latex_columns(shown: ShownTable) -> tuple[list[str], bool]:
    """The columns, and whether they need small type. If that is not enough, long text wraps.

    Each such column gets room for its longest word, and a share of what is left.
    """
    kinds, widths, words = [side[0] for side in shown.alignments()], [], {}
    for k, cells in enumerate(shown.columns):
        texts = shown.texts([shown.headers[k], *cells])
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


def _latex_line(cell: object, shown: ShownTable) -> str:
    if isinstance(cell, Phrase):
        return "".join(_latex_line(part, shown) for part in cell.parts)
    if isinstance(cell, Blank):
        width = f"{len(cell) / 2:g}em minus {len(cell) / 3:.1f}em"  # It shrinks to fit its column.
        return rf"\rule{{0pt}}{{3ex}}\nobreak\leaders\hrule\hskip {width}\null"
    text = cell_text(cell, shown.decimals)
    if isinstance(cell, int | float | Number | Name):
        # The digits stay text, whose point no language changes.
        sign, size = ("$-$", text[1:]) if text.startswith("-") else ("", text)
        return sign + size.replace("inf", r"$\infty$")
    return escape_latex(text, shown.math)


def _html(shown: ShownTable) -> str:
    def write(cells: Sequence[object], picked: bool, tint: str | None) -> str:
        text = "<br>".join(html.escape(line) for line in shown.texts(cells) if line)
        text = f"<strong>{text}</strong>" if picked and text else text
        return f'<div style="background: {_TINTS[tint][1]}33">{text}</div>' if tint else text

    def row(tag: str, cells: list[str]) -> str:
        pairs = zip(styles, cells, strict=True)
        return f"<tr>{''.join(f'<{tag}{style}>{cell}</{tag}>' for style, cell in pairs)}</tr>"

    # The classes keep a notebook from reading the text between two dollars as mathematics.
    classes = "graphplan" if shown.math else "graphplan tex2jax_ignore mathjax_ignore"
    parts = [f'<div class="{classes}">']
    if shown.rows:
        border = "; border: 1px solid gray" if shown.ruled else ""
        styles = [f' style="text-align: {side}{border}"' for side in shown.alignments()]
        head, *rows = shown.cells(write)
        parts += ['<table style="border-collapse: collapse">', f"<thead>{row('th', head)}</thead>"]
        parts += ["<tbody>", *(row("td", cells) for cells in rows), "</tbody>", "</table>"]
    if shown.notes:
        parts.append(f"<p>{'<br>'.join(html.escape(printable(n)) for n in shown.notes)}</p>")
    return "\n".join([*parts, "</div>"])


LAYOUTS = {"text": _plain, "markdown": _markdown, "latex": _latex, "html": _html}
FORMATS = tuple(LAYOUTS)
