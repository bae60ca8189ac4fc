"""Reading and writing every format, and DRN beside Storm's own reader."""

import json
import lzma
import re
from functools import partial
from math import isqrt
from pathlib import Path

import networkx as nx
import numpy as np
from benchmarks._mdp_peers import write_drn
from benchmarks.harness import Row, Side

import graphplan as gp
from graphplan.formats.model_checkers import read_header

MAP_HEADER = "type octile\nheight {0}\nwidth {0}\nmap\n"
DRN_FILES = {"consensus.4-K4": "finished", "wlan.3": "goal", "firewire.false-d36": "done"}
"""The largest of the public files, with the label of their goal."""


def rows(data):
    for suffix in ("csv", "json", "graphml"):
        size = 2_000 if suffix == "graphml" else 20_000
        for kind, make in (("roads", roads), ("MDP", random_mdp)):
            yield growing(f"read {kind}, .{suffix}", partial(written, make, suffix), size)
            yield growing(f"write {kind}, .{suffix}", partial(writing, make, suffix), size)
        if suffix != "graphml":
            yield growing(
                f"write a solution, .{suffix}", partial(writing, solution, suffix), 50_000
            )
            yield growing(f"read_policy, .{suffix}", partial(saved_policy, suffix), 50_000)
    for name, make in LARGE_TABLES.items():
        yield Row(f"read {name}, .csv", partial(beside_pandas, make), 1_200_000, "rows", 1 / 1.5)
    yield Row("read and solve 10 roads, .csv", small_table)
    yield growing("read roads, .csv with decimal commas", decimal_commas, 10_000)
    yield growing("read a nested mapping, .json", nested_mapping, 5_000)
    yield growing("read node-link, .json", node_link, 5_000)
    for suffix, write in FROM_OTHER_TOOLS.items():
        yield growing(f"read roads, .{suffix}", partial(from_another_tool, suffix, write), 2_000)
    yield growing("read a text grid", partial(grid, "isle.txt", "", ".~#"), 100_000)
    yield growing("read a Moving AI map", partial(grid, "city.map", MAP_HEADER, ".S@"), 100_000)
    yield growing("read DIMACS", dimacs, 50_000)
    yield Row("read DRN, random MDP", random_drn, 20_000, target=1, growth=True)
    yield Row("read DRN, no two rewards alike", measured_drn, 20_000, target=1, growth=True)
    for name, goal in DRN_FILES.items() if data else ():
        yield Row(
            f"read DRN, {name}", partial(drn, data / "drn" / f"{name}.drn.xz", goal), target=1
        )
    for form in ("quantecon", "mdptoolbox"):
        yield growing(f"to_arrays, {form}", partial(to_arrays, form), 50_000)
        yield growing(f"from_arrays, {form}", partial(from_arrays, form), 50_000)
    yield growing("from_gymnasium, FrozenLake", frozen_lake, 2_500)


def growing(name, setup, size):
    return Row(name, setup, size, growth=True)


def road_columns(size):
    """Three roads out of each place, of different lengths."""
    random = np.random.default_rng(0)
    source = np.repeat(np.arange(size), 3)
    lengths = random.uniform(1, 99, len(source)).round(2)
    return zip(source.tolist(), random.permutation(source).tolist(), lengths.tolist(), strict=True)


def road_graph(size):
    graph = nx.MultiDiGraph()
    graph.add_weighted_edges_from((f"n{u}", f"n{v}", cost) for u, v, cost in road_columns(size))
    return graph


def roads(size):
    return gp.pack(road_graph(size))


def random_mdp(size):
    return gp.pack(gp.RandomMDP(size, 2, 3))


def solution(size):
    return gp.solve(gp.MDPMagicTram(1, size, 0.2))


def reading(name, text=None, **options):
    if text is not None:
        Path(name).write_text(text)
    return Side("graphplan", partial(gp.read, name, **options))


def written(make, suffix, size):
    gp.write(make(size), f"model.{suffix}")
    yield reading(f"model.{suffix}")


def writing(make, suffix, size):
    yield Side("graphplan", partial(gp.write, make(size), f"out.{suffix}"))


def saved_policy(suffix, size):
    gp.write(solved := solution(size), path := f"policy.{suffix}")
    yield Side("graphplan", partial(gp.read_policy, path, solved.mdp))


