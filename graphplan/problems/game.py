"""The stay-or-quit game."""

from graphplan.core.protocols import MDPFromMapping


def stay_or_quit() -> MDPFromMapping[str]:
    """Quit for 10, or stay for 4 and a two in three chance of another round."""
    return MDPFromMapping(
        {
            "in": {"stay": {"in": (2 / 3, 4), "out": (1 / 3, 5)}, "quit": {"out": (1, 10)}},
            "out": {},
        }
    )
