"""Tables of distances, the k cheapest paths, and the searches on arrays, beside NetworkX."""

import math
import pickle
import random
import sys
from fractions import Fraction
from itertools import islice

import networkx as nx
import numpy as np
import pytest

import graphplan as gp
from graphplan.engine import thresholds


@pytest.fixture(params=["graph", "arrays"])
def tier(request, monkeypatch):
    if request.param == "arrays":
        monkeypatch.setattr(thresholds, "CLASS_SIZED", 1)
        monkeypatch.setenv("GRAPHPLAN_KERNELS", "interpreted")


def random_graph(rng, unit=1, refunds=False, size=7):
    """With parallel edges, loops and free edges. Refunds come from heights, so no cycle gains."""
    graph = nx.MultiDiGraph()
    graph.add_nodes_from(range(size))
    height = [rng.randint(0, 5) * refunds for _ in graph]
    for name in range(rng.randint(size, 3 * size)):
        u, v = rng.randrange(size), rng.randrange(size)
        graph.add_edge(u, v, action=name, cost=(rng.randint(0, 3) + height[v] - height[u]) * unit)
    return graph


@pytest.mark.parametrize("refunds", [False, True])
@pytest.mark.parametrize("unit", [1, 0.25, Fraction(1, 3), 10**17 + 1])
def test_distances_are_those_of_networkx(tier, unit, refunds):
    rng = random.Random(0)
    for _ in range(25):
        graph = random_graph(rng, unit, refunds)
        known = dict(nx.all_pairs_bellman_ford_path_length(graph, "cost"))
        sources, targets = (rng.choices(range(7), k=rng.randint(0, 5)) for _ in "st")
        table = gp.distances(rng.choice([graph, gp.pack(graph, goal=3)]), sources, targets)
        assert (list(table.index), list(table.columns)) == (sources, targets)
        expected = [[known[s].get(t, math.inf) for t in targets] for s in sources]
        assert table.to_numpy().tolist() == expected


def test_distances_of_a_class_go_past_its_goal_and_before_its_start():
    class Ring:
        starting, destination = 1, 2

        def actions_from_state(self, state):
            return ["on"]

        def outcome_from_state_and_action(self, state, action):
            return state % 3 + 1, 10

        def is_end_state(self, state):
            return state == 2

    assert gp.distances(Ring(), [1, 0], [3, 0]).to_numpy().tolist() == [[20, math.inf], [30, 0]]
    assert gp.distances(Ring()).shape == gp.distances(Ring(), goals=[]).shape == (3, 3)
    assert gp.distances(Ring(), start=0).shape == (4, 4)
    assert gp.distances(gp.RomaniaProblem()).loc["Arad", "Urziceni"] == 418 + 85


def test_distances_name_what_is_wrong():
    roads = {"ab": {"cd": 1}}
    with pytest.raises(gp.InvalidModelError, match=r"sources=\['ab'\]"):
        gp.distances(roads, "ab")
    with pytest.raises(gp.InvalidModelError, match=r"start=.* in sources="):
        gp.distances(roads, start="ab")
    for ignored in {"goal": "cd"}, {"goals": ["cd"]}:
        with pytest.raises(gp.InvalidModelError, match="in targets="):
            gp.distances(roads, ["ab"], **ignored)
    with pytest.raises(gp.InvalidModelError, match="target 'ce'"):
        gp.distances(roads, ["ab"], ["ce"])
    with pytest.raises(gp.NegativeCycleError):
        gp.distances({"a": {"b": 1}, "b": {"a": -2}})
    with pytest.raises(gp.LimitError, match="fewer sources="):
        gp.distances(gp.MagicTramProblem(1, 20_000))
    with pytest.raises(gp.InvalidModelError, match="is an MDP"):
        gp.distances(gp.stay_or_quit())


@pytest.mark.parametrize("refunds", [False, True])
@pytest.mark.parametrize("unit", [1, Fraction(1, 3), 0.1])
def test_cheapest_paths_are_all_the_simple_paths_in_order(tier, unit, refunds):
    rng = random.Random(1)
    for _ in range(40):
        graph, goals = random_graph(rng, unit, refunds), rng.sample(range(7), rng.randint(1, 2))
        cost = {
            tuple(path): round(sum(graph.edges[edge]["cost"] for edge in path) / unit)
            for path in nx.all_simple_edge_paths(graph, 0, goals)
            if not any(edge[0] in goals for edge in path)
        }
        plans = gp.cheapest_paths(graph, 10_000, start=0, goals=goals)
        assert sorted(tuple(plan.edges) for plan in plans) == sorted(cost)
        first = gp.cheapest_paths(graph, 3, start=0, goals=goals)
        assert [round(plan.cost / unit) for plan in first] == sorted(cost.values())[:3]
        ties = {tuple(plan.edges) for plan in gp.cheapest_paths(graph, start=0, goals=goals)}
        assert ties == {path for path in cost if cost[path] == min(cost.values())}


