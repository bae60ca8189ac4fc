"""`Question`, and how it becomes an exercise for each variant: its model, tasks and rules."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from inspect import isroutine
from itertools import repeat
from typing import Annotated, Any, NamedTuple, TypedDict, Unpack, cast

import networkx as nx

from graphplan.core.numbers import Number, is_number, plain_number
from graphplan.core.options import ModelOptions
from graphplan.core.public import SHARED_DOCS, Default, given_options, public
from graphplan.core.sorting import sort_key
from graphplan.core.validation import check_discount, check_integer
from graphplan.display.options import LayoutOption
from graphplan.display.scene.text import shared_fields, without_fields
from graphplan.engine.view import StateGraph
from graphplan.errors import InvalidModelError, Option
from graphplan.exam.answers import usual_decimals
from graphplan.exam.parts import FOR_MDP, FOR_SEARCH, AnswerWords, Exercise, number_text, short_name
from graphplan.exam.random_exercises import ExerciseKind, random_exercise
from graphplan.exam.search_key import CONVENTION
from graphplan.exam.stored import BY_STATE, as_stored
from graphplan.exam.variants import (
    AskedHeuristic,
    ModelOrKind,
    Variant,
    estimates_for,
    small_graph,
    varied,
)
from graphplan.model.loading import Model, load, to_solve
from graphplan.model.problem import Problem
from graphplan.search.conventions import Convention, GoalTest, Prune, Ties
from graphplan.study.methods import METHODS, Method, find_method
from graphplan.text import name_of, suggestion

SHORT_DENOMINATOR, SHORT_DECIMALS = 100, 4
"""Answers are exact if all are such simple fractions or decimals, and else have two decimals."""
MOST_DECIMALS = 15
RUNS = {"heuristic": "a_star", "solution": "policy_iteration"}
"""The tasks that are no method's name, and the method whose needs they share."""


class RuleOptions(TypedDict, total=False):
    """The keywords that a paper hands on to the methods that it asks about."""

    ties: Ties | None
    prune: Prune | None
    goal_test: GoalTest | None
    depth_limit: int | None
    discount: Number | None
    minimize: Annotated[bool, Default(False)]
    sweeps: int | None
    horizon: int | None
    initial_policy: Mapping[Any, Any] | None


class QuestionOptions(RuleOptions, ModelOptions, total=False):
    """Those, the model's, and how a question is set."""

    heuristic: AskedHeuristic
    transitions: bool | None
    decimals: int | None
    layout: LayoutOption
    shuffle_names: Annotated[bool, Default(False)]
    states: int | None
    cycles: bool | None


SHARED_DOCS["$rules"] = """
    ties, prune, goal_test, depth_limit : optional
        The convention of the searches, as in `uniform_cost_search`. The sheet states it.
    discount : number, optional
        What a reward one step later is worth. By default the model's own, else 1.
    minimize : bool, default False
        Read rewards as costs.
    sweeps : int, default 2
        How many sweeps of value iteration to ask for.
    horizon : int, default 2
        The steps of the expectimax tree.
    initial_policy : mapping, optional
        The policy to evaluate and improve.
"""
SHARED_DOCS["$asking"] = """
    questions : str or list of str, optional
        What to ask, in order: any of bfs, dfs, ids, ucs, greedy, astar, heuristic and dp, or of vi,
        pi, horizon and solution. By default all that suit the model, except ids.
    transitions : bool, optional
        List the model's edges in a table. By default yes, unless its figure shows them all, or
        it is a grid world whose rules the sheet states.
    heuristic : function, mapping, str or False, optional
        By default a problem's own, and False for none. For a random exercise: consistent,
        admissible or inadmissible.
    decimals : int, optional
        Ask for this many decimals. By default answers are exact if they are short, and else
        have two.
    layout : Layout, dict, str or path, optional
        Where the states go in the figure, as in `draw`.
    shuffle_names : bool, default False
        In the variants of your own model, also swap the names of the states.
"""


class PosedQuestion(NamedTuple):
    """A question in one variant."""

    exercise: Exercise
    model: Model
    problem: Problem
    estimates: Mapping[Hashable, Number]
    """These two have the user's own states. The exercise has their plain names."""


