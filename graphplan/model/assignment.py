"""A policy or values by state as a result, and the mappings that stand for one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, ClassVar, cast

from graphplan.core.states import MAX_STATES
from graphplan.model.problem import Problem
from graphplan.model.result import Highlights, Result, check_states, mismatch
from graphplan.text import AnswerKey, LazyRows, Table, action_cell, as_cell


@dataclass(frozen=True, eq=False, repr=False)
class Assignment(Result):
    """A policy, values or both, from anywhere."""

    policy: Mapping[Any, Any] | None = None
    values: Mapping[Any, Any] | None = None
    measure: str = "value"
    """What the values are."""
    swept: Result | None = None
    """The sweeps that evaluated the policy, if any did."""
    suits_a_grid: ClassVar[bool] = True

    @property
    def traced(self) -> Result:
        return self.swept or self

    def as_table(self) -> Table:
        states, policy, values = self.problem.states, self.policy, self.values
        headers, holds = ["state"], [""]
        if policy:
            headers, holds = [*headers, "action"], [*holds, "policy"]
        if values:
            headers, holds = [*headers, self.measure], [*holds, "values"]

        def row(number: int) -> list[object]:
            cells = [as_cell(state := states[number])]
            if policy:
                cells.append(action_cell(policy.get(state)))
            if values:
                cells.append(values.get(state))
            return cells

        summary = "" if self.swept is None else self.swept.as_table().summary
        return AnswerKey(headers, LazyRows(len(states), row), summary, holds=holds)

    def as_data(self) -> dict[str, object]:
        if self.values is None:
            return {"policy": self.policy}
        return {"measure": self.measure, "values": self.values}

    def highlights(self) -> Highlights:
        shown = Highlights.of_policy(self.policy or None, self.values or None)
        if self.swept is None:
            return replace(shown, value_name=self.measure)
        own = self.swept.highlights()
        return replace(
            shown, discount=own.discount, value_name=own.value_name, amount_name=own.amount_name
        )

    def check_on(self, problem: Problem) -> None:
        if self.swept is not None:
            self.swept.check_on(problem)
            return
        check_states(problem, chain(self.policy or (), self.values or ()))
        if not self.policy or not problem.fits(MAX_STATES):
            return
        shape = problem.outline
        for state, chosen in self.policy.items():
            offered = list(map(shape.action_of, shape.choices(shape.number(state))))
            for action in chosen if isinstance(chosen, Mapping) else [chosen]:
                # A search's action is `(name, next_state)` where one name leads to several.
                is_named_apart = isinstance(action, tuple) and action[:1] and action[0] in offered
                if action is not None and action not in offered and not is_named_apart:
                    raise mismatch(f"the action {action!r} in state {state!r} is not on offer")


class ResultMapping:
    """A mapping by state that carries its problem, and so can be shown like any result."""

    problem: Problem
    measure: str
    """What its values are, such as "value" or "future cost"."""

    def as_result(self) -> Assignment:
        values = cast(Mapping[Any, Any], self)
        return Assignment(values=values, measure=self.measure, problem=self.problem)
