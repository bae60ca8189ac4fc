"""A model for each student. `worksheet` and `mark` make the same ones from the same seed."""

from collections.abc import Collection, Hashable
from random import Random
from typing import Any, Literal, NamedTuple, TypeAlias

import networkx as nx

from graphplan.core.numbers import Number, as_fraction
from graphplan.core.options import ModelOptions
from graphplan.core.validation import check_integer
from graphplan.engine.view import StateGraph
from graphplan.errors import InvalidModelError, LimitError, Option
from graphplan.exam.exercises import random_exercise
from graphplan.model.loading import Model, load, to_solve
from graphplan.model.problem import Problem
from graphplan.search.heuristics import chosen_heuristic

ModelOrKind: TypeAlias = "Model | Literal['search', 'mdp']"
"""A model, or a kind of random exercise."""

MOST_STATES = 50
"""A figure of more has no labels, and nobody would work it by hand."""
MOST_VARIANTS = 1_000


class Variant(NamedTuple):
    """The model on one sheet, its problem, and the heuristic that was asked for."""

    model: Model
    problem: Problem
    heuristic: Any


def check_variants(variants: int | None, seed: int) -> None:
    check_integer("seed", seed, 0)
    if variants is not None:
        check_integer("variants", variants, 1)
        if variants > MOST_VARIANTS:
            raise LimitError(Option("variants"), f" can be at most {MOST_VARIANTS:,}.")


def numbered_variants(
    model: "Model | str",
    heuristic: Any,
    numbers: Collection[int],
    seed: int,
    discount: Number | None,
    minimize: bool,
    options: ModelOptions,
) -> dict[int, Variant]:
    """The variants with these numbers, from 1, of a model or of a kind of random exercise."""
    if isinstance(model, str):
        return {
            n: _random_variant(model, heuristic, seed + n - 1, discount, options) for n in numbers
        }
    problem = to_solve(model, options)
    graphs = variants_of(small_graph(problem), max(numbers, default=0), seed, minimize)
    if estimates := estimates_for(problem, heuristic):
        heuristic = None if heuristic is None else estimates
        for graph in graphs:
            nx.set_node_attributes(graph, estimates, "h")
    return {n: Variant(graphs[n - 1], load(graphs[n - 1]), heuristic) for n in numbers}


def _random_variant(
    kind: Any, heuristic: Any, seed: int, discount: Number | None, options: ModelOptions
) -> Variant:
    wishes: dict[str, Any] = {"heuristic": heuristic} if isinstance(heuristic, str) else {}
    drawn = random_exercise(kind, seed, discount=discount if kind == "mdp" else None, **wishes)
    problem = to_solve(drawn, options)
    if wishes:
        heuristic = problem.heuristic if problem.query.goals is None else None
    return Variant(drawn, problem, heuristic)


def small_graph(problem: Problem) -> StateGraph:
    """The graph of a problem that can be worked by hand."""
    if problem.fits(MOST_STATES) and not problem.is_large:
        return problem.new_graph()
    raise LimitError(
        f"the model is too large to work by hand: a worksheet takes up to {MOST_STATES} states."
    )


def estimates_for(problem: Problem, heuristic: Any) -> dict[Hashable, Number]:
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
    groups: dict[Any, list[Any]] = {}
    for key, edge in graph.edges.items():
        road = frozenset(key[:2]) if name == "cost" and edge["action"] == key[1] else None
        if edge[name]:  # What is free stays free: a way out, or a loop that must not cost for ever.
            groups.setdefault((edge[name], road), []).append(key)
    if not groups:
        raise InvalidModelError("the model has no costs or rewards for ", Option("variants"), ".")
    changes: dict[tuple[int, ...], None] = {}
    spread = 4
    while len(changes) < number:  # A variant must not depend on how many follow it.
        spread += spread ** len(groups) <= 2 * len(changes)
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
