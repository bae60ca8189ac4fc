"""Short names for states that are dataclasses or named tuples."""

from collections.abc import Iterable
from dataclasses import fields, is_dataclass
from typing import Any


def shared_fields(states: Iterable[Any]) -> str:
    """The fields of states that are all records of one type, to give once; else nothing.

    >>> from collections import namedtuple
    >>> Jugs = namedtuple("Jugs", "small large")
    >>> shared_fields([Jugs(0, 0), Jugs(3, 0)]), without_fields(Jugs(3, 0))
    ('(small, large)', (3, 0))
    """
    kinds = {(type(state), tuple(_shown_fields(state))) for state in states}
    if len(kinds) != 1:
        return ""
    _, names = kinds.pop()
    return f"({', '.join(names)})" if len(names) > 1 else ""


def without_fields(state: Any) -> Any:
    """A record as a plain tuple, and any other state as it is."""
    return tuple(_shown_fields(state).values()) or state


def _shown_fields(state: Any) -> dict[str, Any]:
    """A record's fields, unless its author has chosen how it prints."""
    if is_dataclass(state):
        shown = {field.name: getattr(state, field.name) for field in fields(state) if field.repr}
    else:
        shown = state._asdict() if isinstance(state, tuple) and hasattr(state, "_asdict") else {}
    listed = ", ".join(f"{name}={part!r}" for name, part in shown.items())
    return shown if shown and str(state).endswith(f"{type(state).__name__}({listed})") else {}
