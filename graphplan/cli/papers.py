"""A paper in a TOML file: the keywords of `Paper`, and those of each `[[question]]`."""

from collections.abc import Callable, Mapping
from contextlib import chdir
from functools import partial
from inspect import Parameter, isroutine, signature
from pathlib import Path
from typing import Any

import graphplan as gp
from graphplan.cli import usercode
from graphplan.cli.keywords import Keywords, Loaded, read_heuristic, read_policy
from graphplan.cli.models import EXERCISES, Source
from graphplan.errors import GraphPlanError, InvalidModelError, Option
from graphplan.exam.blocks import read_toml
from graphplan.formats.files import reading
from graphplan.formats.names import with_tuples
from graphplan.text import suggestion

OF_THE_MODEL = "model", "set", "start", "goal", "weight", "kind"
"""What `Source` reads, as the flags of these names do."""
OF_WRITING = "combined", "template"
TYPES: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(["title", "text", "intro", "markup", "model", "template"], str),
    **dict.fromkeys(["math", "vary", "cycles", "combined", "transitions", "shuffle_names"], bool),
    **dict.fromkeys(["heuristic", "initial_policy", "wording", "layout"], (str, dict, bool)),
    "minimize": bool,
    "questions": (str, list),
    "question": list,
    "set": dict,
}


def read_description(file: Path) -> tuple[gp.Paper, dict[str, Any]]:
    """The paper, and the keywords of its `write`. Files are found from the TOML file's folder."""
    data: dict[str, Any] = read_toml(file)
    with reading(file), chdir(file.expanduser().parent):
        try:
            own = signature(gp.Paper).parameters.keys() - {"questions"}
            _check_keys(data, {*own, *OF_WRITING, "question", "markup"})
            writing = {name: data.pop(name) for name in OF_WRITING if name in data}
            if Path(writing.get("template", "")).suffix:
                writing["template"] = Path(writing["template"]).expanduser().absolute()
            if "markup" in data:
                data["intro"] = gp.Markup(data.pop("markup"))
            if not (tables := data.pop("question", None)):
                raise InvalidModelError("a paper needs a [[question]], with a model.")
            questions = []
            for number, table in enumerate(tables, 1):
                with reading(f"question {number}"):
                    questions.append(_question(table))
            return gp.Paper(questions, **data), writing
        except GraphPlanError as error:
            error.args = tuple(map(_as_key, error.args))
            raise


def _as_key(part: object) -> object:
    """Here an option is a key of the file, and not a flag."""
    return str(part).removesuffix("=") if isinstance(part, Option) else part


def _check_keys(table: Mapping[str, object], known: set[str]) -> None:
    for name, value in table.items():
        if name not in known:
            raise InvalidModelError(f"there is no key {name!r}.{suggestion(name, known)}")
        if not isinstance(value, TYPES.get(name, object)):
            raise InvalidModelError(f"{name} cannot be {value!r}.")


def _question(table: object) -> gp.Question:
    if not isinstance(table, dict) or "model" not in table:
        raise InvalidModelError('it needs a model, as in model = "roads.csv" or model = "search".')
    _check_keys(table, {*signature(gp.Question).parameters, *OF_THE_MODEL, "markup"} - {"goals"})
    keywords = {name: value for name, value in table.items() if name not in OF_THE_MODEL}
    if "markup" in keywords:
        keywords["text"] = gp.Markup(keywords.pop("markup"))
    if isinstance(layout := keywords.get("layout"), str) and Path(layout).suffix:
        keywords["layout"] = Path(layout).expanduser().absolute()
    name, settings = table["model"], table.get("set", {})
    if (drawn := _drawn_from_a_seed(name, settings)) is not None:
        ends = {role: table[role] for role in OF_THE_MODEL[2:] if role in table}
        return gp.Question(drawn, **keywords, **ends)
    goals = table.get("goal", [])
    loaded = Source(
        model=name,
        start=str(table["start"]) if "start" in table else None,
        goal=list(map(str, goals if isinstance(goals, list) else [goals])),
        weight=table.get("weight"),
        kind=table.get("kind"),
        reader=Keywords({}, {}),
    ).load_with(**{key: with_tuples(value) for key, value in settings.items()})
    if loaded.discount is not None:
        keywords.setdefault("discount", loaded.discount)
    return gp.Question(loaded.problem, **keywords | _by_state(keywords, loaded))


def _drawn_from_a_seed(name: str, settings: Mapping[str, object]) -> Any:
    """A kind of random exercise, or the user's function of a `seed`. Else None."""
    if name in EXERCISES and not settings:
        return name
    if not usercode.is_reference(name) or "seed" in settings:
        return None
    function: Callable[..., object] = usercode.find(name)
    first: Parameter | None = None
    if isroutine(function):
        first = next(iter(signature(function).parameters.values()), None)
    return partial(function, **settings) if first and first.name == "seed" else None


def _by_state(keywords: Mapping[str, Any], loaded: Loaded) -> dict[str, Any]:
    """The keywords that name states, which TOML can only write as text."""
    found: dict[str, Any] = {}
    for name in "heuristic", "layout":
        if isinstance(keywords.get(name), dict):
            found[name] = {loaded.state(state): item for state, item in keywords[name].items()}
    if isinstance(heuristic := keywords.get("heuristic"), str):
        found["heuristic"] = heuristic != "none" and read_heuristic(heuristic, loaded)
    if isinstance(policy := keywords.get("initial_policy"), dict):
        found["initial_policy"] = read_policy([f"{s}={a}" for s, a in policy.items()], loaded)
    elif isinstance(policy, str):
        found["initial_policy"] = read_policy([policy], loaded)
    return found
