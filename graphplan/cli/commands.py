"""The commands. Each loads a model, calls the library's function of that name, and reports."""

import json
from collections.abc import Callable, Set
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import graphplan as gp
from graphplan.cli.flags import Flag, argument, read_list, read_values
from graphplan.cli.keywords import (
    POLICY,
    Keywords,
    Loaded,
    keywords_of,
    own_heuristic,
    read_answer,
    read_heuristic,
    read_policy,
    read_state_values,
)
from graphplan.cli.models import Objective, Solving, Source, solved
from graphplan.cli.output import Output, check_targets, flag
from graphplan.cli.papers import read_description
from graphplan.cli.process import INTERRUPTED, NOT_OPTIMAL, running, say, working
from graphplan.cli.suites import benchmark
from graphplan.display.saving import STILL, check_suffix
from graphplan.errors import CycleError, InvalidModelError, Option, UndefinedValueError
from graphplan.exam.stored import is_paper
from graphplan.formats.files import suffix_of
from graphplan.formats.registry import FORMATS
from graphplan.model.loading import Model
from graphplan.model.problem import Problem
from graphplan.search.distances import DistanceTable
from graphplan.study.methods import Method, find_method
from graphplan.study.results import Assignment, Shown, as_result
from graphplan.text import FORMATS as TABLE_FORMATS
from graphplan.text import counted, listing, method_title

_WRITTEN = {suffix: e.name for e in FORMATS.values() if e.write for suffix in e.suffixes}
_FILE = f"The file to write: {', '.join(_WRITTEN)}, also with .gz or .xz."
_ANSWER = "A path, as S-A-G or its states or actions; a policy as STATE=ACTION pairs; or a file."
_SHEET = "A table with a row for each student, and columns such as path, order, V(in) or policy."
_SHEET_FILE = "The sheet, as .tex, .md or .html. The key's name has -key added."
_SHEET_HEURISTIC = "As for solve, or none. For search: consistent, admissible or inadmissible."
_COLUMN = "The part that a column holds, as 'Response 1=1 order'. Repeat for more."
_PARAMETER = "'discount', or any name that --set takes."
_VALUES = "Values, or a range first:last:step with both of its ends."

PolicyWords = Annotated[
    list[str] | None, argument(f"{POLICY}. By default the best.", "[POLICY]...")
]


def solve(
    source: Source,
    solving: Solving,
    output: Output,
    layout: Annotated[Keywords, keywords_of("Table", gp.table, only="steps show grid pick")],
) -> None:
    """Find a cheapest path, or the best policy and its values.

    Try: graphplan solve tram-mdp --set fail_probability=0.4 --exact
    """
    output.check()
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
    output.check()
    loaded = source.load()
    shown: Shown | None = ({}, read_state_values(values, loaded)) if values else None
    output.report(loaded, shown, **layout.read(loaded))


def evaluate(
    source: Source,
    policy: Annotated[list[str], argument(f"{POLICY}.", "POLICY...")],
    keywords: Annotated[Keywords, keywords_of("Solving", gp.value_iteration)],
    layout: Annotated[Keywords, keywords_of("Table", gp.table, only="steps show grid pick")],
    output: Output,
) -> None:
    """Give the values of a policy, or the sweeps that lead to them.

    Try: graphplan evaluate game in=stay --show equations --exact
    """
    output.check()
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
    output.check()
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
    output.check()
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
    output.check()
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
    output.check()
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
    output.check()
    loaded = source.load()
    followed = read_policy(policy, loaded) if policy else None
    with working("solving"):
        shares = gp.stationary_distribution(loaded.problem, followed, **keywords.read(loaded))
    output.report(loaded, shares, grid=False)


def check(
    source: Source,
    keywords: Annotated[Keywords, keywords_of("Question", gp.check, omit="answer")],
    output: Output,
    answer: Annotated[list[str] | None, argument(_ANSWER, "[ANSWER]...")] = None,
) -> int:
    """Judge a path, a policy, an order of expansion or values. The exit status is 3 if it is wrong.

    Try: graphplan check tram walk tram tram walk
    """
    output = replace(output, style=output.style.without(["decimals"]))  # These are the question's.
    output.check()
    loaded = source.load()
    with working("checking"):
        given = keywords.read(loaded)
        answered = read_answer(answer, given.get("discount", 1), loaded) if answer else {}
        verdict = gp.check(loaded.problem, **answered | given)
    output.report(loaded, verdict)
    return 0 if verdict else NOT_OPTIMAL


