"""Turn columns of numbers into a validated packed graph, and one such graph into another.

Every way to the engine ends here: classes, NetworkX graphs, arrays and files. Rows are screened all
at once, and `core.validation` says what is wrong with the first that fails.
"""

from array import array
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NoReturn, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from graphplan.core.numbers import LARGEST_EXACT, Number, is_number, plain_number
from graphplan.core.options import Query
from graphplan.core.protocols import Action
from graphplan.core.sorting import stable_sorted
from graphplan.core.states import no_actions
from graphplan.core.validation import Branch, checked_cost, checked_outcomes
from graphplan.engine.labels import numbered
from graphplan.engine.outcomes import Batch, OutcomeWriter
from graphplan.engine.packed import PackedGraph, PackedMDP, PackedSearch
from graphplan.engine.rows import (
    Floats,
    Integers,
    frozen,
    lengths_of,
    owners,
    rises_in_rows,
    starts_from,
)
from graphplan.errors import InvalidModelError, Option

Column: TypeAlias = Sequence[Any] | NDArray[Any]

BATCH = 2**20
"""So many edges are packed in one call, on two threads."""
MOST_EXACT_EDGES = 200_000
"""A larger MDP keeps only floats, since it is far too large to be solved in fractions."""


def aimed(packed: PackedGraph, query: Query) -> PackedGraph:
    """A packed model with another start, other goals, or a cost of 1 for each step."""
    start, goals = query.start, query.goals
    if goals is not None and isinstance(packed, PackedSearch) and packed.is_cut_off:
        _refuse_to_pass_a_goal(packed, goals)
    if query.weight is None and isinstance(packed, PackedSearch):
        shape = replace(outline(packed), scenery=replace(packed.scenery, estimates=None))
        kept: dict[str, Any] = {"key": packed.key, "is_cut_off": packed.is_cut_off}
        packed = PackedSearch(**vars(shape), cost=np.ones(packed.edge_count), **kept)
    if goals is not None and isinstance(packed, PackedMDP):
        ends = packed.states.take(np.flatnonzero(packed.is_end)) if query.keeps_ends else []
        shape = outline(packed).aimed(start, [*goals, *ends])
        if (shape.is_end != packed.is_end).any():
            return checked_mdp(shape, packed.outcome_start, *packed.own_numbers())
        goals = None
    return packed if start is None and goals is None else packed.aimed(start, goals)


def _refuse_to_pass_a_goal(packed: PackedSearch, goals: Iterable[Hashable]) -> None:
    named = set(goals)
    for goal in packed.states.take(np.flatnonzero(packed.is_end)):
        if goal not in named:
            raise InvalidModelError(
                f"this model was packed only as far as its goal {goal!r}, so the moves from there "
                "are missing. For other goals, pass the model itself, or pack it with ",
                Option("goals", []),
                ".",
            )


def outline(packed: PackedGraph) -> PackedGraph:
    """The states, choices and targets alone."""
    return PackedGraph(**{name: getattr(packed, name) for name in PackedGraph.__annotations__})


def pack_search_as_mdp(search: PackedSearch, minimize: bool) -> PackedMDP:
    """An MDP of certain outcomes, whose rewards are minus the costs unless to `minimize`."""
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
        return outline(search), slice(None)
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
    return replace(outline(search), actions=list(numbers), **columns), kept


def checked_search(shape: PackedGraph, cost: Column) -> PackedSearch:
    """Give the edges of an outline their costs. Ints and fractions are kept as well."""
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
    """Give the choices of an outline their outcomes, with a reward for each edge.

    Choices of end states are dropped unread. Actions are put in order, repeated outcomes are
    merged, impossible ones dropped, and rounded probabilities rescaled.
    """
    starts = np.asarray(outcome_start, np.uint32)
    floats = as_floats(probability), as_floats(reward)
    batch = Batch.of(starts[:-1], lengths_of(starts), shape.target, *floats)
    exact = _exact_columns(probability, reward) if len(probability) <= MOST_EXACT_EDGES else []
    if exact:
        rewards = np.where(np.isfinite(batch.reward), exact[1], 0).tolist()
        keys = list(map(numbered(rewards).get, rewards))
        batch = batch._replace(reward_key=frozen(np.array(keys), np.int64))
    shape, batch = in_order(shape, batch)
    mdp = with_outcomes(shape, batch, (probability, reward))
    return replace(mdp, as_given=_merged_exactly(batch, *exact)) if exact else mdp


