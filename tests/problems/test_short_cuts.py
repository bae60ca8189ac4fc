"""A built-in that packs itself gives the graph that exploring its methods gives."""

import random

import pytest

import graphplan as gp
from graphplan.core.options import NO_QUERY
from graphplan.engine.short_cuts import short_cut
from tests.support import built_in, contents


def without_rewards(model):
    """Only a grid world that is small enough to draw says what each cell pays."""
    nodes, edges, look = contents(model)
    return (
        {s: {k: v for k, v in node.items() if k != "reward"} for s, node in nodes.items()},
        edges,
        look,
    )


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
        exits = dict(zip([goal, *others[:2]], [5, -7, 0], strict=False))
        yield gp.GridWorld(
            rows, cols, 0.4, obstacles=obstacles, rules=rules, noise=fail, exits=exits
        )
    yield gp.InventoryMDP(rng.randint(0, 6), rng.randint(0, 4), rng.randint(0, 4))
    yield gp.RandomMDP(5, 2, rng.randint(1, 3), seed)


@pytest.mark.parametrize("seed", range(30))
def test_short_cut_equals_exploring(seed, monkeypatch):
    for problem in random_problems(seed):
        with monkeypatch.context() as patched:
            patched.setattr("graphplan.engine.thresholds.SHORT_CUT", 0)
            packed = short_cut(problem, NO_QUERY)
        assert without_rewards(packed) == without_rewards(problem), problem
        assert contents(gp.pack(gp.to_graph(problem))) == contents(problem), problem


def test_no_edge_is_lost():
    assert gp.to_graph(built_in("isle-mdp", fail_probability=0.2)).number_of_edges() == 98
    assert set(gp.to_graph(gp.MagicTramProblem(1, 4))[1][2]) == {"walk", "tram"}
