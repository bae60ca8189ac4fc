"""What a page is made of, whatever its format. The templates lay these blocks out."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeAlias

from graphplan.display.scene.shapes import Scene
from graphplan.errors import InvalidModelError, Option
from graphplan.exam.parts import AnswerWords, number_text
from graphplan.formats.files import File, FilePath, reading
from graphplan.text import Blank, Phrase, Symbol, format_name, listing, split_math, suggestion
from graphplan.text.cells import Name

TEMPLATES = Path(__file__).with_name("templates")
TEXT_WIDTH = 482
"""The points across an A4 page with margins of 2 cm."""
LETTER, COLUMN_GAP = 5.0, 8
"""About how many points a character of a table takes, and the gap between two columns."""
LONG_TABLE = 16
"""A table with more rows may break across pages."""
LONGEST_WORD = 12
_PLACEHOLDER = re.compile(r"\{(\w+)\}")

Text: TypeAlias = str | Phrase
WordingOption: TypeAlias = Mapping[str, str] | FilePath | None


class Markup(str):
    r"""Text that goes into a paper as it is: your own LaTeX, HTML or Markdown.

    Examples
    --------
    >>> text = Markup(r"Show \emph{all} your working.")
    """

    def __html__(self) -> str:
        return str(self)


def read_toml(path: FilePath) -> dict[str, object]:
    with reading(path):
        try:
            return tomllib.loads(File(path).text)
        except tomllib.TOMLDecodeError as error:
            raise InvalidModelError(f"this is not valid TOML: {error}.") from None


@cache
def _english() -> dict[str, str]:
    return {key: str(text) for key, text in read_toml(TEMPLATES / "wording.toml").items()}


class Phrasebook:
    """The sentences of a paper: those of `wording.toml`, with the user's own in place of some.

    >>> print(Phrasebook({"variant": "Gruppe {number}"})("variant", number=2))
    Gruppe 2
    """

    def __init__(self, own: WordingOption = None):
        given = own if isinstance(own, Mapping) else {} if own is None else read_toml(own)
        self.sentences, self.own = dict(_english()), dict[str, str]()
        for key, sentence in given.items():
            if key not in self.sentences or not isinstance(sentence, str):
                hint = suggestion(str(key), self.sentences)
                raise InvalidModelError(Option("wording"), f" has no text for {key!r}.{hint}")
            known = sorted(_placeholders(self.sentences[key.removesuffix("_one")]))
            if unknown := _placeholders(sentence).difference(known):
                rule = f" cannot fill in {{{min(unknown)}}} for {key!r}, which has "
                raise InvalidModelError(Option("wording"), f"{rule}{listing(known) or 'none'}.")
            self.sentences[key] = self.own[key] = sentence
            if f"{key}_one" in self.sentences and f"{key}_one" not in given:
                self.sentences[f"{key}_one"] = sentence

    def __call__(self, key: str, /, **values: object) -> Phrase:
        if values.get("count") in (1, "1"):
            key += "_one"
        parts: list[object] = []
        for piece, is_math in split_math(self.sentences[key]):
            words = [Symbol(piece)] if is_math else _PLACEHOLDER.split(piece)
            parts += [values[word] if place % 2 else word for place, word in enumerate(words)]
        return Phrase.of(*parts)

    @property
    def words(self) -> AnswerWords:
        return AnswerWords(*(self.sentences[word] for word in AnswerWords._fields))


def _placeholders(sentence: str) -> set[str]:
    prose = (piece for piece, is_math in split_math(sentence) if not is_math)
    return {name for piece in prose for name in _PLACEHOLDER.findall(piece)}


def written(cell: object, decimals: int | None = None) -> Text:
    """A cell with its numbers as text. The model's own numbers are never rounded."""
    if isinstance(cell, Phrase):
        return Phrase.of(*(written(part, decimals) for part in cell.parts))
    if isinstance(cell, Name):
        cell, decimals = cell.value, None
    if isinstance(cell, float | Fraction) or type(cell) is int:
        text = number_text(cell, None if type(cell) is int else decimals)
        return text.replace("-", "−").replace("inf", "∞")
    return cell if isinstance(cell, str) else "" if cell is None else format_name(cell)


class PageColumn(NamedTuple):
    header: Text
    is_numeric: bool
    share: float | None
    """Of the width of the line, if the column's width is fixed."""
    wraps: bool


