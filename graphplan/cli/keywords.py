"""Flags for the keywords of the library's functions, and their values in a model's own names.

A keyword gets its flag from its name, its annotation and its docstring, so that a new keyword or a
newly registered method needs nothing here. `SPECIAL` holds the exceptions: the keywords whose
values name parts of the model or a file, or are spelt otherwise.
"""

import inspect
import re
from collections.abc import Callable, Container, Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, cast

import graphplan as gp
from graphplan.cli import usercode
from graphplan.cli.flags import (
    Flag,
    kind_of,
    read_list,
    read_number,
    read_pairs,
    read_value,
    split_at_commas,
)
from graphplan.cli.process import say
from graphplan.core.numbers import Number, is_number
from graphplan.core.options import ModelOptions
from graphplan.errors import InvalidModelError
from graphplan.exam.answers import read_pairs as pairs_in
from graphplan.formats.answers import Written, policy_of, read_answer_file
from graphplan.formats.files import suffix_of
from graphplan.formats.names import find_state, read_name
from graphplan.model.estimates import Estimate
from graphplan.model.loading import Model
from graphplan.model.problem import Problem
from graphplan.search.heuristics import Heuristic
from graphplan.study.methods import METHODS, find_method

SUFFIXES = (".json", ".csv", ".tsv", ".txt", ".xlsx", ".ods")


@dataclass(frozen=True)
class Loaded:
    """A model, what is asked of it, and the discount that it is usually solved at."""

    model: Model
    """As it was made or read, for the user's own functions, which `compare` hands it to."""
    options: ModelOptions
    discount: float | None = None

    @cached_property
    def problem(self) -> Problem:
        """What every step of a command works on, so that the model is read once."""
        return gp.load(self.model, **self.options)

    def state(self, text: str, role: str = "state") -> Hashable:
        """The state that some text stands for."""
        return find_state(self.problem, text, role)


def answer_file(words: list[str] | None) -> Path | None:
    """The file that the arguments name, if they do."""
    is_file = words and len(words) == 1 and suffix_of(Path(words[0])) in SUFFIXES
    return Path(words[0]) if words and is_file else None


def read_answer(words: list[str], discount: float, loaded: Loaded) -> dict[str, Any]:
    """The keywords of `check` for an answer. It matches the text to the model's names itself."""
    written = _written(words)
    # A file does not get to set the question by which it is judged.
    if read_value(str(written.discount)) not in (None, discount):
        say(f"warning: the policy was found at discount {written.discount}, not at {discount:g}.")
    file = answer_file(words)
    if written.policy and file and loaded.problem.listed_states is not None:
        # A file that `solve` wrote spells names exactly, also 1 beside "1".
        return {"answer": gp.read_policy(file, loaded.problem)}
    values = {"values": dict(written.values)} if written.values else {}
    if written.policy is not None:
        return {"answer": _distinct(written.policy) or None, **values}
    if written.steps is None:
        # The first state tells a plan from three names, if its cost happens to be the start's.
        first = [loaded.state(state) for state in written.states[:1]]
        return {"answer": (written.cost, [*first, *written.states[1:]], list(written.actions))}
    return {"answer": written.steps[0] if len(written.steps) == 1 else written.steps}


def read_policy(words: list[str], loaded: Loaded) -> Mapping[Hashable, object]:
    """A policy in the model's own names. "random" takes each action on offer equally often."""
    packed = loaded.problem.read_as("search").arrays
    if words != ["random"]:
        return policy_of(_written(words).decisions(), packed)
    offers = (packed.choices(number) for number in range(packed.state_count))
    return {
        state: {packed.action_of(choice): Fraction(1, len(choices)) for choice in choices}
        for state, choices, is_end in zip(packed.states, offers, packed.is_end, strict=True)
        if choices and not is_end
    }


def read_state_values(words: list[str], loaded: Loaded) -> dict[Hashable, Number]:
    """Values by the model's own states."""
    written = _written(words)
    pairs = written.values if answer_file(words) and written.values else written.policy
    numbers = {state: read_value(str(text)) for state, text in _distinct(pairs or []).items()}
    if not numbers or not all(map(is_number, numbers.values())):
        raise InvalidModelError(
            f"values are STATE=NUMBER pairs or a file with a value column, not {' '.join(words)!r}."
        )
    return {loaded.state(state): number for state, number in numbers.items()}


