"""Answers as people write them, such as `S → A → G` or `in = 4 1/3`, and the verdict on one.

Text is not split at any one separator, since names may hold spaces, commas and dashes themselves.
It is cut into tokens, and each step takes the longest run of them that spells a name on offer.
"""

import math
import re
import unicodedata
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any, Literal, TypeAlias, cast

import numpy as np

from graphplan.core.numbers import Number, is_number, plain_number
from graphplan.core.protocols import Action
from graphplan.errors import InvalidModelError, Option, joined
from graphplan.formats.names import with_tuples
from graphplan.model.result import Highlights, Result
from graphplan.study.messages import Message
from graphplan.text import Table, format_name, format_number

UNKNOWN: Any = object()
"""In place of a name or a number that could not be read."""

_TYPOGRAPHY = str.maketrans("−‘’“”„", '-\'\'"""')  # noqa: RUF001
"""What a phone or a word processor puts in place of the keys that were pressed."""
_OPTIONAL_MARKS = re.compile(r"(?<=[^\W\d])\.(?!\w)"), re.compile(r"(?<=\w)'(?=\w)")
"""The full stop and the apostrophe of St. Mary's, which many leave out."""
_QUOTED = re.compile(r"(?<!\w)'([^']*)'")
_TOKEN = re.compile(r"(?<![\w)\]])-\d[\w.]*|\w+(?:\.\d+)?['′]*|[^\s,;()\[\]{}'\"]")  # noqa: RUF001
_SEPARATORS = frozenset("-–—=>→⇒⟶⟹➔➜➝↦/|.:")
_NUMBER = re.compile(
    r"(?P<sign>[-+]?) *(?:(?P<infinity>inf(?:inity)?|∞)"
    r"|(?:(?P<whole>\d+) +)?(?P<fraction>\d+ */ *0*[1-9]\d*)"
    r"|(?P<decimal>(?=[.,]?\d)\d*(?:[.,](?P<places>\d*))?(?P<power>e[-+]?\d{1,3})?))",
    re.IGNORECASE,
)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([., ])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_PAIR = re.compile(r"([^=:]++)[=:](?!>) *+((?:\d,\d|\([^()]*+\)|[^=:;,\n])*+)(?:[;,\n]|$)")
_UNPARTED_PAIR = re.compile(r"([=:] *+[^\s=:;,]++) ++(?:and +)?(?=(?:\([^()]*+\)|[^=:;,\n])*+[=:])")
"""The end of a pair that only a space parts from the next."""
_SUM = r"[-( ]*+\d[-\d.()/ ]*+[+*·×][-\d.()/ +*·×]*"
_WORKING = re.compile(
    r"(?!.*\bor\b)(?:.*[=:≈~]|(?:the )?(?:(?:total )?cost|total|value|it)(?: is|s)?)", re.IGNORECASE
)
"""What may stand before a number: its name, or the sum that gives it."""
_LABEL = re.compile(
    r"[^\W\d][\w *]{0,40}+[:=](?!>)|(?:the )?(?:\w+ )?(?:path|order)[\w ]{0,20}? is\b",
    re.IGNORECASE,
)
_FUNCTION = re.compile(r"[^\W\d][^\s(]{0,7} ?(\(.*\))")
_COST = re.compile(
    r"(?:[(\[]|=|\b(?:with |at )?(?:a )?(?:total )?cost(?: of| is|s)?)[\s:=]*+"
    r"(-?\d[\d.,/]*+)[)\].\s]*+$",
    re.IGNORECASE,
)
_NONE = re.compile(
    r"(?:there is )?(?:none|no (?:path|solution|route)(?: exists| found)?)\.?", re.IGNORECASE
)
LONGEST_NUMBER = 200
LARGEST_NUMBER = 10**300


class UnreadableError(InvalidModelError):
    """An answer is malformed, as opposed to the question. In a table it costs only its own mark."""


@lru_cache(maxsize=4096)
def tokens(text: str) -> tuple[str, ...]:
    """The words and symbols of a text, without brackets, commas and quotes.

    >>> tokens("(0, -1)->'New York'")
    ('0', '-1', '-', '>', 'New', 'York')
    """
    text = unicodedata.normalize("NFC", text).translate(_TYPOGRAPHY)
    return tuple(_TOKEN.findall(_QUOTED.sub(r"\1", text)))


