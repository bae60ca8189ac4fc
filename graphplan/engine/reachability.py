"""An MDP's graph without its numbers: which states can reach a set, and which cannot avoid one.

An end component is a set of states in which some policy can stay forever and visit them all.
"""

from functools import cached_property
from math import isqrt
from typing import NamedTuple

import numpy as np

from graphplan.engine.edges import NOWHERE, breadth_first, strong_components, transposed
from graphplan.engine.kernels import Kernel, helper
from graphplan.engine.process import Process
from graphplan.engine.rows import (
    Indices,
    Integers,
    Mask,
    any_in_row,
    frozen,
    keep_items,
    lengths_of,
    owners,
    take_rows,
)


class Links(NamedTuple):
    """The graph in both directions: `into[into_start[s]:into_start[s + 1]]` may lead to `s`."""

    choice_start: Indices
    outcome_start: Indices
    target: Indices
    owner: Indices
    into_start: Indices
    into: Indices


class ChoiceGraph:
    """The graph of a process, without its numbers. Masks over choices select parts of it."""

    def __init__(self, process: Process):
        self.choice_start, self.outcome_start = process.choice_start, process.outcome_start
        self.target = process.target
        self.state_count, self.choice_count = process.state_count, len(process.reward)

    @cached_property
    def owner(self) -> Indices:
        """The state of each choice."""
        return frozen(owners(self.choice_start), np.uint32)

    @cached_property
    def links(self) -> Links:
        return self._linked(self.target, self.owner)

    def merged_links(self, group: Indices) -> Links:
        """The links once each state stands for its `group`. They serve backward walks only."""
        return self._linked(frozen(group.take(self.target), np.uint32), group.take(self.owner))

    def _linked(self, target: Indices, owner: Indices) -> Links:
        into_start, into, _ = transposed(self.outcome_start, target, self.state_count)
        backward = (frozen(column, np.uint32) for column in (owner, into_start, into))
        return Links(self.choice_start, self.outcome_start, target, *backward)

    def all_choices(self) -> Mask:
        return np.ones(self.choice_count, bool)

    def choices_of(self, policy: Integers, states: Mask) -> Mask:
        """The choices that a policy makes in these states."""
        chosen = np.zeros(self.choice_count, bool)
        chosen[policy[states]] = True
        return chosen

    def may_enter(self, states: Mask) -> Mask:
        """The choices with an outcome among these states."""
        _, places = take_rows(self.links.into_start, np.flatnonzero(states))
        enters = np.zeros(self.choice_count, bool)
        enters[self.links.into[places]] = True
        return enters

    def states_with(self, choices: Mask) -> Mask:
        """The states that have one of these choices."""
        return any_in_row(self.choice_start, choices)

    def attract(self, targets: Mask, allowed: Mask, policy: Indices | None = None) -> Mask:
        """The states from which allowed choices may reach the targets.

        `policy` receives, for each of them outside the targets, a choice that may get nearer.
        """
        return np.not_equal(self.search(targets, allowed, policy)[0], NOWHERE)

    def search(
        self, targets: Mask, allowed: Mask, policy: Indices | None = None
    ) -> tuple[Indices, Indices]:
        """Each state's fewest steps to the targets or `NOWHERE`, and the states nearest first."""
        sources = np.flatnonzero(targets)
        steps, queue, way = np.full((3, self.state_count), NOWHERE, np.uint32)
        steps[sources], queue[: len(sources)] = 0, sources
        links, way = self.links, way if policy is None else policy
        count = breadth_first.sized(len(self.target))(
            links.into_start, links.into, links.owner, allowed, steps, way, queue, len(sources)
        )
        return steps, queue[:count]


def is_proper(process: Process, policy: Indices) -> bool:
    """Whether a policy is sure to end, or is discounted."""
    return bool(process.leak or _may_end(ChoiceGraph(process), process.is_end, policy).all())


def make_proper(process: Process, policy: Indices) -> None:
    """Mend a policy, in place, wherever it would never end."""
    if not process.leak:
        graph = ChoiceGraph(process)
        ending = _may_end(graph, process.is_end, policy)
        if not ending.all():
            graph.attract(ending, graph.all_choices(), policy)


def _may_end(graph: ChoiceGraph, is_end: Mask, policy: Indices) -> Mask:
    return graph.attract(is_end, graph.choices_of(policy, ~is_end))


def cut_traps(links: Links, allowed: Mask, suspects: Mask, safe: Mask, reach: int = 0) -> Mask:
    """Disallow, in place, each choice that risks a trap. Returns the states in traps.

    A trap is a state that has no allowed choice and is not `safe`, or a set of states that
    allowed choices never leave and that `reach` edges suffice to survey. The search starts at the
    `suspects`, and goes on wherever a state loses a choice.
    """
    size = len(suspects)
    remaining, stack, seen, members = np.zeros((4, size), np.uint32)
    remaining += safe
    trapped = np.zeros(size, bool)
    cut = _cut_traps.sized(len(links.target))
    cut(links, allowed, suspects.copy(), trapped, reach, remaining, stack, seen, members)
    return trapped


