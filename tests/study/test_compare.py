import itertools
import math
import pickle
import subprocess
import sys
import types

import networkx as nx
import pytest

import graphplan as gp
from graphplan.study import trials
from graphplan.study.methods import METHODS, Method
from tests.support import built_in

ISLE, GAME = built_in("isle"), gp.stay_or_quit()
OPTIMAL = ["uniform_cost_search", "a_star", "bellman_ford", "networkx_dijkstra"]


class Endless:
    starting, destination = 1, 10

    def actions_from_state(self, state):
        return ["add", "double"]

    def outcome_from_state_and_action(self, state, action):
        return (state + 1 if action == "add" else 2 * state), 1

    def is_end_state(self, state):
        return state == 10

    def heuristic(self, state):
        return int(state != 10)


def test_searches_on_the_romania_map():
    comparison = gp.compare(built_in("romania"))
    assert comparison.optimum == 418
    assert [(comparison[name].value, comparison[name].gap) for name in OPTIMAL] == [(418, 0)] * 4
    assert (comparison["greedy_search"].value, comparison["greedy_search"].gap) == (450, 32)
    assert comparison["a_star"].work < comparison["uniform_cost_search"].work
    assert comparison["networkx_dijkstra"].work == comparison["uniform_cost_search"].work
    assert all(run.seconds > 0 for run in comparison if not run.error)
    assert [step.state for step in comparison["a_star"].result.trace][:2] == ["Arad", "Sibiu"]


def test_a_method_that_does_not_apply_has_the_reason_in_its_row():
    comparison = gp.compare(ISLE)
    run = comparison["dynamic_programming"]
    assert run.value is None
    assert "(0, 0) -S-> (1, 0) -N-> (0, 0)" in run.error
    assert "-S->" in repr(comparison)
    assert repr(comparison).count("dynamic_programming") == 1
    assert run.error in dict(comparison.as_table().columns())["note"]


def test_negative_costs_leave_the_methods_that_allow_them():
    graph = nx.DiGraph()
    graph.add_weighted_edges_from([("s", "g", 1), ("s", "a", 2), ("a", "g", -3)])
    comparison = gp.compare(graph, start="s", goals=iter("g"))
    assert comparison.optimum == comparison["dynamic_programming"].value == -1
    assert comparison["breadth_first_search"].gap == 2
    for name in ("uniform_cost_search", "networkx_dijkstra"):
        assert "negative" in comparison[name].error
    assert "no heuristic" in comparison["greedy_search"].error


def test_networkx_takes_the_cheapest_of_parallel_edges_to_the_nearest_goal():
    graph = nx.MultiDiGraph()
    graph.add_weighted_edges_from([(0, 1, 5), (0, 1, 2), (0, 1, 7), (0, 2, 3), (1, 2, 0)])
    run = gp.compare(graph, start=0, goals=[2, 1], methods=["networkx-dijkstra"]).runs[0]
    assert (run.value, run.result.states) == (2, [0, 1])


def test_no_path_is_no_excess():
    comparison = gp.compare(nx.empty_graph(2), start=0, goal=1, heuristic=lambda state: 0)
    assert {(run.value, run.gap) for run in comparison} == {(math.inf, 0)}


def test_an_endless_problem_is_searched_as_it_is():
    comparison = gp.compare(Endless(), max_states=200)
    assert comparison.optimum == comparison["a_star"].value == 4
    for name in ("dynamic_programming", "networkx_dijkstra"):
        assert "may be endless" in comparison[name].error


@pytest.mark.parametrize("estimate", [math.nan, "far", None])
def test_a_bad_heuristic_is_named_with_its_state(estimate):
    comparison = gp.compare(ISLE, heuristic=lambda cell: estimate if cell == (1, 0) else 0)
    assert f"{estimate!r} for state (1, 0)" in comparison["a_star"].error
    assert comparison["uniform_cost_search"].value == 24


