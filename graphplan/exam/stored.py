"""The stored paper: JSON with a version, and every variant's models, rules and points.

A model is in the stored form of `write`. Nothing is made again from a seed, so a later release
marks by the same graphs.
"""

import json
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from graphplan.errors import GraphPlanError, InvalidModelError
from graphplan.exam.blocks import Phrasebook
from graphplan.exam.parts import FOR_MDP, FOR_SEARCH, AnswerWords, Exercise
from graphplan.formats.files import File, FilePath, reading
from graphplan.formats.jsonfiles import (
    check_version,
    decode_name,
    encode_name,
    parse_json,
    read_stored,
    stored_data,
)
from graphplan.model.loading import load
from graphplan.model.problem import Problem

FORMAT, VERSION = "graphplan paper", 1
BY_STATE = "heuristic", "initial_policy"
"""The rules that are mappings, which are stored as lists of pairs."""


class StoredPaper(NamedTuple):
    """What marking needs of a paper."""

    title: str
    variants: Sequence[Sequence[Exercise]]
    """The questions of each variant."""
    wording: Mapping[str, str]
    """The user's own sentences, which the feedback uses too."""


def as_stored(problem: Problem) -> Problem:
    """A problem as it will be read back."""
    return _problem(stored_data(problem.arrays))


def paper_text(paper: StoredPaper) -> str:
    """The JSON, with a line for each question of each variant."""
    head = {"format": FORMAT, "version": VERSION, "title": paper.title, "wording": paper.wording}
    variants = (",\n   ".join(json.dumps(_data(each)) for each in v) for v in paper.variants)
    body = ",\n".join(f"  [{variant}]" for variant in variants)
    return f'{json.dumps(head)[:-1]},\n "variants": [\n{body}\n ]\n}}\n'


def _paper_data(path: FilePath) -> dict[str, Any] | None:
    """What a file holds, if it is a stored paper."""
    text = File(path).text
    data = parse_json(text) if text.lstrip().startswith("{") else None
    return data if isinstance(data, dict) and data.get("format") == FORMAT else None


def is_paper(path: FilePath) -> bool:
    """Whether a file is a stored paper."""
    try:
        return Path(path).suffix.lower() == ".json" and _paper_data(path) is not None
    except GraphPlanError:
        return False


def read_paper(path: FilePath) -> StoredPaper:
    """The paper in a file of this or any earlier version."""
    with reading(path):
        if (data := _paper_data(path)) is None:
            raise InvalidModelError(
                "this is not a stored paper. Give the JSON file that is written beside the sheets "
                "first, and then the answers. To mark by a model in a file, pass read(path)."
            )
        check_version(data, VERSION, InvalidModelError)
        try:
            words = Phrasebook(dict(data["wording"])).words
            variants = [[_exercise(each, words) for each in row] for row in data["variants"]]
            if not (variants and all(variants) and all(e.parts for v in variants for e in v)):
                raise ValueError("a variant has no questions")
            return StoredPaper(str(data["title"]), variants, data["wording"])
        except GraphPlanError:
            raise
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            message = f"the paper is damaged ({error!r}). Use the file as it was written."
            raise InvalidModelError(message) from None


def _data(exercise: Exercise) -> dict[str, object]:
    def encoded(rule: object) -> object:
        rule = tuple(rule.items()) if isinstance(rule, Mapping) else rule
        return encode_name(tuple(rule) if isinstance(rule, list) else rule)

    return {
        "tasks": exercise.tasks,
        "points": encode_name(exercise.points),
        "decimals": exercise.decimals,
        "rules": {name: encoded(rule) for name, rule in exercise.rules.items()},
        "model": stored_data(exercise.problem.arrays),
    }


def _exercise(data: Mapping[str, Any], words: AnswerWords) -> Exercise:
    def decoded(name: str, rule: Any) -> Hashable | list[Hashable] | dict[Hashable, Hashable]:
        if name in BY_STATE:
            return {decode_name(state): decode_name(item) for state, item in rule}
        return list(map(decode_name, rule)) if isinstance(rule, list) else decode_name(rule)

    if unknown := set(data["tasks"]) - {*FOR_SEARCH, *FOR_MDP}:
        raise KeyError(min(unknown))
    rules = {name: decoded(name, rule) for name, rule in data["rules"].items()}
    points: Any = decode_name(data["points"])
    problem = _problem(data["model"])
    return Exercise(problem, tuple(data["tasks"]), rules, points, data["decimals"], words)


def _problem(data: dict[str, object]) -> Problem:
    def error(path: object, *message: object) -> InvalidModelError:
        return InvalidModelError("a model of the paper is damaged: ", *message)

    return load(read_stored(data, error, undirected=False))