def _written(words: list[str]) -> Written:
    if file := answer_file(words):
        return read_answer_file(file)
    if len(words) == 1 and words[0].count("=") > 1 and (pairs := pairs_in(words[0])):
        return Written(policy=list(pairs.items()))
    if any("=" in word.replace("=>", "") for word in words):
        return Written(policy=read_pairs(words, "a policy", "STATE=ACTION"))
    return Written(steps=words)


def _distinct(pairs: Iterable[tuple[str, object]]) -> dict[str, object]:
    found: dict[str, object] = {}
    for state, item in pairs:
        if state in found:
            raise InvalidModelError(f"the state {state} is named twice.")
        found[state] = item
    return found


_EDGE = "An edge is 'FROM->TO' or 'FROM->ACTION->TO'."
_HEURISTICS = "'own', a table's file, 'A=3; B=1', or file.py:name for a function or a mapping"
POLICY = "STATE=ACTION pairs, a file, or 'random'"
_METHODS = ", ".join(f"{method.name} ({method.short})" for method in METHODS.values())
_NEVER = {"model", "result", "ax", "executor", "trace", *ModelOptions.__annotations__}
"""What every command supplies in its own way."""


@dataclass(frozen=True)
class Keywords:
    """Some flags, and the values of those that were given. The defaults stay in the functions."""

    flags: Mapping[str, Flag]
    given: Mapping[str, Any]

    def read(self, loaded: Loaded) -> dict[str, Any]:
        """The keywords for a call on this model."""
        keywords: dict[str, object] = {}
        if "discount" in self.flags and loaded.discount is not None:
            method = self.given.get("method")  # A built-in's discount is for methods that have one.
            if method is None or find_method(method).takes("discount"):
                keywords["discount"] = loaded.discount
        for name, value in self.given.items():
            read = self.flags[name].read
            keywords[name] = read(value, loaded) if read else value
        return keywords

    def without(self, names: Container[str]) -> "Keywords":
        """The same, as if these had not been given."""
        return replace(self, given={k: x for k, x in self.given.items() if k not in names})


def keywords_of(
    section: str, *functions: Callable[..., object], omit: str = "", only: str = ""
) -> Keywords:
    """Flags for the keywords of these functions. `omit` or `only` lists some, with spaces.

    The first function with a keyword describes it, unless it merely refers to another.
    """
    flags: dict[str, Flag] = {}
    wanted, unwanted = set(only.split()), _NEVER.union(omit.split())
    for function in functions:
        for name, parameter in inspect.signature(function).parameters.items():
            is_wanted = name in wanted if wanted else name not in unwanted
            is_wanted = is_wanted and parameter.kind is not parameter.VAR_KEYWORD
            if is_wanted and (name not in flags or flags[name].help.startswith("As in")):
                flags[name] = _flag(section, function, parameter)
    return Keywords(flags, {})


def _flag(section: str, function: Callable[..., object], parameter: inspect.Parameter) -> Flag:
    name, annotation, default = parameter.name, parameter.annotation, parameter.default
    flag = SPECIAL.get(name, Flag())
    kind = flag.kind or kind_of(annotation)
    help = (flag.help or "{}").format(_documented(function).get(name, ""))
    flag = replace(flag, section=section, keyword=name, kind=kind, help=help)
    if kind is bool and default is not False and not flag.names:
        return replace(flag, names=(flag.spellings[0], "--no" + flag.spellings[0][1:]))
    return flag


@cache
def _documented(function: Callable[..., object]) -> dict[str, str]:
    """What a NumPy-style docstring says of each parameter."""
    entries = re.findall(r"^( *)([\w, ]+) : .*\n((?:\1 +\S.*\n?)+)", function.__doc__ or "", re.M)
    return {
        name: " ".join(text.replace("`", "").split())
        for _, names, text in entries
        for name in names.split(", ")
    }


