"""The figure of a grid: values as shades, the policy as arrows, the terrain and the routes."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from graphplan.core.grid import Terrain
from graphplan.core.numbers import Number, is_number
from graphplan.core.protocols import Action
from graphplan.display.cells import Cells
from graphplan.display.edges import EDGE_STYLES, NODE_STYLES, caption_of
from graphplan.display.notes import add_notes
from graphplan.display.options import Options
from graphplan.display.scene.geometry import Curve, Points, Rect, fit, unit
from graphplan.display.scene.shapes import (
    Entry,
    Label,
    Node,
    Polygon,
    Raster,
    Scene,
    Shading,
    Stroke,
    map_room,
    ticks_of,
)
from graphplan.display.scene.text import BLANK, abbreviations, amount_text, number_text
from graphplan.display.scene.theme import (
    DASHES,
    FRONTIER,
    INK,
    LABEL_SIZE,
    LINE,
    MUTED,
    NAME_SIZE,
    PAPER,
)
from graphplan.engine.rows import Floats, Integers, Mask
from graphplan.errors import InvalidModelError, LimitError, Option
from graphplan.model.result import Highlights, Role
from graphplan.model.slices import label_of
from graphplan.study.results import carried_result
from graphplan.text import counted, name_of, printable

LARGEST_CELL = 52.0
Q_CELL = 80.0
"""This holds two signed Q-values side by side, with arrows between them."""
WORDY_CELL = 29.0
"""Cells of this size hold numbers."""
SMALLEST_SIGN = 11.0
"""A smaller cell has no room for a frame, an arrow or a letter."""
MOST_RINGS, MOST_WRITTEN = 2_000, 400
"""How many ends are marked, and how many cells can have their rewards or Q-values."""
FRAMES = {"swamp": "-", "pit": "--", "water": ":", "cliff": "--"}
"""Where shades show something else, terrain is a frame with these dashes inside the cell."""


class HeatMap:
    """One grid and one colour scale, on which any of several results can be shown."""

    is_labelled = False

    def __init__(self, cells: Cells, shown: Sequence[Highlights], options: Options, page: complex):
        self.origin = options.origin or ("bottom" if cells.grid.fields else "top")
        has_moves = not cells.grid.fields and (cells.grid.found_by == "model" or cells.directions)
        if self.origin == "bottom" and not has_moves:
            cells = cells.flipped()
        self.cells, self.options = cells, options
        self.noun = shown[0].amount_name if cells.is_mdp else "cost"
        if (options.q_values or options.rewards) and cells.grid.terrain.size > MOST_WRITTEN:
            option = Option("q_values" if options.q_values else "rewards", True)
            raise LimitError(option, f" needs a grid of at most {MOST_WRITTEN} cells.")
        scaled = list(map(self.shades, shown))
        if options.q_values and any(map(np.size, scaled)):  # They widen the scale.
            rows_of_q = (self.q_values(marks, s) for marks in shown for s in cells.shape.states)
            scaled += [np.array(list(row.values()), float) for row in rows_of_q]
        names = [marks.value_name for marks in shown if marks.values]
        self.shading = Shading.of(scaled, names[0]) if names else _scale_of_actions(shown, scaled)
        rows, cols = cells.grid.shape
        # An exercise keeps room for the colour bar, so that its cells are those of the answer.
        has_bar = bool(self.shading) or any(marks.values and not marks.states for marks in shown)
        if cells.grid.fields:  # Their names and values go beside the cells and below them.
            page -= complex(40 + 5 * max(map(len, cells.grid.names[0]), default=2), 14)
        room = map_room(page, has_bar, margin=26 if options.is_bounded else 36)
        side = min(fit(complex(cols, rows), room), LARGEST_CELL)
        self.side = Q_CELL if options.q_values else max(side, WORDY_CELL if options.rewards else 0)

    def shades(self, marks: Highlights) -> Floats:
        """What the colour scale shows: the values, else a policy's numbers, else nothing."""
        cells, options = self.cells, self.options
        if marks.states or options.hides("values"):
            return np.empty(0)
        if marks.values:
            return cells.by_cell(marks.values)
        is_shaded = marks.policy and not cells.directions and not options.hides("policy")
        is_shaded = is_shaded and all(map(is_number, (marks.policy or {}).values()))
        return cells.by_cell(marks.policy or {}) if is_shaded else np.empty(0)

    def q_values(self, marks: Highlights, state: Hashable) -> Mapping[Action, Number]:
        if marks.q_values is None:
            raise InvalidModelError(
                Option("q_values", True), " needs a solution or a learner's result."
            )
        return marks.q_values(state)

    def scene(self, marks: Highlights) -> tuple[Scene, list[Entry]]:
        """The figure with one result shown, and its legend."""
        picture = _Picture(self, marks)
        (top, left), side = self.cells.grid.corner, self.side
        if self.cells.is_flipped:
            top = 1 - len(self.cells.grid.terrain) - top
        scene = Scene(
            self.options.theme, unit=side + 1j * (side if self.cells.is_flipped else -side)
        )
        notes = [
            (Node(Rect(point * side, 0.35 * side * (1 + 1j))), text)
            for state, text in self.options.notes.values.items()
            if (point := self.cells.point(state)) is not None
        ]
        add_notes(picture.scene, notes)
        scene.include(picture.scene, complex(left, -top) * side)
        fixed = ", ".join(f"{name} = {label_of(v)}" for name, v in (self.options.at or {}).items())
        return scene, picture.entries + [Entry(text) for text in (fixed, marks.note) if text]