class Question:
    """One question of a `Paper`: a model, and what to ask about it.

    Parameters
    ----------
    model : Model, "search", "mdp", "grid" or function
        A model of up to 50 states, a kind of `random_exercise`, or a function from a seed to one.
    questions : str or list of str, optional
        What to ask: any of bfs, dfs, ids, ucs, greedy, astar, heuristic and dp, or of vi, pi,
        horizon and solution. By default all that suit the model, except ids.
    points : number, optional
        They are shared equally by what is asked. By default each has 1, and the sheet shows none.
    text : str or Markup, optional
        Your own wording, before the model.
    title : str, optional
        A heading after the question's number.
    vary : bool, default True
        Whether each variant has other costs or rewards in your own model.
    states, cycles : optional
        The specification of a random exercise.
    **options
        `heuristic`, `transitions`, `decimals`, `layout`, `shuffle_names`, the rules such as `ties`
        and `sweeps`, and `start` and `goal`, all as in `worksheet`.

    Examples
    --------
    >>> Question("search", "dfs, ucs", points=4)
    <Question of dfs, ucs>
    """

    @public
    def __init__(
        self,
        model: "ModelOrKind | Callable[[int], Model]",
        questions: str | Iterable[str] | None = None,
        *,
        points: Number | None = None,
        text: str | None = None,
        title: str | None = None,
        vary: bool = True,
        **options: Unpack[QuestionOptions],
    ):
        if points is not None and not (is_number(points) and 0 <= points < math.inf):
            raise InvalidModelError(Option("points", points), " must be a number of at least 0.")
        if (decimals := options.get("decimals")) is not None:
            check_integer("decimals", decimals, 0)
            if decimals > MOST_DECIMALS:
                raise InvalidModelError(Option("decimals"), f" can be at most {MOST_DECIMALS}.")
        wishes = {name: options.get(name) for name in ("states", "cycles")}
        self.specification: dict[str, Any] = {k: v for k, v in wishes.items() if v is not None}
        if self.specification and not isinstance(model, str):
            rule = " specifies a random exercise, and this question has a model of its own."
            raise InvalidModelError(Option(min(self.specification)), rule)
        self.is_drawn = isinstance(model, str | partial) or isroutine(model)
        self.shuffle_names = options.get("shuffle_names", False)
        if self.shuffle_names and (self.is_drawn or not vary or options.get("initial_policy")):
            rule = " is for the variants of one model of your own, without "
            raise InvalidModelError(Option("shuffle_names"), rule, Option("initial_policy"), ".")
        listed = questions.split(",") if isinstance(questions, str) else questions
        self.tasks = None if listed is None else tuple(dict.fromkeys(map(_task_name, listed)))
        if self.tasks == ():
            raise InvalidModelError(Option("questions"), " must name at least one.")
        self.points = None if points is None else plain_number(points)
        self.model, self.vary, self.options = model, vary, options
        self.text, self.title = text, title

    def __repr__(self) -> str:
        return f"<Question of {', '.join(map(short_name, self.tasks or ['all that suit']))}>"

    def pose(
        self, variants: int | None, seed: int, shared: Mapping[str, Any], words: AnswerWords
    ) -> list[PosedQuestion]:
        """The question in each variant. It takes those of the `shared` rules that it can use."""
        own, found, tasks = given_options(self.options, RuleOptions.__annotations__), [], self.tasks
        if tasks is not None:
            shared = _usable(shared, tasks)
        for variant in self._variants(variants, seed, {**shared, **own}):
            problem, graph = variant.problem, small_graph(variant.problem)
            estimates = estimates_for(problem, variant.heuristic)
            if problem.kind == "chain" and not any(e.get("reward") for e in graph.edges.values()):
                raise InvalidModelError(
                    "the model is a Markov chain without rewards, so every value that a paper "
                    "can ask for is 0. Give its steps rewards, as in an MDP with one action."
                )
            if tasks is None:
                tasks = _suitable(graph, problem, own, bool(estimates))
                shared = _usable(shared, tasks)
            if not estimates and any("a heuristic" in _method_of(task).needs for task in tasks):
                rule = "these questions need estimates. Pass "
                raise InvalidModelError(rule, Option("heuristic"), ".")
            check_used(own, tasks)
            rules = {"discount": problem.discount, **shared, **own}
            if estimates and _usable({"heuristic": estimates}, tasks):
                rules["heuristic"] = estimates
            exercise = replace(_exercise(graph, tasks, rules), points=self.points, words=words)
            found.append(
                PosedQuestion(exercise, variant.model, problem, rules.get("heuristic", {}))
            )
        # One student must not have fractions where another has decimals.
        if (decimals := self.options.get("decimals")) is None:
            decimals = _decimals_for([n for each in found for n in each.exercise.numbers()])
        if decimals is not None:
            found = [i._replace(exercise=replace(i.exercise, decimals=decimals)) for i in found]
        for posed in found:
            _ = posed.exercise.parts  # A question that cannot be solved fails now.
        return found

    def _variants(
        self, count: int | None, seed: int, rules: Mapping[str, Any]
    ) -> Iterator[Variant]:
        options: Any = {k: v for k, v in self.options.items() if k in ModelOptions.__annotations__}
        model: Any = self.model
        heuristic: Any = self.options.get("heuristic")
        if not self.is_drawn:
            own = Variant(model, to_solve(model, options), heuristic)
            if count and self.vary:
                yield from varied(own, count, seed, "minimize" in rules, self.shuffle_names)
            else:
                yield from repeat(own, count or 1)
            return
        if isinstance(model, str):
            wishes = {**self.specification, "discount": rules.get("discount")}
            if model == "search":
                wishes["discount"] = None
            if isinstance(heuristic, str):
                wishes["heuristic"], heuristic = heuristic, None
            model = partial(random_exercise, cast(ExerciseKind, model), **wishes)
        for number in range(count or 1):
            drawn = model(seed + number if self.vary else seed)
            yield Variant(drawn, to_solve(drawn, options), heuristic)


