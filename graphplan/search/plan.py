"""The result of a search."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from graphplan.text import format_number, render


@dataclass(frozen=True)
class SearchStep:
    """One expansion. Replaying the steps in order gives the frontier and best costs at any time."""

    state: Any
    """The state taken off the frontier."""
    cost: float
    """The cost at which it was taken."""
    updates: Mapping[Any, tuple[float, Any, float]]
    """The states put on the frontier, or made cheaper: `(cost, action, priority)` for each."""


@dataclass(frozen=True, repr=False)
class Plan:
    """A path from the start to a goal. It unpacks as `cost, states, actions`.

    With no path it is falsy, and unpacks as `inf, [], []`.
    """

    cost: float
    states: list[Any]
    actions: list[Any]
    costs: list[float]
    """The cumulated cost on arriving at each of the states, from 0 at the start."""
    method: str = field(default="", compare=False)
    expanded: int = field(default=0, compare=False)
    generated: int = field(default=0, compare=False)
    largest_frontier: int = field(default=0, compare=False)
    trace: list[SearchStep] | None = field(default=None, compare=False)

    def __iter__(self) -> Iterator[Any]:
        return iter((self.cost, self.states, self.actions))

    def __bool__(self) -> bool:
        return bool(self.states)

    def __repr__(self) -> str:
        rows = zip(self.states, [*self.actions, ""], self.costs, strict=False)
        return f"cost {format_number(self.cost)}\n" + render(["state", "action", "cost"], rows)
