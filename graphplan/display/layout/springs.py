"""Place the nodes of a graph that has neither positions nor a direction.

Graphviz's `neato` gives a few starts, and a planar graph also gets one with no crossing. In each,
one node at a time jumps to where its edges cross the fewest others, after Davidson and Harel. Then
springs make room for the labels, in steps too short to carry a node over an edge, as in Bertault's
PrEd. All the starts are worked on at once, as the rows of one array.
"""

import networkx as nx
import numpy as np

from graphplan.display.diagram import Diagram
from graphplan.display.layout.graphviz import neato_points
from graphplan.display.layout.positions import (
    FEW_LINKS,
    ROOMY,
    joined_pairs,
    layout_of,
    needed,
    room_for,
    rooms_between,
)
from graphplan.display.layout.saved import Layout
from graphplan.display.scene.geometry import Points, Rect, crosses, fit, unit
from graphplan.display.wording import Wording
from graphplan.engine.rows import Floats, Integers, Mask

STARTS, MOST_RESTARTED = 4, 60
"""How many starts are tried, up to how many links."""
REACHES = (1.8, 1.3)
"""How far a node may jump in each pass, in edge lengths."""
STEPS = 24
BUSY, BULGE = 5.0, 10.0
"""The further room for each edge at a busy node, and for a loop or a pair of arcs."""
AIR = 20.0
"""The room that an edge leaves a node which it passes."""
WEDGE, WIDER = 0.55, 1.3
"""The sine of the angle that two edges at one node try to keep, and its factor if one bulges."""
_TURNS = np.arange(24)
_SPIRAL = np.sqrt(_TURNS / _TURNS[-1]) * np.exp(2.4j * _TURNS)
"""Points spread evenly over a disc, as a sunflower's seeds are. The first is the centre."""


def neato_start(diagram: Diagram, seed: int = 1) -> Points:
    """Places in which every edge has about length 1."""
    points = neato_points(len(diagram.vertices), joined_pairs(diagram).tolist(), seed)
    return _level(diagram, points)


def _plane_start(diagram: Diagram, seed: int) -> Points:
    """Places with no crossing. The order of the edges decides which faces there are."""
    graph: nx.Graph[int] = nx.Graph()
    graph.add_edges_from(np.random.default_rng(seed).permutation(joined_pairs(diagram)).tolist())
    graph.add_nodes_from(range(len(diagram.vertices)))
    places = nx.planar_layout(graph, scale=len(graph) ** 0.5 / 2)
    return np.array([complex(*places[vertex] * (1, 1.6)) for vertex in sorted(graph)])


def _level(diagram: Diagram, points: Points) -> Points:
    """The layout lying level about the origin, with its start to the left of its ends."""
    points = points - points.mean()
    level: Points = points * np.exp(-0.5j * np.angle((points**2).sum()))
    ends = [place for place, hints in enumerate(diagram.excerpt.nodes.values()) if hints["end"]]
    finish = level[ends].real.mean() if ends else 0
    return -level if level[diagram.excerpt.start or 0].real > finish else level


