"""Shortest paths beside SciPy, rustworkx, NetworkX, nographs and pyastar2d."""

import json
import math
from dataclasses import replace
from functools import partial
from itertools import product
from types import MappingProxyType

import networkx as nx
import numpy as np
from benchmarks.harness import Row, Side, command

import graphplan as gp
from graphplan.engine.rows import owners

QUERIES = 20


def rows(data):
    yield Row("packed isle", packed_isle, size=490_000, target=4)
    yield Row("packed isle, real costs", partial(packed_isle, real=True), size=490_000, target=3)
    yield Row("isle from to_graph, packing included", isle_graph, size=490_000, target=5)
    plain = partial(isle_graph, plain=True)
    yield Row("isle as nx.DiGraph, packing included", plain, size=490_000, target=5)
    for path in sorted(data.glob("dimacs/*.gr")) if data else ():
        yield Row(f"queries on {path.name}", partial(queries, path, road_queries), target=3)
    for path in sorted(data.glob("movingai/*.map")) if data else ():
        yield Row(f"queries on {path.name}", partial(queries, path, map_queries), target=3)
    yield Row("A* on the hardest 8-puzzle", puzzle, target=1, expected=31)
    yield Row("A* on a user's own 8-puzzle class", own_puzzle, target=1, expected=31)
    yield Row(
        "solve, small-world", partial(on_graph, gp.solve, "small-world", 1), size=25, target=0.5
    )
    for kind, (where, share) in product(KINDS, GOALS.items()):
        for search, target in (gp.solve, 1), (gp.uniform_cost_search, 1.2), (gp.a_star, 1.2):
            name, setup = search.__name__, partial(on_graph, search, kind, share)
            for size in (500, 20_000):
                yield Row(f"{name}, {kind}, {where} goal", setup, size, "nodes", target)
        setup = partial(on_arrays, kind, share)
        yield Row(f"packed, {kind}, {where} goal", setup, 100_000, "nodes", target=2)
    near = partial(on_graph, gp.solve, "grid with log-normal costs", 0.001)
    yield Row("solve, large grid, very near goal", near, 200_000, "nodes", target=1)
    for size in (1_000, 20_000):
        yield Row("first solve in a fresh process", first_call, size, "nodes", target=1)
    yield Row("Bellman-Ford, badly ordered chain", badly_ordered_chain, size=20_000, growth=True)
    yield from jobs(data)


def jobs(data):
    """Whole jobs, from the model as a user holds it to the answer."""
    maps = {name: partial(made_up_map, make) for name, make in MAPS.items()}
    for path in sorted(data.glob("movingai/*.map")) if data else ():
        maps[path.name] = lambda path=path: (gp.read(path), map_queries(path))
    for (name, make), (search, target) in product(maps.items(), BESIDE_UNIFORM_COST.items()):
        yield Row(f"job: {search.__name__}, {name}", partial(led, search, make), target=target)
    for where, share in GOALS.items():
        setup = partial(with_positions, share)
        yield Row(f"job: a_star, graph with positions, {where} goal", setup, 20_000, target=1)
        for is_packed, form in enumerate(["solve on a graph", "solve after pack"]):
            setup = partial(beside_shortest_path, share, is_packed)
            yield Row(f"job: {form}, {where} goal", setup, 90_000, "nodes", target=1)
    for search, kind, moves in product((gp.solve, gp.a_star), CELL_COSTS, (4, 8)):
        name = f"job: array to path, {search.__name__}, {kind}, {moves} moves"
        yield Row(name, partial(across_an_array, search, kind, moves), 1_000_000, target=1.5)
    roads = {"geometric": lambda: gp.pack(_geometric(50_000))}
    for path in sorted(data.glob("dimacs/*.gr")) if data else ():
        roads[path.name] = partial(gp.read, path)
    for name, make in roads.items():
        yield Row(f"job: 50 × 50 distances, {name}", partial(distance_table, make), target=2)
        yield Row(f"job: 10 cheapest paths, {name}", partial(ten_paths, make), target=1)


def _random_costs(graph, draw):
    costs = draw(np.random.default_rng(0), graph.number_of_edges()).tolist()
    nx.set_edge_attributes(graph, dict(zip(graph.edges, costs, strict=True)), "weight")
    return graph


def _uniform(graph):
    return _random_costs(graph, lambda rng, count: rng.uniform(1, 100, count))


def _grid(size):
    return nx.DiGraph(nx.grid_2d_graph(math.isqrt(size), math.isqrt(size)))


