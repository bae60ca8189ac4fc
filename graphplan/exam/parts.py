"""A question as one variant has it, and its parts: each with its right answer and its judge."""

import math
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeAlias

from graphplan.core.numbers import Number, as_fraction
from graphplan.core.options import Settings
from graphplan.core.protocols import Action
from graphplan.core.public import given_options
from graphplan.core.validation import Branch
from graphplan.errors import CycleError
from graphplan.exam.answers import UNKNOWN, UnreadableError, Verdict, read_pairs, tokens
from graphplan.exam.search_key import CONVENTION, OF_SEARCH, SearchKey
from graphplan.exam.value_key import ValueKey
from graphplan.mdp.bellman import q_values
from graphplan.mdp.solution import Iterate, Schedule, Solution
from graphplan.model.problem import Problem
from graphplan.model.result import NO_PROBLEM
from graphplan.search import future_costs
from graphplan.search.conventions import Convention
from graphplan.search.plan import Plan
from graphplan.study.explain import explain
from graphplan.study.methods import METHODS, Method
from graphplan.text import format_name, format_number

SEARCHES = (
    "breadth_first_search", "depth_first_search", "iterative_deepening_search",
    "uniform_cost_search", "greedy_search", "a_star",
)  # fmt: skip
FOR_SEARCH = (*SEARCHES, "heuristic", "dynamic_programming")
FOR_MDP = "value_iteration", "policy_iteration", "backward_induction", "solution"
"""The tasks that a question can set."""
TOLERANCE = 1e-9
HEDGES = frozenset(["or", "/", "?", "idea", "clue", "answer", "time"])
"""After a yes or a no, these make it neither."""
CellJudge: TypeAlias = Callable[[object], Verdict]


class Part(NamedTuple):
    """One answer that a student gives."""

    name: str
    answer: str
    """The right one, as text."""
    judge: CellJudge
    problem: Problem = NO_PROBLEM
    points: float = 1


class AnswerWords(NamedTuple):
    """The words that are answers themselves, in the language of the sheet."""

    yes: str = "yes"
    no: str = "no"
    none: str = "there is none"


def short_name(task: str) -> str:
    return METHODS[task].short if task in METHODS else task


def number_text(number: Number, decimals: int | None = None) -> str:
    """A number as a decimal if that ends, and otherwise as a fraction.

    >>> number_text(2419 / 125), number_text(2 / 3), number_text(0.1 + 0.2)
    ('19.352', '2/3', '0.3')
    """
    if decimals is not None or not math.isfinite(number):
        return format_number(number, decimals)
    exact = as_fraction(number)
    if isinstance(number, float) and math.isclose(round(number, 9), number, rel_tol=1e-14):
        exact = as_fraction(round(number, 9))  # A sum of floats has noise in its last digits.
    places = next((k for k in range(18) if 10**k % exact.denominator == 0), None)
    return format_number(exact, places)


