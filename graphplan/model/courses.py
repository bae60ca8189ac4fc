"""Classes from other courses and libraries, which one table of their members' names describes."""

import inspect
import math
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Set
from dataclasses import dataclass, field
from functools import cache, lru_cache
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
from graphplan.model.spaces import Move
from graphplan.problems.gridworld import added_end_state


@dataclass(frozen=True)
class ClassStyle:
    """What one course calls the members of a class. Case and underscores do not matter.

    Each role has one or more names, and takes the arguments that `ARGUMENTS` lists.
    """

    name: str
    needs: Mapping[str, str]
    may_have: Mapping[str, str] = field(default_factory=dict)
    parts: str = ""
    """What each of its successors or outcomes lists, in order. If empty, they name their parts."""

    @property
    def roles(self) -> dict[str, str]:
        return {**self.needs, **self.may_have}

    @property
    def is_mdp(self) -> bool:
        return "outcomes" in self.needs or "steps" in self.needs


STYLES = [
    ClassStyle(
        "aima-python's Problem",
        {"actions": "actions", "result": "result"},
        {"start": "initial", "is_end": "goal_test is_goal", "node_heuristic": "h"}
        | {"cost": "action_cost", "path_cost": "path_cost"},
    ),
    ClassStyle(
        "simpleai's SearchProblem",
        {"actions": "actions", "result": "result", "cost": "cost"},
        {"start": "initial_state", "is_end": "is_goal", "heuristic": "heuristic"},
    ),
    ClassStyle(
        "aima-python's MDP",
        {"actions": "actions", "outcomes": "T", "state_reward": "R"},
        {"start": "init", "ends": "terminals", "states": "states", "discount": "gamma"},
        "probability state",
    ),
    ClassStyle(
        "Berkeley's SearchProblem",
        {"start": "getStartState", "successors": "getSuccessors expand"},
        {"is_end": "isGoalState"},
        "state action cost",
    ),
    ClassStyle(
        "Berkeley's MarkovDecisionProcess",
        {"actions": "getPossibleActions", "outcomes": "getTransitionStatesAndProbs"}
        | {"reward": "getReward"},
        {"start": "getStartState", "is_end": "isTerminal", "states": "getStates"},
        "state probability",
    ),
    ClassStyle(
        "CS221's SearchProblem",
        {"successors": "succAndCost successorsAndCosts"},
        {"start": "startState", "is_end": "isEnd isGoal"},
        "action state cost",
    ),
    ClassStyle(
        "CS221's MDP",
        {"actions": "actions", "outcomes": "succProbReward succAndProbReward"},
        {"start": "startState", "is_end": "isEnd", "states": "states", "discount": "discount"},
        "state probability reward",
    ),
    ClassStyle(
        "CS221's SearchProblem of 2025",
        {"start": "start_state", "successors": "successors"},
        {"is_end": "is_end"},
    ),
    ClassStyle(
        "CS221's MDP of 2025",
        {"start": "start_state", "steps": "successors", "discount": "discount"},
        {"is_end": "is_end"},
    ),
    ClassStyle(
        "AIPython's Search_problem",
        {"start": "start_node", "successors": "neighbors"},
        {"is_end": "is_goal", "heuristic": "heuristic"},
    ),
    ClassStyle(
        "AIPython's MDP",
        {"actions": "actions", "outcomes": "P", "action_reward": "R"},
        {"states": "states", "discount": "discount"},
        "state probability",
    ),
    ClassStyle(
        "the MDP of Miller's Mastering Reinforcement Learning",
        {"actions": "get_actions", "outcomes": "get_transitions", "reward": "get_reward"},
        {"start": "get_initial_state", "is_end": "is_terminal", "states": "get_states"}
        | {"discount": "get_discount_factor discount_factor"},
        "state probability",
    ),
    ClassStyle(
        "a graph of neighbours", {"successors": "get_neighbors get_neighbours"}, {}, "state cost"
    ),
]
ARGUMENTS = {
    **dict.fromkeys(["is_end", "actions", "successors", "steps", "state_reward"], ("state",)),
    **dict.fromkeys(["result", "outcomes", "action_reward"], ("state", "action")),
    **dict.fromkeys(["cost", "reward"], ("state", "action", "next_state")),
    "path_cost": ("cost_so_far", "state", "action", "next_state"),
    "heuristic": ("state",),
    "node_heuristic": ("node",),
}
"""The roles that are methods. The others are values, or methods with no arguments."""
SHARED_ROLES = "start", "is_end", "ends", "states", "discount"
"""These mean the same in every style of one kind, so a class may mix their names."""
FIELDS = {"state": ("state", "next_state", "to_node"), "probability": ("prob", "probability")}
"""What a successor that names its parts may call them, besides the part's own name."""
NAMES_OF_ENDS = (
    "^is.?(final|done|absorb|goal|terminal|end)|^terminal$"
    "|(terminal|absorbing|goal|final|(?<![a-z])end).?states"
)
"""How a member that says where an MDP ends may be called, in a style that is not listed."""

