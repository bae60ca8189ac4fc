"""A model is read once into a `Problem`, which is the same whatever form the model came in."""

import json
import pickle
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphplan as gp
from tests.support import built_in

ROADS = {"S": {"A": 1, "B": 4}, "A": {"B": 2, "G": 7}, "B": {"G": 3}, "G": {}}
ESTIMATES = {"S": 5, "A": 9, "B": 2, "G": 0}  # The 9 is too much, and sends A* through B.


class Roads:
    starting, destination, heuristic = "S", "G", ESTIMATES

    def __init__(self):
        self.asked = Counter()

    def actions_from_state(self, state):
        self.asked["actions", state] += 1
        return list(ROADS[state])

    def outcome_from_state_and_action(self, state, action):
        self.asked["outcome", state, action] += 1
        return action, ROADS[state][action]

    def is_end_state(self, state):
        self.asked["end", state] += 1
        return state == "G"


class Dice:
    """CS221's game at discount 1/2, where staying is worth 4 / (1 - 1/3) = 6 and quitting 5."""

    def __init__(self):
        self.asked = Counter()

    def startState(self):
        return "in"

    def discount(self):
        return 0.5

    def actions(self, state):
        self.asked["actions", state] += 1
        return ["stay", "quit"] if state == "in" else []

    def succProbReward(self, state, action):
        self.asked["outcomes", state, action] += 1
        return [("in", 2 / 3, 4), ("end", 1 / 3, 4)] if action == "stay" else [("end", 1, 5)]


class CountedIsle(gp.MDPSwampIsle):
    def __post_init__(self):
        super().__post_init__()
        object.__setattr__(self, "asked", Counter())

    def outcomes_from_state_and_action(self, state, action):
        self.asked[state, action] += 1
        return super().outcomes_from_state_and_action(state, action)


def through(suffix):
    def form(model, folder):
        gp.write(model, folder / f"model{suffix}")
        return gp.read(folder / f"model{suffix}")

    return form


FORMS = {
    "itself": lambda model, _: model,
    "problem": lambda model, _: gp.load(model),
    "graph": lambda model, _: gp.to_graph(model),
    "copy": lambda model, _: nx.MultiDiGraph(gp.to_graph(model)).copy(),
    "its graph": lambda model, _: gp.load(model).graph,
    "packed": lambda model, _: gp.pack(model),
    "packed graph": lambda model, _: gp.pack(gp.to_graph(gp.pack(model))),
    "pickled": lambda model, _: pickle.loads(pickle.dumps(gp.solve(model))).problem,
    "json": through(".json"),
    "graphml": through(".graphml"),
}
every_form = pytest.mark.parametrize("form", FORMS.values(), ids=list(FORMS))


@every_form
def test_every_form_of_a_search_has_its_answer_and_its_estimates(form, tmp_path):
    model = form(Roads(), tmp_path)
    problem = gp.load(model)
    assert (problem.kind, problem.start, problem.goals) == ("search", "S", ["G"])
    assert {state: problem.heuristic(state) for state in ROADS} == ESTIMATES
    assert (gp.solve(model).cost, gp.a_star(model).cost) == (6, 7)
    assert gp.explain(model, heuristic=True).find("inadmissible").states == ["A"]


@every_form
def test_estimates_are_only_for_their_own_goals_and_costs(form, tmp_path):
    model = form(Roads(), tmp_path)
    assert gp.load(model, goal="B").heuristic is gp.load(model, weight=None).heuristic is None


@every_form
def test_every_form_of_an_mdp_has_its_answer_and_its_discount(form, tmp_path):
    model = form(Dice(), tmp_path)
    assert (gp.load(model).kind, gp.load(model).discount) == ("mdp", 0.5)
    for solver in (gp.solve, gp.value_iteration, gp.policy_iteration, gp.lao_star):
        assert solver(model).values["in"] == pytest.approx(6)
    assert gp.evaluate_policy(model, {"in": "stay"})["in"] == pytest.approx(6)
    assert gp.solve(model, 1).values["in"] == pytest.approx(12)
    assert gp.check(model, values={"in": 6})


