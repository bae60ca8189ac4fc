"""The question says what bare numbers are. What they add up to may only cause a refusal."""

from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import graphplan as gp

FORMS = Path(__file__).parent.parent / "cases" / "forms"


def edges_of(rows):
    return [(u, v, x) for u, row in enumerate(rows) for v, x in enumerate(row) if x]


def weighted(rows):
    graph = nx.DiGraph()
    graph.add_weighted_edges_from(edges_of(rows))
    return graph


BARE = {
    "array": np.array,
    "sparse": sparse.csr_array,
    "square frame": pd.DataFrame,
    "weight column": lambda rows: pd.DataFrame(edges_of(rows), columns=["from", "to", "weight"]),
    "dict": lambda rows: {u: {v: x for v, x in enumerate(r) if x} for u, r in enumerate(rows)},
    "edge list": edges_of,
    "weights": weighted,
}
KEPT = {"as it is": lambda model: model, "packed": gp.pack, "loaded": gp.load}
WEATHER = [[0.9, 0.1], [0.5, 0.5]]


@pytest.fixture(params=[(b, k) for b in BARE for k in KEPT], ids=", ".join)
def bare(request):
    make, keep = BARE[request.param[0]], KEPT[request.param[1]]
    return lambda rows: keep(make(rows))


def test_the_question_says_what_they_are(bare):
    model = bare(WEATHER)
    assert gp.stationary_distribution(model) == pytest.approx({0: 5 / 6, 1: 1 / 6})
    assert gp.markov_chain(model).recurrent_classes == [[0, 1]]
    assert gp.reach_probability(model, goal=1, horizon=1).values[0] == pytest.approx(0.1)
    assert gp.solve(model, method="reach", goal=1, horizon=1).values[0] == pytest.approx(0.1)
    assert gp.a_star(model, lambda state: 0, start=0, goal=1).cost == 0.1
    assert gp.solve(model, method="bf", start=0, goal=1).cost == 0.1
    assert gp.past_costs(model, start=1) == {0: 0.5, 1: 0}
    assert gp.future_costs(model, goal=1) == {0: 0.1, 1: 0}


def test_solve_refuses_to_guess_and_its_advice_works(bare):
    model = bare(WEATHER)
    for solver in (gp.solve, gp.value_iteration):
        with pytest.raises(gp.InvalidModelError, match="sum to 1") as caught:
            solver(model, start=0, goal=1)
    chain, search = ({option.name: option.value} for option in caught.value.options)
    assert gp.solve(model, start=0, goal=1, **search).cost == 0.1
    assert gp.solve(gp.load(model, **search), start=1, goal=0).cost == 0.5
    assert gp.solve(model, **chain).problem.kind == "chain"
    assert gp.solve(bare([[0, 2], [1, 0]]), start=0, goal=1).cost == 2
    assert gp.solve(bare([[0, 1], [1, 0]]), start=0, goal=1).cost == 1


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([[0.33, 0.66], [0.5, 0.5]], "row of 0 sums to 0.99;.*rounded"),
        ([[90, 10], [50, 50]], "row of 0 sums to 100;.*percentages"),
        ([[0.9, 0.5], [0.1, 0.5]], "row of 0 sums to 1.4;.*The columns sum to 1"),
        ([[0.9, 0.1], [0.6, 0.5]], "row of 1 sums to 1.1;"),
        ([[1.5, -0.5], [0.5, 0.5]], "row of 0 has the number -0.5"),
    ],
)
def test_a_row_that_misses_1_is_refused_by_name(bare, rows, cause):
    for question in (gp.stationary_distribution, gp.markov_chain):
        with pytest.raises(gp.InvalidModelError, match=cause):
            question(bare(rows))


def test_a_row_of_zeros_is_an_end_state(bare):
    model = bare([[0.5, 0.25, 0.25, 0], [0, 0, 0, 0], [0, 0, 0, 1], [0, 0, 0, 0]])
    assert gp.reach_probability(model, goal=1).values == pytest.approx({0: 0.5, 1: 1, 2: 0, 3: 0})


@pytest.mark.parametrize(
    ("model", "taken"),
    [
        (np.array(WEATHER), "probabilities"),
        (np.array([[0, 2], [1, 0]]), "costs"),
        (weighted(WEATHER), "costs"),
    ],
)
def test_what_only_shows_them_says_which_it_took(model, taken):
    said = f"numbers are read as {taken}"
    assert said in gp.table(model)
    assert said in repr(gp.explain(model))
    assert any(said in text.get_text() for text in gp.draw(model).texts)
    assert "read as" not in gp.table(model, kind="search")


def test_named_numbers_keep_their_meaning():
    roads = nx.DiGraph([(u, v, {"cost": x}) for u, v, x in edges_of(WEATHER)])
    assert gp.solve(roads, start=0, goal=1).cost == 0.1
    assert gp.solve(weighted(WEATHER), start=0, goal=1, weight="weight").cost == 0.1
    assert gp.solve(gp.pack(np.array(WEATHER), kind="search"), start=0, goal=1).cost == 0.1
    with pytest.raises(gp.InvalidModelError, match="names its own as costs"):
        gp.stationary_distribution(roads, kind="chain")
    with pytest.raises(gp.InvalidModelError, match="'search', 'mdp', 'chain'"):
        gp.load(roads, kind="markov")


@pytest.mark.parametrize("suffix", [None, ".json"])
def test_files_stay_bare(suffix, tmp_path):
    def read(name):
        if suffix is None:
            return gp.read(FORMS / name)
        gp.write(gp.read(FORMS / name), tmp_path / f"stored{suffix}")
        return gp.read(tmp_path / f"stored{suffix}")

    weather = read("chain_labels.dot")
    assert gp.reach_probability(weather, goal="storm", horizon=1).values["calm"] == 0.1
    assert gp.stationary_distribution(weather) == pytest.approx({"calm": 5 / 6, "storm": 1 / 6})
    invoices = read("chain_zero_rows.csv")
    assert gp.reach_probability(invoices, goal="paid", horizon=1).values["new"] == 0.25
    for name, total in [("chain_rounded.csv", "0.99"), ("chain_percent.csv", "100")]:
        with pytest.raises(gp.InvalidModelError, match=f"row of 'new' sums to {total};"):
            gp.reach_probability(read(name), goal="paid")
    for name, cause in [
        ("chain_by_columns.csv", "columns sum"),
        ("chain_typo.csv", "'storm' sums"),
    ]:
        with pytest.raises(gp.InvalidModelError, match=cause):
            gp.stationary_distribution(read(name))
    with pytest.raises(gp.InvalidModelError, match="kind="):
        gp.solve(read("chain_with_goal.csv"), start="calm", goal="storm")


def test_read_takes_the_kind():
    for name in ("chain_with_goal.csv", "chain_labels.dot"):
        roads = gp.read(FORMS / name, start="calm", goal="storm", kind="search")
        assert gp.solve(roads).cost == 0.1
        assert gp.load(gp.read(FORMS / name, kind="chain")).kind == "chain"
