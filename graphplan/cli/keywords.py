"""Flags for the keywords of the library's functions.

A keyword gets its flag from its name, its annotation and its docstring, so that a new keyword or a
newly registered method needs nothing here. `SPECIAL` holds the exceptions: the keywords whose
values name parts of the model or a file, or are spelt otherwise.
"""

import inspect
import re
from collections.abc import Callable, Container, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import graphplan as gp
from graphplan.cli import usercode
from graphplan.cli.answers import Loaded, answer_file, read_policy, read_state_values
from graphplan.cli.flags import Flag, kind_of
from graphplan.cli.values import read_list, read_number, read_pairs, split_at_commas
from graphplan.core.options import ModelOptions
from graphplan.errors import InvalidModelError
from graphplan.formats.answers import read_answer_file
from graphplan.formats.names import read_name
from graphplan.study.methods import METHODS, find_method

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
        keywords = {}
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


def keywords_of(section: str, *functions: Any, omit: str = "", only: str = "") -> Keywords:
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


def _flag(section: str, function: Any, parameter: inspect.Parameter) -> Flag:
    name, annotation, default = parameter.name, parameter.annotation, parameter.default
    flag = SPECIAL.get(name, Flag())
    kind = flag.kind or kind_of(annotation)
    help = (flag.help or "{}").format(_documented(function).get(name, ""))
    flag = replace(flag, section=section, keyword=name, kind=kind, help=help)
    if kind is bool and default is not False and not flag.names:
        return replace(flag, names=(flag.spellings[0], "--no" + flag.spellings[0][1:]))
    return flag


@cache
def _documented(function: Any) -> dict[str, str]:
    """What a NumPy-style docstring says of each parameter."""
    entries = re.findall(r"^( *)([\w, ]+) : .*\n((?:\1 +\S.*\n?)+)", function.__doc__ or "", re.M)
    return {
        name: " ".join(text.replace("`", "").split())
        for _, names, text in entries
        for name in names.split(", ")
    }


def _edge(text: str, loaded: Loaded) -> tuple[Any, ...]:
    first, *rest = (part.strip() for part in text.split("->"))
    if len(rest) not in (1, 2):
        raise InvalidModelError(f"{text!r} is not an edge. {_EDGE} Quote it in a shell.")
    *action, last = rest
    return loaded.state(first), loaded.state(last), *map(read_name, action)


def read_heuristic(name: str, loaded: Loaded) -> Any:
    """The function or the estimates that `--heuristic` names."""
    if usercode.is_reference(name):
        return usercode.find(name)
    if "=" in name:
        return read_state_values([name], loaded)
    if Path(name).suffix:
        return gp.read_heuristic(name, loaded.problem)
    if name != "own":
        raise InvalidModelError(f"--heuristic takes {_HEURISTICS}, not {name!r}.")
    heuristic = loaded.problem.heuristic
    if heuristic is None:
        raise InvalidModelError("this model has no heuristic. Use --heuristic file.py:name.")
    return heuristic


def _claimed_values(words: list[str], loaded: Loaded) -> Any:
    """These stay text, since the decimals that were typed are those that count."""
    file = answer_file(words)
    return dict(read_answer_file(file).values or ()) if file else "; ".join(words)


def _functions(references: list[str], loaded: Loaded) -> dict[str, Any]:
    return {usercode.split(name)[1]: usercode.find(name) for name in references}


def _blanks(texts: list[str], loaded: Loaded) -> Any:
    """For each kind of blank, True for all of them or else the chosen states, steps or edges."""
    whole = read_list(text for text in texts if "=" not in text)
    chosen: dict[str, Any] = {}
    for what, name in read_pairs((text for text in texts if "=" in text), "--blank", "WHAT=NAME"):
        key = _edge(name, loaded) if "->" in name else read_name(name)
        with suppress(InvalidModelError):  # It may be the number of a step.
            key = loaded.state(name)
        chosen.setdefault(what, []).append(key)
    return "all" in whole or chosen | dict.fromkeys(whole, True)


def _headers(texts: list[str], loaded: Loaded) -> Any:
    if all("=" in text for text in texts):
        return dict(read_pairs(texts, "--headers", "USUAL=OWN"))
    return texts if texts[1:] else texts[0].split(",")


def _trajectory(text: str, loaded: Loaded) -> Any:
    return text == "own" or [loaded.state(word) for word in split_at_commas(text)]


def _frames(text: str, loaded: Loaded) -> int | list[int]:
    try:
        return [int(word) for word in read_list([text])] if "," in text else int(text)
    except ValueError:
        raise InvalidModelError(
            f"--frames takes a count, or step numbers such as 1,2,5, not {text!r}."
        ) from None


def _width(text: str) -> float:
    try:
        return read_number(text)
    except ValueError:
        raise InvalidModelError(f"a width is a number of points, not {text!r}.") from None


def _override(help: str, name: str, shape: str, convert: Callable[[str], Any] = str) -> Flag:
    """A flag that gives one state or one edge a look of its own, and can be repeated."""

    def read(texts: list[str], loaded: Loaded) -> dict[Any, Any]:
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
        "The values before the first sweep, as pairs or a file.", "STATE=X", read=read_state_values
    ),
    "initial_policy": _repeated(f"The first policy: {POLICY}.", "STATE=ACTION", read=read_policy),
    "policy": _repeated(f"The policy in question: {POLICY}.", "STATE=ACTION", read=read_policy),
    "values": _repeated(
        "Values to check, as in=13 or 'Q(in, stay)=13', or a file.", "STATE=X", read=_claimed_values
    ),
    "questions": _repeated(metavar="NAMES", read=lambda texts, loaded: read_list(texts)),
    "order": Flag("An order of expansion to check, as S-A-G.", "STATES", kind=str),
    "extra": _repeated(
        "Your own function of the model. Repeat for more.", "FILE.py:NAME", read=_functions
    ),
    "around": Flag(
        "Only the neighbourhood of this state.",
        "STATE",
        kind=str,
        read=lambda text, loaded: loaded.state(text),
    ),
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
    "node_widths": _override("Its outline's width.", "--node-width", "STATE=POINTS", _width),
    "edge_labels": _override(f"An edge's own label. {_EDGE}", "--edge-label", "EDGE=TEXT"),
    "edge_colors": _override("An edge's colour.", "--edge-color", "EDGE=COLOR"),
    "edge_widths": _override("An edge's width.", "--edge-width", "EDGE=POINTS", _width),
    "headers": _repeated("Your own headers: all, as a,b,c, or USUAL=OWN.", "TEXTS", read=_headers),
    "pick": Flag("The action whose rows are picked out.", "ACTION", kind=str),
    "columns": Flag(metavar="MAP", kind=str),
    "reward": Flag(metavar="NAME", kind=str),
    "sheet": Flag(metavar="NAME", kind=str),
}
