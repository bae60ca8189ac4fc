"""Moved to `optimum`."""

from graphplan.engine.optimum import solve_between_bounds

__all__ = ["solve_between_bounds"]
