"""The keywords of the drawing functions: what they mean, and the checks on them."""

import os
import sys
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    Generic,
    Literal,
    TypeAlias,
    TypedDict,
    TypeVar,
    cast,
    get_args,
)

from graphplan.core.numbers import Number, is_number
from graphplan.core.options import ModelOptions, Query
from graphplan.core.public import SHARED_DOCS, Default, with_defaults
from graphplan.core.states import unknown_state
from graphplan.core.validation import check_integer
from graphplan.display.edges import ModelEdge, leaving
from graphplan.display.layout.saved import Layout
from graphplan.display.render.canvas import check_axes, inches_of, theme_of
from graphplan.display.scene.text import number_text
from graphplan.display.scene.theme import Theme, ThemeOption, checked_color, checked_page
from graphplan.engine.view import StateGraph
from graphplan.errors import InvalidModelError, Option
from graphplan.study.benchmark import Measure
from graphplan.study.results import Shown
from graphplan.text import listing

if TYPE_CHECKING:
    from matplotlib.axes import Axes

View: TypeAlias = Literal["full", "policy", "axis", "cactus", "scaling", "scatter"]
BlankOption: TypeAlias = bool | str | Iterable[str] | Mapping[str, object] | None
LayoutOption: TypeAlias = Layout | Mapping[Any, Any] | str | os.PathLike[str] | None
HeuristicOption: TypeAlias = Callable[[Any], Any] | Mapping[Any, Any] | bool | None
ByName: TypeAlias = Mapping[Any, Any] | None

Value = TypeVar("Value")

BLANKS = ("costs", "probabilities", "values", "policy")
RANGES = {
    "node_widths": (0, sys.float_info.max, "a width in points, from 0 up"),
    "edge_widths": (0, sys.float_info.max, "a width in points, from 0 up"),
    "edge_bends": (-360, 360, "an angle in degrees, as 30"),
    "edge_label_positions": (0, 1, "a number from 0 to 1"),
}
"""The overrides that are numbers: the least, the most, and that rule in words."""


class AxesOptions(TypedDict, total=False):
    """Where to draw."""

    ax: "Axes | None"


class PageOptions(TypedDict, total=False):
    """The looks that every figure and chart has."""

    size: tuple[float, float] | None
    theme: ThemeOption
    math: Annotated[bool, Default(False)]
    title: str | None
    legend: Annotated[bool, Default(True)]


class ChartOptions(AxesOptions, PageOptions, total=False):
    """The keywords of a chart."""


class TreeOptions(PageOptions, total=False):
    """The looks that every figure of states has."""

    digits: Annotated[int, Default(3)]
    decimals: int | None
    blank: BlankOption
    node_labels: ByName
    node_colors: ByName


class FigureOptions(TreeOptions, total=False):
    """Those of a figure of a whole model."""

    heuristic: HeuristicOption
    notes: ByName


class GraphOptions(TypedDict, total=False):
    """Those of a figure of nodes and edges."""

    view: View | None
    around: Hashable
    radius: int | None
    chance_nodes: bool | None
    keep_goal_edges: Annotated[bool, Default(False)]
    layout: LayoutOption
    node_widths: ByName
    edge_labels: ByName
    edge_colors: ByName
    edge_widths: ByName
    edge_bends: ByName
    edge_label_positions: ByName


class GridOptions(TypedDict, total=False):
    """Those of a figure of cells."""

    rewards: bool | None
    q_values: Annotated[bool, Default(False)]
    trajectory: Shown | bool | None
    x: str | None
    y: str | None
    at: Mapping[str, object] | None
    origin: Literal["top", "bottom"] | None
    count_from: Annotated[int, Default(0)]
    axis_labels: tuple[str, str] | None


class LayoutOptions(FigureOptions, GraphOptions, ModelOptions, total=False):
    """The keywords of `find_layout`."""


class DrawOptions(AxesOptions, LayoutOptions, total=False):
    """The keywords of `draw`."""

    measure: Measure | None


class DrawGridOptions(AxesOptions, FigureOptions, GridOptions, ModelOptions, total=False):
    """The keywords of `draw_grid`."""


class DrawTreeOptions(AxesOptions, TreeOptions, ModelOptions, total=False):
    """The keywords of `draw_tree`."""


class FrameOptions(FigureOptions, GraphOptions, GridOptions, ModelOptions, total=False):
    """The keywords of `animate`."""


class PanelOptions(AxesOptions, FrameOptions, total=False):
    """The keywords of a figure with several panels, which are all that there are."""


