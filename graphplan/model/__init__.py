"""A model, read once into a `Problem`, and what all results of one have in common."""

from graphplan.model.loading import Model, load, pack, to_graph
from graphplan.model.problem import Problem
from graphplan.model.result import Highlights, Result
from graphplan.text import Table

__all__ = ["Highlights", "Model", "Problem", "Result", "Table", "load", "pack", "to_graph"]
