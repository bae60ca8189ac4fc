"""The envelope: the part of an MDP that LAO* or LRTDP has explored, and the proof of their answer.

A state on the envelope's fringe is taken to be worth what the heuristic says, which is never too
little. So no policy of the whole MDP earns more than the best policy of the envelope, and if that
one never reaches the fringe, it is optimal. Small residuals would prove nothing: at discount 1
backups can settle on a free loop, and in a dead end they never settle. A search therefore only
chooses what to explore, and the engine solves the envelope.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from math import inf, isfinite
from typing import ClassVar, TypeAlias

import numpy as np

from graphplan.core.numbers import Number, as_fraction
from graphplan.core.protocols import Action
from graphplan.core.public import SHARED_DOCS
from graphplan.core.states import too_many_states
from graphplan.core.validation import Branch
from graphplan.engine import thresholds
from graphplan.engine.packed import PackedMDP
from graphplan.engine.packing import checked_mdp
from graphplan.errors import InvalidModelError, Option
from graphplan.mdp.lazy import LazyMDP
from graphplan.mdp.proof import best_solution
from graphplan.mdp.solution import Solution
from graphplan.model.loading import load
from graphplan.model.problem import Choices, Problem
from graphplan.model.result import Highlights, Role, mismatch
from graphplan.model.transitions import Transitions
from graphplan.text import counted, format_number

Outlook: TypeAlias = tuple[float, list[tuple[float, int]]]
"""An action's expected reward, and the probability and the number of each next state."""

PATIENCE = 10
"""Solving the envelope costs about as much as this many backups of each of its states."""
STAY: Outlook = 0.0, []

SHARED_DOCS["$explored_mdp"] = """
    model : Model
        An MDP with a start. A class is explored lazily, and need not list its states.
    heuristic : function or mapping, optional
        An optimistic bound on each state's value: never less, or under `minimize` never more. By
        default it is the model's own, or else the one that the greatest reward gives.
"""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PartialSolution(Solution):
    """A best policy from the start, on the states that it can reach.

    Its `mdp` has those states alone, with the actions that stay among them.
    """

    touched: list[Hashable]
    """Every state that the search met, in that order."""
    _expanded: Mapping[Hashable, Choices]
    is_partial: ClassVar[bool] = True

    @cached_property
    def explored(self) -> PackedMDP:
        """The touched states as an MDP, in which those that were never expanded are end states."""
        return _packed({state: self._expanded.get(state, {}) for state in self.touched})

    def highlights(self) -> Highlights:
        shown = replace(super().highlights(), q_values=None)
        shown.states = dict.fromkeys(self.touched, Role.SETTLED)
        shown.captions[Role.SETTLED] = "touched"
        return shown

    def shown_on(self, problem: Problem, most_states: int) -> Problem:
        """Of a vast model only what was touched is known. Its unexpanded states are no ends."""
        if problem.fits(most_states):
            return problem
        return load(
            self.explored.aimed(None, self.mdp.states.take(np.flatnonzero(self.mdp.is_end)))
        )

    def check_on(self, problem: Problem) -> None:
        for state in islice(self.policy, thresholds.SHORT_CUT):
            offered = problem.choices(state, self.minimize) if problem.may_have(state) else {}
            for action, outcomes in self._expanded[state].items():
                if _rounded(offered.get(action, [])) != _rounded(outcomes):
                    raise mismatch(f"the actions or their outcomes differ in state {state!r}")

    def _summary(self) -> str:
        return f"{super()._summary()}\n{counted(len(self.touched), 'state')} touched"


def _rounded(outcomes: list[Branch]) -> set[tuple[Hashable, str]]:
    return {(state, f"{float(p):.9g} {float(reward) + 0:.9g}") for state, p, reward in outcomes}