GRAPH_ONLY, GRID_ONLY = tuple(GraphOptions.__annotations__), tuple(GridOptions.__annotations__)

SHARED_DOCS["$axes"] = """
    ax : matplotlib.axes.Axes, optional
        Where to draw, in place of a new figure. Without a theme, text then follows `rcParams`.
"""
SHARED_DOCS["$cells"] = """
    grid : bool, optional
        Draw cells and not nodes. That is the default for a grid's MDP, and for a large grid.
"""
SHARED_DOCS["$steps"] = """
    order : list or str, optional
        In place of a result, your own order of expansion, as states or as text such as S-A-G.
    frontier : bool, default False
        List a search's frontier beside each step, with the next to be expanded first.
"""
SHARED_DOCS["$drawn"] = """
    Returns
    -------
    matplotlib.axes.Axes

    Raises
    ------
    InvalidModelError
        If the model or an option is wrong, or the result is that of another model.
    LimitError
        If no figure could hold the model, or none of this `size`. The message says what can.
"""
SHARED_DOCS["$theme_options"] = """
    size : (float, float), optional
        The exact width and height in inches. By default a figure is sized to its content.
    theme : Theme, str or path, optional
        Any of paper, slides, dark and grey, joined by commas, or a file of a theme. The default
        is paper, or dark on dark axes.
    math : bool, default False
        Set what stands between dollars as mathematics.
    title : str, optional
        A title above the figure.
    legend : bool, default True
        Show the key.
"""
SHARED_DOCS["$number_options"] = """
    digits : int, default 3
        The significant digits of a value.
    decimals : int, optional
        Give every value this many decimals, in place of `digits`.
"""
SHARED_DOCS["$figure_options"] = f"""
    {SHARED_DOCS["$theme_options"].strip()}
    {SHARED_DOCS["$number_options"].strip()}
    blank : bool, str, list or dict, optional
        Leave out any of costs, probabilities, values and policy, for the reader to find. A dict
        chooses the edges or states for each. True leaves out the values and the policy.
    heuristic : function, dict or True, optional
        Write this estimate at each state. True takes the one that the search used, and else the
        model's own.
    node_labels : dict, optional
        A state's own label.
    node_colors : dict, optional
        A state's colour.
    notes : dict, optional
        A remark beside a state.
"""
SHARED_DOCS["$graph_options"] = """
    view : str, optional
        "full" has all edges, "policy" only those of the policy or plan, and "axis" value and action
        against the state. The last is the default for a solved model of numbers that has too many
        edges. A benchmark has "cactus", "scaling" and "scatter".
    around : state, optional
        Draw only the neighbourhood of a state.
    radius : int, optional
        How many steps that neighbourhood reaches. The default is 1.
    chance_nodes : bool, optional
        Draw each action of an MDP as a dot, or none. By default the size of the model decides.
    keep_goal_edges : bool, default False
        Also draw what lies beyond the goals of a search problem.
    layout : Layout, dict, str or path, optional
        A layout or its file, dot or neato, or `{state: (x, y)}`.
    node_widths : dict, optional
        The width of a state's outline, in points.
    edge_labels : dict, optional
        An edge's own label. The keys are `(state, next_state)` or `(state, next_state, action)`.
    edge_colors : dict, optional
        An edge's colour.
    edge_widths : dict, optional
        An edge's width, in points.
    edge_bends : dict, optional
        By how many degrees an edge bends to its left, or to its right if negative. For a loop it is
        the way that it points: 0 is right and 90 is up.
    edge_label_positions : dict, optional
        How far along an edge its label stands, from 0 at its start to 1 at its end.
"""
SHARED_DOCS["$grid_options"] = """
    rewards : bool, optional
        Write the rewards or costs in the cells. By default they are written unless values are.
    q_values : bool, default False
        Cut each cell into triangles, with the Q-value of each move.
    trajectory : list, policy, result or dict, optional
        A route to draw over the cells. A policy is followed from the start to its likeliest
        outcomes. A dict gives several routes by name, and True takes the result's own.
    x, y : str, optional
        For states with named fields, the field of the columns and that of the rows.
    at : dict, optional
        The value of each other field.
    origin : {"top", "bottom"}, optional
        Where the numbers of the rows begin: by default at the top, but for a field at the bottom.
        A grid with moves keeps its way up.
    count_from : int, default 0
        The number that row 0 and column 0 get.
    axis_labels : (str, str), optional
        What the columns and the rows stand for.
"""


