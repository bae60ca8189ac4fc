"""Gymnasium's toy-text environments, from the table of transitions that they keep as `P`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sized
from itertools import count
from typing import Any, TypeVar

import numpy as np

from graphplan.core.options import NO_QUERY, Query
from graphplan.core.protocols import Action
from graphplan.core.public import public
from graphplan.engine.labels import ListLabels, RangeLabels, numbered
from graphplan.engine.packed import PackedMDP
from graphplan.engine.scenery import Scenery
from graphplan.errors import InvalidModelError
from graphplan.formats.edges import EdgeList

FORM = "{state: {action: [(probability, next_state, reward, terminated), ...]}}"
Item = TypeVar("Item")
TERRAIN = {b"H": "pit", b"G": "goal"}


@public
def from_gymnasium(env: object) -> PackedMDP:
    """The MDP of a toy-text environment or of its table `P`, on its own state and action numbers.

    A terminating step leads to the added end state "done", unless its target is one in which
    nothing more can happen, like a hole in FrozenLake. Wrappers and time limits are not included.

    Parameters
    ----------
    env : gymnasium.Env or dict
        An environment with a table of transitions `P`, or that table.

    Returns
    -------
    PackedMDP
        It starts where the environment does, which may be a distribution over states.

    Raises
    ------
    InvalidModelError
        If there is no such table, or it is not an MDP's.

    Examples
    --------
    >>> from_gymnasium({0: {0: [(1.0, 0, 5, True)]}}).states[:]
    [0, 'done']
    """
    return gymnasium_mdp(env, NO_QUERY)


def is_gymnasium(model: object) -> bool:
    """Whether this is an environment, or a table whose first outcome is like Gymnasium's."""
    if hasattr(model, "unwrapped"):
        return not isinstance(model, type)
    first: object = model if isinstance(model, Mapping | list) else getattr(model, "P", None)
    for _ in ("state", "action", "outcome"):
        if not isinstance(first, Mapping | list):
            return False
        first = next(
            (item for _, item in _items(first) if isinstance(item, Sized) and len(item)), None
        )
    return (
        isinstance(first, tuple | list) and len(first) == 4 and type(first[3]) in (bool, np.bool_)
    )


def gymnasium_mdp(env: object, query: Query) -> PackedMDP:
    """As `from_gymnasium`. A step that terminates in one of the goals still leads there."""
    inner = getattr(env, "unwrapped", env)
    table = dict(_items(_table(inner)))
    is_numbered = table.keys() == set(range(len(table)))
    states = list(range(len(table)) if is_numbered else table)
    place = numbered(states)
    numbers: dict[Action, int] = defaultdict(count().__next__)
    try:
        rows = [
            (place[state], numbers[_plain(action)], chance, place[target], reward, is_last)
            for state in states
            for action, outcomes in _items(table[state])
            for chance, target, reward, is_last in outcomes or [(0, state, 0, False)]
        ]
        source, action, probability, target, reward, terminated = np.array(rows, float).T
    except KeyError as error:
        raise InvalidModelError(f"a step leads to {error}, which is not a state of P.") from None
    except (TypeError, ValueError):
        raise InvalidModelError(f"P must be {FORM}.") from None
    # Gymnasium calls the distribution of the first state so, and Gym called it `isd`.
    chances = np.array(getattr(inner, "initial_state_distrib", getattr(inner, "isd", ())), float)
    possible = np.flatnonzero(chances)
    edges = EdgeList(
        states=RangeLabels(len(table)) if is_numbered else ListLabels(states, place),
        actions=list(numbers),
        source=source.astype(np.intp),
        action=action.astype(np.intp),
        target=target.astype(np.intp),
        is_end=~np.isin(np.arange(len(table)), source),
        start=int(possible[0]) if len(possible) == 1 else None,
        start_distribution=chances / chances.sum() if len(possible) > 1 else None,
        scenery=_scenery(inner, len(table)),
    ).with_goals(query.goals and [goal for goal in query.goals if goal in place])
    return edges.with_terminations(terminated != 0, reward).mdp(probability, reward)


def _table(env: object) -> Any:
    table = env if isinstance(env, Mapping | list) else getattr(env, "P", None)
    if table is None:
        advice = f"Pass gymnasium.make({env!r})" if isinstance(env, str) else f"It needs {FORM}"
        raise InvalidModelError(
            f"{type(env).__name__} has no table of transitions P, as FrozenLake, CliffWalking and "
            f"Taxi have. {advice}."
        )
    if getattr(env, "fickle_passenger", False):
        raise InvalidModelError("Taxi's table P leaves out the fickle passenger. Turn it off.")
    return table


def _items(actions: Iterable[Item]) -> Iterable[tuple[Action, Item]]:
    return actions.items() if hasattr(actions, "items") else enumerate(actions)


def _plain(action: Action) -> Action:
    return int(action) if isinstance(action, int | np.integer) else action


def _scenery(env: object, states: int) -> Scenery:
    """Where the states are the cells of a map, row by row, their places on it."""
    cells = getattr(env, "desc", None)
    shape: Any = np.shape(cells) if cells is not None else getattr(env, "shape", ())
    if np.shape(shape) != (2,) or np.prod(shape) != states:
        return Scenery()
    row, col = np.divmod(np.arange(states), shape[1])
    letters = enumerate([] if cells is None else np.ravel(cells).tolist())
    hints = {state: {"terrain": TERRAIN[sign]} for state, sign in letters if sign in TERRAIN}
    for state in np.flatnonzero(getattr(env, "_cliff", ())).tolist():
        hints[state] = {"terrain": "cliff"}
    positions = np.column_stack([col, -row]).astype(float)
    return Scenery(positions=positions, hints=hints, is_raster=True)
