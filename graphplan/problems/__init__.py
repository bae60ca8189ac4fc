"""The built-in problems."""

from graphplan.problems.catalogue import stay_or_quit
from graphplan.problems.gridworld import GridEnv, GridWorld, Transition
from graphplan.problems.inventory import InventoryMDP
from graphplan.problems.isle import MDPSwampIsle, SwampIsleProblem
from graphplan.problems.puzzle import SlidingPuzzle
from graphplan.problems.random_mdp import RandomMDP
from graphplan.problems.romania import RomaniaProblem
from graphplan.problems.tram import MagicTramProblem, MDPMagicTram

__all__ = [
    "GridEnv",
    "GridWorld",
    "InventoryMDP",
    "MDPMagicTram",
    "MDPSwampIsle",
    "MagicTramProblem",
    "RandomMDP",
    "RomaniaProblem",
    "SlidingPuzzle",
    "SwampIsleProblem",
    "Transition",
    "stay_or_quit",
]
