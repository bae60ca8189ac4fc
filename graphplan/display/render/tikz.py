"""Render a scene as TikZ that a person can edit: named nodes, and edges that follow them."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from graphplan.display.scene.geometry import fit, unit
from graphplan.display.scene.shapes import RING, Label, Node, Raster, Scene, Stroke
from graphplan.display.scene.theme import HALO, INK, LABEL_SIZE, LINE, PAPER, THIN, Line
from graphplan.errors import LimitError
from graphplan.text import escape_latex, glyph_guard

MOST_SHAPES = 12_000
"""TeX runs out of memory soon after."""
DASH_OPTIONS = {"-": "", "--": "dashed", ":": "densely dotted"}
FAMILIES = {"serif": r"\rmfamily", "sans-serif": r"\sffamily", "monospace": r"\ttfamily"}
BEAMER_PAGE = complex(445, 240)
PREAMBLE = r"""\usepackage{amsmath,amssymb,iftex}
\ifPDFTeX
  \IfFileExists{lmodern.sty}{\usepackage[T1]{fontenc}\usepackage{lmodern}}{}
\fi
\usetikzlibrary{arrows.meta,bending}
"""
# Arrows are spelt without < and >, which Spanish babel makes active.
STYLES = rf"""\begin{{tikzpicture}}[x=1bp, y=1bp, line join=round,
  words/.style={{align=center, inner sep=0pt, text=gpink,
    font=FAMILY\fontsize{{{LABEL_SIZE:g}}}{{10}}\selectfont}},
  state/.style={{words, outer sep=0.8bp, draw=gpline, fill=gppaper, line width={THIN}bp}},
  end/.style={{double=gppaper, outer sep=2bp, double distance={RING - THIN:g}bp}},
  link/.style={{draw=gpline, line width={THIN}bp}},
  head/.tip={{Stealth[length=4.6bp 1.3, width'=0bp 0.8]}}]"""


def tikz_picture(
    scenes: Sequence[Scene], transparent: bool = False, zoom: float | None = None
) -> str:
    r"""The colours and the `tikzpicture`, to `\input`. Several scenes are overlays for beamer."""
    theme, (page, own_zoom) = scenes[0].theme, scenes[0].page()
    colors = {"gp" + name: theme.color(name) for name in (INK, LINE, PAPER)}
    lines, outline = [], f"{_point(page.low)} rectangle {_point(page.high)}"
    if theme.fill_page or len(scenes) > 1:
        lines.append(rf"\useasboundingbox {outline};")
    if theme.paper != "#ffffff" and not transparent:
        lines.append(rf"\fill[gppaper] {outline};")
    for number, scene in enumerate(scenes, 1):
        drawn = _Writer(scene, colors).lines()
        lines += [rf"\only<{number}>{{", *drawn, "}"] if len(scenes) > 1 else drawn
    styles = STYLES.replace("FAMILY", FAMILIES[theme.typeface.kind])
    picture = "\n  ".join([styles, *lines]) + "\n\\end{tikzpicture}"
    if (zoom := zoom or own_zoom) != 1:
        picture = f"\\scalebox{{{zoom:.4g}}}{{%\n{picture}}}"
    defined = [rf"\definecolor{{{n}}}{{HTML}}{{{c[1:].upper()}}}%" for n, c in colors.items()]
    head = [
        r"% Needs \usetikzlibrary{arrows.meta,bending} and \usepackage{amsmath,amssymb}.",
        *defined,
    ]
    return "\n".join([*head, glyph_guard(picture) + picture, ""])


def tikz_document(scenes: Sequence[Scene], transparent: bool = False) -> str:
    """A document that compiles to the figure alone, or to a beamer frame of several."""
    if len(scenes) == 1:
        theme = scenes[0].theme
        border = 6 if not theme.fill_page and (transparent or theme.paper == "#ffffff") else 0
        head = f"\\documentclass[border={border}bp]{{standalone}}\n\\usepackage{{tikz}}\n"
        picture = tikz_picture(scenes, transparent).rstrip()
        return f"{head}{PREAMBLE}\\begin{{document}}\n{picture}%\n\\end{{document}}\n"
    picture = tikz_picture(scenes, True, fit(scenes[0].page()[0].size, BEAMER_PAGE))
    return rf"""\documentclass[aspectratio=169]{{beamer}}
\usepackage{{tikz}}
{PREAMBLE}\setbeamertemplate{{navigation symbols}}{{}}
\setbeamersize{{text margin left=0pt, text margin right=0pt}}
\definecolor{{gppaper}}{{HTML}}{{{scenes[0].theme.paper[1:].upper()}}}
\setbeamercolor{{background canvas}}{{bg=gppaper}}
\begin{{document}}
\begin{{frame}}[plain]
\centering
{picture}\end{{frame}}
\end{{document}}
"""


class _Writer:
    def __init__(self, scene: Scene, colors: dict[str, str]):
        """`colors` collects the definitions of those that are used."""
        cells = sum(math.prod(raster.cells.shape[:2]) for raster in scene.rasters)
        count = len(scene.nodes) + len(scene.edges) + len(scene.polygons) + cells
        if count > MOST_SHAPES:
            raise LimitError(
                f"the figure has {count:,} shapes, and TikZ holds at most {MOST_SHAPES:,}. "
                "Save it as PDF, and use \\includegraphics."
            )
        self._scene, self._colors = scene, colors
        self._ids = {node: f"n{place}" for place, node in enumerate(scene.nodes)}

    def lines(self) -> Iterator[str]:
        scene = self._scene
        for raster in scene.rasters:
            yield from self._raster(raster)
        for polygon in scene.polygons:
            sides = " -- ".join(map(_point, polygon.corners))
            yield rf"\fill[{self._color(polygon.fill)}] {sides} -- cycle;"
        # Edges name their nodes, so those come first. Other shapes lie over the edges.
        joined = {node for edge in scene.edges for node in edge.ends or ()}
        yield from (self._node(node) for node in scene.nodes if node in joined)
        yield from map(self._edge, scene.edges)
        yield from (self._node(node) for node in scene.nodes if node not in joined)
        yield from map(self._label, scene.labels)

    def _color(self, color: str | None) -> str:
        if color is None:
            return "none"
        name = "gp" + color.lstrip("#").replace("_", "")
        self._colors[name] = self._scene.theme.color(color)
        return name

    def _stroke(self, shape: Node | Stroke) -> list[str]:
        return [
            f"draw={self._color(shape.color)}" if shape.color != LINE else "",
            f"line width={shape.width:.2g}bp" if shape.width != THIN else "",
            DASH_OPTIONS[shape.dash],
        ]

    def _node(self, node: Node) -> str:
        box = node.box.grown(-RING / 2) if node.double else node.box
        shape = f"minimum width={box.size.real:.1f}bp, minimum height={box.size.imag:.1f}bp"
        if box.is_circle:
            shape = f"circle, minimum size={box.size.real:.1f}bp"
        elif box.radius:
            shape += f", rounded corners={box.radius:.1f}bp"
        fill = f"fill={self._color(node.fill)}" if node.fill != PAPER else ""
        options = _options("state", shape, "end" if node.double else "", fill, *self._stroke(node))
        text = self._text(node.lines)
        return rf"\node{options} ({self._ids[node]}) at {_point(box.centre)} {{{text}}};"

    def _edge(self, edge: Stroke) -> str:
        tip = {0.0: "", 1.0: "head"}.get(edge.head, f"{{head[scale={edge.head:.2g}]}}")
        back = f"{{head[color={self._color(edge.tail)}]}}" if edge.tail else ""
        arrow = f"arrows={{{back}-{tip}}}" if tip else ""
        options, path = ["link", arrow, *self._stroke(edge)], self._path(edge)
        if edge.halo:
            width = f"line width={edge.width + HALO:.2g}bp"
            options.append(f"preaction={{draw={self._color(edge.halo)}, -, solid, {width}}}")
        if (label := edge.label) and label.lines:
            is_on_line = len(edge.shown_parts(edge.curve)) > 1
            style = "words, fill=gppaper, inner sep=1.5bp" if is_on_line else "words"
            path += f" node[{style}] at {_point(label.centre)} {{{self._text(label.lines)}}}"
        return rf"\draw{_options(*options)} {path};"

    def _path(self, edge: Stroke) -> str:
        controls = edge.curve.controls
        stops = list(map(_point, controls[::3]))
        if edge.ends:
            stops[0], stops[-1] = map(self._anchor, edge.ends, controls[[0, -1]])
        path = stops[0]
        for place, stop in enumerate(stops[1:]):
            start, first, second, end = cubic = controls[3 * place : 3 * place + 4]
            is_bent = np.abs(((cubic - start) * np.conj(unit(end - start))).imag).max() > 0.1
            bend = f".. controls {_point(first)} and {_point(second)} .." if is_bent else "--"
            path += f" {bend} {stop}"
        return path

    def _anchor(self, node: Node, point: complex) -> str:
        return f"({self._ids[node]}.{round(np.angle(point - node.box.centre, deg=True)) % 360})"

    def _label(self, label: Label) -> str:
        text = rf"\strut {self._text(label.lines)}"  # The strut keeps a legend on one baseline.
        return rf"\node[words] at {_point(label.centre)} {{{text}}};"

    def _text(self, lines: Sequence[Line]) -> str:
        texts = []
        for line in lines:
            text = escape_latex(line.text, line.font.math)
            if line.size != LABEL_SIZE:
                text = rf"{{\fontsize{{{line.size:g}}}{{{line.size + 2:g}}}\selectfont {text}}}"
            if line.color != INK:
                text = rf"\textcolor{{{self._color(line.color)}}}{{{text}}}"
            texts.append(text or r"\strut")
        return r" \\ ".join(texts)

    def _raster(self, raster: Raster) -> Iterator[str]:
        pixels = raster.cells
        if raster.limits is not None:
            low, high = raster.limits
            pixels = self._scene.theme.shades(low, high)((pixels - low) / (high - low), bytes=True)
        width, height = raster.box.size.real / pixels.shape[1], raster.box.size.imag / len(pixels)
        for row, colors in enumerate(pixels.tolist()):
            corner = complex(raster.box.low.real, raster.box.high.imag - row * height)
            for (*color, opacity), run in groupby(colors):
                end = corner + width * len(list(run))
                # A hairline of the same colour closes the seams that viewers show.
                finish = (
                    "draw, line width=0.1bp" if opacity == 255 else f"opacity={opacity / 255:.2f}"
                )
                if opacity:
                    options = _options(self._color("#" + bytes(color).hex()), finish)
                    yield rf"\fill{options} {_point(corner)} rectangle {_point(end - 1j * height)};"
                corner = end


def _options(*options: str) -> str:
    return f"[{', '.join(filter(None, options))}]"


def _point(point: complex) -> str:
    return f"({round(point.real, 1) + 0:g},{round(point.imag, 1) + 0:g})"