def mark(
    source: Source,
    file: Annotated[str, argument(_SHEET, "FILE")],
    keywords: Annotated[
        Keywords, keywords_of("Question", gp.mark, omit="answers heuristic columns")
    ],
    output: Output,
    heuristic: Annotated[str | None, Flag(_SHEET_HEURISTIC, "NAME", section="Question")] = None,
    column: Annotated[list[str] | None, Flag(_COLUMN, "HEADER=PART", section="Question")] = None,
    review: Annotated[Path | None, flag("Also save what a person must look at, as CSV.")] = None,
    feedback: Annotated[Path | None, flag("Also write a page for each student.", "FOLDER")] = None,
) -> None:
    """Mark a table of answers, with a row for each student, by a paper's JSON file or a model.

    Try: graphplan mark midterm.json answers.csv -o marks.csv
    """
    output = replace(output, style=output.style.without(["decimals"]))
    output.check()
    check_targets(output.output, review)
    renamed = {h: p.strip() for h, _, p in (text.rpartition("=") for text in column or ())}
    model: Any = source.model
    given: dict[str, Any] = {**keywords.given, "heuristic": heuristic}
    given |= {"start": source.start, "goal": source.goal, "weight": source.weight}  # To be refused.
    if source.is_random:
        raise InvalidModelError("mark a random exercise by the JSON file beside its sheets.")
    if not is_paper(model):
        loaded = source.load()
        model, given = loaded.problem, keywords.read(loaded)
        given["heuristic"] = heuristic and heuristic != "none" and read_heuristic(heuristic, loaded)
    with working("marking"):
        marks = gp.mark(model, file, columns=renamed, **given)
    output.report(Loaded(marks.problem, {}), marks)
    if review is not None:
        gp.write(marks.review_table(), review)
    elif marks.doubts and (output.output or output.chosen_format() not in TABLE_FORMATS):
        say(f"a person must look at {counted(len(marks.doubts), 'item')}. See --review FILE.")
    if feedback is not None:
        with working("writing"):
            marks.write_feedback(feedback)


def paper(
    file: Annotated[str, argument("The paper's title, rules and questions, as TOML.", "FILE")],
    output: Annotated[Path, flag(_SHEET_FILE, names=("--output", "-o"))],
    answers: Annotated[Path | None, flag("Also save the right answers, as CSV.")] = None,
) -> None:
    """Write the sheets and keys of a paper that a TOML file describes, and the file to mark by.

    Try: graphplan paper midterm.toml -o midterm.tex
    """
    check_targets(output, answers)
    with working("writing"):
        made, keywords = read_description(Path(file))
        files = made.write(output, **keywords)
        if answers is not None:
            gp.write(made.answer_table(), answers)
    print(*files, sep="\n", file=running().stdout)


def worksheet(
    source: Source,
    keywords: Annotated[Keywords, keywords_of("Worksheet", gp.worksheet, omit="path heuristic")],
    output: Annotated[Path, Flag(_SHEET_FILE, names=("--output", "-o"), section="Worksheet")],
    heuristic: Annotated[str | None, Flag(_SHEET_HEURISTIC, "NAME", section="Worksheet")] = None,
) -> None:
    """Write an exercise sheet and its worked key. The models search, mdp and grid are random ones.

    Try: graphplan worksheet search -o quiz.tex --variants 3
    """
    check_targets(output, output.with_stem(f"{output.stem}-key"))
    loaded = source.load()
    given = keywords.read(loaded)
    model: Any = source.model if source.is_random else loaded.problem
    if heuristic == "none":
        given["heuristic"] = False
    elif heuristic is not None:
        given["heuristic"] = heuristic if source.is_random else read_heuristic(heuristic, loaded)
    with working("writing"):
        made = gp.worksheet(model, output, **given, **loaded.options)
    for file in dict.fromkeys(file for each in made for file in (each.sheet, each.key)):
        print(file, file=running().stdout)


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
        gp.write(loaded.problem, file, format=format)


