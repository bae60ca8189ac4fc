"""Probabilities from counts: each step gets its share of those out of its state and action."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from fractions import Fraction
from functools import cache

import numpy as np

from graphplan.engine.packed import CHAIN_ACTION, PackedMDP, PackedSearch
from graphplan.engine.packing import MOST_EXACT_EDGES
from graphplan.engine.process import Numbers
from graphplan.engine.rows import owners
from graphplan.errors import InvalidModelError, Option
from graphplan.formats.edges import EdgeList
from graphplan.model.problem import Problem
from graphplan.text import format_number, listing


def shares(edges: EdgeList, counts: Numbers) -> Numbers:
    """Each edge's share of the counts of its state and action, exactly if they are whole."""
    _check_ends_are_named(edges)
    choice, counts = edges.choices(), counts.astype(float)
    totals = np.bincount(choice, counts)[choice]
    totals[totals == 0] = 1
    if len(counts) > MOST_EXACT_EDGES or (counts % 1).any():
        return counts / totals
    fractions = map(cache(Fraction), map(int, counts), map(int, totals))
    return np.fromiter(fractions, object, len(counts))


def _check_ends_are_named(edges: EdgeList) -> None:
    """A state that was never seen to be left may be an end, or be where the records stopped."""
    is_left = np.bincount(edges.source, minlength=len(edges.states)) > 0
    if unsure := edges.states.take(np.flatnonzero(~is_left & ~edges.is_end)):
        raise InvalidModelError(
            f"no row leaves {listing(unsure)}, so what follows there is unknown. If the process "
            "ends there, pass ",
            Option("ends", unsure if len(unsure) <= 12 else ...),
            ". Otherwise add rows that say what follows, or remove those that lead there.",
        )


def normalized(problem: Problem, ends: Iterable[Hashable]) -> PackedMDP:
    """The Markov chain whose probabilities are in proportion to the numbers on the edges."""
    search = problem.read_as("search").arrays
    if not isinstance(search, PackedSearch):
        message = "this model has its probabilities. Leave out "
        raise InvalidModelError(message, Option("normalize", True), ".")
    source, counts = owners(search.choice_start), search.cost
    if (is_wrong := (counts < 0) | np.isinf(counts)).any():
        edge = is_wrong.argmax()
        raise InvalidModelError(
            f"the row of {search.states[source[edge]]!r} has the number "
            f"{format_number(counts[edge].item())}, which cannot be a share of its sum."
        )
    is_seen = counts > 0
    edges = EdgeList(
        states=search.states,
        actions=[CHAIN_ACTION],
        source=source[is_seen],
        action=np.zeros(is_seen.sum(), np.intp),
        target=search.target[is_seen],
        is_end=search.is_end,
        start=search.start,
        scenery=replace(search.scenery, estimates=None),
        is_chain=True,
    ).with_ends(ends)
    return edges.mdp(shares(edges, counts[is_seen]), np.zeros(len(edges.source)))
