"""Classes from other courses and libraries, which one table of their members' names describes."""

import inspect
import math
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Set
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import count
from operator import itemgetter
from types import SimpleNamespace
from typing import Any, NoReturn

from graphplan.core.numbers import Number
from graphplan.core.protocols import Action
from graphplan.core.sorting import stable_sorted
from graphplan.core.validation import Branch
from graphplan.engine import thresholds
from graphplan.errors import InvalidModelError
from graphplan.model.mistakes import WRAPPER
from graphplan.model.problem import named_apart
from graphplan.problems.gridworld import DONE


@dataclass(frozen=True)
class Style:
    """What one course calls the members of a class. Case and underscores do not matter.

    Each role has one or more names, and takes the arguments that `ARGUMENTS` lists.
    """

    name: str
    needs: Mapping[str, str]
    may_have: Mapping[str, str] = field(default_factory=dict)
    parts: str = ""
    """What each of its successors or outcomes lists, in order. If empty, they name their parts."""


STYLES = [
    Style(
        "aima-python's Problem",
        {"actions": "actions", "result": "result"},
        {"start": "initial", "is_end": "goal_test is_goal", "node_heuristic": "h"}
        | {"cost": "action_cost", "path_cost": "path_cost"},
    ),
    Style(
        "simpleai's SearchProblem",
        {"actions": "actions", "result": "result", "cost": "cost"},
        {"start": "initial_state", "is_end": "is_goal", "heuristic": "heuristic"},
    ),
    Style(
        "aima-python's MDP",
        {"actions": "actions", "outcomes": "T", "state_reward": "R"},
        {"start": "init", "ends": "terminals", "states": "states", "discount": "gamma"},
        "probability state",
    ),
    Style(
        "Berkeley's SearchProblem",
        {"start": "getStartState", "successors": "getSuccessors expand"},
        {"is_end": "isGoalState"},
        "state action cost",
    ),
    Style(
        "Berkeley's MarkovDecisionProcess",
        {"actions": "getPossibleActions", "outcomes": "getTransitionStatesAndProbs"}
        | {"reward": "getReward"},
        {"start": "getStartState", "is_end": "isTerminal", "states": "getStates"},
        "state probability",
    ),
    Style(
        "CS221's SearchProblem",
        {"successors": "succAndCost successorsAndCosts"},
        {"start": "startState", "is_end": "isEnd isGoal"},
        "action state cost",
    ),
    Style(
        "CS221's MDP",
        {"actions": "actions", "outcomes": "succProbReward succAndProbReward"},
        {"start": "startState", "is_end": "isEnd", "states": "states", "discount": "discount"},
        "state probability reward",
    ),
    Style("CS221's SearchProblem of 2025", {"start": "start_state", "successors": "successors"}),
    Style(
        "CS221's MDP of 2025",
        {"start": "start_state", "steps": "successors", "discount": "discount"},
    ),
]
ARGUMENTS = {
    **dict.fromkeys(["is_end", "actions", "successors", "steps", "state_reward"], ("state",)),
    **dict.fromkeys(["result", "outcomes"], ("state", "action")),
    **dict.fromkeys(["cost", "reward"], ("state", "action", "next_state")),
    "path_cost": ("cost_so_far", "state", "action", "next_state"),
    "heuristic": ("state",),
    "node_heuristic": ("node",),
}
"""The roles that are methods. The others are values, or methods with no arguments."""
SHARED_ROLES = "start", "is_end", "ends", "states", "discount"
"""These mean the same in every style, so a class may mix their names."""
FIELDS = {"state": ("state", "next_state"), "probability": ("prob", "probability")}
"""What a successor that names its parts may call them, besides the part's own name."""

Members = dict[str, Any]


def _plain(name: str) -> str:
    """A name without its case and underscores. In one letter, as in `T`, the case counts."""
    return name.replace("_", "").lower() if name[1:] else name


def fitting_style(model: object) -> tuple[Style, Members] | None:
    """The style that has most of a class's methods, and those members by role."""
    if isinstance(model, type):
        return None
    own = defaultdict(list)
    for name in sorted(dir(model), key=lambda name: name.startswith("_")):
        own[_plain(name)].append(name)

    def members(roles: Mapping[str, str]) -> Members:
        found: Members = {}
        for role, names in roles.items():
            for name in (name for usual in names.split() for name in own.get(_plain(usual), ())):
                member = None if name.startswith("_") else getattr(model, name, None)
                if callable(member) or (member is not None and role not in ARGUMENTS):
                    found.setdefault(role, member)
        return found

    fitting = [style for style in STYLES if len(members(style.needs)) == len(style.needs)]
    if not fitting:
        return None

    def fit(style: Style) -> tuple[int, int]:
        methods = members({**style.needs, **style.may_have}).keys() - SHARED_ROLES
        return len(methods), len(style.needs)

    style = max(fitting, key=fit)
    found = members({**style.needs, **style.may_have})
    for other in STYLES:
        shared = {**other.needs, **other.may_have}.items()
        found = members({role: names for role, names in shared if role in SHARED_ROLES}) | found
    return style, found


