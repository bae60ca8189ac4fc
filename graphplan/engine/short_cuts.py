"""Pack a large built-in problem without calling its methods. Tests hold both ways equal."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

import numpy as np

from graphplan.core.grid import Cell, Terrain
from graphplan.core.numbers import is_number
from graphplan.core.options import Query
from graphplan.core.states import check_size
from graphplan.engine import thresholds
from graphplan.engine.grids import grid_world, slippery_grid, walking_grid
from graphplan.engine.labels import RangeLabels
from graphplan.engine.packed import PackedGraph, PackedMDP, PackedSearch
from graphplan.engine.packing import aimed
from graphplan.engine.rows import Indices, Integers, owners, starts_from
from graphplan.engine.scenery import Scenery
from graphplan.problems.gridworld import REWARDS, GridWorld
from graphplan.problems.inventory import InventoryMDP
from graphplan.problems.isle import MDPSwampIsle, SwampIsleProblem
from graphplan.problems.random_mdp import RandomMDP
from graphplan.problems.tram import MagicTramProblem, MDPMagicTram

Tram = MagicTramProblem | MDPMagicTram


def short_cut(problem: Any, query: Query) -> PackedGraph | None:
    """A large built-in's arrays, unless they would lose an exact number or lack a named state.

    A subclass may change the rules, and so has none.
    """
    if type(problem) not in _SHORT_CUTS:
        return None
    pack, edge_count = _SHORT_CUTS[type(problem)]
    if edge_count(problem) < thresholds.SHORT_CUT:
        return None
    numbers = filter(is_number, (getattr(problem, field.name) for field in fields(problem)))
    if any(float(number) != number for number in numbers):
        return None
    packed, goals = pack(problem), query.goals
    if not all(state is None or state in packed.states for state in [query.start, *(goals or ())]):
        return None
    # Other end states would give an MDP's own end states moves, which its arrays do not have.
    if goals is not None and isinstance(packed, PackedMDP) and not query.keeps_ends:
        return None
    return aimed(packed, query)


def _rides(line: Tram) -> int:
    """How many stops, from the first on, offer the tram."""
    last = min(line.destination // line.tram_factor, line.destination - 1)
    return max(0, last - line.starting + 1)


def _by_stop(line: Tram, *at_tram_stops: Any, elsewhere: Any, dtype: type = np.uint32) -> Any:
    """A column with several entries for each stop with a tram, then one for each other stop."""
    width, rides = len(at_tram_stops), _rides(line)
    column: Any = np.empty(width * rides + line.state_count - 1 - rides, dtype)
    for place, entry in enumerate(at_tram_stops):
        column[place : width * rides : width] = entry
    column[width * rides :] = elsewhere
    return column


def _tram(line: Tram) -> PackedGraph:
    count, rides = line.state_count, _rides(line)
    stops, factor = np.arange(count, dtype=np.uint32), line.tram_factor if rides else 0
    ridden = stops[:rides] * np.uint32(factor) + np.uint32(line.starting * max(factor - 1, 0))
    walked, others = stops[1 : rides + 1], stops[rides + 1 :]
    choice_start = np.arange(rides, rides + count + 1, dtype=np.uint32)
    choice_start[:rides] = np.arange(0, 2 * rides, 2, dtype=np.uint32)
    choice_start[-1] -= 1
    positions = np.zeros((2, count))
    positions[0] = np.arange(line.starting, line.destination + 1, dtype=float)
    shape: dict[str, Any] = {
        "states": RangeLabels(count, line.starting),
        "actions": ["tram", "walk"],
        "choice_start": choice_start,
        "action": _by_stop(line, 0, 1, elsewhere=1),
        "is_end": stops == count - 1,
        "start": 0,
        "scenery": Scenery(positions=positions.T, picked_actions=line.picked_actions),
    }
    cost = _by_stop(line, line.tram_cost, line.walk_cost, elsewhere=line.walk_cost, dtype=float)
    if isinstance(line, MagicTramProblem):
        target = _by_stop(line, ridden, walked, elsewhere=others)
        return PackedSearch(**shape, target=target, cost=cost)
    ride = [(ridden, line.success_probability), (stops[:rides], line.fail_probability)]
    ride = [(stops[:rides], 1.0)] if line.tram_factor == 1 else [part for part in ride if part[1]]
    targets, chances = zip(*ride, strict=True)
    return PackedMDP(
        **shape,
        outcome_start=starts_from(_by_stop(line, len(ride), 1, elsewhere=1)),
        target=_by_stop(line, *targets, walked, elsewhere=others),
        probability=_by_stop(line, *chances, 1, elsewhere=1, dtype=float),
        reward=np.subtract(0, cost, out=cost),
    )


def _isle(isle: SwampIsleProblem | MDPSwampIsle, start: Cell | None = None) -> PackedSearch:
    cost = np.where(isle.is_swamp, float(isle.swamp_cost), float(isle.walking_cost))
    return walking_grid(isle.terrain, cost, start, [isle.destination] if isle.destination else [])


def _slippery_isle(isle: MDPSwampIsle) -> PackedMDP:
    check_size("the isle", isle.state_count, 16 * isle.state_count)
    return slippery_grid(_isle(isle), isle.fail_probability)


def pack_grid_world(world: GridWorld) -> PackedMDP:
    """A grid world's arrays. Map files take this way at any size."""
    reward = np.array([REWARDS.get(kind, 0.0 - world.step_cost) for kind in Terrain])[world.terrain]
    for cell in world.exits or ():
        reward[cell] = world.reward(cell)
    ends = [end for end in [world.goal, *(world.exits or ())] if end and world.is_end_state(end)]
    packed = grid_world(world.terrain, reward, world.turns, world.rules, ends)
    return packed.aimed(world.starting, None)