@every_form
def test_every_form_of_a_chain_is_a_chain(form, tmp_path):
    model = form(gp.load(np.array([[0.9, 0.1], [0.5, 0.5]]), kind="chain"), tmp_path)
    assert gp.load(model).kind == "chain"
    assert gp.stationary_distribution(model)[0] == pytest.approx(5 / 6)


@pytest.mark.parametrize("suffix", [".csv", ".tsv"])
def test_a_table_keeps_a_discount(suffix, tmp_path):
    assert gp.solve(through(suffix)(Dice(), tmp_path)).values["in"] == pytest.approx(6)


def test_a_nodes_estimate_goes_before_its_position():
    exercise = gp.random_exercise("search", 7, heuristic="inadmissible")
    for graph in (exercise, exercise.copy(), nx.DiGraph(exercise), gp.pack(exercise)):
        assert gp.explain(graph, heuristic=True).find("inadmissible")
        assert gp.a_star(graph).cost > gp.uniform_cost_search(graph).cost


SEARCH_CALLS = {
    **{name: lambda m, name=name: gp.solve(m, method=name) for name in ["ucs", "astar", "ida"]},
    **{name: lambda m, name=name: gp.solve(m, method=name) for name in ["bi", "dp", "bf", "ids"]},
    "tree search": lambda m: gp.depth_first_search(m, prune="none", trace=True),
    "solve and show": lambda m: (gp.table(m, plan := gp.solve(m)), gp.draw(m, plan)),
    "tree": lambda m: gp.draw_tree(m, gp.a_star(m, trace=True)),
    "explain": lambda m: gp.explain(m, heuristic=True),
    "check": lambda m: gp.check(m, "S-B-G", method="dfs"),
    "compare": lambda m: gp.compare(gp.load(m)),  # Otherwise each timed run reads the class anew.
    "costs": gp.future_costs,
    "as an MDP": gp.lao_star,
}
MDP_CALLS = {
    **{name: lambda m, name=name: gp.solve(m, method=name) for name in ["vi", "pi", "lp", "reach"]},
    "lazily": lambda m: gp.lrtdp(m, start=gp.load(m).start or (0, 0)),
    "solve and show": lambda m: (gp.table(m, best := gp.solve(m)), gp.draw(m, best)),
    "steps": lambda m: gp.draw_steps(gp.value_iteration(m, sweeps=2, trace=True)),
    "explain": gp.explain,
    "check": lambda m: gp.check(m, {}),
    "compare": lambda m: gp.compare(gp.load(m), methods=["vi", "pi"]),
    "learn": lambda m: gp.q_learning(m, episodes=5),
}


@pytest.mark.parametrize("call", SEARCH_CALLS.values(), ids=list(SEARCH_CALLS))
def test_a_call_asks_a_search_problem_nothing_twice(call):
    call(roads := Roads())
    assert set(roads.asked.values()) == {1}


@pytest.mark.parametrize("make", [Dice, lambda: CountedIsle(2, 3, (1, 2), [(0, 1)], 0.2)])
@pytest.mark.parametrize("call", MDP_CALLS.values(), ids=list(MDP_CALLS))
def test_a_call_asks_an_mdp_nothing_twice(call, make):
    call(model := make())
    assert set(model.asked.values()) == {1}


def test_a_large_class_is_explored_once_for_its_answer_and_its_picture(monkeypatch):
    monkeypatch.setattr("graphplan.model.classes.MOST_REMEMBERED", 0)
    isle = CountedIsle(20, 20, (19, 19), [(1, 1)], 0.2)
    gp.draw_grid(isle, gp.value_iteration(isle))
    assert set(isle.asked.values()) == {1}


