"""Questions about a model: solve it, explain it, compare, sweep and simulate."""

from graphplan.study.changes import Change
from graphplan.study.compare import Comparison, compare
from graphplan.study.explain import Advice, Explanation, Finding, explain
from graphplan.study.judges import Run
from graphplan.study.messages import Message
from graphplan.study.simulate import Simulation, simulate
from graphplan.study.solve import solve
from graphplan.study.sweep import Sweep, sweep

__all__ = [
    "Advice",
    "Change",
    "Comparison",
    "Explanation",
    "Finding",
    "Message",
    "Run",
    "Simulation",
    "Sweep",
    "compare",
    "explain",
    "simulate",
    "solve",
    "sweep",
]