def _edge(text: str, loaded: Loaded) -> tuple[Hashable, ...]:
    first, *rest = (part.strip() for part in text.split("->"))
    if len(rest) not in (1, 2):
        raise InvalidModelError(f"{text!r} is not an edge. {_EDGE} Quote it in a shell.")
    *action, last = rest
    return loaded.state(first), loaded.state(last), *map(read_name, action)


def read_heuristic(name: str, loaded: Loaded) -> Heuristic:
    """The function or the estimates that `--heuristic` names."""
    if usercode.is_reference(name):
        return cast(Heuristic, usercode.find(name))
    if "=" in name:
        return read_state_values([name], loaded)
    if Path(name).suffix:
        return gp.read_heuristic(name, loaded.problem)
    if name != "own":
        raise InvalidModelError(f"--heuristic takes {_HEURISTICS}, not {name!r}.")
    return own_heuristic(loaded.problem)


def own_heuristic(problem: Problem) -> Estimate:
    """A model's own heuristic, which it must have."""
    if problem.heuristic is None:
        raise InvalidModelError("this model has no heuristic. Use --heuristic file.py:name.")
    return problem.heuristic


def _claimed_values(words: list[str], loaded: Loaded) -> dict[str, str] | str:
    """These stay text, since a number that a person typed may be rounded."""
    file = answer_file(words)
    return dict(read_answer_file(file).values or ()) if file else "; ".join(words)


def _functions(references: list[str], loaded: Loaded) -> dict[str, object]:
    return {usercode.split(name)[1]: usercode.find(name) for name in references}


def _blanks(texts: list[str], loaded: Loaded) -> bool | Mapping[str, object]:
    """For each kind of blank, True for all of them or else the chosen states, steps or edges."""
    whole = read_list(text for text in texts if "=" not in text)
    chosen: dict[str, list[Hashable]] = {}
    for what, name in read_pairs((text for text in texts if "=" in text), "--blank", "WHAT=NAME"):
        key: Hashable = _edge(name, loaded) if "->" in name else read_name(name)
        with suppress(InvalidModelError):  # It may be the number of a step.
            key = loaded.state(name)
        chosen.setdefault(what, []).append(key)
    return "all" in whole or chosen | dict.fromkeys(whole, True)


def _headers(texts: list[str], loaded: Loaded) -> dict[str, str] | list[str]:
    if all("=" in text for text in texts):
        return dict(read_pairs(texts, "--headers", "USUAL=OWN"))
    return texts if texts[1:] else texts[0].split(",")


def _trajectory(text: str, loaded: Loaded) -> bool | list[Hashable]:
    return text == "own" or [loaded.state(word) for word in split_at_commas(text)]


def _fields(texts: list[str], loaded: Loaded) -> dict[str, object]:
    return {name: read_value(text) for name, text in read_pairs(texts, "--at", "FIELD=VALUE")}


def _frames(text: str, loaded: Loaded) -> int | list[int]:
    try:
        return [int(word) for word in read_list([text])] if "," in text else int(text)
    except ValueError:
        raise InvalidModelError(
            f"--frames takes a count, or step numbers such as 1,2,5, not {text!r}."
        ) from None


def _measure(text: str) -> float:
    try:
        return read_number(text)
    except ValueError:
        raise InvalidModelError(f"{text!r} is not a number.") from None


def _override(help: str, name: str, shape: str, convert: Callable[[str], object] = str) -> Flag:
    """A flag that gives one state or one edge a look of its own, and can be repeated."""

    def read(texts: list[str], loaded: Loaded) -> dict[Hashable, object]:
        find = partial(_edge, loaded=loaded) if shape.startswith("EDGE") else loaded.state
        return {find(key): convert(text) for key, text in read_pairs(texts, name, shape)}

    return _repeated(help, shape, (name,), read=read)


_repeated = partial(Flag, kind=list[str])

