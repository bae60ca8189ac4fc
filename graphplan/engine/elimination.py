"""The linear equations of a Markov chain that runs until it stops, solved in both directions.

With Q the moves among the states that go on, `totals` solves x = reward + Q x, and `visits` solves
x = entry + x Q.
"""

import heapq
import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from graphplan.engine import thresholds
from graphplan.engine.kernels import Kernel, interruptibly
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
)
from graphplan.errors import LimitError, Option
from graphplan.model.numbers import EPSILON

NARROW = 2_500
"""State reduction beats a sparse LU up to this many operations for each state."""
SMALL = 1_000
"""With this many states it takes half a second at worst, and is worth that for its accuracy."""
SLIGHTEST_LEAK = 1e-200
"""Lost at each step of state reduction, so that no total overflows."""
NEGLIGIBLE = 1e-300
"""Smaller numbers are dropped, because processors are slow with them."""
MOST_HUBS = 50
"""Each hub takes a solve of its own."""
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
    return _in_floats(_Moves.of(chain, stops), work)


def _in_floats(moves: "_Moves", work: Budget) -> "Elimination":
    size = len(moves.leak)
    work.spend(10 * (size + len(moves.weight)))
    if math.prod(moves.band()) <= NARROW or size <= SMALL <= len(moves.weight):
        return _StateReduction(moves, np.arange(size))
    neighbours = np.bincount(np.r_[moves.source, moves.target], minlength=size)
    hubs = np.flatnonzero(neighbours > 10 * math.sqrt(size))
    if 0 < len(hubs) <= MOST_HUBS:
        return _HubsLast(moves, hubs, work)
    order = moves.cuthill_mckee()
    band = moves.renumbered(order).band()
    if math.prod(band) <= NARROW:
        return _StateReduction(moves, order)
    # An LU's dense part is at most as wide as the band, or as the moves beyond those of a tree.
    return _Sparse(moves, len(hubs) > 0, max(min(max(band), len(moves.weight) - size), 0), work)


class Elimination:
    """Solves the equations. Both answers are 0 in the states where the chain stops."""

    relative_error = math.inf
    """How far off each number of an answer can be, if no number that was given is negative."""

    def totals(self, reward: Numbers) -> Numbers:
        """The expected sum of the rewards from each state."""
        raise NotImplementedError

    def visits(self, entry: Numbers) -> Numbers:
        """The expected visits to each state, from these chances of starting in each."""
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
        ends = owners(chain.edge_start).astype(int), chain.target.astype(int)
        leak = np.full(chain.state_count, chain.leak)
        return cls(*ends, chain.probability * chain.discount, leak, ~chain.is_end).stopping_at(
            stops
        )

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
        ends = place[self.source], place[self.target]
        return _Moves(*ends, self.weight, self.leak[order], self.goes_on[order])

    def cuthill_mckee(self) -> Integers:
        """An order that keeps moves short."""
        from scipy.sparse import csr_array
        from scipy.sparse.csgraph import reverse_cuthill_mckee

        size = len(self.leak)
        pairs = np.r_[self.source, self.target], np.r_[self.target, self.source]
        links = csr_array((np.ones(len(pairs[0]), bool), pairs), (size, size))
        return reverse_cuthill_mckee(links, symmetric_mode=True).astype(int)


class _Band(NamedTuple):
    """A matrix whose entry (i, j) is `entries[i × (below + above) + below + j]`."""

    entries: Floats
    pivot: Floats
    below: int
    above: int


class _StateReduction(Elimination):
    """Gaussian elimination as Grassmann, Taksar and Heyman do it.

    Each pivot is the sum of the chances of leaving, not 1 minus that of staying. Nothing is ever
    subtracted, so no digit is lost however rarely the chain stops.
    """

    def __init__(self, moves: _Moves, order: Integers):
        self._order, self._goes_on = order, moves.goes_on
        moves = moves.renumbered(order)
        (below, above), size = moves.band(), len(order)
        places = moves.source * (below + above) + below + moves.target
        entries = np.bincount(places, moves.weight, size * (below + above + 1)).astype(
            float, copy=False
        )
        self._band = _Band(entries, moves.leak + SLIGHTEST_LEAK, below, above)
        is_class_sized = max(size, len(places)) < thresholds.CLASS_SIZED
        self._edges = size if is_class_sized else len(entries) * (below + 1)
        self.relative_error = 2 * EPSILON * size * (below + 1) * (above + 4)
        _reduce.sized(self._edges)(self._band)

    def totals(self, reward: Numbers) -> Numbers:
        return self._solved(_totals, reward)

    def visits(self, entry: Numbers) -> Numbers:
        return self._solved(_visits, entry)

    def _solved(self, kernel: "Kernel[[_Band, Floats], None]", given: Floats) -> Floats:
        x, answer = np.where(self._goes_on, given, 0.0)[self._order], np.empty(len(given))
        kernel.sized(self._edges)(self._band, x)
        answer[self._order] = x
        return answer


