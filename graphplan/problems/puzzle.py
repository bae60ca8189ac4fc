"""The sliding puzzle: too many boards to list, so a search makes only those that it needs."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import combinations
from operator import getitem
from typing import ClassVar

import numpy as np

from graphplan.core.protocols import Outcome
from graphplan.errors import InvalidModelError

Board = tuple[int, ...]
STEPS = {"down": (1, 0), "left": (0, -1), "right": (0, 1), "up": (-1, 0)}
HARDEST = (8, 6, 7, 2, 5, 4, 3, 0, 1)
"""One of the two boards of the 8-puzzle that need 31 moves."""


@dataclass(frozen=True)
class SlidingPuzzle:
    """Move the blank `"up"`, `"down"`, `"left"` and `"right"` until the tiles are in order.

    A board is a square of tiles, row by row, with 0 for the blank. By default the destination is
    1, 2, 3 and so on, with the blank last.

    >>> SlidingPuzzle((1, 2, 0, 3)).outcome_from_state_and_action((1, 2, 0, 3), "right")
    ((1, 2, 3, 0), 1.0)
    """

    starting: Board = HARDEST
    destination: Board = ()
    least_cost: ClassVar[float] = 1.0

    def __post_init__(self) -> None:
        board = _checked_board("starting", self.starting)
        is_default = isinstance(self.destination, tuple) and not self.destination
        goal = _checked_board(
            "destination", (*range(1, len(board)), 0) if is_default else self.destination
        )
        if len(goal) != len(board):
            raise InvalidModelError(f"the boards {board} and {goal} are not of the same size.")
        object.__setattr__(self, "starting", board)
        object.__setattr__(self, "destination", goal)

    @cached_property
    def _slides(self) -> list[dict[str, int]]:
        """For each place of the blank, where each action takes it."""
        side = math.isqrt(len(self.starting))
        return [
            {
                action: (row + down) * side + col + right
                for action, (down, right) in sorted(STEPS.items())
                if 0 <= row + down < side and 0 <= col + right < side
            }
            for row in range(side)
            for col in range(side)
        ]

    @cached_property
    def _menus(self) -> list[frozenset[str]]:
        return [frozenset(slides) for slides in self._slides]

    @cached_property
    def _edges(self) -> list[list[tuple[int, tuple[str, float]]]]:
        """For each place of the blank, where each action takes it, with its name and cost."""
        return [[(to, (action, 1.0)) for action, to in slides.items()] for slides in self._slides]

    def _short_cut_edges(self, state: Board) -> list[tuple[Board, tuple[str, float]]]:
        """All that a search asks of a state, at once. A subclass is asked action by action."""
        blank, board, edges = state.index(0), list(state), []
        for place, edge in self._edges[blank]:
            board[blank], board[place] = board[place], 0
            edges.append((tuple(board), edge))
            board[place] = board[blank]
        return edges

    def has_state(self, state: object) -> bool:
        size = len(self.starting)
        return isinstance(state, tuple) and len(state) == size and set(state) == set(range(size))

    def is_end_state(self, state: Board) -> bool:
        return state == self.destination

    def actions_from_state(self, state: Board) -> frozenset[str]:
        return self._menus[state.index(0)]

    def outcome_from_state_and_action(self, state: Board, action: str) -> Outcome[Board]:
        blank, board = state.index(0), list(state)
        try:
            place = self._slides[blank][action]
        except KeyError:
            raise InvalidModelError(f"the blank cannot move {action!r} on {state}.") from None
        board[blank], board[place] = board[place], 0
        return tuple(board), 1.0

    def drawing_hints(self, state: Board) -> dict[str, str]:
        side, tiles = math.isqrt(len(state)), [str(tile or "_") for tile in state]
        rows = (tiles[first : first + side] for first in range(0, len(state), side))
        return {"label": "\n".join(map(" ".join, rows))}

    def heuristic(self, state: Board) -> float:
        """The Manhattan distance of every tile from its place in the destination."""
        # A search could never exhaust a large unsolvable puzzle, so the estimate says so.
        if not self.is_solvable and _parity(state) != _parity(self.destination):
            return math.inf
        return sum(map(getitem, self._distances, state))

    def heuristic_between(self, state: Board, goal: Board) -> float:
        """The Manhattan distance of every tile from its place on another board."""
        return sum(map(getitem, _tile_distances(goal), state))

    @cached_property
    def is_solvable(self) -> bool:
        """Whether the start is among the half of all boards that can reach the destination."""
        return _parity(self.starting) == _parity(self.destination)

    @cached_property
    def _distances(self) -> list[list[float]]:
        return _tile_distances(self.destination)


@lru_cache(maxsize=64)
def _tile_distances(goal: Board) -> list[list[float]]:
    """For each place and each tile on it, the steps to the tile's place in the goal."""
    places = np.column_stack(np.divmod(np.arange(len(goal)), math.isqrt(len(goal))))
    steps = np.abs(places[:, np.newaxis] - places[np.argsort(goal)]).sum(axis=2, dtype=float)
    steps[:, 0] = 0  # The blank is not a tile: counting it would count every move twice.
    distances: list[list[float]] = steps.tolist()
    return distances


def _parity(board: Board) -> int:
    """What no move changes: each swaps two places, and takes the blank one step."""
    inversions = sum(first > second for first, second in combinations(board, 2))
    return (inversions + sum(divmod(board.index(0), math.isqrt(len(board))))) % 2


def _checked_board(name: str, given: object) -> Board:
    tiles = list(given) if isinstance(given, Iterable) else []
    side = math.isqrt(len(tiles))
    are_numbers = all(isinstance(tile, int | np.integer) for tile in tiles)
    if not (2 <= side <= 10 and are_numbers and sorted(tiles) == list(range(side * side))):
        raise InvalidModelError(
            f"{name} is {given!r}; it must list a square board from 2 × 2 to 10 × 10 row by row, "
            f"each tile once and 0 for the blank, as in {HARDEST}."
        )
    return tuple(map(int, tiles))
