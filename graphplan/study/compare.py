"""`compare`: run every method that fits a model, and set the results side by side."""

import inspect
import math
import reprlib
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any, ClassVar, Literal, Self, TypeAlias, Unpack, cast

import networkx as nx
import numpy as np

from graphplan.core.numbers import Number, is_number
from graphplan.core.options import ModelOptions, Settings
from graphplan.core.protocols import Action
from graphplan.core.public import public
from graphplan.engine import thresholds
from graphplan.engine.edges import first_negative_edge, open_edges
from graphplan.engine.optimum import reward_floor
from graphplan.engine.packed import PackedMDP, PackedSearch
from graphplan.engine.rows import Floats, Integers, owners
from graphplan.errors import InvalidModelError, LimitError, Option
from graphplan.mdp import Solution, evaluate_policy
from graphplan.mdp.episodes import Start, start_name
from graphplan.mdp.mappings import Policy, Values
from graphplan.mdp.proof import best_solution
from graphplan.mdp.q_learning import LEARNERS, Training, train
from graphplan.mdp.solution import Iterate
from graphplan.model.loading import Model, load, pack, problem_of, to_solve
from graphplan.model.problem import Problem
from graphplan.model.result import NO_PROBLEM, Result
from graphplan.search import Plan, uniform_cost_search
from graphplan.search.heuristics import Heuristic
from graphplan.search.on_arrays import plan_along
from graphplan.study.jobs import Failure, Job, attempt, best_time, run_jobs, timed
from graphplan.study.messages import Message, named
from graphplan.study.methods import METHODS, Method, find_method
from graphplan.study.solve import solve
from graphplan.text import Table, counted, format_number, listing, printable
from graphplan.text.progress import progress

Solver: TypeAlias = Callable[..., Any]
"""A user's own function of a model, which may return anything."""
Functions: TypeAlias = Solver | Iterable[Solver] | Mapping[str, Solver]
Jobs: TypeAlias = dict[str, "Job[Run] | Failure"]

MOST_TRACED_STATES = 20_000
"""Up to this size, searches keep their traces for the figure."""
MOST_TRACED_WORK = 2_000_000
"""A trace keeps every iterate, so a longer run has its error measured only now and then."""
MOST_SAMPLED_EDGES = 50_000
"""A learner's 40,000 steps could not even try each edge of a larger model."""
EPISODES, MAX_STEPS = (3, 10, 30, 100, 300, 1000), 40
"""A learner is tried with each of these numbers of episodes, from random starts."""
MOST_NETWORKX_EDGES = 2_000_000
ANY_GOAL = -1
"""A node that every goal leads to for free, since NetworkX aims at one target."""