def plain(name: Hashable) -> Hashable:
    """A state or an action in a form that can be stored, typed and read back."""
    if isinstance(name, tuple):
        return tuple(map(plain, name))
    if isinstance(name, frozenset):
        return frozenset(map(plain, name))
    if name is None or type(name) in (str, bool):
        return name
    if is_number(name):
        return plain_number(name)
    return name_of(without_fields(name) if shared_fields([name]) else name)


def _exercise(graph: StateGraph, tasks: tuple[str, ...], given: Mapping[str, Any]) -> Exercise:
    """The model in plain names and with its successors in the order that the sheet states."""
    convention = Convention(**given_options(given, CONVENTION))
    check_discount(given["discount"])
    for name in given.keys() & {"sweeps", "horizon"}:
        check_integer(name, given[name], 1)
    rules, names = dict(given), {state: plain(state) for state in graph}
    if len(set(names.values())) < len(names):
        raise InvalidModelError("two states of the model print alike, so no student can name them.")
    order: Sequence[Hashable] = sorted(names.values(), key=sort_key)
    if callable(convention.ties):
        order = rules["ties"] = [names[state] for state in sorted(graph, key=convention.key)]
    edges = list(graph.edges(keys=True, data=True))
    if convention.ties != "oldest":
        edges.sort(key=lambda edge: order.index(names[edge[1]]))
    renamed: StateGraph = nx.MultiDiGraph(**graph.graph)
    renamed.add_nodes_from((names[state], data) for state, data in graph.nodes.items())
    for state, target, key, data in edges:
        attributes = data | {"action": plain(data["action"])}
        renamed.add_edge(names[state], names[target], plain(key), **attributes)
    for name in rules.keys() & BY_STATE:
        rules[name] = {plain(state): plain(item) for state, item in rules[name].items()}
    exercise = Exercise(as_stored(load(renamed)), tasks, rules)
    if "policy_iteration" in tasks:  # It is stored, since it may differ by variant and by release.
        rules["initial_policy"] = dict(exercise.first_round.policy)
    return exercise


def _decimals_for(numbers: Sequence[Number]) -> int | None:
    """None if all are short. Small numbers get enough for two digits of the largest."""
    if all(map(_is_short, numbers)):
        return None
    largest = max(math.fabs(number) for number in numbers if math.isfinite(number))
    return min(usual_decimals(largest), MOST_DECIMALS)


def _is_short(number: Number) -> bool:
    text = number_text(number)
    if "/" in text:
        return int(text.partition("/")[2]) <= SHORT_DENOMINATOR
    return len(text.partition(".")[2]) <= SHORT_DECIMALS


def _method_of(task: str) -> Method:
    return METHODS[RUNS.get(task, task)]


def _usable(rules: Mapping[str, Any], tasks: Sequence[str]) -> dict[str, Any]:
    used = {name for name in rules if any(_method_of(task).takes(name) for task in tasks)}
    if "dynamic_programming" in tasks:
        used.add("ties")  # It decides the order of the calls.
    return {name: rule for name, rule in rules.items() if name in used}


def _suitable(
    graph: StateGraph, problem: Problem, rules: Mapping[str, Any], has_heuristic: bool
) -> tuple[str, ...]:
    if problem.kind != "search" or rules.get("discount", problem.discount) != 1:
        return FOR_MDP
    unmet = set() if has_heuristic else {"a heuristic"}
    if any(edge["cost"] < 0 for edge in graph.edges.values()):
        unmet.add("no negative cost")
    suit = (task for task in FOR_SEARCH if unmet.isdisjoint(_method_of(task).needs))
    return tuple(task for task in suit if task != "iterative_deepening_search")  # It fills pages.


def check_used(rules: Mapping[str, Any], tasks: Sequence[str]) -> None:
    """Refuse a rule that none of the tasks uses."""
    for name in sorted(rules.keys() - _usable(rules, tasks).keys()):
        if (name, rules[name]) != ("discount", 1):
            raise InvalidModelError(
                "no question uses ",
                Option(name),
                f". The tasks are {', '.join(tasks)}. Leave it out, or choose others with ",
                Option("questions"),
                ".",
            )


def _task_name(given: object) -> str:
    known, name = [*FOR_SEARCH, *FOR_MDP], str(getattr(given, "__name__", given)).strip()
    with suppress(InvalidModelError):
        name = find_method(name).name
    if name not in known:
        short = list(map(short_name, known))
        raise InvalidModelError(
            f"there is no question {name!r}.{suggestion(name, [*known, *short])} ",
            Option("questions"),
            f" takes {', '.join(short)}.",
        )
    return name
