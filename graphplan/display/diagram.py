"""The part of a problem that a figure shows, and the nodes and arrows that stand for it.

They have no words or places yet. What no figure could hold is refused here.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import networkx as nx

from graphplan.core.options import Query
from graphplan.core.states import unknown_state
from graphplan.display.edges import ModelEdge, by_choice, leaving, roles_of_edges
from graphplan.display.options import Options
from graphplan.display.scene.text import key_of
from graphplan.engine.view import StateGraph
from graphplan.errors import InvalidModelError, LimitError, Option
from graphplan.model.problem import Problem
from graphplan.model.result import Highlights, Role, check_states

MOST_STATES = 20_000
MOST_EDGES = 60_000
"""No figure of nodes and edges holds more than these two."""
MOST_PARALLEL = 3
"""Past this many, the edges from one state to another share an arrow."""
MOST_UNCROSSED = 15
"""A planar graph of up to this many states is drawn without a crossing."""
MOST_UNFOLDED = 120
"""An MDP with more outcomes would not fit a page as a tree for each state."""
MOST_MAPPED = 50
"""A map is explored past its goals if it has no more states than this."""
FEW_CHOICES = 6
"""Up to this many, even an action with a certain outcome gets a chance node."""


@dataclass(frozen=True)
class Excerpt:
    """The part of a model that a figure shows."""

    nodes: Mapping[Hashable, Mapping[str, Any]]
    """Each state's attributes, in the schema of `to_graph`."""
    edges: list[ModelEdge]
    is_mdp: bool
    is_chain: bool
    """Whether these states offer no choice in the model, whatever the view leaves out."""
    is_undirected: bool
    fringe: Collection[Hashable] = ()
    """The states with further edges, which a neighbourhood leaves out."""
    only_policy: bool = False
    note: str = ""
    """What it leaves out, unasked."""

    @cached_property
    def states(self) -> list[Hashable]:
        return list(self.nodes)

    @cached_property
    def places(self) -> dict[Hashable, int]:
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


def drawable(
    problem: Problem, shown: Sequence[Highlights], options: Options
) -> tuple[Problem, str]:
    """The problem, or as much of a vast one as is called for, and what that leaves out unasked."""
    is_whole = options.around is None and options.view != "policy"
    if problem.size is not None and is_whole:
        _check_size(problem.size, 0)
    if problem.kind != "search":
        return problem, ""
    if problem.size is not None or problem.fits(MOST_STATES):
        return _past_goals(problem) if is_whole and problem.is_explored else (problem, "")
    if options.around is not None:
        # One ring more than is shown, to find the edges that lead back in.
        near = {options.around}
        ring, moves = [options.around], problem.asked(Query(options.around)).space().open_moves
        for _ in range(options.radius or 1):
            ring = list({to for state in ring for _, to, _ in moves(state)} - near)
            near.update(ring)
            _check_size(len(near), 0)
        return problem.part(near, options.around), ""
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
    return problem.part(met), "only the states that the search met are shown" if is_whole else ""


def _past_goals(problem: Problem) -> tuple[Problem, str]:
    """A class is explored up to its goals, but a small map of two-way roads is drawn whole."""
    graph, goals = problem.graph, set(problem.goals or ())
    onward = problem.asked(Query(passes_goals=True))
    try:
        if all(state in graph for goal in goals for state in onward.part({goal}, goal).states):
            return problem, ""
        if onward.fits(MOST_MAPPED) and nx.overall_reciprocity(nx.DiGraph(onward.graph)) == 1:
            return onward, ""
    except Exception:  # No search asks a class about its goals, so it need have no answer.
        return problem, ""
    return problem, "states beyond the goal left out"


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
    depths: Mapping[Hashable, int] = {}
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
    fringe: set[Hashable] = set()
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


@dataclass(eq=False)
class Link:
    """One arrow between two vertices, given by their places in the diagram."""

    source: int
    target: int
    edges: list[ModelEdge]
    kind: Literal["direct", "action", "outcome"] = "direct"
    """An action leads to a chance node, and an outcome from it."""
    back: list[ModelEdge] = field(default_factory=list)
    """On a two-way road, the edge the other way."""
    key: str = ""

    @property
    def is_loop(self) -> bool:
        return self.source == self.target


@dataclass
class Diagram:
    """The vertices, which are states and chance nodes, and the links between them."""

    excerpt: Excerpt
    vertices: list[str]
    """Their keys in a `Layout`, with the states first and in the excerpt's order."""
    links: list[Link]
    is_bundled: bool = False
    """Whether the outcomes of different actions share arrows."""
    leaves: dict[int, int] = field(default_factory=dict)
    """If it is unfolded, the vertices that repeat a state, each with that state's place."""

    @cached_property
    def is_planar(self) -> bool:
        return bool(nx.is_planar(nx.Graph((link.source, link.target) for link in self.links)))

    @property
    def must_not_cross(self) -> bool:
        """Whether it is small, and can be drawn without a crossing."""
        return len(self.excerpt.states) <= MOST_UNCROSSED and self.is_planar

    @cached_property
    def has_only_outcomes(self) -> bool:
        """Whether its arrows are the random outcomes of one policy, and so need name no action."""
        edges = [edge for link in self.links if link.kind == "direct" for edge in link.edges]
        is_single = len({e.state for e in edges}) == len({(e.state, e.action) for e in edges})
        is_policy = self.excerpt.only_policy and not self.excerpt.is_chain and is_single
        return is_policy and any(edge.chance < 1 for edge in edges)


