"""Figures of nodes and edges: with a label on each, or as a sketch if there are too many."""

import math
from bisect import bisect_left
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from graphplan.core.protocols import Action
from graphplan.display.cells import named_direction
from graphplan.display.diagram import Diagram, Excerpt, Link, too_large
from graphplan.display.edges import (
    EDGE_STYLES,
    NODE_STYLES,
    ModelEdge,
    caption_of,
    picked_last,
    roles_of_edges,
    value_note,
)
from graphplan.display.layout.arranging import Source, arrange, carried_out, points_of
from graphplan.display.layout.graphviz import dot_points
from graphplan.display.layout.positions import Positions, joined_pairs, layout_of, own_positions
from graphplan.display.layout.saved import Layout
from graphplan.display.layout.springs import neato_start
from graphplan.display.notes import add_notes
from graphplan.display.options import Options
from graphplan.display.scene.geometry import STEP, Curve, Rect, arc_controls, fit, unit
from graphplan.display.scene.shapes import Entry, Label, Node, Scene, Shading, Stroke, map_room
from graphplan.display.scene.text import BLANK, amount_text
from graphplan.display.scene.theme import (
    ACCENT,
    ALERT,
    INK,
    LINE,
    MUTED,
    NAME_SIZE,
    PAPER,
    TERRAINS,
    checked_color,
    half_size,
)
from graphplan.display.wording import PADDING, UNLABELLED, Wording
from graphplan.engine.rows import Floats
from graphplan.model.result import Highlights, Role
from graphplan.text import counted, name_of

DEAREST = 2.3
"""The width of the dearest edge, where width shows cost."""
USUAL_VALUE = "−8.88"
"""The states of an MDP have room for this, so that it is laid out the same before it is solved."""
MOST_PLACED = 500
MOST_PLACED_PAIRS = 5_000
"""How many states, and joined pairs of them, are laid out where the model gives no positions."""
MOST_NAMES = 30
MOST_FORCED = 3
"""The start and this many ends are named even where their names hide other dots."""
_SIDES = np.array([-1j, 1j, 1, -1, 1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j])


