"""`benchmark`: run methods on a suite of models, with timeouts, and sum up how each fared."""

import math
import os
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar, Literal, NamedTuple, Self, TypeAlias, Unpack

import numpy as np

from graphplan.core.numbers import Number
from graphplan.core.options import ModelOptions
from graphplan.core.public import public
from graphplan.errors import InvalidModelError, Option
from graphplan.model.loading import Model
from graphplan.model.result import Result
from graphplan.search.heuristics import Heuristic
from graphplan.study.entrants import Entrant, Solver, find_entrant, named_functions
from graphplan.study.jobs import Runner
from graphplan.study.judges import Reference, Run
from graphplan.study.messages import Message, named
from graphplan.study.runlog import RunLog
from graphplan.study.trials import Instance, Rules, hold_trials
from graphplan.text import Table, counted, format_name, listing, printable

Measure: TypeAlias = Literal["seconds", "expanded", "edges"]
Methods: TypeAlias = Mapping[str, str | Solver] | Iterable[str | Solver]

COLUMNS = "model", "method", "status", "value", "gap", "expanded", "edges", "seconds", "note"
CONFIDENCE = 0.95
LEAST_SECONDS = 1e-7
"""A logarithm needs more than 0, so a time is at least this, and a count at least 1."""


class Mean(NamedTuple):
    """A geometric mean, with Student's confidence interval for it unless it is of one number."""

    mean: float
    low: float | None = None
    high: float | None = None

    @classmethod
    def of(cls, numbers: Sequence[float]) -> "Mean":
        from scipy.special import stdtrit

        logs, count = np.log(numbers), len(numbers)
        if count == 1:
            return cls(float(numbers[0]))
        margin = stdtrit(count - 1, (1 + CONFIDENCE) / 2) * logs.std(ddof=1) / math.sqrt(count)
        return cls(*np.exp(logs.mean() + np.array([0, -margin, margin])).tolist())


@dataclass(frozen=True, repr=False, kw_only=True)
class Benchmark(Result):
    """One `Run` for each model and method. `runs[model, method]` picks one out."""

    methods: list[str]
    runs: list[Run]
    timeout: float | None
    references: dict[Hashable, Reference] = field(repr=False)
    """For each model's name, its `optimum` and its number of `states`, where they are known."""
    can_be_read_back: ClassVar[bool] = True

    def __getitem__(self, key: tuple[Hashable, str]) -> Run:
        return {(run.model, run.method): run for run in self.runs}[key]

    def __iter__(self) -> Iterator[Run]:
        return iter(self.runs)

    def __len__(self) -> int:
        return len(self.runs)

    def only(self, *methods: str) -> Self:
        """The runs of some of the methods, as for a scatter plot of two."""
        if unknown := [method for method in methods if method not in self.methods]:
            raise InvalidModelError(
                f"the benchmark has no method {unknown[0]!r}. It has {listing(self.methods, 12)}."
            )
        kept = [run for run in self.runs if run.method in methods]
        return replace(self, methods=list(dict.fromkeys(methods)), runs=kept)

    def measured(self, method: str, measure: Measure) -> dict[Hashable, float]:
        """A method's seconds or counts on each model that it solved, where they are known."""
        least = LEAST_SECONDS if measure == "seconds" else 1
        return {
            run.model: max(amount, least)
            for run in self.runs
            if (run.method, run.status) == (method, "solved")
            and (amount := run.column(measure)) is not None
        }

    @property
    def common(self) -> list[Hashable]:
        """The models that every method solved, leaving out any method that solved none."""
        solved = [models for m in self.methods if (models := self.measured(m, "seconds"))]
        return [name for name in self.references if solved and all(name in s for s in solved)]

    def mean(self, method: str, measure: Measure = "seconds") -> Mean | None:
        """A method's geometric mean over the `common` models, if it was measured on them all."""
        amounts, common = self.measured(method, measure), self.common
        if not common or not amounts.keys() >= set(common):
            return None
        return Mean.of([amounts[name] for name in common])

    def as_columns(self) -> dict[str, list[object]]:
        return {header: [run.column(header) for run in self.runs] for header in COLUMNS}

    def as_data(self) -> dict[str, object]:
        rows = [{header: run.column(header) for header in COLUMNS} for run in self.runs]
        return {"timeout": self.timeout, "runs": rows}

    def as_table(self) -> Table:
        columns: list[tuple[str, Sequence[object]]] = [("method", self.methods)]
        counts: Counter[tuple[str, str]] = Counter((run.method, run.status) for run in self.runs)
        counts.update((run.method, "suboptimal") for run in self.runs if _is_suboptimal(run))
        for status in ("solved", "suboptimal", "timeout", "error", "wrong"):
            column = [counts[method, status] for method in self.methods]
            if status == "solved" or any(column):
                columns.append((status, column))
        is_search = all(best.kind != "mdp" for best in self.references.values())
        columns += self._means("expanded" if is_search else "edges")
        columns += self._means("seconds")
        headers, cells = zip(*columns, strict=True)
        summary = Message.lines(self._summary(), *self._provisos(), *self._faults())
        return Table(headers, list(zip(*cells, strict=True)), summary)

    def _means(self, measure: Measure) -> list[tuple[str, Sequence[object]]]:
        means = [self.mean(method, measure) for method in self.methods]
        if not any(means):
            return []
        name, unit = str(measure), 1
        if measure == "seconds" and min(mean.mean for mean in means if mean) < 0.1:
            name, unit = "ms", 1000
        middles = [mean and _rounded(unit * mean.mean) for mean in means]
        if len(self.common) == 1:
            return [(name, middles)]
        intervals = [
            f"{_rounded(unit * mean.low):.15g} to {_rounded(unit * mean.high):.15g}"
            if mean and mean.low and mean.high
            else None
            for mean in means
        ]
        return [(name, middles), (f"{CONFIDENCE:.0%} interval", intervals)]

    def _summary(self) -> str:
        limit = "" if self.timeout is None else f", with a timeout of {self.timeout:g} s"
        size = counted(len(self.references), "model") + limit
        if not self.common:
            return f"{size}; none was solved by every method, so there are no means"
        has_loser = not all(self.measured(method, "seconds") for method in self.methods)
        solvers = "every method with a mean" if has_loser else "every method"
        return f"{size}; geometric means over the {len(self.common):,} that {solvers} solved"

    def _provisos(self) -> Iterator[str]:
        """What the optima rest on, where a class has too many states to prove them."""
        provisos = Counter(best.proviso for best in self.references.values() if best.proviso)
        for proviso, count in provisos.items():
            yield f"on {counted(count, 'model')}, the optimum holds only if {proviso}"

    def _faults(self) -> Iterator[Message]:
        """The first error and the first wrong answer of each method."""
        firsts: dict[tuple[str, str], Run] = {}
        for run in self.runs:
            if run.status in ("error", "wrong"):
                firsts.setdefault((run.method, run.status), run)
        for run in firsts.values():
            line = Message(f"{run.method} on {format_name(run.model)}: ", run.error)
            yield Message(*(printable(p) if isinstance(p, str) else p for p in line.args))


