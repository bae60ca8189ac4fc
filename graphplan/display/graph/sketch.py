"""The figure of a model too large for labels: dots and lines, explained by a legend."""

import math
from collections.abc import Sequence

import numpy as np

from graphplan.display.graph.diagram import Diagram, Link
from graphplan.display.graph.excerpt import too_large
from graphplan.display.graph.styling import Styler, picked_last
from graphplan.display.layout.arranging import Source
from graphplan.display.layout.fitting import layout_of, points_of
from graphplan.display.layout.graphviz import dot_layout
from graphplan.display.layout.positions import Positions
from graphplan.display.layout.saved import Layout
from graphplan.display.layout.spacing import joined_pairs, spring_points
from graphplan.display.options import Options
from graphplan.display.scene.geometry import (
    Box,
    Curve,
    Points,
    arc_controls,
    distance_to_box,
    fit,
    unit,
)
from graphplan.display.scene.legend import COLOR_BAR, Entry, Shading
from graphplan.display.scene.shapes import Edge, Label, Node, Scene
from graphplan.display.scene.style import ACCENT, ALERT, INK, LINE, MUTED, PAPER
from graphplan.engine.rows import Floats
from graphplan.model.result import Highlights, Role
from graphplan.text import counted, name_of

MOST_PLACED = 500
MOST_PLACED_PAIRS = 5_000
"""How many states, and joined pairs of them, are laid out where the model gives no positions."""
MOST_NAMES = 30
MOST_FORCED = 3
"""The start and this many ends are named even where their names hide other dots."""
_SIDES = np.array([-1j, 1j, 1, -1, 1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j])


