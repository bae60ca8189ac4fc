"""Choose a layout for a diagram: try a few, spread each until all fits, and keep the best."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

import networkx as nx
import numpy as np

from graphplan.display.diagram import Diagram, Excerpt
from graphplan.display.layout.graphviz import dot_layout, ranked_links
from graphplan.display.layout.labels import Labeller
from graphplan.display.layout.positions import (
    FEW_LINKS,
    MARGINS,
    ROOMY,
    Positions,
    classified,
    folded,
    joined_pairs,
    ringed,
    spaced,
)
from graphplan.display.layout.routing import Router, Routes
from graphplan.display.layout.saved import Layout, Pair, as_pair, checked_pair
from graphplan.display.layout.springs import Springs, neato_start
from graphplan.display.scene.geometry import Curve, Points, Rect, crosses, fit
from graphplan.display.scene.theme import LEGIBLE, MARGIN
from graphplan.display.wording import UNLABELLED, Wording
from graphplan.errors import InvalidModelError

Proposal = Callable[[float], Layout]
"""A layout for each degree of spread, from 1 up."""
MOST_SPREAD = 3.2
MOST_MENDED = 6
"""With more stuck labels than this, moving edges aside is not worth trying."""
Source = Layout | Positions | str | None
"""What places the nodes: a saved layout, positions, a named program, or whatever suits."""
PROGRAMS = ("dot", "neato")
MOST_SPARE_LINKS = 3
"""How many more links than states the cycles of a flow may have."""
WORTHWHILE = 1.15
"""How much better a briefer wording or a plainer layout must fit, if it still overflows."""
HOPELESS = 0.7 * LEGIBLE
"""Below this scale, not even a layout of half the area would be legible."""


@dataclass
class Arrangement:
    """A diagram with everything in its place."""

    words: Wording
    layout: Layout
    boxes: list[Rect]
    routes: Routes
    labels: dict[int, complex]

    @cached_property
    def bounds(self) -> Rect:
        boxes = self.boxes + [Rect(spot, self.words.rooms[k]) for k, spot in self.labels.items()]
        curves = [*self.routes.curves, *filter(None, [self.routes.start_arrow])]
        corners = [corner for box in boxes for corner in (box.low, box.high)]
        return Rect.around(np.concatenate([corners, *(curve.points for curve in curves)]))

    @property
    def has_crossing(self) -> bool:
        lines = [np.append(curve.points[:-1:4], curve.points[-1]) for curve in self.routes.curves]
        pieces = np.concatenate([np.empty((0, 2)), *(np.c_[line[:-1], line[1:]] for line in lines)])
        return bool(crosses(pieces.astype(np.complex64), pieces.astype(np.complex64)).any())

    def scale_on(self, page: complex) -> float:
        """The scale at which it fits a page."""
        return fit(self.bounds.grown(MARGIN).size, page)


def fitted(
    words: Wording, proposal: Proposal, is_too_large: Callable[[Layout], bool] = lambda _: False
) -> Arrangement | None:
    """Spread the nodes until every edge and label has a clear place, or it grows too large."""
    spread = 1.0
    while not is_too_large(layout := proposal(spread)):
        if spread == MOST_SPREAD:
            layout = replace(layout, crowded=True)
        if arrangement := carried_out(words, layout):
            return arrangement
        spread = min(spread * (1.12 if spread < 1.5 else 1.22), MOST_SPREAD)
    return None


def carried_out(words: Wording, layout: Layout, is_adjusted: bool = False) -> Arrangement | None:
    """The arrangement, if everything finds a clear place.

    It never fails if the layout is crowded, or is adjusted by the user's bends and label positions.
    """
    diagram, is_line = words.diagram, layout.kind == "line"
    centres = points_of(diagram, layout).tolist()
    boxes = [box._replace(centre=c) for box, c in zip(words.boxes, centres, strict=True)]
    keys = list(enumerate(link.key for link in diagram.links))
    given = {k: Curve(as_points(layout.routes[key])) for k, key in keys if key in layout.routes}
    hints = {k: complex(*layout.labels[key]) for k, key in keys if key in layout.labels}
    insist = layout.crowded or is_adjusted
    if _any_overlap(boxes) and not insist:
        return None
    bends, shares = words.adjustments if is_adjusted else ({}, {})
    kept: dict[int, complex] = {}
    most_stuck = math.inf if insist else MOST_MENDED
    while True:
        router = Router(diagram.links, boxes, words.rooms, kept, is_line)
        if not (routes := router.route(given, bends, diagram.excerpt.start, insist)):
            return None
        labels = Labeller(routes, boxes, words.rooms, hints | kept, is_line).place(
            shares, most_stuck
        )
        if insist or not labels.stuck:
            layout = replace(layout, brevity=words.brevity)
            return Arrangement(words, layout, boxes, routes, labels.centres)
        if len(labels.stuck) > most_stuck or is_line:
            return None
        # The stuck labels stay where they are least in the way, and the edges there go round them.
        most_stuck, given = len(labels.stuck) - 1, dict(enumerate(routes.curves))
        kept |= {k: labels.centres[k] for k in labels.stuck}


def _any_overlap(boxes: list[Rect]) -> bool:
    centres, halves, radii = map(np.array, zip(*boxes, strict=True))
    sums = Rect(0, np.add.outer(halves, halves), np.add.outer(radii, radii))
    touches = sums.distance(np.subtract.outer(centres, centres)) < 2
    return bool(np.triu(touches, 1).any())


def as_points(pairs: Iterable[Pair]) -> Points:
    """Pairs of coordinates as complex numbers."""
    return np.array([complex(*pair) for pair in pairs])


def layout_of(diagram: Diagram, points: Points, kind: str) -> Layout:
    """The layout that puts each vertex at its point."""
    return Layout(dict(zip(diagram.vertices, map(as_pair, points), strict=True)), kind=kind)


def points_of(diagram: Diagram, layout: Layout) -> Points:
    """The place that a layout gives each vertex."""
    for vertex in diagram.vertices:
        if vertex not in layout.positions:
            raise InvalidModelError(
                f"the layout has no position for {vertex}. Add one, or make the layout anew "
                "with find_layout and the same options."
            )
    return as_points(layout.positions[vertex] for vertex in diagram.vertices)


def read_source(given: object, excerpt: Excerpt) -> Source:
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
    states = excerpt.states
    pairs = [checked_pair(given.get(s), f"in the layout, the position of {s!r}") for s in states]
    return classified(as_points(pairs))


def _is_path(text: str) -> bool:
    return "." in text or os.path.exists(text)


def arrange(
    word: Callable[[int], Wording], source: Source, page: complex, least_scale: float
) -> Arrangement:
    """The fullest wording that is legible on the page, or else one that comes clearly closer.

    Labels are kept as long as they fit at `least_scale`.
    """
    words = word(source.brevity if isinstance(source, Layout) else 0)
    best = _best_layout(words, source, page, least_scale)
    for brevity in () if isinstance(source, Layout) else range(1, UNLABELLED + 1):
        scale = best.scale_on(page) if best else 0
        if best and (scale >= LEGIBLE or brevity == UNLABELLED):
            break
        briefer = word(brevity)
        if (briefer.rooms, briefer.boxes) != (words.rooms, words.boxes):
            words, wanted = briefer, max(min(LEGIBLE, WORTHWHILE * scale), least_scale)
            if brevity == UNLABELLED and _is_free(source) and _is_dense(words.diagram):
                return _in_a_ring(words, page)
            best = _best_layout(words, source, page, wanted) or best
    best = best or _best_layout(words, source, page, 0)
    assert best is not None
    return best


def _best_layout(
    words: Wording, source: Source, page: complex, least_scale: float
) -> Arrangement | None:
    """The first proposal that is legible on the page, else the one that comes closest."""
    best = crossed = None
    is_plane = _is_free(source) and words.diagram.must_not_cross
    for proposal in _proposals(words, source, page):
        found = fitted(words, proposal, partial(_overflows, page, least_scale))
        if found and found.scale_on(page) >= least_scale:
            if is_plane and found.has_crossing:
                crossed = crossed or found
                continue
            # The earlier proposals are the better looking, so a later one must be clearly smaller.
            margin = 1 if words.theme.fill_page else WORTHWHILE  # A slide cannot grow unseen.
            best, least_scale = found, min(LEGIBLE, margin * found.scale_on(page))
            # A line that nearly fits is better with line styles for its actions than broken up.
            may_shorten = found.layout.kind == "line" and words.actions and not words.brevity
            if found.scale_on(page) >= (LEGIBLE / WORTHWHILE if may_shorten else LEGIBLE):
                break
    return best or crossed


def _proposals(words: Wording, source: Source, page: complex) -> Iterator[Proposal]:
    """Layouts in order of preference. Each is made only if those before it overflow the page."""
    diagram = words.diagram
    if isinstance(source, Layout):
        yield partial(_as_saved, words, source)
        return
    if isinstance(source, Positions):
        yield partial(_from_positions, words, source, page)
        if source.kind == "map" and words.theme.fill_page:  # A slide has width to spare.
            for stretch in (1.25, 1.5, 1.75, 2):
                points = stretch * source.points.real + 1j * source.points.imag
                yield partial(_from_positions, words, source._replace(points=points), page)
        if not source.is_guess:
            return
        if len(joined_pairs(diagram)) <= 1.25 * len(source.points):
            yield from _folds(words, source.points, page)
        source = "neato"
    if source == "dot" or (source is None and _is_flow(diagram)):
        ranks, first = _in_ranks(words, page)
        size = _size_of(first)
        if source is None and _is_path_graph(diagram) and size.imag > size.real:
            yield from _folds(words, 1j * points_of(diagram, first), page)
        is_hopeless = fit(size + MARGINS, page) < HOPELESS
        if source == "dot" or not (is_hopeless and _has_rings(diagram)):
            yield lambda spread: first if spread == 1 else ranks(spread)
        if source == "dot":
            return
    if source is None and len(joined_pairs(diagram)) <= 1.25 * len(diagram.vertices):
        points = neato_start(diagram)
        size = Rect.around(points).size
        if size.real > 3.5 * size.imag:
            yield from _folds(words, points[: len(diagram.excerpt.states)], page)
    springs = Springs(words, page)
    for places in (layouts := springs.layouts()):
        yield partial(_spread_out, diagram, springs, places)
    # Where nodes stand close, edges may have had to cross to get round them.
    for places in layouts if diagram.must_not_cross else ():
        yield partial(_spread_out, diagram, springs, springs.spread(places, ROOMY))


def _in_ranks(words: Wording, page: complex) -> tuple[Proposal, Layout]:
    """Ranks from left to right, unless from the top down fits better, and their first layout."""
    count, tried = len(words.diagram.links), []
    ways = (
        [(True, ROOMY), (True, 0.9)] if count <= FEW_LINKS else [(True, 1 if count <= 30 else 0.75)]
    )
    for across, air in [*ways, (False, min(ways[0][1], 1))]:
        proposal = partial(dot_layout, words.diagram, words.boxes, words.rooms, across, air)
        tried.append((proposal, proposal(1.0)))
        if fit(_size_of(tried[-1][1]) + MARGINS, page) >= LEGIBLE:
            break
    return max(tried, key=lambda pair: fit(_size_of(pair[1]) + MARGINS, page))


def _folds(words: Wording, points: Points, page: complex) -> Iterator[Proposal]:
    """A long string of states, folded into rows."""
    for columns in (5, 4, 3) if len(points) > 6 else ():
        yield partial(_from_positions, words, folded(points, columns), page)


def _is_path_graph(diagram: Diagram) -> bool:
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
    is_directed = two_way <= 0.5 * len(diagram.links) and spare <= MOST_SPARE_LINKS
    return is_directed and len(ranked_links(diagram)) == len(diagram.links)


def _has_rings(diagram: Diagram) -> bool:
    """Whether it has more links than a tree, which always reads best in ranks."""
    return len(diagram.links) >= len(diagram.vertices)


def _size_of(layout: Layout) -> complex:
    """About how much room a layout takes, before its edges are routed."""
    routes = [pair for route in layout.routes.values() for pair in route]
    return Rect.around(as_points([*layout.positions.values(), *routes]), 12).size


def _from_positions(words: Wording, given: Positions, page: complex, spread: float) -> Layout:
    return layout_of(words.diagram, spaced(words, given, page, spread), given.kind)


def _as_saved(words: Wording, layout: Layout, spread: float) -> Layout:
    points = points_of(words.diagram, layout)
    if len(set(points)) < len(points) or abs(Rect.around(points).size) > 50_000:
        raise InvalidModelError(
            "the layout puts two nodes in one place, or nodes over 50,000 points apart."
        )
    return layout if spread == 1 else layout_of(words.diagram, points * spread, layout.kind)


def _spread_out(diagram: Diagram, springs: Springs, places: Points, spread: float) -> Layout:
    return layout_of(diagram, springs.spread(places, spread), "map")


def _in_a_ring(words: Wording, page: complex) -> Arrangement:
    """No spreading would part so many edges, so they keep to one page."""
    layout = replace(layout_of(words.diagram, ringed(words, page), "map"), crowded=True)
    arrangement = carried_out(words, layout)
    assert arrangement is not None
    return arrangement


def _overflows(page: complex, scale: float, layout: Layout) -> bool:
    return fit(_size_of(layout), page) < scale


def _is_free(source: Source) -> bool:
    """Whether nothing but taste says where the nodes go."""
    return source is None or (isinstance(source, Positions) and source.is_guess)


def _is_dense(diagram: Diagram) -> bool:
    """Whether it has more joined pairs than could ever be drawn without crossings."""
    return len(joined_pairs(diagram)) > 3 * len(diagram.vertices)
