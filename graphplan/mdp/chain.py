"""Evaluate one policy in floats: by sweeps, by extrapolated sweeps, or by a linear solve."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import Thread
from typing import TypeVar

import numpy as np

from graphplan.kernels import Kernel
from graphplan.mdp.process import Process
from graphplan.model.rows import Floats, Indices, owners
from graphplan.model.validation import EPSILON

R = TypeVar("R")

DENSE = 200
"""Up to this many states, NumPy solves the linear system before SciPy would have loaded."""
MEMORY = 10
"""How many earlier steps an extrapolation combines."""


class Chain:
    """A policy's Markov chain as the equations `x = constant + matrix @ x`.

    The unknowns are the states' values in sweep order. Self-loops are divided out, and the
    discount is multiplied in.
    """

    def __init__(self, process: Process, order: Indices):
        self.process, self.order = process, order
        size = len(order)
        self.place = np.empty(size, np.uint32)
        self.place[order] = np.arange(size, dtype=np.uint32)
        self.start, self.constant = np.zeros(size + 1, np.uint32), np.empty(size)
        # Pages that are never written cost nothing.
        self.column = np.empty(len(process.target), np.uint32)
        self.weight = np.empty(len(process.target))
        self.sweeps = self.edges_visited = 0

    def follow(self, policy: Indices) -> None:
        """Become the chain of this policy."""
        self.process.run(_extract)(
            self.process,
            self.order,
            self.place,
            policy,
            self.start,
            self.column,
            self.weight,
            self.constant,
        )

    def swept(self, x: Floats, times: int) -> Floats:
        """The values after some Gauss-Seidel sweeps."""
        x = x.copy()
        self.process.run(_sweep)(self.start, self.column, self.weight, self.constant, x, times)
        self.sweeps += times
        self.edges_visited += times * int(self.start[-1])
        return x

    def extrapolated(self, x: Floats, stride: int, steps: int, gain: float) -> tuple[Floats, bool]:
        """Sweep until the change has shrunk by the factor `gain`, and say whether it has.

        This is Anderson acceleration: after every `stride` sweeps, go on from the mix of earlier
        results whose changes cancel best. That removes the few slow modes of a slow chain.
        """
        result = self.swept(x, stride)
        change = result - x
        first = _norm(change)
        result_steps, change_steps = np.empty((2, min(steps, MEMORY), len(x)))
        gram = np.zeros((MEMORY, MEMORY))
        x, best, least = result, result, first
        for step in range(steps):
            if not least > gain * first:
                break
            newer = self.swept(x, stride)
            newer_change = newer - x
            slot, kept = step % MEMORY, min(step + 1, MEMORY)
            np.subtract(newer, result, out=result_steps[slot])
            np.subtract(newer_change, change, out=change_steps[slot])
            result, change = newer, newer_change
            if (size := _norm(change)) < least:
                best, least = result, size
            products = np.einsum("ij,j", change_steps[:kept], change_steps[slot])
            gram[slot, :kept] = gram[:kept, slot] = products
            mix = _least_squares(gram[:kept, :kept], np.einsum("ij,j", change_steps[:kept], change))
            x = result - np.einsum("i,ij", mix, result_steps[:kept])
        return best, not least > gain * first

    def solved(self, x: Floats) -> Floats:
        """The chain's values by LU decomposition, refined from `x`."""
        size, edges = len(x), int(self.start[-1])
        row, column, weight = owners(self.start), self.column[:edges], self.weight[:edges]
        # A diagonal a hair above 1 keeps the matrix regular for a policy that all but never ends.
        diagonal = 1 + 4 * EPSILON
        solve: Callable[[Floats], Floats]
        if size <= DENSE:
            dense = np.eye(size) * diagonal
            np.subtract.at(dense, (row, column), weight)
            solve = np.linalg.inv(dense).dot
        else:
            from scipy import sparse
            from scipy.sparse.linalg import splu

            moves = sparse.csc_array((weight, (row.view("i4"), column.view("i4"))), (size, size))
            matrix = sparse.csc_array(sparse.eye_array(size, format="csc") * diagonal - moves)
            # The diagonal dominates, so it needs no pivoting, and a symmetric ordering fills least.
            options = {"SymmetricMode": True}
            solve = _interruptibly(lambda: splu(matrix, "MMD_AT_PLUS_A", 0, options=options)).solve
        x = solve(self.constant)
        self.edges_visited += 3 * edges
        for _ in range(2):
            x += solve(self.constant + np.bincount(row, weight * x[column], size) - x)
        return x


def _norm(vector: Floats) -> float:
    return float(np.sqrt(np.einsum("i,i", vector, vector)))  # BLAS would sum in thread order.


def _least_squares(gram: Floats, right: Floats) -> Floats:
    """Solve normal equations that may be nearly singular."""
    scale = np.sqrt(gram.diagonal())
    if not (np.isfinite(gram).all() and scale.all()):
        return np.zeros(len(right))
    balanced = gram / np.outer(scale, scale) + 1e-13 * np.eye(len(right))
    return np.asarray(np.linalg.solve(balanced, right / scale) / scale)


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
    order: Indices,
    place: Indices,
    policy: Indices,
    start: Indices,
    column: Indices,
    weight: Floats,
    constant: Floats,
) -> None:
    count = 0
    for row in range(len(order)):
        state = order[row]
        constant[row] = 0.0
        if process.choice_start[state] != process.choice_start[state + 1]:
            choice, first, moving = policy[state], count, 0.0
            for edge in range(process.outcome_start[choice], process.outcome_start[choice + 1]):
                if process.target[edge] != state:
                    column[count], weight[count] = (
                        place[process.target[edge]],
                        process.probability[edge],
                    )
                    moving += process.probability[edge]
                    count += 1
            mass = process.leak + process.discount * moving
            if mass:
                constant[row], share = process.reward[choice] / mass, process.discount / mass
                for entry in range(first, count):
                    weight[entry] *= share
        start[row + 1] = count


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