def from_course(model: object) -> "CourseSearch | CourseMDP":
    """A class that fits a style, as one that follows a protocol."""
    fit = fitting_style(model)
    assert fit is not None
    is_mdp = "outcomes" in fit[1] or "steps" in fit[1]
    return CourseMDP(model, *fit) if is_mdp else CourseSearch(model, *fit)


class _CourseClass:
    """What the two kinds of problem read alike."""

    def __init__(self, model: object, style: Style, members: Members):
        self.model, self.style, self.members = model, style, members
        for role in ARGUMENTS.keys() & members.keys():
            self._check_arguments(members[role], ARGUMENTS[role])
        self.starting = self._value("start")

    def _value(self, role: str, default: object = None) -> Any:
        """A member that some write as a method and some as an attribute."""
        member = self.members.get(role, default)
        return member() if inspect.isroutine(member) else member

    def _parts(self, entry: Any, wanted: str) -> tuple[Any, ...]:
        """These parts of a successor or an outcome: by their own names, else in the usual order."""
        size, pick = _usual_order(self.style.parts, wanted)
        if type(entry) not in (tuple, list):
            names = [_field_of(entry, part) for part in wanted.split()]
            if all(names):
                return tuple(getattr(entry, name) for name in names)
        if not (size and isinstance(entry, tuple | list) and len(entry) == size):
            usual = f"({self.style.parts.replace(' ', ', ')})"
            form = usual if size else f"an object with the fields {wanted.replace(' ', ', ')}"
            self._refuse(f"it gave {entry!r} in place of {form}")
        return pick(entry)

    def _check_arguments(self, method: Callable[..., Any], arguments: tuple[str, ...]) -> None:
        try:
            inspect.signature(method).bind(*arguments)
        except ValueError:  # Some built-in functions do not tell their signature.
            pass
        except TypeError:
            name = getattr(method, "__name__", method)
            self._refuse(f"its method {name} does not take ({', '.join(arguments)})")

    def _check_unread(self, pattern: str, *roles: str) -> None:
        """Refuse to go on without a role, if the class has it under a name that is not known."""
        if self.members.keys().isdisjoint(roles):
            for name in dir(self.model):
                if re.search(pattern, name, re.IGNORECASE) and not name.startswith("_"):
                    self._refuse(f"its member {name} would be ignored")

    def _refuse(self, fault: str) -> NoReturn:
        kind = type(self.model).__name__
        message = f"{kind} looks like {self.style.name}, but {fault}. {WRAPPER}"
        raise InvalidModelError(message) from None


@cache
def _usual_order(parts: str, wanted: str) -> tuple[int, Callable[[Any], tuple[Any, ...]]]:
    """How many parts an entry has, and the function that picks those that are wanted."""
    order = parts.split()
    return len(order), itemgetter(*map(order.index, wanted.split())) if order else tuple


def _field_of(entry: object, part: str) -> str:
    return next((name for name in FIELDS.get(part, (part,)) if hasattr(entry, name)), "")


class CourseSearch(_CourseClass):
    """Another course's search problem."""

    def __init__(self, model: object, style: Style, members: Members):
        super().__init__(model, style, members)
        self._check_unread("cost", "cost", "path_cost", "successors")
        self._check_unread("goal.?(test|state)|is.?(goal|end|final|solved)", "is_end")
        if "is_end" in members:
            self.is_end_state = members["is_end"]
        if "heuristic" in members:
            self.heuristic = members["heuristic"]
        if "node_heuristic" in members:
            self.heuristic = self._from_nodes(members["node_heuristic"])
        if "successors" in members:
            moves = lru_cache(1)(self._moves)  # A state's actions are asked about in a row.
            self.actions_from_state = lambda state: list(moves(state))
            self.outcome_from_state_and_action = lambda state, action: moves(state)[action]
        else:
            self.actions_from_state = members["actions"]
            self.outcome_from_state_and_action = self._outcome

    def _moves(self, state: Hashable) -> dict[Action, tuple[Hashable, Number]]:
        listed = [self._parts(s, "action state cost") for s in self.members["successors"](state)]
        if len(moves := {action: (to, cost) for action, to, cost in listed}) == len(listed):
            return moves
        return {action: (to, cost) for action, [(to, _, cost)] in named_apart(listed).items()}

    def _outcome(self, state: Hashable, action: Action) -> tuple[Hashable, Number]:
        members = self.members
        step = state, action, members["result"](state, action)
        if "cost" in members:
            return step[2], members["cost"](*step)
        return step[2], self._added_cost(*step) if "path_cost" in members else 1

    def _added_cost(self, state: Hashable, action: Action, target: Hashable) -> Number:
        """What `path_cost` adds to the cost so far, which must be all that it does with it."""
        path_cost = self.members["path_cost"]
        try:
            total = path_cost(_CostSoFar(0), state, action, target)
        except TypeError:
            path_cost(0, state, action, target)  # The class's own error shows as it is.
            total = None
        if isinstance(total, _CostSoFar):
            return total.added
        if total == math.inf:
            return math.inf
        raise InvalidModelError(
            f"{type(self.model).__name__}.path_cost does not just add a step's cost to the cost "
            f"so far, for action {action!r} in state {state!r}. Define action_cost(self, state, "
            "action, next_state), the cost of one step. If that depends on the cost so far, make "
            "the cost so far a part of the state."
        )

    def _from_nodes(self, h: Callable[[Any], Number]) -> Callable[[Hashable], Number]:
        """The book's `h` takes a node. It is infinite everywhere on a graph with no locations."""
        takes_state = next(iter(inspect.signature(h).parameters), "") in ("state", "s")

        def given(state: Hashable) -> Number:
            return h(state if takes_state else SimpleNamespace(state=state))

        def estimate(state: Hashable) -> Number:
            value = given(state)
            return 0 if value == math.inf == given(self.starting or state) else value

        return estimate


