"""Large files of one record a line, sorted by their first letter and parsed a block at a time.

The plainest are the road networks of the 9th DIMACS Implementation Challenge: `p sp n m`, then
`a u v w` lines.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from graphplan.core.numbers import LARGEST_EXACT
from graphplan.core.states import check_size
from graphplan.engine.labels import RangeLabels
from graphplan.engine.packed import PackedSearch
from graphplan.engine.rows import Mask
from graphplan.errors import InvalidModelError
from graphplan.formats.edges import EdgeList
from graphplan.formats.files import File, check_count, error_at, error_in, quoted
from graphplan.formats.numerals import as_number, has_long_decimal, number_array

Item = TypeVar("Item")
Parsed = TypeVar("Parsed")

FAULTS = ValueError, IndexError, OverflowError
BLOCK_SIZE = 1 << 18
"""Characters to a block. Its lines then stay in the processor's cache."""


@dataclass(frozen=True)
class Block:
    """Consecutive lines of a file."""

    first_line: int
    lines: list[str]
    initials: NDArray[np.uint8]
    """The code of each line's first character after its padding, and 0 for an empty line."""

    def starting_with(self, first: str, last: str = "") -> Mask:
        """The lines that start with one character, or with any in a range."""
        return (self.initials >= ord(first)) & (self.initials <= ord(last or first))

    def select(self, chosen: Mask) -> list[str]:
        """The chosen lines."""
        return list(compress(self.lines, chosen.tobytes()))

    def check(self, chosen: Mask, is_wrong: Mask, message: str, word: int = 0) -> None:
        """Refuse the first of the chosen lines that is wrong, pointing at one of its words."""
        if is_wrong.any():
            raise self.error(int(np.flatnonzero(chosen)[is_wrong.argmax()]), message, word)

    def error(self, index: int, message: str, word: int = 0) -> InvalidModelError:
        """An error at a word of one of the lines."""
        line = self.lines[index]
        starts = [match.start() for match in re.finditer(r"\S+", line[:1000])]
        column = starts[word] if word < len(starts) else len(line)
        message = f"{message}, but the line is {quoted(line.strip())}."
        return error_at(self.first_line + index, column + 1, message)

    def table(self, chosen: Mask, fields: Sequence[tuple[str, str]], form: str) -> NDArray[np.void]:
        """The chosen lines as records of words and numbers, which must all have this form."""
        lines = self.select(chosen)

        def error(k: int) -> InvalidModelError:
            words = lines[k].split()
            fits = [_fits(word, field) for word, field in zip(words, fields, strict=False)]
            word = [*fits, False].index(False)
            return self.error(np.flatnonzero(chosen)[k], f"expected {form}", word)

        return parse_all(lines, lambda some: parse_records(some, fields), error)


def parse_all(
    items: list[Item], parse: Callable[[list[Item]], Parsed], error: Callable[[int], Exception]
) -> Parsed:
    """Parse items all at once, or raise the `error` for the place of the first that fails."""
    try:
        return parse(items)
    except FAULTS:
        for place, item in enumerate(items):
            try:
                parse([item])
            except FAULTS:
                raise error(place) from None
        raise


def _fits(word: str, field: tuple[str, str]) -> bool:
    try:
        return bool(len(parse_records([word], [field])))
    except ValueError:
        return False


def parse_records(
    lines: list[str], fields: Sequence[tuple[str, str]], delimiter: str | None = None
) -> NDArray[np.void]:
    """A record for each line, by NumPy's parser. Raises ValueError."""
    if not lines:
        return np.empty(0, list(fields))
    return np.loadtxt(lines, list(fields), comments=None, ndmin=1, delimiter=delimiter)


def blocks(text: str, offset: int) -> Iterator[Block]:
    """The lines of a text from an offset on. There is always one block."""
    first_line = text.count("\n", 0, offset) + 1
    while offset <= len(text):
        end = text.find("\n", offset + BLOCK_SIZE)
        end = len(text) if end < 0 else end
        part = text[offset:end]
        lines = part.split("\n")
        yield Block(first_line, lines, _initials(part))
        first_line, offset = first_line + len(lines), end + 1


