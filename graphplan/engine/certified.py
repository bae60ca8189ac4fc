"""Solve a process in floats, and stop only on a proof that the values are accurate enough.

Take values V and weights W. If no choice's Q-value under V + high × W exceeds that vector, no
policy earns more than it. If W falls along every tied choice, policies made of them end, and if
their Q-values under V + low × W reach that vector, they earn at least as much. Both conditions are
linear in `low` and `high`, so one pass over the edges finds the best pair, allowing for rounding.
The pass is the whole proof: V and W may come from anywhere.
"""

import math
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from graphplan.core.numbers import EPSILON, Number
from graphplan.engine.backup import FINEST_CHANGE, pessimistic_value, solve_in_turn
from graphplan.engine.kernels import Kernel, helper, in_parts
from graphplan.engine.modified_policy_iteration import ModifiedPolicyIteration
from graphplan.engine.ordering import Order
from graphplan.engine.policy_evaluation import MOST_FILL, Chain, eliminated
from graphplan.engine.process import (
    Numbers,
    Process,
    Work,
    advantage_of,
    last_marked,
    mass_of,
    q_value,
    rise_of,
    rounding_of,
)
from graphplan.engine.rows import Floats, Indices, Mask

REFINEMENTS = 3
"""Each refinement gains up to 15 digits, so three reach past any tolerance."""
CHAIN_SWEEPS = 1_000
"""What `solve_chain` may cost. That also bounds its number of roundings."""
WEIGHING_SOLVES = 30
"""Weights that have not settled after this many linear solves never prove anything."""
FAR = 1e-5
"""Relative to the largest value and reward. It dwarfs the rounding of a plain sum."""


class Proven(NamedTuple):
    """The best values, a policy that earns them, and the choices that tie for best."""

    values: Numbers
    policy: Indices
    tied: Mask
    error_bound: Number


class Bracket(NamedTuple):
    """The best values, and those of every policy of `tied` choices, lie within `error`."""

    values: Floats
    error: Floats
    tied: Mask
    least_gap: float
    """How near a choice comes to the best without being tied."""


class Accuracy(NamedTuple):
    """A value may be off by `tolerance × max(|value|, floor)`."""

    tolerance: float
    floor: float
    finds_ties: bool = True
    to_last_digit: bool = False
    """Whether to go on beyond the tolerance, so that no error hides a tie."""
    leak: float = 0.0

    @property
    def tie(self) -> float:
        """The relative difference that is put down to rounding."""
        if not self.finds_ties:
            return 0.0
        # A loss that passes for a tie may be repeated for as many steps as the discount allows.
        over_time = max(self.tolerance * self.leak / 100, 1e-14) if self.leak else 1
        return min(1e-12, self.tolerance / 1000, over_time)

    def excess(self, values: Floats, error: Floats) -> float:
        """By what factor the errors exceed half of what is allowed.

        Half, because the best value and the policy's may lie on opposite sides of the estimate.
        """
        worst = float((error / np.maximum(np.abs(values) - error, self.floor)).max())
        return math.inf if math.isnan(worst) else 2 * worst / self.tolerance


def solve_nearly_acyclic(
    process: Process, order: Order, accuracy: Accuracy, work: Work
) -> Proven | None:
    """Solve the components in turn, if they are all easy."""
    if order.is_mixed or (accuracy.to_last_digit and not order.is_acyclic):
        return None
    result = solve_in_turn(process, order, accuracy.tolerance / 3, accuracy.tie, accuracy.floor)
    if result is None:
        return None
    found, error_bound, work.rounds, work.backups = result
    return Proven(found.values, found.policy, found.tied, error_bound)


