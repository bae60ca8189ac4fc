"""Protocols, graphs and the packed form say the same thing, in every process."""

import copy
import os
import pickle
import random
import subprocess
import sys
from dataclasses import dataclass

import networkx as nx
import numpy as np
import pytest

import graphplan as gp
from graphplan.core.sorting import stable_sorted
from graphplan.engine.edges import strong_components
from graphplan.engine.rows import starts_from
from tests.support import built_in, contents


@dataclass(frozen=True)
class Stairs(gp.StateProblem[int]):
    starting: int
    destination: int

    def actions_from_state(self, state: gp.State) -> set[gp.Action]:
        return {1, 2}

    def outcome_from_state_and_action(self, state: int, action: gp.Action) -> gp.Outcome[int]:
        return state + action, 1 + action

    def is_end_state(self, state: int) -> bool:
        return state >= 6


@dataclass(frozen=True)
class Coin(gp.MDPProblem[str]):
    prize: float

    @property
    def states(self) -> set[str]:
        return {"playing", "won"}

    def actions_from_state(self, state):
        return {"toss"}

    def outcomes_from_state_and_action(self, state, action) -> gp.Outcomes[str]:
        return {"won": (0.5, self.prize), "playing": (0.5, -1)}

    def is_end_state(self, state):
        return state == "won"


def test_frozen_dataclasses_can_inherit_from_the_protocols():
    assert tuple(gp.solve(Stairs(0, destination=99))) == (9, [0, 2, 4, 6], [2, 2, 2])
    assert gp.solve(Coin(5)).values == {"playing": 4, "won": 0}


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_a_users_graph_is_read_and_left_as_it_was(kind):
    graph = kind([("a", "b", {"weight": 2}), ("b", "c", {"weight": 3, "action": "bus"})])
    before = copy.deepcopy(graph)
    assert tuple(gp.solve(graph, start="a", goal="c")) == (5, ["a", "b", "c"], ["b", "bus"])
    assert bool(gp.solve(graph, start="c", goal="a")) != graph.is_directed()
    assert nx.utils.graphs_equal(graph, before)


def test_an_edit_to_the_graph_counts():
    graph = gp.to_graph(built_in("tram"))
    assert gp.solve(graph).cost == nx.shortest_path_length(graph, 2, 13, weight="cost") == 6
    graph[12][13]["walk"]["cost"] = 9
    assert gp.solve(graph).cost == 14


def test_the_action_attribute_counts_when_keys_are_lost(tmp_path):
    nx.write_graphml(gp.to_graph(gp.stay_or_quit()), tmp_path / "game.graphml")
    graph = nx.read_graphml(tmp_path / "game.graphml", force_multigraph=True)
    assert contents(graph)[1] == contents(gp.stay_or_quit())[1]


def test_repeated_outcomes_merge_and_impossible_ones_go():
    graph = nx.MultiDiGraph()
    for target, chance, reward in [("b", 0.25, 8), ("b", 0.5, 0), ("a", 0, 5), ("b", 0.25, 0)]:
        graph.add_edge("a", target, action="go", probability=chance, reward=reward)
    for form in (graph, gp.pack(graph)):
        edges = gp.to_graph(form).edges(data=True)
        assert {(to, e["probability"], e["reward"]) for _, to, e in edges} == {
            ("b", 0.25, 8),
            ("b", 0.75, 0),
        }


def test_any_values_sort_the_same_from_any_order():
    items = [3, 2.5, "b", "a", (1, "x"), (1, 2), None, frozenset("ab"), frozenset("c"), Coin(1)]
    for seed in range(20):
        assert stable_sorted(random.Random(seed).sample(items, len(items))) == stable_sorted(items)


@pytest.mark.parametrize("seed", range(30))
def test_the_component_kernel_agrees_with_networkx(seed):
    graph = nx.gnm_random_graph(40, 30 + 2 * seed, seed, directed=True)
    targets = np.array([target for _, target in graph.edges], np.uint32)
    order, starts = strong_components(
        starts_from([graph.out_degree(state) for state in graph]), targets
    )
    parts = [frozenset(part.tolist()) for part in np.split(order, starts[1:-1])]
    assert set(parts) == set(map(frozenset, nx.strongly_connected_components(graph)))
    place = {state: number for number, part in enumerate(parts) for state in part}
    assert all(place[source] >= place[target] for source, target in graph.edges)


