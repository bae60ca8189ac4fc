"""Grids with one character to a cell.

Those typed by hand follow the rules of the isle or the grid world. The maps of the Moving AI Lab
are walked in eight directions.
"""

import ast
import re
import textwrap
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from graphplan.core.grid import Cell, Terrain, checked_cell
from graphplan.core.numbers import is_number
from graphplan.core.states import check_size
from graphplan.core.validation import check_finite, check_probability
from graphplan.engine.grids import EIGHT_STEPS, slippery_grid, stepping_grid, walking_grid
from graphplan.engine.packed import PackedGraph, PackedMDP, PackedSearch
from graphplan.engine.rows import lengths_of
from graphplan.engine.scenery import Scenery
from graphplan.engine.short_cuts import pack_grid_world
from graphplan.errors import InvalidModelError, Option
from graphplan.formats.files import File, Part, advice, check_count, error_at
from graphplan.formats.jsonfiles import checked_outline
from graphplan.formats.names import read_name
from graphplan.model.loading import pack
from graphplan.problems.gridworld import GridWorld, Rules
from graphplan.text import listing

START = 255
KINDS = {"start": START} | {
    kind.name.lower(): int(kind) for kind in Terrain if kind != Terrain.WATER
}
LEGEND = {"start": "Ss", "goal": "Gg", "open": "._Ff", "wall": "#Xx█%", "swamp": "~", "pit": "PpHh"}
BINARY = {"0": "open", "1": "wall"}
PACMAN = {"P": "start", ".": "goal", "G": "open", "o": "open", " ": "open"}
"""Where walls are `%`, the dot is food. Ghosts and capsules are not in the way."""
ISLE_COSTS = {"walking_cost": 1.0, "swamp_cost": 20.0, "pit_cost": 100.0}
LIST = re.compile(r"\s*(?:\w+\s*=\s*)?\[(?=\s*[\[('\"])")
IF_NUMBERS = (
    " If the cells are numbers, pass them to from_grid: as costs= for a path, with wall=0 if 0 is "
    "a wall, or as rewards= for a grid world, with the cells that end it as ends=."
)
SEPARATORS = " \t,;\xa0"
SEPARATED = re.compile(rf"[ \t\xa0]*+\S(?:[{SEPARATORS}]++\S)*+[{SEPARATORS}]*+")


def read_grid(
    source: "File | Iterable[object]",
    *,
    start: Hashable = None,
    goals: list[Hashable] | None = None,
    legend: Mapping[str, str] | str | None = None,
    fail_probability: float | None = None,
    walking_cost: float | None = None,
    swamp_cost: float | None = None,
    pit_cost: float | None = None,
    rules: Rules | None = None,
    step_cost: float | None = None,
) -> PackedGraph:
    """An isle, slippery if it has a `fail_probability`, or a grid world if it has `rules`."""
    terrain, first, last = _layout(_drawing(source), _legend(legend), start, goals)
    costs = {"walking_cost": walking_cost, "swamp_cost": swamp_cost, "pit_cost": pit_cost}
    given = {name: cost for name, cost in costs.items() if cost is not None}
    if rules is None and step_cost is None:
        return _isle(terrain, first, last, ISLE_COSTS | given, fail_probability)
    if rules is None or step_cost is None or given or fail_probability is not None:
        raise InvalidModelError(
            *advice(
                "a grid world takes {} and {} together. An isle takes neither, and has {}, {}, {}"
                " and {}.",
                Option("rules"),
                Option("step_cost"),
                Option("fail_probability"),
                Option("walking_cost"),
                Option("swamp_cost"),
                Option("pit_cost"),
            ),
        )
    return _grid_world(terrain, first, last, rules, step_cost)


def _isle(
    terrain: NDArray[np.uint8],
    start: Cell | None,
    goals: list[Cell],
    costs: dict[str, float],
    fail_probability: float | None,
) -> PackedGraph:
    check_finite(**costs)
    leaving = np.full(len(Terrain), costs["walking_cost"], float)
    leaving[Terrain.SWAMP], leaving[Terrain.PIT] = costs["swamp_cost"], costs["pit_cost"]
    if fail_probability is None:
        # The steps out of the goals stay, for later questions about other goals.
        return pack(walking_grid(terrain, leaving[terrain], start, []), goals=goals or None)
    check_probability("fail_probability", fail_probability)
    check_size("the grid", terrain.size, 16 * terrain.size)
    grid = walking_grid(terrain, leaving[terrain], start, goals)
    walled_in = grid.states.take(
        np.flatnonzero((lengths_of(grid.choice_start) == 0) & ~grid.is_end)
    )
    if start in walled_in or len(walled_in) == grid.state_count:
        raise InvalidModelError(f"the cell {start or walled_in[0]} has walls on every side.")
    if walled_in:  # They can be neither entered nor left, and an MDP needs an action everywhere.
        terrain[tuple(np.transpose(walled_in))] = Terrain.WALL
        grid = walking_grid(terrain, leaving[terrain], start, goals)
    return slippery_grid(grid, fail_probability)