Members = dict[str, Any]


def _plain(name: str) -> str:
    """A name without its case and underscores. In one letter, as in `T`, the case counts."""
    return name.replace("_", "").lower() if name[1:] else name


class CourseReading:
    """A class's members, and the `style` that they fit, or None."""

    def __init__(self, model: object):
        self._model, self._spelt = model, defaultdict(list)
        for name in () if isinstance(model, type) else dir(model):
            if not name.startswith("_"):
                self._spelt[_plain(name)].append(name)
        fitting = [style for style in STYLES if len(self.find(style.needs)) == len(style.needs)]
        self.style = max(fitting, key=self._fit, default=None)

    def _fit(self, style: ClassStyle) -> tuple[int, int]:
        """Of the styles whose needs a class meets, the best has most of its methods."""
        return len(self.find(style.roles).keys() - SHARED_ROLES), len(style.needs)

    def find(self, roles: Mapping[str, str]) -> Members:
        """The class's members for those of some roles that it has."""
        found: Members = {}
        for role, names in roles.items():
            for name in (name for usual in names.split() for name in self._spelt[_plain(usual)]):
                member = getattr(self._model, name, None)
                if role == "actions" and isinstance(member, list | tuple | Set | range):
                    found.setdefault(role, lambda state, actions=member: actions)
                elif callable(member) or (member is not None and role not in ARGUMENTS):
                    found.setdefault(role, member)
        return found


def from_course(model: object) -> "CourseSearch | CourseMDP":
    """A class that fits a style, as one that follows a protocol."""
    reading = CourseReading(model)
    style = reading.style
    assert style is not None
    members = reading.find(style.roles)
    for other in STYLES:
        if other.is_mdp == style.is_mdp:
            shared = {role: names for role, names in other.roles.items() if role in SHARED_ROLES}
            members = reading.find(shared) | members
    return (CourseMDP if style.is_mdp else CourseSearch)(model, style, members)


