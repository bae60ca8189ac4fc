"""The layouts worth trying for a diagram, and what `layout=` asks for."""

import os
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import networkx as nx
import numpy as np

from graphplan.display.content.diagram import Diagram
from graphplan.display.content.phrasing import Phrasing
from graphplan.display.content.views import Excerpt
from graphplan.display.layout.fitting import (
    Proposal,
    as_points,
    layout_of,
    points_of,
)
from graphplan.display.layout.graphviz import dot_layout
from graphplan.display.layout.positions import Positions, classified
from graphplan.display.layout.spacing import (
    MARGINS,
    folded,
    joined_pairs,
    spaced,
    spring_points,
    sprung,
)
from graphplan.display.scene.geometry import Box, Points, fit
from graphplan.display.scene.layouts import Layout, checked_pair
from graphplan.display.scene.style import LABEL_SIZE, SMALLEST_SIZE
from graphplan.errors import InvalidModelError

LEGIBLE = SMALLEST_SIZE / LABEL_SIZE
"""How far a figure can be scaled down to fit a page."""
MOST_SPARE_LINKS = 3
"""How many more links than states the cycles of a flow may have."""
PROGRAMS = ("dot", "neato")

Source = Layout | Positions | str | None
"""What places the nodes: a saved layout, positions, a named program, or whatever suits."""


def read_source(given: Any, excerpt: Excerpt) -> Source:
    """What `layout=` asks for."""
    if given is None or isinstance(given, Layout) or (isinstance(given, str) and given in PROGRAMS):
        return given
    if isinstance(given, os.PathLike) or (isinstance(given, str) and _is_path(given)):
        return Layout.load(given)
    if not isinstance(given, Mapping):
        raise InvalidModelError(
            f"layout is {given!r}; it must be a Layout, the path of a saved one, "
            "{state: (x, y)}, 'dot' or 'neato'."
        )
    states = [excerpt.packed.states[number] for number in excerpt.states]
    pairs = [checked_pair(given.get(s), f"in layout=, the position of {s!r}") for s in states]
    return classified(as_points(pairs))


def _is_path(text: str) -> bool:
    return "." in text or os.path.exists(text)


def proposals(words: Phrasing, source: Source, page: complex) -> Iterator[Proposal]:
    """Layouts in order of preference. Each is made only if those before it overflow the page."""
    diagram = words.diagram
    if isinstance(source, Layout):
        yield partial(_as_saved, words, source)
        return
    if isinstance(source, Positions):
        yield partial(_from_positions, words, source, page)
        if not source.is_guess:
            return
        if len(joined_pairs(diagram)) <= 1.25 * len(source.points):
            yield from _folds(words, source.points, page)
        source = "neato"
    if source == "dot" or (source is None and _is_flow(diagram)):
        ranks, first = _in_ranks(words, page)
        if source is None and _is_chain(diagram) and size_of(first).imag > size_of(first).real:
            yield from _folds(words, 1j * points_of(diagram, first), page)
        is_hopeless = fit(size_of(first) + MARGINS, page) < 0.7 * LEGIBLE
        if source == "dot" or not (is_hopeless and _has_rings(diagram)):
            yield lambda spread: first if spread == 1 else ranks(spread)
        if source == "dot":
            return
    points = spring_points(diagram)
    size = Box.around(points).size
    if source is None and size.real > 3.5 * size.imag:
        yield from _folds(words, points[: len(diagram.excerpt.states)], page)
    yield on_springs(words, points, page)


def _in_ranks(words: Phrasing, page: complex) -> tuple[Proposal, Layout]:
    """Ranks from left to right, unless from the top down fits better, and their first layout."""
    count, tried = len(words.diagram.links), []
    # A small figure can afford more air, if it fits.
    ways = [(True, 1.35), (True, 0.9)] if count <= 12 else [(True, 1 if count <= 30 else 0.75)]
    for across, air in [*ways, (False, min(ways[0][1], 1))]:
        proposal = partial(dot_layout, words.diagram, words.boxes, words.rooms, across, air)
        tried.append((proposal, proposal(1.0)))
        if fit(size_of(tried[-1][1]) + MARGINS, page) >= LEGIBLE:
            break
    return max(tried, key=lambda pair: fit(size_of(pair[1]) + MARGINS, page))


def _folds(words: Phrasing, points: Points, page: complex) -> Iterator[Proposal]:
    """A long string of states, folded into rows."""
    for columns in (5, 4, 3) if len(points) > 6 else ():
        yield partial(_from_positions, words, folded(points, columns), page)


def _is_chain(diagram: Diagram) -> bool:
    """Whether the states form one string, as those of a plan do."""
    pairs = joined_pairs(diagram)
    is_tree = len(pairs) == len(diagram.excerpt.states) - 1 > 0
    return is_tree and int(np.bincount(pairs.ravel()).max()) <= 2


def _is_flow(diagram: Diagram) -> bool:
    """Whether the edges have a direction to show, as they have not on a map of two-way roads."""
    direct = {(link.source, link.target) for link in diagram.links if link.kind == "direct"}
    two_way = sum(
        bool(link.back) or (not link.is_loop and (link.target, link.source) in direct)
        for link in diagram.links
    )
    graph = nx.DiGraph((link.source, link.target) for link in diagram.links if not link.is_loop)
    # Ranks cannot order the states of a knot, in which each reaches every other in many ways.
    knots = (graph.subgraph(part) for part in nx.strongly_connected_components(graph))
    spare = sum(knot.size() - len(knot) for knot in knots if len(knot) > 1)
    return two_way <= 0.5 * len(diagram.links) and spare <= MOST_SPARE_LINKS


def _has_rings(diagram: Diagram) -> bool:
    """Whether it has more links than a tree, which always reads best in ranks."""
    return len(diagram.links) >= len(diagram.vertices)


def size_of(layout: Layout) -> complex:
    """About how much room a layout takes, before its edges are routed."""
    routes = [pair for route in layout.routes.values() for pair in route]
    return Box.around(as_points([*layout.positions.values(), *routes]), 12).size


def _from_positions(words: Phrasing, given: Positions, page: complex, spread: float) -> Layout:
    return layout_of(words.diagram, spaced(words, given, page, spread), given.kind)


def _as_saved(words: Phrasing, layout: Layout, spread: float) -> Layout:
    points = points_of(words.diagram, layout)
    if len(set(points)) < len(points) or abs(Box.around(points).size) > 50_000:
        raise InvalidModelError(
            "the layout puts two nodes in one place, or nodes over 50,000 points apart."
        )
    return layout if spread == 1 else layout_of(words.diagram, points * spread, layout.kind)


def on_springs(words: Phrasing, points: Points, page: complex, scale: float = 1) -> Proposal:
    """A spring layout, made to hold its labels."""
    places = scale * sprung(words, points, page)
    return lambda spread: layout_of(words.diagram, spread * places, "map")