def solve_certified(
    process: Process,
    order: Order,
    accuracy: Accuracy,
    work: Work,
    base: Floats | None = None,
    refine: bool = True,
    guess: Floats | None = None,
) -> Proven | None:
    """Solve a process in which every policy that never ends loses endlessly.

    Its values are added to `base`. Where floats cannot hold them precisely enough for a proof, as
    on a cycle that leaks 1e-12, their remaining error is solved for as a process of its own. If it
    seems that a policy can linger for ages, that takes `refine`. Returns None if nothing is proven.
    """
    base = np.broadcast_to(0.0, process.state_count) if base is None else base
    below = 0.0 if order.is_mixed else pessimistic_value(process)
    # A reduction keeps the states' numbers, and adds an end.
    start = np.where(process.is_end, 0.0, below if guess is None else np.resize(guess, len(base)))
    solver = ModifiedPolicyIteration(process, order, accuracy.floor, work, start)
    proof = None
    for refinements in range(REFINEMENTS + 1):
        proof = _converge_and_prove(solver, base, accuracy, refine) or proof
        if proof is not None and (refinements or _shows_ties(proof, accuracy)):
            break
        # Any proof, however loose, shows that no policy lingers.
        if not ((refine or work.proven_tolerance < math.inf) and np.isfinite(solver.values).all()):
            break
        base, rest = base + solver.values, solver.process.shaped(solver.values)
        floor = np.abs(rest.reward[solver.policy[~rest.is_end]]).max() or EPSILON * solver.floor
        start, policy = rest.zeros(), solver.policy
        solver = ModifiedPolicyIteration(rest, order, float(floor), work, start, policy)
    if proof is None:
        work.unproven_values = np.nan_to_num(base + solver.values, posinf=0, neginf=0)
        return None
    policy = last_marked(process.choice_start, proof.tied)
    return Proven(proof.values, policy, proof.tied, float(proof.error.max()))


def solve_chain(process: Process, order: Order, accuracy: Accuracy) -> Proven | None:
    """Solve a process without choices by elimination, which is its own proof.

    By the matrix-tree theorem a value is a ratio of sums of products, with one factor from each
    row. So a rounding in one row changes it by at most twice as much, however long the chain runs.
    """
    if len(process.reward) > np.count_nonzero(~process.is_end):
        return None
    estimates = []
    for paid in (process, process.paying(abs(process.reward_size))):
        chain = Chain(paid, order)
        chain.follow(paid.choice_start[:-1].copy())
        if (estimate := eliminated(chain, CHAIN_SWEEPS)) is None:
            return None
        estimates.append(estimate)
    values, sizes = estimates
    error = 8 * EPSILON * (CHAIN_SWEEPS + MOST_FILL) * chain.size * sizes
    if not accuracy.excess(values, error) <= 1:
        return None
    tied = np.ones(len(process.reward), bool)
    return Proven(values, last_marked(process.choice_start, tied), tied, float(error.max()))


def _shows_ties(proof: Bracket, accuracy: Accuracy) -> bool:
    """Whether the errors are too small to hide a tie, or nobody insists."""
    if not (accuracy.to_last_digit and accuracy.finds_ties):
        return True
    if proof.least_gap > 4 * proof.error.max():
        return True
    return Accuracy(2 * accuracy.tie, accuracy.floor).excess(proof.values, proof.error) <= 1


def _converge_and_prove(
    solver: ModifiedPolicyIteration, base: Floats, accuracy: Accuracy, insist: bool
) -> Bracket | None:
    """Alternate between sweeping and trying a proof, whose shortfall sets the next goal."""
    process = solver.process
    to_last_digit = accuracy.to_last_digit or solver.work.gave_up_sweeps
    # A proof that has to solve for its weights is dear, so it had better succeed the first time.
    margin = 1000 if _guessed_weights(solver) is None else 100
    goal = FINEST_CHANGE if to_last_digit else max(accuracy.tolerance / margin, FINEST_CHANGE)
    can_guess, solved = True, None
    while True:
        is_last = not solver.converge(goal) or solver.change <= FINEST_CHANGE
        # Weights that were solved for in the last attempt most likely serve once more.
        weights = _guessed_weights(solver) if solved is None and can_guess else solved
        proof, solved, tie = None, None, _tie_beside(base, solver, accuracy.tie)
        if weights is not None:
            proof = _enclose(process, solver.values, solver.policy, weights, tie)
        if proof is None:
            most = max(float(np.abs(base + solver.values).max()), accuracy.floor)
            weights = None
            proof, solved = _prove_with_solved_weights(solver, tie, most)
            if proof is None:
                if solved is not None and not insist:  # A policy seems to linger.
                    return None
                solved = None
        excess = 1e3
        if proof is not None:
            values = base + proof.values
            error = proof.error + REFINEMENTS * EPSILON * np.abs(base) + EPSILON * np.abs(values)
            excess = accuracy.excess(values, error)
            solver.work.proven_tolerance = min(
                solver.work.proven_tolerance, excess * accuracy.tolerance
            )
            if excess <= 1:
                return proof._replace(values=values, error=error)
        if is_last and weights is None:
            return None
        can_guess = weights is not None and not is_last
        goal = max(min(goal, solver.change) / (2 * excess), FINEST_CHANGE)


