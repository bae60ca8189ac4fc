"""The options that say what is best, and how to find it."""

from dataclasses import dataclass
from typing import Annotated, Any

import graphplan as gp
from graphplan.cli import usercode
from graphplan.cli.flags import Section, given
from graphplan.cli.source import Loaded
from graphplan.cli.waiting import working
from graphplan.errors import InvalidModelError
from graphplan.search.heuristics import own_heuristic
from graphplan.study.solve import METHODS

flag = Section("Solving")
_METHODS = ", ".join(f"{method.name} ({method.short})" for method in METHODS.values())

Discount = Annotated[float | None, flag("From 0 to 1. By default 1, or the built-in's own.", "X")]
Minimize = Annotated[bool, flag("Read the rewards as costs.")]
Method = Annotated[str | None, flag(f"By default one that fits. One of {_METHODS}.", "NAME")]
Heuristic = Annotated[
    str | None, flag("'own' for the model's, or file.py:name for a function or a mapping.", "NAME")
]


@dataclass(frozen=True)
class Objective:
    """What counts as best, and how nearly it must be found."""

    discount: Discount = None
    tolerance: Annotated[float | None, flag("The largest relative error in a value.", "X")] = None
    minimize: Minimize = False
    must_end: Annotated[bool, flag("Allow only policies that end for certain.")] = False

    def keywords(self, loaded: Loaded) -> dict[str, Any]:
        """These options, and those of the model, for any function that solves it."""
        return {**given(discount=loaded.discount), **given(**vars(self)), **loaded.options}


@dataclass(frozen=True)
class Solver:
    """The algorithm and its own options."""

    method: Method = None
    heuristic: Heuristic = None
    horizon: Annotated[int | None, flag("Plan for this many steps only.", "N")] = None
    sweeps: Annotated[int | None, flag("Stop value iteration after N sweeps.", "N")] = None
    in_place: Annotated[bool, flag("Make those sweeps in place.")] = False
    exact: Annotated[bool, flag("Give values as fractions.")] = False

    def solve(self, loaded: Loaded, objective: Objective, trace: bool = False) -> Any:
        """A plan or a solution. One with a horizon has its steps without a trace."""
        trace = trace and self.horizon is None
        own = vars(self) | {"heuristic": find_heuristic(self.heuristic, loaded), "trace": trace}
        with working("solving"):
            return gp.solve(loaded.model, **given(**own), **objective.keywords(loaded))


def find_heuristic(name: str | None, loaded: Loaded) -> Any:
    """The heuristic that `--heuristic` names."""
    if name is None:
        return None
    if usercode.is_reference(name):
        return usercode.find(name)
    if name != "own":
        raise InvalidModelError(f"--heuristic takes 'own' or file.py:name, not {name!r}.")
    heuristic = own_heuristic(loaded.model, **loaded.options)
    if heuristic is None:
        raise InvalidModelError("this model has no heuristic. Use --heuristic file.py:name.")
    return heuristic
