"""Moved to `long_run`."""

from graphplan.engine.long_run import Components, Round

__all__ = ["Components", "Round"]
