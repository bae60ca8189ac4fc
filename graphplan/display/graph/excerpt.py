"""Choose the part of a problem that a figure shows, and refuse what no figure could hold."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import networkx as nx

from graphplan.core.options import Query
from graphplan.core.states import unknown_state
from graphplan.display.options import Options
from graphplan.display.transitions import Transition, by_choice, leaving, roles_of_edges
from graphplan.engine.view import StateGraph
from graphplan.errors import InvalidModelError, LimitError, Option
from graphplan.model.problem import Problem
from graphplan.model.result import Highlights, Role, check_states

MOST_STATES = 20_000
MOST_EDGES = 60_000
"""No figure of nodes and edges holds more than these two."""


@dataclass(frozen=True)
class Excerpt:
    """The part of a model that a figure shows."""

    nodes: Mapping[Any, Mapping[str, Any]]
    """Each state's attributes, in the schema of `to_graph`."""
    edges: list[Transition]
    is_mdp: bool
    is_chain: bool
    """Whether these states offer no choice in the model, whatever the view leaves out."""
    is_undirected: bool
    fringe: Collection[Any] = ()
    """The states with further edges, which a neighbourhood leaves out."""
    only_policy: bool = False

    @cached_property
    def states(self) -> list[Any]:
        return list(self.nodes)

    @cached_property
    def places(self) -> dict[Any, int]:
        """Where each state stands in `states`."""
        return {state: place for place, state in enumerate(self.nodes)}

    @cached_property
    def start(self) -> int | None:
        """The place of the start."""
        return next((k for k, hints in enumerate(self.nodes.values()) if hints["start"]), None)


def too_large(size: str, most: str) -> LimitError:
    """The error for a model that would draw as a blot."""
    return LimitError(
        f"{size}, and {most}. Draw a part of it with ",
        *(Option("around"), " and ", Option("radius"), ", the plan or policy alone with "),
        *(Option("view", "policy"), ", or a grid with ", Option("grid", True, "draw_grid"), "."),
    )


def drawable(problem: Problem, shown: Sequence[Highlights], options: Options) -> Problem:
    """The problem, or as much of a vast one as the view and the results call for."""
    is_whole = options.around is None and options.view != "policy"
    if problem.size is not None and is_whole:
        _check_size(problem.size, 0)
    if problem.size is not None or problem.kind != "search" or problem.fits(MOST_STATES):
        return problem
    if options.around is not None:
        # One ring more than is shown, to find the edges that lead back in.
        near = {options.around}
        ring, moves = [options.around], problem.asked(Query(options.around)).space().open_moves
        for _ in range(options.radius or 1):
            ring = list({to for state in ring for _, to, _ in moves(state)} - near)
            near.update(ring)
            _check_size(len(near), 0)
        return problem.part(near, options.around)
    # Of a vast problem, the states that searches expanded are all that can be shown.
    met: set[Hashable] = set()
    for states in (marks.states for marks in shown):
        if not is_whole:
            met.update(state for state, role in states.items() if role >= Role.ANSWER)
        elif set(states.values()) != {Role.ANSWER}:
            met.update(state for state, role in states.items() if role != Role.FRONTIER)
    if not met:
        most = min(problem.query.max_states or MOST_STATES, MOST_STATES)
        raise too_large(f"the problem has over {most:,} states", "may be endless")
    return problem.part(met)


def goal_reached(problem: Problem, shown: Iterable[Highlights]) -> list[Hashable] | None:
    """The end of a plan, if it was found on another form of the model with other goals."""
    last = next((marks.path[-1] for marks in shown if marks.path_costs), None)
    if last is not None:
        check_states(problem, [last])
    return None if last is None or problem.graph.nodes[last]["end"] else [last]


def choose_excerpt(
    problem: Problem, marks: Highlights, options: Options, goals: list[Hashable] | None
) -> Excerpt:
    """The whole model, the policy's part of it, a neighbourhood, or the last two at once."""
    model, only_policy, is_mdp = problem.graph, options.view == "policy", problem.kind != "search"
    states: Collection[Hashable] = model.nodes
    depths: Mapping[Any, int] = {}
    if options.around is not None:
        states = depths = _neighbourhood(model, options.around, options.radius or 1)
    elif only_policy and marks.policy is None:
        states = [state for state, role in marks.states.items() if role >= Role.ANSWER]
    _check_size(len(states), 0 if depths or only_policy else model.number_of_edges())
    edges = [edge for state in _in_order(problem, states) for edge in leaving(model, state)]
    is_chain = is_mdp and len(by_choice(edges)) == len({edge.state for edge in edges})
    if only_policy:
        if not marks.states and marks.policy is None:
            raise InvalidModelError(Option("view", "policy"), " needs a plan or a solution.")
        roles = roles_of_edges(marks, edges, is_mdp)
        edges = [edge for edge in edges if roles.get(edge, 0) >= Role.ANSWER]
    fringe: set[Any] = set()
    if depths:
        inner = {state for state, depth in depths.items() if depth < (options.radius or 1)}
        fringe = {edge.state for edge in edges if inner.isdisjoint((edge.state, edge.target))}
        edges = [edge for edge in edges if not inner.isdisjoint((edge.state, edge.target))]
    _check_size(len(states), len(edges))
    if not states:
        raise InvalidModelError("there are no states to draw.")
    shown = _in_order(problem, {*states, *(edge.target for edge in edges)})
    nodes = {state: model.nodes[state] for state in shown}
    if goals:
        nodes = {state: {**hints, "end": state in goals} for state, hints in nodes.items()}
    return Excerpt(nodes, edges, is_mdp, is_chain, problem.is_undirected, fringe, only_policy)


def _in_order(problem: Problem, states: Collection[Hashable]) -> list[Hashable]:
    """Some states in the model's own order, which makes a figure the same in every process."""
    return sorted(states, key=problem.outline.number)


def _neighbourhood(graph: StateGraph, centre: Hashable, radius: int) -> Mapping[Hashable, int]:
    """The states up to `radius` edges from the centre, either way, with their distances."""
    if centre not in graph:
        raise unknown_state(centre, "centre", graph)
    depths, ring = {centre: 0}, {centre}
    for depth in range(1, radius + 1):
        ring = {near for state in ring for near in nx.all_neighbors(graph, state)} - depths.keys()
        _check_size(len(depths) + len(ring), 0)
        if not ring:
            break
        depths |= dict.fromkeys(ring, depth)
    return depths


def _check_size(states: int, edges: int) -> None:
    for count, most, noun in ((states, MOST_STATES, "states"), (edges, MOST_EDGES, "edges")):
        if count > most:
            raise too_large(f"the figure would have {count:,} {noun}", f"holds at most {most:,}")
