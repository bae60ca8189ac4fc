"""The engine's two methods, which `solve` tries in this order, by the names that it reports."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Unpack

from graphplan.core.numbers import Number
from graphplan.core.options import MDPOptions, Settings
from graphplan.core.public import public
from graphplan.engine.optimum import MODIFIED, TOPOLOGICAL
from graphplan.mdp.mappings import warm_start
from graphplan.mdp.proof import best_solution
from graphplan.mdp.solution import Solution
from graphplan.model.loading import Model, objective
from graphplan.model.problem import Problem


def quickest_solution(
    problem: Problem,
    settings: Settings,
    initial_values: Mapping[Any, Number] | None = None,
    first: str = TOPOLOGICAL,
) -> Solution:
    """The proven solution. Initial values change how soon it is found, and not what it is."""
    mdp = problem.as_mdp(settings.minimize)
    guess = None if initial_values is None else warm_start(mdp, initial_values)
    return best_solution(problem, mdp, settings, guess, first=first)


@public
def topological_value_iteration(
    model: Model,
    discount: Number | None = None,
    tolerance: float = 1e-6,
    *,
    initial_values: Mapping[Any, Number] | None = None,
    **options: Unpack[MDPOptions],
) -> Solution:
    """Solve the strongly connected components in turn, each after those that it leads to."""
    problem, settings = objective(model, discount, tolerance, options)
    return _credited(quickest_solution(problem, settings, initial_values), TOPOLOGICAL)


@public
def modified_policy_iteration(
    model: Model,
    discount: Number | None = None,
    tolerance: float = 1e-6,
    *,
    initial_values: Mapping[Any, Number] | None = None,
    **options: Unpack[MDPOptions],
) -> Solution:
    """Improve a policy and evaluate it in part, by turns."""
    problem, settings = objective(model, discount, tolerance, options)
    return _credited(quickest_solution(problem, settings, initial_values, MODIFIED), MODIFIED)


def _credited(solution: Solution, asked: str) -> Solution:
    """If the method that was asked for handed the job on, the other is what finished it."""
    if solution.method == asked:
        return solution
    return replace(solution, method=asked, finished_by=solution.finished_by or solution.method)
