"""A digest of a model, a function or an option that is the same in every process.

A pickle will not do: it differs with the order of a set, and names a function without its code.
"""

import inspect
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import suppress
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cached_property, partial
from hashlib import sha256
from numbers import Number
from types import CodeType, FunctionType, MethodType, ModuleType

import networkx as nx
import numpy as np


def fingerprint(thing: object) -> str:
    """Sixteen hexadecimal digits.

    >>> fingerprint({"a", "b"}) == fingerprint({"b", "a"}) != fingerprint({"a"})
    True
    """
    return sha256(_described(thing, ()).encode(errors="backslashreplace")).hexdigest()[:16]


def _described(thing: object, inside: tuple[int, ...]) -> str:
    """`inside` has the objects that are being described, so that a loop among them ends."""
    if isinstance(thing, np.generic):
        thing = thing.item()
    if thing is None or isinstance(thing, str | bytes | Number | Enum | range | os.PathLike):
        return repr(thing)
    if id(thing) in inside:
        return "..."
    parts = [_described(part, (*inside, id(thing))) for part in _parts(thing)]
    text = ",".join(sorted(parts) if isinstance(thing, Set) else parts)
    return f"({text})" if len(text) < 64 else sha256(text.encode(errors="replace")).hexdigest()


def _parts(thing: object) -> Iterable[object]:
    match thing:
        case list() | tuple() | Set():
            return thing
        case Mapping():
            return thing.items()
        case np.ndarray() if thing.dtype == object:
            return [thing.tolist()]
        case np.ndarray():
            return thing.shape, thing.dtype.str, sha256(thing.tobytes()).hexdigest()
        case nx.Graph():
            nodes, edges = list(thing.nodes(data=True)), list(thing.edges(data=True))
            return type(thing), thing.graph, nodes, edges
        case partial():
            return thing.func, thing.args, sorted(thing.keywords.items())
        case MethodType():
            return thing.__func__, thing.__self__
        case ModuleType():
            return [thing.__name__]
        case property():
            return [thing.fget]
        case cached_property():
            return [thing.func]
        case CodeType():
            return thing.co_code, thing.co_consts, thing.co_names
        case type() | FunctionType() if _is_installed(thing):
            return [thing.__qualname__]
        case type():
            members = [(n, x) for n, x in vars(thing).items() if not n.startswith(("__", "_abc"))]
            makers = [vars(thing).get(name) for name in ("__init__", "__post_init__", "__call__")]
            return thing.__bases__, members, makers
        case FunctionType():
            return thing.__code__, thing.__defaults__, thing.__kwdefaults__, [*_used_by(thing)]
    if hasattr(thing, "__wrapped__"):
        return [thing.__wrapped__]
    if is_dataclass(thing):
        return type(thing), [getattr(thing, each.name, None) for each in fields(thing)]
    return type(thing), _state_of(thing)


def _is_installed(thing: type | FunctionType) -> bool:
    """Whether it is a library's, whose name says enough."""
    module = str(thing.__module__)
    file = str(getattr(sys.modules.get(module), "__file__", ""))
    return (
        module.partition(".")[0] in (*sys.stdlib_module_names, "graphplan") or "-packages" in file
    )


def _used_by(function: FunctionType) -> Iterator[object]:
    """The variables from outside a function that its code names."""
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # It has no value yet.
            yield cell.cell_contents
    for code in (codes := [function.__code__]):
        codes += filter(inspect.iscode, code.co_consts)
        yield from (function.__globals__[n] for n in code.co_names if n in function.__globals__)


def _state_of(thing: object) -> object:
    """What would be pickled of an object, less what it has cached."""
    try:
        reduced = thing.__reduce_ex__(4)
    except Exception:
        return None
    if isinstance(reduced, str):
        return reduced
    _, arguments, state, items, *_ = *reduced, None, None
    if isinstance(state, dict):
        cached = (n for n in state if isinstance(getattr(type(thing), n, None), cached_property))
        state = {name: state[name] for name in sorted(state.keys() - set(cached))}
    return arguments, state, list(items or ())
