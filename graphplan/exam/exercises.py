"""Random exercises to work by hand, each with a single right answer.

An exercise is drawn again and again until it has every property that is promised.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from random import Random
from typing import Any, Literal, TypeAlias, cast, get_args

import networkx as nx

from graphplan.core.numbers import Number, as_fraction
from graphplan.core.public import public
from graphplan.core.validation import check_discount, check_integer
from graphplan.engine.view import StateGraph
from graphplan.errors import InvalidModelError, Option
from graphplan.model.loading import load
from graphplan.model.spaces import StateSpace
from graphplan.search import future_costs
from graphplan.search.best_first import A_STAR, GREEDY, UNIFORM_COST
from graphplan.search.conventions import Convention
from graphplan.search.frontier import Strategy, frontier_search
from graphplan.search.plan import Plan
from graphplan.search.traces import SearchNode, frontiers
from graphplan.search.uninformed import BREADTH_FIRST, DEPTH_FIRST
from graphplan.text import listing

HeuristicKind: TypeAlias = Literal["consistent", "admissible", "inadmissible"]
Path: TypeAlias = list[Any]
Estimates: TypeAlias = dict[str, int]

PLACES = {
    "S": (0, 0), "A": (1.1, 0.9), "B": (1.3, 0), "C": (1.1, -0.9),
    "D": (2.7, 0.9), "E": (2.5, 0), "F": (2.7, -0.9), "G": (3.8, 0),
}  # fmt: skip
SLOTS = (
    *(["SA"], ["SB"], ["SC"], ["AD"], ["BE"], ["CF"], ["DG"], ["EG"], ["FG"]),
    *(["AB", "BA"], ["BC", "CB"], ["DE", "ED"], ["EF", "FE"], ["AE", "BD"], ["BF", "CE"]),
)
"""With at most one edge from each slot, no two edges cross and none closes a cycle."""
EDGES, DEAREST = 12, 12
TREE_SEARCH = Convention(prune="none")
CONVENTIONS = TREE_SEARCH, Convention(prune="closed"), Convention()
"""Without cycles, `prune="path"` is tree search."""
TRIES = 12
"""How often to try a cost or a heuristic, before giving up on a graph that may admit none."""

CHANCES = Fraction(1, 2), Fraction(1, 4), Fraction(3, 4), Fraction(1, 5), Fraction(4, 5)
MDP_STATES = "A", "B", "C", "end"


class SearchExercise(nx.DiGraph):  # type: ignore[type-arg]
    """A NetworkX graph whose nodes hold their estimates as `h`, which A* takes as its own."""

    def heuristic(self, state: Any) -> Number:
        return cast(Number, self.nodes[state]["h"])


@public
def random_exercise(
    kind: Literal["search", "mdp"],
    seed: int = 0,
    *,
    heuristic: HeuristicKind | None = None,
    discount: Number | None = None,
) -> "nx.DiGraph[Any]":
    """A small model that can be worked by hand, and has a single right answer.

    A search has 8 states from S to G, whole costs, no cycle and no crossing edges. Under any
    `prune=`, no two priorities on a frontier tie, and breadth-first, depth-first, uniform cost and
    greedy search return four different paths.

    An MDP has three states with a safe and a risky action, and an end that every policy reaches.
    Its rewards, best values and Q-values are whole, and its one best policy takes both actions.

    Parameters
    ----------
    kind : {"search", "mdp"}
    seed : int, default 0
        The same seed always gives the same exercise.
    heuristic : {"consistent", "admissible", "inadmissible"}, default "consistent"
        What a search's heuristic is. One that is only admissible misleads A* under
        `prune="closed"`, and an inadmissible one always does.
    discount : number, default 1
        The discount at which an MDP is to be solved, in tenths or quarters.

    Returns
    -------
    SearchExercise or networkx.MultiDiGraph

    Raises
    ------
    InvalidModelError
        If an option is unknown, or is for the other kind.

    Examples
    --------
    >>> import graphplan as gp
    >>> graph = random_exercise("search", 7, heuristic="inadmissible")
    >>> gp.a_star(graph).cost > gp.uniform_cost_search(graph).cost
    True
    """
    if kind not in ("search", "mdp"):
        raise InvalidModelError(f"there are exercises of 'search' and 'mdp', not of {kind!r}.")
    check_integer("seed", seed, 0)
    rng = Random(int(seed))
    if (discount if kind == "search" else heuristic) is not None:
        option = Option("discount" if kind == "search" else "heuristic")
        raise InvalidModelError(f"an exercise of {kind!r} does not take ", option, ".")
    if kind == "search":
        if heuristic not in (None, *get_args(HeuristicKind)):
            rule = f" of a random exercise is one of {listing(get_args(HeuristicKind))}."
            raise InvalidModelError(Option("heuristic"), rule)
        return next(_search_exercises(rng, heuristic or "consistent"))
    check_discount(discount := 1 if discount is None else discount)
    if not discount or as_fraction(discount).denominator not in (1, 2, 4, 5, 10):
        rule = " gives no round numbers. Use tenths or quarters above 0, such as "
        raise InvalidModelError(Option("discount", discount), rule, Option("discount", 0.9), ".")
    return next(_mdp_exercises(rng, as_fraction(discount)))


def _search_exercises(rng: Random, kind: HeuristicKind) -> Iterator[SearchExercise]:
    # Where A* must find the cheapest path, under each of the conventions.
    is_optimal = [kind != "inadmissible", kind == "consistent", kind != "inadmissible"]
    while True:
        graph = _random_graph(rng)
        space = load(graph).space()  # It reads the graph in place, and so sees each new cost.
        taken = [list(_paths(space, each)) for each in (BREADTH_FIRST, DEPTH_FIRST)]
        if not _are_new(taken[0], taken[1:]):
            continue
        for _ in range(TRIES):  # Mending a tie is far quicker than hoping for costs without one.
            if not (tied := _tied(_search(space, UNIFORM_COST, None, TREE_SEARCH))):
                break
            before, last = rng.choice(tied).lineage()[-2:]
            graph.edges[before.state, last.state]["cost"] = _random_cost(rng, last.state)
        taken.append(cheapest := list(_paths(space, UNIFORM_COST)))
        if not _are_new(cheapest, taken[:2]):
            continue
        least, steps = cast(Estimates, future_costs(graph)), list(pairwise(cheapest[0][1:]))
        if kind == "admissible":
            steps = [step for step in steps if _has_rival(graph, step, least["S"])]
        for step in steps * TRIES:
            h = _random_heuristic(rng, graph, least, kind, step)
            found = zip(_paths(space, A_STAR, h), cheapest, is_optimal, strict=True)
            if all(path and (path == best) == should for path, best, should in found) and _are_new(
                _paths(space, GREEDY, h), taken
            ):
                nx.set_node_attributes(graph, h, "h")
                yield graph


def _random_graph(rng: Random) -> SearchExercise:
    """A graph in which every state lies on a path from S to G. Successors are in sorted order."""
    while True:
        edges = sorted(rng.choice(slot) for slot in rng.sample(SLOTS, EDGES))
        if all(len(set(ends)) == len(PLACES) - 1 for ends in zip(*edges, strict=True)):
            break
    graph = SearchExercise()
    for state, (x, y) in PLACES.items():
        graph.add_node(state, start=state == "S", end=state == "G", x=x, y=y)
    graph.add_edges_from((e[0], e[1], {"cost": _random_cost(rng, e[1])}) for e in edges)
    return graph


def _random_cost(rng: Random, target: Hashable) -> int:
    """A dear last step keeps a search going, and leaves room to mislead it."""
    return rng.randint(4 if target == "G" else 1, DEAREST)


def _search(space: StateSpace, strategy: Strategy, h: Estimates | None, rules: Convention) -> Plan:
    return frontier_search(space, strategy, h.__getitem__ if h else None, rules, trace=True)


def _tied(plan: Plan) -> Sequence[SearchNode]:
    """The first two paths that wait together with the same priority, if any do."""
    pairs = (pair for waiting in frontiers(plan.trace or []) for pair in pairwise(waiting))
    return next((pair for pair in pairs if pair[0].priority == pair[1].priority), ())


def _paths(space: StateSpace, strategy: Strategy, h: Estimates | None = None) -> Iterator[Path]:
    """The path that a search finds under each convention, or an empty one if priorities tie."""
    for convention in CONVENTIONS:
        plan = _search(space, strategy, h, convention)
        yield plan.states if strategy.by_depth or not _tied(plan) else []


def _are_new(paths: Iterable[Path], taken: Sequence[Sequence[Path]]) -> bool:
    """Whether a method has a path of its own under each convention."""
    return all(path and path not in others for path, *others in zip(paths, *taken, strict=True))


def _has_rival(graph: SearchExercise, step: Sequence[str], bound: int) -> bool:
    """Whether a path that avoids a step's first state could close its second before A* ends."""
    costs = nx.single_source_dijkstra_path_length(
        graph, "S", bound - 2, lambda _, to, edge: None if to == step[0] else edge["cost"]
    )
    return step[1] in costs


