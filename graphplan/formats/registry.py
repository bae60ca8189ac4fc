"""`read` and `write`, over the table of formats. A new format is one function and one line here."""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Set
from dataclasses import dataclass, replace
from functools import cached_property, partial
from inspect import signature
from os import PathLike
from pathlib import Path
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    Literal,
    TypeAlias,
    TypedDict,
    Unpack,
)

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from graphplan.core.options import NO_QUERY, Kind, ModelOptions, Query, Weight, WeightOption
from graphplan.core.public import Default, given_options, public
from graphplan.core.validation import check_discount
from graphplan.engine.packed import PackedGraph, PackedMDP
from graphplan.errors import InvalidModelError, Option
from graphplan.formats.arrays import from_arrays, from_matrix, is_matrix
from graphplan.formats.counts import normalized
from graphplan.formats.delimited import looks_like_table
from graphplan.formats.dot import read_dot
from graphplan.formats.files import (
    COMPRESSIONS,
    File,
    FilePath,
    advice,
    reading,
    suffix_of,
    write_atomically,
)
from graphplan.formats.gml import read_gml
from graphplan.formats.grids import LIST, is_maze, looks_like_grid, read_grid, read_map
from graphplan.formats.gymnasium import gymnasium_mdp, is_gymnasium
from graphplan.formats.headers import Columns
from graphplan.formats.jsonfiles import parse_json, read_json, write_stored
from graphplan.formats.lines import read_dimacs
from graphplan.formats.model_checkers import read_drn, read_prism
from graphplan.formats.names import find_among
from graphplan.formats.nested import are_records, as_frame
from graphplan.formats.networks import read_gexf, read_graphml, write_graphml
from graphplan.formats.results import write_result_csv, write_result_json
from graphplan.formats.sheets import is_frame
from graphplan.formats.squares import read_matrix
from graphplan.formats.tables import read_edge_table, write_csv
from graphplan.model.adapters import register_adapter
from graphplan.model.loading import Data, load, pack
from graphplan.model.schema import Graph
from graphplan.problems.gridworld import Rules
from graphplan.study.results import carried_result
from graphplan.text import Table, Tabular, listing

if TYPE_CHECKING:
    from pandas import DataFrame


class ReaderOptions(TypedDict, total=False):
    """The keywords that `read` hands to a format's reader, each of which takes some of them."""

    delimiter: str | None
    sheet: str | int | None
    decimal: Literal[".", ","] | None
    columns: Columns | None
    reward: str | float | Mapping[Any, Any] | None
    undirected: Annotated[bool, Default(False)]
    match_case: Annotated[bool, Default(False)]
    log: Annotated[bool, Default(False)]
    normalize: Annotated[bool, Default(False)]
    ends: Iterable[Hashable] | None
    legend: Mapping[str, str] | str | None
    fail_probability: float | None
    walking_cost: float | None
    swamp_cost: float | None
    pit_cost: float | None
    rules: Rules | None
    step_cost: float | None


Options: TypeAlias = dict[str, Any]
"""Those of the `ReaderOptions` that were given."""


@dataclass(frozen=True)
class Format:
    """How to read a kind of file, and perhaps write it."""

    name: str
    suffixes: tuple[str, ...]
    read: "Callable[..., PackedGraph | Graph]"
    write: Callable[[PackedGraph], str] | None = None
    write_result: Callable[[Tabular | Table], str] | None = None

    @cached_property
    def options(self) -> list[str]:
        """The reader's keywords. Unless among them, `start`, `goals` and `weight` apply later."""
        return list(signature(self.read).parameters)[1:]


def _delimited(name: str, suffixes: tuple[str, ...], delimiter: str) -> Format:
    """The delimiter is for writing. Reading finds it, whatever the suffix."""
    model, result = (partial(write, delimiter=delimiter) for write in (write_csv, write_result_csv))
    return Format(name, suffixes, read_edge_table, model, result)


