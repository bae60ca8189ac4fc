"""The order in which to sweep the states, so that each finds its successors up to date."""

from typing import NamedTuple

import numpy as np

from graphplan.kernels import Kernel
from graphplan.mdp.process import Process
from graphplan.mdp.reach import Graph
from graphplan.model.rows import Indices, lengths_of
from graphplan.model.structure import strong_components

WELL_CONNECTED = 24
"""With more edges to a state than this, a discounted process gains less than sorting costs."""


class Order(NamedTuple):
    """States by strongly connected component, each component after those it can reach."""

    states: Indices
    component_start: Indices

    @property
    def is_acyclic(self) -> bool:
        return len(self.component_start) > len(self.states)

    def as_one(self) -> "Order":
        """The same order without the divisions, so that each state is backed up just once."""
        return Order(self.states, np.array([0, len(self.states)], np.uint32))


def by_component(process: Process) -> Order:
    """The components, successors first."""
    size = process.state_count
    if process.leak and size > 1000 and len(process.target) > WELL_CONNECTED * size:
        return Order(np.arange(size, dtype=np.uint32), np.array([0, size], np.uint32))
    return Order(*strong_components(process.edge_start, process.target))


def outward_from_ends(process: Process, graph: Graph, order: Order) -> Order:
    """The same components, with the states nearest to an end first in each."""
    is_end = process.is_end
    if order.is_acyclic or not is_end.any():
        return order
    reached = is_end.copy()
    outward = np.append(graph.outward(reached, graph.all_choices()), np.flatnonzero(~reached))
    component = np.empty(process.state_count, np.uint32)
    numbers = np.arange(len(order.component_start) - 1, dtype=np.uint32)
    component[order.states] = np.repeat(numbers, lengths_of(order.component_start))
    states = np.empty_like(order.states)
    _deal.sized(len(process.target))(
        outward.astype(np.uint32), component, order.component_start.copy(), states
    )
    return Order(states, order.component_start)


@Kernel
def _deal(items: Indices, pile: Indices, free: Indices, dealt: Indices) -> None:
    for place in range(len(items)):
        dealt[free[pile[items[place]]]] = items[place]
        free[pile[items[place]]] += 1
