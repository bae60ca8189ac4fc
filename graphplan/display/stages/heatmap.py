"""The figure of a grid: values as shades, the policy as arrows, the terrain and the path."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from graphplan.display.content.cells import Cells
from graphplan.display.content.marks import Marks, Role, caption_of
from graphplan.display.content.options import Wishes
from graphplan.display.scene import style
from graphplan.display.scene.geometry import Box, Curve, fit, unit
from graphplan.display.scene.legend import COLOR_BAR, Entry, Shading
from graphplan.display.scene.shapes import Edge, Label, Line, Node, Raster, Scene, half_size
from graphplan.display.scene.wording import BLANK, name_of, number_text
from graphplan.display.stages.looks import EDGE_LOOKS, NODE_LOOKS, ink_on
from graphplan.model.packed import PackedMDP
from graphplan.model.rows import Floats
from graphplan.model.scenery import Terrain

LARGEST_CELL = 52.0
SMALLEST_ARROW = 11.0
"""Where cells are smaller than this, only every few of them get an arrow."""
WORDY_CELL = 29.0
"""Cells of this size hold text."""
FRAMES = {Terrain.SWAMP: "#00614a", Terrain.PIT: style.ALERT, Terrain.WATER: style.ACCENT}
"""Where shades show values, terrain is a frame inside the cell."""
FRAME_DASHES = {Terrain.SWAMP: "-", Terrain.PIT: "--", Terrain.WATER: ":"}
INFINITIES = ((math.inf, "#f6c6e0"), (-math.inf, "#8a3d6b"))


class HeatMap:
    """One grid and one colour scale, on which any of several results can be shown."""

    def __init__(self, cells: Cells, results: Sequence[Marks], wishes: Wishes, page: complex):
        self._cells, self._wishes = cells, wishes
        valued = [m for m in results if m.values and not (m.states or wishes.hides("values"))]
        self.shading = Shading.of(map(cells.values, valued), results[0].value_name)
        rows, cols = cells.terrain.shape
        # An exercise keeps room for the colour bar, so that its cells are those of the answer.
        has_values = any(marks.values and not marks.states for marks in results)
        room = complex(page.real - COLOR_BAR * has_values, min(page.imag, page.real))
        self._side = min(fit(complex(cols, rows), room - 36 - 36j), LARGEST_CELL)
        self._box = Box(
            complex(cols - 1, 1 - rows) / 2 * self._side, complex(cols, rows) / 2 * self._side
        )

    def scene(self, marks: Marks) -> tuple[Scene, list[Entry]]:
        """The figure with one result shown, and its legend."""
        sheet = _Sheet(self._cells, marks, self._wishes, self._box, self.shading)
        sheet.shade()
        sheet.rule()
        sheet.mark_ends()
        if not self._wishes.blank_policy.otherwise:
            sheet.trace_path()
        sheet.fill_in_cells()
        top, left = self._cells.corner
        scene = Scene(unit=complex(self._side, -self._side))
        scene.include(sheet.scene, complex(left, -top) * self._side)
        return scene, sheet.entries + ([Entry(marks.note)] if marks.note else [])


class _Sheet:
    """A scene of a grid, built up layer by layer."""

    def __init__(
        self, cells: Cells, marks: Marks, wishes: Wishes, box: Box, shading: Shading | None
    ):
        self._cells, self._marks, self._wishes = cells, marks, wishes
        self._box, self._shading = box, shading if marks.values else None
        self._side = box.size.real / cells.terrain.shape[1]
        self._values = cells.values(marks) if self._shading else None
        self.scene = Scene()
        self.entries: list[Entry] = []

    def shade(self) -> None:
        """Colour the cells by value, or else by terrain and by what a search explored."""
        terrain = self._cells.terrain
        layer = np.zeros(terrain.shape, "<u4")
        kinds = [kind for kind in (Terrain.WALL, *FRAMES) if np.any(terrain == kind)]
        roles = self._roles()
        for kind in kinds:
            name = kind.name.lower()
            is_covered = kind is not Terrain.WALL and (self._shading or roles is not None)
            if not is_covered:
                self._tint(layer, terrain == kind, style.TERRAIN[name], name)
            elif self._side >= SMALLEST_ARROW:
                self._frame(kind)
            elif self._shading:
                self._tint(layer, terrain == kind, FRAMES[kind], f"{name} (darker)", opacity=70)
            else:
                self._tint(layer, terrain == kind, style.TERRAIN[name], name)
        if roles is not None:
            for role, look in NODE_LOOKS.items():
                if role is not Role.ANSWER and np.any(roles == role.value):
                    fill = "#f0e442" if role is Role.FRONTIER and self._side < 8 else look.fill
                    self._tint(layer, roles == role.value, str(fill), self._marks.captions[role])
        if self._shading and self._values is not None:
            self.scene.rasters.append(self._shading.raster(self._box, self._values))
            for value, color in INFINITIES:
                if np.any(self._values == value):
                    self._tint(layer, self._values == value, color, number_text(value))
        if layer.any():
            pixels = layer.view(np.uint8).reshape(*terrain.shape, 4)
            self.scene.rasters.append(Raster(self._box, pixels))

    def _roles(self) -> Floats | None:
        """The role of each cell, if any but the path's have one."""
        roles = {state: role.value for state, role in self._marks.states.items()}
        if set(roles.values()) <= {Role.ANSWER.value} or self._wishes.hides("policy"):
            return None
        by_cell = self._cells.by_cell(roles)
        by_cell[by_cell == Role.ANSWER.value] = Role.SETTLED.value
        return by_cell

    def _tint(self, layer: Any, where: Any, color: str, name: str, opacity: int = 255) -> None:
        np.putmask(
            layer, where, int.from_bytes(bytes.fromhex(color[1:]) + bytes([opacity]), "little")
        )
        self.entries.append(Entry(name, "cell", fill=color, width=0.5))

    def _frame(self, kind: Terrain) -> None:
        width = min(max(self._side / 28, 1.1), 1.9)
        half = (self._side / 2 - 0.9 * width - 0.4) * (1 + 1j)
        for row, col in np.argwhere(self._cells.terrain == kind):
            box = Box(complex(col, -row) * self._side, half)
            self.scene.nodes.append(Node(box, (), None, style.PAPER, 1.7 * width))
            self.scene.nodes.append(Node(box, (), None, FRAMES[kind], width, FRAME_DASHES[kind]))
        look = FRAMES[kind], None, width, FRAME_DASHES[kind]
        self.entries.append(Entry(kind.name.lower(), "cell", *look))

    def rule(self) -> None:
        """Draw the border and the lines between cells, and number the rows and columns."""
        from matplotlib.ticker import MaxNLocator

        box, side = self._box, self._side
        self.scene.nodes.append(Node(box, fill=None, width=0.8))
        for count, first, origin, along, across in (
            (self._cells.terrain.shape[0], self._cells.corner[0], box.low.real, -1j, box.size.real),
            (
                self._cells.terrain.shape[1],
                self._cells.corner[1],
                1j * box.high.imag,
                1,
                -1j * box.size.imag,
            ),
        ):
            for index in range(1, count) if side >= 8 else ():
                start = origin + (index - 0.5) * side * along
                self.scene.edges.append(
                    Edge(Curve.line(start, start + across), "#a6a6a6", 0.4, head=0)
                )
            ticks = MaxNLocator(
                max(int(count * side / 28), 1), integer=True, steps=[1, 2, 5, 10], min_n_ticks=1
            )
            for tick in sorted(set(map(round, ticks.tick_values(first, first + count - 1)))):
                if first <= tick < first + count:
                    point = origin + (tick - first) * side * along - 3.5 * unit(across)
                    line = Line(number_text(tick), color=style.LINE)
                    self.scene.labels.append(Label.beside(point, -unit(across), line))

    def mark_ends(self) -> None:
        """Put a dot in the start's cell, and a double ring in the goal's."""
        cells, packed, side = self._cells, self._cells.packed, self._side
        goals = cells.spread(packed.is_end, False) | (cells.terrain == Terrain.GOAL)
        # In a cell with text, the sign goes in a corner.
        is_full = side >= WORDY_CELL and (
            self._marks.values or self._marks.policy or self._wishes.hides("values")
        )
        aside = (side / 2 - 8.5) * (-1 + 1j) if is_full else 0
        name = (
            "end" if isinstance(packed, PackedMDP) and Terrain.GOAL not in cells.terrain else "goal"
        )
        if packed.start is not None and (point := cells.point(packed.start)) is not None:
            is_crowded = self._marks.policy is not None and SMALLEST_ARROW <= side < WORDY_CELL
            shift, size = ((side / 2 - 3) * (-1 + 1j), 2.6) if is_crowded else (aside, 3.5)
            box = Box(point * side + shift, size * (1 + 1j), size)
            self.scene.nodes.append(Node(box, fill=style.INK, color=style.PAPER))
            self.entries.insert(0, Entry("start", "node", style.PAPER, style.INK))
        radius = 4.8 if is_full else min(max(0.25 * side, 4.8), 8)
        for row, col in np.argwhere(goals)[:2000]:
            box = Box(complex(col, -row) * side + aside, radius * (1 + 1j), radius)
            self.scene.nodes.append(Node(box, color=style.INK, double=True))
            self.entries.insert(1, Entry(name, "node", style.INK, double=True))

    def trace_path(self) -> None:
        """Draw a plan or a cycle from cell to cell."""
        marks, cells = self._marks, self._cells
        places = (cells.point(cells.packed.number(state)) for state in marks.path)
        points = np.array([point for point in places if point is not None]) * self._side
        if len(points) < 2:
            return
        role = marks.states[marks.path[0]]
        color, width = EDGE_LOOKS[role][0], min(max(self._side / 6, 1.5), 2.6)
        if self._side >= WORDY_CELL:  # An arrow for each step leaves the middles to the text.
            steps = np.diff(points)
            steps_ = zip(points[:-1] + 2j * unit(steps) * (role is Role.ALERT), steps, strict=True)
            curves = [Curve.line(at + 0.27 * step, at + 0.77 * step) for at, step in steps_]
        else:
            turns = np.flatnonzero(np.abs(np.diff(points, 2)) > 1e-6) + 1
            curves = [Curve.through(points[[0, *turns, -1]])]
        head = float(self._side >= WORDY_CELL)
        self.scene.edges += [Edge(curve, color, width, head=head) for curve in curves]
        caption = caption_of(marks, role, not self._wishes.hides("costs", "values"))
        self.entries.append(Entry(caption, "arrow" if head else "line", color, width=width))

    def fill_in_cells(self) -> None:
        """Write the values and draw the policy, in as many cells as have room."""
        marks, cells, side = self._marks, self._cells, self._side
        if marks.policy is None and side < WORDY_CELL:
            return
        every = 1 if side >= SMALLEST_ARROW else math.ceil(2.4 * SMALLEST_ARROW / side)
        numbers = cells.spread(np.arange(cells.packed.state_count, dtype=np.int32), -1)
        sample = np.s_[every // 2 :: every, every // 2 :: every]
        shown = numbers[sample] >= 0
        grounds = [style.PAPER] * np.count_nonzero(shown)
        if self._shading and self._values is not None:
            grounds = self._shading.colors(np.fmin(self._values[sample][shown], np.inf))
        for number, ground in zip(numbers[sample][shown].tolist(), grounds, strict=True):
            self._fill_in(number, side * every, ink_on(ground))
        if marks.policy is not None and not self._wishes.blank_policy.otherwise:
            sampled = f", in one of {every} rows and columns" * (every > 1)
            self.entries.append(
                Entry(
                    f"best actions{sampled}" if marks.best_actions else f"policy{sampled}",
                    "arrow",
                    style.INK,
                    width=1.1,
                )
            )

    def _fill_in(self, number: int, room: float, ink: str) -> None:
        cells, state = self._cells, self._cells.packed.states[number]
        centre = (cells.point(number) or 0) * self._side
        actions = (
            []
            if self._wishes.blank_policy.of_state(number)
            else self._marks.roles_of_actions(state)
        )
        directions = {action: cells.direction(number, action) for action in actions}
        lines = []
        if self._side >= WORDY_CELL:
            if self._wishes.blank_values.of_state(number):
                lines.append(Line(BLANK, color=ink))
            elif self._marks.values and state in self._marks.values:
                lines.append(
                    Line(number_text(self._marks.values[state], self._wishes.digits), color=ink)
                )
            lines += [Line(name_of(a), color=ink) for a, way in directions.items() if not way][:1]
        lines = [line for line in lines if half_size([line]).real < self._side / 2 - 1]
        ways = [unit(way) for way in directions.values() if way]
        if lines:
            has_arrow = bool(ways or self._wishes.blank_policy.of_state(number))
            drop = 0.29j * room * (has_arrow and len(lines) == 1)
            self.scene.labels.append(Label(centre - drop, lines))
            centre, room = centre + 0.12j * room, 0.66 * room
        for way in ways if len(lines) < 2 else ():
            # Tied arrows start from the middle, and a lone one passes through it.
            tail, tip = (0, 0.42) if len(ways) > 1 else (-0.3, 0.3)
            curve = Curve.line(centre + tail * room * way, centre + tip * room * way)
            self.scene.edges.append(Edge(curve, ink, min(room / 20, 1.3), head=min(room / 26, 1)))
        if directions and not ways and not lines:
            self.scene.nodes.append(Node(Box(centre, 1.5 + 1.5j, 1.5), fill=ink, color=None))