def _inventory(shop: InventoryMDP) -> PackedMDP:
    room = shop.capacity - np.arange(shop.state_count)
    choice_start = starts_from(np.minimum(room, shop.max_order) + 1)
    order = _counting_from(np.zeros_like(room), choice_start).astype(np.int64)
    shelf = owners(choice_start) + order
    fewest_left = np.maximum(shelf - shop.max_demand, 0)
    outcome_start = starts_from(shelf - fewest_left + 1)
    demands, sells_out = shop.max_demand + 1, fewest_left == 0
    probability = np.full(outcome_start[-1], 1 / demands)
    probability[outcome_start[:-1][sells_out]] = (demands - shelf[sells_out]) / demands
    return PackedMDP(
        states=RangeLabels(shop.state_count),
        actions=list(range(min(shop.max_order, shop.capacity) + 1)),
        choice_start=choice_start,
        action=order.astype(np.uint32),
        outcome_start=outcome_start,
        target=_counting_from(fewest_left, outcome_start),
        probability=probability,
        reward=shop.profit(shelf, order),
        is_end=np.zeros(shop.state_count, bool),
        start=shop.starting,
    )


def _counting_from(firsts: Integers, starts: Indices) -> Indices:
    """Rows that each count upward from their own first number."""
    numbers = np.arange(starts[-1], dtype=np.uint32)
    numbers += np.repeat(firsts.astype(np.uint32) - starts[:-1], np.diff(starts))  # Wraps around.
    return numbers


def _random(mdp: RandomMDP) -> PackedMDP:
    target, probability, reward = mdp.draw()
    return PackedMDP(
        states=RangeLabels(mdp.nb_states),
        actions=list(range(mdp.nb_actions)),
        choice_start=np.arange(0, len(reward) + 1, mdp.nb_actions, dtype=np.uint32),
        action=np.tile(np.arange(mdp.nb_actions, dtype=np.uint32), mdp.nb_states),
        outcome_start=np.arange(0, target.size + 1, mdp.nb_outcomes, dtype=np.uint32),
        target=target.ravel(),
        probability=probability.ravel(),
        reward=reward,
        is_end=np.zeros(mdp.nb_states, bool),
        start=mdp.starting,
    )


_SHORT_CUTS: dict[type, tuple[Callable[[Any], PackedGraph], Callable[[Any], int]]] = {
    MagicTramProblem: (_tram, lambda line: 2 * line.state_count),
    MDPMagicTram: (_tram, lambda line: 2 * line.state_count),
    SwampIsleProblem: (lambda isle: _isle(isle, isle.starting), lambda isle: 4 * isle.state_count),
    MDPSwampIsle: (_slippery_isle, lambda isle: 16 * isle.state_count),
    GridWorld: (pack_grid_world, lambda world: 12 * world.terrain.size),
    InventoryMDP: (_inventory, lambda s: s.state_count * (s.max_order + 1) * (s.max_demand + 1)),
    RandomMDP: (_random, lambda mdp: mdp.state_count * mdp.nb_actions * mdp.nb_outcomes),
}
"""For each built-in: how to pack it, and about how many edges it has."""
