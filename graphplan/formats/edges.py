"""Between a packed graph and lists of edges in any order, as files and libraries hold them."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from graphplan.core.numbers import Number
from graphplan.core.options import Weight, WeightOption
from graphplan.core.protocols import Action
from graphplan.core.states import check_size
from graphplan.core.validation import sum_to_one
from graphplan.engine.labels import Labels, ListLabels, numbered
from graphplan.engine.packed import PackedGraph, PackedMDP, PackedSearch
from graphplan.engine.packing import checked_mdp, checked_search
from graphplan.engine.process import Numbers
from graphplan.engine.rows import Floats, Integers, Mask, any_in_row, owners, starts_from
from graphplan.engine.scenery import Scenery
from graphplan.errors import InvalidModelError, Option
from graphplan.formats.files import ErrorAt, advice
from graphplan.formats.names import find_among
from graphplan.formats.numerals import number_array
from graphplan.problems.gridworld import added_end_state

NAME_THE_COSTS = advice(
    " Name the costs with {}, or pass {} to count steps.", Option("weight"), Option("weight", None)
)


@dataclass(frozen=True)
class EdgeList:
    """A model's edges by number, without their costs or probabilities."""

    states: Labels
    actions: Sequence[Action]
    source: Integers
    action: Integers
    target: Integers
    is_end: Mask
    start: int | None = None
    scenery: Scenery = field(default_factory=Scenery)
    start_distribution: Floats | None = None
    has_goals: bool = False
    key: NDArray[np.object_] | None = None
    """What tells each edge from those parallel to it."""
    discount: Number = 1.0
    is_chain: bool = False

    def with_ends(self, ends: Iterable[Hashable], role: str = "end") -> "EdgeList":
        """With these states, or those that these texts spell, as further end states."""
        is_end, states = self.is_end.copy(), self.states
        is_end[[states.index(find_among(states, end, role)) for end in ends]] = True
        return replace(self, is_end=is_end)

    def with_goals(self, goals: Iterable[Hashable] | None) -> "EdgeList":
        """As `with_ends`, for the goals of a question, if it names any."""
        return replace(self.with_ends(goals or (), "goal"), has_goals=goals is not None)

    def choices(self) -> Integers:
        """For each edge, a number that it shares with those of the same state and action."""
        key = self.source.astype(np.int64) * len(self.actions) + self.action
        return np.unique(key, return_inverse=True)[1]

    def search(self, cost: Numbers, two_way: bool | Mask = False) -> PackedSearch:
        """A search problem, in which the edges marked `two_way` also lead back."""
        edges = self
        if len(cost) and np.any(two_way):
            back = np.flatnonzero(two_way & (self.source != self.target))
            edges, cost = self._with_reversed(back), np.append(cost, cost[back])
        order = stable_order(edges.source)
        target = edges.target.astype(np.uint32)[order]
        action = target if edges.actions is edges.states else edges.action[order]
        choice_start = starts_from(np.bincount(edges.source, minlength=len(edges.states)))
        shape = edges._shape(choice_start, action, target)
        key = None if edges.key is None else edges.key[order].tolist()
        return replace(checked_search(shape, cost[order]), key=key)

    def _with_reversed(self, back: Integers) -> "EdgeList":
        actions, action = self._actions_back(back)
        return replace(
            self,
            actions=actions,
            source=np.append(self.source, self.target[back]),
            action=np.append(self.action, action),
            target=np.append(self.target, self.source[back]),
            key=None if self.key is None else np.append(self.key, self.key[back]),
        )

    def _actions_back(self, back: Integers) -> tuple[Sequence[Action], Integers]:
        """An edge keeps its action both ways, unless that is just the name of where it leads."""
        if self.actions is self.states:
            return self.states, self.source[back]
        namesakes = [-1 if (n := self.states.find(a)) is None else n for a in self.actions]
        is_own = np.zeros(len(self.actions), bool)
        is_own[self.action[np.array(namesakes)[self.action] != self.target]] = True
        action, numbers = self.action[back], numbered(self.actions)
        renamed = ~is_own[action]
        names = self.states.take(self.source[back[renamed]])
        action[renamed] = [numbers.setdefault(name, len(numbers)) for name in names]
        return list(numbers), action

    def mdp(
        self, probability: Numbers, reward: Numbers, error_at: ErrorAt | None = None
    ) -> PackedMDP:
        """An MDP, in which the edges that share a state and an action make one choice."""
        key = self.source.astype(np.int64) * len(self.actions) + self.action
        order = stable_order(key)
        firsts = np.flatnonzero(np.diff(key[order], prepend=-1))
        first_edges = firsts if isinstance(order, slice) else order[firsts]
        choice_start = starts_from(
            np.bincount(self.source[first_edges], minlength=len(self.states))
        )
        shape = self._shape(choice_start, self.action[first_edges], self.target[order])
        starts, probability = np.append(firsts, len(key)), probability[order]
        try:
            return checked_mdp(shape, starts, probability, reward[order])
        except InvalidModelError as error:  # Point at the choice whose probabilities are at fault.
            chances = probability.astype(float)
            is_suspect = ~sum_to_one(firsts, chances) | any_in_row(starts, chances < 0)
            for choice in np.flatnonzero(is_suspect).tolist():
                if error_at and f"{shape.describe(choice)} " in str(error):
                    raise error_at(int(first_edges[choice]), *error.args) from None
            raise

    def _shape(self, choice_start: Integers, action: Integers, target: Integers) -> PackedGraph:
        check_size("the model", len(self.states), len(target))
        return PackedGraph(
            states=self.states,
            actions=self.actions,
            choice_start=np.asarray(choice_start, np.uint32),
            action=np.asarray(action, np.uint32),
            target=np.asarray(target, np.uint32),
            is_end=self.is_end,
            start=self.start,
            start_distribution=self.start_distribution,
            has_goals=self.has_goals,
            scenery=self.scenery,
            discount=self.discount,
            is_chain=self.is_chain,
        )

    def with_terminations(self, terminated: Mask, reward: Numbers) -> "EdgeList":
        """Make the episode end on the `terminated` edges.

        Ending belongs to the edge, and the same state may also be entered without ending. So such
        an edge keeps its target only if nothing can follow there anyway, or if no episode is ever
        under way there. Otherwise it leads to an added end state.
        """
        goes_on = np.zeros(len(self.states), bool)
        goes_on[self.source[~terminated | (reward != 0)]] = True
        if self.start is not None or self.start_distribution is not None:
            is_met = np.arange(len(self.states)) == self.start
            if self.start_distribution is not None:
                is_met |= self.start_distribution > 0
            is_met[self.target[~terminated]] = True
            goes_on &= is_met
        is_entered = np.zeros(len(self.states), bool)
        is_entered[self.target[terminated]] = True
        is_end = self.is_end | (is_entered & ~goes_on)
        is_cut = terminated & ~is_end[self.target] & ~is_end[self.source]
        if not is_cut.any():
            return replace(self, is_end=is_end)
        hints = dict(self.scenery.hints)
        for number in np.unique(self.target[is_cut]).tolist():
            hints[number] = {**hints.get(number, {}), "cut_off": True}
        positions, chances = self.scenery.positions, self.start_distribution
        if positions is not None:
            positions = np.vstack([positions, (np.nan, np.nan)])
        return replace(
            self,
            states=ListLabels([*self.states, added_end_state(self.states)]),
            start_distribution=None if chances is None else np.append(chances, 0),
            scenery=replace(self.scenery, positions=positions, hints=hints),
            target=np.where(is_cut, len(self.states), self.target),
            is_end=np.append(is_end, True),
        )


