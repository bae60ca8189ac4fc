"""`graphplan compare`."""

from typing import Annotated

import graphplan as gp
from graphplan.cli import usercode
from graphplan.cli.episodes import Seed
from graphplan.cli.flags import given
from graphplan.cli.jobs import Jobs, executor_for
from graphplan.cli.output import Draw, Output
from graphplan.cli.solving import Heuristic, Objective, find_heuristic, flag
from graphplan.cli.source import Source
from graphplan.cli.typed import read_list


def compare(
    source: Source,
    objective: Objective,
    output: Output,
    draw: Draw = None,
    method: Annotated[
        list[str] | None, flag("An algorithm to keep. Repeat for more. By default all.", "NAME")
    ] = None,
    extra: Annotated[
        list[str] | None, flag("Your own function of the model. Repeat for more.", "FILE.py:NAME")
    ] = None,
    heuristic: Heuristic = None,
    seed: Seed = None,
    jobs: Jobs = 1,
) -> None:
    """Run every algorithm that fits a model, and tabulate answers, work and time.

    Try: graphplan compare romania --draw searches.svg
    """
    output.check(source, draw)
    loaded = source.load()
    keywords = objective.keywords(loaded) | given(
        methods=read_list(method) or None,
        extra={usercode.split(name)[1]: usercode.find(name) for name in extra or ()},
        heuristic=find_heuristic(heuristic, loaded),
        seed=seed,
    )
    with executor_for(jobs) as executor:
        comparison = gp.compare(loaded.model, executor=executor, **keywords)
    output.report(loaded, comparison, draw)
