"""What all public functions share: keywords that are declared once, and still show in `help`.

A group of keywords is a `TypedDict`, which a function takes as `**options: Unpack[Group]`.
"""

from collections.abc import Callable, Iterable, Mapping
from functools import cache, wraps
from inspect import Parameter, cleandoc, signature
from typing import Any, NamedTuple, ParamSpec, TypeVar, get_args

from graphplan.errors import OptionError
from graphplan.text import suggestion

P = ParamSpec("P")
R = TypeVar("R")

SHARED_DOCS: dict[str, str] = {}
"""Parameters that many docstrings describe alike. `public` puts each text in place of its key."""


class Default(NamedTuple):
    """A keyword's default, as in `Annotated[int, Default(3)]`. Without one, it is None."""

    value: object


@cache
def keywords_in(group: type) -> tuple[Parameter, ...]:
    """The keywords of a group, with their types and defaults."""
    keywords = []
    for name, kind in group.__annotations__.items():
        default = None
        if hasattr(kind, "__metadata__"):
            kind, (default,) = get_args(kind)
        keywords.append(Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=kind))
    return tuple(keywords)


def with_defaults(options: Mapping[str, object], group: type) -> dict[str, Any]:
    """Every keyword of a group, as it was given or else by default."""
    return {each.name: options.get(each.name, each.default) for each in keywords_in(group)}


def given_options(options: Mapping[str, object], names: Iterable[str] = ()) -> dict[str, Any]:
    """The keywords that are neither None nor False: all of them, or those among `names`."""
    pairs = ((name, options.get(name)) for name in names or options)
    return {name: value for name, value in pairs if value is not None and value is not False}


def public(function: Callable[P, R]) -> Callable[P, R]:
    """Fill in a function's signature and docstring, and answer a misspelt keyword."""
    return _published(function, takes_more=False)


def extensible(function: Callable[P, R]) -> Callable[P, R]:
    """As `public`, for a function that hands further keywords on, and so checks them itself."""
    return _published(function, takes_more=True)


def _published(function: Callable[P, R], takes_more: bool) -> Callable[P, R]:
    own, parameters = signature(function), list[Parameter]()
    for parameter in own.parameters.values():
        if parameter.kind is parameter.VAR_KEYWORD:
            parameters += keywords_in(*get_args(parameter.annotation))
        else:
            parameters.append(parameter)
    known = frozenset(parameter.name for parameter in parameters)

    if takes_more:
        parameters.append(Parameter("method_options", Parameter.VAR_KEYWORD))

    @wraps(function)
    def checked(*args: P.args, **keywords: P.kwargs) -> R:
        if not (takes_more or known.issuperset(keywords)):
            raise unknown_option(min(keywords.keys() - known), known)
        return function(*args, **keywords)

    vars(checked)["__signature__"] = own.replace(parameters=parameters)
    checked.__doc__ = cleandoc(function.__doc__ or "")
    for key, text in SHARED_DOCS.items():
        if key in checked.__doc__:
            checked.__doc__ = checked.__doc__.replace(key, cleandoc(text))
    return checked


def unknown_option(name: str, known: Iterable[str]) -> OptionError:
    """The error for a keyword that a function does not take."""
    return OptionError(f"got an unexpected keyword argument {name!r}.{suggestion(name, known)}")
