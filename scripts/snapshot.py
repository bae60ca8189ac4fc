"""Write all that users see into a folder, to compare two versions with `diff -r`.

    python scripts/snapshot.py FOLDER [figures] [tables] [commands] [signatures] [work]

It uses the public names alone, so PYTHONPATH may point to another checkout.
"""

import argparse
import inspect
import io
import re
import shlex
from contextlib import chdir, redirect_stderr, redirect_stdout, suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from make_figures import FIGURES

import graphplan as gp
from graphplan.cli import main as run_command
from graphplan.problems.catalogue import BUILT_INS

SEARCHES = ["ucs", "astar", "ida", "bi", "dp", "bf", "bfs", "dfs", "ids", "greedy"]
SOLVERS = ["vi", "pi", "lao", "rtdp", "lp", "average", "reach"]
COMMANDS = [
    "solve {}",
    "solve {} --steps",
    "solve {} --format json",
    "solve {} --format csv",
    "solve {} --format latex --blank all",
    "solve {} --show q_values",
    "table {}",
    "explain {}",
    "costs {}",
    "evaluate {} random --discount 0.5",
    "stationary {} random",
    "simulate {} --discount 0.5 --episodes 50",
    "learn {} --discount 0.5 --episodes 50",
    "sweep {} discount 0.1:0.9:0.4",
]
SMALL = {name: make for name, make in BUILT_INS.items() if name not in ("puzzle", "random-mdp")}
LARGE = {
    "tram": partial(gp.MagicTramProblem, 2, 50_000),
    "isle": partial(gp.SwampIsleProblem, 90, 90, (0, 0), (89, 80), [(1, 1), (50, 50)]),
    "isle-mdp": partial(gp.MDPSwampIsle, 40, 40, (39, 39), [(1, 1)], 0.2),
    "inventory": partial(gp.InventoryMDP, 100, 10, 10),
    "random-mdp": partial(gp.RandomMDP, 2_000, 4, 5),
}


def figures(folder):
    for name, make in FIGURES.items():
        gp.save_figure(make(), folder / name)


def tables(folder):
    for name, make in SMALL.items():
        model, shown = make(), []
        for method in [None, *SEARCHES, *SOLVERS]:
            for options in ({}, {"grid": False}, {"format": "markdown", "blank": True}):
                shown.append(_outcome(_solved_table, model, method, options))
        (folder / f"{name}.txt").write_text("\n\n".join(shown))


def _solved_table(model, method, options):
    return gp.table(model, gp.solve(model, method=method), **options)


def commands(folder):
    for name in SMALL:
        printed = io.StringIO()
        for command in COMMANDS:
            print(f"$ graphplan {command.format(name)}", file=printed)
            _run(command.format(name), printed)
        (folder / f"{name}.txt").write_text(printed.getvalue())
    for name in sorted({command.split()[0] for command in COMMANDS} | {"draw", "mark", "check"}):
        _run(f"{name} --help", printed := io.StringIO())
        (folder / f"help-{name}.txt").write_text(printed.getvalue())


def _run(command, printed):
    with (
        TemporaryDirectory() as scratch,
        chdir(scratch),
        redirect_stdout(printed),
        redirect_stderr(printed),
        suppress(SystemExit),
    ):
        run_command(shlex.split(command))


def signatures(folder):
    lines = []
    for name in sorted(gp.__all__):
        lines.append(name)
        if inspect.isfunction(function := getattr(gp, name)):
            parameters = inspect.signature(function).parameters.values()
            by_place = [p for p in parameters if p.kind is not p.KEYWORD_ONLY]
            by_name = sorted((p for p in parameters if p not in by_place), key=lambda p: p.name)
            for p in by_place + by_name:
                lines.append(f"    {p.replace(annotation=p.empty)} ({p.kind.description})")
    (folder / "signatures.txt").write_text(re.sub(r" at 0x\w+", "", "\n".join(lines)))


def work(folder):
    lines = []
    for size, models in ("small", SMALL), ("large", LARGE):
        for name, make in models.items():
            is_search = hasattr(make(), "outcome_from_state_and_action")
            for method in [None, *(("ucs", "astar", "bi", "bf") if is_search else ("vi", "pi"))]:
                for discount in [1] if is_search else [1, 0.95]:
                    counts = _outcome(_counts, make(), method, discount)
                    lines.append(f"{size} {name} {method} {discount}: {counts}")
    (folder / "work.txt").write_text("\n".join(lines))


def _counts(model, method, discount):
    result = gp.solve(model, discount, method=method)
    names = "method", "finished_by", "expanded", "generated", "largest_frontier"
    return {n: getattr(result, n) for n in (*names, "iterations", "backups") if hasattr(result, n)}


def _outcome(function, *arguments):
    try:
        return str(function(*arguments))
    except gp.GraphPlanError as error:
        return f"{type(error).__name__}: {error}"


def main():
    parts = {part.__name__: part for part in (figures, tables, commands, signatures, work)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        (folder := arguments.folder.resolve() / name).mkdir(parents=True, exist_ok=True)
        parts[name](folder)


if __name__ == "__main__":
    main()
