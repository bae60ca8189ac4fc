"""Make every figure in the docs: python scripts/make_figures.py [folder] [--only NAME ...]"""

import argparse
from pathlib import Path

import networkx as nx

import graphplan as gp
from graphplan.problems.catalogue import BUILT_INS

IMAGES = Path(__file__).parent.parent / "docs" / "images"
FIGURES = {}
"""The function that makes each file."""


def figure(name):
    def register(make):
        FIGURES[name] = make
        return make

    return register


def solved(model, *settings, draw=gp.draw, **options):
    return draw(model, gp.solve(model, *settings), **options)


@figure("tram.svg")
def tram():
    return solved(BUILT_INS["tram"]())


@figure("tram-line.svg")
def tram_line():
    return gp.draw(gp.MagicTramProblem(2, 8))


@figure("tram-mdp.svg")
def tram_mdp():
    return solved(gp.MDPMagicTram(2, 8, 0.2))


@figure("tram-mistake.svg")
def tram_mistake():
    model = BUILT_INS["tram"]()
    return gp.draw(model, gp.check(model, [2, 4, 5, 6, 12, 13]))


@figure("isle.svg")
def isle():
    return solved(BUILT_INS["isle"]())


@figure("isle-cycle.svg")
def isle_cycle():
    model = BUILT_INS["isle"]()
    try:
        gp.dynamic_programming(model)
    except gp.CycleError as error:
        return gp.draw(model, error)


@figure("isle-mdp.svg")
def isle_mdp():
    return solved(BUILT_INS["isle-mdp"](fail_probability=0.2))


@figure("isle-policy.svg")
def isle_policy():
    return solved(BUILT_INS["isle-mdp"](fail_probability=0.2), view="policy")


@figure("isle-mdp-grid.svg")
def isle_mdp_grid():
    return solved(BUILT_INS["isle-mdp"](), draw=gp.draw_grid)


@figure("game.svg")
def game():
    return solved(gp.stay_or_quit())


@figure("game-compact.svg")
def game_compact():
    return solved(gp.stay_or_quit(), chance_nodes=False)


@figure("game-exercise.svg")
def game_exercise():
    return solved(gp.stay_or_quit(), blank=["values", "policy"])


@figure("gridworld.svg")
def gridworld():
    return solved(BUILT_INS["gridworld"](step_cost=0.04, rules="textbook"), draw=gp.draw_grid)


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
    return solved(machine(), 0.9)


@figure("machine-around.svg")
def machine_around():
    return solved(machine(), 0.9, around=6)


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
    return solved(walled_world(14, 22), draw=gp.draw_grid)


@figure("search-steps.svg")
def search_steps():
    model = gp.MagicTramProblem(2, 8)
    return gp.draw_steps(model, gp.uniform_cost_search(model, trace=True), frames=[1, 2, 3, 6])


@figure("sweeps.svg")
def sweeps():
    model = BUILT_INS["gridworld"]()
    return gp.draw_steps(model, gp.value_iteration(model, 0.8, trace=True), frames=4)


@figure("convergence.svg")
def convergence():
    return gp.draw_convergence(gp.value_iteration(gp.stay_or_quit(), trace=True))


@figure("isle-search.gif")
def isle_search():
    model = BUILT_INS["isle"]()
    return gp.animate(model, gp.uniform_cost_search(model, trace=True))


@figure("compare-searches.svg")
def compare_searches():
    model = BUILT_INS["isle"]()
    return gp.draw(model, gp.compare(model, methods=["ucs", "astar", "bfs", "greedy"]))


@figure("compare-mdp.svg")
def compare_mdp():
    return gp.draw(gp.compare(BUILT_INS["gridworld"](), discount=0.8))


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
    return gp.draw(gp.q_learning(BUILT_INS["gridworld"](), discount=0.8))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=IMAGES)
    parser.add_argument("--only", nargs="+", choices=FIGURES, default=FIGURES, metavar="NAME")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name in arguments.only:
        gp.save_figure(FIGURES[name](), arguments.folder / name)


if __name__ == "__main__":
    main()