def compare(
    source: Source,
    keywords: Annotated[Keywords, keywords_of("Solving", gp.compare)],
    output: Output,
) -> None:
    """Run every algorithm that fits a model, and tabulate answers, work and time.

    Try: graphplan compare romania --draw searches.svg
    """
    output.check()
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
    output.check()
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
    policy: PolicyWords = None,
) -> None:
    """Run episodes under a policy, and give the mean return with its confidence interval.

    Try: graphplan simulate game in=stay
    """
    output.check()
    loaded = source.load()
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
    output.check()
    loaded = source.load()
    learner = gp.sarsa if method == "sarsa" else gp.q_learning
    output.report(loaded, learner(loaded.problem, **keywords.read(loaded)))


FIGURES: dict[str, Callable[..., Any]] = {
    "nodes and edges": gp.draw,
    "--grid": gp.draw_grid,
    "--steps": gp.draw_steps,
    "--animate": gp.animate,
    "--beside": gp.draw_side_by_side,
    "--tree": gp.draw_tree,
    "--convergence": gp.draw_convergence,
}
"""The function behind each figure, by what asks for it."""
_FIGURE_FILE = "A .svg, .png, .pdf, .tex, .tikz or .dot file, or for an animation .gif or .html."
_SOLVE = "Pick out the plan or the policy. With --no-solve, --heuristic only writes its estimates."
_ANIMATE = "A frame for each step: a page each in .pdf, or beamer overlays in .tex and .tikz."
_OMITTED = "results solution solutions grid policy values measure"

_what = partial(Flag, section="What to draw")


@dataclass(frozen=True)
class Subject:
    """Which figure of the model to make."""

    solve: Annotated[bool | None, _what(_SOLVE, names=("--solve", "--no-solve"))] = None
    finding: Annotated[str | None, _what("Pick out what explain finds, as cycle.", "KIND")] = None
    grid: Annotated[bool, _what("Draw cells and a heat map, not nodes.")] = False
    steps: Annotated[bool, _what("A panel of the algorithm's steps.")] = False
    animate: Annotated[bool, _what(_ANIMATE)] = False
    tree: Annotated[bool, _what("The tree of a search, a recursion or a --horizon.")] = False
    convergence: Annotated[bool, _what("The largest change of each sweep.")] = False
    beside: Annotated[list[str] | None, _what("Methods side by side: ucs,astar.", "NAMES")] = None

    def figure(self, target: Path, looks: Set[str]) -> str:
        """The key of the figure in `FIGURES`. A look that only a grid has asks for a grid."""
        names = "steps", "animate", "tree", "convergence", "beside", "finding"
        asked = {f"--{name}" for name in names if getattr(self, name)}
        if self.convergence:  # Its chart takes several methods.
            asked.discard("--beside")
        if check_suffix(target) not in STILL:
            asked.add("--animate")
        first, *others = sorted(asked) or [""]
        if others:
            raise InvalidModelError(f"{first} and {others[0]} ask for different figures.")
        is_grid = self.grid or looks & (_taken_by(gp.draw_grid) - _taken_by(gp.draw))
        return first if first in FIGURES else "--grid" if is_grid else "nodes and edges"


