"""The table of a model, with a row for each edge."""

from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any

import numpy as np

from graphplan.core.numbers import as_fraction
from graphplan.engine.packed import CHAIN_ACTION, PackedGraph, PackedMDP, PackedSearch
from graphplan.engine.rows import Indices
from graphplan.engine.view import StateGraph
from graphplan.model.schema import is_mdp
from graphplan.text import (
    AnswerKey,
    LazyRows,
    Table,
    as_cell,
    counted,
    listing,
    printable,
)


def model_table(packed: PackedGraph, exact: bool) -> Table:
    """Every edge of a model."""

    def row(edge: int) -> list[Any]:
        choice = _owner(packed.outcome_start, edge) if isinstance(packed, PackedMDP) else edge
        state, target = _owner(packed.choice_start, choice), packed.target.item(edge)
        names = packed.states[state], packed.action_of(choice), packed.states[target]
        return [*map(as_cell, names), *edge_numbers(packed, choice, edge, exact)]

    table = _edge_table(LazyRows(packed.edge_count, row), isinstance(packed, PackedMDP))
    if isinstance(packed, PackedMDP) and list(packed.actions[:2]) == [CHAIN_ACTION]:
        table = _with_columns(table, [0, 2, 3, *[4] * bool(packed.edge_rewards().any())])
    return replace(table, summary=_model_summary(packed))


def symbol_table(graph: StateGraph) -> Table:
    """Every edge of a model some of whose numbers are symbols, such as "1-p"."""
    rows = []
    for state in graph:
        edges = list(graph.out_edges(state, data=True))
        actions = list(dict.fromkeys(edge["action"] for *_, edge in edges))
        for _, target, edge in sorted(edges, key=lambda found: actions.index(found[2]["action"])):
            numbers = [edge[name] for name in ("cost", "probability", "reward") if name in edge]
            rows.append([*map(as_cell, (state, edge["action"], target)), *numbers])
    summary = f"{counted(len(graph), 'state')}, {counted(len(rows), 'edge')}"
    return replace(_edge_table(rows, is_mdp(graph)), summary=summary)


def _edge_table(rows: Sequence[Any], has_outcomes: bool) -> AnswerKey:
    numbers = (
        {"probability": "probabilities", "reward": "rewards"} if has_outcomes else {"cost": "costs"}
    )
    return AnswerKey(
        ["state", "action", "next state", *numbers], rows, holds=["", "", "", *numbers.values()]
    )


def _with_columns(table: AnswerKey, kept: list[int]) -> AnswerKey:
    take = itemgetter(*kept)
    rows = LazyRows(len(table.rows), lambda number: take(table.rows[number]))
    return AnswerKey(take(table.headers), rows, holds=take(table.holds))


def edge_numbers(packed: PackedGraph, choice: int, edge: int, exact: bool) -> list[Any]:
    """An edge's cost, or its probability and reward, in the user's own numbers or as fractions."""
    if isinstance(packed, PackedSearch):
        numbers = [packed.own_costs()[edge]]
    elif isinstance(packed, PackedMDP) and packed.as_given is not None:
        numbers = list(packed.as_given[edge])
    else:
        assert isinstance(packed, PackedMDP)
        rewards = packed.outcome_reward
        reward = packed.reward.item(choice) if rewards is None else rewards.item(edge)
        numbers = [packed.probability.item(edge), reward]
    return [as_fraction(x) if exact and abs(x) < np.inf else x for x in numbers]


def _owner(starts: Indices, item: int) -> int:
    # With a Python integer, NumPy would convert the whole array for each search.
    return int(starts.searchsorted(starts.dtype.type(item), "right")) - 1


def _model_summary(packed: PackedGraph) -> str:
    parts = [f"{counted(packed.state_count, 'state')}, {counted(packed.edge_count, 'edge')}"]
    if packed.start is not None:
        parts.append(f"starts at {listing([packed.states[packed.start]])}")
    ends = np.flatnonzero(packed.is_end)
    if len(ends):
        more = f" and {len(ends) - 5:,} more" * (len(ends) > 5)
        parts.append(f"ends at {listing(packed.states.take(ends[:5]))}{more}")
    return printable("; ".join(parts))
