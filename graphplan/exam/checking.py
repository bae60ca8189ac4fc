"""`check` judges one answer: a path, a policy, an order of expansion or some values."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from os import PathLike
from statistics import fmean
from typing import Annotated, Any, TypedDict, Unpack, cast

from graphplan.core.numbers import Number
from graphplan.core.options import MDPOptions, ModelOptions
from graphplan.core.public import SHARED_DOCS, Default, given_options, public
from graphplan.core.validation import check_integer
from graphplan.errors import InvalidModelError, Option
from graphplan.exam.answers import Verdict, read_pairs
from graphplan.exam.search_key import OF_SEARCH, SearchKey
from graphplan.exam.value_key import ValueKey
from graphplan.mdp import Learning, Solution
from graphplan.model.loading import Model, objective
from graphplan.model.result import Result
from graphplan.search.conventions import GoalTest, Prune, Ties
from graphplan.search.heuristics import Heuristic
from graphplan.study.messages import named
from graphplan.study.methods import Method, find_method

OF_VALUES = "policy", "sweeps", "in_place", "initial_values", "horizon"
"""The keywords that say which values are meant, if not the best."""


class _Asking(TypedDict, total=False):
    method: str | None
    ties: Ties | None
    prune: Prune | None
    goal_test: GoalTest | None
    depth_limit: int | None
    decimals: int | None
    policy: Mapping[Any, Any] | None
    sweeps: int | None
    in_place: Annotated[bool, Default(False)]
    initial_values: Mapping[Any, Number] | None
    horizon: int | None
    minimize: Annotated[bool, Default(False)]
    must_end: Annotated[bool, Default(False)]


class CheckOptions(_Asking, ModelOptions, total=False):
    """The keywords with which `check` and `mark` say what was asked."""


SHARED_DOCS["$question"] = """
    discount : number, optional
        What a reward one step later is worth. By default 1, or that of a `Solution`.
    tolerance : float, default 1e-6
        The relative error that a value or a policy's earnings may have.
    method : str, optional
        The search whose order of expansion or own path is asked for. Without one, any cheapest
        path is right, and an order is that of uniform cost search, or of A* given a heuristic.
    heuristic : function or mapping, optional
        Each state's estimated cost to a goal, for the method.
    ties : {"oldest", "alphabetical", "path"} or function, optional
        Which of equal priorities the method takes first, as in `uniform_cost_search`.
    prune : {"dominated", "closed", "path", "none"}, optional
        Which paths the method drops.
    goal_test : {"expand", "generate"}, optional
        When the method recognises a goal.
    depth_limit : int, optional
        The most steps in any of the method's paths.
    decimals : int, optional
        How many decimals of each value must be right. By default a number that a person typed
        must be as near as the true one rounded to two, and any other within `tolerance`.
    policy : mapping, optional
        The policy whose values are asked for, in place of the best one's.
    sweeps : int, optional
        Ask for the values after this many sweeps.
    in_place : bool, default False
        Those sweeps let each state see the new values of the states before it.
    initial_values : mapping, optional
        The values before the first sweep.
    horizon : int, optional
        Ask for the values with this many steps left.
    minimize : bool, default False
        Read rewards as costs.
    must_end : bool, default False
        Consider only the policies that end for certain.