def cheapest(problem):
    """A student's own search, by the course's protocol."""
    costs, waiting = {problem.starting: 0}, [problem.starting]
    while not problem.is_end_state(state := waiting.pop()):
        for action in problem.actions_from_state(state):
            target, cost = problem.outcome_from_state_and_action(state, action)
            if costs[state] + cost < costs.get(target, np.inf):
                costs[target] = costs[state] + cost
                waiting.append(target)
        waiting.sort(key=costs.get, reverse=True)
    return costs[state]


def test_a_students_search_runs_on_any_model():
    parallel = nx.MultiDiGraph()
    parallel.add_edges_from([(0, 1, {"cost": c, "action": "go"}) for c in (9, 4)])
    parallel.add_edges_from([(0, 2, {"cost": 1, "action": "go"}), (2, 1, {"cost": 5})])
    assert gp.load(parallel, start=0, goal=1).actions_from_state(0) == {("go", 1), ("go", 2)}
    assert cheapest(gp.load(parallel, start=0, goal=1)) == 4
    assert cheapest(gp.load(ROADS, start="S", goal="G")) == cheapest(gp.load(Roads())) == 6
    assert cheapest(gp.load(["A.#", "..B"])) == 3
    assert cheapest(gp.load(gp.pack(built_in("isle")))) == 24


@every_form
def test_a_students_value_iteration_runs_on_any_model(form, tmp_path):
    problem = gp.load(form(built_in("tram-mdp", fail_probability=0.2), tmp_path))
    values = dict.fromkeys(problem.states, 0)
    for state in list(problem.states) * 60:
        q = [
            sum(p * (r + values[s]) for s, (p, r) in outcomes.items())
            for action in problem.actions_from_state(state)
            for outcomes in [problem.outcomes_from_state_and_action(state, action)]
        ]
        values[state] = 0 if problem.is_end_state(state) else max(q)
    assert values[2] == pytest.approx(-7)


def test_outcomes_that_share_a_next_state_keep_their_mean_reward():
    graph = nx.MultiDiGraph()
    for probability, reward in [(0.25, 8), (0.75, 0)]:
        graph.add_edge("a", "b", action="bet", probability=probability, reward=reward)
    assert gp.load(graph).outcomes_from_state_and_action("a", "bet") == {"b": (1, 2)}


@pytest.mark.parametrize(
    "model",
    [
        built_in("isle-mdp", nb_rows=12, nb_cols=12, fail_probability=0.2),
        built_in("tram", starting=1, destination=900),
    ],
    ids=["mdp", "search"],
)
def test_the_graph_of_a_large_model_is_a_view_of_the_same_edges(model):
    problem, whole = gp.load(model), gp.to_graph(model)
    view = problem.graph
    assert problem.is_large
    assert isinstance(view, nx.MultiDiGraph)
    assert (len(view), view.number_of_edges()) == (len(whole), whole.number_of_edges())
    for same in (view, view.copy(), pickle.loads(pickle.dumps(view))):
        assert nx.utils.graphs_equal(nx.MultiDiGraph(same), whole)
    some = list(whole)[:30]
    assert [set(view.predecessors(s)) for s in some] == [set(whole.predecessors(s)) for s in some]
    assert view.subgraph(some).number_of_edges() == whole.subgraph(some).number_of_edges()
    assert nx.shortest_path_length(view, some[0]) == nx.shortest_path_length(whole, some[0])
    assert "nowhere" not in view
    with pytest.raises(nx.NetworkXError):
        view.add_edge(*some[:2])


def cycle_error():
    with pytest.raises(gp.CycleError) as caught:
        gp.dynamic_programming(built_in("isle"))
    return caught.value


