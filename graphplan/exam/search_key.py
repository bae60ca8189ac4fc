"""The answer key for paths and orders of expansion. It works a search out once, to judge many."""

import math
import re
import reprlib
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cache, cached_property
from itertools import accumulate, product, zip_longest
from typing import Any, NamedTuple, cast

from graphplan.core.numbers import EPSILON, LARGEST_EXACT, Number, is_number
from graphplan.core.protocols import Action
from graphplan.core.states import lookalike
from graphplan.errors import InvalidModelError, LimitError
from graphplan.exam.answers import (
    UNKNOWN,
    Names,
    Reader,
    UnreadableError,
    Verdict,
    VerdictKind,
    either,
    is_near,
    listed,
    readers,
    rounding_error,
    says_none,
    tokens,
    typed_number,
    under_another_convention,
    without_priorities,
    without_words,
)
from graphplan.model.loading import pack
from graphplan.model.problem import Problem
from graphplan.model.spaces import Move
from graphplan.search import Plan, a_star, future_costs, uniform_cost_search
from graphplan.search.conventions import DEFAULT, MEANINGS
from graphplan.search.on_arrays import costs_to_goal
from graphplan.study.methods import Method
from graphplan.study.solve import solve
from graphplan.text import counted, format_name, format_number, listing, method_title

CONVENTION = tuple(asdict(DEFAULT))
"""The keywords that make a `Convention`."""
OF_SEARCH = "heuristic", *CONVENTION
"""The keywords of a `SearchKey`."""
BY_HAND = 3_000
"""Other conventions are tried up to this many paths, which is more than anyone writes out."""
LONGER = 20
"""And up to this many times the paths of the search that was asked for. Some would never end."""


class Walk(NamedTuple):
    """As much of a path as can be walked, and what stops the rest. No path has no states."""

    states: list[Hashable]
    moves: list[Move]
    obstacle: str | None = None
    kind: VerdictKind = "illegal"
    """The kind of the obstacle."""


