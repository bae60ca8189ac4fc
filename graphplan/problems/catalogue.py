"""The built-in problems by name, and the game, which is only data.

The keywords given here make the course's own instances.
"""

from functools import partial
from typing import Any

from graphplan.core.protocols import MDPFromMapping
from graphplan.problems.gridworld import GridWorld
from graphplan.problems.inventory import InventoryMDP
from graphplan.problems.isle import COURSE_SWAMPS, MDPSwampIsle, SwampIsleProblem
from graphplan.problems.puzzle import SlidingPuzzle
from graphplan.problems.random_mdp import RandomMDP
from graphplan.problems.romania import RomaniaProblem
from graphplan.problems.tram import MagicTramProblem, MDPMagicTram


def stay_or_quit() -> MDPFromMapping[str]:
    """Quit for 10, or stay for 4 and a two in three chance of another round."""
    return MDPFromMapping(
        {
            "in": {"stay": {"in": (2 / 3, 4), "out": (1 / 3, 5)}, "quit": {"out": (1, 10)}},
            "out": {},
        }
    )


_ISLE: dict[str, Any] = {"nb_rows": 3, "nb_cols": 4, "swamp_spots": COURSE_SWAMPS}

BUILT_INS: dict[str, partial[Any]] = {
    "tram": partial(MagicTramProblem, starting=2, destination=13),
    "isle": partial(SwampIsleProblem, **_ISLE, starting=(0, 0), destination=(2, 3)),
    "game": partial(stay_or_quit),
    "tram-mdp": partial(MDPMagicTram, starting_point=2, destination=13),
    "isle-mdp": partial(MDPSwampIsle, **_ISLE, end_point=(2, 3)),
    "gridworld": partial(
        GridWorld, rows=3, cols=4, step_cost=0.4, goal=(0, 3), pits=((1, 3),), obstacles=((1, 1),)
    ),
    "romania": partial(RomaniaProblem),
    "puzzle": partial(SlidingPuzzle),
    "inventory": partial(InventoryMDP),
    "random-mdp": partial(RandomMDP),
}

DISCOUNTS = {"gridworld": 0.8, "inventory": 0.95, "random-mdp": 0.9}
"""The discount that goes with a built-in, where it is not 1."""
