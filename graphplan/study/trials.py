"""Run methods on models, all in the same way. `benchmark` and `compare` are both this.

Each method gets its own copy of the model as it was passed, and is called once. The clock covers
that call alone: making the model, loading compiled code and checking the answer are other stages.
"""

import math
import sys
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property, partial
from time import perf_counter
from typing import Any, TypeAlias, cast

from graphplan.core.numbers import Number, is_number
from graphplan.core.options import ModelOptions, Settings, reusable
from graphplan.core.public import given_options
from graphplan.engine import thresholds
from graphplan.engine.kernels import Kernel
from graphplan.engine.rows import Floats
from graphplan.errors import InvalidModelError, Option
from graphplan.mdp import policy_iteration, value_iteration
from graphplan.model.loading import Model, pack, to_solve
from graphplan.problems import MDPSwampIsle, SwampIsleProblem
from graphplan.search import a_star, ida_star, iterative_deepening_search, uniform_cost_search
from graphplan.search.heuristics import Heuristic
from graphplan.study.counting import Tally, copy_of
from graphplan.study.entrants import EPISODES, Entrant, Solver, learn
from graphplan.study.jobs import Runner
from graphplan.study.judges import PathJudge, PolicyJudge, Reference, Run
from graphplan.study.messages import named
from graphplan.study.solve import solve
from graphplan.study.stages import Failure, Job, Stages, attempt
from graphplan.text.progress import progress

Key: TypeAlias = tuple[int, str | None]
"""A model's place, and a method's name or else None for the model's reference."""

MOST_TRACED_STATES = 20_000
"""Up to this size, searches keep their traces for the figure."""
PATIENCE = 600
"""Under a timeout, making a model and checking an answer may each take so many seconds more."""
FEWER_EPISODES = (1, 2, 3, 5, 10, 20, 30, 50, 100, 200, 300, 500)
"""A learner's error is also measured after each of these numbers of episodes."""


@dataclass
class Rules:
    """What is asked of every model of a study, and how long a method may take."""

    discount: Number | None
    tolerance: float
    minimize: bool
    must_end: bool
    heuristic: Heuristic | None
    seed: int | None
    timeout: float | None
    options: ModelOptions
    keeps_results: bool = False
    """Whether a run keeps what was returned, with the trace or the curve that a figure needs."""

    def __post_init__(self) -> None:
        self.settings(1.0)  # Checks them.
        if self.timeout is not None:
            if not (is_number(self.timeout) and 0 < self.timeout < math.inf):
                rule = f" is {self.timeout!r}; it must be a number of seconds above 0."
                raise InvalidModelError(named("timeout"), rule)
            self.timeout = float(self.timeout)
        self.options = reusable(self.options)

    def settings(self, own_discount: Number) -> Settings:
        discount = own_discount if self.discount is None else self.discount
        return Settings(discount, self.tolerance, self.minimize, self.must_end)

    def as_keywords(self) -> dict[str, object]:
        """The keywords that were given a value, which together with the models fix the runs."""
        own = given_options(vars(self))
        del own["options"]
        return {**own, **self.options}

    @property
    def patience(self) -> float | None:
        return None if self.timeout is None else self.timeout + PATIENCE