def make_diagram(excerpt: Excerpt, chance_nodes: bool | None, is_sketch: bool = False) -> Diagram:
    """A diagram with a chance node for all actions, for none, or (None) for those that need one.

    A sketch has no labels, so it needs no more than one arrow from one state to another.
    """
    diagram = Diagram(excerpt, _distinct(map(key_of, excerpt.states)), [])
    direct = excerpt.edges
    if excerpt.is_mdp and chance_nodes is not False:
        choices, direct = by_choice(excerpt.edges), []
        for edges in choices.values():
            if chance_nodes or len(choices) <= FEW_CHOICES or edges[0].chance < 1:
                _add_chance_node(diagram, edges)
            else:
                direct += edges
    _add_direct_links(diagram, direct, 1 if is_sketch else MOST_PARALLEL)
    if not excerpt.is_mdp:
        diagram.links = _with_two_way_roads(diagram.links)
    keys = diagram.vertices = _distinct(diagram.vertices)
    arrows = _distinct(f"{keys[link.source]} -> {keys[link.target]}" for link in diagram.links)
    for link, key in zip(diagram.links, arrows, strict=True):
        link.key = key
    return diagram


def is_tangle(excerpt: Excerpt) -> bool:
    """Whether it is a small MDP whose many outcomes would cross in any drawing of its graph."""
    count = len(excerpt.states)
    least = 5 * count if count <= 4 else max(20, 3.5 * count)
    if excerpt.is_chain or excerpt.fringe or not least < len(excerpt.edges) <= MOST_UNFOLDED:
        return False
    is_random = any(edge.chance < 1 for edge in excerpt.edges)
    return is_random and not make_diagram(excerpt, True).is_planar


def unfolded(excerpt: Excerpt) -> Diagram:
    """A tree for each state of an MDP, in which each outcome leads to a leaf of its own."""
    diagram = make_diagram(excerpt, True)
    for link in diagram.links:
        if link.kind == "outcome":
            diagram.leaves[len(diagram.vertices)] = link.target
            link.target = len(diagram.vertices)
            diagram.vertices.append(link.key)
    return diagram


def _add_chance_node(diagram: Diagram, edges: list[ModelEdge]) -> None:
    places, chance = diagram.excerpt.places, len(diagram.vertices)
    source = places[edges[0].state]
    diagram.vertices.append(f"{diagram.vertices[source]} / {key_of(edges[0].action)}")
    diagram.links.append(Link(source, chance, edges, "action"))
    diagram.links += [Link(chance, places[edge.target], [edge], "outcome") for edge in edges]


def _add_direct_links(diagram: Diagram, edges: list[ModelEdge], most_parallel: int) -> None:
    places = diagram.excerpt.places
    by_pair: dict[tuple[int, int], list[ModelEdge]] = defaultdict(list)
    for edge in edges:
        by_pair[places[edge.state], places[edge.target]].append(edge)
    is_random = any(edge.chance < 1 for edge in edges)
    between = [len(parallel) for (source, target), parallel in by_pair.items() if source != target]
    # Loops alone make no crowd, as they have room all round their node.
    is_crowded = len(edges) > 1.5 * len(by_pair) and sum(between) > 1.5 * len(between)
    diagram.is_bundled = is_random and is_crowded and not diagram.excerpt.is_chain
    for (source, target), parallel in by_pair.items():
        most = 1 if diagram.is_bundled else most_parallel - (source == target)
        bundles = [parallel] if len(parallel) > most else [[edge] for edge in parallel]
        diagram.links += [Link(source, target, bundle) for bundle in bundles]


def _with_two_way_roads(links: list[Link]) -> list[Link]:
    """Make one line of two opposite edges whose labels would be the same."""
    kept: list[Link] = []
    one_way: dict[tuple[object, ...], list[Link]] = defaultdict(list)
    for link in links:
        label = tuple((is_implied(e) or (e.action,), e.amount, str(e.label)) for e in link.edges)
        if not link.is_loop and (opposite := one_way[link.target, link.source, label]):
            opposite.pop(0).back = link.edges
        else:
            one_way[link.source, link.target, label].append(link)
            kept.append(link)
    return kept


def is_implied(edge: ModelEdge) -> bool:
    """Whether an action is named after the state that it leads to, which the arrow shows."""
    return bool(edge.probability == 1 and edge.action == edge.target)


def _distinct(keys: Iterable[str]) -> list[str]:
    """The keys, with a number after each that repeats."""
    seen, distinct = Counter[str](), []
    for key in keys:
        seen[key] += 1
        distinct.append(f"{key} #{seen[key]}" if seen[key] > 1 else key)
    return distinct