class Styler:
    """Styles the nodes and edges of a diagram, and collects a legend of what it has used."""

    def __init__(
        self, diagram: Diagram, marks: Highlights, options: Options, widths_show_cost: bool
    ):
        self._diagram, self._marks, self._options = diagram, marks, options
        self._excerpt = excerpt = diagram.excerpt
        if excerpt.is_chain and not excerpt.only_policy:  # Its policy would pick out every edge.
            marks = replace(marks, policy=None)
        self._roles = roles_of_edges(marks, excerpt.edges, excerpt.is_mdp)
        self._edge_roles = set(self._roles.values())
        self._entries: dict[Entry, int] = {}
        self._costs = sorted({edge.size for edge in excerpt.edges if math.isfinite(edge.size)})
        self._likeliest: dict[tuple[Hashable, Action], float] = {}
        for edge in sorted(self._roles, key=lambda edge: edge.chance):
            self._likeliest[edge.state, edge.action] = edge.chance
        self._has_one_way = any(not link.back and not link.is_loop for link in diagram.links)
        self._widths_show_cost = (
            widths_show_cost
            and len(self._costs) > 1
            and not (excerpt.is_mdp or options.hides("costs"))
        )

    @property
    def entries(self) -> list[Entry]:
        """The legend: the model's own signs, then the result's."""
        notes = [Entry(self._marks.note)] if self._marks.note else []
        notes += [Entry(self._excerpt.note, is_vital=True)] if self._excerpt.note else []
        return sorted(self._entries, key=self._entries.__getitem__) + notes

    def explain(self, entry: Entry, rank: int = 3) -> None:
        """Add an entry to the legend."""
        self._entries[entry] = rank

    def role_of(self, edges: Iterable[ModelEdge]) -> Role | None:
        """The strongest role among some edges, unless it is left for the reader to find."""
        picked = filter(self._roles.__contains__, edges)
        is_blank = self._options.blanks("policy").of_state
        return max((self._roles[e] for e in picked if not is_blank(e.state)), default=None)

    def role_of_state(self, state: Hashable) -> Role | None:
        """The role of a state, unless it is left for the reader to find."""
        is_blank = self._options.blanks("policy").of_state(state)
        return None if is_blank else self._marks.states.get(state)

    def role_of_link(self, link: Link) -> Role | None:
        """Where outcomes share arrows, an action stands out only on those of its likeliest."""
        return self.role_of(
            edge
            for edge in link.edges + link.back
            if not self._diagram.is_bundled
            or math.isclose(edge.chance, self._likeliest.get((edge.state, edge.action), 0))
        )

    def node(self, state: Hashable, box: Rect) -> Node:
        """The node of a state, without its text."""
        hints = self._excerpt.nodes[state]
        node = Node(box, name=name_of(state), double=bool(hints["end"]))
        if node.double:
            self.explain(Entry("end" if self._excerpt.is_mdp else "goal", "node", double=True), 1)
        if state in self._excerpt.fringe:
            node.dash = ":"
            self.explain(Entry("has further edges", "node", dash=":"))
        if role := self.role_of_state(state):
            look = NODE_STYLES[role]
            node.color, node.fill, node.width, node.dash = look[2:6]
            if role not in self._edge_roles or (role is Role.ALERT and self._marks.values):
                self.explain(look._replace(text=self._caption(role)), 4 + role)
        if fill := self._own_fill(hints):
            # A settled state has no outline of its own, so it greys the colour of its terrain.
            node.fill = self._options.theme.mix(fill, MUTED) if role is Role.SETTLED else fill
        node.fill = self._options.node_colors.of_state(state) or node.fill
        if (width := self._options.node_widths.of_state(state)) is not None:
            node.width = width
        return node

    def _own_fill(self, hints: Mapping[str, object]) -> str | None:
        if "color" in hints:
            from matplotlib.colors import is_color_like

            # `nx.greedy_color` and its like leave numbers under this name.
            if isinstance(hints["color"], str | tuple) and is_color_like(hints["color"]):
                return checked_color(hints["color"], "color")
        elif (terrain := str(hints.get("terrain"))) in TERRAINS:
            self.explain(Entry(terrain, "node", fill=terrain), 2)
            return terrain
        return None

    def edge(self, link: Link, curve: Curve, ends: tuple[Node, Node]) -> Stroke:
        """The edge of a link, without its label."""
        edge = Stroke(curve, ends=ends)
        if link.back and self._has_one_way:
            edge.tail = LINE
        elif link.back:  # Where every road runs both ways, arrowheads would only clutter.
            edge.head = 0
            if not self._excerpt.is_undirected:
                self.explain(Entry("both ways", "line"), 2)
        if self._widths_show_cost:
            edge.width = self._width(min(each.size for each in link.edges))
            for cost in (self._costs[0], self._costs[-1]):
                self.explain(Entry(f"cost {amount_text(cost)}", "line", width=self._width(cost)))
        if not self._excerpt.is_mdp and link.edges[0].size == math.inf:
            edge.color, edge.dash = MUTED, ":"
        if role := self.role_of_link(link):
            self._pick_out(edge, link, role)
        edges = link.edges + link.back
        edge.color = self._options.edge_colors.of_edges(edges) or edge.color
        if (width := self._options.edge_widths.of_edges(edges)) is not None:
            edge.width = width
        return edge

    def _pick_out(self, edge: Stroke, link: Link, role: Role) -> None:
        edge.color, width = EDGE_STYLES[role]
        if self._widths_show_cost and role >= Role.ANSWER:
            edge.halo, width = self._options.theme.mix(PAPER, edge.color, 0.27), 1.5
            edge.width = max(edge.width, width)
        else:
            likelihood = 1 if link.kind == "action" else max(each.chance for each in link.edges)
            edge.width += max(width - edge.width, 0) * (0.15 + 0.85 * likelihood)
        if link.back and self.role_of(link.edges) is self.role_of(link.back):
            edge.tail = edge.tail and edge.color
        elif link.back:
            edge.head = 1
            if self.role_of(link.back) is role and edge.ends:
                edge.curve, edge.ends = edge.curve.reversed(), edge.ends[::-1]
        if role is not Role.ALERT or not self._marks.values:
            entry = Entry(self._caption(role), "arrow", edge.color, width=width, halo=edge.halo)
            self.explain(entry, 4 + role)

    def _caption(self, role: Role) -> str:
        text = caption_of(self._marks, role, not self._options.hides("costs", "values"))
        is_partial = self._diagram.is_bundled and role is Role.ANSWER
        return f"{text} (to its likeliest outcome)" if is_partial else text

    def _width(self, cost: float) -> float:
        """Widths go by rank, or a pit at 100 would make a swamp at 20 look like a step at 1."""
        share = min(bisect_left(self._costs, cost) / (len(self._costs) - 1), 1)
        return 0.8 + (DEAREST - 0.8) * share


