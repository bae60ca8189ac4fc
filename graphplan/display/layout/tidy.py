"""Lay a tree out tidily, after Reingold and Tilford, and cut it where the page ends.

An edge fans out from its parent and then drops straight into its child. Its label stands to the
right of that drop and the child's number to the left, in room that the child reserves. So nothing
can overlap, and no label has to be searched a place.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, zip_longest

import numpy as np

from graphplan.core.validation import check_integer
from graphplan.display.diagram import MOST_STATES
from graphplan.display.edges import picked_last
from graphplan.display.options import Options
from graphplan.display.scene.geometry import Curve, Rect, fit
from graphplan.display.scene.shapes import RING, Entry, Label, Node, Scene, Stroke, captioned
from graphplan.display.scene.text import BLANK
from graphplan.display.scene.theme import (
    ALERT,
    INK,
    LEGIBLE,
    LINE,
    MUTED,
    NAME_SIZE,
    PAPER,
    Line,
    Theme,
    half_size,
)
from graphplan.display.trees import Tree, TreeNode, trees_of
from graphplan.errors import LimitError, Option
from graphplan.model.problem import Problem
from graphplan.model.result import Result

MOST_NODES = 1_000
"""More would be slow to draw, and could not be read."""
GAP, GUTTER = 6.0, 20.0
"""The room between two nodes, and between two trees."""
ASIDE = 3.5
"""How far a label and a number keep from their edge."""
STEP_RADIUS = 7.0
LEAST_WIDTH, LEAST_LEVEL = 24.0, 40.0
"""No node is narrower and hardly a level lower, which rules most depths out without a layout."""
LONGEST_LINE = 16

Levels = Sequence[Sequence[TreeNode]]
Contour = list[tuple[float, float]]
"""How far a subtree reaches to the left and right of its root, level by level."""


@dataclass
class FittedTree:
    """A tree down to some depth."""

    scene: Scene
    entries: list[Entry]
    depth: int
    cut: str
    """What the legend says of the cut, if there is one."""


def fitted_tree(tree: Tree, theme: Theme, page: complex, depth: int | None) -> FittedTree:
    """The tree to a given depth, or else to the greatest that is legible on the page.

    A cut that we choose keeps the path to the goal: whole if it fits, and else abridged.
    """
    room = page / LEGIBLE
    deepest = depth or max(min(int(room.imag / LEAST_LEVEL), MOST_NODES), 1)
    while True:
        forest = tree.levels(deepest, MOST_NODES, keeps_goal=depth is None)
        is_last = depth is not None or deepest == 1
        if forest is None and is_last:
            advice = [" Lower ", Option("depth"), "."] if deepest > 1 else []
            size = f"the tree has over {MOST_NODES:,} nodes down to depth {deepest}."
            raise LimitError(size, *advice)
        widest = max((len(level) for levels in forest or () for level in levels), default=0)
        if forest is not None and (is_last or widest * (LEAST_WIDTH + GAP) <= room.real):
            ends = [n for n in forest[-1][-1] if n.leads_to_goal and depth is None]
            for is_abridged in (False, True):
                way = ends[0].way_to_goal(is_abridged) if ends else []
                if len(way) * LEAST_LEVEL > room.imag and not is_abridged:
                    continue
                figure = _figure(tree, forest, way, theme, room.real)
                is_final = is_abridged or len(way) < 2
                if (is_last and is_final) or fit(figure.scene.bounds().size, room) >= 1:
                    return figure
                if is_final:
                    break
            deepest = min(deepest, max(figure.depth, len(forest) - 1, 2))
        deepest -= 1


def _figure(
    tree: Tree, forest: Sequence[Levels], way: Sequence[TreeNode], theme: Theme, width: float
) -> FittedTree:
    """The trees in rows, like words on a page. The `way` to the goal hangs below the last."""
    whole, corner, bottom = Scene(theme), 0j, 0.0
    depth, cut = max(map(len, forest)) - 1, ""
    if len(forest) < len(tree.roots):
        cut = (
            f"the tree is cut at depth {depth}, and shows {len(forest)} of {len(tree.roots)} rounds"
        )
    elif any(node.children for levels in forest for node in levels[-1]):
        cut = f"the tree is cut at depth {depth}"
    if way:
        cut += "; below that, only the way to the goal"
    forest = [*forest[:-1], [*forest[-1], *([node] for node in way)]]
    for levels in forest:
        title = tree.titles[tree.roots.index(levels[0][0])] if tree.titles else ""
        scene = _Drawing(tree, levels, theme).scene()
        if title:
            top = 1j * (scene.bounds(0).high.imag + 3)
            scene.write(top, 1j, title, NAME_SIZE)
        box = scene.bounds(0)
        if corner.real and corner.real + box.size.real > width - GUTTER:
            corner = 1j * (bottom - GUTTER)
        whole.include(scene, corner - complex(box.low.real, box.high.imag))
        corner, bottom = corner + box.size.real + GUTTER, min(bottom, corner.imag - box.size.imag)
    nodes = [node for levels in forest for level in levels for node in level]
    entries = [Entry(node.end, "node", double=True) for node in nodes if node.end]
    entries += [node.look for node in nodes]
    entries += [node.edge_look for levels in forest for level in levels[1:] for node in level]
    entries = [entry for entry in entries if entry.text]
    return FittedTree(whole, entries, depth, cut)


class _Drawing:
    """One tree, with its root at the origin."""

    def __init__(self, tree: Tree, levels: Levels, theme: Theme):
        self._tree, self._levels, self._theme = tree, levels, theme
        self._shapes: dict[TreeNode, Node] = {}
        self._labels: dict[TreeNode, list[Line]] = {}
        for level in levels:
            texts = {node: self._text(node) for node in level}
            height = max(half_size(lines).imag for lines in texts.values()) + 3
            for node, lines in texts.items():
                self._shapes[node] = self._shape(node, lines, height)
                self._labels[node] = self._label(node)
        self._children = {n: [c for c in n.children if c in self._shapes] for n in self._shapes}
        for above, level in pairwise(levels):  # An abridged path skips some generations.
            for node in above:
                if node.leads_to_goal and node.children and not self._children[node]:
                    self._children[node] = list(level)

    def _wrapped(self, texts: Sequence[str]) -> list[str]:
        return [line for text in texts for line in self._theme.typeface.wrap(text, LONGEST_LINE)]

    def _text(self, node: TreeNode) -> list[Line]:
        theme = self._theme
        ink = MUTED if node.look.color == MUTED else theme.ink_on(node.fill or node.look.fill)
        if self._tree.is_flat:
            return [theme.text(f"{node.name}: {', '.join(node.lines)}", color=ink)]
        name = [] if node.name is None else self._wrapped([node.name])
        return [theme.text(line, NAME_SIZE, ink) for line in name] + [
            theme.text(line, color=ink) for line in node.lines
        ]

    def _label(self, node: TreeNode) -> list[Line]:
        color = INK if node.edge_look.color == LINE else node.edge_look.color or INK
        return [self._theme.text(line, color=color) for line in self._wrapped(node.edge_lines)]

    def _shape(self, node: TreeNode, lines: list[Line], height: float) -> Node:
        is_chance, look = node.name is None, node.look
        width = max(half_size(lines).real + 4, LEAST_WIDTH / 2)
        box = Rect(0, complex(width, height), min(height, width) if is_chance else 5)
        box = box.grown(RING) if node.end else box
        style = node.fill or look.fill, look.color, look.width, look.dash
        return Node(box, lines, *style, double=bool(node.end), name=node.name)

    def _step_radius(self, node: TreeNode) -> float:
        if not node.step:
            return 0
        return max(STEP_RADIUS, self._theme.typeface.width(node.step) / 2 + 2.5)

    def _offsets(self) -> dict[TreeNode, float]:
        """How far right of its parent each node stands, with subtrees as close as they can be."""
        offsets: dict[TreeNode, float] = {}
        contours: dict[TreeNode, Contour] = {}
        for level in reversed(self._levels):
            for node in level:
                below: Contour = []
                children = self._children[node]
                for child in children:
                    offsets[child], below = _beside(below, contours.pop(child))
                middle = offsets[children[-1]] / 2 if children and not self._tree.hangs_left else 0
                for child in children:
                    offsets[child] -= middle
                half = self._shapes[node].box.half.real
                left = max(half, ASIDE + 2 * self._step_radius(node))
                right = max(half, ASIDE + 2 * half_size(self._labels[node]).real)
                contours[node] = [(-left, right), *((a - middle, b - middle) for a, b in below)]
        return offsets

    def scene(self) -> Scene:
        offsets, shapes, edges = self._offsets(), self._shapes, []
        for above, level in pairwise(self._levels):
            # A wide fan needs more height, or its edges would lie on each other.
            fan = 9 + 0.14 * max(abs(offsets[node]) for node in level)
            drop = 4 + 2 * max(
                max(half_size(self._labels[node]).imag, self._step_radius(node)) for node in level
            )
            knee = min(shapes[node].box.low.imag for node in above) - fan
            y = knee - drop - max(shapes[node].box.half.imag for node in level)
            for parent in above:
                for child in self._children[parent]:
                    x = shapes[parent].box.centre.real + offsets[child]
                    shapes[child].box = shapes[child].box._replace(centre=complex(x, y))
                    edges.append(self._edge(parent, child, complex(x, knee), drop))
        scene = Scene(self._theme, edges=picked_last(edges), nodes=list(shapes.values()))
        scene.nodes += [self._step(node) for node in shapes if node.step]
        for node in shapes:
            if (node.children and not self._children[node]) or node.repeats:
                foot = shapes[node].box.border(-1j)
                scene.edges.append(Stroke(Curve.line(foot - 2j, foot - 15j), INK, 1.3, ":", head=0))
            if node.repeats:
                scene.edges.append(self._way_back(shapes[node], shapes[node.repeats]))
        return scene

    def _edge(self, parent: TreeNode, child: TreeNode, knee: complex, drop: float) -> Stroke:
        ends = self._shapes[parent], self._shapes[child]
        start, end = ends[0].box.border(-1j), ends[1].box.border(1j)
        fan = [start, start + 0.4 * (knee - start), knee + 0.5j * (start - knee).imag]
        curve = Curve(np.append(fan, Curve.line(knee, end).controls))
        look, lines = child.edge_look, self._labels[child]
        label = Label(knee + ASIDE + half_size(lines).real - 0.5j * (drop - 2), lines)
        style = look.color or LINE, look.width, look.dash
        return Stroke(curve, *style, head=0, label=label if lines else None, ends=ends)

    def _step(self, node: TreeNode) -> Node:
        radius = self._step_radius(node)
        centre = self._shapes[node].box.border(1j) - ASIDE - radius + 1j * (radius + 2)
        box, name = Rect.circle(centre, radius), f"step {node.step}"
        if node.step == BLANK:
            return Node(box, name=name, width=0.6)
        return Node(box, [self._theme.text(node.step, color=PAPER)], LINE, None, name=name)

    def _way_back(self, last: Node, first: Node) -> Stroke:
        """An arrow up the left side, clear of all the nodes on the way."""
        start, end = last.box.border(-1), first.box.border(-1)
        side = min(shape.box.low.real for shape in self._shapes.values()) - 22
        low, high = complex(side, start.imag), complex(side, end.imag)
        controls = [start, low + 8, low, low + 22j, low + 22j, high - 22j, high - 22j]
        words = ["asked again", "while its own", "call still waits:", "it never ends"]
        lines = [self._theme.text(line, color=ALERT) for line in words]
        label = Label((low + high) / 2 - 5 - half_size(lines).real, lines)
        curve = Curve(np.array([*controls, high, high + 8, end]))
        return Stroke(curve, ALERT, 1.5, "--", label=label, ends=(last, first))


def _beside(left: Contour, right: Contour) -> tuple[float, Contour]:
    """How far to move a subtree to clear those on its left, and the contour of them all."""
    shift = max((a[1] + GAP - b[0] for a, b in zip(left, right, strict=False)), default=0)
    moved = [(a + shift, b + shift) for a, b in right]
    return shift, [((a or b)[0], (b or a)[1]) for a, b in zip_longest(left, moved)]


def tree_scene(
    problem: Problem,
    result: Result | None,
    options: Options,
    depth: int | None = None,
    pruned: bool | None = None,
) -> Scene:
    """The figure that `draw_tree` paints."""
    if depth is not None:
        check_integer("depth", depth, 1)
    names = (
        options.node_labels or options.node_colors or any(b.values for b in options.blank.values())
    )
    if names and problem.fits(MOST_STATES):  # A vast problem cannot list its states.
        options.check_names(problem.graph)
    options, tried = replace(options, query=problem.query.updated(options.query)), []
    for tree in trees_of(result, problem, options, pruned):
        tried.append((tree, figure := fitted_tree(tree, options.theme, options.page, depth)))
        if not figure.cut or depth is not None:
            break
    tree, figure = max(reversed(tried), key=lambda each: (not each[1].cut, each[1].depth))
    entries = [*figure.entries, *map(Entry, tree.notes)]
    if not options.legend:
        entries = [entry for entry in entries if entry.text.endswith("left out")]
    if figure.cut:
        entries.append(Entry(figure.cut))
    return captioned(figure.scene, entries, options.title)
