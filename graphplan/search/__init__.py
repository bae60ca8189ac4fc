"""Cheapest paths: best-first search, dynamic programming and Bellman-Ford."""

from graphplan.search.bellman import bellman_ford
from graphplan.search.best_first import (
    a_star,
    breadth_first_search,
    depth_first_search,
    greedy_search,
    uniform_cost_search,
)
from graphplan.search.dynamic import dynamic_programming
from graphplan.search.plan import Plan, SearchStep

__all__ = [
    "Plan",
    "SearchStep",
    "a_star",
    "bellman_ford",
    "breadth_first_search",
    "depth_first_search",
    "dynamic_programming",
    "greedy_search",
    "uniform_cost_search",
]
