"""What a sheet says of its model, and the rules of each search, exactly as the key follows them."""

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence

from graphplan.core.sorting import sort_key, stable_sorted
from graphplan.display.edges import by_choice, leaving
from graphplan.exam.blocks import Block, PageTable, Phrasebook, RuleList, Text, written
from graphplan.exam.parts import FOR_MDP, SEARCHES, Exercise
from graphplan.text import Phrase, as_cell, format_name

BY_DEPTH = "breadth_first_search", "depth_first_search", "iterative_deepening_search"
KEEPS = {
    "breadth_first_search": "keep_first",
    "depth_first_search": "keep_deepest",
    "iterative_deepening_search": "keep_shortest",
    "uniform_cost_search": "keep_cheapest",
    "greedy_search": "keep_cheapest",
    "a_star": "keep_reopening",
}
"""What `prune="dominated"` means to each search."""


def names(states: Iterable[Hashable], separator: str = ", ") -> str:
    return separator.join(map(format_name, states))


def sentences(*parts: Text) -> Phrase:
    return Phrase.join(" ", filter(None, parts))


def aim(exercise: Exercise, say: Phrasebook, is_on_grid: bool) -> Phrase:
    """What is to be found, and how exactly."""
    problem, rules, found = exercise.problem, exercise.rules, []
    if not set(exercise.tasks) <= set(FOR_MDP):
        goals = names(problem.goals or (), str(say("either"))) or say("a_goal")
        found.append(say("find_a_path", start=format_name(problem.start), goals=goals))
        if "heuristic" in rules:
            found.append(say("estimates"))
    has_values = not set(exercise.tasks).isdisjoint(FOR_MDP)
    if has_values:
        discount = written(rules["discount"])
        found.append(say("minimise" if "minimize" in rules else "maximise", discount=discount))
        if problem.kind == "search" and "minimize" not in rules:
            found.append(say("costs_as_rewards"))
        if problem.goals:
            found.append(say("end_states"))
    if is_on_grid:
        found.append(say("cells"))
    if exercise.decimals is not None:
        found.append(say("rounded", count=str(exercise.decimals)))
    elif has_values:
        found.append(say("exact"))
    return sentences(*found)


def transitions(exercise: Exercise, say: Phrasebook) -> PageTable:
    """A row for each action."""
    graph, is_search, rows = exercise.problem.graph, exercise.problem.kind == "search", []
    for state in exercise.live_states:
        for (_, action), edges in by_choice(leaving(graph, state)).items():
            choice: list[object] = [format_name(state), format_name(action)]
            if is_search:
                rows += [[*choice, format_name(e.target), as_cell(e.amount)] for e in edges]
                continue
            outcomes = (
                f"{format_name(e.target)}: {written(e.probability)}, {written(e.amount)}"
                for e in edges
            )
            rows.append([*choice, "; ".join(outcomes)])
    amounts = ["costs" if "minimize" in exercise.rules else "rewards"]
    columns = ["state", "action", *(["next_state", "cost"] if is_search else amounts)]
    return PageTable([say(f"column_{name}") for name in columns], rows)


def common_rules(exercise: Exercise, say: Phrasebook) -> Iterator[Block]:
    """Those that all the searches of a question share."""
    rules, has_frontier = exercise.convention, not set(SEARCHES).isdisjoint(exercise.tasks)
    if not has_frontier and "dynamic_programming" not in exercise.tasks:
        return
    order, table = _order_of_successors(exercise, say)
    listed: list[Text] = [order]
    if has_frontier:
        listed.append(say(f"goal_test_{rules.goal_test}"))
        if rules.prune != "dominated":
            listed.append(say(f"prune_{rules.prune}"))
        if rules.depth_limit is not None:
            listed.append(say("depth_limit", count=str(rules.depth_limit)))
            listed.append(say("no_path", none=exercise.words.none))
        if math.inf in exercise.rules.get("heuristic", {}).values():
            listed.append(say("hopeless"))
    yield RuleList(listed)
    if table:
        yield table


def rules_of(search: str, exercise: Exercise, say: Phrasebook) -> Phrase:
    """Which path one search takes next, how it breaks a tie, and which paths it keeps."""
    rules, found = exercise.convention, [say(f"take_{search}")]
    ties, is_limited = rules.ties, rules.depth_limit is not None
    if search not in BY_DEPTH and ties == "oldest":
        found.append(say("ties_estimate" if search == "a_star" else "ties_oldest"))
    elif search not in BY_DEPTH:
        order = _order_of_states(exercise, say)
        found.append(say("ties_path" if ties == "path" else "ties_state", order=order))
    if (search, rules.prune) == ("iterative_deepening_search", "closed"):
        found.append(say("reopen_closed"))
    if rules.prune == "dominated":
        is_bounded_dive = is_limited and search == "depth_first_search"
        found.append(say("keep_shortest" if is_bounded_dive else KEEPS[search]))
        if is_limited and search not in BY_DEPTH:
            found.append(say("keep_limited"))
    return sentences(*found)


def _order_of_states(exercise: Exercise, say: Phrasebook) -> Phrase:
    if isinstance(ties := exercise.rules.get("ties"), list):
        return say("listed", names=names(ties))
    return _in_words(sorted(exercise.problem.states, key=sort_key), say)


def _in_words(ordered: Sequence[Hashable], say: Phrasebook) -> Phrase:
    """A sorted order, by its name if everyone would take that to mean the same."""
    if all(isinstance(name, int | float) for name in ordered):
        return say("increasing")
    words = [name for name in ordered if isinstance(name, str) and name.isascii()]
    is_plain = len(words) == len(ordered) and all(w.replace(" ", "").isalpha() for w in words)
    if is_plain and words == sorted(words, key=lambda word: word.lower().replace(" ", "")):
        return say("alphabetical")
    return say("listed", names=names(ordered))


def _order_of_successors(exercise: Exercise, say: Phrasebook) -> tuple[Phrase, PageTable | None]:
    space = exercise.problem.space()
    moves = {state: space.open_moves(state) for state in exercise.live_states}
    targets, actions = ([[move[k] for move in row] for row in moves.values()] for k in (1, 0))
    is_sorted = all(row == sorted(row, key=sort_key) for row in targets)
    if is_sorted or exercise.convention.ties != "oldest":
        return say("successors", order=_order_of_states(exercise, say)), None
    if all(row == stable_sorted(set(row)) for row in actions):
        order = stable_sorted({action for row in actions for action in row})
        return say("actions", order=say("listed", names=names(order))), None
    rows = [[format_name(s), names(move[1] for move in row)] for s, row in moves.items() if row]
    headers = [say("column_state"), say("column_successors")]
    return say("successors_by_table"), PageTable(headers, rows)
