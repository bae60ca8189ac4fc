"""Ask Graphviz for the places of nodes.

It is given numbers for names, and sizes for text. So `1` and `"1"` stay apart, no text needs
escaping, and it never looks for a font.
"""

from collections.abc import Iterable, Sequence
from contextlib import closing

import networkx as nx
import numpy as np

from graphplan.display.diagram import Diagram
from graphplan.display.scene.geometry import Points, Rect

MOST_CROSSED_RANKS = 400
"""`dot` adds a node wherever an edge crosses a rank. Its time grows faster than the square of their
number, and it cannot be interrupted. So it is not told of the longest edges past this many."""


def dot_points(
    diagram: Diagram, boxes: Sequence[Rect], rooms: Sequence[complex], across: bool, air: float
) -> Points:
    """Places in ranks, from left to right or from top to bottom, with room for the labels."""
    label = 2 * Rect.around([0, *rooms]).size
    along, aside = (label.real, label.imag) if across else (label.imag, label.real)
    lines = [
        f"rankdir={'LR' if across else 'TB'} splines=none nslimit=20 nslimit1=20 mclimit=2",
        f"ranksep={(along + 26 * air) / 72:.3f} nodesep={(aside + 22 * air) / 72:.3f}",
        'node [label="" shape=box fixedsize=true]',
    ]
    # Graphviz breaks cycles in the order in which it meets nodes, so the start goes first.
    order = _outwards(diagram)
    for vertex in order:
        size = boxes[vertex].size / 72
        lines.append(f"{vertex} [width={size.real:.3f} height={size.imag:.3f}]")
    for k, (tail, head) in _ranked_links(diagram, order).items():
        weight = 4 if diagram.links[k].kind == "action" else 1
        lines.append(f"{tail} -> {head} [weight={weight}]")
    return _laid_out("digraph", lines, "dot")


def _outwards(diagram: Diagram) -> list[int]:
    """The vertices by their distance from the start."""
    graph: nx.Graph[int] = nx.empty_graph(len(diagram.vertices))
    graph.add_edges_from((link.source, link.target) for link in diagram.links)
    depths = nx.single_source_shortest_path_length(graph, diagram.excerpt.start or 0)
    return sorted(graph, key=lambda vertex: depths.get(vertex, len(graph)))


def _ranked_links(diagram: Diagram, order: list[int]) -> dict[int, tuple[int, int]]:
    """The tail and head of each link that `dot` can afford. Two-way roads lead outwards."""
    ends = [(link.source, link.target) for link in diagram.links]
    for k, link in enumerate(diagram.links):
        if link.back and order.index(link.source) > order.index(link.target):
            ends[k] = link.target, link.source
    # As `dot` does: break the cycles by a depth-first search, and rank by the longest path.
    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_nodes_from(order)
    graph.add_edges_from(ends)
    ranks: dict[int, int] = {}
    for vertex in reversed(list(nx.dfs_postorder_nodes(graph))):
        ranks[vertex] = 1 + max((ranks.get(u, 0) for u in graph.pred[vertex]), default=0)
    crossed = np.array([max(abs(ranks[tail] - ranks[head]) - 1, 0) for tail, head in ends], int)
    by_length = np.argsort(crossed, kind="stable")
    kept = by_length[crossed[by_length].cumsum() <= MOST_CROSSED_RANKS]
    return {k: ends[k] for k in sorted(kept.tolist())}


def neato_points(count: int, pairs: Iterable[tuple[int, int]], seed: int) -> Points:
    """Places in which every edge has about length 1."""
    lines = [
        f"start={seed} splines=none maxiter={min(300, 30_000 // count)}",
        'node [label="" shape=point]',
    ]
    lines += [*map(str, range(count)), *(f"{a} -- {b}" for a, b in pairs)]
    return _laid_out("graph", lines, "neato") / 72


def _laid_out(kind: str, lines: list[str], program: str) -> Points:
    from pygraphviz import AGraph

    with closing(AGraph(string="\n".join([f"{kind} {{", *lines, "}"]))) as graph:
        graph.layout(program)
        places = [node.attr["pos"] for node in sorted(graph, key=int)]
    return np.array([complex(*map(float, place.split(","))) for place in places])
