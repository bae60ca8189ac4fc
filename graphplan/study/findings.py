"""What the graph of a search problem, an MDP or a chain shows, each fact with its witness."""

from collections.abc import Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from graphplan.core.numbers import LARGEST_EXACT, Number
from graphplan.core.protocols import Action
from graphplan.engine.analysis import Diagnosis, diagnose
from graphplan.engine.edges import (
    NOWHERE,
    Edges,
    Reach,
    can_reach,
    edges_along,
    edges_from,
    nearest,
    on_cycles,
    only,
    reach,
    shortest_cycle,
    steps_from,
)
from graphplan.engine.packed import PackedGraph, PackedMDP, PackedSearch
from graphplan.engine.rows import Floats, Indices, Integers, Mask, lengths_of, owners
from graphplan.errors import LimitError, NegativeCycleError
from graphplan.mdp import MarkovChain
from graphplan.mdp.episodes import Start, has_a_start, start_name
from graphplan.model.estimates import Estimate
from graphplan.model.problem import Problem
from graphplan.model.result import Highlights, Result
from graphplan.model.spaces import PackedSpace
from graphplan.search.heuristics import Heuristic, chosen_heuristic
from graphplan.search.on_arrays import costs_to_goal
from graphplan.search.plan import Cycle
from graphplan.study.messages import Message
from graphplan.text import Table, counted, format_name, format_number, listing, printable

WITNESSES = 1_000
"""A finding lists at most this many of a set of states or choices, except inconsistent edges."""
PRINTED_EDGES, PRINTED_CLASSES = 40, 8
ROUNDING = 1e-12
"""Costs that differ by less than this share of their size are taken as equal, unless whole."""


@dataclass(frozen=True, repr=False)
class Finding(Result):
    """One fact about a model, with a witness that `draw` can pick out."""

    kind: str
    message: str
    states: list[Hashable] = field(default_factory=list)
    choices: list[tuple[Hashable, Action]] = field(default_factory=list)
    """`(state, action)` pairs. Those of a cycle are in order."""
    count: int = 1
    """How many states, edges or loops of this kind there are in all."""
    estimates: dict[Hashable, Number] = field(default_factory=dict)
    """For a heuristic, its value in the witness and in the states nearest the start."""

    def as_table(self) -> Table:
        return Table([], [], Message(self.kind, ": ", self.message))

    def highlights(self) -> Highlights:
        shown = Highlights.of_witness(self.states, self.choices, self.kind)
        return replace(shown, estimate=self.estimates.get)

    def as_columns(self) -> dict[str, object]:
        if not self.choices:
            return {"state": self.states}
        return {"state": [s for s, _ in self.choices], "action": [a for _, a in self.choices]}


def search_findings(
    problem: Problem, graph: PackedSearch, heuristic: Heuristic | Literal[True] | None
) -> list[Finding]:
    """All but the unreachable states concern only what a path from the start can meet."""
    reached, missing = reach(graph), problem.missing()
    findings = [Finding("incomplete", Message(*missing.args))] if missing else []
    if heuristic is not None:
        if missing and not graph.knows_its_goals:
            raise missing
        estimate = chosen_heuristic(
            None if heuristic is True else heuristic, PackedSpace(problem, graph)
        )
        findings[:0] = _heuristic_findings(graph, reached, estimate)
    findings += _negative_costs(graph, reached)
    findings += _cycle(
        "cycle", graph, reached.edges, np.flatnonzero(reached.is_usable), reached.steps
    )
    findings += _free_cycle(graph, reached)
    if graph.knows_its_goals:
        findings += _dead_ends(graph, reached)
    return [*findings, *_unreachable(graph, reached.steps)]


def _negative_costs(graph: PackedSearch, reached: Reach) -> Iterator[Finding]:
    if not len(negative := np.flatnonzero(reached.is_usable & (graph.cost < 0))):
        return
    try:
        costs_to_goal(graph)
    except NegativeCycleError as error:
        cycle = Cycle(error.cycle, error.actions)
        message = f"{cycle} gains on every round and leads on to a goal, so no path is cheapest."
        yield Finding(
            "negative cycle", printable(message), cycle.states, list(zip(*cycle, strict=True))
        )
    first = int(negative[0])
    message = f"{graph.describe(first)} costs {format_number(graph.own_costs()[first])}"
    message += f", one of {len(negative):,} negative costs." if len(negative) > 1 else "."
    yield _at_choices("negative cost", message, graph, negative, len(negative))


