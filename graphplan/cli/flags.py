"""Flags: how a parameter and its value are typed, and how a message spells them."""

import ast
import math
import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import click

from graphplan.core.numbers import as_fraction
from graphplan.errors import InvalidModelError, LimitError, Option
from graphplan.study.sweep import MOST_VALUES

ARGUMENTS = "Arguments"
"""The section of the parameters that are given by their place, and not by a name."""
_METAVARS: dict[object, str] = {bool: "", int: "N", float: "X", Path: "FILE", str: "TEXT"}


@dataclass(frozen=True)
class Flag:
    """A parameter of a command. What is left out here follows from its name and its annotation."""

    help: str = ""
    """For a keyword, `{}` stands for what its function's docstring says."""
    metavar: str | None = None
    names: tuple[str, ...] = ()
    section: str = ""
    """The title that `--help` lists it under."""
    kind: object = None
    """The type of its value. A list stands for a flag that can be repeated."""
    read: Callable[[Any, Any], object] | None = None
    """What makes the keyword's value of the typed one, given the loaded model."""
    keyword: str = ""
    required: bool = False

    @property
    def spellings(self) -> tuple[str, ...]:
        """Its names, and for a switch that can be turned off, last the name that does so."""
        return self.names or ("--" + self.keyword.replace("_", "-"),)

    @property
    def label(self) -> str:
        """How `--help` lists it."""
        if self.section == ARGUMENTS:
            return str(self.metavar)
        choices = (
            "|".join(map(str, get_args(self.kind))) if get_origin(self.kind) is Literal else ""
        )
        usual = _METAVARS.get(self.kind, "VALUE")
        value = self.metavar or (choices if 0 < len(choices) < 40 else usual)
        return f"{', '.join(self.spellings)} {value}".strip()

    def for_click(self) -> click.Parameter:
        """The argument or option, whose value is None, or empty for a list, unless it is given."""
        is_list = get_origin(self.kind) is list
        kind = _converter(str if is_list else self.kind)
        if self.section == ARGUMENTS:
            count = -1 if is_list else 1
            return click.Argument(
                [self.keyword], self.required, nargs=count, type=kind, metavar=self.metavar
            )
        if self.kind is bool:
            return click.Option(
                ["/".join(self.spellings), self.keyword], is_flag=True, default=None
            )
        return click.Option(
            [*self.spellings, self.keyword], multiple=is_list, type=kind, required=self.required
        )

    def spell(self, value: object) -> str:
        """The words that give it a value, or its name alone for `...`."""
        name = self.spellings[0]
        if self.section == ARGUMENTS:
            return self.label.strip("[].")
        if value is ...:
            return name
        if self.kind is bool:
            return name if value else [*self.spellings, f"no {name}"][1]
        if isinstance(value, Mapping):
            words = [f"{key}={item}" for key, item in value.items()]
        else:
            words = [*map(_typed, value)] if isinstance(value, list | set) else [_typed(value)]
        if get_origin(self.kind) is not list:
            words = [_literal(value) if self.kind is object else ",".join(words)]
        return " ".join(f"{name} {_quoted(word)}" for word in words)


def argument(help: str, metavar: str) -> Flag:
    """A parameter that is given by its place."""
    return Flag(help, metavar, section=ARGUMENTS)


def kind_of(annotation: object) -> object:
    """The type that a flag takes for an annotation: `object` if any Python literal may do."""
    is_union = get_origin(annotation) in (Union, UnionType)
    kinds = set(get_args(annotation)) - {NoneType} if is_union else {annotation}
    for kind in kinds:  # A function cannot be typed, so the choices beside it are all there is.
        if get_origin(kind) is Literal:
            return kind if {*map(type, get_args(kind))} == {str} else object
    if float in kinds and not kinds & {str, bool}:
        return float
    return kinds.pop() if kinds in ({bool}, {int}, {str}, {Path}, {list[str]}) else object


def _converter(kind: object) -> Any:
    if get_origin(kind) is Literal:
        return click.Choice(get_args(kind), case_sensitive=False)
    path = click.Path(readable=False, path_type=Path)
    readers: dict[object, object] = {
        float: read_number,
        int: _whole,
        Path: path,
        object: read_value,
    }
    return readers.get(kind, kind)


