"""What can be wrong with a problem class, and how to say it to the person who wrote it."""

import inspect
from collections.abc import Callable, Container, Hashable, Mapping
from functools import lru_cache

from graphplan.core.protocols import MDPProblem, StateProblem
from graphplan.core.states import check_hashable, lookalike
from graphplan.errors import GraphPlanError, InvalidModelError, Option
from graphplan.text import Tabular, misspelling

OUTCOME, OUTCOMES = "outcome_from_state_and_action", "outcomes_from_state_and_action"
_PARAMETERS = {
    "actions_from_state": ["state"],
    "is_end_state": ["state"],
    OUTCOME: ["state", "action"],
    OUTCOMES: ["state", "action"],
}
WRAPPER = f"""Wrap it in a class with a start and three methods:

class Wrapper:
    starting = ...  # The first state.

    def actions_from_state(self, state):
        return ...  # A list of actions.

    def {OUTCOME}(self, state, action):
        return ...  # (next_state, cost)

    def is_end_state(self, state):
        return ...  # True or False.

In an MDP the second method is {OUTCOMES}, with an s, and returns a list of
(next_state, probability, reward)."""


def has_method(problem: object, name: str) -> bool:
    """Whether a problem has a method, other than the empty one that a protocol hands down."""
    found = getattr(type(problem), name, None) or getattr(problem, name, None)
    empty = None, getattr(StateProblem, name, None), getattr(MDPProblem, name, None)
    return not isinstance(problem, type) and found not in empty


def check_methods(problem: object, outcome_method: str, has_goals: bool) -> None:
    """Refuse a problem whose methods are missing, or cannot be called as the protocol does."""
    kind = type(problem).__name__
    names = ["actions_from_state", outcome_method]
    for name in names if has_goals else [*names, "is_end_state"]:
        method, parameters = getattr(problem, name, None), _PARAMETERS[name]
        if not has_method(problem, name) or not callable(method):
            raise InvalidModelError(f"{kind} needs the method {name}.{_misspelt(problem, name)}")
        function = getattr(method, "__func__", None)
        if inspect.isfunction(function) and not _takes(function, 1 + len(parameters)):
            raise InvalidModelError(
                f"{kind}.{name} has the wrong parameters. Write it as "
                f"def {name}(self, {', '.join(parameters)})."
            )


@lru_cache  # Reading a signature takes as long as a small search.
def _takes(function: Callable[..., object], count: int) -> bool:
    try:
        inspect.signature(function, follow_wrapped=False).bind(*range(count))
    except TypeError:
        return False
    return True


def _misspelt(problem: object, *names: str) -> str:
    return misspelling(
        names,
        [name for name in dir(problem) if name not in [*_PARAMETERS, *names] and name[0] != "_"],
    )


def own_start(problem: object) -> Hashable:
    """The `starting` state of a search problem."""
    kind = type(problem).__name__
    start: Hashable = getattr(problem, "starting", None)
    if inspect.ismethod(start):
        raise InvalidModelError(f"`starting` in {kind} is a method, and needs @property.")
    if start is not None:
        return start
    if "states" in dir(problem):
        hint = f" If it is an MDP, its method is {OUTCOMES}, with an s."
    else:
        hint = _misspelt(problem, "starting")
    raise InvalidModelError(
        f"{kind} has no `starting` state. Give it one, or pass ", Option("start"), f".{hint}"
    )


def bad_states(problem: object, listed: object) -> InvalidModelError:
    """The error for an MDP whose `states` are no collection."""
    if "states" in dir(problem):
        found = "is a method, and needs @property." if callable(listed) else f"is {listed!r}."
    else:
        found = f"is missing.{_misspelt(problem, 'states')}"
    return InvalidModelError(
        "an MDP needs `states`, a set of all its states, or a `starting` state to explore from; "
        f"in {type(problem).__name__} `states` {found}"
    )


def not_a_model(model: object, other_forms: list[str], member: str | None) -> InvalidModelError:
    """The error for whatever stands where a model should."""
    kind = type(model).__name__
    if isinstance(model, type):
        message = (
            f"{model.__name__} is a class; pass an instance of it, as in {model.__name__}(...)."
        )
    elif isinstance(model, str) or hasattr(model, "__fspath__"):
        message = f"to use a file as a model, pass read({str(model)!r})."
    elif inspect.isroutine(model):
        message = f"the first argument must be the model, but it is the function {model.__name__}."
        message += " If that makes the model, call it."
    elif isinstance(model, Tabular):
        message = f"the first argument must be the model, but it is a result ({kind})."
    elif has_method(getattr(model, "world", None), OUTCOMES):
        message = f"{kind} is a simulator; pass its .world, the MDP that it samples from."
    else:
        own = f"an object with the method {OUTCOME} (a search problem) or {OUTCOMES} (an MDP)"
        forms = "; ".join(["a NetworkX graph", own, *other_forms])
        hint = _misspelt(model, OUTCOME, OUTCOMES)
        if member:
            hint += f" If its attribute `{member}` holds the whole model, pass that."
        message = f"{kind} is not a model.{hint} The first argument must be one of: {forms}."
        if type(model).__module__ != "builtins":
            message += f" Is {kind} a problem with other methods? {WRAPPER}"
    return InvalidModelError(message)


def bad_actions(state: Hashable, offered: object) -> InvalidModelError:
    """The error for actions that are no collection."""
    return InvalidModelError(
        f"actions_from_state({state!r}) returned {offered!r}; it must return a set of actions."
        f"{_no_return(offered)}"
    )


def bad_outcome(state: Hashable, action: Hashable, outcome: object) -> InvalidModelError:
    """The error for an outcome that is not a hashable next state and a cost."""
    call = f"{OUTCOME}({state!r}, {action!r})"
    if isinstance(outcome, tuple | list) and len(outcome) == 2:
        check_hashable(outcome[0], f"after {call}, the next state")
    return InvalidModelError(
        f"{call} returned {outcome!r}; it must return (next_state, cost).{_no_return(outcome)}"
    )


def bad_outcomes(
    state: Hashable, action: Hashable, outcomes: object, known: Container[Hashable] | None
) -> InvalidModelError:
    """The error for outcomes that do not map known states to a probability and a reward."""
    where = f"action {action!r} in state {state!r}"
    for target, pair in outcomes.items() if isinstance(outcomes, Mapping) else ():
        if known is not None and target not in known and isinstance(pair, tuple | list):
            hint = lookalike(target, [state])
            return InvalidModelError(
                f"{where} leads to {target!r}, which is not one of the states."
                + (hint or " Add it to them (in a mapping, an end state maps to {}).")
            )
    hint = _no_return(outcomes)
    if isinstance(outcomes, tuple) and len(outcomes) == 2:
        hint = f" If it is a search problem, its method is {OUTCOME}, without an s."
    return InvalidModelError(
        f"the outcomes of {where} are {outcomes!r}; "
        "they must be {next_state: (probability, reward)}, or a list of "
        f"(next_state, probability, reward).{hint}"
    )


def _no_return(answer: object) -> str:
    return " Is a `return` missing?" if answer is None else ""


def note_state(error: Exception, state: Hashable, start: Hashable = None) -> None:
    """Say which state a problem's own code failed on, since its traceback does not."""
    if not isinstance(error, GraphPlanError):
        note = f"graphplan was asking about the state {state!r}."
        if start is not None and type(state) is not type(start):
            note += f" That is unlike the start, {start!r}. Is each outcome (next_state, cost)?"
        error.add_note(note)