class SearchKey:
    """Judges paths and orders of expansion. `keywords` are the heuristic and the convention."""

    def __init__(self, problem: Problem, keywords: Mapping[str, Any]):
        self.problem, self.keywords = problem.with_both_ends(), keywords
        self.space, self.is_finite = problem.space(), False
        if not problem.vouches_for_its_costs:
            with suppress(LimitError):
                self.space, self.is_finite = problem.space(in_full=True), True
        self.states = Names(self.space.states)
        self.plan = cache(self._plan)
        self.other_plans = cache(self._other_plans)

    @cached_property
    def cost_ahead(self) -> Callable[[Hashable], Number]:
        """The least cost to a goal: from one pass back, or a search each where that is too much."""
        space = self.space
        if (arrays := space.arrays) is not None:
            costs = costs_to_goal(arrays)
            return lambda state: costs.item(arrays.number(state))
        if self.is_finite:
            graph = space.reachable_graph()
            return future_costs(graph, goals=list(filter(space.is_goal, graph))).__getitem__
        is_guided = self.problem.vouches_for_its_costs
        search: Callable[..., Plan] = a_star if is_guided else uniform_cost_search
        return cache(lambda state: search(self.problem, start=state).cost)

    def judge_path(self, answer: object, method: Method | None) -> Verdict:
        """Whether a path is a cheapest one or, given a method, the one that it returns."""
        claimed, walk = self._read(answer)
        least = self._least(method)
        if isinstance(answer, str) and answer.strip() and not self._is_complete(walk):
            text, cost = without_words(answer, least)
            plain = self._read(text)[1] if text != answer else walk
            if self._is_complete(plain) or walk.kind == "unreadable":
                claimed, walk = cost, plain
            if not (walk.moves or walk.obstacle or _has_names(text)):
                walk = Walk([self.space.start], [], "there is no state.", "unreadable")
        if says_none(answer) and not self._is_complete(walk):
            if least < math.inf:
                message = f"there is a path, which costs {format_number(least)}."
                return Verdict("wrong", message, achieved=math.inf, best=least)
            walk = Walk([], [])
        if least == math.inf and not (walk.states or walk.obstacle):
            verdict = Verdict("optimal", "no path leads to a goal.", achieved=least, best=least)
            if method is not None:
                message = f"{method_title(method.name)} finds no path."
                verdict = replace(verdict, kind="right", message=message)
        elif walk.obstacle and walk.kind == "unreadable":
            return self._unfinished(walk)
        else:
            walk = walk if walk.states else Walk([self.space.start], [])
            verdict = self._as_cheapest(walk) if method is None else self._as_found_by(method, walk)
        if claimed is None or not verdict or _is_same_cost(claimed, verdict.achieved or 0, walk):
            return verdict
        message = (
            f"{verdict.message[:-1]}, but the answer gives its cost as {format_number(claimed)}."
        )
        return replace(verdict, kind="wrong", message=message, share=0.5)

    def may_name_a_state(self, text: str) -> bool:
        if self.is_finite:
            return self.states.find(text) is not UNKNOWN
        return not re.search(r"path|cost", text, re.IGNORECASE)

    def judge_cost(self, answer: object, method: Method | None, decimals: int | None) -> Verdict:
        """Whether a number is the least cost or, given a method, the cost of its path."""
        true = self._least(method)
        given = math.inf if says_none(answer) else typed_number(answer, true)
        if given is UNKNOWN:
            raise UnreadableError(f"{reprlib.repr(answer)} is not a number.")
        slack = 1e-12 * true if isinstance(true, float) and 0 < true < math.inf else 0.0
        slack += rounding_error(true) if decimals is None else 0
        message = f"the cost is {format_number(true, decimals)}"
        if is_near(given, true, decimals, slack):
            return Verdict("right", f"{message}.", achieved=given, best=true)
        return Verdict("wrong", f"{message}, not {answer}.", achieved=given, best=true)

    def _least(self, method: Method | None) -> Number:
        return self.plan(method).cost if method else self.cost_ahead(self.space.start)

    def _as_cheapest(self, walk: Walk) -> Verdict:
        best = self.cost_ahead(self.space.start)
        costs = list(accumulate((cost for _, _, cost in walk.moves), initial=0))
        rounding, is_complete = _rounding(walk, best), self._is_complete(walk)
        achieved = costs[-1] if is_complete else math.inf
        if is_complete and achieved <= best + rounding:
            message = f"the path costs {format_number(achieved)}, and none is cheaper."
            return Verdict("optimal", message, achieved=achieved, best=achieved)
        # The cost so far plus the least cost ahead never falls, so bisection finds where it rises.
        step = bisect_left(
            range(len(costs)),
            True,
            key=lambda k: costs[k] + self.cost_ahead(walk.states[k]) > best + rounding,
        )
        if step == len(costs):
            verdict = self._unfinished(walk)
        else:
            verdict = self._wrong_step(walk, step, rounding)
            if not is_complete:
                end = self._unfinished(walk)
                message = f"{verdict.message} Then {end.message}"
                verdict = replace(verdict, kind=end.kind, message=message)
        total = f"The path costs {format_number(achieved)}, and the" if is_complete else "The"
        least = f"{total} cheapest path costs {format_number(best)}."
        return replace(
            verdict,
            message=f"{verdict.message} {least if best < math.inf else 'No path leads to a goal.'}",
            better=self._best_actions(verdict.state, rounding),
            achieved=achieved,
            best=best,
            share=(step - 1) / (len(walk.moves) + (not is_complete)) if best < math.inf else 0.0,
        )

    def _is_complete(self, walk: Walk) -> bool:
        return walk.obstacle is None and any(map(self.space.is_goal, walk.states[-1:]))

    def _wrong_step(self, walk: Walk, step: int, rounding: Number) -> Verdict:
        state, (action, target, cost) = walk.states[step - 1], walk.moves[step - 1]
        loss = cost + self.cost_ahead(target) - self.cost_ahead(state)
        harm = (
            f"costs {format_number(loss)} more than"
            if loss < math.inf
            else "reaches no goal, unlike"
        )
        better = either(self._best_actions(state, rounding))
        message = f"step {step}, {action!r} in {state!r}, {harm} {better}."
        return replace(_at_step("suboptimal", message, walk, step), loss=loss)

    def _unfinished(self, walk: Walk) -> Verdict:
        state, step = walk.states[-1], len(walk.states)
        message = f"after {counted(step - 1, 'step')} the path stops at {state!r}, short of a goal."
        message = f"at step {step}, {walk.obstacle}" if walk.obstacle else message
        kind = walk.kind if walk.obstacle else "incomplete"
        return Verdict(kind, message, step, state, loss=math.inf, achieved=math.inf, states=[state])

    def _best_actions(self, state: Hashable, rounding: Number) -> list[Action]:
        least, best = self.cost_ahead(state), []
        for action, target, cost in self.space.open_moves(state) if least < math.inf else ():
            # In an endless space, a search from a state that leads nowhere runs into its limit.
            with suppress(LimitError):
                if cost + self.cost_ahead(target) <= least + rounding:
                    best.append(action)
        return best

    def _as_found_by(self, method: Method, walk: Walk) -> Verdict:
        plan, cost = self.plan(method), sum(cost for _, _, cost in walk.moves)
        is_complete, title = self._is_complete(walk), method_title(method.name)

        def is_plan(other: Plan) -> bool:
            # Where a path names only its states, it was walked by the cheapest of parallel edges.
            return walk.states == other.states and (
                cost <= other.cost or _is_same_cost(cost, other.cost, walk)
            )

        if is_plan(plan) and is_complete:
            message = f"{title} returns this path, which costs {format_number(plan.cost)}."
            return Verdict("right", message, achieved=plan.cost, best=plan.cost)
        pairs = enumerate(zip_longest(walk.states, plan.states, fillvalue=UNKNOWN))
        step = next((k for k, (given, right) in pairs if given != right), len(walk.moves)) or 1
        returned = " -> ".join(map(format_name, plan.states[:12]))
        if len(plan.states) > 12:
            returned += " -> ..."
        message = f"{title} returns {returned or 'no path'}."
        share = (step - 1) / max(len(walk.moves), len(plan.actions), step)
        if not is_complete:
            end = self._unfinished(walk)
            return replace(end, message=f"{end.message} {message}", best=plan.cost, share=share)
        state, target = walk.states[step - 1 : step + 1]
        message = f"step {step} goes from {state!r} to {target!r}, but {message}"
        verdict, better = _at_step("wrong", message, walk, step), plan.actions[step - 1 : step]
        verdict = replace(verdict, better=better, achieved=cost, best=plan.cost, share=share)
        return self._or_another_convention(verdict, method, is_plan)

    def judge_order(self, answer: object, method: Method) -> Verdict:
        """Whether states are listed as a method expands them."""
        if (right := self.plan(method).order) is None:
            raise InvalidModelError(f"{method.name} has no frontier, and so no order of expansion.")
        answer, title = _as_sequence(answer, "order", "a list of states"), method_title(method.name)
        given, rest = self._order_in(answer)
        if rest and isinstance(answer, str):
            given, rest = self._order_in(without_words(without_priorities(answer))[0])
        if not given and isinstance(answer, str) and answer.strip():
            given, rest = [UNKNOWN], [reprlib.repr(answer)[1:-1]]
        places = max(len(given), len(right))
        correct = places - slips(given, right)
        share = correct / places
        if rest:
            place = given.index(UNKNOWN) + 1
            message = f"{rest[0]!r}, in place {place}, is not a state"
            message += "." if self.is_finite else " that the search has met by then."
            return Verdict("unreadable" if self.is_finite else "wrong", message, place, share=share)
        if given == right:
            return Verdict(
                "right", f"{title} expands {counted(len(right), 'state')} in this order."
            )
        pairs = zip_longest(given, right, fillvalue=UNKNOWN)
        place = next(k for k, (one, other) in enumerate(pairs) if one != other)
        wrong, better = given[place : place + 1], right[place : place + 1]
        message = f"{title} stops after {counted(place, 'state')}"
        if better:
            message = f"the {_ordinal(place + 1)} state that {title} expands is "
            message += format_name(better[0])
            message += f", not {format_name(wrong[0])}" if wrong else ", which is left out"
        message += f". {correct} of {places} places are right."
        kind: VerdictKind = "wrong" if wrong else "incomplete"
        state = [*wrong, *better][0]
        verdict = Verdict(
            kind, message, place + 1, state, None, better, states=[state], share=share
        )
        if given == right[:-1] and self.plan(method):
            message = "it leaves out the goal, which counts as the last state to be expanded."
            return replace(verdict, kind="another convention", message=message)
        return self._or_another_convention(verdict, method, lambda plan: plan.order == given)

    def _order_in(self, answer: Iterable[object]) -> tuple[list[Hashable], list[object]]:
        """The first reading that leaves nothing over, else the one that finds most states."""
        found = []
        for reader in readers(answer):
            found.append(reading := self._states_in(reader))
            if not reading[1]:
                return reading
        return max(found, key=lambda reading: len(reading[0]) - len(reading[1]))

    def _states_in(self, reader: Reader) -> tuple[list[Hashable], list[object]]:
        """The states, with `UNKNOWN` for each stretch that names none, and how those begin."""
        found, strays, met = list[Hashable](), list[object](), {self.space.start}
        while True:
            state = reader.take(self.states if self.is_finite else Names(met))
            if state is not UNKNOWN:
                found.append(state)
                if not self.is_finite:
                    met.update(target for _, target, _ in self.space.open_moves(state))
                continue
            if not (ahead := reader.rest()):
                return found, strays
            if not found or found[-1] is not UNKNOWN:
                found.append(UNKNOWN)
                strays += ahead
            reader.skip()

    def _plan(self, method: Method) -> Plan:
        if method.kind != "search":
            raise InvalidModelError(f"{method.name} returns a policy, not a path.")
        keywords = {**self._keywords_for(method), "method": method.name}
        plan = cast(Plan, solve(self.problem, **keywords))
        if plan.order is None and method.takes("prune"):  # A search on arrays keeps no order.
            return cast(Plan, solve(self.problem, **keywords, trace=True))
        return plan

    def _keywords_for(self, method: Method) -> dict[str, Any]:
        """A sheet may ask about several methods on one graph, of which only some take estimates."""
        return {k: v for k, v in self.keywords.items() if k != "heuristic" or method.takes(k)}

    def _or_another_convention(
        self, verdict: Verdict, method: Method, is_right: Callable[[Plan], bool]
    ) -> Verdict:
        others = (keywords for keywords, plan in self.other_plans(method) if is_right(plan))
        return next((under_another_convention(verdict, keywords) for keywords in others), verdict)

    def _other_plans(self, method: Method) -> list[tuple[dict[str, str], Plan]]:
        """What the method returns under each other convention, the most alike first."""
        if not method.takes("prune") or self.plan(method).expanded > BY_HAND:
            return []
        asked, found = asdict(DEFAULT) | self._keywords_for(method), []
        if method.takes("heuristic") and asked.get("heuristic") is None:
            asked["heuristic"] = self.problem.heuristic
        # Once a model is packed, max_states limits only the paths of a tree search.
        model = pack(self.problem) if self.is_finite else self.problem
        asked["max_states"] = min(BY_HAND, LONGER * (self.plan(method).generated + 1))
        for values in product(*MEANINGS.values()):
            pairs = zip(MEANINGS, values, strict=True)
            if changed := {name: value for name, value in pairs if value != asked[name]}:
                with suppress(LimitError, InvalidModelError):
                    found.append((changed, cast(Plan, method.function(model, **asked | changed))))
        return sorted(found, key=lambda pair: len(pair[0]))

    def _read(self, answer: object) -> tuple[Number | None, Walk]:
        """The cost that an answer claims, if it does, and its steps."""
        if isinstance(answer, Mapping):
            return None, self._follow(answer) if answer else self._read([])[1]
        forms = (
            "a Plan, a list of states or of actions, or a policy that maps each state to an action"
        )
        answer = _as_sequence(answer, "answer", forms)
        items: Any = answer if isinstance(answer, str) else listed(answer)
        if _is_cost_states_actions(items, self.space.start):
            claimed, states, actions = items
            if len(actions) != max(len(states) - 1, 0):
                raise InvalidModelError(
                    "(cost, states, actions) needs one action for each state but the last."
                )
            if not states:
                return claimed, Walk([], [])
            return claimed, self._walk(Reader(listed(states)), Reader(listed(actions)))
        if isinstance(answer, tuple) and list in map(type, answer) and any(map(is_number, answer)):
            raise InvalidModelError(
                "an answer that gives its cost must be (cost, states, actions)."
            )
        if not len(items):
            is_there = self.space.is_goal(self.space.start)
            return None, Walk([self.space.start] if is_there else [], [])
        # Where actions are named after states a list may be either, so take the reading that works.
        by_states = [(reader, True) for reader in readers(items) if reader.rest()]
        by_actions = [(reader, False) for reader in readers(items)]
        # Types are compared by name, since a notebook may have defined the same class twice.
        is_like_start = type(items[0]).__name__ == type(self.space.start).__name__
        attempts = []
        for reader, has_states in (
            by_states + by_actions if is_like_start else by_actions + by_states
        ):
            walk = self._walk(reader, None) if has_states else self._walk(None, reader)
            if self._is_complete(walk):
                return None, walk
            attempts.append((reader.progress, walk.kind != "unreadable", walk))
        return None, max(attempts, key=lambda attempt: attempt[:2])[2]

    def _follow(self, policy: Mapping[Hashable, object]) -> Walk:
        """The path that a policy takes from the start, until it ends or comes round again."""
        walk, seen = Walk([self.space.start], []), set()
        # A key that is not a state may be text that spells one.
        texts = Names(k for k in policy if isinstance(k, str) and k not in self.space.states)
        while not walk.obstacle and not self.space.is_goal(state := walk.states[-1]):
            if (key := state if state in policy else texts.find(format_name(state))) is UNKNOWN:
                break
            if state in seen:
                obstacle = f"the policy is back at {state!r}, and never gets further."
                return Walk(walk.states, walk.moves, obstacle, "incomplete")
            seen.add(state)
            walk = self._step(walk, None, Reader([policy[key]]))
        return walk

    def _walk(self, states: Reader | None, actions: Reader | None) -> Walk:
        """Follow a list of states, a list of actions, or both."""
        start, leader = self.space.start, states or actions
        walk = Walk([start], [])
        if states and states.take(Names([start], self.states)) is UNKNOWN:
            first, kind = self._named(states, self.states)
            obstacle = f"the path begins at {first!r}, not at {start!r}.{lookalike(first, [start])}"
            return walk._replace(obstacle=obstacle, kind=kind)
        while not walk.obstacle and leader and leader.rest():
            walk = self._step(walk, states, actions)
        return walk

    def _step(self, walk: Walk, states: Reader | None, actions: Reader | None) -> Walk:
        """Add the cheapest move that fits the next names, or else the obstacle."""
        if self.space.is_goal(state := walk.states[-1]):
            names = self.states if states else self._actions
            given, kind = self._named(states or actions or Reader([]), names)
            obstacle = f"the path goes on past the goal {state!r}, with {given!r}."
            return walk._replace(obstacle=obstacle, kind=kind)
        moves, by = self.space.open_moves(state), "no action leads"
        if actions:
            offered = [action for action, _, _ in moves]
            if (action := actions.take(Names(offered, self._actions))) is UNKNOWN:
                given, kind = self._named(actions, self._actions)
                on_offer = f"whose actions are {listing(offered, 8)}" if moves else "which has none"
                obstacle = f"{given!r} is not an action in {state!r}, {on_offer}."
                return walk._replace(obstacle=obstacle, kind=kind)
            moves, by = [m for m in moves if m[0] == action], f"action {action!r} does not lead"
        if states:
            if (target := states.take(Names([m[1] for m in moves], self.states))) is UNKNOWN:
                given, kind = self._named(states, self.states)
                obstacle = f"{by} from {state!r} to {given!r}."
                obstacle = obstacle if kind == "illegal" else f"{given!r} is not a state."
                return walk._replace(obstacle=obstacle, kind=kind)
            moves = [move for move in moves if move[1] == target]
        walk.moves.append(min(moves, key=lambda move: move[2]))
        walk.states.append(walk.moves[-1][1])
        return walk

    def _named(self, reader: Reader, names: Names) -> tuple[object, VerdictKind]:
        """A name that is not on offer is illegal if the model has it elsewhere, or might."""
        if (name := reader.take(names)) is not UNKNOWN:
            return name, "illegal"
        return reader.rest()[0], "unreadable" if self.is_finite else "illegal"

    @cached_property
    def _actions(self) -> Names:
        space = self.space
        if space.arrays is not None:
            return Names(space.arrays.actions)
        return Names(move[0] for state in space.states for move in space.successors(state))


