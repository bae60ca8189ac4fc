"""The model of a command: a built-in, `file.py:name` or a data file, and how it is solved."""

import inspect
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import graphplan as gp
from graphplan.cli import usercode
from graphplan.cli.flags import Flag, argument, as_setting, read_pairs, read_value
from graphplan.cli.keywords import Keywords, Loaded, keywords_of
from graphplan.cli.process import working
from graphplan.core.options import Kind, ModelOptions
from graphplan.errors import GraphPlanError, InvalidModelError, Option
from graphplan.model.loading import Model
from graphplan.problems import catalogue
from graphplan.problems.catalogue import DISCOUNTS
from graphplan.study.methods import METHODS, find_method
from graphplan.text import suggestion

Maker: TypeAlias = "Callable[..., Model] | Model"
"""A model, or a class or a function that makes one."""

EXERCISES = {kind: partial(gp.random_exercise, kind) for kind in ("search", "mdp", "grid")}
BUILT_INS: dict[str, "partial[Model]"] = {**catalogue.BUILT_INS, **EXERCISES}

flag = partial(Flag, section="Model")
_MODEL = f"A built-in ({', '.join(BUILT_INS)}), file.py:name, or a data file."
_NOT_FLAGS = "path format legend fail_probability walking_cost swamp_cost pit_cost rules step_cost"
"""A grid's options go through --set, as those of the built-in grids do."""
_SET = "An argument of the problem, or an option of a file's reader. Repeat for more."
_WEIGHT = "The column or attribute with the costs; 'none' counts steps."
_KIND = "What bare numbers are, such as those of a matrix: costs, or else probabilities."
_FROM = "A file's format, if its suffix does not tell."


@dataclass(frozen=True, kw_only=True)
class Source:
    """The options with which every command finds its model."""

    model: Annotated[str, argument(_MODEL, "MODEL")]
    settings: Annotated[list[str] | None, flag(_SET, "NAME=VALUE", ("--set",))] = None
    start: Annotated[str | None, flag("The state to start from.", "STATE")] = None
    goal: Annotated[list[str] | None, flag("A state to end in. Repeat for more.", "STATE")] = None
    weight: Annotated[str | None, flag(_WEIGHT, "NAME")] = None
    max_states: Annotated[int | None, flag("How far to explore a problem of unknown size.")] = None
    kind: Annotated[Kind | None, flag(_KIND)] = None
    file_format: Annotated[str | None, Flag(_FROM, "FORMAT", ("--from",), "Data files")] = None
    reader: Annotated[Keywords, keywords_of("Data files", gp.read, omit=_NOT_FLAGS)]

    @property
    def is_data_file(self) -> bool:
        return self.model not in BUILT_INS and not usercode.is_reference(self.model)

    @property
    def is_random(self) -> bool:
        """Whether it names a kind of random exercise, and no one exercise of that kind."""
        return self.model in EXERCISES and not self.settings

    def load(self) -> Loaded:
        """Make or read the model."""
        with working("loading"):
            return self.load_with()

    def load_for(self, solving: Keywords) -> Loaded:
        """As `load`. The goals of `reach_probability` do not replace a file's other end states."""
        method = solving.given.get("method")
        is_reach = method is not None and find_method(method).function is gp.reach_probability
        if is_reach and self.goal and self.is_data_file:
            with suppress(InvalidModelError):  # A goal may be a label, which only the reader knows.
                loaded = replace(self, goal=None).load()
                goals = [loaded.state(goal, "goal") for goal in self.goal]
                return replace(loaded, options={**loaded.options, "goals": goals})
        return self.load()

    def load_with(self, own: "Maker | None" = None, /, **more_settings: object) -> Loaded:
        """As `load`, with further settings and without a sign of life.

        `own` is what `file.py:name` stands for, if that has been looked up.
        """
        pairs = read_pairs(self.settings, "--set", "NAME=VALUE")
        settings = {name.replace("-", "_"): read_value(text) for name, text in pairs}
        settings |= more_settings
        reader: dict[str, object] = {"format": self.file_format} if self.file_format else {}
        reader |= self.reader.given
        options: ModelOptions = {} if self.max_states is None else {"max_states": self.max_states}
        if self.is_data_file:
            return Loaded(self._read(self.path(), settings | reader), options)
        if built_in := BUILT_INS.get(self.model):
            with _spelling(as_setting):
                model = self._made(built_in, fitted(built_in.keywords, settings))
        else:
            model = self._made(usercode.find(self.model) if own is None else own, settings)
        if reader and isinstance(model, dict | list) and not built_in:
            return Loaded(self._read(model, reader), options)
        if reader:
            option = _reader_option(Option(next(iter(reader))))
            raise InvalidModelError(option, f" is for data files, not for {self.model}.")
        options |= self._question(Loaded(model, options).state)
        return Loaded(model, options, DISCOUNTS.get(self.model))

    def _read(self, data: Path | dict[Any, Any] | list[Any], keywords: dict[str, Any]) -> Model:
        """A reader finds the start and the goals by their text."""
        keywords = {**keywords, **self._question(lambda text, role: text)}
        with _spelling(_reader_option):
            return gp.read(data, **keywords)

    def _question(self, state: Callable[[str, str], Hashable]) -> ModelOptions:
        question: ModelOptions = {}
        if self.start is not None:
            question["start"] = state(self.start, "start")
        if self.goal:
            question["goals"] = [state(goal, "goal") for goal in self.goal]
        if self.weight is not None:
            question["weight"] = None if self.weight.lower() == "none" else self.weight
        if self.kind is not None:
            question["kind"] = self.kind
        return question

    def check_settings(self, settings: Mapping[str, object]) -> None:
        """Refuse settings that a built-in, a class or a function does not take."""
        if callable(maker := BUILT_INS.get(self.model) or usercode.find(self.model)):
            _check_settings(self.model, maker, settings)

    def path(self) -> Path:
        """The data file."""
        path = Path(self.model)
        if not path.exists() and (":" in self.model or not path.suffix):
            raise InvalidModelError(
                f"{self.model!r} is not a built-in, a file or file.py:name."
                f"{suggestion(self.model, BUILT_INS)} The built-ins are {', '.join(BUILT_INS)}."
            )
        return path

    def _made(self, maker: Maker, settings: Mapping[str, object]) -> Model:
        """A model as it is, or what a class or a function makes of the settings."""
        if callable(maker):
            _check_settings(self.model, maker, settings)
            return maker(**settings)
        if settings:
            raise InvalidModelError(
                f"{self.model} is a finished model, with nothing to set. "
                "Name its class, or a function that makes it."
            )
        return maker