def _geometric(size):
    graph = nx.random_geometric_graph(size, math.sqrt(3 / size), seed=0)
    for u, v, edge in graph.edges(data=True):
        edge["weight"] = math.dist(graph.nodes[u]["pos"], graph.nodes[v]["pos"])
    return graph


KINDS = {
    "small-world": lambda size: _uniform(nx.watts_strogatz_graph(size, 6, 0.1, seed=0)),
    "scale-free": lambda size: _uniform(nx.barabasi_albert_graph(size, 3, seed=0)),
    "geometric": _geometric,
    # It has about as many edges as the others.
    "dense": lambda size: _uniform(nx.complete_graph(math.isqrt(8 * size), nx.DiGraph)),
    "grid with zero costs": lambda size: _random_costs(
        _grid(size), lambda rng, count: rng.integers(0, 3, count)
    ),
    "grid with log-normal costs": lambda size: _random_costs(
        _grid(size), lambda rng, count: rng.lognormal(0, 2, count)
    ),
}
GOALS = {"near": 0.02, "far": 1}
"""The share of the nodes that are nearer to the start than the goal is."""


def query(kind, share, size):
    """A graph, a start, a goal, and a heuristic that is half the true cost."""
    graph = KINDS[kind](size)
    start = next(iter(max(nx.connected_components(graph.to_undirected(as_view=True)), key=len)))
    by_cost = list(nx.single_source_dijkstra_path_length(graph, start))
    goal = by_cost[max(int(share * (len(by_cost) - 1)), 1)]
    future = nx.shortest_path_length(graph, target=goal, weight="weight")
    return graph, start, goal, {node: future.get(node, 0) / 2 for node in graph}


def on_graph(search, kind, share, size):
    """graphplan reads every cost first, to catch a negative one, and NetworkX does not."""
    graph, start, goal, guess = query(kind, share, size)
    ours, theirs = partial(search, graph, start=start, goal=goal), nx.shortest_path
    if search is gp.a_star:
        ours = partial(ours, lambda node: guess[node])
        theirs = partial(nx.astar_path, heuristic=lambda node, _: guess[node])
    elif search is gp.uniform_cost_search:
        theirs = nx.dijkstra_path

    called = partial(theirs, graph, start, goal, weight="weight")
    yield Side("graphplan", ours, lambda plan: plan.cost)
    yield Side("NetworkX", called, lambda path: nx.path_weight(graph, path, "weight"))


def on_arrays(kind, share, size):
    graph, start, goal, _ = query(kind, share, size)
    packed = gp.pack(graph)
    yield Side("graphplan", lambda: [gp.solve(packed, start=start, goal=goal)], costs)
    yield from peers(packed, [(packed.number(start), packed.number(goal))])
    yield Side("NetworkX", lambda: [nx.bidirectional_dijkstra(graph, start, goal)[0]], list)


BESIDE_UNIFORM_COST = {gp.a_star: 1, gp.bidirectional_search: 0.7}
CELL_COSTS = {
    "random costs": lambda rng, shape: rng.uniform(1, 10, shape),
    "walls": lambda rng, shape: np.where(rng.random(shape) < 0.25, np.inf, 1),
}
MAPS = {
    "packed streets": lambda: gp.pack(_geometric(50_000)),
    "packed cell costs": lambda: gp.from_grid(costs=cell_costs("random costs", 250_000)),
}


def cell_costs(kind, size):
    """A square array, with open ground at the start and the goal."""
    cells = CELL_COSTS[kind](np.random.default_rng(0), (math.isqrt(size),) * 2)
    cells[:5, :5] = cells[-5:, -5:] = 1
    return cells.astype(np.float32)


def random_states(packed, count, seed=0):
    return np.random.default_rng(seed).choice(packed.state_count, count, replace=False)


def made_up_map(make):
    packed = make()
    ends = packed.states.take(random_states(packed, 2 * QUERIES))
    return packed, list(zip(ends[::2], ends[1::2], strict=True))


def led(search, make):
    packed, pairs = make()

    def ask(search):
        return [search(packed, start=start, goal=goal) for start, goal in pairs]

    yield Side("graphplan", partial(ask, search), costs)
    yield Side("our uniform cost search", partial(ask, gp.uniform_cost_search), costs)


def with_positions(share, size):
    graph, start, goal, _ = query("geometric", share, size)
    for name, search in (
        ("graphplan", gp.a_star),
        ("our uniform cost search", gp.uniform_cost_search),
    ):
        yield Side(name, partial(search, graph, start=start, goal=goal), lambda plan: plan.cost)


