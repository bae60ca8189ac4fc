"""Choose a layout for a diagram: try a few, spread each until all fits, and keep the best."""

import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from graphplan.display.content.diagram import Diagram
from graphplan.display.content.phrasing import Phrasing
from graphplan.display.content.views import Excerpt
from graphplan.display.layout.graphviz import dot_layout
from graphplan.display.layout.labelling import place_labels
from graphplan.display.layout.positions import Positions, classified
from graphplan.display.layout.routing import Routes, route_links
from graphplan.display.layout.spacing import MARGINS, folded, spaced, spring_points
from graphplan.display.scene.geometry import Box, Curve, Points, fit
from graphplan.display.scene.layouts import Layout, Pair, as_pair, checked_pair
from graphplan.display.scene.style import LABEL_SIZE, MARGIN, SMALLEST_SIZE
from graphplan.errors import InvalidModelError

LEGIBLE = SMALLEST_SIZE / LABEL_SIZE
"""How far a figure can be scaled down to fit a page."""
SPREADS = (1.0, 1.12, 1.27, 1.45, 1.7, 2.0, 2.5, 3.2)
PROGRAMS = ("dot", "neato")

Proposal = Callable[[float], Layout]
"""A layout for each degree of spread."""
Source = Layout | Positions | str | None
"""What places the nodes: a saved layout, positions, a named program, or whatever suits."""


@dataclass
class Arrangement:
    """A diagram with everything in its place."""

    words: Phrasing
    layout: Layout
    boxes: list[Box]
    routes: Routes
    labels: dict[int, complex]

    @cached_property
    def bounds(self) -> Box:
        boxes = self.boxes + [Box(spot, self.words.rooms[k]) for k, spot in self.labels.items()]
        curves = [*self.routes.curves, *filter(None, [self.routes.start_arrow])]
        corners = [corner for box in boxes for corner in (box.low, box.high)]
        return Box.around(np.concatenate([corners, *(curve.points for curve in curves)]))

    def scale_on(self, page: complex) -> float:
        """The scale at which it fits a page."""
        return fit(self.bounds.grown(MARGIN).size, page)


def read_source(given: Any, excerpt: Excerpt) -> Source:
    """What `layout=` asks for."""
    if given is None or isinstance(given, Layout) or (isinstance(given, str) and given in PROGRAMS):
        return given
    if isinstance(given, str | os.PathLike):
        return Layout.load(given)
    if not isinstance(given, Mapping):
        raise InvalidModelError(
            f"layout is {given!r}; it must be a Layout, the path of a saved one, "
            "{state: (x, y)}, 'dot' or 'neato'."
        )
    states = [excerpt.packed.states[number] for number in excerpt.states]
    pairs = [checked_pair(given.get(s), f"in layout=, the position of {s!r}") for s in states]
    return classified(_points(pairs))


def arrange(phrase: Callable[[str, int], Phrasing], source: Source, page: complex) -> Arrangement:
    """The fullest wording that stays legible on the page, or failing that the fullest of all."""
    if isinstance(source, Layout):
        words = phrase(source.kind, source.brevity)
        return _first_clean(words, partial(_as_saved, words, source))
    kind = source.kind if isinstance(source, Positions) else "flow"
    best = _best_layout(phrase(kind, 0), source, page)
    tried = best.words
    for brevity in (1, 2):
        if best.scale_on(page) >= LEGIBLE:
            break
        words = phrase(kind, brevity)
        if (words.rooms, words.boxes) != (tried.rooms, tried.boxes):
            tried, briefer = words, _best_layout(words, source, page)
            if briefer.scale_on(page) >= min(LEGIBLE, 1.35 * best.scale_on(page)):
                best = briefer
    return best


def _best_layout(words: Phrasing, source: Source, page: complex) -> Arrangement:
    """The first proposal that is legible on the page, else the one that comes closest."""
    arrangements = []
    for proposal in _proposals(words, source, page):
        arrangements.append(_first_clean(words, proposal))
        if arrangements[-1].scale_on(page) >= LEGIBLE:
            break
    return max(arrangements, key=lambda arrangement: arrangement.scale_on(page))


def _proposals(words: Phrasing, source: Source, page: complex) -> Iterator[Proposal]:
    """Layouts in order of preference. Each is made only if those before it overflow the page."""
    diagram = words.diagram
    if isinstance(source, Positions):
        yield partial(_from_positions, words, source, page, False)
        if source.is_guess:
            yield from _folds(words, source.points, page)
        return
    if source == "dot" or (source is None and _is_flow(diagram)):
        ranks, first = _in_ranks(words, page)
        is_hopeless = fit(_size(first) + MARGINS, page) < 0.7 * LEGIBLE
        if source == "dot" or not (is_hopeless and _has_rings(diagram)):
            yield lambda spread: first if spread == 1 else ranks(spread)
        if source == "dot":
            return
    points = spring_points(diagram)
    size = Box.around(points).size
    if source is None and size.real > 3.5 * size.imag:
        yield from _folds(words, points[: len(diagram.excerpt.states)], page)
    yield partial(_from_positions, words, Positions(points, "map"), page, True)


