"""`explain`: what kind of model this is, what may surprise in it, and which methods apply."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Unpack, cast

import numpy as np

from graphplan.core.options import ModelOptions, Query, Settings
from graphplan.core.public import public
from graphplan.engine.analysis import diagnose
from graphplan.engine.packed import PackedSearch
from graphplan.engine.rows import any_in_row, lengths_of
from graphplan.errors import InvalidModelError, Option
from graphplan.mdp import MarkovChain, Solution, markov_chain
from graphplan.mdp.episodes import has_a_start
from graphplan.model.loading import Model, problem_of
from graphplan.model.problem import Problem
from graphplan.model.result import Highlights, Result
from graphplan.search.heuristics import Heuristic
from graphplan.study.findings import Finding, chain_findings, mdp_findings, search_findings
from graphplan.study.messages import Message
from graphplan.study.methods import METHODS, Method
from graphplan.text import Table, counted, listing

KINDS = (
    *("cycle", "free loop", "dead end", "unreachable"),
    *("incomplete", "no path", "negative cost", "negative cycle"),
    *("admissible", "inadmissible", "consistent", "inconsistent"),
    *("endless reward", "endless cost", "undefined"),
    *("recurrent class", "transient", "absorption", "expected steps"),
)
"""The kinds of finding: of any model, of a search, of a heuristic, of an MDP and of a chain."""
MILD = {"cycle": 0, "unreachable": 1, "dead end": 2, "negative cost": 3, "free loop": 4}
"""How grave the mild kinds are. Any other is graver."""


@dataclass(frozen=True)
class Advice:
    """Whether a method suits a model, and why."""

    method: str
    applies: bool
    reason: str


@dataclass(frozen=True, repr=False)
class Explanation(Result):
    """A model's size, what its graph shows, and which methods apply."""

    kind: Literal["search", "mdp"]
    state_count: int
    choice_count: int
    edge_count: int
    end_count: int
    findings: list[Finding]
    methods: list[Advice]
    chain: MarkovChain | None = field(default=None, repr=False, compare=False)
    """For a model without choices, or under a policy, all the numbers behind those findings."""

    @property
    def summary(self) -> str:
        """The size, in one sentence."""
        states, edges = counted(self.state_count, "state"), counted(self.edge_count, "edge")
        if self.kind == "search":
            return f"A search problem with {states}, {edges} and {counted(self.end_count, 'goal')}."
        if self.chain is not None:
            return f"A Markov chain with {states} and {edges}."
        choices, ends = counted(self.choice_count, "choice"), counted(self.end_count, "end state")
        return f"An MDP with {states}, {choices}, {edges} and {ends}."

    def find(self, kind: str) -> Finding | None:
        """The finding of this kind, if there is one."""
        if kind not in KINDS:  # None would say that the model has no such fault.
            raise InvalidModelError(
                f"there is no kind of finding {kind!r}. The kinds are {listing(KINDS, len(KINDS))}."
            )
        return next((finding for finding in self.findings if finding.kind == kind), None)

    def as_table(self) -> Table:
        shown = [row for row in self.methods if row.reason != NEEDS_A_POLICY]
        rows = [(row.method, "yes" if row.applies else "no", row.reason) for row in shown]
        lines = [self.summary, *(found.as_table().summary for found in self.findings)]
        if self.problem.is_bare:
            lines.append(_reading(self.problem))
        if len(shown) < len(self.methods):
            lines.append(f"No search applies: {NEEDS_A_POLICY}.")
        return Table(["method", "applies", "why"], rows, Message.lines(*lines))

    def highlights(self) -> Highlights:
        """The gravest finding. Several at once could not be told apart."""
        witnessed = [finding for finding in self.findings if finding.states]
        gravest = max(witnessed, key=lambda f: MILD.get(f.kind, len(MILD)), default=None)
        return Highlights() if gravest is None else gravest.highlights()

    def as_columns(self) -> dict[str, object]:
        fields = {"method": "method", "applies": "applies", "why": "reason"}
        return {head: [getattr(row, name) for row in self.methods] for head, name in fields.items()}


NEEDS_A_POLICY = "an MDP needs a policy, not a path"


