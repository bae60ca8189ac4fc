"""Models from files and from other libraries, and back: one module for each format."""

from graphplan.formats.arrays import from_arrays, to_arrays
from graphplan.formats.policies import read_policy
from graphplan.formats.reading import read
from graphplan.formats.toytext import from_gymnasium
from graphplan.formats.writing import write

__all__ = ["from_arrays", "from_gymnasium", "read", "read_policy", "to_arrays", "write"]
