"""`graphplan benchmark`, and the suite of models that its arguments stand for."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, lru_cache, partial
from hashlib import file_digest
from itertools import product
from math import prod
from pathlib import Path
from typing import Annotated, Literal, TypeAlias

import numpy as np

import graphplan as gp
from graphplan.cli import usercode
from graphplan.cli.flags import Flag, argument, read_list, read_pairs, read_value, read_values
from graphplan.cli.keywords import Keywords, Loaded, keywords_of
from graphplan.cli.models import Maker, Source
from graphplan.cli.output import Output, check_targets
from graphplan.core.validation import check_integer
from graphplan.errors import InvalidModelError, LimitError
from graphplan.formats.scenarios import Scenario, read_scenarios
from graphplan.model.loading import Model
from graphplan.model.result import NO_PROBLEM
from graphplan.problems.catalogue import DISCOUNTS
from graphplan.study.benchmark import Measure
from graphplan.study.sweep import MOST_VALUES

Suite: TypeAlias = Iterator[tuple[str, Callable[[], Model]]]

_MORE = "More models. A Moving AI .scen file is one for each row, and so is each value of a range."
_METHOD = "A built-in method, or file.py:name for your own function. Repeat for more."
_RESUME = "A file that gets each run as it ends. The runs that it has are not repeated."
_RANGE = re.compile(r"[-\d.e]+(:[-\d.e]+){1,2}")

_suite, _plot = partial(Flag, section="Benchmark"), partial(Flag, section="Output")


def benchmark(
    source: Source,
    methods: Annotated[list[str], _suite(_METHOD, "NAME", ("--method",))],
    keywords: Annotated[
        Keywords, keywords_of("Benchmark", gp.benchmark, omit="models methods resume heuristic")
    ],
    output: Output,
    more: Annotated[list[str] | None, argument(_MORE, "[MODEL]...")] = None,
    resume: Annotated[Path | None, _suite(_RESUME)] = None,
    heuristic: Annotated[
        str | None, _suite("In place of each model's own.", "FILE.py:NAME")
    ] = None,
    sample: Annotated[int | None, _suite("Take N rows of a .scen file, evenly spread.")] = None,
    view: Annotated[
        Literal["cactus", "scaling", "scatter"] | None, _plot("The plot that --draw saves.")
    ] = None,
    measure: Annotated[Measure | None, _plot("What that plot shows. By default seconds.")] = None,
) -> None:
    """Run methods on many models, with timeouts. --set takes ranges, as first:last:step.

    Try: graphplan benchmark tram --set destination=100:500:100 --method ucs,dp
    """
    check_targets(output.output, output.draw, resume)
    chosen = _methods(read_list(methods))
    if (view or measure) and output.draw is None:
        raise InvalidModelError("--view and --measure are for the figure of --draw FILE.")
    if view == "scatter" and len(chosen) != 2:
        raise InvalidModelError("--view scatter needs exactly two methods.")
    names, given = [source.model, *(more or ())], dict(keywords.given)
    if heuristic is not None:
        if not usercode.is_reference(heuristic):
            raise InvalidModelError("a benchmark's --heuristic is a function, as file.py:name.")
        given["heuristic"] = usercode.find(heuristic)
    if "discount" not in given:
        given["discount"], *others = {DISCOUNTS.get(name) for name in names}
        if others:
            raise InvalidModelError("these models have different discounts, so give --discount.")
    # The reader's flags have done their work, and their help is no part of a model.
    source = replace(source, reader=Keywords({}, source.reader.given))
    models = dict(pair for name in names for pair in _models(replace(source, model=name), sample))
    runs = gp.benchmark(models, chosen, resume=resume, **given)
    looks = {**output.looks.without(["decimals"]).given, "view": view, "measure": measure}
    output = replace(output, looks=replace(output.looks, given=looks))
    output.report(Loaded(NO_PROBLEM, {}), runs)


def _methods(words: list[str]) -> dict[str, str | Callable[..., object]]:
    """A function is called by its own name, unless another method has that too."""
    short = [usercode.split(word)[1] if usercode.is_reference(word) else word for word in words]
    return {
        name if short.count(name) == 1 else word: (
            usercode.find(word) if usercode.is_reference(word) else word
        )
        for name, word in zip(short, words, strict=True)
    }


def _models(source: Source, sample: int | None) -> Suite:
    """Each model's name, and the function that makes it on a worker."""
    if source.model.endswith(".scen"):
        yield from _scenarios(source, sample)
        return
    ranges: dict[str, list[object]] = {}
    for name, text in read_pairs(source.settings, "--set", "NAME=VALUE"):
        values = read_values([text]) if _RANGE.fullmatch(text) else [read_value(text)]
        ranges.setdefault(name.replace("-", "_"), []).extend(values)
    if prod(map(len, ranges.values())) > MOST_VALUES:
        raise LimitError(f"these ranges make more than {MOST_VALUES:,} models. Widen their steps.")
    source, varied = replace(source, settings=None), [n for n in ranges if len(ranges[n]) > 1]
    own = usercode.find(source.model) if usercode.is_reference(source.model) else None
    digest = _digest(source.path()) if source.is_data_file else ""
    for place, chosen in enumerate(product(*ranges.values())):
        settings = dict(zip(ranges, chosen, strict=True))
        if place == 0 and not source.is_data_file:  # A slip in the command is refused at once.
            source.check_settings(settings)
        name = " ".join([source.model, *(f"{name}={settings[name]}" for name in varied)])
        yield name, partial(_made, source, own, settings, digest)


def _made(source: Source, own: "Maker | None", settings: dict[str, object], digest: str) -> Model:
    """The digest of a file is here so that `--resume` notices an edit."""
    loaded = source.load_with(own, **settings)
    return loaded.problem if loaded.options or source.is_data_file else loaded.model


def _scenarios(source: Source, sample: int | None) -> Suite:
    if source.settings or source.start or source.goal or source.weight:
        raise InvalidModelError(
            "a scenario file says all that is asked, so leave out --set, --start, --goal, --weight."
        )
    scenarios, digest = read_scenarios(source.path()), cache(_digest)
    numbers = list(scenarios)
    if sample is not None:
        check_integer("--sample", sample, 1)
        spread = np.linspace(len(numbers), 1, min(sample, len(numbers))).round().astype(int)
        numbers = spread[::-1].tolist()
    for number in numbers:
        scenario = scenarios[number]
        yield f"{source.model} {number}", partial(_on_the_map, scenario, digest(scenario.map))


def _on_the_map(scenario: Scenario, digest: str) -> Model:
    return gp.load(_map(scenario.map), start=scenario.start, goal=scenario.goal)


@lru_cache(1)
def _map(path: Path) -> Model:
    return gp.read(path)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
