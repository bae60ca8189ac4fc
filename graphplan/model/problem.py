"""`Problem`: a model that is read once, and carries what is known of it."""

from collections import Counter
from collections.abc import (
    Callable,
    Collection,
    Container,
    Hashable,
    Iterator,
    Mapping,
    Sequence,
    Set,
)
from functools import cached_property, lru_cache
from typing import Any, Literal, TypeAlias

import networkx as nx
import numpy as np

from graphplan.core.numbers import Number
from graphplan.core.options import Kind, Query
from graphplan.core.protocols import Action, Outcome, Outcomes
from graphplan.core.validation import Branch
from graphplan.engine import thresholds
from graphplan.engine.labels import Labels
from graphplan.engine.packed import PackedGraph, PackedMDP, PackedSearch
from graphplan.engine.packing import pack_search_as_mdp
from graphplan.engine.view import ArrayView, StateGraph
from graphplan.errors import InvalidModelError, Option, joined
from graphplan.model.bare import row_total
from graphplan.model.estimates import Estimate, estimate_in
from graphplan.model.grids import Grid, find_grid
from graphplan.model.mistakes import OUTCOMES
from graphplan.model.spaces import Move, PackedSpace, StateSpace, is_large
from graphplan.model.transitions import Transitions
from graphplan.text import counted

Choices: TypeAlias = dict[Action, list[Branch]]
"""A state's actions, each with its outcomes: the next state, the probability and the reward."""


