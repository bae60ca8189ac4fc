"""`graphplan check`."""

from typing import Annotated

from typer import Argument, Exit

import graphplan as gp
from graphplan.cli.answer_files import answer_file
from graphplan.cli.answers import read_answer
from graphplan.cli.messages import NOT_OPTIMAL
from graphplan.cli.output import Draw, Output
from graphplan.cli.solving import Objective
from graphplan.cli.source import Source
from graphplan.cli.waiting import working

_ANSWER = "A path's states or actions, a policy as STATE=ACTION pairs, or a .json or .csv file."


def check(
    source: Source,
    answer: Annotated[list[str], Argument(metavar="ANSWER...", help=_ANSWER, show_default=False)],
    objective: Objective,
    output: Output,
    draw: Draw = None,
) -> None:
    """Say whether a path or a policy is optimal. The exit status is 3 if it is not.

    Try: graphplan check tram walk tram tram walk
    """
    output.check(source, draw, answer_file(answer))
    loaded = source.load()
    with working("checking"):
        found, loaded = read_answer(answer, loaded, objective)
        verdict = gp.check(loaded.model, found, **objective.keywords(loaded))
    output.report(loaded, verdict, draw)
    if not verdict:
        raise Exit(NOT_OPTIMAL)
