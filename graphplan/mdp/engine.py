"""Approach the best values by turns of improving a policy and evaluating it.

Nothing here is trusted. It only has to be fast, since `bounds` checks what it returns.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from graphplan.mdp.backup import improve
from graphplan.mdp.chain import DENSE, Chain
from graphplan.mdp.ordering import Order
from graphplan.mdp.process import Numbers, Process
from graphplan.mdp.reach import Graph
from graphplan.model.rows import Floats, Indices
from graphplan.model.validation import EPSILON

FINEST_CHANGE = 16 * EPSILON
"""A relative change that rounding alone can cause."""
MOST_SOLVES = 1_000


@dataclass
class Work:
    """What a solve has cost so far, and how it goes about it."""

    evaluate_fully: bool = False
    """Policy iteration evaluates each policy to the end. Value iteration moves on early."""
    observe: Callable[[Numbers, Indices], None] | None = None
    rounds: int = 0
    backups: int = 0
    used_linear_solve: bool = False


class Engine:
    """Values and a policy for a process in which every policy that never ends loses endlessly."""

    def __init__(self, process: Process, order: Order, floor: float, work: Work, values: Floats):
        self.process, self.order, self.floor, self.work = process, order, floor, work
        self.values = values
        self.policy = process.choice_start[:-1].copy()
        self.change = math.inf
        self._chain: Chain | None = None
        self._sweeps = 0
        self._is_crawling = False
        self._checkpoint = 0, math.inf
        self._solved: set[int] = set()

    def converge(self, goal: float) -> bool:
        """Go on until a sweep changes no value by more than a relative `goal`, if floats allow."""
        while not self.change <= goal:
            if self._sweeps and not self.evaluate(goal):
                return False
            self._improve(goal)
        return bool(np.isfinite(self.values).all())

    def _improve(self, goal: float) -> None:
        # Policy iteration backs up each state once, and is done when none of them changes.
        order, patience = (
            (self.order.as_one(), -1.0) if self.work.evaluate_fully else (self.order, goal)
        )
        self.change, visited = self.process.run(improve)(
            self.process, *order, self.values, self.policy, self.floor, patience, 2 * EPSILON
        )
        if self.work.evaluate_fully and not self._sweeps:
            self.change = math.inf
            make_proper(self.process, self.policy)
        self.work.rounds += 1
        self.work.backups += visited
        self._sweeps += max(1, visited // max(1, len(self.process.target)))

    def evaluate(self, goal: float) -> bool:
        """Bring the values nearer to the policy's own. False if there is nothing left to try."""
        chain = self._chain = self._chain or Chain(self.process, self.order.states)
        chain.sweeps = chain.edges_visited = 0
        x = self.values[self.order.states]
        window = 3 * math.isqrt(len(x)) + 100
        if not self._is_crawling and len(x) > DENSE:
            chain.follow(self.policy)
            if self.work.evaluate_fully:
                gain = max(FINEST_CHANGE, 0.1 * goal / min(self.change, 1))
                x, is_done = chain.extrapolated(x, 8, window // 4, gain)
                self._is_crawling = not is_done
            else:
                x, _ = chain.extrapolated(x, 8, 10, max(0.05, 0.3 * goal / self.change))
            self._sweeps += chain.sweeps
        self._watch_progress(window if len(x) > DENSE else 0)
        if self._is_crawling:
            if not self._solved:
                make_proper(self.process, self.policy)
            # A policy that comes round again means that rounding has taken over.
            fingerprint = hash(self.policy.tobytes())
            if fingerprint in self._solved or len(self._solved) >= MOST_SOLVES:
                return False
            self._solved.add(fingerprint)
            chain.follow(self.policy)
            try:
                x = chain.solved(x)
            except (np.linalg.LinAlgError, RuntimeError):  # Singular, as far as floats can tell.
                return False
            self.work.used_linear_solve = True
        self.values[self.order.states] = x
        self.work.backups += chain.edges_visited
        if self.work.observe:
            self.work.observe(self.values, self.policy)
        return True

    def _watch_progress(self, window: int) -> None:
        """Give up on sweeps when a window of them, worth a linear solve, has not gained a digit."""
        sweeps, change = self._checkpoint
        if not window:
            self._is_crawling = True
        elif self._sweeps - sweeps >= window or change == math.inf:
            self._is_crawling |= not self.change < 0.1 * change and change < math.inf
            self._checkpoint = self._sweeps, min(self.change, 1e300)


def pessimistic_values(process: Process) -> Floats:
    """A start below the likely values, from which the policies that end look best."""
    steps = min(process.state_count, 1 / process.leak) if process.leak else process.state_count
    return np.where(process.is_end, 0.0, process.reward.min(initial=0) * steps)


def make_proper(process: Process, policy: Indices) -> None:
    """Mend a policy, in place, wherever it would never end."""
    if not process.leak:
        graph, is_end = Graph(process), process.is_end
        ending = graph.attract(is_end, graph.choices_of(policy, ~is_end))
        if not ending.all():
            graph.attract(ending, graph.all_choices(), policy)
