"""The graph analysis of MDPs and the other MDP functions, at two sizes a factor of 10 apart."""

from functools import partial

from benchmarks import _mdp_models as models
from benchmarks.harness import Row, Side

import graphplan as gp
from graphplan.engine.analysis import diagnose


def rows(data):
    for name, make in (
        ("chain with a free wait at each step", models.chain),
        ("chain with a free loop of 3 at each step", partial(models.chain, idle=3)),
        ("isle MDP", models.isle),
    ):
        yield Row(f"analysis: {name}", partial(timed, diagnose, make), 40_000, growth=True)
    walk = partial(timed, gp.solve, models.walk)
    yield Row("solve: walk with rewards of both signs", walk, 10_000, growth=True)
    yield Row("solve: frozen lake", partial(timed, gp.solve, models.frozen_lake), 22_500)
    for name, job in (
        ("value_iteration", gp.value_iteration),
        ("policy_iteration", gp.policy_iteration),
        ("value_iteration, sweeps=50", partial(gp.value_iteration, sweeps=50)),
        ("backward_induction, horizon 50", partial(gp.backward_induction, horizon=50)),
    ):
        yield Row(f"{name}: course isle", partial(timed, job, models.isle, 12))
        yield Row(f"{name}: isle MDP", partial(timed, job, models.isle), 10_000, growth=True)
    yield Row("evaluate_policy: isle MDP", evaluation, 10_000, growth=True)
    exactly = partial(gp.solve, exact=True)
    yield Row("solve, exact=True: tram MDP", partial(timed, exactly, models.tram), 300, growth=True)


def timed(job, make, size):
    yield Side("graphplan", partial(job, gp.pack(make(size))))


def evaluation(size):
    mdp = gp.pack(models.isle(size))
    yield Side("graphplan", partial(gp.evaluate_policy, mdp, dict(gp.solve(mdp).policy.items())))
