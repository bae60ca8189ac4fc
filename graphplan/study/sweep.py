"""`sweep`: solve a model over a range of one parameter, and find where its best policy changes."""

import inspect
import pickle
import warnings
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence, Set
from concurrent.futures import Executor
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from os import SEEK_END
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple, TypeAlias, Unpack, cast
from weakref import finalize

import numpy as np

from graphplan.core.numbers import Number
from graphplan.core.options import ModelOptions, Settings, reusable
from graphplan.core.protocols import Action
from graphplan.core.public import public
from graphplan.core.sorting import stable_sorted
from graphplan.core.validation import check_integer
from graphplan.engine import thresholds
from graphplan.engine.edges import can_reach, edges_of, only, open_edges
from graphplan.engine.packed import PackedMDP, PackedSearch
from graphplan.engine.packing import outline, pack_search_as_mdp
from graphplan.engine.rows import keep_items
from graphplan.errors import InvalidModelError, LimitError, Option
from graphplan.mdp.backward_induction import check_horizon
from graphplan.mdp.episodes import Start, start_name
from graphplan.mdp.mappings import Values
from graphplan.mdp.solution import Solution
from graphplan.model.loading import Model, to_solve
from graphplan.model.result import NO_PROBLEM, Result
from graphplan.search.plan import Plan
from graphplan.study.changes import (
    Change,
    Numbering,
    Ranking,
    Series,
    Snapshot,
    bisect_gaps,
    changes_by_gap,
    is_quantity,
    written_place,
)
from graphplan.study.jobs import Runner
from graphplan.study.messages import Message, named
from graphplan.study.methods import find_method
from graphplan.study.solve import SolveOptions, solve
from graphplan.study.stages import Failure, Job, Stages, attempt
from graphplan.text import LazyRows, Table, as_cell, counted, format_name, printable
from graphplan.text.progress import progress