def stable_order(keys: Integers) -> Integers | slice:
    """The order that sorts numbers from 0, and keeps equal ones in turn."""
    if (keys[1:] >= keys[:-1]).all():
        return slice(None)
    if keys.max() >= 2**31:
        return np.argsort(keys, kind="stable")
    # Sorting each key with its place in the low bits is several times as quick as `argsort`.
    marked = keys.astype(np.int64) << 32
    marked |= np.arange(len(keys))
    marked.sort()
    return marked & (2**32 - 1)


def refuse_for_mdp(weight: WeightOption, undirected: bool) -> None:
    """Only a search problem has costs to choose from, and can be read both ways."""
    if undirected or weight is not Weight.DEFAULT:
        raise InvalidModelError(
            "this is an MDP, whose transitions have a direction, a probability and a reward. "
            "Leave out ",
            Option("undirected" if undirected else "weight"),
            ".",
        )


def default_cost(
    known: Sequence[str], amounts: Sequence[str], numbers: Callable[[str], Numbers]
) -> str | None:
    """Which of the names that can mean a cost does: `cost`, else `weight`, else the only one.

    `amounts` names all that holds numbers, and `numbers` gives those under a name.
    """
    spelt = {name.casefold().split("(")[0].strip(): name for name in known}
    chosen = spelt.get("cost") or spelt.get("weight") or (known[0] if len(known) == 1 else None)
    rivals = [name for name in amounts if name != chosen]
    if chosen and chosen == spelt.get("weight") and rivals and np.all(numbers(chosen) == 1):
        raise InvalidModelError(
            f"{chosen!r} is 1 on every edge, which is what Gephi fills in, and {rivals[0]!r} may "
            "hold the real costs. Pass ",
            *advice("{} or {}.", Option("weight", rivals[0]), Option("weight", chosen)),
        )
    return chosen


def distribution_total(choice: Integers, numbers: Numbers) -> int | None:
    """1 or 100, if numbers sum to that over the edges of most choices, as probabilities would."""
    sizes, totals = np.bincount(choice), np.bincount(choice, numbers.astype(float))
    for total in (1, 100):
        fits = (np.abs(totals / total - 1) < 0.02) | (np.isnan(totals) & (sizes == 1))
        if (sizes > 1).any() and fits[sizes > 1].mean() >= 0.5 < fits[sizes > 0].mean():
            return total
    return None


def edge_columns(packed: PackedGraph) -> tuple[Integers, dict[str, Numbers]]:
    """The choice that each edge belongs to, and the edges' numbers by name."""
    if isinstance(packed, PackedMDP):
        probability, reward = packed.own_numbers()
        return owners(packed.outcome_start), {"probability": probability, "reward": reward}
    assert isinstance(packed, PackedSearch)
    cost = packed.cost if packed.as_given is None else number_array(packed.as_given)
    return np.arange(packed.edge_count), {"cost": cost}


def edge_keys(packed: PackedGraph) -> Sequence[Hashable] | None:
    """The key of each edge, if they say more than the actions and the order of the edges do."""
    keys = packed.key if isinstance(packed, PackedSearch) else None
    if not keys:
        return None
    pairs = zip(keys, packed.actions_of(np.arange(len(packed.action))), strict=True)
    return keys if any(key not in (None, 0, action) for key, action in pairs) else None
