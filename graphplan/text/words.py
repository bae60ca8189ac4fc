"""Numbers and the user's own names as text."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import fields, is_dataclass
from difflib import get_close_matches
from fractions import Fraction
from typing import Any

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_MATH = re.compile(r"(?<!\\)\$(?=\S)((?:\\.|[^\\$])+)(?<=\S)\$(?!\d)")
_OTHER_NAMES = {
    "convergence_limit": "tolerance",
    "dynamic_programming_state_cost_states_actions": "dynamic_programming",
    "to_string": "table",
    "ucs_states_and_actions_with_paths": "uniform_cost_search",
    "destination": "goal",
    "dijkstra": "uniform_cost_search",
    "epsilon": "tolerance",
    "gamma": "discount",
    "source": "start",
    "target": "goal",
}
"""What the course, the textbooks and NetworkX call things. None of them is accepted."""
_METHOD_TITLES = {
    "a_star": "A*",
    "ida_star": "IDA*",
    "lao_star": "LAO*",
    "lrtdp": "LRTDP",
    "sarsa": "SARSA",
    "q_learning": "Q-learning",
    "bellman_ford": "Bellman-Ford",
    "uniform_cost_search": "uniform cost search",
    "breadth_first_search": "breadth-first search",
    "depth_first_search": "depth-first search",
    "iterative_deepening_search": "iterative deepening",
    "greedy_search": "greedy search",
    "bidirectional_search": "bidirectional search",
    "dynamic_programming": "dynamic programming",
    "networkx_dijkstra": "NetworkX's Dijkstra",
    "value_iteration": "value iteration",
    "in_place_sweeps": "in-place sweeps",
    "policy_iteration": "policy iteration",
    "evaluate_policy": "policy evaluation",
    "backward_induction": "backward induction",
    "linear_programming": "linear programming",
    "average_reward": "average reward",
    "reach_probability": "reach probability",
}


def method_title(method: str) -> str:
    """What a textbook calls one of our methods. A name of the user's own stays as it is.

    >>> method_title("a_star"), method_title("my_search")
    ('A*', 'my_search')
    """
    return _METHOD_TITLES.get(method, method)


def format_number(number: Any, decimals: int | None = None) -> str:
    """A number as people write it: six significant digits, and fractions as fractions.

    Given `decimals`, it has that many, and a half is rounded away from zero as it is by hand.

    >>> format_number(25 / 3), format_number(-0.0), format_number(12345678.0)
    ('8.33333', '0', '12345678')
    >>> format_number(0.125, 2), format_number(-0.001, 2), format_number(22, 1)
    ('0.13', '0.00', '22.0')
    """
    if decimals is not None and not isinstance(number, str) and abs(number) < math.inf:
        units = int(abs(Fraction(str(number))) * 10**decimals + Fraction(1, 2))
        whole, rest = divmod(units, 10**decimals)
        sign = "-" if number < 0 < units else ""
        return f"{sign}{whole}.{rest:0{decimals}}" if decimals > 0 else f"{sign}{whole}"
    if not isinstance(number, float):
        return str(number)
    return f"{number:.0f}" if 1e5 <= abs(number) < 1e15 else f"{number + 0.0:.6g}"


def format_name(name: object) -> str:
    """A state or an action as text, the same in every process.

    >>> format_name("in"), format_name((frozenset("ba"), 1))
    ('in', "({'a', 'b'}, 1)")
    """
    if type(name) is tuple:
        inside = ", ".join(map(_quoted, name))
        return f"({inside},)" if len(name) == 1 else f"({inside})"
    if isinstance(name, set | frozenset):
        return "{" + ", ".join(sorted(map(_quoted, name), key=lambda text: (len(text), text))) + "}"
    text = str(name)
    if "frozenset({" in text:  # Python lists a set in the order of its hashes.
        parts = [getattr(name, f.name) for f in fields(name)] if is_dataclass(name) else name
        if isinstance(parts, list | tuple):
            for part in parts:
                text = text.replace(repr(part), _quoted(part))
    return text


def _quoted(part: object) -> str:
    return repr(str(part)) if isinstance(part, str) else format_name(part)


def listing(items: Sequence[object], most: int = 5) -> str:
    """The first few items, for a message."""
    shown = ", ".join(map(_quoted, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def counted(count: int, noun: str) -> str:
    """A count with its noun, such as `1 state` or `1,200 states`."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def printable(text: str) -> str:
    """Text with its control characters spelt out: they move no cursor, and break no row or XML."""
    return text if text.isprintable() else _CONTROL.sub(lambda mark: repr(mark[0])[1:-1], text)


def split_math(text: str) -> list[tuple[str, bool]]:
    """The parts of a text, and whether each stood between dollars. As in Pandoc, prices do not.

    >>> split_math("from $s_0$"), split_math("$5 or $6")
    ([('from ', False), ('s_0', True)], [('$5 or $6', False)])
    """
    return [(part, place % 2 == 1) for place, part in enumerate(_MATH.split(text)) if part]


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the known name most like this one, or nothing.

    >>> suggestion("gaol", ["start", "goal"]), suggestion("gamma", ["discount"])
    (' Did you mean goal?', ' Did you mean discount?')
    """
    matches = get_close_matches(_OTHER_NAMES.get(name, name), set(known) - {name}, 1)
    return f" Did you mean {matches[0]}?" if matches else ""


def misspelling(wanted: Iterable[str], present: list[str]) -> str:
    """A sentence that points out a name very like one that is wanted, or nothing.

    >>> misspelling(["starting"], ["start", "goal"])
    ' Is `start` misspelt?'
    """
    matches = [match for name in wanted for match in get_close_matches(name, present, 1, 0.65)]
    return f" Is `{matches[0]}` misspelt?" if matches else ""


def name_of(item: object) -> str:
    """As `format_name`, but an object with no `repr` goes by its class, and not by its address.

    >>> name_of("Arad"), name_of((0, 1)), name_of(frozenset("ba"))
    ('Arad', '(0, 1)', "{'a', 'b'}")
    """
    text = format_name(item)
    return (
        text if isinstance(item, str) else re.sub(r"<(?:\S+\.)?(\w+) object at \w+>", r"\1", text)
    )
