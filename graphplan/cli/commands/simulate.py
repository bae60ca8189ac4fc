"""`graphplan simulate`."""

from typing import Annotated

import graphplan as gp
from graphplan.cli.answers import answer_file, read_policy
from graphplan.cli.episodes import Episodes, flag
from graphplan.cli.flags import argument, given
from graphplan.cli.output import Draw, Output
from graphplan.cli.solving import Objective, Solver
from graphplan.cli.source import Source

_POLICY = "STATE=ACTION pairs, or a .json or .csv file. By default the best policy."


def simulate(
    source: Source,
    objective: Objective,
    episodes: Episodes,
    output: Output,
    policy: Annotated[list[str] | None, argument(_POLICY, "[POLICY]...")] = None,
    draw: Draw = None,
    confidence: Annotated[float | None, flag("The interval's level. By default 0.95.", "X")] = None,
) -> None:
    """Run episodes under a policy, and give the mean return with its confidence interval.

    Try: graphplan simulate game in=stay
    """
    output.check(source, draw, answer_file(policy or []))
    loaded = source.load().packed()
    followed = (
        read_policy(policy, loaded, objective) if policy else Solver().solve(loaded, objective)
    )
    keywords = given(**vars(episodes), confidence=confidence)
    discount = objective.keywords(loaded).get("discount")
    output.report(loaded, gp.simulate(loaded.model, followed, discount, **keywords), draw)
