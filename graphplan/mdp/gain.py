"""Sort end components by the sign of the best mean reward that staying in them earns."""

from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from graphplan.errors import LimitError
from graphplan.mdp.backup import FINEST_CHANGE, improve_all
from graphplan.mdp.components import Loops, end_components, no_loops
from graphplan.mdp.engine import MOST_SOLVES, Engine, Work
from graphplan.mdp.exact import as_exact, evaluate_exactly
from graphplan.mdp.ordering import by_component
from graphplan.mdp.process import Numbers, Process
from graphplan.mdp.reach import Graph
from graphplan.model.rows import Indices, Mask

EXACT_STATES = 40
"""Components of both signs with at most this many states in all are decided in fractions."""
INPUT_NOISE = Fraction(1, 2**50)
FLOAT_NOISE = 1e-11
"""A mean this small beside the rewards around it is zero: for fractions of floats, and floats."""


class Gains(NamedTuple):
    """The end components that do not lose."""

    gaining: Mask
    """The states of the components whose best mean reward is positive."""
    policy: Indices
    """In those states, choices that stay and gain."""
    level: Loops
    """Elsewhere, the largest components in which every policy that stays has mean 0."""
    bias: Numbers
    """In those, moving from s to t earns `bias[s] - bias[t]`, whatever the way."""


def find_gains(process: Process, graph: Graph, allowed: Mask) -> Gains:
    """Look at the signs of the rewards first, and compute only where a component has both."""
    is_positive, is_negative = process.reward > 0, process.reward < 0
    gaining, policy = np.zeros(graph.state_count, bool), np.zeros(graph.state_count, np.uint32)
    if not is_positive.any():
        return Gains(
            gaining, policy, end_components(graph, allowed & ~is_negative), process.zeros()
        )
    loops = end_components(graph, allowed)
    if not loops.inside.any():
        return Gains(gaining, policy, no_loops(graph), process.zeros())

    sure = end_components(graph, loops.inside & ~is_negative).containing(graph, is_positive)
    paying = np.flatnonzero(sure.inside & is_positive)
    gaining[graph.owner[paying]], policy[graph.owner[paying]] = True, paying
    gaining = graph.attract(gaining, sure.inside, policy)

    decided = loops.containing(graph, sure.inside).inside
    mixed = loops.containing(graph, is_positive).inside & ~decided
    is_level, bias = loops.inside & ~is_positive & ~is_negative, process.zeros()
    if mixed.any():
        is_level[mixed] = _stop_at_best(process, graph, mixed, gaining, policy, bias)
    gaining = graph.attract(gaining, loops.inside, policy)
    return Gains(gaining, policy, end_components(graph, is_level & ~gaining[graph.owner]), bias)


def _stop_at_best(
    process: Process, graph: Graph, mixed: Mask, gaining: Mask, policy: Indices, bias: Numbers
) -> Mask:
    """Decide components by playing in them with the right to stop at any time.

    Policy iteration starts from stopping at once and changes a choice only for a strict gain. So
    if it comes to a policy that never stops, that policy has a positive mean. If not, it ends with
    values that no choice can beat, and the mean is 0 only along choices that match them.

    Adds to `gaining`, `policy` and `bias`, and returns which of the `mixed` choices match.
    """
    states = by_component(process).states
    states = states[graph.states_with(mixed)[states]]
    game, origin = _stopping_game(process, graph, mixed, states)
    noise: Any = 0 if game.is_exact else INPUT_NOISE if len(states) <= EXACT_STATES else FLOAT_NOISE
    game = as_exact(game) if noise is INPUT_NOISE else game
    game_graph, forward = Graph(game), np.arange(game.state_count, dtype=np.uint32)
    is_live, stop = ~game.is_end, game.choice_start[1:] - 1
    values, chosen = game.zeros(), stop.copy()
    for _ in range(MOST_SOLVES):
        before = chosen.copy()
        for order in (forward, forward[::-1].copy()):
            improve_all(game, order, values, chosen, noise)
        endless = ~game_graph.attract(~is_live, game_graph.choices_of(chosen, is_live))
        if endless.any():
            gaining[states[endless[:-1]]] = True
            policy[states[endless[:-1]]] = origin[chosen[endless]]
            # The rest of such a component is decided too, and leaves the game.
            leaving = game_graph.attract(endless, game_graph.all_choices())
            is_play = leaving[game_graph.owner] & (origin < graph.choice_count)
            game = game.paying(np.where(is_play, -1 - abs(game.reward), game.reward))
            chosen[leaving] = stop[leaving]
        elif np.array_equal(chosen, before):
            break
        values = _evaluate(game, chosen)
    else:
        raise LimitError("could not decide whether the loops of this model gain or lose.")
    bias[states] = values[:-1]
    shaped = game.shaped(values)
    moved = game.expect(game.target != np.repeat(game_graph.owner, np.diff(game.outcome_start)))
    margin = 4 * noise * (shaped.reward_size + moved * abs(values[game_graph.owner]))
    return np.asarray(shaped.reward >= -margin, bool)[origin < graph.choice_count]


def _stopping_game(
    process: Process, graph: Graph, mixed: Mask, states: Indices
) -> tuple[Process, Indices]:
    """These states, numbered from 0, with their mixed choices and a last choice that stops."""
    count = len(states)
    number = np.full(graph.state_count + 1, count, np.uint32)
    number[states] = np.arange(count)
    owner = np.append(number[graph.owner[mixed]], np.arange(count))
    order = np.argsort(owner, kind="stable")
    origin = np.r_[np.flatnonzero(mixed), np.full(count, graph.choice_count)][order]
    game = process.with_stop().select(origin, owner[order], count + 1)
    return game._replace(target=number[game.target]).sealed(), origin.astype(np.uint32)


def _evaluate(game: Process, policy: Indices) -> Numbers:
    if game.is_exact:
        return evaluate_exactly(game, policy)
    engine = Engine(game, 1.0, Work(evaluate_fully=True), game.zeros())
    engine.policy = policy
    engine.evaluate(FINEST_CHANGE)
    return np.maximum(engine.values, 0)
