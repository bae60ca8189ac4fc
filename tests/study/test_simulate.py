import inspect
import math
import pickle
import signal
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import graphplan as gp
from graphplan.mdp import episodes
from tests.support import built_in

GAME = gp.stay_or_quit()
SURE = 0.9999
SIMULATE = sys.modules["graphplan.study.simulate"]


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)


@pytest.mark.parametrize(
    ("model", "discount", "exact"),
    [
        (GAME, 1, 13),
        (built_in("tram-mdp", fail_probability=0.2), 1, -7),
        (built_in("isle-mdp", fail_probability=1.0), 1, -51),
        (built_in("gridworld"), 0.8, -1.0558),
        (built_in("gridworld", rules="continuing"), 0.8, -0.3640),
        (built_in("gridworld", rules="textbook", step_cost=0.04), 1, 0.7053),
    ],
)
def test_returns_agree_with_the_course_values(model, discount, exact):
    played = gp.simulate(model, gp.value_iteration(model, discount), episodes=700, confidence=SURE)
    low, high = played.interval
    assert low < exact < high
    assert high - low < 0.75 * abs(exact)
    assert played.discount == discount


def test_each_outcome_pays_its_own_reward():
    played = gp.simulate(GAME, {"in": "stay"})
    assert (played.returns == 4 * (played.lengths - 1) + 5).all()
    assert np.mean(played.lengths == 1) == pytest.approx(1 / 3, abs=0.05)


def test_a_randomised_policy():
    # v = (10 + 13/3 + 2v/3) / 2
    low, high = gp.simulate(GAME, {"in": {"stay": 0.5, "quit": 0.5}}, confidence=SURE).interval
    assert low < 43 / 4 < high < 12


def test_the_interval_covers_the_value_as_often_as_it_says():
    coin = gp.pack({"toss": {"go": {0: (0.5, 0), 1: (0.5, 1)}}, 0: {}, 1: {}})
    tosses = (
        gp.simulate(coin, {"toss": "go"}, episodes=60, seed=seed, confidence=0.8)
        for seed in range(300)
    )
    assert 0.72 < np.mean([low <= 0.5 <= high for low, high in (t.interval for t in tosses)]) < 0.88


def test_the_interval_is_students():
    played = gp.simulate(GAME, {"in": "stay"}, episodes=5)
    margin = 2.776445 * played.returns.std(ddof=1) / math.sqrt(5)
    assert played.interval == pytest.approx((played.mean - margin, played.mean + margin))
    assert gp.simulate(GAME, {"in": "stay"}, episodes=1).interval == (-math.inf, math.inf)
    assert gp.simulate(GAME, {"in": "quit"}).interval == (10, 10)


def test_episodes_at_the_step_limit_are_reported():
    played = gp.simulate(GAME, {"in": "stay"}, max_steps=2)
    assert set(played.returns[played.truncated]) == {8}
    assert set(played.returns[~played.truncated]) == {5, 9}
    assert f"{played.truncated.sum()} of 1,000 hit the limit of 2 steps" in repr(played)
    assert "limit" not in repr(gp.simulate(GAME, {"in": "stay"}))


def test_a_policy_that_earns_for_ever_is_refused_with_advice_that_works():
    model = {"s": {"go": {"a": (1e-6, 0), "end": (1 - 1e-6, 0)}}, "a": {"go": {"a": (1, -1)}}}
    model, policy = {**model, "end": {}}, {"s": "go", "a": "go"}
    with pytest.raises(gp.LimitError, match="from 'a' the policy never ends") as caught:
        gp.simulate(model, policy)
    advice = [{option.name: option.value} for option in caught.value.options]
    means = [gp.simulate(model, policy, episodes=2, start="a", **option).mean for option in advice]
    assert means == pytest.approx([-1000, -100])


def test_an_episode_is_over_once_nothing_more_is_paid():
    model = {"a": {"go": {"a": (0.5, 1), "sink": (0.5, 1)}}, "sink": {"go": {"sink": (1, 0)}}}
    played = gp.simulate(model, {"a": "go", "sink": "go"}, confidence=SURE)
    assert (played.returns == played.lengths).all()
    assert played.interval[0] < 2 < played.interval[1]
    assert not played.stopped


