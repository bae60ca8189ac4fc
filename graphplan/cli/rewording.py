"""The library's messages name Python's keywords. Here they are spelt as options."""

import re

_KEYWORDS = """
    start goal goals weight columns reward undirected encoding max_states discount tolerance
    minimize must_end method methods heuristic horizon sweeps in_place exact max_solves extra
    episodes max_steps seed confidence learning_rate exploration random_starts view around radius
    layout blank frames per_row node_labels node_colors node_widths edge_labels edge_colors
    edge_widths
"""
_REPEATED = r"(goal|method|label|color|width)s"
"""An option that is repeated for each item has its name in the singular."""
OPTIONS = {k: "--" + re.sub(_REPEATED, r"\1", k).replace("_", "-") for k in _KEYWORDS.split()}
OPTIONS |= {"trace": "--steps", "format": "--from"}
SETTINGS = "decimal|legend|rules|fail_probability|walking_cost|swamp_cost|pit_cost|step_cost"
"""The options of readers that `--set` gives."""

_PHRASES = {
    r" \(--[^()]*\)": "",  # A message that already has both spellings.
    r"draw\(problem, error\)": "--draw FILE",
    r"draw\(model, around=cell, radius=2\)": "--around CELL --radius 2",
    r"\bdraw_grid\b": "--grid",
    r"weight=None": "--weight none",
    r"\bmust_end (?=needs|has|belong)": "--must-end ",
}
_PIECES = re.compile(
    r"""(?<!\w)(?:'[^']*'|"[^"]*")|\w+\([^()]*=[^()]*\)|--set \w+="""  # These stay as they are.
    rf"|\b(?P<keyword>{'|'.join(OPTIONS)})=(?:True\b|(?P<value>(?=[^\s,.;:)])))?"
    rf"|\b(?P<setting>{SETTINGS})="
)


def with_flags(message: str) -> str:
    """A message with its keywords as options. The user's own names stay as they are.

    >>> with_flags("'goal=' is no cost. Name one with weight=, or pass weight=None or exact=True.")
    "'goal=' is no cost. Name one with --weight, or pass --weight none or --exact."
    """
    for phrase, words in _PHRASES.items():
        message = re.sub(phrase, words, message)
    return _PIECES.sub(_reworded, message)


def _reworded(found: re.Match[str]) -> str:
    if found["keyword"]:
        return OPTIONS[found["keyword"]] + " " * (found["value"] is not None)
    return f"--set {found[0]}" if found["setting"] else found[0]