class _CostSoFar:
    """An unknown cost plus a known one. Any use of it but adding raises a `TypeError`."""

    __array_ufunc__ = None  # So that NumPy's numbers leave the adding to this class.

    def __init__(self, added: Number):
        self.added = added

    def __add__(self, cost: Any) -> "_CostSoFar":
        if isinstance(cost, _CostSoFar):
            raise TypeError("the cost so far is counted twice")
        return _CostSoFar(self.added + cost)

    __radd__ = __add__

    def __sub__(self, cost: Any) -> "_CostSoFar":
        return self.__add__(-cost)

    def __eq__(self, other: object) -> NoReturn:
        raise TypeError("the cost so far is unknown")

    def __bool__(self) -> NoReturn:
        raise TypeError("the cost so far is unknown")


class CourseMDP(_CourseClass):
    """Another course's MDP, which also ends where no action has an outcome.

    Where rewards are on states, an end state pays its own by one last step, "exit", to "done".
    """

    def __init__(self, model: object, style: Style, members: Members):
        super().__init__(model, style, members)
        self._check_unread("terminal|is.?(goal|end|final|done)|absorbing", "is_end", "ends")
        self._check_unread("discount|gamma", "discount")
        self.discount: Number = self._value("discount", 1.0)
        self._ends = set(self._value("ends", ()))
        self._done: str | None = None
        if (states := self._value("states")) is not None:
            self.states = stable_sorted(states) if isinstance(states, Set) else list(states)
        if "state_reward" in members and (self._ends or "is_end" in members):
            taken = {*self._ends, *getattr(self, "states", ())}
            self._done = next(name for k in count() if (name := DONE + "_" * k) not in taken)
            if states is not None:
                self.states.append(self._done)
        # The test of an end asks for the outcomes, some time before they are wanted themselves.
        self._choices = lru_cache(thresholds.CLASS_SIZED)(self._ask)

    def _says_end(self, state: Hashable) -> bool:
        return state in self._ends or ("is_end" in self.members and self.members["is_end"](state))

    def _ask(self, state: Hashable) -> Mapping[Action, list[Branch]]:
        members = self.members
        if state == self._done:
            return {}
        if self._says_end(state):
            return {"exit": [(self._done, 1, members["state_reward"](state))]} if self._done else {}
        if "steps" not in members:
            return {action: self._outcomes(state, action) for action in members["actions"](state)}
        choices = defaultdict(list)
        for step in members["steps"](state):
            action, *outcome = self._parts(step, "action state probability reward")
            choices[action].append(tuple(outcome))
        return choices

    def _outcomes(self, state: Hashable, action: Action) -> list[Branch]:
        members = self.members
        entries: Iterable[object] = members["outcomes"](state, action) or ()
        if "reward" in self.style.parts:
            return [self._parts(entry, "state probability reward") for entry in entries]
        pairs = [self._parts(entry, "state probability") for entry in entries]
        if "reward" in members:
            return [(to, chance, members["reward"](state, action, to)) for to, chance in pairs]
        return [(to, chance, members["state_reward"](state)) for to, chance in pairs]

    def actions_from_state(self, state: Hashable) -> list[Action]:
        return stable_sorted(self._choices(state))

    def outcomes_from_state_and_action(self, state: Hashable, action: Action) -> list[Branch]:
        return self._choices(state)[action]

    def is_end_state(self, state: Hashable) -> bool:
        return not any(self._choices(state).values())
