"""A dict of numbers means the same to a table and to a figure."""

import pytest

import graphplan as gp

MODEL = {"a": {0: {"b": (1, 0)}, 1: {"b": (1, 1)}}, "b": {}}


@pytest.mark.parametrize(
    ("mapping", "is_policy"),
    [({"a": 1}, True), ({"a": 1, "b": 0}, False), ({"a": 1.0, "b": 0.0}, False), ({"a": 7}, False)],
)
def test_numbers_are_actions_only_where_the_states_offer_them(mapping, is_policy, tmp_path):
    header = gp.table(MODEL, mapping).splitlines()[0].split()
    assert header == ["state", "action" if is_policy else "value"]
    gp.save_figure(gp.draw(MODEL, mapping), tmp_path / "figure.svg")
    assert ("its value" in (tmp_path / "figure.svg").read_text()) != is_policy