def _tie_beside(base: Floats, solver: ModifiedPolicyIteration, tie: float) -> float:
    """A correction to `base` is tiny, so ties in it need fewer digits than it could lose."""
    if not base.any():
        return tie
    smaller = np.abs(base).max() / max(np.abs(solver.values).max(), solver.floor)
    return min(tie * max(float(smaller), 1.0), math.sqrt(tie))


def _guessed_weights(solver: ModifiedPolicyIteration) -> Floats | None:
    """Weights that come for free: equal ones under a discount, the values if all steps cost."""
    process = solver.process
    least_step = max(process.reward.min(), -process.reward.max())
    size = np.abs(solver.values)
    if least_step > process.leak * max(size.min(), solver.floor):
        return size
    return (~process.is_end).astype(float) if process.leak else None


def _prove_with_solved_weights(
    solver: ModifiedPolicyIteration, tie: float, most: float
) -> tuple[Bracket | None, Floats | None]:
    """Use the error that adds up along the best choices as weights.

    Also returns them if they work, or if they outgrow the `most` that any value is worth.
    """
    if not solver.change < 1:
        return None, None
    goal = max(solver.change, EPSILON)
    proof, weights = _weigh(solver, tie, most, goal, solver.floor)
    # A step's share of the weights is lost if it is below their rounding, so it is raised to that.
    visible = 4 * FINEST_CHANGE * float(weights.max()) / goal
    if proof is None and weights.max() <= most and visible > solver.floor:
        proof, weights = _weigh(solver, tie, most, goal, visible)
    return proof, weights if proof or weights.max() > most else None


def _weigh(
    solver: ModifiedPolicyIteration, tie: float, most: float, goal: float, floor: float
) -> tuple[Bracket | None, Floats]:
    """Weights that fall by at least `goal × floor` at each step, and what they prove."""
    process, values, policy = solver.process, solver.values, solver.policy
    slack = _slack_process(process, values, policy, tie, goal, floor)
    work, order = replace(solver.work, backups=0), solver.chain.order
    weigher = ModifiedPolicyIteration(
        slack, order, goal * floor, work, slack.zeros(), policy, WEIGHING_SOLVES
    )
    for accuracy in (1e-2, 1e-4, 1e-8, FINEST_CHANGE):
        has_converged = weigher.converge(accuracy, most=most)
        weights = np.abs(weigher.values)
        proof = _enclose(process, values, policy, weights, tie)
        if proof is not None or not has_converged:
            break
    solver.work.backups += work.backups
    return proof, weights


def _enclose(
    process: Process, values: Floats, policy: Indices, weights: Floats, tie: float
) -> Bracket | None:
    """Enclose the best values, or return None if these weights prove nothing."""
    tied = np.empty(len(process.reward), bool)

    def one_pass(far: float) -> tuple[float, float, float]:
        check = partial(process.run(_bracket), process, values, policy, weights, tie, far, tied)
        lows, highs, mosts, gaps = np.array(in_parts(check, len(values), len(process.target))).T
        low = lows.min() if highs.max() <= mosts.min() else math.nan
        return low, highs.max(), min(gaps.min(), far)

    # A choice that is far behind stays behind for any likely `high`, which spares most of the work.
    size, heaviest = float(np.abs(values).max()), float(weights.max())
    far = FAR * (size + max(process.reward_size.max(), -process.reward_size.min()))
    low, high, gap = one_pass(far)
    if abs(high) * heaviest > far / 4:
        low, high, gap = one_pass(math.inf)
    if not (math.isfinite(low) and math.isfinite(high)):
        return None
    if low <= 0 <= high:  # Leave values alone that may well be exact.
        return Bracket(values, max(high, -low) * weights, tied, gap)
    middle = values + (low + high) / 2 * weights
    return Bracket(middle, abs(high - low) / 2 * weights + EPSILON * np.abs(middle), tied, gap)