@Kernel
def _reduce(band: _Band) -> None:
    """Remove each state in turn, and pass its moves on to the states that lead to it.

    `pivot` comes in as the chances of stopping.
    """
    entries, pivot, below, above = band
    size, stride = len(pivot), below + above
    for state in range(size):
        row, last = state * stride + below, min(state + above + 1, size)
        leak = leaving = pivot[state]
        for later in range(state + 1, last):
            leaving += entries[row + later]
        pivot[state] = leaving
        for user in range(state + 1, min(state + below + 1, size)):
            other = user * stride + below
            share = entries[other + state] = entries[other + state] / leaving
            if share > NEGLIGIBLE:
                pivot[user] += share * leak
                for later in range(state + 1, last):
                    entries[other + later] += share * entries[row + later]


@Kernel
def _totals(band: _Band, x: Floats) -> None:
    entries, pivot, below, above = band
    size, stride = len(pivot), below + above
    for state in range(size):
        row, total = state * stride + below, x[state]
        for earlier in range(max(state - below, 0), state):
            total += entries[row + earlier] * x[earlier]
        x[state] = total
    for state in range(size - 1, -1, -1):
        row, total = state * stride + below, x[state]
        for later in range(state + 1, min(state + above + 1, size)):
            total += entries[row + later] * x[later]
        x[state] = total / pivot[state]


@Kernel
def _visits(band: _Band, x: Floats) -> None:
    entries, pivot, below, above = band
    size, stride = len(pivot), below + above
    for state in range(size):
        total = x[state]
        for earlier in range(max(state - above, 0), state):
            total += x[earlier] * entries[earlier * stride + below + state]
        x[state] = total / pivot[state] if total > NEGLIGIBLE else 0.0
    for state in range(size - 1, -1, -1):
        total = x[state]
        for later in range(state + 1, min(state + below + 1, size)):
            total += x[later] * entries[later * stride + below + state]
        x[state] = total if total > NEGLIGIBLE else 0.0


class _HubsLast(Elimination):
    """Reduce the chain to its hubs: the few states, such as "as new", with very many neighbours.

    Among the other states, the moves may then be short.
    """

    def __init__(self, moves: _Moves, hubs: Integers, work: Budget):
        from scipy.sparse import csr_array

        size, is_hub = len(moves.leak), np.zeros(len(moves.leak), bool)
        is_hub[hubs] = True
        matrix = csr_array((moves.weight, (moves.source, moves.target)), (size, size))
        self._hubs, self._out, into = hubs, matrix[hubs], matrix[:, hubs].toarray()
        self._rest = rest = _in_floats(moves.stopping_at(is_hub), work)
        self._next_hub = np.column_stack([rest.totals(column) for column in into.T])
        weight = into[hubs] + self._out @ self._next_hub
        np.fill_diagonal(weight, 0)
        leak = moves.leak[hubs] + self._out @ rest.totals(moves.leak + SLIGHTEST_LEAK)
        source, target = np.nonzero(weight)
        between = _Moves(source, target, weight[source, target], leak, is_hub[hubs])
        self._between = _StateReduction(between, np.arange(len(hubs)))
        self.relative_error = (
            2 * len(hubs) + 2
        ) * rest.relative_error + self._between.relative_error

    def totals(self, reward: Numbers) -> Numbers:
        until_a_hub = self._rest.totals(reward)
        at_hubs = self._between.totals(reward[self._hubs] + self._out @ until_a_hub)
        totals: Floats = until_a_hub + self._next_hub @ at_hubs
        totals[self._hubs] = at_hubs
        return totals

    def visits(self, entry: Numbers) -> Numbers:
        at_hubs = self._between.visits(entry[self._hubs] + entry @ self._next_hub)
        visits = self._rest.visits(entry + at_hubs @ self._out)
        visits[self._hubs] = at_hubs
        return visits


