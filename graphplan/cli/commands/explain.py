"""`graphplan explain`."""

import graphplan as gp
from graphplan.cli.output import Draw, Output
from graphplan.cli.solving import Heuristic, Minimize, find_heuristic
from graphplan.cli.source import Source
from graphplan.cli.waiting import working


def explain(
    source: Source,
    output: Output,
    draw: Draw = None,
    heuristic: Heuristic = None,
    minimize: Minimize = False,
) -> None:
    """Report a model's cycles, dead ends and loops, and which algorithms apply.

    Try: graphplan explain isle
    """
    output.check(source, draw)
    loaded = source.load()
    tested = find_heuristic(heuristic, loaded)
    with working("analysing"):
        found = gp.explain(loaded.model, heuristic=tested, minimize=minimize, **loaded.options)
    output.report(loaded, found, draw)
