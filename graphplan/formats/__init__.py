"""Models from files and from other libraries, and back: one module for each format."""

from graphplan.formats.reading import read

__all__ = ["read"]
