"""The linear equations of a Markov chain that runs until it stops, solved in both directions.

With Q the moves among the states that go on, `totals` solves x = reward + Q x, and `visits` solves
x = entry + x Q. There are three methods: elimination without subtraction, SciPy's solvers where
that would fill in, and elimination in fractions.
"""

import heapq
import math
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from graphplan.core.numbers import EPSILON
from graphplan.engine import thresholds
from graphplan.engine.kernels import interruptibly
from graphplan.engine.process import MOST_EFFORT, Numbers, Process, Work
from graphplan.engine.rows import (
    Floats,
    Indices,
    Integers,
    Mask,
    frozen,
    lengths_of,
    owners,
    starts_from,
    take_rows,
)
from graphplan.engine.triangles import NEGLIGIBLE, Factors, SparseEquations, Triangle, factorised
from graphplan.errors import LimitError, Option

if TYPE_CHECKING:
    from scipy.sparse import csr_array

NARROW = 2_500
"""Elimination without subtraction beats a sparse LU up to this many operations for each state."""
SMALL = 1_000
"""With this many states it takes half a second at worst, and is worth that for its accuracy."""
SLIGHTEST_LEAK = 1e-200
"""Lost at each step, so that no total overflows."""
MOST_HUBS = 50
"""A hub is a state, such as "as new", with very many neighbours. Each adds to every row."""
MOST_ENTRIES, WIDEST = 10_000_000, 100
"""A triangle may grow by so many entries, or by so many for each state. A band that is wide on one
side only has room for far more, which few chains fill."""
KRYLOV_STEPS = 400


@dataclass
class Budget(Work):
    """Work whose linear solves are limited."""

    operations: float = 1e11
    """Those that are left, of some ten nanoseconds each."""

    def spend(self, operations: float) -> None:
        """Count work that is about to be done, or refuse it."""
        self.operations -= operations
        if self.operations < 0:
            raise LimitError(
                "could not solve the equations of the long run: the model mixes too slowly for "
                "sweeps, and is too large to eliminate. Solve for a discounted total, with ",
                Option("discount", 0.9999),
                ".",
            )


def elimination(chain: Process, stops: Mask, work: Budget) -> "Elimination":
    """The equations of a process with one choice in each state, by the method that suits them."""
    if chain.is_exact:
        return _InFractions(chain, stops, work)
    work.backups += len(chain.target)
    moves, size = _Moves.of(chain, stops), chain.state_count
    work.spend(10 * (size + len(moves.weight)))
    order: Integers = np.arange(size)
    band = moves.band()
    is_narrow = math.prod(band) <= NARROW or size <= SMALL <= len(moves.weight)
    if is_narrow and (equations := _without_subtraction(moves, order, band, hubs=0)):
        return equations
    neighbours = np.bincount(np.r_[moves.source, moves.target], minlength=size)
    is_hub = neighbours > 10 * math.sqrt(size)
    hubs = int(np.count_nonzero(is_hub))
    is_last = is_hub if hubs <= MOST_HUBS else np.zeros(size, bool)
    rest = moves.stopping_at(is_last) if is_last.any() else moves
    band = rest.band()  # Among the states that are not hubs, the moves may be short.
    if math.prod(band) > NARROW:
        order = rest.cuthill_mckee()
        band = rest.renumbered(order).band()
    if math.prod(band) <= NARROW:
        order = order[np.argsort(is_last[order], kind="stable")]
        if equations := _without_subtraction(moves, order, band, int(np.count_nonzero(is_last))):
            return equations
    # An LU's dense part is at most as wide as the band, or as the moves beyond those of a tree.
    return _BySciPy(moves, hubs > 0, max(min(max(band), len(rest.weight) - size), 0), work)


class Elimination:
    """Solves the equations. Both answers are 0 in the states where the chain stops."""

    _goes_on: Mask
    relative_error = math.inf
    """How far off each number of an answer can be, if no number that was given is negative."""

    def totals(self, reward: Numbers) -> Numbers:
        """The expected sum of the rewards from each state."""
        return self._solved(np.where(self._goes_on, reward, 0), is_transposed=False)

    def visits(self, entry: Numbers) -> Numbers:
        """The expected visits to each state, from these chances of starting in each."""
        return np.maximum(self._solved(np.where(self._goes_on, entry, 0), is_transposed=True), 0)

    def _solved(self, given: Numbers, is_transposed: bool) -> Numbers:
        raise NotImplementedError


