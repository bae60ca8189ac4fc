import csv
import enum
import json
import math
import random
from fractions import Fraction
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import graphplan as gp
from graphplan.formats.names import plain_name, read_name, write_name
from tests.support import built_in, contents

VERSION_1 = Path(__file__).parent / "files"
NAMES = [
    *(0, -3, 2.5, 10**30, 1e-7, (), (1,), (0, -1), ((1, "a"), "b,c"), ("é", 0.5, None)),
    *("", " ", "3", "-3", "007", "1.0", "(0, 1)", "0,1", "'", "'3", "''=", "=1+1", "@x", "+", "#1"),
    *(
        "# x",
        "a,b",
        "a;b",
        'say "hi"',
        '"',
        "a\nb",
        "\r",
        "\0",
        "<&>",
        "é",
        "e\u0301",
        "辅",
        "\ud800",
    ),
    *("state", "next_state", "nan", "True", "None", "done", "('a')", "\ufeffx", "\t=1"),
]
STORED_ONLY = [True, math.inf, Fraction(1, 3), b"\xff", frozenset({1, (2, "a")}), (frozenset(),)]


def random_model(draw, names):
    """A search problem or an MDP, with dead ends, lone states and parallel edges."""
    states, graph = draw.sample(names, draw.randint(1, 6)), nx.MultiDiGraph()
    start, is_mdp = draw.choice([None, *states]), draw.random() < 0.5
    for state in states:
        actions = draw.sample(names, draw.randint(0, 3))
        is_end = not actions if is_mdp else draw.random() < 0.3
        graph.add_node(state, start=state == start, end=is_end, x=draw.random(), y=-1e300)
        for action in actions:
            count = draw.randint(1, 3) if is_mdp else 1
            for target in draw.choices(states, k=count):
                number = draw.choice([0, -3, 1.234, 1e-300, draw.gauss(0, 1e6)])
                numbers = {"cost": draw.choice([number, math.inf])}
                if is_mdp:
                    numbers = {"probability": 1 / count, "reward": number}
                graph.add_edge(state, target, action=action, **numbers)
    return gp.pack(graph)


def without_looks(nodes, edges, _):
    return {state: (data["start"], data["end"]) for state, data in nodes.items()}, edges


@pytest.mark.parametrize("suffix", ["json", "graphml", "csv", "tsv"])
def test_any_model_comes_back(tmp_path, suffix):
    draw, path = random.Random(suffix), tmp_path / f"model.{suffix}"
    for _ in range(60):
        model = random_model(draw, NAMES + STORED_ONLY * (suffix == "json"))
        gp.write(model, path)
        before, after = contents(model), contents(gp.read(path))
        if suffix in ("csv", "tsv"):
            before, after = without_looks(*before), without_looks(*after)
        assert after == before
        assert sorted(map(repr, after[0])) == sorted(map(repr, before[0]))


def test_any_text_is_spelt_so_that_it_comes_back():
    draw = random.Random(0)
    for _ in range(5000):
        text = "".join(draw.choices("'''()\"\\ ,.-−=#01e\u0301\t", k=draw.randint(0, 6)))
        assert read_name(write_name(text)) == text == read_name(plain_name(text))
        assert not write_name(text).startswith(("=", "-", "\t"))


@pytest.mark.parametrize("suffix", ["json", "graphml", "json.gz", "graphml.xz", "JSON.BZ2"])
@pytest.mark.parametrize("name", ["tram", "isle", "isle-mdp", "gridworld", "romania"])
def test_a_built_in_comes_back_with_its_looks(tmp_path, name, suffix):
    gp.write(built_in(name), tmp_path / f"model.{suffix}")
    assert contents(gp.read(tmp_path / f"model.{suffix}")) == contents(built_in(name))


