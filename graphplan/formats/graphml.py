"""GraphML, as NetworkX, OSMnx, igraph, Gephi and yEd save it.

NetworkX's reader is not used. It leaves out default values, nested graphs and yEd's arrowheads,
lets an edge replace another with the same id, and stops at a flaw in an attribute that is not used.
"""

import io
from collections.abc import Callable
from functools import cache
from typing import Any
from xml.etree.ElementTree import Element

import networkx as nx

from graphplan.core.options import Weight, WeightOption
from graphplan.engine.packed import PackedGraph
from graphplan.engine.view import Attributes
from graphplan.formats.edges import edge_columns, edge_keys
from graphplan.formats.files import File, quoted
from graphplan.formats.names import distinct_texts, plain_name, read_name
from graphplan.formats.networks import FLAGS, Edge, Network, parse_xml, with_arrows
from graphplan.formats.numerals import read_decimal, written_number
from graphplan.model.loading import to_graph
from graphplan.model.schema import Graph

OURS = "graphplan_names"
"""Marks a graph whose text spells numbers and tuples as `read_name` reads them."""
SPELT = frozenset({"action", "label", "color", "key"})
TYPES: dict[str | None, Callable[[str], Any]] = {
    "boolean": lambda text: FLAGS[text.strip().lower()],
    **dict.fromkeys(("int", "integer", "long"), int),
    **dict.fromkeys(("float", "double"), read_decimal),
}


def read_graphml(
    file: File, *, weight: WeightOption = Weight.DEFAULT, undirected: bool = False
) -> Graph:
    """A multigraph. Its nodes are the file's ids, as text unless graphplan wrote the file."""
    document = Document(file)
    top = document.only_graph()
    attributes = document.attributes(top)
    is_ours = bool(attributes.pop(OURS, False))
    found: dict[str, list[Element]] = {"node": [], "edge": []}
    edges = []
    for graph in top.iter("graph"):
        found["node"] += graph.findall("node")
        found["edge"] += (listed := graph.findall("edge"))
        is_directed = graph.get("edgedefault") == "directed"
        edges += [document.edge(edge, is_directed, is_ours) for edge in listed]
    nodes = [document.item(node, ["id"], is_ours) for node in found["node"]]
    network = Network(
        attributes, nodes, edges, lambda kind, k, *message: document.error(found[kind][k], *message)
    )
    # igraph and yEd number their nodes, and keep the real names in an attribute.
    keys = document.root.findall("key")
    has_made_up_ids = any(key.get("id") == "v_name" or key.get("yfiles.type") for key in keys)
    return network.graph(weight, undirected, has_made_up_ids)