class _Moves(NamedTuple):
    """The moves between different states that go on, and each state's chance of stopping next."""

    source: Integers
    target: Integers
    weight: Floats
    leak: Floats
    goes_on: Mask

    @classmethod
    def of(cls, chain: Process, stops: Mask) -> "_Moves":
        source, target = owners(chain.edge_start).astype(int), chain.target.astype(int)
        weight, leak = chain.probability * chain.discount, np.full(chain.state_count, chain.leak)
        return cls(source, target, weight, leak, ~chain.is_end).stopping_at(stops)

    def stopping_at(self, stops: Mask) -> "_Moves":
        source, target, weight, leak, goes_on = self
        goes_on = goes_on & ~stops
        stays_in = goes_on[target]
        leak = np.where(goes_on, leak + np.bincount(source, weight * ~stays_in, len(leak)), 1.0)
        kept = np.flatnonzero(goes_on[source] & stays_in & (source != target))
        return _Moves(source[kept], target[kept], weight[kept], leak, goes_on)

    def band(self) -> tuple[int, int]:
        """The longest move to an earlier state, and to a later one."""
        length = self.target - self.source
        return -int(length.min(initial=0)), int(length.max(initial=0))

    def renumbered(self, order: Integers) -> "_Moves":
        if (order[1:] > order[:-1]).all():
            return self
        place = np.empty_like(order)
        place[order] = np.arange(len(order))
        _, moves = take_rows(self.starts(), order)
        source, target = place[self.source[moves]], place[self.target[moves]]
        return _Moves(source, target, self.weight[moves], self.leak[order], self.goes_on[order])

    def starts(self) -> Indices:
        """Where each state's moves start. They are listed in the order of their sources."""
        return starts_from(np.bincount(self.source, minlength=len(self.leak)))

    def matrix(self) -> "csr_array":
        from scipy.sparse import csr_array

        columns, starts = self.target.astype(np.int32), self.starts().astype(np.int32)
        return csr_array(
            (self.weight, columns, starts), (len(self.leak), len(self.leak)), copy=True
        )

    def cuthill_mckee(self) -> Integers:
        """An order that keeps moves short."""
        from scipy.sparse.csgraph import reverse_cuthill_mckee

        return reverse_cuthill_mckee(self.matrix()).astype(int)


def _without_subtraction(
    moves: _Moves, order: Integers, band: tuple[int, int], hubs: int
) -> Elimination | None:
    """Eliminate in an order in which all moves but the hubs' are short, unless that fills in."""
    goes_on, size, count = moves.goes_on, len(order), len(moves.weight)
    moves = moves.renumbered(order)
    start, leak = moves.starts(), moves.leak + SLIGHTEST_LEAK
    column = moves.target.astype(np.uint32)
    rows = SparseEquations(start, start[1:], column, moves.weight, np.zeros(size), leak)
    below, above = band if min(band) else (0, 0)  # Moves that all run one way add no others.
    most = max(MOST_ENTRIES, WIDEST * size)
    lower_room, upper_room = (count + min(size * (side + hubs), most) for side in (below, above))
    is_class_sized = max(size, count) < thresholds.CLASS_SIZED
    edges = size if is_class_sized else (size + upper_room) * (below + hubs + 1)
    factors = factorised(rows, order, lower_room, upper_room, edges)
    return None if factors is None else _WithoutSubtraction(factors, goes_on)


class _WithoutSubtraction(Elimination):
    """The triangles of `factorised`."""

    def __init__(self, factors: Factors, goes_on: Mask):
        steps = len(goes_on) + factors.lower.start.item(-1)
        longest = int(lengths_of(factors.upper.start).max())
        self._factors, self._goes_on = factors, goes_on
        self.relative_error = 2 * EPSILON * steps * (longest + 4)

    def _solved(self, given: Floats, is_transposed: bool) -> Floats:
        return self._factors.solved(given, is_transposed, NEGLIGIBLE if is_transposed else 0.0)


class _BySciPy(Elimination):
    """SciPy's sparse LU or, for as long as it works where an LU may fill in, BiCGSTAB."""

    def __init__(self, moves: _Moves, has_hubs: bool, width: int, work: Budget):
        from scipy.sparse import csc_array, diags_array

        size = len(moves.leak)
        leaving = moves.leak + np.bincount(moves.source, moves.weight, size)
        # A diagonal a hair too large keeps the matrix regular for a chain that all but never stops.
        diagonal = diags_array(leaving * (1 + 4 * EPSILON) + SLIGHTEST_LEAK)
        self._matrix, self._goes_on = csc_array(diagonal - moves.matrix()), moves.goes_on
        self._has_hubs, self._width, self._work = has_hubs, width, work
        # Wider than a grid, unless an earlier policy has shown otherwise.
        self._may_fill = width > SMALL + 2 * math.sqrt(size) and not work.lu_is_sparse
        self._factors: Factors | None = None

    def _solved(self, given: Floats, is_transposed: bool) -> Floats:
        from scipy.sparse.linalg import bicgstab

        if self._may_fill:
            matrix, scale = self._matrix.T if is_transposed else self._matrix, abs(given).max() or 1
            # From zeros, a right side with few entries would break the method down.
            guess = np.full(len(given), 1 / len(given))
            self._work.spend(KRYLOV_STEPS * self._matrix.nnz / 10)
            x, failed = bicgstab(matrix, given / scale, guess, rtol=1e-13, maxiter=KRYLOV_STEPS)
            if not failed:
                return np.where(self._goes_on, x * scale, 0.0)
            self._may_fill = False
        if self._factors is None:
            self._work.spend(self._width**3)
            self._factors = interruptibly(self._factorise)
            self._work.lu_is_sparse = len(self._factors.upper.weight) < 10 * self._matrix.nnz
        return self._factors.solved(given, not is_transposed)

    def _factorise(self) -> Factors:
        """The factors of the transposed matrix, since SciPy's columns are the rows of those."""
        from scipy.sparse.linalg import splu

        # The diagonal dominates, so it needs no pivoting. A symmetric ordering fills least, but
        # takes quadratic time at a hub. Panels of four columns take half the time of the usual.
        factors = splu(
            self._matrix,
            "COLAMD" if self._has_hubs else "MMD_AT_PLUS_A",
            diag_pivot_thresh=0,
            relax=4,
            panel_size=4,
            options={"SymmetricMode": True},
        )
        # SciPy frees a decomposition only in the thread that made it, so plain copies leave here.
        lower, upper = (
            Triangle(m.indptr.view(np.uint32), m.indices.view(np.uint32), m.data, m.diagonal())
            for m in (factors.U, factors.L)
        )
        for triangle in (lower, upper):
            np.negative(triangle.weight, out=triangle.weight)
        edges = self._matrix.nnz - len(self._goes_on)
        return Factors(lower, upper, factors.perm_c.copy(), factors.perm_r.copy(), edges)


