"""Where steps are free, take of the tied choices those that arrive soonest.

A free step puts nothing at stake, so on a frozen lake a policy that needs 1e20 steps ties with one
that needs 100. Every policy of tied choices earns the values, as long as it does arrive. Finding
the quickest is a problem of its own, in which each step costs 1.
"""

import numpy as np

from graphplan.engine.backup import pessimistic_value, q_values_of
from graphplan.engine.modified_policy_iteration import ModifiedPolicyIteration
from graphplan.engine.ordering import best_order, by_component, policy_towards_the_end
from graphplan.engine.process import Process, Work, best_choices, last_marked
from graphplan.engine.reachability import ChoiceGraph, end_components, make_proper
from graphplan.engine.rows import Indices, Mask

ACCURACY, TIE = 1e-9, 1e-12
"""To what share the expected steps are solved, and within what share they count as equal."""


def soonest(process: Process, policy: Indices, tied: Mask, is_settled: Mask | None) -> Indices:
    """A best policy, changed wherever a free choice ties and another tied one takes fewer steps.

    It has arrived at an end, in a state that `is_settled`, and in a loop that it never leaves.
    """
    graph = ChoiceGraph(process)
    goes_on = ~process.is_end if is_settled is None else ~(process.is_end | is_settled)
    chosen = graph.choices_of(policy, goes_on)
    has_free_tie = goes_on & graph.states_with(tied & (process.reward == 0))
    rivals = tied & ~chosen & has_free_tie[graph.owner]
    if not rivals.any():
        return policy
    goes_on &= ~graph.states_with(end_components(graph, chosen).inside)
    allowed = (chosen | rivals) & goes_on[graph.owner]
    timed = process.restrict(allowed).paying(np.full(np.count_nonzero(allowed), -1.0))
    quickest = _quickest(timed, preferred=chosen[allowed])
    policy = policy.copy()
    policy[goes_on] = np.flatnonzero(allowed)[quickest[goes_on]]
    return policy


def _quickest(timed: Process, preferred: Mask) -> Indices:
    """A policy that ends. Its number of steps needs no proof, since no value depends on it."""
    order, policy = best_order(by_component(timed)), policy_towards_the_end(timed)
    start = np.where(timed.is_end, 0.0, pessimistic_value(timed))
    solver = ModifiedPolicyIteration(timed, order, 1.0, Work(), start, policy)
    with np.errstate(all="ignore"):
        solver.converge(ACCURACY)
        is_best = best_choices(timed, q_values_of(timed, solver.values), TIE)
    policy = last_marked(timed.choice_start, is_best)
    policy[ChoiceGraph(timed).owner[is_best & preferred]] = np.flatnonzero(is_best & preferred)
    make_proper(timed, policy)
    return policy
