"""Put the commands together as a Typer application."""

import inspect
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import is_dataclass
from importlib import import_module
from typing import Annotated, Any

import typer

import graphplan
from graphplan.cli import usercode

COMMANDS = (
    "solve", "draw", "table", "explain", "check", "convert", "compare", "sweep", "simulate", "learn"
)  # fmt: skip
"""Each is the function of that name in the module of that name in `commands`."""


def run(arguments: list[str]) -> None:
    """Run a command line. Only the command that it names is built, which starts sooner."""
    usercode.loaded.clear()
    app = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["--help", "-h"]},
    )
    app.callback()(_graphplan)
    for name in set(arguments[:1]).intersection(COMMANDS) or COMMANDS:
        module = import_module(f"graphplan.cli.commands.{name}")
        app.command(name)(_with_groups_spread(getattr(module, name)))
    typer.main.get_command(app).main(arguments or ["--help"], "graphplan")


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"graphplan {graphplan.__version__}")
        raise typer.Exit


def _graphplan(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Solve, explain and draw search problems and Markov decision processes.

    Try: graphplan solve tram --draw tram.svg
    """


def _with_groups_spread(command: Callable[..., None]) -> Callable[..., None]:
    """A command as Typer wants it, with a parameter for each field of its groups of options."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {n: p.annotation for n, p in own.items() if is_dataclass(p.annotation)}
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}

    def spread(**given: Any) -> None:
        gathered = {
            name: group(**{field: given.pop(field) for field in members[name]})
            for name, group in groups.items()
        }
        with redirect_stdout(sys.stderr):  # What the user's own code prints is not the result.
            command(**gathered, **given)

    flat = [p for name in own for p in (members[name].values() if name in groups else [own[name]])]
    signature = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in flat])
    spread.__dict__["__signature__"] = signature
    spread.__annotations__ = {p.name: p.annotation for p in flat}
    spread.__doc__ = command.__doc__
    return spread
