"""The expectimax tree: a state takes its best action, and an action the mean of its outcomes."""

from typing import Any

from graphplan.display.options import Options
from graphplan.display.scene.legend import Entry
from graphplan.display.scene.style import FAINT
from graphplan.display.scene.text import amount_text
from graphplan.display.transitions import Transition, by_choice, leaving
from graphplan.display.tree.nodes import Tree, TreeNode, Words, edge_look, node_look
from graphplan.mdp.solution import Schedule
from graphplan.model.loading import load
from graphplan.model.problem import Problem
from graphplan.model.result import Role
from graphplan.text import name_of

CHANCE = Entry("chance node, with its Q-value", "node", fill=FAINT)


def expectimax_tree(problem: Problem, schedule: Schedule, options: Options) -> Tree:
    """All that can happen within the horizon, from the start or else the first state that acts."""
    mdp, horizon = schedule.mdp, len(schedule.steps)
    first = int(mdp.is_end.argmin()) if mdp.start is None else mdp.start
    start = mdp.states[
        mdp.number(mdp.states[first] if options.query.start is None else options.query.start)
    ]
    words, loaded = Words(problem, start, options), load(mdp).graph

    def decision(state: Any, step: int, edge_lines: list[str]) -> TreeNode:
        is_end = bool(mdp.is_end[mdp.number(state)])
        made = words.node(state, end="end" * is_end, edge_lines=edge_lines)
        if is_end or step == horizon:
            made.lines = [options.value_text(0)]
        else:
            made.lines = [words.value(state, schedule.steps[step].values[state])]
            made.grow = lambda: (
                chance(state, action, edges, step)
                for (_, action), edges in by_choice(leaving(loaded, state)).items()
            )
        return made

    def chance(state: Any, action: Any, edges: list[Transition], step: int) -> TreeNode:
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

    def outcome(edge: Transition) -> list[str]:
        sign = "+" * (edge.amount > 0 and not schedule.minimize)
        return [
            words.on_edge("probabilities", edge, amount_text(edge.probability)),
            words.on_edge("costs", edge, sign + amount_text(edge.amount)),
        ]

    value, amount = ("cost", "cost") if schedule.minimize else ("value", "reward")
    discount = f" at discount {amount_text(schedule.discount)}" * (schedule.discount != 1)
    notes = [f"in each state: its {value}{discount}", f"outcomes: probability, then {amount}"]
    return Tree([decision(start, 0, [])], notes + words.notes)
