"""Each task of a question, as the sheet asks it and as the key works it."""

import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import networkx as nx

from graphplan.core.grid import is_pair
from graphplan.core.numbers import Number
from graphplan.core.protocols import Action
from graphplan.core.public import given_options
from graphplan.display.builders import CLASS_SIZED_EDGES, prepare, single
from graphplan.display.layout.tidy import tree_scene
from graphplan.display.options import Options, Overrides
from graphplan.display.scene.theme import LEGIBLE
from graphplan.display.tables import table
from graphplan.display.tables.working import MOST_ACTIONS
from graphplan.errors import CycleError
from graphplan.exam import rules
from graphplan.exam.blocks import (
    LONG_TABLE,
    TEXT_WIDTH,
    AnswerGrid,
    AnswerLine,
    Beside,
    Block,
    Grids,
    PageTable,
    Phrasebook,
    Picture,
    Room,
    Text,
    written,
)
from graphplan.exam.grid_rules import grid_rules
from graphplan.exam.parts import SEARCHES, Exercise, number_text
from graphplan.exam.rules import names, sentences
from graphplan.exam.variants import inconsistent_edge
from graphplan.model.loading import load
from graphplan.model.problem import Problem
from graphplan.model.result import Result
from graphplan.search import dynamic_programming
from graphplan.study.results import Shown, as_result
from graphplan.text import Blank, Phrase, Symbol, Table, as_amount, as_cell, format_name

WIDEST_BESIDE = 0.56
"""A tree that takes no more of the line than this stands beside its table."""
LONGEST_BESIDE = 70
"""But not if a frontier has more characters, and would wrap again and again."""
GUTTER = 10
WIDEST_Q_VALUES = 400
"""In points, which leaves room for the improved policy."""
EQUATION_ROOM = 48
MOST_SWEEPS_ACROSS = 8

ByState = tuple[Text, Mapping[Hashable, object]]
"""A header, and what stands under it for each state."""


class Worked(NamedTuple):
    """A task on the sheet, and in the key."""

    sheet: Sequence[Block]
    key: Sequence[Block]


