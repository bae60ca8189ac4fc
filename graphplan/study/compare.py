"""`compare`: run every method that fits a model, and set the results side by side."""

import math
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, TypeAlias, Unpack

from graphplan.core.numbers import Number
from graphplan.core.options import ModelOptions
from graphplan.core.public import public
from graphplan.errors import InvalidModelError, LimitError, Option
from graphplan.mdp.episodes import start_name
from graphplan.model.loading import Model
from graphplan.model.result import Result
from graphplan.search.heuristics import Heuristic
from graphplan.study.entrants import (
    Entrant,
    Solver,
    built_in_entrants,
    find_entrant,
    named_functions,
)
from graphplan.study.jobs import Runner
from graphplan.study.judges import Run
from graphplan.study.messages import Message, named
from graphplan.study.stages import Failure, attempt
from graphplan.study.trials import Instance, Key, Rules, hold_trials
from graphplan.text import Table, format_number, listing, printable

Functions: TypeAlias = Solver | Iterable[Solver] | Mapping[str, Solver]

COLUMNS = {
    "search": ("cost", "excess", "expanded", "frontier"),
    "mdp": ("value", "error", "policy loss", "rounds"),
}
MOST_SEARCHED_BLINDLY = 200_000
"""A class with a heuristic and more states than this is left to the methods that use it."""


@dataclass(frozen=True, repr=False, kw_only=True)
class Comparison(Result):
    """One `Run` for each method. `comparison["a_star"]` picks one out."""

    kind: Literal["search", "mdp"]
    start: Hashable
    optimum: Number | None
    """The least cost or the best value from the start, or None if there is none to be had."""
    runs: list[Run]
    error_bound: float = 0.0
    """How far the reference values may be off, where that is more than rounding."""
    proviso: str = ""
    """What the optimum rests on, where a class has too many states to prove it."""

    def __getitem__(self, method: str) -> Run:
        return {run.method: run for run in self.runs}[method]

    def __iter__(self) -> Iterator[Run]:
        return iter(self.runs)

    def __len__(self) -> int:
        return len(self.runs)

    def as_columns(self) -> dict[str, list[Any]]:
        headers = "method", *COLUMNS[self.kind], "edges", "ms", "note"
        return {header: [run.column(header) for run in self.runs] for header in headers}

    def as_table(self) -> Table:
        columns = self.as_columns()
        for name in columns.keys() & {"error", "policy loss", "ms"}:
            columns[name] = [number and float(f"{number:.3g}") for number in columns[name]]
        best = "unknown" if self.optimum is None else format_number(self.optimum)
        summary = f"the optimum from {start_name(self.start)} is {best}"
        if self.proviso:
            summary += f", if {self.proviso}"
        if self.error_bound:
            summary += f", and errors are measured to within {self.error_bound:.1e}"
        return _FoldedTable(list(columns), list(zip(*columns.values(), strict=True)), summary)


class _FoldedTable(Table):
    """To fit a screen, it shows its notes underneath, and no row that has nothing but a note."""

    def render(self, *args: Any, **keywords: Any) -> str:
        notes: dict[str, list[str]] = {}
        for name, *_, note in self.rows:
            if note:
                notes.setdefault(note, []).append(name)
        lines = [printable(f"{', '.join(names)}: {note}") for note, names in notes.items()]
        rows = [row[:-1] for row in self.rows if any(cell is not None for cell in row[1:-1])]
        return Table(self.headers[:-1], rows, self.summary, key="\n".join(lines)).render(
            *args, **keywords
        )


