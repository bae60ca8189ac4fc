"""The colours and widths that stand for roles, terrain and costs, with their legend entries."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from graphplan.display.graph.diagram import Diagram, Link
from graphplan.display.options import Options
from graphplan.display.scene import style
from graphplan.display.scene.geometry import Box, Curve
from graphplan.display.scene.legend import Entry
from graphplan.display.scene.shapes import Edge, Node
from graphplan.display.scene.text import amount_text
from graphplan.display.scene.theme import checked_color
from graphplan.display.transitions import Transition, caption_of, roles_of_edges
from graphplan.model.result import Highlights, Role
from graphplan.text import name_of

EDGE_STYLES = {
    Role.TREE: (style.ACCENT, 1.7),
    Role.TIE: (style.TIE, 1.7),
    Role.ANSWER: (style.ACCENT, style.THICK),
    Role.ALERT: (style.ALERT, style.THICK),
}
NODE_STYLES = {
    Role.SETTLED: Entry("", "node", style.LINE, style.SETTLED),
    Role.FRONTIER: Entry("", "node", style.INK, style.FRONTIER, 1.3, "--"),
    Role.ANSWER: Entry("", "node", style.ACCENT, style.ACCENT_TINT, 1.6),
    Role.ALERT: Entry("", "node", style.ALERT, style.ALERT_TINT, 2.0),
}
"""Each role has a width or a dash of its own, so that it survives grey print."""
DEAREST = 2.3
"""The width of the dearest edge, where width shows cost."""


class Styler:
    """Styles the nodes and edges of a diagram, and collects a legend of what it has used."""

    def __init__(
        self, diagram: Diagram, marks: Highlights, options: Options, widths_show_cost: bool
    ):
        self._diagram, self._marks, self._options = diagram, marks, options
        self._excerpt = excerpt = diagram.excerpt
        self._roles = roles_of_edges(marks, excerpt.edges, excerpt.is_mdp)
        self._edge_roles = set(self._roles.values())
        self._entries: dict[Entry, int] = {}
        self._costs = sorted({edge.size for edge in excerpt.edges if math.isfinite(edge.size)})
        self._likeliest: dict[tuple[Any, Any], float] = {}
        for edge in sorted(self._roles, key=lambda edge: edge.chance):
            self._likeliest[edge.state, edge.action] = edge.chance
        self._has_one_way = any(not link.back and not link.is_loop for link in diagram.links)
        self.widths_show_cost = (
            widths_show_cost
            and len(self._costs) > 1
            and not (excerpt.is_mdp or options.hides("costs"))
        )

    @property
    def entries(self) -> list[Entry]:
        """The legend: the model's own signs, then the result's."""
        notes = [Entry(self._marks.note)] if self._marks.note else []
        return sorted(self._entries, key=self._entries.__getitem__) + notes

    def explain(self, entry: Entry, rank: int = 3) -> None:
        """Add an entry to the legend."""
        self._entries[entry] = rank

    def role_of(self, edges: Iterable[Transition]) -> Role | None:
        """The strongest role among some edges, unless it is left for the reader to find."""
        picked = filter(self._roles.__contains__, edges)
        is_blank = self._options.blanks("policy").of_state
        return max((self._roles[e] for e in picked if not is_blank(e.state)), default=None)

    def role_of_state(self, state: Any) -> Role | None:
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

    def node(self, state: Any, box: Box) -> Node:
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
            node.fill = self._options.theme.mix(fill, style.MUTED) if role is Role.SETTLED else fill
        node.fill = self._options.node_colors.of_state(state) or node.fill
        if (width := self._options.node_widths.of_state(state)) is not None:
            node.width = width
        return node

    def _own_fill(self, hints: Mapping[str, Any]) -> str | None:
        if "color" in hints:
            from matplotlib.colors import is_color_like

            # `nx.greedy_color` and its like leave numbers under this name.
            if isinstance(hints["color"], str | tuple) and is_color_like(hints["color"]):
                return checked_color(hints["color"], "color")
        elif (terrain := str(hints.get("terrain"))) in style.TERRAINS:
            self.explain(Entry(terrain, "node", fill=terrain), 2)
            return terrain
        return None

    def edge(self, link: Link, curve: Curve, ends: tuple[Node, Node]) -> Edge:
        """The edge of a link, without its label."""
        edge = Edge(curve, ends=ends)
        if link.back and self._has_one_way:
            edge.tail = style.LINE
        elif link.back:  # Where every road runs both ways, arrowheads would only clutter.
            edge.head = 0
            if not self._excerpt.is_undirected:
                self.explain(Entry("both ways", "line"), 2)
        if self.widths_show_cost:
            edge.width = self._width(min(each.size for each in link.edges))
            for cost in (self._costs[0], self._costs[-1]):
                self.explain(Entry(f"cost {amount_text(cost)}", "line", width=self._width(cost)))
        if not self._excerpt.is_mdp and link.edges[0].size == math.inf:
            edge.color, edge.dash = style.MUTED, ":"
        if role := self.role_of_link(link):
            self._pick_out(edge, link, role)
        edges = link.edges + link.back
        edge.color = self._options.edge_colors.of_edges(edges) or edge.color
        if (width := self._options.edge_widths.of_edges(edges)) is not None:
            edge.width = width
        return edge

    def _pick_out(self, edge: Edge, link: Link, role: Role) -> None:
        edge.color, width = EDGE_STYLES[role]
        if self.widths_show_cost and role >= Role.ANSWER:
            edge.halo, width = self._options.theme.mix(style.PAPER, edge.color, 0.27), 1.5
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
        return text + " (to its likeliest outcome)" * is_partial

    def _width(self, cost: float) -> float:
        """Widths go by rank, or a pit at 100 would make a swamp at 20 look like a step at 1."""
        share = min(bisect_left(self._costs, cost) / (len(self._costs) - 1), 1)
        return 0.8 + (DEAREST - 0.8) * share


def picked_last(edges: Sequence[Edge]) -> list[Edge]:
    """The edges in drawing order, with those that stand out on top."""
    return sorted(edges, key=lambda edge: edge.color not in (style.LINE, style.MUTED))