def beside_shortest_path(share, is_packed, size):
    """Packing is done once for many questions, and so is not timed."""
    graph, start, goal, _ = query("grid with log-normal costs", share, size)
    model = gp.pack(graph) if is_packed else graph
    yield Side("graphplan", lambda: gp.solve(model, start=start, goal=goal), lambda plan: plan.cost)
    theirs = partial(nx.shortest_path, graph, start, goal, weight="weight")
    yield Side("NetworkX", theirs, lambda path: nx.path_weight(graph, path, "weight"))


def across_an_array(search, kind, moves, size):
    """pyastar2d charges a diagonal step no more than a straight one, so only 4 moves compare."""
    from pyastar2d import astar_path

    cells, start, goal = cell_costs(kind, size), (0, 0), (math.isqrt(size) - 1,) * 2

    def ours():
        grid = gp.from_grid(costs=cells, moves=moves, cut_corners=True)
        return search(grid, start=start, goal=goal).states

    def cost(path):
        return cells[tuple(np.transpose(path[1:]))].sum(dtype=float)

    answer = cost if moves == 4 else None
    yield Side("graphplan", ours, answer)
    yield Side("pyastar2d", partial(astar_path, cells, start, goal, moves == 8), answer)


def as_matrix(packed):
    from scipy.sparse import csr_array

    columns, rows = packed.target.astype(np.int32), packed.choice_start.astype(np.int32)
    return csr_array((packed.cost.copy(), columns, rows), shape=(packed.state_count,) * 2)


def distance_table(make):
    from scipy.sparse.csgraph import dijkstra

    packed = make()
    matrix, (sources, targets) = as_matrix(packed), random_states(packed, 100).reshape(2, 50)
    names = map(packed.states.take, (sources, targets))
    yield Side("graphplan", partial(gp.distances, packed, *names), np.ravel)
    yield Side("SciPy", lambda: dijkstra(matrix, indices=sources)[:, targets], np.ravel)


def ten_paths(make):
    """SciPy's algorithm takes no parallel edges, so neither side gets any."""
    from scipy.sparse.csgraph import yen

    packed = gp.pack(nx.DiGraph(gp.to_graph(make())))
    matrix, ends = as_matrix(packed), random_states(packed, 2)
    start, goal = packed.states.take(ends)
    yield Side("graphplan", lambda: gp.cheapest_paths(packed, 10, start=start, goal=goal), costs)
    yield Side("SciPy", partial(yen, matrix, *ends.tolist(), 10), list)


FIRST_CALL = """
import networkx as nx, graphplan
graph = nx.watts_strogatz_graph({size}, 6, 0.1, seed=0)
for u, v, edge in graph.edges(data=True):
    edge["weight"] = 1 + (u * v) % 97
print({call})
"""


def first_call(size):
    """Both sides import graphplan, whose start-up has rows of its own."""
    for name, call in (
        ("graphplan", f"graphplan.solve(graph, start=0, goal={size // 2}).cost"),
        ("NetworkX", f"nx.bidirectional_dijkstra(graph, 0, {size // 2})[0]"),
    ):
        code = FIRST_CALL.format(size=size, call=call)
        yield Side(name, command("-c", code), float)


def badly_ordered_chain(size):
    """The start leads to every link, the last first, and each link refunds the way to the next."""
    graph = nx.DiGraph()
    graph.add_weighted_edges_from(("start", link, 0) for link in reversed(range(size)))
    graph.add_weighted_edges_from((link, link + 1, -1) for link in range(size))
    graph.add_weighted_edges_from((link + 1, link, 2) for link in range(size))
    packed = gp.pack(graph, start="start", goal=size)
    yield Side("graphplan", lambda: gp.bellman_ford(packed), lambda plan: plan.cost)


def isle(size):
    """A square isle that is 30% swamp, to be crossed from corner to corner."""
    side = math.isqrt(size)
    swamps = np.argwhere(np.random.default_rng(0).random((side, side)) < 0.3)
    return gp.SwampIsleProblem(side, side, (0, 0), (side - 1, side - 1), swamps)


def packed_isle(size, real=False):
    packed = gp.pack(isle(size))
    if real:
        cost = packed.cost * np.random.default_rng(1).uniform(1, 2, packed.edge_count)
        packed = replace(packed, cost=cost, cost_summary=None, heuristic=None)
    yield Side("graphplan", lambda: [gp.solve(packed)], costs)
    yield from peers(packed, [(packed.start, int(packed.is_end.argmax()))])


