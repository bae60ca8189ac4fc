"""Reach probabilities: the best or the worst chance of ever coming to a goal.

The graph alone shows the states where it is 0 and those where it is 1 (Baier and Katoen, section
10.6). Elsewhere it is the total reward of an MDP that pays 1 for entering one of the latter.
"""

from dataclasses import replace
from functools import partial
from typing import Unpack

import numpy as np

from graphplan.core.options import ModelOptions, Settings
from graphplan.core.public import public
from graphplan.engine.arrival import soonest
from graphplan.engine.backup import q_values_of
from graphplan.engine.packed import PackedMDP
from graphplan.engine.process import Work, last_marked, numbers_of, process_of
from graphplan.engine.reachability import ChoiceGraph, cut_traps, surely_reaching
from graphplan.engine.reduction import ImproperTies
from graphplan.engine.rows import Indices, Mask, lengths_of
from graphplan.engine.subproblems import among, best_totals
from graphplan.errors import InvalidModelError, Option
from graphplan.mdp.backward_induction import schedule_of
from graphplan.mdp.bellman import bellman_of
from graphplan.mdp.mappings import Values
from graphplan.mdp.solution import Schedule, Solution
from graphplan.model.loading import Model, with_probabilities
from graphplan.model.problem import Problem


def never_and_surely(
    graph: ChoiceGraph, is_goal: Mask, minimize: bool
) -> tuple[Mask, Mask, Mask, Indices]:
    """The states whose best probability is 0, those where it is 1, their best choices, a policy."""
    every = graph.all_choices()
    if minimize:
        is_other_end, avoids = (lengths_of(graph.choice_start) == 0) & ~is_goal, every.copy()
        never = ~cut_traps(graph.links, avoids, suspects=is_goal, safe=is_other_end)
        if not never.any():
            return never, ~never, every, graph.choice_start[1:] - 1
        surely = ~graph.attract(never, every)
        best = avoids | surely.take(graph.owner)
        return never, surely, best, last_marked(graph.choice_start, best)
    # Staying sure to arrive is not yet arriving, so the policy takes choices that may get nearer.
    policy = graph.choice_start[:-1].copy()
    never = ~graph.attract(is_goal, every, policy)
    if not never.any():
        return never, ~never, every, policy
    surely = surely_reaching(graph, is_goal)
    is_safe = surely.take(graph.owner) & ~graph.may_enter(~surely)
    graph.attract(is_goal, is_safe, policy)
    return never, surely, is_safe | never.take(graph.owner), policy


def ever(mdp: PackedMDP, is_goal: Mask, settings: Settings, every_tie: bool = False) -> Solution:
    """The solution without a horizon."""
    process, work = numbers_of(mdp, 1, exact=settings.exact), Work()
    graph, sign = ChoiceGraph(process), -1 if settings.minimize else 1
    never, surely, tied, policy = never_and_surely(graph, is_goal, settings.minimize)
    values, error = process.zeros() + surely, process.leak
    solve_finer = None
    is_delay, is_exit = np.zeros((2, graph.choice_count), bool)
    if not settings.minimize:
        is_sure = tied if surely.all() else tied & surely.take(graph.owner)
        is_exit = is_sure & graph.may_enter(is_goal)
        is_delay = is_sure & ~is_exit

    if (is_open := ~(never | surely)).any():
        free = process.paying(process.zeros(graph.choice_count))
        choices = np.flatnonzero(is_open.take(graph.owner))
        prized = process.paying(sign * q_values_of(free, values))
        open_part = among(prized, choices, is_open)
        instead = Option("horizon", 1000)
        found = best_totals(open_part, settings.tolerance, work, instead, every_tie=every_tie)
        if not (every_tie or found.shows_every_tie):
            solve_finer = partial(ever, mdp, is_goal, settings, every_tie=True)
        answer, error = found.answer, found.answer.error_bound
        values[is_open] = np.clip(sign * answer.values[:-1], 0, 1)
        policy[is_open], tied[choices] = choices[answer.policy[:-1]], answer.tied
        if (ties := found.improper_ties) is not None:
            is_delay[choices], is_exit[choices] = ties.is_delay, ties.is_exit
    return Solution.of(
        mdp,
        settings,
        values,
        partial(_soonest, mdp, policy, tied, never),
        question="probability",
        method="reach_probability",
        error_bound=error,
        iterations=max(work.rounds, 1),
        backups=work.backups,
        _ties=tied,
        _solve_finer=solve_finer,
        _improper_ties=ImproperTies(process, is_delay, is_exit),
    )