def _free_cycle(graph: PackedSearch, reached: Reach) -> list[Finding]:
    edges, choices = reached.edges, np.flatnonzero(reached.is_usable)

    def among(is_free: Mask) -> list[Finding]:
        free, how = only(edges, is_free), "can be visited again at no cost"
        return list(_cycle("free loop", graph, free, choices[is_free], reached.steps, how))

    if not (found := among(edges.cost == 0)) and (edges.cost < 0).any():
        with suppress(NegativeCycleError):  # Costs that cancel make a cycle that loses nothing.
            ahead = costs_to_goal(graph)
            here, onward = ahead[owners(edges.first)], ahead[edges.target]
            return among(np.isfinite(onward) & ~_exceeds(edges.cost + onward, here, onward))
    return found


def _dead_ends(graph: PackedSearch, reached: Reach) -> Iterator[Finding]:
    is_dead = (reached.steps != NOWHERE) & ~can_reach(reached.edges, graph.is_end)
    if graph.start is not None and is_dead[graph.start]:
        start = graph.states[graph.start]
        yield Finding("no path", f"no goal can be reached from the start {start!r}.", [start])
    yield from _at_states("dead end", graph, is_dead, "{} cannot reach a goal.")


def _heuristic_findings(graph: PackedSearch, reached: Reach, estimate: Estimate) -> list[Finding]:
    """Whether a heuristic is admissible and consistent, with faults nearest the start first."""
    order = np.argsort(reached.steps, kind="stable")[: np.count_nonzero(reached.steps != NOWHERE)]
    h = np.full(graph.state_count, -np.inf)
    h[order] = list(map(estimate, graph.states.take(order)))
    findings = _admissibility(graph, order, h), _consistency(graph, reached, h)
    for finding, witness in findings:
        shown = np.union1d(order[:WITNESSES], witness[:WITNESSES])
        finding.estimates.update(zip(graph.states.take(shown), h[shown].tolist(), strict=True))
    return [finding for finding, _ in findings]


def _admissibility(graph: PackedSearch, order: Integers, h: Floats) -> tuple[Finding, Integers]:
    try:
        truth = costs_to_goal(graph)
    except NegativeCycleError as error:
        state = error.cycle[0]
        message = f"a negative cycle leaves the cost from {state!r} without any lower bound."
        return Finding("inadmissible", message, [state]), order
    if not len(over := order[_exceeds(h, truth, truth)[order]]):
        message = f"the heuristic overestimates in none of the {counted(len(order), 'state')}."
        return Finding("admissible", message, count=len(order)), order
    message = (
        f"the heuristic gives {format_number(h.item(over[0]))} for {graph.states[over[0]]!r}, "
        f"whose cheapest path to a goal costs {format_number(truth.item(over[0]))}. "
        f"It overestimates in {counted(len(over), 'state')}"
    )
    states = graph.states.take(over[:WITNESSES])
    message += f": {_some(graph, over, 10)}." if len(over) > 1 else "."
    return Finding("inadmissible", message, states, count=len(over)), over


def _consistency(graph: PackedSearch, reached: Reach, h: Floats) -> tuple[Finding, Integers]:
    source, target = owners(graph.choice_start), graph.target
    with np.errstate(invalid="ignore"):
        edges = np.flatnonzero(
            _exceeds(h[source], graph.cost + h[target], h[target]) & reached.is_usable
        )
    edges = edges[np.argsort(reached.steps[source[edges]], kind="stable")]
    if len(edges):
        lines = [f"the heuristic drops by more than the cost on {counted(len(edges), 'edge')}:"]
        lines += [_drop(graph, h, source[edge], edge) for edge in edges[:PRINTED_EDGES].tolist()]
        if len(edges) > PRINTED_EDGES:
            lines.append(f"  and {len(edges) - PRINTED_EDGES:,} more, all in the finding's choices")
        pairs = named_choices(graph, edges)
        finding = Finding("inconsistent", "\n".join(lines), list(dict(pairs)), pairs, len(edges))
        return finding, np.column_stack([source[edges], target[edges]]).ravel()
    if len(goals := np.flatnonzero(graph.is_end & (h > 0))):
        message = f"the heuristic is above 0 at the goal {_some(graph, goals)}."
        return Finding("inconsistent", message, graph.states.take(goals), count=len(goals)), goals
    count = int(reached.is_usable.sum())
    message = (
        f"the heuristic drops by no more than the cost on any of the {counted(count, 'edge')}."
    )
    return Finding("consistent", message, count=count), edges


