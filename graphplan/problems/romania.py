"""The road map of Romania.

The roads and the distances to Bucharest are those of Stuart Russell and Peter Norvig, "Artificial
Intelligence: A Modern Approach". The positions are those of the book's code, aima-python.
"""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from graphplan.core.protocols import Outcome
from graphplan.errors import InvalidModelError


class City(NamedTuple):
    """A city's place on the page, and its distance to Bucharest as the crow flies."""

    x: float
    y: float
    to_bucharest: float


CITIES = {
    "Arad": City(91, 492, 366),
    "Bucharest": City(400, 327, 0),
    "Craiova": City(253, 288, 160),
    "Drobeta": City(165, 299, 242),
    "Eforie": City(562, 293, 161),
    "Fagaras": City(305, 449, 176),
    "Giurgiu": City(375, 270, 77),
    "Hirsova": City(534, 350, 151),
    "Iasi": City(473, 506, 226),
    "Lugoj": City(165, 379, 244),
    "Mehadia": City(168, 339, 241),
    "Neamt": City(406, 537, 234),
    "Oradea": City(131, 571, 380),
    "Pitesti": City(320, 368, 100),
    "Rimnicu Vilcea": City(233, 410, 193),
    "Sibiu": City(207, 457, 253),
    "Timisoara": City(94, 410, 329),
    "Urziceni": City(456, 350, 80),
    "Vaslui": City(509, 444, 199),
    "Zerind": City(108, 531, 374),
}
ROADS = {
    ("Arad", "Sibiu"): 140,
    ("Arad", "Timisoara"): 118,
    ("Arad", "Zerind"): 75,
    ("Bucharest", "Fagaras"): 211,
    ("Bucharest", "Giurgiu"): 90,
    ("Bucharest", "Pitesti"): 101,
    ("Bucharest", "Urziceni"): 85,
    ("Craiova", "Drobeta"): 120,
    ("Craiova", "Pitesti"): 138,
    ("Craiova", "Rimnicu Vilcea"): 146,
    ("Drobeta", "Mehadia"): 75,
    ("Eforie", "Hirsova"): 86,
    ("Fagaras", "Sibiu"): 99,
    ("Hirsova", "Urziceni"): 98,
    ("Iasi", "Neamt"): 87,
    ("Iasi", "Vaslui"): 92,
    ("Lugoj", "Mehadia"): 70,
    ("Lugoj", "Timisoara"): 111,
    ("Oradea", "Sibiu"): 151,
    ("Oradea", "Zerind"): 71,
    ("Pitesti", "Rimnicu Vilcea"): 97,
    ("Rimnicu Vilcea", "Sibiu"): 80,
    ("Urziceni", "Vaslui"): 142,
}
_BOTH_WAYS = ROADS | {(there, here): length for (here, there), length in ROADS.items()}


@dataclass(frozen=True)
class RomaniaProblem:
    """Drive from one city to another. An action is the name of the next city.

    >>> RomaniaProblem().outcome_from_state_and_action("Arad", "Sibiu")
    ('Sibiu', 140.0)
    """

    starting: str = "Arad"
    destination: str = "Bucharest"
    state_count: ClassVar[int] = len(CITIES)

    def __post_init__(self) -> None:
        for name, city in vars(self).items():
            if not self.has_state(city):
                raise InvalidModelError(
                    f"{name} {city!r} is not on the map, whose cities are {', '.join(CITIES)}."
                )

    @property
    def states(self) -> set[str]:
        return set(CITIES)

    def has_state(self, state: object) -> bool:
        return isinstance(state, str) and state in CITIES

    def is_end_state(self, state: str) -> bool:
        return state == self.destination

    def actions_from_state(self, state: str) -> set[str]:
        return {there for here, there in _BOTH_WAYS if here == state}

    def outcome_from_state_and_action(self, state: str, action: str) -> Outcome[str]:
        if (state, action) not in _BOTH_WAYS:
            raise InvalidModelError(f"no road leads from {state!r} to {action!r}.")
        return action, float(_BOTH_WAYS[state, action])

    def drawing_hints(self, state: str) -> dict[str, float]:
        return {"x": CITIES[state].x, "y": CITIES[state].y}

    def heuristic(self, state: str) -> float:
        """The distance to the destination as the crow flies."""
        return self.heuristic_between(state, self.destination)

    def heuristic_between(self, state: str, goal: str) -> float:
        """The distance as the crow flies: the book's to Bucharest, and else that on the page."""
        if goal == "Bucharest":
            return float(CITIES[state].to_bucharest)
        return math.dist(CITIES[state][:2], CITIES[goal][:2])
