"""Labelled real-time dynamic programming (Bonet and Geffner): back up along simulated trials.

A state is labelled solved once backups change nothing that the greedy policy can reach from it.
Trials end at solved states, so they move on to the outcomes that are still open. The answer is
proven in envelope.py.
"""

from functools import partial
from random import Random
from typing import Unpack

from graphplan.core.numbers import Number
from graphplan.core.options import MDPOptions
from graphplan.core.public import public
from graphplan.core.validation import check_integer
from graphplan.mdp.envelope import Envelope, PartialSolution
from graphplan.mdp.lazy import LazyMDP
from graphplan.model.loading import Model, objective
from graphplan.search.heuristics import Heuristic


def trials(envelope: Envelope, random: Random) -> int:
    """Run trials until the start is solved, and count them."""
    count, solved = 0, set[int]()
    for start in envelope.starts:
        while start not in solved and not envelope.is_stalled:
            count += 1
            visited = trial(envelope, start, solved, random)
            while visited and check_solved(envelope, visited.pop(), solved):
                pass
            for state in reversed(visited):  # What the trial has learnt goes back to the start.
                envelope.backup(state)
    return count


def trial(envelope: Envelope, start: int, solved: set[int], random: Random) -> list[int]:
    """Act greedily and back up each state on the way, up to an end state or a solved one.

    In a vast model a trial could stray for ever, so it also ends once it has lost far more than the
    start is thought to be worth.
    """
    state, visited, lost = start, [], 0.0
    while state not in solved and not envelope.is_stalled:
        visited.append(state)
        envelope.backup(state)
        reward, outcomes = envelope.greedy[state]
        if not outcomes or (lost := lost - reward) > 2 * abs(envelope.values[start]):
            break
        draw = random.random()
        for probability, state in outcomes:  # noqa: B007
            if (draw := draw - probability) < 0:
                break
    return visited


def check_solved(envelope: Envelope, state: int, solved: set[int]) -> bool:
    """Label all that the greedy policy reaches from a state, if none of it changes any more."""
    is_settled, seen, closed = True, {state}, []
    waiting = [] if state in solved else [state]
    while waiting:
        closed.append(state := waiting.pop())
        if not envelope.is_small(envelope.backup(state), state):
            is_settled = False
            continue
        for _, successor in envelope.greedy[state][1]:
            if successor not in solved and successor not in seen:
                seen.add(successor)
                waiting.append(successor)
    if is_settled:
        solved.update(closed)
    else:
        for state in reversed(closed):
            envelope.backup(state)
    return is_settled


@public
def lrtdp(
    model: Model,
    heuristic: Heuristic | None = None,
    *,
    discount: Number | None = None,
    tolerance: float = 1e-6,
    seed: int | None = 0,
    **options: Unpack[MDPOptions],
) -> PartialSolution:
    """The best policy from the start, by greedy trials that label the states that they have solved.

    Parameters
    ----------
    $explored_mdp
    $objective
    seed : int or None, default 0
        For the outcomes of the trials. It changes the work, and not the values.
    $model_options

    Returns
    -------
    PartialSolution
        On the states that its policy can reach. Its `iterations` counts the trials.

    Raises
    ------
    InvalidModelError
        If there is no start, or if the heuristic proves to be no bound.
    LimitError
        If the search passes `max_states`, the values cannot be proven, or a class with no heuristic
        is too large to read.

    Examples
    --------
    >>> from graphplan import MDPMagicTram
    >>> solution = lrtdp(MDPMagicTram(2, 13, 0.2))
    >>> solution.policy, round(solution.values[2], 6)
    ({2: 'walk', 3: 'tram', 6: 'tram', 12: 'walk'}, -7.0)
    """
    if seed is not None:
        check_integer("the seed", seed, 0)
    mdp = LazyMDP(*objective(model, discount, tolerance, options), heuristic)
    return Envelope(mdp).prove(partial(trials, random=Random(seed and int(seed))), "lrtdp")