def with_outcomes(
    shape: PackedGraph, batch: Batch, as_given: tuple[Column, Column] | None = None
) -> PackedMDP:
    """The MDP of choices that are `in_order`. An error quotes the numbers `as_given`."""
    if not shape.state_count:
        raise InvalidModelError("the model has no states.")
    _refuse_cut_off_goals(shape)
    if (is_stuck := (lengths_of(shape.choice_start) == 0) & ~shape.is_end).any():
        raise no_actions(shape.states[int(is_stuck.argmax())])
    edges, choices = int(batch.length.sum()), len(batch.length)
    writer, step = OutcomeWriter(shape, edges), 1 + BATCH * choices // max(edges, 1)
    for first in range(0, choices, step):
        if (faulty := writer.add(batch.part(slice(first, first + step)))) is not None:
            _refuse(shape, batch, first + faulty, as_given)
    return writer.finished()


def _refuse_cut_off_goals(shape: PackedGraph) -> None:
    """A goal would seem out of reach, if the steps that end an episode in it lead elsewhere."""
    hints = shape.scenery.hints
    for number in np.flatnonzero(shape.is_end).tolist() if hints else ():
        if hints.get(number, {}).get("cut_off"):
            raise InvalidModelError(
                f"this model was read without the goal {shape.states[number]!r}, so the steps that "
                f"end an episode there lead to {shape.states[-1]!r} instead. Pass ",
                Option("goal", shape.states[number]),
                " with the environment or the table itself.",
            )


def _merged_exactly(batch: Batch, probability: Column, reward: Column) -> NDArray[np.object_]:
    """Each edge's `(probability, reward)` as given, merged as the floats are."""
    merged: dict[tuple[int, int, Number], Number] = {}
    choices = np.arange(len(batch.first))
    pairs = zip(choices.repeat(batch.length).tolist(), batch.edges(choices).tolist(), strict=True)
    for choice, edge in pairs:
        if batch.probability[edge]:
            outcome = choice, batch.target.item(edge), reward[edge]
            merged[outcome] = merged.get(outcome, 0) + probability[edge]
    rows = [(chance, paid) for (_, _, paid), chance in merged.items()]
    return np.array(rows, object).reshape(-1, 2)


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


def in_order(shape: PackedGraph, batch: Batch) -> tuple[PackedGraph, Batch]:
    """Sort each state's choices by action, and drop those of end states. No edge moves."""
    actions = stable_sorted(shape.actions)
    rank = numbered(actions)
    action = np.array([rank[name] for name in shape.actions], np.uint32).take(shape.action)
    lengths = lengths_of(shape.choice_start)
    choices: Integers | slice = slice(None)
    if not rises_in_rows(shape.choice_start, action):
        choices = np.lexsort((action, owners(shape.choice_start)))
    if lengths[shape.is_end].any():
        choices = np.arange(len(action))[choices][(~shape.is_end).repeat(lengths)]
    choice_start = starts_from(lengths * ~shape.is_end)
    shape = replace(shape, actions=actions, choice_start=choice_start, action=action[choices])
    return shape, batch.part(choices)


def _refuse(
    shape: PackedGraph, batch: Batch, choice: int, as_given: tuple[Column, Column] | None
) -> NoReturn:
    outcomes: list[Branch] = [(shape.states[to], p, r) for to, p, r in batch.outcomes(choice)]
    if as_given is not None:
        edges, (probability, reward) = batch.edges(np.array([choice])).tolist(), as_given
        outcomes = [(shape.states[batch.target.item(e)], probability[e], reward[e]) for e in edges]
    checked_outcomes(*shape.name_choice(choice), outcomes)
    raise InvalidModelError(f"the probabilities of {shape.describe(choice)} must sum to 1.")


def difference_between(own: PackedMDP, solved: PackedMDP) -> str:
    """Where two MDPs differ, whatever the order of their states, or nothing."""
    if own is solved:
        return ""
    numbers: list[Any] = list(map(own.states.find, solved.states))
    if None in numbers:
        return f"{solved.states[numbers.index(None)]!r} is not one of its states"
    if len(numbers) < own.state_count:
        return f"it has {own.state_count:,} states, and the result {len(numbers):,}"
    # As in Freivalds' check of a product, one random backup tells two matrices apart.
    random = np.random.default_rng(0).random
    values = 1 + random(own.state_count)
    weights = {action: 1 + random() for action in (*own.actions, *solved.actions)}
    ours, theirs = _checksums(own, values, weights), _checksums(solved, values[numbers], weights)
    is_alike = np.isclose(ours[:, numbers], theirs, rtol=1e-9, atol=1e-14).all(axis=0)
    if is_alike.all():
        return ""
    return f"the actions or their outcomes differ in state {solved.states[is_alike.argmin()]!r}"


def _checksums(mdp: PackedMDP, values: Floats, weights: Mapping[Action, float]) -> Floats:
    """For each state, weighted sums over its actions of the next value and of the reward."""
    weight = np.array([weights[action] for action in mdp.actions])[mdp.action]
    ahead = np.bincount(owners(mdp.outcome_start), mdp.probability * values[mdp.target])
    state = owners(mdp.choice_start)
    return np.array([np.bincount(state, weight * x, mdp.state_count) for x in (ahead, mdp.reward)])
