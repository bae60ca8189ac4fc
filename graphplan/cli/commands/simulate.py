"""`graphplan simulate`."""

from typing import Annotated, Any

import graphplan as gp
from graphplan.cli.answer_files import answer_file
from graphplan.cli.answers import read_answer
from graphplan.cli.episodes import Episodes, flag
from graphplan.cli.flags import argument, given
from graphplan.cli.output import Draw, Output
from graphplan.cli.solving import Objective, Solver
from graphplan.cli.source import Loaded, Source
from graphplan.errors import InvalidModelError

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
    followed = _policy(policy, loaded, objective) if policy else Solver().solve(loaded, objective)
    keywords = given(**vars(episodes), confidence=confidence)
    discount = objective.keywords(loaded).get("discount")
    output.report(loaded, gp.simulate(loaded.model, followed, discount, **keywords), draw)


def _policy(words: list[str], loaded: Loaded, objective: Objective) -> dict[Any, Any]:
    if not (answer_file(words) or "=" in words[0]):
        raise InvalidModelError(f"a policy is STATE=ACTION pairs or a file, not {words[0]!r}.")
    match read_answer(words, loaded, objective)[0]:
        case dict(policy):
            return policy
        case (_, list(states), list(actions)):
            return dict(zip(states, actions, strict=False))
    raise InvalidModelError(f"{words[0]} holds no policy, which has an action for each state.")