def test_version_1_files_open_for_ever():
    roads = gp.read(VERSION_1 / "search_v1.json")
    names = [(0, 0), (0, 1), "3", frozenset({1, 2}), Fraction(1, 3), b"\xff", math.inf]
    assert list(roads.states) == names
    assert list(gp.solve(roads)) == [3.5, names[:3], ["E", ("ride", 2)]]
    assert roads.cost.tolist() == [1, math.inf, 2.5]
    nodes = gp.to_graph(roads).nodes
    assert nodes[0, 1] == {"start": False, "end": False, "x": 1, "y": 0, "terrain": "swamp"}
    assert nodes["3"] == {"start": False, "end": True, "x": 2.5, "y": -1, "label": "home"}
    assert gp.solve(gp.read(VERSION_1 / "mdp_v1.json"), exact=True).values == {"in": 13, "out": 0}


def test_json_keeps_exact_numbers_and_plain_forms_of_names(tmp_path):
    class Move(enum.StrEnum):
        GO = "go"

    odd = Fraction(10**20 + 1, 3 * 10**20)
    gp.write({np.int64(1): {Move.GO: {1: (odd, 1), 2: (1 - odd, 1)}}, 2: {}}, tmp_path / "a.json")
    solution = gp.solve(gp.read(tmp_path / "a.json"), exact=True)
    assert (solution.policy, solution.values[1]) == ({1: "go"}, 1 / (1 - odd))


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("version", 3, "line 3, column 13: the format version is 3"),
        ("kind", "graph", "'kind' must be"),
        ("states", ["a", "a"], "repeated"),
        ("states", [{"eval": "1"}], "expected a name"),
        ("start", -1, "'start' must be"),
        ("target", [0, 1], "a list of 3 items"),
        ("target", [0, 1, 7], "'target' has 7"),
        ("source", [0, 0, True], "'source' has True"),
        ("cost", [1, "2", 3], "expected a number"),
        ("cost", None, "'cost' must be a list"),
        ("terrain", [[0], [0, 0]], "one length"),
        ("terrain", [[9]], "a row of numbers"),
        ("positions", [[1]] * 7, "[x, y]"),
        ("hints", [[99, {}]], "hints"),
    ],
)
def test_a_damaged_stored_form_is_pointed_at(refusal, key, value, message):
    data = json.loads((VERSION_1 / "search_v1.json").read_text()) | {key: value}
    assert message in refusal("a.json", json.dumps(data, indent=1))


def test_networkx_reads_our_graphml(tmp_path):
    gp.write(built_in("isle"), tmp_path / "isle.graphml")
    graph = nx.read_graphml(tmp_path / "isle.graphml")
    assert nx.shortest_path_length(graph, "(0, 0)", "(2, 3)", weight="cost") == 24
    assert graph.nodes["(2, 3)"] == {"start": False, "end": True, "x": 3, "y": -2}


def cells(path):
    return list(csv.reader(path.read_text("utf-8-sig").splitlines()))


def test_a_spreadsheet_sees_text_as_text_and_numbers_as_numbers(tmp_path):
    model, path = {"=1+1": {"@é": {-3: (1, -3)}}, -3: {}}, tmp_path / "a.csv"
    gp.write(model, path)
    assert cells(path)[1:] == [["'=1+1", "'@é", "-3", "1.0", "-3.0"]]
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    gp.write(gp.solve(model), path)
    assert cells(path) == [
        ["state", "action", "value"],
        ["'=1+1", "'@é", "-3.0"],
        ["-3", "", "0.0"],
    ]
    gp.write(gp.simulate(model, gp.solve(model), start="=1+1"), path)
    assert cells(path)[1][0] == "'=1+1"


def test_plans_and_schedules_have_a_row_for_each_step(tmp_path):
    path = tmp_path / "a.csv"
    gp.write(gp.solve(gp.MagicTramProblem(3, 7)), path)
    assert cells(path)[1:] == [["3", "tram", "0.0"], ["6", "walk", "2.0"], ["7", "", "3.0"]]
    gp.write(gp.backward_induction(built_in("game"), 2), path)
    rows = [(step, action, float(value)) for step, state, action, value in cells(path)[1::2]]
    assert rows == [("1", "stay", pytest.approx(11)), ("2", "quit", 10)]


