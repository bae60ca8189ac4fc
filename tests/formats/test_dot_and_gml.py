"""DOT beside Graphviz's own parser, and GML as each program saves it."""

import random
import time

import networkx as nx
import pygraphviz
import pytest

import graphplan as gp


def costs(graph):
    return sorted(graph.edges(data="cost"))


def random_statements(rng, arrow, depth=0):
    def name():
        return rng.choice(["a", "B_1", "-2.5", '"c d"', '"c" + " d"', r'"\"q"', "é", "<h>", "a:n"])

    def group():
        if depth < 2 and rng.random() < 0.25:
            head = rng.choice(["", "subgraph", "subgraph s", "SubGraph t"])
            return f"{head} {{ {random_statements(rng, arrow, depth + 1)} }}"
        return rng.choice([name(), name(), f"{name()}, {name()}"])

    def statement():
        cost = rng.randint(1, 99)
        chain = f" {arrow} ".join(group() for _ in range(rng.randint(2, 3)))
        kinds = [f"edge [cost={cost}]", f"node [h={cost}]", f"{name()} [h={cost}]", "rankdir=LR"]
        return rng.choice([*kinds, chain, chain, f'{chain} [color=red; cost="{cost}"][x=y,]'])

    ends = [";", "; // a -> z }\n", "; /* { */", ";\n# 3\n"]
    return "".join(statement() + rng.choice(ends) for _ in range(rng.randint(0, 4)))


@pytest.mark.parametrize("kind", ["digraph", "graph", "strict digraph", "strict graph"])
def test_dot_is_read_as_graphviz_reads_it(read, kind):
    rng, is_directed = random.Random(kind), "di" in kind
    for _ in range(60):
        body = random_statements(rng, "->" if is_directed else "--")
        text = f"{kind} g {{ edge [cost=1]; node [h=0]; {body} }}"
        ours, theirs = read("g.dot", text), pygraphviz.AGraph(string=text)
        assert list(ours.nodes(data="h")) == [(n, float(n.attr["h"])) for n in theirs.nodes()], text
        edges = [(*edge, float(edge.attr["cost"])) for edge in theirs.edges()]
        expected = nx.MultiDiGraph() if is_directed else nx.MultiGraph()
        expected.add_nodes_from(ours)
        expected.add_weighted_edges_from(edges, "cost")
        assert costs(ours) == costs(expected), text
        if is_directed:  # Searches break ties by this order.
            assert list(ours.edges()) == list(expected.edges()), text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("digraph { a -> b }\n b -> c }", "line 2, column 2: the graph has ended"),
        ("digraph { subgraph { a -> b }}} a -> c }", "column 31: the graph has ended"),
        ("digraph { a -> b; b -- c }", "column 21: this is not valid DOT: expected '->'"),
        ("digraph { a -> b [label=] }", "expected a name, but found ']'"),
        ('digraph { a -> "b }', "column 16"),
        ("digraph { a -> b; /* c -> d }", "column 19"),
        ("digraph { a -> b;", "truncated"),
        ("", "truncated"),
    ],
)
def test_dot_is_never_read_in_part(refusal, text, message):
    assert message in refusal("g.dot", text)


def test_a_long_chain_is_read_to_its_end(read):
    chain = " -> ".join(f"a{k}" for k in range(3000))
    assert read("g.dot", f"digraph {{ x -> y; {chain}; p -> q }}").size() == 3001


@pytest.mark.parametrize("size", [2_000, 30_000])
def test_joining_two_large_groups_is_refused_before_any_edge_is_made(refusal, size):
    tails, heads = (" ".join(f"{side}{k}" for k in range(size)) for side in "ab")
    text, started = f"digraph {{ {{{tails}}} -> {{{heads}}} }}", time.process_time()
    assert "1,000,000 edges" in refusal("g.dot", text, gp.LimitError)
    assert time.process_time() - started < 3


@pytest.mark.parametrize(
    ("name", "text"), [("g.dot", "graph " + "{" * 500), ("g.gml", "a [" * 500)]
)
def test_deep_nesting_is_refused(refusal, name, text):
    assert "nested" in refusal(name, text, gp.LimitError)