def test_paths_that_tie_are_counted_and_too_many_are_refused():
    def across(side, **options):
        grid = gp.from_grid(costs=np.full((side, side), 0.1))
        return gp.cheapest_paths(grid, start=(0, 0), goal=(side - 1, side - 1), **options)

    assert len(across(6)) == math.comb(10, 5)
    assert len(across(40, k=5)) == 5
    with pytest.raises(gp.LimitError, match="k=10"):
        across(40)


def test_plans_are_a_result():
    plans = pickle.loads(pickle.dumps(gp.cheapest_paths(gp.RomaniaProblem(), 3)))
    assert plans.to_frame()["cost"].tolist() == [418, 450, 575]
    assert "Arad -> Sibiu -> Fagaras -> Bucharest" in gp.table(plans)
    assert gp.check(gp.RomaniaProblem(), plans[0])
    with pytest.raises(gp.InvalidModelError, match="number of paths"):
        gp.cheapest_paths(gp.RomaniaProblem(), 0)


def streets(seed, size):
    """Some are one-way, and the costs are in other units than the positions."""
    rng = random.Random(seed)
    graph = nx.DiGraph(nx.random_geometric_graph(size, math.sqrt(2.5 / size), seed=seed))
    graph.remove_edges_from([edge for edge in graph.edges if rng.random() < 0.1])
    for u, v, edge in graph.edges(data=True):
        length = math.dist(graph.nodes[u]["pos"], graph.nodes[v]["pos"])
        edge["cost"] = 1000 * length * rng.choice([1, 1, 1.5, 30])
    return graph


@pytest.mark.parametrize("search", [gp.a_star, gp.bidirectional_search])
@pytest.mark.parametrize("form", [gp.pack, lambda graph: graph])
def test_the_searches_on_arrays_find_the_cheapest_path(search, form):
    graph, rng = streets(0, 1200), random.Random(0)
    model = form(graph)
    for _ in range(15):
        start, *goals = rng.sample(range(1200), rng.choice([2, 2, 4]))
        known = nx.single_source_dijkstra_path_length(graph, start, weight="cost")
        plan = search(model, start=start, goals=goals)
        assert plan.cost == pytest.approx(min(known.get(g, math.inf) for g in goals), rel=1e-12)
        assert not plan or nx.path_weight(graph, plan.states, "cost") == plan.cost
        assert plan.method == search.__name__


@pytest.mark.parametrize("moves", [4, 8])
@pytest.mark.parametrize("spread", [0, 0.2, 3])
def test_a_star_on_a_grid_agrees_with_the_loop_on_the_graph(moves, spread):
    rng = np.random.default_rng(0)
    costs = np.where(rng.random((40, 40)) < 0.2, np.inf, rng.lognormal(0, spread, (40, 40)))
    grid = gp.from_grid(costs=costs, moves=moves)
    for _ in range(10):
        start, goal = grid.states.take(rng.integers(grid.state_count, size=2))
        problem = gp.load(grid, start=start, goal=goal)
        plan, slow = gp.a_star(problem), gp.a_star(problem, problem.heuristic)
        assert plan.order is None and slow.order is not None
        assert plan.cost == pytest.approx(slow.cost, rel=1e-12)
        assert plan.expanded <= gp.uniform_cost_search(problem).expanded + 20


def test_a_star_on_arrays_is_led_by_its_estimate_unless_the_user_has_one():
    graph = streets(1, 1200)
    question = {"start": 0, "goal": 1}
    led, blind = (f(gp.pack(graph), **question) for f in (gp.a_star, gp.uniform_cost_search))
    assert led and led.expanded < 0.8 * blind.expanded
    nx.set_node_attributes(graph, math.inf, "h")
    assert not gp.a_star(graph, **question) and not gp.a_star(gp.pack(graph, **question))


def test_many_sources_and_many_paths_on_a_larger_map():
    graph = streets(1, 1200)
    table = gp.distances(gp.pack(graph), range(8), range(20, 23))
    for source in range(8):
        known = nx.single_source_dijkstra_path_length(graph, source, weight="cost")
        assert table.loc[source].tolist() == pytest.approx(
            [known.get(t, math.inf) for t in table.columns]
        )
    paths = islice(nx.shortest_simple_paths(graph, 0, 20, "cost"), 6)
    expected = [nx.path_weight(graph, path, "cost") for path in paths]
    found = [plan.cost for plan in gp.cheapest_paths(graph, 6, start=0, goal=20)]
    assert found == pytest.approx(expected, rel=1e-12)


