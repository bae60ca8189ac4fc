"""Check what a method returned against the model, and measure it against the best answer."""

import math
import reprlib
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import islice
from typing import Any, ClassVar, Literal, TypeAlias, cast

import numpy as np

from graphplan.core.numbers import Number, plain_number
from graphplan.core.options import Settings
from graphplan.core.protocols import Action
from graphplan.engine import thresholds
from graphplan.engine.optimum import reward_floor
from graphplan.engine.packed import PackedMDP
from graphplan.engine.rows import Floats
from graphplan.errors import InvalidModelError
from graphplan.mdp import Solution
from graphplan.mdp.bellman import bellman_of
from graphplan.mdp.episodes import Start
from graphplan.mdp.mappings import numbered_values
from graphplan.mdp.policies import following, policy_weights
from graphplan.mdp.proof import best_solution
from graphplan.mdp.value_iteration import iterates
from graphplan.model.problem import Problem
from graphplan.model.result import NO_PROBLEM, Result
from graphplan.search import Plan
from graphplan.study.messages import Message
from graphplan.study.results import moves_along
from graphplan.study.solve import solve
from graphplan.study.stages import Failure, attempt
from graphplan.text import counted, format_number

Status: TypeAlias = Literal["solved", "timeout", "error", "wrong"]
Curve: TypeAlias = tuple[tuple[int, float], ...]

RUN_FIELDS = {"cost": "value", "excess": "gap", "error": "gap", "policy loss": "loss"}
RUN_FIELDS |= {"edges": "work", "note": "error"}
RESULT_FIELDS = {"frontier": "largest_frontier", "rounds": "iterations"}
"""The fields of a run, and of what its method returned, that have other names as headers."""
MOST_SURVEYED = 20_000
"""A class with more states is not explored in full just to learn its optimum."""
MISSED_PATH = Message("it found no path, but one exists")
FALSE_CLAIM = 0.01
"""Values are wrong if they miss what their policy earns by this share of the largest value."""


@dataclass(frozen=True, kw_only=True)
class Run:
    """How one method fared on one model. What does not apply to it, or is not known, is None."""

    method: str = ""
    model: Hashable = None
    """The model's name, in a benchmark."""
    status: Status = "solved"
    value: Number | None = None
    """The cost of the path found, or the value given to the start."""
    gap: Number | None = None
    """The cost above the least, or the largest error in the value of any state."""
    loss: float | None = None
    """For an MDP, the most that following the policy loses in any state."""
    expanded: int | None = None
    work: int | None = None
    """The number of edges looked at, or of steps sampled."""
    seconds: float | None = None
    error: Message | None = None
    """Why the method failed or does not apply, or what else is amiss."""
    result: Any = field(default=None, repr=False, compare=False)
    """In a comparison, what the method returned. A plan has its trace if that can be drawn."""
    curve: Curve = field(default=(), repr=False)
    """For an MDP, `(work, gap)` wherever it was measured on the way to the answer."""

    def column(self, header: str) -> Any:
        """Its cell under a header of a comparison's or a benchmark's table."""
        if header == "ms":
            return self.seconds and 1000 * self.seconds
        if header in RESULT_FIELDS:
            return getattr(self.result, RESULT_FIELDS[header], 0) or None
        return getattr(self, RUN_FIELDS.get(header, header))


@dataclass(frozen=True)
class Reference:
    """What is known of a model apart from the methods that are compared."""

    kind: Literal["search", "mdp"] | None = None
    optimum: Number | None = None
    states: int | None = None
    error_bound: float = 0.0
    """How far an MDP's reference values may be off, where that is more than rounding."""
    proviso: str = ""
    """What the optimum rests on, if it is not proven."""

    def settled(self, runs: list[Run]) -> tuple["Reference", list[Run]]:
        """A search's runs with their gaps. Any path that was verified bounds the optimum."""
        if self.kind == "mdp" or any(run.gap is not None for run in runs):
            return self, runs  # An MDP's runs come with their gaps.
        costs = [self.optimum, *(run.value for run in runs)]
        least = min((cost for cost in costs if cost is not None), default=math.inf)

        def judged(run: Run) -> Run:
            if (cost := run.value) is None:
                return run
            if cost == math.inf and least < math.inf:
                run = replace(run, status="wrong", error=MISSED_PATH)
            return run if self.optimum is None else replace(run, gap=excess(cost, least))

        known = self.optimum
        is_beaten = known is not None and excess(known, least) > 0
        return replace(self, optimum=least) if is_beaten else self, list(map(judged, runs))