def test_names_in_dot_stay_as_they_are(read):
    text = (
        'digraph { charset=latin1; "%a" -> München [label=2e-05] }\n// graph { }\n/* } graph { */'
    )
    assert costs(read("g.dot", text.encode("latin1"), encoding="latin1")) == [
        ("%a", "München", 2e-5)
    ]
    assert costs(read("g.dot", text)) == [("%a", "München", 2e-5)]


def gml(*edges, head="", directed=1):
    nodes = " ".join(f'node [ id {k} label "{name}" ]' for k, name in enumerate("ABC"))
    listed = " ".join(f"edge [ source {u} target {v} {rest} ]" for u, v, rest in edges)
    return f"{head}\ngraph [ directed {directed} {nodes} {listed} ]"


@pytest.mark.parametrize(
    ("name", "text", "other"),
    [
        ("g.dot", "graph { edge [len=3]; A -- B [label=66] }", "len"),
        ("g.dot", "graph { A -- B [label=66, km=3] }", "km"),
        ("g.gml", gml((0, 1, 'label "66" value 3.0')), "value"),
    ],
)
def test_labels_that_disagree_with_other_numbers_need_a_choice(read, refusal, name, text, other):
    assert f"weight='label' or weight='{other}'" in refusal(name, text)
    assert costs(read(name, text, weight="label")) == [("A", "B", 66)]
    assert costs(read(name, text, weight=other)) == [("A", "B", 3)]


@pytest.mark.parametrize("number", ["2e-05", "2E+3", "1e2", "-1.5e-3", ".5", "+7", "INF", "Inf"])
def test_gml_numbers(read, number):
    text = gml((0, 1, f"weight {number}"), head='Creator "my graph [v2]" # graph [')
    assert costs(read("g.gml", text)) == [("A", "B", float(number))]


@pytest.mark.parametrize("directed", [0, 1])
def test_gephi_gives_each_edge_its_direction(read, directed):
    text = gml((1, 0, "value 3 directed 1"), (2, 1, "value 4 directed 0"), directed=directed)
    expected = [("B", "A", 3), ("B", "C", 4), ("C", "B", 4)]
    assert costs(read("g.gml", text, weight="value")) == expected


def test_yeds_edges_go_as_they_are_drawn(read):
    line, arrow = 'label "4" graphics [ fill "#000000" ]', 'label "3" graphics [ {}Arrow "delta" ]'
    text = gml((0, 1, arrow.format("target")), (2, 1, line), (0, 2, arrow.format("source")))
    assert costs(read("g.gml", text)) == [
        ("A", "B", 3),
        ("B", "C", 4),
        ("C", "A", 3),
        ("C", "B", 4),
    ]
    assert not read("g.gml", gml((2, 1, line), head='Creator "yFiles"')).is_directed()
    assert read("g.gml", gml((2, 1, line), head='Creator "Cytoscape"')).is_directed()


def test_gml_keeps_what_networkx_wrote(read):
    graph = nx.MultiDiGraph(name="roads")
    graph.add_node('Iași & "co"', pos=[1.5, 2], tags=["x"], more={"depth": 3})
    graph.add_edge('Iași & "co"', "b", "ferry", cost=1e-20)
    found = read("g.gml", "\n".join(nx.generate_gml(graph)))
    assert list(found.edges(keys=True, data=True)) == list(graph.edges(keys=True, data=True))
    assert found.nodes['Iași & "co"'].items() >= graph.nodes['Iași & "co"'].items()
    assert found.graph == graph.graph


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (gml((0, 1, "weight 2 5")), "expected a key, but found '5'"),
        (gml((0, 1, "weight 2,5")), "not a number"),
        (gml((0, 7, "")), "7 is not one of the nodes"),
        (gml() + " edge [ source 0 target 1 ] ]", "expected a key, but found ']'"),
        (gml() + gml(), "there are 2"),
        (gml()[:-1], "truncated"),
        ("graph [ node 1 ]", "expected '['"),
    ],
)
def test_faulty_gml_is_refused(refusal, text, message):
    assert message in refusal("g.gml", text)
