"""Search trees, recursion trees and expectimax trees, as words and styles without places.

Only the part that is shown is ever built.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, singledispatch
from itertools import islice
from typing import Any

import networkx as nx

from graphplan.core.numbers import Number
from graphplan.core.options import Query
from graphplan.core.protocols import Action
from graphplan.display.diagram import is_implied
from graphplan.display.edges import (
    EDGE_STYLES,
    NODE_STYLES,
    Amount,
    ModelEdge,
    by_choice,
    leaving,
    value_note,
)
from graphplan.display.options import Options
from graphplan.display.scene.shapes import Entry
from graphplan.display.scene.text import (
    BLANK,
    amount_text,
    number_text,
    one_notation,
    shared_fields,
    without_fields,
)
from graphplan.display.scene.theme import FAINT, MUTED
from graphplan.errors import CycleError, InvalidModelError, Option
from graphplan.mdp.solution import Schedule
from graphplan.model.loading import load
from graphplan.model.problem import Problem
from graphplan.model.result import Result, Role, mismatch
from graphplan.model.spaces import Move, StateSpace
from graphplan.search.plan import Plan
from graphplan.search.traces import Call, SearchNode, SearchStep
from graphplan.study.results import CycleFound
from graphplan.text import name_of

PLAIN_NODE, PLAIN_EDGE = Entry("", "node"), Entry("", "line")
FADED_NODE, FADED_EDGE = Entry("", "node", MUTED, dash=":"), Entry("", "line", MUTED, dash=":")
LONGEST_VIA = 48
MOST_SAMPLED = 100
"""The numbers of so many states decide between fractions and decimals."""
CHANCE = Entry("chance node, with its Q-value", "node", fill=FAINT)


def node_look(role: Role, meaning: str = "") -> Entry:
    """The look that a role has in every figure."""
    return NODE_STYLES[role]._replace(text=meaning)


def edge_look(role: Role, meaning: str = "") -> Entry:
    color, width = EDGE_STYLES[role]
    return Entry(meaning, "line", color, width=width)


@dataclass(eq=False, kw_only=True)
class TreeNode:
    """A node, with the edge from its parent. A look that has a text goes in the legend."""

    name: str | None = None
    """None for a chance node."""
    lines: Sequence[str] = ()
    look: Entry = PLAIN_NODE
    fill: str | None = None
    """The user's own colour."""
    end: str = ""
    """What the legend calls it, if it is a goal or an end state."""
    step: str = ""
    """Its number in the order of the algorithm."""
    edge_lines: Sequence[str] = ()
    edge_look: Entry = PLAIN_EDGE
    repeats: "TreeNode | None" = None
    """The ancestor from which all this would start again."""
    leads_to_goal: bool = False
    """Whether it is on the one path that a cut keeps."""
    grow: Callable[[], Iterable["TreeNode"]] = tuple

    @cached_property
    def children(self) -> list["TreeNode"]:
        return list(self.grow())

    def way_to_goal(self, is_abridged: bool) -> list["TreeNode"]:
        """The nodes below it on the path to the goal. Abridged, one edge stands for them all."""
        way = [self]
        for node in way:
            way += [child for child in node.children if child.leads_to_goal]
        if not is_abridged or len(way) <= 2:
            return way[1:]
        names = ", ".join(str(node.name) for node in way[1:-1])
        text = f"via {names}" if len(names) <= LONGEST_VIA else f"{len(way) - 1} more steps"
        look = way[-1].edge_look._replace(text="", dash=":")
        return [replace(way[-1], edge_lines=[text], edge_look=look)]


@dataclass(frozen=True)
class Tree:
    """One root, or one for each round of a search that starts afresh with a higher limit."""

    roots: Sequence[TreeNode]
    notes: Sequence[str]
    titles: Sequence[str] = ()
    hangs_left: bool = False
    """Whether a node stands over its first child, and not over the middle of them all."""
    is_flat: bool = False
    """Whether a node's name and numbers share one line, so that more levels fit a low page."""

    def levels(self, depth: int, most: int, keeps_goal: bool) -> list[list[list[TreeNode]]] | None:
        """For each root, its nodes level by level down to a depth. None if there are too many."""
        found, roots = [], list(self.roots[: depth + 1])
        if keeps_goal and self.roots[-1].leads_to_goal:
            roots[-1] = self.roots[-1]
        for root in roots:
            found.append(levels := [[root]])
            while len(levels) <= depth and (row := [c for n in levels[-1] for c in n.children]):
                levels.append(row)
                if (most := most - len(row)) < 0:
                    return None
        return found