class Names:
    """Some states or actions, to be found as themselves or by their spelling.

    If they are only a few of those `within` a model, a slip in case is forgiven only where it does
    not spell one of the others.
    """

    def __init__(self, names: Iterable[Hashable], within: "Names | None" = None):
        self._names, self._within = names, within

    @cached_property
    def exact(self) -> dict[Hashable, Hashable]:
        return {name: name for name in self._names}

    @cached_property
    def spellings(self) -> dict[tuple[str, ...], list[Hashable]]:
        """The names with each spelling in lower case, since spreadsheets add capitals."""
        found: dict[tuple[str, ...], list[Hashable]] = {}
        for name in self.exact:
            texts = (
                {format_name(name), name.name} if isinstance(name, Enum) else {format_name(name)}
            )
            if isinstance(name, str) and not name.isalnum():
                for mark in _OPTIONAL_MARKS:
                    texts |= {mark.sub("", text.translate(_TYPOGRAPHY)) for text in texts}
            for spelling in {tokens(text.casefold()) for text in texts}:
                found.setdefault(spelling, []).append(name)
        return found

    @cached_property
    def longest(self) -> int:
        return max(map(len, self.spellings), default=0)

    def spelt(self, words: tuple[str, ...]) -> object:
        """The one name that these tokens spell, or `UNKNOWN`."""
        alike = self.spellings.get(tuple(word.casefold() for word in words), [])
        if len(same := [name for name in alike if tokens(format_name(name)) == words]) == 1:
            return same[0]
        if len(alike) != 1 or (self._within and self._within.spelt(words) not in (UNKNOWN, *alike)):
            return UNKNOWN
        return alike[0]

    def find(self, item: object) -> object:
        """The name that an item is, or spells."""
        if isinstance(item, Hashable) and item in self.exact:
            return self.exact[item]
        if not isinstance(item, str):
            return UNKNOWN
        name = self.spelt(tokens(item))
        return self.spelt(tokens(item.rstrip(".! "))) if name is UNKNOWN else name


class Reader:
    """Takes one name after another from a list of names, or from the tokens of a text."""

    def __init__(self, items: Sequence[Any], are_tokens: bool = False):
        self.items, self.are_tokens, self.place = items, are_tokens, 0

    def take(self, names: Names) -> object:
        """The next name if it is one of these, and otherwise `UNKNOWN` without moving on."""
        if not self.are_tokens:
            name = names.find(self.items[self.place]) if self.rest() else UNKNOWN
            if name is not UNKNOWN:
                self.place += 1
            return name
        for first in range(self.place, len(self.items)):
            for last in range(min(first + names.longest, len(self.items)), first, -1):
                if (name := names.spelt(tuple(self.items[first:last]))) is not UNKNOWN:
                    self.place = last
                    return name
            if self.items[first] not in _SEPARATORS:
                break
        return UNKNOWN

    def skip(self) -> None:
        """Pass over the next item that is no mere separator."""
        while self.are_tokens and self.items[self.place] in _SEPARATORS:
            self.place += 1
        self.place += 1

    @property
    def progress(self) -> float:
        """The share of the items that have been taken."""
        return self.place / max(len(self.items), 1)

    def rest(self) -> list[object]:
        """The next item that is no mere separator, in a list, or an empty list at the end."""
        ahead = (self.items[k] for k in range(self.place, len(self.items)))
        return next(([x] for x in ahead if not (self.are_tokens and x in _SEPARATORS)), [])


def readers(answer: str | Iterable[object]) -> list[Reader]:
    """The ways to read a sequence of names, the most literal first."""
    items = [answer] if isinstance(answer, str) else listed(answer)
    ways = [] if isinstance(answer, str) else [Reader(items)]
    if all(isinstance(item, str) for item in items):
        words = tokens(", ".join(items))
        ways.append(Reader(words, are_tokens=True))
        # Names may be run together, as in SADG, or be arrows themselves.
        ways.append(Reader(list(words[0]) if len(words) == 1 else words))
    return ways


def without_words(text: str, near: Number = 0) -> tuple[str, Number | None]:
    """A sequence without its label and the words between its names, and any cost that follows it.

    >>> without_words("Path: S to A, then G (cost 19)")
    ('S   A,   G (', Fraction(19, 1))
    """
    text, cost = text.strip(), None
    if label := _LABEL.match(text):
        text = text[label.end() :].strip()
    if re.match(r"1[.)]", text):  # A numbered list.
        text = re.sub(r"\b\d++[.)](?!\d)", " ", text)
    text = re.sub(rf"([(=]){_SUM}=", r"\1", text)
    if (found := _COST.search(text)) and (number := typed_number(found[1], near)) is not UNKNOWN:
        text, cost = text[: found.start()], number
    return re.sub(r"\b(?:to|then|and)\b", " ", text), cost


