"""Solve, explain and draw search problems and Markov decision processes on NetworkX graphs."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_PACKAGES = ("errors", "model", "problems", "search", "mdp", "study", "formats", "display")


def __getattr__(name: str) -> Any:
    for package in _PACKAGES:
        module = import_module(f"graphplan.{package}")
        if name in getattr(module, "__all__", ()):
            return getattr(module, name)
    raise AttributeError(f"module 'graphplan' has no attribute {name!r}")
