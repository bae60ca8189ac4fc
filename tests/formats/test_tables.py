"""Workbooks, DataFrames, matrices and large files, and tables that only look like edge lists."""

import io
import random
from fractions import Fraction

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphplan as gp
from graphplan.formats import delimited
from tests.support import contents

ROADS = pd.DataFrame({"from": ["a", "b", "a"], "to": ["b", "c", "c"], "km": [1.5, 1200, 9000]})
EDGES = [("a", "b", 1.5), ("a", "c", 9000), ("b", "c", 1200)]
SQUARE = pd.DataFrame([[0, 1.5, 9000], [0, 0, 1200], [0, 0, 0]], list("abc"), list("abc"))


def costs(model):
    return sorted(gp.to_graph(model).edges(data="cost"))


def workbook(engine="openpyxl", **sheets):
    file = io.BytesIO()
    with pd.ExcelWriter(file, engine=engine) as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, startrow=2, index=frame is SQUARE)
    return file.getvalue()


@pytest.mark.parametrize(("name", "engine"), [("a.xlsx", "openpyxl"), ("a.ods", "odf")])
def test_a_workbook_is_read_from_its_one_table(read, name, engine):
    notes = pd.DataFrame({"Notes": ["from a map"]})
    assert costs(read(name, workbook(engine, notes=notes, roads=ROADS))) == EDGES
    assert costs(read(name, workbook(engine, matrix=SQUARE))) == EDGES


def test_one_of_several_tables_must_be_chosen(read, refusal):
    data = workbook(old=ROADS[:1], new=ROADS)
    assert "sheet='old'" in refusal("a.xlsx", data)
    assert "The sheets are 'old', 'new'" in refusal("a.xlsx", data, sheet="newer")
    assert costs(read("a.xlsx", data, sheet="new")) == costs(read("a.xlsx", data, sheet=1)) == EDGES


@pytest.mark.parametrize("cell", [pd.Timestamp("2024-03-01"), "#DIV/0!", True])
def test_a_cell_that_a_workbook_has_spoilt_is_pointed_at(refusal, cell):
    data = workbook(roads=ROADS.assign(km=[7, cell, 3]))
    assert "line 5, column 3" in refusal("a.xlsx", data)


@pytest.mark.parametrize(
    "frame",
    [
        ROADS,
        ROADS.set_index(["from", "to"]),
        ROADS.convert_dtypes(),
        ROADS.astype({"from": "category", "km": str}).reindex([0, 7, 1, 2]),
        pd.DataFrame(EDGES),
        SQUARE,
        SQUARE.replace(0, np.nan).iloc[::-1].rename_axis("from"),
        SQUARE.replace(0, np.inf).reset_index(),
    ],
)
def test_a_frame_is_read_as_its_file_would_be(frame):
    assert costs(gp.read(frame)) == EDGES


def test_a_frame_keeps_its_own_names_and_numbers():
    frame = pd.DataFrame({"u": [(0, 1), "3"], "v": ["3", "007"], "cost": [Fraction(1, 3)] * 2})
    assert list(gp.read(frame[1:]).states) == ["3", "007"]
    mixed = pd.read_csv(io.StringIO("u,v,cost\n1,2,1\n2,home,1\n"))
    assert gp.solve(gp.read(mixed), start=1, goal="home").cost == 2
    with pytest.raises(gp.InvalidModelError, match="row 'y': 'km' is empty"):
        gp.read(ROADS.assign(km=[1, None, 2]).set_axis(list("xyz")))


def test_a_function_may_weigh_each_row():
    model = gp.read(ROADS, weight=lambda u, v, row: None if v == "b" else row["km"] / 2)
    assert gp.solve(model, start="a", goal="c").cost == 4500


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (",a,b,c\na,0,1.5,9000\nb,,0,1200\nc,-,inf,0\n", {}),
        ("Distances\nfrom\\to;A;B;C\nc\nb;;;1200\na;;1,5;9000\n", {}),
        ('"a" "b" "c"\n"a" 0 1.5 9000\n"b" 0 0 1200\n"c" 0 0 0\n', {}),
        ("   a   b    c\na  0  1.5 9000\nb  0   0  1200\nc  0   0    0\n", {}),
        ("a,b,c\n0,1.5,9000\n0,0,1200\n0,0,0\n", {"format": "matrix"}),
    ],
)
def test_a_matrix_with_names(read, text, options):
    assert costs(read("a.csv", text, **options)) == EDGES