def numbered_roads(rows):
    return dict(zip(("from", "to", "km"), zip(*road_columns(rows // 3), strict=True), strict=True))


def named_roads(rows):
    columns = numbered_roads(rows)
    return columns | {end: [f"n{k}" for k in columns[end]] for end in ("from", "to")}


def transitions(rows):
    random, state = np.random.default_rng(0), np.arange(rows) // 6
    return {
        "from": state,
        "action": np.where(np.arange(rows) % 6 < 3, "left", "right"),
        "to": random.permutation(state),
        "probability": random.dirichlet([1, 1, 1], rows // 3).ravel(),
        "reward": random.uniform(1, 99, rows).round(2),
    }


LARGE_TABLES = {"numbered roads": numbered_roads, "named roads": named_roads, "an MDP": transitions}


def beside_pandas(make, rows):
    import pandas as pd

    def read_and_number():
        frame = pd.read_csv("large.csv")
        if "action" in frame:
            pd.factorize(frame["action"])
        return pd.factorize(pd.concat([frame["from"], frame["to"]]))

    pd.DataFrame(make(rows)).to_csv("large.csv", index=False)
    yield Side("graphplan", partial(gp.read, "large.csv"), lambda model: model.state_count)
    yield Side("pandas", read_and_number, lambda found: len(found[1]))


def small_table():
    Path("few.csv").write_text("from,to,km\n" + "".join(f"{k},{k + 1},1\n" for k in range(10)))
    yield Side("graphplan", lambda: gp.solve(gp.read("few.csv", start=0, goal=10)))


def decimal_commas(size):
    lines = (f"n{u};n{v};{cost}\n".replace(".", ",") for u, v, cost in road_columns(size))
    yield reading("roads.csv", "from;to;km\n" + "".join(lines))


def nested_mapping(size):
    mapping = {}
    for state, target, edge in random_mdp(size).edges():
        outcomes = mapping.setdefault(state, {}).setdefault(edge["action"], {})
        outcomes[target] = edge["probability"], edge["reward"]
    yield reading("mapping.json", json.dumps(mapping))


def node_link(size):
    yield reading("graph.json", json.dumps(nx.node_link_data(road_graph(size), edges="edges")))


def write_dot(graph, path):
    lines = (f"{u} -> {v} [label={cost}];\n" for u, v, cost in graph.edges(data="weight"))
    Path(path).write_text("digraph {\n" + "".join(lines) + "}\n")


def write_workbook(graph, path):
    nx.to_pandas_edgelist(graph).to_excel(path, index=False)


FROM_OTHER_TOOLS = {
    "dot": write_dot,
    "gml": nx.write_gml,
    "gexf": nx.write_gexf,
    "xlsx": write_workbook,
    "ods": write_workbook,
}


def from_another_tool(suffix, write, size):
    write(road_graph(size), f"roads.{suffix}")
    yield reading(f"roads.{suffix}")


def grid(name, header, symbols, size):
    side = isqrt(size)
    cells = np.random.default_rng(0).choice(list(symbols), (side, side), p=(0.7, 0.2, 0.1))
    yield reading(name, header.format(side) + "\n".join(map("".join, cells)))


def dimacs(size):
    arcs = (f"a {u + 1} {v + 1} {round(100 * cost)}\n" for u, v, cost in road_columns(size))
    yield reading("roads.gr", f"p sp {size} {3 * size}\n" + "".join(arcs))


def random_drn(size):
    yield from beside_storm(write_drn(random_mdp(size), "model.drn"))


def measured_drn(size):
    random, path = np.random.default_rng(0), Path(write_drn(random_mdp(size), "model.drn"))
    path.write_text(re.sub(r"\[.*\]", lambda _: f"[{random.random()}]", path.read_text()))
    yield from beside_storm(str(path))


def drn(path, goal):
    text = lzma.decompress(path.read_bytes()).decode()
    Path("model.drn").write_text(text)
    yield from beside_storm("model.drn", goal=goal, reward=read_header(text).reward_models[0])


def beside_storm(path, **options):
    yield Side("graphplan", partial(gp.read, path, **options), lambda mdp: mdp.state_count)
    import stormpy

    yield Side("Storm", partial(stormpy.build_model_from_drn, path), lambda mdp: mdp.nr_states)


def to_arrays(form, size):
    yield Side("graphplan", partial(gp.to_arrays, random_mdp(size), form))


def from_arrays(form, size):
    yield Side("graphplan", partial(gp.from_arrays, *gp.to_arrays(random_mdp(size), form)))


def frozen_lake(size):
    from gymnasium.envs.toy_text.frozen_lake import FrozenLakeEnv, generate_random_map

    lake = FrozenLakeEnv(desc=generate_random_map(isqrt(size), seed=0))
    yield Side("graphplan", partial(gp.from_gymnasium, lake))