def draw(
    source: Source,
    subject: Subject,
    solving: Solving,
    looks: Annotated[Keywords, keywords_of("Looks", *FIGURES.values(), omit=_OMITTED)],
    saving: Annotated[Keywords, keywords_of("Looks", gp.save_figure, omit="figure path")],
    file: Annotated[Path | None, argument(_FIGURE_FILE, "[FILE]")] = None,
    output: Annotated[
        Path | None, flag("The file, as an option.", names=("--output", "-o", "--draw"))
    ] = None,
    save_layout: Annotated[Path | None, flag("Also save the positions, for --layout.")] = None,
    format: Annotated[Literal["text", "json"], flag("With json, print the files' names.")] = "text",
) -> None:
    """Draw a model, its answer or the steps to it. Any option of solving implies --solve.

    Try: graphplan draw isle cycle.svg --method dp
    """
    target = file or output
    if target is None or (file and output):
        raise InvalidModelError(f"name one file to draw in, as in: draw {source.model} figure.svg")
    check_targets(target, save_layout)
    figure = subject.figure(target, looks.given.keys())
    taken = _taken_by(FIGURES[figure])
    looks = looks.without(solving.given.keys() - taken)  # A heuristic may be for the solver alone.
    asked = set(looks.given)
    if subject.grid and figure != "--grid":
        asked.add("grid")
    if asked - taken:
        name = min(asked - taken)
        others = [other for other, function in FIGURES.items() if name in _taken_by(function)]
        advice = f" It goes with {' or '.join(others)}." if len(others) < 3 else ""
        raise InvalidModelError(Option(name), f" does not go with {figure}.{advice}")
    loaded = source.load_for(solving)
    keywords = looks.read(loaded)
    if check_suffix(target) in (".dot", ".gv") and figure == "nodes and edges":
        keywords.setdefault("view", "full")  # DOT cannot hold a maze as cells.
    result = _result(figure, subject, keywords, loaded, solving)
    with working("drawing"):
        if figure == "--convergence":
            if isinstance(result, gp.Plan):
                raise InvalidModelError("--convergence plots the sweeps of an MDP. Try --steps.")
            drawn = gp.draw_convergence(result, **{name: keywords[name] for name in looks.given})
        else:
            grid = {"grid": True} if subject.grid and "grid" in taken else {}
            drawn = FIGURES[figure](loaded.problem, result, **keywords, **grid)
        gp.save_figure(drawn, target, **saving.given)
    if save_layout is not None:
        kept = _for(gp.find_layout, keywords)
        shown = None if subject.beside else result
        gp.find_layout(loaded.problem, shown, **kept).save(save_layout)
    if format == "json":
        files = {"file": target, "layout": save_layout}
        print(json.dumps(files, default=str), file=running().stdout)


def _taken_by(function: Callable[..., object]) -> set[str]:
    return set(keywords_of("", function).flags)


def _for(function: Callable[..., object], keywords: dict[str, Any]) -> dict[str, Any]:
    return {name: keywords[name] for name in keywords.keys() & _taken_by(function)}


def _result(
    figure: str, subject: Subject, looks: dict[str, Any], loaded: Loaded, solving: Keywords
) -> Any:
    """What to pick out on the model, if anything."""
    if subject.finding:
        return _finding(subject.finding, loaded, solving)
    if subject.beside:
        names = read_list([solving.given.get("method", ""), *(subject.beside or ())])
        methods, traced = list(map(find_method, names)), subject.convergence
        return {
            method_title(m.name): solved(loaded, _only_for(m, methods, solving), trace=traced)
            for m in methods
        }
    if "order" in looks:
        return None
    if figure in ("--steps", "--animate", "--convergence"):
        return solved(loaded, solving, trace=True)
    blank = looks.get("blank", ())
    needs_one = looks.get("view") == "policy" or blank is True or {"values", "policy"} & {*blank}
    needs_one = needs_one or looks.get("q_values") or looks.get("trajectory") is True
    is_solved = (needs_one or solving.given) if subject.solve is None else subject.solve
    if not (is_solved or subject.tree):
        return None
    try:
        return solved(loaded, solving, trace=subject.tree)
    except (CycleError, UndefinedValueError) as error:
        say(f"drawing why there is no answer: {running().spell(error.args)}")
        return error


def _only_for(method: Method, methods: list[Method], solving: Keywords) -> Keywords:
    """An option that only some of the methods have, such as a heuristic, is only for those."""
    theirs = {name for other in methods for name in other.options} - set(method.options)
    return replace(solving, given={**solving.without(theirs).given, "method": method.name})


def _finding(name: str, loaded: Loaded, solving: Keywords) -> gp.Finding:
    found = gp.explain(loaded.problem, **_for(gp.explain, solving.read(loaded)))
    finding = found.find(name.replace("-", " ").replace("_", " "))
    if finding is None:
        kinds = listing([finding.kind for finding in found.findings], 12) or "nothing"
        raise InvalidModelError(f"explain finds no {name!r} in this model. It finds {kinds}.")
    return finding


_ALL: list[Callable[..., int | None]] = [
    *(solve, draw, table, explain, evaluate, costs, distances, paths, stationary),
    *(check, mark, paper, worksheet),
    *(convert, compare, benchmark, sweep, simulate, learn),
]
COMMANDS = {command.__name__: command for command in _ALL}