def test_searches_of_your_own_are_checked():
    def walk(problem):
        assert isinstance(problem, gp.MagicTramProblem)
        return 11, list(range(2, 14)), ["walk"] * 11

    extra = {
        "walk": walk,
        "boast": lambda problem: (1, *walk(problem)[1:]),
        "fly": lambda problem: (1, [2, 13], ["fly"]),
        "stop short": lambda problem: (1, [2, 3], ["walk"]),
        "give up": lambda problem: (math.inf, [], []),
        "mumble": lambda problem: 6,
        "crash": lambda problem: 1 / 0,
        "a_star": gp.a_star,
    }
    comparison = gp.compare(built_in("tram"), methods=["astar"], extra=extra)
    assert [run.gap for run in comparison] == [0, 5, 5, None, None, math.inf, None, None, 0]
    wrong = [run.method for run in comparison if run.status == "wrong"]
    assert wrong == ["boast", "fly", "stop short", "give up"]
    assert comparison["boast"].error == "it gave the cost of its path as 1"
    assert "fly" in comparison["fly"].error
    assert comparison["stop short"].error
    assert comparison["mumble"].error == (
        "it returned 6; it must return a list of states, or (cost, states, actions)."
    )
    assert comparison["crash"].error == "ZeroDivisionError: division by zero"
    assert comparison["a_star (yours)"].work == comparison["a_star"].work
    listed = gp.compare(built_in("tram"), methods=[], extra=[walk, walk])
    assert [run.method for run in listed] == ["walk", "walk 2"]


def test_methods_for_an_mdp():
    comparison = gp.compare(built_in("gridworld"), 0.8)
    assert comparison.optimum == pytest.approx(-1.0558, abs=1e-4)
    for name in ("value_iteration", "policy_iteration", "in_place_sweeps"):
        assert comparison[name].gap < 2e-6
        assert comparison[name].loss == 0
    assert comparison["in_place_sweeps"].work < comparison["value_iteration"].work
    assert 1e-4 < comparison["q_learning"].gap < 0.3
    assert "another question" in comparison["backward_induction"].error


def test_the_curve_of_the_sweeps_is_the_textbooks():
    # From zero the game's value goes 10, 11, 35/3 on its way to 13.
    curve = gp.compare(GAME, methods=["vi"]).runs[0].curve
    assert [work for work, _ in curve[:3]] == [3, 6, 9]
    assert [error for _, error in curve[:3]] == pytest.approx([3, 2, 4 / 3])


def test_sweeps_that_crawl_say_so():
    leak = {"s": {"wait": {"s": (1 - 1e-6, 0), "end": (1e-6, 1)}}, "end": {}}
    [run] = gp.compare(leak, methods=["vi"])
    assert run.value == pytest.approx(1)
    assert run.curve[-2][1] > 0.99
    assert run.error.startswith("finished by")


def test_solvers_of_your_own_get_the_discount_and_are_checked():
    seen = []

    def timid(mdp, discount):
        seen.append(discount)
        return {"in": "quit"}, {"in": 10.5}

    extra = {"timid": timid, "blank": lambda mdp: ({}, {}), "half": lambda mdp: {"in": "stay"}}
    comparison = gp.compare(GAME, 0.9, methods=[], extra=extra)
    best = 13 / 3 / (1 - 0.9 * 2 / 3)
    assert seen == [0.9]
    assert comparison["timid"].gap == pytest.approx(best - 10.5)
    assert comparison["timid"].loss == pytest.approx(best - 10)
    assert "the value None to state 'in'" in comparison["blank"].error
    assert "must return policy, values" in comparison["half"].error


def test_infinite_and_undefined_values():
    endless = gp.compare({"s": {"earn": {"s": (1, 1)}}}, methods=["vi", "in_place_sweeps"])
    assert [run.gap for run in endless] == [0, 0]
    assert all("finished by" in run.error for run in endless)
    swing = {"a": {"go": {"b": (1, 1)}}, "b": {"go": {"a": (1, -1)}}}
    comparison = gp.compare(swing, methods=["vi", "pi"])
    assert comparison.optimum is None
    assert all("undefined" in run.error for run in comparison)


