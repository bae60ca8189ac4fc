"""Graphviz's language DOT, by recursive descent over the grammar in its manual.

Graphviz's own parser is not used. After a fault or a long chain it hands back what it has read so
far, it renames nodes that start with `%`, and it joins two groups however many edges that makes.
"""

import re
from collections import ChainMap
from dataclasses import dataclass, field
from itertools import pairwise, product

from graphplan.core.options import Weight, WeightOption
from graphplan.engine.view import Attributes
from graphplan.errors import LimitError
from graphplan.formats.files import MOST_DEPTH, File, too_deep
from graphplan.formats.networks import Edge, Network, Tokens, with_arrows
from graphplan.model.schema import Graph

TOKEN = re.compile(
    r"""(?:\s++|//.*+|\#.*+|/\*(?s:.*?)\*/)*+
    (?: (?P<mark>(?i:strict|graph|digraph|subgraph|node|edge)\b|->|--|[][{}=;,:+]|\Z)
      | (?P<word>(?:-?\.?[0-9][0-9.]*+(?:[eE][-+][0-9])?|\w|[^\0-\x7f\s])(?:\w|[^\0-\x7f\s])*+)
      | "(?P<text>(?:[^"\\]++|\\(?s:.))*+)"
      | <(?P<html>(?:[^<>]++|<[^<>]*+>)*+)>
      | (?P<fault>.) )""",
    re.VERBOSE,
)
ESCAPES = {'\\"': '"', "\\\n": ""}
MOST_JOINED = 1_000_000
"""How many more edges than characters a file may have, as `{a b} -> {c d}` makes four."""


@dataclass
class Scope:
    """A graph or a subgraph: its default attributes, and the nodes and subgraphs within it."""

    node: ChainMap[str, str] = field(default_factory=ChainMap)
    edge: ChainMap[str, str] = field(default_factory=ChainMap)
    members: dict[str, None] = field(default_factory=dict)
    subgraphs: "dict[str, Scope]" = field(default_factory=dict)


class DotParser(Tokens):
    """Reads a whole file into `nodes`, and into `joins` of one group of nodes to another."""

    def __init__(self, text: str):
        super().__init__(text, TOKEN, "DOT")
        self.nodes: dict[str, Attributes] = {}
        self.joins: list[tuple[list[str], list[str], Attributes, Attributes]] = []
        """The tails, the heads, the default attributes and the given ones."""
        self._scopes, self._edges_left = [Scope()], MOST_JOINED + len(text)
        self.is_strict, self.is_directed = self.skip("strict"), self.mark == "digraph"
        self.expect("digraph", "graph")
        if self.mark is None:
            self._name()
        self._body()
        if self.mark in ("strict", "graph", "digraph"):
            raise self.error("a second graph starts here. Keep only one.")
        if self.mark != "":
            raise self.error("the graph has ended before this. Look for a '}' too many.")

    def _body(self) -> None:
        self.expect("{")
        while not self.skip("}"):
            self._statement()
            self.skip(";")

    def _statement(self) -> None:
        scope = self._scopes[-1]
        if self.skip("node"):
            scope.node.update(self._attributes())
        elif self.skip("edge"):
            scope.edge.update(self._attributes())
        elif self.skip("graph"):
            self._attributes()
        elif self.mark is not None:
            self._chain(self._group())
        else:
            name = self._name()
            if self.skip("="):
                self._name()
            else:
                self._chain(self._node_list(name))

    def _chain(self, first: Scope | list[str]) -> None:
        """The rest of `a -> {b c} -> d [label=2]`, or of `a [label=A]`."""
        groups, arrow = [first], "->" if self.is_directed else "--"
        while self.mark in ("->", "--"):
            self.expect(arrow)
            groups.append(self._group())
        given = self._attributes()
        if len(groups) == 1 and isinstance(first, list):
            for name in first:
                self.nodes[name].update(given)
        for tails, heads in pairwise(g if isinstance(g, list) else g.members for g in groups):
            self._edges_left -= len(tails) * len(heads)
            if self._edges_left < 0:
                raise LimitError(
                    f"joining {len(tails):,} nodes to {len(heads):,} takes the graph past "
                    f"{MOST_JOINED:,} edges, the limit for those that are not listed one by one."
                )
            if tails and heads:
                self.joins.append((list(tails), list(heads), dict(self._scopes[-1].edge), given))

    def _group(self) -> Scope | list[str]:
        if self.mark not in ("subgraph", "{"):
            return self._node_list(self._name())
        outer = self._scopes[-1]
        scope = Scope(outer.node.new_child(), outer.edge.new_child())
        if self.skip("subgraph") and self.mark is None:
            scope = outer.subgraphs.setdefault(self._name(), scope)
        if len(self._scopes) > MOST_DEPTH:
            raise too_deep()
        self._scopes.append(scope)
        self._body()
        return self._scopes.pop()

    def _node_list(self, first: str) -> list[str]:
        names = [first]
        while self.mark in (":", ","):
            if self.skip(":"):  # A port, which only says where an edge is attached.
                self._name()
            elif self.skip(","):
                names.append(self._name())
        for name in names:
            if name not in self.nodes:
                self.nodes[name] = dict(self._scopes[-1].node)
            for scope in self._scopes[1:]:
                scope.members[name] = None
        return names

    def _attributes(self) -> Attributes:
        found: Attributes = {}
        while self.skip("["):
            while not self.skip("]"):
                name = self._name()
                self.expect("=")
                found[name] = self._name()
                if not self.skip(","):
                    self.skip(";")
        return found

    def _name(self) -> str:
        parts: list[str] = []
        while not parts or self.skip("+"):
            kind, text = self.take("a name")
            if kind == "text":
                text = re.sub(r"(?s)\\.", lambda pair: ESCAPES.get(pair[0], pair[0]), text)
            parts.append(text)
        return "".join(parts)

    def edges(self) -> list[tuple[str, str, Attributes]]:
        """Each edge, in Graphviz's order. In a strict graph, or by its key, one may come twice."""
        found: dict[object, tuple[str, str, Attributes]] = {}
        for tails, heads, defaults, given in self.joins:
            for ends in product(tails, heads):
                key = "" if self.is_strict else given.get("key", len(found))
                identity = ends if self.is_directed else frozenset(ends), key
                found.setdefault(identity, (*ends, dict(defaults)))[2].update(given)
        place = {name: place for place, name in enumerate(self.nodes)}
        return sorted(found.values(), key=lambda edge: (place[edge[0]], place[edge[1]]))


def read_dot(
    file: File, *, weight: WeightOption = Weight.DEFAULT, undirected: bool = False
) -> Graph:
    """A multigraph. An edge goes as its arrowheads point, and an invisible one is none."""
    drawing, edges = DotParser(file.text), []
    for tail, head, given in drawing.edges():
        data = _that_are_set(given)
        way = data.get("dir", "forward" if drawing.is_directed else "none")
        at_source = way in ("back", "both") and data.get("arrowtail") != "none"
        at_target = way in ("forward", "both") and data.get("arrowhead") != "none"
        if "invis" not in data.get("style", ""):
            edges.append(with_arrows(Edge(tail, head, data), at_source, at_target))
    nodes = [(name, _that_are_set(given)) for name, given in drawing.nodes.items()]
    # Graphviz lays a graph out by its weights, so they may not be meant as costs.
    return Network({}, nodes, edges, sure_costs=("cost", "length")).graph(weight, undirected)


def _that_are_set(attributes: Attributes) -> Attributes:
    return {name: value for name, value in attributes.items() if value not in ("", "\\N")}
