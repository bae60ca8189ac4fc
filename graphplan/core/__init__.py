"""The vocabulary of every layer: protocols, numbers, shared keywords, and the checks on them."""

from graphplan.core.options import Weight
from graphplan.core.protocols import (
    Action,
    ActionPath,
    Cost,
    MDPFromMapping,
    MDPMapping,
    MDPProblem,
    Outcome,
    Outcomes,
    PolicyMapping,
    Reward,
    State,
    StatePath,
    StateProblem,
    ValuesMapping,
)

__all__ = [
    "Action",
    "ActionPath",
    "Cost",
    "MDPFromMapping",
    "MDPMapping",
    "MDPProblem",
    "Outcome",
    "Outcomes",
    "PolicyMapping",
    "Reward",
    "State",
    "StatePath",
    "StateProblem",
    "ValuesMapping",
    "Weight",
]
