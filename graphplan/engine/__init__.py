"""All that exists for size or for proof: packed arrays, Numba, graph analysis and error bounds."""

from graphplan.engine.packed import PackedGraph, PackedMDP, PackedSearch

__all__ = ["PackedGraph", "PackedMDP", "PackedSearch"]
