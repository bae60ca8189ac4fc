"""Ask Graphviz for places and splines.

It is given numbers for names and empty boxes of fixed sizes for text. So `1` and `"1"` stay apart,
no text needs escaping, and it never looks for a font.
"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import networkx as nx
import numpy as np

from graphplan.display.diagram import Diagram
from graphplan.display.layout.saved import Layout, as_pair
from graphplan.display.scene.geometry import Curve, Points, Rect, bezier_weights, unit

if TYPE_CHECKING:
    from pygraphviz import AGraph

MOST_CROSSED_RANKS = 400
"""`dot` adds a node wherever an edge crosses a rank. Its time grows faster than the square of their
number, and it cannot be interrupted. So it is not told of the longest edges past this many."""


def dot_layout(
    diagram: Diagram,
    boxes: Sequence[Rect],
    rooms: Sequence[complex],
    across: bool,
    air: float,
    spread: float,
) -> Layout:
    """Ranks from left to right, or from top to bottom, with routes and the places of labels."""
    spread *= air
    lines = [
        f"rankdir={'LR' if across else 'TB'} nodesep={0.2 * spread**2:.3f}",
        f"ranksep={(0.3 if across else 0.34) * spread:.3f} nslimit=20 nslimit1=20 mclimit=2",
        'node [label="" fixedsize=true] edge [dir=none]',
    ]
    # Graphviz breaks cycles in the order in which it meets nodes, so the start goes first.
    order = _breadth_first(diagram)
    for vertex in sorted(order, key=order.__getitem__):
        box = boxes[vertex]
        shape = "circle" if box.is_circle else "box"
        size = box.size / 72
        lines.append(f"{vertex} [shape={shape} width={size.real:.3f} height={size.imag:.3f}]")
    for k, (tail, head) in ranked_links(diagram).items():
        weight, room = 4 if diagram.links[k].kind == "action" else 1, rooms[k]
        lines.append(f"{tail} -> {head} [id={k} weight={weight} {_empty_label(room)}]")
    graph = _laid_out("digraph", lines, "dot")
    layout = Layout(kind="flow", crowded=graph.number_of_edges() < len(diagram.links))
    for place, key in enumerate(diagram.vertices):
        layout.positions[key] = as_pair(_point(graph.get_node(place).attr["pos"]))
    routed = {int(edge.attr["id"]): edge for edge in graph.edges()}
    for k, edge in sorted(routed.items()):
        link = diagram.links[k]
        if link.is_loop or not edge.attr["pos"] or ";" in edge.attr["pos"]:
            continue
        controls = np.array([_point(text) for text in edge.attr["pos"].split()])
        controls = _smoothed(controls if int(edge[0]) == link.source else controls[::-1])
        layout.routes[link.key] = list(map(as_pair, controls))
        if rooms[k] and edge.attr["lp"]:
            layout.labels[link.key] = as_pair(_point(edge.attr["lp"]))
    graph.close()
    return layout


def ranked_links(diagram: Diagram) -> dict[int, tuple[int, int]]:
    """The tail and head of each link that `dot` can afford. Our own router takes the others."""
    order = _breadth_first(diagram)
    ends = [(link.source, link.target) for link in diagram.links]
    for k, link in enumerate(diagram.links):
        if link.back and order[link.source] > order[link.target]:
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
    graph = _laid_out("graph", lines, "neato")
    points = np.array([_point(graph.get_node(place).attr["pos"]) / 72 for place in range(count)])
    graph.close()
    return points


def _laid_out(kind: str, lines: list[str], program: str) -> "AGraph":
    from pygraphviz import AGraph

    graph = AGraph(string="\n".join([f"{kind} {{", *lines, "}"]))
    graph.layout(program)
    return graph


def _empty_label(room: complex) -> str:
    if not room:
        return ""
    size = f'WIDTH="{int(2 * room.real) + 7}" HEIGHT="{int(2 * room.imag) + 7}"'
    table = f'<TABLE FIXEDSIZE="TRUE" {size} BORDER="0" CELLPADDING="0" CELLSPACING="0">'
    return f"label=<{table}<TR><TD></TD></TR></TABLE>>"


def _point(text: str) -> complex:
    return complex(*map(float, text.split(",")))


def _breadth_first(diagram: Diagram) -> dict[int, int]:
    """Number the vertices outwards from the start."""
    neighbours: list[list[int]] = [[] for _ in diagram.vertices]
    for link in diagram.links:
        neighbours[link.source].append(link.target)
        if link.back:
            neighbours[link.target].append(link.source)
    order: dict[int, int] = {}
    for root in [diagram.excerpt.start or 0, *range(len(neighbours))]:
        queue = [root]
        for vertex in queue:
            if vertex not in order:
                order[vertex] = len(order)
                queue += neighbours[vertex]
    return order


def _smoothed(controls: Points) -> Points:
    """A straight line or one cubic in place of a spline that wobbles about it."""
    points = Curve(controls).points
    first, last = points[0], points[-1]
    if np.abs(((points - first) * np.conj(unit(last - first))).imag).max() < 3:
        return Curve.line(first, last).controls
    weights = bezier_weights(len(points))
    rest = points - first * weights[0] - last * weights[3]
    handles = np.linalg.solve(weights[1:3] @ weights[1:3].T, weights[1:3] @ rest)
    cubic = np.array([first, *handles, last])
    return cubic if np.abs(cubic @ weights - points).max() < 5 else controls