class Words:
    """A model's states and numbers as the options would have them written, or left blank."""

    def __init__(
        self, problem: Problem, start: Hashable, options: Options, in_fractions: bool = False
    ):
        self._problem, self._options = problem, options
        self._in_fractions = in_fractions and options.decimals is None
        self._fields = shared_fields([start])
        self.notes = [f"states: {self._fields}"] if self._fields else []

    def name(self, state: Hashable) -> str:
        if (given := self._options.node_labels.of_state(state)) is not None:
            return str(given)
        hints = self._problem.hints(state)
        is_short = self._fields and shared_fields([state]) == self._fields
        return str(hints.get("label", name_of(without_fields(state) if is_short else state)))

    def node(self, state: Hashable, **fields: Any) -> TreeNode:
        fill = self._options.node_colors.of_state(state)
        return TreeNode(name=self.name(state), fill=fill, **fields)

    def value(self, state: Hashable, number: Number) -> str:
        return BLANK if self.hides("values", state) else self.number(number)

    def number(self, number: Number) -> str:
        return self.fraction(number) or self._options.value_text(number)

    def fraction(self, number: Amount) -> str:
        """A number as a simple fraction, if it is one and the tree is written in them."""
        if not self._in_fractions or isinstance(number, str) or not math.isfinite(number):
            return ""
        fraction = Fraction(number).limit_denominator(99_999)
        return number_text(fraction) if math.isclose(fraction, number, rel_tol=1e-13) else ""

    def hides(self, kind: str, state: Hashable) -> bool:
        return bool(self._options.blanks(kind).of_state(state))

    def on_edge(self, kind: str, edge: ModelEdge, text: str) -> str:
        return BLANK if self._options.blanks(kind).of_edges([edge]) else text

    def move(self, state: Hashable, action: Action, target: Hashable, cost: Number) -> list[str]:
        """The label of a step of a search problem: its action and its cost, where they tell."""
        edge = ModelEdge(state, action, target, 1, cost)
        lines = [] if action is None or is_implied(edge) else [name_of(action)]
        if self._options.has_costs:
            lines.append(self.on_edge("costs", edge, amount_text(cost)))
        return lines


@singledispatch
def trees_of(
    result: Result | None, problem: Problem, options: Options, pruned: bool | None
) -> list[Tree]:
    """A result's tree, and perhaps smaller ones in case that does not fit."""
    raise _no_tree()


@trees_of.register
def _of_a_schedule(
    schedule: Schedule, problem: Problem, options: Options, pruned: bool | None
) -> list[Tree]:
    return [expectimax_tree(problem, schedule, options)]


@trees_of.register
def _of_a_cycle(
    found: CycleFound, problem: Problem, options: Options, pruned: bool | None
) -> list[Tree]:
    if problem.start is None:
        problem = problem.asked(Query(found.error.cycle[0]))
    return [endless_recursion(problem.space(), found.error, options)]


@trees_of.register
def _of_a_plan(plan: Plan, problem: Problem, options: Options, pruned: bool | None) -> list[Tree]:
    if not plan.trace:
        raise _no_tree()
    if plan and not problem.is_end_state(plan.states[-1]):  # Another form had another goal.
        problem = problem.asked(Query(goals=plan.states[-1:]))
    space = problem.space()
    if isinstance(plan.trace[0], Call):
        return [recursion_tree(space, plan, options)]
    ways = (True, False) if pruned is None else (pruned,)
    shapes = (False, True) if options.page.real > options.page.imag else (False,)
    return [search_tree(space, plan, options, way, flat) for way in ways for flat in shapes]


def _no_tree() -> InvalidModelError:
    return InvalidModelError(
        "a tree needs a search or dynamic programming with ",
        Option("trace", True),
        ", or an MDP solved with ",
        Option("horizon"),
        ".",
    )


FATES = {
    "waiting": node_look(Role.FRONTIER, "still on the frontier"),
    "pruned": FADED_NODE._replace(text="pruned"),
    "replaced": FADED_NODE._replace(text="dropped from the frontier", dash="--"),
}