FORMATS = {
    entry.name: entry
    for entry in (
        Format("json", (".json",), read_json, write_stored, write_result_json),
        Format("graphml", (".graphml", ".xml"), read_graphml, write_graphml),
        _delimited("csv", (".csv", ".edgelist", ".edges"), ","),
        _delimited("tsv", (".tsv", ".tab"), "\t"),
        Format("xlsx", (".xlsx", ".xlsm"), read_edge_table),
        Format("ods", (".ods",), read_edge_table),
        Format("matrix", (), read_matrix),
        Format("dot", (".dot", ".gv"), read_dot),
        Format("gml", (".gml",), read_gml),
        Format("gexf", (".gexf",), read_gexf),
        Format("grid", (".grid", ".txt", ".lay", ".maze"), read_grid),
        Format("map", (".map",), read_map),
        Format("dimacs", (".gr",), read_dimacs),
        Format("drn", (".drn",), read_drn),
        Format("prism", (".tra",), read_prism),
    )
}


@public
def read(
    path: "FilePath | Data | Graph",
    *,
    format: str | None = None,
    encoding: str | None = None,
    start: Hashable = None,
    goal: Hashable = None,
    goals: Iterable[Hashable] | None = None,
    weight: WeightOption = Weight.DEFAULT,
    kind: Kind | None = None,
    **given: Unpack[ReaderOptions],
) -> "PackedGraph | Graph":
    """Read a model from a file, in the format that its suffix or `format` names.

    Parameters
    ----------
    path : str, path, DataFrame, dict or list
        The file. A DataFrame is read as a table is, and so are nested dicts and lists, with a row
        for each way from the root to a leaf. Without `columns`, a list of rows is a grid.
    format : str, optional
        One of json, graphml, csv, tsv, xlsx, ods, matrix, dot, gml, gexf, grid, map, dimacs, drn
        and prism.
    $file_options
    decimal : {".", ","}, optional
        A table's decimal mark, where its numbers do not show it.
    columns : str, mapping or sequence, optional
        A table's columns by name, as "from=Origin,to=Dest", or in order, as "from,to,cost".
    reward : str, float or mapping, optional
        The column or the reward model to use, or one reward for every step of a table. For nested
        dicts, also a dict of rewards by state, by state and action, or by those and next state.
    undirected : bool, default False
        Let every edge go both ways.
    match_case : bool, default False
        Read names in a table that differ only in case or spacing as different names.
    log : bool, default False
        Read each row of a table as one observed step. Their shares are the probabilities.
    normalize : bool, default False
        Make a Markov chain of counts, percentages or rounded probabilities, by dividing the numbers
        out of each state by their sum. It also takes a matrix or a graph in place of a path.
    ends : iterable of states, optional
        The states in which a table's process ends. With counts or a log, they must be named.
    legend : str or mapping, optional
        A grid's own symbols, as "o=wall,*=goal".
    fail_probability : float, optional
        How often a move on a grid goes another way, which makes it an MDP.
    walking_cost, swamp_cost, pit_cost : float, optional
        The cost of leaving such a cell of a grid: by default 1, 20 and 100.
    rules : {"episodic", "continuing", "textbook"}, optional
        Read a grid as a grid world with these rules.
    step_cost : float, optional
        The cost of a step in that grid world.
    start, goal : state or str, optional
        Where to start and end, or text that spells it, such as "0,1".
    goals : iterable of states, optional
        Several goals, in place of `goal`.
    weight : str, function or None, optional
        The column or attribute with the costs. None counts steps.
    kind : {"search", "mdp", "chain"}, optional
        What bare numbers are. Without it they stay bare, for the next question to decide.

    Returns
    -------
    PackedGraph or networkx.Graph
        A graph for GraphML, DOT, GML, GEXF and JSON with costs, and a packed graph otherwise.

    Raises
    ------
    InvalidModelError
        If the file is faulty or can be read in two ways. The message says where, and what to pass.
    LimitError
        If the file is too large or too deeply nested.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     _ = Path(folder, "roads.csv").write_text("from,to,km\\nArad,Sibiu,140\\n")
    ...     read(Path(folder, "roads.csv"), start="Sibiu", goal="Arad", undirected=True)
    <PackedSearch with 2 states and 2 edges>
    """
    options = given_options(given)
    question = Query.of(
        {"start": start, "goal": goal, "goals": goals, "weight": weight, "kind": kind}
    )
    if (ends := given.get("ends")) is not None:
        if isinstance(ends, str) or not isinstance(ends, Iterable):
            how = advice("{} takes a list, as in {}.", Option("ends"), Option("ends", [ends]))
            raise InvalidModelError(*how)
        options["ends"] = list(ends)
    if not options.pop("normalize", False):
        return _read_any(path, format, encoding, options, question)
    ends = [*options.pop("ends", ()), *(question.goals or ())]
    if isinstance(path, str | PathLike) or options or format:
        numbers = load(_read_any(path, format, encoding, options, Query(weight=question.weight)))
    else:
        numbers = load(path, weight=weight)
    chain = normalized(numbers, ends)
    first = None if start is None else find_among(chain.states, start, "start")
    return pack(chain, start=first, kind=kind)