def _slack_process(
    process: Process, values: Floats, policy: Indices, tie: float, goal: float, floor: float
) -> Process:
    """A process whose values make good weights: they add up the error along the best choices."""
    reward = np.empty(len(process.reward))
    process.run(_slack)(process, values, policy, tie, goal, floor, reward)
    return process.paying(reward)


@helper
def _advantage(
    process: Process, values: Floats, state: int, choice: int, tie: float
) -> tuple[float, float, float, float]:
    """A choice's advantage, its rounding error, the margin within which it ties, and its mass."""
    advantage, size = advantage_of(process, values, state, choice)
    mass = mass_of(process, state, choice)
    rounding = rounding_of(process, choice, EPSILON, size)
    margin = tie * (size + mass * abs(values[state]))
    return float(advantage), float(rounding), margin, float(mass)


@helper
def _fall(process: Process, weights: Floats, state: int, choice: int) -> tuple[float, float]:
    """How far the weight is expected to fall in one step: at least, and at most."""
    rise, size = rise_of(process, weights, state, choice)
    leaked = process.leak * weights[state]
    fall = leaked - process.discount * rise
    rounding = rounding_of(process, choice, EPSILON, size + leaked)
    return fall - rounding, fall + rounding


@Kernel
def _bracket(
    process: Process,
    values: Floats,
    policy: Indices,
    weights: Floats,
    tie: float,
    far: float,
    tied: Mask,
    first_state: int,
    last_state: int,
) -> tuple[float, float, float, float]:
    """The greatest `low`, the least and greatest `high`, and the least gap among these states."""
    low, high, gap = math.inf, -math.inf, math.inf
    least, most = -math.inf, math.inf  # What choices along which the weight may rise allow `high`.
    for state in range(first_state, last_state):
        first, last = process.choice_start[state], process.choice_start[state + 1]
        if first == last:
            continue
        chosen, _, chosen_margin, chosen_mass = _advantage(
            process, values, state, policy[state], tie
        )
        for choice in range(first, last):
            behind = values[state] - q_value(process, values, choice)
            if behind > far and choice != policy[state]:
                tied[choice] = False
                continue
            advantage, rounding, margin, mass = _advantage(process, values, state, choice, tie)
            # An error in the state's own value shows in an advantage in proportion to its mass.
            par = chosen * mass / chosen_mass if mass < chosen_mass else chosen
            is_tied = mass > 0 and advantage >= par - min(margin, chosen_margin) - rounding
            tied[choice] = is_tied
            gap = gap if is_tied else min(gap, par - advantage)
            slowest, fastest = _fall(process, weights, state, choice)
            upper, lower = advantage + rounding, advantage - rounding
            if slowest > 0:
                high = max(high, upper / (slowest if upper > 0 else fastest))
                if is_tied:
                    low = min(low, lower / (slowest if lower < 0 else fastest))
            elif is_tied or not upper <= 0:
                return math.nan, math.nan, math.nan, 0.0
            else:
                most = min(most, upper / slowest) if slowest else most
                least = max(least, upper / fastest) if fastest > 0 else least
        if not tied[policy[state]]:
            return math.nan, math.nan, math.nan, 0.0
    return low, max(high, least), most, gap


@Kernel
def _slack(
    process: Process,
    values: Floats,
    policy: Indices,
    tie: float,
    goal: float,
    floor: float,
    reward: Floats,
) -> None:
    for state in range(len(values)):
        for choice in range(process.choice_start[state], process.choice_start[state + 1]):
            advantage, rounding, margin, mass = _advantage(process, values, state, choice, tie)
            error = goal * mass * max(abs(values[state]), floor) + rounding
            is_near = choice == policy[state] or advantage >= -2 * error - margin
            reward[choice] = error + abs(advantage) if is_near and mass else advantage / 4
