"""`graphplan learn`."""

from typing import Annotated, Literal

import graphplan as gp
from graphplan.cli.episodes import Episodes, flag
from graphplan.cli.flags import given
from graphplan.cli.output import Draw, Output
from graphplan.cli.solving import Discount, Minimize, Objective
from graphplan.cli.source import Source


def learn(
    source: Source,
    episodes: Episodes,
    output: Output,
    draw: Draw = None,
    method: Annotated[
        Literal["q_learning", "q-learning", "sarsa"],
        flag("q_learning, the default, or sarsa.", "NAME"),
    ] = "q_learning",
    discount: Discount = None,
    minimize: Minimize = False,
    learning_rate: Annotated[
        float | None, flag("The size of an update. By default it decays.", "X")
    ] = None,
    exploration: Annotated[
        float | None, flag("The chance of a random action. By default it decays.", "X")
    ] = None,
    random_starts: Annotated[bool, flag("Start each episode in a random state.")] = False,
) -> None:
    """Learn a policy from episodes, by Q-learning or SARSA, and compare it with the best.

    Try: graphplan learn gridworld --draw curve.svg
    """
    output.check(source, draw)
    loaded = source.load()
    keywords = Objective(discount=discount, minimize=minimize).keywords(loaded) | given(
        **vars(episodes),
        learning_rate=learning_rate,
        exploration=exploration,
        random_starts=random_starts,
    )
    learner = gp.sarsa if method == "sarsa" else gp.q_learning
    output.report(loaded, learner(loaded.model, **keywords), draw)
