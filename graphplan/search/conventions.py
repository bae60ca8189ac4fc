"""Where courses differ: how a search breaks ties, prunes, and tests for goals."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeAlias, TypedDict

from graphplan.core.options import ModelOptions
from graphplan.core.public import SHARED_DOCS, Default
from graphplan.core.sorting import sort_key
from graphplan.core.validation import check_integer
from graphplan.errors import InvalidModelError, Option
from graphplan.model.spaces import Move
from graphplan.text import counted, listing

Ties: TypeAlias = Literal["oldest", "alphabetical", "path"] | Callable[[Any], Any]
Prune: TypeAlias = Literal["dominated", "closed", "path", "none"]
GoalTest: TypeAlias = Literal["expand", "generate"]

MEANINGS = {
    "ties": {
        "oldest": "ties go to the lower estimate, then the older path",
        "alphabetical": "ties go to the state that sorts first",
        "path": "ties go to the path that sorts first",
    },
    "prune": {
        "dominated": "only the best path to a state is kept",
        "closed": "a state is expanded at most once",
        "path": "no path revisits its own states",
        "none": "no path is pruned",
    },
    "goal_test": {
        "expand": "a goal counts when it is expanded",
        "generate": "a goal counts when it is generated",
    },
}
"""The values of each keyword, the default first."""


@dataclass(frozen=True)
class Convention:
    """The rules that a search with a frontier follows. It prints as a sentence.

    >>> print(Convention(prune="closed"))  # doctest: +ELLIPSIS
    ties go to the lower estimate, then the older path; a state is expanded at most once; a goal...
    """

    ties: Ties = "oldest"
    prune: Prune = "dominated"
    goal_test: GoalTest = "expand"
    depth_limit: int | None = None

    def __post_init__(self) -> None:
        for name, meanings in MEANINGS.items():
            value = getattr(self, name)
            if not (
                value in meanings if isinstance(value, str) else name == "ties" and callable(value)
            ):
                known = listing(list(meanings))
                known += ", or a sort key for states" if name == "ties" else ""
                raise InvalidModelError(
                    Option(name, value), f" is unknown. It must be one of {known}."
                )
        if self.depth_limit is not None:
            check_integer("the depth limit", self.depth_limit, 0)

    def key(self, state: Hashable) -> Any:
        """What a state sorts by, where ties do not go to the older path."""
        return self.ties(state) if callable(self.ties) else sort_key(state)

    def in_order(self, moves: list[Move]) -> list[Move]:
        """A state's moves, in the order in which a search that goes by depth takes them."""
        return moves if self.ties == "oldest" else sorted(moves, key=lambda m: self.key(m[1]))

    def sentence(self, has_estimates: bool = True) -> str:
        """The rules in words, for a search with a heuristic or without one."""
        if callable(self.ties):
            ties = "ties go to the state with the least key"
        elif self.ties == "oldest" and not has_estimates:
            ties = "ties go to the older path"
        else:
            ties = MEANINGS["ties"][self.ties]
        rules = [ties, MEANINGS["prune"][self.prune], MEANINGS["goal_test"][self.goal_test]]
        if self.depth_limit is not None:
            rules.append(f"no path is longer than {counted(self.depth_limit, 'step')}")
        return "; ".join(rules)

    def __str__(self) -> str:
        return self.sentence()


DEFAULT = Convention()


class ConventionOptions(TypedDict, total=False):
    """The keywords that make a `Convention`."""

    ties: Annotated[Ties, Default("oldest")]
    prune: Annotated[Prune, Default("dominated")]
    goal_test: Annotated[GoalTest, Default("expand")]
    depth_limit: int | None


class _Traced(TypedDict, total=False):
    trace: Annotated[bool, Default(False)]


class SearchOptions(ConventionOptions, _Traced, ModelOptions, total=False):
    """The keywords of every search with one frontier."""


SHARED_DOCS["$convention"] = """
    ties : {"oldest", "alphabetical", "path"} or function, default "oldest"
        Which of equal priorities goes first: the lower estimate and then the older path, the
        state that sorts first, or the path that does. A function is a sort key for states.
    prune : {"dominated", "closed", "path", "none"}, default "dominated"
        Which paths are dropped: all but the best to a state, those to an expanded state (graph
        search), those that revisit one of their own states, or none (tree search).
    goal_test : {"expand", "generate"}, default "expand"
        Whether a goal counts when it leaves the frontier, or as soon as it is generated.
    depth_limit : int, optional
        No path grows longer than this many steps.
    trace : bool, default False
        Keep every step in the plan's `trace`.
"""


def convention_of(options: ConventionOptions) -> Convention:
    """The convention among a function's keywords."""
    return Convention(
        options.get("ties", DEFAULT.ties),
        options.get("prune", DEFAULT.prune),
        options.get("goal_test", DEFAULT.goal_test),
        options.get("depth_limit"),
    )
