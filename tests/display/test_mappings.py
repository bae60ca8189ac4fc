"""A dict of numbers means the same to a table and to a figure, or both refuse it."""

import pytest

import graphplan as gp

MODEL = {"a": {0: {"b": (1, 0)}, 1: {"b": (1, 1)}}, "b": {}}


@pytest.mark.parametrize(
    ("given", "is_policy"),
    [
        ({"policy": {"a": 1}}, True),
        ({"values": {"a": 1}}, False),
        ({"result": ({"a": 1}, {})}, True),
        ({"result": {"a": 1.0, "b": 0.0}}, False),
        ({"result": {"a": 7}}, False),
    ],
)
def test_numbers_are_actions_only_where_that_is_said(given, is_policy, tmp_path):
    header = gp.table(MODEL, **given).splitlines()[0].split()
    assert header == ["state", "action" if is_policy else "value"]
    gp.save_figure(gp.draw(MODEL, **given), tmp_path / "figure.svg")
    assert ("its value" in (tmp_path / "figure.svg").read_text()) != is_policy


@pytest.mark.parametrize("show", [gp.table, gp.draw])
@pytest.mark.parametrize("mapping", [{0: 2, 1: 1, 2: 0}, {0: 2, 1: 2, 2: 0}])
def test_a_dict_that_may_be_either_is_refused(show, mapping):
    with pytest.raises(gp.InvalidModelError, match="policy= or values="):
        show(gp.InventoryMDP(2, 2, 2), mapping)


def test_a_policy_with_a_slip_does_not_turn_into_values():
    with pytest.raises(gp.InvalidModelError, match="the action 2 in state 1 is not on offer"):
        gp.table(gp.InventoryMDP(2, 2, 2), policy={0: 2, 1: 2, 2: 0})
