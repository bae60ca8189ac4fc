"""Options and arguments, declared on a command's parameters as `Annotated[type, flag(...)]`."""

import inspect
from dataclasses import dataclass
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import click

from graphplan.cli.typed import number


@dataclass(frozen=True)
class Flag:
    """What `--help` says of a parameter, and what its type and its name do not tell."""

    title: str
    help: str
    metavar: str | None = None
    names: tuple[str, ...] = ()
    min: int | None = None


@dataclass(frozen=True)
class Section:
    """A maker of flags that `--help` lists under one title."""

    title: str

    def __call__(
        self, help: str, metavar: str | None = None, *names: str, min: int | None = None
    ) -> Flag:
        return Flag(self.title, help, metavar, names, min)


argument = Section("Arguments")


def flag_of(parameter: inspect.Parameter) -> Flag:
    """The flag in a parameter's annotation."""
    flag: Flag = get_args(parameter.annotation)[1]
    return flag


def for_click(parameter: inspect.Parameter) -> click.Parameter:
    """A parameter as an option of the same name, or as an argument."""
    flag, kind = flag_of(parameter), get_args(parameter.annotation)[0]
    if get_origin(kind) in (Union, UnionType):
        [kind] = set(get_args(kind)) - {NoneType}
    is_list = get_origin(kind) is list
    common = {"type": _converter(str if is_list else kind, flag), "metavar": flag.metavar}
    if flag.title == argument.title:
        required = parameter.default is parameter.empty
        return click.Argument([parameter.name], required, nargs=-1 if is_list else 1, **common)
    names = [*(flag.names or ["--" + parameter.name.replace("_", "-")]), parameter.name]
    if kind is bool:
        return click.Option(names, is_flag=True, default=parameter.default)
    default = () if is_list else parameter.default
    return click.Option(names, multiple=is_list, default=default, **common)


def _converter(kind: Any, flag: Flag) -> Any:
    if get_origin(kind) is Literal:
        return click.Choice(get_args(kind), case_sensitive=False)
    if kind is int:
        whole = click.IntRange(flag.min)
        whole.name = "whole number"
        return whole
    return {float: _number, Path: click.Path(readable=False, path_type=Path)}.get(kind, kind)


def _number(text: str) -> float:
    try:
        return number(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def given(**keywords: Any) -> dict[str, Any]:
    """The keywords that the user set, so that each default stays where its function states it."""
    return {name: x for name, x in keywords.items() if x is not None and x is not False}
