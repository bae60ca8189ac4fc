"""Bare numbers: those that nothing names as costs or as probabilities.

They are read as a search's costs, until `kind=` or the question says that they are probabilities.
What they add up to may cause a refusal, but never another answer.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from graphplan.core.numbers import EPSILON, is_number
from graphplan.core.validation import SUM_TOLERANCE, sum_to_one
from graphplan.engine.packed import CHAIN_ACTION, PackedGraph, PackedMDP, PackedSearch
from graphplan.engine.packing import checked_mdp, outline
from graphplan.engine.rows import any_in_row, lengths_of, starts_from
from graphplan.errors import InvalidModelError, Option
from graphplan.text import format_number

NEARLY_ONE = 1e-3
"""Rows that are this near to 1 were probably meant as probabilities."""


def look_like_chances(rows: Iterable[tuple[int, float]]) -> bool:
    """Whether some state has several edges, and the numbers out of each state sum to 1."""
    branches = False
    for edges, total in rows:
        if edges and not abs(total - 1) < NEARLY_ONE:
            return False
        branches = branches or edges > 1
    return branches


def refuse_to_guess() -> InvalidModelError:
    """The error for a question that suits both costs and probabilities."""
    return InvalidModelError(
        "the numbers out of each state sum to 1, so they may be probabilities or costs. Pass ",
        Option("kind", "chain"),
        " for a Markov chain, or ",
        Option("kind", "search"),
        " for a cheapest path.",
    )


def as_chain(search: PackedGraph) -> PackedMDP:
    """The chain whose probabilities are these numbers. A row of zeros is an end state."""
    assert isinstance(search, PackedSearch)
    is_end = search.is_end | ~any_in_row(search.choice_start, search.cost != 0)
    has_edges = lengths_of(search.choice_start) > 0
    starts = np.append(search.choice_start[:-1][has_edges], search.edge_count)
    is_faulty = np.zeros(search.state_count, bool)
    if search.edge_count:
        with np.errstate(invalid="ignore"):
            is_faulty[has_edges] = ~sum_to_one(starts[:-1], search.cost)
    is_faulty |= any_in_row(search.choice_start, search.cost < 0)
    if (is_faulty := is_faulty & ~is_end).any():
        raise _not_a_distribution(search, int(is_faulty.argmax()))
    shape = replace(
        outline(search),
        actions=[CHAIN_ACTION],
        choice_start=starts_from(has_edges),
        action=np.zeros(len(starts) - 1, np.uint32),
        is_end=is_end,
        scenery=replace(search.scenery, estimates=None),
        is_chain=True,
    )
    chances = search.cost if search.as_given is None else search.as_given
    return checked_mdp(shape, starts, chances, np.zeros(search.edge_count))


def guessed_chain(search: PackedGraph) -> PackedGraph:
    """For showing bare numbers: the chain that they make if they can, which is still bare."""
    assert isinstance(search, PackedSearch)
    try:
        return replace(as_chain(search), as_costs=search)
    except InvalidModelError:
        return search


def _not_a_distribution(search: PackedSearch, number: int) -> InvalidModelError:
    """The error for a row that does not sum to 1, with the likely cause."""
    row, state = search.cost[search.choices(number)], search.states[number]
    if row.min() < 0:
        return InvalidModelError(
            f"the row of {state!r} has the number {format_number(row.min().item())}, and this "
            "question takes the numbers as probabilities."
        )
    total = math.fsum(row)
    by_column = np.bincount(search.target, search.cost)[np.unique(search.target)]
    divide = "read it with ", Option("normalize", True), " to divide each row by its sum."
    advice: list[str | Option]
    if np.allclose(by_column, 1, rtol=0, atol=0.02):
        advice = [" The columns sum to 1. If each holds the moves out of a state, transpose them."]
    elif abs(total - 100) <= 2:
        advice = [" If these are percentages, ", *divide]
    elif abs(total - 1) <= 0.02 + EPSILON:
        advice = [" If they were rounded, ", *divide]
    else:
        advice = [" Check that row. If the numbers are costs, pass ", Option("kind", "search"), "."]
        if not (search.cost % 1).any():
            advice += " If they are counts, ", *divide
    digits = 7 if abs(total - 1) > SUM_TOLERANCE else 15
    return InvalidModelError(
        f"the row of {state!r} sums to {total:.{digits}g}; as probabilities, the numbers out of a "
        "state must sum to 1.",
        *advice,
    )


def row_total(numbers: Sequence[Any]) -> tuple[int, float]:
    """How many numbers leave a state, and their sum, or `inf` unless all could be chances."""
    are_chances = all(is_number(number) and 0 <= number <= 1 for number in numbers)
    return len(numbers), sum(map(float, numbers)) if are_chances else math.inf
