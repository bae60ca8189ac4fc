"""The built-in problems."""

from graphplan.problems.game import stay_or_quit
from graphplan.problems.gridenv import GridEnv, Transition
from graphplan.problems.gridworld import GridWorld
from graphplan.problems.isle import MDPSwampIsle, SwampIsleProblem
from graphplan.problems.tram import MagicTramProblem, MDPMagicTram

__all__ = [
    "GridEnv",
    "GridWorld",
    "MDPMagicTram",
    "MDPSwampIsle",
    "MagicTramProblem",
    "SwampIsleProblem",
    "Transition",
    "stay_or_quit",
]