"""


class Judge:
    """What the keywords of `check` or `mark` ask of a model, with a key for each kind of answer."""

    def __init__(
        self,
        model: Model,
        discount: Number | None,
        tolerance: float,
        heuristic: Heuristic | bool | None,
        options: CheckOptions,
    ):
        self.problem, self.settings = objective(
            model, discount, tolerance, cast(MDPOptions, options)
        )
        self.method, self.decimals = options.get("method"), options.get("decimals")
        if self.decimals is not None:
            check_integer("decimals", self.decimals, 0)
        self.of_search = given_options({"heuristic": heuristic, **options}, OF_SEARCH)
        self.of_values = given_options(options, OF_VALUES)

    @cached_property
    def search_key(self) -> SearchKey:
        return SearchKey(self.problem, self.of_search)

    @cached_property
    def value_key(self) -> ValueKey:
        return ValueKey(self.problem, self.settings, self.of_values, self.is_as_mdp)

    @property
    def is_as_mdp(self) -> bool:
        """Whether the options would have a search problem read as an MDP."""
        return bool(self.settings.discount != 1 or self.settings.must_end or self.of_values)

    @cached_property
    def has_paths(self) -> bool:
        """Whether answers are paths from a start, where a loop is no answer."""
        is_search = self.problem.kind == "search" and not self.is_as_mdp
        return is_search and self.problem.start is not None

    def search_method(self) -> Method:
        default = "a_star" if "heuristic" in self.of_search else "uniform_cost_search"
        return find_method(self.method or default)

    def judge(self, answer: object) -> Verdict:
        """The verdict on a path or a policy."""
        if isinstance(answer, str) and (pairs := read_pairs(answer, arrows=not self.has_paths)):
            # A path may have a label or a cost, as in "Path: S-A-G, cost = 6".
            is_path = self.has_paths and not self.search_key.may_name_a_state(next(iter(pairs)))
            answer = answer if is_path else pairs
        if isinstance(answer, Mapping):
            if not self.has_paths or any(isinstance(action, Mapping) for action in answer.values()):
                return self.value_key.judge_policy(answer)
        elif self.is_as_mdp:
            raise InvalidModelError(
                named("discount"),
                ", ",
                named("must_end"),
                " and their like belong to a policy, which maps each state to an action, and this "
                "answer is a path.",
            )
        return self.search_key.judge_path(answer, self.search_method() if self.method else None)


@public
def check(
    model: Model,
    answer: Any = None,
    discount: Number | None = None,
    tolerance: float = 1e-6,
    *,
    order: Iterable[Hashable] | str | None = None,
    values: Mapping[Any, Any] | str | None = None,
    heuristic: Heuristic | None = None,
    **options: Unpack[CheckOptions],
) -> Verdict:
    """Judge a path, a policy, an order of expansion or some values. Every tie is accepted.

    Parameters
    ----------
    model : Model
    answer : optional
        A path: a `Plan`, a list of states or of actions, or text such as "S-A-G". Or a policy: a
        `Solution`, or each state's action or `{action: probability}`. Of `(cost, states, actions)`
        and `(policy, values)`, every part is judged.
    order : list or str, optional
        The states in their order of expansion, the goal included.
    values : mapping or str, optional
        Some states' values or least costs, or Q-values by `(state, action)`. Text reads "a=1; b=2".
    $question
    $model_options

    Returns
    -------
    Verdict
        It is falsy unless all is right, and then has the first mistake and the share that is right.

    Raises
    ------
    InvalidModelError
        If the model, an option or the form of the answer is malformed.

    Examples
    --------
    >>> from graphplan import MagicTramProblem, stay_or_quit
    >>> bool(check(MagicTramProblem(1, 4), "1 → 2 → 4"))
    True
    >>> verdict = check(stay_or_quit(), {"in": "quit"})
    >>> verdict.state, verdict.better, round(verdict.loss, 3)
    ('in', ['stay'], 3.0)
    >>> check(stay_or_quit(), values={"in": 11.6}, sweeps=3, decimals=1)
    wrong: V(in) is 11.7, not 11.6.
    """
    _refuse_other_forms(answer, order, values)
    is_solved = isinstance(answer, Solution | Learning)
    if is_solved:
        discount = answer.discount if discount is None else discount
        options["minimize"] = options.get("minimize") or answer.minimize
        options["must_end"] = options.get("must_end") or getattr(answer, "must_end", False)
    elif isinstance(answer, tuple) and [isinstance(x, Mapping) for x in answer] == [True, True]:
        answer, values = answer[0], answer[1] if values is None else values
    if values is None and (values := getattr(answer, "claimed_values", None) or None):
        answer = answer or None  # A file may hold nothing but values.
    question = Judge(model, discount, tolerance, heuristic, options)
    problem, verdicts = question.problem, []
    if is_solved and answer.is_partial:
        verdicts.append(question.value_key.judge_partial_policy(answer.policy))
    elif is_solved:
        verdicts.append(question.value_key.judge_policy(answer.policy))
    elif answer is not None:
        verdicts.append(question.judge(answer))
    if order is not None:
        verdicts.append(question.search_key.judge_order(order, question.search_method()))
    if values is not None:
        verdicts.append(question.value_key.judge_values(values, question.decimals))
    if all(verdicts):
        message = "; ".join(verdict.message[:-1] for verdict in verdicts) + "."
        return replace(verdicts[0], message=message, problem=problem)
    first_wrong = next(verdict for verdict in verdicts if not verdict)
    return replace(first_wrong, share=fmean(verdict.share for verdict in verdicts), problem=problem)


def _refuse_other_forms(answer: object, order: object, values: object) -> None:
    if answer is None and order is None and values is None:
        others = Option("order"), " or ", Option("values")
        raise InvalidModelError("there is nothing to check. Give an answer, ", *others, ".")
    if isinstance(answer, PathLike) or (
        isinstance(answer, str) and answer.endswith((".csv", ".tsv", ".json"))
    ):
        raise InvalidModelError(f"to check a file, pass read_policy({str(answer)!r}, model).")
    if isinstance(answer, Result) and not answer.is_stationary:
        raise InvalidModelError("check takes one policy for all steps, not one for each step.")
