import pytest

import graphplan as gp
from tests.support import contents

ROADS = "from,to,cost\nZürich,Genève,276.5\nGenève,São Paulo,9400.25\nZürich,Basel,-3\n"
EDGES = [("Genève", "São Paulo", 9400.25), ("Zürich", "Basel", -3), ("Zürich", "Genève", 276.5)]
GAME = "state,action,next_state,probability,reward\nin,stay,in,2/3,4\nin,stay,out,1/3,5\n"
GAME += "in,quit,out,100%,10\n"
HEADER, BODY = ROADS.split("\n", 1)


def costs(model):
    return sorted(gp.to_graph(model).edges(data="cost"))


SAVED = {
    "clean": ROADS,
    "semicolons and decimal commas": ROADS.replace(",", ";").replace(".", ","),
    "semicolons and points": ROADS.replace(",", ";"),
    "tabs and decimal commas": ROADS.replace(",", "\t").replace(".", ","),
    "bars": ROADS.replace(",", " | "),
    "byte-order mark": ROADS.encode("utf-8-sig"),
    "Unicode text": ROADS.replace(",", "\t").encode("utf-16"),
    "CRLF": ROADS.replace("\n", "\r\n"),
    "CR": ROADS.replace("\n", "\r"),
    "no last line end": ROADS.rstrip(),
    "padding": ROADS.replace(",", "  ,\t"),
    "padded quotes": "".join(f' "{line}" \n'.replace(",", '" , "') for line in ROADS.splitlines()),
    "letter case": f"Source Node,TARGET,Distance (km)\n{BODY}",
    "empty rows": "\n" + ROADS.replace("\n", "\n,,\n\n"),
    "title": f"Roads, from Zürich\nExported,2024\n\n{ROADS}",
    "Excel's hint": "sep=;\n" + ROADS.replace(",", ";"),
    "comments": f"# roads\n{ROADS}# Basel,Bern,97\n#end\n",
    "index and notes": "".join(
        f"{k or ''},{line},n/a\n" for k, line in enumerate(ROADS.splitlines())
    ),
    "empty last columns": ROADS.replace("\n", ",,\n"),
    "repeated header": ROADS.replace("Genève,São", f"{HEADER}\nGenève,São"),
    "no header": BODY,
    "no header, under a title": f"Roads\n{BODY}",
    "no header, with semicolons": BODY.replace(",", ";").replace(".", ","),
    "no header, with tabs as padding": BODY.replace(",", ",\t"),
    "thousands": ROADS.replace("9400.25", '"9,400.25"'),
    "minus sign and currency": ROADS.replace("-3", "−€3"),
    "pasted marks": ROADS.replace("Zürich", "\ufeffZürich\u200b", 1),
    "loose accent": ROADS.replace("Genève", "Gene\u0300ve", 1),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(read, way):
    assert costs(read("roads.csv", SAVED[way])) == EDGES


@pytest.mark.parametrize("encoding", ["cp1250", "cp1252", "cp1251", "cp932"])
def test_bytes_that_are_not_unicode_are_read_only_in_a_named_encoding(read, refusal, encoding):
    name = {"cp1250": "Łódź", "cp1252": "Genève", "cp1251": "Москва", "cp932": "東京"}[encoding]
    data = f"u,v,w\n{name},b,1\n".encode(encoding)
    assert encoding in refusal("a.csv", data)
    assert name in read("a.csv", data, encoding=encoding).states


@pytest.mark.parametrize(
    "header",
    [
        "idstatefrom,idaction,idstateto,probability,reward",
        '"State","Action","Next_State","Prob","Payoff"',
        "s,a,s',P(s'|s a),r",
        "",
    ],
)
def test_a_transition_table_is_the_game(read, header):
    solution = gp.solve(read("game.csv", header + GAME[GAME.index("\n") :]), exact=True)
    assert (solution.policy, solution.values) == ({"in": "stay"}, {"in": 13, "out": 0})


def test_repeated_rows_add_up_and_a_header_may_carry_the_percent_sign(read):
    text = "state,action,next,probability (%),reward\na,x,b,25,2\na,x,b,25,2\na,x,c,50,1\nc,,,,\n"
    expected = {"a": {"x": {"b": (0.5, 2), "c": (0.5, 1)}}, "b": {}, "c": {}}
    assert contents(read("a.csv", text)) == contents(expected)


def test_termination_belongs_to_the_row(read):
    text = "s,a,next,p,r,done\nx,go,done,1,1,TRUE\ny,go,done,1,1,FALSE\ndone,go,x,1,5,0\n"
    assert gp.solve(read("a.csv", text)).values == {"x": 1, "y": 7, "done": 6, "done_": 0}


def test_the_rows_of_a_goal_do_not_count(read):
    text = "x,go,win,0.5\nx,go,lose,0.5\nwin,exit,win,0\n"
    mdp = read("a.csv", text, columns="state,action,next,p", reward=-1, goal="win")
    assert gp.solve(mdp).values == {"x": -1, "win": 0, "lose": 0}


def test_probabilities_or_actions_may_be_left_out(read):
    chain = read("a.csv", "from,to,p\na,a,0.5\na,b,0.5\n", reward=-1)
    assert gp.solve(chain).values["a"] == pytest.approx(-2)
    assert gp.solve(read("a.csv", "from,to,reward\na,b,1\na,c,2\n")).policy == {"a": "c"}


def test_names_are_numbers_cells_or_text(read):
    model = read("a.csv", 'u,v,w\n2,"(0, 1)",1\n2.0,(3 0),1\n007,\'5,1\nNA,1.10,1\n')
    assert set(model.states) == {2, (0, 1), "(3 0)", "007", "5", "NA", "1.10"}
    assert list(read("a.csv", "10 2 1\n2 3 1\n").states) == [2, 3, 10]


@pytest.mark.parametrize(
    ("options", "cost"),
    [
        ({"weight": "km"}, 8),
        ({"weight": "Travel time"}, 2),
        ({"weight": None}, 1),
        ({"columns": {"cost": "km"}}, 8),
        ({"columns": {"km": "cost", "from": "state"}, "weight": None}, 1),
        ({"columns": "from,to,_,cost"}, 2),
        ({"columns": "from=to,to=from,cost=km"}, float("inf")),
        ({"columns": ["to", "from", "cost"], "undirected": True}, 8),
    ],
)
def test_options_choose_the_columns(read, options, cost):
    text = "from,to,km,travel_time\nA,B,5,1\nB,C,5,1\nA,C,8,9\n"
    assert gp.solve(read("a.csv", text, start="A", goal="C", **options)).cost == cost


@pytest.mark.parametrize(
    "columns",
    [
        {"from": "Von", "to": "Nach", "cost": "Weg"},
        {"Von": "source", "Nach": "target", "Weg": "weight"},
        "from,to,cost",
    ],
)
def test_columns_names_any_header(read, columns):
    assert costs(read("a.csv", f"Straßen\nVon,Nach,Weg\n{BODY}", columns=columns)) == EDGES


def test_a_column_that_is_named_like_another_role_can_be_chosen(read):
    assert costs(read("a.csv", "from,to,price,gain\na,b,1,2\n", weight="gain")) == [("a", "b", 2)]
    mdp = read("a.csv", "from,to,p,cost\na,b,1,2\n", reward="cost")
    assert gp.solve(mdp, minimize=True).values["a"] == 2


@pytest.mark.parametrize("cells", [("Type", "Undirected", "Directed"), ("one-way", "no", "yes")])
def test_a_column_can_say_which_edges_go_both_ways(read, cells):
    text = "Node A,Node B,{},2024\na,b,{},1\nb,c,{},2\n".format(*cells)
    assert costs(read("a.csv", text, weight="2024")) == [
        ("a", "b", 1),
        ("b", "a", 1),
        ("b", "c", 2),
    ]


def test_an_undirected_road_is_named_after_where_it_leads(read):
    for text in ("from,to,km\na,b,1\n", "from,action,to,km\na,,b,1\nb,x,c,1\n"):
        roads = read("a.csv", text, undirected=True)
        assert gp.solve(roads, start="b", goal="a").actions == ["a"]


@pytest.mark.parametrize(
    ("cells", "options", "numbers"),
    [
        (("1.200", "0,5"), {}, [1200, 0.5]),
        (("1.200", "0.5"), {}, [1.2, 0.5]),
        (("1,200", "0,125"), {}, [1.2, 0.125]),
        (("1,200", "1 000"), {"decimal": "."}, [1200, 1000]),
        (("1.200", "inf"), {"decimal": ","}, [1200, float("inf")]),
        (("1,5E+3", "33,3 %"), {}, [1500, 0.333]),
    ],
)
def test_the_whole_table_shows_its_decimal_mark(read, cells, options, numbers):
    assert (
        read("a.csv", "u;v;w\n1;2;{}\n2;3;{}\n".format(*cells), **options).cost.tolist() == numbers
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("from,to,cost\n", "line 2, column 1: the table has a header, but no rows"),
        ("u;v;w\na;b;1.200\n", "line 2, column 3: 'w' is '1.200'; that is 1.2 with decimal='.'"),
        ('u,v,w\na,b,"1,200"\n', "1200 with decimal='.' and 1.2 with decimal=','"),
        ("u,v,w\na,b,1\n\nb,c,1,5\n", "line 4, column 4: '5' lies outside"),
        ('u,v,w\n"a\nb",b,1\nb,c,nan\n', "line 4, column 3: 'w' is 'nan'"),
        ("u,v,w\na,b,\n", "line 2, column 3: 'w' is empty"),
        ("u,v,w\na,b,1\n,c,1\n", "line 3, column 1: 'u' is empty"),
        ("u,v,w\na,b,1\nTotal,,1\n", "line 3, column 2"),
        ("u,v,w\na,b,1\nSource: a map,,\n", "line 3, column 1"),
        ("u,v,w\na,b,1\n#a,c,1\n", "comment"),
        ("u,v,w,note\na,b,10,x\nb,c,1", "truncated"),
        ('u,v,w\na,b,"1', "truncated"),
        ("from,to\na,b\n", "weight=None"),
        ("from,to,year\na,b,1999\n", "no column is known to hold the costs"),
        ("from,to,km,minutes\na,b,1,2\n", "several columns"),
        ("from,to,source,km\na,b,c,2\n", "'from', 'source' could each be the state"),
        ("Van,Naar,Afstand\na,b,1\n", "columns="),
        ("a,b,n/a\nb,c,1\n", "line 1, column 3"),
        ("(0 0),R,(0 1),1\n", "no header"),
        ("Arad,46.1,21.3\nSibiu,45.7,24.1\n", "no header"),
        ("1 565.0 575.0\n2 25.0 185.0\n", "no header"),
        (
            "# x: a, b, c\nA,B,1\nB,C,2\n# Cities: name, lat, lon\nA,1,2\n",
            "line 4, column 1: a sec",
        ),
        ("u,v,w\nA,B,1\n# Cities: name, lat, lon\nA,1,2\n", "line 3, column 1: a second table"),
        ("u,v,w\nA,B,1\nname,lat,lon\nA,1,2\n", "line 3, column 3"),
        ("city,x,y\nA,1,2\nB,3,4\nu,v,w\nA,B,1\n", "line 4, column 1: a second table"),
        ("s,a,next,p\nx,y,z,1\n", "reward=-1"),
        ("s,a,next,p,cost\nx,y,z,1,2\n", "reward='cost' and solve with minimize=True"),
        ("s,a,next,p,r,done\nx,y,z,1,2,maybe\n", "line 2, column 6"),
        (GAME.replace("1/3", "01-Mar"), "line 3, column 4: 'probability' is '01-Mar'"),
        (GAME.replace("100%", "100"), "line 4, column 4"),
        (GAME.replace("1/3", "0.2"), "line 2, column 4: the outcomes of action 'stay' in state"),
    ],
)
def test_a_table_in_doubt_is_refused_with_its_cause(refusal, text, message):
    assert message in refusal("bad.csv", text)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (ROADS, {"weight": "toll"}, "no single column is called 'toll'"),
        (ROADS, {"columns": {"colour": "x"}}, "its roles are"),
        (ROADS, {"columns": "from,from,cost"}, "two columns"),
        (ROADS, {"columns": "from,cost"}, "must place"),
        (ROADS, {"columns": 3}, "columns="),
        (ROADS, {"decimal": ";"}, "decimal"),
        (ROADS, {"start": "Bern"}, "the start 'Bern' is not a state"),
        (ROADS, {"legend": {}}, "no such option as legend="),
        (BODY, {"weight": "km"}, "no header"),
        (GAME, {"undirected": True}, "Leave out undirected="),
        (GAME, {"weight": "reward"}, "Leave out weight="),
    ],
)
def test_an_option_that_does_not_fit_is_refused(refusal, text, options, message):
    assert message in refusal("bad.csv", text, **options)


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.json", "a.graphml"])
def test_a_chain_that_is_written_comes_back_as_a_chain(tmp_path, name):
    days = {"sun": {"sun": 0.9, "rain": 0.1}, "rain": {"sun": 0.3, "rain": 0.7}}
    gp.write(days, tmp_path / name, kind="chain")
    back = gp.load(gp.read(tmp_path / name))
    assert back.kind == "chain"
    assert gp.stationary_distribution(back)["sun"] == pytest.approx(0.75)
