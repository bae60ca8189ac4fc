"""The search tree: a node for each path that a search made."""

from graphplan.display.options import Options
from graphplan.display.scene.text import BLANK, amount_text
from graphplan.display.tree.nodes import (
    FADED_EDGE,
    FADED_NODE,
    Tree,
    TreeNode,
    Words,
    edge_look,
    node_look,
)
from graphplan.model.result import Role
from graphplan.model.spaces import StateSpace
from graphplan.search.plan import Plan
from graphplan.search.traces import SearchNode, SearchStep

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
    cost = f", cost {amount_text(plan.cost)}" * (not options.hides("costs", "values"))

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
            end="goal" * bool(space.is_goal(state)),
            grow=lambda: (drawn(c) for c in children if with_pruned or c.fate != "pruned"),
        )
        if parent:
            made.edge_lines = words.move(parent.state, node.action, state, node.g - parent.g)
        if words.hides("policy", state):  # A blank at only the expanded nodes would tell.
            made.step = BLANK
            return made
        made.step, made.look = str(numbers.get(node, "")), FATES.get(node.fate, made.look)
        if node in path:
            made.look = node_look(Role.ANSWER)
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
    notes += ["in each node: g + h = f" if is_flat else "under f: g + h"] * is_sum
    notes += ["pruned paths left out"] * (not with_pruned)
    notes += ["no path leads to a goal"] * (not plan and not options.hides("policy"))
    return Tree(
        [drawn(step.node) for step in rounds], notes, titles if rounds[1:] else (), is_flat=is_flat
    )