def test_ida_star_has_no_limit_while_it_meets_new_states(monkeypatch):
    monkeypatch.setattr("graphplan.search.frontier.MAX_STATES", 80_000)
    monkeypatch.setattr(sys.modules[gp.ida_star.__module__], "MANY_STATES", 1_000)
    puzzle = gp.SlidingPuzzle()
    plan = gp.ida_star(puzzle, lambda state: 0.9 * puzzle.heuristic(state) // 1)
    assert (plan.cost, plan.generated > 80_000) == (31, True)
    with pytest.raises(gp.LimitError, match="more than 80,000 paths"):
        gp.ida_star(nx.grid_2d_graph(9, 9), lambda _: 0, start=(0, 0), goal=(8, 8), weight=None)


ROADS = {"a": {"b": 1, "c": 5}, "b": {"c": 2}}


def test_a_column_of_distances_is_a_heuristic():
    grid = gp.load(gp.from_grid(costs=np.ones((3, 3))), start=(0, 0), goal=(2, 2))
    ahead = gp.distances(grid, targets=[(2, 2)]).iloc[:, 0]
    for search in (gp.a_star, gp.ida_star, gp.solve):
        plan = search(grid, heuristic=ahead)
        assert (plan.cost, plan.expanded) == (4, 5)


def test_one_cell_in_place_of_a_list_is_shown_in_a_list():
    grid = gp.from_grid(costs=np.ones((3, 3)))
    with pytest.raises(gp.InvalidModelError, match=r"as in sources=\[\(0, 1\)\]"):
        gp.distances(grid, (0, 1))
    assert gp.distances(grid, ((0, 1),), [(2, 2)]).to_numpy().tolist() == [[3]]


def test_any_number_of_paths_may_be_asked_for():
    assert [plan.cost for plan in gp.cheapest_paths(ROADS, 10**30, start="a", goal="c")] == [3, 5]


def test_states_that_a_heuristic_rules_out_are_not_called_out_of_reach():
    plan = gp.a_star(ROADS, {"a": 0, "b": math.inf, "c": math.inf}, start="a", goal="c")
    assert repr(plan).endswith("the search reached only 'a'")


def test_solve_says_to_leave_out_a_heuristic_beside_a_negative_cost():
    edges, ends = [("s", "g", 2), ("s", "a", 5), ("a", "g", -4)], {"start": "s", "goal": "g"}
    with pytest.raises(gp.InvalidModelError, match="solve with no method or heuristic"):
        gp.solve(edges, heuristic=lambda state: 0, **ends)
    assert gp.solve(edges, **ends).cost == 1


@pytest.mark.parametrize("search", [gp.a_star, gp.ida_star])
def test_only_the_built_in_puzzle_has_its_heuristic_unchecked(search):
    class Careless(gp.SlidingPuzzle):
        def heuristic(self, state):
            return None

    board = (1, 2, 3, 4, 5, 6, 0, 7, 8)
    assert search(gp.SlidingPuzzle(board)).cost == 2
    assert search(gp.SlidingPuzzle(board), goal=(0, 2, 3, 1, 5, 6, 4, 7, 8)).cost == 2
    assert not search(gp.SlidingPuzzle(board), goals=[], depth_limit=2)
    with pytest.raises(gp.InvalidModelError, match="the heuristic gives None"):
        search(Careless(board))


def test_a_grid_names_its_wall_or_negative_cell_as_the_fault():
    grid = gp.from_grid(costs=[[1, math.inf], [-0.5, 1]])
    with pytest.raises(gp.InvalidModelError, match=r"the start \(0, 1\) is a wall"):
        gp.solve(grid, start=(0, 1), goal=(1, 1))
    with pytest.raises(gp.InvalidModelError, match="a_star cannot take negative costs"):
        gp.a_star(grid, start=(0, 0), goal=(1, 1))


@pytest.mark.parametrize("rows", [2, 400])
def test_the_way_to_another_goal_may_cross_the_isles_own_destination(rows):
    isle = gp.SwampIsleProblem(rows, 3, (0, 0), (0, 1), [(1, 1)])
    assert gp.distances(isle, [(0, 0), (0, 1)], [(0, 2)]).to_numpy().tolist() == [[2], [1]]
    assert gp.solve(isle, goal=(0, 2)).cost == gp.cheapest_paths(isle, goal=(0, 2))[0].cost == 2
    assert gp.solve(isle).cost == 1
    assert isle.actions_from_state((0, 1)) == set()


def test_another_goal_frees_the_destination_of_the_slippery_isle():
    isle = gp.MDPSwampIsle(1, 3, (0, 1), [], fail_probability=0)
    assert gp.solve(isle, goal=(0, 2)).values == {(0, 0): -2, (0, 1): -1, (0, 2): 0}
