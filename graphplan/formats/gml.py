"""The Graph Modelling Language, as NetworkX, igraph, Gephi and yEd save it.

NetworkX's reader is not used. It reads `2e-05` as 2, rounds long decimals, refuses parallel edges,
and forgets which way an edge was listed unless the whole graph is directed.
"""

import re
from collections import defaultdict
from contextlib import suppress
from html import unescape

from graphplan.core.options import Weight, WeightOption
from graphplan.engine.view import Attributes
from graphplan.errors import InvalidModelError
from graphplan.formats.files import MOST_DEPTH, File, too_deep
from graphplan.formats.networks import Edge, Network, Tokens, with_arrows
from graphplan.formats.numerals import read_decimal
from graphplan.model.schema import Graph

TOKEN = re.compile(
    r'(?:\s++|#.*+)*+(?:(?P<mark>[][]|\Z)|"(?P<text>[^"]*+)"|(?P<word>[^][\s"#]++)|(?P<fault>.))'
)
ENTITY = re.compile(r"&#?\w+;")
LIST_START = "_networkx_list_start"
ARROWS = "sourceArrow", "targetArrow"


def read_gml(
    file: File, *, weight: WeightOption = Weight.DEFAULT, undirected: bool = False
) -> Graph:
    """A multigraph, whose nodes are known by their labels."""
    top = _pairs(Tokens(file.text, TOKEN, "GML"), depth=0)
    if len(graphs := _records(top, "graph")) != 1:
        raise InvalidModelError(f"expected one 'graph [ ... ]', but there are {len(graphs)}.")
    graph = graphs[0]
    nodes = [(node.pop("id", None), node) for node in _records(graph, "node")]
    listed, is_directed = _records(graph, "edge"), graph.pop("directed", 0)
    graph.pop("multigraph", None)
    looks: list[Attributes] = [
        data["graphics"] if isinstance(data.get("graphics"), dict) else {} for data in listed
    ]
    is_from_yed = top.get("Creator") == "yFiles" or any(look.keys() & ARROWS for look in looks)
    edges = []
    for data, look in zip(listed, looks, strict=True):
        ends = data.pop("source", None), data.pop("target", None)
        edge = Edge(*ends, data, bool(data.pop("directed", is_directed)))
        if is_from_yed and look and edge.is_directed:
            edge = with_arrows(edge, *(look.get(arrow, "none") != "none" for arrow in ARROWS))
        edges.append(edge)
    return Network(graph, nodes, edges).graph(weight, undirected, has_made_up_ids=True)


def _pairs(tokens: Tokens, depth: int) -> Attributes:
    """The keys and values up to the closing bracket. A key that is repeated has a list."""
    if depth > MOST_DEPTH:
        raise too_deep()
    found: dict[str, list[object]] = defaultdict(list)
    while not tokens.skip("]" if depth else ""):
        if tokens.kind != "word" or not tokens.token[0].isalpha():
            raise tokens.unexpected("a key")
        _, key = tokens.take("a key")
        found[key].append(_pairs(tokens, depth + 1) if tokens.skip("[") else _value(tokens))
    return {
        key: values[0] if len(values) == 1 else [x for x in values if x != LIST_START]
        for key, values in found.items()
    }


def _value(tokens: Tokens) -> object:
    kind, text = tokens.take("a value")
    if kind == "word":
        with suppress(ValueError):
            return int(text) if text.lstrip("+-").isdigit() else read_decimal(text)
    return ENTITY.sub(lambda entity: unescape(entity[0]), text)


def _records(within: Attributes, key: str) -> list[Attributes]:
    """Take out all the `key [ ... ]`."""
    found = within.pop(key, [])
    records = found if isinstance(found, list) else [found]
    if not all(isinstance(record, dict) for record in records):
        raise InvalidModelError(f"expected '[' after each {key!r}.")
    return records
