"""Protocols, the graph schema and the packed form."""

from graphplan.model.convert import Model, pack, to_graph
from graphplan.model.packed import PackedGraph
from graphplan.model.protocols import (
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
    "Model",
    "Outcome",
    "Outcomes",
    "PackedGraph",
    "PolicyMapping",
    "Reward",
    "State",
    "StatePath",
    "StateProblem",
    "ValuesMapping",
    "pack",
    "to_graph",
]