@dataclass(frozen=True, kw_only=True)
class Run:
    """How one method fared. What does not apply to it, or is not known, is None."""

    method: str
    value: Number | None = None
    """The cost of the path found, or the value given to the start."""
    gap: Number | None = None
    """The cost above the least, or the largest error in the value of any state."""
    loss: float | None = None
    """For an MDP, the most that following the policy loses in any state."""
    work: int | None = None
    """The number of edges looked at, or of steps sampled."""
    seconds: float | None = None
    error: Message | None = None
    """Why the method failed or does not apply, or what else is amiss."""
    result: Any = field(default=None, repr=False, compare=False)
    """What the method returned. A plan has its trace if the model is small enough to draw."""
    curve: tuple[tuple[int, float], ...] = field(default=(), repr=False)
    """For an MDP, `(work, gap)` on the way to the answer."""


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

    def __getitem__(self, method: str) -> Run:
        return {run.method: run for run in self.runs}[method]

    def __iter__(self) -> Iterator[Run]:
        return iter(self.runs)

    def __len__(self) -> int:
        return len(self.runs)

    def as_columns(self) -> dict[str, list[Any]]:
        def own(name: str) -> list[Any]:
            return [getattr(run, name) for run in self.runs]

        def count(name: str) -> list[int | None]:
            return [getattr(run.result, name, 0) or None for run in self.runs]

        if self.kind == "search":
            middle = {"cost": own("value"), "excess": own("gap")}
            middle |= {"expanded": count("expanded"), "frontier": count("largest_frontier")}
        else:
            middle = {"value": own("value"), "error": own("gap"), "policy loss": own("loss")}
            middle |= {"rounds": count("iterations")}
        ms = [seconds and 1000 * seconds for seconds in own("seconds")]
        return {
            "method": own("method"),
            **middle,
            "edges": own("work"),
            "ms": ms,
            "note": own("error"),
        }

    def as_table(self) -> Table:
        columns = self.as_columns()
        for name in columns.keys() & {"error", "policy loss", "ms"}:
            columns[name] = [number and float(f"{number:.3g}") for number in columns[name]]
        best = "unknown" if self.optimum is None else format_number(self.optimum)
        summary = f"the optimum from {start_name(self.start)} is {best}"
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
    executor: Executor | None = None,
    **options: Unpack[ModelOptions],
) -> Comparison:
    """Run the methods for a model's kind, and measure each one's answer, work and time.

    Parameters
    ----------
    model : Model
    discount : number, optional
        What a reward one step later is worth. By default 1.
    tolerance : float, default 1e-6
        The largest relative error that an MDP's solvers may leave.
    methods : iterable of str, optional
        The methods to run. By default all that answer the same question, unless too slow.
    extra : functions, or a mapping of them by name, optional
        Solvers of your own. Each is called once with the model, and with an MDP's `discount` if it
        has a parameter of that name, and returns `cost, states, actions` or `policy, values`.
    heuristic : function or mapping, optional
        For the methods that take one. By default the model's own.
    minimize : bool, default False
        Read rewards as costs.
    must_end : bool, default False
        Consider only the policies that end for certain.
    seed : int or None, default 0
        For the methods that sample.
    executor : concurrent.futures.Executor, optional
        Where each method runs as a job of its own.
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
    problem = to_solve(model, options)
    settings = Settings(
        problem.discount if discount is None else discount, tolerance, minimize, must_end
    )
    runner: SearchRunner | MDPRunner
    if problem.kind == "search" and settings.discount == 1 and not must_end:
        runner = SearchRunner.of(
            problem.with_both_ends(), heuristic, partial(problem_of, model, problem.query)
        )
    else:
        runner = MDPRunner.of(problem, heuristic, settings, seed)
    jobs = _chosen(runner.jobs(are_named=methods is not None), methods)
    for name, function in _by_name(extra).items():
        name = f"{name} (yours)" if name in jobs else name
        jobs[name] = partial(runner.run_yours, name, function, model)
    with progress("comparing", len(jobs)) as advance:
        runs = [
            Run(method=name, error=outcome.reason) if isinstance(outcome, Failure) else outcome
            for outcome, name in zip(run_jobs(jobs.values(), executor, advance), jobs, strict=True)
        ]
    return Comparison(
        problem=problem,
        kind=runner.kind,
        start=runner.start,
        optimum=runner.optimum,
        runs=runs,
        error_bound=runner.error_bound,
    )


def _chosen(jobs: Jobs, methods: Iterable[str] | None) -> Jobs:
    if methods is None:
        return jobs
    chosen = {}
    for given in [methods] if isinstance(methods, str) else methods:
        known = attempt(partial(find_method, given))
        name = str(given).replace("-", "_") if isinstance(known, Failure) else known.name
        if name not in jobs:
            raise InvalidModelError(
                f"{given!r} is not a method for this model; the methods are "
                f"{listing(list(jobs), len(jobs))}. Pass functions of your own as ",
                Option("extra"),
                ".",
            )
        chosen[name] = jobs[name]
    return chosen


def _by_name(extra: Functions) -> dict[str, Solver]:
    if isinstance(extra, Mapping):
        found = {str(name): function for name, function in extra.items()}
    else:
        found = {}
        for function in extra if isinstance(extra, Iterable) else [extra]:
            name = getattr(getattr(function, "func", function), "__name__", "function").strip("<>")
            found[f"{name} {len(found) + 1}" if name in found else name] = function
    if not all(map(callable, found.values())):
        rule = f" is {extra!r}; it must be a list of functions, or {{name: function}}."
        raise InvalidModelError(named("extra"), rule)
    return found


OTHER_QUESTION = Failure(Message("left out for answering another question"))
TOO_SLOW = Failure(
    Message("slow on a model this large, so run only if named in ", Option("methods"))
)


def _registered(kind: str, run: Callable[[Method], Run], edges: float) -> Jobs:
    """A job for each method of a kind, or the reason why it has none."""
    jobs: Jobs = {}
    for name, method in METHODS.items():
        if method.kind == kind:
            jobs[name] = TOO_SLOW if edges > method.most_edges else partial(run, method)
            if method.question != "total" or set(method.requires) - {"heuristic"}:
                jobs[name] = OTHER_QUESTION
    return jobs


@dataclass(frozen=True)
class SearchRunner:
    """Runs searches on one problem, and measures their paths against the cheapest."""

    kind: ClassVar[Literal["search"]] = "search"
    error_bound: ClassVar[float] = 0.0
    problem: Problem
    graph: PackedSearch | Failure
    """Packed once, so that no time includes exploring. An endless problem is searched as it is."""
    afresh: Callable[[], Problem] | None
    """Loads an endless problem for each run, so that none finds answers that another left."""
    heuristic: Heuristic | None
    optimum: Number | None

    @classmethod
    def of(
        cls, problem: Problem, heuristic: Heuristic | None, afresh: Callable[[], Problem]
    ) -> Self:
        try:
            graph = cast(PackedSearch, pack(problem))
        except LimitError as error:
            best = attempt(partial(uniform_cost_search, problem))
            optimum = None if isinstance(best, Failure) else best.cost
            return cls(problem, Failure(Message(*error.args)), afresh, heuristic, optimum)
        solved = attempt(partial(solve, graph))
        return cls(problem, graph, None, heuristic, getattr(solved, "cost", None))

    @property
    def start(self) -> Hashable:
        return self.problem.start

    def jobs(self, are_named: bool) -> Jobs:
        edges = math.inf if isinstance(self.graph, Failure) else self.graph.edge_count
        jobs = _registered(self.kind, self.run, 0 if are_named else edges)
        return jobs | {"networkx_dijkstra": self.run_networkx}

    def run(self, method: Method) -> Run:
        function, keywords = cast(Callable[..., Plan], method.function), {}
        if method.takes("heuristic"):
            is_own = self.heuristic is None
            keywords["heuristic"] = self.problem.heuristic if is_own else self.heuristic
        if (afresh := self.afresh) and "finitely many states" not in method.needs:
            lazy = partial(function, **keywords)
            return self._row(method.name, *best_time(lambda: lazy(afresh()), 0))
        graph = self._finite_graph()
        search = partial(function, graph, **keywords)
        plan, seconds = best_time(search, graph.edge_count)
        if (
            method.takes("trace")
            and plan.largest_frontier
            and plan.expanded <= MOST_TRACED_STATES >= graph.state_count
        ):
            plan = search(trace=True)
        return self._row(method.name, plan, seconds)

    def _finite_graph(self) -> PackedSearch:
        if isinstance(self.graph, Failure):
            raise LimitError(*self.graph.reason.args)
        return self.graph

    def run_networkx(self) -> Run:
        packed, looked_at, name = self._finite_graph(), 0, "networkx_dijkstra"
        graph, start = _networkx_graph(packed), cast(int, packed.start)

        def dijkstra(weight: Any = "cost") -> Integers | None:
            try:
                return np.array(nx.dijkstra_path(graph, start, ANY_GOAL, weight)[:-1])
            except nx.NetworkXNoPath:
                return None

        def counting(state: int, target: int, edge: dict[str, Number]) -> Number:
            nonlocal looked_at
            looked_at += target != ANY_GOAL
            return edge["cost"]

        path, seconds = best_time(dijkstra, 0)
        dijkstra(counting)
        return self._row(name, plan_along(self.problem, packed, path, name, 0, looked_at), seconds)

    def run_yours(self, name: str, function: Solver, model: Model) -> Run:
        """The cost is added up again, since a function under study may be wrong about it."""
        answer, seconds = timed(partial(function, model))
        try:
            claimed, states, actions = answer
            cost, states, actions = claimed + 0, list(states), list(actions)
        except (TypeError, ValueError):
            raise InvalidModelError(
                f"it returned {reprlib.repr(answer)}; it must return cost, states, actions."
            ) from None
        error = None
        if not isinstance(self.graph, Failure) and (states or claimed < math.inf):
            cost = _cost_of(self.problem, states, actions)
            if _excess(claimed, cost):
                error = Message(f"it gave the cost of its path as {format_number(claimed)}")
        work = getattr(answer, "generated", 0) or None
        run = self._row(name, Plan(cost, [], [], []), seconds)
        return replace(run, work=work, error=error, result=answer)

    def _row(self, name: str, plan: Plan, seconds: float) -> Run:
        gap = None if self.optimum is None else _excess(plan.cost, self.optimum)
        return Run(
            method=name, value=plan.cost, gap=gap, work=plan.generated, seconds=seconds, result=plan
        )


def _cost_of(problem: Problem, states: list[Hashable], actions: list[Action]) -> Number:
    """What a path really costs. It must lead from the start to the first goal that it meets."""
    if len(actions) != len(states) - 1:
        raise InvalidModelError(
            "(cost, states, actions) needs one action for each state but the last."
        )
    if states[0] != problem.start:
        raise InvalidModelError(f"the path begins at {states[0]!r}, not at {problem.start!r}.")
    space, cost = problem.space(in_full=True), cast(Number, 0)
    for step, (state, action, target) in enumerate(
        zip(states, actions, states[1:], strict=False), 1
    ):
        costs = [c for name, to, c in space.open_moves(state) if (name, to) == (action, target)]
        if not costs:
            fault = f"action {action!r} does not lead from {state!r} to {target!r}"
            raise InvalidModelError(f"at step {step}, {fault}.")
        cost += min(costs)
    if not space.is_goal(states[-1]):
        raise InvalidModelError(f"the path stops at {states[-1]!r}, short of a goal.")
    return cost


def _excess(cost: Number, least: Number) -> Number:
    """Floats that are not whole may differ by rounding, which is no excess."""
    are_rounded = any(isinstance(x, float) and not x.is_integer() for x in (cost, least))
    return 0 if cost == least or (are_rounded and math.isclose(cost, least)) else cost - least


def _networkx_graph(packed: PackedSearch) -> "nx.DiGraph[int]":
    if (edge := first_negative_edge(packed)) is not None:
        raise InvalidModelError(f"{packed.describe(edge)} has a negative cost.")
    if packed.edge_count > MOST_NETWORKX_EDGES:
        raise LimitError(f"over {MOST_NETWORKX_EDGES:,} edges would take gigabytes in NetworkX.")
    # Of parallel edges the last one added stays, so the cheapest go last.
    edges = np.flatnonzero(open_edges(packed))
    edges = edges[np.argsort(-packed.cost[edges], kind="stable")]
    ends = owners(packed.choice_start)[edges].tolist(), packed.target[edges].tolist()
    costs = map(packed.own_costs().__getitem__, edges.tolist())
    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_nodes_from(range(ANY_GOAL, packed.state_count))
    graph.add_weighted_edges_from(zip(*ends, costs, strict=True), "cost")
    graph.add_edges_from(((g, ANY_GOAL) for g in np.flatnonzero(packed.is_end).tolist()), cost=0)
    return graph


@dataclass(frozen=True)
class MDPRunner:
    """Runs solvers and learners on one MDP, and measures them against its reference values."""

    kind: ClassVar[Literal["mdp"]] = "mdp"
    mdp: PackedMDP
    settings: Settings
    heuristic: Heuristic | None
    seed: int | None
    reference: Solution | None

    @classmethod
    def of(
        cls, problem: Problem, heuristic: Heuristic | None, settings: Settings, seed: int | None
    ) -> Self:
        if problem.kind == "search":
            if heuristic is not None:
                reason = " estimates a path's cost, and this search problem is solved as an MDP."
                raise InvalidModelError(Option("heuristic"), reason)
        elif heuristic is None and settings.discount == problem.discount:
            heuristic = problem.heuristic  # It is for the model's own question.
        mdp = problem.as_mdp(settings.minimize)
        mdp = mdp.aimed(Start.of(mdp).state, None)
        best = attempt(partial(best_solution, NO_PROBLEM, mdp, settings))
        return cls(mdp, settings, heuristic, seed, None if isinstance(best, Failure) else best)

    @property
    def start(self) -> Hashable:
        return Start.of(self.mdp).state

    @property
    def optimum(self) -> float | None:
        best = self.reference
        return None if best is None else Start.of(self.mdp).expected(best.value_array)

    @property
    def error_bound(self) -> float:
        best, is_to_the_last_digit = self.reference, self.mdp.state_count <= thresholds.EVERY_TIE
        return 0.0 if best is None or is_to_the_last_digit else float(best.error_bound)

    def jobs(self, are_named: bool) -> Jobs:
        edges = 0 if are_named else self.mdp.edge_count
        jobs = _registered(self.kind, self.run, edges)
        for method in islice((m for m in METHODS.values() if m.takes("in_place")), 1):
            jobs["in_place_sweeps"] = partial(self.run, method, "in_place_sweeps", in_place=True)
        for name in LEARNERS:
            jobs[name] = TOO_SLOW if edges > MOST_SAMPLED_EDGES else partial(self.run_learner, name)
        return jobs

    def _keywords(self, takes: Callable[[str], bool]) -> dict[str, object]:
        return {
            name: value
            for name, value in asdict(self.settings).items()
            if takes(name) and name != "exact"
        }

    def run(self, method: Method, name: str | None = None, **variant: bool) -> Run:
        for option in ("minimize", "must_end"):
            if getattr(self.settings, option) and not method.takes(option):
                raise InvalidModelError("it does not take ", Option(option, True))
        extras = {"heuristic": self.heuristic, "seed": self.seed}
        extras = {key: value for key, value in extras.items() if method.takes(key)}
        function = cast(Callable[..., Solution], method.function)
        solver = partial(function, self.mdp, **self._keywords(method.takes), **extras, **variant)
        solution, seconds = best_time(solver, self.mdp.edge_count)
        run = self._row(name or method.name, solution, solution.backups or None, seconds)
        steps: Sequence[Iterate | Solution]
        if method.takes("trace") and solution.backups <= MOST_TRACED_WORK:
            steps = solver(trace=True).trace or []
        elif method.takes("sweeps") and not self.settings.must_end:
            counts = (4**k for k in range(int(math.log(max(solution.iterations, 1), 4))))
            steps = [solver(sweeps=count) for count in counts]
        else:
            steps = []
        run = self._with_curve(run, [(step.backups, step.values) for step in steps])
        if solution.finished_by and not run.error:
            rounds = counted(solution.iterations, "round")
            return replace(
                run, error=Message(f"finished by {solution.finished_by}, after {rounds}")
            )
        return run

    def run_learner(self, name: str) -> Run:
        if self.settings.must_end:
            raise InvalidModelError("it does not take ", Option("must_end", True))
        anywhere, settings = Start.of(self.mdp, anywhere=True), self.settings
        how = Training(settings.discount, 0, MAX_STEPS, None, None, settings.minimize, self.seed)
        learners = [
            partial(train, name, load(self.mdp), anywhere, how._replace(episodes=k))
            for k in EPISODES
        ]
        learned, seconds = best_time(learners.pop(), self.mdp.edge_count)
        earned = self._earned(learned.policy)
        if self.reference and not isinstance(earned, Failure):
            true = anywhere.expected(earned), anywhere.expected(self.reference.value_array)
            learned = replace(learned, policy_value=true[0], optimum=true[1])
        run = self._row(name, learned, int(learned.lengths.sum()), seconds, earned)
        earlier = [learner() for learner in learners]
        return self._with_curve(run, [(int(one.lengths.sum()), one.values) for one in earlier])

    def run_yours(self, name: str, function: Solver, model: Model) -> Run:
        keywords = self._keywords(inspect.signature(function).parameters.__contains__)
        answer, seconds = timed(partial(function, model, **keywords))
        parts = tuple(islice(answer, 3)) if isinstance(answer, Iterable) else ()
        if len(parts) != 2 or not all(isinstance(part, Mapping) for part in parts):
            raise InvalidModelError(
                f"it returned {reprlib.repr(answer)}; it must return policy, values."
            )
        return self._row(name, answer, getattr(answer, "backups", None), seconds)

    def _row(
        self,
        name: str,
        answer: Iterable[Any],
        work: int | None,
        seconds: float,
        earned: Floats | Failure | None = None,
    ) -> Run:
        policy, values = answer
        # A heuristic search answers only for the states that its policy can reach.
        array = self._array(values, may_be_partial=isinstance(answer, Result))
        if (is_left_out := np.isnan(array)).any() and self.reference:
            policy = self.reference.policy | policy
        earned = self._earned(policy) if earned is None else earned
        gap, loss, error = self._error(array), None, None
        if isinstance(earned, Failure):
            error = Message("its policy cannot be valued: ", earned.reason)
        else:
            loss = self._error(np.where(is_left_out, np.nan, earned), 2 * self.settings.tolerance)
        return Run(
            method=name,
            value=Start.of(self.mdp).expected(array),
            gap=gap,
            loss=loss,
            work=work,
            seconds=seconds,
            error=error,
            result=answer,
            curve=() if work is None or gap is None else ((work, gap),),
        )

    def _earned(self, policy: Any) -> Floats | Failure:
        best = self.reference
        is_ours = isinstance(policy, Policy) and policy.mdp.action is self.mdp.action
        if best and is_ours and (policy.choices == best.choices)[~self.mdp.is_end].all():
            return best.value_array
        return attempt(lambda: evaluate_policy(self.mdp, policy, **asdict(self.settings)).array)

    def _array(self, values: Mapping[Hashable, Number], may_be_partial: bool = True) -> Floats:
        """Values in the order of the states, with NaN for those left out."""
        if isinstance(values, Values) and values.states is self.mdp.states:
            return np.asarray(values.array, float)
        listed = []
        for state, is_end in zip(self.mdp.states, self.mdp.is_end, strict=True):
            value = values.get(state, 0.0 if is_end else None)
            if not (may_be_partial or (is_number(value) and value == value)):
                raise InvalidModelError(f"it gave the value {value!r} to state {state!r}.")
            listed.append(value)
        return np.array(listed, float)

    def _error(self, values: Floats, tolerance: float = 0.0) -> float | None:
        """The largest error, leaving out those that this relative tolerance would explain."""
        if self.reference is None:
            return None
        best = self.reference.value_array
        is_off = ~np.isclose(values, best, tolerance, tolerance * reward_floor(self.mdp))
        is_off &= ~np.isnan(values)
        return float(np.abs(values[is_off] - best[is_off]).max(initial=0))

    def _with_curve(self, run: Run, steps: list[tuple[int, Mapping[Hashable, Number]]]) -> Run:
        earlier = [
            (work, self._error(self._array(v))) for work, v in steps if work < (run.work or 0)
        ]
        curve = [(work, error) for work, error in earlier if error is not None]
        return replace(run, curve=(*curve, *run.curve))
