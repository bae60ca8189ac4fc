import gc
import itertools
import pickle
import random
import sys
import weakref

import networkx as nx
import numpy as np
import pytest

import graphplan as gp
from tests.support import built_in


def tram(fail):
    return gp.MDPMagicTram(2, 13, fail)


def offers(**rewards):
    """One decision, whose rewards are functions of the parameter."""
    return lambda p: {"s": {a: {"end": (1, pay(p))} for a, pay in rewards.items()}, "end": {}}


def found(result):
    return [(round(c.parameter, 4), c.state, c.before, c.after) for c in result.changes]


@pytest.mark.parametrize(
    "values",
    [np.linspace(0, 1, 11), [0, 1], [0, 1 / 3, 2 / 3, 1], [1, 0.5, 0], [0.9, 0.1, 0.5, 0.5]],
)
def test_the_tram_changes_at_one_third_and_two_thirds(values):
    result = gp.sweep(tram, values)
    assert found(result) == [(0.3333, 3, "tram", "walk"), (0.6667, 6, "tram", "walk")]
    assert all(change.within <= 1e-4 for change in result.changes)
    assert result.parameters == list(values)
    assert result.located


def test_results_are_the_solutions_in_order():
    result = gp.sweep(tram, [1, 0, 0.4, 0.2])
    assert result.values == pytest.approx([-11, -6, -25 / 3, -7])
    assert [solution.values[2] for solution in result.results] == result.values
    assert (result.name, result.measure) == ("fail", "value from 2")
    assert [row[2:] for row in result.as_table().rows] == [
        ["walk", "walk"], ["tram", "tram"], ["walk", "tram"], ["tram", "tram"],
    ]  # fmt: skip


def test_the_isle_that_never_fails_costs_what_the_search_does():
    [solution] = gp.sweep(lambda fail: built_in("isle-mdp", fail_probability=fail), [0]).results
    for cell in itertools.product(range(3), range(4)):
        cost = gp.uniform_cost_search(built_in("isle", starting=cell)).cost
        assert solution.values[cell] == pytest.approx(-cost)


@pytest.mark.parametrize(
    "rival",
    [
        lambda p: 0,  # always
        lambda p: -p,  # at the first value
        lambda p: p - 1,  # at the last
        lambda p: -abs(p - 0.5),  # at one in between
        lambda p: min(0, 0.2 - abs(p - 0.5)),  # over a range
        lambda p: (0.1 + p) - p - 0.1,  # but for rounding
    ],
)
@pytest.mark.parametrize("names", ["ab", "ba"])
def test_a_tie_is_not_a_change(rival, names):
    make = offers(**{names[0]: lambda p: 1, names[1]: lambda p: 1 + rival(p)})
    assert gp.sweep(make, np.linspace(0, 1, 5), max_solves=40).changes == []


def test_a_tie_between_two_leads_is_one_change():
    make = offers(a=lambda p: 1 + max(0, 0.3 - p), b=lambda p: 1 + max(0, p - 0.6))
    [change] = gp.sweep(make, np.linspace(0, 1, 5)).changes
    assert (change.before, change.after) == ("a", "b")
    assert change.parameter == pytest.approx(0.6, abs=1e-4)


@pytest.mark.parametrize("detour", ["s", "porch"])
def test_a_free_wait_does_not_hide_a_change(detour):
    def make(p):
        model = offers(a=lambda p: 1.3, b=lambda p: 1 + p)(p)
        model["s"]["wait"] = {detour: (1, 0)}
        return {**model, "porch": {"back": {"s": (1, 0)}}}

    assert found(gp.sweep(make, [0.0, 1.0], max_solves=20)) == [(0.3, "s", "a", "b")]


def test_the_changes_on_the_isle_lead_to_a_best_action_everywhere():
    def isle(fail):
        return built_in("isle-mdp", fail_probability=fail)

    changes = gp.sweep(isle, [0, 1]).changes
    for change in changes:
        left, right = (gp.solve(isle(change.parameter + d), 1, 1e-9) for d in (-1e-4, 1e-4))
        assert change.before in left.optimal_actions(change.state)
        assert change.before not in right.optimal_actions(change.state)
        assert change.after in right.optimal_actions(change.state)
    policy = dict(gp.solve(isle(0.01)).policy)
    for fail in np.arange(0.01, 1, 0.02) + 1e-3:
        policy |= {change.state: change.after for change in changes if change.parameter < fail}
        assert gp.check(isle(fail), policy)