def _random_heuristic(
    rng: Random, graph: SearchExercise, least: Estimates, kind: HeuristicKind, step: Sequence[str]
) -> Estimates:
    """Positive estimates that are of a kind, or of a better one."""
    h = {"G": 0}
    for state in list(nx.topological_sort(graph))[-2::-1]:
        steps = (edge["cost"] + h[target] for target, edge in graph[state].items())
        most = min(steps) if kind == "consistent" else least[state]
        h[state] = rng.randint(max(most // 4, 1), most)
    # What misleads A* is to hold back a state of the cheapest path, and hurry the one after it.
    state, successor = step
    if kind != "consistent":
        h[state] = least[state] + rng.randint(1, 6) * (kind == "inadmissible")
    if kind == "admissible":
        h[successor] = min(h[successor], rng.randint(1, 3))
    return h


def _mdp_exercises(rng: Random, discount: Fraction) -> Iterator[StateGraph]:
    """The values are chosen first, and the rewards to suit them."""
    *states, end = MDP_STATES
    step = discount.denominator
    while True:
        amounts = rng.sample(range(step, max(13, 5 * step), step), len(states))
        values = dict(zip(states, amounts, strict=True)) | {end: 0}
        policy = {state: rng.choice(["safe", "risky"]) for state in states}
        graph: StateGraph = nx.MultiDiGraph()
        for place, state in enumerate(MDP_STATES):
            graph.add_node(state, start=place == 0, end=state == end, x=place, y=0)
        earned = {}
        for place, state in enumerate(states):
            # Each action may lead onward, so every policy ends.
            onward, back = MDP_STATES[place + 1], rng.choice(states[: place + 1][-2:])
            chance = rng.choice(CHANCES)
            risky = {rng.choice([onward, end]): chance, back: 1 - chance}
            for action, outcomes in ("risky", risky), ("safe", {onward: Fraction(1)}):
                q = values[state] - rng.randint(1, 4) * (action != policy[state])
                earned[state, action] = q - discount * sum(
                    values[s] * outcomes[s] for s in outcomes
                )
                for (target, p), sign in zip(outcomes.items(), (1, -1), strict=False):
                    luck = sign * (1 - p) * p.denominator  # It is whole, and its mean is 0.
                    reward = int(q - discount * values[target] + luck)
                    graph.add_edge(
                        state, target, action, action=action, probability=p, reward=reward
                    )
        greedy = {s: max(earned[s, "safe"], earned[s, "risky"]) for s in states}
        needs_foresight = any(earned[state, policy[state]] < greedy[state] for state in states)
        if needs_foresight and len(set(policy.values())) > 1:
            yield graph
