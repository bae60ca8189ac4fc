"""Render a scene in Graphviz's DOT language, with its positions and splines."""

from collections.abc import Sequence

from graphplan.display.scene import style
from graphplan.display.scene.shapes import RING, Edge, Line, Node, Scene
from graphplan.errors import InvalidModelError
from graphplan.text import printable

HEADER = f"""// `neato -n2` keeps this layout, and `dot` makes a new one.
digraph {{
  graph [rankdir=LR, splines=true, fontname="{style.FONT[0]}", fontsize={style.LABEL_SIZE:g}]
  node [fontname="{style.FONT[0]}", fontsize={style.NAME_SIZE:g}, fixedsize=true]
  edge [fontname="{style.FONT[0]}", fontsize={style.LABEL_SIZE:g}, arrowsize=0.6]"""


def dot_source(scene: Scene) -> str:
    """The states, chance nodes and edges of a scene. The legend is a caption."""
    links = [(edge, edge.ends) for edge in scene.edges if edge.ends]
    joined = {node for _, ends in links for node in ends}
    nodes = [node for node in scene.nodes if node.name is not None or node in joined]
    if not nodes:
        raise InvalidModelError("DOT holds nodes and edges; save a grid as PNG, SVG, PDF or TikZ.")
    ids = {node: f"n{place}" for place, node in enumerate(nodes)}
    lines = [_attributes(label=_text([Line(printable(text)) for text in scene.caption]))]
    lines += [f"{ids[node]} [{_node(node)}]" for node in nodes]
    lines += [f"{ids[tail]} -> {ids[head]} [{_edge(edge)}]" for edge, (tail, head) in links]
    starts = [(edge, edge.into) for edge in scene.edges if edge.into]
    for place, (arrow, node) in enumerate(starts):
        lines.append(
            f'start{place} [shape=point, style=invis, pos="{_point(arrow.curve.controls[0])}"]'
        )
        lines.append(f"start{place} -> {ids[node]} [{_edge(arrow)}]")
    return "\n  ".join([HEADER, *lines]) + "\n}\n"


def _node(node: Node) -> str:
    box = node.box.grown(-RING) if node.double else node.box
    return _attributes(
        label=_text(node.lines),
        tooltip=_text([Line(node.name or "")]),
        pos=_point(box.centre),
        shape="circle" if box.is_circle else "box",
        width=f"{box.size.real / 72:.3f}",
        height=f"{box.size.imag / 72:.3f}",
        peripheries=1 + node.double,
        style=f"filled,{style.DASH_NAMES[node.dash]}" + ("" if box.is_circle else ",rounded"),
        fillcolor=node.fill or "none",
        color=node.color or "none",
        fontcolor=node.lines[0].color if node.lines else style.INK,
        penwidth=f"{node.width:.2g}",
    )


def _edge(edge: Edge) -> str:
    shaft, head = edge.shaft_and_head()
    tip = "" if head is None else f"e,{_point(head[0])} "
    label = edge.label if edge.label and edge.label.lines else None
    words = {"label": _text(label.lines), "lp": _point(label.centre)} if label else {}
    return _attributes(
        **words,
        dir="none" if head is None else "forward",
        style=style.DASH_NAMES[edge.dash],
        color=edge.color,
        penwidth=f"{edge.width:.2g}",
        pos=tip + " ".join(map(_point, shaft.controls)),
    )


def _attributes(**values: object) -> str:
    return ", ".join(f'{name}="{value}"' for name, value in values.items())


def _text(lines: Sequence[Line]) -> str:
    """Graphviz reads backslashes and HTML entities even in a quoted string."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return "\\n".join(line.text.translate(escapes) for line in lines)


def _point(point: complex) -> str:
    return f"{point.real:.1f},{point.imag:.1f}"
