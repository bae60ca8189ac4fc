"""Every display refuses the result of another model, and takes that of an equal one."""

import pickle

import networkx as nx
import pytest

import graphplan as gp
from tests.display.measuring import texts_of

SHOWS = [gp.table, gp.draw, gp.draw_grid, lambda m, r: gp.draw_side_by_side(m, {"": r})]


def isle(end=(1, 2), swamps=((0, 1),), fail=0.2, rows=2, cols=3, **costs):
    return gp.MDPSwampIsle(rows, cols, end, swamps, fail, **costs)


@pytest.mark.parametrize("show", SHOWS)
@pytest.mark.parametrize(
    "other", [isle(end=(0, 0)), isle(swamps=[(1, 1)]), isle(fail=0.3), isle(rows=3)]
)
def test_the_solution_of_another_mdp_is_refused(show, other):
    for model, solved in ((other, isle()), (isle(), other)):
        with pytest.raises(gp.InvalidModelError, match="does not belong to this model"):
            show(model, gp.solve(solved))


@pytest.mark.parametrize("change", [{"fail": 0.3}, {"swamp_cost": 5}, {"swamps": [(70, 70)]}])
def test_a_large_built_in_is_told_from_another(change):
    solution = gp.value_iteration(isle(rows=101, cols=101), sweeps=1)
    assert "value" in gp.table(isle(rows=101, cols=101), solution)
    with pytest.raises(gp.InvalidModelError, match="does not belong to this model"):
        gp.table(isle(rows=101, cols=101, **change), solution)


@pytest.mark.parametrize("rules", ["episodic", "textbook"])
def test_each_exit_of_a_large_grid_world_counts(rules):
    def world(reward):
        return gp.GridWorld(101, 101, 0.04, exits={(0, 5): 1, (70, 70): reward}, rules=rules)

    solution = gp.value_iteration(world(2), sweeps=1)
    assert "value" in gp.table(world(2), solution)
    with pytest.raises(gp.InvalidModelError, match="does not belong to this model"):
        gp.table(world(3), solution)


def test_a_weight_function_sees_a_multigraph_as_it_did_in_the_search():
    def km(state, target, edges):
        return min(edge["km"] for edge in edges.values())

    roads = nx.MultiDiGraph([("a", "b", {"km": 7}), ("a", "b", {"km": 9})])
    plan = gp.solve(roads, start="a", goal="b", weight=km)
    assert "plan, cost 7" in texts_of(gp.draw(roads, plan, weight=km))


@pytest.mark.parametrize("show", SHOWS)
def test_a_plan_with_other_costs_is_refused(show):
    plan = gp.solve(gp.SwampIsleProblem(1, 3, (0, 0), (0, 2)))
    with pytest.raises(gp.InvalidModelError, match=r"\(0, 1\) to \(0, 2\) does not cost 1"):
        show(gp.SwampIsleProblem(1, 3, (0, 0), (0, 2), [(0, 1)]), plan)


def test_the_same_model_in_another_form_or_order_is_taken():
    graph = gp.to_graph(isle())
    backwards = nx.MultiDiGraph()
    backwards.add_nodes_from(list(graph.nodes(data=True))[::-1])
    backwards.add_edges_from(graph.edges(keys=True, data=True))
    solution = gp.solve(isle())
    for model in (graph, backwards, gp.pack(isle())):
        assert gp.table(model, solution, grid=False) == gp.table(isle(), solution, grid=False)


@pytest.mark.parametrize("solver", [gp.uniform_cost_search, gp.value_iteration])
def test_a_result_brings_its_own_question(solver):
    graph = nx.DiGraph([(a, b, {"km": 7, "cost": 2}) for a, b in ("ab", "bc", "cd")])
    graph.add_edge("d", "c", km=7, cost=2)
    assert "14" in gp.table(graph, solver(graph, start="a", goal="c", weight="km"))


def test_a_policy_alone_may_come_from_another_model():
    assert "action" in gp.table(isle(fail=0.3), gp.solve(isle()).policy, grid=False)


class Plain:
    """An endless grid on which a move fails one time in five."""

    starting, moves = (0, 0), (("N", -1, 0), ("S", 1, 0), ("W", 0, -1), ("E", 0, 1))

    def __init__(self, reward=-1):
        self.reward = reward

    def actions_from_state(self, state):
        return {name for name, *_ in self.moves}

    def outcomes_from_state_and_action(self, state, action):
        [ahead] = [(state[0] + r, state[1] + c) for name, r, c in self.moves if name == action]
        return {ahead: (0.8, self.reward), state: (0.2, self.reward)}

    def is_end_state(self, state):
        return state == (2, 3)


