"""The results of solving an MDP."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np

from graphplan.core.numbers import Number
from graphplan.core.options import Settings
from graphplan.core.protocols import Action
from graphplan.engine.backup import q_values_of
from graphplan.engine.packed import PackedMDP
from graphplan.engine.packing import difference_between
from graphplan.engine.process import Numbers, numbers_of
from graphplan.engine.reduction import ImproperTies
from graphplan.engine.rows import Indices, Integers, Mask, frozen, lengths_of, owners
from graphplan.errors import LimitError
from graphplan.mdp.mappings import Policy, Values, frame_by_state
from graphplan.model.problem import Problem
from graphplan.model.result import Highlights, Result, mismatch
from graphplan.text import (
    AnswerKey,
    LazyRows,
    Table,
    as_cell,
    counted,
    format_name,
    format_number,
    printable,
)

if TYPE_CHECKING:
    from pandas import DataFrame

MOST_KEYED = 50
"""The table of a policy for up to this many states names its ties."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PolicyResult(Result):
    """A policy with values, held as arrays. It unpacks as `policy, values`."""

    mdp: PackedMDP
    """The arrays that the states and choices are numbered by."""
    value_array: Numbers
    _choices: Indices | Callable[[], Indices]
    """Each state's choice or, where those are dear to find, a function that finds them."""
    discount: Number = 1.0
    minimize: bool = False
    suits_a_grid: ClassVar[bool] = True

    @cached_property
    def choices(self) -> Indices:
        """Each state's choice in `mdp`, which means nothing at an end state."""
        return frozen(self._choices() if callable(self._choices) else self._choices, np.uint32)

    @cached_property
    def policy(self) -> Policy:
        """The action in each state that is not an end state."""
        try:
            return Policy(self.mdp, self.choices, self.problem).for_users()
        except LimitError:  # The values still stand. Reading an action raises this again.
            return Policy(self.mdp, self._choices, self.problem)

    @cached_property
    def values(self) -> Values:
        """What each state is worth."""
        return Values(self.mdp.states, self.value_array, self.problem, self.value_name).for_users()

    @property
    def value_name(self) -> str:
        """What one of the values is called, as in the heading of their column."""
        return "cost" if self.minimize else "value"

    def __iter__(self) -> Iterator[Any]:
        return iter((self.policy, self.values))

    @cached_property
    def _numbers(self) -> dict[str, Numbers]:
        return {self.value_name: self.value_array}

    def as_table(self) -> Table:
        rows = LazyRows(self.mdp.state_count, self._row)
        holds = ["", "policy", *["values"] * len(self._numbers)]
        return AnswerKey(["state", "action", *self._numbers], rows, self._summary(), holds=holds)

    def as_columns(self) -> dict[str, Any]:
        actions = np.full(self.mdp.state_count, None, object)
        actions[~self.mdp.is_end] = np.asarray(Policy(self.mdp, self.choices))
        return {"state": self.mdp.states, "action": actions, **self._numbers}

    def to_frame(self) -> "DataFrame":
        """A row for each state. States that have dimensions get a column for each."""
        return frame_by_state(self.as_columns(), self.mdp.states)

    def _row(self, number: int) -> Sequence[object]:
        action = None if self.mdp.is_end[number] else self.mdp.action_of(self.choices[number])
        numbers = (column.item(number) for column in self._numbers.values())
        return as_cell(self.mdp.states[number]), as_cell(action), *numbers

    def _summary(self) -> str:
        return ""

    def highlights(self) -> Highlights:
        shown = Highlights.of_policy(self.policy, self.values, self.minimize)
        return replace(shown, value_name=self.value_name)

    def check_on(self, problem: Problem) -> None:
        if difference := difference_between(problem.as_mdp(self.minimize), self.mdp):
            raise mismatch(difference)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Iterate(PolicyResult):
    """The values and the policy after one sweep, or one round of policy iteration."""

    change: Number
    """The largest difference from the values before."""
    backups: int
    """The edges visited so far."""

    def as_data(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in ("values", "policy", "change", "backups")}

    def _summary(self) -> str:
        return f"largest change {format_number(self.change)}"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Solution(PolicyResult):
    """A best policy and its values. It unpacks as `policy, values`."""

    error_bound: Number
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
    must_end: bool = False
    question: Literal["total", "average", "probability"] = "total"
    """What the values are: total rewards, rewards per step, or chances of reaching a goal."""
    bias: Values | None = None
    """Of `average_reward`: what each state earns in all, beyond its gain at each step."""
    occupancy: Mapping[tuple[Hashable, Action], Number] | None = None
    """Of `linear_programming`: how often each `(state, action)` is expected, discounted."""
    _ties: Mask | Callable[[], Mask]
    _solve_finer: Callable[[], "Solution"] | None = None
    """Solves to the last digit, where the values' errors could hide a tie."""
    _improper_ties: ImproperTies | None = None
    _ahead: Numbers | None = None
    """The values one step later, where they are not the same."""
    _keeps_gain: Mask | None = None
    """Beside a bias, the choices that lose nothing in the long run."""
    can_be_read_back: ClassVar[bool] = True

    @classmethod
    def of(
        cls,
        mdp: PackedMDP,
        settings: Settings,
        values: Numbers,
        policy: Indices | Callable[[], Indices],
        **parts: Any,
    ) -> Self:
        """Wrap a solver's arrays."""
        return cls(
            mdp=mdp,
            value_array=values,
            _choices=policy,
            discount=settings.discount,
            minimize=settings.minimize,
            must_end=settings.must_end,
            **parts,
        )

    def parts(self) -> dict[str, Any]:
        """The fields, from which to make a solution of another kind."""
        return {each.name: getattr(self, each.name) for each in fields(Solution)}

    def __getitem__(self, place: int) -> Any:
        if not isinstance(place, int) or not -2 <= place < 2:
            raise TypeError(
                f"a solution is the pair (policy, values). For a state, use solution.policy"
                f"[{place!r}] or solution.values[{place!r}]."
            )
        return (self.policy, self.values)[place]

    @cached_property
    def tied_choices(self) -> Mask:
        """For each choice of `mdp`, whether it ties for the best Q-value as far as was solved."""
        return self._ties() if callable(self._ties) else self._ties

    @cached_property
    def choice_qualities(self) -> Numbers:
        """For each choice of `mdp`, the value of making it and then following the policy.

        Beside a bias, they are on its scale, and infinitely bad where a choice gives up gain.
        """
        process = numbers_of(self.mdp, self.discount, exact=self.value_array.dtype == object)
        worst = np.inf if self.minimize else -np.inf
        if self.bias is not None and self._keeps_gain is not None:
            gain = self.value_array[owners(process.choice_start)]
            return np.where(self._keeps_gain, q_values_of(process, self.bias.array) - gain, worst)
        if self.question == "probability":
            process = process.paying(process.zeros(len(process.reward)))
        qualities = q_values_of(process, self.value_array if self._ahead is None else self._ahead)
        if self.must_end:  # Any risk of never ending rules a choice out.
            qualities[qualities != qualities] = worst
        return qualities

    def qualities(self, state: Hashable) -> dict[Action, Number]:
        """The value of taking each action in a state and then following the policy."""
        choices = self.mdp.choices(self.mdp.number(state))
        return {
            self.mdp.action_of(choice): self.choice_qualities.item(choice) for choice in choices
        }

    def optimal_actions(self, state: Hashable) -> list[Action]:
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
        return np.asarray(self.value_array == (np.inf if self.minimize else -np.inf), bool)

    def preferred_actions(self, state: Hashable) -> list[Action]:
        """As `optimal_actions`, but of endless losses only those with the best long-run average."""
        number = self.mdp.number(state)
        choices = np.array(self.mdp.choices(number), int)
        return self.mdp.actions_of(choices[self._are_best(choices, self.choices[number])])

    def _are_best(self, choices: Integers, made: Integers) -> Mask:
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
        values = np.repeat(self.value_array, lengths_of(self.mdp.choice_start))
        with np.errstate(invalid="ignore"):
            is_near = abs(self.choice_qualities - values) <= 4 * self.error_bound
        return np.asarray(is_near & ~self.tied_choices)

    @cached_property
    def _finer(self) -> "Solution | None":
        try:
            return self._solve_finer() if self._solve_finer else None
        except LimitError:  # The ties so far are all that floats can show.
            return None

    @property
    def finest_values(self) -> Numbers:
        """The values to about their last digits, against which those of a trace can be measured."""
        return (self if self._finer is None else self._finer).value_array

    @cached_property
    def optimal_choices(self) -> Mask:
        """For each choice of `mdp`, whether it is among the `optimal_actions` of its state."""
        lengths = lengths_of(self.mdp.choice_start)
        made = np.repeat(self.choices, lengths)
        is_optimal = self._are_best(np.arange(len(made)), made)
        is_optimal |= np.repeat(self._is_hopeless, lengths)
        return frozen(is_optimal, np.bool_)

    @property
    def value_name(self) -> str:
        if self.question == "average":
            return "average cost" if self.minimize else "gain"
        return "probability" if self.question == "probability" else super().value_name

    @cached_property
    def _numbers(self) -> dict[str, Numbers]:
        bias = {} if self.bias is None else {"bias": self.bias.array}
        return {self.value_name: self.value_array, **bias}

    @property
    def is_rounded(self) -> bool:
        return bool(self.value_array.dtype != object)

    def values_ahead(self) -> list[Values]:
        """What the backups of each step read. A policy is improved on its own values."""
        after = [step.values for step in self.trace or ()]
        return after if self.initial is None else [self.initial, *after][:-1]

    def trace_as_data(self) -> Iterable[object] | None:
        return self.trace

    def as_key(self) -> Table:
        """With any occupancy, and the ties: no equally good action must look wrong in a key."""
        listed = self.as_table()
        if self.occupancy is not None:
            listed = self._with_occupancy(listed, self.occupancy)
        if np.count_nonzero(~self.mdp.is_end) > MOST_KEYED or not self.converged:
            return listed
        ties = "; ".join(
            f"{' or '.join(map(format_name, others))} in state {format_name(state)}"
            for state, taken in self.policy.items()
            if (others := [action for action in self.optimal_actions(state) if action != taken])
        )
        if not ties:
            return listed
        return replace(listed, summary=f"{listed.summary}\nequally good: {printable(ties)}")

    def _with_occupancy(
        self, listed: Table, occupancy: Mapping[tuple[Hashable, Action], Number]
    ) -> Table:
        def row(number: int) -> list[object]:
            choices = list(map(self.mdp.name_choice, self.mdp.choices(number)))
            visits = sum(occupancy.get(choice, 0) for choice in choices) if choices else None
            return [*listed.rows[number], visits]

        headers = [*listed.headers, "occupancy"]
        holds = ["", "policy", *["values"] * (len(headers) - 2)]
        return AnswerKey(headers, LazyRows(len(listed.rows), row), listed.summary, holds=holds)

    def as_data(self) -> dict[str, object]:
        names = "method finished_by discount minimize must_end converged iterations error_bound"
        named = {name: getattr(self, name) for name in names.split()}
        return {"kind": "solution", **named, "policy": self.policy, "values": self.values}

    def highlights(self) -> Highlights:
        shown = replace(super().highlights(), discount=float(self.discount), bias=self.bias)
        return replace(shown, best_actions=self.optimal_actions, q_values=self.qualities)

    def check_on(self, problem: Problem) -> None:
        # Chances do not depend on rewards, so a search's costs were read with their usual sign.
        minimize = self.minimize and self.question != "probability"
        if difference := difference_between(problem.as_mdp(minimize), self.mdp):
            raise mismatch(difference)

    def summary_of_steps(self) -> str:
        """The footer of a table that has every step."""
        return self.as_table().summary

    def _summary(self) -> str:
        rounds = counted(
            self.iterations,
            "sweep" if self.step_name == "sweep" and self.initial is not None else "iteration",
        )
        if not self.converged:
            return f"{self.method}: not converged, after {rounds}"
        finish = f", finished by {self.finished_by}" if self.finished_by else ""
        bound = float(self.error_bound) * 1.05
        error = f"error at most {bound:.1e}" if self.error_bound else "exact"
        return f"{self.method}: {rounds}{finish}, {error}{self._endless()}"

    def _endless(self) -> str:
        """A pointer to the cause of infinite values, which are more often a slip than meant."""
        count = int(np.count_nonzero(abs(self.value_array) == np.inf))
        note = f"\ninfinite in {counted(count, 'state')}; explain shows the loop that causes it"
        if not self.must_end:
            note += "\nfor a task that never ends, use the method average_reward, or a discount"
        return note if count else ""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Schedule(Solution):
    """The solution for a finite horizon. Its own policy and values are those of the first step."""

    steps: Sequence[Solution]
    """The solution at each step, from the first to the last."""
    terminal_values: Values
    """What each state is worth after the last step."""

    is_stationary: ClassVar[bool] = False

    @property
    def policies(self) -> list[Policy]:
        """The policy at each step, from the first to the last."""
        return [step.policy for step in self.steps]

    def values_ahead(self) -> list[Values]:
        return [*(step.values for step in self.steps[1:]), self.terminal_values]

    def as_columns(self) -> dict[str, Any]:
        """A row for each step and state."""
        parts, count = [Solution.as_columns(step) for step in self.steps], len(self.steps)
        own = super().as_columns()
        joined = {
            name: np.concatenate([own[name][:0], *(part[name] for part in parts)])
            for name in ("action", self.value_name)
        }
        steps = np.repeat(np.arange(1, count + 1), self.mdp.state_count)
        return {"step": steps, "state": list(self.mdp.states) * count, **joined}

    def as_data(self) -> dict[str, object]:
        steps = [{"policy": step.policy, "values": step.values} for step in self.steps]
        return super().as_data() | {"steps": steps}

    def summary_of_steps(self) -> str:
        return f"{self.method}: {counted(len(self.steps), 'step')}"

    def _summary(self) -> str:
        return f"{self.method}: the first of {counted(len(self.steps), 'step')}"
