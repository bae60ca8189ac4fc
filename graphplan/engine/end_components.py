"""Moved to `reachability`."""

from graphplan.engine.reachability import EndComponents, end_components, surely_reaching

__all__ = ["EndComponents", "end_components", "surely_reaching"]
