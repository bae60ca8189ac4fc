"""Turn columns of numbers into a validated packed graph, and back.

Every way to the engine ends here: classes, NetworkX graphs, arrays and files. Rows are screened all
at once, and `model.validation` says what is wrong with the first that fails.
"""

from array import array
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import count
from typing import Any, NoReturn, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from graphplan.engine.labels import ListLabels, numbered
from graphplan.engine.packed import PackedGraph, PackedMDP, PackedSearch
from graphplan.engine.rows import (
    Floats,
    Integers,
    Mask,
    keep_items,
    lengths_of,
    owners,
    take_rows,
)
from graphplan.engine.scenery import Scenery, read_scenery
from graphplan.errors import InvalidModelError
from graphplan.model.mistakes import check_hashable, no_actions
from graphplan.model.numbers import EPSILON, LARGEST_EXACT, is_number, plain_number
from graphplan.model.sorting import stable_sorted
from graphplan.model.transitions import Transitions, grid_shape
from graphplan.model.validation import checked_cost, checked_outcomes, sum_to_one

Column: TypeAlias = Sequence[Any] | NDArray[Any]

MOST_EXACT_EDGES = 200_000
"""A larger MDP keeps only floats, since it is far too large to be solved in fractions."""


def pack_transitions(found: Transitions, for_one_search: bool = False) -> PackedGraph:
    """Pack what was read. Arrays `for_one_search` have no hints, and name actions on demand."""
    states, is_end = ListLabels(found.states, found.numbers), np.zeros(len(found.states), bool)
    is_end[list(found.ends)] = True
    if for_one_search:
        actions, action, scenery = (
            found.action,
            np.arange(len(found.action), dtype=np.uint32),
            Scenery(),
        )
    else:
        actions, action = _numbered_actions(found.action)
        hints = found.node_hints() if found.node_hints else ()
        scenery = read_scenery(states, hints, grid_shape(found.graph_hints))
        scenery = replace(scenery, picked_actions=found.picked_actions)
    shape = PackedGraph(
        states=states,
        actions=actions,
        choice_start=np.asarray(found.choice_start, np.uint32),
        action=action,
        target=np.asarray(found.target, np.uint32),
        is_end=is_end,
        start=found.start,
        start_distribution=np.array(chances) if (chances := found.start_distribution) else None,
        has_goals=found.has_goals,
        scenery=scenery,
    )
    if found.outcome_start is not None:
        return checked_mdp(shape, found.outcome_start, found.probability, found.reward)
    key = found.key if for_one_search or found.key is None else list(found.key)
    return replace(checked_search(shape, found.cost), key=key, heuristic=found.heuristic)


def _numbered_actions(names: Sequence[Any]) -> tuple[list[Any], NDArray[Any]]:
    numbers: dict[Any, int] = defaultdict(count().__next__)
    try:
        action = array("I", list(map(numbers.__getitem__, names)))
    except TypeError:
        for name in names:
            check_hashable(name, "the action")
        raise
    return list(numbers), np.asarray(action)


def unpack(packed: PackedGraph) -> Transitions:
    """A packed model in its own names and numbers, from which its graph can be made."""
    states, scenery = list(packed.states), packed.scenery
    size = () if scenery.terrain is None else scenery.terrain.shape
    look: dict[str, Any] = dict(zip(("rows", "cols"), size, strict=False))
    found = Transitions(
        states=states,
        numbers=numbered(states),
        start=packed.start,
        ends=np.flatnonzero(packed.is_end).tolist(),
        choice_start=packed.choice_start.tolist(),
        action=packed.actions_of(np.arange(len(packed.action))),
        target=packed.target.tolist(),
        node_hints=lambda: map(scenery.node_attributes, count(), states),
        graph_hints=look,
        picked_actions=scenery.picked_actions,
    )
    if packed.start_distribution is not None:
        found.start_distribution = packed.start_distribution.tolist()
    if isinstance(packed, PackedMDP):
        found.outcome_start = packed.outcome_start.tolist()
        found.probability, found.reward = (column.tolist() for column in packed.own_numbers())
    elif isinstance(packed, PackedSearch):
        found.cost, found.key = packed.own_costs(), packed.key
        found.has_goals = packed.knows_its_goals
    return found


