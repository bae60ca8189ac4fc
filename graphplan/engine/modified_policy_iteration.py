"""Modified policy iteration: improve a policy and evaluate it in part, by turns.

Nothing here is trusted. It only has to be fast, since `certified` checks what it returns. On
models that mix quickly, nothing was gained by Jacobi backups, by a rank-one correction after each
sweep, or by longer evaluations once few actions change. A sorted copy of a large model would make
each backup up to three times as fast, but would double its memory.
"""

import math
from collections.abc import Iterator
from zlib import crc32

import numpy as np

from graphplan.core.numbers import EPSILON, Number
from graphplan.engine import thresholds
from graphplan.engine.backup import FINEST_CHANGE, BackupSweeps, Rule
from graphplan.engine.elimination import evaluate_exactly
from graphplan.engine.ordering import Order, best_order, by_component
from graphplan.engine.policy_evaluation import Chain, eliminated, solved, solving_cost
from graphplan.engine.process import Numbers, Process, Work
from graphplan.engine.reachability import ChoiceGraph, is_proper, make_proper
from graphplan.engine.rows import Floats, Indices, Mask
from graphplan.errors import LimitError

MOST_SOLVES = 1_000
USUAL_SOLVES = 5
"""If the changes to a policy have not shrunk for this many rounds, it moves one state a round."""
PATIENCE = 200
"""The fewest sweeps after which a lack of progress calls for a linear solve."""
LONGEST_STRIDE = 16
CHEAP, DEAR = 4, 50
"""An elimination at the cost of so many sweeps beats sweeping, and beats an LU decomposition."""
KRYLOV_COST = 600
"""The sweeps that a few iterative solves cost, where an LU would fill in."""
CACHED = 30_000
"""Fewer edges stay in the processor's cache, and need no fetching ahead."""
STICKY = 20
"""A choice that stays put for so many steps is worth the slower backup that solves self-loops."""
CALM = 0.1
"""While values change by more than this share, an extrapolation would overshoot the small ones."""
GAIN = 0.05
"""A policy is evaluated until the change has shrunk to this share."""


