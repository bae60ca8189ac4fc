"""Where the total reward is infinite, prefer the policy with the best long-run average.

Earning 1 for ever and earning 5 for ever both add up to `inf`, but nobody would choose the 1.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graphplan.core.options import Settings
from graphplan.engine.analysis import analyse
from graphplan.engine.arrival import soonest
from graphplan.engine.certified import Accuracy, Proven
from graphplan.engine.elimination import Budget
from graphplan.engine.optimum import reward_floor
from graphplan.engine.packed import PackedMDP
from graphplan.engine.process import Process, chain_of, process_of
from graphplan.engine.reachability import ChoiceGraph
from graphplan.engine.rows import Indices, Mask, lengths_of
from graphplan.engine.subproblems import floats_then_fractions
from graphplan.errors import LimitError
from graphplan.mdp.average_reward import best_long_run


@dataclass
class BestAverage:
    """An answer's policy and ties, found on first use. They can take far longer than the totals."""

    answer: Proven
    mdp: PackedMDP
    settings: Settings

    @cached_property
    def _found(self) -> Proven:
        return with_best_average(self.answer, self.mdp, self.settings)

    def policy(self) -> Indices:
        """Where the totals are finite and steps are free, it is the one that arrives soonest."""
        values, policy, tied, _ = self._found
        if self.settings.discount != 1:
            return policy
        return soonest(process_of(self.mdp), policy, tied, is_settled=abs(values) == np.inf)

    def ties(self) -> Mask:
        return self._found.tied


def with_best_average(answer: Proven, mdp: PackedMDP, settings: Settings) -> Proven:
    """The same values, with another policy and other ties in the states where they are infinite."""
    if settings.must_end or settings.discount != 1:
        return answer
    is_infinite: Mask = abs(answer.values) == np.inf
    if not (is_infinite.any() and (lengths_of(mdp.choice_start)[is_infinite] > 1).any()):
        return answer
    totals = 0 - answer.values if settings.minimize else answer.values
    gains, loses = totals == np.inf, totals == -np.inf
    accuracy = Accuracy(min(settings.tolerance, 1e-6), reward_floor(mdp))
    work = Budget()

    def improved(process: Process) -> Proven:
        graph = ChoiceGraph(process)
        # A risk of endless loss would leave an endless gain without any value.
        allowed = loses[graph.owner] | (gains[graph.owner] & ~graph.may_enter(loses))
        rest = process.restrict(allowed)
        if (finite := np.where(is_infinite, 0, totals)).any():  # These decide between equal gains.
            rest = rest.paying(rest.reward + rest.expect(finite[rest.target]))
        found = best_long_run(rest, accuracy, work)
        policy, tied = answer.policy.copy(), answer.tied & ~is_infinite[graph.owner]
        policy[is_infinite] = np.flatnonzero(allowed)[found.policy[is_infinite]]
        tied[allowed] = found.tied
        if (found.gain[gains] <= 4 * found.error_bound + accuracy.tolerance * accuracy.floor).any():
            # So small a gain is not told from none, and a policy without any would miss the `inf`.
            chain = chain_of(process, policy)
            misses = gains & ~analyse(chain, ChoiceGraph(chain), must_end=False).gains
            policy[misses] = answer.policy[misses]
            tied &= ~misses[graph.owner]
            tied[policy[misses]] = True
        return answer._replace(policy=policy, tied=tied)

    try:
        return floats_then_fractions(improved, mdp, settings, work)
    except LimitError as error:
        reason = "the totals are infinite, and the policy with the best average is unknown: "
        raise LimitError(reason, *error.args) from None
