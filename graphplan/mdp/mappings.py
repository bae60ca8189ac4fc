"""Read-only mappings over arrays, so that a million values cost no million Python objects."""

from collections.abc import Callable, ItemsView, Iterator, Mapping, ValuesView
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphplan.engine.labels import Labels
from graphplan.engine.packed import PackedMDP
from graphplan.engine.rows import Indices, frozen

SHOWN = 20


class _ByState(Mapping[Any, Any]):
    """Compares equal to a dict, prints as one, and lists its values without looking up keys."""

    def _column(self) -> Iterator[Any]:
        raise NotImplementedError

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        # pandas aligns a column by its keys only if it is a dict, and would else list the keys.
        return dict

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        """To NumPy and matplotlib, the values."""
        return np.fromiter(self._column(), object, len(self)).astype(dtype or object)

    def copy(self) -> dict[Any, Any]:
        """The same as a plain dict, which can be edited."""
        return dict(self.items())

    def __or__(self, other: Mapping[Any, Any]) -> dict[Any, Any]:
        return self.copy() | dict(other.items())

    def values(self) -> ValuesView[Any]:
        return _Values(self)

    def items(self) -> ItemsView[Any, Any]:
        return _Items(self)

    def __repr__(self) -> str:
        shown = repr({state: self[state] for state in islice(self, SHOWN)})
        return shown if len(self) <= SHOWN else f"{shown[:-1]}, ... {len(self) - SHOWN:,} more}}"


class _Values(ValuesView[Any]):
    _mapping: _ByState

    def __iter__(self) -> Iterator[Any]:
        return self._mapping._column()

    def __repr__(self) -> str:
        return f"[{', '.join(map(repr, islice(self, SHOWN)))}{', ...' * (len(self) > SHOWN)}]"


class _Items(ItemsView[Any, Any]):
    _mapping: _ByState

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        return zip(self._mapping, self._mapping._column(), strict=True)


class Values(_ByState):
    """The value of each state. `array` holds them in the order of the packed model's states."""

    def __init__(self, states: Labels, array: NDArray[Any]):
        self.states = states
        self.array = frozen(array, array.dtype.type)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return Values, (self.states, self.array)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.array, dtype, copy=copy)

    def __getitem__(self, state: Any) -> Any:
        number = self.states.find(state)
        if number is None:
            raise KeyError(state)
        return self.array.item(number)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.states)

    def __len__(self) -> int:
        return len(self.array)

    def _column(self) -> Iterator[Any]:
        return iter(self.array if self.array.dtype == object else self.array.data)


class Policy(_ByState):
    """The action in each state that is not an end state.

    `choices` holds each state's choice in the packed model `mdp`, and means nothing at an end.
    Where they are dear to find, they may be given as a function, which is called on first use.
    """

    def __init__(self, mdp: PackedMDP, choices: Indices | Callable[[], Indices]):
        self.mdp, self._choices = mdp, choices

    @cached_property
    def choices(self) -> Indices:
        return frozen(self._choices() if callable(self._choices) else self._choices, np.uint32)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return Policy, (self.mdp, self._choices)

    def __getitem__(self, state: Any) -> Any:
        number = self.mdp.states.find(state)
        if number is None:
            raise KeyError(state)
        if self.mdp.is_end[number]:
            raise KeyError(f"{state!r} is an end state, so it has no action")
        return self.mdp.action_of(self.choices[number])

    def __iter__(self) -> Iterator[Any]:
        pairs = zip(self.mdp.states, self.mdp.is_end.data, strict=True)
        return (state for state, is_end in pairs if not is_end)

    def __len__(self) -> int:
        return self.mdp.state_count - int(np.count_nonzero(self.mdp.is_end))

    def _column(self) -> Iterator[Any]:
        actions = self.mdp.action[self.choices[~self.mdp.is_end]]
        return map(self.mdp.actions.__getitem__, actions.data)