class Springs:
    """What each two nodes, and each node and edge, would like to have between them."""

    def __init__(self, words: Wording, page: complex):
        self._diagram = diagram = words.diagram
        self._pairs, self._room = joined_pairs(diagram), room_for(words, page)
        halves, rooms = np.array([box.half for box in words.boxes]), rooms_between(words)
        self._halves, self._rooms = np.add.outer(halves, halves), np.nan_to_num(rooms)
        self._is_foreign = np.eye(len(halves))[:, self._pairs].sum(axis=-1) == 0
        links, actions = np.zeros((2, *rooms.shape))
        for link in diagram.links:
            both_ways = [link.source, link.target], [link.target, link.source]
            links[both_ways] += 1
            actions[both_ways] += link.kind == "action"
        # A loop stands out from its node, and two links between the same nodes bulge.
        radii = (halves.real + halves.imag) / 2 + BULGE * (links.diagonal() > 0)
        bulges = links[*self._pairs.T] > 1
        self._air = AIR + np.add.outer(radii, BULGE * bulges)
        wedges = WEDGE * (links > 0) * np.where(links > 1, WIDER, 1)
        self._wedges = wedges[:, self._pairs] * np.where(bulges, WIDER, 1)[:, np.newaxis]

        lengths = self._edge_lengths(links, actions > 0)
        np.fill_diagonal(links, 0)
        self._usual = float(np.median(lengths[links > 0])) if links.any() else 60.0
        far = nx.floyd_warshall_numpy(nx.from_numpy_array(lengths * (links > 0)))
        self._lengths = np.where(links, lengths, np.nan_to_num(far, posinf=1.5 * self._usual))
        # Edges give way to a pull more than to a push, and actions to neither. Far nodes are slack.
        weights = (1 - np.eye(len(far))) / np.maximum(self._lengths / self._usual, 1) ** 2
        self._push = np.where(links, 1 + 3 * actions, 0.25 * weights)
        self._pull = np.where(links, 0.15 + 2 * actions, 0.04 * weights)

    def _edge_lengths(self, links: Floats, is_action: Mask) -> Floats:
        """Outcomes are longer than actions, so that a chance node is seen to be its state's."""
        lengths = needed(self._halves, self._rooms, 2 + 1j) + BULGE * (links > 1)
        lengths += np.where(self._rooms, AIR, AIR / 2)
        degrees = (links * ~is_action).sum(axis=1)
        others = lengths + BUSY * np.maximum(np.add.outer(degrees, degrees) - 8, 0)
        if is_action.any():
            others = np.maximum(others, 1.5 * lengths[is_action].mean())
        elif len(self._diagram.links) <= FEW_LINKS and links.max() > 1:
            others *= ROOMY  # Pairs of arcs bulge, and push their labels together.
        return np.where(is_action, lengths - AIR / 2, others)

    def layouts(self) -> Points:
        """A layout from each start, with the best first."""
        diagram = self._diagram
        starts, penalty = [neato_start(diagram)], 1000 if diagram.must_not_cross else 1
        is_tangled = self._crossings(np.array(starts)).any()
        if is_tangled and diagram.must_not_cross:
            starts = [_plane_start(diagram, seed) for seed in range(STARTS + 1)]
        elif is_tangled and len(diagram.links) <= MOST_RESTARTED:
            starts += [neato_start(diagram, seed + 1) for seed in range(1, STARTS)]
        points: Points = np.array(starts) * self._usual
        for reach in REACHES if is_tangled else ():
            self._jump(points, reach, penalty)
        points = np.array([self._upright(_level(diagram, row)) for row in points])
        strain = self._settle(points)
        return points[np.argsort(strain + penalty * self._crossings(points), kind="stable")]

    def layout(self, points: Points, air: float, spread: float) -> Layout:
        """One of those layouts, spread where the page has room, and then scaled by `air`."""
        if spread > 1:
            points = self._upright(spread * points)
            self._settle(points[np.newaxis], spread)
        return layout_of(self._diagram, air * points, "map")

    def _upright(self, points: Points) -> Points:
        """Turn a layout that would fit the page better from the top down."""
        across, down = (fit(Rect.around(p, 1).size, self._room) for p in (points, 1j * points))
        return -1j * points if across < min(0.85, down) else points

    def _crossings(self, points: Points) -> Integers:
        edges = points[:, self._pairs]
        twice: Integers = crosses(edges, edges).sum(axis=(1, 2))
        return twice // 2

    def _jump(self, points: Points, reach: float, penalty: float) -> None:
        """Move each node in turn to the best of some spots around it."""
        rows = np.arange(len(points))
        for vertex, is_foreign in enumerate(self._is_foreign):
            turns = np.exp(1j * (vertex + reach + rows))
            neighbours = self._pairs[~is_foreign].sum(axis=1) - vertex
            spots = points[:, [vertex]] + self._usual * reach * np.outer(turns, _SPIRAL)
            spots = spots.astype(np.complex64)  # For speed.
            fixed = points.astype(spots.dtype)[:, np.newaxis]
            here, others = spots[..., np.newaxis], fixed[..., self._pairs[is_foreign]]
            own = np.stack(np.broadcast_arrays(here, fixed[..., neighbours]), axis=-1)
            lack = self._lengths[vertex] - np.abs(here - fixed)
            strain = (np.where(lack > 0, self._push[vertex], self._pull[vertex]) * lack**2).sum(-1)
            passed = self._pressure(here, others, np.s_[vertex, is_foreign])[0]
            passing = self._pressure(fixed, own, np.s_[:, ~is_foreign])[0]
            strain += (passed**2).sum((-1, -2)) + (passing**2).sum((-1, -2))
            cost = penalty * crosses(own, others).sum((-1, -2)) + self._in_crossings(strain)
            points[:, vertex] = spots[rows, cost.argmin(axis=1)]

    def _in_crossings(self, strain: Floats) -> Floats:
        """How many crossings are as hard to read."""
        return 8 * strain / self._usual**2

    def _settle(self, points: Points, spread: float = 1) -> Floats:
        """Let the springs move all nodes, and return the strain that is left in each layout."""
        speed = np.zeros_like(points)
        for _ in range(STEPS):
            chords = points[..., np.newaxis] - points[:, np.newaxis]
            apart, least = np.abs(chords), needed(self._halves, self._rooms, chords)
            lack = spread * np.maximum(self._lengths, least) - apart
            tension = lack * np.where(lack > 0, self._push, self._pull)
            tension += 2 * np.maximum(least - apart, 0) * (apart > 0)
            force = (tension * chords / (apart + 1e-9)).sum(axis=-1)

            pressure, offsets, shares = self._pressure(points, points[:, self._pairs], np.s_[:, :])
            gaps = np.where(self._is_foreign, np.abs(offsets) + 1e-9, np.inf)
            push = pressure / gaps * offsets
            force += push.sum(axis=-1)
            # A matrix product would wake the threads of BLAS, which cost more than all the rest.
            for ends, share in zip(self._pairs.T, (1 - shares, shares), strict=True):
                np.subtract.at(force.T, ends, (push * share).sum(axis=1).T)

            for part, way in ((np.real, 1), (np.imag, 1j)):  # The sides of the page press too.
                low, high = part(points).min(axis=1), part(points).max(axis=1)
                offset = part(points) - (low + high)[:, np.newaxis] / 2
                half = part(self._room) / 2 * max(spread / 1.5, 1)
                force -= 4 * way * np.clip(offset - np.clip(offset, -half, half), -40, 40)

            of_own_edges = np.where(self._is_foreign, np.inf, gaps.min(axis=1, keepdims=True))
            free = np.minimum(gaps, of_own_edges).min(axis=-1, initial=60)
            speed = 0.6 * speed + 0.12 * force
            speed = unit(speed) * np.minimum(np.abs(speed), 0.45 * free)
            points += speed
        return self._in_crossings((tension * lack / 2).sum((1, 2)) + (pressure**2).sum((1, 2)))

    def _pressure(
        self, points: Points, edges: Points, which: tuple[int | slice, Mask | slice]
    ) -> tuple[Floats, Points, Floats]:
        """How much too near each of some nodes is to each of some edges.

        With that come the way to it from the edge's nearest spot, and how far along that spot is.
        """
        from_start, from_end = (
            points[..., np.newaxis] - edges[..., np.newaxis, :, k] for k in (0, 1)
        )
        chords, wedges = from_start - from_end + 1e-4, self._wedges[which]
        shares = np.minimum(np.maximum((from_start / chords).real, 0), 1)
        offsets = from_start - shares * chords
        wedge = np.maximum(wedges[..., 0] * np.abs(from_start), wedges[..., 1] * np.abs(from_end))
        lack = np.maximum(self._air[which], np.minimum(wedge, 80)) - np.abs(offsets)
        return np.maximum(lack, 0) * self._is_foreign[which], offsets, shares
