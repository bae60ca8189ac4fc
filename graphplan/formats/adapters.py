"""Let every function take a DataFrame, a matrix or a maze in place of a model."""

from typing import Any

from graphplan.core.options import Query, Weight
from graphplan.errors import InvalidModelError, Option
from graphplan.formats.arrays import from_matrix, is_matrix
from graphplan.formats.grids import is_maze, read_grid
from graphplan.formats.sheets import is_frame
from graphplan.formats.tables import read_edge_table
from graphplan.model.adapters import register_adapter

READER_OPTIONS = {"columns", "reward", "decimal", "format", "legend", "match_case"}


def _read(reader: Any, source: Any, **options: Any) -> Any:
    """The model, or an error that says where its advice belongs."""
    try:
        return reader(source, **options)
    except InvalidModelError as error:
        if READER_OPTIONS.isdisjoint(option.name for option in error.options):
            raise
        hint = " Such options go to read(), which takes this in place of a path."
        raise InvalidModelError(*error.args, hint) from None


def _from_frame(frame: Any, query: Query) -> Any:
    return _read(read_edge_table, frame, goals=query.goals, weight=query.weight)


def _from_maze(rows: Any, query: Query) -> Any:
    if (weight := query.weight) not in (None, Weight.DEFAULT):
        raise InvalidModelError(
            "a maze has no attributes. Leave out ", Option("weight", weight), "."
        )
    return _read(read_grid, rows, start=query.start, goals=query.goals)


def _from_array(array: Any, query: Query) -> Any:
    """A matrix's states are numbers, so an array of symbols or with cells for states is a maze."""
    ends = [query.start, *(query.goals or ())]
    if array.dtype.kind == "U" or any(isinstance(end, tuple) for end in ends):
        return _from_maze(array, query)
    return from_matrix(array, goals=query.goals, weight=query.weight)


register_adapter("a DataFrame of edges or transitions, or a square one", is_frame, _from_frame)
register_adapter("a square NumPy or SciPy matrix", is_matrix, _from_array)
register_adapter("a maze as a list of rows", is_maze, _from_maze)
