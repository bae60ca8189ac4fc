"""A table of least costs between many states."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from math import inf
from typing import TYPE_CHECKING, Unpack, cast

import numpy as np
from numpy.typing import NDArray

from graphplan.core.options import ModelOptions, Query
from graphplan.core.public import public
from graphplan.core.states import check_hashable, unknown_state
from graphplan.engine.packed import PackedSearch
from graphplan.errors import InvalidModelError, LimitError, Option, answering
from graphplan.model.loading import Model, with_costs
from graphplan.model.problem import Problem
from graphplan.model.result import Result
from graphplan.search import on_arrays
from graphplan.search.costs import least_costs, whole_graph
from graphplan.text import LazyRows, Table, as_cell, format_name

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_ENTRIES = 100_000_000


@dataclass(frozen=True, eq=False, repr=False)
class DistanceTable(Result):
    """What `distances` returns, as the command shows and saves it."""

    frame: "DataFrame"

    def as_table(self) -> Table:
        sources, costs = self.frame.index.tolist(), self.frame.to_numpy()
        rows = LazyRows(len(sources), lambda k: [as_cell(sources[k]), *costs[k].tolist()])
        return Table(["from", *map(format_name, self.frame.columns)], rows)

    def as_data(self) -> dict[str, object]:
        names = {"sources": self.frame.index.tolist(), "targets": self.frame.columns.tolist()}
        return {"kind": "distances", **names, "costs": self.frame.to_numpy().tolist()}


@public
def distances(
    model: Model,
    sources: Iterable[Hashable] | None = None,
    targets: Iterable[Hashable] | None = None,
    **options: Unpack[ModelOptions],
) -> "DataFrame":
    """The least cost from each of some states to each of some others.

    Parameters
    ----------
    model : Model
        A search problem with finitely many states. Paths do not stop at its own goals. To `pack` or
        `write` a class for this, pass `goals=[]`, which keeps the moves from its goals.
    sources : iterable of states, optional
        Where the paths start. By default every state.
    targets : iterable of states, optional
        Where they end. By default every state.
    $model_options

    Returns
    -------
    pandas.DataFrame
        With a row for each source and a column for each target, and `inf` where there is no path.

    Raises
    ------
    InvalidModelError
        If a start or a goal is passed in place of `sources` or `targets`. A start serves only to
        find the states of a class that does not list them.
    NegativeCycleError
        If a source can reach a negative cycle.
    LimitError
        If the table would have more than 100,000,000 entries.

    Examples
    --------
    >>> distances({"a": {"b": 1, "c": 5}, "b": {"c": 2}}, ["a", "b"], ["b", "c"])
         b    c
    a  1.0  3.0
    b  0.0  2.0
    """
    import pandas as pd

    problem = with_costs(model, options | {"goal": None, "goals": []})
    if Query.of(options).goals:
        raise _of_no_use("goals" if options.get("goal") is None else "goal", "targets")
    lists_from_start = problem.is_explored and (sources is None or targets is None)
    if options.get("start") is not None and not lists_from_start:
        raise _of_no_use("start", "sources")
    rows, columns = _listed(problem, "source", sources), _listed(problem, "target", targets)
    if len(rows) * len(columns) > MOST_ENTRIES:
        size = f"a table of {len(rows):,} by {len(columns):,} distances is past the limit of "
        fewer = Option("sources"), " or ", Option("targets")
        raise LimitError(size, f"{MOST_ENTRIES:,} entries. Name fewer ", *fewer, ".")
    if problem.is_explored and rows:  # Each source may lead to states that the others do not.
        each = (problem.asked(Query(source)) for source in rows)
        table = np.vstack([_table(one, [one.start], columns) for one in each])
    else:
        table = _table(problem, rows, columns)
    # A state that is a tuple is one name, and not several levels.
    down, across = (pd.Index(names, tupleize_cols=False) for names in (rows, columns))
    return pd.DataFrame(table, down, across)


def _listed(problem: Problem, role: str, given: Iterable[Hashable] | None) -> list[Hashable]:
    if given is None:
        return list(problem.states)
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise _not_a_list(f"{role}s", given)
    states = list(given)
    for state in states:
        check_hashable(state, f"the {role}")
        if not problem.allows(state):
            if isinstance(given, tuple) and given in (problem.listed_states or ()):
                raise _not_a_list(f"{role}s", given)
            raise unknown_state(state, role, problem.listed_states or ())
    return states


def _of_no_use(name: str, instead: str) -> InvalidModelError:
    reason = " has no effect on a table of distances. List the states in "
    return InvalidModelError(Option(name), reason, Option(instead), ".")


def _not_a_list(name: str, state: object) -> InvalidModelError:
    example = Option(name, [state])
    return InvalidModelError(Option(name), " is a list of states, as in ", example, ".")


def _table(
    problem: Problem, sources: list[Hashable], targets: list[Hashable]
) -> NDArray[np.generic]:
    """In floats, unless they would round the sums. A target that is no state is out of reach."""
    space = problem.space(in_full=True)
    with answering(problem):
        if not space.fits_floats:
            graph = whole_graph(space, past_goals=True)
            found = (least_costs(graph, [source], backward=False) for source in sources)
            rows = [[costs.get(target, inf) for target in targets] for costs in found]
            return np.array(rows, object).reshape(len(sources), len(targets))
        arrays = space.arrays or cast(PackedSearch, problem.arrays)
        numbers = [arrays.states.find(target) for target in targets]
        starts = np.array(list(map(arrays.number, sources)), np.intp)
        table = on_arrays.cost_table(arrays, starts, np.array([n or 0 for n in numbers], np.intp))
    table[:, [number is None for number in numbers]] = inf
    return table
