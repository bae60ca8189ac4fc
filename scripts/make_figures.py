"""Make every figure in the docs: python scripts/make_figures.py [folder] [--only NAME ...]"""

import argparse
import doctest
import math
import re
import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import networkx as nx
import numpy as np

import graphplan as gp

IMAGES = Path(__file__).parent.parent / "docs" / "images"
FIGURES = {}
"""The function that makes each file."""


def figure(name):
    def register(make):
        FIGURES[name] = make
        return make

    return register


SWAMPS = [(0, 2), (0, 3), (1, 1), (1, 2), (2, 2)]


def course_isle():
    return gp.SwampIsleProblem(3, 4, (0, 0), (2, 3), SWAMPS)


def slippery_isle(fail_probability):
    return gp.MDPSwampIsle(3, 4, (2, 3), SWAMPS, fail_probability)


def small_world(step_cost, rules):
    return gp.GridWorld(3, 4, step_cost, (0, 3), [(1, 3)], [(1, 1)], rules=rules)


@figure("tram.svg")
def tram():
    model = gp.MagicTramProblem(2, 13)
    return gp.draw(model, gp.solve(model))


@figure("tram-line.svg")
def tram_line():
    return gp.draw(gp.MagicTramProblem(2, 8))


@figure("tram-mdp.svg")
def tram_mdp():
    model = gp.MDPMagicTram(2, 8, 0.2)
    return gp.draw(model, gp.solve(model))


@figure("tram-mistake.svg")
def tram_mistake():
    model = gp.MagicTramProblem(2, 13)
    return gp.draw(model, gp.check(model, [2, 4, 5, 6, 12, 13]))


@figure("isle.svg")
def isle():
    model = course_isle()
    return gp.draw(model, gp.solve(model))


@figure("isle-cycle.svg")
def isle_cycle():
    model = course_isle()
    try:
        gp.dynamic_programming(model)
    except gp.CycleError as error:
        return gp.draw(model, error)


@figure("isle-mdp.svg")
def isle_mdp():
    model = slippery_isle(0.2)
    return gp.draw(model, gp.solve(model))


@figure("isle-policy.svg")
def isle_policy():
    model = slippery_isle(0.2)
    return gp.draw(model, gp.solve(model), view="policy")


@figure("isle-mdp-grid.svg")
def isle_mdp_grid():
    model = slippery_isle(0)
    return gp.draw_grid(model, gp.solve(model))


@figure("game.svg")
def game():
    model = gp.stay_or_quit()
    return gp.draw(model, gp.solve(model))


@figure("game-compact.svg")
def game_compact():
    model = gp.stay_or_quit()
    return gp.draw(model, gp.solve(model), chance_nodes=False)


@figure("game-exercise.svg")
def game_exercise():
    model = gp.stay_or_quit()
    return gp.draw(model, gp.solve(model), blank=["values", "policy"])


@figure("gridworld.svg")
def gridworld():
    model = small_world(0.04, "textbook")
    return gp.draw_grid(model, gp.solve(model))


@figure("romania.svg")
def romania():
    model = gp.RomaniaProblem()
    return gp.draw(model, gp.a_star(model, trace=True))


@figure("florentine.svg")
def florentine():
    graph = nx.florentine_families_graph()
    question = {"start": "Pazzi", "goal": "Lamberteschi", "weight": None}
    return gp.draw(graph, gp.solve(graph, **question), **question)


@figure("endless-reward.svg")
def endless_reward():
    model = {
        "shop": {"buy": {"market": (1, -2)}, "retire": {"home": (1, 10)}},
        "market": {"sell": {"shop": (0.75, 4), "market": (0.25, 0)}},
        "home": {},
    }
    return gp.draw(model, gp.explain(model))


def machine():
    """A machine wears through 14 levels until it is scrapped, unless it is repaired: 15 states."""
    model = {}
    for wear in range(14):
        worse = wear + 1 if wear < 13 else "scrap"
        model[wear] = {"run": {wear: (2 / 3, 12 - wear), worse: (1 / 3, 12 - wear)}}
    for wear, restored in ((6, 1), (9, 6), (13, 10)):
        model[wear]["repair"] = {restored: (1, -30)}
    return model | {"scrap": {}}


