"""Prove the values of a process in which a policy can linger, all but free, for ages.

On a large frozen lake a careful walker can stay safe for 1e20 steps, and a proof that allows for
one rounding in each step proves nothing. So the values are enclosed by those of two bounding MDPs
in which nobody lingers. The lower has a tiny toll on every step. In the upper,
states of all but equal value are merged, so that moving among them takes no steps.
"""

import numpy as np

from graphplan.engine.analysis import analyse
from graphplan.engine.certified import Accuracy, Answer, solve_certified
from graphplan.engine.ordering import Order, best_order, by_component
from graphplan.engine.process import Process, Work
from graphplan.engine.reachability import ChoiceGraph
from graphplan.engine.reduction import Reduction
from graphplan.engine.rows import Floats, Indices, owners

ATTEMPTS = {1e-12: (1e-11, 1e-9), 1e-14: (1e-12, 1e-10, 1e-8)}
"""Each toll, and how close merged values may be. Both are relative. Larger ones make the two proofs
easier, and smaller ones the gap narrower."""


def solve_between_bounds(
    process: Process, order: Order, accuracy: Accuracy, work: Work
) -> Answer | None:
    """The policy of the lower process, and values between the two. None if they are far apart."""
    finer = accuracy._replace(tolerance=accuracy.tolerance / 4, finds_ties=False)
    above, proven = np.full(process.state_count, np.inf), work.proven_tolerance
    guess, work.gave_up_sweeps = work.unproven_values, True  # Where a policy lingers, so do sweeps.
    for toll, closenesses in ATTEMPTS.items():
        charged = process.paying(process.reward - toll * accuracy.floor, process.reward_size)
        lower = solve_certified(charged, order, finer, work, guess=guess)
        if lower is None:
            continue
        below = lower.values - lower.error_bound * ~process.is_end
        for closeness in closenesses:
            above = np.minimum(above, _merged_values(process, lower.values, closeness, finer, work))
            values, error = (above + below) / 2, (above - below) / 2
            if (excess := accuracy.excess(values, error)) <= 1:
                return Answer(values, lower.policy, lower.tied, float(error.max()))
            proven = min(proven, excess * accuracy.tolerance)
            if np.isfinite(above).all():  # Merging more states would only widen the gap.
                break
        if 100 * accuracy.tolerance < proven < np.inf:
            break  # A toll a hundred times smaller cannot close this gap.
    work.proven_tolerance = proven  # The bounding MDPs' own proofs say nothing of this one.
    return None


def _leaders(process: Process, values: Floats, closeness: float) -> Indices:
    """For each state, the one that stands for all those of about its value."""
    live = np.flatnonzero(~process.is_end)
    ranked = live[np.argsort(values[live], kind="stable")]
    is_first = np.append(True, np.diff(values[ranked]) > closeness * np.abs(values[ranked[1:]]))
    leader = np.arange(process.state_count, dtype=np.uint32)
    leader[ranked] = ranked[is_first][np.cumsum(is_first) - 1]
    return leader


def _merged_values(
    process: Process, values: Floats, closeness: float, accuracy: Accuracy, work: Work
) -> Floats:
    """An upper bound on each value: a merged state has the choices of all its members."""
    unknown, leader = np.full(process.state_count, np.inf), _leaders(process, values, closeness)
    choices, owner = np.arange(len(process.reward)), leader[owners(process.choice_start)]
    merged, _ = process.regroup(choices, owner, leader, process.state_count)
    graph, reduction = ChoiceGraph(merged), None
    if not process.leak:
        found = analyse(merged, graph, must_end=True)
        if found.gains.any() or found.oscillating.inside.any():
            return unknown
        reduction = Reduction(merged, graph, found, must_end=True)
        merged, graph = reduction.process, ChoiceGraph(reduction.process)
    answer = solve_certified(
        merged, best_order(by_component(merged), graph), accuracy, work, guess=values
    )
    if answer is None:
        return unknown
    values = answer.values if reduction is None else reduction.expand_values(answer.values)
    return np.asarray(values[leader] + answer.error_bound * ~process.is_end)
