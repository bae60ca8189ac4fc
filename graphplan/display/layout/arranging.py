"""Choose a layout for a diagram: try a few, spread each until all fits, and keep the best."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from pathlib import Path

import networkx as nx
import numpy as np

from graphplan.display.diagram import Diagram, Excerpt
from graphplan.display.layout.backups import backup_layout
from graphplan.display.layout.graphviz import dot_points
from graphplan.display.layout.labels import Labeller
from graphplan.display.layout.positions import (
    FEW_LINKS,
    MARGINS,
    ROOMY,
    Positions,
    classified,
    folded,
    hung,
    joined_pairs,
    layout_of,
    ringed,
    spaced,
)
from graphplan.display.layout.routing import Router, Routes
from graphplan.display.layout.saved import Layout, Pair, checked_pair
from graphplan.display.layout.springs import Springs, neato_start
from graphplan.display.scene.geometry import Curve, Points, Rect, crosses, fit
from graphplan.display.scene.theme import LEGIBLE, MARGIN
from graphplan.display.wording import UNLABELLED, Wording
from graphplan.errors import InvalidModelError

Proposal = Callable[[float], Layout]
"""A layout for each degree of spread, from 1 up."""
SPREADS = (1, 1.12, 1.25, 1.4, 1.57, 1.9, 2.3, 2.8, 3.2)
TIGHT = 0.8
"""The share of the usual room that a layout gets if it does not fit otherwise."""
MOST_MENDED = 4
"""How many labels the edges may be moved aside for, before the nodes are spread instead."""
Source = Layout | Positions | str | None
"""What places the nodes: a saved layout, positions, a named program, or whatever suits."""
PROGRAMS = ("dot", "neato")
WORTHWHILE = 1.15
"""How much better a briefer wording or a plainer layout must fit, if it still overflows."""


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
        """A crossing at the very end of a piece goes unseen, so the curves are cut three ways."""
        curves = [curve.points.astype(np.complex64) for curve in self.routes.curves]
        for first in (1, 2, 3):
            lines = [np.r_[points[0], points[first:-1:4], points[-1]] for points in curves]
            pieces = [np.c_[line[:-1], line[1:]] for line in lines]
            if pieces and crosses(all_pieces := np.concatenate(pieces), all_pieces).any():
                return True
        return False

    def scale_on(self, page: complex) -> float:
        """The scale at which it fits a page."""
        return fit(self.bounds.grown(MARGIN).size, page)


def _fitted(
    words: Wording, proposal: Proposal, page: complex, least_scale: float
) -> Arrangement | None:
    """Spread the nodes until every edge and label has a clear place, or it grows too large."""
    for spread in SPREADS:
        layout = proposal(spread)
        if fit(Rect.around(points_of(words.diagram, layout), 12).size, page) < least_scale:
            break
        is_crowded = layout.crowded or spread == SPREADS[-1]
        if found := carried_out(words, replace(layout, brevity=words.brevity, crowded=is_crowded)):
            return found
    return None


def carried_out(words: Wording, layout: Layout, is_adjusted: bool = False) -> Arrangement | None:
    """The arrangement, if everything finds a clear place.

    It never fails if the layout is crowded, or is adjusted by the user's bends and label positions.
    """
    diagram, is_line = words.diagram, layout.kind == "line"
    points = points_of(diagram, layout).tolist()
    boxes = [box._replace(centre=c) for box, c in zip(words.boxes, points, strict=True)]
    keys = list(enumerate(link.key for link in diagram.links))
    given = {k: Curve(as_points(layout.routes[key])) for k, key in keys if key in layout.routes}
    hints = {k: complex(*layout.labels[key]) for k, key in keys if key in layout.labels}
    insist = layout.crowded or is_adjusted
    if _any_overlap(boxes) and not insist:
        return None
    bends, shares = words.adjustments if is_adjusted else ({}, {})
    kept: dict[int, complex] = {}
    most_stuck = math.inf if insist else 0 if is_line else MOST_MENDED
    while True:
        router = Router(diagram.links, boxes, words.rooms, kept, is_line)
        if not (routes := router.route(given, bends, diagram.excerpt.start, insist)):
            return None
        labeller = Labeller(routes, boxes, words.rooms, hints | kept, is_line)
        labels = labeller.place(shares, most_stuck)
        if insist or not labeller.stuck:
            return Arrangement(words, layout, boxes, routes, labels)
        if len(labeller.stuck) > most_stuck:
            return None
        # The stuck labels stay where they are least in the way, and the edges there go round them.
        most_stuck, given = len(labeller.stuck) - 1, dict(enumerate(routes.curves))
        kept |= labeller.stuck


def _any_overlap(boxes: list[Rect]) -> bool:
    centres, halves, radii = map(np.array, zip(*boxes, strict=True))
    sums = Rect(0, np.add.outer(halves, halves), np.add.outer(radii, radii))
    touches = sums.distance(np.subtract.outer(centres, centres)) < 2
    return bool(np.triu(touches, 1).any())


def as_points(pairs: Iterable[Pair]) -> Points:
    """Pairs of coordinates as complex numbers."""
    return np.array([complex(*pair) for pair in pairs])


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
    if isinstance(given, str) and ("." in given or os.path.exists(given)):
        given = Path(given)
    if isinstance(given, os.PathLike):
        return Layout.load(given)
    if not isinstance(given, Mapping):
        raise InvalidModelError(
            f"layout is {given!r}; it must be a Layout, the path of a saved one, "
            "{state: (x, y)}, 'dot' or 'neato'."
        )
    states = excerpt.states
    pairs = [checked_pair(given.get(s), f"in the layout, the position of {s!r}") for s in states]
    return classified(as_points(pairs))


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
            best = _best_layout(words, source, page, wanted) or best
    best = best or _best_layout(words, source, page, 0)
    assert best is not None
    return best


def _best_layout(
    words: Wording, source: Source, page: complex, least_scale: float
) -> Arrangement | None:
    """The first proposal that is legible on the page, else the one that comes closest."""
    best = crossed = None
    is_plane = is_free(source) and words.diagram.must_not_cross
    for proposal in _proposals(words, source, page):
        found = _fitted(words, proposal, page, least_scale)
        if found and found.scale_on(page) >= least_scale:
            # A line that nearly fits is better with line styles for its actions than broken up.
            may_shorten = found.layout.kind == "line" and words.actions and not words.brevity
            if may_shorten and LEGIBLE / WORTHWHILE <= found.scale_on(page) < LEGIBLE:
                return found
            if is_plane and found.has_crossing:
                crossed = crossed or found
                continue
            # The earlier proposals are the better looking, so a later one must be clearly smaller.
            margin = 1 if words.has_fixed_page else WORTHWHILE
            best, least_scale = found, min(LEGIBLE, margin * found.scale_on(page))
            if found.scale_on(page) >= LEGIBLE:
                break
    return best or crossed


def _proposals(words: Wording, source: Source, page: complex) -> Iterator[Proposal]:
    """Layouts in order of preference. Each is made only if those before it overflow the page."""
    diagram = words.diagram
    if isinstance(source, Layout):
        yield partial(_as_saved, words, source)
        return
    if diagram.leaves:
        yield partial(backup_layout, words, page - MARGINS)
        return
    if isinstance(source, Positions):
        is_stretchy = source.kind == "map" and words.has_fixed_page  # It may have width to spare.
        for stretch in (1, 1.25, 1.5, 1.75, 2) if is_stretchy else (1,):
            points = stretch * source.points.real + 1j * source.points.imag
            yield partial(spaced, words, source._replace(points=points), page)
    if source is None and (tree := hung(words)) is not None:
        yield _enlarging(diagram, tree, "flow")
    ranks = partial(dot_points, diagram, words.boxes, words.rooms)
    is_ranked = source == "dot" or (source is None and _is_flow(diagram))
    if is_ranked:
        is_meshed = len(diagram.links) > max(len(diagram.vertices), FEW_LINKS)
        most = 1 if not is_meshed else 2 if diagram.is_planar else 3  # Crossings crowd the labels.
        for air in [*(ROOMY**power for power in range(most, 0, -1)), TIGHT]:
            yield _enlarging(diagram, ranks(True, air), "flow")
    if is_free(source):
        yield from _folds(words, source, page)
    if is_ranked:
        yield _enlarging(diagram, ranks(False, 1), "flow")
    if is_free(source) and _suits_a_ring(words):
        ring = _enlarging(diagram, ringed(words, page), "map")
        yield lambda spread: replace(ring(spread), crowded=words.brevity == UNLABELLED)
    elif is_free(source) or source == "neato":
        springs = Springs(words, page)
        # Where nodes stand close, edges may have to cross to get round them.
        airs = [1, ROOMY, ROOMY**2] if diagram.must_not_cross else [1]
        airs += [TIGHT] if words.has_fixed_page else []
        for air, places in product(airs, springs.layouts()):
            yield partial(springs.layout, places, air)


def _folds(words: Wording, source: Source, page: complex) -> Iterator[Proposal]:
    """The states in rows, if they form a long string."""
    diagram, count = words.diagram, len(words.diagram.excerpt.states)
    if count <= 6 or len(joined_pairs(diagram)) > 1.25 * len(diagram.vertices):
        return
    points = source.points if isinstance(source, Positions) else neato_start(diagram)[:count]
    if np.ptp(points.real) > 3.5 * np.ptp(points.imag):
        for columns in (5, 4, 3):
            yield partial(spaced, words, folded(points, columns), page)


def _is_flow(diagram: Diagram) -> bool:
    """Whether no state can be reached again once it is left, so that all edges can run one way."""
    moves = [edge for edge in diagram.excerpt.edges if edge.state != edge.target]
    return nx.is_directed_acyclic_graph(nx.DiGraph((e.state, e.target) for e in moves))


def _suits_a_ring(words: Wording) -> bool:
    """Whether edges join nearly all pairs, or are too many for labels, and have to cross."""
    count, pairs = len(words.boxes), len(joined_pairs(words.diagram))
    least = 3 * count if words.brevity == UNLABELLED else 0.85 * math.comb(count, 2)
    return pairs > least and not words.diagram.is_planar


def _enlarging(diagram: Diagram, points: Points, kind: str) -> Proposal:
    return lambda spread: layout_of(diagram, points * spread, kind)


def _as_saved(words: Wording, layout: Layout, spread: float) -> Layout:
    points = points_of(words.diagram, layout)
    if len(set(points)) < len(points) or abs(Rect.around(points).size) > 50_000:
        raise InvalidModelError(
            "the layout puts two nodes in one place, or nodes over 50,000 points apart."
        )
    return layout if spread == 1 else layout_of(words.diagram, points * spread, layout.kind)


def is_free(source: Source) -> bool:
    """Whether nothing but taste says where the nodes go."""
    return source is None or (isinstance(source, Positions) and source.is_guess)