def test_changes_between_two_values_are_all_found():
    # The tangents of a parabola take turns at the midpoints between their points of contact.
    contacts = {"a": 0.1, "b": 0.3, "c": 0.301, "d": 0.303, "e": 0.9}
    make = offers(**{name: lambda p, x=x: 2 * x * p - x * x for name, x in contacts.items()})
    assert found(gp.sweep(make, [0, 1])) == [
        (0.2, "s", "a", "b"),
        (0.3005, "s", "b", "c"),
        (0.302, "s", "c", "d"),
        (0.6015, "s", "d", "e"),
    ]


def test_a_change_that_is_undone_between_two_values():
    make = offers(a=lambda p: 1, b=lambda p: 1.05 - abs(p - 0.3))
    assert found(gp.sweep(make, [0, 1])) == [(0.25, "s", "a", "b"), (0.35, "s", "b", "a")]


def test_a_short_lead_right_beside_a_tie():
    make = offers(a=lambda p: 1, b=lambda p: 1 + min(p, 0.002 - p))
    assert found(gp.sweep(make, [0, 1])) == [(0.002, "s", "b", "a")]


@pytest.mark.parametrize("seed", range(4))
def test_changes_agree_with_where_random_lines_cross(seed):
    draw = random.Random(seed)
    lines = {s: {a: (draw.random(), draw.uniform(-2, 2)) for a in "abcd"} for s in range(3)}

    def make(p):
        states = draw.sample(sorted(lines), 3)  # Their order must not matter.
        offered = {
            s: {a: {"end": (1, c + m * p)} for a, (c, m) in lines[s].items()} for s in states
        }
        return {**offered, "end": {}}

    expected = []
    for state, own in lines.items():
        for (a, (c, m)), (b, (d, n)) in itertools.permutations(own.items(), 2):
            p = (c - d) / (n - m)
            if m < n and 0 < p < 1 and all(e + k * p <= c + m * p + 1e-12 for e, k in own.values()):
                expected.append((round(p, 4), state, a, b))
    assert found(gp.sweep(make, [0, 1], max_solves=100)) == sorted(expected)


def test_a_model_in_place_of_a_function_sweeps_the_discount():
    # Staying is worth (13/3) / (1 - 2d/3), which is 10 at d = 0.85.
    result = gp.sweep(gp.stay_or_quit(), [0, 0.5, 1])
    assert found(result) == [(0.85, "in", "quit", "stay")]
    assert result.name == "discount"
    assert result.values == pytest.approx([10, 10, 13])
    cheapest = gp.sweep(gp.stay_or_quit(), [0, 1], minimize=True)
    assert found(cheapest) == [(0.85, "in", "stay", "quit")]


def test_a_search_problem_and_whole_prices():
    result = gp.sweep(lambda price: gp.MagicTramProblem(2, 13, tram_cost=price), [1, 4, 7])
    assert result.values == [4, 9, 11]
    assert found(result) == [(3, 3, "tram", "walk"), (6, 6, "tram", "walk")]


def test_a_graph_with_goals_from_an_iterator():
    def roads(toll):
        return nx.Graph(
            [("a", "b", {"cost": toll}), ("a", "c", {"cost": 1.5}), ("c", "b", {"cost": 1})]
        )

    result = gp.sweep(roads, [1, 4], start="a", goals=iter("b"))
    assert found(result) == [(2.5, "a", "b", "c")]


def test_a_search_with_dead_ends_and_closed_roads():
    def roads(toll):
        edges = [("a", "b", toll), ("a", "c", 2), ("c", "b", 1), ("a", "pit", 0), ("a", "a", 0)]
        return nx.DiGraph([(u, v, {"cost": cost}) for u, v, cost in edges])

    result = gp.sweep(roads, [0.0, 5.0], start="a", goal="b", method="bf")
    assert found(result) == [(3, "a", "b", "c")]
    assert result.results[0].method == "bellman_ford"
    closed = gp.sweep(roads, [0, np.inf], start="a", goal="b")
    assert (closed.values, closed.changes) == ([0, 3], [gp.Change(np.inf, "a", "b", "c")])
    assert gp.sweep(roads, [0, 1], start="pit", goal="a").values == [np.inf, np.inf]