@dataclass(frozen=True)
class Overrides(Generic[Value]):
    """A user's values for some states, or for some edges by `(state, next_state[, action])`."""

    values: Mapping[Hashable, Value] = field(default_factory=dict)
    otherwise: Value | None = None

    def __bool__(self) -> bool:
        return bool(self.values or self.otherwise)

    def of_state(self, state: Hashable) -> Value | None:
        return self.values.get(state, self.otherwise)

    def of_edges(self, edges: Iterable[ModelEdge]) -> Value | None:
        """The value for the first of these edges that has one."""
        for edge in edges if self.values else ():
            for key in ((edge.state, edge.target, edge.action), (edge.state, edge.target)):
                if key in self.values:
                    return self.values[key]
        return self.otherwise


@dataclass(frozen=True, kw_only=True)
class Options:
    """The keywords of one call, checked. Their meanings are in `SHARED_DOCS`."""

    query: Query
    theme: Theme
    ax: "Axes | None"
    size: tuple[float, float] | None
    follows_rc: bool
    """Whether the sizes of text are those of the user's `rcParams`."""
    reserved: complex
    """The part of the theme's page that is kept for the title and the legend."""
    title: str | None
    legend: bool
    digits: int
    decimals: int | None
    blank: Mapping[str, Overrides[bool]]
    heuristic: HeuristicOption
    notes: Overrides[str]
    node_labels: Overrides[str]
    node_colors: Overrides[str]
    node_widths: Overrides[float]
    edge_labels: Overrides[str]
    edge_colors: Overrides[str]
    edge_widths: Overrides[float]
    edge_bends: Overrides[float]
    edge_label_positions: Overrides[float]
    view: View | None
    measure: Measure | None
    around: Hashable
    radius: int | None
    chance_nodes: bool | None
    keep_goal_edges: bool
    layout: LayoutOption
    rewards: bool | None
    q_values: bool
    trajectory: Shown | bool | None
    x: str | None
    y: str | None
    at: Mapping[str, object] | None
    origin: str | None
    count_from: int
    axis_labels: tuple[str, str] | None

    @classmethod
    def read(cls, options: Mapping[str, object]) -> "Options":
        """The keywords of a drawing function, with the defaults of the rest."""
        given = with_defaults(options, PanelOptions) | with_defaults(options, DrawOptions)
        ax, size = given["ax"], given["size"]
        if ax is not None:
            check_axes(ax, size)
        given["follows_rc"] = given["theme"] is None and ax is not None
        theme = theme_of(ax) if given["follows_rc"] else Theme.of(given["theme"])
        given["theme"] = replace(theme, math=True) if given["math"] else theme
        given["reserved"] = 54j if theme.fill_page else 0
        query = Query.of(cast(ModelOptions, options))
        given["query"] = query._replace(passes_goals=bool(given["keep_goal_edges"]))
        given["blank"] = _read_blank(given["blank"])
        for name in [name for name in given if name.startswith(("node_", "edge_", "notes"))]:
            given[name] = _read_overrides(name, given[name])
        read = cls(**{each.name: given[each.name] for each in fields(cls)})
        if not read.is_bounded:
            return read
        return read.filling(checked_page(size, "size") if ax is None else inches_of(ax))

    def filling(self, page: tuple[float, float]) -> "Options":
        """The same looks, for a figure that fills so many inches."""
        theme = replace(self.theme, page=page, fill_page=True)
        return replace(self, theme=theme, reserved=1j * min(24, theme.room.imag / 2))

    def __post_init__(self) -> None:
        check_choice("measure", self.measure, (None, *get_args(Measure)))
        check_choice("origin", self.origin, (None, "top", "bottom"))
        check_choice("rewards", self.rewards, (None, True, False))
        check_integer("digits", self.digits, 1)
        check_integer("count_from", self.count_from)
        if self.decimals is not None:
            check_integer("decimals", self.decimals, 0)
            if self.decimals > 15:
                raise InvalidModelError(f"decimals is {self.decimals!r}; it must be at most 15.")
        if self.radius is not None:
            check_integer("radius", self.radius, 1)
            if self.around is None:
                raise InvalidModelError(
                    Option("radius"), " goes with ", Option("around"), ", which names the centre."
                )
        labels: object = self.axis_labels
        if labels is not None and not (isinstance(labels, tuple | list) and len(labels) == 2):
            raise InvalidModelError(f"axis_labels is {labels!r}; it must be a pair of texts.")
        at: object = self.at
        if not isinstance(at, Mapping | None):
            raise InvalidModelError(f"at is {at!r}; it must be a dict from a field to its value.")
        if self.hides("policy") and self.view == "policy":
            raise InvalidModelError(
                Option("view", "policy"),
                " draws only the answer's edges, so the policy cannot be left blank. "
                "Leave only the values blank, or draw the whole model.",
            )

    @property
    def page(self) -> complex:
        """The size, in the points of a scene, that a figure should try for."""
        left = self.theme.room - self.reserved
        return complex(max(left.real, 1), max(left.imag, 1))

    @property
    def is_bounded(self) -> bool:
        """Whether the figure cannot grow past its page."""
        return self.size is not None or self.ax is not None

    @property
    def has_costs(self) -> bool:
        return self.query.weight is not None

    def given(self, names: Iterable[str]) -> list[str]:
        """Those of these options that differ from their defaults."""
        return [
            name
            for name in names
            if (value := getattr(self, name)) is not (default := getattr(_defaults(), name))
            and not (type(value) is type(default) and value == default)
        ]

    def hides(self, *kinds: str) -> bool:
        """Whether anything of one of these kinds is left blank."""
        return not self.blank.keys().isdisjoint(kinds)

    def blanks(self, kind: str) -> Overrides[bool]:
        """The states or edges at which one kind is left blank."""
        return self.blank.get(kind, Overrides())

    def value_text(self, value: Number) -> str:
        return number_text(value, self.digits, self.decimals)

    def check_names(self, model: StateGraph) -> None:
        """Refuse an override or a blank for a state or an edge that the model lacks."""
        own = {name: value for name, value in vars(self).items() if isinstance(value, Overrides)}
        states = model.nodes
        for name, chosen in {**own, **self.blank}.items():
            option = "blank" if name in BLANKS else name
            for key in chosen.values:
                if name.startswith("edge_") or name in ("costs", "probabilities"):
                    _check_edge(model, key, option)
                elif key not in states:
                    raise unknown_state(key, f"{option} entry", states)