@contextmanager
def _spelling(spell: Callable[[Option], Option | str]) -> Iterator[None]:
    """Spell the options in an error here, where they are known to be a reader's or a problem's."""
    try:
        yield
    except GraphPlanError as error:
        error.args = tuple(spell(p) if isinstance(p, Option) else p for p in error.args)
        raise


def _reader_option(option: Option) -> Option | str:
    """A reader's `legend` is not the figure's, nor is its `format` the table's."""
    if option.name == "format":
        return Option("file_format", option.value)
    return as_setting(option) if option.name in _NOT_FLAGS.split() else option


def _check_settings(
    name: str, maker: Callable[..., object], settings: Mapping[str, object]
) -> None:
    parameters = inspect.signature(maker).parameters.values()
    named = [p for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    known = [p.name for p in named]
    for setting in settings:
        if setting not in known and all(p.kind != p.VAR_KEYWORD for p in parameters):
            raise InvalidModelError(
                f"{name} has no argument {setting!r}.{suggestion(setting, known)} "
                f"It takes {', '.join(known) or 'none'}."
            )
    if missing := [p.name for p in named if p.default is p.empty and p.name not in settings]:
        raise InvalidModelError(f"{name} needs {' '.join(f'--set {n}=VALUE' for n in missing)}.")


def fitted(usual: Mapping[str, Any], settings: dict[str, Any]) -> dict[str, Any]:
    """The settings, with the cells that the user left alone made to fit the grid's size.

    A start or a goal keeps to its corner, and swamps, pits and obstacles off the grid are dropped.
    One cell will do for a list of them.

    >>> usual = {"rows": 3, "cols": 4, "goal": (0, 3), "pits": ((1, 3),), "walls": ((1, 1),)}
    >>> fitted(usual, {"cols": 2, "walls": (2, 1)})
    {'goal': (0, 1), 'pits': (), 'cols': 2, 'walls': [(2, 1)]}
    """
    cells = {name: value for name, value in usual.items() if _is_cell(value)}
    lists = {n: value for n, value in usual.items() if isinstance(value, tuple) and n not in cells}
    settings = {n: [x] if n in lists and _is_cell(x) else x for n, x in settings.items()}
    sides = [name for name in usual if name.endswith(("rows", "cols"))]
    old, new = [usual[n] for n in sides], [settings.get(n, usual[n]) for n in sides]
    if old == new or not all(type(side) is int and side > 0 for side in new):
        return settings
    moved = {name: tuple(map(_moved, cell, old, new)) for name, cell in cells.items()}
    kept = {n: tuple(c for c in lists[n] if c[0] < new[0] and c[1] < new[1]) for n in lists}
    return {n: x for n, x in (moved | kept).items() if n not in settings} | settings


def _is_cell(value: object) -> bool:
    return isinstance(value, tuple) and list(map(type, value)) == [int, int]


def _moved(place: int, old_side: int, new_side: int) -> int:
    return new_side - 1 if place == old_side - 1 else place


_SOLVERS = gp.solve, *(method.function for method in METHODS.values())

Solving = Annotated[Keywords, keywords_of("Solving", *_SOLVERS)]
"""The method, and the options of all methods."""
Objective = Annotated[
    Keywords, keywords_of("Solving", *_SOLVERS, only="discount tolerance minimize must_end")
]
"""What counts as best, and how nearly it must be found."""


def solved(
    loaded: Loaded, solving: Keywords, trace: bool = False, **more: Any
) -> gp.Plan | gp.Solution:
    """A plan or a solution. One with a horizon has its steps without a trace."""
    keywords = solving.read(loaded) | more
    if trace and "horizon" not in keywords:
        keywords["trace"] = True
    with working("solving"):
        result: gp.Plan | gp.Solution = gp.solve(loaded.problem, **keywords)
    return result
