"""Moving AI's scenario files, each row of which is a start and a goal on a map."""

from pathlib import Path
from typing import NamedTuple

from graphplan.errors import InvalidModelError


class Scenario(NamedTuple):
    """One question. Its cells are `(row, col)`, where the file has `x` and then `y`."""

    map: Path
    start: tuple[int, int]
    goal: tuple[int, int]


def read_scenarios(path: Path) -> dict[int, Scenario]:
    """The scenarios by their numbers from 1. A map lies where its row says, or beside the file."""
    header, *lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines() or [""]
    if not header.startswith("version"):
        raise InvalidModelError(f"{path} is not a scenario file, which begins with 'version 1'.")
    found: dict[int, Scenario] = {}
    for number, line in enumerate(lines, 2):
        if not line.strip():
            continue
        try:
            _, name, _, _, *cells, _ = line.split("\t") if "\t" in line else line.split()
            start_x, start_y, goal_x, goal_y = map(int, cells)
        except ValueError:
            raise InvalidModelError(
                f"{path}, line {number}: a scenario is a bucket, a map, its width and height, "
                "the x and y of the start and of the goal, and a length."
            ) from None
        places = [path.parent / name, path.parent / Path(name).name]
        if (file := next(filter(Path.is_file, places), None)) is None:
            raise InvalidModelError(f"{path} needs the map {Path(name).name}. Put it beside it.")
        found[len(found) + 1] = Scenario(file, (start_y, start_x), (goal_y, goal_x))
    if not found:
        raise InvalidModelError(f"{path} has no scenarios.")
    return found
