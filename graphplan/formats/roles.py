"""What the columns of an edge list or a transition table mean, by the names that people use."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from graphplan.errors import InvalidModelError
from graphplan.formats.files import error_at
from graphplan.formats.sheet import Header
from graphplan.text import listing

Columns: TypeAlias = str | Mapping[str, str] | Sequence[str | None]

_THINGS = ("state", "node", "vertex", "city", "town", "station", "stop", "place", "name", "id")


def _spellings(sides: str, marks: str) -> str:
    """Names such as `from`, `fromnode`, `nodefrom`, `node1` and `nodea`."""
    pairs = [f"{side}{thing} {thing}{side}" for side in sides.split() for thing in _THINGS]
    return " ".join([sides, *pairs, *(thing + mark for thing in _THINGS for mark in marks)])


ALIASES = {
    "state": _spellings("from source src origin start current", "1a")
    + " state s u tail idstatefrom obs observation",
    "next_state": _spellings("to target dst dest destination end next new", "2b")
    + " sprime stateprime snext nexts v head idstateto successor nextobs nextobservation",
    "action": "action a act idaction actionid move decision choice",
    "probability": "probability probabilities prob proba p pr chance likelihood",
    "reward": "reward rewards r payoff profit gain",
    "cost": "cost costs weight w distance dist length km kms kilometres kilometers metres meters "
    "miles time duration hours minutes mins seconds price fare",
    "one_way": "oneway directed isdirected",
    "type": "type",
    "from_start": "fromstart",
    "to_end": "toend togoal terminated terminal isterminal done isdone",
}
"""The headers of each role, in lower case and without spaces or punctuation."""
GERMAN = {
    "state": "von zustand quelle startort startknoten ausgangszustand",
    "next_state": "nach ziel zielort zielknoten folgezustand zielzustand nächsterzustand",
    "action": "aktion entscheidung massnahme",
    "probability": "wahrscheinlichkeit übergangswahrscheinlichkeit",
    "reward": "belohnung ertrag gewinn",
    "cost": "kosten gewicht entfernung distanz länge zeit fahrzeit dauer minuten preis",
}
ROLES = {
    name: role for role, names in (*ALIASES.items(), *GERMAN.items()) for name in names.split()
}
USUAL_ROLES = frozenset({*ALIASES, "from", "to", "source", "target", "next", "weight"})
FILLER = re.compile(
    "edge|arc|step|travel|road|total|transition|trans|immediate|expected|in"
    "|m|s|h|mi|min|sec|eur|usd|gbp"
)
"""A word that says nothing new in a header, as in `travel_time_min`."""


def role_of(name: str) -> str | None:
    """What a column with this name holds, if the name is known.

    >>> [role_of(name) for name in ("Next State", "s'", "Distance (km)", "cost_per_km")]
    ['next_state', 'next_state', 'cost', None]
    """
    words = _words(name)
    if "".join(words) in ROLES:
        return ROLES["".join(words)]
    roles = {ROLES.get(word) for word in words if not FILLER.fullmatch(word)}
    return roles.pop() if len(roles) == 1 and roles < {"cost", "probability", "reward"} else None


def is_german(names: list[str]) -> bool:
    """Whether a header has any of the German names."""
    german = " ".join(GERMAN.values()).split()
    return any("".join(_words(name)) in german for name in names)


def _words(name: str) -> list[str]:
    """A header's words, without its case, its punctuation and the unit in its brackets."""
    bare = re.sub(r"(?<=\S)\s*[(\[].*", "", name[:200])
    return re.findall(r"[^\W_]+", re.sub("['\u2019\u2032]$", " prime", bare).casefold())


def place_of(name: Any, cells: list[str]) -> int | None:
    """The column with this name: as it is written, or else as it is spelt."""
    for spelling in (str.strip, _words):
        places = [at for at, cell in enumerate(cells) if spelling(cell) == spelling(str(name))]
        if len(places) == 1:
            return places[0]
    return None


def read_columns_option(columns: Columns | None) -> dict[str, str] | list[str | None]:
    """The `columns=` option as a column's name for each role, or as a role for each column."""
    given: Any = columns or {}
    if isinstance(given, str):
        parts = [part.partition("=") for part in given.split(",")]
        given = {role: name for role, _, name in parts} if "=" in given else given.split(",")
    if not isinstance(given, Mapping | Sequence):
        raise InvalidModelError(f"columns={given!r} must map roles to headers, or list the roles.")
    if not isinstance(given, Mapping):
        roles = [_role(name) if str(name or "").strip(" _") else None for name in given]
        _check_distinct([role for role in roles if role])
        return roles
    if USUAL_ROLES.issuperset(map(str, given.values())) and not USUAL_ROLES.issuperset(given):
        given = {role: name for name, role in given.items()}  # As pandas renames columns.
    _check_distinct(list(map(_role, given)))
    return {_role(role): str(name) for role, name in given.items()}


def _role(name: Any) -> str:
    role = role_of(str(name))
    if role is None:
        raise InvalidModelError(f"columns= has {name!r}; its roles are {', '.join(ALIASES)}.")
    return role


def _check_distinct(roles: list[str]) -> None:
    for role in roles:
        if roles.count(role) > 1:
            raise InvalidModelError(f"columns= names two columns as the {role}.")


def candidates(cells: list[str], named: Mapping[str, str]) -> dict[str, list[int]]:
    """For each role, the columns that may have it. `named` overrides the usual names."""
    chosen = {role: place_of(name, cells) for role, name in named.items()}
    found = {role: [place] for role, place in chosen.items() if place is not None}
    for place, role in enumerate(map(role_of, cells)):
        if role and role not in named and place not in chosen.values():
            found.setdefault(role, []).append(place)
    return found


def assign_roles(header: Header, named: Mapping[str, str]) -> dict[str, list[int]]:
    """As `candidates`, for a header that must have the named columns and leave no doubt."""
    found = candidates(header.cells, named)
    for role in named.keys() - found.keys():
        raise header_error(header, f"no single column is called {named[role]!r}.")
    for role, places in found.items():
        if role != "cost" and len(places) > 1:
            names = listing([header.cells[place] for place in places])
            message = f"{names} could each be the {role}. Choose one with columns=."
            raise error_at(header.line, places[1] + 1, message)
    # As on a graph, `cost` goes before `weight`. Both go before a distance or a time.
    for name in ("cost", "weight"):
        place = place_of(name, header.cells)
        if place is not None and place in found.get("cost", ()):
            found["cost"] = [place]
    return found


def header_error(header: Header, message: str) -> InvalidModelError:
    """An error about the columns, which lists them."""
    names = [cell for cell in header.cells if cell]
    return error_at(max(header.line, 1), 1, f"{message} The columns are {listing(names, 12)}.")