@figure("machine.svg")
def machine_mdp():
    model = machine()
    return gp.draw(model, gp.solve(model, 0.9))


@figure("machine-around.svg")
def machine_around():
    model = machine()
    return gp.draw(model, gp.solve(model, 0.9), around=6)


@figure("taxi.svg")
def taxi():
    """In each town a driver cruises or waits at a stand, and the next fare may go anywhere."""
    fares = {"A": (4, 8, 10), "B": (8, 3, 6), "C": (10, 6, 5)}
    chances = {"cruise": (0.5, 0.3, 0.2), "wait": (0.1, 0.3, 0.6)}
    model = {
        town: {
            action: dict(zip("ABC", zip(row, fares[town], strict=True), strict=True))
            for action, row in chances.items()
        }
        for town in fares
    }
    return gp.draw(gp.solve(model, 0.9))


@figure("long-names.svg")
def long_names():
    graph = nx.DiGraph()
    for state, action, next_state, days in [
        ("Application received", "check the documents", "Documents complete", 2),
        ("Application received", "ask for what is missing", "Waiting for the applicant", 1),
        ("Waiting for the applicant", "receive the rest", "Documents complete", 14),
        ("Waiting for the applicant", "send a reminder", "Waiting for the applicant", 7),
        ("Documents complete", "pay the $50 fast-track fee", "Interview with the committee", 3),
        ("Documents complete", "join the queue", "Written assessment (50% of the mark)", 21),
        ("Written assessment (50% of the mark)", "pass", "Interview with the committee", 5),
        ("Interview with the committee", "decide", "Offer sent to the applicant", 4),
    ]:
        graph.add_edge(state, next_state, action=action, cost=days)
    question = {"start": "Application received", "goal": "Offer sent to the applicant"}
    return gp.draw(graph, gp.solve(graph, **question), **question)