def to_goal(state):
    return -1.25 * (abs(state[0] - 2) + abs(state[1] - 3))


@pytest.mark.parametrize("show", [gp.draw, gp.draw_grid])
def test_a_partial_solution_is_shown_with_what_it_touched(show):
    solution = gp.lao_star(Plain(), to_goal)
    assert {"touched", "−6.25"} <= set(texts_of(show(Plain(), solution, max_states=200)))
    with pytest.raises(gp.InvalidModelError, match="does not belong to this model"):
        show(Plain(-2), solution)
    for model in (isle(), gp.to_graph(isle()), gp.SwampIsleProblem(2, 3, (0, 0), (1, 2))):
        solution = gp.lao_star(model, start=(0, 0))
        assert "touched" in texts_of(show(model, solution))
        with pytest.raises(gp.InvalidModelError, match="does not belong to this model"):
            show(isle(fail=0.3), solution)


def test_the_goal_of_a_probability_is_added_to_the_ends():
    world = gp.GridWorld(3, 4, 0.04, (0, 3), [(1, 3)])
    result = gp.reach_probability(world, goal=(1, 3))
    assert "probability" in texts_of(gp.draw_grid(world, result, goal=(1, 3)))


def test_a_path_may_name_its_actions_as_the_loaded_problem_does():
    graph = nx.MultiDiGraph()
    graph.add_edges_from([("a", "b", {"cost": 1}), ("a", "c", {"cost": 2})], action="go")
    problem = gp.load(graph, start="a", goal="c")
    assert ("go", "c") in problem.actions_from_state("a")
    assert "cost 2 in 1 step" in gp.table(problem, (2, ["a", "c"], [("go", "c")]))


def with_two_heuristics():
    """A road on which the model's own estimates are 2, 1 and 0."""
    road = nx.DiGraph([("S", "A", {"cost": 4}), ("A", "G", {"cost": 5})])
    nx.set_node_attributes(road, {"S": 2, "A": 1, "G": 0}, "h")
    return gp.load(road, start="S", goal="G")


def estimates_in(texts):
    return [int(text[4:]) for text in texts if text.startswith("h = ")]


OTHER = {"S": 8, "A": 5, "G": 0}


@pytest.mark.parametrize("search", [gp.a_star, gp.greedy_search, gp.ida_star, gp.solve])
@pytest.mark.parametrize("heuristic", [OTHER, lambda state: OTHER[state]])
def test_a_figure_shows_the_heuristic_that_the_search_used(search, heuristic):
    plan = search(with_two_heuristics(), heuristic=heuristic)
    assert estimates_in(texts_of(gp.draw(plan, heuristic=True))) == [8, 5, 0]
    assert estimates_in(texts_of(gp.draw(plan, heuristic={"A": 3}))) == [3]
    assert estimates_in(texts_of(gp.draw(plan))) == []


def test_steps_slides_and_panels_show_the_heuristic_of_their_own_search():
    road = with_two_heuristics()
    plan = gp.a_star(road, OTHER, trace=True)
    assert estimates_in(texts_of(gp.draw_steps(plan, heuristic=True))) == [8, 5, 0] * 3
    for frame in gp.animate(plan, heuristic=True, theme="slides").frames:
        assert estimates_in(line.text for n in frame.nodes for line in n.lines) == [8, 5, 0]
    panels = gp.draw_side_by_side({"own": gp.a_star(road), "other": plan}, heuristic=True)
    assert estimates_in(texts_of(panels)) == [2, 1, 0, 8, 5, 0]


def test_a_state_that_the_search_never_met_needs_no_estimate():
    plan = gp.a_star([("S", "G", 9), ("X", "S", 1)], OTHER, start="S", goal="G")
    assert estimates_in(texts_of(gp.draw(plan, heuristic=True))) == [8, 0]


def test_a_pickled_plan_asks_for_its_heuristic_again():
    plan = pickle.loads(pickle.dumps(gp.a_star(with_two_heuristics(), lambda state: OTHER[state])))
    with pytest.raises(gp.InvalidModelError, match="Pass that again as heuristic="):
        gp.draw(plan, heuristic=True)
    assert estimates_in(texts_of(gp.draw(plan, heuristic=OTHER))) == [8, 5, 0]