def test_a_large_mdp_leaves_out_the_classroom_methods_unless_they_are_named(monkeypatch):
    monkeypatch.setattr(sys.modules["graphplan.study.entrants"], "MOST_SAMPLED_EDGES", 2)
    assert "methods=" in gp.compare(GAME)["q_learning"].error
    assert gp.compare(GAME, methods=["q_learning"])["q_learning"].loss == 0


def test_the_clock_covers_the_call_and_nothing_else(monkeypatch):
    now = [0]
    monkeypatch.setattr(trials, "perf_counter", lambda: now[0])

    class Slow(Endless):
        def is_end_state(self, state):
            now[0] += 1
            return state == 10

    def mine(problem):
        now[0] += 1000
        return [1, 2, 4, 5, 10]

    assert gp.compare(Slow(), methods=[], extra=[mine], max_states=200)["mine"].seconds == 1000


def test_time_spent_on_compiling_is_left_out(monkeypatch):
    import numba
    from numba.core import event

    now, seen = [0], []
    monkeypatch.setattr(trials, "perf_counter", lambda: now[0])
    monkeypatch.setattr(event, "timer", lambda: now[0])

    class Slowly(event.Listener):
        def on_start(self, started):
            seen.append(started)
            now[0] += 50

        def on_end(self, ended):
            pass

    def mine(tram):
        with event.install_listener("numba:compile", Slowly()):
            work = numba.njit(lambda: 2)()
        now[0] += work
        return list(range(2, 14))

    assert gp.compare(built_in("tram"), methods=[], extra=[mine])["mine"].seconds == 2
    assert seen


