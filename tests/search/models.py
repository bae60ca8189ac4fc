"""Search problems in each input form, and a checker of plans that knows nothing of the solvers."""

import math
import random
from dataclasses import dataclass

import networkx as nx
import pytest

import graphplan as gp


@dataclass
class Listed:
    """A protocol problem over `[from, action, to, cost]` rows."""

    edges: list
    starting: object
    goals: list

    def actions_from_state(self, state):
        return {action for source, action, _, _ in self.edges if source == state}

    def outcome_from_state_and_action(self, state, action):
        return next((t, cost) for s, a, t, cost in self.edges if (s, a) == (state, action))

    def is_end_state(self, state):
        return state in self.goals


class Counting:
    """An endless problem: add 1 for a cost of 1, or double for 2."""

    def __init__(self, destination):
        self.starting, self.destination = 1, destination

    def actions_from_state(self, state):
        return {"add", "double"}

    def outcome_from_state_and_action(self, state, action):
        return (state + 1, 1) if action == "add" else (2 * state, 2)

    def is_end_state(self, state):
        return state == self.destination


def graph_of(edges, start, goals, padding=0):
    """A marked graph. `padding` adds states without edges, which hands it to the kernels."""
    graph = nx.MultiDiGraph()
    graph.add_node(start, start=True)
    graph.add_nodes_from(goals, end=True)
    graph.add_nodes_from(("padding", number) for number in range(padding))
    for source, action, target, cost in edges:
        graph.add_edge(source, target, action=action, cost=cost)
    return graph


FORMS = {
    "protocol": Listed,
    "to_graph": lambda *case: gp.to_graph(Listed(*case)),
    "packed": lambda *case: gp.pack(Listed(*case)),
    "graph": graph_of,
    "large": lambda *case: gp.pack(graph_of(*case, padding=1000)),
}


def random_case(seed, costs, most_states=8, acyclic=False):
    """Edges with loops and parallels among them, the start 0, and one or two goals."""
    rng = random.Random(seed)
    size = rng.randint(2, most_states)
    pairs = [(rng.randrange(size), rng.randrange(size)) for _ in range(rng.randint(size, 3 * size))]
    if acyclic:
        pairs = [sorted(pair) for pair in pairs if pair[0] != pair[1]]
    edges = [(u, f"a{number}", v, costs(rng)) for number, (u, v) in enumerate(pairs)]
    return edges, 0, rng.sample(range(1, size), rng.randint(1, min(2, size - 1)))


def least_cost(edges, start, goals, weight="cost"):
    """NetworkX's answer: `inf` with no path, and `-inf` with a negative cycle on the way."""
    graph = graph_of([e for e in edges if e[0] not in goals and e[3] < math.inf], start, goals)
    graph.add_edges_from(((goal, "sink") for goal in goals), cost=0)
    if not nx.has_path(graph, start, "sink"):
        return math.inf
    between = (nx.descendants(graph, start) & nx.ancestors(graph, "sink")) | {start, "sink"}
    try:
        return nx.bellman_ford_path_length(graph.subgraph(between), start, "sink", weight)
    except nx.NetworkXUnbounded:
        return -math.inf


def assert_walks(plan, edges, start, goals):
    """The plan leads from the start to its first goal, and its costs add up."""
    moves = {(source, action, target): cost for source, action, target, cost in edges}
    costs = [moves[step] for step in zip(plan.states, plan.actions, plan.states[1:], strict=False)]
    assert plan.states[0] == start
    assert [state in goals for state in plan.states] == [False] * len(costs) + [True]
    assert plan.costs == pytest.approx([sum(costs[:k]) for k in range(len(costs) + 1)])
    assert plan.cost == plan.costs[-1]


def cycle_costs(error, edges):
    """The costs along the cycle that an error names, which must be one of the graph's."""
    moves = {(source, action, target): cost for source, action, target, cost in edges}
    assert len(set(error.cycle)) == len(error.cycle)
    steps = zip(error.cycle, error.actions, error.cycle[1:] + error.cycle[:1], strict=True)
    return [moves[step] for step in steps]
