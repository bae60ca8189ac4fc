"""Where things go in a figure, in a form that can be saved, edited and passed back."""

import json
import math
import os
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from graphplan.display.scene.text import key_of
from graphplan.errors import InvalidModelError
from graphplan.formats.files import write_atomically

Pair: TypeAlias = tuple[float, float]
VERSION = 1
KINDS = ("line", "grid", "map", "flow", "rows")


@dataclass
class Layout:
    """The places of a figure's nodes, in points with y upwards. `find_layout` makes one.

    `layout[state]` reads or sets the place of a state. The edges of a node that has been moved are
    routed anew.

    >>> layout = Layout()
    >>> layout["in"] = (0, 30)
    >>> layout.positions
    {"'in'": (0.0, 30.0)}
    """

    positions: dict[str, Pair] = field(default_factory=dict)
    """By the name of each state and chance node."""
    routes: dict[str, list[Pair]] = field(default_factory=dict)
    """The Bézier control points of those edges whose curves belong to the layout."""
    labels: dict[str, Pair] = field(default_factory=dict)
    """The places that their labels take, if nothing is in the way."""
    kind: str = "map"
    """A line has arcs, and a grid lets an arrow's direction stand for its action."""
    brevity: int = 0
    """How much has moved from the labels to the legend, from 0 for nothing to 3."""
    crowded: bool = False
    """Whether to put up with labels that have no clear place, and not spread the nodes."""

    def __getitem__(self, state: Hashable) -> Pair:
        return self.positions[key_of(state)]

    def __contains__(self, state: Hashable) -> bool:
        return key_of(state) in self.positions

    __iter__ = None  # Else Python would ask for the states 0, 1, 2 and so on.

    def __setitem__(self, state: Hashable, place: Iterable[float]) -> None:
        self.positions[key_of(state)] = checked_pair(place, f"the position of {state!r}")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the layout as JSON, with one node or edge to a line."""
        head = {"graphplan_layout": VERSION, "kind": self.kind, "brevity": self.brevity}
        head |= {"crowded": True} if self.crowded else {}
        parts = [f'  "{name}": {json.dumps(value)}' for name, value in head.items()]
        for name in ("positions", "routes", "labels"):
            entries = (
                "\n    " + json.dumps({key: value}, ensure_ascii=False)[1:-1]
                for key, value in getattr(self, name).items()
            )
            parts.append(f'  "{name}": {{{",".join(entries)}\n  }}')
        write_atomically(path, "{\n" + ",\n".join(parts) + "\n}\n")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Layout":
        """Read a layout that `save` wrote, and that may have been edited since."""
        try:
            return cls._from_data(json.loads(Path(path).read_bytes()))
        except OSError as error:
            reason = error.strerror
        except (ValueError, RecursionError) as error:
            reason = str(error).rstrip(".")
        raise InvalidModelError(f"cannot read the layout {os.fspath(path)}: {reason}.")

    @classmethod
    def _from_data(cls, data: object) -> "Layout":
        if not isinstance(data, dict) or data.get("graphplan_layout") != VERSION:
            raise ValueError(f'it must have "graphplan_layout": {VERSION}, as Layout.save writes')
        layout = cls(kind=data.get("kind", "map"), brevity=data.get("brevity", 0))
        layout.crowded = data.get("crowded") is True
        if layout.kind not in KINDS or layout.brevity not in (0, 1, 2, 3):
            raise ValueError(f"its kind must be one of {KINDS}, and its brevity from 0 to 3")
        for name in ("positions", "routes", "labels"):
            if not isinstance(data.setdefault(name, {}), dict):
                raise ValueError(f"its {name} must be listed by name")
        for key, place in data["positions"].items():
            layout.positions[key] = checked_pair(place, f"the position of {key}")
        for key, place in data["labels"].items():
            layout.labels[key] = checked_pair(place, f"the label of {key}")
        for key, route in data["routes"].items():
            if not isinstance(route, list) or len(route) < 4 or len(route) % 3 != 1:
                raise ValueError(f"the route of {key} must have 4, 7, 10, ... points")
            layout.routes[key] = [checked_pair(point, f"a point of {key}") for point in route]
        return layout


def checked_pair(place: Any, what: str) -> Pair:
    """Two finite numbers."""
    try:
        x, y = map(float, () if isinstance(place, str) else place)
    except (TypeError, ValueError):
        x = y = math.nan
    if not (math.isfinite(x) and math.isfinite(y)):
        raise InvalidModelError(f"{what} is {place!r}; it must be two numbers, x and y.")
    return x, y


def as_pair(point: complex) -> Pair:
    """A point to a tenth, so that a layout draws the same after it has been saved and read."""
    return round(float(point.real), 1) + 0.0, round(float(point.imag), 1) + 0.0
