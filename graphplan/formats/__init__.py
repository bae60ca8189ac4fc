"""Models from files and from other libraries, and back: one module for each family of formats."""

from graphplan.formats.answers import read_answers, read_heuristic, read_policy
from graphplan.formats.arrays import from_arrays, to_arrays
from graphplan.formats.cells import from_grid
from graphplan.formats.dynamics import from_dynamics
from graphplan.formats.gymnasium import from_gymnasium
from graphplan.formats.registry import read, write

__all__ = [
    "from_arrays",
    "from_dynamics",
    "from_grid",
    "from_gymnasium",
    "read",
    "read_answers",
    "read_heuristic",
    "read_policy",
    "to_arrays",
    "write",
]