def _read_any(
    path: object, format: str | None, encoding: str | None, options: Options, question: Query
) -> "PackedGraph | Graph":
    """The model in a file, a DataFrame, a list of rows or nested values."""
    if isinstance(path, str | PathLike):
        entry, file = format_of(path, format), File(path, encoding)
        with reading(path):
            if entry.name == "json" and _holds_a_table(file, options):
                return _read_json_table(file, options, question)
            entry = entry if format else _by_contents(file, entry, options)
            return _read(file, entry, options, question)
    source: object = path
    if isinstance(path, list | tuple) and not ("columns" in options or are_records(path)):
        fitting: tuple[str, ...] = ("grid",)
    elif isinstance(path, list | tuple | Mapping | Set):
        source, fitting = _as_table(path, options), ("csv",)
    elif is_frame(path):
        fitting = "csv", "matrix"
    else:
        raise InvalidModelError(f"expected the path of a file, not a {type(path).__name__}.")
    if format not in (None, *fitting):
        raise InvalidModelError(Option("format", format), f" must be {' or '.join(fitting)} here.")
    return _read(source, FORMATS[format or fitting[0]], options, question)


def _holds_a_table(file: File, options: Mapping[str, object]) -> bool:
    """Whether JSON is said to be a table, or is a list of objects, or has one as transitions."""
    if options.keys() & {"columns", "sheet"} or re.match(r"\s*\[\s*\{", file.text):
        return True
    has_records = re.search(r'"transitions"\s*:\s*\[\s*\{', file.text)
    return bool(
        has_records and isinstance(data := parse_json(file.text), dict) and "transitions" in data
    )


def _read_json_table(file: File, options: Options, question: Query) -> "PackedGraph | Graph":
    """JSON as nested dicts and lists. They may be under one key, with a discount beside it."""
    data, discount = parse_json(file.text), None
    key = options.pop("sheet", None)
    if isinstance(data, dict) and (key is not None or "transitions" in data):
        discount = data.pop("discount" if "discount" in data else "gamma", None)
        if key is None and (unread := sorted(data.keys() - {"transitions"})):
            how = "To read the transitions alone pass {}, and name any end states with {}."
            raise InvalidModelError(
                f"beside the transitions there is {listing(unread)}, which would be ignored. ",
                *advice(how, Option("sheet", "transitions"), Option("ends")),
            )
        if (key := key or "transitions") not in data:
            raise InvalidModelError(f"there is no key {key!r}. The keys are {listing(list(data))}.")
        data = data[key]
    model = _read(_as_table(data, options), FORMATS["csv"], options, question)
    if discount is None or not isinstance(model, PackedMDP):
        return model
    check_discount(discount)
    if model.discount not in (1, discount):
        raise InvalidModelError("the rows have another discount than the one beside them.")
    return replace(model, discount=discount)


def _as_table(value: object, options: Options) -> "DataFrame":
    """Nested values as a DataFrame. Rewards that become a column leave the options."""
    frame = as_frame(value, options.get("columns"), options.get("reward"))
    if isinstance(options.get("reward"), Mapping) and not are_records(value):
        options["columns"] = list(frame)
        del options["reward"]
    return frame


