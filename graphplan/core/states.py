"""How many states a model may have, and the errors that name one."""

import reprlib
from collections.abc import Collection, Hashable
from itertools import islice

from graphplan.errors import InvalidModelError, LimitError, Option

MAX_STATES = 1_000_000
"""How far a problem of unknown size is explored, unless `max_states=` says otherwise."""
MOST_STATES = 100_000_000
MOST_EDGES = 500_000_000
"""No model may be larger than these two, which take about 12 GB to solve."""


def check_size(what: str, states: int, edges: int = 0) -> None:
    """Refuse a size known in advance that cannot fit, before anything is allocated."""
    for count, most, unit in ((states, MOST_STATES, "states"), (edges, MOST_EDGES, "edges")):
        if count > most:
            raise LimitError(
                f"{what} has {count:,} {unit}; graphplan holds at most {most:,}. "
                "Use a smaller model."
            )


def too_many_states(max_states: float, latest: Hashable) -> LimitError:
    """The error for a problem that keeps producing new states."""
    return LimitError(
        f"the problem has more than {max_states:,} states and may be endless. It got as far as "
        f"{reprlib.repr(latest)}.{lookalike(latest, ())} If it is finite, raise the limit with ",
        Option("max_states"),
        ".",
    )


def check_hashable(value: object, what: str) -> None:
    """Refuse a state or an action that cannot be a dictionary key."""
    try:
        hash(value)
    except TypeError:
        raise InvalidModelError(
            f"{what} {value!r} is not hashable. Use a tuple for a list, a frozenset for a set, "
            "and frozen=True on a dataclass."
        ) from None


def no_actions(state: Hashable) -> InvalidModelError:
    """The error for a state of an MDP in which the process can neither go on nor end."""
    return InvalidModelError(
        f"state {state!r} has no actions but is not an end state. Give it an action, or make it an "
        "end state."
    )


def unknown_state(
    state: Hashable, role: str, states: Collection[Hashable] = ()
) -> InvalidModelError:
    """The error for a name that is not among a model's states."""
    examples = list(islice(states, 3))
    hint = f" Its states look like {', '.join(map(repr, examples))}." if examples else ""
    return InvalidModelError(
        f"the {role} {state!r} is not a state of the model.{lookalike(state, examples) or hint}"
    )


def lookalike(state: Hashable, others: Collection[Hashable]) -> str:
    """A sentence on why a state is not equal to one that looks the same, if that may be so."""
    kind: type[object] = type(state)
    for other in map(type, others):
        if other is not kind and repr(other) == repr(kind):
            return (
                f" The class {kind.__name__} has been defined twice, as when a cell is run again. "
                "Run again the cells that use it."
            )
    if state is not None and kind.__hash__ is object.__hash__:
        return (
            f" No two {kind.__name__} objects are equal, even with the same contents. "
            "Use tuples, or a dataclass with frozen=True."
        )
    return ""
