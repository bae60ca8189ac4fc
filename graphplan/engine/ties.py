"""Moved to `reduction`."""

from graphplan.engine.reduction import ImproperTies

__all__ = ["ImproperTies"]
