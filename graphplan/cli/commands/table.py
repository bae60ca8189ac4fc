"""`graphplan table`."""

from graphplan.cli.output import Draw, Grid, Output, Pick
from graphplan.cli.source import Source


def table(
    source: Source, output: Output, draw: Draw = None, grid: Grid = None, pick: Pick = "tram"
) -> None:
    """List a model's edges, or show its grid, without solving it.

    Try: graphplan table game --format latex
    """
    output.check(source, draw)
    output.report(source.load(), None, draw, grid=grid, pick=pick)