def test_a_large_matrix_is_networkxs(read):
    matrix = np.random.default_rng(0).integers(0, 4, (60, 60))
    graph = nx.from_numpy_array(matrix, create_using=nx.DiGraph)
    expected, frame = sorted(graph.edges(data="weight")), pd.DataFrame(matrix)
    assert costs(read("a.csv", frame.to_csv())) == costs(gp.read(frame)) == expected
    bare = frame.to_csv(index=False, header=False, sep=" ")
    assert costs(read("a.txt", bare, format="matrix")) == expected


def test_a_matrix_is_a_chain_unless_it_is_called_a_search(read):
    text = ",dry,wet\ndry,3/4,1/4\nwet,0.5,0.5\n"
    assert gp.to_graph(read("a.csv", text))["dry"]["wet"]["go"]["probability"] == 0.25
    assert gp.solve(read("a.csv", text, start="dry", goal="wet", kind="search")).cost == 0.25


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0 2 9\n7 0 3\n1 4 0\n", "format='matrix'"),
        ("0,1,2\n0,2,9\n7,0,3\n1,4,0\n", "format='matrix'"),
        ("".join(f"{'0.2;' * 5}\n" for _ in range(5)), "format='matrix'"),
        ("0,1,1,1\n1,0,1,1\n1,1,0,1\n1,1,1,0\n", "format='matrix'"),
        (",a,b,c\na,0,1,2\nb,1,0,2\nd,1,2,0\n", "line 4, column 1"),
        (",1,5\n1,,2\n5,2,\n", "format='matrix'"),
        ("-,7,5,4\n7,-,2,1\n5,2,-,1\n4,1,1,-\n", "format='matrix'"),
        ('from,to,cost,note\nA,B,1,"fast\nB,C,2\nC,D,3,slow"\n', "line 2, column 4: the quote"),
        ("s,a,next,Pij,km\nx,go,y,0.5,1\nx,go,z,0.5,1\ny,go,z,,1\ny,b,z,,1\n", "'Pij' sums to 1"),
        ("0,1,2\na,b,1\nb,c,2\n", "pandas"),
        ("3 2 3\n0 0 1 0.5\n0 0 2 0.5\n1 0 2 1\n", "format='prism'"),
        ("3 3\n1 2 2\n2 3 3\n", "counts 3 edges, but there are 2"),
        ("4 3 1\n1 2 2\n2 3 3\n3 4 1\n", "may count the nodes and edges"),
        ("4 4 3\n1 2 2\n2 3 3\n3 4 1\n", "may count the nodes and edges"),
        ("from,to,cost\n1,2,1,5\n2,3,2,5\n", "lies outside"),
        ("from,to,cost,note\nA,B,1,5,\nB,C,2,\n", "one number or two"),
        ('from,to,cost\nA,B,1\n",C,2\n",D,3\n', "line 3, column 1: the quote"),
        ('from,to,cost\nA,B,1\n"""",C,2\n', "ditto"),
        ("from,to,cost\n# 1,A,1\n# 2,A,1\nA,# 1,3\n", "line 3, column 1: this may be a comment"),
        ("from,to,cost\nA,#N/A,1\n", "formula's error"),
        ("from,to,cost\n1,2,1\n2,NaN,1\n", "missing value"),
        ("from,to,cost\n1.00E+03,2,1\n", "rounded"),
        ("from,to,weight,Afstand\na,b,1.0,5\n", "weight='Afstand'"),
        ("from,to,share,km\na,b,30%,1\na,c,70%,2\n", "'share' sums to 1"),
        ("s,a,next,pct,r\nx,go,y,30,1\nx,go,z,70,2\n", "'pct' sums to 100"),
        ("s,a,next,weight\nx,go,y,0.3\nx,go,z,0.7\n", "'weight' sums to 1"),
        ("from,to,p,utility\na,b,1,5\n", "reward="),
        ("a\tb\t1.200\nb\tc\t140\n", "decimal="),
        ("a\tb\t1.234\nb\tc\t140\n", "decimal="),
    ],
)
def test_what_may_be_something_else_is_refused(refusal, text, message):
    assert message in refusal("a.csv", text)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "# edges from one town to another\na b 1.5\nb\tc 1200 \na c 9000\n"),
        ("a.txt", "3\na,b,1.5\nb,c,1200\na,c,9000\n"),
        ("a.edges", "# km from to\n1.5 a b\n1200 b c\n9000 a c\n"),
        ("a.edges", "# km,from,to\n1.5 a b\n1200 b c\n9000 a c\n"),
        ("a.csv", "# to,from,km\nb,a,1.5\nc,b,1200\nc,a,9000\n"),
        ("a.csv", '"from","to","km"\n"1","a","b",1.5\n"2","b","c",1200\n"3","a","c",9000\n'),
        ("a.tsv", "from\tto\tkm\n1\ta\tb\t1.5\n2\tb\tc\t1200\n3\ta\tc\t9000\n"),
        ("a.csv", 'from,to,km,note\na,b,1.5,"steep,\nnarrow"\nb,c,1200\na,c,9000,toll\n'),
        (
            "a.txt",
            "a b {'weight': np.float64(1.5)}\nb c {'weight': 1200, 'm': 'A'}\na c {'weight': 9e3}",
        ),
    ],
)
def test_edge_lists_from_other_programs(read, name, text):
    assert costs(read(name, text)) == EDGES


