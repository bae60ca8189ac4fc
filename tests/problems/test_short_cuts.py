"""A built-in that packs itself gives the graph that exploring its methods gives."""

import random

import pytest

import graphplan as gp
from tests.support import built_in, contents


def explored(problem):
    """The same problem as a subclass, which has no short cut."""
    twin = object.__new__(type("Explored", (type(problem),), {}))
    twin.__dict__.update(vars(problem))
    return twin


def random_problems(seed):
    rng = random.Random(seed)
    start, factor, fail = rng.randint(1, 4), rng.randint(1, 4), rng.choice([0, 0.2, 0.7, 1])
    end = start + rng.choice([0, 1, 5, 20])
    yield gp.MagicTramProblem(start, end, factor, 3.5, 0.5)
    yield gp.MDPMagicTram(start, end, fail, factor, 3.5, 0.5)
    rows, cols = rng.randint(1, 4), rng.randint(1, 4)
    cells = [(row, col) for row in range(rows) for col in range(cols)]
    swamps = rng.sample(cells, len(cells) // 3)
    yield gp.SwampIsleProblem(rows, cols, rng.choice(cells), rng.choice(cells), swamps)
    yield gp.MDPSwampIsle(rows, cols, rng.choice(cells), swamps, fail)
    goal, *others = rng.sample(cells, len(cells))
    obstacles = [cell for cell in others[2:4] if cell != (rows - 1, 0)]
    for rules in ("episodic", "continuing", "textbook"):
        yield gp.GridWorld(rows, cols, 0.4, goal, others[:2], obstacles, rules=rules)


@pytest.mark.parametrize("seed", range(60))
def test_short_cut_equals_exploring(seed):
    for problem in random_problems(seed):
        expected = contents(explored(problem))
        assert contents(problem) == expected, problem
        assert contents(gp.pack(gp.to_graph(problem))) == expected, problem


def test_no_edge_is_lost():
    assert gp.to_graph(built_in("isle-mdp", fail_probability=0.2)).number_of_edges() == 98
    assert set(gp.to_graph(gp.MagicTramProblem(1, 4))[1][2]) == {"walk", "tram"}