MOST_VALUES = 100_000
TABLED_STATES, LISTED_CHANGES = 6, 20
EDGE_BUDGET, FEWEST_SOLVES, MOST_SOLVES = 50_000_000, 32, 20_000
"""By default, bisection solves about this many edges in all, within these numbers of solves."""
SHELVED_EDGES = 20_000
"""The result of a model with so many edges is kept on disk."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Sweep(Result):
    """A model solved at each value of a parameter. The lists follow the order of `parameters`."""

    name: str
    parameters: list[Any]
    results: Sequence[Plan | Solution | None] = field(repr=False)
    """None where the point failed. Those of large models are read from disk when asked for."""
    values: list[Number | None]
    """The value or the cost from the start, and None where the point failed."""
    errors: list[Message | None]
    actions: dict[Hashable, list[Action]]
    """If at most six states change, a best action of each at each of the `parameters`."""
    changes: list[Change]
    """In rising order of the parameter, if it is a number."""
    curve: list[tuple[float, Number | None]] = field(repr=False)
    """`(parameter, value)` at every point that was tried, those of the bisection too, in rising
    order. It is empty if the parameter is not a number."""
    measure: str
    """What `values` holds, such as "value from 2"."""
    located: bool
    """False if `max_solves` was too few to pin down every change."""
    interrupted: bool = False
    """True if Ctrl-C ended the sweep early. It then has what was finished."""

    @property
    def is_numeric(self) -> bool:
        """Whether the values that could be solved lie on the number line."""
        pairs = zip(self.parameters, self.errors, strict=True)
        return all(is_quantity(value) for value, error in pairs if error is None)

    def changing_states(self, most: int) -> list[Hashable] | None:
        """The states whose best action changes, or None if there are more than `most`."""
        states = list(dict.fromkeys(change.state for change in self.changes))
        return states if len(states) <= most else None

    def as_table(self) -> Table:
        headers = [self.name, self.measure, *(f"best in {format_name(s)}" for s in self.actions)]
        if any(self.errors):
            headers.append("error")

        def row(place: int) -> list[object]:
            actions = [as_cell(column[place]) for column in self.actions.values()]
            cells = [self.parameters[place], self.values[place], *actions, self.errors[place]]
            return cells[: len(headers)]

        return Table(headers, LazyRows(len(self.parameters), row), Message.lines(*self._summary()))

    def _summary(self) -> Iterator[str]:
        if not self.changes:
            yield "no change of the best policy was found"
        span = self.curve[-1][0] - self.curve[0][0] if self.curve else 0
        for change in self.changes[:LISTED_CHANGES]:
            yield printable(
                f"at {self.name} {written_place(change, span)}, the best action in "
                f"{format_name(change.state)} changes from {format_name(change.before)} "
                f"to {format_name(change.after)}"
            )
        if len(self.changes) > LISTED_CHANGES:
            yield f"and {counted(len(self.changes) - LISTED_CHANGES, 'more change')}"
        if self.interrupted:
            yield "the sweep was interrupted, so changes may be missing or roughly placed"
        elif not self.located:
            advice = named("max_solves"), " to do better"
            yield Message("pinning down every change takes too many solves; raise ", *advice)


@public
def sweep(
    make_model: "Callable[[Any], Model] | Model",
    values: Iterable[object],
    *,
    name: str | None = None,
    discount: Number | None = None,
    tolerance: float = 1e-6,
    method: str | None = None,
    horizon: int | None = None,
    terminal_values: Mapping[Any, Number] | None = None,
    minimize: bool = False,
    must_end: bool = False,
    max_solves: int | None = None,
    jobs: int = 1,
    executor: Executor | None = None,
    **options: Unpack[ModelOptions],
) -> Sweep:
    """Solve a model at each value of a parameter, and locate where its best policy changes.

    A model of over 1,000 states starts from the values of the one before, unless you give a
    `method`, a `horizon` or workers. Where an old and a new action tie over a range, the change is
    placed where the tie ends. In a search problem, states off the best path count too.

    Parameters
    ----------
    make_model : function or model
        Makes the model for a value. Given a model instead, its discount is swept.
    values : iterable
        Numbers, between which changes are located to 1e-4 by bisection, or anything else.
    name : str, optional
        What to call the parameter. By default what `make_model` calls it.
    $study
    method : str, optional
        The method that solves each model, as in `solve`.
    horizon : int, optional
        The number of steps. The values and the changes are then those of the first step.
    terminal_values : mapping, optional
        What each state is worth when the steps run out.
    max_solves : int, optional
        The most extra solves spent on locating changes. By default from 32 on a very large model
        to 20,000 on a small one.
    jobs : int, default 1
        How many processes solve the models, up to one a core. They are made in this process.
    $executor
    $model_options

    Returns
    -------
    Sweep
        Each value's result and the changes. A value that fails keeps its row, with the reason.
        After Ctrl-C it has what was finished, if anything was.

    Raises
    ------
    InvalidModelError
        If an option is malformed.
    LimitError
        If there are more than 100,000 values.

    Examples
    --------
    >>> from graphplan import MDPMagicTram
    >>> tram = sweep(lambda fail: MDPMagicTram(2, 13, fail), [0, 0.5, 1])
    >>> [(round(c.parameter, 4), c.state, c.before, c.after) for c in tram.changes]
    [(0.3333, 3, 'tram', 'walk'), (0.6667, 6, 'tram', 'walk')]
    """
    parameters = _listed(values)
    if max_solves is not None:
        check_integer("max_solves", max_solves, 0)
    Settings(1.0 if discount is None else discount, tolerance, minimize, must_end)  # Checks them.
    check_horizon(horizon, terminal_values)
    how = SolveOptions(
        method=method and find_method(method).name,
        horizon=horizon,
        terminal_values=terminal_values,
        minimize=minimize,
        must_end=must_end,
    )
    job = _job_maker(make_model, Request(discount, tolerance, how, reusable(options)))
    with Runner(executor, jobs) as runner:
        survey = Survey(job, runner, parameters)
        given = survey.solve_given()
        series: Series = [(parameters[k], given[k]) for k in given]
        is_real, located = False, True
        position = {k: place for place, k in enumerate(given)}
        if is_numeric := all(is_quantity(value) for value, _ in series):
            edges = max((point.edges for point in survey.points.values()), default=0)
            affordable = min(max(EDGE_BUDGET // max(edges, 1), FEWEST_SOLVES), MOST_SOLVES)
            budget = affordable if max_solves is None else max_solves
            budget = 0 if survey.is_interrupted else budget
            series, is_real, located = bisect_gaps(
                series, survey.between, budget, max_solves is None
            )
            places = {float(value): place for place, (value, _) in enumerate(series)}
            position = {k: places[float(parameters[k])] for k in given}
    if survey.is_interrupted:
        warnings.warn("the sweep was interrupted, and has only what was finished.", stacklevel=3)
    points, numbering, curve = survey.points, survey.numbering, survey.curve
    from_start = [points[k].value if k in points else None for k in range(len(parameters))]
    if is_numeric:
        curve |= {v: y for v, y in zip(parameters, from_start, strict=True) if is_quantity(v)}
    by_gap = changes_by_gap(series, numbering, is_real)
    results = survey.results if survey.results.is_on_disk else list(survey.results)
    return Sweep(
        problem=next((each.problem for each in results if each is not None), NO_PROBLEM),
        name=name or _parameter_name(make_model),
        parameters=parameters,
        results=results,
        values=from_start,
        errors=survey.errors,
        actions={
            state: [
                actions[position[k]] if k in given and numbering.acts(given[k], state) else None
                for k in range(len(parameters))
            ]
            for state, actions in _actions_along(by_gap).items()
        },
        changes=[change for changes in by_gap for change in changes],
        curve=sorted(curve.items()),
        measure=_measure(list(points.values())),
        located=located and not survey.is_interrupted,
        interrupted=survey.is_interrupted,
    )


def _listed(values: Iterable[object]) -> list[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InvalidModelError(f"values is {values!r}; it must be a list such as [0, 0.5, 1].")
    listed = [v.item() if isinstance(v, np.generic) else v for v in islice(values, MOST_VALUES + 1)]
    if len(listed) > MOST_VALUES:
        raise LimitError(
            f"a sweep takes at most {MOST_VALUES:,} values. A coarse grid is enough, since "
            "changes are located by bisection."
        )
    if not listed:
        raise InvalidModelError("values is empty; a sweep needs at least one.")
    return stable_sorted(listed) if isinstance(values, Set) else listed


def _parameter_name(make_model: object) -> str:
    if not callable(make_model):
        return "discount"
    signature = attempt(partial(inspect.signature, make_model))
    names = () if isinstance(signature, Failure) else signature.parameters
    return next(iter(names), "parameter")


def _measure(points: Sequence["Point"]) -> str:
    quantity = points[0].quantity if points else "value"
    starts = {point.start for point in points}
    return f"{quantity} from {start_name(*starts) if len(starts) == 1 else 'the start'}"


def _actions_along(by_gap: list[list[Change]]) -> dict[Hashable, list[Action]]:
    """If few states change, the action that each holds at each solved point."""
    firsts: dict[Hashable, Action] = {}
    for change in (change for changes in by_gap for change in changes):
        firsts.setdefault(change.state, change.before)
    if len(firsts) > TABLED_STATES:
        return {}
    held = {state: [action] for state, action in firsts.items()}
    for changes in by_gap:
        after = {change.state: change.after for change in changes}
        for state, actions in held.items():
            actions.append(after.get(state, actions[-1]))
    return held


class Request(NamedTuple):
    """How each model of a sweep is to be solved."""

    discount: Number | None
    tolerance: float
    how: SolveOptions
    options: ModelOptions


class Point(NamedTuple):
    """One model, solved."""

    result: Plan | Solution | None
    """Left out for a point of the bisection, which then has far less to send back."""
    start: Hashable
    quantity: str
    """What the value is, such as "cost"."""
    value: Number | None
    edges: int
    ranking: Ranking | None
    """Dropped, like the result, once it is taken in: both hold on to the model."""
    values: Values | None
    """A warm start for the next model, if this one is large enough to gain by it."""


JobMaker: TypeAlias = Callable[[Any, bool, Values | None], Job[Point] | Failure]
"""From a value, whether its result is kept, and a warm start, to the job that solves it."""


class Results(Sequence[Plan | Solution | None]):
    """A sweep's results. Each holds its model, so the large ones wait in a temporary file."""

    def __init__(self, count: int):
        self._kept: list[Plan | Solution | int | None] = [None] * count
        """A result, or where it begins in the file."""
        self._file: IO[bytes] | None = None

    @property
    def is_on_disk(self) -> bool:
        return self._file is not None

    def keep(self, place: int, point: Point) -> None:
        self._kept[place] = point.result
        if point.edges >= SHELVED_EDGES:
            # What cannot be written, as on a full disk, stays in memory.
            with suppress(OSError, pickle.PicklingError, AttributeError, TypeError):
                if self._file is None:
                    self._file = TemporaryFile()  # noqa: SIM115
                    finalize(self, self._file.close)
                offset = self._file.seek(0, SEEK_END)
                pickle.dump(point.result, self._file, pickle.HIGHEST_PROTOCOL)
                self._file.flush()
                self._kept[place] = offset

    def __len__(self) -> int:
        return len(self._kept)

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return [self[k] for k in range(len(self))[place]]
        if not isinstance(kept := self._kept[place], int) or self._file is None:
            return kept
        self._file.seek(kept)
        return pickle.load(self._file)

    def __reduce__(self) -> tuple[object, ...]:
        return list, (), None, iter(self)