def aimed(
    packed: PackedGraph, start: Any, goals: Collection[Any] | None, counts_steps: bool = False
) -> PackedGraph:
    """A packed model with another start, other goals, or a cost of 1 for each step."""
    if counts_steps and isinstance(packed, PackedSearch):
        packed = PackedSearch(**vars(bare(packed)), cost=np.ones(packed.edge_count), key=packed.key)
    if goals is None or not isinstance(packed, PackedMDP):
        return packed if start is None and goals is None else packed.aimed(start, goals)
    return checked_mdp(
        bare(packed).aimed(start, goals), packed.outcome_start, *packed.own_numbers()
    )


def bare(packed: PackedGraph) -> PackedGraph:
    """The states, choices and targets alone."""
    return PackedGraph(**{name: getattr(packed, name) for name in PackedGraph.__annotations__})


def pack_search_as_mdp(search: PackedGraph, minimize: bool) -> PackedMDP:
    """An MDP of certain outcomes, whose rewards are minus the costs unless to `minimize`."""
    assert isinstance(search, PackedSearch)
    shape, edges = _named_apart(search)
    cost = search.cost if search.fits_floats else np.array(search.own_costs(), object)
    reward = cost[edges] if minimize else 0 - cost[edges]
    return checked_mdp(shape, np.arange(len(reward) + 1), np.ones(len(reward)), reward)