class ModifiedPolicyIteration:
    """Values and a policy for a process in which every policy that never ends loses endlessly."""

    def __init__(
        self,
        process: Process,
        order: Order,
        floor: float,
        work: Work,
        values: Floats,
        policy: Indices | None = None,
        most_solves: int = MOST_SOLVES,
    ):
        self.process, self.floor, self.work, self.values = process, floor, work, values
        self.chain = chain = Chain(process, order)
        self.policy = (process.choice_start[:-1] if policy is None else policy).copy()
        self.change = math.inf
        """The largest relative change in the last sweep."""
        self._distance = math.inf  # The norm of that sweep's changes.
        self._expected = math.inf  # What evaluation alone would have made that norm.
        is_ordered = not order.is_mixed
        is_scattered = is_ordered and len(process.target) > CACHED
        rule = Rule(
            2 * EPSILON,
            in_place=True,
            solves_loops=is_ordered,
            floor=floor,
            is_scattered=is_scattered,
        )
        self._backups = BackupSweeps(process, order.states, self.policy, rule)
        self._exact = ExactEvaluation(chain, work, most_solves)
        self._stride = 1
        self._has_policy = self._has_stalled = False
        self._checkpoint = chain.sweeps, math.inf
        self._is_stuck = process.state_count <= thresholds.DENSE or work.gave_up_sweeps
        """Whether sweeps are given up, so that policies are solved for at any price."""
        self._solves_exactly, self._next_try = True, 0

    def converge(self, goal: float, rounds: float = math.inf, most: float = math.inf) -> bool:
        """Go on until a sweep changes no value by more than a relative `goal`.

        False if floats do not allow it, after so many `rounds`, or once a value is above `most`.
        """
        while not self.change <= goal:
            rounds -= 1
            if rounds < 0 or (most < math.inf and self.values.max() > most):
                return False
            if self._has_policy and not self._evaluate(goal):
                return False
            self._improve()
            if not self._solves_exactly and self._is_rounding():
                return self.change <= goal
        return bool(np.isfinite(self.values).all())

    def evaluate_fully(self, policy: Indices, floor: float) -> None:
        """Sweep to a policy's last digits, or solve for them once that would have cost less."""
        self.policy[:], self._backups.lead[:] = policy, math.inf
        self._backups.rule = self._backups.rule._replace(floor=floor)
        self._exact, began = ExactEvaluation(self.chain, self.work, 1), self.chain.sweeps
        self.change = self._distance = self._expected = math.inf
        self._has_policy, self._checkpoint = True, (began, math.inf)
        while True:
            if not self._evaluate(FINEST_CHANGE):
                raise LimitError("floats cannot solve a policy's equations. Use a lower discount.")
            if self._solves_exactly:
                return
            self._improve()
            if not self.change > FINEST_CHANGE or self._is_rounding():
                return
            spent = self.chain.sweeps - began
            if spent > PATIENCE and spent > solving_cost(self.chain, math.inf) / USUAL_SOLVES:
                self._is_stuck = self.work.gave_up_sweeps = True

    def _is_rounding(self) -> bool:
        """Whether the rounding of the large values hides what is left to change."""
        if not self._has_stalled:
            return False
        size = math.sqrt(np.einsum("i,i", self.values, self.values))
        return self._distance < FINEST_CHANGE * size

    def _improve(self) -> None:
        # The first sweep carries the values from the ends to all the states, so it cannot be split.
        in_turn = not (self._has_policy or self.chain.order.is_mixed)
        moves = self._backups.sweep(self.values, self.values, in_turn)
        self._has_stalled = not moves.change < self.change
        self.change, self._distance = moves.change, math.sqrt(moves.squares)
        self.work.rounds += 1
        self.work.backups += moves.visited
        self._has_policy = True

    def _evaluate(self, goal: float) -> bool:
        """Bring the values nearer to the policy's own. False if there is nothing left to try."""
        chain, sweeps, x = self.chain, self.chain.sweeps, None
        is_slow = self._stride > 2 and sweeps >= self._next_try
        if self._solves_exactly or is_slow or self._is_stuck:
            # Elimination may cost a quarter of a round and the sweeps so far: trying loses little.
            self._next_try = max(2 * sweeps, DEAR)
            before = self.policy.copy()
            x = self._exact.evaluate(self.policy, sweeps / 4, self._is_stuck)
            if not np.array_equal(self.policy, before):
                self._backups.note_move(0, math.inf)
            if x is None and self._is_stuck:
                return False
        self._solves_exactly = x is not None
        if x is None:
            self.work.used_sweeps = True
            self._backups.note_move(*self._sweep(goal))
        else:
            moved, self.values = x - self.values, x
            self._backups.note_move(moved.min(), moved.max())
        self.work.backups += max(chain.sweeps - sweeps, 1) * chain.size
        rule = self._backups.rule
        if not rule.solves_loops and chain.stays_put(STICKY):
            self._backups.rule = rule._replace(solves_loops=True)
        return True

    def _sweep(self, goal: float) -> tuple[float, float]:
        """Evaluate in part: the longer, the less the last improvement mattered."""
        self.chain.follow(self.policy)
        if self._expected < math.inf:
            if self._distance < 1.5 * self._expected:
                self._stride = min(2 * self._stride, LONGEST_STRIDE)
            elif self._distance > 4 * self._expected and self._stride > 4:
                self._stride //= 2
        needed = 0.3 * goal / self.change
        # The dearer an improvement is beside a sweep, the more it pays to evaluate.
        usual = GAIN * min(1, 4 * self.chain.size / len(self.process.target))
        enough = (needed if needed > GAIN * usual else usual) * self._distance
        is_calm = self.change < CALM or self.chain.order.is_mixed
        self._expected, moved = self.chain.approach(self.values, self._stride, enough, is_calm)
        if self._expected <= enough:
            self._expected = math.inf
        self._watch(self._distance)
        return moved

    def _watch(self, distance: float) -> None:
        """Give up on sweeps once as many as a few linear solves cost have not gained a digit."""
        (then, earlier), now = self._checkpoint, self.chain.sweeps
        if earlier == math.inf or (now - then >= PATIENCE and distance < 0.1 * earlier):
            self._checkpoint = now, distance if distance < math.inf else 0.0
        elif (late := now - then - PATIENCE) >= 0 and late >= solving_cost(self.chain, KRYLOV_COST):
            self._is_stuck = self.work.gave_up_sweeps = True


