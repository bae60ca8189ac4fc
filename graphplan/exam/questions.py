"""The questions of a worksheet. Each is worked out once, for both the sheet and the key."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

from graphplan.core.numbers import as_fraction
from graphplan.core.sorting import stable_sorted
from graphplan.display.builders import CLASS_SIZED_EDGES, prepare, single
from graphplan.display.edges import by_choice, leaving
from graphplan.display.graphs import LabelledGraph
from graphplan.display.layout.tidy import tree_scene
from graphplan.display.options import Options, Overrides
from graphplan.display.scene.text import amount_text
from graphplan.display.tables import table
from graphplan.display.tables.choose import with_blanks
from graphplan.engine.view import StateGraph
from graphplan.errors import CycleError
from graphplan.exam.documents import AnswerLine, Block, Figure, Room
from graphplan.model.loading import Model
from graphplan.model.problem import Problem
from graphplan.model.result import Result
from graphplan.search import future_costs
from graphplan.search.conventions import Convention
from graphplan.search.plan import Plan
from graphplan.study.explain import explain
from graphplan.study.methods import METHODS
from graphplan.study.results import Shown, as_result
from graphplan.text import AnswerKey, Table, as_cell, counted, format_name

SHORT_DENOMINATOR, DECIMALS = 100, 2
"""Answers are fractions if those of a policy are this simple, and else have so many decimals."""
FEWEST_STEPS = "the first of those with the fewest steps"
SEARCHES = {
    "breadth_first_search": ("breadth-first search", "the first that is found"),
    "depth_first_search": ("depth-first search", "the deepest, until the state is expanded"),
    "iterative_deepening_search": ("iterative deepening", FEWEST_STEPS),
    "uniform_cost_search": ("uniform cost search", "the cheapest"),
    "greedy_search": ("greedy search", "the cheapest, until the state is expanded"),
    "a_star": ("A* search", "the cheapest, which may reopen the state"),
}
"""Each search's title, and which path to a state it keeps by default."""
BY_DEPTH = {"breadth_first_search", "depth_first_search", "iterative_deepening_search"}


class Question(NamedTuple):
    title: str
    text: str
    sheet: Sequence[Block]
    key: Sequence[Block]


