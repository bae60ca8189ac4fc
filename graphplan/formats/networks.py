"""Files of nodes and edges as graphs: GEXF and GraphML, and what DOT and GML share with them.

GraphML is read as NetworkX, OSMnx, igraph, Gephi and yEd save it.
"""

import io
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import chain
from math import inf, isnan
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import networkx as nx
import numpy as np

from graphplan.core.options import Weight, WeightOption
from graphplan.engine.packed import PackedGraph
from graphplan.engine.rows import Floats
from graphplan.engine.view import Attributes
from graphplan.errors import InvalidModelError, Option
from graphplan.formats.edges import (
    NAME_THE_COSTS,
    default_cost,
    distribution_total,
    edge_columns,
    edge_keys,
    refuse_for_mdp,
)
from graphplan.formats.files import (
    MOST_DEPTH,
    ErrorAt,
    File,
    Part,
    advice,
    error_at,
    error_in,
    quoted,
    too_deep,
)
from graphplan.formats.names import distinct_texts, plain_name, read_name
from graphplan.formats.numerals import as_number, as_numbers, read_decimal, written_number
from graphplan.model.loading import to_graph
from graphplan.model.schema import MDP_ATTRIBUTES, Graph
from graphplan.text import listing

NAMES = frozenset({"action", "label", "name", "ref", "id", "osmid", "key"})
"""Attributes that stay text even where they look like numbers."""
LOOKS = frozenset(
    {"penwidth", "fontsize", "arrowsize", "minlen", "size", "r", "g", "b"}
    | {"labeldistance", "labelangle", "labelfontsize"}
)
"""Numbers that say how an edge is drawn, and so are no costs."""
FLAGS = {"true": True, "1": True, "false": False, "0": False}


class Edge(NamedTuple):
    source: Hashable
    target: Hashable
    attributes: Attributes
    is_directed: bool = True


def with_arrows(edge: Edge, at_source: bool, at_target: bool) -> Edge:
    """An edge that goes as it is drawn: both ways with two arrowheads or with none."""
    if at_source and not at_target:
        return Edge(edge.target, edge.source, edge.attributes)
    return Edge(edge.source, edge.target, edge.attributes, at_source != at_target)


