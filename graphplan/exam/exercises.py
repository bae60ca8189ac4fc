"""Random exercises, and a variant of a model for each student.

`worksheet` and `mark` make the same ones from the same seed.
"""

from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import pairwise
from random import Random
from typing import Any, Literal, NamedTuple, TypeAlias, cast, get_args

import networkx as nx

from graphplan.core.numbers import Number, as_fraction
from graphplan.core.options import ModelOptions
from graphplan.core.public import public
from graphplan.core.validation import check_discount, check_integer
from graphplan.engine.view import StateGraph
from graphplan.errors import InvalidModelError, LimitError, Option
from graphplan.model.loading import Model, load, to_solve
from graphplan.model.problem import Problem
from graphplan.model.spaces import StateSpace
from graphplan.search import future_costs
from graphplan.search.best_first import A_STAR, GREEDY, UNIFORM_COST
from graphplan.search.conventions import Convention
from graphplan.search.frontier import Strategy, frontier_search
from graphplan.search.heuristics import Heuristic, chosen_heuristic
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

    def heuristic(self, state: Hashable) -> Number:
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
        excess = rng.randint(1, 6)  # Drawn for both kinds, or a seed would give another exercise.
        h[state] = least[state] + (excess if kind == "inadmissible" else 0)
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
                regret = rng.randint(1, 4)
                q = values[state] if action == policy[state] else values[state] - regret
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


ModelOrKind: TypeAlias = "Model | Literal['search', 'mdp']"
"""A model, or a kind of random exercise."""
AskedHeuristic: TypeAlias = Heuristic | HeuristicKind | bool | None
"""Estimates, their kind in a random exercise, or whether to use the model's own."""

MOST_STATES = 50
"""A figure of more has no labels, and nobody would work it by hand."""
MOST_VARIANTS = 1_000


class Variant(NamedTuple):
    """The model on one sheet, its problem, and the heuristic that was asked for."""

    model: Model
    problem: Problem
    heuristic: Heuristic | bool | None


def check_variants(variants: int | None, seed: int) -> None:
    check_integer("seed", seed, 0)
    if variants is not None:
        check_integer("variants", variants, 1)
        if variants > MOST_VARIANTS:
            raise LimitError(Option("variants"), f" can be at most {MOST_VARIANTS:,}.")


def numbered_variants(
    model: ModelOrKind,
    heuristic: AskedHeuristic,
    numbers: Collection[int] | None,
    seed: int,
    discount: Number | None,
    minimize: bool,
    options: ModelOptions,
) -> dict[int, Variant]:
    """The variants with these numbers, from 1, of a model or of a kind of random exercise.

    Without numbers, a model is its own one variant.
    """
    if isinstance(model, str):
        return {
            n: _random_variant(model, heuristic, seed + n - 1, discount, options)
            for n in numbers or [1]
        }
    heuristic = cast(Heuristic | bool | None, heuristic)  # A kind is refused where it is used.
    problem = to_solve(model, options)
    if numbers is None:
        return {1: Variant(model, problem, heuristic)}
    graphs = variants_of(small_graph(problem), max(numbers, default=0), seed, minimize)
    if estimates := estimates_for(problem, heuristic):
        heuristic = None if heuristic is None else estimates
        for graph in graphs:
            nx.set_node_attributes(graph, estimates, "h")
    return {n: Variant(graphs[n - 1], load(graphs[n - 1]), heuristic) for n in numbers}


def _random_variant(
    kind: Literal["search", "mdp"],
    heuristic: AskedHeuristic,
    seed: int,
    discount: Number | None,
    options: ModelOptions,
) -> Variant:
    wish = heuristic if isinstance(heuristic, str) else None
    drawn = random_exercise(
        kind, seed, heuristic=wish, discount=discount if kind == "mdp" else None
    )
    problem = to_solve(drawn, options)
    if isinstance(heuristic, str):
        heuristic = problem.heuristic if problem.query.goals is None else None
    return Variant(drawn, problem, heuristic)


def small_graph(problem: Problem) -> StateGraph:
    """The graph of a problem that can be worked by hand."""
    if problem.fits(MOST_STATES) and not problem.is_large:
        return problem.new_graph()
    raise LimitError(
        f"the model is too large to work by hand: a worksheet takes up to {MOST_STATES} states."
    )


def estimates_for(problem: Problem, heuristic: Heuristic | bool | None) -> dict[Hashable, Number]:
    """A heuristic as a table. One that is derived from positions has no round numbers to set."""
    has_own = problem.kind == "search" and problem.has_a_given_heuristic
    if heuristic is False or (heuristic is None and not has_own):
        return {}
    estimate = chosen_heuristic(None if heuristic is True else heuristic, problem.space())
    return {state: estimate(state) for state in problem.states}


def variants_of(graph: StateGraph, number: int, seed: int, minimize: bool) -> list[StateGraph]:
    """Copies of a model's graph that differ in their numbers: costs are higher, or rewards lower.

    So a heuristic stays admissible or consistent, and no loop starts to pay. Amounts that were
    equal stay so, except on roads, where each has its own for both ways.
    """
    name = "cost" if any("cost" in edge for edge in graph.edges.values()) else "reward"
    sign, rng = 1 if minimize or name == "cost" else -1, Random(int(seed))
    groups: dict[Hashable, list[tuple[Hashable, Hashable, Hashable]]] = {}
    for key, edge in graph.edges.items():
        road = frozenset(key[:2]) if name == "cost" and edge["action"] == key[1] else None
        if edge[name]:  # What is free stays free: a way out, or a loop that must not cost for ever.
            groups.setdefault((edge[name], road), []).append(key)
    if not groups:
        raise InvalidModelError("the model has no costs or rewards for ", Option("variants"), ".")
    changes: dict[tuple[int, ...], None] = {}
    spread = 4
    while len(changes) < number:  # A variant must not depend on how many follow it.
        if spread ** len(groups) <= 2 * len(changes):
            spread += 1
        changes[tuple(rng.randrange(spread) for _ in groups)] = None
    variants = [graph.copy() for _ in changes]
    for variant, change in zip(variants, changes, strict=True):
        for keys, extra in zip(groups.values(), change, strict=True):
            for key in keys:
                amount = variant.edges[key][name]
                variant.edges[key][name] = type(amount)(as_fraction(amount) + sign * extra)
        for hints in variant.nodes.values():
            hints.pop("reward", None)
    return variants