def excess(cost: Number, least: Number) -> Number:
    """Floats that are not whole may differ by rounding, which is no excess."""
    are_rounded = any(isinstance(x, float) and not x.is_integer() for x in (cost, least))
    return 0 if cost == least or (are_rounded and math.isclose(cost, least)) else cost - least


def _wrong(*reason: object) -> Run:
    return Run(status="wrong", error=Message(*reason))


@dataclass(frozen=True)
class PathJudge:
    """Walks each path on the model, since a function under study may be wrong about it."""

    problem: Problem
    kind: ClassVar[Literal["search"]] = "search"

    @property
    def start(self) -> Hashable:
        return self.problem.start

    def reference(self) -> Reference:
        problem = self.problem
        is_open = problem.size is None and not problem.vouches_for_its_costs
        if is_open and not problem.fits(MOST_SURVEYED):
            search, proviso = "a_star", "the heuristic is admissible"
            if problem.heuristic is None:
                search, proviso = "uniform_cost_search", "no cost is negative"
            if (cost := self._least_cost(search)) is not None:
                return Reference("search", cost, problem.size, proviso=proviso)
        return Reference("search", self._least_cost(None), problem.size)

    def _least_cost(self, method: str | None) -> Number | None:
        plan = attempt(partial(solve, self.problem, method=method))
        return None if isinstance(plan, Failure) else cast(Plan, plan).cost

    def verdict(self, answer: object) -> Run:
        claimed, states, actions = _path_in(answer)
        if not states and claimed in (None, math.inf):
            return Run(value=math.inf)
        cost = attempt(partial(self._cost_of, states, actions))
        if isinstance(cost, Failure):
            return _wrong(cost.reason)
        if claimed is not None and excess(claimed, cost):
            lie = _wrong(f"it gave the cost of its path as {format_number(claimed)}")
            return replace(lie, value=cost)
        return Run(value=cost)

    def _cost_of(self, states: list[Hashable], actions: list[Action] | None) -> Number:
        """What a path really costs. It must lead from the start to the first goal that it meets."""
        start, space = self.problem.start, self.problem.space()
        if actions is not None and len(actions) != len(states) - 1:
            raise InvalidModelError(
                "(cost, states, actions) needs one action for each state but the last."
            )
        if states[0] != start:
            raise InvalidModelError(f"the path begins at {states[0]!r}, not at {start!r}.")
        moves = moves_along(space.open_moves, states, actions)
        if not space.is_goal(states[-1]):
            raise InvalidModelError(f"the path stops at {states[-1]!r}, short of a goal.")
        return plain_number(sum(cost for _, _, cost in moves))


def _path_in(answer: object) -> tuple[Number | None, list[Hashable], list[Action] | None]:
    """The cost, the states and the actions, of which a list of states gives only the second."""
    if answer is None:
        return None, [], None
    if isinstance(answer, list) and all(isinstance(state, Hashable) for state in answer):
        return None, answer, None
    try:
        claimed, states, actions = cast(tuple[Number, list[Hashable], list[Action]], answer)
        return claimed + 0, list(states), list(actions)
    except (TypeError, ValueError):
        raise InvalidModelError(
            f"it returned {reprlib.repr(answer)}; it must return a list of states, or "
            "(cost, states, actions)."
        ) from None


