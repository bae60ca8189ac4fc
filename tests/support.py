"""The case files, and other things that tests of several packages share."""

import json
from pathlib import Path

import graphplan as gp
from graphplan.problems.catalogue import BUILT_INS

CASES = Path(__file__).parent / "cases"
COURSE = json.loads((CASES / "course_values.json").read_text())


def load_cases(folder):
    """The cases in a folder, by name."""
    return {p.stem: json.loads(p.read_text()) for p in sorted((CASES / folder).glob("*.json"))}


def built_in(name, **changes):
    """The course's instance of a built-in problem."""
    return BUILT_INS[name](**changes)


def contents(model, **options):
    """What a model says, whatever the order of its states and edges."""
    graph = gp.to_graph(model, **options)
    edges = [
        (u, v, sorted((k, round(x, 12) if isinstance(x, float) else x) for k, x in data.items()))
        for u, v, data in graph.edges(data=True)
    ]
    return dict(graph.nodes(data=True)), sorted(edges, key=repr), graph.graph
