import pickle

import pytest

import graphplan as gp
from tests.support import built_in

LEARNERS = pytest.mark.parametrize("learn", [gp.q_learning, gp.sarsa])
CHAIN = {"a": {"go": {"b": (1, 1)}}, "b": {"go": {"end": (1, 8)}}, "end": {}}


@LEARNERS
@pytest.mark.parametrize(
    ("model", "discount", "optimum"),
    [
        (gp.stay_or_quit(), 1, 13),
        (built_in("tram-mdp", fail_probability=0.2), 1, -7),
        (built_in("isle-mdp"), 1, -24),
        (built_in("gridworld"), 0.8, -1.0558),
    ],
)
def test_the_defaults_learn_the_course_problems(learn, model, discount, optimum):
    learned = learn(model, discount)
    assert learned.optimum == pytest.approx(optimum, abs=1e-4)
    assert learned.policy_value == pytest.approx(optimum, rel=0.02)
    assert learned.values[learned.start] == pytest.approx(optimum, rel=0.15)
    assert learned.estimates[-1] == learned.values[learned.start]


@LEARNERS
def test_the_updates_are_the_textbooks(learn):
    # a: 0 -> 0.5 -> 0.5 + (1 + 0.5 * 4 - 0.5) / 2, and b: 0 -> 4 -> 6.
    learned = learn(CHAIN, 0.5, episodes=2, learning_rate=0.5)
    policy, values = learned
    assert values == {"a": 1.75, "b": 6, "end": 0}
    assert policy == {"a": "go", "b": "go"}
    assert learned.estimates.tolist() == [0.5, 1.75]
    assert learned.returns.tolist() == [5, 5]
    assert learned.qualities("b") == {"go": 6}


def test_sarsa_allows_for_its_own_exploring_and_q_learning_does_not():
    cliff = {
        "top": {"edge": {"ledge": (1, 0)}, "round": {"end": (1, 5)}},
        "ledge": {"on": {"end": (1, 10)}, "fall": {"end": (1, -100)}},
        "end": {},
    }
    bold, wary = (learn(cliff, exploration=0.4) for learn in (gp.q_learning, gp.sarsa))
    assert bold.qualities("top")["edge"] == pytest.approx(10)
    assert wary.qualities("top")["edge"] == pytest.approx(0.8 * 10 - 0.2 * 100, abs=6)
    assert (bold.policy["top"], wary.policy["top"]) == ("edge", "round")
    assert (bold.policy_value, wary.policy_value) == (10, 5)


@LEARNERS
def test_minimize_reads_rewards_as_costs(learn):
    learned = learn(gp.stay_or_quit(), minimize=True, episodes=500)
    assert learned.policy == {"in": "quit"}
    assert learned.values["in"] == learned.optimum == learned.estimates[-1] == 10


def test_a_stopped_episode_is_not_mistaken_for_an_end():
    learned = gp.q_learning({"a": {"wait": {"a": (1, 1)}}}, 0.5, episodes=300, max_steps=1)
    assert learned.truncated.all()
    assert learned.values["a"] == pytest.approx(2, abs=1e-3)


def test_random_starts_learn_every_state():
    tram = built_in("tram-mdp")
    learned = gp.q_learning(tram, random_starts=True, episodes=1000)
    exact = gp.value_iteration(tram).values
    assert dict(learned.values) == pytest.approx(dict(exact), abs=0.01)
    assert learned.optimum == pytest.approx(sum(exact.values()) / 11)
    assert "from a random state" in repr(learned)


def test_learning_is_kept_where_no_optimum_exists():
    swing = {"a": {"go": {"b": (1, 1)}}, "b": {"go": {"a": (1, -1)}}}
    learned = gp.q_learning(swing, episodes=3, max_steps=4)
    assert learned.optimum is None
    assert "the optimum is undefined" in repr(learned)


def test_a_model_that_starts_at_its_end():
    assert gp.sarsa({"end": {}}, episodes=3).values == {"end": 0}


def test_what_was_learned_serves_as_a_policy():
    learned = gp.q_learning(gp.stay_or_quit())
    assert gp.evaluate_policy(gp.stay_or_quit(), learned)["in"] == pytest.approx(13)


def test_the_result_pickles_and_prints_abridged():
    learned = gp.sarsa(gp.MDPMagicTram(1, 200), episodes=5)
    assert repr(pickle.loads(pickle.dumps(learned))) == repr(learned)
    assert "30 of 200 rows shown" in repr(learned)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"learning_rate": 2}, "learning_rate is 2"),
        ({"exploration": -1}, "exploration is -1"),
        ({"episodes": "many"}, "episodes is 'many'"),
        ({"start": "a", "random_starts": True}, "not both"),
    ],
)
def test_bad_input(keywords, message):
    with pytest.raises(gp.InvalidModelError, match=message):
        gp.q_learning(CHAIN, **keywords)


def test_a_learner_does_not_wander_for_longer_in_a_larger_model():
    assert gp.q_learning(gp.MDPMagicTram(1, 5000), episodes=1).max_steps == 10_000