@dataclass(frozen=True)
class PolicyJudge:
    """Values each policy exactly, and measures each method's values against proven ones."""

    problem: Problem
    settings: Settings
    kind: ClassVar[Literal["mdp"]] = "mdp"

    @property
    def start(self) -> Hashable:
        return Start.of(self.mdp).state

    @cached_property
    def mdp(self) -> PackedMDP:
        mdp = self.problem.as_mdp(self.settings.minimize)
        return mdp.aimed(Start.of(mdp).state, None)

    @cached_property
    def best(self) -> Solution | None:
        best = attempt(partial(best_solution, NO_PROBLEM, self.mdp, self.settings))
        return None if isinstance(best, Failure) else best

    def reference(self) -> Reference:
        best, states = self.best, self.mdp.state_count
        if best is None:
            return Reference("mdp", None, states)
        bound = 0.0 if states <= thresholds.EVERY_TIE else float(best.error_bound)
        return Reference("mdp", Start.of(self.mdp).expected(best.value_array), states, bound)

    def verdict(self, answer: Any) -> Run:
        parts = tuple(islice(answer, 3)) if isinstance(answer, Iterable) else ()
        if len(parts) != 2 or not all(isinstance(part, Mapping) for part in parts):
            raise InvalidModelError(
                f"it returned {reprlib.repr(answer)}; it must return policy, values."
            )
        policy, values = parts
        # A heuristic search answers only for the states that its policy can reach.
        claimed = attempt(partial(self._claimed, values, isinstance(answer, Result)))
        if isinstance(claimed, Failure):
            return _wrong(claimed.reason)
        if (is_left_out := np.isnan(claimed)).any() and self.best:
            policy = self.best.policy | policy
        run = Run(value=Start.of(self.mdp).expected(claimed), gap=self._error(claimed))
        # A learner's values, or those after a fixed number of sweeps, are offered as estimates.
        is_estimate = not getattr(answer, "converged", True)
        if isinstance(earned := attempt(partial(self._earned, policy)), Failure):
            error = Message("its policy cannot be valued: ", earned.reason)
            return replace(run, status="solved" if is_estimate else "wrong", error=error)
        earned = np.where(is_left_out, np.nan, earned)
        run = replace(run, loss=self._error(earned, 2 * self.settings.tolerance))
        if not is_estimate and (lie := self._false_claim(claimed, earned)):
            return replace(run, status="wrong", error=lie)
        if finisher := getattr(answer, "finished_by", None):
            rounds = counted(answer.iterations, "round")
            return replace(run, error=Message(f"finished by {finisher}, after {rounds}"))
        return run

    def _false_claim(self, claimed: Floats, earned: Floats) -> Message | None:
        scale = max(np.abs(earned[np.isfinite(earned)]).max(initial=0), reward_floor(self.mdp))
        margin = max(FALSE_CLAIM, 2 * self.settings.tolerance) * scale
        is_false = ~np.isclose(claimed, earned, 0, margin) & ~np.isnan(earned)
        if not is_false.any():
            return None
        number = int(is_false.argmax())
        return Message(
            f"it gave state {self.mdp.states[number]!r} the value {claimed[number]:g}, "
            f"but its policy earns {earned[number]:g} there"
        )

    def _earned(self, policy: Mapping[Hashable, Action]) -> Floats:
        """What a policy is worth in each state."""
        best, mdp = self.best, self.mdp
        weights = policy_weights(mdp, policy)
        if best is None or (weights[best.choices[~mdp.is_end]] < 1).any():
            best = best_solution(NO_PROBLEM, following(mdp, weights), self.settings)
        return best.value_array

    def _claimed(self, values: Mapping[Hashable, Number], may_be_partial: bool) -> Floats:
        """Values in the order of the states, with NaN for any that a partial answer leaves out."""
        claimed = numbered_values(values, self.mdp.states, np.nan)
        claimed[np.isnan(claimed) & self.mdp.is_end] = 0
        if np.isnan(claimed).any() and not may_be_partial:
            state = self.mdp.states[int(np.isnan(claimed).argmax())]
            raise InvalidModelError(f"it gave the value {values.get(state)!r} to state {state!r}.")
        return claimed

    def _error(self, values: Floats, tolerance: float = 0.0) -> float | None:
        """The largest error, leaving out those that this relative tolerance would explain."""
        if self.best is None:
            return None
        best = self.best.value_array
        with np.errstate(invalid="ignore"):
            errors = np.abs(values - best)  # NaN where a state is left out, or both are infinite.
            if tolerance:
                errors[np.isclose(values, best, tolerance, tolerance * reward_floor(self.mdp))] = 0
        return float(np.fmax.reduce(errors, initial=0))

    def sweeps_of(self, solution: Solution) -> Iterator[tuple[int, Floats]]:
        """The work and the values after each sweep of a value iteration, which is done again."""
        settings = replace(self.settings, discount=solution.discount)
        bellman = bellman_of(self.problem, settings)
        stream = iterates(bellman, bellman.initial(solution.initial), solution.in_place)
        for values in islice(stream, 1, solution.iterations + 1):
            yield bellman.visited, bellman.to_array(values)

    def steps_of(
        self, steps: Iterable[tuple[int, Mapping[Hashable, Number]]]
    ) -> Iterator[tuple[int, Floats]]:
        """As `sweeps_of`, for values that a method kept."""
        return ((work, self._claimed(values, True)) for work, values in steps)

    def curve(self, run: Run, steps: Iterable[tuple[int, Floats]]) -> Curve:
        """The error after each step, and at the end."""
        if run.work is None or run.gap is None:
            return ()
        earlier = ((work, self._error(values) or 0.0) for work, values in steps if work < run.work)
        return (*earlier, (run.work, float(run.gap)))