def without_priorities(text: str) -> str:
    """An order without the number that follows each state.

    >>> without_priorities("S(0), A (f = 7)")
    'S , A  '
    """
    return re.sub(r"[(\[] *+(?:[fgh] *+= *+)?\d[\d.+= ]*+[)\]]", " ", text)


def argument_of(text: str) -> str:
    """What a function is applied to, if the text is such as `V*(A)` or `π(A)`, else the text."""
    found = _FUNCTION.fullmatch(text.strip())
    return found[1] if found else text


def says_none(answer: object) -> bool:
    """Whether an answer says in words that there is no path."""
    return isinstance(answer, str) and bool(_NONE.fullmatch(without_words(answer)[0].strip()))


def listed(items: Iterable[object]) -> list[Any]:
    """Names as a list. A cell that came through JSON or NumPy is a tuple again."""
    return list(map(with_tuples, items.tolist() if isinstance(items, np.ndarray) else items))


def read_pairs(text: str, arrows: bool = True) -> dict[str, str] | None:
    """The two sides of each `state = answer`, or None if the text is not made of those.

    With `arrows`, it may read `state → answer`, which elsewhere would be a path.

    >>> read_pairs("(0, 1) = 4,5; in: stay")
    {'(0, 1)': '4,5', 'in': 'stay'}
    >>> read_pairs("A → safe B → risky"), read_pairs("{A = 4 + 5 = 9}")
    ({'A': 'safe', 'B': 'risky'}, {'A': '9'})
    """
    text = text.strip()
    if text.startswith("{") and text.endswith("}"):
        text = text[1:-1].strip()
    if arrows and not re.search("[=:](?!>)", text):
        text = re.sub("-?->|=>|[→⇒↦]", "=", text)
    text = re.sub(f"={_SUM}=", "=", text)
    return _parted_pairs(text) or _parted_pairs(_UNPARTED_PAIR.sub(r"\1;", text))


def as_pairs(answer: object, what: str, side: str) -> Any:
    """The pairs in an answer that is text, each of a state and its `side`. Any other stays."""
    if not isinstance(answer, str):
        return answer
    if not (pairs := read_pairs(answer)):
        raise UnreadableError(f"{answer!r} is not {what}, as in 'state = {side}; state = {side}'.")
    return pairs


def _parted_pairs(text: str) -> dict[str, str] | None:
    pairs, place = {}, 0
    while (found := _PAIR.match(text, place)) and found[1].strip() not in pairs:
        pairs[found[1].strip()], place = found[2].strip(), found.end()
    return pairs if pairs and place == len(text) else None


def typed_number(item: object, near: Number = 0) -> Number:
    """A number, or `UNKNOWN`. Of the two that `1,200` may be, it is the one that is more `near`.

    >>> typed_number("4 1/3"), typed_number("−8,30"), typed_number("8 + 7 = 15")
    (Fraction(13, 3), Fraction(-83, 10), Fraction(15, 1))
    """
    if not isinstance(item, str):
        return plain_number(item) if is_number(item) and item == item else UNKNOWN
    text = re.sub("[−–]", "-", item.strip()) if len(item) <= LONGEST_NUMBER else ""
    text = re.sub(rf"(?<=\d) +\((?:= ?)?{_SUM}\)$", "", text)  # As in "19 (8+7+4)".
    if working := _WORKING.match(text):
        text = text[working.end() :].strip()
    grouped = _GROUPED.fullmatch(text)
    texts = [text, text.replace(grouped[1], "")] if grouped else [text]
    numbers = [number for number in map(_number_in, texts) if number is not UNKNOWN]
    return min(numbers, key=lambda number: math.fabs(number - near)) if numbers else UNKNOWN


def _number_in(text: str) -> Number:
    if not (found := _NUMBER.fullmatch(text)):
        return cast(Number, UNKNOWN)
    sign = -1 if found["sign"] == "-" else 1
    if found["infinity"]:
        return sign * math.inf
    digits = (found["fraction"] or found["decimal"]).replace(" ", "").replace(",", ".")
    size = int(found["whole"] or 0) + Fraction(digits)
    return sign * size if size < LARGEST_NUMBER else UNKNOWN


