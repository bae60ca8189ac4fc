"""Reduce an undiscounted process to one whose Bellman equation has a single solution, and back."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphplan.engine.analysis import Analysis
from graphplan.engine.certified import Proven
from graphplan.engine.kernels import Kernel
from graphplan.engine.process import Numbers, Process, last_marked
from graphplan.engine.reachability import ChoiceGraph, Links
from graphplan.engine.rows import Indices, Integers, Mask, owners


@dataclass(frozen=True)
class ImproperTies:
    """The ties that no best policy may be able to make every time."""

    process: Process
    is_delay: Mask
    """The free choices inside a loop that has to be left for its reward."""
    is_exit: Mask

    def collect(self, choices: Integers) -> Mask:
        """For each of these tied choices, whether some best policy always makes it."""
        collects = np.ones(len(choices), bool)
        is_delay = self.is_delay[choices]
        if is_delay.any():
            collects[is_delay] = self._lead_out(choices[is_delay].astype(np.uint32))
        return collects

    @cached_property
    def _graph(self) -> ChoiceGraph:
        return ChoiceGraph(self.process.sealed())

    @cached_property
    def _rank(self) -> Indices:
        """The states in order of their distance from an exit, those that have one all first."""
        graph = self._graph
        doors = graph.states_with(self.is_exit)
        _, outward = graph.search(doors, self.is_delay)
        rank = np.zeros(graph.state_count, np.uint32)
        rank[outward] = np.arange(len(outward))
        rank[doors] = 0
        return rank

    def _lead_out(self, choices: Indices) -> Mask:
        graph, found = self._graph, np.zeros(len(choices), bool)
        seen, queue = np.zeros((2, graph.state_count), np.uint32)
        search = _find_ways_out.sized(len(graph.target))
        search(graph.links, self.is_delay, self._rank, choices, seen, queue, found)
        return found


class Reduction:
    """A process without its infinite states, and with each loop of mean 0 merged into one state.

    The merged state has all the loop's exits and, unless the process must end, a choice to stay
    for good. States keep their numbers, and one more is where staying leads, as does every move
    into a worthless state.
    """

    def __init__(self, process: Process, graph: ChoiceGraph, found: Analysis, must_end: bool):
        self.original, self.graph, self.found = process, graph, found
        self.is_finite = ~(found.gains | found.loses)
        self.inside = found.zero_gain.inside & self.is_finite[graph.owner]
        self.in_loop = graph.states_with(self.inside)
        leader = found.zero_gain.leader
        # Taking the bias out makes every move inside a loop free.
        self.bias = np.append(np.where(self.in_loop, found.bias, process.zeros()), process.zeros(1))
        if found.oscillating.inside.any():
            process = process.shaped(self.bias[:-1])
        else:
            self.bias = self.bias * 0
        kept = np.flatnonzero(found.safe & self.is_finite[graph.owner] & ~self.inside)
        stayers = np.empty(0, np.uint32) if must_end else np.unique(leader[self.in_loop])
        owner = np.append(leader[graph.owner[kept]], stayers)
        choices = np.append(kept, np.full(len(stayers), graph.choice_count))
        number = np.append(np.where(found.worthless, graph.state_count, leader), graph.state_count)
        self.process, self.origin = process.regroup(choices, owner, number, len(number))

    def expand_values(self, values: Numbers) -> Numbers:
        """The original's values, from the reduced process's values with the bias added back."""
        leader = self.found.zero_gain.leader
        values = np.asarray(values[leader] + (self.bias[:-1] - self.bias[leader]))
        values[self.found.gains], values[self.found.loses] = np.inf, -np.inf
        return values

    def expand(self, answer: Proven) -> tuple[Proven, ImproperTies]:
        """The answer for the original process."""
        graph, found = self.graph, self.found
        is_stay = self.origin == graph.choice_count
        is_exit = np.zeros(graph.choice_count, bool)
        is_exit[self.origin[answer.tied & ~is_stay]] = True
        may_stay = np.zeros(graph.state_count, bool)
        may_stay[owners(self.process.choice_start)[answer.tied & is_stay]] = True
        must_leave = self.in_loop & ~may_stay[found.zero_gain.leader]
        tied = is_exit | self.inside | found.loses[graph.owner]
        if found.gains.any():
            tied |= found.safe & graph.may_enter(found.gains)
        policy = last_marked(graph.choice_start, tied)
        if must_leave.any():
            self._lead_out(policy, is_exit, must_leave)
        if found.gains.any():
            self._lead_to_gain(policy)
        is_delay = self.inside & must_leave[graph.owner]
        expanded = Proven(self.expand_values(answer.values), policy, tied, answer.error_bound)
        return expanded, ImproperTies(self.original, is_delay, is_exit)

    def _lead_out(self, policy: Indices, is_exit: Mask, must_leave: Mask) -> None:
        """Change a policy where it would circle in a loop instead of collecting at an exit."""
        graph = self.graph

        def leaving() -> Mask:
            chosen = graph.choices_of(policy, must_leave)
            return graph.attract(graph.states_with(chosen & is_exit), chosen)

        at_door = must_leave & ~leaving() & graph.states_with(is_exit)
        policy[at_door] = last_marked(graph.choice_start, is_exit)[at_door]
        graph.attract(leaving(), self.inside, policy)

    def _lead_to_gain(self, policy: Indices) -> None:
        """Change a policy where it would miss an endless gain."""
        graph, found = self.graph, self.found
        policy[found.in_gaining_loop] = found.policy[found.in_gaining_loop]
        collecting = graph.attract(found.in_gaining_loop, graph.choices_of(policy, found.gains))
        graph.attract(collecting, found.safe, policy)


@Kernel
def _find_ways_out(
    links: Links,
    is_delay: Mask,
    rank: Indices,
    choices: Indices,
    seen: Indices,
    queue: Indices,
    found: Mask,
) -> None:
    """Search on from each choice for a state whose shortest way out avoids the choice's state."""
    for place in range(len(choices)):
        origin, stamp = links.owner[choices[place]], place + 1
        seen[origin], queue[0], head, tail = stamp, origin, 0, 1
        while head < tail and not found[place]:
            state = queue[head]
            head += 1
            for choice in range(links.choice_start[state], links.choice_start[state + 1]):
                if is_delay[choice] and (state != origin or choice == choices[place]):
                    for edge in range(links.outcome_start[choice], links.outcome_start[choice + 1]):
                        target = links.target[edge]
                        if seen[target] != stamp:
                            found[place] |= rank[target] <= rank[origin]
                            seen[target], queue[tail] = stamp, target
                            tail += 1