class ExactEvaluation:
    """The policies that have been solved for, and how far to leap ahead of the next."""

    def __init__(self, chain: Chain, work: Work, most_solves: int):
        self.chain, self.process, self.work = chain, chain.process, work
        self._graph, self._most_solves = ChoiceGraph(self.process), most_solves
        self._solved: set[int] = set()
        self._last: Indices | None = None
        self._fills_in = False
        self._leap, self._changed, self._creeping = 2, 0, 0

    def evaluate(self, policy: Indices, sweeps: float, at_any_price: bool) -> Floats | None:
        """Values that the policy earns, after any mending in place.

        None if they cost more than so many sweeps, or if floats are spent.
        """
        self._sweeps = max(CHEAP + sweeps, DEAR) if at_any_price else CHEAP + sweeps
        self._at_any_price = at_any_price
        if at_any_price and self._last is None:
            make_proper(self.process, policy)
        # A policy that comes round again means that rounding has taken over.
        fingerprint = crc32(policy.data)
        if fingerprint in self._solved or len(self._solved) >= self._most_solves:
            return None
        try:
            values = self._values(policy)
            self._solved.add(fingerprint)
            if self._last is not None:
                changed = policy != self._last
                before, self._changed = self._changed, int(np.count_nonzero(changed))
                is_creeping = 3 * before < 4 * self._changed < len(policy)
                self._creeping = self._creeping + 1 if is_creeping else 0
                if self._creeping > USUAL_SOLVES:
                    values = self._leap_ahead(policy, values, changed)
        except (LimitError, RuntimeError):  # The last is SciPy's, if it is singular.
            self._last = None
            return None
        self._last = policy.copy()
        return values

    def _values(self, policy: Indices) -> Floats:
        self.chain.follow(policy)
        sweeps = self._sweeps + len(self.process.target) / self.chain.size / 4
        is_optional = not self._at_any_price
        values = None if self._fills_in else eliminated(self.chain, sweeps, is_frugal=is_optional)
        if values is None and is_optional:
            raise LimitError("solving would cost more than the sweeps that it spares.")
        self._fills_in = values is None
        return solved(self.process, policy, self.work) if values is None else values

    def _leap_ahead(self, policy: Indices, values: Floats, changed: Mask) -> Floats:
        """Try sending more states towards those that have just changed their choice.

        A state learns of a gain only from its neighbours, so the edge of a region where it is best
        to stop would move by one state a round. Leaps that double take it there in a few. Each
        state keeps the choice of the policy that is worth more there, which beats both.
        """
        graph, toward, trial = self._graph, policy.copy(), policy.copy()
        informed = graph.attract(changed, graph.choices_of(policy, ~self.process.is_end))
        count = np.count_nonzero(informed)
        leaping = graph.search(informed, graph.all_choices(), toward)[1][count : count + self._leap]
        if not len(leaping):
            return values
        trial[leaping] = toward[leaping]
        make_proper(self.process, trial)
        tried = self._values(trial)
        is_better = tried - values > FINEST_CHANGE * np.abs(values)
        self._leap = 2 * len(leaping) if is_better[leaping].mean() > 0.5 else self._leap // 2 + 1
        if not is_better.any():
            return values
        policy[is_better] = trial[is_better]
        return self._values(policy)


class PolicyValues:
    """The values of policies that end or are discounted: exact, or as near as floats get."""

    def __init__(self, process: Process, work: Work):
        self.process, self.work, self._live = process, work, np.flatnonzero(~process.is_end)
        self._solver: ModifiedPolicyIteration | None = None

    def of(self, policy: Indices) -> Numbers:
        """Each evaluation starts from the last, and from what that showed of the methods."""
        process = self.process
        if process.is_exact:
            return evaluate_exactly(process, policy, self.work)
        floor = float(np.abs(process.reward.take(policy.take(self._live))).max(initial=0))
        if not floor:
            return process.zeros()
        if self._solver is None or not np.isfinite(self._solver.values).all():
            order, start = best_order(by_component(process)), process.zeros()
            self._solver = ModifiedPolicyIteration(process, order, floor, self.work, start)
        self._solver.evaluate_fully(policy, floor)
        return self._solver.values.copy()


def improving(process: Process, policy: Indices, work: Work, noise: Number) -> Iterator[Numbers]:
    """Yield a policy's values and improve it in place, until it is stable or would never end."""
    order, policy_values = by_component(process).states, PolicyValues(process, work)
    rule = Rule(noise, in_place=True, solves_loops=True)
    while True:
        values = policy_values.of(policy)
        yield values
        before, swept = policy.copy(), values.copy()
        for states in (order, order[::-1].copy()):
            BackupSweeps(process, states, policy, rule).sweep(swept, swept, in_turn=True)
        if np.array_equal(policy, before) or not is_proper(process, policy):
            return
