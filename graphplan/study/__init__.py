"""Questions about a model: solve it, explain it, compare, benchmark, sweep and simulate."""

from graphplan.study.benchmark import Benchmark, benchmark
from graphplan.study.changes import Change
from graphplan.study.compare import Comparison, compare
from graphplan.study.explain import Advice, Explanation, explain
from graphplan.study.findings import Finding
from graphplan.study.judges import Run
from graphplan.study.messages import Message
from graphplan.study.simulate import Simulation, simulate
from graphplan.study.solve import solve
from graphplan.study.sweep import Sweep, sweep

__all__ = [
    "Advice",
    "Benchmark",
    "Change",
    "Comparison",
    "Explanation",
    "Finding",
    "Message",
    "Run",
    "Simulation",
    "Sweep",
    "benchmark",
    "compare",
    "explain",
    "simulate",
    "solve",
    "sweep",
]
