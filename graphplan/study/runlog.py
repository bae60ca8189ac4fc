"""The file of `benchmark(resume=)`: a header, and then a line of JSON for each finished run.

The manual's page on studies describes the format. Change it only under a new `VERSION`.
"""

import json
import math
import os
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import asdict, replace
from fractions import Fraction
from pathlib import Path
from typing import Any, TypeAlias

from graphplan.errors import InvalidModelError, Option
from graphplan.study.fingerprints import fingerprint
from graphplan.study.judges import Reference, Run
from graphplan.study.messages import Message
from graphplan.study.trials import Key

FORMAT, VERSION = "graphplan benchmark", 1
RUN_FIELDS = "status", "value", "gap", "loss", "expanded", "work", "seconds", "error"
NUMBERS = "value", "gap", "loss", "optimum"
"""JSON has no infinity and no fractions, so these may be text, such as "inf" or "1/3"."""

Line: TypeAlias = dict[str, Any]


class RunLog:
    """A benchmark's file, which is checked against its models, methods and options."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        models: Mapping[Hashable, object],
        methods: Mapping[str, object],
        options: Mapping[str, object],
    ):
        self._path, self._names = Path(path).expanduser(), list(models)
        self._models = [(str(name), fingerprint(model)) for name, model in models.items()]
        self._methods = {name: fingerprint(method) for name, method in methods.items()}
        self._options = {
            name: value if type(value) in (bool, int, float, str) else fingerprint(value)
            for name, value in options.items()
        }

    def resume(self) -> dict[Key, Run | Reference]:
        """What is done already. A new file gets its header, and a refused one is left alone."""
        stored = self._path.read_bytes() if self._path.exists() else b""
        if not stored:
            self._append({"format": FORMAT, "version": VERSION, "options": self._options})
            return {}
        *lines, torn = stored.split(b"\n")
        self._check_header(lines[0] if lines else b"")
        done = dict(self._entries(lines[1:]))
        if torn:  # The last line was being written when the study ended.
            os.truncate(self._path, len(stored) - len(torn))
        return done

    def record(self, key: Key, outcome: Run | Reference) -> None:
        place, method = key
        name, digest = self._models[place]
        line: Line = {"model": name, "model_digest": digest, "method": method}
        if method is not None:
            line["method_digest"] = self._methods[method]
        if isinstance(outcome, Reference):
            line |= asdict(outcome)
        else:
            line |= {name: getattr(outcome, name) for name in RUN_FIELDS}
        self._append(line | {name: _spelt(line[name]) for name in NUMBERS if name in line})

    def _append(self, line: Line) -> None:
        with self._path.open("ab") as file:
            file.write(json.dumps(line).encode() + b"\n")

    def _check_header(self, text: bytes) -> None:
        try:
            header = json.loads(text)
            is_ours = header["format"] == FORMAT
            version, options = header["version"], header["options"]
        except (ValueError, TypeError, KeyError):
            is_ours = False
        if not is_ours:
            raise self._refusal("is not the file of a benchmark")
        if version != VERSION:
            raise self._refusal(f"has version {version}, which needs a later graphplan")
        for name in sorted(options.keys() | self._options.keys()):
            if (was := options.get(name)) != self._options.get(name):
                if type(was) in (int, float):
                    raise self._refusal("was made with ", Option(name, was))
                raise self._refusal("was made with another ", Option(name))

    def _entries(self, lines: list[bytes]) -> Iterator[tuple[Key, Run | Reference]]:
        places = {model: place for place, model in enumerate(self._models)}
        for number, text in enumerate(lines, 2):
            try:
                line = json.loads(text)
                model, method = (line["model"], line["model_digest"]), line["method"]
                outcome = _outcome_in(line)
                place, is_changed = places.get(model), False
                if method in self._methods:
                    is_changed = line["method_digest"] != self._methods[method]
            except (ValueError, TypeError, KeyError):
                raise self._refusal(f"is damaged in line {number}, which you may delete") from None
            if place is None:
                is_named = model[0] in dict(self._models)
                fault = "has changed since" if is_named else "is not among these models"
                raise self._refusal(f"has runs on the model {model[0]!r}, which {fault}")
            if is_changed:
                advice = "Give the method a new name, or start afresh with another file."
                raise InvalidModelError(
                    f"{self._path} has runs of {method!r}, which has changed since. {advice}"
                )
            if isinstance(outcome, Run):
                outcome = replace(outcome, model=self._names[place], method=method)
            yield (place, method), outcome

    def _refusal(self, *reason: str | Option) -> InvalidModelError:
        advice = ". To start afresh, name another file in ", Option("resume"), "."
        return InvalidModelError(f"{self._path} ", *reason, *advice)


def _outcome_in(line: Line) -> Run | Reference:
    line = line | {name: _read(line[name]) for name in NUMBERS if name in line}
    if line["method"] is None:
        return Reference(**{name: line[name] for name in asdict(Reference())})
    given = {name: line[name] for name in RUN_FIELDS}
    given["error"] = line["error"] and Message(line["error"])
    return Run(**given)


def _spelt(number: object) -> object:
    if isinstance(number, Fraction) or (isinstance(number, float) and not math.isfinite(number)):
        return str(number)
    return number


def _read(number: object) -> object:
    if not isinstance(number, str):
        return number
    return float(number) if number in ("inf", "-inf", "nan") else Fraction(number)