def test_a_size_is_bisected_in_whole_numbers():
    def make(size):
        assert isinstance(size, int)
        return {**offers(a=lambda p: 37.5, b=lambda p: p)(size), **{k: {} for k in range(size)}}

    assert gp.sweep(make, [1, 100]).changes == [gp.Change(38, "s", "a", "b", 0)]


def test_names_are_not_bisected():
    make = offers(a=lambda name: 3.5, b=len)
    result = gp.sweep(make, ["x", "xxx", "xxxxx", "xx"])
    assert result.changes == [gp.Change("xxxxx", "s", "a", "b"), gp.Change("xx", "s", "b", "a")]
    assert [row[2] for row in result.as_table().rows] == ["a", "a", "b", "a"]


def test_max_solves_bounds_the_work_and_says_what_that_costs():
    asked = []
    result = gp.sweep(lambda fail: asked.append(fail) or tram(fail), [0.0, 0.9], max_solves=3)
    assert len(asked) == 2 + 3
    assert not result.located
    assert "raise max_solves" in repr(result)
    for change, exact in zip(result.changes, [1 / 3, 2 / 3], strict=True):
        assert 1e-4 < abs(change.parameter - exact) <= change.within


def test_with_no_solves_to_spare_whole_values_claim_no_precision():
    result = gp.sweep(tram, [0, 1], max_solves=0)
    assert not result.located
    assert all(change.within >= 0.5 for change in result.changes)


def test_a_point_that_fails_keeps_its_row_and_the_others():
    def make(fail):
        return tram(fail + 0 / (fail - 0.5))

    result = gp.sweep(make, [0, 0.5, 1, 1.5])
    assert result.values == pytest.approx([-6, None, -11, None])
    assert result.errors[1].startswith("ZeroDivisionError")
    assert result.errors[3] == "fail_probability is 1.5; it must be a number from 0 to 1."
    assert result.errors[3] in repr(result)
    assert [change.state for change in result.changes] == [3, 6]
    assert gp.sweep(make, [2]).results == [None]


def test_infinite_values():
    def make(risk):
        dash = {"end": (1 - risk, -1), "trap": (risk, -1)}
        trap = {action: {"trap": (1, -1)} for action in ("shout", "wait")}
        return {"s": {"dash": dash, "creep": {"end": (1, -5)}}, "trap": trap, "end": {}}

    assert found(gp.sweep(make, [0, 0.5])) == [(0, "s", "dash", "creep")]


def test_the_result_pickles():
    result = gp.sweep(tram, [0, 1], max_solves=0)
    copy = pickle.loads(pickle.dumps(result))
    assert (repr(copy), copy.changes) == (repr(result), result.changes)


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        ((tram, []), {}, "empty"),
        ((tram, 0.5), {}, "values is 0.5"),
        ((tram, itertools.count()), {}, "at most 100,000"),
        ((tram, [0]), {"discount": 2}, "discount"),
        ((tram, [0]), {"tolerance": -1}, "tolerance"),
        ((tram, [0]), {"method": "guess"}, "guess"),
        ((tram, [0]), {"executor": 4}, "executor is 4"),
        ((tram, [0]), {"max_solves": -1}, "max_solves"),
        ((tram(0), [0]), {"discount": 0.5}, "varies its discount"),
        (("tram", [0]), {}, "read"),
    ],
)
def test_bad_input(arguments, keywords, message):
    with pytest.raises(gp.GraphPlanError, match=message):
        gp.sweep(*arguments, **keywords)


def test_by_default_changes_too_many_to_pin_down_are_only_interpolated(monkeypatch):
    monkeypatch.setattr(sys.modules["graphplan.study.sweep"], "MOST_SOLVES", 40)
    asked, prices = [], np.linspace(0.013, 0.987, 60).tolist()

    def make(p):
        asked.append(p)
        return {c: {"a": {"end": (1, c)}, "b": {"end": (1, p)}} for c in prices} | {"end": {}}

    result = gp.sweep(make, [0.0, 1.0])
    assert (len(asked), result.located) == (9, False)
    assert [change.state for change in result.changes] == prices
    assert all(abs(c.parameter - c.state) <= min(c.within, 0.01) for c in result.changes)
    gp.sweep(make, [0.0, 1.0], max_solves=40)
    assert len(asked) == 9 + 2 + 40
    del prices[1:]
    assert gp.sweep(make, [0.0, 1.0]).located


def places(result):
    return [line.split(",")[0].split(" ", 2)[2] for line in result.as_table().summary.split("\n")]


