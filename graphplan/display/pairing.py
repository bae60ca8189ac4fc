"""The errors for a model and a result that do not go together."""

from typing import Any

from graphplan.errors import InvalidModelError
from graphplan.mdp.solution import Solution
from graphplan.search.plan import Plan


def check_is_no_result(model: Any) -> None:
    """Refuse a result that was passed in the place of its model."""
    if isinstance(model, Plan | Solution | Exception):
        raise InvalidModelError(
            f"a {type(model).__name__} is shown on its model, which comes first, as in "
            "draw(model, result) or table(model, result)."
        )


def mismatch(reason: str) -> InvalidModelError:
    """The error for the result of another model."""
    return InvalidModelError(
        f"the result does not belong to this model: {reason}. Pass the model, start= and goal= "
        "that it was solved with."
    )
