"""Values and policies: read-only mappings by state, over arrays.

A million values then cost no million Python objects. Class-sized ones are real dicts as well, so
that `json` and pandas take them as they are.
"""

import math
import reprlib
from collections.abc import Callable, Hashable, ItemsView, Iterator, Mapping, ValuesView
from functools import cache, cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any, NoReturn, Self, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from graphplan.core.numbers import Number, as_fraction, is_number
from graphplan.core.protocols import Action
from graphplan.engine import thresholds
from graphplan.engine.labels import Labels
from graphplan.engine.packed import PackedMDP
from graphplan.engine.process import Numbers
from graphplan.engine.rows import Floats, Indices, frozen
from graphplan.errors import InvalidModelError
from graphplan.model.assignment import Assignment, ResultMapping
from graphplan.model.problem import Problem
from graphplan.model.result import NO_PROBLEM
from graphplan.text.tables import data_frame

if TYPE_CHECKING:
    from pandas import DataFrame

SHOWN = 20


Item = TypeVar("Item")


class _ByState(Mapping[Hashable, Item], ResultMapping):
    """Compares equal to a dict, prints as one, and lists its values without looking up keys."""

    states: Labels

    def _column(self) -> Iterator[Item]:
        raise NotImplementedError

    def for_users(self) -> Self:
        """The same mapping, which is also a dict if it is class-sized."""
        if len(self.states) > thresholds.CLASS_SIZED:
            return self
        return cast(Self, _filled(type(self), vars(self), dict(self.items())))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        """To NumPy and matplotlib, the values."""
        return np.fromiter(self._column(), object, len(self)).astype(dtype or object)

    def copy(self) -> dict[Hashable, Item]:
        """The same as a plain dict, which can be edited."""
        return dict(self.items())

    def __or__(self, other: Mapping[Any, Item]) -> dict[Hashable, Item]:
        return self.copy() | dict(other.items())

    def values(self) -> ValuesView[Item]:
        return _Values(self)

    def items(self) -> ItemsView[Hashable, Item]:
        return _Items(self)

    def __repr__(self) -> str:
        shown = repr({state: self[state] for state in islice(self, SHOWN)})
        return shown if len(self) <= SHOWN else f"{shown[:-1]}, ... {len(self) - SHOWN:,} more}}"


class _ReadOnlyDict(dict[Hashable, Any]):
    """Goes before `Values` or `Policy`, to make a class of both."""

    _kind: type[Any]

    def _refuse(self, *args: object, **keywords: object) -> NoReturn:
        raise TypeError(f"{self._kind.__name__} cannot be edited. Edit a copy().")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __missing__(self, state: Hashable) -> object:
        return self._kind.__getitem__(self, state)  # Its error says why.

    def values(self) -> Any:
        return _Values(self)

    def __repr__(self) -> str:
        return _ByState.__repr__(cast(_ByState[Any], self))

    def __reduce_ex__(self, protocol: object) -> tuple[object, ...]:
        return _filled, (self._kind, vars(self), dict(self))


@cache
def _as_dict(kind: type) -> type:
    return type(kind.__name__, (_ReadOnlyDict, kind), {"_kind": kind, "__module__": __name__})


def _filled(kind: type, attributes: dict[str, object], items: dict[Hashable, object]) -> object:
    made: dict[Hashable, object] = dict.__new__(_as_dict(kind))
    vars(made).update(attributes)
    dict.update(made, items)
    return made


class _Values(ValuesView[Item]):
    _mapping: _ByState[Item]

    def __iter__(self) -> Iterator[Item]:
        return self._mapping._column()

    def __repr__(self) -> str:
        return (
            f"[{', '.join(map(repr, islice(self, SHOWN)))}{', ...' if len(self) > SHOWN else ''}]"
        )


class _Items(ItemsView[Hashable, Item]):
    _mapping: _ByState[Item]

    def __iter__(self) -> Iterator[tuple[Hashable, Item]]:
        return zip(self._mapping, self._mapping._column(), strict=True)