@pytest.mark.parametrize("values", [[0, 0.5, 1], [1.0, 1e-8, 0.0, 2e-7]])
def test_a_row_gives_the_best_action_of_its_own_point(values):
    make = offers(risk=lambda p: -1e7 * p, insure=lambda p: -1)
    result = gp.sweep(make, values)
    best = ["risk" if p < 1e-7 else "insure" for p in values]
    assert [row[2] for row in result.as_table().rows] == best == result.actions["s"]
    assert places(result) == ["1e-07"]
    assert gp.sweep(make, values, max_solves=0).actions["s"] == best


@pytest.mark.parametrize("seed", range(12))
def test_only_established_digits_are_printed(seed):
    place = [-0.022145, 0.30005, 0.0012349, *np.random.default_rng(seed).uniform(-1, 1, 9)][seed]
    make = offers(a=lambda p: 0, b=lambda p: np.cbrt(p - place))  # Interpolation is of no help.
    [printed] = places(gp.sweep(make, [-1, 1], max_solves=60))
    assert abs(float(printed) - place) <= 0.5 * 10 ** -max(4, len(printed.partition(".")[2]))
    low, high = places(gp.sweep(make, [-1, 1], max_solves=4))[0].split()[1::2]
    assert float(low) <= place <= float(high)


def test_a_small_difference_between_large_values():
    make = offers(a=lambda p: 1e6 + 0.3, b=lambda p: 1e6 + p)
    assert found(gp.sweep(make, [0, 1], max_solves=30)) == [(0.3, "s", "a", "b")]


def test_the_curve_has_every_solved_point():
    result = gp.sweep(tram, [1, 0, 1.5])
    fails, values = zip(*result.curve[:-1], strict=True)
    assert result.curve[-1] == (1.5, None)
    assert 0 < min(np.diff(fails)) < max(np.diff(fails)) <= 1 / 32
    ride = [2 / max(1 - fail, 1e-9) for fail in fails]
    assert values == pytest.approx([-2 - min(cost, 3) - min(cost, 6) for cost in ride])


def test_the_frame_has_the_models_own_actions():
    make = lambda p: {"s": {0.5: {"end": (1, 1)}, (1, 2): {"end": (1, 2 * p)}}, "end": {}}  # noqa: E731
    frame = gp.sweep(make, [0, 1], max_solves=0).to_frame()
    assert frame.to_dict("list") == {
        "p": [0, 1],
        "value from s": [1, 2],
        "best in s": [0.5, (1, 2)],
    }


@pytest.mark.parametrize("last", [2, 5])
def test_ctrl_c_keeps_what_was_finished(last):
    asked = []

    def make(fail):
        if len(asked) == last:
            raise KeyboardInterrupt
        asked.append(fail)
        return tram(fail)

    with pytest.warns(UserWarning, match="interrupted"):
        result = gp.sweep(make, [0, 0.5, 1])
    assert (result.interrupted, result.located, len(asked)) == (True, False, last)
    assert result.values == ([-6, -9, None] if last == 2 else [-6, -9, -11])
    assert result.results[1].policy[3] == "walk"
    assert abs(result.changes[0].parameter - 1 / 3) <= result.changes[0].within
    assert "interrupted" in repr(result)


def test_large_models_are_let_go_and_their_results_kept(monkeypatch):
    monkeypatch.setattr(sys.modules["graphplan.study.sweep"], "SHELVED_EDGES", 1)
    made = []

    def make(fail):
        gc.collect()
        assert sum(model() is not None for model in made) <= 1
        made.append(weakref.ref(model := gp.pack(tram(fail))))
        return model

    result = gp.sweep(make, [0, 0.25, 0.5, 1], max_solves=2)
    gc.collect()
    assert result.errors == [None] * 4
    assert not any(model() for model in made)
    for results in (result.results, pickle.loads(pickle.dumps(result)).results):
        assert [solution.values[2] for solution in results] == result.values
        assert results[-2:][0].qualities(3) == gp.solve(tram(0.5)).qualities(3)


@pytest.mark.parametrize(
    ("options", "measure"),
    [({"minimize": True}, "cost"), ({"method": "average"}, "gain"), ({}, "value")],
)
def test_the_values_are_called_what_the_solution_calls_them(options, measure):
    swept = gp.sweep(lambda fail: gp.MDPMagicTram(2, 6, fail), [0.1], **options)
    assert swept.measure == f"{measure} from 2"