RESULTS = {
    "plan": lambda: gp.solve(built_in("isle")),
    "trace": lambda: gp.a_star(gp.to_graph(built_in("romania")), trace=True),
    "costs": lambda: gp.future_costs(built_in("tram")),
    "solution": lambda: gp.solve(built_in("isle-mdp")),
    "policy": lambda: gp.solve(built_in("inventory"), 0.9).policy,
    "values": lambda: gp.evaluate_policy(built_in("game"), {"in": "stay"}),
    "sweeps": lambda: gp.evaluate_policy(built_in("game"), {"in": "stay"}, sweeps=2),
    "iterate": lambda: gp.value_iteration(built_in("game"), sweeps=2, trace=True).trace[0],
    "schedule": lambda: gp.backward_induction(built_in("game"), 2),
    "partial": lambda: gp.lao_star(built_in("tram-mdp")),
    "chances": lambda: gp.reach_probability(built_in("tram-mdp"), goal=6),
    "shares": lambda: gp.stationary_distribution({0: {0: 0.5, 1: 0.5}, 1: {0: 1}}),
    "chain": lambda: gp.markov_chain(np.array([[0.9, 0.1], [0.5, 0.5]])),
    "learning": lambda: gp.sarsa(built_in("game"), episodes=20),
    "simulation": lambda: gp.simulate(built_in("game"), {"in": "stay"}, episodes=20),
    "explanation": lambda: gp.explain(built_in("isle")),
    "finding": lambda: gp.explain(built_in("isle")).find("cycle"),
    "verdict": lambda: gp.check(built_in("tram"), [2, 4, 8, 9, 10, 11, 12, 13]),
    "comparison": lambda: gp.compare(built_in("tram"), methods=["ucs", "bfs"]),
    "sweep": lambda: gp.sweep(built_in("game"), [0.5, 1]),
    "cycle": cycle_error,
}


@pytest.mark.parametrize("make", RESULTS.values(), ids=list(RESULTS))
def test_every_result_is_shown_without_its_model_and_pickles(make):
    result = make()
    again = pickle.loads(pickle.dumps(result))
    assert isinstance(result.problem, gp.Problem)
    assert gp.table(again) == gp.table(result) == gp.table(result.problem, result)
    assert texts(gp.draw(again)) == texts(gp.draw(result))


def texts(ax):
    return [text.get_text() for text in ax.texts]


def test_a_result_pickles_whatever_its_model_holds():
    class Line:
        starting = 0

        def __init__(self, last):
            self.is_end_state, self.heuristic = lambda s: s == last, lambda s: abs(last - s)

        def actions_from_state(self, state):
            return ["on"]

        def outcome_from_state_and_action(self, state, action):
            return state + 1, 1

    short = pickle.loads(pickle.dumps(gp.a_star(Line(3))))
    assert (short.cost, short.problem.heuristic(1), gp.solve(short.problem).cost) == (3, 2, 3)
    long = pickle.loads(pickle.dumps(gp.a_star(Line(5_000))))
    assert "cost 5000" in gp.table(long)
    with pytest.raises(gp.InvalidModelError, match="Line could not be pickled"):
        gp.solve(long.problem)
    graph = nx.subgraph_view(nx.path_graph(4), filter_node=lambda node: node < 3)
    plan = gp.solve(graph, start=0, goal=2, weight=lambda u, v, edge: 2)
    assert gp.solve(pickle.loads(pickle.dumps(plan)).problem).cost == 4


@pytest.mark.parametrize("edge", [("A", "B"), ("A", "G")], ids=["on the path", "off it"])
def test_a_plan_is_not_drawn_on_edges_that_have_changed(edge):
    graph = gp.to_graph(Roads())
    plan, before = gp.solve(graph), dict(vars(graph))
    assert vars(graph).keys() - before.keys() == set()
    graph.edges[*edge, edge[1]]["cost"] = 0.5
    for arguments in [(plan,), (graph, plan)]:
        with pytest.raises(gp.InvalidModelError, match="does not belong"):
            gp.draw(*arguments)
    assert "cost 6" in gp.table(plan)
    assert gp.solve(graph).cost < 6


