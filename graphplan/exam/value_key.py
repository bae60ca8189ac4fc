"""The answer key for policies, values and Q-values. It solves a model once, to judge many."""

import math
import reprlib
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cache, cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from graphplan.core.numbers import Number
from graphplan.core.options import Settings
from graphplan.core.protocols import Action
from graphplan.core.states import unknown_state
from graphplan.engine import thresholds
from graphplan.engine.edges import on_cycles, steps_from, strong_components
from graphplan.engine.optimum import reward_floor
from graphplan.engine.packed import PackedMDP
from graphplan.engine.rows import Floats, Mask, any_in_row, owners
from graphplan.errors import InvalidModelError, LimitError, UndefinedValueError
from graphplan.exam.answers import (
    UNKNOWN,
    Names,
    Reader,
    UnreadableError,
    Verdict,
    VerdictKind,
    argument_of,
    as_pairs,
    either,
    is_blank,
    is_near,
    is_typed,
    rounding_error,
    tokens,
    typed_number,
    under_another_convention,
)
from graphplan.mdp import (
    Solution,
    average_reward,
    evaluate_policy,
    markov_chain,
    qualities_from_state,
)
from graphplan.mdp.policies import following, policy_weights
from graphplan.mdp.solution import PolicyResult
from graphplan.model.problem import Problem
from graphplan.search import future_costs
from graphplan.study.findings import WITNESSES, moves_of, named_choices, written_loop
from graphplan.study.solve import solve
from graphplan.text import counted, format_name, format_number, listing


class Quantity(NamedTuple):
    """What a number stands for: a state's value or, with an action, a Q-value."""

    state: Hashable
    action: Action = UNKNOWN

    def __str__(self) -> str:
        if self.action is UNKNOWN:
            return f"V({format_name(self.state)})"
        return f"Q({format_name(self.state)}, {format_name(self.action)})"


class GivenValue(NamedTuple):
    """One entry of an answer, as it was written and as it is read."""

    subject: Quantity
    text: object = None
    number: Number = UNKNOWN


Truth: TypeAlias = Callable[[Quantity], Number]