@dataclass(frozen=True)
class _GridWorldFrom(GridWorld):
    """A grid world that starts anywhere, so that its bottom left cell may be a wall."""

    first: Cell = (0, 0)

    @property
    def starting(self) -> Cell:
        return self.first


def _grid_world(
    terrain: NDArray[np.uint8], start: Cell | None, goals: list[Cell], rules: Rules, cost: float
) -> PackedMDP:
    if len(goals) != 1 or (terrain == Terrain.SWAMP).any():
        raise InvalidModelError("a grid world has exactly one goal and no swamps.")
    pits, walls = (_cells(terrain, kind) for kind in (Terrain.PIT, Terrain.WALL))
    rows, cols = terrain.shape
    world = _GridWorldFrom(rows, cols, cost, goals[0], pits, walls, start or goals[0], rules=rules)
    return pack_grid_world(world) if start else replace(pack_grid_world(world), start=None)


def is_maze(model: object) -> bool:
    """Whether this is a list of rows of text, or of lists of a maze's symbols."""
    if not isinstance(model, list | tuple):
        return False
    kinds = set(map(type, model))
    if kinds != {list}:
        return kinds == {str}
    signs = {*"".join(LEGEND.values()), *BINARY, *"ABE "}
    # Edges between states called S and G have only symbols too.
    is_edge = (len(row) == 3 and str(row[0]).isalpha() and str(row[1]).isalpha() for row in model)
    if not all(is_number(cell) or str(cell) in signs for row in model for cell in row):
        return False
    cells = {str(cell) for row in model for cell in row}
    return not cells.isdisjoint(" #") or (cells <= signs and not all(is_edge))


def looks_like_grid(text: str) -> bool:
    """Whether a text is drawn in known symbols, rather than being a table of names and numbers."""
    symbols = _symbols(text, {})
    return bool(LIST.match(text)) or set(text) <= {*symbols, *SEPARATORS, "\n"}


def _drawing(source: "File | Iterable[object]") -> str:
    """The text of a file, or of a list of rows, which may itself be typed in a file."""
    if isinstance(source, File):
        if not (listed := LIST.match(source.text)):
            return _without_size(source.text)
        checked_outline(source.text)
        try:
            source = ast.literal_eval(source.text[listed.end() - 1 :].strip())
        except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
            raise InvalidModelError("expected a list of rows, such as ['S.#', '..G'].") from None
    rows = []
    for number, row in enumerate(source.tolist() if hasattr(source, "tolist") else source, 1):
        cells = row if isinstance(row, str | list | tuple) else [row]
        signs = [str(int(cell)) if cell in (0, 1) else str(cell) for cell in cells]
        if wide := [sign for sign in signs if len(sign) != 1]:
            message = f"row {number} has {wide[0]!r}; a maze's cell is one character."
            raise InvalidModelError(message + IF_NUMBERS)
        rows.append("".join(signs))
    return "\n".join(rows)


def _without_size(text: str) -> str:
    """A drawing without a first line that counts its rows, and perhaps its columns."""
    first, *rows = [line.strip() for line in text.split("\n") if line.strip()] or [""]
    is_size = re.fullmatch(r"[1-9]\d{0,5}([ \t,x]+[1-9]\d{0,5})?", first)
    if not is_size or str(len(rows)) not in re.findall(r"\d+", first):
        return text
    is_row = len(first) == len(rows[0]) and any(map(str.isdigit, rows[0]))
    return text if is_row else text.replace(first, "", 1)


