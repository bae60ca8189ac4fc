"""The case files and the course's answers, through each input form."""

import math
import os
import subprocess
import sys

import networkx as nx
import pytest

import graphplan as gp
from tests.search.models import FORMS, cycle_costs
from tests.support import COURSE, built_in, load_cases

CASES = load_cases("search")
COURSE_PROBLEMS = {
    "tram_2_13": gp.MagicTramProblem(2, 13),
    "tram_2_101": gp.MagicTramProblem(2, 101),
    "tram_1_4": gp.MagicTramProblem(1, 4),
    "isle_from_0,0": built_in("isle"),
    "isle_from_0,1": built_in("isle", starting=(0, 1)),
}


def a_star(model):
    return gp.a_star(model, lambda state: 0)


def assert_solves(search, model, case):
    if search is gp.dynamic_programming and not case["acyclic"]:
        with pytest.raises(gp.CycleError):
            search(model)
    elif "error" in case:
        with pytest.raises(gp.NegativeCycleError) as caught:
            search(model)
        assert sum(cycle_costs(caught.value, case["edges"])) < 0
    else:
        cost, states, actions = plan = search(model)
        states = [list(state) if isinstance(state, tuple) else state for state in states]
        assert cost == float(case["cost"])
        assert bool(plan) == (cost < math.inf)
        no_path = [{"states": [], "actions": []}]
        assert {"states": states, "actions": actions} in (case["optimal_paths"] or no_path)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", CASES)
def test_case(name, form):
    case = CASES[name]
    model = FORMS[form](case["edges"], case["start"], case["goals"])
    for search in (gp.solve, gp.bellman_ford, gp.dynamic_programming):
        assert_solves(search, model, case)
    meets_refund = any(cost < 0 and u not in case["goals"] for u, _, _, cost in case["edges"])
    for search in (gp.uniform_cost_search, a_star):
        if not meets_refund:
            assert_solves(search, model, case)
        elif form != "protocol":
            with pytest.raises(gp.InvalidModelError, match="cannot take negative costs"):
                search(model)


def explored(problem):
    return type("Explored", (type(problem),), {})(
        **{name: getattr(problem, name) for name in problem.__dataclass_fields__}
    )


@pytest.mark.parametrize("form", [lambda problem: problem, explored, gp.to_graph, gp.pack])
@pytest.mark.parametrize("name", COURSE["search"])
def test_course(name, form):
    searches = gp.solve, gp.uniform_cost_search, gp.a_star, gp.bellman_ford, gp.dynamic_programming
    for search in searches:
        assert_solves(search, form(COURSE_PROBLEMS[name]), COURSE["search"][name])


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_each_graph_class_and_its_views(kind):
    graph = kind()
    graph.add_weighted_edges_from([("a", "b", 1), ("b", "c", 1), ("a", "c", 5), ("c", "d", 1)])
    before = graph.copy()
    assert tuple(gp.solve(graph, start="a", goal="c")) == (2, ["a", "b", "c"], ["b", "c"])
    assert gp.solve(graph, start="a", goal="c", weight=None).cost == 1
    assert gp.solve(graph, start="c", goal="a").cost == (math.inf if graph.is_directed() else 2)
    assert gp.solve(graph.subgraph("dca"), start="a", goal="d").cost == 6
    assert nx.utils.graphs_equal(graph, before)


def test_florentine_families():
    graph = nx.florentine_families_graph()
    plan = gp.solve(graph, start="Pazzi", goal="Lamberteschi", weight=None)
    assert plan.cost == nx.shortest_path_length(graph, "Pazzi", "Lamberteschi")


def test_the_isle_cycle_is_explained():
    with pytest.raises(gp.CycleError) as caught:
        gp.dynamic_programming(built_in("isle"))
    assert (caught.value.cycle, caught.value.actions) == ([(0, 0), (1, 0)], ["S", "N"])
    assert str(caught.value) == (
        "dynamic programming needs a graph without cycles, but (0, 0) -S-> (1, 0) -N-> (0, 0). "
        "The cost from (0, 0) waits on the cost from (1, 0), which waits on (0, 0), so neither is "
        "ever cached. Use uniform_cost_search, or draw(error) to see it."
    )


def test_a_tram_line_of_a_million_stops():
    # Backwards, the best way halves wherever it can, and walking from 1 to 3 costs 2.
    stop, cost = 1_000_000, 0
    while stop > 3:
        stop, cost = (stop - 1, cost + 1) if stop % 2 else (stop // 2, cost + 2)
    tram = gp.MagicTramProblem(1, 1_000_000)
    assert gp.dynamic_programming(tram).cost == gp.solve(tram).cost == cost + stop - 1


TIED = """
import sys
import graphplan as gp

class Letters:
    starting = frozenset()
    def actions_from_state(self, state): return set("abcd") - state
    def outcome_from_state_and_action(self, state, action): return state | {action}, 1
    def is_end_state(self, state): return len(state) == 3
    def heuristic(self, state): return 3 - len(state)

for method in "ucs astar dp bf bfs dfs greedy".split():
    print(gp.solve(Letters(), method=method))
print(gp.explain(Letters()), gp.explain(gp.RomaniaProblem()), "numba" in sys.modules)
"""


def test_answers_ignore_the_hash_seed_and_never_load_numba():
    def run(seed):
        environment = {**os.environ, "PYTHONHASHSEED": seed, "GRAPHPLAN_KERNELS": ""}
        return subprocess.check_output([sys.executable, "-c", TIED], env=environment, text=True)

    output = run("1")
    assert output == run("2")
    assert output.endswith("False\n")
