"""`graphplan draw`: which figure its flags ask for, and what is picked out in it."""

import json
from collections.abc import Callable, Set
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import graphplan as gp
from graphplan.cli.flags import Flag, argument, read_list
from graphplan.cli.keywords import (
    Keywords,
    Loaded,
    keywords_of,
)
from graphplan.cli.models import Solving, Source, solved
from graphplan.cli.output import check_targets, flag
from graphplan.cli.process import running, say, working
from graphplan.display.saving import STILL, check_suffix
from graphplan.errors import CycleError, InvalidModelError, Option, UndefinedValueError
from graphplan.study.methods import Method, find_method
from graphplan.text import listing, method_title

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
class FigureChoice:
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
    subject: FigureChoice,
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
    figure: str, subject: FigureChoice, looks: dict[str, Any], loaded: Loaded, solving: Keywords
) -> Any:
    """What to pick out on the model, if anything."""
    if subject.finding:
        return _finding(subject.finding, loaded, solving)
    if subject.beside:
        names = read_list([solving.given.get("method", ""), *subject.beside])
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
        reason = running().spell(error.args).partition(". ")[0]  # What follows is advice.
        say(f"drawing why there is no answer: {reason.removesuffix('.')}.")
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
