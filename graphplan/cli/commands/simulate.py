"""`graphplan simulate`."""

from typing import Annotated

from typer import Argument

import graphplan as gp
from graphplan.cli.answers import answer_file, read_answer
from graphplan.cli.flags import given, section
from graphplan.cli.output import Draw, Output
from graphplan.cli.solving import Objective, Seed
from graphplan.cli.source import Source

flag = section("Episodes")
Episodes = Annotated[int | None, flag("How many episodes to run.", "N", min=1)]
MaxSteps = Annotated[int | None, flag("The step limit of an episode.", "N", min=1)]
_POLICY = "STATE=ACTION pairs, or a .json or .csv file. By default the best policy."


def simulate(
    source: Source,
    objective: Objective,
    output: Output,
    policy: Annotated[
        list[str] | None, Argument(metavar="[POLICY]...", help=_POLICY, show_default=False)
    ] = None,
    draw: Draw = None,
    episodes: Episodes = None,
    max_steps: MaxSteps = None,
    confidence: Annotated[float | None, flag("Of the interval. By default 0.95.", "X")] = None,
    seed: Seed = None,
) -> None:
    """Run episodes under a policy, and give the mean return with its confidence interval."""
    output.check(source, draw, answer_file(policy or []))
    loaded = source.load()
    solving = objective.keywords(loaded)
    followed = read_answer(policy, loaded) if policy else gp.solve(loaded.model, **solving)
    keywords = given(episodes=episodes, max_steps=max_steps, confidence=confidence, seed=seed)
    discount = solving.get("discount")
    simulation = gp.simulate(loaded.model, followed, discount, **keywords, **loaded.options)
    output.report(loaded, simulation, draw)
