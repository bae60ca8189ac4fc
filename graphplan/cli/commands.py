"""The commands. Each loads a model, calls the library's function of that name, and reports."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import graphplan as gp
from graphplan.cli.exams import check, mark, paper, worksheet
from graphplan.cli.figures import draw
from graphplan.cli.flags import Flag, argument, read_values
from graphplan.cli.keywords import (
    POLICY,
    Keywords,
    Loaded,
    keywords_of,
    own_heuristic,
    read_policy,
    read_state_values,
)
from graphplan.cli.models import Objective, Solving, Source, solved
from graphplan.cli.output import Output, check_targets
from graphplan.cli.process import INTERRUPTED, working
from graphplan.cli.suites import benchmark
from graphplan.errors import CycleError, InvalidModelError, UndefinedValueError
from graphplan.formats.files import suffix_of
from graphplan.formats.registry import FORMATS
from graphplan.model.assignment import Assignment
from graphplan.model.loading import Model
from graphplan.model.problem import Problem
from graphplan.search.distances import DistanceTable
from graphplan.study.results import Shown, as_result

_WRITTEN = {suffix: e.name for e in FORMATS.values() if e.write for suffix in e.suffixes}
_FILE = f"The file to write: {', '.join(_WRITTEN)}, also with .gz or .xz."
_PLAYED = f"{POLICY}. By default the best."
_PARAMETER = "'discount', or any name that --set takes."
_VALUES = "Values, or a range first:last:step with both of its ends."

Layout = Annotated[Keywords, keywords_of("Table", gp.table, only="steps show grid pick")]


def solve(source: Source, solving: Solving, output: Output, layout: Layout) -> None:
    """Find a cheapest path, or the best policy and its values.

    Try: graphplan solve tram-mdp --set fail_probability=0.4 --exact
    """
    loaded = source.load_for(solving)
    try:
        result = solved(loaded, solving, trace=layout.given.get("steps", False))
    except (CycleError, UndefinedValueError) as error:
        why = as_result(error, loaded.problem)  # It shows the cycle or the states that are named.
        output.save_drawing(why.problem, why)
        raise
    output.report(loaded, result, **layout.given)


def table(
    source: Source,
    layout: Annotated[
        Keywords, keywords_of("Table", gp.table, only="show grid pick exact discount minimize")
    ],
    output: Output,
    values: Annotated[
        list[str] | None,
        Flag("Values to show, or for --show to work on.", "STATE=X", section="Table"),
    ] = None,
) -> None:
    """List a model's edges, or show its grid, without solving it.

    Try: graphplan table game --values in=10 --show backups
    """
    loaded = source.load()
    shown: Shown | None = ({}, read_state_values(values, loaded)) if values else None
    output.report(loaded, shown, **layout.read(loaded))


def evaluate(
    source: Source,
    policy: Annotated[list[str], argument(f"{POLICY}.", "POLICY...")],
    keywords: Annotated[Keywords, keywords_of("Solving", gp.value_iteration)],
    layout: Layout,
    output: Output,
) -> None:
    """Give the values of a policy, or the sweeps that lead to them.

    Try: graphplan evaluate game in=stay --show equations --exact
    """
    loaded = source.load()
    given, followed = keywords.read(loaded), read_policy(policy, loaded)
    with working("evaluating"):
        values = gp.evaluate_policy(
            loaded.problem, followed, trace="steps" in layout.given, **given
        )
    result = as_result(values, loaded.problem)
    if result.traced is result:  # Without sweeps, it has neither the policy nor the question.
        question = {name: given[name] for name in given.keys() & {"discount", "minimize"}}
        output.report(loaded, (followed, values), **layout.given, **question)
    else:
        output.report(loaded, result, **layout.given)


def costs(
    source: Source,
    output: Output,
    past: Annotated[
        bool, Flag("From the start, as in Dijkstra's table.", section="Solving")
    ] = False,
) -> None:
    """Give each state's least cost to a goal, which is the perfect heuristic.

    Try: graphplan costs romania -o estimates.csv
    """
    loaded = source.load()
    with working("solving"):
        found = (gp.past_costs if past else gp.future_costs)(loaded.problem)
    output.report(loaded, found, grid=False)


_SOURCES = "A state with a row. Repeat for more. By default every state."
_TARGETS = "A state with a column. Repeat for more. By default every state."
_HOW_MANY = "How many paths to give. By default all that tie for the least cost."


def distances(
    source: Source,
    output: Output,
    sources: Annotated[list[str] | None, Flag(_SOURCES, "STATE", ("--source",), "Solving")] = None,
    targets: Annotated[list[str] | None, Flag(_TARGETS, "STATE", ("--target",), "Solving")] = None,
) -> None:
    """Give a table of the least costs between states.

    Try: graphplan distances romania --source Arad --target Craiova --target Iasi
    """
    if source.start is not None or source.goal:
        raise InvalidModelError("name the rows with --source, and the columns with --target.")
    loaded = source.load()
    rows = [loaded.state(text, "source") for text in sources or ()]
    columns = [loaded.state(text, "target") for text in targets or ()]
    with working("solving"):
        found = gp.distances(loaded.problem, rows or None, columns or None)
    output.report(loaded, DistanceTable(found, problem=loaded.problem))


def paths(
    source: Source,
    output: Output,
    k: Annotated[int | None, Flag(_HOW_MANY, "N", ("-k",), "Solving")] = None,
) -> None:
    """Give the cheapest paths that visit no state twice, in order of cost.

    Try: graphplan paths romania -k 3
    """
    loaded = source.load()
    with working("solving"):
        found = gp.cheapest_paths(loaded.problem, k)
    output.report(loaded, found)


def explain(
    source: Source,
    keywords: Annotated[Keywords, keywords_of("Solving", gp.explain)],
    output: Output,
) -> None:
    """Report a model's cycles, dead ends and loops, and which algorithms apply.

    Try: graphplan explain isle
    """
    if (format := output.chosen_format()) in ("csv", "tsv"):
        raise InvalidModelError(f"an explanation does not fit in {format}. Use text or json.")
    loaded = source.load()
    with working("analysing"):
        found = gp.explain(loaded.problem, **keywords.read(loaded))
    output.report(loaded, found)


def stationary(
    source: Source,
    keywords: Annotated[
        Keywords, keywords_of("Solving", gp.stationary_distribution, omit="policy")
    ],
    output: Output,
    policy: Annotated[list[str] | None, argument(f"For an MDP: {POLICY}.", "[POLICY]...")] = None,
) -> None:
    """Give the long-run share of the time in each state of a Markov chain.

    Try: graphplan stationary inventory random
    """
    loaded = source.load()
    followed = read_policy(policy, loaded) if policy else None
    with working("solving"):
        shares = gp.stationary_distribution(loaded.problem, followed, **keywords.read(loaded))
    output.report(loaded, shares, grid=False)


def convert(
    source: Source,
    file: Annotated[Path, argument(_FILE, "FILE")],
    format: Annotated[
        str | None, Flag("The format, if the suffix does not tell.", "FORMAT", section="Output")
    ] = None,
    estimates: Annotated[
        Path | None, Flag("Also write the model's own heuristic, as a table.", section="Output")
    ] = None,
) -> None:
    """Write a model as JSON, GraphML or CSV.

    Try: graphplan convert isle isle.graphml
    """
    check_targets(file, estimates)
    if format and _WRITTEN.get(suffix_of(file), format) != format:
        raise InvalidModelError(f"--format {format} does not fit the name {file}.")
    loaded = source.load()
    with working("writing"):
        if estimates is not None:
            h, problem = own_heuristic(loaded.problem), loaded.problem
            table = {state: h(state) for state in problem.states}
            gp.write(Assignment(values=table, measure="h", problem=problem), estimates)
        packed = gp.pack(loaded.problem)
        if loaded.discount is not None:
            packed = replace(packed, discount=loaded.discount)
        gp.write(packed, file, format=format)


def compare(
    source: Source,
    keywords: Annotated[Keywords, keywords_of("Solving", gp.compare)],
    output: Output,
) -> None:
    """Run every algorithm that fits a model, and tabulate answers, work and time.

    Try: graphplan compare romania --draw searches.svg
    """
    loaded = source.load()
    model = loaded.problem if source.is_data_file else loaded.model
    output.report(loaded, gp.compare(model, **keywords.read(loaded), **loaded.options))


def sweep(
    source: Source,
    name: Annotated[str, argument(_PARAMETER, "NAME")],
    values: Annotated[list[str], argument(_VALUES, "VALUES...")],
    keywords: Annotated[Keywords, keywords_of("Solving", gp.sweep, omit="make_model values name")],
    output: Output,
) -> int:
    """Solve over the values of a parameter, and locate where the best policy changes.

    Try: graphplan sweep tram-mdp fail_probability 0:1:0.1
    """
    name, points = name.replace("-", "_"), read_values(values)
    swept: Problem | Callable[[object], Model]
    if name == "discount":
        if "discount" in keywords.given:
            raise InvalidModelError("the sweep sets the discount; leave out --discount.")
        loaded = replace(source.load(), discount=None)
        swept = loaded.problem
    else:
        loaded = _first_that_loads(source, name, points)
        swept = partial(_model_at, source, name)
    result = gp.sweep(swept, points, name=name, **keywords.read(loaded), **loaded.options)
    if result.interrupted:  # What is unfinished must not replace a file.
        output = replace(output, output=None, draw=None)
    output.report(loaded, result)
    return INTERRUPTED if result.interrupted else 0


def _model_at(source: Source, name: str, value: object) -> Model:
    return source.load_with(**{name: value}).model


def _first_that_loads(source: Source, name: str, points: list[object]) -> Loaded:
    """A point that fails gets its own row, but if all of them do, the command is at fault."""
    errors = []
    for point in points:
        try:
            return source.load_with(**{name: point})
        except Exception as error:
            errors.append(error)
    raise errors[0]


def simulate(
    source: Source,
    objective: Objective,
    keywords: Annotated[Keywords, keywords_of("Episodes", gp.simulate, omit="policy")],
    output: Output,
    policy: Annotated[list[str] | None, argument(_PLAYED, "[POLICY]...")] = None,
) -> None:
    """Run episodes under a policy, and give the mean return with its confidence interval.

    Try: graphplan simulate game in=stay
    """
    loaded = source.load()
    if "minimize" in objective.given and loaded.problem.kind == "search":  # It keeps its costs.
        loaded = replace(loaded, model=loaded.problem.as_mdp(minimize=True), options={})
    given = keywords.read(loaded)
    finite = {name: given[name] for name in given.keys() & {"horizon", "terminal_values"}}
    followed = read_policy(policy, loaded) if policy else solved(loaded, objective, **finite)
    output.report(loaded, gp.simulate(loaded.problem, followed, **given))


def learn(
    source: Source,
    keywords: Annotated[Keywords, keywords_of("Learning", gp.q_learning)],
    output: Output,
    method: Annotated[
        Literal["q_learning", "q-learning", "sarsa"],
        Flag("q_learning, the default, or sarsa.", "NAME", section="Learning"),
    ] = "q_learning",
) -> None:
    """Learn a policy from episodes, by Q-learning or SARSA, and compare it with the best.

    Try: graphplan learn gridworld --draw curve.svg
    """
    loaded = source.load()
    learner = gp.sarsa if method == "sarsa" else gp.q_learning
    output.report(loaded, learner(loaded.problem, **keywords.read(loaded)))


_ALL: list[Callable[..., int | None]] = [
    *(solve, draw, table, explain, evaluate, costs, distances, paths, stationary),
    *(check, mark, paper, worksheet),
    *(convert, compare, benchmark, sweep, simulate, learn),
]
COMMANDS = {command.__name__: command for command in _ALL}