class LabelledGraph:
    """One arrangement of a diagram, on which any of several results can be shown."""

    shading: Shading | None = None
    is_labelled = True

    def __init__(
        self,
        diagram: Diagram,
        shown: Sequence[Highlights],
        options: Options,
        source: Source,
        page: complex,
        least_scale: float,
    ):
        """Edges lose their labels if the page would hold them only below `least_scale`."""
        self._diagram, self._options, excerpt = diagram, options, diagram.excerpt
        own, kind = own_positions(excerpt), getattr(source, "kind", None)
        self._has_values = any(marks.values for marks in shown) or (
            excerpt.is_mdp and (options.hides("values") or not excerpt.is_chain)
        )
        word = partial(
            Wording,
            diagram,
            options,
            noun=shown[0].amount_name if excerpt.is_mdp else "cost",
            below=self._lines_below(shown),
            # A line keeps its narrow labels when it is folded, or comes back as a saved layout.
            is_line="line" in (kind, own and own.kind) and not diagram.leaves,
            are_actions_evident=kind == "grid" and _are_actions_evident(excerpt, own),
            keeps_amounts=not options.has_costs,
        )
        self._placed = arrange(word, source, page, least_scale)
        if options.hides("costs") and any(map(self._placed.words.omits_amount, excerpt.edges)):
            # The legend must not give the costs away, but the layout stays that of the answer.
            self._placed = arrange(partial(word, keeps_amounts=True), self._placed.layout, page, 0)
        if any(self._placed.words.adjustments):  # They come last, so that they move no node.
            adjusted = carried_out(self._placed.words, self._placed.layout, is_adjusted=True)
            self._placed = adjusted or self._placed
        self.layout, self.scale_on = self._placed.layout, self._placed.scale_on

    def _lines_below(self, shown: Sequence[Highlights]) -> list[list[str]]:
        """For each state, the widest of what any of the results writes under its name."""
        excerpt, width = self._diagram.excerpt, self._options.theme.typeface.width
        values = [[self._value(marks, state) for marks in shown] for state in excerpt.states]
        if excerpt.is_mdp:
            values = [[USUAL_VALUE, *(text for texts in values for text in texts)]] * len(values)
        below = []
        for state, texts in zip(excerpt.states, values, strict=True):
            estimate = max((self._estimate(marks, state) for marks in shown), key=width)
            value = max([*texts, BLANK], key=width) if self._has_values else ""
            below.append(list(filter(None, [estimate, value])))
        return below

    def _estimate(self, marks: Highlights, state: Hashable) -> str:
        estimate = marks.estimate(state)
        return "" if estimate is None else f"h = {self._options.value_text(estimate)}"

    def _value(self, marks: Highlights, state: Hashable) -> str:
        if marks.values is None or state not in marks.values:
            return ""
        text = self._options.value_text
        value = text(marks.values[state])
        terms = [text(term) for term in marks.terms.get(state, ()) if term is not None]
        return f"{value}={'+'.join(terms)}" if terms else value

    def scene(self, marks: Highlights) -> tuple[Scene, list[Entry]]:
        """The figure with one result picked out, and its legend."""
        placed, excerpt = self._placed, self._diagram.excerpt
        styler = Styler(self._diagram, marks, self._options, placed.layout.kind == "grid")
        nodes = [self._node(place, marks, styler) for place in range(len(excerpt.states))]
        nodes += [Node(box, fill=LINE) for box in placed.boxes[len(nodes) :]]
        for leaf, place in self._diagram.leaves.items():
            lines = list(map(self._options.theme.text, placed.words.names[place]))
            nodes[leaf] = Node(placed.boxes[leaf], lines)
        edges = [self._edge(k, nodes, styler) for k in range(len(self._diagram.links))]
        if placed.routes.start_arrow and excerpt.start is not None:
            edges.append(Stroke(placed.routes.start_arrow, into=nodes[excerpt.start]))
            styler.explain(Entry("start", "start"), 0)
        scene = Scene(self._options.theme, edges=picked_last(edges), nodes=nodes)
        scene.extent = [placed.bounds.low, placed.bounds.high]
        _add_notes(scene, excerpt, nodes, self._options)
        return scene, styler.entries + self._notes(marks)

    def _node(self, place: int, marks: Highlights, styler: Styler) -> Node:
        state, theme = self._diagram.excerpt.states[place], self._options.theme
        node = styler.node(state, self._placed.boxes[place])
        ink = theme.ink_on(node.fill)
        lines = [theme.text(name, NAME_SIZE, ink) for name in self._placed.words.names[place]]
        lines += [theme.text(text, color=ink) for text in [self._estimate(marks, state)] if text]
        color = ACCENT if node.fill == PAPER else ink
        node.lines = lines + [theme.text(t, color=color) for t in self._answers(state, marks) if t]
        return node

    def _answers(self, state: Hashable, marks: Highlights) -> list[str]:
        """A state's value, and its action where the arrows cannot tell it."""
        words, blanks = self._placed.words, self._options.blanks
        is_blank = blanks("values").of_state(state) and self._has_values
        texts = [BLANK if is_blank else self._value(marks, state)]
        taken = [a for a, role in marks.roles_of_actions(state).items() if role is Role.ANSWER]
        if words.has_actions_in_nodes and len(taken) == 1:
            texts.append(BLANK if blanks("policy").of_state(state) else words.action_text(taken[0]))
        return texts

    def _edge(self, k: int, nodes: list[Node], styler: Styler) -> Stroke:
        placed, link = self._placed, self._diagram.links[k]
        edge = styler.edge(link, placed.routes.curves[k], (nodes[link.source], nodes[link.target]))
        edge.dash = placed.words.dashes.get(link.edges[0].action, edge.dash)
        if placed.words.brevity == UNLABELLED and edge.color == LINE and placed.layout.crowded:
            edge.color, edge.width = MUTED, 0.6 * edge.width  # The answer must stand out of these.
        role = styler.role_of_link(link)
        if link.kind == "action" and role:
            nodes[link.target].fill = nodes[link.target].color = EDGE_STYLES[role][0]
        if k in placed.labels:
            accent, lines = ALERT if role is Role.ALERT else ACCENT, []
            for text, edges in placed.words.caption(link):
                is_picked = role and styler.role_of([*edges, *link.back])
                lines.append(self._options.theme.text(text, color=accent if is_picked else INK))
            edge.label = label = Label(placed.labels[k], lines)
            # The room would hold a blank. A narrower text keeps to the side where its edge is.
            spare = placed.words.rooms[k].real - PADDING - label.box.half.real
            ways = edge.curve.points - label.centre
            if abs(way := ways[np.abs(ways).argmin()].real) > STEP and not edge.halo:
                label.centre += float(np.clip(way, -spare, spare))
        return edge

    def _notes(self, marks: Highlights) -> list[Entry]:
        """How to read the labels and the states."""
        words = self._placed.words
        notes = [words.order_of_numbers]
        if marks.values:
            note = value_note(marks.value_name, marks.discount)
            has_action = words.has_actions_in_nodes and marks.policy
            notes.append(f"{note}, and its action" if has_action else note)
        vital = (entry._replace(is_vital=True) for entry in words.entries)
        return [*map(Entry, filter(None, notes)), *vital]


