"""States and actions as people type them, in files and on the command line."""

import ast
import re
import unicodedata
import warnings
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from contextlib import suppress
from enum import Enum
from numbers import Real

import networkx as nx

from graphplan.core.numbers import LARGEST_EXACT
from graphplan.core.states import unknown_state
from graphplan.engine.labels import CellLabels, RangeLabels
from graphplan.errors import InvalidModelError
from graphplan.model.problem import Problem
from graphplan.text import format_name

_WHOLE = r"(?:0|[-−]?[1-9][0-9]{0,999})"
INTEGER = re.compile(rf"({_WHOLE})(?:\.0+)?")
INTEGERS = re.compile(rf"(\()?\s*({_WHOLE}(?:\s*,\s*{_WHOLE})++)\s*(?(1)\))")
DECIMAL = re.compile(r"-?[0-9]+(?:\.[0-9]+)?(?:e[-+][0-9]+)?")
SPOILT = {
    re.compile(r"[1-9](?:[.,][0-9]+)?E\+[0-9]{2,3}"): (
        "a spreadsheet may have rounded this id, so that several are now one. Format the column "
        "as text or as whole numbers, and save it again from the workbook"
    ),
    re.compile(r"#(?:N/A|NV|[A-Z/0]+[!?])"): "that is a formula's error, where a name should be",
    re.compile('["“”„〃]|-"-'): "write the name itself in place of a ditto mark",
}
"""Cells that have lost the name that they stand for, and what to do about them."""
MISSING = frozenset({"NA", "N/A", "n/a", "NaN", "nan", "<NA>", "NULL", "null"})
"""What programs write for a missing value. Among other words, each may well be a name."""
FORMATTED = re.compile(
    r"[\uff11-\uff19][\uff10-\uff19]{0,99}|[1-9][0-9]{0,2}(?:[\xa0\u202f][0-9]{3}){1,9}"
)
"""A whole number in full-width digits, or with the spaces that a spreadsheet groups it by."""
NOT_PLAIN = re.compile(r"\0(?:[^A-Za-z]|(?<=\s\0))")
INVISIBLE = "\ufeff\u200b\u200e\u200f"
"""Marks that come along with pasted text, and would make two states of one."""
LONGEST_LITERAL = 10_000
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def read_name(text: str) -> Hashable:
    """The state or action that a piece of text stands for.

    Numbers and tuples are read as such. All else stays text, as does whatever follows an
    apostrophe that protects it, like in a spreadsheet.

    >>> [read_name(text) for text in ("3", "0,0", "(0, 'a')", "Arad", "007", "'3")]
    [3, (0, 0), (0, 'a'), 'Arad', '007', '3']
    """
    text = text.strip().strip(INVISIBLE).strip()
    if text.isascii() and text[:1].isalpha():
        return text
    if text.startswith("'"):
        return text[1:] if _needs_apostrophe(text) else text
    if match := INTEGER.fullmatch(text):
        return int(match[1].replace("−", "-"))
    if FORMATTED.fullmatch(text):
        return int("".join(text.split()))
    if match := INTEGERS.fullmatch(text):
        return tuple(map(int, match[2].replace("−", "-").split(",")))
    if DECIMAL.fullmatch(text):
        number = float(text)
        if "e" in text and number.is_integer() and abs(number) < LARGEST_EXACT:
            return int(number)  # From `numpy.savetxt`.
        return number if repr(number) == text else text  # Section 1.10 is not section 1.1.
    if text.startswith("(") and len(text) <= LONGEST_LITERAL:
        return _literal(text)
    return unicodedata.normalize("NFC", text)  # An accent can be typed in two ways that look alike.


def are_plain(texts: Sequence[str]) -> bool:
    """Whether all texts are words that stand for themselves, found at once for a large table."""
    joined = "\0".join(["", *texts, "end"])
    return joined.isascii() and not NOT_PLAIN.search(joined)


def with_tuples(value: object) -> object:
    """A name from JSON, which has lists in place of tuples."""
    return tuple(map(with_tuples, value)) if isinstance(value, list) else value