def isle_graph(size, plain=False):
    problem = isle(size)
    start, goal = problem.starting, problem.destination
    graph = gp.to_graph(problem)
    if plain:
        edges, graph = graph.edges(data="cost"), nx.DiGraph()
        graph.add_weighted_edges_from(edges, "cost")
    yield Side("graphplan", lambda: [gp.solve(graph, start=start, goal=goal)], costs)
    dijkstra = partial(nx.single_source_dijkstra, graph, start, goal, weight="cost")
    yield Side("NetworkX", dijkstra, lambda found: [found[0]])


def queries(path, pairs_for):
    packed, pairs = gp.read(path), pairs_for(path)
    yield Side("graphplan", lambda: [gp.solve(packed, start=s, goal=t) for s, t in pairs], costs)
    yield from peers(packed, [tuple(map(packed.number, pair)) for pair in pairs])


def road_queries(path):
    known = json.loads(path.with_name("expected.json").read_text())[path.name]
    return [(query["source"], query["target"]) for query in known["queries"]]


def map_queries(path):
    """Scenarios spread evenly from the shortest to the longest. They give x, the column, first."""
    lines = path.with_suffix(".map.scen").read_text().strip().splitlines()[1:]
    chosen = [lines[place] for place in np.linspace(0, len(lines) - 1, QUERIES).astype(int)]
    ends = [map(int, line.split()[4:8]) for line in chosen]
    return [((y, x), (goal_y, goal_x)) for x, y, goal_x, goal_y in ends]


def peers(packed, pairs):
    """The peers only find the costs, which is their quickest way. graphplan also names the path."""
    from scipy.sparse.csgraph import dijkstra

    matrix = as_matrix(packed)
    yield Side("SciPy", lambda: [dijkstra(matrix, indices=s)[goal] for s, goal in pairs], list)

    import rustworkx

    graph = rustworkx.PyDiGraph()
    graph.add_nodes_from(range(packed.state_count))
    columns = owners(packed.choice_start).tolist(), packed.target.tolist(), packed.cost.tolist()
    graph.add_edges_from(list(zip(*columns, strict=True)))
    lengths = rustworkx.digraph_dijkstra_shortest_path_lengths
    yield Side(
        "rustworkx",
        lambda: [lengths(graph, start, float, goal) for start, goal in pairs],
        lambda found: [min(costs.values(), default=math.inf) for costs in found],
    )


def puzzle():
    problem = gp.SlidingPuzzle()
    yield Side("graphplan", lambda: gp.a_star(problem), lambda plan: plan.cost)

    import nographs

    slides = [
        [p for p in range(9) if abs(p // 3 - b // 3) + abs(p % 3 - b % 3) == 1] for b in range(9)
    ]

    def next_edges(state, _):
        blank = state.index(0)
        for place in slides[blank]:
            board = list(state)
            board[blank], board[place] = board[place], 0
            yield tuple(board), 1.0

    yield Side("nographs", partial(by_nographs, nographs, problem, next_edges), int)


class Puzzle:
    """The 8-puzzle as a student writes it."""

    starting, destination = (8, 6, 7, 2, 5, 4, 3, 0, 1), (1, 2, 3, 4, 5, 6, 7, 8, 0)
    offsets = MappingProxyType({"up": -3, "down": 3, "left": -1, "right": 1})

    def actions_from_state(self, state):
        row, col = divmod(state.index(0), 3)
        allowed = row > 0, row < 2, col > 0, col < 2
        return {name for name, is_allowed in zip(self.offsets, allowed, strict=True) if is_allowed}

    def outcome_from_state_and_action(self, state, action):
        board, blank = list(state), state.index(0)
        place = blank + self.offsets[action]
        board[blank], board[place] = board[place], 0
        return tuple(board), 1

    def is_end_state(self, state):
        return state == self.destination

    def heuristic(self, state):
        tiles = ((divmod(place, 3), divmod(t - 1, 3)) for place, t in enumerate(state) if t)
        return sum(abs(row - r) + abs(col - c) for (row, col), (r, c) in tiles)


def own_puzzle():
    problem = Puzzle()
    yield Side("graphplan", lambda: gp.a_star(problem), lambda plan: plan.cost)

    import nographs

    def next_edges(state, _):
        for action in problem.actions_from_state(state):
            yield problem.outcome_from_state_and_action(state, action)

    yield Side("nographs", partial(by_nographs, nographs, problem, next_edges), int)


def by_nographs(nographs, problem, next_edges):
    traversal = nographs.TraversalAStar(next_edges)
    traversal.start_from(problem.heuristic, problem.starting, build_paths=True)
    return len(traversal.paths[traversal.go_to(problem.destination)]) - 1


def costs(plans):
    return [plan.cost for plan in plans]
