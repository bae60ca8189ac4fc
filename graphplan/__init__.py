"""Solve, explain and draw search problems and Markov decision processes on NetworkX graphs.

>>> import graphplan as gp
>>> cost, states, actions = gp.solve(gp.MagicTramProblem(2, 13))
>>> cost, states
(6.0, [2, 3, 6, 12, 13])

The public names are those in the `__all__` of each layer, so that each is registered once.
"""

from typing import TYPE_CHECKING

from graphplan import (
    core,
    display,
    engine,
    errors,
    exam,
    formats,
    mdp,
    model,
    problems,
    search,
    study,
    text,
)
from graphplan.core import *
from graphplan.display import *
from graphplan.engine import *
from graphplan.errors import *
from graphplan.exam import *
from graphplan.formats import *
from graphplan.mdp import *
from graphplan.model import *
from graphplan.problems import *
from graphplan.search import *
from graphplan.study import *

__version__ = "0.3.0"

__all__: list[str] = []
__all__ += errors.__all__
__all__ += core.__all__
__all__ += model.__all__
__all__ += problems.__all__
__all__ += engine.__all__
__all__ += search.__all__
__all__ += mdp.__all__
__all__ += study.__all__
__all__ += formats.__all__
__all__ += display.__all__
__all__ += exam.__all__

if not TYPE_CHECKING:  # A type checker would take any misspelt name for one that exists.

    def __getattr__(name: str) -> None:
        hint = text.suggestion(name, __all__)
        raise AttributeError(f"module 'graphplan' has no attribute {name!r}.{hint}")
