"""LAO*: A* for MDPs with loops. Expand the fringe that the greedy policy reaches, and back up.

This is Hansen and Zilberstein's improved form, in which one depth-first pass does both. Its test of
convergence is in envelope.py.
"""

from collections.abc import Iterator
from typing import Unpack

from graphplan.core.numbers import Number
from graphplan.core.options import MDPOptions
from graphplan.core.public import public
from graphplan.mdp.envelope import Envelope, PartialSolution
from graphplan.mdp.lazy import LazyMDP
from graphplan.model.loading import Model, objective
from graphplan.search.heuristics import Heuristic


def passes(envelope: Envelope) -> int:
    """Pass over the greedy policy's states until none is new and none changes. Count the passes."""
    count, is_settled = 0, False
    while not is_settled and not envelope.is_stalled:
        count, is_settled = count + 1, True
        for state in postorder(envelope):
            before = envelope.greedy[state]
            change = envelope.backup(state)  # This expands a state of the fringe.
            is_settled = (
                is_settled and envelope.greedy[state] is before and envelope.is_small(change, state)
            )
    return count


def postorder(envelope: Envelope) -> Iterator[int]:
    """The states that the greedy policy reaches, each after its successors."""
    greedy, seen = envelope.greedy, set[int]()
    stack = [(0, iter([(1.0, start) for start in envelope.starts]))]
    while True:
        for _, successor in stack[-1][1]:
            if successor not in seen:
                seen.add(successor)
                stack.append((successor, iter(greedy[successor][1])))
                break
        else:
            state = stack.pop()[0]
            if not stack:
                return
            yield state


@public
def lao_star(
    model: Model,
    heuristic: Heuristic | None = None,
    *,
    discount: Number | None = None,
    tolerance: float = 1e-6,
    **options: Unpack[MDPOptions],
) -> PartialSolution:
    """The best policy from the start, by exploring only where the best policy so far leads.

    Parameters
    ----------
    $explored_mdp
    $objective
    $model_options

    Returns
    -------
    PartialSolution
        On the states that its policy can reach. Its `iterations` counts the passes.

    Raises
    ------
    InvalidModelError
        If there is no start, or if the heuristic proves to be no bound.
    LimitError
        If the search passes `max_states`, the values cannot be proven, or a class with no heuristic
        is too large to read.

    Examples
    --------
    >>> from graphplan import MDPMagicTram
    >>> solution = lao_star(MDPMagicTram(2, 13, 0.2))
    >>> solution.policy, round(solution.values[2], 6)
    ({2: 'walk', 3: 'tram', 6: 'tram', 12: 'walk'}, -7.0)
    """
    mdp = LazyMDP(*objective(model, discount, tolerance, options), heuristic)
    return Envelope(mdp).prove(passes, "lao_star")