class _CourseClass:
    """What the two kinds of problem read alike."""

    def __init__(self, model: object, style: ClassStyle, members: Members):
        self.model, self.style, self.members = model, style, members
        for role in ARGUMENTS.keys() & members.keys():
            self._check_arguments(members[role], ARGUMENTS[role])
        self.starting = self._value("start")

    def _value(self, role: str, default: object = None) -> Any:
        """A member that some write as a method and some as an attribute."""
        member = self.members.get(role, default)
        return member() if inspect.isroutine(member) else member

    def _parts(self, entry: object, wanted: str) -> tuple[Any, ...]:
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

    def _check_arguments(self, method: Callable[..., object], arguments: tuple[str, ...]) -> None:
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

    def __init__(self, model: object, style: ClassStyle, members: Members):
        super().__init__(model, style, members)
        self._check_unread("cost|^(get|edge|step)?_?weights?$", "cost", "path_cost", "successors")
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
        listed = [self._move(state, entry) for entry in self.members["successors"](state) or ()]
        if len(moves := {action: (to, cost) for action, to, cost in listed}) == len(listed):
            return moves
        return {action: (to, cost) for action, [(to, _, cost)] in named_apart(listed).items()}

    def _move(self, state: Hashable, entry: object) -> Move:
        """An action, a next state and a cost. An action with no name is named after its target."""
        if self.style.parts != "state cost":
            action, target, cost = self._parts(entry, "action state cost")
            return target if action is None else action, target, cost
        target, cost = self._parts(entry, "state cost")
        if isinstance(state, tuple) != isinstance(target, tuple):  # It is a cell, with no cost.
            self._refuse(f"it gave {entry!r} in place of (state, cost)")
        return target, target, cost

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

    def _from_nodes(self, h: Callable[[object], Number]) -> Callable[[Hashable], Number]:
        """The book's `h` takes a node. It is infinite everywhere on a graph with no locations."""
        takes_state = next(iter(inspect.signature(h).parameters), "") in ("state", "s")

        def given(state: Hashable) -> Number:
            return h(state if takes_state else SimpleNamespace(state=state))

        def estimate(state: Hashable) -> Number:
            value = given(state)
            start = state if self.starting is None else self.starting
            return 0 if value == math.inf == given(start) else value

        return estimate


class _CostSoFar:
    """An unknown cost plus a known one. Any use of it but adding raises a `TypeError`."""

    __array_ufunc__ = None  # So that NumPy's numbers leave the adding to this class.

    def __init__(self, added: Number):
        self.added = added

    def __add__(self, cost: "Number | _CostSoFar") -> "_CostSoFar":
        if isinstance(cost, _CostSoFar):
            raise TypeError("the cost so far is counted twice")
        return _CostSoFar(self.added + cost)

    __radd__ = __add__

    def __sub__(self, cost: Number) -> "_CostSoFar":
        return self.__add__(-cost)

    def __eq__(self, other: object) -> NoReturn:
        raise TypeError("the cost so far is unknown")

    def __bool__(self) -> NoReturn:
        raise TypeError("the cost so far is unknown")


class CourseMDP(_CourseClass):
    """Another course's MDP, which also ends where no action has an outcome.

    Where rewards are on states, an end state pays its own by one last step, "exit", to "done".
    """

    def __init__(self, model: object, style: ClassStyle, members: Members):
        super().__init__(model, style, members)
        self._check_unread(NAMES_OF_ENDS, "is_end", "ends")
        self._check_unread("discount(?!ed)|gamma$", "discount")
        self.discount: Number = self._value("discount", 1.0)
        self._ends = set(self._value("ends", ()))
        self._done: str | None = None
        if (states := self._value("states")) is not None:
            self.states = stable_sorted(states) if isinstance(states, Set) else list(states)
        if "state_reward" in members and (self._ends or "is_end" in members):
            self._done = added_end_state({*self._ends, *getattr(self, "states", ())})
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
        entries: Iterable[Any] = members["outcomes"](state, action) or ()
        if self.style.parts == "state probability reward":  # The protocol's own order.
            return list(entries)
        entries = entries.items() if isinstance(entries, Mapping) else entries
        pairs = [self._parts(entry, "state probability") for entry in entries]
        if "reward" in members:
            return [(to, chance, members["reward"](state, action, to)) for to, chance in pairs]
        if "action_reward" in members:
            reward = members["action_reward"](state, action)
        else:
            reward = members["state_reward"](state)
        return [(to, chance, reward) for to, chance in pairs]

    def actions_from_state(self, state: Hashable) -> list[Action]:
        return stable_sorted(self._choices(state))

    def outcomes_from_state_and_action(self, state: Hashable, action: Action) -> list[Branch]:
        return self._choices(state)[action]

    def is_end_state(self, state: Hashable) -> bool:
        return not any(self._choices(state).values())
