"""Every convention, against the exam cases and against a plain search over whole paths."""

import json
import pickle
import random
import sys
import tracemalloc
from itertools import product

import networkx as nx
import pytest

import graphplan as gp
from graphplan.search import frontier
from graphplan.search.traces import frontiers
from graphplan.study.methods import find_method
from tests.search import whole_paths
from tests.search.models import Counting
from tests.support import CASES


def backwards(state):
    return -ord(state)


TIES = "oldest", "alphabetical", "path", backwards
CONVENTIONS = list(
    product(TIES, ["dominated", "closed", "path", "none"], ["expand", "generate"], [None, 2, 4])
)


def run(method, edges, h, **convention):
    graph, found = nx.DiGraph(), find_method(method)
    graph.add_nodes_from("SG")
    graph.add_weighted_edges_from(edges)
    heuristic = {"heuristic": h} if found.takes("heuristic") else {}
    return found.function(graph, start="S", goal="G", **heuristic, **convention)


def random_exam(rng):
    """Small costs and estimates, so that priorities often tie."""
    pairs = rng.sample(list(product("SABCDE", "SABCDEG")), rng.randint(7, 14))
    edges = [(u, v, rng.randint(0, 3)) for u, v in pairs if (u, v) != ("S", "G")]
    return edges, {state: rng.randint(0, 4) for state in "SABCDE"} | {"G": 0}


@pytest.mark.parametrize("case", json.loads((CASES / "exam.json").read_text()))
def test_the_exam_cases(case):
    for answer in case["answers"]:
        convention = {"ties": answer["ties"], "prune": answer["prune"]}
        plan = run(answer["method"], case["edges"], case["heuristic"], **convention)
        found = "".join(plan.order), "".join(plan.states), plan.cost
        assert found == (answer["order"], answer["path"], answer["cost"]), answer


@pytest.mark.parametrize("method", ["ucs", "astar", "greedy", "bfs", "dfs", "ids", "ida"])
def test_every_convention_is_that_of_a_plain_search(method):
    rng, compared = random.Random(method), 0
    for convention in CONVENTIONS * 8:
        if method == "ida" and convention[1] in ("dominated", "closed"):
            continue
        edges, h = random_exam(rng)
        if method in ("ids", "ida"):
            plain = whole_paths.deepening if method == "ids" else whole_paths.ida
            expected = plain(edges, h, *convention)
        else:
            expected = whole_paths.search(edges, h, method, *convention, most=40)
        if expected is not None:
            names = "ties", "prune", "goal_test", "depth_limit"
            plan = run(method, edges, h, **dict(zip(names, convention, strict=True)), trace=True)
            if method == "ids" and not plan:  # It leaves out the rounds that can meet nothing new.
                expected = expected[0][: len(plan.order)], expected[1]
            assert (plan.order, plan.states) == expected, (edges, h, convention)
            assert plan.order == [step.state for step in plan.trace]
            # A table of steps shows as the head of each frontier what the next step takes.
            for waiting, step in zip(frontiers(plan.trace), plan.trace[1:], strict=False):
                if step.node.depth and convention[2] == "expand":
                    assert waiting[0] is step.node
            compared += 1
    assert compared > 250


@pytest.mark.parametrize("method", ["ucs", "astar"])
def test_the_default_loop_is_the_general_one(method):
    rng = random.Random(method)
    for _ in range(300):
        exam = random_exam(rng)
        quick, general = run(method, *exam), run(method, *exam, trace=True)
        for name in ("states", "costs", "order", "expanded", "generated", "largest_frontier"):
            assert getattr(quick, name) == getattr(general, name), (name, exam)


@pytest.mark.parametrize("method", ["bfs", "dfs", "ids"])
@pytest.mark.parametrize("prune", ["dominated", "path", "none"])
def test_a_depth_limit_loses_no_path_within_it(method, prune):
    rng = random.Random(0)
    for _ in range(60):
        edges, h = random_exam(rng)
        steps = len(run("bfs", edges, h).actions)
        assert bool(run(method, edges, h, prune=prune, depth_limit=3)) == (0 < steps <= 3)


@pytest.mark.parametrize("method", ["ucs", "astar", "greedy", "bfs", "dfs", "ida"])
@pytest.mark.parametrize("cost", [0, 1])
def test_tree_search_on_a_cycle_shows_the_loop(method, cost, monkeypatch):
    monkeypatch.setattr(frontier, "LONGEST_STALL", 10_000)
    exam = [("S", "A", cost), ("A", "B", cost), ("B", "A", cost)], dict.fromkeys("SAB", 0)
    with pytest.raises(gp.LimitError, match="going round A -> B -> A") as caught:
        run(method, *exam, prune="none")
    advice = caught.value.options[0]
    assert run(method, *exam, **{advice.name: advice.value}).order[-3:] == ["S", "A", "B"]


def test_tree_search_on_many_cycles_stops_after_little_work():
    asked = []

    class Ring(Counting):
        def outcome_from_state_and_action(self, state, action):
            asked.append(state)
            return (state + len(action)) % 7, 1

    with pytest.raises(gp.LimitError, match="going round"):
        gp.depth_first_search(Ring(-1), prune="none")
    assert len(asked) < 5_000


@pytest.mark.parametrize("search", [gp.iterative_deepening_search, gp.ida_star])
def test_deepening_on_an_endless_line_stops(search):
    class Line(Counting):
        def actions_from_state(self, state):
            return ["add"]

        def heuristic(self, state):
            return 0

    with pytest.raises(gp.LimitError, match="more than 500 paths"):
        search(Line(0), max_states=500)


@pytest.mark.parametrize("prune", ["dominated", "closed"])
def test_ida_star_says_why_it_refuses(prune):
    with pytest.raises(gp.InvalidModelError, match="remembers only the current path"):
        gp.ida_star(gp.RomaniaProblem(), prune=prune)


def test_ida_star_keeps_little(monkeypatch):
    monkeypatch.setattr(sys.modules[gp.ida_star.__module__], "MOST_LISTED", 10)
    puzzle = gp.SlidingPuzzle((8, 1, 3, 4, 0, 2, 7, 6, 5))
    gp.ida_star(puzzle)
    tracemalloc.start()
    plan = gp.ida_star(puzzle, lambda state: puzzle.heuristic(state) // 4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (plan.cost, plan.order) == (gp.a_star(puzzle).cost, None)
    assert plan.largest_frontier <= 3 * plan.cost
    assert peak < 20 * plan.expanded


def test_a_deep_trace_can_be_pickled():
    plan = gp.depth_first_search(nx.path_graph(3000), start=0, goal=2999, weight=None, trace=True)
    assert len(pickle.loads(pickle.dumps(plan)).trace[-1].node.lineage()) == 3000


@pytest.mark.parametrize(
    "keywords", [{"ties": "newest"}, {"prune": None}, {"goal_test": 1}, {"depth_limit": -1}]
)
def test_an_unknown_convention(keywords):
    with pytest.raises(gp.InvalidModelError, match="must be"):
        gp.breadth_first_search(gp.RomaniaProblem(), **keywords)


@pytest.mark.parametrize("prune", ["dominated", "closed", "path", "none"])
def test_deepening_finds_the_fewest_steps_whatever_it_prunes(prune):
    rng = random.Random(0)
    for _ in range(60):
        edges = [(u, v, 1) for u in range(9) for v in range(u + 1, min(u + 3, 9))]
        rng.shuffle(edges)
        assert gp.iterative_deepening_search(edges, start=0, goal=8, prune=prune).cost == 4
