"""The methods that a study can enter: the registered ones, some baselines, and the user's own."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, TypeAlias, Unpack, cast

import networkx as nx
import numpy as np

from graphplan.core.numbers import Number
from graphplan.core.options import ModelOptions
from graphplan.engine.edges import first_negative_edge, open_edges
from graphplan.engine.packed import PackedSearch
from graphplan.engine.rows import owners
from graphplan.errors import InvalidModelError, LimitError
from graphplan.mdp import value_iteration
from graphplan.mdp.q_learning import LEARNERS, Learning
from graphplan.model.loading import Model, to_search, to_solve
from graphplan.search import Plan
from graphplan.search.on_arrays import plan_along
from graphplan.study.methods import METHODS, find_method

Solver: TypeAlias = Callable[..., Any]
"""A function of a model. The user's own may return anything."""

MOST_SAMPLED_EDGES = 50_000
"""A learner's 40,000 steps could not even try each edge of a larger model."""
EPISODES, MAX_STEPS = 1000, 40
MOST_NETWORKX_EDGES = 2_000_000
ANY_GOAL = -1
"""A node that every goal leads to for free, since NetworkX aims at one target."""


@dataclass(frozen=True)
class Entrant:
    """A function of a model, under the name that its runs have."""

    name: str
    function: Solver
    kind: Literal["search", "mdp"] | None = None
    """The kind of model that a built-in method is for. It is None for the user's own."""
    needs: tuple[str, ...] = ()
    most_edges: float = np.inf
    """On a larger model it can take minutes, so `compare` runs it only if it is named."""
    is_comparable: bool = True
    """False if it answers another question."""
    converts: bool = False
    """Whether the function only converts the model, and returns the call that is to be timed."""

    @property
    def unwrapped(self) -> Solver:
        return cast(Solver, getattr(self.function, "func", self.function))

    @property
    def is_ours(self) -> bool:
        """Whether it is graphplan's own, and so can be called again to no other effect."""
        return str(getattr(self.unwrapped, "__module__", "")).startswith("graphplan.")

    def taken(self, keywords: Mapping[str, object]) -> dict[str, object]:
        """Those of some keywords that it has parameters for, and has not been given already."""
        try:
            _, *parameters = inspect.signature(self.function).parameters
        except ValueError:  # It has no signature, or no parameter.
            return {}
        names = set(parameters) - getattr(self.function, "keywords", {}).keys()
        if self.kind is not None:
            names |= ModelOptions.__annotations__.keys()
        return {name: value for name, value in keywords.items() if name in names}


def built_in_entrants() -> dict[str, Entrant]:
    """Every method that has a name."""
    entrants = [
        Entrant(
            name,
            method.function,
            method.kind,
            method.needs,
            method.most_edges,
            method.question == "total" and not set(method.requires) - {"heuristic"},
        )
        for name, method in METHODS.items()
    ]
    finite = ("finitely many states",)
    entrants += [
        Entrant("networkx_dijkstra", networkx_dijkstra, "search", finite, converts=True),
        Entrant("in_place_sweeps", partial(value_iteration, in_place=True), "mdp"),
        *(Entrant(name, partial(learn, name), "mdp", (), MOST_SAMPLED_EDGES) for name in LEARNERS),
    ]
    return {entrant.name: entrant for entrant in entrants}


def find_entrant(name: object) -> Entrant:
    """The method with this name or short name."""
    entrants = built_in_entrants()
    return entrants.get(str(name).replace("-", "_")) or entrants[find_method(name).name]


def named_functions(functions: object) -> dict[str, object]:
    """Functions, or names, by name. Those of a list are called what they call themselves."""
    if isinstance(functions, Mapping):
        return {str(name): function for name, function in functions.items()}
    if isinstance(functions, str) or not isinstance(functions, Iterable):
        functions = [functions]
    found: dict[str, object] = {}
    for function in functions:
        own = getattr(getattr(function, "func", function), "__name__", "function").strip("<>")
        name = function if isinstance(function, str) else own
        found[f"{name} {len(found) + 1}" if name in found else name] = function
    return found


def learn(
    name: str,
    model: Model,
    discount: Number | None = None,
    minimize: bool = False,
    seed: int | None = 0,
    episodes: int = EPISODES,
    **options: Unpack[ModelOptions],
) -> Learning:
    """A learner's short episodes from random starts."""
    return LEARNERS[name](
        to_solve(model, options),
        discount,
        episodes=episodes,
        max_steps=MAX_STEPS,
        random_starts=True,
        minimize=minimize,
        seed=seed,
    )


def networkx_dijkstra(model: Model, **options: Unpack[ModelOptions]) -> Callable[[], Plan]:
    """NetworkX's own search, on a graph that is made for it beforehand."""
    problem = to_search(model, options)
    packed = cast(PackedSearch, problem.arrays)
    graph, looked_at = _networkx_graph(packed), 0

    def cost(state: int, target: int, edge: dict[str, float]) -> float:
        nonlocal looked_at
        looked_at += target != ANY_GOAL
        return edge["cost"]

    def search() -> Plan:
        try:
            path = np.array(nx.dijkstra_path(graph, cast(int, packed.start), ANY_GOAL, cost)[:-1])
        except nx.NetworkXNoPath:
            path = None
        return plan_along(problem, packed, path, "networkx_dijkstra", 0, looked_at)

    return search


def _networkx_graph(packed: PackedSearch) -> "nx.DiGraph[int]":
    if (edge := first_negative_edge(packed)) is not None:
        raise InvalidModelError(f"{packed.describe(edge)} has a negative cost.")
    if packed.edge_count > MOST_NETWORKX_EDGES:
        raise LimitError(f"over {MOST_NETWORKX_EDGES:,} edges would take gigabytes in NetworkX.")
    # Of parallel edges the last one added stays, so the cheapest go last.
    edges = np.flatnonzero(open_edges(packed))
    edges = edges[np.argsort(-packed.cost[edges], kind="stable")]
    ends = owners(packed.choice_start)[edges].tolist(), packed.target[edges].tolist()
    costs = map(packed.own_costs().__getitem__, edges.tolist())
    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_nodes_from(range(ANY_GOAL, packed.state_count))
    graph.add_weighted_edges_from(zip(*ends, costs, strict=True), "cost")
    graph.add_edges_from(((g, ANY_GOAL) for g in np.flatnonzero(packed.is_end).tolist()), cost=0)
    return graph
