"""Read a user's policy, and turn an MDP into the Markov chain that follows it."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from graphplan.core.numbers import EPSILON, Number, as_fraction
from graphplan.core.protocols import Action
from graphplan.core.validation import SUM_TOLERANCE, check_probability
from graphplan.engine.packed import PackedMDP
from graphplan.engine.packing import Column, checked_mdp, outline
from graphplan.engine.process import exact_edges
from graphplan.engine.rows import Floats, keep_items, starts_from, take_rows
from graphplan.errors import InvalidModelError
from graphplan.mdp.mappings import Policy
from graphplan.mdp.solution import PolicyResult
from graphplan.text import listing


def policy_in(answer: object) -> Mapping[Any, Any]:
    """A policy itself, or that of a result or of the pair `policy, values`."""
    match answer:
        case Mapping():
            return answer
        case PolicyResult():
            return answer.policy
        case (Mapping() as policy, Mapping()):
            return policy
    raise InvalidModelError(
        f"the policy is a {type(answer).__name__}; it must map each state to an action, "
        "or to {action: probability}."
    )


def policy_weights(mdp: PackedMDP, policy: object, partial: bool = False) -> Floats:
    """The probability with which a policy makes each choice.

    A policy is a `Solution`, or maps each state to an action or to `{action: probability}`. Only a
    `partial` one may leave out states that are not end states; their choices all get 0.
    """
    policy, weights = policy_in(policy), np.zeros(len(mdp.action))
    if isinstance(policy, Policy) and _have_the_same_choices(policy.mdp, mdp):
        weights[policy.choices[~mdp.is_end]] = 1
        return weights
    is_missing = ~mdp.is_end
    numbers = {action: number for number, action in enumerate(mdp.actions)}
    starts, actions = mdp.choice_start.tolist(), mdp.action.tolist()
    for state, decision in policy.items():
        number = mdp.number(state, "policy's state")
        if not is_missing[number]:
            continue
        is_missing[number] = False
        for action, chance in _chances(state, decision).items():
            try:
                weights[actions.index(numbers[action], *starts[number : number + 2])] = chance
            except (KeyError, ValueError):
                offered = listing([mdp.action_of(choice) for choice in mdp.choices(number)], 8)
                raise InvalidModelError(
                    f"the policy takes {action!r} in state {state!r}, whose actions are {offered}."
                ) from None
    if is_missing.any() and not partial:
        missing = mdp.states.take(np.flatnonzero(is_missing))
        raise InvalidModelError(f"the policy has no action for {listing(missing)}.")
    return weights


def _have_the_same_choices(one: PackedMDP, other: PackedMDP) -> bool:
    return one.action is other.action or (
        np.array_equal(one.choice_start, other.choice_start)
        and np.array_equal(one.action, other.action)
        and list(one.actions) == list(other.actions)
        and one.states.is_same_as(other.states)
    )


def _chances(state: Hashable, decision: object) -> Mapping[Action, Number]:
    if isinstance(decision, list | set):
        raise InvalidModelError(
            f"the policy maps state {state!r} to {decision!r}; give one action, or "
            "{action: probability}."
        )
    if not isinstance(decision, Mapping):
        return {decision: 1.0}
    for action, chance in decision.items():
        check_probability(f"the policy's probability of {action!r} in state {state!r}", chance)
    total = sum(decision.values())
    if abs(total - 1) > SUM_TOLERANCE:
        raise InvalidModelError(
            f"the policy's probabilities in state {state!r} sum to {float(total):.7g}; "
            "they must sum to 1."
        )
    if abs(total - 1) <= 4 * EPSILON:
        return decision
    return {action: chance / total for action, chance in decision.items()}


def following(mdp: PackedMDP, weights: Floats, exact: bool = False) -> PackedMDP:
    """The MDP with one choice in each state: the mixture that has these weights."""
    is_made = weights > 0
    starts, edges = take_rows(mdp.outcome_start, np.flatnonzero(is_made))
    share = np.repeat(weights[is_made], np.diff(starts))
    probability: Column
    reward: Column
    if not exact:
        probability, reward = share * mdp.probability[edges], mdp.edge_rewards()[edges]
    else:
        fractions = exact_edges(mdp)
        chances = zip(share, fractions[0][edges], strict=True)
        probability, reward = [as_fraction(a) * b for a, b in chances], list(fractions[1][edges])
    is_live = ~mdp.is_end
    shape = replace(
        outline(mdp),
        actions=["the policy's"],
        choice_start=starts_from(is_live),
        action=np.zeros(np.count_nonzero(is_live), np.uint32),
        target=mdp.target[edges],
    )
    state_start = starts[keep_items(mdp.choice_start, is_made)]
    return checked_mdp(shape, state_start[np.append(is_live, True)], probability, reward)