class _Picture:
    """The scene of one result on a grid whose top left cell is at the origin, and its legend."""

    def __init__(self, grid: HeatMap, marks: Highlights):
        self._grid, self._cells, self._side, self._marks = grid, grid.cells, grid.side, marks
        self._options, self._theme = grid.options, grid.options.theme
        self.scene, self.entries = Scene(self._theme), list[Entry]()
        terrain, options = grid.cells.grid.terrain, grid.options
        rows, cols = terrain.shape
        self._box = Rect(
            complex(cols - 1, 1 - rows) / 2 * grid.side, complex(cols, rows) / 2 * grid.side
        )
        self._tints = np.zeros((rows, cols), "<u4")
        """The RGBA bytes that lie over the shades."""
        self._shades = grid.shades(marks)
        self._is_full = grid.side >= WORDY_CELL and bool(
            marks.policy or marks.values or options.hides("values") or options.heuristic
        )
        """Whether the middles of the cells are taken."""
        self._corner_texts = self._labels_and_rewards()
        self._color_cells()
        self._rule()
        self._mark_ends()
        self._draw_routes()
        self._fill_in_cells()

    def _color_cells(self) -> None:
        terrain, theme, shading = self._cells.grid.terrain, self._theme, self._grid.shading
        kinds = {name: terrain == Terrain[name.upper()] for name in FRAMES}
        kinds = {name: where for name, where in kinds.items() if where.any()}
        roles = self._roles()
        is_shaded = shading is not None and self._shades.size > 0
        # Exploring from the start cannot tell a wall from a cell that it never met.
        is_explored = self._marks.values and self._marks.states and self._marks.policy
        if is_explored and self._cells.grid.found_by != "model":
            self._tint(terrain == Terrain.WALL, PAPER, "not touched")
        elif self._cells.grid.fields:
            self._tint(terrain == Terrain.WALL, "wall", "no such state")
        else:
            self._tint(terrain == Terrain.WALL, "wall", "wall")
        if shading and is_shaded:
            self.scene.rasters.append(shading.raster(self._box, self._shades))
            for value, towards in ((math.inf, "#ffffff"), (-math.inf, "#000000")):
                color = theme.mix(theme.nth_color(3), towards)
                self._tint(self._shades == value, color, number_text(value))
        is_covered = is_shaded or roles is not None or self._tint_actions()
        is_framed = is_covered and self._side >= SMALLEST_SIGN
        for name, where in kinds.items():
            if is_framed:
                self._frame(name, where)
            elif is_shaded and name != "pit":  # Pits are few, and would be missed if faint.
                self._tint(where, self._frame_color(name), f"{name} (darker)", opacity=70)
            else:
                self._tint(where, self._frame_color(name) if is_shaded else name, name)
        if roles is not None:
            for role, look in NODE_STYLES.items():
                is_thin = role is Role.FRONTIER and self._side < 8
                fill = theme.mix(FRONTIER, theme.nth_color(4)) if is_thin else str(look.fill)
                self._tint(roles == role, fill, self._marks.captions.get(role))
            for name, where in () if is_framed else kinds.items():
                self._tint(where & (roles == Role.SETTLED), theme.mix(name, MUTED), None)
        for state, color in self._options.node_colors.values.items():
            self._tint(self._cells.by_cell({state: 1}) == 1, color, None)
        if self._tints.any():
            pixels = self._tints.view(np.uint8).reshape(*terrain.shape, 4)
            self.scene.rasters.append(Raster(self._box, pixels))

    def _roles(self) -> Floats | None:
        """The role of each cell, if any but the path's have one. The path's count as settled."""
        if self._options.hides("policy") or set(self._marks.states.values()) <= {Role.ANSWER}:
            return None
        roles = self._cells.by_cell(self._marks.states)
        roles[roles == Role.ANSWER] = Role.SETTLED
        return roles

    def _tint_actions(self) -> bool:
        """Colour the cells of a policy whose few actions are no directions."""
        policy, actions, theme = self._marks.policy, list(self._cells.shape.actions), self._theme
        if not policy or self._cells.directions or self._options.hides("policy"):
            return False
        if len(actions) > len(theme.series) or any(isinstance(a, Mapping) for a in policy.values()):
            return False
        chosen = {state: actions.index(a) for state, a in policy.items() if a in actions}
        places = self._cells.by_cell(chosen)
        for place, action in enumerate(actions):
            self._tint(
                places == place, theme.mix(PAPER, theme.nth_color(place), 0.4), name_of(action)
            )
        return True

    def _tint(self, where: Mask, color: str, name: str | None, opacity: int = 255) -> None:
        rgba = bytes.fromhex(self._theme.color(color)[1:]) + bytes([opacity])
        if where.any():
            np.putmask(self._tints, where, int.from_bytes(rgba, "little"))
            self.entries += [Entry(name, "cell", fill=color, width=0.5)] if name else []

    def _frame_color(self, terrain: str) -> str:
        series = {"water": 0, "pit": 1, "swamp": 2, "cliff": 3}[terrain]
        return self._theme.mix(self._theme.nth_color(series), INK, 0.4 if series > 1 else 0)

    def _frame(self, terrain: str, where: Mask) -> None:
        color, dash = self._frame_color(terrain), FRAMES[terrain]
        width = min(max(self._side / 28, 1.1), 1.9)
        half = (self._side / 2 - 0.9 * width - 0.4) * (1 + 1j)
        for row, col in np.argwhere(where):
            box = Rect(complex(col, -row) * self._side, half)
            self.scene.nodes.append(Node(box, (), None, PAPER, 1.7 * width))
            self.scene.nodes.append(Node(box, (), None, color, width, dash))
        self.entries.append(Entry(terrain, "cell", color, None, width, dash))

    def _rule(self) -> None:
        """Draw the border and the lines between the cells, and number the rows and columns."""
        box, options, text = self._box, self._options, self._theme.text
        rows, cols = self._tints.shape
        top, left = np.add(self._cells.grid.corner, options.count_from)
        is_up, grid = self._grid.origin == "bottom", self._cells.grid
        self.scene.nodes.append(Node(box, fill=None, width=0.8))
        numbers = range(top, top + rows)[:: -1 if is_up else 1]
        self._number(numbers, grid.names[0], box.low.real, -1j, box.size.real)
        edge, inwards = (box.low.imag, 1j) if is_up else (box.high.imag, -1j)
        self._number(range(left, left + cols), grid.names[1], 1j * edge, 1, inwards * box.size.imag)
        if names := options.axis_labels or grid.fields:
            across, down = map(str, names)
            beside = min(self.scene.bounds(0).low.real - 6, box.low.real - 22)
            middle = complex(box.centre.real, edge) - 15 * inwards
            self.scene.write(middle, -inwards, across, NAME_SIZE)
            label = Label(0, [text(line, NAME_SIZE) for line in self._theme.typeface.wrap(down, 8)])
            label.centre = complex(beside - label.box.half.real, box.centre.imag)
            self.scene.labels.append(label)

    def _number(
        self, numbers: range, names: Sequence[str], origin: complex, along: complex, across: complex
    ) -> None:
        """The lines between the rows, or the columns, and as many numbers or names as have room."""
        step, outwards, first = self._side * along, -unit(across), min(numbers)
        for index in range(1, len(numbers)) if self._side >= 8 else ():
            self._hairline(origin + (index - 0.5) * step, origin + (index - 0.5) * step + across)
        length = len(numbers) * self._side
        parts = length / 28 if along.real else max(length / 28, min(length / 14, 5))
        texts = ticks_of(first, max(numbers), parts, integer=True)
        if names:
            room = max(map(self._theme.typeface.width, names)) + 4 if along.real else 10
            texts = dict(list(enumerate(names, first))[:: math.ceil(room / self._side)])
        for tick, text in texts.items():
            point = origin + numbers.index(round(tick)) * step + 3.5 * outwards
            self.scene.write(point, outwards, text, color=LINE)

    def _hairline(self, start: complex, end: complex) -> None:
        self.scene.rule(start, end, self._theme.mix(MUTED, PAPER, 0.22), 0.4)

    def _mark_ends(self) -> None:
        """Put a dot in the start's cell, and a double ring in the goal's."""
        cells, shape, side, entries = self._cells, self._cells.shape, self._side, []
        labelled = set(map(cells.point, self._corner_texts)) if side >= WORDY_CELL else set()

        def aside(point: complex) -> complex:
            """In a cell with text or an arrow, the sign goes in a corner."""
            return (side / 2 - 8.5) * (-1 + 1j) if self._is_full or point in labelled else 0

        point = None if shape.start is None else cells.point(shape.states[shape.start])
        if point is not None:
            is_crowded = (self._is_full or self._marks.policy) and SMALLEST_SIGN <= side < 40
            shift, size = ((side / 2 - 3) * (-1 + 1j), 2.6) if is_crowded else (aside(point), 3.5)
            self.scene.nodes.append(Node(Rect.circle(point * side + shift, size), (), INK, PAPER))
            entries.append(Entry("start", "node", PAPER, INK))
        ends, name = cells.spread(shape.is_end, False), "goal"
        if cells.is_mdp:  # Its goal need not end an episode, and a pit may.
            terrain = cells.grid.terrain
            ends = (ends & (terrain != Terrain.PIT)) | (terrain == Terrain.GOAL)
            name = "goal" if np.all(terrain[ends] == Terrain.GOAL) else "end"
        for point in (complex(col, -row) for row, col in np.argwhere(ends)[:MOST_RINGS]):
            radius = 4.8 if aside(point) else min(max(0.25 * side, 4.8), 8)
            ring = Rect.circle(point * side + aside(point), radius)
            self.scene.nodes.append(Node(ring, color=INK, double=True))
        if ends.any():
            entries.append(Entry(name, "node", INK, double=True))
        self.entries[:0] = entries

    def _draw_routes(self) -> None:
        """Draw a plan or a cycle, and the trajectories that were asked for."""
        marks, options = self._marks, self._options
        if len(marks.path) > 1 and not options.hides("policy"):
            role = marks.states[marks.path[0]]
            caption = caption_of(marks, role, not options.hides("costs", "values"))
            points = self._cells.points(marks.path) * self._side
            aside = 3 if role is Role.ALERT else 0
            self._draw_route(points, caption, EDGE_STYLES[role][0], "-", aside)
        routes = self._trajectories()
        for place, (name, states) in enumerate(routes.items()):
            shift = (place - (len(routes) - 1) / 2) * min(self._side / 7, 5) * (1 + 1j)
            points = self._cells.points(states) * self._side + shift
            color = self._theme.nth_color(place + bool(marks.path or marks.values))
            self._draw_route(points, name, color, DASHES[place % 3], 0)

    def _trajectories(self) -> dict[str, list[Hashable]]:
        """The states of each route that was asked for, by its caption."""
        given, states = self._options.trajectory, self._cells.shape.states
        if given is None or given is False or self._options.hides("policy"):
            return {}
        if not isinstance(given, Mapping) or any(key in states for key in given):
            given = {"route": given}
        routes = {}
        for name, route in given.items():
            result = carried_result(route)
            if route is True or result is not None:
                marks = self._marks if result is None else result.highlights()
                route = marks.policy or marks.path
            if isinstance(route, Mapping):
                listed = self._cells.route(route)
            elif isinstance(route, Iterable) and (listed := list(route)):
                listed = [tuple(s) if isinstance(s, list | np.ndarray) else s for s in listed]
            else:
                raise InvalidModelError(
                    Option("trajectory"), " takes a list of states, a policy or a result."
                )
            is_endless = isinstance(route, Mapping) and listed[-1] in listed[:-1]
            steps = max(len(self._cells.points(listed)) - 1, 0)  # An exit is no step on the grid.
            length = "goes in circles" if is_endless else counted(steps, "step")
            routes[f"{name}, {length}"] = listed
        return routes

    def _draw_route(
        self, points: Points, caption: str, color: str, dash: str, aside: float
    ) -> None:
        points = points[np.append(True, np.diff(points) != 0)[: len(points)]]
        if len(points) < 2:
            return
        width, is_wordy = min(max(self._side / 6, 1.5), 2.6), self._side >= WORDY_CELL
        if is_wordy:  # An arrow for each step leaves the middles to the text.
            ways = unit(np.diff(points))
            written = set(map(self._cells.point, self._corner_texts))
            has_text = self._is_full or not written.isdisjoint(np.round(points / self._side))
            before, after = np.multiply((0.27, 0.23) if has_text else (0.1, 0.14), self._side)
            shifts = 1j * aside * ways
            if self._marks.policy and self._marks.values:  # Go past the value below each arrow.
                shifts += 0.36 * self._side * np.abs(ways.imag)
            tails, tips = points[:-1] + before * ways + shifts, points[1:] - after * ways + shifts
            curves = list(map(Curve.line, tails, tips))
            for ring in (node.box for node in self.scene.nodes if node.double):
                if ring.distance(tips[-1]) < 0:
                    curves[-1] = curves[-1].outside(None, ring.grown(1))
        else:
            turns = np.flatnonzero(np.abs(np.diff(points, 2)) > 1e-6) + 1
            curves = [Curve.through(points[[0, *turns, -1]])]
        width *= 1 if dash == "-" else 0.7
        self.scene.edges += [Stroke(curve, color, width, dash, float(is_wordy)) for curve in curves]
        self.entries.append(
            Entry(caption, "arrow" if is_wordy else "line", color, None, width, dash)
        )

    def _labels_and_rewards(self) -> dict[Hashable, list[str]]:
        """What the cells say of the model itself."""
        cells, options, marks = self._cells, self._options, self._marks
        hinted = cells.shape.scenery.hints.items() if self._side >= WORDY_CELL else ()
        labels = {
            cells.shape.states[n]: str(hints["label"]) for n, hints in hinted if "label" in hints
        }
        texts = {
            state: [label] for state, label in {**labels, **options.node_labels.values}.items()
        }
        is_exercise = not (marks.values or marks.policy) or options.hides("values")
        is_telling = cells.is_mdp or cells.has_unseen_costs
        is_usual = is_telling and is_exercise and self._side >= WORDY_CELL
        if is_telling and not (cells.is_mdp or is_usual) and options.rewards is None:
            self.entries.append(Entry("costs left out", is_vital=True))
        if is_usual if options.rewards is None else options.rewards:
            amounts, notes = cells.amounts(self._grid.noun)
            for state, amount in {} if options.hides("costs") else amounts.items():
                texts.setdefault(state, []).append(amount_text(amount, self._grid.noun == "reward"))
            notes = [] if options.hides("costs") else notes
            notes += [] if options.hides("probabilities") else [cells.slips()]
            self.entries += map(Entry, filter(None, notes))
        if marks.discount != 1:
            self.entries.append(Entry(f"discount {amount_text(marks.discount)}"))
        return texts

    def _fill_in_cells(self) -> None:
        """Write the values and draw the policy, in as many cells as have room."""
        marks, cells, side, options = self._marks, self._cells, self._side, self._options
        for state, texts in self._corner_texts.items():
            self._write_label(state, texts)
        if marks.policy is None and side < WORDY_CELL:
            return
        every = 1 if side >= SMALLEST_SIGN else math.ceil(2.4 * SMALLEST_SIGN / side)
        if every > 1 and self._shades.size and not marks.values:  # The shades show the actions.
            return
        if every > 1:  # A sample says little about ties, and finding them all takes another solve.
            marks = replace(marks, best_actions=None)
        sample = np.ix_(*(_spaced_out(count, every) for count in cells.grid.shape))
        numbers = cells.spread(np.arange(cells.shape.state_count, dtype=np.int32), -1)[sample]
        states = cells.shape.states.take(numbers[numbers >= 0])
        is_blank = options.blanks("policy").of_state
        best = {state: {} if is_blank(state) else marks.roles_of_actions(state) for state in states}
        ways = {state: {a: cells.direction(state, a) for a in best[state]} for state in states}
        for state in states:  # Among moves, a cell's only action is its exit, and needs no name.
            if len(cells.shape.choices(cells.shape.number(state))) == 1 and cells.directions:
                ways[state] = {a: way for a, way in ways[state].items() if way}
        written = {a: _action_text(a) for own in ways.values() for a, way in own.items() if not way}
        if not all(self._fits(name, side * every) for name in written.values()):
            codes = abbreviations(written)
            self.entries += [Entry(f"{codes[a]} = {written[a]}", is_vital=True) for a in codes]
            written = codes
        for state in states:
            arrows = [unit(way) for way in ways[state].values() if way]
            chosen_first = sorted(best[state], key=best[state].__getitem__, reverse=True)
            names = [written[action] for action in chosen_first if ways[state].get(action) == 0]
            if not (options.q_values and self._draw_q_values(state, arrows)):
                self._fill_in(state, side * every, arrows, names)
        where = ", in a sample of cells" if every > 1 else ""
        if any(way for own in ways.values() for way in own.values()):
            caption = "best actions" if marks.best_actions else "policy"
            self.entries.append(Entry(caption + where, "arrow", INK, width=1.1))
            self.entries += map(Entry, filter(None, [cells.directions_key]))
        elif written:
            value = f"{marks.value_name}, then its " if marks.values and side >= WORDY_CELL else ""
            self.entries.append(Entry(f"in each cell: its {value}action{where}"))
        if marks.terms and side >= WORDY_CELL:
            self.entries.append(Entry(f"in each cell: its {marks.value_name}"))

    def _ink(self, point: complex) -> str:
        """The colour for text in a cell."""
        cell, shading = (round(-point.imag), round(point.real)), self._grid.shading
        *tint, opacity = int(self._tints[cell]).to_bytes(4, "little")
        if opacity == 255:
            return self._theme.ink_on("#" + bytes(tint).hex())
        if shading and self._shades.size and not np.isnan(self._shades[cell]):
            return self._theme.ink_on(*shading.colors(self._shades[cell][np.newaxis], self._theme))
        return INK

    def _write_label(self, state: Hashable, texts: list[str]) -> None:
        if (point := self._cells.point(state)) is None:
            return
        ink, centre, font = self._ink(point), point * self._side, self._theme.typeface
        if self._is_full:
            corner = centre + (self._side / 2 - 5) * (1 + 1j) - 1.5
            line = printable(" ".join(texts).replace("\n", " "))
            self.scene.write(corner, -1 - 1j, line, color=ink)
        else:
            lines = [
                line for text in texts for line in font.wrap(text, max(int(self._side / 5), 2))
            ]
            self._write(centre, lines, ink, NAME_SIZE)

    def _write(
        self, point: complex, texts: Sequence[str], ink: str, size: float = LABEL_SIZE
    ) -> None:
        if texts:
            self.scene.labels.append(Label(point, [self._theme.text(t, size, ink) for t in texts]))

    def _fill_in(
        self, state: Hashable, room: float, arrows: list[complex], names: list[str]
    ) -> None:
        point = self._cells.point(state) or 0
        centre, ink, texts = point * self._side, self._ink(point), self._numbers(state)
        spellings = (",".join(names), *names[:1])
        name = [text for text in spellings if text and self._fits(text, room)][:1]
        if arrows and name and self._side < WORDY_CELL:  # A dot stands for an action that ties.
            self.scene.nodes.append(Node(Rect.circle(centre, 1.8), fill=ink, color=None))
            name = []
        texts = [*texts, *name]
        if texts and (arrows or self._options.blanks("policy").of_state(state)):
            height = 5 * len(texts)
            self._write(centre - 1j * (max(0.29 * room, 10) + 5 - height), texts, ink)
            is_labelled = state in self._corner_texts
            centre += 1j * (0.12 * room + height - 5 - (5 if is_labelled else 0))
            room *= 0.46 if is_labelled or len(texts) > 1 else 0.66
        else:
            self._write(centre, texts, ink)
        self._draw_arrows(centre, room, arrows, ink)

    def _draw_arrows(self, centre: complex, room: float, ways: list[complex], ink: str) -> None:
        # Tied arrows start from the middle, and a lone one passes through it.
        tail, tip = (0, 0.42) if len(ways) > 1 else (-0.3, 0.3)
        for way in ways:
            curve = Curve.line(centre + tail * room * way, centre + tip * room * way)
            self.scene.edges.append(Stroke(curve, ink, min(room / 20, 1.3), head=min(room / 26, 1)))

    def _numbers(self, state: Hashable) -> list[str]:
        """A cell's estimate and its value."""
        if self._side < WORDY_CELL:
            return []
        estimate, value = self._marks.estimate(state), (self._marks.values or {}).get(state)
        texts = [self._number_text(state, value, self._side)]
        if self._marks.bias and not self._options.blanks("values").of_state(state):
            texts.append("b " + self._number_text(state, self._marks.bias[state], self._side - 8))
            self.entries.append(Entry(f"in each cell: its {self._marks.value_name} and its bias b"))
        if estimate is not None:
            texts.insert(0, "h " + self._number_text(state, estimate, self._side - 8, False))
        return list(filter(None, texts))

    def _number_text(
        self, state: Hashable, value: Number | None, room: float, may_be_blank: bool = True
    ) -> str:
        """A number, with fewer digits if need be. Its `decimals` are kept, if they were given."""
        options = self._options
        if may_be_blank and options.blanks("values").of_state(state):
            return BLANK
        if value is None:
            return ""
        digits = range(options.digits, 0, -1) if options.decimals is None else ()
        spellings = (options.value_text(value), *(number_text(float(value), n) for n in digits))
        return next((text for text in spellings if self._fits(text, room)), "")

    def _draw_q_values(self, state: Hashable, arrows: list[complex]) -> bool:
        """Cut a cell into a triangle for each move, if all of its actions are straight moves."""
        theme, shading = self._theme, self._grid.shading
        q_values = self._grid.q_values(self._marks, state)
        by_way = {self._cells.direction(state, action): q for action, q in q_values.items()}
        if not by_way or not by_way.keys() <= {1, 1j, -1, -1j}:
            if len(q_values) > 1:
                raise InvalidModelError(
                    Option("q_values", True),
                    " has a triangle for up, down, left and right, and no room for the actions "
                    f"of {state!r}.",
                )
            return False
        point, half = self._cells.point(state) or 0, self._side / 2
        centre = point * self._side
        for way, q in by_way.items():
            corners = centre + half * way * np.array([0, 1 + 1j, 1 - 1j])
            fill = shading.colors(np.array([q], float), theme)[0] if shading else None
            self.scene.polygons += [Polygon(corners, fill)] if fill else []
            text = self._number_text(state, q, 0.44 * self._side)
            spot = centre + way * half * (0.62 if way.real else 0.7)
            self._write(spot, [text] if text else [], theme.ink_on(fill))
        for corner in (1 + 1j, 1 - 1j):
            self._hairline(centre - half * corner, centre + half * corner)
        if arrows and self._marks.greedy:
            arrows = [self._cells.direction(state, a) for a in self._marks.greedy(state)]
        self._draw_arrows(centre, 0.26 * self._side, arrows, self._ink(point))
        self.entries.append(Entry("in each triangle: the Q-value of that move"))
        return True

    def _fits(self, text: str, room: float) -> bool:
        return self._theme.typeface.width(text) < room - 2


def _scale_of_actions(shown: Sequence[Highlights], shades: Sequence[Floats]) -> Shading | None:
    """It spans each shaded policy as a whole, so that all its slices have the same colours."""
    policies = (marks.policy or {} for marks, own in zip(shown, shades, strict=False) if own.size)
    actions = np.array([action for policy in policies for action in set(policy.values())], float)
    shading = Shading.of([actions], "action")
    return shading and replace(shading, is_whole=all(actions % 1 == 0))


def _action_text(action: Action) -> str:
    return name_of(action).replace("-", "−") if is_number(action) else name_of(action)


def _spaced_out(count: int, every: int) -> Integers:
    """The middles of equal parts of a row of cells, each at least `every` long."""
    parts = max(count // every, 1)
    return (2 * np.arange(parts) + 1) * count // (2 * parts)