SPECIAL = {
    "discount": Flag("From 0 to 1. By default 1, or the built-in's own.", kind=float),
    "method": Flag(f"{{}} The methods are {_METHODS}.", "NAME", kind=str),
    "methods": _repeated(
        "A method to keep. Repeat for more. By default all that fit.",
        "NAME",
        ("--method",),
        read=lambda texts, loaded: read_list(texts),
    ),
    "heuristic": Flag(
        f"Each state's estimate: the model's {_HEURISTICS}.",
        "NAME",
        kind=str,
        read=read_heuristic,
    ),
    "initial_values": _repeated(
        "The values to start from, as pairs or a file.", "STATE=X", read=read_state_values
    ),
    "terminal_values": _repeated(
        "What states are worth at the horizon, as pairs or a file.",
        "STATE=X",
        read=read_state_values,
    ),
    "initial_policy": _repeated(f"The first policy: {POLICY}.", "STATE=ACTION", read=read_policy),
    "policy": _repeated(f"The policy in question: {POLICY}.", "STATE=ACTION", read=read_policy),
    "values": _repeated(
        "Values to check, as in=13 or 'Q(in, stay)=13', or a file.", "STATE=X", read=_claimed_values
    ),
    "questions": _repeated(metavar="NAMES", read=lambda texts, loaded: read_list(texts)),
    "order": Flag("An order of expansion, as S-A-G or S,A,G.", "STATES", kind=str),
    "extra": _repeated(
        "Your own function of the model. Repeat for more.", "FILE.py:NAME", read=_functions
    ),
    "around": Flag(
        "Only the neighbourhood of this state.",
        "STATE",
        kind=str,
        read=lambda text, loaded: loaded.state(text),
    ),
    "at": _repeated("The value of one more field. Repeat for more.", "FIELD=VALUE", read=_fields),
    "x": Flag("For states with named fields, the field of the columns.", "FIELD", kind=str),
    "y": Flag("The field of the rows.", "FIELD", kind=str),
    "notes": _override("A remark beside a state.", "--note", "STATE=TEXT"),
    "size": Flag(metavar="W,H", kind=object),
    "theme": Flag(metavar="NAMES|FILE", kind=str),
    "trajectory": Flag(
        "A route over the cells: 'own' for the answer's, or states, as '(2,0),(1,0)'.",
        "STATES",
        kind=str,
        read=_trajectory,
    ),
    "axis_labels": Flag(metavar="X,Y", kind=str, read=lambda text, _: tuple(text.split(","))),
    "chance_nodes": Flag(names=("--chance-nodes", "--compact")),
    "layout": Flag("dot, neato, or the file of a saved layout.", "LAYOUT", kind=str),
    "frames": Flag("How many steps to show, or which, as 1,2,5.", "STEPS", kind=str, read=_frames),
    "blank": _repeated(
        "Leave out all, or costs, values, policy and the like, or one: values=3, 'costs=2->4'.",
        "WHAT",
        read=_blanks,
    ),
    "node_labels": _override("A node's own label.", "--node-label", "STATE=TEXT"),
    "node_colors": _override("A node's colour.", "--node-color", "STATE=COLOR"),
    "node_widths": _override("Its outline's width.", "--node-width", "STATE=POINTS", _measure),
    "edge_labels": _override(f"An edge's own label. {_EDGE}", "--edge-label", "EDGE=TEXT"),
    "edge_colors": _override("An edge's colour.", "--edge-color", "EDGE=COLOR"),
    "edge_widths": _override("An edge's width.", "--edge-width", "EDGE=POINTS", _measure),
    "edge_bends": _override("An edge's bend to its left.", "--edge-bend", "EDGE=DEGREES", _measure),
    "edge_label_positions": _override(
        "How far along an edge its label is, from 0 to 1.",
        "--edge-label-position",
        "EDGE=X",
        _measure,
    ),
    "headers": _repeated("Your own headers: all, as a,b,c, or USUAL=OWN.", "TEXTS", read=_headers),
    "pick": Flag("The action whose rows are picked out.", "ACTION", kind=str),
    "columns": Flag(metavar="MAP", kind=str),
    "ends": _repeated(
        "A state in which a table's process ends. Repeat for more.", "STATE", ("--end",)
    ),
    "reward": Flag(metavar="NAME", kind=str),
    "wording": Flag(metavar="FILE", kind=str),
    "sheet": Flag(metavar="NAME", kind=str),
}
