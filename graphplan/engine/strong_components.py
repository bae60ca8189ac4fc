"""Moved to `edges`."""

from graphplan.engine.edges import strong_components

__all__ = ["strong_components"]