def format_of(path: FilePath, name: str | None = None) -> Format:
    """The format with this name, or else the one that the file's suffix stands for."""
    if name is not None:
        if name not in FORMATS:
            raise InvalidModelError(
                Option("format", name), f" must be one of {', '.join(FORMATS)}."
            )
        return FORMATS[name]
    suffix = suffix_of(Path(path))
    for entry in FORMATS.values():
        if suffix in entry.suffixes:
            return entry
    if suffix == ".xls":
        raise InvalidModelError(f"{path}: save this old workbook as .xlsx or as CSV.")
    known = " ".join(suffix for entry in FORMATS.values() for suffix in entry.suffixes)
    raise InvalidModelError(
        f"{path}: the suffix {suffix!r} is not one of {known}. Name the format, as in ",
        Option("format", "csv"),
        ".",
    )


def _by_contents(file: File, entry: Format, options: Mapping[str, object]) -> Format:
    """A `.txt` file may be a table or a grid, and a JSON list of rows is a grid."""
    if entry.name == "json" and LIST.match(file.text):
        return FORMATS["grid"]
    if suffix_of(file.path) == ".txt" and (code := re.match(r"\s*(\w+)\s*=\s*\{", file.text)):
        module = f"{file.path.stem}.py"
        raise InvalidModelError(
            f"this is Python, and reading never runs code. Rename it {module}, and then import "
            f"{code[1]} from it, or give a command {module}:{code[1]} as its model."
        )
    if suffix_of(file.path) != ".txt" or not options.keys().isdisjoint(FORMATS["grid"].options):
        return entry
    is_table = options or (not looks_like_grid(file.text) and looks_like_table(file))
    return FORMATS["tsv"] if is_table else entry


def _read(
    source: object, entry: Format, options: Mapping[str, object], question: Query
) -> "PackedGraph | Graph":
    """The model, with the start, goals and weight that were asked for."""
    if isinstance(options.get("reward"), Mapping):
        rule = " can be a dict only for nested dicts whose columns are listed."
        raise InvalidModelError(Option("reward"), rule)
    if unknown := [name for name in options if name not in entry.options]:
        message = f"{entry.name} files have no such option as "
        raise InvalidModelError(message, Option(unknown[0]), ". Leave it out.")
    asked = {k: x for k, x in question._asdict().items() if x is not getattr(NO_QUERY, k)}
    taken = {name: asked.pop(name) for name in entry.options if name in asked}
    model: PackedGraph | Graph = entry.read(source, **options, **taken)
    states = model.states if isinstance(model, PackedGraph) else model
    if "start" in asked:
        asked["start"] = find_among(states, asked["start"], "start")
    if "goals" in asked:
        asked["goals"] = [find_among(states, goal, "goal") for goal in asked["goals"]]
    if isinstance(model, PackedGraph):
        return pack(model, **asked)
    if "start" in asked:
        nx.set_node_attributes(model, {state: state == asked["start"] for state in model}, "start")
    if "goals" in asked:
        ends = set(asked["goals"])
        nx.set_node_attributes(model, {state: state in ends for state in model}, "end")
    if "kind" in asked and load(model).is_bare:
        model.graph["kind"] = asked["kind"]
    elif "kind" in asked:
        load(model, kind=asked["kind"])  # This refuses a kind that the file contradicts.
    return model


@public
def write(
    model: Any,
    path: FilePath,
    *,
    format: str | None = None,
    **options: Unpack[ModelOptions],
) -> None:
    """Write a model as JSON, GraphML or CSV, or a result as JSON or CSV, all at once.

    Parameters
    ----------
    model : model or result
        JSON is the form to store a model in: `read` returns its names and positions as they were.
    path : str or path
        Its suffix names the format, and a further `.gz`, `.xz` or `.bz2` compresses it.
    format : {"json", "graphml", "csv", "tsv"}, optional
        The format, where the suffix does not tell.
    $model_options

    Raises
    ------
    InvalidModelError
        If the format cannot hold the names, or the file cannot be written. An old file stays whole.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     write({"in": {"quit": {"out": (1, 10)}}, "out": {}}, Path(folder, "game.csv"))
    ...     print(Path(folder, "game.csv").read_text(), end="")
    state,action,next_state,probability,reward
    in,quit,out,1.0,10.0
    """
    if (result := carried_result(model)) is not None:
        model = result
    is_result = isinstance(model, Tabular | Table)
    able = {n: e for n, e in FORMATS.items() if (e.write_result if is_result else e.write)}
    name = format or next((n for n in able if suffix_of(Path(path)) in able[n].suffixes), None)
    if name not in able:
        target = f"{path} as {format}" if format else path
        raise InvalidModelError(
            f"cannot write {target}: a "
            f"{'result' if is_result else 'model'} is written as one of "
            f"{', '.join(entry.suffixes[0] for entry in able.values())}."
        )
    text = text_of(model if is_result else pack(model, **options), name)
    # Without a byte-order mark, Excel reads UTF-8 as if it were its own encoding.
    is_marked = able[name].read is read_edge_table and not text.isascii()
    data = text.encode("utf-8-sig" if is_marked else "utf-8")
    compression = COMPRESSIONS.get(Path(path).suffix.lower())
    write_atomically(path, compression.compress(data) if compression else data)


