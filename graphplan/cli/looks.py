"""The options that shape a figure, read into the keywords of `draw`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from graphplan.cli.flags import Section
from graphplan.cli.source import Loaded
from graphplan.cli.typed import number, read_list, read_pairs
from graphplan.errors import InvalidModelError
from graphplan.formats.names import find_state, read_name

flag = Section("Looks")
_EDGE = "An edge is 'FROM->TO' or 'FROM->ACTION->TO'."
_BLANK = "Leave out costs, probabilities, values or policy, or one, as values=3 or 'costs=2->4'."


@dataclass(frozen=True)
class Looks:
    """Views, layout, blanks, and overrides for single nodes and edges."""

    view: Annotated[
        Literal["full", "policy"] | None, flag("With policy, only the chosen edges.", "full|policy")
    ] = None
    around: Annotated[str | None, flag("Only the neighbourhood of a state.", "STATE")] = None
    radius: Annotated[int | None, flag("How many steps that reaches.", "N", min=1)] = None
    chance_nodes: Annotated[
        bool | None,
        flag("A node for each action, or edges alone.", None, "--chance-nodes/--compact"),
    ] = None
    layout: Annotated[str | None, flag("dot, neato, or a saved layout.", "LAYOUT")] = None
    title: Annotated[str | None, flag("A title above the figure.", "TEXT")] = None
    legend: Annotated[bool | None, flag("Show the key, or not.", None, "--legend/--no-legend")] = (
        None
    )
    digits: Annotated[int | None, flag("The significant digits of a value.", "N", min=1)] = None
    blank: Annotated[list[str] | None, flag(_BLANK, "WHAT")] = None
    node_label: Annotated[list[str] | None, flag("A node's own label.", "STATE=TEXT")] = None
    node_color: Annotated[list[str] | None, flag("A node's colour.", "STATE=COLOR")] = None
    node_width: Annotated[list[str] | None, flag("Its outline's width.", "STATE=POINTS")] = None
    edge_label: Annotated[list[str] | None, flag(f"A label. {_EDGE}", "EDGE=TEXT")] = None
    edge_color: Annotated[list[str] | None, flag("An edge's colour.", "EDGE=COLOR")] = None
    edge_width: Annotated[list[str] | None, flag("An edge's width.", "EDGE=POINTS")] = None

    @property
    def need_a_result(self) -> bool:
        """Whether these looks only make sense on a solved model."""
        blanks = [word.partition("=")[0] for word in read_list(self.blank)]
        return self.view == "policy" or "values" in blanks or "policy" in blanks

    def keywords(self, loaded: Loaded) -> dict[str, Any]:
        """The keywords of `draw` that these options stand for."""
        model = loaded.model
        plain = "view", "radius", "chance_nodes", "layout", "title", "legend", "digits"
        keywords = {name: getattr(self, name) for name in plain if getattr(self, name) is not None}
        if self.around is not None:
            keywords["around"] = find_state(model, self.around)
        if self.blank:
            keywords["blank"] = _blanks(model, self.blank)
        for part, find in (("node", find_state), ("edge", _find_edge)):
            for look in ("label", "color", "width"):
                if texts := getattr(self, f"{part}_{look}"):
                    keywords[f"{part}_{look}s"] = _overrides(model, texts, part, look, find)
        return keywords


def _overrides(
    model: Any, texts: list[str], part: str, look: str, find: Callable[[Any, str], Any]
) -> dict[Any, Any]:
    pairs = read_pairs(texts, f"--{part}-{look}", f"{part.upper()}={look.upper()}")
    return {find(model, name): _width(text) if look == "width" else text for name, text in pairs}


def _width(text: str) -> float:
    try:
        return number(text)
    except ValueError:
        raise InvalidModelError(f"a width is a number of points, not {text!r}.") from None


def _find_edge(model: Any, text: str) -> tuple[Any, ...]:
    first, *rest = (part.strip() for part in text.split("->"))
    if len(rest) not in (1, 2):
        raise InvalidModelError(f"{text!r} is not an edge. {_EDGE} Quote it in a shell.")
    *action, last = rest
    return find_state(model, first), find_state(model, last), *map(read_name, action)


def _blanks(model: Any, texts: list[str]) -> dict[str, Any]:
    """For each kind of blank, True for all of them or else the chosen states or edges."""
    whole = read_list(text for text in texts if "=" not in text)
    chosen: dict[str, Any] = {}
    for what, name in read_pairs((text for text in texts if "=" in text), "--blank", "WHAT=NAME"):
        find = find_state if what in ("values", "policy") else _find_edge
        chosen.setdefault(what, []).append(find(model, name))
    return chosen | dict.fromkeys(whole, True)