def is_typed(item: object) -> bool:
    """Whether a number is a person's, who rounds: text, or a float of a few digits."""
    return isinstance(item, str) or (isinstance(item, float) and float(f"{item:.6g}") == item)


def usual_decimals(number: Number) -> int:
    """Two, or for a small number as many as give it two digits."""
    return max(2, 1 - math.floor(math.log10(math.fabs(number))))


def rounding_error(true: Number) -> float:
    """How far a person's number may be off, where no decimals are asked for.

    That is as far as the true number is when rounded to its `usual_decimals`. It does not depend on
    the answer, so a more exact one never scores less.

    >>> round(rounding_error(35 / 3), 4), round(rounding_error(13), 4)
    (0.0033, 0.0)
    """
    if true == 0 or not math.isfinite(true) or true % 1 == 0:
        return 0.0
    rounded = float(format_number(float(true), usual_decimals(true)))
    return abs(rounded - float(true)) + 1e-12 * math.fabs(true)


def is_blank(cell: object) -> bool:
    """Whether nothing was written. pandas has NaN for that."""
    return cell is None or cell != cell or (isinstance(cell, str) and not cell.strip())


def is_near(given: Number, true: Number, decimals: int | None, slack: float) -> bool:
    """Whether a number is right to so many decimals. One half-way may be rounded either way."""
    if given is UNKNOWN or np.inf in (abs(given), abs(true)):
        return bool(given == true)
    if abs(float(given) - float(true)) + 1e-15 * abs(float(true)) <= slack:
        return True  # Floats tell this much sooner than fractions.
    rounding = 0 if decimals is None else Fraction(1, 2 * 10**decimals)
    return abs(Fraction(given) - Fraction(true)) <= rounding + Fraction(slack)


VerdictKind: TypeAlias = Literal[
    "optimal",
    "right",
    "suboptimal",
    "wrong",
    "another convention",
    "incomplete",
    "illegal",
    "unreadable",
]


@dataclass(frozen=True, repr=False)
class Verdict(Result):
    """Whether an answer is right, and if not, where it first goes wrong. It is falsy if not."""

    kind: VerdictKind
    message: str
    step: int | None = None
    """The first wrong step of a path or place in an order, counted from 1."""
    state: Hashable = None
    action: Action = None
    better: list[Hashable] = field(default_factory=list)
    """The best actions in that state, or the state that belongs in that place."""
    loss: Number = 0.0
    """What the wrong step costs, compared with a best one."""
    achieved: Number | None = None
    """The cost of the path, the policy's value in `state`, or the value that was given for it."""
    best: Number | None = None
    """The same for a right answer."""
    states: list[Hashable] = field(default_factory=list)
    choices: list[tuple[Hashable, Action]] = field(default_factory=list)
    """With `states`, the witness that `draw` picks out."""
    share: float = 0.0
    """How much is right: the steps of a path before its first mistake, or else the entries."""
    convention: dict[str, Any] = field(default_factory=dict)
    """The keywords under which the answer would be right, if it follows another convention."""
    optimal: bool = field(init=False)
    """Whether the answer is right."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "optimal", self.kind in ("optimal", "right"))
        if self.optimal:
            object.__setattr__(self, "share", 1.0)

    def __bool__(self) -> bool:
        return self.optimal

    @property
    def headline(self) -> str:
        """The kind, as it is printed."""
        return "not optimal" if self.kind == "suboptimal" else self.kind

    def as_table(self) -> Table:
        return Table([], [], Message(self.headline, ": ", self.message))

    def highlights(self) -> Highlights:
        shown = Highlights.of_witness(self.states, self.choices, "first wrong step")
        return replace(shown, note=self.message)

    def as_columns(self) -> dict[str, object]:
        names = "kind", "share", "step", "state", "action", "better", "loss", "achieved", "best"
        return {name: [getattr(self, name)] for name in (*names, "message")}


def under_another_convention(
    verdict: Verdict, keywords: Mapping[str, object], slip: str = ""
) -> Verdict:
    """The verdict on a wrong answer that would be right under these keywords, or but for a slip."""
    options = joined(" and ", (Option(*pair) for pair in keywords.items()))
    start = [f"{slip}. "] if slip else ["it is right under ", *options, ". As asked, "]
    message = Message(*start, verdict.message)
    return replace(verdict, kind="another convention", message=message, convention=dict(keywords))


def either(names: Sequence[object]) -> str:
    """The first few of the right alternatives, for a message."""
    return " or ".join(map(repr, names[:3]))