def _initials(text: str) -> NDArray[np.uint8]:
    codes = np.frombuffer(f"\n{text}\n".encode("ascii", "replace"), np.uint8)
    is_blank, is_kept = codes <= ord(" "), codes == ord("\n")
    is_kept[1:] |= is_blank[:-1] > is_blank[1:]  # The first letter of each word.
    kept = codes.take(np.flatnonzero(is_kept))
    initials = kept.take(np.flatnonzero(kept[:-1] == ord("\n")) + 1)
    initials[initials == ord("\n")] = 0
    return initials


COMMENTS = re.compile(r"(?:\s*+c.*+)*+\s*+")
PROBLEM = re.compile(r"p[ \t]+sp[ \t]+([0-9]{1,30})[ \t]+([0-9]{1,30})[ \t]*$", re.MULTILINE)
LAST_WORD = re.compile(r"^\s*a\s.*\s(\S+)[ \t]*$", re.MULTILINE)
ARC = (("letter", "U2"), ("source", "i8"), ("target", "i8"), ("cost", "f8"))
ARC_FORM = "an arc, 'a FROM TO COST'"


def read_dimacs(file: File, *, undirected: bool = False) -> PackedSearch:
    """A search problem whose states are the node numbers, from 1."""
    text = file.text
    comments = COMMENTS.match(text)
    assert comments is not None
    problem = PROBLEM.match(text, comments.end())
    if problem is None:
        raise error_in(text, comments.end(), "expected the problem line, 'p sp NODES ARCS'.")
    nodes, count = int(problem[1]), int(problem[2])
    check_size("the file's header", nodes, count)
    arcs = np.concatenate([_arcs(block, nodes) for block in blocks(text, problem.end())])
    check_count(text, "arcs", count, len(arcs))
    _check_last_cost(text, arcs)
    states, target = RangeLabels(nodes, first=1), (arcs["target"] - 1).astype(np.uint32)
    source, cost = (arcs["source"] - 1).astype(np.uint32), arcs["cost"]
    edges = EdgeList(states, states, source, target, target, np.zeros(nodes, bool))
    if (np.abs(cost[np.isfinite(cost)]) >= LARGEST_EXACT).any() or has_long_decimal(file.utf8):
        cost = number_array([as_number(last) for last in LAST_WORD.findall(text)])
    return edges.search(cost, undirected)


def _arcs(block: Block, nodes: int) -> NDArray[np.void]:
    is_arc = (block.initials != 0) & ~block.starting_with("c")
    arcs = block.table(is_arc, ARC, ARC_FORM)
    block.check(is_arc, arcs["letter"] != "a", f"expected {ARC_FORM}")
    for word, name in ((1, "source"), (2, "target")):
        is_unknown = (arcs[name] < 1) | (arcs[name] > nodes)
        block.check(is_arc, is_unknown, f"nodes are numbered from 1 to {nodes}", word)
    block.check(is_arc, ~(arcs["cost"] > -np.inf), "a cost must be a number", 3)
    return arcs


def _check_last_cost(text: str, arcs: NDArray[np.void]) -> None:
    """A file cut inside its last number still has every arc, and only its line end is missing."""
    last_line = text[text.rfind("\n") + 1 :].lstrip()
    if not last_line.startswith("a") or last_line[-1].isspace():
        return
    _, source, target, cost = arcs[-1]
    is_back = (arcs["source"][:-1] == target) & (arcs["target"][:-1] == source)
    most = arcs["cost"].max()
    # A road costs the same both ways, so the way back vouches for the number.
    if cost in arcs["cost"][:-1][is_back] or len(last_line.split()[-1]) >= len(f"{most:.0f}"):
        return
    raise error_in(
        text,
        len(text),
        "the last line has no line end, so the file may be truncated inside this number. "
        "If it is whole, add a line end.",
    )