def slips(given: Sequence[Hashable], right: Sequence[Hashable]) -> int:
    """The fewest states to add, drop, change or swap with a neighbour, to make one order another.

    >>> slips("ABG", "SABG"), slips("SBAG", "SABG")
    (1, 1)
    """
    from rapidfuzz.distance import OSA

    numbers = {state: number for number, state in enumerate(right)}
    absent = len(right)
    return OSA.distance([numbers.get(s, absent) for s in given], [numbers[s] for s in right])


def _at_step(kind: VerdictKind, message: str, walk: Walk, step: int) -> Verdict:
    """A verdict that blames one step of a walk."""
    state, (action, target, _) = walk.states[step - 1], walk.moves[step - 1]
    states, choices = [state, target], [(state, action)]
    return Verdict(kind, message, step, state, action, states=states, choices=choices)


def _has_names(text: str) -> bool:
    return bool(Reader(tokens(text), are_tokens=True).rest())


def _ordinal(number: int) -> str:
    endings = {} if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
    return f"{number}{endings.get(number % 10, 'th')}"


def _as_sequence(answer: object, role: str, forms: str) -> Iterable[object]:
    if not isinstance(answer, Iterable) or isinstance(answer, Set | Mapping):
        raise UnreadableError(f"the {role} is {reprlib.repr(answer)}; it must be {forms}.")
    return answer


def _is_cost_states_actions(items: Sequence[Any], start: Hashable) -> bool:
    """As opposed to three states, or three actions."""
    if len(items) != 3 or not is_number(items[0]) or {type(items[1]), type(items[2])} != {tuple}:
        return False
    return bool(items[0] != start or items[1][:1] == (start,))


def _rounding(walk: Walk, best: Number) -> Number:
    """The most by which rounding alone can set the cost of a walk apart from the best."""
    numbers = [best, *(cost for _, _, cost in walk.moves)]
    if best == math.inf or not any(isinstance(number, float) for number in numbers):
        return 0
    size = sum(map(math.fabs, numbers))
    are_whole = size < LARGEST_EXACT and all(number % 1 == 0 for number in numbers)
    return 0 if are_whole else (512 + len(numbers)) * EPSILON * size


def _is_same_cost(claimed: Number, cost: Number, walk: Walk) -> bool:
    """A cost that is written as a float may have been rounded."""
    if not isinstance(claimed, float) and not isinstance(cost, float):
        return bool(claimed == cost)
    return math.isclose(claimed, cost, rel_tol=1e-9, abs_tol=_rounding(walk, cost))
