"""Each algorithm with what it needs and can do. `solve`, `explain` and `compare` read only this."""

import inspect
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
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

_FINITE: Need = "finitely many states"
_GUIDED: tuple[Need, ...] = "no negative cost", "a heuristic", "an admissible heuristic"

# The families of methods, by what they find.
_cheapest = partial(Method, kind="search", finds="a cheapest path")
_shortest = partial(Method, kind="search", finds="a path of the fewest steps")
_any_path = partial(Method, kind="search", finds="some path")
_policy = partial(Method, kind="mdp", finds="a best policy", needs=("defined values", _FINITE))
_from_start = partial(
    _policy,
    finds="a best policy from the start",
    needs=("defined values", "a start"),
    most_edges=20_000,
)
_other_question = partial(Method, kind="mdp", needs=(_FINITE,))

_METHODS = (
    _cheapest(search.uniform_cost_search, "ucs", needs=("no negative cost",)),
    _cheapest(search.a_star, "astar", needs=_GUIDED),
    _cheapest(
        search.ida_star,
        "ida",
        finds="a cheapest path, in little memory",
        needs=_GUIDED,
        most_edges=100,
    ),
    _cheapest(search.bidirectional_search, "bi", needs=("no negative cost", _FINITE)),
    _cheapest(search.dynamic_programming, "dp", needs=("no cycle", _FINITE)),
    _cheapest(search.bellman_ford, "bf", needs=("no negative cycle", _FINITE)),
    _shortest(search.breadth_first_search, "bfs"),
    _any_path(search.depth_first_search, "dfs"),
    _shortest(search.iterative_deepening_search, "ids", most_edges=2_000),
    _any_path(
        search.greedy_search,
        "greedy",
        finds="some path, guided by the heuristic",
        needs=("a heuristic",),
    ),
    _policy(mdp.value_iteration, "vi"),
    _policy(mdp.policy_iteration, "pi"),
    _from_start(mdp.lao_star, "lao"),
    _from_start(mdp.lrtdp, "rtdp"),
    _other_question(
        mdp.backward_induction,
        "horizon",
        finds="a best policy for each of a fixed number of steps",
        requires=("horizon",),
        question="finite horizon",
    ),
    _policy(mdp.linear_programming, "lp", most_edges=20_000),
    _other_question(
        mdp.average_reward,
        "average",
        finds="a best policy for the long-run reward per step",
        question="average",
    ),
    _other_question(
        mdp.reach_probability,
        "reach",
        finds="the best chance of reaching a goal",
        question="probability",
    ),
)
METHODS = {method.name: method for method in _METHODS}
QUICKEST = _policy(topological_value_iteration, "tvi"), _policy(modified_policy_iteration, "mpi")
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
