"""What `check` says of an answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

from graphplan.core.numbers import Number
from graphplan.errors import Option, joined
from graphplan.model.result import Highlights, Result
from graphplan.study.messages import Message
from graphplan.text import Table

VerdictKind: TypeAlias = Literal[
    "optimal",
    "right",
    "suboptimal",
    "wrong",
    "another convention",
    "incomplete",
    "illegal",
    "unreadable",
]


@dataclass(frozen=True, repr=False)
class Verdict(Result):
    """Whether an answer is right, and if not, where it first goes wrong. It is falsy if not."""

    kind: VerdictKind
    message: str
    step: int | None = None
    """The first wrong step of a path or place in an order, counted from 1."""
    state: Any = None
    action: Any = None
    better: list[Any] = field(default_factory=list)
    """The best actions in that state, or the state that belongs in that place."""
    loss: Number = 0.0
    """What the wrong step costs, compared with a best one."""
    achieved: Number | None = None
    """The cost of the path, the policy's value in `state`, or the value that was given for it."""
    best: Number | None = None
    """The same for a right answer."""
    states: list[Any] = field(default_factory=list)
    choices: list[tuple[Any, Any]] = field(default_factory=list)
    """With `states`, the witness that `draw` picks out."""
    share: float = 0.0
    """How much is right: the steps of a path before its first mistake, or else the entries."""
    convention: dict[str, Any] = field(default_factory=dict)
    """The keywords under which the answer would be right, if it follows another convention."""
    optimal: bool = field(init=False)
    """Whether the answer is right."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "optimal", self.kind in ("optimal", "right"))
        if self.optimal:
            object.__setattr__(self, "share", 1.0)

    def __bool__(self) -> bool:
        return self.optimal

    @property
    def headline(self) -> str:
        """The kind, as it is printed."""
        return "not optimal" if self.kind == "suboptimal" else self.kind

    def as_table(self) -> Table:
        return Table([], [], Message(self.headline, ": ", self.message))

    def highlights(self) -> Highlights:
        shown = Highlights.of_witness(self.states, self.choices, "first wrong step")
        return replace(shown, note=self.message)

    def as_columns(self) -> dict[str, Any]:
        names = "kind", "share", "step", "state", "action", "better", "loss", "achieved", "best"
        return {name: [getattr(self, name)] for name in (*names, "message")}


def under_another_convention(verdict: Verdict, keywords: dict[str, Any]) -> Verdict:
    """The verdict on a wrong answer that would be right under these keywords."""
    options = joined(" and ", (Option(*pair) for pair in keywords.items()))
    message = Message("it is right under ", *options, ". As asked, ", verdict.message)
    return replace(verdict, kind="another convention", message=message, convention=keywords)


def either(names: Sequence[Any]) -> str:
    """The first few of the right alternatives, for a message."""
    return " or ".join(map(repr, names[:3]))
