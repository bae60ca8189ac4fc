"""Each algorithm with what it needs and can do. `solve`, `explain` and `compare` read only this."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

from graphplan import mdp, search
from graphplan.core.options import ModelOptions
from graphplan.errors import InvalidModelError
from graphplan.mdp.quickest import modified_policy_iteration, topological_value_iteration
from graphplan.mdp.solution import Solution
from graphplan.search.plan import Plan
from graphplan.text import suggestion

Need: TypeAlias = Literal[
    "no negative cost",
    "no cycle",
    "no negative cycle",
    "a heuristic",
    "an admissible heuristic",
    "finitely many states",
    "defined values",
    "a start",
]
"""What a model must have for a method to do as it promises."""


@dataclass(frozen=True)
class Method:
    """An algorithm that `solve(method=)` runs. Its function takes a model and returns a result."""

    function: Callable[..., Plan | Solution]
    short: str
    kind: Literal["search", "mdp"]
    finds: str
    """What it returns, for people to read."""
    requires: tuple[str, ...] = ()
    """The options that it cannot do without."""
    needs: tuple[Need, ...] = ()
    question: str = "total"
    """What it optimises. Only methods with the same question can be compared."""
    most_edges: float = math.inf
    """On a larger model it can take minutes, so `compare` runs it only if it is named."""

    @property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def options(self) -> tuple[str, ...]:
        """Its keywords, besides those of every function that takes a model."""
        _, *keywords = inspect.signature(self.function).parameters.values()
        names = (keyword.name for keyword in keywords if keyword.kind is not keyword.VAR_KEYWORD)
        return tuple(name for name in names if name not in ModelOptions.__annotations__)

    def takes(self, keyword: str) -> bool:
        """Whether the method has this option."""
        return keyword in self.options or keyword in ModelOptions.__annotations__


OBJECTIVE = "discount", "tolerance", "minimize", "must_end", "exact"

_METHODS = (
    Method(
        search.uniform_cost_search,
        "ucs",
        "search",
        "a cheapest path",
        needs=("no negative cost",),
    ),
    Method(
        search.a_star,
        "astar",
        "search",
        "a cheapest path",
        needs=("no negative cost", "a heuristic", "an admissible heuristic"),
    ),
    Method(
        search.ida_star,
        "ida",
        "search",
        "a cheapest path, in little memory",
        needs=("no negative cost", "a heuristic", "an admissible heuristic"),
        most_edges=100,
    ),
    Method(
        search.bidirectional_search,
        "bi",
        "search",
        "a cheapest path",
        needs=("no negative cost", "finitely many states"),
    ),
    Method(
        search.dynamic_programming,
        "dp",
        "search",
        "a cheapest path",
        needs=("no cycle", "finitely many states"),
    ),
    Method(
        search.bellman_ford,
        "bf",
        "search",
        "a cheapest path",
        needs=("no negative cycle", "finitely many states"),
    ),
    Method(search.breadth_first_search, "bfs", "search", "a path of the fewest steps"),
    Method(search.depth_first_search, "dfs", "search", "some path"),
    Method(
        search.iterative_deepening_search,
        "ids",
        "search",
        "a path of the fewest steps",
        most_edges=2_000,
    ),
    Method(
        search.greedy_search,
        "greedy",
        "search",
        "some path, guided by the heuristic",
        needs=("a heuristic",),
    ),
    Method(
        mdp.value_iteration,
        "vi",
        "mdp",
        "a best policy",
        needs=("defined values", "finitely many states"),
    ),
    Method(
        mdp.policy_iteration,
        "pi",
        "mdp",
        "a best policy",
        needs=("defined values", "finitely many states"),
    ),
    Method(
        mdp.lao_star,
        "lao",
        "mdp",
        "a best policy from the start",
        needs=("defined values", "a start"),
        most_edges=20_000,
    ),
    Method(
        mdp.lrtdp,
        "rtdp",
        "mdp",
        "a best policy from the start",
        needs=("defined values", "a start"),
        most_edges=20_000,
    ),
    Method(
        mdp.backward_induction,
        "horizon",
        "mdp",
        "a best policy for each of a fixed number of steps",
        requires=("horizon",),
        needs=("finitely many states",),
        question="finite horizon",
    ),
    Method(
        mdp.linear_programming,
        "lp",
        "mdp",
        "a best policy",
        needs=("defined values", "finitely many states"),
        most_edges=20_000,
    ),
    Method(
        mdp.average_reward,
        "average",
        "mdp",
        "a best policy for the long-run reward per step",
        needs=("finitely many states",),
        question="average",
    ),
    Method(
        mdp.reach_probability,
        "reach",
        "mdp",
        "the best chance of reaching a goal",
        needs=("finitely many states",),
        question="probability",
    ),
)
METHODS = {method.name: method for method in _METHODS}
QUICKEST = (
    Method(
        topological_value_iteration,
        "tvi",
        "mdp",
        "a best policy",
        needs=("defined values", "finitely many states"),
    ),
    Method(
        modified_policy_iteration,
        "mpi",
        "mdp",
        "a best policy",
        needs=("defined values", "finitely many states"),
    ),
)
"""What `solve` chooses between by itself. They can be named, and no study lists them unasked."""


def find_method(name: object) -> Method:
    """The method with this name, short name or function.

    >>> find_method("a-star").name, find_method("BFS").name
    ('a_star', 'breadth_first_search')
    """
    known = {method.name: method for method in (*METHODS.values(), *QUICKEST)}
    spelt = str(getattr(name, "__name__", name)).lower().replace("-", "_").replace("a*", "a_star")
    for method in known.values():
        if spelt in (method.name, method.short, method.name.removesuffix("_search")):
            return method
    raise InvalidModelError(
        f"there is no method {name!r}.{suggestion(spelt, known)} "
        f"The methods are {', '.join(known)}."
    )
