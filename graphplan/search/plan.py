"""The result of a search."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from graphplan.errors import LimitError
from graphplan.text import LazyRows, Table, Tabular, as_cell, counted, format_number, listing


@dataclass(frozen=True)
class SearchStep:
    """One expansion. Replaying the steps in order gives the frontier and best costs at any time."""

    state: Any
    """The state taken off the frontier."""
    cost: float
    """The cost at which it was taken."""
    updates: Mapping[Any, tuple[float, Any, float]]
    """The states put on the frontier, or made cheaper: `(cost, action, priority)` for each."""


@dataclass(frozen=True, eq=False, repr=False)
class Plan(Tabular):
    """A path from the start to a goal. It acts as the tuple `cost, states, actions`.

    With no path it is falsy, and unpacks as `inf, [], []`.

    >>> Plan(3.0, ["home", "work"], ["bus"], [0.0, 3.0])
    state    action      cumulated cost
    -------  --------  ----------------
    home     bus                      0
    work                              3
    <BLANKLINE>
    cost 3 in 1 step
    """

    cost: float
    states: list[Any]
    actions: list[Any]
    costs: list[float]
    """The cumulated cost on arriving at each of the states, from 0 at the start."""
    method: str = ""
    expanded: int = 0
    """How many times a state was taken up, the goal included."""
    generated: int = 0
    """How many edges were looked at."""
    largest_frontier: int = 0
    """The most states that waited at once. It is 0 for a method that keeps no frontier."""
    trace: list[SearchStep] | None = None
    reached: list[Any] = field(default_factory=list, repr=False)
    """With no path, the first few states that an uninformed search met, which often show why."""

    def __iter__(self) -> Iterator[Any]:
        return iter((self.cost, self.states, self.actions))

    def __getitem__(self, place: int | slice) -> Any:
        return tuple(self)[place]

    def __eq__(self, other: object) -> bool:
        return tuple(self) == tuple(other) if isinstance(other, Plan | tuple) else NotImplemented

    def __bool__(self) -> bool:
        return bool(self.states)

    def as_table(self) -> Table:
        """One row for each state of the path."""
        outcome = (
            f"cost {format_number(self.cost)} in {counted(len(self.actions), 'step')}"
            if self
            else "no path leads to a goal"
        )
        work = f" ({self.method}, {self.expanded:,} expanded)" if self.method else ""
        if self.reached:
            more = self.expanded - len(self.reached)
            names = listing(self.reached, len(self.reached))
            work += f"\nthe start reaches only {names}" + f" and {more:,} more" * (more > 0)
        rows = LazyRows(len(self.states), self._row)
        return Table(["state", "action", "cumulated cost"], rows, outcome + work)

    def _row(self, step: int) -> tuple[Any, Any, float]:
        action = as_cell(self.actions[step]) if step < len(self.actions) else None
        return as_cell(self.states[step]), action, self.costs[step]


def overflow() -> LimitError:
    """The error for finite costs whose sum is not, which must not pass for having no path."""
    return LimitError(
        "the costs add up to more than 1e307, near the limit of a float. Use larger units, and "
        "a cost of inf for an edge that is closed."
    )