class ValueKey:
    """Judges policies, values and Q-values.

    `keywords` say which values are meant, if not the best: `policy`, `sweeps`, `in_place`,
    `initial_values` or `horizon`. A search that is not read `as_mdp` has its least costs as values.
    """

    def __init__(
        self, problem: Problem, settings: Settings, keywords: Mapping[str, Any], as_mdp: bool
    ):
        self.problem, self.packed = problem, problem.arrays
        self.settings, self.keywords = settings, keywords
        self.has_costs = not (as_mdp or keywords or problem.kind != "search")
        self.states, self.actions = Names(self.packed.states), Names(self.packed.actions)
        self.subject = cache(self._subject)

    @cached_property
    def mdp(self) -> PackedMDP:
        return self.problem.as_mdp(self.settings.minimize)

    @cached_property
    def solution(self) -> Solution:
        keywords = {name: value for name, value in self.keywords.items() if name != "policy"}
        solution: Solution = solve(self.mdp, **asdict(self.settings), **keywords)
        return solution

    def changed(self, **keywords: object) -> "ValueKey":
        """The key of the same problem, for other values."""
        return ValueKey(self.problem, self.settings, {**self.keywords, **keywords}, as_mdp=True)

    def judge_values(
        self, values: object, decimals: int | None, whole: Literal["V", "Q"] | None = None
    ) -> Verdict:
        """Whether the numbers given are right. A `whole` answer has every V, or every Q."""
        entries = self._entries(values)
        if whole:
            entries = self._completed(entries, whole)
        if not entries:
            return Verdict("incomplete", "no value is given.")
        to_places = "" if decimals is None else f" to {counted(decimals, 'decimal')}"
        if not (wrong := [e for e in entries if not self._is_near(e, self.truth, decimals)]):
            if len(entries) == 1:
                return Verdict("right", f"the value is right{to_places}.")
            return Verdict("right", f"the {len(entries):,} values given are right{to_places}.")
        unread = (e for e in wrong if e.number is UNKNOWN and not is_blank(e.text))
        subject, text, number = next(unread, wrong[0])
        kind: VerdictKind = "wrong"
        message = f"{subject} is {format_number(self.truth(subject), decimals)}"
        if number is not UNKNOWN:
            message += f", not {str(text).strip()}."
        elif is_blank(text):
            kind, message = "incomplete", f"{message}, and is left out."
        else:
            kind, message = "unreadable", f"{text!r}, for {subject}, is not a number."
        if (count := len(entries)) > 1:
            message += f" {count - len(wrong):,} of {count:,} values right{to_places}."
        verdict = Verdict(
            kind,
            message,
            state=subject.state,
            action=None if subject.action is UNKNOWN else subject.action,
            achieved=None if number is UNKNOWN else number,
            best=self.truth(subject),
            states=list(dict.fromkeys(entry.subject.state for entry in wrong))[:WITNESSES],
            share=1 - len(wrong) / count,
        )
        for slip, keywords, slipped in self._slips:
            if all(self._is_near(entry, slipped, decimals) for entry in entries):
                return under_another_convention(verdict, keywords, slip)
        return verdict

    @cached_property
    def _slips(self) -> list[tuple[str, dict[str, Any], Truth]]:
        """The usual slips: each in words, as keywords, and with the numbers that it leads to."""
        truth, discount = self.truth, self.settings.discount
        slips: list[tuple[str, dict[str, Any], Truth]] = []
        if "sweeps" in self.keywords:
            otherwise = {"in_place": not self.keywords.get("in_place")}
            slips.append(("", otherwise, self.changed(**otherwise).truth))
        slip = "every sign is turned, as between costs and rewards"
        slips.append((slip, {}, lambda subject: -truth(subject)))
        if discount != 1:
            settings = replace(self.settings, discount=1)
            with suppress(UndefinedValueError, LimitError):
                undiscounted = ValueKey(self.problem, settings, self.keywords, as_mdp=True).truth
                slips.append(("the discount is left out", {"discount": 1}, undiscounted))
        if 0 < discount < 1 and "initial_values" not in self.keywords:
            slip = "the reward is discounted too, though only the next state's value should be"
            slips.append((slip, {}, lambda subject: discount * truth(subject)))
        return slips

    @cached_property
    def _live_states(self) -> list[Hashable]:
        return self.packed.states.take(np.flatnonzero(~self.packed.is_end))

    def _offered(self, state: Hashable) -> list[Action]:
        packed = self.packed
        return list(dict.fromkeys(map(packed.action_of, packed.choices(packed.number(state)))))

    def _completed(self, entries: list[GivenValue], whole: str) -> list[GivenValue]:
        """With a blank for each entry that is left out. An end state's 0 earns nothing."""
        given = {entry.subject: entry for entry in entries}
        for entry in entries:
            if (entry.subject.action is UNKNOWN) != (whole == "V"):
                asked = "the values of states" if whole == "V" else "Q-values"
                raise UnreadableError(f"it gives {entry.subject}, where {asked} are asked for.")
            if given[entry.subject] is not entry:
                raise UnreadableError(f"it gives {entry.subject} twice.")
        subjects = [Quantity(state) for state in self._live_states]
        if whole == "Q":
            subjects = [Quantity(s, action) for s, _ in subjects for action in self._offered(s)]
        asked_for = [given.pop(subject, GivenValue(subject)) for subject in subjects]
        return asked_for + [e for e in given.values() if e.number != 0 and not is_blank(e.text)]

    def _entries(self, answer: object) -> list[GivenValue]:
        """The numbers of an answer."""
        answer = answer.values if isinstance(answer, PolicyResult) else answer
        if not hasattr(values := as_pairs(answer, "a list of values", "number"), "items"):
            forms = "{state: value}, {(state, action): Q-value} or {state: {action: Q-value}}"
            raise UnreadableError(f"the values are {reprlib.repr(values)}; they must be {forms}.")
        entries = []
        for key, given in values.items():
            pairs = [((key, a), q) for a, q in given.items()] if isinstance(given, Mapping) else []
            for name, text in pairs or [(key, given)]:
                subject = self.subject(name, bool(pairs))
                entries.append(GivenValue(subject, text, typed_number(text, self.truth(subject))))
        return entries

    def _subject(self, key: object, is_pair: bool = False) -> Quantity:
        """What a key names. Text may read `Q(in, stay)`."""
        if not is_pair and (state := self.states.find(key)) is not UNKNOWN:
            return Quantity(state)
        ways = [Reader(key)] if isinstance(key, tuple) and len(key) == 2 else []
        if isinstance(key, str):
            ways += [Reader(tokens(text), are_tokens=True) for text in (key, argument_of(key))]
        for reader in ways:
            state, action = reader.take(self.states), reader.take(self.actions)
            if state is not UNKNOWN and not reader.rest():
                if action is not UNKNOWN and action not in self._offered(state):
                    raise UnreadableError(f"{action!r} is not an action in {state!r}.")
                return Quantity(state, action)
        raise UnreadableError(f"{key!r} is neither a state, nor a state with an action.")

    @cached_property
    def truth(self) -> Truth:
        """Looks up the right number."""
        values, q_value = self._true_numbers()
        return cache(lambda of: values[of.state] if of.action is UNKNOWN else q_value(*of))

    def _true_numbers(self) -> tuple[Mapping[Any, Number], Callable[[Hashable, Action], Number]]:
        """The values that are meant, and the Q-value of a state and an action."""
        if self.has_costs:
            costs, moves = future_costs(self.problem), self.problem.space(in_full=True).successors
            return costs, lambda s, action: min(c + costs[t] for a, t, c in moves(s) if a == action)
        if "policy" not in self.keywords:
            return self.solution.values, lambda s, action: self.solution.qualities(s)[action]
        keywords = dict(self.keywords)
        if "horizon" in keywords:
            keywords["sweeps"] = keywords.pop("horizon")
        values = evaluate_policy(self.mdp, **asdict(self.settings), **keywords)

        def q_value(state: Hashable, action: Action) -> Number:
            pairs = qualities_from_state(self.mdp, state, values, self.settings.discount)
            return next(value for value, name in pairs if name == action)

        return values, q_value

    def _is_near(self, entry: GivenValue, truth: Truth, decimals: int | None) -> bool:
        given, true = entry.number, truth(entry.subject)
        size = math.fabs(true) if math.isfinite(true) else 0.0
        if decimals is not None:  # A value too close to call may be rounded either way.
            is_proven = not (self.has_costs or self.keywords)
            error_bound = self.solution.error_bound if is_proven else 0
            return is_near(given, true, decimals, 1e-12 * size + error_bound)
        if is_typed(entry.text) and is_near(given, true, None, rounding_error(true)):
            return True
        if self.has_costs:
            is_rounded = size % 1 and float in (type(given), type(true))
            return is_near(given, true, None, self.settings.tolerance * size if is_rounded else 0)
        return is_near(given, true, None, self.settings.tolerance * max(size, self._floor))

    @cached_property
    def _floor(self) -> float:
        """The size below which the tolerance is absolute."""
        return reward_floor(self.mdp)

    def judge_policy(self, answer: object) -> Verdict:
        """A policy is judged by what it earns, since actions that all tie may never collect."""
        mdp, policy, faults = self.mdp, as_pairs(answer, "a policy", "action"), list[Verdict]()
        try:
            weights = policy_weights(mdp, policy)
        except InvalidModelError:
            policy, faults = self._playable_part(policy)
            weights = policy_weights(mdp, policy, partial=True)
        verdict = faults[0] if faults else self._by_earnings(policy, weights)
        is_right = any_in_row(mdp.choice_start, weights > 0)
        is_right &= ~any_in_row(mdp.choice_start, (weights > 0) & ~self.solution.tied_choices)
        live = int(np.count_nonzero(~mdp.is_end))
        return replace(verdict, share=min(int(is_right.sum()), live - 1) / max(live, 1))

    def judge_improvement(self, answer: object) -> Verdict:
        """Whether a policy is greedy for the values of the one in question. Any tie will do."""
        playable, faults = self._playable_part(as_pairs(answer, "a policy", "action"))
        right = 0
        for state, action in playable.items():
            q = {each: self.truth(Quantity(state, each)) for each in self._offered(state)}
            best = min(q.values()) if self.settings.minimize else max(q.values())
            slack = self.settings.tolerance * max(math.fabs(best), self._floor)
            better = [each for each in q if is_near(q[each], best, None, slack)]
            if action in better:
                right += 1
                continue
            message = (
                f"in {state!r} the best Q-value is {format_number(best)}, of {either(better)}, "
                f"and the policy takes {action!r}."
            )
            faults.append(Verdict("wrong", message, None, state, action, better, states=[state]))
        if not faults:
            return Verdict("right", "the policy takes an action of the best Q-value in each state.")
        return replace(faults[0], share=right / len(self._live_states))

    def judge_partial_policy(self, policy: Mapping[Hashable, object]) -> Verdict:
        """As `judge_policy`, for one that never leaves its own states. Elsewhere it plays best."""
        verdict = self.judge_policy(self.solution.policy | policy)
        message = "the policy earns the best value in every state that it reaches."
        return replace(verdict, message=message) if verdict else verdict

    def _playable_part(
        self, policy: Mapping[Hashable, object]
    ) -> tuple[dict[Hashable, object], list[Verdict]]:
        """The decisions that can be followed, in the model's names, and the faults of the rest."""
        given, playable, faults = dict[object, object](), dict[Hashable, object](), list[Verdict]()
        for key, action in policy.items():
            if (state := self.states.find(key)) is UNKNOWN and isinstance(key, str):
                state = self.states.find(argument_of(key))
            if state is UNKNOWN:
                raise UnreadableError(*unknown_state(key, "policy's state", self.mdp.states).args)
            if given.setdefault(state, action) != action:
                raise UnreadableError(f"it gives two actions for {state!r}.")
        for state in self._live_states:
            action, offered = given.get(state), self._offered(state)
            if isinstance(action, Mapping | list | set):
                playable[state] = action
            elif (found := Names(offered, self.actions).find(action)) is not UNKNOWN:
                playable[state] = found
            elif not faults or not is_blank(action):
                kind: VerdictKind = "incomplete"
                takes = "has no action"
                if not is_blank(action):
                    kind = "unreadable" if self.actions.find(action) is UNKNOWN else "illegal"
                    takes = f"takes {action!r}"
                message = (
                    f"the policy {takes} in {state!r}, whose actions are {listing(offered, 8)}."
                )
                faults.append(
                    Verdict(kind, message, None, state, action, loss=math.inf, states=[state])
                )
        return playable, sorted(faults, key=lambda fault: fault.kind != "unreadable")

    def _by_earnings(self, policy: Mapping[Hashable, object], weights: Floats) -> Verdict:
        mdp, solution, settings = self.mdp, self.solution, self.settings
        is_made, owner = weights > 0, owners(mdp.choice_start)
        sign, best = -1 if settings.minimize else 1, solution.value_array
        if self.keywords.keys() - {"policy"}:  # After so many steps, a policy need only be greedy.
            if (is_worse := is_made & ~solution.tied_choices).any():
                return self._worse_action(is_made, is_worse, None)
            return Verdict("right", "the policy takes a best action in every state.")
        if is_made.sum() == is_made[solution.choices[~mdp.is_end]].sum():
            return self._optimal(best)
        # Both sets of values may err by the tolerance, and an optimal policy must still pass.
        slack = settings.tolerance * np.maximum(np.nan_to_num(abs(best), posinf=0), self._floor)
        enough = sign * best - slack - np.minimum(slack, 2 * solution.error_bound)
        is_plainly_worse = (weights == 1) & (sign * solution.choice_qualities < enough[owner])
        is_plainly_worse &= np.isfinite(best)[owner] & ~solution.tied_choices
        # A policy that heads away from the goal can take long to value, and its steps say enough.
        if is_plainly_worse.any() and mdp.edge_count >= thresholds.CLASS_SIZED:
            return self._worse_action(is_made, is_plainly_worse, None)
        try:
            earned = evaluate_policy(mdp, policy, **asdict(settings)).array
        except UndefinedValueError as error:
            message = f"the policy's total from {listing(error.states)} has no value."
            state, states = error.states[0], error.states[:WITNESSES]
            better, value = solution.preferred_actions(state), solution.values[state]
            return Verdict(
                "suboptimal", message, None, state, None, better, math.inf, None, value, states
            )
        except LimitError:
            if not is_plainly_worse.any():
                raise
            return self._worse_action(is_made, is_plainly_worse, None)
        falls_short = sign * earned < enough
        if settings.must_end:  # Where a gain can be repeated before ending, no one policy is best.
            falls_short &= (sign * best < np.inf) | (sign * earned == -np.inf)
        if not falls_short.any():
            is_endless = np.isinf(best).any() and not settings.must_end
            shortfall = self._by_long_run_average(weights) if is_endless else None
            return self._optimal(earned) if shortfall is None else shortfall
        is_suspect = is_made & falls_short[owner]
        if (is_worse := is_suspect & ~solution.tied_choices).any():
            return self._worse_action(is_made, is_worse, earned)
        return self._never_collects(is_suspect, earned)

    def _by_long_run_average(self, weights: Floats) -> Verdict | None:
        """Where totals are infinite, the verdict on a policy that could earn more per step."""
        mdp, solution, settings = self.mdp, self.solution, self.settings
        chains = following(mdp, weights), following(mdp, policy_weights(mdp, solution))
        gain, best = (
            average_reward(c, tolerance=settings.tolerance / 2).values.array for c in chains
        )
        sign = -1 if settings.minimize else 1
        slack = settings.tolerance * np.maximum(abs(best), self._floor)
        falls_short = np.isinf(solution.value_array) & (sign * gain < sign * best - slack)
        if not falls_short.any():
            return None
        # To blame is a step into a poorer part of the model, or else a worse one that is repeated.
        is_made, owner = weights > 0, owners(mdp.choice_start)
        is_suspect = (
            is_made & falls_short[owner] & (solution.choices[owner] != np.arange(len(owner)))
        )
        best_ahead = np.add.reduceat(mdp.probability * best[mdp.target], mdp.outcome_start[:-1])
        is_recurrent = np.isin(owner, np.concatenate(markov_chain(chains[0]).class_numbers))
        is_poorer = sign * best_ahead < (sign * best - slack)[owner]
        causes = is_poorer, is_recurrent & ~solution.tied_choices, is_recurrent, is_made
        blamed = next((both for cause in causes if (both := is_suspect & cause).any()), is_made)
        state, action = mdp.name_choice(self._first_met(is_made, blamed))
        better = [other for other in solution.preferred_actions(state) if other != action]
        achieved, most = gain.item(mdp.number(state)), best.item(mdp.number(state))
        message = (
            f"{action!r} in {state!r} loses against {either(better)}. Both totals are infinite, "
            "but the long-run average per step is "
            f"{format_number(achieved)}, not {format_number(most)}."
        )
        numbers, witness = (abs(most - achieved), achieved, most), ([state], [(state, action)])
        return Verdict("suboptimal", message, None, state, action, better, *numbers, *witness)

    def _optimal(self, earned: Floats) -> Verdict:
        message, start = "the policy earns the best value in every state.", self.mdp.start
        if start is None:
            return Verdict("optimal", message)
        best = self.solution.value_array.item(start)
        return Verdict("optimal", message, achieved=earned.item(start), best=best)

    def _first_met(self, is_made: Mask, marked: Mask) -> int:
        """The marked choice that the policy meets first from the start, else the first listed."""
        mdp, choices = self.mdp, np.flatnonzero(marked)
        if mdp.start is None:
            return int(choices[0])
        steps = steps_from(moves_of(mdp, is_made), np.array([mdp.start]))
        return int(choices[steps[owners(mdp.choice_start)[choices]].argmin()])

    def _worse_action(self, is_made: Mask, is_worse: Mask, earned: Floats | None) -> Verdict:
        solution, choice = self.solution, self._first_met(is_made, is_worse)
        state, action = self.mdp.name_choice(choice)
        better, best = solution.preferred_actions(state), solution.values[state]
        loss = abs(solution.qualities(state)[better[0]] - solution.choice_qualities.item(choice))
        achieved = None if earned is None else earned.item(self.mdp.number(state))
        message = f"{action!r} in {state!r} loses {format_number(loss)} against {either(better)}."
        message += "" if achieved is None else f" {_shortfall(state, achieved, best)}"
        witness = [state], [(state, action)]
        return Verdict(
            "suboptimal", message, None, state, action, better, loss, achieved, best, *witness
        )

    def _never_collects(self, is_suspect: Mask, earned: Floats) -> Verdict:
        """Blame a loop among the states that fall short, and one that leads to no other such."""
        mdp, solution, owner = self.mdp, self.solution, owners(self.mdp.choice_start)
        edges = moves_of(mdp, is_suspect)
        order, starts = components = strong_components(edges.first, edges.target)
        if (is_cyclic := on_cycles(edges, components)).any():
            group = starts.searchsorted(is_cyclic[order].argmax(), "right")
            is_suspect = is_suspect & np.isin(owner, order[starts[group - 1] : starts[group]])
        loop = np.flatnonzero(is_suspect)
        pairs = named_choices(mdp, loop[:WITNESSES])
        # The step to change is one where the solver's own policy does something else.
        state, action = mdp.name_choice(loop[(solution.choices[owner[loop]] != loop).argmax()])
        better = [other for other in solution.preferred_actions(state) if other != action]
        achieved, best = earned.item(mdp.number(state)), solution.values[state]
        message = (
            f"each action ties with the best for one step, but repeating {written_loop(mdp, loop)} "
            f"never collects the value. {_shortfall(state, achieved, best)}"
        )
        loss, witness = abs(best - achieved), (list(dict(pairs)), pairs)
        return Verdict(
            "suboptimal", message, None, state, action, better, loss, achieved, best, *witness
        )


def _shortfall(state: Hashable, achieved: float, best: float) -> str:
    return (
        f"The policy's value in {state!r} is {format_number(achieved)}, not {format_number(best)}."
    )
