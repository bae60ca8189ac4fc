"""Put the commands together, each from a function's signature and its docstring."""

import inspect
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from itertools import pairwise
from typing import Annotated, TypeVar, get_args, get_origin

import click

import graphplan
from graphplan.cli.commands import COMMANDS
from graphplan.cli.flags import ARGUMENTS, Flag, kind_of, spelt
from graphplan.cli.keywords import Keywords
from graphplan.cli.models import BUILT_INS
from graphplan.cli.output import Output
from graphplan.cli.process import Running
from graphplan.cli.usercode import place_in_user_code
from graphplan.errors import GraphPlanError, Option

T = TypeVar("T")

KEYWORD_FLAGS = {"goals": "goal", "trace": "steps", "method": "methods", "methods": "method"}
"""The flag that stands in for a keyword in a command that has none of that name."""


def flags_of(function: Callable[..., object]) -> dict[str, Flag]:
    """The flags that a function's parameters declare. Of two with one name, the first holds.

    A parameter is annotated with a `Flag`, with `Keywords`, or with a dataclass whose fields are.
    """

    def declared() -> Iterator[Flag]:
        for name, parameter in inspect.signature(function).parameters.items():
            if get_origin(parameter.annotation) is not Annotated:
                yield from flags_of(parameter.annotation).values()
                continue
            kind, note = get_args(parameter.annotation)
            if isinstance(note, Keywords):
                yield from note.flags.values()
            else:
                is_required = parameter.default is parameter.empty
                yield replace(note, keyword=name, kind=kind_of(kind), required=is_required)

    flags: dict[str, Flag] = {}
    for flag in declared():
        flags.setdefault(flag.keyword, flag)
    return flags


def _called(function: Callable[..., T], given: Mapping[str, object]) -> T:
    """Call a function with the flags that were given, gathered as its parameters declare them."""
    keywords: dict[str, object] = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if get_origin(parameter.annotation) is not Annotated:
            keywords[name] = _called(parameter.annotation, given)
        elif isinstance(note := get_args(parameter.annotation)[1], Keywords):
            keywords[name] = replace(note, given={k: given[k] for k in note.flags if k in given})
        elif name in given:
            keywords[name] = given[name]
    for group in keywords.values():
        if isinstance(group, Output):
            group.check()
    return function(**keywords)


class Command(click.Command):
    """A function as a command."""

    allow_extra_args = True  # So that `invoke` can say what they may have been meant for.

    def __init__(self, function: Callable[..., int | None]):
        self.function, self.flags = function, flags_of(function)
        help = inspect.getdoc(function) or ""
        parameters = [flag.for_click() for flag in self.flags.values()]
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
        if ctx.args:
            word = ctx.args[0]
            hint = f" Did you mean --set {word}?" if "=" in word else ""
            ctx.fail(f"{word!r} is one argument too many.{hint}")
        given = {
            name: list(value) if self.flags[name].kind == list[str] else value
            for name, value in ctx.params.items()
            if ctx.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE
        }
        # Files to write are given as paths. A layout is the one input that may be saved again.
        typed = [x if isinstance(x, list) else [x] for name, x in given.items() if name != "layout"]
        inputs = [text for texts in typed for text in texts if isinstance(text, str)]
        ctx.obj = Running(sys.stdout, self.spell, inputs)
        try:
            with redirect_stdout(sys.stderr):  # What the user's own code prints is not the result.
                return _called(self.function, given)
        except GraphPlanError as error:
            if not place_in_user_code(error):  # There, the mending is to be done in Python.
                error.args = (self.spell(error.args),)
            raise

    def spell(self, parts: Sequence[object]) -> str:
        """A message with its options as this command's flags, or else as those of another."""
        flags, notes = _with_aliases(self.flags), ""
        for name, function in COMMANDS.items():
            lacking = [p.name for p in parts if isinstance(p, Option) and p.name not in flags]
            others = _with_aliases(flags_of(function)) if lacking else {}
            if found := {keyword: others[keyword] for keyword in lacking if keyword in others}:
                names = ", ".join(flag.spellings[0] for flag in found.values())
                flags, notes = flags | found, f"{notes} For {names}, use graphplan {name}."
        return "".join(spelt(parts, flags)) + notes

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*(f.label for f in self.flags.values() if f.section == ARGUMENTS), "[OPTIONS]"]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for flag in self.flags.values():
            sections.setdefault(flag.section, []).append((flag.label, flag.help))
        for title, rows in sections.items():
            with formatter.section(title):
                formatter.write_dl(rows)


def _with_aliases(flags: Mapping[str, Flag]) -> dict[str, Flag]:
    aliases = {keyword: flags[name] for keyword, name in KEYWORD_FLAGS.items() if name in flags}
    return {**aliases, **flags}


class Commands(click.Group):
    """Builds only the command that is asked for, which starts sooner."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> Command:
        if cmd_name not in COMMANDS:
            ctx.fail(f"there is no command {cmd_name!r}. The commands are {', '.join(COMMANDS)}.")
        return Command(COMMANDS[cmd_name])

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