@dataclass(frozen=True)
class PageTable:
    """A table in the one size of type. If it is too wide, its long columns wrap."""

    headers: Sequence[Text]
    cells: Sequence[Sequence[object]]
    decimals: int | None = None
    note: Text = ""
    width: float = TEXT_WIDTH
    rows: list[list[Text]] = field(init=False)
    columns: list[PageColumn] = field(init=False)

    def __post_init__(self) -> None:
        rows = [[written(cell, self.decimals) for cell in row] for row in self.cells]
        object.__setattr__(self, "rows", rows)
        object.__setattr__(self, "columns", self._columns())

    @property
    def is_long(self) -> bool:
        return len(self.cells) > LONG_TABLE

    @property
    def has_blanks(self) -> bool:
        parts = (Phrase.of(*row).parts for row in self.cells)
        return any(isinstance(part, Blank) for row in parts for part in row)

    def _columns(self) -> list[PageColumn]:
        by_column = zip(self.headers, *self.rows, strict=True)
        sizes = [max(len(str(text)) for text in texts) for texts in by_column]
        widths = [LETTER * size + (6 if self.is_long else 0) for size in sizes]
        wide = [k for k, size in enumerate(sizes) if size > LONGEST_WORD]
        excess = sum(widths) + COLUMN_GAP * len(widths) - self.width
        if excess <= 0:
            wide = []
        spare = sum(sizes[k] - LONGEST_WORD for k in wide)
        for k in wide:
            widths[k] = max(widths[k] - excess * (sizes[k] - LONGEST_WORD) / spare, 4 * LETTER)
        columns = []
        for k, header in enumerate(self.headers):
            kinds = {type(row[k]) for row in self.cells if row[k] is not None}
            # Fixed widths align a long table's header in the first run of LaTeX.
            share = round(widths[k] / self.width, 3) if k in wide or self.is_long else None
            is_numeric = kinds <= {int, float, Fraction, Name, Blank}
            columns.append(PageColumn(header, is_numeric, share, k in wide))
        return columns


class AnswerGrid(NamedTuple):
    """A grid world's cells, with an answer or room for one in each."""

    title: Text
    columns: list[int]
    rows: list[tuple[int, list[Text]]]


class Grids(NamedTuple):
    """Grids side by side."""

    grids: list[AnswerGrid]


class Picture(NamedTuple):
    scene: Scene
    description: Text
    scale: float = 1

    @property
    def width(self) -> int:
        """In points."""
        page, zoom = self.scene.page()
        return round(page.size.real * zoom * self.scale)


class Beside(NamedTuple):
    """Some blocks to the left of a figure, which take this share of the line."""

    blocks: list["Block"]
    figure: Picture
    share: float


class RuleList(NamedTuple):
    rules: list[Text]


class AnswerLine(NamedTuple):
    """What is asked for, with a line to write on or, in a key, the answer."""

    prompt: Text
    text: Text | None = None


class Room(NamedTuple):
    """Empty space to work in."""

    centimetres: float


Block: TypeAlias = Text | PageTable | Grids | Picture | Beside | RuleList | AnswerLine | Room
KINDS = {
    "table": PageTable, "grids": Grids, "figure": Picture, "beside": Beside, "rules": RuleList,
    "answer": AnswerLine, "room": Room,
}  # fmt: skip
"""What a template calls each kind of block, as in `block is table`."""


class Section(NamedTuple):
    """A question, or one of its tasks."""

    title: Text
    blocks: Sequence[Block]
    worth: Text = ""
    """Its points in words."""
    label: str = ""
    """Of a task, its letter."""
    tasks: Sequence["Section"] = ()
    name: Text = ""
    """Of a question, the user's own title."""
    points: float | None = None


class Page(NamedTuple):
    """A sheet, a key, or a student's feedback."""

    title: Text
    subtitle: Text
    name: Text
    """The prompt for the student's name, if there is a line for it."""
    blocks: Sequence[Block]
    questions: Sequence[Section]


def paragraphs(text: str | None) -> list[Block]:
    """A user's text, which an empty line parts into paragraphs."""
    if hasattr(text, "__html__"):
        return [Markup(text)]
    pieces = re.split(r"\n\s*\n", "" if text is None else str(text))
    return [" ".join(piece.split()) for piece in pieces if piece.strip()]
