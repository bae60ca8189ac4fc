"""`graphplan sweep`."""

from typing import Annotated, Any

import graphplan as gp
from graphplan.cli.flags import argument, given
from graphplan.cli.jobs import Jobs, executor_for
from graphplan.cli.output import Draw, Output
from graphplan.cli.solving import Method, Objective, flag
from graphplan.cli.source import Loaded, Source
from graphplan.cli.typed import read_values
from graphplan.errors import InvalidModelError

_NAME = "'discount', or any name that --set takes."
_VALUES = "Values, or a range first:last:step with both of its ends."


def sweep(
    source: Source,
    name: Annotated[str, argument(_NAME, "NAME")],
    values: Annotated[list[str], argument(_VALUES, "VALUES...")],
    objective: Objective,
    output: Output,
    draw: Draw = None,
    method: Method = None,
    max_solves: Annotated[
        int | None, flag("The most extra solves spent on locating changes.", "N", min=0)
    ] = None,
    jobs: Jobs = 1,
) -> None:
    """Solve over the values of a parameter, and locate where the best policy changes.

    Try: graphplan sweep tram-mdp fail_probability 0:1:0.1
    """
    output.check(source, draw)
    name, points = name.replace("-", "_"), read_values(values)
    swept: Any
    if name == "discount":
        if objective.discount is not None:
            raise InvalidModelError("the sweep sets the discount; leave out --discount.")
        loaded = source.load()._replace(discount=None)
        swept = loaded.model
    else:
        loaded = _first_that_loads(source, name, points)

        def swept(value: Any) -> Any:
            return source.load_with(**{name: value}).model

    keywords = objective.keywords(loaded) | given(method=method, max_solves=max_solves)
    with executor_for(jobs) as executor:
        result = gp.sweep(swept, points, name=name, executor=executor, **keywords)
    output.report(loaded, result, draw)


def _first_that_loads(source: Source, name: str, points: list[Any]) -> Loaded:
    """A point that fails gets its own row, but if all of them do, the command is at fault."""
    errors = []
    for point in points:
        try:
            return source.load_with(**{name: point})
        except Exception as error:
            errors.append(error)
    raise errors[0]
