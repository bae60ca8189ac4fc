"""Text kept in a result, which may name options as an error does."""

from typing import Self

from graphplan.errors import Option


class Message(str):
    """A string that remembers its parts, so that the command line can spell an option as a flag.

    >>> message = Message("raise ", Option("max_solves"))
    >>> message, message.args[1].name
    ('raise max_solves=', 'max_solves')
    """

    args: tuple[str | Option, ...]
    """Text and options, like the `args` of a `GraphPlanError`."""

    def __new__(cls, *parts: object) -> Self:
        message = super().__new__(cls, "".join(map(str, parts)))
        nested = (part.args if isinstance(part, Message) else [part] for part in parts)
        message.args = tuple(p if isinstance(p, Option) else str(p) for ps in nested for p in ps)
        return message

    @classmethod
    def lines(cls, *lines: str) -> Self:
        """Each of these on a line of its own."""
        return cls(*[part for line in lines for part in ("\n", line)][1:])


def named(option: str) -> Option:
    """An option as the subject of a sentence, where Python has no `=` after it."""
    return Option(option, python=option)