def test_no_timed_call_imports_or_compiles():
    code = """
import sys
import graphplan as gp
from graphplan.study import trials
from numba.core.event import install_recorder
marks = []
with install_recorder("numba:compiler_lock") as recorder:
    trials.perf_counter = lambda: marks.append((len(sys.modules), len(recorder.buffer))) or 0
    isle = gp.MDPSwampIsle(12, 12, (11, 11), fail_probability=0.2)
    gp.compare(isle, 0.9, methods=["lp", "vi"], extra=[gp.policy_iteration])
    swamp = gp.pack(gp.SwampIsleProblem(150, 150, (0, 0), (149, 149)))
    gp.compare(swamp, methods=[], extra=[lambda model: gp.a_star(model)])
assert len(marks) == 8 and marks[::2] == marks[1::2], marks
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("model", [built_in("tram"), GAME, gp.pack(ISLE), gp.load(ISLE)])
def test_built_in_methods_and_your_own_get_the_same_object(model, monkeypatch):
    seen = []

    def spy(given):
        seen.append((type(given), sorted(vars(given))))
        return gp.solve(given)

    kind = gp.load(model).kind
    monkeypatch.setitem(METHODS, "spy", Method(spy, "s", kind, "the best"))
    assert [run.gap for run in gp.compare(model, methods=["spy"], extra=[spy])] == [0, 0]
    assert seen[0] == seen[1]
    assert seen[0][0] is type(model)


def test_the_calls_of_your_own_search_are_counted():
    class Careful(Endless):
        def outcome_from_state_and_action(self, state, action):
            assert action in self.actions_from_state(state)
            return super().outcome_from_state_and_action(state, action)

    def breadth_first(problem):
        for path in (paths := [[problem.starting]]):
            if problem.is_end_state(path[-1]):
                popped.append(paths.index(path))
                return path
            for action in problem.actions_from_state(path[-1]):
                paths.append([*path, problem.outcome_from_state_and_action(path[-1], action)[0]])
        return None

    popped, model = [], Careful()
    [run] = gp.compare(model, methods=[], extra=[breadth_first], max_states=200)
    assert (run.status, run.value, run.expanded, run.work) == ("solved", 4, *popped, 2 * popped[0])
    assert vars(model) == {}


def test_the_outcomes_that_your_own_solver_asks_for_are_counted():
    def sweeps(mdp):
        value = 0
        for _ in range(50):
            outcomes = [mdp.outcomes_from_state_and_action("in", a) for a in ("stay", "quit")]
            value = max(
                sum(p * (r + value * (s == "in")) for s, (p, r) in o.items()) for o in outcomes
            )
        return {"in": "stay"}, {"in": value}

    [run] = gp.compare(GAME, methods=[], extra=[sweeps])
    assert (run.status, run.work, run.curve) == ("solved", 150, ((150, run.gap),))


def test_a_graph_has_no_protocol_until_it_is_loaded():
    graph, ends = nx.path_graph(3), {"start": 0, "goal": 2, "weight": None}
    extra = {"mine": lambda problem: list(range(problem.starting, 3))}
    assert "load(model)" in gp.compare(graph, methods=[], extra=extra, **ends)["mine"].error
    assert gp.compare(gp.load(graph, **ends), methods=[], extra=extra)["mine"].gap == 0


def test_the_curve_has_the_true_error_of_every_sweep():
    isle = gp.pack(gp.MDPSwampIsle(20, 20, (19, 19), fail_probability=0.2))
    extra = {"mine": lambda mdp: gp.value_iteration(mdp, 0.999)}
    built, mine = gp.compare(isle, 0.999, methods=["vi"], extra=extra)
    best = gp.policy_iteration(isle, 0.999).value_array
    assert built.curve == mine.curve
    assert len(built.curve) >= built.result.iterations
    for sweep in (1, 17, 39, 50):
        early = gp.value_iteration(isle, 0.999, sweeps=sweep)
        error = abs(early.value_array - best).max()
        assert built.curve[sweep - 1] == (early.backups, pytest.approx(error, abs=1e-4))


def test_value_iteration_does_not_count_the_actions_that_it_skips():
    model = gp.pack(gp.RandomMDP(300, 8))
    solution = gp.value_iteration(model, 0.95)
    assert model.state_count < solution.backups / solution.iterations < model.edge_count / 2


def test_the_fifteen_puzzle_is_not_explored_for_its_optimum(monkeypatch):
    puzzle = gp.SlidingPuzzle((5, 1, 3, 4, 2, 0, 7, 8, 9, 6, 10, 12, 13, 14, 11, 15))
    monkeypatch.setattr(sys.modules["graphplan.study.compare"], "MOST_SEARCHED_BLINDLY", 500)
    comparison = gp.compare(puzzle)
    assert comparison.optimum == comparison["a_star"].value == 8
    assert "only if named" in comparison["bellman_ford"].error
    assert gp.compare(puzzle, methods=["greedy"]).optimum == 8


def test_an_optimum_that_rests_on_a_heuristic_says_so_and_yields_to_a_better_path():
    class Misled(Endless):
        def heuristic(self, state):
            return 9 * (state == 5)

    comparison = gp.compare(Misled(), methods=["a_star", "ucs"], max_states=200)
    assert (comparison.optimum, [run.gap for run in comparison]) == (4, [1, 0])
    assert "if the heuristic is admissible" in repr(gp.compare(Endless(), max_states=200))
    runs = gp.benchmark({"endless": Endless()}, ["a_star"], max_states=200, jobs=1)
    assert "on 1 model, the optimum holds only if the heuristic is admissible" in repr(runs)


def test_the_result_pickles():
    for comparison in (gp.compare(ISLE), gp.compare(GAME)):
        assert pickle.loads(pickle.dumps(comparison)) == comparison


@pytest.mark.parametrize(
    ("model", "keywords", "message"),
    [
        (ISLE, {"methods": ["vi"]}, "'vi' is not a method for this model"),
        (ISLE, {"extra": ["ucs"]}, "list of functions"),
        (ISLE, {"goal": (9, 9)}, "not a state"),
        (ISLE, {"heuristic": len, "discount": 0.9}, "solved as an MDP"),
        (GAME, {"discount": -1}, "discount"),
        (nx.path_graph(2), {"weight": None}, "no start and no goal"),
    ],
)
def test_bad_input(model, keywords, message):
    with pytest.raises(gp.InvalidModelError, match=message):
        gp.compare(model, **keywords)


@pytest.mark.parametrize(("model", "answer"), [(ISLE, gp.solve(ISLE)), (GAME, gp.solve(GAME))])
def test_a_function_of_your_own_is_called_once_even_if_it_imports(model, answer, monkeypatch):
    calls = []

    def memoised(model):
        calls.append(monkeypatch.setitem(sys.modules, "heavy", types.ModuleType("heavy")))
        return answer

    assert gp.compare(model, methods=[], extra=[memoised])["memoised"].gap == 0
    assert len(calls) == 1


def test_a_newly_registered_method_is_compared_and_explained(monkeypatch):
    def lucky(model):
        return gp.depth_first_search(model)

    def from_the_start(model, discount):
        near = {"in": {"quit": {"out": (1, 10)}}, "out": {}}
        return gp.solve(near, discount)

    monkeypatch.setitem(METHODS, "lucky", Method(lucky, "l", "search", "luck", needs=("no cycle",)))
    partial = Method(from_the_start, "f", "mdp", "a part")
    monkeypatch.setitem(METHODS, "from_the_start", partial)
    assert gp.compare(ISLE)["lucky"].value == gp.depth_first_search(ISLE).cost
    assert gp.Advice("lucky", False, "the start can reach a cycle") in gp.explain(ISLE).methods
    assert gp.Advice("lucky", True, "finds luck") in gp.explain(built_in("tram")).methods
    wider = {"in": GAME.mapping["in"], "out": {}}
    wider["far"] = {"pay": {"out": (1, -50)}, "go": {"out": (1, 70)}}
    run = gp.compare(wider, methods=["from_the_start"]).runs[0]
    assert (run.value, run.gap, run.loss) == pytest.approx((10, 3, 3))


def test_long_whole_costs_are_told_apart():
    roads = [("s", "g", 10**18 + 50), ("s", "a", 10**18), ("a", "g", 1)]
    comparison = gp.compare(roads, start="s", goal="g", methods=["bfs", "networkx_dijkstra"])
    assert [run.gap for run in comparison] == [49, 0]


@pytest.mark.parametrize("name", ["tram", "isle", "tram-mdp", "isle-mdp", "game", "gridworld"])
def test_the_course_problems_fit_a_screen(name):
    comparison = gp.compare(built_in(name), 0.8 if name == "gridworld" else None)
    lines = repr(comparison).split("\n")
    assert sum(math.ceil(len(line) / 100) or 1 for line in lines) <= 24
    assert len(lines[0]) <= 100
    frame = comparison.to_frame()
    assert frame["method"].tolist() == [run.method for run in comparison]
    assert frame["ms"][0] == 1000 * comparison.runs[0].seconds


def test_the_reference_values_of_a_large_model_have_their_error_stated():
    isle = gp.MDPSwampIsle(33, 33, (32, 32), fail_probability=0.2)
    comparison = gp.compare(isle, 0.9, 1e-3, methods=[])
    assert comparison.error_bound == gp.solve(isle, 0.9, 1e-3).error_bound > 0
    assert "errors are measured to within" in repr(comparison)


def test_the_calls_to_another_courses_class_are_counted():
    class Line:
        def startState(self):
            return 0

        def isEnd(self, state):
            return state == 3

        def succAndCost(self, state):
            return [("on", state + 1, 1), ("back", 0, 1)]

    def forward(problem):
        return [0, *(problem.succAndCost(state)[0][1] for state in range(3))]

    built, mine = gp.compare(Line(), methods=["ucs"], extra=[forward])
    assert (built.value, mine.value, mine.expanded, mine.work) == (3, 3, 3, 6)


def test_a_comparison_can_stop_a_method():
    extra = {"endless": lambda model: sum(itertools.count())}
    comparison = gp.compare(built_in("tram"), methods=[], extra=extra, timeout=0.2)
    assert comparison["endless"].status == "timeout"
    assert "stopped after 0.2 s" in repr(comparison)