@Kernel
def _cut_traps(
    links: Links,
    allowed: Mask,
    is_stacked: Mask,
    trapped: Mask,
    reach: int,
    remaining: Indices,
    stack: Indices,
    seen: Indices,
    members: Indices,
) -> None:
    for choice in range(len(allowed)):
        remaining[links.owner[choice]] += allowed[choice]
    depth = stamp = 0
    for suspect in range(len(is_stacked)):
        if is_stacked[suspect] and (reach or not remaining[suspect]):
            stack[depth] = suspect
            depth += 1
        else:
            is_stacked[suspect] = False
    patience = 20 * len(links.target)  # Failed surveys must not outweigh the rest.
    while depth:
        depth, stamp = depth - 1, stamp + 1
        state = stack[depth]
        is_stacked[state] = False
        if trapped[state]:
            continue
        members[0], seen[state], count = state, stamp, 1
        if remaining[state]:
            count = _survey(links, allowed, reach, seen, stamp, members) if patience > 0 else 0
            patience -= 0 if count else reach
        for member in range(count):
            inside = members[member]
            trapped[inside] = True
            for place in range(links.into_start[inside], links.into_start[inside + 1]):
                entry = links.into[place]
                source = links.owner[entry]
                if allowed[entry] and seen[source] != stamp:
                    allowed[entry] = False
                    remaining[source] -= 1
                    if not is_stacked[source] and (reach or not remaining[source]):
                        is_stacked[source], stack[depth] = True, source
                        depth += 1


@helper
def _survey(
    links: Links, allowed: Mask, reach: int, seen: Indices, stamp: int, members: Indices
) -> int:
    """List all that `members[0]` can reach and count it, or return 0 after `reach` edges."""
    head, count = 0, 1
    while head < count:
        state = members[head]
        head += 1
        for choice in range(links.choice_start[state], links.choice_start[state + 1]):
            if allowed[choice]:
                for edge in range(links.outcome_start[choice], links.outcome_start[choice + 1]):
                    reach -= 1
                    if reach < 0:
                        return 0
                    if seen[links.target[edge]] != stamp:
                        seen[links.target[edge]], members[count] = stamp, links.target[edge]
                        count += 1
    return count


class EndComponents(NamedTuple):
    """Disjoint end components."""

    inside: Mask
    """The choices that stay in their state's component."""
    leader: Indices
    """For each state, one state that stands for its component, or itself if it is in none."""

    def containing(self, graph: ChoiceGraph, choices: Mask) -> "EndComponents":
        """The components that have one of these choices inside."""
        is_chosen = np.zeros(graph.state_count, bool)
        is_chosen[self.leader[graph.owner[self.inside & choices]]] = True
        is_kept = is_chosen[self.leader]
        alone = np.arange(graph.state_count, dtype=np.uint32)
        return EndComponents(
            self.inside & is_kept[graph.owner], np.where(is_kept, self.leader, alone)
        )

    def split(self, graph: ChoiceGraph) -> list[Integers]:
        """The choices of each component."""
        choices = np.flatnonzero(self.inside)
        leader = self.leader[graph.owner[choices]]
        order = np.argsort(leader, kind="stable")
        cuts = np.flatnonzero(np.diff(leader[order])) + 1
        return list(np.split(choices[order], cuts)) if len(choices) else []


def end_components(graph: ChoiceGraph, allowed: Mask) -> EndComponents:
    """The maximal end components made of allowed choices.

    A choice that can leave its strongly connected component is in none, so such choices are
    dropped until none is left. Each round would peel only one link off a long chain, so in
    between, `cut_traps` follows up the consequences locally, looking further every time.
    """
    alone = np.arange(graph.state_count, dtype=np.uint32)
    if not allowed.any():
        return EndComponents(allowed.copy(), alone)
    degree = lengths_of(graph.outcome_start)
    # A choice that stays put is a component whatever else happens. It would only hide dead ends.
    stays = graph.target.take(graph.outcome_start[:-1]) == graph.owner
    if stays.any():
        stays &= allowed & ~_leaves(graph, alone)
    inside, leader = allowed & ~stays, alone.copy()
    suspects, nothing = np.ones(graph.state_count, bool), np.zeros(graph.state_count, bool)
    reach = 0
    while True:
        cut_traps(graph.links, inside, suspects, safe=nothing, reach=reach)
        if not inside.any():
            return EndComponents(stays, alone)
        is_kept = np.repeat(inside, degree)
        edge_start = keep_items(graph.outcome_start, is_kept)[graph.choice_start]
        order, starts = strong_components(edge_start, graph.target[is_kept])
        leader[order] = np.repeat(order[starts[:-1]], lengths_of(starts))
        leaving = inside & _leaves(graph, leader)
        if not leaving.any():
            return EndComponents(inside | stays, leader)
        inside &= ~leaving
        suspects = graph.states_with(leaving)
        reach = min(4 * reach + 8, 4 * isqrt(len(graph.target)))


def _leaves(graph: ChoiceGraph, group: Indices) -> Mask:
    """The choices with an outcome outside the group of their state."""
    own = np.repeat(group.take(graph.owner), lengths_of(graph.outcome_start))
    return any_in_row(graph.outcome_start, group.take(graph.target) != own)


def surely_reaching(graph: ChoiceGraph, targets: Mask, allowed: Mask | None = None) -> Mask:
    """The states from which some policy of allowed choices reaches the targets for certain."""
    allowed = graph.all_choices() if allowed is None else allowed
    possible = graph.attract(targets, allowed)
    if possible.all():
        return possible
    # With each end component merged into one state, no policy can circle forever. So a state is
    # lost only if all of its choices risk a lost state.
    allowed = allowed & (possible & ~targets).take(graph.owner)
    loops = end_components(graph, allowed)
    exits = allowed & ~loops.inside
    lost = cut_traps(graph.merged_links(loops.leader), exits, suspects=~targets, safe=targets)
    return ~lost[loops.leader]