@dataclass(frozen=True)
class Network:
    """What a file lists, in its own order."""

    attributes: Attributes
    nodes: Sequence[tuple[Hashable, Attributes]]
    edges: list[Edge]
    locate: ErrorAt | None = None
    """Makes an error from "node" or "edge", its number, and the parts of a message."""
    sure_costs: tuple[str, ...] = ("cost", "weight", "length")
    """The attributes that are costs whatever the labels say."""

    def graph(self, weight: WeightOption, undirected: bool, has_made_up_ids: bool = False) -> Graph:
        """A multigraph with numbers where the file has text, and `weight` as each edge's cost."""
        is_bare = self._read_numbers(weight, undirected)
        one_way = any(edge.is_directed for edge in self.edges) and not undirected
        graph: nx.MultiGraph[Hashable] = nx.MultiDiGraph() if one_way else nx.MultiGraph()
        graph.graph.update(self.attributes)
        if is_bare:
            graph.graph["bare"] = True
        if isinstance(discount := graph.graph.get("discount"), str):
            graph.graph["discount"] = as_numbers([discount]).item()
        names = self._names(has_made_up_ids)
        for place, (node, attributes) in enumerate(self.nodes):
            self._read_node(place, attributes)
            if names[node] != node:
                attributes["id"] = node
        graph.add_nodes_from((names[node], attributes) for node, attributes in self.nodes)
        for place, (u, v, attributes, is_directed) in enumerate(self.edges):
            try:
                source, target, key = names[u], names[v], attributes.pop("key", None)
            except (KeyError, TypeError):
                unknown = quoted(v if _is_hashable(u) and u in names else u)
                raise self._error("edge", place, f"{unknown} is not one of the nodes.") from None
            _add_edge(graph, source, target, key, attributes)
            if one_way and not is_directed and source != target:
                _add_edge(graph, target, source, key, attributes)
        return graph

    def _error(self, kind: str, place: int, *message: Part) -> InvalidModelError:
        if self.locate:
            return self.locate(kind, place, *message)
        item = self.nodes[place][:1] if kind == "node" else self.edges[place][:2]
        return InvalidModelError(f"{kind} {' to '.join(map(repr, item))}: ", *message)

    def _names(self, has_made_up_ids: bool) -> dict[Hashable, Hashable]:
        """Each node's name by its id. Made-up ids give way to names that tell all nodes apart."""
        ids = {}
        for place, (node, _) in enumerate(self.nodes):
            if node is None or not _is_hashable(node) or node in ids:
                raise self._error(
                    "node", place, f"the id {quoted(node)} is repeated or is no name."
                )
            ids[node] = node
        if not has_made_up_ids:
            return ids
        for attribute in ("name", "label"):
            names = [attributes.get(attribute, "") for _, attributes in self.nodes]
            if all(map(_is_hashable, names)) and len(set(names) - {"", None}) == len(ids):
                return dict(zip(ids, names, strict=True))
        return ids

    def _read_numbers(self, weight: WeightOption, undirected: bool) -> bool:
        """Give each edge its cost, or its probability and reward. Say if the numbers are bare."""
        edges = [edge.attributes for edge in self.edges]
        names = set().union(*edges)
        _read_numeric_text(edges)
        has_costs = weight is not Weight.DEFAULT or not names.isdisjoint(("cost", "weight"))
        if names >= MDP_ATTRIBUTES or (MDP_ATTRIBUTES & names and not has_costs):
            refuse_for_mdp(weight, undirected)
            for name in sorted(MDP_ATTRIBUTES & names):
                self._copy(name, name)
        elif callable(weight):
            for source, target, attributes, _ in self.edges:
                cost = weight(source, target, attributes)
                attributes["cost"] = inf if cost is None else cost
        elif weight is not Weight.DEFAULT:
            self._copy(weight, "cost")
        elif chosen := self._usual_cost(names):
            self._copy(chosen, "cost")
            return chosen in ("weight", "label")
        return False

    def _usual_cost(self, names: set[str]) -> str | None:
        """The attribute `cost`, `weight` or `length`, or else labels that are all numbers."""

        @cache
        def numbers(name: str) -> Floats:
            return as_numbers([edge.attributes.get(name) for edge in self.edges]).astype(float)

        candidates = sorted(names - LOOKS - NAMES | {"label"} & names)
        amounts = [name for name in candidates if not np.isnan(numbers(name)).any()]
        if "action" in names:
            self._check_for_probabilities(
                {name: numbers(name) for name in amounts if name != "cost"}
            )
        known: list[str] = [name for name in ("cost", "weight", "length", "len") if name in names]
        known = known[:1] or [name for name in amounts if name == "label"]
        if known and known[0] not in self.sure_costs:
            labels = numbers("label")
            for name in candidates:
                if ((numbers(name) < labels) | (numbers(name) > labels)).any():
                    raise InvalidModelError(
                        f"the edges have numbers as labels, and other numbers as {name!r}. Name "
                        "the costs with ",
                        *advice("{} or {}.", Option("weight", "label"), Option("weight", name)),
                    )
        return default_cost(known, amounts, numbers)

    def _check_for_probabilities(self, amounts: dict[str, Floats]) -> None:
        """Refuse numbers that sum to 1 over an action's targets, of which a search picks one."""
        pairs = [repr((edge.source, edge.attributes.get("action"))) for edge in self.edges]
        choice = np.unique(pairs, return_inverse=True)[1]
        if suspects := [name for name in amounts if distribution_total(choice, amounts[name])]:
            raise InvalidModelError(
                f"{suspects[0]!r} may hold probabilities, by its sum over the targets of each "
                "action. An MDP has the attributes 'probability' and 'reward'. For a search, name "
                "the costs: ",
                Option("weight"),
            )

    def _copy(self, name: str | None, to: str) -> None:
        """Set an attribute of every edge to the number in another, or to 1."""
        edges = [edge.attributes for edge in self.edges]
        given = [1.0 if name is None else edge.get(name) for edge in edges]
        numbers = as_numbers(given)
        if (is_wrong := ~(numbers.astype(float) > -inf)).any():
            place = int(is_wrong.argmax())
            if name in edges[place]:
                raise self._error("edge", place, f"the {name!r} of this edge is not a number.")
            has = listing(list(edges[place]), 12) or "no attributes"
            message = f"this edge has no {name!r}; it has {has}."
            how = NAME_THE_COSTS if to == "cost" else []
            raise self._error("edge", place, message, *how)
        for edge, value, number in zip(edges, given, numbers.tolist(), strict=True):
            edge[to] = value if type(value) is int else number

    def _read_node(self, place: int, attributes: Attributes) -> None:
        for name in attributes.keys() & {"x", "y"}:
            given, attributes[name] = attributes[name], as_number(attributes[name])
            if isnan(attributes[name]) and given == given and given is not None:
                raise self._error("node", place, f"{name} is {quoted(given)}; it must be a number.")
        if isinstance(attributes.get("h"), str) and not isnan(as_number(attributes["h"])):
            attributes["h"] = as_numbers([attributes["h"]]).item()
        for name in attributes.keys() & {"start", "end"}:  # The text "False" would count as true.
            if isinstance(attributes[name], str):
                attributes[name] = FLAGS.get(attributes[name].strip().lower(), attributes[name])