def _is_suboptimal(run: Run) -> bool:
    """A path that costs too much, or a policy that loses something."""
    return run.status == "solved" and bool(run.gap if run.loss is None else run.loss)


def _rounded(number: float) -> float:
    """Three significant digits, or every digit before the point if those are not too many."""
    return round(number) if 100 <= number < 1e9 else float(f"{number:.3g}")


@public
def benchmark(
    models: "Mapping[Any, Model | Callable[[], Model]]",
    methods: Methods,
    *,
    timeout: float | None = None,
    resume: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    executor: Executor | None = None,
    discount: Number | None = None,
    tolerance: float = 1e-6,
    heuristic: Heuristic | None = None,
    minimize: bool = False,
    must_end: bool = False,
    seed: int | None = 0,
    **options: Unpack[ModelOptions],
) -> Benchmark:
    """Run each method on each model in another process, check its answer, and measure its work.

    Parameters
    ----------
    models : dict
        By name, each model or a function with no arguments that makes it on the worker.
    methods : dict or list
        By name, each method: the name of a built-in one, or a function as for `compare`.
    timeout : float, optional
        The seconds after which a run is stopped.
    resume : path, optional
        A file that gets each run as it ends. The runs that it has already are not repeated.
    jobs : int, optional
        How many runs go on at once. By default, and at most, one for each core.
    $executor
    $study
    heuristic : function or mapping, optional
        For the methods that take one. By default each model's own.
    seed : int or None, default 0
        For the built-in methods that sample.
    $model_options

    Returns
    -------
    Benchmark
        A run that fails, crashes, is stopped or gives a false answer has that as its `status`.

    Raises
    ------
    InvalidModelError
        If an option is malformed, or the file is from other models or options.

    Examples
    --------
    >>> from graphplan import MagicTramProblem
    >>> trams = {stops: MagicTramProblem(2, stops) for stops in (13, 50)}
    >>> runs = benchmark(trams, ["ucs", "dfs"], timeout=60)
    >>> runs[13, "ucs"].status, runs[13, "ucs"].value
    ('solved', 6.0)
    """
    _check_models(models)
    given = named_functions(methods)
    entrants = [_entrant(name, method) for name, method in given.items()]
    if not entrants:
        raise InvalidModelError(named("methods"), " is empty; a benchmark needs at least one.")
    rules = Rules(discount, tolerance, minimize, must_end, heuristic, seed, timeout, options)
    instances = [
        Instance(name, model if callable(model) else partial(_itself, model), rules)
        for name, model in models.items()
    ]
    with Runner(executor, jobs, isolates=True) as runner:
        hold = partial(hold_trials, instances, entrants, runner, "benchmarking")
        if resume is None:
            found = hold({})
        else:
            meant = {n: find_entrant(m).name if isinstance(m, str) else m for n, m in given.items()}
            log = RunLog(resume, models, meant, rules.as_keywords())
            found = hold(log.resume(), log.record)
    return Benchmark(
        methods=list(given),
        runs=[run for _, runs in found for run in runs],
        timeout=rules.timeout,
        references={name: best for name, (best, _) in zip(models, found, strict=True)},
    )


def _itself(model: Model) -> Model:
    return model


def _check_models(models: object) -> None:
    if not isinstance(models, Mapping) or not models:
        raise InvalidModelError(
            "the models must be a dict from each name to a model, or to a function that makes one. "
            "For a list, pass dict(enumerate(models)). For one model, use compare."
        )
    for name, count in Counter(map(str, models)).items():
        if count > 1:
            raise InvalidModelError(f"two models have names that are both written {name}.")


def _entrant(name: str, method: object) -> Entrant:
    if callable(method):
        return Entrant(name, method)
    found = find_entrant(method)
    if not found.is_comparable:
        raise InvalidModelError(
            f"{found.name} answers another question than the best total, so its answers could "
            "not be checked. Leave it out of ",
            Option("methods"),
            ".",
        )
    return replace(found, name=name)