def _drop(graph: PackedSearch, h: Floats, source: int, edge: int) -> str:
    """The inequality that an edge breaks, written out."""
    target = graph.target[edge]
    here, there = (printable(format_name(graph.states[state])) for state in (source, target))
    above, cost, below = map(format_number, (h[source], graph.cost[edge], h[target]))
    return f"  {here} -> {there}: h({here}) = {above} > {cost} + {below} = cost + h({there})"


def _exceeds(larger: Floats, smaller: Floats, term: Floats) -> Mask:
    """Where one sum is above another by more than the rounding of `term`, which is part of it."""
    size = np.nan_to_num(np.maximum(np.abs(smaller), np.abs(term)), posinf=0)
    is_whole = (
        (larger == np.round(larger)) & (smaller == np.round(smaller)) & (size < LARGEST_EXACT)
    )
    return np.asarray(larger > smaller + np.where(is_whole, 0, ROUNDING * size))


def mdp_findings(mdp: PackedMDP, minimize: bool) -> list[Finding]:
    """The gravest first. Infinite and undefined values are those at discount 1."""
    found, edges = diagnose(mdp, minimize), moves_of(mdp)
    sources = np.arange(mdp.state_count) if mdp.start is None else np.array([mdp.start])
    steps = steps_from(edges, sources)
    return [
        *_undefined(mdp, found),
        *_endless(mdp, "endless reward", found.gains, found.gaining_loops, minimize),
        *_endless(mdp, "endless cost", found.loses, found.losing_loops, not minimize),
        *_free_loops(mdp, found.free_loops),
        *_at_states(
            "dead end", mdp, ~found.can_end, "{} cannot end for certain, under any policy."
        ),
        *_cycle("cycle", mdp, edges, owners(mdp.outcome_start), steps),
        *_unreachable(mdp, steps),
    ]


def chain_findings(chain: MarkovChain) -> Iterator[Finding]:
    """Its classes, and how it gets to them: from the start, or else from the first few states."""
    mdp, classes = chain.mdp, chain.class_numbers
    names = ["{" + _some(mdp, numbers) + "}" for numbers in classes[:PRINTED_CLASSES]]
    for name, numbers, period in zip(names, classes, chain.periods, strict=False):
        how = "is aperiodic" if period == 1 else f"has period {period:,}"
        message = f"{name} {'is absorbing' if len(numbers) == 1 else how}."
        if len(classes) > PRINTED_CLASSES and name is names[-1]:
            message += f" There are {len(classes) - PRINTED_CLASSES:,} more."
        yield Finding(
            "recurrent class", message, mdp.states.take(numbers[:WITNESSES]), [], len(classes)
        )
    is_transient = ~np.isin(np.arange(mdp.state_count), np.concatenate(classes))
    if not is_transient.any():
        return
    yield from _at_states(
        "transient", mdp, is_transient, "the chain sooner or later leaves {} for good."
    )
    starts = [Start.of(mdp)]
    if not has_a_start(mdp):
        # Each start costs a linear solve.
        most = PRINTED_CLASSES if mdp.state_count <= WITNESSES else 1
        firsts = np.flatnonzero(is_transient)[:most]
        starts = [Start(np.array([number]), None, mdp.states[number]) for number in firsts.tolist()]
    states = [start.state for start in starts if start.state is not None]

    def absorption(start: Start) -> str:
        chances = zip(chain.absorption(start.state), names, strict=False)
        return ", ".join(f"{format_number(p)} for {name}" for p, name in chances)

    def steps(start: Start) -> str:
        return format_number(start.expected(chain.expected_steps.array))

    parts = []
    if len(classes) > 1:
        parts.append(("absorption", "the probability of ending up in each class,", absorption))
    parts.append(("expected steps", "the mean number of steps to a recurrent class,", steps))
    for kind, opening, measure in parts:
        try:
            lines = [f"from {start_name(start.state)}: {measure(start)}" for start in starts]
        except LimitError:
            lines = ["could not be proven"]
        yield Finding(
            kind, ("\n  " if lines[1:] else " ").join([opening, *lines]), states, [], len(starts)
        )


def _undefined(mdp: PackedMDP, found: Diagnosis) -> Iterator[Finding]:
    message = "at discount 1 there is no value for {}, since "
    if found.oscillating_loops and len(states := np.flatnonzero(found.undefined)):
        loop = found.oscillating_loops[0]
        message = message.format(_some(mdp, states))
        message += f"the running total of {written_loop(mdp, loop)} never settles."
        yield _at_choices("undefined", message, mdp, loop, len(states))
    else:
        message += "endless gain can be had only at the risk of endless loss."
        yield from _at_states("undefined", mdp, found.undefined, message)