def _in_ranks(words: Phrasing, page: complex) -> tuple[Proposal, Layout]:
    """Ranks from left to right, unless from the top down fits better, and their first layout."""
    tried = []
    for across in (True, False):
        proposal = partial(dot_layout, words.diagram, words.boxes, words.rooms, across)
        tried.append((proposal, proposal(1.0)))
        if fit(_size(tried[-1][1]) + MARGINS, page) >= LEGIBLE:
            break
    return max(tried, key=lambda pair: fit(_size(pair[1]) + MARGINS, page))


def _folds(words: Phrasing, points: Points, page: complex) -> Iterator[Proposal]:
    """A long string of states, folded into rows."""
    for columns in (5, 4, 3) if len(points) > 8 else ():
        yield partial(_from_positions, words, folded(points, columns), page, False)


def _is_flow(diagram: Diagram) -> bool:
    """Whether the edges have a direction to show, as they have not on a map of two-way roads."""
    direct = {(link.source, link.target) for link in diagram.links if link.kind == "direct"}
    two_way = sum(
        bool(link.back) or (not link.is_loop and (link.target, link.source) in direct)
        for link in diagram.links
    )
    return two_way <= 0.5 * len(diagram.links)


def _has_rings(diagram: Diagram) -> bool:
    """Whether it has more links than a tree, which always reads best in ranks."""
    return len(diagram.links) >= len(diagram.vertices)


def _size(layout: Layout) -> complex:
    routes = [pair for route in layout.routes.values() for pair in route]
    return Box.around(_points([*layout.positions.values(), *routes]), 12).size


def _points(pairs: list[Pair]) -> Points:
    return np.array([complex(*pair) for pair in pairs])


def _from_positions(
    words: Phrasing, given: Positions, page: complex, free: bool, spread: float
) -> Layout:
    return layout_of(words.diagram, spaced(words, given, page, spread, free), given.kind)


def layout_of(diagram: Diagram, points: Points, kind: str) -> Layout:
    """The layout that puts each vertex at its point."""
    keys = [vertex.key for vertex in diagram.vertices]
    return Layout(dict(zip(keys, map(as_pair, points), strict=True)), kind=kind)


def saved_points(diagram: Diagram, layout: Layout) -> Points:
    """The place that a saved layout gives each vertex."""
    for vertex in diagram.vertices:
        if vertex.key not in layout.positions:
            raise InvalidModelError(
                f"the layout has no position for {vertex.key}. Add one, or make the layout anew "
                "with find_layout and the same options."
            )
    return _points([layout.positions[vertex.key] for vertex in diagram.vertices])


def _as_saved(words: Phrasing, layout: Layout, spread: float) -> Layout:
    points = saved_points(words.diagram, layout)
    if len(set(points)) < len(points) or abs(Box.around(points).size) > 50_000:
        raise InvalidModelError(
            "the layout puts two nodes in one place, or nodes over 50,000 points apart."
        )
    return layout if spread == 1 else layout_of(words.diagram, points * spread, layout.kind)


def _first_clean(words: Phrasing, proposal: Proposal) -> Arrangement:
    """Spread the nodes until every edge and label has a clear place."""
    for spread in SPREADS[:-1]:
        if arrangement := _carried_out(words, proposal(spread), insist=False):
            return arrangement
    arrangement = _carried_out(words, proposal(SPREADS[-1]), insist=True)
    assert arrangement is not None
    return arrangement


def _carried_out(words: Phrasing, layout: Layout, insist: bool) -> Arrangement | None:
    diagram, is_line = words.diagram, layout.kind == "line"
    centres = saved_points(diagram, layout).tolist()
    boxes = [box._replace(centre=c) for box, c in zip(words.boxes, centres, strict=True)]
    keys = list(enumerate(link.key for link in diagram.links))
    given = {k: Curve(_points(layout.routes[key])) for k, key in keys if key in layout.routes}
    hints = {k: complex(*layout.labels[key]) for k, key in keys if key in layout.labels}
    if _any_overlap(boxes) and not insist:
        return None
    routes = route_links(diagram.links, boxes, words.rooms, given, diagram.start, is_line, insist)
    if routes is None:
        return None
    labels = place_labels(routes, boxes, words.rooms, hints, is_line, insist)
    if labels is None:
        return None
    return Arrangement(words, replace(layout, brevity=words.brevity), boxes, routes, labels)


def _any_overlap(boxes: list[Box]) -> bool:
    centres, halves, radii = map(np.array, zip(*boxes, strict=True))
    sums = Box(0, np.add.outer(halves, halves), np.add.outer(radii, radii))
    return int(np.count_nonzero(sums.distance(np.subtract.outer(centres, centres)) < 2)) > len(
        boxes
    )
