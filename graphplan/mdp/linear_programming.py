"""Linear programming: the best values are the least that no action can improve on.

    minimise    the sum over s of  V(s)
    subject to  V(s) >= reward(s, a) + discount × sum over s' of  p(s' | s, a) × V(s')

The dual has one variable for each state and action: how often a best policy takes that action
there, discounted. That is the occupancy measure.
"""

from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np

from graphplan.core.numbers import Number
from graphplan.core.options import MDPOptions
from graphplan.core.public import public
from graphplan.engine.edges import NOWHERE
from graphplan.engine.elimination import Budget, elimination
from graphplan.engine.kernels import interruptibly
from graphplan.engine.long_run import Recurrence
from graphplan.engine.process import Numbers, Process, chain_of, process_of
from graphplan.engine.rows import Floats, Indices, owners
from graphplan.errors import LimitError, Option
from graphplan.mdp.bellman import bellman_of
from graphplan.mdp.markov_chain import start_weights
from graphplan.mdp.proof import Proof
from graphplan.mdp.solution import Solution
from graphplan.model.loading import Model, objective

MOST_EDGES = 500_000
"""The time grows with about the cube of the size, and is minutes here for some models."""


def least_values(process: Process) -> tuple[Floats | None, int]:
    """The solution of the linear program, if it has one, and the iterations that HiGHS took."""
    from scipy.optimize import linprog
    from scipy.sparse import csr_array, eye_array

    is_live, size = ~process.is_end, process.state_count
    if not is_live.any():
        return np.zeros(size), 0
    rows = process.probability, process.target, process.outcome_start
    ahead = csr_array(rows, (len(process.reward), size), copy=True)
    own = eye_array(size, format="csr")[owners(process.choice_start)]
    scale = abs(process.reward).max() or 1.0  # The tolerances of HiGHS are absolute.
    result: Any = interruptibly(
        partial(
            linprog,
            c=is_live * 1.0,
            A_ub=np.float64(process.discount) * ahead - own,
            b_ub=-process.reward / scale,
            bounds=np.where(is_live[:, np.newaxis], [-np.inf, np.inf], 0),
            options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
        )
    )
    return result.x * scale + 0 if result.success else None, result.nit


def visits(process: Process, policy: Indices, entry: Numbers) -> Numbers:
    """The dual solution that belongs to a policy: the discounted visits to each state."""
    chain, work = chain_of(process, policy), Budget()
    if process.leak:
        return elimination(chain, chain.is_end, work).visits(entry)
    found = Recurrence(chain, work)
    is_endless = found.is_recurrent & (found.steps_from(np.flatnonzero(entry)) != NOWHERE)
    return np.where(is_endless, np.inf, elimination(chain, found.is_recurrent, work).visits(entry))


@public
def linear_programming(
    model: Model,
    discount: Number | None = None,
    tolerance: float = 1e-6,
    **options: Unpack[MDPOptions],
) -> Solution:
    """The best policy and its values, from a linear program that SciPy's HiGHS solves.

    Parameters
    ----------
    model : Model
        An MDP, or a search problem to be read as one.
    $objective
    $model_options

    Returns
    -------
    Solution
        Its `occupancy` maps each `(state, action)` to how often the policy takes it, discounted:
        from the start or, if there is none, from a random state that is not an end. If the program
        does not give the values, as where some are infinite, `finished_by` names what did.

    Raises
    ------
    UndefinedValueError
        If the total reward has no value.
    LimitError
        If the model is too large, or the values cannot be proven.

    Examples
    --------
    >>> from graphplan import stay_or_quit
    >>> solution = linear_programming(stay_or_quit())
    >>> round(solution.values["in"], 9), round(solution.occupancy["in", "stay"], 9)
    (13.0, 3.0)
    """
    problem, settings = objective(model, discount, tolerance, options)
    bellman = bellman_of(problem, settings)
    mdp, process = bellman.mdp, bellman.process
    if mdp.edge_count > MOST_EDGES:
        raise LimitError(
            f"linear programming takes at most {MOST_EDGES:,} edges, and this model has "
            f"{mdp.edge_count:,}. Use solve with ",
            Option("method", "policy_iteration"),
            ", which gives the same values.",
        )
    values, iterations = least_values(process_of(mdp, settings.discount, settings.minimize))
    if values is None or settings.exact:  # HiGHS has no fractions, so the proof has to finish.
        values = np.full(mdp.state_count, np.nan)
    fields = {"method": "linear_programming", "step_name": "pivot", "backups": 0}
    solution = Proof(bellman).conclude(
        values * bellman.sign + 0, None, iterations=iterations, **fields
    )

    # Where actions tie, HiGHS may have taken others, so the dual is found for the policy returned.
    is_live, entry = ~mdp.is_end, start_weights(mdp, process)
    if entry is None:
        entry = (process.zeros() + is_live) / max(int(is_live.sum()), 1)
    occupancy, policy = process.zeros(len(mdp.action)), solution.choices
    occupancy[policy[is_live]] = visits(process, policy, entry)[is_live]
    pairs = zip(
        mdp.states.take(owners(mdp.choice_start)),
        mdp.actions_of(np.arange(len(mdp.action))),
        strict=True,
    )
    return replace(solution, occupancy=dict(zip(pairs, occupancy.tolist(), strict=True)))