class Sketch:
    """Places for the dots, on which any of several results can be shown."""

    def __init__(
        self,
        diagram: Diagram,
        shown: Sequence[Highlights],
        options: Options,
        source: Source,
        page: complex,
    ):
        self._diagram, self._options = diagram, options
        self.shading = Shading.of(map(self._values, shown), shown[0].value_name)
        if not isinstance(source, Layout):
            given = source if isinstance(source, Positions) else _computed(diagram, source)
            room = complex(page.real - COLOR_BAR * bool(self.shading), min(page.imag, page.real))
            scale = fit(Box.around(given.points).size, room - 40 - 40j)
            source = layout_of(diagram, given.points * min(scale, 1e12), given.kind)
        self.layout = source
        self._points = points_of(diagram, source)
        lengths = np.abs(np.diff(self._points[joined_pairs(diagram)]))
        self._pitch = float(np.median(lengths)) if lengths.size else 20.0
        self._stop_gap = np.ptp(self._points.real) / max(len(self._points) - 1, 1)
        if source.kind == "line":
            self._pitch = self._stop_gap
        # Maps have clusters of states, so the more there are, the smaller the dots must be.
        largest = 5.0 if source.kind == "grid" else min(40 / math.sqrt(len(self._points)), 5.0)
        self._radius = max(min(0.2 * self._pitch, largest), 0.5)
        self._is_roomy = source.kind == "grid" and self._pitch > 15
        """Whether opposite edges are drawn apart, and as wide as they are dear."""
        self._pairs = {(link.source, link.target) for link in diagram.links}

    def _values(self, marks: Highlights) -> Floats:
        values, is_blank = marks.values or {}, self._options.blanks("values").of_state
        states = self._diagram.excerpt.states if values else []
        return np.array([np.nan if is_blank(s) else values.get(s, np.nan) for s in states], float)

    def scene(self, marks: Highlights) -> tuple[Scene, list[Entry]]:
        """The figure with one result picked out, and its legend."""
        diagram, theme = self._diagram, self._options.theme
        styler = Styler(diagram, marks, self._options, self._is_roomy)
        nodes = [self._dot(place, styler) for place in range(len(diagram.vertices))]
        values = self._values(marks)
        if self.shading and len(values):
            colors = self.shading.colors(values, theme)
            for node, value, color in zip(nodes, values, colors, strict=True):
                node.fill = node.fill if np.isnan(value) else color
        edges = [self._edge(link, nodes, styler) for link in diagram.links if not link.is_loop]
        if diagram.excerpt.start is not None:
            box = nodes[diagram.excerpt.start].box
            tip = box.centre - box.half.real
            edges.append(
                Edge(Curve.line(tip - 14, tip), INK, 1.1, into=nodes[diagram.excerpt.start])
            )
            styler.explain(Entry("start", "start"), 0)
        scene = Scene(theme, edges=picked_last(edges))
        scene.nodes = sorted(nodes, key=lambda node: node.box.radius)
        scene.labels = self._names(nodes, edges, styler)
        # A name cannot avoid every edge and dot here, so it hides those under it.
        scene.nodes += [Node(label.box.grown(0.5), color=None) for label in scene.labels]
        sizes = counted(len(nodes), "state"), counted(len(diagram.excerpt.edges), "edge")
        left_out = "labels and loops" if len(edges) < len(diagram.links) else "labels"
        return scene, [*styler.entries, Entry(f"{sizes[0]} and {sizes[1]}, {left_out} left out")]

    def _dot(self, place: int, styler: Styler) -> Node:
        node = styler.node(self._diagram.excerpt.states[place], Box(self._points[place], 0))
        radius = self._radius
        if node.double or place == self._diagram.excerpt.start:
            radius = max(radius + 1, 4.5 if node.double else 3)
        else:
            node.width, node.dash = min(node.width, 0.35 * radius), "-"
            if radius < 1.5 and node.fill == PAPER:
                node.fill = node.color = MUTED
        node.box = Box.circle(node.box.centre, radius)
        return node

    def _edge(self, link: Link, nodes: Sequence[Node], styler: Styler) -> Edge:
        source, target = nodes[link.source], nodes[link.target]
        chord = target.box.centre - source.box.centre
        skips = self.layout.kind == "line" and abs(chord) > 1.5 * self._stop_gap
        has_opposite = (link.target, link.source) in self._pairs
        bend = 0.3 if skips else 0.1 * (has_opposite and self._is_roomy)
        heading = unit(chord) * (0.4 + 0.9j if skips else 1 + 4j * bend)
        start = source.box.centre + source.box.radius * unit(heading)
        end = target.box.centre - target.box.radius * unit(chord**2 * np.conj(heading))
        curve = Curve(arc_controls(start, end, bend * abs(end - start), 0.12 if skips else 0.3))
        edge = styler.edge(link, curve, (source, target))
        edge.head *= min(abs(end - start) / 22, 0.8) if abs(end - start) > 9 else 0
        if edge.color == LINE:
            edge.color, edge.tail = MUTED, edge.tail and MUTED
            edge.width *= 1 if styler.widths_show_cost else 0.6
        return edge

    def _names(self, nodes: Sequence[Node], edges: Sequence[Edge], styler: Styler) -> list[Label]:
        """Name the start, the ends and the states picked out, as far as there is room."""
        excerpt, given = self._diagram.excerpt, self._options.node_labels
        roles = map(styler.role_of_state, excerpt.states)
        groups = (
            [place for place, state in enumerate(excerpt.states) if given.of_state(state)],
            [] if excerpt.start is None else [excerpt.start],
            [place for place, node in enumerate(nodes) if node.double],
            [place for place, role in enumerate(roles) if role in (Role.ANSWER, Role.ALERT)],
        )
        wanted = [place for group in groups if len(group) <= MOST_NAMES for place in group]
        needed = {*groups[0], *groups[1], *groups[2][:MOST_FORCED]}
        # Hiding a piece of the plan is as bad as hiding many other edges.
        picked = [edge.curve.rough_points for edge in edges if edge.color in (ACCENT, ALERT)]
        lines = np.concatenate([[], *(edge.curve.rough_points for edge in edges), *picked * 20])
        labels: list[Label] = []
        theme = self._options.theme
        for place in dict.fromkeys(wanted):
            state = excerpt.states[place]
            text = given.of_state(state) or excerpt.nodes[state].get("label", name_of(state))
            label = Label(0, list(map(theme.text, theme.typeface.wrap(str(text), 20))))
            if self._put_beside(label, nodes[place].box, labels, lines, place in needed):
                labels.append(label)
        return labels

    def _put_beside(
        self, label: Label, dot: Box, others: Sequence[Label], lines: Points, may_hide_dots: bool
    ) -> bool:
        half, boxes = label.box.half, [other.box for other in others]
        sides = _SIDES[_SIDES.imag < 0] if self.layout.kind == "line" else _SIDES  # Under the arcs.
        spots = dot.centre + sides.real * half.real + 1j * sides.imag * half.imag
        spots += unit(sides) * (dot.radius + 3)
        fewest = math.inf
        for spot in spots:
            is_free = all(distance_to_box(spot - b.centre, half + b.half) > 2 for b in boxes)
            dots = np.count_nonzero(Box(spot, half).distance(self._points) <= self._radius + 1)
            if is_free and (may_hide_dots or not dots):
                hidden = 10 * dots + np.count_nonzero(Box(spot, half).distance(lines) < 1)
                if hidden < fewest:
                    label.centre, fewest = complex(spot), float(hidden)
        return fewest < math.inf


def _computed(diagram: Diagram, program: str | None) -> Positions:
    count, pairs = len(diagram.vertices), len(joined_pairs(diagram))
    most_pairs = MOST_PLACED + 100 if program == "dot" else MOST_PLACED_PAIRS
    if count > MOST_PLACED or pairs > most_pairs:
        raise too_large(
            f"the figure would have {count:,} states, in {pairs:,} joined pairs",
            f"without positions of their own it holds at most {MOST_PLACED:,} and {most_pairs:,}",
        )
    if program != "dot":
        return Positions(spring_points(diagram), "map")
    ranks = dot_layout(diagram, [Box.circle(0, 5)] * count, [0] * len(diagram.links), False, 1, 1)
    points = points_of(diagram, ranks)
    size = Box.around(points, 1).size
    return Positions(
        (points.real / size.real + 0.7j * points.imag / size.imag).astype(complex), "map"
    )