@dataclass(frozen=True)
class Exercise:
    """All that decides the answers to one question of one variant. A stored paper holds just this.

    The key is worked from it and the answers are marked by it, so the two cannot differ.
    """

    problem: Problem
    tasks: tuple[str, ...]
    rules: Mapping[str, Any]
    """Keywords for the methods, as plain data. `ties` may be a list of the states in order."""
    points: Number | None = None
    decimals: int | None = None
    """None where answers are exact."""
    words: AnswerWords = AnswerWords()  # noqa: RUF009

    @cached_property
    def keywords(self) -> dict[str, Any]:
        ties = self.rules.get("ties")
        return {**self.rules, **({"ties": ties.index} if isinstance(ties, list) else {})}

    @cached_property
    def convention(self) -> Convention:
        return Convention(**given_options(self.keywords, CONVENTION))

    def run(self, name: str, **keywords: object) -> Any:
        """The result of a method, which gets those rules that it takes."""
        method = METHODS[name]
        taken = {key: value for key, value in self.keywords.items() if method.takes(key)}
        return method.function(self.problem, **taken | keywords)

    @cached_property
    def live_states(self) -> list[Hashable]:
        return [state for state in self.problem.states if not self.problem.is_end_state(state)]

    # The results from which the key is written.

    @cached_property
    def plans(self) -> dict[str, Plan]:
        return {task: self.run(task, trace=True) for task in self.tasks if task in SEARCHES}

    @cached_property
    def least_costs(self) -> dict[Hashable, Number]:
        least = future_costs(self.problem)
        return {state: least.get(state, math.inf) for state in self.live_states}

    @cached_property
    def findings(self) -> set[str]:
        """What `explain` says of the heuristic, such as that it is "admissible"."""
        found = explain(self.problem, heuristic=self.rules["heuristic"]).findings
        return {finding.kind for finding in found}

    @cached_property
    def recursion(self) -> Plan | None:
        """None if the calls of dynamic programming never end."""
        try:
            plan: Plan = self.run("dynamic_programming", trace=True)
        except CycleError:
            return None
        return plan

    @cached_property
    def swept(self) -> Solution:
        sweeps = self.rules.get("sweeps", 2)
        solution: Solution = self.run("value_iteration", sweeps=sweeps, trace=True, exact=True)
        return solution

    @cached_property
    def improved(self) -> Solution:
        """One round of policy iteration."""
        solution: Solution = self.run("policy_iteration", rounds=1, trace=True, exact=True)
        return solution

    @property
    def first_round(self) -> Iterate:
        """The first policy, with its values."""
        [first] = self.improved.trace or []
        return first

    @cached_property
    def first_q_values(self) -> dict[Hashable, dict[Action, Number]]:
        discount, values, found = as_fraction(self.rules["discount"]), self.first_round.values, {}
        ahead = values if discount else dict.fromkeys(values, 0)  # Even a value that is infinite.
        for state in self.live_states:
            rows = self.problem.choices(state, "minimize" in self.rules).items()
            found[state] = q_values({a: _exactly(row) for a, row in rows}, ahead, discount)
        return found

    @cached_property
    def schedule(self) -> Schedule:
        horizon = self.rules.get("horizon", 2)
        schedule: Schedule = self.run("backward_induction", horizon=horizon, exact=True)
        return schedule

    @property
    def root(self) -> Hashable:
        """The state at the top of the expectimax tree."""
        return self.live_states[0] if self.problem.start is None else self.problem.start

    @cached_property
    def best(self) -> Solution:
        solution: Solution = self.run("policy_iteration", exact=True)
        return solution

    def numbers(self) -> Iterator[Number]:
        """The values that the tasks for an MDP lead to."""
        if "value_iteration" in self.tasks:
            yield from (v for step in self.swept.trace or () for v in step.values.values())
        if "policy_iteration" in self.tasks:
            yield from (q for row in self.first_q_values.values() for q in row.values())
        if "backward_induction" in self.tasks:
            yield from (v for step in self.schedule.steps for v in step.values.values())
        if "solution" in self.tasks:
            yield from self.best.values.values()

    # The parts.

    @cached_property
    def parts(self) -> dict[str, list[Part]]:
        """By task. The points are shared equally by the tasks, and then by each one's parts."""
        found = {task: list(self._parts_of(task)) for task in self.tasks}
        each = 1 if self.points is None else float(self.points) / len(self.tasks)
        return {
            task: [part._replace(problem=self.problem, points=each / len(parts)) for part in parts]
            for task, parts in found.items()
        }

    def _parts_of(self, task: str) -> Iterator[Part]:
        if task in SEARCHES:
            plan, method = self.plans[task], METHODS[task]
            order = ", ".join(map(format_name, plan.order or ()))
            yield Part("order", order, partial(self._search_key.judge_order, method=method))
            yield from self._path_and_cost(plan, method)
        elif task == "heuristic":
            key = ValueKey(self.problem, Settings(1, TOLERANCE), {}, as_mdp=False)
            yield self._values("costs", self.least_costs, key)
            for quality in "admissible", "consistent":
                yield self._yes_or_no(quality, quality in self.findings)
        elif task == "dynamic_programming":
            yield self._yes_or_no("returns", self.recursion is not None)
            if self.recursion is not None:
                yield from self._path_and_cost(self.recursion, None)
        elif task == "value_iteration":
            for sweep, step in enumerate(self.swept.trace or (), 1):
                yield self._values(f"V{sweep}", step.values, self._value_key(sweeps=sweep))
        elif task == "policy_iteration":
            first = self.first_round
            key = self._value_key(policy=dict(first.policy))
            yield self._values("values", first.values, key)
            texts = {
                f"Q({format_name(state)}, {format_name(action)})": number_text(q, self.decimals)
                for state, row in self.first_q_values.items()
                for action, q in row.items()
            }
            judge = partial(key.judge_values, decimals=self.decimals, whole="Q")
            yield Part("Q-values", _pairs(texts.items()), judge)
            yield _policy("improved policy", self.improved.policy, key.judge_improvement)
        elif task == "backward_induction":
            yield from self._at_the_root()
        else:
            key = self._value_key()
            yield _policy("policy", self.best.policy, key.judge_policy)
            yield self._values("values", self.best.values, key)

    @cached_property
    def _search_key(self) -> SearchKey:
        return SearchKey(self.problem, given_options(self.keywords, OF_SEARCH))

    def _value_key(self, **keywords: object) -> ValueKey:
        settings = Settings(self.rules["discount"], TOLERANCE, "minimize" in self.rules)
        return ValueKey(self.problem, settings, keywords, as_mdp=True)

    def _path_and_cost(self, plan: Plan, method: Method | None) -> Iterator[Part]:
        key, none = self._search_key, self.words.none

        def in_english(cell: object) -> object:
            return AnswerWords().none if _words_of(cell) == _words_of(none) else cell

        path = " → ".join(map(format_name, plan.states)) or none
        yield Part("path", path, lambda cell: key.judge_path(in_english(cell), method))
        cost = number_text(plan.cost, self.decimals) if plan else none
        yield Part(
            "cost", cost, lambda cell: key.judge_cost(in_english(cell), method, self.decimals)
        )

    def _values(self, name: str, values: Mapping[Hashable, Number], key: ValueKey) -> Part:
        pairs = [(state, number_text(values[state], self.decimals)) for state in self.live_states]

        def judge(cell: object) -> Verdict:
            if len(pairs) == 1 and isinstance(cell, str) and _lacks_a_state(cell, key):
                cell = {pairs[0][0]: cell}  # The only state needs no name.
            return key.judge_values(cell, self.decimals, "V")

        return Part(name, _pairs(pairs), judge)

    def _at_the_root(self) -> Iterator[Part]:
        key, root = self._value_key(horizon=len(self.schedule.steps)), self.root
        value = number_text(self.schedule.values[root], self.decimals)
        yield Part("value", value, lambda cell: key.judge_values({root: cell}, self.decimals))
        if root not in self.live_states:
            return
        best = self.schedule.optimal_actions(root)

        def judge(cell: object) -> Verdict:
            if (action := key.actions.find(cell)) is UNKNOWN:
                raise UnreadableError(f"{cell!r} is not an action.")
            message = f"the best first action is {' or '.join(map(format_name, best))}."
            return Verdict("right" if action in best else "wrong", message)

        yield Part("action", format_name(best[0]), judge)

    def _yes_or_no(self, name: str, truth: bool) -> Part:
        """What follows the first words is the student's reason, which is not judged."""
        yes, no, _ = self.words
        meanings = dict.fromkeys(["yes", "true", "y", name, *_words_of(yes)[:1]], True)
        meanings |= dict.fromkeys(["no", "false", "n", f"in{name}", *_words_of(no)[:1]], False)
        answer = yes if truth else no

        def judge(cell: object) -> Verdict:
            text = re.sub(r"^(?:it|h) is ", "", " ".join(_words_of(cell)))
            first, *rest = text.replace(f"not {name}", "no").split() or [""]
            if first not in meanings or not HEDGES.isdisjoint(rest[:1]):
                raise UnreadableError(f"{cell!r} is neither {yes} nor {no}.")
            is_right = meanings[first] == truth
            return Verdict("right" if is_right else "wrong", f"the answer is {answer}.")

        return Part(name, answer, judge)