def _add_edge(
    graph: "nx.MultiGraph[Hashable]",
    source: Hashable,
    target: Hashable,
    key: Hashable,
    attributes: Attributes,
) -> None:
    """Add an edge under its own key, unless it would then replace another."""
    is_free = key is not None and _is_hashable(key) and not graph.has_edge(source, target, key)
    key = graph.add_edge(source, target, key if is_free else None)
    graph.get_edge_data(source, target, key).update(attributes)  # As keywords, names might clash.


def _read_numeric_text(edges: list[Attributes]) -> None:
    """Read as numbers each attribute whose texts all are, as OSMnx stores its lengths."""
    holders = defaultdict(list)
    for edge in edges:
        for name, value in edge.items():
            if isinstance(value, str) and name not in NAMES:
                holders[name].append(edge)
    for name, held in holders.items():
        with suppress(ValueError):
            for edge, number in [(edge, read_decimal(edge[name])) for edge in held]:
                edge[name] = number


def _is_hashable(node: object) -> bool:
    try:
        hash(node)
    except TypeError:
        return False
    return True


def parse_xml(file: File) -> tuple[Element, ErrorAt]:
    """The elements without namespaces, and a maker of errors at one, whose line they lack."""
    parser, builder = expat.ParserCreate(), TreeBuilder()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler, parser.buffer_text = builder.data, True
    try:
        _run(parser, file)
    finally:  # Even what is left open may be nested too deeply.
        level = [root] if (root := builder.close()) is not None else []
        for _ in range(MOST_DEPTH):
            level = list(chain.from_iterable(level))
        if level:
            raise too_deep()
    for element in root.iter():
        element.tag = element.tag.rpartition(":")[2]

    def error(element: Element, *message: Part) -> InvalidModelError:
        parser, places = expat.ParserCreate(), []
        parser.StartElementHandler = lambda *_: places.append(_place(parser))
        _run(parser, file)
        return error_at(*places[list(root.iter()).index(element)], *message)

    return root, error


def _only_graph(root: Element, language: str, error: ErrorAt) -> Element:
    if len(graphs := root.findall("graph")) != 1:
        message = f"expected one <graph> inside <{language}>, but there are {len(graphs)}."
        raise error(graphs[1] if graphs else root, message)
    if (hyperedge := root.find(".//hyperedge")) is not None:
        raise error(hyperedge, "graphplan reads edges, but not hyperedges.")
    return graphs[0]


def _place(parser: expat.XMLParserType) -> tuple[int, int]:
    return parser.CurrentLineNumber, parser.CurrentColumnNumber + 1


def _run(parser: expat.XMLParserType, file: File) -> None:
    def refuse_entity(name: str, *_: object) -> None:
        message = f"the file defines the entity {quoted(name)}; a graph needs none."
        raise error_at(*_place(parser), message)

    parser.EntityDeclHandler = refuse_entity
    data = file.text if file.encoding else file.data  # XML declares its own encoding.
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        reason = expat.ErrorString(error.code) or ""
        is_cut = reason.startswith(("no element", "unclosed", "partial"))
        cause = "the file is truncated" if is_cut else "this is not valid XML"
        raise error_at(error.lineno, error.offset + 1, f"{cause} ({reason}).") from None
    except (LookupError, ValueError) as error:
        if isinstance(error, InvalidModelError):
            raise
        raise error_at(
            1, 1, f"{error}. Name the file's encoding with ", Option("encoding"), "."
        ) from None


class Tokens:
    """A text as the matches of a pattern, whose group `mark` has the language's own signs."""

    def __init__(self, text: str, pattern: re.Pattern[str], language: str):
        self._text, self._matches, self._language = text, pattern.finditer(text), language
        self._advance()

    def _advance(self) -> None:
        if (match := next(self._matches, None)) is None:  # The last token is the end of the text.
            return
        self.kind = match.lastgroup or ""
        self.token, self._offset = match[self.kind], match.start(self.kind)
        self.mark = self.token.lower() if self.kind == "mark" else None
        """The sign that comes next. It is None before a name or a value, and empty at the end."""

    def skip(self, mark: str) -> bool:
        """Pass over a sign if it comes next, and say whether it did."""
        if is_next := self.mark == mark:
            self._advance()
        return is_next

    def expect(self, *marks: str) -> None:
        """Pass over one of these signs."""
        if not any(map(self.skip, marks)):
            raise self.unexpected(" or ".join(map(repr, marks)))

    def take(self, what: str) -> tuple[str, str]:
        """The kind and the text of a name or a value."""
        if (taken := (self.kind, self.token))[0] in ("mark", "fault"):
            raise self.unexpected(what)
        self._advance()
        return taken

    def unexpected(self, what: str) -> InvalidModelError:
        """The error for finding something else."""
        found = "the file is truncated" if self.mark == "" else f"found {quoted(self.token)}"
        return self.error(f"this is not valid {self._language}: expected {what}, but {found}.")

    def error(self, message: str) -> InvalidModelError:
        """An error at the next token."""
        return error_in(self._text, self._offset, message)