@pytest.mark.parametrize(("leak", "discount"), [(1e-5, 1), (0, 1 - 1e-5)])
def test_long_episodes_are_not_cut(leak, discount, monkeypatch):
    monkeypatch.delenv("GRAPHPLAN_KERNELS", raising=False)
    chain = {"a": {"go": {"a": (1 - leak, 1), "end": (leak, 1)}}, "end": {}}
    played = gp.simulate(chain, {"a": "go"}, discount, episodes=100 if leak else 2)
    assert played.mean == pytest.approx(100_000, rel=0.3 if leak else 1e-6)


def test_an_episode_too_long_to_play_is_refused(monkeypatch):
    monkeypatch.setattr(SIMULATE, "LONGEST_EPISODE", 500)
    chain = {"a": {"go": {"a": (1 - 1e-9, 1), "end": (1e-9, 1)}}, "end": {}}
    with pytest.raises(gp.LimitError, match="still going after 500 steps"):
        gp.simulate(chain, {"a": "go"})


def test_stopped_episodes_show_in_the_rows_and_the_frame():
    played = gp.simulate(GAME, {"in": "stay"}, max_steps=2)
    assert dict(played.as_table().columns())["stopped"] == [played.stopped]
    frame = played.to_frame()
    assert (len(frame), frame["truncated"].sum()) == (1000, played.stopped)
    assert frame["return"].mean() == pytest.approx(played.mean)


def test_starts():
    isle = built_in("isle-mdp")
    policy = gp.value_iteration(isle).policy
    means = [gp.simulate(isle, policy, episodes=2, start=s).mean for s in (None, (0, 1), (2, 3))]
    assert means == [-24, -25, 0]


def test_a_policy_may_leave_out_what_it_cannot_reach():
    policy = {2: "walk", 3: "tram", 6: "tram", 12: "walk"}
    assert gp.simulate(built_in("tram-mdp"), policy).mean == -6
    del policy[6]
    with pytest.raises(gp.InvalidModelError, match="no action for 6, which"):
        gp.simulate(built_in("tram-mdp"), policy)


def test_a_plan_is_a_policy_for_as_long_as_it_stays_on_its_path():
    plan = gp.solve(built_in("tram"))
    assert gp.simulate(built_in("tram"), plan).mean == -6
    assert gp.simulate(built_in("tram-mdp", fail_probability=0.5), plan).mean < -9
    with pytest.raises(gp.InvalidModelError, match=r"no action for \(0, 1\)"):
        gp.simulate(built_in("isle-mdp", fail_probability=0.5), gp.solve(built_in("isle")))


def test_a_graph_is_a_model():
    graph = gp.to_graph(GAME)
    low, high = gp.simulate(graph, {"in": "stay"}, confidence=SURE).interval
    assert low < 13 < high < 15


def test_the_seed_alone_decides(monkeypatch):
    isle = built_in("isle-mdp", fail_probability=0.3)
    best = gp.value_iteration(isle, 0.9)

    def everything(seed):
        results = [gp.simulate(isle, best, episodes=200, seed=seed)]
        results += [
            learn(isle, 0.9, episodes=200, seed=seed) for learn in (gp.q_learning, gp.sarsa)
        ]
        return [r.returns.tolist() for r in results], [dict(r.values) for r in results[1:]]

    monkeypatch.setenv("GRAPHPLAN_KERNELS", "interpreted")
    first = everything(1)
    assert everything(2) != first
    monkeypatch.setattr(episodes, "LARGEST_BLOCK", 7)
    assert everything(1) == first
    monkeypatch.setattr(episodes, "_job_size", lambda *pace: 10**9)
    monkeypatch.delenv("GRAPHPLAN_KERNELS")
    assert everything(1) == first


def test_only_long_jobs_load_numba_and_ctrl_c_stops_them(monkeypatch):
    monkeypatch.delenv("GRAPHPLAN_KERNELS", raising=False)
    code = f"""
import signal, sys, threading, time, graphplan as gp
from graphplan.problems.catalogue import BUILT_INS
world = BUILT_INS["gridworld"]()
gp.simulate(world, gp.q_learning(world, 0.8).policy, 0.8)
gp.compare(world, 0.8)
print("numba" in sys.modules)
loop = {{"a": {{"wait": {{"a": (1, -1)}}}}}}
gp.simulate(loop, {{"a": "wait"}}, max_steps=10_000)
print("numba" in sys.modules)
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.1, signal.raise_signal, [{int(signal.SIGINT)}]).start()
try:
    gp.simulate(loop, {{"a": "wait"}}, max_steps=10**9)
except KeyboardInterrupt:
    print("stopped")
"""
    done = run_python(code)
    assert done.stdout.split() == ["False", "True", "stopped"]
    assert done.stderr == ""