def _endless(
    mdp: PackedMDP, kind: str, marked: Mask, loops: list[Integers], is_negative: bool
) -> Iterator[Finding]:
    owner, states = owners(mdp.choice_start), np.flatnonzero(marked)
    message = "at discount 1 the value of {} is " + ("-inf" if is_negative else "inf")
    if (loop := next((loop for loop in loops if marked[owner[loop[0]]]), None)) is None:
        yield from _at_states(kind, mdp, marked, message + ".")
    else:
        message = (
            f"{message.format(_some(mdp, states))}, through repeating {written_loop(mdp, loop)}."
        )
        yield _at_choices(kind, message, mdp, loop, len(states))


def _free_loops(mdp: PackedMDP, loops: list[Integers]) -> Iterator[Finding]:
    if loops:
        message = f"{written_loop(mdp, loops[0])} can be repeated for ever, which is worth 0."
        if len(loops) > 1:
            message += f" There are {counted(len(loops), 'such loop')}."
        yield _at_choices("free loop", message, mdp, loops[0], len(loops))


def _cycle(
    kind: str,
    graph: PackedGraph,
    edges: Edges,
    choices: Integers,
    steps: Indices,
    how: str = "can be visited again",
) -> Iterator[Finding]:
    """A shortest cycle through the nearest state on one. `choices` has the choice of each edge."""
    if (is_cyclic := on_cycles(edges)).any():
        states = shortest_cycle(edges, nearest(is_cyclic, steps))
        pairs = named_choices(graph, choices[edges_along(edges, np.append(states, states[0]))])
        cycle, count = Cycle(*map(list, zip(*pairs, strict=True))), int(is_cyclic.sum())
        message = f"{counted(count, 'state')} {how}, as in {printable(str(cycle))}."
        yield Finding(kind, message, cycle.states, pairs, count)


def _unreachable(graph: PackedGraph, steps: Indices) -> Iterator[Finding]:
    return _at_states(
        "unreachable", graph, steps == NOWHERE, "{} cannot be reached from the start."
    )


def _at_states(kind: str, graph: PackedGraph, marked: Mask, sentence: str) -> Iterator[Finding]:
    """A finding on the marked states, if there are any. They go in the gap of the sentence."""
    if len(states := np.flatnonzero(marked)):
        witness = graph.states.take(states[:WITNESSES])
        yield Finding(kind, sentence.format(_some(graph, states)), witness, [], len(states))


def _at_choices(
    kind: str, message: str, graph: PackedGraph, choices: Integers, count: int
) -> Finding:
    pairs = named_choices(graph, choices[:WITNESSES])
    return Finding(kind, message, list(dict(pairs)), pairs, count)


def _some(graph: PackedGraph, states: Integers, most: int = 5) -> str:
    """The first few of the states with these numbers, for a message."""
    shown = listing(graph.states.take(states[:most]), most)
    return shown if len(states) <= most else f"{shown} and {len(states) - most:,} more"


def named_choices(graph: PackedGraph, choices: Integers) -> list[tuple[Hashable, Action]]:
    """The `(state, action)` of the choices with these numbers."""
    states = graph.choice_start.searchsorted(choices.astype(np.uint32), "right") - 1
    return list(zip(graph.states.take(states), graph.actions_of(choices), strict=True))


def written_loop(mdp: PackedMDP, loop: Integers) -> str:
    """The first few choices of a loop, for a message."""
    if len(mdp.actions) == 1:  # A chain's one action has no name worth giving.
        return f"the loop through {_some(mdp, owners(mdp.choice_start)[loop])}"
    shown = ", ".join(f"{action!r} in {state!r}" for state, action in named_choices(mdp, loop[:4]))
    return shown if len(loop) <= 4 else f"{shown} and {len(loop) - 4:,} more"


def moves_of(mdp: PackedMDP, choices: Mask | None = None) -> Edges:
    """The outcomes of the marked choices, or of all, as free edges from their states."""
    edges = edges_from(mdp.outcome_start[mdp.choice_start], mdp.target, np.zeros(mdp.edge_count))
    return (
        edges if choices is None else only(edges, np.repeat(choices, lengths_of(mdp.outcome_start)))
    )
