"""Cheapest paths. Uniform cost search, A* and greedy search are in best_first.py."""

from graphplan.search.bellman_ford import bellman_ford
from graphplan.search.best_first import a_star, greedy_search, uniform_cost_search
from graphplan.search.bidirectional import bidirectional_search
from graphplan.search.cheapest_paths import Plans, cheapest_paths
from graphplan.search.conventions import Convention
from graphplan.search.costs import future_costs, past_costs
from graphplan.search.distances import distances
from graphplan.search.dynamic_programming import dynamic_programming
from graphplan.search.heuristics import Heuristic
from graphplan.search.ida_star import ida_star
from graphplan.search.plan import Plan
from graphplan.search.traces import Call, SearchNode, SearchStep
from graphplan.search.uninformed import (
    breadth_first_search,
    depth_first_search,
    iterative_deepening_search,
)

__all__ = [
    "Call",
    "Convention",
    "Heuristic",
    "Plan",
    "Plans",
    "SearchNode",
    "SearchStep",
    "a_star",
    "bellman_ford",
    "bidirectional_search",
    "breadth_first_search",
    "cheapest_paths",
    "depth_first_search",
    "distances",
    "dynamic_programming",
    "future_costs",
    "greedy_search",
    "ida_star",
    "iterative_deepening_search",
    "past_costs",
    "uniform_cost_search",
]