def _layout(
    text: str, legend: Mapping[str, str], start: Hashable, goals: list[Hashable] | None
) -> tuple[NDArray[np.uint8], Cell | None, list[Cell]]:
    """The terrain, the start and the goals, where those that are passed override those drawn."""
    symbols = _symbols(text, legend)
    rows, has_corridors = _rows(text, symbols)
    if has_corridors:
        symbols.setdefault(" ", Terrain.OPEN)
    if goals is None and "." not in legend and symbols["."] == Terrain.GOAL and text.count(".") > 1:
        raise InvalidModelError(
            f"the layout has {text.count('.'):,} dots, and a path ends at one goal. Pass ",
            *advice("{}, or {} for the nearest dot.", Option("goal"), Option("legend", ".=goal")),
        )

    def explain(unknown: list[str]) -> list[Part]:
        usual = ", ".join(f"{signs[0]} {kind}" for kind, signs in LEGEND.items())
        wall, ground = (",".join(f"{s}={kind}" for s in unknown[:12]) for kind in ("wall", "open"))
        how = advice(
            "Say what each other symbol is, as in {} or {}, or read a table of edges with {}.",
            Option("legend", wall),
            Option("legend", ground),
            Option("format", "csv"),
        )
        has_numbers = any(map(str.isdigit, unknown))
        return [f"A grid is made of {usual}. ", *how, IF_NUMBERS if has_numbers else ""]

    lines = text.split("\n")
    terrain = read_terrain(rows, len(rows[0][1]), symbols, explain, lines)
    starts = _cells(terrain, START)
    if len(starts) > 1 and start is None:
        line, row = rows[starts[1][0]]
        message = f"a second start; the first is the cell {starts[0]}."
        raise error_at(line, _column(lines[line - 1], row, starts[1][1]), message)
    terrain[terrain == START] = Terrain.OPEN
    if (terrain == Terrain.WALL).all():
        raise InvalidModelError("the grid is nothing but walls.")
    hint: list[Part] = []
    if symbols.get("1") == Terrain.WALL and not legend:
        hint = advice(" If 1 is open and 0 a wall, pass {}.", Option("legend", "1=open,0=wall"))
    if goals is not None:
        terrain[terrain == Terrain.GOAL] = Terrain.OPEN
        for goal in goals:
            terrain[open_cell("goal", goal, terrain, *hint)] = Terrain.GOAL
    first = next(iter(starts), None) if start is None else open_cell("start", start, terrain, *hint)
    return terrain, first, _cells(terrain, Terrain.GOAL)


def _legend(legend: Mapping[str, str] | str | None) -> dict[str, str]:
    """The kind of each symbol that the user names, perhaps in the text `o=wall,*=goal`."""
    given: object = legend or {}
    if isinstance(given, str) and re.fullmatch(r"(.=\w+(, ?|$))+", given):
        given = dict(re.findall(r"(.)=(\w+)(?:, ?(?!=\w)|,|$)", given))
    if not isinstance(given, Mapping) or not all(
        len(str(symbol)) == 1 and kind in list(KINDS) for symbol, kind in given.items()
    ):
        rule = f" must map single characters to {', '.join(KINDS)}."
        raise InvalidModelError(Option("legend", legend), rule)
    return {str(symbol): kind for symbol, kind in given.items()}


def _symbols(text: str, legend: Mapping[str, str]) -> dict[str, int]:
    """What each symbol is. Other conventions count only where the usual symbols are absent."""
    kinds = {symbol: kind for kind, symbols in LEGEND.items() for symbol in symbols}
    if "%" in text and text.count("P") == 1 and "S" not in text:
        kinds |= PACMAN

    def has(*wanted: str) -> bool:
        return any(kind in wanted and sign in text for sign, kind in (kinds | dict(legend)).items())

    if not has("open", "wall"):
        kinds |= BINARY
    if not has("start") and text.count("A") == 1:
        kinds["A"] = "start"
    if not has("goal") and text.count("B") + text.count("E") == 1:
        kinds |= {"B": "goal", "E": "goal"}
    return {symbol: KINDS[kind] for symbol, kind in (kinds | dict(legend)).items()}


def _rows(text: str, symbols: Mapping[str, int]) -> tuple[list[tuple[int, str]], bool]:
    """Each row's line number and cells, and whether spaces are cells, as in a drawn maze."""
    lines = [line.rstrip() for line in textwrap.dedent(text).split("\n")]
    rows = [(number, line) for number, line in enumerate(lines, 1) if line]
    if not rows:
        raise InvalidModelError("the file is empty.")
    check_size("the grid", len(rows) * len(rows[0][1]))
    is_bare = not any(kind == Terrain.OPEN and sign in text for sign, kind in symbols.items())
    if " " in symbols or (is_bare and not all(SEPARATED.fullmatch(line) for _, line in rows)):
        # Editors trim the spaces that end a line, and in a maze those are open cells.
        drawn = list(enumerate(lines, 1))[rows[0][0] - 1 : rows[-1][0]]
        if any(" " in line for _, line in rows):
            return drawn, True
    gaps = dict.fromkeys(ord(sign) for sign in SEPARATORS if sign not in symbols)
    if all(SEPARATED.fullmatch(line) for _, line in rows):
        return [(number, line.translate(gaps)) for number, line in rows], False
    return [(number, line.strip()) for number, line in rows], False


