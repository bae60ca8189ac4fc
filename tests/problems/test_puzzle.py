"""The sliding puzzle."""

from itertools import permutations

import pytest

import graphplan as gp


def test_the_hardest_board_takes_31_moves():
    plan = gp.solve(gp.SlidingPuzzle())
    assert (plan.cost, plan.states[-1]) == (31, (1, 2, 3, 4, 5, 6, 7, 8, 0))
    assert plan.expanded < 10_000


def test_the_short_cut_finds_what_the_protocol_does():
    class Explored(gp.SlidingPuzzle):
        pass

    quick, plain = gp.a_star(gp.SlidingPuzzle()), gp.a_star(Explored())
    assert (quick, quick.generated) == (plain, plain.generated)


def test_parity_says_which_boards_can_be_solved():
    for board in permutations(range(4)):
        puzzle = gp.SlidingPuzzle(board)
        assert bool(gp.breadth_first_search(puzzle)) == puzzle.is_solvable
        assert gp.solve(puzzle).cost == gp.uniform_cost_search(puzzle).cost


def test_the_unsolvable_15_puzzle_is_answered_at_once():
    plan = gp.solve(gp.SlidingPuzzle((*range(1, 14), 15, 14, 0)))
    assert (bool(plan), plan.expanded) == (False, 1)


@pytest.mark.parametrize("board", [(1, 2, 0), (1, 1, 2, 0), "1230", 5, (0,), (1.0, 2, 3, 0)])
def test_bad_boards(board):
    with pytest.raises(gp.InvalidModelError, match="must list a square board"):
        gp.SlidingPuzzle(board)


@pytest.mark.parametrize("search", [gp.a_star, gp.ida_star, gp.breadth_first_search])
@pytest.mark.parametrize("goal", [None, (1, 2, 3, 4, 0, 5, 7, 8, 6)])
def test_the_short_cut_searches_as_the_methods_do(search, goal):
    class ByItsMethods(gp.SlidingPuzzle):
        pass

    board = 4, 1, 3, 7, 2, 6, 0, 5, 8
    options = {"goal": goal} | (
        {} if search is gp.breadth_first_search else {"heuristic": lambda _: 0}
    )
    quick, plain = (search(kind(board), **options) for kind in (gp.SlidingPuzzle, ByItsMethods))
    assert quick and (quick, quick.order) == (plain, plain.order)
