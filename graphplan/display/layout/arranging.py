"""Choose a layout for a diagram: try a few, spread each until all fits, and keep the best."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product

from graphplan.display.content.diagram import Diagram
from graphplan.display.content.phrasing import Phrasing
from graphplan.display.content.shorthand import UNLABELLED
from graphplan.display.layout.fitting import (
    Arrangement,
    fitted,
    layout_of,
)
from graphplan.display.layout.positions import Positions
from graphplan.display.layout.proposing import LEGIBLE, Source, on_springs, proposals, size_of
from graphplan.display.layout.spacing import (
    joined_pairs,
    ringed,
    spring_points,
)
from graphplan.display.scene.geometry import fit
from graphplan.display.scene.layouts import Layout

WORTHWHILE = 1.15
"""How much better a briefer wording or a plainer layout must fit, if it still overflows."""
ATTEMPTS, MOST_RETRIED, TIGHTER = 8, 80, 0.85
"""How often a spring layout that overflows is tried, up to how many links, and how much smaller."""


def arrange(
    phrase: Callable[[int], Phrasing], source: Source, page: complex, least_scale: float
) -> Arrangement:
    """The fullest wording that is legible on the page, or else one that comes clearly closer.

    Labels are kept as long as they fit at `least_scale`.
    """
    words = phrase(source.brevity if isinstance(source, Layout) else 0)
    best, wordings = _best_layout(words, source, page, least_scale), [words]
    for brevity in () if isinstance(source, Layout) else range(1, UNLABELLED + 1):
        scale = best.scale_on(page) if best else 0
        if best and (scale >= LEGIBLE or brevity == UNLABELLED):
            break
        briefer = phrase(brevity)
        if (briefer.rooms, briefer.boxes) != (words.rooms, words.boxes):
            words, wanted = briefer, max(min(LEGIBLE, WORTHWHILE * scale), least_scale)
            wordings.append(words)
            if brevity == UNLABELLED and _is_free(source) and _is_dense(words.diagram):
                return _in_a_ring(words, page)
            best = _best_layout(words, source, page, wanted) or best
    best = best or _best_layout(words, source, page, 0)
    assert best is not None
    is_sprung = best.layout.kind == "map" and _is_free(source)
    if is_sprung and best.words.brevity < UNLABELLED and len(words.diagram.links) <= MOST_RETRIED:
        return _retried(best, wordings, page)
    return best


def _best_layout(
    words: Phrasing, source: Source, page: complex, least_scale: float
) -> Arrangement | None:
    """The first proposal that is legible on the page, else the one that comes closest."""
    best = None
    for proposal in proposals(words, source, page):
        found = fitted(words, proposal, partial(_overflows, page, least_scale))
        if found and found.scale_on(page) >= least_scale:
            # The earlier proposals are the better looking, so a later one must be clearly smaller.
            best, least_scale = found, min(LEGIBLE, WORTHWHILE * found.scale_on(page))
            if found.scale_on(page) >= LEGIBLE:
                break
    return best


def _retried(best: Arrangement, wordings: list[Phrasing], page: complex) -> Arrangement:
    """Springs settle differently from each start, and some need half the area of others."""
    for attempt, words in product(range(1, ATTEMPTS), wordings):
        if best.scale_on(page) >= LEGIBLE:
            break
        margin = WORTHWHILE if words.brevity > best.words.brevity else 1
        wanted = min(LEGIBLE, margin * best.scale_on(page))
        proposal = on_springs(words, spring_points(words.diagram, attempt), page, TIGHTER)
        found = fitted(words, proposal, partial(_overflows, page, wanted))
        best = found if found and found.scale_on(page) >= wanted else best
    return best


def _in_a_ring(words: Phrasing, page: complex) -> Arrangement:
    """No spreading would part so many edges, so they keep to one page."""
    layout = replace(layout_of(words.diagram, ringed(words, page), "map"), crowded=True)
    arrangement = fitted(words, lambda _: layout)
    assert arrangement is not None
    return arrangement


def _overflows(page: complex, scale: float, layout: Layout) -> bool:
    return fit(size_of(layout), page) < scale


def _is_free(source: Source) -> bool:
    """Whether nothing but taste says where the nodes go."""
    return source is None or (isinstance(source, Positions) and source.is_guess)


def _is_dense(diagram: Diagram) -> bool:
    """Whether it has more joined pairs than could ever be drawn without crossings."""
    return len(joined_pairs(diagram)) > 3 * len(diagram.vertices)