def read_terrain(
    rows: list[tuple[int, str]],
    width: int,
    symbols: Mapping[str, int],
    explain: Callable[[list[str]], list[Part]],
    lines: list[str] | None = None,
) -> NDArray[np.uint8]:
    """The kind of each cell, from numbered rows of symbols. `lines` are the rows as typed."""

    def error(line: int, row: str, col: int, *message: Part) -> InvalidModelError:
        return error_at(line, _column(lines[line - 1], row, col) if lines else col + 1, *message)

    unknown = re.compile(f"[^{re.escape(''.join(symbols))}]")
    for line, row in rows:
        if found := unknown.search(row):
            signs = list(dict.fromkeys(unknown.findall("".join(row for _, row in rows))))
            noun = "symbols" if len(signs) > 1 else "symbol"
            listed = f"unknown {noun} {listing(signs, 30)}. "
            raise error(line, row, found.start(), listed, *explain(signs))
    for line, row in rows:
        if len(row) != width:
            message = f"this row has {len(row):,} cells, but the grid is {width:,} wide."
            raise error(line, row, min(len(row), width), message)
    codes = "".join(row for _, row in rows).translate(str.maketrans(dict(symbols)))
    return np.frombuffer(codes.encode("latin-1"), np.uint8).reshape(len(rows), width).copy()


def _column(line: str, row: str, col: int) -> int:
    """Where a row's cell stands in the line as typed, with its padding and separators."""
    if col >= len(row):
        return len(line.rstrip()) + 1
    place = len(line.rstrip())
    for symbol in reversed(row[col:]):
        place = line.rfind(symbol, 0, place)
    return place + 1


def _cells(terrain: NDArray[np.uint8], kind: int) -> list[Cell]:
    return [(row, col) for row, col in np.argwhere(terrain == kind).tolist()]


def open_cell(role: str, name: object, terrain: NDArray[np.uint8], *hint: Part) -> Cell:
    """The cell that a name spells, which must be on the grid and not a wall."""
    cell = checked_cell(role, read_name(name) if isinstance(name, str) else name, *terrain.shape)
    if terrain[cell] == Terrain.WALL:
        raise InvalidModelError(f"the {role} {cell} is a wall.", *hint)
    return cell


MAP_HEADER = re.compile(
    r"\s*+type\s+octile\s+(?=(?:width\s+\d+\s+)?height\s+(?P<rows>\d{1,30})\s)"
    r"(?=(?:height\s+\d+\s+)?width\s+(?P<cols>\d{1,30})\s)(?:\w+\s+\d+\s+){2}map[ \t]*(?:\n|$)",
    re.IGNORECASE,
)
MAP_SYMBOLS = {
    **dict.fromkeys(".G", Terrain.OPEN),
    **dict.fromkeys("@OT", Terrain.WALL),
    "S": Terrain.SWAMP,
    "W": Terrain.WATER,
}


def read_map(file: File) -> PackedSearch:
    """A search problem on `(row, col)` cells, where a step costs its length and cuts no corner."""
    terrain = _map_terrain(file.text)
    return stepping_grid(Scenery(terrain), np.ones(terrain.shape), EIGHT_STEPS)


def _map_terrain(text: str) -> NDArray[np.uint8]:
    header = MAP_HEADER.match(text)
    if header is None:
        raise error_at(1, 1, "expected the lines 'type octile', 'height N', 'width N' and 'map'.")
    rows, cols = int(header["rows"]), int(header["cols"])
    check_size("the map's header", rows * cols, len(EIGHT_STEPS) * rows * cols)
    lines = enumerate(text[header.end() :].split("\n"), text.count("\n", 0, header.end()) + 1)
    drawn = [(number, line.rstrip()) for number, line in lines if line.strip()]
    check_count(text, "rows", rows, len(drawn))
    legend = f"A map is made of {' '.join(MAP_SYMBOLS)}."
    return read_terrain(drawn, cols, MAP_SYMBOLS, lambda _: [legend])