@cache
def _defaults() -> Options:
    return Options.read({})


def check_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    """Refuse a keyword's value unless it is one of a few."""
    if value not in choices:
        *others, last = (repr(choice) for choice in choices if choice is not None)
        raise InvalidModelError(f"{name} is {value!r}; it must be {', '.join(others)} or {last}.")


def _check_edge(model: StateGraph, key: object, option: str) -> None:
    edges = []
    if isinstance(key, tuple) and len(key) in (2, 3) and key[0] in model.nodes:
        edges = leaving(model, key[0])
    if not Overrides({key: True}).of_edges(edges):
        raise InvalidModelError(
            f"the entry {key!r} of ",
            Option(option),
            " is not an edge of the model. Name an edge as (state, next_state) or "
            "(state, next_state, action).",
        )


def _read_overrides(name: str, given: object) -> Overrides[object]:
    if not isinstance(given, Mapping | None):
        keys = "(state, next_state)" if name.startswith("edge") else "state"
        raise InvalidModelError(f"{name} is {given!r}; it must be a dict keyed by {keys}.")
    return Overrides({key: _read_override(name, key, item) for key, item in (given or {}).items()})


def _read_override(name: str, key: object, value: Any) -> str | float:
    where = f"{name}[{key!r}]"
    if name.endswith("colors"):
        return checked_color(value, where)
    if name not in RANGES:
        return "" if value is None else str(value)
    least, most, rule = RANGES[name]
    if not is_number(value) or not least <= value <= most:
        raise InvalidModelError(f"{where} is {value!r}; it must be {rule}.")
    return float(value)


def _read_blank(blank: BlankOption) -> dict[str, Overrides[bool]]:
    if isinstance(blank, bool):
        blank = ["values", "policy"] if blank else []
    elif isinstance(blank, str):
        blank = [blank]
    if not isinstance(blank, Collection | None) or any(kind not in BLANKS for kind in blank or ()):
        raise InvalidModelError(f"blank is {blank!r}; it may list {listing(BLANKS)}.")
    read = {}
    for kind in blank or ():
        chosen = blank[kind] if isinstance(blank, Mapping) else True
        if chosen is True:
            read[kind] = Overrides(otherwise=True)
        elif isinstance(chosen, Iterable) and not isinstance(chosen, str):
            read[kind] = Overrides({tuple(k) if isinstance(k, list) else k: True for k in chosen})
        elif chosen is not False:
            raise InvalidModelError(f"blank[{kind!r}] is {chosen!r}; it must be True or a list.")
    return read