def _whole(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise ValueError(f"{text!r} is not a whole number") from None


def as_setting(option: Option) -> str:
    """An option that has no flag of its own.

    >>> print(as_setting(Option("legend", {"o": "wall"})), as_setting(Option("rules", "textbook")))
    --set "legend={'o': 'wall'}" --set rules=textbook
    """
    value = "VALUE" if option.value is ... else _literal(option.value)
    return "--set " + _quoted(f"{option.name}={value}")


def spelt(parts: Iterable[object], flags: Mapping[str, Flag]) -> list[str]:
    """The parts of a message, with each option as one of these flags, or else with `--set`."""
    return [
        (flags[part.name].spell(part.value) if part.name in flags else as_setting(part))
        if isinstance(part, Option)
        else str(part)
        for part in parts
    ]


def _typed(value: object) -> str:
    return "none" if value is None else str(value)


def _literal(value: object) -> str:
    """Text from which `read_value` gives this value back."""
    return value if isinstance(value, str) and read_value(value) == value else repr(value)


def _quoted(word: str) -> str:
    """A word as a shell takes it. Double quotes are easier to read around single ones."""
    return f'"{word}"' if "'" in word and not re.search(r'["$`\\!]', word) else shlex.quote(word)


_WORDS = {"true": True, "false": False, "none": None, "inf": math.inf, "-inf": -math.inf}


def read_value(text: str) -> Any:
    """A Python literal, a fraction, a percentage, or else the text itself.

    >>> [read_value(text) for text in ("13", "1/4", "20%", "2,3", "[(1, 1)]", "true", "Arad")]
    [13, 0.25, 0.2, (2, 3), [(1, 1)], True, 'Arad']
    """
    text = text.strip()
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    try:
        return ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        pass
    try:
        return read_number(text) if "/" in text or text.endswith("%") else text
    except ValueError:
        return text


def read_number(text: str) -> float:
    """A number, also as `2/3` or `20%`."""
    try:
        if text.endswith("%"):
            return float(f"{text[:-1]}e-2")
        above, _, below = text.partition("/")
        return float(above) / float(below) if "/" in text else float(text)
    except (ValueError, ZeroDivisionError):
        raise ValueError(f"{text!r} is not a number, such as 0.9 or 2/3") from None


def read_pairs(texts: Iterable[str] | None, flag: str, shape: str) -> list[tuple[str, str]]:
    """The two sides of each `left=right`."""
    pairs = []
    for text in texts or ():
        left, equals, right = text.partition("=")
        if not equals or not left.strip():
            raise InvalidModelError(f"{flag} takes {shape}, not {text!r}.")
        pairs.append((left.strip(), right))
    return pairs


def read_list(texts: Iterable[str] | None) -> list[str]:
    """The words of an option that may be repeated, or given once with commas."""
    return [word.strip() for text in texts or () for word in text.split(",") if word.strip()]


def split_at_commas(text: str) -> list[str]:
    """The parts of a list, in which a tuple has its brackets.

    >>> split_at_commas("(0, 1),S")
    ['(0, 1)', 'S']
    """
    return re.findall(r"(?:\([^()]*\)|[^,])+", text)


def read_values(texts: list[str]) -> list[object]:
    """Values, among which `first:last:step` stands for a range with both of its ends.

    >>> read_values(["0:0.3:0.1", "1/2", "2:4"])
    [0.0, 0.1, 0.2, 0.3, 0.5, 2, 3, 4]
    """
    texts = split_at_commas(texts[0]) if len(texts) == 1 else texts
    return [v for text in texts for v in (_range(text) if ":" in text else [read_value(text)])]


def _range(text: str) -> list[float]:
    parts = [read_value(part) for part in text.split(":")]
    are_finite = all(type(part) in (int, float) and math.isfinite(part) for part in parts)
    if len(parts) > 3 or not are_finite:
        raise InvalidModelError(f"a range is first:last:step, as in 0:1:0.1, not {text!r}.")
    first, last, *step = map(as_fraction, parts)  # In floats, three steps of 0.1 miss 0.3.
    are_whole = all(isinstance(part, int) for part in parts)
    if not step and not (are_whole and abs(last - first) > 1):
        raise InvalidModelError(f"the range {text} needs a step, as in {text}:0.1.")
    stride = abs(step[0] if step else Fraction(1)) * (1 if last >= first else -1)
    if not stride or (last - first) / stride >= MOST_VALUES:
        raise LimitError(f"the range {text} has more than {MOST_VALUES:,} values. Widen its step.")
    kind = int if are_whole else float
    return [kind(first + k * stride) for k in range((last - first) // stride + 1)]
