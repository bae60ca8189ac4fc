"""Solvers for Markov decision processes."""

from graphplan.mdp.solution import Iterate, Schedule, Solution
from graphplan.mdp.solvers import (
    backward_induction,
    evaluate_policy,
    policy_iteration,
    qualities_from_state,
    value_iteration,
)

__all__ = [
    "Iterate",
    "Schedule",
    "Solution",
    "backward_induction",
    "evaluate_policy",
    "policy_iteration",
    "qualities_from_state",
    "value_iteration",
]
