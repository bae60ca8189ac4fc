"""Road networks of the 9th DIMACS Implementation Challenge: `p sp n m`, then `a u v w` lines."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphplan.core.numbers import LARGEST_EXACT
from graphplan.core.states import check_size
from graphplan.engine.labels import RangeLabels
from graphplan.engine.packed import PackedSearch
from graphplan.formats.edges import EdgeList
from graphplan.formats.files import File, check_count, error_in
from graphplan.formats.lines import Block, blocks
from graphplan.formats.numerals import as_number, has_long_decimal, number_array

COMMENTS = re.compile(r"(?:\s*+c.*+)*+\s*+")
PROBLEM = re.compile(r"p[ \t]+sp[ \t]+([0-9]{1,30})[ \t]+([0-9]{1,30})[ \t]*$", re.MULTILINE)
LAST_WORD = re.compile(r"^\s*a\s.*\s(\S+)[ \t]*$", re.MULTILINE)
ARC = (("letter", "U2"), ("source", "i8"), ("target", "i8"), ("cost", "f8"))
ARC_FORM = "an arc, 'a FROM TO COST'"


def read_dimacs(file: File, *, undirected: bool = False) -> PackedSearch:
    """A search problem whose states are the node numbers, from 1."""
    text = file.text
    comments = COMMENTS.match(text)
    assert comments is not None
    problem = PROBLEM.match(text, comments.end())
    if problem is None:
        raise error_in(text, comments.end(), "expected the problem line, 'p sp NODES ARCS'.")
    nodes, count = int(problem[1]), int(problem[2])
    check_size("the file's header", nodes, count)
    arcs = np.concatenate([_arcs(block, nodes) for block in blocks(text, problem.end())])
    check_count(text, "arcs", count, len(arcs))
    _check_last_cost(text, arcs)
    states, target = RangeLabels(nodes, first=1), (arcs["target"] - 1).astype(np.uint32)
    source, cost = (arcs["source"] - 1).astype(np.uint32), arcs["cost"]
    edges = EdgeList(states, states, source, target, target, np.zeros(nodes, bool))
    if (np.abs(cost[np.isfinite(cost)]) >= LARGEST_EXACT).any() or has_long_decimal(file.utf8):
        cost = number_array([as_number(last) for last in LAST_WORD.findall(text)])
    return edges.search(cost, undirected)


def _arcs(block: Block, nodes: int) -> NDArray[Any]:
    is_arc = (block.initials != 0) & ~block.starting_with("c")
    arcs = block.table(is_arc, ARC, ARC_FORM)
    block.check(is_arc, arcs["letter"] != "a", f"expected {ARC_FORM}")
    for word, name in ((1, "source"), (2, "target")):
        is_unknown = (arcs[name] < 1) | (arcs[name] > nodes)
        block.check(is_arc, is_unknown, f"nodes are numbered from 1 to {nodes}", word)
    block.check(is_arc, ~(arcs["cost"] > -np.inf), "a cost must be a number", 3)
    return arcs


def _check_last_cost(text: str, arcs: NDArray[Any]) -> None:
    """A file cut inside its last number still has every arc, and only its line end is missing."""
    last_line = text[text.rfind("\n") + 1 :].lstrip()
    if not last_line.startswith("a") or last_line[-1].isspace():
        return
    _, source, target, cost = arcs[-1]
    is_back = (arcs["source"][:-1] == target) & (arcs["target"][:-1] == source)
    most = arcs["cost"].max()
    # A road costs the same both ways, so the way back vouches for the number.
    if cost in arcs["cost"][:-1][is_back] or len(last_line.split()[-1]) >= len(f"{most:.0f}"):
        return
    raise error_in(
        text,
        len(text),
        "the last line has no line end, so the file may be truncated inside this number. "
        "If it is whole, add a line end.",
    )
