"""Models and results as tables."""

from graphplan.display.tables.choose import table

__all__ = ["table"]
