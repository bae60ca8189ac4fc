"""`graphplan check`."""

from typing import Annotated

import graphplan as gp
from graphplan.cli.answers import answer_file, read_answer
from graphplan.cli.flags import argument
from graphplan.cli.messages import NOT_OPTIMAL
from graphplan.cli.output import Draw, Output
from graphplan.cli.solving import Objective
from graphplan.cli.source import Source
from graphplan.cli.waiting import working

_ANSWER = "A path's states or actions, a policy as STATE=ACTION pairs, or a .json or .csv file."


def check(
    source: Source,
    answer: Annotated[list[str], argument(_ANSWER, "ANSWER...")],
    objective: Objective,
    output: Output,
    draw: Draw = None,
) -> int:
    """Say whether a path or a policy is optimal. The exit status is 3 if it is not.

    Try: graphplan check tram walk tram tram walk
    """
    output.check(source, draw, answer_file(answer))
    loaded = source.load()
    with working("checking"):
        found, loaded = read_answer(answer, loaded, objective)
        verdict = gp.check(loaded.model, found, **objective.keywords(loaded))
    output.report(loaded, verdict, draw)
    return 0 if verdict else NOT_OPTIMAL