def test_a_column_that_sums_to_one_is_ignored_only_on_request(read, refusal):
    text = "Van,move,to,share,km\na,go,b,0.3,1\na,go,c,0.7,2\n"
    assert "columns='state=Van,cost=km'" in refusal("a.csv", text, columns="from=Van", weight="km")
    assert costs(read("a.csv", text, columns="state=Van,cost=km")) == [("a", "b", 1), ("a", "c", 2)]


def test_an_unlabelled_square_frame_that_may_hold_edges_is_refused():
    frame = pd.DataFrame([(1, 2, 7), (2, 3, 4), (1, 3, 9)])
    with pytest.raises(gp.InvalidModelError, match="format='matrix'"):
        gp.pack(frame)
    assert gp.read(frame, format="matrix").edge_count == 9
    assert gp.read(frame, columns="from,to,cost").edge_count == 3


def test_a_way_back_is_added_only_where_it_is_not_listed(read):
    text = "u,v,oneway,time\n1,2,no,60\n2,1,no,10\n2,3,no,5\n3,2,yes,9\n"
    assert costs(read("a.csv", text)) == [(1, 2, 60), (2, 1, 10), (2, 3, 5), (3, 2, 5), (3, 2, 9)]


def test_a_formatted_id_is_its_number(read):
    assert list(read("a.csv", "u;v;w\n1\xa0001;\uff11\uff12;1\n").states) == [12, 1001]


def outcome(read, text):
    try:
        return contents(read("a.csv", text))
    except gp.InvalidModelError as error:
        return str(error)


def test_the_numbers_that_pandas_makes_give_what_their_text_does(read, monkeypatch):
    monkeypatch.setattr("graphplan.formats.sheets.HEAD_ROWS", 4)
    draw, typed, below = random.Random(0), [], delimited.TextSheet.below

    def with_types(*arguments):
        frame = below(*arguments)
        typed.append(frame[2].dtype != object)
        return frame

    def as_text(sheet, header, *_):
        return sheet._parsed(sheet._text_from(header.row + 1), header, list(range(9)), ".")

    odd = [
        *'"',
        "",
        "007",
        "+7",
        "7.0",
        "1.10",
        "1.200",
        "2,5",
        "1/3",
        "inf",
        "nan",
        "x",
        " 3",
        "# x",
        str(10**18 + 1),
    ]
    for _ in range(150):
        gap, prefix, scale = draw.choice(",;\t "), draw.choice(["", "n"]), draw.choice([1, 0.25])
        rows = [["from", "to", "cost", "note"]]
        rows += ([f"{prefix}{k}", f"{prefix}{k + 7}", str(scale * k), "ok"] for k in range(1, 9))
        for _ in range(draw.randint(0, 2)):
            draw.choice(rows[5:])[draw.randrange(4)] = draw.choice(odd)
        rows.insert(6, draw.choice([[], [], [], [], rows[0], rows[5][:3], [""] * 4]))
        text = "".join(gap.join(row) + "\n" for row in rows)
        found = []
        for parse in (with_types, as_text):
            monkeypatch.setattr(delimited.TextSheet, "below", parse)
            found.append(outcome(read, text))
        assert found[0] == found[1], text
    assert sum(typed) > 30


def test_every_digit_of_a_large_file_is_kept(read):
    numbers = np.random.default_rng(0).random(25_000) * 100
    text = "u,v,w\n" + "".join(f"{k},0,{n}\n" for k, n in enumerate(numbers.tolist()))
    assert len(text) > 500_000
    assert read("a.csv", text).cost.tolist() == numbers.tolist()


def test_a_row_too_many_is_not_taken_for_a_matrixs_names(read, refusal):
    assert "3 rows" in refusal("a.csv", "7,5\n0,1\n1,0\n", format="matrix")
    assert list(read("a.csv", "1,2\n0,3\n1,0\n", format="matrix").states) == [1, 2]
