"""An independent search: a list of whole paths, as one works it by hand, with no graphplan code."""

from itertools import count
from typing import NamedTuple


class Path(NamedTuple):
    states: tuple
    cost: int
    age: int


def search(edges, h, method, ties, prune, goal_test, depth_limit, most=150):
    """The order of expansion from "S", and the path to "G". None if it takes over `most` steps."""
    key = ties if callable(ties) else str
    by_depth, ages = method in ("bfs", "dfs", "ids"), count()

    def rank(path):
        last, steps = path.states[-1], len(path.states)
        estimate = h[last] if method in ("astar", "greedy") else 0
        priority = {"bfs": steps, "dfs": -steps, "ids": -steps, "greedy": estimate}.get(method)
        if by_depth or ties == "oldest":
            tie = estimate
        else:
            tie = path.states if ties == "path" else key(last)
        return path.cost + estimate if priority is None else priority, tie, path.age

    def beats(one, other):
        if one.states[-1] != other.states[-1]:
            return False
        if depth_limit is not None and len(one.states) > len(other.states):
            return False
        if one in taken:
            return method not in ("ucs", "astar") or one.cost <= other.cost
        if by_depth:
            return depth_limit is not None or rank(one) < rank(other)
        return (one.cost, rank(one)) < (other.cost, rank(other))

    frontier, taken, order = [Path(("S",), 0, next(ages))], [], []
    while frontier:
        if len(order) > most:
            return None
        frontier.remove(path := min(frontier, key=rank))
        last = path.states[-1]
        lengths = [len(old.states) for old in taken if old.states[-1] == last]
        if prune == "closed" and lengths and (method != "ids" or min(lengths) <= len(path.states)):
            continue
        taken.append(path)
        order.append(last)
        if last == "G":
            return order, list(path.states)
        moves = [(v, c) for u, v, c in edges if u == last and len(path.states) - 1 != depth_limit]
        if by_depth and ties != "oldest":
            moves.sort(key=lambda move: key(move[0]))
        for state, cost in moves:
            child = Path((*path.states, state), path.cost + cost, next(ages))
            if prune == "path" and state in path.states:
                continue
            if prune == "dominated":
                if any(beats(old, child) for old in frontier + taken):
                    continue
                frontier = [old for old in frontier if not beats(child, old)]
            if goal_test == "generate" and state == "G":
                return [*order, "G"], list(child.states)
            frontier.append(child)
    return order, []


def deepening(edges, h, ties, prune, goal_test, depth_limit):
    """Depth-first searches with the limits 0, 1, 2, and so on, for as long as a path can be."""
    order = []
    for limit in range(7 if depth_limit is None else depth_limit + 1):
        if (found := search(edges, h, "ids", ties, prune, goal_test, limit, most=40)) is None:
            return None
        order += found[0]
        if found[1]:
            break
    return order, found[1]


def ida(edges, h, ties, prune, goal_test, depth_limit):
    """Korf's recursion."""
    key, order = ties if callable(ties) else str, []

    def visit(path, cost, bound, cut):
        order.append(path[-1])
        if path[-1] == "G":
            return path
        moves = [(v, c) for u, v, c in edges if u == path[-1] and len(path) - 1 != depth_limit]
        moves = moves if ties == "oldest" else sorted(moves, key=lambda move: key(move[0]))
        if goal_test == "generate" and "G" in dict(moves):
            return visit([*path, "G"], cost, bound, cut)
        for state, step in moves:
            if prune == "path" and state in path:
                continue
            if cost + step + h[state] > bound:
                cut.append(cost + step + h[state])
            elif len(order) <= 40 and (found := visit([*path, state], cost + step, bound, cut)):
                return found
        return []

    bounds = [h["S"]]
    while bounds and len(order) <= 40:
        if path := visit(["S"], 0, min(bounds), bounds := []):
            break
    return None if len(order) > 40 else (order, path)