def walled_world(rows, cols):
    walls = [(row, cols // 3) for row in range(rows // 4, rows)]
    walls += [(row, 2 * cols // 3) for row in range(3 * rows // 4)]
    pits = [(rows // 2, cols // 2), (rows - 1, cols - 3), (2, cols - 2)]
    return gp.GridWorld(rows, cols, 0.04, (0, cols - 1), pits, walls, rules="textbook")


@figure("heat-map.svg")
def heat_map():
    model = walled_world(14, 22)
    return gp.draw_grid(model, gp.solve(model))


@figure("maze.svg")
def maze():
    rows = ["A..#....", ".#.#.##.", ".#...#..", ".####.#.", "......#B"]
    return gp.draw(gp.solve(rows), size=(3.3, 2.5), notes={(3, 5): "dead end"})


@figure("battery.svg")
def battery():
    """A battery buys and sells one unit an hour, at a price that is drawn anew each hour."""
    prices = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]

    def step(state, bought, price):
        return ((state.hour + 1) % 24, price, state.charge + bought), -bought * state.price

    model = gp.from_dynamics(
        states={"hour": range(24), "price": prices, "charge": range(5)},
        actions=[-1, 0, 1],
        events=dict.fromkeys(prices, 1 / 6),
        step=step,
        allowed=lambda state, bought: abs(state.charge + bought - 2) <= 2,
    )
    return gp.draw_grid(gp.solve(model, 0.95), x="price", y="charge", at={"hour": 0})


@figure("search-steps.svg")
def search_steps():
    model = gp.MagicTramProblem(2, 8)
    return gp.draw_steps(model, gp.uniform_cost_search(model, trace=True), frames=[1, 2, 3, 6])


@figure("sweeps.svg")
def sweeps():
    model = small_world(0.4, "episodic")
    return gp.draw_steps(model, gp.value_iteration(model, 0.8, trace=True), frames=4)


@figure("convergence.svg")
def convergence():
    return gp.draw_convergence(gp.value_iteration(gp.stay_or_quit(), trace=True))


@figure("isle-search.gif")
def isle_search():
    model = course_isle()
    return gp.animate(model, gp.uniform_cost_search(model, trace=True))


@figure("compare-searches.svg")
def compare_searches():
    model = course_isle()
    return gp.draw(model, gp.compare(model, methods=["ucs", "astar", "bfs", "greedy"]))


@figure("compare-mdp.svg")
def compare_mdp():
    return gp.draw(gp.compare(small_world(0.4, "episodic"), discount=0.8))


@figure("sweep.svg")
def sweep():
    def tram(fail_probability):
        return gp.MDPMagicTram(2, 13, fail_probability)

    return gp.draw(gp.sweep(tram, [step / 15 for step in range(16)]))


@figure("returns.svg")
def returns():
    return gp.draw(gp.simulate(gp.stay_or_quit(), {"in": "stay"}))


@figure("learning.svg")
def learning():
    return gp.draw(gp.q_learning(small_world(0.4, "episodic"), discount=0.8))


FROM_ONE = {"origin": "bottom", "count_from": 1}


@figure("4x3-rewards.svg")
def four_by_three_rewards():
    return gp.draw_grid(small_world(0.04, "textbook"), **FROM_ONE)


@figure("4x3-utilities.svg")
def four_by_three_utilities():
    model = small_world(0.04, "textbook")
    return gp.draw_grid(model, gp.solve(model), decimals=3, rewards=True, **FROM_ONE)


@figure("4x3-q-values.svg")
def four_by_three_q_values():
    model = small_world(0.04, "textbook")
    return gp.draw_grid(model, gp.solve(model), decimals=2, q_values=True, **FROM_ONE)


@figure("vacuum.svg")
def vacuum():
    """A cleaner in the left or the right of two squares, each of which may be dirty."""
    graph = nx.MultiDiGraph()
    for state in product((0, 1), repeat=3):
        side, *dirt = state
        squares = ["·●"[is_dirty] for is_dirty in dirt]
        squares[side] = f"[{squares[side]}]"
        x, y = 2 * (dirt[0] - dirt[1]) + side, sum(dirt)
        graph.add_node(state, label=" ".join(squares), end=not any(dirt), pos=(x, 0.9 * y))
        cleaned = [is_dirty and square != side for square, is_dirty in enumerate(dirt)]
        for action, after in (("L", (0, *dirt)), ("R", (1, *dirt)), ("S", (side, *cleaned))):
            graph.add_edge(state, tuple(map(int, after)), action=action)
    bends = {((1, 0, 1), (1, 0, 0)): 25, ((0, 1, 0), (0, 0, 0)): -25}
    return gp.draw(graph, keep_goal_edges=True, edge_bends=bends, title="[ ] the cleaner, ● dirt")


@figure("romania-slide.svg")
def romania_slide():
    model = gp.RomaniaProblem()
    return gp.draw_steps(model, gp.a_star(model, trace=True), frames=[4], theme="slides")


@figure("romania-slides.pdf")
def romania_slides():
    model = gp.RomaniaProblem()
    return gp.animate(model, gp.a_star(model, trace=True), theme="slides")


@figure("inconsistent.svg")
def inconsistent():
    graph = nx.DiGraph()
    graph.add_weighted_edges_from(zip("SSABC", "ABCCG", (1, 1, 1, 2, 3), strict=True))
    question, h = {"start": "S", "goal": "G"}, {"S": 2, "A": 4, "B": 1, "C": 1, "G": 0}
    return gp.draw(graph, gp.explain(graph, heuristic=h, **question), **question)


MOVES = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}


def grid_mdp(rows, cols, step, ends=()):
    """`step(cell, ahead)` gives the next cell and the reward. A move off the grid stays on it."""

    def outcome(cell, move):
        ahead = tuple(np.clip(np.add(cell, move), 0, (rows - 1, cols - 1)).tolist())
        after, reward = step(cell, ahead)
        return {after: (1, reward)}

    return {
        cell: {name: outcome(cell, move) for name, move in MOVES.items() if cell not in ends}
        for cell in np.ndindex(rows, cols)
    }


@figure("5x5.svg")
def five_by_five():
    jumps = {(0, 1): ((4, 1), 10), (0, 3): ((2, 3), 5)}
    model = grid_mdp(5, 5, lambda cell, ahead: jumps.get(cell, (ahead, -(ahead == cell))))
    labels = {(0, 1): "A", (4, 1): "A′", (0, 3): "B", (2, 3): "B′"}  # noqa: RUF001
    return gp.draw_grid(model, gp.solve(model, 0.9), decimals=1, rewards=True, node_labels=labels)


@figure("4x4-evaluation.svg")
def random_walk_evaluation():
    model = grid_mdp(4, 4, lambda cell, ahead: (ahead, -1), ends=[(0, 0), (3, 3)])
    policy = {cell: dict.fromkeys(MOVES, 1 / 4) for cell in model if model[cell]}
    values = gp.evaluate_policy(model, policy, sweeps=200, trace=True)
    return gp.draw_steps(model, values, frames=[1, 2, 3, 200], decimals=1)


@figure("gambler.svg")
def gambler():
    model = {
        coins: {
            stake: {coins + stake: (0.4, int(coins + stake == 100)), coins - stake: (0.6, 0)}
            for stake in range(1, min(coins, 100 - coins) + 1)
        }
        for coins in range(101)
    }
    return gp.draw(model, gp.solve(model))


def rental_day(requests, returns, most=20):
    """For each number of cars in the morning: the chance of each in the evening, and the rent."""

    def poisson(mean, cap):
        chances = [math.exp(-mean) * mean**k / math.factorial(k) for k in range(cap)]
        return [*chances, max(1 - sum(chances), 0)]

    evening, rent = np.zeros((most + 1, most + 1)), np.zeros(most + 1)
    for cars in range(most + 1):
        for rented, chance in enumerate(poisson(requests, cars)):
            left = cars - rented
            evening[cars, left:] += chance * np.array(poisson(returns, most - left))
            rent[cars] += 10 * rented * chance
    return evening, rent


@figure("car-rental.svg")
def car_rental():
    (first, first_rent), (second, second_rent) = rental_day(3, 3), rental_day(4, 2)
    states = list(np.ndindex(21, 21))

    def outcomes(a, b, moved):
        a, b = min(a - moved, 20), min(b + moved, 20)
        reward = first_rent[a] + second_rent[b] - 2 * abs(moved)
        chances = np.outer(first[a], second[b]).ravel().tolist()
        return {state: (p, reward) for state, p in zip(states, chances, strict=True) if p > 1e-13}

    model = gp.pack(
        {
            (a, b): {m: outcomes(a, b, m) for m in range(-min(b, 5), min(a, 5) + 1)}
            for a, b in states
        }
    )
    axes = "cars at the second place", "cars at the first"
    return gp.draw_grid(model, gp.solve(model, 0.9).policy, origin="bottom", axis_labels=axes)


def cliff_walk():
    edge = [(3, col) for col in range(1, 11)]
    steps = grid_mdp(4, 12, lambda _, to: ((3, 0), -100) if to in edge else (to, -1), [(3, 11)])
    graph = gp.to_graph(steps, start=(3, 0))
    nx.set_node_attributes(graph, dict.fromkeys(edge, "cliff"), "terrain")
    return graph


def cliff_learners(seeds):
    settings = {"episodes": 500, "exploration": 0.1, "learning_rate": 0.2}
    return {
        name: [learn(cliff_walk(), seed=seed, **settings) for seed in range(seeds)]
        for name, learn in (("Q-learning", gp.q_learning), ("SARSA", gp.sarsa))
    }


@figure("cliff-routes.svg")
def cliff_routes():
    routes = {name: runs[0] for name, runs in cliff_learners(1).items()}
    return gp.draw_grid(cliff_walk(), trajectory=routes, rewards=False)


@figure("cliff-curves.svg")
def cliff_curves():
    return gp.draw(cliff_learners(20))


@figure("windy.svg")
def windy():
    wind = [0, 0, 0, 1, 1, 1, 2, 2, 1, 0]

    def step(cell, move):
        row, col = cell[0] + move[0] - wind[cell[1]], cell[1] + move[1]
        return {(min(max(row, 0), 6), min(max(col, 0), 9)): (1, -1)}

    model = {cell: {a: step(cell, move) for a, move in MOVES.items()} for cell in np.ndindex(7, 10)}
    model[3, 7] = {}
    labels = {(6, col): "↑" * strength for col, strength in enumerate(wind)}
    return gp.draw_grid(model, trajectory=gp.solve(model), start=(3, 0), node_labels=labels)


@figure("recycling-robot.svg")
def recycling_robot():
    search, wait = r"$r_\mathrm{search}$", r"$r_\mathrm{wait}$"
    model = {
        "high": {
            "search": {"high": (r"$\alpha$", search), "low": (r"$1-\alpha$", search)},
            "wait": {"high": (1, wait)},
        },
        "low": {
            "search": {"low": (r"$\beta$", search), "high": (r"$1-\beta$", -3)},
            "wait": {"low": (1, wait)},
            "recharge": {"high": (1, 0)},
        },
    }
    return gp.draw(model, math=True, chance_nodes=False)


@figure("weather.svg")
def weather():
    days, graph = ("sunny", "cloudy", "rainy"), nx.DiGraph()
    rows = (0.7, 0.2, 0.1), (0.3, 0.4, 0.3), (0.2, 0.3, 0.5)
    for today, row in zip(days, rows, strict=True):
        graph.add_weighted_edges_from(zip([today] * 3, days, row, strict=True), "probability")
    return gp.draw(graph, theme="slides,dark", title="Tomorrow's weather")


@figure("isle-recursion.svg")
def isle_recursion():
    model = course_isle()
    try:
        gp.dynamic_programming(model)
    except gp.CycleError as error:
        return gp.draw_tree(model, error)


@figure("tram-recursion.svg")
def tram_recursion():
    model = gp.MagicTramProblem(2, 8)
    return gp.draw_tree(model, gp.dynamic_programming(model, trace=True))


@figure("romania-tree.svg")
def romania_tree():
    model = gp.RomaniaProblem()
    return gp.draw_tree(model, gp.a_star(model, trace=True))


@figure("game-expectimax.svg")
def game_expectimax():
    game = gp.stay_or_quit()
    return gp.draw_tree(game, gp.backward_induction(game, 2, exact=True))


@figure("exercise.svg")
def exercise():
    return gp.draw(gp.random_exercise("search", 3), heuristic=True)


def small_exam():
    graph = nx.DiGraph()
    graph.add_weighted_edges_from(zip("SSAAB", "ABBGG", (1, 4, 2, 7, 3), strict=True))
    nx.set_node_attributes(graph, {"S": True}, "start")
    nx.set_node_attributes(graph, {"G": True}, "end")
    return graph, gp.a_star(graph, {"S": 5, "A": 4, "B": 2, "G": 0}, trace=True)


@figure("exercise-sheet.svg")
def exercise_sheet():
    return gp.draw_tree(*small_exam(), blank=True)


@figure("exercise-key.svg")
def exercise_key():
    return gp.draw_tree(*small_exam())


def run_page(text, work, then=""):
    """Save a page's files in a folder, and run its Python there."""
    program = ""
    for language, file, code in re.findall(r'```(\w+)(?: title="(.+?)")?\n(.*?)```', text, re.S):
        if file:
            Path(work, file).write_text(code, encoding="utf-8")
        if language == "python":
            examples = doctest.DocTestParser().get_examples(code)
            working = [example.source for example in examples if not example.exc_msg]
            program += "".join(working) if examples else code
    line = [sys.executable, "-c", program + then]
    subprocess.run(line, cwd=work, check=True, stdout=subprocess.PIPE)


def draw_page(page, folder):
    """Run a page, and keep those of its files that it shows from images/PAGE/."""
    text = page.read_text(encoding="utf-8")
    if shown := re.findall(rf"\]\(images/{page.stem}/([^)]+)\)", text):
        with TemporaryDirectory() as work:
            run_page(text, work)
            (folder / page.stem).mkdir(exist_ok=True)
            for name in shown:
                shutil.copy(Path(work, name), folder / page.stem / name)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=IMAGES)
    parser.add_argument("--only", nargs="+", choices=FIGURES, default=FIGURES, metavar="NAME")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name in arguments.only:
        gp.save_figure(FIGURES[name](), arguments.folder / name)
    if arguments.only is FIGURES:
        for page in IMAGES.parent.glob("*.md"):
            draw_page(page, arguments.folder)


if __name__ == "__main__":
    main()