class _Sparse(Elimination):
    """SciPy's sparse LU or, for as long as it works where an LU may fill in, BiCGSTAB."""

    def __init__(self, moves: _Moves, has_hubs: bool, width: int, work: Budget):
        from scipy.sparse import csc_array, diags_array

        size = len(moves.leak)
        leaving = moves.leak + np.bincount(moves.source, moves.weight, size)
        # A diagonal a hair too large keeps the matrix regular for a chain that all but never stops.
        diagonal = diags_array(leaving * (1 + 4 * EPSILON) + SLIGHTEST_LEAK)
        others = csc_array((moves.weight, (moves.source, moves.target)), (size, size))
        self._matrix, self._goes_on = csc_array(diagonal - others), moves.goes_on
        self._has_hubs, self._width, self._work = has_hubs, width, work
        # Wider than a grid, unless an earlier policy has shown otherwise.
        self._may_fill = width > SMALL + 2 * math.sqrt(size) and not work.lu_is_sparse
        self._factors: tuple[_Triangle, _Triangle, Integers, Integers] | None = None

    def totals(self, reward: Numbers) -> Numbers:
        return self._solved(np.where(self._goes_on, reward, 0.0), is_transposed=False)

    def visits(self, entry: Numbers) -> Numbers:
        return np.maximum(self._solved(np.where(self._goes_on, entry, 0.0), is_transposed=True), 0)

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
            self._work.lu_is_sparse = len(self._factors[0].entry) < 10 * self._matrix.nnz
        lower, upper, rows, columns = self._factors
        if is_transposed:
            lower, upper, rows, columns = upper, lower, columns, rows
        x, substitute = np.empty(len(given)), _substitute.sized(self._matrix.nnz - len(given))
        x[rows] = given
        substitute(lower, x, is_transposed, False)
        substitute(upper, x, is_transposed, True)
        return x[columns]

    def _factorise(self) -> tuple["_Triangle", "_Triangle", Integers, Integers]:
        from scipy.sparse.linalg import splu

        # The diagonal dominates, so it needs no pivoting. A symmetric ordering fills least, but
        # takes quadratic time at a hub. Panels of four columns take half the time of the usual.
        ordering: Any = "COLAMD" if self._has_hubs else "MMD_AT_PLUS_A"
        factors = splu(
            self._matrix, ordering, 0, relax=4, panel_size=4, options={"SymmetricMode": True}
        )
        # SciPy frees a decomposition only in the thread that made it, so plain copies leave here.
        lower, upper = (
            _Triangle(m.indptr, m.indices.view(np.uint32), m.data, m.diagonal())
            for m in (factors.L, factors.U)
        )
        return lower, upper, factors.perm_r.copy(), factors.perm_c.copy()


class _Triangle(NamedTuple):
    """A triangular matrix in compressed columns."""

    start: Integers
    row: Indices
    entry: Floats
    diagonal: Floats


@Kernel
def _substitute(triangle: _Triangle, x: Floats, is_transposed: bool, is_backward: bool) -> None:
    start, row, entry, diagonal = triangle
    for step in range(len(x)):
        column = len(x) - 1 - step if is_backward else step
        own, x[column] = x[column], 0.0
        if is_transposed:
            for place in range(start[column], start[column + 1]):
                own -= entry[place] * x[row[place]]
        own /= diagonal[column]
        if not is_transposed:
            for place in range(start[column], start[column + 1]):
                x[row[place]] -= entry[place] * own
        x[column] = own


class _InFractions(Elimination):
    relative_error = 0.0

    def __init__(self, chain: Process, stops: Mask, work: Budget):
        self._goes_on, self._work = ~(stops | chain.is_end), work
        self._chain = chain.restrict(self._goes_on[~chain.is_end])

    def totals(self, reward: Numbers) -> Numbers:
        return self._solved(self._chain, reward)

    def visits(self, entry: Numbers) -> Numbers:
        chain = self._chain
        edges = np.flatnonzero(self._goes_on[chain.target])
        edges = edges[np.argsort(chain.target[edges], kind="stable")]
        arrivals = np.bincount(chain.target[edges], minlength=chain.state_count)
        source: Indices = frozen(owners(chain.edge_start)[edges], np.uint32)
        backward = chain._replace(
            outcome_start=starts_from(arrivals[self._goes_on]),
            target=source,
            probability=chain.probability[edges],
        )
        return self._solved(backward, entry)

    def _solved(self, chain: Process, given: Numbers) -> Numbers:
        paid = chain.paying(given[self._goes_on] + chain.zeros(1))
        return evaluate_exactly(paid, chain.choice_start[:-1], self._work)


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