def _literal(text: str) -> Hashable:
    """A tuple as Python prints it, or text in brackets that would not survive without them."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Python warns of odd escapes.
            value = ast.literal_eval(text)
        hash(value)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return text
    is_name = isinstance(value, tuple) or (isinstance(value, str) and _is_fragile(value))
    return value if is_name else text


def _is_fragile(text: str) -> bool:
    """Whether text could not be told from other text in a cell."""
    return not (text and text.isprintable() and text == unicodedata.normalize("NFC", text.strip()))


def _needs_apostrophe(text: str) -> bool:
    bare = text.lstrip("'")
    if bare[:1].isspace():
        return False
    is_marked = bare.startswith((*FORMULA_STARTS, "#")) or any(p.fullmatch(bare) for p in SPOILT)
    return is_marked or bare in MISSING or read_name(bare) != bare


def write_name(name: object) -> str:
    """Text that `read_name` reads back as this name, and that no spreadsheet runs as a formula.

    >>> [write_name(name) for name in (-3, "-3", "=1+1", (0, 0))]
    ['-3', "'-3", "'=1+1", '(0, 0)']
    """
    if not isinstance(name, str):
        return cell_text(name)
    if _is_fragile(name):
        return f"({str(name)!r})"
    return f"'{name}" if _needs_apostrophe(name) else str(name)


def plain_name(name: object) -> str:
    """As `write_name`, for a file that no spreadsheet opens: text is marked only where it must be.

    >>> [plain_name(name) for name in (-3, "-3", "=1+1")]
    ['-3', "'-3", '=1+1']
    """
    is_plain = isinstance(name, str) and not _is_fragile(name) and read_name(name) == name
    return str(name) if is_plain else write_name(name)


def cell_text(name: object) -> str:
    """A name as it is printed, which no spreadsheet runs as a formula."""
    text = format_name(name)
    is_formula = text.lstrip(" ").startswith(FORMULA_STARTS) and not isinstance(name, Real)
    return f"'{text}" if is_formula else text


def distinct_texts(names: Iterable[object], *spellings: Callable[[object], str]) -> list[str]:
    """The names in the first of the spellings that keeps them apart."""
    listed = list(names)
    for spell in spellings:
        texts = list(map(spell, listed))
        if len(set(texts)) == len(texts):
            return texts
    last = dict(zip(texts, listed, strict=True))
    name, text = next(pair for pair in zip(listed, texts, strict=True) if last[pair[1]] != pair[0])
    raise InvalidModelError(
        f"{name!r} and {last[text]!r} would both be written as {text!r}. Rename one of them."
    )


def find_state(problem: Problem, text: Hashable, role: str = "state") -> Hashable:
    """The state of a problem that typed text stands for. A state stands for itself.

    >>> from graphplan import MagicTramProblem, load
    >>> find_state(load(MagicTramProblem(1, 9)), "3"), find_state(load(nx.path_graph("123")), "3")
    (3, '3')
    """
    if (states := problem.listed_states) is not None:
        return find_among(states, text, role)
    example = problem.example_state
    if not (isinstance(text, str) and isinstance(example, str | int | float | tuple | None)):
        return find_among(problem.states, text, role)  # Only exploring makes the user's objects.
    likeliest = text if isinstance(example, str) else read_name(text)
    for reading in (likeliest, *_readings(text)):
        if problem.allows(reading):
            return reading
    raise unknown_state(likeliest, role)


def find_among(states: Collection[Hashable], text: Hashable, role: str = "state") -> Hashable:
    """The one of these states that typed text stands for.

    >>> find_among(nx.grid_2d_graph(2, 2), "0,1")
    (0, 1)
    """
    for reading in _readings(text):
        if reading in states:
            return reading
    if isinstance(text, str) and not isinstance(states, CellLabels | RangeLabels):
        wanted = _loosely(text)
        alike = [state for state in states if _loosely(format_name(state)) == wanted]
        if len(alike) == 1:
            return alike[0]
    if isinstance(states, nx.Graph):  # A file's nodes have an id, and often a label beside it.
        for attribute in ("id", "name", "label"):
            names: dict[Hashable, object] = nx.get_node_attributes(states, attribute)
            named = [node for node, name in names.items() if str(name) == str(text)]
            if len(named) == 1:
                return named[0]
    raise unknown_state(read_name(text) if isinstance(text, str) else text, role, states)


def _readings(text: Hashable) -> list[Hashable]:
    return [text, read_name(text), text.strip()] if isinstance(text, str) else [text, str(text)]


def _loosely(text: str) -> str:
    """Text without the spaces, quotes and outer brackets that are awkward to type in a shell."""
    return re.sub(r"""[\s'"]""", "", unicodedata.normalize("NFC", text)).strip("()[]")


def name_reader(names: Iterable[Hashable]) -> Callable[[str], Hashable]:
    """Finds the name that a text spells. An unknown one is passed on, for `check` to judge."""
    known = dict.fromkeys(names)
    spelt = {format_name(name): name for name in known}
    if len(spelt) < len(known):  # Files tell 1 from "1" in these two ways.
        spelt |= {spell(name): name for spell in (repr, write_name) for name in known}
    spelt = {name.name: name for name in known if isinstance(name, Enum)} | spelt
    folded: dict[str, list[Hashable]] = {}

    def read(text: str) -> Hashable:
        if text in spelt:
            return spelt[text]
        if (name := read_name(text)) in known:
            return name
        if not folded:
            for word in spelt:
                folded.setdefault(word.casefold(), []).append(spelt[word])
        if len(alike := folded.get(text.casefold(), [])) == 1:  # Spreadsheets add capitals.
            return alike[0]
        with suppress(InvalidModelError):
            return find_among(known, text)
        return name

    return read
