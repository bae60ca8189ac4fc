"""A loaded model, and a path, a policy or values for it as they are typed or lie in a file."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any

import graphplan as gp
from graphplan.cli.messages import say
from graphplan.cli.values import read_pairs, read_value
from graphplan.core.numbers import is_number
from graphplan.core.options import ModelOptions
from graphplan.errors import InvalidModelError
from graphplan.exam.answers import read_pairs as pairs_in
from graphplan.formats.answers import Written, policy_of, read_answer_file
from graphplan.formats.files import suffix_of
from graphplan.formats.names import find_state
from graphplan.model.problem import Problem

SUFFIXES = (".json", ".csv", ".tsv", ".txt", ".xlsx", ".ods")


@dataclass(frozen=True)
class Loaded:
    """A model, what is asked of it, and the discount that it is usually solved at."""

    model: Any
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


def read_answer(words: list[str], discount: Any, loaded: Loaded) -> dict[str, Any]:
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


def read_policy(words: list[str], loaded: Loaded) -> Mapping[Any, Any]:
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


def read_state_values(words: list[str], loaded: Loaded) -> dict[Any, Any]:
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


def _distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for state, item in pairs:
        if state in found:
            raise InvalidModelError(f"the state {state} is named twice.")
        found[state] = item
    return found