def read_gexf(
    file: File, *, weight: WeightOption = Weight.DEFAULT, undirected: bool = False
) -> Graph:
    """Gephi's own format, in which an edge that shows no weight has the weight 1.

    NetworkX's reader is not used. It refuses a mix of directions, rounds long decimals, and lets
    an edge replace another with the same id.
    """
    root, error = parse_xml(file)
    usual = _only_graph(root, "gexf", error).get("defaultedgetype")
    found = {kind: list(root.iter(kind)) for kind in ("node", "edge")}

    def items(kind: str) -> Iterator[Any]:
        columns = root.findall(f"graph/attributes[@class='{kind}']/attribute")
        titles = {column.get("id"): column.get("title", column.get("id")) for column in columns}
        defaults = {titles[c.get("id")]: d.text for c in columns for d in c.findall("default")}
        for element in found[kind]:
            values = element.findall("attvalues/attvalue")
            own = {titles.get(v.get("for"), v.get("for")): v.get("value") for v in values}
            if len(own) < len(values):
                raise error(element, f"this {kind} has values that change over time.")
            place = {name: at.get(name) for at in element.findall("position") for name in "xy"}
            yield defaults | element.attrib | own | place

    nodes = [(data.pop("id", None), data) for data in items("node")]
    edges = []
    for element, data in zip(found["edge"], items("edge"), strict=True):
        source, target = (data.pop(end, None) for end in ("source", "target"))
        data["key"] = read_name(data.pop("networkx_key", "")) if "networkx_key" in data else None
        edges.append(Edge(source, target, data, element.get("type", usual) == "directed"))
    if any("weight" in edge.attributes for edge in edges):
        for edge in edges:
            edge.attributes.setdefault("weight", "1")
    network = Network({}, nodes, edges, lambda kind, k, *m: error(found[kind][k], *m))
    return network.graph(
        weight, undirected, all(re.fullmatch(r"n?\d+(\.0)?", str(n)) for n, _ in nodes)
    )


OURS = "graphplan_names"
"""Marks a graph whose text spells numbers and tuples as `read_name` reads them."""
SPELT = frozenset({"action", "label", "color", "key"})
TYPES: dict[str | None, Callable[[str], object]] = {
    "boolean": lambda text: FLAGS[text.strip().lower()],
    **dict.fromkeys(("int", "integer", "long"), int),
    **dict.fromkeys(("float", "double"), read_decimal),
}


def read_graphml(
    file: File, *, weight: WeightOption = Weight.DEFAULT, undirected: bool = False
) -> Graph:
    """A multigraph. Its nodes are the file's ids, as text unless graphplan wrote the file.

    NetworkX's reader is not used. It leaves out default values, nested graphs and yEd's arrowheads,
    lets an edge replace another with the same id, and stops at a flaw in an unused attribute.
    """
    document = GraphMLFile(file)
    top = _only_graph(document.root, "graphml", document.error)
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


class GraphMLFile:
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

    def _item(self, key: str | None, text: str) -> tuple[str, object]:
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
    spellings: dict[str, Callable[[Any], object]] = dict.fromkeys(SPELT, plain_name)
    for name, column in edge_columns(packed)[1].items():
        is_exact = any(isinstance(written_number(number), str) for number in column.tolist())
        spellings[name] = str if is_exact else float
    are_floats = all(isinstance(h, int | float) for h in packed.scenery.estimates or ())
    spellings["h"] = float if are_floats else str

    def spelt(attributes: Attributes) -> Attributes:
        return {k: spellings[k](x) if k in spellings else x for k, x in attributes.items()}

    graph: nx.MultiDiGraph[Hashable] = nx.MultiDiGraph(**source.graph)
    if "discount" in graph.graph:
        graph.graph["discount"] = written_number(graph.graph["discount"])
    if getattr(packed, "is_bare", False):
        graph.graph["bare"] = True
    graph.graph[OURS] = True
    graph.add_nodes_from((ids[node], spelt(data)) for node, data in source.nodes(data=True))
    for number, (u, v, key, data) in enumerate(source.edges(keys=True, data=True)):
        own_key = {"key": key} if has_keys else {}
        _add_edge(graph, ids[u], ids[v], f"e{number}", spelt(data | own_key))
    file = io.BytesIO()
    nx.write_graphml_xml(graph, file, named_key_ids=True)
    return file.getvalue().decode()
