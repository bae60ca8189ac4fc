"""Check graphplan against the known answers of a folder of public files.

    python scripts/check_data.py FOLDER [--sample N]

The folder has the subfolders drn, dimacs, osmnx, csv and movingai. The first four each hold an
`expected.json`, and each Moving AI map has its `.scen` file. The exit status is 1 on any miss.
"""

import argparse
import json
import math
import sys
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import graphplan as gp

RELATIVE = 1e-6
SMALL_MAP = 256 * 256
"""Maps of up to this many cells have every scenario checked."""
REFUSED = {
    "drn/ctmc-cluster2.drn": "CTMC",
    "drn/imdp-tiny-01.drn": "interval model",
    "csv/grid4x3_transitions.csv": "no header",
    "csv/romania_two_sections.csv": "second table",
}
"""Files that cannot be read as they are, and the cause that the message must name."""


class Check(NamedTuple):
    file: str
    question: str
    found: Any
    expected: Any
    margin: float = 0.0
    """How far the expected number was rounded."""

    def passes(self):
        if isinstance(self.expected, str):
            return self.expected in self.found
        return math.isclose(self.found, self.expected, rel_tol=RELATIVE, abs_tol=self.margin)


def expected_in(folder):
    return json.loads((folder / "expected.json").read_text())


def drn_queries(folder):
    dice = {"file": "two_dice.drn", "reward_model": "coinflips", "goal_label": "done"}
    for query in [*expected_in(folder), dice | {"direction": "min", "value": 22 / 3}]:
        name, reward, direction = query["file"], query["reward_model"], query["direction"]
        mdp = gp.read(folder / name, goal=query["goal_label"], reward=reward)
        solution = gp.solve(mdp, minimize=direction == "min", must_end=True, tolerance=RELATIVE / 2)
        value = solution.values[query.get("initial_state", 0)]
        yield Check(name, f"{direction} {reward}", value, query["value"])


def distances(folder, **options):
    for name, facts in expected_in(folder).items():
        roads = gp.pack(gp.read(folder / name, **options))
        yield Check(name, "nodes", roads.state_count, facts["nodes"])
        yield Check(name, "arcs", roads.edge_count, facts["arcs"])
        for query in facts["queries"]:
            start, goal, distance = query["source"], query["target"], query["distance"]
            cost = gp.solve(roads, start=start, goal=goal).cost
            yield Check(
                name, f"{start} to {goal}", cost, math.inf if distance is None else distance
            )


def tables(folder):
    for name, facts in expected_in(folder).items():
        objective = {"discount": facts["discount"], "minimize": facts["direction"] == "min"}
        solution = gp.solve(gp.read(folder / name), tolerance=RELATIVE / 2, **objective)
        for state, value in facts["values"].items():
            yield Check(name, f"state {state}", solution.values[int(state)], value)


def scenarios(folder, sample):
    for path in sorted(folder.glob("*.map")):
        grid = gp.read(path)
        rows = [line.split() for line in Path(f"{path}.scen").read_text().splitlines()[1:]]
        rows = [row for row in rows if row]
        if grid.scenery.terrain.size > SMALL_MAP:  # Rows go from short paths to long ones.
            rows = rows[:: -max(len(rows) // sample, 1)]
        for *_, start_x, start_y, goal_x, goal_y, length in rows:
            start, goal = (int(start_y), int(start_x)), (int(goal_y), int(goal_x))
            cost = gp.solve(grid, start=start, goal=goal).cost
            # Trailing zeros are left out, but every file has at least two decimals.
            margin = 10.0 ** -max(len(length.partition(".")[2]), 2)
            yield Check(path.name, f"{start} to {goal}", cost, float(length), margin)


def refusals(data):
    for name, cause in REFUSED.items():
        try:
            found = repr(gp.read(data / name))
        except gp.InvalidModelError as error:
            found = str(error).removeprefix(str(data / name))
        yield Check(Path(name).name, "refusal", found, cause)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sample", type=int, default=100, help="scenarios for each large map")
    arguments = parser.parse_args()
    parts = {
        "drn": drn_queries,
        "dimacs": distances,
        "osmnx": partial(distances, weight="length"),
        "csv": tables,
        "movingai": partial(scenarios, sample=max(arguments.sample, 1)),
        "": refusals,
    }
    if missing := [name for name in parts if not (arguments.folder / name).is_dir()]:
        parser.error(f"there is no folder {arguments.folder / missing[0]}")
    total = wrong = 0
    for name, checks in parts.items():
        for file, group in groupby(checks(arguments.folder / name), lambda check: check.file):
            made = list(group)
            misses = [check for check in made if not check.passes()]
            print(f"{file:32} {len(made) - len(misses):5} of {len(made)} right", flush=True)
            for miss in misses:
                print(f"    {miss.question}: {miss.found}, but expected {miss.expected}")
            total, wrong = total + len(made), wrong + len(misses)
    print(f"{total - wrong:,} of {total:,} answers are right")
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
