"""Render a scene in Graphviz's DOT language, with its positions and splines."""

from collections.abc import Iterable

from graphplan.display.scene.shapes import RING, Node, Scene, Stroke
from graphplan.display.scene.theme import DASH_NAMES, INK, LABEL_SIZE, NAME_SIZE, Theme
from graphplan.errors import InvalidModelError, Option
from graphplan.text import printable


def dot_source(scene: Scene, transparent: bool = False) -> str:
    """The states, edges and texts of a scene. The legend is a caption."""
    theme, links = scene.theme, [(edge, edge.ends) for edge in scene.edges if edge.ends]
    joined = {node for _, ends in links for node in ends}
    nodes = [node for node in scene.nodes if node.name is not None or node in joined]
    if not nodes:
        raise InvalidModelError(
            "DOT holds nodes and edges; save a grid as PNG, SVG, PDF or TikZ, or draw it with ",
            Option("view", "full"),
            ".",
        )
    texts = (label for label in scene.labels if label not in scene.captioned)
    nodes += [Node(label.box.grown(2), label.lines, None, None) for label in texts]
    ids = {node: f"n{place}" for place, node in enumerate(nodes)}
    font = _attributes(fontname=_text([theme.font]), fontcolor=theme.ink)
    ground = "transparent" if transparent else theme.paper
    small, large = LABEL_SIZE * theme.scale, NAME_SIZE * theme.scale
    lines = [
        "// `neato -n2` keeps this layout, and `dot` makes a new one.\ndigraph {",
        f'graph [rankdir=LR, splines=true, bgcolor="{ground}", {font}, fontsize={small:g}]',
        f"node [{font}, fontsize={large:g}, fixedsize=true]",
        f"edge [{font}, fontsize={small:g}, arrowsize={0.6 * theme.scale:g}]",
        _attributes(label=_text(map(printable, scene.caption))),
        *(f"{ids[node]} [{_node(node, theme)}]" for node in nodes),
        *(f"{ids[tail]} -> {ids[head]} [{_edge(edge, theme)}]" for edge, (tail, head) in links),
    ]
    starts = [(edge, edge.into) for edge in scene.edges if edge.into]
    for place, (arrow, node) in enumerate(starts):
        tail = _point(arrow.curve.controls[0], theme)
        lines.append(f'start{place} [shape=point, style=invis, pos="{tail}"]')
        lines.append(f"start{place} -> {ids[node]} [{_edge(arrow, theme)}]")
    return "\n  ".join(lines) + "\n}\n"


def _node(node: Node, theme: Theme) -> str:
    box = node.box.grown(-RING) if node.double else node.box
    return _attributes(
        label=_text(line.text for line in node.lines),
        tooltip=_text([printable(node.name or "")]),
        pos=_point(box.centre, theme),
        shape=("circle" if node.lines or node.double else "point") if box.is_circle else "box",
        width=f"{box.size.real * theme.scale / 72:.3f}",
        height=f"{box.size.imag * theme.scale / 72:.3f}",
        peripheries=1 + node.double,
        style=f"filled,{DASH_NAMES[node.dash]}" + ("" if box.is_circle else ",rounded"),
        fillcolor=theme.color(node.fill),
        color=theme.color(node.color),
        fontcolor=theme.color(node.lines[0].color if node.lines else INK),
        penwidth=f"{node.width * theme.scale:.2g}",
    )


def _edge(edge: Stroke, theme: Theme) -> str:
    shaft, heads = edge.shaft_and_heads()
    splines = [[_point(p, theme) for p in part.controls] for part in edge.shown_parts(shaft)]
    for place, end, (corners, _) in zip((-1, 0), "es", heads, strict=False):
        splines[place].insert(0, f"{end},{_point(corners[0], theme)}")
    words = {}
    if edge.label and edge.label.lines:
        text = _text(line.text for line in edge.label.lines)
        words = {"label": text, "lp": _point(edge.label.centre, theme)}
    return _attributes(
        **words,
        dir=("none", "forward", "both")[len(heads)],
        style=DASH_NAMES[edge.dash],
        color=theme.color(edge.color),
        penwidth=f"{edge.width * theme.scale:.2g}",
        pos=";".join(map(" ".join, splines)),
    )


def _attributes(**values: object) -> str:
    return ", ".join(f'{name}="{value}"' for name, value in values.items())


def _text(lines: Iterable[str]) -> str:
    """Graphviz reads backslashes and HTML entities even in a quoted string."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return "\\n".join(line.translate(escapes) for line in lines)


def _point(point: complex, theme: Theme) -> str:
    return f"{point.real * theme.scale:.1f},{point.imag * theme.scale:.1f}"
