"""A variant of a model for each student."""

from collections.abc import Hashable, Iterator, Mapping
from fractions import Fraction
from math import inf, prod
from random import Random
from typing import NamedTuple, TypeAlias

import networkx as nx

from graphplan.core.numbers import Number, as_fraction
from graphplan.core.sorting import sort_key
from graphplan.core.validation import check_integer
from graphplan.engine.view import StateGraph
from graphplan.errors import InvalidModelError, LimitError, Option
from graphplan.exam.random_exercises import ExerciseKind, HeuristicKind
from graphplan.model.loading import Model, load
from graphplan.model.problem import Problem
from graphplan.search import future_costs
from graphplan.search.heuristics import Heuristic, chosen_heuristic

ModelOrKind: TypeAlias = "Model | ExerciseKind"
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


def varied(
    own: Variant, count: int, seed: int, minimize: bool, shuffle_names: bool
) -> Iterator[Variant]:
    """Variants of the user's model, each of whose graphs has its own estimates."""
    graph, heuristic = small_graph(own.problem), own.heuristic
    if heuristic is False:
        for node in graph.nodes.values():
            node.pop("h", None)
    nx.set_node_attributes(graph, estimates_for(own.problem, heuristic), "h")
    for variant in variants_of(graph, count, seed, minimize, shuffle_names):
        problem = load(variant)
        asked = heuristic if heuristic is None or heuristic is False else problem.heuristic
        yield Variant(variant, problem, asked)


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


EdgeKey: TypeAlias = tuple[Hashable, Hashable, Hashable]


def variants_of(
    graph: StateGraph, number: int, seed: int, minimize: bool, shuffle_names: bool = False
) -> list[StateGraph]:
    """Copies of a model's graph that differ in their numbers, and keep what it is meant to show.

    Every amount keeps its sign, and no loop starts to pay. The estimates `h` stay admissible or
    not, and consistent or not. Amounts that were equal stay so, except on roads, where each has
    its own for both ways.
    """
    name = "cost" if any("cost" in edge for edge in graph.edges.values()) else "reward"
    groups: dict[tuple[Number, Hashable], list[EdgeKey]] = {}
    for key, edge in graph.edges.items():
        road = frozenset(key[:2]) if name == "cost" and edge["action"] == key[1] else None
        if 0 < abs(edge[name]) < inf:  # What is free stays free, and what is closed stays closed.
            groups.setdefault((edge[name], road), []).append(key)
    # Higher costs can only make estimates look better, so what shows their fault is held as it is.
    h = {state: node["h"] for state, node in graph.nodes.items() if "h" in node}
    excess = _overestimates(graph, h) if h and name == "cost" else {}
    if h and name == "cost" and not excess and (witness := inconsistent_edge(graph, h)):
        groups = {group: keys for group, keys in groups.items() if witness not in keys}
    if not groups:
        reason = "the model has no costs or rewards that can change between "
        raise InvalidModelError(reason, Option("variants"), ".")
    loss = 1 if minimize or name == "cost" else -1
    changed = _other_amounts([amount for amount, _ in groups], loss, Random(int(seed)))
    variants, shuffler = [], Random(int(seed))
    for _ in range(number):
        variant, amounts = graph.copy(), dict(zip(groups, next(changed), strict=True))
        for group, keys in groups.items():
            nx.set_edge_attributes(variant, dict.fromkeys(keys, amounts[group]), name)
        for node in variant.nodes.values():
            if "reward" in node:
                node["reward"] = amounts.get((node["reward"], None), node["reward"])
        least = future_costs(variant) if excess else {}
        nx.set_node_attributes(variant, {s: least[s] + excess[s] for s in excess}, "h")
        variants.append(_shuffled(variant, shuffler) if shuffle_names else variant)
    return variants


def _overestimates(graph: StateGraph, h: Mapping[Hashable, Number]) -> dict[Hashable, Number]:
    """By how much each estimate that is too high exceeds the true cost."""
    least = future_costs(graph)
    return {state: h[state] - least[state] for state in h if h[state] > least[state]}


def inconsistent_edge(graph: StateGraph, h: Mapping[Hashable, Number]) -> EdgeKey | None:
    """The edge along which the estimate falls by most more than its cost, if there is one."""
    fall = {
        (state, to, key): h.get(state, 0) - h.get(to, 0) - edge["cost"]
        for (state, to, key), edge in graph.edges.items()
        if not graph.nodes[state].get("end")
    }
    return max((key for key in fall if fall[key] > 0), key=fall.__getitem__, default=None)


def _other_amounts(amounts: list[Number], loss: int, rng: Random) -> Iterator[tuple[Number, ...]]:
    """Endless different versions of some amounts, changed in their last digit. `loss` is a sign.

    Losses grow. Gains shrink but stay gains, or grow too if there is no loss for them to outweigh.
    """
    exact = list(map(as_fraction, amounts))
    units = list(map(_last_digit, amounts))
    way = loss if any(amount * loss > 0 for amount in exact) else -loss
    seen: set[tuple[Fraction, ...]] = set()
    spread = 4
    while True:
        pairs = list(zip(exact, units, strict=True))
        rooms = [spread if a * way > 0 else min(spread, int(abs(a) / unit)) for a, unit in pairs]
        if prod(rooms) <= 2 * len(seen):
            spread += 1
            continue
        steps = map(rng.randrange, rooms)
        if (drawn := tuple(a + way * unit * next(steps) for a, unit in pairs)) not in seen:
            seen.add(drawn)
            yield tuple(type(old)(new) for old, new in zip(amounts, drawn, strict=True))


def _last_digit(amount: Number) -> Fraction:
    """What one step of an amount's last digit is worth: 1 for 12, 0.01 for 0.04, 1/3 for 2/3."""
    denominator = as_fraction(amount).denominator
    powers = (10**places for places in range(4))
    return Fraction(1, next((power for power in powers if power % denominator == 0), denominator))


def _shuffled(graph: StateGraph, rng: Random) -> StateGraph:
    """The same graph with its names dealt out again, except those of the start and the ends."""
    if (grid := load(graph).grid) and grid.is_map:
        reason = " does not suit a grid, whose states are named after their places."
        raise InvalidModelError(Option("shuffle_names"), reason)
    inner = [s for s, node in graph.nodes.items() if not (node.get("start") or node.get("end"))]
    names = {state: state for state in graph}
    names |= zip(inner, rng.sample(inner, len(inner)), strict=True)
    shuffled: StateGraph = nx.MultiDiGraph(**graph.graph)
    shuffled.add_nodes_from(graph)
    for state, node in graph.nodes.items():
        shuffled.nodes[names[state]].update({key: node[key] for key in node.keys() - {"label"}})
        if "label" in node:  # It is another spelling of the name.
            shuffled.nodes[state]["label"] = node["label"]
    edges = sorted(graph.edges(keys=True, data=True), key=lambda edge: sort_key(names[edge[1]]))
    for state, target, key, edge in edges:
        if edge["action"] == target:  # It is named after its target.
            key, edge = None, edge | {"action": names[target]}
        shuffled.add_edge(names[state], names[target], key, **edge)
    return shuffled