@dataclass(frozen=True)
class Exercise:
    """A model, and what all the questions about it have in common."""

    model: Model
    problem: Problem
    graph: StateGraph
    options: Options
    given: Mapping[str, Any]
    """The keywords for the methods. Each gets those that it takes."""
    is_as_mdp: bool
    """Whether any question is for an MDP, as a search problem can also be read."""

    def run(self, name: str, **keywords: object) -> Any:
        method = METHODS[name]
        taken = {key: value for key, value in self.given.items() if method.takes(key)}
        return method.function(self.problem, **taken | keywords)

    def table(self, result: Shown | None = None, **keywords: Any) -> Table:
        return table(self.problem, result, **keywords).as_table()

    def figure(self, result: Result | None, description: str) -> tuple[Figure, bool]:
        """The model with a result on it, and whether that is sure to show all its numbers."""
        heuristic = self.given.get("heuristic") if result is None else None
        options = replace(self._numbered, heuristic=heuristic)
        builder, [marks] = prepare(self.problem, [result], options, grid=self._is_in_cells)
        is_labelled = isinstance(builder, LabelledGraph) and self.graph.size() <= CLASS_SIZED_EDGES
        return Figure(single(builder, marks, options), description), is_labelled

    def tree(self, result: Shown, description: str, **changes: Any) -> Figure:
        scene = tree_scene(
            self.problem, as_result(result, self.problem), replace(self._numbered, **changes)
        )
        return Figure(scene, description)

    @property
    def has_outcomes(self) -> bool:
        return self.problem.kind != "search"

    @property
    def _numbered(self) -> Options:
        return replace(self.options, digits=6, decimals=self.decimals)

    @cached_property
    def _is_in_cells(self) -> bool:
        grid = self.problem.grid
        return self.has_outcomes and grid is not None and grid.found_by == "model"

    @cached_property
    def objective(self) -> dict[str, Any]:
        return {name: self.given[name] for name in ("discount", "minimize") if name in self.given}

    @cached_property
    def decimals(self) -> int | None:
        """None where answers are exact."""
        if self.options.decimals is not None or not self.is_as_mdp:
            return self.options.decimals
        values = self.run("policy_iteration", rounds=1, exact=True).values.values()
        denominators = (as_fraction(value).denominator for value in values if abs(value) < 1e300)
        return DECIMALS if max(denominators, default=1) > SHORT_DENOMINATOR else None

    @property
    def exact(self) -> bool:
        return self.decimals is None

    def statement(self, searches: Set[str], transitions: bool | None) -> Iterator[Block]:
        """All that a student needs to know of the model."""
        start, ends = ([s for s, n in self.graph.nodes.items() if n[k]] for k in ("start", "end"))
        figure, is_labelled = self.figure(None, "The model")
        h = self.given.get("heuristic", {})
        if self.is_as_mdp:
            aim = "least expected cost" if self.given.get("minimize") else "most expected reward"
            discount = amount_text(self.objective["discount"])
            sentences = [f"The aim is the {aim}, at discount {discount}."]
            if not (self.has_outcomes or self.given.get("minimize")):
                sentences.append("A reward is minus the cost that is shown.")
            if ends:
                sentences.append("An end state is worth 0.")
            sentences.append("Give exact answers." if self.exact else _rounding(self.decimals or 0))
        else:
            goals = " or ".join(map(format_name, ends)) or "a goal"
            sentences = [f"Find a way from {_names(start)} to {goals}."]
            if h:
                sentences.append("Each state has an estimate h of its cost to a goal.")
        yield " ".join(sentences)
        yield figure
        if h and not is_labelled:
            yield "; ".join(f"h({format_name(state)}) = {amount_text(h[state])}" for state in h)
        if not is_labelled if transitions is None else transitions:
            yield self._transitions()
        if searches:
            yield from self._convention(searches)

    def _transitions(self) -> Table:
        """A row for each action. The numbers are text, so that they are never rounded."""
        is_mdp, rows = self.has_outcomes, []
        for state in self.graph:
            for (_, action), edges in by_choice(leaving(self.graph, state)).items():
                outcomes = []
                for edge in edges:
                    numbers = [edge.probability, edge.amount] if is_mdp else [edge.amount]
                    outcomes.append(
                        f"{format_name(edge.target)}: {_names(map(amount_text, numbers))}"
                    )
                rows.append([as_cell(state), as_cell(action), "; ".join(outcomes)])
        amount = "reward" if is_mdp and not self.given.get("minimize") else "cost"
        listed = f"probability, {amount}" if is_mdp else amount
        return Table(["state", "action", f"next state: {listed}"], rows)

    def _convention(self, searches: Set[str]) -> Iterator[Block]:
        rules = Convention(**{k: v for k, v in self.given.items() if k in vars(Convention())})
        text = f"In every search, {rules}. The order of expansion ends with the goal."
        if rules.ties not in ("oldest", "path"):  # Sorting states leaves these ties open.
            text += " If two paths to one state still tie, the one that was generated first wins."
        if rules.ties != "oldest":
            if searches & BY_DEPTH:
                text += " A search that goes by depth takes successors in the order of the ties."
            yield text
            return
        space = self.problem.space()
        moves = {state: space.open_moves(state) for state in self.graph}
        names, actions = ([[move[k] for move in row] for row in moves.values()] for k in (1, 0))
        if all(row == stable_sorted(row) for row in names):
            yield f"{text} Successors are generated in the sorted order of their names."
            return
        order = stable_sorted({action for row in actions for action in row})
        if all(row == stable_sorted(row) for row in actions):
            yield f"{text} Actions are tried in the order {_names(order)}."
            return
        yield f"{text} Successors are generated in this order."
        listed = [[as_cell(s), _names(move[1] for move in row)] for s, row in moves.items() if row]
        yield Table(["state", "successors"], listed)


def _rounding(decimals: int) -> str:
    return f"Round answers, but not the steps on the way, to {counted(decimals, 'decimal')}."


def _names(states: Iterable[Hashable], separator: str = ", ") -> str:
    return separator.join(map(format_name, states))


def _unanswered(answers: Iterable[AnswerLine]) -> list[AnswerLine]:
    return [AnswerLine(answer.prompt) for answer in answers]


def _path_and_cost(plan: Plan) -> list[AnswerLine]:
    path = _names(plan.states, " → ") or "there is none"
    return [AnswerLine("Path:", path), AnswerLine("Cost:", amount_text(plan.cost))]


def frontier_search(name: str, exercise: Exercise) -> Question:
    plan, (title, best) = exercise.run(name, trace=True), SEARCHES[name]
    if plan.convention.depth_limit is not None:  # A path with fewer steps can then go further.
        best = FEWEST_STEPS if name in BY_DEPTH else f"{best}, and one with fewer steps is kept too"
    kept = f" The best path to a state is {best}." if plan.convention.prune == "dominated" else ""
    answers = [AnswerLine("Order of expansion:", _names(plan.order)), *_path_and_cost(plan)]
    steps = exercise.table(plan, steps=True)
    steps = replace(steps, key=steps.key.replace(str(plan.convention), ""))  # The sheet has it.
    return Question(
        title,
        f"Run {title}. Draw its search tree, and give the order in which it expands the states, "
        f"the path that it returns and that path's cost.{kept}",
        [Room(5), *_unanswered(answers)],
        [*answers, steps, exercise.tree(plan, f"The tree of {title}")],
    )


