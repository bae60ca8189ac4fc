"""The order in which to sweep the states, so that each finds its successors up to date."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graphplan.engine.edges import NOWHERE, strong_components
from graphplan.engine.kernels import Kernel, signed
from graphplan.engine.process import Numbers, Process, best_choices, last_marked
from graphplan.engine.reachability import ChoiceGraph, make_proper
from graphplan.engine.rows import Indices, Integers, Mask, owners, starts_from, take_rows

MANY_EDGES = 24
"""With more edges to a state than this, a discounted process gains less than sorting costs."""
GROWTH, FAR_AND_WIDE = 2.5, 2_000
"""So does one in which each step reaches that many times more states, up to this many."""
RARE = 0.01
"""A reward that at most this share of the choices pay is a prize."""
FEW_BACKWARD = 0.2
"""An order is kept if edges run against it into at most this share of the states."""
NARROW = 8
"""A depth-first one is also kept if none goes further back than this: elimination is then cheap."""


class Flow(NamedTuple):
    """How the edges run in an order."""

    feedback: int
    """How many states an edge enters against it."""
    furthest: int
    """How many places such an edge spans at most."""
    can_end: bool
    """Whether every state can reach an end."""


@dataclass(frozen=True)
class Order:
    """A process's states by strongly connected component, each after those that it can reach."""

    process: Process
    states: Indices
    component_start: Indices
    is_mixed: bool = False
    """Whether values spread so fast that sorting was not worth its cost."""

    @property
    def is_acyclic(self) -> bool:
        return len(self.component_start) > len(self.states)

    def in_cycles(self) -> Mask:
        """The states that share their component with others."""
        sizes, is_shared = np.diff(self.component_start), np.empty(len(self.states), bool)
        is_shared[self.states] = np.repeat(sizes > 1, sizes)
        return is_shared

    def following(self, states: Integers) -> "Order":
        """The same components, with the members of each in the order of these states."""
        component = np.empty_like(self.states)
        component[self.states] = owners(self.component_start)
        states = states[np.argsort(component[states], kind="stable")]
        return Order(self.process, states.astype(np.uint32), self.component_start)

    @cached_property
    def places(self) -> Indices:
        """The place of each state."""
        places = np.empty_like(self.states)
        places[self.states] = np.arange(len(places), dtype=np.uint32)
        return places

    @cached_property
    def flow(self) -> Flow:
        size, firsts = len(self.states), self.component_start[:-1]
        is_feedback, earliest = np.zeros(size, bool), np.empty(size, np.int32)
        furthest = self.process.run(_look_back)(self.process, self.places, is_feedback, earliest)
        can_end = bool((np.minimum.reduceat(earliest, firsts) < firsts).all())
        return Flow(int(np.count_nonzero(is_feedback)), furthest, can_end)


def by_component(process: Process) -> Order:
    """The components, successors first, each in depth-first order. A mixed process is as it is."""
    size = process.state_count
    if process.leak and (len(process.target) > MANY_EDGES * size or _fans_out(process)):
        return Order(process, np.arange(size, dtype=np.uint32), starts_from([size]), is_mixed=True)
    return Order(process, *strong_components(process.edge_start, process.target))


def _fans_out(process: Process) -> bool:
    """Whether the states that are k steps from one grow as in a random graph, and not a grid."""
    ahead, before, edge_start = np.array([process.state_count // 2]), 0, process.edge_start
    while GROWTH * before < len(ahead) < FAR_AND_WIDE:
        _, edges = take_rows(edge_start, ahead)
        is_reached = np.zeros(process.state_count, bool)
        is_reached[process.target[edges]] = True
        ahead, before = np.flatnonzero(is_reached), len(ahead)
    return len(ahead) >= FAR_AND_WIDE


def best_order(order: Order, graph: ChoiceGraph | None = None) -> Order:
    """The same components, each in the order in which values spread through it.

    Depth first suits a flow with a few ways back. So do the states' own numbers, where they count
    hours or wear. Where most moves can be undone, as on a grid, values spread outward from the end
    states, or from a prize if there is one.
    """
    process, size = order.process, order.process.state_count
    if not order.is_mixed and (
        order.flow.furthest <= NARROW or order.flow.feedback <= FEW_BACKWARD * size
    ):
        return order
    for direction in (-1, 1):
        if process.run(_has_few_ways_back)(process, direction, np.zeros(size, bool)):
            return order.following(np.arange(size, dtype=np.uint32)[::direction])
    if order.is_mixed:
        return order
    graph, reached = graph or ChoiceGraph(process), process.is_end
    if not reached.any() or 0 < np.count_nonzero(process.reward > 0) < RARE * len(process.reward):
        reached = graph.states_with(process.reward == process.reward.max())
    steps, outward = graph.search(reached, graph.all_choices())
    return order.following(np.append(outward, np.flatnonzero(steps == NOWHERE)))


def nearness(process: Process, graph: ChoiceGraph, targets: Mask) -> Numbers:
    """For each choice, minus the mean of the fewest steps from its outcomes to a target."""
    steps, _ = graph.search(targets, graph.all_choices())
    chances = process.probability.astype(float, copy=False)
    return -np.add.reduceat(chances * steps[process.target], process.outcome_start[:-1])


def policy_towards_the_end(process: Process) -> Indices:
    """A policy that ends wherever one can, or with no end states, that takes the best reward.

    Any policy that ends would do to start from, but one that hardly ever ends is slow to evaluate.
    """
    merit = process.reward
    if process.is_end.any() and len(merit):
        merit = nearness(process, ChoiceGraph(process), process.is_end)
    policy = last_marked(process.choice_start, best_choices(process, merit))
    make_proper(process, policy)
    return policy


@Kernel
def _has_few_ways_back(process: Process, direction: int, is_feedback: Mask) -> bool:
    """Whether edges run into only a few states against their numbers, taken up (1) or down (-1)."""
    size, feedback = len(is_feedback), 0
    for state in range(size):
        first, last = process.choice_start[state], process.choice_start[state + 1]
        for edge in range(process.outcome_start[first], process.outcome_start[last]):
            target = process.target[edge]
            if (signed(target) - state) * direction > 0 and not is_feedback[target]:
                is_feedback[target], feedback = True, feedback + 1
        if feedback > FEW_BACKWARD * min(size, state + size / 4):  # The first states mostly tell.
            return False
    return True


@Kernel
def _look_back(process: Process, places: Indices, is_feedback: Mask, earliest: Integers) -> int:
    """Mark the states that an edge enters against the order, and say how far back any goes.

    `earliest` gets, by place, the earliest place that a state leads to, and -1 at an end.
    """
    furthest = 0
    for state in range(len(places)):
        first, last = process.choice_start[state], process.choice_start[state + 1]
        least = own = signed(places[state])
        for edge in range(process.outcome_start[first], process.outcome_start[last]):
            place = signed(places[process.target[edge]])
            is_feedback[process.target[edge]] |= place > own
            furthest, least = max(furthest, place - own), min(least, place)
        earliest[places[state]] = least if first != last else -1
    return furthest
