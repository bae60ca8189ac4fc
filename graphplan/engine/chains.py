"""Moved to `long_run`."""

from graphplan.engine.long_run import Estimate, Recurrence

__all__ = ["Estimate", "Recurrence"]