def _soonest(mdp: PackedMDP, policy: Indices, tied: Mask, never: Mask) -> Indices:
    """Rewards play no part, so every step is free."""
    return soonest(process_of(mdp).paying(np.zeros(len(tied))), policy, tied, is_settled=never)


def within(horizon: int, problem: Problem, is_goal: Mask, settings: Settings) -> Schedule:
    """Backward induction, with 1 paid for entering a goal."""
    mdp = problem.as_mdp()
    paid = is_goal[mdp.target].astype(int)
    prized = replace(
        mdp,
        reward=np.add.reduceat(mdp.probability * paid, mdp.outcome_start[:-1]),
        outcome_reward=paid,
        reward_size=None,
        as_given=None if mdp.as_given is None else np.column_stack([mdp.as_given[:, 0], paid]),
    )
    totals = schedule_of(bellman_of(problem, settings, prized), horizon)

    def as_probabilities(step: Solution) -> Solution:
        assert step._ahead is not None
        return replace(
            step,
            mdp=mdp,
            value_array=np.minimum(step.value_array + is_goal, 1),
            question="probability",
            method="reach_probability",
            _ahead=step._ahead + is_goal,
        )

    steps = list(map(as_probabilities, totals.steps))
    at_the_end = Values(mdp.states, totals.terminal_values.array + is_goal, problem).for_users()
    return Schedule(**as_probabilities(totals).parts(), steps=steps, terminal_values=at_the_end)


@public
def reach_probability(
    model: Model,
    *,
    minimize: bool = False,
    horizon: int | None = None,
    tolerance: float = 1e-6,
    exact: bool = False,
    **options: Unpack[ModelOptions],
) -> Solution:
    """Each state's best chance of reaching a goal, with a policy that has it.

    Parameters
    ----------
    model : Model
        An MDP or a Markov chain. Its rewards play no part. If no goal is named, its end states are
        the goals. Otherwise the other end states stay ends, from which no goal is reached.
    minimize : bool, default False
        Find the least chance, as for a goal that is to be avoided.
    horizon : int, optional
        Count only arriving within this many steps.
    tolerance : float, default 1e-6
        The largest error in any probability.
    exact : bool, default False
        Give the probabilities as fractions, without any error.
    $model_options

    Returns
    -------
    Solution
        Its `values` are probabilities, and 1 at a goal. With a horizon it is a `Schedule`.

    Raises
    ------
    InvalidModelError
        If there is no goal.
    LimitError
        If the probabilities cannot be proven.

    Examples
    --------
    >>> bets = {"bold": {2: (0.4, 0), 0: (0.6, 0)}, "wait": {1: (1, 0)}}
    >>> tuple(reach_probability({0: {}, 1: bets, 2: {}}, goal=2))
    ({1: 'bold'}, {0: 0.0, 1: 0.4, 2: 1.0})
    """
    settings = Settings(1, tolerance, minimize, exact=exact)
    problem = with_probabilities(model, options)
    mdp, goals = problem.as_mdp(), problem.query.goals
    is_goal = mdp.is_end if goals is None else mdp.aimed(None, goals).is_end
    if not is_goal.any():
        raise InvalidModelError("the model has no end state to reach. Pass ", Option("goal"), ".")
    if horizon is None:
        return replace(ever(mdp, is_goal, settings), problem=problem)
    return within(horizon, problem, is_goal, settings)
