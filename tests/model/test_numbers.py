"""No number changes on its way from the user to the answer, or from the answer to other tools."""

import pickle
import random
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import graphplan as gp
from graphplan.core.numbers import as_fraction
from tests.mdp.brute_force import Chain
from tests.support import built_in

FORMS = [lambda model: model, gp.pack, gp.to_graph, lambda model: gp.to_graph(gp.pack(model))]


def spares(fail, repair, stay):
    model = {0: {"run": {0: (stay + repair, 1), 1: (fail, 1)}}, 5: {}}
    for broken in range(1, 5):
        model[broken] = {"run": {broken - 1: (repair, 1), broken: (stay, 1), broken + 1: (fail, 1)}}
    return model


@pytest.mark.parametrize(
    "typed", [("1e-9", "0.3", "0.699999999"), ("3e-12", "0.25", "0.749999999997")]
)
def test_a_rare_failure_keeps_its_probability(typed):
    exact = spares(*map(Fraction, typed))
    true = Chain(exact, dict.fromkeys(range(5), "run")).values()[0]
    model = {
        s: {a: {t: (float(p), r) for t, (p, r) in row.items()} for a, row in exact[s].items()}
        for s in exact
    }
    assert gp.solve(model, exact=True).values[0] == true
    found = gp.solve(model)
    assert abs(Fraction(found.values[0]) - true) <= min(found.error_bound, true / 10**6)


def test_a_float_stands_for_what_was_typed():
    rng = random.Random(0)
    for digits in [*range(1, 14)] * 30:
        typed = f"0.{rng.randrange(10**digits):0{digits}}"
        assert as_fraction(float(typed)) == Fraction(typed)
        fraction = Fraction(rng.randrange(1, 999), rng.randrange(1, 999))
        assert as_fraction(float(fraction)) == fraction


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "chance",
    [
        Decimal("0.123456789"),
        Decimal("0.1234567891234567891234"),
        Fraction(123456789123, 10**15 + 37),
    ],
)
def test_exact_numbers_never_pass_through_floats(chance, form):
    model = form(
        {"in": {"go": {"in": (1 - chance, 10**18 + 1), "out": (chance, 10**18 + 1)}}, "out": {}}
    )
    for solver in (gp.solve, gp.value_iteration, gp.policy_iteration):
        assert solver(model, exact=True).values["in"] == (10**18 + 1) / Fraction(chance)
    discounted = gp.solve(model, Decimal("0.1234567891234567891"), exact=True, goal="out")
    stays = Fraction("0.1234567891234567891") * (1 - Fraction(chance))
    assert discounted.values["in"] == (10**18 + 1) / (1 - stays)


def test_a_built_in_keeps_its_fractions_at_any_size():
    for stops in (13, 12_000):
        tram = gp.MagicTramProblem(2, stops, walk_cost=Fraction(1, 3), tram_cost=10**6)
        assert gp.solve(tram).cost == Fraction(stops - 2, 3)


def row_of(*chances):
    ends = range(len(chances))
    return {"in": {"go": {end: (chances[end], 1) for end in ends}}} | {end: {} for end in ends}


@pytest.mark.parametrize("convert", [gp.pack, gp.to_graph])
@pytest.mark.parametrize(
    "chances",
    [[0.999999], [0.999999999], [0.5, 0.499999], [0.3, 0.699999999], [0.3, 0.6999999], [1.000001]],
)
def test_a_lost_outcome_is_not_rescaled_away(chances, convert):
    with pytest.raises(gp.InvalidModelError, match="Rounding does not explain"):
        convert(row_of(*chances))


@pytest.mark.parametrize(
    "written",
    [
        "{:.6f}".format,
        "{:g}".format,
        "{:.10g}".format,
        "{:.15g}".format,
        np.float32,
        lambda p: str(np.float32(p)),
    ],
)
def test_what_rounding_explains_is_rescaled(written):
    rng = np.random.default_rng(0)
    rows = [rng.dirichlet(np.full(size, 0.5)) for size in [2, 3, 4, 9] * 60]
    rows += [[1 / 3] * 3, [2 / 3, 1 / 3], [1 - 1e-7, 1e-7]]
    model = {end: {} for end in range(9)}
    for number, row in enumerate(rows):
        model[f"s{number}"] = row_of(*(float(written(p)) for p in row))["in"]
    values = gp.solve(model).values
    assert [values[f"s{number}"] for number in range(len(rows))] == pytest.approx(
        [1] * len(rows), 1e-14
    )
    assert gp.to_graph(row_of(0.666666, 0.333333))["in"][0]["go"]["probability"] == pytest.approx(
        2 / 3, 1e-15
    )


def test_values_and_policies_never_turn_into_their_keys():
    solution = gp.solve(built_in("tram-mdp"))
    policy, values = map(dict, solution)
    frame = pd.DataFrame({"value": solution.values, "action": solution.policy})
    pd.testing.assert_frame_equal(frame, pd.DataFrame({"value": values, "action": policy}))
    pd.testing.assert_series_equal(pd.Series(solution.policy), pd.Series(policy))
    assert pd.Series([2, 12]).map(solution.values).tolist() == [-6, -1]
    assert frame.assign(again=solution.values)["again"].tolist() == list(values.values())
    assert np.array(solution.values).tolist() == list(values.values())
    assert np.array(solution.policy).tolist() == list(policy.values())
    assert np.mean(solution.values) == pytest.approx(sum(values.values()) / len(values))
    [line] = Figure().subplots().plot(solution.values)
    assert line.get_ydata().tolist() == list(values.values())
    again = pickle.loads(pickle.dumps(solution.values))
    assert (type(again), again) == (type(solution.values), values)
    assert isinstance(again, gp.Values)
