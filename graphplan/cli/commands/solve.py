"""`graphplan solve`."""

from typing import Annotated

from graphplan.cli.output import Draw, Grid, Output, Pick, flag, save_drawing
from graphplan.cli.solving import Objective, Solver
from graphplan.cli.source import Source
from graphplan.errors import CycleError, UndefinedValueError


def solve(
    source: Source,
    objective: Objective,
    solver: Solver,
    output: Output,
    draw: Draw = None,
    steps: Annotated[bool, flag("Tabulate the algorithm's steps.")] = False,
    grid: Grid = None,
    pick: Pick = "tram",
) -> None:
    """Find a cheapest path, or the best policy and its values.

    Try: graphplan solve tram-mdp --set fail_probability=0.4 --exact
    """
    output.check(source, draw)
    loaded = source.load()
    try:
        result = solver.solve(loaded, objective, trace=steps)
    except (CycleError, UndefinedValueError) as error:
        if draw is not None:  # The figure shows the cycle or the states that the error names.
            save_drawing(loaded, error, draw)
        raise
    output.report(loaded, result, draw, steps=steps, grid=grid, pick=pick)
