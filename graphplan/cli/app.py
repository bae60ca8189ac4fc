"""Put the commands together, each from a function's signature and its docstring."""

import inspect
import re
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import is_dataclass
from importlib import import_module
from itertools import pairwise
from typing import Any

import click

import graphplan
from graphplan.cli.flags import flag_of, for_click
from graphplan.problems.catalogue import BUILT_INS

COMMANDS = (
    "solve", "draw", "table", "explain", "check", "convert", "compare", "sweep", "simulate", "learn"
)  # fmt: skip
"""Each is the function of that name in the module of that name in `commands`."""


class Command(click.Command):
    """A function as a command. A parameter that is a dataclass stands for a group of options."""

    allow_extra_args = True  # So that `invoke` can say what they may have been meant for.

    def __init__(self, function: Callable[..., int | None]):
        self.function = function
        self.groups: dict[str, Any] = {}
        self.declared: list[inspect.Parameter] = []
        for name, parameter in inspect.signature(function).parameters.items():
            if is_dataclass(parameter.annotation):
                self.groups[name] = parameter.annotation
                self.declared += inspect.signature(self.groups[name]).parameters.values()
            else:
                self.declared.append(parameter)
        help = inspect.getdoc(function) or ""
        parameters = list(map(for_click, self.declared))
        summary = help.partition(".")[0] + "."
        super().__init__(function.__name__, params=parameters, help=help, short_help=summary)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Keep negative numbers from being taken for options, by a space that is later stripped."""
        options = [p for p in self.params if isinstance(p, click.Option) and not p.is_flag]
        take_values = {name for option in options for name in option.opts}
        spaced = [
            f" {word}" if re.match(r"-\.?\d", word) and before not in take_values else word
            for before, word in pairwise(["", *args])
        ]
        return super().parse_args(ctx, spaced)

    def invoke(self, ctx: click.Context) -> int | None:
        for word in ctx.args:
            hint = f" Did you mean --set {word}?" * ("=" in word)
            ctx.fail(f"{word!r} is one argument too many.{hint}")
        values = {name: list(x) if type(x) is tuple else x for name, x in ctx.params.items()}
        for name, group in self.groups.items():
            fields = inspect.signature(group).parameters
            values[name] = group(**{field: values.pop(field) for field in fields})
        with redirect_stdout(sys.stderr):  # What the user's own code prints is not the result.
            return self.function(**values)

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        arguments = [p for p in self.params if isinstance(p, click.Argument)]
        return [*(str(argument.metavar) for argument in arguments), "[OPTIONS]"]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for flag, parameter in zip(map(flag_of, self.declared), self.params, strict=True):
            sections.setdefault(flag.title, []).append((_label(parameter), flag.help))
        for title, rows in sections.items():
            with formatter.section(title):
                formatter.write_dl(rows)


def _label(parameter: click.Parameter) -> str:
    names = [] if isinstance(parameter, click.Argument) else parameter.opts
    both = " / ".join(filter(None, [", ".join(names), *parameter.secondary_opts]))
    return f"{both} {parameter.metavar or ''}".strip()


class Commands(click.Group):
    """Imports only the command that is asked for, which starts sooner."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> Command:
        if cmd_name not in COMMANDS:
            ctx.fail(f"there is no command {cmd_name!r}. The commands are {', '.join(COMMANDS)}.")
        return Command(getattr(import_module(f"graphplan.cli.commands.{cmd_name}"), cmd_name))

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        takes = {name: inspect.signature(maker).parameters for name, maker in BUILT_INS.items()}
        with formatter.section("Built-in models, and what --set takes for each"):
            formatter.write_dl([(name, ", ".join(takes[name]) or "nothing") for name in takes])


@click.group(cls=Commands, context_settings={"help_option_names": ["--help", "-h"]})
@click.version_option(graphplan.__version__, message="graphplan %(version)s")
def app() -> None:
    """Solve, explain and draw search problems and Markov decision processes.

    Try: graphplan solve tram --draw tram.svg
    """


def run(arguments: list[str]) -> int:
    """Run a command line, and return its exit status unless it raises an error."""
    try:
        with app.make_context("graphplan", arguments or ["--help"]) as context:
            return app.invoke(context) or 0
    except click.exceptions.Exit as done:
        return done.exit_code
