"""Each search, `explain` and `check`, on a class-sized model and on large ones."""

import math
from dataclasses import replace
from functools import partial

import numpy as np
from benchmarks.harness import Row, Side
from benchmarks.paths import isle

import graphplan as gp
from graphplan.engine.rows import owners


def rows(data):
    for name, make, function, large in (
        ("solve, isle", isle, gp.solve, 100_000),
        ("solve, own class", Ladder, gp.solve, 20_000),
        ("uniform_cost_search, tram", tram, gp.uniform_cost_search, 100_000),
        ("uniform_cost_search, own class", Ladder, gp.uniform_cost_search, 20_000),
        ("dynamic_programming, tram", tram, gp.dynamic_programming, 100_000),
        ("bellman_ford, isle with refunds", hilly_isle, gp.bellman_ford, 100_000),
        ("a_star, isle", isle, gp.a_star, 20_000),
        ("greedy_search, isle", isle, gp.greedy_search, 20_000),
        ("breadth_first_search, isle", isle, gp.breadth_first_search, 20_000),
        ("depth_first_search, isle", isle, gp.depth_first_search, 20_000),
        ("explain, isle", isle, gp.explain, 100_000),
        ("explain a heuristic, isle", isle, partial(gp.explain, heuristic=True), 100_000),
        ("explain, isle MDP", slippery_isle, gp.explain, 20_000),
    ):
        yield Row(name, partial(call, make, function), size=16)
        yield Row(name, partial(call, make, function), size=large, growth=True)
    for name, make, answer in (
        ("check a path, isle", isle, gp.depth_first_search),
        ("check a policy, isle MDP", slippery_isle, lambda mdp: gp.solve(mdp, 0.5).policy),
    ):
        yield Row(name, partial(check, make, answer), size=16)
        yield Row(name, partial(check, make, answer), size=10_000, growth=True)
    for number, (board, moves) in KORF.items():
        setup = partial(fifteen_puzzle, board)
        yield Row(f"job: ida_star, Korf's puzzle {number}", setup, target=1, expected=moves)


KORF = {
    12: ((14, 1, 9, 6, 4, 8, 12, 5, 7, 2, 3, 0, 10, 11, 13, 15), 45),
    55: ((13, 8, 14, 3, 9, 1, 0, 7, 15, 5, 4, 10, 12, 2, 6, 11), 41),
    79: ((0, 1, 9, 7, 11, 13, 5, 3, 14, 12, 4, 2, 8, 6, 10, 15), 42),
}
"""Three of the easiest of Korf's hundred 15-puzzles (1985), each with its fewest moves."""


def fifteen_puzzle(board):
    puzzle = gp.SlidingPuzzle(board, tuple(range(16)))
    yield Side("graphplan", lambda: gp.ida_star(puzzle), lambda plan: plan.cost)
    yield Side("plain Python", partial(plain_ida_star, puzzle), float)


def plain_ida_star(puzzle):
    """The textbook's recursion, written for this puzzle alone. It tries moves in the same order."""
    h, goal, path = puzzle.heuristic, puzzle.destination, {puzzle.starting}
    slides = [
        [p for p in (b + 4, b - 1, b + 1, b - 4) if 0 <= p < 16 and abs(p % 4 - b % 4) <= 1]
        for b in range(16)
    ]

    def search(board, g, bound):
        """The least f beyond the bound, or None once the goal is found."""
        if (f := g + h(board)) > bound:
            return f
        if board == goal:
            return None
        least, blank = math.inf, board.index(0)
        for place in slides[blank]:
            tiles = list(board)
            tiles[blank], tiles[place] = tiles[place], 0
            if (child := tuple(tiles)) not in path:
                path.add(child)
                if (f := search(child, g + 1, bound)) is None:
                    return None
                path.remove(child)
                least = min(least, f)
        return least

    bound = h(puzzle.starting)
    while (beyond := search(puzzle.starting, 0, bound)) is not None:
        bound = beyond
    return bound


def call(make, function, size):
    model = make(size)
    yield Side("graphplan", lambda: function(model))


def check(make, answer_to, size):
    model = make(size)
    answer = answer_to(model)
    yield Side("graphplan", lambda: gp.check(model, answer))


def tram(size):
    return gp.MagicTramProblem(1, size)


def slippery_isle(size):
    grid = isle(size)
    return gp.MDPSwampIsle(grid.nb_rows, grid.nb_cols, grid.destination, grid.swamp_spots, 0.2)


def hilly_isle(size):
    """Climbing costs extra and descending refunds it, so no cycle is negative."""
    packed = gp.pack(isle(size))
    height = np.random.default_rng(2).uniform(0, 10, packed.state_count)
    cost = packed.cost + height[packed.target] - height[owners(packed.choice_start)]
    return replace(packed, cost=cost, cost_summary=None, heuristic=None)


class Ladder:
    """A problem class with no short cut: climb one, two or three rungs at a time."""

    def __init__(self, size):
        self.starting, self.destination = 0, size

    def actions_from_state(self, state):
        return {1, 2, 3}

    def outcome_from_state_and_action(self, state, action):
        return state + action, math.sqrt(action + state % 3)

    def is_end_state(self, state):
        return state >= self.destination
