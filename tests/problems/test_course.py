"""The course's problems: their arguments, their traps and the simulator."""

from collections import Counter
from math import nan

import pytest

import graphplan as gp
from tests.support import built_in


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("tram", {"destination": 1}, "starting 2 > destination 1"),
        ("tram", {"starting": -1}, "starting -1 <= 0"),
        ("tram", {"destination": 8.5}, "whole number"),
        ("tram", {"tram_cost": nan}, "tram_cost is nan"),
        ("tram-mdp", {"fail_probability": 20}, "fail_probability is 20"),
        ("isle", {"starting": (3, 0)}, r"starting \(3, 0\) is not on the 3 × 4 grid"),
        ("isle", {"swamp_spots": [(0, -1)]}, r"swamp_spots, \(0, -1\) is not on"),
        ("isle-mdp", {"end_point": (2, 4)}, "end_point"),
        ("gridworld", {"pits": [(0, 3)]}, "already a goal"),
        ("gridworld", {"obstacles": [(2, 0)]}, "start"),
        ("gridworld", {"rules": "mine"}, "episodic"),
    ],
)
def test_bad_arguments(name, changes, message):
    with pytest.raises(ValueError, match=message):
        built_in(name, **changes)


def test_a_move_cannot_fail_where_there_is_no_other_direction():
    isle = gp.MDPSwampIsle(1, 3, (0, 2), fail_probability=0.5)
    assert isle.outcomes_from_state_and_action((0, 0), "E") == {(0, 1): (1, -1)}
    assert gp.solve(isle, exact=True).values[0, 0] == -4


def course_env(seed):
    return gp.GridEnv(3, 4, 0.4, (0, 3), [(1, 3)], [(1, 1)], seed=seed)


def test_only_a_continuing_grid_world_does_without_a_goal():
    world = gp.GridWorld(2, 2, 0.5, rules="continuing")
    assert list(gp.solve(world, 0.9).values.values()) == pytest.approx([-0.5 / (1 - 0.9)] * 4)
    with pytest.raises(gp.InvalidModelError, match="Pass goal= or exits="):
        gp.GridWorld(2, 2, 0.5)


def test_slips_onto_the_same_cell_add_up():
    env, landed = course_env(0), Counter()
    for _ in range(4000):
        env.reset()
        landed[env.step("left").next_state] += 1 / 4000
    assert landed == pytest.approx({(2, 0): 0.9, (1, 0): 0.1}, abs=0.02)


def episode(env):
    policy, steps = gp.solve(env.world).policy, []
    while not env.termination:
        steps.append(env.step(policy[env.current_state]))
    return steps


def test_an_episode_is_seeded_and_ends_at_the_goal():
    env = course_env(3)
    assert (env.current_state, env.actions) == ((2, 0), ["up", "left", "down", "right"])
    steps = episode(env)
    assert steps == episode(course_env(3))
    assert steps[-1][2:] == ((0, 3), 1, True)
    assert {step.reward for step in steps[:-1]} <= {-0.4, -1}
    with pytest.raises(gp.InvalidModelError, match="reset"):
        env.step("up")


def test_render(capsys):
    course_env(0).render()
    assert capsys.readouterr().out == ". . . G\n. # . P\nA . . .\n"