def headed_parts(exercises: Iterable[Exercise]) -> dict[str, Part]:
    """The parts of a variant, under headers such as `1 path`, or among tasks `2 dfs path`."""
    found: dict[str, Part] = {}
    for number, exercise in enumerate(exercises, 1):
        for task, parts in exercise.parts.items():
            start = f"{number} {short_name(task)}" if len(exercise.tasks) > 1 else number
            found |= {f"{start} {part.name}": part for part in parts}
    return found


def headers_of(variants: Iterable[Mapping[str, object]]) -> list[str]:
    """The headers of all the variants' parts, in the order of the one that has most."""
    by_size = sorted(variants, key=len, reverse=True)
    return list(dict.fromkeys(header for parts in by_size for header in parts))


def _policy(name: str, policy: Mapping[Hashable, Hashable], judge: CellJudge) -> Part:
    def judge_cell(cell: object) -> Verdict:
        if len(policy) == 1 and isinstance(cell, str) and not read_pairs(cell):
            cell = dict.fromkeys(policy, cell)  # The only state needs no name.
        return judge(cell)

    return Part(name, _pairs(policy.items()), judge_cell)


def _lacks_a_state(text: str, key: ValueKey) -> bool:
    """Whether a value is written alone, or after a sum or a bare symbol, as in `V2 = 11`."""
    left, *rest = re.split("[=:]", text)
    is_working = re.fullmatch(r"[vV][\w*^]{0,4}|[-\d.()/ ]+[+*·×][-\d.()/ +*·×]+", left.strip())
    return not rest or (bool(is_working) and key.states.find(left) is UNKNOWN)


def _exactly(outcomes: Iterable[Branch]) -> list[Branch]:
    return [(to, as_fraction(p), as_fraction(reward)) for to, p, reward in outcomes]


def _pairs(pairs: Iterable[tuple[Hashable, Hashable]]) -> str:
    return "; ".join(f"{format_name(left)} = {format_name(right)}" for left, right in pairs)


def _words_of(cell: object) -> tuple[str, ...]:
    return tokens(str(cell).casefold())