def test_a_solution_keeps_the_edges_that_it_was_solved_on():
    graph = gp.to_graph(built_in("game"))
    solution = gp.solve(graph)
    graph.edges["in", "out", "quit"]["reward"] = 99
    assert texts(gp.draw(solution)) == texts(gp.draw(gp.solve(built_in("game"))))
    with pytest.raises(gp.InvalidModelError, match="does not belong"):
        gp.draw(graph, solution)


def test_what_students_return_is_shown_and_judged():
    tram, game = built_in("tram"), built_in("game")
    plan, (policy, values) = gp.solve(tram), map(dict, gp.solve(game))
    for answer in (tuple(plan), plan.states):
        assert texts(gp.draw(tram, answer)) == texts(gp.draw(plan))
        assert gp.table(tram, answer).to_frame().equals(gp.table(plan).to_frame())
        assert gp.check(tram, answer)
    assert "no path" in texts(gp.draw(tram, (np.inf, [], [])))
    assert texts(gp.draw(game, (policy, values))) == texts(gp.draw(gp.solve(game)))
    assert gp.check(game, (policy, values))
    assert not gp.check(game, (policy, {"in": 10, "out": 0}))
    assert gp.simulate(game, ({"in": "quit"}, values)).mean == 10
    with pytest.raises(gp.InvalidModelError, match="the path costs 6 on this model, not 5"):
        gp.draw(tram, (5, plan.states, plan.actions))
    with pytest.raises(gp.InvalidModelError, match="no action leads from 2 to 5"):
        gp.draw(tram, [2, 5])


def test_class_sized_values_and_policies_are_dicts_and_large_ones_do_not_claim_to_be():
    policy, values = gp.solve(built_in("game"))
    assert json.loads(json.dumps([policy, values], indent=1)) == [policy, values]
    assert json.loads(json.dumps(policy)) == {"in": "stay"}
    with pytest.raises(TypeError, match="copy"):
        values["in"] = 0
    large = gp.solve(gp.MDPMagicTram(1, 5_000))
    for mapping in (policy, values, *large):
        assert mapping.__class__ is type(mapping)
    assert not isinstance(large.values, dict)
    assert pd.Series(large.values)[4_999] == -1
    assert json.loads(json.dumps(large.values.copy()))["4999"] == -1


@dataclass(frozen=True, repr=False)
class Bottlenecks(gp.Result):
    """A new kind of result, which is registered nowhere."""

    states: list

    def as_table(self):
        return gp.Table(["state"], [[state] for state in self.states], "no path avoids these")

    def highlights(self):
        return gp.Highlights.of_witness(self.states, (), "bottleneck")


def test_a_new_kind_of_result_needs_only_its_class(tmp_path):
    found = Bottlenecks(["B"], problem=gp.load(Roads()))
    assert gp.table(found).split()[2] == found.to_frame()["state"][0] == "B"
    assert "bottleneck" in texts(gp.draw(found))
    assert "bottleneck" in texts(gp.draw(ROADS, found))
    with pytest.raises(gp.InvalidModelError, match="'B' is not one of its states"):
        gp.draw(built_in("game"), found)
    for suffix, text in [(".json", '{"states": ["B"]}\n'), (".csv", "state\nB\n")]:
        gp.write(found, tmp_path / f"found{suffix}")
        assert (tmp_path / f"found{suffix}").read_text() == text
    assert pickle.loads(pickle.dumps(found)) == found


def test_a_fraction_for_a_discount_is_kept(tmp_path):
    graph = gp.to_graph(built_in("game"))
    graph.graph["discount"] = Fraction(1, 3)
    for suffix in (".json", ".graphml", ".csv"):
        stored = through(suffix)(graph, tmp_path)
        assert gp.evaluate_policy(stored, {"in": "stay"}, exact=True)["in"] == Fraction(39, 7)
