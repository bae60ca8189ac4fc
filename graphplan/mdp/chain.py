"""Evaluate one policy in floats: by sweeps, by extrapolated sweeps, or by a linear solve."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import TypeVar

import numpy as np

from graphplan.kernels import Kernel, signed
from graphplan.mdp.process import Process
from graphplan.model.rows import Floats, Indices, lengths_of, owners, starts_from
from graphplan.model.validation import EPSILON

R = TypeVar("R")

DENSE = 200
"""Up to this many states, NumPy solves the linear system before SciPy would have loaded."""
STRIDES = 6
TRUSTED = 0.1
"""An extrapolation is taken only if it promises to leave at most this share of the change."""


class Chain:
    """A policy's Markov chain as the equations `x = constant + matrix @ x`.

    Self-loops are divided out, and the discount is multiplied in. Each row has room for its
    state's longest choice, so that a change of policy rewrites only the rows that differ.
    """

    def __init__(self, process: Process):
        self.process = process
        size, is_live = process.state_count, ~process.is_end
        room = np.zeros(size, np.uint32)
        firsts = process.choice_start[:-1][is_live]
        room[is_live] = np.maximum.reduceat(lengths_of(process.outcome_start), firsts)
        self.start, self.constant = starts_from(room), np.zeros(size)
        self.column, self.weight = np.empty(self.start[-1], np.uint32), np.empty(self.start[-1])
        self._followed = np.full(size, len(process.reward), np.uint32)
        self.sweeps = 0

    def follow(self, policy: Indices) -> None:
        """Become the chain of this policy."""
        rows = self.start, self.column, self.weight, self.constant
        self.process.run(_extract)(self.process, policy, self._followed, *rows)

    def approached(self, x: Floats, stride: int, enough: float) -> tuple[Floats, float]:
        """Sweep for a few strides, or until a sweep would change the values by less than `enough`.

        A slow chain is slow in only a few directions, and the changes from stride to stride show
        which. Where a mix of the changes nearly cancels, the same mix of the iterates is near the
        limit (reduced rank extrapolation). Also returns the norm of the change still to expect.
        """
        iterates = np.empty((STRIDES, len(x)))
        changes, gram = np.empty_like(iterates), np.empty((STRIDES, STRIDES))
        for step in range(STRIDES):
            iterates[step] = x
            self.process.run(_sweep)(
                self.start, self.column, self.weight, self.constant, iterates[step], stride
            )
            self.sweeps += stride
            np.subtract(iterates[step], x, out=changes[step])
            x, kept = iterates[step], step + 1
            gram[step, :kept] = gram[:kept, step] = np.einsum("ij,j", changes[:kept], changes[step])
            plain = float(np.sqrt(gram[step, step])) / stride
            if not enough < plain < np.inf:
                return x, plain
            mix, left = _cancelling(gram[:kept, :kept]) if step else (np.ones(1), 1.0)
            if left < TRUSTED and (left * plain <= enough or kept == STRIDES):
                jump = np.einsum("i,ij", -np.cumsum(mix)[:-1], changes[1:kept])
                # Values that are too high lure the policy into circles, and take long to sink.
                jump -= 2 * left * np.maximum(jump, 0)
                return x + jump, left * plain
        return x, plain

    def span(self) -> float:
        """How far apart neighbours are in the order, which says how much an LU would fill in."""
        return float(np.abs(owners(self.start).astype(np.int64) - self.column).mean())

    def solved(self) -> Floats:
        """The chain's values by LU decomposition."""
        self.sweeps += 3
        # SciPy frees a decomposition only in the thread that made it, so all of this goes there.
        return self._solved() if len(self.constant) <= DENSE else _interruptibly(self._solved)

    def _solved(self) -> Floats:
        size, row, column, weight = len(self.constant), owners(self.start), self.column, self.weight
        solve = _factorised(size, row, column, weight)
        x = solve(self.constant)
        for _ in range(2):
            x += solve(self.constant + np.bincount(row, weight * x[column], size) - x)
        return x


def _factorised(
    size: int, row: Indices, column: Indices, weight: Floats
) -> Callable[[Floats], Floats]:
    """The function that solves `x = constant + matrix @ x`, for a matrix with these entries."""
    # A diagonal a hair above 1 keeps the matrix regular for a policy that all but never ends.
    diagonal = 1 + 4 * EPSILON
    if size <= DENSE:
        dense = np.eye(size) * diagonal
        np.subtract.at(dense, (row, column), weight)
        return np.linalg.inv(dense).dot
    from scipy import sparse
    from scipy.sparse.linalg import splu

    moves = sparse.csc_array((weight, (row.view("i4"), column.view("i4"))), (size, size))
    matrix = sparse.csc_array(sparse.eye_array(size, format="csc") * diagonal - moves)
    # The diagonal dominates, so it needs no pivoting, and a symmetric ordering fills least.
    return splu(matrix, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True}).solve


def norm(vector: Floats) -> float:
    """The Euclidean length."""
    return float(np.sqrt(np.einsum("i,i", vector, vector)))  # BLAS would sum in thread order.


def _cancelling(gram: Floats) -> tuple[Floats, float]:
    """The weights, summing to 1, of the shortest mix of some vectors, given their products.

    Also returns the length of that mix, relative to the last vector.
    """
    gram = gram / gram[-1, -1]
    gram += np.diag(gram.diagonal() * 1e-14)  # The vectors may be all but parallel.
    weights = np.linalg.solve(gram, np.ones(len(gram)))
    return weights / weights.sum(), float(weights.sum()) ** -0.5 if weights.sum() > 0 else 1.0


def _interruptibly(work: Callable[[], R]) -> R:
    """Do a long native job in a thread of its own, so that Ctrl-C need not wait for it."""
    outcome: Future[R] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=run, daemon=True).start()
    return outcome.result()


@Kernel
def _extract(
    process: Process,
    policy: Indices,
    followed: Indices,
    start: Indices,
    column: Indices,
    weight: Floats,
    constant: Floats,
) -> None:
    for state in range(len(policy)):
        choice, entry, moving = policy[state], signed(start[state]), 0.0
        if choice == followed[state] or entry == start[state + 1]:
            continue
        followed[state] = choice
        for edge in range(process.outcome_start[choice], process.outcome_start[choice + 1]):
            if process.target[edge] != state:
                column[entry], weight[entry] = process.target[edge], process.probability[edge]
                moving += process.probability[edge]
                entry += 1
        for spare in range(entry, start[state + 1]):
            column[spare], weight[spare] = state, 0.0
        mass = process.leak + process.discount * moving
        scale = 1 / mass if mass else 0.0
        constant[state] = process.reward[choice] * scale
        for filled in range(start[state], entry):
            weight[filled] *= process.discount * scale


@Kernel
def _sweep(
    start: Indices, column: Indices, weight: Floats, constant: Floats, x: Floats, times: int
) -> None:
    for _ in range(times):
        for row in range(len(x)):
            total = constant[row]
            for entry in range(start[row], start[row + 1]):
                total += weight[entry] * x[column[entry]]
            x[row] = total
