"""Solve a model as the flags ask."""

from typing import Annotated, Any

import graphplan as gp
from graphplan.cli.answers import Loaded
from graphplan.cli.keywords import Keywords, keywords_of
from graphplan.cli.messages import working
from graphplan.cli.models import Source
from graphplan.study.methods import METHODS, find_method

_SOLVERS = gp.solve, *(method.function for method in METHODS.values())

Solving = Annotated[Keywords, keywords_of("Solving", *_SOLVERS)]
"""The method, and the options of all methods."""
Objective = Annotated[
    Keywords, keywords_of("Solving", *_SOLVERS, only="discount tolerance minimize must_end")
]
"""What counts as best, and how nearly it must be found."""


def loaded_for(source: Source, solving: Keywords) -> Loaded:
    """The model, loaded as the method needs it."""
    method = solving.given.get("method")
    is_reach = method is not None and find_method(method).function is gp.reach_probability
    return source.load_beside_ends() if is_reach else source.load()


def solved(loaded: Loaded, solving: Keywords, trace: bool = False) -> Any:
    """A plan or a solution. One with a horizon has its steps without a trace."""
    keywords = solving.read(loaded)
    if trace and "horizon" not in keywords:
        keywords["trace"] = True
    with working("solving"):
        return gp.solve(loaded.problem, **keywords)