class Envelope:
    """The states met so far, by number, with a value and a greedy choice for each.

    Values are floats, and are always to be maximised.
    """

    def __init__(self, mdp: LazyMDP):
        self.mdp, self.discount = mdp, float(mdp.settings.discount)
        self.states: list[Hashable] = []
        self.numbers: dict[Hashable, int] = {}
        self.values: list[float] = []
        self.choices: list[list[Outlook] | None] = []
        """None on the fringe, and empty at an end state."""
        self.greedy: list[Outlook] = []
        self.backups = self.idle = 0
        """The edges that backups have visited, and the backups since the last expansion."""
        self._estimates: list[Number] = []
        self._expanded: dict[Hashable, Choices] = {}
        self._unbounded: list[int] = []
        self.starts = list(map(self._number, mdp.starts))
        for start in self.starts:
            self.expand(start)

    def backup(self, state: int) -> float:
        """Give a state its best Q-value and action, and return by how much its value changed."""
        choices = self.choices[state]
        if choices is None:
            choices = self.expand(state)
        values, discount, best, edges = self.values, self.discount, -inf if choices else 0.0, 0
        for choice in choices:
            reward, outcomes = choice
            ahead = 0.0
            for probability, successor in outcomes:
                ahead += probability * values[successor]
            edges += len(outcomes)
            if (q := reward + discount * ahead) >= best:
                best, self.greedy[state] = q, choice
        self.backups += edges
        self.idle += 1
        before, values[state] = values[state], best
        return abs(best - before) if best != before else 0.0

    def is_small(self, change: float, state: int) -> bool:
        """Whether the change of a state's value is within the tolerance."""
        return change <= self.mdp.settings.tolerance * max(abs(self.values[state]), 1)

    @property
    def is_stalled(self) -> bool:
        """Whether backups have gone on for so long without a new state that solving is quicker."""
        return self.idle > PATIENCE * (len(self._expanded) + 100)

    def expand(self, state: int) -> list[Outlook]:
        """Ask the model about a state, and put its new successors on the fringe."""
        waiting, number, sign = self._unbounded, self._number, self.mdp.sign
        waiting.append(state)
        while waiting:  # An estimate of inf says nothing, so such a state is expanded at once.
            if self.choices[next_state := waiting.pop()] is None:
                name = self.states[next_state]
                found = self._expanded[name] = self.mdp.choices(name)
                choices = self.choices[next_state] = []
                for outcomes in found.values():
                    expected, ahead = 0.0, []
                    for successor, probability, reward in outcomes:
                        expected += probability * reward
                        ahead.append((float(probability), number(successor)))
                    choices.append((sign * expected, ahead))
        self.idle = 0
        return self.choices[state] or []

    def _number(self, state: Hashable) -> int:
        if (number := self.numbers.get(state)) is None:
            if (number := len(self.states)) >= self.mdp.max_states:
                raise too_many_states(self.mdp.max_states, state)
            is_end = self.mdp.is_end(state)
            estimate = 0 if is_end else self.mdp.estimate(state)
            if (value := self.mdp.sign * float(estimate)) == inf:
                self._unbounded.append(number)
            elif value == -inf and self.discount < 1:
                raise _no_bound(state, estimate, "under a discount every value is finite")
            self.numbers[state] = number
            self.states.append(state)
            self.values.append(0.0 if value == inf else value)
            self.choices.append([] if is_end else None)
            self.greedy.append(STAY)
            self._estimates.append(estimate)
        return number

    def prove(self, search: Callable[["Envelope"], int], method: str) -> PartialSolution:
        """Search and solve in turn, until the best policy stays off the fringe."""
        iterations, breadth = 0, 1
        while True:
            iterations += search(self)
            has_stalled = self.is_stalled
            best = best_solution(self.mdp.problem, self._with_fringe(), self.mdp.settings)
            self.backups += best.backups
            reached = self._reached_by(best)
            if not (tips := [s for s in reached if self.choices[s] is None]):
                break
            for state, value in enumerate(best.value_array.tolist()):
                if self.choices[state]:
                    self.values[state] = self.mdp.sign * float(value)
            # Free loops hide the fringe from backups. Going further each time keeps the solves few.
            self._expand_from(tips, min(breadth, len(self.states) // 2))
            breadth *= 2
        self._refuse_pessimism(best, reached)
        solution = best_solution(self.mdp.problem, self._only(reached), self.mdp.settings)
        own = solution.parts()
        own |= {
            "method": method,
            "finished_by": best.method if has_stalled else None,
            "iterations": iterations,
            "backups": self.backups + solution.backups,
        }
        return PartialSolution(**own, touched=self.states, _expanded=self._expanded)

    def _with_fringe(self) -> PackedMDP:
        """The envelope as an MDP, in which a step onto the fringe earns the estimate and ends."""
        exactly: Callable[[Number], Number] = as_fraction if self.mdp.settings.exact else float
        discount, worth = exactly(self.mdp.settings.discount), {}
        mdp: dict[Hashable, Choices] = dict.fromkeys(self.states, {})  # noqa: RUF024
        for state, choices, estimate in zip(mdp, self.choices, self._estimates, strict=True):
            if choices is None and isfinite(estimate):
                worth[state] = discount * exactly(estimate)
            elif choices is None:  # Only an endless loss is worth as little as a dead end.
                mdp[state] = {"stay": [(state, 1, -self.mdp.sign)]}
        for state, offered in self._expanded.items():
            mdp[state] = {
                action: [(s, p, exactly(r) + worth[s] if s in worth else r) for s, p, r in outcomes]
                for action, outcomes in offered.items()
            }
        return _packed(mdp)

    def _reached_by(self, solution: Solution) -> list[int]:
        """The states that the policy can reach. An endless gain may rest on any action."""
        mdp, policy = solution.mdp, solution.choices
        reached, seen = list(self.starts), set(self.starts)
        for state in reached:
            if self.choices[state]:
                is_endless = self.mdp.sign * solution.value_array[state] == inf
                for choice in mdp.choices(state) if is_endless else [policy[state]]:
                    new = set(mdp.target[mdp.outcomes(choice)].tolist()) - seen
                    seen |= new
                    reached += sorted(new)
        return reached

    def _expand_from(self, tips: list[int], more: int) -> None:
        """Expand some states of the fringe, and breadth first this many beyond them."""
        most = len(tips) + more
        for state in tips:
            if self.choices[state] is None:
                beyond = [s for _, outcomes in self.expand(state) for _, s in outcomes]
                tips += [s for s in beyond if self.choices[s] is None][: most - len(tips)]

    def _refuse_pessimism(self, solution: Solution, reached: Iterable[int]) -> None:
        """A policy that earns more than the heuristic allows shows that it is no bound."""
        for state in reached:
            value, estimate = solution.value_array.item(state), self._estimates[state]
            margin = solution.error_bound + 1e-9 * min(abs(value), math.fabs(estimate), 1e300)
            if self.mdp.sign * (value - estimate) > margin:
                reason = f"a policy gets {format_number(value)} from there"
                raise _no_bound(self.states[state], estimate, reason)

    def _only(self, reached: Iterable[int]) -> PackedMDP:
        """Some states, with the actions that stay among them."""
        mdp: dict[Hashable, Choices] = {self.states[state]: {} for state in reached}
        for state, kept in mdp.items():
            for action, outcomes in self._expanded.get(state, {}).items():
                if all(successor in mdp for successor, _, _ in outcomes):
                    kept[action] = outcomes
        return _packed(mdp)


def _no_bound(state: Hashable, estimate: Number, reason: str) -> InvalidModelError:
    return InvalidModelError(
        f"the heuristic gives {format_number(estimate)} for {state!r}, but {reason}. It must be "
        "optimistic: never below a state's value or, with ",
        Option("minimize", True),
        ", never above its cost.",
    )


def _packed(mdp: Mapping[Hashable, Choices]) -> PackedMDP:
    """An MDP that starts in the first state, and ends in those without choices."""
    numbers = {state: number for number, state in enumerate(mdp)}
    choice_start, outcome_start, actions, edges = [0], [0], list[Action](), list[Branch]()
    for choices in mdp.values():
        actions += choices
        choice_start.append(len(actions))
        for outcomes in choices.values():
            edges += outcomes
            outcome_start.append(len(edges))
    shape = Transitions(
        states=list(mdp),
        numbers=numbers,
        start=0,
        ends=[number for number, choices in enumerate(mdp.values()) if not choices],
        choice_start=choice_start,
        action=actions,
        target=[numbers[edge[0]] for edge in edges],
    ).outline
    return checked_mdp(
        shape, outcome_start, [edge[1] for edge in edges], [edge[2] for edge in edges]
    )