class Values(_ByState[Number]):
    """The value of each state. `array` holds them in the order of the packed model's states."""

    def __init__(
        self, states: Labels, array: Numbers, problem: Problem = NO_PROBLEM, measure: str = "value"
    ):
        self.states, self.problem, self.measure = states, problem, measure
        self.array = frozen(array, array.dtype.type)

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self.array = frozen(self.array, self.array.dtype.type)  # Pickle hands it back writable.

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.array, dtype, copy=copy)

    def __getitem__(self, state: Hashable) -> Any:
        number = self.states.find(state)
        if number is None:
            raise KeyError(state)
        return self.array.item(number)

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.states)

    def __len__(self) -> int:
        return len(self.array)

    def _column(self) -> Iterator[Number]:
        return iter(self.array if self.array.dtype == object else self.array.data)


class Policy(_ByState[Action]):
    """The action in each state that is not an end state.

    `choices` holds each state's choice in the packed model `mdp`, and means nothing at an end.
    Where they are dear to find, they may be given as a function, which is called on first use.
    """

    def __init__(
        self,
        mdp: PackedMDP,
        choices: Indices | Callable[[], Indices],
        problem: Problem = NO_PROBLEM,
    ):
        self.mdp, self.states, self._choices, self.problem = mdp, mdp.states, choices, problem

    @cached_property
    def choices(self) -> Indices:
        return frozen(self._choices() if callable(self._choices) else self._choices, np.uint32)

    def __getitem__(self, state: Hashable) -> Any:
        number = self.mdp.states.find(state)
        if number is None:
            raise KeyError(state)
        if self.mdp.is_end[number]:
            raise KeyError(f"{state!r} is an end state, so it has no action")
        return self.mdp.action_of(self.choices[number])

    def __iter__(self) -> Iterator[Hashable]:
        pairs = zip(self.mdp.states, self.mdp.is_end.data, strict=True)
        return (state for state, is_end in pairs if not is_end)

    def __len__(self) -> int:
        return self.mdp.state_count - int(np.count_nonzero(self.mdp.is_end))

    def _column(self) -> Iterator[Action]:
        actions = self.mdp.action[self.choices[~self.mdp.is_end]]
        return map(self.mdp.actions.__getitem__, actions.data)

    def as_result(self) -> Assignment:
        return Assignment(self, problem=self.problem)


def numbered_values(values: Mapping[Any, Number], states: Labels, missing: float) -> Floats:
    """Values in the order of some states. Those that were found for them need no looking up."""
    if isinstance(values, Values) and values.states.is_same_as(states):
        return values.array.astype(float)
    return np.fromiter((values.get(state, missing) for state in states), float, len(states))


def given_values(mdp: PackedMDP, given: object, role: str, exact: bool = False) -> Numbers:
    """The "initial" or "terminal" values that a user gives, as an array with 0 for the others."""
    if not isinstance(given, Mapping | None):
        raise InvalidModelError(
            f"the {role} values are {reprlib.repr(given)}; they must be {{state: value}}."
        )
    if isinstance(given, Values) and not exact and given.states.is_same_as(mdp.states):
        array = given.array.astype(float)
        if np.isfinite(array).all() and not array[mdp.is_end].any():
            return array  # No state had to be named.
    array = np.full(mdp.state_count, as_fraction(0) if exact else 0.0)
    for state, value in (given or {}).items():
        number = mdp.number(state, f"{role} values' state")
        if not is_number(value) or not math.isfinite(value):
            raise InvalidModelError(
                f"the {role} value of {state!r} is {value!r}; it must be a finite number."
            )
        if value and mdp.is_end[number]:
            raise InvalidModelError(
                f"the {role} value of {state!r} is {value}, but an end state is always worth "
                "0. Put its worth in the rewards of the actions that lead there."
            )
        array[number] = as_fraction(value) if exact else value
    return array


def warm_start(mdp: PackedMDP, given: object) -> Numbers:
    """Initial values for the engine. Those of another model serve wherever they fit this one."""
    if isinstance(given, Values):
        return numbered_values(given, mdp.states, 0)
    return given_values(mdp, given, "initial")


def frame_by_state(columns: Mapping[str, Any], states: Labels) -> "DataFrame":
    """Columns whose rows go through the states once or more, with one for each dimension."""
    fields, rounds = states.fields(), len(columns["state"]) // len(states)
    shown: dict[str, Any] = {}
    for header, cells in columns.items():
        if header != "state":
            shown[header] = cells
        elif not fields:
            shown[header] = list(cells)
        else:
            for name, values in fields.items():
                is_taken = name != "state" and name in columns
                shown[f"state.{name}" if is_taken else name] = np.tile(values, rounds)
    return data_frame(shown.items())
