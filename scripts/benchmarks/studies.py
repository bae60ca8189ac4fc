"""Simulation beside Gymnasium, and the studies at three sizes."""

import math
import time
from tempfile import TemporaryDirectory

import numpy as np
from benchmarks.harness import Row, Side

import graphplan as gp

GYMNASIUM_STEPS = 20_000


def rows(data):
    yield Row("simulate FrozenLake, per step", frozen_lake, 50_000, "episodes", target=20)
    for name, setup, small, large, unit in (
        ("simulate, isle", simulate, 12, 25_000, "states"),
        ("simulate, game", play_the_game, 1000, 500_000, "episodes"),
        ("q_learning, grid world", learner(gp.q_learning), 1000, 200_000, "episodes"),
        ("sarsa, grid world", learner(gp.sarsa), 1000, 200_000, "episodes"),
        ("q_learning, isle", learn_the_isle, 12, 10_000, "states"),
        ("compare, isle", compare_searches, 12, 10_000, "states"),
        ("compare, isle MDP", compare_mdp_methods, 12, 10_000, "states"),
        ("check, gambler's ruin", check_the_ruin, 20, 20_000, "states"),
        ("mark, isle", mark, 30, 3000, "students"),
        ("sweep, tram MDP", sweep, 12, 20_000, "states"),
    ):
        yield Row(f"{name}, small", setup, small, unit)
        yield Row(name, setup, large, unit, growth=True)
    yield Row("sweep the discount, lake", on_the_lake(gp.sweep, [0.5, 0.9, 1]), 64**2, "states")
    yield Row("compare, lake", on_the_lake(gp.compare), 64**2, "states")
    yield Row("benchmark, overhead of a job against 5 ms", job_overhead, 2000, "runs", target=1)
    yield Row("benchmark, jobs of a second on two cores", jobs_on_two_cores, 12, "runs", target=1.7)


def job_overhead(runs):
    """All that a benchmark adds to methods that take no time, the start of its process included."""
    trams = {number: gp.MagicTramProblem(2, 3) for number in range(runs // 4)}
    methods = {name: lambda tram: [2, 3] for name in "abcd"}

    def ours():
        with TemporaryDirectory() as folder:
            return gp.benchmark(trams, methods, timeout=60, jobs=1, resume=f"{folder}/runs.jsonl")

    yield Side("graphplan", ours, work=runs)
    yield Side("5 ms for each run", lambda: time.sleep(0.5), work=100)


def jobs_on_two_cores(runs):
    """Each run takes a second of the processor's time, so two gain nothing by sharing a core."""

    def spin(tram):
        end = time.process_time() + 1
        while time.process_time() < end:
            pass
        return [2, 3]

    trams = {number: gp.MagicTramProblem(2, 3) for number in range(runs)}
    yield Side("graphplan", lambda: gp.benchmark(trams, [spin], jobs=2))
    yield Side("graphplan on one core", lambda: gp.benchmark(trams, [spin], jobs=1))


def frozen_lake(episodes):
    """Both sides follow the same policy on the slippery 8 × 8 lake, and add up its rewards."""
    import gymnasium

    env = gymnasium.make("FrozenLake8x8-v1")
    lake = gp.pack(gp.from_gymnasium(env))
    policy = dict(gp.solve(lake, 0.99).policy)

    def ours():
        return gp.simulate(lake, policy, episodes=episodes, max_steps=env.spec.max_episode_steps)

    def theirs():
        state, _ = env.reset(seed=0)
        total = 0
        for _ in range(GYMNASIUM_STEPS):
            state, reward, has_ended, is_stopped, _ = env.step(policy[state])
            total += reward
            if has_ended or is_stopped:
                state, _ = env.reset()
        return total

    yield Side("graphplan", ours, work=int(ours().lengths.sum()))
    yield Side("Gymnasium step", theirs, work=GYMNASIUM_STEPS)


def isle(kind, states, **keywords):
    side = math.isqrt(states)
    swamps = np.argwhere(np.random.default_rng(0).random((side, side)) < 0.3)
    ends = [(0, 0)] * (kind is gp.SwampIsleProblem) + [(side - 1, side - 1)]
    return gp.pack(kind(side, side, *ends, swamps, **keywords))


def simulate(states):
    model = isle(gp.MDPSwampIsle, states, fail_probability=0.2)
    solution = gp.solve(model)
    yield Side("graphplan", lambda: gp.simulate(model, solution))


def play_the_game(episodes):
    game = gp.stay_or_quit()
    yield Side("graphplan", lambda: gp.simulate(game, {"in": "stay"}, episodes=episodes))


def learner(learn):
    def setup(episodes):
        world = gp.GridWorld(3, 4, 0.4, (0, 3), [(1, 3)], [(1, 1)])
        yield Side("graphplan", lambda: learn(world, 0.8, episodes=episodes))

    return setup


def learn_the_isle(states):
    model = isle(gp.MDPSwampIsle, states, fail_probability=0.2)
    yield Side("graphplan", lambda: gp.q_learning(model, 0.99))


def compare_searches(states):
    model = isle(gp.SwampIsleProblem, states)
    yield Side("graphplan", lambda: gp.compare(model))


def compare_mdp_methods(states):
    model = isle(gp.MDPSwampIsle, states, fail_probability=0.2)
    yield Side("graphplan", lambda: gp.compare(model))


def sweep(stops):
    def tram(fail):
        return gp.MDPMagicTram(2, stops + 1, fail)

    yield Side("graphplan", lambda: gp.sweep(tram, np.linspace(0, 0.9, 10)))


def on_the_lake(study, *arguments):
    """Its values are slow to prove, so a study that asks for needless precision shows here."""

    def setup(states):
        from gymnasium.envs.toy_text.frozen_lake import FrozenLakeEnv, generate_random_map

        cells = generate_random_map(math.isqrt(states), 0.9, seed=1)
        lake = gp.from_gymnasium(FrozenLakeEnv(desc=cells))
        yield Side("graphplan", lambda: study(lake, *arguments))

    return setup


def check_the_ruin(states):
    """In a fair game all bets tie, so a policy has to be evaluated."""

    def bets(purse):
        stakes = range(1, min(2, purse, states - purse) + 1)
        return {
            k: {purse - k: (0.5, 0), purse + k: (0.5, int(purse + k == states))} for k in stakes
        }

    ruin = gp.pack({purse: bets(purse) for purse in range(states + 1)})
    timid = dict.fromkeys(range(1, states), 1)
    yield Side("graphplan", lambda: gp.check(ruin, timid))


def mark(students):
    model = isle(gp.SwampIsleProblem, 16)
    sheet = {"path": ["SSSEEE", "EEESSS"], "bfs order": ["0,0 0,1 1,0", "0,0 1,0 0,1"]}
    sheet = {header: cells * (students // 2) for header, cells in sheet.items()}
    yield Side("graphplan", lambda: gp.mark(model, sheet))