def test_the_result_pickles_and_shows_itself():
    played = gp.simulate({"<b>": {"go": {"end": (1, 2)}}, "end": {}}, {"<b>": "go"})
    assert repr(pickle.loads(pickle.dumps(played))) == repr(played)
    assert "&lt;b&gt;" in played._repr_html_()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"episodes": 0}, "episodes is 0"),
        ({"episodes": 2.5}, "whole number"),
        ({"episodes": 10**12}, "at most 100,000,000"),
        ({"max_steps": 0}, "max_steps is 0"),
        ({"seed": -1}, "seed is -1"),
        ({"confidence": 95}, "confidence is 95"),
        ({"discount": 2}, "discount"),
        ({"start": "nowhere"}, "'nowhere' is not a state"),
        ({"policy": {"in": "fly"}}, "'fly'"),
        ({"policy": "stay"}, "policy"),
    ],
)
def test_bad_input(keywords, message):
    with pytest.raises(gp.GraphPlanError, match=message):
        gp.simulate(GAME, **{"policy": {"in": "stay"}, **keywords})


def test_a_policy_for_each_step_is_not_played_as_one():
    game = gp.stay_or_quit()
    schedule = gp.backward_induction(game, 3)
    low, high = gp.simulate(game, schedule, episodes=4000, confidence=0.999).interval
    assert gp.simulate(game, schedule.policy, horizon=3).mean < low < schedule.values["in"] < high
    with pytest.raises(gp.InvalidModelError, match="a policy for 3 steps, not for 4"):
        gp.simulate(game, schedule, max_steps=4)


def test_what_was_learned_is_played_at_its_own_discount():
    game = gp.stay_or_quit()
    played = gp.simulate(game, gp.q_learning(game, 0.5, episodes=200), episodes=7)
    assert (played.discount, played.mean, played.episodes, played.stopped) == (0.5, 10, 7, 0)


def test_by_default_few_episodes_are_played_if_they_are_long(monkeypatch):
    monkeypatch.setattr(SIMULATE, "ENOUGH_STEPS", 10_000)
    model, policy = {"in": {"wait": {"in": (1, -1)}}}, {"in": "wait"}
    played = gp.simulate(model, policy, max_steps=1000)
    assert 10 <= played.episodes == played.stopped == len(played.returns) < 20
    assert played.mean == -1000
    assert gp.simulate(model, policy, episodes=25, max_steps=1000).episodes == 25
    assert gp.simulate(GAME, {"in": "stay"}, max_steps=1000).episodes == 1000
    assert "nothing to add" in repr(gp.simulate(model, policy, 0.5, episodes=2))


def test_gymnasiums_own_starts_and_rewards():
    pytest.importorskip("gymnasium")
    from gymnasium.envs.toy_text import CliffWalkingEnv, TaxiEnv

    taxi = gp.from_gymnasium(TaxiEnv())
    played = gp.simulate(taxi, gp.solve(taxi), confidence=SURE)
    assert played.interval[0] < 7.93 < played.interval[1] < 9
    assert played.start is None
    assert gp.compare(taxi, methods=[]).optimum == pytest.approx(7.93)
    assert gp.sweep(taxi, [1]).values == pytest.approx([7.93])
    assert gp.q_learning(taxi, episodes=1, max_steps=5).optimum == pytest.approx(7.93)
    if "is_slippery" in inspect.signature(CliffWalkingEnv).parameters:
        cliff = gp.from_gymnasium(CliffWalkingEnv(is_slippery=True))
        right = dict.fromkeys(gp.solve(cliff).policy, 1)
        assert set(gp.simulate(cliff, right, max_steps=1).returns) == {-1, -100}


def test_a_start_distribution_may_include_an_end_state():
    model = gp.pack({"a": {"go": {"end": (1, 4)}}, "b": {"go": {"end": (1, 100)}}, "end": {}})
    model = replace(model, start_distribution=np.array([0.25, 0, 0.75]))
    for played in (gp.simulate(model, {"a": "go"}), gp.sarsa(model, episodes=1000)):
        assert (played.returns == 4 * played.lengths).all()
        assert played.returns.mean() == pytest.approx(1, abs=0.25)
