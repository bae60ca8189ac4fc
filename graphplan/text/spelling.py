"""Guess which name was meant, for a message."""

from collections.abc import Iterable
from difflib import get_close_matches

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


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the known name most like this one, or nothing.

    >>> suggestion("gaol", ["start", "goal"]), suggestion("gamma", ["discount"])
    (' Did you mean goal?', ' Did you mean discount?')
    """
    matches = get_close_matches(_OTHER_NAMES.get(name, name), set(known) - {name}, 1)
    return "".join(f" Did you mean {match}?" for match in matches)


def misspelling(wanted: Iterable[str], present: list[str]) -> str:
    """A sentence that points out a name very like one that is wanted, or nothing.

    >>> misspelling(["starting"], ["start", "goal"])
    ' Is `start` misspelt?'
    """
    matches = [match for name in wanted for match in get_close_matches(name, present, 1, 0.65)]
    return "".join(f" Is `{match}` misspelt?" for match in matches[:1])