def _named_apart(search: PackedSearch) -> tuple[PackedGraph, Integers | slice]:
    """The open edges, such that a policy can tell each by its action's name, and which they are.

    Of parallel edges with one name, the cheapest stays. Where one name leads from a state to
    several others, those actions become `(name, next_state)`.
    """
    key = owners(search.choice_start).astype(np.int64) * len(search.actions) + search.action
    if (np.diff(np.sort(key, kind="stable")) > 0).all() and search.cost_summary[2] < np.inf:
        return bare(search), slice(None)
    cost = search.cost if search.fits_floats else np.argsort(np.argsort(search.own_costs()))
    order = np.lexsort((cost, search.target, key))
    is_cheapest = np.append(True, (np.diff(key[order]) > 0) | (np.diff(search.target[order]) > 0))
    kept = order[is_cheapest & (search.cost[order] < np.inf)]
    _, group, sharing = np.unique(key[kept], return_inverse=True, return_counts=True)
    action, target = search.action[kept], search.target[kept]
    numbers = numbered(search.actions)
    for edge in np.flatnonzero(sharing[group] > 1):
        name = search.actions[int(action[edge])], search.states[int(target[edge])]
        action[edge] = numbers.setdefault(name, len(numbers))
    choice_start = np.searchsorted(key[kept] // len(search.actions), range(search.state_count + 1))
    columns: Any = {"choice_start": choice_start, "action": action, "target": target}
    return replace(bare(search), actions=list(numbers), **columns), kept


def checked_search(shape: PackedGraph, cost: Column) -> PackedSearch:
    """Give the edges of a bare `PackedGraph` their costs. Ints and fractions are kept as well."""
    costs, given = as_floats(cost), exact_numbers(cost)
    graph = PackedSearch(**vars(shape), cost=costs, as_given=given)
    if not graph.cost_summary[0] > -np.inf:
        edge = int(np.argmin(costs > -np.inf))
        checked_cost(*shape.name_choice(edge), cost[edge])
    return graph if sums_fit_floats(costs, given) else replace(graph, fits_floats=False)


def sums_fit_floats(costs: Floats, given: Sequence[Any] | None) -> bool:
    """Whether floats rank sums of costs as the exact numbers that were given would."""
    if given is None:
        return True
    with np.errstate(over="ignore"):
        total = np.abs(costs).sum(where=costs < np.inf)
    is_fraction = (type(number) is Fraction and number.denominator > 1 for number in given)
    return bool(total < LARGEST_EXACT) and not (Fraction in map(type, given) and any(is_fraction))


def as_floats(numbers: Column) -> Floats:
    """The numbers as floats, with NaN for whatever is not one."""
    if isinstance(numbers, np.ndarray) and numbers.dtype != object:
        return np.asarray(numbers, np.float64)
    try:
        return np.asarray(array("d", numbers))  # Unlike NumPy, `array` refuses text and None.
    except (TypeError, ValueError, OverflowError):
        return np.array([float(number) if is_number(number) else np.nan for number in numbers])


def exact_numbers(numbers: Column) -> Sequence[Any] | None:
    """The numbers as Python's own, or None if floats say all that there is to them."""
    if isinstance(numbers, np.ndarray):
        is_long = numbers.dtype.kind in "iu" and np.abs(numbers).sum(dtype=float) >= LARGEST_EXACT
        if not (is_long or numbers.dtype == object):
            return None
        numbers = list(numbers.tolist())
    kinds = set(map(type, numbers))
    if all(issubclass(kind, float | np.floating) for kind in kinds):
        return None
    if kinds <= {int, float, Fraction}:
        return numbers
    return [plain_number(number) if is_number(number) else number for number in numbers]


def checked_mdp(
    shape: PackedGraph, outcome_start: ArrayLike, probability: Column, reward: Column
) -> PackedMDP:
    """Give the choices of a bare `PackedGraph` their outcomes, with a reward for each edge.

    Choices of end states are dropped unread. Actions are put in order, repeated outcomes are
    merged, impossible ones dropped, and rounded probabilities rescaled.
    """
    starts, given = np.asarray(outcome_start, np.uint32), shape
    columns: list[NDArray[Any]] = [as_floats(probability), as_floats(reward)]
    if len(probability) <= MOST_EXACT_EDGES:
        columns += _exact_columns(probability, reward)
    shape, choices = _order_choices(shape)
    if choices is not None:
        starts, edges = take_rows(starts, choices)
        shape = replace(shape, target=shape.target[edges])
        columns = [column[edges] for column in columns]
    if not shape.state_count:
        raise InvalidModelError("the model has no states.")
    if (is_stuck := (lengths_of(shape.choice_start) == 0) & ~shape.is_end).any():
        raise no_actions(shape.states[int(is_stuck.argmax())])
    if (faulty := _first_faulty_choice(starts, columns[0], columns[1])) is not None:
        choice = faulty if choices is None else int(choices[faulty])
        _refuse(given, choice, np.asarray(outcome_start), probability, reward)
    columns[0] = _rescaled(starts, columns[0])
    return _with_expected_rewards(*_merged(shape, starts, columns))


def _exact_columns(*columns: Column) -> list[NDArray[Any]]:
    """The numbers as they were given, if floats would lose any of them."""
    own = [exact_numbers(column) for column in columns]
    for numbers in filter(None, own):
        kinds = set(map(type, numbers))
        is_long = kinds <= {int, float} and max(map(abs, numbers)) > LARGEST_EXACT
        if is_long or Fraction in kinds:
            pairs = zip(own, columns, strict=True)
            return [np.fromiter(kept or as_floats(raw).tolist(), object) for kept, raw in pairs]
    return []


def _order_choices(shape: PackedGraph) -> tuple[PackedGraph, Integers | None]:
    """Sort each state's choices by action and drop those of end states. Also say which moved."""
    actions = stable_sorted(shape.actions)
    rank = numbered(actions)
    action = np.array([rank[name] for name in shape.actions], np.uint32)[shape.action]
    shape = replace(shape, actions=actions, action=action)
    state = owners(shape.choice_start)
    key = state.astype(np.int64) * len(actions) + action
    is_live = ~shape.is_end[state]
    if is_live.all() and (key[1:] >= key[:-1]).all():
        return shape, None
    order = np.argsort(key, kind="stable")
    order = order[is_live[order]]
    choice_start = keep_items(shape.choice_start, is_live)
    return replace(shape, choice_start=choice_start, action=action[order]), order


def _first_faulty_choice(starts: Integers, probability: Floats, reward: Floats) -> int | None:
    is_sound: Mask = lengths_of(starts) > 0
    if is_sound.all():
        is_valid = (probability >= 0) & np.isfinite(reward)
        if not is_valid.all():
            return int(starts.searchsorted(is_valid.argmin(), "right")) - 1
        is_sound = sum_to_one(starts[:-1], probability)
    return None if is_sound.all() else int(is_sound.argmin())


def _refuse(
    shape: PackedGraph, choice: int, starts: Integers, probability: Column, reward: Column
) -> NoReturn:
    edges = range(starts[choice], starts[choice + 1])
    outcomes = [(shape.states[shape.target.item(e)], probability[e], reward[e]) for e in edges]
    checked_outcomes(*shape.name_choice(choice), outcomes)
    raise InvalidModelError(f"the probabilities of {shape.describe(choice)} must sum to 1.")


def _rescaled(starts: Integers, probability: Floats) -> Floats:
    total, lengths = np.add.reduceat(probability, starts[:-1]), lengths_of(starts)
    is_off = np.abs(total - 1) > EPSILON * lengths
    if not is_off.any():
        return probability
    return np.asarray(probability / np.repeat(np.where(is_off, total, 1), lengths))


def _merged(
    shape: PackedGraph, starts: Integers, columns: list[NDArray[Any]]
) -> tuple[PackedGraph, Integers, list[NDArray[Any]]]:
    """Drop outcomes of probability 0, and merge those with the same target and reward."""
    target = shape.target
    is_possible = columns[0] > 0
    if not is_possible.all():
        starts, target = keep_items(starts, is_possible), target[is_possible]
        columns = [column[is_possible] for column in columns]
    key = owners(starts).astype(np.int64) * shape.state_count + target
    ranked = np.sort(key, kind="stable")
    if (ranked[1:] == ranked[:-1]).any():
        order, repeats = np.argsort(key, kind="stable"), ranked[1:] == ranked[:-1]
        shared = np.flatnonzero(np.append(repeats, False) | np.append(False, repeats))
        order[shared] = order[shared][np.lexsort((columns[1][order[shared]], ranked[shared]))]
        reward = columns[-1][order]
        is_first = np.append(True, (ranked[1:] != ranked[:-1]) | (reward[1:] != reward[:-1]))
        firsts = np.flatnonzero(is_first)
        starts, target = keep_items(starts, is_first), target[order[firsts]]
        pairs = zip(columns[::2], columns[1::2], strict=True)
        columns = [
            c for p, r in pairs for c in (np.add.reduceat(p[order], firsts), r[order[firsts]])
        ]
    return replace(shape, target=target), starts, columns


def _with_expected_rewards(
    shape: PackedGraph, starts: Integers, columns: Sequence[NDArray[Any]]
) -> PackedMDP:
    (probability, reward, *exact), firsts = columns, starts[:-1]
    expected, size = reward[firsts], None
    varies = np.repeat(expected, lengths_of(starts)) != reward
    if varies.any():
        mean = np.add.reduceat(probability * reward, firsts)
        size = np.add.reduceat(probability * np.abs(reward), firsts)
        # A fair bet must not look like a gain because of rounding: repeated, it would be endless.
        mean[np.abs(mean) <= 4 * EPSILON * size] = 0
        expected = np.where(np.logical_or.reduceat(varies, firsts), mean, expected)
    return PackedMDP(
        **vars(shape),
        outcome_start=np.asarray(starts, np.uint32),
        probability=probability,
        reward=expected,
        outcome_reward=None if size is None else reward,
        reward_size=size if size is not None and reward.min() < 0 < reward.max() else None,
        as_given=np.column_stack(exact) if exact else None,
    )