def search_tree(
    space: StateSpace, plan: Plan, options: Options, with_pruned: bool, is_flat: bool
) -> Tree:
    """The tree of a traced search, or one tree for each of its rounds."""
    trace: list[SearchStep] = plan.trace or []
    words = Words(space.problem, space.start, options)
    nodes = [trace[0].node, *(child for step in trace for child in step.children)]
    is_informed = trace[0].node.h is not None
    is_greedy = is_informed and all(node.priority == node.h for node in nodes)
    is_sum = is_informed and all(node.priority == node.g + (node.h or 0) for node in nodes)
    numbers = {step.node: number for number, step in enumerate(trace, 1)}
    path = set(trace[-1].node.lineage() if plan else ())
    cost = "" if options.hides("costs", "values") else f", cost {amount_text(plan.cost)}"

    def lines(node: SearchNode) -> list[str]:
        g = words.value(node.state, node.g)
        if node.h is None:
            return [f"g = {g}"]
        h = options.value_text(node.h)
        if is_greedy and not is_sum:
            return [f"g = {g}", f"h = {h}"]
        f = words.value(node.state, node.priority)
        if not is_sum:
            return [f"f = {f}", f"g = {g}, h = {h}"]
        return [f"{g} + {h} = {f}"] if is_flat else [f"f = {f}", f"{g} + {h}"]

    def drawn(node: SearchNode) -> TreeNode:
        state, parent = node.state, node.parent
        children = trace[numbers[node] - 1].children if node in numbers else []
        made = words.node(
            state,
            lines=lines(node),
            end="goal" if space.is_goal(state) else "",
            grow=lambda: (drawn(c) for c in children if with_pruned or c.fate != "pruned"),
        )
        if parent:
            made.edge_lines = words.move(parent.state, node.action, state, node.g - parent.g)
        if words.hides("policy", state):  # A blank at only the expanded nodes would tell.
            made.step = BLANK
            return made
        made.step, made.look = str(numbers.get(node, "")), FATES.get(node.fate, made.look)
        if node in path:
            made.look, made.leads_to_goal = node_look(Role.ANSWER), True
            made.edge_look = edge_look(Role.ANSWER, f"path{cost}")
        elif node.fate == "pruned":
            made.edge_look = FADED_EDGE
        return made

    rounds = [step for step in trace if step.node.parent is None]
    titles = [
        f"limit {step.depth_limit}"
        if step.bound is None
        else f"f ≤ {words.value(step.state, step.bound)}"
        for step in rounds
    ]
    notes = ["circles: the order of expansion", *words.notes]
    if is_sum:
        notes.append("in each node: g + h = f" if is_flat else "under f: g + h")
    if not with_pruned:
        notes.append("pruned paths left out")
    if not plan and not options.hides("policy"):
        notes.append("no path leads to a goal")
    return Tree(
        [drawn(step.node) for step in rounds], notes, titles if rounds[1:] else (), is_flat=is_flat
    )


def recursion_tree(space: StateSpace, plan: Plan, options: Options) -> Tree:
    """The calls of a traced `dynamic_programming`, each with what it returns."""
    calls: list[Call] = plan.trace or []
    words = Words(space.problem, space.start, options)
    made_by: dict[int | None, list[int]] = defaultdict(list)
    for place, call in enumerate(calls):
        made_by[call.caller].append(place)
    # Where the path meets a cache hit, it goes on from the call that filled the cache.
    steps = set(zip(plan.states, plan.actions, plan.states[1:], strict=False))
    ends = (place for place, call in enumerate(calls) if plan and call.state == plan.states[-1])
    to_goal, last = set(), next(ends, None)
    while last is not None:
        to_goal.add(last)
        last = calls[last].caller

    def drawn(place: int) -> TreeNode:
        call = calls[place]
        made = words.node(
            call.state,
            lines=[f"returns {words.value(call.state, call.future_cost)}"],
            end="goal" if space.is_goal(call.state) else "",
            step=BLANK,
            grow=lambda: map(drawn, made_by[place]),
        )
        is_best = call.caller is None and bool(plan)
        if call.caller is not None:
            caller = calls[call.caller]
            made.edge_lines = words.move(caller.state, call.action, call.state, call.cost)
            is_best = (caller.state, call.action, call.state) in steps and (
                caller.future_cost == call.cost + call.future_cost
            )
        if not words.hides("policy", call.state):
            made.step, made.leads_to_goal = str(place + 1), place in to_goal
            if is_best:
                made.look = node_look(Role.ANSWER)
                made.edge_look = edge_look(Role.ANSWER, "cheapest path")
            if call.kind == "cached":
                made.look = node_look(Role.SETTLED, "cache hit")
        return made

    notes = ["circles: the order of the calls", "a call returns its future cost"]
    return Tree([drawn(0)], notes + words.notes)