class Problem:
    """A search problem, an MDP or a Markov chain, whatever form it came in. `load` makes one.

    Every function takes it as its model, and every result has one as its `problem`. Each part is
    read when it is first needed, and then kept. It has the methods of `StateProblem` or
    `MDPProblem`, so an algorithm of your own runs on it too.

    >>> from graphplan import load
    >>> costs = {"home": {"work": 9, "park": 2}, "park": {"work": 4}}
    >>> roads = load(costs, start="home", goal="work")
    >>> roads.kind, roads.start, roads.goals, roads.graph.number_of_edges()
    ('search', 'home', ['work'], 3)
    >>> roads.outcome_from_state_and_action("home", "park")
    ('park', 2)
    """

    query: Query
    """What was asked of the model: another start, other goals or other costs."""
    is_bare = False
    """True while nothing has said whether the numbers are costs or probabilities."""
    is_undirected = False
    """Whether it came from a graph whose edges go both ways."""
    is_geographic = False
    """Whether its positions are longitudes and latitudes."""
    has_numbers = True
    """False for a graph that has neither costs nor probabilities. It can still be drawn."""
    is_explored = False
    """Whether it has only the states that its start can reach, as a class that lists none has."""
    vouches_for_its_costs = False
    """Whether it says that no cost is negative, and has a heuristic. A* then need not look."""

    # What each form of model says in its own way.

    @property
    def kind(self) -> Kind:
        """One of "search", "mdp" and "chain"."""
        raise NotImplementedError

    def _read(self) -> Transitions | PackedGraph:
        raise NotImplementedError

    def _with(self, query: Query) -> "Problem":
        raise NotImplementedError

    def _space(self, in_full: bool) -> StateSpace:
        packed = self.arrays
        assert isinstance(packed, PackedSearch)
        return PackedSpace(self, packed)

    @cached_property
    def start(self) -> Hashable:
        """The first state, or None if there is none or it is random."""
        start = self.outline.start
        return None if start is None else self.states[start]

    @cached_property
    def goals(self) -> list[Hashable] | None:
        """The goals or the end states, or None if nothing says which they are."""
        shape = self.outline
        ends = shape.states.take(np.flatnonzero(shape.is_end))
        return ends if ends or shape.has_goals or self.kind != "search" else None

    @cached_property
    def discount(self) -> Number:
        """The model's own discount, else 1."""
        return self._contents.discount

    @cached_property
    def heuristic(self) -> Estimate | None:
        """The model's own estimate of each state's cost to a goal, or of its value, or None."""
        return estimate_in(self.arrays)

    @property
    def has_a_given_heuristic(self) -> bool:
        """Whether `heuristic` is the model's own word, and not worked out from its positions."""
        shape = self.outline
        return shape.scenery.estimates is not None or getattr(shape, "heuristic", None) is not None

    @property
    def size(self) -> int | None:
        """How many states there are, if that is known without exploring."""
        return len(self._contents.states)

    @property
    def _knows_its_goals(self) -> bool:
        return self.goals is not None

    def is_of(self, model: object) -> bool:
        """Whether this was read from a model that need not be read again to be shown."""
        return model is self

    def check_unchanged(self, model: object) -> None:
        """Refuse a model if it is the graph that this searched in place, and was edited since."""

    def fits(self, most_states: int) -> bool:
        """Whether there are at most this many states. No more are explored to find out."""
        return len(self._contents.states) <= most_states

    def part(self, states: Container[Hashable], start: Hashable = None) -> "Problem":
        """Of a search problem too large to list, the edges out of some states."""
        return self

    def may_have(self, state: Hashable) -> bool:
        """False if a state is known not to be one of these. Nothing is explored to find out."""
        return state in self.states

    @property
    def listed_states(self) -> Collection[Hashable] | None:
        """The states, even if costs or goals are missing. A search's class may be endless: None."""
        return self.states

    @property
    def example_state(self) -> Hashable:
        """Where the states are not listed, one that shows what they look like, or None."""
        return None

    def allows(self, state: Hashable) -> bool:
        """As `may_have`, also for a state of a class that the start does not reach."""
        return self.may_have(state)

    def row_totals(self) -> Iterator[tuple[int, float]]:
        """For bare numbers, each state's count of edges and their sum, or `inf` if no chances."""
        packed = self.arrays
        assert isinstance(packed, PackedSearch)
        for number in range(packed.state_count):
            yield row_total(packed.cost[packed.choices(number)].tolist())

    def hints(self, state: Hashable) -> Mapping[str, Any]:
        """How to draw one state, in the attributes of the graph schema."""
        return self.outline.scenery.node_attributes(self.outline.number(state), state)

    @property
    def picked_actions(self) -> Collection[Action]:
        """The actions whose rows a table picks out."""
        return self.outline.scenery.picked_actions

    # What is read once, and the forms that are made of it.

    @cached_property
    def _contents(self) -> Transitions | PackedGraph:
        return self._read()

    @property
    def _is_read(self) -> bool:
        return "_contents" in vars(self)

    @property
    def is_large(self) -> bool:
        """Whether it is solved on arrays, and not on its graph."""
        return is_large(self._contents)

    @cached_property
    def arrays(self) -> PackedGraph:
        """The model as validated arrays, as `pack` gives them."""
        found = self._contents
        packed = found if isinstance(found, PackedGraph) else found.packed()
        if self.is_large:  # The arrays say as much as the lists did, in far less memory.
            self._contents = packed
        return packed

    @property
    def outline(self) -> PackedGraph:
        """The states, actions, ends and hints as arrays, even if some numbers are symbols."""
        found = self._contents
        if isinstance(found, PackedGraph) or self.is_large or "arrays" in vars(self):
            return self.arrays
        return found.outline

    @property
    def states(self) -> Labels:
        """All the states, in the model's own order."""
        return self.outline.states

    @cached_property
    def graph(self) -> StateGraph:
        """The model as a read-only NetworkX graph. That of a large one is a view of its arrays."""
        if self.is_large:
            return ArrayView.of(self.arrays)
        graph = self.new_graph(symbols=True)
        nx.freeze(graph)
        return graph

    def new_graph(self, symbols: bool = False) -> StateGraph:
        """A graph to edit. `symbols` lets text stand for numbers."""
        found = self._contents
        return (Transitions.of(found) if isinstance(found, PackedGraph) else found).graph(symbols)

    @cached_property
    def grid(self) -> Grid | None:
        """The grid that the states lie on, if they do."""
        return find_grid(self.outline, lambda: self.graph.edges())

    def as_mdp(self, minimize: bool = False) -> PackedMDP:
        """An MDP's arrays. A search's rewards are its costs to `minimize`, else minus those."""
        packed = self.arrays
        if isinstance(packed, PackedMDP):
            return packed
        assert isinstance(packed, PackedSearch)
        if minimize not in self._as_mdp:
            self._as_mdp[minimize] = pack_search_as_mdp(packed, minimize)
        return self._as_mdp[minimize]

    @cached_property
    def _as_mdp(self) -> dict[bool, PackedMDP]:
        return {}

    def choices(self, state: Hashable, minimize: bool = False) -> Choices:
        """One state of `as_mdp`, for which a class is asked about that state alone."""
        mdp = self.as_mdp(minimize)
        return {
            mdp.action_of(choice): [(mdp.states[to], p, r) for to, p, r in mdp.branches(choice)]
            for choice in mdp.choices(mdp.number(state))
        }

    def space(self, in_full: bool = False) -> StateSpace:
        """What a search walks. `in_full`, a class is explored first, and a large model packed."""
        if self.kind != "search":
            self.check_first_state()
            raise InvalidModelError(
                "this model is an MDP, whose actions have random outcomes, so no fixed path solves "
                "it. Its answer is a policy, {state: action}. Use solve or value_iteration."
            )
        return self._space(in_full)

    def check_first_state(self) -> None:
        """Refuse a class whose very first answers are malformed, as when its method is misspelt."""

    def space_for_dijkstra(self, both_ways: bool = False) -> StateSpace:
        """As `space`, for a search that the engine can stand in for if the model is large."""
        return self.space(in_full=both_ways)

    def arrays_to_measure(self) -> PackedSearch | None:
        """A large search's arrays, unless a heuristic of the user's own goes before theirs."""
        return self.space().arrays

    # Other questions about the same model.

    def asked(self, query: Query) -> "Problem":
        """The same model with another start, other goals or other costs."""
        kind, query = query.kind, query._replace(kind=None)
        problem = self
        if self.query.updated(query) != self.query:
            problem = self._with(query)
            if not self.is_bare:
                problem = problem.read_as(self.kind)
        return problem if kind is None else problem._as_kind(kind)

    def _as_kind(self, kind: Kind) -> "Problem":
        if self.is_bare:
            return self.read_as(kind)
        if (kind == "search") != (self.kind == "search"):
            own = "costs" if self.kind == "search" else "probabilities"
            reason = f" says what bare numbers are, and this model names its own as {own}."
            raise InvalidModelError(Option("kind", kind), reason, " Leave it out.")
        return self

    def read_as(self, kind: Kind) -> "Problem":
        """The problem in which bare numbers are a search's costs, or else probabilities."""
        return self

    @property
    def reading(self) -> str:
        """For bare numbers, a phrase that says what they were taken to be."""
        if not self.is_bare:
            return ""
        return f"the numbers are read as {'costs' if self.kind == 'search' else 'probabilities'}"

    def missing(self, *roles: Literal["start", "goal"]) -> InvalidModelError | None:
        """The error for a search that has no start or no goal, or that lacks one of these roles."""
        has = {"start": self.start is not None, "goal": self._knows_its_goals}
        missing = [role for role in roles or has if not has[role]]
        return self._lacks(missing) if missing else None

    def with_both_ends(self) -> "Problem":
        """The same problem. A search problem must have a start and goals."""
        if self.kind == "search" and (missing := self.missing()):
            raise missing
        return self

    def _lacks(self, roles: Sequence[str]) -> InvalidModelError:
        options = joined(" and ", map(Option, roles))
        return InvalidModelError(f"the model has no {' and no '.join(roles)}. Pass ", *options, ".")

    # The protocols.

    @property
    def starting(self) -> Hashable:
        """The start, under the name that the protocols have for it."""
        return self.start

    @property
    def destination(self) -> Hashable:
        """The first goal. `is_end_state` alone decides what a goal is."""
        return next(iter(self.goals or ()), None)

    @cached_property
    def is_end_state(self) -> Callable[[Hashable], bool]:
        """Whether a state is a goal, or an end state."""
        return set(self.goals or ()).__contains__

    def actions_from_state(self, state: Hashable) -> Set[Action]:
        """The actions on offer in a state, as a set that keeps their order."""
        return self._choices_in(state).keys()

    def outcome_from_state_and_action(self, state: Hashable, action: Action) -> Outcome[Hashable]:
        """In a search problem, the next state and the cost."""
        if self.kind != "search":
            raise InvalidModelError(f"this model's actions have random outcomes. Call {OUTCOMES}.")
        [(target, _, cost)] = self._choices_in(state)[action]
        return target, cost

    def outcomes_from_state_and_action(self, state: Hashable, action: Action) -> Outcomes[Hashable]:
        """Each next state's probability and reward. Several rewards for one state are averaged."""
        outcomes: dict[Hashable, Any] = {}
        for target, probability, amount in self._choices_in(state)[action]:
            reward = -amount if self.kind == "search" else amount
            if target in outcomes:
                before, earned = outcomes[target]
                reward = (before * earned + probability * reward) / (before + probability)
                probability += before
            outcomes[target] = probability, reward
        return outcomes

    @cached_property
    def _choices_in(self) -> Callable[[Hashable], Choices]:
        """An algorithm asks about each of a state's actions in a row, and again in each sweep."""
        if self.kind != "search":
            return lru_cache(thresholds.CLASS_SIZED)(self.choices)
        moves = self.space().open_moves
        return lru_cache(thresholds.CLASS_SIZED)(lambda state: named_apart(moves(state)))

    def __repr__(self) -> str:
        size = "" if self.size is None else f" with {counted(self.size, 'state')}"
        return f"<Problem of kind {self.kind!r}{size}>"


def named_apart(moves: Sequence[Move]) -> Choices:
    """A search's moves as certain outcomes with their costs, each under a name of its own.

    Of parallel edges with one name, the cheapest stays. Where one name leads to several states,
    those actions become `(name, next_state)`.
    """
    least: dict[tuple[Action, Hashable], Number] = {}
    for action, target, cost in moves:
        least[action, target] = min(cost, least.get((action, target), cost))
    uses = Counter(action for action, _ in least)
    return {
        action if uses[action] == 1 else (action, target): [(target, 1, cost)]
        for (action, target), cost in least.items()
    }