class Survey:
    """Solves the points of a sweep, and keeps of each only what is needed. Ctrl-C ends it."""

    def __init__(self, job: JobMaker, runner: Runner, parameters: list[Any]):
        self._job, self._runner, self._parameters = job, runner, parameters
        self.numbering, self.results = Numbering(), Results(len(parameters))
        self.points: dict[int, Point] = {}
        self.errors: list[Message | None] = [Message("interrupted")] * len(parameters)
        self.curve: dict[float, Number | None] = {}
        self.is_interrupted = False
        self._latest: Values | None = None

    def solve_given(self) -> dict[int, Snapshot]:
        """The best actions at each of the user's values that can be solved, by its place."""
        snapshots = {}

        def take(place: int, point: Point | Failure) -> None:
            if isinstance(point, Failure):
                self.errors[place] = point.reason
                return
            snapshot = self.numbering.snapshot(cast(Ranking, point.ranking))
            self.results.keep(place, point)
            self.points[place] = point._replace(result=None, ranking=None, values=None)
            snapshots[place], self.errors[place] = snapshot, None

        self._solve(self._parameters, True, take)
        return snapshots

    def between(self, values: Sequence[float]) -> list[Snapshot | None]:
        """The best actions at further values. After Ctrl-C there are fewer than were asked for."""
        snapshots: list[Snapshot | None] = []

        def take(place: int, point: Point | Failure) -> None:
            if isinstance(point, Failure):
                snapshots.append(None)
            else:
                snapshots.append(self.numbering.snapshot(cast(Ranking, point.ranking)))
                self.curve[values[place]] = point.value

        self._solve(values, False, take)
        return snapshots

    def _solve(
        self,
        values: Sequence[object],
        are_given: bool,
        take: Callable[[int, Point | Failure], None],
    ) -> None:
        """States are numbered as they are met, so the points are taken in their own order."""
        jobs = (self._job(value, are_given, self._latest) for value in values)
        early, due = dict[int, Point | Failure](), 0
        try:
            with (
                progress("solving" if are_given else "locating changes", len(values)) as advance,
                closing(self._runner.run(jobs, advance)) as outcomes,
            ):
                for place, outcome in outcomes:
                    early[place] = outcome
                    # Among workers, the latest would be a matter of timing, and so the last digits.
                    if self._runner.is_serial and isinstance(outcome, Point):
                        self._latest = outcome.values
                    del outcome  # Or its model would live on through the next solve.
                    while due in early:
                        take(due, early.pop(due))
                        due += 1
        except KeyboardInterrupt:
            self.is_interrupted = True
            for place in sorted(early) if are_given else ():
                take(place, early[place])
            if not self.points:
                raise