class Document:
    """The elements of a GraphML file, where they stand in it, and what their keys mean."""

    def __init__(self, file: File):
        self.root, self.error = parse_xml(file)
        self._read_name = cache(read_name)  # A node is named once for each of its edges.
        self._keys = {
            key.get("id"): (
                key.get("attr.name", key.get("id", "")),
                TYPES.get(key.get("attr.type"), str),
            )
            for key in self.root.findall("key")
        }
        self._defaults = {
            kind: dict(
                self._item(key.get("id"), default.text or "")
                for key in self.root.findall("key")
                for default in key.findall("default")
                if key.get("for", "all") in (kind, "all") and not len(default)
            )
            for kind in ("graph", "node", "edge")
        }

    def only_graph(self) -> Element:
        graphs = self.root.findall("graph")
        if len(graphs) != 1:
            message = f"expected one <graph> inside <graphml>, but there are {len(graphs)}."
            raise self.error(graphs[1] if graphs else self.root, message)
        if (hyperedge := self.root.find(".//hyperedge")) is not None:
            raise self.error(hyperedge, "graphplan reads edges, but not hyperedges.")
        return graphs[0]

    def _item(self, key: str | None, text: str) -> tuple[str, Any]:
        """A name and a value. What does not fit its type stays text, and is refused if used."""
        name, convert = self._keys[key]
        try:
            return name, convert(text)
        except (KeyError, ValueError):
            return name, text

    def attributes(self, element: Element) -> Attributes:
        """An element's data, by name."""
        found = dict(self._defaults[element.tag])
        for data in element.findall("data"):
            if (key := data.get("key")) not in self._keys:
                raise self.error(element, f"no <key> has the id {quoted(key)}.")
            found.update(_drawn_in_yed(data) if len(data) else [self._item(key, data.text or "")])
        return found

    def item(self, element: Element, ids: list[str], is_ours: bool) -> Any:
        """The names that a node or an edge gives, and then its attributes."""
        attributes, name = self.attributes(element), self._read_name if is_ours else str
        if is_ours:
            attributes |= {key: name(str(attributes[key])) for key in SPELT & attributes.keys()}
        try:
            return (*[name(element.attrib[key]) for key in ids], attributes)
        except KeyError as error:
            raise self.error(element, f"this {element.tag} has no {error}.") from None

    def edge(self, element: Element, is_directed: bool, is_ours: bool) -> Edge:
        """An edge, which goes as its arrowheads point if it has any drawn."""
        source, target, attributes = self.item(element, ["source", "target"], is_ours)
        if "id" in element.attrib and not is_ours:  # NetworkX and OSMnx keep the key there.
            attributes.setdefault("key", self._read_name(element.attrib["id"]))
        is_directed = FLAGS.get(element.get("directed", "").lower(), is_directed)
        edge = Edge(source, target, attributes, is_directed)
        if (arrows := next(element.iter("Arrows"), None)) is not None:
            return with_arrows(
                edge, *(arrows.get(end, "none") != "none" for end in ("source", "target"))
            )
        return edge


def _drawn_in_yed(data: Element) -> Attributes:
    """The label and the position in yEd's graphics, where y runs down."""
    labels = (label.text for tag in ("NodeLabel", "EdgeLabel") for label in data.iter(tag))
    found: Attributes = {}
    if text := next((text.strip() for text in labels if text and text.strip()), None):
        found["label"] = text
    for box in data.iter("Geometry"):
        y = box.get("y", "0")
        found |= {"x": box.get("x", "0"), "y": y[1:] if y.startswith("-") else f"-{y}"}
    return found


def write_graphml(packed: PackedGraph) -> str:
    """The graph of `to_graph`, with its names as text, which is all that GraphML has."""
    source, has_keys = to_graph(packed), bool(edge_keys(packed))
    ids = dict(zip(source, distinct_texts(source, plain_name), strict=True))
    distinct_texts(packed.actions, plain_name)

    # An attribute has one type, which is text if a double would change any of its numbers.
    numbers: dict[str, Callable[[Any], Any]] = {
        name: str if any(isinstance(written_number(n), str) for n in column.tolist()) else float
        for name, column in edge_columns(packed)[1].items()
    }

    are_floats = all(isinstance(h, int | float) for h in packed.scenery.estimates or ())
    as_estimate: Callable[[Any], Any] = float if are_floats else str

    def spelt(attributes: Attributes) -> Attributes:
        names = {key: plain_name(attributes[key]) for key in SPELT & attributes.keys()}
        if "h" in attributes:
            names["h"] = as_estimate(attributes["h"])
        return (
            attributes
            | names
            | {key: numbers[key](attributes[key]) for key in numbers.keys() & attributes}
        )

    plain: Any = dict(source.graph)
    if "discount" in plain:
        plain["discount"] = written_number(plain["discount"])
    if getattr(packed, "is_bare", False):
        plain["bare"] = True
    graph: Any = nx.MultiDiGraph(**plain, **{OURS: True})
    graph.add_nodes_from((ids[node], spelt(data)) for node, data in source.nodes(data=True))
    for number, (u, v, key, data) in enumerate(source.edges(keys=True, data=True)):
        own_key = {"key": key} if has_keys else {}
        graph.add_edges_from([(ids[u], ids[v], f"e{number}", spelt(data | own_key))])
    file = io.BytesIO()
    nx.write_graphml_xml(graph, file, named_key_ids=True)
    return file.getvalue().decode()