def heuristic(exercise: Exercise) -> Question:
    h = exercise.given["heuristic"]
    least = future_costs(exercise.problem)
    found = {each.kind: each for each in explain(exercise.problem, heuristic=h).findings}
    rows = [
        [as_cell(state), amount_text(h[state]), least.get(state, float("inf"))]
        for state in exercise.graph
    ]
    costs = AnswerKey(["state", "h", "least cost"], rows, holds=["", "", "values"])
    key: list[Block] = [costs]
    for kind in "admissible", "consistent":
        first, *more = (found.get(kind) or found[f"in{kind}"]).message.split("\n")
        more = [line.strip().replace(" -> ", " → ", 1) for line in more]
        key += [
            AnswerLine(f"{kind.title()}?", f"{'Yes' if kind in found else 'No'}: {first}"),
            *more,
        ]
    return Question(
        "the heuristic",
        "Give each state's least cost to a goal. Is h admissible? Is it consistent? If not, name "
        "a state or an edge that shows it.",
        [with_blanks(costs, True), *_unanswered(b for b in key if isinstance(b, AnswerLine))],
        key,
    )


def dynamic_programming(exercise: Exercise) -> Question:
    result: Plan | CycleError
    try:
        result = plan = exercise.run("dynamic_programming", trace=True)
        answers = [AnswerLine("Does it return?", "Yes."), *_path_and_cost(plan)]
    except CycleError as error:
        result, cycle = error, _names([*error.cycle, error.cycle[0]], " → ")
        reason = f"No. On a cycle such as {cycle}, each call waits for the next, so none is cached."
        answers = [AnswerLine("Does it return?", reason)]
    return Question(
        "dynamic programming",
        "A memoised recursion computes the future cost of the start: 0 at a goal, and otherwise "
        "the least of an action's cost plus the future cost of where it leads. Draw the tree of "
        "its calls. If it returns, mark the cache hits and give a cheapest path with its cost. "
        "If it does not, say why.",
        [Room(6), AnswerLine("Does it return?"), AnswerLine("Path and cost, or the reason:")],
        [*answers, exercise.tree(result, "The tree of the calls")],
    )


def value_iteration(exercise: Exercise) -> Question:
    sweeps = exercise.given.get("sweeps", 2)
    swept = exercise.run("value_iteration", sweeps=sweeps, trace=True, exact=exercise.exact)
    values = exercise.table(swept, steps=True)
    return Question(
        "value iteration",
        f"Start with every value at 0, and do {counted(sweeps, 'sweep')} of value iteration. "
        "A sweep reads only the values of the one before.",
        [with_blanks(values, True), Room(4)],
        [values, exercise.table(swept, show="backups", steps=True)],
    )


def policy_iteration(exercise: Exercise) -> Question:
    improved = exercise.run("policy_iteration", rounds=1, trace=True, exact=exercise.exact)
    [first] = improved.trace
    asked = {**exercise.objective, "exact": exercise.exact}
    equations = exercise.table((first.policy, first.values), show="equations", **asked)
    q_values = exercise.table(first.values, show="q_values", **asked)
    policy = "; ".join(f"{format_name(s)}: {format_name(a)}" for s, a in improved.policy.items())
    answer = AnswerLine("Improved policy:", policy)
    then = "Give the Q-values under these values, and improve the policy. On a tie, keep an action."
    return Question(
        "policy iteration",
        "Write the equations of the policy in this table, and solve them.",
        [
            with_blanks(equations, True),
            then,
            with_blanks(q_values, True),
            AnswerLine(answer.prompt),
        ],
        [equations, then, q_values, answer],
    )


def expectimax(exercise: Exercise) -> Question:
    horizon = exercise.given.get("horizon", 2)
    schedule = exercise.run("backward_induction", horizon=horizon, exact=exercise.exact)
    blank = dict.fromkeys(["values", "policy"], Overrides(otherwise=True))
    return Question(
        "expectimax",
        f"Everything stops after {counted(horizon, 'step')}. Give each node of the tree its value, "
        "and mark the best actions.",
        [exercise.tree(schedule, "The tree to fill in", blank=blank)],
        [exercise.tree(schedule, "The expectimax tree")],
    )


def solution(exercise: Exercise) -> Question:
    best = exercise.run("policy_iteration", exact=exercise.exact)
    values = exercise.table(best, grid=False, pick=None)
    return Question(
        "the best policy",
        "Give a best policy and its values, and show by their Q-values that no action is better.",
        [with_blanks(values, True), Room(4)],
        [values, exercise.table(best, show="q_values"), exercise.figure(best, "A best policy")[0]],
    )


FOR_SEARCH: dict[str, Callable[[Exercise], Question]] = {
    **{name: partial(frontier_search, name) for name in SEARCHES},
    "heuristic": heuristic,
    "dynamic_programming": dynamic_programming,
}
FOR_MDP: dict[str, Callable[[Exercise], Question]] = {
    "value_iteration": value_iteration,
    "policy_iteration": policy_iteration,
    "backward_induction": expectimax,
    "solution": solution,
}
