"""A short way to declare options."""

from collections.abc import Callable
from typing import Any

import typer

from graphplan.cli.typed import number

Flag = Callable[..., Any]


def section(title: str | None = None) -> Flag:
    """A maker of options that `--help` lists under one title."""

    def flag(help: str, metavar: str | None = None, *names: str, **more: Any) -> Any:
        if metavar == "X":
            more["parser"] = _number
        # Inside `Annotated`, Typer takes the first name in the place of the default.
        return typer.Option(
            *names, help=help, metavar=metavar, rich_help_panel=title, show_default=False, **more
        )

    return flag


def _number(text: str) -> float:
    try:
        return number(text)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


def given(**keywords: Any) -> dict[str, Any]:
    """The keywords that the user set, so that each default stays where its function states it."""
    return {name: x for name, x in keywords.items() if x is not None and x is not False}