@public
def explain(
    model: Model,
    *,
    heuristic: Heuristic | bool | None = None,
    policy: Mapping[Any, Any] | Solution | None = None,
    minimize: bool = False,
    **options: Unpack[ModelOptions],
) -> Explanation:
    """A model's size, cycles, dead ends and endless loops, and the methods that suit it.

    Parameters
    ----------
    model : Model
    heuristic : function, mapping or True, optional
        A heuristic to test for admissibility and consistency. True stands for the model's own.
    policy : mapping or Solution, optional
        Explain the Markov chain that following this policy makes of the model.
    minimize : bool, default False
        Read an MDP's rewards as costs.
    $model_options

    Returns
    -------
    Explanation
        Its findings on an MDP are about discount 1.

    Raises
    ------
    InvalidModelError
        If the model or the heuristic is malformed.
    LimitError
        If the model has more than `max_states` states.

    Examples
    --------
    >>> from graphplan import SwampIsleProblem
    >>> explain(SwampIsleProblem(2, 2, (0, 0), (1, 1))).find("cycle")
    cycle: 3 states can be visited again, as in (0, 0) -S-> (1, 0) -N-> (0, 0).
    """
    problem = problem_of(model, Query.of(options))
    heuristic = None if heuristic is False else heuristic
    if heuristic is not None or policy is not None:  # Only actions with costs have either.
        problem = problem.read_as("search")
    packed, chain = problem.arrays, None
    is_search = problem.kind == "search" and policy is None
    if is_search:
        graph = cast(PackedSearch, packed)
        findings = search_findings(problem, graph, heuristic)
        unmet = _unmet_as_an_mdp(problem, graph)
    else:
        packed = problem.as_mdp(minimize)
        if policy is not None:
            chain = replace(markov_chain(packed, policy), problem=problem)
            packed = chain.mdp
        elif (lengths_of(packed.choice_start) <= 1).all():
            chain = MarkovChain(packed, Settings(), problem=problem)
        if heuristic is not None:
            raise InvalidModelError("a heuristic belongs to a search problem, and this is an MDP.")
        findings, unmet = mdp_findings(packed, minimize), {"search": NEEDS_A_POLICY}
        if chain is not None:
            if policy is not None or not packed.edge_rewards().any():  # Its classes say the rest.
                kept = "undefined", "endless reward", "endless cost", "unreachable"
                findings = [replace(found, choices=[]) for found in findings if found.kind in kept]
            findings[:0] = chain_findings(chain)
    if not has_a_start(packed):
        unmet["a start"] = "needs a start"
    if heuristic is None and problem.heuristic is None:
        unmet["a heuristic"] = "needs a heuristic"
    unmet |= dict(BREAKS[finding.kind] for finding in findings if finding.kind in BREAKS)
    if problem.discount < 1:  # The findings are about discount 1, and the methods use this one.
        unmet.pop("defined values", None)
    return Explanation(
        "search" if is_search else "mdp",
        *(packed.state_count, len(packed.action), packed.edge_count, int(packed.is_end.sum())),
        [replace(finding, problem=problem) for finding in findings],
        [_advice(method, unmet) for method in METHODS.values()],
        chain,
        problem=problem,
    )


def _reading(problem: Problem) -> str:
    """What bare numbers were taken to be, and how to have them taken otherwise."""
    other, kind = ("probabilities", "chain") if problem.kind == "search" else ("costs", "search")
    return Message(f"{problem.reading.capitalize()}. For {other}, pass ", Option("kind", kind), ".")


BREAKS = {
    "incomplete": ("search", "needs a start and a goal"),
    "negative cost": ("no negative cost", "a cost is negative"),
    "cycle": ("no cycle", "the start can reach a cycle"),
    "negative cycle": ("no negative cycle", "a negative cycle lies on the way to a goal"),
    "inadmissible": ("an admissible heuristic", "the heuristic overestimates"),
    "undefined": ("defined values", "some values are undefined at discount 1"),
}
"""For a kind of finding, the need or the kind of method that it rules out, and the reason."""


def _advice(method: Method, unmet: dict[str, str]) -> Advice:
    reasons = (unmet[need] for need in (method.kind, *method.needs) if need in unmet)
    reason = next(reasons, None)
    return Advice(method.name, reason is None, reason or f"finds {method.finds}")


def _unmet_as_an_mdp(problem: Problem, graph: PackedSearch) -> dict[str, str]:
    """What keeps the methods for MDPs from a search problem."""
    if not (graph.is_end | any_in_row(graph.choice_start, graph.cost < np.inf)).all():
        return {"mdp": "a state that is not a goal has no actions"}
    if graph.cost_summary[0] < 0 and diagnose(problem.as_mdp()).undefined.any():
        return dict([BREAKS["undefined"]])
    return {}
