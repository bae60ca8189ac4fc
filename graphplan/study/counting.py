"""Count the work of a method that keeps no count, by its calls to a copy of the model."""

from collections.abc import Iterator, Sized
from contextlib import contextmanager
from dataclasses import dataclass
from functools import wraps
from typing import Any

from graphplan.model.courses import CourseReading
from graphplan.model.loading import Model
from graphplan.model.mistakes import OUTCOME, OUTCOMES
from graphplan.study.entrants import Solver


def copy_of(model: Model) -> Model:
    """A shallow copy of an object, so that no run finds what another has cached on it."""
    try:
        copy = object.__new__(type(model))
        vars(copy).update(vars(model))
    except TypeError:  # It is a dict, an array or the like, and caches nothing.
        return model
    has_slots = any(getattr(kind, "__slots__", ()) for kind in type(model).__mro__)
    return model if has_slots else copy


_OUR_ROLES = {"actions": "actions_from_state", "result": OUTCOME, "outcomes": OUTCOMES}
_COUNTED: dict[str, tuple[int, int | None]] = {
    "actions": (1, 0),
    "result": (0, 1),
    "outcomes": (0, None),
    "successors": (1, None),
    "steps": (1, None),
}
"""The states and edges that a call in each role looks at. None is as many as it returns."""


@dataclass
class Tally:
    """Counts the calls that a method makes to its copy of a model's class."""

    expanded: int = 0
    edges: int = 0
    _is_inside: bool = False

    @contextmanager
    def watching(self, model: object) -> Iterator[None]:
        """Meanwhile, attributes of the object stand in front of its class's methods."""
        names = _OUR_ROLES
        if not hasattr(model, "actions_from_state") and (course := CourseReading(model)).style:
            members = course.find(course.style.roles)
            names = {role: getattr(member, "__name__", "") for role, member in members.items()}
        own = {} if isinstance(model, type) else getattr(model, "__dict__", {})
        counters = {
            name: self._counting(getattr(model, name), *_COUNTED[role])
            for role, name in names.items()
            if role in _COUNTED and hasattr(type(model), name) and name not in own
        }
        own.update(counters)
        try:
            yield
        finally:
            for name in counters:
                del own[name]

    def _counting(self, method: Solver, states: int, edges: int | None) -> Solver:
        @wraps(method)
        def counting(*args: object, **keywords: object) -> object:
            if self._is_inside:  # The model is asking itself.
                return method(*args, **keywords)
            self._is_inside = True
            try:
                answer = method(*args, **keywords)
            finally:
                self._is_inside = False
            self.expanded += states
            if edges is not None:
                self.edges += edges
            elif isinstance(answer, Sized):
                self.edges += len(answer)
            return answer

        return counting

    def counts(self, answer: Any) -> dict[str, Any]:
        """The counts that a result gives itself, or else those of the calls."""
        if hasattr(answer, "backups"):
            return {"work": answer.backups or None}
        if getattr(answer, "generated", 0) or getattr(answer, "expanded", 0):
            return {"expanded": answer.expanded or None, "work": answer.generated}
        return {"expanded": self.expanded or None, "work": self.edges or None}