class _InFractions(Elimination):
    relative_error = 0.0

    def __init__(self, chain: Process, stops: Mask, work: Budget):
        self._goes_on, self._work = ~(stops | chain.is_end), work
        self._chain = chain.restrict(self._goes_on[~chain.is_end])

    def _solved(self, given: Numbers, is_transposed: bool) -> Numbers:
        chain = self._backward() if is_transposed else self._chain
        paid = chain.paying(given[self._goes_on] + chain.zeros(1))
        return evaluate_exactly(paid, chain.choice_start[:-1], self._work)

    def _backward(self) -> Process:
        chain = self._chain
        edges = np.flatnonzero(self._goes_on[chain.target])
        edges = edges[np.argsort(chain.target[edges], kind="stable")]
        arrivals = np.bincount(chain.target[edges], minlength=chain.state_count)
        source: Indices = frozen(owners(chain.edge_start)[edges], np.uint32)
        return chain._replace(
            outcome_start=starts_from(arrivals[self._goes_on]),
            target=source,
            probability=chain.probability[edges],
        )


def evaluate_exactly(process: Process, policy: Indices, work: Work) -> Numbers:
    """The values of a policy that ends, by eliminating one state after another."""
    live = np.flatnonzero(~process.is_end).tolist()
    constant = {state: process.reward[policy[state]] for state in live}
    rows: dict[int, dict[int, Fraction]] = {state: {} for state in live}
    users: dict[int, set[int]] = {state: set() for state in live}
    for state, row in rows.items():
        for edge in range(*process.outcome_start[policy[state] : policy[state] + 2]):
            if (target := int(process.target[edge])) in rows:
                row[target] = row.get(target, 0) + process.discount * process.probability[edge]
                users[target].add(state)
    values = process.zeros()
    edges = lengths_of(process.edge_start).tolist()  # The next improvement will look at these.
    for state in reversed(_eliminate_exactly(rows, constant, users, work)):
        values[state] = constant[state] + sum(p * values[t] for t, p in rows[state].items())
        _spend(work, len(rows[state]) + edges[state], values[state])
    return values


def _eliminate_exactly(
    rows: dict[int, dict[int, Fraction]],
    constant: dict[int, Fraction],
    users: dict[int, set[int]],
    work: Work,
) -> list[int]:
    """Substitute each equation into those that use it, cheapest first, and return the order."""
    queue = [(0, state) for state in rows]
    order = []
    while queue:
        expected, state = heapq.heappop(queue)
        row = rows[state]
        if (cost := len(row) * len(users[state])) > expected:
            heapq.heappush(queue, (cost, state))
            continue
        order.append(state)
        users[state].discard(state)
        mass = 1 - row.pop(state, Fraction(0))
        constant[state] /= mass
        for target in row:
            row[target] /= mass
            users[target].discard(state)
        for user in users[state]:
            share = rows[user].pop(state)
            constant[user] += share * constant[state]
            for target, probability in row.items():
                rows[user][target] = rows[user].get(target, 0) + share * probability
                users[target].add(user)
            _spend(work, len(row) + 1, share, constant[user])
    return order


def _spend(work: Work, operations: int, *numbers: Fraction) -> None:
    """Count operations on fractions as long as these, which can grow with no bound in sight."""
    words = max(number.denominator for number in numbers).bit_length() // 400
    work.fraction_operations += operations * (1 + words) ** 2
    if work.fraction_operations > MOST_EFFORT:
        reason = "the exact values of this model are fractions too long to work with. Leave out "
        raise LimitError(reason, Option("exact", True), ", or use a smaller model.")