def endless_recursion(space: StateSpace, error: CycleError, options: Options) -> Tree:
    """The calls on the way into a cycle and round it, until one asks for a state that waits."""
    words = Words(space.problem, space.start, options)
    descent = _descent(space, error)
    states = [space.start, *(target for _, target, _ in descent)]
    calls: dict[int, TreeNode] = {}

    def call(depth: int) -> TreeNode:
        state = states[depth]
        made = calls[depth] = words.node(state, step=str(depth + 1), grow=lambda: asked(depth))
        if depth:
            made.edge_lines = words.move(states[depth - 1], *descent[depth - 1])
        if words.hides("policy", state):
            made.name, made.lines = BLANK if depth else made.name, [f"waits for {BLANK}"]
        elif depth < len(descent):
            name = words.name(states[depth + 1])
            made.lines = ["waits for " + ("its first call" if "\n" in name else name)]
            made.look = node_look(Role.FRONTIER, "has not returned, so is not cached")
        else:
            made.lines, made.look = ["not in the cache"], node_look(Role.ALERT)
            made.repeats = calls[states.index(state)]
        if depth > states.index(states[-1]) and not options.hides("policy"):
            made.edge_look = edge_look(Role.ALERT, "the cycle")
        return made

    def asked(depth: int) -> list[TreeNode]:
        if depth == len(descent):
            return []
        others = list(space.open_moves(states[depth]))
        others.remove(descent[depth])
        return [call(depth + 1), *(unmade(states[depth], move) for move in others)]

    def unmade(state: Hashable, move: Move) -> TreeNode:
        return words.node(
            move[1],
            look=FADED_NODE._replace(text="never gets its turn"),
            end="goal" if space.is_goal(move[1]) else "",
            edge_lines=words.move(state, *move),
            edge_look=FADED_EDGE,
        )

    return Tree([call(0)], ["circles: the order of the calls", *words.notes], hangs_left=True)


def _descent(space: StateSpace, error: CycleError) -> list[Move]:
    """The fewest moves from the start to the cycle, and then those that go round it."""
    onward = zip(error.actions, [*error.cycle[1:], *error.cycle[:1]], strict=True)
    steps = dict(zip(error.cycle, onward, strict=True))
    came_by: dict[Hashable, tuple[Hashable, Move] | None] = {space.start: None}
    for entry in (queue := [space.start]):
        if entry in steps:
            break
        for move in space.open_moves(entry):
            if move[1] not in came_by:
                came_by[move[1]] = entry, move
                queue.append(move[1])
    else:
        raise mismatch("the start cannot reach its cycle")
    moves, state = [], entry
    while (last := came_by[state]) is not None:
        state = last[0]
        moves.append(last[1])
    moves.reverse()
    for _ in steps:
        offered = [move for move in space.open_moves(entry) if move[:2] == steps[entry]]
        if not offered:
            raise mismatch(f"the recursion ends at {entry!r}")
        moves.append(min(offered, key=lambda move: move[2]))
        entry = steps[entry][1]
    return moves


def expectimax_tree(problem: Problem, schedule: Schedule, options: Options) -> Tree:
    """All that can happen within the horizon, from the start or else the first state that acts."""
    mdp, horizon = schedule.mdp, len(schedule.steps)
    first = int(mdp.is_end.argmin()) if mdp.start is None else mdp.start
    start = mdp.states[first if options.query.start is None else mdp.number(options.query.start)]
    loaded = load(mdp).graph
    near = [start, *(state for _, state in islice(nx.bfs_edges(loaded, start), MOST_SAMPLED))]
    outcomes = [edge for state in near for edge in leaving(loaded, state)]
    texts = one_notation(n for edge in outcomes for n in (edge.probability, edge.amount))
    is_exact = any(isinstance(stage.values[start], Fraction) for stage in schedule.steps[:1])
    words = Words(problem, start, options, in_fractions=is_exact or "/" in "".join(texts.values()))

    def decision(state: Hashable, step: int, edge_lines: list[str]) -> TreeNode:
        is_end = bool(mdp.is_end[mdp.number(state)])
        made = words.node(state, end="end" if is_end else "", edge_lines=edge_lines)
        if is_end or step == horizon:
            made.lines = [words.number(schedule.terminal_values[state])]
        else:
            made.lines = [words.value(state, schedule.steps[step].values[state])]
            made.grow = lambda: (
                chance(state, action, edges, step)
                for (_, action), edges in by_choice(leaving(loaded, state)).items()
            )
        return made

    def chance(state: Hashable, action: Action, edges: list[ModelEdge], step: int) -> TreeNode:
        stage = schedule.steps[step]
        made = TreeNode(
            lines=[words.value(state, stage.qualities(state)[action])],
            look=CHANCE,
            edge_lines=[name_of(action)],
            grow=lambda: (decision(edge.target, step + 1, outcome(edge)) for edge in edges),
        )
        if action in stage.optimal_actions(state) and not words.hides("policy", state):
            made.look = node_look(Role.ANSWER)
            made.edge_look = edge_look(Role.ANSWER, "best action")
        return made

    def outcome(edge: ModelEdge) -> list[str]:
        chance, amount = (
            words.fraction(number) or texts.get(number) or amount_text(number)
            for number in (edge.probability, edge.amount)
        )
        sign = "+" if edge.size > 0 and not schedule.minimize else ""
        return [
            words.on_edge("probabilities", edge, chance),
            words.on_edge("costs", edge, sign + amount),
        ]

    value, amount = ("cost", "cost") if schedule.minimize else ("value", "reward")
    notes = [value_note(value, schedule.discount), f"outcomes: probability, then {amount}"]
    return Tree([decision(start, 0, [])], notes + words.notes)
