"""Moved to `process`."""

from graphplan.engine.process import exact_edges, numbers_of

__all__ = ["exact_edges", "numbers_of"]
