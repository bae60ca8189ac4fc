"""Random exercises that can be worked by hand, and have one right answer.

Each generator draws models, and yields those that keep the promises of `random_exercise`.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise, product
from random import Random
from string import ascii_uppercase
from typing import Any, Literal, TypeAlias, TypeVar, cast, get_args

import networkx as nx

from graphplan.core.numbers import Number, as_fraction
from graphplan.core.public import public
from graphplan.core.validation import check_discount, check_integer
from graphplan.engine.view import StateGraph
from graphplan.errors import InvalidModelError, Option
from graphplan.mdp import policy_iteration
from graphplan.model.loading import load, to_graph
from graphplan.model.spaces import StateSpace
from graphplan.problems import GridWorld
from graphplan.search.best_first import A_STAR, GREEDY, UNIFORM_COST
from graphplan.search.conventions import DEFAULT, Convention
from graphplan.search.frontier import Strategy, frontier_search
from graphplan.search.plan import Plan
from graphplan.search.traces import frontiers
from graphplan.search.uninformed import BREADTH_FIRST, DEPTH_FIRST
from graphplan.text import listing

ExerciseKind: TypeAlias = Literal["search", "mdp", "grid"]
HeuristicKind: TypeAlias = Literal["consistent", "admissible", "inadmissible"]
Roads: TypeAlias = "nx.DiGraph[str]"
Route: TypeAlias = list[Hashable]
Estimates: TypeAlias = dict[Hashable, int]
Place: TypeAlias = tuple[int, float]
"""A column, and a height in it."""
Key = TypeVar("Key", bound=Hashable)

SIZES = {"search": range(7, 15), "mdp": range(3, 8), "grid": range(5, 17)}
USUAL_SIZE = {"search": 8, "mdp": 4, "grid": 8}
OPTIONS = {"search": ("cycles", "heuristic"), "mdp": ("discount",), "grid": ("discount",)}

LETTERS = "ABCDEFHJKLMNPQR"
"""They sort before S, and none looks like a digit."""
TREE_SEARCH, GRAPH_SEARCH = Convention(prune="path"), Convention(prune="closed")
"""Without cycles the first is `prune="none"` too. With them, that search may never end."""
NAMINGS, ORIENTATIONS, PATIENCE = 6, 12, 8
"""How many to try before giving up on a shape. The last is the steps of a climb for each state."""
CHANCES = Fraction(1, 2), Fraction(1, 4), Fraction(3, 4), Fraction(1, 5), Fraction(4, 5)


@public
def random_exercise(
    kind: ExerciseKind,
    seed: int = 0,
    *,
    states: int | None = None,
    cycles: bool = False,
    heuristic: HeuristicKind | None = None,
    discount: Number | None = None,
) -> "nx.DiGraph[Hashable]":
    """A small model that can be worked by hand, and has a single right answer.

    A search leads from S to G, with whole costs and no crossing edges. No two priorities on a
    frontier tie, depth-first search has to backtrack, and breadth-first, depth-first, uniform cost
    and greedy search return four different paths.

    In an MDP each state has a safe and a risky action, and every policy ends. Its rewards, best
    values and Q-values are whole, and its one best policy takes both actions. A grid is a slippery
    grid world with a good and a bad exit, and one best policy.

    Parameters
    ----------
    kind : {"search", "mdp", "grid"}
    seed : int, default 0
        The same seed always gives the same exercise.
    states : int, optional
        From 7 to 14 in a search, 3 to 7 in an MDP and 5 to 16 in a grid. The defaults are 8, 4
        and 8.
    cycles : bool, default False
        Give a search a cycle.
    heuristic : {"consistent", "admissible", "inadmissible"}, default "consistent"
        What a search's heuristic is. One that is only admissible misleads A* under
        `prune="closed"`, and an inadmissible one always does.
    discount : number, default 1
        The discount of an MDP or a grid, in tenths or quarters. The graph keeps it.

    Returns
    -------
    networkx.DiGraph or networkx.MultiDiGraph

    Raises
    ------
    InvalidModelError
        If an option is out of range, or is for another kind.

    Examples
    --------
    >>> import graphplan as gp
    >>> graph = random_exercise("search", 7, heuristic="inadmissible")
    >>> gp.a_star(graph).cost > gp.uniform_cost_search(graph).cost
    True
    """
    if kind not in get_args(ExerciseKind):
        kinds = listing(get_args(ExerciseKind))
        raise InvalidModelError(f"the kinds of exercise are {kinds}, and not {kind!r}.")
    given = {"cycles": cycles or None, "heuristic": heuristic, "discount": discount}
    for name, value in given.items():
        if value is not None and name not in OPTIONS[kind]:
            raise InvalidModelError(f"an exercise of {kind!r} does not take ", Option(name), ".")
    check_integer("seed", seed, 0)
    check_integer("states", states := USUAL_SIZE[kind] if states is None else states)
    if states not in (sizes := SIZES[kind]):
        rule = f" is out of range. An exercise of {kind!r} has {sizes[0]} to {sizes[-1]} states."
        raise InvalidModelError(Option("states", states), rule)
    rng, states = Random(int(seed)), int(states)
    if kind == "search":
        if heuristic not in (None, *get_args(HeuristicKind)):
            rule = f" of a random exercise is one of {listing(get_args(HeuristicKind))}."
            raise InvalidModelError(Option("heuristic"), rule)
        found = next(SearchGenerator(rng, states, cycles, heuristic or "consistent").exercises())
        return cast("nx.DiGraph[Hashable]", found)
    check_discount(discount := 1 if discount is None else discount)
    if not discount or as_fraction(discount).denominator not in (1, 2, 4, 5, 10):
        rule = " gives no round numbers. Use tenths or quarters above 0, such as "
        raise InvalidModelError(Option("discount", discount), rule, Option("discount", 0.9), ".")
    exercises = mdp_exercises if kind == "mdp" else grid_exercises
    graph = next(exercises(rng, states, as_fraction(discount)))
    graph.graph["discount"] = discount
    return graph


@dataclass
class SearchGenerator:
    """Draws a shape and its names, and then mends the costs and the estimates by hill climbing."""

    rng: Random
    states: int
    cycles: bool
    heuristic: HeuristicKind

    def exercises(self) -> Iterator[Roads]:
        while True:
            shape = self._shape()
            for _ in range(NAMINGS):
                graph = self._named(shape)
                space = load(graph).space()  # It reads the graph in place, and sees each new cost.
                if not (blind := _blind_paths(space)):
                    continue
                if not (lures := [path for path in _lures(graph, "S", "G") if path not in blind]):
                    continue
                lure = self.rng.choice(lures)
                cheapest = self._set_costs(graph, space, [*blind, lure])
                if cheapest and (h := self._estimates(graph, space, cheapest, lure)):
                    nx.set_node_attributes(graph, {state: h[state] for state in graph}, "h")
                    yield graph
                break

    def _shape(self) -> "nx.DiGraph[Place]":
        """Columns from the start to the goal, with a dead end and at least four ways across."""
        rng, edge_count = self.rng, 3 * self.states // 2
        while True:
            columns = self._columns()
            start, goal = columns[0][0], columns[-1][0]
            edges = _uncrossed_edges(rng, columns)
            if len(edges) < edge_count:
                continue
            for _ in range(ORIENTATIONS):
                # Edges lead from earlier to later places, which are mostly further to the right.
                time = {place: place[0] + rng.uniform(0, 1.3) for c in columns for place in c}
                time |= {start: -1, goal: len(columns) + 1}
                chosen = [
                    sorted(edge, key=time.__getitem__) for edge in rng.sample(edges, edge_count)
                ]
                if self.cycles:
                    for edge in rng.sample([edge for edge in chosen if goal not in edge], 2):
                        edge.reverse()
                shape: nx.DiGraph[Place] = nx.DiGraph((a, b) for a, b in chosen)
                if len(shape) == self.states and self._is_rich(shape, start, goal):
                    return shape

    def _columns(self) -> list[list[Place]]:
        heights = [0]
        while sum(heights) != self.states - 2:
            count = self.rng.randint(2, self.states // 2 - 1)
            heights = self.rng.choices((1, 2, 3, 4), (1, 4, 4, self.states > 10), k=count)
        columns = []
        for column, height in enumerate([1, *heights, 1]):
            lowest = (1 - height) / 2 + self.rng.choice((-0.5, 0, 0, 0.5))
            columns.append([(column, lowest + row) for row in range(height)])
        return columns

    def _is_rich(self, shape: "nx.DiGraph[Place]", start: Place, goal: Place) -> bool:
        dead_ends = self.states - 1 - len(nx.ancestors(shape, goal))
        return (
            1 <= dead_ends <= self.states // 5
            and len(nx.descendants(shape, start)) == self.states - 1
            and nx.is_directed_acyclic_graph(shape) != self.cycles
            and len(list(nx.all_simple_paths(shape, start, goal))) >= 4
            and any(_lures(shape, start, goal))
        )

    def _named(self, shape: "nx.DiGraph[Place]") -> Roads:
        """The shape with letters for its places. Each state's successors are in sorted order."""
        letters = ["S", *self.rng.sample(LETTERS, self.states - 2), "G"]
        names = dict(zip(sorted(shape), letters, strict=True))
        graph: Roads = nx.DiGraph()
        for place in sorted(shape, key=lambda p: (names[p] != "S", names[p] == "G", names[p])):
            name, (column, height) = names[place], place
            graph.add_node(name, start=name == "S", end=name == "G", x=1.25 * column, y=height)
        graph.add_edges_from(sorted((names[a], names[b]) for a, b in shape.edges), cost=1)
        return graph

    def _set_costs(self, graph: Roads, space: StateSpace, taken: list[Route]) -> Route | None:
        """Give the graph costs without ties. Return its cheapest path, which is none of `taken`."""
        costs = dict.fromkeys(graph.edges, 0)

        def draw(edge: tuple[str, str]) -> int:
            # A dear last step keeps a search going, and leaves room to mislead it.
            return self.rng.randint(4 if edge[1] == "G" else 1, max(12, 3 * self.states - 12))

        def faults() -> int:
            nx.set_edge_attributes(graph, costs, "cost")
            plan = _search(space, UNIFORM_COST, None, TREE_SEARCH)
            return _ties(plan) + 2 * (plan.states in taken)

        costs |= {edge: draw(edge) for edge in costs}
        if not self._climb(costs, list(costs), draw, faults):
            return None
        return _search(space, UNIFORM_COST, None, TREE_SEARCH).states

    def _estimates(
        self, graph: Roads, space: StateSpace, cheapest: Route, lure: Route
    ) -> Estimates | None:
        """Estimates that lead greedy search along `lure`, and A* as their kind promises."""
        rng, kind = self.rng, self.heuristic
        least = nx.shortest_path_length(graph, target="G", weight="cost")
        most = {state: int(least.get(state, least["S"])) for state in graph}
        h: Estimates = {state: (most[state] + 1) // 2 if state in least else 1 for state in graph}
        free = [state for state in graph if state != "G"]
        if kind != "consistent":
            # What misleads A* is to hold back a state of the cheapest path, and hurry the next.
            steps = [step for step in pairwise(map(str, cheapest[1:])) if step[0] not in lure]
            if kind == "admissible":
                steps = [step for step in steps if _has_rival(graph, step, least["S"])]
            if not steps:
                return None
            state, successor = rng.choice(steps)
            h[state] = most[state]
            if kind == "inadmissible":  # It must look worse than the best path that avoids it.
                others = nx.restricted_view(graph, [state], [])
                detour = nx.shortest_path_length(others, "S", "G", "cost") - least["S"]
                h[state] += int(detour) + rng.randint(1, 3)
            free.remove(state)
            if kind == "admissible" and successor != "G":
                h[successor] = min(h[successor], rng.randint(1, 3))

        def draw(state: str) -> int:
            if kind != "consistent":
                return rng.randint(1, most[state])
            before = [h[other] - edge["cost"] for other, edge in graph.pred[state].items()]
            after = [h[other] + edge["cost"] for other, edge in graph.succ[state].items()]
            highest = min([most[state], *after])
            return rng.randint(min(max([1, *before]), highest), highest)

        def faults_under(rules: Convention) -> int:
            greedy, a_star = (_search(space, each, h, rules) for each in (GREEDY, A_STAR))
            is_misled = kind == "inadmissible" or (kind, rules.prune) == ("admissible", "closed")
            work = max(abs(a_star.expanded - 3 * self.states // 4) - 1, 0)
            return (
                _ties(greedy)
                + _ties(a_star)
                + len(set(lure) - set(greedy.states))
                + (greedy.states != lure)
                + ((a_star.states != cheapest) != is_misled)
                + (work if rules == DEFAULT else 0)
            )

        def faults() -> int:
            """The other conventions mostly follow, so they are only tried once this one holds."""
            if found := faults_under(DEFAULT):
                return 2 * found + 1
            return min(faults_under(TREE_SEARCH) + faults_under(GRAPH_SEARCH), 2)

        if not self._climb(h, free, draw, faults):
            return None
        is_consistent = all(h[a] <= edge["cost"] + h[b] for (a, b), edge in graph.edges.items())
        return h if is_consistent == (kind == "consistent") else None

    def _climb(
        self,
        numbers: dict[Any, int],
        free: Sequence[Key],
        draw: Callable[[Key], int],
        faults: Callable[[], int],
    ) -> bool:
        """Draw one number after another anew, unless that adds faults. True if none is left."""
        fewest = faults()
        for _ in range(PATIENCE * self.states):
            if not fewest:
                return True
            key = self.rng.choice(free)
            old, numbers[key] = numbers[key], draw(key)
            if (found := faults()) <= fewest:
                fewest = found
            else:
                numbers[key] = old
        return False


def _uncrossed_edges(rng: Random, columns: list[list[Place]]) -> list[tuple[Place, Place]]:
    """Edges within the columns, and as many short ones between them as do not cross."""
    edges = [edge for column in columns for edge in pairwise(column)]
    for left, right in pairwise(columns):
        short = [(a, b) for a, b in product(left, right) if abs(a[1] - b[1]) <= 1]
        taken: list[tuple[Place, Place]] = []
        for a, b in rng.sample(short, len(short)):
            if all((a[1] - c[1]) * (b[1] - d[1]) >= 0 for c, d in taken):
                taken.append((a, b))
        edges += taken
    return edges


def _search(space: StateSpace, strategy: Strategy, h: Estimates | None, rules: Convention) -> Plan:
    return frontier_search(space, strategy, h.__getitem__ if h else None, rules, trace=True)


def _ties(plan: Plan) -> int:
    """How many pairs of paths wait together with the same priority."""
    pairs = (pair for waiting in frontiers(plan.trace or []) for pair in pairwise(waiting))
    return len({(one, other) for one, other in pairs if one.priority == other.priority})


def _blind_paths(space: StateSpace) -> list[Route]:
    """The paths of breadth-first and depth-first search, if they differ and one backtracks."""
    paths = []
    for rules in DEFAULT, TREE_SEARCH, GRAPH_SEARCH:
        broad, deep = (_search(space, each, None, rules) for each in (BREADTH_FIRST, DEPTH_FIRST))
        if deep.states in (broad.states, deep.order):
            return []
        paths += [broad.states, deep.states]
    return paths


def _lures(graph: "nx.DiGraph[Key]", start: Key, goal: Key) -> Iterator[Route]:
    """The paths that greedy search can take without meeting a state twice, which would be a tie."""
    for path in nx.all_simple_paths(graph, start, goal):
        met = [successor for state in path[:-1] for successor in graph[state]]
        if len(met) == len(set(met)):
            yield list(path)


def _has_rival(graph: Roads, step: Sequence[str], bound: float) -> bool:
    """Whether a path that avoids a step's first state could close its second before A* ends."""
    costs = nx.single_source_dijkstra_path_length(
        graph, "S", bound - 2, lambda _, to, edge: None if to == step[0] else edge["cost"]
    )
    return step[1] in costs


def mdp_exercises(rng: Random, size: int, discount: Fraction) -> Iterator[StateGraph]:
    """The values are chosen first, and the rewards to suit them."""
    states, step = list(ascii_uppercase[: size - 1]), discount.denominator
    while True:
        amounts = rng.sample(range(step, max(13, (size + 1) * step), step), len(states))
        values = dict(zip(states, amounts, strict=True)) | {"end": 0}
        policy = {state: rng.choice(["safe", "risky"]) for state in states}
        graph: StateGraph = nx.MultiDiGraph()
        for place, state in enumerate(values):  # In a zigzag, each is beside the next two.
            graph.add_node(state, start=place == 0, end=state == "end", x=place, y=place % 2 * 1.5)
        earned = {}
        for state, action, outcomes in _random_actions(rng, list(values)):
            q = values[state] if action == policy[state] else values[state] - rng.randint(1, 4)
            earned[state, action] = q - discount * sum(values[s] * p for s, p in outcomes.items())
            for (target, p), sign in zip(outcomes.items(), (1, -1), strict=False):
                luck = sign * (1 - p) * p.denominator  # It is whole, and its mean is 0.
                reward = int(q - discount * values[target] + luck)
                graph.add_edge(state, target, action, action=action, probability=p, reward=reward)
        greedy = {s: max(earned[s, "safe"], earned[s, "risky"]) for s in states}
        needs_foresight = any(earned[state, policy[state]] < greedy[state] for state in states)
        is_whole = len(nx.descendants(graph, "A")) == size - 1
        is_clear = max(Counter(map(frozenset, graph.edges())).values()) <= 2
        if needs_foresight and is_whole and is_clear and len(set(policy.values())) > 1:
            yield graph


def _random_actions(
    rng: Random, states: list[str]
) -> Iterator[tuple[str, str, dict[str, Fraction]]]:
    """Each action may lead onward, so every policy ends. None leads far, so it can be drawn."""
    for place, state in enumerate(states[:-1]):
        onward, near = states[place + 1 : place + 3], states[max(place - 1, 0) : place + 3]
        target, chance = rng.choice(onward), rng.choice(CHANCES)
        other = rng.choice([each for each in near if each != target])
        yield state, "risky", {target: chance, other: 1 - chance}
        yield state, "safe", {rng.choice(onward): Fraction(1)}


def grid_exercises(rng: Random, size: int, discount: Fraction) -> Iterator[StateGraph]:
    """Grid worlds with a few walls, in which every cell can be reached."""
    shapes = [
        (r, c) for r in range(2, 5) for c in range(r, r + 3) if 1 <= r * c - size <= size // 4 + 1
    ]
    while True:
        rows, cols = rng.choice(shapes)
        start = rows - 1, 0
        cells = [cell for cell in product(range(rows), range(cols)) if cell != start]
        good, bad, *walls = rng.sample(cells, 2 + rows * cols - size)
        if start[0] - good[0] + good[1] < 3:
            continue
        exits = {good: rng.choice((10, 20, 30)), bad: -rng.choice((5, 10, 20))}
        world = GridWorld(rows, cols, rng.randint(1, 2), obstacles=walls, exits=exits)
        graph = to_graph(world)
        if len(nx.descendants(graph, start)) < size - 1:
            continue
        solution = policy_iteration(graph, discount)
        if all(len(solution.optimal_actions(state)) == 1 for state in solution.policy):
            yield graph
