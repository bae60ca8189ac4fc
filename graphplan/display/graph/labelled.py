"""The figure of a model that is small enough for every node and edge to have its label."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from graphplan.core.numbers import is_number
from graphplan.display.graph.diagram import Diagram
from graphplan.display.graph.excerpt import Excerpt
from graphplan.display.graph.styling import EDGE_STYLES, Styler, picked_last
from graphplan.display.graph.wording import UNLABELLED, Wording
from graphplan.display.grid.cells import named_direction
from graphplan.display.layout.arranging import Source, arrange
from graphplan.display.layout.positions import Positions, own_positions
from graphplan.display.options import Options
from graphplan.display.scene.legend import Entry, Shading
from graphplan.display.scene.shapes import Edge, Label, Node, Scene
from graphplan.display.scene.style import ACCENT, ALERT, INK, LINE, MUTED, NAME_SIZE, PAPER
from graphplan.display.scene.text import BLANK, amount_text
from graphplan.model.result import Highlights, Role

USUAL_VALUE = "−8.88"
"""The states of an MDP have room for this, so that it is laid out the same before it is solved."""


class LabelledGraph:
    """One arrangement of a diagram, on which any of several results can be shown."""

    shading: Shading | None = None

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
            is_line="line" in (kind, own and own.kind),
            are_actions_evident=kind == "grid" and _are_actions_evident(excerpt, own),
            keeps_amounts=not options.has_costs,
        )
        self._placed = arrange(word, source, page, least_scale)
        if options.hides("costs") and any(map(self._placed.words.omits_amount, excerpt.edges)):
            # The legend must not give the costs away, but the layout stays that of the answer.
            self._placed = arrange(partial(word, keeps_amounts=True), self._placed.layout, page, 0)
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
            value = max([*texts, BLANK], key=width) * self._has_values
            below.append(list(filter(None, [estimate, value])))
        return below

    def _estimate(self, marks: Highlights, state: Any) -> str:
        estimate = marks.estimate(state)
        return "" if estimate is None else f"h = {self._options.value_text(estimate)}"

    def _value(self, marks: Highlights, state: Any) -> str:
        if marks.values is None or state not in marks.values:
            return ""
        text = self._options.value_text
        terms = "+".join(map(text, marks.terms.get(state, ())))
        return text(marks.values[state]) + f"={terms}" * bool(terms)

    def scene(self, marks: Highlights) -> tuple[Scene, list[Entry]]:
        """The figure with one result picked out, and its legend."""
        placed, excerpt = self._placed, self._diagram.excerpt
        styler = Styler(self._diagram, marks, self._options, placed.layout.kind == "grid")
        nodes = [self._node(place, marks, styler) for place in range(len(excerpt.states))]
        nodes += [Node(box, fill=LINE) for box in placed.boxes[len(nodes) :]]
        edges = [self._edge(k, nodes, styler) for k in range(len(self._diagram.links))]
        if placed.routes.start_arrow and excerpt.start is not None:
            edges.append(Edge(placed.routes.start_arrow, into=nodes[excerpt.start]))
            styler.explain(Entry("start", "start"), 0)
        scene = Scene(self._options.theme, edges=picked_last(edges), nodes=nodes)
        scene.extent = [placed.bounds.low, placed.bounds.high]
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

    def _answers(self, state: Any, marks: Highlights) -> list[str]:
        """A state's value, and its action where the arrows cannot tell it."""
        words, blanks = self._placed.words, self._options.blanks
        is_blank = blanks("values").of_state(state) and self._has_values
        texts = [BLANK if is_blank else self._value(marks, state)]
        taken = [a for a, role in marks.roles_of_actions(state).items() if role is Role.ANSWER]
        if words.has_actions_in_nodes and len(taken) == 1:
            texts.append(BLANK if blanks("policy").of_state(state) else words.action_text(taken[0]))
        return texts

    def _edge(self, k: int, nodes: list[Node], styler: Styler) -> Edge:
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
            edge.label = Label(placed.labels[k], lines)
        return edge

    def _notes(self, marks: Highlights) -> list[Entry]:
        """How to read the labels."""
        words, excerpt, notes = self._placed.words, self._diagram.excerpt, []
        has_dots = len(self._diagram.vertices) > len(excerpt.states)
        ours = [
            e for link in self._diagram.links if words.own_label(link) is None for e in link.edges
        ]
        has_amounts = not all(map(words.omits_amount, ours))
        if words.brevity == UNLABELLED:
            notes.append("edge labels left out")
        elif has_amounts if excerpt.is_chain else has_dots or any(e.chance < 1 for e in ours):
            # An action that is a number could be taken for one of the other two.
            has_stakes = not has_dots and any(map(is_number, words.actions))
            parts = ["action"] * has_stakes + ["probability"] + [words.noun] * has_amounts
            notes.append(f"edges: {', '.join(parts)}")
        if marks.values:
            discount = f" at discount {amount_text(marks.discount)}" * (marks.discount != 1)
            action = ", and its action" * bool(words.has_actions_in_nodes and marks.policy)
            notes.append(f"in each state: its {marks.value_name}{discount}{action}")
        return [*map(Entry, notes), *words.entries]


def _are_actions_evident(excerpt: Excerpt, own: Positions | None) -> bool:
    """Whether every action is named after the way that its arrow points."""
    points = {} if own is None else dict(zip(excerpt.states, own.points.tolist(), strict=True))
    return bool(points) and all(
        edge.chance == 1
        and named_direction(edge.action) == points[edge.target] - points[edge.state]
        for edge in excerpt.edges
    )