def _job_maker(make_model: "Callable[[Any], Model] | Model", request: Request) -> JobMaker:
    """Models are made in the caller, since a lambda could not be sent to another process."""
    if callable(make_model):

        def job(value: object, keeps_result: bool, latest: Values | None) -> Job[Point] | Failure:
            model = attempt(partial(make_model, value))
            if isinstance(model, Failure):
                return model
            return partial(_solve, model, request, keeps_result, latest)

        return job
    if request.discount is not None:
        raise InvalidModelError(
            "given a model, sweep varies its discount, so leave ",
            Option("discount"),
            " out. To vary something else, pass a function from the value to the model.",
        )
    mdp = to_solve(make_model, request.options).as_mdp(request.how["minimize"])
    request = request._replace(options={})
    return lambda value, keeps, latest: partial(
        _solve, mdp, request._replace(discount=value), keeps, latest
    )


def _solve(
    model: Model, request: Request, keeps_result: bool, latest: Values | None
) -> Stages[Point]:
    yield None
    discount, tolerance, how, options = request
    method, horizon = how["method"], how["horizon"]
    problem = to_solve(model, options)
    packed, discount = problem.arrays, problem.discount if discount is None else discount
    wants_values = horizon is not None or (method is not None and find_method(method).kind == "mdp")
    result: Plan | Solution
    value: Number | None
    if problem.kind == "search" and not (wants_values or discount != 1 or how["must_end"]):
        result = cast(Plan, solve(problem, method=method))
        quantity, value = "cost", result.cost
        towards = _towards_the_goals(cast(PackedSearch, packed))
        solution = solve(towards, 1, tolerance, must_end=True)
    else:
        mdp = problem.as_mdp(how["minimize"])
        solution = solve(mdp, discount, tolerance, **how | {"initial_values": latest})
        quantity, value = solution.value_name, Start.of(mdp).expected(solution.value_array)
        result = solution if problem.kind == "search" else replace(solution, problem=problem)
    kept, start = result if keeps_result else None, Start.of(packed).state
    values = None
    if method is None and horizon is None and packed.state_count > thresholds.EVERY_TIE:
        values = Values(solution.mdp.states, solution.value_array)
    return Point(kept, start, quantity, value, packed.edge_count, Ranking.of(solution), values)


def _towards_the_goals(graph: PackedSearch) -> PackedMDP:
    """A search as an MDP, in which the states that can reach no goal count as end states."""
    is_open = open_edges(graph)
    is_hopeful = can_reach(only(edges_of(graph), is_open), graph.is_end)
    keep = is_open & is_hopeful[graph.target]
    shape = replace(
        outline(graph),
        choice_start=keep_items(graph.choice_start, keep),
        action=graph.action[keep],
        target=graph.target[keep],
        is_end=graph.is_end | ~is_hopeful,
    )
    return pack_search_as_mdp(PackedSearch(**vars(shape), cost=graph.cost[keep]), False)
