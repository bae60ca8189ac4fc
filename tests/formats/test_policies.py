from collections import namedtuple
from dataclasses import dataclass

import pytest

import graphplan as gp

Pair = namedtuple("Pair", "a b")


@dataclass(frozen=True)
class Level:
    stock: int


STATES = [Pair(0, 1), Level(3), 1, "1", "=x", (2, "b")]
MODEL = {
    state: {"sell": {"end": (1, k % 2)}, 7: {"end": (1, 0.5)}} for k, state in enumerate(STATES)
} | {"end": {}}
BEST = dict(zip(STATES, [7, "sell"] * 3, strict=True))


@pytest.mark.parametrize("name", ["a.csv", "a.tsv.gz", "a.json"])
def test_a_policy_comes_back_in_the_models_own_names(tmp_path, name):
    gp.write(gp.solve(MODEL), tmp_path / name)
    policy = gp.read_policy(tmp_path / name, MODEL)
    assert policy == BEST
    assert list(map(type, policy)) == list(map(type, STATES))
    assert gp.check(MODEL, policy)


def test_rows_may_be_sorted_and_edited(tmp_path):
    gp.write(gp.solve(MODEL), path := tmp_path / "a.csv")
    head, *rows = path.read_text().splitlines()
    for order in (rows, rows[::-1]):
        for typed, action in (("Sell", "sell"), ("burn", "burn")):
            path.write_text("\n".join([head, *order]).replace("=3),sell", f"=3),{typed}"))
            assert gp.read_policy(path, MODEL) == BEST | {Level(3): action}


def test_a_plan_is_a_policy_along_its_path(tmp_path):
    tram = gp.MagicTramProblem(1, 4)
    gp.write(gp.solve(tram), path := tmp_path / "a.csv")
    assert gp.check(tram, gp.read_policy(path, tram))


def test_a_policy_for_another_model_or_in_place_of_one_is_refused(tmp_path):
    gp.write(gp.solve(MODEL), path := tmp_path / "a.csv")
    with pytest.raises(gp.InvalidModelError, match=r"a\.csv: .*Pair"):
        gp.read_policy(path, gp.stay_or_quit())
    with pytest.raises(gp.InvalidModelError, match="read_policy"):
        gp.read(path)