SCRIPT = """
import sys
import graphplan as gp
class Words:
    states = {"ant", "bee", "cat", frozenset("ab"), ("d", 1), "end"}
    def actions_from_state(self, state): return {"left", "right", frozenset("xy"), 3}
    def outcomes_from_state_and_action(self, state, action):
        return {target: (1 / 6, -1) for target in self.states}
    def is_end_state(self, state): return state == "end"
policy, values = gp.solve(Words())
print([sorted(x) if isinstance(x, frozenset) else x for x in [*values, *policy.values()]])
print([value.hex() for value in values.values()])
print(gp.solve(gp.MDPSwampIsle(3, 4, (2, 3), [(1, 1)], 0.2)))
print(sorted({"matplotlib", "scipy", "numba", "pygraphviz"} & set(sys.modules)))
"""


def test_hashes_change_nothing_and_small_models_load_nothing_heavy():
    environment = {name: text for name, text in os.environ.items() if name != "GRAPHPLAN_KERNELS"}
    [output] = {
        subprocess.check_output(
            [sys.executable, "-c", SCRIPT], env=environment | {"PYTHONHASHSEED": seed}, text=True
        )
        for seed in "123"
    }
    assert output.endswith("[]\n")


def test_read_as_an_mdp_edges_of_one_name_stay_apart():
    graph = nx.MultiDiGraph([("s", "g", {"cost": cost}) for cost in (5, 1, 7, float("inf"))])
    assert gp.evaluate_policy(graph, {"s": "g"}, goal="g")["s"] == -1
    graph = nx.DiGraph()
    graph.add_weighted_edges_from([("s", "g", 5), ("s", "m", 1), ("m", "g", 100)], action="bus")
    policy, values = gp.value_iteration(graph, goal="g")
    assert (policy, values["s"]) == ({"s": ("bus", "g"), "m": "bus"}, -5)
    assert gp.evaluate_policy(graph, dict(policy), goal="g") == values


@dataclass(frozen=True)
class Ring:
    """Eight places in a circle. The short way from 0 to 2 leads through the goal."""

    starting: int = 0

    def is_end_state(self, place):
        return place == 1

    def actions_from_state(self, place):
        return [1, -1]

    def outcome_from_state_and_action(self, place, step):
        return (place + step) % 8, 1


@pytest.mark.parametrize(
    ("model", "beyond"), [(Ring(), 2), (gp.SwampIsleProblem(3, 3, (0, 0), (0, 1)), (0, 2))]
)
def test_a_class_that_was_packed_as_far_as_its_goal_is_not_asked_the_way_past_it(model, beyond):
    packed = gp.pack(model)
    for asked in packed, gp.pack(packed, weight=None), pickle.loads(pickle.dumps(packed)):
        with pytest.raises(gp.InvalidModelError, match=r"only as far as its goal .* goals=\[\]"):
            gp.solve(asked, goal=beyond)
        with pytest.raises(gp.InvalidModelError, match="only as far as its goal"):
            gp.distances(asked)
    assert gp.solve(model, goal=beyond).cost == 2
    assert gp.solve(gp.pack(model, goals=[]), goal=beyond).cost == 2
    assert gp.solve(packed, goals=[beyond, *gp.load(model).goals]).cost == 1
    assert gp.solve(packed, start=beyond).cost == 1


def test_a_packed_class_whose_goal_has_no_moves_serves_other_goals():
    class Closed(Ring):
        def actions_from_state(self, place):
            return [] if place == 1 else [1, -1]

    class Silent(Ring):
        def actions_from_state(self, place):
            assert place != 1
            return [1, -1]

    assert gp.solve(gp.pack(Closed()), goal=2).cost == gp.solve(Closed(), goal=2).cost == 6
    assert gp.solve(gp.pack(Silent()), goal=2).cost == 6


def test_a_plan_on_a_multigraph_without_edges_pickles():
    graph = nx.MultiDiGraph()
    graph.add_nodes_from("ab")
    plan = pickle.loads(pickle.dumps(gp.solve(graph, start="a", goal="a")))
    assert plan.states == ["a"] and list(plan.problem.states) == ["a", "b"]
