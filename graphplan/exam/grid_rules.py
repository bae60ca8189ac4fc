"""A grid world's rules in a few sentences, where they give every one of its transitions."""

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from fractions import Fraction
from typing import cast

from graphplan.core.grid import Cell
from graphplan.core.numbers import Number, as_fraction
from graphplan.exam.blocks import Phrasebook, RuleList, Text, written
from graphplan.exam.parts import Exercise
from graphplan.exam.rules import names, sentences
from graphplan.model.problem import Problem
from graphplan.problems.gridworld import STEPS
from graphplan.text import Phrase


def grid_rules(exercise: Exercise, say: Phrasebook) -> RuleList | None:
    """None for a world with rules of its own, which needs the table of its transitions."""
    problem, cells = exercise.problem, cast(list[Cell], exercise.live_states)
    exits = [cell for cell in cells if _is_exit(problem, cell)]
    movers = [cell for cell in cells if cell not in exits]
    if "minimize" in exercise.rules or any(
        problem.choices(c).keys() != STEPS.keys() for c in movers
    ):
        return None
    if (ahead := _chance_ahead(problem, movers)) is None:
        return None
    timing = "grid_leaving"
    rewards = _rewards(problem, cells, on_entering=False)
    if rewards is None and not exits:
        timing, rewards = "grid_entering", _rewards(problem, cells, on_entering=True)
    if rewards is None:
        return None
    slips = say("grid_slips", ahead=written(ahead), aside=written((1 - ahead) / 2))
    moves = say("grid_moves"), say("grid_is_sure") if ahead == 1 else slips, say("grid_walls")
    found: list[Text] = [sentences(*moves), sentences(say(timing), *_amounts(rewards, say))]
    if exits:
        found.append(say("grid_exits", cells=names(exits, str(say("either")))))
    if ends := [state for state in problem.goals or () if isinstance(state, tuple)]:
        found.append(say("grid_ends", cells=names(ends, str(say("either")))))
    return RuleList(found)


def _is_exit(problem: Problem, cell: Cell) -> bool:
    choices = problem.choices(cell)
    return list(choices) == ["exit"] and all(problem.is_end_state(to) for to, *_ in choices["exit"])


def _chance_ahead(problem: Problem, cells: list[Cell]) -> Fraction | None:
    """The probability that a move goes as intended, if the rest is shared by its two sides."""
    rows = {(cell, move): row for cell in cells for move, row in problem.choices(cell).items()}

    def fits(ahead: Fraction) -> bool:
        for (cell, move), row in rows.items():
            down, right = STEPS[str(move)]
            aside, excess = float(1 - ahead) / 2, dict[Hashable, float]()
            steps = {(down, right): float(ahead), (right, down): aside, (-right, -down): aside}
            for step, chance in steps.items():
                target = cell[0] + step[0], cell[1] + step[1]
                target = target if target in problem.states else cell
                excess[target] = excess.get(target, 0) + chance
            for to, probability, _ in row:
                excess[to] = excess.get(to, 0) - float(probability)
            if any(math.fabs(chance) > 1e-12 for chance in excess.values()):
                return False
        return True

    chances = {as_fraction(probability) for row in rows.values() for _, probability, _ in row}
    return next(filter(fits, sorted(chances)), None)


def _rewards(
    problem: Problem, cells: list[Cell], on_entering: bool
) -> dict[Hashable, Number] | None:
    """Each cell's reward, if every step that enters it, or else that leaves it, earns the same."""
    found: dict[Hashable, Number] = {}
    for cell in cells:
        for row in problem.choices(cell).values():
            for target, _, reward in row:
                if found.setdefault(target if on_entering else cell, reward) != reward:
                    return None
    return found


def _amounts(rewards: Mapping[Hashable, Number], say: Phrasebook) -> Iterator[Phrase]:
    (usual, _), *others = Counter(rewards.values()).most_common()
    for amount, _ in sorted(others, reverse=True):
        cells = [cell for cell in rewards if rewards[cell] == amount]
        yield say("grid_reward", reward=written(amount), cells=names(cells))
    yield say("grid_other_reward" if others else "grid_same_reward", reward=written(usual))