def text_of(item: PackedGraph | Tabular | Table, format: str) -> str:
    """What `write` writes for a packed model or a result, in a format that can hold it."""
    entry = FORMATS[format]
    if isinstance(item, PackedGraph):
        assert entry.write is not None
        return entry.write(item)
    assert entry.write_result is not None
    return entry.write_result(item)


# Every function takes a DataFrame, a matrix or a maze in place of a model.

ONLY_FOR_READ = {"format", *ReaderOptions.__annotations__}


def _with_hint(
    reader: Callable[..., PackedGraph], source: object, **options: object
) -> PackedGraph:
    """The model, or an error that says where its advice belongs."""
    try:
        return reader(source, **options)
    except InvalidModelError as error:
        if ONLY_FOR_READ.isdisjoint(option.name for option in error.options):
            raise
        hint = " Such options go to read(), which takes this in place of a path."
        raise InvalidModelError(*error.args, hint) from None


def _from_frame(frame: "DataFrame", query: Query) -> PackedGraph:
    return _with_hint(read_edge_table, frame, goals=query.goals, weight=query.weight)


def _from_maze(rows: object, query: Query) -> PackedGraph:
    if (weight := query.weight) not in (None, Weight.DEFAULT):
        raise InvalidModelError(
            "a maze has no attributes. Leave out ", Option("weight", weight), "."
        )
    return _with_hint(read_grid, rows, start=query.start, goals=query.goals)


def _from_array(array: NDArray[np.generic], query: Query) -> PackedGraph:
    """A matrix's states are numbers, so an array of symbols or with cells for states is a maze."""
    ends = [query.start, *(query.goals or ())]
    if array.dtype.kind == "U" or any(isinstance(end, tuple) for end in ends):
        return _from_maze(array, query)
    return from_matrix(array, goals=query.goals, weight=query.weight)


def _is_discrete_dp(model: object) -> bool:
    return all(hasattr(model, name) for name in ("R", "Q", "beta", "s_indices"))


def _from_discrete_dp(dp: Any, query: Query) -> PackedGraph:
    form: Literal["quantecon_dense"] | None = "quantecon_dense" if dp.s_indices is None else None
    mdp = from_arrays(dp.Q, dp.R, dp.s_indices, dp.a_indices, form=form)
    return replace(mdp, discount=dp.beta)


def _is_nested(model: object) -> bool:
    return isinstance(model, Mapping | list | tuple | Set) and not isinstance(model, Tabular)


def _from_nested(value: object, query: Query) -> PackedGraph:
    """Records are a model as they are. Any other shape is refused, with the way to read it."""
    return _from_frame(as_frame(value, None), query)


register_adapter("a list of records", _is_nested, _from_nested, is_last_resort=True)
register_adapter("a Gymnasium environment, or its table P", is_gymnasium, gymnasium_mdp)
register_adapter("QuantEcon's DiscreteDP", _is_discrete_dp, _from_discrete_dp)
register_adapter("a DataFrame of edges or transitions, or a square one", is_frame, _from_frame)
register_adapter("a square NumPy or SciPy matrix", is_matrix, _from_array)
register_adapter("a maze as a list of rows", is_maze, _from_maze)