@dataclass(frozen=True)
class Working:
    """Writes one exercise out."""

    exercise: Exercise
    say: Phrasebook
    looks: Options
    drawn: Problem
    """The model with the user's own states, which a layout names."""
    estimates: Mapping[Hashable, Number]
    """The heuristic by those states."""

    def statement(self, transitions: bool | None) -> Worked:
        """All that a student needs to know of the model. The key repeats the aim and the figure."""
        exercise, say = self.exercise, self.say
        figure, is_labelled = self._figure()
        aim = rules.aim(exercise, say, self._is_on_grid)
        sheet: list[Block] = [aim, figure]
        if self.estimates and not is_labelled:
            h = exercise.rules["heuristic"]
            each = (Phrase.of(Symbol("h"), f"({format_name(s)}) = ", written(h[s])) for s in h)
            sheet.append(Phrase.join("; ", each))
        in_words = grid_rules(exercise, say) if self._is_on_grid and transitions is None else None
        if in_words:
            sheet.append(in_words)
        elif transitions or (transitions is None and not is_labelled):
            sheet.append(rules.transitions(exercise, say))
        sheet += rules.common_rules(exercise, say)
        return Worked(sheet, [aim, figure._replace(scale=LEGIBLE)])

    def task(self, name: str) -> Worked:
        if name in SEARCHES:
            return self._frontier_search(name)
        tasks: dict[str, Callable[[], Worked]] = {
            "heuristic": self._heuristic,
            "dynamic_programming": self._dynamic_programming,
            "value_iteration": self._value_iteration,
            "policy_iteration": self._policy_iteration,
            "backward_induction": self._expectimax,
            "solution": self._solution,
        }
        return tasks[name]()

    def _frontier_search(self, name: str) -> Worked:
        plan, say = self.exercise.plans[name], self.say
        answers = self._answers(name)
        steps = self._table(plan, steps=True)
        *headers, _ = map(str, steps.headers)  # The closed set repeats the column of states.
        rows = [[*row[:1], *map(as_cell, row[1:-2]), _unbroken(row[-2])] for row in steps.rows]
        tree = self._tree(plan)._replace(scale=LEGIBLE)
        is_short = len(rows) <= LONG_TABLE and all(len(str(r[-1])) <= LONGEST_BESIDE for r in rows)
        is_beside = is_short and tree.width <= WIDEST_BESIDE * TEXT_WIDTH
        # The frontier's column gives each state's g, h or f on the way.
        kept = [k for k, header in enumerate(headers) if header not in ("g", "h", "f")]
        width = TEXT_WIDTH - tree.width - GUTTER if is_beside else TEXT_WIDTH
        shown = PageTable(
            [say(f"column_{headers[k]}") for k in kept],
            [[row[k] for k in kept] for row in rows],
            self.exercise.decimals,
            say(f"frontier_{headers[-2]}"),
            width,
        )
        key: list[Block] = [*answers, shown]
        key = _beside(key, tree) if is_beside else [*key, tree]
        asked = sentences(say("run"), rules.rules_of(name, self.exercise, say))
        return Worked([asked, Room(6.5), *_unanswered(answers)], key)

    def _heuristic(self) -> Worked:
        exercise, say = self.exercise, self.say
        h, least, no = exercise.rules["heuristic"], exercise.least_costs, exercise.words.no
        given = [(say("column_h"), {state: as_cell(h[state]) for state in least})]
        asked = [(say("column_least_cost"), least)]
        answers = self._answers("heuristic")
        if "admissible" not in exercise.findings:
            state = max(h, key=lambda s: (h[s] > least.get(s, 0), h[s] - least.get(s, 0)))
            numbers = {"h": written(h[state]), "least": written(least.get(state, 0))}
            reason = say("overestimate", no=no, state=format_name(state), **numbers)
            answers[0] = answers[0]._replace(text=reason)
        # Without such an edge a goal's estimate is not 0, as the first answer says.
        graph = exercise.problem.graph
        if "consistent" not in exercise.findings and (edge := inconsistent_edge(graph, h)):
            (u, v, _), cost = edge, graph.edges[edge]["cost"]
            states = {"state": format_name(u), "successor": format_name(v)}
            numbers = {"h": written(h[u]), "cost": written(cost), "total": written(cost + h[v])}
            answers[1] = answers[1]._replace(text=say("too_steep", no=no, **states, **numbers))
        return Worked(
            [say("judge_heuristic"), self._by_state(given, asked, True), *_unanswered(answers)],
            [self._by_state(given, asked, False), *answers],
        )

    def _dynamic_programming(self) -> Worked:
        exercise, say = self.exercise, self.say
        lines = [AnswerLine(say(name)) for name in ("returns", "path", "cost")]
        answers = self._answers("dynamic_programming")
        if exercise.recursion is not None:
            tree = self._tree(exercise.recursion)
        else:
            calls = _waiting_calls(exercise.problem)
            reason = say("waiting", no=exercise.words.no, calls=names(calls, " → "))
            answers, tree = [AnswerLine(say("returns"), reason)], self._tree_of_waiting(calls)
        return Worked(
            [say("recursion"), Room(6), *lines], _beside(answers, tree._replace(scale=LEGIBLE))
        )

    def _tree_of_waiting(self, calls: list[Hashable]) -> Picture:
        graph, steps = self.exercise.problem.new_graph(), set(pairwise(calls))
        graph.remove_edges_from([edge for edge in graph.edges if edge[:2] not in steps])
        try:
            result: Shown = dynamic_programming(problem := load(graph))
        except CycleError as error:
            result = error
        return Picture(
            tree_scene(problem, as_result(result, problem), self._looks), self.say("tree")
        )

    def _value_iteration(self) -> Worked:
        swept = self.exercise.swept
        steps = swept.trace or []
        asked = [(Symbol(f"V_{{{k}}}"), step.values) for k, step in enumerate(steps, 1)]
        groups = [
            asked[k : k + MOST_SWEEPS_ACROSS] for k in range(0, len(asked), MOST_SWEEPS_ACROSS)
        ]
        backups = self._table(swept, show="backups", steps=True)
        working = PageTable(
            [self.say("column_sweep"), self.say("column_backup")],
            [[sweep, backup] for sweep, _, backup in backups.rows],
            self.exercise.decimals,
        )
        sheet, key = (
            [self._by_state([], group, blank) for group in groups] for blank in (True, False)
        )
        return Worked([self.say("sweeps", count=str(len(steps))), *sheet, Room(4)], [*key, working])

    def _policy_iteration(self) -> Worked:
        exercise, say = self.exercise, self.say
        first, asked = exercise.first_round, given_options(exercise.rules, ["discount", "minimize"])
        solved = self._table((first.policy, first.values), show="equations", exact=True, **asked)
        solved = replace(solved, rows=[row for row in solved.rows if row[1] is not None])
        improved: list[ByState] = [(say("improved_policy"), _actions(exercise.improved.policy))]

        def blocks(is_blank: bool) -> Iterator[Block]:
            rows: list[list[Any]] = [list(row) for row in solved.rows]
            for row in rows if is_blank else ():
                row[2] = Phrase.of(*row[2].parts[: row[2].given], Blank.of(EQUATION_ROOM))
                row[3] = Blank.of(8)
            headers: list[Text] = [say("column_state"), Symbol(r"\pi"), say("column_equation")]
            yield PageTable([*headers, Symbol(r"V^{\pi}")], rows, exercise.decimals)
            if is_blank:
                yield from (Room(2), say("improve"))
            listed = self._q_values(exercise.first_q_values, is_blank)
            policy = self._by_state([], improved, is_blank)
            if isinstance(policy, PageTable) and len(policy.cells) == len(listed.cells):
                pairs = zip(listed.cells, policy.cells, strict=True)
                cells = [[*row, action] for row, (_, action) in pairs]
                yield PageTable([*listed.headers, policy.headers[1]], cells, exercise.decimals)
            else:
                yield from (listed, policy)

        return Worked([say("evaluate"), *blocks(True)], list(blocks(False)))

    def _expectimax(self) -> Worked:
        horizon, answers = len(self.exercise.schedule.steps), self._answers("backward_induction")
        schedule = self.exercise.run("backward_induction", horizon=horizon, exact=self._has_thirds)
        blank = dict.fromkeys(["values", "policy"], Overrides(otherwise=True))
        asked = self.say("expectimax", count=str(horizon))
        return Worked(
            [asked, self._tree(schedule, blank=blank), *_unanswered(answers)],
            _beside(answers, self._tree(schedule)),
        )

    def _solution(self) -> Worked:
        best, say = self.exercise.best, self.say
        asked: list[ByState] = [
            (Symbol(r"\pi^{*}"), _actions(best.policy)),
            (Symbol("V^{*}"), best.values),
        ]
        q_values = {state: best.qualities(state) for state in self.exercise.live_states}
        key = [self._by_state([], asked, False), self._q_values(q_values, False)]
        return Worked([say("solve"), self._by_state([], asked, True), Room(4)], key)

    # Answers, tables and figures.

    def _answers(self, task: str) -> list[AnswerLine]:
        """Those that fit on a line."""
        parts = (part for part in self.exercise.parts[task] if part.name != "costs")
        return [
            AnswerLine(
                self.say(part.name),
                part.answer.replace("-", "−") if part.name in ("cost", "value") else part.answer,
            )
            for part in parts
        ]

    def _by_state(
        self, given: Sequence[ByState], asked: Sequence[ByState], is_blank: bool
    ) -> Block:
        """Something for each state: on grids in a grid world, and otherwise as a table."""
        states, decimals = self.exercise.live_states, self.exercise.decimals
        if self._is_on_grid:
            return Grids([self._grid(header, {} if is_blank else cells) for header, cells in asked])
        room = Blank.of(min(12, 60 // len(asked)))
        rows = [
            [
                format_name(state),
                *(cells[state] for _, cells in given),
                *(room if is_blank else as_amount(cells[state]) for _, cells in asked),
            ]
            for state in states
        ]
        headers = [self.say("column_state"), *(header for header, _ in [*given, *asked])]
        return PageTable(headers, rows, decimals)

    def _grid(self, title: Text, cells: Mapping[Hashable, object]) -> AnswerGrid:
        problem, decimals = self.exercise.problem, self.exercise.decimals
        assert problem.grid is not None
        (top, left), (height, width) = problem.grid.corner, problem.grid.shape

        def text(cell: tuple[int, int]) -> Text:
            if cell not in problem.states:
                return self.say("wall")
            return (
                "–" if problem.is_end_state(cell) else written(as_amount(cells.get(cell)), decimals)
            )

        columns, rows = list(range(left, left + width)), range(top, top + height)
        return AnswerGrid(title, columns, [(r, [text((r, c)) for c in columns]) for r in rows])

    def _q_values(self, q: Mapping[Hashable, Mapping[Action, Number]], is_blank: bool) -> PageTable:
        """A column for each action if they fit, else a row."""
        state, decimals = self.say("column_state"), self.exercise.decimals
        cells = {(s, a): Blank.of() if is_blank else as_amount(q[s][a]) for s in q for a in q[s]}
        actions = dict.fromkeys(action for _, action in cells)
        wide = PageTable(
            [state, *(Phrase.of(Symbol("Q"), f"({format_name(a)})") for a in actions)],
            [[format_name(s), *(cells.get((s, a)) for a in actions)] for s in q],
            decimals,
            width=WIDEST_Q_VALUES,
        )
        if len(actions) <= MOST_ACTIONS and not any(column.wraps for column in wide.columns):
            return replace(wide, width=TEXT_WIDTH)
        rows = [[format_name(s), format_name(a), cell] for (s, a), cell in cells.items()]
        return PageTable([state, self.say("column_action"), Symbol("Q")], rows, decimals)

    def _table(self, result: Shown, **keywords: Any) -> Table:
        return table(self.exercise.problem, result, max_rows=1, **keywords).as_table()

    def _tree(self, result: Result, **changes: Any) -> Picture:
        looks = replace(self._looks, layout=None, **changes)
        return Picture(tree_scene(self.exercise.problem, result, looks), self.say("tree"))

    def _figure(self) -> tuple[Picture, bool]:
        """The model, and whether the figure is sure to show all its numbers."""
        looks = replace(self._looks, heuristic=self.estimates or None)
        is_in_cells = self._is_on_grid and looks.layout is None
        builder, [marks] = prepare(self.drawn, [None], looks, grid=is_in_cells)
        is_small = self.drawn.graph.size() <= CLASS_SIZED_EDGES
        figure = Picture(single(builder, marks, looks), self.say("model"))
        return figure, builder.is_labelled and is_small

    @cached_property
    def _looks(self) -> Options:
        return replace(self.looks, digits=8, decimals=self.exercise.decimals)

    @cached_property
    def _is_on_grid(self) -> bool:
        problem, grid = self.exercise.problem, self.exercise.problem.grid
        if problem.kind == "search" or grid is None or grid.found_by != "model":
            return False
        return all(map(is_pair, self.exercise.live_states))

    @cached_property
    def _has_thirds(self) -> bool:
        """Whether a figure needs fractions, as a number of the model has no decimal that ends."""
        problem, discount = self.exercise.problem, self.exercise.rules["discount"]
        rows = (row for s in self.exercise.live_states for row in problem.choices(s).values())
        numbers = [discount, *(number for row in rows for _, *pair in row for number in pair)]
        return self.exercise.decimals is None and any("/" in number_text(n) for n in numbers)


def _beside(blocks: Sequence[Block], tree: Picture) -> list[Block]:
    if tree.width > WIDEST_BESIDE * TEXT_WIDTH:
        return [*blocks, tree]
    return [Beside(list(blocks), tree, round(1 - (tree.width + GUTTER) / TEXT_WIDTH, 3))]


def _unbroken(frontier: Phrase) -> Phrase:
    """A line may end between two entries of a frontier, but not inside one."""
    parts = (re.sub(r" ?[:+=] $", _glued, p) if isinstance(p, str) else p for p in frontier.parts)
    return Phrase.of(*parts)


def _glued(sign: re.Match[str]) -> str:
    return sign[0].replace(" ", "\N{NO-BREAK SPACE}")


def _unanswered(answers: Sequence[AnswerLine]) -> list[AnswerLine]:
    return [AnswerLine(answer.prompt) for answer in answers]


def _actions(policy: Mapping[Hashable, Hashable]) -> dict[Hashable, object]:
    return {state: format_name(action) for state, action in policy.items()}


def _waiting_calls(problem: Problem) -> list[Hashable]:
    """The calls on the stack, when the recursion first asks for a state that is among them."""
    stack: list[Hashable] = []
    graph = problem.space(in_full=True).reachable_graph()
    for _, state, event in nx.dfs_labeled_edges(graph, problem.start):
        if event == "forward":
            stack.append(state)
        elif event == "reverse":
            stack.pop()
        elif state in stack:
            break
    return [*stack, state]