@public
def compare(
    model: Model,
    discount: Number | None = None,
    tolerance: float = 1e-6,
    *,
    methods: Iterable[str] | None = None,
    extra: Functions = (),
    heuristic: Heuristic | None = None,
    minimize: bool = False,
    must_end: bool = False,
    seed: int | None = 0,
    timeout: float | None = None,
    jobs: int = 1,
    executor: Executor | None = None,
    **options: Unpack[ModelOptions],
) -> Comparison:
    """Run the methods for a model's kind, and measure each one's answer, work and time.

    Parameters
    ----------
    model : Model
    $study
    methods : iterable of str, optional
        The methods to run. By default all that answer the same question, unless too slow.
    extra : functions, or a mapping of them by name, optional
        Solvers of your own. Each is called once with the model, and with an MDP's `discount` if it
        has a parameter of that name, and returns `cost, states, actions` or `policy, values`.
    heuristic : function or mapping, optional
        For the methods that take one. By default the model's own.
    seed : int or None, default 0
        For the methods that sample.
    timeout : float, optional
        The seconds after which a method is stopped. Each then runs in another process.
    jobs : int, default 1
        How many processes to use, up to one a core.
    $executor
    $model_options

    Returns
    -------
    Comparison
        A method that fails or does not apply keeps its `Run`, with the reason.

    Raises
    ------
    InvalidModelError
        If the model or an option is malformed.

    Examples
    --------
    >>> from graphplan import MagicTramProblem
    >>> comparison = compare(MagicTramProblem(2, 13))
    >>> comparison.optimum, comparison["dynamic_programming"].gap
    (6.0, 0)
    """
    rules = Rules(discount, tolerance, minimize, must_end, heuristic, seed, timeout, options)
    instance = Instance(None, lambda: model, replace(rules, keeps_results=True))
    judge = instance.judge
    entrants = {name: e for name, e in built_in_entrants().items() if e.kind == judge.kind}
    excuses = _excuses(instance, entrants.values()) if methods is None else {}
    if methods is not None:
        entrants = _chosen(entrants, methods)
    excuses |= {name: OTHER_QUESTION for name, e in entrants.items() if not e.is_comparable}
    for name, function in named_functions(extra).items():
        if not callable(function):
            rule = f" is {extra!r}; it must be a list of functions, or {{name: function}}."
            raise InvalidModelError(named("extra"), rule)
        name = f"{name} (yours)" if name in entrants else name
        entrants[name] = Entrant(name, function)
    excused: dict[Key, Run] = {
        (0, name): Run(method=name, status="error", error=why) for name, why in excuses.items()
    }
    with Runner(executor, jobs, isolates=timeout is not None) as runner:
        [(best, runs)] = hold_trials([instance], [*entrants.values()], runner, "comparing", excused)
    return Comparison(
        problem=judge.problem,
        kind=judge.kind,
        start=judge.start,
        optimum=best.optimum,
        runs=runs,
        error_bound=best.error_bound,
        proviso=best.proviso,
    )


def _chosen(entrants: dict[str, Entrant], methods: Iterable[str]) -> dict[str, Entrant]:
    chosen = {}
    for given in [methods] if isinstance(methods, str) else methods:
        found = attempt(partial(find_entrant, given))
        if isinstance(found, Failure) or found.name not in entrants:
            raise InvalidModelError(
                f"{given!r} is not a method for this model; the methods are "
                f"{listing(list(entrants), len(entrants))}. Pass functions of your own as ",
                Option("extra"),
                ".",
            )
        chosen[found.name] = found
    return chosen


OTHER_QUESTION = Message("left out for answering another question")
TOO_SLOW = Message("slow on a model this large, so run only if named in ", Option("methods"))


def _excuses(instance: Instance, entrants: Collection[Entrant]) -> dict[str, Message]:
    """Why some methods are not run on a model unless they are named."""
    problem, edges = instance.judge.problem, math.inf
    unfit: dict[str, Message] = {}
    is_guided = problem.size is None and problem.kind == "search" and problem.heuristic is not None
    if is_guided and problem.query.max_states is None and not problem.fits(MOST_SEARCHED_BLINDLY):
        unfit = {e.name: TOO_SLOW for e in entrants if "a heuristic" not in e.needs}
    else:
        try:
            edges = problem.arrays.edge_count
        except LimitError as error:
            if problem.kind != "search":
                raise
            endless = Message(*error.args)
            unfit = {e.name: endless for e in entrants if "finitely many states" in e.needs}
    return {e.name: TOO_SLOW for e in entrants if edges > e.most_edges} | unfit