def _add_notes(scene: Scene, excerpt: Excerpt, nodes: Sequence[Node], options: Options) -> None:
    notes = options.notes.values.items()
    add_notes(scene, [(nodes[excerpt.places[s]], text) for s, text in notes if s in excerpt.places])


def _are_actions_evident(excerpt: Excerpt, own: Positions | None) -> bool:
    """Whether every action is named after the way that its arrow points."""
    points = {} if own is None else dict(zip(excerpt.states, own.points.tolist(), strict=True))
    return bool(points) and all(
        edge.chance == 1
        and named_direction(edge.action) == points[edge.target] - points[edge.state]
        for edge in excerpt.edges
    )


class Sketch:
    """Places for the dots, on which any of several results can be shown."""

    is_labelled = False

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
            room = map_room(page, self.shading is not None, margin=40)
            scale = fit(Rect.around(given.points).size, room)
            source = layout_of(diagram, given.points * min(scale, 1e12), given.kind)
        self.layout = source
        self._points = points_of(diagram, source)
        lengths = np.abs(np.diff(self._points[joined_pairs(diagram)]))
        self._pitch = float(np.median(lengths)) if lengths.size else 20.0
        if source.kind == "line":
            self._pitch = np.ptp(self._points.real) / max(len(self._points) - 1, 1)
        # Maps have clusters of states, so the more there are, the smaller the dots must be.
        largest = 5.0 if source.kind == "grid" else min(40 / math.sqrt(len(self._points)), 5.0)
        self._radius = max(min(0.2 * self._pitch, largest), 0.5)

    def _values(self, marks: Highlights) -> Floats:
        values, is_blank = marks.values or {}, self._options.blanks("values").of_state
        states = self._diagram.excerpt.states if values else []
        return np.array([np.nan if is_blank(s) else values.get(s, np.nan) for s in states], float)

    def scene(self, marks: Highlights) -> tuple[Scene, list[Entry]]:
        """The figure with one result picked out, and its legend."""
        diagram, theme = self._diagram, self._options.theme
        styler = Styler(diagram, marks, self._options, widths_show_cost=False)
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
                Stroke(Curve.line(tip - 14, tip), INK, 1.1, into=nodes[diagram.excerpt.start])
            )
            styler.explain(Entry("start", "start"), 0)
        scene = Scene(theme, edges=picked_last(edges))
        scene.nodes = sorted(nodes, key=lambda node: node.box.radius)
        scene.labels = self._names(nodes, edges, styler)
        # A name cannot avoid every edge and dot here, so it hides those under it.
        scene.nodes += [Node(label.box.grown(0.5), color=None) for label in scene.labels]
        _add_notes(scene, diagram.excerpt, nodes, self._options)
        sizes = counted(len(nodes), "state"), counted(len(diagram.excerpt.edges), "edge")
        left_out = "labels and loops" if len(edges) < len(diagram.links) else "labels"
        note = Entry(f"{sizes[0]} and {sizes[1]}, {left_out} left out", is_vital=True)
        return scene, [*styler.entries, note]

    def _dot(self, place: int, styler: Styler) -> Node:
        node = styler.node(self._diagram.excerpt.states[place], Rect(self._points[place], 0))
        radius = self._radius
        if node.double or place == self._diagram.excerpt.start:
            radius = max(radius + 1, 4.5 if node.double else 3)
        else:
            node.width, node.dash = min(node.width, 0.35 * radius), "-"
            if radius < 1.5 and node.fill == PAPER:
                node.fill = node.color = MUTED
        node.box = Rect.circle(node.box.centre, radius)
        return node

    def _edge(self, link: Link, nodes: Sequence[Node], styler: Styler) -> Stroke:
        source, target = nodes[link.source], nodes[link.target]
        chord = target.box.centre - source.box.centre
        skips = self.layout.kind == "line" and abs(chord) > 1.5 * self._pitch
        heading = unit(chord) * (0.4 + 0.9j if skips else 1)
        start = source.box.centre + source.box.radius * unit(heading)
        end = target.box.centre - target.box.radius * unit(chord**2 * np.conj(heading))
        curve = Curve(arc_controls(start, end, 0.3 * abs(end - start) if skips else 0, 0.12))
        edge = styler.edge(link, curve, (source, target))
        edge.head *= min(abs(end - start) / 22, 0.8) if abs(end - start) > 9 else 0
        if edge.color == LINE:
            edge.color, edge.tail = MUTED, edge.tail and MUTED
            edge.width *= 0.6
        return edge

    def _names(self, nodes: Sequence[Node], edges: Sequence[Stroke], styler: Styler) -> list[Label]:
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
        strokes = np.concatenate([[], *(edge.curve.rough_points for edge in edges), *picked * 20])
        labels: list[Label] = []
        theme = self._options.theme
        for place in dict.fromkeys(wanted):
            state = excerpt.states[place]
            text = given.of_state(state) or excerpt.nodes[state].get("label", name_of(state))
            lines = list(map(theme.text, theme.typeface.wrap(str(text), 20)))
            boxes = self._beside(nodes[place].box, half_size(lines), labels)
            dots = {box: (box.distance(self._points) <= self._radius + 1).sum() for box in boxes}
            if boxes := [box for box in boxes if place in needed or not dots[box]]:
                hidden = [10 * dots[box] + (box.distance(strokes) < 1).sum() for box in boxes]
                labels.append(Label(boxes[np.argmin(hidden)].centre, lines))
        return labels

    def _beside(self, dot: Rect, half: complex, others: Sequence[Label]) -> list[Rect]:
        """The boxes round a dot that touch no other label."""
        sides = _SIDES[_SIDES.imag < 0] if self.layout.kind == "line" else _SIDES  # Under the arcs.
        spots = dot.centre + sides.real * half.real + 1j * sides.imag * half.imag
        spots += unit(sides) * (dot.radius + 3)
        for other in others:
            spots = spots[Rect(other.centre, half + other.box.half).distance(spots) > 2]
        return [Rect(spot, half) for spot in spots.tolist()]


def _computed(diagram: Diagram, program: str | None) -> Positions:
    count, pairs = len(diagram.vertices), len(joined_pairs(diagram))
    most_pairs = MOST_PLACED + 100 if program == "dot" else MOST_PLACED_PAIRS
    if count > MOST_PLACED or pairs > most_pairs:
        raise too_large(
            f"the figure would have {count:,} states, in {pairs:,} joined pairs",
            f"without positions of their own it holds at most {MOST_PLACED:,} and {most_pairs:,}",
        )
    if program != "dot":
        return Positions(neato_start(diagram), "map")
    points = dot_points(diagram, [Rect.circle(0, 5)] * count, [0] * len(diagram.links), False, 1)
    size = Rect.around(points, 1).size
    points.real /= size.real
    points.imag *= 0.7 / size.imag
    return Positions(points, "map")
