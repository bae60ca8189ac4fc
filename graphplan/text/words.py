"""Numbers and the user's own names as text."""

import re
from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from typing import Any

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi - pi rho"
_GREEK += " varsigma sigma tau upsilon phi chi psi omega"
_SMALL = {
    chr(945 + k): f"\\{name}" if name != "-" else "o" for k, name in enumerate(_GREEK.split())
}
_MATH = (
    _SMALL
    | {capital: _SMALL[capital.lower()].title() for capital in "ΓΔΘΛΞΠΣΦΨΩ"}
    | {chr(0x2080 + digit): f"_{digit}" for digit in range(10)}
    | {"→": r"\rightarrow", "←": r"\leftarrow", "↑": r"\uparrow", "↓": r"\downarrow"}
    | {"−": "-", "∞": r"\infty", "≤": r"\le", "≥": r"\ge", "≠": r"\ne"}
)
"""What pdfLaTeX knows only as mathematics."""
_LATEX = str.maketrans(
    {mark: "\\" + mark for mark in "&%$#_{}"}
    | {mark: "{" + mark + "}" for mark in "[]*"}  # After `\\`, these would be read as its options.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}"}
    | {'"': r"\texttt{\char34}"}
    | {mark: f"${code}$" for mark, code in _MATH.items()}
)


def format_number(number: Any) -> str:
    """A number as people write it: six significant digits, and fractions as fractions.

    >>> format_number(25 / 3), format_number(-0.0), format_number(12345678.0)
    ('8.33333', '0', '12345678')
    """
    if not isinstance(number, float):
        return str(number)
    return f"{number:.0f}" if 1e5 <= abs(number) < 1e15 else f"{number + 0.0:.6g}"


def format_name(name: Any) -> str:
    """A state or an action as text, the same in every process.

    >>> format_name("in"), format_name((frozenset("ba"), 1))
    ('in', "({'a', 'b'}, 1)")
    """
    if type(name) is tuple:
        return f"({', '.join(map(_quoted, name))}{',' * (len(name) == 1)})"
    if isinstance(name, set | frozenset):
        return "{" + ", ".join(sorted(map(_quoted, name), key=lambda text: (len(text), text))) + "}"
    text = str(name)
    if "frozenset({" in text:  # Python lists a set in the order of its hashes.
        parts = [getattr(name, f.name) for f in fields(name)] if is_dataclass(name) else name
        for part in parts if isinstance(parts, list | tuple) else ():
            text = text.replace(repr(part), _quoted(part))
    return text


def _quoted(part: Any) -> str:
    return repr(str(part)) if isinstance(part, str) else format_name(part)


def listing(items: Sequence[Any], most: int = 5) -> str:
    """The first few items, for a message."""
    shown = ", ".join(map(_quoted, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def as_cell(name: Any) -> Any:
    """A state or an action as a cell. A float is a name here, which must not be rounded."""
    return format_name(name) if isinstance(name, float) else name


def counted(count: int, noun: str) -> str:
    """A count with its noun, such as `1 state` or `1,200 states`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def printable(text: str) -> str:
    """Text with its control characters spelt out, so that they move no cursor and break no row."""
    return text if text.isprintable() else _CONTROL.sub(lambda mark: repr(mark[0])[1:-1], text)


def escape_latex(text: str) -> str:
    r"""Text that LaTeX prints as it is.

    >>> print(escape_latex("50% of $5"))
    50\% of \$5
    """
    return re.sub(r"([-'])(?=\1)", r"\1{}", printable(text).translate(_LATEX))