def test_results_are_strict_json(tmp_path):
    def data(result):
        gp.write(result, tmp_path / "a.json")
        return json.loads((tmp_path / "a.json").read_text(), parse_constant=pytest.fail)

    plan = data(gp.solve(built_in("isle")))
    assert (plan["cost"], plan["states"][-1], plan["actions"][-1]) == (24, [2, 3], "E")
    endless = data(gp.solve({1: {"a": {1: (1, 1)}}, "1": {}}))
    assert (endless["policy"], endless["values"]) == ({"1": "a"}, {"1": "inf", "'1'": 0})
    ambiguous = data(gp.solve({1: {}, "1": {"a": {1: (1, 1)}}}))
    assert ambiguous["policy"] == {"'1'": "a"}
    assert data(gp.compare(built_in("tram")))["optimum"] == 6


class Opaque:
    def __str__(self):
        return "same"


@pytest.mark.parametrize(
    ("model", "name", "message"),
    [
        ({Opaque(): {}}, "a.json", "only your own code"),
        ({Opaque(): {}, Opaque(): {}}, "a.csv", "both be written as 'same'"),
        ({Opaque(): {}, "same": {}}, "a.graphml", "both be written as 'same'"),
        ({"a": {"x": {"a": (0.5, 0)}}}, "a.json", "sum to 1"),
        ({"a": {}}, "a.drn", ".json, .graphml, .csv, .tsv"),
        (gp.Plan(0, [1], [], [0]), "a.graphml", ".json, .csv, .tsv"),
    ],
)
def test_a_refusal_leaves_the_old_file_whole(tmp_path, model, name, message):
    (tmp_path / name).write_text("old")
    with pytest.raises(gp.InvalidModelError, match=message):
        gp.write(model, tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


BIG = 10**18
DETOUR = [(1, 2, BIG), (2, 3, 1), (1, 3, BIG + 50)]


@pytest.mark.parametrize("suffix", ["json", "csv", "graphml"])
def test_numbers_that_a_float_would_change_come_back(tmp_path, suffix):
    path, rare = tmp_path / f"a.{suffix}", Fraction(123456789, 987654321001)
    gp.write(DETOUR, path)
    assert gp.solve(gp.read(path, start=1, goal=3)).cost == BIG + 1
    gp.write({"in": {"go": {"in": (1 - rare, 1), "out": (rare, 1)}}, "out": {}}, path)
    assert gp.solve(gp.read(path), exact=True).values["in"] == 1 / rare


@pytest.mark.parametrize(
    ("name", "head", "line", "tail"),
    [
        ("a.gr", "p sp 3 3\n", "a {} {} {}\n", ""),
        ("a.dot", "digraph {", "{} -> {} [cost={}]\n", "}"),
    ],
)
def test_long_integers_in_other_formats(read, name, head, line, tail):
    text = head + "".join(line.format(*edge) for edge in DETOUR) + tail
    assert gp.solve(read(name, text, start=1, goal=3)).cost == BIG + 1


@pytest.mark.parametrize("rare", ["0.123456789", "0.1234567890123456789012345"])
def test_a_typed_decimal_is_exact(read, rare):
    rest = "0." + str(10 ** (len(rare) - 2) - int(rare[2:]))
    table = f"s,a,next,p,r\nin,go,in,{rest},1\nin,go,out,{rare},1\n"
    mapping = f'{{"in": {{"go": {{"in": [{rest}, 1], "out": [{rare}, 1]}}}}, "out": {{}}}}'
    for model in (read("a.csv", table), read("a.json", mapping)):
        assert gp.solve(model, exact=True).values["in"] == 1 / Fraction(rare)


def test_a_goal_that_cannot_be_reached_is_still_a_goal_in_json(tmp_path):
    gp.write([("a", "b", 1)], tmp_path / "a.json", start="a", goals=[])
    assert gp.solve(gp.read(tmp_path / "a.json")).cost == math.inf
