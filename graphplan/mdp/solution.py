"""The results of solving an MDP."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from graphplan.engine.backup import q_values_of
from graphplan.engine.packed import PackedMDP
from graphplan.engine.process import Numbers, numbers_of
from graphplan.engine.reduction import ImproperTies
from graphplan.engine.rows import Indices, Integers, Mask, frozen, lengths_of, owners
from graphplan.errors import LimitError
from graphplan.mdp.mappings import Policy, Values
from graphplan.model.numbers import Number
from graphplan.model.settings import Settings
from graphplan.text import LazyRows, Table, Tabular, as_cell, counted


@dataclass(frozen=True)
class Iterate:
    """The values and the policy after one sweep, or one round of policy iteration."""

    values: Values
    policy: Policy
    change: Number
    """The largest difference from the values before."""
    backups: int
    """The edges visited so far."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Solution(Tabular):
    """A best policy and its values. It unpacks as `policy, values`."""

    policy: Policy
    values: Values
    error_bound: Any
    """No finite value is further than this from the true one."""
    iterations: int
    """The sweeps of value iteration, or the rounds of another method."""
    method: str
    finished_by: str | None = None
    """The method that had to finish the job, if `method` could not."""
    step_name: str = "sweep"
    """What one step of the trace is called."""
    in_place: bool = False
    """Whether each state saw the new values of those before it."""
    initial: Values | None = None
    """The values before the first sweep."""
    backups: int = 0
    """The work done, as edges visited."""
    converged: bool = True
    """False only after a fixed number of `sweeps=` or `rounds=`."""
    trace: list[Iterate] | None = None
    discount: Any = 1.0
    minimize: bool = False
    must_end: bool = False
    question: Literal["total", "average", "probability"] = "total"
    """What the values are: total rewards, rewards per step, or chances of reaching a goal."""
    bias: Values | None = None
    """Of `average_reward`: what each state earns in all, beyond its gain at each step."""
    occupancy: Mapping[tuple[Any, Any], Number] | None = None
    """Of `linear_programming`: how often each `(state, action)` is expected, discounted."""
    _ties: Mask | Callable[[], Mask]
    _solve_finer: Callable[[], "Solution"] | None = None
    """Solves to the last digit, where the values' errors could hide a tie."""
    _improper_ties: ImproperTies | None = None
    _ahead: Numbers | None = None
    """The values one step later, where they are not the same."""
    _keeps_gain: Mask | None = None
    """Beside a bias, the choices that lose nothing in the long run."""

    @classmethod
    def of(
        cls,
        mdp: PackedMDP,
        settings: Settings,
        values: Numbers,
        policy: Indices | Callable[[], Indices],
        **fields: Any,
    ) -> Self:
        """Wrap a solver's arrays."""
        return cls(
            policy=Policy(mdp, policy),
            values=Values(mdp.states, values),
            discount=settings.discount,
            minimize=settings.minimize,
            must_end=settings.must_end,
            **fields,
        )

    def __iter__(self) -> Iterator[Any]:
        return iter((self.policy, self.values))

    def __getitem__(self, place: int) -> Any:
        if not isinstance(place, int) or not -2 <= place < 2:
            raise TypeError(
                f"a solution is the pair (policy, values). For a state, use solution.policy"
                f"[{place!r}] or solution.values[{place!r}]."
            )
        return (self.policy, self.values)[place]

    @property
    def mdp(self) -> PackedMDP:
        """The model that was solved."""
        return self.policy.mdp

    @cached_property
    def tied_choices(self) -> Mask:
        """For each choice of `mdp`, whether it ties for the best Q-value as far as was solved."""
        return self._ties() if callable(self._ties) else self._ties

    @cached_property
    def choice_qualities(self) -> Numbers:
        """For each choice of `mdp`, the value of making it and then following the policy.

        Beside a bias, they are on its scale, and infinitely bad where a choice gives up gain.
        """
        process = numbers_of(self.mdp, self.discount, exact=self.values.array.dtype == object)
        worst = np.inf if self.minimize else -np.inf
        if self.bias is not None and self._keeps_gain is not None:
            gain = self.values.array[owners(process.choice_start)]
            return np.where(self._keeps_gain, q_values_of(process, self.bias.array) - gain, worst)
        if self.question == "probability":
            process = process.paying(process.zeros(len(process.reward)))
        qualities = q_values_of(process, self.values.array if self._ahead is None else self._ahead)
        if self.must_end:  # Any risk of never ending rules a choice out.
            qualities[qualities != qualities] = worst
        return qualities

    def qualities(self, state: Any) -> dict[Any, Any]:
        """The value of taking each action in a state and then following the policy."""
        choices = self.mdp.choices(self.mdp.number(state))
        return {
            self.mdp.action_of(choice): self.choice_qualities.item(choice) for choice in choices
        }

    def optimal_actions(self, state: Any) -> list[Any]:
        """Every action that some best policy takes in a state, in sorted order.

        Actions that differ only by rounding are all listed. A free wait that merely puts off a
        reward is not, although its Q-value ties. Where endless loss is certain, no action makes any
        difference to the value, and all are listed.
        """
        number = self.mdp.number(state)
        if self._is_hopeless[number]:
            return list(map(self.mdp.action_of, self.mdp.choices(number)))
        return self.preferred_actions(state)

    @cached_property
    def _is_hopeless(self) -> Mask:
        return np.asarray(self.values.array == (np.inf if self.minimize else -np.inf), bool)

    def preferred_actions(self, state: Any) -> list[Any]:
        """As `optimal_actions`, but of endless losses only those with the best long-run average."""
        number = self.mdp.number(state)
        choices = np.array(self.mdp.choices(number), int)
        return self.mdp.actions_of(choices[self._are_best(choices, self.policy.choices[number])])

    def _are_best(self, choices: Integers, made: Any) -> Mask:
        """Whether each of some choices is a best one. `made` is the policy's in the same state."""
        is_in_doubt = self._solve_finer is not None and self._may_tie[choices].any()
        judge = (is_in_doubt and self._finer) or self
        is_best: Mask = judge.tied_choices[choices] & (choices != made)
        if judge._improper_ties is not None:
            is_best[is_best] = judge._improper_ties.collect(choices[is_best])
        return np.asarray(is_best | (choices == made))

    @cached_property
    def _may_tie(self) -> Mask:
        """The choices that seem worse, but by no more than the errors explain."""
        values = np.repeat(self.values.array, lengths_of(self.mdp.choice_start))
        with np.errstate(invalid="ignore"):
            is_near = abs(self.choice_qualities - values) <= 4 * self.error_bound
        return np.asarray(is_near & ~self.tied_choices)

    @cached_property
    def _finer(self) -> "Solution | None":
        try:
            return self._solve_finer() if self._solve_finer else None
        except LimitError:  # The ties so far are all that floats can show.
            return None

    @cached_property
    def optimal_choices(self) -> Mask:
        """For each choice of `mdp`, whether it is among the `optimal_actions` of its state."""
        lengths = lengths_of(self.mdp.choice_start)
        made = np.repeat(self.policy.choices, lengths)
        is_optimal = self._are_best(np.arange(len(made)), made)
        is_optimal |= np.repeat(self._is_hopeless, lengths)
        return frozen(is_optimal, np.bool_)

    @property
    def value_name(self) -> str:
        """What one of the values is called, as in the heading of their column."""
        if self.question == "average":
            return "average cost" if self.minimize else "gain"
        total = "cost" if self.minimize else "value"
        return "probability" if self.question == "probability" else total

    @cached_property
    def _numbers(self) -> dict[str, Numbers]:
        bias = {} if self.bias is None else {"bias": self.bias.array}
        return {self.value_name: self.values.array, **bias}

    def as_table(self) -> Table:
        headers = ["state", "action", *self._numbers]
        return Table(headers, LazyRows(len(self.values), self._row), self._summary())

    def as_columns(self) -> dict[str, Any]:
        actions = np.full(len(self.values), None, object)
        actions[~self.mdp.is_end] = np.asarray(self.policy)
        return {"state": list(self.values), "action": actions, **self._numbers}

    def _row(self, number: int) -> Sequence[Any]:
        action = (
            None if self.mdp.is_end[number] else self.mdp.action_of(self.policy.choices[number])
        )
        numbers = (column.item(number) for column in self._numbers.values())
        return as_cell(self.mdp.states[number]), as_cell(action), *numbers

    def _summary(self) -> str:
        rounds = counted(
            self.iterations, "sweep" if self.step_name == "sweep" and self.initial else "iteration"
        )
        if not self.converged:
            return f"{self.method}: not converged, after {rounds}"
        finish = f", finished by {self.finished_by}" if self.finished_by else ""
        bound = float(self.error_bound) * 1.05
        error = f"error at most {bound:.1e}" if self.error_bound else "exact"
        return f"{self.method}: {rounds}{finish}, {error}{self._endless()}"

    def _endless(self) -> str:
        """A pointer to the cause of infinite values, which are more often a slip than meant."""
        count = int(np.count_nonzero(abs(self.values.array) == np.inf))
        note = f"\ninfinite in {counted(count, 'state')}; explain shows the loop that causes it"
        if not self.must_end:
            note += "\nfor a task that never ends, use the method average_reward, or a discount"
        return note if count else ""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Schedule(Solution):
    """The solution for a finite horizon. Its own policy and values are those of the first step."""

    steps: Sequence[Solution]
    """The solution at each step, from the first to the last."""

    @property
    def policies(self) -> list[Policy]:
        """The policy at each step, from the first to the last."""
        return [step.policy for step in self.steps]

    def as_columns(self) -> dict[str, Any]:
        """A row for each step and state."""
        parts, count = [Solution.as_columns(step) for step in self.steps], len(self.steps)
        own = super().as_columns()
        joined = {
            name: np.concatenate([own[name][:0], *(part[name] for part in parts)])
            for name in ("action", self.value_name)
        }
        steps = np.repeat(np.arange(1, count + 1), len(self.values))
        return {"step": steps, "state": own["state"] * count, **joined}

    def _summary(self) -> str:
        return f"{self.method}: the first of {counted(len(self.steps), 'step')}"
