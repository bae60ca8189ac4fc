"""The options of the commands that play episodes."""

from dataclasses import dataclass
from typing import Annotated

from graphplan.cli.flags import Section

flag = Section("Episodes")
Seed = Annotated[int | None, flag("The seed of the random draws. By default 0.", "N", min=0)]


@dataclass(frozen=True)
class Episodes:
    """How many episodes to play, for how long, and with which draws."""

    episodes: Annotated[int | None, flag("How many episodes to play.", "N", min=1)] = None
    max_steps: Annotated[int | None, flag("The step limit of an episode.", "N", min=1)] = None
    seed: Seed = None