@dataclass(frozen=True)
class Instance:
    """One model of a study. It is made, and read, in whichever process first needs it."""

    name: Hashable
    make: Callable[[], Model]
    rules: Rules

    def __reduce__(self) -> tuple[object, ...]:
        return Instance, tuple(getattr(self, each.name) for each in fields(self))

    @cached_property
    def model(self) -> Model:
        return self.make()

    @cached_property
    def judge(self) -> PathJudge | PolicyJudge:
        problem = to_solve(copy_of(self.model), self.rules.options)
        settings = self.rules.settings(problem.discount)
        if problem.kind == "search" and settings.discount == 1 and not settings.must_end:
            return PathJudge(problem.with_both_ends())
        if problem.kind == "search" and self.rules.heuristic is not None:
            reason = " estimates a path's cost, and this search problem is solved as an MDP."
            raise InvalidModelError(Option("heuristic"), reason)
        return PolicyJudge(problem, settings)

    def reference(self) -> Stages[Reference]:
        """The job that finds the optimum, within the same timeout as any method."""
        yield self.rules.patience
        self._rehearse(solve)
        yield self.rules.timeout
        return self.judge.reference()

    def trial(self, entrant: Entrant) -> Stages[Run]:
        """The job that runs one method."""
        yield self.rules.patience
        model, tally, keywords = copy_of(self.model), Tally(), self._keywords(entrant)
        call = partial(entrant.function, model, **keywords)
        self._rehearse(entrant.unwrapped if entrant.is_ours and not entrant.converts else None)
        if entrant.converts:
            call = call()
        with tally.watching(model):
            yield self.rules.timeout
            with _compiling() as pauses:
                began = perf_counter()
                answer = attempt(partial(_with_advice, call))
                seconds = perf_counter() - began
            seconds -= sum(pauses)
            yield self.rules.patience
        if seconds > (self.rules.timeout or math.inf):  # It ended before it could be stopped.
            answer = Failure.after(self.rules.timeout or 0)
        if isinstance(answer, Failure):
            return Run(status=answer.status, error=answer.reason)
        run = replace(self.judge.verdict(answer), seconds=seconds, **tally.counts(answer))
        return self._for_figures(run, answer, entrant, call) if self.rules.keeps_results else run

    def _keywords(self, entrant: Entrant) -> dict[str, object]:
        rules, judge = self.rules, self.judge
        offered: dict[str, object] = dict(rules.options)
        if rules.heuristic is not None:
            offered["heuristic"] = rules.heuristic
        if isinstance(judge, PathJudge):
            if entrant.kind == "mdp":
                raise InvalidModelError("it is a method for MDPs, and the question is a path.")
            return entrant.taken(offered)
        offered |= {n: getattr(judge.settings, n) for n in ("discount", "tolerance", *_SWITCHES)}
        if entrant.is_ours:
            offered["seed"] = rules.seed
        if "a start" in entrant.needs and judge.problem.start is None:
            offered["start"] = judge.start
        taken = entrant.taken(offered)
        for name in _SWITCHES:
            if entrant.kind is not None and offered[name] and name not in taken:
                raise InvalidModelError("it does not take ", Option(name, True))
        return taken

    def _rehearse(self, function: Solver | None) -> None:
        """Pay for imports and compiling now. For the user's function, do so for the usual ones."""
        judge = self.judge
        if isinstance(judge, PolicyJudge):
            discount = 1.0 if judge.settings.discount == 1 else 0.9
            usual: list[Solver] = [solve, value_iteration, policy_iteration]
            is_large = judge.mdp.edge_count >= thresholds.CLASS_SIZED
        else:
            discount, usual = None, [solve, uniform_cost_search, a_star]
            is_large = (judge.problem.size or 0) >= thresholds.CLASS_SIZED // 4
        for each in usual if function is None else [function]:
            _rehearsal(each, discount, is_large)

    def _for_figures(self, run: Run, answer: Any, entrant: Entrant, call: Solver) -> Run:
        """The run with its result, and with the trace of a search or the curve of an MDP."""
        judge, can_trace = self.judge, entrant.is_ours and entrant.taken({"trace": True})
        if isinstance(judge, PathJudge):
            is_brief = 0 < getattr(answer, "expanded", 0) <= MOST_TRACED_STATES
            is_drawn = can_trace and is_brief and answer.largest_frontier
            if is_drawn and judge.problem.fits(MOST_TRACED_STATES):
                answer = call(trace=True)
            return replace(run, result=answer)
        steps: Iterable[tuple[int, Floats]]
        if getattr(answer, "method", None) == "value_iteration":
            steps = judge.sweeps_of(answer)
        elif entrant.unwrapped is learn:
            earlier = (call(episodes=count) for count in FEWER_EPISODES if count < EPISODES)
            steps = judge.steps_of((one.backups, one.values) for one in earlier)
        else:
            traced = attempt(partial(call, trace=True)) if can_trace else answer
            trace = getattr(traced, "trace", None) or ()
            steps = judge.steps_of((step.backups, step.values) for step in trace)
        return replace(run, result=answer, curve=judge.curve(run, steps))


_SWITCHES = "minimize", "must_end"


@contextmanager
def _compiling() -> Iterator[list[float]]:
    """Afterwards, the list has the seconds that Numba spent on what no rehearsal foresaw."""
    pauses: list[float] = []
    if "numba" not in sys.modules:
        yield pauses
        return
    from numba.core.event import install_timer

    with install_timer("numba:compiler_lock", pauses.append):
        yield pauses


def _with_advice(call: Callable[[], object]) -> object:
    try:
        return call()
    except AttributeError as error:
        if error.name not in ("starting", "is_end_state", "actions_from_state"):
            raise
        raise InvalidModelError(
            f"{error}. A method gets the model as it was passed, and load(model) has that."
        ) from None


@cache
def _rehearsal(function: Solver, discount: float | None, is_large: bool) -> None:
    """Run a method once in this process, on a stand-in that takes the same code as the model."""
    if is_large:  # Left alone, the kernels would turn to Numba part-way, and favour later methods.
        Kernel.stop_interpreting()
    if function is learn:
        function = partial(learn, "q_learning", episodes=10)
    is_exponential = function in (ida_star, iterative_deepening_search)
    # A search has its heuristic in a kernel's form only if it was packed by its short cut.
    size = thresholds.SHORT_CUT if discount is None else thresholds.CLASS_SIZED
    side = math.isqrt(size // 3) if is_large and not is_exponential else 2
    goal = side - 1, side - 1
    with suppress(Exception):
        if discount is None:
            function(pack(SwampIsleProblem(side, side, (0, 0), goal)))
        else:
            function(MDPSwampIsle(side, side, goal, fail_probability=0.2), discount=discount)


def hold_trials(
    instances: Sequence[Instance],
    entrants: Sequence[Entrant],
    runner: Runner,
    description: str,
    known: Mapping[Key, Run | Reference],
    record: Callable[[Key, Run | Reference], None] = lambda key, outcome: None,
) -> list[tuple[Reference, list[Run]]]:
    """Each model's reference and runs. Those that are not `known` are done, and recorded."""
    jobs: dict[Key, Job[Run | Reference]] = {}
    for place, instance in enumerate(instances):
        jobs[place, None] = instance.reference
        jobs |= {(place, each.name): partial(instance.trial, each) for each in entrants}
    keys, found = [key for key in jobs if key not in known], dict(known)
    with (
        progress(description, len(keys)) as advance,
        closing(runner.run([jobs[key] for key in keys], advance)) as outcomes,
    ):
        for number, outcome in outcomes:
            place, method = key = keys[number]
            is_final = not isinstance(outcome, Failure) or outcome.is_the_jobs_own
            if isinstance(outcome, Failure):
                failed = Run(status=outcome.status, error=outcome.reason)
                outcome = Reference() if method is None else failed
            if method is not None:
                outcome = replace(cast(Run, outcome), model=instances[place].name, method=method)
            found[key] = outcome
            if is_final:
                record(key, outcome)
    return [
        cast(Reference, found[place, None]).settled(
            [cast(Run, found[place, each.name]) for each in entrants]
        )
        for place in range(len(instances))
    ]
